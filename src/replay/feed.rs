//! Merges bags and scenarios by time, and turns what is due on a tick into `Input`s.

use super::Outcome;
use super::remap::{self, Remap};
use super::stream::{Arrival, Stream};
use crate::bag::{Bag, BagError, BagMessage, BagTopic};
use crate::pipeline::{CloudMapper, Decoded, DropReason, Pipeline, TF_PATIENCE, Topic};
use crate::scenario::{Action, Scenario, SequenceEvents, Timeline};
use crate::sound::NOTICE;
use crate::wire::{PointCloud2, SECOND, in_seconds};
use limber_core::sequence::Sounds;
use limber_core::terrain::Terrain;
use limber_core::{Command, Controller, GroundPose, Input, Reactions, Restart, Rig};
use std::collections::VecDeque;
use std::sync::Arc;

/// How much TF from before the start is read: as much as the pipeline keeps.
const TF_MEMORY: i64 = 10 * SECOND;
/// The rest waits for the next tick. All that is logged while `/clock` stands still is due at once.
const MAX_TICK_BYTES: usize = 128 << 20;

pub struct Feed {
    /// The stamp of the first tick: the arrival of the first input in a bag, or else 0.
    pub zero: i64,
    pub stream: Stream,
    /// The period and the start of the controller, if a reset of the simulator is to restart it.
    pub restarts_from: Option<(i64, GroundPose)>,
    resets: u32,
    rig: Arc<Rig>,
    pipeline: Arc<Pipeline>,
    mapper: CloudMapper,
    /// From before the start, until the first tick.
    latched: Vec<Arrival>,
    /// For the first tick: which sensors the inputs have.
    opening: Vec<Input>,
    timelines: Vec<Timeline>,
    sequence_events: SequenceEvents,
    /// The scenarios' terrain, until the first tick.
    ground: Vec<[f64; 3]>,
    /// Clouds that wait for their TF, and when each arrived.
    clouds: VecDeque<(i64, PointCloud2<'static>)>,
    terrain: Option<Arc<Terrain>>,
}

impl Feed {
    pub fn new(
        rig: &Arc<Rig>,
        pipeline: Arc<Pipeline>,
        bags: &[Bag],
        remaps: Vec<Remap>,
        scenarios: Vec<Scenario>,
    ) -> Outcome<Self> {
        Self::over(rig, pipeline, Stream::new(bags, remaps, true)?, scenarios)
    }

    pub fn over(
        rig: &Arc<Rig>,
        pipeline: Arc<Pipeline>,
        mut stream: Stream,
        scenarios: Vec<Scenario>,
    ) -> Outcome<Self> {
        let zero = stream.next_time()?;
        scenarios.iter().try_for_each(|scenario| scenario.check(rig, zero.is_some()))?;
        let sequence_events = SequenceEvents::new(rig, &scenarios)?;
        let (timelines, ground): (_, Vec<_>) =
            scenarios.into_iter().map(|s| (s.timeline, s.terrain)).unzip();
        let has = |topic| stream.inputs.contains(&topic);
        let sensors = [
            (has(Topic::Terrain) || ground.iter().any(|g| !g.is_empty()))
                .then_some(Command::TerrainSensor),
            (has(Topic::Imu) || has(Topic::ImuData)).then_some(Command::ImuSensor),
        ];
        Ok(Self {
            opening: sensors.into_iter().flatten().flat_map(|s| pipeline.command(s)).collect(),
            zero: zero.unwrap_or(0),
            stream,
            restarts_from: None,
            resets: 0,
            rig: rig.clone(),
            mapper: CloudMapper::new(pipeline.clone()),
            pipeline,
            latched: Vec::new(),
            timelines,
            sequence_events,
            ground: ground.concat(),
            clouds: VecDeque::new(),
            terrain: None,
        })
    }

    /// Leaves out what the bags hold before `from` and after `to`, but for what a node that started
    /// at `from` would be told or would soon know: TF, and the last message of each latched topic.
    pub fn cut(&mut self, from: Option<i64>, to: Option<i64>) -> Outcome<()> {
        let first = self.zero;
        self.stream.end = to.map_or(i64::MAX, |to| first + to);
        let Some(from) = from else { return Ok(()) };
        self.zero += from;
        self.stream.hurry_to(self.zero - TF_MEMORY);
        while let Some(arrival) = self.stream.take(self.zero - 1)? {
            self.resets = arrival.resets;
            let topic = &arrival.message.topic;
            let is_latched = Stream::is_latched(topic, &self.stream.remaps);
            let inputs = remap::inputs_of(topic, &self.stream.remaps);
            if inputs.iter().all(|input| input.is_tf()) {
                for input in inputs {
                    if is_latched || arrival.time >= self.zero - TF_MEMORY {
                        self.deliver(self.zero, input, &arrival.message);
                    }
                }
            } else if is_latched {
                self.latched.retain(|earlier| earlier.message.topic != *topic);
                self.latched.push(arrival);
            }
        }
        if self.stream.has_run_out() {
            let seconds = in_seconds(from);
            return Err(format!("--from is {seconds}, which is past the bags' last input").into());
        }
        Ok(())
    }

    /// For a run in real time: see [`Speaker::expect`](crate::sound::Speaker::expect).
    pub fn coming_sounds(&self, now: i64) -> Sounds {
        self.sequence_events.coming_sounds(now - self.zero)
    }

    /// When a run in real time is to begin, for a sound at its start to be heard whole.
    pub fn lead_in(&self) -> i64 {
        let notice = (NOTICE * SECOND as f64) as i64;
        self.zero - if self.coming_sounds(self.zero - notice).is_empty() { 0 } else { notice }
    }

    /// What is left of the scenarios, for [`Self::rewind`].
    pub fn bookmark(&self) -> (Vec<Timeline>, SequenceEvents) {
        (self.timelines.clone(), self.sequence_events.clone())
    }

    /// `stream` is of the same bags. The map stays.
    pub fn rewind(&mut self, stream: Stream, bookmark: (Vec<Timeline>, SequenceEvents)) {
        (self.stream, (self.timelines, self.sequence_events), self.resets) = (stream, bookmark, 0);
    }

    pub fn is_done(&mut self) -> Result<bool, BagError> {
        let is_placed = self.clouds.is_empty() && !self.pipeline.has_waiting();
        let played = self.timelines.iter().all(Timeline::is_done) && is_placed;
        Ok(played && self.sequence_events.is_done() && self.stream.next_time()?.is_none())
    }

    /// Replaces `inputs` with those for the tick at `now`. Returns the new snapshot, if they hold one.
    pub fn gather(
        &mut self,
        now: i64,
        inputs: &mut Vec<Input>,
    ) -> Result<Option<Arc<Terrain>>, BagError> {
        inputs.clear();
        inputs.append(&mut self.opening);
        if !self.ground.is_empty() {
            self.terrain = self.mapper.map_world(now, &std::mem::take(&mut self.ground));
        }
        for Arrival { message, resets, .. } in self.due(now)? {
            if resets > self.resets {
                self.resets = resets;
                inputs.extend(self.restart());
            }
            for input in remap::inputs_of(&message.topic, &self.stream.remaps) {
                inputs.extend(self.deliver(now, input, &message));
            }
        }
        inputs.extend(self.pipeline.due(now));
        let time = now - self.zero;
        for action in self.timelines.iter_mut().flat_map(|timeline| timeline.advance(time)) {
            match action {
                Action::Message(sent) => inputs.extend(self.pipeline.accept_scripted(now, &sent)),
                Action::Command(command) => inputs.extend(self.pipeline.command(command)),
                Action::Cue(name) => inputs.push(Input::Cue(name)),
                Action::Hits(hits) => inputs.extend(
                    Reactions::new(&self.rig, &hits).ok().map(Arc::new).map(Input::Reactions),
                ),
            }
        }
        inputs.extend(self.sequence_events.advance(time).map(Input::Sequence));
        while let Some((_, cloud)) = self.clouds.pop_front_if(|(arrived, cloud)| {
            now - *arrived >= TF_PATIENCE || !self.pipeline.awaits_transform(&cloud.header)
        }) {
            self.map(now, &cloud);
        }
        let terrain = self.terrain.take().or_else(|| self.mapper.refresh());
        inputs.extend(terrain.clone().map(Input::Terrain));
        // First, so that a goal of this tick already waits for its route.
        inputs.splice(..0, self.mapper.route());
        Ok(terrain)
    }

    /// By log time, but TF first: a recorder writes messages of one instant in no fixed order.
    fn due(&mut self, now: i64) -> Result<Vec<Arrival>, BagError> {
        let mut due = std::mem::take(&mut self.latched);
        let mut bytes = 0;
        while bytes < MAX_TICK_BYTES
            && let Some(arrival) = self.stream.take(now)?
        {
            bytes += size_of::<Arrival>() + arrival.message.data.len();
            due.push(arrival);
        }
        due.sort_by_key(|arrival| {
            (arrival.resets, !remap::fits(&arrival.message.topic, Topic::Tf))
        });
        Ok(due)
    }

    /// As the node does when the simulated clock jumps back.
    fn restart(&mut self) -> Option<Input> {
        let (period, start) = self.restarts_from?;
        let fresh = Controller::new(self.rig.clone(), period, start).ok()?;
        self.pipeline.restart(fresh.frame());
        self.clouds.clear();
        self.terrain = Some(self.mapper.restart());
        Some(Input::Restart(Restart::new(fresh)))
    }

    fn deliver(&mut self, now: i64, input: Topic, message: &BagMessage) -> Vec<Input> {
        let BagTopic { name, type_name, encoding, .. } = &*message.topic;
        let decoded = if remap::fits(&message.topic, input) {
            input.decode(type_name, &message.data).map_err(|e| DropReason::Undecodable.because(e))
        } else {
            let wanted = input.types().join(" or ");
            let detail = format!("{name} is {type_name} in {encoding}, not {wanted} in cdr");
            Err(DropReason::WrongType.because(detail))
        };
        match decoded {
            Ok(Decoded::Message(message)) => return self.pipeline.accept(now, &message),
            Ok(Decoded::Heard(heard)) => self.pipeline.hear(now, name, heard),
            Ok(Decoded::Cloud(cloud)) => {
                if self.clouds.is_empty() && !self.pipeline.awaits_transform(&cloud.header) {
                    self.map(now, &cloud);
                } else {
                    self.clouds.push_back((now, cloud.into_owned()));
                }
            }
            Err(why) => self.pipeline.reject(now, input, why),
        }
        Vec::new()
    }

    fn map(&mut self, now: i64, cloud: &PointCloud2) {
        self.terrain = self.mapper.map(now, cloud).or(self.terrain.take());
    }
}
