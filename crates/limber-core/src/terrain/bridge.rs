//! Infers the ground between the points of a sparse scan, along straight lines from seen ground to
//! seen ground. Nothing is extrapolated, so a tread never grows past its edge, and no line is longer than
//! the `coverage` at both its ends explains, so a hole that gave no return stays a hole.

use super::coverage::Coverage;
use super::grid::{
    Around, Columns, Grid, MAX_SLOPE, Occupancy, SIDE, STEPS, cell_of, column_of, tile_of,
};
use super::layers::{Layer, Shape};
use super::neighbours::link_tolerance;
use std::ops::RangeInclusive;

/// The longest span, in cells, that may slope. Longer ones could join the noses of a staircase.
const SHORT_SPAN: i32 = 8;
/// The slope that still counts as level: 3°.
const LEVEL_SLOPE: f32 = 0.05;
/// Fills reach this many cells past the tile, so that its border cells know their neighbours.
const BORDER: i32 = 2;
const FILL_SIDE: i32 = SIDE + 2 * BORDER;
const FILLS_IN_COLUMN: usize = 3;
const UNIT: i32 = 256;

#[derive(Debug, Clone, Copy, Default)]
struct Fill {
    height: f32,
    /// Zero in an unused slot.
    weight: f32,
}

/// Inferred heights over a tile.
#[derive(Default)]
pub struct Fills {
    columns: Vec<[Fill; FILLS_IN_COLUMN]>,
    /// For each row of the tile itself, a bit for each column that has any.
    pub rows: [u32; SIDE as usize],
}

impl Fills {
    fn index(x: i32, y: i32) -> Option<usize> {
        let inside = (-BORDER..SIDE + BORDER).contains(&x) && (-BORDER..SIDE + BORDER).contains(&y);
        inside.then(|| ((y + BORDER) * FILL_SIDE + x + BORDER) as usize)
    }

    pub fn heights(&self, x: i32, y: i32) -> impl Iterator<Item = f32> {
        let fills = Self::index(x, y).and_then(|index| self.columns.get(index));
        fills.into_iter().flatten().take_while(|fill| fill.weight > 0.0).map(|fill| fill.height)
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn to_layers(&self) -> Columns<Layer> {
        Columns::default().edited(self.rows, |column, layers| {
            let [x, y] = cell_of(column);
            layers.extend(self.heights(x, y).map(Layer::bridged));
        })
    }

    /// Averages with any fill within `same` of the height.
    fn add(&mut self, [x, y]: [i32; 2], new: Fill, same: f32) {
        let Some(index) = Self::index(x, y) else { return };
        if self.is_empty() {
            self.columns = vec![Default::default(); (FILL_SIDE * FILL_SIDE) as usize];
        }
        if (0..SIDE).contains(&x) && (0..SIDE).contains(&y) {
            self.rows[y as usize] |= 1 << x;
        }
        let suits =
            |fill: &&mut Fill| fill.weight == 0.0 || (fill.height - new.height).abs() <= same;
        if let Some(fill) = self.columns[index].iter_mut().find(suits) {
            fill.weight += new.weight;
            fill.height += (new.height - fill.height) * (new.weight / fill.weight);
        }
    }
}

/// Scattered points seldom line up, so short spans are filled first, and long ones then run between
/// the patches that those make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Short,
    Long,
}

/// A place where a surface ends.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    height: f32,
    column: u16,
    /// A bit for each of the first four `STEPS` along which the next cell lacks the surface. The other
    /// four are these, seen from the far end.
    directions: u8,
    /// With few points to a cell, some cells of a surface get none by chance.
    sparse: bool,
    /// With no neighbour at all, it is unlikely to line up with another point.
    isolated: bool,
    /// The longest bridge that the sampling there explains, in cells.
    span: u8,
}

pub struct Bridger<'a> {
    pub seen: Around<'a, Layer>,
    /// What the short pass filled.
    pub patches: Around<'a, Layer>,
    /// Of each of the nine tiles.
    pub starts: [&'a [Start]; 9],
    pub coverage: [Option<&'a Coverage>; 9],
    pub pass: Pass,
    pub noise: f32,
    pub grid: &'a Grid,
}

/// A line of cells that starts on a layer.
#[derive(Clone, Copy)]
struct Line {
    start: Start,
    origin: [i32; 2],
    /// In cells times `UNIT`; one whole cell along its main axis.
    step: [i32; 2],
    /// The length of a step, in metres.
    pitch: f32,
}

impl Line {
    fn cell(&self, steps: i32) -> [i32; 2] {
        let along =
            |axis: usize| self.origin[axis] + (self.step[axis] * steps + UNIT / 2).div_euclid(UNIT);
        [along(0), along(1)]
    }

    fn beside(&self, steps: i32, aside: i32) -> [i32; 2] {
        let [x, y] = self.cell(steps);
        if self.step[1].abs() < UNIT { [x, y + aside] } else { [x + aside, y] }
    }

    /// Whether the box round its first `steps` overlaps the cells that are being filled.
    fn may_cross_tile(&self, steps: i32) -> bool {
        let end = self.cell(steps);
        (0..2).all(|axis| {
            let (from, to) = (self.origin[axis], end[axis]);
            from.max(to) >= -BORDER && from.min(to) < SIDE + BORDER
        })
    }
}

impl<'a> Bridger<'a> {
    /// Of the middle tile.
    pub fn find_starts(&self) -> Vec<Start> {
        let tolerance = self.grid.level_tolerance(self.noise);
        let mut starts = Vec::new();
        let is_open = |layer: &Layer| {
            layer.links & 0xf != 0xf && layer.shape != Shape::Upright && !layer.stray
        };
        for tile in [self.seen.0[4], self.patches.0[4]].into_iter().flatten() {
            for (column, layer) in tile.iter().filter(|(_, layer)| is_open(layer)) {
                let mut directions = !layer.links & 0xf;
                let [x, y] = cell_of(column);
                for (direction, [dx, dy]) in STEPS.into_iter().enumerate().take(4) {
                    let level = |other: &Layer| {
                        !other.stray && (other.height - layer.height).abs() <= tolerance
                    };
                    if self.patches.get(x + dx, y + dy).iter().any(level)
                        || layer.shape == Shape::Bridged
                            && self.seen.get(x + dx, y + dy).iter().any(level)
                    {
                        directions &= !(1 << direction);
                    }
                }
                if directions != 0 {
                    let isolated = layer.shape == Shape::Flat && layer.links == 0;
                    let (height, column, sparse) =
                        (layer.height, column as u16, layer.weight < 4.0);
                    let span = self.span([x, y], height);
                    starts.push(Start { height, column, directions, sparse, isolated, span });
                }
            }
        }
        starts.sort_by_key(|start| start.column);
        starts
    }

    pub fn fill(&self) -> Fills {
        let mut fills = Fills::default();
        let longest = match self.pass {
            Pass::Short => self.grid.bridge_span.min(self.grid.cells(SHORT_SPAN as f32)),
            Pass::Long => self.grid.bridge_span,
        } + self.grid.cells(1.0);
        let pitches = [1.0, std::f32::consts::SQRT_2].map(|cells| self.grid.cells(cells));
        let most_steps = pitches.map(|pitch| (longest / pitch + 0.5) as i32);
        let occupied = &Occupancy::of([&self.seen, &self.patches]);
        for (tile, starts) in (0..).zip(self.starts) {
            for &start in starts {
                let [x, y] = cell_of(start.column.into());
                let origin = [x + (tile % 3 - 1) * SIDE, y + (tile / 3 - 1) * SIDE];
                let outside = |at: i32| (-at).max(at - SIDE + 1);
                if outside(origin[0]).max(outside(origin[1])) > i32::from(start.span) + BORDER {
                    continue;
                }
                if start.isolated && self.pass == Pass::Short {
                    let lines = (0..2)
                        .filter_map(|axis| self.line_to_nearest(start, origin, axis, occupied));
                    lines.for_each(|(line, steps)| self.fill_along(&line, 1..=steps, &mut fills));
                    continue;
                }
                let explained = [start.span.into(), (i32::from(start.span) * 5 + 3) / 7];
                let most_steps = [0, 1].map(|kind| most_steps[kind].min(explained[kind]));
                let reach = most_steps[0] + BORDER;
                if origin.iter().any(|at| !(-reach..SIDE + reach).contains(at)) {
                    continue;
                }
                for direction in (0..4).filter(|direction| start.directions & (1 << direction) != 0)
                {
                    let (step, last) = (STEPS[direction], most_steps[direction % 2]);
                    let pitch = pitches[direction % 2];
                    let line = Line { start, origin, step: step.map(|step| step * UNIT), pitch };
                    if line.may_cross_tile(last)
                        && let Some(first) = occupied.first(origin, step, last)
                    {
                        self.fill_along(&line, first..=last, &mut fills);
                    }
                }
            }
        }
        if self.pass == Pass::Long && !fills.is_empty() {
            self.close_pinholes(occupied, &mut fills);
        }
        fills
    }

    /// Fills the single cells that lines have passed on both sides.
    fn close_pinholes(&self, occupied: &Occupancy, fills: &mut Fills) {
        let (tolerance, mut holes) = (2.0 * link_tolerance(self.noise, self.grid), Vec::new());
        let is_empty =
            |[x, y]: [i32; 2]| !occupied.has([x, y]) && fills.heights(x, y).next().is_none();
        for [x, y] in (-1..=SIDE).flat_map(|y| (-1..=SIDE).map(move |x| [x, y])) {
            let beside = [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]];
            if !is_empty([x, y]) || beside.into_iter().filter(|&at| is_empty(at)).nth(1).is_some() {
                continue;
            }
            let between = |[[x, y], far]: [[i32; 2]; 2]| {
                let from = fills.heights(x, y).next()?;
                let others = self.column(far).map(|layer| layer.height);
                let mut others = others.chain(fills.heights(far[0], far[1]));
                Some((from + others.find(|to| (to - from).abs() <= tolerance)?) / 2.0)
            };
            let height = (0..4).find_map(|side| between([beside[side], beside[side ^ 1]]));
            holes.extend(height.map(|height| ([x, y], Fill { height, weight: 1.0 })));
        }
        holes.into_iter().for_each(|(cell, fill)| fills.add(cell, fill, 0.0));
    }

    fn span(&self, [x, y]: [i32; 2], height: f32) -> u8 {
        let tile = tile_of(&self.coverage, x, y);
        tile.map_or(u8::MAX, |tile| tile.span(column_of(x, y), height, self.grid))
    }

    /// The layers that are not strays, and the patches.
    #[inline(always)]
    pub fn column(&self, [x, y]: [i32; 2]) -> impl Iterator<Item = &'a Layer> + use<'a> {
        let patches = if self.pass == Pass::Long { self.patches.get(x, y) } else { &[] };
        self.seen.get(x, y).iter().filter(|layer| !layer.stray).chain(patches)
    }

    /// The line, and its steps, to the nearest cell with anything in it, within 45° of an axis.
    fn line_to_nearest(
        &self,
        start: Start,
        origin: [i32; 2],
        axis: usize,
        occupied: &Occupancy,
    ) -> Option<(Line, i32)> {
        let most_steps = (self.grid.bridge_span / self.grid.cells(1.0)) as i32 + 1;
        let most_steps = most_steps.min(start.span.into());
        let near_tile = |at: &i32| (-BORDER - most_steps..SIDE + BORDER + most_steps).contains(at);
        if !origin.iter().all(near_tile) || origin[axis] >= SIDE + BORDER {
            return None;
        }
        let offset =
            |steps: i32, aside: i32| if axis == 0 { [steps, aside] } else { [aside, steps] };
        let is_occupied = |[dx, dy]: [i32; 2]| {
            let cell = [origin[0] + dx, origin[1] + dy];
            let is_near =
                |layer: &Layer| (layer.height - start.height).abs() < self.grid.headroom();
            occupied.has(cell) && self.column(cell).any(is_near)
        };
        let (steps, aside) = (1..=most_steps).find_map(|steps| {
            let mut asides =
                (1..=2 * steps + 1).map(|turn| if turn % 2 == 0 { turn / 2 } else { -(turn / 2) });
            Some((steps, asides.find(|&aside| is_occupied(offset(steps, aside)))?))
        })?;
        let length = self.grid.cells(((steps * steps + aside * aside) as f32).sqrt());
        let step = offset(UNIT, aside * UNIT / steps);
        let line = Line { start, origin, step, pitch: length / steps as f32 };
        (length <= self.grid.bridge_span + self.grid.cells(1.0)).then_some((line, steps))
    }

    fn fill_along(&self, line: &Line, ends: RangeInclusive<i32>, fills: &mut Fills) {
        let Some((steps, end)) = self.far_end(line, ends) else { return };
        let same = self.grid.level_tolerance(self.noise) + self.grid.cells(1.0);
        let rise = (end.height - line.start.height) / steps as f32;
        let weight = (steps as f32 * line.pitch).powi(-2);
        for along in 1..steps {
            let height = line.start.height + rise * along as f32;
            fills.add(line.cell(along), Fill { height, weight }, same);
        }
    }

    /// The layer that a bridge along `line` ends on, and the steps to it, which are among `ends`.
    fn far_end(&self, line: &Line, ends: RangeInclusive<i32>) -> Option<(i32, &'a Layer)> {
        let tolerance = self.grid.level_tolerance(self.noise);
        let (mut steps, mut most_steps) = (ends.start() - 1, *ends.end());
        let end = loop {
            steps += 1;
            if steps > most_steps {
                return None;
            }
            let may_slope = self.pass == Pass::Short || steps <= SHORT_SPAN / 2;
            let slope = if may_slope { MAX_SLOPE } else { LEVEL_SLOPE };
            let allowed = tolerance + slope * line.pitch * steps as f32;
            let (mut end, mut occupied) = (None, false);
            for layer in self.column(line.cell(steps)) {
                let rise = layer.height - line.start.height;
                end = if rise.abs() <= allowed { Some(layer) } else { end };
                occupied |= layer.bottom < line.start.height + self.grid.headroom();
                // A pinhole is bridged over lower ground, but never through something standing in it.
                if rise > allowed && layer.bottom < line.start.height + allowed {
                    return None;
                }
            }
            match end {
                Some(end) => break end,
                None if occupied && steps == 1 && line.start.sparse => most_steps = 2,
                None if occupied => return None,
                None => {}
            }
        };
        let span = || line.start.span.min(self.span(line.cell(steps), end.height));
        let sound = steps > 1
            && line.may_cross_tile(steps)
            && (steps == 2
                || line.pitch * steps as f32 <= self.grid.cells(f32::from(span()) + 0.5))
            && (steps == 2 || end.shape != Shape::Upright)
            && self.is_one_surface(line, steps, end)
            && !self.skirts_a_hole(line, steps, end);
        sound.then_some((steps, end))
    }

    /// Level, or sloping just as the ground does behind the start and beyond the end. Two treads with
    /// a shadow between them are neither.
    fn is_one_surface(&self, line: &Line, steps: i32, end: &Layer) -> bool {
        let tolerance = self.grid.level_tolerance(self.noise);
        let rise = end.height - line.start.height;
        if rise.abs() <= tolerance + LEVEL_SLOPE * line.pitch * steps as f32 {
            return true;
        }
        let keeps_slope = |from: i32, sign: i32| {
            let error_at = |beyond: i32| {
                let along = from + sign * beyond;
                let expected = line.start.height + rise * along as f32 / steps as f32;
                let layers = (-1..=1).flat_map(|aside| self.column(line.beside(along, aside)));
                let errors = layers.map(|layer| (layer.height - expected).abs());
                errors.filter(|&error| error < self.grid.headroom()).reduce(f32::min)
            };
            let error = (steps..=steps + SHORT_SPAN).find_map(error_at);
            error.is_some_and(|error| error < tolerance.max(0.6 * rise.abs()))
        };
        steps <= SHORT_SPAN + 1 && keeps_slope(0, -1) && keeps_slope(steps, 1)
    }

    /// Whether lower points lie beside the line; the longer it is, the wider the search.
    fn skirts_a_hole(&self, line: &Line, steps: i32, end: &Layer) -> bool {
        let width = ((steps - 2) / 2).min(2);
        if width == 0 {
            return false;
        }
        let lowest = line.start.height.min(end.height) - self.grid.level_tolerance(self.noise);
        let is_lower = |along: i32, aside: i32| {
            let floor = lowest - self.grid.cells(MAX_SLOPE * aside.abs() as f32);
            self.column(line.beside(along, aside)).any(|layer| layer.bottom < floor)
        };
        (0..=steps).any(|along| (-width..=width).any(|aside| is_lower(along, aside)))
    }
}
