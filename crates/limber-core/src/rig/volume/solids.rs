//! The true surface of each part: its links' collision shapes and visual ones.
//!
//! The visual ones count because collision shapes are often tokens, and it is the shell that breaks.

use super::bodies::{self, Bodies};
use super::surface::{self, Bounds, Triangle};
use crate::math::Iso;
use crate::rig::description::{Geometry, LinkDescription, Shape, Surfaces};
use crate::rig::{LinkId, Rig};
use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::PI;

/// Over a whole robot. Later shapes count as missing.
const MAX_TRIANGLES: usize = 4_000_000;
/// In metres on a human-sized rig. A shape that reaches further from its link is in the wrong unit.
const MAX_REACH: f64 = 5.0;
/// Likewise. Collision shapes that are no larger mark contact points, and say nothing of the shell.
const TOKEN: f64 = 0.025;

/// One shape, in its part's frame.
pub struct Solid {
    pub link: LinkId,
    pub triangles: Vec<Triangle>,
    pub bounds: Bounds,
    /// It is curved, and its triangles stand a little off it.
    pub is_faceted: bool,
    /// Whether a simulator would collide it, and whether a viewer would draw it. A link's shapes of
    /// one kind are both, if it has none of the other.
    pub layers: [bool; 2],
}

/// What could be had of one body.
#[derive(Default)]
pub struct Found {
    pub solids: Vec<Solid>,
    pub has_collisions: bool,
    pub has_visuals: bool,
    /// A mesh that nothing stands in for is missing.
    pub has_gap: bool,
}

pub struct Gatherer<'a> {
    rig: &'a Rig,
    bodies: &'a Bodies,
    surfaces: Surfaces<'a>,
    uses_visuals: bool,
    written: BTreeMap<&'a str, &'a LinkDescription>,
    /// Every link's pose with the merged digits at rest, at either end of their travel, and midway.
    sweep: Vec<Vec<Iso>>,
    triangles: usize,
    /// The addresses of meshes that could not be had, and of those that are far too large.
    pub missing: BTreeSet<String>,
    pub oversized: BTreeSet<String>,
}

impl<'a> Gatherer<'a> {
    pub fn new(rig: &'a Rig, bodies: &'a Bodies, surfaces: Surfaces<'a>) -> Self {
        let posed = |share: f64| {
            let (mut pose, mut links_to_base) = (rig.rest.clone(), bodies.links_to_base.clone());
            for joint in bodies.all.iter().filter(|body| body.is_merged).filter_map(|b| b.joint) {
                let limits = rig.joints[joint].limits;
                pose[joint] = crate::math::lerp(limits.lower.max(-PI), limits.upper.min(PI), share);
            }
            rig.follow_mimics(&mut pose);
            rig.forward(&Iso::identity(), &pose, &mut links_to_base);
            links_to_base
        };
        Self {
            rig,
            bodies,
            surfaces,
            uses_visuals: rig.settings.collisions.visuals,
            written: rig.description.links.iter().map(|link| (&*link.name, link)).collect(),
            sweep: vec![bodies.links_to_base.clone(), posed(0.0), posed(0.5), posed(1.0)],
            triangles: 0,
            missing: BTreeSet::new(),
            oversized: BTreeSet::new(),
        }
    }

    /// The body's links that have any shape written, found or not.
    pub fn shaped_links(&self, body: usize) -> impl Iterator<Item = (LinkId, &'a LinkDescription)> {
        let written = |&id: &LinkId| Some((id, *self.written.get(&*self.rig.links[id].name)?));
        let links = self.bodies.all[body].links.iter().filter_map(written);
        links.filter(|(_, link)| link.collisions.len() + link.visuals.len() > 0)
    }

    /// The body's shapes and its merged digits', in the frame of one of its links.
    pub fn gather(&mut self, id: usize, frame: LinkId) -> Found {
        let (mut found, all) = (Found::default(), &self.bodies.all);
        let is_member = |&at: &usize| at == id || all[at].host == id && all[at].is_merged;
        for member in (id..all.len()).filter(is_member).filter(|&at| !all[at].is_linkage) {
            let is_swept = member != id && !bodies::is_in_eye(self.rig, &all[member]);
            for (link, written) in self.shaped_links(member).collect::<Vec<_>>() {
                for pose in 0..if is_swept { self.sweep.len() } else { 1 } {
                    let link_to_part = self.sweep[pose][frame].inv_mul(&self.sweep[pose][link]);
                    let owner = if member == id { link } else { frame };
                    self.add(&mut found, owner, written, &link_to_part);
                }
            }
        }
        found
    }

    fn add(
        &mut self,
        found: &mut Found,
        owner: LinkId,
        link: &LinkDescription,
        link_to_part: &Iso,
    ) {
        let is_in = |shape: &Shape, shapes: &[Shape]| {
            let is_same = |other: &Shape| {
                (&other.geometry, other.shape_to_link) == (&shape.geometry, shape.shape_to_link)
            };
            shapes.iter().take(64).any(is_same)
        };
        let mut solids = Vec::new();
        for shape in &link.collisions {
            let layers = [true, is_in(shape, &link.visuals)];
            solids.extend(self.solid(owner, shape, link_to_part, layers));
        }
        let (collisions, token) = (solids.len(), (TOKEN * self.rig.anatomy.scale) as f32);
        let is_enough = collisions == link.collisions.len()
            && solids.iter().any(|solid| solid.bounds.size().max() > token);
        if self.uses_visuals || !is_enough {
            for shape in link.visuals.iter().filter(|shape| !is_in(shape, &link.collisions)) {
                solids.extend(self.solid(owner, shape, link_to_part, [collisions == 0, true]));
            }
        }
        let visuals = solids.iter().filter(|solid| solid.layers[1]).count();
        solids.iter_mut().for_each(|solid| solid.layers[1] |= visuals == 0);
        let names_mesh = (link.collisions.iter().chain(&link.visuals))
            .any(|shape| matches!(shape.geometry, Geometry::Mesh { .. }));
        found.has_gap |= names_mesh && !is_enough && visuals < link.visuals.len().max(1);
        found.has_collisions |= collisions > 0;
        found.has_visuals |= solids.len() > collisions;
        found.solids.extend(solids);
    }

    fn solid(
        &mut self,
        link: LinkId,
        shape: &Shape,
        link_to_part: &Iso,
        layers: [bool; 2],
    ) -> Option<Solid> {
        let (shape_to_part, has_room) =
            (link_to_part * shape.shape_to_link, self.triangles < MAX_TRIANGLES);
        let (triangles, uri) = match &shape.geometry {
            Geometry::Mesh { uri, scale } => {
                let is_known_bad = self.missing.contains(uri);
                let mesh = (has_room && !is_known_bad).then(|| (self.surfaces)(uri)).flatten();
                let triangles = mesh.map(|mesh| surface::of_mesh(&mesh, scale, &shape_to_part));
                (triangles.unwrap_or_default(), Some(uri))
            }
            primitive if has_room => (surface::of_primitive(primitive, &shape_to_part), None),
            _ => return None,
        };
        self.triangles += triangles.len();
        let bounds = Bounds::of(triangles.as_flattened());
        if triangles.is_empty() {
            self.missing.extend(uri.cloned());
        } else if f64::from(bounds.least.amax().max(bounds.most.amax()))
            > MAX_REACH * self.rig.anatomy.scale.max(0.5)
        {
            self.oversized.extend(uri.cloned());
        } else if bounds.size().max() > 0.0 {
            let is_faceted =
                !matches!(shape.geometry, Geometry::Mesh { .. } | Geometry::Box { .. });
            return Some(Solid { link, triangles, bounds, is_faceted, layers });
        }
        None
    }
}
