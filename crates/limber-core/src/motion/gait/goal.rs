//! Where the walker is told to go: a goal and the route to it, or a sequence's path.

use super::steer::{Goal, Steering};
use super::{GaitMode, GroundPose, Walker};
use crate::math::{Vec2, Vec3};
use crate::route::{Errand, Route};

/// On the gait's clock: a step is chosen this long before the pelvis gets to where it was aimed.
const NOTICE: f64 = 0.8;

impl Walker {
    /// Walks there and faces that way. A goal overrides the [`Drive`]'s motion.
    pub fn set_goal(&mut self, ground_pose: GroundPose, awaits_routes: bool) {
        self.leave_path();
        let (steering, point) = (&mut self.stepper.chooser.steering, ground_pose.point.xy());
        let waits = awaits_routes && self.status.mode == GaitMode::Standing;
        // One that is on its way keeps to its old route until a new one comes.
        let old = steering.goal.filter(|old| !old.reached).and_then(|old| old.route);
        let goes_on = |old: &Route| !waits || old.serves(point, self.geometry.scale);
        let route = old.filter(goes_on).or((!waits).then(Route::default));
        let route = route.map(|route| route.ending_at(point));
        steering.goal = Some(Goal { ground_pose, reached: false, leads: false, route });
    }

    /// Gives up a goal or a path.
    pub fn drop_goal(&mut self) {
        let steering = &mut self.stepper.chooser.steering;
        (steering.goal, steering.shelved) = (None, None);
    }

    /// One for another goal is ignored.
    pub fn set_route(&mut self, route: Route) {
        let (chooser, scale) = (&mut self.stepper.chooser, self.geometry.scale);
        let Some(goal) = chooser.steering.goal.as_mut().filter(|goal| !goal.leads) else { return };
        let point = goal.ground_pose.point.xy();
        if route.serves(point, scale) {
            goal.route.insert(route.ending_at(point)).pass(
                chooser.guide.point,
                Vec2::zeros(),
                scale,
            );
        }
    }

    /// On a route: where the steps that it has begun end, and the way from there to the next corner.
    pub fn way_to_corner(&self) -> Option<(Vec3, Vec2)> {
        let (corner, from) =
            (self.stepper.chooser.steering.goal?.corner()?, self.destination().point);
        Some((from, corner - from.xy()))
    }

    pub(crate) fn errand(&self) -> Option<Errand> {
        let goal = self.stepper.chooser.steering.goal.filter(|it| !it.leads && !it.reached)?;
        let step = self.status.footstep.filter(|_| self.status.mode != GaitMode::Standing);
        let height = step.map_or(self.status.ground.z, |step| step.sole_to_odom.translation.z);
        Some(Errand {
            from: self.stepper.chooser.guide.point.push(height),
            lift: 0.0,
            route: goal.route.unwrap_or(Route::straight(goal.ground_pose.point.xy())),
            waits: goal.route.is_none(),
            step_height: self.geometry.max_rise,
            steepest: self.geometry.max_slope,
            walks_on_unseen: self.walks_on_unseen,
        })
    }

    /// Moves a goal that leads the robot along a path, in `odom`. It starts where the robot is. Any
    /// other goal wins.
    pub fn lead(&mut self, shift: Vec2, turn: f64) {
        let ground_pose = self.destination();
        let goal = self.stepper.chooser.steering.goal.get_or_insert(Goal {
            ground_pose,
            reached: true,
            leads: true,
            route: Some(Route::default()),
        });
        if goal.leads {
            goal.ground_pose.point += shift.push(0.0);
            goal.ground_pose.yaw += turn;
            goal.reached &= shift == Vec2::zeros();
        }
    }

    /// Gives up a goal that `lead` set.
    pub fn leave_path(&mut self) {
        self.stepper.chooser.steering.goal.take_if(|goal| goal.leads);
        self.stepper.chooser.steering.shelved = None;
    }

    /// While it `waits` the robot stands, and afterwards it goes on to the goal that `lead` set.
    pub fn wait_on_path(&mut self, waits: bool) {
        let Steering { goal, shelved, .. } = &mut self.stepper.chooser.steering;
        if waits {
            *shelved = goal.take_if(|goal| goal.leads).or(*shelved);
        } else {
            *goal = goal.or(shelved.take());
        }
    }

    /// The heading that a path from here starts with.
    pub fn path_heading(&self) -> f64 {
        let led = self.stepper.chooser.steering.goal.filter(|goal| goal.leads);
        led.map_or(self.heading(), |goal| goal.ground_pose.yaw)
    }

    /// Seconds by which a leading goal should be ahead, for the pelvis to be on time.
    pub fn notice(&self) -> f64 {
        NOTICE / self.rate
    }

    pub fn has_goal(&self) -> bool {
        self.stepper.chooser.steering.goal.is_some()
    }

    /// One that `set_goal` gave it, and not a path's.
    pub fn has_own_goal(&self) -> bool {
        self.stepper.chooser.steering.goal.is_some_and(|goal| !goal.leads)
    }

    /// Where it will stand after the steps that it has begun. The yaw is not wrapped.
    pub(super) fn destination(&self) -> GroundPose {
        let guide = self.stepper.chooser.guide;
        GroundPose { point: guide.point.push(self.status.ground.z), yaw: guide.yaw }
    }
}
