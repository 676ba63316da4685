//! From a commanded velocity, heading or goal to the next stride.

use super::cadence::{Envelope, Timing};
use super::foothold::turned;
use super::geometry::LegGeometry;
use super::{GroundPose, Velocity};
use crate::math::{Vec2, wrap_angle};
use crate::route::Route;

/// The most that speed rises in one step, for a rig of scale 1. It may fall by a little more.
const SPEED_CHANGE: f64 = 0.55;
/// The share of its speed that a fast runner may shed in one step.
const HARD_BRAKING: f64 = 0.36;
/// Lengths and angles smaller than this are nothing.
pub const NEGLIGIBLE: f64 = 1e-9;

/// The point between the feet and the heading that the steps are placed about. Integrating commands
/// here, not from the feet, keeps the mean speed and the line exact however each foot is shifted.
#[derive(Debug, Clone, Copy)]
pub struct Guide {
    pub point: Vec2,
    /// Not wrapped.
    pub yaw: f64,
}

impl Guide {
    /// Moves along `travel` to be abreast of `point`. It keeps to its line, so a robot does not creep
    /// along a wall or an edge that it meets at an angle.
    pub fn draw_level(&mut self, point: Vec2, travel: Vec2) {
        self.point += travel * (point - self.point).dot(&travel);
    }
}

/// The guide's move over one step.
#[derive(Debug, Clone, Copy)]
pub struct Stride {
    /// In `odom`.
    pub shift: Vec2,
    pub turn: f64,
    /// What is known to be left of the turn after this stride.
    pub turn_left: f64,
    pub velocity: Velocity,
    pub timing: Timing,
    /// It is slower than was asked.
    pub capped: bool,
    /// It ends at the goal's position.
    pub arrives: bool,
    /// The speed that the ground ahead allows.
    pub safe_speed: f64,
}

impl Stride {
    pub fn moves(&self) -> bool {
        self.shift.norm() > NEGLIGIBLE
    }

    pub fn is_still(&self) -> bool {
        !self.moves() && self.turn.abs() <= NEGLIGIBLE
    }

    /// What is left when the way ahead is barred: the turn.
    pub fn on_the_spot(self, geometry: &LegGeometry) -> Self {
        let velocity = Velocity { linear: Vec2::zeros(), ..self.velocity };
        Self {
            shift: Vec2::zeros(),
            velocity,
            timing: Timing::at(&velocity, geometry),
            arrives: false,
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Goal {
    pub ground_pose: GroundPose,
    /// The guide has been there. Terrain may since have moved the feet a little; only the turn is left.
    pub reached: bool,
    /// It moves along a path, and is kept up with any way round. Its yaw is not wrapped.
    pub leads: bool,
    /// `None` while it waits for one.
    pub route: Option<Route>,
}

impl Goal {
    /// The robot stands, for want of a route.
    pub fn is_held(&self) -> bool {
        !self.reached && self.route.is_none_or(|route| route.is_blocked)
    }

    pub fn corner(&self) -> Option<Vec2> {
        self.route?.corners().next().filter(|_| !self.reached)
    }
}

/// What is asked of the legs, on the gait's clock.
#[derive(Debug, Clone, Copy)]
pub struct Intent {
    pub velocity: Velocity,
    pub face: Option<f64>,
    /// The pelvis's heading, which `velocity` and the shorter way to `face` are taken from.
    pub heading: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Steering {
    pub envelope: Envelope,
    pub max_speed: f64,
    pub goal_speed: f64,
    pub goal: Option<Goal>,
    /// A leading goal whose path is paused.
    pub shelved: Option<Goal>,
    /// Of the last stride taken.
    pub velocity: Velocity,
}

/// A velocity in the guide's frame, and the distance and angle after which it is to end.
struct Course {
    velocity: Velocity,
    distance: f64,
    angle: Option<f64>,
}

impl Steering {
    /// `safe_speed` gives the speed that the ground allows in a direction in `odom`.
    pub fn stride(
        &self,
        geometry: &LegGeometry,
        guide: &Guide,
        intent: &Intent,
        safe_speed: impl Fn(Vec2) -> f64,
    ) -> Stride {
        let course = match (&self.goal, intent.face) {
            (Some(goal), _) if goal.leads => keeping_up(geometry, guide, goal),
            (Some(goal), _) if goal.is_held() => {
                Course { velocity: Velocity::default(), distance: f64::INFINITY, angle: None }
            }
            (Some(goal), _) => self.toward(geometry, guide, goal),
            (None, Some(face)) => {
                // Exactly behind is to the right.
                let angle = intent.heading - wrap_angle(intent.heading - face) - guide.yaw;
                let linear = turned(intent.velocity.linear, intent.heading - guide.yaw);
                Course {
                    velocity: Velocity { linear, yaw_rate: self.turn_rate(angle) },
                    distance: f64::INFINITY,
                    angle: Some(angle),
                }
            }
            (None, None) => {
                Course { velocity: intent.velocity, distance: f64::INFINITY, angle: None }
            }
        };
        let travel = turned(course.velocity.linear, guide.yaw).try_normalize(NEGLIGIBLE);
        let safe_speed = travel.map_or(f64::INFINITY, safe_speed);
        let most = safe_speed.min(self.max_speed);
        let allowed = self.envelope.cap(&course.velocity, most);
        let velocity = self.accelerated(&allowed, geometry.scale);
        let timing = Timing::at(&velocity, geometry);

        let mut turn = velocity.yaw_rate * timing.period;
        let mut shift = velocity.linear * timing.period;
        match course.angle {
            Some(angle) if turn.abs() > angle.abs() => turn = angle,
            Some(_) => {}
            // A commanded curve: the chord of its arc.
            None => shift = turned(shift, 0.5 * turn) * (1.0 - turn * turn / 24.0),
        }
        let is_last_leg = self.goal.is_none_or(|goal| goal.corner().is_none());
        let arrives = is_last_leg && shift.norm() >= course.distance;
        let slowed = (allowed.linear - course.velocity.linear).norm()
            + (allowed.yaw_rate - course.velocity.yaw_rate).abs()
            > 1e-6;
        // A goal or a heading has no speed of its own to fall short of, unless it cannot be had at all.
        let commanded = self.goal.is_none() && (course.angle.is_none() || travel.is_some());
        Stride {
            shift: turned(shift.cap_magnitude(course.distance), guide.yaw),
            turn,
            turn_left: course.angle.map_or(0.0, |angle| angle - turn),
            velocity,
            timing,
            capped: slowed && (commanded || allowed == Velocity::default()),
            arrives,
            safe_speed,
        }
    }

    /// Face each corner, or a goal that is far, and walk; near the goal, step there any way round; then turn.
    fn toward(&self, geometry: &LegGeometry, guide: &Guide, goal: &Goal) -> Course {
        let corner = goal.corner();
        let offset =
            turned(corner.unwrap_or(goal.ground_pose.point.xy()) - guide.point, -guide.yaw);
        let distance = offset.x.hypot(offset.y);
        if goal.reached || distance <= NEGLIGIBLE {
            let angle = wrap_angle(goal.ground_pose.yaw - guide.yaw);
            let velocity = Velocity { linear: Vec2::zeros(), yaw_rate: self.turn_rate(angle) };
            return Course { velocity, distance: 0.0, angle: Some(angle) };
        }
        let far = (corner.is_some() || distance > 0.5 * geometry.scale) && self.envelope.turn > 0.0;
        let angle = if far { offset.y.atan2(offset.x) } else { 0.0 };
        let end_speed = if corner.is_some() { 0.4 } else { 0.2 } * geometry.scale;
        let speed = self.goal_speed.min(end_speed + distance) * (1.0 - angle.abs() / 0.8).max(0.0);
        let velocity =
            Velocity { linear: offset * (speed / distance), yaw_rate: self.turn_rate(angle) };
        Course { velocity, distance, angle: Some(angle) }
    }

    /// Enough to finish a small turn in one step of any length.
    fn turn_rate(&self, angle: f64) -> f64 {
        if angle.abs() <= NEGLIGIBLE {
            0.0
        } else {
            (3.5 * angle).clamp(-self.envelope.turn, self.envelope.turn)
        }
    }

    fn accelerated(&self, wanted: &Velocity, scale: f64) -> Velocity {
        let change = wanted.linear - self.velocity.linear;
        let braking = change.dot(&self.velocity.linear) < 0.0;
        let most = if braking {
            (1.4 * SPEED_CHANGE * scale).max(HARD_BRAKING * self.velocity.linear.norm())
        } else {
            SPEED_CHANGE * scale
        };
        let mut linear = self.velocity.linear + change.cap_magnitude(most);
        // A reversal passes through a closing step, so that the body is not flung back.
        if linear.dot(&self.velocity.linear) < 0.0 {
            linear = linear.cap_magnitude(0.1 * scale);
        }
        Velocity { linear, yaw_rate: wanted.yaw_rate }
    }
}

/// To where a leading goal is now, in one step if the legs can.
fn keeping_up(geometry: &LegGeometry, guide: &Guide, goal: &Goal) -> Course {
    let offset = turned(goal.ground_pose.point.xy() - guide.point, -guide.yaw);
    let offset = if goal.reached { Vec2::zeros() } else { offset };
    let way = Velocity { linear: offset, yaw_rate: goal.ground_pose.yaw - guide.yaw };
    // A step's time depends on its speed. A little too fast, it is cut to end exactly there.
    let mut velocity = Velocity::default();
    for _ in 0..4 {
        velocity = way.scaled(1.02 / Timing::at(&velocity, geometry).period.max(0.3));
    }
    Course { velocity, distance: offset.norm(), angle: Some(way.yaw_rate) }
}
