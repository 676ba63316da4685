//! Which bones of an animation are its limbs and its head.
//!
//! The user's word comes first, then the format's, then the bones' [names](super::bone_names), and their
//! [proportions](super::proportions) fill in the rest. Which side is the left is checked against the way that
//! the toes and the knees point.

use super::source::{Motion, Transform};
use super::{bone_names, proportions};
use crate::error::{Error, find_name, under};
use crate::math::Vec3;
use crate::rig::{LEFT, RIGHT};
use std::collections::BTreeMap;

/// Each is the bone that starts there.
pub const PARTS: [&str; 16] = [
    "hips",
    "head",
    "left_shoulder",
    "left_elbow",
    "left_wrist",
    "right_shoulder",
    "right_elbow",
    "right_wrist",
    "left_hip",
    "left_knee",
    "left_ankle",
    "right_hip",
    "right_knee",
    "right_ankle",
    "left_toe",
    "right_toe",
];
pub const HIPS: usize = 0;
pub const HEAD: usize = 1;
/// By side, the first of three parts.
pub const ARMS: [usize; 2] = [2, 5];
pub const LEGS: [usize; 2] = [8, 11];
pub const TOES: [usize; 2] = [14, 15];

/// The left limb's three bones and the right's.
pub type Limbs = [[usize; 3]; 2];

/// By part. It has both arms or neither, and legs only with arms.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Skeleton(pub [Option<usize>; PARTS.len()]);

impl Skeleton {
    /// `given` has bones' names, by part.
    pub fn find(motion: &Motion, given: &BTreeMap<String, String>) -> Result<Self, Error> {
        let mut told = Self::default();
        for (part, name) in given {
            let part = find_name("part", part, PARTS.into_iter()).map_err(under("bones"))?;
            let names = motion.bones.iter().map(|bone| &*bone.name);
            told.0[part] = Some(find_name("bone", name, names).map_err(under("bones"))?);
        }
        for (bone, part) in told.0.iter_mut().zip(PARTS) {
            *bone = bone.or(motion.parts.get(part).copied());
        }
        let all = Vec::from_iter(0..motion.bones.len());
        let mut poses = motion.samples(16, &all);
        poses.push(motion.posed(None, &all));
        let is_sound = |bone: &Transform| bone.translation.iter().all(|it| it.abs() < 1e12);
        if !poses.iter().flatten().all(is_sound) {
            return Err("its bones are scaled or shifted past 10¹²; export it again".into());
        }

        let mut own = Self::guess(motion, &poses, &told);
        for (bone, told) in own.0.iter_mut().zip(told.0) {
            *bone = told.or(*bone);
        }
        for (limbs, name) in [(ARMS, "arms"), (LEGS, "legs")] {
            let parts = limbs[LEFT]..limbs[RIGHT] + 3;
            if own.limbs(limbs).is_some_and(|found| are_sound(&found, &poses[0]))
                && own.limbs(ARMS).is_some()
            {
                continue;
            }
            if PARTS[parts.clone()].iter().any(|part| given.contains_key(*part)) {
                let parts = PARTS[parts].join("`, `");
                let why =
                    format!("bones: the {name} need six bones that lie apart; name `{parts}`");
                return Err(why.into());
            }
            own.0[parts].fill(None);
        }
        own.complete(motion, &poses);
        Ok(own)
    }

    fn guess(motion: &Motion, poses: &[Vec<Transform>], told: &Self) -> Self {
        let mut own = bone_names::read(motion);
        let known = [ARMS, LEGS].map(|limbs| {
            told.limbs(limbs).or(own.limbs(limbs).filter(|found| are_sound(found, &poses[0])))
        });
        let [arms, legs] = match known {
            [Some(_), Some(_)] => known,
            _ => proportions::limbs(motion, poses, known),
        };
        own.0[ARMS[LEFT]..].fill(None);
        for (firsts, limbs) in [(ARMS, arms), (LEGS, legs)] {
            for (first, limb) in firsts.into_iter().zip(limbs.into_iter().flatten()) {
                own.0[first..first + 3].copy_from_slice(&limb.map(Some));
            }
        }
        let mut whole = own;
        whole.complete(motion, poses);
        let is_told = told.limbs(ARMS).or(told.limbs(LEGS)).is_some();
        // Names are overruled only by plain evidence, and not if the rest pose, which is the last, bears them out.
        let is_open = known == [None; 2];
        let doubt = if is_open { 0.0 } else { 0.05 };
        let is_borne_out = !is_open && whole.facing(&poses[poses.len() - 1..], false) > doubt;
        if !is_told && !is_borne_out && whole.facing(poses, is_open) < -doubt {
            for [left, right] in [ARMS, LEGS] {
                (0..3).for_each(|joint| own.0.swap(left + joint, right + joint));
            }
        }
        own
    }

    /// Adds the toes, the hips and the head, where they are not known.
    fn complete(&mut self, motion: &Motion, poses: &[Vec<Transform>]) {
        let (arms, legs) = (self.limbs(ARMS), self.limbs(LEGS));
        for side in [LEFT, RIGHT] {
            let toe = self.0[TOES[side]];
            self.0[TOES[side]] = legs
                .and_then(|legs| toe.or_else(|| proportions::toe(motion, &poses[0], legs[side])));
        }
        let Some([[left, ..], [right, ..]]) = arms else { return };
        let root = motion.lineage(left).last();
        let above = |[[left, ..], [right, ..]]: Limbs| proportions::fork(motion, left, right);
        self.0[HIPS] = self.0[HIPS].or(legs.and_then(above)).or(root);
        if self.0[HEAD].is_none() {
            let trunks = Vec::from_iter(poses.iter().map(|pose| self.trunk(pose)));
            self.0[HEAD] = proportions::head(motion, poses, &trunks, [left, right]);
        }
    }

    /// Above zero if the toes and the knees point ahead, in the lengths of a limb. With `is_open`, the elbows
    /// count too, and at the last the way that characters usually face.
    fn facing(&self, poses: &[Vec<Transform>], is_open: bool) -> f64 {
        let of_pose = |pose: &Vec<Transform>| {
            let at = |part: usize| self.at(pose, part);
            let forward = self.across(pose).cross(&self.trunk(pose)).try_normalize(0.0)?;
            let mut sum = if is_open { 1e-3 * (forward.z - forward.y) } else { 0.0 };
            let elbows = if is_open { -0.3 } else { 0.0 };
            for (first, toe, weight) in [LEFT, RIGHT].into_iter().flat_map(|side| {
                [(ARMS[side], None, elbows), (LEGS[side], self.0[TOES[side]], 1.0)]
            }) {
                let [root, middle, end] = [0, 1, 2].map(|joint| at(first + joint));
                let length = (middle - root).norm() + (end - middle).norm();
                let toe = toe.map_or(Vec3::zeros(), |toe| pose[toe].translation - end);
                let bulge = (middle - root.lerp(&end, 0.5)) * weight + toe;
                sum += if length > 0.0 { forward.dot(&bulge) / length } else { 0.0 };
            }
            Some(sum)
        };
        poses.iter().filter_map(of_pose).sum::<f64>() / poses.len() as f64
    }

    pub fn limbs(&self, firsts: [usize; 2]) -> Option<Limbs> {
        let limb = |first: usize| Some([self.0[first]?, self.0[first + 1]?, self.0[first + 2]?]);
        Some([limb(firsts[LEFT])?, limb(firsts[RIGHT])?])
    }

    /// Zero for a part that it lacks.
    pub(super) fn at(&self, pose: &[Transform], part: usize) -> Vec3 {
        self.0[part].map_or(Vec3::zeros(), |bone| pose[bone].translation)
    }

    pub(super) fn between(&self, pose: &[Transform], parts: [usize; 2]) -> Vec3 {
        self.at(pose, parts[LEFT]).lerp(&self.at(pose, parts[RIGHT]), 0.5)
    }

    /// Between the hip joints, if it has legs.
    pub(super) fn hips(&self, pose: &[Transform]) -> Vec3 {
        self.0[LEGS[LEFT]].map_or(self.at(pose, HIPS), |_| self.between(pose, LEGS))
    }

    /// From the hips to between the shoulders.
    pub(super) fn trunk(&self, pose: &[Transform]) -> Vec3 {
        self.between(pose, ARMS) - self.hips(pose)
    }

    /// From the right hip to the left, or else likewise of the shoulders.
    pub(super) fn across(&self, pose: &[Transform]) -> Vec3 {
        let [left, right] = if self.0[LEGS[LEFT]].is_some() { LEGS } else { ARMS };
        self.at(pose, left) - self.at(pose, right)
    }

    /// Each part that it has, and the name of its bone.
    pub fn named<'a>(&self, motion: &'a Motion) -> Vec<(&'static str, &'a str)> {
        let named = |(part, bone): (_, Option<usize>)| Some((part, &*motion.bones[bone?].name));
        PARTS.into_iter().zip(self.0).filter_map(named).collect()
    }
}

/// No segment is far shorter than the others, and the two limbs start apart.
fn are_sound([left, right]: &Limbs, pose: &[Transform]) -> bool {
    let apart = |[a, b]: [usize; 2]| proportions::apart(pose, a, b);
    let ends = [left, right].into_iter().flat_map(|limb| [[limb[0], limb[1]], [limb[1], limb[2]]]);
    let longest = ends.clone().map(apart).fold(1e-9, f64::max);
    ends.map(apart).all(|length| length > 0.2 * longest)
        && apart([left[0], right[0]]) > 0.01 * longest
}
