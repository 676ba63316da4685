//! Points to a map, and ray and foothold queries on it. Everything is in `odom`.
//!
//! ```
//! # use limber_core::{terrain::Mapper, *};
//! # let mut robot = Description::new("stand");
//! # let pan = JointDescription::revolute("pan", [0.0, 0.0, 1.0], [0.0, 0.0, 1.0], -1.5..=1.5, 6.0);
//! # let tilt = JointDescription::revolute("tilt", [0.0; 3], [0.0, 1.0, 0.0], -0.8..=0.8, 6.0);
//! # let neck = robot.attach(0, "neck", pan);
//! # robot.attach(neck, "head", tilt);
//! # let rig = std::sync::Arc::new(Rig::new(robot, &Default::default()).unwrap());
//! let mut controller = Controller::new(rig.clone(), 2_000_000, Default::default()).unwrap();
//! let frame = controller.step(0, &mut [Input::Command(Command::TerrainSensor)]);
//!
//! // On another thread, for each cloud. This one is a floor that is given in `odom`.
//! let floor = (-100..100).flat_map(|x| (-100..100).map(move |y| [x, y, 0]));
//! let mut mapper = Mapper::for_rig(&rig);
//! mapper.insert(&frame.viewpoint(&rig, None), floor.map(|at| at.map(|cm| f64::from(cm) / 100.0)));
//!
//! let frame = controller.step(2_000_000, &mut [Input::Terrain(mapper.snapshot())]);
//! assert_eq!(frame.status.terrain_revision, 1);
//! ```
//!
//! The `intake` makes a `digest` of a cloud. That loses its `drift` and the flying pixels at its `silhouettes`, and
//! gathers in `voxels`. Each column's voxels become `layers`, which are compared with their `neighbours`; a
//! `bridge` fills what a sparse scan missed; and the `surfaces` that result are what a snapshot holds.
//! Every stage works tile by tile, and only where a cloud changed something.

mod body;
mod bridge;
mod coverage;
mod digest;
mod drift;
mod footprint;
mod grid;
mod intake;
mod layers;
mod low_step;
mod mapper;
mod neighbours;
mod noise;
mod placed;
mod plane;
mod rays;
mod ring;
#[cfg(any(test, feature = "_bench"))]
#[doc(hidden)]
pub mod scene;
mod self_filter;
mod sight;
mod silhouettes;
mod snapshot;
mod sort;
mod source;
mod spans;
mod support;
mod surfaces;
mod tally;
#[cfg(test)]
mod tests;
mod tile;
mod trace;
mod vacancy;
mod vetting;
mod voxels;

pub use crate::math::Capsule;
use crate::math::{Iso, Vec2, Vec3};
pub use mapper::Mapper;
pub(crate) use placed::Placed;
pub use snapshot::Terrain;
pub(crate) use spans::Span;
#[doc(hidden)]
pub use {
    digest::Cube, digest::Digest, grid::Key, rays::Return, self_filter::capsules, source::Packed,
    vetting::Unfit, vetting::vet,
};

/// The sizes of a map. [`Mapper::for_rig`] takes them from a rig.
#[derive(Debug, Clone, Copy)]
pub struct MapConfig {
    /// The rig's size against the built-in humanoid; cells, window and tolerances follow it.
    pub scale: f64,
    /// The side of a cell; by default 2 cm times `scale`, and at least 1 cm.
    pub cell_size: Option<f64>,
    /// The longest unseen span that sparse sampling may leave, and still be taken for ground; by default 0.35 m times `scale`.
    pub bridge_span: Option<f64>,
}

impl MapConfig {
    /// The defaults at that scale.
    pub fn new(scale: f64) -> Self {
        Self { scale, cell_size: None, bridge_span: None }
    }
}

/// All that the mapper needs besides a cloud's points, resolved at the cloud's stamp.
/// [`Frame::viewpoint`](crate::Frame::viewpoint) makes one.
#[derive(Debug, Clone)]
pub struct Viewpoint {
    pub cloud_to_odom: Iso,
    /// Where the sensor was. `None` for a ready-made map, whose origin is no sensor.
    pub sensor: Option<Vec3>,
    /// The ground between the feet; the map's window follows it.
    pub robot: Vec3,
    /// The robot itself, which is left out of the map.
    pub body: Vec<Capsule>,
}

impl Viewpoint {
    /// The same, with the cloud and its sensor `depth` lower.
    #[doc(hidden)]
    pub fn lowered(&self, depth: f64) -> Self {
        let mut lowered = self.clone();
        lowered.cloud_to_odom.translation.z -= depth;
        lowered.sensor.iter_mut().for_each(|sensor| sensor.z -= depth);
        lowered
    }
}

/// A level rectangle.
#[derive(Debug, Clone, Copy)]
pub struct Patch {
    pub center: Vec2,
    pub yaw: f64,
    pub half_size: Vec2,
}

/// The heights that a query looks between, from `high` downwards.
#[derive(Debug, Clone, Copy)]
pub struct Band {
    pub low: f64,
    pub high: f64,
}

/// The plane that a sole would rest on.
#[derive(Debug, Clone, Copy)]
pub struct Support {
    /// At the patch's centre.
    pub height: f64,
    /// A unit vector, pointing up.
    pub normal: Vec3,
    /// The share of the patch, from 0 to 1, that has ground on this plane.
    pub supported: f64,
    /// The share of the patch that lies on seen or bridged ground, not on assumed ground.
    pub seen: f64,
    /// The standard deviation of the points about the plane.
    pub roughness: f64,
    /// How far a part of the patch departs from the plane, where that is more than noise explains;
    /// zero on flat ground. The foot of a ramp shows here, and so do the bumps of a real scan.
    pub warp: f64,
}

/// Why a patch has no plane to rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsupported {
    /// Nothing was seen there.
    Unseen,
    /// Ground was seen only below the band.
    Drop,
    /// Something solid rises through the top of the band.
    Wall,
    /// Something stands proud of the plane inside the patch: a riser, a bar, a stone.
    Uneven,
}
