//! An arm that is caught on the wrong side of the body swings out, and tries again from there.
//!
//! Sliding along what is in the way finds most paths. It does not get a hand out from behind the back, or
//! from between the legs; but almost every pose can be reached from the arm held out to the side.

use super::duty::each;
use crate::ik::{Dofs, Tree, Values};
use crate::motion::joints::{minimise, ray_origin, strain};
use crate::rig::{LEFT, Rig};

/// Radians from what is wanted: an arm is astray beyond the first, until it is back within the second.
const ASTRAY: f64 = 0.25;
const BACK: f64 = 0.1;
/// An arm that is held back is caught once it gains under `PROGRESS` radians a second, over `CAUGHT` seconds.
const PROGRESS: f64 = 0.3;
const CAUGHT: f64 = 0.12;
/// The most seconds of each swing, for one wanted pose. After the last it stays where it is caught.
const SWINGS: [f64; 2] = [0.3, 0.9];

pub struct Detour {
    pub dofs: Dofs,
    /// Held out to the side.
    open: Values,
    mode: Mode,
    /// Those made for about this `wanted` pose.
    swings: usize,
    wanted: Values,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    OnTrack,
    /// With the distance that it had so many seconds ago.
    Astray {
        from: f64,
        time: f64,
    },
    Swinging {
        left: f64,
    },
}

impl Detour {
    pub fn new(rig: &Rig, tree: &Tree, side: usize, dofs: Dofs) -> Self {
        let (mut open, outwards) = (rig.rest.clone(), if side == LEFT { 1.0 } else { -1.0 });
        if let Some(arm) = &rig.anatomy.arms[side] {
            let joints: Vec<_> = each(dofs).map(|dof| tree.dofs[dof].joint).collect();
            minimise(rig, &joints, 0.8, &mut open, |at| {
                let across = ray_origin(rig, &arm.hand, at).y / rig.anatomy.scale;
                0.02 * strain(&joints, at, &rig.rest) - outwards * across
            });
        }
        Self {
            dofs,
            open: tree.gather(&open),
            mode: Mode::OnTrack,
            swings: 0,
            wanted: Values::zeros(),
        }
    }

    pub fn reset(&mut self) {
        (self.mode, self.swings) = (Mode::OnTrack, 0);
    }

    /// The arm is too far from what is wanted to keep a task.
    pub fn is_astray(&self) -> bool {
        self.mode != Mode::OnTrack
    }

    /// Where a dof is drawn to, while its arm swings out.
    pub fn via(&self, dof: usize) -> Option<f64> {
        (matches!(self.mode, Mode::Swinging { .. }) && self.dofs >> dof & 1 == 1)
            .then(|| self.open[dof])
    }

    /// `is_held` says that a collision holds the robot back, and `is_free` whether `wanted` has none.
    /// Returns whether a swing began or ended.
    pub fn step(
        &mut self,
        [wanted, offsets]: [&Values; 2],
        is_held: bool,
        period: f64,
        is_free: impl FnOnce(Dofs) -> bool,
    ) -> bool {
        let widest = |gap: &dyn Fn(usize) -> f64| {
            each(self.dofs).map(|dof| gap(dof).abs()).fold(0.0, f64::max)
        };
        let distance = each(self.dofs).map(|dof| offsets[dof].powi(2)).sum::<f64>().sqrt();
        if self.swings > 0 && widest(&|dof| wanted[dof] - self.wanted[dof]) > 2.0 * ASTRAY {
            self.swings = 0;
        }
        let (astray, before) = (Mode::Astray { from: distance, time: period }, self.mode);
        self.mode = match self.mode {
            Mode::OnTrack if is_held && distance > ASTRAY => astray,
            Mode::OnTrack => Mode::OnTrack,
            Mode::Swinging { left }
                if left > period
                    && widest(&|dof| wanted[dof] + offsets[dof] - self.open[dof]) > ASTRAY =>
            {
                Mode::Swinging { left: left - period }
            }
            Mode::Swinging { .. } => astray,
            Mode::Astray { .. } if distance < BACK => {
                self.swings = 0;
                Mode::OnTrack
            }
            Mode::Astray { .. } if !is_held => astray,
            Mode::Astray { from, time } if time < CAUGHT => {
                Mode::Astray { from, time: time + period }
            }
            Mode::Astray { from, time } if from - distance > PROGRESS * time => astray,
            Mode::Astray { .. } if self.swings < SWINGS.len() && is_free(self.dofs) => {
                (self.swings, self.wanted) = (self.swings + 1, *wanted);
                Mode::Swinging { left: SWINGS[self.swings - 1] }
            }
            Mode::Astray { .. } => astray,
        };
        matches!(before, Mode::Swinging { .. }) != matches!(self.mode, Mode::Swinging { .. })
    }
}
