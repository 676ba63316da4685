//! A robot from its files: a URDF or a xacro file, a rig file, joint limits and meshes.

mod builtin;
mod export;
mod head_urdf;
mod joint_limits;
mod recipe;
mod source;
mod srdf;
#[cfg(test)]
mod tests;

pub use recipe::Recipe;
pub use source::RigSource;

use limber_core::Rig;
use std::sync::Arc;

/// A rig, and the text that it was made from.
#[derive(Debug, Clone)]
pub struct Robot {
    /// For a [`Controller`](limber_core::Controller).
    pub rig: Arc<Rig>,
    /// After xacro.
    pub urdf: String,
    /// With the URDF, all that [`Robot::from_recipe`] needs.
    pub recipe: Recipe,
}

impl std::ops::Deref for Robot {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl From<Robot> for Rig {
    fn from(robot: Robot) -> Self {
        Arc::unwrap_or_clone(robot.rig)
    }
}
