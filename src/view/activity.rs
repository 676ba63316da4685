//! What the `status` topic says over time: rays and gait as tracks, the rest as a list of changes.

use super::coordinates;
use super::track::{Track, seconds};
use crate::wire::{Status, Tracking};
use serde::Serialize;
use serde_json::{Value, json};

/// The generated aim poses. A bag gives only the index.
const AIM_POSES: [&str; 6] = ["forward", "left", "back", "right", "up", "down"];
const MOST_STATES: usize = 5_000;

#[derive(Debug, Default)]
pub struct Activity {
    look: Track,
    aim: Track,
    hands: [Track; 2],
    gait: Track,
    contacts: Track,
    states: Vec<(i64, State)>,
    hits: Vec<(i64, Value)>,
    hit_count: u32,
    cues: Vec<(i64, Value)>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct State {
    looking: bool,
    look_out_of_reach: bool,
    aim_pose: Option<String>,
    aim_out_of_reach: bool,
    recentering: bool,
    gait: String,
    speed_capped: bool,
    stopped_by: String,
    held_back_by: Vec<String>,
}

impl Activity {
    pub fn add(&mut self, time: i64, status: &Status) {
        self.look.push(time, ray_row(&status.look));
        self.aim.push(time, ray_row(&status.aim));
        for (track, hand) in self.hands.iter_mut().zip([&status.left_hand, &status.right_hand]) {
            track.push(time, ray_row(hand));
        }
        let speed = status.velocity.linear.x.hypot(status.velocity.linear.y);
        self.gait.push(time, coordinates(&status.ground).into_iter().chain([speed]).collect());
        self.contacts.push(time, status.contacts.map(f64::from).to_vec());
        self.add_state(time, State::new(status));

        let (source, strength) = (coordinates(&status.last_hit_source), status.last_hit_strength);
        let is_finite = source.iter().all(|part| part.is_finite()) && strength.is_finite();
        if status.hits > self.hit_count && is_finite {
            let side = &status.last_hit_side;
            self.hits.push((time, json!({ "side": side, "source": source, "strength": strength })));
        }
        self.hit_count = status.hits;
    }

    pub fn add_cue(&mut self, time: i64, name: &str) {
        self.cues.extend((self.cues.len() < MOST_STATES).then(|| (time, json!({ "name": name }))));
    }

    fn add_state(&mut self, time: i64, state: State) {
        if self.states.last().is_some_and(|(_, last)| *last == state) {
            return;
        }
        if self.states.len() == MOST_STATES {
            // The one that lasted least is missed least.
            let lasted = |&i: &usize| self.states[i + 1].0.saturating_sub(self.states[i].0);
            let briefest = (1..MOST_STATES - 1).min_by_key(lasted).unwrap_or_default();
            self.states.remove(briefest);
        }
        self.states.push((time, state));
    }

    pub fn pack(&self, start: i64, page: &mut Value) {
        // Whether it is active, then target, origin, direction and error.
        page["look"] = self.look.pack(start);
        page["aim"] = self.aim.pack(start);
        page["left"] = self.hands[0].pack(start);
        page["right"] = self.hands[1].pack(start);
        // The ground point, then the speed.
        page["gait"] = self.gait.pack(start);
        page["contacts"] = self.contacts.pack(start);
        page["states"] = self.states.iter().map(|state| timed(start, state)).collect();
        page["cues"] = self.cues.iter().map(|cue| timed(start, cue)).collect();
        page["hits"] = self.hits.iter().map(|hit| timed(start, hit)).collect();
    }
}

impl State {
    pub fn new(status: &Status) -> Self {
        let pose_name = |index: usize| {
            AIM_POSES.get(index).map_or_else(|| format!("pose {index}"), |&name| name.to_owned())
        };
        Self {
            looking: status.look.active,
            look_out_of_reach: status.look.out_of_reach,
            aim_pose: status.aim_pose.try_into().ok().map(pose_name),
            aim_out_of_reach: status.aim.out_of_reach,
            recentering: status.recentering,
            gait: status.gait.clone(),
            speed_capped: status.speed_capped,
            stopped_by: status.stop_reason.clone(),
            held_back_by: status.held_back_by.clone(),
        }
    }
}

pub fn ray_row(ray: &Tracking) -> Vec<f64> {
    let vectors = [&ray.target, &ray.origin, &ray.direction].into_iter().flat_map(coordinates);
    [f64::from(ray.active)].into_iter().chain(vectors).chain([ray.error]).collect()
}

fn timed(start: i64, (time, what): &(i64, impl Serialize)) -> Value {
    let mut entry = json!(what);
    entry["time"] = seconds(start, *time).into();
    entry
}
