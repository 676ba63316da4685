//! What has jumped since the last tick.
//!
//! A stage that breaks the continuity of something notes it here. A task whose goal has jumped is planned
//! anew, and its joints are [inertialized](super::inertialization) to the result.

use crate::math::Vec3;

/// Where to point on this tick, in `odom`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fixation {
    pub point: Vec3,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Look,
    Aim,
    Glance,
    Face,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Jumps {
    /// Outside odometry has moved the world against the robot.
    pub odometry: bool,
    /// Re-centering has taken over the waist.
    pub waist: bool,
    targets: [bool; 4],
}

impl Jumps {
    pub fn note_target(&mut self, source: Source, jumped: bool) {
        self.targets[source as usize] |= jumped;
    }

    pub fn of_target(&self, source: Source) -> bool {
        self.targets[source as usize]
    }
}
