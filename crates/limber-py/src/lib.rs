//! The extension module of the Python package `limber`. Its types are in `limber/_limber.pyi`.

mod controller;
mod convert;
mod frame;
mod robot;
mod status;
mod terrain;

#[pyo3::pymodule]
mod _limber {
    #[pymodule_export]
    use crate::{
        controller::Controller,
        frame::Frame,
        robot::{Abilities, Motors},
        status::{Footstep, Hit, Status, Tracking},
    };
}
