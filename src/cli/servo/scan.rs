//! `limber servo scan`, `set-id` and `status`.

use super::load;
use crate::cli::{Outcome, print};
use crate::runtime::Shutdown;
use limber_core::Rig;
use limber_core::rig::settings::{BusSettings, Protocol};
use limber_servo::probe::{self, Found, Probe};
use limber_servo::{Plan, Reading};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

const REFRESH: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
struct PortArgs {
    /// A serial port, or an I²C bus such as /dev/i2c-1
    port: String,
    /// dynamixel, feetech, maestro or pca9685. It is never guessed: one protocol's question can be
    /// another's command to move
    #[arg(long, value_parser = parse_protocol)]
    protocol: Protocol,
    /// Bits a second [default: the factory's; scan tries every one]
    #[arg(long, value_parser = clap::value_parser!(u32).range(300..=12_000_000))]
    baud: Option<u32>,
}

#[derive(clap::Args)]
pub struct ScanArgs {
    #[command(flatten)]
    port: PortArgs,
    /// A PCA9685's I²C address [default: 0x40], or a Maestro's device number
    #[arg(long, value_parser = parse_address)]
    address: Option<u8>,
}

#[derive(clap::Args)]
pub struct SetIdArgs {
    #[command(flatten)]
    port: PortArgs,
    /// The id that it has; a new servo has 1
    from: u8,
    /// The id that it is to have
    to: u8,
    /// The baud that it is to have
    #[arg(long, value_name = "BAUD")]
    new_baud: Option<u32>,
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// A rig file with `servos`
    #[arg(long, value_name = "FILE")]
    robot: PathBuf,
    /// Print one table, where it would go on until Ctrl-C
    #[arg(long)]
    once: bool,
}

impl PortArgs {
    fn bus(&self) -> BusSettings {
        BusSettings { baud: self.baud, ..BusSettings::new(self.protocol, self.port.clone()) }
    }
}

pub fn scan(ScanArgs { port, address }: ScanArgs) -> Outcome {
    let mut bauds: Vec<_> = probe::bauds(port.protocol).iter().copied().map(Some).collect();
    if port.baud.is_some() || bauds.is_empty() {
        bauds = vec![port.baud];
    }
    let mut count = 0;
    for &baud in &bauds {
        let plan = Plan::empty(BusSettings { baud, address, ..port.bus() });
        baud.inspect(|baud| tracing::info!("asking every id at {baud} baud"));
        let found = match probe::scan(&plan) {
            Ok(found) => found,
            Err(why) if baud == bauds[0] => return Err(format!("{}: {why}", plan.name()).into()),
            // The port works, but the adapter cannot go at this rate.
            Err(why) => {
                tracing::warn!("{why}");
                continue;
            }
        };
        count += found.len();
        for Found { id, model, reading } in found {
            let place = match model {
                _ if !port.protocol.has_feedback() => format!("channel {id:<2}"),
                Some(model) => format!("id {id:<3}  {} baud  model {model:<5}", plan.baud()),
                None => format!("id {id:<3}  {} baud", plan.baud()),
            };
            let state = reading.map_or_else(|why| why, |reading| describe(&plan, &reading));
            print(&format!("{place}  {state}\n"));
        }
    }
    if count > 0 {
        return Ok(());
    }
    let silence =
        "no servo answers; check --protocol, and that the servos have a supply of their own";
    Err(format!("{}: {silence}", port.port).into())
}

pub fn set_id(SetIdArgs { port, from, to, new_baud }: SetIdArgs) -> Outcome {
    let plan = Plan::empty(port.bus());
    probe::set_id(&plan, from, to, new_baud).map_err(|why| format!("{}: {why}", plan.name()))?;
    print(&format!("It now has id {to}, at {} baud\n", new_baud.unwrap_or(plan.baud())));
    Ok(())
}

pub fn status(StatusArgs { robot, once }: StatusArgs) -> Outcome {
    let (rig, plans) = load(&robot, false)?;
    let open = |plan: &Plan| {
        let mut probe = Probe::open(plan).map_err(|why| format!("{}: {why}", plan.name()))?;
        probe.check().unwrap_or_else(|trouble| tracing::warn!("{}: {trouble}", plan.name()));
        Ok(probe)
    };
    let mut probes = plans.iter().map(open).collect::<Result<Vec<_>, String>>()?;
    let shutdown = Shutdown::for_process()?;
    let led = rig.mechanisms.iter().flat_map(|mechanism| mechanism.joints.iter().copied());
    let joints = plans.iter().flat_map(|plan| &plan.servos).map(|servo| servo.joint).chain(led);
    let width = joints.map(|id| rig.joints[id].name.len()).max();
    let mut before = String::new();
    while !shutdown.is_requested() {
        let mut table = String::new();
        for (plan, probe) in plans.iter().zip(&mut probes) {
            let readings = probe.read().map_err(|error| format!("{}: {error}", plan.name()))?;
            table += &rows(&rig, plan, &readings, width.unwrap_or(0));
        }
        print(&format!("{before}{table}"));
        if once {
            break;
        }
        // On a terminal, each table is drawn over the last.
        before = match std::io::stdout().is_terminal() {
            true => format!("\x1b[{}F\x1b[J", table.lines().count()),
            false => "\n".into(),
        };
        std::thread::sleep(REFRESH);
    }
    Ok(())
}

fn rows(rig: &Rig, plan: &Plan, readings: &[Option<Reading>], width: usize) -> String {
    let mut rows = format!("{} ({})\n", plan.name(), plan.bus.protocol.name());
    for ((servo, entry), reading) in plan.servos.iter().zip(&plan.bus.joints).zip(readings) {
        let (position, note) = match reading.as_ref().and_then(|reading| reading.position) {
            _ if entry.zero.is_none() => ("?".into(), "  not calibrated"),
            Some(units) => {
                let note = if servo.clamp(units) == units { "" } else { "  out of range" };
                (format!("{:.3}", servo.to_joint(units)), note)
            }
            None => (String::new(), ""),
        };
        let state = reading.as_ref().map_or("no answer".into(), |reading| describe(plan, reading));
        rows +=
            &format!("  {:<width$}  id {:<3} {position:>7}  {state}{note}\n", servo.name, servo.id);
    }
    let units = |at: usize| plan.bus.joints[at].zero.and(readings.get(at)?.as_ref()?.position);
    for gang in &plan.gangs {
        let pose = gang.pose_at(&plan.servos, units);
        let is_outside = pose.as_ref().is_some_and(|pose| !gang.mechanism.reaches(pose));
        let note = if is_outside { "  out of reach" } else { "" };
        for &id in &gang.mechanism.joints {
            let position = pose.as_ref().map_or("?".into(), |pose| format!("{:.3}", pose[id]));
            rows += &format!("  {:<width$}  linked {position:>7}{note}\n", rig.joints[id].name);
        }
    }
    rows
}

fn describe(plan: &Plan, reading: &Reading) -> String {
    let Some(position) = reading.position else { return "no pulse".into() };
    let mut text = format!("{position:4.0} {}", plan.units().name);
    if let Some(feedback) = reading.feedback {
        let (load, heat, volts) = (feedback.load * 100.0, feedback.temperature, feedback.voltage);
        text += &format!("  load {load:3.0}%  {heat:.0} °C  {volts:.1} V");
    }
    let faults = reading.alarm.iter().chain(&reading.warning);
    text.extend(faults.map(|what| format!("  reports {what}")));
    text
}

fn parse_protocol(text: &str) -> Result<Protocol, String> {
    let named = Protocol::ALL.into_iter().find(|protocol| protocol.name() == text);
    named.ok_or_else(|| format!("it is one of {}", Protocol::ALL.map(Protocol::name).join(", ")))
}

fn parse_address(text: &str) -> Result<u8, String> {
    let number = text.strip_prefix("0x").map_or(text.parse(), |hex| u8::from_str_radix(hex, 16));
    number.ok().filter(|&number| number < 128).ok_or("it is from 0 to 127, such as 0x41".into())
}
