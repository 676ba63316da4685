//! The way to a goal over the map. A [`Router`] plans it, off the control thread, as a line for the body
//! along which both feet find ground. The gait chooses each foothold as it comes to it.

mod lattice;
mod router;
mod search;
#[cfg(test)]
mod tests;

pub use router::Router;

use crate::math::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// The rest are sent as the robot goes.
const MOST_CORNERS: usize = 6;
/// At scale 1: a corner this near has been reached.
const REACHED: f64 = 0.1;
/// At scale 1: one within the first of these may be cut by the second.
const CUT: [f64; 2] = [0.5, 0.03];
/// At scale 1: a route, and the lack of one, still hold for a goal that has moved by less.
const SAME_GOAL: [f64; 2] = [0.5, 0.05];

/// The next corners on the way to a goal, from a [`Router`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    goal: Vec2,
    corners: [Option<Vec2>; MOST_CORNERS],
    /// There is no way there.
    pub(crate) is_blocked: bool,
    /// The arms have no room to swing, here or a little further on.
    pub(crate) is_tight: bool,
}

/// What a router needs to know of a walk to a goal. Heights are the map's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Errand {
    /// Where the robot will be after the steps that it has begun.
    pub from: Vec3,
    /// Of `odom`'s heights over the map's.
    pub lift: f64,
    pub route: Route,
    /// It does not set off until it is given a route.
    pub waits: bool,
    pub step_height: f64,
    /// Rise over run.
    pub steepest: f64,
    pub walks_on_unseen: bool,
}

impl Route {
    pub(crate) fn straight(goal: Vec2) -> Self {
        Self { goal, ..Self::default() }
    }

    pub(crate) fn corners(&self) -> impl Iterator<Item = Vec2> {
        self.corners.iter().map_while(|corner| *corner)
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.corners().chain([self.goal]).all(|at| at.x.is_finite() && at.y.is_finite())
    }

    pub(crate) fn serves(&self, goal: Vec2, scale: f64) -> bool {
        (self.goal - goal).norm() < SAME_GOAL[usize::from(self.is_blocked)] * scale
    }

    pub(crate) fn ending_at(self, goal: Vec2) -> Self {
        Self { goal, ..self }
    }

    pub(crate) fn placed(self, place: impl Fn(Vec2) -> Vec2) -> Self {
        Self { goal: place(self.goal), corners: self.corners.map(|it| it.map(&place)), ..self }
    }

    /// Drops the corners that a robot is done with, which has come to `at` by `shift`.
    pub(crate) fn pass(&mut self, at: Vec2, shift: Vec2, scale: f64) {
        while let [Some(corner), next, ..] = self.corners {
            let (ahead, onward) = (corner - at, next.unwrap_or(self.goal) - at);
            let is_slight = ahead.perp(&onward).abs() < CUT[1] * scale * onward.norm();
            let is_done = is_slight || ahead.dot(&shift) < 0.0;
            if ahead.norm() > scale * if is_done { CUT[0] } else { REACHED } {
                return;
            }
            self.corners[0] = None;
            self.corners.rotate_left(1);
        }
    }
}
