//! The emergency stop: its topic and services, for the controller and the servos together.

use super::inlet::{Inlet, QosRequest};
use super::{Result, Shared};
use crate::pipeline::{STOP_TOPIC_SAID_SO, Topic};
use limber_core::{Command, Input};
use rclrs::{Node, QoSProfile};
use ros_env::std_msgs::msg::Bool;
use ros_env::std_srvs::srv::{Trigger, Trigger_Request, Trigger_Response};
use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// So that one `true` is not pushed out by a burst of `false`.
const DEPTH: u32 = 1000;
/// How long a release waits for the commands to come to rest, where it must.
const BRAKING: Duration = Duration::from_secs(3);

/// Returns an inlet that matches every publisher, and handles that must live as long.
pub fn serve(node: &Node, shared: &Arc<Shared>) -> Result<(Inlet, Vec<Box<dyn Any>>)> {
    // A worker of its own, so that a stop waits behind no other message or service.
    let worker = node.create_worker(shared.clone());
    let subscribe = |qos| {
        let request = QosRequest { qos, takes_latched: false };
        Inlet::new(&worker, Topic::EmergencyStop.name(), request, |shared, Bool { data }, _| {
            if data {
                shared.stop(STOP_TOPIC_SAID_SO);
            }
        })
    };
    // One for each kind of publisher: adapting a single one would leave a gap, and would hear a
    // latched stop again after its release.
    let reliable = QoSProfile::topics_default().keep_last(DEPTH);
    let mut handles: Vec<Box<dyn Any>> = Vec::new();
    for qos in [reliable, reliable.transient_local(), reliable.best_effort().transient_local()] {
        handles.push(Box::new(subscribe(qos)?));
    }
    let press = |shared: &mut Arc<Shared>, _: Trigger_Request| {
        shared.stop("the emergency_stop service was called");
        answer(Ok(()))
    };
    handles.push(Box::new(worker.create_service::<Trigger, _>("~/emergency_stop", press)?));
    // A release may wait, and must not keep a stop waiting.
    let releaser = node.create_worker(shared.clone());
    let for_servos = shared.hardware.is_some().then_some("~/resume_servos");
    for name in ["~/release_stop"].into_iter().chain(for_servos) {
        let release = |shared: &mut Arc<Shared>, _: Trigger_Request| answer(shared.release_stop());
        handles.push(Box::new(releaser.create_service::<Trigger, _>(name, release)?));
    }
    Ok((subscribe(reliable.best_effort())?, handles))
}

pub fn answer(outcome: Result<(), String>) -> Trigger_Response {
    Trigger_Response { success: outcome.is_ok(), message: outcome.err().unwrap_or_default() }
}

impl Shared {
    pub(super) fn stop(&self, why: &str) {
        // Before any lock that another thread may hold, and again where no release can come between.
        let stop_servos = || self.hardware.iter().for_each(|hardware| hardware.servos.stop(why));
        stop_servos();
        let mut presses = self.presses.lock();
        *presses += 1;
        stop_servos();
        self.tell(|pipeline| pipeline.stop(why));
    }

    /// A fault that has stopped the servos stops the controller too.
    pub(super) fn follow_servo_stop(&self) {
        let _no_release = self.presses.lock();
        let fault = self.hardware.as_ref().and_then(|hardware| hardware.servos.stopped());
        if let Some(why) = fault.filter(|_| self.pipeline.stopped().is_none()) {
            self.tell(|pipeline| pipeline.stop(&why));
        }
    }

    /// Joints that have left their commands meanwhile are eased back from where they are. That begins
    /// at rest, and until then a joint may only be lagging. So the result is called until it has an answer.
    pub(super) fn begin_release(&self) -> impl Fn() -> Option<Result<(), String>> {
        let (began, presses_before) = (Instant::now(), *self.presses.lock());
        let strayed = || self.measured.lock().strayed(self.timeline.now());
        let is_halted = || self.measured.lock().is_halted;
        move || {
            self.follow_servo_stop();
            let presses = self.presses.lock();
            if self.pipeline.stopped().is_none() {
                return Some(Ok(()));
            } else if *presses != presses_before {
                return Some(Err("the stop was pressed again meanwhile".into()));
            } else if strayed().is_some() && !is_halted() {
                let is_late = began.elapsed() > BRAKING || self.shutdown.is_requested();
                return is_late
                    .then(|| Err("the robot has not yet come to rest; try again".into()));
            }
            Some(self.hardware.iter().try_for_each(|hardware| hardware.servos.resume()).map(|()| {
                self.tell(|pipeline| {
                    let start = strayed().filter(|_| is_halted()).map(Input::StartFrom);
                    start.into_iter().chain(pipeline.command(Command::ReleaseStop)).collect()
                });
                tracing::info!("the emergency stop is released");
            }))
        }
    }

    fn release_stop(&self) -> Result<(), String> {
        let release = self.begin_release();
        loop {
            match release() {
                Some(outcome) => return outcome,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}
