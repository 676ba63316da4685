//! Differentials, push rods and platforms. `tests/py/test_servo_necks.py` holds them to MuJoCo.

use super::*;
use limber_core::rig::mechanism::{Bound, Mechanism};
use rand::{RngExt, SeedableRng};

const DIFFERENTIAL: &str = include_str!("../../../../../config/neck_differential.yaml");
const RODS: &str = include_str!("../../../../../config/neck_rods.yaml");
const PLATFORM: &str = include_str!("../../../../../config/neck_platform.yaml");

/// Seeded poses with each joint anywhere in this share of its range.
fn poses(rig: &Rig, share: f64) -> impl Iterator<Item = Vec<f64>> {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut any = move |limits: Limits| share * random.random_range(limits.lower..=limits.upper);
    (0..500).map(move |_| rig.joints.iter().map(|joint| any(joint.limits)).collect())
}

fn is_reachable(mechanism: &Mechanism, pose: &[f64]) -> bool {
    mechanism.rows(pose).iter().all(|row| row.excess() == 0.0)
}

#[test]
fn actuators_are_joints_of_no_part_and_nothing_is_guessed() {
    for (text, neck, linkage) in [
        (DIFFERENTIAL, "pan tilt roll", "neck_left neck_right"),
        (RODS, "pan tilt roll", "neck_left neck_right jaw_servo"),
        (PLATFORM, "head_yaw head_pitch head_roll", "stewart_1 stewart_2 stewart_3 stewart_4"),
    ] {
        let rig = from_rig_file(text).unwrap();
        assert_sound(&rig);
        assert_eq!(names(&rig, &rig.anatomy.neck), neck);
        assert!(names(&rig, &rig.anatomy.linkage).starts_with(linkage));
        assert_eq!(rig.warnings, [""; 0]);
    }
}

#[test]
fn every_row_has_its_true_gradient_even_where_the_loop_cannot_close() {
    for rig in [DIFFERENTIAL, RODS, PLATFORM].map(|text| from_rig_file(text).unwrap()) {
        for (pose, mechanism) in poses(&rig, 1.0).zip(rig.mechanisms.iter().cycle()) {
            for (slot, &joint) in mechanism.joints.iter().enumerate() {
                let [less, here, more] = [-1e-7, 0.0, 1e-7].map(|step| {
                    let mut pose = pose.clone();
                    pose[joint] += step;
                    mechanism.rows(&pose)
                });
                for (at, row) in here.iter().enumerate() {
                    let (given, found) =
                        (row.gradient[slot], (more[at].value - less[at].value) / 2e-7);
                    let scale = 1.0 + row.gradient.amax();
                    assert!((given - found).abs() < 5e-3 * scale, "{row:?}: {slot} is {found}");
                }
            }
        }
    }
}

#[test]
fn measured_actuators_give_back_the_pose_that_drove_them() {
    for rig in [DIFFERENTIAL, RODS, PLATFORM].map(|text| from_rig_file(text).unwrap()) {
        for mechanism in &rig.mechanisms {
            let reachable = poses(&rig, 0.6).filter(|pose| is_reachable(mechanism, pose));
            let count = reachable.map(|mut pose| {
                mechanism.drive(&mut pose);
                let mut measured = pose.clone();
                mechanism.joints.iter().for_each(|&id| measured[id] = rig.rest[id]);
                assert!(mechanism.measure(&mut measured), "{pose:?}");
                let error = mechanism.coordinates(&measured) - mechanism.coordinates(&pose);
                assert!(error.amax() < 1e-8, "{pose:?} gave {measured:?}");
            });
            assert!(count.count() > 50);
        }
    }
}

/// The angles are from Pollen Robotics' own solver, `reachy-mini-rust-kinematics`.
#[test]
fn the_platform_turns_its_horns_as_reachy_minis_makers_do() {
    let rig = from_rig_file(PLATFORM).unwrap();
    let mut pose = rig.rest.clone();
    pose[1..7].copy_from_slice(&[0.01, -0.005, -0.01, 0.4, 0.2, -0.1]);
    rig.mechanisms[0].drive(&mut pose);
    let horns = [0.27743, -0.31737, 0.77097, -0.47741, 0.67211, -0.18413];
    assert!(pose[7..].iter().zip(horns).all(|(a, b)| (a - b).abs() < 1e-4), "{pose:?}");
}

/// A hinge at the origin, whose rod comes up to a ball 4 cm behind it.
fn hinged(horn: f64, rest: &str) -> String {
    format!(
        "head: [{{name: tilt, axis: y, range: [-3, 3], velocity: 3}}]\nactuators:\n\
         - {{name: servo, range: [-3, 3], velocity: 3,\n\
         \x20  shaft: {{link: base_link, origin: [{}, 0, -0.1], axis: y}},\n\
         \x20  rod: {{horn: [-{horn}, 0, 0], link: tilt_link, end: [-0.04, 0, 0]}}}}\n{rest}",
        horn - 0.04
    )
}

#[test]
fn a_short_horn_ends_at_dead_centre_and_a_long_one_where_its_rod_loses_the_hinge() {
    for (horn, expected) in [(0.02, Bound::DeadCenter(1)), (0.08, Bound::Singularity)] {
        let rig = from_rig_file(&hinged(horn, "")).unwrap();
        for sign in [-1.0, 1.0] {
            let outside = |step: i32| {
                let rows = rig.mechanisms[0].rows(&[sign * 0.01 * f64::from(step), 0.0]);
                rows.into_iter().find(|row| row.excess() != 0.0)
            };
            let first = (0..300).find(|&step| outside(step).is_some()).unwrap();
            for row in (first..first + 30).map(|step| outside(step).unwrap()) {
                assert_eq!(row.bound, expected);
                assert!(row.excess() * row.gradient[0] * sign > 0.0, "{row:?} leads further out");
            }
        }
    }
}

#[test]
fn a_range_that_leaves_out_the_rest_pose_moves_it() {
    let text = DIFFERENTIAL.replace("id: 2}", "id: 2, range: [0.2, 0.8]}");
    let rig = from_rig_file(&text).unwrap();
    let [_, tilt, roll, left, right] = rig.rest[..] else { panic!() };
    assert!((left - 0.2).abs() < 1e-8 && (1.5 * tilt + roll - left).abs() < 1e-8);
    assert!((1.5 * tilt - roll - right).abs() < 1e-12);
}

#[test]
fn a_joint_of_the_urdf_is_its_own_shaft_and_a_rod_may_cross_a_joint_with_its_own_motor() {
    let urdf = robot(&[
        hinge("pan", "base", "0 0 0.1", "0 0 1"),
        hinge("tilt", "pan", "0 0 0.05", "0 1 0"),
        hinge("motor", "base", "-0.02 0 0.05", "0 1 0"),
        hinge("loose", "motor", "-0.02 0 0", "0 1 0"),
    ]);
    let build = |more: &str| {
        let rod = "{name: motor, rod: {horn: [-0.02, 0, 0], link: tilt, end: [-0.04, 0, 0]}}";
        let text = format!("urdf: robot_description\nactuators: [{rod}{more}]");
        RigSource::from_rig_file(text, Path::new("rig.yaml"))?.build_with(&urdf)
    };
    assert_mentions(&refusal(build("")), &["too few actuators", "`pan`, `tilt`", "{name: JOINT}"]);
    let rig = build(", {name: pan}").unwrap();
    assert_eq!(names(&rig, &rig.anatomy.neck), "pan tilt");
    assert_eq!(names(&rig, &rig.anatomy.linkage), "motor loose");
    let mut pose = [0.4, 0.2, 0.0, 0.0];
    rig.mechanisms[0].drive(&mut pose);
    let ball = |link, x| {
        rig.link_to_base(rig.link_named(link).unwrap(), &pose).translation.vector
            + rig.link_to_base(rig.link_named(link).unwrap(), &pose).rotation * Vec3::x() * x
    };
    assert!(((ball("motor", -0.02) - ball("tilt", -0.04)).norm() - 0.1).abs() < 1e-12);
    assert_eq!(pose[..2], [0.4, 0.2]);
}

#[test]
fn a_head_that_hangs_from_its_rod_is_put_on_the_joints_that_the_rig_file_lists() {
    let urdf = turned(
        &robot(&[
            hinge("motor", "base", "-0.02 0 0.05", "0 1 0"),
            hinge("rod", "motor", "-0.02 0 0", "0 1 0"),
            hinge("skull", "rod", "0 0 0.1", "0 1 0"),
        ]),
        "0 0 1",
    );
    let build = |joint: &str| {
        let text = format!(
            "urdf: robot_description\nhead:\n- {{name: tilt, axis: y, offset: [0, 0, 0.15], \
             range: [-1, 1], velocity: 3, {joint}}}\nactuators:\n- {{name: motor, \
             rod: {{horn: [-0.02, 0, 0], link: skull, end: [0, 0, 0]}}}}"
        );
        let source = RigSource::from_rig_file(text, Path::new("rig.yaml"))?;
        let written = source.export(&source.build_with(&urdf)?.rig, Path::new("."));
        RigSource::from_rig_file(written, Path::new("rig.yaml"))?.build_with(&urdf)
    };
    assert_mentions(&refusal(build("parent: base")), &[":5:", "depends on the actuator `motor`"]);
    assert_mentions(&refusal(build("parent: skull, carries: rod")), &[":3:", "hangs from"]);
    let rig = build("parent: base, carries: skull").unwrap();
    assert_eq!(names(&rig, &rig.anatomy.neck), "tilt");
    assert_eq!(names(&rig, &rig.anatomy.linkage), "motor rod");
    let place = |name, pose: &[f64]| rig.link_to_base(rig.link_named(name).unwrap(), pose);
    let [base, skull] = ["base", "skull"].map(|name| place(name, &[0.0; 3]));
    assert!(
        ((base.inverse() * skull).translation.vector - Vec3::new(-0.04, 0.0, 0.15)).norm() < 1e-12
    );
    assert!(
        place("outer", &[0.0; 3]).rotation.angle_to(&place("tilt_link", &[0.0; 3]).rotation) < 1e-9
    );
}

#[test]
fn a_floating_joint_is_a_neck_though_frames_on_it_meet_those_of_six_open_rods() {
    let rig = from_rig_file(PLATFORM).unwrap();
    let spaced = |v: Vec3| format!("{} {} {}", v.x, v.y, v.z);
    let weighed = |part: String, mass: f64| {
        part.replacen("/>", &format!(r#"><inertial><mass value="{mass}"/></inertial></link>"#), 1)
    };
    let mut parts = vec![weighed(part("top", "fixed", "base", "0 0 0.15", "0 0 1", ""), 1.0)];
    let mut text = "urdf: robot_description\nhead: [{name: neck, type: floating, carries: top, \
        offset: [0, 0, 0.15], range: [-1, 1], travel: 0.05, velocity: 3}]\nactuators:\n"
        .to_owned();
    for entry in &rig.settings.actuators {
        let (name, (shaft, rod)) =
            (&entry.name, entry.shaft.as_ref().zip(entry.rod.as_ref()).unwrap());
        let (stick, horn, end) = (format!("{name}a"), rod.horn.0, rod.end.0);
        let far = end + Vec3::z() * 0.15 - horn - shaft.origin.0;
        parts.extend([
            hinge(name, "base", &spaced(shaft.origin.0), &spaced(shaft.axis.0)),
            weighed(hinge(&stick, name, &spaced(horn), "0 0 1"), 0.01),
            part(&format!("{name}b"), "fixed", &stick, &spaced(far), "0 0 1", ""),
            part(&format!("{name}c"), "fixed", "top", &spaced(end), "0 0 1", ""),
        ]);
        text += &format!("- {{name: {name}, rod: {{horn: {horn:?}, link: top, end: {end:?}}}}}\n");
    }
    let text = text.replace("[[", "[").replace("]]", "]");
    let source = RigSource::from_rig_file(text, Path::new("rig.yaml")).unwrap();
    let rig = source.build_with(&robot(&parts)).unwrap();
    assert_eq!(names(&rig, &rig.anatomy.neck), "neck_yaw neck_pitch neck_roll");
    assert!(rig.guesses.iter().all(|guess| guess.key != "linkage"), "{:?}", rig.guesses);
}

#[test]
fn a_mistake_is_refused_with_its_line_its_cause_and_its_remedy() {
    let right = "  - {name: neck_right, joints: {tilt: 1.5, roll: -1}";
    let cases: [(_, _, _, &[&str]); 16] = [
        (RODS, "length: 0.036", "length: 0.02", &[":22:", "too short", "0.0281 to 0.0576 m"]),
        (RODS, "length: 0.036", "length: 0.07", &[":22:", "too long", "`length`"]),
        (RODS, "length: 0.036", "length: 36", &[":22:", "millimetres", "in metres"]),
        (RODS, "horn: [0.015, 0, 0]", "horn: [15, 0, 0]", &[":22:", "`horn`", "millimetres"]),
        (RODS, "horn: [0.015, 0, 0]", "horn: [0, 0.015, 0]", &[":22:", "along its shaft"]),
        (RODS, "link: jaw_link", "link: jaw", &[":22:", "the nearest is `jaw_link`"]),
        (RODS, "link: jaw_link", "link: roll_link", &[":22:", "moves no joint"]),
        (RODS, "link: jaw_link", "link: neck_left_link", &[":22:", "actuator `neck_left`"]),
        (RODS, "[-0.6, 1]", "[-35, 60]", &[":22:", "degrees"]),
        (RODS, "[-0.6, 1]", "[2.5, 2.6]", &[":22:", "no pose of `jaw`"]),
        (DIFFERENTIAL, "roll: -1", "rol: -1", &[":12:", "the nearest is `roll`"]),
        (DIFFERENTIAL, "roll: -1", "roll: 1", &[":11:", "cannot hold", "a wrong sign"]),
        (DIFFERENTIAL, right, "  - {name: neck_right, joints: {pan: 1}", &[":11:", "too few"]),
        (DIFFERENTIAL, "{name: pan, id", "{name: tilt, id", &[":18:", "is moved by `neck_left`"]),
        (DIFFERENTIAL, "      - {name: neck_left, id: 2}\n", "", &[":19:", "on this bus"]),
        (PLATFORM, "travel: 0.05", "travel: 50", &[":8:", "millimetres"]),
    ];
    for (text, from, to, expected) in cases {
        assert!(text.contains(from), "{from}");
        assert_mentions(&refusal(from_rig_file(&text.replacen(from, to, 1))), expected);
    }
}

#[test]
fn a_written_rig_file_keeps_its_actuators() {
    for text in [DIFFERENTIAL, RODS, PLATFORM] {
        let source = RigSource::from_rig_file(text.into(), Path::new("rig.yaml")).unwrap();
        let rig = source.build().unwrap();
        let again = from_rig_file(&source.export(&rig, Path::new("."))).unwrap();
        let mut poses = [&rig, &again].map(|rig| poses(rig, 0.2).next().unwrap());
        for (rig, pose) in [&rig, &again].iter().zip(&mut poses) {
            rig.mechanisms.iter().for_each(|mechanism| mechanism.drive(pose));
        }
        assert!(poses[0].iter().zip(&poses[1]).all(|(a, b)| (a - b).abs() < 1e-12), "{poses:?}");
    }
}

#[test]
fn the_actuators_efforts_do_the_same_work_as_the_joints() {
    for text in [DIFFERENTIAL, RODS, PLATFORM] {
        let rig = from_rig_file(text).unwrap();
        let mechanism = &rig.mechanisms[0];
        let mut reachable = poses(&rig, 0.2).filter(|pose| is_reachable(mechanism, pose));
        let [mut pose, mut efforts] = [(); 2].map(|()| reachable.next().unwrap());
        rig.load_actuators(&pose, &mut efforts);
        mechanism.drive(&mut pose);
        for &joint in &mechanism.joints {
            let mut moved = pose.clone();
            moved[joint] += 1e-7;
            mechanism.drive(&mut moved);
            let actuators = mechanism.actuators.iter().map(|actuator| actuator.joint);
            let work: f64 = actuators.map(|id| efforts[id] * (moved[id] - pose[id])).sum();
            assert!(
                (work / 1e-7 / efforts[joint] - 1.0).abs() < 1e-3,
                "{}",
                rig.joints[joint].name
            );
        }
    }
}
