//! The controller: its behaviours, what it can be told, and the order of a tick.
//!
//! Each behaviour is one file or folder. It allocates in `new` and never afterwards, and reads no other's state.

mod acts;
mod aim;
mod attention;
mod body;
mod bumper;
mod choreography;
mod clip;
mod correction;
mod frame;
pub mod gait;
mod hands;
mod hang;
mod hits;
mod hold;
mod idle;
mod inertialization;
mod joints;
mod jumps;
mod lids;
mod limiter;
mod look;
mod mask;
mod measurement;
mod pursuit;
mod recenter;
pub mod retarget;
pub mod sequence;
pub mod speech;
mod stages;
mod start;
mod stop;
#[cfg(test)]
mod tests;
mod upper;
mod velocity;

pub use frame::{Frame, Status, Tracking};
pub use hands::Side;
pub use hits::{Hit, HitSide, Reactions};
pub use hold::Hold;
pub use measurement::Measurement;
pub use start::Restart;

use crate::error::{Error, ErrorKind, under};
use crate::math::{Quat, Vec3, yaw_of};
use crate::rig::settings::AimArm;
use crate::rig::{LEFT, RIGHT, Rig};
use crate::route::Route;
use crate::terrain::Terrain;
use body::{Body, Context, PelvisOffset, Pose};
use gait::{Abilities, GroundPose, Velocity, Walker};
use pursuit::{Pursuit, within_horizon};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What the controller can be told. Points are in the world frame, `odom`.
///
/// An input that owns memory is swapped with what it replaces, so that the controller frees nothing:
/// after the tick it holds the old value, for another thread to drop. The others can be serialized, and
/// recordings store them by these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// Looks at a point, until another comes or it is released.
    Look(Vec3),
    /// The same with an arm.
    Aim(Vec3),
    /// Puts a hand on a point, until another comes or it is released.
    Hand {
        /// Which.
        side: Side,
        /// Where its palm is to be.
        point: Vec3,
        /// Of the hand's link. With `None` the hand may face any way.
        rotation: Option<Quat>,
    },
    /// Someone's face is there now. Send one for each face in each image; with no target, the gaze goes round them.
    Face(Vec3),
    /// Someone is speaking from that direction now.
    Speaker(Vec3),
    /// The robot's own speech, from an [`Ear`](speech::Ear). It holds for 0.15 s.
    Voice(speech::Voice),
    /// Comes out with this tick's [cues](Frame::cues).
    Cue(sequence::Name),
    /// Walks for half a second; send it again to go on.
    Velocity(Velocity),
    /// Walks there, and faces that way.
    Goal(GroundPose),
    /// The goal that is being walked to, if there still is one, now lies here.
    GoalMoved(GroundPose),
    /// The way to that goal, from a [`Router`](crate::Router).
    Route(Route),
    /// A blow.
    Impact {
        /// Where it comes from.
        source: Vec3,
        /// In N·s.
        strength: f64,
    },
    /// A request or a setting.
    Command(Command),
    /// Outside odometry puts the origin of the frame that the controller plans in here.
    Correction(GroundPose),
    /// What the IMU and the joints of a robot that stands free say now. Send one for each tick or so.
    #[serde(skip)]
    Measured(Arc<Measurement>),
    /// The ground, from a [`Mapper`](crate::terrain::Mapper).
    #[serde(skip)]
    Terrain(Arc<Terrain>),
    /// Replaces the hit clips and their borders.
    #[serde(skip)]
    Reactions(Arc<Reactions>),
    /// Loads, changes or plays sequences; from a [`Director`](sequence::Director).
    #[serde(skip)]
    Sequence(sequence::Instruction),
    /// Forgets all but the terrain and a stop.
    #[serde(skip)]
    Restart(Restart),
    /// A measured position for each joint, or NaN. The commands ease from there to where they were.
    #[serde(skip)]
    StartFrom(Arc<[f64]>),
}

/// A request or a live setting.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Command {
    /// Forgets the look target.
    ReleaseLook,
    /// Forgets the aim target.
    ReleaseAim,
    /// Forgets a hand's target.
    ReleaseHand(Side),
    /// Gives up the goal, and ends its step.
    ReleaseGoal,
    /// Chooses what aims.
    AimArm(AimArm),
    /// From 0, which leaves the gaze at rest, to 1.
    LookWeight(f64),
    /// From 0, which leaves the arms and spine at rest, to 1.
    AimWeight(f64),
    /// Turns the body under the gaze.
    Recenter,
    /// Turns the body to a target that stays far to one side.
    AutoRecenter(bool),
    /// Breathes, glances and blinks.
    Idle(bool),
    /// Blinks once.
    Blink,
    /// Multiplies every hit reaction.
    HitGain(f64),
    /// Lets the robot step on ground that it has not seen.
    WalkOnUnseen(bool),
    /// Ends all motion, until it is released.
    EmergencyStop,
    /// Eases back to the targets. Nothing walks or plays until it is told to.
    ReleaseStop,
    /// The robot has a terrain sensor, whether or not a cloud ever comes: the ground is not flat and endless.
    TerrainSensor,
    /// A robot that balances is to be measured by an IMU, and does not step while that is silent.
    ImuSensor,
    /// A [`Router`](crate::Router) is at work: a robot that stands waits for its route before it sets off to a goal.
    AwaitRoutes,
}

impl Command {
    /// Of each target, and of the goal.
    pub const RELEASES: [Self; 5] = [
        Self::ReleaseLook,
        Self::ReleaseAim,
        Self::ReleaseHand(Side::Left),
        Self::ReleaseHand(Side::Right),
        Self::ReleaseGoal,
    ];
}

impl Input {
    /// Whether dropping it may free memory.
    pub fn owns_memory(&self) -> bool {
        matches!(
            self,
            Self::Restart(_)
                | Self::Measured(_)
                | Self::StartFrom(_)
                | Self::Terrain(_)
                | Self::Reactions(_)
                | Self::Sequence(_)
        )
    }

    /// Whether every number in it is finite and means something.
    pub fn is_valid(&self) -> bool {
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        match self {
            Self::Look(point) | Self::Aim(point) | Self::Face(point) | Self::Speaker(point) => {
                finite(point.as_slice())
            }
            Self::Voice(voice) => voice.is_valid(),
            Self::Hand { point, rotation, .. } => {
                finite(point.as_slice()) && rotation.is_none_or(|it| (it.norm() - 1.0).abs() < 1e-3)
            }
            Self::Velocity(Velocity { linear, yaw_rate }) => {
                finite(&[linear.x, linear.y, *yaw_rate])
            }
            Self::Goal(at) | Self::GoalMoved(at) | Self::Correction(at) => {
                finite(at.point.as_slice()) && at.yaw.is_finite()
            }
            Self::Route(route) => route.is_valid(),
            Self::Measured(measurement) => measurement.is_valid(),
            Self::Impact { source, strength } => {
                finite(source.as_slice()) && (0.0..f64::INFINITY).contains(strength)
            }
            Self::Command(Command::LookWeight(weight) | Command::AimWeight(weight)) => {
                (0.0..=1.0).contains(weight)
            }
            Self::Command(Command::HitGain(gain)) => (0.0..f64::INFINITY).contains(gain),
            _ => true,
        }
    }
}

/// Turns inputs into joint commands, one tick at a time.
pub struct Controller {
    rig: Arc<Rig>,
    /// Nanoseconds.
    period: i64,
    terrain: Arc<Terrain>,
    correction: correction::Correction,
    approach: start::Approach,
    stop: stop::Stop,
    bumper: bumper::Bumper,
    commanded: velocity::VelocityCommand,
    sequencer: sequence::Sequencer,
    played_goal: Option<acts::PlayedGoal>,
    look_target: Pursuit,
    aim_target: Pursuit,
    recenter: recenter::Recenter,
    walker: Option<Walker>,
    attention: attention::Attention,
    idle: idle::Idle,
    lids: lids::Lids,
    mouth: speech::Mouth,
    hang: hang::Hang,
    aim: Option<aim::Aim>,
    lean: Option<aim::Lean>,
    hands: [Option<hands::Hand>; 2],
    look: Option<look::Look>,
    upper: upper::UpperBody,
    hits: hits::Hits,
    limiter: limiter::Limiter,
    cx: Context,
    frame: Frame,
}

impl Controller {
    /// Advances by one period. It reads no clock (`stamp` only labels the frame), does no I/O, takes
    /// no lock, and never allocates or frees. An input that is not [valid](Input::is_valid) is counted in
    /// the status, and ignored.
    pub fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        inputs.iter_mut().for_each(|input| self.accept(input));
        self.feel();
        self.keep_stopped();
        if self.approaches() {
            self.limit();
            return self.report(stamp, &Default::default());
        }
        self.correction.ease(&mut self.cx, self.period);
        let targets = self.pursue_targets();
        self.cx.pose.positions.copy_from_slice(&self.rig.rest);
        self.cx.mask.clear();
        self.carry_body(&targets);
        self.recenter.turn_waist(&targets, &mut self.cx);
        self.idle.step(&mut self.cx);
        self.hang.step(&self.rig, &mut self.cx);
        self.sequencer.pose_beneath(&self.rig, &mut self.cx.pose.positions);
        self.sequencer.pose_spine(&self.rig, &mut self.cx.mask, &mut self.cx.pose.positions);
        self.mouth.beat(&mut self.cx.pose.positions);
        self.pose_upper_body(&targets);
        self.mouth.speak(&mut self.cx.pose.positions);
        self.sequencer.pose_body(&self.rig, &mut self.cx.pose.positions);
        self.pose_eyes(&targets);
        self.sequencer.pose_eyes(&self.rig, &mut self.cx.pose.positions);
        self.hits.apply(&self.rig, &mut self.cx);
        self.stop.upper_body.apply(&mut self.cx.pose.positions);
        self.approach.ease_upper_body(&self.rig, self.walker.as_ref(), &mut self.cx.pose);
        self.limit();
        self.walker.iter_mut().for_each(|walker| walker.exert(&self.rig, &mut self.frame));
        self.cx.jumps = Default::default();
        self.report(stamp, &targets)
    }

    /// `period` is the length of a tick in nanoseconds. A rig without legs ignores `start`. An error
    /// names the setting that is at fault.
    pub fn new(rig: Arc<Rig>, period: i64, start: GroundPose) -> Result<Self, Error> {
        if period <= 0 {
            return Err(
                ErrorKind::OutOfRange.because("the rate must be positive and at most 1 GHz")
            );
        }
        retarget::refuse_unread(&rig.settings)?;
        let seconds = period as f64 * 1e-9;
        let mut pose = Pose {
            base_to_odom: rig.link_to_base(rig.root, &rig.rest).inverse(),
            positions: rig.rest.clone(),
        };
        let walker = Walker::new(&rig, start, seconds, &mut pose)?;
        let heading = walker.as_ref().map_or(yaw_of(&pose.base_to_odom.rotation), |_| start.yaw);
        let mut frame = Frame::new(&rig);
        frame.positions.copy_from_slice(&pose.positions);
        frame.base_to_odom = pose.base_to_odom;
        frame.root_to_odom = pose.base_to_odom * rig.link_to_base(rig.root, &pose.positions);
        frame.status.gait = walker.as_ref().map(|walker| *walker.status()).unwrap_or_default();
        let (look, aim) = (&rig.settings.look, &rig.settings.aim);
        let (lean, legs) = (PelvisOffset::default(), walker.as_ref().map(Walker::abilities));
        let cx = Context {
            body: Body {
                base_to_odom: pose.base_to_odom,
                heading,
                lean,
                waist: None,
                has_planned: false,
            },
            plan_to_odom: Default::default(),
            steady_positions: pose.positions.clone(),
            pose,
            mask: mask::JointMask::new(&rig),
            jumps: Default::default(),
        };
        let mut roster = upper::Roster::new(&rig)?;
        let mut hand =
            |side| hands::Hand::new(&rig, side, &mut roster, seconds).map_err(under("hands"));
        let hands = [hand(LEFT)?, hand(RIGHT)?];
        let aiming = aim::Aim::new(&rig, &mut roster, seconds).map_err(under("aim"))?;
        let looking = look::Look::new(&rig, &mut roster, seconds).map_err(under("look"))?;
        let upper = upper::UpperBody::new(&rig, roster, &cx, seconds)?;
        Ok(Self {
            period,
            terrain: Arc::default(),
            correction: Default::default(),
            approach: start::Approach::new(&rig, period),
            stop: stop::Stop::new(&rig, period),
            bumper: Default::default(),
            commanded: Default::default(),
            sequencer: sequence::Sequencer::new(&rig, period),
            played_goal: None,
            look_target: Pursuit::new(seconds, look.dead_band, look.timeout)
                .map_err(under("look"))?,
            aim_target: Pursuit::new(seconds, 0.0, aim.timeout).map_err(under("aim"))?,
            recenter: recenter::Recenter::new(&rig, legs, seconds).map_err(under("recenter"))?,
            walker,
            idle: idle::Idle::new(&rig, seconds).map_err(under("idle"))?,
            attention: attention::Attention::new(rig.settings.idle.seed, seconds),
            lids: lids::Lids::new(&rig, seconds),
            mouth: speech::Mouth::new(&rig, seconds).map_err(under("speech"))?,
            hang: hang::Hang::new(&rig),
            aim: aiming,
            lean: aim::Lean::new(&rig, &upper, seconds),
            hands,
            look: looking,
            upper,
            hits: hits::Hits::new(&rig, seconds).map_err(under("hits"))?,
            limiter: limiter::Limiter::new(&rig, seconds, &cx.pose.positions),
            cx,
            frame,
            rig,
        })
    }

    /// What the legs can do; `None` for a rig without any.
    pub fn abilities(&self) -> Option<Abilities> {
        self.walker.as_ref().map(Walker::abilities)
    }

    /// The last frame; before the first tick, the starting pose.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    fn accept(&mut self, input: &mut Input) {
        if !input.is_valid() {
            self.frame.status.ignored_inputs += 1;
            return;
        }
        match input {
            Input::Look(point) => {
                self.look_target.set(*point);
                self.recenter.wake();
            }
            Input::Aim(point) => {
                self.aim_target.set(*point);
                self.recenter.wake();
            }
            Input::Face(point) => self.attention.see(within_horizon(*point)),
            Input::Speaker(point) => self.attention.hear(within_horizon(*point)),
            Input::Voice(voice) => self.mouth.set(*voice),
            Input::Cue(name) => self.sequencer.backlog.push(name, 1),
            Input::Hand { side, point, rotation } => {
                self.hands[*side as usize].iter_mut().for_each(|hand| hand.set(*point, *rotation));
            }
            Input::Velocity(velocity) => {
                if self.commanded.command(*velocity) {
                    self.cancel_goal();
                }
            }
            Input::Goal(goal) => {
                (self.commanded, self.played_goal) = Default::default();
                let (goal, waits) =
                    (self.correction.set_goal(*goal), self.frame.status.awaits_routes);
                self.walker.iter_mut().for_each(|walker| walker.set_goal(goal, waits));
            }
            Input::GoalMoved(goal) => {
                if let Some(walker) = self.walker.as_mut().filter(|walker| walker.has_own_goal()) {
                    walker
                        .set_goal(self.correction.set_goal(*goal), self.frame.status.awaits_routes);
                }
            }
            Input::Route(route) => {
                let route = route.placed(|at| self.correction.point(&at.push(0.0)).xy());
                self.walker.iter_mut().for_each(|walker| walker.set_route(route));
            }
            Input::Impact { .. } if self.stop.is_latched => {}
            Input::Impact { source, strength } => {
                let source = self.correction.point(&within_horizon(*source));
                self.hits.strike(&self.rig, &self.cx, source, *strength);
            }
            Input::Terrain(terrain) => std::mem::swap(terrain, &mut self.terrain),
            Input::Reactions(reactions) => self.hits.swap_reactions(reactions),
            Input::Sequence(instruction) => self.instruct(instruction),
            Input::Command(command) => self.obey(*command),
            Input::Restart(restart) => self.restart(restart),
            Input::StartFrom(measured) => self.start_from(measured),
            Input::Correction(origin) => self.correct(*origin),
            Input::Measured(measurement) => {
                self.hear(measurement);
                self.walker.iter_mut().for_each(|walker| walker.sense(measurement));
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::ReleaseLook => self.look_target.release(),
            Command::ReleaseAim => self.aim_target.release(),
            Command::ReleaseHand(side) => {
                self.hands[side as usize].iter_mut().for_each(hands::Hand::release);
            }
            Command::ReleaseGoal => {
                self.played_goal = None;
                let walker = self.walker.iter_mut().filter(|walker| walker.has_own_goal());
                walker.for_each(Walker::drop_goal);
            }
            Command::AimArm(arm) => self.aim.iter_mut().for_each(|aim| aim.arm = arm),
            Command::LookWeight(weight) => self.look.iter_mut().for_each(|it| it.weight = weight),
            Command::AimWeight(weight) => self.aim.iter_mut().for_each(|it| it.weight = weight),
            Command::Recenter => self.recenter.requested = true,
            Command::AutoRecenter(automatic) => self.recenter.set_automatic(automatic),
            Command::Idle(enabled) => self.idle.enabled = enabled,
            Command::Blink => self.lids.blink(),
            Command::HitGain(gain) => self.hits.gain = gain,
            Command::WalkOnUnseen(allowed) => {
                self.walker.iter_mut().for_each(|walker| walker.walk_on_unseen(allowed));
            }
            Command::EmergencyStop => self.emergency_stop(),
            Command::ReleaseStop => self.release_stop(),
            Command::TerrainSensor => {
                self.walker.iter_mut().for_each(|walker| walker.expect_terrain());
            }
            Command::ImuSensor => self.hear_imu(),
            Command::AwaitRoutes => self.frame.status.awaits_routes = true,
        }
    }
}
