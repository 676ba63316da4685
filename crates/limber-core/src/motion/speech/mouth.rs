//! The jaw and the lips, and the nods and the beats of the hands that go with speech.

use crate::error::{Error, within};
use crate::motion::joints::{independent_joints, rest_axis};
use crate::rig::{JointId, Rig};
use serde::{Deserialize, Serialize};

/// Radians: a nod, a beat of the forearms, and how far a head with no jaw bobs with each syllable.
const NOD: f64 = 0.06;
const BEAT: f64 = 0.12;
const BOB: f64 = 0.015;
/// Seconds for which a voice holds, and in which it then fades.
const HOLDING: f64 = 0.15;
const FADING: f64 = 0.1;
/// Seconds by which the smoothing of a stress delays it. A live voice's comes all at once.
pub const BEAT_LAG: f64 = 0.1;

/// What speech asks for at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Voice {
    /// From 0, with the jaw at rest, to 1.
    pub open: f64,
    /// From −1, with the lips rounded as for *oo*, to 1, as for *ee*.
    pub spread: f64,
    /// From 0 to 1, at the height of a nod.
    pub stress: f64,
}

impl Voice {
    pub(crate) fn is_valid(&self) -> bool {
        [self.open, self.spread.abs(), self.stress].iter().all(|it| (0.0..=1.0).contains(it))
    }
}

/// A joint, and its offsets for a mouth that is wide open, spread and rounded, and for a full stress.
type Mover = (JointId, [f64; 4]);

pub struct Mouth {
    period: f64,
    voice: Voice,
    /// Seconds since it was set.
    age: f64,
    /// Smoothed once, and twice.
    stress: [f64; 2],
    head: Vec<Mover>,
    arms: Vec<Mover>,
}

impl Mouth {
    pub fn new(rig: &Rig, period: f64) -> Result<Self, Error> {
        let (anatomy, down) = (&rig.anatomy, |joint| rest_axis(rig, joint).y);
        within("lag", rig.speech_lag(), 0.0..=0.2)?;
        let size = within("gestures", rig.settings.speech.gestures, 0.0..=3.0)?;
        let neck = independent_joints(rig, anatomy.neck.iter().copied());
        let total = neck.iter().map(|&joint| down(joint).powi(2)).sum::<f64>().max(1.0);
        let turns = [BOB * f64::from(anatomy.jaw.is_none()), 0.0, 0.0, NOD];
        let neck =
            neck.into_iter().map(|id| (id, turns.map(|turn| size * turn * down(id) / total)));
        let shaped = |joint: JointId, positions: [Option<f64>; 3]| {
            let [open, spread, round] =
                positions.map(|to| to.map_or(0.0, |to| to - rig.rest[joint]));
            (joint, [open, spread, round, 0.0])
        };
        let jaw = anatomy.jaw.map(|jaw| shaped(jaw.joint, [Some(jaw.open), None, None]));
        let lips = anatomy.lips.iter().map(|lip| shaped(lip.joint, lip.shapes));
        let elbows = anatomy.arms.iter().flatten().filter_map(|arm| arm.elbow);
        let beat = |id| (id, [0.0, 0.0, 0.0, -size * BEAT * down(id)]);
        Ok(Self {
            period,
            voice: Voice::default(),
            age: f64::INFINITY,
            stress: [0.0; 2],
            head: neck.chain(jaw).chain(lips).collect(),
            arms: independent_joints(rig, elbows).into_iter().map(beat).collect(),
        })
    }

    pub fn set(&mut self, voice: Voice) {
        (self.voice, self.age) = (voice, 0.0);
    }

    pub fn speaks(&self) -> bool {
        self.age < HOLDING + FADING || self.stress[1] > 1e-6
    }

    /// Before the solver, so that a hand with a target keeps it.
    pub fn beat(&self, positions: &mut [f64]) {
        self.add(&self.arms, positions);
    }

    /// After the solver, which would cancel a nod; and before the eyes, which keep their target through it.
    pub fn speak(&mut self, positions: &mut [f64]) {
        self.add(&self.head, positions);
        let share = self.period / (self.period + BEAT_LAG / 2.0);
        if self.speaks() {
            self.stress[0] += share * (self.left() * self.voice.stress - self.stress[0]);
            self.stress[1] += share * (self.stress[0] - self.stress[1]);
        }
        self.age += self.period;
    }

    fn left(&self) -> f64 {
        (1.0 - (self.age - HOLDING) / FADING).clamp(0.0, 1.0)
    }

    fn add(&self, joints: &[Mover], positions: &mut [f64]) {
        let Voice { open, spread, .. } = self.voice;
        for &(joint, [opened, wide, round, stressed]) in joints.iter().filter(|_| self.speaks()) {
            let shape = opened * open + wide * spread.max(0.0) - round * spread.min(0.0);
            positions[joint] += self.left() * shape + stressed * self.stress[1];
        }
    }
}
