//! A URDF's links as Gazebo needs them: each with a possible mass, and with shapes that exist.

use super::sdf::{self, Element};
use super::{Plan, motors, scene, topics};
use limber_core::math::{Iso, Quat, Vec3, iso};
use limber_core::rig::description::{Geometry, Inertial, LinkDescription, Shape};
use limber_io::mesh::MeshFinder;
use nalgebra::{Matrix3, Rotation3};
use std::collections::BTreeSet;

// For a human-sized rig.
/// Kilograms, of a link that is only a frame. Gazebo cannot simulate a body with no mass.
const LIGHT: f64 = 0.001;
/// Metres: the radius of gyration that stands in for an impossible inertia.
const GYRATION: f64 = 0.05;
/// Metres: the least and the greatest side of a box that stands in for a mesh.
const SIDES: [f64; 2] = [0.02, 0.45];
const SOLE_THICKNESS: f64 = 0.02;

/// What had to be made up, by the name of the link.
#[derive(Debug, Default)]
pub struct Repairs {
    meshes: BTreeSet<String>,
    inertias: BTreeSet<String>,
}

impl Repairs {
    pub fn warnings(&self) -> Vec<String> {
        let warning = |(links, what): (&BTreeSet<String>, &str)| {
            let first = links.first()?;
            Some(match links.len() - 1 {
                0 => format!("`{first}`: {what}"),
                count => format!("`{first}` and {count} more links: {what}"),
            })
        };
        let meshes = "a mesh is missing or unreadable, so a box stands in for it. Put the meshes \
                      where the URDF names them, or source the workspace that has their package";
        let inertias = "the mass or inertia is impossible, so a sphere's stands in for it";
        [(&self.meshes, meshes), (&self.inertias, inertias)].into_iter().flat_map(warning).collect()
    }
}

/// The link's `<inertial>`, shapes and contact sensor.
pub fn contents(plan: &Plan, id: usize, repairs: &mut Repairs) -> Vec<Element> {
    let (link, scale) = (&plan.urdf.links[id], plan.rig.anatomy.scale);
    let mass = link.inertial.as_ref().filter(|inertial| inertial.mass > 0.0);
    let possible = mass.filter(|inertial| is_possible(&inertial.inertia));
    if mass.is_some() && possible.is_none() {
        repairs.inertias.insert(link.name.clone());
    }
    let mut inertial = possible.cloned().unwrap_or_else(|| {
        let kilograms = mass.map_or(LIGHT * scale.powi(3), |inertial| inertial.mass);
        let center = mass.map_or(Vec3::zeros(), |mass| mass.center_to_link.translation.vector);
        let inertia = Matrix3::identity() * kilograms * (GYRATION * scale).powi(2);
        Inertial { center_to_link: center.into(), mass: kilograms, inertia }
    });
    motors::add_rotors(plan, id, &mut inertial);

    let mut usable = |written: &[Shape]| {
        let shapes: Vec<_> = written.iter().filter_map(|s| found(s, &plan.meshes)).collect();
        let is_mesh = |shape: &&Shape| matches!(shape.geometry, Geometry::Mesh { .. });
        let lost = written.iter().filter(is_mesh).count() > shapes.iter().filter(is_mesh).count();
        if lost {
            repairs.meshes.insert(link.name.clone());
        }
        (shapes, lost)
    };
    let (mut visuals, lost_visual) = usable(&link.visuals);
    let (mut solids, lost_solid) = usable(&link.collisions);
    let colour = link.visuals.iter().find_map(|shape| shape.colour);
    let sole = sole(plan, link, colour);
    // A stair's edge passes between small spheres, which only a boom makes up for.
    let is_stud = |shape: &Shape| plan.is_free && matches!(shape.geometry, Geometry::Sphere { .. });
    if let Some(plate) = sole.clone().filter(|_| solids.iter().all(is_stud)) {
        solids = vec![plate];
    }
    let stand_in =
        sole.unwrap_or_else(|| Shape { colour, ..equivalent_box(link, possible, scale) });
    if lost_visual {
        visuals.push(stand_in.clone());
    }
    let only_drawn = plan.urdf.links.iter().all(|link| link.collisions.is_empty());
    let needs_solid = lost_solid || only_drawn && !link.visuals.is_empty();
    // A guessed shape can be hit, but must not catch on a stair that the true one would clear.
    let guessed = (needs_solid && solids.is_empty()).then_some((&stand_in, scene::OFF_TERRAIN));
    let solids: Vec<_> = solids.iter().map(|shape| (shape, u16::MAX)).chain(guessed).collect();

    let name = |index| format!("collision_{index}");
    let mut contents = vec![as_written(&inertial)];
    contents.extend(visuals.iter().zip(0..).map(|(s, at)| sdf::visual(format!("visual_{at}"), s)));
    contents.extend(solids.iter().enumerate().map(|(at, &(shape, mask))| {
        // Gazebo multiplies both sides' restitution, so this leaves it to what the robot meets.
        sdf::collision(name(at), shape)
            .set("surface/bounce/restitution_coefficient", 1)
            .set("surface/contact/collide_bitmask", mask)
    }));
    let is_sensed = !solids.is_empty() && !plan.is_free;
    contents.extend(is_sensed.then(|| contact_sensor((0..solids.len()).map(name))));
    contents
}

pub fn contact_sensor(collisions: impl IntoIterator<Item = String>) -> Element {
    let sensed = collisions.into_iter().map(|name| Element::new("collision").text(name));
    let contact = Element::new("contact").with_all(sensed).set("topic", topics::CONTACTS.gazebo);
    Element::named("sensor", "touch").attribute("type", "contact").with(contact)
}

/// Gazebo refuses the whole world for one inertia that no solid could have.
fn is_possible(inertia: &Matrix3<f64>) -> bool {
    let moments = inertia.symmetric_eigenvalues();
    moments.min() > 1e-12 && 2.0 * moments.max() <= moments.sum()
}

fn as_written(Inertial { center_to_link, mass, inertia }: &Inertial) -> Element {
    let entries = [("ixx", 0), ("ixy", 1), ("ixz", 2), ("iyy", 4), ("iyz", 5), ("izz", 8)];
    let entries = entries.map(|(tag, at)| Element::new(tag).text(inertia[at]));
    let inertial = Element::new("inertial").pose(center_to_link).set("mass", mass);
    inertial.with(Element::new("inertia").with_all(entries))
}

/// The shape, if it has a volume and Gazebo can load it, with its mesh under an absolute path.
fn found(shape: &Shape, meshes: &MeshFinder) -> Option<Shape> {
    let thinnest = match &shape.geometry {
        Geometry::Box { size } => size.min(),
        Geometry::Sphere { radius } => *radius,
        Geometry::Cylinder { radius, length } | Geometry::Capsule { radius, length } => {
            radius.min(*length)
        }
        Geometry::Mesh { uri, scale } => {
            let path = meshes.locate(uri)?;
            let format = path.extension()?.to_ascii_lowercase();
            let unchecked = ["glb", "gltf", "fbx"].iter().any(|other| format == *other);
            let geometry =
                Geometry::Mesh { uri: format!("file://{}", path.to_str()?), scale: *scale };
            let loads = unchecked || meshes.read(uri).is_some();
            return loads.then(|| Shape { geometry, ..shape.clone() });
        }
    };
    (thinnest > 0.0).then(|| shape.clone())
}

/// A slab on the rig's sole, if the link is a foot.
fn sole(plan: &Plan, link: &LinkDescription, colour: Option<[f64; 3]>) -> Option<Shape> {
    let rig = plan.rig;
    let leg =
        rig.anatomy.legs.iter().flatten().find(|leg| rig.links[leg.foot].name == link.name)?;
    let size = (2.0 * leg.sole_half_size).push(SOLE_THICKNESS * rig.anatomy.scale);
    let shape_to_link = leg.sole_to_foot * Iso::translation(0.0, 0.0, size.z / 2.0);
    Some(Shape { shape_to_link, geometry: Geometry::Box { size }, colour })
}

/// The uniform box that has the link's inertia, which is about the size and shape of most links.
fn equivalent_box(link: &LinkDescription, possible: Option<&Inertial>, scale: f64) -> Shape {
    let [least, greatest] = SIDES.map(|side| side * scale);
    let center_to_link = link.inertial.as_ref().map_or(Iso::identity(), |i| i.center_to_link);
    let (size, rotation) =
        possible.map_or((Vec3::repeat(2.0 * least), Quat::identity()), |solid| {
            let principal = (solid.inertia / solid.mass).symmetric_eigen();
            let sum = principal.eigenvalues.sum();
            let side =
                |moment: f64| (6.0 * (sum - 2.0 * moment)).max(0.0).sqrt().clamp(least, greatest);
            let axes = principal.eigenvectors * principal.eigenvectors.determinant().signum();
            (principal.eigenvalues.map(side), Rotation3::from_matrix_unchecked(axes).into())
        });
    let shape_to_link = center_to_link * iso(Vec3::zeros(), rotation);
    Shape { shape_to_link, geometry: Geometry::Box { size }, colour: None }
}
