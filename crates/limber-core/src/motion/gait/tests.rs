//! What the walking tests in `tests/py` cannot reach through the command line, or need not.

use super::geometry::measure;
use super::*;
use crate::Vec2;
use crate::ik::legs::{FootGoal, LegsPose};
use crate::terrain::Terrain;
use crate::terrain::scene::{Block, Sampling, Scene};
use rand::{RngExt, SeedableRng};

const PERIOD: f64 = 0.01;

struct Walk {
    rig: Rig,
    walker: Walker,
    pose: Pose,
}

impl Walk {
    fn new(rig: Rig) -> Result<Self, Error> {
        let mut pose = Pose { base_to_odom: Iso::identity(), positions: rig.rest.clone() };
        let walker = Walker::new(&rig, GroundPose::default(), PERIOD, &mut pose)?.unwrap();
        Ok(Self { rig, walker, pose })
    }

    /// The built-in humanoid, with `gait` as that section of its rig file.
    fn with(gait: &str) -> Result<Self, Error> {
        Self::new(Rig::builtin_with(&format!("gait: {gait}")))
    }

    /// Each tick's pose.
    fn forward(&mut self, terrain: &Terrain, speed: f64, seconds: f64) -> Vec<Pose> {
        let velocity = Velocity { linear: Vec2::new(speed, 0.0), yaw_rate: 0.0 };
        let drive = Drive { velocity, ..Drive::default() };
        let tick = |_| {
            self.pose.positions.copy_from_slice(&self.rig.rest);
            self.walker.step(&self.rig, &drive, terrain, &mut self.pose);
            assert!(!self.walker.status().sole_missed);
            self.pose.clone()
        };
        (0..(seconds / PERIOD) as usize).map(tick).collect()
    }

    fn progress(&self) -> f64 {
        self.walker.status().ground.x
    }
}

/// Soles are put where a random pose has them, and checked by the rig's own forward kinematics.
fn assert_leg_ik_is_exact(rig: &Rig) {
    let legs = rig.anatomy.legs.as_ref().unwrap();
    let (_, ik, seed) = measure(rig, legs);
    let soles = |base_to_odom: Iso, joints: &[f64]| {
        let mut positions = rig.rest.clone();
        ik.joints.iter().zip(joints).for_each(|(joint, position)| positions[joint.id] = *position);
        rig.follow_mimics(&mut positions);
        legs.each_ref()
            .map(|leg| base_to_odom * rig.link_to_base(leg.foot, &positions) * leg.sole_to_foot)
    };
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for _ in 0..200 {
        let jogged = |(joint, at): (&crate::ik::leg_chain::LegJoint, f64)| {
            joint.inside(at + random.random_range(-0.35..0.35))
        };
        let joints: Vec<f64> = ik.joints.iter().zip(seed).map(jogged).collect();
        let wanted = soles(Iso::identity(), &joints);
        let feet = wanted.map(|flat_to_odom| FootGoal {
            flat_to_odom,
            pivots: Default::default(),
            swings: false,
        });
        let goal = LegsGoal { base_to_odom: Iso::identity(), feet };
        let mut pose = LegsPose::new(goal.base_to_odom, seed);
        for _ in 0..4 {
            ik.solve(&goal, &ik.free_bounds(), &mut pose);
        }
        for (sole, wanted) in soles(pose.base_to_odom, &pose.joints).iter().zip(wanted) {
            let error = wanted.inv_mul(sole);
            assert!(
                error.translation.vector.norm() < 1e-6 && error.rotation.angle() < 1e-6,
                "{error}"
            );
        }
    }
}

#[test]
fn leg_ik_is_exact_on_the_built_in_legs() {
    assert_leg_ik_is_exact(&Rig::builtin());
}

#[test]
fn leg_ik_is_exact_where_hip_axes_do_not_meet_or_a_joint_is_missing_or_shared() {
    for name in ["unitree_g1_29dof", "unitree_h1", "nao_v50"] {
        let Some(rig) = Rig::foreign(name) else { return };
        assert_leg_ik_is_exact(&rig);
    }
}

#[test]
fn the_blind_zone_is_crossed_and_unseen_ground_after_it_stops_the_walk() {
    let terrain = Scene::floor([1.2, 2.5], [-1.0, 1.0]).terrain(1.0, Sampling::NOISY);
    let mut walk = Walk::with("{}").unwrap();
    walk.forward(&terrain, 0.5, 10.0);
    assert!((2.1..2.4).contains(&walk.progress()), "{}", walk.progress());
    assert_eq!(walk.walker.status().stopped_by, Some(StopReason::Unseen));
    assert_eq!(walk.walker.status().mode, GaitMode::Standing);

    walk.walker.walk_on_unseen(true);
    walk.forward(&terrain, 0.5, 4.0);
    assert!(walk.progress() > 3.5 && walk.walker.status().stopped_by.is_none());
}

#[test]
fn a_beam_at_head_height_stops_the_walk_and_is_named() {
    let beam = Block { bottom: 1.2, ..Block::new([1.5, 1.7], [-1.0, 1.0], 1.4) };
    let terrain = Scene::floor([-1.0, 3.0], [-1.0, 1.0]).with(beam).terrain(1.0, Sampling::NOISY);
    let mut walk = Walk::with("{}").unwrap();
    walk.forward(&terrain, 0.5, 8.0);
    assert!((0.9..1.3).contains(&walk.progress()), "{}", walk.progress());
    assert_eq!(walk.walker.status().stopped_by, Some(StopReason::Ceiling));
}

#[test]
fn a_robot_held_against_a_slanting_wall_neither_shuffles_nor_creeps_along_it() {
    let wall = Block::new([1.2, 1.4], [-3.0, 3.0], 1.0);
    let scene = Scene::floor([-2.0, 1.2], [-3.0, 3.0]).with(wall).turned(0.6);
    let terrain = scene.terrain(1.0, Sampling { spacing: 0.02, ..Sampling::NOISY });
    let mut walk = Walk::with("{}").unwrap();
    walk.forward(&terrain, 0.5, 8.0);
    let stopped = *walk.walker.status();
    assert_eq!(stopped.stopped_by, Some(StopReason::Wall));
    walk.forward(&terrain, 0.5, 8.0);
    assert_eq!(walk.walker.status().footstep, stopped.footstep);
    assert!(stopped.ground.y.abs() < 0.2);
}

#[test]
fn the_mean_speed_holds_on_noisy_level_ground() {
    let terrain = Scene::floor([-1.0, 16.0], [-0.6, 0.6]).terrain(1.0, Sampling::NOISY);
    for speed in [0.3, 0.7, 1.1] {
        let poses = Walk::with("{}").unwrap().forward(&terrain, speed, 12.0);
        let covered =
            poses[1199].base_to_odom.translation.x - poses[199].base_to_odom.translation.x;
        assert!((covered / 10.0 / speed - 1.0).abs() < 0.02, "{covered} m at {speed} m/s");
    }
}

#[test]
fn a_rig_files_speed_cap_holds_and_is_reported() {
    let mut walk = Walk::with("{max_speed: 0.4}").unwrap();
    walk.forward(&Terrain::default(), 1e300, 10.0);
    assert!((3.6..4.0).contains(&walk.progress()), "{}", walk.progress());
    assert!(walk.walker.status().speed_capped);
}

#[test]
fn a_rig_files_key_poses_replace_the_generated_ones() {
    // The pelvis must sink at each contact, or the legs cannot make a full stride.
    let keys = [(0.3, -0.05), (0.0, 0.0), (-0.3, -0.05), (0.0, 0.0)].map(|(angle, height)| {
        format!("{{pelvis_xyz: [0, 0, {height}], joints: {{neck_roll: {angle}}}}}")
    });
    let mut walk = Walk::with(&format!("{{walk: [{}]}}", keys.join(", "))).unwrap();
    let poses = walk.forward(&Terrain::default(), 1.2, 6.0);
    let swing = |name: &str| {
        let joint = walk.rig.joint_named(name).unwrap();
        let offsets = poses[300..].iter().map(|pose| pose.positions[joint] - walk.rig.rest[joint]);
        offsets.fold(0.0, |most: f64, offset| most.max(offset.abs()))
    };
    assert!((swing("neck_roll") - 0.3).abs() < 0.01, "{}", swing("neck_roll"));
    assert!(swing("left_shoulder_pitch") < 1e-6);
}

#[test]
fn a_key_pose_may_not_name_a_leg_joint_or_an_unknown_one() {
    let refusal = |joint: &str| {
        Walk::with(&format!("{{run: [{{joints: {{{joint}: 1}}}}, {{}}, {{}}, {{}}]}}"))
            .err()
            .unwrap()
            .message
    };
    assert!(refusal("left_knee").contains("moves a leg"));
    let unknown = refusal("left_elbo");
    assert!(unknown.contains("gait.run") && unknown.contains("`left_elbow`"), "{unknown}");
}

#[test]
fn legs_that_cannot_step_stand_still_and_say_that_speed_is_capped() {
    let mut rig = Rig::builtin();
    for name in ["left_knee", "right_knee"] {
        let joint = rig.joint_named(name).unwrap();
        rig.joints[joint].limits.upper = 0.05;
    }
    let mut walk = Walk::new(rig).unwrap();
    let poses = walk.forward(&Terrain::default(), 0.5, 3.0);
    assert_eq!(walk.walker.abilities().forward_speed, 0.0);
    assert!(poses[299].base_to_odom.translation.vector.xy().norm() < 0.05);
    assert!(walk.walker.status().speed_capped && walk.walker.status().footstep.is_none());
}
