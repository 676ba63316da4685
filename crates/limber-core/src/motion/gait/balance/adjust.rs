//! Step adjustment: the place and the time at which a foot must land to stay under the capture point.
//!
//! The stance foot does what it can first. For each of some landing times, what it cannot do moves the
//! foothold, as far as the ground, the legs and the time allow; the cheapest wins.

use super::flight::Flight;
use super::footing::SupportRegion;
use super::pendulum::Pendulum;
use super::room::{Room, moved};
use super::sole::Sole;
use crate::math::{Vec2, lerp};
use crate::motion::gait::foothold::{Foothold, Stance, turned};
use crate::motion::gait::geometry::{LegGeometry, outward};

/// Shares of a sole: what the stance foot is counted on for, what is safe after the landing, and the error
/// that is left to the next stance.
const RELIED_ON: f64 = 0.36;
const SAFE: f64 = 0.4;
const LEFT_OVER: f64 = 0.27;
/// The costs of a metre squared, against one of moving the foothold: of a capture point that is off its
/// place, and off the soles; of the steps that are then still needed, and of being off the soles after those;
/// and of the foot's own way in a hurry.
const MISS_COST: f64 = 0.74;
const BEYOND_COST: f64 = 5.4;
const SEQUEL_COST: f64 = 1.1;
const FALL_COST: f64 = 10.0;
const EFFORT_COST: f64 = 0.033;
/// In m/s at scale 1: the distances that a second of haste or delay is worth, and one of changing its mind.
const HASTE_COST: f64 = 0.19;
const DITHER_COST: f64 = 0.1;
/// At scale 1, of those further steps: their seconds, the metres that the foot can go, and how far outside the
/// capture point it lands. They count fully once that is `FADE` beyond the soles.
const SEQUEL_TIME: f64 = 0.3;
const SEQUEL_RANGE: f64 = 0.42;
const MARGIN: f64 = 0.02;
const FADE: f64 = 0.04;
/// The most that a swing is drawn out.
const LONGEST: f64 = 1.2;
/// In leg lengths: how far a foot may land ahead of the other or behind it, and beside it.
const REACH: f64 = 0.76;
const SIDE_REACH: f64 = 0.79;
/// Metres at scale 1 that are left between the soles.
const GAP: f64 = 0.036;
/// The landing times that are tried.
const TIMES: u32 = 10;

/// A step as it was planned, and as it stands.
pub struct Question<'a> {
    pub geometry: &'a LegGeometry,
    pub side: usize,
    pub stance: Foothold,
    /// Where it is meant to press for the rest of the swing.
    pub pressed: Vec2,
    /// Half the size of what a foot can press on.
    pub half_size: Vec2,
    pub planned: Foothold,
    /// Where the capture point should be when the foot lands there.
    pub aim: Vec2,
    pub room: &'a Room,
    pub flight: &'a Flight,
    pub sole: &'a Sole,
    pub now: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub landing: Foothold,
    pub time_left: f64,
    /// How far the capture point now is from one that would then be over the soles.
    pub escaped: Vec2,
    pub cost: f64,
}

impl Question<'_> {
    pub fn answer(&self, pendulum: &Pendulum) -> Answer {
        let Flight { duration, elapsed, time_left, .. } = *self.flight;
        let (soonest, latest) = (
            self.flight.soonest(self.sole, self.now),
            (LONGEST * duration - elapsed).max(time_left),
        );
        let times =
            (0..=TIMES).map(|index| lerp(soonest, latest, f64::from(index) / f64::from(TIMES)));
        let nudged = [0.97, 1.03].map(|share| (time_left * share).clamp(soonest, latest));
        let answers = times.chain(nudged).map(|time| self.landing_in(time, pendulum));
        answers.fold(self.landing_in(time_left, pendulum), |best, it| {
            if it.cost < best.cost { it } else { best }
        })
    }

    fn landing_in(&self, time: f64, pendulum: &Pendulum) -> Answer {
        let Self { stance, planned, flight, half_size, .. } = *self;
        let (capture, growth) = (pendulum.capture_point(), (pendulum.omega * time).exp());
        let alone = SupportRegion { feet: [moved(&stance, self.pressed); 2], half_size };
        let cop = alone.nearest((capture * growth - self.aim) / (growth - 1.0), RELIED_ON);
        let reached = cop + (capture - cop) * growth;
        // What is a little off is left to the next stance.
        let off = turned(reached - self.aim, -planned.yaw);
        let left = off.sup(&(-half_size * LEFT_OVER)).inf(&(half_size * LEFT_OVER));
        let wanted = planned.point.xy() + turned(off - left, planned.yaw);

        let (middle, radius) = flight.range(self.sole, self.now, time);
        let allowed = self.room.hold(&planned, self.within_reach(wanted));
        let point = middle + (allowed - middle).cap_magnitude(radius);
        let landing = moved(&planned, point);
        let is_barred = (self.room.hold(&planned, self.within_reach(point)) - point).norm();
        let beyond =
            reached - SupportRegion { feet: [stance, landing], half_size }.nearest(reached, SAFE);
        let beat = self.geometry.scale.sqrt();
        let cost = (point - planned.point.xy()).norm_squared()
            + MISS_COST * (wanted - point).norm_squared()
            + BEYOND_COST * beyond.norm_squared()
            + self.sequel_cost(&landing, reached, pendulum.omega)
            + 4000.0 * is_barred * is_barred
            + EFFORT_COST * (point - middle).norm_squared() * (0.3 * beat / time).powi(4)
            + (HASTE_COST * beat * (flight.elapsed + time - flight.duration)).powi(2)
            + (DITHER_COST * beat * (time - flight.time_left)).powi(2);
        Answer { landing, time_left: time, escaped: beyond / growth, cost }
    }

    /// What is left to do when the foot has landed: two more steps at a run, each as near to the capture
    /// point as it can get.
    fn sequel_cost(&self, landing: &Foothold, capture: Vec2, omega: f64) -> f64 {
        let Self { geometry, half_size, .. } = *self;
        let (scale, relied_on) = (geometry.scale, half_size * RELIED_ON);
        let growth = (omega * SEQUEL_TIME * scale.sqrt()).exp();
        let narrowest = 2.0 * geometry.sole_half_size.y + GAP * scale;
        let reach = Vec2::new(REACH, SIDE_REACH) * geometry.height;
        // From the foot that stays, with the other foot's side to the left.
        let local = |point: Vec2| {
            let point = turned(point - landing.point.xy(), -landing.yaw);
            Vec2::new(point.x, -outward(self.side) * point.y)
        };
        let (mut capture, mut foot, mut cost) =
            (local(capture), local(self.stance.point.xy()), 0.0);
        let beyond = |capture: Vec2, foot: Vec2| {
            let feet = [Vec2::zeros(), foot]
                .map(|at| Foothold { point: at.push(0.0), ..Foothold::default() });
            (capture - SupportRegion { feet, half_size }.nearest(capture, RELIED_ON)).norm()
        };
        let mut weight = 1.0;
        for _ in 0..2 {
            // Between the feet, the capture point needs no more steps.
            weight *= (beyond(capture, foot) / (FADE * scale)).min(1.0);
            if weight < 1e-6 {
                return cost;
            }
            let cop = capture.sup(&-relied_on).inf(&relied_on);
            let reached = cop + (capture - cop) * growth;
            let wanted = Vec2::new(reached.x, (reached.y + MARGIN * scale).max(narrowest));
            let spanned = wanted.component_div(&reach).cap_magnitude(1.0).component_mul(&reach);
            let point = foot + (spanned - foot).cap_magnitude(SEQUEL_RANGE * scale);
            let usual = Vec2::new(point.x, point.y - 2.0 * geometry.half_width);
            cost += weight * SEQUEL_COST * usual.x.abs().max(usual.y).powi(2);
            let mirrored = |it: Vec2| Vec2::new(it.x - point.x, point.y - it.y);
            (capture, foot) = (mirrored(reached), mirrored(Vec2::zeros()));
        }
        cost + weight * FALL_COST * beyond(capture, foot).powi(2)
    }

    /// The nearest place that the legs span without crossing.
    fn within_reach(&self, point: Vec2) -> Vec2 {
        let feet = Stance::of(self.side, &moved(&self.planned, point), &self.stance);
        let planned = Stance::of(self.side, &self.planned, &self.stance);
        let (sin, cos) = (0.5 * feet.splay).sin_cos();
        let touching = 2.0 * self.geometry.sole_half_size.dot(&Vec2::new(sin.abs(), cos));
        let narrowest = (touching + GAP * self.geometry.scale).min(planned.apart);
        let reach = Vec2::new(REACH, SIDE_REACH) * self.geometry.height;
        let reach = reach.sup(&Vec2::new(planned.ahead.abs(), planned.apart));
        let span = Vec2::new(feet.ahead, (feet.apart - narrowest).max(0.0));
        let most = Vec2::new(reach.x, (reach.y - narrowest).max(1e-3));
        let held = span
            .component_div(&most)
            .cap_magnitude(1.1)
            .inf(&Vec2::repeat(1.0))
            .component_mul(&most);
        let forward = turned(Vec2::x(), 0.5 * (self.planned.yaw + self.stance.yaw));
        point + forward * (held.x - feet.ahead) + feet.outwards * (narrowest + held.y - feet.apart)
    }
}
