//! The rig's rigid bodies, and what part of the anatomy each is.

use crate::math::Iso;
use crate::rig::{BASE, JointId, LinkId, Rig};
use std::collections::BTreeSet;

/// A hand, a foot or a head with more moving bodies than this on it is taken whole with them.
const MAX_DIGITS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limb {
    Trunk,
    Neck,
    Arm(usize),
    Leg(usize),
}

/// A link that a joint moves, or the base, with all that is fixed to it.
pub struct Body {
    /// Parents first.
    pub links: Vec<LinkId>,
    pub joint: Option<JointId>,
    /// The base's is itself.
    pub parent: usize,
    pub children: Vec<usize>,
    pub limb: Limb,
    /// Itself, or for a finger, a jaw or a tail, the body of the limb or trunk that it is on.
    pub host: usize,
    /// Its shapes count as its host's.
    pub is_merged: bool,
    /// It is in a closed linkage, so the tree does not say where it is.
    pub is_linkage: bool,
}

pub struct Bodies {
    /// Parents first.
    pub all: Vec<Body>,
    pub of_link: Vec<usize>,
    /// At rest.
    pub links_to_base: Vec<Iso>,
}

impl Bodies {
    pub fn of(rig: &Rig) -> Self {
        let (mut all, mut of_link) = (Vec::<Body>::new(), vec![0; rig.links.len()]);
        for (id, link) in rig.links.iter().enumerate() {
            let parent = of_link[link.parent];
            if id != BASE && link.joint.is_none() {
                of_link[id] = parent;
                all[parent].links.push(id);
                continue;
            }
            of_link[id] = all.len();
            if let Some(parent) = all.get_mut(parent) {
                parent.children.push(of_link[id]);
            }
            all.push(Body {
                links: vec![id],
                joint: link.joint,
                parent,
                children: Vec::new(),
                limb: Limb::Trunk,
                host: of_link[id],
                is_merged: false,
                is_linkage: link.joint.is_some_and(|joint| rig.anatomy.linkage.contains(&joint)),
            });
        }
        let mut links_to_base = vec![Iso::identity(); rig.links.len()];
        rig.forward(&Iso::identity(), &rig.rest, &mut links_to_base);
        let mut bodies = Self { all, of_link, links_to_base };
        bodies.find_hosts(rig);
        bodies
    }

    fn find_hosts(&mut self, rig: &Rig) {
        let all = &mut self.all;
        let limbs: Vec<_> = all.iter().map(|body| limb_of(rig, body.joint?)).collect();
        let mut bears_limb: Vec<bool> = limbs.iter().map(Option::is_some).collect();
        for id in (1..all.len()).rev() {
            bears_limb[all[id].parent] |= bears_limb[id];
        }
        let written = rig.description.links.iter();
        let shaped = written.filter(|link| link.collisions.len() + link.visuals.len() > 0);
        let shaped: BTreeSet<&String> = shaped.map(|link| &link.name).collect();
        let is_shaped = |link: LinkId| shaped.contains(&rig.links[link].name);
        let mut digits = vec![0; all.len()];
        for id in 1..all.len() {
            let Body { limb, host, .. } = all[all[id].parent];
            all[id].limb = limbs[id].unwrap_or(limb);
            if !bears_limb[id] {
                all[id].host = host;
                digits[host] += usize::from(all[id].links.iter().any(|&link| is_shaped(link)));
            }
        }
        for (_, body) in all.iter_mut().enumerate().filter(|(id, body)| body.host != *id) {
            body.is_merged =
                is_in_eye(rig, body) || digits[body.host] > MAX_DIGITS && body.limb != Limb::Trunk;
        }
    }
}

pub fn is_in_eye(rig: &Rig, body: &Body) -> bool {
    let eyes = rig.anatomy.eyes.iter().flat_map(|eye| &eye.joints);
    eyes.chain(rig.anatomy.lids.iter().map(|lid| &lid.joint)).any(|&id| Some(id) == body.joint)
}

fn limb_of(rig: &Rig, joint: JointId) -> Option<Limb> {
    let anatomy = &rig.anatomy;
    let legs = anatomy.legs.iter().flatten().enumerate();
    let arms = anatomy.arms.iter().enumerate();
    (legs.map(|(side, leg)| (&leg.joints, Limb::Leg(side))))
        .chain(arms.filter_map(|(side, arm)| Some((&arm.as_ref()?.joints, Limb::Arm(side)))))
        .chain([(&anatomy.spine, Limb::Trunk), (&anatomy.neck, Limb::Neck)])
        .find_map(|(joints, limb)| joints.contains(&joint).then_some(limb))
}
