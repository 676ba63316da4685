//! Bags, scenarios and recordings through the controller, as fast as it goes.

mod clocks;
mod events;
mod expect;
mod feed;
mod golden;
pub mod remap;
mod run;
mod sources;
mod stream;
mod summary;
mod ticker;

pub use feed::Feed;
pub use run::Run;
pub use sources::Sources;
pub use stream::Stream;
pub use summary::Summary;

use expect::Tolerances;
use std::path::PathBuf;

/// An error is bad input, in words for people.
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub const DEFAULT_RATE: f64 = 500.0;

/// What `limber replay` does, from Rust. Each method stands for the option of the same name.
///
/// ```no_run
/// let report = limber::Replay::new("walk_bag")
///     .robot("g1.urdf")
///     .remap("/camera/points", "/terrain")
///     .expect("golden.mcap")
///     .run()?;
/// assert!(report.matches(), "{report}");
/// # Ok::<(), limber::ReplayError>(())
/// ```
#[derive(Debug, Clone)]
#[must_use = "a replay does nothing until it is run"]
pub struct Replay {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) robot: Option<PathBuf>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) rate: Option<f64>,
    pub(crate) duration: Option<f64>,
    pub(crate) start: Option<[f64; 4]>,
    pub(crate) from: Option<f64>,
    pub(crate) to: Option<f64>,
    /// Each as `FROM:=TO`.
    pub(crate) remaps: Vec<String>,
    pub(crate) cloud_frame: Option<String>,
    pub(crate) odom_frame: Option<String>,
    pub(crate) frame_prefix: Option<String>,
    pub(crate) ignore_clock: bool,
    pub(crate) expect: Option<PathBuf>,
    pub(crate) renew: bool,
    pub(crate) force: bool,
    pub(crate) tolerances: Tolerances,
}

impl Replay {
    /// `input` is a bag, a scenario, or a recording that the node made.
    pub fn new(input: impl Into<PathBuf>) -> Self {
        Self {
            inputs: vec![input.into()],
            robot: None,
            out: None,
            rate: None,
            duration: None,
            start: None,
            from: None,
            to: None,
            remaps: Vec::new(),
            cloud_frame: None,
            odom_frame: None,
            frame_prefix: None,
            ignore_clock: false,
            expect: None,
            renew: false,
            force: false,
            tolerances: Tolerances { general: 1e-6, named: Vec::new() },
        }
    }

    /// One more bag or scenario, merged with the others by time.
    pub fn input(mut self, input: impl Into<PathBuf>) -> Self {
        self.inputs.push(input.into());
        self
    }

    /// A URDF or a rig file, in place of the scenario's robot or the built-in humanoid.
    pub fn robot(self, file: impl Into<PathBuf>) -> Self {
        Self { robot: Some(file.into()), ..self }
    }

    /// Writes the run to this MCAP file.
    pub fn out(self, file: impl Into<PathBuf>) -> Self {
        Self { out: Some(file.into()), ..self }
    }

    /// Ticks a second; by default 500.
    pub fn rate(self, hertz: f64) -> Self {
        Self { rate: Some(hertz), ..self }
    }

    /// The time of the last tick. By default the run ends once the inputs have, and the robot is still.
    pub fn duration(self, seconds: f64) -> Self {
        Self { duration: Some(seconds), ..self }
    }

    /// The ground between the feet in `odom`, and the heading in radians.
    pub fn start(self, [x, y, z]: [f64; 3], yaw: f64) -> Self {
        Self { start: Some([x, y, z, yaw]), ..self }
    }

    /// Begins this far into the bags, with the latched messages from before.
    pub fn from(self, seconds: f64) -> Self {
        Self { from: Some(seconds), ..self }
    }

    /// Ends this far into the bags.
    pub fn to(self, seconds: f64) -> Self {
        Self { to: Some(seconds), ..self }
    }

    /// Feeds limber's `input` from the bags' `topic`.
    pub fn remap(mut self, topic: &str, input: &str) -> Self {
        self.remaps.push(format!("{topic}:={input}"));
        self
    }

    /// Takes the bags' clouds to be in this frame, whatever their headers say.
    pub fn cloud_frame(self, frame: &str) -> Self {
        Self { cloud_frame: Some(frame.into()), ..self }
    }

    /// The name of the world frame; by default `odom`, after the prefix.
    pub fn odom_frame(self, frame: &str) -> Self {
        Self { odom_frame: Some(frame.into()), ..self }
    }

    /// What comes before the name of each of the robot's frames, such as `r1/`.
    pub fn frame_prefix(self, prefix: &str) -> Self {
        Self { frame_prefix: Some(prefix.into()), ..self }
    }

    /// Runs by log times, even where the bags hold a simulator's `/clock`.
    pub fn ignore_clock(self, ignore: bool) -> Self {
        Self { ignore_clock: ignore, ..self }
    }

    /// Compares the run with this bag; see [`Report::matches`].
    pub fn expect(self, golden: impl Into<PathBuf>) -> Self {
        Self { expect: Some(golden.into()), ..self }
    }

    /// Writes the bag that [`Self::expect`] names, instead of comparing with it.
    pub fn renew(self, renew: bool) -> Self {
        Self { renew, ..self }
    }

    /// Lets [`Self::out`] and [`Self::renew`] replace a file that they did not write, or that has been
    /// changed since. An input, and a recording of the node's, are never replaced.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The most that a joint or the root may differ, in radians or metres; by default 1e-6.
    pub fn tolerance(mut self, amount: f64) -> Self {
        self.tolerances.general = amount;
        self
    }

    /// The same for one joint, or for `root`.
    pub fn tolerance_of(mut self, joint: &str, amount: f64) -> Self {
        self.tolerances.named.push((joint.into(), amount));
        self
    }

    /// Runs it to its end.
    pub fn run(&self) -> Result<Report, ReplayError> {
        self.run_with(|_| {})
    }

    /// The same, showing every tick to `watch`.
    pub fn run_with(&self, mut watch: impl FnMut(&Tick)) -> Result<Report, ReplayError> {
        let mut play = || {
            let mut run = Run::new(self)?;
            while run.step()? {
                watch(&run.tick());
            }
            run.finish()
        };
        play().map_err(|error| ReplayError(error.to_string()))
    }
}

/// What one tick commands.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Tick<'a> {
    /// Since the first tick.
    pub seconds: f64,
    /// Every moving joint, in the order of `positions`, `velocities` and `efforts`.
    pub names: &'a [String],
    /// Radians or metres.
    pub positions: &'a [f64],
    /// The same, per second.
    pub velocities: &'a [f64],
    /// Feed-forward, in N m or N. Zero unless the robot balances.
    pub efforts: &'a [f64],
    /// Of the URDF's root link, in `odom`.
    pub root_position: [f64; 3],
    /// A quaternion: x, y, z, w.
    pub root_orientation: [f64; 4],
}

/// How a replay went. It displays as the text that `limber replay` prints.
#[derive(Debug, Clone, derive_more::Display)]
#[display("{text}")]
pub struct Report {
    text: String,
    json: String,
    matches: bool,
    warnings: Vec<String>,
}

impl Report {
    /// False only if the run differs from the bag that [`Replay::expect`] named.
    pub fn matches(&self) -> bool {
        self.matches
    }

    /// What `limber replay --json` prints.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// What was cut short, damaged or missing in the bags, and what was guessed about the robot.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Bad input, or a file that could not be read or written. It displays as the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReplayError(String);
