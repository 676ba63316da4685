//! glTF 2, as JSON or as GLB: the triangles of its scene, in the file's own axes.

use super::append;
use base64::prelude::{BASE64_STANDARD, Engine};
use limber_core::math::Vec3;
use limber_core::rig::description::Mesh;
use nalgebra::{Matrix4, Quaternion, UnitQuaternion};
use serde::Deserialize;
use serde_json::Value;
use std::borrow::Cow;

type Read = fn(&[u8]) -> f64;

const MAX_VISITS: usize = 100_000;
const MAX_BUFFERS: usize = 64;

/// `beside` reads a file that it names. Compressed and sparse data are not read.
pub fn parse(bytes: &[u8], beside: &dyn Fn(&str) -> Option<Vec<u8>>) -> Option<Mesh> {
    let (json, binary) = if bytes.starts_with(b"glTF") {
        let (json, rest) = chunk(bytes.get(12..)?)?;
        (json, chunk(rest).map(|(binary, _)| binary))
    } else {
        (bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), None)
    };
    let json: Value = serde_json::from_slice(json).ok()?;
    let buffer = |buffer: &Value| match buffer["uri"].as_str() {
        None => binary.map(Cow::from),
        Some(uri) => match uri.strip_prefix("data:") {
            Some(data) => BASE64_STANDARD.decode(data.split_once(',')?.1).ok().map(Cow::from),
            None => beside(&uri.replace("%20", " ")).map(Cow::from),
        },
    };
    let buffers = list(&json["buffers"]).iter().take(MAX_BUFFERS).map(buffer).collect();
    let file = File { json: &json, buffers };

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
            append(&mut mesh, &file.primitive(primitive)?, &to_scene)?;
        }
        waiting.extend(children.iter().map(|child| (child, to_scene)));
    }
    Some(mesh)
}

/// A GLB's chunk, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.get(4..)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> Option<usize> {
    Some(u32::try_from(value.as_u64()?).ok()? as usize)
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

struct File<'a> {
    json: &'a Value,
    buffers: Vec<Option<Cow<'a, [u8]>>>,
}

impl File<'_> {
    fn primitive(&self, primitive: &Value) -> Option<Mesh> {
        let values = self.numbers(&primitive["attributes"]["POSITION"], 3)?;
        let vertices = Vec::from_iter(values.as_chunks().0.iter().map(|&at| Vec3::from(at)));
        let corners: Vec<u32> = match primitive.get("indices") {
            Some(indices) => self.numbers(indices, 1)?.into_iter().map(|at| at as u32).collect(),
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

    /// All of an accessor's, which has `width` to an element.
    fn numbers(&self, accessor: &Value, width: usize) -> Option<Vec<f64>> {
        let accessor = Some(&self.json["accessors"][index(accessor)?]);
        let accessor = accessor.filter(|accessor| accessor.get("sparse").is_none())?;
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])?];
        // Its size, the value that stands for 1 if it is normalised, and how to read it.
        let (size, unit, read): (usize, f64, Read) = match index(&accessor["componentType"])? {
            5120 => (1, 127.0, |at| (at[0] as i8).into()),
            5121 => (1, 255.0, |at| at[0].into()),
            5122 => (2, 32767.0, |at| i16::from_le_bytes([at[0], at[1]]).into()),
            5123 => (2, 65535.0, |at| u16::from_le_bytes([at[0], at[1]]).into()),
            5125 => (4, 1.0, |at| u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into()),
            5126 => (4, 1.0, |at| f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into()),
            _ => return None,
        };
        let unit = if accessor["normalized"] == true { unit } else { 1.0 };
        let start: usize = [view, accessor].iter().filter_map(|at| index(&at["byteOffset"])).sum();
        let bytes = self.buffers.get(index(&view["buffer"])?)?.as_ref()?.get(start..)?;
        let stride = index(&view["byteStride"]).unwrap_or(0).max(width * size);
        let count = index(&accessor["count"]).filter(|&count| count <= 3 * super::MAX_VERTICES)?;
        let mut numbers = Vec::new();
        for element in 0..count {
            let element = bytes.get(element * stride..)?.get(..width * size)?;
            numbers.extend(element.chunks(size).map(|number| read(number) / unit));
        }
        Some(numbers)
    }
}
