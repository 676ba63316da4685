//! The upper body through a whole clip: it follows the figures, and is then held to the joints' speeds.

use super::channels::Channel;
use super::figure::{Figure, Figures, HANDS, HINGES};
use super::follower::{Fitted, Follower, Goal};
use super::skeleton::ARMS;
use super::stance::Stance;
use crate::ik::Values;
use crate::math::signal::{blurred, restrain};
use crate::motion::joints::up_to_elbow;
use crate::rig::{JointId, LEFT, Limits, RIGHT, Rig};
use itertools::Itertools;

/// The shares of a joint's limits that a clip may use.
const VELOCITY_SHARE: f64 = 0.9;
const ACCELERATION_SHARE: f64 = 0.6;
/// On a robot that balances, at scale 1: the most speed of the spine and of any other joint, the seconds in which
/// they reach it, and how far the spine bends.
const BALANCED_SPEEDS: [f64; 2] = [1.2, 5.0];
const BALANCED_RISE: f64 = 0.12;
const BALANCED_BEND: f64 = 0.3;
/// Radians squared. An arm that misses by more may be caught in a corner of its limits; it is looked at once in so
/// many keys.
const ASTRAY: f64 = 0.06;
const PATIENCE: usize = 10;
/// A joint that turns this many times as fast as any part of the figure is passing a singularity, or changing
/// to another solution. That is no reason to slow the clip.
const SPINNING: f64 = 1.2;
/// Keys either side of a cycle that are solved with it, and the radians within which its end is put on its start.
const RUN_UP: usize = 20;
const SEAM: f64 = 0.01;

pub struct Upper<'a> {
    pub rig: &'a Rig,
    pub joints: &'a [JointId],
    pub channels: &'a [Channel<'a>],
    pub figures: &'a Figures,
    pub stance: &'a Stance,
}

impl Upper<'_> {
    fn goal(&self, key: usize) -> Goal<'_> {
        let Stance { to_base, positions, .. } = self.stance;
        Goal { figure: &self.figures.all[key], to_base: to_base[key], positions: &positions[key] }
    }

    /// By dof.
    fn limits(&self, dof: usize) -> Limits {
        let (rig, joint) = (self.rig, self.joints[dof]);
        let mut limits = rig.joints[joint].limits;
        if rig.settings.gait.balance && rig.anatomy.legs.is_some() {
            let (is_spine, beat) = (rig.anatomy.spine.contains(&joint), rig.anatomy.scale.sqrt());
            let speed = BALANCED_SPEEDS[usize::from(!is_spine)] / beat;
            limits.velocity = limits.velocity.min(speed);
            limits.acceleration = limits.acceleration.min(speed / (BALANCED_RISE * beat));
            if is_spine {
                let ends =
                    [-BALANCED_BEND, BALANCED_BEND].map(|by| limits.clamp(rig.rest[joint] + by));
                [limits.lower, limits.upper] = ends;
            }
        }
        limits.velocity *= VELOCITY_SHARE;
        limits.acceleration *= ACCELERATION_SHARE;
        limits
    }

    /// By key, at any speed.
    pub fn follow(&self, follower: &mut Follower) -> Vec<Fitted> {
        let range = |dof| [self.limits(dof).lower, self.limits(dof).upper];
        follower.ranges = (0..self.joints.len()).map(range).collect();
        let own = &self.figures.own;
        let (first, end) =
            (own.start.saturating_sub(RUN_UP), self.figures.all.len().min(own.end + RUN_UP));
        let mut all = Vec::with_capacity(end);
        all.resize(first + 1, follower.follow(follower.rest(), &self.goal(first), 60));
        for key in first..end {
            let goal = self.goal(key);
            if key > first {
                let (last, step) =
                    (&all[key - 1].pose, all[key - 1].pose - all[key.max(2) - 2].pose);
                let pose = if step.amax() < 0.15 { last + step * 0.8 } else { *last };
                all.push(follower.follow(pose, &goal, 5));
            }
            for side in [LEFT, RIGHT].into_iter().filter(|_| (key - first) % PATIENCE == 0) {
                let Fitted { pose, costs, .. } = &all[key];
                let start = (costs[side] > ASTRAY).then(|| follower.start(side, pose, &goal));
                let Some(start) = start.flatten() else { continue };
                let found = follower.follow(start, &goal, 12);
                if found.costs[side] + 0.5 * ASTRAY > 0.5 * costs[side] {
                    continue;
                }
                all[key] = found;
                // The change is made where the two ways are equally good.
                for earlier in (key.saturating_sub(6 * PATIENCE).max(first)..key).rev() {
                    let found = follower.follow(all[earlier + 1].pose, &self.goal(earlier), 5);
                    let [new, old] = [&found, &all[earlier]].map(|it| it.costs[0] + it.costs[1]);
                    if new > old + 0.01 {
                        break;
                    }
                    all[earlier] = found;
                }
            }
        }
        let start = all[first];
        all[..first].fill(start);
        all
    }

    /// How many times as long the `fitted` keys must take, and the joint that needs it.
    pub fn slowing(&self, fitted: &[Fitted]) -> (f64, JointId) {
        let (all, own, period) = (&self.figures.all, self.figures.own.clone(), self.figures.period);
        let fastest = Vec::from_iter(turns(&all[own.clone()]).map(|turn| SPINNING * turn));
        let is_driven = |joint| self.channels.iter().any(|channel| channel.joint == joint);
        let of_dof = |(dof, &joint): (usize, &JointId)| {
            let is_driven = is_driven(joint);
            let step = |key: usize| {
                let most = if is_driven { f64::INFINITY } else { fastest[key - own.start] };
                (fitted[key + 1].pose[dof] - fitted[key].pose[dof]).clamp(-most, most)
            };
            // What is over in a few keys is rounded off instead.
            let (steps, limits) =
                (blurred(&Vec::from_iter((own.start..own.end - 1).map(step)), 2), self.limits(dof));
            let speed = steps.iter().fold(0.0, |most: f64, step| most.max(step.abs()));
            let bend =
                steps.windows(2).fold(0.0, |most: f64, pair| most.max((pair[1] - pair[0]).abs()));
            ((speed / limits.velocity).max((bend / limits.acceleration).sqrt()) / period, joint)
        };
        // A wrist that lags changes little.
        let arms = self.rig.anatomy.arms.iter().flatten();
        let wrists = Vec::from_iter(arms.flat_map(|arm| &arm.joints[up_to_elbow(arm).len()..]));
        let counts = |(_, joint): &(usize, &JointId)| !wrists.contains(joint) || is_driven(**joint);
        self.joints
            .iter()
            .enumerate()
            .filter(counts)
            .map(of_dof)
            .fold((1.0, 0), |a, b| if b.0 > a.0 { b } else { a })
    }

    /// Holds the clip's own keys to the joints' speeds with `period` seconds between them, and clear of
    /// collisions. Returns the seconds for which some overlap is left.
    pub fn settle(&self, follower: &mut Follower, all: &mut [Fitted], period: f64) -> f64 {
        let (own, mut reach) = (self.figures.own.clone(), Values::zeros());
        let mut has_moved = vec![false; all.len()];
        for dof in 0..self.joints.len() {
            let (limits, mut curve) =
                (self.limits(dof), Vec::from_iter(all.iter().map(|it| it.pose[dof])));
            restrain(&mut curve, limits.velocity * period, limits.acceleration * period * period);
            for (key, value) in curve.into_iter().enumerate() {
                has_moved[key] |= std::mem::replace(&mut all[key].pose[dof], value) != value;
            }
            reach[dof] = limits.velocity * period / VELOCITY_SHARE * 0.99;
        }
        let mut overlapping = 0.0;
        for key in own.clone() {
            let last = all[key.saturating_sub(1).max(own.start)].pose;
            let reach = if key == own.start { reach.map(|it| it.max(1.0)) } else { reach };
            let pose = all[key].pose.sup(&(last - reach)).inf(&(last + reach));
            if has_moved[key] || pose != all[key].pose || all[key].overlap > 0.0 {
                all[key] = follower.clear(pose, &self.goal(key), &last, &reach);
                overlapping += if follower.is_free(&all[key]) { 0.0 } else { period };
            }
        }
        let [first, before, last] = [own.start, own.end - 2, own.end - 1].map(|key| all[key].pose);
        if self.figures.is_cycle()
            && (first - last).amax() < SEAM
            && ((first - before).abs() - reach).max() <= 0.0
        {
            all[own.end - 1].pose = first;
        }
        overlapping
    }
}

/// From each figure to the next, the most that any part of the upper body turns.
fn turns(figures: &[Figure]) -> impl Iterator<Item = f64> {
    let parts = |figure: &Figure| {
        let of_side = |side: usize| {
            let (shoulder, hand) = (ARMS[side], HANDS[side]);
            let [upper, fore] =
                [0, 1].map(|joint| figure.way(shoulder + joint, shoulder + joint + 1));
            [upper, fore, figure.at(HINGES + side), figure.at(hand), figure.at(hand + 1)]
        };
        ([LEFT, RIGHT].map(of_side), [figure.chest, figure.head()])
    };
    figures.iter().map(parts).tuple_windows().map(|((ways, frames), (next_ways, next_frames))| {
        let limbs = ways.as_flattened().iter().zip(next_ways.as_flattened());
        let limbs = limbs.map(|(a, b)| (a - b).norm_squared()).fold(0.0, f64::max).sqrt();
        frames.iter().zip(&next_frames).map(|(a, b)| a.angle_to(b)).fold(limbs, f64::max)
    })
}
