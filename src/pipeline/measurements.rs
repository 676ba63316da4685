//! Pairs `imu` with `joint_states`, for a robot that balances.
//!
//! Delay costs balance more than a loose pairing does, so nothing waits: an IMU sample goes out at once
//! with the newest joints, and goes out again if joints that are nearer to its moment follow it.

use super::history::on_our_clock;
use super::tf::TfBuffer;
use super::{Arrival, DropReason, Taken, Topic};
use crate::wire::{Imu, JointState, SECOND, Vector3, in_seconds};
use limber_core::math::{Quat, Vec3};
use limber_core::rig::JointId;
use limber_core::{Input, Measurement, Rig};
use std::f64::consts::PI;

const NO_ORIENTATION: &str =
    "it has no orientation; pass it through a filter such as imu_filter_madgwick";
/// Nanoseconds after which a sample says nothing of the next, nor of the present.
const STALE: i64 = SECOND / 10;
/// The furthest that a joint is carried by its velocity, to the IMU's moment.
const CARRIED: i64 = SECOND / 100;
/// A number past this is no reading, and must not cost the others.
const LARGEST: f64 = 1e3;

pub struct Measurements {
    /// The newest of each of the rig's joints.
    joints: Vec<Option<JointSample>>,
    imu: Option<ImuSample>,
}

#[derive(Clone, Copy)]
struct JointSample {
    stamp: i64,
    position: f64,
    velocity: Option<f64>,
}

struct ImuSample {
    topic: Topic,
    /// As it was sent, and on our clock.
    own_stamp: i64,
    stamp: i64,
    arrived: i64,
    /// With no joints.
    reading: Measurement,
}

impl Measurements {
    /// `None` unless the rig balances.
    pub fn new(rig: &Rig) -> Option<Self> {
        (!rig.motors.is_empty()).then(|| Self { joints: vec![None; rig.joints.len()], imu: None })
    }

    /// `positions` are the message's, and those that follow from them.
    pub fn hear_joints(
        &mut self,
        rig: &Rig,
        (now, stamp): (i64, i64),
        message: &JointState,
        positions: &[(JointId, f64)],
    ) -> Option<Input> {
        let moment = self.imu.as_ref().map(|imu| imu.stamp).filter(|moment| now - moment < STALE);
        let mut is_nearer = false;
        for (place, &(id, position)) in positions.iter().enumerate() {
            let last = self.joints[id];
            if last.is_some_and(|last| (1..STALE).contains(&(last.stamp - stamp))) {
                continue;
            }
            // It is nearly always in its place.
            let mut places = [place].into_iter().chain(0..message.name.len());
            let place = places.find(|&at| message.name.get(at) == Some(&rig.joints[id].name));
            let was_read = last.is_some_and(|last| last.velocity.is_some());
            let velocity = place.and_then(|at| message.velocity.get(at).copied());
            let velocity = velocity.filter(|&velocity| is_reading(&[velocity], was_read));
            self.joints[id] = Some(JointSample { stamp, position, velocity });
            is_nearer |= moment.is_some_and(|moment| {
                let before = last.map_or(STALE, |last| (last.stamp - moment).abs());
                (stamp - moment).abs() < before.min(STALE)
            });
        }
        is_nearer.then(|| self.paired())?
    }

    pub fn hear_imu(&mut self, tf: &TfBuffer, at: Arrival, imu: &Imu) -> Taken {
        let Arrival { now, topic, .. } = at;
        let (frame, own_stamp) = (&imu.header.frame_id, imu.header.stamp.nanos());
        if let Some(last) = &self.imu {
            // Two IMUs would disagree, and a driver that has hung repeats its last sample.
            let is_second = last.topic != topic && now.abs_diff(last.arrived) < STALE as u64;
            if is_second || own_stamp != 0 && (0..STALE).contains(&(last.own_stamp - own_stamp)) {
                return Ok(None);
            }
        }
        let mut orientation = (imu.orientation.rotation())
            .filter(|_| imu.orientation_covariance[0] != -1.0)
            .ok_or_else(|| DropReason::BadValue.because(NO_ORIENTATION))?;
        // REP 145: the orientation of such a frame is given in a world of north, east and down.
        if frame.ends_with("_ned") {
            orientation = Quat::from_euler_angles(PI, 0.0, PI / 2.0) * orientation;
        }
        let Some((link, imu_to_link)) = tf.mount(frame)? else {
            let detail = format!("`{frame}` is not a link, and TF does not fix it to one");
            return Err(DropReason::UnknownFrame.because(detail));
        };
        let stamp = on_our_clock(own_stamp, now);
        if now - stamp >= STALE {
            let age = in_seconds(now - stamp);
            let detail =
                format!("it is {age:.2} s old; check the delay, and that the clocks agree");
            return Err(DropReason::NoTransformAtStamp.because(detail));
        }
        let last = self.imu.as_ref().filter(|last| last.topic == topic);
        let [gyro, accel] = last.map_or([None; 2], |last| [last.reading.gyro, last.reading.accel]);
        let reading = Measurement {
            link,
            imu_to_link,
            orientation,
            gyro: vector(imu.angular_velocity, &imu.angular_velocity_covariance, gyro),
            accel: vector(imu.linear_acceleration, &imu.linear_acceleration_covariance, accel),
            ..Default::default()
        };
        self.imu = Some(ImuSample { topic, own_stamp, stamp, arrived: now, reading });
        Ok(self.paired())
    }

    fn paired(&self) -> Option<Input> {
        let ImuSample { stamp, reading, .. } = self.imu.as_ref()?;
        let at_its_moment = |sample: &Option<JointSample>| {
            let Some(sample) = sample.filter(|sample| (stamp - sample.stamp).abs() < STALE) else {
                return (None, None);
            };
            let ahead = in_seconds((stamp - sample.stamp).clamp(-CARRIED, CARRIED));
            let position = sample.position + sample.velocity.unwrap_or(0.0) * ahead;
            (Some(position).filter(|position| position.abs() < LARGEST), sample.velocity)
        };
        let (positions, velocities) = self.joints.iter().map(at_its_moment).unzip();
        Some(Input::Measured(Measurement { positions, velocities, ..reading.clone() }.into()))
    }
}

fn vector(given: Vector3, covariance: &[f64; 9], last: Option<Vec3>) -> Option<Vec3> {
    let given = Vec3::from(given);
    (covariance[0] != -1.0 && is_reading(given.as_slice(), last.is_some())).then_some(given)
}

/// Drivers leave zeros where they measure nothing, so zeros count only after another reading.
fn is_reading(values: &[f64], was_read: bool) -> bool {
    values.iter().all(|value| value.abs() < LARGEST)
        && (was_read || values.iter().any(|&value| value != 0.0))
}
