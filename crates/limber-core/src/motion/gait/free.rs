//! A walker that stands on its own feet: the [`Balancer`] takes the stepper's place, and keeps only its
//! chooser.

use super::balance::{Balancer, CROUCH, OVERLAP, SWING, Steps};
use super::cadence::{Envelope, Timing};
use super::foothold::Foothold;
use super::ground::Ground;
use super::steer::Intent;
use super::{Drive, GaitMode, GaitStatus, Walker, goal_of};
use crate::error::Error;
use crate::ik::legs::{LegsGoal, LegsPose};
use crate::math::{Iso, Vec2, Vec3, iso, yaw_rotation};
use crate::motion::body::{PelvisOffset, Pose};
use crate::motion::{Frame, Measurement};
use crate::rig::{Leg, Rig};
use crate::terrain::Placed;
use std::sync::Arc;

/// What can be balanced, at scale 1.
const ENVELOPE: Envelope = Envelope { forward: 0.58, backward: 0.3, sideways: 0.17, turn: 0.6 };
/// Metres at scale 1: half the widest stance, and how much wider a step may be planned.
const WIDEST: f64 = 0.135;
const OUTWARD: f64 = 0.19;
/// In m/s at scale 1: the speed near anything that is not level ground.
const CAREFUL: f64 = 0.22;
/// Metres at scale 1.
const LONGEST_STEP: f64 = 0.45;
const HIGHEST_STEP: f64 = 0.2;
/// For a foot that cannot roll, which has little time to be in the air.
const HIGHEST_ON_EDGE: f64 = 0.125;
const FOOT_LIFT: f64 = 0.069;
/// In rad/s at scale 1: how fast a knee must be for steps so long and so high.
const KNEE_SPEED: f64 = 9.0;
/// In radians. Slow knees cannot make the long step over a ramp's crest, so they get down to that share of it.
const STEEPEST: f64 = 0.24;
const LEAST_STEEP: f64 = 0.3;
/// A robot that is measured with its soles and its pelvis no further from level than this, in radians,
/// and no lower than that share of its height, is standing.
const ASKEW: f64 = 0.3;
const LOWEST: f64 = 0.75;

impl Walker {
    /// Limits the gait to what can be balanced, and puts the centre of mass over the feet.
    pub(super) fn stand_free(
        &mut self,
        rig: &Rig,
        anatomy: &[Leg; 2],
        pose: &mut Pose,
    ) -> Result<(), Error> {
        let (geometry, settings, scale) =
            (&mut self.geometry, &rig.settings.gait, rig.anatomy.scale);
        self.rate = scale.sqrt().recip();
        geometry.cadence = Some(Timing { period: SWING + OVERLAP, overlap: OVERLAP, run: 0.0 });
        geometry.height -= CROUCH * scale;
        geometry.half_width = geometry.half_width.min(WIDEST * scale);
        geometry.reach.outward = geometry.reach.outward.min(OUTWARD * scale);
        geometry.careful_speed = CAREFUL * scale;
        let knees = anatomy.iter().flat_map(|leg| &leg.knee).flat_map(|knee| &knee.joints);
        let shares = knees.map(|&knee| rig.joints[knee].limits.velocity / (KNEE_SPEED * self.rate));
        geometry.agility = shares.fold(1.0, f64::min).max(0.2);
        let longest = LONGEST_STEP * scale * geometry.agility.sqrt();
        geometry.reach.forward = geometry.reach.forward.min(longest);
        geometry.reach.backward = geometry.reach.backward.min(longest);
        if settings.foot_lift.is_none() {
            geometry.foot_lift = FOOT_LIFT * scale * geometry.agility;
        }
        if settings.max_step_height.is_none() {
            let highest = geometry.ankle_roll.map_or(HIGHEST_ON_EDGE, |_| HIGHEST_STEP);
            geometry.max_rise = geometry.max_rise.min(highest * scale);
        }
        if settings.max_slope.is_none() {
            geometry.max_slope = (STEEPEST * geometry.agility.powi(2).max(LEAST_STEEP)).tan();
        }
        let envelope = &mut self.stepper.chooser.steering.envelope;
        *envelope = Envelope {
            forward: envelope.forward.min(ENVELOPE.forward * scale),
            backward: envelope.backward.min(ENVELOPE.backward * scale),
            sideways: envelope.sideways.min(ENVELOPE.sideways * scale),
            turn: envelope.turn.min(ENVELOPE.turn),
        };

        let [left, right] = self.stepper.footholds();
        let Foothold { point, yaw, .. } = left.lerp(right, 0.5);
        let steps = Steps::standing(
            geometry,
            [0, 1].map(|side| Foothold::beside(geometry, side, point, yaw)),
        );
        let between = steps.support().center();
        let mut goal = goal_of(geometry, &self.stepper, &PelvisOffset::default());
        goal.feet = steps.soles.map(|sole| sole.goal(geometry, 0.0, false));
        let mut balancer = Balancer::new(rig, anatomy, &self.legs, steps, self.period)?;
        self.legs.ik.pins_base = true;
        for _ in 0..60 {
            self.legs.follow(&goal, self.period, false);
            self.write(rig, pose);
            let center = balancer.rest(&self.geometry, pose.base_to_odom, &pose.positions);
            goal.base_to_odom.translation.vector += (between - center).push(0.0);
        }
        self.legs.rest_at(self.legs.pose);
        self.balancer = Some(balancer);
        Ok(())
    }

    pub fn balances(&self) -> bool {
        self.balancer.is_some()
    }

    pub fn has_fallen(&self) -> bool {
        self.balancer.as_ref().is_some_and(Balancer::has_fallen)
    }

    /// Leaves the last measurement in its place.
    pub fn sense(&mut self, measurement: &mut Arc<Measurement>) {
        self.balancer.iter_mut().for_each(|balancer| balancer.sense(measurement));
    }

    /// At the start of a tick, with the last one's command. Returns the impulse of a push that it feels.
    pub fn estimate(&mut self, rig: &Rig, last: &mut Frame, is_stopped: bool) -> Option<Vec2> {
        let balancer = self.balancer.as_mut()?;
        balancer.estimate(rig, &self.geometry, &self.legs, last, !is_stopped);
        last.measured_base_to_odom = balancer.measured();
        balancer.push()
    }

    /// At the end of a tick, with its final command.
    pub fn exert(&mut self, rig: &Rig, frame: &mut Frame) {
        let Some(balancer) = &mut self.balancer else { return };
        balancer.exert(&self.geometry, &self.legs, frame);
        rig.load_actuators(&frame.positions, &mut frame.efforts);
    }

    /// A robot that balances, and is measured standing, balances on from there; and this returns its base.
    pub fn stand_from(&mut self, positions: &[f64]) -> Option<Iso> {
        let balancer = self.balancer.as_mut()?;
        let joints = std::array::from_fn(|at| {
            self.legs.ik.joints.get(at).map_or(0.0, |it| positions[it.id])
        });
        let between = |pose: &LegsPose| {
            let [left, right] = self.legs.ik.forward(pose).map(|leg| leg.sole_to_odom);
            let middle = left.translation.vector.lerp(&right.translation.vector, 0.5);
            (iso(middle, left.rotation.nlerp(&right.rotation, 0.5)), left.inv_mul(&right))
        };
        let (center, yaw) = (balancer.steps.ground(), balancer.heading());
        let mut pose = LegsPose::new(Iso::identity(), joints);
        let (middle, apart) = between(&pose);
        let base_to_middle = middle.inverse();
        let is_level = |frame: &Iso| (frame.rotation * Vec3::z()).z > ASKEW.cos();
        let height = base_to_middle.translation.z / self.geometry.height;
        if !(is_level(&base_to_middle) && is_level(&apart) && height > LOWEST) {
            return None;
        }
        pose.base_to_odom = iso(center, yaw_rotation(yaw)) * base_to_middle;
        self.legs.rest_at(pose);
        balancer.rest(&self.geometry, pose.base_to_odom, positions);
        Some(pose.base_to_odom)
    }

    /// What the legs are to do now, if they balance. Adds the cycle's other joints to `positions`.
    pub(super) fn balanced_goal(
        &mut self,
        terrain: Placed,
        intent: &Intent,
        drive: &Drive,
        positions: &mut [f64],
    ) -> Option<LegsGoal> {
        let Steps { feet, map_error, .. } = self.balancer.as_ref()?.steps;
        let terrain = terrain.raised(map_error);
        let is_blind = self.heed_terrain(&terrain, feet.each_ref());
        let blind_zone = (!is_blind).then_some(&self.blind_zone);
        let ground = Ground { terrain, geometry: &self.geometry, blind_zone, travel: None };
        let balancer = self.balancer.as_mut()?;
        let goal =
            balancer.step(&mut self.stepper.chooser, &ground, intent, drive.halts, &drive.lean);
        let Steps { trajectory, clock, .. } = &balancer.steps;
        self.cycle.apply(trajectory.phase(*clock), &trajectory.blend(*clock), Some(positions));
        Some(goal)
    }
}

impl Steps {
    /// `status`, with what these steps have to say in it.
    pub(super) fn report(&self, status: GaitStatus) -> GaitStatus {
        let swinging = self.swinging().map(|step| step.side);
        GaitStatus {
            mode: if self.stands() { GaitMode::Standing } else { GaitMode::Walking },
            phase: if self.stands() { 0.0 } else { self.trajectory.phase(self.clock) },
            contacts: [0, 1].map(|side| swinging != Some(side)),
            ground: self.ground(),
            footstep: self.footstep,
            ..status
        }
    }
}
