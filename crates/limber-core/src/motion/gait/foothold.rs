//! Where a foot lies, and how two feet stand to each other.

use super::geometry::{LegGeometry, outward};
use crate::math::{Iso, Quat, Vec2, Vec3, iso};
use crate::terrain::{Patch, Support};

/// The plane under a sole, in `odom`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Foothold {
    /// Under the sole's centre.
    pub point: Vec3,
    /// Not wrapped, so that footholds can be subtracted and averaged.
    pub yaw: f64,
    /// The rise per metre along x and along y.
    pub slope: Vec2,
}

pub fn direction(yaw: f64) -> Vec2 {
    let (sin, cos) = yaw.sin_cos();
    Vec2::new(cos, sin)
}

pub fn left_of(direction: Vec2) -> Vec2 {
    Vec2::new(-direction.y, direction.x)
}

/// `vector` turned anticlockwise by `yaw`.
pub fn turned(vector: Vec2, yaw: f64) -> Vec2 {
    let forward = direction(yaw);
    forward * vector.x + left_of(forward) * vector.y
}

impl Foothold {
    /// Where that foot stands when the point between the feet is `center`.
    pub fn beside(geometry: &LegGeometry, side: usize, center: Vec3, yaw: f64) -> Self {
        let offset = left_of(direction(yaw)) * outward(side) * geometry.half_width;
        Self { point: center + offset.push(0.0), yaw, slope: Vec2::zeros() }
    }

    /// The point between the feet, were the other foot to stand beside this one.
    pub fn center(&self, geometry: &LegGeometry, side: usize) -> Vec2 {
        self.point.xy() - left_of(direction(self.yaw)) * outward(side) * geometry.half_width
    }

    pub fn laid_on(self, support: &Support) -> Self {
        let slope = -support.normal.xy() / support.normal.z.max(0.1);
        Self { point: self.point.xy().push(support.height), slope, ..self }
    }

    /// How far the toe is tilted up.
    pub fn pitch(&self) -> f64 {
        self.slope.dot(&direction(self.yaw)).atan()
    }

    pub fn height_at(&self, at: Vec2) -> f64 {
        self.point.z + self.slope.dot(&(at - self.point.xy()))
    }

    /// How far `other` is above it. Two planes that meet between the two make a fold, and no ledge.
    pub fn ledge_to(&self, other: &Self) -> f64 {
        let over = other.point.z - self.height_at(other.point.xy());
        let under = other.height_at(self.point.xy()) - self.point.z;
        if over * under < 0.0 { 0.0 } else { over.signum() * over.abs().min(under.abs()) }
    }

    /// The sole seen from above, with `margin` all round.
    pub fn patch(&self, geometry: &LegGeometry, margin: f64) -> Patch {
        Patch {
            center: self.point.xy(),
            yaw: self.yaw,
            half_size: geometry.sole_half_size.add_scalar(margin),
        }
    }

    pub fn sole_to_odom(&self) -> Iso {
        let heading = direction(self.yaw);
        let forward = heading.push(self.slope.dot(&heading)).normalize();
        let up = (-self.slope).push(1.0).normalize();
        iso(self.point, Quat::from_basis_unchecked(&[forward, up.cross(&forward), up]))
    }

    /// The most that any part of the sole moves up or down between two planes at the same place.
    pub fn plane_change(&self, other: &Self, geometry: &LegGeometry) -> f64 {
        let tilt = turned(other.slope - self.slope, -self.yaw).abs();
        (other.point.z - self.point.z).abs() + tilt.dot(&geometry.sole_half_size)
    }

    pub fn to_array(self) -> [f64; 6] {
        [self.point.x, self.point.y, self.point.z, self.yaw, self.slope.x, self.slope.y]
    }

    pub fn from_array([x, y, z, yaw, slope_x, slope_y]: [f64; 6]) -> Self {
        Self { point: Vec3::new(x, y, z), yaw, slope: Vec2::new(slope_x, slope_y) }
    }

    pub fn lerp(&self, other: &Self, share: f64) -> Self {
        Self {
            point: self.point.lerp(&other.point, share),
            yaw: self.yaw + (other.yaw - self.yaw) * share,
            slope: self.slope.lerp(&other.slope, share),
        }
    }
}

/// One foot against the other, in the frame of their mean heading.
#[derive(Debug, Clone, Copy)]
pub struct Stance {
    pub ahead: f64,
    /// Between the soles' centres, positive when the legs are not crossed.
    pub apart: f64,
    /// Positive when the toes are further apart than the heels.
    pub splay: f64,
    /// The direction in `odom` that increases `apart`.
    pub outwards: Vec2,
}

impl Stance {
    pub fn of(side: usize, foot: &Foothold, other: &Foothold) -> Self {
        let forward = direction(0.5 * (foot.yaw + other.yaw));
        let outwards = left_of(forward) * outward(side);
        let offset = foot.point.xy() - other.point.xy();
        let splay = (foot.yaw - other.yaw) * outward(side);
        Self { ahead: offset.dot(&forward), apart: offset.dot(&outwards), splay, outwards }
    }

    /// How much further apart the feet must be to be clear of each other; negative when they are.
    pub fn crowding(&self, geometry: &LegGeometry) -> f64 {
        let half = geometry.sole_half_size;
        let (sin, cos) = (0.5 * self.splay).sin_cos();
        let side_by_side = 2.0 * (half.y * cos + half.x * sin.abs()) + 0.02 * geometry.scale;
        // One well ahead of the other may come nearer to its line, but the shins must still pass.
        let past = ((self.ahead.abs() - 2.0 * half.x) / (0.2 * geometry.scale)).clamp(0.0, 1.0);
        let in_line = 1.2 * geometry.half_width;
        (side_by_side + geometry.berth).max(in_line) * (1.0 - past) + in_line * past - self.apart
    }

    /// At most 1 when the legs can span it with one foot `rise` above the other.
    pub fn stretch(&self, geometry: &LegGeometry, rise: f64) -> f64 {
        let reach = &geometry.reach;
        let along = if self.ahead >= 0.0 { reach.forward } else { reach.backward };
        let wide = (self.apart - 2.0 * geometry.half_width).max(0.0);
        let share = |value: f64, most: f64| value / most.max(1e-6);
        Vec3::new(
            share(self.ahead, along),
            share(wide, reach.outward),
            share(rise, 1.4 * geometry.max_rise),
        )
        .norm()
    }
}
