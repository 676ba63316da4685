//! What a JointTrajectoryController is sent on each tick.
//!
//! Before a trajectory's first point, the controller goes by its own idea of where it was: the
//! measured state, or its last command, and on Humble it gets no further before the next message. So
//! the first point is always due at once. The rest is the path that the commands have just taken,
//! never a guess at what comes next, and the controller stops at the last command if limber dies.

use crate::wire::{SECOND, Time};
use limber_core::math::lerp;
use limber_io::controllers::Sampling;
use ros_env::trajectory_msgs::msg::JointTrajectoryPoint;
use std::collections::VecDeque;

/// The most points into which one tick is divided.
const MOST_STEPS: i64 = 20;

/// One point of every message.
struct Knot {
    /// Nanoseconds from the message's arrival.
    due: i64,
    /// Its positions are the commands of this many ticks ago.
    age: f64,
    /// The share of the last tick's velocities that it has, if it has any.
    pace: Option<f64>,
}

pub struct Stream {
    /// Nanoseconds.
    period: i64,
    knots: Vec<Knot>,
    /// The newest first: positions, and then any efforts.
    history: VecDeque<Vec<f64>>,
}

impl Stream {
    pub fn new(sampling: Sampling, period: i64) -> Self {
        Self { period, knots: knots(sampling, period), history: VecDeque::new() }
    }

    /// `is_fresh` where these commands do not follow from the last.
    pub fn points(
        &mut self,
        positions: &[f64],
        efforts: &[f64],
        is_fresh: bool,
    ) -> Vec<JointTrajectoryPoint> {
        self.history.truncate(if is_fresh { 0 } else { self.knots[0].age as usize });
        self.history.push_front([positions, efforts].concat());
        let ago = |ticks: f64| &self.history[(ticks as usize).min(self.history.len() - 1)];
        let rate = SECOND as f64 / self.period as f64;
        let point = |&Knot { due, age, pace }: &Knot| {
            let pairs = ago(age).iter().zip(ago(age.ceil()));
            let mut values = pairs.map(|(&newer, &older)| lerp(newer, older, age.fract()));
            let steps = positions.iter().zip(ago(1.0)).map(|(now, before)| now - before);
            let velocities: Vec<_> = steps.filter_map(|step| Some(pace? * step * rate)).collect();
            JointTrajectoryPoint {
                positions: values.by_ref().take(positions.len()).collect(),
                accelerations: vec![0.0; velocities.len()],
                velocities,
                effort: values.collect(),
                time_from_start: Time::from_nanos(due).into(),
            }
        };
        self.knots.iter().map(point).collect()
    }
}

/// The oldest first.
fn knots(
    Sampling { update_rate, interpolates, velocity, effort }: Sampling,
    period: i64,
) -> Vec<Knot> {
    let update = (SECOND as f64 / update_rate).round().max(1.0) as i64;
    let ratio = |a: i64, b: i64| (a + b - 1) / b;
    let knot = |due, age| Knot { due, age, pace: None };
    // The ticks in one period of the slower loop.
    let stride = ratio(update, period);
    // The last tick's move, in equal steps.
    let divided = |steps: i64| {
        (0..=steps).map(move |at| knot(period * at / steps, 1.0 - at as f64 / steps as f64))
    };
    let steps = ratio(period, update).min(MOST_STEPS);
    if interpolates && (velocity || effort) {
        // It takes its velocity from the slope, and Jazzy's looks a period ahead: so the path must
        // outlast one period of each loop.
        (0..=2).map(|at| knot(at * stride * period, ((2 - at) * stride) as f64)).collect()
    } else if effort || !velocity && update >= period {
        // Uninterpolated, it hands on a point as it is, and Jazzy's then reads efforts from it which
        // Humble's refuses. Only to a last point do both add what is missing.
        vec![knot(0, 0.0)]
    } else if !velocity {
        divided(if interpolates { 1 } else { steps }).collect()
    } else {
        // It hands on the next point's velocities, and refuses a last point that moves.
        let moving = divided(steps).chain([knot(2 * stride * period, 0.0)]);
        let rest = Knot { pace: Some(0.0), ..knot(3 * stride * period, 0.0) };
        moving.map(|knot| Knot { pace: Some(1.0), ..knot }).chain([rest]).collect()
    }
}
