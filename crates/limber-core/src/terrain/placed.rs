//! A map as it is seen from another frame, in which it has been shifted and turned about z.

use super::{Band, Patch, Support, Terrain, Unsupported};
use crate::math::{Iso, Vec2, transform_point, yaw_of};

/// The queries of [`Terrain`], in the frame that the gait plans in.
#[derive(Debug, Clone, Copy)]
pub struct Placed<'a> {
    terrain: &'a Terrain,
    plan_to_map: Iso,
    yaw: f64,
    /// How often the map has been moved.
    moves: u64,
}

impl<'a> From<&'a Terrain> for Placed<'a> {
    fn from(terrain: &'a Terrain) -> Self {
        Self { terrain, plan_to_map: Iso::identity(), yaw: 0.0, moves: 0 }
    }
}

impl<'a> Placed<'a> {
    /// `plan_to_map` is level.
    pub fn new(terrain: &'a Terrain, plan_to_map: Iso, moves: u64) -> Self {
        Self { terrain, plan_to_map, yaw: yaw_of(&plan_to_map.rotation), moves }
    }

    /// As if everything in the map were higher by `height`.
    pub fn raised(mut self, height: f64) -> Self {
        self.plan_to_map.translation.z -= height;
        self
    }

    /// Zero before any cloud. It changes with the map, and when the map is moved.
    pub fn revision(&self) -> u64 {
        match self.terrain.revision() {
            0 => 0,
            revision => revision + self.moves,
        }
    }

    pub fn trace_down(&self, at: Vec2, band: Band) -> Result<f64, Unsupported> {
        Ok(self.terrain.trace_down(self.point(at), self.band(band))? - self.rise())
    }

    /// The same, but an edge reaches to the end of its cell, so that a foot that lands a little off still misses it.
    pub fn trace_warily(&self, at: Vec2, band: Band) -> Result<f64, Unsupported> {
        Ok(self.terrain.trace(self.point(at), self.band(band), false)? - self.rise())
    }

    pub fn highest(&self, patch: &Patch, band: Band) -> Option<f64> {
        Some(self.terrain.highest(&self.patch(patch), self.band(band))? - self.rise())
    }

    pub fn highest_by_strip<const STRIPS: usize>(
        &self,
        patch: &Patch,
        band: Band,
    ) -> [[f64; 2]; STRIPS] {
        let tops = self.terrain.highest_by_strip(&self.patch(patch), self.band(band));
        tops.map(|lanes| lanes.map(|top| f64::from(top) - self.rise()))
    }

    pub fn support(
        &self,
        patch: &Patch,
        band: Band,
        assumed: Option<f64>,
    ) -> Result<Support, Unsupported> {
        let assumed = assumed.map(|height| height + self.rise());
        let support = self.terrain.support(&self.patch(patch), self.band(band), assumed)?;
        let normal = self.plan_to_map.inverse_transform_vector(&support.normal);
        Ok(Support { height: support.height - self.rise(), normal, ..support })
    }

    fn rise(&self) -> f64 {
        self.plan_to_map.translation.z
    }

    fn point(&self, at: Vec2) -> Vec2 {
        transform_point(&self.plan_to_map, &at.push(0.0)).xy()
    }

    fn band(&self, Band { low, high }: Band) -> Band {
        Band { low: low + self.rise(), high: high + self.rise() }
    }

    fn patch(&self, patch: &Patch) -> Patch {
        Patch { center: self.point(patch.center), yaw: patch.yaw + self.yaw, ..*patch }
    }
}
