//! Generated rigs under hostile inputs. [`Run::tick`] checks the limits.

use super::*;
use proptest::prelude::*;

fn pick<T: Copy>(random: &mut Pcg32, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// A fixed torso with any of a spine, a neck, eyes and arms, whose joints may be skewed, coincident,
/// locked, continuous, sliding, reversed or mimics.
fn generated_urdf(random: &mut Pcg32) -> String {
    let mut urdf = String::from(r#"<robot name="generated"><link name="base"/>"#);
    let size = pick(random, &[0.1, 1.0, 1.0, 8.0]);
    let mut limb = |random: &mut Pcg32,
                    name: &str,
                    parent: &str,
                    start: [f64; 3],
                    along: [f64; 3],
                    count| {
        let mut parent = parent.to_owned();
        for index in 0..count {
            let stride = pick(random, &[0.0, 1.0, 1.0]);
            let [x, y, z] =
                if index == 0 { start } else { along.map(|v| v * stride) }.map(|v| v * size);
            let kind = pick(
                random,
                &["revolute", "revolute", "revolute", "revolute", "continuous", "prismatic"],
            );
            let axis = pick(random, &["0 0 1", "0 0 -1", "0 1 0", "0 1 0", "1 0 0", "0.6 0 0.8"]);
            let (lower, upper) = pick(
                random,
                &[(-1.5, 1.5), (-3.1, 3.1), (-0.3, 0.6), (0.2, 0.9), (0.4, 0.4), (1.0, -1.0)],
            );
            let velocity = pick(random, &[0.0, 0.3, 5.0, 5.0, 100.0]);
            let mimic = match index > 0 && random.random_bool(0.15) {
                true => format!(
                    r#"<mimic joint="{parent}" multiplier="{}" offset="0.1"/>"#,
                    pick(random, &[-1.0, 0.5, 2.0])
                ),
                false => String::new(),
            };
            let (link, skew) = (format!("{name}_{index}"), pick(random, &[0.0, 0.0, 0.2]));
            urdf += &format!(
                r#"<link name="{link}"/><joint name="{link}" type="{kind}"><parent link="{parent}"/>
                <child link="{link}"/><origin xyz="{x} {y} {z}" rpy="{skew} 0 0"/><axis xyz="{axis}"/>
                <limit lower="{lower}" upper="{upper}" velocity="{velocity}" effort="1"/>{mimic}</joint>"#
            );
            parent = link;
        }
        parent
    };
    let [spine, neck, eye, arm] =
        [0..4, 1..4, 0..3, 0..8].map(|counts| random.random_range(counts));
    let chest = limb(random, "waist", "base", [0.0, 0.0, 0.5], [0.0, 0.0, 0.1], spine);
    let head = limb(random, "neck", &chest, [0.0, 0.0, 0.4], [0.0, 0.0, 0.05], neck);
    for (side, y) in [("left", 1.0), ("right", -1.0)] {
        limb(random, &format!("{side}_eye"), &head, [0.08, 0.03 * y, 0.08], [0.0; 3], eye);
        limb(random, &format!("{side}_arm"), &chest, [0.0, 0.2 * y, 0.3], [0.0, 0.0, -0.15], arm);
    }
    urdf + "</robot>"
}

fn hostile_input(random: &mut Pcg32, run: &Run) -> Input {
    let numbers = [
        0.0,
        -0.0,
        1e-300,
        1e-3,
        -1e-3,
        0.5,
        1.0,
        -1.0,
        1e9,
        f64::MAX,
        f64::MIN,
        f64::INFINITY,
        f64::NAN,
    ];
    let link =
        run.rig.link_to_base(random.random_range(0..run.rig.links.len()), &run.frame().positions);
    let point = match random.random_range(0..4) {
        0 => Vec3::from_fn(|_, _| pick(random, &numbers)),
        1 => {
            (run.frame().base_to_odom * link).translation.vector
                + Vec3::z() * pick(random, &[0.0, 2.0])
        }
        2 => run.frame().status.look.map_or(Vec3::zeros(), |look| look.origin),
        _ => Vec3::from_fn(|_, _| random.random_range(-3.0..3.0)),
    };
    let (number, switch) = (pick(random, &numbers), random.random_bool(0.6));
    let side = pick(random, &[Side::Left, Side::Right]);
    let turn = Quat::from_scaled_axis(Vec3::from_fn(|_, _| random.random_range(-2.0..2.0)));
    let commands = [
        Command::ReleaseLook,
        Command::ReleaseAim,
        Command::LookWeight(number),
        Command::AimWeight(number),
        Command::LookWeight(1.0),
        Command::AimWeight(1.0),
        Command::ReleaseHand(side),
        Command::AimArm(pick(random, &[AimArm::Left, AimArm::Right, AimArm::Both])),
        Command::Recenter,
        Command::AutoRecenter(switch),
        Command::Idle(switch),
        Command::Blink,
        Command::HitGain(number),
        if switch { Command::ReleaseStop } else { Command::EmergencyStop },
    ];
    match random.random_range(0..12) {
        0 | 1 => Input::Look(point),
        2 | 3 => Input::Aim(point),
        9 => Input::Face(point),
        10 => Input::Speaker(point),
        11 => Input::Voice(crate::speech::Voice {
            open: number,
            spread: -number,
            stress: f64::from(switch),
        }),
        5 | 6 => Input::Hand { side, point, rotation: switch.then_some(turn) },
        4 => Input::Impact { source: point, strength: pick(random, &[number, 20.0]) },
        _ => Input::Command(pick(random, &commands)),
    }
}

fn survive(rig: Rig, random: &mut Pcg32) {
    let periods: &[f64] =
        if rig.anatomy.legs.is_some() { &[0.002, 0.01] } else { &[0.001, 0.002, 0.02, 0.5] };
    let mut run = Run::with_period(rig, pick(random, periods));
    for _ in 0..80 {
        run.send(hostile_input(random, &run));
        for _ in 0..pick(random, &[0, 0, 1, 5, 60]) {
            run.tick(&mut []);
        }
        // The limiter would hide a NaN by holding the joint, so look before it as well.
        assert!(run.controller.cx.pose.positions.iter().all(|position| position.is_finite()));
        assert!(!format!("{:?}", run.frame()).contains("NaN"), "{:?}", run.frame());
    }
    assert_eq!(run.frame().status.leg_clips, 0);
    let mut input = [hostile_input(random, &run)];
    assert_eq!(crate::test_allocator::count(|| _ = run.controller.step(0, &mut input)), 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 0,
        // `scripts/test --long` sets it.
        cases: if std::env::var_os("LIMBER_LONG").is_some() { 128 } else { 32 },
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_generated_rig_never_leaves_its_limits_or_gives_a_nan(seed: u64) {
        let mut random = Pcg32::seed_from_u64(seed);
        let rig = Rig::from_urdf(&generated_urdf(&mut random));
        // A mimic whose range cannot hold its source's is rightly refused.
        prop_assume!(rig.is_ok());
        survive(rig.unwrap(), &mut random);
    }
}

#[test]
fn a_real_robot_never_leaves_its_limits_or_gives_a_nan() {
    let mut random = Pcg32::seed_from_u64(5);
    for rig in robots() {
        (0..4).for_each(|_| survive(rig.clone(), &mut random));
    }
}
