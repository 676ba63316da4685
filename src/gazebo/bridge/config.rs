//! Reads ros_gz_bridge's configuration file.

use crate::gazebo::topics::Kind::{self, *};
use limber_core::{Error, Located};
use limber_io::yaml;
use serde::Deserialize;
use std::path::Path;

const CARRIED: [Kind; 10] =
    [Actuators, Clock, Cloud, Contacts, Image, Imu, JointState, Pose, Poses, Trajectory];
const DEFAULT_QUEUE: u32 = 10;

#[derive(Debug)]
pub struct Route {
    pub ros: String,
    pub gazebo: String,
    pub kind: Kind,
    /// The depth of the ROS end's history.
    pub queue: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    topic_name: Option<String>,
    ros_topic_name: Option<String>,
    gz_topic_name: Option<String>,
    ros_type_name: String,
    gz_type_name: String,
    direction: Option<String>,
    publisher_queue: Option<u32>,
    subscriber_queue: Option<u32>,
    /// It only saves work, so it is safe to pass over.
    #[serde(rename = "lazy")]
    _lazy: Option<bool>,
}

pub fn read(path: &Path) -> Result<Vec<Route>, Error> {
    let (text, source) = (yaml::read_text(path)?, path.display().to_string());
    let entries: Vec<Located<Entry>> = yaml::parse_foreign(&text, &source)?;
    if entries.is_empty() {
        return Err(yaml::located(&text, &source, None, "it lists no topics"));
    }
    let at = |line, fault: String| yaml::located(&text, &source, Some(line), &fault);
    entries.into_iter().map(|Located(line, entry)| route(entry).map_err(|f| at(line, f))).collect()
}

fn route(entry: Entry) -> Result<Route, String> {
    let (ros, gazebo) = match (entry.topic_name, entry.ros_topic_name, entry.gz_topic_name) {
        (None, Some(ros), Some(gazebo)) => (ros, gazebo),
        (Some(name), None, None) | (None, Some(name), None) | (None, None, Some(name)) => {
            (name.clone(), name)
        }
        _ => return Err("give either `topic_name`, or `ros_topic_name` and `gz_topic_name`".into()),
    };
    let gazebo_type = entry.gz_type_name.replace("ignition.msgs.", "gz.msgs.");
    let types = [entry.ros_type_name.as_str(), &gazebo_type];
    let kind = CARRIED.into_iter().find(|kind| kind.types() == types).ok_or_else(|| {
        let carried = CARRIED.map(|kind| kind.types().join(" with ")).join("\n  ");
        let pair = types.join(" with ");
        format!(
            "this bridge does not carry {pair}; use ros_gz_bridge for it. It carries:\n  {carried}"
        )
    })?;
    let way = kind.direction();
    if entry.direction.as_deref() != Some(way) {
        return Err(format!("this bridge carries {} one way; set `direction: {way}`", types[0]));
    }
    let queue = if kind.is_command() { entry.subscriber_queue } else { entry.publisher_queue };
    Ok(Route { ros, gazebo, kind, queue: queue.unwrap_or(DEFAULT_QUEUE).clamp(1, 10_000) })
}
