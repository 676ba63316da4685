//! Where a sole is commanded to be. It can be sent somewhere new on every tick, with no jolt.

use crate::ik::legs::{EDGE_ROLL, FootGoal, HEEL_RISE, Pivot};
use crate::math::{Vec2, Vec3};
use crate::motion::gait::foot::FREE_ROLL;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::spline::QuinticSpline;

/// A sole leaves its plane only when an ankle or a knee is nearly at its stop. A slow knee is often at
/// its top speed, and a sole that tilted to help it would catch an edge.
const COMPLIANCE: f64 = 0.4;

#[derive(Debug, Clone, Copy)]
pub struct Sole {
    pub place: [QuinticSpline; 2],
    pub height: QuinticSpline,
    /// The yaw, then the slope.
    attitude: [QuinticSpline; 3],
}

impl Sole {
    pub fn at_rest(foothold: &Foothold) -> Self {
        let [x, y, height, yaw, slope_x, slope_y] = foothold.to_array().map(QuinticSpline::at_rest);
        Self { place: [x, y], height, attitude: [yaw, slope_x, slope_y] }
    }

    pub fn at(&self, now: f64) -> Foothold {
        self.by(|spline| spline.at(now))
    }

    /// Where it is going.
    pub fn end(&self) -> Foothold {
        self.by(QuinticSpline::end)
    }

    fn by(&self, value: impl Fn(&QuinticSpline) -> f64) -> Foothold {
        let ([x, y], [yaw, slope @ ..]) =
            (self.place.each_ref().map(&value), self.attitude.each_ref().map(&value));
        Foothold { point: Vec3::new(x, y, value(&self.height)), yaw, slope: Vec2::from(slope) }
    }

    /// Brings all but its height to rest at `to`, in `time`.
    pub fn send(&mut self, now: f64, time: f64, to: &Foothold) {
        let [x, y, _, attitude @ ..] = to.to_array();
        let splines = self.place.iter_mut().chain(&mut self.attitude);
        for (spline, value) in splines.zip([x, y].into_iter().chain(attitude)) {
            spline.go(now, now + time, value, 0.0);
        }
    }

    /// The same with its height, which takes the second of the `times`.
    pub fn settle(&mut self, now: f64, times: [f64; 2], on: &Foothold) {
        self.send(now, times[0], on);
        self.height.go(now, now + times[1], on.point.z, 0.0);
    }

    pub fn goal(&self, geometry: &LegGeometry, now: f64, swings: bool) -> FootGoal {
        let compliance = COMPLIANCE * geometry.agility.powi(2);
        let mut pivots = [Pivot::default(); 3];
        pivots[HEEL_RISE].compliance = compliance;
        pivots[EDGE_ROLL].compliance = geometry.ankle_roll.map_or(FREE_ROLL, |_| compliance);
        FootGoal { flat_to_odom: self.at(now).sole_to_odom(), pivots, swings }
    }
}
