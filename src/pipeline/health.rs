//! What keeps the robot from doing as it is told, in words for diagnostics, the log and a summary.

use super::drop_counters::is_recent;
use crate::wire::{DiagnosticStatus, KeyValue, SECOND};
use limber_core::{Frame, Status, StopReason};

pub const NO_FLOOR: &str = "clouds arrive, but no floor is seen near the feet: check the cloud's \
    frame (an optical frame has z forward) and where the robot starts";
pub const LEGS_CLIPPED: &str = "the legs stayed at their limits, so the feet are not where they \
    were planned; check the legs' limits, and slow the walk";
/// Legs that are clipped for this long are not just late. Time without counts against it, by a quarter.
const CLIPPED_TOO_LONG: i64 = SECOND / 4;

/// A diagnostic's level, message and values.
pub type Finding = (u8, String, Vec<KeyValue>);

#[derive(Default)]
pub struct Motion {
    /// Why it is stopped, from the moment of the order; a frame tells only on the next tick.
    pub emergency: Option<String>,
    stamp: i64,
    pub status: Status,
    /// Nanoseconds.
    clipped: i64,
    /// When the legs last had been clipped for too long.
    pub clipped_at: Option<i64>,
    cancelled: Option<(i64, &'static str)>,
}

#[derive(Default)]
pub struct Sight {
    pub has_sensor: bool,
    /// Why the last cloud was of no use, or why none can come.
    pub fault: Option<String>,
    /// `None` before the first cloud is mapped.
    pub floor_seen: Option<bool>,
}

/// What cancelled a goal on the tick that has this status.
pub fn canceller(status: &Status) -> &'static str {
    match status.gait.stopped_by {
        Some(StopReason::Emergency) => "the emergency stop",
        Some(StopReason::ImuSilent) if status.joints_silent => "the silence of joint_states",
        Some(StopReason::ImuSilent) => "the IMU's silence",
        Some(StopReason::Fallen) => "a fall",
        _ => "cmd_vel",
    }
}

impl Motion {
    /// Adds what is new to `warnings`.
    pub fn observe(&mut self, frame: &Frame, warnings: &mut Vec<String>) {
        let (now, status) = (frame.stamp, &frame.status);
        let elapsed = (now - std::mem::replace(&mut self.stamp, now)).clamp(0, SECOND / 10);
        let is_clipped = status.leg_clips > self.status.leg_clips;
        let change = if is_clipped { elapsed } else { -elapsed / 4 };
        self.clipped = (self.clipped + change).clamp(0, CLIPPED_TOO_LONG);
        if is_clipped && self.clipped == CLIPPED_TOO_LONG {
            let is_new = self.clipped_at.replace(now).is_none_or(|then| !is_recent(then, now));
            warnings.extend(is_new.then(|| LEGS_CLIPPED.to_owned()));
        }
        if status.cancelled_goals > self.status.cancelled_goals {
            let cause = canceller(status);
            if !self.cancelled.is_some_and(|(then, by)| by == cause && is_recent(then, now)) {
                self.cancelled = Some((now, cause));
                warnings.push(cancellation(cause));
            }
        }
        if halt(status) != halt(&self.status) {
            warnings.extend(halt(status).map(str::to_owned));
        }
        self.status = *status;
    }

    pub fn latest(&self) -> (i64, Status) {
        (self.stamp, self.status)
    }

    pub fn finding(&self, now: i64) -> Finding {
        let stop = self.emergency.as_ref().map(|why| format!("emergency stop: {why}"));
        let stop =
            stop.or_else(|| self.status.is_emergency_stopped().then(|| "emergency stop".into()));
        let clipped = self.clipped_at.filter(|&then| is_recent(then, now)).map(|_| LEGS_CLIPPED);
        let others = halt(&self.status).into_iter().chain(clipped).map(str::to_owned);
        let mut problems: Vec<_> = stop.into_iter().chain(others).collect();
        let level =
            if problems.is_empty() { DiagnosticStatus::WARN } else { DiagnosticStatus::ERROR };
        let cancelled = self.cancelled.filter(|&(then, _)| is_recent(then, now));
        problems.extend(cancelled.map(|(_, cause)| cancellation(cause)));
        let counts = [
            ("goals cancelled", self.status.cancelled_goals),
            ("leg clips", self.status.leg_clips),
        ];
        let values =
            counts.map(|(key, n)| KeyValue { key: key.into(), value: n.to_string() }).into();
        match problems.is_empty() {
            true => (DiagnosticStatus::OK, "ok".into(), values),
            false => (level, problems.join("; "), values),
        }
    }
}

fn cancellation(cause: &str) -> String {
    format!("the goal was cancelled by {cause}")
}

/// A stop that the controller came to by itself.
fn halt(status: &Status) -> Option<&'static str> {
    match status.gait.stopped_by? {
        StopReason::ImuSilent if status.joints_silent => {
            Some("joint_states has fallen silent, so the robot does not step")
        }
        StopReason::ImuSilent => Some(
            "the IMU is silent, so the robot does not step; publish sensor_msgs/Imu, with an \
             orientation, on imu/data or imu",
        ),
        StopReason::Fallen => Some("the robot has fallen"),
        _ => None,
    }
}

impl Sight {
    pub fn problem(&self, motion: &Motion) -> Option<String> {
        let is_held_up = motion.status.gait.stopped_by == Some(StopReason::Unseen);
        match (self.floor_seen, &self.fault) {
            (None, Some(fault)) => Some(format!("no ground has been seen: {fault}")),
            (None, None) if self.has_sensor => Some(
                "no ground has been seen: terrain has a publisher, but no cloud has come".into(),
            ),
            (Some(_), Some(fault)) if is_held_up => {
                Some(format!("no more ground is seen: {fault}"))
            }
            (Some(false), _) => Some(NO_FLOOR.into()),
            _ => None,
        }
    }
}
