//! The thread that writes a recording. Nothing waits for it: what it has no room for is lost, and marked.

use super::digest;
use super::format::{DIGESTS, EVENTS, Entry, Event, Gap, MAX_SNAPSHOTS, Setup, VERSION, View};
use crate::bag::{BagError, BagWriter, Recorder};
use crate::pipeline::{MapJob, Pipeline};
use crate::runtime::tick_log::{self, LoggedTick, Numbered, Taken, TickLogReader, TickLogWriter};
use crate::wire::Text;
use limber_core::terrain::{Digest, Terrain};
use limber_core::{Frame, GroundPose};
use limber_io::Robot;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// About the most that a killed process loses.
const FLUSH_PERIOD: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(20);
/// Of the clouds that wait to be written.
const MAX_CLOUD_BYTES: usize = 256 << 20;

/// How the recording is going, for any thread to ask.
#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<Option<String>>>);

impl Health {
    /// The last gap, or why the recording has stopped.
    pub fn problem(&self) -> Option<String> {
        self.0.lock().clone()
    }
}

/// From the mapper's thread.
#[derive(Default)]
struct Clouds {
    waiting: VecDeque<Cloud>,
    bytes: usize,
    lost: u64,
}

struct Cloud {
    frame: String,
    digest: Digest,
    viewpoint: View,
    is_first: bool,
    snapshot: Weak<Terrain>,
}

pub struct RecordingWriter {
    pub health: Health,
    bag: Recorder,
    tick_log: TickLogReader,
    clouds: Arc<Mutex<Clouds>>,
    /// Until the first tick gives it a time.
    setup: Option<Box<Setup>>,
    next_tick: u64,
    lost_inputs: u64,
    clouds_written: u64,
    /// The snapshots of the last of them, newest first.
    written: VecDeque<Weak<Terrain>>,
    /// The newest, until it is shown.
    snapshot: Option<Arc<Terrain>>,
    flushed: Instant,
}

impl RecordingWriter {
    /// `first` is the frame of a controller that was made from `period`, `start` and the pipeline's
    /// `robot`, and has not ticked. It must then tick with the tick log.
    pub fn create(
        path: &Path,
        robot: &Robot,
        pipeline: &Arc<Pipeline>,
        (period, start, first): (i64, GroundPose, &Frame),
    ) -> Result<(Self, TickLogWriter), BagError> {
        let bag = Recorder::new(BagWriter::create_live(path)?, robot, pipeline.clone());
        let clouds = Arc::<Mutex<Clouds>>::default();
        let queue = Arc::downgrade(&clouds);
        pipeline.watch_mapping(move |job| queue.upgrade().map_or((), |queue| post(&queue, job)));
        let setup = Setup {
            version: VERSION,
            limber: env!("CARGO_PKG_VERSION").into(),
            period,
            start: start.into(),
            urdf: robot.urdf.clone(),
            rig: robot.recipe.clone(),
        };
        let (log_writer, tick_log) = tick_log::channel(first, period);
        let writer = Self {
            health: Health::default(),
            bag,
            tick_log,
            clouds,
            setup: Some(setup.into()),
            next_tick: 0,
            lost_inputs: 0,
            clouds_written: 0,
            written: VecDeque::new(),
            snapshot: None,
            flushed: Instant::now(),
        };
        Ok((writer, log_writer))
    }

    /// Until the control thread ends, or the file cannot be written.
    pub fn run(mut self) {
        let health = self.health.clone();
        let mut written = Ok(());
        while written.is_ok() && !self.tick_log.is_spent() {
            std::thread::sleep(POLL);
            written = self.catch_up();
        }
        if let Err(error) = written.and_then(|()| self.bag.finish()) {
            let problem = format!("the recording has stopped, and is readable up to here: {error}");
            tracing::warn!("{problem}");
            *health.0.lock() = Some(problem);
        }
    }

    /// Writes all that waits. Ticks go first, so that a cloud is never far ahead of its adoption.
    pub(super) fn catch_up(&mut self) -> Result<(), BagError> {
        loop {
            if self.flushed.elapsed() >= FLUSH_PERIOD {
                self.flushed = Instant::now();
                self.bag.flush()?;
            }
            if let Some((tick, inputs)) = self.tick_log.take() {
                self.write_tick(&tick, inputs)?;
                self.tick_log.reuse(tick);
            } else if self.setup.is_some() || !self.write_cloud()? {
                return Ok(());
            }
        }
    }

    fn write_tick(&mut self, tick: &LoggedTick, inputs: Vec<Numbered>) -> Result<(), BagError> {
        if let Some(setup) = self.setup.take() {
            self.bag.advance(tick.frame.stamp);
            self.write(&Event::Setup(setup))?;
        }
        let ticks = tick.number - std::mem::replace(&mut self.next_tick, tick.number + 1);
        let lost = tick.lost_inputs - std::mem::replace(&mut self.lost_inputs, tick.lost_inputs);
        let clouds = std::mem::take(&mut self.clouds.lock().lost);
        self.mark(Gap { ticks, inputs: lost, clouds })?;

        let mut inputs = inputs.into_iter().peekable();
        loop {
            let number = inputs.peek().map_or(tick.number, |(number, _)| *number);
            let of_tick = std::iter::from_fn(|| inputs.next_if(|(of, _)| *of == number));
            let inputs = of_tick.map(|(_, taken)| self.entry(taken)).collect::<Result<_, _>>()?;
            if number < tick.number {
                self.write(&Event::Tick { number, stamp: None, inputs })?;
                continue;
            }
            // The output goes first, so that wherever the file ends, every tick can be checked.
            self.bag.record(&tick.frame, self.snapshot.take())?;
            return self.write(&Event::Tick { number, stamp: Some(tick.frame.stamp), inputs });
        }
    }

    /// Writes the clouds that it needs.
    fn entry(&mut self, taken: Taken) -> Result<Entry, BagError> {
        let snapshot = match taken {
            Taken::Whole(input) => return Ok(Entry::of(input)),
            Taken::Terrain(snapshot) => snapshot,
        };
        loop {
            let age = self.written.iter().position(|written| written.ptr_eq(&snapshot));
            // Where its cloud was lost, the last one stands in.
            if age.is_some() || !self.write_cloud()? {
                return Ok(Entry::Terrain(self.clouds_written - age.unwrap_or(0) as u64));
            }
        }
    }

    fn mark(&mut self, gap: Gap) -> Result<(), BagError> {
        if gap == Gap::default() {
            return Ok(());
        }
        *self.health.0.lock() =
            Some(format!("the recording fell behind and {gap}; record to a faster disk"));
        self.write(&Event::Gap(gap))
    }

    /// Returns whether one was waiting.
    fn write_cloud(&mut self) -> Result<bool, BagError> {
        let mut clouds = self.clouds.lock();
        let Some(cloud) = clouds.waiting.pop_front() else { return Ok(false) };
        clouds.bytes -= cloud.digest.bytes();
        drop(clouds);
        let Cloud { frame, digest, viewpoint, is_first, snapshot } = cloud;
        self.clouds_written += 1;
        self.snapshot = snapshot.upgrade().or(self.snapshot.take());
        self.written.truncate(MAX_SNAPSHOTS - 1);
        self.written.push_front(snapshot);
        self.bag.write(DIGESTS, &digest::encode(&frame, &digest))?;
        self.write(&Event::Cloud { number: self.clouds_written, is_first, viewpoint })
            .map(|()| true)
    }

    fn write(&mut self, event: &Event) -> Result<(), BagError> {
        let data = serde_json::to_string(event).expect("its maps have string keys");
        self.bag.write(EVENTS, &Text { data })
    }
}

fn post(queue: &Mutex<Clouds>, job: MapJob) {
    if queue.lock().bytes >= MAX_CLOUD_BYTES {
        return queue.lock().lost += 1;
    }
    let cloud = Cloud {
        frame: job.frame.into(),
        digest: job.digest,
        viewpoint: job.viewpoint.into(),
        is_first: job.snapshot.revision() == 1,
        snapshot: Arc::downgrade(job.snapshot),
    };
    let mut queue = queue.lock();
    queue.bytes += cloud.digest.bytes();
    queue.waiting.push_back(cloud);
}
