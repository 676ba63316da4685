//! Whom to look at. People are told apart by where they are, so a tracker's ids and their order do not matter.

use super::jumps::{Fixation, Jumps, Source};
use crate::math::{Vec3, yaw_rotation};
use arrayvec::ArrayVec;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

/// The most people that are kept in mind.
const CROWD: usize = 16;
/// Metres across the line of sight within which a face is the same person's, and m/s by which that grows while
/// they are not seen. Depth counts for a share of that, since one camera can only guess it.
const NEAR: f64 = 0.2;
const STROLLING: f64 = 0.5;
const DEPTH: f64 = 0.25;
/// Sightings that make a person of what may be a tracker's mistake.
const CONVINCING: u32 = 3;
/// Seconds for which a face may be missing where the robot looks, which is within these radians of its gaze.
/// One that is elsewhere may only be out of the camera's view, and gets its turn.
const DROPOUT: f64 = 1.5;
const IN_VIEW: f64 = 0.3;
/// Seconds after which anyone unseen has gone.
const MEMORY: f64 = 15.0;
/// Seconds: over which jitter is averaged, in which the gaze takes up a correction, and for which an unseen
/// face is taken to move on.
const SMOOTHING: f64 = 0.2;
const FOLLOWING: f64 = 0.08;
const COASTING: f64 = 0.3;
/// Seconds: a person's turn at the most and at the least, and the turns of all the others together.
const LONGEST_TURN: f64 = 4.5;
const SHORTEST_TURN: f64 = 0.8;
const LONGEST_WAIT: f64 = 8.8;
/// While someone speaks, the others' turns are cut to this share, and the speaker has what that saves.
const LISTENING: f64 = 0.5;
/// Seconds for which a voice is remembered, and radians of bearing within which it is a face's.
const HEARD: f64 = 1.0;
const EARSHOT: f64 = 0.35;
/// Of a glance away from someone who is alone: its seconds, and its radians to one side.
const ASIDE_TIME: [f64; 2] = [0.4, 0.7];
const ASIDE: [f64; 2] = [0.1, 0.2];

#[derive(Debug, Clone, Copy, Default)]
struct Person {
    /// In `odom`: the estimate, its velocity, and what the gaze is given of it.
    point: Vec3,
    velocity: Vec3,
    smooth: Vec3,
    sightings: u32,
    /// Seconds since the last sighting; of those, the ones spent in view; and since their last turn.
    unseen: f64,
    missed: f64,
    waited: f64,
    /// Seconds for which they still count as speaking.
    speaks: f64,
    /// They have come, or begun to speak, and have had no turn since.
    is_news: bool,
    has_turn: bool,
}

pub struct Attention {
    period: f64,
    random: Pcg32,
    people: ArrayVec<Person, CROWD>,
    /// In `odom`.
    eyes: Vec3,
    /// Seconds of this turn so far, and the share of its usual length that it lasts.
    elapsed: f64,
    length: f64,
    /// The seconds that are left of a glance away, and its angle.
    aside: Option<(f64, f64)>,
}

impl Attention {
    pub fn new(seed: u64, period: f64) -> Self {
        Self {
            period,
            random: Pcg32::seed_from_u64(!seed),
            people: ArrayVec::new(),
            eyes: Vec3::zeros(),
            elapsed: 0.0,
            length: 1.0,
            aside: None,
        }
    }

    pub fn see(&mut self, face: Vec3) {
        let line = (face - self.eyes).try_normalize(1e-9).unwrap_or_default();
        let distance = |person: &Person| {
            let off = face - person.point;
            (off - line * off.dot(&line) * (1.0 - DEPTH)).norm()
        };
        let nearest = self.people.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        match nearest.filter(|it| distance(it) < NEAR + STROLLING * it.unseen.min(DROPOUT)) {
            Some(person) => person.observe(face, self.period),
            None => {
                let newcomer = Person { point: face, smooth: face, ..Person::default() };
                self.people.try_push(Person { sightings: 1, is_news: true, ..newcomer }).ok();
            }
        }
    }

    /// Only the voice's bearing counts, which is all that most microphone arrays know.
    pub fn hear(&mut self, voice: Vec3) {
        let off =
            |person: &Person| (person.point - self.eyes).xy().angle(&(voice - self.eyes).xy());
        let nearest = self.people.iter_mut().min_by(|a, b| off(a).total_cmp(&off(b)));
        if let Some(person) = nearest.filter(|person| off(person) < EARSHOT) {
            person.is_news |= person.speaks <= 0.0 && !person.has_turn;
            person.speaks = HEARD;
        }
    }

    /// Where to look, in `odom`, from `eyes`. While the gaze `is_free` of any other target, the turns go round.
    pub fn step(&mut self, eyes: Vec3, is_free: bool, jumps: &mut Jumps) -> Option<Fixation> {
        self.eyes = eyes;
        let gaze = self.people.iter().find(|it| it.has_turn).map(|it| it.point - eyes);
        for person in &mut self.people {
            let in_view = gaze.is_some_and(|gaze| gaze.angle(&(person.point - eyes)) < IN_VIEW);
            person.advance(in_view || person.sightings < CONVINCING, self.period);
        }
        self.people.retain(|person| person.missed < DROPOUT && person.unseen < MEMORY);
        if !is_free {
            self.people.iter_mut().for_each(|person| person.has_turn = false);
            return None;
        }
        self.elapsed += self.period;
        let was_aside = self.aside.is_some();
        self.aside = self.aside.map(|(left, by)| (left - self.period, by)).filter(|it| it.0 > 0.0);
        let has_shifted = self.take_turns() || was_aside != self.aside.is_some();
        jumps.note_target(Source::Face, has_shifted || jumps.odometry);
        let face = self.people.iter().find(|person| person.has_turn)?.smooth;
        let away = yaw_rotation(self.aside.map_or(0.0, |(_, by)| by));
        Some(Fixation { point: eyes + away * (face - eyes), source: Source::Face })
    }

    /// Returns whether a turn has begun.
    fn take_turns(&mut self) -> bool {
        let known = || self.people.iter().enumerate().filter(|it| it.1.sightings >= CONVINCING);
        let others = known().count().saturating_sub(1) as f64;
        let urgency = |it: &Person| it.waited + LONGEST_TURN * f64::from(it.is_news);
        let waiting = known().filter(|(_, person)| !person.has_turn);
        let next = waiting.max_by(|a, b| urgency(a.1).total_cmp(&urgency(b.1))).map(|it| it.0);
        if let Some((_, current)) = known().find(|(_, person)| person.has_turn) {
            let share = match known().any(|(_, person)| person.speaks > 0.0) {
                true if current.speaks > 0.0 => 1.0 + (1.0 - LISTENING) * (others - 1.0).max(1.0),
                true => LISTENING,
                false => 1.0,
            };
            let turn = (LONGEST_WAIT / others).min(LONGEST_TURN) * share * self.length;
            let is_called = known().any(|(_, person)| person.is_news);
            if self.elapsed < SHORTEST_TURN || self.elapsed < turn && !is_called {
                return false;
            }
        } else if next.is_none() {
            return false;
        }
        let mut between = |[least, most]: [f64; 2]| self.random.random_range(least..most);
        (self.elapsed, self.length) = (0.0, between([0.85, 1.0]));
        // With several there, each new turn is a glance away from the last.
        self.aside = next
            .is_none()
            .then(|| (between(ASIDE_TIME), between(ASIDE).copysign(between([-1.0, 1.0]))));
        self.length += self.aside.map_or(0.0, |_| between([0.1, 1.0]));
        if let Some(next) = next {
            self.people.iter_mut().for_each(|person| person.has_turn = false);
            (self.people[next].has_turn, self.people[next].is_news) = (true, false);
        }
        true
    }
}

impl Person {
    /// An alpha-beta filter, critically damped.
    fn observe(&mut self, face: Vec3, period: f64) {
        let (interval, surprise) = (self.unseen.max(period), face - self.point);
        let kept = (-interval / SMOOTHING).exp();
        self.point += surprise * (1.0 - kept * kept);
        self.velocity += surprise * (1.0 - kept).powi(2) / interval;
        self.sightings = self.sightings.saturating_add(u32::from(self.unseen > 0.0));
        (self.unseen, self.missed) = (0.0, 0.0);
    }

    fn advance(&mut self, in_view: bool, period: f64) {
        self.unseen += period;
        self.missed += period * f64::from(in_view);
        self.waited = (self.waited + period) * f64::from(!self.has_turn);
        self.speaks -= period;
        if self.unseen > COASTING {
            self.velocity *= (-period / FOLLOWING).exp();
        }
        self.point += self.velocity * period;
        let carried = self.smooth + self.velocity * period;
        self.smooth = carried.lerp(&self.point, period / (period + FOLLOWING));
    }
}
