//! The Rust side of benches/python.py: for each line that it reads, it takes that many steps, and
//! prints their nanoseconds and the bits of the last positions.

use limber_core::{Controller, Input, Vec3};
use std::time::Instant;

const PERIOD: i64 = 2_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let robot = limber_io::Robot::load(std::env::args().nth(1).ok_or("name a robot")?)?;
    let mut controller = Controller::new(robot.rig, PERIOD, Default::default())?;
    let (mut inputs, mut stamp) = (vec![Input::Look(Vec3::new(20.0, 5.0, 1.0))], 0);
    for line in std::io::stdin().lines() {
        let (count, began) = (line?.parse()?, Instant::now());
        for _ in 0..count {
            inputs.push(Input::Velocity([0.3, 0.0, 0.0].into()));
            controller.step(stamp, &mut inputs);
            inputs.clear();
            stamp += PERIOD;
        }
        let nanoseconds = began.elapsed().as_nanos();
        let bits = Vec::from_iter(controller.frame().positions.iter().map(|it| it.to_bits()));
        println!("[{nanoseconds}, {bits:?}]");
    }
    Ok(())
}
