//! Speech. A [`Listener`] turns a recording into an [`Utterance`], for a sequence to say. An [`Ear`] turns live
//! audio into a [`Voice`] for each tick.

mod ear;
mod listener;
mod mouth;
mod utterance;
mod vowels;

pub use ear::Ear;
pub use listener::Listener;
pub(super) use mouth::Mouth;
pub use mouth::Voice;
pub use utterance::Utterance;

/// Frames of analysis in a second.
const FRAME_RATE: f64 = 200.0;

/// The frames of so many seconds up to `at`, and from it on.
fn sides(values: &[f64], at: usize, seconds: f64) -> [&[f64]; 2] {
    let reach = (seconds * FRAME_RATE).round() as usize;
    [&values[at.saturating_sub(reach)..=at], &values[at..values.len().min(at + reach + 1)]]
}

fn greatest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}
