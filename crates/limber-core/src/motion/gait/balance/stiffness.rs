//! Whether the legs are stiff position joints, or motors that give.
//!
//! Soft legs find the ground, so a foot stands where it is measured. Stiff ones cannot: a sole that is measured
//! askew is a robot that tips, and a command that followed it would tip it further. Their feet are taken to
//! be where they were sent.

use crate::motion::Frame;
use crate::rig::{GRAVITY, JointId, Leg, Rig};

/// In weights times scale for each radian: the least stiffness of a stiff leg's joints.
const STIFF: f64 = 2.5;
/// Radians by which a stiff leg in the air strays from its path, and the most seconds by which it is late on it.
const CLOSE: f64 = 0.0015;
const MOST_LAG: f64 = 0.03;
/// A leg is stiff after one swing that is so close for the first share of its time, and soft after `PATIENCE`
/// in a row that are for less than the second. A hurried swing overloads any motor.
const SHARES: [f64; 2] = [0.35, 0.1];
const PATIENCE: u32 = 4;

#[derive(Debug, Clone)]
pub struct Stiffness {
    /// Each leg's joints, unless the rig file gives their gains.
    watched: Option<[Vec<JointId>; 2]>,
    /// Measurements of this swing: those that were close, and all.
    close: f64,
    all: f64,
    /// The loose swings that it would take to be soft.
    credit: u32,
}

impl Stiffness {
    pub fn new(rig: &Rig, legs: &[Leg; 2], mass: f64) -> Self {
        let motors = || legs.iter().flat_map(|leg| &leg.joints).map(|&joint| &rig.motors[joint]);
        let least = STIFF * mass * GRAVITY * rig.anatomy.scale;
        let is_told = motors().any(|motor| !motor.is_proposed);
        Self {
            watched: (!is_told).then(|| legs.each_ref().map(|leg| leg.joints.to_vec())),
            close: 0.0,
            all: 0.0,
            credit: u32::from(is_told && motors().all(|motor| motor.stiffness > least)),
        }
    }

    pub fn is_stiff(&self) -> bool {
        self.credit > 0
    }

    /// Compares `measured` positions with the `last` command, in the leg that is `swinging`.
    pub fn watch(&mut self, swinging: Option<usize>, measured: &[f64], last: &Frame) {
        let Some(legs) = &self.watched else { return };
        if let Some(side) = swinging {
            let errors = || {
                let of = |&it: &JointId| (last.positions[it] - measured[it], last.velocities[it]);
                legs[side].iter().map(of)
            };
            let along: f64 = errors().map(|(error, rate)| error * rate).sum();
            let speed: f64 = errors().map(|(_, rate)| rate * rate).sum();
            let lag = (along / speed.max(1e-9)).clamp(0.0, MOST_LAG);
            let astray: f64 = errors().map(|(error, rate)| (error - lag * rate).powi(2)).sum();
            (self.close, self.all) =
                (self.close + f64::from(astray < CLOSE * CLOSE), self.all + 1.0);
        } else if self.all > 0.0 {
            self.credit = match self.close / self.all {
                share if share > SHARES[0] => PATIENCE,
                share if share < SHARES[1] => self.credit.saturating_sub(1),
                _ => self.credit,
            };
            (self.close, self.all) = (0.0, 0.0);
        }
    }
}
