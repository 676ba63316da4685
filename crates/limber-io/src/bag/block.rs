//! What a file of a bag holds, in either storage: channels, and blocks that can each be read alone.

use std::collections::BTreeMap;
use std::ops::Range;

/// The most that one message or unpacked chunk may hold. Buffers grow with the bytes that are really
/// there, never to a size that the file claims.
pub const MAX_RECORD: u64 = 256 << 20;
/// The size at which a run of messages outside chunks is split.
pub const BLOCK_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    pub topic: String,
    pub type_name: String,
    pub encoding: String,
    /// A publisher offered its last message to late joiners.
    pub is_latched: bool,
    pub controller: Option<u32>,
}

/// A chunk, or a run of messages.
#[derive(Debug, Clone)]
pub struct Block {
    /// Bytes of an MCAP file, or row ids of a database.
    pub span: Range<u64>,
    /// Of its earliest and latest messages.
    pub times: [i64; 2],
    /// The [`channel_bit`] of every channel that it may hold.
    pub channels: u64,
    /// It ends in damage that has been reported already.
    pub is_cut: bool,
}

/// A message as a file holds it.
pub struct Entry<'a> {
    pub channel: u64,
    pub log_time: i64,
    pub data: &'a [u8],
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The bytes are wrong; the rest of the file may be right.
    #[error("{0}")]
    Damage(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Fault {
    pub fn too_large(what: &str) -> Self {
        Self::Damage(format!("{what} is past the limit of {} MiB", MAX_RECORD >> 20))
    }
}

/// What a file holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub channels: BTreeMap<u64, Channel>,
    /// Messages on each channel.
    pub counts: BTreeMap<u64, u64>,
    pub blocks: Vec<Block>,
    /// The first damage that was met, to complete the sentence "the file …".
    pub damage: Option<String>,
}

impl Contents {
    /// The first and last log times.
    pub fn times(&self) -> Option<[i64; 2]> {
        self.blocks.iter().map(|block| block.times).reduce(widen)
    }
}

impl Block {
    /// It holds no message yet.
    pub fn new(span: Range<u64>) -> Self {
        Self { span, times: [i64::MAX, i64::MIN], channels: 0, is_cut: false }
    }

    pub fn include(&mut self, channel: u64, log_time: i64) {
        self.times = widen(self.times, [log_time; 2]);
        self.channels |= channel_bit(channel);
    }
}

pub fn widen(a: [i64; 2], b: [i64; 2]) -> [i64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// rosbag2 writes its QoS profiles in YAML, with the policy as a number up to metadata version 8, and
/// as a word from then on.
pub fn is_latched(qos_profiles: &str) -> bool {
    qos_profiles.split("durability:").skip(1).any(|rest| {
        let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '_');
        matches!(words.find(|word| !word.is_empty()), Some("1" | "transient_local"))
    })
}

/// Channels may share a bit, which only costs reading a block for nothing.
pub fn channel_bit(channel: u64) -> u64 {
    1 << (channel % 64)
}

/// Within half the range, so that adding a duration to it cannot overflow.
pub fn log_time(stored: u64) -> i64 {
    stored.min(i64::MAX as u64 / 2) as i64
}
