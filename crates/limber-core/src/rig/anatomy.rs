//! The named parts of a rig.

use super::{JointId, LinkId};
use crate::math::{Iso, Vec2, Vec3};

/// Index of the left limb in a pair.
pub const LEFT: usize = 0;
/// Index of the right limb in a pair.
pub const RIGHT: usize = 1;

/// Every chain lists its moving joints from the base outwards, mimics included, and may be empty.
#[derive(Debug, Clone)]
pub struct Anatomy {
    pub legs: Option<[Leg; 2]>,
    pub spine: Vec<JointId>,
    /// The link that the last spine joint moves; the base where there is no spine.
    pub chest: LinkId,
    pub neck: Vec<JointId>,
    /// The link that the last neck joint moves; the chest where there is no neck.
    pub head: LinkId,
    pub eyes: Vec<Eye>,
    pub lids: Vec<Lid>,
    pub jaw: Option<Jaw>,
    pub lips: Vec<Lip>,
    pub arms: [Option<Arm>; 2],
    /// The joints of closed linkages, which stay at rest.
    pub linkage: Vec<JointId>,
    /// The gaze of a rig whose eyes do not move, or a frame named `gaze`. With `None` the gaze is
    /// the eyes' own: the mean of their origins, along the mean of their directions.
    pub gaze: Option<Ray>,
    /// What the gaze was taken from, for people.
    pub gaze_source: String,
    /// The aiming axis, where there is something to aim with.
    pub aim: Option<Ray>,
    /// Size against the built-in humanoid. Default lengths are multiplied by it.
    pub scale: f64,
}

impl Anatomy {
    /// One ray that stands for the gaze: its own, or else the first eye's.
    pub fn sight(&self) -> Option<Ray> {
        self.gaze.or(self.eyes.first().map(|eye| eye.sight))
    }

    /// The spine, the neck and then each eye.
    pub(super) fn gaze_joints(&self) -> impl Iterator<Item = JointId> {
        let eyes = self.eyes.iter().flat_map(|eye| &eye.joints);
        self.spine.iter().chain(&self.neck).chain(eyes).copied()
    }
}

/// A ray fixed to a link, in that link's frame. `direction` is a unit vector.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ray {
    pub link: LinkId,
    pub origin: Vec3,
    pub direction: Vec3,
}

#[derive(Debug, Clone)]
pub struct Leg {
    pub joints: Vec<JointId>,
    pub knee: Option<Knee>,
    pub foot: LinkId,
    /// The sole frame is at the centre of the sole's rectangle, with x to the toe and z up.
    pub sole_to_foot: Iso,
    /// Half the rectangle's length and width.
    pub sole_half_size: Vec2,
}

/// The joints that fold a leg, and those at the two ends of the fold.
#[derive(Debug, Clone)]
pub struct Knee {
    /// One or more, from the hip down.
    pub joints: Vec<JointId>,
    pub hip: JointId,
    pub ankle: Option<JointId>,
}

#[derive(Debug, Clone)]
pub struct Arm {
    /// Shoulder to wrist; no fingers.
    pub joints: Vec<JointId>,
    pub elbow: Option<JointId>,
    /// Along the forearm, from the hand.
    pub pointer: Ray,
    /// What goes to a hand target, along the fingers. Unlike the pointer, it turns with the wrist.
    pub hand: Ray,
}

#[derive(Debug, Clone)]
pub struct Eye {
    /// From the head to the eyeball. Two eyes may share joints.
    pub joints: Vec<JointId>,
    pub sight: Ray,
}

/// It is shut at rest.
#[derive(Debug, Clone, Copy)]
pub struct Jaw {
    pub joint: JointId,
    pub open: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Lip {
    pub joint: JointId,
    /// Where it is for *ah*, *ee* and *oo*, if not at rest.
    pub shapes: [Option<f64>; 3],
}

#[derive(Debug, Clone, Copy)]
pub struct Lid {
    pub joint: JointId,
    pub closed: f64,
}
