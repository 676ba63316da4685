//! glTF 2, as JSON or as GLB: the triangles of its scene, in the file's own axes.

use super::append;
use crate::gltf::{Beside, File, index, list};
use limber_core::math::Vec3;
use limber_core::rig::description::Mesh;
use nalgebra::{Matrix4, Quaternion, UnitQuaternion};
use serde::Deserialize;
use serde_json::Value;

const MAX_VISITS: usize = 100_000;
/// Elements of one accessor.
const MOST: usize = 3 * super::MAX_VERTICES;

pub fn parse(bytes: &[u8], beside: Beside) -> Option<Mesh> {
    let file = File::open(bytes, beside).ok()?;
    let json = &file.json;
    let roots = list(&json["scenes"][index(&json["scene"]).unwrap_or(0)]["nodes"]);
    let mut waiting = Vec::from_iter(roots.iter().map(|node| (node, Matrix4::identity())));
    let (mut mesh, mut visits) = (Mesh::default(), 0);
    while let Some((node, outer)) = waiting.pop() {
        let node = &json["nodes"][index(node)?];
        let (to_scene, children) = (outer * to_parent(node), list(&node["children"]));
        let primitives = index(&node["mesh"]).map(|at| list(&json["meshes"][at]["primitives"]));
        visits += children.len() + primitives.map_or(0, <[_]>::len);
        if visits > MAX_VISITS {
            return None;
        }
        for primitive in primitives.unwrap_or_default() {
            append(&mut mesh, &triangles(&file, primitive)?, &to_scene)?;
        }
        waiting.extend(children.iter().map(|child| (child, to_scene)));
    }
    Some(mesh)
}

fn to_parent(node: &Value) -> Matrix4<f64> {
    if let Ok(columns) = <[f64; 16]>::deserialize(&node["matrix"]) {
        return Matrix4::from_column_slice(&columns);
    }
    let vector = |key: &str, usual| Vec3::deserialize(&node[key]).unwrap_or(Vec3::repeat(usual));
    let rotation = Quaternion::deserialize(&node["rotation"]).map(UnitQuaternion::from_quaternion);
    Matrix4::new_translation(&vector("translation", 0.0))
        * rotation.unwrap_or_default().to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&vector("scale", 1.0))
}

fn triangles(file: &File, primitive: &Value) -> Option<Mesh> {
    let values = file.numbers(&primitive["attributes"]["POSITION"], 3, MOST)?;
    let vertices = Vec::from_iter(values.as_chunks().0.iter().map(|&at| Vec3::from(at)));
    let corners: Vec<u32> = match primitive.get("indices") {
        Some(indices) => file.numbers(indices, 1, MOST)?.into_iter().map(|at| at as u32).collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let mut mesh = Mesh { vertices, triangles: Vec::new() };
    match index(&primitive["mode"]).unwrap_or(4) {
        4 => mesh.triangles.extend(corners.as_chunks().0),
        5 => mesh.triangles.extend(corners.array_windows()),
        6 => super::add_polygon(&mut mesh, &corners),
        // Lines. They count towards the limit on a mesh's size.
        _ => mesh.triangles.extend(corners.iter().map(|&corner| [corner; 3])),
    }
    Some(mesh)
}
