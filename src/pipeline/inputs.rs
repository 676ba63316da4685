//! Every topic, declared once. The node's subscriptions, the reading of bags, scenarios, the queues to the control
//! thread and the manual's table all follow from it.

use super::people::speaker_of;
use super::table::topics;
use super::targets::Kind;
use super::{STOP_TOPIC_SAID_SO, checked_point};
use crate::wire::*;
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
    /// walk there by a [route](walking.md#routes), then face that way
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
        |state, at, m: TfMessage| {
            let correction = state.tf.hear(at.now, m, false);
            state.spot_people(at, m).and(correction)
        };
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
    /// the robot's own [voice, live](animatronics.md#live-audio)
    Speech = "speech", latest(Input::Voice(_)), also Int16MultiArray, also AudioData;
    /// its format
    SpeechInfo = "speech_info", queue(), also AudioInfo;
    /// says that the frames `face_ID` and `voice_ID` on `/tf` are [people](animatronics.md#attention)
    Tracked = "humans/faces/tracked", queue(), also IdsList;
    /// for any voice or face
    Speaking = "humans/*/*/is_speaking", queue(), also Flag;
}

impl Topic {
    pub fn is_tf(self) -> bool {
        matches!(self, Self::Tf | Self::TfStatic)
    }

    /// On a live graph it is outside the node's namespace.
    #[cfg(test)]
    pub fn is_absolute(self) -> bool {
        self.is_tf() || matches!(self, Self::Tracked | Self::Speaking)
    }

    /// It tells where things are, and asks the robot for nothing.
    pub fn is_context(self) -> bool {
        self.is_tf()
            || matches!(self, Self::JointStates | Self::Imu | Self::ImuData | Self::SpeechInfo)
    }

    /// With or without a leading slash.
    pub fn named(name: &str) -> Option<Self> {
        let own = Self::ALL.iter().find(|topic| topic.name() == name.trim_start_matches('/'));
        own.copied().or_else(|| speaker_of(name).map(|_| Self::Speaking))
    }

    /// `type_name` is one of [`Self::types`].
    pub fn decode<'a>(self, type_name: &str, cdr: &'a [u8]) -> Result<Decoded<'a>, DecodeError> {
        Ok(match (type_name, self.decode_own(cdr)) {
            (TwistStamped::TYPE, _) => {
                Decoded::Message(Incoming::CmdVel(decode::<TwistStamped>(cdr)?.twist))
            }
            (_, Some(message)) => Decoded::Message(message?),
            (AudioData::TYPE, _) => Decoded::Heard(Heard::Speech(decode::<AudioData>(cdr)?.data)),
            (Int16MultiArray::TYPE, _) => {
                Decoded::Heard(Heard::samples(&decode::<Int16MultiArray>(cdr)?.data))
            }
            (AudioInfo::TYPE, _) => Decoded::Heard(Heard::SpeechInfo(decode(cdr)?)),
            (IdsList::TYPE, _) => decode::<IdsList>(cdr).map(|_| Decoded::Heard(Heard::Tracked))?,
            (Flag::TYPE, _) => Decoded::Heard(Heard::Speaking(decode::<Flag>(cdr)?.data)),
            _ => Decoded::Cloud(decode(cdr)?),
        })
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one at a time, and most are messages")]
pub enum Decoded<'a> {
    Message(Incoming),
    /// It has a path of its own, to the mapper.
    Cloud(PointCloud2<'a>),
    Heard(Heard),
}

/// What gives the controller nothing at once, and need not keep its place among the other messages.
pub enum Heard {
    Speech(Vec<u8>),
    SpeechInfo(AudioInfo),
    Tracked,
    Speaking(bool),
}

impl Heard {
    pub fn samples(samples: &[i16]) -> Self {
        Self::Speech(samples.iter().flat_map(|sample| sample.to_le_bytes()).collect())
    }
}
