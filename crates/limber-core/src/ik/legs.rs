//! Both legs and the pelvis, solved together.
//!
//! The soles are placed exactly, on any chain of joints: the axes need not meet, and the legs may
//! share a joint. The pelvis, and the angles by which a foot may pivot on its edges, are only wishes.
//! They give way smoothly as a joint nears a limit, a knee nears straight or two capsules near each
//! other, by minimising
//!
//! ```text
//! SOLE_WEIGHT · |sole errors|² + |pelvis error|²_W + Σ (pivot error / compliance)² + Σ barrier(joint)
//!     + Σ padding(gap)
//! ```
//!
//! by Newton steps from the caller's guess. Lengths are in leg lengths, angles in radians.

use super::leg_bounds::{Bounds, pose_error, stack};
use super::leg_chain::{LegChain, LegJoint, MAX_LEG_JOINTS, PosedLeg};
use super::leg_sole::PivotedSole;
use super::leg_system::{Sole, Step, System, VARIABLES};
use super::leg_volume::{Approach, LegVolume};
use crate::math::{Iso, Quat, Vec3, iso};
use nalgebra::Vector6;

const SOLE_WEIGHT: f64 = 1e7;
/// For a sole that gives way. The other is then off its place by a thousandth as much.
const YIELDING_WEIGHT: f64 = 1e4;
/// For both soles, and for the base, where that is pinned.
const GIVING_WEIGHT: f64 = 2e3;
const PINNED_WEIGHT: f64 = 1e6;
/// The pelvis sinks more readily than it leaves its path or tilts.
const BASE_WEIGHTS: [f64; 6] = [6.0, 6.0, 1.0, 3.0, 3.0, 3.0];
/// Where the legs share a joint, the feet fix the pelvis's yaw, and it is no use fighting them.
const COUPLED_YAW_WEIGHT: f64 = 0.05;
/// Keeps the system definite where a leg is singular. It does not move the solution.
const LEAST_DAMPING: f64 = 1e-6;
const SOME_DAMPING: f64 = 0.01;
/// A greater load means a sole that cannot reach, and says nothing of the curvature.
const MAX_LOAD: f64 = 3.0;
const MAX_PIVOT: f64 = 1.0;
/// In an upright walk: how much further a foot may pivot, and what is left of the barrier at a straight knee.
const UPRIGHT_PIVOT: f64 = 0.4;
const UPRIGHT_BARRIER: f64 = 0.007;
/// The weight, at a compliance of 1, of a logarithmic barrier that slows a heel or toe as it comes down.
/// At a hard stop, the leg's velocity would jump.
const BARRIER: f64 = 2e-5;
/// A pivot this small is nothing. The barrier is never approached more closely.
const LEAST_PIVOT: f64 = 1e-7;
/// Twice the force between two capsules at their clearance, which is more than a lean presses with.
const PADDING: f64 = 40.0;
const MAX_STEP: f64 = 0.3;
/// The error left after a Newton step is about the square of the step.
const CONVERGED: f64 = 5e-5;
const ROUGHLY: f64 = 0.015;
const MAX_ITERATIONS: usize = 12;
/// The last iterations are damped so hard that they only put the soles right, wishes met or not.
const PROJECTIONS: usize = 3;
const PROJECTING: f64 = 1e3;

/// The foot pivots on its toe edge.
pub const HEEL_RISE: usize = 0;
/// The foot pivots on its heel edge.
pub const TOE_RISE: usize = 1;
/// The foot rolls about its centre line, raised so that it rests on its lower edge.
pub const EDGE_ROLL: usize = 2;

/// A wished-for angle. With a compliance of zero it is held exactly.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pivot {
    pub angle: f64,
    pub compliance: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FootGoal {
    /// The sole before it pivots. No part of it goes below this plane.
    pub flat_to_odom: Iso,
    pub pivots: [Pivot; 3],
    pub swings: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LegsGoal {
    pub base_to_odom: Iso,
    pub feet: [FootGoal; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LegsPose {
    pub base_to_odom: Iso,
    /// In the order of [`LegsIk::joints`].
    pub joints: [f64; MAX_LEG_JOINTS],
    pub pivots: [[f64; 3]; 2],
    /// The force and torque that hold each sole in place: the Lagrange multipliers.
    pub loads: [Vector6<f64>; 2],
    /// Some padding bears a load.
    pressed: bool,
}

/// How a solve ended.
#[derive(Debug, Clone, Copy)]
pub struct Solved {
    /// How far the worse sole is from its goal, in leg lengths or radians. About zero unless no pose
    /// of the pelvis lets both legs reach.
    pub miss: f64,
    /// The wishes are met as well as they can be.
    pub converged: bool,
    /// Of the nearest capsules: 0 until they are felt, and 1 at their clearance.
    pub squeeze: f64,
}

#[derive(Debug, Clone)]
pub struct LegsIk {
    pub chains: [LegChain; 2],
    pub joints: Vec<LegJoint>,
    pub leg_length: f64,
    pub volume: LegVolume,
    /// The pelvis goes where it is told, and the soles give way: it is they that hold it up.
    pub pins_base: bool,
}

/// Where each unknown sits in the system: the base, the joints, then the pivots that may give.
struct Layout {
    pivots: [[Option<usize>; 3]; 2],
    size: usize,
}

impl Layout {
    /// Whether a step was large against a heel's or toe's distance from its barrier, where the error
    /// that it leaves is more than its square.
    fn near_barrier(&self, pose: &LegsPose, step: &[f64; VARIABLES]) -> bool {
        self.pivots.iter().zip(&pose.pivots).any(|(variables, angles)| {
            [HEEL_RISE, TOE_RISE].into_iter().any(|which| {
                variables[which]
                    .is_some_and(|at| step[at].abs() > LEAST_PIVOT + 0.1 * angles[which])
            })
        })
    }
}

const FIRST_JOINT: usize = 6;

impl LegsIk {
    /// Improves `pose` in place. It ends inside `bounds`, whether or not the soles reach their goals.
    pub fn solve(&self, goal: &LegsGoal, bounds: &Bounds, pose: &mut LegsPose) -> Solved {
        // The capsules are seldom near, so they are looked at once, and not in every iteration.
        loop {
            let (mut solved, was_pressed) = (self.minimise(goal, bounds, pose), pose.pressed);
            pose.pressed = false;
            self.volume.approaches(&self.chains, &self.forward(pose), |approach| {
                solved.squeeze = solved.squeeze.max(1.0 - approach.gap / approach.felt);
                pose.pressed |= approach.gradient.is_some();
            });
            if was_pressed || !pose.pressed {
                return solved;
            }
        }
    }

    pub fn forward(&self, pose: &LegsPose) -> [PosedLeg; 2] {
        self.chains.each_ref().map(|chain| chain.forward(&pose.base_to_odom, &pose.joints))
    }

    fn minimise(&self, goal: &LegsGoal, bounds: &Bounds, pose: &mut LegsPose) -> Solved {
        let layout = self.prepare(goal, bounds, pose);
        let weights = bounds.yielding.map(|yields| match (self.pins_base, yields) {
            (true, _) => GIVING_WEIGHT,
            (false, true) => YIELDING_WEIGHT,
            (false, false) => SOLE_WEIGHT,
        });
        let mut damping = LEAST_DAMPING;
        let mut last_step = [0.0; VARIABLES];
        for iteration in 0..MAX_ITERATIONS {
            let projecting = iteration + PROJECTIONS >= MAX_ITERATIONS;
            if projecting {
                (damping, pose.loads) = (PROJECTING, Default::default());
            }
            let mut system = System::new(layout.size);
            system.damp(damping);
            let posed = self.forward(pose);
            let soles = [0, 1].map(|side| self.linearise(side, &posed[side], goal, pose, &layout));
            for ((sole, load), weight) in soles.iter().zip(&pose.loads).zip(weights) {
                system.add_sole(sole, weight, load);
            }
            self.add_wishes(goal, bounds, pose, &layout, &mut system);
            if pose.pressed {
                self.volume.approaches(&self.chains, &posed, |near| self.pad(near, &mut system));
            }
            let Some(Step { change: step, is_minimum }) = system.solve() else {
                // A leg under compression has no minimum nearby; slide towards one.
                (damping, pose.loads) = ((4.0 * damping).max(SOME_DAMPING), Default::default());
                continue;
            };
            let largest = step.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
            self.advance(pose, &layout, &step, (MAX_STEP / largest).min(1.0));
            bounds.hold(&mut pose.base_to_odom, &mut pose.joints);
            for ((load, sole), weight) in pose.loads.iter_mut().zip(&soles).zip(weights) {
                *load = (sole.error_after(&step) * weight).cap_magnitude(MAX_LOAD);
            }
            let has_converged = match bounds.is_rough {
                true => largest < ROUGHLY,
                false => largest < CONVERGED && (projecting || !layout.near_barrier(pose, &step)),
            };
            if is_minimum && has_converged {
                let miss =
                    soles[0].error_after(&step).amax().max(soles[1].error_after(&step).amax());
                return Solved { miss, converged: !projecting, squeeze: 0.0 };
            }
            let overlap =
                |a: &[f64; VARIABLES]| a.iter().zip(&last_step).map(|(a, b)| a * b).sum::<f64>();
            if overlap(&step) < -0.6 * overlap(&last_step) {
                damping = (4.0 * damping).max(SOME_DAMPING);
            }
            last_step = step;
        }
        let posed = self.forward(pose);
        let miss =
            |side: usize| self.linearise(side, &posed[side], goal, pose, &layout).error.amax();
        Solved { miss: miss(0).max(miss(1)), converged: false, squeeze: 0.0 }
    }

    /// The force starts flat and, unlike a barrier's, stays finite: the soles win where nothing else gives.
    fn pad(&self, Approach { gap, felt, gradient, .. }: Approach, system: &mut System) {
        let Some(gradient) = gradient else { return };
        let (squeeze, weight) = (1.0 - gap / felt, PADDING / self.leg_length);
        let force = weight * squeeze * squeeze / (1.0 + squeeze);
        let stiffness = weight * (1.0 - (1.0 + squeeze).powi(-2)) / felt;
        system.add_coupled_cost(FIRST_JOINT, &gradient[..self.joints.len()], -force, stiffness);
    }

    /// Bounds that hold only the position limits.
    pub fn free_bounds(&self) -> Bounds {
        let mut bounds = Bounds::default();
        for (bound, joint) in bounds.joints.iter_mut().zip(&self.joints) {
            *bound = (joint.limits.lower, joint.limits.upper);
        }
        bounds
    }

    pub fn coupled(&self) -> bool {
        let [left, right] = self.chains.each_ref().map(|chain| &chain.segments);
        let in_left = left.iter().fold(0_u32, |set, segment| set | 1 << segment.variable);
        right.iter().any(|segment| in_left >> segment.variable & 1 != 0)
    }

    fn prepare(&self, goal: &LegsGoal, bounds: &Bounds, pose: &mut LegsPose) -> Layout {
        for (position, joint) in pose.joints.iter_mut().zip(&self.joints) {
            *position = joint.inside(*position);
        }
        bounds.hold(&mut pose.base_to_odom, &mut pose.joints);
        let mut layout = Layout { pivots: [[None; 3]; 2], size: FIRST_JOINT + self.joints.len() };
        for (side, foot) in goal.feet.iter().enumerate() {
            for (which, pivot) in foot.pivots.iter().enumerate() {
                let angle = &mut pose.pivots[side][which];
                if pivot.compliance < 1e-3 {
                    *angle = pivot.angle;
                } else {
                    layout.pivots[side][which] = Some(layout.size);
                    layout.size += 1;
                    if which != EDGE_ROLL {
                        *angle = angle.max(LEAST_PIVOT);
                    }
                }
                *angle = angle.clamp(lowest_pivot(which), highest_pivot(bounds));
            }
        }
        layout
    }

    fn linearise(
        &self,
        side: usize,
        posed: &PosedLeg,
        goal: &LegsGoal,
        pose: &LegsPose,
        layout: &Layout,
    ) -> Sole {
        let chain = &self.chains[side];
        let wanted = PivotedSole::new(
            &goal.feet[side].flat_to_odom,
            chain.sole_half_size,
            pose.pivots[side],
        );
        let sole = posed.sole_to_odom.translation.vector;
        let per_metre = 1.0 / self.leg_length;
        let turning =
            |axis: Vec3, through: Vec3| stack(axis.cross(&(sole - through)) * per_metre, axis);

        let mut row = Sole::new(pose_error(&posed.sole_to_odom, &wanted.sole_to_odom, per_metre));
        for axis in 0..3 {
            row.add(axis, stack(Vec3::ith(axis, 1.0), Vec3::zeros()));
        }
        for axis in 0..3 {
            row.add(3 + axis, turning(Vec3::ith(axis, 1.0), pose.base_to_odom.translation.vector));
        }
        for (segment, (axis, through)) in chain.segments.iter().zip(posed.axes) {
            let column = if segment.slides {
                stack(axis * per_metre, Vec3::zeros())
            } else {
                turning(axis, through)
            };
            row.add(FIRST_JOINT + segment.variable, column * segment.multiplier);
        }
        row.begin_target();
        for (variable, (axis, through)) in layout.pivots[side].iter().zip(wanted.axes) {
            if let Some(variable) = variable {
                row.add(*variable, -turning(axis, through));
            }
        }
        row
    }

    fn add_wishes(
        &self,
        goal: &LegsGoal,
        bounds: &Bounds,
        pose: &LegsPose,
        layout: &Layout,
        system: &mut System,
    ) {
        let error = pose_error(&pose.base_to_odom, &goal.base_to_odom, 1.0 / self.leg_length);
        let mut weights = if self.pins_base { [PINNED_WEIGHT; 6] } else { BASE_WEIGHTS };
        if self.coupled() {
            weights[5] = COUPLED_YAW_WEIGHT;
        }
        for (axis, weight) in weights.into_iter().enumerate() {
            system.add_cost(axis, weight * error[axis], weight);
        }
        if let Some(window) = &bounds.base {
            for (axis, (low, high)) in window.room(&pose.base_to_odom).into_iter().enumerate() {
                let unit = if axis < 3 { self.leg_length } else { 1.0 };
                system.bound(axis, low / unit, high / unit);
            }
        }
        let softness = UPRIGHT_BARRIER.powf(bounds.upright);
        for (index, joint) in self.joints.iter().enumerate() {
            let position = pose.joints[index];
            let (derivative, curvature) = joint.barrier(position, softness);
            system.add_cost(FIRST_JOINT + index, derivative, curvature);
            // A step may use up most of the way to a barrier, never all of it; `bounds` come first.
            let (low, high) =
                (bounds.joints[index].0 - position, bounds.joints[index].1 - position);
            let toward = |wall: f64| (0.7 * (wall - position)).max(low).min(high);
            system.bound(
                FIRST_JOINT + index,
                toward(joint.walls[0].position),
                toward(joint.walls[1].position),
            );
        }
        for (side, variables) in layout.pivots.iter().enumerate() {
            for (which, variable) in variables.iter().enumerate() {
                let Some(variable) = *variable else { continue };
                let (angle, wish) = (pose.pivots[side][which], goal.feet[side].pivots[which]);
                let weight = wish.compliance.powi(-2);
                system.add_cost(variable, weight * (angle - wish.angle), weight);
                if which == EDGE_ROLL {
                    system.bound(variable, -MAX_PIVOT - angle, MAX_PIVOT - angle);
                } else {
                    let barrier = BARRIER / weight;
                    system.add_cost(variable, -barrier / angle, barrier / (angle * angle));
                    system.bound(variable, -0.8 * angle, highest_pivot(bounds) - angle);
                }
            }
        }
    }

    fn advance(&self, pose: &mut LegsPose, layout: &Layout, step: &[f64; VARIABLES], share: f64) {
        let part = |first: usize| Vec3::new(step[first], step[first + 1], step[first + 2]) * share;
        pose.base_to_odom.translation.vector += part(0) * self.leg_length;
        pose.base_to_odom.rotation = Quat::from_scaled_axis(part(3)) * pose.base_to_odom.rotation;
        pose.base_to_odom.rotation.renormalize_fast();
        for index in 0..self.joints.len() {
            pose.joints[index] += step[FIRST_JOINT + index] * share;
        }
        for (angle, variable) in
            pose.pivots.as_flattened_mut().iter_mut().zip(layout.pivots.as_flattened())
        {
            *angle += variable.map_or(0.0, |variable| step[variable] * share);
        }
    }
}

impl LegsPose {
    /// A first guess, with flat feet.
    pub fn new(base_to_odom: Iso, joints: [f64; MAX_LEG_JOINTS]) -> Self {
        Self {
            base_to_odom,
            joints,
            pivots: Default::default(),
            loads: Default::default(),
            pressed: false,
        }
    }

    /// The next pose, if the motion from `before` to this one goes on: a guess for the solver. With the
    /// pose `earlier` than that, the acceleration goes on too, and one step usually corrects the guess.
    pub fn extrapolated(&self, before: &LegsPose, earlier: Option<&LegsPose>) -> LegsPose {
        let (weights, earlier) =
            earlier.map_or(([2.0, -1.0, 0.0], before), |earlier| ([3.0, -3.0, 1.0], earlier));
        let on = |values: [f64; 3]| (0..3).map(|age| weights[age] * values[age]).sum::<f64>();
        let [a, b, c] = [&self.base_to_odom, &before.base_to_odom, &earlier.base_to_odom];
        let place = a.translation.vector.zip_zip_map(
            &b.translation.vector,
            &c.translation.vector,
            |a, b, c| on([a, b, c]),
        );
        let turn =
            a.rotation
                .coords
                .zip_zip_map(&b.rotation.coords, &c.rotation.coords, |a, b, c| on([a, b, c]));
        let mut next =
            LegsPose { base_to_odom: iso(place, Quat::new_normalize(turn.into())), ..*self };
        for (joint, position) in next.joints.iter_mut().enumerate() {
            *position = on([*position, before.joints[joint], earlier.joints[joint]]);
        }
        for (side, angles) in next.pivots.iter_mut().enumerate() {
            for (which, angle) in angles.iter_mut().enumerate() {
                let next = on([*angle, before.pivots[side][which], earlier.pivots[side][which]]);
                *angle = if which == EDGE_ROLL { next } else { next.max(0.3 * *angle) };
            }
        }
        next
    }
}

fn highest_pivot(bounds: &Bounds) -> f64 {
    MAX_PIVOT + UPRIGHT_PIVOT * bounds.upright
}

fn lowest_pivot(which: usize) -> f64 {
    if which == EDGE_ROLL { -MAX_PIVOT } else { 0.0 }
}
