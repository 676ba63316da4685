//! Live audio, and ROS4HRI's people. Neither needs its package to be there when limber is built.

use super::inlet::{Inlet, QosRequest, Reader};
use super::{Result, Shared};
use crate::pipeline::{Heard, Topic};
use crate::wire::{AudioData, AudioInfo, Message};
use rclrs::{DynamicMessage, Node, QoSProfile, SequenceValue, SimpleValue, Value, Worker};
use ros_env::std_msgs::msg::{Bool, Int16MultiArray};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A synthesiser sends a whole sentence's pieces at once.
const DEPTH: u32 = 2000;
const MAX_SPEAKERS: usize = 100;
const SEARCH_PERIOD: Duration = Duration::from_millis(300);

fn hear(shared: &Shared, heard: Heard) {
    shared.pipeline.hear(shared.timeline.now(), "", heard);
}

/// On a worker of their own, since a long message takes milliseconds.
pub fn subscribe(node: &Node, shared: &Arc<Shared>) -> Result<Vec<Inlet>> {
    let worker = node.create_worker(shared.clone());
    let qos = QoSProfile::topics_default().keep_last(DEPTH);
    let name = Topic::SpeechInfo.name();
    let latched = QosRequest { qos: qos.keep_last(1), takes_latched: true };
    // Without its package, nothing here can publish it.
    let info =
        Inlet::with((name, name), latched, Reader::dynamic(&worker, AudioInfo::TYPE, describe));
    let request = QosRequest { qos, takes_latched: false };
    let samples =
        Inlet::new(&worker, Topic::Speech.name(), request, |shared, it: Int16MultiArray, _| {
            hear(shared, Heard::samples(&it.data));
        })?;
    let bytes = Reader::dynamic(&worker, AudioData::TYPE, |shared, message| {
        if let Some(Value::Sequence(SequenceValue::Uint8Sequence(data))) = message.get("data") {
            hear(shared, Heard::Speech(data.to_vec()));
        }
    });
    Ok(info.into_iter().chain([samples.or(bytes)]).collect())
}

fn describe(shared: &Shared, message: &DynamicMessage) {
    let mut info = AudioInfo::default();
    for (field, value) in message.iter() {
        let Value::Simple(value) = value else { continue };
        match (field, value) {
            ("channels", SimpleValue::Uint8(count)) => info.channels = *count,
            ("sample_rate", SimpleValue::Uint32(rate)) => info.sample_rate = *rate,
            ("sample_format", SimpleValue::String(text)) => info.sample_format = text.to_string(),
            ("coding_format", SimpleValue::String(text)) => info.coding_format = text.to_string(),
            _ => {}
        }
    }
    hear(shared, Heard::SpeechInfo(info));
}

/// Each voice and face has topics of its own, which come and go.
pub struct People {
    worker: Worker<Arc<Shared>>,
    speakers: BTreeMap<String, Inlet>,
    searched: Instant,
}

impl People {
    pub fn new(node: &Node, shared: &Arc<Shared>) -> Self {
        Self {
            worker: node.create_worker(shared.clone()),
            speakers: BTreeMap::new(),
            searched: Instant::now(),
        }
    }

    pub fn follow_graph(&mut self, node: &Node, shared: &Shared) {
        if self.searched.elapsed() < SEARCH_PERIOD {
            return;
        }
        self.searched = Instant::now();
        let tell = |shared: &Shared, topic: &str, speaks| {
            shared.pipeline.hear(shared.timeline.now(), topic, Heard::Speaking(speaks));
        };
        for topic in node.get_topic_names_and_types().into_iter().flat_map(|all| all.into_keys()) {
            match Topic::named(&topic) {
                // The frames say all that its messages do.
                Some(Topic::Tracked) => hear(shared, Heard::Tracked),
                Some(Topic::Speaking)
                    if !self.speakers.contains_key(&topic)
                        && self.speakers.len() < MAX_SPEAKERS =>
                {
                    let its = topic.clone();
                    let reader = Reader::new(&self.worker, move |shared, it: Bool, _| {
                        tell(shared, &its, it.data)
                    });
                    let request =
                        QosRequest { qos: QoSProfile::topics_default(), takes_latched: true };
                    let inlet = Inlet::with((Topic::Speaking.name(), &topic), request, reader);
                    self.speakers.extend(inlet.ok().map(|inlet| (topic, inlet)));
                }
                _ => {}
            }
        }
        self.speakers.retain(|topic, inlet| {
            inlet.follow_publishers(node);
            (inlet.publishers == 0).then(|| tell(shared, topic, false)).is_none()
        });
    }
}
