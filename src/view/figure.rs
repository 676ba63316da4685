//! Gives every part of a robot something to be seen by: its visual shapes, else its collision
//! primitives, else a stand-in built round the skeleton.

use super::shape::{Colour, SHELL, Shape, Solid, UrdfShapes};
use limber_core::Rig;
use limber_core::math::{Iso, Quat, Vec3, iso, transform_point};
use limber_core::rig::{BASE, JointId, LinkId, Ray};

const DARK: Colour = [0.20, 0.23, 0.28];
const LID: Colour = [0.45, 0.50, 0.58];
const ACCENT: Colour = [0.30, 0.83, 0.96];

/// Positions here are in the base frame at rest: x forward, z up. Lengths that are written as
/// numbers are for a human-sized robot, and multiplied by `scale`.
pub struct Figure<'a> {
    rig: &'a Rig,
    scale: f64,
    links_to_base: Vec<Iso>,
    /// For each link, the first link of the rigid body that it is fixed to.
    bodies: Vec<LinkId>,
    /// For each body, whether it needs no stand-in.
    shown: Vec<bool>,
    /// For each body, whether collision shapes are its shell. They seldom reach the joints.
    padded: Vec<bool>,
    pub shapes: Vec<Shape>,
}

impl<'a> Figure<'a> {
    pub fn new(rig: &'a Rig, urdf: UrdfShapes) -> Self {
        let mut links_to_base = vec![Iso::identity(); rig.links.len()];
        rig.forward(&Iso::identity(), &rig.rest, &mut links_to_base);
        let mut bodies = vec![BASE; rig.links.len()];
        for (id, link) in rig.links.iter().enumerate() {
            bodies[id] = if link.joint.is_some() { id } else { bodies[link.parent] };
        }
        let (scale, shown) = (rig.anatomy.scale, vec![false; rig.links.len()]);
        let (padded, shapes) = (shown.clone(), Vec::new());
        let mut figure = Self { rig, scale, links_to_base, bodies, shown, padded, shapes };
        figure.add_primitives(urdf);
        figure.add_bones();
        figure.add_trunk();
        figure.add_head();
        figure.add_hands();
        figure.add_feet();
        figure
    }

    /// The lowest and the highest point.
    pub fn vertical_extent(&self) -> (f64, f64) {
        let spans = self.shapes.iter().map(|shape| {
            let solid_to_base = self.links_to_base[shape.link] * shape.solid_to_link;
            let up = solid_to_base.rotation.inverse() * Vec3::z();
            let reach = up.abs().dot(&shape.solid.half_size());
            (solid_to_base.translation.z - reach, solid_to_base.translation.z + reach)
        });
        spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, self.scale))
    }

    /// Where a blow is shown to land, in the chest link.
    pub fn breastbone(&self) -> Vec3 {
        let chest = self.rig.anatomy.chest;
        let point =
            self.shoulders().map_or(self.origin(chest), |(middle, _)| middle - self.up(0.1));
        transform_point(&self.links_to_base[chest].inverse(), &point)
    }

    fn up(&self, length: f64) -> Vec3 {
        Vec3::z() * length * self.scale
    }

    fn origin(&self, link: LinkId) -> Vec3 {
        self.links_to_base[link].translation.vector
    }

    fn pivot(&self, joint: JointId) -> Vec3 {
        self.origin(self.rig.joints[joint].link)
    }

    /// A ray's origin and direction.
    fn line(&self, ray: &Ray) -> (Vec3, Vec3) {
        let link_to_base = &self.links_to_base[ray.link];
        (transform_point(link_to_base, &ray.origin), link_to_base.rotation * ray.direction)
    }

    /// The point midway between the shoulders, and how far each is from it.
    fn shoulders(&self) -> Option<(Vec3, f64)> {
        let arms = self.rig.anatomy.arms.iter().flatten();
        let pivots = Vec::from_iter(arms.filter_map(|arm| Some(self.pivot(*arm.joints.first()?))));
        let first = pivots.first()?;
        let mut middle = pivots.iter().sum::<Vec3>() / pivots.len() as f64;
        if pivots.len() < 2 {
            middle.y = self.origin(self.rig.anatomy.chest).y;
        }
        Some((middle, (first.y - middle.y).abs()))
    }

    fn add_primitives(&mut self, mut urdf: UrdfShapes) {
        // Nothing but a ball on each joint, as for a rig file's `head`, shows no robot.
        let is_bead = |Shape { solid, solid_to_link, .. }: &Shape| {
            *solid == Solid::sphere(solid.half_size().x) && *solid_to_link == Iso::identity()
        };
        if urdf.visual.iter().all(is_bead) {
            urdf.visual.clear();
        }
        let joints = self.rig.joints.len();
        // In a URDF that is drawn in full, empty links are meant to be empty.
        self.shown.fill(urdf.meshed.is_empty() && 2 * urdf.visual.len() > joints);
        for shape in &urdf.visual {
            self.shown[self.bodies[shape.link]] = true;
        }
        // A marker fixed to a meshed chest is no chest.
        for &link in &urdf.meshed {
            self.shown[self.bodies[link]] = false;
        }
        self.shapes = urdf.visual;

        // Contact points are no limbs, and a few limbs among stand-ins look worse than none.
        let is_limb = |shape: &Shape| {
            !self.shown[self.bodies[shape.link]]
                && shape.solid.half_size().min() > 0.018 * self.scale
        };
        let limbs: Vec<Shape> = urdf.collision.into_iter().filter(is_limb).collect();
        if 2 * limbs.len() > joints {
            limbs.iter().for_each(|shape| self.padded[self.bodies[shape.link]] = true);
            self.shapes.extend(limbs);
        }
    }

    /// Adds a stand-in, unless the link's body is shown already.
    fn add(&mut self, link: LinkId, solid_to_base: Iso, solid: Solid, colour: Colour) {
        if self.shown[self.bodies[link]] {
            return;
        }
        let solid_to_link = self.links_to_base[link].inverse() * solid_to_base;
        self.shapes.push(Shape { link, solid_to_link, solid, colour });
    }

    /// A long bone is a tapering shell; a short one is part of the joints that it lies between.
    fn add_bone(&mut self, link: LinkId, from: Vec3, to: Vec3, radius: f64) {
        let length = (to - from).norm();
        let is_shell = length > 2.2 * radius && !self.padded[self.bodies[link]];
        let (radius, overhang, taper, colour) = if is_shell {
            (1.08 * radius, 0.0, 0.78, SHELL)
        } else {
            (0.7 * radius, 0.7 * radius, 1.0, DARK)
        };
        let half_size = [radius, radius, length / 2.0 + overhang];
        let solid = Solid::Box { half_size, radius: 0.9 * radius, taper };
        self.add(link, along((from + to) / 2.0, to - from), solid, colour);
    }

    /// How thick the limb is at `joint`.
    fn radius(&self, joint: JointId) -> f64 {
        let anatomy = &self.rig.anatomy;
        let thinning = |joints: &[JointId], first: f64, last: f64| {
            let place = joints.iter().position(|&other| other == joint)?;
            Some(limber_core::math::lerp(first, last, place as f64 / joints.len() as f64))
        };
        let leg = anatomy.legs.iter().flatten().find_map(|leg| thinning(&leg.joints, 0.066, 0.036));
        let arm = anatomy.arms.iter().flatten().find_map(|arm| thinning(&arm.joints, 0.046, 0.028));
        let trunk = thinning(&anatomy.spine, 0.07, 0.07).or(thinning(&anatomy.neck, 0.036, 0.036));
        self.scale * leg.or(arm).or(trunk).unwrap_or(0.009)
    }

    fn add_bones(&mut self) {
        let rig = self.rig;
        let head = self.bodies[rig.anatomy.head];
        for (id, joint) in rig.joints.iter().enumerate() {
            let parent = self.bodies[rig.links[joint.link].parent];
            let is_in_face = !rig.anatomy.neck.is_empty() && self.descends_from(parent, head);
            if is_in_face {
                continue;
            }
            let (pivot, radius) = (self.pivot(id), self.radius(id));
            let axis = self.links_to_base[joint.link].rotation * joint.axis;
            let motor = Solid::Cylinder { radius: 0.84 * radius, half_length: 0.8 * radius };
            self.add(joint.link, along(pivot, axis), motor, DARK);
            let is_on_trunk = parent == BASE || parent == self.bodies[rig.anatomy.chest];
            if is_on_trunk {
                let inner = self.nearest_on_midline(parent, pivot);
                let length = (pivot - inner).norm() / 2.0 + 0.6 * radius;
                let strut = Solid::rounded([0.6 * radius, 0.6 * radius, length], 1.0);
                self.add(parent, along((inner + pivot) / 2.0, pivot - inner), strut, DARK);
            } else {
                let parent_radius = rig.links[parent].joint.map_or(radius, |id| self.radius(id));
                self.add_bone(parent, self.origin(parent), pivot, parent_radius.min(1.3 * radius));
            }
        }
    }

    /// Limbs join the trunk sideways; the spine and the neck join it from its origin.
    fn nearest_on_midline(&self, body: LinkId, pivot: Vec3) -> Vec3 {
        let origin = self.origin(body);
        let is_aside = (pivot.y - origin.y).abs() > 0.04 * self.scale;
        if is_aside { Vec3::new(pivot.x, origin.y, pivot.z) } else { origin }
    }

    fn descends_from(&self, mut link: LinkId, ancestor: LinkId) -> bool {
        while link != ancestor && link != BASE {
            link = self.rig.links[link].parent;
        }
        link == ancestor
    }

    fn add_trunk(&mut self) {
        let (anatomy, scale) = (&self.rig.anatomy, self.scale);
        let mut waist = self.origin(anatomy.chest);
        if let Some([leg, _]) = &anatomy.legs {
            let hip = leg.joints.first().map_or(Vec3::zeros(), |&joint| self.pivot(joint));
            let centre = Vec3::new(hip.x, 0.0, hip.z) + self.up(0.035);
            let half_size = [0.075 * scale, hip.y.abs() + 0.03 * scale, 0.06 * scale];
            self.add(BASE, upright(centre), Solid::rounded(half_size, 0.8), SHELL);
            waist.z = waist.z.max(centre.z + 0.05 * scale);
        } else {
            let stand = Solid::Cylinder { radius: 0.13 * scale, half_length: 0.012 * scale };
            self.add(BASE, upright(Vec3::zeros()), stand, DARK);
        }
        let Some((shoulders, half_width)) = self.shoulders() else { return };
        let top = shoulders.z + 0.055 * scale;
        let half_height = ((top - waist.z) / 2.0 - 0.01 * scale).clamp(0.06 * scale, 0.24 * scale);
        let centre = Vec3::new(shoulders.x, shoulders.y, top - half_height);
        let half_size = [
            (0.066 * scale).max(0.4 * half_width),
            (0.66 * half_width).max(0.08 * scale),
            half_height,
        ];
        let chest = Solid::Box { half_size, radius: 0.8 * half_size[0], taper: 1.3 };
        self.add(anatomy.chest, upright(centre), chest, SHELL);
        let badge = centre + Vec3::new(1.19 * half_size[0], 0.0, 0.3 * half_height);
        let lamp = Solid::rounded([0.008, 0.03, 0.008].map(|side| side * scale), 1.0);
        self.add(anatomy.chest, upright(badge), lamp, ACCENT);
    }

    /// A head with a visor, or with eyeballs where the rig's eyes move.
    fn add_head(&mut self) {
        let (anatomy, scale) = (&self.rig.anatomy, self.scale);
        // Small robots have large heads.
        let radius = 0.088 * scale.max(scale.powf(0.7));
        let eyes: Vec<_> = anatomy.eyes.iter().map(|eye| self.line(&eye.sight)).collect();
        let above_shoulders = self.shoulders().map(|(at, _)| at + self.up(0.09));
        let neck = anatomy.neck.last().map(|&joint| self.pivot(joint)).or(above_shoulders);
        let neck = neck.unwrap_or(self.origin(anatomy.head));
        let centre = match eyes.len() {
            0 => neck + Vec3::new(0.1, 0.0, 0.95) * radius,
            count => {
                let between = eyes.iter().map(|(at, _)| at).sum::<Vec3>() / count as f64;
                between - Vec3::new(0.88, 0.0, 0.1) * radius
            }
        };
        let skull = Solid::rounded([1.0, 0.88, 1.02].map(|side| side * radius), 0.88);
        self.add(anatomy.head, upright(centre), skull, SHELL);
        let throat = Solid::rounded([0.03 * scale, 0.03 * scale, (centre - neck).norm()], 1.0);
        self.add(anatomy.head, along(neck.lerp(&centre, 0.2), centre - neck), throat, DARK);
        let face = |forward, left| upright(centre + Vec3::new(forward, left, 0.1) * radius);
        let visor = Solid::rounded([0.56, 0.8, 0.42].map(|side| side * radius), 1.0);
        self.add(anatomy.head, face(0.5, 0.0), visor, DARK);
        if eyes.is_empty() {
            for left in [-0.33, 0.33] {
                self.add(anatomy.head, face(0.98, left), Solid::sphere(0.13 * radius), ACCENT);
            }
        }
        for (eye, (at, direction)) in anatomy.eyes.iter().zip(eyes) {
            let pupil = at + direction * 0.17 * radius;
            self.add(eye.sight.link, upright(at), Solid::sphere(0.24 * radius), SHELL);
            self.add(eye.sight.link, upright(pupil), Solid::sphere(0.12 * radius), ACCENT);
            let lids = anatomy.lids.iter().map(|lid| (lid, (self.pivot(lid.joint) - at).norm()));
            if let Some((lid, _)) = lids.min_by(|a, b| a.1.total_cmp(&b.1)) {
                let cap = Solid::rounded([0.26, 0.26, 0.13].map(|side| side * radius), 1.0);
                let place = upright(at + Vec3::z() * 0.19 * radius);
                self.add(self.rig.joints[lid.joint].link, place, cap, LID);
            }
        }
        if let Some(jaw) = anatomy.jaw {
            let chin = Solid::rounded([0.5, 0.5, 0.14].map(|side| side * radius), 1.0);
            let place = upright(centre + Vec3::new(0.5, 0.0, -0.75) * radius);
            self.add(self.rig.joints[jaw.joint].link, place, chin, DARK);
        }
    }

    /// A mitten along the pointing axis, where the rig has no fingers to show it.
    fn add_hands(&mut self) {
        let scale = self.scale;
        for arm in self.rig.anatomy.arms.iter().flatten() {
            let Some(&last) = arm.joints.last() else { continue };
            let (link, pivot) = (self.rig.joints[last].link, self.pivot(last));
            let mut parents = self.rig.joints.iter().map(|joint| self.rig.links[joint.link].parent);
            if parents.any(|parent| self.bodies[parent] == link) {
                continue;
            }
            let (origin, direction) = self.line(&arm.pointer);
            let forearm = if arm.elbow == Some(last) { 0.2 } else { 0.04 } * scale;
            let reach = ((origin - pivot).dot(&direction) - 0.06 * scale).max(forearm);
            let wrist = pivot + direction * reach;
            self.add_bone(link, pivot, wrist, self.radius(last));
            let hand_to_base = along(wrist + direction * 0.04 * scale, direction);
            let palm = Solid::rounded([0.017, 0.034, 0.05].map(|side| side * scale), 0.9);
            self.add(link, hand_to_base, palm, SHELL);
            let finger_to_hand = upright(Vec3::new(0.0, 0.0, 0.06 * scale));
            let finger = Solid::rounded([0.01, 0.01, 0.035].map(|side| side * scale), 1.0);
            self.add(link, hand_to_base * finger_to_hand, finger, SHELL);
        }
    }

    /// A shoe whose underside is the sole that the gait plans with.
    fn add_feet(&mut self) {
        for leg in self.rig.anatomy.legs.iter().flatten() {
            let sole_to_base = self.links_to_base[leg.foot] * leg.sole_to_foot;
            let at = |x, z| sole_to_base * upright(Vec3::new(x, 0.0, z));
            let (length, thickness) = (leg.sole_half_size.x, 0.008 * self.scale);
            let width = leg.sole_half_size.y.max(0.03 * self.scale);
            let sole = Solid::rounded([length, width, thickness], 0.6);
            self.add(leg.foot, at(0.0, thickness), sole, DARK);
            let upper = [0.96 * length, 0.95 * width, 2.2 * thickness];
            let upper = Solid::Box { half_size: upper, radius: 1.8 * thickness, taper: 0.9 };
            self.add(leg.foot, at(0.0, 2.8 * thickness), upper, SHELL);
            let ankle = self.origin(self.bodies[leg.foot]);
            let mut heel = transform_point(&sole_to_base.inverse(), &ankle);
            heel.z = 4.0 * thickness;
            let heel = transform_point(&sole_to_base, &heel);
            self.add_bone(leg.foot, ankle, heel, 0.036 * self.scale);
        }
    }
}

fn upright(centre: Vec3) -> Iso {
    iso(centre, Quat::identity())
}

/// A pose whose z axis is along `direction`.
pub fn along(centre: Vec3, direction: Vec3) -> Iso {
    let downward = || Quat::from_axis_angle(&Vec3::x_axis(), std::f64::consts::PI);
    iso(centre, Quat::rotation_between(&Vec3::z(), &direction).unwrap_or_else(downward))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::meshes::Meshes;
    use limber_io::mesh::MeshFinder;

    fn third_party(name: &str) -> Option<Rig> {
        let path = crate::test_data::path(&format!("robots/{name}.urdf"))?;
        Some(limber_io::Robot::load(&path).unwrap().into())
    }

    fn figure(rig: &Rig) -> Figure<'_> {
        let none = MeshFinder::sealed(Default::default());
        Figure::new(rig, UrdfShapes::read(rig, &mut Meshes::new(&none, 1.0)))
    }

    #[test]
    fn a_robot_that_is_drawn_in_full_gets_no_stand_ins() {
        let rig = limber_io::Robot::builtin();
        assert_eq!(figure(&rig).shapes.len(), rig.urdf.matches("<visual").count());
    }

    #[test]
    fn a_meshed_robot_gets_a_body_that_stands_on_its_soles() {
        for name in ["unitree_g1_29dof", "unitree_h1", "nao_v50", "robotis_op3"] {
            let Some(rig) = third_party(name) else { return };
            let figure = figure(&rig);
            let is_drawn = |link| figure.shapes.iter().any(|s| figure.bodies[s.link] == link);
            for leg in rig.anatomy.legs.iter().flatten() {
                assert!(leg.joints.iter().all(|&joint| is_drawn(rig.joints[joint].link)), "{name}");
                let sole = (figure.links_to_base[leg.foot] * leg.sole_to_foot).translation.z;
                assert!((figure.vertical_extent().0 - sole).abs() < 0.002, "{name}");
            }
        }
    }
}
