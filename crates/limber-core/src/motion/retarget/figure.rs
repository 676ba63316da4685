//! A skeleton's motion as a stick figure, free of its units, its axes and its rest pose.
//!
//! Limbs and the trunk go by where their joints are. The head, the hands, the feet and the elbows' hinges go by
//! how their bones have turned from a pose in which the character stands.

use super::RATE;
use super::skeleton::*;
use super::source::{Motion, Transform};
use crate::math::signal::{blurred, quantile};
use crate::math::{Quat, Vec3, wrap_angle, yaw_of};
use crate::rig::{LEFT, RIGHT};
use itertools::Itertools;
use nalgebra::SMatrix;

/// After the parts, each of these has two unit vectors. The hips' and the head's are forward and up.
const HIP_AXES: usize = 16;
const HEAD_AXES: usize = 18;
/// By side, one each: the axis about which the elbow folds.
pub const HINGES: usize = 20;
/// Along the fingers, and towards the thumb.
pub const HANDS: [usize; 2] = [22, 24];
/// To the toes, and to the left.
pub const FEET: [usize; 2] = [26, 28];
type Columns = SMatrix<f64, 3, 30>;

/// Seconds. A single pose is held this long, and a longer clip is not taken for a cycle.
const SHORTEST: f64 = 0.5;
const LONGEST_CYCLE: f64 = 20.0;
/// In the lengths of a limb: a cycle ends this near its first pose.
const SEAM: f64 = 0.02;

/// With z up, in the lengths of a leg, or else of an arm.
#[derive(Debug, Clone, Copy)]
pub struct Figure {
    columns: Columns,
    /// Of the hips. It is not wrapped.
    pub heading: f64,
    pub chest: Quat,
}

#[derive(Clone)]
pub struct Figures {
    pub all: Vec<Figure>,
    pub skeleton: Skeleton,
    /// The clip's own. A cycle has another before it and after it.
    pub own: std::ops::Range<usize>,
    /// Seconds from one to the next.
    pub period: f64,
}

impl Figure {
    /// A part's place, or an axis.
    pub fn at(&self, column: usize) -> Vec3 {
        self.columns.column(column).into()
    }

    pub fn way(&self, from: usize, to: usize) -> Vec3 {
        (self.at(to) - self.at(from)).try_normalize(1e-9).unwrap_or(-Vec3::z())
    }

    pub fn head(&self) -> Quat {
        self.frame(HEAD_AXES)
    }

    /// Of a column that points forward, and the next, which points up.
    fn frame(&self, axes: usize) -> Quat {
        frame(self.at(axes + 1).cross(&self.at(axes)), self.at(axes + 1))
    }

    pub fn shift(&mut self, by: Vec3) {
        self.columns.columns_mut(0, PARTS.len()).column_iter_mut().for_each(|mut part| part += by);
    }
}

/// The rotation whose z is `up`, and whose y is as near `left` as that allows.
fn frame(left: Vec3, up: Vec3) -> Quat {
    let up = up.try_normalize(1e-12).unwrap_or(Vec3::z());
    let forward = crate::ik::turning_axis(&left.try_normalize(1e-12).unwrap_or(Vec3::y()), &up);
    let forward = (forward - up * forward.dot(&up)).try_normalize(1e-9);
    forward.map_or(Quat::identity(), |it| Quat::from_basis_unchecked(&[it, up.cross(&it), up]))
}

/// The nearest axis, if that is within `angle`.
fn snapped(way: Vec3, angle: f64) -> Vec3 {
    let axis = Vec3::ith(way.iamax(), way[way.iamax()].signum());
    if axis.angle(&way) < angle { axis } else { way }
}

/// How a skeleton's poses are read.
pub struct Reading {
    skeleton: Skeleton,
    /// Those that lead to a part.
    bones: Vec<usize>,
    /// For each column after the parts: a bone, and a vector in it.
    axes: Vec<(usize, usize, Vec3)>,
    /// The chest, in the frame of the trunk's line and the shoulders'.
    chest_to_trunk: Quat,
    /// In the file's world.
    pub up: Vec3,
    file_to_upright: Quat,
    /// Of a leg, or else of an arm, in the file's units.
    pub length: f64,
    /// Its rest pose is one of standing.
    pub rests_upright: bool,
}

impl Reading {
    pub fn new(motion: &Motion, skeleton: Skeleton) -> Self {
        let bones = skeleton.0.iter().flatten().flat_map(|&bone| motion.lineage(bone));
        let bones = bones.sorted().dedup().collect_vec();
        let (rest, poses) = (motion.posed(None, &bones), motion.samples(60, &bones));
        let [usual_up, usual_forward] = motion.axes.unwrap_or([Vec3::y(), Vec3::z()]);
        let usual = frame(usual_up.cross(&usual_forward), usual_up);
        let mut own = Self {
            skeleton,
            bones,
            axes: Vec::new(),
            chest_to_trunk: Quat::identity(),
            up: usual_up,
            file_to_upright: usual.inverse(),
            length: 1.0,
            rests_upright: true,
        };
        if skeleton.limbs(ARMS).is_none() {
            own.fix_head(&rest, usual);
            return own;
        }
        let limb = if skeleton.limbs(LEGS).is_some() { LEGS } else { ARMS }[LEFT];
        let segment = |at| (skeleton.at(&poses[0], at + 1) - skeleton.at(&poses[0], at)).norm();
        own.length = segment(limb) + segment(limb + 1);
        own.rests_upright = own.stands(&rest);
        let standing = own.find_up(motion, &rest, &poses);
        own.file_to_upright = frame(own.up.zxy(), own.up).inverse();
        let up = if own.rests_upright { snapped(own.spine(&rest), 0.3) } else { own.up };
        let body = frame(skeleton.across(standing), up);
        own.chest_to_trunk = own.trunk(standing).inverse() * body;
        own.fix_head(standing, body);
        for side in [LEFT, RIGHT] {
            own.fix_arm(side, standing, &poses, body * Vec3::x());
            own.fix_foot(side, standing, &poses, body);
        }
        own
    }

    /// From the ankles, or else the hips, to the shoulders.
    fn spine(&self, pose: &[Transform]) -> Vec3 {
        let (skeleton, ankles) = (&self.skeleton, LEGS.map(|hip| hip + 2));
        let legs =
            skeleton.limbs(LEGS).map(|_| skeleton.hips(pose) - skeleton.between(pose, ankles));
        (skeleton.trunk(pose) + legs.unwrap_or_default()).try_normalize(1e-12).unwrap_or(self.up)
    }

    fn trunk(&self, pose: &[Transform]) -> Quat {
        let [left, right] = ARMS.map(|shoulder| self.skeleton.at(pose, shoulder));
        frame(left - right, (self.skeleton.trunk(pose)).try_normalize(1e-12).unwrap_or(self.up))
    }

    /// Some files lay every bone along one axis at rest.
    fn stands(&self, pose: &[Transform]) -> bool {
        let (skeleton, trunk) = (&self.skeleton, self.trunk(pose).inverse());
        let at = |part| trunk * (skeleton.at(pose, part) - skeleton.hips(pose)) / self.length;
        let hangs = |hip: usize| (at(hip + 2) - at(hip)).z < -0.75;
        let [left, right] = ARMS.map(at);
        (left - right).y > 2.0 * (left - right).z.abs()
            && skeleton.limbs(LEGS).is_none_or(|_| LEGS.into_iter().all(hangs))
    }

    /// Returns a pose in which the character stands. The motion may have another up than the rest pose.
    fn find_up<'a>(
        &mut self,
        motion: &Motion,
        rest: &'a [Transform],
        poses: &'a [Vec<Transform>],
    ) -> &'a [Transform] {
        let at_rest = snapped(self.spine(rest), 1.0);
        let upright = poses.iter().filter(|pose| self.spine(pose).dot(&at_rest) > 0.7).count();
        let is_borne_out =
            10 * upright >= poses.len() || motion.axes.is_some_and(|it| it[0] == at_rest);
        self.up = match self.rests_upright && is_borne_out {
            true => at_rest,
            false => snapped(poses.iter().map(|pose| self.spine(pose)).sum::<Vec3>(), 4.0),
        };
        self.up = self.up.try_normalize(1e-9).unwrap_or(Vec3::y());
        let skeleton = &self.skeleton;
        let stature = |pose: &[Transform]| {
            let [left, right] = LEGS.map(|hip| skeleton.at(pose, hip + 2));
            (skeleton.between(pose, ARMS) - left.lerp(&right, 0.5)).dot(&self.up)
                - 0.2 * (left - right).norm()
        };
        let tallest = poses.iter().max_by(|a, b| stature(a).total_cmp(&stature(b)));
        tallest.filter(|_| !self.rests_upright).map_or(rest, Vec::as_slice)
    }

    /// Fixes vectors of the `standing` pose to a part's bone. A pose taken from the motion is never quite
    /// neutral, and the bone's own axes are then the better guess.
    fn fix(&mut self, column: usize, part: usize, standing: &[Transform], ways: &[Vec3]) {
        let Some(bone) = self.skeleton.0[part] else { return };
        for (index, way) in ways.iter().enumerate() {
            let way = standing[bone].rotation.inverse() * way;
            self.axes.push((
                column + index,
                bone,
                snapped(way, if self.rests_upright { 0.0 } else { 0.6 }),
            ));
        }
    }

    fn fix_head(&mut self, standing: &[Transform], body: Quat) {
        for (column, part) in [(HIP_AXES, HIPS), (HEAD_AXES, HEAD)] {
            self.fix(column, part, standing, &[body * Vec3::x(), body * Vec3::z()]);
        }
    }

    fn fix_arm(
        &mut self,
        side: usize,
        standing: &[Transform],
        poses: &[Vec<Transform>],
        forward: Vec3,
    ) {
        let (skeleton, shoulder) = (self.skeleton, ARMS[side]);
        let Some(bone) = skeleton.0[shoulder] else { return };
        let way = |pose: &[Transform], from: usize| {
            (skeleton.at(pose, from + 1) - skeleton.at(pose, from))
                .try_normalize(1e-12)
                .unwrap_or(forward)
        };
        let folds = poses.iter().map(|pose| {
            pose[bone].rotation.inverse() * way(pose, shoulder).cross(&way(pose, shoulder + 1))
        });
        // An elbow that is never seen to fold is taken to fold forwards.
        let usual = standing[bone].rotation.inverse() * way(standing, shoulder).cross(&forward);
        let hinge = folds.sum::<Vec3>() / poses.len() as f64 + usual * 0.05;
        self.axes.push((HINGES + side, bone, hinge.try_normalize(1e-9).unwrap_or_default()));
        let along = way(standing, shoulder + 1);
        let thumb = (forward - along * along.dot(&forward)).try_normalize(0.1);
        self.fix(
            HANDS[side],
            shoulder + 2,
            standing,
            &[along, thumb.unwrap_or(-way(standing, shoulder))],
        );
    }

    /// A foot is flat when its ankle is lowest, which need not be as it is at rest.
    fn fix_foot(
        &mut self,
        side: usize,
        standing: &[Transform],
        poses: &[Vec<Transform>],
        body: Quat,
    ) {
        let Some(ankle) = self.skeleton.0[LEGS[side] + 2] else { return };
        let height = |pose: &Vec<Transform>| pose[ankle].translation.dot(&self.up);
        let (low, to_foot) =
            (quantile(poses.iter().map(height), 0.2), standing[ankle].rotation.inverse());
        let flat = poses.iter().filter(|pose| height(pose) <= low);
        let seen: Vec3 = flat.map(|pose| pose[ankle].rotation.inverse() * self.up).sum();
        let usual = to_foot * body * Vec3::z();
        let up = if seen.angle(&usual) < 0.7 { seen } else { usual };
        let toe = self.skeleton.0[TOES[side]]
            .map(|toe| standing[toe].translation - standing[ankle].translation);
        let ahead = toe.filter(|toe| toe.cross(&(body * Vec3::z())).norm() > 0.3 * toe.norm());
        let foot = frame(up.cross(&(to_foot * ahead.unwrap_or(body * Vec3::x()))), up);
        self.axes.extend([
            (FEET[side], ankle, foot * Vec3::x()),
            (FEET[side] + 1, ankle, foot * Vec3::y()),
        ]);
    }

    fn columns(&self, pose: &[Transform]) -> Columns {
        let (skeleton, mut columns) = (&self.skeleton, Columns::zeros());
        for part in 0..PARTS.len() {
            let place = match (part, skeleton.0[part]) {
                (HIPS, _) => skeleton.hips(pose),
                (HEAD, None) => skeleton.between(pose, ARMS),
                (_, None) if part >= TOES[LEFT] => skeleton.at(pose, LEGS[part - TOES[LEFT]] + 2),
                _ => skeleton.at(pose, part),
            };
            columns.set_column(part, &(place / self.length));
        }
        for &(column, bone, way) in &self.axes {
            columns.set_column(column, &(pose[bone].rotation * way));
        }
        self.file_to_upright.to_rotation_matrix() * columns
    }

    /// `None` if a bone flies off between the poses that were sampled.
    pub fn figures(&self, motion: &Motion) -> Option<Figures> {
        let duration = if motion.duration * RATE < 2.0 { SHORTEST } else { motion.duration };
        let steps = (duration * RATE).round() as usize;
        let (period, mut pose) = (duration / steps as f64, motion.posed(None, &[]));
        let mut all = Vec::from_iter((0..=steps).map(|step| {
            motion.pose(Some(step as f64 * period), &self.bones, &mut pose);
            self.columns(&pose)
        }));
        all.iter().flatten().all(|value| value.abs() < 1e4).then_some(())?;
        let mut lap = all[steps] - all[0];
        let travel = lap.column(HIPS).xy().push(0.0);
        let seam = lap;
        lap.fill(0.0);
        (0..PARTS.len()).for_each(|part| lap.set_column(part, &travel));
        let mut own = 0..steps + 1;
        if (seam - lap).amax() < SEAM && duration <= LONGEST_CYCLE && motion.curves.is_empty() {
            let at = |step: usize| all[step % steps] + lap * ((step / steps) as f64 - 1.0);
            (all, own) = ((0..=3 * steps).map(at).collect(), steps..2 * steps + 1);
        }
        let mut heading = None;
        let figure = |columns| {
            let mut figure = Figure { columns, heading: 0.0, chest: Quat::identity() };
            figure.chest = self.chest(&figure);
            let across = figure.way(LEGS[RIGHT], LEGS[LEFT]).xy();
            figure.heading = *heading.get_or_insert_with(|| {
                self.skeleton.limbs(ARMS).map_or(0.0, |_| yaw_of(&figure.chest))
            });
            // One who lies on a side has no heading, and keeps the last.
            if across.norm() > 0.4 {
                figure.heading += wrap_angle((-across.x).atan2(across.y) - figure.heading);
            }
            heading = Some(figure.heading);
            figure
        };
        let all = blurred(&all, 1).into_iter().map(figure).collect();
        Some(Figures { all, skeleton: self.skeleton, own, period })
    }

    fn chest(&self, figure: &Figure) -> Quat {
        if self.skeleton.limbs(ARMS).is_none() {
            return figure.frame(HIP_AXES);
        }
        let [left, right] = ARMS.map(|shoulder| figure.at(shoulder));
        let up = (left.lerp(&right, 0.5) - figure.at(HIPS)).try_normalize(1e-9);
        frame(left - right, up.unwrap_or(Vec3::z())) * self.chest_to_trunk
    }
}

impl Figures {
    pub fn is_cycle(&self) -> bool {
        self.own.start > 0
    }

    /// The way that the clip faces: at its start, or all through a cycle that does not turn round.
    pub fn facing(&self) -> f64 {
        let (own, first) = (&self.all[self.own.clone()], self.all[self.own.start].heading);
        let mean = own.iter().map(|figure| figure.heading).sum::<f64>() / own.len() as f64;
        if self.is_cycle() && (mean - first).abs() < 0.5 { mean } else { first }
    }
}
