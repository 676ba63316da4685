//! Real-time procedural animation for humanoid robots.
//!
//! limber is used through its command line and its ROS 2 node; see the README. [`Replay`] runs bags
//! and scenarios from Rust, as `limber replay` does.
#![warn(missing_docs)]

mod bag;
#[cfg(feature = "_bench")]
mod bench;
mod cli;
#[cfg(any(test, feature = "_fuzz"))]
mod fuzz;
mod gazebo;
mod live;
mod output;
mod pipeline;
mod recording;
mod replay;
#[cfg(feature = "ros")]
mod ros;
mod runtime;
mod scenario;
mod sound;
#[cfg(test)]
#[path = "../tests/support/allocator.rs"]
mod test_allocator;
#[cfg(test)]
#[path = "../tests/support/data.rs"]
mod test_data;
mod view;
mod wire;

#[cfg(feature = "_bench")]
#[doc(hidden)]
pub use bench::run_benchmarks;
pub use cli::run_cli;
#[cfg(feature = "_fuzz")]
#[doc(hidden)]
pub use fuzz::fuzz;
pub use replay::{Replay, ReplayError, Report, Tick};
