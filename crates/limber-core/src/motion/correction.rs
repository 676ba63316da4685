//! Outside odometry. Inputs and the map are then in its `odom`, which may jump, while the controller
//! plans in a continuous frame of its own. A correction moves the one against the other, so it moves
//! targets, goal and ground, and never a planted foot. The map's heights are the plan's, since the feet
//! stand on the ground whatever the estimate says of their height.

use super::Controller;
use super::body::Context;
use super::gait::GroundPose;
use super::jumps::{Fixation, Jumps, Source};
use super::pursuit::Pursuit;
use crate::math::{Iso, Vec2, Vec3, iso, transform_point, wrap_angle, yaw_of, yaw_rotation};
use crate::route::Errand;
use crate::terrain::{Band, Patch, Placed, Support, Terrain};

/// Metres and radians by which a correction must move something to be a jump: the gaze shifts anew, and
/// the walk to a goal is planned anew. Less would keep the feet shuffling on a noisy estimate.
const JUMP: f64 = 0.03;

/// Nanoseconds: the time constant with which the hands and the obstacles follow a smaller one.
const SMOOTHING: f64 = 1e8;

#[derive(Default)]
pub struct Correction {
    plan_to_odom: Iso,
    /// Of the map over the plan. It keeps a slope under the feet when the map is moved along it.
    rise: f64,
    count: u64,
    /// In `odom`, and in the plan as the walker was last told.
    goal: Option<(GroundPose, GroundPose)>,
}

impl Correction {
    pub fn point(&self, in_odom: &Vec3) -> Vec3 {
        self.plan_to_odom.inverse_transform_point(&(*in_odom).into()).coords
    }

    /// Moves the context's `plan_to_odom` towards the true one.
    pub fn ease(&self, cx: &mut Context, period: i64) {
        let (from, to) = (cx.plan_to_odom, self.plan_to_odom);
        if from == to {
            return;
        }
        // About the robot, which may be far from either origin.
        let here = cx.body.base_to_odom.translation.vector;
        let [start, end] = [from, to].map(|it| transform_point(&it, &here));
        let share = (period as f64 / SMOOTHING).min(1.0);
        let is_near = (end - start).amax().max(from.rotation.angle_to(&to.rotation)) < 1e-7;
        let turn = yaw_rotation(share * yaw_of(&(to.rotation / from.rotation))) * from.rotation;
        let eased = iso(start.lerp(&end, share) - turn * here, turn);
        cx.plan_to_odom = if is_near || cx.jumps.odometry { to } else { eased };
    }

    fn ground_pose(&self, in_odom: GroundPose) -> GroundPose {
        let yaw = in_odom.yaw - yaw_of(&self.plan_to_odom.rotation);
        GroundPose { point: self.point(&in_odom.point), yaw }
    }

    /// Keeps a goal, and gives it in the plan.
    pub fn set_goal(&mut self, in_odom: GroundPose) -> GroundPose {
        self.goal.insert((in_odom, self.ground_pose(in_odom))).1
    }

    pub(crate) fn on_map(&self, errand: Errand) -> Errand {
        let place = |at: Vec2| self.in_odom(&at.push(0.0)).xy();
        let from = place(errand.from.xy()).push(errand.from.z + self.rise);
        let lift = self.plan_to_odom.translation.z - self.rise;
        Errand { from, lift, route: errand.route.placed(place), ..errand }
    }

    pub fn terrain<'a>(&self, terrain: &'a Terrain) -> Placed<'a> {
        let point = self.plan_to_odom.translation.vector.xy().push(self.rise);
        Placed::new(terrain, iso(point, self.plan_to_odom.rotation), self.count)
    }

    /// How much higher the ground lies `shift` from `at`, if it is a slope there. Both are in the plan.
    fn climb(&self, terrain: &Terrain, at: Vec3, shift: Vec2, scale: f64) -> Option<f64> {
        let patch = Patch { center: at.xy(), yaw: 0.0, half_size: Vec2::repeat(0.1 * scale) };
        let band = Band { low: at.z - 0.2 * scale, high: at.z + 0.2 * scale };
        let Support { normal, .. } = self.terrain(terrain).support(&patch, band, None).ok()?;
        (shift.norm() < scale).then(|| -normal.xy().dot(&shift) / normal.z)
    }

    pub fn in_odom(&self, in_plan: &Vec3) -> Vec3 {
        transform_point(&self.plan_to_odom, in_plan)
    }

    /// Steps a pursuit, which stays in `odom`. The viewpoint and the result are in the plan.
    pub fn pursue(
        &self,
        source: Source,
        pursuit: &mut Pursuit,
        viewpoint: &Vec3,
        jumps: &mut Jumps,
    ) -> Option<Fixation> {
        let (point, is_new) = pursuit.step(&self.in_odom(viewpoint))?;
        jumps.note_target(source, is_new || jumps.odometry);
        Some(Fixation { point: self.point(&point), source })
    }
}

fn is_jump(from: GroundPose, to: GroundPose) -> bool {
    (to.point - from.point).norm().max(wrap_angle(to.yaw - from.yaw).abs()) > JUMP
}

impl Controller {
    /// `origin` is where the plan's frame lies in `odom`.
    pub(super) fn correct(&mut self, origin: GroundPose) {
        let correction = &mut self.correction;
        let here = GroundPose { point: self.frame.status.gait.ground, yaw: 0.0 };
        let was = GroundPose {
            point: transform_point(&correction.plan_to_odom, &here.point),
            yaw: yaw_of(&correction.plan_to_odom.rotation),
        };
        let plan_to_odom = iso(origin.point, yaw_rotation(origin.yaw));
        let now = transform_point(&plan_to_odom, &here.point);
        let (shift, scale) = ((correction.point(&now) - here.point).xy(), self.rig.anatomy.scale);
        correction.rise += correction.climb(&self.terrain, here.point, shift, scale).unwrap_or(0.0);
        correction.plan_to_odom = plan_to_odom;
        correction.count += 1;
        self.cx.jumps.odometry |= is_jump(here, correction.ground_pose(was));
        if let Some(walker) = self.walker.as_mut().filter(|walker| walker.has_own_goal())
            && let Some((goal, told)) = correction.goal
            && is_jump(told, correction.ground_pose(goal))
        {
            walker.set_goal(correction.set_goal(goal), self.frame.status.awaits_routes);
        }
    }
}
