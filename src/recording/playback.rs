//! Runs a controller through a recording's ticks, with the same inputs and the same snapshots.

use super::digest;
use super::format::{DIGESTS, EVENTS, Entry, Event, Gap, MAX_SNAPSHOTS, POINTS, Setup, VERSION};
use crate::bag::{Bag, BagTopic, Messages};
use crate::pipeline;
use crate::pipeline::topics::SOUND_FILES;
use crate::wire::{self, AudioData, PointCloud2, SECOND, Text, UInt8MultiArray};
use itertools::Itertools;
use limber_core::math::Vec3;
use limber_core::sequence::{Director, Sounds};
use limber_core::terrain::{Mapper, Terrain, Viewpoint};
use limber_core::{Command, Controller, GroundPose, Input, Reactions, Restart};
use limber_io::Robot;
use limber_io::audio::Audio;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A longer gap is taken for a wrong number.
const MAX_GAP: i64 = 3600 * SECOND;
/// Past any map's coordinates.
const MAX_START: f64 = 1e12;
const MAX_GAPS_LISTED: usize = 10;

pub struct Playback {
    pub robot: Robot,
    /// Nanoseconds.
    pub period: i64,
    pub start: GroundPose,
    path: PathBuf,
    messages: Messages,
    /// What may make this run differ from the recorded one, such as each gap so far.
    pub notes: Vec<String>,
    director: Director,
    mapper: Mapper,
    /// The CDR of the last cloud, and whether that is its digest.
    cloud: Option<(Vec<u8>, bool)>,
    /// By cloud, until one is adopted.
    snapshots: VecDeque<(u64, Arc<Terrain>)>,
    /// The last one that was adopted since the last tick with output.
    adopted: Option<Arc<Terrain>>,
    /// The last few, so that a bag of this run can have them too.
    sounds: VecDeque<Arc<Audio>>,
    next_tick: u64,
    stamp: i64,
}

impl Playback {
    /// `robot` replaces the one that was recorded.
    pub fn open(path: &Path, bag: &Bag, robot: Option<Robot>) -> Outcome<Self> {
        let in_file = |problem: &dyn std::fmt::Display| format!("{}: {problem}", path.display());
        let is_ours =
            |topic: &BagTopic| [EVENTS, DIGESTS, POINTS, SOUND_FILES].contains(&&topic.name[1..]);
        let mut messages = bag.read(is_ours);
        let first = messages.next()?.map(|message| message.data).unwrap_or_default();
        let setup = setup(&first).map_err(|problem| in_file(&problem))?;
        let recorded = || Robot::from_recipe(&setup.urdf, &setup.rig);
        let robot = robot.map_or_else(recorded, Ok).map_err(|error| in_file(&error))?;
        let ours = env!("CARGO_PKG_VERSION");
        let release = format!("limber {} recorded it, and this is {ours}", setup.limber);
        Ok(Self {
            period: setup.period,
            start: setup.start.into(),
            path: path.into(),
            messages,
            notes: Vec::from_iter((setup.limber != ours).then_some(release)),
            director: Director::new(robot.rig.clone()),
            mapper: Mapper::for_rig(&robot),
            cloud: None,
            snapshots: VecDeque::new(),
            adopted: None,
            sounds: VecDeque::new(),
            next_tick: 0,
            stamp: 0,
            robot,
        })
    }

    /// The damage that reading has met.
    pub fn warnings(&self) -> &[String] {
        &self.messages.warnings
    }

    /// Steps the controller up to and including the next tick whose output was recorded. Returns
    /// `None` at the end, or else the last snapshot that it adopted, if any.
    pub fn step(&mut self, controller: &mut Controller) -> Outcome<Option<Option<Arc<Terrain>>>> {
        while let Some(message) = self.messages.next()? {
            if let topic @ (DIGESTS | POINTS) = &message.topic.name[1..] {
                self.cloud = Some((message.data, topic == DIGESTS));
                continue;
            }
            if message.topic.name[1..] == *SOUND_FILES {
                let file = wire::decode::<AudioData>(&message.data).unwrap_or_default().data;
                self.sounds.drain(..self.sounds.len().saturating_sub(Sounds::CAPACITY));
                self.sounds.extend(Audio::parse(file.into()));
                continue;
            }
            let played = self.play(&message.data, controller);
            let (path, problem) = (self.path.display(), "an event of the recording cannot be used");
            if played.map_err(|error| format!("{path}: {problem}: {error}"))? {
                return Ok(Some(self.adopted.take()));
            }
        }
        match self.next_tick {
            0 => Err(format!("{}: the recording has no whole tick", self.path.display()).into()),
            _ => Ok(None),
        }
    }

    /// Returns whether the event was a tick whose output was recorded.
    fn play(&mut self, cdr: &[u8], controller: &mut Controller) -> Outcome<bool> {
        match parse(cdr)? {
            Event::Setup(_) => return Err("a second run begins in it".into()),
            Event::Gap(gap) => self.note(gap),
            Event::Cloud { number, is_first, viewpoint: view } => {
                self.map(number, is_first, &view.into())?
            }
            Event::Tick { number, stamp, inputs } => {
                self.run_up_to(number, controller)?;
                let inputs = inputs.into_iter().map(|entry| self.input(entry));
                let mut inputs: Vec<_> = inputs.flatten_ok().try_collect()?;
                self.stamp = stamp.unwrap_or(self.stamp).clamp(0, i64::MAX / 2);
                controller.step(self.stamp, &mut inputs);
                return Ok(stamp.is_some());
            }
        }
        Ok(false)
    }

    /// The ticks of a gap that have no event had no input.
    fn run_up_to(&mut self, number: u64, controller: &mut Controller) -> Result<(), String> {
        let missing = number.checked_sub(self.next_tick);
        let missing = missing.filter(|&missing| missing <= (MAX_GAP / self.period) as u64);
        let missing = missing.ok_or_else(|| format!("tick {number} is out of order"))?;
        for _ in 0..missing {
            controller.step(self.stamp, &mut []);
        }
        self.next_tick = number + 1;
        Ok(())
    }

    /// `None` for a snapshot that is lost.
    fn input(&mut self, entry: Entry) -> Result<Option<Input>, String> {
        let rig = &self.robot.rig;
        Ok(Some(match entry {
            Entry::Plain(input) => input,
            Entry::Terrain(0) => Input::Terrain(Arc::default()),
            Entry::Terrain(cloud) => return Ok(self.adopt(cloud).map(Input::Terrain)),
            Entry::Hits(settings) => Input::Reactions(Reactions::new(rig, &settings)?.into()),
            Entry::Sequence(order) => {
                Input::Sequence(self.director.instruct(*order).map_err(|fault| fault.message)?)
            }
            Entry::Restart => {
                Input::Restart(Restart::new(Controller::new(rig.clone(), self.period, self.start)?))
            }
            Entry::StartFrom(measured) => {
                Input::StartFrom(measured.into_iter().map(|at| at.unwrap_or(f64::NAN)).collect())
            }
            Entry::Measured(measurement) => Input::Measured(measurement.into()),
            Entry::Sway(_) => Input::Command(Command::ImuSensor),
            Entry::Invalid => Input::Look(Vec3::repeat(f64::NAN)),
        }))
    }

    /// The snapshot of that cloud, or where damage has taken it, of the last before.
    fn adopt(&mut self, cloud: u64) -> Option<Arc<Terrain>> {
        let due = |(number, _): &mut (u64, _)| *number <= cloud;
        let (_, snapshot) = std::iter::from_fn(|| self.snapshots.pop_front_if(due)).last()?;
        Some(self.adopted.insert(snapshot).clone())
    }

    fn map(&mut self, number: u64, is_first: bool, viewpoint: &Viewpoint) -> Outcome<()> {
        // It is missing only where damage has been reported.
        let Some((cdr, is_digest)) = self.cloud.take() else { return Ok(()) };
        if is_first {
            self.mapper = Mapper::for_rig(&self.robot.rig);
        }
        let (frame, digest) = if is_digest {
            digest::decode(&wire::decode::<UInt8MultiArray>(&cdr)?).ok_or("its cloud is damaged")?
        } else {
            let cloud: PointCloud2 = wire::decode(&cdr)?;
            (
                cloud.header.frame_id.clone(),
                pipeline::digest(&self.mapper, viewpoint, cloud.points()?),
            )
        };
        if digest.cell != self.mapper.cell_size() {
            let note = format!(
                "its clouds were recorded in cells of {} m, which the map keeps",
                digest.cell
            );
            self.notes.extend((!self.notes.contains(&note)).then_some(note));
        }
        self.mapper.listen_to(&frame);
        self.mapper.insert_digest(viewpoint, &digest);
        if self.snapshots.len() == MAX_SNAPSHOTS {
            self.snapshots.pop_front();
        }
        self.snapshots.push_back((number, self.mapper.snapshot()));
        Ok(())
    }

    fn note(&mut self, gap: Gap) {
        let seconds = self.next_tick as f64 * self.period as f64 / SECOND as f64;
        let effect = match gap.inputs | gap.clouds {
            0 => "every input was kept",
            _ => "the run may differ from there on",
        };
        if self.notes.len() < MAX_GAPS_LISTED {
            self.notes.push(format!("a gap after {seconds:.3} s {gap}; {effect}"));
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(cdr: &[u8]) -> Outcome<T> {
    Ok(serde_json::from_str(&wire::decode::<Text>(cdr)?.data)?)
}

/// The version is read first and alone, since any other may have another shape.
fn setup(cdr: &[u8]) -> Result<Setup, String> {
    let mut event: serde_json::Value = parse(cdr).unwrap_or_default();
    let setup = event.get_mut("setup").ok_or("the recording has lost its start")?.take();
    if !(1..=VERSION).any(|version| setup["version"] == version) {
        let (version, writer) = (&setup["version"], setup["limber"].as_str().unwrap_or("?"));
        return Err(format!(
            "it is a recording of version {version}, and this limber reads up to version {VERSION}; \
             replay it with limber {writer} or later"
        ));
    }
    let setup: Setup =
        serde_json::from_value(setup).map_err(|error| format!("its setup: {error}"))?;
    if !(SECOND / 10_000..=SECOND).contains(&setup.period) {
        return Err("its setup has no valid period".into());
    }
    let is_near = setup.start.iter().all(|number| number.abs() <= MAX_START);
    is_near.then_some(setup).ok_or("its setup has no valid start".into())
}
