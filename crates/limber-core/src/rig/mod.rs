//! A robot as limber sees it: joints, limits, named chains and forward kinematics.

mod anatomy;
mod assemble;
mod check;
pub mod description;
mod detection;
mod floor;
mod knee;
mod limits;
mod masses;
#[doc(hidden)]
pub mod mechanism;
mod model;
mod motors;
pub mod options;
#[doc(hidden)]
pub mod remedy;
#[doc(hidden)]
pub mod report;
mod rest;
mod search;
mod servos;
pub mod settings;
mod tree;
#[doc(hidden)]
pub mod volume;

#[doc(hidden)]
pub use {
    anatomy::*,
    limits::apply as apply_limits,
    masses::{GRAVITY, Masses},
    servos::DEFAULT_I2C_ADDRESS,
};

pub(crate) use detection::words_of;
pub(crate) use knee::Fold;
pub use model::*;
pub use motors::Motor;

/// Something that the files did not settle.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Guess {
    /// The rig file's key that it concerns.
    pub key: &'static str,
    /// What was guessed, for people.
    pub what: String,
    /// The line of a rig file that settles it, with the guessed values.
    pub line: String,
}

impl std::fmt::Display for Guess {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}; a rig file settles it with `{}`", self.what, self.line)
    }
}
