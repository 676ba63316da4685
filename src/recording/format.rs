//! The events of a recording, as JSON. Its numbers read back to the same bits.

use derive_more::Display;
use limber_core::math::{Iso, Quat, Vec3, iso};
use limber_core::rig::settings::HitSettings;
use limber_core::sequence::Order;
use limber_core::terrain::{Capsule, Viewpoint};
use limber_core::{Input, Measurement};
use limber_io::Recipe;
use serde::{Deserialize, Serialize};

pub use crate::output::origin::EVENTS;

/// Each version reads every event and input of those before it.
pub const VERSION: u32 = 3;
/// Each message is the digest of the [`Event::Cloud`] that follows it.
pub const DIGESTS: &str = "recording/digests";
/// Before version 3, its points.
pub const POINTS: &str = "recording/points";
/// A tick adopts the snapshot of one of this many clouds before it; seldom any but the last.
pub const MAX_SNAPSHOTS: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first.
    Setup(Box<Setup>),
    Tick {
        number: u64,
        /// `None` in a gap, where the tick's output was lost.
        stamp: Option<i64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "entries")]
        inputs: Vec<Entry>,
    },
    /// The mapper took a cloud, and gave a snapshot.
    Cloud {
        /// From 1.
        number: u64,
        /// The map was empty before it.
        is_first: bool,
        viewpoint: View,
    },
    Gap(Gap),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Setup {
    pub version: u32,
    /// The release that wrote it.
    pub limber: String,
    /// Nanoseconds.
    pub period: i64,
    pub start: [f64; 4],
    pub urdf: String,
    pub rig: Recipe,
}

/// What was lost because the disk or the recorder fell behind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Display)]
#[display("lost the output of {ticks} ticks, {inputs} inputs and {clouds} clouds")]
pub struct Gap {
    /// Ticks whose output is missing.
    pub ticks: u64,
    pub inputs: u64,
    pub clouds: u64,
}

/// An [`Input`]. One that owns memory is stored as what it can be made from again.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The snapshot that the cloud of this number gave; 0 for the empty map.
    Terrain(u64),
    Hits(Box<HitSettings>),
    Sequence(Box<Order>),
    Restart,
    /// `None` for a joint that was not measured.
    StartFrom(Vec<Option<f64>>),
    Measured(Box<Measurement>),
    /// Of version 1, which kept only the centre of mass's error. All that it still tells is that the IMU spoke.
    #[serde(skip_serializing)]
    Sway(serde::de::IgnoredAny),
    /// One that the controller only counts. JSON has no NaN.
    Invalid,
    #[serde(untagged)]
    Plain(Input),
}

/// serde's own error for an untagged variant does not say what it read.
fn entries<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<Entry>, D::Error> {
    let entry = |value: &serde_json::Value| {
        let unknown = || format!("{:.80} is no input that this release knows", value.to_string());
        Entry::deserialize(value).map_err(|_| serde::de::Error::custom(unknown()))
    };
    Vec::deserialize(input)?.iter().map(entry).collect()
}

impl Entry {
    pub fn of(input: Input) -> Self {
        match input {
            _ if !input.is_valid() => Self::Invalid,
            // The tick log gives only the empty map whole.
            Input::Terrain(_) => Self::Terrain(0),
            Input::Reactions(reactions) => Self::Hits(reactions.settings.clone().into()),
            Input::Sequence(instruction) => Self::Sequence(Order::clone(&instruction.order).into()),
            Input::Restart(_) => Self::Restart,
            Input::StartFrom(measured) => {
                Self::StartFrom(measured.iter().map(|&at| at.is_finite().then_some(at)).collect())
            }
            Input::Measured(measurement) => Self::Measured(Measurement::clone(&measurement).into()),
            plain => Self::Plain(plain),
        }
    }
}

/// A [`Viewpoint`].
#[derive(Debug, Serialize, Deserialize)]
pub struct View {
    position: Vec3,
    /// x, y, z, w. It is read as it is: normalising it again could change its last bit.
    orientation: Quat,
    sensor: Option<Vec3>,
    robot: Vec3,
    /// Each capsule's ends and radius.
    body: Vec<(Vec3, Vec3, f64)>,
}

impl From<&Viewpoint> for View {
    fn from(&Viewpoint { cloud_to_odom, sensor, robot, ref body }: &Viewpoint) -> Self {
        let Iso { rotation: orientation, translation } = cloud_to_odom;
        let body = body.iter().map(|&Capsule { from, to, radius }| (from, to, radius)).collect();
        Self { position: translation.vector, orientation, sensor, robot, body }
    }
}

impl From<View> for Viewpoint {
    fn from(View { position, orientation, sensor, robot, body }: View) -> Self {
        let body = body.into_iter().map(|(from, to, radius)| Capsule { from, to, radius });
        Self { cloud_to_odom: iso(position, orientation), sensor, robot, body: body.collect() }
    }
}
