//! From sound to its power in the bands that tell how open a mouth is.

use super::{FRAME_RATE, Utterance, vowels};
use crate::error::{Error, ErrorKind};
use biquad::{Biquad, Coefficients, DirectForm2Transposed, Q_BUTTERWORTH_F64, Type};

/// Hertz: the voice's hum, which is all that shut lips let out; the first formant of open vowels; and the second
/// of closed ones.
const BANDS: [[f64; 2]; 3] = [[120.0, 420.0], [550.0, 1400.0], [1700.0, 3200.0]];
const RATES: std::ops::RangeInclusive<u32> = 8000..=768_000;

/// Takes a recording sample by sample, and keeps only what [`Utterance`] needs.
pub struct Listener {
    rate: f64,
    filters: [[DirectForm2Transposed<f64>; 4]; 3],
    samples: u64,
    frames: u64,
    /// Of the frame under way, and of each before it.
    sums: [f64; 3],
    pub(super) powers: Vec<[f64; 3]>,
}

impl Listener {
    /// For that many samples a second.
    pub fn new(rate: u32) -> Result<Self, Error> {
        if !RATES.contains(&rate) {
            let (least, most) = RATES.into_inner();
            let why = format!("it has {rate} samples a second; speech needs {least} to {most}");
            return Err(ErrorKind::OutOfRange.because(why));
        }
        let rate = f64::from(rate);
        let filter = |(kind, corner): (Type<f64>, f64)| {
            let made =
                Coefficients::from_normalized_params(kind, 2.0 * corner / rate, Q_BUTTERWORTH_F64);
            DirectForm2Transposed::new(made.expect("each corner is under half the least rate"))
        };
        let band = |[low, high]: [f64; 2]| {
            let (low, high) = ((Type::HighPass, low), (Type::LowPass, high));
            [low, low, high, high].map(filter)
        };
        Ok(Self {
            rate,
            filters: BANDS.map(band),
            samples: 0,
            frames: 0,
            sums: [0.0; 3],
            powers: Vec::new(),
        })
    }

    /// At any scale. One that is not finite counts as silence.
    pub fn hear(&mut self, sample: f32) {
        // The offset, which no band passes, keeps silence from decaying into slow subnormal numbers.
        let sample = 1e-12 + if sample.is_finite() { f64::from(sample) } else { 0.0 };
        for (filters, sum) in self.filters.iter_mut().zip(&mut self.sums) {
            *sum += filters.iter_mut().fold(sample, |signal, filter| filter.run(signal)).powi(2);
        }
        self.samples += 1;
        if self.seconds() * FRAME_RATE >= (self.frames + 1) as f64 {
            self.frames += 1;
            self.powers
                .push(std::mem::take(&mut self.sums).map(|sum| sum * FRAME_RATE / self.rate));
        }
    }

    /// How much it has heard.
    pub fn seconds(&self) -> f64 {
        self.samples as f64 / self.rate
    }

    /// What was said.
    pub fn finish(self) -> Utterance {
        vowels::utterance(&self.powers, true)
    }
}
