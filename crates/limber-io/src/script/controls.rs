//! Every request and live setting, declared once. The keys of events and elements, the node's parameters and
//! services, and the manual's table all follow from it.

use itertools::Itertools;
use limber_core::error::within;
use limber_core::rig::settings::{AimArm, Settings};
use limber_core::{Command, Side};
use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use std::sync::LazyLock;

/// A name, its value, and a line for people.
pub type Control = (&'static str, Value, &'static str);

#[derive(Clone, Copy)]
pub enum Value {
    Request(Command),
    /// From 0 to this; at first 1.
    Factor(fn(f64) -> Command, f64),
    /// At first as the rig has it.
    Switch(fn(bool) -> Command, fn(&Settings) -> bool),
    /// One of these words; at first the rig's.
    Choice(Choices, fn(&Settings) -> Command),
}

pub type Choices = &'static [(&'static str, Command)];

/// In any letter case.
pub fn choose(choices: Choices, word: &str) -> Result<Command, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    let names = || choices.iter().map(|(name, _)| name).join(", ");
    found.map(|it| it.1).ok_or_else(|| format!("is `{word}`; it must be one of {}", names()))
}

/// Each is a key of events and elements, carried out in this order. In the node a request is a service,
/// and any other a parameter.
pub const CONTROLS: &[Control] = &[
    ("release_stop", Value::Request(Command::ReleaseStop), "End an emergency stop"),
    ("emergency_stop", Value::Request(Command::EmergencyStop), "Stop, until it is released"),
    (
        "release_look",
        Value::Request(Command::ReleaseLook),
        "Forget the look target, and ease to rest",
    ),
    ("release_aim", Value::Request(Command::ReleaseAim), "Forget the aim target, and ease to rest"),
    (
        "release_left_hand",
        Value::Request(Command::ReleaseHand(Side::Left)),
        "Forget that hand's target, and ease to rest",
    ),
    ("release_right_hand", Value::Request(Command::ReleaseHand(Side::Right)), "The same"),
    (
        "aim_arm",
        Value::Choice(
            &[
                ("default", Command::AimArm(AimArm::Default)),
                ("left", Command::AimArm(AimArm::Left)),
                ("right", Command::AimArm(AimArm::Right)),
                ("both", Command::AimArm(AimArm::Both)),
            ],
            |s| Command::AimArm(s.aim.arm),
        ),
        "What aims: `left`, `right`, `both` on a prop, or the rig's `default`",
    ),
    ("look_weight", Value::Factor(Command::LookWeight, 1.0), "From 0, gaze at rest, to 1"),
    ("aim_weight", Value::Factor(Command::AimWeight, 1.0), "From 0, arms and spine at rest, to 1"),
    ("hit_gain", Value::Factor(Command::HitGain, 10.0), "Multiplies every hit reaction; up to 10"),
    (
        "auto_recenter",
        Value::Switch(Command::AutoRecenter, |s| s.recenter.auto),
        "Turn the body to a target that stays far to one side",
    ),
    ("idle", Value::Switch(Command::Idle, |s| s.idle.enabled), "Breathe, glance and blink"),
    (
        "walk_on_unseen",
        Value::Switch(Command::WalkOnUnseen, |s| s.gait.walk_on_unseen),
        "Step on ground that no cloud has shown",
    ),
    ("blink", Value::Request(Command::Blink), "Blink once"),
    ("recenter", Value::Request(Command::Recenter), "Turn the body under the gaze"),
];

/// Those keys of an event that are [`CONTROLS`].
#[derive(Debug, Clone)]
pub struct Commands(pub Vec<Command>);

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
