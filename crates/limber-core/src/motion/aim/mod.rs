//! Aim: a blend of static poses, and a task that puts the aiming axis through the target.

mod generate;
mod lean;
mod poses;

pub use generate::Generator;
pub use lean::Lean;

use super::body::{Body, Context};
use super::hands::{self, Hand};
use super::joints::{origin, ray_origin, weight_by_axis};
use super::jumps::{Fixation, Source};
use super::upper::{AIM, GRIP, Role, Roster, Wishes, goal_at};
use crate::error::{Error, under, within};
use crate::ik::{Task, links_between};
use crate::math::{Iso, Vec3, transform_point, yaw_rotation};
use crate::rig::settings::{AimArm, AimSettings};
use crate::rig::{Arm, BASE, JointId, LEFT, RIGHT, Ray, Rig};
use poses::Poses;

pub struct Aim {
    /// By side.
    poses: [Option<Poses>; 2],
    /// The side that has the rig's own aiming axis, and so holds the prop.
    main: usize,
    /// In the frame of that axis's link: where the other hand holds the prop.
    grip: Option<Vec3>,
    pub arm: AimArm,
    /// As it was on the last tick.
    last_arm: AimArm,
    pub weight: f64,
    /// In the base frame: where directions and the least distance are measured from.
    pub pivot: Vec3,
    min_distance: f64,
    /// In `odom`, after being pushed out.
    pub target: Option<Vec3>,
}

impl Aim {
    /// `None` for a rig with nothing to aim with.
    pub fn new(rig: &Rig, roster: &mut Roster, period: f64) -> Result<Option<Self>, Error> {
        let Some(own) = rig.anatomy.aim else { return Ok(None) };
        let (settings, pivot) = (&rig.settings.aim, pivot(rig, &own));
        let links = links_between(rig, BASE, own.link);
        let carries =
            |arm: &&Arm| arm.joints.iter().any(|&id| links.contains(&rig.joints[id].link));
        let mut arms = rig.anatomy.arms.each_ref().map(Option::as_ref);
        let main = if arms[LEFT].filter(carries).is_some() { LEFT } else { RIGHT };
        arms[main] = arms[main].filter(carries);
        let mut rays = arms.map(|arm| arm.map(|arm| arm.pointer));
        rays[main] = Some(own);

        let sites = rays.map(|ray| ray.map(|ray| roster.tree.site_along(rig, &ray)));
        let all: Vec<_> = sites.into_iter().flatten().collect();
        let weights = (roster
            .weights(rig, &all, &settings.joint_weights, |id| weight(rig, arms, id)))
        .map_err(under("joint_weights"))?;
        let (mut poses, mut grip) = ([None, None], None);
        for side in [LEFT, RIGHT] {
            let Some((ray, site)) = rays[side].zip(sites[side]) else { continue };
            roster.enter(rig, AIM + side, Task::Ray(vec![site]), &weights);
            let generator = Generator::new(rig, &ray, arms[side]);
            // Listed poses are for the arm that the rig file chooses.
            let is_listed = side == aiming_side(settings.arm, main, rays.map(|ray| ray.is_some()));
            let listed = if is_listed { &settings.poses } else { &AimSettings::default().poses };
            poses[side] = Some(Poses::new(&generator, listed, &pivot, period)?);
            if let Some(other) = arms[1 - side].filter(|_| side == main && arms[side].is_some()) {
                let ends = [
                    roster.tree.site_along(rig, &other.hand),
                    roster.tree.site(rig, ray.link, Iso::identity()),
                ];
                let weights = hands::weights(rig, roster, 0.01)?;
                let weights = weights.map_with_location(|dof, _, it| {
                    if roster.spine >> dof & 1 == 1 { 0.0 } else { 0.15 * it }
                });
                roster.enter(rig, GRIP, Roster::point(rig, ends[0], Some(ends[1])), &weights);
                grip =
                    Some(settings.grip.map_or_else(|| default_grip(&generator, &ray), Vec3::from));
            }
        }
        for value in grip.iter().flatten() {
            within("grip", *value, -10.0..=10.0)?;
        }
        let min_distance = settings.min_distance.unwrap_or(0.5 * rig.anatomy.scale);
        Ok(Some(Self {
            poses,
            main,
            grip,
            arm: settings.arm,
            last_arm: settings.arm,
            weight: 1.0,
            pivot,
            min_distance: within("min_distance", min_distance, 0.0..=1e3)?,
            target: None,
        }))
    }

    /// Of the arm that aims.
    pub fn role(&self) -> Role {
        AIM + aiming_side(self.arm, self.main, self.poses.each_ref().map(Option::is_some))
    }

    pub fn active_pose(&self) -> Option<usize> {
        self.poses[self.role() - AIM].as_ref()?.active
    }

    /// Owns the joints that its poses name.
    pub fn step(
        &mut self,
        fixation: Option<Fixation>,
        hands: &[Option<Hand>; 2],
        cx: &mut Context,
        wishes: &mut Wishes,
    ) {
        self.target = fixation.map(|fixation| self.pushed_out(&fixation.point, &cx.body));
        let (role, target) = (self.role(), self.target.filter(|_| self.weight > 0.0));
        let anew = cx.jumps.of_target(Source::Aim)
            | cx.jumps.waist
            | (std::mem::replace(&mut self.last_arm, self.arm) != self.arm);
        let side = role - AIM;
        for (index, poses) in self.poses.iter_mut().enumerate() {
            poses
                .iter_mut()
                .filter(|_| index != side || target.is_none())
                .for_each(|it| it.active = None);
        }
        let Some((target, poses)) = target.zip(self.poses[side].as_mut()) else { return };
        // A hand with a target of its own lets go of the prop.
        let other = hands[1 - side]
            .as_ref()
            .filter(|hand| self.arm == AimArm::Both && hand.target.is_none());
        let grip = self.grip.zip(other);

        let (body, posture) = (cx.body, &mut wishes.posture);
        let from_pivot = target - transform_point(&body.base_to_odom, &self.pivot);
        let heading = body.heading + body.waist.map_or(0.0, |waist| waist.yaw);
        wishes.jumped |= u8::from(anew) << role;
        poses.step(&(yaw_rotation(-heading) * from_pivot), anew, grip.is_some());
        poses.blend(posture);
        for joint in poses.joints() {
            if let Some(waist) = body.waist.filter(|waist| waist.joint == joint) {
                posture[joint] += waist.offset;
            }
            posture[joint] +=
                (cx.pose.positions[joint] - posture[joint]) * (1.0 - cx.mask.free(joint));
            cx.mask.own(joint, self.weight);
        }
        (wishes.goals[role], wishes.weights[role]) = (Some(goal_at(&target, cx)), self.weight);
        if let Some((grip, hand)) = grip {
            (wishes.goals[GRIP], wishes.weights[GRIP]) = (Some(grip.into()), self.weight);
            hand.take_pose(cx, wishes, self.weight);
        }
    }

    fn pushed_out(&self, target: &Vec3, body: &Body) -> Vec3 {
        let pivot = transform_point(&body.base_to_odom, &self.pivot);
        if (target - pivot).norm() >= self.min_distance {
            return *target;
        }
        let ahead = || yaw_rotation(body.heading) * Vec3::x();
        pivot + (target - pivot).try_normalize(1e-6).unwrap_or_else(ahead) * self.min_distance
    }
}

/// The one that is asked for, if the robot `has` it.
fn aiming_side(arm: AimArm, main: usize, has: [bool; 2]) -> usize {
    match arm {
        AimArm::Left if has[LEFT] => LEFT,
        AimArm::Right if has[RIGHT] => RIGHT,
        _ => main,
    }
}

/// Beside the aiming hand, as far off as that is from the middle of the body.
fn default_grip(generator: &Generator, ray: &Ray) -> Vec3 {
    let (rig, pose) = (generator.rig, generator.drawn_in());
    let mut place = ray_origin(rig, ray, &pose);
    place.y = rig.link_to_base(rig.anatomy.head, &pose).translation.y;
    transform_point(&rig.link_to_base(ray.link, &pose).inverse(), &place)
}

/// The spine leads. Of the arm, the shoulder helps most and the wrist least.
fn weight(rig: &Rig, arms: [Option<&Arm>; 2], joint: JointId) -> f64 {
    if rig.anatomy.spine.contains(&joint) {
        return weight_by_axis(rig, joint, [0.15, 0.3, 1.0]);
    }
    let Some(arm) = arms.into_iter().flatten().find(|arm| arm.joints.contains(&joint)) else {
        return weight_by_axis(rig, joint, [0.3, 1.0, 1.0]);
    };
    let place = |joint| arm.joints.iter().position(|&id| id == joint);
    match (place(joint), arm.elbow.and_then(place)) {
        (Some(place), Some(elbow)) if place == elbow => 0.05,
        (Some(place), Some(elbow)) if place > elbow => 0.01,
        _ => 0.12,
    }
}

/// The first spine joint; with no spine, midway between the shoulders.
fn pivot(rig: &Rig, ray: &Ray) -> Vec3 {
    if let Some(&joint) = rig.anatomy.spine.first() {
        return origin(rig, joint, &rig.rest);
    }
    let shoulders = rig.anatomy.arms.iter().flatten().filter_map(|arm| arm.joints.first());
    let shoulders: Vec<Vec3> = shoulders.map(|&joint| origin(rig, joint, &rig.rest)).collect();
    match shoulders.len() {
        0 => rig.link_to_base(ray.link, &rig.rest).translation.vector,
        count => shoulders.iter().sum::<Vec3>() / count as f64,
    }
}
