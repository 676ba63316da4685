//! The `motors` section of a rig file.

use crate::rig::options::Positive;
use serde::{Deserialize, Serialize};

/// The gains of one joint's own control loop, in N m/rad and N m s/rad.
#[derive(Debug, Clone, Copy, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MotorSettings {
    pub stiffness: Positive,
    pub damping: Positive,
}
