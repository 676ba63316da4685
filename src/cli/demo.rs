//! `limber demo`: a built-in robot and its scenario, in real time.

use super::{Outcome, print, view};
use crate::bag::{BagWriter, Recorder};
use crate::output::{Kind, Leave, Output};
use crate::pipeline::{Options, Pipeline};
use crate::replay::{DEFAULT_RATE, Feed, Summary};
use crate::runtime::{Config, Epoch, Runtime, Shutdown, Statistics};
use crate::scenario::Scenario;
use crate::sound::Speaker;
use crate::wire::SECOND;
use limber_core::{Controller, Frame};
use limber_io::Robot;
use std::path::PathBuf;

/// Each is a scenario, and what it shows.
const HUMANOID: [&str; 2] = [
    include_str!("../../config/demo.yaml"),
    "humanoid looks, aims, is hit, turns, walks and climbs stairs",
];
const HEAD: [&str; 2] = [
    include_str!("../../config/demo_head.yaml"),
    "head greets three people aloud, shares its gaze, blinks and yawns",
];
const HEAD_URDF: &str = include_str!("../../config/talking_head.urdf");
const VOICE: (&str, &[u8]) = ("hello.ogg", include_bytes!("../../config/hello.ogg"));

#[derive(clap::Args)]
pub struct Args {
    /// Show an animatronic head in place of the humanoid
    #[arg(long)]
    head: bool,
    /// The bag to write; the page goes beside it
    #[arg(long, value_name = "FILE.mcap", default_value = "limber-demo.mcap")]
    out: PathBuf,
    /// Replace a file that limber did not write, or that has been edited
    #[arg(long)]
    force: bool,
}

pub fn run(Args { head, out, force }: Args) -> Outcome {
    let page = out.with_extension("html");
    // First, so that an interruption leaves no temporary file.
    let shutdown = Shutdown::for_process()?;
    let leave = Leave { inputs: &[], force };
    let bag_output = Output::claim(&out, Kind::Run, leave)?;
    let page_output = Output::claim(&page, Kind::Page, leave)?;
    if page_output.is_same(&bag_output) {
        return Err("--out names the bag, such as demo.mcap; the page goes beside it".into());
    }
    let (robot, [scenario, show]) =
        if head { (Robot::from_urdf(HEAD_URDF)?, HEAD) } else { (Robot::builtin(), HUMANOID) };
    let rig = robot.rig.clone();
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(VOICE.0), VOICE.1)?;
    let scenario = Scenario::parse(scenario, &folder.path().join("demo.yaml"))?;
    drop(folder);
    let period = SECOND / DEFAULT_RATE as i64;
    let controller = Controller::new(rig.clone(), period, scenario.start.unwrap_or_default())?;
    let pipeline = Pipeline::new(rig.clone(), controller.frame(), Options::default());
    let mut feed = Feed::new(&rig, pipeline.clone(), &[], Vec::new(), vec![scenario])?;
    let mut recorder = Recorder::new(BagWriter::create(bag_output)?, &robot, pipeline.clone());
    let (mut summary, speaker) = (Summary::default(), Speaker::start(None)?);

    // The terrain is mapped before the clock starts.
    let mut due = Vec::new();
    let mut terrain = feed.gather(0, &mut due)?;
    let config = Config { period, epoch: Epoch::Start, priority: None };
    let Runtime { inputs, mut frames, monitor, thread, .. } =
        Runtime::start(controller, config, &shutdown)?;
    // A missed deadline holds the robot still, so the show is timed by ticks and not by the wall
    // clock: on a busy machine it then takes longer, but is the same show.
    for stamp in (0..).map(|tick| tick * period) {
        for input in due.drain(..) {
            inputs.send(input);
        }
        let Some(frame) = frames.receive() else { break };
        speaker.expect(feed.coming_sounds(stamp));
        speaker.follow(frame);
        let frame = &Frame { stamp, ..frame.clone() };
        if summary.is_empty() {
            print(&format!("The built-in {show}, in real time.\n"));
            print("It takes about 20 s; Ctrl-C ends it early.\n\n");
        }
        pipeline.record(frame);
        summary.observe(frame);
        recorder.record(frame, terrain)?;
        if feed.is_done()? && summary.has_settled() {
            break;
        }
        terrain = feed.gather(stamp + period, &mut due)?;
    }
    drop((thread, speaker));
    shutdown.propagate_panic();
    if summary.is_empty() {
        return Ok(());
    }

    recorder.finish()?;
    print(&summary.report(&rig, &pipeline));
    print(&timing(&monitor.statistics()));
    page_output.with_text(&view::html(&out)?)?.finish()?;
    let page = std::path::absolute(&page).unwrap_or(page);
    print(&format!(
        "\nWrote {}. To watch the run, open this page in a browser:\n{}\n",
        out.display(),
        page.display()
    ));
    Ok(())
}

fn timing(statistics: &Statistics) -> String {
    let Statistics { work, lateness, overruns, .. } = statistics;
    format!(
        "  {:<10} a tick took {:.0?} and began {:.0?} late (medians); {overruns} deadlines were missed\n",
        "timing", work.median, lateness.median
    )
}
