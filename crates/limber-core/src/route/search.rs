//! A* over the lattice; then its path is pulled into a few straight walks, whose corners settle where they cost least.

use super::lattice::{Lattice, Place, Point};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

const STEPS: [[f32; 2]; 8] =
    [[1., 0.], [1., 1.], [0., 1.], [-1., 1.], [-1., 0.], [-1., -1.], [0., -1.], [1., -1.]];
/// With this many a search is given up, which takes about half a second.
const MOST_PLACES: usize = 400_000;
/// At scale 1: what a corner is worth in metres of walking.
const CORNER: f32 = 0.05;
/// In blocks: the moves that each corner tries, in turn.
const NUDGES: [f32; 6] = [3.0, 2.0, 1.0, 1.0, 0.5, 0.25];

/// A point, and the height of the ground there.
type Stop = (Point, f32);

/// From the start, at that height: the corners, and the goal. `None` if there is no way for less than `most`.
pub fn find(lattice: &mut Lattice, height: f32, most: f32) -> Option<Vec<Point>> {
    let path = cheapest(lattice, height, most)?;
    let mut stops = straighten(lattice, &path);
    for nudge in NUDGES {
        settle(lattice, &mut stops, nudge * lattice.pitch);
    }
    Some(stops[1..].iter().map(|stop| stop.0).collect())
}

/// Of a walk from the start, at that height, through those points.
pub fn cost(lattice: &mut Lattice, height: f32, points: &[Point]) -> f32 {
    let start = (lattice.ends[0], height);
    let walked = points.iter().try_fold((start, 0.0), |(from, before), &to| {
        let (cost, height) = lattice.walk(from, to, f32::INFINITY)?;
        Some(((to, height), before + cost))
    });
    walked.map_or(f32::INFINITY, |(_, cost)| cost)
}

/// Each stop, with the cost of getting there.
fn cheapest(lattice: &mut Lattice, height: f32, most: f32) -> Option<Vec<(Stop, f32)>> {
    let [start, goal] = lattice.ends;
    let first = lattice.place(lattice.block_at(start)?, height)?;
    let (last_block, pitch) = (lattice.block_at(goal), lattice.pitch);
    let least_left = |at: Point| {
        let way = (goal - at).abs();
        way.max() + (SQRT_2 - 1.0) * way.min()
    };
    // By place: the least cost so far, and the place before.
    let mut reached = vec![(f32::INFINITY, first); lattice.places.len()];
    reached[first].0 = 0.0;
    // Floats that are not negative are in the order of their bits.
    let mut open = BinaryHeap::from([Reverse((0_u32, 0_u32, first))]);
    let last = loop {
        let Reverse((_, cost, id)) = open.pop().filter(|_| reached.len() < MOST_PLACES)?;
        let (place, cost) = (lattice.places[id], f32::from_bits(cost));
        let at = lattice.middle(place.block);
        if cost > reached[id].0 {
            continue;
        } else if Some(place.block) == last_block || lattice.is_past_horizon(at) {
            break id;
        }
        for step in STEPS.map(|step| Point::from(step) * pitch) {
            let next = lattice.block_at(at + step).and_then(|it| lattice.place(it, place.height));
            let Some(next) = next else { continue };
            reached.resize(lattice.places.len(), (f32::INFINITY, first));
            let toll = |it: &Place| it.toll + it.sidelong(step.normalize());
            let cost = cost + step.norm() * 0.5 * (toll(&place) + toll(&lattice.places[next]));
            let whole = cost + least_left(at + step);
            // Rounding alone must not open a place again.
            if cost < reached[next].0 - 1e-3 * pitch && whole < most {
                reached[next] = (cost, id);
                open.push(Reverse((whole.to_bits(), cost.to_bits(), next)));
            }
        }
    };
    let stop = |id: usize| (lattice.middle(lattice.places[id].block), lattice.places[id].height);
    let back = std::iter::successors(Some(last), |&id| (id != first).then(|| reached[id].1));
    let mut path = Vec::from_iter(back.map(|id| (stop(id), reached[id].0)));
    let ((end, end_height), cost) = path[0];
    path.reverse();
    path[0].0 = (start, height);
    path.push(((goal, end_height), cost + (goal - end).norm() * lattice.places[last].toll));
    Some(path)
}

/// Goes each time to the furthest stop that a straight walk reaches as cheaply.
fn straighten(lattice: &mut Lattice, path: &[(Stop, f32)]) -> Vec<Stop> {
    let (mut stops, mut index, worth) = (vec![path[0].0], 0, CORNER * lattice.build.scale);
    while index + 1 < path.len() {
        let (from, before) = path[index];
        let is_in_sight = |&next: &usize| {
            let (to, after) = path[next];
            leads_to(lattice, from, to, after - before + worth).is_some()
        };
        index = (index + 2..path.len()).rev().find(is_in_sight).unwrap_or(index + 1);
        stops.push(path[index].0);
    }
    stops
}

/// Takes out each corner that is not worth keeping, and moves the others by `nudge` where that pays.
fn settle(lattice: &mut Lattice, stops: &mut Vec<Stop>, nudge: f32) {
    let worth = CORNER * lattice.build.scale;
    for index in (1..stops.len() - 1).rev() {
        let [before, (corner, _), after] = [stops[index - 1], stops[index], stops[index + 1]];
        let mut least = f32::INFINITY;
        for step in [[0.0; 2]].into_iter().chain(STEPS) {
            let at = corner + Point::from(step) * nudge;
            let Some((first, height)) = lattice.walk(before, at, least) else { continue };
            if let Some(second) = leads_to(lattice, (at, height), after, least - first) {
                (least, stops[index]) = (first + second, (at, height));
            }
        }
        if leads_to(lattice, before, after, least + worth).is_some() {
            stops.remove(index);
        }
    }
}

/// The cost of a straight walk, if that is under `most` and it ends on the same floor.
fn leads_to(lattice: &mut Lattice, from: Stop, to: Stop, most: f32) -> Option<f32> {
    let (cost, height) = lattice.walk(from, to.0, most)?;
    ((height - to.1).abs() < 0.5 * lattice.build.height).then_some(cost)
}
