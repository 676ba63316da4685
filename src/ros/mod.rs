//! The ROS 2 node.
//!
//! | Thread | Work |
//! |---|---|
//! | main | follows the graph, publishes diagnostics, waits for a signal |
//! | executor | parameters and services |
//! | input worker | every subscription but `terrain` and `emergency_stop` |
//! | speech worker, people worker | live audio; who speaks |
//! | one for each action | watches its goals |
//! | sound | plays what the frames say is sounding |
//! | cloud worker | takes clouds from the middleware, and nothing else |
//! | stop worker, release worker | the emergency stop, and its release |
//! | mapper | clouds to terrain snapshots; routes |
//! | starter | holds the ticks for discovery, the clock and the measured pose; restarts |
//! | control | the tick; see `runtime` |
//! | publisher | frames to messages |
//! | recorder | ticks and clouds to a file, with `record` |
//! | servo bus, joint_states | one for each bus of a rig that has servos; what they measure |

mod actions;
mod boom;
mod clouds;
mod commands;
mod convert;
mod delivery;
mod description;
mod diagnostics;
mod drives;
mod inlet;
mod measured;
mod page;
mod parameters;
mod precedence;
mod publisher;
pub mod rosout;
mod sensor;
mod sequences;
mod servos;
mod speech;
mod starter;
mod stop;
mod subscriptions;
mod timeline;

use crate::pipeline::{self, Incoming, Pipeline};
use crate::runtime::{self, Epoch, InputSender, Runtime, Shutdown};
use crate::sound::Speaker;
use limber_core::{Command, Controller, Input, Rig, Status};
use parameters::Parameters;
use parking_lot::Mutex;
use rclrs::{
    Context, CreateBasicExecutor, Executor, IntoNodeOptions, IntoPrimitiveOptions, Node,
    SpinOptions,
};
use std::sync::{Arc, Once, OnceLock};
use std::thread;
use std::time::{Duration, Instant};
use subscriptions::JOINT_STATES;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// How often the threads that wait look up, for a shutdown and for their chores.
const POLL: Duration = Duration::from_millis(50);

/// Nothing moves for this long after subscribing, so that a latched stop and a terrain sensor are
/// found first.
const DISCOVERY: Duration = Duration::from_secs(1);

/// How many messages an output's queue holds.
const DEPTH: u32 = 100;

/// What the node's threads share.
struct Shared {
    rig: Arc<Rig>,
    pipeline: Arc<Pipeline>,
    inputs: InputSender,
    /// Held from the pipeline's making of inputs to their sending, so that they keep their order.
    telling: Mutex<()>,
    /// How often the stop was pressed. Held while it or its release is carried out.
    presses: Mutex<u64>,
    sensor: sensor::TerrainSensor,
    clouds: clouds::Clouds,
    timeline: timeline::NodeClock,
    /// Why the ticks are held.
    awaited: Mutex<Option<String>>,
    measured: Mutex<measured::JointFeedback>,
    /// The stamp and the status of the last frame that was published.
    latest: Mutex<(i64, Status)>,
    /// The last diagnostics.
    problems: Mutex<Vec<crate::wire::DiagnosticStatus>>,
    speaker: Speaker,
    monitor: runtime::Monitor,
    recording: crate::recording::Health,
    hardware: Option<servos::Hardware>,
    shutdown: Shutdown,
}

impl Shared {
    /// Sends the controller what the pipeline gives. Returns whether there was room for all of it.
    fn tell(&self, ask: impl FnOnce(&Pipeline) -> Vec<Input>) -> bool {
        let (arrived, _turn) = (Instant::now(), self.telling.lock());
        let sent =
            ask(&self.pipeline).into_iter().map(|input| self.inputs.send_since(arrived, input));
        sent.filter(|has_room| !has_room).count() == 0
    }

    /// The same for a message of the node's own, which may be refused.
    fn ask(&self, message: &Incoming) -> Result<(), String> {
        let mut refusal = None;
        let has_room = self.tell(|pipeline| {
            let inputs;
            (inputs, refusal) = pipeline.ask(self.timeline.now(), message);
            inputs
        });
        if !has_room {
            return Err("too many requests in one tick; try again".into());
        }
        refusal.map_or(Ok(()), Err)
    }

    /// Looks every `step`, until `patience` runs out or the node shuts down.
    fn wait_while(&self, patience: Duration, step: Duration, waits: impl Fn() -> bool) {
        let began = Instant::now();
        while waits() && began.elapsed() < patience && !self.shutdown.is_requested() {
            thread::sleep(step);
        }
    }
}

/// Runs until SIGINT or SIGTERM. `arguments` start with the program's name.
pub fn run(arguments: Vec<String>) -> Result<()> {
    let shutdown = Shutdown::for_process()?;
    let context = Context::new(arguments.clone(), Default::default())
        .map_err(|error| format!("ROS 2 did not start: {}", explain(&error)))?;
    let executor = context.create_basic_executor();
    let node = executor
        .create_node("limber".arguments(precedence::last_word(&arguments)))
        .map_err(|error| format!("the node was not created: {}", explain(&error)))?;
    // Fast DDS does not tell a publisher's history policy, and rclrs logs that on every graph query.
    rclrs::Logger::new("QoSProfile.conversion")?.set_level(rclrs::LogSeverity::Fatal)?;
    let rosout = rosout::Rosout::new(&node)?;
    let parameters = Parameters::declare(&node)?;

    let spinner = spin(executor)?;
    if let Some(robot) = description::load(&node, parameters.robot.as_deref(), &shutdown)? {
        serve(&node, &robot, &parameters, &rosout, &shutdown)?;
    }
    drop(spinner);
    shutdown.propagate_panic();
    Ok(())
}

fn serve(
    node: &Node,
    described: &description::Described,
    parameters: &Parameters,
    rosout: &rosout::Rosout,
    shutdown: &Shutdown,
) -> Result<()> {
    let (robot, rig) = (&described.robot, described.robot.rig.clone());
    rig.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let controller = Controller::new(rig.clone(), parameters.period, parameters.start)?;
    let options = pipeline::Options {
        cloud_frame: parameters.terrain_frame.clone(),
        names: parameters.names.clone(),
        warn: true,
    };
    let pipeline = Pipeline::new(rig.clone(), controller.frame(), options);
    if !parameters.publish_tf && rig.anatomy.legs.is_some() {
        pipeline.follow_outside_odometry();
    }
    let is_carried = rig.anatomy.legs.is_some() && !rig.settings.gait.balance;
    if is_carried && (parameters.publish_actuators || parameters.publish_trajectory) {
        pipeline::check_boom(&controller.frame().root_to_odom)?;
    }
    // Whatever can be slow or fail comes before the first tick.
    let (drives, audience) = drives::Drives::new(node, &rig, parameters)?;
    let publisher =
        publisher::Publisher::new(node, described, parameters, pipeline.outputs(), drives)?;
    let maps = node.create_publisher(pipeline::topics::TERRAIN_MAP.keep_last(1))?;
    let routes = node.create_publisher(pipeline::topics::ROUTE.keep_last(1).transient_local())?;
    let mut diagnostics = diagnostics::Diagnostics::new(node, &publisher, &audience)?;
    let settings = commands::Settings::declare(node, &rig)?;
    let sequences::Opening { director, instructions } = sequences::Opening::new(&rig, parameters)?;
    let reserved = page::reserve(parameters, &described.source, &rig, &controller, &director)?;
    let (setup, record) = ((parameters.period, parameters.start), parameters.record.as_ref());
    let (controller, recorder) =
        crate::recording::start(controller, robot, &pipeline, setup, record.map(AsRef::as_ref))
            .map_err(|error| format!("parameter `record`: {error}"))?;
    let hardware = servos::Hardware::start(node, &rig, parameters)?;

    let Parameters { period, priority, use_sim_time, .. } = *parameters;
    let epoch = if use_sim_time { Epoch::Simulated } else { Epoch::Unix };
    let config = runtime::Config { period, epoch, priority };
    let Runtime { inputs, frames, monitor, gate, thread: control, refusal } =
        Runtime::start_held(controller, config, shutdown)?;
    refusal.inspect(|refusal| tracing::warn!("{refusal}"));
    let shared = Arc::new(Shared {
        measured: Mutex::new(measured::JointFeedback::new(rig.clone())),
        telling: Mutex::default(),
        presses: Mutex::default(),
        sensor: sensor::TerrainSensor::new(node),
        clouds: clouds::Clouds::new(pipeline.clone()),
        timeline: timeline::NodeClock::new(use_sim_time, gate),
        awaited: Mutex::default(),
        latest: Mutex::default(),
        problems: Mutex::default(),
        speaker: Speaker::start(priority)?,
        recording: recorder.as_ref().map(|recorder| recorder.health.clone()).unwrap_or_default(),
        hardware,
        monitor,
        shutdown: shutdown.clone(),
        rig,
        pipeline,
        inputs,
    });
    if shared.rig.settings.gait.balance {
        shared.tell(|pipeline| pipeline.command(Command::ImuSensor));
    }

    let starter =
        starter::Starter { shared: &shared, parameters, settings: &settings, audience: &audience };
    let (desk, page) =
        (Arc::new(sequences::Desk { director, shared: shared.clone() }), OnceLock::new());
    thread::scope(|scope| {
        // Dropped on any way out of here, which ends the threads that the scope waits for.
        let _control = control;
        let (mut stop, _switches) = stop::serve(node, &shared)?;
        let hardware = shared.hardware.as_ref();
        // Dropped first, so that the stop works while the servos park.
        let _parking = hardware.map(|hardware| scopeguard::guard(hardware, |it| it.park(shutdown)));
        if let Some(hardware) = hardware {
            named(JOINT_STATES).spawn_scoped(scope, || hardware.run(&shared))?;
        }
        named("publisher").spawn_scoped(scope, || publisher.run(frames, &shared, &page))?;
        named("mapper").spawn_scoped(scope, || clouds::map(&shared, maps, routes, &page))?;
        if let Some(recorder) = recorder {
            named("recorder").spawn_scoped(scope, || recorder.run())?;
        }
        let _services = commands::serve(node, &settings, &shared)?;
        let _sequences = sequences::serve(node, instructions, &desk)?;
        if let Some(reserved) = reserved {
            page.set(reserved.serve(&shared)?).ok();
        }
        actions::serve(scope, node, &desk)?;
        let mut people = speech::People::new(node, &shared);
        let mut inlets = subscriptions::subscribe(node, parameters, &shared)?;
        named("starter").spawn_scoped(scope, || starter.run())?;
        let (name, joints) = (&shared.rig.name, shared.rig.joints.len());
        tracing::info!("running {name}: {joints} joints at {:.0} Hz", 1e9 / period as f64);
        while !shutdown.is_requested() {
            inlets.iter_mut().for_each(|inlet| inlet.follow_publishers(node));
            stop.follow_publishers(node);
            people.follow_graph(node, &shared);
            rosout.flush();
            shared.sensor.look(&shared);
            shared.measured.lock().publishers = inlet::publishers(&inlets, JOINT_STATES);
            diagnostics.publish_if_due(&shared, &inlets, &stop);
            thread::sleep(2 * POLL);
        }
        Ok(())
    })
}

fn named(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.to_owned())
}

/// rclrs prints only a code; the cause is the error's source.
fn explain(error: &rclrs::RclrsError) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// A failure is not worth stopping the robot for: the next message replaces this one.
fn send<T: rclrs::MessageIDL>(publisher: &rclrs::Publisher<T>, message: impl Into<T>) {
    static REPORT: Once = Once::new();
    if let Err(error) = publisher.publish(message.into()) {
        let topic = publisher.topic_name();
        REPORT.call_once(|| tracing::error!("cannot publish on {topic}: {}", explain(&error)));
    }
}

/// Spins the executor until the result is dropped. A thread that still holds a ROS handle aborts the
/// exit.
fn spin(mut executor: Executor) -> Result<impl Sized> {
    let commands = executor.commands().clone();
    let thread = named("executor").spawn(move || {
        for error in executor.spin(SpinOptions::default()) {
            tracing::error!("a ROS worker had stopped: {}", explain(&error));
        }
    })?;
    Ok(scopeguard::guard(thread, move |thread| {
        // A halt that comes before the spin has begun is forgotten.
        while !thread.is_finished() {
            commands.halt_spinning();
            thread::sleep(Duration::from_millis(5));
        }
        thread.join().ok();
    }))
}
