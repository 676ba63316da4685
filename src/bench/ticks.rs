//! The cost of a tick, on a climb with moving look, aim and hand targets, blows, and new terrain at 30 Hz.

use super::{median, quantile, timed};
use limber_core::math::{Iso, Vec2, Vec3};
use limber_core::sequence::{Director, Loops, Order, Play};
use limber_core::terrain::scene::{Sampling, Scene, ready_made};
use limber_core::terrain::{Mapper, Viewpoint};
use limber_core::{Controller, Error, GroundPose, Input, Rig, Side, Velocity};
use limber_io::Robot;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;

const PERIOD: i64 = 2_000_000;
const TICKS: usize = 5000;
const STEPS: u32 = 10;
const RISE: f64 = 0.15;
const RUN: f64 = 0.3;
const FIRST_RISER: f64 = 0.5;
/// The work of a tick is the same in every run, so its median over these leaves out interruptions.
const RUNS: usize = 7;

/// What each tick takes in.
struct Climb {
    rig: Arc<Rig>,
    inputs: Vec<Vec<Input>>,
}

impl Climb {
    /// Climbs once, with a depth camera that rides on the robot.
    fn record(robot: Result<Robot, Error>, players: usize) -> Self {
        let rig = robot.expect("the URDF is valid").rig;
        let scene = Scene::stairs(FIRST_RISER, STEPS, RISE, RUN);
        let mut mapper = Mapper::for_rig(&rig);
        let floor = Scene::floor([-1.0, FIRST_RISER], [-1.0, 1.0]).cloud(Sampling::CLEAN);
        mapper.insert(&ready_made(Vec3::zeros()), floor.into_iter());
        let (mut controller, mut inputs) = (controller(&rig), Vec::new());
        for tick in 0..TICKS {
            let ground = controller.frame().status.gait.ground;
            let mut taken = if tick == 0 { waves(&rig, players) } else { Vec::new() };
            if tick % 17 == 0 {
                let camera = Iso::new(ground + Vec3::new(0.1, 0.0, 1.2), Vec3::y());
                let sensor = Some(camera.translation.vector);
                let view = Viewpoint { cloud_to_odom: camera, sensor, ..ready_made(ground) };
                let image = scene.depth_image(&camera, 160, 0.002, tick as u64);
                mapper.insert(&view, image.into_iter());
                taken.push(Input::Terrain(mapper.snapshot()));
            }
            if tick % 5 == 0 {
                let (sin, cos) = (tick as f64 * 0.002).sin_cos();
                taken.push(Input::Aim(ground + Vec3::new(3.0, sin, 1.2 + 0.4 * cos)));
                taken.push(Input::Look(ground + Vec3::new(3.0, -sin, 1.2 - 0.4 * cos)));
                // Round in front of the hip, and for part of each turn against the body.
                let point = ground + Vec3::new(0.18 + 0.14 * cos, 0.1 + 0.14 * sin, 0.85);
                taken.push(Input::Hand { side: Side::Left, point, rotation: None });
                let forward = Velocity { linear: Vec2::new(0.35, 0.0), yaw_rate: 0.0 };
                taken.push(Input::Velocity(forward));
            }
            // A reaction lasts longer than this, so one is always playing.
            if tick % 300 == 0 {
                let (sin, cos) = (tick as f64).sin_cos();
                let source = ground + Vec3::new(cos, sin, 1.0);
                taken.push(Input::Impact { source, strength: 10.0 });
            }
            controller.step(0, &mut taken.clone());
            inputs.push(taken);
        }
        let status = controller.frame().status;
        assert!(status.gait.ground.z > 6.0 * RISE, "the robot did not climb: {status:?}");
        let tracks = [status.look, status.aim, status.hands[0]].iter().all(Option::is_some);
        assert!(tracks && status.last_hit.is_some(), "{status:?}");
        Self { rig, inputs }
    }

    /// The time of each tick.
    fn time(&self) -> Vec<f64> {
        let run = |_| {
            let (mut controller, mut inputs) = (controller(&self.rig), self.inputs.clone());
            let ticks = inputs.iter_mut();
            ticks.map(|taken| timed(|| controller.step(0, taken).stamp)).collect()
        };
        let runs: Vec<Vec<f64>> = (0..RUNS).map(run).collect();
        (0..TICKS).map(|tick| median(runs.iter().map(|run| run[tick]))).collect()
    }
}

fn controller(rig: &Arc<Rig>) -> Controller {
    Controller::new(rig.clone(), PERIOD, GroundPose::default()).expect("the rig is valid")
}

fn waves(rig: &Arc<Rig>, players: usize) -> Vec<Input> {
    let mut director = Director::new(rig.clone());
    let play = |player: usize| {
        let (loops, offset) = (Some(Loops::FOREVER), player as f64 * 0.01);
        let play = Play { sequence: "wave".into(), loops, offset, ..Play::default() };
        Input::Sequence(director.instruct(Order::Play(play)).expect("the robot can wave"))
    };
    (0..players).map(play).collect()
}

pub fn on_stairs(urdf: &Path) -> Value {
    let times = Climb::record(Robot::load(urdf), 0).time();
    let at = |share| quantile(times.iter().copied(), share);
    json!({ "median": at(0.5), "p99": at(0.99), "worst": at(1.0) })
}

/// The robot as it is, and with fingers on its aiming hand that make its joints ten times as many.
pub fn by_joints(urdf: &str) -> Value {
    let rig = Robot::from_urdf(urdf).expect("the URDF is valid");
    let hand = &rig.links[rig.anatomy.aim.expect("the robot has an arm").link].name;
    let finger = |index: usize| {
        format!(
            r#"<link name="finger{index}"/><joint name="finger{index}" type="revolute">
            <parent link="{hand}"/><child link="finger{index}"/><origin xyz="0.05 0 0"/>
            <limit lower="-1" upper="1" velocity="5" effort="1"/></joint>"#
        )
    };
    let fingers: String = (0..9 * rig.joints.len()).map(finger).collect();
    let climbs = [urdf, &urdf.replace("</robot>", &(fingers + "</robot>"))].map(|urdf| {
        let climb = Climb::record(Robot::from_urdf(urdf), 0);
        json!([climb.rig.joints.len(), median(climb.time())])
    });
    json!(climbs)
}

pub fn by_players(urdf: &str) -> Value {
    let time = |players| median(Climb::record(Robot::from_urdf(urdf), players).time());
    json!([10, 100].map(|players| json!([players, time(players)])))
}
