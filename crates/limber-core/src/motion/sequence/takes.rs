//! Which whole-body clip has the legs. Its player waits until they have stepped into its pose, and runs
//! no faster than they can follow.

use super::Name;
use super::players::Players;
use super::script::Target;
use super::span::{FOREVER, seconds};
use crate::motion::choreography::{Answer, Choreography, Placement, Take};
use crate::motion::inertialization::LayerInertializer;

/// So that a clip that slows down for its end gets there.
const LEAST_PACE: f64 = 0.1;
/// Nanoseconds.
const MOMENT: i64 = 1_000_000;

pub struct Takes {
    pub current: Option<Take>,
    serial: u64,
    last: Option<Mark>,
    /// The share of its speed at which the player runs.
    pace: f64,
    /// Of the clip's clock, so that the legs start and stop gently without leaving their path.
    inertializer: LayerInertializer,
}

#[derive(Clone, Copy)]
struct Mark {
    /// The player, the element's start, and the loops that do not run on.
    identity: (Name, i64, [i64; 2]),
    placement: Placement,
    is_frozen: bool,
}

/// The topmost of those that are playing or fading in.
struct Lead<'a> {
    player: usize,
    choreography: &'a Choreography,
    time: f64,
    /// Of the clip's clock, at full pace.
    rate: f64,
    /// Seconds on that clock until the clip no longer runs on.
    left: f64,
    has_begun: bool,
    mark: Mark,
}

impl Takes {
    pub fn new(period: f64) -> Self {
        Self {
            current: None,
            serial: 0,
            last: None,
            pace: 0.0,
            inertializer: LayerInertializer::new(1, period),
        }
    }

    /// Before the clocks run.
    pub fn wait(
        &mut self,
        players: &mut Players,
        answer: Option<Answer>,
        scale: f64,
        elapsed: i64,
    ) {
        let Some(Lead { player, choreography, time, rate, left, has_begun, mark }) = lead(players)
        else {
            return;
        };
        let follows_on = self.last.is_some_and(|last| {
            let is_resumed = last.is_frozen && !mark.is_frozen;
            (last.identity, last.placement) == (mark.identity, mark.placement)
                && !(is_resumed && answer == Some(Answer { serial: self.serial, pace: None }))
        });
        if !follows_on {
            self.begin(mark, time);
        }
        let approach = match answer.filter(|answer| answer.serial == self.serial) {
            _ if !has_begun || mark.is_frozen => {
                self.pace = 0.0;
                0
            }
            None => elapsed + 1,
            Some(Answer { pace: None, .. }) => 0,
            Some(Answer { pace: Some(allowed), .. }) => {
                let run_up = (choreography.run_up(time) * rate).max(1e-9);
                let ending = if left > 0.0 {
                    (2.0 * left / (rate * run_up)).sqrt().max(LEAST_PACE)
                } else {
                    1.0
                };
                let most = allowed.min(ending).min(1.0 / (rate * choreography.haste.strain(scale)));
                self.pace = most.min(self.pace + seconds(elapsed) / run_up);
                (elapsed as f64 * (1.0 - self.pace)) as i64
            }
        };
        players.list[player].approach = players.list[player].approach.max(approach);
    }

    /// After they have.
    pub fn step(&mut self, players: &Players) {
        let Some(Lead { choreography, time, has_begun, mark, .. }) = lead(players) else {
            (self.current, self.last) = (None, None);
            return;
        };
        if self.last.is_none_or(|last| last.identity != mark.identity) {
            self.begin(mark, time);
        }
        let mut eased = [time];
        self.inertializer.step(&mut eased, true);
        self.current = Some(Take {
            is_frozen: mark.is_frozen,
            is_outranked: has_begun && is_travelling(players),
            ..choreography.take(self.serial, eased[0])
        });
        self.last = Some(mark);
    }

    fn begin(&mut self, mark: Mark, time: f64) {
        (self.serial, self.last, self.pace) = (self.serial + 1, Some(mark), 0.0);
        self.inertializer.rest_at(&[time]);
    }
}

/// By the players' own clocks: the legs are told of a move earlier, and a clip before it is to be played out.
fn is_travelling(players: &Players) -> bool {
    players.iter().any(|(player, run)| {
        let [now, soon] =
            [0, MOMENT].map(|it| run.travel(Target::Body, player.time_after(&run, it)));
        !players.is_frozen(player) && (now.shift.xy(), now.yaw) != (soon.shift.xy(), soon.yaw)
    })
}

fn lead(players: &Players) -> Option<Lead<'_>> {
    let all = players.iter().enumerate().filter(|(_, (_, run))| run.track.has_footwork);
    let animations = all.flat_map(|(index, (player, run))| {
        let time = player.time(&run);
        run.animations(time).map(move |(animation, pass)| (index, player, time, animation, pass))
    });
    let (index, player, time, animation, pass) = animations
        .filter(|(.., animation, pass)| {
            let is_on = pass.time <= animation.span.stop() && animation.weight_in(pass) > 0.0;
            is_on && animation.clip.choreography.is_some()
        })
        .last()?;
    let (clip, span) = (&animation.clip, animation.span);
    let choreography = clip.choreography.as_deref()?;
    let (round, (lap, share)) = ((time - pass.time) / pass.length, span.lap(pass.time));
    let runs_on = choreography.lap.is_some() && choreography.duration == clip.duration;
    let (laps, apart) = match (runs_on, animation.seamless) {
        (true, true) => (round as f64 * span.loops as f64 + lap as f64, [0, 0]),
        (true, false) => (lap as f64, [round, 0]),
        (false, _) => (0.0, [round, lap]),
    };
    let in_span = if span.loops == FOREVER { 1.0 } else { span.loops as f64 };
    let rate = (player.speed * clip.duration * in_span / seconds(span.length)).max(1e-6);
    let goes_on = runs_on && (lap + 1 < span.loops || animation.seamless && !pass.is_last);
    let left = if goes_on { f64::INFINITY } else { choreography.duration - share * clip.duration };
    let time = laps * clip.duration + (share * clip.duration).min(choreography.duration);
    let mark = Mark {
        identity: (player.name, span.start, apart),
        placement: choreography.at(time),
        is_frozen: players.is_frozen(player),
    };
    Some(Lead {
        player: index,
        choreography,
        time,
        rate,
        left,
        has_begun: pass.time >= span.start,
        mark,
    })
}
