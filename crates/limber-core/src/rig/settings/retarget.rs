//! The `retarget` section of a rig file. A clip that names an animation file takes the same keys.

use crate::motion::retarget::Motion;
use crate::rig::options::Number;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetargetSettings {
    pub too_fast: Option<TooFast>,
    /// By part of the body, such as `left_elbow`: the bone that starts there.
    pub bones: BTreeMap<String, String>,
    /// By the name of a servo's or a joint's curve in the file.
    pub channels: BTreeMap<String, ChannelSettings>,
}

/// What becomes of motion that the joints cannot keep up with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TooFast {
    /// The whole clip takes longer.
    #[default]
    Slow,
    /// It keeps its timing, and moves less far.
    Reduce,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ChannelSettings {
    pub joint: String,
    /// The joint's positions where the curve is 0 and 1. Unset, a servo spans the joint's range, and an angle
    /// is taken as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[Number; 2]>,
}

impl RetargetSettings {
    pub(crate) fn is_unset(&self) -> bool {
        *self == Self::default()
    }

    /// With what the rig's `own` add. Those serve many files, so of their bones only such count as `motion` has.
    #[doc(hidden)]
    pub fn over(&self, own: &Self, motion: &Motion) -> Self {
        let mut all = own.clone();
        all.bones.retain(|_, name| motion.bones.iter().any(|bone| bone.name == *name));
        all.bones.extend(self.bones.clone());
        all.channels.extend(self.channels.clone());
        Self { too_fast: self.too_fast.or(own.too_fast), ..all }
    }
}
