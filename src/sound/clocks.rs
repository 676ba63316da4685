//! When a tick was, and when a sample will be heard, from readings that threads take late. Times are seconds on
//! one monotonic clock.

/// The share of real time by which frames' stamps may fall behind it, as a slow simulator's do.
const SLOWER: f64 = 0.1;
/// A reading that is further off is believed at once: the clock has jumped, or the output has run dry.
const STAMP_JUMP: f64 = 0.5;
const OUTPUT_JUMP: f64 = 0.03;
/// The share of any other reading of the output that is believed.
const TRUST: f64 = 0.03;

/// The frame that came soonest after its stamp shows where the stamps lie.
#[derive(Default)]
pub struct TickClock {
    /// The last arrival, and the clock less the stamps.
    last: Option<(f64, f64)>,
}

impl TickClock {
    pub fn time_of(&mut self, stamp: f64, arrival: f64) -> f64 {
        let seen = arrival - stamp;
        let kept = self.last.map(|(then, offset)| offset + SLOWER * (arrival - then));
        let offset =
            kept.filter(|kept| seen - kept < STAMP_JUMP).map_or(seen, |kept| kept.min(seen));
        self.last = Some((arrival, offset));
        stamp + offset
    }
}

/// When the next sample that is written will be heard.
#[derive(Default)]
pub struct OutputClock(pub f64);

impl OutputClock {
    /// After so many more `seconds` have been written, the output gave that `reading` of it.
    pub fn advance(&mut self, seconds: f64, reading: f64) {
        let surprise = reading - (self.0 + seconds);
        self.0 += seconds + if surprise.abs() > OUTPUT_JUMP { surprise } else { TRUST * surprise };
    }
}
