//! Gives each body its capsules.

use super::bodies::{Bodies, Body, Limb};
use super::solids::{Gatherer, Solid};
use super::surface::Bounds;
use super::{Part, Source, bones, fit};
use crate::math::Capsule;
use crate::rig::{LinkId, Rig};
use itertools::Itertools;

/// How far capsules may stand out of a shape before one more is added, in metres on a human-sized rig.
pub const LIMB_SLACK: f64 = 0.010;
const TRUNK_SLACK: f64 = 0.012;
/// A part may have one capsule for so many square metres of three sides of the box round it.
const AREA: f64 = 0.010;
/// The most groups of links that one part is fitted in.
const MAX_PIECES: usize = 6;
/// The robot's parts, limbs and trunk first.
pub const MAX_PARTS: usize = 96;
/// Past this many in all, a part has two.
const MAX_CAPSULES: usize = 400;

/// A part of the robot, with what it was made from.
pub struct Fitted {
    pub part: Part,
    pub frame: LinkId,
    pub body: usize,
    pub solids: Vec<Solid>,
}

pub fn of_robot(rig: &Rig, bodies: &Bodies, gatherer: &mut Gatherer) -> Vec<Fitted> {
    let all = &bodies.all;
    let own = (0..all.len()).filter(|&id| !all[id].is_merged && !all[id].is_linkage);
    let is_drawn = |&id: &usize| gatherer.shaped_links(id).next().is_some();
    // In a URDF that is drawn, an empty link is meant to be empty.
    let is_bare = 4 * own.clone().filter(is_drawn).count() <= own.clone().count();
    let mut fitted = Vec::new();
    for id in own.sorted_by_key(|&id| all[id].host != id) {
        let frame = frame(rig, bodies, gatherer, id);
        let found = gatherer.gather(id, frame);
        let so_far: usize = fitted.iter().map(|it: &Fitted| it.part.capsules.len()).sum();
        let mut capsules =
            fit_solids(rig, &all[id], all[id].host != id, so_far > MAX_CAPSULES, &found.solids);
        let mut source = match (found.has_collisions, found.has_visuals) {
            (true, true) => Source::Both,
            (true, false) => Source::Collision,
            _ => Source::Visual,
        };
        if found.has_gap || is_bare && capsules.is_empty() {
            let base_to_part = bodies.links_to_base[frame].inverse();
            let bones = bones::of(rig, bodies, id);
            if !bones.is_empty() {
                source = Source::Skeleton;
            }
            capsules.extend(bones.iter().take(8).map(|bone| bone.transformed(&base_to_part)));
        }
        if !capsules.is_empty() {
            let name = rig.links[frame].name.clone();
            let part = Part { name, link: Some(frame), capsules, source };
            fitted.push(Fitted { part, frame, body: id, solids: found.solids });
        }
        if fitted.len() == MAX_PARTS {
            break;
        }
    }
    fitted
}

/// The link that the part is named for: the first with a shape, or on a stand, the highest.
fn frame(rig: &Rig, bodies: &Bodies, gatherer: &Gatherer, id: usize) -> LinkId {
    let mut shaped = gatherer.shaped_links(id).map(|(link, _)| link);
    let height = |link: &LinkId| bodies.links_to_base[*link].translation.z;
    let chosen = if id == 0 && rig.anatomy.legs.is_none() {
        shaped.min_by(|a, b| height(b).total_cmp(&height(a)))
    } else {
        shaped.next()
    };
    let links = &bodies.all[id].links;
    let named = links.iter().copied().find(|&link| !rig.links[link].name.is_empty());
    chosen.or(named).unwrap_or(links[0])
}

fn fit_solids(
    rig: &Rig,
    body: &Body,
    is_digit: bool,
    is_scarce: bool,
    solids: &[Solid],
) -> Vec<Capsule> {
    let scale = rig.anatomy.scale;
    let is_limb = matches!(body.limb, Limb::Arm(_) | Limb::Leg(_));
    let slack = if is_limb { LIMB_SLACK } else { TRUNK_SLACK } * scale.max(0.1);
    let fit_piece = |(bounds, solids): (Bounds, Vec<&Solid>)| {
        let size = bounds.size().cast::<f64>() / scale;
        let by_area = (size.dot(&size.yzx()) / AREA).ceil() as usize;
        let most = match body.limb {
            _ if is_scarce => 2,
            _ if is_digit => by_area.clamp(1, 4),
            Limb::Arm(_) => by_area.clamp(2, if by_area > 8 { 6 } else { 4 }),
            Limb::Leg(_) => (by_area * 3 / 4).clamp(1, if by_area > 8 { 6 } else { 4 }),
            Limb::Trunk | Limb::Neck => by_area.clamp(2, 16),
        };
        let surface = solids.iter().map(|solid| &*solid.triangles).collect_vec();
        fit::capsules(&surface, &bounds, slack as f32, most)
    };
    let near = if is_scarce { f32::MAX } else { (0.03 * scale) as f32 };
    pieces(solids, near).into_iter().flat_map(fit_piece).collect()
}

/// Links are fitted apart, so that a stand does not take the capsules of the chest on it. One that
/// stands out of a larger one by less than `near` goes with that.
fn pieces(solids: &[Solid], near: f32) -> Vec<(Bounds, Vec<&Solid>)> {
    let by_link = solids.iter().sorted_by_key(|solid| solid.link).chunk_by(|solid| solid.link);
    let links = by_link.into_iter().map(|(_, solids)| {
        let solids = solids.collect_vec();
        (solids.iter().fold(solids[0].bounds, |all, solid| all.with(&solid.bounds)), solids)
    });
    let mut pieces: Vec<(Bounds, Vec<&Solid>)> = Vec::new();
    for (bounds, solids) in links.sorted_by(|a, b| b.0.size().sum().total_cmp(&a.0.size().sum())) {
        let is_full = pieces.len() == MAX_PIECES;
        let overhang = |piece: &(Bounds, _)| piece.0.overhang(&bounds);
        match pieces.iter_mut().min_by(|a, b| overhang(a).total_cmp(&overhang(b))) {
            Some(piece) if is_full || overhang(piece) < near => {
                piece.0 = piece.0.with(&bounds);
                piece.1.extend(solids);
            }
            _ => pieces.push((bounds, solids)),
        }
    }
    pieces
}
