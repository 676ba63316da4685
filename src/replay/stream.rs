//! The input messages of several bags as one stream, on one clock.

use super::clocks::{FAR, Restamper, SimulatedClock, is_clock, leading_stamp};
use super::remap::{self, Remap};
use crate::bag::{Bag, BagError, BagMessage, BagTopic, Messages};
use crate::pipeline::Topic;
use crate::wire::SECOND;
use itertools::Itertools;

/// A message, and when it arrives on the replay's clock.
pub struct Arrival {
    pub time: i64,
    pub message: BagMessage,
    /// How often the simulator had been reset by then.
    pub resets: u32,
}

pub struct Stream {
    pub remaps: Vec<Remap>,
    /// Later messages are left out.
    pub end: i64,
    /// The inputs that the bags have a topic for, even one that is empty or of the wrong type.
    pub inputs: Vec<Topic>,
    bags: Vec<Messages>,
    /// `None` when the replay runs on the log's clock.
    simulated: Option<SimulatedClock>,
    restamper: Restamper,
    next: Option<Arrival>,
    /// Of all the bags' messages, and of the last one that was read.
    log_times: Option<[i64; 2]>,
    log_time: i64,
}

impl Stream {
    /// With `follows_clock`, a `/clock` that is not the log's own becomes the replay's.
    pub fn new(bags: &[Bag], remaps: Vec<Remap>, follows_clock: bool) -> Result<Self, BagError> {
        let mut ticks = Vec::new();
        for bag in bags.iter().filter(|_| follows_clock) {
            let first = bag.read(is_clock).next()?;
            ticks.extend(first.and_then(|tick| Some((tick.log_time, leading_stamp(&tick.data)?))));
        }
        let simulated =
            ticks.into_iter().min().filter(|(log, time)| log.abs_diff(*time) > FAR as u64);
        let wanted = |topic: &BagTopic| {
            simulated.is_some() && is_clock(topic) || !remap::inputs_of(topic, &remaps).is_empty()
        };
        let log_times = bags.iter().filter_map(Bag::times);
        let topics = bags.iter().flat_map(|bag| &bag.topics);
        Ok(Self {
            inputs: topics.flat_map(|topic| remap::inputs_of(topic, &remaps)).collect(),
            bags: bags.iter().map(|bag| bag.read(wanted)).collect(),
            end: i64::MAX,
            simulated: simulated.map(|(_, time)| SimulatedClock::starting_at(time)),
            restamper: Restamper::default(),
            next: None,
            log_times: log_times.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            log_time: 0,
            remaps,
        })
    }

    pub fn next_time(&mut self) -> Result<Option<i64>, BagError> {
        while self.next.is_none() {
            let Some(message) = self.earliest()? else { break };
            self.log_time = message.log_time;
            match &mut self.simulated {
                Some(clock) if is_clock(&message.topic) => {
                    let resets = clock.resets;
                    leading_stamp(&message.data).into_iter().for_each(|time| clock.set(time));
                    // It feeds no input, but tells of the reset when that happens.
                    self.next = (clock.resets > resets).then(|| self.place(message));
                }
                _ => self.next = Some(self.place(message)),
            }
        }
        Ok(self.next.as_ref().map(|next| next.time).filter(|&time| time <= self.end))
    }

    /// The next message, if it has arrived by `now`.
    pub fn take(&mut self, now: i64) -> Result<Option<Arrival>, BagError> {
        let is_due = self.next_time()?.is_some_and(|time| time <= now);
        Ok(self.next.take_if(|_| is_due))
    }

    /// Whether the last look for a message found none, even past the end.
    pub fn has_run_out(&self) -> bool {
        self.next.is_none()
    }

    /// Whether the topic's past still holds at a later start. A hit or a velocity does not, though `rostopic pub` latches it.
    pub fn is_latched(topic: &BagTopic, remaps: &[Remap]) -> bool {
        let inputs = remap::inputs_of(topic, remaps);
        let passes = inputs.iter().any(|it| matches!(it, Topic::Impact | Topic::CmdVel));
        topic.is_latched && !passes || inputs.contains(&Topic::TfStatic)
    }

    /// Spares the reading of most messages from before `time`, but of none that is latched.
    pub fn hurry_to(&mut self, time: i64) {
        // A simulated time is known only by reading up to it.
        for bag in self.bags.iter_mut().filter(|_| self.simulated.is_none()) {
            bag.hurry_to(time, |topic| Self::is_latched(topic, &self.remaps));
        }
    }

    /// The share of the bags that has been read.
    pub fn progress(&self) -> Option<f64> {
        let [first, last] = self.log_times?;
        Some((self.log_time - first) as f64 / (last - first).max(1) as f64)
    }

    /// The damage that reading has met.
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.bags.iter().flat_map(|bag| &bag.warnings)
    }

    /// What has been found out about clocks so far, if any is not the log's.
    pub fn clock_notes(&self) -> Vec<String> {
        let simulated = self.simulated.map(|clock| match clock.resets {
            0 => "simulated: the run follows /clock".to_owned(),
            resets => format!("simulated: the run follows /clock; resets: {resets}"),
        });
        let moved = self.restamper.moved().map(|(topic, lag)| {
            let (seconds, side) = (lag.abs() / SECOND, if lag > 0 { "behind" } else { "ahead" });
            format!("{topic} is stamped by another clock, {seconds} s {side}, and is moved onto the run's")
        });
        simulated.into_iter().chain(moved).collect()
    }

    fn earliest(&mut self) -> Result<Option<BagMessage>, BagError> {
        let waiting = self.bags.iter_mut().map(|bag| Ok(bag.next_time()?.map(|time| (time, bag))));
        let first = waiting.process_results(|bags| bags.flatten().min_by_key(|(time, _)| *time))?;
        first.map_or(Ok(None), |(_, bag)| bag.next())
    }

    fn place(&mut self, mut message: BagMessage) -> Arrival {
        let SimulatedClock { now: time, shift, resets } =
            self.simulated.unwrap_or(SimulatedClock::starting_at(message.log_time));
        // A static transform holds at any time, and is often stamped long before the recording.
        if remap::readers(&message.topic, &self.remaps).any(|input| input != Topic::TfStatic) {
            self.restamper.apply(&mut message, time, shift);
        }
        Arrival { time, message, resets }
    }
}
