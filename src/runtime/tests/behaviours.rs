//! The real controller on the real control thread, through every behaviour, with the heap watched.

use super::*;
use limber_core::math::{Quat, Vec2, yaw_of};
use limber_core::rig::settings::AimArm;
use limber_core::sequence::{Director, Order};
use limber_core::terrain::{MapConfig, Mapper, Viewpoint};
use limber_core::{
    Command, GaitMode, GroundPose, Measurement, Reactions, Restart, Rig, Side, Status, StopReason,
    Velocity,
};
use limber_io::RigSource;
use std::time::Duration;

/// Of the controller, in nanoseconds. The thread ticks much faster than this.
const MOTION_PERIOD: i64 = 5_000_000;
const TICKS_PER_TURN: u64 = 20;
/// A minute of motion.
const MOST_TICKS: u64 = 12_000;
const RISER: f64 = 0.12;
const LANDING: f64 = 1.6;

/// Ticks only as far as it is allowed to, so that a busy machine cannot change what happens.
struct Paced {
    controller: Controller,
    ticks: u64,
    allowed: Arc<AtomicU64>,
}

impl Step for Paced {
    fn frame(&self) -> &Frame {
        self.controller.frame()
    }

    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        while self.ticks >= self.allowed.load(SeqCst) {
            std::thread::sleep(Duration::from_micros(200));
        }
        self.ticks += 1;
        self.controller.step(stamp, inputs)
    }
}

struct Run {
    runtime: Runtime,
    allowed: Arc<AtomicU64>,
    heap_calls: Arc<AtomicU64>,
    frame: Frame,
    ticks_per_turn: u64,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.allowed.store(u64::MAX, SeqCst);
    }
}

impl Run {
    fn start(rig: Arc<Rig>) -> Self {
        let controller = Controller::new(rig, MOTION_PERIOD, GroundPose::default()).unwrap();
        let (frame, allowed) = (controller.frame().clone(), Arc::<AtomicU64>::default());
        let (runtime, heap_calls) =
            start_watched(Paced { controller, ticks: 0, allowed: allowed.clone() });
        Self { runtime, allowed, heap_calls, frame, ticks_per_turn: TICKS_PER_TURN }
    }

    fn send(&self, input: Input) {
        assert!(self.runtime.inputs.send(input));
    }

    fn command(&self, command: Command) {
        self.send(Input::Command(command));
    }

    fn status(&self) -> &Status {
        &self.frame.status
    }

    /// Runs until `done`, which may also send inputs. It must happen, and must not use the heap.
    fn until(&mut self, what: &str, mut done: impl FnMut(&Self) -> bool) {
        for _ in 0..MOST_TICKS / self.ticks_per_turn {
            self.allowed.fetch_add(self.ticks_per_turn, SeqCst);
            for _ in 0..self.ticks_per_turn {
                self.frame.copy_from(self.runtime.frames.receive().expect("the thread panicked"));
            }
            assert_eq!(self.heap_calls.load(SeqCst), 0, "the heap was used on the way to {what}");
            if done(self) {
                return;
            }
        }
        panic!("gave up waiting for {what}: {:?}", self.status());
    }

    fn until_still(&mut self) {
        self.until("rest", |run| run.frame.velocities.iter().all(|speed| speed.abs() < 1e-4));
    }

    fn until_moving(&mut self, what: &str) {
        self.until(what, |run| run.frame.velocities.iter().any(|speed| speed.abs() > 0.05));
    }
}

/// A floor, three steps and a long landing.
fn stairs() -> impl Iterator<Item = [f64; 3]> + Clone {
    (-40..200).flat_map(|x| (-50..50).map(move |y| (x, y))).map(|(x, y)| {
        let (x, y) = (0.02 * f64::from(x) + 0.01, 0.02 * f64::from(y) + 0.01);
        [x, y, RISER * (((x - LANDING) / 0.32).floor() + 3.0).clamp(0.0, 3.0)]
    })
}

fn look_and_aim(run: &mut Run) {
    run.send(Input::Look(Vec3::new(2.0, 1.0, 1.6)));
    run.until("the look", |run| run.status().look.is_some_and(|look| look.error < 1e-3));
    for (pose, target) in [(3, Vec3::new(0.0, -3.0, 1.0)), (0, Vec3::new(6.0, -1.0, 1.4))] {
        run.send(Input::Aim(target));
        run.until("the aim", |run| {
            let status = run.status();
            status.aim_pose == Some(pose) && status.aim.is_some_and(|aim| aim.error < 1e-3)
        });
    }
    run.command(Command::AimArm(AimArm::Both));
    run.until_moving("the other hand");
    let hand = |point| Input::Hand { side: Side::Left, point, rotation: Some(Default::default()) };
    run.send(hand(Vec3::new(0.0, 0.0, 1.1)));
    let rig = Robot::builtin().rig;
    run.until("the chest", |run| run.status().held_back_by(&rig).is_some());
    run.send(hand(Vec3::new(0.3, 0.2, 0.9)));
    run.until("the hand", |run| run.status().hands[0].is_some_and(|hand| hand.error < 1e-3));
    run.command(Command::ReleaseHand(Side::Left));
}

fn climb(run: &mut Run, rig: &Rig) {
    run.command(Command::TerrainSensor);
    let mut mapper = Mapper::new(MapConfig::new(rig.anatomy.scale));
    run.until("the landing", |run| {
        let robot = run.status().gait.ground;
        let viewpoint =
            Viewpoint { cloud_to_odom: Iso::identity(), sensor: None, robot, body: Vec::new() };
        mapper.insert(&viewpoint, stairs());
        run.send(Input::Terrain(mapper.snapshot()));
        run.send(Input::Velocity(Velocity { linear: Vec2::new(0.4, 0.0), yaw_rate: 0.0 }));
        run.send(Input::Impact { source: robot + Vec3::new(0.0, 2.0, 1.0), strength: 2.0 });
        robot.x > LANDING + 0.3
    });
    assert!(run.status().terrain_revision > 10 && run.status().last_hit.is_some());

    let point = Vec3::new(LANDING + 1.0, 0.1, 3.0 * RISER);
    run.send(Input::Goal(GroundPose { point: point + Vec3::y() * 0.3, yaw: 0.0 }));
    run.send(Input::GoalMoved(GroundPose { point, yaw: 0.2 }));
    run.until("the goal", |run| {
        let gait = &run.status().gait;
        gait.mode == GaitMode::Standing && !gait.has_goal && (gait.ground - point).norm() < 0.05
    });
}

fn recenter(run: &mut Run) {
    run.command(Command::ReleaseAim);
    for (bearing, command) in [(1.0_f64, Command::Recenter), (-0.5, Command::AutoRecenter(true))] {
        let offset = Vec3::new(3.0 * bearing.cos(), 3.0 * bearing.sin(), 1.4);
        run.send(Input::Look(run.status().gait.ground + offset));
        run.command(command);
        run.until("a turn", |run| run.status().recentering);
        run.until("the turn's end", |run| !run.status().recentering);
        assert!((yaw_of(&run.frame.base_to_odom.rotation) - bearing).abs() < 0.05);
    }
    run.command(Command::AutoRecenter(false));
}

fn change_settings(run: &mut Run, rig: &Rig) {
    let ahead = run.status().gait.ground + Vec3::new(3.0, 1.0, 1.0);
    run.send(Input::Aim(ahead));
    for command in [Command::LookWeight(0.3), Command::AimWeight(0.3), Command::ReleaseAim] {
        run.until_still();
        run.command(command);
        run.until_moving(&format!("{command:?}"));
    }

    let clip = "left: {keys: [{time: 0}, {time: 0.3, joints: {spine_roll: 0.2}}, {time: 0.6}]}";
    for settings in [limber_io::yaml::parse(clip, "clip").unwrap(), Default::default()] {
        run.until_still();
        run.send(Input::Reactions(Arc::new(Reactions::new(rig, &settings).unwrap())));
        run.command(Command::HitGain(1.5));
        run.send(Input::Impact { source: ahead + Vec3::y() * 9.0, strength: 20.0 });
        run.until_moving("a flinch");
    }

    run.command(Command::ReleaseLook);
    run.until_still();
    run.command(Command::Idle(true));
    run.until_moving("idle motion");
    run.command(Command::ReleaseLook);
    run.command(Command::ReleaseAim);
    run.command(Command::Blink);
    run.send(Input::Voice(limber_core::speech::Voice { open: 1.0, spread: 1.0, stress: 1.0 }));
    let face = Vec3::new(7.0, 1.0, 1.5);
    run.until("the face", |run| {
        run.send(Input::Face(face));
        run.send(Input::Speaker(face));
        run.status().look.is_some_and(|it| (it.target - face).norm() < 0.5)
    });
}

/// Each is loaded anew, so that the controller has the last hold on the old one's reactions and sound.
fn act(run: &mut Run, rig: &Arc<Rig>) {
    let text = "sequences: {s: {loops: forever, elements: [{say: hello.ogg, until: 0.2}, \
        {hits: {front_border: 0.5}, impact: [1, 0, 0], frame: head, play: nod}, \
        {until: 0.1, look_path: [[9, 0, 1], [9, 1, 1]], faces: [[9, 0, 1]]}]}}";
    let (folder, mut director) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/config"), Director::new(rig.clone()));
    let mut order = |run: &Run, order| run.send(Input::Sequence(director.instruct(order).unwrap()));
    for _ in 0..2 {
        let script = limber_io::script::parse(text, "s", folder.as_ref(), &mut Default::default());
        order(run, Order::Load(script.unwrap()));
        order(run, limber_io::yaml::parse("play: {sequence: s, player: s}", "order").unwrap());
        let hits = |run: &Run| run.status().last_hit.map_or(0, |hit| hit.number);
        let before = hits(run);
        run.until("two blows and a voice", |run| {
            hits(run) > before + 1 && !run.frame.sounds.is_empty()
        });
    }
    order(run, limber_io::yaml::parse("remove: {sequence: s}", "order").unwrap());
    run.until("silence", |run| run.frame.sounds.is_empty() && !run.status().performing);
    run.command(Command::ReleaseLook);
}

/// Orders are built on this thread, and must be neither freed nor copied on the other.
fn perform(run: &mut Run, rig: &Arc<Rig>) {
    let mut director = Director::new(rig.clone());
    let mut order = |run: &Run, text: &str| {
        let instruction =
            director.instruct(limber_io::yaml::parse(text, "order").unwrap()).unwrap();
        let receipt = instruction.receipt.clone();
        run.send(Input::Sequence(instruction));
        receipt
    };
    let mut carry_on = |run: &mut Run, text: &str| {
        let (receipt, mut turns) = (order(run, text), 0);
        run.until(text, |run| {
            turns += 1;
            let ahead = Vec3::new(3.0, 0.05 * f64::from(turns), 1.4);
            run.send(Input::Look(run.status().gait.ground + ahead));
            turns >= 4 && receipt.outcome.get().is_some()
        });
        receipt.outcome.get().unwrap().unwrap()
    };

    let show = "{animate: nod, loops: forever}, {cue: a, stop: 0.005, loops: forever}, \
        {translate: [0.1, 0, 0], stop: 1, loops: forever}, {animate: wave}, \
        {rotate: [0, 0, 0.2], stop: 1, target: aim}";
    carry_on(run, &format!("load: {{sequences: {{s: {{elements: [{show}]}}}}}}"));
    carry_on(run, "play: {sequence: s, group: g}");
    run.until("a walk", |run| run.status().gait.mode == GaitMode::Walking);
    run.until("a cue", |run| run.frame.cues.iter().count() == 1 && run.status().aim.is_some());
    carry_on(run, "load: {clips: {nod: {mode: add, keys: [{time: 1, joints: {neck_roll: 0.2}}]}}}");
    carry_on(run, "edit: {sequence: s, element: {name: wave, animate: bow}}");
    for change in ["pause: {group: g}", "set_speed: [{}, 2]", "resume: {}", "list"] {
        assert_eq!(carry_on(run, change), 1);
    }
    carry_on(run, "remove: {sequence: s, element: nod}");
    carry_on(run, "play: {sequence: nod, loops: forever}");
    carry_on(run, "remove: {sequence: s}");
    carry_on(run, "remove: {sequence: nod}");
    assert_eq!(carry_on(run, "list"), 0);
    run.until_still();
}

fn run_off_the_map(run: &mut Run) {
    let drive = |run: &Run, speed| {
        run.send(Input::Velocity(Velocity { linear: Vec2::new(speed, 0.0), yaw_rate: 0.0 }));
    };
    run.until("a stop at the map's edge", |run| {
        drive(run, 0.5);
        run.status().gait.stopped_by.is_some()
    });
    run.command(Command::WalkOnUnseen(true));
    run.until("a run", |run| {
        drive(run, 5.0);
        run.status().gait.mode == GaitMode::Running
    });
}

fn stop_and_release(run: &mut Run) {
    run.command(Command::EmergencyStop);
    run.until_still();
    assert!(run.status().is_emergency_stopped());
    run.command(Command::ReleaseStop);
    run.until_moving("idle motion again");
}

fn start_again(run: &mut Run, rig: &Arc<Rig>) {
    let fresh = Controller::new(rig.clone(), MOTION_PERIOD, GroundPose::default()).unwrap();
    run.send(Input::Restart(Restart::new(fresh)));
    run.send(Input::StartFrom(rig.rest.as_slice().into()));
    run.until("the start", |run| run.status().gait.footstep.is_none());
    run.until_moving("the approach");
    run.send(Input::Goal(GroundPose { point: Vec3::x() * 0.2, yaw: 0.0 }));
    run.send(Input::Correction(GroundPose { point: Vec3::y() * -0.3, yaw: 0.0 }));
    let moved_goal = Vec3::new(0.2, 0.3, 0.0);
    run.until("the moved goal", |run| (run.status().gait.ground - moved_goal).norm() < 0.05);
}

#[test]
fn no_behaviour_allocates_or_frees_on_the_control_thread() {
    let rig = Robot::builtin().rig;
    let mut run = Run::start(rig.clone());
    look_and_aim(&mut run);
    climb(&mut run, &rig);
    recenter(&mut run);
    change_settings(&mut run, &rig);
    run_off_the_map(&mut run);
    stop_and_release(&mut run);
    start_again(&mut run, &rig);
}

#[test]
fn no_change_to_a_playing_sequence_allocates_or_frees_on_the_control_thread() {
    let rig = Robot::builtin().rig;
    perform(&mut Run::start(rig.clone()), &rig);
    act(&mut Run::start(rig.clone()), &rig);
}

#[test]
fn balance_and_its_recovery_steps_neither_allocate_nor_free() {
    let rig = RigSource::open("builtin".as_ref()).unwrap().balanced().build().unwrap().rig;
    let mut run = Run::start(rig);
    run.ticks_per_turn = 1;
    // Of a robot whose joints are at their commands, and whose body pitches.
    let sense = |run: &Run, pitch: f64, rate: f64| {
        let measured = |values: &[f64]| values.iter().copied().map(Some).collect();
        let pitched = Quat::from_scaled_axis(Vec3::y() * pitch);
        let measurement = Measurement {
            positions: measured(&run.frame.positions),
            velocities: measured(&run.frame.velocities),
            orientation: pitched * run.frame.base_to_odom.rotation,
            gyro: Some(Vec3::y() * rate),
            ..Default::default()
        };
        run.send(Input::Measured(measurement.into()));
    };
    let steps = |run: &Run| run.status().gait.footstep.map_or(0, |footstep| footstep.number);
    run.until("a walk", |run| {
        sense(run, 0.0, 0.0);
        run.send(Input::Velocity([0.2, 0.0, 0.0].into()));
        steps(run) > 4
    });
    assert!(run.frame.measured_base_to_odom.is_some());
    run.until("both feet", |run| {
        sense(run, 0.0, 0.0);
        run.status().gait.mode == GaitMode::Standing
    });
    let walked = steps(&run);
    run.until("a recovery step", |run| {
        sense(run, 0.15, 1.0);
        steps(run) > walked
    });
    run.send(Input::Goal(GroundPose { point: Vec3::x() * 30.0, yaw: 0.0 }));
    run.until("the fall", |run| {
        sense(run, 1.0, 0.0);
        run.status().gait.stopped_by == Some(StopReason::Fallen)
    });
    assert!(!run.status().gait.has_goal);
    run.until("being stood up", |run| {
        sense(run, 0.0, 0.0);
        run.status().gait.stopped_by.is_none()
    });
}
