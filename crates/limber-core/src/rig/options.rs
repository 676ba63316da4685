//! What can be said of a robot besides its links and joints. The fields are the keys of a rig file.

use super::description::MAX_MAGNITUDE;
use super::settings::*;
use crate::math::Vec3;
use serde::{Deserialize, Deserializer, de::Error};
use std::collections::BTreeMap;

/// Whatever is left out is worked out from the description. `docs/robots.md` explains each field.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigOptions {
    /// By joint, in place of the description's.
    pub limits: BTreeMap<String, LimitsEntry>,
    /// Where the joints that are not at zero are, when the robot stands straight and faces forward.
    pub neutral: Option<BTreeMap<String, Number>>,
    /// With `up`, the body's axes in the root link.
    pub forward: Option<Direction>,
    pub up: Option<Direction>,
    /// Size against the built-in humanoid.
    pub scale: Option<Positive>,
    /// This and each other part lists its joints from the body outwards; none if the robot lacks it.
    pub left_leg: Option<Vec<String>>,
    pub right_leg: Option<Vec<String>>,
    pub left_sole: Option<SoleEntry>,
    pub right_sole: Option<SoleEntry>,
    pub spine: Option<Vec<String>>,
    pub neck: Option<Vec<String>>,
    pub eyes: Option<Vec<Vec<String>>>,
    /// Each lid's joint, and its position when closed.
    pub lids: Option<BTreeMap<String, Number>>,
    pub jaw: Option<String>,
    /// By joint.
    pub lips: Option<BTreeMap<String, LipEntry>>,
    pub left_arm: Option<Vec<String>>,
    pub right_arm: Option<Vec<String>>,
    pub left_elbow: Option<String>,
    pub right_elbow: Option<String>,
    /// The joints of closed linkages, which belong to no part.
    pub linkage: Option<Vec<String>>,
    /// What points at the look target.
    pub gaze_ray: Option<RayEntry>,
    /// What points at the aim target.
    pub aim_ray: Option<RayEntry>,
    /// By joint, the pose that the robot returns to.
    pub rest: BTreeMap<String, Number>,
    pub aim: AimSettings,
    pub look: LookSettings,
    pub hands: HandSettings,
    pub recenter: RecenterSettings,
    pub hits: HitSettings,
    pub idle: IdleSettings,
    pub speech: SpeechSettings,
    pub gait: GaitSettings,
    /// By joint.
    pub motors: BTreeMap<String, MotorSettings>,
    pub terrain: TerrainSettings,
    pub retarget: RetargetSettings,
    #[serde(deserialize_with = "located_actuators")]
    pub actuators: Vec<ActuatorSettings>,
    pub collisions: CollisionSettings,
    /// By name.
    pub obstacles: BTreeMap<String, Obstacle>,
    #[serde(deserialize_with = "located_buses")]
    pub servos: Vec<BusSettings>,
}

impl RigOptions {
    pub(super) fn joints_in_parts(&self) -> impl Iterator<Item = &String> {
        let limbs = [&self.left_leg, &self.right_leg, &self.left_arm, &self.right_arm];
        let chains = limbs.into_iter().chain([&self.spine, &self.neck]).flatten();
        let lids = self.lids.iter().flat_map(BTreeMap::keys);
        let lids = lids.chain(self.lips.iter().flat_map(BTreeMap::keys));
        chains.chain(self.eyes.iter().flatten()).flatten().chain(lids).chain(&self.jaw)
    }

    pub(super) fn settings(&self) -> Settings {
        let Self {
            aim, look, hands, recenter, hits, idle, gait, terrain, actuators, servos, ..
        } = self.clone();
        let (collisions, obstacles) = (self.collisions.clone(), self.obstacles.clone());
        Settings {
            aim,
            look,
            hands,
            recenter,
            hits,
            idle,
            speech: self.speech.clone(),
            gait,
            motors: self.motors.clone(),
            terrain,
            retarget: self.retarget.clone(),
            collisions,
            obstacles,
            actuators,
            servos,
        }
    }
}

/// One joint's limits. What is left out stays as described.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitsEntry {
    pub lower: Option<Number>,
    pub upper: Option<Number>,
    pub velocity: Option<Positive>,
    pub acceleration: Option<Positive>,
}

/// Where a joint of the lips is for each vowel. For one that is left out, it stays at rest.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LipEntry {
    pub ah: Option<Number>,
    pub ee: Option<Number>,
    pub oo: Option<Number>,
}

/// The rectangle that a foot stands on.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SoleEntry {
    /// From the foot link's origin: forward, left and up, in the neutral pose.
    pub center: Point,
    /// Length and width.
    pub size: [Positive; 2],
    /// How far the toe points down in the neutral pose; `center` is along the tilted axes.
    #[serde(default)]
    pub pitch: Number,
}

/// In the frame of `link`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RayEntry {
    pub link: String,
    #[serde(default)]
    pub origin: Point,
    pub direction: Direction,
}

/// A number within ±10⁶.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, serde::Serialize)]
#[serde(try_from = "f64")]
pub struct Number(pub f64);

impl TryFrom<f64> for Number {
    type Error = crate::error::Error;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let fits = value.abs() <= MAX_MAGNITUDE;
        fits.then_some(Self(value)).ok_or(format!("{value} is not within ±{MAX_MAGNITUDE}").into())
    }
}

/// A finite number above zero.
#[derive(Debug, Clone, Copy, Deserialize, serde::Serialize)]
#[serde(try_from = "f64")]
pub struct Positive(pub f64);

impl TryFrom<f64> for Positive {
    type Error = crate::error::Error;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let fits = value > 1e-9 && value.is_finite();
        fits.then_some(Self(value.min(MAX_MAGNITUDE)))
            .ok_or(format!("{value} should be finite and above zero").into())
    }
}

/// Metres, written as three numbers.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(from = "[Number; 3]")]
pub struct Point(pub Vec3);

impl From<[Number; 3]> for Point {
    fn from(values: [Number; 3]) -> Self {
        Self(values.map(|number| number.0).into())
    }
}

/// A unit vector, written as three numbers or as an axis such as `-y`.
#[derive(Debug, Clone, Copy)]
pub struct Direction(pub Vec3);

impl<'de> Deserialize<'de> for Direction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected x, y, z, -x, -y, -z or three numbers")]
        enum Written {
            Axis(String),
            Vector(Point),
            // YAML 1.1 reads a bare `y` as true.
            Y(bool),
        }
        let vector = match Written::deserialize(deserializer)? {
            Written::Vector(point) => Some(point.0),
            Written::Y(yes) => yes.then(Vec3::y),
            Written::Axis(name) => {
                let sign = if name.starts_with('-') { -1.0 } else { 1.0 };
                let letter = name.strip_prefix(['+', '-']).unwrap_or(&name);
                let index = ["x", "y", "z"].iter().position(|a| a.eq_ignore_ascii_case(letter));
                index.map(|index| Vec3::ith(index, sign))
            }
        };
        let unit = vector.and_then(|vector| vector.try_normalize(1e-9));
        unit.map(Self).ok_or_else(|| {
            D::Error::custom("expected x, y, z, -x, -y, -z or three numbers, not all zero")
        })
    }
}
