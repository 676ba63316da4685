//! Joints that motors move together, through gears or rods: a differential, push rods, a platform.
//!
//! The controller plans on the serial joints. Each actuator is one more of the rig's joints, in no
//! part, whose position follows from theirs as a mimic's does from its source's. So it is limited,
//! published, measured and given a servo like any other.
//!
//! A solver keeps the joints inside each mechanism's [`rows`](Mechanism::rows), and the tick ends
//! with [`Rig::drive_actuators`]. Nothing here allocates once the rig is built.

mod build;
mod entries;
mod reach;
mod rod;

pub use reach::{MechanismReport, SpanReport};
pub(super) use {build::connect, entries::attach};

use super::description::MAX_MAGNITUDE;
use super::{JointId, Limits, Rig};
use arrayvec::ArrayVec;
use nalgebra::{SMatrix, SVector};
use rod::Rod;

/// The most joints, and the most actuators, of one mechanism.
pub const MAX_JOINTS: usize = 8;
/// The most that [`Mechanism::rows`] gives.
pub const MAX_ROWS: usize = 2 * MAX_JOINTS + 1;
/// The share of their leverage at rest that the rods must keep. With none, the head falls through.
const LEAST_LEVERAGE: f64 = 0.15;
/// How far a measured actuator may be from where the others put it, in radians.
const PLAY: f64 = 0.05;
/// The longest step of a search for a pose, in radians: short enough not to leap a singularity.
const STRIDE: f64 = 0.2;

/// One number for each of [`Mechanism::joints`], and then zeros.
pub type Coordinates = SVector<f64, MAX_JOINTS>;
/// A row for each actuator and a column for each joint, and then zeros.
type Jacobian = SMatrix<f64, MAX_JOINTS, MAX_JOINTS>;

/// Actuators, and the joints that they settle between them.
#[derive(Debug, Clone)]
pub struct Mechanism {
    /// Independent ones, in order of id.
    pub joints: Vec<JointId>,
    pub actuators: Vec<Actuator>,
    /// For each joint, the motion that counts as one radian.
    units: Coordinates,
    /// The joints' own lower and upper limits.
    range: [Coordinates; 2],
    rest: Coordinates,
    /// The pseudo-inverse of [`Self::closure`]'s Jacobian at rest, if there is a rod.
    rest_inverse: Option<Jacobian>,
}

/// A motor.
#[derive(Debug, Clone)]
pub struct Actuator {
    /// Has its name and its position. It is among the mechanism's joints if it turns one directly.
    pub joint: JointId,
    pub limits: Limits,
    coupling: Coupling,
}

#[derive(Debug, Clone)]
enum Coupling {
    Gears { ratios: Coordinates, offset: f64 },
    Rod(Rod),
}

/// A function of the joints that must stay within limits. It is smooth and finite even where a
/// loop cannot close, and there the gradient leads back.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub bound: Bound,
    pub value: f64,
    /// By [`Mechanism::joints`].
    pub gradient: Coordinates,
    /// Only an actuator's have rates that can bind; the others' leave a margin to brake in.
    pub limits: Limits,
}

/// What a [`Row`] stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    /// The position of this actuator.
    Actuator(JointId),
    /// This actuator's horn must not come into line with its rod.
    DeadCenter(JointId),
    /// The rods must go on holding every joint.
    Singularity,
}

impl Row {
    fn margin(bound: Bound, value: f64, gradient: Coordinates, [lower, upper]: [f64; 2]) -> Self {
        let limits = Limits { lower, upper, velocity: MAX_MAGNITUDE, acceleration: MAX_MAGNITUDE };
        Self { bound, value, gradient, limits }
    }

    /// How far it is above its range, or below it if negative.
    pub fn excess(&self) -> f64 {
        self.value - self.limits.clamp(self.value)
    }
}

impl Coupling {
    fn position(&self, joints: &Coordinates) -> f64 {
        match self {
            Self::Gears { ratios, offset } => ratios.dot(joints) + offset,
            Self::Rod(rod) => rod.horn(&rod.end(joints)).angle,
        }
    }
}

impl Mechanism {
    /// Its joints' part of `positions`, which has one for each of the rig's.
    pub fn coordinates(&self, positions: &[f64]) -> Coordinates {
        Coordinates::from_fn(|slot, _| self.joints.get(slot).map_or(0.0, |&id| positions[id]))
    }

    fn clamp(&self, joints: &Coordinates) -> Coordinates {
        joints.sup(&self.range[0]).inf(&self.range[1])
    }

    /// The reverse of [`Self::coordinates`].
    pub fn store(&self, joints: &Coordinates, positions: &mut [f64]) {
        self.joints.iter().zip(joints).for_each(|(&id, &position)| positions[id] = position);
    }

    /// All that bounds its joints at `positions`: always as many, and in the same order.
    pub fn rows(&self, positions: &[f64]) -> ArrayVec<Row, MAX_ROWS> {
        let (joints, mut rows) = (self.coordinates(positions), ArrayVec::new());
        for &Actuator { joint, limits, ref coupling } in &self.actuators {
            let (value, gradient) = match coupling {
                Coupling::Gears { ratios, .. } => (coupling.position(&joints), *ratios),
                Coupling::Rod(rod) => {
                    let end = rod.end(&joints);
                    let horn = rod.horn(&end);
                    let (bound, most) = (Bound::DeadCenter(joint), rod::MOST_STRETCH);
                    let gradient = end.gradient(&horn.stretch_by_end);
                    rows.push(Row::margin(bound, horn.stretch, gradient, [-most, most]));
                    (horn.angle, end.gradient(&horn.angle_by_end))
                }
            };
            rows.push(Row { bound: Bound::Actuator(joint), value, gradient, limits });
        }
        if let Some(value) = self.leverage(&joints) {
            let mut gradient = Coordinates::zeros();
            for slot in 0..self.joints.len() {
                let step = 1e-7 * self.units[slot];
                let moved = self.leverage(&(joints + Coordinates::ith(slot, step)));
                gradient[slot] = (moved.unwrap_or(value) - value) / step;
            }
            let range = [LEAST_LEVERAGE, f64::INFINITY];
            rows.push(Row::margin(Bound::Singularity, value, gradient, range));
        }
        rows
    }

    /// Sets each actuator's position from the joints', clamped to its range.
    pub fn drive(&self, positions: &mut [f64]) {
        let joints = self.coordinates(positions);
        for Actuator { joint, limits, coupling } in &self.actuators {
            positions[*joint] = limits.clamp(coupling.position(&joints));
        }
    }

    /// Sets the joints' positions from the actuators', to the pose nearest to the one that they
    /// have, or else to rest. Returns false, and changes nothing, if the loops close in neither.
    pub fn measure(&self, positions: &mut [f64]) -> bool {
        let seeds = [self.coordinates(positions), self.rest];
        let found = seeds.into_iter().find_map(|seed| self.close(seed, positions));
        found.inspect(|joints| self.store(joints, positions)).is_some()
    }

    /// Gauss-Newton, which also settles spare actuators by least squares.
    fn close(&self, mut joints: Coordinates, positions: &[f64]) -> Option<Coordinates> {
        for _ in 0..60 {
            let (gaps, jacobian) = self.closure(&joints, Some(positions));
            let normal = jacobian.tr_mul(&jacobian) + Jacobian::identity() * 1e-12;
            let step = normal.cholesky()?.solve(&jacobian.tr_mul(&gaps));
            joints -= step.component_mul(&self.units) * (STRIDE / step.amax()).min(1.0);
            if step.amax() < 1e-10 {
                let is_upright = self.leverage(&joints).is_none_or(|leverage| leverage > 0.0);
                return (gaps.norm() < PLAY && is_upright).then_some(joints);
            }
        }
        None
    }

    /// How far each actuator's loop is from closing, in about its radians, and the Jacobian of that
    /// by the joints in their `units`. Each is at `measured`, or else where the joints put it.
    fn closure(&self, joints: &Coordinates, measured: Option<&[f64]>) -> (Coordinates, Jacobian) {
        let (mut gaps, mut jacobian) = (Coordinates::zeros(), Jacobian::zeros());
        for (row, Actuator { joint, coupling, .. }) in self.actuators.iter().enumerate() {
            let measured = measured.map(|positions| positions[*joint]);
            let (gap, gradient) = match coupling {
                Coupling::Gears { ratios, .. } => {
                    (measured.map_or(0.0, |at| coupling.position(joints) - at), *ratios)
                }
                Coupling::Rod(rod) => {
                    let end = rod.end(joints);
                    rod.gap(&end, measured.unwrap_or_else(|| rod.horn(&end).angle))
                }
            };
            gaps[row] = gap;
            jacobian.set_row(row, &gradient.component_mul(&self.units).transpose());
        }
        (gaps, jacobian)
    }

    /// The determinant of the rods' hold on the joints: 1 at rest, and 0 at a singularity.
    fn leverage(&self, joints: &Coordinates) -> Option<f64> {
        let relative = self.rest_inverse? * self.closure(joints, None).1;
        Some((relative + self.padding()).determinant())
    }

    /// The identity where there is no joint.
    fn padding(&self) -> Jacobian {
        Jacobian::from_fn(|row, column| f64::from(row == column && row >= self.joints.len()))
    }
}

#[doc(hidden)]
impl Rig {
    /// The mechanism that this is a joint or an actuator of.
    pub fn mechanism_of(&self, joint: JointId) -> Option<&Mechanism> {
        self.mechanisms.iter().find(|mechanism| {
            mechanism.joints.contains(&joint)
                || mechanism.actuators.iter().any(|actuator| actuator.joint == joint)
        })
    }

    /// The mechanism that sets this joint's position, if it is an actuator of other joints.
    pub fn mechanism_setting(&self, joint: JointId) -> Option<&Mechanism> {
        self.mechanism_of(joint).filter(|mechanism| !mechanism.joints.contains(&joint))
    }

    /// The last step of a tick, after the limiter: sets each actuator's position and velocity from
    /// the joints'. As for them, a velocity is the last step divided by the `period`.
    pub fn drive_actuators(&self, positions: &mut [f64], velocities: &mut [f64], period: f64) {
        for mechanism in &self.mechanisms {
            let before =
                mechanism.coordinates(positions) - mechanism.coordinates(velocities) * period;
            mechanism.drive(positions);
            for Actuator { joint, limits, coupling } in &mechanism.actuators {
                let step = positions[*joint] - limits.clamp(coupling.position(&before));
                velocities[*joint] = (step / period).clamp(-limits.velocity, limits.velocity);
            }
        }
    }

    /// Gives the actuators the least efforts that do the work of the joints'. One that is itself a
    /// joint keeps that joint's.
    pub fn load_actuators(&self, positions: &[f64], efforts: &mut [f64]) {
        for mechanism in &self.mechanisms {
            let rows = mechanism.rows(positions);
            let actuators = rows.iter().filter_map(|row| match row.bound {
                Bound::Actuator(actuator) => Some((actuator, row.gradient)),
                _ => None,
            });
            let normal = (actuators.clone())
                .fold(mechanism.padding(), |sum, (_, slopes)| sum + slopes * slopes.transpose());
            let per_slope = normal.cholesky().map(|it| it.solve(&mechanism.coordinates(efforts)));
            for (actuator, slopes) in actuators.filter(|(id, _)| !mechanism.joints.contains(id)) {
                efforts[actuator] = per_slope.map_or(0.0, |it| it.dot(&slopes));
            }
        }
    }
}
