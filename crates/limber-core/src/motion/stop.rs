//! Stopping, whatever else is asked.
//!
//! | Cause | Until | The legs | The rest |
//! |---|---|---|---|
//! | an emergency stop | it is released | end their step, and keep the balance | brakes, and holds |
//! | a fall, or a silent IMU | that is over | end their step | goes on |
//!
//! Each drops the goal and the velocity and pauses sequences, so that nothing sets off afterwards by
//! itself.

use super::body::PelvisOffset;
use super::gait::{Drive, StopReason, Walker};
use super::hold::Hold;
use super::joints::independent_joints;
use super::{Controller, Measurement};
use crate::rig::{Limits, Rig};

/// Nanoseconds without a measurement after which a robot that balances stops stepping.
const IMU_TIMEOUT: i64 = 200_000_000;
/// Seconds. What the behaviours want may be moving when it is handed back to them.
const LEAST_RETURN: f64 = 0.5;
const PELVIS_LIMITS: Limits =
    Limits { lower: -10.0, upper: 10.0, velocity: 0.6, acceleration: 10.0 };

/// The shift and the turn of the lean, then of the recoil.
type PelvisValues = [f64; 12];

pub struct Stop {
    pub is_latched: bool,
    /// Nanoseconds since the last measurement; `None` where no IMU is expected, as in a replay.
    pub imu_age: Option<i64>,
    /// The same, but counting those that lack the joints.
    any_age: i64,
    had_joints: bool,
    pub upper_body: Hold,
    pelvis: Hold,
    /// What was asked of the pelvis on the last tick, and what it got on that one and the one before.
    asked: PelvisValues,
    granted: [PelvisValues; 2],
}

impl Stop {
    pub fn new(rig: &Rig, period: i64) -> Self {
        let joints = independent_joints(rig, 0..rig.joints.len()).into_iter();
        Self {
            is_latched: false,
            imu_age: None,
            any_age: i64::MAX,
            had_joints: false,
            upper_body: Hold::new(period, joints.map(|id| (id, rig.joints[id].limits))),
            pelvis: Hold::new(period, (0..12).map(|index| (index, PELVIS_LIMITS))),
            asked: Default::default(),
            granted: Default::default(),
        }
    }

    pub fn hold_pelvis(&mut self, drive: &mut Drive) {
        let parts = [drive.lean.shift, drive.lean.turn, drive.recoil.shift, drive.recoil.turn];
        self.asked = std::array::from_fn(|index| parts[index / 3][index % 3]);
        self.granted = [self.asked, self.granted[0]];
        self.pelvis.apply(&mut self.granted[0]);
        [drive.lean, drive.recoil] =
            [0, 6].map(|at| PelvisOffset::from_slice(&self.granted[0][at..]));
    }
}

impl Controller {
    /// Why the legs may not go anywhere. A fall comes first, since the drives must be told of it.
    pub(super) fn halted_by(&self) -> Option<StopReason> {
        let is_silent = self.stop.imu_age.is_some_and(|age| age > IMU_TIMEOUT);
        let has_fallen = self.walker.as_ref().is_some_and(Walker::has_fallen);
        (has_fallen.then_some(StopReason::Fallen))
            .or(self.stop.is_latched.then_some(StopReason::Emergency))
            .or(is_silent.then_some(StopReason::ImuSilent))
    }

    /// The IMU is heard, and they are not.
    pub(super) fn are_joints_silent(&self) -> bool {
        self.stop.any_age <= IMU_TIMEOUT && self.stop.imu_age > Some(IMU_TIMEOUT)
    }

    /// Once a tick, after its inputs.
    pub(super) fn keep_stopped(&mut self) {
        self.stop.imu_age = self.stop.imu_age.map(|age| age.saturating_add(self.period));
        self.stop.any_age = self.stop.any_age.saturating_add(self.period);
        if self.halted_by().is_some() {
            self.drop_orders();
        }
    }

    /// Joints that have fallen silent are as bad as an IMU that has.
    pub(super) fn hear(&mut self, measurement: &Measurement) {
        let has_joints = measurement.positions.iter().any(Option::is_some);
        self.stop.had_joints |= has_joints;
        self.stop.any_age = 0;
        if has_joints == self.stop.had_joints {
            self.hear_imu();
        }
    }

    pub(super) fn hear_imu(&mut self) {
        if self.walker.as_ref().is_some_and(Walker::balances) {
            self.stop.imu_age = Some(0);
        }
    }

    pub(super) fn emergency_stop(&mut self) {
        if std::mem::replace(&mut self.stop.is_latched, true) {
            return;
        }
        let Stop { upper_body, pelvis, granted: [now, before], .. } = &mut self.stop;
        let rate = 1e9 / self.period as f64;
        let velocities: PelvisValues = std::array::from_fn(|at| (now[at] - before[at]) * rate);
        pelvis.grip(now, &velocities);
        let joints =
            if self.approach.hold.is_free() { upper_body } else { &mut self.approach.hold };
        joints.grip(&self.frame.positions, &self.frame.velocities);
        self.limiter.forget_lag();
        self.upper.start_from(&self.frame, &self.cx);
    }

    pub(super) fn release_stop(&mut self) {
        if !self.stop.is_latched {
            return;
        }
        // What came earlier in this tick came during the stop.
        self.drop_orders();
        self.stop.is_latched = false;
        self.stop.pelvis.release(&self.stop.asked, LEAST_RETURN);
        self.stop.upper_body.release(&self.cx.steady_positions, LEAST_RETURN);
        self.approach.release();
    }

    /// A sequence's path goes too, but is not counted.
    pub(super) fn cancel_goal(&mut self) {
        let Some(walker) = &mut self.walker else { return };
        self.frame.status.cancelled_goals += u64::from(walker.has_own_goal());
        walker.drop_goal();
    }

    pub(super) fn drop_orders(&mut self) {
        self.commanded = Default::default();
        self.cancel_goal();
        self.recenter.cancel();
        self.sequencer.players.pause_those(|run| self.stop.is_latched || run.track.takes_steps());
    }
}
