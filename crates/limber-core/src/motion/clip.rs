//! Keyframed positions, or keyframed offsets from a pose.
//!
//! Each joint has its own curve: a monotone cubic, which is smooth and never passes its keys. A curve
//! of offsets starts from zero, so it can be added to any motion without a jump.

use super::choreography::Choreography;
use super::joints::resolve;
use crate::error::{Error, under, within};
use crate::rig::settings::{ClipSettings, JointValues, Keyframe};
use crate::rig::{JointId, Rig};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Seconds in which a reaction whose last key is not zero returns there.
const RETURN_TIME: f64 = 0.4;

#[derive(Debug, Clone)]
pub struct Clip {
    /// None is empty, and each starts at time zero.
    curves: Vec<(Channel, Vec<Key>)>,
    pub duration: f64,
    pub choreography: Option<Arc<Choreography>>,
}

/// What a clip's values mean for its joints. Those for the pelvis are always offsets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Positions.
    #[default]
    Override,
    /// Offsets from whatever the joint is doing.
    Add,
}

/// An error, after the index of the key at fault, if one is.
type ClipFault = (Option<usize>, Error);

/// A number that a clip can move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Joint(JointId),
    /// An axis of the body frame.
    PelvisShift(usize),
    PelvisTurn(usize),
}

impl Channel {
    /// Its place in a list of so many `joints`, followed by the pelvis's shift and turn.
    pub fn place(self, joints: usize) -> usize {
        match self {
            Self::Joint(joint) => joint,
            Self::PelvisShift(axis) => joints + axis,
            Self::PelvisTurn(axis) => joints + 3 + axis,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Key {
    pub time: f64,
    pub value: f64,
    pub slope: f64,
}

impl Clip {
    /// A reaction: offsets that end at zero as well.
    pub fn new(rig: &Rig, settings: &ClipSettings) -> Result<Self, Error> {
        let mut clip = Self::read(rig, settings, Mode::Add).map_err(|(key, error)| match key {
            Some(index) => under(format!("keys[{index}]"))(error),
            None => error,
        })?;
        if clip.choreography.is_some() {
            return Err("a reaction cannot place the feet; use `pelvis_shift` instead".into());
        }
        for (_, keys) in &mut clip.curves {
            let last = keys[keys.len() - 1];
            if last.value != 0.0 {
                keys.push(Key { time: last.time + RETURN_TIME, ..Key::default() });
                clip.duration = clip.duration.max(last.time + RETURN_TIME);
                set_slopes(keys);
            }
        }
        Ok(clip)
    }

    /// Each curve holds its first value until its first key, and its last after its last.
    pub fn read(rig: &Rig, settings: &ClipSettings, mode: Mode) -> Result<Self, ClipFault> {
        let columns = columns(rig, &settings.joints).map_err(|error| (None, error))?;
        let mut curves = BTreeMap::<Channel, Vec<Key>>::new();
        let mut earliest = 0.0;
        for (index, keyframe) in settings.keys.iter().enumerate() {
            let (time, fault) = (keyframe.time, |error| (Some(index), error));
            for (channel, value) in values(rig, &columns, keyframe, earliest).map_err(fault)? {
                let is_offset = mode == Mode::Add || !matches!(channel, Channel::Joint(_));
                if is_offset && time == 0.0 && value != 0.0 {
                    return Err(fault(
                        "an offset starts from zero; give this key a later `time`".into(),
                    ));
                }
                let first = Key { value: if is_offset { 0.0 } else { value }, ..Key::default() };
                let keys = curves.entry(channel).or_insert_with(|| vec![first]);
                keys.extend((time > 0.0).then_some(Key { time, value, slope: 0.0 }));
            }
            earliest = time + 1e-6;
        }
        curves.values_mut().for_each(|keys| set_slopes(keys));
        let duration = settings.keys.last().map_or(0.0, |key| key.time);
        let choreography = Choreography::read(&settings.keys);
        let choreography = choreography.map_err(|(key, error)| (Some(key), error))?.map(Arc::new);
        Ok(Self { curves: curves.into_iter().collect(), duration, choreography })
    }

    /// Every channel's value. It is at rest at its start and at its end, unless that is `joined` to
    /// another loop of a [`Self::cycle`].
    pub fn sample(&self, time: f64, joined: [bool; 2]) -> impl Iterator<Item = (Channel, f64)> {
        self.curves.iter().map(move |(channel, keys)| {
            let next = keys.partition_point(|key| key.time <= time);
            if next == 0 || next == keys.len() {
                return (*channel, keys[next.saturating_sub(1)].value);
            }
            let at_end =
                |key: Key, stops: bool| if stops { Key { slope: 0.0, ..key } } else { key };
            let from = at_end(keys[next - 1], next == 1 && !joined[0]);
            let to = at_end(keys[next], next + 1 == keys.len() && !joined[1]);
            (*channel, hermite(&from, &to, time))
        })
    }

    /// Each channel's first value and its last.
    pub fn ends(&self) -> impl Iterator<Item = (Channel, [f64; 2])> {
        let curves = self.curves.iter();
        curves.map(|(channel, keys)| (*channel, [keys[0].value, keys[keys.len() - 1].value]))
    }

    /// Each channel's lowest and highest value, and its highest mean speed from one key to the next.
    pub fn extremes(&self) -> impl Iterator<Item = (Channel, [f64; 3])> {
        self.curves.iter().map(|(channel, keys)| {
            let values = || keys.iter().map(|key| key.value);
            let speeds = keys.windows(2).map(|pair| secant(&pair[0], &pair[1]).abs());
            let lowest = values().fold(f64::INFINITY, f64::min);
            (*channel, [lowest, values().fold(lowest, f64::max), speeds.fold(0.0, f64::max)])
        })
    }

    /// The same on fewer channels, and without the feet.
    pub fn only(&self, keeps: impl Fn(Channel) -> bool) -> Self {
        let curves = self.curves.iter().filter(|(channel, _)| keeps(*channel));
        Self { curves: curves.cloned().collect(), duration: self.duration, choreography: None }
    }

    /// The same, made to loop: it ends by taking `return_time` to go back to its first values, and
    /// moves on through them. That time may be zero only if it ends there anyway.
    pub fn cycle(&self, return_time: f64) -> Self {
        let mut cycle = Self { duration: self.duration + return_time, ..self.clone() };
        for (_, keys) in &mut cycle.curves {
            let (first, last) = (keys[0], keys[keys.len() - 1]);
            keys.extend((last.time < self.duration).then_some(Key { time: self.duration, ..last }));
            let returns = cycle.duration > self.duration;
            keys.extend(returns.then_some(Key { time: cycle.duration, ..first }));
            set_slopes(keys);
            let last = keys.len() - 1;
            if last > 0 {
                let slope = smooth(secant(&keys[last - 1], &keys[last]), secant(&first, &keys[1]));
                (keys[0].slope, keys[last].slope) = (slope, slope);
            }
        }
        cycle
    }
}

/// The joints that each key's `values` are for.
fn columns(rig: &Rig, names: &[String]) -> Result<Vec<JointId>, Error> {
    let mut joints = Vec::new();
    for name in names {
        let (joint, _) = resolve(rig, &JointValues::from([(name.clone(), 0.0)]))?[0];
        if joints.contains(&joint) {
            return Err(format!("`{name}` is listed twice").into());
        }
        joints.push(joint);
    }
    Ok(joints)
}

fn values(
    rig: &Rig,
    columns: &[JointId],
    keyframe: &Keyframe,
    earliest: f64,
) -> Result<Vec<(Channel, f64)>, Error> {
    let time = within("time", keyframe.time, 0.0..=3600.0)?;
    if time < earliest {
        return Err(format!("`time` is {time}; each key must be later than the one before").into());
    }
    let mut joints = resolve(rig, &keyframe.joints)?;
    if let Some(row) = &keyframe.values {
        if row.len() != columns.len() {
            return Err(format!(
                "`values` has {}, and the clip lists {} `joints`; give one value for each",
                row.len(),
                columns.len()
            )
            .into());
        }
        if let Some((joint, _)) = joints.iter().find(|(joint, _)| columns.contains(joint)) {
            return Err(format!("`{}` is in `values` already", rig.joints[*joint].name).into());
        }
        for (&joint, &value) in columns.iter().zip(row) {
            joints.push((joint, within("values", value, -1e3..=1e3)?));
        }
    }
    let joints = joints.into_iter();
    let mut values: Vec<_> = joints.map(|(joint, value)| (Channel::Joint(joint), value)).collect();
    for (axis, &value) in keyframe.pelvis_shift.iter().flatten().enumerate() {
        values.push((Channel::PelvisShift(axis), within("pelvis_shift", value, -1.0..=1.0)?));
    }
    for (axis, &value) in keyframe.pelvis_turn.iter().flatten().enumerate() {
        values.push((Channel::PelvisTurn(axis), within("pelvis_turn", value, -1.0..=1.0)?));
    }
    Ok(values)
}

/// Of every key but the first and the last.
pub fn set_slopes(keys: &mut [Key]) {
    for index in 1..keys.len() - 1 {
        let before = secant(&keys[index - 1], &keys[index]);
        keys[index].slope = smooth(before, secant(&keys[index], &keys[index + 1]));
    }
}

pub fn secant(from: &Key, to: &Key) -> f64 {
    (to.value - from.value) / (to.time - from.time)
}

/// The slope between two secants. Their harmonic mean is under twice either, which keeps the cubic
/// monotone.
pub fn smooth(before: f64, after: f64) -> f64 {
    if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
}

/// Outside the keys, the nearest one's.
pub fn value_at(keys: &[Key], time: f64) -> f64 {
    match keys.partition_point(|key| key.time <= time) {
        next if next == 0 || next == keys.len() => keys[next.saturating_sub(1)].value,
        next => hermite(&keys[next - 1], &keys[next], time),
    }
}

fn hermite(from: &Key, to: &Key, time: f64) -> f64 {
    let span = to.time - from.time;
    let s = (time - from.time) / span;
    let bend = span * s * (1.0 - s) * (from.slope * (1.0 - s) - to.slope * s);
    from.value + (to.value - from.value) * s * s * (3.0 - 2.0 * s) + bend
}
