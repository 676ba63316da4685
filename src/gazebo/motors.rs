//! The motors of a robot that stands free: a PD loop for each joint, closed in every step of physics.

use super::sdf::{self, Element};
use super::{Plan, topics};
use limber_core::rig::JointKind;
use limber_core::rig::description::Inertial;
use nalgebra::Matrix3;

/// How much more inertia a link has than the least that keeps its motors' loops stable.
const MARGIN: f64 = 1.25;

/// It adds both loops' torques to the commanded effort, and the physics clips that sum to the joint's limit.
pub fn controller(plan: &Plan) -> Element {
    let Plan { rig, urdf, stance, .. } = plan;
    let joints = rig.joints.iter().zip(&rig.motors).zip(*stance);
    // Actuators come last, and are not in the model.
    let entries =
        joints.take(urdf.moving_joints().count()).flat_map(|((joint, motor), initial)| {
            let numbers = [
                ("initial_position", initial),
                ("position_p_gain", &motor.stiffness),
                ("velocity_p_gain", &motor.damping),
            ];
            let numbers = numbers.map(|(tag, value)| Element::new(tag).text(sdf::numbers([value])));
            [Element::new("joint_name").text(&joint.name)].into_iter().chain(numbers)
        });
    Element::system("JointTrajectoryController")
        .set("topic", topics::TRAJECTORY.gazebo)
        .with_all(entries)
}

/// Gazebo has no rotor inertia, and its loops act a step late, so they would shake a light link to
/// pieces. Such a link gets what its rotors would add: enough that no loop can reverse it in one step.
pub fn add_rotors(plan: &Plan, link: usize, inertial: &mut Inertial) {
    let Plan { rig, urdf, step, .. } = plan;
    let least = |kind: JointKind| {
        let own = urdf.joints.iter().filter(|joint| [joint.parent, joint.child].contains(&link));
        let own = own.filter_map(|joint| rig.joint_named(&joint.name));
        let motors =
            own.filter(|&id| rig.joints[id].kind == kind).filter_map(|id| rig.motors.get(id));
        MARGIN * motors.map(|motor| (motor.damping + motor.stiffness * step) * step).sum::<f64>()
    };
    inertial.mass = inertial.mass.max(least(JointKind::Prismatic));
    let lacking = least(JointKind::Revolute) - inertial.inertia.symmetric_eigenvalues().min();
    inertial.inertia += Matrix3::identity() * lacking.max(0.0);
}
