//! A sequence whose elements have each been checked, and can be changed one at a time.

use super::action::Deed;
use super::animation::Animation;
use super::build::{Builder, Part, SHORTEST, check_length};
use super::script::{ElementEntry, Loops, SequenceEntry, Target};
use super::span::{FOREVER, nanos};
use super::track::Track;
use super::travel::Moves;
use super::{Name, checked_name, fades};
use crate::error::{Error, Located, at_line, find_name};
use crate::rig::Rig;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MAX_ELEMENTS: usize = 4096;

#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub name: Name,
    pub loops: Loops,
    /// Seconds, as written.
    pub length: Option<f64>,
    /// As written. Each has a name of its own.
    pub parts: Vec<Arc<Part>>,
    /// In `parts`, by name.
    places: BTreeMap<String, usize>,
    /// By the stem of a made-up name: how many of its first names are known to be taken.
    taken: BTreeMap<String, usize>,
}

impl Draft {
    pub fn new(
        name: &str,
        Located(line, entry): &Located<SequenceEntry>,
        builder: &Builder,
    ) -> Result<Self, Error> {
        let here = at_line(*line);
        let name = checked_name(name).map_err(here)?;
        let mut draft = Self { name, loops: entry.loops, length: entry.length, ..Self::default() };
        draft.check_count(entry.elements.len()).map_err(here)?;
        let mut given = BTreeSet::new();
        for Located(line, element) in &entry.elements {
            if element.name.as_deref().is_some_and(|name| !given.insert(name)) {
                return Err(at_line(*line)("another element has this `name`; change it".into()));
            }
        }
        for mut element in entry.elements.iter().cloned() {
            draft.name(&mut element, &given)?;
            draft.put(builder.part(&element)?);
        }
        let last_stop = draft.parts.iter().map(|part| part.report.stop).max();
        check_length(draft.length, last_stop.unwrap_or(0)).map_err(here)?;
        Ok(draft)
    }

    /// The same, from the clips that `builder` has now.
    pub fn renewed(&self, builder: &Builder) -> Result<Self, Error> {
        let elements = self.parts.iter().map(|part| Located(0, part.written.clone())).collect();
        let entry = SequenceEntry { loops: self.loops, length: self.length, elements };
        // Its lines are in some other text.
        Self::new(&self.name, &Located(0, entry), builder)
            .map_err(|fault| format!("in `{}`, {}", self.name, fault.message).into())
    }

    /// Names an element and checks that it fits, for [`Self::put`].
    pub fn admit(
        &mut self,
        element: &mut Located<ElementEntry>,
        builder: &Builder,
    ) -> Result<Part, Error> {
        self.name(element, &BTreeSet::new())?;
        let (part, here) = (builder.part(element)?, at_line(element.0));
        self.check_count(self.parts.len() + usize::from(self.get(part.name()).is_none()))
            .and_then(|()| check_length(self.length, part.report.stop))
            .map_err(here)?;
        Ok(part)
    }

    pub fn get(&self, name: &str) -> Option<&Part> {
        self.places.get(name).map(|&place| &*self.parts[place])
    }

    /// In place of any of the same name.
    pub fn put(&mut self, part: Part) {
        let place = *self.places.entry(part.name().to_owned()).or_insert(self.parts.len());
        match self.parts.get_mut(place) {
            Some(old) => *old = Arc::new(part),
            None => self.parts.push(Arc::new(part)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Result<Arc<Part>, Error> {
        let names = self.parts.iter().map(|part| part.name());
        let place = find_name("element", name, names)?;
        self.places.remove(name);
        self.places.values_mut().filter(|later| **later > place).for_each(|later| *later -= 1);
        self.taken.clear();
        Ok(self.parts.remove(place))
    }

    pub fn plays(&self, clip: &str) -> bool {
        self.parts.iter().any(|part| part.written.animate.as_deref() == Some(clip))
    }

    /// The sequences and clips that it starts players of.
    pub fn starts(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| part.written.starts())
    }

    /// Whether anything is to be heard between those times of a loop.
    pub fn sounds(&self, from: i64, to: i64) -> bool {
        let mut passages = self.parts.iter().flat_map(|part| &part.passages);
        passages.any(|it| it.sound.id != 0 && it.span.start < to && it.span.stop() > from)
    }

    pub fn cues(&self) -> impl Iterator<Item = Name> {
        self.parts.iter().filter_map(|part| part.cue())
    }

    /// `old` is an earlier version, which spares work and changes nothing.
    pub fn track(&self, rig: &Rig, old: Option<&Track>) -> Track {
        let mut parts = Vec::from_iter(&self.parts);
        parts.sort_by_key(|part| (part.report.start, part.report.stop));
        let last_stop = parts.iter().map(|part| part.report.stop).max().unwrap_or(0);
        let mut track = Track {
            name: self.name,
            length: self.length.map_or(last_stop.max(SHORTEST), nanos),
            loops: self.loops,
            elements: parts.iter().map(|part| part.report.clone()).collect(),
            ..Track::default()
        };
        track.moves = [Target::Body, Target::Look, Target::Aim].map(|target| {
            let moves = parts.iter().filter_map(|part| part.movement);
            Moves::new(moves.filter(|it| it.target == target).collect())
        });
        for part in parts {
            if let Some(animation @ Animation { span, .. }) = &part.animation {
                let seamless = animation.seamless && span.start == 0 && span.stop() == track.length;
                track.has_footwork |= animation.clip.choreography.is_some();
                track.animations.push(Animation { seamless, ..animation.clone() });
            }
            track.cues.extend(part.cue);
            track.passages.extend(part.passages.iter().cloned());
            track.acts.extend(part.act.clone());
            track.walks |= part.written.deeds().any(Deed::walks);
        }
        if track.length != FOREVER {
            track.lap = track.moves.each_ref().map(|moves| moves.at(track.length));
        }
        fades::time(rig, &mut track, old);
        track.index();
        track
    }

    /// The track that plays one clip.
    pub fn clip_track(name: &str, builder: &Builder) -> Result<Track, Error> {
        let entry = Located(0, SequenceEntry::of_clip(name));
        let track = |cycles| {
            Self::new(name, &entry, &Builder { cycles, ..*builder })
                .map(|it| it.track(builder.rig, None))
        };
        Ok(Track { cycle: Some(Box::new(track(true)?)), ..track(false)? })
    }

    fn check_count(&self, count: usize) -> Result<(), Error> {
        let too_many =
            || format!("`{}` has over {MAX_ELEMENTS} elements; split it", self.name).into();
        (count <= MAX_ELEMENTS).then_some(()).ok_or_else(too_many)
    }

    /// An element with no name takes that of its clip, its cue or its kind; the next one adds `_2`.
    fn name(
        &mut self,
        Located(line, element): &mut Located<ElementEntry>,
        reserved: &BTreeSet<&str>,
    ) -> Result<(), Error> {
        match element.name.as_deref() {
            Some("") => return Err(at_line(*line)("`name` is empty; change it".into())),
            Some(_) => return Ok(()),
            None => {}
        }
        let stem = element.animate.as_deref().or(element.cue.as_deref()).unwrap_or(element.kind());
        let taken = self.taken.entry(stem.to_owned()).or_default();
        loop {
            let name = if *taken == 0 { stem.to_owned() } else { format!("{stem}_{}", *taken + 1) };
            if !self.places.contains_key(&name) && !reserved.contains(&*name) {
                element.name = Some(name);
                return Ok(());
            }
            *taken += 1;
        }
    }
}
