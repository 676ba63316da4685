//! Real-time procedural animation for humanoid robots: look, aim, walk and react, one tick at a time.
//!
//! Describe a robot, make a [`Controller`] for its [`Rig`], and [`step`](Controller::step) it in your own
//! loop with whatever [`Input`]s have come. Each [`Frame`] is smooth and inside the joints' limits. Nothing
//! here does I/O or starts a thread, and a step neither locks nor allocates.
//!
//! ```
#![doc = include_str!("../examples/head.rs")]
//! ```
//!
//! The crate `limber-io` makes a rig of a URDF or a rig file. [`terrain`] maps the ground for a walker,
//! and [`sequence`] plays timed shows. Units are SI and radians; x is forward, y left and z up.

#[doc(hidden)]
pub mod error;
mod ik;
#[doc(hidden)]
pub mod math;
mod motion;
pub mod rig;
mod route;
pub mod terrain;
#[cfg(test)]
#[path = "../../../tests/support/allocator.rs"]
mod test_allocator;
#[cfg(test)]
#[path = "../../../tests/support/data.rs"]
mod test_data;
#[cfg(test)]
mod tests;

#[doc(inline)]
pub use error::{Error, ErrorKind, Located};
#[doc(inline)]
pub use math::{Iso, Quat, Vec2, Vec3};
pub use motion::gait::{
    Abilities, Footstep, GaitMode, GaitStatus, GroundPose, StopReason, Velocity,
};
pub use motion::{
    Command, Controller, Frame, Hit, HitSide, Input, Measurement, Reactions, Restart, Side, Status,
    Tracking, sequence, speech,
};
#[doc(hidden)]
pub use motion::{Hold, retarget};
pub use rig::Rig;
pub use rig::description::{Description, JointDescription};
pub use rig::options::RigOptions;
pub use route::{Route, Router};

/// Grows with each release whose [`Controller`] gives other commands for the same inputs.
pub const REVISION: u32 = 2;
