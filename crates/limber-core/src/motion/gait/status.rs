//! What the gait reports.

use super::Velocity;
use crate::math::{Iso, Vec3};

/// What the legs are doing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GaitStatus {
    pub mode: GaitMode,
    /// From 0 to 1 round the cycle: left contact, left passing, right contact, right passing.
    pub phase: f64,
    /// Left and right.
    pub contacts: [bool; 2],
    /// The ground between the feet.
    pub ground: Vec3,
    /// The velocity being walked at.
    pub velocity: Velocity,
    /// The command is more than the legs and their limits allow.
    pub speed_capped: bool,
    pub stopped_by: Option<StopReason>,
    pub has_goal: bool,
    /// The step under way, or else the last one.
    pub footstep: Option<Footstep>,
    /// No pose of the pelvis let both soles be where they should, inside the legs' limits.
    pub sole_missed: bool,
}

/// A run has a phase with both feet in the air.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GaitMode {
    #[default]
    Standing,
    Walking,
    Running,
}

/// Why there is no safe next foothold, or no step may be taken at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    Wall,
    Drop,
    Gap,
    Unseen,
    Uneven,
    Steep,
    Ceiling,
    NoRoute,
    Fallen,
    ImuSilent,
    Emergency,
}

impl StopReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Drop => "drop",
            Self::Gap => "gap",
            Self::Unseen => "unseen ground",
            Self::Uneven => "uneven ground",
            Self::Steep => "steep ground",
            Self::Ceiling => "low ceiling",
            Self::NoRoute => "no route",
            Self::Fallen => "fallen",
            Self::ImuSilent => "imu silent",
            Self::Emergency => "emergency stop",
        }
    }
}

/// One swing of a foot, in `odom`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Footstep {
    /// Counts steps from 1. A revised step keeps its number.
    pub number: u32,
    /// `LEFT` or `RIGHT`.
    pub side: usize,
    pub sole_to_odom: Iso,
    /// The down-trace that found the ground, from its start to its end.
    pub trace: [Vec3; 2],
    /// The path of the sole's centre through the swing.
    pub path: [Vec3; Self::PATH_POINTS],
}

impl Footstep {
    pub const PATH_POINTS: usize = 12;
}
