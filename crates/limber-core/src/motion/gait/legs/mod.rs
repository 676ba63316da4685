//! The legs from tick to tick: the solver's warm start, and the limits that it is held to.

mod limits;
#[cfg(test)]
mod tests;

pub use limits::within_reason;

use super::governor::Governor;
use crate::ik::leg_bounds::pose_error;
use crate::ik::leg_chain::MAX_LEG_JOINTS;
use crate::ik::legs::{LegsGoal, LegsIk, LegsPose, Solved};

/// A sole that is further than this from its goal, in leg lengths or radians, has missed it.
pub const MISSED: f64 = 1e-4;

#[derive(Debug, Clone)]
pub struct Legs {
    pub ik: LegsIk,
    pub pose: LegsPose,
    pub governor: Governor,
    pub solved: Solved,
    /// From 0 to 1: how much of the gait is the upright walk.
    pub upright: f64,
    before: LegsPose,
    earlier: LegsPose,
    /// Ticks in a row on which the solver converged.
    converged: u32,
    goal: LegsGoal,
    /// Ticks for which the goal has not changed.
    still: u32,
}

impl Legs {
    pub fn new(ik: LegsIk, seed: [f64; MAX_LEG_JOINTS], goal: LegsGoal) -> Self {
        let mut pose = LegsPose::new(goal.base_to_odom, seed);
        let bounds = ik.free_bounds();
        let solved = (0..20)
            .fold(ik.solve(&goal, &bounds, &mut pose), |_, _| ik.solve(&goal, &bounds, &mut pose));
        let (governor, before, earlier) = (Governor::new(), pose, pose);
        Self {
            ik,
            pose,
            governor,
            solved,
            upright: 0.0,
            before,
            earlier,
            converged: 0,
            goal,
            still: 0,
        }
    }

    /// Goes on as if it had been standing in `pose`.
    pub fn rest_at(&mut self, pose: LegsPose) {
        (self.earlier, self.before, self.pose) = (pose, pose, pose);
        (self.goal.base_to_odom, self.converged, self.still) = (pose.base_to_odom, 0, 0);
    }

    pub fn sole_missed(&self) -> bool {
        self.solved.miss > MISSED
    }

    /// Moves to `goal` over one tick. Without `limited`, only the position limits are kept to.
    pub fn follow(&mut self, goal: &LegsGoal, period: f64, limited: bool) {
        let goal = &within_reason(goal, self.ik.leg_length).unwrap_or(self.goal);
        self.still = if *goal == self.goal { self.still.saturating_add(1) } else { 0 };
        let differ = |a: &LegsPose, b: &LegsPose, by: f64| {
            a.joints.iter().zip(&b.joints).any(|(a, b)| (a - b).abs() > by)
                || pose_error(&a.base_to_odom, &b.base_to_odom, 1.0).amax() > by
        };
        // What turns back may be still for one tick.
        let moved =
            differ(&self.pose, &self.before, 1e-11) || differ(&self.before, &self.earlier, 1e-7);
        let mut next = self.pose;
        // Standing legs are left exactly as they are.
        if self.still < 3 || moved {
            let mut bounds =
                if limited { limits::reachable(self, goal, period) } else { self.ik.free_bounds() };
            // Where both soles cannot be in place, the one that stands must be.
            bounds.yielding = goal.feet.map(|foot| foot.swings && self.sole_missed());
            bounds.upright = self.upright;
            // Carried on from a pose that was not the best, the error would swing to and fro.
            if self.still == 0 && self.solved.converged {
                next = self
                    .pose
                    .extrapolated(&self.before, (self.converged >= 3).then_some(&self.earlier));
            }
            self.solved = self.ik.solve(goal, &bounds, &mut next);
            self.converged =
                if self.solved.converged { self.converged.saturating_add(1) } else { 0 };
        }
        let off_path = |pose: &LegsPose, goal: &LegsGoal| {
            pose.base_to_odom.translation.vector - goal.base_to_odom.translation.vector
        };
        let forced = off_path(&next, goal) - off_path(&self.pose, &self.goal);
        self.goal = *goal;
        (self.earlier, self.before, self.pose) = (self.before, self.pose, next);
        self.governor.observe(&self.ik.joints, &self.before, &self.pose, period);
        if limited {
            self.governor.observe_forced(forced, period);
        }
    }
}
