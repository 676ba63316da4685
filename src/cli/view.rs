//! `limber view`: a bag to a page.

use super::Outcome;
use crate::bag::Bag;
use crate::output::origin::is_golden;
use crate::output::{Kind, Leave, Output};
use crate::pipeline::topics;
use crate::view::{Recording, Source};
use crate::wire::{self, JointState, Message, Text};
use limber_core::Rig;
use limber_io::RigSource;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A bag of limber's output, such as `limber replay --out` writes
    #[arg(value_name = "FILE.mcap")]
    bag: PathBuf,
    /// A second run, or a golden bag, to show beside it
    #[arg(value_name = "OTHER.mcap")]
    other: Option<PathBuf>,
    /// The page to write [default: beside the bag, ending in .html]
    #[arg(long, value_name = "PAGE.html")]
    out: Option<PathBuf>,
    /// The robot's URDF or rig file, for the meshes, collision shapes and obstacles that the bag lacks
    #[arg(long, value_name = "FILE")]
    robot: Option<PathBuf>,
    /// Replace a file that limber did not write, or that has been edited
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Outcome {
    let page = args.out.unwrap_or_else(|| args.bag.with_extension("html"));
    let bag = Bag::open(&args.bag)?;
    let mut recording = read(&args.bag, &bag, args.robot.as_deref(), None)?;
    let mut inputs = Vec::from_iter(bag.files().map(Path::to_owned).chain(args.robot.clone()));
    if let Some(path) = &args.other {
        let bag = Bag::open(path)?;
        let other = read(path, &bag, args.robot.as_deref(), Some(&recording.rig))?;
        recording.other = named(path, |name| other.pack(name))?;
        inputs.extend(bag.files().map(Path::to_owned));
    }
    let html = named(&args.bag, |name| recording.html(name))?;
    let leave = Leave { inputs: &inputs, force: args.force };
    Output::claim(&page, Kind::Page, leave)?.with_text(&html)?.finish()?;
    super::print(&format!("{}\n", page.display()));
    Ok(())
}

pub fn html(path: &Path) -> Outcome<String> {
    let recording = read(path, &Bag::open(path)?, None, None)?;
    named(path, |name| recording.html(name))
}

fn named<T>(path: &Path, pack: impl FnOnce(&str) -> Option<T>) -> Outcome<T> {
    pack(&path.file_name().unwrap_or_default().to_string_lossy()).ok_or_else(|| {
        format!("{}: no joint command names a joint of the bag's robot", path.display()).into()
    })
}

/// `beside` is the first bag's robot: that of the same `rig_file`, and of a bag that describes none.
fn read(
    path: &Path,
    bag: &Bag,
    rig_file: Option<&Path>,
    beside: Option<&Rig>,
) -> Outcome<Recording> {
    let namespace = namespace(bag).ok_or_else(|| {
        format!(
            "{0} holds no output of limber: it has no /joint_commands. To make some from a bag \
             of inputs, run `limber replay {0} --out out.mcap` and view that",
            path.display()
        )
    })?;
    let source = rig_file.map(RigSource::open).transpose()?;
    let meshes = source.as_ref().map(RigSource::meshes);
    let rig = match source {
        Some(source) if !source.needs_description() => {
            beside.cloned().map_or_else(|| source.build().map(Rig::from), Ok)?
        }
        source => robot(bag, &namespace, &source.unwrap_or_default(), beside)
            .map_err(|error| format!("{}: {error}", path.display()))?,
    };
    let mut recording = read_with(bag, rig, &namespace)?;
    recording.sounds = serde_json::to_value(crate::sound::soundtrack(bag)?)?;
    recording.meshes = meshes.unwrap_or(recording.meshes);
    Ok(recording)
}

pub fn read_with(bag: &Bag, rig: Rig, namespace: &str) -> Outcome<Recording> {
    let mut recording = Recording::new(rig);
    let source = |name: &str, type_name: &str| Source::of(relative(name, namespace), type_name);
    let has_tf = bag.topics.iter().any(|it| source(&it.name, &it.type_name) == Some(Source::Tf));
    // A golden bag has a status only at its stops.
    let unused = [has_tf.then_some(Source::Odometry), is_golden(bag).then_some(Source::Status)];
    let source = |name: &str, type_name: &str| {
        Some(source(name, type_name)).filter(|it| !unused.contains(it))?
    };
    let mut messages = bag.read(|topic| source(&topic.name, &topic.type_name).is_some());
    let (mut left_out, mut first_fault) = (0, None);
    while let Some(message) = messages.next()? {
        let Some(source) = source(&message.topic.name, &message.topic.type_name) else { continue };
        if let Err(error) = recording.add(source, message.log_time, &message.data) {
            left_out += 1;
            first_fault.get_or_insert_with(|| format!("on {}: {error}", message.topic.name));
        }
    }
    bag.warnings.iter().chain(&messages.warnings).for_each(|warning| tracing::warn!("{warning}"));
    if let Some(fault) = first_fault {
        tracing::warn!("left out {left_out} malformed messages, the first {fault}");
    }
    Ok(recording)
}

/// That of the first robot in the bag, as `robot/`; empty for none.
fn namespace(bag: &Bag) -> Option<String> {
    let commands = bag.topics.iter().filter(|topic| topic.type_name == JointState::TYPE);
    commands
        .filter_map(|topic| topic.name.trim_start_matches('/').strip_suffix(topics::JOINT_COMMANDS))
        .find(|prefix| prefix.is_empty() || prefix.ends_with('/'))
        .map(str::to_owned)
}

/// A topic outside the namespace, as /tf is, keeps its name.
fn relative<'a>(topic: &'a str, namespace: &str) -> &'a str {
    let topic = topic.trim_start_matches('/');
    topic.strip_prefix(namespace).unwrap_or(topic)
}

fn robot(bag: &Bag, namespace: &str, source: &RigSource, beside: Option<&Rig>) -> Outcome<Rig> {
    let mut descriptions = bag.read(|topic| {
        topic.type_name == Text::TYPE
            && relative(&topic.name, namespace) == topics::ROBOT_DESCRIPTION
    });
    let Some(message) = descriptions.next()? else {
        let remedy = "give --robot, or record that topic too";
        let fault =
            || format!("it has no /robot_description, so there is no robot to draw; {remedy}");
        return Ok(beside.cloned().ok_or_else(fault)?);
    };
    let unreadable = |error: &dyn std::fmt::Display| format!("its /robot_description: {error}");
    let urdf: Text = wire::decode(&message.data).map_err(|error| unreadable(&error))?;
    Ok(source.build_with(&urdf.data).map_err(|error| unreadable(&error))?.into())
}
