//! Mixes what a frame says is sounding, and keeps it on the controller's clock. Times are seconds.
//!
//! The sound follows the motion, as a tape follows a time code: a small error is worked off by a change of pace too
//! slight to hear, and a large one by a splice.

use super::alsa::RATE;
use limber_core::sequence::Sounding;
use limber_io::audio::Audio;
use std::f64::consts::PI;
use std::sync::{Arc, LazyLock};

const SAMPLE: f64 = 1.0 / RATE as f64;
/// The error past which it splices, and the length of the splice.
const ASTRAY: f64 = 0.012;
const FADE: f64 = 0.005;
/// In which an error would be worked off, and the most by which the pace changes for that: five cents.
const MENDING: f64 = 0.5;
const TRIM: f64 = 0.003;
/// Of the resampling kernel: lobes on each side, points in each lobe, and the most that it is widened for a
/// sound that goes by faster than the output.
const LOBES: usize = 8;
const POINTS: usize = 1024;
const WIDEST: f64 = 4.0;

static LANCZOS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let points = (0..LOBES * POINTS).map(|point| point as f64 / POINTS as f64);
    points.map(|x| (sinc(x) * sinc(x / LOBES as f64)) as f32).collect()
});

#[derive(Default)]
pub struct Mixer(Vec<Voice>);

struct Voice {
    audio: Arc<Audio>,
    wanted: Sounding,
    is_wanted: bool,
    position: f64,
    /// How far behind it is, averaged.
    error: f64,
    gain: f64,
}

impl Mixer {
    /// `out` begins to be heard `ahead` of the frame that had `sounds`.
    pub fn mix(&mut self, sounds: &[Sounding], ahead: f64, out: &mut [[i16; 2]]) {
        self.0.iter_mut().for_each(|voice| voice.is_wanted = false);
        for &wanted in sounds {
            let position = wanted.position + ahead * wanted.speed;
            let off = |voice: &Voice| (position - voice.position).abs();
            let free = self.0.iter_mut().filter(|it| !it.is_wanted && it.audio.id == wanted.id);
            let nearest = free.min_by(|a, b| off(a).total_cmp(&off(b)));
            if let Some(voice) = nearest.filter(|voice| off(voice) < ASTRAY * wanted.speed) {
                voice.error += 0.1 * (position - voice.position - voice.error);
                (voice.wanted, voice.is_wanted) = (wanted, true);
            } else if let Some(audio) = Audio::find(wanted.id) {
                let gain = if position <= 0.0 && wanted.from == 0.0 { wanted.volume } else { 0.0 };
                self.0.push(Voice { audio, wanted, is_wanted: true, position, error: 0.0, gain });
            }
        }
        for frame in out {
            let sides = self.0.iter_mut().map(Voice::next);
            let sum = sides.fold([0.0; 2], |sum, sides| [sum[0] + sides[0], sum[1] + sides[1]]);
            *frame = sum.map(|side| side.round() as i16);
        }
        self.0.retain(|voice| voice.is_wanted || voice.gain > 0.0);
    }
}

impl Voice {
    fn next(&mut self) -> [f32; 2] {
        let Sounding { from, to, speed, volume, .. } = self.wanted;
        let is_heard =
            self.is_wanted && (from == 0.0 || self.position >= from) && self.position < to;
        let slew = volume.max(self.gain).max(0.01) * SAMPLE / FADE;
        self.gain += (volume * f64::from(is_heard) - self.gain).clamp(-slew, slew);
        let sides = if self.gain > 0.0 { self.sample(speed) } else { [0.0; 2] };
        self.position += SAMPLE * speed * (1.0 + (self.error / speed / MENDING).clamp(-TRIM, TRIM));
        sides.map(|side| side * self.gain as f32)
    }

    fn sample(&self, speed: f64) -> [f32; 2] {
        let Audio { rate, channels, ref samples, .. } = *self.audio;
        let (place, width) = (self.position * f64::from(rate), speed * f64::from(rate) * SAMPLE);
        let width = width.clamp(1.0, WIDEST);
        let first = (place - LOBES as f64 * width).ceil().max(0.0) as usize;
        let (kernel, mut sum) = (&*LANCZOS, [0.0; 2]);
        for (at, frame) in samples
            .chunks_exact(channels)
            .enumerate()
            .skip(first)
            .take(2 * (LOBES as f64 * width) as usize + 2)
        {
            let point = ((at as f64 - place).abs() / width * POINTS as f64 + 0.5) as usize;
            let weight = kernel.get(point).unwrap_or(&0.0) / width as f32;
            sum = [
                sum[0] + weight * f32::from(frame[0]),
                sum[1] + weight * f32::from(frame[channels - 1]),
            ];
        }
        sum
    }
}
