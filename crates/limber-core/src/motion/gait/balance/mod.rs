//! Standing and walking free, on motors that may be soft. A tick:
//!
//! | | |
//! |---|---|
//! | [`estimator`] | where the body and the feet really are |
//! | [`stiffness`] | whether the legs give, and so can feel the ground |
//! | [`pendulum`] | the capture point: the place over which the body would come to rest |
//! | [`steps`] | when each foot lifts, and where and when it lands; so, where the capture point should be |
//! | [`pelvis`], [`sole`] | what the legs are commanded to reach |
//! | [`efforts`], [`forces`] | after the limiter: the centre of pressure that draws the capture point back, and the efforts |

mod adjust;
mod caution;
mod efforts;
mod estimator;
mod flight;
mod footing;
mod forces;
mod pelvis;
mod pendulum;
mod preview;
mod room;
mod sole;
mod steps;
mod stiffness;

pub use pelvis::CROUCH;
pub use steps::{OVERLAP, SWING, Steps};

use super::chooser::StepChooser;
use super::foothold::{Foothold, direction};
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::legs::Legs;
use super::steer::Intent;
use crate::error::Error;
use crate::ik::dynamics::Spatial;
use crate::ik::leg_bounds::pose_error;
use crate::ik::legs::{HEEL_RISE, LegsGoal};
use crate::math::{Iso, Vec2, Vec3, transform_point, wrap_angle, yaw_of};
use crate::motion::body::PelvisOffset;
use crate::motion::{Frame, Measurement};
use crate::rig::{Leg, Masses, Rig};
use efforts::Commanded;
use estimator::{Estimator, Reading};
use forces::{Forces, Grant};
use pelvis::Pelvis;
use pendulum::Pendulum;
use std::sync::Arc;
use steps::Scene;
use stiffness::Stiffness;

/// Seconds at scale 1 in which a planted foot's command goes to where it is measured, and the same for
/// its height.
const SETTLING: f64 = 0.28;
const STOPPING: f64 = 0.14;
/// Seconds after a landing at which the pelvis gets to the height for it.
const SINKING: f64 = 0.1;
/// Radians by which a heel has risen when only the toe bears.
const TIPTOE: f64 = 0.12;
/// Seconds after which a measurement says nothing.
const STALE: f64 = 0.06;
/// Radians of tilt past which the robot has fallen, and within which it has been stood up again.
const FALLEN: f64 = 0.5;
const UPRIGHT: f64 = 0.1;
/// In leg lengths: how far from the feet its centre of mass is then, and how far down.
const FALLEN_REACH: f64 = 0.8;
const FALLEN_DROP: f64 = 0.4;
/// Seconds for which it must then stay upright, and in which a fallen robot's feet close.
const RECOVERED: f64 = 2.0;
const CLOSING: f64 = 1.0;
/// A fallen robot's pelvis is drawn along as that of one this many times as large, which is a third as fast.
const FALLEN_SCALE: f64 = 9.0;

#[derive(Debug, Clone)]
pub struct Balancer {
    pub steps: Steps,
    estimator: Estimator,
    stiffness: Stiffness,
    pendulum: Pendulum,
    pelvis: Pelvis,
    forces: Forces,
    grant: Grant,
    /// The length of a tick, in seconds.
    period: f64,
    measurement: Arc<Measurement>,
    /// Seconds since the last measurement came, and between it and the one before if no tick has had it.
    age: f64,
    interval: Option<f64>,
    base: Commanded,
    soles: [Commanded; 2],
    /// The joints' velocities in the last command.
    velocities: Vec<f64>,
    /// After a fall, the seconds for which the robot has been upright again.
    fallen: Option<f64>,
}

impl Balancer {
    /// Call [`Self::rest`] before the first tick.
    pub fn new(
        rig: &Rig,
        anatomy: &[Leg; 2],
        legs: &Legs,
        steps: Steps,
        period: f64,
    ) -> Result<Self, Error> {
        let masses = Masses::of(rig).map_err(|fault| {
            format!("{fault}, so it cannot be balanced; correct the URDF's <inertial> elements")
        })?;
        let estimator = Estimator::new(
            rig,
            &masses,
            anatomy.each_ref().map(|leg| (leg.foot, leg.sole_to_foot)),
        );
        Ok(Self {
            steps,
            forces: Forces::new(rig, &legs.ik, &estimator.model),
            estimator,
            stiffness: Stiffness::new(rig, anatomy, masses.total),
            pendulum: Pendulum::at_rest(Vec2::zeros(), rig.anatomy.scale),
            pelvis: Pelvis::at_rest(Vec3::zeros()),
            grant: Grant::at_rest(),
            period,
            measurement: Arc::default(),
            age: f64::INFINITY,
            interval: None,
            base: Commanded::default(),
            soles: Default::default(),
            velocities: vec![0.0; rig.joints.len()],
            fallen: None,
        })
    }

    /// Goes on as if the robot had always stood in this pose. Returns its pendulum's centre.
    pub fn rest(&mut self, geometry: &LegGeometry, base_to_odom: Iso, positions: &[f64]) -> Vec2 {
        self.velocities.fill(0.0);
        self.estimator.assume((base_to_odom, Spatial::zeros()), positions, &self.velocities);
        let (center, base) = (self.estimator.momentum()[0], base_to_odom.translation.vector);
        let feet = [0, 1].map(|side| self.foothold(geometry, side, 0.0));
        self.steps.stand_on(feet);
        self.steps.soles = feet.each_ref().map(sole::Sole::at_rest);
        let height = (geometry.height + center.z - base.z).max(0.2 * geometry.scale);
        let [heel, toe] = self.forces.bearable(geometry, &self.estimator);
        (self.pendulum.height, self.pendulum.ahead) = (height, 0.5 * (heel + toe));
        self.pendulum.assume(self.estimator.momentum(), self.heading());
        (self.steps.half_size.x, self.pelvis) = (0.5 * (toe - heel), Pelvis::at_rest(base));
        let still = |pose| Commanded { pose, ..Commanded::default() };
        (self.base, self.soles) =
            (still(base_to_odom), self.estimator.soles.map(|sole| still(sole.0)));
        self.grant = Grant::at_rest();
        self.pendulum.center
    }

    /// Leaves the last measurement in its place.
    pub fn sense(&mut self, measurement: &mut Arc<Measurement>) {
        std::mem::swap(&mut self.measurement, measurement);
        self.interval = self.interval.or(Some(self.age.clamp(self.period, STALE.max(self.period))));
        self.age = 0.0;
    }

    pub fn has_fallen(&self) -> bool {
        self.fallen.is_some()
    }

    /// Where the base is measured to be.
    pub fn measured(&self) -> Option<Iso> {
        self.estimator.is_measured().then_some(self.estimator.base_to_odom)
    }

    /// The impulse of a push that has just been felt, in N·s. Stiff legs jar too much to tell one.
    pub fn push(&self) -> Option<Vec2> {
        let push = self.pendulum.push.filter(|_| !self.stiffness.is_stiff());
        push.map(|change| change * self.estimator.model.mass)
    }

    pub fn heading(&self) -> f64 {
        self.steps.trajectory.yaw(self.steps.clock)
    }

    /// Finds where the robot is. `last` is the last tick's command. After a fall it balances again only if
    /// it `may_resume`.
    pub fn estimate(
        &mut self,
        rig: &Rig,
        geometry: &LegGeometry,
        legs: &Legs,
        last: &Frame,
        may_resume: bool,
    ) {
        let (period, interval) = (self.period, self.interval.take());
        let is_heard = self.age <= STALE.max(period) && self.measurement.link < rig.links.len();
        self.age += period;
        if is_heard && !self.has_fallen() {
            let (positions, velocities, was_measured) =
                (&last.positions, &last.velocities, self.estimator.is_measured());
            let reading =
                Reading { measurement: &self.measurement, interval, positions, velocities };
            if self.stiffness.is_stiff() {
                self.estimator.anchor(self.soles.map(|sole| sole.pose), &self.grant.loads);
            }
            self.estimator.measure(rig, &reading, &self.grant.loads, self.steps.stands(), period);
            if interval.is_some() {
                let swinging = self.steps.swinging().map(|step| step.side);
                self.stiffness.watch(swinging, &self.estimator.positions, last);
            }
            if !was_measured {
                self.pendulum.assume(self.estimator.momentum(), self.heading());
            }
            self.pendulum.observe(
                self.estimator.momentum(),
                self.grant.pull,
                self.heading(),
                !self.steps.waits() && legs.pose.pivots.iter().all(|it| it[HEEL_RISE] < 0.02),
                geometry.scale,
                period,
            );
        } else {
            self.estimator.assume(
                (self.base.pose, self.base.twist),
                &last.positions,
                &last.velocities,
            );
            self.pendulum.assume(self.estimator.momentum(), self.heading());
        }
        if !self.has_fallen() {
            self.steps.feet = [0, 1].map(|side| match self.feels_ground() {
                true => self.foothold(geometry, side, legs.pose.pivots[side][HEEL_RISE]),
                false => self.steps.soles[side].end(),
            });
        }
        self.watch_for_a_fall(rig, geometry, last, may_resume, is_heard);
    }

    fn feels_ground(&self) -> bool {
        self.estimator.is_measured() && !self.stiffness.is_stiff()
    }

    /// The plane that a sole is measured to lie on, when its heel is commanded to have risen by `heel_rise`.
    fn foothold(&self, geometry: &LegGeometry, side: usize, heel_rise: f64) -> Foothold {
        let (sole, commanded) =
            (self.estimator.soles[side].0, self.steps.soles[side].at(self.steps.clock));
        let yaw = commanded.yaw + wrap_angle(yaw_of(&sole.rotation) - commanded.yaw);
        let (up, forward) = (sole.rotation * Vec3::z(), direction(yaw));
        let mut slope = commanded
            .slope
            .lerp(&(-up.xy() / up.z.max(0.5)), (1.0 - 4.0 * heel_rise / TIPTOE).max(0.0));
        if geometry.ankle_roll.is_none() {
            slope = forward * slope.dot(&forward);
        }
        let toe = transform_point(&sole, &(Vec3::x() * geometry.sole_half_size.x));
        Foothold {
            point: toe - forward.push(slope.dot(&forward)).normalize() * geometry.sole_half_size.x,
            yaw,
            slope,
        }
    }

    fn watch_for_a_fall(
        &mut self,
        rig: &Rig,
        geometry: &LegGeometry,
        last: &Frame,
        may_resume: bool,
        is_heard: bool,
    ) {
        let Measurement { link, imu_to_link, orientation, .. } = *self.measurement;
        let up = || {
            let imu_to_odom =
                self.base.pose * rig.link_to_base(link, &last.positions) * imu_to_link;
            imu_to_odom.rotation * orientation.inverse_transform_vector(&Vec3::z())
        };
        let Some(upright) = self.fallen else {
            let (base, support) = (self.estimator.base_to_odom, self.steps.support());
            let off = self.pendulum.center - support.nearest(self.pendulum.center, 1.0);
            let is_up = pose_error(&base, &self.base.pose, 1.0).fixed_rows::<2>(3).norm() < FALLEN
                && off.norm() < FALLEN_REACH * geometry.height
                && self.base.pose.translation.z - base.translation.z
                    < FALLEN_DROP * geometry.height;
            if !is_up {
                let center = self.pelvis.place.push(self.steps.ground().z);
                self.steps.stand_on(
                    [0, 1].map(|side| Foothold::beside(geometry, side, center, self.heading())),
                );
                self.fallen = Some(0.0);
            }
            return;
        };
        let is_sensed = self.age.is_finite();
        let is_upright = may_resume && (!is_sensed || is_heard && up().angle(&Vec3::z()) < UPRIGHT);
        self.fallen =
            (upright < RECOVERED).then_some(if is_upright { upright + self.period } else { 0.0 });
    }

    /// Plans the steps, and returns what the legs are to reach on this tick.
    pub fn step(
        &mut self,
        chooser: &mut StepChooser,
        ground: &Ground,
        intent: &Intent,
        halts: bool,
        lean: &PelvisOffset,
    ) -> LegsGoal {
        let feels_ground = self.feels_ground();
        let (geometry, period, steps) = (ground.geometry, self.period, &mut self.steps);
        let (beat, now, state) = (geometry.scale.sqrt(), steps.clock, &self.estimator);
        if self.fallen.is_some() {
            let between = Iso::from(steps.support().center().push(0.0));
            let to = (&between, &Spatial::zeros());
            self.pelvis.shift(Vec2::zeros(), to, geometry.scale * FALLEN_SCALE, period);
            (chooser.guide.point, chooser.guide.yaw, chooser.home) =
                (between.translation.vector.xy(), steps.feet[0].yaw, [true; 2]);
        } else {
            let rising = feels_ground
                .then(|| state.soles.map(|(pose, twist)| [pose.translation.z, twist.z]));
            steps.advance(
                chooser,
                &Scene { ground, intent, pendulum: &self.pendulum, halts, rising, period },
            );
            self.pelvis.shift(
                self.grant.base.xy(),
                (&state.base_to_odom, &state.base_twist),
                geometry.scale,
                period,
            );
        }
        let swinging = steps.swinging().map(|step| step.side);
        for side in (0..2).filter(|&side| swinging != Some(side)) {
            let times = [SETTLING, STOPPING].map(|time| {
                if self.fallen.is_some() { CLOSING } else { time * beat }.max(4.0 * period)
            });
            steps.soles[side].settle(now, times, &steps.feet[side]);
        }
        self.raise_pelvis(geometry);
        self.steps.clock += period;
        let Steps { clock: now, soles, .. } = self.steps;
        LegsGoal {
            base_to_odom: self.pelvis.pose(now, self.heading(), lean),
            feet: [0, 1].map(|side| soles[side].goal(geometry, now, swinging == Some(side))),
        }
    }

    /// Towards the height that the next landing, or the next lift, needs.
    fn raise_pelvis(&mut self, geometry: &LegGeometry) {
        let (steps, least) = (&self.steps, 4.0 * self.period);
        let mut feet = steps.soles.map(|sole| sole.at(steps.clock));
        let (time, travel) = match steps.swinging() {
            Some(step) => {
                feet[step.side] = step.flight.landing;
                let time = step.flight.time_left.max(0.0) + SINKING;
                (time, self.pendulum.travel(feet[1 - step.side].point.xy(), time))
            }
            None => (0.0, self.pendulum.velocity * 0.1),
        };
        let ground = steps
            .lifting()
            .map_or(0.5 * (feet[0].point.z + feet[1].point.z), |side| feet[1 - side].point.z);
        self.pelvis.rise(geometry, steps.clock, time.max(least), travel, ground, &feet);
    }
}
