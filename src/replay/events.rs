//! Compares what a run's motion does not show with a golden bag: its cues, and why it stopped.

use super::Outcome;
use super::golden::{self, Stops};
use crate::bag::{Bag, Messages};
use crate::pipeline::{Outputs, topics};
use crate::wire::{self, Status, Text, in_seconds};
use limber_core::Frame;

/// A name, and a time on the golden bag's log clock.
type Event = (String, i64);

pub struct Events {
    outputs: Outputs,
    cues: Messages,
    statuses: Messages,
    /// This run's, and the golden one's.
    stops: [Stops; 2],
    /// The log times of the first tick and of the last so far.
    zero: i64,
    now: i64,
    /// The first difference in the cues, and in the stops.
    differences: [Option<String>; 2],
}

impl Events {
    pub fn new(bag: &Bag, outputs: Outputs, zero: i64) -> Self {
        let cues = golden::read::<Text>(bag, topics::CUE);
        let statuses = golden::read::<Status>(bag, topics::STATUS);
        let (stops, differences) = Default::default();
        Self { outputs, cues, statuses, stops, zero, now: zero, differences }
    }

    /// `now` is the log time that the golden bag has for this tick.
    pub fn observe(&mut self, frame: &Frame, now: i64) -> Outcome<()> {
        self.now = now;
        for Text { data } in Vec::from_iter(self.outputs.cues(frame)) {
            let (ours, golden) = (Some((data, now)), self.next_cue()?);
            if ours != golden {
                self.differ(0, ours, golden);
            }
        }
        // When it stopped shows in the motion, to which a tolerance applies.
        if let Some(status) = self.outputs.status(frame).filter(|it| self.stops[0].is_new(it)) {
            let golden = self.next_stop()?;
            if golden.as_ref().is_none_or(|(reason, _)| *reason != status.stop_reason) {
                self.differ(1, Some((status.stop_reason, now)), golden);
            }
        }
        Ok(())
    }

    /// A line for each kind of event that differed up to the last tick.
    pub fn differences(mut self) -> Outcome<impl Iterator<Item = String>> {
        for (kind, left) in [self.next_cue()?, self.next_stop()?].into_iter().enumerate() {
            if left.as_ref().is_some_and(|(_, time)| *time <= self.now) {
                self.differ(kind, None, left);
            }
        }
        Ok(self.differences.into_iter().flatten())
    }

    fn next_cue(&mut self) -> Outcome<Option<Event>> {
        let Some(message) = self.cues.next()? else { return Ok(None) };
        Ok(Some((wire::decode::<Text>(&message.data)?.data, message.log_time)))
    }

    fn next_stop(&mut self) -> Outcome<Option<Event>> {
        while let Some(message) = self.statuses.next()? {
            let status = Status::decode(&message.data)?;
            if self.stops[1].is_new(&status) {
                return Ok(Some((status.stop_reason, message.log_time)));
            }
        }
        Ok(None)
    }

    fn differ(&mut self, kind: usize, ours: Option<Event>, golden: Option<Event>) {
        let [ours, golden] = [ours, golden].map(|event| match event {
            Some((name, time)) => format!("`{name}` at {:.3} s", in_seconds(time - self.zero)),
            None => "no more".to_owned(),
        });
        let label = ["cue", "stop"][kind];
        self.differences[kind]
            .get_or_insert(format!("{label:<10} it has {golden}, where this run has {ours}"));
    }
}
