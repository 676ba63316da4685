//! Finds the neck, the eyes and the lids.

use super::facing::Axes;
use super::limbs::{self, Chain, Pair};
use super::names;
use super::skeleton::{RigidBody, Skeleton, best};
use crate::rig::JointId;
use itertools::Itertools;

fn is_feature(skeleton: &Skeleton, joint: JointId) -> bool {
    [names::FEATURE, names::LID].iter().any(|words| skeleton.named(joint, words))
}

/// The first joint of the branch that carries a head: the highest that starts on one of `bodies`,
/// is not `taken`, and is not below `floor`.
pub fn branch(
    skeleton: &Skeleton,
    axes: &Axes,
    bodies: &[RigidBody],
    taken: &[JointId],
    floor: f64,
) -> Option<JointId> {
    let height = |&first: &JointId| {
        let chain = skeleton.longest_chain(first);
        skeleton.origin(chain[chain.len() - 1]).dot(&axes.up)
    };
    let paired: Chain = bodies
        .iter()
        .flat_map(|&body| limbs::pairs(skeleton, body))
        .flat_map(|pair| [pair.0[0][0], pair.0[1][0]])
        .collect();
    let called_neck = |&first: &JointId| skeleton.any_named(&skeleton.subtree(first), names::NECK);
    let candidates: Chain = bodies
        .iter()
        .flat_map(|&body| skeleton.children(body))
        .filter(|first| !taken.contains(first) && !is_feature(skeleton, *first))
        .filter(|first| skeleton.subtree(*first).iter().any(|&id| skeleton.turns(id)))
        .filter(|first| called_neck(first) || !paired.contains(first) && height(first) >= floor)
        .collect();
    let named = candidates.iter().copied().filter(called_neck);
    let named = named.sorted_by(|a, b| height(a).total_cmp(&height(b)));
    likeliest(skeleton, named).or(best(candidates, height))
}

/// Of branches that might each carry the head: the one that sees, or else the heaviest, or the longest.
fn likeliest(skeleton: &Skeleton, branches: impl Iterator<Item = JointId>) -> Option<JointId> {
    let merit = |id| (skeleton.carries_camera[id], skeleton.most_hefts[id], skeleton.depths[id]);
    let merits = branches.map(|id| (merit(id), id));
    merits.reduce(|best, next| if next.0 >= best.0 { next } else { best }).map(|(_, id)| id)
}

/// Each eye's joints, from the head outwards, left eye first.
pub fn eyes(skeleton: &Skeleton, axes: &Axes, chest: RigidBody, within: &[JointId]) -> Vec<Chain> {
    let ball = |chain: &Chain| -> Chain {
        let of_the_eye = |id: JointId| skeleton.turns(id) && !is_feature(skeleton, id);
        let is_across = |id| skeleton.axis(id).dot(&skeleton.axis(chain[0])).abs() < 0.8;
        let next = |&last: &JointId| {
            skeleton.children(Some(last)).into_iter().find(|&id| of_the_eye(id) && is_across(id))
        };
        std::iter::successors(Some(chain[0]), next).take(3).collect()
    };
    let candidates = limbs::pairs(skeleton, chest)
        .into_iter()
        .filter(|pair| pair.0.iter().all(|chain| within.contains(&chain[0])))
        .map(|pair| Pair([ball(&pair.0[0]), ball(&pair.0[1])]))
        .filter(|pair| looks_like_eyes(skeleton, axes, pair));
    let likelihood = |pair: &Pair| {
        1e3 * f64::from(skeleton.any_named(&pair.0[0], names::EYE))
            + pair.start(skeleton).dot(&axes.forward)
    };
    let Some(pair) = best(candidates, likelihood) else { return named_eyes(skeleton, within) };
    let centers = [0, 1].map(|side| skeleton.origin(pair.0[side][0]));
    let carrier = skeleton.parent(pair.0[0][0]).filter(|id| within.contains(id)).filter(|&id| {
        let near =
            |center| skeleton.distance_to_axis(id, center) < 0.2 * (centers[0] - centers[1]).norm();
        let through_both = centers.iter().all(near) && !skeleton.named(id, names::NECK);
        through_both || skeleton.joint_named(id, names::EYE)
    });
    let eyes = pair.sided(skeleton, &axes.left);
    eyes.map(|own| carrier.into_iter().chain(own).collect()).into()
}

fn looks_like_eyes(skeleton: &Skeleton, axes: &Axes, pair: &Pair) -> bool {
    let chain = &pair.0[0];
    if is_feature(skeleton, chain[0]) || !skeleton.turns(chain[0]) {
        return false;
    }
    let carriers = skeleton.lineage(skeleton.parent(chain[0]));
    let neck = carriers.iter().rev().find(|&&id| skeleton.turns_about(id, &axes.up));
    let in_front = neck
        .is_none_or(|&id| (pair.start(skeleton) - skeleton.origin(id)).dot(&axes.forward) > 0.0);
    let pans = chain.iter().any(|&id| skeleton.turns_about(id, &axes.up));
    let level = pair.across(skeleton).dot(&axes.left).abs() > 0.9;
    skeleton.any_named(chain, names::EYE) || in_front && pans && level && !skeleton.spins(chain[0])
}

/// One eye, or two that move as one, can only be told from a neck by name.
fn named_eyes(skeleton: &Skeleton, within: &[JointId]) -> Vec<Chain> {
    let is_eye = |&id: &JointId| {
        within.contains(&id)
            && skeleton.joint_named(id, names::EYE)
            && skeleton.turns(id)
            && !is_feature(skeleton, id)
    };
    let last =
        best(within.iter().copied().filter(is_eye), |&id| skeleton.lineage(Some(id)).len() as f64);
    Vec::from_iter(last.map(|id| skeleton.lineage(Some(id)).into_iter().filter(is_eye).collect()))
}

/// The joints from `first` to the head.
pub fn neck(skeleton: &Skeleton, first: JointId, eyes: &[Chain]) -> Chain {
    let mut neck: Chain = match eyes.first() {
        Some(eye) => {
            let carriers = skeleton.lineage(skeleton.parent(eye[0]));
            carriers.into_iter().skip_while(|&id| id != first).collect()
        }
        None => std::iter::successors(Some(first), |&id| next_in_neck(skeleton, id)).collect(),
    };
    neck.retain(|&id| skeleton.turns(id));
    neck
}

fn next_in_neck(skeleton: &Skeleton, joint: JointId) -> Option<JointId> {
    let mut children = skeleton.children(Some(joint));
    // A motor that drives its sibling through a mimic carries nothing itself.
    let sources: Chain =
        children.iter().filter_map(|&id| Some(skeleton.joints[id].mimic?.source)).collect();
    children.retain(|&id| {
        !(is_feature(skeleton, id) || skeleton.depths[id] == 1 && sources.contains(&id))
    });
    let called_neck = |&id: &JointId| skeleton.joint_named(id, names::NECK);
    let [only] = children[..] else {
        // Ears and lids are far slighter than the head that they are on.
        let others = |id| children.iter().filter(move |&&other| other != id);
        let carries_head = |&id: &JointId| {
            let rivals = others(id).map(|&other| 2.0 * skeleton.most_hefts[other]);
            skeleton.most_hefts[id] > rivals.fold(skeleton.heft(Some(joint)), f64::max)
                || skeleton.carries_camera[id] && others(id).all(|&id| !skeleton.carries_camera[id])
        };
        let candidates = children.iter().copied().filter(|id| called_neck(id) || carries_head(id));
        return likeliest(skeleton, candidates);
    };
    let [lower, upper] = skeleton.range(only);
    let mut nearest = skeleton.lineage(Some(joint)).into_iter().rev().take(3);
    let repeats_an_axis = nearest.any(|id| skeleton.turns_about(id, &skeleton.axis(only)));
    // A jaw opens a little, one way, about an axis that the neck already has.
    let jaw = repeats_an_axis && lower * upper >= 0.0 && upper - lower < 0.8;
    let spinner = skeleton.spins(only) && !skeleton.spins(joint) && !skeleton.carries_camera[only];
    (skeleton.depths[only] > 1 || called_neck(&only) || !(jaw || spinner)).then_some(only)
}

/// Independent joints that are called lids, or that turn about the line through both eyes.
pub fn lids(skeleton: &Skeleton, within: &[JointId], eyes: &[Chain], neck: &[JointId]) -> Chain {
    let centers: Vec<_> = eyes.iter().map(|eye| skeleton.origin(eye[eye.len() - 1])).collect();
    let covers = |id: JointId| match centers[..] {
        [a, b] => {
            [a, b].iter().all(|eye| skeleton.distance_to_axis(id, eye) < 0.1 * (a - b).norm())
        }
        _ => false,
    };
    let free = |id: &JointId| !neck.contains(id) && !eyes.iter().any(|eye| eye.contains(id));
    let is_lid = |&id: &JointId| {
        skeleton.joints[id].mimic.is_none()
            && !skeleton.spins(id)
            && (skeleton.named(id, names::LID) || covers(id) && !is_feature(skeleton, id))
    };
    within.iter().copied().filter(free).filter(is_lid).sorted().collect()
}

/// A lid closes, and a jaw opens, at the far end of its range; where that is even, by coming down.
pub fn far_end(skeleton: &Skeleton, axes: &Axes, joint: JointId) -> f64 {
    let limits = skeleton.joints[joint].limits;
    let lean: f64 = skeleton.range(joint).iter().sum();
    // Calibration leaves an even range a little uneven.
    let is_uneven = lean.abs() > 0.25 * skeleton.span(joint);
    let upward = if is_uneven { lean > 0.0 } else { skeleton.axis(joint).dot(&axes.left) > 0.0 };
    if upward { limits.upper } else { limits.lower }
}
