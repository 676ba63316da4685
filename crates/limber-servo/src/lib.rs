//! Drives servos from the controller's frames, with a thread for each bus.
//!
//! The control thread knows nothing of this. Whoever reads its frames hands the latest to
//! [`Servos::command`], which waits for no bus, so no fault on a wire can cost a tick.

mod bus;
mod chain;
mod driver;
mod dry;
mod dynamixel;
mod feetech;
mod follower;
mod gang;
mod hub;
mod i2c;
mod maestro;
mod packet;
mod pca9685;
mod plan;
mod port;
pub mod probe;
mod servo;
#[cfg(test)]
mod tests;
mod watch;

pub use driver::Reading;
pub use gang::Gang;
pub use hub::{Ending, Measurement, Report, State};
#[doc(hidden)]
pub use packet::Dialect;
pub use plan::Plan;
pub use servo::Servo;

use bus::{Bus, Connect};
use hub::Hub;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// One Ctrl-C can arrive twice, from the terminal and from a launcher.
const SAME_INTERRUPT: Duration = Duration::from_millis(500);

/// Dropped without [`Self::finish`], it stops the servos where they are.
pub struct Servos {
    plans: Vec<Plan>,
    hub: Arc<Hub>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Servos {
    /// Powers nothing unless every bus is in order. The servos then hold where they are, until the
    /// first command. Each bus's thread calls `prepare` first, to set its priority.
    pub fn start(
        plans: Vec<Plan>,
        prepare: impl Fn() + Clone + Send + 'static,
    ) -> Result<Self, String> {
        Self::stand_by(plans, prepare).inspect(Self::power)
    }

    /// The same, but it only measures until [`Self::power`].
    pub fn stand_by(
        plans: Vec<Plan>,
        prepare: impl Fn() + Clone + Send + 'static,
    ) -> Result<Self, String> {
        Self::start_with(plans, prepare, Arc::new(Plan::connect))
    }

    pub fn power(&self) {
        self.hub.orders.lock().may_start = true;
    }

    fn start_with(
        plans: Vec<Plan>,
        prepare: impl Fn() + Clone + Send + 'static,
        connect: Connect,
    ) -> Result<Self, String> {
        let hub = Arc::new(Hub::new(plans.len()));
        let open = |(slot, plan): (usize, &Plan)| {
            Bus::open(plan.clone(), connect.clone(), hub.clone(), slot)
                .map_err(|why| format!("{}: {why}", plan.name()))
        };
        let buses = plans.iter().enumerate().map(open).collect::<Result<Vec<_>, _>>()?;
        let servos = Self { plans, hub, threads: Mutex::default() };
        for bus in buses {
            let prepare = prepare.clone();
            let thread = std::thread::Builder::new().name("servo bus".into()).spawn(move || {
                prepare();
                bus.run();
            });
            servos.threads.lock().push(thread.map_err(|error| error.to_string())?);
        }
        Ok(servos)
    }

    /// One position for each of the rig's joints.
    pub fn command(&self, positions: &[f64]) {
        positions.clone_into(&mut self.hub.orders.lock().positions);
    }

    /// Stops every bus on its next cycle, until [`Self::resume`].
    pub fn stop(&self, why: &str) {
        self.hub.stop(why);
    }

    /// Why they are stopped, if they are.
    pub fn stopped(&self) -> Option<String> {
        self.hub.orders.lock().stop.clone()
    }

    /// Ends a stop, through the soft start.
    pub fn resume(&self) -> Result<(), String> {
        for (plan, report) in self.reports() {
            for (servo, reading) in plan.servos.iter().zip(&report.readings) {
                if let Some(heat) = reading.as_ref().and_then(|r| watch::overheating(plan, r)) {
                    return Err(format!("`{}` {heat}; let it cool first", servo.name));
                }
            }
        }
        if self.hub.orders.lock().stop.take().is_some() {
            tracing::info!("servos resumed");
        }
        Ok(())
    }

    pub fn reports(&self) -> impl Iterator<Item = (&Plan, Report)> {
        self.plans.iter().zip(self.hub.reports.iter().map(|report| report.lock().clone()))
    }

    /// The oldest that has not been taken, waiting up to `wait` for one.
    pub fn measurement(&self, wait: Duration) -> Option<Measurement> {
        self.hub.measurements.1.recv_timeout(wait).ok()
    }

    pub fn has_ended(&self) -> bool {
        self.threads.lock().iter().all(JoinHandle::is_finished)
    }

    /// Returns once every bus has ended. Servos that are stopped stay stopped, and so do all after
    /// a panic or a second Ctrl-C.
    pub fn finish(&self, ending: Ending, has_failed: impl Fn() -> bool) {
        let interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone()).ok();
        let began = Instant::now();
        loop {
            if has_failed() {
                self.stop("limber failed");
            } else if interrupted.swap(false, SeqCst) && began.elapsed() > SAME_INTERRUPT {
                self.stop("Ctrl-C while parking");
            }
            self.hub.orders.lock().ending = Some(ending);
            if self.has_ended() {
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Servos {
    fn drop(&mut self) {
        let mut orders = self.hub.orders.lock();
        if orders.ending.is_none() {
            orders.stop.get_or_insert_default();
            orders.ending = Some(Ending::Stay);
        }
        drop(orders);
        for thread in self.threads.get_mut().drain(..) {
            thread.join().ok();
        }
    }
}
