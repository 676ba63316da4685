//! The legs off the stage: they take a clip's poses as it is being made.

use super::Dancer;
use crate::ik::leg_bounds::Bounds;
use crate::ik::legs::LegsPose;
use crate::math::{Iso, Vec2, iso, yaw_rotation};
use crate::motion::body::PelvisOffset;
use crate::motion::choreography::*;
use crate::motion::gait::Walker;
use crate::motion::gait::foothold::{Foothold, Stance};
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::legs::{Legs, MISSED, within_reason};
use crate::rig::LEFT;

/// Metres at scale 1: what a clip keeps between its feet, beyond what a step does.
const SPARE: f64 = 0.005;
/// Metres at scale 1: so much less than that, and one foot may be on the other.
const TREADING: f64 = 0.04;

impl Walker {
    pub fn understudy(&self) -> Understudy {
        let dancer = Dancer { looseness: 1.0, ..Dancer::new(&self.stepper, &self.legs) };
        Understudy { geometry: self.geometry, legs: self.legs.clone(), before: None, dancer }
    }
}

/// The same legs on level ground and with no clock, for whoever makes a clip.
#[derive(Debug, Clone)]
pub struct Understudy {
    pub geometry: LegGeometry,
    legs: Legs,
    /// The pose before that of the legs, if they are to go on in the same way.
    before: Option<LegsPose>,
    dancer: Dancer,
}

impl Understudy {
    /// Where it stands before it is posed.
    pub fn standing(&self) -> Placement {
        self.dancer.before
    }

    /// The legs share a joint, so the pelvis faces midway between the feet.
    pub fn is_coupled(&self) -> bool {
        self.legs.ik.coupled()
    }

    /// Moves it over the ground as it is.
    pub fn carry(&mut self, Planar { shift, yaw }: Planar) {
        let base = &mut self.legs.pose.base_to_odom;
        *base = iso(shift.push(0.0), yaw_rotation(yaw)) * *base;
    }

    /// Writes the legs' joints. Returns the base, the one that was asked for, and whether the soles are in place
    /// with the legs clear of each other. Each placement should be near the last.
    pub fn pose(&mut self, placement: &Placement, positions: &mut [f64]) -> (Iso, Iso, bool) {
        let (geometry, [left, right, _]) = (&self.geometry, placement);
        let treads = (left - right).xyz().norm() < 2.0 * geometry.sole_half_size.x
            && self.crowding(left, right).norm() > geometry.berth + TREADING * geometry.scale;
        self.dancer.placement = *placement;
        let Legs { ik, pose, .. } = &mut self.legs;
        let asked = self.dancer.goal(&self.geometry, ik, &PelvisOffset::default());
        let goal = within_reason(&asked, ik.leg_length).unwrap_or(asked);
        let bounds = Bounds { is_rough: true, ..ik.free_bounds() };
        let last = *pose;
        if let Some(before) = &self.before {
            *pose = last.extrapolated(before, None);
        }
        let mut solved = ik.solve(&goal, &bounds, pose);
        self.before = solved.converged.then_some(last);
        if !solved.converged {
            solved = ik.solve(&goal, &bounds, pose);
        }
        ik.joints.iter().zip(pose.joints).for_each(|(joint, at)| positions[joint.id] = at);
        let is_met = solved.miss <= MISSED && solved.squeeze < 1.0 && !treads;
        (pose.base_to_odom, asked.base_to_odom, is_met)
    }

    /// How far the left foot must move from the right for the legs to be clear of each other.
    pub fn crowding(&self, left: &Spot, right: &Spot) -> Vec2 {
        let [left, right] = [left, right].map(|foot| Foothold {
            point: foot.xyz(),
            yaw: foot[YAW],
            slope: Vec2::zeros(),
        });
        let stance = Stance::of(LEFT, &left, &right);
        stance.outwards * (stance.crowding(&self.geometry) + SPARE * self.geometry.scale).max(0.0)
    }
}
