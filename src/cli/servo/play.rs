//! `limber servo play`: scenarios and bags, through the real-time controller, to the servos.

use super::stops::Stops;
use super::with_servos;
use crate::cli::stage::{PERIOD, Prepared};
use crate::cli::{Outcome, print};
use crate::replay::remap::Remap;
use crate::replay::{Feed, Sources, Stream, Summary};
use crate::runtime::Step;
use crate::scenario::seconds_to_nanos;
use crate::wire::SECOND;
use limber_core::{Frame, Input};
use limber_servo::State;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// From the end of a show that has no `duration` to its next start.
const INTERVAL: i64 = SECOND / 2;
const HELP: &str =
    "Enter stops the servos, and `resume` and Enter starts them again. Ctrl-C parks them.\n";

#[derive(clap::Args)]
pub struct Args {
    /// YAML scenarios and bags, merged by time
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A rig file with `servos` [default: the scenario's]
    #[arg(long, value_name = "FILE")]
    robot: Option<PathBuf>,
    /// Feed an input from another topic of the bag, such as /face:=/look_point
    #[arg(long, value_name = "FROM:=TO")]
    remap: Vec<Remap>,
    /// Begin this far into the show, with the robot as it would be by then
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    from: f64,
    /// Play it again and again, until Ctrl-C. Only the first time begins at --from
    #[arg(long = "loop")]
    repeats: bool,
    /// Print the goals, and open no port
    #[arg(long)]
    dry_run: bool,
}

/// A controller whose clock stands until the servos have eased in.
struct Waiting<C> {
    controller: C,
    has_begun: Arc<AtomicBool>,
}

impl<C: Step> Step for Waiting<C> {
    fn frame(&self) -> &Frame {
        self.controller.frame()
    }

    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        match inputs.is_empty() && !self.has_begun.load(Relaxed) {
            true => self.controller.frame(),
            false => self.controller.step(stamp, inputs),
        }
    }
}

pub fn run(args: Args) -> Outcome<ExitCode> {
    let sources = Sources::open(&args.inputs, &args.remap)?;
    let robot = sources.setting("robot", args.robot, |scenario| scenario.robot.clone())?;
    let start = sources.setting("start", None, |scenario| scenario.start)?;
    let duration = sources.scenarios.iter().filter_map(|scenario| scenario.duration).max();
    let robot = with_servos(&robot.ok_or("name the rig file with --robot")?)?;
    let mut prepared = Prepared::new(&robot, start.unwrap_or_default(), args.dry_run)?;
    let (rig, pipeline) = (robot.rig.clone(), prepared.pipeline.clone());
    let mut feed =
        Feed::new(&rig, pipeline.clone(), &sources.bags, args.remap.clone(), sources.scenarios)?;
    let top = args.repeats.then(|| feed.bookmark());
    // The last order takes some ticks to show in the frames.
    let mut busy_at = feed.zero;
    let mut is_over = |feed: &mut Feed, now: i64, Frame { status, .. }: &Frame| -> Outcome<bool> {
        if !feed.is_done()? || status.looping || status.performing {
            busy_at = now;
        }
        Ok(duration.map_or(now - busy_at >= INTERVAL, |duration| now - feed.zero >= duration))
    };
    let (mut summary, mut due, mut now) = (Summary::default(), Vec::new(), feed.zero);
    let from = seconds_to_nanos("--from", args.from)?;
    while now - feed.zero < from {
        if is_over(&mut feed, now, prepared.controller.frame())? {
            return Err(format!("--from is {}, which is past the show's end", args.from).into());
        }
        feed.gather(now, &mut due)?;
        pipeline.record(prepared.controller.step(now, &mut due));
        now += PERIOD;
    }
    now = if now == feed.zero { feed.lead_in() } else { now };

    let has_begun = Arc::<AtomicBool>::default();
    let waiting = |controller| Waiting { controller, has_begun: has_begun.clone() };
    let (stage, ticks) = prepared.open(None, waiting)?;
    print(HELP);
    let stops = Stops::new(&stage.servos, &stage.inputs, stage.gate.clone());
    let (attend, mut waiting_stamp) = (|| stops.attend(&stage.console, &stage.shutdown), None);
    stage.run(ticks, attend, |frame| {
        stops.follow(frame);
        if summary.is_empty() {
            let waits = frame.stamp == *waiting_stamp.get_or_insert(frame.stamp);
            let have_eased_in = || stage.servos.reports().all(|it| it.1.state == State::Following);
            has_begun.fetch_or(!waits || have_eased_in(), Relaxed);
            if waits {
                return Ok(ControlFlow::Continue(()));
            }
        }
        let frame = &Frame { stamp: now, ..frame.clone() };
        pipeline.record(frame);
        summary.observe(frame);
        if is_over(&mut feed, now, frame)? {
            if let Some(top) = &top {
                feed.rewind(Stream::new(&sources.bags, args.remap.clone(), true)?, top.clone());
                now = feed.lead_in();
            } else if duration.is_some() || summary.has_settled() {
                return Ok(ControlFlow::Break(()));
            }
        }
        stage.speaker.expect(feed.coming_sounds(now));
        feed.gather(now, &mut due)?;
        for input in due.drain(..) {
            stage.inputs.send(input);
        }
        now += PERIOD;
        Ok(ControlFlow::Continue(()))
    })?;

    feed.stream.warnings().for_each(|warning| tracing::warn!("{warning}"));
    if !summary.is_empty() {
        print(&summary.report(&rig, &pipeline));
    }
    Ok(stage.report())
}
