//! Where a knee is straight, and which way and how far it folds.

use super::{JointId, Knee, Leg, Rig};
use crate::math::{Vec3, transform_point};

/// Radians. No leg folds further before its shin meets its thigh.
const DEEPEST: f64 = 2.6;
/// Radians. A knee that bends forwards by this much is not a bird's.
const ENOUGH: f64 = 0.8;

/// One independent joint of a knee. A *bend* is the whole knee's, in radians from straight.
#[derive(Debug, Clone, Copy)]
pub struct Fold {
    pub joint: JointId,
    /// The knee leads, as a person's does.
    pub forwards: bool,
    /// The bends at which it meets its limits.
    pub least: f64,
    pub most: f64,
    straight: f64,
    /// Its share of each radian of bend.
    per_bend: f64,
}

impl Fold {
    pub fn position(&self, bend: f64) -> f64 {
        self.straight + bend.max(self.least).min(self.most) * self.per_bend
    }

    /// Whether its position rises as the knee bends.
    pub fn rises(&self) -> bool {
        self.per_bend > 0.0
    }
}

impl Rig {
    /// From the hip down; none for a leg with no knee.
    pub(crate) fn folds(&self, leg: &Leg) -> Vec<Fold> {
        let Some(knee) = &leg.knee else { return Vec::new() };
        let pivots = self.pivots(leg, knee, &self.rest);
        // Each independent joint, with the bend that its joints have at rest and gain for each unit of it.
        let mut dofs: Vec<(JointId, f64, f64)> = Vec::new();
        for (&joint, around) in knee.joints.iter().zip(pivots.windows(3)) {
            let axis = self.axis(joint, &self.rest);
            let (dof, multiplier) = self.independent(joint);
            let bend = angle_about(&(axis * axis.y.signum()), around);
            let gain = axis.y.signum() * multiplier;
            match dofs.iter_mut().find(|known| known.0 == dof) {
                Some(known) => (known.1, known.2) = (known.1 + bend, known.2 + gain),
                None => dofs.push((dof, bend, gain)),
            }
        }
        // In a parallelogram the joints cancel, or follow the hip.
        dofs.retain(|&(dof, _, gain)| gain.abs() > 1e-6 && dof != self.independent(knee.hip).0);

        let fold = |&(joint, bend, gain): &(JointId, f64, f64), forwards: bool, among: usize| {
            let (limits, straight) = (self.joints[joint].limits, self.rest[joint] - bend / gain);
            let per_bend = if forwards { 1.0 } else { -1.0 } / (gain * among as f64);
            let [least, most] = [0.0, DEEPEST]
                .map(|bend| (limits.clamp(straight + bend * per_bend) - straight) / per_bend);
            Fold { joint, forwards, least, most, straight, per_bend }
        };
        let ways: Vec<bool> = (dofs.iter())
            .map(|dof| [true, false].map(|way| fold(dof, way, dofs.len()).most))
            .map(|[forwards, backwards]| forwards >= backwards.min(ENOUGH))
            .collect();
        let alike = |way: bool| ways.iter().filter(|&&other| other == way).count();
        dofs.iter().zip(&ways).map(|(dof, &way)| fold(dof, way, alike(way))).collect()
    }

    /// A joint of each knee, left first, where one knee can fold only forwards and the other only back.
    pub(crate) fn opposed_knees(&self) -> Option<[Fold; 2]> {
        let [left, right] = self.anatomy.legs.as_ref()?.each_ref().map(|leg| self.folds(leg));
        let mut pairs = left.into_iter().zip(right);
        pairs.find(|(left, right)| left.forwards != right.forwards).map(Into::into)
    }

    /// From the hip to the ankle, in the plane that the knee folds in.
    pub(crate) fn leg_span(&self, leg: &Leg, knee: &Knee, pose: &[f64]) -> f64 {
        let pivots = self.pivots(leg, knee, pose);
        (pivots[pivots.len() - 1] - pivots[0]).cross(&self.axis(knee.joints[0], pose)).norm()
    }

    /// The hip, each joint of the knee, and the ankle or else the sole, in the base frame.
    pub(crate) fn pivots(&self, leg: &Leg, knee: &Knee, pose: &[f64]) -> Vec<Vec3> {
        let sole = leg.sole_to_foot.translation.vector;
        let sole = || transform_point(&self.link_to_base(leg.foot, pose), &sole);
        let end = knee.ankle.map_or_else(sole, |ankle| self.origin(ankle, pose));
        let joints = [knee.hip].into_iter().chain(knee.joints.iter().copied());
        joints.map(|joint| self.origin(joint, pose)).chain([end]).collect()
    }
}

/// How far the line through three points turns about `axis` at the middle one.
fn angle_about(axis: &Vec3, points: &[Vec3]) -> f64 {
    let [above, below] = [0, 1].map(|at| (points[at + 1] - points[at]).cross(axis));
    let is_known = above.norm().min(below.norm()) > 1e-6;
    if is_known { above.cross(&below).dot(axis).atan2(above.dot(&below)) } else { 0.0 }
}
