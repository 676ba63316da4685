//! The joints that a solver moves or must know of, flattened so that it touches nothing else of the rig.

use crate::math::{Iso, Vec3, rotation_about, transform_point};
use crate::rig::{BASE, JointId, JointKind, Limits, LinkId, Ray, Rig};

/// The most joints that one solver moves.
pub const MAX_DOFS: usize = 48;

/// One number for each of [`Tree::dofs`]; zero beyond them.
pub type Values = nalgebra::SVector<f64, MAX_DOFS>;
/// One bit for each of [`Tree::dofs`].
pub type Dofs = u64;

/// An independent joint that the solver moves.
#[derive(Debug, Clone, Copy)]
pub struct Dof {
    pub joint: JointId,
    pub limits: Limits,
    /// A whole turn of it leaves the robot as it was, and no limit is in the way.
    pub wraps: bool,
}

/// A frame that is fixed to a link.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    node: usize,
    site_to_node: Iso,
}

#[derive(Debug, Clone)]
pub struct Tree {
    pub dofs: Vec<Dof>,
    /// [`BASE`], or a link that carries every site. All is computed in its frame.
    root: LinkId,
    /// The root is the first, and parents come before children.
    nodes: Vec<Node>,
}

/// A moving joint and what it carries.
#[derive(Debug, Clone)]
struct Node {
    joint: Option<JointId>,
    parent: usize,
    /// With the joint at zero; the fixed links in between are folded in.
    mount_to_parent: Iso,
    axis: Vec3,
    slides: bool,
    /// Its position is `multiplier × source + offset`. A source that is no dof has its position given.
    source: JointId,
    dof: Option<usize>,
    multiplier: f64,
    offset: f64,
    /// Those that move it.
    dofs: Dofs,
    position: f64,
    node_to_parent: Iso,
    node_to_root: Iso,
    axis_in_root: Vec3,
    has_moved: bool,
}

impl Tree {
    /// `joints` are independent, and no more than [`MAX_DOFS`].
    pub fn new(rig: &Rig, root: LinkId, joints: &[JointId]) -> Self {
        let dof = |&joint: &JointId| {
            let limits = rig.joints[joint].limits;
            let repeats = |id: JointId| {
                let (source, multiplier) = rig.independent(id);
                source != joint
                    || (rig.joints[id].kind == JointKind::Revolute && multiplier.fract() == 0.0)
            };
            let is_endless = limits.lower.is_infinite() && limits.upper.is_infinite();
            Dof { joint, limits, wraps: is_endless && (0..rig.joints.len()).all(repeats) }
        };
        let node = Node {
            joint: None,
            parent: 0,
            mount_to_parent: Iso::identity(),
            axis: Vec3::zeros(),
            slides: false,
            source: 0,
            dof: None,
            multiplier: 0.0,
            offset: 0.0,
            dofs: 0,
            position: f64::NAN,
            node_to_parent: Iso::identity(),
            node_to_root: Iso::identity(),
            axis_in_root: Vec3::zeros(),
            has_moved: false,
        };
        Self { dofs: joints.iter().map(dof).collect(), root, nodes: vec![node] }
    }

    /// Takes in the joints that lead to `link`. It allocates.
    pub fn site(&mut self, rig: &Rig, link: LinkId, site_to_link: Iso) -> Site {
        let (mut node, mut link_to_node) = (0, Iso::identity());
        for link in links_between(rig, self.root, link) {
            link_to_node *= rig.links[link].link_to_parent;
            let Some(id) = rig.links[link].joint else { continue };
            let known = self.nodes.iter().position(|node| node.joint == Some(id));
            if known.is_none() {
                let (joint, (source, multiplier)) = (&rig.joints[id], rig.independent(id));
                let dof = self.index_of(source);
                self.nodes.push(Node {
                    joint: Some(id),
                    parent: node,
                    mount_to_parent: link_to_node,
                    axis: joint.axis,
                    slides: joint.kind == JointKind::Prismatic,
                    source,
                    dof,
                    multiplier,
                    offset: joint.mimic.map_or(0.0, |mimic| mimic.offset),
                    dofs: self.nodes[node].dofs | dof.map_or(0, |dof| 1 << dof),
                    ..self.nodes[0]
                });
            }
            (node, link_to_node) = (known.unwrap_or(self.nodes.len() - 1), Iso::identity());
        }
        Site { node, site_to_node: link_to_node * site_to_link }
    }

    /// A site whose x axis is the ray.
    pub fn site_along(&mut self, rig: &Rig, ray: &Ray) -> Site {
        let turn = crate::math::Quat::rotation_between(&Vec3::x(), &ray.direction);
        let turn = turn.unwrap_or(rotation_about(&Vec3::z(), std::f64::consts::PI));
        self.site(rig, ray.link, crate::math::iso(ray.origin, turn))
    }

    pub fn index_of(&self, joint: JointId) -> Option<usize> {
        self.dofs.iter().position(|dof| dof.joint == joint)
    }

    /// The joints between a site and the root, mimics included, each with its dof.
    pub fn joints_to(&self, site: &Site) -> impl Iterator<Item = (JointId, usize)> {
        self.lineage(site).filter_map(|node| node.joint.zip(node.dof))
    }

    /// The dofs that move one site against another.
    pub fn dofs_between(&self, a: &Site, b: &Site) -> Dofs {
        let (mut a, mut b, mut dofs) = (a.node, b.node, 0);
        while a != b {
            let lower = if a > b { &mut a } else { &mut b };
            dofs |= self.nodes[*lower].dof.map_or(0, |dof| 1 << dof);
            *lower = self.nodes[*lower].parent;
        }
        dofs
    }

    fn lineage(&self, site: &Site) -> impl Iterator<Item = &Node> {
        let parent = |node: &&Node| Some(&self.nodes[node.parent]);
        std::iter::successors(Some(&self.nodes[site.node]), parent)
            .take_while(|node| node.joint.is_some())
    }

    /// The dofs' entries of a slice that has one for each joint of the rig.
    pub fn gather(&self, by_joint: &[f64]) -> Values {
        let mut values = Values::zeros();
        values.iter_mut().zip(&self.dofs).for_each(|(value, dof)| *value = by_joint[dof.joint]);
        values
    }

    pub fn scatter(&self, values: &Values, by_joint: &mut [f64]) {
        values.iter().zip(&self.dofs).for_each(|(value, dof)| by_joint[dof.joint] = *value);
    }

    /// Forward kinematics, of what has moved. `given` has a position for each joint of the rig, and
    /// counts for those that are no dofs.
    pub fn place(&mut self, positions: &Values, given: &[f64]) {
        for index in 1..self.nodes.len() {
            let (before, rest) = self.nodes.split_at_mut(index);
            let node = &mut rest[0];
            let parent = &before[node.parent];
            let source = node.dof.map_or(given[node.source], |dof| positions[dof]);
            let position = node.multiplier * source + node.offset;
            node.has_moved = parent.has_moved || position != node.position;
            if position != node.position {
                (node.position, node.node_to_parent) = (position, node.mount_to_parent);
                let Iso { rotation, translation } = &mut node.node_to_parent;
                match node.slides {
                    true => translation.vector += *rotation * node.axis * position,
                    false => *rotation *= rotation_about(&node.axis, position),
                }
            }
            if node.has_moved {
                node.node_to_root = parent.node_to_root * node.node_to_parent;
                node.axis_in_root = node.node_to_root.rotation * node.axis;
            }
        }
    }

    pub fn site_to_root(&self, site: &Site) -> Iso {
        self.nodes[site.node].node_to_root * site.site_to_node
    }

    pub fn origin(&self, site: &Site) -> Vec3 {
        transform_point(&self.nodes[site.node].node_to_root, &site.site_to_node.translation.vector)
    }

    /// The frame of the last joint that moves a site, and the site in that frame.
    pub fn carrier<'a>(&'a self, site: &'a Site) -> (&'a Iso, &'a Iso) {
        (&self.nodes[site.node].node_to_root, &site.site_to_node)
    }

    /// Shows `each` of the `dofs` that moves a site: how a unit of it shifts the site's link at `point`, and turns it.
    #[inline]
    pub fn motions(
        &self,
        site: &Site,
        point: &Vec3,
        dofs: Dofs,
        mut each: impl FnMut(usize, [Vec3; 2]),
    ) {
        for node in self.lineage(site).take_while(|node| node.dofs & dofs != 0) {
            let Some(dof) = node.dof.filter(|dof| dofs >> dof & 1 == 1) else { continue };
            let (axis, arm) =
                (node.axis_in_root * node.multiplier, point - node.node_to_root.translation.vector);
            each(dof, if node.slides { [axis, Vec3::zeros()] } else { [axis.cross(&arm), axis] });
        }
    }

    /// Adds to `row` the work that a force at `point` and a torque, both on the site's link, do per unit
    /// of each dof. That is the Jacobian of the point's motion along the force, and the link's turn about
    /// the torque.
    pub fn add_work(
        &self,
        site: &Site,
        point: &Vec3,
        force: &Vec3,
        torque: &Vec3,
        row: &mut Values,
    ) {
        for node in self.lineage(site).take_while(|node| node.dofs != 0) {
            let Some(dof) = node.dof else { continue };
            let load = match node.slides {
                true => *force,
                false => (point - node.node_to_root.translation.vector).cross(force) + torque,
            };
            row[dof] += node.multiplier * node.axis_in_root.dot(&load);
        }
    }
}

/// From just below `root` (or below [`BASE`], if `root` is not on the way) out to `tip`.
pub fn links_between(rig: &Rig, root: LinkId, mut tip: LinkId) -> Vec<LinkId> {
    let mut links = Vec::new();
    while tip != root && tip != BASE {
        links.push(tip);
        tip = rig.links[tip].parent;
    }
    links.reverse();
    links
}
