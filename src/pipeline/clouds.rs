//! Clouds to terrain snapshots, and routes over them. The shared lock is held to place a cloud, never while it is mapped.

use super::{DropReason, Pipeline, Rejection, Topic};
use crate::wire::{Header, PointCloud2, PointField, Points, SECOND};
use limber_core::math::{Iso, Vec3};
use limber_core::terrain::{Digest, Mapper, Packed, Terrain, Unfit, Viewpoint, capsules, vet};
use limber_core::{Input, Router};
use std::sync::Arc;

/// The longest that a cloud should be held back while [`Pipeline::awaits_transform`].
pub const TF_PATIENCE: i64 = SECOND / 10;
/// How far a human-sized robot walks before a ready-made map is laid into the rolling window again.
const REFRESH_DISTANCE: f64 = 4.0;
/// A jump in height that a human-sized robot's odometry does not make by drifting.
const RELOCALISATION: f64 = 0.1;
/// A ready-made map that is sent more often than this renews the window by itself.
const STREAMED_MAP: i64 = SECOND;
/// A first cloud that no other follows for this long is a stored map, and is believed over the feet.
const LONE_CLOUD: i64 = 6 * SECOND / 10;

/// All that one snapshot was made from, besides the clouds before it.
pub struct MapJob<'a> {
    pub frame: &'a str,
    pub digest: Digest,
    pub viewpoint: &'a Viewpoint,
    pub snapshot: &'a Arc<Terrain>,
}

pub(super) type MapWatcher = Box<dyn Fn(MapJob) + Send + Sync>;

impl Pipeline {
    /// The watcher runs on the thread that maps, before each snapshot is handed on. There may be one.
    pub fn watch_mapping(&self, watcher: impl Fn(MapJob) + Send + Sync + 'static) {
        self.map_watcher.get_or_init(|| Box::new(watcher));
    }

    /// Whether the TF that places this cloud may still be on its way, as it often is by milliseconds.
    pub fn awaits_transform(&self, header: &Header) -> bool {
        self.state.lock().tf.awaits(self.cloud_frame(header), header.stamp.nanos())
    }

    fn cloud_frame<'a>(&'a self, header: &'a Header) -> &'a str {
        self.options.cloud_frame.as_deref().unwrap_or(&header.frame_id)
    }

    /// The sensor's and the links' poses at the cloud's stamp. Heights are the plan's, so that no drift of
    /// outside odometry is in them.
    pub(super) fn viewpoint(&self, frame: &str, stamp: i64) -> Result<Viewpoint, Rejection> {
        let state = self.state.lock();
        let placement = state.tf.place(frame, stamp)?;
        let latest = state.tf.latest_posture();
        let (robot, rise) = (state.tf.feet(), state.tf.rise(stamp).unwrap_or(0.0));
        let mut posture = state.tf.posture(stamp).map_or(latest, |(posture, _)| posture);
        drop(state);
        let cloud_to_odom = placement.frame_to_odom;
        let is_map = placement.is_world
            || cloud_to_odom == Iso::identity()
            || matches!(frame.trim_start_matches('/'), "map" | "world");
        posture.base_to_odom.translation.z -= rise;
        let viewpoint = Viewpoint {
            cloud_to_odom,
            sensor: (!is_map).then_some(cloud_to_odom.translation.vector),
            robot,
            body: capsules(&self.rig, &posture.base_to_odom, &posture.positions, is_map),
        };
        Ok(viewpoint.lowered(rise))
    }
}

/// Owned by the one thread that maps.
pub struct CloudMapper {
    pipeline: Arc<Pipeline>,
    mapper: Mapper,
    pub router: Router,
    pub latest: Option<Arc<Terrain>>,
    /// The last cloud, if it is a ready-made map that may never be sent again.
    kept: Option<(PointCloud2<'static>, Viewpoint)>,
    /// The first cloud, while the mapper has it levelled to the feet.
    levelled: Option<(PointCloud2<'static>, Viewpoint)>,
    /// Of outside odometry over the plan: when `kept` was placed, and when it was last looked at.
    rises: [Option<f64>; 2],
    last_cloud_at: Option<i64>,
    floor_checked_at: Option<i64>,
}

impl CloudMapper {
    pub fn new(pipeline: Arc<Pipeline>) -> Self {
        let (mapper, router) = (Mapper::for_rig(&pipeline.rig), Router::for_rig(&pipeline.rig));
        let (latest, kept, levelled, rises, last_cloud_at, floor_checked_at) = Default::default();
        Self {
            pipeline,
            mapper,
            router,
            latest,
            kept,
            levelled,
            rises,
            last_cloud_at,
            floor_checked_at,
        }
    }

    /// Call it as often as [`Self::refresh`]. With no map, goals are walked to straight.
    pub fn route(&mut self) -> Option<Input> {
        let terrain = self.latest.as_ref()?;
        let (stamp, status) = self.pipeline.state.lock().motion.latest();
        self.router.advise(stamp, &status, terrain)
    }

    /// Forgets what sensors saw. A ready-made map may never be sent again, so it stays.
    pub fn restart(&mut self) -> Arc<Terrain> {
        let kept = self.kept.take();
        *self = Self { kept, rises: self.rises, ..Self::new(self.pipeline.clone()) };
        let robot = self.pipeline.state.lock().tf.feet();
        self.mapper.lift = self.rises[0].unwrap_or(0.0);
        let terrain = self.lay_again(robot).unwrap_or_default();
        self.latest = Some(terrain.clone());
        // It is known to be a stored map.
        self.mapper.is_levelled().then(|| self.lay_again(robot)).flatten().unwrap_or(terrain)
    }

    /// The snapshot for an `Input::Terrain`. `None` when the cloud is dropped; the map is then kept.
    pub fn map(&mut self, now: i64, cloud: &PointCloud2) -> Option<Arc<Terrain>> {
        let frame = self.pipeline.cloud_frame(&cloud.header).to_owned();
        self.map_from(&frame, now, cloud)
    }

    /// The same for points that are known to be in `odom`, whatever frame is set for clouds.
    pub fn map_world(&mut self, now: i64, points: &[[f64; 3]]) -> Option<Arc<Terrain>> {
        let cloud = PointCloud2::from_points(Header::default(), PointField::FLOAT64, points);
        let terrain = self.map_from("", now, &cloud)?;
        self.put_back().or(Some(terrain))
    }

    fn map_from(&mut self, frame: &str, now: i64, cloud: &PointCloud2) -> Option<Arc<Terrain>> {
        let stamp = cloud.header.stamp.nanos();
        let points = cloud.points().map_err(|error| DropReason::BadLayout.because(error));
        let job = points.and_then(|points| {
            let viewpoint = self.pipeline.viewpoint(frame, stamp)?;
            vet_points(points, viewpoint.sensor.is_some())?;
            Ok(viewpoint)
        });
        let viewpoint = self.pipeline.account(now, Topic::Terrain, job)?;
        self.rises = [self.pipeline.state.lock().tf.rise(stamp); 2];
        self.mapper.lift = self.rises[0].unwrap_or(0.0);
        let terrain = self.insert(cloud, &viewpoint)?;
        self.check_floor(now, &terrain, viewpoint.robot);
        let since_last = self.last_cloud_at.replace(now).map(|then| now - then);
        let is_streamed = since_last.is_some_and(|gap| (1..STREAMED_MAP).contains(&gap));
        let is_kept = viewpoint.sensor.is_none() && !is_streamed;
        let keep = || (cloud.clone().into_owned(), viewpoint.clone());
        (self.kept, self.levelled) = (is_kept.then(keep), self.mapper.is_levelled().then(keep));
        Some(terrain)
    }

    /// Call it a few times a second, or more. A ready-made map may be larger than the window that rolls
    /// with the robot, so as the robot walks on, this lays the last one in again.
    pub fn refresh(&mut self) -> Option<Arc<Terrain>> {
        if self.levelled.is_some() {
            let waited = self.pipeline.last_tick()? - self.last_cloud_at?;
            return (waited >= LONE_CLOUD).then(|| self.put_back())?;
        }
        self.kept.as_ref()?;
        let state = self.pipeline.state.lock();
        let (robot, rise) = (state.tf.feet(), state.tf.rise(0));
        drop(state);
        if rise.is_some_and(|rise| self.is_localised_anew(rise, robot)) {
            let (_, viewpoint) = self.kept.as_mut()?;
            *viewpoint = viewpoint.lowered(rise? - self.rises[0].unwrap_or(0.0));
            self.rises = [rise; 2];
            return Some(self.restart());
        }
        let (_, viewpoint) = self.kept.as_ref()?;
        let near =
            (robot - viewpoint.robot).norm() < REFRESH_DISTANCE * self.pipeline.rig.anatomy.scale;
        if near || self.mapper.is_whole() {
            return None;
        }
        self.lay_again(robot)
    }

    /// Whether outside odometry has only now found its height in the stored map: this is its first
    /// estimate, or a jump while the map has no floor at the feet. Any other change is drift.
    fn is_localised_anew(&mut self, rise: f64, robot: Vec3) -> bool {
        self.rises[1].replace(rise).is_none_or(|before| {
            let jump = (rise - before).abs() > RELOCALISATION * self.pipeline.rig.anatomy.scale;
            jump && self.mapper.floor_over(robot).is_none()
        })
    }

    /// Maps a cloud that was levelled to the feet again, where it says that it is.
    fn put_back(&mut self) -> Option<Arc<Terrain>> {
        let (cloud, viewpoint) = self.levelled.take()?;
        self.insert(&cloud, &viewpoint)
    }

    fn lay_again(&mut self, robot: Vec3) -> Option<Arc<Terrain>> {
        let (cloud, mut viewpoint) = self.kept.take()?;
        viewpoint.robot = robot;
        let terrain = self.insert(&cloud, &viewpoint);
        self.kept = Some((cloud, viewpoint));
        terrain
    }

    fn insert(&mut self, cloud: &PointCloud2, viewpoint: &Viewpoint) -> Option<Arc<Terrain>> {
        let (frame, digest) =
            (&cloud.header.frame_id, digest(&self.mapper, viewpoint, cloud.points().ok()?));
        self.mapper.listen_to(frame);
        self.mapper.insert_digest(viewpoint, &digest);
        let snapshot = self.mapper.snapshot();
        if let Some(watcher) = self.pipeline.map_watcher.get() {
            watcher(MapJob { frame, digest, viewpoint, snapshot: &snapshot });
        }
        self.latest = Some(snapshot.clone());
        Some(snapshot)
    }

    fn check_floor(&mut self, now: i64, terrain: &Terrain, robot: Vec3) {
        let recent = self.floor_checked_at.is_some_and(|then| now.abs_diff(then) < SECOND as u64);
        if !recent && self.pipeline.rig.anatomy.legs.is_some() {
            self.floor_checked_at = Some(now);
            self.pipeline.set_floor_seen(terrain.sees_floor(robot));
        }
    }
}

fn vet_points(points: Points, has_sensor: bool) -> Result<(), Rejection> {
    let verdict = match points.plain() {
        Some((bytes, step)) => vet(Packed { bytes, step }, has_sensor),
        None => vet(points.iter(), has_sensor),
    };
    verdict.map_err(|why| match why {
        Unfit::Empty | Unfit::Invalid(_) => DropReason::NoPoints.because(why),
        Unfit::Far { .. } | Unfit::Coarse { .. } => DropReason::WrongScale.because(why),
    })
}

pub fn digest(mapper: &Mapper, viewpoint: &Viewpoint, points: Points) -> Digest {
    match points.plain() {
        Some((bytes, step)) => mapper.digest(viewpoint, Packed { bytes, step }),
        None => mapper.digest(viewpoint, points.iter()),
    }
}
