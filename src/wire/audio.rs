//! Sound and people: the messages of ros-drivers' audio_common, and of ROS4HRI.

use super::{Header, MultiArrayLayout};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AudioData {
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AudioInfo {
    pub channels: u8,
    pub sample_rate: u32,
    pub sample_format: String,
    pub bitrate: u32,
    pub coding_format: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Int16MultiArray {
    layout: MultiArrayLayout,
    pub data: Vec<i16>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct IdsList {
    header: Header,
    ids: Vec<String>,
}
