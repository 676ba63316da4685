//! A foot's lift, its way through the air and its landing.

use super::super::adjust::{Answer, Question};
use super::super::flight::Flight;
use super::super::footing::CopTrajectory;
use super::super::preview::Planned;
use super::super::room::Room;
use super::{OVERLAP, Phase, SHIFT, SWING, Scene, Steps, Transfer};
use crate::math::Vec2;
use crate::motion::gait::Footstep;
use crate::motion::gait::cadence::Timing;
use crate::motion::gait::chooser::StepChooser;
use crate::motion::gait::footfall::Footfall;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::rest;
use crate::rig::{LEFT, RIGHT};

/// Seconds at scale 1 of a step that catches a fall, and how much dearer one is with the foot that just landed.
const HURRIED: f64 = 0.32;
const REPEATING: f64 = 2.1;
/// Seconds between two looks for the next step.
const LOOK_AGAIN: f64 = 0.15;
/// Metres at scale 1, and radians: how far a foot may land from its place before the next ones follow it.
const STRAY: f64 = 0.025;
const STRAY_TURN: f64 = 0.08;
/// Metres at scale 1: the most that one landing corrects the map's height by.
const MOST_MAP_CHANGE: f64 = 0.015;

/// A foot in the air.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub side: usize,
    pub planned: Foothold,
    /// Where the other foot goes afterwards, and in how many seconds; `None` if it stays.
    pub sequel: Option<(Vec2, f64)>,
    pub flight: Flight,
    room: Room,
    /// How far the capture point is from any that this step can get under.
    pub escaped: Vec2,
}

impl Steps {
    pub(super) fn step_to(&self, next: &Planned, ground: &Ground) -> Step {
        let (side, planned) = (next.request.side, next.found.foothold);
        let flight = Flight::plan(ground, &self.feet[side], planned, SWING * self.beat);
        Step {
            side,
            planned,
            sequel: next.sequel(ground.geometry),
            flight,
            room: Room::UNKNOWN,
            escaped: Vec2::zeros(),
        }
    }

    /// Steps at once, with the foot that can best get under the capture point.
    pub(super) fn catch(
        &mut self,
        has_just_landed: bool,
        chooser: &mut StepChooser,
        scene: &Scene,
    ) {
        let (ground, feet) = (scene.ground, self.footholds());
        let [left, right] = [LEFT, RIGHT].map(|side| {
            let next = self
                .preview
                .next
                .filter(|next| next.request.side == side && !self.preview.is_searching());
            let step = next.map(|next| self.step_to(&next, ground)).unwrap_or_else(|| {
                let stance = feet[1 - side];
                let center = stance.center(ground.geometry, 1 - side).push(stance.point.z);
                let beside = Foothold::beside(ground.geometry, side, center, stance.yaw);
                let planned = rest(ground, &stance, beside, 0.9)
                    .map_or(feet[side], |(found, _)| found.foothold);
                let mut flight = Flight::plan(ground, &feet[side], planned, HURRIED * self.beat);
                flight.landing = feet[side];
                let sequel = Some((stance.point.xy(), SWING * self.beat));
                Step { side, planned, sequel, flight, room: Room::UNKNOWN, escaped: Vec2::zeros() }
            });
            // To lift the foot that has just landed mostly puts off what must be done.
            let repeats = has_just_landed && self.footstep.is_some_and(|last| last.side == side);
            (self.adjust(&step, scene).cost * if repeats { REPEATING } else { 1.0 }, step, next)
        });
        let (_, step, next) = if left.0 < right.0 { left } else { right };
        self.lift(step, next.as_ref(), chooser, scene);
    }

    pub(super) fn lift(
        &mut self,
        step: Step,
        next: Option<&Planned>,
        chooser: &mut StepChooser,
        scene: &Scene,
    ) {
        let (geometry, Step { side, planned, flight, .. }, now) =
            (scene.ground.geometry, step, self.clock);
        let (stance, overlap) = (self.footholds()[1 - side], OVERLAP * self.beat);
        if let Some(Planned { request, stride, .. }) = next {
            chooser.take(geometry, request, stride, &planned);
        } else {
            (chooser.guide.point, chooser.guide.yaw) =
                (planned.center(geometry, side), planned.yaw);
            (chooser.last_side, chooser.home) = (side, [side == LEFT, side == RIGHT]);
            chooser.steering.velocity = Default::default();
        }
        let period = flight.duration + overlap;
        let footfall = Footfall {
            side,
            landing: planned,
            stance,
            land: now + flight.duration,
            timing: Timing { period, overlap, run: 0.0 },
            velocity: next.map_or(Vec2::zeros(), |next| next.stride.shift / period),
            yaw_rate: next.map_or(0.0, |next| 0.5 * next.stride.turn / period),
            last: next.is_some_and(|next| chooser.rests(&next.stride)),
        };
        if self.trajectory.blend(now).iter().all(|weight| weight.abs() < 1e-9) {
            self.trajectory.start_cycle(now, &footfall);
        }
        self.trajectory.follow(geometry, now, &footfall);
        self.footstep = Some(Footstep {
            number: self.footstep.map_or(1, |last| last.number.wrapping_add(1)),
            side,
            sole_to_odom: planned.sole_to_odom(),
            trace: [
                planned.point.xy().push(scene.ground.band(&stance, planned.point.xy()).high),
                planned.point,
            ],
            path: flight.path(&self.feet[side]),
        });
        self.preview.forget();
        (self.phase, self.preview.pause) = (Phase::Swing(step), 0.0);
    }

    pub(super) fn swing(&mut self, mut step: Step, chooser: &mut StepChooser, scene: &Scene) {
        let (Scene { ground, period, .. }, side) = (*scene, step.side);
        if !self.preview.is_searching()
            && self.preview.pause <= 0.0
            && step.flight.time_left > LOOK_AGAIN
        {
            self.preview.look(chooser, ground, scene.intent, &self.footholds(), false);
            self.preview.pause = LOOK_AGAIN;
        }
        self.preview.advance(chooser, ground, false, period);
        if !self.preview.is_searching() {
            step.sequel = self
                .preview
                .next
                .map(|next| (next.found.foothold.point.xy(), next.flight.duration));
        }
        let probes = (period * 1000.0).ceil() as usize;
        step.room.probe(
            &Ground { travel: None, ..*ground },
            &self.feet[1 - side],
            &step.planned,
            probes,
        );
        if !step.flight.is_committed() {
            let Answer { landing, time_left, escaped, .. } = self.adjust(&step, scene);
            (step.flight.landing, step.flight.time_left, step.escaped) =
                (landing, time_left, escaped);
            self.footstep
                .iter_mut()
                .for_each(|footstep| footstep.sole_to_odom = landing.sole_to_odom());
        }
        let commanded = self.soles[side].height.state(self.clock)[1];
        if step.flight.touches(commanded, scene.rising.map(|rates| rates[side]), period) {
            return self.land(&step, chooser, scene);
        }
        step.flight.steer(&mut self.soles[side], self.clock, scene.rising.is_some(), period);
        self.phase = Phase::Swing(step);
    }

    fn adjust(&self, step: &Step, scene: &Scene) -> Answer {
        let mut cop = CopTrajectory::default();
        self.press_through(&mut cop, 0.0, step.side, &step.planned, step.sequel);
        let question = Question {
            geometry: scene.ground.geometry,
            side: step.side,
            stance: self.feet[1 - step.side],
            pressed: self.pressed(
                step.side,
                &step.planned,
                0.4 + 0.6 * (step.flight.elapsed / step.flight.duration).min(1.0),
            ),
            half_size: self.half_size,
            planned: step.planned,
            aim: cop.at(0.0, scene.pendulum.omega).1,
            room: &step.room,
            flight: &step.flight,
            sole: &self.soles[step.side],
            now: self.clock,
        };
        question.answer(scene.pendulum)
    }

    fn land(&mut self, step: &Step, chooser: &mut StepChooser, scene: &Scene) {
        let (side, scale) = (step.side, scene.ground.geometry.scale);
        let landed = self.feet[side];
        let mapped = rest(&Ground { travel: None, ..*scene.ground }, &landed, landed, 0.9);
        if let Some((found, _)) = mapped.filter(|(found, _)| found.seen && scene.rising.is_some()) {
            let most = MOST_MAP_CHANGE * scale;
            self.map_error += (0.7 * (landed.point.z - found.foothold.point.z)).clamp(-most, most);
        }
        let off = (landed.point - step.planned.point).xy();
        let (strayed, twist) =
            (off - off.cap_magnitude(STRAY * scale), landed.yaw - step.planned.yaw);
        let turned = twist - twist.clamp(-STRAY_TURN, STRAY_TURN);
        chooser.guide.point += strayed;
        chooser.guide.yaw += turned;
        chooser.home[1 - side] &= strayed.norm() < STRAY * scale && turned == 0.0;
        self.yaws[side] = step.planned.yaw + turned;

        let (from, lifts) = (
            self.pressed(side, &step.planned, 1.0),
            self.preview.next.map(|next| next.request.side),
        );
        let duration = self.beat * if lifts.is_some() { OVERLAP } else { 0.5 * SHIFT };
        self.phase = Phase::Transfer(Transfer {
            from,
            duration,
            since_landing: 0.0,
            lifts,
            ..Transfer::still(&self.feet)
        });
        let feet = self.footholds();
        self.preview.look(chooser, scene.ground, scene.intent, &feet, false);
        self.preview.is_late = strayed == Vec2::zeros();
        if lifts.is_none() {
            self.trajectory.stand(self.clock, self.clock + SHIFT * self.beat, feet.each_ref());
        }
    }
}
