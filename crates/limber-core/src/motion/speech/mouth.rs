//! The jaw, and the nods and the beats of the hands that go with speech.

use crate::motion::joints::{independent_joints, rest_axis};
use crate::rig::{JointId, Rig};
use serde::{Deserialize, Serialize};

/// Radians: a nod, a beat of the forearms, and how far a head with no jaw bobs with each syllable.
const NOD: f64 = 0.05;
const BEAT: f64 = 0.1;
const BOB: f64 = 0.015;
/// Seconds for which a voice holds, and in which it then fades.
const HOLDING: f64 = 0.15;
const FADING: f64 = 0.1;

/// What speech asks for at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Voice {
    /// From 0, with the jaw at rest, to 1.
    pub open: f64,
    /// From 0 to 1, at the height of a nod.
    pub stress: f64,
}

pub struct Mouth {
    period: f64,
    voice: Voice,
    /// Seconds since it was set.
    age: f64,
    /// Each joint, with its offsets for the mouth wide open and for a full stress.
    head: Vec<(JointId, [f64; 2])>,
    arms: Vec<(JointId, [f64; 2])>,
}

impl Mouth {
    pub fn new(rig: &Rig, period: f64) -> Self {
        let (anatomy, down) = (&rig.anatomy, |joint| rest_axis(rig, joint).y);
        let neck = independent_joints(rig, anatomy.neck.iter().copied());
        let total = neck.iter().map(|&joint| down(joint).powi(2)).sum::<f64>().max(1.0);
        let turns = [BOB * f64::from(anatomy.jaw.is_none()), NOD];
        let neck = neck.into_iter().map(|id| (id, turns.map(|turn| turn * down(id) / total)));
        let jaw = anatomy.jaw.map(|jaw| (jaw.joint, [jaw.open - rig.rest[jaw.joint], 0.0]));
        let elbows = anatomy.arms.iter().flatten().filter_map(|arm| arm.elbow);
        let arms =
            independent_joints(rig, elbows).into_iter().map(|id| (id, [0.0, -BEAT * down(id)]));
        Self {
            period,
            voice: Voice::default(),
            age: f64::INFINITY,
            head: neck.chain(jaw).collect(),
            arms: arms.collect(),
        }
    }

    pub fn set(&mut self, voice: Voice) {
        (self.voice, self.age) = (voice, 0.0);
    }

    pub fn speaks(&self) -> bool {
        self.age < HOLDING + FADING
    }

    /// Before the solver, so that a hand with a target keeps it.
    pub fn beat(&self, positions: &mut [f64]) {
        self.add(&self.arms, positions);
    }

    /// After the solver, which would cancel a nod; and before the eyes, which keep their target through it.
    pub fn speak(&mut self, positions: &mut [f64]) {
        self.add(&self.head, positions);
        self.age += self.period;
    }

    fn add(&self, joints: &[(JointId, [f64; 2])], positions: &mut [f64]) {
        let left = (1.0 - (self.age - HOLDING) / FADING).min(1.0);
        for &(joint, [open, stress]) in joints.iter().filter(|_| self.speaks()) {
            positions[joint] += left * (open * self.voice.open + stress * self.voice.stress);
        }
    }
}
