//! The IMU of a robot that stands free, about as good as one that is built into a humanoid.

use super::sdf::Element;
use super::topics;
use limber_core::math::{Iso, Vec3};

/// The standard deviations of each sample's noise, and of a bias that is drawn for each run.
/// In rad/s, and in m/s².
const GYRO: [f64; 2] = [0.005, 0.003];
const ACCELEROMETER: [f64; 2] = [0.05, 0.03];
/// Radians about x and y. Gazebo's orientation is exact, so its error is in how the IMU is mounted.
const ASKEW: [f64; 2] = [0.003, -0.004];

pub fn sensor(link: &str, rate: f64) -> Element {
    let noisy = |quantity, [noise, bias]: [f64; 2]| {
        let noise = Element::new("noise").attribute("type", "gaussian").set("stddev", noise);
        let noise = noise.set("bias_stddev", bias);
        Element::new(quantity)
            .with_all(["x", "y", "z"].map(|axis| Element::new(axis).with(noise.clone())))
    };
    let imu = Element::new("imu")
        .set("orientation_reference_frame/localization", "ENU")
        .with_all([noisy("angular_velocity", GYRO), noisy("linear_acceleration", ACCELEROMETER)]);
    Element::named("sensor", "imu")
        .attribute("type", "imu")
        .pose(&Iso::rotation(Vec3::new(ASKEW[0], ASKEW[1], 0.0)))
        .set("topic", topics::IMU.gazebo)
        .set("gz_frame_id", link)
        .set("update_rate", rate)
        .with(imu)
}
