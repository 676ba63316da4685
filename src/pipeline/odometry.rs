//! Outside odometry: something else says where the robot is in `odom`, and frames are in a plan of
//! the controller's own.

use super::tf::TfBuffer;
use limber_core::math::{Iso, Vec3, iso, transform_point, yaw_of, yaw_rotation};
use limber_core::{GroundPose, Input};

/// Metres at the robot, and radians. A smaller change is left to add up.
const SHIFT_THRESHOLD: f64 = 0.002;
const TURN_THRESHOLD: f64 = 0.001;

impl super::Pipeline {
    /// From now on TF's transform from `odom` to the root link is believed, and not ignored.
    #[cfg(any(feature = "ros", test))]
    pub fn follow_outside_odometry(&self) {
        self.state.lock().tf.plan_to_odom = Some(Default::default());
    }

    /// How far the outside estimate lies behind the last tick. `None` when there is none.
    #[cfg(feature = "ros")]
    pub fn odometry_age(&self) -> Option<i64> {
        let tf = &self.state.lock().tf;
        let stamp = tf.estimate_stamp()?;
        Some(if stamp == 0 { 0 } else { tf.history.latest().stamp - stamp })
    }

    /// Takes the status's points from the plan to `odom`.
    #[cfg(feature = "ros")]
    pub fn correct_status(&self, frame: &mut limber_core::Frame) {
        let Some(plan_to_odom) = self.state.lock().tf.plan_to_odom else { return };
        let status = &mut frame.status;
        let mut points = vec![&mut status.gait.ground];
        for ray in
            [&mut status.look, &mut status.aim].into_iter().chain(&mut status.hands).flatten()
        {
            ray.direction = plan_to_odom.rotation * ray.direction;
            points.extend([&mut ray.origin, &mut ray.target]);
        }
        points.extend(status.last_hit.as_mut().map(|hit| &mut hit.source));
        if let Some(step) = &mut status.gait.footstep {
            step.sole_to_odom = plan_to_odom * step.sole_to_odom;
            points.extend(step.trace.iter_mut().chain(&mut step.path));
        }
        points.into_iter().for_each(|point| *point = transform_point(&plan_to_odom, point));
    }
}

impl TfBuffer {
    /// The ground between the feet, as the map has it: where it is in `odom`, at the plan's height.
    pub(super) fn feet(&self) -> Vec3 {
        self.latest_posture().ground.xy().push(self.history.latest().ground.z)
    }

    fn root_to_plan(&self, stamp: i64) -> Option<Iso> {
        Some(self.posture_in_plan(stamp).ok()?.link_to_odom(&self.rig, self.rig.root))
    }

    /// How far outside odometry has the robot above the plan at a stamp, or as late as it is known.
    pub(super) fn rise(&self, stamp: i64) -> Option<f64> {
        let newest = self.estimate_stamp()?;
        let at = |stamp| {
            let (root_to_odom, _) = self.estimate(stamp).ok()??;
            let root_to_plan = self.root_to_plan(stamp)?;
            Some(root_to_odom.translation.z - root_to_plan.translation.z)
        };
        let is_known = stamp != 0 && (newest == 0 || stamp < newest);
        at(if is_known { stamp } else { newest }).or(Some(self.plan_to_odom?.translation.z))
    }

    /// Compares the newest estimate with the controller's of the same moment. The plan stays level, whatever
    /// the estimate says of roll and pitch.
    pub(super) fn correction(&mut self) -> Option<Input> {
        let before = self.plan_to_odom?;
        let stamp = self.estimate_stamp()?;
        let (root_to_odom, _) = self.estimate(stamp).ok()??;
        let root_to_plan = self.root_to_plan(stamp)?;
        let yaw = yaw_of(&(root_to_odom.rotation / root_to_plan.rotation));
        let (turn, root) = (yaw_rotation(yaw), root_to_plan.translation.vector);
        let shift = root_to_odom.translation.vector - transform_point(&before, &root);
        if shift.norm() < SHIFT_THRESHOLD && turn.angle_to(&before.rotation) < TURN_THRESHOLD {
            return None;
        }
        let point = root_to_odom.translation.vector - turn * root;
        self.plan_to_odom = Some(iso(point, turn));
        Some(Input::Correction(GroundPose { point, yaw }))
    }
}
