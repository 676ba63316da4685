//! `limber gazebo`.

use super::{Outcome, print};
use crate::gazebo::{self, BRIDGE_FILE, Options, PARAMETER_FILE, Stairs, WORLD_FILE};
use crate::output::{Kind, Leave, Output};
use limber_core::GroundPose;
use limber_io::RigSource;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A URDF, xacro or rig file
    #[arg(long, value_name = "FILE", default_value = "builtin")]
    robot: PathBuf,
    /// The folder to write
    #[arg(long, value_name = "FOLDER", default_value = "limber-gazebo")]
    out: PathBuf,
    /// Of the node's ticks, and of Gazebo's steps, which with --free last at most 1 ms
    #[arg(long, value_name = "HZ", default_value_t = 500.0, value_parser = within(50.0..=10_000.0))]
    rate: f64,
    /// How fast the simulated time may run [default: 1; with --free, 0.5]
    #[arg(long, value_name = "FACTOR", value_parser = within(0.01..=100.0))]
    real_time_factor: Option<f64>,
    /// The stairs' risers; 0 for level ground
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(..=50))]
    steps: u32,
    /// The height of a step [default: 0.15 × the rig's scale]
    #[arg(long, value_name = "METRES", value_parser = within(0.001..=2.0))]
    rise: Option<f64>,
    /// The depth of a step [default: 0.32 × the rig's scale]
    #[arg(long, value_name = "METRES", value_parser = within(0.01..=5.0))]
    tread: Option<f64>,
    /// Where on the floor a walker starts, and its heading in radians; the stairs rise along x
    #[arg(long, value_name = "X,Y,YAW", default_value = "0,0,0", value_parser = on_the_floor, allow_hyphen_values = true)]
    start: GroundPose,
    /// Put the depth camera on this link, looking along its x axis [default: on the chest]
    #[arg(long, value_name = "LINK")]
    camera: Option<String>,
    /// Stand the robot on its own feet, on PD motors with no boom, and have it keep its balance
    #[arg(long)]
    free: bool,
    /// Leave out the target, the goal and the ball, to send the node your own
    #[arg(long)]
    bare: bool,
    /// Give each joint only the effort that the URDF allows it
    #[arg(long)]
    effort_limits: bool,
    /// Replace a file that limber did not write, or that has been edited
    #[arg(long)]
    force: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Carry topics between Gazebo and ROS 2, in place of ros_gz_bridge
    Bridge(BridgeArgs),
}

#[derive(clap::Args)]
struct BridgeArgs {
    /// A configuration file of ros_gz_bridge's
    #[arg(value_name = "FILE.yaml")]
    file: PathBuf,
    /// Step the world only when the node's command for its time has come
    #[arg(long)]
    lockstep: bool,
    /// All that follows goes to ROS, as in --ros-args -r __ns:=/left
    #[arg(long, num_args = 0.., allow_hyphen_values = true, value_name = "ROS_ARGS")]
    ros_args: Vec<String>,
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or(format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

fn on_the_floor(text: &str) -> Result<GroundPose, String> {
    let numbers = text.split(',').map(|part| within(-1e3..=1e3)(part.trim()));
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [x, y, yaw] => Ok([x, y, 0.0, yaw].into()),
        _ => Err("it takes three numbers, such as 0,-5,1.57".into()),
    }
}

pub fn run(args: Args) -> Outcome {
    if let Some(Command::Bridge(args)) = args.command {
        return bridge(args);
    }
    let source = RigSource::open(&args.robot)?;
    let source = if args.free { source.balanced() } else { source };
    let rig = source.build()?;
    if args.free && rig.anatomy.legs.is_none() {
        return Err(format!("--free: {} has no legs to stand on; leave it out", rig.name).into());
    }
    let folder = std::path::absolute(&args.out)?;
    let options = Options {
        folder: &folder,
        rate: args.rate,
        real_time_factor: args.real_time_factor,
        stairs: Stairs::new(args.steps, args.rise, args.tread, rig.anatomy.scale),
        start: args.start,
        camera: args.camera.as_deref(),
        bare: args.bare,
        effort_limits: args.effort_limits,
    };
    let world = gazebo::generate(&source, &rig, &options)?;
    let mut inputs = source.files();
    // A world may be made again from its own robot, which it writes back.
    inputs.retain(|input| !Kind::World.is_untouched(input));
    write(&args.out, &world.files, Leave { inputs: &inputs, force: args.force })?;
    rig.warnings.iter().chain(&world.warnings).for_each(|warning| tracing::warn!("{warning}"));

    let [world, bridge, parameters] =
        [WORLD_FILE, BRIDGE_FILE, PARAMETER_FILE].map(|name| args.out.join(name));
    let [world, bridge, parameters] = [&world, &bridge, &parameters].map(|path| path.display());
    print(&format!(
        "Wrote a world for {} in {}. Run these three side by side:\n\n  \
         gz sim -r {world}\n  \
         ros2 run ros_gz_bridge parameter_bridge --ros-args -p config_file:={bridge}\n  \
         limber node --ros-args --params-file {parameters}\n\n\
         Without ros_gz_bridge, the second is: limber gazebo bridge {bridge}\n",
        rig.name,
        args.out.display(),
    ));
    Ok(())
}

/// Replaces nothing until every file is written.
fn write(folder: &Path, files: &[(&str, String)], leave: Leave) -> Result<(), String> {
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
    let written = files
        .iter()
        .map(|(name, text)| Output::claim(&folder.join(name), Kind::World, leave)?.with_text(text));
    written.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Output::finish)
}

#[cfg(feature = "gazebo")]
fn bridge(BridgeArgs { file, lockstep, ros_args }: BridgeArgs) -> Outcome {
    gazebo::bridge::run(&file, lockstep, ros_args)
}

#[cfg(not(feature = "gazebo"))]
fn bridge(_: BridgeArgs) -> Outcome {
    Err("this limber was built without its bridge. Use ros_gz_bridge, which reads the same file, \
         or build with `colcon build --cmake-args -DLIMBER_GAZEBO=ON`; see docs/gazebo.md"
        .into())
}
