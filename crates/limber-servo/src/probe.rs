//! Talks to servos without moving them: reads them, finds them, and gives one a new id.

use super::chain::Chain;
use super::driver::{Driver, Outcome, Reading, Trouble};
use super::packet::Dialect;
use super::plan::Plan;
use super::port::ANSWER_TIME;
use super::{dynamixel, feetech, maestro};
use limber_core::rig::settings::Protocol;
use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

/// For each id of a scan. An answer that a slow adapter brings later is still taken.
const SCAN_STEP: Duration = Duration::from_millis(2);
const READ_STEP: Duration = Duration::from_millis(20);
const READ_PATIENCE: Duration = Duration::from_millis(500);
const EEPROM_TIME: Duration = Duration::from_millis(50);

pub struct Probe {
    driver: Box<dyn Driver>,
    count: usize,
    busy: Duration,
}

impl Probe {
    pub fn open(plan: &Plan) -> Result<Self, String> {
        let mut unpaced = plan.clone();
        unpaced.bus.rate = None;
        let busy = unpaced.timing(Duration::ZERO).map_or(READ_PATIENCE, |timing| timing.busy);
        Ok(Self { driver: plan.connect()?, count: plan.servos.len(), busy })
    }

    /// Refuses servos that are missing, or are set up so that they cannot be driven.
    pub fn check(&mut self) -> Outcome {
        self.driver.check().map(drop)
    }

    /// `None` for a servo that is silent.
    pub fn read(&mut self) -> io::Result<Vec<Option<Reading>>> {
        let mut readings = vec![None; self.count];
        // What is still there from an earlier question is old.
        self.driver.collect(&mut readings.clone())?;
        let deadline = Instant::now() + READ_PATIENCE;
        while readings.contains(&None) && Instant::now() < deadline {
            self.driver.request()?;
            std::thread::sleep(READ_STEP + 2 * self.busy);
            self.driver.collect(&mut readings)?;
        }
        Ok(readings)
    }

    pub fn release(&mut self) -> io::Result<()> {
        self.driver.release()
    }
}

/// A servo, or a board's channel.
pub struct Found {
    pub id: u8,
    pub model: Option<u16>,
    pub reading: Result<Reading, String>,
}

/// The registers by which a protocol's servos are found and renumbered.
struct Table {
    dialect: Dialect,
    model: u8,
    id: u8,
    torque: u8,
    lock: Option<u8>,
}

impl Table {
    fn of(protocol: Protocol) -> Option<Self> {
        match protocol {
            Protocol::Dynamixel => {
                use dynamixel::{ID, MODEL, TORQUE};
                let dialect = Dialect::Dynamixel;
                Some(Self { dialect, model: MODEL, id: ID, torque: TORQUE, lock: None })
            }
            Protocol::Feetech => {
                use feetech::{ID, LOCK, MODEL, TORQUE};
                let dialect = Dialect::Feetech;
                Some(Self { dialect, model: MODEL, id: ID, torque: TORQUE, lock: Some(LOCK) })
            }
            Protocol::Maestro | Protocol::Pca9685 => None,
        }
    }

    /// Four bytes, since an echo of the question would pass for an answer of two.
    const MODEL_LENGTH: u8 = 4;

    /// Each id that answers, with its model; or without one, if all that comes is noise.
    fn roll_call(&self, chain: &mut Chain, last: u8) -> io::Result<Vec<(u8, Option<u16>)>> {
        let mut suspects = BTreeSet::new();
        for id in 0..=last {
            let wait = if id == last { ANSWER_TIME } else { SCAN_STEP };
            let heard = chain.read(id, self.model, Self::MODEL_LENGTH, wait)?;
            suspects.extend(heard.answers.iter().map(|answer| answer.id));
            suspects.extend(heard.garbled.then_some(id));
        }
        let mut found = Vec::new();
        for id in suspects {
            let heard = chain.read(id, self.model, Self::MODEL_LENGTH, ANSWER_TIME)?;
            let model = heard.answer(id).map(|it| u16::from_le_bytes([it.data[0], it.data[1]]));
            found.extend((model.is_some() || heard.garbled).then_some((id, model)));
        }
        Ok(found)
    }
}

/// The rates that a protocol's servos can be set to, by the value of their register.
pub fn bauds(protocol: Protocol) -> &'static [u32] {
    match protocol {
        Protocol::Dynamixel => &dynamixel::BAUDS,
        Protocol::Feetech => &feetech::BAUDS,
        Protocol::Maestro | Protocol::Pca9685 => &[],
    }
}

/// Every servo that answers at the plan's baud, or every channel that the board surely has.
pub fn scan(plan: &Plan) -> Result<Vec<Found>, String> {
    let protocol = plan.bus.protocol;
    let Some(table) = Table::of(protocol) else {
        // Asked about a channel that it lacks, a Maestro sends every servo home.
        let is_maestro = protocol == Protocol::Maestro;
        let last = if is_maestro { maestro::MICRO_CHANNELS - 1 } else { protocol.last_id() };
        let readings = read_once(plan, (0..=last).collect())?;
        let found = |(id, reading)| Found { id, model: None, reading: Ok(reading) };
        return Ok((0..).zip(readings).map(found).collect());
    };
    let ids = table.roll_call(&mut plan.chain(table.dialect, Vec::new())?, protocol.last_id());
    let found = |(id, model)| {
        let reading = read_once(plan, vec![id]).map(|mut readings| readings.remove(0));
        Found { id, model, reading }
    };
    Ok(ids.map_err(|error| Trouble::Port(error).to_string())?.into_iter().map(found).collect())
}

fn read_once(plan: &Plan, ids: Vec<u8>) -> Result<Vec<Reading>, String> {
    let busy = super::port::wire_time(dynamixel::cycle_bytes(1), plan.baud());
    let mut probe = Probe { count: ids.len(), driver: plan.connect_to(ids)?, busy };
    let readings = probe.check().and_then(|()| Ok(probe.read()?));
    let readings = readings.map_err(|trouble| trouble.to_string())?;
    readings.into_iter().collect::<Option<_>>().ok_or_else(|| "it stopped answering".into())
}

/// Stores a new id, and a new baud if one is given, in the servo that has id `from`.
pub fn set_id(plan: &Plan, from: u8, to: u8, new_baud: Option<u32>) -> Result<(), String> {
    let protocol = plan.bus.protocol;
    let table = Table::of(protocol).ok_or("a servo on such a board has no id, only a channel")?;
    if from.max(to) > protocol.last_id() {
        return Err(format!("ids go from 0 to {}", protocol.last_id()));
    }
    let mut target = plan.clone();
    target.bus.baud = new_baud.or(plan.bus.baud);
    let choices = bauds(protocol);
    let code = (choices.iter().position(|&baud| baud == target.baud()))
        .ok_or_else(|| format!("the baud must be one of {choices:?}"))?;
    // Refuses twins, and a model whose registers are not these.
    read_once(plan, vec![from])?;
    if (from, plan.baud()) != (to, target.baud()) && read_once(&target, vec![to]).is_ok() {
        return Err(format!("id {to} is taken; choose a free one"));
    }
    let store = |plan: &Plan, id: u8, registers: &[(Option<u8>, u8)]| {
        let mut chain = plan.chain(table.dialect, vec![id])?;
        for (address, value) in registers.iter().filter_map(|r| Some((r.0?, r.1))) {
            chain.write(address, |_| Some(vec![value])).map_err(|error| error.to_string())?;
            std::thread::sleep(EEPROM_TIME);
        }
        Ok::<_, String>(())
    };
    store(plan, from, &[(Some(table.torque), 0), (table.lock, 0), (Some(table.id), to)])?;
    // No write is acknowledged, and a servo that is still storing its id misses the next.
    let finish = || {
        store(plan, to, &[(Some(table.id + 1), code as u8)])?;
        store(&target, to, &[(table.lock, 1)])?;
        read_once(&target, vec![to]).map(drop)
    };
    finish().or_else(|_| finish())
}
