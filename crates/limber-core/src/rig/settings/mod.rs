//! What a rig file can tune, one section per behaviour. Lengths left unset scale with the rig.

mod actuators;
mod collisions;
mod gait;
mod motors;
mod retarget;
mod servos;
mod terrain;
mod upper;

pub use actuators::*;
pub use collisions::*;
pub use gait::*;
pub use motors::*;
pub use retarget::*;
pub use servos::*;
pub use terrain::*;
pub use upper::*;

#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct Settings {
    pub aim: AimSettings,
    pub look: LookSettings,
    pub hands: HandSettings,
    pub recenter: RecenterSettings,
    pub hits: HitSettings,
    pub idle: IdleSettings,
    pub speech: SpeechSettings,
    pub gait: GaitSettings,
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub motors: std::collections::BTreeMap<String, MotorSettings>,
    pub terrain: TerrainSettings,
    #[serde(skip_serializing_if = "RetargetSettings::is_unset")]
    pub retarget: RetargetSettings,
    pub collisions: CollisionSettings,
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub obstacles: std::collections::BTreeMap<String, Obstacle>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actuators: Vec<ActuatorSettings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub servos: Vec<BusSettings>,
}
