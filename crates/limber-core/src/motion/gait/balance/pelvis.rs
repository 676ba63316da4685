//! Where the pelvis of a robot that balances is commanded to be.
//!
//! On the level it goes as the ground's forces take it, and is drawn to where it is measured to be: so soft
//! motors, which follow the efforts, and stiff ones, which follow the positions, do the same thing, and
//! neither fights a push. Its height is held, and its attitude is a spring.

use crate::ik::dynamics::Spatial;
use crate::math::{Iso, Quat, Vec2, Vec3, iso, yaw_rotation};
use crate::motion::body::PelvisOffset;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::geometry::{LegGeometry, outward};
use crate::motion::gait::spline::QuinticSpline;

/// In rad/s at scale 1: how fast it is drawn to the measured velocity, and how fast a turn springs back.
const DRAWING: f64 = 8.8;
const UPRIGHTING: f64 = 6.6;
/// Metres at scale 1 by which a loaded servo may sag. Beyond that it is drawn to the measured place as well,
/// by this multiple of that rate.
const SAG: f64 = 0.022;
const PULLING: f64 = 1.4;
/// Metres at scale 1. Bent knees leave the legs some length to sway with; a leg is never asked to be
/// more than `STRETCH` longer than when it stands so.
pub const CROUCH: f64 = 0.03;
const STRETCH: f64 = 0.041;
/// Seconds at scale 1 in which it gets to a new height, at the least: down, up, and more for each metre up.
const DROPPING: f64 = 0.25;
const RISING: f64 = 0.49;
const CLIMBING: f64 = 1.6;
/// In rad/s² for each metre at scale 1 that the soles are too small, and at most: the hip strategy.
const HIP_GAIN: f64 = 100.0;
const MOST_HIP: f64 = 25.0;
/// The share that it gives way by, of an angular acceleration that the ground cannot prevent; and in radians,
/// how far.
const YIELD: f64 = 0.36;
const MOST_TILT: f64 = 0.21;
const MOST_YAW: f64 = 0.57;

#[derive(Debug, Clone, Copy)]
pub struct Pelvis {
    pub place: Vec2,
    velocity: Vec2,
    height: QuinticSpline,
    /// How far it has given way, as a rotation vector; the rate of that; and what last drove it.
    turn: Vec3,
    turn_rate: Vec3,
    pub forced: Vec3,
}

impl Pelvis {
    pub fn at_rest(point: Vec3) -> Self {
        let [turn, turn_rate, forced] = [Vec3::zeros(); 3];
        Self {
            place: point.xy(),
            velocity: Vec2::zeros(),
            height: QuinticSpline::at_rest(point.z),
            turn,
            turn_rate,
            forced,
        }
    }

    /// Moves on by a tick with that `acceleration`, drawn to the pose and twist of `to`.
    pub fn shift(&mut self, acceleration: Vec2, to: (&Iso, &Spatial), scale: f64, period: f64) {
        let rate = (DRAWING / scale.sqrt()).min(0.3 / period);
        let off = to.0.translation.vector.xy() - self.place;
        let drawn = (off - off.cap_magnitude(SAG * scale)) * rate * PULLING
            + (to.1.xy() - self.velocity) * 2.0;
        self.velocity += (acceleration + drawn * rate) * period;
        self.place += self.velocity * period;
    }

    /// The hip strategy: the angular acceleration that throws the trunk after a capture point that has
    /// `escaped` so far. The body as a whole is then held back, until a step has caught it.
    pub fn throw(&self, escaped: Vec2, scale: f64) -> Vec3 {
        let thrown = Vec3::z().cross(&escaped.push(0.0)) * HIP_GAIN / scale;
        self.within_room(thrown.cap_magnitude(MOST_HIP) / scale, scale)
    }

    /// Turns for a tick as it is `forced` to, in rad/s², and springs back. Were it held against what the
    /// ground can give, the motors would tip the soles or spin them.
    pub fn give_way(&mut self, forced: Vec3, scale: f64, period: f64) {
        let rate = (UPRIGHTING / scale.sqrt()).min(0.3 / period);
        self.forced = self.within_room(forced * YIELD, scale);
        self.turn_rate += (self.forced - (self.turn * rate + self.turn_rate * 2.0) * rate) * period;
        self.turn += self.turn_rate * period;
    }

    /// It fades as the turn that it leads to nears its limit.
    fn within_room(&self, acceleration: Vec3, scale: f64) -> Vec3 {
        let coming = self.turn + self.turn_rate * 0.5 * scale.sqrt() / UPRIGHTING;
        let most = Vec3::new(MOST_TILT, MOST_TILT, MOST_YAW);
        acceleration.zip_zip_map(&coming, &most, |it, coming, most| {
            it * (2.0 - 2.0 * coming * it.signum() / most).clamp(0.0, 1.0)
        })
    }

    /// In `time` it will have moved by `travel`, and is to be at its standing height above `ground`, or as
    /// near that as reaches both `feet`.
    pub fn rise(
        &mut self,
        geometry: &LegGeometry,
        now: f64,
        time: f64,
        travel: Vec2,
        ground: f64,
        feet: &[Foothold; 2],
    ) {
        let longest = geometry.height + STRETCH * geometry.scale - geometry.ankle_height;
        let highest = |side: usize| {
            let foot = &feet[side];
            let hip = Quat::from_scaled_axis(self.turn)
                * yaw_rotation(foot.yaw)
                * Vec3::new(-geometry.ahead, outward(side) * geometry.rest_half_width, 0.0);
            let span = (self.place + travel + hip.xy() - foot.point.xy()).norm().min(0.6 * longest);
            foot.point.z + geometry.ankle_height + (longest * longest - span * span).sqrt()
        };
        let height = (ground + geometry.height).min(highest(0)).min(highest(1));
        let (rise, beat) = (height - self.height.at(now), geometry.scale.sqrt());
        let least =
            if rise < 0.0 { DROPPING * beat } else { RISING * beat + CLIMBING * rise / beat };
        self.height.go(now, now + time.max(least), height, 0.0);
    }

    /// With a lean in the body frame, of which it takes the turn and any crouch.
    pub fn pose(&self, now: f64, heading: f64, lean: &PelvisOffset) -> Iso {
        let tilt = Quat::from_scaled_axis(self.turn);
        let point = self.place.push(self.height.at(now) + lean.shift.z.min(0.0));
        iso(point, tilt * yaw_rotation(heading) * Quat::from_scaled_axis(lean.turn))
    }
}
