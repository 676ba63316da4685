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
use super::{Deed, Mode, Sounding, checked_name, gestures};
use crate::error::{Error, Located, at_line, under, unknown, within};
use crate::motion::Reactions;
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
    /// Seconds that a player waits, where it would open with a sound: an output needs to be told in time.
    pub notice: f64,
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
            notice: 0.0,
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

    /// What would be heard as soon as that player starts, where it gives no warning of that itself.
    #[doc(hidden)]
    pub fn opening_sounds(&self, play: &Play) -> Vec<Sounding> {
        let (offset, mut sounds) = (nanos(play.offset), Vec::new());
        let is_prompt = !play.paused && play.group.is_empty() && play.wait.is_none();
        let draft =
            self.sequences.get(&play.sequence).filter(|it| is_prompt && it.sounds(0, i64::MAX));
        let Some(track) = draft.map(|draft| draft.track(&self.rig, None)) else { return sounds };
        let run = track.run(play.loops);
        let approaches = run.animations(offset).any(|(it, pass)| {
            (it.mode == Mode::Override || offset > 0) && it.weight_in(&pass) > 0.0
        });
        if !approaches {
            run.sounds((offset, 0), play.speed.unwrap_or(1.0), |_, sounding| sounds.push(sounding));
        }
        sounds
    }

    /// Of a name that has been played: it and all that it starts, if any of them moves the feet.
    #[doc(hidden)]
    pub fn walkers(&self, name: &str) -> BTreeSet<String> {
        let (mut names, mut due) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(name) = due.pop() {
            let starts = self.sequences.get(&name).into_iter().flat_map(|draft| draft.starts());
            if names.insert(name) {
                due.extend(starts.cloned());
            }
        }
        let mut places = names.iter().filter_map(|name| self.repertoire.find(name));
        if places.any(|place| self.repertoire.0[place].takes_steps()) { names } else { [].into() }
    }

    /// An order that is refused changes nothing.
    pub fn instruct(&mut self, mut order: Order) -> Result<Instruction, Error> {
        let warnings = self.accept(&mut order)?;
        // Any other track is kept, so that its players notice nothing.
        while let Some(name) = self.stale.pop_first() {
            let track = self.track(&name);
            Arc::make_mut(&mut self.repertoire).set(&name, track);
            let started = self.sequences.get(&name).into_iter().flat_map(|draft| draft.starts());
            self.stale.extend(started.filter(|it| self.repertoire.find(it).is_none()).cloned());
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
            Order::List => {}
            _ => self.check(order, &|_| false)?,
        }
        if let Order::Play(play) = order {
            self.play(play)?;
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
        let elements = script.sequences.values_mut().flat_map(|it| &mut it.1.elements);
        elements.into_iter().try_for_each(|element| self.retarget_hits(element))?;
        Ok(warnings)
    }

    fn retarget_hits(
        &self,
        Located(line, element): &mut Located<ElementEntry>,
    ) -> Result<(), Error> {
        if let Some(hits) = element.action.as_mut().and_then(|action| action.hits.as_mut()) {
            *hits = Reactions::new(&self.rig, hits).map_err(at_line(*line))?.settings;
        }
        Ok(())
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
            let is_new =
                |name: &str| stocks.contains_key(name) || script.sequences.contains_key(name);
            entry.1.elements.iter().try_for_each(|element| self.check_orders(element, &is_new))?;
            warnings.extend(entry.1.elements.iter().filter_map(|element| self.doubt(element)));
        }
        for clip in stocks.keys().filter(|clip| self.stocks.contains_key(*clip)) {
            for (name, draft) in &self.sequences {
                if !drafts.contains_key(name) && draft.plays(clip) {
                    drafts.insert(name.clone(), draft.renewed(&builder)?);
                }
            }
        }
        let draft = |name: &str| drafts.get(name).or(self.sequences.get(name).map(Arc::as_ref));
        let starts = |name: &str| draft(name).into_iter().flat_map(Draft::starts).collect();
        if let Some(name) = circular(script.sequences.keys(), &starts) {
            return Err(at_line(script.sequences.get(name).map_or(0, |it| it.0))(endless(name)));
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
        self.retarget_hits(element)?;
        self.check_orders(element, &|name| name == sequence)?;
        let played = Vec::from_iter(element.1.starts());
        let starts = |name: &str| {
            let own = self.sequences.get(name).into_iter().flat_map(|draft| draft.starts());
            own.chain(played.iter().copied().filter(|_| name == sequence)).collect()
        };
        if let Some(name) = circular(played.iter().copied(), &starts) {
            return Err(at_line(element.0)(endless(name)));
        }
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
        let mut others =
            self.sequences.values().filter(|it| it.name != **sequence && element.is_empty());
        let is_clip = !self.sequences.contains_key(sequence);
        let uses =
            |it: &Draft| is_clip && it.plays(sequence) || it.starts().any(|it| it == sequence);
        if let Some(user) = others.find(|draft| uses(draft)) {
            return Err(format!("`{}` plays `{sequence}`; change that first", user.name).into());
        }
        match self.sequences.get_mut(sequence) {
            Some(draft) if element.is_empty() => {
                self.cues.exchange(draft.cues(), None)?;
                self.sequences.remove(sequence);
            }
            Some(draft) => self.cues.exchange(Arc::make_mut(draft).remove(element)?.cue(), None)?,
            None if !element.is_empty() => {
                return Err(format!("`{sequence}` is a clip, which has no elements").into());
            }
            None => drop(self.stocks.remove(sequence)),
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
            Target::Body if element.deeds().any(Deed::walks) => "legs",
            Target::Body if element.rotate.is_some() && anatomy.spine.is_empty() => "legs or spine",
            _ => return None,
        };
        let kind = element.kind();
        let message = format!("this `{kind}` does nothing, as the robot has no {lacks}");
        Some(at_line(*line)(message.into()))
    }

    fn play(&mut self, play: &mut Play) -> Result<(), Error> {
        let offset = play.offset;
        if offset > 0.0
            && let Some(end) = self.track(&play.sequence).map(|track| track.run(play.loops).end())
            && nanos(offset) > end
        {
            let end = seconds(end);
            return Err(format!("`offset` is {offset}, but the sequence ends at {end} s").into());
        }
        let soon = nanos(offset + self.notice * play.speed.unwrap_or(1.0));
        let opens = |draft: &Arc<Draft>| self.notice > 0.0 && draft.sounds(nanos(offset), soon);
        if self.sequences.get(&play.sequence).is_some_and(opens) {
            play.wait.get_or_insert(self.notice);
        }
        if self.repertoire.find(&play.sequence).is_none() {
            self.stale.insert(play.sequence.clone());
        }
        self.players_started += 1;
        if play.player.is_empty() {
            play.player = format!("#{}", self.players_started);
        }
        Ok(())
    }

    fn check_orders(
        &self,
        Located(line, element): &Located<ElementEntry>,
        is_new: &dyn Fn(&str) -> bool,
    ) -> Result<(), Error> {
        element.orders().try_for_each(|order| self.check(order, is_new)).map_err(at_line(*line))
    }

    /// Of an order for players. A name that `is_new` is being loaded with it.
    fn check(&self, order: &Order, is_new: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let find = |name: &str| if is_new(name) { Ok(()) } else { self.find(name) };
        let (players, speed) = match order {
            Order::Play(play) => {
                find(&play.sequence)?;
                within("speed", play.speed.unwrap_or(1.0), SPEEDS)?;
                within("offset", play.offset, 0.0..=MAX_SECONDS)?;
                within("wait", play.wait.unwrap_or(0.0), 0.0..=MAX_SECONDS)?;
                return check_names([&play.player, &play.group]);
            }
            Order::Stop(players) | Order::Pause(players) | Order::Resume(players) => (players, 1.0),
            Order::SetSpeed(players, speed) => (players, *speed),
            _ => return Err("an element gives orders only to players".into()),
        };
        let Selection { player, group, sequence } = players;
        if !sequence.is_empty() {
            find(sequence)?;
        }
        check_names([player, group])?;
        within("speed", speed, SPEEDS).map(drop)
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

/// One that comes to play itself, among these and all that they play.
fn circular<'a>(
    names: impl Iterator<Item = &'a String>,
    starts: &dyn Fn(&str) -> Vec<&'a String>,
) -> Option<&'a String> {
    // By name: whether all that it plays has been searched.
    let mut visited = BTreeMap::new();
    let mut stack = Vec::from_iter(names.map(|name| (name, false)));
    while let Some((name, is_done)) = stack.pop() {
        match visited.get(name) {
            _ if is_done => drop(visited.insert(name, true)),
            Some(false) => return Some(name),
            Some(true) => {}
            None => {
                visited.insert(name, false);
                stack.push((name, true));
                stack.extend(starts(name).into_iter().map(|next| (next, false)));
            }
        }
    }
    None
}

fn endless(name: &str) -> Error {
    format!("`{name}` would come to play itself; to repeat it, give it `loops: forever`").into()
}

fn check_names(names: [&String; 2]) -> Result<(), Error> {
    names.iter().filter(|name| !name.is_empty()).try_for_each(|name| checked_name(name).map(drop))
}
