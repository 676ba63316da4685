//! What a replay cannot show. tests/py/test_routes.py judges the walks.

use super::*;
use crate::terrain::Terrain;
use crate::terrain::scene::{Block, Sampling, Scene};
use crate::test_allocator::count;
use crate::{Controller, GroundPose, Input, Rig, StopReason};
use std::sync::Arc;

const SPARSE: Sampling = Sampling { spacing: 0.02, ..Sampling::CLEAN };

fn boxed_floor() -> Arc<Terrain> {
    let floor = Scene::floor([-1.0, 4.0], [-2.0, 2.0]);
    floor.with(Block::new([1.2, 1.8], [-0.4, 0.3], 1.0)).terrain(1.0, SPARSE)
}

/// The status after twelve seconds on the way there, with a router if it `is_routed`.
fn walk(goal: Vec3, is_routed: bool) -> crate::GaitStatus {
    walk_on(Arc::new(Rig::builtin()), boxed_floor(), goal, is_routed)
}

fn walk_on(rig: Arc<Rig>, terrain: Arc<Terrain>, goal: Vec3, is_routed: bool) -> crate::GaitStatus {
    let mut controller = Controller::new(rig.clone(), 10_000_000, GroundPose::default()).unwrap();
    let mut router = Router::for_rig(&rig);
    let goal = Input::Goal(GroundPose { point: goal, yaw: 0.0 });
    let mut inputs = vec![Input::Terrain(terrain.clone()), goal];
    for tick in 0..1200 {
        let last = controller.frame();
        inputs.splice(..0, router.advise(last.stamp, &last.status, &terrain).filter(|_| is_routed));
        assert_eq!(count(|| _ = controller.step(tick * 10_000_000, &mut inputs)), 0);
        inputs.clear();
    }
    controller.frame().status.gait
}

#[test]
fn a_box_is_walked_round_with_a_router_and_stops_a_robot_without() {
    let goal = Vec3::new(3.0, 0.0, 0.0);
    let routed = walk(goal, true);
    assert!((routed.ground - goal).norm() < 0.01 && routed.stopped_by.is_none(), "{routed:?}");
    assert_eq!(walk(goal, false).stopped_by, Some(StopReason::Wall));
}

#[test]
fn an_obstacle_of_the_rig_file_is_walked_round() {
    let table = "obstacles: {table: {box: [0.6, 0.7, 0.04], position: [1.5, -0.05, 1]}}";
    let floor = Scene::floor([-1.0, 4.0], [-2.0, 2.0]).terrain(1.0, SPARSE);
    let goal = Vec3::new(3.0, 0.0, 0.0);
    let gait = walk_on(Arc::new(Rig::builtin_with(table)), floor, goal, true);
    assert!((gait.ground - goal).norm() < 0.01 && gait.stopped_by.is_none(), "{gait:?}");
}

#[test]
fn a_goal_at_any_distance_is_made_for() {
    for far in [30.0, 1e12, f64::MAX] {
        let gait = walk(Vec3::new(far, 0.0, 0.0), true);
        assert!(gait.has_goal && gait.stopped_by != Some(StopReason::NoRoute), "{far}: {gait:?}");
        assert!(far > 1e12 || gait.ground.x > 2.0, "{far}: {gait:?}");
    }
}

#[test]
fn a_sharp_corner_is_walked_to_and_a_slight_one_is_cut() {
    for (goal, is_kept) in [(Vec2::new(1.0, 2.0), true), (Vec2::new(3.0, 0.1), false)] {
        let mut route = Route::straight(goal);
        route.corners[0] = Some(Vec2::x());
        route.pass(Vec2::new(0.7, 0.0), Vec2::x(), 1.0);
        assert_eq!(route.corners().count(), usize::from(is_kept));
        route.pass(Vec2::new(1.2, 0.0), Vec2::x(), 1.0);
        assert_eq!(route.corners().count(), 0);
    }
}
