//! The input topics. All run on workers: rclrs queues any other callback without bound.

use super::inlet::{Inlet, QosRequest, Reader};
use super::parameters::Parameters;
use super::{Result, Shared};
use crate::pipeline::{Incoming, Topic, Visit, named_positions};
use crate::wire::{Live, Time};
use rclrs::{Node, QoSProfile, Worker};
use ros_env::geometry_msgs::msg::TwistStamped;
use ros_env::rosgraph_msgs::msg::Clock;
use ros_env::sensor_msgs::msg::rmw::PointCloud2;
use std::sync::Arc;

/// Deep enough for a burst; only the latest target reaches a tick anyway.
const DEPTH: u32 = 100;
pub const JOINT_STATES: &str = Topic::JointStates.name();
pub const CLOCK: &str = "/clock";

pub fn subscribe(node: &Node, parameters: &Parameters, shared: &Arc<Shared>) -> Result<Vec<Inlet>> {
    let (worker, cloud_worker) =
        (node.create_worker(shared.clone()), node.create_worker(shared.clone()));
    let qos = QoSProfile::topics_default().keep_last(DEPTH);
    let usual = QosRequest { qos, takes_latched: false };
    let newest = QosRequest { qos: qos.keep_last(1), ..usual };
    let cloud_qos = if parameters.terrain_reliable { qos } else { qos.best_effort() };
    let clouds = QosRequest { qos: cloud_qos.keep_last(1), takes_latched: true };

    // The rmw type spares a copy of the points.
    let terrain = Inlet::new(
        &cloud_worker,
        Topic::Terrain.name(),
        clouds,
        |shared, cloud: PointCloud2, info| {
            shared.sensor.announce(shared);
            shared.clouds.post(cloud, &info, shared);
        },
    )?;
    shared.sensor.topic.get_or_init(|| terrain.topic.clone());

    let mut inlets = vec![terrain];
    // Transforms go first, so that they are handled before the targets that came with them.
    let (tf, others): (Vec<Topic>, _) = Topic::ALL.iter().partition(|topic| topic.is_tf());
    for topic in tf.into_iter().rev().chain(others) {
        let (name, request) = match topic {
            Topic::EmergencyStop => continue,
            Topic::Imu | Topic::ImuData if !shared.rig.settings.gait.balance => continue,
            Topic::Imu | Topic::ImuData => (topic.name(), newest),
            Topic::Tf => ("/tf", usual),
            Topic::TfStatic => ("/tf_static", QosRequest { qos: qos.transient_local(), ..usual }),
            _ => (topic.name(), usual),
        };
        let subscriber = Subscriber { worker: &worker, name, request };
        inlets.extend(topic.visit(&subscriber).transpose()?.map(|inlet| match topic {
            Topic::CmdVel => inlet.or(Reader::new(&worker, |shared, m: TwistStamped, _| {
                accept(shared, &Incoming::CmdVel(m.twist.into()));
            })),
            _ => inlet,
        }));
    }
    inlets.extend(super::speech::subscribe(node, shared)?);
    if parameters.use_sim_time {
        inlets.push(Inlet::new(&worker, CLOCK, newest, |shared, clock: Clock, _| {
            shared.timeline.hear(Time::from(clock.clock).nanos());
        })?);
    }
    Ok(inlets)
}

struct Subscriber<'a> {
    worker: &'a Worker<Arc<Shared>>,
    name: &'static str,
    request: QosRequest,
}

impl<M: Live> Visit<M, Incoming, Result<Inlet>> for Subscriber<'_> {
    fn visit(&self, wrap: fn(M) -> Incoming) -> Option<Result<Inlet>> {
        let handle = move |shared: &Shared, m: M::Ros, _| accept(shared, &wrap(m.into()));
        Some(Inlet::new(self.worker, self.name, self.request, handle))
    }
}

#[cfg(not(feature = "ros-gz"))]
impl Visit<crate::wire::Contacts, Incoming, Result<Inlet>> for Subscriber<'_> {
    fn visit(&self, _: fn(crate::wire::Contacts) -> Incoming) -> Option<Result<Inlet>> {
        None
    }
}

fn accept(shared: &Shared, message: &Incoming) {
    let is_outdated = |stamp: Time| shared.timeline.is_outdated(stamp.nanos());
    match message {
        Incoming::CmdVel(_) | Incoming::GoalPose(_) => shared.sensor.look(shared),
        Incoming::Imu(m) | Incoming::ImuData(m) if is_outdated(m.header.stamp) => return,
        Incoming::Contacts(m) if is_outdated(m.header.stamp) => return,
        Incoming::JointStates(m) if is_outdated(m.header.stamp) => return,
        Incoming::JointStates(m) => {
            let known = named_positions(&shared.rig, m);
            shared.measured.lock().measure(shared.timeline.now(), known);
        }
        _ => {}
    }
    shared.tell(|pipeline| pipeline.accept(shared.timeline.now(), message));
}
