//! A run's sound in its bag: each file once, and what is sounding whenever that changes.

use crate::bag::{Bag, BagError, BagTopic};
use crate::pipeline::topics::{SOUND_FILES, SOUNDS};
use crate::wire::{self, AudioData, Text, in_seconds};
use base64::prelude::{BASE64_STANDARD, Engine};
use limber_core::sequence::Sounding;
use limber_io::audio::{Audio, id_of};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// Of one file in a bag, whose records have a limit; and of all in a page.
const MAX_FILE_BYTES: usize = 200 << 20;
const MAX_PAGE_BYTES: usize = 200 << 20;
/// Seconds by which a sound may be off its course and still be on it.
const SLIGHT: f64 = 0.005;

fn goes_on(before: &Sounding, seconds: f64, after: &Sounding) -> bool {
    let is_same = Sounding { position: after.position, from: after.from, ..*before } == *after;
    is_same && (before.position + seconds * before.speed - after.position).abs() < SLIGHT
}

#[derive(Default)]
pub struct SoundLog {
    files: BTreeSet<u64>,
    /// And the log time at which they were written.
    last: (Vec<Sounding>, i64),
}

impl SoundLog {
    /// The messages that are due: new files, and the list.
    pub fn due(&mut self, sounds: &[Sounding], time: i64) -> Option<(Vec<AudioData>, Text)> {
        let heard = Vec::from_iter(sounds.iter().copied().filter(|it| it.position >= it.from));
        let (last, since) = (&self.last.0, in_seconds(time - self.last.1));
        if last.len() == heard.len() && last.iter().zip(&heard).all(|(a, b)| goes_on(a, since, b)) {
            return None;
        }
        let new =
            heard.iter().filter(|it| self.files.insert(it.id)).filter_map(|it| Audio::find(it.id));
        let files = new.filter(|audio| audio.file.len() <= MAX_FILE_BYTES);
        let files = files.map(|audio| AudioData { data: audio.file.to_vec() }).collect();
        let data = serde_json::to_string(&heard).ok()?;
        self.last = (heard, time);
        Some((files, Text { data }))
    }
}

/// One file, and when it is heard.
#[derive(Serialize)]
pub struct Track {
    /// In base 64.
    data: String,
    passages: Vec<Passage>,
}

/// Seconds from the bag's start, and at `from` into the file.
#[derive(Serialize)]
struct Passage {
    from: f64,
    to: f64,
    offset: f64,
    speed: f64,
    volume: f64,
}

pub fn soundtrack(bag: &Bag) -> Result<Vec<Track>, BagError> {
    let [zero, end] = bag.times().unwrap_or_default();
    let mut messages =
        bag.read(|topic: &BagTopic| [SOUNDS, SOUND_FILES].contains(&&topic.name[1..]));
    let (mut tracks, mut bytes) = (BTreeMap::new(), 0);
    // Each with its place among its track's passages.
    let (mut open, mut then) = (Vec::<(Sounding, usize)>::new(), 0.0);
    while let Some(message) = messages.next()? {
        if message.topic.name[1..] == *SOUND_FILES {
            let Ok(AudioData { data }) = wire::decode(&message.data) else { continue };
            bytes += data.len();
            if bytes > MAX_PAGE_BYTES {
                tracing::warn!(
                    "a sound is left out: a page takes {} MiB of them",
                    MAX_PAGE_BYTES >> 20
                );
                continue;
            }
            let track = || Track { data: BASE64_STANDARD.encode(&data), passages: Vec::new() };
            tracks.entry(id_of(&data)).or_insert_with(track);
            continue;
        }
        let list = wire::decode::<Text>(&message.data).unwrap_or_default().data;
        let (now, mut before) = (in_seconds(message.log_time - zero), std::mem::take(&mut open));
        for sounding in
            serde_json::from_str::<Vec<Sounding>>(&list).unwrap_or_default().into_iter().take(64)
        {
            let Some(Track { passages, .. }) = tracks.get_mut(&sounding.id) else { continue };
            let same = before.iter().position(|(old, _)| goes_on(old, now - then, &sounding));
            open.push((sounding, same.map_or(passages.len(), |same| before.remove(same).1)));
            let Sounding { position: offset, speed, volume, .. } = sounding;
            let to = in_seconds(end - zero);
            passages.extend(same.is_none().then_some(Passage {
                from: now,
                to,
                offset,
                speed,
                volume,
            }));
        }
        for (ended, place) in before {
            tracks.entry(ended.id).and_modify(|track| track.passages[place].to = now);
        }
        then = now;
    }
    Ok(tracks.into_values().collect())
}
