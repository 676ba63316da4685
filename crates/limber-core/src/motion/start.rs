//! Beginning again, and beginning from wherever the joints are.

use super::body::Pose;
use super::gait::Walker;
use super::hold::Hold;
use super::{Command, Controller};
use crate::math::{Iso, Vec3};
use crate::rig::Rig;
use std::sync::{Arc, Mutex};

/// A new controller, built on another thread, to take the running one's place.
#[derive(Clone)]
pub struct Restart(Arc<Mutex<Controller>>);

impl Restart {
    /// `fresh` must be for the same rig.
    pub fn new(fresh: Controller) -> Self {
        Self(Arc::new(Mutex::new(fresh)))
    }
}

impl std::fmt::Debug for Restart {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Restart")
    }
}

/// One eased move of all joints, from a measured pose to the last command.
pub struct Approach {
    pub hold: Hold,
    to: Vec<f64>,
    /// At `to`.
    base_to_odom: Iso,
    /// The robot stands, and must keep its balance meanwhile. Its legs are then not eased, and nothing waits.
    balances: bool,
}

impl Approach {
    pub fn new(rig: &Rig, period: i64) -> Self {
        let hold = Hold::new(period, rig.joints.iter().map(|joint| joint.limits).enumerate());
        Self { hold, to: rig.rest.clone(), base_to_odom: Iso::identity(), balances: false }
    }

    pub fn release(&mut self) {
        self.hold.release(&self.to, 0.0);
    }

    pub fn ease_upper_body(&mut self, rig: &Rig, walker: Option<&Walker>, pose: &mut Pose) {
        if let Some(walker) = walker.filter(|_| !self.hold.is_free()) {
            self.hold.apply(&mut pose.positions);
            walker.write(rig, pose);
        }
    }

    /// Where the base is with the joints at `positions`, and the lowest sole still on the ground.
    fn base_at(&self, rig: &Rig, positions: &[f64]) -> Iso {
        let lowest = |positions: &[f64]| {
            let soles = rig.anatomy.legs.iter().flatten().map(|leg| {
                let foot_to_odom = self.base_to_odom * rig.link_to_base(leg.foot, positions);
                let sole_to_odom = foot_to_odom * leg.sole_to_foot;
                let up = sole_to_odom.inverse_transform_vector(&Vec3::z());
                sole_to_odom.translation.z - up.xy().abs().dot(&leg.sole_half_size)
            });
            soles.reduce(f64::min).unwrap_or(0.0)
        };
        let mut base_to_odom = self.base_to_odom;
        base_to_odom.translation.z += lowest(&self.to) - lowest(positions);
        base_to_odom
    }
}

impl Controller {
    /// The map has a life of its own, and stays; so do a stop, and what is known of the sensors.
    pub(super) fn restart(&mut self, restart: &Restart) {
        // Nothing else ever takes this lock: it only lets a shared value be changed.
        let Ok(mut other) = restart.0.try_lock() else { return };
        std::mem::swap(self, &mut other);
        std::mem::swap(&mut self.terrain, &mut other.terrain);
        let lasting = [
            (other.stop.is_latched, Command::EmergencyStop),
            (other.frame.status.awaits_routes, Command::AwaitRoutes),
            (other.stop.imu_age.is_some(), Command::ImuSensor),
            (other.walker.as_ref().is_some_and(Walker::has_terrain_sensor), Command::TerrainSensor),
        ];
        for (_, command) in lasting.into_iter().filter(|(holds, _)| *holds) {
            self.obey(command);
        }
        if other.stop.is_latched {
            self.start_from(&other.frame.positions);
        }
    }

    /// A joint whose position is not finite was not measured, and is taken to be at its command.
    /// During a stop, the commands stay at the measured pose, except for legs that balance.
    pub(super) fn start_from(&mut self, measured: &[f64]) {
        let (rig, approach, frame) = (&self.rig, &mut self.approach, &mut self.frame);
        if approach.hold.is_free() {
            approach.to.copy_from_slice(&frame.positions);
            approach.base_to_odom = frame.base_to_odom;
        }
        for ((position, joint), &at) in frame.positions.iter_mut().zip(&rig.joints).zip(measured) {
            if at.is_finite() {
                *position = joint.limits.clamp(at);
            }
        }
        rig.follow_mimics(&mut frame.positions);
        frame.velocities.fill(0.0);
        rig.drive_actuators(&mut frame.positions, &mut frame.velocities, 1.0);
        approach.hold.grip(&frame.positions, &frame.velocities);
        if !self.stop.is_latched {
            approach.release();
        }
        self.limiter.rest_at(&frame.positions);
        let standing = self.walker.as_mut().and_then(|walker| walker.stand_from(&frame.positions));
        frame.efforts.fill(0.0);
        approach.balances = standing.is_some();
        frame.base_to_odom = standing.unwrap_or_else(|| approach.base_at(rig, &frame.positions));
        frame.root_to_odom = frame.base_to_odom * rig.link_to_base(rig.root, &frame.positions);
        self.upper.start_from(frame, &self.cx);
    }

    /// Takes the approach a tick on, if one is under way. The behaviours wait for its end.
    pub(super) fn approaches(&mut self) -> bool {
        let approach = &mut self.approach;
        if approach.hold.is_free() || approach.balances {
            return false;
        }
        self.cx.pose.positions.copy_from_slice(&approach.to);
        approach.hold.apply(&mut self.cx.pose.positions);
        self.cx.pose.base_to_odom = approach.base_at(&self.rig, &self.cx.pose.positions);
        // A velocity that was commanded meanwhile still runs out on time.
        self.commanded.step(self.period);
        true
    }
}
