mod bridging;
mod digests;
mod drift;
mod footholds;
mod mapping;
mod queries;
mod sight;
mod vacancy;
mod vetting;

use super::scene::Scene;
use super::{Band, MapConfig, Mapper, Patch, Terrain, Viewpoint};
use crate::math::{Quat, Vec2, Vec3, iso, yaw_rotation};

fn mapper() -> Mapper {
    Mapper::new(MapConfig::new(1.0))
}

/// A camera 1.2 m above `robot`.
fn camera(robot: Vec3, pitch: f64, yaw: f64) -> Viewpoint {
    let sensor = robot + Vec3::z() * 1.2;
    let cloud_to_odom = iso(sensor, Quat::from_euler_angles(0.0, pitch, yaw));
    Viewpoint { cloud_to_odom, sensor: Some(sensor), robot, body: Vec::new() }
}

/// Nothing over 4 m deep gives a return.
fn image(scene: &Scene, viewpoint: &Viewpoint, seed: u64) -> Vec<[f64; 3]> {
    let pixels = scene.depth_image(&viewpoint.cloud_to_odom, 160, 0.005, seed).into_iter();
    pixels.map(|pixel| if pixel[0] < 4.0 { pixel } else { [f64::NAN; 3] }).collect()
}

fn look(mapper: &mut Mapper, scene: &Scene, viewpoint: &Viewpoint, frames: std::ops::Range<u64>) {
    frames.for_each(|seed| mapper.insert(viewpoint, image(scene, viewpoint, seed).into_iter()));
}

/// A full-size sole.
fn sole(x: f64, y: f64, yaw: f64) -> Patch {
    Patch { center: Vec2::new(x, y), yaw, half_size: Vec2::new(0.11, 0.05) }
}

fn band(middle: f64, half: f64) -> Band {
    Band { low: middle - half, high: middle + half }
}

/// Points all over a patch, its border included.
fn lattice(patch: &Patch) -> impl Iterator<Item = Vec2> {
    let turn = yaw_rotation(patch.yaw);
    (0..21 * 9).map(move |index| {
        let unit = Vec2::new(f64::from(index % 21) / 10.0 - 1.0, f64::from(index / 21) / 4.0 - 1.0);
        patch.center + (turn * unit.component_mul(&patch.half_size).push(0.0)).xy()
    })
}

/// The share of a sole at (x, y) that is held at `height`, within 1 cm.
fn held_at(terrain: &Terrain, x: f64, y: f64, height: f64) -> f64 {
    let support = terrain.support(&sole(x, y, 0.0), band(height, 0.3), None).ok();
    support
        .filter(|support| (support.height - height).abs() < 0.01)
        .map_or(0.0, |support| support.supported)
}

/// Evenly from `from` to `to`.
fn sweep(from: f64, to: f64, step: f64) -> impl Iterator<Item = f64> + Clone {
    (0..=((to - from) / step + 1e-9) as u32).map(move |index| from + step * f64::from(index))
}
