//! The path of the body over the footsteps, with the phase and the blend of the key-pose cycle.

use super::cadence::Timing;
use super::cycle::{Blend, STYLES};
use super::footfall::Footfall;
use super::foothold::{Foothold, direction};
use super::geometry::{LegGeometry, outward};
use super::pelvis_height;
use super::spline::QuinticSpline;
use crate::math::Vec3;

/// The point on the ground that the pelvis is carried above, and the body frame's heading.
#[derive(Debug, Clone, Copy)]
pub struct PelvisTrajectory {
    point: [QuinticSpline; 3],
    yaw: QuinticSpline,
    /// In cycles, not wrapped. Whole numbers are the left foot's contacts.
    phase: QuinticSpline,
    blend: [QuinticSpline; STYLES],
}

fn between(a: &Foothold, b: &Foothold) -> (Vec3, f64) {
    let point = a.point.xy().lerp(&b.point.xy(), 0.5);
    (point.push(pelvis_height::ground(a, b)), 0.5 * (a.yaw + b.yaw))
}

impl PelvisTrajectory {
    pub fn standing(feet: [&Foothold; 2]) -> Self {
        let (point, yaw) = between(feet[0], feet[1]);
        Self {
            point: [point.x, point.y, point.z].map(QuinticSpline::at_rest),
            yaw: QuinticSpline::at_rest(yaw),
            phase: QuinticSpline::default(),
            blend: Default::default(),
        }
    }

    pub fn point(&self, now: f64) -> Vec3 {
        self.point.map(|axis| axis.at(now)).into()
    }

    pub fn yaw(&self, now: f64) -> f64 {
        self.yaw.at(now)
    }

    pub fn phase(&self, now: f64) -> f64 {
        self.phase.at(now).rem_euclid(1.0)
    }

    pub fn blend(&self, now: f64) -> Blend {
        self.blend.map(|weight| weight.at(now))
    }

    /// Winds the cycle for a first step. Nothing of it is blended in yet, so nothing jumps.
    pub fn start_cycle(&mut self, now: f64, step: &Footfall) {
        let rate = 0.5 / step.timing.period;
        self.phase = QuinticSpline::moving(
            now,
            contact_phase(step.side) + 1.0 - rate * (step.land - now),
            rate,
        );
    }

    /// Sets the path until the other foot lifts.
    pub fn follow(&mut self, geometry: &LegGeometry, now: f64, step: &Footfall) {
        let Timing { period, overlap, run } = step.timing;
        let end = (step.land + overlap).max(now + 0.3 * period);
        let rate = 0.5 / period;
        let contact = contact_phase(step.side);
        let landing_phase =
            contact + (self.phase.at(now) + rate * (step.land - now).min(period) - contact).round();
        self.phase.go(now, end, landing_phase + rate * (end - step.land), rate);
        if step.last {
            self.stand(now, end, [&step.landing, &step.stance]);
            return;
        }

        let (point, yaw) = between(&step.landing, &step.stance);
        // The pelvis is midway at the middle of double support, and a little further on when walking
        // forwards, since the trailing leg is the longer for its raised heel.
        let lead = step.velocity * 0.5 * overlap
            + direction(yaw) * step.forward_speed().max(0.0) * 0.07 * period;
        for axis in 0..2 {
            send(&mut self.point[axis], now, end, point[axis] + lead[axis], step.velocity[axis]);
        }
        send(&mut self.yaw, now, end, yaw + step.yaw_rate * 0.5 * overlap.max(0.0), step.yaw_rate);

        let (height, rate, by_landing) = pelvis_height::through_step(geometry, step);
        let due = if by_landing { step.land.max(now + 0.3 * period) } else { end };
        send(&mut self.point[2], now, due, height, rate);

        let stride = step.stride(geometry);
        let blend: Blend = [1.0 - run - stride.abs(), stride.max(0.0), (-stride).max(0.0), run];
        for (spline, weight) in self.blend.iter_mut().zip(blend) {
            // From standing, the weight goes over the other foot early in the step.
            spline.stop_at(now, now + 0.7 * (end - now), weight);
        }
    }

    pub fn stand(&mut self, now: f64, end: f64, feet: [&Foothold; 2]) {
        let (point, yaw) = between(feet[0], feet[1]);
        for (spline, value) in self.point.iter_mut().zip(&point) {
            spline.stop_at(now, end, *value);
        }
        self.yaw.stop_at(now, end, yaw);
        for spline in &mut self.blend {
            spline.stop_at(now, end, 0.0);
        }
    }
}

fn contact_phase(side: usize) -> f64 {
    0.25 - 0.25 * outward(side)
}

fn send(spline: &mut QuinticSpline, now: f64, end: f64, value: f64, rate: f64) {
    if rate.abs() < 1e-9 {
        spline.stop_at(now, end, value)
    } else {
        spline.go(now, end, value, rate)
    }
}
