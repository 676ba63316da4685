//! Keeps the gaze of a robot that can only pan on its target while it steps round.
//!
//! Stepping bobs and rocks the pelvis, and such a robot has no joint to take that out. So the pelvis is
//! asked to tip by as much as the gaze was too high or too low on the last tick.

use crate::ik::Line;
use crate::math::{Vec3, yaw_rotation};

/// Radians a second: the natural frequency of the correction, and of its fading afterwards.
const HOLDING: f64 = 60.0;
const FADING: f64 = 8.0;
/// Radians: the most that the pelvis is tipped, and the largest miss that counts as on target.
const MOST: f64 = 0.06;
const ON_TARGET: f64 = 0.002;

#[derive(Debug, Default)]
pub struct Level {
    holding: bool,
    /// Radians and radians a second; positive lifts the gaze.
    tip: f64,
    rate: f64,
    /// In the body frame.
    axis: Vec3,
}

impl Level {
    /// `gaze`, with its target, is `None` unless the body is turning. Returns a rotation vector in the body frame.
    pub fn step(&mut self, gaze: Option<(Line, Vec3)>, heading: f64, period: f64) -> Vec3 {
        let gaze = gaze.filter(|(line, target)| {
            line.error(target) < if self.holding { MOST } else { ON_TARGET }
        });
        self.holding = gaze.is_some();
        self.tip += self.rate * period;
        let (miss, frequency) = match gaze {
            Some((Line { origin, direction }, target)) => {
                let elevation = |way: Vec3| way.z.atan2(way.xy().norm());
                self.axis = yaw_rotation(-heading) * direction.cross(&Vec3::z());
                (elevation(target - origin) - elevation(direction), HOLDING)
            }
            None if self.tip.abs() + self.rate.abs() < 1e-9 => return Vec3::zeros(),
            None => (-self.tip, FADING),
        };
        // Both gains are capped where a slow tick would make the loop ring.
        let step = frequency * period;
        self.tip = (self.tip + (2.0 * step).min(0.9) * miss).clamp(-MOST, MOST);
        self.rate = (self.rate + (step * step).min(0.6) * miss / period).clamp(-1.0, 1.0);
        self.axis * self.tip
    }
}
