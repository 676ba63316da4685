//! The gains of each joint's own control loop: as the rig file gives them, or else proposed.

use super::description::Description;
use super::settings::MotorSettings;
use super::{GRAVITY, JointId, Masses, Rig};
use crate::error::{Error, find_name, under};
use crate::math::Iso;
use std::collections::BTreeMap;

/// Proposed gains. A stiffness is a share of the weight times the leg's length, and a damping is that
/// stiffness times some seconds at scale 1. The shares are near those that Unitree gives its G1.
const HIP: (f64, f64) = (0.4, 0.03);
const KNEE: (f64, f64) = (0.6, 0.03);
const ANKLE: (f64, f64) = (0.16, 0.05);
const SPINE: (f64, f64) = (1.2, 0.05);
/// Any other joint rings at this frequency at scale 1 with what it carries, but has at least this share.
const LIMB_FREQUENCY: f64 = 22.0;
const LIGHT: (f64, f64) = (0.08, 0.04);
/// Radians. No joint is proposed a stiffness that asks for its whole effort at a smaller error.
const LEAST_ERROR: f64 = 0.05;

/// A joint's drive. Its torque, or force, is
/// `stiffness × position error + damping × velocity error + the commanded effort`, within `±effort`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Motor {
    pub stiffness: f64,
    pub damping: f64,
    /// Infinite where the description gives none.
    pub effort: f64,
    /// The rig file does not give its gains.
    pub is_proposed: bool,
}

/// One for each joint of the rig; none without `masses`. The names are checked either way.
pub(super) fn choose(
    rig: &Rig,
    given: &BTreeMap<String, MotorSettings>,
    masses: Option<&Masses>,
) -> Result<Vec<Motor>, Error> {
    let mut motors = masses.map_or(Vec::new(), |masses| propose(rig, masses));
    for (name, gains) in given {
        let names = rig.joints.iter().map(|joint| &*joint.name);
        let joint = find_name("moving joint", name, names).map_err(under("motors"))?;
        if let Some(motor) = motors.get_mut(joint) {
            let (stiffness, damping) = (gains.stiffness.0, gains.damping.0);
            *motor = Motor { stiffness, damping, is_proposed: false, ..*motor };
        }
    }
    Ok(motors)
}

fn propose(rig: &Rig, masses: &Masses) -> Vec<Motor> {
    let mut links = vec![Iso::identity(); rig.links.len()];
    rig.forward(&Iso::identity(), &rig.rest, &mut links);
    let legs = || rig.anatomy.legs.iter().flatten();
    let depth = |leg: &super::Leg| -(links[leg.foot] * leg.sole_to_foot).translation.z;
    let length = legs().map(depth).fold(0.0, f64::max);
    let (unit, beat) = (masses.total * GRAVITY * length, rig.anatomy.scale.sqrt());
    let gains = |joint: JointId| match legs().find(|leg| leg.joints.contains(&joint)) {
        Some(leg) if leg.knee.iter().any(|knee| knee.joints.contains(&joint)) => KNEE,
        Some(_) if links[rig.joints[joint].link].translation.z < -0.67 * length => ANKLE,
        Some(_) => HIP,
        None if rig.anatomy.spine.contains(&joint) => SPINE,
        None => {
            let ringing =
                masses.carried_inertia(rig, &links, joint) * (LIMB_FREQUENCY / beat).powi(2);
            ((ringing / unit).max(LIGHT.0), LIGHT.1)
        }
    };
    let motor = |(joint, effort): (JointId, f64)| {
        let (share, time) = gains(joint);
        let stiffness = (share * unit).min(effort / LEAST_ERROR);
        Motor { stiffness, damping: stiffness * time * beat, effort, is_proposed: true }
    };
    efforts(&rig.description, rig.joints.len()).enumerate().map(motor).collect()
}

/// For each of a rig's `count` joints. Its actuators come last, and have none.
pub(super) fn efforts(description: &Description, count: usize) -> impl Iterator<Item = f64> {
    let given =
        description.moving_joints().map(|joint| joint.effort.filter(|&effort| effort > 0.0));
    given.chain(std::iter::repeat(None)).take(count).map(|effort| effort.unwrap_or(f64::INFINITY))
}
