//! What is asked of the ground's [`forces`](super::forces): the centre of pressure that draws the capture
//! point back, and the accelerations that keep the pelvis and a foot in the air to their commands.

use super::estimator::gain;
use super::forces::{Demand, FootDemand, Grant};
use super::steps::Phase;
use super::{Balancer, TIPTOE};
use crate::ik::dynamics::{Spatial, halves};
use crate::ik::leg_bounds::{pose_error, stack};
use crate::ik::legs::HEEL_RISE;
use crate::math::{Iso, Vec3};
use crate::motion::Frame;
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::legs::Legs;

/// How far the centre of pressure moves for each metre that the capture point strays; above 1, it is drawn
/// back. The second is for while a foot waits to lift.
const FEEDBACK: f64 = 1.8;
const URGING: f64 = 4.0;
/// In 1/s² and 1/s at scale 1: the stiffness and the damping that the efforts add to the motors' own, for
/// the pelvis's height, for its attitude, and for a foot in the air.
const HEIGHT_STIFFNESS: f64 = 71.0;
const HEIGHT_DAMPING: f64 = 12.0;
const TILT_STIFFNESS: f64 = 240.0;
const TILT_DAMPING: f64 = 20.0;
const SWING_STIFFNESS: f64 = 230.0;
const SWING_DAMPING: f64 = 26.0;
/// In m/s³. A leg at the end of its range jolts its sole, and the efforts are not to follow that.
const JERK: f64 = 2400.0;
/// The share of the soles beyond which a capture point makes it throw its trunk.
const THROWING: f64 = 0.9;
/// Seconds: at scale 1, in which a foot that has landed takes the whole weight; and in which a fallen
/// robot's efforts fade.
const LOADING: f64 = 0.049;
const FADING: f64 = 0.1;

/// A commanded pose, with the rates that it had on the last tick.
#[derive(Debug, Clone, Copy, Default)]
pub struct Commanded {
    pub pose: Iso,
    pub twist: Spatial,
    pub acceleration: Spatial,
}

impl Commanded {
    fn move_to(&mut self, pose: Iso, period: f64) {
        let twist = pose_error(&pose, &self.pose, 1.0) / period;
        let (linear, angular) = halves(&((twist - self.twist) / period - self.acceleration));
        let change =
            stack(linear.cap_magnitude(JERK * period), angular.cap_magnitude(3.0 * JERK * period));
        *self = Self { pose, twist, acceleration: self.acceleration + change };
    }

    /// The acceleration that brings what is measured onto it. The gains are along each axis.
    fn acceleration_from(
        &self,
        (pose, twist): (Iso, Spatial),
        stiffness: Spatial,
        damping: Spatial,
    ) -> Spatial {
        self.acceleration
            + pose_error(&self.pose, &pose, 1.0).component_mul(&stiffness)
            + (self.twist - twist).component_mul(&damping)
    }
}

impl Balancer {
    /// Adds the efforts to a tick's final command.
    pub fn exert(&mut self, geometry: &LegGeometry, legs: &Legs, frame: &mut Frame) {
        let (period, scale, beat) = (self.period, geometry.scale, geometry.scale.sqrt());
        let before = (self.base, self.soles);
        self.base.move_to(legs.pose.base_to_odom, period);
        for (sole, posed) in self.soles.iter_mut().zip(legs.ik.forward(&legs.pose)) {
            sole.move_to(posed.sole_to_odom, period);
        }
        for ((acceleration, last), now) in
            self.forces.accelerations.iter_mut().zip(&mut self.velocities).zip(&frame.velocities)
        {
            *acceleration = (now - std::mem::replace(last, *now)) / period;
        }
        if self.has_fallen() {
            self.pelvis.give_way(Vec3::zeros(), scale, period);
            self.grant = Grant::at_rest();
            return frame
                .efforts
                .iter_mut()
                .for_each(|effort| *effort *= 1.0 - gain(period, FADING));
        }

        let (support, pendulum) = (self.steps.support(), &self.pendulum);
        let (planned, wanted) = self.steps.cop(geometry).at(0.0, pendulum.omega);
        let (planned, feedback) =
            if self.steps.waits() { (wanted, URGING) } else { (planned, FEEDBACK) };
        let capture = pendulum.capture_point();
        let cop = support.nearest(planned + (capture - wanted) * feedback, 1.0);
        let held = || capture - support.nearest(capture, THROWING);
        let thrown =
            self.pelvis.throw(self.steps.swinging().map_or_else(held, |it| it.escaped), scale);

        // What is measured is a tick old, so it is compared with the command of a tick ago.
        let follow = |now: &Commanded, before: &Commanded, state, gains: [[f64; 2]; 2]| {
            let along =
                |gain: usize, unit: f64| Spatial::from_fn(|axis, _| gains[axis / 3][gain] / unit);
            let commanded = Commanded { acceleration: now.acceleration, ..*before };
            commanded.acceleration_from(state, along(0, scale), along(1, beat))
        };
        let state = &self.estimator;
        let gains = [[HEIGHT_STIFFNESS, HEIGHT_DAMPING], [TILT_STIFFNESS, TILT_DAMPING]];
        let mut base = follow(&self.base, &before.0, (state.base_to_odom, state.base_twist), gains);
        let turning = halves(&base).1 - self.pelvis.forced;
        base = stack(Vec3::z() * base.z, turning + thrown);
        let foot = |side: usize| {
            let on_toe = (legs.pose.pivots[side][HEEL_RISE] / TIPTOE).clamp(0.0, 1.0).powi(2);
            match self.steps.phase {
                Phase::Swing(step) if step.side == side => FootDemand::Swings(follow(
                    &self.soles[side],
                    &before.1[side],
                    state.soles[side],
                    [[SWING_STIFFNESS, SWING_DAMPING]; 2],
                )),
                Phase::Swing(_) => FootDemand::Presses { share: 1.0, most: 2.0, on_toe },
                Phase::Transfer(transfer) => {
                    let has_landed =
                        self.steps.footstep.is_some_and(|footstep| footstep.side == side);
                    let most = if has_landed {
                        (transfer.since_landing / (LOADING * beat)).min(2.0)
                    } else {
                        2.0
                    };
                    FootDemand::Presses { share: support.share(side, cop), most, on_toe }
                }
            }
        };
        let demand = Demand {
            base,
            feet: [foot(0), foot(1)],
            planes: self.steps.feet.map(|foot| foot.sole_to_odom()),
            cop: cop - pendulum.center,
            height: pendulum.height,
            drift: pendulum.drift,
        };
        self.grant = self.forces.solve(geometry, &mut self.estimator, &demand, &mut frame.efforts);
        self.pelvis.give_way(halves(&self.grant.base).1 - turning, scale, period);
    }
}
