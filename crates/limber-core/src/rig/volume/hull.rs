//! What a surface encloses, and its outside as evenly spread points.
//!
//! Real meshes have holes, inner walls and overlapping pieces, so a cell counts as inside by what
//! lies on both sides of it, and not by crossings.

use super::surface::{self, Bounds, Grid, Point, Triangle};
use itertools::iproduct;

const MAX_CELLS: f32 = 200_000.0;
/// About the most points on the outside, each of which every trial of a capsule visits.
const MAX_POINTS: f32 = 3000.0;
/// A groove no wider than this many cells is filled.
const GROOVE: usize = 3;

pub struct Hull {
    grid: Grid,
    is_solid: Vec<bool>,
    /// The outermost point of each cell on the outside.
    pub points: Vec<Point>,
}

impl Hull {
    pub fn of(surface: &[&[Triangle]], bounds: &Bounds, cell: f32) -> Self {
        let size = bounds.size();
        let area = 2.0 * size.dot(&size.yzx());
        let grid = Grid::over(bounds, cell.max((area / MAX_POINTS).sqrt()), MAX_CELLS);
        // A few points in each cell are enough to choose the outermost from.
        let fine = Grid::over(bounds, grid.cell / 3.0, 30.0 * MAX_CELLS);
        let (mut is_taken, mut samples) = (vec![false; fine.count()], Vec::new());
        let mut is_surface = vec![false; grid.count()];
        surface::sample(surface, 0.7 * grid.cell, |point| {
            if !std::mem::replace(&mut is_taken[fine.index(&point)], true) {
                let cell = grid.index(&point);
                is_surface[cell] = true;
                samples.push((cell, point));
            }
        });
        let is_solid = fill(&grid, &is_surface);

        let (mut places, mut outside) = (vec![usize::MAX; grid.count()], Vec::new());
        for cell in (0..grid.count()).filter(|&cell| is_solid[cell]) {
            let is_open = |cell: usize| is_solid.get(cell) != Some(&true);
            let sides = grid.strides().map(|by| [cell.wrapping_sub(by), cell + by].map(is_open));
            if sides.as_flattened().contains(&true) {
                let outward =
                    Point::from(sides.map(|[low, high]| f32::from(high) - f32::from(low)));
                places[cell] = outside.len();
                outside.push((outward, f32::MIN, grid.middle(cell)));
            }
        }
        for (cell, point) in samples {
            if let Some((outward, furthest, chosen)) = outside.get_mut(places[cell])
                && outward.dot(&point) > *furthest
            {
                (*furthest, *chosen) = (outward.dot(&point), point);
            }
        }
        Self { grid, is_solid, points: outside.into_iter().map(|(.., point)| point).collect() }
    }

    /// Whether a segment is inside, to within a cell.
    pub fn holds(&self, [from, to]: &[Point; 2]) -> bool {
        let is_inside = |share| self.is_solid[self.grid.index(&(from + (to - from) * share))];
        [0.0, 1.0, 0.5, 0.25, 0.75, 0.125, 0.375, 0.625, 0.875].into_iter().all(is_inside)
    }
}

/// Solid where there is surface on both sides along two axes, or near by along one.
fn fill(grid: &Grid, is_surface: &[bool]) -> Vec<bool> {
    let mut votes: Vec<u8> =
        is_surface.iter().map(|&is_surface| 2 * u8::from(is_surface)).collect();
    let (size, strides) = (grid.size, grid.strides());
    for axis in 0..3 {
        let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
        for (i, j) in iproduct!(0..size[u], 0..size[v]) {
            let cell = |step: usize| i * strides[u] + j * strides[v] + step * strides[axis];
            let mut last = None;
            for step in (0..size[axis]).filter(|&step| is_surface[cell(step)]) {
                let gap = last.replace(step).map_or(0..0, |last| last + 1..step);
                let vote = if gap.len() <= GROOVE { 2 } else { 1 };
                gap.for_each(|step| votes[cell(step)] += vote);
            }
        }
    }
    votes.into_iter().map(|votes| votes >= 2).collect()
}
