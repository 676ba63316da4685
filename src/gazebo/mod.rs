//! Gazebo: a world made from a robot's URDF, and a bridge between that world and ROS.

#[cfg(feature = "gazebo")]
pub mod bridge;
mod camera;
mod imu;
mod links;
mod model;
mod motors;
mod props;
mod scene;
mod sdf;
mod support;
mod topics;

pub use scene::Stairs;

use crate::wire::{SECOND, in_seconds};
use limber_core::math::{Iso, iso, yaw_of, yaw_rotation};
use limber_core::rig::description::Description;
use limber_core::rig::remedy;
use limber_core::{Controller, GroundPose, Rig};
use limber_io::mesh::MeshFinder;
use limber_io::{RigSource, Robot, urdf};
use sdf::Element;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The longest step of physics under a robot that stands free, in nanoseconds.
const MOTOR_STEP: i64 = SECOND / 1000;
/// The default for such a robot. A late command makes it fall, so the computer is left time to spare.
const FREE_REAL_TIME_FACTOR: f64 = 0.5;

const NOTICE: &str = "Written by limber gazebo.";
pub const WORLD_FILE: &str = "world.sdf";
pub const BRIDGE_FILE: &str = "bridge.yaml";
pub const PARAMETER_FILE: &str = "parameters.yaml";
const BALL_FILE: &str = "ball.sdf";
const MODEL_FILE: &str = "robot.sdf";
const RIG_FILE: &str = "rig.yaml";
const URDF_FILE: &str = "robot.urdf";

pub struct Options<'a> {
    /// Where the files will be, as an absolute path.
    pub folder: &'a Path,
    /// Of the node's ticks.
    pub rate: f64,
    pub real_time_factor: Option<f64>,
    pub stairs: Stairs,
    /// Of a robot with legs.
    pub start: GroundPose,
    /// The link that carries the depth camera, in place of a new one.
    pub camera: Option<&'a str>,
    /// Leaves out the target, the goal and the ball.
    pub bare: bool,
    pub effort_limits: bool,
}

pub struct World {
    /// The name and text of each.
    pub files: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// What the parts of a world are made from.
struct Plan<'a> {
    rig: &'a Rig,
    /// The rig's, with the camera's link.
    urdf: Description,
    /// What Gazebo calls each of `urdf`'s links.
    link_names: Vec<String>,
    meshes: MeshFinder,
    /// Of the node's ticks.
    rate: f64,
    /// Of physics, in seconds. A whole number of them make a tick.
    step: f64,
    real_time_factor: f64,
    /// Whether a joint is only as strong as the URDF says. Gazebo's controller has no damping, so
    /// it rings once it has run out of effort.
    effort_limits: bool,
    /// The joints and the root link, where the node has them in its first stance.
    stance: &'a [f64],
    standing: Iso,
    /// The base frame in that stance, were it to start at the origin.
    base_to_world: Iso,
    /// Where Gazebo puts the root link, with every joint at zero.
    root_to_world: Iso,
    /// A robot without legs has neither.
    camera: Option<&'a str>,
    stairs: Option<Stairs>,
    /// It has legs, and nothing holds it up.
    is_free: bool,
}

/// `rig` was built from `source`.
pub fn generate(source: &RigSource, rig: &Robot, options: &Options) -> Result<World> {
    let period = (SECOND as f64 / options.rate).round() as i64;
    let controller = Controller::new(rig.rig.clone(), period, Default::default())?;
    let (mut standing, walks) = (controller.frame().root_to_odom, rig.anatomy.legs.is_some());
    if walks {
        let GroundPose { point, yaw } = options.start;
        options.stairs.check_start(point.xy())?;
        standing = iso(point, yaw_rotation(yaw)) * standing;
    }
    let mounted = walks || options.camera.is_some();
    let (camera, text) = mounted.then(|| camera::mount(rig, options.camera)).transpose()?.unzip();
    let text = text.unwrap_or_else(|| rig.urdf.clone());
    // The rig has the joints that its file adds; the text, any link that was added for a camera.
    let (mut urdf, written) = (rig.description.clone(), urdf::parse(&text)?);
    for joint in
        written.joints.iter().filter(|it| rig.link_named(&written.links[it.child].name).is_none())
    {
        let parent = urdf.links.iter().position(|it| it.name == written.links[joint.parent].name);
        urdf.attach(parent.unwrap_or(urdf.root()), &written.links[joint.child].name, joint.clone());
    }
    let is_free = walks && rig.settings.gait.balance;
    let steps = if is_free { (period + MOTOR_STEP - 1) / MOTOR_STEP } else { 1 };
    let usual_factor = if is_free { FREE_REAL_TIME_FACTOR } else { 1.0 };
    let plan = Plan {
        rig,
        link_names: model::link_names(&urdf)?,
        urdf,
        meshes: source.meshes(),
        rate: options.rate,
        step: in_seconds(period / steps),
        real_time_factor: options.real_time_factor.unwrap_or(usual_factor),
        effort_limits: options.effort_limits || is_free,
        stance: &controller.frame().positions,
        standing,
        base_to_world: controller.frame().base_to_odom,
        root_to_world: match (walks, is_free) {
            (true, true) => support::hoisted(rig, &standing),
            (true, false) => support::boom_origin(rig, &standing),
            (false, _) => standing,
        },
        camera,
        stairs: walks.then_some(options.stairs),
        is_free,
    };

    let support = match (walks, plan.is_free) {
        (true, true) => model::Support::default(),
        (true, false) => support::boom(&plan)?,
        (false, _) => support::pedestal(&plan),
    };
    let mut repairs = links::Repairs::default();
    let model = model::model(&plan, support, &mut repairs);
    let mut world = scene::world(&plan, &options.folder.join(MODEL_FILE));
    use topics::*;
    let commands = if is_free { TRAJECTORY } else { ACTUATORS };
    let mut topics = vec![CLOCK, commands, JOINT_STATES, TRUE_POSES];
    // One that stands free feels a blow through its IMU.
    if !is_free {
        world = world.with(Element::system("Contact"));
        topics.push(CONTACTS);
    }
    topics.extend(mounted.then_some(TERRAIN));
    if plan.is_free {
        // With no boom it has an IMU, and can be pushed.
        world = world.with_all(["Imu", "ApplyLinkWrench"].map(Element::system));
        world = world.with(support::gantry(&plan));
        topics.push(IMU);
    }
    let mut ball = None;
    if !options.bare {
        world = world.with(props::target(&plan));
        topics.push(LOOK_TARGET);
        if let Some(stairs) = plan.stairs {
            world =
                world.with_all(props::goal(&plan, stairs.top(), &options.folder.join(BALL_FILE)));
            ball = Some((BALL_FILE, props::ball(&plan, stairs.top()).document(NOTICE)));
            topics.push(GOAL);
        }
    }

    // A simulation must not move the real robot.
    let mut simulated = Rig::clone(rig);
    simulated.settings.servos.clear();
    let yaml = |text: String| format!("# {NOTICE}\n{text}");
    let files = [
        (WORLD_FILE, world.document(NOTICE)),
        (MODEL_FILE, model.document(NOTICE)),
        (BRIDGE_FILE, yaml(bridge_file(&topics))),
        (PARAMETER_FILE, yaml(parameters(&plan, options))),
        (RIG_FILE, yaml(source.export_for(&simulated, options.folder, Some(URDF_FILE)))),
        (URDF_FILE, text),
    ];
    Ok(World { files: files.into_iter().chain(ball).collect(), warnings: repairs.warnings() })
}

fn parameters(plan: &Plan, options: &Options) -> String {
    let robot = remedy::word(&options.folder.join(RIG_FILE).to_string_lossy());
    let [x, y, z] = plan.root_to_world.translation.vector.into();
    let yaw = yaw_of(&plan.root_to_world.rotation);
    let mut lines = vec![
        format!("robot: {robot}"),
        format!("rate: {}", options.rate),
        "use_sim_time: true".into(),
        "terrain_reliable: true".into(),
    ];
    if plan.stairs.is_some() {
        let GroundPose { point, yaw } = options.start;
        lines.push(format!("start: [{:.9}, {:.9}, 0.0, {yaw:.9}]", point.x, point.y));
    }
    if plan.is_free {
        lines.extend(["start_from: rest", "publish_trajectory: true"].map(String::from));
        lines.push(format!("start_time: {}", support::LOWERING));
    } else {
        lines.extend(["start_from: measured", "publish_actuators: true"].map(String::from));
    }
    if plan.stairs.is_some() && !plan.is_free {
        // ROS refuses a list that mixes integers with other numbers.
        lines.push(format!("boom_origin: [{x:.9}, {y:.9}, {z:.9}, {yaw:.9}]"));
    }
    format!("/**:\n  ros__parameters:\n    {}\n", lines.join("\n    "))
}
