//! The joints that a rig file's `head` lists: as a URDF of their own, or added to one.

use limber_core::Error;
use limber_core::error::find_name;
use limber_core::math::{Iso, Vec3};
use limber_core::rig::JointKind;
use limber_core::rig::description::{Description, JointDescription, MimicDescription};
use limber_core::rig::options::{Direction, Number, Point, Positive};
use serde::Deserialize;

/// A floating joint slides this many metres in the time that it turns a radian.
const SLIDE: f64 = 0.05;
/// In metres. A longer slide was measured in another unit.
const LONGEST_TRAVEL: f64 = 1.0;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadJoint {
    pub name: String,
    /// The joint, or the URDF's link, that carries it; by default the joint before it.
    pub parent: Option<String>,
    /// A link of the URDF, which is taken off its own joint and fixed to this one.
    pub carries: Option<String>,
    #[serde(default, rename = "type")]
    pub kind: Kind,
    pub axis: Option<Direction>,
    #[serde(default)]
    pub offset: Point,
    pub range: [Number; 2],
    /// How far a floating joint slides, each way along each axis.
    pub travel: Option<Positive>,
    pub velocity: Option<Positive>,
    pub mimic: Option<MimicEntry>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Revolute,
    Prismatic,
    /// The serial equivalent of a platform: three slides, then yaw, pitch and roll.
    Floating,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MimicEntry {
    pub joint: String,
    pub multiplier: Option<Number>,
    #[serde(default)]
    pub offset: Number,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Revolute => "revolute",
            Self::Prismatic => "prismatic",
            Self::Floating => "floating",
        }
    }
}

impl HeadJoint {
    fn problem(&self) -> Option<&'static str> {
        let floats = self.kind == Kind::Floating;
        Some(if self.range[0].0 > self.range[1].0 {
            "has its range backwards; write [lower, upper]"
        } else if floats && (self.axis.is_some() || self.mimic.is_some() || self.travel.is_none()) {
            "is floating, so give it a `travel`, and no `axis` or `mimic`"
        } else if !floats && (self.axis.is_none() || self.travel.is_some()) {
            "needs an `axis`; only a joint with `type: floating` has a `travel` in its place"
        } else if self.travel.is_some_and(|travel| travel.0 > LONGEST_TRAVEL) {
            "has a `travel` of over a metre, likely in millimetres; write lengths in metres"
        } else {
            return None;
        })
    }

    /// Its joints of one position each, from the parent outwards.
    fn serial(&self) -> Vec<Self> {
        let Some(Positive(travel)) = self.travel else { return vec![self.clone()] };
        let axes = [("x", 0), ("y", 1), ("z", 2), ("yaw", 2), ("pitch", 1), ("roll", 0)];
        let part = |(at, (suffix, axis)): (usize, (&str, usize))| {
            let turn = Self {
                name: format!("{}_{suffix}", self.name),
                kind: Kind::Revolute,
                axis: Some(Direction(Vec3::ith(axis, 1.0))),
                offset: if at == 0 { self.offset } else { Point::default() },
                ..self.clone()
            };
            if at >= 3 {
                return turn;
            }
            let velocity = self.velocity.map(|velocity| Positive(velocity.0 * SLIDE));
            Self { kind: Kind::Prismatic, range: [-travel, travel].map(Number), velocity, ..turn }
        };
        axes.into_iter().enumerate().map(part).collect()
    }

    fn description(&self) -> JointDescription {
        let ([lower, upper], axis) = (self.range, self.axis.map_or(Vec3::z(), |axis| axis.0));
        let slides = self.kind == Kind::Prismatic;
        JointDescription {
            kind: Some(if slides { JointKind::Prismatic } else { JointKind::Revolute }),
            axis,
            lower: Some(lower.0),
            upper: Some(upper.0),
            velocity: self.velocity.map(|velocity| velocity.0),
            mimic: self.mimic.clone().map(|MimicEntry { joint, multiplier, offset }| {
                MimicDescription {
                    joint,
                    multiplier: multiplier.map_or(1.0, |it| it.0),
                    offset: offset.0,
                }
            }),
            ..JointDescription::fixed(&self.name, self.offset.0.into())
        }
    }

    fn urdf(&self, parent: &str, child: &str) -> String {
        let spaced = |v: Vec3| format!("{} {} {}", v.x, v.y, v.z);
        let mimic = self.mimic.as_ref().map_or(String::new(), |mimic| {
            let (source, offset) = (escape(&mimic.joint), mimic.offset.0);
            let multiplier = mimic.multiplier.map_or(1.0, |multiplier| multiplier.0);
            format!(r#"<mimic joint="{source}" multiplier="{multiplier}" offset="{offset}"/>"#)
        });
        let ([name, parent, child], kind) =
            ([&self.name, parent, child].map(escape), self.kind.name());
        let (offset, axis) =
            (spaced(self.offset.0), spaced(self.axis.map_or(Vec3::z(), |it| it.0)));
        let [lower, upper] = self.range.map(|limit| limit.0);
        let velocity = self.velocity.map_or(0.0, |velocity| velocity.0);
        format!(
            r#"  <link name="{child}_link"><visual><geometry><sphere radius="0.015"/></geometry></visual></link>
  <joint name="{name}" type="{kind}">
    <parent link="{parent}_link"/><child link="{child}_link"/><origin xyz="{offset}"/><axis xyz="{axis}"/>
    <limit lower="{lower}" upper="{upper}" velocity="{velocity}" effort="1"/>{mimic}
  </joint>
"#
        )
    }
}

fn escape(name: &str) -> String {
    name.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// A URDF with one link per joint, named `<joint>_link`, drawn as a ball.
pub fn head_urdf(joints: &[HeadJoint]) -> Result<String, Error> {
    let mut urdf = String::from("<robot name=\"head\">\n  <link name=\"base_link\"/>\n");
    if joints.is_empty() {
        return Err(Error::about("head", "`head` needs at least one joint"));
    }
    for (at, joint) in joints.iter().enumerate() {
        let earlier = joints[..at].iter().map(|joint| joint.name.as_str());
        let is_repeated = earlier.clone().any(|name| name == joint.name);
        let carries =
            joint.carries.as_ref().map(|_| "`carries` a link, so name a `urdf` that has it");
        if let Some(problem) =
            is_repeated.then_some("is listed twice").or(joint.problem()).or(carries)
        {
            return Err(Error::about(&joint.name, format!("`{}` {problem}", joint.name)));
        }
        let mut parent = match joint.parent.as_deref() {
            Some("base") => "base",
            Some(name) => &joints[find_name("earlier joint", name, earlier)?].name,
            None => at.checked_sub(1).map_or("base", |before| &joints[before].name),
        };
        let parts = joint.serial();
        for (at, part) in parts.iter().enumerate() {
            let child = if at + 1 == parts.len() { &joint.name } else { &part.name };
            urdf += &part.urdf(parent, child);
            parent = child;
        }
    }
    Ok(urdf + "</robot>\n")
}

/// The joints from a link to the root.
fn above(urdf: &Description, link: usize) -> impl Iterator<Item = &JointDescription> {
    let joint = |link: usize| urdf.links[link].joint.map(|id| &urdf.joints[id]);
    std::iter::successors(joint(link), move |below| joint(below.parent))
}

/// With every joint at zero.
fn to_root(urdf: &Description, link: usize) -> Iso {
    above(urdf, link).fold(Iso::identity(), |to, joint| joint.child_to_parent * to)
}

/// Adds the joints to a URDF that lacks them. Each has a link named `<joint>_link`, whose axes are the
/// root link's, whatever its parent's are.
pub fn graft(urdf: &mut Description, joints: &[HeadJoint]) -> Result<(), Error> {
    let mut link = urdf.root();
    for joint in joints {
        let refuse =
            |problem| Err(Error::about(&joint.name, format!("`{}` {problem}", joint.name)));
        if let Some(problem) = joint.problem() {
            return refuse(problem);
        }
        let find = |urdf: &Description, name: &str| {
            find_name("link", name, urdf.links.iter().map(|link| &*link.name))
        };
        if let Some(parent) = &joint.parent {
            let is_listed = joints.iter().any(|other| other.name == *parent);
            link = find(urdf, &if is_listed { format!("{parent}_link") } else { parent.clone() })?;
        }
        let parts = joint.serial();
        for (at, part) in parts.iter().enumerate() {
            let child = format!("{}_link", if at + 1 == parts.len() { joint } else { part }.name);
            let is_taken = urdf.joints.iter().any(|other| other.name == part.name);
            if is_taken || urdf.links.iter().any(|other| other.name == child) {
                return refuse("would give a joint or a link a name that is taken; choose another");
            }
            let mut added = part.description();
            added.child_to_parent = to_root(urdf, link).rotation.inverse() * added.child_to_parent;
            link = urdf.attach(link, &child, added);
        }
        let Some(name) = &joint.carries else { continue };
        let carried = find(urdf, name)?;
        let is_own_base = above(urdf, link).any(|joint| joint.child == carried);
        let Some(id) = urdf.links[carried].joint.filter(|_| !is_own_base) else {
            return refuse("hangs from the link that it `carries`; give it a `parent` below that");
        };
        let child_to_parent = to_root(urdf, link).inverse() * to_root(urdf, carried);
        let fixed = JointDescription::fixed(&urdf.joints[id].name, [0.0; 3]);
        urdf.joints[id] =
            JointDescription { parent: link, child: carried, child_to_parent, ..fixed };
    }
    Ok(())
}
