//! Finds the parts of a skeleton from its tree and its lengths alone, in any pose.
//!
//! A limb is two long segments in a row that can come straight, and it has a twin. The two longest such pairs are
//! the arms and the legs, of which the legs fork nearer to the root.

use super::skeleton::Limbs;
use super::source::{Motion, Transform};
use crate::math::Vec3;
use itertools::Itertools;

/// The lower segment's length, as a share of the upper's.
const RATIOS: std::ops::Range<f64> = 0.55..1.6;
/// Twist bones split a segment into up to this many pieces.
const MOST_PIECES: usize = 3;
/// Only the longest are paired.
const MOST_LIMBS: usize = 48;

#[derive(Clone, Copy)]
struct Limb {
    bones: [usize; 3],
    lengths: [f64; 2],
    /// Its length, less for segments that are split unevenly.
    merit: f64,
}

pub fn apart(pose: &[Transform], a: usize, b: usize) -> f64 {
    (pose[a].translation - pose[b].translation).norm()
}

/// The last bone that carries both.
pub fn fork(motion: &Motion, mut a: usize, mut b: usize) -> Option<usize> {
    while a != b {
        let lower = if a > b { &mut a } else { &mut b };
        *lower = motion.bones[*lower].parent?;
    }
    Some(a)
}

/// By bone, its nearest ancestor that is elsewhere.
fn roots(motion: &Motion, pose: &[Transform]) -> Vec<Option<usize>> {
    let lengths = Vec::from_iter(
        (motion.bones.iter().enumerate())
            .map(|(bone, it)| it.parent.map_or(0.0, |parent| apart(pose, bone, parent))),
    );
    let least = 1e-5 * lengths.iter().copied().fold(0.0, f64::max);
    let mut roots = Vec::<Option<usize>>::new();
    for (bone, length) in motion.bones.iter().zip(lengths) {
        roots.push(bone.parent.and_then(|it| if length > least { Some(it) } else { roots[it] }));
    }
    roots
}

fn candidates(motion: &Motion, poses: &[Vec<Transform>]) -> Vec<Limb> {
    let roots = roots(motion, &poses[0]);
    let start_of = |end: usize, pieces: usize| {
        let path =
            std::iter::successors(Some(end), |&bone| roots[bone]).take(pieces + 1).collect_vec();
        let start = *path.get(pieces)?;
        let steps = |pose| path.windows(2).map(move |pair| apart(pose, pair[0], pair[1]));
        let (least, most) = steps(&poses[0]).minmax().into_option()?;
        let is_straight =
            poses.iter().all(|pose| apart(pose, start, end) >= 0.999 * steps(pose).sum::<f64>());
        (most < 1.6 * least && is_straight).then_some((start, least / most))
    };
    let splits = itertools::iproduct!(0..motion.bones.len(), 1..=MOST_PIECES, 1..=MOST_PIECES);
    let limbs = splits.filter_map(|(end, lower, upper)| {
        let (middle, lower) = start_of(end, lower)?;
        let (root, upper) = start_of(middle, upper)?;
        let lengths = [apart(&poses[0], root, middle), apart(&poses[0], middle, end)];
        let opens =
            poses.iter().any(|pose| apart(pose, root, end) > 0.85 * (lengths[0] + lengths[1]));
        (RATIOS.contains(&(lengths[1] / lengths[0])) && opens).then_some(Limb {
            bones: [root, middle, end],
            lengths,
            merit: lengths[0] * upper + lengths[1] * lower * lower.sqrt(),
        })
    });
    limbs.sorted_by(|a, b| b.merit.total_cmp(&a.merit)).take(MOST_LIMBS).collect()
}

/// The arms and the legs, with those that are `known` as they are. The first of each are on the same side.
pub fn limbs(
    motion: &Motion,
    poses: &[Vec<Transform>],
    known: [Option<Limbs>; 2],
) -> [Option<Limbs>; 2] {
    let pose = &poses[0];
    let is_beside = |a: usize, b: usize| fork(motion, a, b).is_none_or(|it| it != a && it != b);
    let are_twins = |[a, b]: &[Limb; 2]| {
        let [one, other] = [a.bones[0], b.bones[0]];
        let is_like = |a: f64, b: f64, share: f64| (a - b).abs() <= share * a.max(b);
        let is_even = |fork| is_like(apart(pose, one, fork), apart(pose, other, fork), 0.35);
        (0..2).all(|segment| is_like(a.lengths[segment], b.lengths[segment], 0.15))
            && (0.1..3.0).contains(&(apart(pose, one, other) / a.lengths[0]))
            && is_beside(one, other)
            && fork(motion, one, other).is_none_or(is_even)
    };
    let twins = candidates(motion, poses).into_iter().array_combinations().filter(are_twins);
    let merit = |[a, b]: &[Limb; 2]| {
        a.merit.min(b.merit)
            - (a.lengths[0] - b.lengths[0]).abs()
            - (a.lengths[1] - b.lengths[1]).abs()
    };
    let twins = twins
        .sorted_by(|a, b| merit(b).total_cmp(&merit(a)))
        .map(|pair| pair.map(|limb| limb.bones))
        .collect_vec();
    let length = |[limb, _]: &Limbs| apart(pose, limb[0], limb[1]) + apart(pose, limb[1], limb[2]);
    let middle =
        |limbs: &Limbs| pose[limbs[0][0]].translation.lerp(&pose[limbs[1][0]].translation, 0.5);
    let other_than = |first: &Limbs| {
        let is_apart = |second: &&Limbs| {
            itertools::iproduct!(first, *second).all(|(a, b)| is_beside(a[0], b[0]))
                && (middle(first) - middle(second)).norm() > 0.2 * length(first)
                && (0.35..2.9).contains(&(length(second) / length(first)))
        };
        let [a, b] = *twins.iter().find(is_apart)?;
        let across = |pose: &[Transform], [left, right]: &Limbs| {
            pose[left[0]].translation - pose[right[0]].translation
        };
        let agreement = poses.iter().map(|pose| across(pose, first).dot(&across(pose, &[a, b])));
        Some(if agreement.sum::<f64>() < 0.0 { [b, a] } else { [a, b] })
    };
    match known {
        [Some(arms), _] => [Some(arms), other_than(&arms)],
        [_, Some(legs)] => [other_than(&legs), Some(legs)],
        _ => {
            let Some(first) = twins.first().copied() else { return [None; 2] };
            let Some(second) = other_than(&first) else { return [Some(first), None] };
            let top = fork(motion, first[0][0], second[0][0]).unwrap_or(0);
            let depth = |limbs: &Limbs| (middle(limbs) - pose[top].translation).norm();
            if depth(&first) > depth(&second) { [first, second] } else { [second, first] }.map(Some)
        }
    }
}

/// The furthest of the bones that start from the ankle.
pub fn toe(motion: &Motion, pose: &[Transform], [_, knee, ankle]: [usize; 3]) -> Option<usize> {
    let (roots, shin) = (roots(motion, pose), apart(pose, knee, ankle));
    let is_next = |&bone: &usize| {
        roots[bone].is_some_and(|root| apart(pose, root, ankle) < 1e-3 * shin)
            && (0.05..1.5).contains(&(apart(pose, bone, ankle) / shin))
            && motion.lineage(bone).take(4).contains(&ankle)
    };
    let next = (0..motion.bones.len()).filter(is_next);
    next.max_by(|&a, &b| apart(pose, a, ankle).total_cmp(&apart(pose, b, ankle)))
}

/// On the branch between the `shoulders` that goes furthest along the trunk: where it forks into a face, or else
/// its last bone that turns.
pub fn head(
    motion: &Motion,
    poses: &[Vec<Transform>],
    trunks: &[Vec3],
    shoulders: [usize; 2],
) -> Option<usize> {
    let chest = fork(motion, shoulders[0], shoulders[1])?;
    let (count, mut is_neck) = (motion.bones.len(), vec![false; motion.bones.len()]);
    let collars = shoulders.iter().flat_map(|&shoulder| motion.lineage(shoulder)).collect_vec();
    for bone in chest + 1..count {
        let is_below = motion.bones[bone].parent.is_some_and(|it| it == chest || is_neck[it]);
        is_neck[bone] = is_below && !collars.contains(&bone);
    }
    let height = |bone: usize| -> f64 {
        let above = |pose: &Vec<Transform>| pose[bone].translation - pose[chest].translation;
        poses.iter().zip(trunks).map(|(pose, trunk)| above(pose).dot(trunk)).sum()
    };
    let top = (0..count)
        .filter(|&bone| is_neck[bone])
        .max_by(|&a, &b| height(a).total_cmp(&height(b)))?;
    let mut path = motion.lineage(top).take_while(|&bone| bone != chest).collect_vec();
    let forks =
        |&bone: &usize| motion.bones.iter().filter(|it| it.parent == Some(bone)).count() > 1;
    path.drain(..path.iter().rposition(forks).unwrap_or(0));
    Some(path.iter().copied().find(|&bone| motion.turns(bone)).unwrap_or(path[0]))
}
