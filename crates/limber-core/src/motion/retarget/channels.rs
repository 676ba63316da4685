//! Which joint each curve of an animation drives.

use super::bone_names::split;
use super::source::{Curve, CurveKind, Motion};
use crate::error::{Error, find_name, under};
use crate::math::lerp;
use crate::motion::joints::{independent_joints, resolve, rest_axis};
use crate::rig::settings::{ChannelSettings, JointValues};
use crate::rig::{JointId, Rig};
use itertools::Itertools;
use std::collections::BTreeMap;

/// Radians or metres either side of rest, and the share of the way to a limit: the travel of a servo whose joint
/// is only a guess.
const GUESSED_TRAVEL: [f64; 2] = [0.6, 0.5];

pub struct Channel<'a> {
    pub curve: &'a Curve,
    pub joint: JointId,
    /// The joint's positions where the curve is 0 and 1.
    range: [f64; 2],
}

impl Channel<'_> {
    pub fn at(&self, time: f64) -> f64 {
        lerp(self.range[0], self.range[1], self.curve.at(time))
    }
}

/// Those that are `given`, and those whose names are a joint's. If that is none, and there is no skeleton to
/// play, servos are dealt out from the neck outwards.
pub fn assign<'a>(
    rig: &Rig,
    motion: &'a Motion,
    given: &BTreeMap<String, ChannelSettings>,
    notes: &mut Vec<String>,
) -> Result<Vec<Channel<'a>>, Error> {
    let whole = |curve: &'a Curve, joint: JointId| {
        let (limits, rest) = (rig.joints[joint].limits, rig.rest[joint]);
        let travel = [limits.lower.max(rest - 3.2), limits.upper.min(rest + 3.2)];
        Channel {
            curve,
            joint,
            range: if curve.kind == CurveKind::Servo { travel } else { [0.0, 1.0] },
        }
    };
    let mut channels = Vec::new();
    for (name, ChannelSettings { joint, range }) in given {
        // A rig file's list serves many files.
        let Some(curve) = motion.curves.iter().find(|curve| curve.name == *name) else { continue };
        let joint = resolve(rig, &JointValues::from([(joint.clone(), 0.0)]))
            .map_err(under("channels"))?[0]
            .0;
        let channel = whole(curve, joint);
        channels.push(Channel {
            range: range.map_or(channel.range, |it| it.map(|end| end.0)),
            ..channel
        });
    }
    let free = independent_joints(rig, 0..rig.joints.len());
    let words = |name: &str| {
        let (side, words) = split(name);
        (
            side,
            words.into_iter().filter(|word| word != "joint").collect_vec(),
            name.replace(|c: char| !c.is_numeric(), ""),
        )
    };
    let by_words =
        BTreeMap::from_iter(free.iter().map(|&joint| (words(&rig.joints[joint].name), joint)));
    let namesake = |curve: &Curve| by_words.get(&words(curve.name.rsplit('/').next()?)).copied();
    let is_joint = |curve: &&Curve| curve.kind == CurveKind::Joint;
    // Only the robot that was recorded has them all. On any other, a name need not mean the same angle.
    let is_same_robot =
        motion.curves.iter().filter(is_joint).all(|it| rig.joint_named(&it.name).is_some());
    for curve in motion.curves.iter().filter(|it| !given.contains_key(&it.name)) {
        let joint = namesake(curve).filter(|_| is_same_robot || !is_joint(&curve));
        channels.extend(joint.map(|joint| whole(curve, joint)));
    }
    if channels.is_empty() && motion.bones.is_empty() {
        let anatomy = &rig.anatomy;
        let eyes = anatomy.eyes.iter().flat_map(|eye| &eye.joints);
        let arms = anatomy.arms.iter().rev().flatten().flat_map(|arm| &arm.joints);
        let pans_first = |&&joint: &&JointId| 2 - rest_axis(rig, joint).iamax();
        let order = anatomy
            .neck
            .iter()
            .sorted_by_key(pans_first)
            .chain(eyes)
            .chain(arms)
            .chain(&anatomy.spine)
            .chain(&free);
        for (curve, &joint) in
            motion.curves.iter().zip(order.filter(|it| free.contains(it)).unique())
        {
            let (channel, rest, [most, share]) =
                (whole(curve, joint), rig.rest[joint], GUESSED_TRAVEL);
            let range = channel.range.map(|end| rest + (share * (end - rest)).clamp(-most, most));
            channels.push(Channel { range, ..channel });
        }
        let word = crate::rig::remedy::word;
        let pair = |it: &Channel| {
            format!("{}: {{joint: {}}}", word(&it.curve.name), word(&rig.joints[it.joint].name))
        };
        notes.push(format!(
            "the file names no joints, so these are guessed, over part of their ranges; give the clip or a rig \
             file's `retarget` the right ones: channels: {{{}}}",
            channels.iter().map(pair).join(", ")
        ));
    }
    let channels = channels.into_iter().unique_by(|channel| channel.joint).collect_vec();
    let is_lost = |curve: &&Curve| {
        !is_joint(curve)
            && curve.values.iter().any(|value| (value - curve.values[0]).abs() > 0.02)
            && !channels.iter().any(|it| it.curve.name == curve.name)
    };
    let lost = motion.curves.iter().filter(is_lost).map(|curve| &curve.name).take(20).join("`, `");
    if !lost.is_empty() {
        notes.push(format!("left out, with no joint under `channels`: `{lost}`"));
    }
    Ok(channels)
}

/// The clip's own `channels` must all be in it.
pub fn check(motion: &Motion, given: &BTreeMap<String, ChannelSettings>) -> Result<(), Error> {
    let names = || motion.curves.iter().map(|curve| &*curve.name);
    given
        .keys()
        .try_for_each(|name| find_name("curve", name, names()).map(drop).map_err(under("channels")))
}
