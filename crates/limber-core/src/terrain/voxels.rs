//! What was measured: the moments of the points in each cube of a tile, weighted towards the newest.

use super::digest::{Cube, STEPS_IN_CELL};
use super::grid::{COLUMNS, SIDE, cell_of, larger, smaller};

/// What a voxel keeps of its weight for each cloud between one hit and the next.
const RETENTION: f32 = 0.9;
/// Age never takes a weight below this, so that one new point does not replace an old surface.
const LASTING_WEIGHT: f32 = 4.0;
/// A voxel that a cloud missed, while it hit one this many levels away or fewer, is taken to be an
/// earlier error in the same surface, and fades.
const FADE_LEVELS: u32 = 2;
const FADE: f32 = 0.7;
const LEAST_WEIGHT: f32 = 0.3;
/// Ground that a cloud shows this many cells above or below a voxel, all round it, has taken its place.
const DISPLACEMENT: std::ops::Range<f32> = 1.0..4.5;
/// Clouds that must see through a voxel, with no hit between them, before it goes.
const MISSES_TO_FORGET: u8 = 2;

/// The cloud that a point comes from.
#[derive(Debug, Clone, Copy)]
pub struct Cloud {
    pub number: u32,
    /// Whether its points take the place of earlier ones in the voxels that they hit.
    pub replaces: bool,
}

/// The clouds that have seen through a voxel since it was hit; and whether every hit so far `is_behind`.
/// They share a byte, so that a voxel fills half a cache line.
#[derive(Debug, Clone, Copy, Default)]
struct Misses(u8);

impl Misses {
    #[inline(always)]
    fn none(is_behind: bool) -> Self {
        Self(is_behind.into())
    }

    fn add(&mut self, count: u8) {
        self.0 += 2 * count;
    }

    fn are_enough(self) -> bool {
        self.0 / 2 >= MISSES_TO_FORGET
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Voxel {
    /// The height of its underside, in cells.
    pub level: i32,
    pub weight: f32,
    /// Of positions within the cube, from 0 to 1.
    sum: [f32; 3],
    sum_zz: f32,
    /// The last cloud that hit it.
    pub cloud: u32,
    pub column: u16,
    misses: Misses,
    /// How many clouds before `cloud` it was hit, at most 255; zero if it never was.
    age: u8,
}

impl Voxel {
    /// Within the cube, from 0 to 1.
    pub fn centroid(&self) -> [f32; 3] {
        let share = self.weight.recip();
        self.sum.map(|sum| sum * share)
    }

    /// In cells.
    pub fn height(&self) -> f32 {
        self.level as f32 + self.sum[2] / self.weight
    }

    /// Returns whether that was the last miss that it could take.
    pub fn miss(&mut self) -> bool {
        self.misses.add(1);
        self.misses.are_enough()
    }

    /// Whether it has never been the nearest thing in its direction.
    pub fn is_behind(&self) -> bool {
        self.misses.0 % 2 == 1
    }

    /// It goes when its tile is next settled.
    pub fn forget(&mut self) {
        self.misses.add(MISSES_TO_FORGET);
    }

    /// The last cloud but one that hit it; zero if there was none.
    pub fn cloud_before(&self) -> u32 {
        if self.age == 0 { 0 } else { self.cloud.wrapping_sub(self.age.into()) }
    }

    fn reweigh(&mut self, factor: f32) {
        self.weight *= factor;
        self.sum = self.sum.map(|sum| sum * factor);
        self.sum_zz *= factor;
    }

    /// One cloud's hit on it. The cube's level counts from `floor`, and it is raised by `rise`, from 0 to 1.
    #[inline(always)]
    pub fn new(cube: &Cube, (floor, rise): (i32, f32), cloud: u32) -> Self {
        let step =
            |at: usize| (cube.steps >> (8 * at) & 0xff) as i32 as f32 * STEPS_IN_CELL[at].recip();
        let (carry, weight) = (step(2) + rise >= 1.0, cube.points as i32 as f32);
        let z = step(2) + rise - if carry { 1.0 } else { 0.0 };
        Self {
            level: floor + (cube.place & 0xffff) as i32 + i32::from(carry),
            weight,
            sum: [step(0) * weight, step(1) * weight, z * weight],
            sum_zz: (z * z + step(3) * step(3)) * weight,
            cloud,
            column: (cube.place >> 16) as u16,
            ..Self::default()
        }
    }

    /// Of a hit that lay well behind the nearest return in its direction, as a flying pixel does.
    pub fn set_behind(&mut self, is_behind: bool) {
        self.misses = Misses::none(is_behind);
    }

    #[inline(always)]
    fn place(&self) -> i64 {
        (i64::from(self.column) << 33) + i64::from(self.level)
    }

    #[inline(always)]
    fn with(&self, hit: &Self, cloud: Cloud) -> Self {
        let (age, kept) = match cloud.number.wrapping_sub(self.cloud).min(255) as u8 {
            0 => (self.age, 1.0),
            age if cloud.replaces => (age, 0.0),
            age => {
                let kept = if age == 1 { RETENTION } else { RETENTION.powi(age.into()) };
                (age, smaller(larger(kept, LASTING_WEIGHT / self.weight), 1.0))
            }
        };
        Self {
            weight: self.weight * kept + hit.weight,
            sum: std::array::from_fn(|axis| self.sum[axis] * kept + hit.sum[axis]),
            sum_zz: self.sum_zz * kept + hit.sum_zz,
            age,
            misses: Misses::none(self.is_behind() & hit.is_behind()),
            ..*hit
        }
    }
}

/// The pooled moments of some voxels, in cells.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    /// Heights are summed from here, to keep their precision.
    base: i32,
    pub weight: f32,
    sum: [f32; 3],
    sum_zz: f32,
}

impl Moments {
    pub fn new(base: i32) -> Self {
        Self { base, weight: 0.0, sum: [0.0; 3], sum_zz: 0.0 }
    }

    /// `voxels` must not be empty.
    #[inline]
    pub fn of(voxels: &[Voxel]) -> Self {
        let Voxel { level, weight, sum, sum_zz, .. } = voxels[0];
        let mut moments = Self { base: level, weight, sum, sum_zz };
        voxels[1..].iter().for_each(|voxel| moments.add(voxel));
        moments
    }

    #[inline]
    pub fn add(&mut self, voxel: &Voxel) {
        let rise = (voxel.level - self.base) as f32;
        self.weight += voxel.weight;
        self.sum[0] += voxel.sum[0];
        self.sum[1] += voxel.sum[1];
        self.sum[2] += voxel.sum[2] + rise * voxel.weight;
        self.sum_zz += voxel.sum_zz + rise * (2.0 * voxel.sum[2] + rise * voxel.weight);
    }

    /// `other` must have the same base.
    pub fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.sum = [0, 1, 2].map(|axis| self.sum[axis] + other.sum[axis]);
        self.sum_zz += other.sum_zz;
    }

    /// x and y are within the cell.
    #[inline]
    pub fn centroid(&self) -> [f32; 3] {
        let ([x, y, z], share) = (self.sum, self.weight.recip());
        [x * share, y * share, z * share + self.base as f32]
    }

    /// Of the heights.
    #[inline]
    pub fn variance(&self) -> f32 {
        let share = self.weight.recip();
        larger(self.sum_zz * share - (self.sum[2] * share).powi(2), 0.0)
    }
}

#[derive(Debug, Default)]
pub struct Voxels {
    /// Where each column starts in `pool`, and where the last ends. Empty before any hit.
    starts: Vec<u32>,
    /// By column, then upwards.
    pub pool: Vec<Voxel>,
}

impl Voxels {
    /// Merges `hits`, which are in the pool's order.
    pub fn absorb(&mut self, mut hits: Vec<Voxel>, cloud: Cloud) {
        // Two hits share a voxel only where they have been raised.
        hits.dedup_by(|next, last| {
            (next.place() == last.place()).then(|| *last = last.with(next, cloud)).is_some()
        });
        let (mut old, mut missed) = (&self.pool[..], Vec::new());
        for (index, hit) in hits.iter_mut().enumerate() {
            while let [first, rest @ ..] = old
                && first.place() <= hit.place()
            {
                if first.place() == hit.place() {
                    (*hit, old) = (first.with(hit, cloud), rest);
                    break;
                }
                missed.push((index, first));
                old = rest;
            }
        }
        if !(missed.is_empty() && old.is_empty()) {
            let (mut pool, mut next) =
                (Vec::with_capacity(hits.len() + missed.len() + old.len()), 0);
            for (index, voxel) in missed {
                pool.extend_from_slice(&hits[std::mem::replace(&mut next, index)..index]);
                pool.push(*voxel);
            }
            pool.extend_from_slice(&hits[next..]);
            pool.extend_from_slice(old);
            hits = pool;
        }
        hits.shrink_to_fit();
        self.pool = hits;
        self.index();
    }

    fn index(&mut self) {
        self.starts.clear();
        self.starts.resize(COLUMNS + 1, 0);
        for (end, voxel) in (1..).zip(&self.pool) {
            self.starts[usize::from(voxel.column) + 1] = end;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end = end.max(*start);
            *start = end;
        }
    }

    #[inline]
    pub fn column(&self, column: usize) -> &[Voxel] {
        match self.starts.get(column..column + 2) {
            Some(&[start, end]) => &self.pool[start as usize..end as usize],
            _ => &[],
        }
    }

    /// Drops what has faded, been displaced or been seen through.
    pub fn settle(&mut self, cloud: u32) {
        let mut any_gone = false;
        for index in 0..self.pool.len() {
            let (voxel, reach) = (&self.pool[index], FADE_LEVELS as usize);
            if voxel.cloud == cloud {
                continue;
            }
            let supersedes = |other: &Voxel| {
                (other.cloud, other.column) == (cloud, voxel.column)
                    && other.level.abs_diff(voxel.level) <= FADE_LEVELS
            };
            let mut near = self.pool[index.saturating_sub(reach)..].iter().take(2 * reach + 1);
            let kept = if voxel.misses.are_enough() || self.is_displaced(voxel, cloud) {
                0.0
            } else if near.any(supersedes) {
                FADE
            } else {
                continue;
            };
            self.pool[index].reweigh(kept);
            any_gone |= self.pool[index].weight < LEAST_WEIGHT;
        }
        if any_gone {
            self.pool.retain(|voxel| voxel.weight >= LEAST_WEIGHT);
            self.index();
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + self.pool.capacity() * size_of::<Voxel>()
    }

    /// Whether most columns round a voxel now show ground a little above it, or a little below, and none
    /// shows any at its height: a board was laid down or taken up. Averaging the two would give neither.
    fn is_displaced(&self, voxel: &Voxel, cloud: u32) -> bool {
        let ([x, y], height) = (cell_of(voxel.column.into()), voxel.height());
        let (mut columns, mut votes) = (0, 0_i32);
        for row in (y - 1).max(0)..(y + 2).min(SIDE) {
            for column in (x - 1).max(0)..(x + 2).min(SIDE) {
                columns += 1;
                let all = self.column((row * SIDE + column) as usize);
                let reach = DISPLACEMENT.end as i32 + 1;
                let near = all[all.partition_point(|other| other.level < voxel.level - reach)..]
                    .iter()
                    .take_while(|other| other.level <= voxel.level + reach);
                let fresh = near.filter(|other| other.cloud == cloud);
                let heaviest = fresh.reduce(|a, b| if b.weight > a.weight { b } else { a });
                let Some(rise) = heaviest.map(|other| other.height() - height) else { continue };
                if rise.abs() < DISPLACEMENT.start {
                    return false;
                }
                if rise.abs() < DISPLACEMENT.end {
                    votes += rise.signum() as i32;
                }
            }
        }
        2 * votes.abs() >= columns
    }
}
