//! What a surface encloses, and its outside as evenly spread points.
//!
//! Real meshes have holes, inner walls and overlapping pieces, so a cell counts as inside by what
//! lies on both sides of it, and not by crossings.

use super::surface::{self, Bounds, Grid, Point, Triangle};
use itertools::iproduct;

const MAX_CELLS: f32 = 200_000.0;
/// About how many points there are on the outside of a limb, and of anything. Every trial of a
/// capsule visits each.
const POINTS: f32 = 1000.0;
const MAX_POINTS: f32 = 3000.0;
/// A groove no wider than this many cells is filled.
const GROOVE: usize = 10;

pub struct Hull {
    grid: Grid,
    is_solid: Vec<bool>,
    /// The outermost point of each cell on the outside.
    pub points: Vec<Point>,
    /// Planes that touch it from outside: a normal, and how far it reaches along that.
    planes: Vec<[f32; 4]>,
}

impl Hull {
    pub fn of(surface: &[&[Triangle]], bounds: &Bounds, slack: f32) -> Self {
        let size = bounds.size();
        let area = 2.0 * size.dot(&size.yzx());
        let grid = Grid::over(
            bounds,
            (area / POINTS).sqrt().clamp(0.6 * slack, slack).max((area / MAX_POINTS).sqrt()),
            MAX_CELLS,
        );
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
        let is_solid = fill(&grid, &fill(&grid, &is_surface));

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
        let is_true = |(_, furthest, _): &&(Point, f32, Point)| *furthest > f32::MIN;
        let on_surface = Vec::from_iter(outside.iter().filter(is_true).map(|it| it.2.data.0[0]));
        let steps = [-2.0, -1.0, 0.0, 1.0, 2.0];
        let normals = iproduct!(steps, steps, steps).map(|(x, y, z)| Point::new(x, y, z));
        let planes = normals.filter(|normal| normal.amax() == 2.0).map(|normal| {
            let [[x, y, z]] = normal.normalize().data.0;
            let reach = on_surface.iter().map(|at| at[0] * x + at[1] * y + at[2] * z);
            [x, y, z, reach.fold(f32::MIN, |most, it| if it > most { it } else { most })]
        });
        let planes = planes.collect();
        Self {
            grid,
            is_solid,
            planes,
            points: outside.into_iter().map(|(.., point)| point).collect(),
        }
    }

    /// No less than a segment's depth, and negative outside, where its distance from the points is not.
    pub fn depth_bound(&self, ends: &[Point; 2]) -> f32 {
        let [a, b] = ends.map(|end| end.data.0[0]);
        let depths = self.planes.iter().map(|[x, y, z, reach]| {
            reach - (a[0] * x + a[1] * y + a[2] * z).max(b[0] * x + b[1] * y + b[2] * z)
        });
        depths.fold(f32::MAX, |least, it| if it < least { it } else { least })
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
