//! From the power in each band to the shape of the mouth.
//!
//! Each band's level counts from the room's noise, or from `SPAN` under the loudest speech nearby, up to that
//! speech. So neither the gain nor a steady noise matters.

use super::{Utterance, greatest, sides};
use crate::math::lerp;
use crate::math::signal::{blurred, eroded, quantile};

/// Decibels: from shut to wide open, at the most and at the least;
/// and how much quieter than the loudest part of the recording a passage may be and still open it wide.
const SPAN: [f64; 2] = [24.0, 8.0];
const QUIETER: f64 = 9.0;
/// Decibels over the noise at which it starts to open: for a recording, and live, where a quiet passage is not
/// yet known to be one.
const GATE: [f64; 2] = [1.0, 3.0];
/// The shares of the time for which a band is under its noise, and under its loudest.
const NOISE: f64 = 0.1;
const LOUDEST: f64 = 0.98;
/// Decibels of first formant over hum, beyond the speaker's usual, that would open it twice as far.
const BRIGHTER: f64 = 40.0;
/// The same of the second formant over the louder bands below it, that spread the lips fully.
const THINNER: f64 = 12.0;
/// How far a closed vowel opens it.
const CLOSED_VOWEL: f64 = 0.4;
/// Frames either way, of the smoothing of power, of the jaw and of the lips.
const POWER_BLUR: usize = 4;
const JAW_BLUR: usize = 6;
const LIP_BLUR: usize = 14;
/// Frames in a block, and blocks either way in a passage.
const BLOCK: usize = 20;
const PASSAGE: usize = 10;
/// Seconds either way within which a dip is a consonant. Lips shut further than their sound says, so such a dip
/// is made twice as deep.
const CONSONANT: f64 = 0.08;

/// `powers` has a row for each frame. A recording `ends`, and live audio does not.
pub fn utterance(powers: &[[f64; 3]], ends: bool) -> Utterance {
    let [hum, first, second] =
        [0, 1, 2].map(|band| Band::new(powers.iter().map(|it| it[band]), GATE[usize::from(!ends)]));
    let frames = 0..powers.len();
    let beyond_usual = |tilt: &dyn Fn(usize) -> f64| {
        let usual = quantile(frames.clone().filter(|&at| first.levels[at] > 0.5).map(tilt), 0.5);
        Vec::from_iter(frames.clone().map(|at| tilt(at) - usual))
    };
    let brightness = beyond_usual(&|at| first.decibels[at] - hum.decibels[at]);
    let thinness = beyond_usual(&|at| {
        let (hum, first) = (hum.decibels[at], first.decibels[at]);
        second.decibels[at] - lerp(hum.max(first), hum.min(first), 0.2)
    });
    let vowel = |at: usize| {
        let wide = first.levels[at] * (0.95 + brightness[at] / BRIGHTER).clamp(0.3, 1.2);
        wide.max(CLOSED_VOWEL * second.levels[at].min(hum.levels[at]).sqrt())
    };
    let vowels = Vec::from_iter(frames.clone().map(vowel));
    let deepened = |at: usize| {
        let [before, after] = sides(&vowels, at, CONSONANT).map(greatest);
        (2.0 * vowels[at] - before.min(after)).clamp(0.0, 1.0)
    };
    let open = blurred(&Vec::from_iter(frames.clone().map(deepened)), JAW_BLUR);
    let spread =
        |at: usize| (thinness[at] / THINNER).clamp(-1.0, 1.0) * (open[at] / CLOSED_VOWEL).min(1.0);
    Utterance::new(&open, &blurred(&Vec::from_iter(frames.map(spread)), LIP_BLUR), ends)
}

struct Band {
    /// With the noise taken out.
    decibels: Vec<f64>,
    /// From 0 to 1.
    levels: Vec<f64>,
}

impl Band {
    fn new(power: impl Iterator<Item = f64>, gate: f64) -> Self {
        let in_decibels = |power: f64| 10.0 * (power.max(0.0) + 1e-14).log10();
        let power = blurred(&Vec::from_iter(power), POWER_BLUR);
        let noise = quantile(power.iter().copied(), NOISE);
        let decibels = Vec::from_iter(power.iter().map(|power| in_decibels(power - noise)));
        let least = quantile(decibels.iter().copied(), LOUDEST) - QUIETER;
        let depths = Vec::from_iter(decibels.chunks(BLOCK).map(|it| -greatest(it).max(least)));
        let depths = blurred(&eroded(&depths, PASSAGE), PASSAGE / 2);
        let floor = in_decibels(noise) + gate;
        let level = |(at, now): (usize, &f64)| {
            let [before, after] = [0, 1].map(|by| depths[(at / BLOCK + by).min(depths.len() - 1)]);
            let peak = -lerp(before, after, (at % BLOCK) as f64 / BLOCK as f64);
            let shut = (peak - SPAN[0]).max(floor);
            ((now - shut) / (peak - shut).max(SPAN[1])).clamp(0.0, 1.0)
        };
        Self { levels: decibels.iter().enumerate().map(level).collect(), decibels }
    }
}
