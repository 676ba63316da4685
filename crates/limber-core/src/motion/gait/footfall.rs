//! One step, as the body sees it, and how the feet roll through it.

use super::cadence::Timing;
use super::foot::Landing;
use super::foothold::{Foothold, direction};
use super::geometry::LegGeometry;
use crate::math::Vec2;

#[derive(Debug, Clone, Copy)]
pub struct Footfall {
    pub side: usize,
    pub landing: Foothold,
    pub stance: Foothold,
    pub land: f64,
    pub timing: Timing,
    /// How fast the body is to be going when the other foot lifts.
    pub velocity: Vec2,
    pub yaw_rate: f64,
    /// Both feet will then be where they are to stand.
    pub last: bool,
}

impl Footfall {
    /// How far the body goes forwards in the step.
    pub fn length(&self) -> f64 {
        self.velocity.dot(&direction(self.landing.yaw)) * self.timing.period
    }

    /// The body's speed along the mean heading of the two feet.
    pub fn forward_speed(&self) -> f64 {
        self.velocity.dot(&self.heading())
    }

    pub fn heading(&self) -> Vec2 {
        direction(0.5 * (self.landing.yaw + self.stance.yaw))
    }

    /// From −1 to 1: how much of a full walking stride it is.
    pub fn stride(&self, geometry: &LegGeometry) -> f64 {
        let Timing { period, run, .. } = self.timing;
        (self.forward_speed() * period / (0.6 * geometry.scale)).clamp(-1.0, 1.0) * (1.0 - run)
    }

    /// The height of the stair that it takes, up or down.
    fn ledge(&self) -> f64 {
        (self.landing.point.z - self.stance.height_at(self.landing.point.xy())).abs()
    }

    /// How far the feet roll from heel to toe, from 0 to 1: most in a full stride on the level.
    fn rolling(&self, geometry: &LegGeometry) -> f64 {
        (self.length() / (0.6 * geometry.scale)).clamp(0.0, 1.0)
            * (1.0 - self.ledge() / (0.1 * geometry.scale)).max(0.0)
    }

    pub fn landing_style(&self, geometry: &LegGeometry) -> Landing {
        let forward = direction(self.landing.yaw);
        let pitch = self.landing.slope.dot(&forward);
        let off_level = (self.landing.point.z - self.stance.point.z).abs() > 0.04 * geometry.scale;
        let backwards = self.velocity.dot(&forward) < -0.05 * geometry.scale;
        // On a slope the shin must come upright before the ankle can lay the sole flat.
        let time = self.timing.period * (0.3 - 0.12 * self.timing.run) * (1.0 + 0.7 * pitch.abs());
        if backwards || (off_level && pitch > -0.1) {
            // Flat, a foot that reaches back or lies on a slope would fold its ankle to the stop.
            let reaching = (-2.0 * self.length() / geometry.scale).clamp(0.0, 0.6)
                * f64::from(geometry.tiptoes);
            Landing::Toe { angle: (self.landing.pitch() - 0.1).max(0.0) + reaching, time }
        } else {
            let angle = 0.25 * self.rolling(geometry) * (1.0 - 0.7 * self.timing.run);
            Landing::Heel { angle, time }
        }
    }

    /// How high the other foot's heel rises as it leaves. On stairs and slopes that foot is high and
    /// behind the body, where a level sole would fold the ankle to its stop and jolt the pelvis.
    pub fn heel_off_angle(&self, geometry: &LegGeometry) -> f64 {
        let stairs = (self.ledge() / (0.16 * geometry.scale)).min(1.0)
            * (self.length() / (0.15 * geometry.scale)).clamp(0.0, 1.0);
        let slope = 1.5 * self.stance.pitch().max(0.0);
        (0.75 * self.rolling(geometry) + 0.8 * stairs).min(0.8).max(slope.min(0.9))
    }
}
