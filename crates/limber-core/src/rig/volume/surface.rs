//! A shape's surface as triangles, and as points on them.

use crate::math::{Iso, Vec3, transform_point};
use crate::rig::description::{Geometry, Mesh};
use itertools::{Itertools, iproduct};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// Single precision halves the memory of a large mesh, and is good to a micrometre.
pub type Point = nalgebra::Vector3<f32>;
pub type Triangle = [Point; 3];

/// About the most points that one surface is sampled with, besides its corners.
const MAX_SAMPLES: f32 = 2e6;

/// Flat faces that enclose a primitive, within a millimetre or 2% of its radius. None for a mesh.
pub fn of_primitive(geometry: &Geometry, shape_to_part: &Iso) -> Vec<Triangle> {
    let sides = |radius: f64| ((PI * (radius.abs() / 0.001).sqrt() / 4.0) as usize).clamp(2, 8) * 4;
    // Each is turned about z from a profile of (radius, height).
    let (profile, sides, stretch) = match *geometry {
        Geometry::Box { size } => (tube(1.0, 1.0), 4, size / 2.0),
        Geometry::Cylinder { radius, length } => {
            (tube(radius, length / 2.0), sides(radius), Vec3::repeat(1.0))
        }
        Geometry::Capsule { radius, length } => {
            (pill(radius, length / 2.0, sides(radius)), sides(radius), Vec3::repeat(1.0))
        }
        Geometry::Sphere { radius } => {
            (pill(radius, 0.0, sides(radius)), sides(radius), Vec3::repeat(1.0))
        }
        Geometry::Mesh { .. } => return Vec::new(),
    };
    let step = TAU / sides as f64;
    let corner = |(side, &(radius, height)): (usize, &(f64, f64))| {
        let ((sin, cos), out) =
            ((step * (side as f64 + 0.5)).sin_cos(), radius / (step / 2.0).cos());
        let corner = Vec3::new(cos * out, sin * out, height).component_mul(&stretch);
        transform_point(shape_to_part, &corner).cast()
    };
    let corners = iproduct!(0..sides, &profile).map(corner).collect_vec();
    let quads = iproduct!(0..sides, 1..profile.len()).flat_map(|(side, ring)| {
        let [a, b] = [side, (side + 1) % sides].map(|side| side * profile.len() + ring);
        [[a - 1, a, b], [a - 1, b, b - 1]]
    });
    quads.map(|triangle| triangle.map(|corner| corners[corner])).collect()
}

fn tube(radius: f64, half: f64) -> Vec<(f64, f64)> {
    vec![(0.0, -half), (radius, -half), (radius, half), (0.0, half)]
}

fn pill(radius: f64, half: f64, sides: usize) -> Vec<(f64, f64)> {
    let step = TAU / sides as f64;
    let out = radius.abs() / (step / 2.0).cos();
    let ring = |ring: usize| {
        let (sin, cos) = (step * (ring as f64 + 0.5) - FRAC_PI_2).sin_cos();
        (out * cos, out * sin + half.abs().copysign(sin))
    };
    let pole = radius.abs() + half.abs();
    [(0.0, -pole)].into_iter().chain((0..sides / 2).map(ring)).chain([(0.0, pole)]).collect()
}

/// Leaves out a triangle that names a vertex which the mesh lacks.
pub fn of_mesh(mesh: &Mesh, scale: &Vec3, shape_to_part: &Iso) -> Vec<Triangle> {
    let place = |vertex: &Vec3| transform_point(shape_to_part, &vertex.component_mul(scale)).cast();
    let vertices: Vec<Point> = mesh.vertices.iter().map(place).collect();
    let triangle = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| vertices.get(corner as usize));
        Some([*a?, *b?, *c?]).filter(|corners| corners.iter().all(|at| at.sum().is_finite()))
    };
    mesh.triangles.iter().filter_map(triangle).collect()
}

/// The length of its longest edge, and the two triangles that meet in the middle of that.
pub fn halve(triangle: &Triangle) -> (f32, [Triangle; 2]) {
    let &[a, b, c] = triangle;
    let turned =
        [[a, b, c], [b, c, a], [c, a, b]].into_iter().map(|it| ((it[0] - it[1]).norm(), it));
    let (length, [a, b, c]) = turned.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    (length, [[a, (a + b) / 2.0, c], [(a + b) / 2.0, b, c]])
}

/// A box along the axes.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub least: Point,
    pub most: Point,
}

impl Bounds {
    pub fn of(points: &[Point]) -> Self {
        let (mut least, mut most) = ([f32::MAX; 3], [f32::MIN; 3]);
        for point in points {
            for (axis, &value) in point.data.0[0].iter().enumerate() {
                least[axis] = if value < least[axis] { value } else { least[axis] };
                most[axis] = if value > most[axis] { value } else { most[axis] };
            }
        }
        Self { least: least.into(), most: most.into() }
    }

    pub fn with(&self, other: &Self) -> Self {
        Self { least: self.least.inf(&other.least), most: self.most.sup(&other.most) }
    }

    pub fn size(&self) -> Point {
        self.most - self.least
    }

    pub fn middle(&self) -> Point {
        (self.most + self.least) / 2.0
    }

    /// How far the other sticks out of it.
    pub fn overhang(&self, other: &Self) -> f32 {
        (self.least - other.least).max().max((other.most - self.most).max())
    }
}

/// Cubes that fill a box, with an empty layer all round.
pub struct Grid {
    origin: Point,
    pub cell: f32,
    pub size: [usize; 3],
}

impl Grid {
    /// With cells no smaller than `cell`, and no more of them than `most`.
    pub fn over(bounds: &Bounds, mut cell: f32, most: f32) -> Self {
        let counts = |cell: f32| (bounds.size() / cell).map(|count| count.floor() + 4.0);
        while counts(cell).product() > most {
            cell *= 1.1;
        }
        let origin = bounds.middle() - counts(cell) * cell / 2.0;
        Self { origin, cell, size: counts(cell).map(|count| count as usize).into() }
    }

    pub fn count(&self) -> usize {
        self.size.iter().product()
    }

    /// How far apart the indices of neighbours are, along each axis.
    pub fn strides(&self) -> [usize; 3] {
        [1, self.size[0], self.size[0] * self.size[1]]
    }

    /// A point outside has the nearest cell.
    #[inline]
    pub fn index(&self, point: &Point) -> usize {
        let ([at], [origin]) = (point.data.0, self.origin.data.0);
        let along = |axis: usize| {
            (((at[axis] - origin[axis]) / self.cell) as u32 as usize).min(self.size[axis] - 1)
        };
        along(0) + self.size[0] * (along(1) + self.size[1] * along(2))
    }

    pub fn middle(&self, index: usize) -> Point {
        let along = |axis: usize, _| (index / self.strides()[axis] % self.size[axis]) as f32 + 0.5;
        self.origin + Point::from_fn(along) * self.cell
    }
}

/// Visits the corners, and points between them about `spacing` apart: more on a vast surface.
pub fn sample(surface: &[&[Triangle]], spacing: f32, mut visit: impl FnMut(Point)) {
    let triangles = || surface.iter().copied().flatten();
    let (mut area, mut length) = (0.0, 0.0);
    for [a, b, c] in triangles() {
        area += (b - a).cross(&(c - a)).norm();
        length += (b - a).norm() + (c - a).norm();
    }
    let spacing = spacing.max((area / MAX_SAMPLES).sqrt()).max(length / MAX_SAMPLES);
    for triangle in triangles() {
        // In rows that run beside the shortest edge, from the corner that faces it.
        let edge = |at: usize| (triangle[(at + 1) % 3] - triangle[(at + 2) % 3]).norm_squared();
        let edges = [edge(0), edge(1), edge(2)];
        let first = if edges[0] <= edges[1] { 0 } else { 1 };
        let first = if edges[first] <= edges[2] { first } else { 2 };
        let (tip, left, right) =
            (triangle[first], triangle[(first + 1) % 3], triangle[(first + 2) % 3]);
        let steps = |squared: f32| (squared.sqrt() / spacing) as u32 + 1;
        let rows = steps(edges[0].max(edges[1]).max(edges[2]));
        visit(tip);
        for row in 1..=rows {
            let share = row as f32 / rows as f32;
            let (start, across) = (tip + (left - tip) * share, (right - left) * share);
            let columns = steps(edges[first] * share * share);
            (0..=columns).for_each(|at| visit(start + across * (at as f32 / columns as f32)));
        }
    }
}
