//! All that the map takes of one cloud, which of a dense one is little. A recording keeps this.

use super::grid::{COLUMNS, Key};
use super::rays::Return;

/// The steps to a cell in which a cube's centroid is given, along x, y and z; and its deviation.
pub const STEPS_IN_CELL: [f32; 4] = [32.0, 32.0, 256.0, 128.0];
/// No tile and no level is farther from the origin, so that sums of cells fit an `i32`.
const FARTHEST: [u32; 2] = [1 << 25, 1_010_000_000];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Digest {
    /// The side of a cube, in metres.
    pub cell: f64,
    /// How far the points were lowered before they were put in cubes.
    pub lowered: f64,
    /// The level that the cubes' are counted from.
    pub floor: i32,
    /// Whether any valid point was out of range, or past what the map has room for.
    pub is_clipped: bool,
    /// Tells one cloud from another.
    pub fingerprint: u64,
    /// Some of the points, from the robot on the axes of `odom`.
    pub sample: Vec<[f32; 3]>,
    /// The cubes of each tile, by column and then upwards. The tiles are by y and then x.
    pub tiles: Vec<(Key, Vec<Cube>)>,
    /// Some of a sensor's rays, by bin. Those that end on the robot count, since they hide what is behind it,
    /// and so do those out of range, since they clear what is not.
    pub returns: Vec<Return>,
    /// The cloud has several points for each of those, so its pixels are much finer than a bin.
    pub is_thinned: bool,
}

/// A cloud's points in one cube of the grid.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cube {
    /// Its column above 16 bits of its level.
    pub place: u32,
    pub points: u32,
    /// A byte each, from the lowest: their centroid's x, y and z, and the standard deviation of z.
    pub steps: u32,
}

impl Digest {
    /// Whether a mapper could have made it. Ask before merging one that was read from a file.
    pub fn is_sound(&self) -> bool {
        let is_in_cell = |cube: &Cube| {
            let holds = |(step, all): (u8, f32)| f32::from(step) <= all;
            ((cube.place >> 16) as usize) < COLUMNS
                && (1..1 << 31).contains(&cube.points)
                && cube.steps.to_le_bytes().into_iter().zip(STEPS_IN_CELL).all(holds)
        };
        let is_tile = |(Key(x, y), cubes): &(Key, Vec<Cube>)| {
            x.unsigned_abs().max(y.unsigned_abs()) <= FARTHEST[0]
                && cubes.iter().all(is_in_cell)
                && cubes.is_sorted_by(|a, b| a.place < b.place)
        };
        (1e-3..1e3).contains(&self.cell)
            && self.lowered.is_finite()
            && self.floor.unsigned_abs() <= FARTHEST[1]
            && self.sample.as_flattened().iter().all(|at| at.is_finite())
            && self.tiles.iter().all(is_tile)
            && self.tiles.is_sorted_by(|(a, _), (b, _)| (a.1, a.0) < (b.1, b.0))
            && self.returns.iter().all(|it| it.is_sound())
            && self.returns.is_sorted_by_key(|it| it.place())
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let cubes: usize = self.tiles.iter().map(|(_, cubes)| size_of_val(&cubes[..])).sum();
        cubes + size_of_val(&self.returns[..]) + size_of_val(&self.sample[..])
    }
}
