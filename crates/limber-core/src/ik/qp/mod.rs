//! A small quadratic programme that always has an answer, solved by a dual active-set method.
//!
//! ```text
//! minimise    Σ (xᵢ − centreᵢ)² / weightᵢ  +  Σ sₖ² / softnessₖ
//! subject to  lower ≤ x ≤ upper,  and  rowₖ·x + sₖ  =  or  ≥  wantedₖ
//! ```
//!
//! Tasks are rows and not terms of the Hessian, which so stays diagonal: the only matrix to factor is
//! that of the constraints in force, and a task can be nearly exact without spoiling its condition. Every
//! row gives a little, so that matrix is positive definite and no set of rows is infeasible. The
//! iteration is that of Arnström, Bemporad and Axehill's DAQP (2022).

#[cfg(test)]
mod tests;

use super::{MAX_DOFS, Values};
use arrayvec::ArrayVec;

pub const MAX_ROWS: usize = 128;
/// The most times that one solve takes up or drops a constraint.
const MAX_CHANGES: usize = 48;
const MAX_MEMBERS: usize = MAX_ROWS + MAX_DOFS;
/// A constraint that is violated by less is met.
const TOLERANCE: f64 = 1e-11;

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub coefficients: Values,
    pub wanted: f64,
    /// Above zero.
    pub softness: f64,
    /// `None` for an equality. An inequality has a key, by which the next solve knows it again.
    pub key: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Qp {
    /// The number of unknowns.
    size: usize,
    pub centre: Values,
    /// An unknown whose weight is zero stays as near its centre as its bounds allow.
    pub weights: Values,
    pub lower: Values,
    pub upper: Values,
    /// No more than [`MAX_ROWS`].
    pub rows: Vec<Row>,
    pub solution: Values,
    /// The constraints in force, equalities first.
    members: Vec<Member>,
    /// The Cholesky factor of the members' Gram matrix, packed by rows, with its diagonal inverted.
    factor: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
struct Member {
    constraint: Constraint,
    multiplier: f64,
    /// Its entry of the right-hand side, after forward substitution.
    reduced: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Constraint {
    Row {
        index: usize,
        key: Option<usize>,
    },
    /// `sign` is 1 at the lower bound and −1 at the upper.
    Bound {
        index: usize,
        sign: f64,
    },
}

impl Qp {
    pub fn new(size: usize) -> Self {
        let zeros = Values::zeros();
        // These are filled, so that no tick waits for the system to find their pages.
        let mut rows =
            vec![Row { coefficients: zeros, wanted: 0.0, softness: 1.0, key: None }; MAX_ROWS];
        let factor = vec![1.0; MAX_MEMBERS * (MAX_MEMBERS + 1) / 2];
        rows.clear();
        Self {
            size,
            centre: zeros,
            weights: zeros,
            lower: zeros,
            upper: zeros,
            rows,
            solution: zeros,
            members: Vec::with_capacity(MAX_MEMBERS),
            factor,
        }
    }

    /// Starts from the constraints that were in force last time. Returns whether it reached the optimum;
    /// if not, the solution is on the way there, and inside the bounds all the same.
    pub fn solve(&mut self) -> bool {
        for index in (0..self.size).filter(|&index| self.weights[index] == 0.0) {
            self.centre[index] = self.centre[index].max(self.lower[index]).min(self.upper[index]);
        }
        self.warm_start();
        let is_optimal = (0..MAX_CHANGES).any(|_| {
            if let Some(blocking) = self.move_multipliers() {
                self.members.remove(blocking);
                (blocking..self.members.len()).for_each(|place| self.factor_row(place));
                return false;
            }
            self.find_solution();
            self.most_violated().map(|constraint| self.take_up(constraint)).is_none()
        });
        if !is_optimal {
            self.find_solution();
        }
        for index in 0..self.size {
            let value = Some(self.solution[index]).filter(|value| value.is_finite());
            self.solution[index] =
                value.unwrap_or(0.0).max(self.lower[index]).min(self.upper[index]);
        }
        is_optimal
    }

    /// By how much the solution falls short of a row.
    pub fn shortfall(&self, row: &Row) -> f64 {
        row.wanted - self.dot(&row.coefficients, &self.solution)
    }

    /// The key of each row in force, with how hard it pushes.
    pub fn multipliers(&self) -> impl Iterator<Item = (Option<usize>, f64)> {
        self.members.iter().filter_map(|member| match member.constraint {
            Constraint::Row { key, .. } => Some((key, member.multiplier)),
            Constraint::Bound { .. } => None,
        })
    }

    fn warm_start(&mut self) {
        let mut carried = ArrayVec::<Constraint, MAX_MEMBERS>::new();
        carried.extend(self.members.iter().filter_map(|member| {
            match member.constraint {
                Constraint::Row { key, .. } => {
                    let index = self.rows.iter().position(|row| key.is_some() && row.key == key)?;
                    Some(Constraint::Row { index, key })
                }
                bound @ Constraint::Bound { index, .. } => (self.weights[index] > 0.0
                    && self.violation(bound, &self.centre).is_finite())
                .then_some(bound),
            }
        }));
        self.members.clear();
        for index in 0..self.rows.len() {
            if self.rows[index].key.is_none() {
                self.take_up(Constraint::Row { index, key: None });
            }
        }
        carried.into_iter().for_each(|constraint| self.take_up(constraint));
    }

    fn take_up(&mut self, constraint: Constraint) {
        self.members.push(Member { constraint, multiplier: 0.0, reduced: 0.0 });
        self.factor_row(self.members.len() - 1);
    }

    fn factor_row(&mut self, place: usize) {
        let own = self.members[place].constraint;
        let mut pushed = Values::zeros();
        self.push(own, 1.0, &mut pushed);
        let gram = |qp: &Self, other| match other {
            Constraint::Row { index, .. } => qp.dot(&qp.rows[index].coefficients, &pushed),
            Constraint::Bound { index, sign } => sign * pushed[index],
        };
        let start = place * (place + 1) / 2;
        let (mut pivot, mut reduced) = (gram(self, own), self.violation(own, &self.centre));
        let least = 1e-15 * pivot + 1e-300;
        for other in 0..place {
            let row = &self.factor[other * (other + 1) / 2..][..=other];
            let known: f64 =
                row[..other].iter().zip(&self.factor[start..]).map(|(a, b)| a * b).sum();
            let entry = (gram(self, self.members[other].constraint) - known) * row[other];
            self.factor[start + other] = entry;
            pivot -= entry * entry;
            reduced -= entry * self.members[other].reduced;
        }
        let softness =
            if let Constraint::Row { index, .. } = own { self.rows[index].softness } else { 0.0 };
        self.factor[start + place] = (pivot.max(least) + softness).sqrt().recip();
        self.members[place].reduced = reduced * self.factor[start + place];
    }

    /// Moves the multipliers towards those that meet every member exactly. Returns the member that gets in
    /// the way by coming to pull where it may only push.
    fn move_multipliers(&mut self) -> Option<usize> {
        let mut exact = ArrayVec::<f64, MAX_MEMBERS>::new();
        exact.extend(self.members.iter().map(|member| member.reduced));
        let (mut share, mut blocking) = (1.0, None);
        for (place, member) in self.members.iter().enumerate().rev() {
            let row = &self.factor[place * (place + 1) / 2..][..=place];
            let value = exact[place] * row[place];
            exact[..place].iter_mut().zip(row).for_each(|(other, entry)| *other -= entry * value);
            exact[place] = value;
            let is_equality = matches!(member.constraint, Constraint::Row { key: None, .. });
            let to_zero = member.multiplier / (member.multiplier - value);
            if !is_equality && value < 0.0 && to_zero <= share {
                (share, blocking) = (to_zero, Some(place));
            }
        }
        for (member, exact) in self.members.iter_mut().zip(&exact) {
            member.multiplier = exact * share + member.multiplier * (1.0 - share);
        }
        blocking
    }

    fn find_solution(&mut self) {
        let mut solution = self.centre;
        for member in &self.members {
            self.push(member.constraint, member.multiplier, &mut solution);
        }
        self.solution = solution;
    }

    fn most_violated(&self) -> Option<Constraint> {
        let (mut most, mut found) = (TOLERANCE, None);
        let mut consider = |constraint| {
            let violation = self.violation(constraint, &self.solution);
            if violation > most && self.members.iter().all(|it| !it.is_on(constraint)) {
                (most, found) = (violation, Some(constraint));
            }
        };
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| row.key.is_some()) {
            consider(Constraint::Row { index, key: row.key });
        }
        for index in (0..self.size).filter(|&index| self.weights[index] > 0.0) {
            let sign = if self.solution[index] < self.lower[index] { 1.0 } else { -1.0 };
            consider(Constraint::Bound { index, sign });
        }
        found
    }

    fn violation(&self, constraint: Constraint, at: &Values) -> f64 {
        match constraint {
            Constraint::Row { index, .. } => {
                self.rows[index].wanted - self.dot(&self.rows[index].coefficients, at)
            }
            Constraint::Bound { index, sign } if sign > 0.0 => self.lower[index] - at[index],
            Constraint::Bound { index, .. } => at[index] - self.upper[index],
        }
    }

    /// Adds to `values` what a constraint with this multiplier does to the solution.
    fn push(&self, constraint: Constraint, multiplier: f64, values: &mut Values) {
        match constraint {
            Constraint::Row { index, .. } => {
                let terms =
                    self.rows[index].coefficients.as_slice().iter().zip(self.weights.as_slice());
                for (value, (entry, weight)) in
                    values.as_mut_slice()[..self.size].iter_mut().zip(terms)
                {
                    *value += multiplier * entry * weight;
                }
            }
            Constraint::Bound { index, sign } => {
                values[index] += multiplier * sign * self.weights[index];
            }
        }
    }

    /// In four sums, which do not wait for each other. Past `size`, `values` is zero.
    pub(super) fn dot(&self, row: &Values, values: &Values) -> f64 {
        let [row, values] = [row, values].map(|all| all.as_slice().as_chunks::<4>().0);
        let mut sums = [0.0; 4];
        for (row, values) in row.iter().zip(values).take(self.size.div_ceil(4)) {
            (0..4).for_each(|lane| sums[lane] += row[lane] * values[lane]);
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }
}

impl Member {
    /// An unknown's two bounds are never in force together.
    fn is_on(&self, other: Constraint) -> bool {
        match (self.constraint, other) {
            (Constraint::Bound { index, .. }, Constraint::Bound { index: other, .. }) => {
                index == other
            }
            (own, _) => own == other,
        }
    }
}
