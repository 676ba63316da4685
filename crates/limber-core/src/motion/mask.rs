//! Who has a claim on each joint above the legs.

use crate::rig::{JointId, Rig};

/// Every joint begins a tick free. Each stage takes what it needs, and later stages make do with the rest.
#[derive(Debug, Clone)]
pub struct JointMask(Vec<Claim>);

#[derive(Debug, Clone, Copy)]
struct Claim {
    /// The solver may move it from the posture, with this share of its weight.
    free: f64,
    /// An arm's task or pose has it, with this weight.
    owned: Option<f64>,
}

const FREE: Claim = Claim { free: 1.0, owned: None };

impl JointMask {
    pub fn new(rig: &Rig) -> Self {
        Self(vec![FREE; rig.joints.len()])
    }

    pub fn clear(&mut self) {
        self.0.fill(FREE);
    }

    /// Keeps `share` of a joint, from 0 to 1, where the posture has it.
    pub fn hold(&mut self, joint: JointId, share: f64) {
        self.0[joint].free *= (1.0 - share).clamp(0.0, 1.0);
    }

    /// Of several owners, the greatest weight counts.
    pub fn own(&mut self, joint: JointId, weight: f64) {
        self.0[joint].owned = Some(self.0[joint].owned.unwrap_or(0.0).max(weight));
    }

    pub fn owned(&self, joint: JointId) -> Option<f64> {
        self.0[joint].owned
    }

    /// The share that is left.
    pub fn free(&self, joint: JointId) -> f64 {
        self.0[joint].free
    }
}
