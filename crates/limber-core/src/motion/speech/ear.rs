//! Speech as it comes. It is queued as a loudspeaker would queue it, and heard with as much foresight as that gives.

use super::{FRAME_RATE, Listener, Utterance, Voice, vowels};
use crate::error::Error;
use crate::rig::Rig;

/// Seconds: of the past from which noise and loudness are learnt, of the future that is looked at, and the
/// most that may be queued.
const MEMORY: f64 = 8.0;
const FORESIGHT: f64 = 1.5;
const LONGEST_QUEUE: f64 = 600.0;
/// Where pieces come no faster than they are spoken, a queue of under so many seconds is their jitter, and is worked
/// off by this share of each.
const JITTER: f64 = 0.3;
const HURRY: f64 = 0.1;
/// Seconds by which a piece may be late.
const PATIENCE: f64 = 0.05;
/// Until it may have heard a pause, it takes a hush for the room's noise: so many frames, of that power, of which
/// one goes with each five that are heard.
const HUSH: (usize, f64) = (40, 1e-6);

/// Turns live audio into a [`Voice`] for each tick. Times are seconds, on any one clock.
pub struct Ear {
    listener: Listener,
    /// When the newest piece came, and when its end is spoken.
    came_at: f64,
    ends_at: f64,
    /// Of the frames that were dropped from the listener's start.
    forgotten: usize,
    /// With the number of the frame after its last.
    heard: (Utterance, usize),
    last: Voice,
}

impl Ear {
    /// For that many samples a second.
    pub fn new(rate: u32) -> Result<Self, Error> {
        let (listener, never) = (Listener::new(rate)?, f64::NEG_INFINITY);
        let (heard, last) = Default::default();
        Ok(Self { listener, came_at: never, ends_at: never, forgotten: 0, heard, last })
    }

    /// A piece that has come `now`. Full scale is 1.
    pub fn hear(&mut self, now: f64, mut samples: impl Iterator<Item = f32>) -> Result<(), Error> {
        let (queued, before) = ((self.ends_at - now).max(0.0), self.listener.seconds());
        while queued + self.listener.seconds() - before < LONGEST_QUEUE
            && let Some(sample) = samples.next()
        {
            self.listener.hear(sample);
        }
        let length = self.listener.seconds() - before;
        let is_paced = now - std::mem::replace(&mut self.came_at, now) > length / 2.0;
        let hurry = if is_paced && queued < JITTER { queued.min(HURRY * length) } else { 0.0 };
        self.ends_at = now + queued - hurry + length;
        let kept = ((MEMORY + self.ends_at - now) * FRAME_RATE) as usize;
        let spent = self.listener.powers.len().saturating_sub(kept);
        if spent > FRAME_RATE as usize {
            self.listener.powers.drain(..spent);
            self.forgotten += spent;
        }
        match samples.next() {
            Some(_) => {
                Err(format!("over {LONGEST_QUEUE} s of it wait; send it as it is spoken").into())
            }
            None => Ok(()),
        }
    }

    /// When it will have said all that it has heard.
    pub fn ends_at(&self) -> f64 {
        self.ends_at
    }

    /// `None` while there is nothing to say.
    pub fn voice(&mut self, rig: &Rig, now: f64) -> Option<Voice> {
        let left = Some(self.ends_at - now).filter(|&left| left > -PATIENCE)?;
        let newest = self.forgotten + self.listener.powers.len();
        let place = newest as f64 - left * FRAME_RATE;
        let frame = |by: f64| ((place + by * FRAME_RATE) as usize).clamp(self.forgotten, newest);
        if self.heard.1 < frame(FORESIGHT / 2.0) {
            let (first, end) = (frame(-MEMORY), frame(FORESIGHT));
            let mut powers = vec![[HUSH.1; 3]; HUSH.0.saturating_sub(end / 5)];
            powers.extend(&self.listener.powers[first - self.forgotten..end - self.forgotten]);
            self.heard = (vowels::utterance(&powers, false), end);
        }
        let (utterance, end) = &self.heard;
        let voice =
            utterance.voice(rig, utterance.seconds() + (place - *end as f64) / FRAME_RATE, 1.0);
        let was = std::mem::replace(&mut self.last, voice);
        ([was, voice] != [Voice::default(); 2]).then_some(voice)
    }
}
