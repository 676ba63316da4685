//! The fixed-rate control thread, its clock and its queues.

mod clock;
mod frames;
mod gate;
mod inputs;
mod privileges;
mod shutdown;
mod statistics;
#[cfg(test)]
mod tests;
pub mod tick_log;

pub use clock::Epoch;
pub use clock::unix_time;
pub use frames::FrameReceiver;
pub use gate::Gate;
pub use inputs::InputSender;
pub use privileges::just_below;
pub use shutdown::Shutdown;
pub use statistics::{Monitor, Statistics};

use clock::{Schedule, Tick};
use frames::FrameSender;
use inputs::InputReceiver;
use limber_core::{Controller, Frame, Input};
use statistics::Timing;
use std::thread::JoinHandle;
use std::time::Duration;

/// Below the kernel's threaded interrupt handlers, which run at 50 and carry the commands out.
pub const DEFAULT_PRIORITY: u8 = 49;

/// How soon a thread that waits for its gate notices a shutdown, and that the reader has caught up.
const GATE_CHECK: Duration = Duration::from_millis(50);
const READER_CHECK: Duration = Duration::from_micros(500);

#[derive(Debug, Clone, Copy)]
pub struct Config {
    /// Nanoseconds from one tick to the next.
    pub period: i64,
    /// What frames' stamps count from.
    pub epoch: Epoch,
    /// The SCHED_FIFO priority to ask for, along with locked memory. `None` asks for neither.
    pub priority: Option<u8>,
}

/// What the control thread runs.
pub trait Step: Send + 'static {
    fn frame(&self) -> &Frame;
    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame;
}

impl Step for Controller {
    fn frame(&self) -> &Frame {
        Controller::frame(self)
    }

    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        Controller::step(self, stamp, inputs)
    }
}

/// A running control thread, and the far ends of its queues.
pub struct Runtime {
    pub inputs: InputSender,
    pub frames: FrameReceiver,
    pub monitor: Monitor,
    pub gate: Gate,
    pub thread: ControlThread,
    /// Which real-time privileges were refused and how to grant them, to be shown once.
    pub refusal: Option<String>,
}

/// Dropping it requests a shutdown and waits for the last tick.
pub struct ControlThread {
    shutdown: Shutdown,
    handle: Option<JoinHandle<()>>,
}

impl Runtime {
    /// Ticks until `shutdown` is requested.
    pub fn start(
        controller: impl Step,
        config: Config,
        shutdown: &Shutdown,
    ) -> std::io::Result<Self> {
        Self::start_held(controller, config, shutdown).inspect(|runtime| runtime.gate.release())
    }

    /// The same, from when its gate is released.
    pub fn start_held(
        controller: impl Step,
        config: Config,
        shutdown: &Shutdown,
    ) -> std::io::Result<Self> {
        let (monitor, gate) = (Monitor::default(), Gate::held(shutdown.clone()));
        let (inputs, input_receiver) = inputs::channel(monitor.clone());
        let (frame_sender, frames) =
            frames::channel(controller.frame(), config.period, monitor.clone());
        let control_loop = ControlLoop {
            controller,
            inputs: input_receiver,
            frames: frame_sender,
            monitor: monitor.clone(),
            gate: gate.clone(),
            shutdown: shutdown.clone(),
        };
        let (report, reported) = crossbeam_channel::bounded(1);
        let handle = std::thread::Builder::new().name("control".into()).spawn(move || {
            report.send(privileges::acquire(config.priority)).ok();
            drop(report);
            control_loop.run(config);
        })?;
        gate.attach(handle.thread().clone());
        let thread = ControlThread { shutdown: shutdown.clone(), handle: Some(handle) };
        Ok(Self { inputs, frames, monitor, gate, thread, refusal: reported.recv().ok().flatten() })
    }
}

impl Drop for ControlThread {
    fn drop(&mut self) {
        self.shutdown.request();
        if self.handle.take().is_some_and(|handle| handle.join().is_err()) {
            self.shutdown.fail();
        }
    }
}

struct ControlLoop<C> {
    controller: C,
    inputs: InputReceiver,
    frames: FrameSender,
    monitor: Monitor,
    gate: Gate,
    shutdown: Shutdown,
}

impl<C: Step> ControlLoop<C> {
    fn run(mut self, config: Config) {
        let mut schedule = None;
        while !self.shutdown.is_requested() {
            let Some(tick) = self.next_tick(config, &mut schedule) else {
                let is_drained = self.frames.is_drained();
                let awaits_reader = !self.frames.has_room() || self.gate.is_held() && !is_drained;
                std::thread::park_timeout(if awaits_reader { READER_CHECK } else { GATE_CHECK });
                continue;
            };
            let frame = self.controller.step(tick.stamp, self.inputs.receive());
            let work = clock::monotonic() - tick.woke;
            let target_arrived = self.inputs.target_arrived;
            self.frames.send(frame, Timing { lateness: tick.lateness, work, target_arrived });
            self.inputs.hand_back();
            self.monitor.count_tick(tick.skipped);
        }
    }

    /// `None` when there is nothing to do until another thread acts.
    fn next_tick(&self, config: Config, schedule: &mut Option<Schedule>) -> Option<Tick> {
        if !self.gate.lets_pass(self.frames.is_drained()) {
            *schedule = None;
            return None;
        }
        if schedule.is_none() {
            *schedule = Schedule::starting_now(config.period, config.epoch, self.gate.time());
        }
        match config.epoch {
            // Simulated time can wait for the reader, so no frame need be dropped.
            Epoch::Simulated if !self.frames.has_room() => None,
            Epoch::Simulated => schedule.as_mut()?.due(self.gate.time()?),
            Epoch::Start | Epoch::Unix => schedule.as_mut().map(Schedule::wait),
        }
    }
}
