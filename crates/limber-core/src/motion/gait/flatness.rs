//! How well a sole would lie on the ground: not across a crest, the foot of a ramp or a low edge.
//!
//! Every real scan bends a little under every sole, so most of this is a cost and not a bound, and all counts
//! from the roughness of the ground that the robot already stands on.

use super::foothold::{Foothold, turned};
use super::ground::Ground;
use crate::math::Vec2;
use crate::terrain::Support;

/// In metres at any scale: what no one would notice.
const FLAT: f64 = 0.001;
/// How far it is worth moving a foothold for each metre of a misfit, and at most.
const PER_MISFIT: f64 = 150.0;
const MOST_COST: f64 = 0.8;
/// A smaller misfit counts for less in the steps that end a walk, which should end where it was meant to.
const BEARABLE: f64 = 0.004;

/// A sole is never sunk deeper than this into the ground, and half its roughness.
const DEEPEST: f64 = 0.004;

/// The roughness under the better of two feet. Infinite where neither is on seen ground.
pub fn grain(ground: &Ground, feet: [&Foothold; 2]) -> f64 {
    let supports = feet.map(|foot| ground.support(foot, &foot.patch(ground.geometry, 0.0)).ok());
    let seen = supports.into_iter().flatten().filter(|support| support.seen > 0.8);
    seen.map(|support| support.roughness).fold(f64::INFINITY, f64::min)
}

/// In the units of an offset from the nominal foothold.
pub fn cost(
    ground: &Ground,
    foothold: &Foothold,
    support: &Support,
    grain: f64,
    is_last: bool,
) -> f64 {
    if support.seen == 0.0 {
        return 0.0;
    }
    let depth = |along: &[f64]| depth(ground, foothold, along);
    // Not at the very ends, whose cells may hold a riser.
    if depth(&[-0.8, -0.4, 0.0, 0.4, 0.8]) > DEEPEST + 0.5 * grain {
        return f64::INFINITY;
    }
    // A sharp bend passes for noise in the fit, and hides its own warp. It shows as roughness.
    let misfits = [
        0.6 * (support.warp - FLAT),
        support.roughness - 1.3 * grain - FLAT,
        1.5 * (depth(&[-1.0, 0.0, 1.0]) - 0.6 * grain - FLAT),
    ];
    let misfit = misfits.into_iter().fold(0.0, f64::max);
    let share = if is_last { (misfit / BEARABLE).min(1.0) } else { 1.0 };
    (PER_MISFIT * misfit * share).min(MOST_COST)
}

/// How far the ground stands above a sole's sides or its middle line, at those shares of the way to its toe.
fn depth(ground: &Ground, foothold: &Foothold, along: &[f64]) -> f64 {
    let shares = along.iter().flat_map(|&x| [-1.0, 0.0, 1.0].map(|y| Vec2::new(x, y)));
    let heights = shares.filter_map(|share| {
        let offset = turned(share.component_mul(&ground.geometry.sole_half_size), foothold.yaw);
        let at = foothold.point.xy() + offset;
        Some(
            ground.terrain.trace_warily(at, ground.band(foothold, at)).ok()?
                - foothold.height_at(at),
        )
    });
    heights.fold(0.0, f64::max)
}
