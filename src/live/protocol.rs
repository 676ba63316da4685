//! The JSON that goes over the WebSocket. web/src/live/protocol.ts and limber/live.py are its other ends.

use super::{Answer, Shared};
use crate::view;
use limber_core::sequence::{Play, Selection};
use limber_core::{Frame, Vec3};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub const VERSION: u32 = 1;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope {
    #[serde(default, rename = "id")]
    _id: Option<u64>,
    ask: Request,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// One that heeds what was asked before; with `panels`, also those that have changed.
    Frame {
        panels: bool,
    },
    /// Like any other request, it keeps this client's walk going.
    Alive,
    Stop,
    Release,
    /// No point releases it. Only a hand has a rotation: x, y, z, w.
    Target {
        kind: Target,
        point: Option<Vec3>,
        rotation: Option<[f64; 4]>,
    },
    Face(Vec3),
    /// Forward, left and turning.
    Walk([f64; 3]),
    Goal {
        point: Vec3,
        yaw: f64,
    },
    Hit {
        source: Vec3,
        strength: f64,
    },
    Show(ShowRequest),
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Look,
    Aim,
    Left,
    Right,
}

/// What may take a while.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ShowRequest {
    Load(PathBuf),
    Play(Play),
    Stop(Selection),
    Pause(Selection),
    Resume(Selection),
    /// One of the folder's sounds.
    Say(String),
    /// Holds joints there, or with no position lets them go.
    Pose(BTreeMap<String, Option<f64>>),
    /// Starts a layer of these parts, while the take's others play.
    Record(Vec<String>),
    Finish,
    /// Takes these parts out of the take.
    Erase(Vec<String>),
    /// Plays the take, from and to these seconds.
    Preview([f64; 2]),
    Save {
        name: String,
        trim: [f64; 2],
        replace: bool,
    },
}

/// The request's id, which even one that is refused may have.
pub fn read(text: &str) -> (Option<u64>, Answer<Request>) {
    let value: Result<Value, _> = serde_json::from_str(text);
    let id = value.as_ref().ok().and_then(|value| value["id"].as_u64());
    let request = value.and_then(Envelope::deserialize).map(|envelope| envelope.ask);
    (id, request.map_err(|error| format!("that is no request: {:.300}", error.to_string())))
}

/// `None` where nobody waits for it: all went well, and the request had no id.
pub fn reply(id: Option<u64>, answer: Answer<Value>) -> Option<String> {
    let reply = match answer {
        Ok(value) => json!({ "id": id?, "value": value }),
        Err(error) => json!({ "id": id, "error": error }),
    };
    Some(json!({ "reply": reply }).to_string())
}

pub fn frame(shared: &Shared, frame: &Frame) -> Value {
    let mut message = view::pack_frame(&shared.rig, &shared.outputs, frame);
    message["velocities"] = json!(frame.velocities);
    message["efforts"] = json!(frame.efforts);
    message["performing"] = frame.status.performing.into();
    message["stopped"] = shared.host.pipeline().stopped().into();
    message
}

impl Request {
    /// No limit of rate refuses one.
    pub fn is_halt(&self) -> bool {
        matches!(self, Self::Stop | Self::Walk([0.0, 0.0, 0.0]))
    }
}
