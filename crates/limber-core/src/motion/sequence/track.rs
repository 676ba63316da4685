//! A sequence that is ready to play. Whatever it asks for is a function of a player's time alone.

use super::Name;
use super::action::Act;
use super::animation::{Animation, Pass};
use super::index::Index;
use super::script::{Loops, Target};
use super::sound::Passage;
use super::span::{FOREVER, Span};
use super::travel::{Moves, Travel};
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
    /// By [`Target`].
    pub moves: [Moves; 3],
    pub cues: Vec<(Span, Name)>,
    pub passages: Vec<Passage>,
    pub acts: Vec<Arc<Act>>,
    /// One of those gives a velocity or a goal.
    pub walks: bool,
    pub indices: Indices,
    /// What one whole loop does to the body, the look target and the aim target.
    pub lap: [Travel; 3],
    /// How far a loop's fades reach into the loop before it, and past its own end.
    pub lead: i64,
    pub tail: i64,
    /// For a bare clip: the same with a way back to its first pose, which a player that loops runs.
    pub cycle: Option<Box<Track>>,
}

#[derive(Debug, Clone, Default)]
pub struct Indices {
    pub animations: Index,
    pub cues: Index,
    pub passages: Index,
    pub acts: Index,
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
    /// Once its lists are whole, and its fades are timed.
    pub(super) fn index(&mut self) {
        let faded = |it: &Animation| {
            [it.span.start - it.lead[0].max(it.lead[1]), it.span.stop().saturating_add(it.tail)]
        };
        let plain = |span: &Span| [span.start, span.stop()];
        self.indices = Indices {
            animations: Index::new(self.animations.iter().map(faded)),
            cues: Index::new(self.cues.iter().map(|it| plain(&it.0))),
            passages: Index::new(self.passages.iter().map(|it| plain(&it.span))),
            acts: Index::new(self.acts.iter().map(|it| plain(&it.span))),
        };
    }

    /// Whether any of it may move the feet: a velocity, a goal, a path or a whole-body clip.
    pub fn takes_steps(&self) -> bool {
        self.walks || self.has_footwork || self.moves[Target::Body as usize].first_step.is_some()
    }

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
            let touched = self.track.indices.animations.between(time, time);
            touched.map(move |place| (&self.track.animations[place], pass))
        })
    }

    pub fn travel(&self, target: Target, time: i64) -> Travel {
        let (lap, time) = self.split(time);
        self.track.moves[target as usize].at(time).after(&self.track.lap[target as usize], lap)
    }

    /// Whether any element has begun to move `target`.
    pub fn has_moved(&self, target: Target, time: i64) -> bool {
        self.track.moves[target as usize].have_begun(time)
    }

    /// Whether any element has begun that takes steps.
    pub fn has_stepped(&self, time: i64) -> bool {
        self.track.moves[Target::Body as usize].first_step.is_some_and(|start| start < time)
    }

    /// Calls `fire` with the place of each act that runs after `from`, a loop and a time in it, and up to `to`;
    /// with whether it begins there, and with its progress. Of several loops, only the last counts.
    pub fn acts(&self, from: (i64, i64), to: i64, mut fire: impl FnMut(usize, bool, Option<f64>)) {
        let to = self.split(to);
        let wraps = to.0 > from.0;
        let last = (if wraps { -1 } else { from.1 }, to.1);
        for (from, to) in wraps.then_some((from.1, self.track.length)).into_iter().chain([last]) {
            for place in self.track.indices.acts.between(from + 1, to).filter(|_| from < to) {
                let span = &self.track.acts[place].span;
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
            let (first, last) = match to.0 - from.0 {
                0 => (from.1, to.1),
                1 if from.1 >= self.track.length => (0, to.1),
                _ => (0, FOREVER),
            };
            for place in self.track.indices.cues.between(first, last) {
                let (span, name) = &self.track.cues[place];
                let whole = (to.0 - from.0).saturating_mul(span.loops);
                let count = whole.saturating_add(span.begun(to.1) - span.begun(from.1));
                if count > 0 {
                    fire(name, count as u64);
                }
            }
        }
    }
}
