//! Where the robot comes from.

use super::{POLL, Result};
use crate::pipeline::topics::ROBOT_DESCRIPTION;
use crate::runtime::Shutdown;
use limber_io::{RigSource, Robot};
use rclrs::{IntoPrimitiveOptions, Node};
use ros_env::std_msgs::msg::String as Text;
use std::time::{Duration, Instant};

const REMINDER: Duration = Duration::from_secs(5);

pub struct Described {
    pub robot: Robot,
    pub source: RigSource,
    /// Someone else publishes its URDF.
    pub is_published: bool,
}

/// `None` when a shutdown came before the URDF.
pub fn load(node: &Node, name: Option<&str>, shutdown: &Shutdown) -> Result<Option<Described>> {
    let source = match name {
        None => RigSource::open("builtin".as_ref())?,
        Some(ROBOT_DESCRIPTION) => RigSource::default(),
        Some(file) => RigSource::open(file.as_ref())?,
    };
    if !source.needs_description() {
        return Ok(Some(Described { robot: source.build()?, source, is_published: false }));
    }
    let Some(urdf) = wait_for_urdf(node, shutdown)? else { return Ok(None) };
    Ok(Some(Described { robot: source.build_with(&urdf)?, source, is_published: true }))
}

fn wait_for_urdf(node: &Node, shutdown: &Shutdown) -> Result<Option<String>> {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let topic = ROBOT_DESCRIPTION.keep_last(1).transient_local();
    let subscription = node.create_subscription(topic, move |urdf: Text| {
        sender.try_send(urdf.data).ok();
    })?;
    let mut next_reminder = Instant::now();
    while !shutdown.is_requested() {
        if let Ok(urdf) = receiver.recv_timeout(POLL) {
            return Ok(Some(urdf));
        }
        if Instant::now() >= next_reminder {
            let topic = subscription.topic_name();
            tracing::info!("waiting for a URDF on {topic}, from a transient-local publisher");
            next_reminder = Instant::now() + REMINDER;
        }
    }
    Ok(None)
}
