//! From the accelerations that are wanted to what the ground can give, and the joints' efforts for it.
//!
//! The upper body's motion is given, and the legs' follows from the base's and the feet's. That leaves a
//! QP in 18 unknowns: the base's acceleration, and the wrench on each sole in the frame of its ground, as shares of
//! the weight. Its limits are the soles' edges, friction and the legs' motors.

use super::estimator::Estimator;
use crate::ik::Values;
use crate::ik::dynamics::{BodyId, Multibody, Spatial, at_point, halves};
use crate::ik::leg_bounds::stack;
use crate::ik::leg_chain::MAX_LEG_JOINTS;
use crate::ik::legs::LegsIk;
use crate::ik::qp::{Qp, Row};
use crate::math::{Iso, Vec2, Vec3, transform_point};
use crate::motion::gait::geometry::LegGeometry;
use crate::rig::{GRAVITY, JointId, Rig};
use nalgebra::{Matrix6, SMatrix, SVector};

/// The friction that is counted on.
const FRICTION: f64 = 0.57;
/// How much more than that is counted on against twisting, since a sole that turns a little does no harm.
const TWIST: f64 = 1.4;
/// The shares of a sole's length and width that are pressed on. The rest is for what the model leaves out.
const USED_LENGTH: f64 = 0.9;
const USED_WIDTH: f64 = 0.86;
/// The share of a motor's effort that is planned with, and of the weight that a foot always bears.
const USED_EFFORT: f64 = 0.95;
const LEAST_LOAD: f64 = 0.039;
/// How far each thing may be from what is wanted, for the same cost. In m/s² and rad/s²:
const VERTICAL_SLACK: f64 = 0.15;
const TILT_SLACK: f64 = 1.5;
const YAW_SLACK: f64 = 4.2;
/// In metres at scale 1: the whole centre of pressure, that of one foot from its middle, and the lever of
/// its twist.
const COP_SLACK: f64 = 0.004;
const ANKLE_SLACK: f64 = 0.02;
const TWIST_SLACK: f64 = 0.04;
/// In shares of the weight: what one foot bears.
const LOAD_SLACK: f64 = 0.35;
/// In m/s²: the most that is asked of a foot in the air.
const MOST_SWING: f64 = 60.0;
/// In leg lengths. It keeps a straight knee's acceleration finite.
const DAMPING: f64 = 0.023;

/// How a foot presses on the ground.
#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    /// Of what both bear.
    pub share: f64,
    /// The centre of pressure, in the sole's frame.
    pub cop: Vec2,
}

#[derive(Debug, Clone, Copy)]
pub enum FootDemand {
    /// With this acceleration of the sole's centre.
    Swings(Spatial),
    /// It should bear about that `share` of the weight, and no more than `most`. From 0 to 1, it is
    /// `on_toe` as its heel rises.
    Presses { share: f64, most: f64, on_toe: f64 },
}

pub struct Demand {
    /// The base's acceleration; its horizontal part is left to `cop`.
    pub base: Spatial,
    pub feet: [FootDemand; 2],
    /// The planes that they press on, in `odom`. A sole whose heel has risen is not in its plane.
    pub planes: [Iso; 2],
    /// The centre of pressure, from the centre of mass.
    pub cop: Vec2,
    /// The [pendulum](super::pendulum)'s height, and what else is found to accelerate it.
    pub height: f64,
    pub drift: Vec2,
}

/// What the robot gets.
#[derive(Debug, Clone, Copy, Default)]
pub struct Grant {
    pub base: Spatial,
    /// How fast the ground changes the pendulum's velocity.
    pub pull: Vec2,
    pub loads: [Load; 2],
}

impl Grant {
    /// Each foot bears half, in its middle.
    pub fn at_rest() -> Self {
        Self { loads: [Load { share: 0.5, cop: Vec2::zeros() }; 2], ..Self::default() }
    }
}

/// A joint of a leg.
#[derive(Debug, Clone, Copy)]
struct Axis {
    body: BodyId,
    joint: JointId,
    variable: usize,
    multiplier: f64,
    /// Which feet it moves.
    carries: [bool; 2],
    /// The index of the next joint towards the base.
    above: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Forces {
    qp: Qp,
    axes: Vec<Axis>,
    feet: [BodyId; 2],
    /// By joint.
    limits: Vec<f64>,
    pub accelerations: Vec<f64>,
}

const UNKNOWNS: usize = 18;
type Unknowns = SVector<f64, UNKNOWNS>;
type Linear<const ROWS: usize> = SMatrix<f64, ROWS, UNKNOWNS>;

impl Forces {
    pub fn new(rig: &Rig, ik: &LegsIk, model: &Multibody) -> Self {
        let mut axes: Vec<Axis> = Vec::new();
        for segment in ik.chains.iter().flat_map(|chain| &chain.segments) {
            let body = model.links[segment.link].0;
            let joint =
                rig.links[segment.link].joint.filter(|_| axes.iter().all(|axis| axis.body != body));
            let carries = ik
                .chains
                .each_ref()
                .map(|chain| chain.segments.iter().any(|it| it.link == segment.link));
            let (variable, multiplier) = (segment.variable, segment.multiplier);
            let above = axes.iter().position(|axis| axis.body == model.parent(body));
            axes.extend(joint.map(|joint| Axis {
                body,
                joint,
                variable,
                multiplier,
                carries,
                above,
            }));
        }
        let foot =
            |side: usize| axes.iter().rfind(|axis| axis.carries[side]).map_or(0, |axis| axis.body);
        Self {
            qp: Qp::new(UNKNOWNS),
            feet: [foot(0), foot(1)],
            axes,
            limits: rig.motors.iter().map(|motor| motor.effort).collect(),
            accelerations: vec![0.0; rig.joints.len()],
        }
    }

    /// The stretch of a sole, along it from its centre, on which the ankle's motors can bear the whole weight.
    pub fn bearable(&self, geometry: &LegGeometry, state: &Estimator) -> [f64; 2] {
        let (model, half) = (&state.model, geometry.sole_half_size.x);
        let sole = state.base_to_odom.translation.inverse() * state.soles[0].0;
        let (mut heel, mut toe) = (-half, half);
        for axis in self.axes.iter().filter(|axis| axis.carries[0]) {
            let body = &model.states[axis.body];
            let lever =
                |along: f64| at_point(&body.axis, &transform_point(&sole, &(Vec3::x() * along))).z;
            let (gradient, above) =
                (lever(1.0) - lever(0.0), (body.pose.translation.z - sole.translation.z));
            if gradient.abs() > 0.7 && above < 0.3 * geometry.height {
                let most =
                    USED_EFFORT * self.limits[axis.joint] / (model.mass * GRAVITY * gradient.abs());
                let under = (-lever(0.0) / gradient).clamp(-half, half);
                (heel, toe) = (heel.max(under - most), toe.min(under + most));
            }
        }
        [heel, toe.max(heel + 0.1 * half)]
    }

    /// Set the upper body's [`Self::accelerations`] first.
    pub fn solve(
        &mut self,
        geometry: &LegGeometry,
        state: &mut Estimator,
        demand: &Demand,
        efforts: &mut [f64],
    ) -> Grant {
        let from_base = |pose: Iso| state.base_to_odom.translation.inverse() * pose;
        let (soles, planes) = (state.soles.map(|it| from_base(it.0)), demand.planes.map(from_base));
        let Estimator { model, velocities, .. } = state;
        let (weight, gravity) =
            (model.mass * GRAVITY, stack((-demand.drift).push(GRAVITY), Vec3::zeros()));
        let legs = self.follow_feet(geometry, model, velocities, &soles, demand);

        // The wrench on each sole, and what is left over of the whole's and of each joint's effort.
        let (pressing, mut pressed) =
            (planes.map(|plane| to_origin(&plane) * weight), Linear::<6>::zeros());
        (0..2).for_each(|side| {
            pressed.fixed_columns_mut::<6>(6 + 6 * side).copy_from(&pressing[side])
        });
        let (mut unbalanced, mut torques) = (-pressed, [Unknowns::zeros(); MAX_LEG_JOINTS]);
        let (whole, by_axis) = self.inertia(model, &legs);
        unbalanced.fixed_columns_mut::<6>(0).copy_from(&whole);
        for (index, axis) in self.axes.iter().enumerate() {
            torques[index].fixed_rows_mut::<6>(0).copy_from(&by_axis[index]);
            for side in (0..2).filter(|&side| axis.carries[side]) {
                let borne = pressing[side].tr_mul(&model.states[axis.body].axis);
                torques[index].fixed_rows_mut::<6>(6 + 6 * side).copy_from(&-borne);
            }
        }
        spread(&self.axes, &legs.column(6).into(), &mut self.accelerations);
        let needed = model.inverse(gravity, &self.accelerations, velocities);

        self.qp.rows.clear();
        for (row, needed) in unbalanced.row_iter().zip(&needed) {
            self.add(row.transpose() / weight, -needed / weight, 1e-12, false);
        }
        let pivot = model.momentum()[0] - Vec3::z() * demand.height;
        // How far from a point the ground presses, times the share of the weight with which it does.
        let lever = |point: Vec3| {
            Linear::<2>::from_fn(|axis, column| {
                let (force, torque) = halves(&pressed.column(column).into());
                (torque - point.cross(&force)).cross(&Vec3::z())[axis] / weight
            })
        };
        for row in lever(pivot + demand.cop.push(0.0)).row_iter() {
            self.add(row.transpose(), 0.0, (COP_SLACK * geometry.scale).powi(2), false);
        }
        for (index, row) in torques.iter().enumerate().take(self.axes.len()) {
            let Axis { body, joint, .. } = self.axes[index];
            let per_most = self.limits[joint].min(1e3 * weight).recip();
            for sign in [1.0, -1.0] {
                self.add(
                    row * (sign * per_most),
                    -USED_EFFORT - sign * model.effort(body) * per_most,
                    1e-4,
                    true,
                );
            }
        }
        self.want(geometry, &soles, demand);
        self.qp.solve();

        let solution: Unknowns = self.qp.solution.fixed_rows::<UNKNOWNS>(0).into();
        let base: Spatial = solution.fixed_rows::<6>(0).into();
        spread(&self.axes, &(legs * base.push(1.0)), &mut self.accelerations);
        model.inverse(base + gravity, &self.accelerations, velocities);
        model.joints().for_each(|(body, joint)| efforts[joint] = model.effort(body));
        for (axis, row) in self.axes.iter().zip(&torques) {
            efforts[axis.joint] += row.fixed_rows::<12>(6).dot(&solution.fixed_rows::<12>(6));
        }
        for (effort, limit) in efforts.iter_mut().zip(&self.limits) {
            *effort = if effort.is_finite() { effort.clamp(-limit, *limit) } else { 0.0 };
        }
        let borne = [8, 14].map(|index| solution[index].max(1e-9));
        let load = |side: usize| Load {
            share: borne[side] / (borne[0] + borne[1]),
            cop: (Vec2::new(-solution[10 + 6 * side], solution[9 + 6 * side]) / borne[side])
                .sup(&-geometry.sole_half_size)
                .inf(&geometry.sole_half_size),
        };
        let pull = lever(pivot) * solution * GRAVITY / demand.height;
        Grant { base, pull, loads: [load(0), load(1)] }
    }

    /// What each of the base's accelerations takes, while the `legs` follow it: the wrench on the whole, and
    /// the effort of each axis.
    fn inertia(
        &self,
        model: &mut Multibody,
        legs: &SMatrix<f64, MAX_LEG_JOINTS, 7>,
    ) -> (Matrix6<f64>, [Spatial; MAX_LEG_JOINTS]) {
        model.lump();
        let columns = [0, 1, 2, 3, 4, 5].map(|axis| model.wrench_for(0, &Spatial::ith(axis, 1.0)));
        let (mut whole, mut efforts) =
            (Matrix6::from_columns(&columns), [Spatial::zeros(); MAX_LEG_JOINTS]);
        let rates =
            |axis: &Axis| legs.fixed_view::<1, 6>(axis.variable, 0).transpose() * axis.multiplier;
        for (index, axis) in self.axes.iter().enumerate() {
            let (motion, own) = (&model.states[axis.body].axis, rates(axis));
            let wrench = model.wrench_for(axis.body, motion);
            whole += wrench * own.transpose();
            efforts[index] += wrench + own * wrench.dot(motion);
            for above in std::iter::successors(axis.above, |&above| self.axes[above].above) {
                let coupling = wrench.dot(&model.states[self.axes[above].body].axis);
                efforts[index] += rates(&self.axes[above]) * coupling;
                efforts[above] += own * coupling;
            }
        }
        (whole, efforts)
    }

    /// The legs' accelerations that give the feet theirs: a column for each of the base's, and one for none.
    fn follow_feet(
        &mut self,
        geometry: &LegGeometry,
        model: &mut Multibody,
        velocities: &[f64],
        soles: &[Iso; 2],
        demand: &Demand,
    ) -> SMatrix<f64, MAX_LEG_JOINTS, 7> {
        spread(&self.axes, &SVector::zeros(), &mut self.accelerations);
        model.inverse(Spatial::zeros(), &self.accelerations, velocities);
        let (mut jacobian, mut wanted) =
            (SMatrix::<f64, 12, MAX_LEG_JOINTS>::zeros(), SMatrix::<f64, 12, 7>::zeros());
        for (side, sole) in soles.iter().enumerate() {
            let point = sole.translation.vector;
            // A foot that has no joint to roll it rolls with its leg.
            let levers = Vec3::new(f64::from(geometry.ankle_roll.is_some()), 1.0, 1.0) * 0.3;
            let weighed = |motion: Spatial| {
                let (linear, angular) = halves(&motion);
                stack(
                    linear / geometry.height,
                    sole.inverse_transform_vector(&angular).component_mul(&levers),
                )
            };
            for axis in self.axes.iter().filter(|axis| axis.carries[side]) {
                let mut column = jacobian.fixed_view_mut::<6, 1>(6 * side, axis.variable);
                column +=
                    weighed(at_point(&model.states[axis.body].axis, &point)) * axis.multiplier;
            }
            let own = if let FootDemand::Swings(own) = demand.feet[side] {
                let (linear, angular) = halves(&own);
                stack(
                    linear.cap_magnitude(MOST_SWING),
                    angular.cap_magnitude(MOST_SWING / (0.4 * geometry.scale)),
                )
            } else {
                Spatial::zeros()
            };
            for column in 0..7 {
                let lacking = match column {
                    6 => own - model.acceleration(self.feet[side], &point),
                    _ => -at_point(&Spatial::ith(column, 1.0), &point),
                };
                wanted.fixed_view_mut::<6, 1>(6 * side, column).copy_from(&weighed(lacking));
            }
        }
        let gram =
            jacobian * jacobian.transpose() + SMatrix::from_diagonal_element(DAMPING * DAMPING);
        gram.cholesky().map_or(SMatrix::zeros(), |gram| jacobian.tr_mul(&gram.solve(&wanted)))
    }

    /// Sets what each unknown should be, and the limits of the soles.
    fn want(&mut self, geometry: &LegGeometry, soles: &[Iso; 2], demand: &Demand) {
        let qp = &mut self.qp;
        (qp.lower, qp.upper) = (Values::repeat(f64::NEG_INFINITY), Values::repeat(f64::INFINITY));
        (qp.centre, qp.weights) = (Values::zeros(), Values::zeros());
        let [tilt, yaw] = [TILT_SLACK, YAW_SLACK].map(|slack| slack / geometry.scale);
        for (axis, slack) in [30.0, 30.0, VERTICAL_SLACK, tilt, tilt, yaw].into_iter().enumerate() {
            (qp.centre[axis], qp.weights[axis]) = (demand.base[axis], slack * slack);
        }
        for (side, foot) in demand.feet.iter().enumerate() {
            let FootDemand::Presses { share, most, on_toe } = *foot else { continue };
            let (first, qp, half) = (6 + 6 * side, &mut self.qp, geometry.sole_half_size);
            let ankle = ANKLE_SLACK * geometry.scale;
            let slacks =
                [0.3, 0.3, LOAD_SLACK, 0.5 * ankle, 2.0 * ankle, TWIST_SLACK * geometry.scale];
            let up = demand.planes[side].inverse_transform_vector(&Vec3::z());
            for (axis, slack) in slacks.into_iter().enumerate() {
                qp.centre[first + axis] = if axis < 3 { up[axis] * share } else { 0.0 };
                qp.weights[first + axis] = slack * slack * (0.1 + share);
            }
            (qp.lower[first + 2], qp.upper[first + 2]) = (LEAST_LOAD.min(most), most);
            let (length, width) = (USED_LENGTH * half.x, USED_WIDTH * half.y);
            // Such a foot stands on whichever edge is the lower.
            let edge = -half.y * ((soles[side].rotation * Vec3::y()).z / 0.02).tanh();
            let across = if geometry.ankle_roll.is_some() { [-width, width] } else { [edge; 2] };
            let ranges = [
                (0, [-FRICTION, FRICTION]),
                (1, [-FRICTION, FRICTION]),
                (3, across),
                (4, [-length, length * (1.0 - 2.0 * on_toe)]),
            ];
            for (axis, [least, most]) in ranges {
                let [part, load] = [axis, 2].map(|axis| SVector::ith(first + axis, 1.0));
                self.add(part - load * least, 0.0, 1e-10, true);
                self.add(load * most - part, 0.0, 1e-10, true);
            }
            // What friction has left for twisting: Caron, Pham and Nakamura's wrench cone of a rectangle.
            for signs in 0..8 {
                let [x, y, z] = [1, 2, 4].map(|bit| if signs & bit == 0 { 1.0 } else { -1.0 });
                let grip = TWIST * FRICTION;
                let wrench =
                    [x * half.y, y * half.x, grip * half.sum(), x * z * grip, y * z * grip, z];
                let mut row = Unknowns::zeros();
                row.fixed_rows_mut::<6>(first).copy_from_slice(&wrench);
                self.add(row, 0.0, 1e-10, true);
            }
        }
    }

    /// With `at_least`, the row is an inequality.
    fn add(&mut self, row: Unknowns, wanted: f64, softness: f64, at_least: bool) {
        let key = at_least.then_some(self.qp.rows.len());
        let added =
            self.qp.rows.push_mut(Row { coefficients: Values::zeros(), wanted, softness, key });
        added.coefficients.fixed_rows_mut::<UNKNOWNS>(0).copy_from(&row);
    }
}

/// From the legs' independent joints to the rig's.
fn spread(axes: &[Axis], variables: &SVector<f64, MAX_LEG_JOINTS>, joints: &mut [f64]) {
    axes.iter().for_each(|axis| joints[axis.joint] = variables[axis.variable] * axis.multiplier);
}

/// Takes a wrench in a frame to the origin.
fn to_origin(frame: &Iso) -> Matrix6<f64> {
    let (axes, mut map) = (frame.rotation.to_rotation_matrix().into_inner(), Matrix6::zeros());
    map.fixed_view_mut::<3, 3>(0, 0).copy_from(&axes);
    map.fixed_view_mut::<3, 3>(3, 3).copy_from(&axes);
    map.fixed_view_mut::<3, 3>(3, 0).copy_from(&(frame.translation.vector.cross_matrix() * axes));
    map
}
