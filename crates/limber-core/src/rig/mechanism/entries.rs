//! Checks what a rig file's actuators say by themselves, and gives each a joint in the description.

use crate::error::{Error, at_line, find_name};
use crate::math::Vec3;
use crate::rig::JointKind;
use crate::rig::description::{Description, JointDescription, MAX_LINKS};
use crate::rig::limits;
use crate::rig::options::LimitsEntry;
use crate::rig::settings::{ActuatorSettings, RodSettings};
use std::f64::consts::TAU;

/// In metres. Anything longer was measured in another unit.
const LONGEST_HORN: f64 = 0.5;
const LONGEST_ROD: f64 = 3.0;

pub fn attach(description: &mut Description, entries: &[ActuatorSettings]) -> Result<(), Error> {
    for (at, entry) in entries.iter().enumerate() {
        let name = &entry.name;
        let done = if entries[..at].iter().any(|other| other.name == *name) {
            Err(format!("`{name}` is listed twice; give each actuator a name of its own").into())
        } else {
            check(entry).and_then(|()| add(description, entry))
        };
        done.map_err(at_line(entry.line))?;
    }
    Ok(())
}

fn check(entry: &ActuatorSettings) -> Result<(), Error> {
    let refuse = |problem: &str| Err(format!("`{}` {problem}", entry.name).into());
    let range = entry.range.map_or([0.0; 2], |range| range.map(|limit| limit.0));
    if range[0] > range[1] {
        return refuse("has its range backwards; write [lower, upper]");
    }
    let Some(RodSettings { horn, end, length, .. }) = &entry.rod else {
        return match (&entry.shaft, &entry.joints) {
            (Some(_), _) => refuse("has a `shaft` and no `rod`; add the rod, or remove the shaft"),
            (_, Some(ratios)) if ratios.values().all(|ratio| ratio.0.abs() < 1e-6) => {
                refuse("moves no joint; give `joints` a ratio for each that it moves")
            }
            _ => Ok(()),
        };
    };
    if entry.joints.is_some() {
        return refuse("has both `joints` and a `rod`; keep one of them");
    }
    if range.iter().any(|limit| limit.abs() > TAU) {
        return refuse("has a range of over a turn, likely in degrees; write `!degrees 45`");
    }
    let origin = entry.shaft.as_ref().map_or(0.0, |shaft| shaft.origin.0.norm());
    let lengths = [
        ("horn", horn.0.norm(), LONGEST_HORN),
        ("length", length.map_or(0.0, |length| length.0), LONGEST_ROD),
        ("end", end.0.norm(), LONGEST_ROD),
        ("origin", origin, LONGEST_ROD),
    ];
    match lengths.into_iter().find(|(_, length, most)| length > most) {
        Some((key, length, _)) => refuse(&format!(
            "has {length:.1} m as its `{key}`, likely in millimetres; write lengths in metres"
        )),
        None => Ok(()),
    }
}

fn add(description: &mut Description, entry: &ActuatorSettings) -> Result<(), Error> {
    let name = &entry.name;
    let refuse = |problem: &str| Err(format!("`{name}` {problem}").into());
    match (description.joints.iter().find(|joint| joint.name == *name), &entry.shaft) {
        (Some(_), Some(_)) => {
            return refuse("is a joint of the robot already; remove `shaft`, or choose a new name");
        }
        (Some(joint), _) if joint.mimic.is_some() => {
            return refuse("mimics another joint, so it cannot be an actuator; remove its mimic");
        }
        (Some(joint), _) if entry.rod.is_some() && joint.kind != Some(JointKind::Revolute) => {
            return refuse("does not turn, so it cannot carry a horn; name the servo's own joint");
        }
        (Some(_), _) => {}
        (None, None) if entry.joints.is_none() => {
            return refuse(
                "is no joint of the robot; give it `joints`, or a `shaft` and a `rod`, or else \
                 correct its name",
            );
        }
        (None, shaft) => {
            let links = description.links.iter().map(|link| &*link.name);
            let link = format!("{name}_link");
            if links.len() >= MAX_LINKS || links.clone().any(|other| other == link) {
                return refuse(&format!("cannot be given the link `{link}`; choose another name"));
            }
            let (parent, origin, axis) = match shaft {
                Some(it) => (find_name("link", &it.link, links)?, it.origin.0, it.axis.0),
                None => (description.root(), Vec3::zeros(), Vec3::z()),
            };
            let (kind, fixed) = (JointKind::Revolute, JointDescription::fixed(name, origin.into()));
            description.attach(parent, &link, JointDescription { kind: Some(kind), axis, ..fixed });
        }
    }
    let [lower, upper] = entry.range.map_or([None; 2], |range| range.map(Some));
    let given = LimitsEntry { lower, upper, velocity: entry.velocity, acceleration: None };
    limits::apply(description, &[(name.clone(), given)].into())
}
