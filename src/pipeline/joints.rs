//! Where `joint_states` has lately put each joint. A real joint lags its command, and a camera that is
//! placed by the command sees its target further on than it is.

use super::edge::{Delay, STALE};
use super::history::{AHEAD, KEPT};
use super::links::towards_base;
use crate::wire::{JointState, SECOND};
use itertools::Itertools;
use limber_core::Rig;
use limber_core::math::wrap_angle;
use limber_core::rig::{JointId, JointKind, LinkId};
use std::collections::VecDeque;

/// No three kept samples of a joint lie within this long.
const CROWDED: i64 = SECOND / 500;
/// Radians or metres. A silent joint whose command is this near its last position is still there.
const UNMOVED: f64 = 0.01;
/// Past any real joint's position.
const FURTHEST: f64 = 1e6;

pub struct MeasuredJoints(Vec<Track>, Linkages);

/// The latest position of each joint, to work out those that only their actuators are heard for.
pub struct Linkages {
    /// NaN for an actuator that has not been heard.
    latest: Vec<f64>,
    has_warned: bool,
}

#[derive(Clone, Default)]
struct Track {
    /// By stamp.
    samples: VecDeque<(i64, f64)>,
    heard_at: i64,
}

enum Measure {
    /// The position, and its lag.
    At(f64, i64),
    /// For this long.
    Silent(i64),
}

/// The rig's joints that the message gives, matched by name: any order and any subset will do.
pub fn named_positions(rig: &Rig, state: &JointState) -> Vec<(JointId, f64)> {
    let sound = state.name.iter().zip(&*state.position).filter(|(_, at)| at.abs() < FURTHEST);
    sound.filter_map(|(name, &at)| Some((rig.joint_named(name)?, at))).collect()
}

impl Linkages {
    pub fn new(rig: &Rig) -> Self {
        let mut latest = rig.rest.clone();
        for actuator in rig.mechanisms.iter().flat_map(|mechanism| &mechanism.actuators) {
            latest[actuator.joint] = f64::NAN;
        }
        Self { latest, has_warned: false }
    }

    /// Adds the joints that `known` gives an actuator of, and leaves out.
    pub fn complete(&mut self, rig: &Rig, known: &mut Vec<(JointId, f64)>) {
        known.iter().for_each(|&(id, position)| self.latest[id] = position);
        for mechanism in &rig.mechanisms {
            let is_given = |id: &JointId| known.iter().any(|(other, _)| other == id);
            let actuators = mechanism.actuators.iter().map(|actuator| actuator.joint);
            let missing: Vec<_> = mechanism.joints.iter().filter(|id| !is_given(id)).collect();
            let is_news = !missing.is_empty() && actuators.clone().any(|id| is_given(&id));
            if !is_news || actuators.clone().any(|id| self.latest[id].is_nan()) {
                continue;
            }
            if mechanism.measure(&mut self.latest) {
                known.extend(missing.into_iter().map(|&id| (id, self.latest[id])));
            } else if !std::mem::replace(&mut self.has_warned, true) {
                tracing::warn!(
                    "joint_states puts {} where no pose of their joints does; check their zeros \
                     and directions against the rig file's `actuators`",
                    actuators.map(|id| &rig.joints[id].name).join(", ")
                );
            }
        }
    }
}

impl MeasuredJoints {
    pub fn new(rig: &Rig) -> Self {
        Self(vec![Track::default(); rig.joints.len()], Linkages::new(rig))
    }

    pub fn hear(&mut self, rig: &Rig, now: i64, stamp: i64, positions: &mut Vec<(JointId, f64)>) {
        self.1.complete(rig, positions);
        for &(joint, position) in &*positions {
            self.0[joint].add(now, stamp, position);
        }
    }

    /// Puts each joint that was measured at `stamp` in place of its command. Zero means the latest.
    pub fn apply(&self, rig: &Rig, stamp: i64, now: i64, positions: &mut [f64]) {
        let mut followers = Vec::new();
        for (id, joint) in rig.joints.iter().enumerate() {
            match self.0[id].at(joint.kind, stamp, now, positions[id]) {
                Some(Measure::At(position, _)) => positions[id] = position,
                _ => followers.extend(joint.mimic.map(|mimic| (id, mimic))),
            }
        }
        for (id, mimic) in followers {
            positions[id] = mimic.multiplier * positions[mimic.source] + mimic.offset;
        }
    }

    /// Of the joints between the root link and `link`. `positions` have been through [`Self::apply`].
    pub fn delay(&self, rig: &Rig, link: LinkId, stamp: i64, now: i64, positions: &[f64]) -> Delay {
        let [own, roots]: [Vec<JointId>; 2] = [link, rig.root]
            .map(|tip| towards_base(rig, tip).filter_map(|link| rig.links[link].joint).collect());
        let between = own.iter().chain(&roots).filter(|id| own.contains(id) != roots.contains(id));
        let delays = between.map(|&id| {
            let id = if self.0[id].samples.is_empty() { rig.independent(id).0 } else { id };
            match self.0[id].at(rig.joints[id].kind, stamp, now, positions[id]) {
                None => Delay::default(),
                Some(Measure::At(_, lag)) => Delay::of(lag),
                Some(Measure::Silent(age)) => {
                    let what = format!("joint_states for `{}`", rig.joints[id].name);
                    Delay::stopped(&what, age, "check its publisher")
                }
            }
        });
        delays.fold(Delay::default(), Delay::and)
    }
}

impl Track {
    fn add(&mut self, now: i64, stamp: i64, position: f64) {
        let samples = &mut self.samples;
        match samples.back().map(|&(newest, _)| newest - stamp) {
            // Its publisher's clock has started again.
            Some(STALE..) => samples.clear(),
            Some(1..) => return,
            Some(0) => drop(samples.pop_back()),
            _ => {}
        }
        if samples.iter().rev().nth(1).is_some_and(|(before, _)| stamp - before < CROWDED) {
            samples.pop_back();
        }
        samples.push_back((stamp, position));
        while samples.get(1).is_some_and(|&(second, _)| second < stamp - KEPT) {
            samples.pop_front();
        }
        self.heard_at = now;
    }

    /// `None` where there is only the command to go by.
    fn at(&self, kind: JointKind, stamp: i64, now: i64, command: f64) -> Option<Measure> {
        let (&(oldest, first), &(newest, last)) = self.samples.front().zip(self.samples.back())?;
        let is_latest = stamp == 0 || stamp.abs_diff(now) > KEPT as u64;
        if is_latest || stamp >= newest {
            let age = if is_latest { now - self.heard_at } else { stamp.min(now + AHEAD) - newest };
            return if age < STALE {
                Some(Measure::At(last, if is_latest { 0 } else { age.max(0) }))
            } else if (last - command).abs() < UNMOVED {
                Some(Measure::At(last, 0))
            } else {
                // A pose that was given once, to start from, is not a stream that has stopped.
                (newest - oldest >= STALE).then_some(Measure::Silent(age))
            };
        }
        let next = self.samples.partition_point(|&(sampled, _)| sampled <= stamp);
        let Some((start, from)) = next.checked_sub(1).map(|index| self.samples[index]) else {
            return (oldest - stamp < STALE).then_some(Measure::At(first, 0));
        };
        let (end, to) = self.samples[next];
        // An encoder may wrap round.
        let step = if kind == JointKind::Revolute { wrap_angle(to - from) } else { to - from };
        Some(Measure::At(from + step * (stamp - start) as f64 / (end - start) as f64, 0))
    }
}
