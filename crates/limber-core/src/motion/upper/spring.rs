//! How far the command is from what is wanted, and the critically damped spring that draws it back.

use super::detour::Detour;
use crate::ik::{Tree, Values};
use crate::motion::hold::EASING_SPEED;

/// Radians a second: its natural frequency. Its pull grows no further beyond `STRETCH` radians, so a joint
/// comes back at 3 rad/s at most.
pub const FREQUENCY: f64 = 20.0;
pub const STRETCH: f64 = 0.3;
/// Radians a second: the most that a joint adds to the speed that is wanted, to dodge or to keep a task.
const DODGE: f64 = 4.0;
/// Radians. A smaller offset that hardly moves is none.
const NONE: f64 = 1e-5;
/// Seconds against a wall, with the same pose wanted, after which creeping joints are left where they are;
/// and the speed that counts as creeping, for each of those seconds.
const PATIENCE: f64 = 0.4;
const CREEP: f64 = 0.02;

/// Each of its values is by dof.
#[derive(Debug)]
pub struct Spring {
    period: f64,
    /// What is wanted, and how fast that moves.
    pub wanted: Values,
    drifts: Values,
    /// The command less what is wanted, and how fast the command moves.
    pub offsets: Values,
    pub velocities: Values,
    /// The last command was not where the spring put it.
    is_forced: bool,
    /// Seconds for which it has been held back with the same pose wanted.
    held_for: f64,
    pub is_parked: bool,
    /// No joint is faster than an eased move, unless that is wanted, until the command is back on track.
    pub is_gentle: bool,
}

impl Spring {
    pub fn new(wanted: Values, period: f64) -> Self {
        let zeros = Values::zeros();
        Self {
            period,
            wanted,
            drifts: zeros,
            offsets: zeros,
            velocities: zeros,
            is_forced: false,
            held_for: 0.0,
            is_parked: false,
            is_gentle: false,
        }
    }

    pub fn wake(&mut self) {
        (self.held_for, self.is_parked) = (0.0, false);
    }

    /// The least and the greatest step that a dof may take on this tick.
    pub fn reach(&self, dof: usize) -> [f64; 2] {
        let drift = self.drifts[dof];
        let speeds = match self.is_gentle {
            true => [drift.min(-EASING_SPEED), drift.max(EASING_SPEED)],
            false => [drift.min(0.0) - DODGE, drift.max(0.0) + DODGE],
        };
        speeds.map(|speed| speed * self.period)
    }

    /// Its top speed, against the usual one.
    pub fn tempo(&self) -> f64 {
        if self.is_gentle { EASING_SPEED / (STRETCH * FREQUENCY / 2.0) } else { 1.0 }
    }

    /// Takes in what is wanted, by joint id, and returns where the spring alone would move the `last` command.
    pub fn pull(
        &mut self,
        tree: &Tree,
        wanted: &[f64],
        last: &Values,
        detours: &[Detour],
    ) -> Values {
        let (period, turn, mut desired) = (self.period, FREQUENCY * self.period, Values::zeros());
        for (index, dof) in tree.dofs.iter().enumerate() {
            let before = self.wanted[index];
            let now = Some(wanted[dof.joint]).filter(|it| it.is_finite());
            let now = dof.limits.clamp(now.unwrap_or(before));
            let drift = (now - before) / period;
            if drift.abs() > 1e-4 {
                self.wake();
            }
            let last_drift = std::mem::replace(&mut self.drifts[index], drift);
            let (offset, via) =
                (&mut self.offsets[index], detours.iter().find_map(|it| it.via(index)));
            if *offset != 0.0 || via.is_some() {
                // It speeds up and slows down with what is wanted, but is not thrown back by that.
                let own = self.velocities[index];
                let own = (own + drift - last_drift).clamp(own.min(drift), own.max(drift));
                let stretch = *offset + via.map_or(0.0, |via| now - via);
                // No faster than a weak joint can stop from. The last factor makes that the same at any rate.
                let stoppable = (3.0 * dof.limits.acceleration * stretch.abs()).sqrt() / FREQUENCY;
                let most = STRETCH.min(stoppable) * (1.0 + turn / 2.0);
                let pull = turn * turn * stretch.clamp(-most, most);
                let change = ((own - drift) * period - pull) / ((1.0 + turn) * (1.0 + turn));
                let is_spent = !self.is_forced && stretch.abs().max(change.abs() / turn) < NONE;
                *offset = if is_spent && via.is_none() { 0.0 } else { *offset + change };
                if self.is_gentle {
                    let [least, most] = self.reach(index).map(|step| last[index] + step - now);
                    self.offsets[index] = self.offsets[index].max(least).min(most);
                }
            }
            (self.wanted[index], desired[index]) =
                (now, dof.limits.clamp(now + self.offsets[index]));
        }
        if self.is_parked { *last } else { desired }
    }

    /// The command went from `last` to `positions`: not by the spring alone, if it `is_forced`.
    pub fn follow(
        &mut self,
        tree: &Tree,
        [last, positions]: [&Values; 2],
        is_forced: bool,
        is_held: bool,
    ) {
        (self.velocities, self.is_forced) = ((positions - last) / self.period, is_forced);
        if is_forced || self.is_parked {
            self.offsets = positions - self.wanted;
        }
        self.is_gentle &= self.offsets.amax() > STRETCH / 10.0;
        self.held_for = if is_held { self.held_for + self.period } else { 0.0 };
        // A slow joint at full speed is not creeping.
        let mut speeds = self.velocities.iter().zip(&tree.dofs);
        self.is_parked |= self.held_for > PATIENCE
            && speeds.all(|(speed, dof)| {
                speed.abs() < (CREEP * self.held_for).min(0.2 * dof.limits.velocity)
            });
    }
}
