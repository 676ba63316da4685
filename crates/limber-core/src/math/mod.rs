//! Geometry types and scalar helpers that every layer shares.

pub(crate) mod signal;

use std::f64::consts::{PI, TAU};

/// A point or a vector seen from above.
pub type Vec2 = nalgebra::Vector2<f64>;
/// A point or a vector.
pub type Vec3 = nalgebra::Vector3<f64>;
/// A rotation.
pub type Quat = nalgebra::UnitQuaternion<f64>;
/// A rigid transform. One named `a_to_b` takes coordinates in frame a to frame b.
pub type Iso = nalgebra::Isometry3<f64>;

/// The same angle in (−π, π].
pub fn wrap_angle(angle: f64) -> f64 {
    let wrapped = angle - TAU * (angle / TAU).round();
    if wrapped <= -PI { wrapped + TAU } else { wrapped }
}

/// Eases from 0 to 1 with zero slope and curvature at both ends; clamped outside [0, 1].
pub fn ease(t: f64) -> f64 {
    let t = t.clamp(0.0, 1.0);
    t * t * t * (10.0 + t * (6.0 * t - 15.0))
}

pub fn lerp(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

/// The sine and the cosine. Half a joint's angle needs no reducing, and then their series are exact to
/// rounding, at a fraction of the cost of the library's call.
#[inline]
pub fn sin_cos(angle: f64) -> (f64, f64) {
    /// By the power of the angle's square: the cosine's coefficient, and the sine's.
    const SERIES: [[f64; 2]; 12] = {
        let (mut series, mut term) = ([[1.0; 2]; 12], 1);
        while term < series.len() {
            let ([cos, sin], even) = (series[term - 1], 2.0 * term as f64);
            series[term] = [-cos / (even * (even - 1.0)), -sin / (even * (even + 1.0))];
            term += 1;
        }
        series
    };
    if angle.abs() > 1.6 {
        return angle.sin_cos();
    }
    let square = angle * angle;
    let fourth = square * square;
    // In threes, which do not wait for each other.
    let sum = |of: usize| {
        let three = |first: usize| {
            SERIES[first][of] + square * SERIES[first + 1][of] + fourth * SERIES[first + 2][of]
        };
        let sixth = fourth * square;
        three(0) + sixth * (three(3) + sixth * (three(6) + sixth * three(9)))
    };
    (angle * sum(1), sum(0))
}

/// `axis` is a unit vector.
#[inline]
pub fn rotation_about(axis: &Vec3, angle: f64) -> Quat {
    let (sin, cos) = sin_cos(0.5 * angle);
    Quat::new_unchecked(nalgebra::Quaternion::from_parts(cos, axis * sin))
}

pub fn yaw_rotation(yaw: f64) -> Quat {
    rotation_about(&Vec3::z(), yaw)
}

/// The bearing of a rotated frame's x axis.
pub fn yaw_of(rotation: &Quat) -> f64 {
    let forward = rotation * Vec3::x();
    forward.y.atan2(forward.x)
}

pub fn iso(translation: Vec3, rotation: Quat) -> Iso {
    Iso::from_parts(translation.into(), rotation)
}

pub fn transform_point(a_to_b: &Iso, point_in_a: &Vec3) -> Vec3 {
    a_to_b.rotation * point_in_a + a_to_b.translation.vector
}

/// All points within `radius` of a segment, which is its axis.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Capsule {
    pub from: Vec3,
    pub to: Vec3,
    pub radius: f64,
}

impl Capsule {
    /// A hull that holds the axes of `capsules`, along the line between two ends that are far apart.
    pub fn round_axes(capsules: &[Self]) -> Self {
        let ends = || capsules.iter().flat_map(|capsule| [capsule.from, capsule.to]);
        let furthest = |from: Vec3| {
            ends().max_by(|a, b| (a - from).norm().total_cmp(&(b - from).norm())).unwrap_or(from)
        };
        let from = furthest(ends().next().unwrap_or_default());
        let axis = Self { from, to: furthest(from), radius: 0.0 };
        let off_axis = |end: Vec3| axis.distance(&Self { from: end, to: end, ..axis });
        Self { radius: ends().map(off_axis).fold(0.0, f64::max), ..axis }
    }

    /// Between the two axes.
    #[inline]
    pub fn distance(&self, other: &Self) -> f64 {
        let [own, others] = self.nearest(other);
        (own - others).norm()
    }

    /// As seen from above, if its axis rises over `floor` and it comes lower than `height` above that.
    pub fn outline(&self, floor: f64, height: f64) -> Option<Self> {
        let Self { from, to, radius } = *self;
        let is_between = from.z.max(to.z) > floor && from.z.min(to.z) - radius < floor + height;
        is_between.then(|| Self { from: from.xy().push(0.0), to: to.xy().push(0.0), radius })
    }

    /// The same capsule in frame b.
    #[inline]
    pub fn transformed(&self, a_to_b: &Iso) -> Self {
        let (from, to) = (transform_point(a_to_b, &self.from), transform_point(a_to_b, &self.to));
        Self { from, to, radius: self.radius }
    }

    /// The point on its axis and the point on the other's that are nearest to each other.
    #[inline]
    pub fn nearest(&self, other: &Self) -> [Vec3; 2] {
        let (own, others) = (self.to - self.from, other.to - other.from);
        let apart = self.from - other.from;
        let (a, b, c) = (own.norm_squared(), own.dot(&others), others.norm_squared());
        let (d, e) = (own.dot(&apart), others.dot(&apart));
        // A length of zero, or parallel axes, leave the choice free.
        let share = |part: f64, whole: f64| (part / whole.max(1e-24)).clamp(0.0, 1.0);
        let along_other = share(b * share(b * e - c * d, a * c - b * b) + e, c);
        let along_own = share(b * along_other - d, a);
        [self.from + own * along_own, other.from + others * along_other]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_series_agree_with_the_library() {
        for angle in (-4000..=4000).map(|step| f64::from(step) * 0.001) {
            let (sin, cos) = super::sin_cos(angle);
            assert!((sin - angle.sin()).abs().max((cos - angle.cos()).abs()) < 5e-16, "{angle}");
        }
    }
}
