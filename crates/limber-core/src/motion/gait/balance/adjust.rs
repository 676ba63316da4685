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
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::rest;

/// The shares of the stance sole that are counted on, and of both soles after the landing.
const RELIED_ON: f64 = 0.5;
const SAFE: f64 = 0.4;
/// The costs, against moving the foothold, of a capture point that is off its place, and off the soles.
const MISS_COST: f64 = 2.0;
const FALL_COST: f64 = 40.0;
/// In m/s at scale 1: the distances that a second of haste or delay is worth, and one of changing its mind.
const HASTE_COST: f64 = 0.3;
const DITHER_COST: f64 = 0.1;
/// The most that a swing is drawn out.
const LONGEST: f64 = 1.25;
const TIMES: u32 = 10;
/// In leg lengths: how far a foot may land ahead of the other or behind it, and beside it.
const REACH: f64 = 0.8;
const SIDE_REACH: f64 = 0.8;
/// Metres at scale 1 that are left between the soles.
const GAP: f64 = 0.04;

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
        let wanted = planned.point.xy() + reached - self.aim;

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
            + FALL_COST * (beyond.norm_squared() + 100.0 * is_barred * is_barred)
            + (HASTE_COST * beat * (flight.elapsed + time - flight.duration)).powi(2)
            + (DITHER_COST * beat * (time - flight.time_left)).powi(2);
        Answer { landing, time_left: time, cost }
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
