//! A leg as the solver sees it: its moving joints, with the fixed links folded in.

use crate::math::{Iso, Vec2, Vec3, rotation_about};
use crate::rig::{BASE, JointId, JointKind, Leg, Limits, LinkId, Rig};

/// Moving joints in one leg. Any further out are held at rest.
pub const MAX_CHAIN_JOINTS: usize = 8;
/// Independent joints in both legs.
pub const MAX_LEG_JOINTS: usize = 2 * MAX_CHAIN_JOINTS;

/// An independent joint of either leg.
#[derive(Debug, Clone, Copy)]
pub struct LegJoint {
    pub id: JointId,
    pub limits: Limits,
    /// At the lower and the upper limit, or short of one on a knee.
    pub walls: [Wall; 2],
    /// Where a leg with joints to spare likes this one to be.
    pub preferred: Option<f64>,
}

/// A barrier that keeps a joint from reaching `position`.
#[derive(Debug, Clone, Copy)]
pub struct Wall {
    pub position: f64,
    /// How far away it is first felt.
    pub margin: f64,
    pub weight: f64,
    /// It keeps a knee from straightening, and is softer in an upright walk.
    pub softens: bool,
}

impl Wall {
    /// The push and the stiffness of the cost `w (m − d)⁴ / (m³ d)` at `distance`. It starts flat at
    /// the margin, so the pelvis begins to give way with no jump in its acceleration.
    fn push(&self, distance: f64, softness: f64) -> (f64, f64) {
        let distance = distance.max(NEAREST);
        if distance >= self.margin {
            return (0.0, 0.0);
        }
        let depth = (self.margin - distance) / distance;
        let weight = if self.softens { self.weight * softness } else { self.weight };
        let scale = weight * distance * depth * depth / self.margin.powi(3);
        (scale * distance * depth * (4.0 + depth), scale * (12.0 + depth * (8.0 + 2.0 * depth)))
    }
}

const BARRIER_WEIGHT: f64 = 0.002;
const PREFERENCE_WEIGHT: f64 = 1e-4;
/// The barrier is evaluated no nearer to its wall than this.
const NEAREST: f64 = 1e-4;

impl LegJoint {
    fn new(id: JointId, limits: Limits) -> Self {
        let margin = (0.2 * (limits.upper - limits.lower)).min(0.25);
        let walls = [limits.lower, limits.upper].map(|position| Wall {
            position,
            margin,
            weight: BARRIER_WEIGHT,
            softens: false,
        });
        Self { id, limits, walls, preferred: None }
    }

    /// The nearest position that is clear of both walls.
    pub fn inside(&self, position: f64) -> f64 {
        let [low, high] = self.walls;
        position.max(low.position + 0.01 * low.margin).min(high.position - 0.01 * high.margin)
    }

    /// The derivative and the curvature of this joint's own cost. A wall that softens keeps the share
    /// `softness` of its weight.
    pub fn barrier(&self, position: f64, softness: f64) -> (f64, f64) {
        let [low, high] = self.walls;
        let (below, above) = (
            low.push(position - low.position, softness),
            high.push(high.position - position, softness),
        );
        let spring = self
            .preferred
            .map_or((0.0, 0.0), |at| (PREFERENCE_WEIGHT * (position - at), PREFERENCE_WEIGHT));
        (above.0 - below.0 + spring.0, above.1 + below.1 + spring.1)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Segment {
    /// The link that the joint moves.
    pub link: LinkId,
    /// To the previous segment, or to the base, with the joint at zero.
    joint_to_parent: Iso,
    axis: Vec3,
    pub slides: bool,
    /// The joint's position is `multiplier × joints[variable] + offset`.
    pub variable: usize,
    pub multiplier: f64,
    offset: f64,
}

#[derive(Debug, Clone)]
pub struct LegChain {
    pub segments: Vec<Segment>,
    sole_to_last: Iso,
    pub sole_half_size: Vec2,
}

pub struct PosedLeg {
    pub sole_to_odom: Iso,
    /// Each segment's axis, and a point on it.
    pub axes: [(Vec3, Vec3); MAX_CHAIN_JOINTS],
    /// The base's, then each segment's.
    pub frames_to_odom: [Iso; MAX_CHAIN_JOINTS + 1],
}

impl LegChain {
    /// Adds the leg's independent joints to `joints`, unless the other leg already has.
    pub fn new(rig: &Rig, leg: &Leg, joints: &mut Vec<LegJoint>) -> Self {
        let mut path: Vec<_> =
            std::iter::successors(Some(leg.foot), |link| Some(rig.links[*link].parent))
                .take_while(|link| *link != BASE)
                .collect();
        path.reverse();
        let mut segments = Vec::new();
        let mut to_parent = Iso::identity();
        for link in path {
            let moving = rig.links[link].joint.filter(|_| segments.len() < MAX_CHAIN_JOINTS);
            let Some(id) = moving else {
                to_parent *= rig.link_to_parent(link, &rig.rest);
                continue;
            };
            let (source, multiplier) = rig.independent(id);
            let variable =
                joints.iter().position(|joint| joint.id == source).unwrap_or_else(|| {
                    joints.push(LegJoint::new(source, rig.joints[source].limits));
                    joints.len() - 1
                });
            let joint = &rig.joints[id];
            segments.push(Segment {
                link,
                joint_to_parent: to_parent * rig.links[link].link_to_parent,
                axis: joint.axis,
                slides: joint.kind == JointKind::Prismatic,
                variable,
                multiplier,
                offset: joint.mimic.map_or(0.0, |mimic| mimic.offset),
            });
            to_parent = Iso::identity();
        }
        Self {
            segments,
            sole_to_last: to_parent * leg.sole_to_foot,
            sole_half_size: leg.sole_half_size,
        }
    }

    pub fn forward(&self, base_to_odom: &Iso, joints: &[f64; MAX_LEG_JOINTS]) -> PosedLeg {
        let mut axes = [(Vec3::zeros(), Vec3::zeros()); MAX_CHAIN_JOINTS];
        let mut to_odom = *base_to_odom;
        let mut frames_to_odom = [to_odom; MAX_CHAIN_JOINTS + 1];
        for ((segment, axis), frame) in
            self.segments.iter().zip(&mut axes).zip(&mut frames_to_odom[1..])
        {
            let position = segment.multiplier * joints[segment.variable] + segment.offset;
            to_odom *= segment.joint_to_parent;
            *axis = (to_odom.rotation * segment.axis, to_odom.translation.vector);
            if segment.slides {
                to_odom.translation.vector += axis.0 * position;
            } else {
                to_odom.rotation *= rotation_about(&segment.axis, position);
            }
            *frame = to_odom;
        }
        PosedLeg { sole_to_odom: to_odom * self.sole_to_last, axes, frames_to_odom }
    }
}
