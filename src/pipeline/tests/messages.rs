use super::*;
use crate::wire::{Impact, Message, PoseStamped, Twist, TwistStamped, Wrench, WrenchStamped};

fn push(bench: &Bench, frame: &str, newtons: f64) -> Option<(Vec3, f64)> {
    let wrench = Wrench { force: (Vec3::x() * newtons).into(), ..Default::default() };
    match bench
        .send(Incoming::ImpactWrench(WrenchStamped { header: Header::new(0, frame), wrench }))?
    {
        Input::Impact { source, strength } => Some((source, strength)),
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_idle_sensor_on_the_same_topic_does_not_rearm_a_pressed_one() {
    let bench = Bench::humanoid();
    push(&bench, "chest", 0.0);
    let hits = [("chest", 90.0), ("head", 0.0), ("chest", 90.0), ("head", 90.0)];
    assert_eq!(
        hits.map(|(frame, newtons)| push(&bench, frame, newtons).is_some()),
        [true, false, false, true]
    );
}

#[test]
fn a_hit_comes_from_opposite_the_force_wherever_its_sensor_is() {
    let bench = Bench::humanoid();
    bench.transform(None, "odom", "plate", placed(5.0, 5.0, 0.0, 90.0));
    push(&bench, "plate", 0.0);
    let (source, strength) = push(&bench, "plate", 70.0).unwrap();
    assert_eq!(strength, 7.0);
    assert_near(Some(source - bench.frame.base_to_odom.translation.vector), [0.0, -1.0, 0.0]);
}

#[test]
fn a_blow_on_a_link_is_judged_from_that_link_and_an_unknown_link_is_the_body() {
    let bench = Bench::humanoid();
    let hand = bench.place("left_hand", 0, [0.0; 3]).unwrap();
    let pelvis = bench.frame.base_to_odom.translation.vector;
    let bearing = |link: &str| {
        let source = (hand + Vec3::x() * 0.05).into();
        let blow = Impact { source, strength: 1.0, link: link.into(), ..Default::default() };
        let Some(Input::Impact { source, .. }) = bench.send(Incoming::Impact(blow)) else {
            panic!()
        };
        (source.y - pelvis.y).atan2(source.x - pelvis.x)
    };
    assert!(bearing("left_hand").abs() < 1e-9);
    assert!(bearing("") > 0.8 && bearing("tail") == bearing(""));
}

#[test]
fn a_goal_takes_its_heading_from_its_frame_even_with_its_quaternion_unset() {
    let bench = Bench::humanoid();
    bench.transform(None, "odom", "door", placed(3.0, 0.0, 0.0, 90.0));
    let mut goal =
        PoseStamped { header: Header::new(0, "door"), pose: placed(1.0, 0.0, 0.0, 0.0).into() };
    goal.pose.orientation.w = 0.0;
    let Some(Input::Goal(ground_pose)) = bench.send(Incoming::GoalPose(goal)) else { panic!() };
    assert_near(Some(ground_pose.point), [3.0, 1.0, 0.0]);
    assert!((ground_pose.yaw.to_degrees() - 90.0).abs() < 1e-9);
}

#[test]
fn values_that_are_not_finite_are_dropped_and_counted() {
    let bench = Bench::humanoid();
    for bad in [f64::NAN, f64::INFINITY, -1e300] {
        bench.place("", 0, [0.0, bad, 0.0]);
        bench.send(Incoming::CmdVel(Twist {
            angular: Vec3::new(0.0, 0.0, bad).into(),
            ..Default::default()
        }));
        bench.send(Incoming::Impact(Impact { strength: bad, ..Default::default() }));
        push(&bench, "", bad);
        bench.transform(None, "odom", "cart", placed(bad, 0.0, 0.0, 0.0));
    }
    let topics =
        [Topic::LookPoint, Topic::CmdVel, Topic::Impact, Topic::ImpactWrench, Topic::TfStatic];
    assert_eq!(bench.drops(), topics.map(|topic| (topic, DropReason::BadValue, 3)));
}

#[test]
fn a_robot_without_legs_says_that_it_cannot_walk() {
    let bench = Bench::head();
    assert!(bench.send(Incoming::CmdVel(Twist::default())).is_none());
    assert_eq!(bench.drops(), [(Topic::CmdVel, DropReason::NoLegs, 1)]);
}

#[test]
fn cmd_vel_decodes_from_either_type() {
    let twist = Twist { linear: Vec3::x().into(), angular: Vec3::z().into() };
    let (mut bare, mut stamped) = (Vec::new(), Vec::new());
    wire::encode(&twist, &mut bare);
    wire::encode(&TwistStamped { header: Header::new(1, "base"), twist }, &mut stamped);
    for (type_name, bytes) in [(Twist::TYPE, bare), (TwistStamped::TYPE, stamped)] {
        let decoded = Topic::CmdVel.decode(type_name, &bytes);
        assert!(matches!(decoded, Ok(Decoded::Message(Incoming::CmdVel(found))) if found == twist));
    }
}

#[test]
fn a_target_that_is_refused_says_why_and_is_not_counted() {
    let pipeline = Bench::humanoid().pipeline;
    for (x, is_refused) in [(1.0, false), (f64::NAN, true)] {
        let target = PointStamped { header: Header::default(), point: (Vec3::x() * x).into() };
        let (inputs, refusal) = pipeline.ask(BEGAN, &Incoming::LookPoint(target));
        assert_eq!((inputs.is_empty(), refusal.is_some()), (is_refused, is_refused));
    }
    let lost = PointStamped { header: Header::new(0, "nowhere"), point: Vec3::x().into() };
    pipeline.accept(BEGAN, &Incoming::LookPoint(lost));
    pipeline.due(BEGAN + TF_PATIENCE);
    assert_eq!(Command::RELEASES.map(|release| pipeline.given(release)), [1, 0, 0, 0, 0]);
}
