//! The sections of a rig file for the upper body, and the shapes of poses and clips.
//!
//! Angles are radians, lengths metres and times seconds.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use std::collections::BTreeMap;

/// A number for each of some joints, by name.
pub type JointValues = BTreeMap<String, f64>;

/// Keyframes in order of time. A joint need not appear in every one.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ClipSettings {
    /// The joints that each key's `values` are for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joints: Vec<String>,
    #[serde(default)]
    pub keys: Vec<Keyframe>,
    /// An animation file to take them from, and which of its clips.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// That clip, once it has been read.
    #[doc(hidden)]
    #[serde(skip)]
    pub motion: Option<std::sync::Arc<crate::retarget::Motion>>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    pub time: f64,
    #[serde(default)]
    pub joints: JointValues,
    /// One for each of the clip's `joints`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<f64>>,
    /// Moves the pelvis, in the body frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pelvis_shift: Option<[f64; 3]>,
    /// Turns the pelvis by a rotation vector, in the body frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pelvis_turn: Option<[f64; 3]>,
    /// x, y, z, roll, pitch and yaw, from where the robot stood before the clip. It goes with both feet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pelvis: Option<[f64; 6]>,
    /// The same for the middle of a sole, whose z is its lift. It pitches on its toe or its heel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_foot: Option<[f64; 6]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right_foot: Option<[f64; 6]>,
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct AimSettings {
    pub arm: AimArm,
    /// Where the other hand holds a prop, in the frame of the aiming axis's link. Unset, it is beside
    /// the aiming hand.
    pub grip: Option<[f64; 3]>,
    /// The first that holds the target's direction wins; the last is the fallback.
    #[default(six_poses())]
    pub poses: Vec<AimPoseSettings>,
    /// How much wider the active pose's ranges are.
    #[default(5_f64.to_radians())]
    pub hysteresis: f64,
    #[default(0.2)]
    pub fade_time: f64,
    /// A nearer target is pushed out to this distance. Unset, it is 0.5 m scaled with the rig.
    pub min_distance: Option<f64>,
    /// How readily each joint turns; 0 keeps it in the pose.
    pub joint_weights: JointValues,
    /// Multiplies the speed of the move to a new target.
    #[default(1.0)]
    pub speed: f64,
    /// Releases a target that has not been sent again for this long.
    pub timeout: Option<f64>,
}

/// What aims. A robot that lacks it aims with what it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AimArm {
    /// The rig's aiming axis: that of the right arm, unless a rig file gives another.
    #[default]
    Default,
    Left,
    Right,
    /// The rig's aiming axis, with the other hand on the prop.
    Both,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct HandSettings {
    /// What goes to a target, in place of the middle of the palm.
    pub left: Option<HandPoint>,
    pub right: Option<HandPoint>,
    /// How readily each joint turns; 0 keeps it out of the reach.
    pub joint_weights: JointValues,
    /// Releases a target that has not been sent again for this long.
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct HandPoint {
    pub link: String,
    /// In that link.
    #[serde(default)]
    pub origin: [f64; 3],
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AimPoseSettings {
    /// Positive to the left.
    pub yaw: f64,
    /// Positive upwards.
    pub pitch: f64,
    pub yaw_range: f64,
    pub pitch_range: f64,
    /// Left empty, the pose is generated for its direction.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub joints: JointValues,
    /// An animation file to take the other joints from, and which of its clips.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// Seconds into it. Unset, its middle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
}

fn six_poses() -> Vec<AimPoseSettings> {
    let pose = |degrees: [f64; 4]| {
        let [yaw, pitch, yaw_range, pitch_range] = degrees.map(f64::to_radians);
        AimPoseSettings { yaw, pitch, yaw_range, pitch_range, ..Default::default() }
    };
    let level = [0.0, 90.0, 180.0, -90.0].map(|yaw| [yaw, 0.0, 75.0, 45.0]);
    let vertical = [90.0, -90.0].map(|pitch| [0.0, pitch, 180.0, 50.0]);
    level.into_iter().chain(vertical).map(pose).collect()
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LookSettings {
    /// A target that jitters by less than this angle is held still.
    #[default(0.5_f64.to_radians())]
    pub dead_band: f64,
    /// How readily each joint turns; 0 keeps it out of the gaze.
    pub joint_weights: JointValues,
    /// Multiplies the speed of the head's turn to a new target.
    #[default(1.0)]
    pub speed: f64,
    /// Releases a target that has not been sent again for this long.
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecenterSettings {
    pub auto: bool,
    /// The bearing past which the body turns by itself.
    #[default(60_f64.to_radians())]
    pub angle: f64,
    /// How long the target must stay past `angle` first.
    #[default(0.5)]
    pub delay: f64,
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct HitSettings {
    /// The bearing, either side of ahead, at which the front ends.
    #[default(45_f64.to_radians())]
    pub front_border: f64,
    /// The bearing, either side of ahead, after which the back begins.
    #[default(135_f64.to_radians())]
    pub back_border: f64,
    /// The impulse, in N·s, that plays a clip at its written size. Unset, it is 20 N·s, and less in
    /// proportion on a small rig.
    pub full_strength: Option<f64>,
    /// Offsets from the pose. A side left unset is generated.
    pub front: Option<ClipSettings>,
    pub left: Option<ClipSettings>,
    pub back: Option<ClipSettings>,
    pub right: Option<ClipSettings>,
}

impl HitSettings {
    pub fn full_strength(&self, scale: f64) -> f64 {
        self.full_strength.unwrap_or(20.0 * scale.min(1.0))
    }
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct IdleSettings {
    pub enabled: bool,
    pub seed: u64,
    /// Multiplies the depth of a breath.
    #[default(1.0)]
    pub breathing: f64,
    /// Multiplies how far a glance strays; 0 stops the glances.
    #[default(1.0)]
    pub glances: f64,
    #[default(true)]
    pub blinks: bool,
}

#[derive(Debug, Clone, PartialEq, SmartDefault, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeechSettings {
    /// Seconds by which the mouth follows its commands. Unset, it is 0.05 with `servos`, and otherwise 0.
    pub lag: Option<f64>,
    /// Multiplies the nods and the beats of the hands.
    #[default(1.0)]
    pub gestures: f64,
    /// Samples a second of live audio that does not say.
    #[default(16_000)]
    pub sample_rate: u32,
}

impl crate::Rig {
    pub(crate) fn speech_lag(&self) -> f64 {
        self.settings.speech.lag.unwrap_or(if self.settings.servos.is_empty() { 0.0 } else { 0.05 })
    }
}
