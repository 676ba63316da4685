//! Every input, declared once. The node's subscriptions, parameters and services, the reading of bags,
//! scenarios, the queues to the control thread and the manual's tables all follow from these two tables.

use super::table::{Control, Value, topics};
use super::targets::Kind;
use super::{STOP_TOPIC_SAID_SO, checked_point};
use crate::wire::*;
use limber_core::rig::settings::AimArm;
use limber_core::{Command, Input, Side};

const LOOK: Kind = Kind::Point {
    input: |point, _| Input::Look(point),
    release: Command::ReleaseLook,
    timeout: |s| s.look.timeout,
};
const AIM: Kind = Kind::Point {
    input: |point, _| Input::Aim(point),
    release: Command::ReleaseAim,
    timeout: |s| s.aim.timeout,
};
const LEFT_HAND: Kind = Kind::Point {
    input: |point, rotation| Input::Hand { side: Side::Left, point, rotation },
    release: Command::ReleaseHand(Side::Left),
    timeout: |s| s.hands.timeout,
};
const RIGHT_HAND: Kind = Kind::Point {
    input: |point, rotation| Input::Hand { side: Side::Right, point, rotation },
    release: Command::ReleaseHand(Side::Right),
    timeout: |s| s.hands.timeout,
};

topics! {
    /// in any [frame](#frames); empty means `odom`
    LookTarget = "look_target", latest(Input::Look(_)),
        |state, at, m: PoseStamped| state.take_point(at, LOOK, &m.header, m.pose.position);
    /// the same
    AimTarget = "aim_target", latest(Input::Aim(_)),
        |state, at, m: PoseStamped| state.take_point(at, AIM, &m.header, m.pose.position);
    /// the same
    LookPoint = "look_point", latest(Input::Look(_)),
        |state, at, m: PointStamped| state.take_point(at, LOOK, &m.header, m.point);
    /// the same
    AimPoint = "aim_point", latest(Input::Aim(_)),
        |state, at, m: PointStamped| state.take_point(at, AIM, &m.header, m.point);
    /// [a hand's](behaviours.md#hands) pose; with an all-zero quaternion, only its place
    LeftHandTarget = "left_hand_target", latest(Input::Hand { .. }),
        |state, at, m: PoseStamped| state.take_hand(at, Side::Left, LEFT_HAND, m);
    /// the same
    RightHandTarget = "right_hand_target", latest(Input::Hand { .. }),
        |state, at, m: PoseStamped| state.take_hand(at, Side::Right, RIGHT_HAND, m);
    /// every face in one image, for [attention](animatronics.md#attention); the orientations are not used
    Faces = "faces", queue(),
        |state, at, m: PoseArray| state.take_faces(at, m);
    /// where a voice comes from, sent at 2 Hz or more while it speaks
    Speaker = "voice_source", queue(),
        |state, at, m: PointStamped| state.take_point(at, Kind::Speaker, &m.header, m.point);
    /// the robot stops 0.5 s after the last one. One that asks for motion cancels a goal, and that is reported
    CmdVel = "cmd_vel", latest(Input::Velocity(_)), also TwistStamped,
        |state, _, m: Twist| {
            state.has_legs()?;
            let velocity: [f64; 3] = checked_point(Vector3 { z: m.angular.z, ..m.linear })?.into();
            Ok(Some(Input::Velocity(velocity.into())))
        };
    /// walk there, then face that way
    GoalPose = "goal_pose", queue(),
        |state, at, m: PoseStamped| state.has_legs().and_then(|()| state.take_goal(at, m));
    /// see [Clouds](#clouds)
    Terrain = "terrain", latest(Input::Terrain(_) | Input::Command(Command::TerrainSensor)), also PointCloud2;
    /// [a blow's](../msg/Impact.msg) source and strength; with a `link`, its side is judged from there
    Impact = "impact", queue(),
        |state, at, m: Impact| state.take_impact(at, m);
    /// [a force sensor](#force-sensors): a quick change of 50 N is one hit
    ImpactWrench = "impact_wrench", queue(),
        |state, at, m: WrenchStamped| state.forces.hit(&state.tf, at.now, m);
    /// [a simulator's contacts](simulation.md#contacts), as hits
    Contacts = "contacts", queue(),
        |state, at, m: Contacts| state.touches.hit(&state.tf, at.now, m);
    /// copies of the robot's own transforms are ignored
    Tf = "tf", latest(Input::Correction(_) | Input::GoalMoved(_)),
        |state, at, m: TfMessage| state.tf.hear(at.now, m, false);
    /// latched
    TfStatic = "tf_static", latest(Input::Correction(_)),
        |state, at, m: TfMessage| state.tf.hear(at.now, m, true);
    /// matched by name; places [the links' frames](#frames), and gives
    /// [the pose to start from](ros2_control.md#starting-from-the-measured-pose) and the tracking error
    JointStates = "joint_states", latest(Input::Measured(_)),
        |state, at, m: JointState<'static>| Ok(state.hear_joints(at.now, m));
    /// only for a robot that [balances](balance.md#pushes-and-falls). A frame that ends in `_ned` has a
    /// world whose z is down (REP 145). A sample that is repeated or over 0.1 s old is not used
    Imu = "imu", latest(Input::Measured(_) | Input::Command(Command::ImuSensor)),
        |state, at, m: Imu| state.hear_imu(at, m);
    /// the same; one of the two is used until it falls silent
    ImuData = "imu/data", latest(Input::Measured(_)),
        |state, at, m: Imu| state.hear_imu(at, m);
    /// `true` [stops](#stopping); `false` does nothing
    EmergencyStop = "emergency_stop", latest(Input::Command(Command::EmergencyStop | Command::ReleaseStop)),
        |state, _, m: Flag| {
            m.data.then(|| state.stop(STOP_TOPIC_SAID_SO));
            Ok(None)
        };
}

/// Each is a key of a scenario's events, carried out in this order. In the node a request is a service,
/// and any other a parameter.
pub const CONTROLS: &[Control] = &[
    ("release_stop", Value::Request(Command::ReleaseStop), "End an emergency stop"),
    ("emergency_stop", Value::Request(Command::EmergencyStop), "Stop, until it is released"),
    (
        "release_look",
        Value::Request(Command::ReleaseLook),
        "Forget the look target, and ease to rest",
    ),
    ("release_aim", Value::Request(Command::ReleaseAim), "Forget the aim target, and ease to rest"),
    (
        "release_left_hand",
        Value::Request(Command::ReleaseHand(Side::Left)),
        "Forget that hand's target, and ease to rest",
    ),
    ("release_right_hand", Value::Request(Command::ReleaseHand(Side::Right)), "The same"),
    (
        "aim_arm",
        Value::Choice(
            &[
                ("default", Command::AimArm(AimArm::Default)),
                ("left", Command::AimArm(AimArm::Left)),
                ("right", Command::AimArm(AimArm::Right)),
                ("both", Command::AimArm(AimArm::Both)),
            ],
            |s| Command::AimArm(s.aim.arm),
        ),
        "What aims: `left`, `right`, `both` on a prop, or the rig's `default`",
    ),
    ("look_weight", Value::Factor(Command::LookWeight, 1.0), "From 0, gaze at rest, to 1"),
    ("aim_weight", Value::Factor(Command::AimWeight, 1.0), "From 0, arms and spine at rest, to 1"),
    ("hit_gain", Value::Factor(Command::HitGain, 10.0), "Multiplies every hit reaction; up to 10"),
    (
        "auto_recenter",
        Value::Switch(Command::AutoRecenter, |s| s.recenter.auto),
        "Turn the body to a target that stays far to one side",
    ),
    ("idle", Value::Switch(Command::Idle, |s| s.idle.enabled), "Breathe, glance and blink"),
    (
        "walk_on_unseen",
        Value::Switch(Command::WalkOnUnseen, |s| s.gait.walk_on_unseen),
        "Step on ground that no cloud has shown",
    ),
    ("blink", Value::Request(Command::Blink), "Blink once"),
    ("recenter", Value::Request(Command::Recenter), "Turn the body under the gaze"),
];

impl Topic {
    pub fn is_tf(self) -> bool {
        matches!(self, Self::Tf | Self::TfStatic)
    }

    /// It tells where things are, and asks the robot for nothing.
    pub fn is_context(self) -> bool {
        self.is_tf() || matches!(self, Self::JointStates | Self::Imu | Self::ImuData)
    }

    /// With or without a leading slash.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|topic| topic.name() == name.trim_start_matches('/'))
    }

    /// `type_name` is one of [`Self::types`].
    pub fn decode<'a>(self, type_name: &str, cdr: &'a [u8]) -> Result<Decoded<'a>, DecodeError> {
        Ok(match self.decode_own(cdr) {
            _ if type_name == TwistStamped::TYPE => {
                Decoded::Message(Incoming::CmdVel(decode::<TwistStamped>(cdr)?.twist))
            }
            Some(message) => Decoded::Message(message?),
            None => Decoded::Cloud(decode(cdr)?),
        })
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one at a time, and most are messages")]
pub enum Decoded<'a> {
    Message(Incoming),
    /// It has a path of its own, to the mapper.
    Cloud(PointCloud2<'a>),
}
