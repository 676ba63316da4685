//! A scenario's timed events, and playing them as messages.

use super::sequence_events::{Bookings, OrName, SetSpeed};
use super::{Number, ground_pose, seconds_to_nanos};
use crate::pipeline::{CONTROLS, Incoming, Value, choose};
use crate::wire::{
    Header, Impact, PointStamped, Pose, PoseArray, PoseStamped, Quaternion, SECOND, Twist,
    in_seconds,
};
use itertools::Itertools;
use limber_core::error::within;
use limber_core::math::{Quat, Vec3, iso, yaw_rotation};
use limber_core::rig::settings::HitSettings;
use limber_core::sequence::{
    ClipEntry, Edit, Named, Order, Play, Removal, Selection, SequenceEntry,
};
use limber_core::speech::Utterance;
use limber_core::{Command, Side};
use limber_io::script::{Import, ScriptFile};
use limber_io::yaml::Both;
use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

/// In N·s: a firm shove.
const DEFAULT_STRENGTH: f64 = 20.0;

/// One entry of `events`, as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    at: Number,
    until: Option<Number>,
    pub frame: Option<String>,
    look: Option<Vec<Number>>,
    aim: Option<Vec<Number>>,
    left_hand: Option<Vec<Number>>,
    right_hand: Option<Vec<Number>>,
    look_path: Option<Vec<Vec<Number>>>,
    aim_path: Option<Vec<Vec<Number>>>,
    left_hand_path: Option<Vec<Vec<Number>>>,
    right_hand_path: Option<Vec<Vec<Number>>>,
    faces: Option<Vec<Vec<Number>>>,
    pub say: Option<PathBuf>,
    velocity: Option<Vec<Number>>,
    goal: Option<Vec<Number>>,
    impact: Option<Vec<Number>>,
    strength: Option<Number>,
    release: Option<Release>,
    pub hits: Option<HitSettings>,
    publish: Option<Incoming>,
    load: Option<PathBuf>,
    clips: Option<Named<Both<Import, ClipEntry>>>,
    sequences: Option<Named<SequenceEntry>>,
    set_element: Option<Edit>,
    remove: Option<OrName<Removal>>,
    stop: Option<OrName<Selection>>,
    pause: Option<OrName<Selection>>,
    play: Option<OrName<Play>>,
    resume: Option<OrName<Selection>>,
    set_speed: Option<SetSpeed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Release {
    Look,
    Aim,
    Both,
    LeftHand,
    RightHand,
    Hands,
}

/// Those keys of an event that are [`CONTROLS`].
pub struct Commands(Vec<Command>);

impl<'de> Deserialize<'de> for Commands {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| CONTROLS.iter().map(|c| c.0).collect());
        deserializer.deserialize_struct("", &KEYS, Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Commands {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("keys and values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut given = [None; CONTROLS.len()];
        while let Some(key) = map.next_key::<String>()? {
            let Some(index) = CONTROLS.iter().position(|control| control.0 == key) else {
                continue;
            };
            given[index] = match CONTROLS[index].1 {
                Value::Request(command) => {
                    (map.next_value::<Option<bool>>()? == Some(true)).then_some(command)
                }
                Value::Switch(command, _) => map.next_value::<Option<_>>()?.map(command),
                Value::Choice(choices, _) => {
                    let chosen = map.next_value::<Option<String>>()?.map(|it| choose(choices, &it));
                    chosen.transpose().map_err(|why| de::Error::custom(format!("`{key}` {why}")))?
                }
                Value::Factor(command, most) => {
                    let value =
                        map.next_value::<Option<_>>()?.map(|it| within(&key, it, 0.0..=most));
                    value.transpose().map_err(de::Error::custom)?.map(command)
                }
            };
        }
        Ok(Self(given.into_iter().flatten().collect()))
    }
}

/// What a scenario sends on a tick.
#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "most are messages")]
pub enum Action {
    Message(Incoming),
    Command(Command),
    Hits(Box<HitSettings>),
    /// So many seconds into it.
    Say(Arc<Utterance>, f64),
}

/// Times are nanoseconds from the scenario's start.
#[derive(Debug)]
pub struct Event {
    pub at: i64,
    until: i64,
    once: Vec<Action>,
    /// Sent on every tick from `at` to `until`.
    held: Vec<Held>,
}

/// Puts a point on a target's topic.
type Target = fn(PointStamped) -> Incoming;
const LEFT_HAND: Target = |point| Incoming::LeftHandTarget(any_way(point));
const RIGHT_HAND: Target = |point| Incoming::RightHandTarget(any_way(point));

fn any_way(PointStamped { header, point }: PointStamped) -> PoseStamped {
    let orientation = Quaternion { x: 0.0, y: 0.0, z: 0.0, w: 0.0 };
    PoseStamped { header, pose: Pose { position: point, orientation } }
}

#[derive(Debug)]
enum Held {
    Velocity(Twist),
    Faces(PoseArray),
    Speech(Arc<Utterance>),
    Path { topic: Target, header: Header, points: Vec<Vec3> },
}

impl Entry {
    /// Books its orders for sequences. `check` has passed, and errors have their file and line.
    pub fn book(&self, at: i64, line: usize, bookings: &mut Bookings) -> Result<(), String> {
        self.load.iter().try_for_each(|file| bookings.load(at, line, file))?;
        self.script().map_or(Ok(()), |script| bookings.import(at, line, script))?;
        self.orders().for_each(|order| bookings.add(at, line, order));
        Ok(())
    }

    fn script(&self) -> Option<ScriptFile> {
        (self.clips.is_some() || self.sequences.is_some()).then(|| ScriptFile {
            clips: self.clips.clone().unwrap_or_default(),
            sequences: self.sequences.clone().unwrap_or_default(),
            ..ScriptFile::default()
        })
    }

    fn orders(&self) -> impl Iterator<Item = Order> {
        let orders = [
            self.set_element.clone().map(|edit| Order::Edit(Box::new(edit))),
            self.stop.clone().map(|players| Order::Stop(players.0)),
            self.remove.clone().map(|removal| Order::Remove(removal.0)),
            self.pause.clone().map(|players| Order::Pause(players.0)),
            self.play.clone().map(|play| Order::Play(play.0)),
            self.resume.clone().map(|players| Order::Resume(players.0)),
            self.set_speed.clone().map(Order::from),
        ];
        orders.into_iter().flatten()
    }

    pub fn check(&self, Commands(commands): Commands) -> Result<Event, String> {
        let at = seconds_to_nanos("at", self.at.0)?;
        let header = Header::new(0, self.frame.as_deref().unwrap_or_default());
        let releases = self.release.iter().flat_map(|which| match which {
            Release::Look => &[Command::ReleaseLook][..],
            Release::Aim => &[Command::ReleaseAim],
            Release::Both => &[Command::ReleaseLook, Command::ReleaseAim],
            Release::LeftHand => &[Command::ReleaseHand(Side::Left)],
            Release::RightHand => &[Command::ReleaseHand(Side::Right)],
            Release::Hands => {
                &[Command::ReleaseHand(Side::Left), Command::ReleaseHand(Side::Right)]
            }
        });
        let mut once: Vec<_> = releases.copied().chain(commands).map(Action::Command).collect();
        once.extend(self.hits.clone().map(|hits| Action::Hits(hits.into())));
        once.extend(self.messages(&header)?.into_iter().map(Action::Message));
        let held = self.held(&header)?;
        let until = match self.until {
            None if held.is_empty() => at,
            None => return Err("`velocity`, `faces` and paths need `until`".into()),
            Some(_) if held.is_empty() => {
                return Err("`until` goes with `velocity`, `faces` or a path; \
                            a target holds until a later event replaces or releases it"
                    .into());
            }
            Some(until) if until.0 <= self.at.0 => {
                let (at, until) = (self.at.0, until.0);
                return Err(format!("`until` ({until}) must be later than `at` ({at})"));
            }
            Some(until) => seconds_to_nanos("until", until.0)?,
        };
        let books =
            self.load.is_some() || self.script().is_some() || self.orders().next().is_some();
        if once.is_empty() && held.is_empty() && !books && self.say.is_none() {
            return Err("this event does nothing: add `look`, `aim`, `velocity` or the like".into());
        }
        Ok(Event { at, until, once, held })
    }

    fn messages(&self, header: &Header) -> Result<Vec<Incoming>, String> {
        let mut messages = Vec::from_iter(self.publish.clone());
        let targets: [(_, _, Target); 2] =
            [("look", &self.look, Incoming::LookPoint), ("aim", &self.aim, Incoming::AimPoint)];
        for (key, numbers, topic) in targets {
            let Some(numbers) = numbers else { continue };
            let point = point(key, numbers)?.into();
            messages.push(topic(PointStamped { header: header.clone(), point }));
        }
        let hands = [
            ("left_hand", &self.left_hand, Incoming::LeftHandTarget as fn(_) -> _),
            ("right_hand", &self.right_hand, Incoming::RightHandTarget),
        ];
        for (key, numbers, topic) in hands {
            let Some(numbers) = numbers else { continue };
            let (Some((place, turn)), 3 | 6) = (numbers.split_at_checked(3), numbers.len()) else {
                return Err(format!("`{key}` takes [x, y, z], or [x, y, z, roll, pitch, yaw]"));
            };
            let mut hand =
                any_way(PointStamped { header: header.clone(), point: point(key, place)?.into() });
            if let [roll, pitch, yaw] = turn {
                hand.pose.orientation = Quat::from_euler_angles(roll.0, pitch.0, yaw.0).into();
            }
            messages.push(topic(hand));
        }
        if let Some(goal) = &self.goal {
            let goal = ground_pose("goal", goal)?;
            let pose = iso(goal.point, yaw_rotation(goal.yaw)).into();
            messages.push(Incoming::GoalPose(PoseStamped { header: header.clone(), pose }));
        }
        match (&self.impact, self.strength.map_or(DEFAULT_STRENGTH, |strength| strength.0)) {
            (Some(_), ..0.0) => return Err("`strength` must not be negative".into()),
            (Some(source), strength) => {
                let (header, source) = (header.clone(), point("impact", source)?.into());
                let impact = Impact { header, source, strength, link: String::new() };
                messages.push(Incoming::Impact(impact));
            }
            (None, _) if self.strength.is_some() => {
                return Err("`strength` goes with `impact`".into());
            }
            (None, _) => {}
        }
        Ok(messages)
    }

    fn held(&self, header: &Header) -> Result<Vec<Held>, String> {
        let mut held = Vec::new();
        if let Some(velocity) = &self.velocity {
            let [Number(x), Number(y), Number(yaw_rate)] = velocity[..] else {
                return Err("`velocity` takes three numbers: [forward, left, yaw rate]".into());
            };
            let (linear, angular) = (Vec3::new(x, y, 0.0).into(), (Vec3::z() * yaw_rate).into());
            held.push(Held::Velocity(Twist { linear, angular }));
        }
        if let Some(faces) = &self.faces {
            let face =
                |numbers: &Vec<Number>| Ok(iso(point("faces", numbers)?, Quat::identity()).into());
            let poses = faces.iter().map(face).collect::<Result<_, String>>()?;
            held.push(Held::Faces(PoseArray { header: header.clone(), poses }));
        }
        let paths: [(_, _, Target); 4] = [
            ("look_path", &self.look_path, Incoming::LookPoint),
            ("aim_path", &self.aim_path, Incoming::AimPoint),
            ("left_hand_path", &self.left_hand_path, LEFT_HAND),
            ("right_hand_path", &self.right_hand_path, RIGHT_HAND),
        ];
        for (key, path, topic) in paths {
            let Some(path) = path else { continue };
            if path.is_empty() {
                return Err(format!("`{key}` needs at least one point"));
            }
            let points = path.iter().map(|numbers| point(key, numbers)).try_collect()?;
            held.push(Held::Path { topic, header: header.clone(), points });
        }
        Ok(held)
    }
}

pub fn point(key: &str, numbers: &[Number]) -> Result<Vec3, String> {
    match numbers {
        [x, y, z] => Ok(Vec3::new(x.0, y.0, z.0)),
        _ => Err(format!("`{key}` takes three numbers, [x, y, z], not {}", numbers.len())),
    }
}

pub struct Timeline {
    /// The next to begin is last.
    waiting: Vec<Event>,
    running: Vec<Event>,
}

impl Timeline {
    /// Events at one time keep their order.
    pub fn new(mut events: Vec<Event>) -> Self {
        events.sort_by_key(|event| event.at);
        events.reverse();
        Self { waiting: events, running: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// What is due on the tick at `time`. Spans that end come first, so that what follows them wins.
    pub fn advance(&mut self, time: i64) -> Vec<Action> {
        let mut actions = Vec::new();
        for ended in self.running.extract_if(.., |event| event.until <= time) {
            actions.extend(ended.held_at(time));
        }
        actions.extend(self.running.iter().flat_map(|event| event.held_at(time)));
        while let Some(mut event) = self.waiting.pop_if(|event| event.at <= time) {
            actions.append(&mut event.once);
            actions.extend(event.held_at(time));
            if event.until > time {
                self.running.push(event);
            }
        }
        actions
    }
}

impl Event {
    pub fn speech(at: i64, utterance: Arc<Utterance>) -> Self {
        let until = at + (utterance.seconds() * SECOND as f64) as i64;
        Self { at, until, once: Vec::new(), held: vec![Held::Speech(utterance)] }
    }

    fn held_at(&self, time: i64) -> impl Iterator<Item = Action> {
        let progress = ((time - self.at) as f64 / (self.until - self.at).max(1) as f64).min(1.0);
        self.held.iter().map(move |held| {
            Action::Message(match held {
                Held::Velocity(_) if time >= self.until => Incoming::CmdVel(Twist::default()),
                Held::Velocity(twist) => Incoming::CmdVel(*twist),
                Held::Faces(faces) => Incoming::Faces(faces.clone()),
                Held::Speech(it) => return Action::Say(it.clone(), in_seconds(time - self.at)),
                Held::Path { topic, header, points } => topic(PointStamped {
                    header: header.clone(),
                    point: along(points, progress).into(),
                }),
            })
        })
    }
}

/// A Catmull-Rom curve that passes through the points at even times; through two, a straight line.
fn along(points: &[Vec3], progress: f64) -> Vec3 {
    let last = points.len() - 1;
    let index = (progress * last as f64) as usize;
    if index >= last {
        return points[last];
    }
    let slope = |at: usize| {
        let (before, after) = (at.saturating_sub(1), (at + 1).min(last));
        (points[after] - points[before]) / (after - before) as f64
    };
    let t = progress * last as f64 - index as f64;
    let chord = points[index + 1] - points[index];
    let bulge = (slope(index) - chord) * (1.0 - t) - (slope(index + 1) - chord) * t;
    points[index] + chord * t + bulge * t * (1.0 - t)
}
