//! Walking: footsteps, the key-pose cycle, the pelvis and the legs.

mod balance;
mod berth;
mod blind_zone;
mod cadence;
mod calibrate;
mod chooser;
mod cycle;
mod dancer;
mod flatness;
mod foot;
mod footfall;
mod foothold;
mod free;
mod geometry;
mod goal;
mod governor;
mod ground;
mod legs;
mod pelvis_height;
mod planar;
mod rehearsal;
mod search;
mod splay;
mod spline;
mod status;
mod steer;
mod stepper;
mod swing;
#[cfg(test)]
mod tests;
mod trajectory;
mod upright;

pub(crate) use calibrate::Calibration;
pub(super) use dancer::Understudy;
pub use planar::{GroundPose, Velocity};
pub use status::*;

use super::body::{Body, PelvisOffset, Pose};
use super::choreography::Take;
use crate::error::{Error, under};
use crate::ik::leg_volume::LegVolume;
use crate::ik::legs::LegsGoal;
use crate::math::{Iso, Quat, Vec3, iso, wrap_angle, yaw_rotation};
use crate::rig::{Leg, Rig};
use crate::terrain::Placed;
use balance::Balancer;
use blind_zone::BlindZone;
use cycle::Cycle;
use dancer::Dancer;
use foothold::Foothold;
use geometry::LegGeometry;
use ground::Ground;
use legs::Legs;
use rehearsal::{Rehearsal, Stage};
use steer::{Intent, Steering};
use stepper::Stepper;

/// The most that another stage may shift the pelvis, at scale 1, and turn it.
const MAX_SHIFT: f64 = 0.15;
const MAX_TURN: f64 = 0.6;

/// What the rest of the tick asks of the legs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Drive {
    pub velocity: Velocity,
    /// A heading in `odom` to step round to, by the shorter way and without overshoot, in place of
    /// `velocity.yaw_rate`. Once it stands, the pelvis has exactly this heading.
    pub face: Option<f64>,
    /// Asked for by aim and look; they solve from the pelvis that it gives.
    pub lean: PelvisOffset,
    /// Asked for by hits; aim and look do not see it, so they do not cancel it.
    pub recoil: PelvisOffset,
    /// Nothing is asked any more, and a step that is only planned is not taken.
    pub halts: bool,
    /// A whole-body clip asks for the legs. A velocity, a goal, a halt and a player that travels win.
    pub take: Option<Take>,
}

/// What a rig's legs and their limits allow, in metres, radians and seconds.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Abilities {
    pub forward_speed: f64,
    pub backward_speed: f64,
    pub sideways_speed: f64,
    pub turn_rate: f64,
    pub runs: bool,
    pub step_length: f64,
    pub step_height: f64,
}

#[derive(Debug, Clone)]
pub struct Walker {
    geometry: LegGeometry,
    cycle: Cycle,
    stepper: Stepper,
    legs: Legs,
    /// Of the step that the stepper proposes.
    rehearsal: Option<Rehearsal>,
    /// Only on a robot that stands free.
    balancer: Option<Balancer>,
    /// While a clip has the legs.
    dancer: Option<Dancer>,
    /// The last take that they would not follow.
    declined: Option<u64>,
    /// The length of a tick, in seconds.
    period: f64,
    /// Seconds on the gait's clock per real second, at full pace.
    rate: f64,
    /// The governor's pace over about the last second.
    mean_pace: f64,
    walks_on_unseen: bool,
    has_terrain_sensor: bool,
    /// Round the place where it last stood while all unseen ground counted as level.
    blind_zone: BlindZone,
    status: GaitStatus,
}

impl Walker {
    /// `None` for a rig without legs. Writes the standing pose into `pose`.
    pub fn new(
        rig: &Rig,
        start: GroundPose,
        period: f64,
        pose: &mut Pose,
    ) -> Result<Option<Self>, Error> {
        let Some(anatomy) = &rig.anatomy.legs else { return Ok(None) };
        let calibrated = || Self::calibrated(rig, anatomy, start);
        let walker = match start == GroundPose::default() {
            true => rig.calibration.recall(rig, calibrated),
            false => calibrated(),
        };
        let (mut walker, settings) = (Self { period, ..walker? }, &rig.settings.gait);
        if settings.balance {
            walker.stand_free(rig, anatomy, pose).map_err(under("gait.balance"))?;
        }
        let steering = &mut walker.stepper.chooser.steering;
        steering.max_speed =
            settings.max_speed.map_or(f64::INFINITY, |speed| speed.0 / walker.rate);
        steering.goal_speed =
            settings.goal_speed.map_or(0.7 * rig.anatomy.scale, |speed| speed.0 / walker.rate);
        walker.write(rig, pose);
        walker.report();
        Ok(Some(walker))
    }

    /// With no `period` yet.
    fn calibrated(rig: &Rig, anatomy: &[Leg; 2], start: GroundPose) -> Result<Self, Error> {
        let (geometry, ik, seed) = geometry::measure(rig, anatomy);
        let stepper = Stepper::new(&geometry, start);
        let legs = Legs::new(ik, seed, goal_of(&geometry, &stepper, &PelvisOffset::default()));
        let settings = &rig.settings.gait;
        let mut walker = Self {
            geometry,
            cycle: Cycle::new(rig)?,
            blind_zone: BlindZone::round(&geometry, stepper.footholds()),
            stepper,
            legs,
            rehearsal: None,
            balancer: None,
            dancer: None,
            declined: None,
            period: 0.0,
            rate: 1.0,
            mean_pace: 1.0,
            walks_on_unseen: settings.walk_on_unseen,
            has_terrain_sensor: false,
            status: GaitStatus { ground: start.point, ..GaitStatus::default() },
        };
        let volume = LegVolume::new(rig, &walker.legs.ik.chains);
        berth::choose(&mut walker, &volume);
        calibrate::calibrate(&mut walker);
        // Key poses of the rig file's own say how high the pelvis is.
        if !settings.balance && settings.walk.is_none() {
            calibrate::straighten(&mut walker, rig, &anatomy[0]);
        }
        berth::guard(&mut walker, volume);
        walker.blind_zone = BlindZone::round(&walker.geometry, walker.stepper.footholds());
        Ok(walker)
    }

    /// From now on the ground is not flat and endless, even if no cloud comes.
    pub fn expect_terrain(&mut self) {
        self.has_terrain_sensor = true;
    }

    pub fn has_terrain_sensor(&self) -> bool {
        self.has_terrain_sensor
    }

    pub fn walk_on_unseen(&mut self, allowed: bool) {
        self.walks_on_unseen = allowed;
    }

    /// Sets the base and the leg joints, already inside their limits, and adds the cycle's spine and
    /// arm swing to the other joints of `pose`.
    pub fn step<'a>(
        &mut self,
        rig: &Rig,
        drive: &Drive,
        terrain: impl Into<Placed<'a>>,
        pose: &mut Pose,
    ) -> Body {
        let (terrain, velocity) =
            (terrain.into(), drive.velocity.bounded().scaled(1.0 / self.rate));
        let intent = Intent { velocity, face: drive.face, heading: self.heading() };
        let [lean, mut recoil] = [drive.lean, drive.recoil].map(|offset| PelvisOffset {
            shift: offset.shift.cap_magnitude(MAX_SHIFT * self.geometry.scale),
            turn: offset.turn.cap_magnitude(MAX_TURN),
        });
        let route = self.stepper.chooser.steering.goal.and_then(|goal| goal.route);
        self.cycle.tuck.step(route.is_some_and(|route| route.is_tight), self.period);
        let number = |walker: &Self| walker.status.footstep.map(|step| step.number);
        let (was_planning, last) = (self.is_planning(), number(self));
        let balanced =
            self.balanced_goal(terrain, &intent, &Drive { lean, ..*drive }, &mut pose.positions);
        let asked =
            PelvisOffset { shift: lean.shift + recoil.shift, turn: lean.turn + recoil.turn };
        let goal = balanced.or_else(|| self.danced_goal(terrain, drive, &asked));
        let goal = goal.unwrap_or_else(|| {
            self.stepper.halt(drive.halts);
            self.advance(terrain, &intent, self.period * self.rate * self.legs.governor.pace);
            let positions = Some(&mut pose.positions[..]);
            keyed_goal(&self.geometry, &self.cycle, &self.stepper, &asked, positions)
        });
        self.legs.follow(&goal, self.period, true);
        match balanced {
            // A recoil of the pelvis would rock the whole body, and a fall does not wait for slow joints.
            Some(_) => recoil = PelvisOffset::default(),
            None => self.legs.governor.adjust(self.period),
        }

        self.write(rig, pose);
        self.report();
        let has_planned = was_planning || self.is_planning() || number(self) != last;
        Body { has_planned, ..self.body(&goal.base_to_odom, lean, recoil) }
    }

    fn is_planning(&self) -> bool {
        let previews = |balancer: &Balancer| balancer.steps.preview.is_searching();
        self.stepper.is_planning() || self.balancer.as_ref().is_some_and(previews)
    }

    pub fn status(&self) -> &GaitStatus {
        &self.status
    }

    pub fn abilities(&self) -> Abilities {
        let Steering { envelope, max_speed, .. } = self.stepper.chooser.steering;
        let real = |speed: f64| speed.min(max_speed) * self.rate;
        Abilities {
            forward_speed: real(envelope.forward),
            backward_speed: real(envelope.backward),
            sideways_speed: real(envelope.sideways),
            turn_rate: envelope.turn * self.rate,
            runs: envelope.forward.min(max_speed) >= cadence::FULL_RUN * self.geometry.scale,
            step_length: self.geometry.reach.forward,
            step_height: self.geometry.max_rise,
        }
    }

    /// Not wrapped.
    fn heading(&self) -> f64 {
        let walked = || self.stepper.trajectory.yaw(self.stepper.clock);
        let carried = || self.dancer.as_ref().map_or_else(walked, Dancer::heading);
        self.balancer.as_ref().map_or_else(carried, Balancer::heading)
    }

    /// Keeps the blind zone up to date. Returns whether all unseen ground counts as level instead.
    fn heed_terrain(&mut self, terrain: &Placed, feet: [&Foothold; 2]) -> bool {
        self.has_terrain_sensor |= terrain.revision() > 0;
        let (is_blind, guide) =
            (!self.has_terrain_sensor || self.walks_on_unseen, self.stepper.chooser.guide);
        if is_blind {
            self.blind_zone = BlindZone::round(&self.geometry, feet);
        } else {
            self.blind_zone.update(terrain, guide.point, guide.yaw);
        }
        is_blind
    }

    fn advance<'a>(&mut self, terrain: impl Into<Placed<'a>>, intent: &Intent, elapsed: f64) {
        let (terrain, feet) = (terrain.into(), self.stepper.footholds().map(|foot| *foot));
        let blind_zone =
            (!self.heed_terrain(&terrain, feet.each_ref())).then_some(&self.blind_zone);
        let ground = Ground { terrain, geometry: &self.geometry, blind_zone, travel: None };
        let stage = Stage { ground: &ground, cycle: &self.cycle, legs: &self.legs };
        rehearsal::advance(&mut self.rehearsal, &mut self.stepper, &stage, elapsed);
        self.stepper.advance(&ground, intent, elapsed);
        self.legs.upright = self.stepper.uprightness();
    }

    pub fn write(&self, rig: &Rig, pose: &mut Pose) {
        pose.base_to_odom = self.legs.pose.base_to_odom;
        for (joint, position) in self.legs.ik.joints.iter().zip(self.legs.pose.joints) {
            pose.positions[joint.id] = position;
        }
        rig.follow_mimics(&mut pose.positions);
    }

    fn body(&self, asked_base_to_odom: &Iso, lean: PelvisOffset, recoil: PelvisOffset) -> Body {
        let body_to_odom = yaw_rotation(self.heading());
        let (place, rotation) =
            (self.legs.pose.base_to_odom.translation.vector, self.legs.pose.base_to_odom.rotation);
        let refused_shift =
            body_to_odom.inverse() * (asked_base_to_odom.translation.vector - place);
        let refused_turn =
            body_to_odom.inverse() * (asked_base_to_odom.rotation / rotation).scaled_axis();
        Body {
            heading: wrap_angle(self.heading()),
            waist: None,
            has_planned: false,
            base_to_odom: iso(
                place - body_to_odom * recoil.shift,
                Quat::from_scaled_axis(body_to_odom * -recoil.turn) * rotation,
            ),
            lean: PelvisOffset {
                shift: lean.shift - refused_shift,
                turn: lean.turn - refused_turn,
            },
        }
    }

    fn report(&mut self) {
        let (stepper, now) = (&self.stepper, self.stepper.clock);
        self.mean_pace += (self.legs.governor.pace - self.mean_pace) * self.period.min(1.0);
        let mode = match stepper.timing() {
            None => GaitMode::Standing,
            Some(timing) if timing.overlap < 0.0 => GaitMode::Running,
            Some(_) => GaitMode::Walking,
        };
        let status = GaitStatus {
            mode,
            phase: if mode == GaitMode::Standing { 0.0 } else { stepper.trajectory.phase(now) },
            contacts: stepper.feet.each_ref().map(|foot| foot.in_contact(now)),
            ground: stepper.trajectory.point(now),
            velocity: stepper.chooser.steering.velocity.scaled(self.rate * self.mean_pace),
            speed_capped: stepper.chooser.capped
                || (mode != GaitMode::Standing && self.mean_pace < 0.96),
            stopped_by: stepper.chooser.stop_reason(),
            has_goal: self.has_goal(),
            footstep: stepper.footstep,
            sole_missed: self.legs.sole_missed() && !self.balances(),
        };
        let status = self.dancer.as_ref().map_or(status, |it| it.report(status, self.period));
        self.status = self.balancer.as_ref().map_or(status, |it| it.steps.report(status));
    }
}

/// What the legs are to do now. Adds the cycle's other joints to `positions` on the way.
fn keyed_goal(
    geometry: &LegGeometry,
    cycle: &Cycle,
    stepper: &Stepper,
    asked: &PelvisOffset,
    positions: Option<&mut [f64]>,
) -> LegsGoal {
    let (trajectory, now) = (&stepper.trajectory, stepper.clock);
    let mut keyed = cycle.apply(trajectory.phase(now), &trajectory.blend(now), positions);
    keyed.shift.z = stepper.upright.height(geometry, trajectory, now, keyed.shift.z);
    // As roll, pitch and yaw, so that a sway with no twist leaves the heading exactly alone.
    let sway = keyed.turn * geometry.suppleness;
    let turn = Quat::from_scaled_axis(asked.turn) * Quat::from_euler_angles(sway.x, sway.y, sway.z);
    let offset = PelvisOffset { shift: keyed.shift + asked.shift, turn: turn.scaled_axis() };
    goal_of(geometry, stepper, &offset)
}

fn goal_of(geometry: &LegGeometry, stepper: &Stepper, offset: &PelvisOffset) -> LegsGoal {
    let now = stepper.clock;
    let body_to_odom =
        iso(stepper.trajectory.point(now), yaw_rotation(stepper.trajectory.yaw(now)));
    let stepping: f64 = stepper.trajectory.blend(now).iter().sum();
    let standing = Vec3::new(geometry.ahead, 0.0, pelvis_height::above_ground(geometry, stepping));
    LegsGoal {
        base_to_odom: body_to_odom
            * iso(standing + offset.shift, Quat::from_scaled_axis(offset.turn)),
        feet: stepper.feet.each_ref().map(|foot| foot.goal(geometry, now)),
    }
}
