//! Some of one cloud's rays, in the sensor's own frame, sorted into bins by their direction.

use super::Viewpoint;
use super::digest::Digest;
use super::grid::{larger, round, smaller};
use super::sort::sort_by_bits;
use crate::math::{Iso, Vec3};
use multiversion::multiversion;
use nalgebra::{Matrix3, Vector3};

/// Bins along the side of each face of a cube round the sensor; one spans at most 0.9°.
const BINS: u32 = 128;
/// A face has a border of empty bins, so that every bin has eight neighbours.
pub const STRIDE: usize = BINS as usize + 2;
pub const FACE: usize = STRIDE * STRIDE;
pub const ALL_BINS: usize = 6 * FACE;
/// In radians, at the most.
pub const BIN_WIDTH: f32 = 2.0 / BINS as f32;
/// Directions along the side of a bin.
const FINE: u32 = 16;
/// The bits of an `f32` that a depth loses. Ten of its mantissa are left.
const ROUGH: u32 = 13;
/// In metres. The square of any depth between them is a normal `f32`.
pub const DEPTHS: [f32; 2] = [1e-9, 1e18];

pub const LANES: usize = 16;

pub type Ray = Vector3<f32>;

/// A ray, to a milliradian and to a part in two thousand of its length.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Return(u64);

impl Return {
    /// From its `place`, `within` and `depth`, of which it keeps the bits that it has room for.
    #[inline(always)]
    pub fn new(place: u32, within: u8, depth: u32) -> Self {
        Self(u64::from(place) << 32 | u64::from(depth << 8 | u32::from(within)))
    }

    /// Its face, row and bin, as digits.
    #[inline(always)]
    pub fn place(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Its row and column in the bin.
    #[inline(always)]
    pub fn within(self) -> u8 {
        self.0 as u8
    }

    /// Along its face's axis: the leading bits of an `f32`.
    #[inline(always)]
    pub fn depth(self) -> u32 {
        self.0 as u32 >> 8
    }

    pub(super) fn is_sound(self) -> bool {
        let [least, most] = DEPTHS.map(rough);
        self.place() < 6 * BINS * BINS && (least..=most).contains(&self.depth())
    }

    #[inline(always)]
    fn of(ray: [f32; 3]) -> Self {
        let (face, [u, v], depth) = project(ray);
        let depth = rough(smaller(larger(depth.abs(), DEPTHS[0]), DEPTHS[1]));
        Self::new(
            (face * BINS + v / FINE) * BINS + u / FINE,
            (v % FINE * FINE + u % FINE) as u8,
            depth,
        )
    }

    #[inline(always)]
    fn bin(self) -> u32 {
        let place = self.place();
        bin_at(place / (BINS * BINS), place % BINS, place / BINS % BINS)
    }

    #[inline(always)]
    fn ray(self) -> [f32; 3] {
        let (place, within) = (self.place(), u32::from(self.within()));
        let face = place / (BINS * BINS);
        let depth = f32::from_bits(self.depth() << ROUGH | face << 31);
        let across = |bin: u32, within: u32| {
            (((bin % BINS * FINE + within % FINE) as i32 as f32 + 0.5) * (BIN_WIDTH / FINE as f32)
                - 1.0)
                * depth
        };
        let (u, v) = (across(place, within), across(place / BINS, within / FINE));
        let (is_x, is_z) = (face < 2, face >= 4);
        [
            if is_x { depth } else { u },
            if is_x {
                u
            } else if is_z {
                v
            } else {
                depth
            },
            if is_z { depth } else { v },
        ]
    }
}

#[inline(always)]
fn rough(depth: f32) -> u32 {
    (depth.to_bits() + (1 << (ROUGH - 1))) >> ROUGH
}

/// A ray's face, its direction on that, and its depth. It has no branch, so that vector instructions can
/// take many rays at once.
#[inline(always)]
fn project([x, y, z]: [f32; 3]) -> (u32, [u32; 2], f32) {
    let is_x = (x.abs() >= y.abs()) & (x.abs() >= z.abs());
    let is_z = !is_x & (y.abs() < z.abs());
    let (face, depth) = if is_x {
        (0, x)
    } else if is_z {
        (4, z)
    } else {
        (2, y)
    };
    let (u, v) = (if is_x { y } else { x }, if is_z { y } else { z });
    let half = (BINS * FINE / 2) as f32;
    let zoom = half / depth;
    let along =
        |across: f32| round(smaller(larger(across * zoom + (half - 0.5), 0.0), 2.0 * half - 1.0));
    (face + u32::from(depth < 0.0), [along(u), along(v)], depth)
}

#[inline(always)]
fn bin_at(face: u32, u: u32, v: u32) -> u32 {
    (face * STRIDE as u32 + v + 1) * STRIDE as u32 + u + 1
}

#[inline(always)]
pub fn bin(ray: [f32; 3]) -> u32 {
    let (face, [u, v], _) = project(ray);
    bin_at(face, u / FINE, v / FINE)
}

/// A bin, and then the eight round it.
pub fn around(bin: usize) -> [usize; 9] {
    let (above, below) = (bin - STRIDE, bin + STRIDE);
    [bin, bin - 1, bin + 1, above, below, above - 1, above + 1, below - 1, below + 1]
}

/// Sorted by their places.
#[multiversion(targets("x86_64+avx2"))]
pub fn returns(rays: &[[f32; 3]]) -> Vec<Return> {
    let mut words = vec![0; rays.len()];
    for (word, ray) in words.iter_mut().zip(rays) {
        *word = Return::of(*ray).0;
    }
    sort_by_bits(&mut words, 32..u64::BITS, &mut Vec::new());
    words.into_iter().map(Return).collect()
}

/// A bin that has rays.
#[derive(Clone, Copy, Default)]
pub struct Filled {
    pub bin: u32,
    /// Past its last ray.
    pub end: u32,
    pub nearest: u32,
    /// Of their squared ranges.
    pub least: f32,
    pub most: f32,
}

pub struct Rays {
    pub sensor_to_odom: Iso,
    pub are_thinned: bool,
    pub filled: Vec<Filled>,
    /// Of the box round them and the sensor.
    pub corners: [Ray; 2],
    odom_to_sensor: Matrix3<f32>,
    coordinates: [Vec<f32>; 3],
}

#[multiversion(targets("x86_64+avx2"))]
fn unpack(returns: &[Return], [xs, ys, zs]: &mut [Vec<f32>; 3]) -> [[f32; 3]; 2] {
    for (((it, x), y), z) in returns.iter().zip(&mut *xs).zip(&mut *ys).zip(&mut *zs) {
        [*x, *y, *z] = it.ray();
    }
    // As signed integers, the bits of the floats of one sign are in the order of their sizes.
    let mut corners = [[0.0; 3]; 2];
    for (axis, all) in [xs, ys, zs].into_iter().enumerate() {
        let (mut below, mut above) = (0, 0);
        for at in all.iter() {
            (below, above) = (below.max((-at).to_bits() as i32), above.max(at.to_bits() as i32));
        }
        (corners[0][axis], corners[1][axis]) =
            (-f32::from_bits(below as u32), f32::from_bits(above as u32));
    }
    corners
}

#[multiversion(targets("x86_64+avx2"))]
fn fill(returns: &[Return], [xs, ys, zs]: &[Vec<f32>; 3]) -> Vec<Filled> {
    let (mut filled, mut count) = (Vec::new(), 0);
    // Positive floats are in the order of their bits, so the least of these has the nearest ray's index.
    let (mut last, mut nearest, mut most) = (0, 0_u64, 0);
    for (first, returns) in (0..).step_by(LANES).zip(returns.chunks(LANES)) {
        let (xs, ys, zs) = (&xs[first..][..LANES], &ys[first..][..LANES], &zs[first..][..LANES]);
        let (mut bins, mut ranges) = ([0; LANES], [0; LANES]);
        for (lane, range) in ranges.iter_mut().enumerate() {
            *range = (xs[lane] * xs[lane] + ys[lane] * ys[lane] + zs[lane] * zs[lane]).to_bits();
        }
        bins.iter_mut().zip(returns).for_each(|(bin, it)| *bin = it.bin());
        if filled.len() < count + LANES {
            filled.resize(count + 64 * LANES, Filled::default());
        }
        for (index, (bin, range)) in
            (first as u32..).zip(bins.into_iter().zip(ranges)).take(returns.len())
        {
            let fresh = u64::from(std::mem::replace(&mut last, bin) != bin).wrapping_neg();
            count += fresh as usize & 1;
            nearest = (nearest | fresh).min(u64::from(range) << 32 | u64::from(index));
            most = range.max(most & !fresh as u32);
            let [least, most] = [(nearest >> 32) as u32, most].map(f32::from_bits);
            filled[count - 1] =
                Filled { bin, end: index + 1, nearest: nearest as u32, least, most };
        }
    }
    filled.truncate(count);
    filled
}

impl Rays {
    /// `None` for a ready-made cloud.
    pub fn new(viewpoint: &Viewpoint, digest: &Digest) -> Option<Self> {
        let (sensor, rotation) = (viewpoint.sensor?, viewpoint.cloud_to_odom.rotation);
        let returns = &digest.returns[..];
        let mut coordinates = [(); 3].map(|()| vec![0.0; returns.len() + LANES]);
        let corners = unpack(returns, &mut coordinates).map(Ray::from);
        let filled = fill(returns, &coordinates);
        Some(Self {
            sensor_to_odom: Iso::from_parts(sensor.into(), rotation),
            are_thinned: digest.is_thinned,
            filled,
            corners,
            odom_to_sensor: rotation.inverse().to_rotation_matrix().into_inner().cast(),
            coordinates,
        })
    }

    /// The x, y and z of [`LANES`] of them from the `first`; zero past the last.
    #[inline(always)]
    pub fn lanes(&self, first: usize) -> [&[f32]; 3] {
        let [xs, ys, zs] = &self.coordinates;
        [&xs[first..][..LANES], &ys[first..][..LANES], &zs[first..][..LANES]]
    }

    #[inline]
    pub fn get(&self, index: usize) -> Ray {
        let [xs, ys, zs] = &self.coordinates;
        Ray::new(xs[index], ys[index], zs[index])
    }

    /// The ray to a point in `odom`.
    #[inline]
    pub fn to(&self, point: &Vec3) -> Ray {
        self.turned((point - self.sensor_to_odom.translation.vector).map(|at| at as f32))
    }

    /// A vector on the axes of `odom`, on the sensor's.
    #[inline]
    pub fn turned(&self, vector: Ray) -> Ray {
        self.odom_to_sensor * vector
    }

    /// On the sensor's axes.
    #[inline]
    pub fn up(&self) -> Ray {
        self.odom_to_sensor.column(2).into()
    }

    /// How far a vector on the sensor's axes rises.
    #[inline]
    pub fn rise(&self, vector: &Ray) -> f32 {
        self.up().dot(vector)
    }
}
