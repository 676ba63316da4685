//! A golden bag that is small enough to commit: the commands and the root's pose, thinned and rounded,
//! with every cue and every new reason to stop.

use super::Outcome;
use crate::bag::{Bag, BagError, BagWriter, Durability, Messages};
use crate::output::Output;
use crate::output::origin::GOLDEN;
use crate::pipeline::{Outputs, published_root, topics};
use crate::wire::{self, Message, SECOND, Status, Text};
use limber_core::Frame;
use limber_core::math::Quat;
use limber_io::Robot;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const SAMPLE_PERIOD: i64 = SECOND / 20;
/// 6e-8, in radians or metres. The zero bits below it compress away.
const STEP: f64 = 1.0 / (1 << 24) as f64;

/// The bag holds the ticks whose numbers are multiples of `stride`, and the last.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Thinning {
    version: u32,
    /// Of a tick, in nanoseconds.
    pub period: i64,
    pub stride: NonZeroU64,
    /// It also holds cues and reasons to stop, so where it has none, there were none.
    #[serde(default)]
    pub has_events: bool,
}

impl Thinning {
    /// `None` for a bag that holds every tick.
    pub fn of(path: &Path, bag: &Bag) -> Outcome<Option<Self>> {
        let Some(message) = bag.read(|topic| topic.name[1..] == *GOLDEN).next()? else {
            return Ok(None);
        };
        let text = wire::decode::<Text>(&message.data).unwrap_or_default().data;
        let thinning = serde_json::from_str(&text).ok().filter(|it: &Self| it.version == VERSION);
        let problem = format!("is not a golden bag of version {VERSION}; use a newer limber");
        thinning.map(Some).ok_or_else(|| format!("{}: {problem}", path.display()).into())
    }
}

/// The messages of one of limber's outputs.
pub fn read<M: Message>(bag: &Bag, name: &str) -> Messages {
    bag.read(|topic| topic.name[1..] == *name && topic.type_name == M::TYPE)
}

/// Picks out each reason to stop that is not the one before it.
#[derive(Default)]
pub struct Stops(String);

impl Stops {
    pub fn is_new(&mut self, status: &Status) -> bool {
        let reason = &status.stop_reason;
        !reason.is_empty() && std::mem::replace(&mut self.0, reason.clone()) != *reason
    }
}

pub struct GoldenWriter {
    pub path: PathBuf,
    writer: BagWriter,
    outputs: Outputs,
    thinning: Thinning,
    ticks: u64,
    /// Of the first tick.
    stamp: i64,
    stops: Stops,
    urdf: Text,
}

impl GoldenWriter {
    pub fn create(output: Output, robot: &Robot, period: i64) -> Outcome<Self> {
        let (path, writer) = (output.name.clone(), BagWriter::create(output)?);
        let stride = NonZeroU64::new((SAMPLE_PERIOD / period) as u64).unwrap_or(NonZeroU64::MIN);
        let (urdf, stops) = (Text { data: robot.urdf.clone() }, Stops::default());
        let (outputs, thinning) = (
            Outputs::new(robot.rig.clone()),
            Thinning { version: VERSION, period, stride, has_events: true },
        );
        Ok(Self { path, writer, outputs, thinning, ticks: 0, stamp: 0, stops, urdf })
    }

    pub fn record(&mut self, frame: &Frame) -> Result<(), BagError> {
        if self.ticks == 0 {
            self.stamp = frame.stamp;
            let data = serde_json::to_string(&self.thinning).expect("it is plain numbers");
            for (topic, text) in [(GOLDEN, &Text { data }), (topics::ROBOT_DESCRIPTION, &self.urdf)]
            {
                self.writer.write(topic, Durability::TransientLocal, self.stamp, text)?;
            }
        }
        self.ticks += 1;
        if self.was_due() {
            self.write(frame)?;
        }
        let time = self.time();
        if let Some(status) = self.outputs.status(frame).filter(|it| self.stops.is_new(it)) {
            self.writer.write(topics::STATUS, Durability::Volatile, time, &status)?;
        }
        let mut cues = self.outputs.cues(frame);
        cues.try_for_each(|cue| self.writer.write(topics::CUE, Durability::Volatile, time, &cue))
    }

    /// By the tick's number, since a recording's stamps may go back.
    fn time(&self) -> i64 {
        self.stamp + (self.ticks as i64 - 1) * self.thinning.period
    }

    pub fn finish(mut self, last: &Frame) -> Result<(), BagError> {
        if !self.was_due() {
            self.write(last)?;
        }
        self.writer.finish()
    }

    fn was_due(&self) -> bool {
        self.ticks.saturating_sub(1) % self.thinning.stride == 0
    }

    fn write(&mut self, frame: &Frame) -> Result<(), BagError> {
        let round = |value: f64| (value / STEP).round() * STEP + 0.0;
        let mut frame = Frame {
            positions: frame.positions.iter().copied().map(round).collect(),
            velocities: Vec::new(),
            efforts: frame.efforts.iter().copied().map(round).collect(),
            root_to_odom: published_root(frame),
            measured_base_to_odom: None,
            root_velocity: Default::default(),
            root_angular_velocity: Default::default(),
            ..*frame
        };
        let root = &mut frame.root_to_odom;
        root.translation.vector = root.translation.vector.map(round);
        root.rotation = Quat::new_unchecked(root.rotation.coords.map(round).into());
        let time = self.time();
        let commands = self.outputs.joint_commands(&frame);
        self.writer.write(topics::JOINT_COMMANDS, Durability::Volatile, time, &commands)?;
        let Some(odometry) = self.outputs.odometry(&frame) else { return Ok(()) };
        self.writer.write(topics::ODOMETRY, Durability::Volatile, time, &odometry)
    }
}
