//! Makes an aim pose for any spine and arm: the chest turns part of the way, and the arm points the
//! rest with its elbow a little low and its wrist straight. For a near target the arm is drawn in.

use crate::math::{Quat, Vec3, yaw_rotation};
use crate::motion::joints::{
    independent_joints, minimise, nudged, origin, ray_origin, strain, up_to_elbow,
};
use crate::rig::{Arm, JointId, Ray, Rig};

/// The share of the way from rest to a limit that a pose may use, which leaves IK some room.
const SPINE_RANGE: f64 = 0.75;
const ARM_RANGE: f64 = 0.92;
/// Radians by which the upper arm sags below the aim, held out and drawn in.
const ELBOW_SAG: f64 = 0.35;
const DRAWN_IN_SAG: f64 = 1.5;

pub struct Generator<'a> {
    pub rig: &'a Rig,
    ray: &'a Ray,
    arm: Option<&'a Arm>,
    spine: Vec<JointId>,
    /// The arm's independent joints up to the elbow.
    limb: Vec<JointId>,
    /// 1 for a left arm and −1 for a right one.
    side: f64,
    /// The forward pose. The others stay as near to it as they can, so that blends look right.
    forward: Vec<f64>,
}

impl<'a> Generator<'a> {
    pub fn new(rig: &'a Rig, ray: &'a Ray, arm: Option<&'a Arm>) -> Self {
        let lateral = |link| rig.link_to_base(link, &rig.rest).translation.y;
        let mut generator = Self {
            rig,
            ray,
            arm,
            spine: independent_joints(rig, rig.anatomy.spine.iter().copied()),
            limb: independent_joints(rig, arm.into_iter().flat_map(up_to_elbow).copied()),
            side: if lateral(ray.link) > lateral(rig.anatomy.head) + 1e-6 { 1.0 } else { -1.0 },
            forward: rig.rest.clone(),
        };
        generator.forward = generator.solve(0.0, 0.0);
        generator
    }

    /// Each joint's position with the arm held out and drawn in; and how far the hand then is from the
    /// body's `pivot`, held out.
    pub fn pose(&self, yaw: f64, pitch: f64, pivot: &Vec3) -> (Vec<(JointId, [f64; 2])>, f64) {
        let out = self.solve(yaw, pitch);
        let drawn_in = self.draw_in(out.clone(), &heading(yaw, pitch));
        let arm = independent_joints(self.rig, self.arm.iter().flat_map(|arm| arm.joints.clone()));
        let joints = self.spine.iter().chain(&arm).map(|&id| (id, [out[id], drawn_in[id]]));
        (joints.collect(), (ray_origin(self.rig, self.ray, &out) - pivot).norm())
    }

    /// Every joint, with the upper arm down and the forearm ahead.
    pub fn drawn_in(&self) -> Vec<f64> {
        self.draw_in(self.forward.clone(), &Quat::identity())
    }

    fn draw_in(&self, mut positions: Vec<f64>, aim: &Quat) -> Vec<f64> {
        let cost = |at: &[f64]| self.arm_cost(at, aim, DRAWN_IN_SAG);
        minimise(self.rig, &self.limb, ARM_RANGE, &mut positions, cost);
        positions
    }

    fn solve(&self, yaw: f64, pitch: f64) -> Vec<f64> {
        // Behind is easier over the aiming arm's own shoulder, and across the body needs more twist.
        let yaw = if yaw.abs() > 2.9 { self.side * yaw.abs() } else { yaw };
        let twist = (yaw * if yaw * self.side > 0.0 { 0.55 } else { 0.75 }).clamp(-1.75, 1.75);
        let chest = heading(twist, 0.18 * pitch);
        let mut positions = self.forward.clone();
        minimise(self.rig, &self.spine, SPINE_RANGE, &mut positions, |at| {
            self.spine_cost(at, &chest)
        });

        let cost = |at: &[f64]| self.arm_cost(at, &heading(yaw, pitch), ELBOW_SAG);
        let solved = std::iter::once(positions.clone())
            .chain(nudged(&self.limb, &positions, 1.2))
            .map(|mut start| (minimise(self.rig, &self.limb, ARM_RANGE, &mut start, cost), start));
        let best = solved.min_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(positions, |(_, best)| best)
    }

    fn spine_cost(&self, positions: &[f64], turn: &Quat) -> f64 {
        let chest = |at| self.rig.link_to_base(self.rig.anatomy.chest, at).rotation;
        let miss = (chest(positions) / chest(&self.rig.rest)).angle_to(turn);
        miss * miss + 0.02 * strain(&self.spine, positions, &self.rig.rest)
    }

    fn arm_cost(&self, positions: &[f64], aim: &Quat, sag: f64) -> f64 {
        let direction = aim * Vec3::x();
        let pointer = self.rig.link_to_base(self.ray.link, positions).rotation * self.ray.direction;
        let mut cost = (pointer - direction).norm_squared()
            + 0.01 * strain(&self.limb, positions, &self.forward);
        if let Some(Arm { joints, elbow: Some(elbow), .. }) = self.arm {
            // The second joint is nearer than the first to the point that the upper arm swings about.
            let shoulder = joints.get(1).filter(|&joint| joint != elbow).unwrap_or(&joints[0]);
            let upper_arm =
                origin(self.rig, *elbow, positions) - origin(self.rig, *shoulder, positions);
            let wanted = aim * Vec3::new(sag.cos(), 0.0, -sag.sin());
            cost += 0.4 * (upper_arm.try_normalize(1e-9).unwrap_or(wanted) - wanted).norm_squared();
        }
        cost
    }
}

/// Turns x to the direction with this yaw and this pitch upwards.
fn heading(yaw: f64, pitch: f64) -> Quat {
    yaw_rotation(yaw) * Quat::from_axis_angle(&Vec3::y_axis(), -pitch)
}
