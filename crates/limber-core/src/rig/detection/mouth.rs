//! The jaw and the lips, which only their names tell from the rest of a face.

use super::{Detector, Parts, head, names};
use crate::error::Error;
use crate::rig::{Jaw, JointId, Lip};
use itertools::Itertools;

/// The share of its way that a lip goes, where the rig file does not say.
const USED: f64 = 0.7;

impl Detector<'_> {
    /// Once the other parts are known.
    pub(super) fn mouth(&self, parts: &mut Parts, face: &[JointId]) -> Result<(), Error> {
        let skeleton = self.skeleton;
        let taken = parts.limbs().chain(parts.trunk()).chain(parts.lids.iter().map(|it| it.joint));
        let mut taken = Vec::from_iter(taken);
        let is_free = |id: JointId, taken: &[JointId]| {
            skeleton.joints[id].mimic.is_none() && !skeleton.spins(id) && !taken.contains(&id)
        };
        let mut claim = |key: &str, what: &str, name: &str| {
            let id = Some(self.joint(name)?).filter(|&id| is_free(id, &taken));
            taken.extend(id);
            let rule = "it must have limits, be no mimic, and be in no other part";
            id.ok_or_else(|| Error::about(key, format!("`{name}` cannot be {what}: {rule}")))
        };
        let jaw =
            self.options.jaw.as_ref().map(|name| claim("jaw", "the jaw", name)).transpose()?;
        for (name, lip) in self.options.lips.iter().flatten() {
            let shapes = [lip.ah, lip.ee, lip.oo].map(|position| Some(position?.0));
            parts.lips.push(Lip { joint: claim("lips", "a lip", name)?, shapes });
        }

        let far_end = |joint| head::far_end(skeleton, &parts.axes, joint);
        let is_lip = |&id: &JointId| {
            let shapes = [names::CORNER, names::PUCKER].iter().any(|it| skeleton.named(id, it));
            skeleton.named(id, names::LIP) || shapes && skeleton.named(id, names::JAW[1])
        };
        let (lips, others): (Vec<_>, Vec<_>) =
            face.iter().copied().filter(|&id| is_free(id, &taken)).sorted().partition(is_lip);
        let named = |words| others.iter().copied().find(|&id| skeleton.named(id, words));
        let jaw = jaw.or_else(|| names::JAW.into_iter().find_map(named));
        parts.jaw = jaw.map(|joint| Jaw { joint, open: far_end(joint) });
        for joint in lips.into_iter().filter(|_| self.options.lips.is_none()) {
            let (far, limits) = (far_end(joint), skeleton.joints[joint].limits);
            let middle = limits.clamp(0.0);
            let [far, near] = [far, limits.lower + limits.upper - far]
                .map(|end| Some(middle + USED * (end - middle)));
            // In an even range the far end is down, and an upper lip goes up.
            let is_even = (limits.lower + limits.upper).abs() < 0.25 * skeleton.span(joint);
            let shapes = match () {
                () if skeleton.named(joint, names::PUCKER) => [None, None, far],
                () if skeleton.named(joint, names::CORNER) => [None, far, near],
                () if is_even && skeleton.named(joint, &["upper", "top"]) => [near, None, None],
                () => [far, None, None],
            };
            parts.lips.push(Lip { joint, shapes });
        }
        Ok(())
    }
}
