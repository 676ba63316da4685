//! All that the mapper keeps of one square of the map, stage by stage.

use super::bridge::Start;
use super::coverage::Coverage;
use super::grid::{Columns, Grid, Key, cell_of};
use super::layers::{Layer, Shape};
use super::noise::Scatter;
use super::rays::{Rays, bin};
use super::sight::{Seen, Sight};
use super::silhouettes::Silhouettes;
use super::surfaces::Surfaces;
use super::voxels::{Voxel, Voxels};
use crate::math::Vec3;
use std::sync::Arc;

/// At scale 1: how far off the legs may hide the ground from a camera on the robot.
const HIDDEN: f64 = 0.8;

#[derive(Default)]
pub struct Tile {
    pub voxels: Voxels,
    /// The last cloud that changed `voxels`.
    pub cloud: u32,
    /// The last cloud from a sensor that did.
    pub sensed: u32,
    pub scatter: Scatter,
    pub noise: f32,
    pub layers: Columns<Layer>,
    pub coverage: Coverage,
    /// What the short pass of bridging filled.
    pub patches: Columns<Layer>,
    /// Where a bridge may start, in the short pass and in the long.
    pub starts: [Vec<Start>; 2],
    pub surfaces: Option<Arc<Surfaces>>,
    /// Its surfaces when it was first seen well, or last changed, which drift is measured against.
    pub reference: Option<Arc<Surfaces>>,
    /// After a change, the clouds that must be merged before it has a reference again.
    pub unsettled: u8,
}

impl Tile {
    pub fn bytes(&self) -> usize {
        let now = self.surfaces.as_ref().map(Arc::as_ptr);
        let earlier = self.reference.iter().filter(|at| Some(Arc::as_ptr(at)) != now);
        let surfaces: usize = earlier.chain(&self.surfaces).map(|at| at.columns.bytes()).sum();
        let lists = self.starts.iter().map(Vec::capacity).sum::<usize>() * size_of::<Start>();
        let stages = self.voxels.bytes() + self.layers.bytes() + self.patches.bytes();
        size_of::<Self>() + stages + self.coverage.bytes() + lists + surfaces
    }

    pub fn finish(&mut self, surfaces: Arc<Surfaces>) {
        let is_bettered = |earlier: &Arc<Surfaces>| {
            let [now, then] = [&surfaces, earlier].map(|at| at.columns.items.len());
            4 * now > 5 * then || surfaces.noise < 0.7 * earlier.noise
        };
        self.unsettled = self.unsettled.saturating_sub(1);
        if self.unsettled == 0 && self.reference.as_ref().is_none_or(is_bettered) {
            self.reference = Some(surfaces.clone());
        }
        self.surfaces = Some(surfaces);
    }

    /// Counts a miss against each voxel that `cloud` saw through. Only proof counts against ground near
    /// the `feet`: a driver that cuts the robot out of its clouds leaves silence just where they will go.
    pub fn look_through(
        &mut self,
        key: Key,
        (sight, rays, edges): (&Sight, &Rays, &Silhouettes),
        cloud: u32,
        feet: Vec3,
        grid: &Grid,
    ) {
        for voxel in self.voxels.pool.iter_mut().filter(|voxel| voxel.cloud != cloud) {
            let point = centroid(voxel, key, grid);
            let is_ground = |layer: &Layer| {
                let is_here = (layer.height - point.z as f32).abs() < grid.cells(2.0);
                let is_floor = layer.height < feet.z as f32 + grid.cells(3.0);
                let is_tread =
                    layer.height < feet.z as f32 + grid.headroom() && layer.links.count_ones() >= 3;
                layer.shape == Shape::Flat && is_here && (is_floor || is_tread)
            };
            let target = rays.to(&point);
            let bin = bin(target.into()) as usize;
            let is_gone = match sight.judge(rays, target, bin, voxel.weight, grid) {
                // From far off, edges lie too close together to be told, and their flying pixels get in.
                Seen::Nothing => voxel.is_behind() && edges.was_flying(rays, target, bin, grid),
                Seen::Through => true,
                Seen::Silent if (point - feet).xy().norm() > HIDDEN * f64::from(grid.scale) => true,
                Seen::LikelyThrough | Seen::Silent => {
                    !self.layers.get(voxel.column.into()).first().is_some_and(is_ground)
                }
            };
            if is_gone && voxel.miss() {
                self.cloud = cloud;
            }
        }
    }
}

pub fn centroid(voxel: &Voxel, key: Key, grid: &Grid) -> Vec3 {
    let [x, y] = cell_of(voxel.column.into());
    let within = Vec3::from(voxel.centroid().map(f64::from));
    let in_cells = within + Vec3::new(x.into(), y.into(), voxel.level.into());
    grid.position(key.corner() + in_cells.xy()).push((in_cells.z - 0.5) * grid.cell)
}
