//! Stops where only the node can bring them about: in a start, across a restart, and by the IMU.

use super::*;
use crate::math::{Quat, Vec2};
use crate::motion::gait::{GaitMode, StopReason, Velocity};
use crate::motion::sequence::Director;

fn goal(x: f64) -> Input {
    Input::Goal(GroundPose { point: Vec3::x() * x, yaw: 0.0 })
}

impl Run {
    fn steps(&self) -> u32 {
        self.frame().status.gait.footstep.map_or(0, |step| step.number)
    }

    fn stopped_by(&self) -> Option<StopReason> {
        self.frame().status.gait.stopped_by
    }

    fn is_still_for(&mut self, seconds: f64) -> bool {
        let before = self.frame().positions.clone();
        self.watch(seconds, |run| run.frame().positions == before).into_iter().all(|same| same)
    }

    /// With a healthy IMU.
    fn sense(&mut self, seconds: f64) {
        (0..self.ticks(seconds)).for_each(|_| self.sense_tipped(0.0));
    }

    /// One tick, with the joints at their commands and the whole body tipped forwards by that angle.
    fn sense_tipped(&mut self, angle: f64) {
        let (link, frame) = (self.rig.root, self.frame());
        let commanded = frame.base_to_odom * self.rig.link_to_base(link, &frame.positions);
        let orientation = Quat::from_scaled_axis(Vec3::y() * angle) * commanded.rotation;
        self.send(Input::Measured(Arc::new(Measurement {
            link,
            orientation,
            ..Default::default()
        })));
    }

    /// The built-in humanoid's first tick from a measured pose with its neck and a knee astray.
    fn start_astray(&mut self) {
        let mut measured = self.frame().positions.clone();
        for joint in ["neck_yaw", "left_knee"] {
            measured[self.rig.joint_named(joint).unwrap()] += 0.8;
        }
        self.controller.step(0, &mut [Input::StartFrom(measured.into())]);
    }

    fn order(&mut self, director: &mut Director, json: &str) {
        let order = serde_json::from_str(json).unwrap();
        self.send(Input::Sequence(director.instruct(order).unwrap()));
    }
}

#[test]
fn a_stop_halts_the_approach_from_a_measured_pose_and_a_release_finishes_it() {
    let mut run = Run::new(Rig::builtin());
    let stance = run.frame().positions.clone();
    run.start_astray();
    run.wait(0.7);
    run.command(Command::EmergencyStop);
    run.wait(0.05);
    assert!(run.is_still_for(2.0) && run.position("neck_yaw") > 0.3);
    run.command(Command::ReleaseStop);
    let speeds = run.watch(3.0, |run| greatest(run.frame().velocities.iter().map(|v| v.abs())));
    assert!(greatest(speeds) < 1.01);
    assert!(run.frame().positions.iter().zip(stance).all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn a_pose_that_is_measured_during_a_stop_is_held() {
    let mut run = Run::new(Rig::builtin());
    run.command(Command::EmergencyStop);
    run.start_astray();
    assert!(run.is_still_for(1.0) && run.position("neck_yaw") == 0.8);
    run.command(Command::ReleaseStop);
    run.wait(3.0);
    assert!(run.position("neck_yaw").abs() < 1e-9);
}

#[test]
fn a_stop_and_a_terrain_sensor_outlast_a_restart() {
    let mut run = Run::new(Rig::builtin());
    run.tick(&mut [Input::Command(Command::TerrainSensor), Input::Look(Vec3::new(1.0, -1.0, 1.4))]);
    run.wait(2.0);
    run.command(Command::EmergencyStop);
    run.send(Input::Restart(Restart::new(Run::new(Rig::builtin()).controller)));
    run.tick(&mut [Input::Look(Vec3::y()), goal(1.0)]);
    assert!(run.is_still_for(1.0) && run.frame().status.is_emergency_stopped());
    assert!(run.position("neck_yaw") < -0.3);
    run.tick(&mut [Input::Command(Command::ReleaseStop), goal(1.0)]);
    run.wait(4.0);
    assert_eq!((run.steps(), run.stopped_by()), (0, Some(StopReason::Unseen)));
}

#[test]
fn a_balanced_robot_stops_stepping_when_its_imu_goes_silent_and_stays_stopped() {
    let walk = r#"{"load": {"sequences": {"s": [0, {"elements": [[0, {"stop": 30, "translate": [6, 0, 0]}]]}]}}}"#;
    for by_sequence in [false, true] {
        let mut run = Run::with_period(Rig::builtin_with("gait: {balance: true}"), 0.004);
        if by_sequence {
            let mut director = Director::new(run.rig.clone());
            run.order(&mut director, walk);
            run.order(&mut director, r#"{"play": {"sequence": "s"}}"#);
        } else {
            run.send(goal(6.0));
        }
        run.sense(4.0);
        let walked = run.steps();
        assert!(walked >= 3 && run.stopped_by().is_none());

        run.wait(4.0);
        let (stopped, gait) = (run.steps(), run.frame().status.gait);
        assert!(stopped <= walked + 3, "{stopped} steps, after {walked}");
        assert_eq!((gait.mode, gait.contacts), (GaitMode::Standing, [true; 2]));
        assert_eq!(gait.stopped_by, Some(StopReason::ImuSilent));

        run.sense(4.0);
        assert_eq!((run.steps(), run.stopped_by()), (stopped, None));
        run.send(goal(6.0));
        run.sense(2.0);
        assert!(run.steps() > stopped);
    }
}

#[test]
fn a_balanced_robot_does_not_set_off_before_its_imu_is_first_heard() {
    let mut run = Run::with_period(Rig::builtin_with("gait: {balance: true}"), 0.004);
    run.command(Command::ImuSensor);
    run.wait(0.5);
    run.send(goal(2.0));
    run.wait(2.0);
    assert_eq!((run.steps(), run.stopped_by()), (0, Some(StopReason::ImuSilent)));
}

#[test]
fn a_balanced_robot_still_steps_after_a_fall_during_an_emergency_stop() {
    let mut run = Run::with_period(Rig::builtin_with("gait: {balance: true}"), 0.004);
    run.command(Command::EmergencyStop);
    run.sense(1.0);
    (0..40).for_each(|tick| run.sense_tipped(0.003 * f64::from(tick)));
    assert_eq!(run.steps(), 1);
}

#[test]
fn only_a_goal_that_is_given_up_counts_as_cancelled_and_none_is_moved_back_to_life() {
    let mut run = Run::with_period(Rig::builtin(), 0.01);
    let velocity = |x: f64| Input::Velocity(Velocity { linear: Vec2::x() * x, yaw_rate: 0.0 });
    run.tick(&mut [velocity(0.3), goal(1.0), goal(2.0), velocity(0.002)]);
    assert_eq!(run.frame().status.cancelled_goals, 0);
    run.tick(&mut [velocity(0.3), velocity(0.0), Input::GoalMoved(GroundPose::default())]);
    assert!(run.frame().status.cancelled_goals == 1 && !run.frame().status.gait.has_goal);
    run.tick(&mut [goal(1.0), Input::Command(Command::EmergencyStop)]);
    assert_eq!(run.frame().status.cancelled_goals, 2);
}

#[test]
fn a_robot_that_is_measured_inside_itself_moves_out_unless_it_is_stopped() {
    for (roll, elbow, yaw) in [(0.45, 0.0, 0.0), (0.1, -1.6, 1.5), (0.4, -1.2, 1.2)] {
        let mut run = Run::new(Rig::builtin());
        let (standing, mut measured) =
            (run.frame().positions.clone(), run.frame().positions.clone());
        for (joint, position) in [("shoulder_roll", roll), ("elbow", elbow), ("shoulder_yaw", yaw)]
        {
            measured[run.rig.joint_named(&format!("right_{joint}")).unwrap()] = position;
        }
        run.command(Command::EmergencyStop);
        run.controller.step(0, &mut [Input::StartFrom(measured.clone().into())]);
        run.wait(0.5);
        assert_eq!(run.frame().positions, measured);
        run.command(Command::ReleaseStop);
        let speed = |run: &Run| greatest(run.frame().velocities.iter().map(|it| it.abs()));
        assert!(greatest(run.watch(12.0, speed)) < 1.001);
        assert_eq!(run.frame().status.held_back_by(&run.rig), None);
        assert!(
            greatest(run.frame().positions.iter().zip(standing).map(|(a, b)| (a - b).abs())) < 1e-6
        );
    }
}

#[test]
fn a_fallen_robot_lets_go_until_it_has_been_stood_up() {
    let mut run = Run::with_period(Rig::builtin_with("gait: {balance: true}"), 0.004);
    let effort = |run: &Run| greatest(run.frame().efforts.iter().map(|effort| effort.abs()));
    run.sense(1.0);
    assert!(effort(&run) > 10.0);
    (0..1000).for_each(|tick| run.sense_tipped((0.01 * f64::from(tick)).min(1.5)));
    assert!(run.stopped_by() == Some(StopReason::Fallen) && effort(&run) < 1e-3);
    run.wait(4.0);
    run.command(Command::EmergencyStop);
    run.sense(4.0);
    assert!(effort(&run) < 1e-3, "neither a silent IMU nor a stopped robot resumes");
    assert_eq!(run.stopped_by(), Some(StopReason::Fallen));
    assert!(run.frame().status.is_emergency_stopped());
    run.command(Command::ReleaseStop);
    run.sense(4.0);
    assert!(run.stopped_by().is_none() && effort(&run) > 10.0);
}

#[test]
fn joints_that_fall_silent_stop_a_balanced_robot() {
    let mut run = Run::with_period(Rig::builtin_with("gait: {balance: true}"), 0.004);
    let positions = run.frame().positions.iter().copied().map(Some).collect();
    run.send(Input::Measured(Arc::new(Measurement { positions, ..Default::default() })));
    run.sense(0.3);
    assert_eq!(run.stopped_by(), Some(StopReason::ImuSilent));
    assert!(run.frame().status.joints_silent);
    run.wait(0.3);
    assert!(!run.frame().status.joints_silent, "the IMU is silent too");
}
