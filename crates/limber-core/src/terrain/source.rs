//! Where a cloud's points come from, a batch at a time.

use crate::math::Vec3;
use multiversion::multiversion;

pub const BATCH: usize = 128;

/// Each coordinate in an array of its own, so that vector instructions take several points at once.
pub type Coordinates = [[f32; BATCH]; 3];

pub trait PointSource: Clone {
    /// About how many points are left.
    fn size(&self) -> usize;

    /// Gives each point from `origin`, so that a cloud in a far-off frame keeps its precision. The x of an invalid
    /// one is NaN, as is that of what is left of a last batch. Returns false at the cloud's end.
    fn load(&mut self, origin: [f32; 3], batch: &mut Coordinates) -> bool;

    /// Every so many of the points that are left, valid or not.
    fn every(&self, stride: usize) -> impl Iterator<Item = [f64; 3]>;

    /// The valid ones of about `count` points from all over the cloud.
    fn sample(&self, count: usize) -> impl Iterator<Item = Vec3> {
        // An odd stride does not keep to a few columns of an image, or rings of a scan.
        self.every((self.size() / count) | 1).filter(|&point| is_valid(point)).map(Vec3::from)
    }
}

#[inline(always)]
pub fn is_valid([x, y, z]: [f64; 3]) -> bool {
    let size = x.abs() + y.abs() + z.abs();
    (size > 0.0) & (size < f64::INFINITY)
}

impl<Points: Iterator<Item = [f64; 3]> + Clone> PointSource for Points {
    fn size(&self) -> usize {
        self.size_hint().0
    }

    fn every(&self, stride: usize) -> impl Iterator<Item = [f64; 3]> {
        self.clone().step_by(stride)
    }

    #[inline(never)]
    fn load(&mut self, origin: [f32; 3], [xs, ys, zs]: &mut Coordinates) -> bool {
        for index in 0..BATCH {
            let Some(point) = self.next() else {
                xs[index..].fill(f32::NAN);
                return index > 0;
            };
            let from_origin = |axis: usize| (point[axis] - f64::from(origin[axis])) as f32;
            let x = if is_valid(point) { from_origin(0) } else { f32::NAN };
            [xs[index], ys[index], zs[index]] = [x, from_origin(1), from_origin(2)];
        }
        true
    }
}

/// What nearly every sensor sends: points of `step` bytes, at least 12, that begin with little-endian
/// `f32` x, y, z.
#[derive(Clone)]
pub struct Packed<'a> {
    pub bytes: &'a [u8],
    pub step: usize,
}

impl PointSource for Packed<'_> {
    fn size(&self) -> usize {
        self.bytes.len() / self.step
    }

    fn every(&self, stride: usize) -> impl Iterator<Item = [f64; 3]> {
        self.bytes.chunks_exact(self.step).step_by(stride).map(point)
    }

    fn load(&mut self, origin: [f32; 3], batch: &mut Coordinates) -> bool {
        let bytes;
        (bytes, self.bytes) = self.bytes.split_at(self.bytes.len().min(BATCH * self.step));
        load_whole(bytes, self.step, origin, batch)
            || bytes.chunks_exact(self.step).map(point).load(origin, batch)
    }
}

fn point(bytes: &[u8]) -> [f64; 3] {
    [0, 4, 8].map(|offset| coordinate(bytes, offset).into())
}

#[inline(always)]
fn coordinate(point: &[u8], offset: usize) -> f32 {
    f32::from_le_bytes(*point[offset..].first_chunk().expect("a point has 12 bytes"))
}

/// Returns false unless it is a whole batch, of one of the usual steps.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn load_whole(bytes: &[u8], step: usize, origin: [f32; 3], batch: &mut Coordinates) -> bool {
    match step {
        12 => load_with::<12>(bytes, origin, batch),
        16 => load_with::<16>(bytes, origin, batch),
        32 => load_with::<32>(bytes, origin, batch),
        _ => false,
    }
}

#[inline(always)]
fn load_with<const STEP: usize>(
    bytes: &[u8],
    origin: [f32; 3],
    [xs, ys, zs]: &mut Coordinates,
) -> bool {
    let Some(points) = bytes.as_chunks::<STEP>().0.first_chunk::<BATCH>() else { return false };
    for (block, points) in points.as_chunks::<16>().0.iter().enumerate() {
        (0..16 * STEP).step_by(64).for_each(|line| {
            prefetch(points.as_ptr().cast::<u8>().wrapping_add(4 * BATCH * STEP + line))
        });
        for (index, point) in (16 * block..).zip(points) {
            (xs[index], ys[index], zs[index]) =
                (coordinate(point, 0), coordinate(point, 4), coordinate(point, 8));
        }
    }
    for index in 0..BATCH {
        let (x, y, z) = (xs[index], ys[index], zs[index]);
        let size = x.abs() + y.abs() + z.abs();
        xs[index] = if (size > 0.0) & (size < f32::INFINITY) { x - origin[0] } else { f32::NAN };
        (ys[index], zs[index]) = (y - origin[1], z - origin[2]);
    }
    true
}

/// The processor fetches too little ahead by itself, since it stops while a batch is added up.
#[inline(always)]
fn prefetch(_byte: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch of any address is only a hint.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_byte.cast());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(mut source: impl PointSource) -> Vec<[f64; 3]> {
        let (mut batch, mut points) = ([[0.0; BATCH]; 3], Vec::new());
        while source.load([1.0; 3], &mut batch) {
            points.extend((0..BATCH).map(|index| batch.map(|axis| f64::from(axis[index]) + 1.0)));
        }
        points.retain(|point| !point[0].is_nan());
        points
    }

    #[test]
    fn packed_points_of_any_step_and_number_load_exactly() {
        for (step, count) in [(12, 256), (16, 400), (20, 129), (32, 257), (16, 0)] {
            let points: Vec<_> = (0..count).map(f64::from).map(|n| [n, -n, 0.25 * n]).collect();
            let pack = |point: &[f64; 3]| {
                let xyz = point.map(|value| (value as f32).to_le_bytes()).concat();
                [xyz, vec![0xff; step - 12]].concat()
            };
            let bytes: Vec<u8> = points.iter().flat_map(pack).collect();
            let valid = points.get(1..).unwrap_or_default();
            assert_eq!(all(Packed { bytes: &bytes, step }), valid);
            assert_eq!(all(points.iter().copied()), valid);
        }
    }
}
