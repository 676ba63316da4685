//! The `actuators` section of a rig file: motors that move joints through gears or rods.

use crate::error::Located;
use crate::rig::options::{Direction, Number, Point, Positive};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;

/// With neither `joints` nor `rod`, it names a joint that has a motor on its own axis.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ActuatorSettings {
    /// Where it starts in the rig file, from 1.
    #[serde(skip)]
    pub line: usize,
    /// Its joint's, which is added to the robot unless the description has it.
    pub name: String,
    /// Its position is the sum of these joints', each times its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joints: Option<BTreeMap<String, Number>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shaft: Option<ShaftSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rod: Option<RodSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[Number; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub velocity: Option<Positive>,
}

/// Where a horn turns, in the frame of the `link` that its servo is fixed to.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ShaftSettings {
    pub link: String,
    pub origin: Point,
    pub axis: Direction,
}

/// A rod with a ball at each end.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RodSettings {
    /// From the shaft's origin to the ball on the horn, with the actuator at zero.
    pub horn: Point,
    /// What it pushes, and the other ball in that link's frame.
    pub link: String,
    pub end: Point,
    /// By default, that which puts the actuator at zero in the neutral pose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<Positive>,
}

impl ActuatorSettings {
    /// Whether its position follows from those of other joints.
    pub fn is_coupled(&self) -> bool {
        self.joints.is_some() || self.rod.is_some()
    }
}

pub(crate) fn located_actuators<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<ActuatorSettings>, D::Error> {
    let all = Vec::<Located<ActuatorSettings>>::deserialize(input)?;
    Ok(all.into_iter().map(|Located(line, entry)| ActuatorSettings { line, ..entry }).collect())
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.0.as_slice().serialize(output)
    }
}

impl Serialize for Direction {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Point(self.0).serialize(output)
    }
}
