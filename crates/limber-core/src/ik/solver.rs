//! One step of differential inverse kinematics: the least motion towards a wanted one that serves the
//! tasks, inside the bounds and clear of collisions. Whoever calls it sets the pace, and calls it again.

use super::actuators::{Actuators, FIRST_KEY};
use super::proximity::{Berth, Proximity};
use super::qp::{Qp, Row};
use super::{Dofs, Fit, Manner, Task, Tree, Values};
use crate::math::{Iso, Vec3};
use crate::rig::Rig;
use std::ops::Range;

/// The least softness of a task and of a limit. A limit is the stiffer, so that it wins.
const TASK_SOFTNESS: f64 = 1e-9;
const LIMIT_SOFTNESS: f64 = 1e-12;
/// A limit's softness for each metre that it is violated by. It bounds the push, so that a pair which the
/// joints can hardly part does not throw them about.
const LIMIT_DAMPING: f64 = 1e-4;

#[derive(Debug)]
pub struct Solver {
    pub tree: Tree,
    proximity: Proximity,
    actuators: Actuators,
    /// Its unknowns are the dofs' steps from `positions`.
    qp: Qp,
    pub positions: Values,
    /// The dofs that some task of this step depends on.
    pub serving: Dofs,
}

impl Solver {
    /// It moves the first `size` dofs of `tree`, with no limits but their bounds.
    pub fn new(tree: Tree, size: usize) -> Self {
        let (proximity, actuators) = Default::default();
        Self {
            tree,
            proximity,
            actuators,
            qp: Qp::new(size),
            positions: Values::zeros(),
            serving: 0,
        }
    }

    /// With the rig's collisions and actuators as limits. The tree's root is the base.
    pub fn limited_by(mut self, rig: &Rig) -> Self {
        self.proximity = Proximity::new(rig, &mut self.tree);
        self.actuators = Actuators::new(rig, &self.tree);
        // So that the first step need not measure every pair.
        self.place(&self.tree.gather(&rig.rest), &rig.rest, &Iso::identity());
        self.find_limits(&Berth { margin: 0.0, notice: 0.0, braking: None }, |_| true);
        self
    }

    /// The present pose is the one that the next step's rates are measured from.
    pub fn keep(&mut self, is_still: bool) {
        self.proximity.keep();
        self.actuators.keep(is_still);
    }

    /// Begins a step, from here. See [`Tree::place`].
    pub fn place(&mut self, positions: &Values, given: &[f64], odom_to_root: &Iso) {
        (self.positions, self.serving) = (*positions, 0);
        self.tree.place(positions, given);
        self.proximity.follow(&self.tree, odom_to_root);
        self.actuators.follow(positions, given);
        self.qp.rows.clear();
    }

    /// The same, near enough to where limits were last found for those to be the ones that matter.
    pub fn place_nearby(&mut self, positions: &Values, given: &[f64], berth: &Berth) {
        self.positions = *positions;
        self.tree.place(positions, given);
        self.proximity.revisit(&self.tree, berth);
        self.actuators.follow(positions, given);
        self.actuators.find(berth);
        self.qp.rows.clear();
    }

    /// Asks a dof to move by `wanted`, as readily as `weight` says, and to end inside `range`.
    pub fn want(&mut self, dof: usize, wanted: f64, weight: f64, range: [f64; 2]) {
        let (qp, [lower, upper]) = (&mut self.qp, range.map(|end| end - self.positions[dof]));
        (qp.centre[dof], qp.weights[dof], qp.lower[dof], qp.upper[dof]) =
            (wanted, weight, lower, upper);
    }

    /// Adds a task that only `dofs` serve, and returns its miss and its rows.
    ///
    /// Its softness is the miss times the `damping` for that miss. So it pulls with a force of 1 ÷ damping
    /// however far off it is, and is met exactly if that is force enough.
    pub fn add(
        &mut self,
        (task, goal, manner): (&Task, &Iso, Manner),
        dofs: Dofs,
        damping: impl FnOnce(f64) -> f64,
    ) -> (f64, Range<usize>) {
        let first = self.qp.rows.len();
        let miss = task.add_rows(&self.tree, goal, manner, &mut self.qp.rows);
        let (rows, damping) = (&mut self.qp.rows[first..], damping(miss));
        rows.iter_mut().for_each(|row| row.softness = row.softness * damping + TASK_SOFTNESS);
        // A joint whose axis passes so near a ray's target that half a turn would gain next to nothing is
        // left alone: using it would spin the head under a target overhead.
        let least: f64 = match task {
            Task::Ray(_) if miss > 0.01 => 0.004,
            Task::Ray(_) => 0.0005,
            _ => 0.0,
        };
        for dof in 0..self.tree.dofs.len() {
            let leverage: f64 = rows.iter().map(|row| row.coefficients[dof].powi(2)).sum();
            if dofs >> dof & 1 == 0 || leverage < least * least {
                rows.iter_mut().for_each(|row| row.coefficients[dof] = 0.0);
            } else {
                self.serving |= 1 << dof;
            }
        }
        (miss, first..self.qp.rows.len())
    }

    /// Finds the limits that are near, and returns by how much the worst is violated. A pair of parts `counts`
    /// by the dofs between them.
    pub fn find_limits(&mut self, berth: &Berth, counts: impl Fn(Dofs) -> bool) -> f64 {
        self.proximity.find(berth, counts);
        let worst = self.actuators.find(berth);
        self.proximity.contacts.iter().fold(worst, |worst, contact| (-contact.room).max(worst))
    }

    /// Takes the step, under the limits that were last found. No contact is asked to widen by more than
    /// `widening`.
    pub fn solve(&mut self, widening: f64) -> Values {
        self.add_limits(widening);
        self.qp.solve();
        self.positions + self.qp.solution
    }

    /// The same for the tasks of `fit`, and no others.
    pub fn solve_with(&mut self, fit: &mut Fit) -> Values {
        self.add_limits(f64::INFINITY);
        self.positions + fit.solve(&self.qp)
    }

    fn add_limits(&mut self, widening: f64) {
        let softness = |wanted: f64| LIMIT_SOFTNESS + LIMIT_DAMPING * wanted.max(0.0);
        for contact in &self.proximity.contacts {
            let wanted = (-contact.room).min(widening);
            let softness = softness(wanted);
            let row =
                Row { coefficients: Values::zeros(), wanted, softness, key: Some(contact.key) };
            let row = &mut self.qp.rows.push_mut(row).coefficients;
            for (site, force) in contact.sites.iter().zip([contact.normal, -contact.normal]) {
                self.tree.add_work(site, &contact.point, &force, &Vec3::zeros(), row);
            }
        }
        self.actuators.add_rows(&mut self.qp.rows, softness);
    }

    /// What the step left of a task's miss, to first order, in the measure of its manner.
    pub fn miss_left(&self, task: &Task, manner: Manner, rows: Range<usize>) -> f64 {
        let left = self.qp.rows[rows].iter().map(|row| self.qp.shortfall(row));
        match (task, manner) {
            (Task::Ray(_), Manner::Yielding) => left.map(f64::abs).sum(),
            _ => left.map(|it| it * it).sum::<f64>().sqrt(),
        }
    }

    /// The cost of the step, in distances between capsules or their like.
    pub fn work(&self) -> usize {
        self.proximity.work + 150 + 35 * self.qp.rows.len()
    }

    /// How hard the tasks pulled, together.
    pub fn force(&self) -> f64 {
        let tasks = self.qp.multipliers().filter(|it| it.0.is_none());
        tasks.map(|(_, multiplier)| multiplier * multiplier).sum::<f64>().sqrt()
    }

    /// The pair of the volume that held the step back most.
    pub fn held_back_by(&self) -> Option<usize> {
        let contacts = self
            .qp
            .multipliers()
            .filter_map(|(key, push)| Some((key.filter(|&it| it < FIRST_KEY)?, push)));
        let hardest = contacts.max_by(|a, b| a.1.total_cmp(&b.1));
        hardest.map(|(key, _)| self.proximity.pair_of(key))
    }
}
