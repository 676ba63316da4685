//! When each foot lifts and where it goes: the gait's modes, on the gait's clock.

mod arrive;
mod catch;
mod propose;
mod revise;

use super::cadence::{CAREFUL, Timing};
use super::foot::{Foot, HeelOff};
use super::footfall::Footfall;
use super::foothold::{Foothold, direction, left_of};
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::search::{self, Found, Offset, Request, Search};
use super::steer::{Guide, Intent, NEGLIGIBLE, Steering, Stride};
use super::swing::{Swing, SwingRequest};
use super::trajectory::PelvisTrajectory;
use super::{Footstep, GroundPose, StopReason, Velocity};
use crate::math::Vec2;
use crate::rig::{LEFT, RIGHT};

/// The search for a foothold starts this long before lift-off. One that must try most places, as before
/// a barrier, takes longer, and the foot waits for it.
const SEARCH_TIME: f64 = 0.07;
/// A body that has waited this long for its next step comes to rest, over `PAUSE`.
const LATE: f64 = 0.04;
pub const PAUSE: f64 = 0.6;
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
    pub steering: Steering,
    pub capped: bool,
    pub stopped_by: Option<StopReason>,
    pub footstep: Option<Footstep>,
    halted: bool,
    /// What a first step changed, until its foot lifts.
    before_first: Option<(Guide, Option<Footstep>)>,
    mode: Mode,
    planner: Planner,
    guide: Guide,
    /// Which feet are where they would stand if the guide stayed.
    home: [bool; 2],
    last_side: usize,
    /// The terrain that the feet were last checked against.
    checked_revision: u64,
    offsets: &'static [Offset],
}

impl Stepper {
    pub fn new(geometry: &LegGeometry, start: GroundPose, steering: Steering) -> Self {
        let [left, right] =
            [LEFT, RIGHT].map(|side| Foothold::beside(geometry, side, start.point, start.yaw));
        Self {
            clock: 0.0,
            feet: [left, right].map(Foot::new),
            trajectory: PelvisTrajectory::standing([&left, &right]),
            steering,
            capped: false,
            stopped_by: None,
            footstep: None,
            halted: false,
            before_first: None,
            mode: Mode::Standing { ready: 0.0 },
            planner: Planner::Idle,
            guide: Guide { point: start.point.xy(), yaw: start.yaw },
            home: [true; 2],
            last_side: RIGHT,
            checked_revision: 0,
            offsets: search::offsets(),
        }
    }

    /// Where it will stand after the steps that it has begun. The yaw is not wrapped.
    pub fn destination(&self) -> GroundPose {
        GroundPose {
            point: self.guide.point.push(self.trajectory.point(self.clock).z),
            yaw: self.guide.yaw,
        }
    }

    /// Whether it is seeking or trying a foothold, which is most of the gait's work.
    pub fn is_planning(&self) -> bool {
        !matches!(self.planner, Planner::Idle | Planner::Ready(..))
    }

    pub fn footholds(&self) -> [&Foothold; 2] {
        self.feet.each_ref().map(|foot| &foot.foothold)
    }

    /// A halt gives up the next step, unless a runner is about to need it; and a first step for which a
    /// robot that balances is still shifting its weight.
    pub fn halt(&mut self, halts: bool) {
        let begins = halts && !self.halted;
        let is_planned = !matches!(self.planner, Planner::Idle | Planner::Revising(_));
        if begins && is_planned && self.timing().is_none_or(|timing| timing.run == 0.0) {
            self.planner = Planner::Idle;
        }
        self.halted = halts;
        if begins
            && let (Mode::Stepping { step, request }, Some(before)) = (self.mode, self.before_first)
            && self.feet[step.side].swing().is_some_and(|swing| self.clock < swing.lift)
        {
            let ready = self.clock + PAUSE;
            self.feet[step.side].change_plan(self.clock, ready, request.from, None);
            self.come_to_rest(ready);
            ((self.guide, self.footstep), self.home) = (before, [true; 2]);
            (self.mode, self.planner) = (Mode::Standing { ready }, Planner::Idle);
            self.steering.velocity = Velocity::default();
        }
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
        // With its weight on both feet, a robot that balances must shift it before it steps again.
        if ground.geometry.balances && matches!(self.mode, Mode::Stepping { step, .. } if step.last)
        {
            return self.stand(due);
        }
        let stance = self.feet[self.last_side].foothold;
        let safe_speed = |travel: Vec2| ground.safe_speed(&stance, self.guide.point, travel);
        let stride = self.steering.stride(ground.geometry, &self.guide, intent, safe_speed);
        self.capped = stride.capped;
        if stride.is_still() && self.home == [true; 2] && self.clock >= due && !stride.capped {
            self.end_goal(ground.geometry);
        }
        let side = match self.mode {
            Mode::Standing { .. } => self.first_foot(&stride),
            Mode::Stepping { .. } => 1 - self.last_side,
        };
        self.start_search(ground.geometry, side, stride, due);
    }

    /// The foot behind; of two abreast, the one on the side that the robot is going to.
    fn first_foot(&self, stride: &Stride) -> usize {
        let lead = (self.feet[LEFT].foothold.point - self.feet[RIGHT].foothold.point)
            .xy()
            .dot(&stride.shift);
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

    fn start_search(&mut self, geometry: &LegGeometry, side: usize, stride: Stride, due: f64) {
        if stride.is_still() && self.home == [true; 2] {
            return self.stand(due);
        }
        let (foot, stance) = (self.feet[side].foothold, self.feet[1 - side].foothold);
        let wanted = self.wanted(geometry, side, &stride);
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
        // The feet of a runner are never on the ground together.
        let most_stretch = 1.05 + 0.4 * stride.timing.run;
        let request = Request {
            side,
            from: foot,
            stance,
            nominal,
            most_stretch,
            travel,
            most_short,
            // Or a robot that has arrived would stride on past its goal to find level ground.
            most_long: if stride.moves() { f64::INFINITY } else { 0.2 * geometry.scale },
            advancing: stride.moves(),
            is_last: stride.arrives || stride.is_still(),
        };
        self.planner = Planner::Searching(Search::new(request), stride);
    }

    fn wanted(&self, geometry: &LegGeometry, side: usize, stride: &Stride) -> Foothold {
        let center = (self.guide.point + stride.shift).push(self.feet[1 - side].foothold.point.z);
        Foothold::beside(geometry, side, center, self.guide.yaw + stride.turn)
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
        if !search.advance(ground, self.offsets, share) {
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
        let Request { side, stance, .. } = *request;
        if let Mode::Standing { ready } = &mut self.mode {
            *ready = self.clock + RETRY;
            self.last_side = side;
        }
        if stride.moves() {
            self.stopped_by = Some(why);
            if self.steering.velocity.linear != Vec2::zeros() {
                self.guide.draw_level(stance.center(geometry, 1 - side), request.travel);
                let behind = (stance.point - request.from.point).xy().dot(&request.travel);
                (self.home[side], self.home[1 - side]) = (behind < 0.05 * geometry.scale, true);
            }
            return self.start_search(geometry, side, stride.on_the_spot(geometry), due);
        }
        if !stride.is_still() {
            self.stopped_by.get_or_insert(why);
        }
        self.home = [true; 2];
        self.stand(due);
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
        self.steering.velocity = Velocity::default();
        self.mode = Mode::Standing { ready };
    }

    /// Brings the body between the feet, and the heels down.
    pub fn come_to_rest(&mut self, end: f64) {
        self.trajectory.stand(self.clock, end, self.feet.each_ref().map(|foot| &foot.foothold));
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
        let (geometry, Request { side, stance, nominal, travel, .. }) = (ground.geometry, request);
        let (from, to) = (self.feet[side].foothold, found.foothold);
        let from_rest = matches!(self.mode, Mode::Standing { .. });
        self.before_first = (from_rest && geometry.balances).then_some((self.guide, self.footstep));

        let held_back = nominal != self.wanted(geometry, side, stride);
        self.home[side] = stride.is_still() || !held_back;
        self.home[1 - side] &= stride.is_still();
        let moved = if stride.moves() { (to.point - nominal.point).xy().dot(&travel) } else { 0.0 };
        let shift = stride.shift + travel * moved;
        self.move_guide(geometry, stride, shift);

        // A step that the terrain made longer takes longer.
        let mut timing = stride.timing;
        if moved > 0.0 {
            timing.period = (shift.norm() / (CAREFUL * geometry.scale))
                .clamp(timing.period, 1.5 * timing.period);
        }
        let lift = if from_rest { now + weight_shift(geometry) } else { now };
        let swing = Swing::plan(
            ground,
            &SwingRequest { side, from, to, stance, lift, timing, airborne: false },
        );
        let period = swing.land - lift + timing.overlap;
        // No faster than it could stop from, without overshoot, in the turn that is left.
        let turn_left = (self.guide.yaw + stride.turn_left - 0.5 * (to.yaw + stance.yaw)).abs();
        let step = Footfall {
            side,
            landing: to,
            stance,
            land: swing.land,
            timing: Timing { period, ..timing },
            velocity: travel * shift.dot(&travel).clamp(0.0, 1.3 * stride.shift.norm()) / period,
            yaw_rate: stride.turn.clamp(-2.0 * turn_left, 2.0 * turn_left) / period,
            last: stride.is_still() && self.home == [true; 2],
        };
        if from_rest {
            self.trajectory.start_cycle(now, &step);
        }
        let tuck = swing.tuck(geometry.scale).min(ground.heel_room(&from));
        self.feet[side].lift(now, swing, tuck, step.landing_style(geometry));
        (self.last_side, self.planner) = (side, Planner::Idle);
        self.commit(ground, step, request, found, now);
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
    ) {
        self.trajectory.follow(ground.geometry, now, &step);
        let other = &mut self.feet[1 - step.side];
        let (period, next_lift) = (step.timing.period, step.land + step.timing.overlap);
        if step.last {
            other.stay(now, next_lift);
        } else {
            // Going down, the ankle that stays behind runs out of range early.
            let descends = step.landing.point.z
                < step.stance.height_at(step.landing.point.xy()) - 0.04 * ground.geometry.scale;
            let early = period * if descends { 0.72 } else { 0.55 - 0.2 * step.timing.run };
            // A robot that balances waits until its weight has left that heel.
            let start = next_lift
                - if ground.geometry.balances { 0.5 * step.timing.overlap } else { early };
            other.plan_heel_off(HeelOff {
                start,
                peak: next_lift + 0.26 * period,
                angle: step.heel_off_angle(ground.geometry).min(ground.heel_room(&step.stance)),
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

/// From standing, the body starts to move this long before the first foot does.
fn weight_shift(geometry: &LegGeometry) -> f64 {
    if geometry.balances { 0.8 } else { 0.12 }
}
