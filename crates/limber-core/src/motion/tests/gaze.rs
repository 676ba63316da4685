use super::*;

#[test]
fn the_gaze_of_every_robot_settles_on_reachable_targets() {
    let misses = robots().into_iter().map(Run::new).map(|mut run| {
        let rays = run.gaze_rays();
        run.worst_settled_miss(&rays, Input::Look)
    });
    assert!(greatest(misses) < 0.1 * DEGREE);
}

#[test]
fn the_eyes_land_first_and_hold_the_target_while_the_neck_catches_up() {
    let mut run = Run::new(Rig::builtin());
    let target = run.at_bearing(30.0, 3.0);
    run.send(Input::Look(target));
    run.wait(0.12);
    let (neck, eye) = (run.position("neck_yaw"), run.position("left_eye_yaw"));
    let misses = run.watch(1.0, |run| run.gaze().error(&target));
    assert!(greatest(misses) < 0.1 * DEGREE);
    assert!(neck < 0.25 * run.position("neck_yaw"));
    assert!(run.position("left_eye_yaw") < 0.25 * eye);
}

#[test]
fn both_eyes_converge_on_a_near_target() {
    let mut run = Run::new(Rig::builtin());
    let target = run.at_bearing(10.0, 0.35);
    run.send(Input::Look(target));
    run.wait(1.5);
    for eye in &run.rig.anatomy.eyes {
        assert!(run.line(&[eye.sight]).error(&target) < 0.1 * DEGREE);
    }
    assert!(run.position("right_eye_yaw") - run.position("left_eye_yaw") > 10.0 * DEGREE);
}

#[test]
fn a_head_turn_has_one_smooth_peak_of_speed() {
    let mut run = Run::new(pan_tilt(120.0, 45.0));
    run.send(Input::Look(run.at_bearing(90.0, 2.0)));
    let speeds = run.watch(1.0, |run| run.frame().velocities[0]);
    let peak = speeds.iter().position(|&speed| speed == greatest(speeds.clone())).unwrap();
    assert!(speeds[..peak].is_sorted() && speeds[peak..].is_sorted_by(|a, b| *a >= b - 1e-4));
    assert!(speeds[0] < 0.01 && speeds[peak] < 0.9 * 6.0);
}

#[test]
fn a_target_that_alternates_about_straight_behind_does_not_flip_the_head() {
    for (rig, interval) in [(pan_tilt(120.0, 45.0), 0.01), (pan_tilt(175.0, 20.0), 0.5)] {
        let mut run = Run::new(rig);
        let mut pans = Vec::new();
        for side in [1.0, -1.0].into_iter().cycle().take((5.0 / interval) as usize) {
            run.send(Input::Look(Vec3::new(-1.0, 0.001 * side, 0.0)));
            pans.extend(run.watch(interval, |run| run.position("head_pan")));
        }
        assert!(pans[1000].abs() > 2.0 && spread(&pans[1000..]) < 0.01);
        assert!(run.frame().status.look.unwrap().out_of_reach);
    }
}

#[test]
fn a_target_that_goes_well_past_straight_behind_is_met_from_the_other_side() {
    let mut run = Run::new(pan_tilt(150.0, 45.0));
    for step in 0..=500 {
        run.send(Input::Look(run.at_bearing(120.0 + 0.2 * f64::from(step), 2.0)));
        run.wait(0.008);
    }
    run.wait(2.0);
    assert!((run.position("head_pan") + 140.0 * DEGREE).abs() < 0.1 * DEGREE);
}

#[test]
fn a_target_straight_overhead_does_not_spin_the_head() {
    for tilt in [45.0, 100.0] {
        let mut run = Run::new(pan_tilt(170.0, tilt));
        run.send(Input::Look(Vec3::new(0.0, 0.0, 3.0)));
        let mut pans = run.watch(1.0, |run| run.position("head_pan"));
        for step in 0..200 {
            let (sin, cos) = (f64::from(step) * 2.4).sin_cos();
            run.send(Input::Look(Vec3::new(0.001 * cos, 0.001 * sin, 3.0)));
            pans.extend(run.watch(0.02, |run| run.position("head_pan")));
        }
        assert!(spread(&pans) < DEGREE && run.position("head_tilt") < -44.9 * DEGREE);
    }
}

#[test]
fn a_target_on_the_pivot_or_on_the_gaze_origin_leaves_the_head_still() {
    for target in [Vec3::z(), Vec3::new(0.1, 0.0, 1.05)] {
        let mut run = Run::new(pan_tilt(120.0, 45.0));
        run.send(Input::Look(target));
        assert!(greatest(run.watch(1.0, |run| run.position("head_pan").abs())) < 1e-6);
        assert!(run.frame().status.look.unwrap().error.is_finite());
    }
}

#[test]
fn a_target_that_is_not_finite_is_ignored_and_counted() {
    let mut run = Run::new(pan_tilt(120.0, 45.0));
    let target = run.at_bearing(40.0, 2.0);
    run.send(Input::Look(target));
    run.tick(&mut [Input::Look(Vec3::repeat(f64::NAN)), Input::Aim(Vec3::x() * f64::INFINITY)]);
    run.wait(1.0);
    assert!(run.gaze().error(&target) < 0.01 * DEGREE);
    assert_eq!(run.frame().status.ignored_inputs, 2);
}

#[test]
fn a_neck_whose_joints_mimic_one_another_is_driven_through_their_source() {
    let follows = |source, multiplier, offset| {
        limit(80.0)
            + &format!(r#"<mimic joint="{source}" multiplier="{multiplier}" offset="{offset}"/>"#)
    };
    let joints = [
        ("neck_pan", "0 0 1", "0 0 1", &*limit(120.0)),
        ("neck_low", "0 1 0", "0 0 0.05", &*limit(30.0)),
        ("neck_middle", "0 -1 0", "0 0 0.05", &*follows("neck_low", -1.0, 0.1)),
        ("neck_high", "0 1 0", "0 0 0", &*follows("neck_middle", -0.5, 0.0)),
    ];
    let mut run = Run::new(stand(&joints, "0.1 0 0"));
    let rays = run.gaze_rays();
    assert!(run.worst_settled_miss(&rays, Input::Look) < 0.1 * DEGREE);
    assert!((run.position("neck_middle") + run.position("neck_low") - 0.1).abs() < 1e-12);
}

#[test]
fn a_continuous_neck_follows_a_target_round_and_round() {
    let mut run =
        Run::new(stand(&[("head_pan", "0 0 1", "0 0 1", r#"<limit velocity="3"/>"#)], "0.1 0 0"));
    for step in 0..=4000 {
        run.send(Input::Look(run.at_bearing(0.18 * f64::from(step), 2.0)));
    }
    run.wait(0.5);
    assert!((run.position("head_pan") - 720.0 * DEGREE).abs() < 0.1 * DEGREE);
}

#[test]
fn half_the_weight_turns_half_the_way_and_a_release_eases_back_to_rest() {
    let mut run = Run::new(pan_tilt(120.0, 45.0));
    run.tick(&mut [
        Input::Look(run.at_bearing(80.0, 2.0)),
        Input::Command(Command::LookWeight(0.5)),
    ]);
    run.wait(1.0);
    assert!((run.position("head_pan") - 40.0 * DEGREE).abs() < 1e-6);
    run.command(Command::ReleaseLook);
    assert!(greatest(run.watch(1.0, |run| run.frame().velocities[0].abs())) < 3.5);
    assert_eq!((&run.frame().positions, run.frame().status.look), (&run.rig.rest, None));
}

#[test]
fn idle_motion_is_off_until_asked_for_repeats_by_seed_and_keeps_the_gaze_near_its_target() {
    let idle = |sections| {
        let mut run = Run::new(Rig::builtin_with(sections));
        let joints = ["neck_yaw", "spine_pitch", "left_eyelid"];
        run.watch(8.0, |run| joints.map(|joint| run.position(joint)))
    };
    assert!(idle("").iter().all(|positions| *positions == [0.0; 3]));
    let path = idle("idle: {enabled: true, seed: 1}");
    for (joint, least) in [0.01, 0.01, 1.0].into_iter().enumerate() {
        assert!(spread(&path.iter().map(|positions| positions[joint]).collect::<Vec<_>>()) > least);
    }
    assert!(
        path == idle("idle: {enabled: true, seed: 1}") && path != idle("idle: {enabled: true}")
    );

    let mut run = Run::new(Rig::builtin());
    let target = run.at_bearing(20.0, 2.0);
    run.tick(&mut [Input::Look(target), Input::Command(Command::Idle(true))]);
    run.wait(1.0);
    let errors = run.watch(5.0, |run| run.gaze().error(&target));
    assert!(spread(&errors) > 0.05 * DEGREE && greatest(errors) < 0.3 * DEGREE);
}
