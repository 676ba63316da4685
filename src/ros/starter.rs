//! The thread that lets the ticks begin, and begin again after the simulated clock jumps back.

use super::commands::Settings;
use super::drives::Audience;
use super::parameters::{Parameters, StartFrom};
use super::{DISCOVERY, POLL, Shared};
use limber_core::rig::JointId;
use limber_core::{Controller, Input, Restart};
use std::time::{Duration, Instant};

/// How long `auto` waits for a publisher of `joint_states` to speak.
const FOR_ITS_JOINTS: Duration = Duration::from_secs(3);
/// The same after a jump, when the publisher is known already.
const AFTER_A_JUMP: Duration = Duration::from_millis(250);
/// How far past a limit a joint may be measured without remark.
const SLACK: f64 = 0.01;
const NAMED_JOINTS: usize = 6;

pub struct Starter<'a> {
    pub shared: &'a Shared,
    pub parameters: &'a Parameters,
    pub settings: &'a Settings,
    pub audience: &'a Audience,
}

impl Starter<'_> {
    pub fn run(&self) {
        let Shared { timeline, shutdown, measured, .. } = self.shared;
        let began = Instant::now();
        self.shared.wait_while(DISCOVERY, POLL, || true);
        self.await_pose(|| measured.lock().publishers > 0 && began.elapsed() < FOR_ITS_JOINTS);
        self.shared.sensor.look(self.shared);
        let mut jumps = 0;
        while !shutdown.is_requested() {
            timeline.resume(jumps);
            let Some(now) = timeline.await_jump(jumps, POLL) else { continue };
            jumps = now;
            let (jumped, was_measured) = (Instant::now(), measured.lock().forget());
            self.restart();
            self.await_pose(|| was_measured && jumped.elapsed() < AFTER_A_JUMP);
        }
    }

    fn restart(&self) {
        let (shared, Parameters { period, start, .. }) = (self.shared, self.parameters);
        tracing::info!("the clock jumped back; starting again");
        let fresh = Controller::new(shared.rig.clone(), *period, *start);
        let fresh = fresh.expect("the same arguments made the first controller");
        shared.clouds.restart(shared, fresh.frame());
        shared.inputs.send(Input::Restart(Restart::new(fresh)));
        self.settings.apply(shared);
    }

    /// Waits for the clock and, as far as `start_from` says, for the robot. `auto` with no
    /// controllers waits only while it is `patient`.
    fn await_pose(&self, patient: impl Fn() -> bool) {
        let shared = self.shared;
        let from = match self.parameters.start_from {
            // Servo buses ease in by themselves, at the speed that the rig file gives them.
            StartFrom::Auto if shared.hardware.is_some() && self.audience.joints.is_empty() => {
                StartFrom::Rest
            }
            from => from,
        };
        let insists = from == StartFrom::Measured || !self.audience.joints.is_empty();
        while !shared.shutdown.is_requested() {
            let obstacle = match from {
                _ if !shared.timeline.is_known() => Some(NO_CLOCK.to_owned()),
                _ if shared.timeline.now() < self.parameters.start_time => Some(TOO_EARLY.into()),
                StartFrom::Rest => None,
                _ if insists || patient() => self.unmeasured().or_else(|| self.unheard()),
                _ => None,
            };
            let is_clear = obstacle.is_none();
            // A wait that will end by itself is no problem.
            *shared.awaited.lock() = obstacle.filter(|_| insists || !shared.timeline.is_known());
            if is_clear {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let measured = shared.measured.lock().positions();
        let Some(positions) = measured.filter(|_| from != StartFrom::Rest) else { return };
        for (joint, &at) in shared.rig.joints.iter().zip(positions.iter()) {
            let (name, limit) = (&joint.name, joint.limits.clamp(at));
            if (limit - at).abs() > SLACK {
                tracing::warn!(
                    "{name} is at {at:.3}, outside its range; it starts from {limit:.3}"
                );
            }
        }
        shared.inputs.send(Input::StartFrom(positions));
    }

    fn unmeasured(&self) -> Option<String> {
        let (rig, driven) = (&self.shared.rig, &self.audience.joints);
        let joints = &rig.joints;
        let moves = |by, id| rig.mechanism_setting(by).is_some_and(|it| it.joints.contains(&id));
        let matters = |&id: &JointId| {
            let is_driven = driven.iter().any(|&by| by == id || moves(by, id));
            let is_free = driven.is_empty() && rig.mechanism_setting(id).is_none();
            joints[id].mimic.is_none() && (is_free || is_driven)
        };
        let measured = self.shared.measured.lock();
        let missing = (0..joints.len()).filter(|&id| measured.lacks(id)).filter(matters);
        let names: Vec<_> = missing.map(|id| joints[id].name.as_str()).collect();
        drop(measured);
        let listed = names[..names.len().min(NAMED_JOINTS)].join(", ");
        let more = if names.len() > NAMED_JOINTS { " and more" } else { "" };
        (!names.is_empty()).then(|| {
            format!(
                "no commands until joint_states gives {listed}{more}; `start_from:=rest` starts \
                 without them"
            )
        })
    }

    /// A controller that joined after the approach had begun would jump to catch up.
    fn unheard(&self) -> Option<String> {
        let topics = self.audience.unheard_controllers().join(", ");
        (!topics.is_empty()).then(|| {
            format!(
                "no commands until an active controller subscribes to {topics}; spawn it, or leave \
                 it out of `controller_names`"
            )
        })
    }
}

const TOO_EARLY: &str = "no commands until the clock reaches `start_time`";
const NO_CLOCK: &str = "no commands until /clock is published, since use_sim_time is set; start \
    the simulator and its bridge, or play the bag with --clock";
