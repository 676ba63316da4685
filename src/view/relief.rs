//! Terrain points as slabs on a grid, which the page joins into surfaces. A cell may hold several
//! slabs: a floor, a table top, a ceiling.

use super::column::Column;
use itertools::Itertools;
use limber_core::math::Vec3;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};

const MOST_POINTS: usize = 1_500_000;
const MOST_SLABS: usize = 150_000;
/// Holes of up to this many cells are taken for gaps in the scan, and closed.
const WIDEST_HOLE: i32 = 3;
const NEIGHBOURS: [Cell; 8] =
    [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

type Cell = (i32, i32);

/// Gathers clouds, keeping one point in each voxel.
#[derive(Debug)]
pub struct Relief {
    /// The rig's size against the built-in humanoid.
    scale: f64,
    voxel: f64,
    points: Vec<Vec3>,
    taken: HashSet<[i64; 3]>,
}

#[derive(Debug, Clone, Copy)]
struct Slab {
    top: f64,
    /// The lowest and the highest of its points.
    bottom: f64,
    peak: f64,
}

#[derive(Debug)]
struct Grid {
    cell: f64,
    stacks: BTreeMap<Cell, Vec<Slab>>,
}

impl Relief {
    pub fn new(scale: f64) -> Self {
        Self { scale, voxel: 0.005 * scale, points: Vec::new(), taken: HashSet::new() }
    }

    pub fn add(&mut self, point: Vec3) {
        let voxel = (point / self.voxel).map(|coordinate| coordinate.floor() as i64);
        if point.iter().all(|coordinate| coordinate.abs() < 1e8) && self.taken.insert(voxel.into())
        {
            self.points.push(point);
        }
        if self.points.len() > MOST_POINTS {
            self.voxel *= 1.5;
            self.taken.clear();
            std::mem::take(&mut self.points).into_iter().for_each(|point| self.add(point));
        }
    }

    /// `None` without points. `columns` are each slab's cell (x, y), the height of its top above
    /// `origin`, and its depth.
    pub fn pack(&self) -> Option<Value> {
        let origin = self.points.first()?.map(f64::round);
        let grid = self.surfaces(&origin);
        let column = |step: f64, value: fn(Cell, &Slab) -> f64| {
            Column::pack(step, grid.slabs().map(|(cell, slab)| value(cell, slab)))
        };
        let height_step = 0.0005 * self.scale;
        let columns = [
            column(1.0, |cell, _| cell.0.into()),
            column(1.0, |cell, _| cell.1.into()),
            column(height_step, |_, slab| slab.top),
            column(10.0 * height_step, |_, slab| (slab.top - slab.bottom).max(0.0)),
        ];
        Some(json!({ "cell": grid.cell, "origin": origin, "columns": columns }))
    }

    fn surfaces(&self, origin: &Vec3) -> Grid {
        let points: Vec<Vec3> = self.points.iter().map(|point| point - origin).collect();
        let mut cell = self.finest_dense_cell(&points);
        loop {
            let mut grid = Grid::new(&points, cell, self.scale);
            if grid.slabs().count() <= MOST_SLABS {
                grid.square_risers(self.scale);
                grid.remove_specks();
                grid.close_holes((1, 0));
                grid.close_holes((0, 1));
                grid.smooth();
            }
            if grid.slabs().count() <= MOST_SLABS {
                return grid;
            }
            cell *= 1.25;
        }
    }

    /// The smallest cell at which the points cover the ground, up to one that still shows a stair.
    fn finest_dense_cell(&self, points: &[Vec3]) -> f64 {
        let mut cell = (0.02 * self.scale).max(self.voxel);
        while cell < 0.045 * self.scale.max(0.5) {
            let cells: HashSet<Cell> = points.iter().map(|point| cell_of(point, cell)).collect();
            let pairs = cells.iter().filter(|&&cell| cells.contains(&beside(cell, (1, 1)))).count();
            if pairs as f64 > 0.9 * cells.len() as f64 {
                break;
            }
            cell *= 1.25;
        }
        cell
    }
}

fn cell_of(point: &Vec3, cell: f64) -> Cell {
    ((point.x / cell).floor() as i32, (point.y / cell).floor() as i32)
}

fn beside(cell: Cell, offset: Cell) -> Cell {
    (cell.0.wrapping_add(offset.0), cell.1.wrapping_add(offset.1))
}

impl Grid {
    fn new(points: &[Vec3], cell: f64, scale: f64) -> Self {
        let heights = points.iter().map(|point| (cell_of(point, cell), point.z)).into_group_map();
        let air_gap = (0.1 * scale).max(2.2 * cell);
        let stack = |mut heights: Vec<f64>| {
            heights.sort_by(f64::total_cmp);
            let runs = heights.chunk_by(|below, above| above - below < air_gap);
            runs.map(|z| Slab { top: z[z.len() / 2], bottom: z[0], peak: z[z.len() - 1] }).collect()
        };
        Self { cell, stacks: heights.into_iter().map(|(cell, z)| (cell, stack(z))).collect() }
    }

    fn slabs(&self) -> impl Iterator<Item = (Cell, &Slab)> {
        self.stacks.iter().flat_map(|(&cell, stack)| stack.iter().map(move |slab| (cell, slab)))
    }

    fn stack(&self, cell: Cell) -> &[Slab] {
        self.stacks.get(&cell).map_or(&[], Vec::as_slice)
    }

    fn around(&self, cell: Cell) -> impl Iterator<Item = &Slab> {
        NEIGHBOURS.iter().flat_map(move |&offset| self.stack(beside(cell, offset)))
    }

    /// The top in `cell` that a surface at `height` could run on to. terrain.ts uses the same rise.
    fn top_near(&self, cell: Cell, height: f64) -> Option<f64> {
        let mut tops = self.stack(cell).iter().map(|slab| slab.top);
        tops.find(|top| (top - height).abs() <= 1.25 * self.cell)
    }

    /// Gives each slab a new top, or with `None` removes it.
    fn revise_tops(&mut self, top: impl Fn(&Self, Cell, &Slab) -> Option<f64>) {
        let revise = |cell, slab: &Slab| Some(Slab { top: top(self, cell, slab)?, ..*slab });
        let revised = self.stacks.iter().map(|(&cell, stack)| {
            (cell, stack.iter().filter_map(|slab| revise(cell, slab)).collect())
        });
        self.stacks = revised.collect();
    }

    /// The median suits a noisy floor, but the points of a riser or a wall end at its top.
    fn square_risers(&mut self, scale: f64) {
        self.revise_tops(|grid, cell, slab| {
            let depth = slab.peak - slab.bottom;
            if depth < 2.0 * grid.cell {
                return Some(slab.top);
            }
            let mut thin = grid.around(cell).filter(|it| it.peak - it.bottom < 0.4 * depth);
            let tread = thin.find(|it| (it.top - slab.peak).abs() < 0.3 * depth.min(0.2 * scale));
            let alone = if depth > 0.14 * scale { slab.peak } else { slab.top };
            Some(tread.map_or(alone, |tread| tread.top))
        });
    }

    /// Along one axis. A cell in which something lower was seen is a real hole, and stays open.
    fn close_holes(&mut self, axis: Cell) {
        let mut patches = Vec::new();
        for (cell, slab) in self.slabs() {
            let along = |cells: i32| beside(cell, (axis.0 * cells, axis.1 * cells));
            let reach = slab.top + 4.0 * self.cell;
            let is_seen = |&n: &i32| self.stack(along(n)).iter().any(|other| other.bottom < reach);
            let Some(width) = (1..=WIDEST_HOLE + 1).find(is_seen) else { continue };
            let Some(far) = self.top_near(along(width), slab.top) else { continue };
            patches.extend((1..width).map(|n| {
                let top = limber_core::math::lerp(slab.top, far, f64::from(n) / f64::from(width));
                (along(n), Slab { top, bottom: top, peak: top })
            }));
        }
        for (cell, slab) in patches {
            self.stacks.entry(cell).or_default().insert(0, slab);
        }
    }

    /// A slab that continues nothing and is no post either goes, or, where that would leave a hole
    /// in the ground, joins the neighbour that is nearest in height.
    fn remove_specks(&mut self) {
        self.revise_tops(|grid, cell, slab| {
            let is_post = slab.peak - slab.bottom > 4.0 * grid.cell;
            if is_post || grid.continuations(cell, slab).count() >= 2 {
                return Some(slab.top);
            }
            let around = grid.around(cell);
            let rise = |top: &f64| (top - slab.top).abs();
            let others = around.map(|other| other.top).filter(|top| rise(top) > 1.25 * grid.cell);
            let nearest = others.min_by(|a, b| rise(a).total_cmp(&rise(b)));
            nearest.filter(|_| grid.stack(cell).len() == 1)
        });
    }

    fn continuations(&self, cell: Cell, slab: &Slab) -> impl Iterator<Item = f64> {
        NEIGHBOURS.iter().filter_map(move |&offset| self.top_near(beside(cell, offset), slab.top))
    }

    /// Averages each top with those that continue it, which keeps edges.
    fn smooth(&mut self) {
        self.revise_tops(|grid, cell, slab| {
            let tops = grid.continuations(cell, slab);
            let (count, sum) = tops.fold((1.0, slab.top), |(n, sum), top| (n + 1.0, sum + top));
            Some(sum / count)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Samples a square metre every centimetre.
    fn surfaces(heights: impl Fn(f64, f64) -> Vec<f64>) -> Grid {
        let mut relief = Relief::new(1.0);
        for (i, j) in (0..100).flat_map(|i| (0..100).map(move |j| (i, j))) {
            let (x, y) = (0.005 + 0.01 * f64::from(i), 0.005 + 0.01 * f64::from(j));
            heights(x, y).into_iter().for_each(|z| relief.add(Vec3::new(x, y, z)));
        }
        relief.surfaces(&Vec3::zeros())
    }

    fn tops(grid: &Grid, x: f64) -> Vec<f64> {
        let stack = grid.stack(cell_of(&Vec3::new(x, 0.5, 0.0), grid.cell));
        stack.iter().map(|slab| (slab.top * 1000.0).round() / 1000.0).collect()
    }

    #[test]
    fn a_riser_is_one_square_step() {
        let grid = surfaces(|x, _| match x {
            ..0.5 => vec![0.0],
            0.5..0.51 => (0..=17).map(|z| 0.01 * f64::from(z)).collect(),
            _ => vec![0.17],
        });
        assert_eq!([0.49, 0.51, 0.53].map(|x| tops(&grid, x)), [[0.0], [0.17], [0.17]]);
    }

    #[test]
    fn a_floor_and_a_ceiling_are_both_kept_and_a_speck_between_them_is_not() {
        let is_speck = |x: f64, y: f64| (x - 0.505).hypot(y - 0.505) < 0.001;
        let grid =
            surfaces(|x, y| if is_speck(x, y) { vec![0.0, 1.0, 2.0] } else { vec![0.0, 2.0] });
        assert_eq!(tops(&grid, 0.505), [0.0, 2.0]);
    }

    #[test]
    fn a_missed_scan_line_is_closed_and_a_gap_is_not() {
        let is_open = |x: f64| (0.2..0.24).contains(&x) || (0.6..0.8).contains(&x);
        let grid = surfaces(|x, _| if is_open(x) { vec![] } else { vec![0.3] });
        assert_eq!(tops(&grid, 0.22), [0.3]);
        assert!(tops(&grid, 0.7).is_empty());
    }

    #[test]
    fn wide_ground_gets_larger_cells() {
        let mut relief = Relief::new(1.0);
        for (i, j) in (0..500).flat_map(|i| (0..500).map(move |j| (i, j))) {
            relief.add(Vec3::new(0.019 * f64::from(i), 0.019 * f64::from(j), 0.0));
        }
        let slabs = relief.surfaces(&Vec3::zeros()).slabs().count();
        assert!((MOST_SLABS / 2..=MOST_SLABS).contains(&slabs), "{slabs}");
    }
}
