//! How high the pelvis of a robot that does not balance is carried. In order:
//!
//! | | Decided |
//! |---|---|
//! | the [`ground`] that it is over, less what a long step needs | for each step |
//! | its height [`above_ground`], plus the key pose's or the upright walk's, and any lean | on each tick |
//!
//! That is the leg solver's goal, which it leaves only as far as the joints' limits force it to.

use super::cadence::Timing;
use super::footfall::Footfall;
use super::foothold::Foothold;
use super::geometry::LegGeometry;

/// At the lower foot, which must reach, except for the part of the difference that is a slope.
pub fn ground(a: &Foothold, b: &Foothold) -> f64 {
    let point = a.point.xy().lerp(&b.point.xy(), 0.5);
    let height = a.height_at(point).min(b.height_at(point)).min(0.5 * (a.point.z + b.point.z));
    let lower = a.point.z.min(b.point.z);
    lower + 0.3 * (height - lower).max(0.0)
}

/// The height and its rate when the other foot lifts or, with the flag, already when this one lands.
pub fn through_step(geometry: &LegGeometry, step: &Footfall) -> (f64, f64, bool) {
    let Timing { period, run, .. } = step.timing;
    // The key poses sink the pelvis for an ordinary stride; a side step or a lunge needs more.
    let sideways = 1.3 * step.velocity.perp(&step.heading()) * period;
    let span = (step.landing.point - step.stance.point).xy().dot(&step.heading());
    let ordinary = 0.09 * step.stride(geometry).abs() * geometry.scale.powi(2);
    let lunge = (0.25 * span * span - ordinary).max(0.0) * (1.0 - run.ceil());
    let sink = (sideways * sideways + 0.6 * lunge) / (1.8 * geometry.height);
    let height = ground(&step.landing, &step.stance) - sink;
    let rise = step.landing.point.z - step.stance.point.z;
    if rise >= 0.0 {
        // The trailing heel lifts the body part of the way, and the next step does the rest.
        (height + 0.3 * rise, 0.8 * rise / period, false)
    } else {
        (height, 0.8 * step.landing.slope.dot(&step.velocity).min(0.0), true)
    }
}

/// `stepping` goes from 0, standing, to 1.
pub fn above_ground(geometry: &LegGeometry, stepping: f64) -> f64 {
    geometry.height - stepping * geometry.crouch
}
