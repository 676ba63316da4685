//! The topics that limber writes, by their relative names.

pub const JOINT_COMMANDS: &str = "joint_commands";
pub const TF: &str = "tf";
pub const ODOMETRY: &str = "odom";
pub const STATUS: &str = "status";
pub const FOOTSTEPS: &str = "footsteps";
pub const CUE: &str = "cue";
pub const DIAGNOSTICS: &str = "diagnostics";
pub const ROBOT_DESCRIPTION: &str = "robot_description";
pub const TERRAIN_MAP: &str = "terrain_map";
#[cfg(feature = "ros")]
pub const ROUTE: &str = "route";
/// These are only in bags.
pub const TERRAIN_UPDATES: &str = "terrain_updates";
pub const SOUNDS: &str = "sounds";
pub const SOUND_FILES: &str = "sound_files";
