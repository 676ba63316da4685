//! Finds flying pixels. A pixel that straddles an edge gives a point in mid-air, somewhere along its ray
//! between the edge and what lies behind. Directions alone are used, so the points may be in any order.

use super::grid::{Grid, Key, cell_of, larger};
use super::rays::{self, ALL_BINS, FACE, Ray, Rays, STRIDE, bin};
use super::voxels::Voxel;
use multiversion::multiversion;
use std::ops::Range;

/// Flying pixels are spread along their rays, so no cube gets more of them than this.
const MOST_FLYING: f32 = 8.0;
/// Bins from a window to the next that shares none with it.
const APART: usize = 3;
const LANES: usize = 32;
// A return that is edge-on in front of a point, one behind it, and a ray that passes just under it.
const IN_FRONT: u32 = 1;
const BEHIND: u32 = 2;
const BETWEEN: u32 = IN_FRONT | BEHIND;
const UNDER: u32 = 4;
/// How much further along a ray than across it a return must lie, not to be of the same surface: the
/// first where its height differs too, and the second where the two might be level ground.
const EDGE_ON: f32 = 2.0;
const EDGE_ON_AND_LEVEL: f32 = 8.0;

/// Its tables are kept from one cloud to the next.
#[derive(Default)]
pub struct Silhouettes {
    /// For each bin, the inverse of its least squared range, and its greatest; zero in an empty one.
    ranges: Vec<[f32; 2]>,
    /// For each bin, the complement of its first ray's index, and the index past its last; zero in an empty one.
    spans: Vec<[u32; 2]>,
    /// Whether the range jumps in or next to a bin, by far more than it changes on either side. So
    /// noise is no edge, and nor is a surface that is seen at a shallow angle.
    is_edge: Vec<bool>,
    /// The least range in each bin and the eight round it.
    nearest: Vec<f32>,
    /// The whole rows of bins that have rays, and those beside them.
    used: Vec<Range<usize>>,
}

impl Silhouettes {
    pub fn find(&mut self, rays: &Rays, grid: &Grid) {
        if self.spans.is_empty() {
            (self.ranges, self.spans) = (vec![[0.0; 2]; ALL_BINS], vec![[0; 2]; ALL_BINS]);
            (self.is_edge, self.nearest) = (vec![false; ALL_BINS], vec![f32::INFINITY; ALL_BINS]);
        }
        for bins in self.used.drain(..) {
            self.ranges[bins.clone()].fill([0.0; 2]);
            self.spans[bins.clone()].fill([0; 2]);
            self.is_edge[bins.clone()].fill(false);
            self.nearest[bins].fill(f32::INFINITY);
        }
        let mut start = 0;
        for filled in &rays.filled {
            self.ranges[filled.bin as usize] = [filled.least.recip(), filled.most];
            self.spans[filled.bin as usize] =
                [!std::mem::replace(&mut start, filled.end), filled.end];
        }
        for face in rays.filled.chunk_by(|a, b| a.bin as usize / FACE == b.bin as usize / FACE) {
            let [first, last] = [face[0], face[face.len() - 1]].map(|it| it.bin as usize);
            let bins = ((first / STRIDE).saturating_sub(2) * STRIDE).max(first / FACE * FACE)
                ..((last / STRIDE + 3) * STRIDE).min((first / FACE + 1) * FACE);
            let (is_edge, nearest) =
                (&mut self.is_edge[bins.clone()], &mut self.nearest[bins.clone()]);
            mark_edges(&self.ranges[bins.clone()], grid.cells(3.0), is_edge, nearest);
            self.used.push(bins);
        }
    }

    /// Drops each of a tile's hits that is at an edge, and has returns next to it both well in front of it and well
    /// behind. The nearest thing in a direction never has, so a thin bar stays.
    pub fn drop_flying(&self, hits: &mut Vec<Voxel>, key: Key, rays: &Rays, grid: &Grid) {
        let Some(level) = hits.first().map(|hit| hit.level) else { return };
        let corner =
            rays.to(&grid.position(key.corner()).push((f64::from(level) - 0.5) * grid.cell));
        let axes = [Ray::x(), Ray::y(), Ray::z()].map(|axis| rays.turned(axis * grid.cells(1.0)));
        let (mut light, mut count) = (vec![0; hits.len()], 0);
        for (hit, index) in hits.iter().zip(0..) {
            light[count] = index;
            count += usize::from(hit.weight <= MOST_FLYING);
        }
        let mut any_flying = false;
        for light in light[..count].chunks(LANES) {
            let mut at = [[0.0; LANES]; 3];
            for (lane, hit) in light.iter().map(|&index: &u32| &hits[index as usize]).enumerate() {
                let ([x, y], within) = (cell_of(hit.column.into()), hit.centroid());
                for (axis, cube) in [x, y, hit.level - level].into_iter().enumerate() {
                    at[axis][lane] = cube as f32 + within[axis];
                }
            }
            let bins = aim(corner.into(), axes.map(Into::into), &mut at);
            for (lane, &index) in light.iter().enumerate() {
                let (target, bin) =
                    (Ray::new(at[0][lane], at[1][lane], at[2][lane]), bins[lane] as usize);
                let hit = &mut hits[index as usize];
                let is_behind =
                    target.norm_squared() > (self.nearest[bin] + grid.cells(1.5)).powi(2);
                hit.set_behind(is_behind);
                if is_behind & self.is_edge[bin]
                    && self.beside(rays, target, bin, grid) & BETWEEN == BETWEEN
                {
                    (hit.weight, any_flying) = (0.0, true);
                }
            }
        }
        if any_flying {
            hits.retain(|hit| hit.weight > 0.0);
        }
    }

    /// Whether that holds of a point from an earlier cloud, or a ray now passes just under it.
    pub fn was_flying(&self, rays: &Rays, target: Ray, bin: usize, grid: &Grid) -> bool {
        let is_proof = |shown: u32| shown & BETWEEN == BETWEEN || shown & UNDER != 0;
        self.is_edge[bin] && is_proof(self.beside(rays, target, bin, grid))
    }

    /// What the returns within a few pixels of a point show.
    fn beside(&self, rays: &Rays, target: Ray, bin: usize, grid: &Grid) -> u32 {
        let reach = if rays.are_thinned { 1 } else { 2 };
        let mut rows = [[0; 2]; 5];
        for (row, span) in rows[..=2 * reach].iter_mut().enumerate() {
            let first = (bin + row * STRIDE).wrapping_sub(reach * STRIDE + reach);
            let spans =
                self.spans.get(first..first.wrapping_add(2 * reach + 1)).unwrap_or_default();
            let [start, end] =
                spans.iter().fold([0; 2], |all, own| [all[0].max(own[0]), all[1].max(own[1])]);
            *span = [!start, end];
        }
        compare(rays, &rows[..=2 * reach], target, grid.cells(1.0))
    }
}

/// Of the rays in some spans of indices.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn compare(rays: &Rays, spans: &[[u32; 2]], target: Ray, cell: f32) -> u32 {
    let (range, up) = (target.norm(), rays.up());
    let direction = target / range;
    let (climb, mut shown) = (up.dot(&direction), [0; rays::LANES]);
    for &[start, end] in spans {
        for first in (start..end).step_by(rays::LANES) {
            let [xs, ys, zs] = rays.lanes(first as usize);
            for (lane, shown) in shown.iter_mut().enumerate() {
                let (x, y, z) = (xs[lane] - target.x, ys[lane] - target.y, zs[lane] - target.z);
                let along = x * direction.x + y * direction.y + z * direction.z;
                let (rise, across) =
                    (x * up.x + y * up.y + z * up.z, x * x + y * y + z * z - along * along);
                let exceeds = |ratio: f32| along * along > ratio * ratio * across;
                let is_edge_on =
                    exceeds(EDGE_ON) & (exceeds(EDGE_ON_AND_LEVEL) | (rise.abs() >= 0.75 * cell));
                let is_close = across * (range * range) < (cell * (range + along)).powi(2);
                let bit = |holds: bool, bit: u32| {
                    if holds & ((lane as u32) < end - first) { bit } else { 0 }
                };
                *shown |= bit(is_edge_on & (along < -cell), IN_FRONT)
                    | bit(is_edge_on & (along > cell), BEHIND)
                    | bit((along > 3.0 * cell) & (rise < climb * along) & is_close, UNDER);
            }
        }
    }
    shown.iter().fold(0, |all, own| all | own)
}

/// Turns points that are given along `axes` from `corner` into the rays to them, and returns their bins.
#[multiversion(targets("x86_64+avx2"))]
fn aim(
    corner: [f32; 3],
    axes: [[f32; 3]; 3],
    [xs, ys, zs]: &mut [[f32; LANES]; 3],
) -> [u32; LANES] {
    let mut bins = [0; LANES];
    for lane in 0..LANES {
        let (x, y, z) = (xs[lane], ys[lane], zs[lane]);
        let along = |at: usize| corner[at] + axes[0][at] * x + axes[1][at] * y + axes[2][at] * z;
        let ray = [along(0), along(1), along(2)];
        ([xs[lane], ys[lane], zs[lane]], bins[lane]) = (ray, bin(ray));
    }
    bins
}

#[inline(always)]
fn largest([a, b, c]: [f32; 3]) -> f32 {
    larger(larger(a, b), c)
}

/// Of some rows of one face. No jump under `least` counts.
#[multiversion(targets("x86_64+avx2"))]
fn mark_edges(ranges: &[[f32; 2]], least: f32, is_edge: &mut [bool], nearest: &mut [f32]) {
    let (margin, bins) = (APART * STRIDE, ranges.len());
    let (mut columns, mut depths) = ([[0.0; STRIDE]; 2], vec![0.0; bins + 2 * margin]);
    for first in (STRIDE..bins - STRIDE).step_by(STRIDE) {
        let rows = &ranges[first - STRIDE..][..3 * STRIDE];
        for x in 0..STRIDE {
            for (end, column) in columns.iter_mut().enumerate() {
                column[x] =
                    largest([rows[x][end], rows[STRIDE + x][end], rows[2 * STRIDE + x][end]]);
            }
        }
        let (depths, nearest) =
            (&mut depths[margin + first..][..STRIDE], &mut nearest[first..][..STRIDE]);
        let [near, far] = &columns;
        for x in 1..STRIDE - 1 {
            nearest[x] = largest([near[x - 1], near[x], near[x + 1]]).sqrt().recip();
            depths[x] = larger(largest([far[x - 1], far[x], far[x + 1]]).sqrt() - nearest[x], 0.0);
        }
    }
    let [above, left, middle, right, below] =
        [0, margin - APART, margin, margin + APART, 2 * margin]
            .map(|first| &depths[first..][..bins]);
    for (bin, is_edge) in is_edge[..bins].iter_mut().enumerate() {
        let (sides, ends) = (left[bin] + right[bin], above[bin] + below[bin]);
        *is_edge = (middle[bin] > least) & ((middle[bin] > sides) | (middle[bin] > ends));
    }
}
