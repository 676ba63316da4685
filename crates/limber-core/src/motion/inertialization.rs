//! Inertialization: a goal that may jump becomes a smooth path, and one that moves smoothly gets no lag.
//!
//! The output is the goal plus an offset. A jump goes into the offset, which then dies away along a
//! minimum-jerk curve, on all channels together, and reaches exactly zero.

use crate::rig::{JointId, Limits, Rig};

/// Seconds. The acceleration then peaks at 33 times the velocity, inside the default limit of 50.
const BRAKING_TIME: f64 = 0.12;
/// A change of velocity that this acceleration explains is the clips' own motion.
const ORDINARY_ACCELERATION: f64 = 25.0;

/// How long a move takes: `least_time + time_per_unit × distance` seconds, or longer if a limit says so.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub least_time: f64,
    pub time_per_unit: f64,
    /// On a steadied channel, what a goal does faster or more abruptly than this counts as a jump.
    pub velocity: f64,
    pub acceleration: f64,
}

impl Pace {
    pub fn faster(self, speed: f64) -> Self {
        Self {
            least_time: self.least_time / speed,
            time_per_unit: self.time_per_unit / speed,
            ..self
        }
    }
}

#[derive(Debug, Clone)]
pub struct Inertializer {
    pace: Pace,
    period: f64,
    channels: Vec<Channel>,
    /// Seconds until the offsets are zero.
    remaining: f64,
    just_jumped: bool,
}

#[derive(Debug, Clone)]
struct Channel {
    index: usize,
    limits: Limits,
    goal: f64,
    /// The goal's velocity, jumps aside.
    drift: f64,
    /// Position, velocity and acceleration.
    offset: [f64; 3],
}

impl Inertializer {
    /// Each channel is an index into the slice that is eased, its limits and its first value.
    pub fn new(
        pace: Pace,
        period: f64,
        channels: impl IntoIterator<Item = (usize, Limits, f64)>,
    ) -> Self {
        let channel =
            |(index, limits, goal)| Channel { index, limits, goal, drift: 0.0, offset: [0.0; 3] };
        let channels = channels.into_iter().map(channel).collect();
        Self { pace, period, channels, remaining: 0.0, just_jumped: false }
    }

    /// Eases joint positions, starting from rest.
    pub fn of_joints(rig: &Rig, pace: Pace, period: f64, joints: &[JointId]) -> Self {
        Self::new(pace, period, joints.iter().map(|&id| (id, rig.joints[id].limits, rig.rest[id])))
    }

    pub fn is_easing(&self) -> bool {
        self.remaining > 0.0
    }

    /// Forgets the past and stands still at `values`.
    pub fn reset(&mut self, values: &[f64]) {
        for channel in &mut self.channels {
            (channel.goal, channel.drift, channel.offset) = (values[channel.index], 0.0, [0.0; 3]);
        }
        self.remaining = 0.0;
    }

    /// Replaces each goal in `values` with its eased value. A channel that is not `steadied` follows
    /// its goal exactly unless told that it `jumped`.
    pub fn step(&mut self, values: &mut [f64], jumped: bool, steadied: impl Fn(usize) -> bool) {
        for channel in &mut self.channels {
            let velocity = (values[channel.index] - channel.goal) / self.period;
            channel.goal = values[channel.index];
            if jumped {
                // The drift carries on through the jump.
            } else if steadied(channel.index) {
                channel.steady(velocity, &self.pace, self.period);
            } else {
                if self.just_jumped && self.remaining > 0.0 {
                    channel.offset[1] += channel.drift - velocity;
                }
                channel.drift = velocity;
            }
            let jump = (velocity - channel.drift) * self.period;
            if jump.abs() > 1e-12 {
                channel.offset[0] -= jump;
                self.remaining = self.remaining.max(channel.duration(&self.pace));
            }
        }
        self.just_jumped = jumped;
        if self.remaining > 0.0 {
            for channel in &mut self.channels {
                channel.offset = decay(channel.offset, self.remaining, self.period);
                values[channel.index] = channel.limits.clamp(channel.goal + channel.offset[0]);
            }
            self.remaining = (self.remaining - self.period).max(0.0);
        }
    }
}

impl Channel {
    fn steady(&mut self, velocity: f64, pace: &Pace, period: f64) {
        let change = pace.acceleration.min(self.limits.acceleration) * period;
        let fastest = pace.velocity.min(self.limits.velocity);
        self.drift =
            velocity.clamp(-fastest, fastest).clamp(self.drift - change, self.drift + change);
    }

    /// A minimum-jerk move of x in time T peaks at a speed of 1.875 x/T and an acceleration of 5.78 x/T².
    fn duration(&self, pace: &Pace) -> f64 {
        let distance = self.offset[0].abs();
        (pace.least_time + pace.time_per_unit * distance)
            .max(1.9 * distance / self.limits.velocity)
            .max((5.9 * distance / self.limits.acceleration).sqrt())
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Remnant {
    /// Position, velocity and acceleration.
    state: [f64; 3],
    /// Seconds.
    remaining: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct LayerChannel {
    goal: f64,
    velocity: f64,
    slow: Remnant,
    quick: Remnant,
}

/// For a layer, when a player starts, stops, pauses or has its sequence changed. A jump in position dies
/// away slowly, at a safe speed. One in velocity dies away quickly, so that a joint does not coast far
/// past where its clip was stopped.
#[derive(Debug, Clone)]
pub struct LayerInertializer {
    period: f64,
    channels: Vec<LayerChannel>,
    /// Its goals and its outputs are all zero.
    pub is_quiet: bool,
}

impl LayerInertializer {
    pub fn new(channels: usize, period: f64) -> Self {
        Self { period, channels: vec![LayerChannel::default(); channels], is_quiet: true }
    }

    /// Forgets the past and stands still at `goals`.
    pub fn rest_at(&mut self, goals: &[f64]) {
        for (channel, &goal) in self.channels.iter_mut().zip(goals) {
            *channel = LayerChannel { goal, ..LayerChannel::default() };
        }
    }

    /// The last tick's goals would now have been these. The difference dies away in `time`.
    pub fn absorb(&mut self, goals: &[f64], time: f64) {
        for (channel, &goal) in self.channels.iter_mut().zip(goals) {
            if channel.goal != goal {
                channel.slow.state[0] += channel.goal - goal;
                channel.slow.remaining = channel.slow.remaining.max(time).max(self.period);
                channel.goal = goal;
            }
        }
    }

    /// Replaces each goal in `values` with its inertialized value. `jolted` says that their velocities
    /// may have jumped.
    pub fn step(&mut self, values: &mut [f64], jolted: bool) {
        self.is_quiet = true;
        for (channel, value) in self.channels.iter_mut().zip(values) {
            let velocity = (*value - channel.goal) / self.period;
            let lost = channel.velocity - velocity;
            if jolted && lost.abs() > ORDINARY_ACCELERATION * self.period {
                channel.quick.state[1] += lost;
                channel.quick.remaining = BRAKING_TIME;
            }
            (channel.goal, channel.velocity) = (*value, velocity);
            for remnant in [&mut channel.slow, &mut channel.quick] {
                if remnant.remaining > 0.0 {
                    remnant.state = decay(remnant.state, remnant.remaining, self.period);
                    remnant.remaining -= self.period;
                    *value += remnant.state[0];
                    self.is_quiet = false;
                }
            }
            self.is_quiet &= channel.goal == 0.0 && velocity == 0.0;
        }
    }
}

/// The state after `elapsed` on the quintic that comes to rest at zero after `duration`.
fn decay([x, v, a]: [f64; 3], duration: f64, elapsed: f64) -> [f64; 3] {
    if elapsed >= duration {
        return [0.0; 3];
    }
    let (v, a, s) = (v * duration, a * duration * duration, elapsed / duration);
    let c3 = -10.0 * x - 6.0 * v - 1.5 * a;
    let c4 = 15.0 * x + 8.0 * v + 1.5 * a;
    let c5 = -6.0 * x - 3.0 * v - 0.5 * a;
    [
        x + s * (v + s * (0.5 * a + s * (c3 + s * (c4 + s * c5)))),
        (v + s * (a + s * (3.0 * c3 + s * (4.0 * c4 + s * 5.0 * c5)))) / duration,
        (a + s * (6.0 * c3 + s * (12.0 * c4 + s * 20.0 * c5))) / (duration * duration),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::ease;

    const PERIOD: f64 = 0.002;
    const PACE: Pace =
        Pace { least_time: 0.3, time_per_unit: 0.2, velocity: 4.0, acceleration: 80.0 };

    fn follow(velocity: f64, goal: impl Fn(u32) -> f64, jump_at: u32) -> Vec<f64> {
        let limits = Limits { lower: -9.0, upper: 9.0, velocity, acceleration: 500.0 };
        let mut inertializer = Inertializer::new(PACE, PERIOD, [(0, limits, 0.0)]);
        let step = |tick| {
            let mut values = [goal(tick)];
            inertializer.step(&mut values, tick == jump_at, |_| true);
            values[0]
        };
        (1..=2000).map(step).collect()
    }

    fn top_speed(path: &[f64]) -> f64 {
        path.windows(2).map(|pair| (pair[1] - pair[0]).abs() / PERIOD).fold(0.0, f64::max)
    }

    #[test]
    fn a_jump_becomes_a_minimum_jerk_move() {
        for (tick, position) in follow(10.0, |_| 1.0, 1).into_iter().enumerate() {
            assert!((position - ease((tick + 1) as f64 * PERIOD / 0.5)).abs() < 1e-9);
        }
    }

    #[test]
    fn a_slow_joint_takes_longer_and_stays_under_its_limit() {
        let path = follow(0.5, |_| 1.0, 1);
        assert!(top_speed(&path) < 0.5);
        assert_eq!(path[1999], 1.0);
    }

    #[test]
    fn a_smooth_goal_passes_without_lag() {
        let goal = |tick| 1.0 - (f64::from(tick) * PERIOD * 3.0).cos();
        assert_eq!(follow(10.0, goal, 0), (1..=2000).map(goal).collect::<Vec<_>>());
    }

    #[test]
    fn a_jump_that_nobody_announced_is_eased_too() {
        let path = follow(100.0, |_| 1.0, 0);
        assert!(top_speed(&path) < 3.8);
        assert_eq!(path[1999], 1.0);
    }
}
