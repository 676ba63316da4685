use super::*;

#[test]
fn the_aim_of_every_robot_with_an_arm_settles_on_reachable_targets() {
    let misses = robots().into_iter().filter_map(|mut rig| {
        // The poses that the targets come from take no heed of collisions.
        rig.volume = Default::default();
        let ray = rig.anatomy.aim?;
        Some(Run::new(rig).worst_settled_miss(&[ray], Input::Aim))
    });
    assert!(greatest(misses) < 0.1 * DEGREE);
}

#[test]
fn the_aim_holds_its_target_while_the_poses_cross_fade() {
    let mut run = Run::new(Rig::builtin());
    let mut poses = Vec::new();
    for tick in 0..5000 {
        let bearing = 110.0 * (1.0 - (f64::from(tick) * PERIOD * 0.3).cos()) - 110.0;
        let target = run.at_bearing(bearing, 3.0);
        run.send(Input::Aim(target));
        assert!(tick < 600 || run.aim().error(&target) < 0.3 * DEGREE, "at {bearing}°");
        poses.push(run.frame().status.aim_pose.unwrap());
    }
    poses.dedup();
    assert_eq!(poses, [2, 3, 0, 1]);
}

#[test]
fn a_near_target_is_pushed_out_along_its_own_direction() {
    let mut run = Run::new(Rig::builtin());
    let waist = run.rig.joints[run.rig.anatomy.spine[0]].link;
    let pivot =
        run.line(&[Ray { link: waist, origin: Vec3::zeros(), direction: Vec3::x() }]).origin;
    for (offset, direction) in [(0.1 * Vec3::y(), Vec3::y()), (Vec3::zeros(), Vec3::x())] {
        run.send(Input::Aim(pivot + offset));
        run.wait(2.0);
        let pushed = pivot + direction * 0.5 * run.rig.anatomy.scale;
        assert!((run.frame().status.aim.unwrap().target - pushed).norm() < 1e-9);
        assert!(run.aim().error(&pushed) < 0.1 * DEGREE);
    }
}

#[test]
fn the_head_follows_the_aim_until_it_has_a_target_of_its_own_and_then_the_spine_serves_both() {
    let mut run = Run::new(Rig::builtin());
    let hanging = run.position("right_shoulder_pitch");
    let (aim, look) = (run.at_bearing(-70.0, 3.0), run.at_bearing(110.0, 3.0));
    run.send(Input::Aim(aim));
    run.wait(2.0);
    assert!(run.gaze().error(&aim) < 0.1 * DEGREE);
    run.send(Input::Look(look));
    assert!(greatest(run.watch(2.0, |run| run.aim().error(&aim))) < 0.01 * DEGREE);
    let status = run.frame().status.look.unwrap();
    assert!(!status.out_of_reach && run.gaze().error(&look) < 0.1 * DEGREE);

    run.command(Command::AimWeight(0.0));
    run.wait(3.0);
    assert!(run.gaze().error(&look) < 0.1 * DEGREE);
    // The arm is down, and hangs from a chest that leans a little to look.
    assert!((run.position("right_shoulder_pitch") - hanging).abs() < 0.05);
    run.tick(&mut [Command::ReleaseLook, Command::ReleaseAim].map(Input::Command));
    run.wait(2.0);
    assert!((run.position("right_shoulder_pitch") - hanging).abs() < 1e-9);
}

#[test]
fn aiming_ahead_holds_the_arm_out_with_the_chest_upright() {
    for rig in robots().into_iter().filter(|rig| rig.anatomy.legs.is_some()) {
        let mut run = Run::new(rig);
        let (hanging, scale) = (run.aim().origin, run.rig.anatomy.scale);
        run.send(Input::Aim(run.at_bearing(0.0, 10.0 * scale)));
        run.wait(3.0);
        let chest = |positions| run.rig.link_to_base(run.rig.anatomy.chest, positions).rotation;
        let name = &run.rig.name;
        assert!(chest(&run.frame().positions).angle_to(&chest(&run.rig.rest)) < 0.2, "{name}");
        assert!(run.aim().origin.x > 0.3 * scale && run.aim().origin.z > hanging.z, "{name}");
    }
}
