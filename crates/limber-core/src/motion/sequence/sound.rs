//! Sounds on a player's clock. The controller only says what is to be heard when; others play it.

use super::span::{Span, nanos, seconds};
use super::track::Run;
use crate::motion::speech::Utterance;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::sync::Arc;

/// Seconds for which a sound is announced before it starts, so that an output can open and fill.
const WARNING: f64 = 0.6;

/// A recording, or only what it asks of a mouth.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Sound {
    /// Tells an output which it is; 0 if there is nothing to hear.
    pub id: u64,
    pub seconds: f64,
    pub speech: Option<Utterance>,
    /// Whatever the output needs is kept for as long as this can be played.
    #[serde(skip)]
    pub samples: Option<Arc<dyn Any + Send + Sync>>,
}

impl PartialEq for Sound {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.seconds, &self.speech) == (other.id, other.seconds, &other.speech)
    }
}

/// A sound that is playing, or is about to. Times are seconds into it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
pub struct Sounding {
    /// That of its [`Sound`].
    pub id: u64,
    /// At the time of the frame. It is heard while this lies between `from` and `to`.
    pub position: f64,
    pub from: f64,
    pub to: f64,
    pub speed: f64,
    pub volume: f64,
}

/// The sounds of one tick.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sounds([Sounding; Sounds::CAPACITY], usize);

impl std::ops::Deref for Sounds {
    type Target = [Sounding];

    fn deref(&self) -> &[Sounding] {
        &self.0[..self.1]
    }
}

impl Sounds {
    /// Any more are not heard.
    pub const CAPACITY: usize = 16;

    /// One that has no room is left out.
    pub fn push(&mut self, sounding: Sounding) {
        if sounding.id != 0 && self.1 < Self::CAPACITY {
            self.0[self.1] = sounding;
            self.1 += 1;
        }
    }
}

/// A sound element. Each loop plays it from its start, and cuts it where the loop ends.
#[derive(Debug, Clone)]
pub struct Passage {
    pub span: Span,
    pub sound: Sound,
    pub volume: f64,
}

impl<'a> Run<'a> {
    /// Each loop of each sound that plays at `time` or soon. The clock starts in `wait` real nanoseconds.
    pub fn sounds(
        self,
        (time, wait): (i64, i64),
        speed: f64,
        mut hear: impl FnMut(&'a Sound, Sounding),
    ) {
        let (lap, into) = self.split(time);
        let early = seconds(wait) * speed;
        let horizon = nanos(WARNING * speed - early);
        let next = (lap + 1 < self.loops).then(|| into - self.track.length);
        for into in [Some(into), next].into_iter().flatten() {
            for place in self.track.indices.passages.between(into, into.saturating_add(horizon)) {
                let Passage { span, sound, volume } = &self.track.passages[place];
                let (own, _) = span.lap(into);
                for own in (own..own + 2).filter(|&own| own < span.loops) {
                    let [start, stop] = [own, own + 1].map(|own| span.start_of(own));
                    let (position, to) = (seconds(into - start), seconds(stop - start));
                    let to = to.min(sound.seconds);
                    if position < to && start <= into.saturating_add(horizon) {
                        let from = if wait > 0 { position.max(0.0) } else { 0.0 };
                        let (id, position, volume) = (sound.id, position - early, *volume);
                        hear(sound, Sounding { id, position, from, to, speed, volume });
                    }
                }
            }
        }
    }
}
