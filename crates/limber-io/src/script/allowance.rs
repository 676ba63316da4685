//! How much one scenario, or one sequence file, may bring in through the files that it names.

use crate::animation::Library;
use crate::audio::{Audio, rhubarb};
use crate::yaml;
use limber_core::retarget::{Motion, RATE};
use limber_core::sequence::{ClipEntry, Deed, SequenceEntry, Sound};
use limber_core::speech::Utterance;
use limber_core::{Error, Located};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_BYTES: usize = 256 << 20;
/// Of sounds, as files and as samples together.
const MAX_SOUND_BYTES: usize = 2 << 30;
/// An hour of 100 servos at 60 frames a second, and a little more.
pub const MAX_VALUES: usize = 25_000_000;
/// A key or an element takes the room of about this many values.
const ENTRY: usize = 10;
/// The same of a key that retargeting makes.
const RETARGETED: usize = 60;

/// What has been used of it.
#[derive(Default)]
pub struct Allowance {
    bytes: usize,
    values: usize,
    animations: Library,
    /// Each is read once.
    sounds: BTreeMap<PathBuf, Arc<Audio>>,
    speeches: BTreeMap<PathBuf, Utterance>,
    sound_bytes: usize,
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

    pub fn sound(&mut self, path: &Path) -> Result<Sound, Error> {
        let audio = self.audio(path)?;
        Ok(Sound { id: audio.id, seconds: audio.seconds(), speech: None, samples: Some(audio) })
    }

    /// `path` is a recording, or mouth cues with no sound.
    pub fn speech(&mut self, path: &Path, cues: Option<&Path>) -> Result<Sound, Error> {
        let (source, is_mute) = (cues.unwrap_or(path), rhubarb::is_one(path));
        let speech = match self.speeches.get(source) {
            Some(known) => known.clone(),
            None => {
                let speech = match is_mute || cues.is_some() {
                    true => rhubarb::parse(&self.read(source)?, &source.display().to_string())?,
                    false => self.audio(path)?.speech()?,
                };
                self.hold(200 * speech.seconds() as usize)?;
                self.speeches.entry(source.to_owned()).or_insert(speech).clone()
            }
        };
        let mute = Sound { seconds: speech.seconds(), ..Sound::default() };
        Ok(Sound { speech: Some(speech), ..if is_mute { mute } else { self.sound(path)? } })
    }

    fn audio(&mut self, path: &Path) -> Result<Arc<Audio>, Error> {
        if let Some(known) = self.sounds.get(path) {
            return Ok(known.clone());
        }
        let audio = Audio::load(path)?;
        self.files.push(path.to_owned());
        self.sound_bytes += audio.file.len() + size_of_val(&*audio.samples);
        if self.sound_bytes > MAX_SOUND_BYTES {
            return Err("its sounds are past the limit of 2 GiB in all; load fewer".into());
        }
        Ok(self.sounds.entry(path.to_owned()).or_insert(audio).clone())
    }

    pub fn hold_clip(&mut self, clip: &ClipEntry) -> Result<(), Error> {
        let keys = clip.keys.iter().map(|Located(_, key)| {
            ENTRY + key.joints.len() + key.values.as_ref().map_or(0, Vec::len)
        });
        self.hold(ENTRY + keys.sum::<usize>())
    }

    pub fn hold_sequence(&mut self, sequence: &SequenceEntry) -> Result<(), Error> {
        let deeds = sequence.elements.iter().flat_map(|it| &it.1.action).flat_map(|it| &it.deeds);
        let points =
            deeds.map(|deed| if let Deed::Path(_, path) = deed { 3 * path.len() } else { ENTRY });
        self.hold(ENTRY * (1 + sequence.elements.len()) + points.sum::<usize>())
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
