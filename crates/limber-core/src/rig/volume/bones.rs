//! Capsules round the skeleton, for a body whose shapes cannot be had.
//!
//! They are slim: one that is too fat would refuse ordinary poses, on no evidence.

use super::bodies::{Bodies, Limb};
use crate::math::{Capsule, Vec3, transform_point};
use crate::rig::{JointId, Rig};

// Metres on a human-sized rig.
const ARM_RADIUS: f64 = 0.028;
const LEG_RADIUS: f64 = 0.04;
const TRUNK_RADIUS: f64 = 0.065;
const HEAD_RADIUS: f64 = 0.07;
const HAND_LENGTH: f64 = 0.07;

/// In the base frame, at rest.
pub fn of(rig: &Rig, bodies: &Bodies, id: usize) -> Vec<Capsule> {
    let (anatomy, scale, body) = (&rig.anatomy, rig.anatomy.scale, &bodies.all[id]);
    let origin = |id: usize| bodies.links_to_base[bodies.all[id].links[0]].translation.vector;
    let pivot = |joint: &JointId| bodies.links_to_base[rig.joints[*joint].link].translation.vector;
    let next = body.children.iter().filter(|&&child| bodies.all[child].host == child);
    let bones = |radius: f64| {
        let bones =
            next.clone().map(move |&to| Capsule { from: origin(id), to: origin(to), radius });
        bones.filter(move |bone| (bone.to - bone.from).norm() > radius)
    };
    let mut capsules = Vec::new();
    match (body.limb, &anatomy.legs) {
        _ if body.host != id => {}
        (Limb::Arm(side), _) => {
            let radius = ARM_RADIUS * scale;
            capsules.extend(bones(radius));
            if let Some(arm) = anatomy.arms[side].as_ref().filter(|_| next.clone().count() == 0) {
                let link_to_base = &bodies.links_to_base[arm.pointer.link];
                let along = link_to_base * arm.pointer.direction;
                let reach = transform_point(link_to_base, &arm.pointer.origin) - origin(id);
                let length = (reach.dot(&along) - radius).max(HAND_LENGTH * scale);
                capsules.push(Capsule {
                    from: origin(id),
                    to: origin(id) + along * length,
                    radius,
                });
            }
        }
        (Limb::Leg(side), Some(legs)) => {
            let sole_to_base = bodies.links_to_base[legs[side].foot] * legs[side].sole_to_foot;
            let room = 0.6 * sole_to_base.translation.y.abs();
            capsules.extend(bones(room.min(LEG_RADIUS * scale)));
            if bodies.of_link[legs[side].foot] == id {
                let half = legs[side].sole_half_size;
                let radius = half.min().min(room);
                let end = |x: f64| transform_point(&sole_to_base, &Vec3::new(x, 0.0, radius));
                capsules.push(Capsule {
                    from: end(radius - half.x),
                    to: end(half.x - radius),
                    radius,
                });
            }
        }
        _ => {
            let shoulders = anatomy.arms.iter().flatten().filter_map(|arm| arm.joints.first());
            let shoulders: Vec<Vec3> = shoulders.map(pivot).collect();
            if let Some(legs) = anatomy.legs.as_ref().filter(|_| id == 0) {
                let [from, to] = legs.each_ref().map(|leg| pivot(&leg.joints[0]));
                capsules.push(Capsule { from, to, radius: LEG_RADIUS * scale });
            }
            if id == bodies.of_link[anatomy.chest] {
                capsules.extend(chest(origin(id), &shoulders, scale));
            }
            if id == bodies.of_link[anatomy.head] && !anatomy.neck.is_empty() {
                let radius = HEAD_RADIUS * scale;
                let middle = origin(id) + Vec3::z() * 0.8 * radius;
                capsules.push(Capsule { from: middle, to: middle, radius });
            }
        }
    }
    capsules
}

/// Side by side, from the waist up to the shoulders.
fn chest(waist: Vec3, shoulders: &[Vec3], scale: f64) -> Vec<Capsule> {
    let upright = |shoulder: &Vec3| {
        let out = shoulder.y - waist.y;
        let radius = (TRUNK_RADIUS * scale).min(0.6 * out.abs());
        let aside = (0.7 * out.abs() - radius).min(0.6 * radius).copysign(out);
        let to = Vec3::new(shoulder.x, waist.y + aside, shoulder.z - 0.3 * radius);
        // The root of a robot with no spine may be on the floor.
        let from =
            to + (waist + Vec3::new(0.0, 0.5 * aside, radius) - to).cap_magnitude(0.35 * scale);
        Capsule { from, to, radius }
    };
    shoulders.iter().map(upright).filter(|capsule| capsule.radius > 0.0).collect()
}
