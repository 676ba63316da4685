//! Where the leg solver may put the joints and the pelvis.

use super::leg_chain::MAX_LEG_JOINTS;
use crate::math::{Iso, Quat, Vec3, iso};
use nalgebra::{Quaternion, Vector6};

/// The least and the most.
pub type Span = (f64, f64);

#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    pub joints: [Span; MAX_LEG_JOINTS],
    pub base: Option<BaseWindow>,
    /// The soles that give way first, if the bounds do not let both be in place.
    pub yielding: [bool; 2],
    /// From 0 to 1: how much nearer to straight the knees may come, and how much higher the heels.
    pub upright: f64,
    /// The pose is for a key of a clip, which is solved again when it is played.
    pub is_rough: bool,
}

/// The shifts along `odom`'s axes, then the small turns about them, that the base may make from a pose.
#[derive(Debug, Clone, Copy)]
pub struct BaseWindow {
    pub from: Iso,
    pub moves: [Span; 6],
}

impl Bounds {
    /// Moves a pose to the nearest one inside.
    pub fn hold(&self, base_to_odom: &mut Iso, joints: &mut [f64]) {
        for (position, (low, high)) in joints.iter_mut().zip(self.joints) {
            *position = position.max(low).min(high);
        }
        if let Some(window) = &self.base {
            window.hold(base_to_odom);
        }
    }
}

impl BaseWindow {
    /// The moves that are left to a base that has got to `base_to_odom`.
    pub fn room(&self, base_to_odom: &Iso) -> [Span; 6] {
        let made = pose_error(base_to_odom, &self.from, 1.0);
        std::array::from_fn(|axis| {
            (self.moves[axis].0 - made[axis], self.moves[axis].1 - made[axis])
        })
    }

    fn hold(&self, base_to_odom: &mut Iso) {
        let made = pose_error(base_to_odom, &self.from, 1.0);
        let held =
            Vector6::from_fn(|axis, _| made[axis].max(self.moves[axis].0).min(self.moves[axis].1));
        if held != made {
            let half = 0.5 * held.fixed_rows::<3>(3);
            let turn = Quaternion::from_parts((1.0 - half.norm_squared()).max(0.0).sqrt(), half);
            let rotation = Quat::new_normalize(turn * *self.from.rotation);
            *base_to_odom = iso(self.from.translation.vector + held.xyz(), rotation);
        }
    }
}

/// The shift and the turn from `wanted` to `actual`, in `odom`.
pub fn pose_error(actual: &Iso, wanted: &Iso, per_metre: f64) -> Vector6<f64> {
    let turn = actual.rotation * wanted.rotation.inverse();
    let shift = actual.translation.vector - wanted.translation.vector;
    stack(shift * per_metre, turn.imag() * 2.0f64.copysign(turn.w))
}

pub fn stack(linear: Vec3, angular: Vec3) -> Vector6<f64> {
    Vector6::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}
