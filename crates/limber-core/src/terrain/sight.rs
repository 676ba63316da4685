//! What one sensor sees through: its latest return in each direction, however long ago that came.
//!
//! A cloud does not say which way its empty pixels looked, and many leave them out. But a direction
//! that has given a return before is one in which the sensor looks.

use super::body::Bounds;
use super::grid::{Grid, larger, smaller};
use super::rays::{ALL_BINS, BIN_WIDTH, Ray, Rays, around};
use crate::math::{Vec3, transform_point};
use smart_default::SmartDefault;

/// Clouds in a row in which a direction must give no return, before it is taken to be empty.
const SILENT_CLOUDS: u32 = 2;
/// No sensor that could see its own next step is blind as far off as this, in metres.
const MOST_BLIND: f32 = 1.0;
/// A depth camera's limits are on depth, so it reaches this much further in a corner than ahead.
const CORNER: f32 = 1.6;
const FEW_POINTS: f32 = 4.0;

/// What a cloud says of a point that it did not hit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    /// Rays passed both over and just under it, and none ended on it or before it. A ray that grazes a
    /// surface passes only over it, so real ground and its edges are safe.
    Through,
    /// The same, but for a ray that gave no return though the point is in range, or that may have grazed it.
    LikelyThrough,
    /// The same, and every direction round it has fallen silent.
    Silent,
}

#[derive(SmartDefault)]
pub struct Sight {
    /// Counts this sensor's clouds.
    cloud: u32,
    /// For each bin, the last cloud with a return in it; zero if there was none.
    #[default(vec![0; ALL_BINS])]
    returned: Vec<u32>,
    /// For each bin, that cloud's nearest ray, and the square of its range.
    #[default(vec![[0.0; 4]; ALL_BINS])]
    nearest: Vec<[f32; 4]>,
    /// For each bin, the inverse of the least squared range that it has ever had.
    #[default(vec![0.0; ALL_BINS])]
    closest: Vec<f32>,
    /// The box round every ray so far, and the least and greatest of their squared ranges.
    corners: [Ray; 2],
    #[default([f32::INFINITY, 0.0])]
    ranges: [f32; 2],
    /// This cloud looked where the last did. In a scan that never repeats, silence means nothing.
    is_steady: bool,
}

impl Sight {
    pub fn take_in(&mut self, rays: &Rays) {
        let (before, cloud) = (self.cloud, self.cloud.wrapping_add(1).max(1));
        let ([mut min, mut max], [mut least, mut most]) = (self.corners, self.ranges);
        let mut again = 0;
        for filled in &rays.filled {
            let (bin, ray) = (filled.bin as usize, rays.get(filled.nearest as usize));
            again += usize::from(std::mem::replace(&mut self.returned[bin], cloud) == before);
            self.nearest[bin] = [ray.x, ray.y, ray.z, filled.least];
            self.closest[bin] = larger(self.closest[bin], filled.least.recip());
            (least, most) = (smaller(least, filled.least), larger(most, filled.most));
        }
        (min, max) =
            (min.zip_map(&rays.corners[0], smaller), max.zip_map(&rays.corners[1], larger));
        (self.cloud, self.corners, self.ranges) = (cloud, [min, max], [least, most]);
        self.is_steady = 2 * again > rays.filled.len();
    }

    /// A box in `odom` that holds all that the sensor may be looking at.
    pub fn view(&self, rays: &Rays) -> Bounds {
        let corner =
            |index: usize| Vec3::from_fn(|axis, _| self.corners[index >> axis & 1][axis].into());
        let corners = (0..8).map(|index| transform_point(&rays.sensor_to_odom, &corner(index)));
        corners.fold(Bounds::EMPTY, |bounds, corner| bounds.including(&corner, 0.0))
    }

    /// `rays` are the last that were taken in; `target` is the ray to a point, and lies in `bin`.
    /// The point stands for `weight` returns.
    pub fn judge(&self, rays: &Rays, target: Ray, bin: usize, weight: f32, grid: &Grid) -> Seen {
        let range = target.norm();
        // Noise puts a few points nearer than the ray that stands for their bin.
        let slack = grid.cells(if weight <= FEW_POINTS { 2.0 } else { 0.25 });
        let beyond = range + grid.cells(1.5) + 0.01 * range;
        let [near, close] = [1.5, 0.75].map(|bins| grid.cells(1.0).max(bins * BIN_WIDTH * range));
        // Whether a ray passed over it, and whether one passed just under; and the same on less proof.
        let ([mut over, mut under], [mut maybe_over, mut maybe_under]) = ([false; 2], [false; 2]);
        for bin in around(bin) {
            if self.returned[bin] == 0 {
                continue;
            }
            let [x, y, z, length] = self.nearest[bin];
            let (ray, length) = (Ray::new(x, y, z), length.sqrt());
            let miss = ray * (range / length) - target;
            let (is_over, distance) = (rays.rise(&miss) > 0.0, miss.norm_squared());
            match self.cloud.wrapping_sub(self.returned[bin]) {
                // Ending on the floor beneath the point says nothing for it.
                0 if length < beyond && rays.rise(&(ray - target)) > -grid.cells(1.5) => {
                    return Seen::Nothing;
                }
                0 => {
                    over |= is_over;
                    under |= !is_over && length >= beyond && distance < near * near;
                    // At the foot of the view no ray passes under it.
                    maybe_under |=
                        distance < close * close && rays.rise(&(ray - target)) < -near * 4.0;
                }
                // Nothing is known of the directions past a thing's outline, so one through it will do.
                SILENT_CLOUDS.. if self.is_steady && self.reaches(range, slack, bin, grid) => {
                    maybe_over |= is_over || distance < close * close;
                    maybe_under |= distance < if is_over { close * close } else { near * near };
                }
                _ => {}
            }
        }
        let is_silent = |bin: &usize| {
            self.returned[*bin] != 0
                && self.cloud.wrapping_sub(self.returned[*bin]) >= SILENT_CLOUDS
        };
        match (over && under, (over || maybe_over) && (under || maybe_under)) {
            (true, _) => Seen::Through,
            (_, true) if around(bin).iter().all(is_silent) => Seen::Silent,
            (_, true) => Seen::LikelyThrough,
            _ => Seen::Nothing,
        }
    }

    /// Whether a thing at `range` would give a return, in a bin that has had some.
    fn reaches(&self, range: f32, slack: f32, bin: usize, grid: &Grid) -> bool {
        let [least, most] = self.ranges.map(f32::sqrt);
        let [closest, last] = [self.closest[bin].recip(), self.nearest[bin][3]].map(f32::sqrt);
        let nearest = MOST_BLIND.min(CORNER * least).min(closest - slack);
        (nearest..(1.03 * last + grid.cells(4.0)).max(most / CORNER)).contains(&range)
    }
}
