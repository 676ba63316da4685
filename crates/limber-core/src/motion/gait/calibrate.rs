//! Finds what a rig's legs can do by trying it: a few steps on level ground in each direction.
//!
//! No formula holds for every chain of joints, and a trial costs a few milliseconds, once.

use super::cadence::{BRISK_WALK, Envelope, FULL_RUN};
use super::foot::PITCH_COMPLIANCE;
use super::foothold::direction;
use super::geometry::{LegGeometry, outward};
use super::legs::Legs;
use super::steer::Intent;
use super::upright::StraightLeg;
use super::{Velocity, Walker, goal_of, keyed_goal};
use crate::error::Error;
use crate::ik::leg_chain::LegJoint;
use crate::ik::legs::{HEEL_RISE, LegsGoal};
use crate::math::{Vec2, yaw_rotation};
use crate::motion::body::PelvisOffset;
use crate::rig::{Leg, Rig};
use crate::terrain::Terrain;
use itertools::izip;
use std::sync::OnceLock;

/// On the gait's clock.
const TRIAL_TICK: f64 = 0.008;
/// Of the fastest pace that a trial allowed, the share that is used; real ground asks a little more.
const RESERVE: f64 = 0.93;
/// A rig whose joints hold it below this share of its natural cadence would float, not run.
const SLOWEST_RUN: f64 = 0.7;

/// What every rig should manage at the full rate of its clock, as far as its legs can at all.
const EASY: [[f64; 3]; 4] =
    [[0.8, 0.0, 0.0], [-0.35, 0.0, 0.0], [0.0, 0.17, 0.0], [0.0, 0.0, 0.04]];
/// Shorter steps are taken only where they are this much faster.
const LESS_STRIDE_GAIN: f64 = 1.6;
/// On the gait's clock: the two steps in which a turn on the spot opens and closes the toes.
const TURNING_STRIDE: f64 = 1.12;
/// Of a joint's barrier, the share that a stance on the level leaves for rough ground.
const SPARE: f64 = 0.3;
/// The speeds at which the upright walk is tried. A run has its first flight just above the last.
const UPRIGHT: [f64; 5] = [0.4, 0.7, 1.0, 1.25, 1.4];
/// In rad/s² on the gait's clock: a knee that is stopped any harder as it straightens is seen to snap.
const SNAP: f64 = 350.0;
const SHARES: [f64; 9] = [1.0, 0.88, 0.76, 0.64, 0.5, 0.35, 0.2, 0.1, 0.05];

/// A rig's walker at the origin, after its trials, so that its controller and its clips share them.
#[derive(Debug, Default)]
pub struct Calibration(OnceLock<(String, Result<Walker, Error>)>);

impl Calibration {
    /// A rig whose limits or gait have been changed meanwhile is tried anew.
    pub(super) fn recall(
        &self,
        rig: &Rig,
        calibrated: impl Fn() -> Result<Walker, Error>,
    ) -> Result<Walker, Error> {
        let limits = Vec::from_iter(rig.joints.iter().map(|joint| joint.limits));
        let now = format!("{limits:?} {:?}", rig.settings.gait);
        let (then, walker) = self.0.get_or_init(|| (now.clone(), calibrated()));
        if *then == now { walker.clone() } else { calibrated() }
    }
}

/// A rig is copied in order to be changed.
impl Clone for Calibration {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Sets the rate of the gait's clock, the posture, the envelope and the reach.
pub fn calibrate(walker: &mut Walker) {
    let scale = walker.geometry.scale;
    let natural = scale.sqrt().recip();
    choose_back_step(walker, natural);
    let rate = choose_posture(walker, natural);
    let fits = |x: f64, y: f64, yaw_rate: f64| {
        pace_allowed(walker, [x, y, yaw_rate]).is_some_and(|pace| pace >= RESERVE * rate)
    };
    let best = |x: f64, y: f64, yaw_rate: f64| {
        SHARES.into_iter().find(|share| fits(x * share, y * share, yaw_rate * share)).unwrap_or(0.0)
    };

    let (back, side, turn) = (0.7, 0.34, 0.8);
    let shares = [
        best(BRISK_WALK, 0.0, 0.0),
        best(-back, 0.0, 0.0),
        best(0.0, side, 0.0),
        best(0.0, 0.0, turn),
    ];
    let may_run = shares[0] >= SHARES[1] && rate >= SLOWEST_RUN * natural;
    let run =
        [3.2, 2.8, 2.5, 2.2, FULL_RUN].into_iter().find(|speed| may_run && fits(*speed, 0.0, 0.0));

    walker.rate = rate;
    walker.stepper.chooser.steering.envelope = Envelope {
        forward: run.unwrap_or(BRISK_WALK * shares[0]) * scale,
        backward: back * shares[1] * scale,
        sideways: side * shares[2] * scale,
        turn: turn * shares[3],
    };
    // A single step may go slowly, so it may be longer than those of the fastest walk.
    let longest = SHARES
        .into_iter()
        .find(|share| shares[0] > 0.0 && spans(walker, share * walker.geometry.reach.forward));
    let reach = &mut walker.geometry.reach;
    reach.forward *= longest.unwrap_or(0.0);
    reach.backward *= longest.unwrap_or(0.0);
    reach.outward *= shares[2].sqrt();
    reach.turn *= shares[3].sqrt();
    let wanted = reach.turn;
    let mut splays = (0..8).map(|less| wanted * (1.0 - 0.06 * f64::from(less)));
    let widest = splays.find(|splay| opens(walker, *splay)).unwrap_or(wanted);
    walker.geometry.reach.turn = widest;
    let envelope = &mut walker.stepper.chooser.steering.envelope;
    envelope.turn = envelope.turn.min(widest / TURNING_STRIDE);
}

/// Lets the robot walk upright, up to the speed at which its joints would hold that back or a knee would
/// snap. It is then no slower than it was.
pub fn straighten(walker: &mut Walker, rig: &Rig, leg: &Leg) {
    let Some(mut straight) = StraightLeg::measure(rig, leg, &walker.geometry) else { return };
    walker.geometry.straight = Some(straight);
    let top = walker.stepper.chooser.steering.envelope.forward / walker.geometry.scale;
    let fits = |speed: f64| {
        let (mut poses, mut snap) = ([walker.legs.pose.joints; 3], 0.0_f64);
        let pace = trial(walker, [speed.min(top), 0.0, 0.0], |legs| {
            poses = [poses[1], poses[2], legs.pose.joints];
            let changes = izip!(poses[0], poses[1], poses[2]).map(|(a, b, c)| a - 2.0 * b + c);
            snap = changes.fold(snap, |most, change| most.max(change.abs()));
        });
        snap < SNAP * TRIAL_TICK.powi(2) && pace.is_some_and(|pace| pace >= RESERVE * walker.rate)
    };
    let fastest = UPRIGHT.into_iter().take_while(|speed| fits(*speed)).last();
    straight.fastest = fastest.unwrap_or(0.0) * walker.geometry.scale;
    walker.geometry.straight = Some(straight);
}

/// A slow ankle does better to stay near flat, and one with little range to land on its toe.
fn choose_back_step(walker: &mut Walker, natural: f64) {
    let pace = |walker: &Walker| pace_allowed(walker, EASY[1]).unwrap_or(0.0);
    let flat = pace(walker);
    walker.geometry.tiptoes = flat < natural;
    walker.geometry.tiptoes = walker.geometry.tiptoes && pace(walker) > flat;
}

/// Crouches, or holds the hips stiff, as far as that lets slow joints walk faster. Returns the rate of
/// the gait's clock that they then keep up with.
fn choose_posture(walker: &mut Walker, natural: f64) -> f64 {
    let rate_allowed = |walker: &Walker| {
        let paces = EASY.into_iter().filter_map(|velocity| best_pace(walker, velocity, natural));
        paces.fold(natural, f64::min).max(0.02 * natural)
    };
    let stiffen: fn(&mut LegGeometry) = |geometry| geometry.suppleness = 0.0;
    let crouch: fn(&mut LegGeometry) = |geometry| geometry.crouch += 0.03 * geometry.height;
    let mut rate = rate_allowed(walker);
    for (change, least_gain) in [(stiffen, 1.3), (crouch, 1.05), (crouch, 1.05), (crouch, 1.05)] {
        if rate * least_gain > natural {
            continue;
        }
        let before = walker.geometry;
        change(&mut walker.geometry);
        match rate_allowed(walker) {
            allowed if allowed >= rate * least_gain => rate = allowed,
            _ => walker.geometry = before,
        }
    }
    rate
}

/// The pace for the steps, as long as `velocity`'s or shorter, that get furthest in a second. A long step
/// that takes one joint to its stop must not slow the gait in every direction.
fn best_pace(walker: &Walker, velocity: [f64; 3], natural: f64) -> Option<f64> {
    let mut best: Option<(f64, f64)> = None;
    for share in [1.0, 0.6, 0.35, 0.2] {
        if best.is_some_and(|(speed, _)| LESS_STRIDE_GAIN * speed >= share * natural) {
            break;
        }
        let pace = pace_allowed(walker, velocity.map(|part| part * share));
        let pace = pace.map(|pace| pace.min(natural));
        if let Some(pace) = pace
            .filter(|pace| best.is_none_or(|(speed, _)| share * pace > LESS_STRIDE_GAIN * speed))
        {
            best = Some((share * pace, pace));
        }
    }
    best.map(|(_, pace)| pace)
}

/// Whether the legs can stand with one foot `length` ahead of the other and the body between them,
/// with some to spare for the swing.
fn spans(walker: &Walker, length: f64) -> bool {
    let mut goal = goal_of(&walker.geometry, &walker.stepper, &PelvisOffset::default());
    let mut legs = walker.legs.clone();
    let half = direction(walker.heading()).push(0.0) * 0.55 * length / 20.0;
    goal.feet[1].pivots[HEEL_RISE].compliance = PITCH_COMPLIANCE;
    for _ in 0..20 {
        goal.feet[0].flat_to_odom.translation.vector += half;
        goal.feet[1].flat_to_odom.translation.vector -= half;
        legs.follow(&goal, TRIAL_TICK, false);
    }
    keeps_to(&legs, &goal, 0.25)
}

/// Whether the legs can stand with the toes turned `splay` apart, and no joint at the end of its range.
fn opens(walker: &Walker, splay: f64) -> bool {
    let mut goal = goal_of(&walker.geometry, &walker.stepper, &PelvisOffset::default());
    let mut legs = walker.legs.clone();
    for _ in 0..10 {
        for (side, foot) in goal.feet.iter_mut().enumerate() {
            foot.flat_to_odom.rotation *= yaw_rotation(outward(side) * splay / 20.0);
        }
        legs.follow(&goal, TRIAL_TICK, false);
    }
    let is_free = |(index, joint): (usize, &LegJoint)| {
        joint.walls.iter().all(|wall| {
            let room = |legs: &Legs| (legs.pose.joints[index] - wall.position).abs();
            room(&legs) >= SPARE * wall.margin.min(room(&walker.legs))
        })
    };
    legs.ik.joints.iter().enumerate().all(is_free)
}

/// Whether the soles are in place, with the pelvis near its goal and sunk by at most `sag` leg lengths.
fn keeps_to(legs: &Legs, goal: &LegsGoal, sag: f64) -> bool {
    let strayed = goal.base_to_odom.inv_mul(&legs.pose.base_to_odom);
    let (shift, turn) =
        (strayed.translation.vector / legs.ik.leg_length, strayed.rotation.scaled_axis());
    !legs.sole_missed()
        && shift.xy().norm() < 0.05
        && shift.z.abs() < sag
        && turn.xy().norm() < 0.15
}

/// The highest rate of the gait's clock at which the joints keep up with a velocity for scale 1. `None` if the
/// legs cannot make such steps at any rate.
fn pace_allowed(walker: &Walker, velocity: [f64; 3]) -> Option<f64> {
    trial(walker, velocity, |_| ())
}

/// Gives `pace_allowed`, and shows `each` the legs on every tick on which they keep to their path.
pub fn trial(
    walker: &Walker,
    [x, y, yaw_rate]: [f64; 3],
    mut each: impl FnMut(&Legs),
) -> Option<f64> {
    if !walker.geometry.walks || [x, y, yaw_rate] == [0.0; 3] {
        return None;
    }
    let velocity = Velocity { linear: Vec2::new(x, y) * walker.geometry.scale, yaw_rate };
    let mut walker = walker.clone();
    let unlimited = f64::INFINITY;
    let steering = &mut walker.stepper.chooser.steering;
    steering.envelope =
        Envelope { forward: unlimited, backward: unlimited, sideways: unlimited, turn: unlimited };
    steering.max_speed = unlimited;
    let last_step = 4 + (velocity.linear.norm() / (0.55 * walker.geometry.scale)) as u32;
    let (terrain, mut pace) = (Terrain::default(), f64::INFINITY);
    for _ in 0..2000 {
        if walker.stepper.footstep.is_some_and(|footstep| footstep.number > last_step) {
            return Some(RESERVE * pace);
        }
        walker.advance(&terrain, &Intent { velocity, face: None, heading: 0.0 }, TRIAL_TICK);
        let Walker { geometry, cycle, stepper, .. } = &walker;
        let goal = keyed_goal(geometry, cycle, stepper, &PelvisOffset::default(), None);
        walker.legs.follow(&goal, TRIAL_TICK, false);
        if !keeps_to(&walker.legs, &goal, 0.12) {
            return None;
        }
        each(&walker.legs);
        pace = pace.min(walker.legs.governor.headroom);
    }
    None
}
