//! Takes clouds in, keeps the map within its window and its memory, and hands out snapshots.

use super::body::Body;
use super::bridge::{Bridger, Pass};
use super::coverage::Coverage;
use super::digest::Digest;
use super::drift::{Drift, may_be_misfit};
use super::grid::{Around, Grid, Key, SIDE, Tiles, floor};
use super::intake::{self, SENSOR_RANGE};
use super::neighbours::Neighbourhood;
use super::noise::Scatter;
use super::rays::Rays;
use super::sight::Sight;
use super::silhouettes::Silhouettes;
use super::source::PointSource;
use super::surfaces::Surfaces;
use super::tile::{Tile, centroid};
use super::voxels::{Cloud, Voxel};
use super::{Capsule, MapConfig, Terrain, Viewpoint, layers, vacancy};
use crate::math::{Vec2, Vec3};
use crate::rig::Rig;
use smart_default::SmartDefault;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Ground is remembered this many cells from the robot: 16 m at full size.
const WINDOW: f64 = 800.0;
/// Past this, the tiles farthest from the robot go.
const MAX_BYTES: usize = 48 << 20;
/// The most that a cloud adds to the map before that keeps to its budget.
const MAX_UNCHECKED_BYTES: usize = 16 << 20;
/// The clouds in which a sensor's points outweigh those of the ground as it was.
const SETTLING: u8 = 15;
/// Past this many, the field of view of the one that was heard longest ago is forgotten.
const MAX_SENSORS: usize = 6;

/// Accumulates clouds. It allocates, so it never runs on the control thread.
#[derive(SmartDefault)]
pub struct Mapper {
    #[default(MapConfig::new(1.0))]
    config: MapConfig,
    grid: Grid,
    tiles: Tiles<Tile>,
    /// The frame of the next cloud.
    frame: String,
    /// Of each sensor's frame; the latest comes last.
    sights: Vec<(String, Sight)>,
    silhouettes: Silhouettes,
    drift: Drift,
    is_levelled: bool,
    /// While the map is of one cloud: how far its floor lay over the feet, and whether a sensor gave it.
    first: Option<(f64, bool)>,
    /// How far `odom` has the ground above where the map has it. Only what is displayed follows it.
    #[doc(hidden)]
    pub lift: f64,
    /// Counts clouds.
    cloud: u32,
    /// The last ready-made cloud that left out much of what the one before it showed.
    view_began: u32,
    /// Of the last cloud.
    fingerprint: u64,
    #[default = true]
    whole: bool,
    revision: u64,
}

impl Mapper {
    /// An empty map.
    pub fn new(config: MapConfig) -> Self {
        Self { config, grid: Grid::new(config), ..Self::default() }
    }

    /// An empty map for a robot of this size, with its `terrain` settings.
    pub fn for_rig(rig: &Rig) -> Self {
        let (scale, settings) = (rig.anatomy.scale, &rig.settings.terrain);
        Self::new(MapConfig {
            scale,
            cell_size: settings.cell_size,
            bridge_span: settings.bridge_span,
        })
    }

    /// In metres.
    pub fn cell_size(&self) -> f64 {
        self.grid.cell
    }

    /// Names the frame that clouds come in from now on, which tells one sensor from another.
    pub fn listen_to(&mut self, frame: &str) {
        self.frame = frame.chars().take(256).collect();
    }

    /// `points` is any iterator of `[f64; 3]` that can be cloned, in the cloud's frame. Non-finite points
    /// and (0, 0, 0) are dropped here.
    pub fn insert(&mut self, viewpoint: &Viewpoint, points: impl PointSource) {
        self.insert_digest(viewpoint, &self.digest(viewpoint, points));
    }

    /// The first half of [`Self::insert`].
    #[doc(hidden)]
    pub fn digest(&self, viewpoint: &Viewpoint, points: impl PointSource) -> Digest {
        // A levelled map may be about to go back, and the feet would cut holes in it where it is now.
        let drift = if self.is_levelled { 0.0 } else { self.drift.offset };
        intake::digest(viewpoint, points, drift, &self.grid)
    }

    /// The second half. A digest with another size of cell begins a new map, with that size.
    #[doc(hidden)]
    pub fn insert_digest(&mut self, viewpoint: &Viewpoint, digest: &Digest) {
        if digest.cell != self.grid.cell {
            self.grid = Grid::new(MapConfig { cell_size: Some(digest.cell), ..self.config });
            self.begin_again(0.0);
        }
        let Some(robot) = self.grid.locate(viewpoint.robot.xy()) else { return };
        let placed = |&point: &[f32; 3]| viewpoint.robot + Vec3::from(point.map(f64::from));
        let sample: Vec<Vec3> = digest.sample.iter().map(placed).collect();
        let is_repeat =
            std::mem::replace(&mut self.fingerprint, digest.fingerprint) == digest.fingerprint;
        if std::mem::take(&mut self.is_levelled) && is_repeat {
            self.begin_again(0.0);
        }
        let is_first = self.tiles.is_empty() && !is_repeat;
        let (has_sensor, noise) = (viewpoint.sensor.is_some(), f64::from(self.grid.cells(0.1)));
        if !is_repeat {
            let before = self.drift.offset;
            let reference = |key| self.tiles.get(&key)?.reference.as_deref();
            for key in self.drift.follow(&sample, viewpoint, reference, &self.grid) {
                let tile = self.tiles.entry(key).or_default();
                (tile.reference, tile.unsettled) = (None, viewpoint.sensor.map_or(0, |_| SETTLING));
            }
            // A first cloud that was believed over the feet was wrong, if the second is not where it was.
            let believed =
                self.first.take().filter(|(_, kind)| *kind == has_sensor && before == 0.0);
            if let Some(misfit) = believed.map(|(rise, _)| rise + self.drift.offset)
                && self.drift.offset.abs().min((misfit - self.drift.offset).abs()) > noise
                && may_be_misfit(misfit, &self.grid)
            {
                self.begin_again(misfit);
            }
        }
        self.merge(viewpoint, robot, digest, is_repeat);
        if is_first && let Some(rise) = self.floor_over(viewpoint.robot) {
            self.first = Some((rise, has_sensor));
            if rise.abs() >= noise && may_be_misfit(rise, &self.grid) {
                self.begin_again(self.drift.offset + rise);
                self.merge(viewpoint, robot, digest, is_repeat);
                self.is_levelled = !has_sensor;
            }
        }
    }

    /// Whether the map is of one ready-made cloud, which was moved to meet the feet. A stream's first cloud errs as
    /// much as any other. But one that is sent again is a stored map, and then goes back where it was.
    #[doc(hidden)]
    pub fn is_levelled(&self) -> bool {
        self.is_levelled
    }

    fn begin_again(&mut self, offset: f64) {
        (self.tiles, self.whole, self.drift.offset) = (Tiles::default(), true, offset);
    }

    /// `robot` is in cells.
    fn merge(&mut self, viewpoint: &Viewpoint, robot: Vec2, digest: &Digest, is_repeat: bool) {
        self.cloud = self.cloud.wrapping_add(1).max(1);
        // Counting the same points twice would make their noise look like shape.
        let cloud = Cloud { number: self.cloud, replaces: viewpoint.sensor.is_none() || is_repeat };
        let rays = Rays::new(&viewpoint.lowered(self.drift.offset), digest);
        rays.iter().for_each(|rays| self.silhouettes.find(rays, &self.grid));
        self.absorb(digest, (rays.as_ref(), &viewpoint.body), robot, cloud);
        self.whole &= !digest.is_clipped || rays.is_some();
        if let Some(rays) = rays {
            self.forget_what_was_seen_through(&rays, robot, viewpoint.robot);
            let touched = self.tiles.values_mut().filter(|tile| tile.cloud == self.cloud);
            touched.for_each(|tile| tile.sensed = self.cloud);
        } else {
            self.forget_what_left_bare_ground(robot);
        }
        let (cloud, before) = (self.cloud, self.tiles.len());
        self.tiles
            .retain(|key, tile| tile.cloud == cloud || (key.center() - robot).norm() <= WINDOW);
        self.whole &= self.tiles.len() == before;
        self.refresh();
        self.keep_to_budget(robot);
    }

    /// Shares every tile with the map, so it costs a pointer for each.
    pub fn snapshot(&mut self) -> Arc<Terrain> {
        self.revision += 1;
        Arc::new(self.terrain())
    }

    /// How far the nearest level ground lies above the feet at `robot`.
    #[doc(hidden)]
    pub fn floor_over(&self, robot: Vec3) -> Option<f64> {
        self.terrain().floor_over(robot)
    }

    fn terrain(&self) -> Terrain {
        let mut tiles = Tiles::with_capacity_and_hasher(self.tiles.len(), Default::default());
        tiles.extend(
            self.tiles.iter().filter_map(|(&key, tile)| Some((key, tile.surfaces.clone()?))),
        );
        let is_sensed = !self.sights.is_empty();
        Terrain { grid: self.grid, tiles, revision: self.revision, lift: self.lift, is_sensed }
    }

    /// The memory that the tiles hold.
    pub(super) fn bytes(&self) -> usize {
        self.tiles.values().map(Tile::bytes).sum()
    }

    /// Whether the map still holds all of every ready-made cloud: no point was out of range, and no tile
    /// has been let go.
    #[doc(hidden)]
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// Adds the cubes to the voxels. `robot` is in cells.
    fn absorb(
        &mut self,
        digest: &Digest,
        (rays, body): (Option<&Rays>, &[Capsule]),
        robot: Vec2,
        cloud: Cloud,
    ) {
        let rise = ((digest.lowered - self.drift.offset) / self.grid.cell).clamp(-1e6, 1e6);
        // The body was left out where the last cloud's drift had it.
        let mut body = (rise.abs() > 0.5).then(|| Body::new(body, self.grid.cell));
        let (floor, rise) = (digest.floor + floor(rise), (rise - rise.floor()) as f32);
        let mut unchecked = 0;
        for &(key, ref cubes) in &digest.tiles {
            let mut hits: Vec<_> =
                cubes.iter().map(|cube| Voxel::new(cube, (floor, rise), cloud.number)).collect();
            if let Some(body) = &mut body {
                hits.retain(|hit| !body.contains(&centroid(hit, key, &self.grid)));
            }
            if let Some(rays) = rays {
                self.silhouettes.drop_flying(&mut hits, key, rays, &self.grid);
            }
            let tile = self.tiles.entry(key).or_default();
            tile.voxels.absorb(hits, cloud);
            tile.cloud = cloud.number;
            unchecked += tile.bytes();
            if unchecked > MAX_UNCHECKED_BYTES {
                self.keep_to_budget(robot);
                unchecked = 0;
            }
        }
    }

    /// `robot` is in cells, and `feet` in metres.
    fn forget_what_was_seen_through(&mut self, rays: &Rays, robot: Vec2, feet: Vec3) {
        let known = self.sights.iter().position(|(frame, _)| *frame == self.frame);
        let mut sight = known.map(|index| self.sights.remove(index).1).unwrap_or_default();
        sight.take_in(rays);
        let (grid, view) = (&self.grid, sight.view(rays));
        let half_tile = grid.cell * f64::from(SIDE) / 2.0;
        for (key, tile) in &mut self.tiles {
            let center = grid.position(key.center());
            let in_view = (0..2).all(|axis| {
                (view.min[axis] - half_tile..=view.max[axis] + half_tile).contains(&center[axis])
            });
            if in_view && (key.center() - robot).amax() <= SENSOR_RANGE {
                tile.look_through(*key, (&sight, rays, &self.silhouettes), self.cloud, feet, grid);
            }
        }
        self.sights.drain(..self.sights.len().saturating_sub(MAX_SENSORS - 1));
        self.sights.push((self.frame.clone(), sight));
    }

    /// Spares what a sensor has seen: a stored map that is sent again knows nothing of it. `robot` is in
    /// cells.
    fn forget_what_left_bare_ground(&mut self, robot: Vec2) {
        let cloud = self.cloud;
        let last_shown = |by: u32| self.tiles.values().filter(|tile| tile.cloud == by).count();
        if 3 * last_shown(cloud.wrapping_sub(1)) > last_shown(cloud) {
            self.view_began = cloud;
        }
        vacancy::forget_what_left(&mut self.tiles, cloud, self.view_began, robot);
    }

    /// Runs each stage over all the tiles that need it before the next, which reads their neighbours.
    fn refresh(&mut self) {
        let mut changed = Vec::new();
        for (&key, tile) in self.tiles.iter_mut().filter(|(_, tile)| tile.cloud == self.cloud) {
            tile.voxels.settle(self.cloud);
            tile.scatter = Scatter::measure(&tile.voxels);
            changed.push(key);
        }
        for &key in &changed {
            let noise = self.noise(self.block(key));
            let tile = self.tiles.entry(key).or_default();
            (tile.noise, tile.layers) = (noise, layers::split(&tile.voxels, noise, &self.grid));
            tile.coverage.renew(&tile.layers, &tile.voxels, self.cloud, &self.grid);
        }
        let affected: BTreeSet<Key> = changed.iter().flat_map(|key| key.block()).collect();
        affected.iter().for_each(|&key| self.judge_layers(key));
        affected.iter().for_each(|&key| self.measure_coverage(key));
        affected.iter().for_each(|&key| self.find_starts(key, Pass::Short));
        affected.iter().for_each(|&key| self.patch(key));
        affected.iter().for_each(|&key| self.find_starts(key, Pass::Long));
        for &key in &affected {
            match Surfaces::finish(&self.bridger(key, Pass::Long)) {
                Some(surfaces) => self.tiles.entry(key).or_default().finish(surfaces.into()),
                None => drop(self.tiles.remove(&key)),
            }
        }
    }

    fn block(&self, key: Key) -> [Option<&Tile>; 9] {
        key.block().map(|key| self.tiles.get(&key))
    }

    fn noise(&self, block: [Option<&Tile>; 9]) -> f32 {
        let scatters = block.map(|tile| tile.map_or_else(Scatter::default, |tile| tile.scatter));
        scatters[4].noise(scatters.into_iter(), &self.grid)
    }

    fn judge_layers(&mut self, key: Key) {
        let Some(noise) = self.tiles.get(&key).map(|tile| tile.noise) else { return };
        let layers = Around(self.block(key).map(|tile| Some(&tile?.layers)));
        let judged = Neighbourhood { layers, noise, grid: &self.grid }.judge();
        self.tiles.entry(key).or_default().layers.items = judged;
    }

    fn measure_coverage(&mut self, key: Key) {
        let block = self.block(key).map(|tile| Some(&tile?.coverage));
        let spans = Coverage::measure(block, &self.grid);
        self.tiles.entry(key).and_modify(|tile| tile.coverage.set(spans));
    }

    fn find_starts(&mut self, key: Key, pass: Pass) {
        if let Some(tile) = self.tiles.get(&key) {
            let bridger = self.bridger(key, pass);
            let is_same = pass == Pass::Long
                && bridger.patches.0.iter().flatten().all(|it| it.items.is_empty());
            let starts = if is_same {
                tile.starts[Pass::Short as usize].clone()
            } else {
                bridger.find_starts()
            };
            self.tiles.entry(key).or_default().starts[pass as usize] = starts;
        }
    }

    fn patch(&mut self, key: Key) {
        let patches = self.bridger(key, Pass::Short).fill().to_layers();
        if !patches.items.is_empty() || self.tiles.contains_key(&key) {
            self.tiles.entry(key).or_default().patches = patches;
        }
    }

    fn bridger(&self, key: Key, pass: Pass) -> Bridger<'_> {
        let block = self.block(key);
        let long = pass == Pass::Long;
        Bridger {
            seen: Around(block.map(|tile| Some(&tile?.layers))),
            patches: Around(block.map(|tile| Some(&tile.filter(|_| long)?.patches))),
            starts: block.map(|tile| tile.map_or(&[][..], |tile| &tile.starts[pass as usize])),
            coverage: block.map(|tile| Some(&tile?.coverage)),
            pass,
            noise: self.noise(block),
            grid: &self.grid,
        }
    }

    /// `robot` is in cells.
    fn keep_to_budget(&mut self, robot: Vec2) {
        let mut bytes = self.bytes();
        if bytes <= MAX_BYTES {
            return;
        }
        self.whole = false;
        let distance = |key: &Key| (key.center() - robot).norm_squared();
        let mut keys: Vec<Key> = self.tiles.keys().copied().collect();
        keys.sort_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.cmp(b)));
        while bytes > MAX_BYTES
            && let Some(farthest) = keys.pop().and_then(|key| self.tiles.remove(&key))
        {
            bytes -= farthest.bytes();
        }
    }
}
