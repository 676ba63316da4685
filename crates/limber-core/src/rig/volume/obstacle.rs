//! Capsules that contain a fixed obstacle.

use super::parts::LIMB_SLACK;
use super::surface::{self, Bounds};
use super::{Part, Source, fit};
use crate::math::{Capsule, Iso, Vec3};
use crate::rig::description::Geometry;
use crate::rig::settings::Obstacle;
use itertools::{Itertools, iproduct};

const MAX_CAPSULES: usize = 32;

pub fn part(name: &str, obstacle: &Obstacle, scale: f64) -> Part {
    let slack = LIMB_SLACK * scale.max(0.1);
    let upright =
        |half: f64, radius| Capsule { from: -Vec3::z() * half, to: Vec3::z() * half, radius };
    let capsules = match obstacle.geometry() {
        Geometry::Sphere { radius } => vec![upright(0.0, radius)],
        Geometry::Cylinder { radius, length } if radius <= 2.5 * slack => {
            vec![upright(length / 2.0, radius)]
        }
        Geometry::Box { size } => bundle(&size, slack),
        other => {
            let triangles = surface::of_primitive(&other, &Iso::identity());
            let bounds = Bounds::of(triangles.as_flattened());
            fit::capsules(&[&triangles], &bounds, slack as f32, MAX_CAPSULES)
        }
    };
    let obstacle_to_odom = obstacle.to_odom();
    let capsules = capsules.iter().map(|capsule| capsule.transformed(&obstacle_to_odom)).collect();
    Part { name: name.into(), link: None, capsules, source: Source::Obstacle }
}

/// Cuts a box into bars along its longest side, with a capsule round each: as few as stand out by no
/// more than `slack`, or else those that stand out least.
fn bundle(size: &Vec3, slack: f64) -> Vec<Capsule> {
    let long = size.imax();
    let [u, v] = [(long + 1) % 3, (long + 2) % 3];
    // A capsule's radius, how far its axis stops short of the ends, and how far it stands out at the sides.
    let bar = |(rows, columns): (usize, usize)| {
        let (a, b) = (size[u] / rows as f64 / 2.0, size[v] / columns as f64 / 2.0);
        let inset = 0.7 * a.min(b);
        let radius = Vec3::new(a, b, inset).norm();
        (radius, inset, (radius - a.min(b)).max(0.5 * (radius - inset)))
    };
    let cuts = iproduct!(1..=MAX_CAPSULES, 1..=MAX_CAPSULES).filter(|(a, b)| a * b <= MAX_CAPSULES);
    let standing_out = |cut: &(usize, usize)| bar(*cut).2.max(slack);
    let best = cuts
        .sorted_by_key(|(a, b)| a * b)
        .min_by(|a, b| standing_out(a).total_cmp(&standing_out(b)));
    let (rows, columns) = best.unwrap_or((1, 1));
    let (radius, inset, _) = bar((rows, columns));
    let along = Vec3::ith(long, size[long] / 2.0 - inset);
    let across = |axis, at, of| Vec3::ith(axis, size[axis] * ((at as f64 + 0.5) / of as f64 - 0.5));
    let middles =
        iproduct!(0..rows, 0..columns).map(|(i, j)| across(u, i, rows) + across(v, j, columns));
    middles.map(|at| Capsule { from: at - along, to: at + along, radius: radius + 1e-6 }).collect()
}
