//! One run of a sequence, on a clock of its own. Times are nanoseconds.

use super::Name;
use super::animation::Manner;
use super::order::{Play, PlayerReport, Selection};
use super::script::Loops;
use super::span::nanos;
use super::track::{Repertoire, Run};
use crate::math::Vec3;
use crate::motion::clip::Mode;

#[derive(Debug, Clone, Copy, Default)]
pub struct Player {
    pub name: Name,
    pub group: Name,
    /// Its place in the repertoire.
    pub track: usize,
    pub paused: bool,
    /// The frame that it started in. `None` until its first tick.
    pub origin: Option<Origin>,
    /// Real time until the joints reach its first pose, and its clock starts.
    pub approach: i64,
    /// Every cue up to this time has fired.
    cued_to: i64,
    /// But for those that open a loop at that time: a change has cut the loop before it short.
    owes_opening: bool,
    /// The legs have been asked for all the travel up to this time.
    pub walked_to: i64,
    /// Whether its clock ran on the last tick.
    pub ran: bool,
    /// The clock reads `set_at + elapsed × speed`, so that no rounding adds up from tick to tick.
    set_at: i64,
    elapsed: i64,
    pub speed: f64,
    loops: Option<Loops>,
    hold: bool,
}

/// In `odom`.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    pub yaw: f64,
    /// Straight ahead of the eyes. It stands in for a look or aim target where there is none.
    pub ahead: Vec3,
}

impl Player {
    /// `play` has been checked.
    pub fn new(play: &Play, track: usize) -> Self {
        let offset = nanos(play.offset);
        Self {
            name: Name::from(&play.player).unwrap_or_default(),
            group: Name::from(&play.group).unwrap_or_default(),
            track,
            paused: play.paused,
            approach: nanos(play.wait.unwrap_or(0.0)),
            cued_to: offset - 1,
            walked_to: offset,
            set_at: offset,
            speed: play.speed.unwrap_or(1.0),
            loops: play.loops,
            hold: play.hold,
            ..Self::default()
        }
    }

    pub fn run<'a>(&self, repertoire: &'a Repertoire) -> Run<'a> {
        repertoire.0[self.track].run(self.loops)
    }

    pub fn matches(&self, repertoire: &Repertoire, selection: &Selection) -> bool {
        let sequence = &repertoire.0[self.track].name;
        let Selection { player, group, sequence: wanted } = selection;
        [(player, &self.name), (group, &self.group), (wanted, sequence)]
            .iter()
            .all(|(wanted, name)| wanted.is_empty() || wanted.as_str() == name.as_str())
    }

    pub fn time(&self, run: &Run) -> i64 {
        self.time_after(run, 0)
    }

    /// What the clock will read once it has run for `real` more. Past the end it runs at real speed,
    /// so that the last fades are as safe at any speed.
    pub fn time_after(&self, run: &Run, real: i64) -> i64 {
        let (elapsed, end) = ((self.elapsed + real) as f64, run.end());
        let until_end = (end - self.set_at).max(0) as f64 / self.speed;
        if elapsed < until_end {
            self.set_at.saturating_add((elapsed * self.speed).round() as i64).min(end)
        } else if self.hold {
            end
        } else {
            end.max(self.set_at).saturating_add((elapsed - until_end) as i64)
        }
    }

    /// Spends `real` on the approach, and what is left on the clock. Returns whether the clock is
    /// running.
    pub fn advance(&mut self, real: i64, is_frozen: bool) -> bool {
        let approached = real.min(self.approach);
        self.approach -= approached;
        let runs = self.approach == 0 && !is_frozen;
        self.elapsed += if runs { real - approached } else { 0 };
        runs
    }

    /// Whether its clock was set within the last `real` of running.
    pub fn is_fresh(&self, real: i64) -> bool {
        self.elapsed < real
    }

    pub fn set_speed(&mut self, run: &Run, speed: f64) {
        (self.set_at, self.elapsed, self.speed) = (self.time(run), 0, speed);
    }

    /// Keeps its loop and its time into that loop, as far as the changed sequence has them.
    pub fn carry_over(&mut self, old: &Run, new: &Run) {
        let time = self.time(old);
        let (lap, into) = old.split(time);
        let is_cut = lap + 1 < new.loops && into >= new.track.length;
        let into = if is_cut { new.track.length } else { into };
        self.owes_opening |= is_cut;
        let now = lap.min(new.loops).saturating_mul(new.track.length).saturating_add(into);
        let now = now.min(new.end().saturating_add(new.track.tail));
        (self.set_at, self.elapsed) = (now, 0);
        self.cued_to = if is_cut { now } else { now.saturating_add(self.cued_to - time) };
        self.walked_to = now.saturating_add(self.walked_to - time);
    }

    /// Gives what has fallen due since the last call: after a loop and a time in it, and up to a time.
    pub fn catch_up(&mut self, run: &Run) -> ((i64, i64), i64) {
        let (lap, into) = run.split(self.cued_to);
        let from = (lap, into - i64::from(std::mem::take(&mut self.owes_opening)));
        self.cued_to = self.time(run);
        (from, self.cued_to)
    }

    pub fn is_over(&self, run: &Run) -> bool {
        !self.hold && self.time(run) >= run.end().saturating_add(run.track.tail)
    }

    /// The gentlest manner of the clips that it has joints away from where they would be.
    pub fn manner(&self, run: &Run) -> Option<Manner> {
        let playing = run.animations(self.time(run)).filter(|(animation, pass)| {
            let has_begun = animation.mode == Mode::Override || pass.time > animation.span.start;
            has_begun && animation.weight_in(pass) > 0.0
        });
        playing.map(|(animation, _)| animation.manner).reduce(|a, b| Manner {
            fades: [0, 1].map(|end| a.fades[end].max(b.fades[end])),
            speed: a.speed.min(b.speed),
        })
    }

    pub fn report(&self, run: &Run, is_frozen: bool) -> PlayerReport {
        let time = self.time(run);
        let state = match time >= run.end() {
            _ if self.approach > 0 => "approaching",
            _ if is_frozen => "paused",
            true if self.hold => "holding",
            true => "ending",
            false => "playing",
        };
        PlayerReport {
            name: self.name,
            sequence: run.track.name,
            group: self.group,
            state,
            time: time.min(run.end()),
            loops_done: (time / run.track.length).min(run.loops),
            speed: self.speed,
        }
    }
}
