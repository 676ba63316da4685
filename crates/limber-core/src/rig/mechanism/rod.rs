//! A horn on a shaft, and a rod from its tip to a point that the joints carry.
//!
//! All is in the horn's frame: z is the shaft, and the tip is on x when the horn is at zero. For a
//! horn of radius r, a rod of length l and its far end at e, which is ρ from the shaft at the bearing
//! φ, the horn is at φ ± acos(s), where the *stretch* s is (|e|² + r² − l²) / (2 r ρ).

use super::{Coordinates, MAX_JOINTS};
use crate::math::{Iso, Vec3, rotation_about, transform_point, wrap_angle};
use crate::rig::JointKind;
use nalgebra::SMatrix;

/// The stretch of a horn that is 10° short of dead centre.
pub const MOST_STRETCH: f64 = 0.984_807_753;
/// Beyond this stretch, 3° short, the angle goes on along its tangent.
const EXACT_STRETCH: f64 = 0.998_629_535;

#[derive(Debug, Clone)]
pub struct Rod {
    /// From the horn's frame to the link that the rod pushes.
    pub path: Vec<Step>,
    /// In the frame of the last step.
    pub end: Vec3,
    pub radius: f64,
    pub length: f64,
    /// 1 or −1: which of the two angles that close the loop it was assembled in.
    pub side: f64,
    /// Angles are given within half a turn of this.
    pub middle: f64,
}

/// A joint on the way, which is at `multiplier` times the coordinate in `slot`, plus `offset`.
#[derive(Debug, Clone)]
pub struct Step {
    pub step_to_previous: Iso,
    pub kind: JointKind,
    pub axis: Vec3,
    pub slot: usize,
    pub multiplier: f64,
    pub offset: f64,
}

/// Where the rod's far end is.
pub struct End {
    pub point: Vec3,
    jacobian: SMatrix<f64, 3, MAX_JOINTS>,
}

/// Where that puts the horn.
pub struct Horn {
    pub angle: f64,
    pub angle_by_end: Vec3,
    /// 1 with horn and rod stretched out in line, −1 with them folded, and beyond if they cannot meet.
    pub stretch: f64,
    pub stretch_by_end: Vec3,
}

impl End {
    /// A gradient by this point, as one by the joints.
    pub fn gradient(&self, by_end: &Vec3) -> Coordinates {
        self.jacobian.tr_mul(by_end)
    }
}

impl Rod {
    pub fn end(&self, joints: &Coordinates) -> End {
        // Each joint's twist, about the frame's origin.
        let mut jacobian = SMatrix::<f64, 3, MAX_JOINTS>::zeros();
        let mut spins = [Vec3::zeros(); MAX_JOINTS];
        let mut step_to_horn = Iso::identity();
        for step in &self.path {
            step_to_horn *= step.step_to_previous;
            let position = step.multiplier * joints[step.slot] + step.offset;
            let axis = step_to_horn.rotation * step.axis;
            let mut column = jacobian.column_mut(step.slot);
            if step.kind == JointKind::Revolute {
                spins[step.slot] += axis * step.multiplier;
                column += step_to_horn.translation.vector.cross(&axis) * step.multiplier;
                step_to_horn.rotation *= rotation_about(&step.axis, position);
            } else {
                column += axis * step.multiplier;
                step_to_horn.translation.vector += axis * position;
            }
        }
        let point = transform_point(&step_to_horn, &self.end);
        for (mut column, spin) in jacobian.column_iter_mut().zip(spins) {
            column += spin.cross(&point);
        }
        End { point, jacobian }
    }

    pub fn horn(&self, &End { point, .. }: &End) -> Horn {
        let Self { radius, length, side, middle, .. } = *self;
        let radial = Vec3::new(point.x, point.y, 0.0);
        let away = radial.norm().max(1e-6);
        let stretch =
            (point.norm_squared() + radius * radius - length * length) / (2.0 * radius * away);
        let stretch_by_end = (point / radius - radial * (stretch / away)) / away;
        let exact = stretch.clamp(-EXACT_STRETCH, EXACT_STRETCH);
        let slope = -side / (1.0 - exact * exact).sqrt();
        let angle = point.y.atan2(point.x) + side * exact.acos();
        Horn {
            angle: middle + wrap_angle(angle - middle) + slope * (stretch - exact),
            angle_by_end: Vec3::z().cross(&radial) / (away * away) + stretch_by_end * slope,
            stretch,
            stretch_by_end,
        }
    }

    /// How much too short the rod is with the horn at `angle`, in horn radii, and its gradient.
    pub fn gap(&self, end: &End, angle: f64) -> (f64, Coordinates) {
        let (sin, cos) = angle.sin_cos();
        let span = end.point - Vec3::new(cos, sin, 0.0) * self.radius;
        let scale = self.radius * self.length;
        let gap = (span.norm_squared() - self.length * self.length) / (2.0 * scale);
        (gap, end.gradient(&(span / scale)))
    }
}
