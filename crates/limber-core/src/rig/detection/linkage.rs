//! Finds the joints of closed linkages. A URDF is a tree, so it leaves each loop open, and the loose
//! rods and bearings look like more neck or more limb.

use super::limbs::Chain;
use super::skeleton::{RigidBody, Skeleton, best, flatten};
use super::{Axes, Detector, camera, names};
use crate::error::Error;
use crate::math::Vec3;
use crate::rig::JointId;
use std::collections::{BTreeMap, BTreeSet};

/// A rod or a bearing has less than this share of the heft of what it moves.
const SLIGHT: f64 = 0.15;
/// A crank, and a ball joint at each end of a rod.
const MOST_JOINTS: usize = 7;
/// Metres, between two points that are meant to be one.
const COINCIDENT: f64 = 5e-4;
/// Bounds the search for frames that close a loop, which compares each with each.
const MOST_FRAMES: usize = 256;

impl Detector<'_> {
    /// The joints that the rest of the detection is not to see: those that the file lists, or else the
    /// rods that branch off beside what they move. Those beyond a head are found with the neck.
    pub fn linkage(&self) -> Result<Chain, Error> {
        let mut joints = match &self.options.linkage {
            Some(given) => given.iter().map(|name| self.joint(name)).collect::<Result<_, _>>()?,
            None => [struts(self.skeleton), loops(self.skeleton)].concat(),
        };
        joints.extend(self.actuated());
        self.keep_unclaimed(&mut joints);
        Ok(joints)
    }

    /// The file's actuators, and the rods that hang from them.
    pub(super) fn actuated(&self) -> Chain {
        let coupled = self.options.actuators.iter().filter(|entry| entry.is_coupled());
        let Skeleton { description, written, .. } = self.skeleton;
        let names: BTreeSet<&String> = coupled.map(|entry| &entry.name).collect();
        // By the description, since a skeleton leaves out what it has been told is a linkage.
        let above = |link: usize| description.links[link].joint.map(|id| &description.joints[id]);
        let is_actuated = |&id: &JointId| {
            std::iter::successors(Some(written[id]), |joint| above(joint.parent))
                .any(|joint| names.contains(&joint.name))
        };
        (0..written.len()).filter(is_actuated).collect()
    }

    /// The joints that carry what the file's rods push, however much like rods they look.
    fn pushed(&self) -> Chain {
        let (skeleton, actuated) = (self.skeleton, self.actuated());
        let rods = self.options.actuators.iter().filter_map(|entry| entry.rod.as_ref());
        let links = &skeleton.description.links;
        let links = rods.filter_map(|rod| links.iter().position(|link| link.name == rod.link));
        let joints = links.flat_map(|link| skeleton.lineage(skeleton.link_bodies[link]));
        joints.filter(|id| !actuated.contains(id)).collect()
    }

    /// Sorts `joints`, without those that the file gives to a part or to its rods.
    pub(super) fn keep_unclaimed(&self, joints: &mut Chain) {
        let claimed: BTreeSet<&String> = self.options.joints_in_parts().collect();
        let pushed = self.pushed();
        joints.retain(|id| {
            !claimed.contains(&self.skeleton.joints[*id].name) && !pushed.contains(id)
        });
        joints.sort_unstable();
        joints.dedup();
    }
}

/// Exporters give a joint that nothing drives a whole turn, or no limits.
fn is_free(skeleton: &Skeleton, joint: JointId) -> bool {
    let [lower, upper] = skeleton.range(joint);
    skeleton.turns(joint) && upper - lower > 6.2
}

/// Whether `joints` are a rod on a ball or universal joint, perhaps after a crank.
fn is_ball_jointed(skeleton: &Skeleton, joints: &[JointId]) -> bool {
    let is_ball =
        |pair: &[JointId]| is_free(skeleton, pair[0]) && skeleton.length(pair) < COINCIDENT;
    joints[1..].iter().all(|&id| is_free(skeleton, id)) && joints.windows(2).any(is_ball)
}

/// Whether `joints`, but for a crank at their start, are all free or `called` parts of a linkage.
fn is_called_rod(
    skeleton: &Skeleton,
    joints: &[JointId],
    called: impl Fn(JointId) -> bool,
) -> bool {
    joints.iter().any(|&id| called(id))
        && joints[1..].iter().all(|&id| called(id) || is_free(skeleton, id))
}

/// Whether a chain of driven joints ends in a ball joint, which no wrist is.
pub fn ends_in_ball(skeleton: &Skeleton, chain: &[JointId]) -> bool {
    chain.split_last_chunk::<3>().is_some_and(|(driven, ball)| {
        ball.iter().all(|&id| is_free(skeleton, id))
            && skeleton.length(ball) < COINCIDENT
            && !driven.iter().any(|&id| is_free(skeleton, id))
    })
}

fn struts(skeleton: &Skeleton) -> Chain {
    let mut found = Chain::new();
    for body in (0..skeleton.joints.len()).map(Some).chain([None]) {
        let branches = skeleton.children(body);
        let is_plain = |id: JointId| !skeleton.named(id, names::LINKAGE);
        let worth = |&id: &JointId| skeleton.most_hefts[id] + 1e-12 * f64::from(is_plain(id));
        let Some(main) = best(branches.iter().copied(), worth) else { continue };
        // Where the chief branch has a twin, what they move is the body that they are on.
        let twin = branches.iter().find(|&&id| id != main && are_alike(skeleton, id, main));
        let moved = match twin.and(body) {
            Some(body) => (body, skeleton.heft(Some(body))),
            None => (main, skeleton.most_hefts[main]),
        };
        for first in branches.into_iter().filter(|&id| id != moved.0) {
            if skeleton.depths[first] <= MOST_JOINTS && is_strut(skeleton, first, moved) {
                found.extend(skeleton.subtree(first));
            }
        }
    }
    found
}

fn are_alike(skeleton: &Skeleton, a: JointId, b: JointId) -> bool {
    let length = |id: JointId| skeleton.length(&skeleton.longest_chain(id));
    skeleton.depths[a] == skeleton.depths[b]
        && (2..=MOST_JOINTS).contains(&skeleton.depths[a])
        && (length(a) - length(b)).abs() <= 0.05 * length(a)
}

/// Whether the branch from `first` is a rod that drives the joint `moved`, which carries `heft`.
fn is_strut(skeleton: &Skeleton, first: JointId, (moved, heft): (JointId, f64)) -> bool {
    let joints = skeleton.subtree(first);
    let called = |words: &[names::Words]| words.iter().any(|w| skeleton.any_named(&joints, w));
    let by_joint = |id: JointId| skeleton.joint_named(id, names::LINKAGE);
    let by_link = |id: JointId| skeleton.named(id, names::LINKAGE);
    let own = skeleton.most_hefts[first];
    let (is_slight, is_unweighed) = (own < SLIGHT * heft, own == 0.0 && heft == 0.0);
    // CAD names a link after any one of its parts, so that says less than a joint's name.
    let is_rod = is_called_rod(skeleton, &joints, by_joint)
        || (is_slight || is_unweighed) && is_called_rod(skeleton, &joints, by_link)
        || (is_slight || is_unweighed && skeleton.parent(first) == Some(moved) && joints.len() < 6)
            && !is_free(skeleton, moved)
            && is_ball_jointed(skeleton, &joints)
            && !called(&[names::NECK, names::ARM, names::LEG]);
    is_rod && !called(&names::NO_LIMB) && !skeleton.carries_camera[first]
}

/// Exporters mark where they cut a loop with a bare frame on each side. The slighter side is a rod.
/// A platform that three or more rods hold hangs from one more just like them.
fn loops(skeleton: &Skeleton) -> Chain {
    let links = skeleton.description.links.iter().enumerate();
    let frames: Vec<(RigidBody, Vec3)> = links
        .filter(|(_, link)| link.visuals.is_empty() && link.collisions.is_empty())
        .filter(|&(id, _)| skeleton.is_fixed(id))
        .map(|(id, _)| (skeleton.link_bodies[id], skeleton.link_origin(id)))
        .take(MOST_FRAMES)
        .collect();
    let closures: BTreeSet<(RigidBody, RigidBody)> = itertools::iproduct!(&frames, &frames)
        .filter(|((rod, at), (held, there))| held != rod && (at - there).norm() < COINCIDENT)
        .map(|((rod, _), (held, _))| (*rod, *held))
        .collect();
    let (mut found, mut rods) = (Chain::new(), BTreeMap::<RigidBody, usize>::new());
    for (rod, held) in closures {
        let (to_rod, to_held) = (skeleton.lineage(rod), skeleton.lineage(held));
        let shared = to_rod.iter().zip(&to_held).take_while(|(a, b)| a == b).count();
        if let (Some(&own), Some(&other)) = (to_rod.get(shared), to_held.get(shared))
            && skeleton.most_hefts[own] < 2.0 * SLIGHT * skeleton.most_hefts[other]
        {
            found.extend(&to_rod[shared..]);
            if *rods.entry(held).and_modify(|count| *count += 1).or_insert(1) >= 3 {
                found.extend(&to_held[shared..]);
            }
        }
    }
    found
}

/// How many joints of `chain` lead to the head. The rest are the end of the linkage that drives it.
pub fn to_head(skeleton: &Skeleton, axes: &Axes, chain: &[JointId]) -> usize {
    let first = chain.len().saturating_sub(MOST_JOINTS).max(1);
    (first..chain.len()).find(|&at| is_loose_end(skeleton, axes, chain, at)).unwrap_or(chain.len())
}

fn is_loose_end(skeleton: &Skeleton, axes: &Axes, chain: &[JointId], at: usize) -> bool {
    let (neck, tail) = chain.split_at(at);
    let (carrier, first) = (neck[at - 1], tail[0]);
    let (own, beyond) = (skeleton.heft(Some(carrier)), skeleton.most_hefts[first]);
    let is_slight = beyond < SLIGHT * own;
    let is_called_head = |id: JointId| {
        skeleton.link_named(skeleton.link(id), names::HEAD) && !skeleton.named(id, names::LINKAGE)
    };
    let driven: Chain = tail.iter().copied().filter(|&id| !is_free(skeleton, id)).collect();
    let is_after_head = ways_to_look(skeleton, axes, neck) == 2
        && (is_slight && beyond > 0.0
            || is_called_head(carrier) && !tail.iter().any(|&id| is_called_head(id)));
    let carries_head = beyond > 1.2 * own
        || skeleton.carries_camera[first]
        || ways_to_look(skeleton, axes, &driven) == 2 && !is_after_head
        || (beyond == 0.0 || !is_slight) && is_called_head(chain[chain.len() - 1]);
    if carries_head {
        return false;
    }
    let ends = skeleton.children(Some(first));
    let is_pin =
        |&id: &JointId| skeleton.depths[id] == 1 && skeleton.turns_about(id, &skeleton.axis(first));
    let is_rocker = ends.len() > 1
        && ends.iter().all(is_pin)
        && skeleton.turns_about(carrier, &skeleton.axis(first));
    let ends_free = !is_free(skeleton, carrier)
        && ends.iter().chain(tail.last()).any(|&id| is_free(skeleton, id));
    let adds_nothing = ways_to_look(skeleton, axes, chain) == ways_to_look(skeleton, axes, neck);
    let is_past_head =
        is_slight || is_called_head(carrier) || camera::is_on(skeleton, Some(carrier));
    let is_rod = is_called_rod(skeleton, tail, |id| skeleton.named(id, names::LINKAGE))
        || ends_free && is_ball_jointed(skeleton, tail);
    // The joint before a rod is its crank, unless it is one that the head needs.
    let is_needed = !is_free(skeleton, first)
        && ways_to_look(skeleton, axes, &chain[..=at]) > ways_to_look(skeleton, axes, neck);
    is_rod && !is_needed
        || adds_nothing && (is_past_head || is_rocker || ends_free && tail.len() == 1)
}

/// In how many directions `joints` turn a forward gaze: none, one or both.
fn ways_to_look(skeleton: &Skeleton, axes: &Axes, joints: &[JointId]) -> usize {
    let turning = joints.iter().filter(|&&id| skeleton.turns(id));
    let motions: Vec<Vec3> = turning.map(|&id| skeleton.axis(id).cross(&axes.forward)).collect();
    let Some(first) = motions.iter().find_map(|motion| motion.try_normalize(0.4)) else { return 0 };
    1 + usize::from(motions.iter().any(|motion| flatten(*motion, &first).norm() > 0.4))
}
