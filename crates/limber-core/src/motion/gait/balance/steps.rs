//! When each foot lifts and lands, and the path of the centre of pressure that follows from it.

use super::adjust::{Answer, Question, Room};
use super::flight::Flight;
use super::footing::{CopTrajectory, SupportRegion};
use super::pendulum::Pendulum;
use super::preview::{Planned, Preview};
use super::sole::Sole;
use crate::math::{Vec2, Vec3};
use crate::motion::gait::Footstep;
use crate::motion::gait::cadence::Timing;
use crate::motion::gait::chooser::StepChooser;
use crate::motion::gait::footfall::Footfall;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::rest;
use crate::motion::gait::steer::Intent;
use crate::motion::gait::trajectory::PelvisTrajectory;
use crate::rig::{LEFT, RIGHT};

/// Seconds at scale 1: on one foot, on both between two steps, and on both before the first and after the last.
pub const SWING: f64 = 0.372;
pub const OVERLAP: f64 = 0.0853;
const SHIFT: f64 = 0.6;
/// A step that catches a fall; the least time on both feet before it; and the longest wait for the weight.
const HURRIED: f64 = 0.32;
const LEAST_OVERLAP: f64 = 0.0291;
const LONGEST_WAIT: f64 = 0.6;
/// Seconds for which a blow shakes the joints, and what is measured may point the wrong way.
const SHOCK: f64 = 0.0105;
/// Seconds between two looks for the next step.
const LOOK_AGAIN: f64 = 0.15;
/// Metres at scale 1: how far the capture point may lag when a foot lifts, and how far a foot may land from
/// its place before the next ones follow it. Radians likewise.
const MOST_LAG: f64 = 0.0289;
const STRAY: f64 = 0.025;
const STRAY_TURN: f64 = 0.08;
/// Metres at scale 1: the most that one landing corrects the map's height by.
const MOST_MAP_CHANGE: f64 = 0.015;
/// The share of the soles beyond which the capture point has escaped.
const HOLDING: f64 = 0.95;

/// A foot in the air.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub side: usize,
    pub planned: Foothold,
    /// Where the other foot goes afterwards, and in how many seconds; `None` if it stays.
    sequel: Option<(Vec2, f64)>,
    pub flight: Flight,
    room: Room,
    /// How far the capture point is from any that this step can get under.
    pub escaped: Vec2,
}

/// The weight goes from where it was to the foot that is to stay, or to between the feet.
#[derive(Debug, Clone, Copy)]
pub struct Transfer {
    /// The centre of pressure at the start, and halfway if it does not go straight.
    from: Vec2,
    via: Option<Vec2>,
    elapsed: f64,
    duration: f64,
    /// Seconds since a foot landed, and for which the capture point has been beyond the soles.
    pub since_landing: f64,
    escaped: f64,
    /// The foot that is to lift.
    lifts: Option<usize>,
}

#[expect(clippy::large_enum_variant, reason = "a box would allocate on the control thread")]
#[derive(Debug, Clone, Copy)]
pub enum Phase {
    Transfer(Transfer),
    Swing(Step),
}

/// What a tick's steps depend on.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub ground: &'a Ground<'a>,
    pub intent: &'a Intent,
    pub pendulum: &'a Pendulum,
    /// No step is taken but to end a walk or to catch a fall.
    pub halts: bool,
    /// Each sole's height and its rate, where those are measured.
    pub rising: Option<[[f64; 2]; 2]>,
    pub period: f64,
}

#[derive(Debug, Clone)]
pub struct Steps {
    /// Seconds.
    pub clock: f64,
    pub phase: Phase,
    pub soles: [Sole; 2],
    /// Where each foot stands, as measured; or last stood.
    pub feet: [Foothold; 2],
    /// The yaw that each was meant to have.
    yaws: [f64; 2],
    /// Half the size of what a foot can press on.
    pub half_size: Vec2,
    pub preview: Preview,
    /// For the heading, and the key poses' phase and blend.
    pub trajectory: PelvisTrajectory,
    pub footstep: Option<Footstep>,
    /// How much higher the feet find the ground than the map has it. The odometry drifts while the robot
    /// walks up to what it has seen.
    pub map_error: f64,
    /// The seconds that one takes at scale 1.
    beat: f64,
}

impl Steps {
    pub fn standing(geometry: &LegGeometry, feet: [Foothold; 2]) -> Self {
        let width = geometry.ankle_roll.map_or(0.2, |_| 1.0) * geometry.sole_half_size.y;
        Self {
            clock: 0.0,
            phase: Phase::Transfer(Transfer::still(&feet)),
            soles: feet.each_ref().map(Sole::at_rest),
            feet,
            yaws: feet.map(|foot| foot.yaw),
            half_size: Vec2::new(geometry.sole_half_size.x, width),
            preview: Preview::new(),
            trajectory: PelvisTrajectory::standing(feet.each_ref()),
            footstep: None,
            map_error: 0.0,
            beat: geometry.scale.sqrt(),
        }
    }

    /// Gives up all steps, and takes the feet to be there.
    pub fn stand_on(&mut self, feet: [Foothold; 2]) {
        (self.phase, self.feet, self.yaws) =
            (Phase::Transfer(Transfer::still(&feet)), feet, feet.map(|foot| foot.yaw));
        self.preview.forget();
        self.trajectory.stand(self.clock, self.clock + SHIFT * self.beat, feet.each_ref());
    }

    pub fn swinging(&self) -> Option<&Step> {
        if let Phase::Swing(step) = &self.phase { Some(step) } else { None }
    }

    /// The weight has come to rest between the feet, and no step is planned.
    pub fn stands(&self) -> bool {
        matches!(self.phase, Phase::Transfer(it) if it.lifts.is_none() && it.elapsed >= it.duration)
    }

    /// The foot that is about to lift.
    pub fn lifting(&self) -> Option<usize> {
        if let Phase::Transfer(transfer) = &self.phase { transfer.lifts } else { None }
    }

    /// A foot is due to lift, and waits for the weight to leave it.
    pub fn waits(&self) -> bool {
        matches!(self.phase, Phase::Transfer(it) if it.lifts.is_some() && it.elapsed >= it.duration)
    }

    pub fn support(&self) -> SupportRegion {
        let feet = self.swinging().map_or(self.feet, |step| [self.feet[1 - step.side]; 2]);
        SupportRegion { feet, half_size: self.half_size }
    }

    pub fn cop(&self, geometry: &LegGeometry) -> CopTrajectory {
        let mut cop = CopTrajectory::default();
        match &self.phase {
            Phase::Swing(step) => self.press_through(
                &mut cop,
                step.flight.time_left.max(0.0),
                step.side,
                step.planned.point.xy(),
                step.sequel,
            ),
            Phase::Transfer(transfer) => {
                let time_left = (transfer.duration - transfer.elapsed).max(0.0);
                cop.0.push((time_left - transfer.duration, transfer.from));
                cop.0.extend(transfer.via.map(|via| (time_left - 0.5 * transfer.duration, via)));
                match self.preview.next.filter(|_| transfer.lifts.is_some()) {
                    Some(next) => {
                        cop.0.push((time_left, self.feet[1 - next.request.side].point.xy()));
                        let landing = next.found.foothold.point.xy();
                        self.press_through(
                            &mut cop,
                            time_left + next.flight.duration,
                            next.request.side,
                            landing,
                            next.sequel(geometry),
                        );
                    }
                    None => cop.0.push((time_left, self.support().center())),
                }
            }
        }
        cop
    }

    /// From a landing in `time` on.
    fn press_through(
        &self,
        cop: &mut CopTrajectory,
        time: f64,
        side: usize,
        landing: Vec2,
        sequel: Option<(Vec2, f64)>,
    ) {
        let (stance, overlap) = (self.feet[1 - side].point.xy(), OVERLAP * self.beat);
        cop.0.push((time, stance));
        match sequel {
            None => cop.0.push((time + overlap, stance.lerp(&landing, 0.6))),
            Some((next, swing)) => cop.0.extend([
                (time + overlap, landing),
                (time + overlap + swing, landing),
                (time + 2.0 * overlap + swing, next.lerp(&landing, 0.1)),
            ]),
        }
    }

    /// Moves on by a tick.
    pub fn advance(&mut self, chooser: &mut StepChooser, scene: &Scene) {
        match self.phase {
            Phase::Transfer(transfer) => self.transfer(transfer, chooser, scene),
            Phase::Swing(step) => self.swing(step, chooser, scene),
        }
    }

    /// The feet as the next step is planned from them.
    fn footholds(&self) -> [Foothold; 2] {
        let mut feet =
            [LEFT, RIGHT].map(|side| Foothold { yaw: self.yaws[side], ..self.feet[side] });
        self.swinging().into_iter().for_each(|step| feet[step.side] = step.planned);
        feet
    }

    fn transfer(&mut self, mut transfer: Transfer, chooser: &mut StepChooser, scene: &Scene) {
        let Scene { ground, pendulum, period, .. } = *scene;
        let (geometry, stands, capture) =
            (ground.geometry, self.stands(), pendulum.capture_point());
        // A first step for which the weight is still shifting is not taken.
        if scene.halts && transfer.via.is_some() {
            self.preview.forget();
        }
        if stands {
            chooser.steering.velocity = Default::default();
            if !scene.halts && !self.preview.is_searching() && self.preview.pause <= 0.0 {
                self.preview.look(chooser, ground, scene.intent, &self.footholds(), true);
            }
        }
        self.preview.advance(chooser, ground, stands, period);
        let lifts = self.preview.next.map(|next| next.request.side);
        if lifts != transfer.lifts {
            transfer = self.shift_weight(transfer, lifts, scene);
        }
        let is_held = (capture - self.support().nearest(capture, HOLDING)).norm() < 1e-6;
        transfer.escaped = if is_held { 0.0 } else { transfer.escaped + period };
        transfer.since_landing += period;
        let lag = lifts.map_or(0.0, |side| {
            let lifting = self
                .cop(geometry)
                .at((transfer.duration - transfer.elapsed).max(0.0), pendulum.omega)
                .1;
            let way = (self.feet[1 - side].point - self.feet[side].point).xy();
            (lifting - capture).dot(&way) / way.norm().max(1e-6) / geometry.scale
        });
        transfer.elapsed += period * if lifts.is_some() && lag < 0.0 { 3.0 } else { 1.0 };
        self.phase = Phase::Transfer(transfer);

        let may_lift = transfer.since_landing > LEAST_OVERLAP * self.beat;
        let overtime = (transfer.elapsed - transfer.duration) / self.beat;
        let is_due = overtime >= 0.0
            && (lag < MOST_LAG || overtime > LONGEST_WAIT)
            && !self.preview.is_searching();
        if may_lift && transfer.escaped > SHOCK {
            self.catch(chooser, scene);
        } else if let Some(next) = self.preview.next.filter(|_| may_lift && is_due) {
            self.lift(self.step_to(&next, ground), Some(&next), chooser, scene);
        }
    }

    /// A new transfer, for a step that was not foreseen or is not to be.
    fn shift_weight(&mut self, old: Transfer, lifts: Option<usize>, scene: &Scene) -> Transfer {
        let (geometry, omega, capture) =
            (scene.ground.geometry, scene.pendulum.omega, scene.pendulum.capture_point());
        let from = old.planned(&self.feet);
        let mut new =
            Transfer { from, via: None, elapsed: 0.0, duration: SHIFT * self.beat, lifts, ..old };
        if lifts.is_none() {
            let feet = self.footholds();
            self.trajectory.stand(self.clock, self.clock + new.duration, feet.each_ref());
        } else {
            // The capture point that is planned starts where the real one is.
            let [at_zero, at_one] = [0.0, 1.0].map(|via| {
                self.phase = Phase::Transfer(Transfer { via: Some(Vec2::repeat(via)), ..new });
                self.cop(geometry).at(0.0, omega).1
            });
            new.via =
                Some(self.support().nearest((capture - at_zero) / (at_one.x - at_zero.x), 0.6));
        }
        self.phase = Phase::Transfer(new);
        new
    }

    fn step_to(&self, next: &Planned, ground: &Ground) -> Step {
        let (side, planned) = (next.request.side, next.found.foothold);
        let flight = Flight::plan(ground, &self.feet[side], planned, SWING * self.beat);
        Step { side, planned, sequel: next.sequel(ground.geometry), flight, room: Room::UNKNOWN, escaped: Vec2::zeros() }
    }

    /// Steps at once, with the foot that can best get under the capture point.
    fn catch(&mut self, chooser: &mut StepChooser, scene: &Scene) {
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
            (self.adjust(&step, scene).cost, step, next)
        });
        let (_, step, next) = if left.0 < right.0 { left } else { right };
        self.lift(step, next.as_ref(), chooser, scene);
    }

    fn lift(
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

    fn swing(&mut self, mut step: Step, chooser: &mut StepChooser, scene: &Scene) {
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
            step.sequel = self.preview.next.map(|next| (next.found.foothold.point.xy(), next.flight.duration));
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
            (step.flight.landing, step.flight.time_left, step.escaped) = (landing, time_left, escaped);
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
        self.press_through(&mut cop, 0.0, step.side, step.planned.point.xy(), step.sequel);
        let question = Question {
            geometry: scene.ground.geometry,
            side: step.side,
            stance: self.feet[1 - step.side],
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
        let (strayed, turned) =
            (off - off.cap_magnitude(STRAY * scale), landed.yaw - step.planned.yaw);
        let turned = turned - turned.clamp(-STRAY_TURN, STRAY_TURN);
        chooser.guide.point += strayed;
        chooser.guide.yaw += turned;
        chooser.home[1 - side] &= strayed.norm() < STRAY * scale && turned == 0.0;
        self.yaws[side] = step.planned.yaw + turned;

        let (from, lifts) =
            (self.feet[1 - side].point.xy(), self.preview.next.map(|next| next.request.side));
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
        if lifts.is_none() {
            self.trajectory.stand(self.clock, self.clock + SHIFT * self.beat, feet.each_ref());
        }
    }

    /// The ground between the feet.
    pub fn ground(&self) -> Vec3 {
        let [left, right] = self.soles.map(|sole| sole.at(self.clock).point);
        left.lerp(&right, 0.5).xy().push(left.z.min(right.z))
    }
}

impl Transfer {
    fn still(feet: &[Foothold; 2]) -> Self {
        let from = feet[LEFT].point.lerp(&feet[RIGHT].point, 0.5).xy();
        Self {
            from,
            via: None,
            elapsed: 0.0,
            duration: 0.0,
            since_landing: SHIFT,
            escaped: 0.0,
            lifts: None,
        }
    }

    /// About where it has the centre of pressure now.
    fn planned(&self, feet: &[Foothold; 2]) -> Vec2 {
        let to = self.lifts.map_or(Self::still(feet).from, |side| feet[1 - side].point.xy());
        self.from.lerp(
            &to,
            (self.elapsed / self.duration.max(1e-9)).min(1.0).max(f64::from(self.duration == 0.0)),
        )
    }
}
