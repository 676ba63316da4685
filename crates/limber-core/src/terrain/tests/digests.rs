//! What the map keeps of a cloud's points.

use super::{camera, mapper};
use crate::math::{Iso, Vec3};
use crate::terrain::scene::{Sampling, Scene, ready_made};
use crate::terrain::{Digest, Viewpoint};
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
