//! The robot's model: links, joints, a controller for each, and what reports its state.

use super::links::{self, Repairs};
use super::sdf::{self, Element};
use super::{Plan, camera, imu, motors, topics};
use limber_core::math::Iso;
use limber_core::rig::description::{Description, JointDescription};
use limber_core::rig::{BASE, JointKind, Limits};
use std::collections::BTreeSet;

pub const NAME: &str = "robot";
/// Radians or metres beyond a joint's limits, so that a command at the limit does not meet the stop.
const PLAY: f64 = 0.002;
/// In place of no limit, under which Gazebo would not keep a joint within its range.
const AMPLE_EFFORT: f64 = 1e6;
/// Hertz.
const POSE_RATE: u32 = 50;

/// A joint that follows one entry of the Actuators message.
pub struct Drive<'a> {
    pub joint: &'a str,
    /// Where it goes until the first command comes.
    pub initial_position: f64,
}

/// What holds the robot in the world: a boom, or a fixed joint. A robot with none stands free.
#[derive(Default)]
pub struct Support<'a> {
    pub elements: Vec<Element>,
    /// They follow the robot's own joints in the Actuators message.
    pub drives: Vec<Drive<'a>>,
}

/// The name that each of the URDF's links has in Gazebo, where links and joints share one set of
/// names and some are reserved. A joint keeps its name, since `joint_states` is matched by it.
pub fn link_names(urdf: &Description) -> Result<Vec<String>, String> {
    let is_reserved = |name: &str| {
        name == "world" || name.contains("::") || name.starts_with("__") && name.ends_with("__")
    };
    if let Some(JointDescription { name, .. }) = urdf.joints.iter().find(|j| is_reserved(&j.name)) {
        return Err(format!("Gazebo does not allow a joint to be named `{name}`; rename it"));
    }
    let joints: BTreeSet<&str> = urdf.joints.iter().map(|joint| &*joint.name).collect();
    let mut taken: BTreeSet<String> = urdf.links.iter().map(|link| link.name.clone()).collect();
    let rename = |written: &String| {
        let mut name = written.clone();
        if is_reserved(written) || joints.contains(&**written) {
            name = written.replace("::", "_") + "_link";
            while joints.contains(&*name) || !taken.insert(name.clone()) {
                name += "_link";
            }
        }
        name
    };
    Ok(urdf.links.iter().map(|link| &link.name).map(rename).collect())
}

/// The model's frame is the root link's.
pub fn model(plan: &Plan, support: Support, repairs: &mut Repairs) -> Element {
    let Plan { urdf, rig, link_names, .. } = plan;
    let pelvis = &rig.links[camera::urdf_link_at(rig, BASE)].name;
    let mut links_to_root = vec![Iso::identity(); urdf.links.len()];
    let mut model = Element::named("model", NAME)
        .attribute("canonical_link", &link_names[urdf.root()])
        .pose(&plan.root_to_world);
    for &id in &urdf.order {
        let link = &urdf.links[id];
        let joint = link.joint.map(|joint| &urdf.joints[joint]);
        if let Some(joint) = joint {
            links_to_root[id] = links_to_root[joint.parent] * joint.child_to_parent;
        }
        let camera = plan.camera.filter(|&camera| camera == link.name);
        let element = Element::named("link", &link_names[id])
            .pose(&links_to_root[id])
            .with_all(links::contents(plan, id, repairs))
            .with_all(camera.map(|camera| camera::sensor(rig, camera)))
            .with_all(
                (plan.is_free && link.name == *pelvis).then(|| imu::sensor(pelvis, plan.rate)),
            );
        model = model.with_all(joint.map(|joint| urdf_joint(plan, joint))).with(element);
    }

    let own = (rig.joints.iter())
        .map(|joint| Drive { joint: &joint.name, initial_position: joint.limits.clamp(0.0) });
    let drives: Vec<Drive> = own.chain(support.drives).collect();
    let names = drives.iter().map(|drive| Element::new("joint_name").text(drive.joint));
    let states = Element::system("JointStatePublisher")
        .set("topic", topics::JOINT_STATES.gazebo)
        // Gazebo 8.10 does not know this, and publishes on every step.
        .set("update_rate", plan.rate)
        .with_all(names);
    let poses = pose_publisher(POSE_RATE, true);
    let controllers = match plan.is_free {
        true => vec![motors::controller(plan)],
        false => drives.iter().enumerate().map(controller).collect(),
    };
    model.with_all(support.elements).with_all(controllers).with(states).with(poses)
}

/// Publishes a model's pose on `/model/NAME/pose`: a Pose, or with its links' a Pose_V.
pub fn pose_publisher(rate: u32, with_links: bool) -> Element {
    Element::system("PosePublisher")
        .set("publish_model_pose", true)
        .set("publish_link_pose", with_links)
        .set("use_pose_vector_msg", with_links)
        .set("update_frequency", rate)
}

pub fn joint(name: &str, kind: &str, parent: &str, child: &str) -> Element {
    Element::named("joint", name).attribute("type", kind).set("parent", parent).set("child", child)
}

fn urdf_joint(plan: &Plan, written: &JointDescription) -> Element {
    let [parent, child] = [written.parent, written.child].map(|link| &plan.link_names[link]);
    let Some(moving) = plan.rig.joint_named(&written.name).map(|id| &plan.rig.joints[id]) else {
        return joint(&written.name, "fixed", parent, child);
    };
    let kind = if moving.kind == JointKind::Prismatic { "prismatic" } else { "revolute" };
    let Limits { lower, upper, velocity, .. } = moving.limits;
    let effort = written.effort.filter(|&effort| plan.effort_limits && effort > 0.0);
    let limits = [("lower", lower - PLAY), ("upper", upper + PLAY), ("velocity", velocity)];
    let limits = (limits.into_iter().chain([("effort", effort.unwrap_or(AMPLE_EFFORT))]))
        .filter(|(_, value)| value.is_finite())
        .map(|(tag, value)| Element::new(tag).text(sdf::numbers([&value])));
    let axis = Element::new("axis").set("xyz", sdf::numbers(&written.axis));
    joint(&written.name, kind, parent, child)
        .with(axis.with(Element::new("limit").with_all(limits)))
}

/// It asks for the velocity that reaches the command in one step, so it needs no gains.
fn controller((number, drive): (usize, &Drive)) -> Element {
    Element::system("JointPositionController")
        .set("joint_name", drive.joint)
        .set("topic", topics::ACTUATORS.gazebo)
        .set("use_actuator_msg", true)
        .set("actuator_number", number)
        .set("use_velocity_commands", true)
        .set("initial_position", sdf::numbers([&drive.initial_position]))
}
