//! Square cells, grouped in square tiles, and the lengths that follow from the rig's size.

use super::MapConfig;
use crate::math::Vec2;
use smart_default::SmartDefault;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// Cells along a tile's side.
pub const SIDE: i32 = 32;
pub const COLUMNS: usize = (SIDE * SIDE) as usize;
/// The steepest ground, as rise over run: 39°.
pub const MAX_SLOPE: f32 = 0.8;
/// Cell borders are shifted by this share of a cell, since round coordinates are common in clouds and
/// rounding would scatter them to both sides of a border.
pub const SHIFT: f64 = 0.37;
/// Cell indices stay below this, so that sums of them fit an `i32`.
const MAX_INDEX: f64 = 1e9;

/// Opposite steps are four places apart.
pub const STEPS: [[i32; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// Lengths in metres.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub cell: f64,
    pub scale: f32,
    pub bridge_span: f32,
}

impl Grid {
    pub fn new(config: MapConfig) -> Self {
        let cell = config.cell_size.unwrap_or((0.02 * config.scale).max(0.01));
        let span = config.bridge_span.unwrap_or(0.35 * config.scale);
        // A bridge must start in a tile next to the one that it crosses.
        let bridge_span = span.min(cell * f64::from(SIDE - 2)) as f32;
        Self { cell, scale: config.scale as f32, bridge_span }
    }

    /// A length given in cells, in metres.
    pub fn cells(&self, count: f32) -> f32 {
        self.cell as f32 * count
    }

    /// What hangs lower than this over the ground is an obstacle on it, not a roof.
    pub fn headroom(&self) -> f32 {
        0.5 * self.scale
    }

    /// The most by which two points of one level surface differ in height.
    pub fn level_tolerance(&self, noise: f32) -> f32 {
        (0.015 * self.scale).max(4.0 * noise)
    }

    /// The position in cells; `None` if it is not finite or off the grid.
    pub fn locate(&self, at: Vec2) -> Option<Vec2> {
        let at = (at / self.cell).add_scalar(SHIFT);
        (at.x.abs() < MAX_INDEX && at.y.abs() < MAX_INDEX).then_some(at)
    }

    /// The inverse of `locate`.
    pub fn position(&self, in_cells: Vec2) -> Vec2 {
        in_cells.add_scalar(-SHIFT) * self.cell
    }
}

impl Default for Grid {
    fn default() -> Self {
        Self::new(MapConfig::new(1.0))
    }
}

/// `f64::floor` is a library call on baseline x86-64.
pub fn floor(value: f64) -> i32 {
    let truncated = value as i32;
    truncated.saturating_sub(i32::from(f64::from(truncated) > value))
}

/// Adding this rounds a smaller positive number into the low bits of the float.
pub const ROUNDER: f32 = (1 << 23) as f32;

/// Of a number from 0 to [`ROUNDER`].
#[inline(always)]
pub fn round(value: f32) -> u32 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits())
}

/// `f32::max` without its care for NaN, which costs several instructions in the inner loops.
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

pub fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `values` must not be empty, and `share` is under 1.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub i32, pub i32);

impl Key {
    pub fn of_cell(x: i32, y: i32) -> Self {
        Self(x.div_euclid(SIDE), y.div_euclid(SIDE))
    }

    /// This tile and the eight round it, row by row.
    pub fn block(self) -> [Self; 9] {
        std::array::from_fn(|i| Self(self.0 + i as i32 % 3 - 1, self.1 + i as i32 / 3 - 1))
    }

    /// In cells.
    pub fn corner(self) -> Vec2 {
        Vec2::new(self.0.into(), self.1.into()) * f64::from(SIDE)
    }

    /// In cells.
    pub fn center(self) -> Vec2 {
        self.corner().add_scalar(f64::from(SIDE) / 2.0)
    }
}

/// A cell's place within its tile.
pub fn column_of(x: i32, y: i32) -> usize {
    (y.rem_euclid(SIDE) * SIDE + x.rem_euclid(SIDE)) as usize
}

pub fn cell_of(column: usize) -> [i32; 2] {
    [column as i32 % SIDE, column as i32 / SIDE]
}

/// Nothing that reaches a result may depend on the order of iteration.
pub type Tiles<T> = HashMap<Key, T, BuildHasherDefault<KeyHasher>>;

/// The standard hasher would cost as much as the rest of a down-trace.
#[derive(Default)]
pub struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_i32(byte.into()));
    }

    fn write_i32(&mut self, value: i32) {
        self.0 =
            (self.0 ^ u64::from(value as u32)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A short list for each column of a tile, in one allocation. At most 65,535 items in all.
#[derive(Debug, SmartDefault)]
pub struct Columns<T> {
    /// Empty when `items` is.
    starts: Vec<u16>,
    pub items: Vec<T>,
    /// The column of each item.
    pub owners: Vec<u16>,
    /// For each row, a bit for each column that has any item.
    pub rows: [u32; SIDE as usize],
}

impl<T> Columns<T> {
    /// `owners` are in order.
    pub fn new(mut items: Vec<T>, mut owners: Vec<u16>) -> Self {
        if items.is_empty() {
            return Self::default();
        }
        items.shrink_to_fit();
        owners.shrink_to_fit();
        let mut starts = vec![0; COLUMNS + 1];
        (1..).zip(&owners).for_each(|(end, &column)| starts[usize::from(column) + 1] = end);
        let (mut rows, mut end) = ([0; SIDE as usize], 0);
        for (row, ends) in rows.iter_mut().zip(starts[1..].as_chunks_mut::<{ SIDE as usize }>().0) {
            *row = (0..).zip(&*ends).fold(0, |row, (x, &end)| row | u32::from(end > 0) << x);
            match *row {
                0 => ends.fill(end),
                u32::MAX => {}
                _ => ends.iter_mut().for_each(|own| (*own, end) = (end.max(*own), end.max(*own))),
            }
            end = ends[SIDE as usize - 1];
        }
        Self { starts, items, owners, rows }
    }

    /// `fill` appends the items of each column that has a bit in `rows`. The others keep those that they have here.
    #[inline]
    pub fn edited(
        &self,
        rows: [u32; SIDE as usize],
        mut fill: impl FnMut(usize, &mut Vec<T>),
    ) -> Self
    where
        T: Copy,
    {
        let room =
            self.items.len() + rows.iter().map(|row| row.count_ones() as usize).sum::<usize>();
        let (mut items, mut owners, mut next) =
            (Vec::with_capacity(room), Vec::with_capacity(room), 0);
        let start = |column: usize| self.starts.get(column).map_or(0, |&start| start.into());
        for (y, mut row) in rows.into_iter().enumerate() {
            while row != 0 {
                let column = y * SIDE as usize + row.trailing_zeros() as usize;
                let kept = std::mem::replace(&mut next, start(column + 1))..start(column);
                if !kept.is_empty() {
                    items.extend_from_slice(&self.items[kept.clone()]);
                    owners.extend_from_slice(&self.owners[kept]);
                }
                fill(column, &mut items);
                owners.resize(items.len(), column as u16);
                row &= row - 1;
            }
        }
        items.extend_from_slice(&self.items[next..]);
        owners.extend_from_slice(&self.owners[next..]);
        Self::new(items, owners)
    }

    /// Each item with its column.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.owners.iter().map(|&column| column.into()).zip(&self.items)
    }

    /// Where one row's items are.
    #[inline]
    pub fn row(&self, y: usize) -> std::ops::Range<usize> {
        let start = |y: usize| self.starts.get(y * SIDE as usize).map_or(0, |&start| start.into());
        start(y)..start(y + 1)
    }

    #[inline]
    pub fn get(&self, column: usize) -> &[T] {
        match self.starts.get(column..column + 2) {
            Some(&[start, end]) => &self.items[start.into()..end.into()],
            _ => &[],
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.owners[..]) + size_of_val(&self.items[..])
    }
}

/// The one of nine tiles that holds a cell, which is counted from the middle one's corner.
#[inline]
pub fn tile_of<'a, T>(block: &[Option<&'a T>; 9], x: i32, y: i32) -> Option<&'a T> {
    let [across, along] = [x, y].map(|cell| (cell + SIDE) as usize / SIDE as usize);
    if across < 3 && along < 3 { block[along * 3 + across] } else { None }
}

/// The columns of a tile and of the eight round it, addressed in cells from the middle one's corner.
pub struct Around<'a, T>(pub [Option<&'a Columns<T>>; 9]);

impl<'a, T> Around<'a, T> {
    #[inline]
    pub fn get(&self, x: i32, y: i32) -> &'a [T] {
        tile_of(&self.0, x, y).map_or(&[], |tile| tile.get(column_of(x, y)))
    }
}

/// Which columns of a tile and of the eight round it have any item.
pub struct Occupancy([[u32; 3]; 3 * SIDE as usize]);

impl Occupancy {
    /// In either.
    pub fn of<T>(both: [&Around<T>; 2]) -> Self {
        let mut rows = [[0; 3]; 3 * SIDE as usize];
        for (index, tile) in both.iter().flat_map(|around| around.0.iter().enumerate()) {
            let Some(tile) = tile.filter(|tile| !tile.items.is_empty()) else { continue };
            for (row, own) in rows[index / 3 * SIDE as usize..].iter_mut().zip(tile.rows) {
                row[index % 3] |= own;
            }
        }
        Self(rows)
    }

    #[inline]
    pub fn has(&self, [x, y]: [i32; 2]) -> bool {
        let (x, y) = ((x + SIDE) as u32, (y + SIDE) as usize);
        let word = self.0.get(y).and_then(|row| row.get((x / u32::BITS) as usize));
        word.is_some_and(|word| word >> (x % u32::BITS) & 1 != 0)
    }

    /// The fewest steps from a cell, up to `most`, to one that is occupied.
    #[inline]
    pub fn first(&self, [x, y]: [i32; 2], [dx, dy]: [i32; 2], most: i32) -> Option<i32> {
        (1..most + 1).find(|steps| self.has([x + dx * steps, y + dy * steps]))
    }
}
