//! Divides what lies between the limbs into spine, neck, eyes, lids and mouth.

use super::skeleton::RigidBody;
use super::{Chain, Detector, Parts, head, linkage, names};
use crate::error::Error;
use crate::rig::{JointId, LEFT, Lid};
use itertools::Itertools;

impl Detector<'_> {
    /// Fills in the rest of `parts`, whose limbs are known. `base` carries the legs.
    pub(super) fn trunk(&self, parts: &mut Parts, base: RigidBody) -> Result<(), Error> {
        let skeleton = self.skeleton;
        let shoulder = parts.arms.iter().rev().find_map(|arm| arm.first().copied());
        let chest = shoulder.map_or_else(|| self.armless_chest(base), |id| skeleton.parent(id));
        let to_chest = skeleton.path(base, chest);
        let first = self.head_branch(parts, base, &to_chest, shoulder);

        // Eyes and lids may also sit on a chest that has no neck.
        let on_face =
            |&id: &JointId| [names::EYE, names::LID].iter().any(|w| skeleton.named(id, w));
        let on_chest = skeleton.children(chest).into_iter().filter(on_face);
        let mut face: Chain = (on_chest.filter(|&id| Some(id) != first).chain(first))
            .flat_map(|id| skeleton.subtree(id))
            .filter(|id| !parts.limbs().contains(id) && !to_chest.contains(id))
            .collect();
        parts.eyes = match &self.options.eyes {
            Some(eyes) => self.given_eyes(eyes, base)?,
            None => {
                let mount = first.map_or(chest, |id| skeleton.parent(id));
                head::eyes(skeleton, &parts.axes, mount, &face)
            }
        };
        parts.neck = first.map_or(Chain::new(), |first| head::neck(skeleton, first, &parts.eyes));
        if parts.eyes.is_empty() && self.options.linkage.is_none() {
            let ends = parts.neck.split_off(linkage::to_head(skeleton, &parts.axes, &parts.neck));
            parts.linkage.extend(ends.first().into_iter().flat_map(|&id| skeleton.subtree(id)));
            self.keep_unclaimed(&mut parts.linkage);
        }
        parts.spine = to_chest.into_iter().filter(|&id| skeleton.turns(id)).collect();
        if shoulder.is_none() {
            let count = self.spine_within(&parts.neck);
            parts.spine.extend(parts.neck.drain(..count));
        }
        self.apply_given_trunk(parts, base)?;
        face.retain(|id| !parts.linkage.contains(id));
        parts.lids = self.lids(parts, &face)?;
        self.mouth(parts, &face)
    }

    /// Joints between the root and the legs are a waist if they turn, and a simulator's floating
    /// base if any slides.
    fn armless_chest(&self, base: RigidBody) -> RigidBody {
        let above = self.skeleton.lineage(base);
        let is_waist = above.len() <= 3 && above.iter().all(|&id| self.skeleton.turns(id));
        if is_waist { None } else { base }
    }

    fn head_branch(
        &self,
        parts: &Parts,
        base: RigidBody,
        to_chest: &[JointId],
        shoulder: Option<JointId>,
    ) -> Option<JointId> {
        let skeleton = self.skeleton;
        let mut bodies = vec![base];
        bodies.extend(to_chest.iter().flat_map(|&id| [Some(id), skeleton.parent(id)]));
        let mut taken = skeleton.lineage(base);
        taken.extend(parts.limbs().flat_map(|id| skeleton.lineage(Some(id))));
        let lowest = shoulder.or(parts.legs.as_ref().map(|legs| legs[LEFT][0]));
        let floor = lowest.map_or(f64::MIN, |id| skeleton.origin(id).dot(&parts.axes.up) - 1e-3);
        head::branch(skeleton, &parts.axes, &bodies, &taken, floor)
    }

    /// With no arms to mark the chest, how many joints at the start of `neck` are really spine.
    fn spine_within(&self, neck: &[JointId]) -> usize {
        let called = |id: JointId, words| self.skeleton.named(id, words);
        let is_spine = |&&id: &&JointId| called(id, names::SPINE) && !called(id, names::NECK);
        match neck.iter().take_while(is_spine).count() {
            0 if neck.len() > 4 && !called(neck[0], names::NECK) => neck.len() - 3,
            count => count,
        }
    }

    fn given_eyes(&self, eyes: &[Vec<String>], base: RigidBody) -> Result<Vec<Chain>, Error> {
        if eyes.len() > 2 || eyes.iter().any(Vec::is_empty) {
            let message = "`eyes` takes one list of joints per eye, for two eyes at most";
            return Err(Error::about("eyes", message));
        }
        eyes.iter().map(|eye| self.chain(eye, base)).collect()
    }

    /// A joint that the file gives to the spine leaves the neck that was found, and the reverse.
    fn apply_given_trunk(&self, parts: &mut Parts, base: RigidBody) -> Result<(), Error> {
        let (spine, neck) =
            (self.given(&self.options.spine, base)?, self.given(&self.options.neck, base)?);
        let given: Chain = spine.iter().chain(&neck).flatten().copied().collect();
        if self.options.eyes.is_none() {
            parts.eyes.iter_mut().for_each(|eye| eye.retain(|joint| !given.contains(joint)));
            parts.eyes.retain(|eye| !eye.is_empty());
        }
        let eyes = parts.eyes.concat();
        for (chain, written) in [(&mut parts.spine, spine), (&mut parts.neck, neck)] {
            chain.retain(|joint| !given.contains(joint) && !eyes.contains(joint));
            *chain = written.unwrap_or(std::mem::take(chain));
        }
        Ok(())
    }

    fn lids(&self, parts: &Parts, face: &[JointId]) -> Result<Vec<Lid>, Error> {
        let Some(given) = &self.options.lids else {
            let trunk = [&parts.spine[..], &parts.neck].concat();
            let lids = head::lids(self.skeleton, face, &parts.eyes, &trunk).into_iter();
            let closed = |joint| head::far_end(self.skeleton, &parts.axes, joint);
            return Ok(lids.map(|joint| Lid { joint, closed: closed(joint) }).collect());
        };
        let mut lids = Vec::new();
        for (name, closed) in given {
            let joint = self.joint(name)?;
            lids.push(Lid { joint, closed: self.position(joint, closed.0)? });
        }
        lids.sort_by_key(|lid| lid.joint);
        Ok(lids)
    }
}
