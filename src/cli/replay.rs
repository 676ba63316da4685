//! `limber replay`: bags, scenarios and recordings through the controller, as fast as it goes.

use super::{Outcome, print};
use crate::replay::{Replay, Run};
use crate::runtime::Shutdown;
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const DIFFERS: u8 = 1;
/// As a shell reports SIGINT.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub struct Args {
    /// Bags and YAML scenarios, merged by time; or one recording that the node made
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A URDF or a rig file [default: the scenario's or the recording's, or the built-in humanoid]
    #[arg(long, value_name = "FILE")]
    robot: Option<PathBuf>,
    /// Write the run to this bag
    #[arg(long, value_name = "FILE.mcap")]
    out: Option<PathBuf>,
    /// Ticks a second [default: 500]
    #[arg(long, value_name = "HZ", allow_negative_numbers = true)]
    rate: Option<f64>,
    /// How long to run [default: until the inputs have ended and the robot is still]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    duration: Option<f64>,
    /// The ground between the feet, and the heading in radians [default: the scenario's, or 0,0,0,0]
    #[arg(long, value_name = "X,Y,Z,YAW", value_parser = parse_start, allow_hyphen_values = true)]
    start: Option<[f64; 4]>,
    /// Begin this far into the bags, keeping static transforms and latched messages from before
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    from: Option<f64>,
    /// End this far into the bags
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    to: Option<f64>,
    /// Feed an input from another topic of the bag, such as /points:=/terrain
    #[arg(long, value_name = "FROM:=TO")]
    remap: Vec<String>,
    /// Take the bags' clouds to be in this frame, whatever their headers say
    #[arg(long, value_name = "FRAME")]
    cloud_frame: Option<String>,
    /// The name of the world frame [default: odom, after the prefix]
    #[arg(long, value_name = "FRAME")]
    odom_frame: Option<String>,
    /// What comes before the name of each of the robot's frames, such as r1/
    #[arg(long, value_name = "PREFIX")]
    frame_prefix: Option<String>,
    /// Run by log times, even if the bags hold a simulator's /clock
    #[arg(long)]
    ignore_clock: bool,
    /// Compare with a bag that --renew or --out wrote; exit with 1 if they differ
    #[arg(long, value_name = "GOLDEN.mcap")]
    expect: Option<PathBuf>,
    /// The most that --expect lets every joint and the root differ, or one joint or `root`, in
    /// radians or metres. May be repeated [default: 1e-6]
    #[arg(long, value_name = "[JOINT=]AMOUNT", value_parser = parse_tolerance, requires = "expect", allow_negative_numbers = true)]
    tolerance: Vec<(Option<String>, f64)>,
    /// Write the bag that --expect names, small enough to commit, instead of comparing with it
    #[arg(long, requires = "expect")]
    renew: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Let --out or --renew replace a file of another kind, another program's, or an edited one
    #[arg(long)]
    force: bool,
}

impl From<Args> for Replay {
    fn from(args: Args) -> Self {
        let tolerant =
            args.tolerance.iter().fold(Self::new(""), |replay, (joint, amount)| match joint {
                Some(joint) => replay.tolerance_of(joint, *amount),
                None => replay.tolerance(*amount),
            });
        Self {
            inputs: args.inputs,
            robot: args.robot,
            out: args.out,
            rate: args.rate,
            duration: args.duration,
            start: args.start,
            from: args.from,
            to: args.to,
            remaps: args.remap,
            cloud_frame: args.cloud_frame,
            odom_frame: args.odom_frame,
            frame_prefix: args.frame_prefix,
            ignore_clock: args.ignore_clock,
            expect: args.expect,
            renew: args.renew,
            ..tolerant.force(args.force)
        }
    }
}

pub fn run(args: Args) -> Outcome<ExitCode> {
    let (json, replay): (_, Replay) = (args.json, args.into());
    // Before any bag is unpacked, so that an interruption leaves no temporary file.
    let shutdown = Shutdown::for_process()?;
    let mut run = Run::new(&replay)?;
    let mut progress = Progress::new();
    while !shutdown.is_requested() && run.step()? {
        progress.show(&run);
    }
    drop(progress);
    if shutdown.is_requested() {
        tracing::warn!("interrupted at {:.1} s; nothing was written", run.tick().seconds);
        return Ok(ExitCode::from(INTERRUPTED));
    }
    let report = run.finish()?;
    print(&if json { report.json().to_owned() } else { report.to_string() });
    match replay.out.as_ref().map(|out| out.display()) {
        _ if json => {}
        Some(out) => print(&format!("Wrote {out}; watch it with `limber view {out}`\n")),
        None if replay.expect.is_none() => print("Add --out FILE.mcap to keep the run\n"),
        None => {}
    }
    Ok(if report.matches() { ExitCode::SUCCESS } else { ExitCode::from(DIFFERS) })
}

/// A bar on standard error, if that is a terminal, once the run has taken a second. Dropping it
/// clears it.
struct Progress {
    bar: ProgressBar,
    due: Instant,
}

impl Progress {
    const STEPS: f64 = 1000.0;

    fn new() -> Self {
        let bar = ProgressBar::new(Self::STEPS as u64);
        Self { bar, due: Instant::now() + Duration::from_secs(1) }
    }

    fn show(&mut self, run: &Run) {
        let now = Instant::now();
        if now < self.due {
            return;
        }
        self.due = now + Duration::from_millis(100);
        let share = run.progress();
        let template = match share {
            Some(_) => "{msg} {wide_bar} {percent:>3}%, {eta} to go",
            None => "{msg} {spinner}",
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("both are valid"));
        self.bar.set_message(format!("replayed {:.0} s", run.tick().seconds));
        self.bar.set_position((share.unwrap_or(0.0) * Self::STEPS) as u64);
    }
}

fn parse_number(text: &str) -> Result<f64, String> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a number"))
}

fn parse_tolerance(text: &str) -> Result<(Option<String>, f64), String> {
    let (joint, amount) = text.rsplit_once('=').unzip();
    Ok((joint.map(str::to_owned), parse_number(amount.unwrap_or(text))?))
}

fn parse_start(text: &str) -> Result<[f64; 4], String> {
    let numbers = text.split(',').map(parse_number).collect::<Result<Vec<_>, _>>()?;
    numbers.try_into().map_err(|_| "it takes four numbers, such as 1.6,0.75,0.6,0".into())
}
