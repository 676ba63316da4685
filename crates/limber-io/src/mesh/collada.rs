//! COLLADA: every geometry that the scene places, in metres. As in RViz, `up_axis` is ignored.

use super::{add_polygon, append};
use crate::xml::{self, Node};
use limber_core::math::Vec3;
use limber_core::rig::description::Mesh;
use nalgebra::Matrix4;
use std::collections::BTreeMap;

const MAX_INSTANCES: usize = 4096;

pub fn parse(text: &str) -> Option<Mesh> {
    let document = xml::parse(text).ok()?;
    let root = document.root();
    let by_id: BTreeMap<&str, Node> =
        root.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    let follow =
        |node: Node, link: &str| by_id.get(node.attribute(link)?.strip_prefix('#')?).copied();
    let unit = within(root, "unit").next().and_then(|unit| unit.attribute("meter"));
    let metres: f64 = unit.and_then(|unit| unit.parse().ok()).unwrap_or(1.0);

    // A node in a library is placed by each `instance_node` that names it.
    let mut waiting = vec![(root, Matrix4::new_scaling(metres))];
    let (mut mesh, mut read, mut visits) = (Mesh::default(), BTreeMap::new(), 0);
    while let Some((node, outer)) = waiting.pop() {
        visits += 1;
        match node.name() {
            _ if visits > 64 * MAX_INSTANCES => return None,
            "instance_node" => waiting.extend(follow(node, "url").map(|node| (node, outer))),
            "instance_geometry" => {
                let url = node.attribute("url")?;
                if !read.contains_key(url) {
                    read.insert(url, geometry(follow(node, "url")?, follow)?);
                }
                append(&mut mesh, &read[url], &outer)?;
            }
            "COLLADA" | "library_visual_scenes" | "visual_scene" | "node" => {
                let to_scene = node.children().filter_map(transform).fold(outer, |a, b| a * b);
                let children = Vec::from_iter(node.children());
                waiting.extend(children.into_iter().rev().map(|child| (child, to_scene)));
            }
            _ => {}
        }
        if waiting.len() > 64 * MAX_INSTANCES {
            return None;
        }
    }
    Some(mesh)
}

fn geometry<'a>(node: Node<'a>, follow: impl Fn(Node, &str) -> Option<Node<'a>>) -> Option<Mesh> {
    let has = |input: &Node, semantic| input.attribute("semantic") == Some(semantic);
    let mut inputs = within(node, "vertices").flat_map(|vertices| within(vertices, "input"));
    let position = inputs.find(|input| has(input, "POSITION"))?;
    let values = floats(within(follow(position, "source")?, "float_array").next()?);
    let vertices = values.as_chunks().0.iter().map(|&point| Vec3::from(point)).collect();
    let mut mesh = Mesh { vertices, triangles: Vec::new() };
    for faces in within(node, "mesh").take(1).flat_map(Node::children) {
        let offset = |input: Node| input.attribute("offset")?.parse::<u8>().ok().map(usize::from);
        let Some(own) = within(faces, "input").find(|input| has(input, "VERTEX")) else { continue };
        let stride = within(faces, "input").filter_map(offset).max().unwrap_or(0) + 1;
        let counts = within(faces, "vcount").next().map(integers).unwrap_or_default();
        for list in within(faces, "p").take(if counts.is_empty() { usize::MAX } else { 1 }) {
            let corners = integers(list).into_iter().skip(offset(own).unwrap_or(0)).step_by(stride);
            let corners = Vec::from_iter(corners);
            match faces.name() {
                "triangles" => mesh.triangles.extend(corners.as_chunks().0),
                "tristrips" => mesh.triangles.extend(corners.array_windows()),
                "polygons" | "trifans" => add_polygon(&mut mesh, &corners),
                "polylist" => {
                    let mut rest = &corners[..];
                    for &count in &counts {
                        add_polygon(&mut mesh, rest.split_off(..count as usize)?);
                    }
                }
                _ => {}
            }
        }
    }
    Some(mesh)
}

fn within<'a>(node: Node<'a>, tag: &'static str) -> impl Iterator<Item = Node<'a>> {
    node.descendants().filter(move |node| node.name() == tag)
}

fn floats(node: Node) -> Vec<f64> {
    let words = node.text().unwrap_or("").split_ascii_whitespace();
    words.map(|word| word.parse().unwrap_or(f64::NAN)).collect()
}

fn integers(node: Node) -> Vec<u32> {
    let words = node.text().unwrap_or("").split_ascii_whitespace();
    words.map(|word| word.parse().unwrap_or(u32::MAX)).collect()
}

fn transform(node: Node) -> Option<Matrix4<f64>> {
    Some(match (node.name(), &floats(node)[..]) {
        ("matrix", values) if values.len() == 16 => Matrix4::from_row_slice(values),
        ("translate", &[x, y, z]) => Matrix4::new_translation(&Vec3::new(x, y, z)),
        ("scale", &[x, y, z]) => Matrix4::new_nonuniform_scaling(&Vec3::new(x, y, z)),
        ("rotate", &[x, y, z, degrees]) => {
            Matrix4::new_rotation(Vec3::new(x, y, z).try_normalize(1e-9)? * degrees.to_radians())
        }
        _ => return None,
    })
}
