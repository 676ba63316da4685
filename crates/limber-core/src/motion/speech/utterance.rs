//! What a mouth is to do throughout a recording.

use super::{FRAME_RATE, Voice, greatest, sides};
use crate::math::signal::blurred;
use crate::math::{ease, lerp};
use crate::rig::Rig;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A stressed syllable is the widest for that many seconds either way, and at least that open. Its beat rises
/// and falls in the same time.
const BEAT: f64 = 0.3;
const STRESSED: f64 = 0.7;
/// The share of a jaw's speed that is planned with, and the most seconds by which it looks ahead.
const USED_SPEED: f64 = 0.9;
const FORESIGHT: f64 = 0.4;
/// Frames either way, over which one drawn shape becomes the next.
const TRANSITION: usize = 5;
/// What stands for 1.
const FULL: f64 = 30_000.0;

/// What a recording asks of a mouth.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<[i16; 3]>", into = "Vec<[i16; 3]>")]
pub struct Utterance(
    /// The `open`, `spread` and `stress` of each frame. The last holds for ever.
    Arc<[[i16; 3]]>,
);

impl From<Vec<[i16; 3]>> for Utterance {
    fn from(frames: Vec<[i16; 3]>) -> Self {
        Self(frames.into())
    }
}

impl From<Utterance> for Vec<[i16; 3]> {
    fn from(utterance: Utterance) -> Self {
        utterance.0.to_vec()
    }
}

impl Utterance {
    /// One that `ends` shuts the mouth afterwards.
    pub(super) fn new(open: &[f64], spread: &[f64], ends: bool) -> Self {
        let is_stressed = |&at: &usize| {
            let [before, after] = sides(open, at, BEAT);
            open[at] > STRESSED
                && open[at] >= greatest(after)
                && open[at] > greatest(&before[..before.len() - 1])
        };
        let (mut stress, reach) = (vec![0.0; open.len()], (BEAT * FRAME_RATE) as usize);
        for peak in (0..open.len()).filter(is_stressed) {
            let near = stress.iter_mut().enumerate().skip(peak.saturating_sub(reach));
            for (at, stress) in near.take_while(|(at, _)| *at < peak + reach) {
                *stress += ease(1.0 - at.abs_diff(peak) as f64 / reach as f64);
            }
        }
        let frame = |at: usize| [open[at], spread[at], stress[at]].map(|it| (it * FULL) as i16);
        Self((0..open.len()).map(frame).chain(ends.then_some([0; 3])).collect())
    }

    /// Of shapes that were drawn by hand or by another program: the seconds at which each begins, in order, and
    /// its `open` and `spread`. The last marks the end.
    pub fn from_shapes(shapes: &[(f64, [f64; 2])]) -> Self {
        let frames = shapes.last().map_or(0, |last| (last.0 * FRAME_RATE).round() as usize);
        let [open, spread] = [0, 1].map(|part| {
            let of = |at: usize| {
                let begun = shapes.partition_point(|it| it.0 * FRAME_RATE <= at as f64 + 0.5);
                shapes[..begun].last().map_or(0.0, |shape| shape.1[part])
            };
            blurred(&Vec::from_iter((0..frames).map(of)), TRANSITION)
        });
        Self::new(&open, &spread, true)
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.0.len() as f64 / FRAME_RATE
    }

    /// For the tick that is `time` seconds into it, where it plays at that `speed`. It leads by the motor's lag.
    /// A slow jaw opens less, and still shuts on time.
    pub(crate) fn voice(&self, rig: &Rig, time: f64, speed: f64) -> Voice {
        let openings = rig.anatomy.jaw.map_or(f64::INFINITY, |jaw| {
            let travel = (jaw.open - rig.rest[jaw.joint]).abs();
            USED_SPEED * rig.joints[jaw.joint].limits.velocity / (travel * speed)
        });
        let of = |part: usize, frame: i64| {
            let frame = usize::try_from(frame).ok().and_then(|at| self.0.get(at).or(self.0.last()));
            frame.map_or(0.0, |frame| f64::from(frame[part]) / FULL)
        };
        let reach = (FORESIGHT.min(1.0 / openings) * FRAME_RATE) as i64;
        let slope = openings.min(FRAME_RATE) / FRAME_RATE;
        let allowed = |frame: i64| {
            let bounds = (-reach..=reach).map(|by| of(0, frame + by) + slope * by.abs() as f64);
            bounds.fold(1.0, f64::min)
        };
        let at = |lead: f64, of: &dyn Fn(i64) -> f64| {
            let place = (time + lead * speed).clamp(-1.0, self.seconds()) * FRAME_RATE;
            let frame = place.floor() as i64;
            lerp(of(frame), of(frame + 1), place - place.floor())
        };
        let lag = rig.speech_lag();
        Voice {
            open: at(lag, &allowed).clamp(0.0, 1.0),
            spread: at(lag, &|frame| of(1, frame)).clamp(-1.0, 1.0),
            stress: at(lag + super::mouth::BEAT_LAG, &|frame| of(2, frame)).clamp(0.0, 1.0),
        }
    }
}
