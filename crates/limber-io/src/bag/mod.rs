//! Reads bags of ROS 2 and of ROS 1, as far as they are whole.

mod block;
mod folder;
mod mcap_file;
mod mcap_records;
mod part;
mod reader;
mod ros1_file;
mod ros1_message;
mod sqlite_file;

pub use folder::is_bag;
pub use mcap_file::{PREFIX, TAIL, UNCHECKED_TAIL};
pub use reader::*;

use std::path::Path;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BagError(pub String);

impl BagError {
    pub fn new(path: &Path, problem: impl std::fmt::Display) -> Self {
        Self(format!("{}: {problem}", path.display()))
    }
}

/// In the metadata of a channel that limber wrote: the [revision](limber_core::REVISION) of its controller.
pub const CONTROLLER_KEY: &str = "limber_controller";
