//! Takes a cloud's points to their cubes in the grid, leaving out what is not terrain.

use super::body::{Body, Bounds};
use super::digest::Digest;
use super::grid::{Grid, Key, ROUNDER, SHIFT, SIDE};
use super::source::{BATCH, Coordinates, PointSource};
use super::tally::{FRACTION_BITS, NOWHERE, Positions, Tally};
use super::{Viewpoint, rays};
use crate::math::{Vec3, transform_point};
use multiversion::multiversion;
use std::array::from_fn;

/// A sensor's points are taken this many cells from the robot along each axis: 4.5 m at full size.
/// Farther off they are sparse, noisy and costly, and the ground will be seen again from nearer.
pub const SENSOR_RANGE: f64 = 225.0;
/// A ready-made map may come only once, so it is taken this far, in metres; but no more cells than a position holds.
const READY_MADE_RANGE: f64 = 64.0;
const MOST_CELLS: f64 = 4000.0;
/// The points that drift is measured on, and that tell one cloud from another.
const SAMPLE: usize = 1024;
/// About this many of a cloud's rays are used to see through the map.
const SIGHT_RAYS: usize = 30_000;
const CELL: f64 = (1 << FRACTION_BITS) as f64;
/// Points that are tested against the body together.
const GROUP: usize = 32;

/// The points are first lowered by `drift`.
pub fn digest(
    viewpoint: &Viewpoint,
    mut points: impl PointSource,
    drift: f64,
    grid: &Grid,
) -> Digest {
    let mut digest = Digest { cell: grid.cell, lowered: drift, ..Digest::default() };
    let all = points.clone();
    // None divides a usual image width, so the rays cover every column.
    let stride = [1, 3, 7, 11, 23][(points.size() / SIGHT_RAYS + 1).ilog2().min(4) as usize];
    let mut intake = Intake::new(&viewpoint.lowered(drift), grid);
    let mut tally =
        Tally::new((viewpoint.robot.xy() / grid.cell - intake.corner.corner()) / f64::from(SIDE));
    let (mut coordinates, mut positions) = ([[0.0; BATCH]; 3], [[0; BATCH]; 3]);
    let (mut rays, mut next_ray) = (Vec::new(), 0);
    rays.reserve_exact(viewpoint.sensor.map_or(0, |_| points.size() / stride + 1));
    while points.load(intake.anchor, &mut coordinates) {
        let [is_clipped, may_be_body] = place(&intake.placing, &coordinates, &mut positions);
        digest.is_clipped |= is_clipped;
        if let Some([dx, dy, dz]) = intake.from_sensor {
            let [xs, ys, zs] = &coordinates;
            while next_ray < BATCH {
                let ray = [xs[next_ray] + dx, ys[next_ray] + dy, zs[next_ray] + dz];
                if ray[0].abs() + ray[1].abs() + ray[2].abs() < rays::DEPTHS[1] {
                    rays.push(ray);
                }
                next_ray += stride;
            }
            next_ray -= BATCH;
        }
        if may_be_body {
            intake.leave_out_the_body(&mut positions);
        }
        tally.add(&positions);
    }
    let (tiles, is_cut) = tally.finish(intake.corner);
    digest.is_clipped |= is_cut;
    for point in all.sample(SAMPLE).map(|point| transform_point(&viewpoint.cloud_to_odom, &point)) {
        let print = |print: u64, at: &f64| print.rotate_left(7) ^ at.to_bits();
        digest.fingerprint = point.iter().fold(digest.fingerprint, print);
        let from_robot = (point - viewpoint.robot).cast::<f32>();
        digest.sample.extend(from_robot.sum().is_finite().then_some::<[f32; 3]>(from_robot.into()));
    }
    Digest {
        floor: intake.floor,
        tiles,
        returns: rays::returns(&rays),
        is_thinned: stride > 3,
        ..digest
    }
}

struct Intake {
    /// The tile and the level that positions count from.
    corner: Key,
    floor: i32,
    /// In the cloud's frame: the point that coordinates count from, and the way to it from the sensor.
    anchor: [f32; 3],
    from_sensor: Option<[f32; 3]>,
    placing: Placing,
    /// From positions back to `odom`.
    origin: Vec3,
    unit: f64,
    body: Body,
}

/// From coordinates to positions.
#[derive(Clone, Copy)]
struct Placing {
    /// Of the affine map, with [`ROUNDER`] added.
    rows: [[f32; 4]; 3],
    /// Every position is under this.
    span: u32,
    /// The least position in the box round the body, and the box's size.
    body_box: [[u32; 3]; 2],
}

impl Intake {
    fn new(viewpoint: &Viewpoint, grid: &Grid) -> Self {
        let ready_made = (READY_MADE_RANGE / grid.cell).min(MOST_CELLS);
        let range = viewpoint.sensor.map_or(ready_made, |_| SENSOR_RANGE);
        let (side, unit) = (f64::from(SIDE), grid.cell / CELL);
        let tile =
            (viewpoint.robot / grid.cell).map(|at| ((at.clamp(-1e9, 1e9) - range) / side).floor());
        let origin = (tile * side - Vec3::new(SHIFT, SHIFT, 0.5)) * grid.cell;
        let in_cloud =
            |at: Vec3| viewpoint.cloud_to_odom.inverse_transform_point(&at.into()).coords;
        let anchor = in_cloud(viewpoint.sensor.unwrap_or(viewpoint.robot)).cast::<f32>();
        let rotation = viewpoint.cloud_to_odom.rotation.to_rotation_matrix().into_inner() / unit;
        let offset = (transform_point(&viewpoint.cloud_to_odom, &anchor.cast()) - origin) / unit;
        let row = |row| {
            [
                rotation[(row, 0)],
                rotation[(row, 1)],
                rotation[(row, 2)],
                offset[row] + f64::from(ROUNDER),
            ]
        };
        let body = Body::new(&viewpoint.body, grid.cell);
        let Bounds { min, max } = body.bounds;
        let [min, max]: [[u32; 3]; 2] =
            [min, max].map(|at| ((at - origin) / unit).map(|at| at as u32).into());
        Self {
            corner: Key(tile.x as i32, tile.y as i32),
            floor: tile.z as i32 * SIDE,
            anchor: anchor.into(),
            from_sensor: viewpoint.sensor.map(|at| (anchor.cast() - in_cloud(at)).cast().into()),
            placing: Placing {
                rows: from_fn(|axis| row(axis).map(|term| term as f32)),
                span: ((2.0 * range + side) * CELL) as u32,
                body_box: [min, from_fn(|axis| max[axis].saturating_sub(min[axis]))],
            },
            origin,
            unit,
            body,
        }
    }

    fn leave_out_the_body(&mut self, positions: &mut Positions) {
        let in_odom = |at: [u32; 3]| Vec3::from(at.map(f64::from)) * self.unit + self.origin;
        let within = &self.placing.body_box;
        for first in (0..BATCH).step_by(GROUP) {
            let Some(ends) = span_within(within, positions, first) else { continue };
            if !self.body.approaches(&Bounds { min: in_odom(ends[0]), max: in_odom(ends[1]) }) {
                continue;
            }
            for index in first..first + GROUP {
                let at = from_fn(|axis| positions[axis][index]);
                if is_within(within, at) && self.body.contains(&in_odom(at)) {
                    positions.iter_mut().for_each(|axis| axis[index] = NOWHERE);
                }
            }
        }
    }
}

#[inline(always)]
fn is_within([least, size]: &[[u32; 3]; 2], at: [u32; 3]) -> bool {
    let holds = |axis: usize| at[axis].wrapping_sub(least[axis]) < size[axis];
    holds(0) & holds(1) & holds(2)
}

impl Placing {
    /// Returns whether a valid point was out of range, and whether one is in the box round the body.
    #[inline(always)]
    fn place(self, [xs, ys, zs]: &Coordinates, [is, js, ks]: &mut Positions) -> [bool; 2] {
        let (mut clipped, mut boxed) = (0_u32, 0_u32);
        for index in 0..BATCH {
            let (x, y, z) = (xs[index], ys[index], zs[index]);
            let along =
                |[a, b, c, d]: [f32; 4]| (a * x + b * y + c * z + d).to_bits() ^ ROUNDER.to_bits();
            let (i, j, k) = (along(self.rows[0]), along(self.rows[1]), along(self.rows[2]));
            let lost =
                if (i < self.span) & (j < self.span) & (k < self.span) { 0 } else { NOWHERE };
            let at = [(i | lost) & NOWHERE, (j | lost) & NOWHERE, (k | lost) & NOWHERE];
            [is[index], js[index], ks[index]] = at;
            clipped |= if x.is_nan() { 0 } else { lost };
            boxed += u32::from(is_within(&self.body_box, at));
        }
        [clipped != 0, boxed != 0]
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn place(placing: &Placing, coordinates: &Coordinates, positions: &mut Positions) -> [bool; 2] {
    placing.place(coordinates, positions)
}

/// The least and the greatest of the positions in a box, among a group of them from the `first`.
#[multiversion(targets("x86_64+avx2"))]
fn span_within(
    within: &[[u32; 3]; 2],
    [is, js, ks]: &Positions,
    first: usize,
) -> Option<[[u32; 3]; 2]> {
    let (is, js, ks) = (&is[first..][..GROUP], &js[first..][..GROUP], &ks[first..][..GROUP]);
    let (mut least, mut greatest) = ([u32::MAX; 3], [0; 3]);
    for index in 0..GROUP {
        let at = [is[index], js[index], ks[index]];
        let kept = if is_within(within, at) { u32::MAX } else { 0 };
        for axis in 0..3 {
            least[axis] = least[axis].min(at[axis] | !kept);
            greatest[axis] = greatest[axis].max(at[axis] & kept);
        }
    }
    (least[0] <= greatest[0]).then_some([least, greatest])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Iso;
    use crate::terrain::scene::ready_made;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn vector_instructions_place_points_exactly_as_plain_ones_do() {
        let cloud_to_odom = Iso::new(Vec3::new(0.3, -0.2, 1.1), Vec3::new(0.1, 0.9, -0.4));
        let sensor = Some(cloud_to_odom.translation.vector);
        let viewpoint = Viewpoint { cloud_to_odom, sensor, ..ready_made(Vec3::zeros()) };
        let placing = Intake::new(&viewpoint, &Grid::default()).placing;
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let mut coordinates: Coordinates = from_fn(|_| from_fn(|_| random.random_range(-5.0..5.0)));
        (coordinates[0][3], coordinates[2][8]) = (f32::NAN, f32::INFINITY);
        let [mut plain, mut chosen] = [[[0; BATCH]; 3]; 2];
        assert_eq!(placing.place(&coordinates, &mut plain), [true, false]);
        assert_eq!(place(&placing, &coordinates, &mut chosen), [true, false]);
        assert_eq!(plain, chosen);
        assert!((3..BATCH / 2).contains(&plain[0].iter().filter(|&&at| at == NOWHERE).count()));
    }
}
