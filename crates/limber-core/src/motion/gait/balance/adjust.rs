//! Step adjustment: the place and the time at which a foot must land to stay under the capture point.
//!
//! The stance foot does what it can first. For each of some landing times, what it cannot do moves the
//! foothold, as far as the ground, the legs and the time allow; the cheapest wins.

use super::flight::Flight;
use super::footing::SupportRegion;
use super::pendulum::Pendulum;
use super::sole::Sole;
use crate::math::{Vec2, lerp};
use crate::motion::gait::foothold::{Foothold, Stance, turned};
use crate::motion::gait::geometry::{LegGeometry, outward};
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::rest;

/// The shares of the stance sole that are counted on, and of both soles after the landing.
const RELIED_ON: f64 = 0.414;
const SAFE: f64 = 0.4;
const LEFT_OVER: f64 = 0.275;
const BEYOND_COST: f64 = 4.74;
const SEQUEL_COST: f64 = 1.14;
const SEQUEL_TIME: f64 = 0.299;
const SEQUEL_RANGE: f64 = 0.42;
const FADE: f64 = 0.04;
const MARGIN: f64 = 0.02;
const EFFORT_COST: f64 = 0.0334;
/// The costs, against moving the foothold, of a capture point that is off its place, and off the soles.
const MISS_COST: f64 = 0.744;
const FALL_COST: f64 = 10.0;
/// In m/s at scale 1: the distances that a second of haste or delay is worth, and one of changing its mind.
const HASTE_COST: f64 = 0.217;
const DITHER_COST: f64 = 0.1;
/// The most that a swing is drawn out.
const LONGEST: f64 = 1.25;
const TIMES: u32 = 10;
/// In leg lengths: how far a foot may land ahead of the other or behind it, and beside it.
const REACH: f64 = 0.748;
const SIDE_REACH: f64 = 0.794;
/// Metres at scale 1 that are left between the soles.
const GAP: f64 = 0.0423;

/// Metres at scale 1 from a foothold, at which the ground is tried on each of its four sides.
const PROBES: [f64; 7] = [0.015, 0.035, 0.07, 0.12, 0.19, 0.28, 0.42];
const LEAST_SUPPORT: f64 = 0.88;
/// Metres at scale 1 that it may differ from the foothold's plane.
const LEVEL: f64 = 0.02;

/// How far a foothold may move on its own plane: ahead, to its left, back and to its right.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    sides: [f64; 4],
    probed: usize,
}

impl Room {
    /// Endless, until it is probed.
    pub const UNKNOWN: Self = Self { sides: [f64::INFINITY; 4], probed: 0 };

    /// Tries the next few places, nearest first.
    pub fn probe(&mut self, ground: &Ground, stance: &Foothold, foothold: &Foothold, count: usize) {
        let scale = ground.geometry.scale;
        for index in (self.probed..4 * PROBES.len()).take(count) {
            let (side, ring) = (index % 4, index / 4);
            let way = turned(Vec2::x(), foothold.yaw + side as f64 * std::f64::consts::FRAC_PI_2);
            let place = moved(foothold, foothold.point.xy() + way * PROBES[ring] * scale);
            let is_level = |found: &Foothold| (found.point.z - place.point.z).abs() < LEVEL * scale;
            let bears = || {
                rest(ground, stance, place, LEAST_SUPPORT)
                    .is_some_and(|(found, _)| !found.seen || is_level(&found.foothold))
            };
            if self.sides[side].is_infinite() && !bears() {
                self.sides[side] = ring.checked_sub(1).map_or(0.0, |ring| PROBES[ring] * scale);
            }
            self.probed += 1;
        }
    }

    fn hold(&self, foothold: &Foothold, point: Vec2) -> Vec2 {
        let (shift, [ahead, left, back, right]) =
            (turned(point - foothold.point.xy(), -foothold.yaw), self.sides);
        foothold.point.xy()
            + turned(
                Vec2::new(shift.x.clamp(-back, ahead), shift.y.clamp(-right, left)),
                foothold.yaw,
            )
    }
}

/// `foothold`, slid along its plane.
fn moved(foothold: &Foothold, to: Vec2) -> Foothold {
    Foothold { point: to.push(foothold.height_at(to)), ..*foothold }
}

/// A step as it was planned, and as it stands.
pub struct Question<'a> {
    pub geometry: &'a LegGeometry,
    pub side: usize,
    pub stance: Foothold,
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
        let alone = SupportRegion { feet: [stance; 2], half_size };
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
            + BEYOND_COST * beyond.norm_squared() + self.sequel_cost(&landing, reached, pendulum.omega) + 4000.0 * is_barred * is_barred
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
        let (mut capture, mut foot, mut cost) = (local(capture), local(self.stance.point.xy()), 0.0);
        let beyond = |capture: Vec2, foot: Vec2| {
            let feet = [Vec2::zeros(), foot].map(|at| Foothold { point: at.push(0.0), ..Foothold::default() });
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
