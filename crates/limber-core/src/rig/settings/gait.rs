//! The `gait` section of a rig file.

use super::JointValues;
use crate::rig::options::Positive;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// Metres, seconds and radians. What is left out is worked out from the legs.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GaitSettings {
    /// A cap below the one that the legs' limits set.
    pub max_speed: Option<Positive>,
    /// The speed of a walk to a goal.
    pub goal_speed: Option<Positive>,
    /// Between the centres of the soles.
    pub stance_width: Option<Positive>,
    /// How high a foot swings above level ground.
    pub foot_lift: Option<Positive>,
    /// The tallest step up, down or over.
    pub max_step_height: Option<Positive>,
    pub max_slope: Option<Positive>,
    pub walk_on_unseen: bool,
    /// The robot stands on its own feet, and must keep its balance.
    pub balance: bool,
    /// Left contact, left passing, right contact, right passing.
    #[serde(deserialize_with = "poses")]
    pub walk: Option<[KeyPose; 4]>,
    #[serde(deserialize_with = "poses")]
    pub run: Option<[KeyPose; 4]>,
}

/// One of the gait's four poses, as offsets from standing. The legs follow the feet.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct KeyPose {
    /// A clip's key has the same two, under their other names.
    #[serde(alias = "pelvis_shift")]
    pub pelvis_xyz: [f64; 3],
    #[serde(alias = "pelvis_turn")]
    pub pelvis_rpy: [f64; 3],
    pub joints: JointValues,
    /// An animation file to take the pelvis and the other joints from, and which of its clips.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// Seconds into it. Unset, the pose is found in its stride.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
}

/// Four poses, or one that names an animation and stands for all four.
fn poses<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[KeyPose; 4]>, D::Error> {
    struct Either;
    impl<'de> Visitor<'de> for Either {
        type Value = Option<[KeyPose; 4]>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a list of four poses, or a `file`")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, poses: A) -> Result<Self::Value, A::Error> {
            Deserialize::deserialize(SeqAccessDeserializer::new(poses)).map(Some)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            let pose = KeyPose::deserialize(MapAccessDeserializer::new(map))?;
            let all = pose.file.is_some().then(|| std::array::from_fn(|_| pose.clone()));
            all.map(Some).ok_or_else(|| A::Error::invalid_type(Unexpected::Map, &self))
        }
    }
    deserializer.deserialize_any(Either)
}
