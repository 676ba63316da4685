//! What the stages of a tick hand on to each other.

use super::jumps::Jumps;
use super::mask::JointMask;
use crate::math::{Iso, Vec3};
use crate::rig::JointId;

/// What each stage reads and changes in its turn.
pub struct Context {
    pub body: Body,
    pub pose: Pose,
    /// From the frame that the controller plans in to outside odometry's, with small corrections smoothed.
    pub plan_to_odom: Iso,
    /// The last tick's positions before any recoil.
    pub steady_positions: Vec<f64>,
    pub mask: JointMask,
    pub jumps: Jumps,
}

/// The pose that a tick builds up, stage by stage.
#[derive(Debug, Clone)]
pub struct Pose {
    pub base_to_odom: Iso,
    pub positions: Vec<f64>,
}

/// A request to move the pelvis from where the gait carries it, in the body frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PelvisOffset {
    pub shift: Vec3,
    /// A rotation vector about the base's origin.
    pub turn: Vec3,
}

impl PelvisOffset {
    /// From the first six `values`: the shift, then the turn.
    pub fn from_slice(values: &[f64]) -> Self {
        let [shift, turn] = [0, 3].map(|first| Vec3::from_column_slice(&values[first..][..3]));
        Self { shift, turn }
    }
}

/// What carries the upper body.
#[derive(Debug, Clone, Copy)]
pub struct Body {
    /// Before any recoil, so that IK does not cancel it.
    pub base_to_odom: Iso,
    /// The body frame's yaw: the pelvis's heading before any offset or sway.
    pub heading: f64,
    /// The part of the lean that was asked for that `base_to_odom` includes.
    pub lean: PelvisOffset,
    pub waist: Option<WaistTurn>,
    /// The legs have spent much of this tick on their next step.
    pub has_planned: bool,
}

/// What re-centering has done with the waist of a rig that cannot step round.
#[derive(Debug, Clone, Copy)]
pub struct WaistTurn {
    pub joint: JointId,
    /// From its rest position.
    pub offset: f64,
    /// The same turn, positive to the left.
    pub yaw: f64,
}
