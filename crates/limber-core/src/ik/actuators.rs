//! The limits of motors that move several joints, as rows of the QP.

use super::proximity::Berth;
use super::qp::{MAX_ROWS, Row};
use super::{Tree, Values};
use crate::rig::mechanism::{self, Mechanism};
use crate::rig::{JointId, JointKind, Rig};

/// The keys of its rows start here, above those of contacts.
pub const FIRST_KEY: usize = usize::MAX / 2;
/// The shares of a motor's rates that a step may use, and that it plans to brake with.
const HEADROOM: f64 = 0.98;
const BRAKING: f64 = 0.2;

#[derive(Debug, Default)]
pub struct Actuators {
    mechanisms: Vec<Mechanism>,
    /// By joint id: its dof, and its position.
    dofs: Vec<Option<usize>>,
    positions: Vec<f64>,
    bounds: Vec<Bound>,
    /// The least acceleration limit of the motors and their joints.
    weakest: f64,
}

#[derive(Debug)]
struct Bound {
    mechanism: usize,
    row: mechanism::Row,
    /// What its value may be.
    range: [f64; 2],
    /// Its value when it was last kept, and how far it had moved since the time before.
    kept: [f64; 2],
}

impl Actuators {
    pub fn new(rig: &Rig, tree: &Tree) -> Self {
        let bounds = rig.mechanisms.iter().enumerate().flat_map(|(mechanism, it)| {
            let bound = move |row: mechanism::Row| Bound {
                mechanism,
                row,
                range: [0.0; 2],
                kept: [row.value, 0.0],
            };
            it.rows(&rig.rest).into_iter().map(bound)
        });
        let joints = rig
            .mechanisms
            .iter()
            .flat_map(|it| it.actuators.iter().map(|it| it.joint).chain(it.joints.iter().copied()));
        let turning =
            joints.map(|id| &rig.joints[id]).filter(|joint| joint.kind == JointKind::Revolute);
        Self {
            weakest: turning.map(|joint| joint.limits.acceleration).fold(f64::MAX, f64::min),
            mechanisms: rig.mechanisms.clone(),
            dofs: (0..rig.joints.len()).map(|joint| tree.index_of(joint)).collect(),
            positions: rig.rest.clone(),
            bounds: bounds.collect(),
        }
    }

    pub fn follow(&mut self, positions: &Values, given: &[f64]) {
        let mut bounds = self.bounds.iter_mut();
        for mechanism in &self.mechanisms {
            let position =
                |joint: JointId| self.dofs[joint].map_or(given[joint], |dof| positions[dof]);
            mechanism.joints.iter().for_each(|&joint| self.positions[joint] = position(joint));
            let rows = mechanism.rows(&self.positions).into_iter();
            rows.zip(&mut bounds).for_each(|(row, bound)| bound.row = row);
        }
    }

    /// The present pose is the one that rates are measured from; with `is_still`, at a standstill.
    pub fn keep(&mut self, is_still: bool) {
        for Bound { row, kept, .. } in &mut self.bounds {
            *kept = [row.value, if is_still { 0.0 } else { row.value - kept[0] }];
        }
    }

    /// Sets each range, and returns by how much the worst is left.
    pub fn find(&mut self, berth: &Berth) -> f64 {
        let mut worst: f64 = 0.0;
        for Bound { row, range, kept: [before, step], .. } in &mut self.bounds {
            let limits = row.limits;
            // A plan keeps a margin, and the command may use it.
            let margin = if berth.braking.is_some() { 0.0 } else { berth.margin.max(0.0) };
            let margin = margin.min((limits.upper - limits.lower) / 2.0);
            *range = [limits.lower + margin, limits.upper - margin];
            if let Some(period) = berth.braking.map(|braking| braking.period) {
                let [shed, change] = [BRAKING * self.weakest, HEADROOM * limits.acceleration]
                    .map(|it| it * period * period);
                let fastest = HEADROOM * limits.velocity * period;
                *range = range.map(|end| {
                    let room = end - *before;
                    let most = (2.0 * shed * room.abs()).sqrt().min(room.abs()).min(fastest);
                    *before + most.copysign(room).clamp(*step - change, *step + change)
                });
            }
            worst = worst.max(range[0] - row.value).max(row.value - range[1]);
        }
        worst
    }

    /// `softness` is that of a row that is violated by so much.
    pub fn add_rows(&self, rows: &mut Vec<Row>, softness: impl Fn(f64) -> f64) {
        for (index, Bound { mechanism, row, range, .. }) in self.bounds.iter().enumerate() {
            let mut gradient = Values::zeros();
            for (&joint, slope) in self.mechanisms[*mechanism].joints.iter().zip(&row.gradient) {
                self.dofs[joint].into_iter().for_each(|dof| gradient[dof] = *slope);
            }
            for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
                let (wanted, key) =
                    (sign * (range[side] - row.value), Some(FIRST_KEY + 2 * index + side));
                if wanted.is_finite() && rows.len() < MAX_ROWS {
                    rows.push(Row {
                        coefficients: gradient * sign,
                        wanted,
                        softness: softness(wanted),
                        key,
                    });
                }
            }
        }
    }
}
