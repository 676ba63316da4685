//! Where the feet are meant to press, from now to the end of the next step.

use super::super::footing::CopTrajectory;
use super::{OVERLAP, Phase, Steps};
use crate::math::{Vec2, lerp};
use crate::motion::gait::foothold::{Foothold, direction};
use crate::motion::gait::geometry::LegGeometry;

/// Metres at scale 1: a step down by this much ends on the toe, and one by half as much does not.
const TOE_DROP: f64 = 0.13;
/// In half-soles: how far ahead it then presses. That is beyond the toe, because the pendulum's foot is
/// on the lower stair. And the share of that with which the swing starts.
const TOE_SHARE: f64 = 1.8;
const TOE_EARLY: f64 = 0.42;

impl Steps {
    pub fn cop(&self, geometry: &LegGeometry) -> CopTrajectory {
        let mut cop = CopTrajectory::default();
        match &self.phase {
            Phase::Swing(step) => {
                cop.0.push((-step.flight.elapsed, self.pressed(step.side, &step.planned, 0.0)));
                self.press_through(
                    &mut cop,
                    step.flight.time_left.max(0.0),
                    step.side,
                    &step.planned,
                    step.sequel,
                );
            }
            Phase::Transfer(transfer) => {
                let time_left = (transfer.duration - transfer.elapsed).max(0.0);
                cop.0.push((time_left - transfer.duration, transfer.from));
                cop.0.extend(transfer.via.map(|via| (time_left - 0.5 * transfer.duration, via)));
                match self.preview.next.filter(|_| transfer.lifts.is_some()) {
                    Some(next) => {
                        let landing = &next.found.foothold;
                        cop.0.push((time_left, self.pressed(next.request.side, landing, 0.0)));
                        self.press_through(
                            &mut cop,
                            time_left + next.flight.duration,
                            next.request.side,
                            landing,
                            next.sequel(geometry),
                        );
                    }
                    None => cop.0.push((time_left, self.support().center())),
                }
            }
        }
        cop
    }

    /// Where the other foot presses while that one goes to `landing`, `late` in the swing from 0 to 1. A step
    /// down ends on the toe, since no ankle bends so far.
    pub(super) fn pressed(&self, side: usize, landing: &Foothold, late: f64) -> Vec2 {
        let (stance, scale) = (&self.feet[1 - side], self.beat * self.beat);
        let (forward, way) = (direction(stance.yaw), landing.point - stance.point);
        let drop = (stance.height_at(landing.point.xy()) - landing.point.z) / (TOE_DROP * scale);
        let share = (2.0 * drop - 1.0).clamp(0.0, 1.0) * f64::from(way.xy().dot(&forward) > 0.0);
        stance.point.xy()
            + forward * self.half_size.x * TOE_SHARE * share * lerp(TOE_EARLY, 1.0, late)
    }

    /// From a landing in `time` on.
    pub(super) fn press_through(
        &self,
        cop: &mut CopTrajectory,
        time: f64,
        side: usize,
        landing: &Foothold,
        sequel: Option<(Vec2, f64)>,
    ) {
        let (stance, overlap) = (self.pressed(side, landing, 1.0), OVERLAP * self.beat);
        let landing = landing.point.xy();
        cop.0.push((time, stance));
        match sequel {
            None => cop.0.push((time + overlap, stance.lerp(&landing, 0.6))),
            Some((next, swing)) => cop.0.extend([
                (time + overlap, landing),
                (time + overlap + swing, landing),
                (time + 2.0 * overlap + swing, next.lerp(&landing, 0.1)),
            ]),
        }
    }
}
