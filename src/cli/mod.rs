//! Arguments, wiring and messages for people.

mod animation;
mod demo;
mod gazebo;
mod identify;
mod inspect;
mod live;
mod replay;
mod retarget;
mod servo;
mod shapes;
mod stage;
mod view;

use clap::{Parser, Subcommand};
use std::io::{IsTerminal, Write};
use std::process::{ExitCode, Termination};
use tracing::level_filters::LevelFilter;

/// An error is bad input or usage: its one message is printed, and the exit status is 2.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const BAD_INPUT: u8 = 2;

/// Real-time procedural animation for humanoid robots: aim, look, walk and react.
#[derive(Parser)]
#[command(name = "limber", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Exit status: 0 done, 1 --expect differs, 2 bad input or usage, 3 servos stopped.\n\
    LIMBER_LOG sets the log level: off, error, warn, info (the default), debug or trace.";

#[derive(Subcommand)]
enum Command {
    /// Show what limber makes of a robot, a bag, a cloud, an animation, a scenario or another file, and check it
    Inspect(inspect::Args),
    /// Run the built-in humanoid through a short show in real time, and write a page to watch it
    Demo(demo::Args),
    /// Run a robot in real time, with its servos, and drive it from a page or from Python
    Live(live::Args),
    /// Run the ROS 2 node
    Node {
        /// --ros-args ...
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ROS_ARGS")]
        args: Vec<String>,
    },
    /// Run bags and scenarios through the controller, the same way every time
    Replay(replay::Args),
    /// Make a clip for a robot of motion capture or another animation, and report its errors
    Retarget(retarget::Args),
    /// Find, calibrate and drive servos, with no ROS
    #[command(subcommand)]
    Servo(servo::Command),
    /// Make a self-contained HTML page that plays a bag in 3D
    View(view::Args),
    /// Turn a robot into a Gazebo world, with the files that connect it to the node
    Gazebo(gazebo::Args),
}

/// Runs the `limber` command on this process's arguments.
pub fn run_cli() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    let outcome = match cli.command {
        Command::Inspect(args) => inspect::run(args).map(Termination::report),
        Command::Demo(args) => demo::run(args).map(Termination::report),
        Command::Live(args) => live::run(args),
        Command::Node { args } => run_node(args).map(Termination::report),
        Command::Replay(args) => replay::run(args),
        Command::Retarget(args) => retarget::run(args).map(Termination::report),
        Command::Servo(command) => servo::run(command),
        Command::View(args) => view::run(args).map(Termination::report),
        Command::Gazebo(args) => gazebo::run(args).map(Termination::report),
    };
    outcome.unwrap_or_else(|error| {
        writeln!(std::io::stderr(), "error: {error}").ok();
        ExitCode::from(BAD_INPUT)
    })
}

#[cfg(feature = "ros")]
fn run_node(args: Vec<String>) -> Outcome {
    // rcl ignores all that comes before `--ros-args`, so a `--robot` here would silently do nothing.
    if let Some(first) = args.first().filter(|first| *first != "--ros-args") {
        return Err(format!(
            "unexpected argument `{first}`: the node is set up through ROS parameters, as in \
             `limber node --ros-args -p robot:=my.urdf`"
        )
        .into());
    }
    crate::ros::run(std::iter::once("limber".to_owned()).chain(args).collect())
}

#[cfg(not(feature = "ros"))]
fn run_node(_: Vec<String>) -> Outcome {
    Err("this limber was built without ROS 2. With ROS 2 sourced, build the repository with \
         `colcon build`, which turns on the cargo feature `ros`; see docs/node.md"
        .into())
}

fn start_logging() {
    let level = std::env::var("LIMBER_LOG").ok().and_then(|level| level.parse().ok());
    let log = tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(LevelFilter::INFO))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
        .with_target(false)
        // It would panic once the terminal has gone, while servos are still parking.
        .log_internal_errors(false)
        .without_time()
        .finish();
    #[cfg(feature = "ros")]
    let log = tracing_subscriber::layer::SubscriberExt::with(log, crate::ros::rosout::Collector);
    // Not `init`, which would also show what libraries log of a file that limber goes on to refuse.
    tracing::subscriber::set_global_default(log).ok();
}

/// Prints a result. Unlike `print!`, it does not panic when the reader has gone, as `head` does.
pub fn print(text: &str) {
    std::io::stdout().write_all(text.as_bytes()).ok();
}
