//! A few capsules that contain a surface, and stand out of it as little as they can.
//!
//! An axis inside the solid has a *depth*, its distance from the outside. A capsule on it that
//! reaches a point p stands out by at most `Capsule::distance(p, axis) − depth`, which is p's *excess*. Axes are
//! added one at a time and moved by a seeded search, to lessen Σ (least excess of p)⁶ over the outside.
//! The radii are then grown until every triangle is inside.

use super::hull::Hull;
use super::surface::{self, Bounds, Point, Triangle};
use crate::math::Capsule;
use itertools::Itertools;
use multiversion::multiversion;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const LANES: usize = 8;
type Lanes = [f32; LANES];
type Axis = [Point; 2];

/// Trials for a new axis's start, for its first search, and for each axis at the end.
const STARTS: usize = 16;
const TRIALS: usize = 70;
const POLISH: usize = 50;
/// How often an axis is taken out and started anew.
const RESTARTS: usize = 3;
/// How many triangles may be split, where they pass from one capsule to the next.
const MAX_SPLITS: usize = 300_000;

/// At most `most` capsules; fewer if those stand out by no more than `slack`.
pub fn capsules(surface: &[&[Triangle]], bounds: &Bounds, slack: f32, most: usize) -> Vec<Capsule> {
    let hull = Hull::of(surface, bounds, slack);
    let mut fit = Fit::new(&hull, slack);
    while fit.members.len() < most {
        fit.add(bounds);
        let count = fit.members.len();
        (0..count).for_each(|member| fit.improve(member, (TRIALS / count).max(10)));
        if fit.worst().1 < 1.1 * slack {
            break;
        }
    }
    for member in (0..fit.members.len()).cycle().take(RESTARTS) {
        fit.restart(member, bounds);
    }
    for member in (0..fit.members.len()).cycle().take(2 * fit.members.len()) {
        fit.improve(member, POLISH);
    }
    let mut covers = fit.members.iter().map(Cover::new).collect_vec();
    // The worst first, so that the rest use the room that those make.
    let excess = fit.least_excess(usize::MAX);
    let points = hull.points.iter().zip(excess.as_flattened());
    for (&point, _) in points.sorted_by(|a, b| b.1.total_cmp(a.1)).take(32) {
        contain(&mut covers, &[point; 3], slack, &mut 0);
    }
    let mut splits = MAX_SPLITS;
    for triangle in surface.iter().copied().flatten() {
        contain(&mut covers, triangle, slack / 3.0, &mut splits);
    }
    covers.iter().map(Cover::capsule).collect()
}

#[derive(Clone)]
struct Member {
    axis: Axis,
    depth: f32,
    /// From each point.
    distances: Vec<Lanes>,
    /// The length of the search's next move.
    step: f32,
}

struct Fit<'a> {
    hull: &'a Hull,
    slack: f32,
    /// The hull's points, by coordinate, with the first ones again to fill the last lanes.
    points: Vec<[Lanes; 3]>,
    members: Vec<Member>,
    random: Pcg32,
}

impl<'a> Fit<'a> {
    fn new(hull: &'a Hull, slack: f32) -> Self {
        let at = |index: usize| hull.points[index % hull.points.len()];
        let lanes =
            |first| [0, 1, 2].map(|axis| std::array::from_fn(|lane| at(first + lane)[axis]));
        let points = (0..hull.points.len()).step_by(LANES).map(lanes).collect();
        Self { hull, slack, points, members: Vec::new(), random: Pcg32::seed_from_u64(1) }
    }

    /// Of each point, over all members but one.
    fn least_excess(&self, but: usize) -> Vec<Lanes> {
        let mut least = vec![[1e3 * self.slack; LANES]; self.points.len()];
        for (_, member) in self.members.iter().enumerate().filter(|(index, _)| *index != but) {
            let distances = member.distances.as_flattened();
            for (least, distance) in least.as_flattened_mut().iter_mut().zip(distances) {
                *least = lesser(*least, distance - member.depth);
            }
        }
        least
    }

    /// The point with the greatest excess, and that.
    fn worst(&self) -> (Point, f32) {
        let excess = self.least_excess(usize::MAX);
        let points = self.hull.points.iter().copied().zip(excess.into_iter().flatten());
        points.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    /// Starts between the middle and the points that are covered worst.
    fn add(&mut self, bounds: &Bounds) {
        let (others, (worst, _)) = (self.least_excess(usize::MAX), self.worst());
        let (points, mut distances) = (&self.hull.points, others.clone());
        let mut best = (f32::INFINITY, [worst; 2]);
        for _ in 0..STARTS {
            let drawn = [0; 4].map(|_| self.random.random_range(0..points.len()));
            let excess = |index: &usize| others.as_flattened()[*index];
            let other = drawn.into_iter().max_by(|a, b| excess(a).total_cmp(&excess(b)));
            let other = points[other.unwrap_or(0)];
            let other = if self.random.random() { other } else { worst.lerp(&other, 0.2) };
            let inward = self.random.random::<f32>() * bounds.size().min() * 0.6;
            let sunk = |end: Point| end + (bounds.middle() - end).cap_magnitude(inward);
            let axis = [sunk(worst), sunk(other)];
            if self.hull.holds(&axis) {
                let (_, cost) =
                    measure(self.hull, &self.points, &axis, &others, self.slack, &mut distances);
                best = if cost < best.0 { (cost, axis) } else { best };
            }
        }
        let (depth, _) =
            measure(self.hull, &self.points, &best.1, &others, self.slack, &mut distances);
        self.members.push(Member {
            axis: best.1,
            depth,
            distances,
            step: 0.15 * bounds.size().max(),
        });
        self.improve(self.members.len() - 1, TRIALS);
    }

    /// Starts a member anew, and keeps that if it is better once the others have made room.
    fn restart(&mut self, index: usize, bounds: &Bounds) {
        let cost = |fit: &Self| -> f32 {
            fit.least_excess(usize::MAX)
                .as_flattened()
                .iter()
                .map(|it| (it / fit.slack).powi(6))
                .sum()
        };
        let (before, least, count) = (self.members.clone(), cost(self), self.members.len());
        self.members.remove(index);
        self.add(bounds);
        (0..count).for_each(|member| self.improve(member, (2 * TRIALS / count).max(10)));
        if cost(self) > least {
            self.members = before;
        }
    }

    /// Keeps each random move that helps, and lengthens or shortens the next by whether it did.
    fn improve(&mut self, index: usize, trials: usize) {
        let others = self.least_excess(index);
        let Self { hull, slack, points, members, random } = self;
        let member = &mut members[index];
        let mut distances = others.clone();
        let (_, mut least) = measure(hull, points, &member.axis, &others, *slack, &mut distances);
        member.step = member.step.max(0.6 * *slack);
        let mut again = None;
        for _ in 0..trials {
            let moves = again.take().unwrap_or_else(|| {
                let along = (member.axis[1] - member.axis[0]).try_normalize(1e-6);
                let any = Point::from_fn(|_, _| random.random_range(-1.0..1.0)) * member.step;
                let along = along.map_or(any, |along| along * any.x * 2.0);
                let none = Point::zeros();
                let kinds = [[any, none], [none, any], [any, any], [along, none], [none, along]];
                kinds[random.random_range(0..kinds.len())]
            });
            let axis = [member.axis[0] + moves[0], member.axis[1] + moves[1]];
            let trial = hull
                .holds(&axis)
                .then(|| measure(hull, points, &axis, &others, *slack, &mut distances));
            if let Some((depth, cost)) = trial.filter(|&(_, cost)| cost < least) {
                std::mem::swap(&mut member.distances, &mut distances);
                (member.axis, member.depth, least) = (axis, depth, cost);
                (member.step, again) = (member.step * 1.15, Some(moves));
            } else {
                member.step = (member.step * 0.93).max(0.15 * *slack);
            }
        }
    }
}

/// Unlike `min`, one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The axis's depth and the fit's cost with it, given the least excess over the `others`.
#[multiversion(targets("x86_64+avx2"))]
fn measure(
    hull: &Hull,
    points: &[[Lanes; 3]],
    axis: &Axis,
    others: &[Lanes],
    unit: f32,
    distances: &mut [Lanes],
) -> (f32, f32) {
    let (segment, mut nearest) = (Segment::new(axis), [f32::MAX; LANES]);
    for ([x, y, z], distances) in points.iter().zip(&mut *distances) {
        for lane in 0..LANES {
            distances[lane] = segment.squared_distance([x[lane], y[lane], z[lane]]).sqrt();
            nearest[lane] = lesser(distances[lane], nearest[lane]);
        }
    }
    let (depth, mut cost) =
        (nearest.into_iter().fold(hull.depth_bound(axis), lesser), [0.0; LANES]);
    let per_unit = 1.0 / unit;
    for (distances, others) in distances.iter().zip(others) {
        for lane in 0..LANES {
            let excess = lesser(distances[lane] - depth, others[lane]) * per_unit;
            let cube = excess * excess * excess;
            cost[lane] += cube * cube;
        }
    }
    (depth, cost.iter().sum())
}

#[derive(Clone, Copy)]
struct Segment {
    from: [f32; 3],
    along: [f32; 3],
    /// One over the squared length.
    inverse: f32,
}

impl Segment {
    fn new([from, to]: &Axis) -> Self {
        let inverse = 1.0 / (to - from).norm_squared().max(1e-12);
        Self { from: (*from).into(), along: (to - from).into(), inverse }
    }

    #[inline(always)]
    fn squared_distance(&self, point: [f32; 3]) -> f32 {
        let Self { from, along: [u, v, w], inverse } = *self;
        let (x, y, z) = (point[0] - from[0], point[1] - from[1], point[2] - from[2]);
        let share = lesser((x * u + y * v + z * w) * inverse, 1.0);
        let share = if share > 0.0 { share } else { 0.0 };
        let (x, y, z) = (x - share * u, y - share * v, z - share * w);
        x * x + y * y + z * z
    }
}

/// A capsule that is being grown.
struct Cover {
    axis: Axis,
    segment: Segment,
    depth: f32,
    radius: f32,
}

impl Cover {
    fn new(&Member { axis, depth, .. }: &Member) -> Self {
        Self { axis, segment: Segment::new(&axis), depth, radius: depth.max(0.0) }
    }

    /// The radius that would hold the whole triangle, squared.
    fn needs(&self, [a, b, c]: &Triangle) -> f32 {
        let squared = |corner: &Point| self.segment.squared_distance(corner.data.0[0]);
        squared(a).max(squared(b)).max(squared(c))
    }

    /// In whole tenths of a millimetre, which keeps files short.
    fn capsule(&self) -> Capsule {
        let [from, to] = self.axis.map(|end| end.cast::<f64>().map(|at| (at * 1e4).round() / 1e4));
        Capsule { from, to, radius: (f64::from(self.radius) * 1e4 + 1.0).ceil() / 1e4 }
    }
}

/// A capsule is convex, so it holds a triangle whose corners it holds. One that no capsule holds is
/// halved until it is shorter than `least`, and then the capsule grows that stands out least for it.
fn contain(covers: &mut [Cover], triangle: &Triangle, least: f32, splits: &mut usize) {
    if covers.iter().any(|cover| cover.needs(triangle) <= cover.radius * cover.radius) {
        return;
    }
    let (longest, halves) = surface::halve(triangle);
    if longest > least && *splits > 0 {
        *splits -= 1;
        for half in halves {
            contain(covers, &half, least, splits);
        }
        return;
    }
    let excess = |cover: &Cover| cover.needs(triangle).sqrt() - cover.depth;
    if let Some(cover) = covers.iter_mut().min_by(|a, b| excess(a).total_cmp(&excess(b))) {
        cover.radius = cover.needs(triangle).sqrt() + 1e-6;
    }
}
