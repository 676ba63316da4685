//! One servo's goal. Whatever it is asked for, it moves no faster than the servo's speed and never
//! further out of its range. Every goal on the wire comes from here.

use super::driver::Goal;
use super::servo::Servo;

/// Seconds for a gentle move to reach the easing speed, and to lose it.
const GENTLE_RAMP: f64 = 0.25;
/// Seconds for a gentle move to shed the full speed that it may begin with.
const BRAKING: f64 = 0.1;
/// Seconds from the end of the soft start to full speed.
const RELEASE_RAMP: f64 = 0.5;
/// The soft start ends this near the command, in seconds at the easing speed.
const CAUGHT_UP: f64 = 0.02;

#[derive(Debug, Clone)]
pub struct Follower {
    /// Outside the range only while it comes in from where it was found.
    pub position: f64,
    velocity: f64,
    /// The speed allowed since the soft start ended.
    allowed: Option<f64>,
    /// To the command, on the last cycle of the soft start.
    gap: f64,
}

impl Follower {
    /// At rest, and in its soft start.
    pub fn new(position: f64) -> Self {
        Self { position, velocity: 0.0, allowed: None, gap: 0.0 }
    }

    pub fn is_easing(&self) -> bool {
        self.allowed.is_none()
    }

    /// About where it was this long ago.
    pub fn earlier(&self, seconds: f64) -> f64 {
        self.position - self.velocity * seconds
    }

    /// Eases up to the command, and from then on keeps up with it.
    pub fn follow(&mut self, servo: &Servo, command: f64, seconds: f64) {
        let command = servo.clamp(command);
        let Some(allowed) = self.allowed else {
            let before = command - self.position;
            self.ease(servo, command, seconds);
            // On a slow bus, the command can pass by between two cycles.
            let has_passed = std::mem::replace(&mut self.gap, before) * before < 0.0;
            if has_passed || before.abs() <= CAUGHT_UP * servo.ease_speed {
                self.allowed = Some(self.velocity.abs());
            }
            return;
        };
        let allowed = (allowed + servo.speed * seconds / RELEASE_RAMP).min(servo.speed);
        self.allowed = Some(allowed);
        self.slew(command, allowed, seconds);
    }

    /// Moves gently, and ends exactly at rest on `target`.
    pub fn ease(&mut self, servo: &Servo, target: f64, seconds: f64) {
        let target = servo.clamp(target);
        let (gap, acceleration) = (target - self.position, servo.ease_speed / GENTLE_RAMP);
        let wanted = servo.ease_speed.min((2.0 * acceleration * gap.abs()).sqrt());
        let closing = self.velocity * gap.signum();
        let (slower, faster) = (servo.speed / BRAKING * seconds, acceleration * seconds);
        let closing = match closing < 0.0 {
            true => (closing + slower).min(0.0),
            false => wanted.clamp(closing - slower, closing + faster),
        };
        if closing * seconds >= gap.abs() {
            return self.slew(target, closing, seconds);
        }
        self.velocity = closing * gap.signum();
        let [low, high] = [servo.range[0].min(self.position), servo.range[1].max(self.position)];
        self.position = (self.position + self.velocity * seconds).clamp(low, high);
    }

    /// Stays where it is.
    pub fn stand(&mut self) {
        self.velocity = 0.0;
    }

    /// Goes to a `goal` that `pace` has made gentle already, and shares that one's soft start.
    pub fn keep_pace(&mut self, servo: &Servo, goal: f64, pace: &Self, seconds: f64) {
        self.allowed = pace.allowed.map(|_| servo.speed);
        let goal =
            goal.max(servo.range[0].min(self.position)).min(servo.range[1].max(self.position));
        self.slew(goal, self.allowed.unwrap_or(servo.ease_speed), seconds);
    }

    /// Turns back at once to `measured`, so that the servo stops pushing.
    pub fn halt(&mut self, servo: &Servo, measured: f64, seconds: f64) {
        self.slew(measured, servo.speed, seconds);
    }

    fn slew(&mut self, target: f64, speed: f64, seconds: f64) {
        let (gap, most) = (target - self.position, speed * seconds);
        self.velocity = gap.clamp(-most, most) / seconds;
        self.position = if gap.abs() <= most { target } else { self.position + most.copysign(gap) };
    }

    /// From outside the range, hardware that surely limits speed is given its end, and `creeps` in by
    /// itself. Other hardware would jump there, so it is walked in.
    pub fn goal(&self, servo: &Servo, creeps: bool) -> Goal {
        Goal {
            position: if creeps { servo.clamp(self.position) } else { self.position },
            speed: if self.is_easing() { servo.ease_speed } else { servo.speed },
        }
    }
}
