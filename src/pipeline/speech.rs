//! The robot's own voice, as a text-to-speech node or a microphone publishes it.

use super::{DropReason, Rejection};
use crate::wire::{AudioInfo, in_seconds};
use limber_core::speech::Ear;
use limber_core::{Input, Rig};

/// By GStreamer's name: the bytes of a sample, and its value.
type Format = (&'static str, usize, fn(&[u8]) -> f32);
const FORMATS: [Format; 5] = [
    ("S16LE", 2, signed),
    ("S24LE", 3, signed),
    ("S32LE", 4, signed),
    ("F32LE", 4, |bytes| bytes.try_into().map_or(0.0, f32::from_le_bytes)),
    ("U8", 1, |bytes| f32::from(bytes[0]) / 128.0 - 1.0),
];

fn signed(bytes: &[u8]) -> f32 {
    bytes.iter().fold(0, |word, &byte| word >> 8 | u32::from(byte) << 24) as i32 as f32 / 2e9
}

#[derive(Default)]
pub struct LiveSpeech {
    info: Option<AudioInfo>,
    ear: Option<Ear>,
    /// The start of a frame that the last message cut.
    rest: Vec<u8>,
}

impl LiveSpeech {
    pub fn describe(&mut self, info: AudioInfo) {
        if self.info.as_ref() != Some(&info) {
            *self = Self { info: Some(info), ..Self::default() };
        }
    }

    pub fn forget(&mut self) {
        self.ear = None;
    }

    pub fn hear(&mut self, rig: &Rig, now: i64, bytes: &[u8]) -> Result<(), Rejection> {
        let bad = |why: &dyn std::fmt::Display| DropReason::BadValue.because(why);
        let usual =
            AudioInfo { sample_rate: rig.settings.speech.sample_rate, ..Default::default() };
        let AudioInfo { channels, sample_rate, sample_format, coding_format, .. } =
            self.info.as_ref().unwrap_or(&usual);
        if !["", "wave", "wav", "pcm", "raw"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(coding_format))
        {
            return Err(bad(&format!("it is coded as `{coding_format}`; publish it as `wave`")));
        }
        let format = FORMATS
            .iter()
            .find(|it| sample_format.is_empty() || it.0.eq_ignore_ascii_case(sample_format));
        let &(_, size, value) = format.ok_or_else(|| {
            bad(&format!(
                "its samples are `{sample_format}`; publish S16LE, S24LE, S32LE, F32LE or U8"
            ))
        })?;
        let ear = match &mut self.ear {
            Some(ear) => ear,
            none => none.insert(Ear::new(*sample_rate).map_err(|why| bad(&why))?),
        };
        let bytes = [&self.rest, bytes].concat();
        let frames = bytes.chunks_exact(size * usize::from(*channels).max(1));
        self.rest = frames.remainder().to_vec();
        let samples = frames.map(|frame| frame.chunks_exact(size).map(value).sum());
        ear.hear(in_seconds(now), samples).map_err(|why| DropReason::Overrun.because(why))
    }

    pub fn due(&mut self, rig: &Rig, now: i64) -> Option<Input> {
        self.ear.as_mut()?.voice(rig, in_seconds(now)).map(Input::Voice)
    }

    pub fn is_queued(&self, now: i64) -> bool {
        self.ear.as_ref().is_some_and(|ear| ear.ends_at() > in_seconds(now))
    }
}
