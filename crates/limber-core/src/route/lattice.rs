//! What it costs the body to be at each place: how near things stand, and what the feet would find.
//! Places are worked out when they are first asked for. Points are in metres from the lattice's corner.

use crate::math::{Capsule, Vec2, Vec3};
use crate::terrain::{Span, Terrain};
use nalgebra::Vector2;
use std::ops::Range;

pub type Point = Vector2<f32>;

// Lengths are at scale 1.
const PITCH: f64 = 0.08;
/// A goal further off is only made for, and a detour goes at most `BEYOND` past that.
pub const HORIZON: f64 = 16.0;
const BEYOND: f64 = 4.0;
/// The room past its sides that the body needs, that it likes, and that lets the arms swing.
const NEEDED: f32 = 0.04;
const LIKED: f32 = 0.19;
const SWING: f32 = 0.24;
/// A thing is in the body's way if it rises over this many times its distance, which no stair does.
const STEEPNESS: f32 = 1.8;
/// Round a place, where the feet may land; and the share of that which must be ground. So a gap is crossed if a stride spans it.
const STRIDE: f32 = 0.4;
const LEAST_GROUND: f32 = 0.15;
/// Round a place, where the feet would like level ground.
const STANCE: f32 = 0.28;
/// Ground is level with a place within this height and this slope. A step may be higher by that height too.
const LEVEL: [f32; 2] = [0.03, 0.15];
/// Round a place at which the gait has failed.
const BAR: f32 = 0.25;

// What each adds to the cost of a metre, where it is all round.
const NO_GROUND: f32 = 12.0;
const UNEVEN: f32 = 5.0;
const UNSEEN: f32 = 0.25;
const CROWDED: f32 = 1.25;
/// Times the square of a step's share of the highest; and of the slope across the way.
const HIGH_STEP: f32 = 24.0;
const SIDELONG: f32 = 40.0;

/// In metres.
#[derive(Debug, Clone, Copy)]
pub struct Build {
    pub scale: f32,
    /// With the arms.
    pub half_width: f32,
    pub height: f32,
    pub step_height: f32,
    /// Rise over run.
    pub steepest: f32,
}

/// A block, at one of the heights at which it can be stood in.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub block: usize,
    pub height: f32,
    /// Of a metre at the block's middle.
    pub toll: f32,
    /// The part of that which the ground makes.
    footing: f32,
    /// Of the ground round it, steps and all.
    slope: Point,
    /// The nearest points of what is in the body's way, and of anything over a step high.
    nearest: [Point; 2],
    /// Another of this block's.
    other: Option<u32>,
}

#[derive(Clone, Default)]
struct Block {
    spans: Option<Range<u32>>,
    place: Option<u32>,
}

pub struct Lattice<'a> {
    terrain: &'a Terrain,
    /// Solids that the map need not have. No foot steps on or over one.
    obstacles: &'a [Capsule],
    pub build: Build,
    /// The start and the goal.
    pub ends: [Point; 2],
    pub bars: Vec<Point>,
    /// Unseen ground counts as level. Set it before any place is asked for.
    pub is_hopeful: bool,
    pub origin: Vec2,
    pub pitch: f32,
    /// The map's cell at the origin, and how many make a block's side.
    cells: ([i32; 2], i32),
    pub size: [usize; 2],
    /// No place is within this many blocks of the border.
    rim: usize,
    /// Those that a place looks at: how far on in `blocks`, and where from its middle.
    disc: Vec<(isize, Point)>,
    blocks: Vec<Block>,
    spans: Vec<Span>,
    pub places: Vec<Place>,
}

impl<'a> Lattice<'a> {
    /// `None` for a start that is off the map's grid.
    pub fn new(
        terrain: &'a Terrain,
        obstacles: &'a [Capsule],
        build: Build,
        start: Vec2,
        goal: Vec2,
    ) -> Option<Self> {
        let scale = f64::from(build.scale);
        let side = (PITCH * scale / terrain.cell()).round().max(1.0);
        let (pitch, widest) = (side * terrain.cell(), (HORIZON + BEYOND) * scale);
        let radius = (STRIDE * build.scale).max(build.room(SWING));
        let rim = (f64::from(radius) / pitch).ceil() as usize + 1;
        let goal = start + (goal - start).cap_magnitude(2.0 * widest);
        let grow = |(low, high): (Vec2, Vec2), at: Vec2| (low.inf(&at), high.sup(&at));
        let (low, high) = terrain
            .corners()
            .chain(obstacles.iter().flat_map(corners))
            .chain([goal])
            .fold((start, start), grow);
        let spare = 2.0 * rim as f64 * pitch + scale;
        let (cell, origin) =
            terrain.cell_at(low.sup(&start.add_scalar(-widest)).add_scalar(-spare))?;
        let far = high.inf(&start.add_scalar(widest)).add_scalar(spare) - origin;
        let size = [far.x, far.y].map(|length| (length / pitch) as usize + 1);
        let steps = -(rim as isize)..=rim as isize;
        let disc = steps.clone().flat_map(|y| steps.clone().map(move |x| (x, y))).map(|(x, y)| {
            (y * size[0] as isize + x, Point::new(x as f32, y as f32) * pitch as f32)
        });
        Some(Self {
            terrain,
            obstacles,
            build,
            ends: [start, goal].map(|end| (end - origin).cast()),
            bars: Vec::new(),
            is_hopeful: false,
            origin,
            pitch: pitch as f32,
            cells: (cell, side as i32),
            size,
            rim,
            disc: disc.filter(|(_, at)| at.norm() < radius + 0.5 * pitch as f32).collect(),
            blocks: vec![Block::default(); size[0] * size[1]],
            spans: Vec::new(),
            places: Vec::new(),
        })
    }

    pub fn local(&self, at: Vec2) -> Point {
        (at - self.origin).cast()
    }

    pub fn block_at(&self, at: Point) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| (at[axis] / self.pitch) as usize);
        let is_inside = |at, axis: usize| (self.rim..self.size[axis] - self.rim).contains(&at);
        (is_inside(x, 0) && is_inside(y, 1)).then(|| y * self.size[0] + x)
    }

    pub fn middle(&self, block: usize) -> Point {
        let [x, y] = [block % self.size[0], block / self.size[0]];
        Point::new(x as f32 + 0.5, y as f32 + 0.5) * self.pitch
    }

    /// Whether little or nothing has been seen round `at`.
    pub fn is_unseen(&mut self, at: Point) -> bool {
        let Some(block) = self.block_at(at) else { return true };
        let count = self.disc.len();
        let is_seen = |&i: &usize| !self.fill(block.wrapping_add_signed(self.disc[i].0)).is_empty();
        (0..count).filter(is_seen).count() as f32 <= 2.0 * LEAST_GROUND * count as f32
    }

    /// Where a robot comes to that steps into `block` from this height. `None` if something stands there.
    pub fn place(&mut self, block: usize, from: f32) -> Option<usize> {
        let (spans, reach, mut ground) = (self.fill(block), self.build.reach(), None::<f32>);
        for span in &self.spans[spans] {
            if span.top > from + reach && span.bottom < from + self.build.height {
                return None;
            } else if (span.top - from).abs() <= reach {
                ground = Some(ground.map_or(span.top, |other| other.max(span.top)));
            }
        }
        let (height, first) = (ground.unwrap_or(from), self.blocks[block].place);
        let mut known = std::iter::successors(first, |&place| self.places[place as usize].other);
        let is_it =
            |&place: &u32| (self.places[place as usize].height - height).abs() < 0.5 * reach;
        if let Some(place) = known.find(is_it) {
            return Some(place as usize);
        }
        let place = Place { other: first, ..self.survey(block, height)? };
        self.blocks[block].place = Some(self.places.len() as u32);
        self.places.push(Place { toll: self.toll(&place, self.middle(block)), ..place });
        Some(self.places.len() - 1)
    }

    /// The cost of a straight walk, and the height at which it ends. `None` once it costs `most`.
    pub fn walk(&mut self, from: (Point, f32), to: Point, most: f32) -> Option<(f32, f32)> {
        let ((from, mut height), mut cost) = (from, 0.0);
        let length = (to - from).norm();
        let samples = (2.0 * length / self.pitch).ceil();
        for sample in 0..samples as usize {
            let at = from.lerp(&to, (sample as f32 + 0.5) / samples);
            let mut toll = 1.0;
            if let Some(block) = self.block_at(at).filter(|_| !self.is_past_horizon(at)) {
                let place = self.place(block, height)?;
                let place = &self.places[place];
                toll = self.toll(place, at) + place.sidelong((to - from) / length);
                height = place.height;
            }
            cost += toll * length / samples;
            if cost >= most {
                return None;
            }
        }
        Some((cost, height))
    }

    /// Whether the arms could strike something at any of these points, which follow on from that height.
    pub fn is_tight(&mut self, mut height: f32, mut points: impl Iterator<Item = Point>) -> bool {
        points.any(|at| {
            let Some(block) = self.block_at(at) else { return false };
            let Some(place) = self.place(block, height).map(|id| self.places[id]) else {
                return true;
            };
            height = place.height;
            (place.nearest[1] - at).norm() < self.build.room(SWING)
        })
    }

    /// The line from the start, at that height, through `points`, as it lies on the map.
    pub fn lay(&mut self, mut height: f32, points: &[Point]) -> Vec<Vec3> {
        let line = [self.ends[0]].into_iter().chain(along(self.ends[0], points, self.pitch));
        let laid = line.map(|at| {
            let place = self.block_at(at).and_then(|block| self.place(block, height));
            height = place.map_or(height, |id| self.places[id].height);
            (self.origin + at.cast()).push(height.into())
        });
        laid.collect()
    }

    /// How much of the line from the start through `points` is unseen.
    pub fn unseen_length(&mut self, points: &[Point]) -> f32 {
        let spacing = self.pitch;
        along(self.ends[0], points, spacing).filter(|&at| self.is_blank(at)).count() as f32
            * spacing
    }

    /// Whether the straight way first fails just past unseen ground, which may hide a change of level.
    pub fn fails_past_unseen(&mut self, mut height: f32) -> bool {
        let ([start, goal], mut seen) = (self.ends, f32::INFINITY);
        for at in along(start, &[goal], self.pitch) {
            seen = if self.is_blank(at) { 0.0 } else { seen + self.pitch };
            let place = self.block_at(at).and_then(|block| self.place(block, height));
            match place.map(|id| self.places[id]) {
                Some(place) if self.toll(&place, at).is_finite() => height = place.height,
                Some(place) if place.footing.is_finite() => return false,
                _ => break,
            }
        }
        seen < STRIDE * self.build.scale
    }

    fn is_blank(&mut self, at: Point) -> bool {
        self.block_at(at).is_none_or(|block| self.fill(block).is_empty())
    }

    /// Only on the way to a goal that is.
    pub fn is_past_horizon(&self, at: Point) -> bool {
        let ([start, goal], horizon) = (self.ends, HORIZON as f32 * self.build.scale);
        [goal, at].iter().all(|it| (it - start).norm_squared() > horizon * horizon)
    }

    /// Infinite where the robot cannot be. It may be as near to a thing as its start or its goal is.
    fn toll(&self, place: &Place, at: Point) -> f32 {
        if (self.ends[0] - at).norm() < 1.5 * self.pitch {
            return 1.0;
        }
        let rooms = place.nearest.map(|nearest| (nearest - at).norm());
        let (needed, liked) = (self.build.room(NEEDED), self.build.room(LIKED));
        let is_allowed = |end: &Point| {
            let its_room = (place.nearest[0] - end).norm();
            its_room < needed && rooms[0] > its_room - 0.75 * self.pitch
        };
        let is_barred = self.bars.iter().any(|bar| (bar - at).norm() < BAR * self.build.scale);
        if is_barred || rooms[0] < needed && !self.ends.iter().any(is_allowed) {
            return f32::INFINITY;
        }
        let crowding =
            rooms.map(|room| ((liked - room) / (liked - needed)).clamp(0.0, 1.5).powi(2));
        1.0 + place.footing + CROWDED * (crowding[0] + crowding[1])
    }

    /// From the block's middle to the nearest obstacle that is in the body's way, or else far off. `None` inside one.
    fn nearest_obstacle(&self, block: usize, height: f32) -> Option<Point> {
        let at = self.origin + self.middle(block).cast();
        let point = Capsule { from: at.push(0.0), to: at.push(0.0), radius: 0.0 };
        let is_near = |it: &&Capsule| {
            let [low, high] = corners(it);
            (low - at).sup(&(at - high)).max() < f64::from(self.build.room(SWING) + self.pitch)
        };
        let outline = |it: &Capsule| it.outline(height.into(), self.build.height.into());
        let mut outlines = self.obstacles.iter().filter(is_near).filter_map(outline);
        outlines.try_fold(Point::repeat(1e6), |nearest, outline| {
            let to_axis = outline.nearest(&point)[0].xy() - at;
            let way: Point = (to_axis * (1.0 - outline.radius / to_axis.norm())).cast();
            let nearest = if way.norm() < nearest.norm() { way } else { nearest };
            (to_axis.norm() > outline.radius).then_some(nearest)
        })
    }

    /// With no `toll` yet. `None` inside an obstacle.
    fn survey(&mut self, block: usize, height: f32) -> Option<Place> {
        let (Build { scale, .. }, reach) = (self.build, self.build.reach());
        let mut nearest = [self.nearest_obstacle(block, height)?; 2];
        // Of the blocks within a stride, and of those within the stance: what they add up to, and their number.
        let (mut ground, mut footing) = ([0.0; 2], [0.0; 2]);
        let (mut tilt, mut spread) = (Point::zeros(), f32::MIN_POSITIVE);
        for index in 0..self.disc.len() {
            let (offset, at) = self.disc[index];
            let spans = self.fill(block.wrapping_add_signed(offset));
            let is_assumed = spans.is_empty() && self.is_hopeful;
            let mut tread = is_assumed.then_some(0.0_f32);
            for span in &self.spans[spans] {
                let rise = span.top - height;
                if rise.abs() <= reach && span.ground > 0.3 {
                    tread = Some(tread.map_or(rise, |other| other.max(rise)));
                } else if rise > reach && span.bottom < height + self.build.height {
                    let corner = at.add_scalar(-0.5 * self.pitch);
                    let [low, high] = [span.low, span.high].map(|it| corner + Point::from(it));
                    let point = Point::zeros().sup(&low).inf(&high);
                    let kinds = if rise > STEEPNESS * point.norm() { 0 } else { 1 };
                    for it in &mut nearest[kinds..] {
                        *it = if point.norm_squared() < it.norm_squared() { point } else { *it };
                    }
                }
            }
            let distance = at.norm();
            if distance <= STRIDE * scale {
                ground = [ground[0] + f32::from(tread.is_some()), ground[1] + 1.0];
            }
            if distance <= STANCE * scale {
                let cost = match tread {
                    None => NO_GROUND,
                    Some(_) if is_assumed => UNSEEN,
                    Some(rise) if rise.abs() > LEVEL[0] * scale + LEVEL[1] * distance => {
                        UNEVEN + HIGH_STEP * (rise / reach).powi(2)
                    }
                    Some(_) => 0.0,
                };
                footing = [footing[0] + cost, footing[1] + 1.0];
                tilt += at * tread.unwrap_or(0.0);
                spread += 0.5 * distance * distance;
            }
        }
        let (bears, middle) = (ground[0] >= LEAST_GROUND * ground[1], self.middle(block));
        let footing = if bears { footing[0] / footing[1] } else { f32::INFINITY };
        let (slope, nearest) = (tilt / spread, nearest.map(|it| middle + it));
        Some(Place { block, height, toll: 0.0, footing, slope, nearest, other: None })
    }

    /// Where in `spans` the block's are.
    #[inline]
    fn fill(&mut self, block: usize) -> Range<usize> {
        let Self { terrain, build, blocks, spans, cells: ([x, y], side), size: [width, _], .. } =
            self;
        let Range { start, end } = *blocks[block].spans.get_or_insert_with(|| {
            let (start, [along, across]) = (spans.len(), [block % *width, block / *width]);
            terrain.add_spans(
                [*x + along as i32 * *side, *y + across as i32 * *side],
                *side,
                build.steepest,
                spans,
            );
            start as u32..spans.len() as u32
        });
        start as usize..end as usize
    }
}

/// Of the box round it, seen from above.
fn corners(Capsule { from, to, radius }: &Capsule) -> [Vec2; 2] {
    [from.inf(to).xy().add_scalar(-radius), from.sup(to).xy().add_scalar(*radius)]
}

/// Points at that spacing, or less, on the line from `start` through `points`.
pub fn along(start: Point, points: &[Point], spacing: f32) -> impl Iterator<Item = Point> {
    [start].into_iter().chain(points.iter().copied()).zip(points).flat_map(move |(from, to)| {
        let count = ((to - from).norm() / spacing).ceil();
        (0..count as usize).map(move |index| from.lerp(to, (index + 1) as f32 / count))
    })
}

impl Place {
    /// What it adds to the toll that one foot is above the other, on a `way` of length 1. So stairs are taken head on.
    pub fn sidelong(&self, way: Point) -> f32 {
        SIDELONG * self.slope.perp(&way).powi(2)
    }
}

impl Build {
    /// The most that a foot steps up or down, as the map has it.
    fn reach(&self) -> f32 {
        self.step_height + LEVEL[0] * self.scale
    }

    fn room(&self, past_its_side: f32) -> f32 {
        self.half_width + past_its_side * self.scale
    }
}
