//! The node animations of glTF 2. VRM and VRMA files also say which node is which part of the body.

use super::{MAX_BONES, MAX_NUMBERS, are_in_order, are_sound};
use crate::gltf::{File, index, list};
use limber_core::math::{Quat, Vec3};
use limber_core::retarget::{Bone, Interpolation, Motion, PARTS, Track, Transform};
use nalgebra::{Matrix4, Quaternion, Vector4};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const PATHS: [&str; 3] = ["translation", "rotation", "scale"];
/// VRM's names, in the order of [`PARTS`].
const HUMANOID: [&str; PARTS.len()] = [
    "hips",
    "head",
    "leftUpperArm",
    "leftLowerArm",
    "leftHand",
    "rightUpperArm",
    "rightLowerArm",
    "rightHand",
    "leftUpperLeg",
    "leftLowerLeg",
    "leftFoot",
    "rightUpperLeg",
    "rightLowerLeg",
    "rightFoot",
    "leftToes",
    "rightToes",
];
/// What a bone's three places for tracks count as, in numbers.
const BONE: usize = 20;

pub fn read(file: &File) -> Result<(&'static str, Vec<Motion>), String> {
    let json = &file.json;
    let (bones, places) = bones(json)?;
    let extensions = &json["extensions"];
    let vrm = ["VRMC_vrm_animation", "VRMC_vrm"].iter().find_map(|name| extensions.get(name));
    let part = |(part, name): (&str, &str)| {
        Some((
            part.to_owned(),
            *places.get(&index(&vrm?["humanoid"]["humanBones"][name]["node"])?)?,
        ))
    };
    let parts = PARTS.into_iter().zip(HUMANOID).filter_map(part).collect();
    let blank = Motion {
        bones: bones.into(),
        parts,
        axes: Some([Vec3::y(), Vec3::z()]),
        ..Motion::default()
    };
    let (mut left, mut clips) = (MAX_NUMBERS, Vec::new());
    for (number, animation) in list(&json["animations"]).iter().enumerate() {
        left = left.checked_sub(BONE * (blank.bones.len() + 20)).ok_or_else(too_many)?;
        let (name, tracks) = (
            animation["name"].as_str().unwrap_or("").into(),
            vec![Default::default(); blank.bones.len()],
        );
        let mut clip = Motion { name, tracks, ..blank.clone() };
        for channel in list(&animation["channels"]) {
            let target = &channel["target"];
            let bone = index(&target["node"]).and_then(|node| places.get(&node));
            let Some((&bone, path)) =
                bone.zip(PATHS.iter().position(|path| target["path"] == *path))
            else {
                continue;
            };
            let sampler =
                index(&channel["sampler"]).map_or(&Value::Null, |at| &animation["samplers"][at]);
            let track = track(file, sampler, path, &mut left)
                .map_err(|why| format!("animation {number}: {why}"))?;
            clip.duration = clip.duration.max(track.times[track.times.len() - 1]);
            clip.tracks[bone][path] = Some(track);
        }
        if vrm.is_some_and(|vrm| vrm.get("expressions").or(vrm.get("lookAt")).is_some()) {
            clip.notes.push("left out: VRM's expressions and look-at".into());
        }
        clips.push(clip);
    }
    Ok((if vrm.is_some() { "VRM animation" } else { "glTF file" }, clips))
}

fn too_many() -> String {
    format!("its animations are past the limit of {MAX_NUMBERS} numbers; export fewer")
}

/// The nodes but for meshes that merely ride on them, parents first; and each node's place among them.
fn bones(json: &Value) -> Result<(Vec<Bone>, BTreeMap<usize, usize>), String> {
    let nodes = list(&json["nodes"]);
    let children = |node: usize| list(&nodes[node]["children"]).iter().filter_map(index);
    let mut is_child = vec![false; nodes.len()];
    for child in (0..nodes.len()).flat_map(children) {
        if is_child.get_mut(child).is_none_or(|seen| std::mem::replace(seen, true)) {
            return Err(format!("node {child} is missing, or has two parents; export it again"));
        }
    }
    let channels =
        list(&json["animations"]).iter().flat_map(|animation| list(&animation["channels"]));
    let joints = list(&json["skins"]).iter().flat_map(|skin| list(&skin["joints"]));
    let moving = BTreeSet::from_iter(
        channels.map(|it| &it["target"]["node"]).chain(joints).filter_map(index),
    );
    let roots = (0..nodes.len()).rev().filter(|&node| !is_child[node]);
    let (mut waiting, mut bones, mut places) =
        (Vec::from_iter(roots.map(|node| (node, None))), Vec::new(), BTreeMap::new());
    while let Some((node, parent)) = waiting.pop() {
        if nodes[node].get("mesh").is_some()
            && children(node).next().is_none()
            && !moving.contains(&node)
        {
            continue;
        }
        if bones.len() == MAX_BONES {
            return Err(format!("it is past the limit of {MAX_BONES} bones; export one character"));
        }
        places.insert(node, bones.len());
        waiting.extend(children(node).rev().map(|child| (child, Some(bones.len()))));
        let name = nodes[node]["name"]
            .as_str()
            .map_or_else(|| format!("node {node}"), |it| format!("{it:.200}"));
        let rest = rest(&nodes[node])
            .ok_or_else(|| format!("`{name}` has no proper transform; export it again"))?;
        bones.push(Bone { name, parent, rest });
    }
    Ok((bones, places))
}

fn rest(node: &Value) -> Option<Transform> {
    let mut rest = Transform::default();
    if let Some(matrix) = node.get("matrix") {
        let matrix = Matrix4::from_column_slice(&<[f64; 16]>::deserialize(matrix).ok()?);
        let linear = matrix.fixed_view::<3, 3>(0, 0);
        rest.translation = matrix.column(3).xyz();
        rest.scale =
            Vec3::from_fn(|axis, _| linear.column(axis).norm()) * linear.determinant().signum();
        if rest.scale.amin() > 1e-12 {
            let basis = [0, 1, 2].map(|axis| linear.column(axis) / rest.scale[axis]);
            rest.rotation = Quat::try_new(*Quat::from_basis_unchecked(&basis), 1e-9)?;
        }
    }
    for (key, vector) in [("translation", &mut rest.translation), ("scale", &mut rest.scale)] {
        *vector = node.get(key).map_or(Ok(*vector), Vec3::deserialize).ok()?;
    }
    if let Some(rotation) = node.get("rotation") {
        rest.rotation = Quat::try_new(Quaternion::deserialize(rotation).ok()?, 1e-9)?;
    }
    [rest.translation.as_slice(), rest.scale.as_slice(), rest.rotation.coords.as_slice()]
        .into_iter()
        .all(are_sound)
        .then_some(rest)
}

/// It takes its numbers from those that are `left`.
fn track(file: &File, sampler: &Value, path: usize, left: &mut usize) -> Result<Track, String> {
    let (interpolation, each) = match sampler["interpolation"].as_str() {
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        _ => (Interpolation::Linear, 1),
    };
    let count = index(&sampler["input"])
        .and_then(|at| index(&file.json["accessors"][at]["count"]))
        .unwrap_or(0);
    *left = left.checked_sub(count * (1 + 4 * each)).ok_or_else(too_many)?;
    let unreadable = || match file.missing().map(|buffer| buffer["uri"].as_str()) {
        Some(Some(uri)) if !uri.starts_with("data:") => {
            format!("{uri} cannot be read; put it beside this file")
        }
        Some(_) => "its data are cut short; copy or export it again".into(),
        None => "its keys are cut short, sparse or compressed; export it again with no compression"
            .to_owned(),
    };
    let width = if PATHS[path] == "rotation" { 4 } else { 3 };
    let times: Arc<[f64]> =
        file.numbers(&sampler["input"], 1, count).ok_or_else(unreadable)?.into();
    let numbers = file.numbers(&sampler["output"], width, count * each).ok_or_else(unreadable)?;
    if !are_in_order(&times) || !are_sound(&numbers) || numbers.len() != count * each * width {
        return Err(
            "its times must rise from zero, each with one finite value; export it again".into()
        );
    }
    let values = numbers
        .chunks(width)
        .map(|it| Vector4::from_fn(|axis, _| it.get(axis).copied().unwrap_or(0.0)));
    Ok(Track { times, values: values.collect(), interpolation })
}
