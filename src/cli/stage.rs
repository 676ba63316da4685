//! What `servo play` and `live` share: the controller in real time, its servos, its sound and a keyboard.

use super::servo::console::Console;
use super::servo::exit_status;
use super::{Outcome, print};
use crate::pipeline::{Options, Pipeline};
use crate::recording::{self, Health, RecordingWriter};
use crate::replay::DEFAULT_RATE;
use crate::runtime::tick_log::Logged;
use crate::runtime::{
    Config, ControlThread, DEFAULT_PRIORITY, Epoch, FrameReceiver, Gate, InputSender, Monitor,
    Runtime, Shutdown, Step, just_below,
};
use crate::sound::Speaker;
use crate::wire::SECOND;
use limber_core::{Controller, Frame, GroundPose};
use limber_io::Robot;
use limber_servo::{Ending, Plan, Servos};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread::Builder;

pub const PERIOD: i64 = SECOND / DEFAULT_RATE as i64;

/// All that can be checked before anything is powered.
pub struct Prepared<'a> {
    pub controller: Controller,
    pub pipeline: Arc<Pipeline>,
    robot: &'a Robot,
    start: GroundPose,
    plans: Vec<Plan>,
    drives_servos: bool,
}

pub struct Stage {
    pub pipeline: Arc<Pipeline>,
    /// There may be none.
    pub servos: Servos,
    pub inputs: InputSender,
    pub gate: Gate,
    pub console: Console,
    pub shutdown: Shutdown,
    pub speaker: Speaker,
    pub recording: Health,
    monitor: Monitor,
}

/// The control thread, and what comes of it.
pub struct Ticks {
    frames: FrameReceiver,
    thread: ControlThread,
    /// Of the controller's frame before the first of them.
    stamp: i64,
    writer: Option<RecordingWriter>,
}

impl<'a> Prepared<'a> {
    pub fn new(robot: &'a Robot, start: GroundPose, dry_run: bool) -> Outcome<Self> {
        robot.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let plans = Plan::all(robot, dry_run);
        plans.iter().try_for_each(|plan| plan.check(robot))?;
        let controller = Controller::new(robot.rig.clone(), PERIOD, start)?;
        let pipeline = Pipeline::new(robot.rig.clone(), controller.frame(), Options::default());
        let drives_servos = !dry_run && !plans.is_empty();
        Ok(Self { controller, pipeline, robot, start, plans, drives_servos })
    }

    pub fn drives_servos(&self) -> bool {
        self.drives_servos
    }

    /// Opens the servos' ports. Nothing is powered, and nothing ticks, before [`Stage::run`].
    /// `wrap` gives what the control thread is to run.
    pub fn open<C: Step>(
        self,
        record: Option<&Path>,
        wrap: impl FnOnce(Logged<Controller>) -> C,
    ) -> Outcome<(Stage, Ticks)> {
        let Self { controller, pipeline, robot, start, plans, drives_servos } = self;
        let (shutdown, console) = (Shutdown::for_process()?, Console::open()?);
        let priority = drives_servos.then_some(DEFAULT_PRIORITY);
        let servos = Servos::stand_by(plans, just_below(priority))?;
        let (speaker, stamp) = (Speaker::start(priority)?, controller.frame().stamp);
        let (controller, writer) =
            recording::start(controller, robot, &pipeline, (PERIOD, start), record)?;
        let config = Config { period: PERIOD, epoch: Epoch::Start, priority };
        let Runtime { inputs, frames, monitor, gate, thread, refusal } =
            Runtime::start_held(wrap(controller), config, &shutdown)?;
        refusal.inspect(|refusal| tracing::warn!("{refusal}"));
        let recording = writer.as_ref().map(|writer| writer.health.clone()).unwrap_or_default();
        let stage = Stage {
            pipeline,
            servos,
            inputs,
            gate,
            console,
            shutdown,
            speaker,
            recording,
            monitor,
        };
        Ok((stage, Ticks { frames, thread, stamp, writer }))
    }
}

impl Stage {
    /// Gives each frame to the servos and then to `follow`, until that breaks or a signal comes; then
    /// parks the servos. Meanwhile `attend` has a thread of its own, until the shutdown.
    pub fn run(
        &self,
        Ticks { mut frames, thread, mut stamp, writer }: Ticks,
        attend: impl FnOnce() + Send,
        mut follow: impl FnMut(&Frame) -> Outcome<ControlFlow<()>>,
    ) -> Outcome {
        let outputs = self.pipeline.outputs();
        // On a thread of its own, so that a slow reader holds up no command.
        let (cues, fired) = crossbeam_channel::unbounded::<String>();
        let announcer = Builder::new().name("cues".into()).spawn(|| {
            for name in fired {
                print(&format!("cue {}\n", name.replace(char::is_control, " ")));
            }
        })?;
        let recorder = writer.map(|it| Builder::new().name("recorder".into()).spawn(|| it.run()));
        let recorder = recorder.transpose()?;
        self.servos.power();
        self.gate.release();
        std::thread::scope(|scope| -> Outcome {
            // Dropped on any way out of here, which ends the other thread.
            let _control = thread;
            scope.spawn(attend);
            while let Some(frame) = frames.receive() {
                self.servos.command(&frame.positions);
                // A controller that waits gives the same frame again.
                if std::mem::replace(&mut stamp, frame.stamp) != frame.stamp {
                    self.speaker.follow(frame);
                    outputs.cues(frame).for_each(|cue| _ = cues.send(cue.data));
                }
                if follow(frame)?.is_break() {
                    break;
                }
            }
            Ok(())
        })?;
        self.console.finish(&self.servos, Ending::Park, &self.shutdown);
        drop(cues);
        recorder.into_iter().chain([announcer]).for_each(|thread| _ = thread.join());
        self.shutdown.propagate_panic();
        Ok(())
    }

    /// Prints how well time was kept, and gives the exit status.
    pub fn report(&self) -> ExitCode {
        let timing = self.monitor.statistics();
        print(&format!("control: {} ticks, {} missed deadlines\n", timing.ticks, timing.overruns));
        let [median, p99, worst] =
            [timing.lateness.median, timing.lateness.p99, timing.lateness.worst]
                .map(|late| late.as_micros());
        print(&format!("lateness: median {median} µs, p99 {p99} µs, worst {worst} µs\n"));
        for (plan, report) in self.servos.reports() {
            let (name, missed, starts) = (plan.name(), report.missed_answers, report.soft_starts);
            print(&format!("{name}: {missed} missed answers, {starts} soft starts\n"));
        }
        exit_status(&self.servos)
    }
}
