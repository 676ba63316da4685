//! Watches a run, to say when it has settled and what happened.

use crate::pipeline::{LEGS_CLIPPED, Pipeline, canceller};
use crate::wire::{SECOND, in_seconds};
use itertools::Itertools;
use limber_core::math::{Vec3, yaw_of};
use limber_core::{Frame, GaitMode, Rig, Status, StopReason, Tracking};
use serde_json::{Map, Value, json};

/// After the last input, a run goes on for at least this long, and until the robot has been still for `STILL`.
const MIN_TAIL: i64 = 2 * SECOND;
const STILL: i64 = SECOND / 2;
/// In rad/s or m/s.
const STILL_SPEED: f64 = 1e-3;
/// Idle motion never ends, so only the gait counts after this long.
const JOINTS_TAIL: i64 = 10 * SECOND;
const MAX_TAIL: i64 = 600 * SECOND;
/// Of hits and of stops.
const MAX_LISTED: usize = 6;
/// The same, for programs.
const MAX_KEPT: usize = 10_000;

#[derive(Default)]
pub struct Summary {
    ticks: u64,
    stamp: i64,
    /// Since the first tick, in nanoseconds. A stamp that goes back takes nothing from it.
    pub elapsed: i64,
    status: Status,
    heading: f64,
    start: Vec3,
    /// Over the ground, summed at each step so that sway is left out.
    distance: f64,
    last_step_ground: Vec3,
    ran: bool,
    capped: bool,
    recenterings: u32,
    hits: Listed,
    cue_count: u64,
    cues: Listed,
    cancellations: Listed,
    stops: Listed,
    last_stop: Option<StopReason>,
    inputs_ended: Option<i64>,
    last_motion: i64,
}

impl Summary {
    pub fn observe(&mut self, frame: &Frame) {
        let (status, gait) = (&frame.status, &frame.status.gait);
        if self.ticks == 0 {
            (self.stamp, self.start, self.last_step_ground) =
                (frame.stamp, gait.ground, gait.ground);
        }
        self.ticks += 1;
        let step = frame.stamp - std::mem::replace(&mut self.stamp, frame.stamp);
        self.elapsed = self.elapsed.saturating_add(step.max(0)).min(i64::MAX / 2);
        self.heading = yaw_of(&frame.base_to_odom.rotation);
        let step_number = |status: &Status| status.gait.footstep.map(|step| step.number);
        if step_number(status) != step_number(&self.status) {
            self.distance += (gait.ground - self.last_step_ground).xy().norm();
            self.last_step_ground = gait.ground;
        }
        self.ran |= gait.mode == GaitMode::Running;
        self.capped |= gait.speed_capped;
        self.recenterings += u32::from(status.recentering && !self.status.recentering);
        let seconds = self.seconds();
        if let Some(hit) = status.last_hit.filter(|_| status.last_hit != self.status.last_hit) {
            self.hits.add(hit.side.name(), seconds, None);
        }
        for (name, count) in frame.cues.iter() {
            self.cue_count += count;
            self.cues.add(name, seconds, None);
        }
        if status.cancelled_goals > self.status.cancelled_goals {
            self.cancellations.add(
                format_args!("cancelled by {}", canceller(status)),
                seconds,
                None,
            );
        }
        if let Some(reason) = gait.stopped_by.filter(|&it| self.last_stop.replace(it) != Some(it)) {
            self.stops.add(reason.name(), seconds, Some(gait.ground));
        }
        let joints_count = self.inputs_ended.is_none_or(|ended| frame.stamp - ended < JOINTS_TAIL);
        let joints_move = joints_count && frame.velocities.iter().any(|v| v.abs() > STILL_SPEED);
        if status.performing {
            // A sequence is input too.
            self.inputs_ended = None;
        }
        let sets_off = gait.has_goal && gait.stopped_by.is_none();
        if joints_move || sets_off || gait.mode != GaitMode::Standing {
            self.last_motion = frame.stamp;
        }
        self.status = *status;
    }

    /// Ask on every tick once the inputs have ended.
    pub fn has_settled(&mut self) -> bool {
        let tail = self.stamp - *self.inputs_ended.get_or_insert(self.stamp);
        tail >= MAX_TAIL || tail >= MIN_TAIL && self.stamp - self.last_motion >= STILL
    }

    pub fn is_empty(&self) -> bool {
        self.ticks == 0
    }

    pub fn seconds(&self) -> f64 {
        in_seconds(self.elapsed)
    }

    /// A heading line, and an indented line for each thing that happened.
    pub fn report(&self, rig: &Rig, pipeline: &Pipeline) -> String {
        let mut text = format!("{}: {:.1} s in {} ticks\n", rig.name, self.seconds(), self.ticks);
        let mut line = |label: &str, words: Option<String>| {
            text.extend(words.map(|words| format!("  {label:<10} {words}\n")));
        };
        let drop_counters = pipeline.drop_counters();
        let received = drop_counters.received().map(|(topic, n)| format!("{n} {}", topic.name()));
        line("inputs", Some(received.format(", ").to_string()).filter(|list| !list.is_empty()));
        line("look", self.status.look.as_ref().map(tracking));
        line("aim", self.status.aim.as_ref().map(tracking));
        for (label, hand) in ["left hand", "right hand"].into_iter().zip(&self.status.hands) {
            line(
                label,
                hand.map(|Tracking { target, error, out_of_reach, .. }| {
                    let reach = if out_of_reach { ", out of reach" } else { "" };
                    format!("ends {:.1} mm from {}{reach}", error * 1e3, point(&target))
                }),
            );
        }
        line(
            "held back",
            self.status.held_back_by(rig).map(|[a, b]| format!("`{a}` would meet `{b}`")),
        );
        line("re-center", (self.recenterings > 0).then(|| counted(self.recenterings, "time")));
        let hits = self.status.last_hit.zip(self.hits.text());
        line("hits", hits.map(|(last, list)| format!("{}: {list}", last.number)));
        line("cues", self.cues.text().map(|list| format!("{}: {list}", self.cue_count)));
        line("walk", self.walk());
        line("goal", self.cancellations.text());
        line("speed", self.capped.then(|| "capped to what the legs and their limits allow".into()));
        line("stopped", self.stops.text());
        let clips = self.status.leg_clips;
        line("limiter", (clips > 0).then(|| format!("clipped a leg joint on {clips} ticks")));
        line("ERROR", pipeline.legs_stayed_clipped().then(|| LEGS_CLIPPED.to_owned()));
        line("terrain", pipeline.terrain_problem());
        for drop in drop_counters.dropped() {
            let (topic, reason) = (drop.topic.name(), drop.reason.name());
            line("dropped", Some(format!("{} on {topic} ({reason}): {}", drop.count, drop.detail)));
        }
        text
    }

    /// The same for programs, in metres, radians and seconds.
    pub fn json(&self, rig: &Rig, pipeline: &Pipeline) -> Value {
        let (status, drop_counters) = (&self.status, pipeline.drop_counters());
        let tracking = |it: Option<Tracking>| {
            it.map(|it| json!({"target": it.target, "error": it.error, "out_of_reach": it.out_of_reach}))
        };
        let inputs =
            drop_counters.received().map(|(topic, count)| (topic.name().into(), count.into()));
        let dropped = drop_counters.dropped().map(|it| {
            json!({"input": it.topic.name(), "reason": it.reason.name(), "count": it.count, "detail": it.detail})
        });
        let walk = rig.anatomy.legs.as_ref().map(|_| {
            json!({
                "steps": status.gait.footstep.map_or(0, |step| step.number),
                "distance": self.distance(),
                "end": status.gait.ground,
                "heading": self.heading,
                "ran": self.ran,
                "speed_capped": self.capped,
                "short_of_goal": status.gait.has_goal,
                "clipped_ticks": status.leg_clips,
            })
        });
        let errors = pipeline.legs_stayed_clipped().then(|| LEGS_CLIPPED.to_owned());
        json!({
            "robot": rig.name,
            "seconds": self.seconds(),
            "ticks": self.ticks,
            "inputs": Map::from_iter(inputs),
            "dropped": dropped.collect_vec(),
            "look": tracking(status.look),
            "aim": tracking(status.aim),
            "left_hand": tracking(status.hands[0]),
            "right_hand": tracking(status.hands[1]),
            "held_back_by": status.held_back_by(rig),
            "recenterings": self.recenterings,
            "walk": walk,
            "hits": self.hits.0,
            "cues": self.cues.0,
            "goals": self.cancellations.0,
            "stops": self.stops.0,
            "problems": errors.into_iter().chain(pipeline.terrain_problem()).collect_vec(),
        })
    }

    fn distance(&self) -> f64 {
        self.distance + (self.status.gait.ground - self.last_step_ground).xy().norm()
    }

    fn walk(&self) -> Option<String> {
        let gait = &self.status.gait;
        let steps = counted(gait.footstep?.number, "step");
        let distance = self.distance();
        let climb = match gait.ground.z - self.start.z {
            rise @ 0.02.. => format!(", {rise:.2} m up"),
            rise @ ..-0.02 => format!(", {:.2} m down", -rise),
            _ => String::new(),
        };
        let running = if self.ran { ", with running" } else { "" };
        let short = if gait.has_goal { ", short of its goal" } else { "" };
        let (end, heading) = (point(&gait.ground), self.heading.to_degrees().round() + 0.0);
        Some(format!(
            "{distance:.2} m in {steps}{climb}{running}; ends at {end} facing {heading}°{short}"
        ))
    }
}

fn tracking(ray: &Tracking) -> String {
    let reach = if ray.out_of_reach { ", which is out of reach" } else { "" };
    format!("ends {:.2}° from {}{reach}", ray.error.to_degrees(), point(&ray.target))
}

fn point(point: &Vec3) -> String {
    // Adding zero turns −0.00 into 0.00.
    let point = point.map(|value| (value * 100.0).round() / 100.0 + 0.0);
    format!("({:.2}, {:.2}, {:.2})", point.x, point.y, point.z)
}

fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The things of one kind that happened.
#[derive(Default)]
struct Listed(Vec<Happening>);

#[derive(serde::Serialize)]
struct Happening {
    what: String,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    near: Option<Vec3>,
}

impl Listed {
    fn add(&mut self, what: impl std::fmt::Display, seconds: f64, near: Option<Vec3>) {
        if self.0.len() < MAX_KEPT {
            self.0.push(Happening { what: what.to_string(), seconds, near });
        }
    }

    /// Of the first few.
    fn text(&self) -> Option<String> {
        let words = self.0.iter().take(MAX_LISTED).map(|Happening { what, seconds, near }| {
            let near = near.map_or(String::new(), |near| format!(" near {}", point(&near)));
            format!("{what} at {seconds:.1} s{near}")
        });
        let more = (self.0.len() > MAX_LISTED).then(|| "and more".to_owned());
        (!self.0.is_empty()).then(|| words.chain(more).join("; "))
    }
}
