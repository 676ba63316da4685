//! `/diagnostics`, once a second, and the same warnings in the log, less often.

use super::drives::Audience;
use super::inlet::{Inlet, publishers};
use super::publisher::Publisher;
use super::subscriptions::{CLOCK, JOINT_STATES};
use super::timeline::Heard;
use super::{Result, Shared, send};
use crate::pipeline::{Topic, age};
use crate::runtime::Statistics;
use crate::wire::{DiagnosticStatus, KeyValue, SECOND};
use rclrs::Node;
use ros_env::diagnostic_msgs::msg::DiagnosticArray;
use ros_env::sensor_msgs::msg::JointState;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_secs(1);
const LOG_PERIOD: Duration = Duration::from_secs(30);
/// Long enough for discovery to find those who were already listening.
const DISCOVERY: Duration = Duration::from_secs(3);
/// The share of deadlines that may be missed without a warning.
const TOLERATED_OVERRUNS: f64 = 0.02;
/// Nanoseconds after which `joint_states` or outside odometry has stopped coming.
const STALE: i64 = SECOND;

pub struct Diagnostics<'a> {
    publisher: rclrs::Publisher<DiagnosticArray>,
    joint_commands: rclrs::Publisher<JointState>,
    audience: &'a Audience,
    node_name: String,
    publish_tf: bool,
    started: Instant,
    last: Option<Sample>,
    logged_at: BTreeMap<&'static str, Instant>,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    /// On the clock that stamps the frames.
    time: i64,
    heard: Heard,
    statistics: Statistics,
}

/// One status in the making.
#[derive(Default)]
struct Report {
    /// Each with a name for its kind, by which the log is throttled.
    problems: Vec<(&'static str, String)>,
    values: Vec<KeyValue>,
}

impl<'a> Diagnostics<'a> {
    pub fn new(node: &Node, publisher: &Publisher, audience: &'a Audience) -> Result<Self> {
        Ok(Self {
            publisher: node.create_publisher("/diagnostics")?,
            joint_commands: publisher.joint_commands.clone(),
            node_name: node.fully_qualified_name().trim_start_matches('/').to_owned(),
            audience,
            publish_tf: publisher.parameters.publish_tf,
            started: Instant::now(),
            last: None,
            logged_at: BTreeMap::new(),
        })
    }

    pub fn publish_if_due(&mut self, shared: &Shared, inlets: &[Inlet], stop: &Inlet) {
        if self.last.is_some_and(|last| last.at.elapsed() < PERIOD) {
            return;
        }
        let (time, heard) = (shared.timeline.now(), shared.timeline.heard());
        let now =
            Sample { at: Instant::now(), time, heard, statistics: shared.monitor.statistics() };
        let Some(before) = self.last.replace(now) else { return };
        let terrain = inlets.iter().find(|inlet| inlet.name == Topic::Terrain.name());
        if let Some(problem) = terrain.and_then(|inlet| inlet.problem.as_ref()) {
            shared.pipeline.explain_missing_clouds(problem);
        }
        let mut array = shared.pipeline.diagnostics(time);
        let reports = [
            ("control loop", control_loop(shared, inlets, before, now)),
            ("connections", self.connections(shared, inlets, stop)),
        ];
        for (name, report) in reports {
            self.log(&report);
            array.status.push(report.into_status(name, &shared.rig.name));
        }
        array.status.extend(shared.hardware.iter().flat_map(|hardware| hardware.diagnostics()));
        // `/diagnostics` is shared, so two robots' statuses must differ in name.
        for status in &mut array.status {
            status.name = status.name.replacen("limber", &self.node_name, 1);
        }
        shared.problems.lock().clone_from(&array.status);
        send(&self.publisher, array);
    }

    fn connections(&self, shared: &Shared, inlets: &[Inlet], stop: &Inlet) -> Report {
        let mut report = Report::default();
        for inlet in inlets.iter().chain([stop]) {
            report.warn(inlet.name, inlet.problem.clone());
        }

        report.warn("sound", shared.speaker.problem());
        self.listeners(&mut report, shared);
        self.feedback(&mut report, shared);

        let terrain = publishers(inlets, Topic::Terrain.name());
        let mut delivery = shared.clouds.delivery.lock();
        let problem = delivery.problem(terrain, Instant::now());
        // A simulated camera is as slow as its world, and stops with it.
        let problem = problem
            .filter(|_| !shared.timeline.simulated || delivery.received == 0 || delivery.lost > 0);
        report.warn("delivery", problem);
        report.value("clouds arrived", delivery.received);
        report.value("clouds lost on the way", delivery.lost);
        report
    }

    /// `joint_commands` needs a subscriber only when it is the one output.
    fn listeners(&self, report: &mut Report, shared: &Shared) {
        let listeners = self.joint_commands.get_subscription_count().unwrap_or(0);
        report.value("joint_commands subscribers", listeners);
        let mut unheard = Vec::new();
        for outlet in &self.audience.outlets {
            let subscribers = (outlet.subscribers)();
            report.value(&format!("{} subscribers", outlet.topic), subscribers);
            unheard.extend((subscribers == 0).then(|| outlet.topic.clone()));
        }
        if listeners == 0 && self.audience.outlets.is_empty() && shared.hardware.is_none() {
            unheard.push(self.joint_commands.topic_name());
        }
        if !unheard.is_empty() && self.started.elapsed() > DISCOVERY {
            report.warn("listeners", format!("nobody subscribes to {}", unheard.join(", ")));
        }
    }

    fn feedback(&self, report: &mut Report, shared: &Shared) {
        // The publisher needs this lock on every tick.
        let mut measured = shared.measured.lock();
        let (heard_at, error) = (measured.heard_at, measured.take_error());
        drop(measured);
        if let Some(since) = heard_at.map(|at| shared.timeline.now() - at) {
            report.values.push(age(JOINT_STATES, since));
            if since > STALE {
                report.warn("feedback", format!("{JOINT_STATES} has stopped coming"));
            }
        }
        if let Some(error) = error {
            report.value("tracking error", format!("{:.4}", error.worst));
            report.value("tracking error joint", &shared.rig.joints[error.worst_joint].name);
            report.value("tracking error RMS", format!("{:.4}", error.rms));
        }
        if self.publish_tf || shared.rig.anatomy.legs.is_none() {
            return;
        }
        let since = shared.pipeline.odometry_age();
        report.values.extend(since.map(|since| age("odometry", since)));
        if since.is_none_or(|since| since > STALE) && self.started.elapsed() > DISCOVERY {
            let names = shared.pipeline.names();
            let (odom, root) = (names.odom(), names.link(&shared.rig.links[shared.rig.root].name));
            let problem = format!(
                "`publish_tf` is false, but nothing else publishes {odom} to `{root}` on /tf"
            );
            report.warn("odometry", problem);
        }
    }

    fn log(&mut self, report: &Report) {
        for (kind, problem) in &report.problems {
            if self.logged_at.get(kind).is_none_or(|at| at.elapsed() >= LOG_PERIOD) {
                self.logged_at.insert(kind, Instant::now());
                tracing::warn!("{problem}");
            }
        }
    }
}

fn control_loop(shared: &Shared, inlets: &[Inlet], before: Sample, now: Sample) -> Report {
    let mut report = Report::default();
    let mut seconds = (now.at - before.at).as_secs_f64();
    if shared.timeline.simulated {
        seconds = simulated_clock(&mut report, inlets, before, now).unwrap_or(seconds);
    }
    report.warn("start", shared.awaited.lock().clone());
    let (before, now) = (before.statistics, now.statistics);
    let (ticks, overruns) = (now.ticks - before.ticks, now.overruns - before.overruns);
    if overruns as f64 > TOLERATED_OVERRUNS * ticks as f64 {
        let problem = format!(
            "missed {overruns} of the last {} deadlines, which slows the motion; allow \
                 real-time scheduling or lower `rate`",
            ticks + overruns
        );
        report.warn("overruns", problem);
    }
    if let lost @ 1.. = now.dropped_events - before.dropped_events {
        let problem = format!("dropped {lost} hits, goals or commands: too many for one tick");
        report.warn("events", problem);
    }
    if let lost @ 1.. = now.dropped_frames - before.dropped_frames {
        report.warn("frames", format!("publishing fell behind by {lost} commands"));
    }
    report.warn("recording", shared.recording.problem());
    report.value("rate (Hz)", format!("{:.1}", ticks as f64 / seconds));
    report.value("ticks", now.ticks);
    report.value("overruns", now.overruns);
    report.value("dropped events", now.dropped_events);
    report.value("dropped commands", now.dropped_frames);
    let spreads = [("lateness", now.lateness), ("work", now.work), ("response", now.response)];
    for (name, spread) in spreads {
        for (of, time) in [("median", spread.median), ("p99", spread.p99), ("max", spread.worst)] {
            report.value(&format!("{name} {of} (us)"), time.as_micros());
        }
    }
    report
}

/// Reports on `/clock`, and returns the simulated seconds between the samples if that can be told.
fn simulated_clock(
    report: &mut Report,
    inlets: &[Inlet],
    before: Sample,
    now: Sample,
) -> Option<f64> {
    if let several @ 2.. = publishers(inlets, CLOCK) {
        let problem =
            format!("{CLOCK} has {several} publishers; each step back restarts the robot");
        report.warn("clocks", problem);
    }
    let still = now.at.saturating_duration_since(now.heard.moved_at?);
    report.value("clock", if still < PERIOD { "running" } else { "paused" });
    report.values.push(age("clock", still.as_nanos() as i64));
    report.value("restarts", now.heard.jumps);
    if publishers(inlets, CLOCK) == 0 && still > PERIOD {
        report.warn("clock", format!("{CLOCK} has lost its publisher; the robot holds"));
    }
    let is_one_run = before.heard.moved_at.is_some() && before.heard.jumps == now.heard.jumps;
    let seconds = is_one_run.then(|| (now.time - before.time) as f64 / SECOND as f64)?;
    let factor = seconds / (now.at - before.at).as_secs_f64();
    report.value("real-time factor", format!("{factor:.2}"));
    (seconds > 0.0).then_some(seconds)
}

impl Report {
    fn warn(&mut self, kind: &'static str, problem: impl Into<Option<String>>) {
        self.problems.extend(problem.into().map(|problem| (kind, problem)));
    }

    fn value(&mut self, key: &str, value: impl ToString) {
        self.values.push(KeyValue { key: key.to_owned(), value: value.to_string() });
    }

    fn into_status(self, name: &str, robot: &str) -> DiagnosticStatus {
        let problems: Vec<_> = self.problems.into_iter().map(|(_, problem)| problem).collect();
        let (level, message) = if problems.is_empty() {
            (DiagnosticStatus::OK, "ok".to_owned())
        } else {
            (DiagnosticStatus::WARN, problems.join("; "))
        };
        let (name, hardware_id) = (format!("limber: {name}"), robot.to_owned());
        DiagnosticStatus { level, name, message, hardware_id, values: self.values }
    }
}
