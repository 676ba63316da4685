//! limber's own messages, and the standard ones.

use super::{DecodeError, Header, Pose, Time, TransformStamped, Twist, Vector3};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// `std_msgs/String`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub data: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UInt8MultiArray {
    layout: MultiArrayLayout,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

/// Each dimension's label, size and stride, and an offset.
pub type MultiArrayLayout = (Vec<(String, u32, u32)>, u32);

/// It borrows, because one goes out on every tick.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JointState<'a> {
    pub header: Header,
    pub name: Cow<'a, [String]>,
    pub position: Cow<'a, [f64]>,
    pub velocity: Cow<'a, [f64]>,
    pub effort: Cow<'a, [f64]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TfMessage {
    pub transforms: Vec<TransformStamped>,
}

/// The `…WithCovariance` wrappers are flattened, which CDR does not see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Odometry {
    pub header: Header,
    pub child_frame_id: String,
    pub pose: Pose,
    pub pose_covariance: [[f64; 6]; 6],
    /// In the child frame.
    pub twist: Twist,
    pub twist_covariance: [[f64; 6]; 6],
}

/// See `msg/Tracking.msg`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tracking {
    pub active: bool,
    pub target: Vector3,
    pub origin: Vector3,
    pub direction: Vector3,
    pub error: f64,
    pub out_of_reach: bool,
}

/// See `msg/Status.msg`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub header: Header,
    pub look: Tracking,
    pub aim: Tracking,
    pub aim_pose: i32,
    pub recentering: bool,
    pub gait: String,
    pub gait_phase: f64,
    pub contacts: [bool; 2],
    pub ground: Vector3,
    pub velocity: Twist,
    pub speed_capped: bool,
    pub has_goal: bool,
    pub stop_reason: String,
    pub steps: u32,
    pub hits: u32,
    pub last_hit_side: String,
    pub last_hit_source: Vector3,
    pub last_hit_strength: f64,
    pub terrain_revision: u64,
    pub leg_clips: u64,
    pub left_hand: Tracking,
    pub right_hand: Tracking,
    pub held_back_by: Vec<String>,
}

impl Status {
    /// Fields are only ever added at the end, so one from an earlier release reads with zeros for them.
    pub fn decode(cdr: &[u8]) -> Result<Self, DecodeError> {
        super::decode(&[cdr, &[0; 2 * size_of::<Tracking>() + 32]].concat())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Color {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    pub header: Header,
    pub ns: String,
    pub id: i32,
    pub type_: i32,
    pub action: i32,
    pub pose: Pose,
    pub scale: Vector3,
    pub color: Color,
    pub lifetime: Time,
    pub frame_locked: bool,
    pub points: Vec<Vector3>,
    pub unused: MarkerExtras,
}

impl Marker {
    pub const CUBE: i32 = 1;
    pub const LINE_STRIP: i32 = 4;
}

/// The fields of a marker that limber leaves empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MarkerExtras {
    colors: Vec<Color>,
    texture_resource: String,
    texture: (Header, String, Vec<u8>),
    uv_coordinates: Vec<[f32; 2]>,
    text: String,
    mesh_resource: String,
    mesh_file: (String, Vec<u8>),
    mesh_use_embedded_materials: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MarkerArray {
    pub markers: Vec<Marker>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyValue {
    pub key: String,
    pub value: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DiagnosticStatus {
    pub level: u8,
    pub name: String,
    pub message: String,
    pub hardware_id: String,
    pub values: Vec<KeyValue>,
}

impl DiagnosticStatus {
    pub const OK: u8 = 0;
    pub const WARN: u8 = 1;
    pub const ERROR: u8 = 2;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DiagnosticArray {
    pub header: Header,
    pub status: Vec<DiagnosticStatus>,
}
