//! The services and parameters for sequences. Files are read and tracks built on the executor's thread.

use super::parameters::{Parameters, Parsed};
use super::{Result, Shared};
use crate::sound::NOTICE;
use limber_core::sequence::*;
use limber_core::{Input, Located, Rig};
use limber_io::{script, yaml};
use parking_lot::Mutex;
use rclrs::{Node, ServiceIDL};
use ros_env::limber::{msg, srv};
use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How long a service waits for the tick that carries out its order, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_micros(500);
const NO_TICK: &str = "no tick has come, as when simulated time is paused";

/// What the parameters load and play. It is all checked before the first tick.
pub struct Opening {
    pub director: Arc<Mutex<Director>>,
    pub instructions: Vec<Instruction>,
}

impl Opening {
    pub fn new(rig: &Arc<Rig>, parameters: &Parameters) -> Result<Self> {
        let (mut director, mut instructions) = (Director::new(rig.clone()), Vec::new());
        director.notice = NOTICE;
        for file in &parameters.sequences {
            let (instruction, warnings) = Request::load(file, "")
                .and_then(|request| request.instruct(&mut director))
                .map_err(|why| format!("parameter `sequences`: {why}"))?;
            warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            instructions.push(instruction);
        }
        for sequence in parameters.play.iter().cloned() {
            let order = Order::Play(Play { sequence, ..Play::default() });
            let instruction = director.instruct(order);
            instructions.push(instruction.map_err(|e| format!("parameter `play`: {}", e.message))?);
        }
        Ok(Self { director: Arc::new(director.into()), instructions })
    }
}

/// An order, and the text that it was written in.
pub struct Request {
    order: Order,
    source: String,
    text: String,
}

impl From<Order> for Request {
    fn from(order: Order) -> Self {
        Self { order, source: String::new(), text: String::new() }
    }
}

impl Request {
    fn load(file: &str, text: &str) -> Parsed<Self> {
        let (source, text) = match (file, text) {
            ("", "") => return Err("give a `file` or a `text`".into()),
            ("", text) => ("text", text.to_owned()),
            (file, "") => (file, yaml::read_text(Path::new(file)).map_err(|e| e.to_string())?),
            _ => return Err("give a `file` or a `text`, and not both".into()),
        };
        let folder = Path::new(file).parent().unwrap_or("".as_ref());
        let script = script::parse(&text, source, folder, &mut Default::default())?;
        Ok(Self { order: Order::Load(script), source: source.into(), text })
    }

    fn edit(sequence: String, text: String) -> Parsed<Self> {
        let element = yaml::parse(&text, "element").map_err(|error| error.to_string())?;
        let element = script::import_element(element, "".as_ref(), &mut Default::default());
        let element = element.map_err(|fault| script::describe(&fault, &text, "element"))?;
        let order = Order::Edit(Box::new(Edit { sequence, element }));
        Ok(Self { order, source: "element".into(), text })
    }

    pub fn play(request: srv::PlaySequence_Request) -> Parsed<Self> {
        let loops = match request.loops {
            0 => None,
            srv::PlaySequence_Request::FOREVER => Some(Loops::FOREVER),
            count => Some(Loops::new(count).map_err(|why| format!("{why} (-1)"))?),
        };
        let srv::PlaySequence_Request { sequence, player, group, paused, hold, .. } = request;
        let (speed, offset) = (Some(request.speed), request.offset);
        Ok(Order::Play(Play {
            sequence,
            player,
            group,
            speed,
            offset,
            loops,
            paused,
            hold,
            wait: None,
        })
        .into())
    }

    /// Also returns the warnings.
    fn instruct(self, director: &mut Director) -> Parsed<(Instruction, Vec<String>)> {
        let (text, source) = (&self.text, &self.source);
        let instruction =
            director.instruct(self.order).map_err(|it| script::describe(&it, text, source))?;
        let describe = |warning| script::describe_warning(warning, text, source);
        let warnings = instruction.receipt.warnings.iter().map(describe).collect();
        Ok((instruction, warnings))
    }
}

#[derive(Default)]
struct Answer {
    success: bool,
    message: String,
    players: u32,
    sent: Option<Instruction>,
}

impl Answer {
    /// The player that was started, or the element that was set.
    fn name(&self) -> String {
        match self.sent.as_ref().filter(|_| self.success).map(|sent| &*sent.order) {
            Some(Order::Play(play)) => play.player.clone(),
            Some(Order::Edit(edit)) => edit.element.1.name.clone().unwrap_or_default(),
            _ => String::new(),
        }
    }
}

pub struct Desk {
    pub director: Arc<Mutex<Director>>,
    pub shared: Arc<Shared>,
}

impl Desk {
    pub fn order(&self, request: Request) -> Parsed<Arc<Receipt>> {
        Ok(self.carry_out(request)?.sent.map(|sent| sent.receipt).unwrap_or_default())
    }

    /// Also returns its seconds.
    pub fn say(&self, file: &str, mouth_cues: &str) -> Parsed<(Arc<Receipt>, f64)> {
        self.shared.pipeline.may_move()?;
        let cues = Some(Path::new(mouth_cues)).filter(|_| !mouth_cues.is_empty());
        let element = script::Element::say(file.as_ref(), cues)?;
        let seconds = element.sounds.iter().map(|sound| sound.seconds).sum();
        let [load, play] = Order::perform(SAY, Located(0, element));
        self.send(load.into())?;
        Ok((self.order(play.into())?, seconds))
    }

    /// `None` while no tick comes.
    pub fn players(&self) -> Option<PlayerList> {
        self.order(Order::List.into()).ok()?.player_list.as_ref()?.get().cloned()
    }

    fn answer(&self, request: Parsed<Request>) -> Answer {
        let answer = request.and_then(|request| self.carry_out(request));
        answer.unwrap_or_else(|message| Answer { message, ..Answer::default() })
    }

    fn carry_out(&self, request: Request) -> Parsed<Answer> {
        let (sent, mut notes) = self.send(request)?;
        let outcome = &sent.receipt.outcome;
        self.shared.wait_while(PATIENCE, GLANCE, || outcome.get().is_none());
        let players = outcome.get().copied().transpose().map_err(|refusal| refusal.to_string())?;
        notes.extend(players.is_none().then(|| format!("this waits its turn: {NO_TICK}")));
        let (message, players) = (notes.join("\n"), players.unwrap_or(0) as u32);
        Ok(Answer { success: true, message, players, sent: Some(sent) })
    }

    /// The director remembers only what the controller is sure to get.
    fn send(&self, request: Request) -> Parsed<(Instruction, Vec<String>)> {
        if matches!(request.order, Order::Play(_) | Order::Resume(_)) {
            self.shared.pipeline.may_move()?;
            self.shared.sensor.look(&self.shared);
        }
        let mut director = self.director.lock();
        let mut next = director.clone();
        let (instruction, warnings) = request.instruct(&mut next)?;
        if !self.shared.inputs.send(Input::Sequence(instruction.clone())) {
            return Err("too many requests in one tick; try again".into());
        }
        *director = next;
        Ok((instruction, warnings))
    }

    fn list(&self) -> srv::ListSequences_Response {
        let Answer { message, sent, .. } = self.answer(Ok(Order::List.into()));
        let roll = sent.as_ref().and_then(|sent| sent.receipt.player_list.as_ref()?.get());
        let count = |loops: Loops| loops.count().unwrap_or(srv::PlaySequence_Request::FOREVER);
        let director = self.director.lock();
        let sequences = director.tracks().map(|track| msg::Sequence {
            name: track.name.to_string(),
            length: seconds(track.length),
            loops: count(track.loops),
            elements: (track.elements.iter())
                .map(|element| msg::Element {
                    name: element.name.clone(),
                    kind: element.kind.into(),
                    start: seconds(element.start),
                    stop: seconds(element.stop),
                    loops: count(element.loops),
                })
                .collect(),
        });
        let players = roll.iter().flat_map(|roll| &roll.players).map(|player| msg::Player {
            name: player.name.to_string(),
            sequence: player.sequence.to_string(),
            group: player.group.to_string(),
            state: player.state.into(),
            time: seconds(player.time),
            loops_done: player.loops_done as u64,
            speed: player.speed,
        });
        let groups = roll.iter().flat_map(|roll| &roll.paused_groups);
        srv::ListSequences_Response {
            success: roll.is_some(),
            message,
            sequences: sequences.collect(),
            players: players.collect(),
            paused_groups: groups.map(ToString::to_string).collect(),
        }
    }
}

struct Services<'a> {
    node: &'a Node,
    desk: Arc<Desk>,
    handles: Vec<Box<dyn Any>>,
}

impl Services<'_> {
    fn offer<S: ServiceIDL>(
        &mut self,
        name: &str,
        serve: impl Fn(&Desk, S::Request) -> S::Response + Send + Sync + 'static,
    ) -> Result<()> {
        let desk = self.desk.clone();
        let callback = move |request: S::Request| serve(&desk, request);
        self.handles.push(Box::new(self.node.create_service::<S, _>(name, callback)?));
        Ok(())
    }
}

/// Sends what the parameters asked for, and offers the services for as long as the result lives.
pub fn serve(
    node: &Node,
    opening: Vec<Instruction>,
    desk: &Arc<Desk>,
) -> Result<Vec<Box<dyn Any>>> {
    if !opening.into_iter().all(|opening| desk.shared.inputs.send(Input::Sequence(opening))) {
        return Err("parameters `sequences` and `play` list too many; join some files".into());
    }
    let mut services = Services { node, desk: desk.clone(), handles: Vec::new() };
    services.offer::<srv::LoadSequences>("~/load_sequences", |desk, request| {
        let Answer { success, message, .. } =
            desk.answer(Request::load(&request.file, &request.text));
        srv::LoadSequences_Response { success, message }
    })?;
    services.offer::<srv::SetElement>("~/set_element", |desk, request| {
        let answer = desk.answer(Request::edit(request.sequence, request.element));
        let (element, Answer { success, message, .. }) = (answer.name(), answer);
        srv::SetElement_Response { success, message, element }
    })?;
    services.offer::<srv::RemoveSequence>("~/remove_sequence", |desk, request| {
        let removal = Removal { sequence: request.sequence, element: request.element };
        let Answer { success, message, .. } = desk.answer(Ok(Order::Remove(removal).into()));
        srv::RemoveSequence_Response { success, message }
    })?;
    services.offer::<srv::PlaySequence>("~/play", |desk, request| {
        let answer = desk.answer(Request::play(request));
        let (player, Answer { success, message, .. }) = (answer.name(), answer);
        srv::PlaySequence_Response { success, message, player }
    })?;
    services.offer::<srv::Say>("~/say", |desk, request| {
        match desk.say(&request.file, &request.mouth_cues) {
            Ok((_, seconds)) => {
                srv::Say_Response { success: true, message: String::new(), seconds }
            }
            Err(message) => srv::Say_Response { success: false, message, seconds: 0.0 },
        }
    })?;
    let orders = [Order::Stop, Order::Pause, Order::Resume];
    for (name, order) in ["~/stop", "~/pause", "~/resume"].into_iter().zip(orders) {
        services.offer::<srv::SelectPlayers>(name, move |desk, request| {
            let srv::SelectPlayers_Request { player, group, sequence } = request;
            let request = order(Selection { player, group, sequence }).into();
            let Answer { success, message, players, .. } = desk.answer(Ok(request));
            srv::SelectPlayers_Response { success, message, players }
        })?;
    }
    services.offer::<srv::SetSpeed>("~/set_speed", |desk, request| {
        let srv::SetSpeed_Request { player, group, sequence, speed } = request;
        let request = Order::SetSpeed(Selection { player, group, sequence }, speed).into();
        let Answer { success, message, players, .. } = desk.answer(Ok(request));
        srv::SetSpeed_Response { success, message, players }
    })?;
    services.offer::<srv::ListSequences>("~/list_sequences", |desk, _| desk.list())?;
    Ok(services.handles)
}
