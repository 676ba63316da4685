//! A bag's topics, and its messages in log-time order.

use super::block::{Block, Channel, Fault, MAX_RECORD, channel_bit, widen};
use super::part::Part;
use super::ros1_message::Layout;
use super::{BagError, folder};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// Of one stream. A disk that is failing would otherwise fill the screen, and the memory.
const MAX_WARNINGS: usize = 10;
/// The most that the blocks which overlap in time may hold together.
const MAX_HELD: usize = 2 * MAX_RECORD as usize;
/// About what a waiting message takes besides its data.
const BOOKKEEPING: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BagTopic {
    /// With a leading slash, whether or not the bag has it.
    pub name: String,
    /// `package/msg/Type`.
    pub type_name: String,
    /// `cdr` in a ROS 2 recording, and for ROS 1 messages, which are converted as they are read.
    pub encoding: String,
    pub count: u64,
    /// A publisher offered its last message to late joiners.
    pub is_latched: bool,
    /// The [revision](limber_core::REVISION) of the controller that wrote it, where the bag says.
    pub controller: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct BagMessage {
    pub topic: Arc<BagTopic>,
    pub log_time: i64,
    pub data: Vec<u8>,
}

pub struct Bag {
    /// By name. A name that was recorded with two types is here twice.
    pub topics: Vec<Arc<BagTopic>>,
    /// What is missing or cut short, for whoever opens the bag to print.
    pub warnings: Vec<String>,
    parts: Vec<Arc<Part>>,
}

impl Bag {
    /// A rosbag2 folder, or one file of any storage.
    pub fn open(path: &Path) -> Result<Self, BagError> {
        let (mut warnings, mut parts, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for file in folder::files(path, &mut warnings)? {
            match Part::open(&file, &mut warnings) {
                Ok(part) => parts.push(Arc::new(part)),
                Err(error) => failures.push(error),
            }
        }
        if parts.is_empty() {
            return Err(failures.swap_remove(0));
        }
        // A recorder that is killed just after a split leaves an empty last file.
        warnings.extend(failures.iter().map(|error| format!("{error}; it is left out")));
        let mut topics = BTreeMap::new();
        for contents in parts.iter().map(|part| &part.contents) {
            for (id, channel) in &contents.channels {
                let topic = topics.entry(key(channel)).or_insert_with_key(|key| {
                    let [name, type_name, encoding] = key.clone();
                    BagTopic {
                        name,
                        type_name,
                        encoding,
                        count: 0,
                        is_latched: false,
                        controller: None,
                    }
                });
                topic.count = topic.count.saturating_add(*contents.counts.get(id).unwrap_or(&0));
                topic.is_latched |= channel.is_latched;
                topic.controller = topic.controller.or(channel.controller);
            }
        }
        let topics = topics.into_values().map(Arc::new).collect();
        Ok(Self { topics, warnings, parts })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|part| part.path.as_path())
    }

    /// The first and last log times, on any topic.
    pub fn times(&self) -> Option<[i64; 2]> {
        self.parts.iter().filter_map(|part| part.contents.times()).reduce(widen)
    }

    /// Streams the messages of the `wanted` topics.
    pub fn read(&self, wanted: impl Fn(&BagTopic) -> bool) -> Messages {
        let topics = self.topics.iter().filter(|topic| wanted(topic));
        let key_of = |it: &BagTopic| [&it.name, &it.type_name, &it.encoding].map(String::clone);
        let topics: BTreeMap<_, _> = topics.map(|topic| (key_of(topic), topic)).collect();
        let mut sources = Vec::new();
        let mut blocks = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let channels = part.contents.channels.iter();
            let channels = channels
                .filter_map(|(&id, channel)| Some((id, Arc::clone(topics.get(&key(channel))?))));
            let source = Source { part: part.clone(), channels: channels.collect() };
            let bits = source.bits(|_| true);
            let useful = part.contents.blocks.iter().filter(|block| block.channels & bits != 0);
            blocks.extend(useful.map(|block| (index, block.clone())));
            sources.push(source);
        }
        blocks.sort_by_key(|(index, block)| {
            std::cmp::Reverse((block.times[0], *index, block.span.start))
        });
        let to_come = topics.values().fold(0, |sum: u64, topic| sum.saturating_add(topic.count));
        let (unpacked, warnings) = Default::default();
        Messages { sources, blocks, unpacked, held: 0, to_come, warnings }
    }
}

/// A channel's topic name, type name and encoding.
fn key(channel: &Channel) -> [String; 3] {
    let name = format!("/{}", channel.topic.trim_start_matches('/'));
    // ROS 1 and older recorders have two-part type names.
    let type_name = match channel.type_name.split_once('/') {
        Some(("tf", "tfMessage")) => "tf2_msgs/msg/TFMessage".into(),
        Some((package, rest)) if !rest.contains('/') => format!("{package}/msg/{rest}"),
        _ => channel.type_name.clone(),
    };
    [
        name,
        type_name,
        if channel.layout.is_some() { "cdr".into() } else { channel.encoding.clone() },
    ]
}

struct Source {
    part: Arc<Part>,
    /// The topics of its wanted channels.
    channels: BTreeMap<u64, Arc<BagTopic>>,
}

impl Source {
    fn bits(&self, chosen: impl Fn(&BagTopic) -> bool) -> u64 {
        let channels = self.channels.iter().filter(|(_, topic)| chosen(topic));
        channels.fold(0, |bits, (&id, _)| bits | channel_bit(id))
    }
}

/// Holds in memory only the blocks that overlap the current time.
pub struct Messages {
    sources: Vec<Source>,
    /// With their sources' indices; the next to unpack is last.
    blocks: Vec<(usize, Block)>,
    /// By log time, then by place in the bag.
    unpacked: BTreeMap<(i64, usize, u64, usize), Waiting>,
    /// The bytes in `unpacked`.
    held: usize,
    /// By the bag's own counts, in blocks that are still packed.
    to_come: u64,
    /// The damage that has been passed over so far.
    pub warnings: Vec<String>,
}

struct Waiting {
    message: BagMessage,
    /// It stays as it was stored until its turn.
    packing: Option<Packing>,
    /// What it counts for in `held`.
    bytes: usize,
}

enum Packing {
    /// rosbag2 compressed it by itself.
    Zstd,
    Ros1(Arc<Layout>),
}

impl Messages {
    #[expect(clippy::should_implement_trait, reason = "an error ends it, so it is no item")]
    pub fn next(&mut self) -> Result<Option<BagMessage>, BagError> {
        self.next_time()?;
        Ok(self.pop())
    }

    /// The log time of the message that `next` would return.
    pub fn next_time(&mut self) -> Result<Option<i64>, BagError> {
        loop {
            let first = self.unpacked.first_key_value().map(|(key, _)| key.0);
            let due = |(_, block): &mut (usize, Block)| first.is_none_or(|at| block.times[0] <= at);
            if let Some((source, block)) = self.blocks.pop_if(due) {
                self.unpack(source, &block)?;
            } else if self.unpack_first() {
                return Ok(first);
            }
        }
    }

    fn pop(&mut self) -> Option<BagMessage> {
        let (_, Waiting { message, bytes, .. }) = self.unpacked.pop_first()?;
        self.held -= bytes;
        Some(message)
    }

    /// Returns false if the first message had to be dropped.
    fn unpack_first(&mut self) -> bool {
        let Some((&(_, source, ..), first)) = self.unpacked.iter_mut().next() else { return true };
        let BagMessage { topic, data, .. } = &mut first.message;
        let plain = match first.packing.take() {
            None => return true,
            Some(Packing::Zstd) => {
                plain(data).map_err(|fault| format!("has a damaged compressed message: {fault}"))
            }
            Some(Packing::Ros1(layout)) => layout.to_cdr(data).ok_or_else(|| {
                format!("has a message on {} that does not fit its definition", topic.name)
            }),
        };
        let Err(damage) = plain.map(|plain| *data = plain) else { return true };
        self.pop();
        self.warn(source, &damage);
        false
    }

    fn warn(&mut self, source: usize, damage: &str) {
        let warning = format!("{} {damage}", self.sources[source].part.path.display());
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Spares the unpacking of most of what was logged before `time`, but none of the `kept` topics.
    pub fn hurry_to(&mut self, time: i64, kept: impl Fn(&BagTopic) -> bool) {
        let bits: Vec<_> = self.sources.iter().map(|source| source.bits(&kept)).collect();
        self.blocks.retain(|(at, block)| block.times[1] >= time || block.channels & bits[*at] != 0);
        self.to_come = 0;
    }

    fn unpack(&mut self, index: usize, block: &Block) -> Result<(), BagError> {
        let source = &self.sources[index];
        let mut order = 0;
        let read = source.part.read(block, source.bits(|_| true), |entry| {
            let Some(topic) = source.channels.get(&entry.channel) else { return };
            let bytes = entry.data.len() + BOOKKEEPING;
            self.held += bytes;
            if self.held > MAX_HELD {
                return;
            }
            let (log_time, data) = (entry.log_time, entry.data.to_vec());
            let layout = source.part.contents.channels[&entry.channel].layout.clone();
            // No CDR begins like a zstd frame.
            let zstd = data.starts_with(folder::ZSTD_MAGIC).then_some(Packing::Zstd);
            let packing = layout.map(Packing::Ros1).or(zstd);
            let message = BagMessage { topic: topic.clone(), log_time, data };
            let place = (log_time, index, block.span.start, order);
            self.unpacked.insert(place, Waiting { message, packing, bytes });
            order += 1;
        });
        if self.held > MAX_HELD {
            let problem = format!(
                "its chunks overlap in time past the limit of {} MiB; write it again in order, \
                 with `ros2 bag convert`",
                MAX_HELD >> 20
            );
            return Err(BagError::new(&source.part.path, problem));
        }
        self.to_come = self.to_come.saturating_sub(order as u64);
        let is_short = self.blocks.is_empty() && self.to_come > 0 && self.warnings.is_empty();
        let damage = match read {
            Err(Fault::Io(error)) => return Err(BagError::new(&source.part.path, error)),
            Err(Fault::Damage(damage)) => damage,
            Ok(()) if is_short => format!("lacks {} of the messages that it counts", self.to_come),
            Ok(()) => return Ok(()),
        };
        self.warn(index, &damage);
        Ok(())
    }
}

fn plain(packed: &[u8]) -> Result<Vec<u8>, Fault> {
    let (mut decoder, mut plain) = (zstd::Decoder::with_buffer(packed)?, Vec::new());
    decoder.by_ref().take(MAX_RECORD).read_to_end(&mut plain)?;
    if decoder.read(&mut [0])? > 0 { Err(Fault::too_large("once unpacked it")) } else { Ok(plain) }
}
