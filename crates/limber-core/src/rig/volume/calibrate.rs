//! Clearances for two parts that are so close that their capsules overlap while their shells do not.
//!
//! The joints between them are sampled, and each pose is judged on the true surfaces. Every pose in
//! contact is then refused by raising the one clearance that loses the fewest free poses by it. Last, the
//! edge of what is allowed is searched for contacts that the samples missed.

use super::reach::Path;
use super::shell::Shell;
use super::{Clearance, SPARE, margin};
use crate::math::{Capsule, Iso, Vec3, lerp, transform_point};
use crate::rig::Rig;
use itertools::Itertools;
use nalgebra::Matrix3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

/// By the number of joints.
const SAMPLES: [usize; 4] = [40, 300, 600, 600];
/// The share of the free poses that one contact may cost before it gets a feeler.
const AFFORDABLE: f64 = 0.008;
const MAX_FEELERS: usize = 20;
const FEELER_TRIALS: usize = 240;
/// Steps of all of a robot's calibrations, which is some seconds' worth.
pub const MAX_WORK: usize = 60_000_000;

/// Two true surfaces.
pub struct Truth<'a> {
    pub shells: [&'a mut Shell; 2],
    pub work: &'a mut usize,
}

impl Truth<'_> {
    /// Where they cross, in the frame of each.
    pub fn contact(&mut self, second_to_first: &Iso) -> Option<[Vec3; 2]> {
        let [first, second] = &mut self.shells;
        let point: Vec3 = first.crossing(second, second_to_first, self.work, MAX_WORK)?.cast();
        Some([point, transform_point(&second_to_first.inverse(), &point)])
    }
}

#[derive(Clone)]
struct Pose {
    positions: Vec<f64>,
    second_to_first: Iso,
    /// Its rotation, which is quicker so.
    turn: Matrix3<f64>,
}

impl Pose {
    /// A point of the second part, in the first's frame.
    #[inline(always)]
    fn place(&self, point: &Vec3) -> Vec3 {
        let ([u, v, w], [[x, y, z]]) = (self.turn.data.0, point.data.0);
        let [shift] = self.second_to_first.translation.vector.data.0;
        let along = |at: usize| u[at] * x + v[at] * y + w[at] * z + shift[at];
        Vec3::new(along(0), along(1), along(2))
    }

    fn unlike(&self, other: &Self) -> f64 {
        self.positions.iter().zip(&other.positions).map(|(a, b)| (a - b).powi(2)).sum()
    }
}

/// A clearance that is being set.
struct Row {
    capsules: [usize; 2],
    /// The two radii and the margin.
    full: f64,
    /// What the rest pose allows.
    most: f64,
    distance: f64,
    /// Between the axes, in each free pose.
    when_free: Vec<f64>,
}

pub struct Calibration<'a> {
    path: &'a Path<'a>,
    ranges: Vec<[f64; 2]>,
    truth: Truth<'a>,
    /// Each part's. A *feeler* is added at the end: a point that tells a contact which no capsule can.
    capsules: [&'a mut Vec<Capsule>; 2],
    scale: f64,
    margin: f64,
    rows: Vec<Row>,
    /// The first is the rest pose.
    free: Vec<Pose>,
    /// What each free pose is worth; nothing once it is refused.
    worth: Vec<f64>,
    touching: Vec<Pose>,
    feelers: usize,
    random: Pcg32,
}

impl<'a> Calibration<'a> {
    pub fn new(
        path: &'a Path<'a>,
        truth: Truth<'a>,
        capsules: [&'a mut Vec<Capsule>; 2],
        rig: &Rig,
    ) -> Self {
        let (rows, free, worth, random) = (vec![], vec![], vec![], Pcg32::seed_from_u64(1));
        let (ranges, scale, margin) = (path.ranges(), rig.anatomy.scale, margin(rig));
        Self {
            path,
            ranges,
            truth,
            capsules,
            scale,
            margin,
            rows,
            free,
            worth,
            touching: vec![],
            feelers: 0,
            random,
        }
    }

    /// With `keeps_full`, no clearance is less than it was unless the rest pose needs that.
    pub fn run(mut self, full: &[Clearance], keeps_full: bool) -> Vec<Clearance> {
        self.free.push(self.pose(self.path.rest()));
        self.rows = full.iter().map(|it| self.row(it.capsules, it.distance)).collect();
        let (count, mut touching) = (SAMPLES[self.ranges.len().clamp(1, 4) - 1], Vec::new());
        *self.truth.work += 2 * count * (full.len() + self.path.length());
        self.worth.push(0.0);
        for (pose, worth) in self.samples(count) {
            let overlaps = self.rows.iter().any(|row| self.apart(row.capsules, &pose) < row.full);
            if overlaps && self.truth.contact(&pose.second_to_first).is_some() {
                touching.push(pose);
            } else {
                self.free.push(pose);
                self.worth.push(worth);
            }
        }
        let total = self.worth.iter().sum::<f64>().max(1.0);
        self.worth.iter_mut().for_each(|worth| *worth /= total);
        self.rows = full.iter().map(|it| self.row(it.capsules, it.distance)).collect();
        // Samples miss a rare contact, so capsules that are apart at rest keep all of their clearance where
        // that costs little.
        let mut spent = 0.0;
        for index in 0..self.rows.len() {
            let Row { capsules, full, most, ref when_free, .. } = self.rows[index];
            let is_near = |pose| self.apart(capsules, pose) < full + 0.02 * self.scale;
            let lost = when_free.iter().zip(&self.worth).filter(|(apart, _)| **apart <= full);
            let cost: f64 = lost.map(|(_, worth)| worth).sum();
            let is_cheap = most > full
                && cost < AFFORDABLE
                && (cost == 0.0 || spent + cost < 4.0 * AFFORDABLE);
            if keeps_full || is_cheap && self.free.iter().chain(&touching).any(is_near) {
                self.raise(index, full.min(most));
                spent += cost;
            }
        }
        // The shallowest first: what refuses those mostly refuses the deeper ones too.
        let rest = self.free[0].clone();
        touching.sort_by(|a, b| a.unlike(&rest).total_cmp(&b.unlike(&rest)));
        self.touching.clone_from(&touching);
        for pose in &touching {
            self.refuse(pose);
        }
        let found = self.touching.len();
        for trial in 0..if touching.is_empty() { 0 } else { 8 * count } {
            // The more it finds, the longer it goes on.
            if trial > 5 * count / 2 + 50 * (self.touching.len() - found) {
                break;
            }
            let drawn = self.path.draw(&self.ranges, &mut self.random);
            let from = &self.free[self.random.random_range(0..self.free.len())];
            let near = self.random.random_range(0..self.touching.len());
            let to = match trial % 2 {
                0 => self.between(&self.touching[near].positions, &drawn, 0.1),
                _ => self.pose(drawn),
            };
            // With two joints, the samples have searched the inside well enough.
            if self.allows(from) && !(self.ranges.len() <= 2 && trial % 2 == 1 && self.allows(&to))
            {
                let edge = self.last_allowed(from, to);
                self.refuse(&edge);
            }
        }
        let rows = self.rows.iter().filter(|row| row.distance > 0.0);
        rows.map(|row| Clearance { capsules: row.capsules, distance: row.distance }).collect()
    }

    /// With what each is worth if it is free: the robot is mostly near its rest pose, and often has
    /// only one of these joints far from there.
    fn samples(&mut self, count: usize) -> Vec<(Pose, f64)> {
        let rest = self.path.rest();
        let sample = |index: usize| {
            let mut drawn = self.path.draw(&self.ranges, &mut self.random);
            let (near, lone) = (self.random.random_range(0.1..0.7), index / 5 % rest.len().max(1));
            for (joint, (at, &rest)) in drawn.iter_mut().zip(&rest).enumerate() {
                let share = [1.0, 1.0, near, near, f64::from(joint == lone)][index % 5];
                *at = lerp(rest, *at, share);
            }
            (drawn, if index % 5 == 4 { 4.0 } else { 1.0 })
        };
        let drawn = (0..count).map(sample).collect_vec();
        drawn.into_iter().map(|(positions, worth)| (self.pose(positions), worth)).collect()
    }

    fn pose(&self, positions: Vec<f64>) -> Pose {
        let second_to_first = self.path.second_to_first(&positions);
        Pose {
            turn: second_to_first.rotation.to_rotation_matrix().into(),
            second_to_first,
            positions,
        }
    }

    fn between(&self, from: &[f64], to: &[f64], share: f64) -> Pose {
        self.pose(from.iter().zip(to).map(|(&from, &to)| lerp(from, to, share)).collect())
    }

    fn apart(&self, [i, j]: [usize; 2], pose: &Pose) -> f64 {
        let Capsule { from, to, radius } = &self.capsules[1][j];
        Capsule::distance(
            &self.capsules[0][i],
            &Capsule { from: pose.place(from), to: pose.place(to), radius: *radius },
        )
    }

    fn row(&self, capsules: [usize; 2], full: f64) -> Row {
        let when_free = self.free.iter().map(|pose| self.apart(capsules, pose)).collect_vec();
        Row { capsules, full, most: when_free[0] - SPARE, distance: 0.0, when_free }
    }

    fn allows(&self, pose: &Pose) -> bool {
        let mut rows = self.rows.iter().filter(|row| row.distance > 0.0);
        rows.all(|row| self.apart(row.capsules, pose) >= row.distance)
    }

    fn last_allowed(&self, from: &Pose, mut to: Pose) -> Pose {
        if self.allows(&to) {
            return to;
        }
        let mut from = from.clone();
        for _ in 0..9 {
            let middle = self.between(&from.positions, &to.positions, 0.5);
            if self.allows(&middle) { from = middle } else { to = middle }
        }
        from
    }

    /// If the pose is allowed although in contact: refuses it, and the way to it from the nearest
    /// free pose, from a margin before the contact.
    fn refuse(&mut self, pose: &Pose) {
        let Some(mut points) =
            self.allows(pose).then(|| self.truth.contact(&pose.second_to_first)).flatten()
        else {
            return;
        };
        let by_likeness = |a: &&Pose, b: &&Pose| a.unlike(pose).total_cmp(&b.unlike(pose));
        let start = self.free.iter().min_by(by_likeness).unwrap_or(pose).clone();
        let (mut free, mut first) = (0.0, 1.0);
        for _ in 0..5 {
            let middle = (free + first) / 2.0;
            let trial = self.between(&start.positions, &pose.positions, middle);
            match self.truth.contact(&trial.second_to_first) {
                Some(found) => (first, points) = (middle, found),
                None => free = middle,
            }
        }
        let travel = pose.place(&points[1]) - start.place(&points[1]);
        let short = (first - 1.5 * self.margin / travel.norm().max(1e-9)).max(0.2 * first);
        self.touching.push(pose.clone());
        for pose in [&self.between(&start.positions, &pose.positions, short), pose] {
            if self.allows(pose) {
                self.raise_cheapest(pose, &points, &travel);
            }
        }
    }

    /// The distance that refuses the pose, and the worth of the free poses that it loses. `None` if
    /// the rest pose is among those.
    fn price(&self, row: &Row, pose: &Pose) -> Option<(f64, f64)> {
        let needed = self.apart(row.capsules, pose) + 0.5 * self.margin;
        let free = row.when_free.iter().zip(&self.worth);
        let lost = free.filter(|(apart, _)| **apart < needed + SPARE).map(|(_, worth)| worth);
        (needed <= row.most).then(|| (needed, lost.sum()))
    }

    fn raise_cheapest(&mut self, pose: &Pose, points: &[Vec3; 2], travel: &Vec3) {
        // Of those that cost the same, the capsules nearest to the contact follow it best.
        let handicap = |row: &Row| {
            let off = |side: usize| {
                let (capsule, at) = (&self.capsules[side][row.capsules[side]], points[side]);
                (Capsule::distance(capsule, &Capsule { from: at, to: at, radius: 0.0 })
                    - capsule.radius)
                    .max(0.0)
            };
            if row.distance > 0.0 { 0.0 } else { 0.002 + 0.2 * (off(0) + off(1)) / self.scale }
        };
        let priced = |(index, row)| {
            self.price(row, pose).map(|(needed, cost)| (index, needed, cost + handicap(row)))
        };
        let mut best =
            self.rows.iter().enumerate().filter_map(priced).min_by(|a, b| a.2.total_cmp(&b.2));
        let cost = best.map_or(f64::MAX, |(.., cost)| cost);
        // Each feeler must save more than the last.
        if cost > AFFORDABLE * (1.0 + self.feelers as f64 / 2.0) && self.feelers < MAX_FEELERS {
            let onward = travel.try_normalize(1e-9).unwrap_or_default() * 0.02 * self.scale;
            let start =
                [points[0] + onward, points[1] - pose.second_to_first.rotation.inverse() * onward];
            for (side, at) in self.place_feelers(pose, start).into_iter().enumerate() {
                let at = at.map(|along| (along * 1e4).round() / 1e4);
                self.capsules[side].push(Capsule { from: at, to: at, radius: 0.0 });
            }
            let row = self.row([0, 1].map(|side| self.capsules[side].len() - 1), 0.0);
            if let Some((needed, own)) = self.price(&row, pose).filter(|&(_, own)| own < 0.7 * cost)
            {
                best = Some((self.rows.len(), needed, own));
                self.rows.push(row);
                self.feelers += 1;
            } else {
                self.capsules.iter_mut().for_each(|capsules| _ = capsules.pop());
            }
        }
        if let Some((index, needed, _)) = best {
            self.raise(index, needed);
        }
    }

    /// A point fixed to each part, such that keeping the two further apart than in `pose` refuses
    /// many poses in contact and few free ones.
    fn place_feelers(&mut self, pose: &Pose, start: [Vec3; 2]) -> [Vec3; 2] {
        *self.truth.work += FEELER_TRIALS * self.free.len();
        let gain = 0.3 / self.free.len() as f64;
        let touching =
            self.touching.iter().filter(|pose| self.allows(pose)).map(|it| (it, -gain, 0.0));
        let free = self.free.iter().zip(&self.worth).map(|(it, &worth)| (it, worth, SPARE));
        let weighed = touching.chain(free).chain([(&self.free[0], 10.0, 2.0 * SPARE)]);
        let (weighed, blur) = (weighed.filter(|it| it.1 != 0.0).collect_vec(), self.margin);
        let cost = |[first, second]: &[Vec3; 2]| {
            let needed = (pose.place(second) - first).norm();
            let refused = weighed.iter().map(|(pose, weight, spare)| {
                let apart = (pose.place(second) - first).norm();
                weight * ((needed + spare - apart) / blur + 0.7).clamp(0.0, 1.0)
            });
            // A wider berth guards more of what was not sampled.
            refused.sum::<f64>() - gain * (needed / (0.02 * self.scale)).min(2.0)
        };
        let (mut best, mut least) = (start, cost(&start));
        for trial in 0..FEELER_TRIALS {
            let step = self.scale * lerp(0.06, 0.004, (trial as f64 / FEELER_TRIALS as f64).sqrt());
            let by = Vec3::from_fn(|_, _| self.random.random_range(-step..step));
            let too = pose.second_to_first.rotation.inverse() * by;
            let moves = [[by, Vec3::zeros()], [Vec3::zeros(), too], [by, too]][trial % 3];
            let moved = [0, 1].map(|side| {
                start[side]
                    + (best[side] + moves[side] - start[side]).cap_magnitude(0.12 * self.scale)
            });
            let cost = cost(&moved);
            if cost < least {
                (best, least) = (moved, cost);
            }
        }
        best
    }

    fn raise(&mut self, index: usize, distance: f64) {
        let row = &mut self.rows[index];
        row.distance = distance;
        for (worth, _) in self.worth.iter_mut().zip(&row.when_free).filter(|it| *it.1 < distance) {
            *worth = 0.0;
        }
    }
}
