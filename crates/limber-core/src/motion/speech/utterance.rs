//! How far the mouth is open, and which syllables are stressed, throughout a recording.
//!
//! Each band's level counts from the room's noise, or from `SPAN` under the loudest speech nearby, up to that
//! speech. So neither the gain nor a steady noise matters.

use super::{FRAME_RATE, Voice};
use crate::math::{ease, lerp};
use crate::rig::Rig;

/// Decibels: from shut to wide open, at the most and at the least; how far over the noise it starts to open;
/// and how much quieter than the loudest part of the recording a passage may be and still open it wide.
const SPAN: [f64; 2] = [24.0, 8.0];
const GATE: f64 = 1.0;
const QUIETER: f64 = 9.0;
/// The shares of the time for which a band is under its noise, and under its loudest.
const NOISE: f64 = 0.1;
const LOUDEST: f64 = 0.98;
/// Decibels of first formant over hum, beyond the speaker's usual, that would open it twice as far.
const BRIGHTER: f64 = 40.0;
/// How far a closed vowel opens it.
const CLOSED_VOWEL: f64 = 0.4;
/// Seconds either way: of the smoothing of power and of the result, of a passage, and within which a dip is a
/// consonant. Lips shut further than their sound says, so such a dip is made twice as deep.
const POWER_BLUR: f64 = 0.012;
const BLUR: f64 = 0.015;
const PASSAGE: f64 = 1.0;
const CONSONANT: f64 = 0.08;
/// A stressed syllable is the widest for that many seconds either way, and at least that open. Its beat rises
/// and falls in the same time.
const BEAT: f64 = 0.3;
const STRESSED: f64 = 0.7;
/// The share of a jaw's speed that is planned with, and the most seconds by which it looks ahead.
const USED_SPEED: f64 = 0.9;
const FORESIGHT: f64 = 0.4;

/// What a recording asks of a mouth.
#[derive(Debug, Clone, PartialEq)]
pub struct Utterance {
    /// From 0 to 1, for each frame.
    open: Vec<f64>,
    /// Seconds, in order.
    stresses: Vec<f64>,
}

impl Utterance {
    pub(super) fn from_powers(powers: &[Vec<f64>; 3]) -> Self {
        let [hum, first, second] = powers.each_ref().map(|power| Band::new(power));
        let frames = 0..hum.levels.len();
        let tilt = |at: usize| first.decibels[at] - hum.decibels[at];
        let usual = quantile(frames.clone().filter(|&at| first.levels[at] > 0.5).map(tilt), 0.5);
        let vowel = |at: usize| {
            let wide = first.levels[at] * (0.95 + (tilt(at) - usual) / BRIGHTER).clamp(0.3, 1.2);
            wide.max(CLOSED_VOWEL * second.levels[at].min(hum.levels[at]).sqrt())
        };
        let vowels: Vec<f64> = frames.clone().map(vowel).collect();
        let deepened = |at: usize| {
            let [before, after] = sides(&vowels, at, CONSONANT).map(greatest);
            (2.0 * vowels[at] - before.min(after)).clamp(0.0, 1.0)
        };
        let open = blurred(&frames.clone().map(deepened).collect::<Vec<_>>(), BLUR);
        let is_stressed = |&at: &usize| {
            let [before, after] = sides(&open, at, BEAT);
            open[at] > STRESSED.max(greatest(&before[..before.len() - 1]))
                && open[at] >= greatest(after)
        };
        let stresses = frames.filter(is_stressed).map(|at| at as f64 / FRAME_RATE).collect();
        Self { open, stresses }
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.open.len() as f64 / FRAME_RATE
    }

    /// For the tick that is `time` seconds into it. A slow jaw opens less, and still shuts on time.
    pub fn voice(&self, rig: &Rig, time: f64) -> Voice {
        let speed = rig.anatomy.jaw.map_or(f64::INFINITY, |jaw| {
            USED_SPEED * rig.joints[jaw.joint].limits.velocity
                / (jaw.open - rig.rest[jaw.joint]).abs()
        });
        let of = |frame: i64| usize::try_from(frame).ok().and_then(|at| self.open.get(at));
        let of = |frame: i64| of(frame).copied().unwrap_or(0.0);
        let place = time.clamp(-1.0, self.seconds() + 1.0) * FRAME_RATE;
        let (frame, reach) =
            (place.floor() as i64, (FORESIGHT.min(1.0 / speed) * FRAME_RATE) as i64);
        let slope = speed.min(FRAME_RATE) / FRAME_RATE;
        let allowed = |frame: i64| {
            (-reach..=reach).map(|by| of(frame + by) + slope * by.abs() as f64).fold(1.0, f64::min)
        };
        let first = self.stresses.partition_point(|&at| at < time - BEAT);
        let near = self.stresses[first..].iter().take_while(|&&at| at < time + BEAT);
        let beat: f64 = near.map(|at| ease(1.0 - (at - time).abs() / BEAT)).sum();
        let edge = ease(time.min(self.seconds() - time) / BEAT);
        Voice {
            open: lerp(allowed(frame), allowed(frame + 1), place - place.floor()).clamp(0.0, 1.0),
            stress: (beat * edge).clamp(0.0, 1.0),
        }
    }
}

struct Band {
    /// With the noise taken out.
    decibels: Vec<f64>,
    /// From 0 to 1.
    levels: Vec<f64>,
}

impl Band {
    fn new(power: &[f64]) -> Self {
        let in_decibels = |power: f64| 10.0 * (power.max(0.0) + 1e-14).log10();
        let power = blurred(power, POWER_BLUR);
        let noise = quantile(power.iter().copied(), NOISE);
        let decibels: Vec<f64> = power.iter().map(|power| in_decibels(power - noise)).collect();
        let least = quantile(decibels.iter().copied(), LOUDEST) - QUIETER;
        let peak =
            |at| sides(&decibels, at, PASSAGE).map(greatest).into_iter().fold(least, f64::max);
        let peaks = blurred(&(0..decibels.len()).map(peak).collect::<Vec<_>>(), 0.25 * PASSAGE);
        let level = |(now, peak): (&f64, f64)| {
            let shut = (peak - SPAN[0]).max(in_decibels(noise) + GATE);
            ((now - shut) / (peak - shut).max(SPAN[1])).clamp(0.0, 1.0)
        };
        Self { levels: decibels.iter().zip(peaks).map(level).collect(), decibels }
    }
}

/// The frames of so many seconds up to `at`, and from it on.
fn sides(values: &[f64], at: usize, seconds: f64) -> [&[f64]; 2] {
    let reach = (seconds * FRAME_RATE).round() as usize;
    [&values[at.saturating_sub(reach)..=at], &values[at..values.len().min(at + reach + 1)]]
}

fn greatest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Two moving averages, each over so many seconds either way.
fn blurred(values: &[f64], seconds: f64) -> Vec<f64> {
    let averaged = |values: &[f64]| -> Vec<f64> {
        let mean = |at: usize| {
            let [before, after] = sides(values, at, seconds);
            before.iter().chain(&after[1..]).sum::<f64>() / (before.len() + after.len() - 1) as f64
        };
        (0..values.len()).map(mean).collect()
    };
    averaged(&averaged(values))
}

/// Zero if there are none.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let place = (values.len() as f64 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f64::total_cmp).1 }
}
