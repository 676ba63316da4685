//! How far a swinging arm is held out, to pass the hips and the thighs without the guard's help.

use super::geometry::outward;
use crate::ik::links_between;
use crate::math::{Capsule, Iso, Vec3};
use crate::rig::volume::Part;
use crate::rig::{BASE, JointId, Rig};

/// Metres at scale 1: the room left beside the pelvis, and beside a leg, which also swings out; and how far a
/// leg's capsules may rise.
const BESIDE_PELVIS: f64 = 0.025;
const BESIDE_LEG: f64 = 0.06;
const RISE: f64 = 0.2;
/// Radians.
const MOST: f64 = 0.35;

/// The turn of `joint`, times `sign`, that takes that side's forearm and hand clear at `positions`.
pub fn needed(rig: &Rig, side: usize, (joint, sign): (JointId, f64), positions: &[f64]) -> f64 {
    let (anatomy, mut links) = (&rig.anatomy, vec![Iso::identity(); rig.links.len()]);
    rig.forward(&Iso::identity(), positions, &mut links);
    let joints = |part: &Part| {
        let way = part.link.map_or(Vec::new(), |link| links_between(rig, BASE, link));
        Vec::from_iter(way.into_iter().filter_map(|link| rig.links[link].joint))
    };
    let elbow = anatomy.arms[side].as_ref().and_then(|arm| arm.elbow);
    // Each capsule of the body, with the room beside it and above it.
    let (mut arm, mut body) = (Vec::new(), Vec::new());
    for (part, link) in rig.volume.parts.iter().filter_map(|part| Some((part, part.link?))) {
        let (placed, joints) =
            (part.capsules.iter().map(|it| it.transformed(&links[link])), joints(part));
        match joints.first() {
            None => body.extend(placed.map(|it| (it, BESIDE_PELVIS, 0.0))),
            Some(first) if anatomy.legs.iter().any(|legs| legs[side].joints.contains(first)) => {
                body.extend(placed.map(|it| (it, BESIDE_LEG, RISE)));
            }
            _ if elbow.is_some_and(|elbow| joints.contains(&elbow)) => arm.extend(placed),
            _ => {}
        }
    }
    let (pivot, out) = (links[rig.joints[joint].link], outward(side));
    let turn =
        |point: Vec3,
         radius: f64,
         &(Capsule { from, to, radius: own }, beside, above): &(Capsule, f64, f64)| {
            let (reach, scale) = (radius + own, anatomy.scale);
            let is_level = (from.z.min(to.z) - reach..from.z.max(to.z) + reach + above * scale)
                .contains(&point.z);
            let short = (out * from.y).max(out * to.y) + reach + beside * scale - out * point.y;
            let leverage = sign
                * out
                * (pivot * rig.joints[joint].axis).cross(&(point - pivot.translation.vector)).y;
            if is_level && own > 0.0 && leverage > 0.1 * scale { short / leverage } else { 0.0 }
        };
    let ends = arm.iter().flat_map(|it| [(it.from, it.radius), (it.to, it.radius)]);
    let turns = itertools::iproduct!(ends, &body)
        .map(|((point, radius), other)| turn(point, radius, other));
    turns.fold(0.0, f64::max).min(MOST)
}
