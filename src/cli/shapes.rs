//! What `limber inspect` says of the shapes that keep a robot from colliding.

use itertools::Itertools;
use limber_core::Rig;
use limber_core::math::Iso;
use limber_core::rig::volume::{Clearance, Pair, Part, Source, Volume};
use std::collections::BTreeSet;

/// `base_to_odom` is where the robot starts.
pub fn describe(rig: &Rig, base_to_odom: &Iso) -> String {
    let Volume { parts, pairs, missing, oversized } = &rig.volume;
    if !rig.settings.collisions.avoid {
        return "collisions  not avoided, as the rig file says\n".into();
    }
    let own = parts.iter().filter(|part| part.link.is_some());
    let capsules = own.clone().flat_map(|part| &part.capsules).filter(|it| it.radius > 0.0).count();
    let (own, guarded) = (own.count(), pairs.len());
    let mut text =
        format!("collisions  parts: {own}; capsules: {capsules}; pairs kept apart: {guarded}\n");
    let mut row = |label: &str, value: String| {
        if !value.is_empty() {
            text += &format!("  {label:<10}{value}\n");
        }
    };
    let named =
        |source| parts.iter().filter(|it| it.source == source).map(|it| &it.name).join(", ");
    let fitted = [
        (Source::Collision, "collision shapes"),
        (Source::Visual, "visual shapes"),
        (Source::Both, "both kinds of shape"),
    ];
    let mut fitted = fitted.into_iter().filter_map(|(source, what)| {
        let count = parts.iter().filter(|part| part.source == source).count();
        (count > 0).then(|| format!("{count} to {what}"))
    });
    row("fitted", fitted.join(", "));
    let slim = Some(named(Source::Skeleton)).filter(|names| !names.is_empty());
    let slim =
        slim.map(|names| format!("slim stand-ins, which will not protect a shell, for {names}"));
    row("skeleton", slim.unwrap_or_default());
    row(
        "missing",
        meshes(
            missing,
            "cannot be found or read, so other shapes or the skeleton stand in. Put STL, OBJ, \
             COLLADA or glTF files in `meshes` beside the URDF, or source their ROS workspace",
        ),
    );
    row(
        "too large",
        meshes(
            oversized,
            "would be metres across; in millimetres, add scale=\"0.001 0.001 0.001\"",
        ),
    );
    row("obstacles", named(Source::Obstacle));
    for pair in pairs.iter().filter(|pair| is_broken(rig, pair, base_to_odom)) {
        let [part, obstacle] = pair.parts.map(|part| &parts[part].name);
        let remedy =
            format!("to let it stay, add `collisions: {{ignore: [[{part}, {obstacle}]]}}`");
        row("at rest", format!("{part} is against {obstacle}, and will move away; {remedy}"));
    }
    text
}

fn meshes(addresses: &BTreeSet<String>, problem: &str) -> String {
    match (addresses.first(), addresses.len()) {
        (None, _) => String::new(),
        (Some(only), 1) => format!("{only} {problem}"),
        (Some(first), count) => format!("{first} and {} more {problem}", count - 1),
    }
}

fn is_broken(rig: &Rig, pair: &Pair, base_to_odom: &Iso) -> bool {
    let to_odom = |part: &Part| {
        part.link
            .map_or_else(Iso::identity, |link| base_to_odom * rig.link_to_base(link, &rig.rest))
    };
    let parts = pair.parts.map(|part| &rig.volume.parts[part]).map(|part| (part, to_odom(part)));
    pair.clearances.iter().any(|Clearance { capsules, distance }| {
        let [one, other] =
            [0, 1].map(|at| parts[at].0.capsules[capsules[at]].transformed(&parts[at].1));
        let [own, others] = one.nearest(&other);
        (own - others).norm() < *distance
    })
}
