//! All that went into a rig besides its URDF, so that it can be made again where the files are not.

use crate::mesh::MeshFinder;
use base64::prelude::{BASE64_STANDARD, Engine};
use limber_core::math::Vec3;
use limber_core::rig::settings::{AimPoseSettings, HitSettings, KeyPose, Settings};
use limber_core::rig::volume::Volume;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Recipe {
    /// Empty for a bare URDF.
    pub(super) rig_file: String,
    /// The file that the rig file's `joint_limits` names.
    pub(super) joint_limits: Option<String>,
    /// By address, the vertices of each mesh that a sole was measured on: little-endian `f64`s, in base64.
    meshes: BTreeMap<String, String>,
    /// What was made of the other meshes and of the SRDF, if any was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) volume: Option<Volume>,
    /// What was made of the animations that the rig file names, if it names any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) styles: Option<Styles>,
}

/// The settings that may name an animation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Styles {
    aim: Vec<AimPoseSettings>,
    gait: [Option<[KeyPose; 4]>; 2],
    hits: HitSettings,
}

impl Styles {
    pub fn of(Settings { aim, gait, hits, .. }: Settings) -> Self {
        Self { aim: aim.poses, gait: [gait.walk, gait.run], hits }
    }

    pub fn apply(self, Settings { aim, gait, hits, .. }: &mut Settings) {
        (aim.poses, [gait.walk, gait.run], *hits) = (self.aim, self.gait, self.hits);
    }
}

impl Recipe {
    pub(super) fn new(
        rig_file: &str,
        joint_limits: Option<String>,
        meshes: MeshFinder,
        volume: Option<Volume>,
    ) -> Self {
        let pack = |(address, vertices): (String, Vec<Vec3>)| {
            let bytes: Vec<_> = vertices.iter().flatten().flat_map(|v| v.to_le_bytes()).collect();
            (address, BASE64_STANDARD.encode(bytes))
        };
        let meshes = meshes.found.into_inner().into_iter().map(pack).collect();
        Self { rig_file: rig_file.into(), joint_limits, meshes, volume, styles: None }
    }

    /// Those of its meshes that can be read.
    pub(super) fn meshes(&self) -> MeshFinder {
        let unpack = |(address, text): (&String, &String)| {
            let bytes = BASE64_STANDARD.decode(text).ok()?;
            let vertex = |xyz: &[[u8; 8]; 3]| Vec3::from(xyz.map(f64::from_le_bytes));
            let vertices = bytes.as_chunks().0.as_chunks().0.iter().map(vertex).collect();
            Some((address.clone(), crate::mesh::usable(vertices)?))
        };
        MeshFinder::sealed(self.meshes.iter().filter_map(unpack).collect())
    }
}
