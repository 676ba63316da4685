//! The solids that the page draws a robot with, and those that a URDF describes.

use super::meshes::Meshes;
use limber_core::Rig;
use limber_core::math::{Iso, Vec3};
use limber_core::rig::LinkId;
use limber_core::rig::description::{self, Geometry};
use nalgebra::Translation3;
use serde::{Serialize, Serializer};

/// Red, green and blue, from 0 to 1.
pub type Colour = [f64; 3];

pub const SHELL: Colour = [0.90, 0.91, 0.93];

#[derive(Debug, Clone, Serialize)]
pub struct Shape {
    pub link: LinkId,
    #[serde(rename = "pose", serialize_with = "serialize_pose")]
    pub solid_to_link: Iso,
    pub solid: Solid,
    pub colour: Colour,
}

/// Centred on its origin.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Solid {
    /// A box with edges rounded by `radius`, which makes spheres and capsules too. Its section at
    /// the top is `taper` times that at the bottom.
    Box { half_size: [f64; 3], radius: f64, taper: f64 },
    /// Along z.
    Cylinder { radius: f64, half_length: f64 },
    /// One of the robot's [`Meshes`].
    Mesh { index: usize, half_size: [f64; 3] },
}

impl Solid {
    /// `roundness` runs from 0, for sharp edges, to 1, where the thinnest side has no flat left.
    pub fn rounded(half_size: [f64; 3], roundness: f64) -> Self {
        Self::Box { half_size, radius: roundness * Vec3::from(half_size).min(), taper: 1.0 }
    }

    pub fn sphere(radius: f64) -> Self {
        Self::rounded([radius; 3], 1.0)
    }

    pub fn half_size(&self) -> Vec3 {
        match *self {
            Self::Box { half_size, .. } | Self::Mesh { half_size, .. } => half_size.into(),
            Self::Cylinder { radius, half_length } => Vec3::new(radius, radius, half_length),
        }
    }
}

pub fn rounded_pose(pose: &Iso) -> [f64; 7] {
    super::numbers(&(*pose).into()).map(|number| (number * 1e6).round() / 1e6)
}

fn serialize_pose<S: Serializer>(pose: &Iso, serializer: S) -> Result<S::Ok, S::Error> {
    rounded_pose(pose).serialize(serializer)
}

/// What a URDF says that its links look like. Shapes that cannot be read are left out.
#[derive(Debug, Default)]
pub struct UrdfShapes {
    pub visual: Vec<Shape>,
    /// Only of links that have no visual shape.
    pub collision: Vec<Shape>,
    /// Links whose looks are in a mesh file, which was not found.
    pub meshed: Vec<LinkId>,
}

impl UrdfShapes {
    pub fn read(rig: &Rig, meshes: &mut Meshes) -> Self {
        let mut shapes = Self::default();
        for written in &rig.description.links {
            let Some(link) = rig.link_named(&written.name) else { continue };
            let before = shapes.visual.len();
            for shape in &written.visuals {
                let Geometry::Mesh { uri, scale } = &shape.geometry else {
                    shapes.visual.extend(primitive(link, shape));
                    continue;
                };
                let Some((index, middle, half_size)) = meshes.add(uri, scale) else {
                    shapes.meshed.push(link);
                    continue;
                };
                let solid = Solid::Mesh { index, half_size: half_size.into() };
                let solid_to_link = shape.shape_to_link * Translation3::from(middle);
                shapes.visual.push(Shape { link, solid_to_link, solid, colour: colour(shape) });
            }
            if shapes.visual.len() == before {
                let collisions = written.collisions.iter();
                shapes.collision.extend(collisions.filter_map(|shape| primitive(link, shape)));
            }
        }
        shapes
    }
}

/// Pure black would show no shading.
fn colour(shape: &description::Shape) -> Colour {
    shape.colour.unwrap_or(SHELL).map(|channel| channel.max(0.1))
}

pub fn primitive(link: LinkId, shape: &description::Shape) -> Option<Shape> {
    let solid = match shape.geometry {
        Geometry::Box { size } => Solid::rounded((size / 2.0).into(), 0.25),
        Geometry::Sphere { radius } => Solid::sphere(radius),
        Geometry::Cylinder { radius, length } => {
            Solid::Cylinder { radius, half_length: length / 2.0 }
        }
        Geometry::Capsule { radius, length } => {
            Solid::rounded([radius, radius, length / 2.0 + radius], 1.0)
        }
        Geometry::Mesh { .. } => return None,
    };
    let (solid_to_link, colour) = (shape.shape_to_link, colour(shape));
    (solid.half_size().min() > 0.0).then_some(Shape { link, solid_to_link, solid, colour })
}
