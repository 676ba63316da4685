//! YAML scenarios: timed inputs and terrain.

mod bounds;
mod events;
mod ground;
mod sequence_events;
#[cfg(test)]
mod tests;

pub use events::{Action, Timeline};
pub use sequence_events::SequenceEvents;

use crate::pipeline::ODOM;
use crate::wire::SECOND;
use events::Event;
use limber_core::rig::settings::HitSettings;
use limber_core::{Error, GroundPose, Located, Reactions, Rig};
pub use limber_io::script::element::MAX_NUMBER;
use limber_io::script::element::{Number, ground_pose};
use limber_io::yaml;
use sequence_events::{Booking, Bookings, Source};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_SECONDS: f64 = 1e6;

#[derive(Clone)]
pub struct Scenario {
    pub robot: Option<PathBuf>,
    pub start: Option<GroundPose>,
    /// In nanoseconds.
    pub duration: Option<i64>,
    /// In `odom`.
    pub terrain: Vec<[f64; 3]>,
    pub timeline: Timeline,
    pub event_count: usize,
    /// The scans, the animations, the sequence files and the sounds that it names.
    pub files: Vec<PathBuf>,
    bookings: Vec<Booking>,
    /// Each `hits` event, after its file and line.
    hits: Vec<(String, HitSettings)>,
    /// Each `frame`, likewise.
    frames: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario: keys such as `events` and `terrain`")]
struct ScenarioFile {
    #[serde(default, rename = "version")]
    _version: yaml::Version,
    robot: Option<PathBuf>,
    start: Option<Located<Vec<Number>>>,
    duration: Option<Located<Number>>,
    terrain: Option<Vec<Located<ground::Entry>>>,
    events: Option<Vec<Located<events::Entry>>>,
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&yaml::read_text(path)?, path)
    }

    /// Errors name `path`, and the files in `text` are relative to its folder.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        let source = path.display().to_string();
        let folder = path.parent().unwrap_or(Path::new(""));
        let at_line = |line, problem: String| yaml::located(text, &source, Some(line), &problem);

        let file: ScenarioFile = yaml::parse(text, &source)?;
        let ScenarioFile { robot, start, duration, terrain, events, .. } = &file;
        if let (None, None, None, None, None) = (robot, start, duration, terrain, events) {
            let problem = "the scenario is empty; give it `events`";
            return Err(yaml::located(text, &source, None, problem));
        }
        let start = file.start.map(|Located(line, numbers)| {
            ground_pose("start", &numbers).map_err(|problem| at_line(line, problem))
        });
        let duration = file.duration.map(|Located(line, Number(seconds))| {
            seconds_to_nanos("duration", seconds).map_err(|problem| at_line(line, problem))
        });
        let (start, duration) = (start.transpose()?, duration.transpose()?);
        let (mut events, mut hits, mut frames) = (Vec::new(), Vec::new(), Vec::new());
        let event_count = file.events.as_ref().map_or(0, Vec::len);
        let written = Arc::new(Source(source.clone(), text.to_owned()));
        let mut bookings =
            Bookings { source: written, folder, list: Vec::new(), allowance: Default::default() };
        for entry in file.events.into_iter().flatten() {
            let (line, event) = (entry.0, Event::new(entry, &mut bookings)?);
            let (place, frame) = (|| format!("{source}:{line}"), &event.header.frame_id);
            frames.extend((!frame.is_empty()).then(|| (place(), frame.clone())));
            hits.extend(event.once.iter().filter_map(|action| match action {
                Action::Hits(settings) => Some((place(), HitSettings::clone(settings))),
                _ => None,
            }));
            events.push(event);
        }
        let mut ground = ground::Ground::default();
        for Located(line, entry) in file.terrain.into_iter().flatten() {
            ground.add(&entry, folder).map_err(|problem| at_line(line, problem))?;
        }
        Ok(Self {
            robot: file.robot.map(|robot| folder.join(robot)),
            start,
            duration,
            terrain: ground.points(),
            event_count,
            timeline: Timeline::new(events),
            files: [ground.files, bookings.allowance.files].concat(),
            bookings: bookings.list,
            hits,
            frames,
        })
    }

    /// Checks the names of joints and frames, which `parse` cannot. A bag's TF may add any frame.
    pub fn check(&self, rig: &Rig, has_bag: bool) -> Result<(), String> {
        let links = rig.links.iter().map(|link| link.name.trim_start_matches('/'));
        let known: Vec<_> = links.chain([ODOM, ""]).collect();
        for (place, frame) in self.frames.iter().filter(|_| !has_bag) {
            if !known.contains(&frame.trim_start_matches('/')) {
                let nearest = limber_core::error::nearest(frame, known).unwrap_or(ODOM);
                return Err(format!(
                    "{place}: the frame `{frame}` is not {ODOM} or a link; the nearest is `{nearest}`"
                ));
            }
        }
        self.hits.iter().try_for_each(|(place, hits)| {
            Reactions::new(rig, hits).map(drop).map_err(|problem| format!("{place}: {problem}"))
        })
    }
}

pub fn seconds_to_nanos(key: &str, seconds: f64) -> Result<i64, String> {
    if !(0.0..=MAX_SECONDS).contains(&seconds) {
        return Err(format!("`{key}` is {seconds}; it must be from 0 to {MAX_SECONDS} seconds"));
    }
    Ok((seconds * SECOND as f64).round() as i64)
}
