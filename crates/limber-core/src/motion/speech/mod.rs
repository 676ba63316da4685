//! Speech: a [`Listener`] turns a recording into an [`Utterance`], which gives the controller a [`Voice`] on each
//! tick.

mod listener;
mod mouth;
mod utterance;

pub use listener::Listener;
pub(super) use mouth::Mouth;
pub use mouth::Voice;
pub use utterance::Utterance;

/// Frames of analysis in a second.
const FRAME_RATE: f64 = 200.0;
