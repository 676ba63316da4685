//! The PCA9685 driver and its bus thread, against a chip that follows the data sheet.

use super::{head, wait};
use crate::bus::Connect;
use crate::pca9685::{I2c, Pca9685};
use crate::{Ending, Plan, Servos, State};
use limber_core::Controller;
use parking_lot::Mutex;
use std::f64::consts::PI;
use std::io;
use std::sync::Arc;

/// This chip runs 6% fast.
const OSCILLATOR: f64 = 26.5e6;
const BUS: &str = "protocol: pca9685, oscillator: 26.5e6, rate: 100, ease_speed: 2";
const PAN: usize = 3;
const PER_RADIAN: f64 = 2000.0 / PI;
/// One count, in radians.
const COUNT: f64 = 0.008;

struct Chip {
    registers: [u8; 256],
    is_connected: bool,
    /// It is unplugged once the pan joint has been sent this angle ten times in a row.
    fails_at: Option<f64>,
    reads: usize,
    /// The pan joint's angle, by its true pulse, after each transfer that left it one.
    angles: Vec<f64>,
}

#[derive(Clone)]
struct Wire(Arc<Mutex<Chip>>);

impl Chip {
    fn power_up(&mut self) {
        self.registers = [0; 256];
        (self.registers[0], self.registers[1], self.registers[0xFE]) = (0x11, 0x04, 0x1E);
        (0..16).for_each(|channel| self.registers[9 + 4 * channel] = 0x10);
    }

    fn microseconds(&self, channel: usize) -> Option<f64> {
        let count = |at: usize| {
            i32::from(self.registers[at + 4 * channel])
                + 256 * i32::from(self.registers[at + 1 + 4 * channel])
        };
        let is_running = self.registers[0] & 0x10 == 0 && count(8) < 4096;
        let tick = (f64::from(self.registers[0xFE]) + 1.0) / OSCILLATOR * 1e6;
        is_running.then(|| f64::from((count(8) - count(6)).rem_euclid(4096)) * tick)
    }

    fn angle(&self) -> Option<f64> {
        Some((self.microseconds(PAN)? - 1600.0) / PER_RADIAN)
    }

    fn acknowledge(&self) -> io::Result<()> {
        if self.is_connected { Ok(()) } else { Err(io::Error::other("no acknowledgement")) }
    }
}

impl I2c for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let chip = &mut *self.0.lock();
        chip.acknowledge()?;
        let mut register = usize::from(bytes[0]);
        for &byte in &bytes[1..] {
            if register != 0xFE || chip.registers[0] & 0x10 != 0 {
                chip.registers[register] = byte;
            }
            register += usize::from(chip.registers[0] & 0x20 != 0);
        }
        chip.angles.extend(chip.angle());
        let last = chip.angles.last_chunk::<10>();
        let rests_at =
            |at: &mut f64| last.is_some_and(|it| *it == [it[0]; 10] && (it[0] - *at).abs() < COUNT);
        chip.is_connected &= chip.fails_at.take_if(rests_at).is_none();
        Ok(())
    }

    fn read(&mut self, register: u8) -> io::Result<u8> {
        let mut chip = self.0.lock();
        chip.reads += 1;
        chip.acknowledge().map(|()| chip.registers[usize::from(register)])
    }
}

impl Wire {
    fn new() -> Self {
        let mut chip = Chip {
            registers: [0; 256],
            is_connected: true,
            fails_at: None,
            reads: 0,
            angles: Vec::new(),
        };
        chip.power_up();
        Self(Arc::new(Mutex::new(chip)))
    }

    fn start(&self, plan: Plan) -> Servos {
        let wire = self.clone();
        let connect: Connect = Arc::new(move |plan| {
            Ok(Box::new(Pca9685::new(Box::new(wire.clone()), plan.clock(), vec![3, 4])))
        });
        Servos::start_with(vec![plan], || (), connect).inspect(Servos::power).unwrap()
    }

    fn reaches(&self, angle: f64) {
        wait("an angle", || self.0.lock().angle().is_some_and(|now| (now - angle).abs() < COUNT));
    }

    /// Returns the angles, once they are seen to keep to the pan servo's speed.
    fn judge(&self) -> Vec<f64> {
        let angles = self.0.lock().angles.clone();
        assert!(angles.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 2.5 / 100.0 + COUNT));
        angles
    }
}

fn state(servos: &Servos) -> State {
    servos.reports().next().unwrap().1.state
}

#[test]
fn pulses_are_true_on_a_fast_chip_from_the_park_pose_through_a_loss_of_power_and_back() {
    let (wire, (_, plan)) = (Wire::new(), head(&format!("{BUS}, when_parked: limp")));
    let servos = wire.start(plan);
    servos.command(&[9.0, f64::NAN]);
    wait("motion", || wire.0.lock().angle() > Some(0.3));
    wire.0.lock().is_connected = false;
    wait("the loss", || state(&servos) == State::Waiting);
    wire.0.lock().power_up();
    wire.0.lock().is_connected = true;
    wire.reaches(1.0);
    let tilt = (1450.0 - wire.0.lock().microseconds(4).unwrap()) / (1.5 * PER_RADIAN);
    assert!((tilt - 0.3).abs() < COUNT);
    assert_eq!(wire.0.lock().registers[0xFE], 128, "50 Hz from 26.5 MHz");

    servos.finish(Ending::Park, || false);
    let angles = wire.judge();
    assert!(angles.iter().all(|&angle| angle <= 1.0));
    assert!([angles[0], angles[angles.len() - 1]].iter().all(|end| (end + 0.2).abs() < COUNT));
    assert_eq!([PAN, 4].map(|channel| wire.0.lock().microseconds(channel)), [None; 2]);
}

#[test]
fn a_servo_that_is_lost_as_it_settles_is_still_parked_and_let_go() {
    let wire = Wire::new();
    let servos = wire.start(head(&format!("{BUS}, when_parked: limp")).1);
    servos.command(&[0.1, f64::NAN]);
    wire.reaches(0.1);
    wire.0.lock().fails_at = Some(-0.2);
    servos.finish(Ending::Park, || {
        wire.0.lock().is_connected |= state(&servos) == State::Waiting;
        false
    });
    let chip = wire.0.lock();
    assert!(chip.fails_at.is_none() && chip.angle().is_none(), "{:?}", chip.angles);
}

#[test]
fn a_pulse_that_another_program_left_is_walked_in_from_outside_the_range() {
    let wire = Wire::new();
    // At 60 Hz, with no auto-increment: 600 counts of 4.08 µs, or 1.33 rad.
    for write in [[0xFE, 107], [0x00, 0x00], [20, 0x58], [21, 0x02]] {
        wire.clone().write(&write).unwrap();
    }
    let servos = wire.start(head(BUS).1);
    servos.command(&[0.9, 0.0]);
    wire.reaches(0.9);
    assert!((wire.judge()[0] - 1.328).abs() < COUNT);
}

#[test]
fn a_stop_is_on_the_wire_by_the_second_cycle() {
    let wire = Wire::new();
    let servos = wire.start(head(BUS).1);
    servos.command(&[1.0, 0.0]);
    wait("motion", || wire.0.lock().angle() > Some(0.0));
    let (sent, reads) = {
        let chip = wire.0.lock();
        servos.stop("a test");
        (chip.angles.len(), chip.reads)
    };
    // By its readings, since a bus that was held up sends no more goals.
    wait("more cycles", || wire.0.lock().reads > reads + 25);
    let angles = wire.judge();
    assert!(angles[sent..].iter().all(|&angle| angle == angles[sent]));
}

#[test]
fn a_bus_that_hangs_holds_up_neither_a_command_nor_a_stop() {
    let (wire, (rig, plan)) = (Wire::new(), head(BUS));
    let servos = wire.start(plan);
    let mut controller = Controller::new(rig.rig, 2_000_000, Default::default()).unwrap();
    wait("the soft start", || state(&servos) != State::Waiting);
    let hang = wire.0.lock();
    for _ in 0..100 {
        servos.command(&controller.step(0, &mut []).positions);
    }
    servos.stop("a test");
    drop(hang);
    wait("the stop", || state(&servos) == State::Stopped);
}
