use super::writer::RecordingWriter;
use crate::pipeline::{CloudMapper, Incoming, ODOM, Pipeline};
use crate::runtime::Step;
use crate::runtime::tick_log::{INPUT_CAPACITY, Logged};
use crate::wire::{Header, PointCloud2, PointField, TfMessage, TransformStamped};
use crate::{Replay, Report, test_allocator};
use limber_core::math::{Iso, Quat, Vec3};
use limber_core::sequence::{Director, Order, Play, Selection};
use limber_core::{
    Command, Controller, Frame, GroundPose, Input, Measurement, Reactions, Restart, Rig, Velocity,
};
use limber_io::{RigSource, Robot};
use rand::{RngExt, SeedableRng};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const PERIOD: i64 = 10_000_000;
const START: GroundPose = GroundPose { point: Vec3::new(0.1, -0.2, 0.0), yaw: 0.1 };
/// The frames that the tick log holds at that period.
const BACKLOG: usize = 500;

/// The node's parts on one thread, so that a test decides when the recorder gets to run.
struct Node {
    rig: Arc<Rig>,
    controller: Logged<Controller>,
    pipeline: Arc<Pipeline>,
    mapper: CloudMapper,
    writer: RecordingWriter,
    frames: Vec<Frame>,
    stamp: i64,
    path: PathBuf,
}

impl Node {
    fn new(folder: &Path, robot: Robot) -> Self {
        let (rig, path) = (robot.rig.clone(), folder.join("run.mcap"));
        let controller = Controller::new(rig.clone(), PERIOD, START).unwrap();
        let pipeline = Pipeline::new(rig.clone(), controller.frame(), Default::default());
        let setup = (PERIOD, START, controller.frame());
        let (writer, tick_log) = RecordingWriter::create(&path, &robot, &pipeline, setup).unwrap();
        let (controller, mapper) =
            (Logged::new(controller, Some(tick_log)), CloudMapper::new(pipeline.clone()));
        Self { rig, controller, pipeline, mapper, writer, frames: Vec::new(), stamp: 1 << 60, path }
    }

    fn tick(&mut self, mut inputs: Vec<Input>) {
        self.stamp += PERIOD;
        let heap = test_allocator::count(|| _ = self.controller.step(self.stamp, &mut inputs));
        assert_eq!(heap, 0, "the tick log used the heap on the control thread");
        self.pipeline.record(self.controller.frame());
        self.frames.push(self.controller.frame().clone());
    }

    fn walk(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let weave = (self.frames.len() as f64 / 37.0).sin();
            let velocity = Velocity { linear: [0.3, 0.0].into(), yaw_rate: 0.1 * weave };
            self.tick(vec![Input::Velocity(velocity), Input::Look(Vec3::new(9.0, weave, 1.0))]);
        }
    }

    /// A floor that rises by `slope`.
    fn map(&mut self, slope: f64) -> Input {
        let point = |n: i32| [f64::from(n / 100) * 0.02 - 0.5, f64::from(n % 100) * 0.02 - 1.0];
        let points: Vec<_> =
            (0..15_000).map(point).map(|[x, y]| [x, y, slope * x.max(0.5) - slope / 2.0]).collect();
        Input::Terrain(self.mapper.map_world(self.stamp, &points).unwrap())
    }

    /// Returns the report, and for each replayed tick whether it is the live one of `ticks`.
    fn replay(self, ticks: impl IntoIterator<Item = usize>) -> (Report, Vec<bool>) {
        drop(self.controller);
        self.writer.run();
        let (mut ticks, mut same) = (ticks.into_iter(), Vec::new());
        let report = Replay::new(&self.path).run_with(|tick| {
            let live = &self.frames[ticks.next().unwrap()];
            let root: [f64; 3] = live.root_to_odom.translation.into();
            same.push(
                (tick.positions, tick.velocities, tick.efforts, tick.root_position)
                    == (&live.positions, &live.velocities, &live.efforts, root),
            );
        });
        assert_eq!(ticks.next(), None);
        (report.unwrap(), same)
    }
}

#[test]
fn every_kind_of_input_replays_on_its_tick_even_when_the_clock_goes_back() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Node::new(folder.path(), Robot::builtin());
    let hits = limber_io::yaml::parse("{front_border: 0.1, full_strength: 7.1}", "hits").unwrap();
    let inputs = [
        Input::Reactions(Reactions::new(&node.rig, &hits).unwrap().into()),
        Input::Command(Command::HitGain(1.0 / 3.0)),
        Input::Impact { source: Vec3::new(2.0, 0.7, 1.0), strength: 10.0 / 3.0 },
        Input::Aim(Vec3::new(2.0, -0.1, f64::INFINITY)),
        Input::Aim(Vec3::new(2.0, -0.1, 1.0).normalize()),
        Input::Command(Command::Idle(true)),
    ];
    inputs.into_iter().for_each(|input| node.tick(vec![input]));
    // The first snapshot is passed over, the second is adopted late, and the third not at all.
    let [_, adopted, _] = [0.02, 0.1, 0.2].map(|slope| node.map(slope));
    node.walk(20);
    node.writer.catch_up().unwrap();
    node.tick(vec![adopted]);
    node.stamp = 0;
    node.walk(300);
    node.tick(vec![Input::Goal(GroundPose { point: Vec3::new(1.0, 0.3, 0.0), yaw: 1.0 })]);
    (0..100).for_each(|_| node.tick(Vec::new()));

    let last = node.frames.last().unwrap().status;
    assert!(last.terrain_revision == 2 && last.gait.ground.z > 0.02, "{last:?}");

    node.writer.catch_up().unwrap();
    // The new map's revisions repeat the old one's.
    let fresh = Controller::new(node.rig.clone(), PERIOD, START).unwrap();
    node.pipeline.restart(fresh.frame());
    node.mapper.restart();
    let (terrain, mut measured) = (node.map(-0.1), node.frames[0].positions.clone());
    (measured[0], measured[1]) = (f64::NAN, measured[1] + 0.1);
    node.tick(vec![
        terrain,
        Input::Restart(Restart::new(fresh)),
        Input::StartFrom(measured.into()),
    ]);
    node.tick(vec![Input::Correction(GroundPose { point: Vec3::new(0.1, 0.0, 0.0), yaw: 0.05 })]);
    node.walk(350);
    let last = node.frames.last().unwrap().status;
    // The restart laid in the last floor again, and the one that falls has taken its place.
    assert!(last.terrain_revision == 2 && last.gait.ground.z < -0.02, "{last:?}");
    let ticks = 0..node.frames.len();
    let (report, same) = node.replay(ticks);
    assert!(!same.contains(&false) && report.to_string().contains("bit for bit"), "{report}");
}

#[test]
fn a_depth_camera_in_a_room_costs_under_a_tenth_of_its_points_and_replays_exactly() {
    const CLOUDS: usize = 4;
    let folder = tempfile::tempdir().unwrap();
    let mut node = Node::new(folder.path(), Robot::builtin());
    let camera = Iso::new(Vec3::new(0.2, -0.2, 1.3), Vec3::y() * 0.7);
    let (header, child_frame_id) = (Header::new(0, ODOM), "camera".into());
    let mount = TransformStamped { header, child_frame_id, transform: camera.into() };
    node.pipeline.accept(0, &Incoming::TfStatic(TfMessage { transforms: vec![mount] }));
    let mut random = rand_pcg::Pcg32::seed_from_u64(1);
    let mut pixel = |index: i32| {
        let ray =
            Vec3::new(337.0, f64::from(319 - index % 640), f64::from(239 - index / 640)) / 337.0;
        // A floor that rises, two walls 2 m to the sides and one 4 m ahead.
        let way = camera.rotation * ray;
        let depth = (1.3 / (0.05 * way.x - way.z).max(0.0)).min(2.0 / way.y.abs()).min(4.0 / way.x);
        // A deviation of 2 mm times the square of the depth, as a stereo camera has.
        let noise: f64 = (0..3).map(|_| random.random_range(-0.002..0.002)).sum();
        (ray * (depth + noise * depth * depth)).into()
    };
    for _ in 0..CLOUDS {
        let points: Vec<[f64; 3]> = (0..640 * 480).map(&mut pixel).collect();
        let cloud =
            PointCloud2::from_points(Header::new(0, "camera"), PointField::FLOAT32, &points);
        let terrain = node.mapper.map(node.stamp, &cloud).unwrap();
        node.tick(vec![Input::Terrain(terrain)]);
        node.walk(60);
    }
    assert!(node.frames.last().unwrap().status.gait.ground.z > 0.01);
    let (path, ticks) = (node.path.clone(), 0..node.frames.len());
    let (report, same) = node.replay(ticks);
    assert!(!same.contains(&false) && report.to_string().contains("bit for bit"), "{report}");

    let bag = crate::bag::Bag::open(&path).unwrap();
    let mut digests = bag.read(|topic| topic.name[1..] == *super::format::DIGESTS);
    let sizes: Vec<_> = std::iter::from_fn(|| Some(digests.next().unwrap()?.data.len())).collect();
    assert!(
        sizes.len() == CLOUDS && sizes.iter().all(|size| 10 * size < 640 * 480 * 12),
        "{sizes:?}"
    );

    let rig = folder.path().join("fine.yaml");
    std::fs::write(&rig, "{urdf: builtin, terrain: {cell_size: 0.01}}").unwrap();
    let report = Replay::new(&path).robot(rig).run().unwrap().to_string();
    assert!(report.contains("cells of 0.02 m, which the map keeps"), "{report}");
}

#[test]
fn measurements_replay_to_the_same_efforts() {
    let folder = tempfile::tempdir().unwrap();
    let text = "{urdf: builtin, gait: {balance: true}}";
    let source = RigSource::from_rig_file(text.into(), "rig.yaml".as_ref()).unwrap();
    let mut node = Node::new(folder.path(), source.build().unwrap());
    for tick in 0..300 {
        let (frame, noise) = (node.controller.frame(), f64::from(tick).sin() / 300.0);
        let noisy = |values: &[f64]| {
            let values = values.iter().enumerate();
            values.map(|(joint, value)| (joint % 7 > 0).then_some(value + noise)).collect()
        };
        let measurement = Measurement {
            positions: noisy(&frame.positions),
            velocities: noisy(&frame.velocities),
            link: node.rig.root,
            imu_to_link: Iso::new(Vec3::x() / 3.0, Vec3::y() / 700.0),
            orientation: frame.root_to_odom.rotation * Quat::from_scaled_axis(Vec3::x() * noise),
            gyro: Some(Vec3::repeat(noise)),
            accel: (tick > 100).then_some(Vec3::z() * (9.81 + noise)),
        };
        let mut inputs = vec![Input::Velocity([0.2, 0.0, 0.0].into())];
        inputs.extend((tick % 5 > 0).then(|| Input::Measured(measurement.into())));
        node.tick(inputs);
    }
    let last = node.frames.last().unwrap();
    assert!(last.measured_base_to_odom.is_some() && last.efforts.iter().any(|it| it.abs() > 10.0));
    let (report, same) = node.replay(0..300);
    assert!(!same.contains(&false) && report.to_string().contains("bit for bit"), "{report}");
}

#[test]
fn orders_to_sequences_replay_with_the_names_that_they_were_given() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Node::new(folder.path(), Robot::builtin());
    let mut director = Director::new(node.rig.clone());
    let script = include_str!("../../config/sequences.yaml");
    let play = |name: &str| Order::Play(Play { sequence: name.into(), ..Play::default() });
    let orders = [
        Order::Load(
            limber_io::script::parse(script, "show.yaml", folder.path(), &mut Default::default())
                .unwrap(),
        ),
        play("nod"),
        play("show"),
        Order::SetSpeed(Selection { sequence: "show".into(), ..Default::default() }, 2.0 / 3.0),
        Order::List,
        play("wave"),
    ];
    for order in orders {
        node.tick(vec![Input::Sequence(director.instruct(order).unwrap())]);
        (0..49).for_each(|_| node.tick(Vec::new()));
    }
    assert!(node.frames[299].status.gait.footstep.is_some());
    assert!(!node.replay(0..300).1.contains(&false));
}

#[test]
fn imported_clips_and_poses_replay_once_their_files_are_gone() {
    let folder = tempfile::tempdir().unwrap();
    let (file, rig) = (folder.path().join("a.bvh"), folder.path().join("rig.yaml"));
    std::fs::write(&file, include_str!("../../fuzz/seeds/animation/named.bvh")).unwrap();
    std::fs::write(&rig, "{urdf: builtin, hits: {front: {file: a.bvh}}}").unwrap();
    let mut node = Node::new(folder.path(), Robot::load(rig).unwrap());
    let script = "clips: {a: {file: a.bvh}}";
    let script = limber_io::script::parse(script, "a.yaml", folder.path(), &mut Default::default());
    std::fs::remove_file(file).unwrap();
    let mut director = Director::new(node.rig.clone());
    let play = Order::Play(Play { sequence: "a".into(), ..Play::default() });
    for order in [Order::Load(script.unwrap()), play] {
        node.tick(vec![Input::Sequence(director.instruct(order).unwrap())]);
    }
    let ahead = node.frames[0].base_to_odom * nalgebra::Point3::new(2.0, 0.0, 0.0);
    node.tick(vec![Input::Impact { source: ahead.coords, strength: 20.0 }]);
    while node.frames.len() < 2000 {
        node.tick(Vec::new());
        node.writer.catch_up().unwrap();
    }
    // The clip stands taller than the robot does by itself.
    let height = |frame: &Frame| frame.base_to_odom.translation.z;
    assert!(node.frames.iter().any(|frame| height(frame) > height(&node.frames[0]) + 0.003));
    assert!(!node.replay(0..2000).1.contains(&false));
}

#[test]
fn a_stalled_recorder_marks_a_gap_and_the_run_still_replays_beyond_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Node::new(folder.path(), Robot::builtin());
    node.walk(BACKLOG + 40);
    (0..30).for_each(|_| node.tick(Vec::new()));
    node.writer.catch_up().unwrap();
    node.walk(50);
    node.writer.catch_up().unwrap();
    assert!(node.writer.health.problem().unwrap().contains("70 ticks"));
    let (report, same) = node.replay((0..BACKLOG).chain(BACKLOG + 70..BACKLOG + 120));
    let text = report.to_string();
    assert!(text.contains("a gap after 5.000 s lost the output of 70 ticks, 0 inputs"), "{text}");
    assert!(!same.contains(&false) && text.contains("bit for bit"), "{text}");
}

#[test]
fn lost_inputs_are_marked_and_the_replay_says_where_it_parts_from_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Node::new(folder.path(), Robot::builtin());
    node.tick(vec![Input::Command(Command::ReleaseAim); INPUT_CAPACITY]);
    node.tick(vec![Input::Look(Vec3::new(1.0, 1.0, 1.0))]);
    (0..20).for_each(|_| node.tick(Vec::new()));
    let (report, same) = node.replay(0..22);
    let text = report.to_string();
    assert!(
        same[0] && !same[21] && text.contains("1 inputs") && text.contains("Differs"),
        "{text}"
    );
}

#[test]
fn the_recording_holds_the_rig_file_its_limits_and_the_feet_s_meshes() {
    let [folder, files] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let write = |name: &str, text: &str| std::fs::write(files.path().join(name), text).unwrap();
    let builtin = Robot::builtin();
    let leg = &builtin.anatomy.legs.as_ref().unwrap()[0];
    let open = format!("<link name=\"{}\">", builtin.links[leg.foot].name);
    let mesh = "<collision><geometry><mesh filename=\"foot.obj\"/></geometry></collision>";
    write("robot.urdf", &builtin.urdf.replace(&open, &format!("{open}{mesh}")));
    write(
        "foot.obj",
        "v -0.11 -0.07 -0.1\nv 0.21 -0.07 -0.1\nv 0.21 0.07 -0.1\nv -0.11 0.07 -0.1\n",
    );
    let neck = &builtin.joints[builtin.anatomy.neck[0]].name;
    write(
        "limits.yaml",
        &format!("joint_limits: {{{neck}: {{has_velocity_limits: true, max_velocity: 0.1}}}}"),
    );
    write("rig.yaml", "{urdf: robot.urdf, joint_limits: limits.yaml, gait: {foot_lift: 0.09}}");
    let rig = Robot::load(files.path().join("rig.yaml")).unwrap();
    assert_ne!(rig.anatomy.legs.as_ref().unwrap()[0].sole_half_size, leg.sole_half_size);
    drop(files);

    let mut node = Node::new(folder.path(), rig);
    node.walk(200);
    assert!(!node.replay(0..200).1.contains(&false));
}
