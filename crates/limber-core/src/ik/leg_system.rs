//! The bounded least-squares step of the leg solver.
//!
//! Its size is known only at run time, and nalgebra's run-time sizes allocate.

use super::leg_chain::{MAX_CHAIN_JOINTS, MAX_LEG_JOINTS};
use crate::math::Vec3;
use arrayvec::ArrayVec;
use multiversion::multiversion;
use nalgebra::Vector6;

/// The base, the joints, and three pivots a foot.
pub const VARIABLES: usize = 6 + MAX_LEG_JOINTS + 6;
const COLUMNS: usize = 6 + MAX_CHAIN_JOINTS + 3;
/// The most times that one step may change which variables are held at their bounds.
const MAX_PASSES: usize = 12;
/// A variable this near to a bound is on it.
const ON_BOUND: f64 = 1e-10;
/// Rows are worked on in pieces of this many entries, which is what a vector instruction takes.
const LANES: usize = 4;

type Row = [f64; VARIABLES];
/// Only the lower triangle means anything.
type Matrix = [Row; VARIABLES];

/// One sole's six errors, and the columns of their Jacobian that are not zero: the base's three shifts
/// and three turns, the joints from the hip down, then the pivots that move the target.
pub struct Sole {
    pub error: Vector6<f64>,
    columns: ArrayVec<(usize, Vector6<f64>), COLUMNS>,
    first_pivot: usize,
}

impl Sole {
    pub fn new(error: Vector6<f64>) -> Self {
        Self { error, columns: ArrayVec::new(), first_pivot: COLUMNS }
    }

    #[inline]
    pub fn add(&mut self, variable: usize, column: Vector6<f64>) {
        self.columns.push((variable, column));
    }

    /// The columns added from here on move the target, not the sole.
    pub fn begin_target(&mut self) {
        self.first_pivot = self.columns.len();
    }

    pub fn error_after(&self, step: &Row) -> Vector6<f64> {
        let columns = self.columns.iter();
        columns.fold(self.error, |error, (variable, column)| error + column * step[*variable])
    }
}

#[inline(always)]
fn halves(vector: &Vector6<f64>) -> [Vec3; 2] {
    [Vec3::new(vector[0], vector[1], vector[2]), Vec3::new(vector[3], vector[4], vector[5])]
}

/// Adds `weight × JᵀJ` and the second derivatives of `load · error`.
///
/// Turning about an inner axis turns the motion that an outer one makes. So the second derivative by
/// two columns is the inner one's axis times a vector that depends on the outer one alone, and a whole
/// row is one combination of the Jacobian's rows.
#[multiversion(targets("x86_64+avx2"))]
fn add_curvature(sole: &Sole, weight: f64, load: &Vector6<f64>, hessian: &mut Matrix) {
    let [force, torque] = halves(load);
    // Of the columns before the one in hand, by variable.
    let (mut jacobian, mut width) = ([[0.0; VARIABLES]; 6], 0_usize);
    for (outer, &(variable, ref column)) in sole.columns.iter().enumerate() {
        let [motion, axis] = halves(column);
        let (swept, twisted) = (motion.cross(&force), axis.cross(&torque) * 0.5);
        let bend = match outer {
            ..6 => swept,
            _ if outer < sole.first_pivot => swept + twisted,
            _ => twisted,
        };
        let (shift, turn) = (motion * weight, axis * weight + bend);
        let mix = [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z];
        let mut entries = [0.0; VARIABLES];
        for (piece, entries) in entries.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            if piece * LANES >= width {
                break;
            }
            for (row, share) in jacobian.iter().zip(mix) {
                let row = &row.as_chunks::<LANES>().0[piece];
                (0..LANES).for_each(|lane| entries[lane] += share * row[lane]);
            }
        }
        let mut own = shift.dot(&motion) + turn.dot(&axis);
        if outer < 6 {
            // The base's turns are one rotation vector, with no inner and outer.
            for (inner, other) in sole.columns[..outer].iter().skip(3) {
                let [its_motion, its_axis] = halves(other);
                entries[*inner] +=
                    0.5 * (axis.dot(&its_motion.cross(&force)) - its_axis.dot(&swept));
            }
        } else if outer >= sole.first_pivot {
            // Between two pivots it is the target that turns.
            let reversed = swept + twisted * 2.0;
            for (inner, other) in &sole.columns[sole.first_pivot..outer] {
                entries[*inner] -= halves(other)[1].dot(&reversed);
            }
            own -= axis.dot(&reversed);
        }
        add_scaled(&mut hessian[variable], &entries, 1.0, variable);
        // Two joints with one independent joint meet on the diagonal from both sides.
        hessian[variable][variable] += entries[variable] + own;
        for later in variable + 1..width {
            hessian[later][variable] += entries[later];
        }
        (0..6).for_each(|row| jacobian[row][variable] += column[row]);
        width = width.max(variable + 1);
    }
}

/// Adds `share × other` to the entries up to `last`, and to the rest of that one's piece.
#[inline(always)]
fn add_scaled(row: &mut Row, other: &Row, share: f64, last: usize) {
    let pieces = row.as_chunks_mut::<LANES>().0.iter_mut().zip(other.as_chunks::<LANES>().0);
    for (piece, other) in pieces.take(last / LANES + 1) {
        *piece = std::array::from_fn(|lane| piece[lane] + share * other[lane]);
    }
}

pub struct Step {
    pub change: Row,
    /// Otherwise the passes ran out, and a small change does not mean that the minimum is near.
    pub is_minimum: bool,
}

/// Minimises `½ xᵀ H x + gᵀ x` inside bounds.
pub struct System {
    size: usize,
    hessian: Matrix,
    gradient: Row,
    bounds: [(f64, f64); VARIABLES],
}

impl System {
    pub fn new(size: usize) -> Self {
        let bounds = [(f64::NEG_INFINITY, f64::INFINITY); VARIABLES];
        Self { size, hessian: [[0.0; VARIABLES]; VARIABLES], gradient: [0.0; VARIABLES], bounds }
    }

    pub fn damp(&mut self, damping: f64) {
        (0..self.size).for_each(|variable| self.add_cost(variable, 0.0, damping));
    }

    pub fn add_sole(&mut self, sole: &Sole, weight: f64, load: &Vector6<f64>) {
        for (variable, column) in &sole.columns {
            self.gradient[*variable] += weight * column.dot(&sole.error);
        }
        add_curvature(sole, weight, load, &mut self.hessian);
    }

    pub fn add_cost(&mut self, variable: usize, derivative: f64, curvature: f64) {
        self.gradient[variable] += derivative;
        self.hessian[variable][variable] += curvature;
    }

    /// The cost of a quantity with that `gradient` by the variables from `first` on.
    pub fn add_coupled_cost(
        &mut self,
        first: usize,
        gradient: &[f64],
        derivative: f64,
        curvature: f64,
    ) {
        for (row, slope) in gradient.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
            self.gradient[first + row] += derivative * slope;
            for (entry, other) in
                self.hessian[first + row][first..].iter_mut().zip(&gradient[..=row])
            {
                *entry += curvature * slope * other;
            }
        }
    }

    pub fn bound(&mut self, variable: usize, low: f64, high: f64) {
        self.bounds[variable] = (low, high);
    }

    /// An active-set method: heads for the minimum, holds each variable that meets a bound, and lets go
    /// of those that the cost then pulls back inside. The cost falls all the way, and what is on a bound
    /// starts held, so the next step carries on where one that ran out of passes ended. `None` if there
    /// is no minimum.
    pub fn solve(&self) -> Option<Step> {
        let (mut change, mut held) = ([0.0; VARIABLES], [false; VARIABLES]);
        for (index, (low, high)) in self.bounds[..self.size].iter().enumerate() {
            change[index] = low.max(0.0).min(*high);
            held[index] = (change[index] - low).min(high - change[index]) < ON_BOUND;
        }
        for _ in 0..MAX_PASSES {
            let free = self.minimum_holding(&held, &change)?;
            let inside =
                |index: usize| free[index].max(self.bounds[index].0).min(self.bounds[index].1);
            let shares: Row = std::array::from_fn(|index| {
                let is_blocked = (free[index] - inside(index)).abs() > 1e-12;
                let share = || (inside(index) - change[index]) / (free[index] - change[index]);
                if is_blocked { share().max(0.0) } else { f64::INFINITY }
            });
            let share = shares.into_iter().fold(f64::INFINITY, f64::min);
            if share.is_infinite() {
                change = free;
                if !self.release(&mut held, &change) {
                    return Some(Step { change, is_minimum: true });
                }
                continue;
            }
            for index in 0..self.size {
                if shares[index] <= share + ON_BOUND {
                    (change[index], held[index]) = (inside(index), true);
                } else {
                    change[index] += (free[index] - change[index]) * share;
                }
            }
        }
        Some(Step { change, is_minimum: false })
    }

    fn minimum_holding(&self, held: &[bool; VARIABLES], at: &Row) -> Option<Row> {
        let mut rows = ArrayVec::<Row, VARIABLES>::new();
        rows.try_extend_from_slice(&self.hessian[..self.size]).ok()?;
        let mut gradient = self.gradient;
        for variable in (0..self.size).filter(|variable| held[*variable]) {
            for other in 0..self.size {
                let entry = &mut rows[variable.max(other)][variable.min(other)];
                gradient[other] += std::mem::take(entry) * at[variable];
            }
            (rows[variable][variable], gradient[variable]) = (1.0, -at[variable]);
        }
        minimum(&mut rows, &gradient)
    }

    /// Lets go of each variable that would lower the cost by leaving its bound. False if none would.
    fn release(&self, held: &mut [bool; VARIABLES], at: &Row) -> bool {
        let before = *held;
        for variable in (0..self.size).filter(|variable| before[*variable]) {
            let entry = |other: usize| self.hessian[variable.max(other)][variable.min(other)];
            let derivative = self.gradient[variable]
                + (0..self.size).map(|other| entry(other) * at[other]).sum::<f64>();
            let (low, high) = self.bounds[variable];
            let room = if derivative < 0.0 { high - at[variable] } else { at[variable] - low };
            held[variable] = room < ON_BOUND || derivative.abs() < 1e-7;
        }
        *held != before
    }
}

/// Eliminates from the last variable to the first. The legs then meet only in what they share, so the
/// zeros between them stay zeros, and cost nothing.
#[multiversion(targets("x86_64+avx2"))]
fn minimum(rows: &mut [Row], gradient: &Row) -> Option<Row> {
    let mut step = gradient.map(|derivative| -derivative);
    for last in (0..rows.len()).rev() {
        let (earlier, [row, ..]) = rows.split_at_mut(last) else { return None };
        if row[last] <= 0.0 {
            return None;
        }
        let reciprocal = row[last].recip();
        for (index, other) in earlier.iter_mut().enumerate().rev() {
            if row[index] != 0.0 {
                let share = -row[index] * reciprocal;
                add_scaled(other, row, share, index);
                step[index] += share * step[last];
            }
        }
        row[last] = reciprocal;
    }
    for (index, row) in rows.iter().enumerate() {
        let known: f64 = row[..index].iter().zip(&step).map(|(entry, value)| entry * value).sum();
        step[index] = (step[index] - known) * row[index];
    }
    step.iter().all(|value| value.is_finite()).then_some(step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    const SIZE: usize = 18;

    /// Coupled, and with bounds so tight that most variables end on one.
    fn cramped(random: &mut impl RngExt) -> System {
        let root =
            nalgebra::SMatrix::<f64, SIZE, SIZE>::from_fn(|_, _| random.random::<f64>() - 0.5);
        let (hessian, mut system) = (root * root.transpose(), System::new(SIZE));
        for row in 0..SIZE {
            (0..=row).for_each(|column| system.hessian[row][column] = hessian[(row, column)]);
            system.add_cost(row, random.random_range(-1.0..1.0), 0.1);
            system.bound(row, random.random_range(-0.2..0.0), random.random_range(0.0..0.2));
        }
        system
    }

    fn derivative(system: &System, at: &Row, row: usize) -> f64 {
        let entry = |other: usize| system.hessian[row.max(other)][row.min(other)];
        system.gradient[row] + (0..SIZE).map(|other| entry(other) * at[other]).sum::<f64>()
    }

    #[test]
    fn steps_end_at_the_minimum_however_many_variables_meet_their_bounds() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for _ in 0..50 {
            let mut system = cramped(&mut random);
            let mut wanted = [0.0; VARIABLES];
            for row in (0..SIZE).cycle().take(500 * SIZE) {
                let moved =
                    wanted[row] - derivative(&system, &wanted, row) / system.hessian[row][row];
                wanted[row] = moved.clamp(system.bounds[row].0, system.bounds[row].1);
            }
            let ends = (0..4).any(|_| {
                let Step { change, is_minimum } = system.solve().unwrap();
                for row in 0..SIZE {
                    let (low, high) = system.bounds[row];
                    system.gradient[row] = derivative(&system, &change, row);
                    system.bound(row, low - change[row], high - change[row]);
                    wanted[row] -= change[row];
                }
                is_minimum
            });
            assert!(ends && wanted.iter().all(|left| left.abs() < 1e-8), "{wanted:?}");
        }
    }
}
