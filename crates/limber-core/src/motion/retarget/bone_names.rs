//! What the names of bones suggest, in the habits of the usual rigs.

use super::skeleton::{ARMS, HEAD, HIPS, LEGS, Skeleton};
use super::source::Motion;
use crate::rig::words_of;

/// For the root, the middle and the end of a limb: how a name may end, the surest first. A `shoulder` is often
/// the collar bone, a `leg` the shin, and beside an `ankle` a `foot` is the toes.
const ARM: [&[&str]; 3] = [
    &["upperarm", "uparm", "humerus", "shldr", "arm", "shoulder"],
    &["elbow", "forearm", "lowerarm", "lowarm", "radius"],
    &["wrist", "hand"],
];
const LEG: [&[&str]; 3] = [
    &["thigh", "upperleg", "upleg", "femur", "hip", "leg"],
    &["knee", "shin", "calf", "lowerleg", "lowleg", "foreleg", "tibia", "leg"],
    &["ankle", "foot"],
];
const SIDES: [[&str; 2]; 2] = [["l", "left"], ["r", "right"]];
/// Bones that steer or help the limbs.
const HELPERS: [&str; 10] =
    ["ik", "fk", "mch", "vis", "ctrl", "control", "pole", "target", "twist", "tweak"];

struct Named {
    bone: usize,
    side: Option<usize>,
    /// The longest of the known endings that it has.
    ending: &'static str,
    /// Among bones with the same ending, the least is taken.
    rank: (bool, bool, usize),
}

/// The side that a name has a word for, and its other words.
pub fn split(name: &str) -> (Option<usize>, Vec<String>) {
    let mut words = words_of(name);
    let side_of = |word: &String| SIDES.iter().position(|side| side.contains(&word.as_str()));
    let side = words.iter().find_map(side_of);
    words.retain(|word| side_of(word).is_none());
    (side, words)
}

pub fn read(motion: &Motion) -> Skeleton {
    let endings = ARM.iter().chain(&LEG).copied().flatten().chain(&["head", "hips", "pelvis"]);
    let named = Vec::from_iter(motion.bones.iter().enumerate().filter_map(|(bone, it)| {
        let (side, words) = split(it.name.rsplit([':', '|']).next()?);
        if words.iter().any(|word| HELPERS.contains(&word.as_str())) {
            return None;
        }
        let tails = [2, 1].map(|count| words[words.len().saturating_sub(count)..].concat());
        let ending = tails.iter().find_map(|tail| endings.clone().find(|it| *it == tail))?;
        let deforms = words.iter().any(|word| word == "def");
        Some(Named { bone, side, ending, rank: (!deforms, !motion.turns(bone), it.name.len()) })
    }));
    let mut found = Skeleton::default();
    let mut find = |part: usize, side, endings: &[&str]| {
        found.0[part] = endings.iter().find_map(|ending| {
            let fits = |it: &&Named| it.side == side && it.ending == *ending;
            // The second half of a split bone comes after the first.
            let is_first = |it: &&Named| {
                let parent = motion.bones[it.bone].parent;
                !named.iter().filter(fits).any(|other| Some(other.bone) == parent)
            };
            let bones = named.iter().filter(fits).take(16).filter(is_first);
            bones.min_by_key(|it| it.rank).map(|it| it.bone)
        });
    };
    find(HIPS, None, &["hips", "pelvis"]);
    find(HEAD, None, &["head"]);
    for (firsts, endings) in [(ARMS, ARM), (LEGS, LEG)] {
        for (side, joint) in itertools::iproduct!(0..2, 0..3) {
            find(firsts[side] + joint, Some(side), endings[joint]);
        }
    }
    found
}
