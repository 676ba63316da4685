//! `limber servo`: from wiring to a moving head, with no ROS.

mod calibrate;
pub mod console;
mod entry;
mod jog;
mod marks;
mod places;
mod play;
mod scan;
mod stops;

use super::Outcome;
use limber_core::Rig;
use limber_core::error::find_name;
use limber_io::Robot;
use limber_servo::{Plan, Servos};
use std::path::Path;
use std::process::{ExitCode, Termination};

/// The exit status after a stop that nobody resumed.
const STOPPED: u8 = 3;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the servos on a port. Moves nothing
    Scan(scan::ScanArgs),
    /// Give a Dynamixel or Feetech servo another id or baud
    SetId(scan::SetIdArgs),
    /// Show where the rig's servos are, and how they are doing. Moves nothing
    Status(scan::StatusArgs),
    /// Measure each joint's zero, direction and range, and write them into the rig file
    Calibrate(calibrate::Args),
    /// Move one joint, slowly
    Jog(jog::Args),
    /// Play scenarios and bags on the servos, in real time
    Play(play::Args),
}

pub fn run(command: Command) -> Outcome<ExitCode> {
    match command {
        Command::Scan(args) => scan::scan(args).map(Termination::report),
        Command::SetId(args) => scan::set_id(args).map(Termination::report),
        Command::Status(args) => scan::status(args).map(Termination::report),
        Command::Calibrate(args) => calibrate::run(args).map(Termination::report),
        Command::Jog(args) => jog::run(args),
        Command::Play(args) => play::run(args),
    }
}

fn load(path: &Path, dry_run: bool) -> Outcome<(Rig, Vec<Plan>)> {
    let robot = with_servos(path)?;
    let plans = Plan::all(&robot, dry_run);
    Ok((robot.into(), plans))
}

fn with_servos(path: &Path) -> Outcome<Robot> {
    let robot = Robot::load(path)?;
    if robot.settings.servos.is_empty() {
        let why = "lists no `servos`; start from config/servo_head.yaml, and see docs/servos.md";
        return Err(format!("{} {why}", path.display()).into());
    }
    Ok(robot)
}

/// The bus of this joint's servo, with no other on it.
fn only(rig: &Rig, plans: &[Plan], joint: &str) -> Outcome<Plan> {
    if let Some(plan) = ganged(rig, plans, joint).filter(|it| !has_servo(it, joint)) {
        let names = plan.gangs[0].names(&plan.servos);
        return Err(format!("`{joint}` is moved by {names}; name one of those").into());
    }
    let names = plans.iter().flat_map(|plan| &plan.servos).map(|servo| servo.name.as_str());
    find_name("servo for the joint", joint, names).map_err(|fault| fault.message)?;
    let id = Vec::from_iter(rig.joint_named(joint));
    Ok(plans.iter().find_map(|plan| plan.only(rig, &id)).ok_or("no such servo")?)
}

fn has_servo(plan: &Plan, joint: &str) -> bool {
    plan.servos.iter().any(|servo| servo.name == joint)
}

/// The bus of the mechanism that this is a joint or an actuator of, with that one's servos alone.
fn ganged(rig: &Rig, plans: &[Plan], joint: &str) -> Option<Plan> {
    let mechanism = rig.mechanism_of(rig.joint_named(joint)?)?;
    let actuators: Vec<_> = mechanism.actuators.iter().map(|actuator| actuator.joint).collect();
    plans.iter().find_map(|plan| plan.only(rig, &actuators))
}

/// Radians or metres; or degrees, as in `30deg`.
fn parse_position(text: &str) -> Result<f64, String> {
    let degrees = text.strip_suffix("deg").or(text.strip_suffix('°'));
    let number = degrees.unwrap_or(text).trim().parse().ok().filter(|n: &f64| n.is_finite());
    let number = number.ok_or_else(|| format!("`{text}` is no position, such as 0.5 or -30deg"))?;
    Ok(if degrees.is_some() { number.to_radians() } else { number })
}

pub fn exit_status(servos: &Servos) -> ExitCode {
    if servos.stopped().is_some() { ExitCode::from(STOPPED) } else { ExitCode::SUCCESS }
}
