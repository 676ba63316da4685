//! The upper body through a whole clip: it follows the figures, and is then held to the joints' speeds.

use super::channels::Channel;
use super::figure::{Figure, Figures, HANDS, HINGES};
use super::follower::{Follower, Goal};
use super::signal::{blurred, restrain};
use super::skeleton::ARMS;
use super::stance::Stance;
use crate::ik::Values;
use crate::math::Vec3;
use crate::motion::joints::up_to_elbow;
use crate::rig::{JointId, LEFT, Limits, RIGHT, Rig};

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
    pub fn follow(&self, follower: &mut Follower) -> Vec<Values> {
        let range = |dof| [self.limits(dof).lower, self.limits(dof).upper];
        follower.ranges = (0..self.joints.len()).map(range).collect();
        let (own, count) = (&self.figures.own, self.figures.all.len());
        let first = own.start.saturating_sub(RUN_UP);
        let (mut poses, mut costs) = (vec![follower.rest(); first], vec![[0.0; 2]; first]);
        for key in first..count.min(own.end + RUN_UP) {
            let goal = self.goal(key);
            let mut pose = match poses[first..] {
                [] => follower.rest(),
                [.., before, last] if (last - before).amax() < 0.15 => last + (last - before) * 0.8,
                [.., last] => last,
            };
            let mut cost = follower.follow(&mut pose, &goal, if key == first { 60 } else { 5 });
            for side in [LEFT, RIGHT].into_iter().filter(|_| (key - first) % PATIENCE == 0) {
                let start = (cost[side] > ASTRAY).then(|| follower.start(side, &pose, goal.figure));
                let Some(mut other) = start.flatten() else { continue };
                let found = follower.follow(&mut other, &goal, 12);
                if found[side] + 0.5 * ASTRAY > 0.5 * cost[side] {
                    continue;
                }
                (pose, cost) = (other, found);
                // The change is made where the two ways are equally good.
                for earlier in (key.saturating_sub(6 * PATIENCE).max(first)..key).rev() {
                    let found = follower.follow(&mut other, &self.goal(earlier), 5);
                    if found[0] + found[1] > costs[earlier][0] + costs[earlier][1] + 0.01 {
                        break;
                    }
                    (poses[earlier], costs[earlier]) = (other, found);
                }
            }
            poses.push(pose);
            costs.push(cost);
        }
        let start = poses[first];
        poses[..first].fill(start);
        poses
    }

    /// How many times as long `poses` must take, and the joint that needs it.
    pub fn slowing(&self, poses: &[Values]) -> (f64, JointId) {
        let (all, own, period) = (&self.figures.all, self.figures.own.clone(), self.figures.period);
        let fastest =
            Vec::from_iter(all.windows(2).map(|pair| SPINNING * turn_between(&pair[0], &pair[1])));
        let is_driven = |joint| self.channels.iter().any(|channel| channel.joint == joint);
        let of_dof = |(dof, &joint): (usize, &JointId)| {
            let is_driven = is_driven(joint);
            let step = |key: usize| {
                let most = if is_driven { f64::INFINITY } else { fastest[key] };
                (poses[key + 1][dof] - poses[key][dof]).clamp(-most, most)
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

    /// Holds the clip's own `poses` to the joints' speeds with `period` seconds between them, and clear of
    /// collisions. It shows each to `judged`, and returns the seconds for which some overlap is left.
    pub fn settle(
        &self,
        follower: &mut Follower,
        poses: &mut [Values],
        period: f64,
        mut judged: impl FnMut(usize, &Follower),
    ) -> f64 {
        let (own, mut reach) = (self.figures.own.clone(), Values::zeros());
        for dof in 0..self.joints.len() {
            let (limits, mut curve) =
                (self.limits(dof), Vec::from_iter(poses.iter().map(|pose| pose[dof])));
            restrain(&mut curve, limits.velocity * period, limits.acceleration * period * period);
            poses.iter_mut().zip(curve).for_each(|(pose, value)| pose[dof] = value);
            reach[dof] = limits.velocity * period / VELOCITY_SHARE * 0.99;
        }
        let mut overlapping = 0.0;
        for key in own.clone() {
            let last = poses[key.saturating_sub(1).max(own.start)];
            let reach = if key == own.start { reach.map(|it| it.max(1.0)) } else { reach };
            if follower.clear(&mut poses[key], &self.goal(key), &last, &reach) > 0.0 {
                overlapping += period;
            }
            judged(key, follower);
        }
        let (first, [before, last]) = (poses[own.start], [2, 1].map(|back| poses[own.end - back]));
        if self.figures.is_cycle()
            && (first - last).amax() < SEAM
            && ((first - before).abs() - reach).max() <= 0.0
        {
            poses[own.end - 1] = first;
        }
        overlapping
    }
}

/// The most that any part of the upper body turns.
fn turn_between(from: &Figure, to: &Figure) -> f64 {
    let ways = |figure: &Figure| {
        let of_side = |side: usize| {
            let (shoulder, hand) = (ARMS[side], HANDS[side]);
            let [upper, fore] =
                [0, 1].map(|joint| figure.way(shoulder + joint, shoulder + joint + 1));
            [upper, fore, figure.at(HINGES + side), figure.at(hand), figure.at(hand + 1)]
        };
        [LEFT, RIGHT].map(of_side)
    };
    let pairs = ways(from).into_iter().flatten().zip(ways(to).into_iter().flatten());
    let limbs = pairs.map(|(a, b): (Vec3, Vec3)| (a - b).norm()).fold(0.0, f64::max);
    limbs.max(from.chest.angle_to(&to.chest)).max(from.head().angle_to(&to.head()))
}
