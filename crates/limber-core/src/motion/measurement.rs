//! What the sensors of a robot that stands free say at one moment.

use crate::math::{Iso, Quat, Vec3};
use crate::rig::LinkId;
use serde::{Deserialize, Serialize};

/// No joint, gyroscope or accelerometer that works gives a larger number.
const LARGEST: f64 = 1e4;

/// One reading of the IMU, with the joints of that moment. See [`Input::Measured`](crate::Input::Measured).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// For each of [`Rig::joints`](crate::Rig::joints). One that has none is taken to be at its command.
    pub positions: Vec<Option<f64>>,
    /// Likewise. A joint that has none gets it from its positions.
    pub velocities: Vec<Option<f64>>,
    /// The link that carries the IMU.
    pub link: LinkId,
    pub imu_to_link: Iso,
    /// Of the IMU, in a world whose z is up.
    pub orientation: Quat,
    /// In rad/s, along the IMU's axes.
    pub gyro: Option<Vec3>,
    /// In m/s², along the same axes. At rest it points up.
    pub accel: Option<Vec3>,
}

impl Measurement {
    pub(super) fn is_valid(&self) -> bool {
        let joints = self.positions.iter().chain(&self.velocities).flatten();
        let vectors =
            self.gyro.iter().chain(&self.accel).chain([&self.imu_to_link.translation.vector]);
        let is_unit = |turn: &Quat| (turn.coords.norm() - 1.0).abs() < 1e-3;
        joints.chain(vectors.flatten()).all(|number| number.abs() < LARGEST)
            && is_unit(&self.orientation)
            && is_unit(&self.imu_to_link.rotation)
    }
}
