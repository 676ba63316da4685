//! How finely the ground was sampled, and so how long an unseen span the sampling explains.
//!
//! Seen cells are closed up with ever larger discs. The spacing at a place is that of the first disc
//! which joins two thirds of the cells round it into ground that is broader than a lidar's ring.

use super::grid::{COLUMNS, Columns, Grid, SIDE};
use super::layers::{Layer, Shape};
use super::voxels::Voxels;
use std::array::from_fn;

const ROWS: usize = SIDE as usize;
/// Spans are found for square blocks of this many cells a side, each from the nine blocks round it.
const BLOCK: usize = 8;
const BLOCKS: usize = ROWS / BLOCK;
/// Ground that holds a disc of this radius is no ring, however noise and sway have thickened that.
const BROAD: usize = 3;
/// The span that each radius of disc explains, in cells from seen ground to seen ground. No foot could
/// enter the first. The others are half as much again as the spacing, which varies; twice it would be
/// a missing sample.
const SPANS: [u8; 10] = [3, 4, 8, 10, 13, 16, 19, 22, 25, 28];

/// A bit for each column of a tile.
type Rows = [u32; ROWS];
/// The same with half a tile all round it.
type Window = [u64; 2 * ROWS];

/// In cells, for each block.
type Spans = [[u8; BLOCKS]; BLOCKS];

/// A band of heights. A floor and the ceiling over it are each sampled in their own way.
#[derive(Default)]
struct Storey {
    level: i32,
    seen: Rows,
    /// Where one cloud alone left no hole in a square of four cells a side, which no ring does.
    dense: Rows,
    spans: Spans,
}

/// Of one tile.
#[derive(Default)]
pub struct Coverage(Vec<Storey>);

fn level_of(height: f32, grid: &Grid) -> i32 {
    super::grid::floor((height * (2.0 / grid.headroom()) + 0.5).into())
}

impl Coverage {
    /// After `cloud` has changed the tile.
    pub fn renew(&mut self, layers: &Columns<Layer>, voxels: &Voxels, cloud: u32, grid: &Grid) {
        let before = std::mem::take(self);
        let flat = layers.iter().filter(|(_, layer)| layer.shape == Shape::Flat);
        // The bits of a stretch of one row in one storey are gathered before they are stored.
        let (mut place, mut bits) = ((0, 0), 0);
        for (column, layer) in flat {
            let own = (level_of(layer.height, grid), column / ROWS);
            if own != place {
                self.add(std::mem::replace(&mut place, own), std::mem::take(&mut bits));
            }
            bits |= 1 << (column % ROWS);
        }
        self.add(place, bits);
        let mut is_fresh = [0_u8; COLUMNS];
        for voxel in voxels.pool.iter().filter(|voxel| voxel.cloud == cloud) {
            is_fresh[usize::from(voxel.column) % COLUMNS] = 1;
        }
        let row =
            |y: usize| (0..ROWS).fold(0, |row, x| row | u32::from(is_fresh[y * ROWS + x]) << x);
        let fresh: Rows = from_fn(row);
        for index in 0..self.0.len() {
            let level = self.0[index].level;
            let ([seen, _], [_, was_dense]) = (self.near(level), before.near(level));
            let is_dense = squares_within(from_fn(|y| seen[y] & fresh[y]));
            let storey = &mut self.0[index];
            storey.dense = from_fn(|y| (is_dense[y] | was_dense[y]) & storey.seen[y]);
        }
    }

    /// Marks cells of a row as seen, in the storey of that level.
    fn add(&mut self, (level, y): (i32, usize), cells: u32) {
        if cells != 0 {
            let index = self.0.binary_search_by_key(&level, |storey| storey.level).unwrap_or_else(
                |index| {
                    self.0.insert(index, Storey { level, ..Storey::default() });
                    index
                },
            );
            self.0[index].seen[y] |= cells;
        }
    }

    /// What is seen, and what is dense, in a storey and in those next to it.
    fn near(&self, level: i32) -> [Rows; 2] {
        let first = self.0.partition_point(|storey| storey.level < level.saturating_sub(1));
        let storeys = self.0[first..].iter().take_while(|storey| storey.level.abs_diff(level) <= 1);
        storeys.fold([[0; ROWS]; 2], |[seen, dense], storey| {
            [from_fn(|y| seen[y] | storey.seen[y]), from_fn(|y| dense[y] | storey.dense[y])]
        })
    }

    /// For each storey of the middle one of nine tiles.
    pub fn measure(block: [Option<&Self>; 9], grid: &Grid) -> Vec<Spans> {
        let measure = |storey: &Storey| {
            let tiles = block.map(|tile| tile.map_or([[0; ROWS]; 2], |at| at.near(storey.level)));
            let [seen, dense] = [0, 1].map(|kind| {
                from_fn(|y| {
                    let (first, y) = ((y + ROWS / 2) / ROWS * 3, (y + ROWS / 2) % ROWS);
                    let row = |tile: usize| u64::from(tiles[first + tile][kind][y]);
                    row(0) >> 16 | row(1) << 16 | row(2) << 48
                })
            });
            let mut spans = spans(&seen, &dense, grid.bridge_span / grid.cells(1.0));
            limit_beside_dense(&mut spans, &tiles.map(|[_, dense]| dense));
            spans
        };
        block[4].iter().flat_map(|tile| &tile.0).map(measure).collect()
    }

    pub fn set(&mut self, spans: Vec<Spans>) {
        self.0.iter_mut().zip(spans).for_each(|(storey, spans)| storey.spans = spans);
    }

    /// The longest bridge, in cells, that may end at a height in a column.
    pub fn span(&self, column: usize, height: f32, grid: &Grid) -> u8 {
        let level = level_of(height, grid);
        let Ok(index) = self.0.binary_search_by_key(&level, |storey| storey.level) else {
            return u8::MAX;
        };
        self.0[index].spans[column / ROWS / BLOCK][column % ROWS / BLOCK]
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<Storey>()
    }
}

/// `longest` is in cells. Sampling that would explain more than that sets no bound.
fn spans(seen: &Window, dense: &Window, longest: f32) -> Spans {
    let (all, mut spans) = (count(seen), [[u8::MAX; BLOCKS]; BLOCKS]);
    let mut grown = *seen;
    let below_longest = SPANS.into_iter().take_while(|&span| f32::from(span) <= longest);
    for (radius, span) in below_longest.enumerate() {
        let broad = dilated(eroded(eroded(grown, radius), BROAD), BROAD);
        let firm = count(&from_fn(|y| seen[y] & (broad[y] | dense[y])));
        let mut is_open = false;
        for (block, found) in spans.as_flattened_mut().iter_mut().enumerate() {
            if *found == u8::MAX && all[block] > 0 {
                *found = if 3 * firm[block] >= 2 * all[block] { span } else { u8::MAX };
                is_open |= *found == u8::MAX;
            }
        }
        if !is_open {
            break;
        }
        grown = grow(&grown, radius);
    }
    spans
}

/// Rings spread out gradually. Strips that lie far apart right beside dense ground are slats.
fn limit_beside_dense(spans: &mut Spans, dense: &[Rows; 9]) {
    if spans.as_flattened().iter().all(|&span| span <= SPANS[1]) {
        return;
    }
    for (x, y) in (0..3 * BLOCKS).flat_map(|y| (0..3 * BLOCKS).map(move |x| (x, y))) {
        let rows = &dense[y / BLOCKS * 3 + x / BLOCKS][y % BLOCKS * BLOCK..][..BLOCK];
        if rows.iter().all(|row| (row >> (x % BLOCKS * BLOCK)) as u8 == u8::MAX) {
            for (index, span) in spans.as_flattened_mut().iter_mut().enumerate() {
                let apart =
                    x.abs_diff(BLOCKS + index % BLOCKS).max(y.abs_diff(BLOCKS + index / BLOCKS));
                *span = (*span).min(SPANS[1] + apart.saturating_sub(1) as u8);
            }
        }
    }
}

/// By one cell. Every third `step` takes the corners too, so that several make nearly a disc.
fn grow(rows: &Window, step: usize) -> Window {
    let wide = rows.map(|row| row | row << 1 | row >> 1);
    let (mut grown, beside) = (wide, if step.is_multiple_of(3) { &wide } else { rows });
    for y in 1..grown.len() {
        grown[y] |= beside[y - 1];
    }
    for y in 1..grown.len() {
        grown[y - 1] |= beside[y];
    }
    grown
}

fn dilated(rows: Window, radius: usize) -> Window {
    (0..radius).fold(rows, |rows, step| grow(&rows, step))
}

fn eroded(rows: Window, radius: usize) -> Window {
    dilated(rows.map(|row| !row), radius).map(|row| !row)
}

/// The cells that lie in a whole square of four a side.
fn squares_within(rows: Rows) -> Rows {
    let runs = rows.map(|row| row & row >> 1 & row >> 2 & row >> 3);
    let mut squares = [0; ROWS];
    for y in 0..ROWS - 3 {
        let corners = runs[y] & runs[y + 1] & runs[y + 2] & runs[y + 3];
        let cells = corners | corners << 1 | corners << 2 | corners << 3;
        squares[y..y + 4].iter_mut().for_each(|row| *row |= cells);
    }
    squares
}

/// For each block of the middle tile, the cells in the nine blocks round it.
fn count(rows: &Window) -> [u32; BLOCKS * BLOCKS] {
    // The bits of each byte are counted side by side.
    let bytes = |row: &u64| {
        let pairs = row - (row >> 1 & 0x5555_5555_5555_5555);
        let nibbles = (pairs & 0x3333_3333_3333_3333) + (pairs >> 2 & 0x3333_3333_3333_3333);
        (nibbles + (nibbles >> 4)) & 0x0f0f_0f0f_0f0f_0f0f
    };
    let bands: [u64; BLOCKS + 2] =
        from_fn(|y| rows[(y + 1) * BLOCK..][..BLOCK].iter().map(bytes).sum());
    from_fn(|block| {
        let (x, y) = (block % BLOCKS, block / BLOCKS);
        let columns = (bands[y] + bands[y + 1] + bands[y + 2]).to_le_bytes();
        columns[x + 1..x + 4].iter().map(|&cells| u32::from(cells)).sum()
    })
}
