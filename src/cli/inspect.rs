//! `limber inspect`: what limber makes of a robot, a bag or a cloud.

use super::{Outcome, identify};
use crate::bag::{Bag, is_bag};
use crate::output::origin::{is_golden, is_recording};
use crate::output::{Kind, Leave, Output};
use crate::replay::{Stream, remap};
use crate::wire::{self, PointCloud2};
use itertools::Itertools;
use limber_core::rig::remedy;
use limber_core::rig::report::{JointReport, MotorReport, RayReport, Report};
use limber_core::{Abilities, Controller};
use limber_io::{RigSource, cloud_file};
use serde_json::{Value, json};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A URDF, xacro or rig file, `builtin`, a bag, a cloud in PCD, PLY or CDR, a scenario, a sequence
    /// file, an animation, or a file of play_motion2's, Blender's or ros2_control's
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Check a file that names joints against this robot
    #[arg(long, value_name = "FILE")]
    robot: Option<PathBuf>,
    /// Also write the robot out as a commented rig file
    #[arg(long, value_name = "FILE.yaml")]
    write_rig: Option<PathBuf>,
    /// Let --write-rig replace a file that it did not write, or that has been edited
    #[arg(long, requires = "write_rig")]
    force: bool,
}

/// The same findings, for people and for programs.
type Findings = (String, Value);

pub fn run(args: Args) -> Outcome {
    let is_animation = limber_io::animation::is_animation(&args.file);
    let identified = (!is_animation).then(|| identify::read(&args.file)).flatten();
    if identified.is_none() && !is_animation && args.robot.is_some() {
        tracing::warn!("--robot is for a file that names joints, such as a scenario");
    }
    let (text, json) = match identified {
        Some((kind, text)) => {
            refuse_rig_file(&args, kind.noun())?;
            kind.describe(&text, &args.file, args.robot.as_deref())?
        }
        None if is_animation => {
            refuse_rig_file(&args, "file of animation")?;
            super::animation::describe(&args.file, args.robot.as_deref())?
        }
        None if is_bag(&args.file) => bag(&args)?,
        None if is_cloud(&args.file) => cloud(&args)?,
        None => robot(&args)?,
    };
    super::print(&if args.json { format!("{json:#}\n") } else { text });
    Ok(())
}

fn is_cloud(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).ok();
    }
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let magic: [&[u8]; 4] = [b"ply\n", b"ply\r", b"# .PCD", b"VERSION "];
    ["pcd", "ply", "cdr"].iter().any(|known| extension == *known)
        || magic.iter().any(|magic| start.starts_with(magic))
}

fn refuse_rig_file(args: &Args, what: &str) -> Outcome {
    let refusal = || format!("--write-rig needs a robot, and {} is a {what}", args.file.display());
    args.write_rig.as_ref().map_or(Ok(()), |_| Err(refusal().into()))
}

fn bag(args: &Args) -> Outcome<Findings> {
    refuse_rig_file(args, "bag")?;
    let bag = Bag::open(&args.file)?;
    let is_recording = is_recording(&bag);
    let width = |cell: fn(&crate::bag::BagTopic) -> &str| {
        bag.topics.iter().map(|topic| cell(topic).len()).fold(5, usize::max)
    };
    let (names, types) = (width(|topic| &topic.name), width(|topic| &topic.type_name));
    let mut text = format!("{:names$}  {:types$}  messages  read as\n", "topic", "type");
    let mut topics = Vec::new();
    for topic in &bag.topics {
        let input =
            remap::inputs_of(topic, &[]).into_iter().find(|&input| remap::fits(topic, input));
        let input = input.filter(|_| !is_recording).map(|input| input.name());
        let (name, kind, count) = (&topic.name, &topic.type_name, topic.count);
        text += &format!("{name:names$}  {kind:types$}  {count:8}  {}\n", input.unwrap_or("-"));
        topics.push(json!({"name": name, "type": kind, "count": count, "input": input, "latched": topic.is_latched}));
    }
    let suggestions = remap::suggestions(&bag, &[]);
    if !suggestions.is_empty() && !is_recording {
        text += &format!("\nThese could be read too:\n{}\n", suggestions.join("\n"));
    }
    let clocks = if is_recording { Vec::new() } else { clock_notes(&bag)? };
    let [start, end] = bag.times().unwrap_or_default();
    let (seconds, files) = ((end - start) as f64 / 1e9, bag.files().count());
    text += &format!("\n{seconds:.3} s in {files} file{}\n", if files == 1 { "" } else { "s" });
    text += match is_recording {
        true => "It is the node's own recording: `limber replay` runs its ticks again.\n",
        false if is_golden(&bag) => "It is a golden bag, for `limber replay --expect`.\n",
        false => "It is a ROS 2 bag.\n",
    };
    text.extend(clocks.iter().map(|note| format!("Clock: {note}\n")));
    text.extend(bag.warnings.iter().map(|warning| format!("\nWarning: {warning}\n")));
    let json = json!({
        "topics": topics, "start": start, "duration": seconds, "files": files,
        "recording": is_recording, "clocks": clocks, "warnings": bag.warnings,
    });
    Ok((text, json))
}

/// From the first few inputs, so that a long bag takes no longer.
fn clock_notes(bag: &Bag) -> Outcome<Vec<String>> {
    const SAMPLE: usize = 200;
    let mut stream = Stream::new(std::slice::from_ref(bag), Vec::new(), true)?;
    for _ in 0..SAMPLE {
        stream.take(i64::MAX)?;
    }
    Ok(stream.clock_notes())
}

fn cloud(args: &Args) -> Outcome<Findings> {
    refuse_rig_file(args, "cloud")?;
    let is_message = args.file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cdr"));
    let mut points = match is_message {
        true => message_points(&args.file)
            .map_err(|error| format!("{}: {error}", args.file.display()))?,
        false => cloud_file::read(&args.file)?,
    };
    let stored = points.len();
    points.retain(|point| point.iter().all(|value| value.is_finite()) && *point != [0.0; 3]);
    let bound = |pick: fn(f64, f64) -> f64| {
        points.iter().copied().reduce(|a, b| std::array::from_fn(|axis| pick(a[axis], b[axis])))
    };
    let (min, max) = (bound(f64::min), bound(f64::max));
    let mut text = format!("A cloud of {stored} points, {} of them valid\n", points.len());
    if let Some((min, max)) = min.zip(max) {
        for (axis, name) in ["x", "y", "z"].iter().enumerate() {
            text += &format!("  {name} from {:.3} to {:.3}\n", min[axis], max[axis]);
        }
    }
    let mut crc = crc32fast::Hasher::new();
    points.iter().flatten().for_each(|value| crc.update(&value.to_le_bytes()));
    let json = json!({
        "points": stored, "valid": points.len(), "min": min, "max": max, "crc32": crc.finalize(),
    });
    Ok((text, json))
}

/// Of a file that holds one serialized PointCloud2.
fn message_points(path: &Path) -> Outcome<Vec<[f64; 3]>> {
    const MAX_BYTES: u64 = 256 << 20;
    let mut cdr = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut cdr)?;
    if cdr.len() as u64 > MAX_BYTES {
        return Err(format!("it is past the limit of {} MiB; thin it", MAX_BYTES >> 20).into());
    }
    Ok(wire::decode::<PointCloud2>(&cdr)?.points()?.iter().collect())
}

fn robot(args: &Args) -> Outcome<Findings> {
    let source = RigSource::open(&args.file)?;
    let rig = source.build()?.rig;
    // The controller is what checks poses, clips and weights against the joints.
    let controller = Controller::new(rig.clone(), crate::wire::SECOND / 500, Default::default())
        .map_err(|error| format!("{}: {error}", args.file.display()))?;
    if let Some(path) = &args.write_rig {
        let text = source.export(&rig, path.parent().unwrap_or(Path::new("")));
        let leave = Leave { inputs: &source.files(), force: args.force };
        Output::claim(path, Kind::Rig, leave)?.with_text(&text)?.finish()?;
        tracing::info!("wrote {}; use it with --robot", path.display());
    }
    let report = rig.report();
    let abilities = controller.abilities();
    let walking = abilities.as_ref().map(walking).unwrap_or_default();
    let shapes = super::shapes::describe(&rig, &controller.frame().base_to_odom);
    let joints = limits(&report.joints) + &motors(&report.joints);
    let text = parts(&report) + &walking + &shapes + &joints + &doubts(&report);
    let mut json = serde_json::to_value(&report)?;
    json["walking"] = json!(abilities);
    Ok((text, json))
}

fn walking(abilities: &Abilities) -> String {
    let Abilities { forward_speed, backward_speed, sideways_speed, turn_rate, .. } = *abilities;
    let Abilities { step_length, step_height, runs, .. } = *abilities;
    if forward_speed == 0.0 {
        return "walking     no: the legs' joints and ranges allow no step with a flat foot\n"
            .into();
    }
    let top = if runs { "running" } else { "forward" };
    format!(
        "walking     up to {forward_speed:.2} m/s {top}, {backward_speed:.2} back, \
         {sideways_speed:.2} sideways; turns at {turn_rate:.2} rad/s\n  \
         steps     up to {step_length:.2} m long and {step_height:.2} m high\n"
    )
}

fn ray(ray: &RayReport) -> String {
    let (origin, direction) = (remedy::numbers(&ray.origin), remedy::direction(&ray.direction));
    format!("{}, from {origin} along {direction}", ray.link)
}

fn parts(report: &Report) -> String {
    let (forward, up) = (remedy::direction(&report.forward), remedy::direction(&report.up));
    let mut text = format!(
        "{}: {} moving joints, scale {:.2}; in its root link {}, forward is {forward} and up is {up}\n\n",
        report.name,
        report.joints.len(),
        report.scale,
        report.root,
    );
    let mut row = |label: &str, value: String| {
        text += &format!("{label:<12}{}\n", if value.is_empty() { "none" } else { &value });
    };
    if report.legs.is_none() {
        row("legs", String::new());
    }
    for (side, leg) in report.legs.iter().flat_map(|legs| legs.named()) {
        let ([length, width], origin) = (leg.sole.size, remedy::numbers(&leg.sole.origin));
        row(&format!("{side} leg"), leg.joints.join(", "));
        row("  knee", leg.knee.join(", "));
        row("  sole", format!("{length:.3} × {width:.3} m, at {origin} in {}", leg.sole.link));
    }
    row("spine", report.spine.join(", "));
    row("neck", report.neck.join(", "));
    row("eyes", report.eyes.iter().map(|eye| eye.joints.join(", ")).join("; "));
    row("lids", report.lids.iter().map(|lid| lid.joint).join(", "));
    report.jaw.iter().for_each(|jaw| row("jaw", jaw.joint.into()));
    report.lips.iter().for_each(|lip| row("lip", lip.joint.into()));
    for (side, arm) in report.arms.named() {
        let mut marked = arm.iter().flat_map(|arm| {
            let mark = |&joint| if Some(joint) == arm.elbow { " (elbow)" } else { "" };
            arm.joints.iter().map(move |joint| format!("{joint}{}", mark(joint)))
        });
        row(&format!("{side} arm"), marked.join(", "));
    }
    if !report.linkage.is_empty() {
        row("linkage", report.linkage.join(", "));
    }
    for mechanism in &report.mechanisms {
        row("actuators", mechanism.actuators.join(", "));
        for joint in &mechanism.joints {
            let (name, [lower, upper], [below, above]) = (joint.name, joint.range, &joint.stops);
            row("  move", format!("{name} from {lower:.3} ({below}) to {upper:.3} ({above})"));
        }
    }
    let rays: Vec<_> = report.gaze.rays.iter().map(ray).collect();
    let midway = if rays.len() > 1 { "midway between " } else { "" };
    row("gaze", format!("{midway}{}", rays.join(" and ")));
    row("  source", report.gaze.source.into());
    let reach = &report.gaze.reach;
    let [left, right, up, down] =
        [reach.left, reach.right, reach.up, reach.down].map(f64::to_degrees);
    row("  reach", format!("{left:.0}° left, {right:.0}° right, {up:.0}° up, {down:.0}° down"));
    row("aim", report.aim.as_ref().map(ray).unwrap_or_default());
    text
}

fn name_width(joints: &[JointReport]) -> usize {
    joints.iter().map(|joint| joint.name.chars().count()).fold(5, usize::max)
}

fn limits(joints: &[JointReport]) -> String {
    let width = name_width(joints);
    let mut text =
        format!("\n{:width$}    lower    upper     rest  velocity  acceleration\n", "joint");
    for joint in joints {
        let JointReport { name, rest, velocity, acceleration, .. } = joint;
        let [lower, upper] = [joint.lower, joint.upper]
            .map(|limit| limit.map_or("none".into(), |limit| format!("{limit:.3}")));
        text += &format!(
            "{name:width$} {lower:>8} {upper:>8} {rest:8.3} {velocity:9.2} {acceleration:13.1}"
        );
        if joint.kind == "prismatic" {
            text += "  in metres";
        }
        if let Some(mimic) = &joint.mimic {
            let [multiplier, offset] = [mimic.multiplier, mimic.offset].map(remedy::number);
            text += &format!("  = {multiplier} × {} + {offset}", mimic.joint);
        }
        text += if joint.guessed { "  guessed\n" } else { "\n" };
    }
    text
}

/// Empty unless the robot balances.
fn motors(joints: &[JointReport]) -> String {
    let width = name_width(joints);
    let row = |JointReport { name, motor, .. }: &JointReport| {
        let MotorReport { stiffness, damping, effort, proposed } = motor.as_ref()?;
        let effort = effort.map_or("none".into(), |effort| format!("{effort:.1}"));
        let mark = if *proposed { "  proposed" } else { "" };
        Some(format!("{name:width$} {stiffness:10.2} {damping:8.3} {effort:>8}{mark}\n"))
    };
    match joints.iter().filter_map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("\n{:width$}  stiffness  damping   effort\n{rows}", "motor"),
    }
}

fn doubts(report: &Report) -> String {
    let mut text = String::new();
    for guess in report.guesses {
        text +=
            &format!("\nGuess: {}.\nA rig file settles it with:\n  {}\n", guess.what, guess.line);
    }
    for warning in report.warnings.iter().skip(report.guesses.len()) {
        text += &format!("\nWarning: {warning}\n");
    }
    match (report.warnings, report.guesses) {
        ([], _) => text + "\nNothing had to be guessed.\n",
        (_, []) => text,
        _ => text + "\nAdd --write-rig FILE.yaml for a rig file to start from.\n",
    }
}
