//! The map as the control thread sees it.

use super::footprint::Footprint;
use super::grid::{COLUMNS, Grid, Tiles, cell_of, larger};
use super::layers::{Layer, Shape};
use super::surfaces::Surfaces;
use super::{Band, Patch, Unsupported};
use crate::math::{Vec2, Vec3};
use std::sync::Arc;

/// In cells: a layer's centroid may lie off its cell's centre, and the solid reaches on from there.
pub(super) const TOUCH_MARGIN: f32 = 1.8;

/// An immutable snapshot of the map. Queries never allocate, and their work is bounded.
#[derive(Default)]
pub struct Terrain {
    pub(super) grid: Grid,
    pub(super) tiles: Tiles<Arc<Surfaces>>,
    pub(super) revision: u64,
    /// How far `odom` has the ground above where the map has it; only for display.
    pub(super) lift: f64,
    /// A sensor has added to it, and may yet show what is unseen.
    pub(crate) is_sensed: bool,
}

impl std::fmt::Debug for Terrain {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Terrain(revision {}, {} tiles)", self.revision, self.tiles.len())
    }
}

impl Terrain {
    /// Grows with every snapshot; zero before any cloud.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The layer that a trace down a column ends on.
    #[inline]
    pub(super) fn first_below<'a>(
        &self,
        column: &'a [Layer],
        band: Band,
    ) -> Result<&'a Layer, Unsupported> {
        let (low, high) = (band.low as f32, band.high as f32);
        match column.iter().find(|layer| layer.bottom <= high) {
            Some(layer) if layer.height > high => Err(Unsupported::Wall),
            Some(layer) if layer.height < low => Err(Unsupported::Drop),
            Some(layer) => Ok(layer),
            // A top with nothing seen beneath it is a block, unless it is high enough to be a roof.
            None if column
                .last()
                .is_some_and(|layer| layer.bottom <= high + self.grid.headroom()) =>
            {
                Err(Unsupported::Wall)
            }
            None => Err(Unsupported::Unseen),
        }
    }

    /// The top of the highest solid that reaches into `band` over `patch`; above `band.high` when the
    /// solid goes on through it. Never lower than the true surface, noise aside.
    pub fn highest(&self, patch: &Patch, band: Band) -> Option<f64> {
        let footprint = Footprint::new(patch, self)?;
        let (low, high) = (band.low as f32, band.high as f32);
        let mut highest = f32::NEG_INFINITY;
        let reaches_band = |tile: Option<&Surfaces>| tile.is_some_and(|tile| tile.top >= low);
        footprint.visit(self, TOUCH_MARGIN, reaches_band, |column| {
            for layer in column.layers {
                if layer.top > highest
                    && layer.meets(low, high)
                    && footprint.touches(&column, layer)
                {
                    highest = layer.top;
                }
            }
        });
        highest.is_finite().then_some(highest.into())
    }

    /// The same for each part of `patch`, when it is cut into `STRIPS` along its heading, and into a
    /// right and a left lane. Negative infinity stands for none.
    pub(super) fn highest_by_strip<const STRIPS: usize>(
        &self,
        patch: &Patch,
        band: Band,
    ) -> [[f32; 2]; STRIPS] {
        let mut tops = [[f32::NEG_INFINITY; 2]; STRIPS];
        let Some(footprint) = Footprint::new(patch, self) else { return tops };
        let (low, high, [long, wide]) = (band.low as f32, band.high as f32, footprint.half_size);
        let strip_at = |along: f32| ((along + long) * (0.5 * STRIPS as f32 / long)) as usize;
        let reaches_band = |tile: Option<&Surfaces>| tile.is_some_and(|tile| tile.top >= low);
        footprint.visit(self, TOUCH_MARGIN, reaches_band, |column| {
            for layer in column.layers.iter().filter(|layer| layer.meets(low, high)) {
                let ([u, v], reach) = (footprint.centroid(&column, layer), layer.reach.get());
                if u.abs() > long + reach || v.abs() > wide + reach {
                    continue;
                }
                let top_if = |touches: bool| if touches { layer.top } else { f32::NEG_INFINITY };
                let lanes = [top_if(v <= reach), top_if(v >= -reach)];
                let [first, last] = [u - reach, u + reach].map(|end| strip_at(end).min(STRIPS - 1));
                for strip in &mut tops[first..=last] {
                    *strip = [larger(strip[0], lanes[0]), larger(strip[1], lanes[1])];
                }
            }
        });
        tops
    }

    /// Whether any ground that could be stood on lies within a few strides of `robot`, the point between
    /// the feet. If clouds arrive and none does, they are likely in the wrong frame. It may take a
    /// millisecond, so it is not for the control thread.
    pub fn sees_floor(&self, robot: Vec3) -> bool {
        let scale = f64::from(self.grid.scale);
        let half_size = Vec2::repeat(0.1 * scale);
        let lattice =
            (-16..=16).flat_map(|y| (-16..=16).map(move |x| Vec2::new(x.into(), y.into())));
        lattice.map(|node| node * 0.25 * scale).any(|offset| {
            let rise = 0.2 * scale + 0.3 * offset.norm();
            let band = Band { low: robot.z - rise, high: robot.z + rise };
            let patch = Patch { center: robot.xy() + offset, yaw: 0.0, half_size };
            self.highest(&patch, band).is_some()
                && self.support(&patch, band, None).is_ok_and(|support| support.supported > 0.8)
        })
    }

    /// A point on each seen surface of each cell, and down each upright face, for display. It allocates.
    pub fn surface_points(&self) -> impl Iterator<Item = Vec3> {
        let mut tiles: Vec<_> = self.tiles.iter().collect();
        tiles.sort_by_key(|(key, _)| **key);
        let columns = tiles.into_iter().flat_map(|(key, tile)| {
            (0..COLUMNS).map(move |column| (key, cell_of(column), tile.columns.get(column)))
        });
        columns.flat_map(move |(key, cell, layers)| {
            layers.iter().filter(|layer| layer.shape != Shape::Bridged).flat_map(move |layer| {
                let within =
                    Vec2::from_fn(|axis, _| f64::from(cell[axis] as f32 + layer.at[axis].get()));
                let height = if layer.shape == Shape::Flat { layer.top } else { layer.height };
                let at = self.grid.position(key.corner() + within);
                let depth = if layer.shape == Shape::Flat { 0.0 } else { height - layer.bottom };
                let steps = (depth / self.grid.cells(2.0)).ceil();
                (0..=steps as u32).map(move |step| {
                    at.push(f64::from(height - depth * step as f32 / steps.max(1.0)) + self.lift)
                })
            })
        })
    }
}
