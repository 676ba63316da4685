//! The meshes that a URDF names, where they can be found.

mod collada;
mod gltf;

use crate::yaml::decode;
use limber_core::math::Vec3;
use limber_core::rig::description::{MAX_MAGNITUDE, Mesh};
use nalgebra::Matrix4;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_MESH_BYTES: u64 = 64 << 20;
const MAX_VERTICES: usize = 5_000_000;
/// Over all of a robot's meshes, each as often as it is named.
const MAX_ALL_BYTES: u64 = 1 << 30;
const MAX_ALL_VERTICES: usize = 10_000_000;

#[derive(Debug, Default)]
pub struct MeshFinder {
    /// The folder of the URDF.
    folder: Option<PathBuf>,
    /// By address, every mesh whose vertices were asked for.
    pub found: RefCell<BTreeMap<String, Vec<Vec3>>>,
    /// No file is read: a mesh that is not in `found` is missing.
    is_sealed: bool,
    /// Some file was read, so a machine without it would make another rig.
    pub has_read: Cell<bool>,
    bytes_read: Cell<u64>,
    vertices_given: Cell<usize>,
}

impl MeshFinder {
    pub fn around(folder: Option<&Path>) -> Self {
        Self { folder: folder.map(Path::to_owned), ..Self::default() }
    }

    /// Knows these, and reads no file.
    pub fn sealed(found: BTreeMap<String, Vec<Vec3>>) -> Self {
        Self { found: found.into(), is_sealed: true, ..Self::default() }
    }

    pub fn locate(&self, uri: &str) -> Option<PathBuf> {
        let folder = self.folder.as_deref();
        locate(uri, folder).or_else(|| relocate(uri, folder))
    }

    /// `None` where the file is missing, past a limit, or not STL, OBJ, COLLADA or glTF.
    pub fn vertices(&self, uri: &str) -> Option<Vec<Vec3>> {
        if self.vertices_given.get() > MAX_ALL_VERTICES {
            return None;
        }
        let mut found = self.found.borrow_mut();
        if !self.is_sealed && !found.contains_key(uri) {
            found.insert(uri.to_owned(), usable(self.read(uri)?.vertices)?);
        }
        let vertices = found.get(uri)?;
        self.vertices_given.update(|given| given + vertices.len());
        Some(vertices.clone())
    }

    /// The whole mesh from its file, without keeping it.
    pub fn read(&self, uri: &str) -> Option<Mesh> {
        let path = self.locate(uri).filter(|_| !self.is_sealed)?;
        let beside = |name: &str| self.bytes(&path.parent()?.join(name));
        let extension = path.extension()?.to_ascii_lowercase();
        let mesh = parse(&self.bytes(&path)?, extension.to_str()?, &beside)?;
        self.has_read.set(true);
        Some(mesh)
    }

    fn bytes(&self, path: &Path) -> Option<Vec<u8>> {
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        if size > MAX_MESH_BYTES.min(MAX_ALL_BYTES - self.bytes_read.get()) {
            return None;
        }
        self.bytes_read.update(|read| read + size);
        let mut bytes = Vec::with_capacity(size as usize);
        File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// `beside` reads a file that the mesh names.
pub fn parse(
    bytes: &[u8],
    extension: &str,
    beside: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Option<Mesh> {
    let mesh = match extension {
        "stl" => {
            let text =
                || decode(bytes).0.lines().filter_map(|line| vertex(line, "vertex")).collect();
            let vertices: Vec<Vec3> = binary_stl(bytes).unwrap_or_else(text);
            let triangles = (0..vertices.len() as u32 / 3).map(|at| [0, 1, 2].map(|c| 3 * at + c));
            Mesh { triangles: triangles.collect(), vertices }
        }
        "obj" => obj(&decode(bytes).0),
        "dae" => collada::parse(&decode(bytes).0)?,
        "gltf" | "glb" => gltf::parse(bytes, beside)?,
        _ => return None,
    };
    mesh.vertices.iter().any(is_usable).then_some(mesh)
}

fn is_usable(vertex: &Vec3) -> bool {
    vertex.iter().all(|value| value.abs() <= MAX_MAGNITUDE)
}

pub fn usable(mut vertices: Vec<Vec3>) -> Option<Vec<Vec3>> {
    vertices.retain(is_usable);
    (!vertices.is_empty()).then_some(vertices)
}

/// Finds a path, or a `package://` or `$(find …)` address, in a sourced workspace or around `folder`.
pub fn locate(uri: &str, folder: Option<&Path>) -> Option<PathBuf> {
    let folder = folder.and_then(|folder| std::path::absolute(Path::new(".").join(folder)).ok());
    let around = || folder.iter().flat_map(|folder| folder.ancestors());
    let path = uri.strip_prefix("file://").unwrap_or(uri);
    let found = ["$(find ", "$(find-pkg-share "].iter().find_map(|call| path.strip_prefix(call));
    let address = match found.and_then(|rest| rest.split_once(')')) {
        Some((package, rest)) => &format!("{}{rest}", package.trim()),
        None => uri.strip_prefix("package://").or(uri.strip_prefix("model://")).unwrap_or(""),
    };
    if address.is_empty() {
        let beside = around().take(1).map(|folder| folder.join(path));
        let absolute = Path::new(path).is_absolute().then(|| path.into());
        return beside.chain(absolute).find(|path| path.is_file());
    }
    let (_, within_package) = address.split_once('/').unwrap_or(("", address));
    let prefixes = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
    let installed =
        std::env::split_paths(&prefixes).map(|prefix| prefix.join("share").join(address));
    // A checkout's folder often has another name than its package.
    (around().map(|folder| folder.join(address)))
        .chain(installed)
        .chain(around().take(6).map(|folder| folder.join(within_package)))
        .find(|path| path.is_file())
}

/// A mesh that xacro named by its place on another machine: in the package that it was installed
/// with, or by the longest end of its path that is found in `folder` or the one above.
fn relocate(uri: &str, folder: Option<&Path>) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://").unwrap_or(uri).strip_prefix('/')?;
    let installed = path.rsplit_once("/share/").map(|(_, rest)| format!("package://{rest}"));
    installed.and_then(|address| locate(&address, folder)).or_else(|| {
        let ends = path.rmatch_indices('/').take(4).map(|(at, _)| &path[at + 1..]);
        let ends = Vec::from_iter(ends.flat_map(|end| [format!("../{end}"), end.into()]));
        ends.iter().rev().find_map(|end| locate(end, folder))
    })
}

/// An 80-byte header, a count, and 50 bytes a triangle. Only the length tells it from ASCII.
fn binary_stl(bytes: &[u8]) -> Option<Vec<Vec3>> {
    let (count, body) = bytes.get(80..)?.split_first_chunk()?;
    let triangles = body.as_chunks::<50>().0.get(..u32::from_le_bytes(*count) as usize)?;
    let corners = triangles.iter().flat_map(|triangle| triangle[12..48].as_chunks::<12>().0);
    let vertex = |corner: &[u8; 12]| {
        Vec3::from_iterator(corner.as_chunks().0.iter().map(|&v| f64::from(f32::from_le_bytes(v))))
    };
    Some(corners.map(vertex).collect())
}

fn vertex(line: &str, keyword: &str) -> Option<Vec3> {
    let mut words = line.split_whitespace();
    words.next().filter(|&word| word == keyword)?;
    let mut number = || words.next().and_then(|word| word.parse().ok()).unwrap_or(f64::NAN);
    Some(Vec3::new(number(), number(), number()))
}

fn obj(text: &str) -> Mesh {
    let mut mesh = Mesh::default();
    for line in text.lines() {
        mesh.vertices.extend(vertex(line, "v"));
        let mut words = line.split_whitespace();
        if words.next() == Some("f") {
            // They count from 1, or back from the last vertex so far.
            let corner = |word: &str| {
                let index: i64 = word.split('/').next()?.parse().ok()?;
                u32::try_from(index + if index < 0 { mesh.vertices.len() as i64 } else { -1 }).ok()
            };
            let corners = Vec::from_iter(words.filter_map(corner));
            add_polygon(&mut mesh, &corners);
        }
    }
    mesh
}

/// As a fan, which covers at least the polygon.
fn add_polygon(mesh: &mut Mesh, corners: &[u32]) {
    mesh.triangles.extend(corners.array_windows().skip(1).map(|&[a, b]| [corners[0], a, b]));
}

/// `None` once the mesh is too large.
fn append(mesh: &mut Mesh, piece: &Mesh, piece_to_mesh: &Matrix4<f64>) -> Option<()> {
    let first = mesh.vertices.len() as u32;
    let place = |&vertex: &Vec3| piece_to_mesh.transform_point(&vertex.into()).coords;
    mesh.vertices.extend(piece.vertices.iter().map(place));
    let shifted = |corners: &[u32; 3]| corners.map(|corner| corner.saturating_add(first));
    mesh.triangles.extend(piece.triangles.iter().map(shifted));
    (mesh.vertices.len().max(mesh.triangles.len()) <= MAX_VERTICES).then_some(())
}
