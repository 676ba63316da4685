//! What the node and replay share: messages in, `Input`s out; `Frame`s in, messages out.
//!
//! | Type | Thread |
//! |---|---|
//! | [`Pipeline`] | shared by all but the control thread; its one lock is held for microseconds |
//! | [`CloudMapper`] | the one that maps |
//! | [`Outputs`] | the one that publishes |

mod boom;
mod clouds;
mod contacts;
mod drop_counters;
mod edge;
mod health;
mod history;
mod inputs;
mod joints;
pub mod links;
mod measurements;
mod messages;
mod names;
mod odometry;
mod outputs;
mod people;
mod speech;
mod table;
mod targets;
#[cfg(test)]
mod tests;
mod tf;
pub mod topics;
mod wrench;

pub use boom::*;
pub use clouds::*;
pub use drop_counters::*;
pub use health::{LEGS_CLIPPED, canceller};
pub use inputs::{Decoded, Heard, Incoming, Topic, keeps_latest};
#[cfg(feature = "ros")]
pub use joints::{Linkages, named_positions};
pub use names::{FrameNames, ODOM};
pub use outputs::*;
#[cfg(feature = "ros")]
pub use table::Visit;

use crate::wire::{DiagnosticArray, DiagnosticStatus, Header, Imu, JointState, TfMessage, Vector3};
use contacts::Touches;
use health::{Motion, NO_FLOOR, Sight};
use history::{History, on_our_clock};
use limber_core::math::Vec3;
use limber_core::{Command, Frame, Input, Rig};
use measurements::Measurements;
use parking_lot::Mutex;
use std::sync::Arc;
use targets::Targets;
use tf::{MAX_FRAMES, TfBuffer};
use wrench::ForceSensors;

pub const STOP_TOPIC_SAID_SO: &str = "the emergency_stop topic said so";

/// Past any map's coordinates, and far short of where their squares overflow.
const MAX_MAGNITUDE: f64 = 1e12;
/// Seconds for which the force of a hit is taken to act.
const HIT_DURATION: f64 = 0.1;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Replaces the frame in every cloud's header.
    pub cloud_frame: Option<String>,
    pub names: FrameNames,
    /// Logs problems as they happen, throttled. They are counted either way.
    pub warn: bool,
}

pub struct Pipeline {
    rig: Arc<Rig>,
    options: Options,
    state: Mutex<State>,
    /// Apart, since a long message takes milliseconds.
    speech: Mutex<speech::LiveSpeech>,
    map_watcher: std::sync::OnceLock<MapWatcher>,
}

#[derive(Debug, Clone, Copy)]
struct Arrival {
    now: i64,
    topic: Topic,
    has_plain_frames: bool,
}

/// What a message gives the controller at once.
type Taken = Result<Option<Input>, Rejection>;

struct State {
    tf: TfBuffer,
    drop_counters: DropCounters,
    targets: Targets,
    /// As of the last frame. What a sequence has replaced is followed no longer.
    played_targets: [u64; 5],
    /// See [`Pipeline::given`].
    given: [u64; 5],
    /// The last drop.
    refusal: Option<(Topic, String)>,
    forces: ForceSensors,
    touches: Touches,
    people: people::People,
    /// `None` unless the rig balances.
    measurements: Option<Measurements>,
    motion: Motion,
    sight: Sight,
    warned_of_link: bool,
    /// For the controller and for the log, until the lock is let go.
    inputs: Vec<Input>,
    warnings: Vec<String>,
}

impl Pipeline {
    /// `start` is the controller's frame before its first tick.
    pub fn new(rig: Arc<Rig>, start: &Frame, options: Options) -> Arc<Self> {
        let state = State {
            tf: TfBuffer::new(rig.clone(), options.names.clone(), History::new(start)),
            drop_counters: DropCounters::default(),
            targets: Targets::default(),
            played_targets: [0; 5],
            given: [0; 5],
            refusal: None,
            forces: ForceSensors::default(),
            touches: Touches::default(),
            people: Default::default(),
            measurements: Measurements::new(&rig),
            motion: Motion::default(),
            sight: Sight::default(),
            warned_of_link: false,
            inputs: Vec::new(),
            warnings: Vec::new(),
        };
        let (speech, map_watcher) = Default::default();
        Arc::new(Self { rig, options, state: Mutex::new(state), speech, map_watcher })
    }

    pub fn names(&self) -> &FrameNames {
        &self.options.names
    }

    pub fn outputs(&self) -> Outputs {
        Outputs::with_names(self.rig.clone(), self.names().clone())
    }

    /// Call it with every frame: it is how the robot's links become frames. When the stamps jump back,
    /// the poses and moving transforms from before the jump are forgotten. Returns whether a sequence
    /// has just played an emergency stop, which only the controller has heard.
    pub fn record(&self, frame: &Frame) -> bool {
        let (mut jumped, mut is_stop) = (false, false);
        self.change(|state| {
            jumped = state.tf.history.record(frame);
            jumped.then(|| state.tf.forget_moving());
            let played = frame.status.played_targets.iter().zip(&mut state.played_targets);
            for (index, (count, known)) in played.enumerate() {
                if std::mem::replace(known, *count) < *count {
                    state.targets.forget(Command::RELEASES[index]);
                    state.given[index] += 1;
                }
            }
            is_stop = frame.status.played_stops > state.motion.status.played_stops;
            state.motion.observe(frame, &mut state.warnings);
        });
        jumped.then(|| self.speech.lock().forget());
        is_stop
    }

    /// Forgets the world and the robot's past. `start` is the new controller's frame.
    pub fn restart(&self, start: &Frame) {
        self.speech.lock().forget();
        let state = &mut *self.state.lock();
        state.tf.restart(History::new(start));
        (state.targets, state.forces, state.touches) = Default::default();
        state.measurements = Measurements::new(&self.rig);
        state.sight.floor_seen = None;
    }

    /// `None` before the first frame, and after a restart.
    pub fn last_tick(&self) -> Option<i64> {
        let history = &self.state.lock().tf.history;
        history.has_begun().then(|| history.latest().stamp)
    }

    /// What the controller is to be told, in order; nothing for a message that is dropped, or that waits
    /// for its transform. `now` is on the clock that stamps the frames.
    pub fn accept(&self, now: i64, message: &Incoming) -> Vec<Input> {
        self.ask(now, message).0
    }

    /// The same, and why the message is dropped, if it is.
    pub fn ask(&self, now: i64, message: &Incoming) -> (Vec<Input>, Option<String>) {
        self.take(Arrival { now, topic: message.topic(), has_plain_frames: false }, message)
    }

    /// A scenario calls the robot's own frames by their plain names, whatever they are called on TF.
    pub fn accept_scripted(&self, now: i64, message: &Incoming) -> Vec<Input> {
        self.take(Arrival { now, topic: message.topic(), has_plain_frames: true }, message).0
    }

    fn take(&self, at: Arrival, message: &Incoming) -> (Vec<Input>, Option<String>) {
        let mut refusal = None;
        let inputs = self.change(|state| {
            state.refusal = None;
            state.drop_counters.receive(at.now, at.topic);
            match message.take(state, at) {
                Ok(input) => state.inputs.extend(input),
                Err(why) => state.reject(at.now, at.topic, why),
            }
            refusal = state.refusal.take().filter(|it| it.0 == at.topic).map(|it| it.1);
        });
        (inputs, refusal)
    }

    /// Grows whenever a message or a sequence gives anew the target or the goal that `release` ends.
    pub fn given(&self, release: Command) -> u64 {
        self.state.lock().given(release).map_or(0, |count| *count)
    }

    /// `name` is that of its topic.
    pub fn hear(&self, now: i64, name: &str, heard: Heard) {
        let (topic, outcome) = match heard {
            Heard::Speech(bytes) => {
                (Topic::Speech, self.speech.lock().hear(&self.rig, now, &bytes))
            }
            Heard::SpeechInfo(info) => {
                self.speech.lock().describe(info);
                (Topic::SpeechInfo, Ok(()))
            }
            Heard::Tracked => {
                self.state.lock().people.are_tracked = true;
                (Topic::Tracked, Ok(()))
            }
            Heard::Speaking(speaks) => {
                self.state.lock().people.hear(name, speaks);
                (Topic::Speaking, Ok(()))
            }
        };
        self.account(now, topic, outcome);
    }

    /// Call it once a tick. It gives the targets whose wait is over, those whose frame has moved, and the voices.
    pub fn due(&self, now: i64) -> Vec<Input> {
        let voice = self.speech.try_lock().and_then(|mut speech| speech.due(&self.rig, now));
        self.change(|state| {
            state.attend_targets(now);
            state.remind_of_speakers(now);
            state.inputs.extend(voice);
        })
    }

    /// Whether a target waits for its transform, or speech for its turn.
    pub fn has_waiting(&self) -> bool {
        let now = self.last_tick().unwrap_or(i64::MIN);
        self.speech.lock().is_queued(now) || self.state.lock().targets.are_waiting()
    }

    /// A command that ends a target or a stop must pass through here.
    pub fn command(&self, command: Command) -> Vec<Input> {
        self.change(|state| {
            match command {
                Command::EmergencyStop => return state.stop("it was commanded"),
                Command::ReleaseStop if state.motion.emergency.take().is_none() => {}
                Command::TerrainSensor => state.sight.has_sensor = true,
                _ => state.targets.forget(command),
            }
            state.inputs.push(Input::Command(command));
        })
    }

    /// An emergency stop. The first reason is the one that is kept.
    pub fn stop(&self, why: &str) -> Vec<Input> {
        self.change(|state| state.stop(why))
    }

    /// Why there is an emergency stop, if there is one.
    pub fn stopped(&self) -> Option<String> {
        self.state.lock().motion.emergency.clone()
    }

    /// For requests that would start a motion.
    pub fn may_move(&self) -> Result<(), String> {
        self.stopped().map_or(Ok(()), |why| {
            Err(format!("there is an emergency stop, since {why}; release it first (release_stop)"))
        })
    }

    /// A frame in `odom`, and whether localisation may still move it there.
    #[cfg(feature = "ros")]
    pub fn locate(&self, header: &Header) -> Result<(limber_core::Iso, bool), Rejection> {
        let placement = self.state.lock().tf.place(&header.frame_id, header.stamp.nanos())?;
        Ok((placement.frame_to_odom, placement.anchor.is_some()))
    }

    /// Where the gaze begins in `odom`, and its direction.
    #[cfg(feature = "ros-control")]
    pub fn gaze(&self) -> Option<(Vec3, Vec3)> {
        let ray = self.rig.anatomy.sight()?;
        let link_to_odom = self.state.lock().tf.latest_posture().link_to_odom(&self.rig, ray.link);
        Some((
            limber_core::math::transform_point(&link_to_odom, &ray.origin),
            link_to_odom.rotation * ray.direction,
        ))
    }

    /// Counts a message that was lost before it reached the pipeline.
    pub fn reject(&self, now: i64, topic: Topic, why: Rejection) {
        self.account::<()>(now, topic, Err(why));
    }

    pub fn drop_counters(&self) -> DropCounters {
        self.state.lock().drop_counters.clone()
    }

    /// Why a robot with legs has no ground to walk on, where that is its sensor's doing.
    pub fn terrain_problem(&self) -> Option<String> {
        let state = self.state.lock();
        self.rig.anatomy.legs.as_ref().and_then(|_| state.sight.problem(&state.motion))
    }

    /// Says why no cloud can come, unless one has.
    #[cfg(feature = "ros")]
    pub fn explain_missing_clouds(&self, why: &str) {
        let sight = &mut self.state.lock().sight;
        if sight.floor_seen.is_none() {
            sight.fault.get_or_insert_with(|| why.to_owned());
        }
    }

    /// Whether the legs have at any time been clipped for longer than a moment.
    pub fn legs_stayed_clipped(&self) -> bool {
        self.state.lock().motion.clipped_at.is_some()
    }

    /// The state of the inputs, the map and the motion. A caller may append its own.
    pub fn diagnostics(&self, now: i64) -> DiagnosticArray {
        let status = |name: &str, (level, message, values)| DiagnosticStatus {
            level,
            name: format!("limber: {name}"),
            message,
            hardware_id: self.rig.name.clone(),
            values,
        };
        let problem = self.terrain_problem();
        let state = self.state.lock();
        let (level, floor) = match (problem, state.sight.floor_seen) {
            (Some(problem), _) => (DiagnosticStatus::WARN, problem),
            (None, Some(_)) => (DiagnosticStatus::OK, "floor seen".into()),
            (None, None) => {
                (DiagnosticStatus::OK, "no clouds: the ground is taken to be flat".into())
            }
        };
        let status = vec![
            status("inputs", state.drop_counters.diagnostic(now)),
            status("terrain", (level, floor, Vec::new())),
            status("motion", state.motion.finding(now)),
        ];
        DiagnosticArray { header: Header::new(now, ""), status }
    }

    /// Returns the inputs that the change made, and logs its warnings with the lock let go.
    fn change(&self, change: impl FnOnce(&mut State)) -> Vec<Input> {
        let mut state = self.state.lock();
        change(&mut state);
        let (inputs, warnings) =
            (std::mem::take(&mut state.inputs), std::mem::take(&mut state.warnings));
        drop(state);
        for warning in warnings.iter().filter(|_| self.options.warn) {
            tracing::warn!("{warning}");
        }
        inputs
    }

    fn account<T>(&self, now: i64, topic: Topic, result: Result<T, Rejection>) -> Option<T> {
        self.change(|state| {
            state.drop_counters.receive(now, topic);
            let fault = result.as_ref().err();
            if topic == Topic::Terrain && fault.is_none_or(|why| why.reason != DropReason::Overrun)
            {
                state.sight.fault = fault.map(|why| {
                    format!("clouds are dropped ({}): {}", why.reason.name(), why.detail)
                });
            }
            fault.into_iter().for_each(|why| state.reject(now, topic, why.clone()));
        });
        result.ok()
    }

    fn set_floor_seen(&self, seen: bool) {
        self.change(|state| {
            if state.sight.floor_seen.replace(seen) != Some(false) && !seen {
                state.warnings.push(NO_FLOOR.into());
            }
        });
    }
}

impl State {
    fn reject(&mut self, now: i64, topic: Topic, why: Rejection) {
        self.refusal = Some((topic, why.detail.clone()));
        self.warnings.extend(self.drop_counters.reject(now, topic, why));
    }

    fn given(&mut self, release: Command) -> Option<&mut u64> {
        self.given.get_mut(Command::RELEASES.iter().position(|&it| it == release)?)
    }

    fn stop(&mut self, why: &str) {
        if self.motion.emergency.is_none() {
            self.motion.emergency = Some(why.to_owned());
            self.warnings.push(format!("emergency stop: {why}"));
        }
        // Every time, in case the controller was released by some other way.
        self.inputs.push(Input::Command(Command::EmergencyStop));
    }

    fn has_legs(&self) -> Result<(), Rejection> {
        let no_legs = || DropReason::NoLegs.because("this robot cannot walk");
        self.tf.rig.anatomy.legs.as_ref().map(drop).ok_or_else(no_legs)
    }

    fn hear_joints(&mut self, now: i64, message: &JointState) -> Option<Input> {
        let stamp = on_our_clock(message.header.stamp.nanos(), now);
        let mut positions = joints::named_positions(&self.tf.rig, message);
        self.tf.joints.hear(&self.tf.rig, now, stamp, &mut positions);
        self.measurements.as_mut()?.hear_joints(&self.tf.rig, (now, stamp), message, &positions)
    }

    fn hear_imu(&mut self, at: Arrival, imu: &Imu) -> Taken {
        self.measurements.as_mut().map_or(Ok(None), |it| it.hear_imu(&self.tf, at, imu))
    }
}

impl TfBuffer {
    fn hear(&mut self, now: i64, message: &TfMessage, is_static: bool) -> Taken {
        if message.transforms.len() > MAX_FRAMES {
            let detail = format!("it is past the limit of {MAX_FRAMES} transforms; split it");
            return Err(DropReason::BadValue.because(detail));
        }
        // One bad transform does not cost the others in its message.
        let mut outcome = Ok(());
        for transform in &message.transforms {
            outcome = self.insert(now, transform, is_static).and(outcome);
        }
        outcome.map(|()| self.correction())
    }
}

fn checked_point(point: Vector3) -> Result<Vec3, Rejection> {
    let Vector3 { x, y, z } = point;
    if [x, y, z].iter().all(|value| value.abs() <= MAX_MAGNITUDE) {
        return Ok(point.into());
    }
    let detail = format!("({x:?}, {y:?}, {z:?}) must be finite and within ±{MAX_MAGNITUDE:e}");
    Err(DropReason::BadValue.because(detail))
}
