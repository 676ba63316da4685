//! Weighted least squares, added to the cost of a [`Qp`]: for many tasks, none of which need be met exactly.
//!
//! As rows of the QP, they would make its matrix as large as their number. Here they sum to a Hessian `L Lᵀ`,
//! which has a block for each limb. In the unknowns `Lᵀ x` the cost is a plain distance again, and a second QP
//! has only those limits that are in the way.

use super::qp::{MAX_ROWS, Qp, Row};
use super::{MAX_DOFS, Values};
use crate::math::Vec3;

/// How softly a bound holds, and by how much any limit may be passed.
const BOUND_SOFTNESS: f64 = 1e-12;
const TOLERANCE: f64 = 1e-9;

#[derive(Debug)]
pub struct Fit {
    /// The lower triangle of the Hessian; then `L`, with its diagonal inverted.
    rows: Vec<[f64; MAX_DOFS]>,
    /// By row: the entries before this one are zero.
    firsts: Vec<usize>,
    gradient: Values,
    whitened: Qp,
}

impl Fit {
    pub fn new(size: usize) -> Self {
        let mut whitened = Qp::new(size);
        whitened.weights.fill(1.0);
        whitened.lower.fill(f64::NEG_INFINITY);
        whitened.upper.fill(f64::INFINITY);
        let (rows, firsts) = (vec![[0.0; MAX_DOFS]; size], (0..size).collect());
        Self { rows, firsts, gradient: Values::zeros(), whitened }
    }

    /// Adds `weight × |wanted − Σ column × x[unknown]|²`. Each unknown has at most one of the `columns`.
    pub fn add(&mut self, wanted: Vec3, weight: f64, columns: &[(usize, Vec3)]) {
        let first = columns.iter().fold(MAX_DOFS, |first, column| first.min(column.0));
        for (place, &(unknown, column)) in columns.iter().enumerate() {
            let column = column * weight;
            for (other, its) in &columns[..=place] {
                self.rows[unknown.max(*other)][unknown.min(*other)] += column.dot(its);
            }
            self.gradient[unknown] += column.dot(&wanted);
            self.firsts[unknown] = self.firsts[unknown].min(first);
        }
    }

    /// The answer to `qp`, whose weights are above zero and whose rows are inequalities, with what was added since
    /// the last solve.
    pub fn solve(&mut self, qp: &Qp) -> Values {
        let size = self.rows.len();
        for (unknown, row) in self.rows.iter_mut().enumerate() {
            row[unknown] += qp.weights[unknown].recip();
            self.gradient[unknown] += qp.centre[unknown] / qp.weights[unknown];
        }
        self.factor();
        self.whitened.centre = self.forward(self.gradient);
        self.whitened.rows.clear();
        let mut solution = self.backward(self.whitened.centre);
        while self.take_up_violated(qp, &solution) {
            self.whitened.solve();
            solution = self.backward(self.whitened.solution);
        }
        for unknown in 0..size {
            let value = Some(solution[unknown]).filter(|value| value.is_finite()).unwrap_or(0.0);
            solution[unknown] = value.max(qp.lower[unknown]).min(qp.upper[unknown]);
            self.rows[unknown][self.firsts[unknown]..=unknown].fill(0.0);
            (self.firsts[unknown], self.gradient[unknown]) = (unknown, 0.0);
        }
        solution
    }

    /// Whether there were any.
    fn take_up_violated(&mut self, qp: &Qp, solution: &Values) -> bool {
        let (size, before) = (self.rows.len(), self.whitened.rows.len());
        let mut take_up = |key: usize, row: Row| {
            let (rows, key) = (&self.whitened.rows, Some(key));
            if rows.len() < MAX_ROWS && rows.iter().all(|row| row.key != key) {
                let coefficients = self.forward(row.coefficients);
                self.whitened.rows.push(Row { coefficients, key, ..row });
            }
        };
        for (index, row) in qp.rows.iter().enumerate() {
            if row.wanted - qp.dot(&row.coefficients, solution) > TOLERANCE {
                take_up(2 * size + index, *row);
            }
        }
        for unknown in 0..size {
            let ends = [(1.0, qp.lower[unknown]), (-1.0, qp.upper[unknown])];
            for (side, (sign, end)) in ends.into_iter().enumerate() {
                if sign * (end - solution[unknown]) > TOLERANCE {
                    let (coefficients, wanted) = (Values::ith(unknown, sign), sign * end);
                    let row = Row { coefficients, wanted, softness: BOUND_SOFTNESS, key: None };
                    take_up(2 * unknown + side, row);
                }
            }
        }
        self.whitened.rows.len() > before
    }

    fn factor(&mut self) {
        for (unknown, &first) in self.firsts.iter().enumerate() {
            let (earlier, [row, ..]) = self.rows.split_at_mut(unknown) else { return };
            for (at, other) in earlier.iter().enumerate().skip(first) {
                row[at] = (row[at] - dot(&row[first..at], &other[first..at])) * other[at];
            }
            let known = &row[first..unknown];
            row[unknown] = (row[unknown] - dot(known, known)).sqrt().recip();
        }
    }

    /// `L⁻¹ values`.
    fn forward(&self, mut values: Values) -> Values {
        for (at, (row, &first)) in self.rows.iter().zip(&self.firsts).enumerate() {
            values[at] =
                (values[at] - dot(&row[first..at], &values.as_slice()[first..at])) * row[at];
        }
        values
    }

    /// `L⁻ᵀ values`.
    fn backward(&self, mut values: Values) -> Values {
        for (at, (row, &first)) in self.rows.iter().zip(&self.firsts).enumerate().rev() {
            let value = values[at] * row[at];
            values[at] = value;
            let earlier = values.as_mut_slice()[first..at].iter_mut();
            earlier.zip(&row[first..at]).for_each(|(other, entry)| *other -= entry * value);
        }
        values
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn it_finds_what_the_qp_does_with_the_tasks_as_rows() {
        const SIZE: usize = 14;
        let (mut random, mut fit) = (rand_pcg::Pcg32::seed_from_u64(1), Fit::new(SIZE));
        let mut draw = || random.random_range(-1.0..1.0_f64);
        for _ in 0..300 {
            let mut qp = Qp::new(SIZE);
            for unknown in 0..SIZE {
                (qp.centre[unknown], qp.weights[unknown]) = (draw(), 20.0 + 19.0 * draw());
                (qp.lower[unknown], qp.upper[unknown]) = (draw() - 1.0, draw() + 1.0);
            }
            for key in 0..4 {
                let coefficients = Values::from_fn(|at, _| if at < SIZE { draw() } else { 0.0 });
                qp.rows.push(Row { coefficients, wanted: draw(), softness: 1e-4, key: Some(key) });
            }
            let mut plain = qp.clone();
            for _ in 0..6 {
                let (first, weight) = (((draw() + 1.0) * 5.0) as usize, 1.1 + draw());
                let mut vector = || Vec3::from_fn(|_, _| draw());
                let (wanted, columns) = (vector(), [1, 4, 0].map(|at| (first + at, vector())));
                fit.add(wanted, weight, &columns);
                plain.rows.extend((0..3).map(|axis| Row {
                    coefficients: columns.iter().map(|(at, it)| Values::ith(*at, it[axis])).sum(),
                    wanted: wanted[axis],
                    softness: weight.recip(),
                    key: None,
                }));
            }
            assert!((0..4).any(|_| plain.solve()));
            assert!((fit.solve(&qp) - plain.solution).amax() < 1e-6);
        }
    }
}
