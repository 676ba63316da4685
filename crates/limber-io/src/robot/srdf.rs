//! The pairs of links that an SRDF, MoveIt's companion to a URDF, says need no check for collision.

use crate::{xml, yaml};
use limber_core::Error;
use limber_core::error::under;
use limber_core::rig::description::Description;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Debug, Default)]
pub struct Srdf {
    pub exempt: Vec<[String; 2]>,
    pub warning: Option<String>,
}

/// `Never` is what sampling found on the robot that the file was written for, so it is believed only
/// where the file names no link that this one lacks.
pub fn parse(text: &str, path: &Path, urdf: &Description) -> Result<Srdf, Error> {
    let file = path.display().to_string();
    let document = xml::parse(text).map_err(under(&file))?;
    let root = document.root();
    let fault = |node: xml::Node, problem| yaml::located(text, &file, Some(node.line()), problem);
    if root.name() != "robot" || root.children().any(|node| node.name() == "link") {
        let problem =
            "this is not an SRDF; name the .srdf file of the robot's MoveIt configuration";
        return Err(fault(root, problem));
    }
    if let Some(node) = root.descendants().find(|node| node.prefix().contains("xacro")) {
        return Err(fault(
            node,
            "this is a xacro file; expand it with `xacro`, and name the result",
        ));
    }
    let entries = |tag: &'static str| {
        let entry = |node| {
            let link = |key| xml::Node::attribute(node, key).map(str::trim);
            let problem = "it needs both `link1` and `link2`; add the one that is missing";
            let (one, other) =
                link("link1").zip(link("link2")).ok_or_else(|| fault(node, problem))?;
            let is_sampled = link("reason").is_some_and(|why| why.eq_ignore_ascii_case("never"));
            Ok::<_, Error>(([one.min(other), one.max(other)], is_sampled))
        };
        root.children().filter(|node| node.name() == tag).map(entry).collect::<Result<Vec<_>, _>>()
    };
    let disabled = entries("disable_collisions")?;
    let enabled = BTreeSet::from_iter(entries("enable_collisions")?.into_iter().map(|it| it.0));
    let links = BTreeSet::from_iter(urdf.links.iter().map(|link| &*link.name));
    let stranger = disabled.iter().flat_map(|(pair, _)| pair).find(|name| !links.contains(*name));
    let warning = stranger.map(|name| {
        format!(
            "{file} names links that this robot lacks, such as `{name}`, so the pairs that it says \
             never meet are guarded all the same; list any under `collisions: {{ignore: …}}` to free them"
        )
    });
    let is_taken = |(pair, is_sampled): &&([&str; 2], bool)| {
        !enabled.contains(pair) && (!is_sampled || stranger.is_none())
    };
    let exempt = disabled.iter().filter(is_taken).map(|(pair, _)| pair.map(String::from)).collect();
    Ok(Srdf { exempt, warning })
}
