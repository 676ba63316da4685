//! What each query answers, and why it refuses.

use super::{band, camera, held_at, lattice, mapper, sole, sweep};
use crate::math::{Vec2, Vec3, yaw_rotation};
use crate::terrain::scene::{Block, Sampling, Scene, map_of};
use crate::terrain::{Band, Patch, Terrain, Unsupported};
use rand::{RngExt, SeedableRng};

const WIDE: [f64; 2] = [-1.0, 1.0];

fn floor() -> Scene {
    Scene::floor([-1.0, 2.0], WIDE)
}

fn slab(x: [f64; 2], bottom: f64, top: f64) -> Block {
    Block { bottom, ..Block::new(x, WIDE, top) }
}

#[test]
fn traces_agree_with_brute_force_in_seeded_scenes() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(5);
    let mut errors = Vec::new();
    for seed in 0..4 {
        let mut scene = floor().turned(random.random_range(-3.0..3.0));
        for x in sweep(-0.8, 1.2, 0.5) {
            let y = random.random_range(-0.9..0.3);
            let slope = [(); 2].map(|_| random.random_range(-0.2..0.4));
            scene = scene.with(Block {
                slope,
                ..Block::new([x, x + 0.4], [y, y + 0.6], random.random_range(0.25..0.4))
            });
        }
        let scene = scene.with(slab([0.0, 1.0], 1.2, 1.35));
        let terrain = scene.terrain(1.0, Sampling { noise: 0.002, seed, ..Sampling::CLEAN });
        for _ in 0..2000 {
            let center = Vec2::from_fn(|_, _| random.random_range(-0.6..0.6));
            let band = Band { low: -1.0, high: if random.random() { 1.0 } else { 2.0 } };
            let truth = |at| scene.height(at, band.high).unwrap();
            let patch = Patch {
                center,
                yaw: random.random_range(-3.0..3.0),
                half_size: Vec2::new(0.05, 0.02),
            };
            let around = Patch { half_size: patch.half_size.add_scalar(0.04), ..patch };
            let top = |patch| lattice(patch).map(truth).fold(f64::MIN, f64::max);
            let highest = terrain.highest(&patch, band).unwrap();
            assert!(
                (top(&patch) - 0.008..top(&around) + 0.015).contains(&highest),
                "{patch:?}: {highest} for {}",
                top(&patch)
            );
            if lattice(&around).all(|at| (truth(at) - truth(center)).abs() < 0.07) {
                errors.push((terrain.trace_down(center, band).unwrap() - truth(center)).abs());
            }
        }
    }
    errors.sort_by(f64::total_cmp);
    let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
    assert!(errors.len() > 4000 && median < 0.0005 && worst < 0.005, "{median}, {worst}");
}

#[test]
fn a_trace_finds_a_stair_s_edge_within_its_cell() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    for (yaw, rise) in [(0.0, 0.15), (0.3, 0.05), (-0.5, 0.17)] {
        let scene = Scene::stairs(0.803, 3, rise, 0.287).turned(yaw);
        let (mut seen, view) = (mapper(), camera(Vec3::zeros(), 0.8, yaw));
        seen.insert(&view, scene.depth_image(&view.cloud_to_odom, 640, 0.002, 1).into_iter());
        let treads = Sampling { spacing: 0.005, noise: 0.002, risers: false, seed: 1 };
        for terrain in [seen.snapshot(), scene.terrain(1.0, treads)] {
            let error = |_| {
                let at =
                    Vec3::new(random.random_range(0.6..1.6), random.random_range(-0.3..0.3), 0.0);
                let at = (yaw_rotation(yaw) * at).xy();
                (terrain.trace_down(at, band(0.0, 1.0)).unwrap() - scene.height(at, 1.0).unwrap())
                    .abs()
            };
            // Taking the upper tread for a whole cell would spoil 3% of them.
            let wrong = (0..10_000).map(error).filter(|&error| error > 0.004).count();
            assert!(wrong < 100, "{wrong} at {yaw} rad, {rise} m");
        }
    }
}

#[test]
fn a_trace_does_not_slip_past_a_thin_wall_or_through_a_table_s_rim() {
    let wall = Block::new([0.507, 0.511], WIDE, 0.2);
    let sampling = Sampling { spacing: 0.004, ..Sampling::CLEAN };
    let terrain = floor().with(wall).with(slab([1.003, 1.5], 0.58, 0.6)).terrain(1.0, sampling);
    for y in sweep(-0.5, 0.5, 0.013) {
        for (x, top) in [(0.509, 0.2), (1.006, 0.6), (1.497, 0.6)] {
            let height = terrain.trace_down(Vec2::new(x, y), band(0.0, 1.0)).unwrap();
            assert!((height - top).abs() < 0.02, "{height} at {x}, {y}");
        }
    }
}

#[test]
fn a_trace_does_not_fall_through_a_sparse_top_or_the_rim_of_a_board_on_seen_floor() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(4);
    let mut scatter = |count, z| -> Vec<_> {
        (0..count)
            .map(|_| [random.random_range(0.004..0.996), random.random_range(0.0..1.0), z])
            .collect()
    };
    for (count, top, margin) in [(5000, 0.4, 0.1), (100_000, 0.05, 0.004)] {
        let floor = floor()
            .cloud(Sampling { spacing: if top < 0.1 { 0.005 } else { 0.015 }, ..Sampling::CLEAN });
        let terrain = map_of(1.0, &[floor, scatter(count, top)].concat());
        let spots = sweep(0.1, 0.9, 0.011).flat_map(|y| {
            sweep(0.004 + margin, 0.996 - margin, 0.002).map(move |x| Vec2::new(x, y))
        });
        let is_low = |at: &Vec2| terrain.trace_down(*at, band(0.0, 1.0)).unwrap() < top - 0.01;
        let has_top = |at: &Vec2| {
            terrain
                .highest(
                    &Patch { center: *at, yaw: 0.0, half_size: Vec2::zeros() },
                    band(top, 0.01),
                )
                .is_some()
        };
        let (low, all) = (spots.clone().filter(is_low).filter(has_top).count(), spots.count());
        assert!(1000 * low < all, "{low} of {all} under {top} m");
    }
}

#[test]
fn a_column_holds_a_floor_a_table_and_a_ceiling() {
    let scene = floor().with(slab([0.0, 1.0], 0.7, 0.75)).with(slab([-1.0, 2.0], 1.6, 1.8));
    let terrain = scene.terrain(1.0, Sampling::NOISY);
    for height in [0.0, 0.75, 1.8] {
        assert!(held_at(&terrain, 0.5, 0.0, height) > 0.99, "{height}");
    }
    let above = |x, high| terrain.highest(&sole(x, 0.0, 0.0), Band { low: 0.3, high });
    assert!(above(0.5, 1.5).is_some_and(|top| (top - 0.75).abs() < 0.01));
    assert_eq!(above(1.5, 1.55), None);
    assert!(above(1.5, 1.65).is_some());
}

#[test]
fn a_refusal_tells_a_wall_from_a_drop_from_unseen_ground() {
    for (spacing, risers) in [(0.01, true), (0.02, true), (0.04, true), (0.02, false)] {
        let sampling = Sampling { spacing, risers, ..Sampling::NOISY };
        let refusals = |beyond: f64, x: f64| -> Vec<_> {
            let terrain = Scene::stairs(0.5, 1, beyond, 0.3).terrain(1.0, sampling);
            sweep(-0.5, 0.5, 0.05)
                .map(|y| terrain.support(&sole(x, y, 0.0), band(0.0, 0.3), None).err())
                .collect()
        };
        for (beyond, x, reason) in [
            (0.7, 0.45, Unsupported::Wall),
            (0.7, 0.8, Unsupported::Wall),
            (-0.7, 0.8, Unsupported::Drop),
            (0.15, 0.45, Unsupported::Uneven),
            (0.0, 2.5, Unsupported::Unseen),
        ] {
            let found = refusals(beyond, x);
            assert!(
                found.iter().all(|&found| found == Some(reason)),
                "{sampling:?}, {beyond} at {x}: {found:?}"
            );
        }
    }
}

#[test]
fn a_sole_is_not_laid_on_a_cable_or_a_post() {
    let cable = Block::new([0.5, 0.53], WIDE, 0.025);
    let post = Block::new([0.5, 0.52], [0.0, 0.02], 0.2);
    for block in [cable, post] {
        let terrain = floor().with(block).terrain(1.0, Sampling::NOISY);
        let patch = sole(0.47, 0.0, 0.3);
        assert_eq!(terrain.support(&patch, band(0.0, 0.3), None).err(), Some(Unsupported::Uneven));
        assert!(terrain.highest(&patch, band(0.0, 0.3)).unwrap() > block.top - 0.008);
    }
}

#[test]
fn assumed_ground_runs_on_into_seen_ground_but_hides_nothing() {
    let lay = |terrain: &Terrain, x| terrain.support(&sole(x, 0.0, 0.0), band(0.0, 0.3), Some(0.0));
    let bare = lay(&Terrain::default(), 0.0).unwrap();
    assert_eq!((bare.height, bare.normal, bare.supported, bare.seen), (0.0, Vec3::z(), 1.0, 0.0));

    let ahead = |height| {
        Scene::default().with(Block::new([1.0, 2.0], WIDE, height)).terrain(1.0, Sampling::NOISY)
    };
    let level = ahead(0.0);
    for x in sweep(0.8, 1.2, 0.005) {
        let support = lay(&level, x).unwrap();
        assert!(
            support.supported > 0.99 && support.height.abs() < 0.004 && support.normal.z > 0.9999,
            "{x}: {support:?}"
        );
        assert!((support.seen - ((x - 0.89) / 0.22).clamp(0.0, 1.0)).abs() < 0.15);
    }
    assert_eq!(lay(&ahead(0.15), 0.95).err(), Some(Unsupported::Uneven));
    assert!(lay(&ahead(-0.15), 0.95).unwrap().supported < 0.8);
    assert_eq!(lay(&ahead(-0.8), 1.5).err(), Some(Unsupported::Drop));
}

#[test]
fn stray_points_are_not_terrain() {
    for spacing in [0.005, 0.01, 0.02] {
        let mut points = floor().cloud(Sampling { spacing, ..Sampling::NOISY });
        let mut random = rand_pcg::Pcg64::seed_from_u64(2);
        for _ in 0..points.len() / 200 {
            points.push([-1.0..2.0, -1.0..1.0, 0.03..0.5].map(|range| random.random_range(range)));
        }
        points.extend([[0.5, 0.0, 0.1]; 3]);
        let terrain = map_of(1.0, &points);
        let everywhere = Patch { half_size: Vec2::new(1.4, 0.9), ..sole(0.5, 0.0, 0.0) };
        let highest = terrain.highest(&everywhere, band(0.0, 1.0)).unwrap();
        assert!(highest < 0.025, "every {spacing} m: {highest}");
        assert!(sweep(-0.7, 1.7, 0.05).all(|x| held_at(&terrain, x, 0.0, 0.0) > 0.97));
    }
}

#[test]
fn queries_allocate_nothing_and_survive_any_argument() {
    let terrain = Scene::stairs(0.5, 2, 0.15, 0.3).terrain(1.0, Sampling::NOISY);
    let values = [0.0, 0.6, -1.0, 1.9e7, -1e300, f64::INFINITY, f64::NAN];
    let allocations = crate::test_allocator::count(|| {
        for (a, b, c) in (0..343).map(|i| (values[i % 7], values[i / 7 % 7], values[i / 49])) {
            let patch = Patch { center: Vec2::new(a, 0.0), yaw: c, half_size: Vec2::new(b, 0.05) };
            for band in [band(0.0, 0.3), Band { low: b, high: c }] {
                let support = terrain.support(&patch, band, Some(c)).ok();
                assert!(support.is_none_or(|support| {
                    (support.height + support.normal.sum() + support.supported).is_finite()
                }));
                assert!(terrain.highest(&patch, band).is_none_or(f64::is_finite));
                assert!(terrain.trace_down(patch.center, band).ok().is_none_or(f64::is_finite));
            }
        }
    });
    assert_eq!(allocations, 0);
}
