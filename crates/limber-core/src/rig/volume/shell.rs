//! Whether two true surfaces cross.

use super::surface::{self, Point, Triangle};
use crate::math::Iso;
use nalgebra::Matrix3;

type Triple = [f32; 3];

/// A tree of boxes, each of which is split only when a query needs it: few places are ever asked about.
pub struct Shell {
    triangles: Vec<Triangle>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    centre: Triple,
    half: Triple,
    triangles: [usize; 2],
    /// The first of its two halves, once it has been split.
    halves: Option<usize>,
}

impl Node {
    fn size(&self) -> f32 {
        self.half[0] + self.half[1] + self.half[2]
    }
}

impl Shell {
    /// Of at least one triangle.
    pub fn of(triangles: Vec<Triangle>) -> Self {
        let mut shell = Self { triangles, nodes: Vec::new() };
        shell.add_node([0, shell.triangles.len()]);
        shell
    }

    fn add_node(&mut self, triangles: [usize; 2]) {
        let bounds = surface::Bounds::of(self.triangles[triangles[0]..triangles[1]].as_flattened());
        let (centre, half) = (bounds.middle().into(), (bounds.size() / 2.0).into());
        self.nodes.push(Node { centre, half, triangles, halves: None });
    }

    fn halves(&mut self, node: usize) -> usize {
        let Node { triangles: [start, end], halves, .. } = self.nodes[node];
        if let Some(first) = halves {
            return first;
        }
        // By their middles, since one long triangle would decide the shape of the box.
        let middle = |[a, b, c]: &Triangle| a + b + c;
        let own = &mut self.triangles[start..end];
        let some = Vec::from_iter(own.iter().step_by(own.len() / 32 + 1).map(middle));
        let bounds = surface::Bounds::of(&some);
        let (axis, centre) = (bounds.size().imax(), bounds.middle());
        let low = itertools::partition(own, |triangle| middle(triangle)[axis] < centre[axis]);
        let split = start + if low == 0 || low == end - start { (end - start) / 2 } else { low };
        self.add_node([start, split]);
        self.add_node([split, end]);
        let first = self.nodes.len() - 2;
        *self.nodes[node].halves.insert(first)
    }

    /// Its corners, if it has one triangle.
    fn lone(&self, node: &Node) -> Option<[Triple; 3]> {
        let [[a, b, c]] = &self.triangles[node.triangles[0]..node.triangles[1]] else {
            return None;
        };
        Some([a.data.0[0], b.data.0[0], c.data.0[0]])
    }

    /// A point where they cross, in its own frame. Adds its steps to `work`, and gives up at `most`.
    pub fn crossing(
        &mut self,
        other: &mut Self,
        other_to_own: &Iso,
        work: &mut usize,
        most: usize,
    ) -> Option<Point> {
        let turn: Matrix3<f32> = other_to_own.rotation.to_rotation_matrix().into_inner().cast();
        let shift: Triple = other_to_own.translation.vector.cast().into();
        let (columns, rows) = (turn.data.0, turn.transpose().data.0);
        let (spread, spread_back) = (turn.transpose().abs().data.0, turn.abs().data.0);
        let place = |at: &Triple| {
            [
                dot(&rows[0], at) + shift[0],
                dot(&rows[1], at) + shift[1],
                dot(&rows[2], at) + shift[2],
            ]
        };
        let back = |at: &Triple| {
            let at = minus(at, &shift);
            [dot(&columns[0], &at), dot(&columns[1], &at), dot(&columns[2], &at)]
        };
        // The widest gap along the boxes' own axes; they are apart if it is positive.
        let gap = |a: &Node, b: &Node| {
            let (apart, mut widest) = (minus(&place(&b.centre), &a.centre), f32::MIN);
            for axis in 0..3 {
                let own = apart[axis].abs() - a.half[axis] - dot(&spread[axis], &b.half);
                let others = dot(&columns[axis], &apart).abs()
                    - b.half[axis]
                    - dot(&spread_back[axis], &a.half);
                widest = if own > widest { own } else { widest };
                widest = if others > widest { others } else { widest };
            }
            widest
        };
        let mut waiting = vec![[0, 0]];
        while let Some([i, j]) = waiting.pop().filter(|_| *work < most) {
            *work += 1;
            let (a, b) = (self.nodes[i], other.nodes[j]);
            let own = self.lone(&a);
            let others = other.lone(&b).map(|[p, q, r]| [place(&p), place(&q), place(&r)]);
            let splits_own = match (&own, &others) {
                (Some(own), Some(others)) => match meet(own, others) {
                    Some(point) => return Some(point.into()),
                    None => continue,
                },
                (Some([p, q, r]), None) if misses(&[back(p), back(q), back(r)], &b) => continue,
                (None, Some(others)) if misses(others, &a) => continue,
                _ => others.is_some() || own.is_none() && a.size() > b.size(),
            };
            let next = if splits_own {
                let first = self.halves(i);
                [[first, j], [first + 1, j]]
            } else {
                let first = other.halves(j);
                [[i, first], [i, first + 1]]
            };
            let gap = |half: usize| gap(&self.nodes[next[half][0]], &other.nodes[next[half][1]]);
            let gaps = [gap(0), gap(1)];
            // The deeper is tried first.
            let last = usize::from(gaps[1] < gaps[0]);
            for half in [1 - last, last] {
                if gaps[half] <= 0.0 {
                    waiting.push(next[half]);
                }
            }
        }
        None
    }
}

/// Whether the box is to one side of the triangle's plane, or beside it.
fn misses([a, b, c]: &[Triple; 3], node: &Node) -> bool {
    let parts = |axis: Triple| {
        let reach = dot(&[axis[0].abs(), axis[1].abs(), axis[2].abs()], &node.half);
        let along = |corner: &Triple| dot(&axis, &minus(corner, &node.centre));
        let (a, b, c) = (along(a), along(b), along(c));
        a > reach && b > reach && c > reach || a < -reach && b < -reach && c < -reach
    };
    let (one, other) = (minus(b, a), minus(c, a));
    let normal = cross(&one, &other);
    parts(normal) || parts(cross(&normal, &one)) || parts(cross(&normal, &other))
}

/// A point where an edge of one passes through the other.
fn meet(one: &[Triple; 3], other: &[Triple; 3]) -> Option<Triple> {
    // The face's normal, and how far above it each corner is, unless all are on one side.
    let heights = |[a, b, c]: &[Triple; 3], [p, q, r]: &[Triple; 3]| {
        let normal = cross(&minus(b, a), &minus(c, a));
        let height = |corner: &Triple| dot(&normal, &minus(corner, a));
        let heights = [height(p), height(q), height(r)];
        let above = [heights[0] > 0.0, heights[1] > 0.0, heights[2] > 0.0];
        (above[0] != above[1] || above[1] != above[2]).then_some((normal, heights))
    };
    let sides = [(one, other, heights(one, other)?), (other, one, heights(other, one)?)];
    for (face, corners, (normal, heights)) in sides {
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            if (heights[from] > 0.0) == (heights[to] > 0.0) {
                continue;
            }
            let (share, from, to) =
                (heights[from] / (heights[from] - heights[to]), corners[from], corners[to]);
            let along = |axis: usize| from[axis] + share * (to[axis] - from[axis]);
            let point = [along(0), along(1), along(2)];
            let is_inside = |a: usize, b: usize| {
                dot(&normal, &cross(&minus(&face[b], &face[a]), &minus(&point, &face[a]))) >= 0.0
            };
            if is_inside(0, 1) && is_inside(1, 2) && is_inside(2, 0) {
                return Some(point);
            }
        }
    }
    None
}

// Plain arrays, since nalgebra's checks make these several times slower in a debug build.

#[inline(always)]
fn dot(a: &Triple, b: &Triple) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn minus(a: &Triple, b: &Triple) -> Triple {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn cross(a: &Triple, b: &Triple) -> Triple {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
