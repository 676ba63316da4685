//! A scenario's terrain: scans from files, and simple shapes sampled as points.

use super::Number;
use super::bounds::{self, Bounds};
use itertools::Itertools;
use limber_core::math::{Iso, Quat, Vec3, iso, transform_point};
use limber_io::cloud_file;
use limber_io::script::element::point;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Metres between generated points.
const DEFAULT_SPACING: Number = Number(0.01);
/// Over all the generated shapes of one scenario.
const MAX_POINTS: f64 = 1e7;
/// A point that is less deep than this in a shape is on its surface.
const SKIN: f64 = 1e-6;
const MAX_STEPS: u32 = 1000;
/// Where they all lie in one place, each point is tested against every one.
const MAX_PIECES: usize = 1000;
const ONE_KIND: &str = "give exactly one of `file`, `floor`, `box`, `stairs` and `ramp`";

/// One entry of `terrain`, as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    file: Option<PathBuf>,
    floor: Option<Floor>,
    #[serde(rename = "box")]
    block: Option<Block>,
    stairs: Option<Stairs>,
    ramp: Option<Ramp>,
    position: Option<Vec<Number>>,
    rpy: Option<Vec<Number>>,
    scale: Option<Number>,
    spacing: Option<Number>,
    noise: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Floor {
    length: Number,
    width: Number,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Block {
    length: Number,
    width: Number,
    height: Number,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stairs {
    steps: u32,
    rise: Number,
    run: Number,
    width: Number,
    landing: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ramp {
    length: Number,
    rise: Number,
    width: Number,
    landing: Option<Number>,
}

/// A side view swept across a width: the solid between `bottom` and a line of (x, z) corners.
struct Shape {
    /// x never decreases.
    profile: Vec<[f64; 2]>,
    bottom: f64,
    half_width: f64,
}

/// A shape or a scan, and where it lies.
struct Piece {
    shape: Option<Shape>,
    piece_to_odom: Iso,
    scale: f64,
    /// In `odom`.
    points: Vec<Vec3>,
    noise: f64,
}

#[derive(Default)]
pub struct Ground {
    pieces: Vec<Piece>,
    generated: f64,
    /// The scans that were read.
    pub files: Vec<PathBuf>,
}

impl Ground {
    /// A `file` is relative to `folder`.
    pub fn add(&mut self, entry: &Entry, folder: &Path) -> Result<(), String> {
        if self.pieces.len() == MAX_PIECES {
            return Err(format!(
                "`terrain` is past the limit of {MAX_PIECES} entries; make one cloud file of them"
            ));
        }
        let triple = |key, numbers: &Option<Vec<_>>| {
            numbers.as_ref().map_or(Ok(Vec3::zeros()), |n| point(key, n))
        };
        let rpy = triple("rpy", &entry.rpy)?;
        let piece_to_odom =
            iso(triple("position", &entry.position)?, Quat::from_euler_angles(rpy.x, rpy.y, rpy.z));
        let scale = entry.scale.map_or(Ok(1.0), |scale| positive("scale", scale))?;
        let noise = entry.noise.map_or(Ok(0.0), |noise| not_negative("noise", noise))?;
        let (shape, points) = match (&entry.file, entry.shapes()?.into_iter().at_most_one()) {
            (Some(_), Ok(None)) if entry.spacing.is_some() => {
                return Err("`spacing` goes with a generated shape, not with `file`".into());
            }
            (Some(file), Ok(None)) => (None, self.scan(folder.join(file))?),
            (None, Ok(Some(shape))) => {
                let spacing = positive("spacing", entry.spacing.unwrap_or(DEFAULT_SPACING))?;
                let points = self.sample(&shape, spacing)?;
                (Some(shape), points)
            }
            _ => return Err(ONE_KIND.into()),
        };
        let earlier: usize = self.pieces.iter().map(|piece| piece.points.len()).sum();
        if earlier + points.len() > cloud_file::MAX_POINTS {
            let limit = cloud_file::MAX_POINTS;
            return Err(format!("the terrain is past the limit of {limit} points; thin its scans"));
        }
        let points = points.iter().map(|p| transform_point(&piece_to_odom, &(p * scale))).collect();
        self.pieces.push(Piece { shape, piece_to_odom, scale, points, noise });
        Ok(())
    }

    fn scan(&mut self, path: PathBuf) -> Result<Vec<Vec3>, String> {
        let points = cloud_file::read(&path).map_err(|error| error.to_string())?;
        self.files.push(path);
        // A sensor's misses are at its origin, where the mapper could not tell them after a transform.
        let valid = |p: &[f64; 3]| *p != [0.0; 3] && p.iter().all(|value| value.is_finite());
        Ok(points.into_iter().filter(valid).map(Vec3::from).collect())
    }

    fn sample(&mut self, shape: &Shape, spacing: f64) -> Result<Vec<Vec3>, String> {
        // An edge of no length and endless width counts NaN points, which `min` makes endless.
        self.generated += shape.most_points(spacing).min(f64::INFINITY);
        if self.generated > MAX_POINTS {
            return Err(format!(
                "the generated terrain needs {:.1e} points, and the limit is {MAX_POINTS}: make it \
                 smaller, or `spacing` ({spacing:?}) larger",
                self.generated
            ));
        }
        Ok(shape.sample(spacing))
    }

    /// Every point in `odom`, but for those that another shape covers, which no sensor would see.
    pub fn points(&self) -> Vec<[f64; 3]> {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        // The sum of twelve uniform numbers is close to normal, with a variance of one.
        let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        let mut points = Vec::new();
        let solids: Vec<_> = self.pieces.iter().filter_map(|it| Some((it, it.bounds()?))).collect();
        for piece in &self.pieces {
            let others: Vec<_> = solids.iter().filter(|it| !std::ptr::eq(it.0, piece)).collect();
            let hidden = bounds::inside_any(&piece.points, &others, &|other, p| other.covers(p));
            for (point, _) in piece.points.iter().zip(hidden).filter(|(_, hidden)| !hidden) {
                let noise =
                    if piece.noise > 0.0 { Vec3::from_fn(|_, _| normal()) } else { Vec3::zeros() };
                points.push((point + noise * piece.noise).into());
            }
        }
        points
    }
}

impl Piece {
    /// Around all that it covers.
    fn bounds(&self) -> Option<Bounds> {
        let Shape { profile, bottom, half_width } = self.shape.as_ref()?;
        let outline = profile.iter().flat_map(|&[x, z]| [[x, z], [x, *bottom]]);
        let corners =
            outline.flat_map(|[x, z]| [-half_width, *half_width].map(|y| Vec3::new(x, y, z)));
        let in_odom =
            corners.map(|corner| transform_point(&self.piece_to_odom, &(corner * self.scale)));
        Some(Bounds::around(in_odom).grown(2.0 * SKIN * self.scale))
    }

    fn covers(&self, point_in_odom: &Vec3) -> bool {
        let Some(shape) = &self.shape else { return false };
        let p = self.piece_to_odom.inverse_transform_point(&(*point_in_odom).into()) / self.scale;
        p.y.abs() < shape.half_width - SKIN
            && p.z > shape.bottom - SKIN
            && shape.height_at(p.x).is_some_and(|top| p.z < top - SKIN)
            && shape.height_at(p.x - SKIN).is_some_and(|top| p.z < top - SKIN)
    }
}

impl Entry {
    fn shapes(&self) -> Result<Vec<Shape>, String> {
        let mut shapes = Vec::new();
        let landing =
            |landing: Option<Number>| landing.map_or(Ok(1.0), |l| not_negative("landing", l));
        if let Some(Floor { length, width }) = self.floor {
            let half = positive("length", length)? / 2.0;
            shapes.push(Shape::new(vec![[-half, 0.0], [half, 0.0]], width)?);
        }
        if let Some(Block { length, width, height }) = self.block {
            let (half, top) = (positive("length", length)? / 2.0, positive("height", height)?);
            let profile = vec![[-half, 0.0], [-half, top], [half, top], [half, 0.0]];
            shapes.push(Shape::new(profile, width)?);
        }
        if let Some(Stairs { steps, rise, run, width, landing: top }) = self.stairs {
            if !(1..=MAX_STEPS).contains(&steps) {
                return Err(format!("`steps` is {steps}; it must be from 1 to {MAX_STEPS}"));
            }
            let run = positive("run", run)?;
            let riser =
                |step: f64| [[step * run, step * rise.0], [step * run, (step + 1.0) * rise.0]];
            let mut profile: Vec<_> = (0..steps).map(f64::from).flat_map(riser).collect();
            profile.push([f64::from(steps - 1) * run + landing(top)?, f64::from(steps) * rise.0]);
            shapes.push(Shape::new(profile, width)?);
        }
        if let Some(Ramp { length, rise, width, landing: top }) = self.ramp {
            let length = positive("length", length)?;
            let profile = vec![[0.0, 0.0], [length, rise.0], [length + landing(top)?, rise.0]];
            shapes.push(Shape::new(profile, width)?);
        }
        Ok(shapes)
    }
}

impl Shape {
    fn new(mut profile: Vec<[f64; 2]>, width: Number) -> Result<Self, String> {
        let bottom = profile.iter().map(|corner| corner[1]).fold(0.0, f64::min);
        profile.push([profile[profile.len() - 1][0], bottom]);
        Ok(Self { profile, bottom, half_width: positive("width", width)? / 2.0 })
    }

    fn height_at(&self, x: f64) -> Option<f64> {
        let next = self.profile.partition_point(|corner| corner[0] <= x);
        let ([x0, z0], [x1, z1]) = (self.profile[next.checked_sub(1)?], *self.profile.get(next)?);
        Some(z0 + (z1 - z0) * (x - x0) / (x1 - x0))
    }

    fn edges(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.profile.iter().map(|&[x, z]| Vec3::new(x, 0.0, z)).tuple_windows()
    }

    fn most_points(&self, spacing: f64) -> f64 {
        let count = |length: f64| (length / spacing).ceil();
        let edge = |(from, to): (Vec3, Vec3)| {
            let flanks =
                if to.x > from.x { 2.0 * count(from.z.max(to.z) - self.bottom) } else { 0.0 };
            count((to - from).norm()) * (count(2.0 * self.half_width) + flanks)
        };
        self.edges().map(edge).sum()
    }

    /// The top, the faces across the profile, and the two flanks.
    fn sample(&self, spacing: f64) -> Vec<Vec3> {
        // Each point is in the middle of its share, so none lies on an edge.
        let shares = |length: f64| {
            let count = (length / spacing - 1e-9).ceil();
            (0..count as usize).map(move |index| (index as f64 + 0.5) / count)
        };
        let (mut points, half) = (Vec::new(), self.half_width);
        for (from, to) in self.edges() {
            for on in shares((to - from).norm()).map(|t| from.lerp(&to, t)) {
                let at = |y, z| Vec3::new(on.x, y, z);
                points.extend(shares(2.0 * half).map(|t| at((2.0 * t - 1.0) * half, on.z)));
                let depth = if to.x > from.x { on.z - self.bottom } else { 0.0 };
                for z in shares(depth).map(|t| self.bottom + t * depth) {
                    points.extend([at(-half, z), at(half, z)]);
                }
            }
        }
        points
    }
}

fn positive(key: &str, Number(value): Number) -> Result<f64, String> {
    if value > 0.0 { Ok(value) } else { Err(format!("`{key}` is {value}; it must be more than 0")) }
}

fn not_negative(key: &str, Number(value): Number) -> Result<f64, String> {
    (value >= 0.0).then_some(value).ok_or(format!("`{key}` is {value}; it must not be negative"))
}
