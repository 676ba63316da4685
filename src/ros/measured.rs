//! What `joint_states` says: where the joints are, and how far that is from their commands.

use crate::pipeline::Linkages;
use crate::wire::SECOND;
use limber_core::math::wrap_angle;
use limber_core::rig::{JointId, JointKind};
use limber_core::{Frame, GaitMode, Rig};
use std::sync::Arc;

/// A joint that is further from its command than this, in radians or metres, is not holding it.
const STRAYED: (f64, f64) = (0.02, 0.004);
/// Nanoseconds after which a measurement no longer says where a joint is.
const STALE: i64 = SECOND;
/// In rad/s or m/s. A robot that balances is never quite still.
const AT_REST: f64 = 0.05;

pub struct JointFeedback {
    rig: Arc<Rig>,
    /// Empty before the first command.
    commanded: Vec<f64>,
    /// The last command is an emergency stop's, and has done braking.
    pub is_halted: bool,
    /// NaN where nothing was heard.
    positions: Vec<f64>,
    /// When each came.
    times: Vec<i64>,
    pub heard_at: Option<i64>,
    pub publishers: usize,
    errors: Errors,
    linkages: Linkages,
}

#[derive(Default)]
struct Errors {
    worst: Option<(JointId, f64)>,
    sum_of_squares: f64,
    samples: u64,
}

/// In radians or metres.
pub struct TrackingError {
    pub worst_joint: JointId,
    pub worst: f64,
    pub rms: f64,
}

impl JointFeedback {
    pub fn new(rig: Arc<Rig>) -> Self {
        Self {
            commanded: Vec::new(),
            is_halted: false,
            positions: vec![f64::NAN; rig.joints.len()],
            times: vec![0; rig.joints.len()],
            heard_at: None,
            publishers: 0,
            errors: Errors::default(),
            linkages: Linkages::new(&rig),
            rig,
        }
    }

    pub fn command(&mut self, frame: &Frame) {
        self.commanded.clone_from(&frame.positions);
        self.is_halted = frame.status.is_emergency_stopped()
            && frame.status.gait.mode == GaitMode::Standing
            && frame.velocities.iter().all(|velocity| velocity.abs() < AT_REST);
    }

    /// The position of each joint that is not at its command, and NaN for the others. `None` when
    /// there is no such joint.
    pub fn strayed(&self, now: i64) -> Option<Arc<[f64]>> {
        let position = |(id, command): (JointId, &f64)| {
            let error = self.error(id, self.positions[id] - command);
            let is_turning = self.rig.joints[id].kind == JointKind::Revolute;
            let has_strayed = error.abs() > if is_turning { STRAYED.0 } else { STRAYED.1 };
            if has_strayed && now - self.times[id] < STALE { command + error } else { f64::NAN }
        };
        let positions: Arc<[f64]> = self.commanded.iter().enumerate().map(position).collect();
        positions.iter().any(|position| position.is_finite()).then_some(positions)
    }

    fn error(&self, id: JointId, difference: f64) -> f64 {
        let joint = &self.rig.joints[id];
        let wraps = joint.kind == JointKind::Revolute && joint.limits.upper.is_infinite();
        if wraps { wrap_angle(difference) } else { difference }
    }

    pub fn measure(&mut self, now: i64, mut known: Vec<(JointId, f64)>) {
        self.linkages.complete(&self.rig, &mut known);
        self.heard_at = Some(now);
        for (id, position) in known {
            (self.positions[id], self.times[id]) = (position, now);
            let Some(error) = self.commanded.get(id).map(|to| position - to) else { continue };
            let error = self.error(id, error).abs();
            if self.errors.worst.is_none_or(|(_, worst)| error > worst) {
                self.errors.worst = Some((id, error));
            }
            self.errors.sum_of_squares += error * error;
            self.errors.samples += 1;
        }
    }

    /// One for each joint, NaN where it was not measured. `None` when none was.
    pub fn positions(&self) -> Option<Arc<[f64]>> {
        self.positions.iter().any(|at| at.is_finite()).then(|| self.positions[..].into())
    }

    pub fn lacks(&self, id: JointId) -> bool {
        self.positions[id].is_nan()
    }

    /// Returns whether anything had been heard.
    pub fn forget(&mut self) -> bool {
        self.positions.fill(f64::NAN);
        self.linkages = Linkages::new(&self.rig);
        self.commanded.clear();
        self.heard_at.take().is_some()
    }

    /// Since the last call.
    pub fn take_error(&mut self) -> Option<TrackingError> {
        let Errors { worst, sum_of_squares, samples } = std::mem::take(&mut self.errors);
        let ((worst_joint, worst), rms) = (worst?, (sum_of_squares / samples as f64).sqrt());
        Some(TrackingError { worst_joint, worst, rms })
    }
}
