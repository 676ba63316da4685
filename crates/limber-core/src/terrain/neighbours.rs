//! Judges each layer by the cells round it: where it goes on, where it ends, and whether it is real.

use super::grid::{Around, Grid, MAX_SLOPE, SIDE, STEPS, cell_of, larger};
use super::layers::{Layer, Shape};
use super::ring::{Planes, Ring, Verdict};

pub struct Neighbourhood<'a> {
    pub layers: Around<'a, Layer>,
    pub noise: f32,
    pub grid: &'a Grid,
}

/// The most by which one surface changes in height from a cell to the next.
pub fn link_tolerance(noise: f32, grid: &Grid) -> f32 {
    grid.cells(1.2 * MAX_SLOPE) + 2.5 * noise
}

/// What lies below this height goes with the layer `under`.
fn parting(layer: &Layer, under: Option<&Layer>) -> f32 {
    under.map_or(f32::MIN, |under| (under.height + layer.bottom) / 2.0)
}

impl Neighbourhood<'_> {
    /// The middle tile's layers, in their order.
    pub fn judge(&self) -> Vec<Layer> {
        let Some(tile) = self.layers.0[4] else { return Vec::new() };
        let (planes, mut judged) = (Planes::new(&self.layers), tile.items.clone());
        for y in (0..SIDE as usize).filter(|&y| tile.rows[y] != 0) {
            let row = planes.judge_row(y, link_tolerance(self.noise, self.grid), self.noise);
            for index in tile.row(y) {
                let (column, layer) = (tile.owners[index], &mut judged[index]);
                let cell @ [x, _] = cell_of(column.into());
                let under = || {
                    Some(
                        &tile.items
                            [index.checked_sub(1).filter(|&at| tile.owners[at] == column)?],
                    )
                };
                let verdict =
                    row.verdict(x as usize).unwrap_or_else(|| self.verdict(layer, under(), cell));
                layer.stray =
                    verdict.may_be_stray && self.is_stray(layer, cell, parting(layer, under()));
                if layer.shape == Shape::Flat {
                    layer.top = verdict.top;
                }
                (layer.reach, layer.cover, layer.links) =
                    (verdict.reach, verdict.cover, verdict.links);
            }
        }
        judged
    }

    /// For any layer, given the one `under` it.
    #[inline(never)]
    fn verdict(&self, layer: &Layer, under: Option<&Layer>, [x, y]: [i32; 2]) -> Verdict {
        let (tolerance, parting) = (link_tolerance(self.noise, self.grid), parting(layer, under));
        let mut ring = Ring::EMPTY;
        ring.is_over_ground = under.is_some();
        for (direction, [dx, dy]) in STEPS.into_iter().enumerate() {
            let level = |other: &&Layer| {
                other.height > parting && (other.height - layer.height).abs() <= tolerance
            };
            let column = self.layers.get(x + dx, y + dy);
            ring.is_over_ground |=
                column.first().is_some_and(|lowest| lowest.height < layer.height - tolerance);
            if let Some(other) = column.iter().find(level) {
                let is_flat = other.shape == Shape::Flat;
                ring.meet(direction, other.height - layer.height, other.weight, true, is_flat);
            }
        }
        let outweighing = under.is_some_and(|under| under.weight > layer.weight);
        ring.verdict([layer.height, layer.bottom, layer.weight], outweighing, self.noise)
    }

    /// Whether the five cells by five round a layer hold ground below it, and too little at its own
    /// height to be even a thin bar or post sampled as densely as that ground.
    #[inline(never)]
    fn is_stray(&self, layer: &Layer, [x, y]: [i32; 2], parting: f32) -> bool {
        let slack = self.grid.cells(1.5);
        if layer.height - layer.bottom > 2.0 * slack {
            return false;
        }
        let (low, high) = (larger(layer.height - slack, parting), layer.height + slack);
        let (mut level_weight, mut level_layers) = (0.0, 0);
        let (mut ground_weight, mut ground_cells) = (0.0, 0.0);
        let mut on_ground = false;
        for (dx, dy) in (0..25).map(|cell| (cell % 5 - 2, cell / 5 - 2)) {
            let mut ground = 0.0_f32;
            for other in self.layers.get(x + dx, y + dy) {
                if other.height < low {
                    ground = ground.max(other.weight);
                } else if other.bottom <= high + slack {
                    level_weight += other.weight;
                    level_layers += if other.shape == Shape::Upright { 2 } else { 1 };
                }
            }
            ground_weight += ground;
            ground_cells += f32::from(ground > 0.0);
            on_ground |= (dx, dy) == (0, 0) && ground > 0.0;
        }
        if ground_cells < 3.0 {
            return false;
        }
        let density = ground_weight / ground_cells;
        // A small solid thing hides the ground beneath it.
        let solid = !on_ground && density >= 4.0 && level_weight >= 0.5 * density;
        let scant = level_layers < 3 || level_weight < 1.5 * density;
        // A puff of points, such as the mixed returns from an edge, has nothing to hold it up.
        let adrift = || {
            (on_ground || ground_cells >= 18.0)
                && level_weight < 12.0 + 8.0 * density
                && self.is_adrift(layer, [x, y])
        };
        !solid && (scant || adrift())
    }

    /// Whether all that lies at a layer's height, or a little below it, is within three cells of it.
    fn is_adrift(&self, layer: &Layer, [x, y]: [i32; 2]) -> bool {
        let slack = self.grid.cells(2.5);
        let any_in = |(dx, dy): (i32, i32), low: f32, high: f32| {
            self.layers.get(x + dx, y + dy).iter().any(|other| other.meets(low, high))
        };
        let square =
            |half: i32| (-half..=half).flat_map(move |dy| (-half..=half).map(move |dx| (dx, dy)));
        let stands = square(1)
            .any(|offset| any_in(offset, layer.bottom - 1.6 * slack, layer.bottom - slack));
        let mut goes_on = square(6).filter(|&(dx, dy)| {
            dx.abs().max(dy.abs()) > 3
                && any_in((dx, dy), layer.bottom - slack, layer.height + slack)
        });
        !stands && goes_on.nth(1).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terrain::grid::Columns;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_row_at_a_time_gives_exactly_what_a_layer_at_a_time_does() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let tiles: [Columns<Layer>; 9] = std::array::from_fn(|_| {
            Columns::default().edited([u32::MAX; SIDE as usize], |_, layers| {
                for level in 0..[0, 2, 1][random.random_range(0..30).min(2)] {
                    let height = level as f32 + random.random_range(0.0..0.05);
                    let shape = [Shape::Upright, Shape::Flat][random.random_range(0..9).min(1)];
                    let (weight, bottom) = (random.random_range(1.0..40.0), height - 0.001);
                    layers.push(Layer { weight, shape, bottom, ..Layer::bridged(height) });
                }
            })
        });
        let (layers, grid) = (Around(tiles.each_ref().map(Some)), &Grid::default());
        let (planes, all) = (Planes::new(&layers), Neighbourhood { layers, noise: 0.002, grid });
        let mut compared = 0;
        for y in 0..SIDE {
            let row = planes.judge_row(y as usize, link_tolerance(all.noise, grid), all.noise);
            for x in 0..SIDE {
                if let (Some(verdict), [layer]) = (row.verdict(x as usize), all.layers.get(x, y)) {
                    assert_eq!(verdict, all.verdict(layer, None, [x, y]), "at {x}, {y}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 500, "{compared}");
    }
}
