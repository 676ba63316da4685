//! Hit reactions: offsets that play on top of whatever the robot is doing.

mod flinch;
mod reactions;

pub use reactions::{HitSide, Reactions};

use super::body::{Context, PelvisOffset};
use super::inertialization::{Inertializer, Pace};
use super::joints::independent_joints;
use super::pursuit::within_horizon;
use crate::error::Error;
use crate::math::{Vec3, iso, yaw_rotation};
use crate::rig::{JointId, Limits, Rig};
use flinch::{Flinch, Swell};
use std::sync::Arc;

/// The most reactions that play at once. One more takes the place of the oldest.
const VOICES: usize = 8;
/// The most that overlapping reactions add up to, in full-strength hits.
const LARGEST_SUM: f64 = 3.0;
/// For a reaction that is cut short.
const PACE: Pace = Pace { least_time: 0.3, time_per_unit: 0.3, velocity: 4.0, acceleration: 80.0 };
const PELVIS_LIMITS: Limits = Limits { lower: -1.0, upper: 1.0, velocity: 2.0, acceleration: 50.0 };

/// An [impact](crate::Input::Impact) that was reacted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    /// Counts hits from 1.
    pub number: u32,
    pub side: HitSide,
    pub source: Vec3,
    pub strength: f64,
}

pub struct Hits {
    period: f64,
    reactions: Arc<Reactions>,
    /// Its own, while `reactions` are a sequence's.
    set_aside: Option<Arc<Reactions>>,
    flinch: Flinch,
    /// Applies to the hits that follow.
    pub gain: f64,
    voices: [Voice; VOICES],
    pub last: Option<Hit>,
    /// The independent joints of the upper body.
    joints: Vec<JointId>,
    /// One for each joint of the rig, then the pelvis's shift and turn.
    offsets: Vec<f64>,
    inertializer: Inertializer,
    cut_short: bool,
    /// The offsets may be other than zero.
    sounding: bool,
}

/// One reaction; it is over once `time` reaches `duration`.
#[derive(Default)]
struct Voice {
    /// The side whose own clip it plays, if any.
    clip: Option<HitSide>,
    size: f64,
    time: f64,
    duration: f64,
    /// Empty while the side's own clip plays.
    swells: Vec<Swell>,
}

impl Voice {
    fn remaining(&self) -> f64 {
        (self.duration - self.time).max(0.0)
    }
}

impl Hits {
    pub fn new(rig: &Rig, period: f64) -> Result<Self, Error> {
        let flinch = Flinch::new(rig);
        let count = rig.joints.len();
        let joints = independent_joints(rig, 0..count);
        let unbounded = |id: JointId| Limits { lower: -1e3, upper: 1e3, ..rig.joints[id].limits };
        let channels = (joints.iter().map(|&joint| (joint, unbounded(joint), 0.0)))
            .chain((count..count + 6).map(|index| (index, PELVIS_LIMITS, 0.0)));
        Ok(Self {
            period,
            reactions: Arc::new(Reactions::new(rig, &rig.settings.hits)?),
            set_aside: None,
            gain: 1.0,
            voices: std::array::from_fn(|_| Voice {
                swells: Vec::with_capacity(flinch.most_swells(rig)),
                ..Voice::default()
            }),
            flinch,
            last: None,
            offsets: vec![0.0; count + 6],
            inertializer: Inertializer::new(PACE, period, channels),
            joints,
            cut_short: false,
            sounding: false,
        })
    }

    /// Leaves the old reactions in `reactions`. Those of their clips that are playing are eased out.
    pub fn swap_reactions(&mut self, reactions: &mut Arc<Reactions>) {
        self.borrow_reactions(None);
        std::mem::swap(&mut self.reactions, reactions);
        self.cut_clips();
    }

    /// Uses a sequence's in place of its own, or with `None` its own again. The sequence must outlive that.
    pub fn borrow_reactions(&mut self, lent: Option<&Arc<Reactions>>) {
        let Some(next) = lent.cloned().or_else(|| self.set_aside.take()) else { return };
        let last = std::mem::replace(&mut self.reactions, next);
        if lent.is_some() {
            self.set_aside.get_or_insert(last);
        }
        self.cut_clips();
    }

    pub fn borrowed(&self) -> Option<&Arc<Reactions>> {
        self.set_aside.as_ref().map(|_| &self.reactions)
    }

    fn cut_clips(&mut self) {
        for voice in self.voices.iter_mut().filter(|voice| voice.clip.is_some()) {
            self.cut_short |= voice.remaining() > 0.0;
            voice.duration = 0.0;
        }
    }

    /// A blow from `source`, in `odom`. `source` is finite.
    pub fn strike(&mut self, rig: &Rig, cx: &Context, source: Vec3, strength: f64) {
        let (body, positions) = (&cx.body, &cx.steady_positions);
        let odom_to_body = yaw_rotation(-body.heading);
        let to_source =
            odom_to_body * (within_horizon(source) - body.base_to_odom.translation.vector);
        let side = self.reactions.side(&to_source);
        let number = self.last.map_or(1, |last| last.number.wrapping_add(1));
        self.last = Some(Hit { number, side, source, strength });

        let share_left = |voice: &Voice| voice.remaining() / voice.duration.max(self.period);
        let playing: f64 = self.voices.iter().map(|voice| voice.size * share_left(voice)).sum();
        let size = (self.reactions.size(strength) * self.gain).min(LARGEST_SUM - playing);
        let oldest = self.voices.iter_mut().min_by(|a, b| a.remaining().total_cmp(&b.remaining()));
        let Some(voice) = oldest.filter(|_| size > 0.0) else { return };
        self.cut_short |= voice.remaining() > 0.0;
        let clip = self.reactions.clip(side);
        (voice.clip, voice.size, voice.time) = (clip.map(|_| side), size, 0.0);
        voice.swells.clear();
        voice.duration = match clip {
            Some(clip) => clip.duration,
            None => {
                let base_to_body = iso(Vec3::zeros(), odom_to_body * body.base_to_odom.rotation);
                let from_source = (-to_source.xy()).push(0.0).try_normalize(1e-6);
                let ways = [side.away(), from_source.unwrap_or(side.away())];
                let swells = &mut voice.swells;
                self.flinch.generate(rig, &base_to_body, positions, &ways, size, swells);
                swells.iter().map(Swell::end).fold(0.0, f64::max)
            }
        };
        self.sounding = true;
    }

    /// Advances the reactions' clocks, and returns what they ask of the pelvis.
    pub fn step(&mut self) -> PelvisOffset {
        if !self.sounding {
            return PelvisOffset::default();
        }
        let joints = self.offsets.len() - 6;
        self.offsets.fill(0.0);
        self.sounding = self.inertializer.is_easing() || self.cut_short;
        for voice in self.voices.iter_mut().filter(|voice| voice.remaining() > 0.0) {
            self.sounding = true;
            voice.time += self.period;
            for swell in &voice.swells {
                self.offsets[swell.channel.place(joints)] += swell.at(voice.time);
            }
            let clip = voice.clip.and_then(|side| self.reactions.clip(side));
            for (channel, value) in clip.iter().flat_map(|clip| clip.sample(voice.time, [false; 2]))
            {
                self.offsets[channel.place(joints)] += voice.size * value;
            }
        }
        self.inertializer.step(&mut self.offsets, std::mem::take(&mut self.cut_short), |_| false);
        PelvisOffset::from_slice(&self.offsets[joints..])
    }

    /// Keeps the pose as the steady one, and then adds this tick's offsets to it.
    pub fn apply(&self, rig: &Rig, cx: &mut Context) {
        let positions = &mut cx.pose.positions;
        cx.steady_positions.copy_from_slice(positions);
        if !self.sounding {
            return;
        }
        for &joint in &self.joints {
            let (offset, limits) = (self.offsets[joint], rig.joints[joint].limits);
            let limit = if offset > 0.0 { limits.upper } else { limits.lower };
            let room = (limit - limits.clamp(positions[joint])).abs();
            positions[joint] += soft_limit(offset.abs(), room).copysign(offset);
        }
    }
}

/// `distance`, but slowing through the last quarter of `room`, so that a recoil never slams into a limit.
fn soft_limit(distance: f64, room: f64) -> f64 {
    let (free, margin) = (0.75 * room, 0.25 * room);
    if distance <= free { distance } else { free + margin * ((distance - free) / margin).tanh() }
}
