//! What the behaviours of the upper body ask about joints and settings when they are set up.

use crate::error::{Error, find_name, within};
use crate::math::{Vec3, transform_point};
use crate::rig::settings::JointValues;
use crate::rig::{Arm, JointId, JointKind, Ray, Rig};
use itertools::Itertools;

/// Whether `joint` moves together with a leg joint. Only the walker may move such a joint.
pub fn moves_a_leg(rig: &Rig, joint: JointId) -> bool {
    let mut legs = rig.anatomy.legs.iter().flatten().flat_map(|leg| &leg.joints);
    legs.any(|&leg_joint| rig.independent(leg_joint).0 == rig.independent(joint).0)
}

/// The independent joints that move `joints` and no leg, each once, in order of id. An actuator that
/// follows other joints is none.
pub fn independent_joints(rig: &Rig, joints: impl IntoIterator<Item = JointId>) -> Vec<JointId> {
    let upper = joints
        .into_iter()
        .filter(|&joint| !moves_a_leg(rig, joint) && rig.mechanism_setting(joint).is_none());
    let mut dofs: Vec<JointId> = upper.map(|joint| rig.independent(joint).0).collect();
    dofs.sort_unstable();
    dofs.dedup();
    dofs
}

/// In the base frame. Zero for a joint that slides.
pub fn rest_axis(rig: &Rig, joint: JointId) -> Vec3 {
    let joint = &rig.joints[joint];
    match joint.kind {
        JointKind::Revolute => rig.link_to_base(joint.link, &rig.rest).rotation * joint.axis,
        JointKind::Prismatic => Vec3::zeros(),
    }
}

/// In the base frame.
pub fn origin(rig: &Rig, joint: JointId, positions: &[f64]) -> Vec3 {
    rig.link_to_base(rig.joints[joint].link, positions).translation.vector
}

/// Where a ray begins, in the base frame.
pub fn ray_origin(rig: &Rig, ray: &Ray, positions: &[f64]) -> Vec3 {
    transform_point(&rig.link_to_base(ray.link, positions), &ray.origin)
}

/// An arm's joints as far as its elbow.
pub fn up_to_elbow(arm: &Arm) -> &[JointId] {
    arm.joints.split_inclusive(|&joint| Some(joint) == arm.elbow).next().unwrap_or_default()
}

/// Blends one weight each for roll, pitch and yaw by the joint's axis. Sliding is a last resort.
pub fn weight_by_axis(rig: &Rig, joint: JointId, weights: [f64; 3]) -> f64 {
    let axis = rest_axis(rig, joint);
    axis.component_mul(&axis).dot(&Vec3::from(weights)).max(0.005)
}

/// Looks up joints of the upper body by name.
pub fn resolve(rig: &Rig, values: &JointValues) -> Result<Vec<(JointId, f64)>, Error> {
    let resolve_one = |(name, &value): (&String, &f64)| {
        let joint = find_name("moving joint", name, rig.joints.iter().map(|joint| &*joint.name))?;
        if moves_a_leg(rig, joint) {
            return Err(
                format!("`{name}` moves a leg, which only the gait may do; take it out").into()
            );
        }
        if let Some(mimic) = rig.joints[joint].mimic {
            let source = &rig.joints[mimic.source].name;
            return Err(format!("`{name}` mimics `{source}`; name that joint instead").into());
        }
        if let Some(mechanism) = rig.mechanism_setting(joint) {
            let joints = mechanism.joints.iter().map(|&id| &rig.joints[id].name).join("`, `");
            return Err(format!("`{name}` is an actuator of `{joints}`; name those instead").into());
        }
        Ok((joint, within(name, value, -1e3..=1e3)?))
    };
    values.iter().map(resolve_one).collect()
}

/// A pattern search over `joints`, each within `range` of the way from rest to its limits.
pub fn minimise(
    rig: &Rig,
    joints: &[JointId],
    range: f64,
    positions: &mut [f64],
    cost: impl Fn(&[f64]) -> f64,
) -> f64 {
    let place = |positions: &mut [f64], joint: JointId, position: f64| {
        let (rest, limits) = (rig.rest[joint], rig.joints[joint].limits);
        let [lower, upper] = [limits.lower, limits.upper].map(|end| rest + (end - rest) * range);
        positions[joint] = position.clamp(lower, upper);
        rig.follow_mimics(positions);
    };
    joints.iter().for_each(|&joint| place(positions, joint, positions[joint]));
    let (mut least, mut step) = (cost(positions), 0.4);
    for _ in 0..60 {
        let before = least;
        for &joint in joints {
            let here = positions[joint];
            for position in [here + step, here - step] {
                place(positions, joint, position);
                let trial = cost(positions);
                if trial < least {
                    least = trial;
                    break;
                }
                place(positions, joint, here);
            }
        }
        step /= if least < before { 1.0 } else { 2.0 };
        if step < 0.01 {
            break;
        }
    }
    least
}

/// The sum of the squares of how far `joints` have moved.
pub fn strain(joints: &[JointId], positions: &[f64], from: &[f64]) -> f64 {
    joints.iter().map(|&joint| (positions[joint] - from[joint]).powi(2)).sum()
}

/// Places to search from: `positions`, with each of `joints` in turn moved back, and then on.
pub fn nudged(joints: &[JointId], positions: &[f64], by: f64) -> impl Iterator<Item = Vec<f64>> {
    joints.iter().flat_map(move |&joint| [(joint, -by), (joint, by)]).map(|(joint, nudge)| {
        let mut start = positions.to_vec();
        start[joint] += nudge;
        start
    })
}
