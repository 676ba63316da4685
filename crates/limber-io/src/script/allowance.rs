//! How much one scenario, or one sequence file, may bring in through the files that it names.

use crate::animation::Library;
use crate::yaml;
use limber_core::retarget::{Motion, RATE};
use limber_core::sequence::{ClipEntry, SequenceEntry};
use limber_core::{Error, Located};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_BYTES: usize = 256 << 20;
/// An hour of 100 servos at 60 frames a second, and a little more.
pub const MAX_VALUES: usize = 25_000_000;
/// A key or an element takes the room of about this many values.
const ENTRY: usize = 10;
/// The same of a key that retargeting makes.
const RETARGETED: usize = 60;

/// What has been used of it.
#[derive(Debug, Default)]
pub struct Allowance {
    bytes: usize,
    values: usize,
    animations: Library,
    /// Those that were read.
    pub files: Vec<PathBuf>,
}

impl Allowance {
    pub fn read(&mut self, path: &Path) -> Result<String, Error> {
        let text = yaml::read_text(path)?;
        self.bytes += text.len();
        self.files.push(path.to_owned());
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(
                format!("its files are past the limit of {limit} MiB in all; load fewer").into()
            );
        }
        Ok(text)
    }

    /// It counts as the keys that it will become.
    pub fn animation(&mut self, path: &Path, clip: Option<&str>) -> Result<Arc<Motion>, Error> {
        let motion = self.animations.clip(path, clip)?;
        self.files.append(&mut self.animations.files);
        self.hold((motion.duration.max(1.0) * RATE) as usize * RETARGETED)?;
        Ok(motion)
    }

    pub fn hold_clip(&mut self, clip: &ClipEntry) -> Result<(), Error> {
        let keys = clip.keys.iter().map(|Located(_, key)| {
            ENTRY + key.joints.len() + key.values.as_ref().map_or(0, Vec::len)
        });
        self.hold(ENTRY + keys.sum::<usize>())
    }

    pub fn hold_sequence(&mut self, sequence: &SequenceEntry) -> Result<(), Error> {
        self.hold(ENTRY * (1 + sequence.elements.len()))
    }

    fn hold(&mut self, values: usize) -> Result<(), Error> {
        self.values += values;
        if self.values > MAX_VALUES {
            return Err(
                format!("with this, past the limit of {MAX_VALUES} values; load fewer").into()
            );
        }
        Ok(())
    }
}
