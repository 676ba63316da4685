//! A small stand-in for ros_gz_bridge, which can also step the world in lockstep with the node.
//!
//! gz-transport's thread converts and publishes what Gazebo sends. Its publishers cannot move between
//! threads, so everything that goes the other way passes through one loop.

mod config;
mod convert;
mod lateness;
mod lockstep;
mod reminder;

use super::Result;
use super::topics::Kind;
use crate::runtime::Shutdown;
use config::Route;
use crossbeam_channel::{Receiver, Sender};
use gz_msgs::boolean::Boolean;
use gz_msgs::clock::Clock;
use gz_msgs::model::Model;
use gz_msgs::world_control::WorldControl;
use gz_msgs_common::GzMessage;
use lateness::Lateness;
use lockstep::{Lockstep, Request};
use rclrs::{
    Context, CreateBasicExecutor, IntoPrimitiveOptions, MessageIDL, RclrsError, SpinOptions,
};
use reminder::Reminder;
use ros_env::std_srvs::srv::{Trigger, Trigger_Request, Trigger_Response};
use std::any::Any;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);
const SPIN: Duration = Duration::from_millis(500);
const REPLY_PATIENCE: Duration = Duration::from_secs(5);
/// How long Gazebo may take to start before its silence is remarked on.
const START_PATIENCE: Duration = Duration::from_secs(20);
const EVENT_QUEUE: usize = 1000;

enum Event {
    /// Simulated nanoseconds.
    Clock(i64),
    State(i64),
    /// The index of its publisher, and its stamp.
    Command(usize, i64, Box<dyn Any + Send>),
    Reset,
}

/// Takes a command of its own type, and returns whether Gazebo did.
type Publisher = Box<dyn FnMut(&dyn Any) -> bool>;

/// The Gazebo end comes first, so that it is dropped first: its callbacks hold ROS publishers.
struct Bridge {
    publishers: Vec<Publisher>,
    gazebo: gz_transport::Node,
    /// Subscriptions and services, which end when they are dropped.
    handles: Vec<Box<dyn Any>>,
    ros: rclrs::Node,
    events: Sender<Event>,
    reminder: Reminder,
}

/// Runs until SIGINT or SIGTERM.
pub fn run(file: &Path, lockstep: bool, ros_arguments: Vec<String>) -> Result<()> {
    let routes = config::read(file)?;
    let control = lockstep.then(|| control_service(&routes)).transpose()?;
    let shutdown = Shutdown::for_process()?;
    let arguments = ["limber".into(), "--ros-args".into()].into_iter().chain(ros_arguments);
    let context = Context::new(arguments, Default::default()).map_err(failed("start ROS 2"))?;
    let mut executor = context.create_basic_executor();
    let ros = executor.create_node("limber_bridge").map_err(failed("create the node"))?;
    let gazebo = gz_transport::Node::new().ok_or("gz-transport did not start; see GZ_PARTITION")?;
    let (events, inbox) = crossbeam_channel::bounded(EVENT_QUEUE);
    let (publishers, handles, reminder) = Default::default();
    let mut bridge = Bridge { publishers, gazebo, handles, ros, events, reminder };
    routes.iter().try_for_each(|route| bridge.open(route))?;
    if lockstep {
        bridge.offer_reset()?;
    }
    let manner = if lockstep { ", in lockstep" } else { "" };
    tracing::info!("carrying {} topics{manner}", routes.len());

    let has_clock = routes.iter().any(|route| route.kind == Kind::Clock);
    let reminder = std::mem::take(&mut bridge.reminder);
    std::thread::scope(|scope| {
        scope.spawn(|| reminder.run(&shutdown));
        scope.spawn(|| {
            while !shutdown.is_requested() {
                executor.spin(SpinOptions::new().timeout(SPIN));
            }
        });
        bridge.serve(&inbox, control.as_deref(), has_clock, &shutdown);
    });
    drop(bridge);
    shutdown.propagate_panic();
    Ok(())
}

/// The service that steps the world whose clock is carried.
fn control_service(routes: &[Route]) -> Result<String> {
    let clocks = routes.iter().filter(|route| route.kind == Kind::Clock);
    let mut worlds =
        clocks.filter_map(|r| r.gazebo.strip_prefix("/world/")?.strip_suffix("/clock"));
    match worlds.next() {
        Some(world) if routes.iter().any(|route| route.kind == Kind::Actuators) => {
            Ok(format!("/world/{world}/control"))
        }
        _ => Err("--lockstep needs the file to carry Actuators, and a Clock from Gazebo's \
                  /world/NAME/clock, as the one that `limber gazebo` writes does without --free"
            .into()),
    }
}

/// rclrs prints only a code; the cause is the error's source.
fn failed(task: &str) -> impl Fn(RclrsError) -> String {
    move |error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        format!("cannot {task}: {cause}")
    }
}

impl Bridge {
    fn open(&mut self, route: &Route) -> Result<()> {
        if [&route.ros, &route.gazebo].iter().any(|name| name.contains('\0')) {
            return Err(format!("{:?} has a NUL in one of its names", route.ros).into());
        }
        let events = self.events.clone();
        match route.kind {
            Kind::Actuators => self.carry_to_gazebo(route, |ros| {
                let command = convert::actuators(ros);
                Some((convert::nanoseconds(&command.header.stamp), command))
            }),
            Kind::Trajectory => self.carry_to_gazebo(route, |ros| {
                let command = convert::trajectory(ros)?;
                Some((convert::nanoseconds(&command.header.stamp), command))
            }),
            Kind::Clock => self.carry_to_ros(route, move |clock: Clock| {
                events.try_send(Event::Clock(convert::nanoseconds(&clock.sim))).ok();
                convert::clock(clock)
            }),
            Kind::Cloud => self.carry_to_ros(route, convert::cloud),
            Kind::Contacts => self.carry_to_ros(route, convert::touches),
            Kind::Image => self.carry_to_ros(route, convert::picture),
            Kind::Imu => self.carry_to_ros(route, convert::attitude),
            Kind::JointState => self.carry_to_ros(route, move |model: Model| {
                events.try_send(Event::State(convert::nanoseconds(&model.header.stamp))).ok();
                convert::joint_state(model)
            }),
            Kind::Pose => self.carry_to_ros(route, convert::pose),
            Kind::Poses => self.carry_to_ros(route, convert::poses),
        }
    }

    fn carry_to_ros<G: GzMessage, R: MessageIDL>(
        &mut self,
        route: &Route,
        convert: impl Fn(G) -> R + Send + Sync + 'static,
    ) -> Result<()> {
        let publisher = self.ros.create_publisher::<R>(route.ros.keep_last(route.queue));
        let publisher = publisher.map_err(failed(&format!("publish `{}`", route.ros)))?;
        let forward = move |message| drop(publisher.publish(convert(message)));
        self.reminder.subscribed::<G>(&route.gazebo);
        self.gazebo.subscribe(&route.gazebo, forward).then_some(()).ok_or_else(|| refused(route))
    }

    /// `convert` also gives the stamp.
    fn carry_to_gazebo<R: MessageIDL, G: GzMessage>(
        &mut self,
        route: &Route,
        convert: fn(R) -> Option<(i64, G)>,
    ) -> Result<()> {
        let (events, index) = (self.events.clone(), self.publishers.len());
        let mut publisher =
            self.gazebo.advertise::<G>(&route.gazebo).ok_or_else(|| refused(route))?;
        self.reminder.advertised::<G>(&route.gazebo);
        self.publishers.push(Box::new(move |command| {
            command.downcast_ref().is_some_and(|command| publisher.publish(command))
        }));
        let forward = move |_: &mut (), message| {
            if let Some((stamp, command)) = convert(message) {
                events.try_send(Event::Command(index, stamp, Box::new(command))).ok();
            }
        };
        let worker = self.ros.create_worker(());
        let subscription = worker.create_subscription(route.ros.keep_last(route.queue), forward);
        let subscription =
            subscription.map_err(failed(&format!("subscribe to `{}`", route.ros)))?;
        self.handles.push(Box::new((subscription, worker)));
        Ok(())
    }

    fn offer_reset(&mut self) -> Result<()> {
        let events = self.events.clone();
        let reset = move |_: Trigger_Request| Trigger_Response {
            success: events.try_send(Event::Reset).is_ok(),
            ..Default::default()
        };
        let service = self.ros.create_service::<Trigger, _>("~/reset", reset);
        self.handles.push(Box::new(service.map_err(failed("offer `~/reset`"))?));
        Ok(())
    }

    /// `control` is the service through which to step the world, if that is wanted.
    fn serve(
        &mut self,
        inbox: &Receiver<Event>,
        control: Option<&str>,
        has_clock: bool,
        shutdown: &Shutdown,
    ) {
        let (mut lockstep, mut newest) = (Lockstep::default(), BTreeMap::new());
        let (mut lateness, mut clock) = (Lateness::default(), 0);
        let mut overdue = has_clock.then(|| Instant::now() + START_PATIENCE);
        while !shutdown.is_requested() {
            let events = inbox.recv_timeout(POLL).into_iter().chain(inbox.try_iter());
            for event in events.take(EVENT_QUEUE) {
                match event {
                    Event::Clock(time) => {
                        (overdue, clock) = (None, time);
                        lockstep.hear_clock(time, Instant::now());
                    }
                    Event::State(stamp) => lockstep.hear_state(stamp),
                    Event::Command(index, stamp, command) => {
                        if control.is_none() {
                            lateness.add(stamp, clock);
                        }
                        if control.is_none() || lockstep.hear_command(stamp) {
                            newest.insert(index, command);
                        }
                    }
                    Event::Reset => lockstep.want_reset(),
                }
            }
            if overdue.take_if(|deadline| Instant::now() > *deadline).is_some() {
                tracing::warn!(
                    "no clock from Gazebo yet: is it running, in the same GZ_PARTITION?"
                );
            }
            let due = control.zip(lockstep.due(Instant::now()));
            if control.is_none() || due.is_some() {
                for (index, command) in std::mem::take(&mut newest) {
                    if !self.publishers[index](&*command) {
                        tracing::warn!("gz-transport did not take a command");
                    }
                }
            }
            if let Some((service, request)) = due {
                self.ask(service, request);
            }
        }
    }

    fn ask(&mut self, service: &str, request: Request) {
        let mut control = WorldControl { pause: true, ..Default::default() };
        match request {
            Request::Step => control.multi_step = 1,
            Request::Reset => control.reset.mut_or_insert_default().all = true,
        }
        if self.gazebo.request::<_, Boolean>(service, &control, REPLY_PATIENCE).is_none() {
            tracing::warn!("Gazebo did not answer on {service}; it will be asked again");
        }
    }
}

fn refused(route: &Route) -> Box<dyn std::error::Error> {
    format!("Gazebo does not take `{}` as a topic's name", route.gazebo).into()
}
