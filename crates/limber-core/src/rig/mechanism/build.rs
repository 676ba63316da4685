//! Sorts a rig's actuators into mechanisms, and checks that each holds its joints at rest.

use super::rod::{MOST_STRETCH, Rod, Step};
use super::{Actuator, Coordinates, Coupling, Jacobian, MAX_JOINTS, Mechanism};
use crate::error::{Error, at_line, find_name};
use crate::math::{Iso, Quat, Vec3, iso, transform_point};
use crate::rig::settings::{ActuatorSettings, RodSettings};
use crate::rig::{BASE, Joint, JointId, JointKind, LinkId, Rig};
use itertools::Itertools;
use std::collections::BTreeSet;

/// The slide, in metres, that counts as much as a radian.
const SLIDE: f64 = 0.05;
/// Radians of the actuators for a radian of the joints, below which they do not hold them.
const LEAST_HOLD: f64 = 0.01;

/// An entry of the rig file, with its names found.
struct Draft<'a> {
    entry: &'a ActuatorSettings,
    joint: JointId,
    /// Every joint that it reads, with its ratio if it is geared.
    reads: Vec<(JointId, f64)>,
    /// The link that its rod pushes.
    pushed: LinkId,
}

/// Sets the rig's mechanisms, and brings its rest pose inside them.
pub fn connect(rig: &mut Rig) -> Result<(), Error> {
    let entries = rig.settings.actuators.clone();
    let mut groups: Vec<(BTreeSet<JointId>, Vec<Draft>)> = Vec::new();
    for entry in &entries {
        let draft = draft(rig, entry).map_err(at_line(entry.line))?;
        let mut joints: BTreeSet<_> =
            draft.reads.iter().map(|&(id, _)| rig.independent(id).0).collect();
        let mut drafts = vec![draft];
        for group in groups.extract_if(.., |group| !group.0.is_disjoint(&joints)).collect_vec() {
            joints.extend(group.0);
            drafts.extend(group.1);
        }
        drafts.sort_by_key(|draft| draft.joint);
        groups.push((joints, drafts));
    }
    for (joints, drafts) in groups {
        let mut mechanism = mechanism(rig, Vec::from_iter(joints), &drafts)?;
        let line = at_line(drafts[0].entry.line);
        let mut rest = rig.rest.clone();
        settle(rig, &mut mechanism, &mut rest).map_err(line)?;
        rig.follow_mimics(&mut rest);
        rig.rest = rest;
        check_servos(rig, &mechanism)?;
        rig.mechanisms.push(mechanism);
    }
    Ok(())
}

fn names(rig: &Rig, joints: impl IntoIterator<Item = JointId>) -> String {
    joints.into_iter().map(|id| format!("`{}`", rig.joints[id].name)).join(", ")
}

fn draft<'a>(rig: &Rig, entry: &'a ActuatorSettings) -> Result<Draft<'a>, Error> {
    let find = |name| find_name("moving joint", name, rig.joints.iter().map(|joint| &*joint.name));
    let (name, joint) = (&entry.name, find(&entry.name)?);
    let mut draft = Draft { entry, joint, reads: vec![(joint, 1.0)], pushed: BASE };
    if let Some(ratios) = &entry.joints {
        let reads = ratios.iter().map(|(name, ratio)| find(name).map(|id| (id, ratio.0)));
        draft.reads = reads.try_collect()?;
    } else if let Some(rod) = &entry.rod {
        let links = rig.description.links.iter().map(|link| &*link.name);
        find_name("link", &rod.link, links)?;
        draft.pushed = rig.link_named(&rod.link).unwrap_or(BASE);
        let joints = path(rig, &draft).filter_map(|(link, _)| rig.links[link].joint);
        draft.reads = joints.map(|id| (id, 1.0)).collect();
    } else {
        return Ok(draft);
    }
    let is_coupled = |id: &JointId| {
        let name = &rig.joints[*id].name;
        rig.settings.actuators.iter().any(|entry| entry.is_coupled() && entry.name == *name)
    };
    let sources = rig.joints.iter().filter_map(|joint| Some(joint.mimic?.source));
    let problem = if let Some(read) = draft.reads.iter().map(|read| read.0).find(is_coupled) {
        format!(
            "depends on the actuator {}; what it moves must hang on joints of its own, such as a \
             `head` list gives",
            names(rig, [read])
        )
    } else if draft.reads.is_empty() {
        "moves no joint, since its shaft is fixed to the link that its rod pushes; correct one \
         `link`"
            .into()
    } else if !rig.anatomy.linkage.contains(&joint) {
        "is an actuator, so it belongs to no part; list the joints that it moves there".into()
    } else if sources.clone().contains(&joint) {
        "is an actuator, so nothing can mimic it; remove that mimic".into()
    } else if (rig.anatomy.legs.iter().flatten())
        .any(|leg| draft.reads.iter().any(|read| leg.joints.contains(&read.0)))
    {
        "moves a leg, and the gait cannot keep to an actuator's limits; remove it, and map the \
         leg's joints in your controller"
            .into()
    } else {
        return Ok(draft);
    };
    Err(format!("`{name}` {problem}").into())
}

/// The links whose joints lie between a shaft and what its rod pushes, and whether each is left for
/// its parent.
fn path(rig: &Rig, draft: &Draft) -> impl Iterator<Item = (LinkId, bool)> {
    let mount = rig.links[rig.joints[draft.joint].link].parent;
    let beyond = |from: LinkId, other: LinkId| {
        let lineage = std::iter::successors(Some(from), |&link| Some(rig.links[link].parent));
        lineage.take_while(|&link| !rig.hangs_from(other, link)).collect_vec()
    };
    let down = beyond(draft.pushed, mount).into_iter().rev().map(|link| (link, false));
    beyond(mount, draft.pushed).into_iter().map(|link| (link, true)).chain(down)
}

fn mechanism(rig: &Rig, joints: Vec<JointId>, drafts: &[Draft]) -> Result<Mechanism, Error> {
    let (of, by) = (names(rig, joints.clone()), names(rig, drafts.iter().map(|it| it.joint)));
    let refuse = |message: String| Err(at_line(drafts[0].entry.line)(message.into()));
    if joints.len() > drafts.len() {
        return refuse(format!(
            "there are too few actuators: {by} cannot settle the {} joints {of}. Add those that \
             are missing; for a joint with a motor on its own axis, add `{{name: JOINT}}`",
            joints.len()
        ));
    }
    if drafts.len() > MAX_JOINTS {
        return refuse(format!("{by} move the same joints, and limber takes up to {MAX_JOINTS}"));
    }
    let each = |of: fn(&Joint) -> f64| {
        Coordinates::from_fn(|slot, _| joints.get(slot).map_or(0.0, |&id| of(&rig.joints[id])))
    };
    let mut mechanism = Mechanism {
        units: each(|joint| if joint.kind == JointKind::Revolute { 1.0 } else { SLIDE }),
        range: [each(|joint| joint.limits.lower), each(|joint| joint.limits.upper)],
        joints,
        actuators: Vec::new(),
        rest: Coordinates::zeros(),
        rest_inverse: None,
    };
    for draft in drafts {
        let coupling = match &draft.entry.rod {
            Some(entry) => Coupling::Rod(rod(rig, &mechanism, draft, entry).map_err(|why| {
                at_line(draft.entry.line)(format!("`{}` {why}", draft.entry.name).into())
            })?),
            None => gears(rig, &mechanism, draft),
        };
        let (joint, limits) = (draft.joint, rig.joints[draft.joint].limits);
        mechanism.actuators.push(Actuator { joint, limits, coupling });
    }
    Ok(mechanism)
}

/// The slot of the coordinate that a joint follows, and the multiplier and offset that it does so by.
fn follows(rig: &Rig, mechanism: &Mechanism, joint: JointId) -> (usize, f64, f64) {
    let (source, multiplier) = rig.independent(joint);
    let slot = mechanism.joints.partition_point(|&id| id < source);
    (slot, multiplier, rig.joints[joint].mimic.map_or(0.0, |mimic| mimic.offset))
}

fn gears(rig: &Rig, mechanism: &Mechanism, draft: &Draft) -> Coupling {
    let (mut ratios, mut offset) = (Coordinates::zeros(), 0.0);
    for &(joint, ratio) in &draft.reads {
        let (slot, multiplier, own_offset) = follows(rig, mechanism, joint);
        ratios[slot] += ratio * multiplier;
        offset += ratio * own_offset;
    }
    Coupling::Gears { ratios, offset }
}

fn rod(rig: &Rig, of: &Mechanism, draft: &Draft, entry: &RodSettings) -> Result<Rod, String> {
    let shaft = &rig.joints[draft.joint];
    let along = shaft.axis * shaft.axis.dot(&entry.horn.0);
    let (radial, limits) = (entry.horn.0 - along, shaft.limits);
    let radius = radial.norm();
    if radius < 1e-4 {
        return Err("has its `horn` along its shaft, where it moves nothing; correct `axis`".into());
    }
    let axes = [radial / radius, shaft.axis.cross(&radial) / radius, shaft.axis];
    let horn_to_mount =
        rig.links[shaft.link].link_to_parent * iso(along, Quat::from_basis_unchecked(&axes));
    let (mut steps, mut here_to_step) = (Vec::new(), horn_to_mount.inverse());
    for (link, is_left) in path(rig, draft) {
        let link = &rig.links[link];
        if !is_left {
            here_to_step *= link.link_to_parent;
        }
        if let Some(id) = link.joint {
            let (slot, multiplier, offset) = follows(rig, of, id);
            let (kind, axis) = (rig.joints[id].kind, rig.joints[id].axis);
            let axis = if is_left { -axis } else { axis };
            let step_to_previous = std::mem::replace(&mut here_to_step, Iso::identity());
            steps.push(Step { step_to_previous, kind, axis, slot, multiplier, offset });
        }
        if is_left {
            here_to_step *= link.link_to_parent.inverse();
        }
    }
    let middle = Some(f64::midpoint(limits.lower, limits.upper)).filter(|it| it.is_finite());
    let (end, middle) = (transform_point(&here_to_step, &entry.end.0), middle.unwrap_or(0.0));
    let mut rod = Rod { path: steps, end, radius, length: 0.0, side: 1.0, middle };
    let in_neutral = rod.end(&of.coordinates(&rig.neutral)).point - Vec3::x() * radius;
    rod.length = entry.length.map_or(in_neutral.norm(), |length| length.0).max(1e-6);
    let end = rod.end(&of.coordinates(&rig.rest));
    let [first, second] = [1.0, -1.0].map(|side| Rod { side, ..rod.clone() }.horn(&end));
    if first.stretch.abs() > MOST_STRETCH {
        let (length, away) = (rod.length, end.point.xy().norm());
        let [least, most] = [MOST_STRETCH, -MOST_STRETCH].map(|stretch| {
            (end.point.norm_squared() + radius * (radius - 2.0 * away * stretch)).sqrt()
        });
        let fault = match first.stretch {
            1.0.. => "is too short to close",
            ..-1.0 => "is too long to close",
            _ => "is in line with its horn, at dead centre,",
        };
        return Err(format!(
            "has a rod of {length:.4} m, which {fault} at rest, where it takes {least:.4} to \
             {most:.4} m; correct its `length`, `horn` or `end`"
        ));
    }
    let oddness = |angle: f64| ((angle - limits.clamp(angle)).abs(), angle.abs());
    rod.side = if oddness(first.angle) <= oddness(second.angle) { 1.0 } else { -1.0 };
    Ok(rod)
}

/// Moves `rest` as little as takes each actuator into its range, and measures the leverage there.
fn settle(rig: &Rig, mechanism: &mut Mechanism, rest: &mut [f64]) -> Result<(), Error> {
    let of = names(rig, mechanism.joints.clone());
    let by = names(rig, mechanism.actuators.iter().map(|actuator| actuator.joint));
    if !mechanism.confine(rest) {
        return Err(format!(
            "no pose of {of} near rest is within the range of {by}; correct a `range`, or the \
             geometry"
        )
        .into());
    }
    mechanism.drive(rest);
    mechanism.rest = mechanism.coordinates(rest);
    let jacobian = mechanism.closure(&mechanism.rest, None).1;
    let normal = jacobian.tr_mul(&jacobian) + mechanism.padding();
    if (normal - Jacobian::identity() * LEAST_HOLD.powi(2)).cholesky().is_none() {
        return Err(format!(
            "{by} cannot hold {of} at rest: some motion of those joints moves no actuator. Look \
             for two that do the same, a wrong sign, or a rod that points at a joint's axis"
        )
        .into());
    }
    let has_rod = mechanism.actuators.iter().any(|it| matches!(it.coupling, Coupling::Rod(_)));
    let factors = normal.cholesky().filter(|_| has_rod);
    mechanism.rest_inverse = factors.map(|normal| normal.solve(&jacobian.transpose()));
    Ok(())
}

/// Servos that hold the same joints must start, stop and lose power together, or they fight.
fn check_servos(rig: &Rig, mechanism: &Mechanism) -> Result<(), Error> {
    let actuators = mechanism.actuators.iter().map(|actuator| actuator.joint).collect_vec();
    let by = names(rig, actuators.clone());
    for bus in &rig.settings.servos {
        let servos = bus.joints.iter().filter_map(|it| Some((it, rig.joint_named(&it.name)?)));
        let count = servos.clone().filter(|(_, id)| actuators.contains(id)).count();
        for (servo, id) in servos {
            let problem = match actuators.contains(&id) {
                false if mechanism.joints.contains(&id) => {
                    format!("is moved by {by}; give the servos those names")
                }
                true if count < actuators.len() => {
                    format!("is one of {by}, which move together; give each a servo on this bus")
                }
                _ => continue,
            };
            return Err(at_line(servo.line)(format!("`{}` {problem}", servo.name).into()));
        }
    }
    Ok(())
}
