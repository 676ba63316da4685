//! The kinematic tree, re-rooted at the base frame, and its forward kinematics.

use super::description::Description;
use super::mechanism::Mechanism;
use super::settings::Settings;
use super::volume::Volume;
use super::{Anatomy, Guess, Motor};
use crate::math::{Iso, Vec3, rotation_about};

/// Index into [`Rig::links`] and into any slice of link poses.
pub type LinkId = usize;
/// Index into [`Rig::joints`] and into any slice of joint positions.
pub type JointId = usize;

/// The base frame: fixed to the pelvis, midway between the hips, with x forward and z up at rest.
/// On a rig without legs it is fixed to the root link, at its origin, with x forward.
pub const BASE: LinkId = 0;

/// A robot whose anatomy has been worked out. Make one with [`Rig::new`], or load one with `limber-io`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rig {
    pub name: String,
    /// What it was made from, with the limits that the options set.
    pub description: Description,
    /// Parents come before children. The tree is rooted at [`BASE`] whatever the URDF's root is, so
    /// no behaviour needs to know that a robot faces −Y or hangs from its chest.
    pub links: Vec<Link>,
    /// Every moving joint, mimics and actuators included, in the order of `joint_commands`.
    pub joints: Vec<Joint>,
    /// One for each joint of a rig that balances; otherwise none.
    pub motors: Vec<Motor>,
    /// The URDF's root link, whose pose is published.
    pub root: LinkId,
    #[doc(hidden)]
    pub anatomy: Anatomy,
    #[doc(hidden)]
    pub volume: Volume,
    #[doc(hidden)]
    pub mechanisms: Vec<Mechanism>,
    /// Where it stands straight and faces forward, limits aside: zero, unless the URDF counts a joint
    /// from one end of its travel.
    pub neutral: Vec<f64>,
    /// Inside every limit, and consistent with the mimics: upright, facing forward, legs straight.
    pub rest: Vec<f64>,
    /// As the options gave them.
    pub settings: Settings,
    /// Joints whose range or velocity is a stand-in. Hardware must not be driven on these.
    pub guessed_limits: Vec<JointId>,
    /// What the files did not settle. Each is also among the `warnings`.
    pub guesses: Vec<Guess>,
    /// What was doubtful in the files, one message each, for whoever loads the rig to print.
    pub warnings: Vec<String>,
    pub(crate) calibration: crate::motion::gait::Calibration,
}

/// A frame of the tree.
#[derive(Debug, Clone)]
pub struct Link {
    /// Empty for frames that limber adds: the base, and the pivot of a joint that is walked backwards.
    pub name: String,
    /// [`BASE`] is its own parent.
    pub parent: LinkId,
    /// With `joint` at zero.
    pub link_to_parent: Iso,
    /// The joint that moves it against its parent.
    pub joint: Option<JointId>,
}

/// A joint with one position, in radians or metres.
#[derive(Debug, Clone)]
pub struct Joint {
    pub name: String,
    pub kind: JointKind,
    /// The link that it moves. The axis passes through that link's origin.
    pub link: LinkId,
    /// A unit vector in `link`.
    pub axis: Vec3,
    /// A source's limits are narrowed so that its followers keep theirs.
    pub limits: Limits,
    pub mimic: Option<Mimic>,
}

/// Whether a joint turns about its axis or slides along it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JointKind {
    Revolute,
    Prismatic,
}

/// `lower <= upper`, infinite on a continuous joint; the rates are finite and positive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub lower: f64,
    pub upper: f64,
    pub velocity: f64,
    pub acceleration: f64,
}

impl Limits {
    /// The nearest position that is in range.
    pub fn clamp(&self, position: f64) -> f64 {
        position.clamp(self.lower, self.upper)
    }
}

/// `position = multiplier × source + offset`. The source is never a mimic itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mimic {
    pub source: JointId,
    pub multiplier: f64,
    pub offset: f64,
}

impl Rig {
    /// By its name in the description.
    pub fn link_named(&self, name: &str) -> Option<LinkId> {
        self.links.iter().position(|link| !name.is_empty() && link.name == name)
    }

    /// By its name in the description; `None` for a fixed joint.
    pub fn joint_named(&self, name: &str) -> Option<JointId> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// The independent joint that drives `joint`, and how far `joint` moves per unit of it.
    pub fn independent(&self, joint: JointId) -> (JointId, f64) {
        self.joints[joint].mimic.map_or((joint, 1.0), |mimic| (mimic.source, mimic.multiplier))
    }

    /// Sets each mimic's position from its source's.
    pub fn follow_mimics(&self, positions: &mut [f64]) {
        for (id, joint) in self.joints.iter().enumerate() {
            if let Some(mimic) = joint.mimic {
                positions[id] = mimic.multiplier * positions[mimic.source] + mimic.offset;
            }
        }
    }

    pub(crate) fn link_to_parent(&self, link: LinkId, positions: &[f64]) -> Iso {
        let Link { link_to_parent, joint, .. } = &self.links[link];
        let Some(id) = *joint else { return *link_to_parent };
        let (Joint { kind, axis, .. }, position) = (&self.joints[id], positions[id]);
        match kind {
            JointKind::Revolute => link_to_parent * rotation_about(axis, position),
            JointKind::Prismatic => link_to_parent * nalgebra::Translation3::from(axis * position),
        }
    }

    /// The pose of one link, at the cost of its depth in the tree.
    pub fn link_to_base(&self, mut link: LinkId, positions: &[f64]) -> Iso {
        let mut link_to_base = Iso::identity();
        while link != BASE {
            link_to_base = self.link_to_parent(link, positions) * link_to_base;
            link = self.links[link].parent;
        }
        link_to_base
    }

    /// A point on a joint's axis, in the base frame.
    pub(super) fn origin(&self, joint: JointId, positions: &[f64]) -> Vec3 {
        self.link_to_base(self.joints[joint].link, positions).translation.vector
    }

    pub(super) fn axis(&self, joint: JointId, positions: &[f64]) -> Vec3 {
        self.link_to_base(self.joints[joint].link, positions).rotation * self.joints[joint].axis
    }

    /// Whether `link` is `ancestor`, or is carried by it.
    pub(super) fn hangs_from(&self, link: LinkId, ancestor: LinkId) -> bool {
        let parent = |&link: &LinkId| (link != BASE).then(|| self.links[link].parent);
        std::iter::successors(Some(link), parent).any(|link| link == ancestor)
    }

    /// Forward kinematics: the pose of every link, from one position for each joint.
    pub fn forward(&self, base_to_world: &Iso, positions: &[f64], links_to_world: &mut [Iso]) {
        links_to_world[BASE] = *base_to_world;
        for link in 1..self.links.len() {
            links_to_world[link] =
                links_to_world[self.links[link].parent] * self.link_to_parent(link, positions);
        }
    }
}
