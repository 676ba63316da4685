//! What the map keeps of a cloud's points.

use super::{camera, mapper};
use crate::math::{Iso, Vec3};
use crate::terrain::scene::{Block, Sampling, Scene, ready_made};
use crate::terrain::tally::MAX_CUBES;
use crate::terrain::{Capsule, Digest, Viewpoint};
use rand::SeedableRng;
use rand::seq::SliceRandom;

fn points(digest: &Digest) -> u32 {
    digest.tiles.iter().flat_map(|(_, cubes)| cubes).map(|cube| cube.points).sum()
}

#[test]
fn the_cubes_hold_every_point_in_whatever_order_they_come() {
    let view = camera(Vec3::zeros(), 1.2, 0.3);
    let mut image =
        Scene::floor([-4.0, 4.0], [-4.0, 4.0]).depth_image(&view.cloud_to_odom, 640, 0.005, 1);
    let ordered = mapper().digest(&view, image.iter().copied());
    image.shuffle(&mut rand_pcg::Pcg32::seed_from_u64(1));
    let shuffled = mapper().digest(&view, image.into_iter());
    assert!(ordered.is_sound() && ordered.tiles == shuffled.tiles);
    assert_eq!(points(&ordered), 640 * 480);
}

#[test]
fn more_points_in_one_cube_than_its_sums_hold_leave_its_centroid_as_it_is() {
    let digest = |count| {
        mapper().digest(
            &ready_made(Vec3::zeros()),
            std::iter::repeat_n([0.0125, 0.0125, 0.0099], count),
        )
    };
    let (one, many) = (digest(1), digest(400_000));
    assert!(many.is_sound() && points(&many) > 100_000);
    assert_eq!(one.tiles[0].1[0].steps, many.tiles[0].1[0].steps);
}

#[test]
fn of_more_ground_than_the_map_holds_the_nearest_tiles_are_kept_whole() {
    // Each cell of 26 m square twice, far apart.
    let cell = |index: i32| {
        [index % 1300 - 650, index / 1300 % 1300 - 650, 0].map(|at| f64::from(at) * 0.02 + 0.001)
    };
    let digest = mapper().digest(&ready_made(Vec3::zeros()), (0..2 * 1300 * 1300).map(cell));
    assert!(digest.is_clipped && digest.is_sound());
    assert!((MAX_CUBES - 10_000..=MAX_CUBES).contains(&(points(&digest) as usize / 2)));
    for (key, cubes) in &digest.tiles {
        assert!(
            key.center().norm() < 600.0
                && cubes.len() == 1024
                && cubes.iter().all(|cube| cube.points == 2)
        );
    }
}

#[test]
fn a_limb_is_left_out_of_a_cloud_that_has_jumped() {
    let arm =
        Capsule { from: Vec3::new(0.2, 0.0, 0.5), to: Vec3::new(0.5, 0.0, 0.5), radius: 0.03 };
    let (view, mut mapper) = (Viewpoint { body: vec![arm], ..ready_made(Vec3::zeros()) }, mapper());
    let limb = Block { bottom: 0.49, ..Block::new([0.2, 0.5], [-0.02, 0.02], 0.52) };
    let scene = Scene::floor([-1.0, 1.0], [-1.0, 1.0]).with(limb);
    for (seed, jump) in [(1, 0.0), (2, 0.0), (3, 0.1)] {
        let points = scene.cloud(Sampling { seed, noise: 0.002, ..Sampling::CLEAN });
        mapper.insert(&view, points.iter().map(|&[x, y, z]| [x, y, z + jump]));
    }
    assert!(mapper.snapshot().surface_points().all(|at| at.z.abs() < 0.01));
}

#[test]
fn a_cloud_in_a_far_off_frame_keeps_its_precision() {
    let near = Scene::stairs(0.5, 2, 0.15, 0.3).cloud(Sampling::CLEAN);
    let shift = Vec3::new(4.5e5 + 0.1, 5.4e6 + 0.3, 312.0);
    let view = Viewpoint { cloud_to_odom: Iso::from(-shift), ..ready_made(Vec3::zeros()) };
    let mut far = mapper();
    far.insert(&view, near.iter().map(|&at| (Vec3::from(at) + shift).into()));
    let (far, near) = (far.snapshot(), crate::terrain::scene::map_of(1.0, &near));
    assert_eq!(far.surface_points().count(), near.surface_points().count());
    assert!(far.surface_points().zip(near.surface_points()).all(|(a, b)| (a - b).norm() < 0.001));
}
