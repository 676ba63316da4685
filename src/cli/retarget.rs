//! `limber retarget`: an animation to a clip for one robot, and a page that plays the two side by side.

use super::{Outcome, print, view};
use crate::bag::{Bag, BagWriter, Recorder};
use crate::output::{Kind, Leave, Output};
use crate::pipeline::{Options, Pipeline};
use crate::wire::SECOND;
use itertools::Itertools;
use limber_core::retarget::{Import, Legs, Miss, Retargeted, Retargeter};
use limber_core::rig::remedy;
use limber_core::rig::settings::{RetargetSettings, TooFast};
use limber_core::sequence::{
    ClipEntry, Director, ElementEntry, Mode, Name, Order, Play, Script, SequenceEntry,
};
use limber_core::{Controller, Input, Located, Vec3};
use limber_io::animation::Library;
use limber_io::{RigSource, Robot};
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

/// Of the run that the page shows.
const PERIOD: i64 = SECOND / 200;

#[derive(clap::Args)]
pub struct Args {
    /// BVH, glTF, GLB or VRMA, a Bottango export, or a Reachy Mini or Reachy 2 move
    file: PathBuf,
    /// A URDF, xacro or rig file
    #[arg(long, value_name = "FILE", default_value = "builtin")]
    robot: PathBuf,
    /// Which of the file's clips, if it has several
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Write a sequence file with the one clip, which is named after this file
    #[arg(long, value_name = "CLIP.yaml")]
    out: Option<PathBuf>,
    /// Write a page that plays the source beside the robot
    #[arg(long, value_name = "PAGE.html")]
    page: Option<PathBuf>,
    /// What becomes of motion that the joints cannot keep up with [default: the rig file's, or slow]
    #[arg(long, value_parser = ["slow", "reduce"])]
    too_fast: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Replace a file that limber did not write, or that has been edited
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Outcome {
    let (mut library, source) = (Library::default(), RigSource::open(&args.robot)?);
    let motion = library.clip(&args.file, args.clip.as_deref())?;
    let leave = Leave { inputs: &[library.files, source.files()].concat(), force: args.force };
    let claim = |path: &Option<PathBuf>, kind| {
        path.as_ref().map(|path| Output::claim(path, kind, leave)).transpose()
    };
    let (out, page) = (claim(&args.out, Kind::Clip)?, claim(&args.page, Kind::Page)?);
    if out.as_ref().zip(page.as_ref()).is_some_and(|(out, page)| out.is_same(page)) {
        return Err("--out and --page name the same file".into());
    }
    let robot = source.build()?;
    robot.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let too_fast =
        args.too_fast.map(|how| if how == "slow" { TooFast::Slow } else { TooFast::Reduce });
    let import = Import { motion, settings: RetargetSettings { too_fast, ..Default::default() } };
    let retargeter = Retargeter::new(robot.rig.clone());
    retargeter.prepare().map_err(|error| format!("{}: {error}", args.robot.display()))?;
    let start = Instant::now();
    let made = retargeter
        .run(&import, Legs::Step)
        .map_err(|error| format!("{}: {error}", args.file.display()))?;
    let (entry, seconds) = (made.entry(&robot, Mode::Override), start.elapsed().as_secs_f64());

    let stem = args.out.as_ref().and_then(|out| out.file_stem()).map(|stem| stem.to_string_lossy());
    let name = stem.unwrap_or(import.motion.name.as_str().into());
    let name = &name[..name.floor_char_boundary(Name::new().capacity())];
    let out = out.map(|out| out.with_text(&yaml(name, &entry)?)).transpose()?;
    let page = page.map(|page| {
        Ok::<_, Box<dyn std::error::Error>>(page.with_text(&html(
            (&robot, &source),
            name,
            &entry,
            &made,
        )?)?)
    });
    out.into_iter().chain(page.transpose()?).try_for_each(Output::finish)?;

    let (keys, report) = (entry.keys.len(), &made.report);
    let duration = (keys - 1) as f64 * made.period;
    if args.json {
        let mut json = json!({"clip": name, "robot": robot.name, "keys": keys, "duration": duration, "seconds": seconds});
        (json["misses"], json["slowing"], json["notes"]) =
            (json!(report.misses), json!(report.slowing), json!(report.notes));
        print(&format!("{json:#}\n"));
        return Ok(());
    }
    let (joints, rate) = (entry.joints.len(), keys as f64 / seconds);
    let legs = if entry.keys[0].1.pelvis.is_some() { " and the legs" } else { "" };
    let mut text = format!(
        "{} on {}: {duration:.2} s, {keys} keys of {joints} joints{legs}, made at {rate:.0} frames a second\n",
        remedy::word(name),
        robot.name
    );
    text.extend(
        (!report.misses.is_empty())
            .then(|| format!("\n{:16}{:>12}{:>12}\n", "error", "mean", "most")),
    );
    for Miss { part, mean, most, unit } in &report.misses {
        let [mean, most] = [mean, most].map(|it| match *unit {
            "m" => format!("{:.0} mm", it * 1e3),
            _ => format!("{:.1}°", it.to_degrees()),
        });
        text += &format!("{part:16}{mean:>12}{most:>12}\n");
    }
    text.extend(report.notes.iter().map(|note| format!("\nNote: {note}\n")));
    text.extend(
        [args.out, args.page].iter().flatten().map(|path| format!("\nWrote {}\n", path.display())),
    );
    print(&text);
    Ok(())
}

/// One key to a line.
fn yaml(name: &str, entry: &ClipEntry) -> Result<String, String> {
    let joints = remedy::list(entry.joints.iter().map(|name| remedy::word(name)));
    let (version, name) = (limber_io::yaml::VERSION, remedy::word(name));
    let mut text = format!(
        "version: {version}\nclips:\n  {name}:\n    yields: true\n    joints: {joints}\n    keys:\n"
    );
    let mut count = 0;
    for Located(_, key) in &entry.keys {
        let lists = [
            ("values", key.values.as_deref()),
            ("pelvis_shift", key.pelvis_shift.as_ref().map(|it| &it[..])),
            ("pelvis_turn", key.pelvis_turn.as_ref().map(|it| &it[..])),
            ("pelvis", key.pelvis.as_ref().map(|it| &it[..])),
            ("left_foot", key.left_foot.as_ref().map(|it| &it[..])),
            ("right_foot", key.right_foot.as_ref().map(|it| &it[..])),
        ];
        text += &format!("      - {{time: {}", key.time);
        for (name, list) in lists.into_iter().filter_map(|(name, list)| Some((name, list?))) {
            text += &format!(", {name}: [{}]", list.iter().join(", "));
            count += list.len() + 3;
        }
        text += "}\n";
    }
    if count > limber_io::yaml::MAX_VALUES * 9 / 10 {
        return Err(
            "the clip is too long for a YAML file; name the animation itself as a clip's `file`"
                .into(),
        );
    }
    Ok(text)
}

/// Plays the clip as a scenario would, and draws the source from when its clock starts.
fn html(
    (robot, source): (&Robot, &RigSource),
    name: &str,
    entry: &ClipEntry,
    made: &Retargeted,
) -> Outcome<String> {
    let elements = [
        ElementEntry { animate: Some("clip".into()), ..Default::default() },
        ElementEntry { cue: Some("start".into()), ..Default::default() },
    ];
    let sequence =
        SequenceEntry { elements: elements.map(|it| Located(0, it)).into(), ..Default::default() };
    let script = Script {
        clips: [("clip".into(), Located(0, entry.clone()))].into(),
        sequences: [("show".into(), Located(0, sequence))].into(),
    };
    let (rig, play) = (robot.rig.clone(), Play { sequence: "show".into(), ..Play::default() });
    let mut director = Director::new(rig.clone());
    let orders = [Order::Load(script), Order::Play(play)]
        .map(|order| director.instruct(order).map(Input::Sequence));
    let mut inputs = orders.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut controller = Controller::new(rig.clone(), PERIOD, Default::default())?;
    let pipeline = Pipeline::new(rig.clone(), controller.frame(), Options::default());
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.mcap");
    let writer = BagWriter::create(Output::claim(&path, Kind::Run, Leave::default())?)?;
    let mut recorder = Recorder::new(writer, robot, pipeline.clone());
    let base_to_odom = controller.frame().base_to_odom;
    let (mut start, mut end) = (0, None);
    for stamp in (0..).map(|tick| tick * PERIOD) {
        let frame = controller.step(stamp, &mut std::mem::take(&mut inputs));
        pipeline.record(frame);
        recorder.record(frame, None)?;
        start = frame.cues.iter().next().map_or(start, |_| stamp);
        end = end.or((!frame.status.performing).then_some(stamp + 2 * SECOND));
        if end.is_some_and(|end| stamp > end) {
            break;
        }
    }
    recorder.finish()?;
    let mut recording = view::read_with(&Bag::open(&path)?, (*rig).clone(), "")?;
    recording.meshes = source.meshes();
    let to_odom = if rig.anatomy.legs.is_some() { Default::default() } else { base_to_odom };
    for key in 0..entry.keys.len() {
        let Some(points) = made.figure(key) else { break };
        let points = points.map(|point| {
            limber_core::math::transform_point(&to_odom, &(point + Vec3::y() * rig.anatomy.scale))
        });
        recording.add_source(start + (key as f64 * made.period * 1e9) as i64, &points);
    }
    Ok(recording.html(name).ok_or("the robot has no joint to move")?)
}
