//! What the eight cells round a layer hold at its height, and what follows from that for the layer.
//!
//! Nearly every column has one layer or none. Those are laid out as planes of numbers, on which
//! vector instructions judge a row at a time.

use super::grid::{Around, Columns, SIDE, STEPS, cell_of, larger, smaller};
use super::layers::{Fraction, Layer, Shape};
use multiversion::multiversion;

/// A layer with this many times fewer points than the next cell's, over lower ground, is noise that
/// has spilled across an edge.
const FRINGE_RATIO: f32 = 5.0;
const ROW: usize = SIDE as usize;
/// A tile, and one cell all round it.
const FRAMED: usize = ROW + 2;

#[derive(Clone, Copy)]
pub struct Ring {
    /// A bit for each of `STEPS` along which a flat layer goes on.
    links: u32,
    linked: f32,
    count: f32,
    weight: f32,
    heaviest: f32,
    lightest: f32,
    /// Whether any of them holds something lower.
    pub is_over_ground: bool,
    /// Over flat neighbours: the sum of weights, and of weights times the height above the layer.
    flat_weight: f32,
    rise: f32,
}

/// The fields of a [`Layer`] that depend on its ring.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict {
    /// For a flat layer.
    pub top: f32,
    pub reach: Fraction,
    pub cover: Fraction,
    pub links: u8,
    /// It is barely joined to anything, and over lower ground.
    pub may_be_stray: bool,
}

impl Ring {
    pub const EMPTY: Self = Self {
        links: 0,
        linked: 0.0,
        count: 0.0,
        weight: 0.0,
        heaviest: 0.0,
        lightest: f32::MAX,
        is_over_ground: false,
        flat_weight: 0.0,
        rise: 0.0,
    };

    /// Takes in a neighbour that is `rise` above the layer, if it `is_level` with it.
    #[inline(always)]
    pub fn meet(
        &mut self,
        direction: usize,
        rise: f32,
        weight: f32,
        is_level: bool,
        is_flat: bool,
    ) {
        let only = |holds: bool, value: f32| if holds { value } else { 0.0 };
        let is_link = is_level & is_flat;
        self.count += only(is_level, 1.0);
        self.weight += only(is_level, weight);
        self.heaviest = larger(self.heaviest, only(is_level, weight));
        self.lightest = smaller(self.lightest, if is_level { weight } else { f32::MAX });
        self.links |= u32::from(is_link) << direction;
        self.linked += only(is_link, 1.0);
        self.flat_weight += only(is_link, weight);
        self.rise += only(is_link, weight * rise);
    }

    /// Of a layer with this height, bottom and weight. The layer beneath it may be `outweighing`.
    #[inline(always)]
    pub fn verdict(
        &self,
        [height, bottom, weight]: [f32; 3],
        outweighing: bool,
        noise: f32,
    ) -> Verdict {
        let usual = (self.weight + weight) / (self.count + 1.0);
        let is_fringe = (self.count < 7.0) & (weight * FRINGE_RATIO < self.heaviest) & outweighing;
        let is_inside = (self.linked == 8.0) & (self.lightest * FRINGE_RATIO >= weight);
        let share = smaller(weight / (usual + usual.sqrt()), 0.9);
        // The top is the neighbourhood's mean height where the layer differs from it only by noise, or
        // the highest cell of a noisy floor would be an obstacle. A narrow thing keeps its thickness.
        let rise = self.rise / (self.flat_weight + weight);
        let is_noise = rise * rise * smaller(weight, 16.0) <= (3.5 * noise) * (3.5 * noise);
        let is_narrow = (self.linked <= 5.0) & (bottom < height);
        let (smoothed, cover) =
            (if is_noise { rise } else { 0.0 }, if is_inside { 1.0 } else { share });
        Verdict {
            top: height + if is_narrow { height - bottom } else { smoothed },
            // The fewer the points, the farther the true edge may lie beyond the last of them.
            reach: Fraction::new(
                0.55 * smaller(weight / usual, 1.0) + 0.5 / larger(usual.sqrt(), 1.0),
            ),
            cover: Fraction::new(if is_fringe { 0.0 } else { cover }),
            links: self.links as u8,
            may_be_stray: (self.linked < 5.0) & self.is_over_ground,
        }
    }
}

/// A layer of each column of a tile, and of its frame.
pub struct Planes {
    /// NaN in an empty column.
    height: [[f32; FRAMED]; FRAMED],
    bottom: [[f32; FRAMED]; FRAMED],
    /// Negative for a layer that is not flat.
    weight: [[f32; FRAMED]; FRAMED],
    /// For each row, a bit for each column with several layers.
    crowded: [u64; FRAMED],
}

/// The verdicts on one row, field by field.
#[derive(Default)]
pub struct Row {
    top: [f32; ROW],
    reach: [Fraction; ROW],
    cover: [Fraction; ROW],
    links: [u8; ROW],
    may_be_stray: [bool; ROW],
    /// A bit for each column that has several layers, or is beside one that has.
    crowded: u64,
}

impl Planes {
    #[inline]
    pub fn new(layers: &Around<Layer>) -> Self {
        let mut planes = Self {
            height: [[f32::NAN; FRAMED]; FRAMED],
            bottom: [[0.0; FRAMED]; FRAMED],
            weight: [[0.0; FRAMED]; FRAMED],
            crowded: [0; FRAMED],
        };
        let mut lay = |[x, y]: [i32; 2], layer: &Layer, is_second: bool| {
            let (at, row) = ((x + 1) as usize, (y + 1) as usize);
            (planes.height[row][at], planes.bottom[row][at]) = (layer.height, layer.bottom);
            planes.weight[row][at] =
                if layer.shape == Shape::Flat { layer.weight } else { -layer.weight };
            if is_second {
                planes.crowded[row] |= 1 << at;
            }
        };
        let mut last = usize::MAX;
        layers.0[4].into_iter().flat_map(Columns::iter).for_each(|(column, layer)| {
            lay(cell_of(column), layer, std::mem::replace(&mut last, column) == column);
        });
        for along in -1..SIDE {
            for [x, y] in [[along, -1], [SIDE, along], [along + 1, SIDE], [-1, along + 1]] {
                for (index, layer) in layers.get(x, y).iter().enumerate().take(2) {
                    lay([x, y], layer, index > 0);
                }
            }
        }
        planes
    }

    pub fn judge_row(&self, y: usize, tolerance: f32, noise: f32) -> Row {
        let mut row = Row::default();
        judge_row(self, y, tolerance, noise, &mut row);
        let crowded = self.crowded[y] | self.crowded[y + 1] | self.crowded[y + 2];
        row.crowded = crowded | crowded >> 1 | crowded >> 2;
        row
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn judge_row(planes: &Planes, y: usize, tolerance: f32, noise: f32, row: &mut Row) {
    let (heights, weights) = (&planes.height[y..y + 3], &planes.weight[y..y + 3]);
    let bottoms = &planes.bottom[y + 1];
    for x in 0..ROW {
        let (height, mut ring) = (heights[1][x + 1], Ring::EMPTY);
        for (direction, &[dx, dy]) in STEPS.iter().enumerate() {
            let (beside, along) = (x + (dx + 1) as usize, (dy + 1) as usize);
            let (other, weight) = (heights[along][beside], weights[along][beside]);
            let rise = other - height;
            ring.is_over_ground |= other < height - tolerance;
            ring.meet(direction, rise, weight.abs(), rise.abs() <= tolerance, weight > 0.0);
        }
        let verdict = ring.verdict([height, bottoms[x + 1], weights[1][x + 1].abs()], false, noise);
        (row.top[x], row.reach[x], row.cover[x]) = (verdict.top, verdict.reach, verdict.cover);
        (row.links[x], row.may_be_stray[x]) = (verdict.links, verdict.may_be_stray);
    }
}

impl Row {
    /// `None` where the planes do not hold all that it depends on.
    #[inline]
    pub fn verdict(&self, x: usize) -> Option<Verdict> {
        (self.crowded >> x & 1 == 0).then(|| Verdict {
            top: self.top[x],
            reach: self.reach[x],
            cover: self.cover[x],
            links: self.links[x],
            may_be_stray: self.may_be_stray[x],
        })
    }
}
