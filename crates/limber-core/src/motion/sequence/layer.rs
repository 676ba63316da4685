//! What the players ask of the joints and the pelvis on one tick.

use crate::math::lerp;
use crate::motion::body::PelvisOffset;
use crate::motion::clip::Channel;
use crate::rig::{JointId, Rig};

/// Seconds in which an approach may reach its mean speed.
const RUN_UP: f64 = 0.1;
/// A minimum-jerk move of x in time T peaks at a speed of 1.875 x/T and an acceleration of 5.78 x/T².
const PEAK_SPEED: f64 = 1.875;
const PEAK_ACCELERATION: f64 = 5.78;

/// A joint that would be `free` from rest goes to `(1 − cover) × free + posture + offset` from rest.
/// That is linear in each number, so two layers can be blended number by number. All zeros is no
/// layer at all. Clips that yield have a cover and a posture of their own, which act first.
#[derive(Debug, Clone)]
pub struct Layer {
    /// The covers, the postures and the offsets, by joint id; then the pelvis's shift and turn; then the covers
    /// and the postures of the clips that yield.
    pub values: Vec<f64>,
    joints: usize,
}

impl Layer {
    pub fn new(rig: &Rig) -> Self {
        let joints = rig.joints.len();
        Self { values: vec![0.0; 5 * joints + 6], joints }
    }

    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// From 0 to 1: how far the joint is overridden.
    pub fn cover(&self, joint: JointId) -> f64 {
        self.values[joint]
    }

    /// The share of the joint that no clip overrides.
    pub fn uncovered(&self, joint: JointId) -> f64 {
        (1.0 - self.cover(joint)) * (1.0 - self.values[self.yielding(joint)])
    }

    fn yielding(&self, joint: JointId) -> usize {
        3 * self.joints + 6 + joint
    }

    /// `free`, overridden by the clips that yield. Both are from rest.
    pub fn beneath(&self, joint: JointId, free: f64) -> f64 {
        let place = self.yielding(joint);
        (1.0 - self.values[place]) * free + self.values[self.joints + place]
    }

    /// The same by the others.
    pub fn above(&self, joint: JointId, free: f64) -> f64 {
        (1.0 - self.cover(joint)) * free + self.values[self.joints + joint]
    }

    /// The same by all.
    pub fn posed(&self, joint: JointId, free: f64) -> f64 {
        self.above(joint, self.beneath(joint, free))
    }

    pub fn offset(&self, channel: Channel) -> f64 {
        self.values[2 * self.joints + channel.place(self.joints)]
    }

    pub fn pelvis(&self) -> PelvisOffset {
        PelvisOffset::from_slice(&self.values[3 * self.joints..])
    }

    /// Blends in a position, which is from rest.
    pub fn override_with(&mut self, joint: JointId, position: f64, weight: f64, yields: bool) {
        let own = if yields { self.yielding(joint) } else { joint };
        let cleared = [(joint, 0.0), (self.joints + joint, 0.0)].into_iter().filter(|_| yields);
        for (place, value) in cleared.chain([(own, 1.0), (self.joints + own, position)]) {
            self.values[place] = lerp(self.values[place], value, weight);
        }
    }

    /// Moves the pose that look and aim start from.
    pub fn shift_posture(&mut self, joint: JointId, distance: f64) {
        self.values[self.joints + joint] += distance;
    }

    pub fn add(&mut self, channel: Channel, offset: f64) {
        self.values[2 * self.joints + channel.place(self.joints)] += offset;
    }

    /// How far each channel is from where `other` has it, for joints that would be `free` from rest.
    pub fn gaps(&self, other: &Self, free: &[f64]) -> impl Iterator<Item = (Channel, f64)> {
        let pelvis =
            (0..3).flat_map(|axis| [Channel::PelvisShift(axis), Channel::PelvisTurn(axis)]);
        (0..self.joints).map(Channel::Joint).chain(pelvis).map(move |channel| {
            let place = |layer: &Self| match channel {
                Channel::Joint(joint) => layer.posed(joint, free[joint]) + layer.offset(channel),
                _ => layer.offset(channel),
            };
            (channel, place(self) - place(other))
        })
    }
}

/// Seconds for a minimum-jerk move across all these gaps together, at a mean of no more than `speed`
/// and within half of each joint's limits.
pub fn safe_time(rig: &Rig, speed: f64, gaps: impl IntoIterator<Item = (Channel, f64)>) -> f64 {
    let time = |(channel, gap): (Channel, f64)| {
        let (speed, acceleration) = match channel {
            Channel::Joint(joint) => {
                let limits = rig.joints[joint].limits;
                (speed.min(0.5 * limits.velocity / PEAK_SPEED), 0.5 * limits.acceleration)
            }
            // The pelvis carries the whole robot.
            Channel::PelvisShift(_) => (speed.min(0.25 * rig.anatomy.scale), f64::INFINITY),
            Channel::PelvisTurn(_) => (speed.min(0.6), f64::INFINITY),
        };
        let acceleration = acceleration.min(speed / RUN_UP);
        (gap.abs() / speed).max((PEAK_ACCELERATION * gap.abs() / acceleration).sqrt())
    };
    gaps.into_iter().map(time).fold(0.0, f64::max)
}
