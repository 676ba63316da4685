//! `limber servo jog`.

use super::console::{Console, ENTER, nudge};
use super::{exit_status, ganged, load, only, parse_position};
use crate::cli::{Outcome, print};
use crate::runtime::Shutdown;
use crossbeam_channel::RecvTimeoutError::{Disconnected, Timeout};
use limber_core::Rig;
use limber_servo::{Ending, Plan, Servo, Servos};
use std::path::PathBuf;
use std::process::ExitCode;

const HELP: &str = "Type a position, such as 0.5 or -30deg, or a + or a - for each degree, and Enter.\n\
    Enter alone stops it. Ctrl-D leaves it where it is; Ctrl-C parks it.\n";

#[derive(clap::Args)]
pub struct Args {
    /// A rig file with `servos`
    #[arg(long, value_name = "FILE")]
    robot: PathBuf,
    /// The joint; only the servos that move it are powered
    joint: String,
    /// Where to, such as 0.5 or -30deg [default: read positions from the keyboard]
    #[arg(value_parser = parse_position, allow_hyphen_values = true)]
    position: Option<f64>,
    /// Print the goals, and open no port
    #[arg(long)]
    dry_run: bool,
}

/// The joint that is jogged, and the servos that move it.
struct Jogged<'a> {
    rig: &'a Rig,
    plan: Plan,
    /// Its servo; or, in a mechanism, one that would count in its radians or metres.
    servo: Servo,
}

impl<'a> Jogged<'a> {
    fn new(rig: &'a Rig, plans: &[Plan], name: &str) -> Outcome<Self> {
        let mut plan = ganged(rig, plans, name).map_or_else(|| only(rig, plans, name), Ok)?;
        plan.check(rig)?;
        plan.servos.iter_mut().for_each(|servo| servo.speed = servo.ease_speed);
        let mut servo = plan.servos[0].clone();
        if let Some((gang, joint)) = plan.gangs.first().zip(rig.joint_named(name)) {
            let range = gang.mechanism.span(rig, joint).map(|(end, _)| end);
            servo = Servo { name: name.into(), joint, zero: 0.0, scale: 1.0, range, ..servo };
        }
        Ok(Self { rig, plan, servo })
    }

    /// A mechanism's other joints go to rest.
    fn command(&self, target: f64) -> Vec<f64> {
        let (rest, position) = (&self.rig.rest, self.servo.to_joint(target));
        let Some(gang) = self.plan.gangs.first() else { return vec![position; rest.len()] };
        gang.mechanism.moved(rest, self.servo.joint, position).unwrap_or_else(|| rest.clone())
    }

    fn is_at(&self, target: f64, goals: &[Option<f64>]) -> bool {
        let command = self.command(target);
        self.plan.servos.iter().enumerate().all(|(at, servo)| {
            let end = servo.clamp(servo.to_units(command[servo.joint]));
            goals.get(at).is_some_and(|goal| goal.is_some_and(|goal| (goal - end).abs() < 1e-3))
        })
    }

    /// Where it is with the servo in each place at these units.
    fn position(&self, units: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        let Some(gang) = self.plan.gangs.first() else { return units(0) };
        Some(gang.pose_at(&self.plan.servos, units)?[self.servo.joint])
    }
}

pub fn run(args: Args) -> Outcome<ExitCode> {
    let (rig, plans) = load(&args.robot, args.dry_run)?;
    let jogged = Jogged::new(&rig, &plans, &args.joint)?;
    let servo = &jogged.servo;
    let mut target = args.position.map(|position| in_range(servo, position)).transpose()?;
    let (shutdown, console) = (Shutdown::for_process()?, Console::open()?);
    let servos = Servos::start(vec![jogged.plan.clone()], || ())?;
    let report = || servos.reports().next().map(|(_, report)| report).unwrap_or_default();
    if target.is_none() {
        print(HELP);
    }

    let mut is_last = target.is_some();
    while !shutdown.is_requested() && servos.stopped().is_none() {
        let goals = report().goals;
        if is_last && target.is_none_or(|to| jogged.is_at(to, &goals)) {
            break;
        }
        target.inspect(|&to| servos.command(&jogged.command(to)));
        let goal = || jogged.position(|at| *goals.get(at)?);
        match console.poll() {
            Ok(line) if line.is_empty() => servos.stop(ENTER),
            Ok(line) => match aim(servo, &line, target.or_else(goal)) {
                Ok(to) => target = Some(to),
                Err(why) => print(&format!("{why}\n")),
            },
            Err(Timeout) => {}
            Err(Disconnected) => is_last = true,
        }
    }
    let ending = if shutdown.is_requested() { Ending::Park } else { Ending::Stay };
    console.finish(&servos, ending, &shutdown);
    shutdown.propagate_panic();
    let readings = report().readings;
    if let Some(units) = jogged.position(|at| readings.get(at)?.as_ref()?.position) {
        print(&format!("`{}` is at {:.3}\n", servo.name, servo.to_joint(units)));
    }
    Ok(exit_status(&servos))
}

/// Where a typed line sends it, in the servo's units.
fn aim(servo: &Servo, line: &str, from: Option<f64>) -> Result<f64, String> {
    let Some(degrees) = nudge(line) else { return in_range(servo, parse_position(line)?) };
    let from = from.ok_or("it is not powered yet")?;
    Ok(servo.clamp(from + servo.scale * degrees.to_radians()))
}

fn in_range(servo: &Servo, position: f64) -> Result<f64, String> {
    let inside = servo.clamp(servo.to_units(position));
    // The range is rounded inwards, so its own ends lie a little outside it.
    if (servo.to_joint(inside) - position).abs() < 0.01 {
        return Ok(inside);
    }
    let [a, b] = servo.range.map(|end| servo.to_joint(end));
    let (name, lower, upper) = (&servo.name, a.min(b), a.max(b));
    Err(format!("`{name}` goes from {lower:.3} to {upper:.3}; for degrees, write as in 30deg"))
}
