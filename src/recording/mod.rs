//! The node's recording: an ordinary bag of its output, with all that is needed to compute it again.

pub mod digest;
mod format;
mod playback;
#[cfg(test)]
mod tests;
mod writer;

#[cfg(any(test, feature = "_fuzz"))]
pub use format::EVENTS;
pub use playback::Playback;
pub use writer::{Health, RecordingWriter};

use crate::pipeline::Pipeline;
use crate::runtime::tick_log::Logged;
use crate::runtime::unix_time;
use crate::wire::SECOND;
use limber_core::{Controller, GroundPose};
use limber_io::Robot;
use std::path::Path;
use std::sync::Arc;

/// The controller to run; and with a `path`, of a new file or of a folder, the writer for a thread of
/// its own. The controller was made from `period` and `start`, and has not ticked.
pub fn start(
    controller: Controller,
    robot: &Robot,
    pipeline: &Arc<Pipeline>,
    (period, start): (i64, GroundPose),
    path: Option<&Path>,
) -> Result<(Logged<Controller>, Option<RecordingWriter>), Box<dyn std::error::Error>> {
    let Some(mut path) = path.map(Path::to_owned) else {
        return Ok((Logged::new(controller, None), None));
    };
    if path.is_dir() {
        path.push(format!("limber-{}-{}.mcap", unix_time() / SECOND, std::process::id()));
    }
    // A limit on the size of files must end the recording, as a full disk does, and not the run.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    let (writer, tick_log) =
        RecordingWriter::create(&path, robot, pipeline, (period, start, controller.frame()))?;
    tracing::info!("recording to {}", path.display());
    Ok((Logged::new(controller, Some(tick_log)), Some(writer)))
}
