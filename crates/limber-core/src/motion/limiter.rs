//! The last stage of a tick: position, velocity and acceleration limits, and the mimics.
//!
//! A joint's velocity is its last step divided by the period, so the published velocities and the
//! differences of the published positions are the same numbers and obey the same limits.

use super::frame::Frame;
use super::joints::moves_a_leg;
use crate::rig::{JointId, Limits, Rig};

/// Keeps a clipped step far enough inside a limit that rounding cannot carry it over.
const INSIDE: f64 = 1.0 - 1e-7;
/// The share of the acceleration limit used to brake onto a wanted position. The rest absorbs a
/// wanted position that is itself slowing down.
const CHASE_BRAKING: f64 = 0.5;

pub struct Limiter {
    period: f64,
    axes: Vec<Axis>,
    /// By joint id, an independent joint's place in `axes`.
    places: Vec<usize>,
}

/// One independent joint.
struct Axis {
    joint: JointId,
    limits: Limits,
    is_leg: bool,
    position: f64,
    velocity: f64,
    /// The two as they were before this tick.
    before: (f64, f64),
    wanted: f64,
    wanted_velocity: f64,
}

impl Limiter {
    /// Starts at rest at `positions`.
    pub fn new(rig: &Rig, period: f64, positions: &[f64]) -> Self {
        let independent = (0..rig.joints.len()).filter(|&id| rig.joints[id].mimic.is_none());
        let axis =
            |id: JointId| Axis::new(id, rig.joints[id].limits, moves_a_leg(rig, id), positions[id]);
        let axes: Vec<Axis> = independent.map(axis).collect();
        let places = (0..rig.joints.len()).map(|id| axes.partition_point(|axis| axis.joint < id));
        Self { period, places: places.collect(), axes }
    }

    /// Goes on as if it had started at rest at `positions`.
    pub fn rest_at(&mut self, positions: &[f64]) {
        for axis in &mut self.axes {
            *axis = Axis::new(axis.joint, axis.limits, axis.is_leg, positions[axis.joint]);
        }
    }

    /// Goes on as if every joint were where it was wanted.
    pub fn forget_lag(&mut self) {
        for axis in &mut self.axes {
            (axis.wanted, axis.wanted_velocity) = (axis.position, axis.velocity);
        }
    }

    /// Moves every joint towards `wanted`, and returns whether a leg joint fell short of it.
    pub fn step(&mut self, rig: &Rig, wanted: &[f64], frame: &mut Frame) -> bool {
        let mut leg_clipped = false;
        for axis in &mut self.axes {
            axis.step(wanted[axis.joint], self.period);
            leg_clipped |= axis.is_leg && axis.position != wanted[axis.joint];
        }
        self.write(rig, frame);
        leg_clipped
    }

    /// The least and the greatest position that this tick's step could have given an independent joint.
    pub fn range(&self, joint: JointId) -> [f64; 2] {
        self.axes[self.places[joint]].range(self.period)
    }

    /// Takes this tick's step of some independent joints again, to as near these positions as their
    /// [`range`](Self::range) allows.
    pub fn amend(
        &mut self,
        rig: &Rig,
        joints: impl Iterator<Item = (JointId, f64)>,
        frame: &mut Frame,
    ) {
        for (joint, position) in joints {
            let axis = &mut self.axes[self.places[joint]];
            let [lower, upper] = axis.range(self.period);
            axis.position = position.max(lower).min(upper);
            axis.velocity = (axis.position - axis.before.0) / self.period;
            (axis.wanted, axis.wanted_velocity) = (axis.position, axis.velocity);
        }
        self.write(rig, frame);
    }

    fn write(&self, rig: &Rig, Frame { positions, velocities, .. }: &mut Frame) {
        for axis in &self.axes {
            (positions[axis.joint], velocities[axis.joint]) = (axis.position, axis.velocity);
        }
        for (id, joint) in rig.joints.iter().enumerate() {
            if let Some(mimic) = joint.mimic {
                // The source's limits already hold the follower; the clamp is against rounding.
                let position = mimic.multiplier * positions[mimic.source] + mimic.offset;
                positions[id] = joint.limits.clamp(position);
                velocities[id] = mimic.multiplier * velocities[mimic.source];
            }
        }
    }
}

impl Axis {
    fn new(joint: JointId, limits: Limits, is_leg: bool, position: f64) -> Self {
        let position = limits.clamp(position);
        let wanted = position;
        Self {
            joint,
            limits,
            is_leg,
            position,
            velocity: 0.0,
            before: (position, 0.0),
            wanted,
            wanted_velocity: 0.0,
        }
    }

    fn range(&self, period: f64) -> [f64; 2] {
        let (position, velocity) = self.before;
        let before = Self { position, velocity, ..*self };
        let end = |way: f64| position + before.nearest_allowed(way * f64::MAX, period) * period;
        [-1.0, 1.0].map(|way| self.limits.clamp(end(way)))
    }

    fn step(&mut self, wanted: f64, period: f64) {
        self.before = (self.position, self.velocity);
        let wanted = if wanted.is_finite() { self.limits.clamp(wanted) } else { self.wanted };
        let on_track = self.position == self.wanted;
        let wanted_velocity = (wanted - self.wanted) / period;
        // A jump lasts one tick, so only a velocity seen twice running is taken for motion.
        let drift = smaller_if_same_sign(wanted_velocity, self.wanted_velocity);
        (self.wanted, self.wanted_velocity) = (wanted, wanted_velocity);

        let direct = (wanted - self.position) / period;
        let velocity = if on_track { direct } else { self.chase(drift, period) };
        if velocity == direct && self.allows(direct, period) {
            (self.position, self.velocity) = (wanted, direct);
            return;
        }
        let velocity = self.nearest_allowed(self.chase(drift, period), period);
        let position = self.limits.clamp(self.position + velocity * period);
        (self.position, self.velocity) = (position, velocity);
    }

    /// The velocity that closes on a wanted position moving at `drift`, without passing it.
    fn chase(&self, drift: f64, period: f64) -> f64 {
        let gap = self.wanted - self.position - drift * period;
        let change = CHASE_BRAKING * self.limits.acceleration * period;
        if gap.abs() <= change * period {
            return (self.wanted - self.position) / period;
        }
        drift + stoppable_speed(gap.abs(), change, period).copysign(gap)
    }

    fn allows(&self, velocity: f64, period: f64) -> bool {
        let change = self.limits.acceleration * period;
        let room = self.room(velocity);
        let speed = velocity.abs();
        speed <= self.limits.velocity
            && (velocity - self.velocity).abs() <= change
            // The first test is a cheap upper bound on the braking distance.
            && (speed * (speed / change + 1.0) * period <= room
                || speed <= stoppable_speed(room, change, period))
    }

    fn nearest_allowed(&self, velocity: f64, period: f64) -> f64 {
        let change = self.limits.acceleration * period * INSIDE;
        let fastest =
            stoppable_speed(self.room(velocity), change, period).min(self.limits.velocity * INSIDE);
        velocity.clamp(-fastest, fastest).clamp(self.velocity - change, self.velocity + change)
    }

    /// The distance to the limit that `velocity` heads for.
    fn room(&self, velocity: f64) -> f64 {
        if velocity > 0.0 {
            self.limits.upper - self.position
        } else {
            self.position - self.limits.lower
        }
    }
}

/// The fastest step after which a joint that sheds `change` of its speed on every tick stops within
/// `distance`. Over n ticks it covers `period × (n × speed − change × n(n − 1)/2)`.
fn stoppable_speed(distance: f64, change: f64, period: f64) -> f64 {
    let ticks = (((1.0 + 8.0 * distance / (change * period)).sqrt() - 1.0) / 2.0).ceil().max(1.0);
    if !ticks.is_finite() {
        return f64::INFINITY;
    }
    distance / (ticks * period) + change * (ticks - 1.0) / 2.0
}

fn smaller_if_same_sign(a: f64, b: f64) -> f64 {
    if a * b > 0.0 { a.abs().min(b.abs()).copysign(a) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const PERIOD: f64 = 0.002;
    const LIMITS: Limits = Limits { lower: -1.0, upper: 2.0, velocity: 4.0, acceleration: 200.0 };

    /// The positions that follow `wanted` from zero, after checking them against the limits.
    fn follow(limits: Limits, period: f64, wanted: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut axis = Axis::new(0, limits, false, 0.0);
        let (mut position, mut velocity) = (0.0, 0.0);
        let step = |wanted| {
            axis.step(wanted, period);
            let difference = (axis.position - position) / period;
            assert!((limits.lower..=limits.upper).contains(&axis.position));
            assert!(difference.abs() <= limits.velocity && axis.velocity.abs() <= limits.velocity);
            assert!((difference - axis.velocity).abs() < 1e-6);
            assert!((difference - velocity).abs() <= limits.acceleration * period * (1.0 + 1e-6));
            (position, velocity) = (axis.position, difference);
            position
        };
        wanted.into_iter().map(step).collect()
    }

    #[test]
    fn a_motion_inside_the_limits_passes_exactly_even_where_it_touches_one() {
        let wave = (1..2000).map(|tick| 1.0 - (f64::from(tick) * PERIOD * 3.9).cos());
        assert_eq!(follow(LIMITS, PERIOD, wave.clone()), wave.collect::<Vec<_>>());
    }

    #[test]
    fn a_step_is_reached_exactly_and_never_passed() {
        for size in [1e-9, 1e-4, 8e-4, 1e-3, 0.013, 0.5, 2.0] {
            let path = follow(LIMITS, PERIOD, [size; 300]);
            assert!(path.is_sorted(), "a step of {size}");
            assert_eq!(path[299], size);
        }
    }

    #[test]
    fn a_moving_command_is_caught_and_then_followed_without_lag() {
        let ramp = |tick: u32| 0.3 + f64::from(tick) * PERIOD;
        assert_eq!(follow(LIMITS, PERIOD, (0..200).map(ramp))[199], ramp(199));
    }

    #[test]
    fn a_command_that_runs_through_a_limit_brakes_onto_it() {
        let path = follow(LIMITS, PERIOD, (0..600).map(|tick| f64::from(tick) * PERIOD * 3.0));
        assert_eq!(path[599], LIMITS.upper);
    }

    #[test]
    fn a_command_that_is_not_a_number_holds_the_last_one() {
        let path = follow(LIMITS, PERIOD, [0.1].into_iter().chain([f64::NAN; 100]));
        assert_eq!(path[100], 0.1);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_command_crosses_a_limit(
            upper in prop_oneof![Just(0.0), 0.0..3.0, Just(f64::INFINITY)],
            velocity in 0.1..30.0,
            ramp_time in 0.005..1.0,
            period in 0.001..0.1,
            holds in prop::collection::vec((-4.0..4.0, -9.0..9.0, 1..60_u32), 1..30),
        ) {
            let acceleration: f64 = velocity / ramp_time;
            let limits = Limits { lower: -upper / 2.0, upper, velocity, acceleration };
            let wanted = holds.iter().flat_map(|&(start, slope, ticks): &(f64, f64, u32)| {
                (0..ticks).map(move |tick| start + slope * period * f64::from(tick))
            });
            follow(limits, period, wanted);
        }
    }
}
