//! The page that shows a running controller, and drives it. It knows nothing of ROS or of servos.
//!
//! | Thread | Work |
//! |---|---|
//! | page server | accepts connections |
//! | page client, one for each | its requests: at once for stops, targets and walking |
//! | page show | all that may be slow: files, sequences, poses and takes |
//! | page terrain | the newest map, as surfaces |
//!
//! A client asks for each frame, and gets the newest, so nothing queues up behind a slow one.

mod client;
mod door;
mod library;
mod protocol;
mod server;
mod show;
mod steering;
mod take;
#[cfg(test)]
mod tests;

pub use server::Listener;

use crate::pipeline::{Outputs, Pipeline};
use crate::view;
use crate::wire::SECOND;
use crossbeam_channel::Sender;
use limber_core::sequence::Director;
use limber_core::terrain::Terrain;
use limber_core::{Abilities, Frame, Input, Rig};
use limber_io::mesh::MeshFinder;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How soon a thread that waits notices the end.
const POLL: Duration = Duration::from_millis(50);
/// Between the frames that a take is made of.
const SAMPLE_PERIOD: i64 = SECOND / 100;
/// The samples of 40 s, which is longer than any file takes to load.
const SAMPLE_BACKLOG: usize = 4096;
const JOB_BACKLOG: usize = 256;
const TERRAIN_PERIOD: Duration = Duration::from_secs(2);

/// An error is a sentence for whoever asked.
type Answer<T = ()> = Result<T, String>;

/// A stop's release, which may have to wait for the robot. Call it until it has an answer.
pub type Release<'a> = Box<dyn Fn() -> Option<Answer> + 'a>;

/// Whatever runs the controller.
pub trait Host: Send + Sync {
    /// Returns whether there was room for it.
    fn send(&self, input: Input) -> bool;
    /// An emergency stop of everything that it drives.
    fn stop(&self, why: &str);
    fn begin_release(&self) -> Release<'_>;
    fn pipeline(&self) -> &Pipeline;
    /// What a person should know of, a sentence each.
    fn problems(&self) -> Vec<String>;
}

pub struct Setup {
    pub rig: Arc<Rig>,
    pub meshes: MeshFinder,
    pub abilities: Option<Abilities>,
    /// The controller's frame before its first tick.
    pub first: Frame,
    /// The only one that instructs this controller.
    pub director: Arc<Mutex<Director>>,
    /// Takes are saved here, and its sequence files and sounds are offered. It need not exist yet.
    pub folder: PathBuf,
    /// Further sequence files to load, and to load again when they change.
    pub sequences: Vec<PathBuf>,
    /// No take is saved over one of these.
    pub protected: Vec<PathBuf>,
    /// Something real may move, so a click is not a hit until the page is told so.
    pub has_hardware: bool,
}

/// Dropping it closes every connection, and saves a take that nobody has saved.
pub struct Page {
    shared: Arc<Shared>,
    samples: Sender<Frame>,
    sampled_at: AtomicI64,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    rig: Arc<Rig>,
    host: Arc<dyn Host>,
    outputs: Outputs,
    html: String,
    /// The first message on each connection.
    hello: String,
    latest: Mutex<Frame>,
    frames_shown: AtomicU64,
    terrain: Mutex<Option<Arc<Terrain>>>,
    /// What the page shows beside the robot: by name, the newest message.
    panels: Mutex<BTreeMap<&'static str, Arc<str>>>,
    steering: steering::Steering,
    jobs: Sender<show::Job>,
    clients: AtomicUsize,
    has_ended: AtomicBool,
}

impl Page {
    /// Fails if one of the setup's `sequences` cannot be loaded.
    pub fn serve(listener: Listener, setup: Setup, host: Arc<dyn Host>) -> Answer<Self> {
        let Setup { rig, meshes, abilities, first, has_hardware, .. } = &setup;
        let html = view::live_html(
            rig,
            meshes,
            first,
            json!({ "abilities": abilities, "parts": take::parts(rig), "has_hardware": has_hardware }),
        );
        let hello = json!({ "hello": {
            "version": protocol::VERSION,
            "joints": Value::from_iter(rig.joints.iter().map(|joint| &*joint.name)),
            "page": crc32fast::hash(html.as_bytes()),
        }});
        let (jobs, waiting) = crossbeam_channel::bounded(JOB_BACKLOG);
        let (samples, sampled) = crossbeam_channel::bounded(SAMPLE_BACKLOG);
        let shared = Arc::new(Shared {
            rig: rig.clone(),
            host,
            outputs: Outputs::new(rig.clone()),
            html,
            hello: hello.to_string(),
            latest: first.clone().into(),
            frames_shown: 0.into(),
            terrain: Mutex::default(),
            panels: Mutex::default(),
            steering: Default::default(),
            jobs,
            clients: 0.into(),
            has_ended: false.into(),
        });
        let show = show::Show::new(shared.clone(), setup)?;
        let mut page = Self { shared, samples, sampled_at: 0.into(), threads: Vec::new() };
        page.spawn("page show", move |_| show.run(&waiting, &sampled))?;
        page.spawn("page terrain", draw_terrain)?;
        page.spawn("page server", move |shared| listener.run(shared))?;
        Ok(page)
    }

    /// Call it with every frame. It waits for no client.
    pub fn show(&self, frame: &Frame) {
        self.shared.steering.follow(frame);
        if let Some(mut latest) = self.shared.latest.try_lock() {
            latest.copy_from(frame);
            self.shared.frames_shown.fetch_add(1, SeqCst);
        }
        let is_due = !(0..SAMPLE_PERIOD).contains(&(frame.age - self.sampled_at.load(SeqCst)));
        if is_due || frame.cues.iter().next().is_some() {
            self.sampled_at.store(frame.age, SeqCst);
            self.samples.try_send(frame.clone()).ok();
        }
    }

    pub fn show_terrain(&self, terrain: Arc<Terrain>) {
        *self.shared.terrain.lock() = Some(terrain);
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&Shared) + Send + 'static) -> Answer {
        let shared = self.shared.clone();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || work(&shared));
        self.threads.push(thread.map_err(|error| format!("the page did not start: {error}"))?);
        Ok(())
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.shared.has_ended.store(true, SeqCst);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Shared {
    fn is_running(&self) -> bool {
        !self.has_ended.load(SeqCst)
    }

    fn is_watched(&self) -> bool {
        self.clients.load(SeqCst) > 0
    }

    /// Each page gets it with its next frame, if it has changed.
    fn post(&self, name: &'static str, content: Value) {
        let message = json!({ name: content }).to_string();
        let mut panels = self.panels.lock();
        if panels.get(name).is_none_or(|old| **old != message) {
            panels.insert(name, message.into());
        }
    }

    fn send(&self, input: Input) -> Answer {
        let has_room = self.host.send(input);
        has_room.then_some(()).ok_or_else(|| "too many requests in one tick; try again".into())
    }
}

fn draw_terrain(shared: &Shared) {
    let mut due = Instant::now();
    while shared.is_running() {
        std::thread::sleep(POLL);
        let newest = shared.terrain.lock().take_if(|_| shared.is_watched() && Instant::now() > due);
        if let Some(terrain) = newest {
            let points = shared.outputs.terrain_points(&terrain);
            shared.post("terrain", view::pack_terrain(&shared.rig, points).into());
            due = Instant::now() + TERRAIN_PERIOD;
        }
    }
}
