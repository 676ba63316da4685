//! The links' masses and inertias, where they can be believed, and what follows from them.

use super::description::Inertial;
use super::{JointId, LinkId, Rig};
use crate::error::{Error, ErrorKind};
use crate::math::{Iso, Vec3, transform_point};
use nalgebra::Matrix3;
use std::ops::RangeInclusive;

/// Kilograms, for a rig of scale 1. Humanoids lie between about 20 and 200.
const PLAUSIBLE_MASS: RangeInclusive<f64> = 3.0..=1000.0;
/// The most of the whole mass that one link may have, and the least that a leg may.
const HEAVIEST_LINK: f64 = 0.85;
const LIGHTEST_LEG: f64 = 0.01;
/// Metres at scale 1: the farthest that a link's mass may lie from its origin, or spread.
const LARGEST_LINK: f64 = 1.5;

/// The share of a joint's effort that may go into speeding it up. The rest holds the weight.
const EFFORT_SHARE: f64 = 0.5;
/// The weight on a lever of this length, at scale 1, is the most torque that a joint is given.
const FOOT_LEVER: f64 = 0.08;
const LEAST_ACCELERATION: f64 = 2.0;
pub const GRAVITY: f64 = 9.81;

#[derive(Debug, Clone)]
pub struct Masses {
    pub bodies: Vec<LinkMass>,
    /// Kilograms.
    pub total: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct LinkMass {
    pub link: LinkId,
    pub mass: f64,
    /// In `link`.
    pub center: Vec3,
    /// About `center`, along `link`'s axes.
    pub inertia: Matrix3<f64>,
}

impl Masses {
    /// The error says what is missing or absurd.
    pub fn of(rig: &Rig) -> Result<Self, Error> {
        let mut bodies = Vec::new();
        for link in &rig.description.links {
            if let Some((inertial, id)) = link.inertial.as_ref().zip(rig.link_named(&link.name)) {
                bodies.extend(LinkMass::new(rig, id, inertial)?);
            }
        }
        let masses = Self { total: bodies.iter().map(|body| body.mass).sum(), bodies };
        masses.check(rig)?;
        Ok(masses)
    }

    fn check(&self, rig: &Rig) -> Result<(), Error> {
        let (total, volume) = (self.total, rig.anatomy.scale.powi(3));
        if self.bodies.is_empty() {
            return refuse("no link has a mass".into());
        }
        if !PLAUSIBLE_MASS.contains(&(total / volume)) {
            let [least, most] =
                [PLAUSIBLE_MASS.start(), PLAUSIBLE_MASS.end()].map(|kg| kg * volume);
            return refuse(format!(
                "the links weigh {total:.3} kg in all, where a robot of this size weighs {least:.1} \
                 to {most:.0} kg"
            ));
        }
        if let Some(body) = self.bodies.iter().find(|body| body.mass > HEAVIEST_LINK * total) {
            let (name, share) = (&rig.links[body.link].name, 100.0 * body.mass / total);
            return refuse(format!("link `{name}` has {share:.0}% of the whole mass"));
        }
        for leg in rig.anatomy.legs.iter().flatten() {
            let hip = rig.joints[leg.joints[0]].link;
            let carried = self.bodies.iter().filter(|body| rig.hangs_from(body.link, hip));
            if carried.map(|body| body.mass).sum::<f64>() < LIGHTEST_LEG * total {
                let foot = &rig.links[leg.foot].name;
                return refuse(format!("the leg that ends in `{foot}` has next to no mass"));
            }
        }
        Ok(())
    }

    /// Lowers the accelerations of the joints above the legs to what their motors can give the links
    /// that they carry. A joint that falls behind its command would upset the balance.
    pub(super) fn limit_accelerations(&self, rig: &mut Rig) {
        let mut links = vec![Iso::identity(); rig.links.len()];
        rig.forward(&Iso::identity(), &rig.rest, &mut links);
        let hips: Vec<_> = rig.anatomy.legs.iter().flatten().map(|leg| leg.joints[0]).collect();
        // What the feet can take, which a strong waist could still exceed.
        let most = FOOT_LEVER * rig.anatomy.scale * self.total * GRAVITY;
        let efforts: Vec<_> = super::motors::efforts(&rig.description, rig.joints.len()).collect();
        for (id, effort) in efforts.into_iter().enumerate() {
            let link = rig.joints[id].link;
            let allowed = (EFFORT_SHARE * effort).min(most) / self.carried_inertia(rig, &links, id);
            if !hips.iter().any(|&hip| rig.hangs_from(link, rig.joints[hip].link)) {
                let acceleration = &mut rig.joints[id].limits.acceleration;
                *acceleration = acceleration.min(allowed.max(LEAST_ACCELERATION));
            }
        }
    }

    /// About a joint's origin, and so no less than about its axis, however the limb is held.
    pub(super) fn carried_inertia(&self, rig: &Rig, links: &[Iso], joint: JointId) -> f64 {
        let link = rig.joints[joint].link;
        let moment = |body: &LinkMass| {
            let lever = body.place(links) - links[link].translation.vector;
            body.mass * lever.norm_squared() + 0.5 * body.inertia.trace()
        };
        self.bodies.iter().filter(|body| rig.hangs_from(body.link, link)).map(moment).sum()
    }
}

impl LinkMass {
    /// `None` for a link that is only a frame.
    fn new(rig: &Rig, link: LinkId, written: &Inertial) -> Result<Option<Self>, Error> {
        let (name, scale) = (&rig.links[link].name, rig.anatomy.scale);
        let Inertial { center_to_link, mass, inertia } = *written;
        let (center, reach) = (center_to_link.translation.vector, LARGEST_LINK * scale);
        if mass < 0.0 {
            return refuse(format!("link `{name}` has a mass of {mass} kg"));
        }
        if mass == 0.0 {
            return Ok(None);
        }
        if center.norm() > reach {
            return refuse(format!(
                "link `{name}` has its mass {:.2} m from its origin",
                center.norm()
            ));
        }
        let moments = inertia.symmetric_eigenvalues();
        // Exporters give a frame of a few grams whatever inertia keeps a simulator quiet.
        let most = (mass + 0.1 * scale.powi(3)) * reach * reach;
        if moments.min() < -1e-3 * moments.max().abs() || moments.max() > most {
            return refuse(format!(
                "link `{name}` has an inertia that no body of {mass} kg and of its size could"
            ));
        }
        let axes = center_to_link.rotation.to_rotation_matrix().into_inner();
        Ok(Some(Self { link, mass, center, inertia: axes * inertia * axes.transpose() }))
    }

    fn place(&self, links: &[Iso]) -> Vec3 {
        transform_point(&links[self.link], &self.center)
    }
}

fn refuse<T>(problem: String) -> Result<T, Error> {
    Err(ErrorKind::Unsupported.because(problem))
}
