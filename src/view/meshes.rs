//! The triangles of a robot's visual meshes, few and small enough for a page.

use base64::Engine;
use itertools::Itertools;
use limber_core::math::Vec3;
use limber_core::rig::description::{MAX_MAGNITUDE, Mesh};
use limber_io::mesh::MeshFinder;
use serde_json::{Value, json};
use std::collections::HashMap;

/// Over all meshes. A phone draws this many, with shadows, at its screen's rate.
const MOST_TRIANGLES: usize = 300_000;
/// For a robot of scale 1, in metres: vertices that are closer than this are one.
const FINEST: f64 = 0.0002;

/// Each is scaled, and centred on the middle of its bounds.
pub struct Meshes<'a> {
    finder: &'a MeshFinder,
    /// The robot's.
    scale: f64,
    /// With half its size.
    all: Vec<(Mesh, Vec3)>,
}

impl<'a> Meshes<'a> {
    pub fn new(finder: &'a MeshFinder, scale: f64) -> Self {
        Self { finder, scale, all: Vec::new() }
    }

    /// Its index, its middle and half its size; `None` if it cannot be read, or has no surface.
    pub fn add(&mut self, uri: &str, scale: &Vec3) -> Option<(usize, Vec3, Vec3)> {
        let mut mesh = self.finder.read(uri)?;
        mesh.vertices.iter_mut().for_each(|vertex| vertex.component_mul_assign(scale));
        if scale.product() < 0.0 {
            mesh.triangles.iter_mut().for_each(|corners| corners.reverse());
        }
        let mut mesh = welded(&mesh, FINEST * self.scale);
        let low = mesh.vertices.iter().copied().reduce(|a, b| a.inf(&b))?;
        let high = mesh.vertices.iter().copied().reduce(|a, b| a.sup(&b))?;
        let (middle, half_size) = ((low + high) / 2.0, (high - low) / 2.0);
        mesh.vertices.iter_mut().for_each(|vertex| *vertex -= middle);
        self.all.push((mesh, half_size));
        Some((self.all.len() - 1, middle, half_size))
    }

    /// In base64, little-endian: `vertices` are i16 shares of the half size, and `triangles` u16, or
    /// u32 where there are too many vertices for that.
    pub fn pack(mut self) -> Value {
        let mut cell = FINEST * self.scale;
        while self.all.iter().map(|it| it.0.triangles.len()).sum::<usize>() > MOST_TRIANGLES {
            cell *= 1.6;
            self.all.iter_mut().for_each(|(mesh, _)| *mesh = welded(mesh, cell));
        }
        let text = |bytes: Vec<u8>| base64::engine::general_purpose::STANDARD.encode(bytes);
        let packed = self.all.iter().map(|(mesh, half_size)| {
            let shares = mesh.vertices.iter().flat_map(|it| it.component_div(half_size).data.0[0]);
            let vertices =
                shares.flat_map(|share| ((share * 32767.0).round() as i16).to_le_bytes());
            let width = if mesh.vertices.len() < 1 << 16 { 2 } else { 4 };
            let corners = mesh.triangles.iter().flatten();
            let triangles = corners.flat_map(|corner| corner.to_le_bytes().into_iter().take(width));
            json!({ "vertices": text(vertices.collect()), "triangles": text(triangles.collect()) })
        });
        packed.collect()
    }
}

/// One vertex for each cell of a grid. Triangles that collapse go, as do those with a bad corner.
fn welded(mesh: &Mesh, cell: f64) -> Mesh {
    let (mut result, mut places) = (Mesh::default(), HashMap::new());
    let corner = |index: u32| {
        let vertex = mesh.vertices.get(index as usize)?;
        let is_usable = vertex.iter().all(|value| value.abs() <= MAX_MAGNITUDE);
        is_usable.then(|| ((vertex / cell).map(|value| value.round() as i64), *vertex))
    };
    for &[a, b, c] in &mesh.triangles {
        let (Some(a), Some(b), Some(c)) = (corner(a), corner(b), corner(c)) else { continue };
        if a.0 != b.0 && b.0 != c.0 && c.0 != a.0 {
            result.triangles.push([a, b, c].map(|(key, vertex)| {
                *places.entry(key).or_insert_with(|| {
                    result.vertices.push(vertex);
                    result.vertices.len() as u32 - 1
                })
            }));
        }
    }
    result.triangles = result.triangles.into_iter().unique().collect();
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn welding_shares_corners_and_drops_what_cannot_be_drawn() {
        let (x, y) = (Vec3::x(), Vec3::y());
        let vertices = vec![0.0 * x, x, y, 1.001 * x, x + y, y, f64::NAN * x];
        let triangles = vec![[0, 1, 2], [3, 4, 5], [0, 1, 3], [0, 1, 6], [0, 1, 99], [0, 3, 5]];
        let mesh = welded(&Mesh { vertices, triangles }, 0.01);
        assert_eq!(mesh.vertices, [0.0 * x, x, y, x + y]);
        assert_eq!(mesh.triangles, [[0, 1, 2], [1, 3, 2]]);
    }
}
