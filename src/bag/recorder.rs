//! What a run writes to its bag, and when.

use super::Durability::{TransientLocal, Volatile};
use super::map_log::MapLog;
use super::{BagError, BagWriter};
use crate::pipeline::links::LinkPairs;
use crate::pipeline::{Outputs, Pipeline, Topic, topics};
use crate::sound::SoundLog;
use crate::wire::{self, Message, PointCloud2, PointField, SECOND, Text, TfMessage};
use limber_core::Frame;
use limber_core::terrain::Terrain;
use limber_io::Robot;
use std::sync::Arc;

const DIAGNOSTICS_PERIOD: i64 = SECOND;
const LINKS_PERIOD: i64 = SECOND / 50;

pub struct Recorder {
    writer: BagWriter,
    robot: Robot,
    outputs: Outputs,
    pipeline: Arc<Pipeline>,
    links: LinkPairs,
    map: MapLog,
    sounds: SoundLog,
    has_begun: bool,
    /// The last frame's status, when none was due for it.
    unwritten_status: Option<wire::Status>,
    /// Log times, like all but `stamp`.
    next_links: i64,
    next_diagnostics: i64,
    stamp: i64,
    /// The stamp, plus all that stamps have jumped back by: readers sort by it.
    time: i64,
}

impl Recorder {
    pub fn new(writer: BagWriter, robot: &Robot, pipeline: Arc<Pipeline>) -> Self {
        Self {
            writer,
            robot: robot.clone(),
            outputs: pipeline.outputs(),
            pipeline,
            links: LinkPairs::of(robot),
            map: MapLog::new(robot.anatomy.scale),
            sounds: SoundLog::default(),
            has_begun: false,
            unwritten_status: None,
            next_links: i64::MIN,
            next_diagnostics: i64::MIN,
            stamp: 0,
            time: 0,
        }
    }

    /// Sets the time of what is written from now on.
    pub fn advance(&mut self, stamp: i64) {
        let step = stamp - std::mem::replace(&mut self.stamp, stamp);
        self.time = self.time.saturating_add(if step < 0 { 1 } else { step }).min(i64::MAX / 2);
    }

    /// `terrain` is the snapshot that came with this frame's inputs, if one did.
    pub fn record(&mut self, frame: &Frame, terrain: Option<Arc<Terrain>>) -> Result<(), BagError> {
        self.advance(frame.stamp);
        if !std::mem::replace(&mut self.has_begun, true) {
            self.write_robot()?;
        }
        let commands = self.outputs.joint_commands(frame);
        self.writer.write(topics::JOINT_COMMANDS, Volatile, self.time, &commands)?;
        self.write_tf(frame)?;
        if let Some(odometry) = self.outputs.odometry(frame) {
            self.write(topics::ODOMETRY, &odometry)?;
        }
        self.unwritten_status = None;
        match self.outputs.status(frame) {
            Some(status) => self.write(topics::STATUS, &status)?,
            None => self.unwritten_status = Some(self.outputs.status_message(frame)),
        }
        if let Some(footsteps) = self.outputs.footsteps(frame) {
            self.write(topics::FOOTSTEPS, &footsteps)?;
        }
        for cue in self.outputs.cues(frame) {
            self.writer.write(topics::CUE, Volatile, self.time, &cue)?;
        }
        if let Some((files, sounds)) = self.sounds.due(&frame.sounds, self.time) {
            files.iter().try_for_each(|file| self.write(topics::SOUND_FILES, file))?;
            self.write(topics::SOUNDS, &sounds)?;
        }
        if self.time >= self.next_diagnostics {
            self.write_diagnostics()?;
        }
        self.map.observe(terrain);
        self.write_map(false)
    }

    /// At the time of the last frame.
    pub fn write<M: Message>(&mut self, topic: &'static str, message: &M) -> Result<(), BagError> {
        self.writer.write(topic, Volatile, self.time, message)
    }

    pub fn flush(&mut self) -> Result<(), BagError> {
        self.writer.flush()
    }

    /// Ends with the last tick's status, diagnostics and map, and gives the file its name.
    pub fn finish(mut self) -> Result<(), BagError> {
        if let Some(status) = self.unwritten_status.take() {
            self.write(topics::STATUS, &status)?;
        }
        if self.has_begun && self.next_diagnostics != self.time + DIAGNOSTICS_PERIOD {
            self.write_diagnostics()?;
        }
        self.write_map(true)?;
        self.writer.finish()
    }

    fn write_robot(&mut self) -> Result<(), BagError> {
        let description = Text { data: self.robot.urdf.clone() };
        self.writer.write(topics::ROBOT_DESCRIPTION, TransientLocal, self.time, &description)?;
        let transforms = self.outputs.links(&self.links.fixed, self.stamp, &self.robot.rest);
        if transforms.is_empty() {
            return Ok(());
        }
        let fixed = TfMessage { transforms };
        self.writer.write(Topic::TfStatic.name(), TransientLocal, self.time, &fixed)
    }

    fn write_tf(&mut self, frame: &Frame) -> Result<(), BagError> {
        let mut tf = self.outputs.tf(frame).unwrap_or_default();
        if self.time >= self.next_links {
            self.next_links = self.time + LINKS_PERIOD;
            let Frame { stamp, positions, .. } = frame;
            tf.transforms.extend(self.outputs.links(&self.links.moving, *stamp, positions));
        }
        if tf.transforms.is_empty() { Ok(()) } else { self.write(topics::TF, &tf) }
    }

    fn write_diagnostics(&mut self) -> Result<(), BagError> {
        self.next_diagnostics = self.time + DIAGNOSTICS_PERIOD;
        self.write(topics::DIAGNOSTICS, &self.pipeline.diagnostics(self.stamp))
    }

    fn write_map(&mut self, is_last: bool) -> Result<(), BagError> {
        let due = self.map.due(self.time, is_last, &self.outputs);
        let Some((topic, durability, points)) = due else { return Ok(()) };
        let header = self.outputs.header(self.stamp);
        let cloud = PointCloud2::from_points(header, PointField::FLOAT32, &points);
        self.writer.write(topic, durability, self.time, &cloud)
    }
}
