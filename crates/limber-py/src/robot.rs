//! Loading a robot, and what Python may know of it.

use crate::convert::{check_readable, invalid, warn};
use limber_core::Rig;
use limber_core::rig::Motor;
use numpy::PyArray1;
use pyo3::prelude::*;
use std::path::Path;
use std::sync::Arc;

pub fn load(py: Python, path: &Path) -> PyResult<Arc<Rig>> {
    if path != Path::new("builtin") {
        check_readable(py, path)?;
    }
    let rig = py.detach(|| limber_io::Robot::load(path)).map_err(invalid)?.rig;
    rig.warnings.iter().try_for_each(|warning| warn(py, warning))?;
    Ok(rig)
}

/// The gains that the commands are made for, in the order of `joint_names`. A motor's torque is
/// `stiffness × position error + damping × velocity error + the commanded effort`, within `±effort`.
#[pyclass(frozen, get_all, module = "limber")]
pub struct Motors {
    stiffness: Py<PyArray1<f64>>,
    damping: Py<PyArray1<f64>>,
    /// Infinite where the URDF gives none.
    effort: Py<PyArray1<f64>>,
}

impl Motors {
    pub fn new(py: Python, motors: &[Motor]) -> Self {
        let each = |of: fn(&Motor) -> f64| PyArray1::from_iter(py, motors.iter().map(of)).unbind();
        Self {
            stiffness: each(|motor| motor.stiffness),
            damping: each(|motor| motor.damping),
            effort: each(|motor| motor.effort),
        }
    }
}

/// The most that the legs can do.
#[pyclass(frozen, get_all, module = "limber")]
#[derive(Debug)]
pub struct Abilities {
    forward_speed: f64,
    backward_speed: f64,
    sideways_speed: f64,
    turn_rate: f64,
    runs: bool,
    step_length: f64,
    step_height: f64,
}

impl From<limber_core::Abilities> for Abilities {
    fn from(legs: limber_core::Abilities) -> Self {
        Self {
            forward_speed: legs.forward_speed,
            backward_speed: legs.backward_speed,
            sideways_speed: legs.sideways_speed,
            turn_rate: legs.turn_rate,
            runs: legs.runs,
            step_length: legs.step_length,
            step_height: legs.step_height,
        }
    }
}

#[pymethods]
impl Abilities {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}
