//! When an element runs, and how far through its loops it is. Times are nanoseconds, and the
//! arithmetic is exact, so no count depends on where the ticks fall.

use super::easing::Easing;

/// A number of loops, or a time, that is never reached.
pub const FOREVER: i64 = i64::MAX;

pub fn nanos(seconds: f64) -> i64 {
    (seconds * 1e9).round() as i64
}

/// Infinite for [`FOREVER`].
pub fn seconds(nanos: i64) -> f64 {
    if nanos == FOREVER { f64::INFINITY } else { nanos as f64 / 1e9 }
}

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: i64,
    /// Of all the loops, or of one if they are endless. Then it is not zero.
    pub length: i64,
    pub loops: i64,
    pub easing: Easing,
}

impl Span {
    pub fn stop(&self) -> i64 {
        if self.loops == FOREVER { FOREVER } else { self.start + self.length }
    }

    /// The loop under way, from 0, and the eased share of it that is done. Outside the span, the
    /// start of the first loop or the end of the last.
    pub fn lap(&self, time: i64) -> (i64, f64) {
        if time >= self.stop() {
            return (self.loops - 1, 1.0);
        }
        if time <= self.start {
            return (0, 0.0);
        }
        let in_length = if self.loops == FOREVER { 1 } else { self.loops };
        let scaled = i128::from(time - self.start) * i128::from(in_length);
        let length = i128::from(self.length);
        let share = (scaled % length) as i64 as f64 / self.length as f64;
        ((scaled / length) as i64, self.easing.at(share))
    }

    /// When a loop, from 0, begins.
    pub fn start_of(&self, lap: i64) -> i64 {
        let in_length = if self.loops == FOREVER { 1 } else { self.loops };
        let into = i128::from(self.length) * i128::from(lap) / i128::from(in_length);
        self.start.saturating_add(into as i64)
    }

    /// How many loops have begun, at `time` or before.
    pub fn begun(&self, time: i64) -> i64 {
        if time < self.start { 0 } else { self.lap(time).0 + 1 }
    }
}
