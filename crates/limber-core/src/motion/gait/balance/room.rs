//! How far the ground lets a foothold be moved.

use crate::math::Vec2;
use crate::motion::gait::foothold::{Foothold, turned};
use crate::motion::gait::ground::Ground;

/// Metres at scale 1 from a foothold, at which the ground is tried on each of its four sides.
const PROBES: [f64; 7] = [0.015, 0.035, 0.07, 0.12, 0.19, 0.28, 0.42];
const LEAST_SUPPORT: f64 = 0.88;
/// Metres at scale 1 that it may differ from the foothold's plane, and more for each metre away.
const LEVEL: f64 = 0.015;
const LEEWAY: f64 = 0.2;

/// How far a foothold may move on its own plane: ahead, to its left, back and to its right.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    sides: [f64; 4],
    probed: usize,
}

impl Room {
    /// Endless, until it is probed.
    pub const UNKNOWN: Self = Self { sides: [f64::INFINITY; 4], probed: 0 };

    /// Tries the next few places, nearest first.
    pub fn probe(&mut self, ground: &Ground, stance: &Foothold, foothold: &Foothold, count: usize) {
        let scale = ground.geometry.scale;
        for index in (self.probed..4 * PROBES.len()).take(count) {
            let (side, ring) = (index % 4, index / 4);
            let way = turned(Vec2::x(), foothold.yaw + side as f64 * std::f64::consts::FRAC_PI_2);
            let place = moved(foothold, foothold.point.xy() + way * PROBES[ring] * scale);
            // The further it must go, the more it needs any ground at all.
            let leeway = (LEVEL + LEEWAY * PROBES[ring]) * scale;
            let bears = || {
                ground.support(stance, &place.patch(ground.geometry, 0.0)).is_ok_and(|support| {
                    support.supported >= LEAST_SUPPORT
                        && (support.seen < 0.8 || (support.height - place.point.z).abs() < leeway)
                })
            };
            if self.sides[side].is_infinite() && !bears() {
                self.sides[side] = ring.checked_sub(1).map_or(0.0, |ring| PROBES[ring] * scale);
            }
            self.probed += 1;
        }
    }

    pub fn hold(&self, foothold: &Foothold, point: Vec2) -> Vec2 {
        let (shift, [ahead, left, back, right]) =
            (turned(point - foothold.point.xy(), -foothold.yaw), self.sides);
        foothold.point.xy()
            + turned(
                Vec2::new(shift.x.clamp(-back, ahead), shift.y.clamp(-right, left)),
                foothold.yaw,
            )
    }
}

/// `foothold`, slid along its plane.
pub fn moved(foothold: &Foothold, to: Vec2) -> Foothold {
    Foothold { point: to.push(foothold.height_at(to)), ..*foothold }
}
