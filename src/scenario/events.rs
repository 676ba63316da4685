//! A scenario's timed events. Each has the words of a sequence's element, and what they ask for goes through
//! the pipeline as messages, so that it may be in any frame of a bag.

use super::seconds_to_nanos;
use super::sequence_events::Bookings;
use crate::pipeline::Incoming;
use crate::wire::Header;
use limber_core::math::Iso;
use limber_core::rig::settings::HitSettings;
use limber_core::sequence::{
    self, ClipEntry, Deed, Edit, ElementEntry, Name, Named, Order, Removal, SequenceEntry,
};
use limber_core::{Command, Error, Input, Located};
use limber_io::script::{Element, Elements, Import, OrName, ScriptFile, import_element};
use limber_io::yaml::Both;
use serde::Deserialize;
use std::path::PathBuf;

/// One entry of `events`, as it is written.
pub type Entry = Both<Library, Element>;

/// The keys that no element has: they change what is loaded, or stand in for another program.
#[derive(Debug, Deserialize)]
pub struct Library {
    publish: Option<Incoming>,
    load: Option<PathBuf>,
    clips: Option<Named<Both<Import, ClipEntry>>>,
    sequences: Option<Named<Both<Elements, SequenceEntry>>>,
    set_element: Option<SetElement>,
    remove: Option<OrName<Removal>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct SetElement {
    sequence: String,
    element: Located<Element>,
}

/// What a scenario sends on a tick.
#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "most are messages")]
pub enum Action {
    Message(Incoming),
    Command(Command),
    Hits(Box<HitSettings>),
    Cue(Name),
}

/// Times are nanoseconds from the scenario's start.
#[derive(Debug, Clone)]
pub struct Event {
    at: i64,
    until: i64,
    pub header: Header,
    pub once: Vec<Action>,
    /// Sent on every tick from `at` to `until`.
    held: Vec<Deed>,
}

impl Event {
    /// Books its orders for sequences. Errors have their file and line.
    pub fn new(
        Located(line, Both(library, element)): Located<Entry>,
        bookings: &mut Bookings,
    ) -> Result<Self, String> {
        let source = bookings.source.clone();
        let here = |error: Error| source.describe(line, error);
        let element = element.into_event().map_err(here)?;
        let mut entry = element.import(bookings.folder, &mut bookings.allowance).map_err(here)?;
        let nanos = |key, seconds| seconds_to_nanos(key, seconds).map_err(|why| here(why.into()));
        let at = nanos("at", entry.start)?;
        let until = entry.stop.map_or(Ok(at), |until| nanos("until", until))?;

        let Library { publish, load, clips, sequences, set_element, remove } = library;
        let booked = bookings.list.len();
        load.iter().try_for_each(|file| bookings.load(at, line, file))?;
        if clips.is_some() || sequences.is_some() {
            let (clips, sequences) = (clips.unwrap_or_default(), sequences.unwrap_or_default());
            bookings.import(at, line, ScriptFile { clips, sequences, ..ScriptFile::default() })?;
        }
        if let Some(SetElement { sequence, element }) = set_element {
            let element = import_element(element, bookings.folder, &mut bookings.allowance);
            let edit = Edit { sequence, element: element.map_err(here)? };
            bookings.add(at, line, Order::Edit(edit.into()));
        }
        let does_more = publish.is_some() || remove.is_some() || bookings.list.len() > booked;
        if !does_more || entry != (ElementEntry { start: entry.start, ..ElementEntry::default() }) {
            entry.check_keys().map_err(here)?;
        }

        // What has no loops and no easing runs on the scenario's own clock, which no stop pauses.
        let is_plain = entry.loops == Default::default();
        let is_linear = is_plain && entry.easing == Default::default();
        let cue = entry.cue.take_if(|_| is_plain).map(|name| sequence::checked_name(&name));
        let action = entry.action.take_if(|_| is_linear).unwrap_or_default();
        let sequence::Action { hits, frame, deeds, orders } = *action;
        let (stops, others): (Vec<_>, _) =
            orders.into_iter().partition(|it| matches!(it, Order::Stop(_)));
        let mut orders =
            [stops, Vec::from_iter(remove.map(|it| Order::Remove(it.0))), others].concat();
        (entry.start, entry.stop) = (0.0, entry.stop.map(|stop| stop - entry.start));
        // A later `say` cuts short only the speech.
        if let Some(speech) = entry.sounds.pop_if(|sound| sound.speech.is_some()) {
            let ElementEntry { stop, loops, volume, .. } = entry;
            let spoken =
                ElementEntry { stop, loops, volume, sounds: vec![speech], ..Default::default() };
            orders.extend(Order::perform(sequence::SAY, Located(line, spoken)));
            entry.volume.take_if(|_| entry.sounds.is_empty());
        }
        if entry.needs_player() || entry.cue.is_some() || entry.action.is_some() {
            orders.extend(Order::perform(&bookings.new_name(), Located(line, entry)));
        }
        orders.into_iter().for_each(|order| bookings.add(at, line, order));

        let header = Header::new(0, &frame);
        let (held, once): (Vec<_>, Vec<_>) = deeds.into_iter().partition(Deed::is_held);
        let once = once.iter().filter_map(|deed| sent(deed, Some(0.0), &header));
        let (mut once, places): (Vec<_>, Vec<_>) =
            once.partition(|it| matches!(it, Action::Command(_)));
        once.extend(hits.map(|hits| Action::Hits(hits.into())));
        once.extend(publish.map(Action::Message).into_iter().chain(places));
        once.extend(cue.transpose().map_err(here)?.map(Action::Cue));
        Ok(Self { at, until: if held.is_empty() { at } else { until }, header, once, held })
    }

    fn held_at(&self, time: i64) -> impl Iterator<Item = Action> {
        let progress =
            (time < self.until).then(|| (time - self.at) as f64 / (self.until - self.at) as f64);
        self.held.iter().filter_map(move |deed| sent(deed, progress, &self.header))
    }
}

fn sent(deed: &Deed, progress: Option<f64>, header: &Header) -> Option<Action> {
    match deed.input(progress, &Iso::identity()) {
        Input::Command(command) => Some(Action::Command(command)),
        input => Incoming::of(&input, header.clone()).map(Action::Message),
    }
}

#[derive(Clone)]
pub struct Timeline {
    /// The next to begin is last.
    waiting: Vec<Event>,
    running: Vec<Event>,
}

impl Timeline {
    /// Events at one time keep their order.
    pub fn new(mut events: Vec<Event>) -> Self {
        events.sort_by_key(|event| event.at);
        events.reverse();
        Self { waiting: events, running: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// What is due on the tick at `time`. Spans that end come first, so that what follows them wins.
    pub fn advance(&mut self, time: i64) -> Vec<Action> {
        let mut actions = Vec::new();
        for ended in self.running.extract_if(.., |event| event.until <= time) {
            actions.extend(ended.held_at(time));
        }
        actions.extend(self.running.iter().flat_map(|event| event.held_at(time)));
        while let Some(mut event) = self.waiting.pop_if(|event| event.at <= time) {
            actions.append(&mut event.once);
            actions.extend(event.held_at(time));
            if event.until > time {
                self.running.push(event);
            }
        }
        actions
    }
}
