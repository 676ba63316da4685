//! The players' part in a tick.
//!
//! A clip that yields is applied first, and aim and look move on from there. An override of the spine
//! is applied before them too, and they then make do with their other
//! joints. Everything else is applied after them, so that they do not cancel it, but before the eyes
//! are solved, so that those stay on their target.

use super::action::Due;
use super::animation::Manner;
use super::cues::{Backlog, Cues};
use super::gestures::turning_joints;
use super::layer::{Layer, safe_time};
use super::player::Origin;
use super::players::{Players, Upset};
use super::script::Target;
use super::sound::Sounds;
use super::span::{FOREVER, nanos, seconds};
use super::takes::Takes;
use crate::math::{Quat, Vec2, Vec3, yaw_rotation};
use crate::motion::body::PelvisOffset;
use crate::motion::choreography::Answer;
use crate::motion::clip::Channel;
use crate::motion::inertialization::LayerInertializer;
use crate::motion::joints::independent_joints;
use crate::motion::jumps::{Fixation, Jumps, Source};
use crate::motion::mask::JointMask;
use crate::motion::pursuit::within_horizon;
use crate::motion::speech::Voice;
use crate::rig::{JointId, Rig};

/// Metres, at scale 1, from the eyes to the point that stands in for a missing target.
const AHEAD: f64 = 2.0;
/// The most acts on one tick. Any more are left out.
const MAX_DUE: usize = 1024;
const STEERED: [Source; 2] = [Source::Look, Source::Aim];

/// Where the robot is, for a player that starts now.
#[derive(Debug, Clone, Copy)]
pub struct Bearings {
    pub heading: f64,
    /// In `odom`.
    pub eyes: Vec3,
    /// Seconds by which the legs need to know where they are to go.
    pub notice: f64,
    pub answer: Option<Answer>,
}

/// What one tick asks of the legs, in `odom`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footwork {
    /// First give up what was asked before.
    pub halts: bool,
    /// Stand, and keep what was asked before for later.
    pub waits: bool,
    pub shift: Vec2,
    pub turn: f64,
}

/// What the players do to a look or an aim target, in `odom`.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Steer {
    /// About the eyes.
    turn: Quat,
    shift: Vec3,
    ahead: Vec3,
}

pub struct Sequencer {
    pub players: Players,
    layer: Layer,
    /// The last tick's layer, before inertialization and after it.
    goal: Layer,
    shown: Layer,
    inertializer: LayerInertializer,
    pub backlog: Backlog,
    /// This and the next two are of this tick.
    pub due: Vec<Due>,
    pub sounds: Sounds,
    pub voice: Option<Voice>,
    /// The commanded velocity is a player's.
    pub drives: bool,
    pub footwork: Footwork,
    pub takes: Takes,
    /// For each of [`STEERED`].
    steers: [Option<Steer>; 2],
    /// The independent joints of the spine, of the eyes, and of the rest of the upper body.
    spine: Vec<JointId>,
    eyes: Vec<JointId>,
    others: Vec<JointId>,
    /// On a rig without legs, the joints that turn the body in their place, and their axes.
    waist: Vec<(JointId, Vec3)>,
    /// By joint id: where it would be with no players, from rest.
    free: Vec<f64>,
    /// By joint id: how far the clips that yield have moved it.
    yielded: Vec<f64>,
    /// By joint id: where the spine was before aim and look.
    posed: Vec<f64>,
}

impl Sequencer {
    pub fn new(rig: &Rig, period: i64) -> Self {
        let (anatomy, count, layer) = (&rig.anatomy, rig.joints.len(), Layer::new(rig));
        let spine = independent_joints(rig, anatomy.spine.iter().copied());
        let mut eyes =
            independent_joints(rig, anatomy.eyes.iter().flat_map(|eye| eye.joints.clone()));
        let neck = independent_joints(rig, anatomy.neck.iter().copied());
        eyes.retain(|joint| !spine.contains(joint) && !neck.contains(joint));
        let mut others = independent_joints(rig, 0..count);
        others.retain(|joint| !spine.contains(joint) && !eyes.contains(joint));
        let axes = [Vec3::x(), Vec3::y(), Vec3::z()].into_iter().filter(|_| anatomy.legs.is_none());
        let shares = axes.flat_map(|axis| {
            let joints = turning_joints(rig, &anatomy.spine, axis).into_iter();
            joints.map(move |(joint, share)| (joint, axis * share))
        });
        Self {
            players: Players::default(),
            inertializer: LayerInertializer::new(layer.values.len(), seconds(period)),
            goal: layer.clone(),
            shown: layer.clone(),
            layer,
            backlog: Backlog::default(),
            due: Vec::with_capacity(MAX_DUE),
            sounds: Sounds::default(),
            voice: None,
            drives: false,
            footwork: Footwork::default(),
            takes: Takes::new(seconds(period)),
            steers: [None; 2],
            waist: shares.collect(),
            spine,
            eyes,
            others,
            free: vec![0.0; count],
            yielded: vec![0.0; count],
            posed: rig.rest.clone(),
        }
    }

    /// `elapsed` is in nanoseconds, and may be any length.
    pub fn step(&mut self, rig: &Rig, bearings: &Bearings, jumps: &mut Jumps, elapsed: i64) {
        let upset = std::mem::take(&mut self.players.upset);
        self.footwork = Footwork { halts: upset.halted, ..Footwork::default() };
        self.due.clear();
        self.voice = None;
        if self.players.list.is_empty() && self.inertializer.is_quiet && !upset.recast {
            self.takes.current = None;
            return;
        }
        if upset.recast {
            self.absorb(rig, &upset);
            for (index, steer) in self.steers().into_iter().enumerate() {
                jumps.note_target(STEERED[index], self.steers[index] != steer);
            }
        }
        self.takes.wait(&mut self.players, bearings.answer, rig.anatomy.scale, elapsed);
        let jolted = self.run_clocks(rig, bearings, elapsed);
        self.listen(rig);
        self.takes.step(&self.players);
        self.compose(rig);
        self.goal.values.copy_from_slice(&self.layer.values);
        self.inertializer.step(&mut self.layer.values, jolted || upset.jolted);
        for (index, steer) in self.steers().into_iter().enumerate() {
            let last = std::mem::replace(&mut self.steers[index], steer);
            jumps.note_target(STEERED[index], last.is_some() != steer.is_some());
        }
        self.players.retire();
    }

    /// Spreads the jump that the orders made over a safe time, for which new players wait.
    fn absorb(&mut self, rig: &Rig, upset: &Upset) {
        self.shown.values.copy_from_slice(&self.layer.values);
        self.compose(rig);
        let Manner { fades, speed } = Manner::default();
        let (least, speed) = upset.pace.unwrap_or((fades[1], speed));
        self.free.iter_mut().zip(&self.yielded).for_each(|(free, yielded)| *free -= yielded);
        let [jumps, ways] = [&self.goal, &self.shown].map(|last| self.layer.gaps(last, &self.free));
        // A joint may still be on its way from an earlier jump.
        let ways = jumps.zip(ways).filter_map(|((_, jump), way)| (jump != 0.0).then_some(way));
        let time = safe_time(rig, speed, ways).max(least);
        self.inertializer.absorb(&self.layer.values, time);
        let Players { list, repertoire, .. } = &mut self.players;
        for player in list.iter_mut().filter(|player| player.origin.is_none()) {
            if player.manner(&player.run(repertoire)).is_some() {
                player.approach = player.approach.max(nanos(time));
            }
        }
    }

    /// Fires the cues and adds up the footwork. Returns whether a clock started, stopped or ended.
    fn run_clocks(&mut self, rig: &Rig, bearings: &Bearings, elapsed: i64) -> bool {
        let mut jolted = false;
        for index in 0..self.players.list.len() {
            let is_frozen = self.players.is_frozen(&self.players.list[index]);
            let player = &mut self.players.list[index];
            let run = player.run(&self.players.repertoire);
            // On its first tick, its clock reads its offset.
            let elapsed = if player.origin.is_some() { elapsed } else { 0 };
            let Origin { yaw, .. } = *player.origin.get_or_insert_with(|| {
                let forward = yaw_rotation(bearings.heading) * Vec3::x();
                let ahead = bearings.eyes + forward * AHEAD * rig.anatomy.scale;
                Origin { yaw: bearings.heading, ahead }
            });
            let runs = player.advance(elapsed, is_frozen);
            let (time, ran) = (player.time(&run), std::mem::replace(&mut player.ran, runs));
            // A clock that starts or ends within a tick changes its rate over two.
            let just_ended = time >= run.end() && player.time_after(&run, -2 * elapsed) < run.end();
            jolted |= runs != ran || (runs && (player.is_fresh(2 * elapsed) || just_ended));
            if !runs {
                self.footwork.waits |= is_frozen && run.has_stepped(player.walked_to);
                continue;
            }
            let (from, to) = player.catch_up(&run);
            run.cues(from, to, |name, count| self.backlog.push(name, count));
            run.acts(from, to, |act, begins, progress| {
                let has_room = self.due.len() < MAX_DUE;
                self.due.extend(has_room.then_some(Due {
                    player: player.number,
                    track: player.track,
                    act,
                    begins,
                    progress,
                }));
            });

            let soon = player.time_after(&run, nanos(bearings.notice));
            if soon > player.walked_to && run.has_moved(Target::Body, soon) {
                let [from, to] = [player.walked_to, soon].map(|at| run.travel(Target::Body, at));
                self.footwork.shift += (yaw_rotation(yaw) * (to.shift - from.shift)).xy();
                self.footwork.turn += to.yaw - from.yaw;
            }
            player.walked_to = player.walked_to.max(soon);
        }
        // The legs do not stop for one player while another is still leading them.
        if self.footwork.shift != Vec2::zeros() || self.footwork.turn != 0.0 {
            (self.footwork.halts, self.footwork.waits) = (false, false);
        }
        jolted
    }

    /// Of those that speak, the last has the mouth.
    fn listen(&mut self, rig: &Rig) {
        let mut spoken = None;
        for (player, run) in self.players.iter().filter(|it| !self.players.is_frozen(it.0)) {
            run.sounds((player.time(&run), player.approach), player.speed, |sound, now| {
                self.sounds.push(now);
                let has_begun = now.position + rig.speech_lag() * now.speed >= now.from;
                if let Some(speech) = sound.speech.as_ref().filter(|_| has_begun) {
                    spoken = Some((speech, now));
                }
            });
        }
        self.voice = spoken.map(|(speech, now)| speech.voice(rig, now.position, now.speed));
    }

    /// Sets the layer to what the players ask for at their present times.
    fn compose(&mut self, rig: &Rig) {
        let layer = &mut self.layer;
        layer.clear();
        for (player, run) in self.players.iter() {
            let time = player.time(&run);
            run.animations(time).for_each(|(animation, pass)| animation.pose(rig, &pass, layer));
            if run.has_moved(Target::Body, time) {
                let travel = run.travel(Target::Body, time);
                let lean = travel.turn.scaled_axis();
                layer.add(Channel::PelvisShift(2), travel.shift.z);
                (0..3).for_each(|axis| layer.add(Channel::PelvisTurn(axis), lean[axis]));
                for (joint, axis) in &self.waist {
                    layer.shift_posture(*joint, axis.dot(&(lean + Vec3::z() * travel.yaw)));
                }
            }
        }
    }

    fn steers(&self) -> [Option<Steer>; 2] {
        [Target::Look, Target::Aim].map(|target| {
            let steers = self.players.iter().filter_map(|(player, run)| {
                let time = player.time(&run);
                let Origin { yaw, ahead } =
                    player.origin.filter(|_| run.has_moved(target, time))?;
                let (travel, to_odom) = (run.travel(target, time), yaw_rotation(yaw));
                let turn = to_odom * travel.turn * to_odom.inverse();
                Some(Steer { turn, shift: to_odom * travel.shift, ahead })
            });
            steers.reduce(|a, b| Steer { turn: a.turn * b.turn, shift: a.shift + b.shift, ..a })
        })
    }

    /// The look and the aim target, as the players move them about `eyes`.
    pub fn steer(&self, targets: [Option<Fixation>; 2], eyes: &Vec3) -> [Option<Fixation>; 2] {
        [0, 1].map(|index| {
            let live = targets[index];
            let Some(Steer { turn, shift, ahead }) = self.steers[index] else { return live };
            let point = eyes + turn * (live.map_or(ahead, |live| live.point) - eyes) + shift;
            let source = live.map_or(STEERED[index], |live| live.source);
            Some(Fixation { point: within_horizon(point), source })
        })
    }

    /// What it asks of a walker's pelvis.
    pub fn lean(&self) -> PelvisOffset {
        self.layer.pelvis()
    }

    /// Before any other clip.
    pub fn pose_beneath(&mut self, rig: &Rig, positions: &mut [f64]) {
        for (joint, position) in positions.iter_mut().enumerate() {
            let free = *position - rig.rest[joint];
            self.yielded[joint] = self.layer.beneath(joint, free) - free;
            *position += self.yielded[joint];
        }
    }

    /// Before aim and look.
    pub fn pose_spine(&mut self, rig: &Rig, mask: &mut JointMask, positions: &mut [f64]) {
        for &joint in &self.spine {
            self.free[joint] = positions[joint] - rig.rest[joint];
            positions[joint] += self.layer.above(joint, self.free[joint]) - self.free[joint];
            self.posed[joint] = positions[joint];
            mask.hold(joint, self.layer.cover(joint));
        }
    }

    /// Once look has turned everything but the eyes.
    pub fn pose_body(&mut self, rig: &Rig, positions: &mut [f64]) {
        let Self { layer, spine, others, free, posed, .. } = self;
        for &joint in &*spine {
            let solved = positions[joint] - posed[joint];
            free[joint] += solved;
            positions[joint] += layer.offset(Channel::Joint(joint)) - layer.cover(joint) * solved;
        }
        apply(rig, layer, others, free, positions);
    }

    pub fn pose_eyes(&mut self, rig: &Rig, positions: &mut [f64]) {
        apply(rig, &self.layer, &self.eyes, &mut self.free, positions);
    }

    /// Call it once a tick.
    pub fn take_cues(&mut self) -> Cues {
        self.backlog.take()
    }

    /// Whether a player that has no end is running.
    pub fn is_looping(&self) -> bool {
        self.players
            .iter()
            .any(|(player, run)| run.end() == FOREVER && !self.players.is_frozen(player))
    }

    /// Whether a player is on its way to an end.
    pub fn is_busy(&self) -> bool {
        self.players.iter().any(|(player, run)| {
            run.end() != FOREVER && player.time(&run) < run.end() && !self.players.is_frozen(player)
        })
    }
}

fn apply(rig: &Rig, layer: &Layer, joints: &[JointId], free: &mut [f64], positions: &mut [f64]) {
    for &joint in joints {
        free[joint] = positions[joint] - rig.rest[joint];
        positions[joint] +=
            layer.above(joint, free[joint]) - free[joint] + layer.offset(Channel::Joint(joint));
    }
}
