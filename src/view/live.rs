//! The page for a controller that is running: it starts with the robot alone, and is sent the rest.

use super::activity::{State, ray_row};
use super::relief::Relief;
use super::track::Track;
use super::{numbers, page, robot};
use crate::pipeline::{Outputs, published_root};
use limber_core::rig::Ray;
use limber_core::sequence::seconds;
use limber_core::{Frame, Rig};
use limber_io::mesh::MeshFinder;
use serde_json::{Value, json};
use std::sync::Arc;

/// `live` is an object, for the page's controls.
pub fn live_html(rig: &Arc<Rig>, meshes: &MeshFinder, first: &Frame, mut live: Value) -> String {
    let anatomy = &rig.anatomy;
    let place = |ray: Option<Ray>| ray.map(|ray| json!({ "link": ray.link, "point": ray.origin }));
    let [left, right] = anatomy.arms.each_ref().map(|arm| place(arm.as_ref().map(|it| it.hand)));
    // Where each target's ray begins, for those that this robot has.
    live["targets"] = json!({ "look": place(anatomy.sight()), "aim": place(anatomy.aim), "left": left, "right": right });
    live["first"] = pack_frame(rig, &Outputs::new(rig.clone()), first);
    let robot = robot::pack(rig, meshes, &Track::default());
    page::html(&json!({ "robot_name": rig.name, "robot": robot, "live": live }))
}

/// One row of each of a recording's tracks, and the whole status.
pub fn pack_frame(rig: &Rig, outputs: &Outputs, frame: &Frame) -> Value {
    let status = outputs.status_message(frame);
    let footstep = frame.status.gait.footstep.zip(rig.anatomy.legs.as_ref()).map(|(step, legs)| {
        let (pose, size) = (numbers(&step.sole_to_odom.into()), legs[step.side].sole_half_size * 2.0);
        let (number, side, trace, path) = (step.number, step.side, step.trace, step.path);
        json!({ "number": number, "side": side, "pose": pose, "size": size, "trace": trace, "path": path })
    });
    let rays = [&status.look, &status.aim, &status.left_hand, &status.right_hand].map(ray_row);
    json!({
        "time": seconds(frame.stamp),
        "positions": frame.positions,
        "root": numbers(&published_root(frame).into()),
        "rays": rays,
        "state": State::new(&status),
        "footstep": footstep,
        "status": status,
    })
}

/// `None` without points.
pub fn pack_terrain(rig: &Rig, points: Vec<[f64; 3]>) -> Option<Value> {
    let mut relief = Relief::new(rig.anatomy.scale);
    points.into_iter().for_each(|point| relief.add(point.into()));
    relief.pack()
}
