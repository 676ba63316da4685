//! Free arms hang by gravity: the shoulders take back the chest's tilt.

use super::body::Context;
use super::joints::{independent_joints, origin, ray_origin, rest_axis, up_to_elbow};
use crate::math::{Quat, Vec3};
use crate::rig::{JointId, Rig};
use nalgebra::Matrix3;

pub struct Hang {
    /// Each shoulder joint, and its turn for each radian of the turn that the arm is to make, about the
    /// axes that the chest has at rest.
    joints: Vec<(JointId, Vec3)>,
    chest_to_base: Quat,
}

impl Hang {
    pub fn new(rig: &Rig) -> Self {
        let mut joints = Vec::new();
        for arm in rig.anatomy.arms.iter().flatten() {
            let shoulder = up_to_elbow(arm).iter().copied().filter(|&id| Some(id) != arm.elbow);
            let shoulder = independent_joints(rig, shoulder);
            let along =
                ray_origin(rig, &arm.hand, &rig.rest) - origin(rig, arm.joints[0], &rig.rest);
            // An arm that rests held out is not hanging; and a twist about the upright does not matter.
            if along.z < -0.7 * along.norm() {
                let swing = |&joint: &JointId| rest_axis(rig, joint).xy().push(0.0);
                let reach: Matrix3<f64> =
                    shoulder.iter().map(|id| swing(id) * swing(id).transpose()).sum();
                let inverse =
                    (reach + Matrix3::identity() * 0.005).try_inverse().unwrap_or_default();
                joints.extend(shoulder.iter().map(|id| (*id, inverse * swing(id))));
            }
        }
        Self { joints, chest_to_base: rig.link_to_base(rig.anatomy.chest, &rig.rest).rotation }
    }

    /// From the chest as it was on the last tick, without any recoil.
    pub fn step(&self, rig: &Rig, cx: &mut Context) {
        let chest_to_base = rig.link_to_base(rig.anatomy.chest, &cx.steady_positions).rotation;
        let rest_to_odom = cx.body.base_to_odom.rotation * chest_to_base / self.chest_to_base;
        let up = rest_to_odom.inverse() * Vec3::z();
        let tilt = up.xy().norm();
        if tilt > 1e-12 {
            let turn = Vec3::z().cross(&up) * tilt.atan2(up.z) / tilt;
            self.joints
                .iter()
                .for_each(|(joint, share)| cx.pose.positions[*joint] += share.dot(&turn));
        }
    }
}
