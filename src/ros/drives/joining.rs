//! One controller's positions: the commands, once it has been eased in to them.

use super::Joints;
use limber_core::Hold;
use limber_core::rig::Limits;

/// Seconds. The commands may be moving.
const LEAST_TIME: f64 = 1.0;

pub struct Joining {
    /// Each joint's place among all, and its limits.
    joints: Vec<(usize, Limits)>,
    /// Seconds.
    period: f64,
    hold: Hold,
    /// Until it has caught up.
    pub is_behind: bool,
    was_stopped: bool,
    positions: Vec<f64>,
    velocities: Vec<f64>,
}

impl Joining {
    pub fn new(joints: Vec<(usize, Limits)>, period: i64) -> Self {
        Self {
            hold: Hold::new(period, joints.iter().map(|joint| joint.1).enumerate()),
            period: period as f64 * 1e-9,
            is_behind: false,
            was_stopped: false,
            positions: Vec::new(),
            velocities: vec![0.0; joints.len()],
            joints,
        }
    }

    /// Goes on from `measured`, which is NaN or too short where it does not know; there, from the last
    /// positions.
    pub fn begin(&mut self, all: &Joints, measured: &[f64]) {
        let start = |(at, &(joint, limits)): (usize, &(usize, Limits))| {
            let known = measured.get(joint).filter(|at| at.is_finite()).or(self.positions.get(at));
            limits.clamp(*known.unwrap_or(&all.positions[joint]))
        };
        self.positions = self.joints.iter().enumerate().map(start).collect();
        self.velocities.fill(0.0);
        self.hold.grip(&self.positions, &self.velocities);
        self.is_behind = true;
    }

    pub fn positions(&mut self, all: &Joints) -> &[f64] {
        let mut wanted: Vec<_> = self.joints.iter().map(|joint| all.positions[joint.0]).collect();
        let stops = !std::mem::replace(&mut self.was_stopped, all.is_stopped) && all.is_stopped;
        if self.is_behind {
            if stops {
                self.hold.grip(&self.positions, &self.velocities);
            } else if !all.is_stopped {
                self.hold.release(&wanted, LEAST_TIME);
            }
            self.hold.apply(&mut wanted);
            self.is_behind = !self.hold.is_free();
            // The easing adds to the commands' own speed.
            for (at, (wanted, (_, limits))) in wanted.iter_mut().zip(&self.joints).enumerate() {
                let (step, most) = (*wanted - self.positions[at], limits.velocity * self.period);
                self.is_behind |= step.abs() > most;
                self.velocities[at] = step.clamp(-most, most) / self.period;
                *wanted = self.positions[at] + step.clamp(-most, most);
            }
        }
        self.positions = wanted;
        &self.positions
    }
}
