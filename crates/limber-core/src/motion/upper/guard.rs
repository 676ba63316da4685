//! From the pose that is wanted to the command: the solver again, for one tick's motion, under velocity,
//! acceleration and collision limits.
//!
//! A pose that breaks none passes exactly. Otherwise the command leaves it by an offset, which a damped
//! spring draws back to zero. The limits act on that spring's mass as walls without friction or bounce, so
//! a limb slides round what is in its way, and comes to rest against what it cannot get round.

use super::detour::Detour;
use super::duty::{ROLES, Roles, Roster, is_lift};
use super::spring::{FREQUENCY, STRETCH, Spring};
use crate::ik::{Berth, Braking, Manner, Solver, Values};
use crate::math::{Iso, Quat, Vec3, iso};
use crate::motion::frame::Frame;
use crate::motion::limiter::Limiter;
use crate::rig::Rig;

/// Radians. A smaller offset is not made up for.
const SLIGHT: f64 = 1e-4;
/// Radians: the longest step that is taken on one look at the limits. A longer tick takes several.
const STRIDE: f64 = 0.1;
const MOST_STRIDES: f64 = 64.0;
/// Radians a second squared: how hard a task that is kept may pull a joint of weight 1.
const KEEPING: f64 = 3000.0;
/// Metres and seconds: the deceleration with which a gap closes. At scale 1: from how far off; and the speed
/// at which an overlap is left.
const BRAKING: f64 = 12.0;
const HORIZON: f64 = 0.12;
const RECOVERY: f64 = 0.15;
/// Metres at scale 1: what it leaves beyond each clearance, as those of close parts come from samples.
const MARGIN: f64 = 0.0012;
/// Metres at scale 1: the depth of an overlap that a limb need only give way a little for.
const GRAZE: f64 = 0.02;
/// Seconds for which a pair is named after it last held the robot back.
const AFTERWARDS: f64 = 0.1;

pub struct Guard {
    pub solver: Solver,
    /// By dof: how readily it gives way.
    weights: Values,
    detours: [Detour; 2],
    berth: Berth,
    period: f64,
    scale: f64,
    spring: Spring,
    /// By role, how far the command was from a goal that it kept: a shift and a rotation vector.
    lags: [Option<[Vec3; 2]>; ROLES],
    /// The [work](Solver::work) of the last tick.
    pub work: usize,
    /// The pair, and the seconds left to name it for.
    held_back_by: Option<(usize, f64)>,
}

/// What the guard is asked on one tick.
pub struct Order<'a> {
    /// A position for each joint of the rig. It is written over.
    pub wanted: &'a mut [f64],
    pub odom_to_base: Iso,
    /// The tasks that the other joints make up for, when one falls short of what is wanted.
    pub kept: Roles,
    /// What is wanted does not itself meet all of those.
    pub is_amiss: bool,
    /// Nothing is to move but by need.
    pub is_stopped: bool,
    /// The robot is stopped, or easing out of a stop or a measured pose. An overlap only must not deepen.
    pub is_gentle: bool,
}

impl Guard {
    pub fn new(
        rig: &Rig,
        roster: &Roster,
        positions: &[f64],
        odom_to_base: &Iso,
        period: f64,
    ) -> Self {
        let (dofs, scale) = (&roster.tree.dofs, rig.anatomy.scale);
        let mut weights = Values::zeros();
        let mut braking = BRAKING;
        for (index, dof) in dofs.iter().enumerate() {
            weights[index] = match 1 << index {
                _ if index >= roster.size || is_lift(rig, dof.joint) => 0.001,
                bit if bit & roster.spine != 0 => 0.01,
                bit if bit & (roster.arms[0] | roster.arms[1]) != 0 => {
                    // Half of what the joint can do, on a forearm's lever.
                    braking = braking.min(0.12 * scale * dof.limits.acceleration);
                    1.0
                }
                _ => 0.3,
            };
        }
        let braking = Braking {
            period,
            shed: braking * period * period,
            horizon: HORIZON * scale,
            recovery: 0.0,
        };
        let mut guard = Self {
            solver: Solver::new(roster.tree.clone(), dofs.len()).limited_by(rig),
            weights,
            detours: [0, 1].map(|side| Detour::new(rig, &roster.tree, side, roster.arms[side])),
            berth: Berth {
                margin: MARGIN * scale.min(1.0),
                notice: (0.2 * period).min(0.004) * scale,
                braking: Some(braking),
            },
            period,
            scale,
            spring: Spring::new(Values::zeros(), period),
            lags: [None; ROLES],
            work: 0,
            held_back_by: None,
        };
        guard.start_from(positions, odom_to_base);
        guard
    }

    /// Goes on as if `positions` had been wanted and commanded.
    pub fn start_from(&mut self, positions: &[f64], odom_to_base: &Iso) {
        let (wanted, velocities) = (self.solver.tree.gather(positions), self.spring.velocities);
        self.spring = Spring::new(wanted, self.period);
        self.detours.iter_mut().for_each(Detour::reset);
        // A command that goes on keeps its speed; one that was measured is at a standstill.
        if wanted != self.solver.positions || velocities == Values::zeros() {
            self.solver.place(&wanted, positions, odom_to_base);
            self.solver.keep(true);
        }
    }

    pub fn held_back_by(&self) -> Option<usize> {
        self.held_back_by.map(|(pair, _)| pair)
    }

    /// Commands `frame` through the limiter, and returns whether that clipped a leg. `goals` gives those
    /// of the tasks that are kept, for the pose that is wanted.
    pub fn step(
        &mut self,
        (rig, roster): (&Rig, &Roster),
        order: Order,
        goals: impl FnOnce(&Values) -> [Iso; ROLES],
        limiter: &mut Limiter,
        frame: &mut Frame,
    ) -> bool {
        let (last, mut order) = (self.solver.positions, order);
        for detour in self.detours.iter().filter(|detour| detour.is_astray()) {
            let lost = roster.of(order.kept).filter(|(_, duty)| duty.dofs & detour.dofs != 0);
            order.kept = lost.fold(order.kept, |kept, (role, _)| kept & !(1 << role));
        }
        self.spring.is_gentle |= order.is_gentle;
        let mut desired = self.spring.pull(&roster.tree, order.wanted, &last, &self.detours);
        roster.tree.scatter(&desired, order.wanted);
        let leg_clipped = limiter.step(rig, order.wanted, frame);
        let (given, wanted) = (&frame.positions, self.spring.wanted);
        let mut positions = roster.tree.gather(given);

        let recovery = if order.is_gentle { 0.0 } else { RECOVERY * self.scale * self.period };
        self.berth.braking.iter_mut().for_each(|braking| braking.recovery = recovery);
        let mut pair = self.sweep(&positions, given, &order.odom_to_base);
        if pair.is_some() {
            (positions, desired) = (self.solver.positions, self.solver.positions);
        }
        self.solver.place(&positions, given, &order.odom_to_base);
        let overlap = self.solver.find_limits(&self.berth, |_| true);
        self.work = 0;
        self.spring.is_parked &= overlap < 1e-5;
        let keeps = order.kept != 0 && (order.is_amiss || (positions - wanted).amax() > SLIGHT);
        let is_forced = !self.spring.is_parked && (overlap > 1e-9 || keeps || pair.is_some());
        if is_forced {
            positions =
                self.solve(roster, &order, &goals(&wanted), [&last, &desired], limiter, given);
            let joints = roster.tree.dofs.iter().map(|dof| dof.joint);
            limiter.amend(rig, joints.zip(positions.iter().copied()), frame);
            pair = self.solver.held_back_by().or(pair);
        } else {
            (self.lags, pair) =
                ([None; ROLES], self.held_back_by().filter(|_| self.spring.is_parked));
        }
        self.solver.keep(false);

        let waning = self.held_back_by.map(|(pair, left)| (pair, left - self.period));
        self.held_back_by = pair.map(|pair| (pair, AFTERWARDS)).or(waning.filter(|it| it.1 > 0.0));
        if !order.is_stopped {
            self.find_ways(&frame.positions, &order.odom_to_base);
        }
        self.spring.follow(
            &roster.tree,
            [&last, &positions],
            is_forced,
            self.held_back_by.is_some(),
        );
        leg_clipped
    }

    /// Goes a long way to `end` in strides, sliding along whatever is in the way. Returns such a pair.
    fn sweep(&mut self, end: &Values, given: &[f64], odom_to_base: &Iso) -> Option<usize> {
        let (solver, mut pair) = (&mut self.solver, None);
        let strides = ((end - solver.positions).amax() / STRIDE).ceil().min(MOST_STRIDES);
        let berth = Berth { notice: 0.1 * STRIDE * self.scale, braking: None, ..self.berth };
        for left in (1..=strides as usize).rev().filter(|_| strides > 1.0) {
            let step = (end - solver.positions) / left as f64;
            let next = solver.positions + step * (1.5 * STRIDE / step.amax()).min(1.0);
            solver.place(&next, given, odom_to_base);
            for _ in 0..2 {
                if solver.find_limits(&berth, |_| true) < 1e-6 {
                    break;
                }
                for dof in 0..solver.tree.dofs.len() {
                    let (at, limits) = (solver.positions[dof], solver.tree.dofs[dof].limits);
                    let range = [at - STRIDE, at + STRIDE].map(|end| limits.clamp(end));
                    solver.want(dof, next[dof] - at, self.weights[dof], range);
                }
                let moved = solver.solve(f64::INFINITY);
                pair = solver.held_back_by().or(pair);
                solver.place(&moved, given, odom_to_base);
            }
        }
        pair
    }

    fn find_ways(&mut self, given: &[f64], odom_to_base: &Iso) {
        let Self { solver, spring, .. } = self;
        for detour in &mut self.detours {
            let is_free = |arm: u64| {
                // What is only grazed is no reason to stay away.
                let berth = Berth { margin: -GRAZE * self.scale, braking: None, ..self.berth };
                let positions = solver.positions;
                solver.place(&spring.wanted, given, odom_to_base);
                let overlap = solver.find_limits(&berth, |dofs| dofs & arm != 0);
                solver.place(&positions, given, odom_to_base);
                overlap <= 0.0
            };
            let is_held = self.held_back_by.is_some();
            if detour.step(
                [&spring.wanted, &spring.offsets],
                is_held,
                self.period * spring.tempo(),
                is_free,
            ) {
                spring.wake();
            }
        }
    }

    fn solve(
        &mut self,
        roster: &Roster,
        order: &Order,
        goals: &[Iso; ROLES],
        [last, desired]: [&Values; 2],
        limiter: &Limiter,
        given: &[f64],
    ) -> Values {
        let Self { solver, period, .. } = self;
        let mut eased = *goals;
        for (role, duty) in roster.of(order.kept) {
            let met = || lag(&duty.task.met(&solver.tree, &goals[role]), &goals[role]);
            let reach =
                (goals[role].translation.vector - duty.task.line(&solver.tree).origin).norm();
            let [shift, turn] = self.lags[role].unwrap_or_else(met);
            // A lag is made up no faster than the spring would.
            let left = |lag: Vec3, unit: f64| {
                lag - lag.cap_magnitude(STRETCH / 3.0 * unit) * (FREQUENCY * *period).min(1.0)
            };
            eased[role].translation.vector += left(shift, reach.max(0.5 * self.scale));
            eased[role].rotation = Quat::from_scaled_axis(left(turn, 1.0)) * eased[role].rotation;
        }
        let damping = 1.0 / (KEEPING * *period * *period).min(0.5);
        // A long tick takes long steps, which need correcting more often.
        for pass in 0..if *period < 0.005 { 3 } else { 8 } {
            for (index, dof) in roster.tree.dofs.iter().enumerate() {
                let (at, [lower, upper]) = (solver.positions[index], limiter.range(dof.joint));
                let [least, most] = self.spring.reach(index).map(|step| last[index] + step);
                let range = [at - STRIDE, at + STRIDE]
                    .map(|end| end.max(least).min(most).max(lower).min(upper));
                solver.want(index, desired[index] - at, self.weights[index], range);
            }
            let mut miss: f64 = 0.0;
            for (role, duty) in roster.of(order.kept) {
                let task = (&duty.task, &eased[role], Manner::Exact);
                miss = miss.max(solver.add(task, duty.dofs, |_| damping).0);
            }
            let (before, next) = (solver.positions, solver.solve(f64::INFINITY));
            self.work += solver.work();
            solver.place(&next, given, &order.odom_to_base);
            let is_small = (next - before).amax() < 1e-3;
            if is_small && (pass > 0 || miss < 1e-4) {
                break;
            }
            if solver.find_limits(&self.berth, |_| true) < 1e-6 && miss < 1e-4 {
                break;
            }
        }
        self.lags = [None; ROLES];
        for (role, duty) in roster.of(order.kept) {
            self.lags[role] = Some(lag(&duty.task.met(&solver.tree, &goals[role]), &goals[role]));
        }
        solver.positions
    }
}

fn lag(met: &Iso, goal: &Iso) -> [Vec3; 2] {
    [met.translation.vector - goal.translation.vector, (met.rotation / goal.rotation).scaled_axis()]
}

/// `goal`, moved as it takes to get from one goal to another.
pub fn moved(goal: &Iso, from: &Iso, to: &Iso) -> Iso {
    let shift = to.translation.vector - from.translation.vector;
    iso(goal.translation.vector + shift, to.rotation / from.rotation * goal.rotation)
}
