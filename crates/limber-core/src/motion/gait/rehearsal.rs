//! Tries a step before it is taken: a copy of the stepper takes it, and the leg solver follows.
//!
//! Whether legs can make a step depends on all their joints at once, and on the whole swing: an ankle
//! that runs out of roll beside a stair, a knee that cannot fold over a corner. No rule of thumb on the
//! footholds tells. A step that they cannot make shows as a pelvis that is forced off its path.

use super::cycle::Cycle;
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::keyed_goal;
use super::legs::{Legs, MISSED};
use super::stepper::{PAUSE, Stepper};
use crate::ik::leg_bounds::{Bounds, pose_error};
use crate::ik::leg_chain::PosedLeg;
use crate::ik::legs::{LegsPose, Solved};
use crate::math::{Vec3, lerp};
use crate::motion::body::PelvisOffset;

/// The poses that are solved through the step, and then while it comes to rest, as it may have to.
const STEP_POSES: usize = 20;
const REST_POSES: usize = 2;
/// A tick solves one pose for each of these that it lasts on the gait's clock, and at least one.
const POSE_TIME: f64 = 0.002;

/// What counts as a strain of 1. The pelvis off its path and above or below it, in leg lengths, and its
/// tilt.
const STRAY: f64 = 0.06;
const SAG: f64 = 0.12;
const TILT: f64 = 0.075;
/// A knee's axis off the level. Towards a right angle the hip's axes line up, and the leg may flip.
const SPRAWL: f64 = 0.52;
/// A joint's move from one pose to the next.
const JOINT_MOVE: f64 = 0.8;
/// What counts of the strain of standing after a step, where the other foot has room to come up.
const HALTING: f64 = 0.3;
/// Up to this strain, a step is taken if the ground offers no easier one.
const BEARABLE: f64 = 2.0;
/// At scale 1: a foot's thickness, and a shin's radius.
const THICKNESS: f64 = 0.045;

pub struct Stage<'a> {
    pub ground: &'a Ground<'a>,
    pub cycle: &'a Cycle,
    pub legs: &'a Legs,
}

#[derive(Debug, Clone)]
pub struct Rehearsal {
    stepper: Stepper,
    pose: LegsPose,
    /// When the step starts and ends.
    span: (f64, f64),
    solved: usize,
    /// The worst so far, as a share of `unit`.
    strain: f64,
    /// Legs that are strained before the step may stay so, or they could never step out of it.
    unit: f64,
    /// What counts of the pelvis's strain in this part of the rehearsal.
    share: f64,
}

/// Does a tick's share of trying the step that `stepper` proposes, and tells it the outcome.
pub fn advance(slot: &mut Option<Rehearsal>, stepper: &mut Stepper, stage: &Stage, elapsed: f64) {
    if !stepper.proposes() {
        *slot = None;
        return;
    }
    let Some(rehearsal) = slot else {
        *slot = stepper.screen(stage.ground).map(|stepper| Rehearsal {
            span: (stepper.clock, stepper.due()),
            stepper,
            pose: stage.legs.pose,
            solved: 0,
            strain: 0.0,
            unit: 1.0,
            share: 1.0,
        });
        return;
    };
    for _ in 0..((elapsed / POSE_TIME).round() as usize).max(1) {
        rehearsal.solve_next(stage);
        let strain = rehearsal.strain;
        if strain > BEARABLE || rehearsal.solved > STEP_POSES + REST_POSES {
            if strain <= 1.0 {
                stepper.approve();
            } else {
                stepper.refuse((strain <= BEARABLE).then_some(strain));
            }
            *slot = None;
            return;
        }
    }
}

impl Rehearsal {
    fn solve_next(&mut self, Stage { ground, cycle, legs }: &Stage) {
        let ((start, end), ik) = (self.span, &legs.ik);
        let resting = self.solved.saturating_sub(STEP_POSES);
        if resting == 1 {
            if self.stepper.goes_on() && self.stepper.could_close_up(ground) {
                self.share = HALTING;
            }
            self.stepper.come_to_rest(end + PAUSE);
        }
        self.stepper.skip_to(match resting {
            0 => lerp(start, end, self.solved as f64 / STEP_POSES as f64),
            _ => end + PAUSE * resting as f64 / REST_POSES as f64,
        });
        let goal =
            keyed_goal(ground.geometry, cycle, &self.stepper, &PelvisOffset::default(), None);
        let before = self.pose;
        let bounds = Bounds { upright: self.stepper.uprightness(), ..ik.free_bounds() };
        let Solved { miss, squeeze, .. } = ik.solve(&goal, &bounds, &mut self.pose);

        let posed = ik.forward(&self.pose);
        let joints = [0, 1].map(|side| &posed[side].axes[..ik.chains[side].segments.len()]);
        let moves =
            self.pose.joints.iter().zip(before.joints).map(|(now, then)| (now - then).abs());
        let off_path = pose_error(&self.pose.base_to_odom, &goal.base_to_odom, 1.0 / ik.leg_length);
        let share = self.share;
        // A leg that tilts the pelvis or sprawls is near to flipping, so those two count ever more.
        let strains = [
            share * off_path.xy().norm() / STRAY,
            share * off_path[2].abs() / SAG,
            (share * off_path[3].hypot(off_path[4]) / TILT).powf(1.5),
            if resting > 0 { 0.0 } else { moves.fold(0.0, f64::max) / JOINT_MOVE },
            miss / (30.0 * MISSED),
            BEARABLE * squeeze,
            crowding(ground.geometry, &posed[0], joints[1]),
            crowding(ground.geometry, &posed[1], joints[0]),
            (sprawl(joints[0]).max(sprawl(joints[1])) / SPRAWL).powi(5),
        ];
        let strain = strains.into_iter().fold(0.0, f64::max);
        if self.solved == 0 {
            self.unit = (1.05 * strain / BEARABLE).max(1.0);
        } else {
            self.strain = self.strain.max(strain / self.unit);
        }
        self.solved += 1;
    }
}

/// How far from level the axis is of the joint that is furthest from both ends of the leg.
fn sprawl(joints: &[(Vec3, Vec3)]) -> f64 {
    let [(_, hip), .., (_, ankle)] = joints else { return 0.0 };
    let inwards = |(_, point): &&(Vec3, Vec3)| (point - hip).norm().min((point - ankle).norm());
    let knee = joints.iter().max_by(|a, b| inwards(a).total_cmp(&inwards(b)));
    knee.map_or(0.0, |(axis, _)| axis.z.abs().min(1.0).asin())
}

/// `BEARABLE` where the foot of `leg` is about to touch the links between the other's `joints`, and much
/// less while it is clear of them. It needs no capsules, which fit a foot poorly and may be left out.
fn crowding(geometry: &LegGeometry, leg: &PosedLeg, joints: &[(Vec3, Vec3)]) -> f64 {
    let half_size = geometry.sole_half_size.push(0.5 * THICKNESS * geometry.scale);
    let gap = |point: Vec3| {
        let from_sole = leg.sole_to_odom.inverse_transform_point(&point.into()).coords;
        ((from_sole - Vec3::z() * half_size.z).abs() - half_size).sup(&Vec3::zeros()).norm()
    };
    let along = |ends: &[(Vec3, Vec3)]| {
        let gaps = (0..8).map(|index| gap(ends[0].1.lerp(&ends[1].1, f64::from(index) / 7.0)));
        gaps.fold(f64::INFINITY, f64::min)
    };
    let least = joints.windows(2).map(along).fold(f64::INFINITY, f64::min);
    // However narrow its stance, a robot's feet are clear of its shins when it stands.
    let standing = 2.0 * geometry.half_width - half_size.y;
    let radius = (THICKNESS * geometry.scale).max(0.65 * half_size.y).min(0.85 * standing);
    BEARABLE * (radius / least.max(0.1 * radius)).powi(6)
}
