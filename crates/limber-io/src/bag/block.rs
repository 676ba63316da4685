//! What a file of a bag holds, in any storage: channels, and blocks that can each be read alone.

use super::ros1_message::Layout;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// The most that one message or unpacked chunk may hold. Buffers grow with the bytes that are really
/// there, never to a size that the file claims.
pub const MAX_RECORD: u64 = 256 << 20;
/// The size at which a run of messages outside chunks is split.
pub const BLOCK_BYTES: u64 = 1 << 20;
/// A longer name is cut to this. ROS allows 255.
const MAX_NAME_BYTES: usize = 512;

#[derive(Debug, Clone, Default)]
pub struct Channel {
    pub topic: String,
    pub type_name: String,
    pub encoding: String,
    /// A publisher offered its last message to late joiners.
    pub is_latched: bool,
    pub controller: Option<u32>,
    /// Of ROS 1 messages whose definition is known.
    pub layout: Option<Arc<Layout>>,
}

/// A chunk, or a run of messages.
#[derive(Debug, Clone)]
pub struct Block {
    /// Bytes of a file, or row ids of a database.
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

/// `span` lies inside the file.
pub fn bytes(file: &File, span: &Range<u64>) -> Result<Vec<u8>, Fault> {
    let length = span.end - span.start;
    if length > MAX_RECORD {
        return Err(Fault::too_large("a record"));
    }
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, span.start)?;
    Ok(bytes)
}

pub fn cut_at(offset: u64) -> String {
    format!("is cut short or damaged at byte {offset}")
}

pub fn short() -> Fault {
    Fault::Damage("a record ends early".into())
}

pub fn unknown_compression(name: &str) -> Fault {
    Fault::Damage(format!("a chunk's compression is {name:.20?}"))
}

/// The records of a chunk, through any `decoder`. With no `size`, it is cut short, and gives what is left of it.
pub fn unpacked<'a>(
    packed: &'a [u8],
    size: Option<u64>,
    decoder: impl FnOnce(&'a [u8]) -> Result<Option<Box<dyn Read + 'a>>, Fault>,
) -> Result<Cow<'a, [u8]>, Fault> {
    if size > Some(MAX_RECORD) {
        return Err(Fault::too_large("a chunk, once unpacked,"));
    }
    let (mut records, most) = (Cow::Borrowed(packed), size.map_or(MAX_RECORD, |size| size + 1));
    if let Some(decoder) = decoder(packed)? {
        let mut plain = Vec::new();
        if let (Err(error), Some(_)) = (decoder.take(most).read_to_end(&mut plain), size) {
            return Err(Fault::Damage(format!("a chunk cannot be unpacked ({error})")));
        }
        records = plain.into();
    }
    if size.is_some_and(|size| size != records.len() as u64) {
        return Err(Fault::Damage("a chunk is not of the size that it says".into()));
    }
    Ok(records)
}

pub fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_NAME_BYTES)]).into_owned()
}

/// The bytes that are still to be read.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    /// An unsigned little-endian integer of `N` bytes.
    pub fn number<const N: usize>(&mut self) -> Option<u64> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.take(N as u64)?);
        Some(u64::from_le_bytes(bytes))
    }

    pub fn nested(&mut self) -> Option<Self> {
        let length = self.number::<4>()?;
        self.take(length).map(Self)
    }

    pub fn text(&mut self) -> Option<String> {
        Some(name(self.nested()?.0))
    }
}
