//! Writes an MCAP file that rosbag2, Foxglove and Rerun open as it is.

use super::BagError;
use crate::output::Output;
use crate::output::origin::{LIBRARY, PROFILE};
use crate::wire::{self, Message};
use limber_io::bag::CONTROLLER_KEY;
use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Whether a subscriber that joins late still gets the last message.
#[derive(Debug, Clone, Copy)]
pub enum Durability {
    TransientLocal = 1,
    Volatile = 2,
}

pub struct BagWriter {
    mcap: mcap::Writer<BufWriter<File>>,
    /// `None` if it is written in place.
    output: Option<Output>,
    /// Removes a file that is written in place, if the writer is dropped before it is used.
    unused: Option<TempPath>,
    path: PathBuf,
    /// Each topic's channel and its next sequence number.
    channels: BTreeMap<&'static str, (u16, u32)>,
    cdr: Vec<u8>,
}

impl BagWriter {
    /// Dropping the writer before `finish` leaves no file.
    pub fn create(output: Output) -> Result<Self, BagError> {
        let path = output.name.clone();
        let file = output.file().map_err(|error| failure(&path, error.into()))?;
        Self::new(file, Some(output), path)
    }

    /// The file has its name from the start, so what has been flushed outlives the process.
    pub fn create_live(path: &Path) -> Result<Self, BagError> {
        let file = File::create_new(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => BagError::new(
                path,
                "exists, and is not written over; choose another name, or name a folder",
            ),
            _ => failure(path, error.into()),
        })?;
        let unused = TempPath::try_from_path(path).ok();
        Ok(Self { unused, ..Self::new(file, None, path.to_owned())? })
    }

    fn new(file: File, output: Option<Output>, path: PathBuf) -> Result<Self, BagError> {
        // One thread, so that the bytes do not depend on the machine.
        let mcap = WriteOptions::new()
            .profile(PROFILE)
            .library(LIBRARY)
            .compression(Some(Compression::Zstd))
            .compression_level(1)
            .compression_threads(0)
            // Each chunk is then written whole, with its sizes, and nothing is patched afterwards.
            .disable_seeking(true)
            .create(BufWriter::new(file))
            .map_err(|error| failure(&path, error))?;
        Ok(Self { mcap, output, unused: None, path, channels: BTreeMap::new(), cdr: Vec::new() })
    }

    /// `topic` has no leading slash. Its first message fixes its type and durability.
    pub fn write<M: Message>(
        &mut self,
        topic: &'static str,
        durability: Durability,
        time: i64,
        message: &M,
    ) -> Result<(), BagError> {
        self.keep();
        wire::encode(message, &mut self.cdr);
        let mut write = || {
            let (channel_id, sequence) = match self.channels.get(topic) {
                Some(&channel) => channel,
                None => {
                    let schema = wire::schema(M::TYPE).unwrap_or_default();
                    let schema = self.mcap.add_schema(M::TYPE, "ros2msg", schema.as_bytes())?;
                    let metadata = [
                        ("offered_qos_profiles".to_owned(), qos_profile(durability)),
                        (CONTROLLER_KEY.to_owned(), limber_core::REVISION.to_string()),
                    ]
                    .into();
                    (self.mcap.add_channel(schema, &format!("/{topic}"), "cdr", &metadata)?, 0)
                }
            };
            self.channels.insert(topic, (channel_id, sequence.wrapping_add(1)));
            let time = time.max(0) as u64;
            let header = MessageHeader { channel_id, sequence, log_time: time, publish_time: time };
            self.mcap.write_to_known_channel(&header, &self.cdr)
        };
        write().map_err(|error| failure(&self.path, error))
    }

    /// Ends the chunk, and hands it to the kernel.
    pub fn flush(&mut self) -> Result<(), BagError> {
        self.mcap.flush().map_err(|error| failure(&self.path, error))
    }

    fn keep(&mut self) {
        self.unused.take().map(TempPath::keep);
    }

    pub fn finish(mut self) -> Result<(), BagError> {
        self.keep();
        self.mcap.finish().map_err(|error| failure(&self.path, error))?;
        let unwritten = |error: std::io::Error| failure(&self.path, error.into());
        let flushed = self.mcap.into_inner().into_inner();
        let file = flushed.map_err(|error| unwritten(error.into_error()))?;
        match self.output {
            Some(output) => output.finish().map_err(BagError),
            None => file.sync_all().map_err(unwritten),
        }
    }
}

fn failure(path: &Path, error: mcap::McapError) -> BagError {
    match error {
        mcap::McapError::Io(cause) => BagError::new(path, format!("cannot be written: {cause}")),
        other => BagError::new(path, format!("cannot be written: {other}")),
    }
}

/// Reliable, keeping the last ten, in the numeric form that rosbag2 expects of a bare MCAP file.
fn qos_profile(durability: Durability) -> String {
    let unset = "\n    sec: 0\n    nsec: 0";
    format!(
        "- history: 1\n  depth: 10\n  reliability: 1\n  durability: {}\n  deadline:{unset}\n  \
         lifespan:{unset}\n  liveliness: 1\n  liveliness_lease_duration:{unset}\n  \
         avoid_ros_namespace_conventions: false",
        durability as u8
    )
}
