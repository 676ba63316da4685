//! What the behaviours are doing.

use crate::convert::{Array, pose_array};
use limber_core::GaitMode;
use numpy::PyArray1;
use pyo3::prelude::*;

/// What the behaviours are doing, and what holds them back.
#[pyclass(frozen, module = "limber")]
pub struct Status(pub limber_core::Status);

#[pymethods]
impl Status {
    #[getter]
    fn gait(&self) -> &'static str {
        match self.0.gait.mode {
            GaitMode::Standing => "standing",
            GaitMode::Walking => "walking",
            GaitMode::Running => "running",
        }
    }

    /// Why it takes no step, such as "wall", "drop" or "fallen".
    #[getter]
    fn stop_reason(&self) -> Option<&'static str> {
        self.0.gait.stopped_by.map(|reason| reason.name())
    }

    /// Whether the left and the right foot are down.
    #[getter]
    fn contacts(&self) -> (bool, bool) {
        self.0.gait.contacts.into()
    }

    /// The point between the feet.
    #[getter]
    fn ground<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_slice(py, self.0.gait.ground.as_slice())
    }

    /// What it walks at: forward, left and turning.
    #[getter]
    fn velocity(&self) -> (f64, f64, f64) {
        <[f64; 3]>::from(self.0.gait.velocity).into()
    }

    /// The commanded velocity is more than the legs allow.
    #[getter]
    fn speed_capped(&self) -> bool {
        self.0.gait.speed_capped
    }

    #[getter]
    fn has_goal(&self) -> bool {
        self.0.gait.has_goal
    }

    /// How many have begun.
    #[getter]
    fn steps(&self) -> u32 {
        self.0.gait.footstep.map_or(0, |step| step.number)
    }

    /// The step under way, or else the last one.
    #[getter]
    fn footstep(&self) -> Option<Footstep> {
        self.0.gait.footstep.map(Footstep)
    }

    #[getter]
    fn last_hit(&self) -> Option<Hit> {
        let hit = self.0.last_hit?;
        Some(Hit { number: hit.number, side: hit.side.name(), strength: hit.strength })
    }

    /// `None` without a target.
    #[getter]
    fn look(&self) -> Option<Tracking> {
        self.0.look.map(Into::into)
    }

    #[getter]
    fn aim(&self) -> Option<Tracking> {
        self.0.aim.map(Into::into)
    }

    /// Left and right.
    #[getter]
    fn hands(&self) -> (Option<Tracking>, Option<Tracking>) {
        self.0.hands.map(|hand| hand.map(Into::into)).into()
    }

    /// A sequence is on its way to its end.
    #[getter]
    fn performing(&self) -> bool {
        self.0.performing
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// One swing of a foot.
#[pyclass(frozen, module = "limber")]
pub struct Footstep(limber_core::Footstep);

#[pymethods]
impl Footstep {
    #[getter]
    fn side(&self) -> &'static str {
        ["left", "right"][self.0.side]
    }

    /// Where the sole's centre lands in `odom`: x, y, z and a quaternion's x, y, z, w.
    #[getter]
    fn sole_pose<'py>(&self, py: Python<'py>) -> Array<'py> {
        pose_array(py, &self.0.sole_to_odom)
    }
}

/// A blow that was reacted to.
#[pyclass(frozen, get_all, module = "limber")]
pub struct Hit {
    /// Counts hits from 1.
    number: u32,
    /// The side of the body that it came from.
    side: &'static str,
    /// In N·s.
    strength: f64,
}

/// How a commanded ray or hand stands to its target.
#[pyclass(frozen, get_all, module = "limber")]
pub struct Tracking {
    /// Radians for a ray, and metres for a hand.
    error: f64,
    out_of_reach: bool,
}

impl From<limber_core::Tracking> for Tracking {
    fn from(tracking: limber_core::Tracking) -> Self {
        Self { error: tracking.error, out_of_reach: tracking.out_of_reach }
    }
}
