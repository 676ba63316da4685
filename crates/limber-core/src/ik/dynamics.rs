//! The robot as rigid bodies: its momentum, and the forces that a motion takes, by the recursive
//! Newton–Euler algorithm.
//!
//! Everything is along `odom`'s axes, from the base's origin, as seen by someone who moves with that origin
//! at this moment. A twist or a wrench is its linear part at that origin, then its angular part.

use super::leg_bounds::stack;
use crate::math::{Iso, Quat, Vec3, iso, rotation_about, transform_point};
use crate::rig::{BASE, JointId, JointKind, LinkId, Masses, Rig};
use nalgebra::{Matrix3, Translation3, Vector6};

pub type Spatial = Vector6<f64>;
/// Index of a body. The base's is 0, and parents come first.
pub type BodyId = usize;

pub fn halves(spatial: &Spatial) -> (Vec3, Vec3) {
    (spatial.xyz(), Vec3::new(spatial[3], spatial[4], spatial[5]))
}

/// A twist, with its linear part taken at `point`.
pub fn at_point(twist: &Spatial, point: &Vec3) -> Spatial {
    let (linear, angular) = halves(twist);
    stack(linear + angular.cross(point), angular)
}

/// The links that one joint moves together.
#[derive(Debug, Clone, Default)]
struct Body {
    parent: BodyId,
    joint: JointId,
    /// With the joint at zero.
    body_to_parent: Iso,
    axis: Vec3,
    slides: bool,
    mass: f64,
    center: Vec3,
    /// About `center`.
    inertia: Matrix3<f64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct BodyState {
    pub pose: Iso,
    /// The twist of its joint at unit speed.
    pub axis: Spatial,
    pub twist: Spatial,
    acceleration: Spatial,
    /// What its joint passes on to it and to all that it carries.
    wrench: Spatial,
    center: Vec3,
    /// About `center`.
    inertia: Matrix3<f64>,
    /// Of it and all that it carries: the mass, and its first and second moment about the origin.
    whole: (f64, Vec3, Matrix3<f64>),
}

#[derive(Debug, Clone)]
pub struct Multibody {
    bodies: Vec<Body>,
    pub states: Vec<BodyState>,
    /// By link: its body, and its pose in that.
    pub links: Vec<(BodyId, Iso)>,
    pub mass: f64,
}

/// The inertia about the origin of a unit mass at `point`.
fn of_point(point: &Vec3) -> Matrix3<f64> {
    Matrix3::from_diagonal_element(point.norm_squared()) - point * point.transpose()
}

impl Multibody {
    pub fn new(rig: &Rig, masses: &Masses) -> Self {
        let (mut bodies, mut links) = (vec![Body::default()], vec![(BASE, Iso::identity())]);
        for link in &rig.links[1..] {
            let (parent, parent_to_body) = links[link.parent];
            let body_to_parent = parent_to_body * link.link_to_parent;
            let Some(joint) = link.joint else {
                links.push((parent, body_to_parent));
                continue;
            };
            let (axis, slides) =
                (rig.joints[joint].axis, rig.joints[joint].kind == JointKind::Prismatic);
            links.push((bodies.len(), Iso::identity()));
            bodies.push(Body { parent, joint, body_to_parent, axis, slides, ..Body::default() });
        }
        for part in &masses.bodies {
            let (id, link_to_body) = links[part.link];
            let center = transform_point(&link_to_body, &part.center);
            let (body, axes) = (&mut bodies[id], link_to_body.rotation.to_rotation_matrix());
            body.mass += part.mass;
            body.center += center * part.mass;
            body.inertia += axes * part.inertia * axes.transpose() + of_point(&center) * part.mass;
        }
        for body in &mut bodies {
            body.center /= body.mass.max(1e-12);
            body.inertia -= of_point(&body.center) * body.mass;
        }
        let states = vec![BodyState::default(); bodies.len()];
        Self { bodies, states, links, mass: masses.total }
    }

    /// Poses every body. Call [`Self::set_motion`] next.
    pub fn set_pose(&mut self, base_to_odom: Quat, positions: &[f64]) {
        for (id, body) in self.bodies.iter().enumerate() {
            let mut pose = iso(Vec3::zeros(), base_to_odom);
            if id != 0 {
                pose = self.states[body.parent].pose * body.body_to_parent;
                let (axis, position) = (pose.rotation * body.axis, positions[body.joint]);
                if body.slides {
                    self.states[id].axis = stack(axis, Vec3::zeros());
                    pose = Translation3::from(axis * position) * pose;
                } else {
                    self.states[id].axis = stack(pose.translation.vector.cross(&axis), axis);
                    pose.rotation *= rotation_about(&body.axis, position);
                }
            }
            let (state, axes) = (&mut self.states[id], pose.rotation.to_rotation_matrix());
            (state.pose, state.center) = (pose, axes * body.center + pose.translation.vector);
            state.inertia = axes * body.inertia * axes.transpose();
        }
    }

    pub fn set_motion(&mut self, base_spin: Vec3, velocities: &[f64]) {
        self.states[0].twist = stack(Vec3::zeros(), base_spin);
        for (id, body) in self.bodies.iter().enumerate().skip(1) {
            self.states[id].twist =
                self.states[body.parent].twist + self.states[id].axis * velocities[body.joint];
        }
    }

    /// Of a frame that is fixed to a link: its pose, and its twist at its own origin.
    pub fn frame(&self, link: LinkId, frame_to_link: &Iso) -> (Iso, Spatial) {
        let (body, link_to_body) = &self.links[link];
        let pose = self.states[*body].pose * link_to_body * frame_to_link;
        (pose, at_point(&self.states[*body].twist, &pose.translation.vector))
    }

    /// The centre of mass, its velocity, and the angular momentum about it.
    pub fn momentum(&self) -> [Vec3; 3] {
        let [mut moment, mut linear, mut angular] = [Vec3::zeros(); 3];
        for (body, state) in self.bodies.iter().zip(&self.states) {
            let (velocity, spin) = halves(&at_point(&state.twist, &state.center));
            moment += state.center * body.mass;
            linear += velocity * body.mass;
            angular += state.inertia * spin + state.center.cross(&velocity) * body.mass;
        }
        let center = moment / self.mass;
        [center, linear / self.mass, angular - center.cross(&linear)]
    }

    /// The wrench that must act on the whole robot for these accelerations of the base and the joints.
    /// Gravity is an acceleration of the base, upwards.
    pub fn inverse(&mut self, base: Spatial, joints: &[f64], velocities: &[f64]) -> Spatial {
        for (id, body) in self.bodies.iter().enumerate() {
            let carried = self.states[body.parent].acceleration;
            let state = &mut self.states[id];
            state.acceleration =
                if id == 0 { base } else { carried + state.axis * joints[body.joint] };
            let ((linear, spin), (slide, turn)) = (halves(&state.twist), halves(&state.axis));
            let drift = stack(spin.cross(&slide) + linear.cross(&turn), spin.cross(&turn));
            state.acceleration += drift * if id == 0 { 0.0 } else { velocities[body.joint] };
            let force = spin.cross(&(linear + spin.cross(&state.center)));
            let torque = spin.cross(&(state.inertia * spin));
            let (linear, angular) = halves(&at_point(&state.acceleration, &state.center));
            let force = (force + linear) * body.mass;
            state.wrench =
                stack(force, torque + state.inertia * angular + state.center.cross(&force));
        }
        for (id, body) in self.bodies.iter().enumerate().skip(1).rev() {
            let wrench = self.states[id].wrench;
            self.states[body.parent].wrench += wrench;
        }
        self.states[0].wrench
    }

    /// Takes each body and all that it carries as one.
    pub fn lump(&mut self) {
        for (body, state) in self.bodies.iter().zip(&mut self.states) {
            let inertia = state.inertia + of_point(&state.center) * body.mass;
            state.whole = (body.mass, state.center * body.mass, inertia);
        }
        for (id, body) in self.bodies.iter().enumerate().skip(1).rev() {
            let ((mass, moment, inertia), all) =
                (self.states[id].whole, &mut self.states[body.parent].whole);
            *all = (all.0 + mass, all.1 + moment, all.2 + inertia);
        }
    }

    /// After [`Self::lump`]: the wrench that so accelerates that lump, from rest.
    pub fn wrench_for(&self, body: BodyId, acceleration: &Spatial) -> Spatial {
        let ((mass, moment, inertia), (linear, angular)) =
            (&self.states[body].whole, halves(acceleration));
        stack(linear * *mass + angular.cross(moment), inertia * angular + moment.cross(&linear))
    }

    pub fn parent(&self, body: BodyId) -> BodyId {
        self.bodies[body].parent
    }

    /// After [`Self::inverse`]: how a point of a body accelerates, and the body's turning.
    pub fn acceleration(&self, body: BodyId, point: &Vec3) -> Spatial {
        let (velocity, spin) = halves(&at_point(&self.states[body].twist, point));
        at_point(&self.states[body].acceleration, point)
            + stack(spin.cross(&velocity), Vec3::zeros())
    }

    /// After [`Self::inverse`]: what a body's joint must exert, if nothing touches the robot but at its base.
    pub fn effort(&self, body: BodyId) -> f64 {
        self.states[body].axis.dot(&self.states[body].wrench)
    }

    /// Each body but the base, with its joint.
    pub fn joints(&self) -> impl Iterator<Item = (BodyId, JointId)> {
        self.bodies.iter().map(|body| body.joint).enumerate().skip(1)
    }
}
