//! A sequence that is ready to play. Whatever it asks for is a function of a player's time alone.

use super::Name;
use super::action::Act;
use super::animation::{Animation, Pass};
use super::script::{Loops, Target};
use super::sound::Passage;
use super::span::{FOREVER, Span};
use super::travel::{Move, Travel};
use std::sync::Arc;

/// Every list is sorted by start, then by stop. Times are nanoseconds.
#[derive(Debug, Clone, Default)]
pub struct Track {
    pub name: Name,
    /// Of one loop. It is positive, and `FOREVER` if an element is endless.
    pub length: i64,
    pub loops: Loops,
    pub elements: Vec<Arc<ElementReport>>,
    pub animations: Vec<Animation>,
    /// One of those places the feet.
    pub has_footwork: bool,
    pub moves: Vec<Move>,
    pub cues: Vec<(Span, Name)>,
    pub passages: Vec<Passage>,
    pub acts: Vec<Arc<Act>>,
    /// One of those gives a velocity or a goal.
    pub walks: bool,
    /// What one whole loop does to the body, the look target and the aim target.
    pub lap: [Travel; 3],
    /// How far a loop's fades reach into the loop before it, and past its own end.
    pub lead: i64,
    pub tail: i64,
    /// For a bare clip: the same with a way back to its first pose, which a player that loops runs.
    pub cycle: Option<Box<Track>>,
}

#[derive(Debug, Clone)]
pub struct ElementReport {
    pub name: String,
    /// The first that it has of "animate", "translate", "rotate", "cue", "say", "sound" and "action".
    pub kind: &'static str,
    pub start: i64,
    pub stop: i64,
    pub loops: Loops,
}

/// Everything that can be played, by name.
#[derive(Debug, Clone, Default)]
pub struct Repertoire(pub Vec<Arc<Track>>);

impl Repertoire {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.place(name).ok()
    }

    /// Adds, replaces or removes the track of that name.
    pub fn set(&mut self, name: &str, track: Option<Track>) {
        let places = self.place(name).map_or_else(|place| place..place, |place| place..place + 1);
        self.0.splice(places, track.map(Arc::new));
    }

    fn place(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|track| track.name.as_str().cmp(name))
    }
}

/// A track, some number of times over. Its times count from the start of the first loop.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    pub track: &'a Track,
    pub loops: i64,
}

impl Track {
    pub fn run(&self, loops: Option<Loops>) -> Run<'_> {
        let Loops(loops) = loops.unwrap_or(self.loops);
        let track = self.cycle.as_deref().filter(|_| loops > 1).unwrap_or(self);
        Run { track, loops: if track.length == FOREVER { 1 } else { loops } }
    }
}

impl<'a> Run<'a> {
    pub fn end(&self) -> i64 {
        self.track.length.saturating_mul(self.loops)
    }

    /// The loop that `time` is in, from 0, and the time into it. Outside the run, the nearest loop.
    pub fn split(&self, time: i64) -> (i64, i64) {
        let lap = (time / self.track.length).clamp(0, self.loops - 1);
        (lap, time - lap * self.track.length)
    }

    /// Each animation in each loop that can reach `time`, from the lowest layer up.
    pub fn animations(self, time: i64) -> impl Iterator<Item = (&'a Animation, Pass)> {
        let Track { length, lead, tail, .. } = *self.track;
        let (lap, into) = self.split(time);
        let first = lap - i64::from(lap > 0 && into <= tail);
        let last = lap + i64::from(lap + 1 < self.loops && length - into < lead);
        (first..=last).flat_map(move |lap| {
            let time = time - lap * length;
            let pass = Pass { time, length, is_first: lap == 0, is_last: lap + 1 == self.loops };
            self.track.animations.iter().map(move |animation| (animation, pass))
        })
    }

    pub fn travel(&self, target: Target, time: i64) -> Travel {
        let (lap, time) = self.split(time);
        Travel::of(&self.track.moves, target, time).after(&self.track.lap[target as usize], lap)
    }

    /// Whether any element has begun to move `target`.
    pub fn has_moved(&self, target: Target, time: i64) -> bool {
        let first = self.track.moves.iter().find(|element| element.target == target);
        first.is_some_and(|element| element.span.start <= time)
    }

    /// Whether any element has begun that takes steps.
    pub fn has_stepped(&self, time: i64) -> bool {
        let begun = self.track.moves.iter().take_while(|element| element.span.start < time);
        let mut of_body = begun.filter(|element| element.target == Target::Body);
        of_body.any(|element| [element.shift.x, element.shift.y, element.turn.z] != [0.0; 3])
    }

    /// Calls `fire` with the place of each act that runs after `from`, a loop and a time in it, and up to `to`;
    /// with whether it begins there, and with its progress. Of several loops, only the last counts.
    pub fn acts(&self, from: (i64, i64), to: i64, mut fire: impl FnMut(usize, bool, Option<f64>)) {
        let to = self.split(to);
        let wraps = to.0 > from.0;
        let last = (if wraps { -1 } else { from.1 }, to.1);
        for (from, to) in wraps.then_some((from.1, self.track.length)).into_iter().chain([last]) {
            let spans = self.track.acts.iter().map(|act| &act.span);
            let begun = spans.take_while(|span| span.start <= to).enumerate();
            for (place, span) in begun.filter(|(_, span)| span.stop() > from && from < to) {
                let progress = (to < span.stop()).then(|| span.lap(to).1);
                fire(place, span.begun(to) > span.begun(from), progress);
            }
        }
    }

    /// Calls `fire` with each cue that is due after `from`, a loop and a time in it, and up to `to`, and
    /// with how often it is.
    pub fn cues(&self, from: (i64, i64), to: i64, mut fire: impl FnMut(&Name, u64)) {
        let to = self.split(to);
        // The end of one loop comes before the start of the next, though they are at one time.
        let middle = if to.0 > from.0 { (from.0, self.track.length) } else { from };
        for (from, to) in [(from, middle), (middle, to)].into_iter().filter(|(from, to)| from < to)
        {
            for (span, name) in &self.track.cues {
                let whole = (to.0 - from.0).saturating_mul(span.loops);
                let count = whole.saturating_add(span.begun(to.1) - span.begun(from.1));
                if count > 0 {
                    fire(name, count as u64);
                }
            }
        }
    }
}
