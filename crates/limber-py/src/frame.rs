//! The output of a tick. Only the joints' arrays are made at once; the rest, when it is asked for.

use crate::convert::{Array, pose_array};
use crate::status::Status;
use limber_core::{Iso, Rig};
use numpy::PyArray1;
use pyo3::prelude::*;

/// What one tick commands. Later ticks leave it as it is.
#[pyclass(frozen, module = "limber")]
pub struct Frame {
    /// Seconds since the first tick.
    #[pyo3(get)]
    time: f64,
    /// One for each of `joint_names`.
    #[pyo3(get)]
    positions: Py<PyArray1<f64>>,
    /// Their rates of change.
    #[pyo3(get)]
    velocities: Py<PyArray1<f64>>,
    /// What the motors are to add to their own feedback. Zero unless the robot balances.
    #[pyo3(get)]
    efforts: Py<PyArray1<f64>>,
    root_to_odom: Iso,
    measured_root_to_odom: Option<Iso>,
    status: limber_core::Status,
}

impl Frame {
    /// `positions` are where the joints really are, as far as is known.
    pub fn new(py: Python, rig: &Rig, frame: &limber_core::Frame, positions: &[f64]) -> Self {
        let array = |values| PyArray1::from_slice(py, values).unbind();
        let to_root = |base_to_odom| base_to_odom * rig.link_to_base(rig.root, positions);
        Self {
            time: frame.stamp as f64 / 1e9,
            positions: array(&frame.positions),
            velocities: array(&frame.velocities),
            efforts: array(&frame.efforts),
            root_to_odom: frame.root_to_odom,
            measured_root_to_odom: frame.measured_base_to_odom.map(to_root),
            status: frame.status,
        }
    }
}

#[pymethods]
impl Frame {
    /// Of the URDF's root link in `odom`: x, y, z and a quaternion's x, y, z, w.
    #[getter]
    fn root_pose<'py>(&self, py: Python<'py>) -> Array<'py> {
        pose_array(py, &self.root_to_odom)
    }

    /// Where that link really is, as far as `sense` tells; `None` unless the robot balances on it.
    #[getter]
    fn measured_root_pose<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        self.measured_root_to_odom.map(|pose| pose_array(py, &pose))
    }

    /// What lies behind this command.
    #[getter]
    fn status(&self) -> Status {
        Status(self.status)
    }
}
