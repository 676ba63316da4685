//! A bus of the rig file, worked out: each servo's limits in its own units, the rate, the driver.

use super::chain::Chain;
use super::driver::{Driver, Setup};
use super::dry::DryRun;
use super::dynamixel::{self, Dynamixel};
use super::feetech::{self, Feetech};
use super::gang::Gang;
use super::i2c;
use super::maestro::{self, Commands, Maestro};
use super::packet::Dialect;
use super::pca9685::{self, Clock, Pca9685};
use super::port::{self, Port, wire_time};
use super::servo::Servo;
use limber_core::Rig;
use limber_core::rig::settings::{BusSettings, Protocol, ServoSettings, Torque};
use limber_core::rig::{DEFAULT_I2C_ADDRESS, JointId, JointKind, Limits};
use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::time::Duration;

/// The share of a cycle that the wire may be busy for.
const WIRE_SHARE: f64 = 0.8;
const SLOWEST_RATE: f64 = 10.0;

/// How a protocol counts positions.
#[derive(Debug, Clone, Copy)]
pub struct Units {
    pub name: &'static str,
    /// For one radian of the shaft.
    pub per_radian: f64,
    /// Every goal lies in here.
    pub span: [f64; 2],
    pub middle: f64,
}

const STEPS: Units =
    Units { name: "steps", per_radian: 4096.0 / TAU, span: [0.0, 4095.0], middle: 2048.0 };
const PULSES: Units =
    Units { name: "µs", per_radian: 2000.0 / PI, span: [500.0, 2500.0], middle: 1500.0 };

#[derive(Debug, Clone)]
pub struct Plan {
    pub bus: BusSettings,
    /// One for each of the bus's `joints`.
    pub servos: Vec<Servo>,
    /// One for each mechanism whose servos are here.
    pub gangs: Vec<Gang>,
    pub dry_run: bool,
    commands: Commands,
}

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub period: Duration,
    /// How long a cycle keeps the wire busy.
    pub busy: Duration,
}

impl Timing {
    /// A servo that is silent for longer is lost.
    pub fn patience(self) -> Duration {
        (4 * self.period).max(Duration::from_millis(100))
    }

    /// Longer than the patience, so a watchdog never trips without a soft start to follow.
    pub fn watchdog(self) -> Duration {
        2 * self.patience()
    }
}

impl Plan {
    /// One for each of the rig's buses. Nothing is checked yet, so that they can be calibrated.
    pub fn all(rig: &Rig, dry_run: bool) -> Vec<Self> {
        let plan = |bus: &BusSettings| {
            let mut plan = Self { dry_run, ..Self::empty(bus.clone()) };
            plan.servos = bus.joints.iter().filter_map(|entry| plan.servo(rig, entry)).collect();
            plan.ganged(rig)
        };
        rig.settings.servos.iter().map(plan).collect()
    }

    /// For a bus whose servos are not known.
    pub fn empty(bus: BusSettings) -> Self {
        let last = bus.joints.iter().map(|servo| servo.id + 1).chain(bus.channels).max();
        let is_mini = last > Some(maestro::MICRO_CHANNELS);
        let commands = Commands { device: bus.address, is_mini, frequency: frequency(&bus) };
        Self { bus, servos: Vec::new(), gangs: Vec::new(), dry_run: false, commands }
    }

    /// The same bus with these joints' servos alone, if it has any.
    pub fn only(&self, rig: &Rig, joints: &[JointId]) -> Option<Self> {
        let mut plan = self.clone();
        plan.servos.retain(|servo| joints.contains(&servo.joint));
        plan.bus.joints.retain(|entry| plan.servos.iter().any(|servo| servo.name == entry.name));
        (!plan.servos.is_empty()).then(|| plan.ganged(rig))
    }

    fn ganged(self, rig: &Rig) -> Self {
        let gangs = rig.mechanisms.iter().filter_map(|it| Gang::new(rig, it, &self.servos));
        Self { gangs: gangs.collect(), ..self }
    }

    pub fn name(&self) -> String {
        match self.bus.protocol {
            Protocol::Pca9685 => format!("{} at {:#04x}", self.bus.port, self.i2c_address()),
            _ => self.bus.port.clone(),
        }
    }

    pub fn units(&self) -> Units {
        if self.bus.protocol.has_feedback() { STEPS } else { PULSES }
    }

    /// As each leaves the factory.
    pub fn baud(&self) -> u32 {
        self.bus.baud.unwrap_or(match self.bus.protocol {
            Protocol::Dynamixel => 57_600,
            Protocol::Feetech => 1_000_000,
            Protocol::Maestro => 115_200,
            Protocol::Pca9685 => 100_000,
        })
    }

    /// Whether the hardware is sure to keep to the speed that comes with a goal. What a Maestro
    /// makes of it depends on its period, which it does not tell.
    pub fn limits_speed(&self) -> bool {
        self.bus.protocol.has_feedback()
    }

    pub fn clock(&self) -> Clock {
        Clock::new(self.bus.oscillator.unwrap_or(25e6), frequency(&self.bus))
    }

    fn i2c_address(&self) -> u8 {
        self.bus.address.unwrap_or(DEFAULT_I2C_ADDRESS)
    }

    fn servo(&self, rig: &Rig, entry: &ServoSettings) -> Option<Servo> {
        let (joint, units) = (rig.joint_named(&entry.name)?, self.units());
        let (limits, kind) = (limits(rig, joint), rig.joints[joint].kind);
        let gain = units.per_radian * entry.gear.unwrap_or(1.0);
        let scale = gain * entry.direction.unwrap_or(1.0);
        // Until it is calibrated, the middle of its range is taken for the middle of its travel.
        let middle = Some(f64::midpoint(limits.lower, limits.upper)).filter(|m| m.is_finite());
        let zero = entry.zero.unwrap_or(units.middle - scale * middle.unwrap_or(0.0));
        let [a, b] = [limits.lower, limits.upper].map(|limit| zero + scale * limit);
        let step = match self.bus.protocol {
            Protocol::Dynamixel | Protocol::Feetech => 1.0,
            Protocol::Maestro => maestro::RESOLUTION,
            Protocol::Pca9685 => self.clock().resolution(),
        };
        // Settings in radians apply to the shaft of a servo whose joint slides.
        let radian = if kind == JointKind::Revolute { gain } else { units.per_radian };
        let speed = limits.velocity * gain;
        let mut servo = Servo {
            name: entry.name.clone(),
            id: entry.id,
            joint,
            zero,
            scale,
            range: [(a.min(b) / step).ceil() * step, (a.max(b) / step).floor() * step],
            speed,
            ease_speed: speed.min(self.bus.ease_speed.unwrap_or(0.5) * radian),
            max_error: self.bus.max_error.unwrap_or(0.3) * radian,
            park: zero,
        };
        servo.park = servo.clamp(servo.to_units(entry.park.unwrap_or(rig.rest[joint])));
        Some(servo)
    }

    /// Refuses to drive a servo on anything but known numbers.
    pub fn check(&self, rig: &Rig) -> Result<(), String> {
        if self.bus.when_stopped == Torque::Limp && !self.bus.protocol.has_feedback() {
            return Err(format!(
                "{}: `when_stopped: limp` needs feedback, or a resume would jump from wherever the \
                 joints had fallen; use `hold`",
                self.name()
            ));
        }
        let mut pairs = self.servos.iter().zip(&self.bus.joints);
        pairs.try_for_each(|(servo, entry)| {
            self.check_servo(rig, servo, entry).map_err(|why| format!("`{}` {why}", servo.name))
        })?;
        self.gangs.iter().try_for_each(|gang| self.check_gang(rig, gang))?;
        self.timing(Duration::ZERO).map(drop).map_err(|why| format!("{}: {why}", self.name()))
    }

    fn check_gang(&self, rig: &Rig, gang: &Gang) -> Result<(), String> {
        if let Some(&id) = gang.mechanism.joints.iter().find(|id| rig.guessed_limits.contains(id)) {
            let name = &rig.joints[id].name;
            return Err(format!(
                "`{name}` has limits that are guessed; give its range and velocity under `limits`"
            ));
        }
        let mut entries = gang.places.iter().map(|&at| &self.bus.joints[at]);
        let parked = gang.pose_at(&self.servos, |at| Some(self.servos[at].park));
        if entries.all(|it| it.park.is_none())
            || parked.is_some_and(|it| gang.mechanism.reaches(&it))
        {
            return Ok(());
        }
        Err(format!(
            "{} have their `park` at a pose that their joints may not take; choose one nearer to \
             the `rest` that `limber inspect` gives for each",
            gang.names(&self.servos)
        ))
    }

    fn check_servo(&self, rig: &Rig, servo: &Servo, entry: &ServoSettings) -> Result<(), String> {
        let (limits, units) = (limits(rig, servo.joint), self.units());
        let joints = [servo.joint, rig.independent(servo.joint).0];
        let is_guessed = joints.iter().any(|joint| rig.guessed_limits.contains(joint));
        if is_guessed || !(limits.upper - limits.lower + limits.velocity).is_finite() {
            return Err("has limits that are missing or guessed; give its servo a `range` and a \
                        `speed` in the rig file"
                .into());
        }
        if entry.zero.is_none() && !self.dry_run {
            return Err("is not calibrated; run `limber servo calibrate`, or give its servo a \
                        `zero` in the rig file"
                .into());
        }
        let ([low, high], [least, most]) = (servo.range, units.span);
        if low < least || high > most || low > high {
            return Err(format!(
                "would go from {low:.0} to {high:.0} {}, and a servo has {least} to {most}; correct \
                 its `zero`, `gear` or `range`, or refit the horn nearer the middle of its travel",
                units.name
            ));
        }
        match entry.park {
            Some(park) if limits.clamp(park) != park => Err(format!(
                "has `park` at {park}, outside its range of {} to {}",
                limits.lower, limits.upper
            )),
            None if !self.bus.protocol.has_feedback() => Err(format!(
                "needs a `park`: a {} cannot tell where a servo is, so the first pulse is for that \
                 pose. Give the one that the joint rests in with the power off",
                self.bus.protocol.name()
            )),
            _ => Ok(()),
        }
    }

    /// Refuses a range that the servo's own limits would cut short.
    pub fn check_limits(&self, setup: &Setup) -> Result<(), String> {
        for (servo, [least, most]) in self.servos.iter().zip(&setup.limits) {
            let Servo { name, range: [low, high], .. } = servo;
            if low < least || high > most {
                return Err(format!(
                    "`{name}` would go from {low} to {high} steps, and the servo is set to allow \
                     {least} to {most}; narrow its `range`, or widen the servo's position limits"
                ));
            }
        }
        Ok(())
    }

    /// With no `rate`, as fast as is useful and the wire allows. `delay` is that of [`Setup`].
    pub fn timing(&self, delay: Duration) -> Result<Timing, String> {
        let (count, baud) = (self.servos.len(), self.baud());
        let (bytes, usual) = match self.bus.protocol {
            Protocol::Dynamixel => (dynamixel::cycle_bytes(count), 100.0),
            Protocol::Feetech => (feetech::cycle_bytes(count), 100.0),
            Protocol::Maestro => (self.commands.cycle_bytes(&self.ids()), 50.0),
            Protocol::Pca9685 => (pca9685::cycle_bytes(count), frequency(&self.bus)),
        };
        let busy = wire_time(bytes, baud) + delay;
        let fastest = (WIRE_SHARE / busy.as_secs_f64()).floor();
        let rate = self.bus.rate.unwrap_or(fastest.clamp(SLOWEST_RATE, usual));
        if rate <= fastest {
            return Ok(Timing { period: Duration::from_secs_f64(1.0 / rate), busy });
        }
        let mut remedies = Vec::new();
        if fastest >= SLOWEST_RATE {
            remedies.push(format!("set `rate: {fastest}`"));
        }
        if !delay.is_zero() {
            remedies.push("set each servo's Return Delay Time to 0".into());
        }
        remedies.push(match self.bus.protocol.has_feedback() {
            true => "raise `baud`, here and with `limber servo set-id --new-baud`".into(),
            false => "raise `baud`".into(),
        });
        Err(format!(
            "{baud} baud cannot carry {rate} Hz: a cycle of {count} servos takes {:.1} ms on the \
             wire. Either {}, or use a second port",
            busy.as_secs_f64() * 1e3,
            remedies.join(", or ")
        ))
    }

    fn ids(&self) -> Vec<u8> {
        self.servos.iter().map(|servo| servo.id).collect()
    }

    pub fn connect(&self) -> Result<Box<dyn Driver>, String> {
        if self.dry_run {
            return Ok(Box::new(DryRun::new(self.servos.clone())));
        }
        self.connect_to(self.ids())
    }

    /// Opens the port, and sends nothing.
    pub fn connect_to(&self, ids: Vec<u8>) -> Result<Box<dyn Driver>, String> {
        let path = &self.bus.port;
        Ok(match self.bus.protocol {
            Protocol::Dynamixel => Box::new(Dynamixel::new(self.chain(Dialect::Dynamixel, ids)?)),
            Protocol::Feetech => Box::new(Feetech::new(self.chain(Dialect::Feetech, ids)?)),
            Protocol::Maestro => {
                Box::new(Maestro::new(Port::open(path, self.baud())?, self.commands, ids))
            }
            Protocol::Pca9685 => {
                Box::new(Pca9685::new(i2c::open(path, self.i2c_address())?, self.clock(), ids))
            }
        })
    }

    pub fn chain(&self, dialect: Dialect, ids: Vec<u8>) -> Result<Chain, String> {
        // To a Maestro, the 0xFF that starts these packets is a command to move a servo.
        if port::is_pololu(Path::new(&self.bus.port), Path::new("/sys/class/tty")) {
            return Err(format!(
                "this is a Pololu board, not a {} adapter; name ports by their paths under \
                 /dev/serial/by-id, which never swap",
                self.bus.protocol.name()
            ));
        }
        Ok(Chain::new(Port::open(&self.bus.port, self.baud())?, dialect, ids))
    }
}

/// Pulses a second.
fn frequency(bus: &BusSettings) -> f64 {
    bus.frequency.unwrap_or(50.0)
}

/// A mimic goes no further than its source takes it.
fn limits(rig: &Rig, joint: JointId) -> Limits {
    let own = rig.joints[joint].limits;
    let Some(mimic) = rig.joints[joint].mimic else { return own };
    let source = rig.joints[mimic.source].limits;
    let [a, b] = [source.lower, source.upper].map(|end| mimic.multiplier * end + mimic.offset);
    Limits { lower: own.lower.max(a.min(b)), upper: own.upper.min(a.max(b)), ..own }
}
