//! An element that plays a clip, and its fades.
//!
//! An override fades in *before* its start, holding its first pose, and out *after* its stop, so
//! between the two it plays exactly as it was written. An offset starts from zero and needs no
//! approach; its fades swell and shrink it inside its span.

use super::layer::{Layer, safe_time};
use super::span::{Span, nanos, seconds};
use crate::math::ease;
use crate::motion::clip::{Channel, Clip, Mode};
use crate::rig::{JointId, Rig};
use smart_default::SmartDefault;
use std::sync::Arc;

/// How gently joints go to a clip and leave it.
#[derive(Debug, Clone, Copy, SmartDefault)]
pub struct Manner {
    /// The least seconds, in and out.
    #[default([0.3; 2])]
    pub fades: [f64; 2],
    /// The highest mean speed of a joint.
    #[default = 1.0]
    pub speed: f64,
}

#[derive(Debug, Clone)]
pub struct Animation {
    pub span: Span,
    pub clip: Arc<Clip>,
    pub mode: Mode,
    pub yields: bool,
    pub weight: f64,
    pub manner: Manner,
    /// Seconds in which an offset swells and shrinks.
    pub swell: [f64; 2],
    /// Its fade in counts in full, even where other clips have its joints already.
    pub crossfades: bool,
    /// It fills its sequence and ends as it began, so it runs on into the next loop with no fade.
    pub seamless: bool,
    /// Nanoseconds of fading in: in the sequence's first loop, and in any other.
    pub lead: [i64; 2],
    /// Nanoseconds of fading out.
    pub tail: i64,
}

/// One loop of a sequence, as its elements see it.
#[derive(Debug, Clone, Copy)]
pub struct Pass {
    /// Nanoseconds from its start; negative before it.
    pub time: i64,
    pub length: i64,
    pub is_first: bool,
    pub is_last: bool,
}

impl Animation {
    /// How much of it applies.
    pub fn weight_in(&self, pass: &Pass) -> f64 {
        let Pass { time, length, is_first, is_last } = *pass;
        let (early, late) = (self.span.start - time, time.saturating_sub(self.span.stop()));
        // Between loops a fade reaches no further than the next one.
        let between = |fade: i64| if self.seamless { 0 } else { fade.min(length) };
        let fade = |distance: i64, time: i64| ease(1.0 - distance as f64 / time as f64);
        let swell = |inside: i64, time: f64| {
            if time > 0.0 { ease(seconds(inside.saturating_neg()) / time) } else { 1.0 }
        };
        let share = if early > 0 {
            fade(early, if is_first { self.lead[0] } else { between(self.lead[1]) })
        } else if late > 0 || (late == 0 && self.seamless && !is_last) {
            fade(late.max(1), if is_last { self.tail } else { between(self.tail) })
        } else {
            swell(early, self.swell[0]) * swell(late, self.swell[1])
        };
        self.weight * share
    }

    pub fn pose(&self, rig: &Rig, pass: &Pass, layer: &mut Layer) {
        let weight = self.weight_in(pass);
        if weight == 0.0 {
            return;
        }
        let (lap, share) = self.span.lap(pass.time);
        let joined = [
            lap > 0 || (self.seamless && !pass.is_first),
            lap + 1 < self.span.loops || (self.seamless && !pass.is_last),
        ];
        for (channel, value) in self.clip.sample(share * self.clip.duration, joined) {
            match self.overridden(channel) {
                Some(joint) => {
                    let position = rig.joints[joint].limits.clamp(value);
                    layer.override_with(joint, position - rig.rest[joint], weight, self.yields);
                }
                None => layer.add(channel, weight * value),
            }
        }
    }

    pub fn overrides(&self) -> impl Iterator<Item = JointId> {
        self.clip.ends().filter_map(|(channel, _)| self.overridden(channel))
    }

    fn overridden(&self, channel: Channel) -> Option<JointId> {
        match (self.mode, channel) {
            (Mode::Override, Channel::Joint(joint)) => Some(joint),
            _ => None,
        }
    }

    /// The fade in that reaches its first pose safely from what `beneath` makes of the rest pose.
    pub fn lead_over(&self, rig: &Rig, beneath: &Layer) -> i64 {
        let uncovered = self.overrides().map(|joint| beneath.uncovered(joint)).fold(0.0, f64::max);
        let least = self.manner.fades[0] * if self.crossfades { 1.0 } else { uncovered };
        nanos(self.time_between(rig, 0, beneath).max(least))
    }

    /// The fade out that goes safely from its last pose to what is `beneath`.
    pub fn tail_over(&self, rig: &Rig, beneath: &Layer) -> i64 {
        let time = self.time_between(rig, 1, beneath);
        match self.mode {
            Mode::Add if time == 0.0 || self.swell[1] > 0.0 => 0,
            _ => nanos(time.max(self.manner.fades[1])),
        }
    }

    fn time_between(&self, rig: &Rig, end: usize, beneath: &Layer) -> f64 {
        let gaps = self.clip.ends().map(|(channel, ends)| {
            let gap = self.overridden(channel).map_or(ends[end], |joint| {
                let position = rig.joints[joint].limits.clamp(ends[end]);
                position - rig.rest[joint] - beneath.posed(joint, 0.0)
            });
            (channel, self.weight * gap)
        });
        safe_time(rig, self.manner.speed, gaps)
    }
}
