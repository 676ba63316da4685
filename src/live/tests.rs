//! What takes a host with inputs and delays of its own. tests/py/test_live.py has the rest.

use super::*;
use crate::pipeline::Incoming;
use crate::wire::Header;
use limber_core::{Command, Controller, GroundPose};
use limber_io::RigSource;
use std::net::TcpStream;
use tungstenite::{Message, WebSocket};

/// Like the node, it passes goals through its pipeline.
struct Node {
    pipeline: Arc<Pipeline>,
    sent: Mutex<Vec<Input>>,
}

impl Host for Node {
    fn send(&self, input: Input) -> bool {
        Incoming::of(&input, Header::default()).map(|message| self.pipeline.accept(0, &message));
        self.sent.lock().push(input);
        true
    }

    fn stop(&self, why: &str) {
        self.pipeline.stop(why);
    }

    /// The robot never comes to rest.
    fn begin_release(&self) -> Release<'_> {
        Box::new(|| self.pipeline.stopped().map(Err))
    }

    fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    fn problems(&self) -> Vec<String> {
        Vec::new()
    }
}

struct Visit {
    node: Arc<Node>,
    socket: WebSocket<TcpStream>,
    page: Page,
    _folder: tempfile::TempDir,
}

impl Visit {
    fn new() -> Self {
        let source = RigSource::open("builtin".as_ref()).unwrap();
        let (rig, folder) = (source.build().unwrap().rig, tempfile::tempdir().unwrap());
        let controller = Controller::new(rig.clone(), SECOND / 100, GroundPose::default()).unwrap();
        let pipeline = Pipeline::new(rig.clone(), controller.frame(), Default::default());
        let node = Arc::new(Node { pipeline, sent: Mutex::default() });
        let setup = Setup {
            meshes: source.meshes(),
            abilities: controller.abilities(),
            first: controller.frame().clone(),
            director: Arc::new(Director::new(rig.clone()).into()),
            folder: folder.path().into(),
            sequences: Vec::new(),
            protected: Vec::new(),
            has_hardware: false,
            rig,
        };
        let listener = Listener::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = listener.url.split('/').nth(2).unwrap().to_owned();
        let page = Page::serve(listener, setup, node.clone()).unwrap();
        let stream = TcpStream::connect(&address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{address}/socket"), stream).unwrap();
        Self { node, socket, page, _folder: folder }
    }

    fn ask(&mut self, id: u64, request: Value) {
        self.socket.send(Message::text(json!({ "id": id, "ask": request }).to_string())).unwrap();
    }

    /// The next one's id, and its error if it has one.
    fn reply(&mut self) -> (u64, Value) {
        loop {
            let message = self.socket.read().unwrap().into_data();
            let reply = &serde_json::from_slice::<Value>(&message).unwrap_or_default()["reply"];
            if let Some(id) = reply["id"].as_u64() {
                return (id, reply["error"].clone());
            }
        }
    }
}

#[test]
fn a_client_that_leaves_ends_its_own_goal_and_no_later_one() {
    for is_replaced in [false, true] {
        let mut visit = Visit::new();
        visit.ask(1, json!({ "goal": { "point": [1, 0, 0], "yaw": 0 } }));
        assert_eq!(visit.reply(), (1, Value::Null));
        is_replaced.then(|| visit.node.send(Input::Goal(GroundPose::default())));
        // It waits for the client's thread.
        drop(visit.page);
        let is_release = |it: &Input| matches!(it, Input::Command(Command::ReleaseGoal));
        assert_eq!(visit.node.sent.lock().iter().any(is_release), !is_replaced);
    }
}

#[test]
fn a_stop_does_not_wait_behind_a_release() {
    let mut visit = Visit::new();
    visit.ask(1, "release".into());
    visit.ask(2, "stop".into());
    assert_eq!(visit.reply(), (2, Value::Null));
    assert_eq!(visit.reply(), (1, "stop was pressed on the page".into()));
}
