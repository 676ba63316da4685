//! The robot as the page needs it: a tree to pose, and shapes to draw.

use super::figure::{Figure, along};
use super::meshes::Meshes;
use super::shape::{Colour, Shape, Solid, UrdfShapes, primitive, rounded_pose};
use super::track::Track;
use itertools::Itertools;
use limber_core::Rig;
use limber_core::rig::volume::Source;
use limber_core::rig::{BASE, JointId, JointKind, description};
use limber_io::mesh::MeshFinder;
use serde_json::{Value, json};

const FITTED: Colour = [0.35, 0.9, 0.55];
const GUESSED: Colour = [0.98, 0.8, 0.3];
const OBSTACLE: Colour = [0.62, 0.48, 0.36];

pub fn pack(rig: &Rig, finder: &MeshFinder, positions: &Track) -> Value {
    let mut meshes = Meshes::new(finder, rig.anatomy.scale);
    let figure = Figure::new(rig, UrdfShapes::read(rig, &mut meshes));
    let (bottom, top) = figure.vertical_extent();
    let links = rig.links.iter().map(|link| {
        let pose = rounded_pose(&link.link_to_parent);
        json!({ "parent": link.parent, "pose": pose, "joint": link.joint })
    });
    // An infinite limit is written as null.
    let joints = rig.joints.iter().map(|joint| {
        json!({
            "name": joint.name,
            "axis": joint.axis.as_slice(),
            "slides": joint.kind == JointKind::Prismatic,
            "lower": joint.limits.lower,
            "upper": joint.limits.upper,
            "velocity": joint.limits.velocity,
        })
    });
    json!({
        "links": Value::from_iter(links),
        "joints": Value::from_iter(joints),
        "root": rig.root,
        "shapes": figure.shapes,
        "meshes": meshes.pack(),
        "capsules": capsules(rig, true),
        // These two are in `odom`, whatever their link says.
        "obstacles": obstacles(rig),
        "obstacle_capsules": capsules(rig, false),
        "walks": rig.anatomy.legs.is_some(),
        "height": top - bottom,
        // The height of its lowest point in the base frame, at rest.
        "bottom": bottom,
        "chest": { "link": rig.anatomy.chest, "point": figure.breastbone() },
        // The joints whose plots are open at first.
        "plotted": busiest_joints(rig, positions),
    })
}

/// Those of the robot's own parts, or those of the obstacles.
fn capsules(rig: &Rig, own: bool) -> Vec<Shape> {
    let parts = rig.volume.parts.iter().filter(|part| part.link.is_some() == own);
    let shapes = parts.flat_map(|part| {
        part.capsules.iter().filter(|capsule| capsule.radius > 0.0).map(|capsule| {
            let (axis, radius) = (capsule.to - capsule.from, capsule.radius);
            Shape {
                link: part.link.unwrap_or(BASE),
                solid_to_link: along(capsule.from + axis / 2.0, axis),
                solid: Solid::rounded([radius, radius, radius + axis.norm() / 2.0], 1.0),
                colour: if part.source == Source::Skeleton { GUESSED } else { FITTED },
            }
        })
    });
    shapes.collect()
}

fn obstacles(rig: &Rig) -> Vec<Shape> {
    let shapes = rig.settings.obstacles.values().map(|obstacle| description::Shape {
        shape_to_link: obstacle.to_odom(),
        geometry: obstacle.geometry(),
        colour: Some(OBSTACLE),
    });
    shapes.filter_map(|shape| primitive(BASE, &shape)).collect()
}

/// The joint that travels furthest in a leg, and the one in the rest of the body.
fn busiest_joints(rig: &Rig, positions: &Track) -> Vec<JointId> {
    let travel = |&joint: &JointId| -> f64 {
        positions.column(joint).tuple_windows().map(|(from, to)| (to - from).abs()).sum()
    };
    let busiest =
        |joints: &[JointId]| joints.iter().copied().max_by(|a, b| travel(a).total_cmp(&travel(b)));
    let anatomy = &rig.anatomy;
    let leg = anatomy.legs.as_ref().map_or(&anatomy.spine, |[left, _]| &left.joints);
    let others: Vec<JointId> = (0..rig.joints.len()).filter(|id| !leg.contains(id)).collect();
    let upper = busiest(&anatomy.neck).or(anatomy.legs.as_ref().and(busiest(&anatomy.spine)));
    [busiest(leg), upper.or_else(|| busiest(&others))].into_iter().flatten().collect()
}
