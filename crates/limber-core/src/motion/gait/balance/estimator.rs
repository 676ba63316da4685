//! Where the robot really is, from its IMU and its legs.
//!
//! The gyroscope turns the IMU, and the IMU's own orientation levels it. The base moves so that the points
//! on which the feet press stay still; the accelerometer bridges the moments in which they do not.

use super::forces::Load;
use crate::ik::dynamics::{Multibody, Spatial, at_point, halves};
use crate::ik::leg_bounds::stack;
use crate::math::{Iso, Quat, Vec3, iso, transform_point, yaw_of, yaw_rotation};
use crate::motion::Measurement;
use crate::rig::{GRAVITY, LinkId, Masses, Rig};

/// Time constants in seconds: of joints' velocities that are measured, and of rates that are only differences.
const JOINT_FILTER: f64 = 0.003;
const DIFFERENCE_FILTER: f64 = 0.008;
/// Of the IMU's tilt against the gyroscope, and of the legs' odometry against the accelerometer.
const LEVELLING: f64 = 0.1;
const ODOMETRY: f64 = 0.035;
/// In m/s. A foot that seems to move faster than this, by the accelerometer, is slipping or not yet down.
const SLIPPING: f64 = 0.26;
/// An accelerometer that feels less than this, in m/s² and for about that many seconds, is dead or counts in g.
const LEAST_FELT: f64 = 2.5;
const PEAK_TIME: f64 = 0.025;
/// In rad/s. A joint's velocity that is past this, and far past its limit, is no reading.
const GLITCH: f64 = 30.0;
/// The time constant of the gyroscope's bias about the vertical, which shows in a foot that seems to turn as it stands.
const BIAS_TIME: f64 = 1.0;
/// In rad/s. A foot that turns faster is slipping.
const MOST_BIAS: f64 = 0.03;

/// The state of the whole body, in `odom`.
#[derive(Debug, Clone)]
pub struct Estimator {
    pub model: Multibody,
    pub base_to_odom: Iso,
    pub base_twist: Spatial,
    pub positions: Vec<f64>,
    pub velocities: Vec<f64>,
    /// Each sole's pose, and its twist at its centre.
    pub soles: [(Iso, Spatial); 2],
    feet: [(LinkId, Iso); 2],
    /// `None` while the state is taken from the commands.
    imu: Option<Imu>,
}

#[derive(Debug, Clone, Copy)]
struct Imu {
    imu_to_odom: Quat,
    /// The last orientation that it gave.
    orientation: Quat,
    spin: Vec3,
    velocity: Vec3,
    yaw_bias: f64,
    /// The largest acceleration of late.
    peak: f64,
}

/// What one tick has to go on.
pub struct Reading<'a> {
    pub measurement: &'a Measurement,
    /// Seconds between it and the one before; `None` if an earlier tick has had it.
    pub interval: Option<f64>,
    /// The last command, for the joints that are not measured.
    pub positions: &'a [f64],
    pub velocities: &'a [f64],
}

/// The share of the way that a first-order filter goes in `elapsed`.
pub fn gain(elapsed: f64, time_constant: f64) -> f64 {
    elapsed / (elapsed + time_constant)
}

impl Estimator {
    pub fn new(rig: &Rig, masses: &Masses, feet: [(LinkId, Iso); 2]) -> Self {
        Self {
            model: Multibody::new(rig, masses),
            base_to_odom: Iso::identity(),
            base_twist: Spatial::zeros(),
            positions: rig.rest.clone(),
            velocities: vec![0.0; rig.joints.len()],
            soles: Default::default(),
            feet,
            imu: None,
        }
    }

    pub fn is_measured(&self) -> bool {
        self.imu.is_some()
    }

    /// Takes the robot to be where it was commanded to be.
    pub fn assume(&mut self, base: (Iso, Spatial), positions: &[f64], velocities: &[f64]) {
        self.positions.copy_from_slice(positions);
        self.velocities.copy_from_slice(velocities);
        ((self.base_to_odom, self.base_twist), self.imu) = (base, None);
        self.model.set_pose(base.0.rotation, positions);
        self.model.set_motion(halves(&base.1).1, velocities);
        self.place_soles();
    }

    /// Moves on by a tick. While it `stands`, the feet tell the heading.
    pub fn measure(
        &mut self,
        rig: &Rig,
        reading: &Reading,
        loads: &[Load; 2],
        stands: bool,
        period: f64,
    ) {
        let Measurement { link, imu_to_link, accel, .. } = *reading.measurement;
        self.read_joints(rig, reading, period);
        let imu_to_base = (rig.link_to_base(link, &self.positions) * imu_to_link).rotation;
        let mut imu = self.turn_imu(reading, imu_to_base, period);
        self.model.set_pose(imu.imu_to_odom * imu_to_base.inverse(), &self.positions);
        let turned = |side: usize| {
            yaw_of(&(self.sole(side).0.rotation / self.soles[side].0.rotation)) * loads[side].share
        };
        let turn = turned(0) + turned(1);
        if self.imu.is_some() && reading.measurement.gyro.is_some() {
            imu.yaw_bias += (turn / period).clamp(-MOST_BIAS, MOST_BIAS) * period / BIAS_TIME
                * f64::from(stands);
        }
        if stands || self.imu.is_none() {
            imu.imu_to_odom = yaw_rotation(-turn) * imu.imu_to_odom;
            self.model.set_pose(imu.imu_to_odom * imu_to_base.inverse(), &self.positions);
        }
        self.model.set_motion(Vec3::zeros(), &self.velocities);
        let base_spin = imu.spin - halves(&self.model.frame(link, &imu_to_link).1).1;
        self.model.set_motion(base_spin, &self.velocities);

        let from_base = self.model.frame(link, &imu_to_link).1.xyz();
        let felt = accel.map_or(0.0, |accel| accel.norm());
        imu.peak = felt.max(imu.peak * (1.0 - gain(period, PEAK_TIME)));
        let (trust, most) = match (self.imu, accel.filter(|_| imu.peak > LEAST_FELT)) {
            (None, _) => (1.0, f64::INFINITY),
            (_, None) => (gain(period, DIFFERENCE_FILTER), f64::INFINITY),
            (_, Some(accel)) => {
                imu.velocity += (imu.imu_to_odom * accel - Vec3::z() * GRAVITY) * period;
                (gain(period, ODOMETRY), SLIPPING)
            }
        };
        let [mut position, mut correction] = [Vec3::zeros(); 2];
        for (side, Load { share, cop }) in loads.iter().enumerate() {
            let ((pose, twist), cop) = (self.sole(side), cop.push(0.0));
            let moving = imu.velocity - from_base + at_point(&twist, &(pose.rotation * cop)).xyz();
            let error = moving.cap_magnitude(most);
            let place = transform_point(&self.soles[side].0, &cop) + (moving - error) * period;
            position += (place - transform_point(&pose, &cop)) * *share;
            correction -= error * *share;
        }
        imu.velocity += correction * trust;
        self.base_to_odom = iso(position, self.model.states[0].pose.rotation);
        (self.base_twist, self.imu) = (stack(imu.velocity - from_base, base_spin), Some(imu));
        self.place_soles();
    }

    /// Takes the feet that bear to be where they are `commanded` to be.
    pub fn anchor(&mut self, commanded: [Iso; 2], loads: &[Load; 2]) {
        let turn = |side: usize| {
            yaw_of(&(commanded[side].rotation / self.soles[side].0.rotation)) * loads[side].share
        };
        let turn = yaw_rotation(turn(0) + turn(1));
        self.imu.iter_mut().for_each(|imu| imu.imu_to_odom = turn * imu.imu_to_odom);
        (self.soles[0].0, self.soles[1].0) = (commanded[0], commanded[1]);
    }

    /// The centre of mass, its velocity, and the angular momentum about it for each kilogram.
    pub fn momentum(&self) -> [Vec3; 3] {
        let [center, velocity, angular] = self.model.momentum();
        [
            center + self.base_to_odom.translation.vector,
            velocity + self.base_twist.xyz(),
            angular / self.model.mass,
        ]
    }

    fn read_joints(&mut self, rig: &Rig, reading: &Reading, period: f64) {
        let Measurement { positions, velocities, .. } = reading.measurement;
        let of = |values: &[Option<f64>], joint: usize| values.get(joint).copied().flatten();
        let is_first = self.imu.is_none();
        for (joint, (position, velocity)) in
            self.positions.iter_mut().zip(&mut self.velocities).enumerate()
        {
            let expected = *position + *velocity * period;
            let fastest = (3.0 * rig.joints[joint].limits.velocity).max(GLITCH);
            let rate = of(velocities, joint).filter(|rate| rate.abs() < fastest);
            (*position, *velocity) = match (of(positions, joint), rate, reading.interval) {
                (None, ..) => (reading.positions[joint], reading.velocities[joint]),
                (Some(at), rate, _) if is_first => (at, rate.unwrap_or(reading.velocities[joint])),
                (Some(_), _, None) => (expected, *velocity),
                (Some(at), Some(rate), Some(time)) => {
                    (at, *velocity + (rate - *velocity) * gain(time, JOINT_FILTER))
                }
                (Some(at), None, Some(time)) => {
                    (at, *velocity + (at - expected) / (time + DIFFERENCE_FILTER))
                }
            };
        }
    }

    fn turn_imu(&self, reading: &Reading, imu_to_base: Quat, period: f64) -> Imu {
        let Measurement { orientation, gyro, .. } = *reading.measurement;
        let mut imu = self.imu.unwrap_or(Imu {
            imu_to_odom: self.base_to_odom.rotation * imu_to_base,
            orientation,
            spin: Vec3::zeros(),
            velocity: Vec3::zeros(),
            yaw_bias: 0.0,
            peak: 0.0,
        });
        if let Some(interval) = reading.interval {
            let turn = (imu.orientation.inverse() * orientation).scaled_axis();
            imu.orientation = orientation;
            imu.spin = match gyro {
                Some(gyro) => imu.imu_to_odom * gyro - Vec3::z() * imu.yaw_bias,
                None => imu
                    .spin
                    .lerp(&(imu.imu_to_odom * turn / interval), gain(interval, DIFFERENCE_FILTER)),
            };
        }
        imu.imu_to_odom = Quat::from_scaled_axis(imu.spin * period) * imu.imu_to_odom;
        let up = imu.imu_to_odom * orientation.inverse_transform_vector(&Vec3::z());
        let share = match (self.imu, gyro, reading.interval) {
            (None, ..) | (_, None, Some(_)) => 1.0,
            (_, _, interval) => gain(interval.unwrap_or(0.0), LEVELLING),
        };
        let upside_down =
            Quat::from_scaled_axis(Vec3::x() * std::f64::consts::PI * f64::from(up.z < 0.0));
        let levelling =
            Quat::scaled_rotation_between(&up, &Vec3::z(), share).unwrap_or(upside_down);
        imu.imu_to_odom = Quat::new_normalize(*levelling * *imu.imu_to_odom);
        imu
    }

    /// From the base's origin.
    fn sole(&self, side: usize) -> (Iso, Spatial) {
        self.model.frame(self.feet[side].0, &self.feet[side].1)
    }

    fn place_soles(&mut self) {
        self.soles = [0, 1].map(|side| {
            let (pose, twist) = self.sole(side);
            (
                self.base_to_odom.translation * pose,
                twist + stack(self.base_twist.xyz(), Vec3::zeros()),
            )
        });
    }
}
