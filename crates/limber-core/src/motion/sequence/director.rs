//! Turns orders into instructions. All checking, building and allocating happens here, off the
//! control thread.

use super::build::{Builder, MAX_SECONDS};
use super::cues::CueCounts;
use super::draft::Draft;
use super::order::{Edit, Instruction, Order, Play, Receipt, Removal, Selection};
use super::script::{ClipEntry, ElementEntry, Script, SequenceEntry, Target};
use super::span::{nanos, seconds};
use super::stock::{Stock, Stocks};
use super::track::{Repertoire, Track};
use super::{Mode, checked_name, gestures};
use crate::error::{Error, Located, at_line, under, unknown, within};
use crate::motion::retarget::{Legs, Retargeter};
use crate::rig::Rig;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Among more names than this, none is suggested for a new one: that would cost each edit as much as all.
const MAX_SUGGESTED: usize = 100;
const KINDS: &str = "sequence or clip";
const SPEEDS: RangeInclusive<f64> = 0.01..=100.0;

/// Knows what is loaded, and nothing of the players, so what it makes of an order depends only on
/// the orders before it.
///
/// Accepting an order costs only as much as that order holds. Making a track costs as much as its
/// sequence does, so it waits until an instruction needs that track.
#[derive(Debug, Clone)]
pub struct Director {
    rig: Arc<Rig>,
    retargeter: Arc<Retargeter>,
    stocks: Stocks,
    sequences: BTreeMap<String, Arc<Draft>>,
    cues: CueCounts,
    /// It has a track for each name that has been played, and no other.
    repertoire: Arc<Repertoire>,
    /// The names whose tracks the next instruction has to make, or make again.
    stale: BTreeSet<String>,
    players_started: u64,
}

impl Director {
    /// Starts with the gestures that the rig has the joints for.
    pub fn new(rig: Arc<Rig>) -> Self {
        let (stocks, sequences, cues, repertoire, stale) = Default::default();
        let retargeter = Arc::new(Retargeter::new(rig.clone()));
        let mut director = Self {
            rig,
            retargeter,
            stocks,
            sequences,
            cues,
            repertoire,
            stale,
            players_started: 0,
        };
        for (name, clip) in gestures::generate(&director.rig) {
            let clips = [(name.to_owned(), Located(0, clip))].into();
            // A joint so slow that its gesture would be too long for a clip goes without.
            director.load(&Script { clips, ..Script::default() }).ok();
        }
        director
    }

    /// Makes the track of everything that can be played, by name.
    #[doc(hidden)]
    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        BTreeSet::from_iter(self.names()).into_iter().filter_map(|name| self.track(name))
    }

    /// An order that is refused changes nothing.
    pub fn instruct(&mut self, mut order: Order) -> Result<Instruction, Error> {
        let warnings = self.accept(&mut order)?;
        // Any other track is kept, so that its players notice nothing.
        for name in std::mem::take(&mut self.stale) {
            let track = self.track(&name);
            Arc::make_mut(&mut self.repertoire).set(&name, track);
        }
        let player_list = matches!(order, Order::List).then(Box::default);
        let receipt = Arc::new(Receipt { warnings, player_list, ..Receipt::default() });
        Ok(Instruction { order: Arc::new(order), receipt, repertoire: self.repertoire.clone() })
    }

    /// The same with no instruction: what the order loads or edits goes with the next one. Returns
    /// its warnings.
    #[doc(hidden)]
    pub fn accept(&mut self, order: &mut Order) -> Result<Vec<Error>, Error> {
        let mut warnings = Vec::new();
        match order {
            Order::Load(script) => {
                warnings = self.retarget(script)?;
                warnings.extend(self.load(script)?);
            }
            Order::Edit(edit) => warnings = self.edit(edit)?,
            Order::Remove(removal) => self.remove(removal)?,
            Order::Play(play) => self.play(play)?,
            Order::Stop(players) | Order::Pause(players) | Order::Resume(players) => {
                self.check(players)?;
            }
            Order::SetSpeed(players, speed) => {
                self.check(players)?;
                within("speed", *speed, SPEEDS)?;
            }
            Order::List => {}
        }
        Ok(warnings)
    }

    /// Gives each imported clip its keys, so that a recording of the order needs no file.
    fn retarget(&mut self, script: &mut Script) -> Result<Vec<Error>, Error> {
        let mut warnings = Vec::new();
        for Located(line, entry) in script.clips.values_mut() {
            let Some(import) = entry.import.take() else { continue };
            let here = |error| at_line(*line)(under(&import.motion.name)(error));
            let legs = if entry.mode == Mode::Add { Legs::Offset } else { Legs::Step };
            let made = self.retargeter.run(&import, legs).map_err(here)?;
            warnings.extend(made.report.notes.iter().map(|note| here(note.as_str().into())));
            let ClipEntry { joints, keys, yields, .. } = made.entry(&self.rig, entry.mode);
            let keys = keys.into_iter().map(|Located(_, key)| Located(*line, key)).collect();
            (entry.joints, entry.keys, entry.yields) = (joints, keys, yields);
        }
        Ok(warnings)
    }

    fn load(&mut self, script: &Script) -> Result<Vec<Error>, Error> {
        let (mut warnings, mut stocks, mut drafts) = (Vec::new(), Stocks::new(), BTreeMap::new());
        for (name, entry) in &script.clips {
            checked_name(name).map_err(at_line(entry.0))?;
            let (stock, excesses) = Stock::new(&self.rig, entry)?;
            stocks.insert(name.clone(), Arc::new(stock));
            warnings.extend(excesses);
        }
        let builder = Builder { rig: &self.rig, stocks: [&stocks, &self.stocks], cycles: false };
        stocks.keys().try_for_each(|name| Draft::clip_track(name, &builder).map(drop))?;
        for (name, entry) in &script.sequences {
            drafts.insert(name.clone(), Draft::new(name, entry, &builder)?);
            warnings.extend(entry.1.elements.iter().filter_map(|element| self.doubt(element)));
        }
        for clip in stocks.keys().filter(|clip| self.stocks.contains_key(*clip)) {
            for (name, draft) in &self.sequences {
                if !drafts.contains_key(name) && draft.plays(clip) {
                    drafts.insert(name.clone(), draft.renewed(&builder)?);
                }
            }
        }
        let replaced = drafts.keys().filter_map(|name| self.sequences.get(name));
        self.cues
            .exchange(replaced.flat_map(|it| it.cues()), drafts.values().flat_map(Draft::cues))?;
        for (name, stock) in stocks {
            if !self.sequences.contains_key(&name) {
                self.outdate(&name);
            }
            self.stocks.insert(name, stock);
        }
        for (name, draft) in drafts {
            self.outdate(&name);
            self.sequences.insert(name, Arc::new(draft));
        }
        Ok(warnings)
    }

    fn edit(&mut self, Edit { sequence, element }: &mut Edit) -> Result<Vec<Error>, Error> {
        let created = (!self.has(sequence)).then(|| {
            let is_few = self.sequences.len() + self.stocks.len() <= MAX_SUGGESTED;
            let names = self.names().take_while(|_| is_few);
            format!("{}; it has been created", unknown(KINDS, sequence, names.map(String::as_str)))
                .into()
        });
        let builder = Builder { rig: &self.rig, stocks: [&self.stocks; 2], cycles: false };
        let mut fresh = None;
        let draft = match self.sequences.get_mut(sequence) {
            Some(draft) => Arc::make_mut(draft),
            None => {
                let entry = created.is_none().then(|| SequenceEntry::of_clip(sequence));
                let entry = Located(element.0, entry.unwrap_or_default());
                fresh.insert(Draft::new(sequence, &entry, &builder)?)
            }
        };
        let part = draft.admit(element, &builder)?;
        self.cues.exchange(draft.get(part.name()).and_then(|old| old.cue()), part.cue())?;
        draft.put(part);
        self.sequences.extend(fresh.map(|draft| (sequence.clone(), Arc::new(draft))));
        self.outdate(sequence);
        Ok(self.doubt(element).into_iter().chain(created).collect())
    }

    fn remove(&mut self, Removal { sequence, element }: &Removal) -> Result<(), Error> {
        self.find(sequence)?;
        match self.sequences.get_mut(sequence) {
            Some(draft) if element.is_empty() => {
                self.cues.exchange(draft.cues(), None)?;
                self.sequences.remove(sequence);
            }
            Some(draft) => self.cues.exchange(Arc::make_mut(draft).remove(element)?.cue(), None)?,
            None if !element.is_empty() => {
                return Err(format!("`{sequence}` is a clip, which has no elements").into());
            }
            None => {
                if let Some(user) = self.sequences.values().find(|draft| draft.plays(sequence)) {
                    return Err(
                        format!("`{}` plays `{sequence}`; change that first", user.name).into()
                    );
                }
                self.stocks.remove(sequence);
            }
        }
        self.outdate(sequence);
        Ok(())
    }

    fn outdate(&mut self, name: &str) {
        if self.repertoire.find(name).is_some() {
            self.stale.insert(name.to_owned());
        }
    }

    /// Of a sequence or, failing that, of a clip.
    fn track(&self, name: &str) -> Option<Track> {
        let builder = Builder { rig: &self.rig, stocks: [&self.stocks; 2], cycles: false };
        let old = self.repertoire.find(name).map(|place| &*self.repertoire.0[place]);
        let sequence = self.sequences.get(name).map(|draft| draft.track(&self.rig, old));
        sequence.or_else(|| Draft::clip_track(name, &builder).ok())
    }

    /// Why an element will do nothing on this robot, if it will not.
    fn doubt(&self, Located(line, element): &Located<ElementEntry>) -> Option<Error> {
        let anatomy = &self.rig.anatomy;
        let lacks = match element.target.unwrap_or_default() {
            Target::Look if anatomy.gaze.is_none() && anatomy.eyes.is_empty() => "gaze",
            Target::Aim if anatomy.aim.is_none() => "aiming axis",
            Target::Body if anatomy.legs.is_some() => return None,
            Target::Body if element.translate.is_some() => "legs",
            Target::Body if element.rotate.is_some() && anatomy.spine.is_empty() => "legs or spine",
            _ => return None,
        };
        let kind = element.kind();
        let message = format!("this `{kind}` does nothing, as the robot has no {lacks}");
        Some(at_line(*line)(message.into()))
    }

    fn play(&mut self, play: &mut Play) -> Result<(), Error> {
        self.find(&play.sequence)?;
        within("speed", play.speed.unwrap_or(1.0), SPEEDS)?;
        let offset = within("offset", play.offset, 0.0..=MAX_SECONDS)?;
        if offset > 0.0
            && let Some(end) = self.track(&play.sequence).map(|track| track.run(play.loops).end())
            && nanos(offset) > end
        {
            let end = seconds(end);
            return Err(format!("`offset` is {offset}, but the sequence ends at {end} s").into());
        }
        check_names([&play.player, &play.group])?;
        if self.repertoire.find(&play.sequence).is_none() {
            self.stale.insert(play.sequence.clone());
        }
        self.players_started += 1;
        if play.player.is_empty() {
            play.player = format!("#{}", self.players_started);
        }
        Ok(())
    }

    fn check(&self, players: &Selection) -> Result<(), Error> {
        if !players.sequence.is_empty() {
            self.find(&players.sequence)?;
        }
        check_names([&players.player, &players.group])
    }

    fn names(&self) -> impl Iterator<Item = &String> + Clone {
        self.sequences.keys().chain(self.stocks.keys())
    }

    fn has(&self, name: &str) -> bool {
        self.sequences.contains_key(name) || self.stocks.contains_key(name)
    }

    fn find(&self, name: &str) -> Result<(), Error> {
        self.has(name)
            .then_some(())
            .ok_or_else(|| unknown(KINDS, name, self.names().map(String::as_str)))
    }
}

fn check_names(names: [&String; 2]) -> Result<(), Error> {
    names.iter().filter(|name| !name.is_empty()).try_for_each(|name| checked_name(name).map(drop))
}
