//! The body as an inverted pendulum of frequency ω = √(g / h) about the centre of pressure p.
//!
//! Its velocity v is the angular momentum about the point h below the centre of mass c, over the mass and h.
//! Only the ground and gravity change that, so a swinging leg or a flinch is no surprise:
//!
//! ```text
//! v' = ω² (c − p) + d        capture point, or divergent component of motion:  ξ = c + v / ω + d / ω²
//! ```
//!
//! The drift d is what the model leaves out: an IMU that is askew, masses that are wrong, a load. An
//! observer finds it from how v departs from that law. A sudden departure is a push.

use super::estimator::gain;
use crate::math::{Vec2, Vec3};
use crate::motion::gait::foothold::{direction, turned};
use crate::rig::GRAVITY;

/// Time constants in seconds: of the velocity, and at scale 1 of the drift and of the memory of a push.
const VELOCITY_FILTER: f64 = 0.01;
const DRIFT_TIME: f64 = 1.0;
const PUSH_TIME: f64 = 0.2;
/// In m/s²: the largest drift, and the largest surprise that it learns from.
const MOST_DRIFT: f64 = 0.8;
const MOST_SURPRISE: f64 = 0.4;
/// Seconds over which a surprise is averaged before that.
const SURPRISE_FILTER: f64 = 0.1;
/// In m/s at scale 1: the least change of velocity that is a push.
const LEAST_PUSH: f64 = 0.2;
/// Seconds at scale 1 after a push in which no other is felt.
const NUMB: f64 = 1.2;

#[derive(Debug, Clone, Copy)]
pub struct Pendulum {
    pub height: f64,
    pub omega: f64,
    /// The centre of mass, less `ahead`.
    pub center: Vec2,
    /// How far ahead of its centre a sole is best pressed on. Moving the body back by that does for moving each foot on.
    pub ahead: f64,
    pub velocity: Vec2,
    /// In `odom`, and in the body frame, which it turns with.
    pub drift: Vec2,
    own_drift: Vec2,
    surprise: Vec2,
    /// The change of velocity that has lately been unexplained.
    impulse: Vec2,
    /// Seconds until a push can be felt.
    numb: f64,
    /// The change of velocity of a push that ended on this tick.
    pub push: Option<Vec2>,
}

impl Pendulum {
    pub fn at_rest(center: Vec2, height: f64) -> Self {
        let [velocity, drift, own_drift, surprise, impulse] = [Vec2::zeros(); 5];
        let omega = (GRAVITY / height).sqrt();
        Self {
            height,
            omega,
            center,
            ahead: 0.0,
            velocity,
            drift,
            own_drift,
            surprise,
            impulse,
            numb: NUMB,
            push: None,
        }
    }

    pub fn capture_point(&self) -> Vec2 {
        self.balance_point() + self.velocity / self.omega
    }

    /// Where the centre of pressure is when nothing accelerates.
    pub fn balance_point(&self) -> Vec2 {
        self.center + self.drift / self.omega.powi(2)
    }

    /// How far the centre of mass moves in `time`, over a centre of pressure that stays.
    pub fn travel(&self, cop: Vec2, time: f64) -> Vec2 {
        let turn = self.omega * time;
        (self.balance_point() - cop) * (turn.cosh() - 1.0)
            + self.velocity * turn.sinh() / self.omega
    }

    /// Takes the body's [momentum](super::estimator::Estimator::momentum) for the truth.
    pub fn assume(&mut self, [center, velocity, angular]: [Vec3; 3], heading: f64) {
        let velocity = (velocity + angular.cross(&Vec3::z()) / self.height).xy();
        let center = center.xy() - direction(heading) * self.ahead;
        *self = Self { velocity, ahead: self.ahead, ..Self::at_rest(center, self.height) };
    }

    /// Weighs a measured momentum against the `pull` of the last tick. It `learns` the drift only while the
    /// soles can be taken to press as they were told.
    pub fn observe(
        &mut self,
        momentum: [Vec3; 3],
        pull: Vec2,
        heading: f64,
        learns: bool,
        scale: f64,
        period: f64,
    ) {
        let (mut measured, beat) = (*self, scale.sqrt());
        measured.assume(momentum, heading);
        self.center = measured.center;
        self.velocity += (pull + self.drift) * period;
        let change = (measured.velocity - self.velocity) * gain(period, VELOCITY_FILTER);
        self.velocity += change;

        self.surprise = self.surprise.lerp(&(change / period), gain(period, SURPRISE_FILTER));
        let learnt = self.surprise.cap_magnitude(MOST_SURPRISE)
            * gain(period, DRIFT_TIME * beat)
            * f64::from(learns);
        self.own_drift = (self.own_drift + turned(learnt, -heading)).cap_magnitude(MOST_DRIFT);
        self.drift = turned(self.own_drift, heading);

        let before = self.impulse.norm();
        self.impulse = self.impulse * (1.0 - gain(period, PUSH_TIME * beat)) + change;
        self.numb -= period / beat;
        let has_peaked = before > LEAST_PUSH * beat && self.impulse.norm() < before;
        self.push = (has_peaked && self.numb <= 0.0).then_some(self.impulse);
        if self.push.is_some() {
            self.numb = NUMB;
        }
    }
}
