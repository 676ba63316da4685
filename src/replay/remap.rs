//! Which of a bag's topics feed which inputs.

use crate::bag::{Bag, BagTopic};
use crate::pipeline::Topic;
use crate::pipeline::topics::{JOINT_COMMANDS, SOUND_FILES, TERRAIN_MAP, TERRAIN_UPDATES};
use itertools::Itertools;
use std::str::FromStr;

const OWN_OUTPUTS: [&str; 4] = [JOINT_COMMANDS, SOUND_FILES, TERRAIN_MAP, TERRAIN_UPDATES];

/// Feeds `input` from the bag's topic `source`.
#[derive(Debug, Clone)]
pub struct Remap {
    /// With a leading slash.
    pub source: String,
    input: Topic,
}

impl FromStr for Remap {
    type Err = String;

    /// Both the order of `ros2 bag play` (`/points:=/terrain`) and that of a node (`terrain:=/points`).
    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) =
            text.split_once(":=").ok_or("write it as FROM:=TO, such as /points:=/terrain")?;
        let (source, input) = match (Topic::named(from), Topic::named(to)) {
            (_, Some(input)) => (from, input),
            (Some(input), None) => (to, input),
            (None, None) => {
                let inputs = Topic::ALL.iter().map(|input| input.name()).join(", ");
                return Err(format!("one side must be an input of limber: {inputs}"));
            }
        };
        Ok(Self { source: format!("/{}", source.trim_start_matches('/')), input })
    }
}

/// The inputs that a bag's topic feeds. A remapped input no longer reads the topic of its own name,
/// unless that is TF, which many topics may add to.
pub fn inputs_of(topic: &BagTopic, remaps: &[Remap]) -> Vec<Topic> {
    let remapped = remaps.iter().filter(|remap| remap.source == topic.name);
    let mut inputs = remapped.map(|remap| remap.input).sorted().dedup().collect_vec();
    if inputs.is_empty() {
        let is_free = |own: &Topic| own.is_tf() || remaps.iter().all(|remap| remap.input != *own);
        inputs.extend(Topic::named(&topic.name).filter(is_free));
    }
    inputs
}

pub fn fits(topic: &BagTopic, input: Topic) -> bool {
    topic.encoding == "cdr" && input.types().contains(&topic.type_name.as_str())
}

/// The inputs that can read the topic's messages, of those that it feeds.
pub fn readers<'a>(topic: &'a BagTopic, remaps: &[Remap]) -> impl Iterator<Item = Topic> + use<'a> {
    inputs_of(topic, remaps).into_iter().filter(|&input| fits(topic, input))
}

/// The inputs that the bag has readable messages for.
pub fn fed_inputs(bag: &Bag, remaps: &[Remap]) -> Vec<Topic> {
    bag.topics.iter().filter(|topic| topic.count > 0).flat_map(|it| readers(it, remaps)).collect()
}

/// A line for each topic that is not read but could be, with the `--remap` for it.
pub fn suggestions(bag: &Bag, remaps: &[Remap]) -> Vec<String> {
    let suggest = |topic: &BagTopic| {
        let is_read = readers(topic, remaps).next().is_some();
        let is_own_output = Topic::named(&topic.name).is_none()
            && OWN_OUTPUTS.iter().any(|name| topic.name.ends_with(name));
        let mut inputs = Topic::ALL.iter().copied().filter(|&it| fits(topic, it)).collect_vec();
        // Any flag fits the stop and any point a speaker, and most robots have no use for an IMU.
        inputs.retain(|input| match input {
            Topic::EmergencyStop => topic.name.contains("stop"),
            Topic::Faces => {
                ["face", "people", "person", "human"].iter().any(|it| topic.name.contains(it))
            }
            Topic::Speaker => ["speak", "voice", "sound"].iter().any(|it| topic.name.contains(it)),
            Topic::Speech => {
                ["speech", "audio", "tts", "voice"].iter().any(|it| topic.name.contains(it))
            }
            Topic::Imu | Topic::Speaking => false,
            Topic::ImuData => topic.name.ends_with(input.name()),
            _ => true,
        });
        // The input that the topic is named like goes first.
        inputs.sort_by_key(|input| !topic.name.ends_with(input.name()));
        inputs.sort_by_key(|input| topic.name.ends_with("static") != (*input == Topic::TfStatic));
        let (first, others) =
            inputs.split_first().filter(|_| topic.count > 0 && !is_read && !is_own_output)?;
        let others: String = others.iter().map(|other| format!(" or /{}", other.name())).collect();
        let BagTopic { name, type_name, count, .. } = topic;
        Some(format!("  --remap {name}:=/{}{others}   ({count} of {type_name})", first.name()))
    };
    bag.topics.iter().filter_map(|topic| suggest(topic)).collect()
}

/// Why a bag that feeds nothing cannot be replayed, and what to do about it.
pub fn nothing_matches(bag: &Bag, remaps: &[Remap]) -> String {
    let suggestions = suggestions(bag, remaps).join("\n");
    if !suggestions.is_empty() {
        return format!("none of its topics is an input of limber. These could be:\n{suggestions}");
    }
    let recorded = bag.topics.iter().filter(|topic| topic.count > 0);
    let recorded = recorded.map(|topic| format!("{} ({})", topic.name, topic.type_name)).join(", ");
    if recorded.is_empty() {
        return "it holds no messages".to_owned();
    }
    let driving = Topic::ALL.iter().filter(|it| !it.is_context()).map(|it| it.name()).join(", ");
    format!(
        "none of its topics is an input of limber ({driving}), or of a type that could be. \
         It has {recorded}"
    )
}
