//! When each foot lifts and where it goes: the gait's modes, on the gait's clock.

mod propose;
mod revise;

use super::cadence::Timing;
use super::chooser::StepChooser;
use super::foot::{Foot, HeelOff};
use super::footfall::Footfall;
use super::foothold::Foothold;
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::search::{self, Found, Offset, Request, Search};
use super::steer::{Intent, Stride};
use super::swing::{Swing, SwingRequest};
use super::trajectory::PelvisTrajectory;
use super::upright::{StraightLeg, Upright};
use super::{Footstep, GroundPose, StopReason, Velocity};
use crate::ik::legs::{HEEL_RISE, Pivot, TOE_RISE};
use crate::rig::{LEFT, RIGHT};

/// The search for a foothold starts this long before lift-off. One that must try most places, as before
/// a barrier, takes longer, and the foot waits for it.
const SEARCH_TIME: f64 = 0.07;
/// A body that has waited this long for its next step comes to rest, over `PAUSE`.
const LATE: f64 = 0.04;
pub const PAUSE: f64 = 0.6;
/// From standing, the body starts to move this long before the first foot does.
const WEIGHT_SHIFT: f64 = 0.12;
const SHORT_TICK: f64 = 0.005;
/// How often a robot that is stopped by the terrain looks again.
const RETRY: f64 = 0.25;

#[expect(clippy::large_enum_variant, reason = "a box would allocate on the control thread")]
#[derive(Debug, Clone, Copy)]
enum Mode {
    /// No step starts before `ready`.
    Standing { ready: f64 },
    /// `step` is under way, or its foot has landed and the other is yet to lift.
    Stepping { step: Footfall, request: Request },
}

#[derive(Debug, Clone, Copy)]
enum Planner {
    Idle,
    /// For the next step.
    Searching(Search, Stride),
    /// The legs have yet to try it.
    Proposed(Search, Stride, Found),
    Ready(Request, Stride, Found),
    /// For the step under way, whose foothold new terrain has spoilt.
    Revising(Search),
}

#[derive(Debug, Clone)]
pub struct Stepper {
    pub clock: f64,
    pub feet: [Foot; 2],
    pub trajectory: PelvisTrajectory,
    pub upright: Upright,
    pub chooser: StepChooser,
    pub footstep: Option<Footstep>,
    halted: bool,
    mode: Mode,
    planner: Planner,
    /// The terrain that the feet were last checked against.
    checked_revision: u64,
    offsets: &'static [Offset],
}

impl Stepper {
    pub fn new(geometry: &LegGeometry, start: GroundPose) -> Self {
        let [left, right] =
            [LEFT, RIGHT].map(|side| Foothold::beside(geometry, side, start.point, start.yaw));
        Self {
            clock: 0.0,
            feet: [left, right].map(Foot::new),
            trajectory: PelvisTrajectory::standing([&left, &right]),
            upright: Upright::default(),
            chooser: StepChooser::new(start),
            footstep: None,
            halted: false,
            mode: Mode::Standing { ready: 0.0 },
            planner: Planner::Idle,
            checked_revision: 0,
            offsets: search::offsets(),
        }
    }

    /// Whether it is seeking or trying a foothold, which is most of the gait's work.
    pub fn is_planning(&self) -> bool {
        !matches!(self.planner, Planner::Idle | Planner::Ready(..))
    }

    pub fn footholds(&self) -> [&Foothold; 2] {
        self.feet.each_ref().map(|foot| &foot.foothold)
    }

    /// From 0 to 1: how much of the gait is the upright walk.
    pub fn uprightness(&self) -> f64 {
        self.upright.weight(self.clock)
    }

    /// A halt gives up the next step, unless a runner is about to need it.
    pub fn halt(&mut self, halts: bool) {
        let begins = halts && !self.halted;
        let is_planned = !matches!(self.planner, Planner::Idle | Planner::Revising(_));
        if begins && is_planned && self.timing().is_none_or(|timing| timing.run == 0.0) {
            self.planner = Planner::Idle;
        }
        self.halted = halts;
    }

    /// Whether it stands quite still, with nowhere to go that it can.
    pub fn is_at_rest(&self, geometry: &LegGeometry) -> bool {
        let is_flat = |foot: &Foot| {
            let pivots = foot.goal(geometry, self.clock).pivots;
            [HEEL_RISE, TOE_RISE].iter().all(|&which| pivots[which] == Pivot::default())
        };
        matches!((self.mode, &self.planner), (Mode::Standing { .. }, Planner::Idle))
            && (self.chooser.steering.goal.is_none() || self.chooser.stop_reason().is_some())
            && self.trajectory.blend(self.clock).iter().all(|&weight| weight == 0.0)
            && self.feet.iter().all(is_flat)
    }

    /// After something else has moved the feet.
    pub fn stand_on(&mut self, feet: [Foothold; 2]) {
        self.trajectory = PelvisTrajectory::standing(feet.each_ref());
        (self.feet, self.chooser.home) = (feet.map(Foot::new), [true; 2]);
    }

    /// The timing of the step under way.
    pub fn timing(&self) -> Option<Timing> {
        match self.mode {
            Mode::Standing { .. } => None,
            Mode::Stepping { step, .. } => Some(step.timing),
        }
    }

    pub fn advance(&mut self, ground: &Ground, intent: &Intent, elapsed: f64) {
        self.clock += elapsed;
        let due = self.due();
        let is_held = self.halted && matches!(self.mode, Mode::Standing { .. });
        if matches!(self.planner, Planner::Idle) && !is_held {
            self.heed_new_terrain(ground);
        }
        let chooses = matches!(self.planner, Planner::Idle) && self.clock >= due - SEARCH_TIME;
        if chooses {
            self.choose_stride(ground, intent, due);
        }
        let was_ready = matches!(self.planner, Planner::Ready(..));
        // Choosing a stride on mapped ground is work enough for a short tick.
        if !(chooses && elapsed < SHORT_TICK && ground.terrain.revision() != 0) {
            self.search(ground, elapsed / self.search_time().max(elapsed / 8.0), due);
        }
        if let Planner::Ready(request, stride, found) = self.planner {
            match self.mode {
                // A short tick leaves the swing to the next, which plans it as from this one.
                Mode::Standing { .. } if !was_ready && elapsed < SHORT_TICK => {}
                Mode::Standing { .. } => {
                    let now = self.clock - if was_ready { elapsed } else { 0.0 };
                    self.take_step(ground, request, &stride, found, now)
                }
                // From the moment that it was due, so that the cadence does not depend on the tick rate.
                _ if self.clock >= due => {
                    self.take_step(ground, request, &stride, found, due.max(self.clock - elapsed))
                }
                _ => {}
            }
        }
        if (0.0..elapsed).contains(&(self.clock - self.due() - LATE)) && self.goes_on() {
            let feet = self.feet.each_ref().map(|foot| &foot.foothold);
            self.trajectory.stand(self.clock, self.clock + PAUSE, feet);
            self.upright.fade(self.clock, self.clock + PAUSE);
        }
        for foot in &mut self.feet {
            foot.advance(self.clock);
        }
    }

    /// When the next foot should lift.
    pub fn due(&self) -> f64 {
        match self.mode {
            Mode::Standing { ready } => ready + SEARCH_TIME,
            Mode::Stepping { step, .. } => step.land + step.timing.overlap,
        }
    }

    fn choose_stride(&mut self, ground: &Ground, intent: &Intent, due: f64) {
        let feet = self.footholds().map(|foot| *foot);
        let stride = self.chooser.stride(ground, intent, &feet, self.clock >= due);
        let side = match self.mode {
            Mode::Standing { .. } => self.chooser.first_foot(&feet, &stride),
            Mode::Stepping { .. } => 1 - self.chooser.last_side,
        };
        self.start_search(ground.geometry, side, stride, due);
    }

    fn start_search(&mut self, geometry: &LegGeometry, side: usize, stride: Stride, due: f64) {
        match self.chooser.request(geometry, &self.footholds().map(|foot| *foot), side, &stride) {
            Some(request) => self.planner = Planner::Searching(Search::new(request), stride),
            None => self.stand(due),
        }
    }

    /// A foot in the air cannot wait, so its search goes the faster the nearer it is to landing.
    fn search_time(&self) -> f64 {
        match (&self.planner, &self.mode) {
            (Planner::Revising(_), Mode::Stepping { step, .. }) => {
                SEARCH_TIME.min((step.land - self.clock) / 6.0)
            }
            _ => SEARCH_TIME,
        }
    }

    fn search(&mut self, ground: &Ground, share: f64, due: f64) {
        let (Planner::Searching(search, _) | Planner::Revising(search)) = &mut self.planner else {
            return;
        };
        let Request { travel, advancing, .. } = search.request;
        let ground = &Ground { travel: advancing.then_some(travel), ..*ground };
        if !search.advance(ground, self.offsets, share, |_| true) {
            return;
        }
        let (request, result) = (search.request, search.result(ground));
        // Calibration has tried every step on flat, endless ground.
        let is_untried = search.is_untried() && ground.terrain.revision() != 0;
        match (std::mem::replace(&mut self.planner, Planner::Idle), result) {
            (Planner::Searching(search, stride), Ok(found)) if is_untried => {
                self.planner = Planner::Proposed(search, stride, found)
            }
            (Planner::Searching(_, stride), Ok(found)) => {
                self.planner = Planner::Ready(request, stride, found)
            }
            (Planner::Searching(_, stride), Err(why)) => {
                self.give_way(ground.geometry, &request, stride, why, due)
            }
            (_, result) => self.redirect(ground, result),
        }
    }

    /// With no way on, brings the feet together and does what turning was asked; failing that, stands.
    fn give_way(
        &mut self,
        geometry: &LegGeometry,
        request: &Request,
        stride: Stride,
        why: StopReason,
        due: f64,
    ) {
        if let Mode::Standing { ready } = &mut self.mode {
            *ready = self.clock + RETRY;
            self.chooser.last_side = request.side;
        }
        match self.chooser.give_way(geometry, request, stride, why) {
            Some(stride) => self.start_search(geometry, request.side, stride, due),
            None => self.stand(due),
        }
    }

    fn stand(&mut self, due: f64) {
        let Mode::Stepping { step, .. } = self.mode else { return };
        if step.last && self.clock < due {
            return;
        }
        let ready = if step.last { self.clock } else { self.clock.max(step.land) + PAUSE };
        if !step.last {
            self.come_to_rest(ready);
        }
        self.chooser.steering.velocity = Velocity::default();
        self.mode = Mode::Standing { ready };
    }

    /// Brings the body between the feet, and the heels down.
    pub fn come_to_rest(&mut self, end: f64) {
        self.trajectory.stand(self.clock, end, self.feet.each_ref().map(|foot| &foot.foothold));
        self.upright.fade(self.clock, end);
        for foot in &mut self.feet {
            foot.stay(self.clock, end);
        }
    }

    fn take_step(
        &mut self,
        ground: &Ground,
        request: Request,
        stride: &Stride,
        found: Found,
        now: f64,
    ) {
        let (geometry, Request { side, stance, travel, .. }) = (ground.geometry, request);
        let (from, to) = (self.feet[side].foothold, found.foothold);
        let from_rest = matches!(self.mode, Mode::Standing { .. });
        let speed = self.chooser.steering.velocity.linear.x;
        let straight =
            geometry.straight.filter(|leg| leg.suits(ground, &request, stride, &to, speed));
        let moved = self.chooser.take(geometry, &request, stride, &to);
        let shift = stride.shift + travel * moved;

        // A step that the terrain made longer takes longer.
        let mut timing = stride.timing;
        if moved > 0.0 {
            timing.period =
                (shift.norm() / geometry.careful_speed).clamp(timing.period, 1.5 * timing.period);
        }
        let (upright_timing, skim) = straight.map(|leg| leg.skim(timing, shift.norm())).unzip();
        let timing = upright_timing.unwrap_or(timing);
        let lift = if from_rest { now + WEIGHT_SHIFT } else { now };
        let swing = Swing::plan(
            ground,
            &SwingRequest { side, from, to, stance, lift, timing, airborne: false, skim },
        );
        let period = swing.land - lift + timing.overlap;
        // No faster than it could stop from, without overshoot, in the turn that is left.
        let turn_left =
            (self.chooser.guide.yaw + stride.turn_left - 0.5 * (to.yaw + stance.yaw)).abs();
        let step = Footfall {
            side,
            landing: to,
            stance,
            land: swing.land,
            timing: Timing { period, ..timing },
            velocity: travel * shift.dot(&travel).clamp(0.0, 1.3 * stride.shift.norm()) / period,
            yaw_rate: stride.turn.clamp(-2.0 * turn_left, 2.0 * turn_left) / period,
            last: self.chooser.rests(stride),
        };
        if from_rest {
            self.trajectory.start_cycle(now, &step);
        }
        let tuck = swing.tuck(geometry.scale).min(ground.heel_room(&from));
        let landing = straight.map_or(step.landing_style(geometry), |leg| leg.strike(&step));
        self.feet[side].lift(now, swing, tuck, landing);
        self.planner = Planner::Idle;
        self.commit(ground, step, request, found, now, straight);
        self.count_step();
    }

    fn count_step(&mut self) {
        if let Some(footstep) = &mut self.footstep {
            footstep.number += 1;
        }
    }

    /// Sends the body and the other foot after a step that its own foot has just been given.
    fn commit(
        &mut self,
        ground: &Ground,
        step: Footfall,
        request: Request,
        found: Found,
        now: f64,
        straight: Option<StraightLeg>,
    ) {
        self.trajectory.follow(ground.geometry, now, &step);
        let swing = self.feet[step.side].swing();
        let push_off = self.upright.follow(now, &step, &self.trajectory, straight.zip(swing));
        let other = &mut self.feet[1 - step.side];
        let (period, next_lift) = (step.timing.period, step.land + step.timing.overlap);
        if step.last {
            other.stay(now, next_lift);
        } else if let Some(push_off) = push_off {
            other.plan_heel_off(push_off);
        } else {
            // Going down, the ankle that stays behind runs out of range early.
            let descends = step.landing.point.z
                < step.stance.height_at(step.landing.point.xy()) - 0.04 * ground.geometry.scale;
            let early = period * if descends { 0.72 } else { 0.55 - 0.2 * step.timing.run };
            other.plan_heel_off(HeelOff {
                start: next_lift - early,
                peak: next_lift + 0.26 * period,
                angle: step.heel_off_angle(ground.geometry).min(ground.heel_room(&step.stance)),
                through: None,
            });
        }
        self.mode = Mode::Stepping { step, request };
        self.note_foothold(ground, step.side, &step.stance, found);
    }

    fn note_foothold(&mut self, ground: &Ground, side: usize, stance: &Foothold, found: Found) {
        self.feet[side].on_seen_ground = found.seen;
        let Some(swing) = self.feet[side].swing() else { return };
        let point = swing.to.point;
        self.footstep = Some(Footstep {
            number: self.footstep.map_or(0, |footstep| footstep.number),
            side,
            sole_to_odom: swing.to.sole_to_odom(),
            trace: [point.xy().push(ground.band(stance, point.xy()).high), point],
            path: std::array::from_fn(|index| {
                swing.at(swing.time_at(index as f64 / (Footstep::PATH_POINTS - 1) as f64)).point
            }),
        });
    }
}
