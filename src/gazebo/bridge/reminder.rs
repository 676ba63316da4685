//! Repeats the subscriptions between the bridge and Gazebo.
//!
//! A gz-transport subscriber tells a publisher of itself in one datagram. A busy process drops that,
//! and then never sends the topic. The datagram goes again whenever another node joins the topic at
//! either end, so a second node joins each for an instant.

use crate::runtime::Shutdown;
use gz_msgs_common::GzMessage;
use gz_transport::Node;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Reminder {
    /// Each topic, and how the bridge has joined it.
    topics: Vec<(String, Join)>,
}

type Join = fn(&mut Node, &str);

impl Reminder {
    pub fn subscribed<G: GzMessage>(&mut self, topic: &str) {
        let join: Join =
            |node, topic| _ = node.subscribe(topic, drop::<G>) && node.unsubscribe(topic);
        self.topics.push((topic.into(), join));
    }

    pub fn advertised<G: GzMessage>(&mut self, topic: &str) {
        self.topics.push((topic.into(), |node, topic| drop(node.advertise::<G>(topic))));
    }

    pub fn run(self, shutdown: &Shutdown) {
        let Some(mut node) = Node::new() else { return };
        let mut reminded = Instant::now();
        while !shutdown.is_requested() {
            std::thread::sleep(super::POLL);
            if reminded.elapsed() > PERIOD {
                self.topics.iter().for_each(|(topic, join)| join(&mut node, topic));
                reminded = Instant::now();
            }
        }
    }
}
