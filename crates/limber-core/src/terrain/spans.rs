//! The map in blocks of several cells, for those who look at whole rooms.

use super::grid::{Key, MAX_SLOPE, SIDE, column_of};
use super::layers::Shape;
use super::{Band, Patch, Terrain};
use crate::math::Vec2;

/// At scale 1: the most by which the tops of one span's layers differ.
const THICKNESS: f32 = 0.08;

/// The layers of one block that end at about one height.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub bottom: f32,
    pub top: f32,
    /// The corners of the box round it, in metres from the block's own.
    pub low: [f32; 2],
    pub high: [f32; 2],
    /// The share of the block in which it could bear a sole.
    pub ground: f32,
}

impl Terrain {
    /// The width of a cell.
    pub(crate) fn cell(&self) -> f64 {
        self.grid.cell
    }

    /// The cell that holds `at`, and its low corner. `None` off the grid.
    pub(crate) fn cell_at(&self, at: Vec2) -> Option<([i32; 2], Vec2)> {
        let cell = self.grid.locate(at)?.map(f64::floor);
        Some(([cell.x as i32, cell.y as i32], self.grid.position(cell)))
    }

    /// Points whose bounding box holds all that is known.
    pub(crate) fn corners(&self) -> impl Iterator<Item = Vec2> {
        let corners = |key: &Key| [0, SIDE].map(|far| key.corner().add_scalar(far.into()));
        self.tiles.keys().flat_map(corners).map(|corner| self.grid.position(corner))
    }

    /// Appends those of the block of `side` by `side` cells that begins at this one. A slope over the `steepest` is no ground.
    pub(crate) fn add_spans(
        &self,
        [x, y]: [i32; 2],
        side: i32,
        steepest: f32,
        spans: &mut Vec<Span>,
    ) {
        let (first, share) = (spans.len(), (side.pow(2) as f32).recip());
        let mut cached = (Key::of_cell(x, y), self.tiles.get(&Key::of_cell(x, y)));
        for [dx, dy] in (0..side).flat_map(|dy| (0..side).map(move |dx| [dx, dy])) {
            let key = Key::of_cell(x + dx, y + dy);
            if key != cached.0 {
                cached = (key, self.tiles.get(&key));
            }
            let Some(tile) = cached.1 else { continue };
            for layer in tile.columns.get(column_of(x + dx, y + dy)) {
                let at = [(dx, layer.at[0]), (dy, layer.at[1])];
                let at = at.map(|(cell, within)| self.grid.cells(cell as f32 + within.get()));
                let ground = if layer.shape == Shape::Upright { 0.0 } else { share };
                let (bottom, top) = (layer.bottom, layer.top);
                let is_level = |it: &&mut Span| (it.top - top).abs() < THICKNESS * self.grid.scale;
                match spans[first..].iter_mut().find(is_level) {
                    Some(span) => {
                        *span = Span {
                            bottom: span.bottom.min(bottom),
                            top: span.top.max(top),
                            low: [0, 1].map(|axis| span.low[axis].min(at[axis])),
                            high: [0, 1].map(|axis| span.high[axis].max(at[axis])),
                            ground: span.ground + ground,
                        }
                    }
                    None => spans.push(Span { bottom, top, low: at, high: at, ground }),
                }
            }
        }
        let width = self.grid.cells(side as f32);
        let may_be_steep = |it: &&mut Span| {
            steepest < MAX_SLOPE && it.ground > 0.0 && it.top - it.bottom > 0.5 * steepest * width
        };
        for span in spans[first..].iter_mut().filter(may_be_steep) {
            let center = Vec2::new(x.into(), y.into()).add_scalar(0.5 * f64::from(side));
            let half_size = Vec2::repeat((0.75 * width).into());
            let patch = Patch { center: self.grid.position(center), yaw: 0.0, half_size };
            let band = Band { low: (span.bottom - width).into(), high: (span.top + width).into() };
            let slope =
                self.support(&patch, band, None).map(|it| it.normal.xy().norm() / it.normal.z);
            span.ground *= f32::from(!slope.is_ok_and(|slope| slope > steepest.into()));
        }
    }
}
