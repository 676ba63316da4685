//! A sole that is pivoted on its toe, its heel or its side.

use crate::math::{Iso, Vec2, Vec3, iso, rotation_about, sin_cos, transform_point};

pub struct PivotedSole {
    pub sole_to_odom: Iso,
    /// Each pivot's axis, and a point on it.
    pub axes: [(Vec3, Vec3); 3],
}

impl PivotedSole {
    pub fn new(flat_to_odom: &Iso, half_size: Vec2, [heel_rise, toe_rise, roll]: [f64; 3]) -> Self {
        let pitched = |angle: f64| flat_to_odom.rotation * rotation_about(&Vec3::y(), angle);
        let half_length = Vec3::x() * half_size.x;
        let toe = transform_point(flat_to_odom, &half_length);
        let heel = toe - pitched(heel_rise) * half_length * 2.0;
        let rotation = pitched(heel_rise - toe_rise);
        let forward = rotation * Vec3::x();
        // Straight up, so that the centre line never moves sideways; rounded off near no roll.
        let dip = half_size.y
            * ((sin_cos(roll).0.powi(2) + 1e-4).sqrt() - 0.01)
            * sin_cos(heel_rise - toe_rise).1;
        let rise = dip / (flat_to_odom.rotation * Vec3::z()).z.max(0.5);
        let center = heel + forward * half_size.x + Vec3::z() * rise;
        let left = flat_to_odom.rotation * Vec3::y();
        Self {
            sole_to_odom: iso(center, rotation * rotation_about(&Vec3::x(), roll)),
            axes: [(left, toe), (-left, heel), (forward, center)],
        }
    }
}
