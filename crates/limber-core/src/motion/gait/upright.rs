//! The upright walk: the pelvis vaults over a nearly straight leg, and the foot rolls from heel to toe.
//!
//! It is for forward steps on the level. Any other keeps its knees bent, which leaves the legs room to
//! reach. Near straight, a millimetre of height is a degree of knee, so the pelvis's height and the heel's
//! rise are worked out for each step from the leg's length, as seen from the side. The solver's softened
//! barrier takes up what that leaves out.

use super::cadence::Timing;
use super::foot::{HeelOff, Landing};
use super::footfall::Footfall;
use super::foothold::{Foothold, direction};
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::search::Request;
use super::spline::QuinticSpline;
use super::steer::Stride;
use super::swing::{Arch, Swing};
use super::trajectory::PelvisTrajectory;
use crate::math::{Vec2, lerp, transform_point};
use crate::rig::{Leg, Rig};
use nalgebra::Rotation2;
use std::f64::consts::TAU;

/// At scale 1: the shortest step, and the most that its footholds may differ in height.
const SHORTEST: f64 = 0.08;
const LEVEL: f64 = 0.015;
/// The steepest gradient, the most that a step may go sideways for its length, and the most that it may turn.
const GENTLE: f64 = 0.04;
const SIDEWAYS: f64 = 0.3;
const TURN: f64 = 0.25;
/// At scale 1: the speed that the ground ahead must allow. It is then level for a metre.
const CLEAR_AHEAD: f64 = 0.95;
/// At scale 1, unless the rig file gives one.
const FOOT_LIFT: f64 = 0.027;

/// In leg lengths: a person's step, and how much shorter than straight a leg is in mid-stance, and when
/// the other lands.
const FULL_STEP: f64 = 0.85;
const STANDING_SLACK: f64 = 0.007;
const TRAILING_SLACK: f64 = 0.013;
/// In leg lengths, for a full step. With less, the trailing leg would hold the pelvis down until its heel rose.
const LEAST_DIP: f64 = 0.033;
/// Shares of a step's time: the least for which both feet are down; from the heel's landing to the toe's;
/// and from lift-off until the heel is highest.
const DOUBLE_SUPPORT: f64 = 0.1;
const FOOT_FLAT: f64 = 0.15;
const HEEL_PEAK: f64 = 0.17;
/// Radians: the toe's rise before a full step lands, and the heel's as the shortest and a full one leave.
const TOE_UP: f64 = 0.33;
const HEEL_UP: (f64, f64) = (0.5, 1.15);
/// The heel's rate as the other foot lands, as a share of its mean from then on.
const HEEL_RATE: f64 = 0.68;
/// Shares of a swing's time: to rise, and to descend in the shortest step and in a full one. A foot that
/// came down on a long step slowly would be out of the leg's reach, and on a short one fast would jar the knee.
const RISE: f64 = 0.21;
const DESCENT: (f64, f64) = (0.53, 0.19);

/// A leg with its knee straight, from the side: metres forwards and up.
#[derive(Debug, Clone, Copy)]
pub struct StraightLeg {
    /// From the hip to the ankle.
    length: f64,
    /// How much higher than standing it carries the pelvis.
    rise: f64,
    /// The hip ahead of the point that the body is carried over.
    hip: f64,
    /// From the sole's centre.
    ankle: Vec2,
    half_sole: f64,
    foot_lift: f64,
    /// The top speed of its upright walk.
    pub fastest: f64,
}

impl StraightLeg {
    /// `None` unless the knee straightens, bends forwards and has an ankle below it. Joints so slow that
    /// they need a crouch keep it.
    pub fn measure(rig: &Rig, leg: &Leg, geometry: &LegGeometry) -> Option<Self> {
        let (knee, folds) = (leg.knee.as_ref()?, rig.folds(leg));
        let is_human = knee.ankle.is_some() && folds.iter().all(|it| it.forwards && it.least < 0.1);
        let ends = |pose: &[f64]| {
            let pivots = rig.pivots(leg, knee, pose);
            Some((pivots.first()?.xz(), pivots.last()?.xz()))
        };
        let mut straight = rig.rest.clone();
        folds.iter().for_each(|fold| straight[fold.joint] = fold.position(0.0));
        rig.follow_mimics(&mut straight);
        let length = ends(&straight).map(|(hip, ankle)| (hip - ankle).norm())?;
        let (hip, ankle) = ends(&rig.rest)?;
        let foot_to_base = rig.link_to_base(leg.foot, &rig.rest);
        let ankle =
            ankle - transform_point(&foot_to_base, &leg.sole_to_foot.translation.vector).xz();
        (is_human && geometry.crouch == 0.0 && length > 0.0).then_some(Self {
            length,
            rise: ankle.y + length - hip.y - geometry.height,
            hip: geometry.ahead + hip.x,
            ankle,
            half_sole: geometry.sole_half_size.x,
            foot_lift: rig.settings.gait.foot_lift.map_or(FOOT_LIFT * geometry.scale, |it| it.0),
            fastest: f64::INFINITY,
        })
    }

    /// Whether the step to `to`, after one at `last_speed`, is one to take upright.
    pub fn suits(
        &self,
        ground: &Ground,
        request: &Request,
        stride: &Stride,
        to: &Foothold,
        last_speed: f64,
    ) -> bool {
        let (scale, velocity) = (ground.geometry.scale, stride.velocity.linear);
        let is_level = |foot: &Foothold| {
            (foot.point.z - to.point.z).abs() < LEVEL * scale && foot.slope.norm() < GENTLE
        };
        stride.shift.dot(&direction(to.yaw)) > SHORTEST * scale
            && velocity.x.max(last_speed) <= self.fastest
            && velocity.y.abs() < SIDEWAYS * velocity.x
            && stride.turn.abs() < TURN
            && stride.safe_speed > CLEAR_AHEAD * scale
            && [&request.from, &request.stance, to].into_iter().all(is_level)
            && ground.heel_room(&request.stance) >= 0.9
    }

    /// The timing and the swing of a step of that length, which would otherwise have `timing`.
    pub fn skim(&self, timing: Timing, length: f64) -> (Timing, Arch) {
        let overlap = timing.overlap.max(DOUBLE_SUPPORT * timing.period);
        let descent = lerp(DESCENT.0, DESCENT.1, self.fullness(length));
        (Timing { overlap, ..timing }, Arch { height: self.foot_lift, rise: RISE, descent })
    }

    pub fn strike(&self, step: &Footfall) -> Landing {
        Landing::Strike { angle: self.toe_up(step), time: FOOT_FLAT * step.timing.period }
    }

    fn toe_up(&self, step: &Footfall) -> f64 {
        TOE_UP * self.fullness(step.length())
    }

    /// From 0 to 1: the share of a person's step that it is.
    fn fullness(&self, length: f64) -> f64 {
        (length / (FULL_STEP * self.length)).clamp(0.0, 1.0)
    }

    /// The pelvis in mid-stance, above its standing height.
    fn top(&self) -> f64 {
        self.rise - STANDING_SLACK * self.length
    }

    /// How high above its standing height the pelvis can be, with the sole at `place` from the body's
    /// point. The sole is pitched on its toe or, by a negative angle, on its heel.
    fn reach(&self, place: Vec2, pitch: f64) -> f64 {
        let edge = Vec2::x() * self.half_sole.copysign(pitch);
        let ankle = place + edge + Rotation2::new(-pitch) * (self.ankle - edge);
        let above_ankle = (self.length.powi(2) - (ankle.x - self.hip).powi(2)).max(0.0).sqrt();
        self.rise + (above_ankle - self.length) + (ankle.y - self.ankle.y)
    }
}

/// How much of the gait is the upright walk, and how far the pelvis dips between two stances.
#[derive(Debug, Clone, Copy, Default)]
pub struct Upright {
    weight: QuinticSpline,
    dip: QuinticSpline,
}

impl Upright {
    /// From 0 to 1.
    pub fn weight(&self, now: f64) -> f64 {
        self.weight.at(now).clamp(0.0, 1.0)
    }

    /// The pelvis above its standing height, where the key poses would have it at `keyed`.
    pub fn height(
        &self,
        geometry: &LegGeometry,
        body: &PelvisTrajectory,
        now: f64,
        keyed: f64,
    ) -> f64 {
        let Some(leg) = &geometry.straight else { return keyed };
        lerp(keyed, leg.top() - self.dip.at(now) * lowness(body, now), self.weight.at(now))
    }

    pub fn fade(&mut self, now: f64, end: f64) {
        self.weight.stop_at(now, end, 0.0);
    }

    /// Takes up a step that `body` already follows. If it is an upright one, with that leg and swing, returns
    /// how the other foot is to push off.
    pub fn follow(
        &mut self,
        now: f64,
        step: &Footfall,
        body: &PelvisTrajectory,
        upright: Option<(StraightLeg, &Swing)>,
    ) -> Option<HeelOff> {
        let Timing { period, overlap, .. } = step.timing;
        let ready = now + 0.7 * (step.land - now).max(0.5 * period);
        let Some((leg, swing)) = upright else {
            self.fade(now, ready);
            return None;
        };
        let reach = |foot: &Foothold, time: f64, pitch: f64| {
            let offset = foot.point - body.point(time);
            leg.reach(Vec2::new(offset.xy().dot(&step.heading()), offset.z), pitch)
        };
        // The leg is longest just before it lands, when the foot has arrived and the body has not.
        let needs = [0.8, 0.85, 0.9, 0.95, 1.0].map(|share| swing.time_at(share)).map(|time| {
            let short = leg.top() - reach(&swing.at(time), time, -leg.toe_up(step));
            short / lowness(body, time).max(0.5)
        });
        let fullness = leg.fullness(step.length());
        let dip = needs.into_iter().fold(LEAST_DIP * leg.length * fullness.powi(2), f64::max);
        self.dip.stop_at(now, ready, dip);
        self.weight.stop_at(now, ready, 1.0);

        // The heel rises slowly, as far as keeps that leg straight, until the other foot takes the weight.
        let angle = lerp(HEEL_UP.0, HEEL_UP.1, fullness);
        let needed = leg.top() - dip + TRAILING_SLACK * leg.length;
        let mut pitches = (10..60).map(|percent| 0.01 * f64::from(percent) * angle);
        let on_the_way = pitches
            .find(|pitch| reach(&step.stance, step.land, *pitch) >= needed)
            .unwrap_or(0.6 * angle);
        let peak = step.land + overlap + HEEL_PEAK * period;
        let rate = HEEL_RATE * (angle - on_the_way) / (peak - step.land);
        // With any longer, the spline would first dip below the ground.
        let start = step.land - (2.45 * on_the_way / rate).min(0.6 * period);
        Some(HeelOff { start, peak, angle, through: Some([step.land, on_the_way, rate]) })
    }
}

/// From 0 in mid-stance to 1 as a foot lands.
fn lowness(body: &PelvisTrajectory, time: f64) -> f64 {
    0.5 + 0.5 * (2.0 * TAU * body.phase(time)).cos()
}
