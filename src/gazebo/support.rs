//! What holds a robot up: a boom of six joints under a walker, a gantry until one that stands free is
//! commanded, and a fixed joint under any other.

use super::model::{self, Drive, Support};
use super::sdf::{self, Element};
use super::{Plan, topics};
use crate::pipeline::{BOOM_JOINTS, check_boom};
use limber_core::Rig;
use limber_core::math::{Iso, Vec3, iso, yaw_rotation};

const ANCHOR: &str = "limber_anchor";
/// The boom's strength, as the acceleration that it can give the whole robot, in m/s². It is finite
/// so that the boom yields where a foot would have to go through the ground.
const STRENGTH: f64 = 200.0;

/// Seconds from the start to the node's first command. The gantry is down in half of that.
pub const LOWERING: f64 = 1.0;
/// Metres between the floor and a human-sized robot's straight legs, as the gantry starts.
const HOIST: f64 = 0.1;
const RELEASE: &str = "/model/gantry/release";

/// Where a walker's root link is with the boom at zero: level, and as high as puts the lower sole on
/// the floor when the robot's own joints are at zero too. `standing` is that link in the stance.
pub fn boom_origin(rig: &Rig, standing: &Iso) -> Iso {
    let zero: Vec<f64> = rig.joints.iter().map(|joint| joint.limits.clamp(0.0)).collect();
    let base_to_level = standing.rotation * rig.link_to_base(rig.root, &zero).inverse();
    let corners = rig.anatomy.legs.iter().flatten().flat_map(|leg| {
        let sole = base_to_level * rig.link_to_base(leg.foot, &zero) * leg.sole_to_foot;
        let [x, y] = leg.sole_half_size.into();
        [(x, y), (x, -y), (-x, y), (-x, -y)].map(|(x, y)| sole * Iso::translation(x, y, 0.0))
    });
    let lowest = corners.map(|corner| corner.translation.z).fold(0.0, f64::min);
    let position = standing.translation.vector.xy().push(-lowest);
    iso(position, yaw_rotation(standing.rotation.euler_angles().2))
}

/// Three slides along the world's axes, then yaw, pitch and roll, all at the root link's origin.
pub fn boom(plan: &Plan) -> Result<Support<'static>, String> {
    let Plan { urdf, link_names, .. } = plan;
    check_boom(&plan.standing)?;
    let mut names = link_names.iter().chain(urdf.joints.iter().map(|joint| &joint.name));
    if let Some(name) = names.find(|name| BOOM_JOINTS.contains(&name.as_str())) {
        return Err(format!("the boom needs the name `{name}`, which the URDF uses; rename that"));
    }
    let masses = urdf.links.iter().filter_map(|link| Some(link.inertial.as_ref()?.mass.max(0.0)));
    let mass = masses.sum::<f64>().max(1.0);
    let axes = [Vec3::x(), Vec3::y(), Vec3::z(), Vec3::z(), Vec3::y(), Vec3::x()];
    // A root link that is not upright is turned so by the boom.
    let (roll, pitch, _) = plan.standing.rotation.euler_angles();
    let world_to_root = iso(Vec3::zeros(), plan.root_to_world.rotation.inverse());
    let link = |name: &str, to_root: &Iso| {
        let inertial = sdf::round_inertial(mass / 100.0, mass / 10_000.0);
        Element::named("link", name).pose(to_root).with(inertial)
    };

    let mut parent = format!("{ANCHOR}_link");
    let mut elements =
        vec![link(&parent, &world_to_root), model::joint(ANCHOR, "fixed", "world", &parent)];
    for (index, (name, axis)) in BOOM_JOINTS.into_iter().zip(axes).enumerate() {
        let (kind, to_root) =
            if index < 3 { ("prismatic", world_to_root) } else { ("revolute", Iso::identity()) };
        let mut child = link_names[urdf.root()].clone();
        if index + 1 < axes.len() {
            child = format!("limber_{name}_link");
            elements.push(link(&child, &to_root));
        }
        let joint = model::joint(name, kind, &parent, &child)
            .set("axis/xyz", sdf::numbers(&axis))
            .set("axis/limit/effort", (STRENGTH * mass).round());
        elements.push(joint);
        parent = child;
    }
    let drives = BOOM_JOINTS.into_iter().zip([0.0, 0.0, 0.0, 0.0, pitch, roll]);
    let drives = drives.map(|(joint, initial_position)| Drive { joint, initial_position });
    Ok(Support { elements, drives: drives.collect() })
}

/// Where the gantry has the root link at first.
pub fn hoisted(rig: &Rig, standing: &Iso) -> Iso {
    let mut root_to_world = *standing;
    root_to_world.translation.z =
        boom_origin(rig, standing).translation.z + HOIST * rig.anatomy.scale;
    root_to_world
}

/// Gazebo starts every joint at zero. So the robot takes its stance in the air, is lowered on to its
/// soles, and is let go at the first command.
pub fn gantry(plan: &Plan) -> Element {
    let drop = plan.standing.translation.z - plan.root_to_world.translation.z;
    let slide = model::joint("slide", "prismatic", "world", "hook").set("axis/xyz", "0 0 1");
    let winch = Element::system("JointPositionController")
        .set("joint_name", "slide")
        .set("use_velocity_commands", true)
        .set("cmd_max", sdf::numbers([&(2.0 * drop.abs() / LOWERING)]))
        .set("initial_position", sdf::numbers([&drop]));
    let grip = Element::system("DetachableJoint")
        .set("parent_link", "hook")
        .set("child_model", model::NAME)
        .set("child_link", &plan.link_names[plan.urdf.root()])
        .set("detach_topic", RELEASE);
    let end =
        |tag, kind, topic| Element::new(tag).attribute("type", kind).attribute("topic", topic);
    let release = Element::system("TriggeredPublisher")
        .with(end("input", "gz.msgs.JointTrajectory", topics::TRAJECTORY.gazebo))
        .with(end("output", "gz.msgs.Empty", RELEASE));
    let hook = Element::named("link", "hook").with(sdf::round_inertial(1.0, 1.0));
    let gantry = Element::named("model", "gantry").at(plan.root_to_world.translation.vector);
    gantry.with_all([hook, slide, winch, grip, release])
}

pub fn pedestal(plan: &Plan) -> Support<'static> {
    let joint = model::joint(ANCHOR, "fixed", "world", &plan.link_names[plan.urdf.root()]);
    Support { elements: vec![joint], drives: Vec::new() }
}
