//! The cost of a tick, on a climb with every behaviour at work and new terrain at 30 Hz.

use super::{median, quantile, timed};
use limber_core::math::{Iso, Vec3};
use limber_core::sequence::{Director, Loops, Order, Play};
use limber_core::speech::Voice;
use limber_core::terrain::scene::{Sampling, Scene, ready_made};
use limber_core::terrain::{Mapper, Viewpoint};
use limber_core::{Command, Controller, GroundPose, Input, Measurement, Rig, Router, Side};
use limber_io::{RigSource, Robot};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;

const PERIOD: i64 = 2_000_000;
const TICKS: usize = 6000;
const STEPS: u32 = 20;
/// Carried, and standing free.
const RISES: [f64; 2] = [0.15, 0.12];
const RUN: f64 = 0.3;
const FIRST_RISER: f64 = 0.5;
/// The work of a tick is the same in every run, so its median over these leaves out interruptions.
const RUNS: usize = 7;

/// A show that gestures, cues and sounds all the time.
const SHOW: &str =
    "[{animate: tilt, cue: tilt}, {animate: tilt, start: 0.3}, {sound: hello.ogg, until: 1}]";

/// What each tick takes in.
struct Climb {
    rig: Arc<Rig>,
    inputs: Vec<Vec<Input>>,
}

impl Climb {
    /// Climbs once, with a depth camera that rides on the robot.
    fn record(rig: Arc<Rig>, elements: &str, players: usize) -> Self {
        let rise = RISES[usize::from(rig.settings.gait.balance)];
        let scene = Scene::stairs(FIRST_RISER, STEPS, rise, RUN);
        let mut mapper = Mapper::for_rig(&rig);
        let floor = Scene::floor([-1.0, FIRST_RISER], [-1.0, 1.0]).cloud(Sampling::CLEAN);
        mapper.insert(&ready_made(Vec3::zeros()), floor.into_iter());
        let (mut controller, mut inputs) = (controller(&rig), Vec::new());
        let (mut router, mut terrain) = (Router::for_rig(&rig), mapper.snapshot());
        for tick in 0..TICKS {
            let frame = controller.frame();
            let (ground, mut taken) = (frame.status.gait.ground, Vec::new());
            if tick == 0 {
                let top = Vec3::new(
                    FIRST_RISER + RUN * f64::from(STEPS) + 0.5,
                    0.0,
                    rise * f64::from(STEPS),
                );
                taken = plays(&rig, elements, players);
                taken.extend([Command::TerrainSensor, Command::Idle(true)].map(Input::Command));
                taken.push(Input::Goal(GroundPose { point: top, yaw: 0.0 }));
            }
            taken.extend(rig.settings.gait.balance.then(|| measured(&rig, frame)));
            if tick % 17 == 0 {
                let camera = Iso::new(ground + Vec3::new(0.1, 0.0, 1.2), Vec3::y());
                let sensor = Some(camera.translation.vector);
                let view = Viewpoint { cloud_to_odom: camera, sensor, ..ready_made(ground) };
                let image = scene.depth_image(&camera, 160, 0.002, tick as u64);
                mapper.insert(&view, image.into_iter());
                terrain = mapper.snapshot();
                taken.push(Input::Terrain(terrain.clone()));
            }
            if tick % 5 == 0 {
                let (sin, cos) = (tick as f64 * 0.002).sin_cos();
                taken.push(Input::Aim(ground + Vec3::new(3.0, sin, 1.2 + 0.4 * cos)));
                taken.push(Input::Look(ground + Vec3::new(3.0, -sin, 1.2 - 0.4 * cos)));
                // Round in front of the hip, and for part of each turn against the body.
                let point = ground + Vec3::new(0.18 + 0.14 * cos, 0.1 + 0.14 * sin, 0.85);
                taken.push(Input::Hand { side: Side::Left, point, rotation: None });
                let open = (tick as f64 * 0.05).sin().abs();
                taken.push(Input::Voice(Voice { open, spread: 0.0, stress: open }));
                taken
                    .extend([-1.0, 0.0, 1.0].map(|y| Input::Face(ground + Vec3::new(2.0, y, 1.5))));
                taken.extend(router.advise(tick as i64 * PERIOD, &frame.status, &terrain));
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
        assert!(
            status.gait.ground.z > 4.5 * rise && status.gait.has_goal,
            "the robot did not climb: {status:?}"
        );
        let tracks = [status.look, status.aim, status.hands[0]].iter().all(Option::is_some);
        assert!(tracks && status.last_hit.is_some() && status.looping, "{status:?}");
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

/// From a robot that does just what it is told.
fn measured(rig: &Rig, frame: &limber_core::Frame) -> Input {
    let all = |values: &[f64]| values.iter().copied().map(Some).collect();
    Input::Measured(Arc::new(Measurement {
        positions: all(&frame.positions),
        velocities: all(&frame.velocities),
        link: rig.root,
        imu_to_link: Iso::identity(),
        orientation: frame.root_to_odom.rotation,
        gyro: None,
        accel: None,
    }))
}

/// Loads a sequence of those elements, which may name the clip `tilt`, and starts its players.
fn plays(rig: &Arc<Rig>, elements: &str, players: usize) -> Vec<Input> {
    let joint = &rig.joints[rig.anatomy.spine[0]].name;
    let tilt = format!(
        "{{mode: add, keys: [{{time: 0.2, joints: {{{joint}: 0.001}}}}, {{time: 0.4, joints: {{{joint}: 0}}}}]}}"
    );
    let text =
        format!("{{clips: {{tilt: {tilt}}}, sequences: {{show: {{elements: {elements}}}}}}}");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/config").as_ref();
    let script = limber_io::script::parse(&text, "show", folder, &mut Default::default());
    let play = |player: usize| {
        let (loops, offset) = (Some(Loops::FOREVER), player as f64 * 0.003);
        Order::Play(Play { sequence: "show".into(), loops, offset, ..Play::default() })
    };
    let orders =
        [Order::Load(script.expect("the show is valid"))].into_iter().chain((0..players).map(play));
    let mut director = Director::new(rig.clone());
    orders
        .map(|order| Input::Sequence(director.instruct(order).expect("the robot can play it")))
        .collect()
}

fn rig_of(urdf: &str) -> Arc<Rig> {
    Robot::from_urdf(urdf).expect("the URDF is valid").rig
}

/// With its pelvis carried, and standing free.
pub fn on_stairs(urdf: &Path) -> Value {
    let mut figures = json!({});
    for (name, balance) in [("carried", false), ("balanced", true)] {
        let text = json!({ "urdf": urdf, "gait": { "balance": balance } }).to_string();
        let robot =
            RigSource::from_rig_file(text, "rig.yaml".as_ref()).and_then(|source| source.build());
        let times = Climb::record(robot.expect("the URDF is valid").rig, SHOW, 1).time();
        let at = |share| quantile(times.iter().copied(), share);
        figures[name] = json!({ "median": at(0.5), "p99": at(0.99), "worst": at(1.0) });
    }
    figures
}

/// The robot as it is, and with fingers on its aiming hand that make its joints ten times as many.
pub fn by_joints(urdf: &str) -> Value {
    let rig = rig_of(urdf);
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
        let climb = Climb::record(rig_of(urdf), SHOW, 1);
        json!([climb.rig.joints.len(), median(climb.time())])
    });
    json!(climbs)
}

pub fn by_players(urdf: &str) -> Value {
    let time = |players| median(Climb::record(rig_of(urdf), &tilts(1), players).time());
    json!([10, 100].map(|players| json!([players, time(players)])))
}

/// A hundred players, each with one element active.
pub fn by_elements(urdf: &str) -> Value {
    let climbs =
        [1, 1000].map(|elements| (elements, Climb::record(rig_of(urdf), &tilts(elements), 100)));
    let rounds: Vec<_> =
        (0..3).map(|_| climbs.each_ref().map(|(_, climb)| median(climb.time()))).collect();
    json!([0, 1].map(|at| json!([climbs[at].0, median(rounds.iter().map(|both| both[at]))])))
}

/// Elements that follow one another.
fn tilts(count: u32) -> String {
    let element = |index| json!({ "animate": "tilt", "name": format!("e{index}"), "start": 0.4 * f64::from(index) });
    Value::from_iter((0..count).map(element)).to_string()
}
