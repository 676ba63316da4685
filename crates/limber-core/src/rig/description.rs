//! A robot as its maker describes it: a tree of links and joints, with the meanings that URDF gives them.

use super::JointKind;
use crate::error::{Error, ErrorKind, find_name};
use crate::math::{Iso, Vec3};
use itertools::Itertools;
use nalgebra::Matrix3;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The most that a robot may have.
pub const MAX_LINKS: usize = 2000;
/// No length, angle or ratio of a robot is this large, and products of smaller ones stay finite.
pub const MAX_MAGNITUDE: f64 = 1e6;

/// What a [`Rig`](super::Rig) is made of. Begin with [`Self::new`], and [`attach`](Self::attach) each link.
#[derive(Debug, Clone)]
pub struct Description {
    pub name: String,
    pub links: Vec<LinkDescription>,
    pub joints: Vec<JointDescription>,
    /// Every link, parents first.
    pub order: Vec<usize>,
}

/// A rigid part. Its mass and shapes are optional, and help to tell what part it is.
#[derive(Debug, Clone, Default)]
pub struct LinkDescription {
    pub name: String,
    pub inertial: Option<Inertial>,
    pub collisions: Vec<Shape>,
    pub visuals: Vec<Shape>,
    /// A simulator is told to put a camera at its origin.
    pub has_camera: bool,
    /// The joint whose child it is.
    pub joint: Option<usize>,
}

/// As written, with zero for a number that is missing; it may be impossible.
#[derive(Debug, Clone)]
pub struct Inertial {
    pub center_to_link: Iso,
    pub mass: f64,
    pub inertia: Matrix3<f64>,
}

/// What a link looks like, or collides as.
#[derive(Debug, Clone)]
pub struct Shape {
    pub shape_to_link: Iso,
    pub geometry: Geometry,
    pub colour: Option<[f64; 3]>,
}

/// Centred on its frame's origin, with any length along z.
#[derive(Debug, Clone, PartialEq)]
pub enum Geometry {
    Box { size: Vec3 },
    Cylinder { radius: f64, length: f64 },
    Capsule { radius: f64, length: f64 },
    Sphere { radius: f64 },
    Mesh { uri: String, scale: Vec3 },
}

/// Joins two links, given by index. A limit that is left out is guessed.
#[derive(Debug, Clone, Default)]
pub struct JointDescription {
    pub name: String,
    /// `None` for fixed joints, and for floating and planar ones, which have no single position.
    pub kind: Option<JointKind>,
    pub continuous: bool,
    pub parent: usize,
    pub child: usize,
    pub child_to_parent: Iso,
    /// A unit vector in the child link.
    pub axis: Vec3,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    /// The lower and upper limits of its `<safety_controller>`.
    pub soft: [Option<f64>; 2],
    pub velocity: Option<f64>,
    pub acceleration: Option<f64>,
    pub effort: Option<f64>,
    pub mimic: Option<MimicDescription>,
}

/// `position = multiplier × joint + offset`.
#[derive(Debug, Clone)]
pub struct MimicDescription {
    pub joint: String,
    pub multiplier: f64,
    pub offset: f64,
}

/// The vertices of the mesh at an address, if they can be had.
pub type Meshes<'a> = &'a dyn Fn(&str) -> Option<Vec<Vec3>>;

/// Triangles, each as three indices into `vertices`.
#[derive(Debug, Clone, Default)]
pub struct Mesh {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// The whole mesh at an address, if it can be had.
pub type Surfaces<'a> = &'a dyn Fn(&str) -> Option<Mesh>;

/// What a rig is made from besides its description and its options.
#[derive(Clone, Copy)]
pub struct Assets<'a> {
    /// For the soles. Only the feet's are asked for.
    pub vertices: Meshes<'a>,
    /// For the capsules that keep it from colliding with itself.
    pub surfaces: Surfaces<'a>,
    /// Links that need not be kept apart, as an SRDF lists them. Names that it lacks are passed over.
    pub exempt: &'a [[String; 2]],
    /// What was once made of `surfaces` and `exempt` for this rig, in place of them.
    #[doc(hidden)]
    pub stored: Option<&'a super::volume::Volume>,
}

impl Default for Assets<'_> {
    fn default() -> Self {
        Self { vertices: &|_| None, surfaces: &|_| None, exempt: &[], stored: None }
    }
}

impl JointDescription {
    /// Turns about `axis`, at `origin` in the parent link, at up to `velocity` radians a second.
    pub fn revolute(
        name: &str,
        origin: [f64; 3],
        axis: [f64; 3],
        range: RangeInclusive<f64>,
        velocity: f64,
    ) -> Self {
        Self {
            kind: Some(JointKind::Revolute),
            axis: Vec3::from(axis).normalize(),
            lower: Some(*range.start()),
            upper: Some(*range.end()),
            velocity: Some(velocity),
            ..Self::fixed(name, origin)
        }
    }

    /// Holds its child at `origin` in the parent link.
    pub fn fixed(name: &str, origin: [f64; 3]) -> Self {
        Self { name: name.into(), child_to_parent: origin.into(), ..Self::default() }
    }

    fn is_sound(&self, links: usize) -> bool {
        let mimic = self.mimic.as_ref().map_or([0.0; 2], |it| [it.multiplier, it.offset]);
        let limits = [self.lower, self.upper, self.velocity, self.acceleration, self.effort];
        self.parent.max(self.child) < links
            && is_bounded(&self.child_to_parent, &mimic)
            && (self.kind.is_none() || (self.axis.norm() - 1.0).abs() < 1e-6)
            && !limits.iter().chain(&self.soft).flatten().any(|limit| limit.is_nan())
    }
}

impl Description {
    /// With its root link, whose index is 0. Give that x forward and z up.
    pub fn new(root: &str) -> Self {
        let links = vec![LinkDescription { name: root.into(), ..Default::default() }];
        Self { name: "robot".into(), links, joints: Vec::new(), order: vec![0] }
    }

    /// Joins a new link to the one at the index `parent`, and returns its own.
    pub fn attach(&mut self, parent: usize, link: &str, joint: JointDescription) -> usize {
        let (child, id) = (self.links.len(), Some(self.joints.len()));
        self.links.push(LinkDescription { name: link.into(), joint: id, ..Default::default() });
        self.joints.push(JointDescription { parent, child, ..joint });
        self.order.push(child);
        child
    }

    /// Checks that they make a tree, and finds each link's `joint`.
    #[doc(hidden)]
    pub fn of_parts(
        name: &str,
        mut links: Vec<LinkDescription>,
        joints: Vec<JointDescription>,
    ) -> Result<Self, Error> {
        if !(1..=MAX_LINKS).contains(&links.len()) {
            return refuse(format!("it has {} links; limber takes 1 to {MAX_LINKS}", links.len()));
        }
        let mut names = [BTreeSet::new(), BTreeSet::new()];
        for link in &mut links {
            link.joint = None;
            let mut shapes = link.collisions.iter().chain(&link.visuals);
            if !names[0].insert(link.name.clone()) || !shapes.all(Shape::is_sound) {
                return refuse(format!(
                    "link `{}` needs a name of its own and finite shapes",
                    link.name
                ));
            }
        }
        for joint in &joints {
            if !names[1].insert(joint.name.clone()) || !joint.is_sound(links.len()) {
                return refuse(format!(
                    "joint `{}` needs a name of its own, two of the links, a unit axis and finite numbers",
                    joint.name
                ));
            }
        }
        let order = connect(&mut links, &joints)?;
        Ok(Self { name: name.into(), links, joints, order })
    }

    /// The index of the link that has no parent.
    pub fn root(&self) -> usize {
        self.order[0]
    }

    /// In the order of [`Rig::joints`](super::Rig::joints).
    pub fn moving_joints(&self) -> impl Iterator<Item = &JointDescription> {
        self.joints.iter().filter(|joint| joint.kind.is_some())
    }

    pub(super) fn moving_joint_mut(&mut self, name: &str) -> Result<&mut JointDescription, Error> {
        let names = self.moving_joints().map(|joint| &*joint.name).collect_vec();
        let place = find_name("moving joint", name, names.into_iter())?;
        let mut moving = self.joints.iter_mut().filter(|joint| joint.kind.is_some());
        Ok(moving.nth(place).expect("it was found among these"))
    }
}

/// The links and joints do not make a robot.
pub(super) fn refuse<T>(problem: String) -> Result<T, Error> {
    Err(ErrorKind::Description.because(problem))
}

fn is_bounded(frame: &Iso, more: &[f64]) -> bool {
    let numbers = frame.translation.vector.iter().chain(&frame.rotation.coords).chain(more);
    numbers.into_iter().all(|number| number.abs() <= MAX_MAGNITUDE)
}

impl Shape {
    fn is_sound(&self) -> bool {
        let size = match self.geometry {
            Geometry::Box { size } | Geometry::Mesh { scale: size, .. } => size,
            Geometry::Sphere { radius } => Vec3::repeat(radius),
            Geometry::Cylinder { radius, length } | Geometry::Capsule { radius, length } => {
                Vec3::new(radius, radius, length)
            }
        };
        is_bounded(&self.shape_to_link, size.as_slice())
    }
}

/// Gives each link its joint, and returns the links with parents first.
fn connect(
    links: &mut [LinkDescription],
    joints: &[JointDescription],
) -> Result<Vec<usize>, Error> {
    for (id, joint) in joints.iter().enumerate() {
        if let Some(first) = links[joint.child].joint.replace(id) {
            return refuse(format!(
                "link `{}` is the child of both `{}` and `{}`, which makes a cycle; \
                 a URDF is a tree, so remove one",
                links[joint.child].name, joints[first].name, joint.name
            ));
        }
    }
    let mut order = links.iter().positions(|link| link.joint.is_none()).collect_vec();
    if order.len() > 1 {
        let names = order.iter().map(|&id| &links[id].name).join(", ");
        return refuse(format!(
            "only one link may have no parent, but these have none: {names}; join or remove them"
        ));
    }
    let mut next = 0;
    while let Some(&link) = order.get(next) {
        order.extend(joints.iter().filter(|joint| joint.parent == link).map(|joint| joint.child));
        next += 1;
    }
    let Some(stray) = (0..links.len()).find(|link| !order.contains(link)) else { return Ok(order) };
    let above = |joint: &usize| links[joints[*joint].parent].joint;
    let cycle =
        std::iter::successors(links[stray].joint, above).skip(links.len()).take(links.len());
    let names = cycle.map(|joint| &joints[joint].name).sorted().dedup().join(", ");
    refuse(format!("these joints form a cycle: {names}; a URDF is a tree, so remove one"))
}
