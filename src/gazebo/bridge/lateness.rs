//! How late the commands reach a world that runs free, in its own time.

use crate::wire::{SECOND, in_seconds};

/// A robot that balances can bear about this, besides its sensors' own delay.
const BEARABLE: i64 = SECOND / 100;
/// Commands that are judged together, and the share of them that may be later than that.
const BATCH: usize = 2500;
const SHARE: f64 = 0.01;

#[derive(Default)]
pub struct Lateness {
    /// Nanoseconds.
    batch: Vec<i64>,
}

impl Lateness {
    /// Of a command with this stamp, which is handed on at `time`. Logs each batch.
    pub fn add(&mut self, stamp: i64, time: i64) {
        self.batch.extend((stamp != 0).then(|| time.saturating_sub(stamp)));
        if self.batch.len() < BATCH {
            return;
        }
        self.batch.sort_unstable();
        let [median, nearly_all, all] =
            [0.5, 1.0 - SHARE, 1.0].map(|share| self.batch[((BATCH - 1) as f64 * share) as usize]);
        self.batch.clear();
        let [median_ms, nearly_all_ms, all_ms] =
            [median, nearly_all, all].map(|it| (1e4 * in_seconds(it)).round() / 10.0);
        let figures = format!(
            "commands are late by {median_ms} ms (median), {nearly_all_ms} ms (99%), {all_ms} ms (most)"
        );
        if nearly_all > BEARABLE {
            tracing::warn!(
                "{figures}; for balance, make the world with a lower --real-time-factor"
            );
        } else {
            tracing::debug!("{figures}");
        }
    }
}
