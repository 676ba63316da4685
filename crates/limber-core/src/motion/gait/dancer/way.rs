//! Into a clip's first pose, and out of its last.

use super::{Dancer, IN_PLACE};
use crate::math::{ease, lerp};
use crate::motion::choreography::*;
use crate::rig::{LEFT, RIGHT};

/// On the gait's clock: a step into or out of a clip, and the braking of what was moving before it.
const STEP: f64 = 0.5;
const BRAKING: f64 = 0.2;
/// A fast pelvis brakes for longer, by this for each m/s.
const BRAKING_PER_SPEED: f64 = 0.25;

/// From one placement to another that is still, a foot at a time.
#[derive(Debug, Clone, Copy)]
pub struct Way {
    from: Placement,
    rates: Placement,
    pub to: Placement,
    /// When each foot sets off; `None` for one that need not be lifted.
    starts: [Option<f64>; 2],
    looseness: [f64; 2],
    clock: f64,
    duration: f64,
    braking: f64,
}

impl Way {
    pub fn new(dancer: &Dancer, to: Placement, looseness: f64, elapsed: f64, scale: f64) -> Self {
        let from = dancer.placement;
        let first = usize::from(from[RIGHT].z - to[RIGHT].z > from[LEFT].z - to[LEFT].z);
        let (mut starts, mut steps) = ([None; 2], 0.0);
        for side in [first, 1 - first] {
            let gap = to[side] - from[side];
            if gap.xyz().amax().max(gap[YAW].abs()) > IN_PLACE {
                let start = if from[side][LIFT] > 0.0 { 0.0 } else { steps };
                (starts[side], steps) = (Some(start), start + STEP);
            }
        }
        let gap = to[PELVIS] - from[PELVIS];
        let sway = (gap.xyz().norm() / (0.3 * scale)).max(gap.fixed_rows::<3>(ROLL).norm() / 0.8);
        let rates: Placement =
            std::array::from_fn(|part| (from[part] - dancer.before[part]) / elapsed);
        let braking = BRAKING.max(BRAKING_PER_SPEED * rates[PELVIS].xyz().norm());
        Self {
            from,
            rates,
            braking,
            to,
            starts,
            looseness: [dancer.looseness, looseness],
            clock: 0.0,
            duration: steps.max(sway).max(STEP).max(braking),
        }
    }

    /// Returns whether it has arrived.
    pub fn advance(&mut self, dancer: &mut Dancer, elapsed: f64, foot_lift: f64) -> bool {
        self.clock += elapsed;
        let (whole, coasting) = (
            ease(self.clock / self.duration),
            self.clock * (1.0 - self.clock / self.braking).max(0.0).powi(3),
        );
        for part in [LEFT, RIGHT, PELVIS] {
            let (from, to) = (self.from[part], self.to[part]);
            let (mut spot, mut share) = (from.lerp(&to, whole), whole);
            if let Some(&Some(start)) = self.starts.get(part) {
                // Up before it travels, and down after.
                let step = (self.clock - start) / STEP;
                share = ease((step - 0.15) / 0.7);
                let top = from.z.max(to.z).max(0.5 * foot_lift);
                spot = from.lerp(&to, share);
                spot.z =
                    lerp(lerp(from.z, top, ease(step / 0.35)), to.z, ease((step - 0.65) / 0.35));
            }
            let (lift, coast) = (spot.z.max(0.0), self.rates[part] * coasting);
            spot += coast;
            if let Some(ground) = dancer.grounds.get_mut(part) {
                ground.share = share;
                // A foot that was coming down stops short of the ground, along which it would be dragged.
                if coast.z < 0.0 {
                    spot.z = lift * lift / (lift - coast.z);
                }
            }
            dancer.placement[part] = spot;
        }
        dancer.looseness = lerp(self.looseness[0], self.looseness[1], whole);
        self.clock >= self.duration
    }
}
