//! How well the control thread keeps time.

use hdrhistogram::Histogram;
use parking_lot::Mutex;
use smart_default::SmartDefault;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Longer times, in nanoseconds, are recorded as this.
const LONGEST: u64 = 60_000_000_000;

/// Of one tick, in nanoseconds.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub lateness: i64,
    pub work: i64,
    /// If it took a new look or aim target.
    pub target_arrived: Option<Instant>,
}

/// Totals since the start.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "ros"), allow(dead_code, reason = "only the node reports them all"))]
pub struct Statistics {
    pub ticks: u64,
    /// Deadlines that passed with no tick.
    pub overruns: u64,
    pub dropped_events: u64,
    /// Frames that found the reader too far behind.
    pub dropped_frames: u64,
    /// From a deadline to the wake-up.
    pub lateness: Spread,
    /// From the wake-up to the finished frame.
    pub work: Spread,
    /// From a target's arrival until the reader is done with the first frame that heeds it.
    pub response: Spread,
}

#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub median: Duration,
    pub p99: Duration,
    pub worst: Duration,
}

#[derive(Clone, Default)]
pub struct Monitor(Arc<Totals>);

/// The control thread touches only the atomics; the reader of frames fills the histograms.
#[derive(Default)]
struct Totals {
    ticks: AtomicU64,
    overruns: AtomicU64,
    dropped_events: AtomicU64,
    dropped_frames: AtomicU64,
    lateness: Times,
    work: Times,
    response: Times,
}

#[derive(SmartDefault)]
struct Times(
    #[default(Histogram::new_with_max(LONGEST, 2).expect("constant, valid bounds").into())]
    Mutex<Histogram<u64>>,
);

impl Monitor {
    pub fn statistics(&self) -> Statistics {
        Statistics {
            ticks: self.0.ticks.load(Relaxed),
            overruns: self.0.overruns.load(Relaxed),
            dropped_events: self.0.dropped_events.load(Relaxed),
            dropped_frames: self.0.dropped_frames.load(Relaxed),
            lateness: spread(&self.0.lateness),
            work: spread(&self.0.work),
            response: spread(&self.0.response),
        }
    }

    pub(super) fn count_tick(&self, skipped: u64) {
        self.0.ticks.fetch_add(1, Relaxed);
        self.0.overruns.fetch_add(skipped, Relaxed);
    }

    pub(super) fn count_dropped_event(&self) {
        self.0.dropped_events.fetch_add(1, Relaxed);
    }

    pub(super) fn count_dropped_frame(&self) {
        self.0.dropped_frames.fetch_add(1, Relaxed);
    }

    pub(super) fn record(&self, timing: Timing) {
        self.0.lateness.0.lock().saturating_record(timing.lateness as u64);
        self.0.work.0.lock().saturating_record(timing.work as u64);
    }

    pub(super) fn record_response(&self, target_arrived: Instant) {
        self.0.response.0.lock().saturating_record(target_arrived.elapsed().as_nanos() as u64);
    }
}

fn spread(Times(histogram): &Times) -> Spread {
    let histogram = histogram.lock();
    let at = |quantile| Duration::from_nanos(histogram.value_at_quantile(quantile));
    Spread { median: at(0.5), p99: at(0.99), worst: at(1.0) }
}
