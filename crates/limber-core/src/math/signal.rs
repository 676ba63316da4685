//! Rows of values at even times.

use std::ops::{Add, Mul, Range};

/// With a triangle that reaches `radius` keys either way.
pub fn blurred<T>(values: &[T], radius: usize) -> Vec<T>
where
    T: Copy + Add<Output = T> + Mul<f64, Output = T>,
{
    let width = (radius + 1) as f64;
    let blur = |at: usize| {
        (1..=radius).fold(values[at] * (1.0 / width), |sum, step| {
            let pair = values[at.saturating_sub(step)] + values[(at + step).min(values.len() - 1)];
            sum + pair * ((width - step as f64) / (width * width))
        })
    };
    (0..values.len()).map(blur).collect()
}

/// The least within `radius` keys of each.
pub fn eroded(values: &[f64], radius: usize) -> Vec<f64> {
    let near = |at: usize| &values[at.saturating_sub(radius)..values.len().min(at + radius + 1)];
    (0..values.len()).map(|at| near(at).iter().copied().fold(f64::MAX, f64::min)).collect()
}

/// Each stretch that is `wanted`.
pub fn runs(flags: &[bool], wanted: bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let all = flags.chunk_by(|a, b| a == b).map(|run| {
        end += run.len();
        end - run.len()..end
    });
    all.filter(|run| flags[run.start] == wanted).collect()
}

/// Each gap goes straight from the value before it to the one after, or holds the one that it has.
pub fn bridged<T>(values: &[Option<T>]) -> Vec<T>
where
    T: Copy + Default + Add<Output = T> + Mul<f64, Output = T>,
{
    let mut all = Vec::from_iter(values.iter().map(|value| value.unwrap_or_default()));
    for gap in runs(&Vec::from_iter(values.iter().map(Option::is_some)), false) {
        let [before, after] =
            [gap.start.wrapping_sub(1), gap.end].map(|at| values.get(at).copied().flatten());
        let Some((from, to)) = before.or(after).zip(after.or(before)) else { break };
        for at in gap.clone() {
            let share = (at + 1 - gap.start) as f64 / (gap.len() + 1) as f64;
            all[at] = from * (1.0 - share) + to * share;
        }
    }
    all
}

/// `share` is from 0 to 1. Zero if there are no values.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f64 * share) as usize, f64::total_cmp).1
}

/// Bounds the `step` from each value to the next, and the `bend` between two steps, with no lag.
pub fn restrain(values: &mut [f64], step: f64, bend: f64) {
    let follow = |last: &mut f64, value: &f64| {
        *last = value.clamp(*last - step, *last + step);
        Some(*last)
    };
    let backwards = Vec::from_iter(values.iter().rev().scan(values[values.len() - 1], follow));
    let mut last = values[0];
    for (value, other) in values.iter_mut().zip(backwards.iter().rev()) {
        follow(&mut last, value);
        *value = 0.5 * (last + other);
    }
    for _ in 0..200 {
        let mut most: f64 = 0.0;
        for at in 1..values.len() - 1 {
            let own = values[at - 1] - 2.0 * values[at] + values[at + 1];
            values[at] += 0.5 * (own - own.clamp(-bend, bend));
            most = most.max(own.abs());
        }
        if most < 1.05 * bend {
            break;
        }
    }
}
