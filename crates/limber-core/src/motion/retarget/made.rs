//! What retargeting makes: keys, a report of how near they come, and the source to draw beside them.

use super::figure::Figures;
use super::follower::{Fitted, MISSES};
use super::mannequin::Mannequin;
use super::skeleton::*;
use super::stance::Stance;
use crate::error::Located;
use crate::math::{Quat, Vec3, yaw_rotation};
use crate::motion::choreography::*;
use crate::motion::clip::Mode;
use crate::motion::sequence::ClipEntry;
use crate::rig::settings::Keyframe;
use crate::rig::{JointId, LEFT, RIGHT, Rig};

/// After the parts, a drawn figure has the point between its shoulders, its crown and its nose.
const BREAST: usize = PARTS.len();
/// The pairs of its points that are joined.
pub const STICKS: [[usize; 2]; 18] = [
    [HIPS, BREAST],
    [BREAST, HEAD],
    [HEAD, BREAST + 1],
    [BREAST + 1, BREAST + 2],
    [BREAST, ARMS[LEFT]],
    [ARMS[LEFT], ARMS[LEFT] + 1],
    [ARMS[LEFT] + 1, ARMS[LEFT] + 2],
    [BREAST, ARMS[RIGHT]],
    [ARMS[RIGHT], ARMS[RIGHT] + 1],
    [ARMS[RIGHT] + 1, ARMS[RIGHT] + 2],
    [HIPS, LEGS[LEFT]],
    [LEGS[LEFT], LEGS[LEFT] + 1],
    [LEGS[LEFT] + 1, LEGS[LEFT] + 2],
    [LEGS[LEFT] + 2, TOES[LEFT]],
    [HIPS, LEGS[RIGHT]],
    [LEGS[RIGHT], LEGS[RIGHT] + 1],
    [LEGS[RIGHT] + 1, LEGS[RIGHT] + 2],
    [LEGS[RIGHT] + 2, TOES[RIGHT]],
];

#[derive(Debug, Clone, serde::Serialize)]
pub struct Report {
    pub misses: Vec<Miss>,
    /// The clip's length, as a multiple of the source's.
    pub slowing: f64,
    /// What was guessed, changed or left out, for people.
    pub notes: Vec<String>,
}

/// How far one part is from the source's, over the clip.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Miss {
    pub part: &'static str,
    pub mean: f64,
    pub most: f64,
    /// `rad` or `m`.
    pub unit: &'static str,
}

pub(super) fn misses(keys: &[Fitted]) -> Vec<Miss> {
    let miss = |(index, part): (usize, &'static str)| {
        let all = keys.iter().filter_map(|key| key.misses[index]);
        let (most, mean) = (all.clone().reduce(f64::max)?, all.sum::<f64>() / keys.len() as f64);
        Some(Miss { part, mean, most, unit: if part.ends_with("hand") { "m" } else { "rad" } })
    };
    MISSES.into_iter().enumerate().filter_map(miss).collect()
}

pub struct Retargeted {
    pub report: Report,
    /// Seconds from one key to the next.
    pub period: f64,
    pub(super) joints: Vec<JointId>,
    /// By key, the positions of `joints`.
    pub(super) rows: Vec<Vec<f64>>,
    /// By key, unless the legs are left alone.
    pub(super) placements: Vec<Placement>,
    pub(super) steps: bool,
    pub(super) figures: Figures,
    /// Of a figure that is drawn: metres to its unit, and where its first hips or ankles are.
    size: f64,
    origin: Vec3,
}

fn rounded(value: f64) -> f64 {
    (value * 1e5).round() / 1e5 + 0.0
}

impl Retargeted {
    pub(super) fn new(
        joints: &[JointId],
        poses: &[Fitted],
        stance: Stance,
        figures: Figures,
        period: f64,
        report: Report,
    ) -> Self {
        let own = figures.own.clone();
        let rows = poses[own.clone()]
            .iter()
            .map(|key| key.pose.as_slice()[..joints.len()].to_vec())
            .collect();
        let mut placements = stance.placements.get(own).unwrap_or_default().to_vec();
        if let (true, [first, .., last]) = (figures.is_cycle(), &mut placements[..]) {
            let lap = Planar::between(&first[LEFT], &last[LEFT]);
            let closed = first.map(|spot| lap.apply(&spot));
            if closed
                .iter()
                .zip(&*last)
                .all(|(a, b)| (a - b).amax() < 0.003 && (a.z == 0.0) == (b.z == 0.0))
            {
                *last = closed;
            }
        }
        let (joints, steps) = (joints.to_vec(), stance.steps);
        Self {
            report,
            period,
            joints,
            rows,
            placements,
            steps,
            figures,
            size: 1.0,
            origin: Vec3::zeros(),
        }
    }

    /// Makes the figure as large as the robot.
    pub(super) fn sized(mut self, rig: &Rig, mannequin: &Mannequin) -> Self {
        let (skeleton, first) = (&self.figures.skeleton, &self.figures.all[self.figures.own.start]);
        let shoulder = mannequin.arms.iter().flatten().next();
        let arm: f64 =
            (ARMS[LEFT]..ARMS[LEFT] + 2).map(|at| (first.at(at + 1) - first.at(at)).norm()).sum();
        self.size =
            match (mannequin.under.as_ref().filter(|_| skeleton.limbs(LEGS).is_some()), shoulder) {
                (Some(under), _) => under.length,
                _ if arm == 0.0 => rig.anatomy.scale,
                (_, marks) => marks.map_or(0.5 * rig.anatomy.scale, |marks| marks.length) / arm,
            };
        let height = mannequin.under.as_ref().map_or(0.0, |under| under.understudy.geometry.height);
        self.origin = match mannequin.under.as_ref().filter(|_| self.steps) {
            Some(under) => self.placements[0][PELVIS].xy().push(under.legs[LEFT].ankle.z),
            None => {
                let link = shoulder.map_or(rig.anatomy.head, |marks| marks.shoulder.0);
                let own = first.at(if arm > 0.0 { ARMS[LEFT] } else { HEAD }) - first.at(HIPS);
                Vec3::z()
                    * (height + rig.link_to_base(link, &rig.rest).translation.z - own.z * self.size)
            }
        };
        self
    }

    pub fn key_count(&self) -> usize {
        self.rows.len()
    }

    /// With [`Mode::Add`], as offsets from its first pose.
    pub fn entry(&self, rig: &Rig, mode: Mode) -> ClipEntry {
        let key = |(index, row): (usize, &Vec<f64>)| {
            let value = |((&joint, value), first): ((&JointId, &f64), &f64)| match mode {
                Mode::Add => rounded(value - first),
                Mode::Override => rig.joints[joint].limits.clamp(rounded(*value)),
            };
            let values = self.joints.iter().zip(row).zip(&self.rows[0]).map(value).collect();
            let time = rounded(index as f64 * self.period);
            let mut key = Keyframe { time, values: Some(values), ..Keyframe::default() };
            match self.placements.get(index) {
                Some(placement) if self.steps => {
                    [key.left_foot, key.right_foot, key.pelvis] =
                        placement.map(|spot| Some(spot.map(rounded).into()));
                }
                Some([.., pelvis]) => {
                    let turn = Quat::from_euler_angles(pelvis[ROLL], pelvis[PITCH], pelvis[YAW])
                        .scaled_axis();
                    [key.pelvis_shift, key.pelvis_turn] =
                        [pelvis.xyz(), turn].map(|it| Some(it.map(rounded).into()));
                }
                None => {}
            }
            Located(0, key)
        };
        ClipEntry {
            mode,
            yields: mode == Mode::Override,
            joints: self.joints.iter().map(|&joint| rig.joints[joint].name.clone()).collect(),
            keys: self.rows.iter().enumerate().map(key).collect(),
            ..ClipEntry::default()
        }
    }

    /// The source at a key, as the points of [`STICKS`], from the ground under a walker or from another robot's
    /// base. Parts that it lacks are at its hips. It has none if there is no skeleton.
    pub fn figure(&self, key: usize) -> Option<[Vec3; BREAST + 3]> {
        let Figures { all, own, skeleton, .. } = &self.figures;
        let (figure, first) = (&all[own.start + key], &all[own.start]);
        let (heading, from) = match self.steps {
            true => (self.figures.facing(), first.at(HIPS).xy().push(0.0)),
            false => (figure.heading, figure.at(HIPS)),
        };
        let at = |part: usize| figure.at(if skeleton.0[part].is_some() { part } else { HIPS });
        let head = skeleton.0[HEAD].map_or(figure.chest, |_| figure.head());
        let crown = figure.at(HEAD) + head * Vec3::z() * 0.16;
        let point = |index: usize| match index {
            HEAD => figure.at(HEAD),
            ..BREAST if TOES.contains(&index) && skeleton.limbs(LEGS).is_some() => figure.at(index),
            ..BREAST => at(index),
            BREAST => at(ARMS[LEFT]).lerp(&at(ARMS[RIGHT]), 0.5),
            _ => crown + head * Vec3::x() * 0.16 * (index - BREAST - 1) as f64,
        };
        let place =
            |index| self.origin + yaw_rotation(-heading) * (point(index) - from) * self.size;
        skeleton.0.iter().any(Option::is_some).then(|| std::array::from_fn(place))
    }
}
