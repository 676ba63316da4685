//! Keeps values where they are, whatever the behaviours want, and then eases them back to that.

use crate::math::{ease, lerp};
use crate::rig::Limits;

/// Radians or metres a second. Slow enough to watch, and to stop by hand.
pub const EASING_SPEED: f64 = 1.0;
/// The shares of a value's limits that easing and braking may use.
const EASING_SHARE: f64 = 0.5;
const BRAKING_SHARE: f64 = 0.9;
/// The peak slope and curvature of [`ease`].
const EASE_PEAKS: (f64, f64) = (1.875, 5.774);

pub struct Hold {
    /// Nanoseconds.
    period: i64,
    channels: Vec<Channel>,
    state: State,
}

struct Channel {
    index: usize,
    limits: Limits,
    position: f64,
    velocity: f64,
    /// While it eases back: the last output, until that has caught up with what is wanted.
    shown: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Free,
    Held,
    Easing { tick: u64, ticks: u64 },
}

impl Hold {
    /// Of the values at these indices, each with its limits.
    pub fn new(period: i64, channels: impl IntoIterator<Item = (usize, Limits)>) -> Self {
        let channel =
            |(index, limits)| Channel { index, limits, position: 0.0, velocity: 0.0, shown: None };
        Self { period, channels: channels.into_iter().map(channel).collect(), state: State::Free }
    }

    pub fn is_free(&self) -> bool {
        self.state == State::Free
    }

    /// Brakes from these, and stays where that ends.
    pub fn grip(&mut self, positions: &[f64], velocities: &[f64]) {
        for channel in &mut self.channels {
            channel.position = positions[channel.index];
            channel.velocity = velocities[channel.index];
        }
        self.state = State::Held;
    }

    /// Lets go of what is held, in one move of all values that would reach `wanted` at a safe speed, and
    /// takes at least `least` seconds.
    pub fn release(&mut self, wanted: &[f64], least: f64) {
        if self.state != State::Held {
            return;
        }
        let times = self.channels.iter().map(|&Channel { index, limits, position, .. }| {
            let distance = (limits.clamp(wanted[index]) - position).abs();
            let speed = EASING_SPEED.min(EASING_SHARE * limits.velocity);
            let acceleration = EASING_SHARE * limits.acceleration;
            (EASE_PEAKS.0 * distance / speed).max((EASE_PEAKS.1 * distance / acceleration).sqrt())
        });
        let time = times.fold(least, f64::max);
        self.channels.iter_mut().for_each(|channel| channel.shown = Some(channel.position));
        self.state = match (time * 1e9 / self.period as f64).ceil() as u64 {
            0 => State::Free,
            ticks => State::Easing { tick: 0, ticks },
        };
    }

    /// Replaces this tick's `wanted` values.
    pub fn apply(&mut self, wanted: &mut [f64]) {
        let share = match self.state {
            State::Free => return,
            State::Held => None,
            State::Easing { tick, ticks } => {
                let tick = ticks.min(tick + 1);
                self.state = State::Easing { tick, ticks };
                Some(ease(tick as f64 / ticks as f64))
            }
        };
        let period = self.period as f64 * 1e-9;
        for Channel { index, limits, position, velocity, shown } in &mut self.channels {
            let most = BRAKING_SHARE * limits.acceleration * period;
            *velocity -= velocity.clamp(-most, most);
            *position = limits.clamp(*position + *velocity * period);
            let goal = limits.clamp(wanted[*index]);
            let mut value = share.map_or(*position, |share| lerp(goal, *position, 1.0 - share));
            if let Some((share, last)) = share.zip(*shown) {
                // What is wanted may have moved since the release.
                let most = EASING_SPEED * period + velocity.abs() * period;
                let allowed = value.clamp(last - most, last + most);
                *shown = (share < 1.0 || allowed != value).then_some(allowed);
                value = allowed;
            }
            wanted[*index] = value;
        }
        if share.is_some() && self.channels.iter().all(|channel| channel.shown.is_none()) {
            self.state = State::Free;
        }
    }
}
