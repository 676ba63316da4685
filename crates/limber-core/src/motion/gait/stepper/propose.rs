//! A step that has a foothold, and waits for the legs to try it.

use super::{Mode, Planner, Stepper};
use crate::motion::gait::foothold::{Foothold, direction};
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::rest;

/// At scale 1: ground that differs from the level by no more than these is as calibration tried it.
const LEVEL: f64 = 0.02;
const GENTLE: f64 = 0.04;
/// Where the other foot is tried, ahead of its place beside a landing, and the support it needs there.
const ABREAST: [f64; 7] = [0.0, 0.05, -0.05, 0.1, -0.1, 0.17, -0.17];
const SOME_SUPPORT: f64 = 0.85;

impl Stepper {
    pub fn proposes(&self) -> bool {
        matches!(self.planner, Planner::Proposed(..))
    }

    /// Refuses a proposed step that would strike something, and approves a plain one on the level. For
    /// any other, returns a copy of itself at the start of that step.
    pub fn screen(&mut self, ground: &Ground) -> Option<Self> {
        let Planner::Proposed(search, stride, found) = self.planner else { return None };
        // A runner cannot wait, and slows to a walk before any ground that is not level.
        if stride.timing.run != 0.0 {
            self.approve();
            return None;
        }
        let (request, geometry, mut copy) = (search.request, ground.geometry, self.clone());
        if matches!(self.mode, Mode::Stepping { .. }) {
            copy.skip_to(self.due());
        }
        copy.take_step(ground, request, &stride, found, copy.clock);

        let swing = *copy.feet[request.side].swing()?;
        let (to, near) = (found.foothold, LEVEL * geometry.scale);
        let is_plain = [request.from, request.stance, to]
            .iter()
            .all(|foot| (foot.point.z - to.point.z).abs() < near && foot.slope.norm() < GENTLE)
            && (to.point - request.nominal.point).xy().norm() < near
            && to.yaw == request.nominal.yaw
            && swing.lift_height() < geometry.foot_lift + 2.0 * near;
        if swing.strikes(ground) {
            self.refuse(None);
        } else if !is_plain {
            return Some(copy);
        } else {
            self.approve();
        }
        None
    }

    /// Moves on with the plans that it has, and makes no new one.
    pub fn skip_to(&mut self, time: f64) {
        self.clock = self.clock.max(time);
        for foot in &mut self.feet {
            foot.advance(self.clock);
        }
    }

    /// Whether the step under way is to be followed by another.
    pub fn goes_on(&self) -> bool {
        matches!(self.mode, Mode::Stepping { step, .. } if !step.last)
    }

    /// Whether the other foot could come up beside the one that is stepping, should the way end there.
    pub fn could_close_up(&self, ground: &Ground) -> bool {
        let Mode::Stepping { step, .. } = self.mode else { return false };
        let (geometry, landing) = (ground.geometry, step.landing);
        let center = landing.center(geometry, step.side).push(landing.point.z);
        ABREAST.into_iter().any(|ahead| {
            let center = center + direction(landing.yaw).push(0.0) * ahead * geometry.scale;
            let place = Foothold::beside(geometry, 1 - step.side, center, landing.yaw);
            rest(ground, &landing, place, SOME_SUPPORT).is_some_and(|(found, _)| {
                let at = found.foothold.point;
                (at.z - landing.height_at(at.xy())).abs() < 0.3 * geometry.max_rise
            })
        })
    }

    pub fn approve(&mut self) {
        if let Planner::Proposed(search, stride, found) = self.planner {
            self.planner = Planner::Ready(search.request, stride, found);
        }
    }

    /// Looks for another foothold. `strain` is given if this one would do at a pinch.
    pub fn refuse(&mut self, strain: Option<f64>) {
        if let Planner::Proposed(mut search, stride, found) = self.planner {
            search.refuse(found, strain);
            self.planner = Planner::Searching(search, stride);
        }
    }
}
