//! `limber inspect` on an animation file: its clips, its skeleton, and what was recognised of that.

use super::Outcome;
use itertools::Itertools;
use limber_core::retarget::{Motion, Reading, Skeleton};
use limber_core::rig::remedy;
use limber_core::rig::settings::RetargetSettings;
use limber_io::Robot;
use limber_io::animation::Library;
use serde_json::{Value, json};
use std::path::Path;

/// Deeper bones are indented no further.
const DEEPEST: usize = 24;

/// For people and for programs. A robot's rig file may name some of the bones.
pub fn describe(path: &Path, robot: Option<&Path>) -> Outcome<(String, Value)> {
    let animation = Library::default().open(path)?;
    let first = &animation.clips[0];
    let robot = robot.map(Robot::load).transpose()?;
    let own = robot.map(|robot| robot.settings.retarget.clone()).unwrap_or_default();
    let given = RetargetSettings::default().over(&own, first).bones;
    let skeleton =
        Skeleton::find(first, &given).map_err(|error| format!("{}: {error}", path.display()))?;
    let (parts, reading) = (skeleton.named(first), Reading::new(first, skeleton));

    let mut text = format!("{} is a {}.\n\nClips:\n", path.display(), animation.format);
    let mut clips = Vec::new();
    for Motion { name, duration, curves, notes, .. } in animation.clips.iter().map(|clip| &**clip) {
        let curves = curves.iter().map(|curve| &curve.name).collect_vec();
        text += &format!("  {duration:8.2} s  {}\n", remedy::word(name));
        if !curves.is_empty() {
            text += &format!(
                "{:14}curves: {}\n",
                "",
                curves.iter().map(|name| remedy::word(name)).join(", ")
            );
        }
        text.extend(notes.iter().map(|note| format!("{:14}{note}\n", "")));
        clips.push(json!({"name": name, "duration": duration, "curves": curves, "notes": notes}));
    }
    text += &tree(first, &skeleton);
    let up = remedy::direction(&reading.up.into());
    text += &match parts.len() {
        _ if first.bones.is_empty() => {
            "\nIt has no skeleton; `channels` says which joint each curve drives.\n".into()
        }
        0 => "\nNo part of a body was recognised; name their bones under `bones`.\n".into(),
        _ => format!(
            "\nUp is {up}. Recognised, and to be corrected in a clip or under a rig file's `retarget`:\n  bones: {}\n",
            remedy::map(parts.iter().map(|(part, bone)| (*part, remedy::word(bone))))
        ),
    };
    let bones = first
        .bones
        .iter()
        .map(|bone| json!({"name": bone.name, "parent": bone.parent}))
        .collect_vec();
    let parts = serde_json::Map::from_iter(
        parts.iter().map(|(part, bone)| (part.to_string(), json!(bone))),
    );
    Ok((
        text,
        json!({"kind": animation.format, "clips": clips, "bones": bones, "parts": parts, "up": up}),
    ))
}

fn tree(motion: &Motion, skeleton: &Skeleton) -> String {
    let mut text = String::from(if motion.bones.is_empty() { "" } else { "\nSkeleton:\n" });
    let mut depths = Vec::new();
    for (index, bone) in motion.bones.iter().enumerate() {
        depths.push(bone.parent.map_or(0, |parent| DEEPEST.min(depths[parent] + 1)));
        let part = skeleton.0.iter().position(|part| *part == Some(index));
        let part = part.map_or("", |part| limber_core::retarget::PARTS[part]);
        text += &format!(
            "  {part:16}{:depth$}{}\n",
            "",
            remedy::word(&bone.name),
            depth = depths[index]
        );
    }
    text
}
