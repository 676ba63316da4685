//! Changes of plan when new terrain arrives.

use super::{Mode, Planner, Stepper};
use crate::motion::gait::StopReason;
use crate::motion::gait::cadence::Timing;
use crate::motion::gait::footfall::Footfall;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::{Found, Request, Search, rest};
use crate::motion::gait::swing::{Swing, SwingRequest};

/// A chosen foothold is kept with a little less support than it was chosen for, so that noise does not
/// make the foot dither.
const SUPPORT_TO_KEEP: f64 = 0.86;
/// Changes of plane, at scale 1, that are too small to follow, and small enough to keep the timing.
const IMPERCEPTIBLE: f64 = 0.001;
const SLIGHT: f64 = 0.015;
/// A standing foot is moved only if it is further than this, and the noise, from the ground.
const MISLAID: f64 = 0.01;
/// With less of the swing left than this, a change would be a jolt.
const TOO_LATE: f64 = 0.05;

impl Stepper {
    pub(super) fn heed_new_terrain(&mut self, ground: &Ground) {
        if self.checked_revision == ground.terrain.revision() {
            return;
        }
        match self.mode {
            Mode::Standing { ready } if self.clock >= ready => self.settle_on_seen_ground(ground),
            Mode::Stepping { step, request } if self.clock < step.land - TOO_LATE => {
                self.check_swing(ground, &step, request)
            }
            _ => return,
        }
        self.checked_revision = ground.terrain.revision();
    }

    /// Feet that stand on assumed ground ease up or down onto it once it is seen. Until the first step
    /// they follow the map, whose height may yet be corrected.
    fn settle_on_seen_ground(&mut self, ground: &Ground) {
        let end = self.clock + 0.3;
        for side in 0..2 {
            let foothold = self.feet[side].foothold;
            let seen = (!self.feet[side].on_seen_ground || self.footstep.is_none())
                .then(|| rest(ground, &foothold, foothold, SUPPORT_TO_KEEP));
            let Some((found, support)) = seen.flatten().filter(|(found, _)| found.seen) else {
                continue;
            };
            let change = foothold.plane_change(&found.foothold, ground.geometry);
            if change > 0.5 * ground.geometry.max_rise {
                continue;
            }
            if change > MISLAID * ground.geometry.scale + 0.6 * support.roughness {
                self.feet[side].change_plan(self.clock, end, found.foothold, None);
                self.trajectory.stand(
                    self.clock,
                    end,
                    self.feet.each_ref().map(|foot| &foot.foothold),
                );
                self.mode = Mode::Standing { ready: end };
            }
            self.note_foothold(ground, side, &foothold, found);
        }
    }

    fn check_swing(&mut self, ground: &Ground, step: &Footfall, request: Request) {
        let Some(&swing) = self.feet[step.side].swing() else { return };
        let kept = rest(ground, &step.stance, swing.to, SUPPORT_TO_KEEP).map(|(found, _)| found);
        let change = kept.map(|found| {
            swing.to.plane_change(&found.foothold, ground.geometry) / ground.geometry.scale
        });
        match (kept, change) {
            (Some(found), Some(change)) if change <= SLIGHT && swing.clears(ground, self.clock) => {
                if change > IMPERCEPTIBLE {
                    let swing = swing.landing_on(found.foothold);
                    self.feet[step.side].change_plan(self.clock, swing.land, swing.to, Some(swing));
                }
                self.note_foothold(ground, step.side, &step.stance, found);
            }
            _ => self.planner = Planner::Revising(Search::new(request)),
        }
    }

    /// Swings on from mid-air to another foothold, or with none, back to where the foot came from.
    pub(super) fn redirect(&mut self, ground: &Ground, result: Result<Found, StopReason>) {
        let Mode::Stepping { step, request } = self.mode else { return };
        let (now, side, foot) = (self.clock, step.side, &mut self.feet[step.side]);
        let Some(&old) = foot.swing().filter(|swing| now < swing.land) else { return };
        let found = result.unwrap_or(Found { foothold: request.from, seen: false });
        let (to, airborne) = (found.foothold, now > old.time_at(0.15));

        // There is no flight after a change of plan: the other foot stays until this one is down.
        let overlap = step.timing.overlap.max(0.1 * step.timing.period);
        let time_left = (old.land - now).max(0.7 * step.timing.swing());
        let timing = Timing { period: time_left + overlap, overlap, ..step.timing };
        let from = foot.flat(now);
        let swing = Swing::plan(
            ground,
            &SwingRequest {
                side,
                from,
                to,
                stance: step.stance,
                lift: now,
                timing,
                airborne,
                skim: None,
            },
        );
        foot.change_plan(now, swing.time_at(0.45), to, Some(swing));

        let moved = (to.point - old.to.point).xy().dot(&request.travel);
        if request.advancing {
            self.chooser.guide.point += request.travel * moved;
        }
        if let Err(why) = result {
            self.chooser.stopped_by = Some(why);
            self.chooser
                .guide
                .draw_level(step.stance.center(ground.geometry, 1 - side), request.travel);
            self.chooser.home = [false; 2];
        }
        let ahead = (to.point - step.stance.point).xy().dot(&request.travel).max(0.0);
        let velocity = step.velocity.cap_magnitude(ahead / step.timing.period);
        let timing = Timing { overlap, ..step.timing };
        let last = step.last && result.is_ok();
        self.commit(
            ground,
            Footfall { landing: to, land: swing.land, timing, velocity, last, ..step },
            request,
            found,
            now,
            None,
        );
    }
}
