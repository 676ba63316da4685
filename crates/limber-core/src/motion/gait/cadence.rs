//! How the timing of a step follows speed.
//!
//! The gait keeps its own clock, on which every rig takes the steps of a human-sized one. That clock
//! runs faster than real time for short legs, as a pendulum's does, and slower for slow joints. All
//! times in the gait are on it, and speeds are in metres per second of it.

use super::Velocity;
use super::geometry::LegGeometry;
use crate::math::{ease, lerp};

/// The fastest walk, for a rig of scale 1.
pub const BRISK_WALK: f64 = 1.2;
/// From here up the gait is all run.
pub const FULL_RUN: f64 = 1.9;
/// The speed on stairs, slopes and rough ground.
pub const CAREFUL: f64 = 0.55;

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// From one foot's lift-off to the other's.
    pub period: f64,
    /// From this foot's landing to the other's lift-off. Negative in a run, where it is the flight.
    pub overlap: f64,
    /// From 0, a walk, to 1.
    pub run: f64,
}

impl Timing {
    pub fn at(velocity: &Velocity, geometry: &LegGeometry) -> Self {
        if let Some(timing) = geometry.cadence {
            return timing;
        }
        let scale = geometry.scale;
        let forward = velocity.linear.x / scale;
        let effort = forward.hypot(2.5 * velocity.linear.y / scale).hypot(velocity.yaw_rate);
        let brisk = (effort / BRISK_WALK).min(1.0);
        let run = ease((forward - BRISK_WALK) / (FULL_RUN - BRISK_WALK));
        let run_period = 0.37 - 0.03 * (forward - FULL_RUN).max(0.0);
        let period = lerp(lerp(0.66, 0.5, brisk), run_period, run);
        Self { period, overlap: period * lerp(lerp(0.26, 0.12, brisk), -0.48, run), run }
    }

    pub fn swing(&self) -> f64 {
        self.period - self.overlap
    }
}

/// The fastest that a rig goes in each direction alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct Envelope {
    pub forward: f64,
    pub backward: f64,
    pub sideways: f64,
    pub turn: f64,
}

impl Envelope {
    /// The fastest velocity along the same curve, with `most` as a further cap on speed. A direction
    /// that the rig cannot go in at all is left out.
    pub fn cap(&self, wanted: &Velocity, most: f64) -> Velocity {
        let along = if wanted.linear.x >= 0.0 { self.forward } else { self.backward };
        let parts = [
            (wanted.linear.x, along),
            (wanted.linear.y, self.sideways),
            (wanted.yaw_rate, self.turn),
        ]
        .map(|(value, limit)| if limit > 0.0 { (value, value / limit) } else { (0.0, 0.0) });
        let [(x, x_share), (y, y_share), (yaw_rate, yaw_share)] = parts;
        let excess = x_share.hypot(y_share).hypot(yaw_share).max(x.hypot(y) / most).max(1.0);
        Velocity { linear: [x / excess, y / excess].into(), yaw_rate: yaw_rate / excess }
    }
}
