//! Variations on the built-in humanoid, and what the tests share.

mod anatomy;
mod files;
mod generated;
mod necks;
mod real_robots;
mod shapes;
mod urdf_faults;

use super::*;
use limber_core::Error;
use limber_core::math::Vec3;
use limber_core::rig::*;
use std::path::Path;

const HUMANOID: &str = include_str!("../../../../../config/humanoid.urdf");

fn from_rig_file(text: &str) -> Result<Robot, Error> {
    RigSource::from_rig_file(text.into(), Path::new("rig.yaml"))?.build()
}

fn refusal(result: Result<Robot, Error>) -> String {
    result.map(|rig| rig.name.clone()).unwrap_err().to_string()
}

#[track_caller]
fn assert_mentions(text: &str, expected: &[&str]) {
    assert!(expected.iter().all(|part| text.contains(part)), "{expected:?} are not all in: {text}");
}

fn joint<'a>(rig: &'a Rig, name: &str) -> &'a Joint {
    &rig.joints[rig.joint_named(name).unwrap()]
}

fn names(rig: &Rig, chain: &[JointId]) -> String {
    chain.iter().map(|&id| rig.joints[id].name.as_str()).collect::<Vec<_>>().join(" ")
}

/// Every chain: legs, arms, elbows, spine, neck, eyes and lids.
fn chains(rig: &Rig) -> Vec<Vec<JointId>> {
    let Anatomy { legs, arms, spine, neck, eyes, lids, .. } = &rig.anatomy;
    let mut chains: Vec<_> = legs.iter().flatten().map(|leg| leg.joints.clone()).collect();
    chains.extend(
        arms.iter().flatten().flat_map(|arm| [arm.joints.clone(), Vec::from_iter(arm.elbow)]),
    );
    chains.extend([spine.clone(), neck.clone(), lids.iter().map(|lid| lid.joint).collect()]);
    chains.extend(eyes.iter().map(|eye| eye.joints.clone()));
    chains
}

/// Where a ray points at rest, in the base frame.
fn heading(rig: &Rig, ray: &Ray) -> Vec3 {
    rig.link_to_base(ray.link, &rig.rest) * ray.direction
}

/// A joint and its child link, which has the same name.
fn part(name: &str, kind: &str, parent: &str, xyz: &str, axis: &str, rest: &str) -> String {
    format!(
        r#"<link name="{name}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/>
        <child link="{name}"/><origin xyz="{xyz}"/><axis xyz="{axis}"/>{rest}</joint>"#
    )
}

fn hinge(name: &str, parent: &str, xyz: &str, axis: &str) -> String {
    part(name, "revolute", parent, xyz, axis, &limit(-1.0, 1.0, 3.0))
}

fn limit(lower: f64, upper: f64, velocity: f64) -> String {
    format!(r#"<limit lower="{lower}" upper="{upper}" velocity="{velocity}"/>"#)
}

/// A URDF whose root link is `base`.
fn robot(parts: &[String]) -> String {
    format!(r#"<robot name="r"><link name="base"/>{}</robot>"#, parts.concat())
}

fn extended(urdf: &str, parts: &str) -> String {
    urdf.replace("</robot>", &format!("{parts}</robot>"))
}

/// With the element of the joint `name` rewritten.
fn edited(urdf: &str, name: &str, edit: impl Fn(&str) -> String) -> String {
    let start = urdf.find(&format!(r#"<joint name="{name}""#)).unwrap();
    let end = start + urdf[start..].find("</joint>").unwrap();
    let element = edit(&urdf[start..end]);
    assert_ne!(element, urdf[start..end]);
    [&urdf[..start], &element, &urdf[end..]].concat()
}

/// With a new root link, in which the old one is turned by `rpy`.
fn turned(urdf: &str, rpy: &str) -> String {
    let rig = Robot::from_urdf(urdf).unwrap();
    let root = &rig.links[rig.root].name;
    let mount = format!(
        r#"<link name="outer"/><joint name="outer" type="fixed"><parent link="outer"/>
        <child link="{root}"/><origin rpy="{rpy}"/></joint>"#
    );
    extended(urdf, &mount)
}

/// With every link and joint named by a number.
fn nameless(urdf: &str) -> String {
    let rig = Robot::from_urdf(urdf).unwrap();
    let links = rig.links.iter().map(|link| &link.name).filter(|name| !name.is_empty());
    let names = links.chain(rig.joints.iter().map(|joint| &joint.name));
    names.enumerate().fold(urdf.into(), |text: String, (number, name)| {
        text.replace(&format!("\"{name}\""), &format!("\"n{number}\""))
    })
}

/// What every rig promises, whatever it was made from.
#[track_caller]
fn assert_sound(rig: &Rig) {
    for (id, Joint { name, limits, mimic, .. }) in rig.joints.iter().enumerate() {
        assert!(limits.lower <= rig.rest[id] && rig.rest[id] <= limits.upper, "{name}: {limits:?}");
        assert!([limits.velocity, limits.acceleration].iter().all(|r| r.is_finite() && *r > 0.0));
        assert!(mimic.is_none_or(|mimic| rig.joints[mimic.source].mimic.is_none()));
    }
    for (id, link) in rig.links.iter().enumerate().skip(1) {
        assert!(link.parent < id);
        assert!(rig.link_to_base(id, &rig.rest).to_matrix().iter().all(|value| value.is_finite()));
    }
    let Anatomy { gaze, aim, eyes, scale, .. } = &rig.anatomy;
    assert!(gaze.is_some() || !eyes.is_empty());
    for ray in gaze.iter().chain(aim).chain(eyes.iter().map(|eye| &eye.sight)) {
        assert!(
            (ray.direction.norm() - 1.0).abs() < 1e-9 && ray.origin.norm().is_finite(),
            "{ray:?}"
        );
    }
    assert!(scale.is_finite() && *scale > 0.0);
}
