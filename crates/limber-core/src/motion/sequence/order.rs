//! Requests, on their way to the control thread, and its answers.

use super::Name;
use super::script::{ElementEntry, Loops, Script, SequenceEntry};
use super::track::Repertoire;
use crate::error::{Error, Located};
use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The most that there can be at once.
pub const MAX_PLAYERS: usize = 128;
/// The same.
pub const MAX_PAUSED_GROUPS: usize = 64;

/// The sequence and the player that speak outside any show.
pub const SAY: &str = "_say";

/// One request. It names no file, so the same orders always give the same instructions.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Adds clips and sequences, and replaces those of the same names.
    Load(Script),
    Edit(Box<Edit>),
    Remove(Removal),
    Play(Play),
    Stop(Selection),
    Pause(Selection),
    Resume(Selection),
    SetSpeed(Selection, f64),
    List,
}

impl Order {
    /// Plays one element at once, as a sequence and a player of that `name`, which replace any others. One that
    /// speaks is [`SAY`] whatever the name, so that it cuts the last short.
    pub fn perform(name: &str, element: Located<ElementEntry>) -> [Self; 2] {
        let speaks = element.1.sounds.iter().any(|sound| sound.speech.is_some());
        let name = if speaks { SAY } else { name }.to_owned();
        let entry =
            Located(element.0, SequenceEntry { elements: vec![element], ..Default::default() });
        let script = Script { sequences: [(name.clone(), entry)].into(), ..Script::default() };
        [
            Self::Load(script),
            Self::Play(Play { sequence: name.clone(), player: name, ..Play::default() }),
        ]
    }
}

/// Adds an element, or replaces the one of the same name.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub sequence: String,
    pub element: Located<ElementEntry>,
}

/// Removes a sequence, or one of its elements.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Removal {
    /// Failing that, a clip.
    pub sequence: String,
    /// Empty for all of it.
    pub element: String,
}

/// Starts a player.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Play {
    /// Failing that, a clip.
    pub sequence: String,
    /// Replaces the player of this name. Left empty, a name is made up.
    pub player: String,
    pub group: String,
    pub speed: Option<f64>,
    /// Seconds into the sequence.
    pub offset: f64,
    /// In place of the sequence's own.
    pub loops: Option<Loops>,
    pub paused: bool,
    /// Stay in the last pose until stopped.
    pub hold: bool,
    /// Seconds before its clock starts, at the least.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<f64>,
}

/// The players that match every field that is not empty.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub player: String,
    pub group: String,
    pub sequence: String,
}

/// A checked order, for the controller. Cloning it does not allocate.
#[derive(Debug, Clone)]
pub struct Instruction {
    /// With the names that were made up for it.
    pub order: Arc<Order>,
    pub receipt: Arc<Receipt>,
    /// Everything that can be played once the order is carried out.
    pub(super) repertoire: Arc<Repertoire>,
}

/// What came of an order. The control thread fills in the cells; poll them, and never wait on one.
#[derive(Debug, Default)]
pub struct Receipt {
    pub warnings: Vec<Error>,
    /// How many players the order started or matched.
    pub outcome: OnceLock<Result<usize, Refusal>>,
    /// The [number](PlayerReport::number) of the player that it started. It is filled in before the outcome.
    pub player: OnceLock<u64>,
    /// Only for [`Order::List`]. It is filled in before the outcome.
    pub player_list: Option<Box<OnceLock<PlayerList>>>,
}

/// Why the controller could not carry out a sound order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("there are {MAX_PLAYERS} players already; stop one")]
    TooManyPlayers,
    #[error("{MAX_PAUSED_GROUPS} groups are paused already; resume one")]
    TooManyGroups,
}

/// The answer to [`Order::List`].
#[derive(Debug, Clone)]
pub struct PlayerList {
    /// [That of the frame](crate::Frame::age) which it is true of.
    pub age: i64,
    /// In the order in which they were started.
    pub players: ArrayVec<PlayerReport, MAX_PLAYERS>,
    pub paused_groups: ArrayVec<Name, MAX_PAUSED_GROUPS>,
    /// The numbers of the last players that came to their own end.
    pub finished: ArrayVec<u64, MAX_PLAYERS>,
}

/// One player, at the time of a [`PlayerList`].
#[derive(Debug, Clone, Copy)]
pub struct PlayerReport {
    /// Counts players from 1. One that replaces another of its name has a new number.
    pub number: u64,
    pub name: Name,
    pub sequence: Name,
    pub group: Name,
    /// "approaching", "playing", "paused", "holding" or "ending".
    pub state: &'static str,
    /// Nanoseconds on its own clock, over all loops.
    pub time: i64,
    /// The same of its end; `i64::MAX` if it has none.
    pub end: i64,
    pub loops_done: i64,
    pub speed: f64,
}
