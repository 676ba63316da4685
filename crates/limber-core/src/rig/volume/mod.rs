//! The robot's volume as capsules, and which of them must keep apart.

use super::LinkId;
use crate::math::Capsule;

/// Found once, when the rig is made.
#[derive(Debug, Clone, Default)]
pub struct Volume {
    pub parts: Vec<Part>,
    pub pairs: Vec<Pair>,
}

/// What moves as one: a link with those that are fixed to it, or an obstacle.
#[derive(Debug, Clone)]
pub struct Part {
    /// A link's name, or an obstacle's.
    pub name: String,
    /// The frame of its capsules. An obstacle has none, and is in `odom`.
    pub link: Option<LinkId>,
    pub capsules: Vec<Capsule>,
}

/// Two parts that could meet.
#[derive(Debug, Clone)]
pub struct Pair {
    /// Indices into [`Volume::parts`].
    pub parts: [usize; 2],
    pub clearances: Vec<Clearance>,
}

/// How near two capsules may come.
#[derive(Debug, Clone, Copy)]
pub struct Clearance {
    /// An index into each part's capsules.
    pub capsules: [usize; 2],
    /// The least distance between the two axes, in metres: the radii and a margin, or less where the
    /// capsules overlap although the true shapes do not.
    pub distance: f64,
}
