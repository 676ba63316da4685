//! A ray straight down on the map: which side of an edge it comes down on, and the height there.

use super::grid::{Key, SIDE, STEPS, column_of, floor};
use super::layers::{Layer, Shape};
use super::neighbours::link_tolerance;
use super::plane::PlaneFit;
use super::surfaces::Surfaces;
use super::{Band, Terrain, Unsupported};
use crate::math::Vec2;
use nalgebra::Vector2;

/// The least that the steps to the cells on either side of an edge add up to. One side of a straight edge gives three.
const LEAST_ACROSS: f32 = 1.9;

/// In cells from the middle of the next: what lies nearer than this to a riser is its noise.
const SPILL: f32 = 0.15;
/// In a cell with fewer points, a centroid tells nothing of an edge.
const FEWEST: f32 = 4.0;

/// A point in a cell, and the cells round it.
struct Spot<'a> {
    /// From the cell's corner, in cells.
    within: [f32; 2],
    beside: [&'a [Layer]; 8],
    /// The most by which one surface changes in height from a cell to the next.
    tolerance: f32,
}

impl Terrain {
    /// The height of the first surface below `band.high`, seen or bridged.
    pub fn trace_down(&self, at: Vec2, band: Band) -> Result<f64, Unsupported> {
        self.trace(at, band, true)
    }

    /// Unless it `finds_edges`, a solid fills each cell that it reaches into.
    #[inline]
    pub(super) fn trace(
        &self,
        at: Vec2,
        band: Band,
        finds_edges: bool,
    ) -> Result<f64, Unsupported> {
        let at = self.grid.locate(at).ok_or(Unsupported::Unseen)?;
        let [x, y] = [floor(at.x), floor(at.y)];
        let tile = self.tiles.get(&Key::of_cell(x, y)).ok_or(Unsupported::Unseen)?;
        let column = tile.columns.get(column_of(x, y));
        let layer = self.first_below(column, band)?;
        if layer.shape == Shape::Bridged {
            return Ok(layer.height.into());
        }
        let spot = Spot {
            within: [(at.x - f64::from(x)) as f32, (at.y - f64::from(y)) as f32],
            beside: self.beside(tile, x, y),
            tolerance: link_tolerance(tile.noise, &self.grid),
        };
        let over = |level: f32, own: &Layer| f64::from(level) + f64::from(spot.rise(level, own));
        match finds_edges.then(|| spot.foot_of(layer, column)).flatten() {
            Some((foot, _)) if f64::from(foot) < band.low => Err(Unsupported::Drop),
            Some((foot, own)) => Ok(over(foot, own)),
            // A riser's points drag its own height down, but a thin strip does stand over the ground round it.
            None if layer.shape == Shape::Upright => {
                Ok(over(layer.height, layer).max(layer.height.into()))
            }
            None => Ok(over(layer.height, layer)),
        }
    }

    #[inline]
    fn beside<'a>(&'a self, tile: &'a Surfaces, x: i32, y: i32) -> [&'a [Layer]; 8] {
        let is_inside = [x, y].iter().all(|at| (1..SIDE - 1).contains(&at.rem_euclid(SIDE)));
        let mut columns = [&[][..]; 8];
        for (column, [dx, dy]) in columns.iter_mut().zip(STEPS) {
            let tile = if is_inside {
                Some(tile)
            } else {
                self.tiles.get(&Key::of_cell(x + dx, y + dy)).map(AsRef::as_ref)
            };
            *column = tile.map_or(&[], |tile| tile.columns.get(column_of(x + dx, y + dy)));
        }
        columns
    }
}

impl<'a> Spot<'a> {
    /// For each of `STEPS`, the flat layer at about that height.
    #[inline(always)]
    fn level_with(&self, height: f32) -> impl Iterator<Item = ([i32; 2], &'a Layer)> {
        let continues = move |other: &&Layer| {
            other.shape == Shape::Flat && (other.height - height).abs() <= self.tolerance
        };
        STEPS
            .into_iter()
            .zip(self.beside)
            .filter_map(move |(step, column)| Some((step, column.iter().find(continues)?)))
    }

    /// Where `layer` ends within the cell and the spot is past its edge: the height of the ground there, and its layer.
    #[inline]
    fn foot_of(&self, layer: &Layer, column: &'a [Layer]) -> Option<(f32, &'a Layer)> {
        if layer.links == u8::MAX {
            return None;
        }
        let foot = |at: &Layer| if at.shape == Shape::Upright { at.bottom } else { at.height };
        // Noise leaves bits of a riser in mid-air, with nothing round them.
        let is_ground =
            |&(foot, _): &(f32, _)| foot < layer.height && self.level_with(foot).next().is_some();
        let (foot, own) = column.iter().map(|own| (foot(own), own)).find(is_ground)?;
        let cells = || STEPS.into_iter().map(|step| Vector2::from(step).cast()).zip(self.beside);
        let towards = |height: f32| -> Vector2<f32> {
            let is_level = |it: &Layer| {
                it.shape != Shape::Upright && (it.height - height).abs() <= self.tolerance
            };
            cells().filter(|(_, column)| column.iter().any(is_level)).map(|(step, _)| step).sum()
        };
        let outwards = (towards(foot) - towards(layer.height)).try_normalize(LEAST_ACROSS)?;
        let along = |at: [f32; 2]| (at[0] - 0.5) * outwards.x + (at[1] - 0.5) * outwards.y;
        // As under a board that was laid on it. What looks like a face is then only the middle of both.
        let runs_under = cells().any(|(step, column)| {
            let meets = |it: &Layer| {
                let middle = if it.shape == Shape::Upright {
                    it.face.get()
                } else {
                    it.at.map(|at| at.get())
                };
                it.meets(foot - self.tolerance, foot + self.tolerance) && along(middle) < SPILL
            };
            step.dot(&outwards) < -0.9 && column.iter().any(meets)
        });
        let is_past = |solid: &Layer| {
            if solid.shape == Shape::Upright && std::ptr::eq(solid, layer) && !runs_under {
                return along(self.within) > along(solid.face.get());
            }
            // Points that fill a cell evenly up to an edge have their centroid half way to it. Few may stop short.
            let points = solid.weight + own.weight;
            let edge = 0.5 + 2.0 * along(solid.at.map(|at| at.get())) + 0.5 / points;
            points >= FEWEST && along(self.within) > edge
        };
        let mut solids = column.iter().filter(|it| it.height <= layer.height && it.height > foot);
        solids.all(is_past).then_some((foot, own))
    }

    /// Over `level`, of a plane through the cell's `own` layer and its neighbours, which follows a slope and averages
    /// the noise.
    #[inline]
    fn rise(&self, level: f32, own: &Layer) -> f32 {
        let mut fit = PlaneFit::default();
        let mut add = |([dx, dy], other): ([i32; 2], &Layer)| {
            let offset =
                |axis: usize, step: i32| step as f32 + other.at[axis].get() - self.within[axis];
            fit.add([offset(0, dx), offset(1, dy)], other.height - level, other.weight.min(16.0));
        };
        if own.shape == Shape::Flat {
            add(([0, 0], own));
        }
        self.level_with(level).for_each(add);
        fit.solve().map_or(0.0, |fitted| {
            if fitted.significance > 10.0 { fitted.tilted.height } else { fitted.level.height }
        })
    }
}
