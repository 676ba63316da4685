//! `limber servo play`: scenarios and bags, through the real-time controller, to the servos.

use super::console::Console;
use super::stops::Stops;
use super::{exit_status, load};
use crate::cli::{Outcome, print};
use crate::pipeline::{Options, Outputs, Pipeline};
use crate::replay::remap::Remap;
use crate::replay::{DEFAULT_RATE, Feed, Sources, Summary};
use crate::runtime::{Config, DEFAULT_PRIORITY, Epoch, Runtime, Shutdown, Step};
use crate::scenario::seconds_to_nanos;
use crate::sound::{NOTICE, Speaker};
use crate::wire::SECOND;
use limber_core::{Controller, Frame, Input};
use limber_servo::{Ending, Servos, State};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const PERIOD: i64 = SECOND / DEFAULT_RATE as i64;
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
struct Waiting {
    controller: Controller,
    has_begun: Arc<AtomicBool>,
}

impl Step for Waiting {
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
    let (rig, plans) = load(&robot.ok_or("name the rig file with --robot")?, args.dry_run)?;
    rig.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    plans.iter().try_for_each(|plan| plan.check(&rig))?;
    let rig = Arc::new(rig);
    let mut controller = Controller::new(rig.clone(), PERIOD, start.unwrap_or_default())?;
    let pipeline = Pipeline::new(rig.clone(), controller.frame(), Options::default());
    let open = || {
        Feed::new(
            &rig,
            pipeline.clone(),
            &sources.bags,
            args.remap.clone(),
            sources.scenarios.clone(),
        )
    };
    let mut feed = open()?;
    // The last order takes some ticks to show in the frames.
    let mut busy_at = feed.zero;
    let mut is_over = |feed: &mut Feed, now: i64, Frame { status, .. }: &Frame| -> Outcome<bool> {
        if !feed.is_done()? || status.looping || status.performing {
            busy_at = now;
        }
        Ok(duration.map_or(now - busy_at >= INTERVAL, |duration| now - feed.zero >= duration))
    };
    let (mut summary, mut due, mut now) = (Summary::default(), Vec::new(), feed.zero);
    while now - feed.zero < seconds_to_nanos("--from", args.from)? {
        if is_over(&mut feed, now, controller.frame())? {
            return Err(format!("--from is {}, which is past the show's end", args.from).into());
        }
        feed.gather(now, &mut due)?;
        pipeline.record(controller.step(now, &mut due));
        now += PERIOD;
    }
    feed.give_notice(NOTICE);

    let (shutdown, console) = (Shutdown::for_process()?, Console::open()?);
    let priority = (!args.dry_run).then_some(DEFAULT_PRIORITY);
    let servos = Servos::start(plans, crate::runtime::just_below(priority))?;
    let (speaker, has_begun) = (Speaker::start(priority)?, Arc::<AtomicBool>::default());
    print(HELP);
    let config = Config { period: PERIOD, epoch: Epoch::Start, priority };
    let Runtime { inputs, mut frames, monitor, gate, thread, refusal } =
        Runtime::start(Waiting { controller, has_begun: has_begun.clone() }, config, &shutdown)?;
    refusal.inspect(|refusal| tracing::warn!("{refusal}"));

    // On a thread of its own, so that a slow reader holds up no command.
    let (cues, fired) = crossbeam_channel::unbounded::<String>();
    let announcer = std::thread::Builder::new().name("cues".into()).spawn(|| {
        for name in fired {
            print(&format!("cue {}\n", name.replace(char::is_control, " ")));
        }
    })?;
    let (stops, outputs) = (Stops::new(&servos, &inputs, gate), Outputs::new(rig.clone()));
    std::thread::scope(|scope| -> Outcome {
        // Dropped on any way out of here, which ends the other thread.
        let (_control, speaker) = (thread, speaker);
        scope.spawn(|| stops.attend(&console, &shutdown));
        let waiting_stamp = frames.receive().map(|frame| frame.stamp);
        while let Some(frame) = frames.receive() {
            servos.command(&frame.positions);
            stops.follow(frame);
            if summary.is_empty() {
                let waits = Some(frame.stamp) == waiting_stamp;
                has_begun.fetch_or(
                    !waits || servos.reports().all(|it| it.1.state == State::Following),
                    Relaxed,
                );
                if waits {
                    continue;
                }
            }
            speaker.follow(frame);
            let frame = &Frame { stamp: now, ..frame.clone() };
            pipeline.record(frame);
            summary.observe(frame);
            outputs.cues(frame).for_each(|cue| _ = cues.send(cue.data));
            if is_over(&mut feed, now, frame)? {
                if args.repeats {
                    feed = open()?;
                    feed.give_notice(NOTICE);
                    now = feed.zero;
                } else if duration.is_some() || summary.has_settled() {
                    break;
                }
            }
            feed.gather(now, &mut due)?;
            for input in due.drain(..) {
                inputs.send(input);
            }
            now += PERIOD;
        }
        Ok(())
    })?;
    console.finish(&servos, Ending::Park, &shutdown);
    drop(cues);
    announcer.join().ok();
    shutdown.propagate_panic();

    feed.stream.warnings().for_each(|warning| tracing::warn!("{warning}"));
    if !summary.is_empty() {
        print(&summary.report(&rig, &pipeline));
    }
    let timing = monitor.statistics();
    print(&format!("control: {} ticks, {} missed deadlines\n", timing.ticks, timing.overruns));
    for (plan, report) in servos.reports() {
        let (name, missed, starts) = (plan.name(), report.missed_answers, report.soft_starts);
        print(&format!("{name}: {missed} missed answers, {starts} soft starts\n"));
    }
    Ok(exit_status(&servos))
}
