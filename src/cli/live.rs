//! `limber live`: the controller in real time, driven from a page or from Python.

use super::servo::console::ENTER;
use super::stage::{Prepared, Stage};
use super::{Outcome, print};
use crate::live::{Host, Listener, Page, Release, Setup};
use crate::pipeline::{CloudMapper, Pipeline};
use crate::scenario::Scenario;
use limber_core::sequence::Director;
use limber_core::{Command, Input};
use limber_io::RigSource;
use limber_servo::State;
use parking_lot::Mutex;
use std::io::IsTerminal;
use std::net::IpAddr;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

const HELP: &str =
    "Enter stops the robot, and `resume` and Enter releases it. Ctrl-C ends the run.\n";
const MAP_PERIOD: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Args {
    /// A URDF, xacro or rig file. Its servos are driven, if it has any
    #[arg(long, value_name = "FILE", default_value = "builtin")]
    robot: PathBuf,
    /// With 0, any that is free
    #[arg(long, value_name = "N", default_value_t = 7341)]
    port: u16,
    /// The address to listen on; 0.0.0.0 for all. Any but loopback needs the token that is printed
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    listen: IpAddr,
    /// Where takes are saved. Its sequence files are loaded, and its sounds can be said
    #[arg(long, value_name = "FOLDER", default_value = "clips")]
    folder: PathBuf,
    /// A further sequence file to load, and to load again whenever it changes
    #[arg(long, value_name = "FILE")]
    sequences: Vec<PathBuf>,
    /// Stand on this scenario's terrain, at its start. Its events are not played
    #[arg(long, value_name = "SCENARIO.yaml")]
    terrain: Option<PathBuf>,
    /// Record the run, for an exact replay, in this new file or in this folder
    #[arg(long, value_name = "FILE.mcap")]
    record: Option<PathBuf>,
    /// Print the servos' goals, and open no port of theirs
    #[arg(long)]
    dry_run: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

/// The stage, with one stop for the controller and the servos.
struct Live {
    stage: Stage,
    /// Held while a stop or its release is carried out.
    turn: Mutex<()>,
}

pub fn run(args: Args) -> Outcome<ExitCode> {
    if args.folder.exists() && !args.folder.is_dir() {
        return Err(
            format!("{} is not a folder; name one with --folder", args.folder.display()).into()
        );
    }
    let listener = Listener::bind((args.listen, args.port).into())?;
    let source = RigSource::open(&args.robot)?;
    let robot = source.build()?;
    let scenario = args.terrain.as_deref().map(Scenario::load).transpose()?;
    let (start, ground) = scenario.map(|it| (it.start, it.terrain)).unwrap_or_default();
    if let Some(file) = args.terrain.filter(|_| ground.is_empty()) {
        return Err(format!("{} has no `terrain`; see docs/replay.md", file.display()).into());
    }
    let prepared = Prepared::new(&robot, start.unwrap_or_default(), args.dry_run)?;
    let mut director = Director::new(robot.rig.clone());
    director.notice = crate::sound::NOTICE;
    let setup = Setup {
        rig: robot.rig.clone(),
        meshes: source.meshes(),
        abilities: prepared.controller.abilities(),
        first: prepared.controller.frame().clone(),
        director: Arc::new(director.into()),
        folder: args.folder,
        sequences: args.sequences,
        protected: source.files(),
        has_hardware: prepared.drives_servos(),
    };
    let (stage, ticks) = prepared.open(args.record.as_deref(), std::convert::identity)?;
    let live = Arc::new(Live { stage, turn: Mutex::default() });
    // A token would show in the list of processes.
    let (url, opens) = (listener.url.clone(), !args.no_open && !listener.has_token());
    let page = Page::serve(listener, setup, live.clone())?;
    if !ground.is_empty() {
        live.send(Input::Command(Command::TerrainSensor));
    }
    print(&format!("{url}\n{HELP}"));
    if opens {
        open_browser(&url);
    }
    let attend = || {
        std::thread::scope(|scope| {
            scope.spawn(|| live.map(&ground, &page));
            live.attend();
        });
    };
    live.stage.run(ticks, attend, |frame| {
        if live.stage.pipeline.record(frame) {
            live.stop("a sequence played an emergency stop");
        }
        page.show(frame);
        Ok(ControlFlow::Continue(()))
    })?;
    drop(page);
    Ok(live.stage.report())
}

/// Only for a person at a desktop.
fn open_browser(url: &str) {
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|it| std::env::var_os(it).is_some());
    if has_display && std::io::stdout().is_terminal() {
        let mut opener = std::process::Command::new("xdg-open");
        // In a group of its own, so that Ctrl-C does not close the browser.
        std::os::unix::process::CommandExt::process_group(&mut opener, 0);
        opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        std::thread::spawn(move || opener.status());
    }
}

impl Live {
    fn attend(&self) {
        let Stage { console, shutdown, servos, pipeline, .. } = &self.stage;
        while !shutdown.is_requested() {
            match console.poll().as_deref() {
                Ok("resume") => _ = self.release_stop().map_err(|why| tracing::warn!("{why}")),
                Ok(_) => self.stop(ENTER),
                Err(_) => {}
            }
            // A fault that has stopped the servos stops the controller too.
            let _turn = self.turn.lock();
            servos
                .stopped()
                .filter(|_| pipeline.stopped().is_none())
                .inspect(|why| self.latch(why));
        }
    }

    fn latch(&self, why: &str) {
        self.stage.pipeline.stop(why).into_iter().for_each(|it| _ = self.stage.inputs.send(it));
    }

    fn release_stop(&self) -> Result<(), String> {
        let _turn = self.turn.lock();
        self.stage.servos.resume()?;
        self.send(Input::Command(Command::ReleaseStop));
        Ok(())
    }

    fn map(&self, ground: &[[f64; 3]], page: &Page) {
        if ground.is_empty() {
            return;
        }
        let mut mapper = CloudMapper::new(self.stage.pipeline.clone());
        let mut snapshot = mapper.map_world(0, ground);
        while !self.stage.shutdown.is_requested() {
            if let Some(terrain) = snapshot {
                self.send(Input::Terrain(terrain.clone()));
                page.show_terrain(terrain);
            }
            mapper.route().map(|route| self.send(route));
            std::thread::sleep(MAP_PERIOD);
            snapshot = mapper.refresh();
        }
    }
}

impl Host for Live {
    fn send(&self, input: Input) -> bool {
        let inputs = match input {
            Input::Command(command) => self.stage.pipeline.command(command),
            other => vec![other],
        };
        inputs.into_iter().all(|input| self.stage.inputs.send(input))
    }

    fn stop(&self, why: &str) {
        let (_turn, servos) = (self.turn.lock(), &self.stage.servos);
        if servos.reports().next().is_some() {
            servos.stop(why);
        }
        self.latch(why);
    }

    fn begin_release(&self) -> Release<'_> {
        let answer = self.release_stop();
        Box::new(move || Some(answer.clone()))
    }

    fn pipeline(&self) -> &Pipeline {
        &self.stage.pipeline
    }

    fn problems(&self) -> Vec<String> {
        let Stage { servos, pipeline, speaker, recording, .. } = &self.stage;
        let buses = servos.reports().filter_map(|(plan, report)| {
            let is_starting = matches!(report.state, State::Waiting | State::Easing);
            let starting = is_starting.then(|| "they are easing in".into());
            let problem = report.problem.or(report.warning).or(starting)?;
            Some(format!("servos on {}: {problem}", plan.name()))
        });
        let others = [pipeline.terrain_problem(), speaker.problem(), recording.problem()];
        buses.chain(others.into_iter().flatten()).collect()
    }
}
