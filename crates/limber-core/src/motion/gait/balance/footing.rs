//! Where the feet can press, and where they are meant to: the support and the planned centre of
//! pressure, with the path of the capture point that follows from it.

use crate::math::Vec2;
use crate::motion::gait::foothold::{Foothold, turned};
use arrayvec::ArrayVec;

/// The soles on the ground. With one foot down, both are that foot.
#[derive(Debug, Clone, Copy)]
pub struct SupportRegion {
    pub feet: [Foothold; 2],
    pub half_size: Vec2,
}

impl SupportRegion {
    pub fn center(&self) -> Vec2 {
        self.feet[0].point.xy().lerp(&self.feet[1].point.xy(), 0.5)
    }

    /// The share of the weight that a foot bears when the centre of pressure is at `cop`.
    pub fn share(&self, side: usize, cop: Vec2) -> f64 {
        let along = self.along(cop, self.half_size);
        if side == 0 { 1.0 - along } else { along }
    }

    /// From 0 at the first foot to 1 at the second.
    fn along(&self, point: Vec2, half: Vec2) -> f64 {
        let [from, to] = self.feet;
        let yaw = 0.5 * (from.yaw + to.yaw);
        // In half-soles, so that a long foot reaches further along than across.
        let local = |at: Vec2| turned(at - from.point.xy(), -yaw).component_div(&half);
        let line = local(to.point.xy());
        (local(point).dot(&line) / line.norm_squared().max(1e-9)).clamp(0.0, 1.0)
    }

    /// `point`, or one near it that the feet can press on while using only `share` of each sole's
    /// length and width. The region is that of a sole as it slides from one foot to the other.
    pub fn nearest(&self, point: Vec2, share: f64) -> Vec2 {
        let half = self.half_size * share;
        let sole = self.feet[0].lerp(&self.feet[1], self.along(point, half));
        let inside = turned(point - sole.point.xy(), -sole.yaw).sup(&-half).inf(&half);
        sole.point.xy() + turned(inside, sole.yaw)
    }
}

/// The centre of pressure at some moments, in seconds from now. It moves straight from each to the
/// next, and stays at the last.
#[derive(Debug, Clone, Default)]
pub struct CopTrajectory(pub ArrayVec<(f64, Vec2), 8>);

impl CopTrajectory {
    /// The centre of pressure at `time`, and the one capture point then from which the body comes to
    /// rest over the last. `omega` is the pendulum's frequency.
    ///
    /// The capture point ξ obeys ξ' = ω (ξ − p), which is solved backwards from the end.
    pub fn at(&self, time: f64, omega: f64) -> (Vec2, Vec2) {
        let Some(&(_, last)) = self.0.last() else { return Default::default() };
        let (mut cop, mut capture) = (last, last);
        for pair in self.0.windows(2).rev().take_while(|pair| time < pair[1].0) {
            let [(start, from), (end, to)] = [pair[0], pair[1]];
            let rate = (to - from) / (end - start).max(1e-6);
            let since = time.max(start);
            cop = from + rate * (since - start);
            let lead = rate / omega;
            capture = cop + lead + (capture - to - lead) * (omega * (since - end)).exp();
        }
        let early = (self.0[0].0 - time).max(0.0);
        (cop, cop + (capture - cop) * (-omega * early).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_capture_point_that_is_planned_is_the_one_that_the_pressure_brings_about() {
        let corners = [(0.2, 0.0, 0.0), (0.9, 0.0, 0.1), (1.4, 0.0, 0.1), (1.6, 0.3, -0.1)];
        let plan =
            CopTrajectory(corners.map(|(t, x, y)| (t, Vec2::new(x, y))).into_iter().collect());
        let (omega, tick) = (3.5, 1e-5);
        let mut capture = plan.at(0.0, omega).1;
        for step in 0..170_000 {
            let cop = plan.at((f64::from(step) + 0.5) * tick, omega).0;
            capture = cop + (capture - cop) * (omega * tick).exp();
        }
        assert!((capture - Vec2::new(0.3, -0.1)).norm() < 1e-4, "{capture}");
    }

    #[test]
    fn the_feet_press_anywhere_between_them_and_nowhere_beyond() {
        let foot = |y: f64| Foothold { point: [0.0, y, 0.0].into(), ..Foothold::default() };
        let support =
            SupportRegion { feet: [foot(0.1), foot(-0.1)], half_size: Vec2::new(0.1, 0.04) };
        let nearest = |x, y| support.nearest(Vec2::new(x, y), 1.0);
        assert!((nearest(0.09, 0.02) - Vec2::new(0.09, 0.02)).norm() < 1e-12);
        assert!((nearest(0.3, -0.5) - Vec2::new(0.1, -0.14)).norm() < 1e-12);
    }
}
