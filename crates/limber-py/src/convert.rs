//! Python's values to the core's and back. An error names the argument at fault.

use limber_core::{Iso, Quat, Vec3};
use nalgebra::Quaternion;
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn};
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use std::ffi::CString;
use std::fmt::Display;
use std::path::Path;

/// A list, a tuple or an array of any type of number.
pub type Numbers<'py> = PyArrayLikeDyn<'py, f64, AllowTypeChange>;
pub type Array<'py> = Bound<'py, PyArray1<f64>>;

/// A quaternion whose length is this near to 1 was only rounded.
const ROUNDING: f64 = 0.02;

pub fn invalid<Message: Display>(message: Message) -> PyErr {
    PyValueError::new_err(message.to_string())
}

pub fn warn(py: Python, message: impl Display) -> PyResult<()> {
    let message = CString::new(message.to_string().replace('\0', " "))?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &message, 1)
}

/// Raises the `OSError` that Python's own `open` does.
pub fn check_readable(py: Python, path: &Path) -> PyResult<()> {
    py.import("io")?.call_method1("open", (path.as_os_str(), "rb"))?.call_method0("close")?;
    Ok(())
}

pub fn finite(name: &str, number: f64) -> PyResult<f64> {
    match number.is_finite() {
        true => Ok(number),
        false => Err(invalid(format!("`{name}` must be finite, not {number}"))),
    }
}

pub fn list(name: &str, numbers: &Numbers, count: usize) -> PyResult<Vec<f64>> {
    let numbers = numbers.as_array();
    if numbers.shape() != [count] {
        let shape = numbers.shape();
        return Err(invalid(format!("`{name}` must be {count} numbers; its shape is {shape:?}")));
    }
    numbers.iter().map(|&number| finite(name, number)).collect()
}

pub fn vector(name: &str, numbers: &Numbers) -> PyResult<Vec3> {
    list(name, numbers, 3).map(Vec3::from_vec)
}

pub fn rotation(name: &str, xyzw: &Numbers) -> PyResult<Quat> {
    unit(name, &list(name, xyzw, 4)?)
}

/// From x, y, z and a quaternion's x, y, z, w.
pub fn pose(name: &str, numbers: &Numbers) -> PyResult<Iso> {
    let numbers = list(name, numbers, 7)?;
    let (xyz, xyzw) = numbers.split_at(3);
    Ok(Iso::from_parts(Vec3::from_column_slice(xyz).into(), unit(name, xyzw)?))
}

pub fn pose_array<'py>(py: Python<'py>, pose: &Iso) -> Array<'py> {
    PyArray1::from_iter(py, pose.translation.vector.iter().chain(&pose.rotation.coords).copied())
}

fn unit(name: &str, xyzw: &[f64]) -> PyResult<Quat> {
    let quaternion = Quaternion::new(xyzw[3], xyzw[0], xyzw[1], xyzw[2]);
    match quaternion.norm() {
        length if (length - 1.0).abs() < ROUNDING => Ok(Quat::new_normalize(quaternion)),
        length => Err(invalid(format!("`{name}` needs a quaternion of length 1, not {length:?}"))),
    }
}
