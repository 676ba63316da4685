//! One WebSocket. No write blocks it for long, so that a stop is always read.

use super::protocol::{self, Request};
use super::show::Job;
use super::steering::Driver;
use super::{Answer, POLL, Release, Shared};
use crossbeam_channel::{Receiver, Sender};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tungstenite::{Error, Message, WebSocket};

const MAX_MESSAGE_BYTES: usize = 64 << 10;
/// A second's worth may come at once.
const MAX_RATE: f64 = 1000.0;
/// A client that leaves this much unread is dropped.
const MAX_UNREAD_BYTES: usize = 16 << 20;
/// A client is pinged after the first of these silences, and dropped after the second.
const SILENCES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(30)];
/// After this silence its walk is over, and does not go on when it is heard again.
const LOST: Duration = Duration::from_secs(2);
/// How often it looks up while the client waits for something.
const GLANCE: Duration = Duration::from_millis(1);
/// When no tick comes, as in a paused simulation, the last frame is given again after this.
const NO_TICK: Duration = Duration::from_millis(200);

struct Client<'a> {
    shared: &'a Shared,
    socket: WebSocket<&'a TcpStream>,
    driver: Driver<'a>,
    /// The answers to jobs, and how many are still to come.
    answers: (Sender<Option<String>>, Receiver<Option<String>>),
    jobs: usize,
    wanted: Option<Wanted>,
    /// One that waits for the robot, and its request's id.
    release: Option<(Option<u64>, Release<'a>)>,
    panels: BTreeMap<&'static str, Arc<str>>,
    /// The messages that it may still send at once, as of when it was last heard.
    allowance: f64,
    heard: Instant,
    /// Replaced in a silence, so that the sequences that it has set walking are paused.
    presence: Arc<()>,
    is_pinged: bool,
}

/// A request for a frame.
struct Wanted {
    id: Option<u64>,
    panels: bool,
    /// The tick under way may have missed what was asked just before.
    not_before: u64,
    asked: Instant,
}

/// Until the connection ends. `early` is what was read past the HTTP request.
pub fn attend(stream: &TcpStream, early: Vec<u8>, shared: &Shared) -> io::Result<()> {
    stream.set_write_timeout(Some(GLANCE))?;
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_write_buffer_size(MAX_UNREAD_BYTES)
        .max_frame_size(Some(MAX_MESSAGE_BYTES))
        .max_message_size(Some(MAX_MESSAGE_BYTES));
    let mut client = Client {
        shared,
        socket: WebSocket::from_partially_read(stream, early, Role::Server, Some(config)),
        driver: Driver::new(shared),
        answers: crossbeam_channel::unbounded(),
        jobs: 0,
        wanted: None,
        release: None,
        panels: BTreeMap::new(),
        allowance: MAX_RATE,
        heard: Instant::now(),
        presence: Arc::default(),
        is_pinged: false,
    };
    shared.clients.fetch_add(1, SeqCst);
    if let Err(Error::Capacity(_)) = client.run() {
        let reason = format!("a message has at most {} KiB", MAX_MESSAGE_BYTES >> 10).into();
        client.socket.close(Some(CloseFrame { code: CloseCode::Size, reason })).ok();
    }
    shared.clients.fetch_sub(1, SeqCst);
    Ok(())
}

/// `None` where it would have had to wait. What was to be written is kept for the next flush.
fn patiently<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match outcome {
        Err(Error::Io(error)) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Client<'_> {
    fn run(&mut self) -> Result<(), Error> {
        self.write(Some(self.shared.hello.clone()))?;
        while self.shared.is_running() && self.heard.elapsed() < SILENCES[1] {
            while let Ok(answer) = self.answers.1.try_recv() {
                self.jobs -= 1;
                self.write(answer)?;
            }
            self.pursue_release()?;
            self.give_frame()?;
            if self.heard.elapsed() > SILENCES[0] && !std::mem::replace(&mut self.is_pinged, true) {
                patiently(self.socket.write(Message::Ping(Default::default())))?;
            }
            let is_flushed = patiently(self.socket.flush())?.is_some();
            let is_idle =
                is_flushed && self.jobs == 0 && self.wanted.is_none() && self.release.is_none();
            self.socket.get_ref().set_read_timeout(Some(if is_idle { POLL } else { GLANCE }))?;
            let message = patiently(self.socket.read())?;
            if self.heard.elapsed() > LOST {
                self.presence = Arc::default();
                self.driver.halt();
            }
            if let Some(message) = message {
                self.hear(&message)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, text: Option<String>) -> Result<(), Error> {
        text.map_or(Ok(()), |text| patiently(self.socket.write(Message::text(text))).map(drop))
    }

    fn hear(&mut self, message: &Message) -> Result<(), Error> {
        let silence = std::mem::replace(&mut self.heard, Instant::now()).elapsed();
        self.allowance = (self.allowance + MAX_RATE * silence.as_secs_f64()).min(MAX_RATE);
        let is_allowed = self.allowance >= 1.0;
        (self.allowance, self.is_pinged) = (self.allowance - f64::from(is_allowed), false);
        let (id, request) = match message {
            Message::Text(text) => protocol::read(text),
            Message::Binary(_) => (None, Err("a request is JSON, in a text message".into())),
            _ => return Ok(()),
        };
        let answer = match request {
            Ok(request) if is_allowed || request.is_halt() => self.obey(id, request),
            Ok(_) => Err(format!("that is past the limit of {MAX_RATE} requests a second")),
            Err(why) => Err(why),
        };
        self.driver.renew();
        self.write(answer.transpose().and_then(|answer| protocol::reply(id, answer)))
    }

    /// `None` for a request that is answered later.
    fn obey(&mut self, id: Option<u64>, request: Request) -> Answer<Option<Value>> {
        let driver = &mut self.driver;
        match request {
            Request::Frame { .. } if self.wanted.is_some() => {
                return Err("ask for one frame at a time".into());
            }
            Request::Frame { panels } => {
                let not_before = self.shared.frames_shown.load(SeqCst) + 2;
                self.wanted = Some(Wanted { id, panels, not_before, asked: Instant::now() });
                return Ok(None);
            }
            Request::Show(request) => {
                let presence = Arc::downgrade(&self.presence);
                let job = Job { id, request, answers: self.answers.0.clone(), presence };
                self.shared.jobs.try_send(job).map_err(|_| "limber is busy; try again")?;
                self.jobs += 1;
                return Ok(None);
            }
            Request::Release if self.release.is_some() => {
                return Err("the stop is released as soon as the robot is at rest".into());
            }
            Request::Release => {
                self.release = Some((id, self.shared.host.begin_release()));
                return Ok(None);
            }
            Request::Alive => {}
            Request::Stop => driver.stop(),
            Request::Target { kind, point, rotation } => driver.target(kind, point, rotation)?,
            Request::Face(point) => driver.face(point)?,
            Request::Walk(velocity) => driver.walk(velocity)?,
            Request::Goal { point, yaw } => driver.goal(point, yaw)?,
            Request::Hit { source, strength } => driver.hit(source, strength)?,
        }
        Ok(Some(Value::Null))
    }

    fn pursue_release(&mut self) -> Result<(), Error> {
        let answer = self.release.as_ref().and_then(|(id, release)| Some((*id, release()?)));
        let Some((id, answer)) = answer else { return Ok(()) };
        self.release = None;
        self.write(protocol::reply(id, answer.map(|()| Value::Null)))
    }

    fn give_frame(&mut self) -> Result<(), Error> {
        let shown = self.shared.frames_shown.load(SeqCst);
        let is_due = |it: &mut Wanted| shown >= it.not_before || it.asked.elapsed() > NO_TICK;
        let Some(Wanted { id, panels, .. }) = self.wanted.take_if(is_due) else { return Ok(()) };
        let posted = if panels { self.shared.panels.lock().clone() } else { BTreeMap::new() };
        for (name, panel) in posted {
            if self.panels.insert(name, panel.clone()).is_none_or(|had| !Arc::ptr_eq(&had, &panel))
            {
                self.write(Some(panel.to_string()))?;
            }
        }
        let frame = self.shared.latest.lock().clone();
        self.write(protocol::reply(id, Ok(protocol::frame(self.shared, &frame))))
    }
}
