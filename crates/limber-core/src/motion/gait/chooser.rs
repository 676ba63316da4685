//! Which foot goes where next, for a robot that is carried and for one that balances. It knows no clock.

use super::foothold::{Foothold, direction, left_of};
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::search::{self, Request};
use super::steer::{Guide, Intent, NEGLIGIBLE, Steering, Stride};
use super::{GroundPose, StopReason};
use crate::math::{Vec2, wrap_angle};
use crate::rig::{LEFT, RIGHT};

/// Feet that end further than this from a goal, at scale 1, or turned further from it, have not got there.
const NEAR_GOAL: f64 = 0.13;
const NEAR_HEADING: f64 = 0.27;

#[derive(Debug, Clone)]
pub struct StepChooser {
    pub steering: Steering,
    pub guide: Guide,
    /// Which feet are where they would stand if the guide stayed.
    pub home: [bool; 2],
    pub last_side: usize,
    pub capped: bool,
    pub stopped_by: Option<StopReason>,
}

impl StepChooser {
    pub fn new(start: GroundPose) -> Self {
        Self {
            steering: Steering::default(),
            guide: Guide { point: start.point.xy(), yaw: start.yaw },
            home: [true; 2],
            last_side: RIGHT,
            capped: false,
            stopped_by: None,
        }
    }

    /// The next stride from `feet`. If it `is_due` and there is none to take, a goal has been reached.
    pub fn stride(
        &mut self,
        ground: &Ground,
        intent: &Intent,
        feet: &[Foothold; 2],
        is_due: bool,
    ) -> Stride {
        let safe_speed =
            |travel| ground.safe_speed(&feet[self.last_side], self.guide.point, travel);
        let stride = self.steering.stride(ground.geometry, &self.guide, intent, safe_speed);
        self.capped = stride.capped;
        let is_held = self.steering.goal.is_some_and(|goal| goal.is_held());
        if self.rests(&stride) && is_due && !stride.capped && !is_held {
            self.end_goal(ground.geometry, feet);
        }
        stride
    }

    pub fn stop_reason(&self) -> Option<StopReason> {
        let is_blocked = self.steering.goal.is_some_and(|it| it.is_held() && it.route.is_some());
        is_blocked.then_some(StopReason::NoRoute).or(self.stopped_by)
    }

    /// Whether no foot need move for that stride.
    pub fn rests(&self, stride: &Stride) -> bool {
        stride.is_still() && self.home == [true; 2]
    }

    /// The foot behind; of two abreast, the one on the side that the robot is going to.
    pub fn first_foot(&self, feet: &[Foothold; 2], stride: &Stride) -> usize {
        let lead = (feet[LEFT].point - feet[RIGHT].point).xy().dot(&stride.shift);
        let leftwards = stride.shift.dot(&left_of(direction(self.guide.yaw))) + 0.2 * stride.turn;
        if lead.abs() > 0.3 * stride.shift.norm_squared() + NEGLIGIBLE && self.stopped_by.is_none()
        {
            if lead < 0.0 { LEFT } else { RIGHT }
        } else if leftwards.abs() > 0.2 * stride.shift.norm() + NEGLIGIBLE {
            if leftwards > 0.0 { LEFT } else { RIGHT }
        } else {
            1 - self.last_side
        }
    }

    /// What to search for. `None` if the robot rests.
    pub fn request(
        &self,
        geometry: &LegGeometry,
        feet: &[Foothold; 2],
        side: usize,
        stride: &Stride,
    ) -> Option<Request> {
        if self.rests(stride) {
            return None;
        }
        let (foot, stance) = (feet[side], feet[1 - side]);
        let wanted = self.wanted(geometry, side, &stance, stride);
        let nominal = search::uncrossed(geometry, side, wanted, &stance);
        let travel =
            stride.shift.try_normalize(NEGLIGIBLE).unwrap_or_else(|| direction(nominal.yaw));
        let advance = (nominal.point - foot.point).xy().dot(&travel);
        // A step must gain ground, or a robot at a barrier would shuffle for ever.
        let gain = if stride.moves() && self.stopped_by.is_some() {
            (0.5 * advance).clamp(0.025 * geometry.scale, 0.05 * geometry.scale)
        } else {
            (0.5 * advance).min(0.05 * geometry.scale).min(advance)
        };
        let closes_up = stride.is_still() && self.stopped_by.is_some() && advance > 0.0;
        let most_short =
            if stride.moves() || closes_up { advance - gain + NEGLIGIBLE } else { f64::INFINITY };
        Some(Request {
            side,
            from: foot,
            stance,
            nominal,
            // The feet of a runner are never on the ground together.
            most_stretch: 1.05 + 0.4 * stride.timing.run,
            travel,
            most_short,
            // Or a robot that has arrived would stride on past its goal to find level ground.
            most_long: if stride.moves() { f64::INFINITY } else { 0.2 * geometry.scale },
            advancing: stride.moves(),
            is_last: stride.arrives || stride.is_still(),
        })
    }

    /// After a search that failed: the stride that brings the feet together and does what turning was
    /// asked. `None` if that was the one that failed, and the robot stands as it is.
    pub fn give_way(
        &mut self,
        geometry: &LegGeometry,
        request: &Request,
        stride: Stride,
        why: StopReason,
    ) -> Option<Stride> {
        let Request { side, stance, .. } = *request;
        if stride.moves() {
            self.stopped_by = Some(why);
            if self.steering.velocity.linear != Vec2::zeros() {
                self.guide.draw_level(stance.center(geometry, 1 - side), request.travel);
                let behind = (stance.point - request.from.point).xy().dot(&request.travel);
                (self.home[side], self.home[1 - side]) = (behind < 0.05 * geometry.scale, true);
            }
            return Some(stride.on_the_spot(geometry));
        }
        if !stride.is_still() {
            self.stopped_by.get_or_insert(why);
        }
        self.home = [true; 2];
        None
    }

    /// The foot sets off for `to`. Returns how much further along its travel that is than was asked.
    pub fn take(
        &mut self,
        geometry: &LegGeometry,
        request: &Request,
        stride: &Stride,
        to: &Foothold,
    ) -> f64 {
        let Request { side, stance, nominal, travel, .. } = *request;
        let held_back = nominal != self.wanted(geometry, side, &stance, stride);
        self.home[side] = stride.is_still() || !held_back;
        self.home[1 - side] &= stride.is_still();
        self.last_side = side;
        let moved = if stride.moves() { (to.point - nominal.point).xy().dot(&travel) } else { 0.0 };
        self.move_guide(geometry, stride, stride.shift + travel * moved);
        moved
    }

    fn wanted(
        &self,
        geometry: &LegGeometry,
        side: usize,
        stance: &Foothold,
        stride: &Stride,
    ) -> Foothold {
        let center = (self.guide.point + stride.shift).push(stance.point.z);
        Foothold::beside(geometry, side, center, self.guide.yaw + stride.turn)
    }

    fn move_guide(&mut self, geometry: &LegGeometry, stride: &Stride, shift: Vec2) {
        self.guide.point += shift;
        self.guide.yaw += stride.turn;
        self.steering.velocity = stride.velocity;
        if stride.moves() {
            self.stopped_by = None;
        }
        if let Some(goal) = &mut self.steering.goal {
            // A leading goal may have moved on since the stride was chosen.
            let aimed_at = self.guide.point - shift + stride.shift;
            let has_moved_on = goal.leads && (goal.ground_pose.point.xy() - aimed_at).norm() > 1e-3;
            // Where the ground makes a step carry it past, turning back would only do the same again.
            let [before, after] = [self.guide.point - shift, self.guide.point]
                .map(|from| goal.ground_pose.point.xy() - from);
            let has_passed = !goal.leads
                && before.dot(&shift) > 0.0
                && after.dot(&shift) < 0.0
                && after.perp(&shift).abs() < NEAR_GOAL * geometry.scale * shift.norm()
                && shift.norm() > stride.shift.norm() + NEGLIGIBLE;
            goal.reached |= (stride.arrives && !has_moved_on) || has_passed;
            goal.route.iter_mut().for_each(|it| it.pass(self.guide.point, shift, geometry.scale));
        }
    }

    /// Says so if the ground had no room for the feet at the goal itself.
    fn end_goal(&mut self, geometry: &LegGeometry, feet: &[Foothold; 2]) {
        let Some(goal) = self.steering.goal.take() else { return };
        let between = feet[LEFT].lerp(&feet[RIGHT], 0.5);
        let turns = self.steering.envelope.turn > 0.0;
        if (between.point - goal.ground_pose.point).xy().norm() > NEAR_GOAL * geometry.scale
            || (turns && wrap_angle(between.yaw - goal.ground_pose.yaw).abs() > NEAR_HEADING)
        {
            self.stopped_by = Some(StopReason::Uneven);
        }
    }
}
