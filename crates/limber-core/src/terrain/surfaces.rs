//! A finished tile, as queries see it: seen and bridged layers together, without strays.

use super::bridge::{Bridger, Fills};
use super::grid::{Columns, MAX_SLOPE, STEPS, cell_of, larger};
use super::layers::{Fraction, Layer, Mark, Shape};
use super::neighbours::link_tolerance;

/// Layers closer than this many cells are one solid, of which a sparse scan caught only parts.
const SOLID_GAP: f32 = 4.0;

#[derive(Debug)]
pub struct Surfaces {
    /// Each column runs downwards.
    pub columns: Columns<Layer>,
    /// The standard deviation of one point about the ground.
    pub noise: f32,
    /// Whether single cells are too uncertain in height for a sole to be fitted to those under it alone.
    pub coarse: bool,
    /// The highest `top` in the tile.
    pub top: f32,
}

impl Surfaces {
    /// `bridger` is set for the long pass. `None` for a tile with nothing in it.
    pub fn finish(bridger: &Bridger) -> Option<Self> {
        let fills = bridger.fill();
        if fills.is_empty() && bridger.seen.0[4].is_none() {
            return None;
        }
        let gap = bridger.grid.cells(SOLID_GAP);
        // This much noise carries a tread's points a whole cell past its edge.
        let blurred = bridger.noise > bridger.grid.cells(0.35);
        let none = Columns::default();
        let [seen, patches] =
            [&bridger.seen, &bridger.patches].map(|all| all.0[4].unwrap_or(&none));
        // Most columns hold one seen layer, which is not in doubt.
        let (mut rows, mut last) =
            (std::array::from_fn(|y| fills.rows[y] | patches.rows[y]), usize::MAX);
        for (column, layer) in seen.iter() {
            if (std::mem::replace(&mut last, column) == column)
                | layer.stray
                | (layer.cover != Fraction::ONE)
            {
                let [x, y] = cell_of(column);
                rows[y as usize] |= 1 << x;
            }
        }
        let columns = seen.edited(rows, |column, layers| {
            let (cell @ [x, y], start) = (cell_of(column), layers.len());
            bridger.column(cell).for_each(|layer| layers.push(*layer));
            fills.heights(x, y).for_each(|height| layers.push(Layer::bridged(height)));
            if layers.len() > start + 1 {
                layers[start..].sort_by(|a, b| b.height.total_cmp(&a.height));
                let kept = join(&mut layers[start..], gap);
                layers.truncate(start + kept);
            }
            for layer in &mut layers[start..] {
                let doubtful = layer.cover != Fraction::ONE && layer.cover != Fraction::ZERO;
                if doubtful && !is_near_a_drop(layer, cell, 1, bridger, &fills) {
                    let near = blurred && is_near_a_drop(layer, cell, 2, bridger, &fills);
                    layer.cover = if near { Fraction::HALF } else { Fraction::ONE };
                }
            }
        });
        let all = columns.items.iter().map(|layer| (layer.top, layer.weight));
        let (top, weights) =
            all.reduce(|so_far, next| (larger(so_far.0, next.0), so_far.1 + next.1))?;
        let cell_error = bridger.noise / (weights / columns.items.len() as f32).sqrt();
        let coarse = cell_error > bridger.grid.cells(0.1);
        Some(Self { columns, noise: bridger.noise, coarse, top })
    }
}

/// Joins the parts of each solid in a column that runs downwards, and returns how many are left.
fn join(column: &mut [Layer], gap: f32) -> usize {
    let mut last = 0;
    for index in 1..column.len() {
        let lower = column[index];
        if column[last].bottom - lower.top > gap {
            last += 1;
            column[last] = lower;
        } else if lower.shape != Shape::Bridged {
            column[last].bottom = column[last].bottom.min(lower.bottom);
            if column[last].shape == Shape::Flat {
                column[last].shape = Shape::Upright;
                column[last].face = match lower.shape {
                    Shape::Upright => lower.face,
                    _ => Mark::between(
                        column[last].at.map(Fraction::get),
                        lower.at.map(Fraction::get),
                    ),
                };
            }
        }
    }
    last + 1
}

/// Whether a cell at `distance` from the layer has neither ground at its height nor anything standing there.
fn is_near_a_drop(
    layer: &Layer,
    [x, y]: [i32; 2],
    distance: i32,
    bridger: &Bridger,
    fills: &Fills,
) -> bool {
    let low = layer.height
        - link_tolerance(bridger.noise, bridger.grid)
        - bridger.grid.cells(MAX_SLOPE * (distance - 1) as f32);
    let high = layer.height + bridger.grid.headroom();
    STEPS.iter().step_by(2).any(|step| {
        let [dx, dy] = step.map(|step| step * distance);
        let holds = |other: &Layer| other.cover != Fraction::ZERO && other.meets(low, high);
        !bridger.column([x + dx, y + dy]).any(holds)
            && !fills.heights(x + dx, y + dy).any(|height| (low..=high).contains(&height))
    })
}
