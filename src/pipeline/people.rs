//! People as ROS4HRI (REP-155) publishes them: the frames `face_ID` and `voice_ID` on TF, and who `is_speaking`.

use super::targets::Kind;
use super::{Arrival, State, Taken};
use crate::wire::{SECOND, TfMessage};
use limber_core::Input;
use limber_io::script::element::MAX_FACES;
use std::collections::BTreeMap;

/// How often the controller is reminded of who speaks.
const REMINDER: i64 = SECOND / 4;

#[derive(Default)]
pub struct People {
    /// A tracker has shown itself. Until then, such frames may mean anything.
    pub are_tracked: bool,
    /// By frame.
    speaking: BTreeMap<String, bool>,
    reminded_at: i64,
}

/// The frame of the voice or face that such a topic is about.
pub fn speaker_of(topic: &str) -> Option<String> {
    let middle =
        topic.trim_start_matches('/').strip_prefix("humans/")?.strip_suffix("/is_speaking")?;
    let (kind @ ("voices" | "faces"), id) = middle.split_once('/')? else { return None };
    Some(format!("{}_{id}", kind.trim_end_matches('s')))
}

impl People {
    pub fn hear(&mut self, topic: &str, is_speaking: bool) {
        self.speaking.extend(speaker_of(topic).map(|frame| (frame, is_speaking)));
        if self.speaking.len() > MAX_FACES {
            self.speaking.retain(|_, speaks| *speaks);
            (self.speaking.len() > MAX_FACES).then(|| self.speaking.pop_first());
        }
        (self.are_tracked, self.reminded_at) = (true, i64::MIN);
    }
}

impl State {
    /// A voice that has no word on it speaks for as long as its frame is sent.
    pub(super) fn spot_people(&mut self, at: Arrival, message: &TfMessage) -> Taken {
        let mut taken = Ok(None);
        let are_tracked = self.people.are_tracked;
        let seen = message.transforms.iter().filter(|_| are_tracked).filter_map(|transform| {
            let frame = transform.child_frame_id.trim_start_matches('/');
            match frame.split_once('_').filter(|_| self.tf.link(frame).is_none())?.0 {
                "face" => Some((Kind::Face, transform)),
                "voice" if !self.people.speaking.contains_key(frame) => {
                    Some((Kind::Speaker, transform))
                }
                _ => None,
            }
        });
        for (kind, seen) in Vec::from_iter(seen.take(MAX_FACES)) {
            taken = taken.and(self.take_point(at, kind, &seen.header, seen.transform.position));
        }
        taken
    }

    pub(super) fn remind_of_speakers(&mut self, now: i64) {
        let People { speaking, reminded_at, .. } = &mut self.people;
        if now.abs_diff(*reminded_at) >= REMINDER as u64 {
            *reminded_at = now;
            let places =
                speaking.iter().filter(|it| *it.1).filter_map(|it| self.tf.place(it.0, 0).ok());
            self.inputs
                .extend(places.map(|it| Input::Speaker(it.frame_to_odom.translation.vector)));
        }
    }
}
