use super::*;

#[test]
fn a_bad_setting_is_refused_with_its_key_and_the_remedy() {
    let pose = |joints| {
        format!(
            "aim: {{poses: [{{yaw: 0, pitch: 0, yaw_range: 1, pitch_range: 1, joints: {{{joints}}}}}]}}"
        )
    };
    for (sections, message) in [
        (
            &*pose("rigth_elbow: 0"),
            "aim: poses[0]: there is no moving joint `rigth_elbow`; the nearest is `right_elbow`",
        ),
        (&*pose("right_elbow: 30"), "aim: poses[0]: `right_elbow` is 30; it must be from"),
        (&*pose("left_knee: 1"), "`left_knee` moves a leg"),
        ("aim: {poses: []}", "aim: `poses` is empty"),
        (
            "look: {joint_weights: {left_elbow: 1}}",
            "look: joint_weights: `left_elbow` does not move this ray or hand",
        ),
        ("look: {timeout: -1}", "look: `timeout` is -1"),
        ("hits: {front_border: 45}", "hits: `front_border` is 45; it must be from 0 to 3.1416"),
        (
            "hits: {left: {keys: [{time: 1}, {time: 1}]}}",
            "hits: left: keys[1]: `time` is 1; each key",
        ),
        ("hits: {back: {keys: [{time: 0, joints: {neck_yaw: 1}}]}}", "an offset starts from zero"),
    ] {
        let rig = Arc::new(Rig::builtin_with(sections));
        let error = Controller::new(rig, 2_000_000, GroundPose::default()).err().unwrap();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn listed_poses_replace_the_six_and_a_joint_of_weight_zero_stays_in_its_pose() {
    let mut run = Run::new(Rig::builtin_with(
        "aim:
  joint_weights: {right_elbow: 0}
  poses:
    - {yaw: 0, pitch: 0, yaw_range: 0.5, pitch_range: 1, joints: {right_elbow: -1.5, left_elbow: -1}}
    - {yaw: -1, pitch: 0, yaw_range: 0, pitch_range: 0}",
    ));
    let hanging = run.position("left_elbow");
    for (bearing, pose, left_elbow) in [(-90.0, 1, hanging), (10.0, 0, -1.0)] {
        let target = run.at_bearing(bearing, 3.0);
        run.send(Input::Aim(target));
        run.wait(2.0);
        assert!(run.aim().error(&target) < 0.1 * DEGREE);
        assert_eq!(run.frame().status.aim_pose, Some(pose));
        assert!((run.position("left_elbow") - left_elbow).abs() < 1e-9);
    }
    assert_eq!(run.position("right_elbow"), -1.5);
}

#[test]
fn a_target_older_than_the_timeout_is_released() {
    let mut run = Run::new(Rig::builtin_with("aim: {timeout: 1}\nlook: {timeout: 2}"));
    let (standing, target) = (run.frame().positions.clone(), run.at_bearing(30.0, 3.0));
    run.tick(&mut [Input::Look(target), Input::Aim(target)]);
    run.wait(1.5);
    assert!(run.frame().status.aim.is_none() && run.frame().status.look.is_some());
    run.wait(2.0);
    let changes = run.frame().positions.iter().zip(standing).map(|(now, was)| (now - was).abs());
    assert!(greatest(changes) < 1e-12);
}
