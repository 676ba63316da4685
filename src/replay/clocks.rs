//! Which clock a bag's headers are stamped by, and how to bring them onto the replay's.

use crate::bag::{BagMessage, BagTopic};
use crate::wire::{
    self, AudioData, AudioInfo, Flag, Int16MultiArray, Message, SECOND, TfMessage, Time, Twist,
    TwistStamped,
};
use std::collections::{BTreeMap, VecDeque};

/// No delay explains more than this between a stamp and its arrival.
pub const FAR: i64 = 10 * SECOND;
/// The most that another clock may fall behind before it is taken to run slow, and not to be late.
const SLACK: i64 = SECOND / 20;
const MAX_CLOCKS: usize = 8;
const MAX_MARKS: usize = 20_000;

pub fn is_clock(topic: &BagTopic) -> bool {
    topic.name == "/clock" && topic.type_name == "rosgraph_msgs/msg/Clock" && topic.count > 0
}

/// The time in a `/clock` message, or in the header that begins any other.
pub fn leading_stamp(cdr: &[u8]) -> Option<i64> {
    wire::decode::<Time>(cdr).ok().map(Time::nanos)
}

/// `/clock`, made to go on where a reset of the simulator takes it back.
#[derive(Debug, Clone, Copy)]
pub struct SimulatedClock {
    pub now: i64,
    /// `now` less the simulator's own time.
    pub shift: i64,
    pub resets: u32,
}

impl SimulatedClock {
    pub fn starting_at(now: i64) -> Self {
        Self { now: now.max(0), shift: 0, resets: 0 }
    }

    pub fn set(&mut self, time: i64) {
        let time = time.max(0);
        if time + self.shift < self.now {
            self.shift = (self.now - time).min(i64::MAX / 4);
            self.resets += 1;
        }
        self.now = self.now.max(time + self.shift);
    }
}

/// Moves stamps that are on any other clock, such as a sensor's own, onto the replay's. Topics that
/// share a clock are moved alike, so a cloud still meets the transform that has its stamp.
#[derive(Default)]
pub struct Restamper {
    /// By topic: how far its first stamp lay behind its arrival, or `None` once one has been near;
    /// and whether it is latched.
    topics: BTreeMap<String, (Option<i64>, bool)>,
    /// The one that was used last is first.
    clocks: VecDeque<OtherClock>,
}

/// Its recent stamps and the times that they stand for, both rising. Never empty.
struct OtherClock(VecDeque<(i64, i64)>);

impl Restamper {
    /// `time` is when the message arrives, and `shift` that of the [`SimulatedClock`].
    pub fn apply(&mut self, message: &mut BagMessage, time: i64, shift: i64) {
        let BagMessage { topic, data, .. } = message;
        let mut moved =
            |stamp| Some(self.translate(topic, stamp, time, shift)).filter(|t| *t != stamp);
        match topic.type_name.as_str() {
            Flag::TYPE | Twist::TYPE | TwistStamped::TYPE => {}
            AudioData::TYPE | AudioInfo::TYPE | Int16MultiArray::TYPE => {}
            TfMessage::TYPE => {
                let Ok(mut tf) = wire::decode::<TfMessage>(data) else { return };
                let mut has_moved = false;
                for stamp in tf.transforms.iter_mut().map(|transform| &mut transform.header.stamp) {
                    if let Some(new) = moved(stamp.nanos()) {
                        (*stamp, has_moved) = (Time::from_nanos(new), true);
                    }
                }
                if has_moved {
                    wire::encode(&tf, data);
                }
            }
            // In place, since it may be megabytes of points.
            _ => {
                let Some(new) = leading_stamp(data).and_then(moved) else { return };
                let Time { sec, nanosec } = Time::from_nanos(new);
                let bytes = if data[1] == 0 { u32::to_be_bytes } else { u32::to_le_bytes };
                data[4..12].copy_from_slice([sec as u32, nanosec].map(bytes).as_flattened());
            }
        }
    }

    fn translate(&mut self, topic: &BagTopic, stamp: i64, time: i64, shift: i64) -> i64 {
        if stamp == 0 {
            return 0;
        }
        let is_near = time.abs_diff(stamp + shift) <= FAR as u64;
        let first = (Some(time - stamp), topic.is_latched);
        let (lag, _) = self.topics.entry(topic.name.clone()).or_insert(first);
        *lag = lag.filter(|_| !is_near);
        if lag.is_none() {
            return stamp + shift;
        }
        let known = self.clocks.iter().position(|clock| clock.explains(stamp, time));
        let clock = known.and_then(|index| self.clocks.remove(index));
        self.clocks.truncate(MAX_CLOCKS - 1);
        self.clocks.push_front(clock.unwrap_or_else(|| OtherClock([(stamp, time)].into())));
        self.clocks[0].translate(stamp, time)
    }

    /// The topics that are on another clock, and how far behind that began. A latched message, such
    /// as a map, may simply be old.
    pub fn moved(&self) -> impl Iterator<Item = (&str, i64)> {
        let fresh = self.topics.iter().filter(|(_, (_, is_latched))| !is_latched);
        fresh.filter_map(|(name, (lag, _))| Some((name.as_str(), (*lag)?)))
    }
}

impl OtherClock {
    fn newest(&self) -> (i64, i64) {
        self.0[self.0.len() - 1]
    }

    fn explains(&self, stamp: i64, time: i64) -> bool {
        let (newest, newest_time) = self.newest();
        (stamp - newest).abs_diff(time - newest_time) <= FAR as u64
    }

    /// It keeps the order of stamps, and gives the same time for the same stamp.
    fn translate(&mut self, stamp: i64, time: i64) -> i64 {
        let (newest, newest_time) = self.newest();
        if stamp > newest {
            let time =
                (newest_time + (stamp - newest)).clamp(time - SLACK, time).max(newest_time + 1);
            self.0.push_back((stamp, time));
            while self.0.len() > MAX_MARKS || self.0[0].1 < time - 2 * FAR {
                self.0.pop_front();
            }
            return time;
        }
        let next = self.0.partition_point(|&(marked, _)| marked < stamp);
        let (end, end_time) = self.0[next];
        let Some((start, start_time)) = next.checked_sub(1).map(|index| self.0[index]) else {
            return end_time - (end - stamp);
        };
        let share = (end - stamp) as f64 / (end - start) as f64;
        end_time - ((end_time - start_time) as f64 * share).round() as i64
    }
}
