//! Splits each column's voxels into layers: a floor, a table top, a ceiling, a stretch of wall.

use super::grid::{Columns, Grid, larger, round, smaller};
use super::voxels::{Moments, Voxel, Voxels};

/// In one column. More are joined across the smallest gaps, which bounds the work of a query.
const MAX_LAYERS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// No thicker than noise and slope explain.
    Flat,
    /// A riser, a wall or a post, with whatever ground lies on top of it.
    Upright,
    /// Unseen, and inferred from the ground on either side.
    Bridged,
}

/// A number from 0 to 2, in a byte.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fraction(u8);

impl Fraction {
    pub const ZERO: Self = Self(0);
    pub const HALF: Self = Self(64);
    pub const ONE: Self = Self(128);

    #[inline]
    pub fn new(value: f32) -> Self {
        Self(round(smaller(larger(value * 128.0, 0.0), 255.0)) as u8)
    }

    pub fn get(self) -> f32 {
        f32::from(self.0) / 128.0
    }
}

/// A point in a cell, to a fifteenth of its side.
#[derive(Debug, Clone, Copy)]
pub struct Mark(u8);

impl Mark {
    pub fn new(at: [f32; 2]) -> Self {
        let [x, y] = at.map(|at| round(15.0 * smaller(larger(at, 0.0), 1.0)) as u8);
        Self(x | y << 4)
    }

    /// On the line that parts two sets of points which fill a cell evenly, from their centroids.
    pub fn between(one: [f32; 2], other: [f32; 2]) -> Self {
        Self::new([one[0] + other[0] - 0.5, one[1] + other[1] - 0.5])
    }

    pub fn get(self) -> [f32; 2] {
        [self.0 & 15, self.0 >> 4].map(|at| f32::from(at) / 15.0)
    }
}

/// Heights are in metres.
#[derive(Debug, Clone, Copy)]
pub struct Layer {
    /// Where a sole would rest.
    pub height: f32,
    pub bottom: f32,
    /// What a swinging foot must clear.
    pub top: f32,
    /// The number of points, with old ones discounted.
    pub weight: f32,
    /// The points' centroid within the cell.
    pub at: [Fraction; 2],
    /// Of an upright layer: a point on its face.
    pub face: Mark,
    /// How far from the centroid the solid may extend, in cells.
    pub reach: Fraction,
    /// The share of the cell that is taken to bear weight.
    pub cover: Fraction,
    pub shape: Shape,
    /// Points in mid-air that nothing round them bears out.
    pub stray: bool,
    /// A bit for each of `STEPS` along which the surface goes on in the next cell.
    pub links: u8,
}

impl Layer {
    pub fn bridged(height: f32) -> Self {
        Self {
            height,
            bottom: height,
            top: height,
            weight: 0.0,
            at: [Fraction::HALF; 2],
            face: Mark(0),
            reach: Fraction::HALF,
            cover: Fraction::new(0.3),
            shape: Shape::Bridged,
            stray: false,
            links: 0,
        }
    }

    /// Whether any of it lies between two heights.
    pub fn meets(&self, low: f32, high: f32) -> bool {
        self.top >= low && self.bottom <= high
    }

    /// `noise` is in cells.
    #[inline(always)]
    fn of(run: &[Voxel], noise: f32, grid: Grid) -> Self {
        let whole = Moments::of(run);
        let flat = whole.variance() <= (1.7 * noise + 0.3).powi(2);
        let crown = match run {
            _ if flat => whole,
            // A thin top voxel holds only the tail of the noise.
            [.., under, last] if last.weight < 0.3 * under.weight => Moments::of(&[*under, *last]),
            _ => Moments::of(&run[run.len() - 1..]),
        };
        let [x, y, z] = crown.centroid();
        let mut layer = Self::bridged(grid.cells(z - 0.5));
        (layer.weight, layer.at, layer.shape) =
            (crown.weight, [Fraction::new(x), Fraction::new(y)], Shape::Flat);
        if flat {
            // Thickness that noise does not explain, as in a thin bar with points on its sides.
            let excess = whole.variance() - (1.2 * noise).powi(2);
            layer.bottom -= grid.cells(larger(3.0 * excess, 0.0).sqrt());
        } else {
            layer.shape = Shape::Upright;
            let [foot_x, foot_y, foot] = run[0].centroid();
            layer.bottom = grid.cells(run[0].level as f32 + foot - 0.5);
            // The voxels at its ends hold the treads too.
            layer.face = match run {
                [_, middle @ .., _] if !middle.is_empty() => {
                    let [x, y, _] = Moments::of(middle).centroid();
                    Mark::new([x, y])
                }
                _ => Mark::between([x, y], [foot_x, foot_y]),
            };
            // Points spread evenly end √3 deviations above their mean.
            layer.top += grid.cells((3.0 * crown.variance()).sqrt());
        }
        layer
    }
}

/// Each column runs upwards.
pub fn split(voxels: &Voxels, noise: f32, grid: &Grid) -> Columns<Layer> {
    let (noise, grid) = (noise / grid.cells(1.0), *grid);
    let least_gap = (4.0 * noise).max(1.4);
    let gap = |below: &Voxel, above: &Voxel| {
        (above.level - below.level) as f32 + above.centroid()[2] - below.centroid()[2]
    };
    let (mut layers, mut owners) =
        (Vec::with_capacity(voxels.pool.len()), Vec::with_capacity(voxels.pool.len()));
    for own in voxels.pool.chunk_by(|a, b| a.column == b.column) {
        if let [only] = own {
            layers.push(Layer::of(own, noise, grid));
            owners.push(only.column);
            continue;
        }
        let mut widest = least_gap;
        let runs = |widest: f32| own.chunk_by(move |below, above| gap(below, above) <= widest);
        while own.len() > MAX_LAYERS && runs(widest).count() > MAX_LAYERS {
            widest *= 1.5;
        }
        for run in runs(widest) {
            layers.push(Layer::of(run, noise, grid));
            owners.push(run[0].column);
        }
    }
    Columns::new(layers, owners)
}
