//! A replay under way: each tick, to all that watch or write it.

use super::expect::{Expectation, Tolerances};
use super::golden::GoldenWriter;
use super::ticker::Ticker;
use super::{Outcome, Replay, Report, Summary, Tick};
use crate::bag::{Bag, BagWriter, Recorder};
use crate::output::{Kind, Leave, Output};
use crate::pipeline::{DropCounters, DropReason, Topic};
use serde_json::json;
use std::path::{Path, PathBuf};

/// Dropping it before `finish` leaves no file behind.
pub struct Run {
    ticker: Ticker,
    names: Vec<String>,
    summary: Summary,
    recorder: Option<Recorder>,
    /// `--expect`; or else, for a recording, its own commands.
    expectation: Option<Expectation>,
    is_test: bool,
    /// A joint has moved, or a cue has fired.
    has_acted: bool,
    renewal: Option<GoldenWriter>,
}

impl Run {
    pub fn new(replay: &Replay) -> Outcome<Self> {
        let mut ticker = Ticker::open(replay)?;
        let (rig, period) = (ticker.robot.rig.clone(), ticker.period);
        let expect = |path, bag: &Bag, tolerances| {
            Expectation::new(path, bag, (rig.clone(), period), tolerances)
        };
        let mut expectation = None;
        let exact = Tolerances { general: 0.0, named: Vec::new() };
        match (&replay.expect, &ticker.recording) {
            (Some(_), _) if replay.renew => {}
            (Some(path), _) if !path.exists() => {
                let path = path.display();
                return Err(format!("{path}: there is no such bag; --renew writes it").into());
            }
            (Some(path), _) => {
                let golden = Bag::open(path)?;
                golden.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                ticker.files.extend(golden.files().map(Path::to_owned));
                expectation = Some(expect(path, &golden, &replay.tolerances)?);
            }
            (None, _) if replay.renew => {
                return Err("--renew needs --expect, to name the bag".into());
            }
            (None, Some(bag)) => expectation = Some(expect(&replay.inputs[0], bag, &exact)?),
            (None, None) => {}
        }
        let leave = Leave { inputs: &ticker.files, force: replay.force };
        let claim = |path: Option<&PathBuf>, kind| {
            path.map(|path| Output::claim(path, kind, leave)).transpose()
        };
        let golden = claim(replay.expect.as_ref().filter(|_| replay.renew), Kind::Golden)?;
        let out = claim(replay.out.as_ref(), Kind::Run)?;
        if golden.as_ref().zip(out.as_ref()).is_some_and(|(golden, out)| golden.is_same(out)) {
            return Err("--out and --expect name the same file".into());
        }
        let renewal =
            golden.map(|it| GoldenWriter::create(it, &ticker.robot, period)).transpose()?;
        let writer = out.map(BagWriter::create).transpose()?;
        Ok(Self {
            names: rig.joints.iter().map(|joint| joint.name.clone()).collect(),
            summary: Summary::default(),
            recorder: writer
                .map(|writer| Recorder::new(writer, &ticker.robot, ticker.pipeline.clone())),
            expectation,
            is_test: replay.expect.is_some(),
            has_acted: false,
            renewal,
            ticker,
        })
    }

    /// Runs one tick. Returns false, and does not, once the run is over.
    pub fn step(&mut self) -> Outcome<bool> {
        let Some(terrain) = self.ticker.step(&mut self.summary)? else { return Ok(false) };
        let frame = self.ticker.controller.frame();
        self.ticker.pipeline.record(frame);
        self.summary.observe(frame);
        self.has_acted |= frame.velocities.iter().any(|velocity| *velocity != 0.0)
            || frame.cues.iter().next().is_some();
        if let Some(recorder) = &mut self.recorder {
            recorder.record(frame, terrain)?;
        }
        if let Some(expectation) = &mut self.expectation {
            expectation.observe(frame)?;
        }
        if let Some(renewal) = &mut self.renewal {
            renewal.record(frame)?;
        }
        Ok(true)
    }

    /// The last one.
    pub fn tick(&self) -> Tick<'_> {
        let frame = self.ticker.controller.frame();
        Tick {
            seconds: self.summary.seconds(),
            names: &self.names,
            positions: &frame.positions,
            velocities: &frame.velocities,
            efforts: &frame.efforts,
            root_position: frame.root_to_odom.translation.into(),
            root_orientation: frame.root_to_odom.rotation.coords.into(),
        }
    }

    /// From 0 to 1, where the run's length can be told.
    pub fn progress(&self) -> Option<f64> {
        self.ticker.progress(&self.summary).map(|share| share.clamp(0.0, 1.0))
    }

    /// A test of inputs that never reached the robot would pass whatever it does with them.
    fn refuse_empty_test(&self) -> Result<(), String> {
        let drop_counters = self.ticker.pipeline.drop_counters();
        let is_lost = |fed: &[Topic]| is_all_dropped(&drop_counters, fed);
        let source = match self.ticker.fed.iter().find(|(_, fed)| is_lost(fed)) {
            Some((bag, _)) => bag.display().to_string(),
            None if !self.has_acted && is_lost(Topic::ALL) => "the run".to_owned(),
            None => return Ok(()),
        };
        let drops: String = drop_counters.dropped().map(|drop| format!("\n  {drop}")).collect();
        Err(format!(
            "every input of {source} was dropped, so --expect would check nothing; mend this first:{drops}"
        ))
    }

    pub fn finish(self) -> Outcome<Report> {
        if self.is_test {
            self.refuse_empty_test()?;
        }
        let Self { ticker, summary, .. } = self;
        let last = ticker.controller.frame();
        self.recorder.map(Recorder::finish).transpose()?;
        let mut text = summary.report(&ticker.robot, &ticker.pipeline);
        let (label, notes) = ticker.notes();
        let mut json = summary.json(&ticker.robot, &ticker.pipeline);
        (json["notes"], json["comparison"]) = (json!(notes), json!(null));
        text.extend(notes.iter().map(|note| format!("  {label:<10} {note}\n")));
        if let Some(renewal) = self.renewal {
            text += &format!("Renewed {}\n", renewal.path.display());
            renewal.finish(last)?;
        }
        let mut matches = true;
        if let Some(expectation) = self.expectation {
            let (agrees, verdict) =
                expectation.verdict(last, self.is_test || ticker.limit.is_none())?;
            matches = agrees || !self.is_test;
            text += &verdict;
            json["comparison"] = json!({"matches": agrees, "verdict": verdict.trim_end()});
        }
        let warnings = ticker.into_warnings();
        json["warnings"] = json!(warnings);
        Ok(Report { text, json: format!("{json:#}\n"), matches, warnings })
    }
}

/// Whether messages came on the `chosen` topics, and every one was dropped.
fn is_all_dropped(drop_counters: &DropCounters, chosen: &[Topic]) -> bool {
    let drives = |topic: &Topic| chosen.contains(topic) && !topic.is_context();
    let received: u64 =
        drop_counters.received().filter(|(it, _)| drives(it)).map(|(_, count)| count).sum();
    // The gaze still follows a target that there is no arm for.
    let dropped =
        drop_counters.dropped().filter(|it| drives(&it.topic) && it.reason != DropReason::NoArm);
    received > 0 && dropped.map(|drop| drop.count).sum::<u64>() >= received
}
