//! The stages of a tick that take more than one behaviour.

use super::Controller;
use super::aim::Aim;
use super::body::PelvisOffset;
use super::frame::{Frame, Status};
use super::gait::{Drive, StopReason, Velocity, Walker};
use super::jumps::{Fixation, Source};
use super::recenter::Targets;
use super::sequence::{Bearings, Footwork};
use super::upper::{HAND, LOOK};
use crate::math::{Vec2, Vec3, transform_point, yaw_rotation};
use crate::rig::{LEFT, RIGHT};

impl Controller {
    /// The live targets, as the players move them. It also runs the players' clocks.
    pub(super) fn pursue_targets(&mut self) -> Targets {
        let base_to_odom = self.cx.body.base_to_odom;
        let in_odom =
            |point: Option<Vec3>| transform_point(&base_to_odom, &point.unwrap_or_default());
        let eyes = self.look.as_ref().map(|look| look.viewpoint);
        let pivot = self.aim.as_ref().map(|aim| aim.pivot);
        let bearings = Bearings {
            heading: self.walker.as_ref().map_or(self.cx.body.heading, Walker::path_heading),
            eyes: in_odom(eyes.or(pivot)),
            notice: self.walker.as_ref().map_or(0.0, Walker::notice),
            answer: self.walker.as_ref().and_then(Walker::answer),
        };
        self.sequencer.step(&self.rig, &bearings, &mut self.cx.jumps, self.period);
        self.act();
        let mut live = [
            (Source::Look, &mut self.look_target, eyes),
            (Source::Aim, &mut self.aim_target, pivot.or(eyes)),
        ]
        .map(|(source, pursuit, from)| {
            self.correction.pursue(source, pursuit, &in_odom(from), &mut self.cx.jumps)
        });
        let (from, is_free) = (self.correction.in_odom(&in_odom(eyes)), live == [None; 2]);
        if let Some(face) = self.attention.step(from, is_free && eyes.is_some(), &mut self.cx.jumps)
        {
            live[0] = Some(Fixation { point: self.correction.point(&face.point), ..face });
        }
        let [look, aim] = self.sequencer.steer(live, &bearings.eyes);
        Targets { look, aim }
    }

    /// On a walker: re-centering, then the footsteps, the pelvis and the legs.
    ///
    /// This comes before the upper body. Only the legs know how much of a lean or a recoil can be
    /// granted, and look and aim must work from where the pelvis really is.
    pub(super) fn carry_body(&mut self, targets: &Targets) {
        let recoil = self.hits.step();
        let (velocity, halts) = (self.commanded.step(self.period), self.halted_by().is_some());
        let Some(walker) = &mut self.walker else { return };
        let turn = self.lean.as_ref().map_or(Vec3::zeros(), |lean| lean.filters[2]);
        let mut lean = PelvisOffset { turn, ..PelvisOffset::default() };
        if let Some(look) = &mut self.look {
            let held = targets.look.filter(|_| self.recenter.is_turning()).map(|to| to.point);
            lean.turn += look.lean(held, &mut self.upper, &self.cx);
        }
        lean.shift += self.sequencer.lean().shift;
        lean.turn += self.sequencer.lean().turn;
        follow_players(walker, self.sequencer.footwork, velocity);
        let take = self.sequencer.takes.current;
        let mut drive = Drive { velocity, face: None, lean, recoil, halts, take };
        let gait = walker.status();
        let going = if velocity.linear == Vec2::zeros() { gait.velocity } else { velocity }.linear;
        let going = (yaw_rotation(self.cx.body.heading) * going.push(0.0)).xy();
        // The pelvis turns after the steps, so it may still face what a route leads round.
        let routed =
            walker.way_to_corner().map(|(from, way)| (from, way.cap_magnitude(going.norm())));
        let (from, going) = routed.unwrap_or((gait.ground, going));
        if self.bumper.blocks(&self.rig, &self.cx.plan_to_odom, &from, going) {
            (drive.velocity, drive.halts) = (Velocity::default(), true);
            walker.drop_goal();
        }
        self.stop.hold_pelvis(&mut drive);
        let (heading, has_goal) = (self.cx.body.heading, walker.has_goal());
        self.recenter.steer(targets, heading, walker.status(), has_goal, &mut drive);
        let terrain = self.correction.terrain(&self.terrain);
        self.cx.body = walker.step(&self.rig, &drive, terrain, &mut self.cx.pose);
    }

    /// Each behaviour gives its pose and its goals, and the solver moves the pose to meet them.
    pub(super) fn pose_upper_body(&mut self, targets: &Targets) {
        let Self { upper, aim, hands, idle, cx, .. } = self;
        upper.begin(cx);
        for hand in hands.iter_mut().flatten() {
            hand.step(cx, &mut upper.wishes);
        }
        aim.iter_mut().for_each(|aim| aim.step(targets.aim, hands, cx, &mut upper.wishes));
        if let Some(look) = &mut self.look {
            let gaze =
                idle.gaze(targets.look.or(targets.aim), &cx.body.base_to_odom, &look.viewpoint);
            look.step(gaze, cx, &mut upper.wishes);
        }
        upper.pose(&self.rig, cx);
        if let Some((lean, aim)) = self.lean.as_mut().zip(aim.as_ref()) {
            lean.step(aim.role(), upper, cx);
        }
    }

    pub(super) fn pose_eyes(&mut self, targets: &Targets) {
        let Self { rig, upper, cx, .. } = self;
        let gaze = self.look.as_mut().and_then(|look| {
            look.turn_eyes(rig, upper, cx);
            Some(upper.wishes.goals[LOOK]?.translation.vector - look.viewpoint)
        });
        let attends = targets.look.is_some_and(|it| it.source == Source::Face);
        let is_lively = self.idle.enabled || attends || self.mouth.speaks();
        self.lids.step(rig, is_lively, gaze, &mut cx.pose.positions);
    }

    pub(super) fn limit(&mut self) {
        let keeps = self.stop.upper_body.is_free() && self.approach.hold.is_free();
        let state = [keeps, self.stop.is_latched];
        let Self { rig, cx, limiter, frame, .. } = self;
        let leg_clipped = self.upper.command(rig, cx, state, limiter, frame);
        let Frame { positions, velocities, .. } = &mut self.frame;
        self.rig.drive_actuators(positions, velocities, self.period as f64 * 1e-9);
        let sole_missed = self.walker.as_ref().is_some_and(|walker| walker.status().sole_missed);
        self.frame.status.leg_clips += u64::from(leg_clipped || sole_missed);
    }

    /// A robot that balances finds where it is, and reacts to a push as to a blow at its pelvis.
    pub(super) fn feel(&mut self) {
        let push = self
            .walker
            .as_mut()
            .and_then(|it| it.estimate(&self.rig, &mut self.frame, self.stop.is_latched));
        if let Some(impulse) = push.filter(|_| !self.stop.is_latched) {
            let away = impulse.normalize().push(0.0) * self.rig.anatomy.scale;
            let source = self.cx.body.base_to_odom.translation.vector - away;
            self.hits.strike(&self.rig, &self.cx, source, impulse.norm());
        }
    }

    pub(super) fn report(&mut self, stamp: i64, targets: &Targets) -> &Frame {
        let mut gait = self.walker.as_ref().map(|walker| *walker.status()).unwrap_or_default();
        gait.stopped_by = self
            .halted_by()
            .or(self.bumper.is_pressed.then_some(StopReason::Wall))
            .or(gait.stopped_by);
        let joints_silent = self.are_joints_silent();
        let (frame, rate) = (&mut self.frame, 1e9 / self.period as f64);
        let (base, before) = (self.cx.pose.base_to_odom, frame.root_to_odom);
        let root = base * self.rig.link_to_base(self.rig.root, &frame.positions);
        (frame.stamp, frame.age) = (stamp, frame.age.saturating_add(self.period));
        frame.cues = self.sequencer.take_cues();
        frame.sounds = std::mem::take(&mut self.sequencer.sounds);
        frame.base_to_odom = base;
        frame.root_to_odom = root;
        frame.root_velocity = (root.translation.vector - before.translation.vector) * rate;
        frame.root_angular_velocity = (root.rotation / before.rotation).scaled_axis() * rate;
        let report = |role, target: Option<Vec3>| self.upper.report(role, target?, &base);
        let hand = |side: usize| report(HAND + side, self.hands[side].as_ref()?.target);
        frame.status = Status {
            look: report(LOOK, targets.look.or(targets.aim).map(|to| to.point)),
            aim: self.aim.as_ref().and_then(|aim| report(aim.role(), aim.target)),
            hands: [LEFT, RIGHT].map(hand),
            nearest_pair: self.upper.held_back_by(),
            aim_pose: self.aim.as_ref().and_then(Aim::active_pose),
            recentering: self.recenter.is_turning(),
            performing: self.sequencer.is_busy(),
            looping: self.sequencer.is_looping(),
            last_hit: self.hits.last,
            gait,
            joints_silent,
            is_latched: self.stop.is_latched,
            errand: self
                .walker
                .as_ref()
                .and_then(Walker::errand)
                .map(|it| self.correction.on_map(it)),
            terrain_revision: self.terrain.revision(),
            ..frame.status
        };
        frame
    }
}

/// A commanded `velocity` wins, and the travel that sequences ask for meanwhile is lost.
fn follow_players(walker: &mut Walker, footwork: Footwork, velocity: Velocity) {
    let Footwork { halts, waits, shift, turn } = footwork;
    if halts {
        walker.leave_path();
    }
    walker.wait_on_path(waits);
    if velocity == Velocity::default() && (shift != Vec2::zeros() || turn != 0.0) {
        walker.lead(shift, turn);
    }
}
