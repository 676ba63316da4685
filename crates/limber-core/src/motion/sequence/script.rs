//! Clips and sequences as they are written. Times are seconds.

use super::action::Action;
use super::easing::Easing;
use super::sound::Sound;
use super::span::FOREVER;
use crate::error::{Error, Located};
use crate::motion::clip::Mode;
use crate::motion::retarget::Import;
use crate::rig::settings::Keyframe;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use smart_default::SmartDefault;
use std::collections::BTreeMap;

const MAX_LOOPS: i64 = 1_000_000;

/// By name.
pub type Named<T> = BTreeMap<String, Located<T>>;

/// What a sequence file holds.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    pub clips: Named<ClipEntry>,
    pub sequences: Named<SequenceEntry>,
}

/// Keyframes for some joints.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClipEntry {
    pub mode: Mode,
    /// Look, aim and the hands work on top of its positions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub yields: bool,
    pub joints: Vec<String>,
    pub keys: Vec<Located<Keyframe>>,
    pub fade_in: Option<f64>,
    pub fade_out: Option<f64>,
    /// The mean speed of a joint on its way to the first pose, and back from the last.
    pub approach_speed: Option<f64>,
    /// The file that its lines are in, where that is not the script's own.
    #[serde(skip)]
    pub origin: Option<String>,
    /// An animation, of which the [`Director`](super::Director) makes its joints and keys.
    #[doc(hidden)]
    #[serde(skip)]
    pub import: Option<Import>,
}

/// Elements on a timeline.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SequenceEntry {
    pub loops: Loops,
    /// Of one loop. Unset, it ends with its last element.
    pub length: Option<f64>,
    pub elements: Vec<Located<ElementEntry>>,
}

/// It has one or more of `animate`, `translate`, `rotate`, `cue`, `sounds` and `action`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ElementEntry {
    pub name: Option<String>,
    pub start: f64,
    pub stop: Option<f64>,
    pub loops: Loops,
    pub easing: Easing,
    pub animate: Option<String>,
    pub weight: Option<f64>,
    pub joints: Option<Vec<String>>,
    pub fade_in: Option<f64>,
    pub fade_out: Option<f64>,
    pub translate: Option<Vec<f64>>,
    /// A rotation vector.
    pub rotate: Option<Vec<f64>>,
    pub target: Option<Target>,
    pub cue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume: Option<f64>,
    /// This and the next have other words in a file, which `limber-io` reads.
    #[serde(rename = "_sounds", skip_serializing_if = "Vec::is_empty")]
    pub sounds: Vec<Sound>,
    #[serde(rename = "_action", skip_serializing_if = "Option::is_none")]
    pub action: Option<Box<Action>>,
}

/// What a translation or a rotation moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Body,
    Look,
    Aim,
}

/// At least one, and perhaps endless.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SmartDefault)]
pub struct Loops(#[default = 1] pub(super) i64);

impl Loops {
    /// Without end.
    pub const FOREVER: Self = Self(FOREVER);

    /// From one to a million.
    pub fn new(count: i64) -> Result<Self, Error> {
        (1..=MAX_LOOPS).contains(&count).then_some(Self(count)).ok_or_else(Self::expected)
    }

    /// `None` if they are endless.
    pub fn count(self) -> Option<i64> {
        (self != Self::FOREVER).then_some(self.0)
    }

    fn expected() -> Error {
        format!("`loops` must be a whole number from 1 to {MAX_LOOPS}, or forever").into()
    }
}

impl<'de> Deserialize<'de> for Loops {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            Number(f64),
            Word(String),
            Other(serde::de::IgnoredAny),
        }
        let count = match Written::deserialize(deserializer)? {
            Written::Word(word) if word == "forever" => return Ok(Self::FOREVER),
            Written::Word(word) => word.parse().ok(),
            Written::Number(count) => Some(count),
            Written::Other(_) => None,
        };
        let loops = Self::new(count.filter(|count| count.fract() == 0.0).unwrap_or(0.0) as i64);
        loops.map_err(D::Error::custom)
    }
}

impl Serialize for Loops {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.count() {
            Some(count) => serializer.serialize_i64(count),
            None => serializer.serialize_str("forever"),
        }
    }
}
