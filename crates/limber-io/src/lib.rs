//! Files to the types of [`limber_core`], and back: robots, sequences, animations, clouds and bags.
//!
//! ```
//! use limber_core::{Controller, GroundPose, Input};
//!
//! let robot = limber_io::Robot::load("builtin")?; // or a URDF, a xacro file or a rig file
//! let mut controller = Controller::new(robot.rig, 2_000_000, GroundPose::default())?;
//! controller.step(0, &mut [Input::Goal([1.0, 0.0, 0.0, 0.0].into())]);
//! while controller.step(0, &mut []).status.gait.has_goal {}
//! assert!((controller.frame().status.gait.ground.x - 1.0).abs() < 0.01);
//! # Ok::<(), limber_core::Error>(())
//! ```
//!
//! [`Robot`] and [`load_script`] are for any program. The hidden modules serve `limber` itself, and may
//! change in any release.

#[doc(hidden)]
pub mod animation;
#[doc(hidden)]
pub mod audio;
#[doc(hidden)]
pub mod bag;
#[doc(hidden)]
pub mod cloud_file;
#[doc(hidden)]
pub mod controllers;
mod gltf;
#[doc(hidden)]
pub mod mesh;
mod robot;
#[doc(hidden)]
pub mod script;
#[cfg(test)]
#[path = "../../../tests/support/data.rs"]
mod test_data;
#[doc(hidden)]
pub mod urdf;
#[doc(hidden)]
pub mod xml;
#[doc(hidden)]
pub mod yaml;

pub use robot::Robot;
#[doc(hidden)]
pub use robot::{Recipe, RigSource};
pub use script::load_script;
