//! Where one part can be, seen from another, within the limits of the joints between them.

use crate::math::{Capsule, Iso, Vec3, lerp, rotation_about};
use crate::rig::{JointId, JointKind, LinkId, Rig};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use std::f64::consts::{FRAC_PI_2, PI};

/// The way through the tree from one link to another.
pub struct Path<'a> {
    rig: &'a Rig,
    /// From each end up to the link that both hang from, without that.
    sides: [Vec<LinkId>; 2],
    /// The independent joints that move one end against the other.
    pub joints: Vec<JointId>,
}

impl<'a> Path<'a> {
    pub fn between(rig: &'a Rig, mut ends: [LinkId; 2]) -> Self {
        let mut sides = [Vec::new(), Vec::new()];
        while ends[0] != ends[1] {
            let side = usize::from(ends[1] > ends[0]);
            sides[side].push(ends[side]);
            ends[side] = rig.links[ends[side]].parent;
        }
        let joints = sides.iter().flatten().filter_map(|&link| rig.links[link].joint);
        let joints = joints.map(|joint| rig.independent(joint).0).sorted().dedup().collect();
        Self { rig, sides, joints }
    }

    /// How many links it passes, which is what a pose costs.
    pub fn length(&self) -> usize {
        self.sides[0].len() + self.sides[1].len()
    }

    /// The travel of each of its joints; one turn of a joint that has more.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        let range = |&joint: &JointId| {
            let (limits, rest) = (self.rig.joints[joint].limits, self.rig.rest[joint]);
            let is_endless = limits.upper - limits.lower > 2.0 * PI;
            if is_endless { [rest - PI, rest + PI] } else { [limits.lower, limits.upper] }
        };
        self.joints.iter().map(range).collect()
    }

    /// Any pose in `ranges`; a joint is at a stop more often than by chance, since contacts are there.
    pub fn draw(&self, ranges: &[[f64; 2]], random: &mut Pcg32) -> Vec<f64> {
        let mut share = || random.random_range(-0.1..1.1_f64).clamp(0.0, 1.0);
        ranges.iter().map(|&[lower, upper]| lerp(lower, upper, share())).collect()
    }

    /// Whether a search finds a pose in which `gap` is negative.
    pub fn finds(&self, gap: impl Fn(&Iso) -> f64) -> bool {
        let (ranges, mut random) = (self.ranges(), Pcg32::seed_from_u64(1));
        let mut best = [(f64::MAX, self.rest()), (f64::MAX, self.rest())];
        // Two searches, each of which draws poses and then moves its best one, a joint at a time.
        for trial in 0..60 * ranges.len() {
            let (least, from) = &mut best[trial % 2];
            let mut pose = self.draw(&ranges, &mut random);
            if trial >= 24 * ranges.len() {
                let joint = trial / 2 % ranges.len();
                let to = lerp(from[joint], pose[joint], random.random_range(0.0..1.5_f64).min(1.0));
                pose.clone_from(from);
                pose[joint] = to;
            }
            match gap(&self.second_to_first(&pose)) {
                ..0.0 => return true,
                gap if gap < *least => (*least, *from) = (gap, pose),
                _ => {}
            }
        }
        false
    }

    pub fn rest(&self) -> Vec<f64> {
        self.joints.iter().map(|&joint| self.rig.rest[joint]).collect()
    }

    /// With its own joints at `positions`.
    pub fn second_to_first(&self, positions: &[f64]) -> Iso {
        let link_to_parent = |&link: &LinkId| {
            let link = &self.rig.links[link];
            let Some(id) = link.joint else { return link.link_to_parent };
            let (joint, source) = (&self.rig.joints[id], self.rig.independent(id).0);
            let at = self.joints.binary_search(&source).map_or(0.0, |place| positions[place]);
            let at = joint.mimic.map_or(at, |mimic| mimic.multiplier * at + mimic.offset);
            match joint.kind {
                JointKind::Revolute => link.link_to_parent * rotation_about(&joint.axis, at),
                JointKind::Prismatic => link.link_to_parent * Iso::from(joint.axis * at),
            }
        };
        let [first, second] = self.sides.each_ref().map(|side| {
            side.iter().map(link_to_parent).reduce(|below, above| above * below).unwrap_or_default()
        });
        first.inv_mul(&second)
    }

    /// What holds a capsule of one end wherever the joints take it, in the link that both hang from.
    pub fn sweep(&self, side: usize, capsule: &Capsule) -> Capsule {
        self.sides[side].iter().fold(*capsule, |capsule, &link| {
            let link = &self.rig.links[link];
            let Some(joint) = link.joint.map(|joint| &self.rig.joints[joint]) else {
                return capsule.transformed(&link.link_to_parent);
            };
            let half = (joint.limits.upper - joint.limits.lower) / 2.0;
            let middle = if half.is_finite() { joint.limits.lower + half } else { 0.0 };
            // Where an end is on average, and how far it strays from there.
            let swept = |end: Vec3| match joint.kind {
                JointKind::Prismatic => (end + joint.axis * middle, half),
                JointKind::Revolute => {
                    let hub = joint.axis * joint.axis.dot(&end);
                    let spoke = rotation_about(&joint.axis, middle) * (end - hub);
                    let (sin, cos) = half.min(FRAC_PI_2).sin_cos();
                    (hub + spoke * cos, spoke.norm() * sin)
                }
            };
            let [(from, one), (to, other)] = [capsule.from, capsule.to].map(swept);
            Capsule { from, to, radius: capsule.radius + one.max(other) }
                .transformed(&link.link_to_parent)
        })
    }
}
