//! Hands: each goes to its target, with the elbow low and the wrist straight, and the spine helps where the
//! arm is too short.

use super::aim::Generator;
use super::body::Context;
use super::joints::{independent_joints, weight_by_axis};
use super::pursuit::Pursuit;
use super::upper::{HAND, Roster, TURN, Wishes};
use crate::error::{Error, under};
use crate::ik::{Task, Values};
use crate::math::{Iso, Quat, Vec3, transform_point};
use crate::rig::{Arm, JointId, Rig};
use nalgebra::{Matrix3, Rotation3};
use serde::{Deserialize, Serialize};

/// One of the two arms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
}

pub struct Hand {
    side: usize,
    /// Its place, and the x and y axes of its orientation.
    pursuits: [Pursuit; 3],
    /// In the base frame.
    shoulder: Vec3,
    /// The arm's independent joints, with the upper arm down and the forearm ahead.
    pub pose: Vec<(JointId, f64)>,
    /// In the frame that the controller plans in.
    pub target: Option<Vec3>,
}

impl Hand {
    /// `None` for a side without an arm.
    pub fn new(
        rig: &Rig,
        side: usize,
        roster: &mut Roster,
        period: f64,
    ) -> Result<Option<Self>, Error> {
        let Some(arm) = &rig.anatomy.arms[side] else { return Ok(None) };
        let site = roster.tree.site_along(rig, &arm.hand);
        let link = roster.tree.site(rig, arm.hand.link, Iso::identity());
        for (role, task, wrist) in
            [(HAND, Roster::point(rig, site, None), 0.01), (TURN, Task::Turn(link), 8.0)]
        {
            let weights = weights(rig, roster, wrist)?;
            roster.enter(rig, role + side, task, &weights);
        }
        let ready = Generator::new(rig, &arm.pointer, Some(arm)).drawn_in();
        let pursuit = Pursuit::new(period, 0.0, rig.settings.hands.timeout)?;
        let joints = independent_joints(rig, arm.joints.iter().copied());
        Ok(Some(Self {
            side,
            pursuits: [pursuit.clone(), pursuit.clone(), pursuit],
            shoulder: super::joints::origin(rig, arm.joints[0], &rig.rest),
            pose: joints.into_iter().map(|joint| (joint, ready[joint])).collect(),
            target: None,
        }))
    }

    /// In `odom`. With no `rotation`, only the place counts.
    pub fn set(&mut self, point: Vec3, rotation: Option<Quat>) {
        let [place, axes @ ..] = &mut self.pursuits;
        place.set(point);
        for (pursuit, axis) in axes.iter_mut().zip([Vec3::x(), Vec3::y()]) {
            match rotation {
                Some(rotation) => pursuit.set(rotation * axis),
                None => pursuit.release(),
            }
        }
    }

    pub fn release(&mut self) {
        self.pursuits.iter_mut().for_each(Pursuit::release);
    }

    pub fn step(&mut self, cx: &mut Context, wishes: &mut Wishes) {
        let plan_to_odom = cx.plan_to_odom;
        let base_to_odom = plan_to_odom * cx.body.base_to_odom;
        let [place, x, y] = &mut self.pursuits;
        let place = place.step(&transform_point(&base_to_odom, &self.shoulder));
        let axes = x.step(&Vec3::zeros()).zip(y.step(&Vec3::zeros()));
        self.target = place.map(|(point, _)| transform_point(&plan_to_odom.inverse(), &point));
        let Some((point, is_new)) = place else { return };
        wishes.goals[HAND + self.side] =
            Some(transform_point(&base_to_odom.inverse(), &point).into());
        let mut jumped = is_new || cx.jumps.odometry;
        if let Some(((x, x_is_new), (y, y_is_new))) = axes {
            let x = x.try_normalize(1e-6).unwrap_or(Vec3::x());
            let z = crate::ik::turning_axis(&x, &y);
            let axes =
                Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, z.cross(&x), z]));
            let rotation = base_to_odom.rotation.inverse() * Quat::from_rotation_matrix(&axes);
            wishes.goals[TURN + self.side] = Some(crate::math::iso(Vec3::zeros(), rotation));
            jumped |= x_is_new || y_is_new;
        }
        wishes.jumped |= (u8::from(jumped) * (1 << HAND | 1 << TURN)) << self.side;
        self.take_pose(cx, wishes, 1.0);
    }

    /// Gives the arm its pose, unless something has given it one.
    pub fn take_pose(&self, cx: &mut Context, wishes: &mut Wishes, weight: f64) {
        for &(joint, position) in &self.pose {
            if cx.mask.owned(joint).is_none() {
                wishes.posture[joint] = position;
            }
            cx.mask.own(joint, weight);
        }
    }
}

/// How readily each joint serves a hand. The elbow and the shoulder's swing do most, raising the elbow
/// sideways less, and the spine joins in as the arm comes straight.
pub fn weights(rig: &Rig, roster: &mut Roster, wrist: f64) -> Result<Values, Error> {
    let of_arm = |arm: &Arm, joint| {
        let place = arm.joints.iter().position(|&id| id == joint)?;
        Some(match arm.joints.iter().position(|&id| Some(id) == arm.elbow) {
            Some(elbow) if place == elbow => 1.5,
            Some(elbow) if place > elbow => wrist,
            _ => weight_by_axis(rig, joint, [0.4, 1.0, 0.7]),
        })
    };
    let sites = Vec::from_iter(
        rig.anatomy.arms.iter().flatten().map(|arm| roster.tree.site_along(rig, &arm.hand)),
    );
    let weights = roster.weights(rig, &sites, &rig.settings.hands.joint_weights, |joint| {
        let found = rig.anatomy.arms.iter().flatten().find_map(|arm| of_arm(arm, joint));
        found.unwrap_or_else(|| weight_by_axis(rig, joint, [0.012, 0.035, 0.06]))
    });
    weights.map_err(under("joint_weights"))
}
