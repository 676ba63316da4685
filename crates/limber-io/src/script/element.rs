//! The words of a sequence's element, which are also those of a scenario's event.

use super::Allowance;
use super::controls::Commands;
use super::players::{OrName, Stop};
use crate::audio::rhubarb;
use itertools::Itertools;
use limber_core::math::{Quat, Vec3};
use limber_core::rig::settings::HitSettings;
use limber_core::sequence::{Action, Deed, ElementEntry, Loops, Order, Play, Pointer, Selection};
use limber_core::{Command, Error, GroundPose, Side};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The largest magnitude of any number that a person gives.
pub const MAX_NUMBER: f64 = 1e9;
/// In N·s: a firm shove.
const DEFAULT_STRENGTH: f64 = 20.0;
/// In one element or message.
pub const MAX_FACES: usize = 100;

/// One map, whose keys these three share out.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename = "Both")]
pub struct Element(Commands, Box<Words>, ElementEntry);

type Numbers = Vec<Number>;

#[derive(Debug, Clone, Deserialize)]
struct Words {
    at: Option<Number>,
    start: Option<f64>,
    until: Option<Number>,
    frame: Option<String>,
    look: Option<Numbers>,
    aim: Option<Numbers>,
    left_hand: Option<Numbers>,
    right_hand: Option<Numbers>,
    look_path: Option<Vec<Numbers>>,
    aim_path: Option<Vec<Numbers>>,
    left_hand_path: Option<Vec<Numbers>>,
    right_hand_path: Option<Vec<Numbers>>,
    faces: Option<Vec<Numbers>>,
    voice_source: Option<Numbers>,
    velocity: Option<Numbers>,
    goal: Option<Numbers>,
    impact: Option<Numbers>,
    strength: Option<Number>,
    release: Option<Release>,
    hits: Option<HitSettings>,
    sound: Option<PathBuf>,
    say: Option<PathBuf>,
    mouth_cues: Option<PathBuf>,
    stop: Option<Stop>,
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

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct SetSpeed {
    #[serde(default)]
    player: String,
    #[serde(default)]
    group: String,
    #[serde(default)]
    sequence: String,
    speed: f64,
}

impl Element {
    /// One that only says that file.
    pub fn say(file: &Path, mouth_cues: Option<&Path>) -> Result<ElementEntry, Error> {
        let sounds = vec![Allowance::default().speech(file, mouth_cues)?];
        Ok(ElementEntry { sounds, ..ElementEntry::default() })
    }

    /// An event must say when it begins, and a `stop` in quotes there is a name even if it looks like a number.
    pub fn into_event(mut self) -> Result<Self, Error> {
        if let Some(Stop::Quoted(sequence, _)) = &self.1.stop {
            let players = Selection { sequence: sequence.clone(), ..Selection::default() };
            self.1.stop = Some(Stop::Players(players));
        }
        let has_time = self.1.at.is_some() || self.1.start.is_some();
        has_time.then_some(self).ok_or("this event needs `at`: the seconds from the start".into())
    }

    /// Reads the files that it names, which are relative to `folder`.
    pub fn import(self, folder: &Path, allowance: &mut Allowance) -> Result<ElementEntry, Error> {
        let Self(Commands(commands), mut words, mut entry) = self;
        entry.sounds.clear();
        if let Some(file) = &words.sound {
            entry.sounds.push(allowance.sound(&folder.join(file))?);
        }
        match (&words.say, words.mouth_cues.as_ref().map(|cues| folder.join(cues))) {
            (Some(file), Some(_)) if rhubarb::is_one(file) => {
                return Err("with `mouth_cues`, `say` names the recording".into());
            }
            (Some(file), cues) => {
                entry.sounds.push(allowance.speech(&folder.join(file), cues.as_deref())?)
            }
            (None, Some(_)) => return Err("`mouth_cues` goes with `say`".into()),
            (None, None) => {}
        }
        if let Some(hits) = &mut words.hits {
            hits.load(&mut |file, clip| allowance.animation(&folder.join(file), clip))?;
        }
        let mut action = Action {
            deeds: words.deeds(commands)?,
            orders: words.orders(),
            hits: words.hits.take(),
            frame: String::new(),
        };
        words.time(&mut entry, action.deeds.iter().any(Deed::is_held))?;
        let is_empty = action == Action::default();
        action.frame = words.frame.unwrap_or_default();
        entry.action = (!is_empty).then(|| action.into());
        Ok(entry)
    }
}

impl Words {
    /// `at` and `until` are the same as `start` and `stop`.
    fn time(&self, entry: &mut ElementEntry, is_held: bool) -> Result<(), Error> {
        let stop = if let Some(Stop::At(stop) | Stop::Quoted(_, stop)) = self.stop {
            Some(stop)
        } else {
            None
        };
        if self.at.is_some() && self.start.is_some() || self.until.is_some() && stop.is_some() {
            return Err(
                "`at` and `until` are the same as `start` and `stop`; give one of each".into()
            );
        }
        entry.start = self.at.map(|at| at.0).or(self.start).unwrap_or(0.0);
        entry.stop = self.until.map(|until| until.0).or(stop);
        let lasts = is_held
            || entry.needs_player()
            || entry.cue.is_some()
            || entry.loops != Loops::default();
        match entry.stop {
            None if is_held => {
                Err("`velocity`, `faces`, `voice_source` and paths need `until`".into())
            }
            Some(_) if !lasts => {
                Err("`until` goes with what takes time, such as `velocity`, `faces` or a path; \
                 a target holds until a later one replaces or releases it"
                    .into())
            }
            Some(until) if until <= entry.start && (is_held || self.until.is_some()) => {
                Err(format!("`until` ({until}) must be later than `at` ({})", entry.start).into())
            }
            _ => Ok(()),
        }
    }

    fn orders(&self) -> Vec<Order> {
        let orders = [
            if let Some(Stop::Players(players)) = self.stop.clone() {
                Some(Order::Stop(players))
            } else {
                None
            },
            self.pause.clone().map(|players| Order::Pause(players.0)),
            self.play.clone().map(|play| Order::Play(play.0)),
            self.resume.clone().map(|players| Order::Resume(players.0)),
            self.set_speed.clone().map(|SetSpeed { player, group, sequence, speed }| {
                Order::SetSpeed(Selection { player, group, sequence }, speed)
            }),
        ];
        orders.into_iter().flatten().collect()
    }

    fn deeds(&self, commands: Vec<Command>) -> Result<Vec<Deed>, String> {
        let [left, right] = [Side::Left, Side::Right].map(Command::ReleaseHand);
        let releases = self.release.into_iter().flat_map(|which| match which {
            Release::Look => vec![Command::ReleaseLook],
            Release::Aim => vec![Command::ReleaseAim],
            Release::Both => vec![Command::ReleaseLook, Command::ReleaseAim],
            Release::LeftHand => vec![left],
            Release::RightHand => vec![right],
            Release::Hands => vec![left, right],
        });
        let mut deeds = Vec::from_iter(releases.chain(commands).map(Deed::Command));
        let targets = [
            ("look", Pointer::Look, &self.look, &self.look_path),
            ("aim", Pointer::Aim, &self.aim, &self.aim_path),
            ("left_hand", Pointer::Hand(Side::Left), &self.left_hand, &self.left_hand_path),
            ("right_hand", Pointer::Hand(Side::Right), &self.right_hand, &self.right_hand_path),
        ];
        for (key, pointer, numbers, _) in targets {
            deeds.push(match (pointer, numbers.as_deref()) {
                (_, None) => continue,
                (Pointer::Hand(_), Some([x, y, z, roll, pitch, yaw])) => {
                    let rotation = Quat::from_euler_angles(roll.0, pitch.0, yaw.0);
                    Deed::Place(pointer, Vec3::new(x.0, y.0, z.0), Some(rotation))
                }
                (Pointer::Hand(_), Some(numbers)) if numbers.len() != 3 => {
                    return Err(format!("`{key}` takes [x, y, z], or [x, y, z, roll, pitch, yaw]"));
                }
                (_, Some(numbers)) => Deed::Place(pointer, point(key, numbers)?, None),
            });
        }
        if let Some(goal) = &self.goal {
            deeds.push(Deed::Goal(ground_pose("goal", goal)?));
        }
        match (&self.impact, self.strength.map_or(DEFAULT_STRENGTH, |strength| strength.0)) {
            (Some(_), ..0.0) => return Err("`strength` must not be negative".into()),
            (Some(source), strength) => {
                deeds.push(Deed::Impact(point("impact", source)?, strength))
            }
            (None, _) if self.strength.is_some() => {
                return Err("`strength` goes with `impact`".into());
            }
            (None, _) => {}
        }
        match self.velocity.as_deref() {
            Some([x, y, yaw_rate]) => deeds.push(Deed::Velocity([x.0, y.0, yaw_rate.0].into())),
            Some(_) => {
                return Err("`velocity` takes three numbers: [forward, left, yaw rate]".into());
            }
            None => {}
        }
        if self.faces.as_ref().is_some_and(|faces| faces.len() > MAX_FACES) {
            return Err(format!("`faces` is past the limit of {MAX_FACES}; give the nearest"));
        }
        for face in self.faces.iter().flatten() {
            deeds.push(Deed::Face(point("faces", face)?));
        }
        if let Some(source) = &self.voice_source {
            deeds.push(Deed::Speaker(point("voice_source", source)?));
        }
        for (key, pointer, _, path) in targets {
            let Some(path) = path else { continue };
            let key = format!("{key}_path");
            if path.is_empty() {
                return Err(format!("`{key}` needs at least one point"));
            }
            deeds.push(Deed::Path(pointer, path.iter().map(|it| point(&key, it)).try_collect()?));
        }
        Ok(deeds)
    }
}

/// Within ±[`MAX_NUMBER`].
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Number(pub f64);

impl TryFrom<f64> for Number {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let number = (value.abs() <= MAX_NUMBER).then_some(Self(value));
        number.ok_or_else(|| format!("{value:?} is not a number within ±{MAX_NUMBER:e}"))
    }
}

pub fn point(key: &str, numbers: &[Number]) -> Result<Vec3, String> {
    match numbers {
        [x, y, z] => Ok(Vec3::new(x.0, y.0, z.0)),
        _ => Err(format!("`{key}` takes three numbers, [x, y, z], not {}", numbers.len())),
    }
}

pub fn ground_pose(key: &str, numbers: &[Number]) -> Result<GroundPose, String> {
    match numbers {
        [x, y, z, yaw] => Ok([x.0, y.0, z.0, yaw.0].into()),
        _ => Err(format!("`{key}` takes four numbers, [x, y, z, yaw], not {}", numbers.len())),
    }
}
