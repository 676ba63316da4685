//! Adds up the points of each cube, by way of a table small enough for the cache.

use super::digest::{Cube, STEPS_IN_CELL};
use super::grid::{Key, SIDE, round, smaller};
use super::sort::{bits, sort_by_bits};
use super::source::BATCH;
use crate::math::Vec2;
use multiversion::multiversion;
use smart_default::SmartDefault;
use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::Range;

/// Positions are fixed-point numbers of cells, with this many bits before the point and after it.
const CELL_BITS: u32 = 13;
pub const FRACTION_BITS: u32 = 10;
/// Each coordinate of a point that is left out.
pub const NOWHERE: u32 = (1 << (CELL_BITS + FRACTION_BITS)) - 1;
const FRACTION: u32 = (1 << FRACTION_BITS) - 1;
/// The bits of the fractions of x and y that are summed.
const ACROSS_BITS: u32 = 6;
/// The sums hold two to this many points, which is more than any cube needs.
const POINT_BITS: u32 = 17;
const SLOTS: usize = 4096;
const TOGETHER: usize = 4;
/// Of a depth camera's cloud.
const USUAL_COUNTS: usize = 1 << 15;
/// After this many more counts, those of each cube are added together.
const MAX_NEW_COUNTS: usize = 1 << 19;
/// More than the map has room for. Past it, the farthest tiles are left out.
pub const MAX_CUBES: usize = 1 << 20;

// From its top, a count's name is its tile's y and x, its column, its level and its place among the sums.
const LEVEL: u32 = 24;
const COLUMN: u32 = LEVEL + CELL_BITS;
const TILE: u32 = COLUMN + 2 * SIDE.ilog2();
const TILE_BITS: u32 = CELL_BITS - SIDE.ilog2();

pub type Positions = [[u32; BATCH]; 3];

/// The sums of x, of y and of one; and those of z and of its square.
type Sums = [u64; 2];
const ACROSS_SUM: u32 = ACROSS_BITS + POINT_BITS;
const HEIGHT_SUM: u32 = FRACTION_BITS + POINT_BITS;

#[derive(SmartDefault)]
pub struct Tally {
    /// The name of the last count that fell on each.
    #[default(Box::new([u64::MAX; SLOTS]))]
    slots: Box<[u64; SLOTS]>,
    /// A cube has another count each time that it comes back into the table.
    #[default(Vec::with_capacity(USUAL_COUNTS))]
    names: Vec<u64>,
    #[default(Vec::with_capacity(USUAL_COUNTS))]
    sums: Vec<Sums>,
    counts: usize,
    /// Since the table was emptied.
    points: usize,
    /// The counts that the last `settle` left.
    settled: usize,
    /// From the tile that positions count from, in tiles.
    robot: Vec2,
    /// The square of the distance from which tiles are left out.
    #[default(f64::INFINITY)]
    horizon: f64,
}

impl Tally {
    pub fn new(robot: Vec2) -> Self {
        Self { robot, ..Self::default() }
    }

    pub fn add(&mut self, positions: &Positions) {
        if self.points == 1 << POINT_BITS {
            self.slots.fill(u64::MAX);
            self.points = 0;
        }
        self.points += BATCH;
        if self.names.len() < self.counts + BATCH {
            self.names.resize(self.counts + 8 * BATCH, 0);
            self.sums.resize(self.names.len(), [0; 2]);
        }
        self.counts = add(positions, &mut self.slots, &mut self.names, &mut self.sums, self.counts);
        if self.counts > self.settled + MAX_NEW_COUNTS {
            self.settle();
            self.names
                .iter_mut()
                .zip(0..)
                .for_each(|(name, place)| *name = *name >> LEVEL << LEVEL | place);
            (self.settled, self.counts, self.points) =
                (self.names.len(), self.names.len(), 1 << POINT_BITS);
        }
    }

    /// The cubes of each tile, and whether any were left out. Positions count from the `corner` of a tile.
    pub fn finish(mut self, corner: Key) -> (Vec<(Key, Vec<Cube>)>, bool) {
        self.settle();
        let tile = |(Key(x, y), own): (Key, Range<usize>)| {
            (Key(corner.0 + x, corner.1 + y), average(&self.names[own.clone()], &self.sums[own]))
        };
        (tiles(&self.names).map(tile).collect(), self.horizon.is_finite())
    }

    /// Leaves one count for each cube, in order, with its sums at the same index.
    fn settle(&mut self) {
        let (names, mut spare) = (&mut self.names, Vec::new());
        names.truncate(self.counts);
        for digit in [LEVEL..COLUMN, COLUMN..TILE, TILE..TILE + 2 * TILE_BITS] {
            sort_by_bits(names, digit, &mut spare);
        }
        drop(spare);
        names.truncate(names.partition_point(|&name| name < cube([NOWHERE; 3])));
        self.sums = names.iter().map(|&name| self.sums[bits(name, 0..LEVEL) as usize]).collect();
        let cubes = pool(names, &mut self.sums);
        names.truncate(cubes);
        self.sums.truncate(cubes);
        if cubes > MAX_CUBES || self.horizon.is_finite() {
            self.keep_the_nearest();
        }
    }

    fn keep_the_nearest(&mut self) {
        let distance =
            |Key(x, y)| (Vec2::new(x.into(), y.into()).add_scalar(0.5) - self.robot).norm_squared();
        let mut sizes: Vec<_> =
            tiles(&self.names).map(|(key, own)| (distance(key), own.len())).collect();
        sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0;
        let too_far = sizes.into_iter().find(|(_, size)| {
            total += size;
            total > MAX_CUBES
        });
        self.horizon = too_far.map_or(self.horizon, |(distance, _)| distance.min(self.horizon));
        let is_near = |name: &u64| distance(tile_of(*name)) < self.horizon;
        let mut names = self.names.iter();
        self.sums.retain(|_| names.next().is_some_and(is_near));
        self.names.retain(is_near);
    }
}

fn tile_of(name: u64) -> Key {
    let [x, y] = [TILE, TILE + TILE_BITS].map(|at| bits(name, at..at + TILE_BITS) as i32);
    Key(x, y)
}

/// Where each tile's are, among names that are in order.
fn tiles(names: &[u64]) -> impl Iterator<Item = (Key, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, first) = (end, names.get(end)?);
        end += names[start..].partition_point(|name| name >> TILE == first >> TILE);
        Some((tile_of(*first), start..end))
    })
}

#[inline(always)]
fn cube([i, j, k]: [u32; 3]) -> u64 {
    let (i, j, side) = (i >> FRACTION_BITS, j >> FRACTION_BITS, SIDE as u32);
    let place = (((j / side) << TILE_BITS | (i / side)) * side + j % side) * side + i % side;
    (place as u64) << COLUMN | ((k >> FRACTION_BITS) as u64) << LEVEL
}

/// Returns the number of counts. No branch depends on the points, since noise would make it a toss-up.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn add(
    [is, js, ks]: &Positions,
    slots: &mut [u64; SLOTS],
    names: &mut [u64],
    sums: &mut [Sums],
    mut counts: usize,
) -> usize {
    let (mut hashes, mut cubes, mut terms) = ([0; BATCH], [0; BATCH], [[0; 2]; BATCH]);
    for index in 0..BATCH {
        let (i, j, k) = (is[index], js[index], ks[index]);
        // Neighbouring rows of a scan, in any direction, fall on different slots.
        let hash = (i >> FRACTION_BITS) + (j >> FRACTION_BITS) * 67 + (k >> FRACTION_BITS) * 1381;
        (hashes[index], cubes[index]) = (hash % SLOTS as u32, cube([i, j, k]));
        let across = |at: u32| u64::from((at & FRACTION) >> (FRACTION_BITS - ACROSS_BITS));
        let z = k & FRACTION;
        terms[index] = [
            across(i) | across(j) << ACROSS_SUM | 1 << (2 * ACROSS_SUM),
            u64::from(z) | u64::from(z * z) << HEIGHT_SUM,
        ];
    }
    // Points that follow one another mostly share a cube, and each would wait for the last one's store.
    const APART: usize = BATCH / TOGETHER;
    let sums = &mut sums[..names.len()];
    for first in 0..APART {
        let mut own: [u64; TOGETHER] = from_fn(|turn| hashes[first + turn * APART].into());
        for (turn, own) in own.iter_mut().enumerate() {
            let (slot, cube) = (&mut slots[*own as usize % SLOTS], cubes[first + turn * APART]);
            let is_new = *slot ^ cube >= 1 << LEVEL;
            *slot = select_unpredictable(is_new, cube | counts as u64, *slot);
            (*own, counts) = (*slot, counts + usize::from(is_new));
        }
        for (turn, &name) in own.iter().enumerate() {
            let (count, terms) = (bits(name, 0..LEVEL) as usize, terms[first + turn * APART]);
            (names[count], sums[count]) =
                (name, [sums[count][0] + terms[0], sums[count][1] + terms[1]]);
        }
    }
    counts
}

/// Adds together the counts of each cube, as far as the sums have room, and returns the number of cubes.
fn pool(names: &mut [u64], sums: &mut [Sums]) -> usize {
    let mut last = 0;
    for next in 1..names.len() {
        if names[next] ^ names[last] >= 1 << LEVEL {
            last += 1;
            (names[last], sums[last]) = (names[next], sums[next]);
        } else if points(sums[last]) + points(sums[next]) <= 1 << POINT_BITS {
            sums[last] = [sums[last][0] + sums[next][0], sums[last][1] + sums[next][1]];
        }
    }
    names.len().min(last + 1)
}

#[inline(always)]
fn points([across, _]: Sums) -> u32 {
    bits(across, 2 * ACROSS_SUM..u64::BITS)
}

#[multiversion(targets("x86_64+avx2"))]
fn average(names: &[u64], sums: &[Sums]) -> Vec<Cube> {
    let mut cubes = vec![Cube::default(); names.len()];
    for ((cube, &name), &[across, up]) in cubes.iter_mut().zip(names).zip(sums) {
        let points = points([across, up]);
        let share = (points as i32 as f32).recip();
        let mean =
            |word: u64, from: u32, count: u32| bits(word, from..from + count) as i32 as f32 * share;
        let step = |mean: f32, bits: u32, at: usize| {
            round(smaller(mean * (STEPS_IN_CELL[at] / (1 << bits) as f32), 255.0)) << (8 * at)
        };
        let z = mean(up, 0, HEIGHT_SUM);
        let zz = mean(up, HEIGHT_SUM, 16)
            + mean(up, HEIGHT_SUM + 16, u64::BITS - HEIGHT_SUM - 16) * 65536.0;
        // Cutting off their low bits took half a step from x and y.
        let steps = step(mean(across, 0, ACROSS_SUM) + 0.5, ACROSS_BITS, 0)
            | step(mean(across, ACROSS_SUM, ACROSS_SUM) + 0.5, ACROSS_BITS, 1)
            | step(z, FRACTION_BITS, 2)
            | step((zz - z * z).abs().sqrt(), FRACTION_BITS, 3);
        *cube = Cube {
            place: bits(name, COLUMN..TILE) << 16 | bits(name, LEVEL..COLUMN),
            points,
            steps,
        };
    }
    cubes
}
