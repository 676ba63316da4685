//! From the cloud worker to the mapper thread, which always takes the newest cloud.

use super::delivery::Delivery;
use super::{POLL, Shared, convert, send};
use crate::pipeline::{CloudMapper, DropReason, Pipeline, TF_PATIENCE, Topic};
use crate::wire;
use limber_core::terrain::Terrain;
use limber_core::{Frame, Input};
use parking_lot::{Condvar, Mutex};
use rclrs::{MessageInfo, Publisher};
use ros_env::nav_msgs::msg::Path;
use ros_env::sensor_msgs::msg::{PointCloud2, rmw};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAP_PERIOD: Duration = Duration::from_secs(1);
/// How long a cloud waits for the ticks to catch up with a simulator that runs ahead of them.
const TICK_PATIENCE: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(2);

/// The one cloud that waits, and the map.
pub struct Clouds {
    waiting: Mutex<Option<rmw::PointCloud2>>,
    posted: Condvar,
    pub delivery: Mutex<Delivery>,
    /// Held from mapping to sending, so that no snapshot from before a restart comes after it.
    map: Mutex<CloudMapper>,
}

impl Clouds {
    pub fn new(pipeline: Arc<Pipeline>) -> Self {
        let map = Mutex::new(CloudMapper::new(pipeline));
        Self { waiting: Mutex::default(), posted: Condvar::new(), delivery: Mutex::default(), map }
    }

    pub fn post(&self, cloud: rmw::PointCloud2, info: &MessageInfo, shared: &Shared) {
        let (publisher, number) = (&info.publisher_gid.data, info.publication_sequence_number);
        self.delivery.lock().count(publisher, number, Instant::now());
        let replaced = self.waiting.lock().replace(cloud);
        self.posted.notify_one();
        if replaced.is_some() && !shared.timeline.gate.is_held() {
            let why = DropReason::Overrun.because("a newer cloud came while the mapper was busy");
            shared.pipeline.reject(shared.timeline.now(), Topic::Terrain, why);
        }
    }

    /// Restarts the pipeline and the map together, between two clouds.
    pub fn restart(&self, shared: &Shared, start: &Frame) {
        let mut map = self.map.lock();
        shared.pipeline.restart(start);
        shared.inputs.send(Input::Terrain(map.restart()));
    }

    /// Returns the latest snapshot.
    fn update(&self, shared: &Shared, cloud: Option<wire::PointCloud2>) -> Option<Arc<Terrain>> {
        let mut map = self.map.lock();
        let cloud = cloud.filter(|cloud| !shared.timeline.is_outdated(cloud.header.stamp.nanos()));
        let mapped = cloud.and_then(|cloud| map.map(shared.timeline.now(), &cloud));
        mapped.or_else(|| map.refresh()).map(|it| shared.inputs.send(Input::Terrain(it)));
        map.route().map(|route| shared.inputs.send(route));
        map.latest.clone()
    }

    fn take(&self, patience: Duration) -> Option<rmw::PointCloud2> {
        let mut waiting = self.waiting.lock();
        self.posted.wait_while_for(&mut waiting, |waiting| waiting.is_none(), patience);
        waiting.take()
    }
}

/// The mapper thread. It publishes the map, if someone listens who has not seen it; and the route.
pub fn map(
    shared: &Shared,
    publisher: Publisher<PointCloud2>,
    routes: Publisher<Path>,
    page: &std::sync::OnceLock<crate::live::Page>,
) {
    let Shared { clouds, timeline, .. } = shared;
    let outputs = shared.pipeline.outputs();
    // When the map last went out; its revision, and to how many.
    let mut shown: Option<(Instant, (u64, usize))> = None;
    let mut route = Vec::new();
    while !shared.shutdown.is_requested() {
        let cloud = clouds.take(POLL);
        let cloud = cloud.as_ref().map(wire::PointCloud2::from);
        let cloud = cloud.filter(|cloud| await_pose(shared, &cloud.header));
        let Some(terrain) = clouds.update(shared, cloud) else { continue };
        let planned = clouds.map.lock().router.path().to_vec();
        if planned != route {
            route = planned;
            send(&routes, convert::path(outputs.header(timeline.now()), &route));
        }
        let audience = publisher.get_subscription_count().unwrap_or(0);
        let showing = (terrain.revision(), audience);
        if shown.is_none_or(|(at, before)| before != showing && at.elapsed() >= MAP_PERIOD) {
            shown = Some((Instant::now(), showing));
            page.get().inspect(|page| page.show_terrain(terrain.clone()));
            if audience > 0 {
                send(&publisher, outputs.terrain_map(timeline.now(), &terrain));
            }
        }
    }
}

/// Waits until the robot's pose and the transforms at the cloud's stamp are known, as far as they
/// will be. Returns `false` for a cloud from before a jump back, which must not wait until it is new.
fn await_pose(shared: &Shared, header: &wire::Header) -> bool {
    let Shared { pipeline, timeline, .. } = shared;
    let (stamp, jumps) = (header.stamp.nanos(), timeline.heard().jumps);
    if timeline.is_outdated(stamp) {
        return false;
    }
    let wait = |patience, waits: &dyn Fn() -> bool| shared.wait_while(patience, GLANCE, waits);
    wait(Duration::MAX, &|| timeline.gate.is_held() || pipeline.last_tick().is_none());
    if timeline.simulated {
        let is_near = |tick: i64| (TF_PATIENCE / 2..=wire::SECOND).contains(&(stamp - tick));
        wait(TICK_PATIENCE, &|| pipeline.last_tick().is_some_and(is_near));
    }
    wait(Duration::from_nanos(TF_PATIENCE as u64), &|| pipeline.awaits_transform(header));
    stamp == 0 || timeline.heard().jumps == jumps
}
