//! One file of a bag, in any storage.

use super::block::{Block, Contents, Entry, Fault, MAX_RECORD};
use super::folder::Storage;
use super::{BagError, mcap_file, ros1_file, sqlite_file};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A file that was compressed as a whole may unpack to this many times its size, or to `MAX_RECORD`.
const MAX_EXPANSION: u64 = 1000;

pub struct Part {
    pub path: PathBuf,
    pub contents: Contents,
    storage: Storage,
    /// `path`, or its copy in `_scratch`.
    readable: PathBuf,
    _scratch: Option<TempDir>,
}

impl Part {
    pub fn open(path: &Path, warnings: &mut Vec<String>) -> Result<Self, BagError> {
        let failure = |problem: &dyn std::fmt::Display| BagError::new(path, problem);
        let storage_of = |file: &Path| Storage::of(file).map_err(|error| failure(&error));
        let (mut storage, mut scratch, mut damage) = (storage_of(path)?, None, None);
        let mut readable = path.to_owned();
        let no_room = |error| {
            failure(&format!("cannot be unpacked: {error}. Set TMPDIR to a folder with room"))
        };
        let mut spare_path = || {
            let folder = scratch.take().map_or_else(|| TempDir::with_prefix("limber-"), Ok);
            folder.map(|folder| scratch.insert(folder).path().join("part")).map_err(no_room)
        };
        if storage == Storage::Zstd {
            readable = spare_path()?;
            damage = unpack(path, &readable).map_err(|fault| match fault {
                Fault::Io(error) => no_room(error),
                refusal => failure(&refusal),
            })?;
            storage = storage_of(&readable)?;
        }
        if storage == Storage::Sqlite && sqlite_file::needs_mending(&readable) {
            let original = std::mem::replace(&mut readable, spare_path()?);
            sqlite_file::mend(&original, &readable).map_err(no_room)?;
        }
        let contents = match storage {
            Storage::Mcap => mcap_file::index(&readable),
            Storage::Sqlite => sqlite_file::index(&readable),
            Storage::Ros1 => ros1_file::index(&readable),
            Storage::Zstd | Storage::Unknown => {
                let problem =
                    "is not an MCAP file, a SQLite bag or a ROS 1 bag: it begins like none";
                return Err(failure(&damage.as_deref().unwrap_or(problem)));
            }
        };
        let mut contents = contents.map_err(|fault| failure(&fault))?;
        if let Some(damage) = damage.or(contents.damage.take()) {
            let Some([first, last]) = contents.times() else {
                return Err(failure(&format!("{damage}, before any whole message")));
            };
            warnings.push(format!(
                "{} {damage}; its {} whole messages, over {:.3} s, are read",
                path.display(),
                contents.counts.values().fold(0, |sum: u64, count| sum.saturating_add(*count)),
                (last - first) as f64 * 1e-9,
            ));
        }
        Ok(Self { path: path.to_owned(), contents, storage, readable, _scratch: scratch })
    }

    /// Visits the block's messages as far as the first damage: at least those on `channels`, a set
    /// of [`channel_bit`]s.
    pub fn read(
        &self,
        block: &Block,
        channels: u64,
        visit: impl FnMut(Entry),
    ) -> Result<(), Fault> {
        let (read, unit) = match self.storage {
            Storage::Sqlite => (sqlite_file::read(&self.readable, block, channels, visit), "rows"),
            Storage::Ros1 => (ros1_file::read(&self.readable, block, visit), "bytes"),
            _ => (mcap_file::read(&self.readable, block, visit), "bytes"),
        };
        match read {
            Err(Fault::Damage(_)) if block.is_cut => Ok(()),
            Err(Fault::Damage(cause)) => Err(Fault::Damage(format!(
                "is damaged between {unit} {} and {}, where messages are lost: {cause}",
                block.span.start, block.span.end
            ))),
            other => other,
        }
    }
}

/// No storage can be read without seeking, so a file that was compressed as a whole is unpacked
/// to disk. Returns the damage that ended it early.
fn unpack(packed: &Path, plain: &Path) -> Result<Option<String>, Fault> {
    let most = packed.metadata()?.len().saturating_mul(MAX_EXPANSION).max(MAX_RECORD);
    let (mut decoder, mut plain) = (zstd::Decoder::new(File::open(packed)?)?, File::create(plain)?);
    let (mut buffer, mut size) = (vec![0; 1 << 17], 0);
    loop {
        match decoder.read(&mut buffer) {
            Ok(0) => return Ok(None),
            Ok(count) if (size + count) as u64 > most => {
                return Err(Fault::Damage(format!(
                    "unpacks past the limit of {MAX_EXPANSION} times its size; if it is sound, \
                     unpack it with `zstd -d` first"
                )));
            }
            Ok(count) => {
                plain.write_all(&buffer[..count])?;
                size += count;
            }
            Err(error) => {
                return Ok(Some(format!(
                    "is cut short or damaged after {size} unpacked bytes ({error})"
                )));
            }
        }
    }
}
