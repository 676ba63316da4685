//! The thread that plays, poses and records for every client, one job at a time.

use super::library::{Library, OWN};
use super::protocol::{self, ShowRequest};
use super::take::{self, Part, Recording, Take};
use super::{Answer, POLL, Setup, Shared};
use crate::output::{Kind, Leave, Output};
use crossbeam_channel::{Receiver, Sender};
use limber_core::error::find_name;
use limber_core::sequence::{Instruction, Order, Play, PlayerReport, Selection, seconds};
use limber_core::{Frame, Located};
use limber_io::script::Element;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// Each is the name of a clip or a sequence, and of its player.
const POSE: &str = "_pose";
const TAKE: &str = "_take";
const WHOLE: [f64; 2] = [0.0, f64::MAX];

/// How often the players are listed, and how often the files are looked at.
const REPORT_PERIOD: Duration = Duration::from_millis(100);
const FILES_PERIOD: Duration = Duration::from_millis(300);
/// How long an order waits for the tick that carries it out, and how often it looks.
const PATIENCE: Duration = Duration::from_millis(500);
const GLANCE: Duration = Duration::from_millis(1);
/// The mean speed of a joint on its way to a pose. The limits of a slower joint come first.
const POSE_SPEED: f64 = 2.0;
const CUES_SHOWN: usize = 100;
const LONGEST_NAME: usize = 50;

pub struct Job {
    pub id: Option<u64>,
    pub request: ShowRequest,
    pub answers: Sender<Option<String>>,
    /// Lasts while its client is heard.
    pub presence: Weak<()>,
}

pub struct Show {
    shared: Arc<Shared>,
    library: Library,
    protected: Vec<PathBuf>,
    parts: Vec<Part>,
    take: Take,
    pose: BTreeMap<String, f64>,
    cues: VecDeque<Value>,
    /// The sequences that walk, each with the presence of whoever set it going.
    walkers: BTreeMap<String, Weak<()>>,
    /// The sequences that had players when those were last listed.
    playing: Vec<String>,
    /// A request for the players that no tick has answered yet.
    roll_call: Option<Instruction>,
}

impl Show {
    pub fn new(shared: Arc<Shared>, setup: Setup) -> Answer<Self> {
        let mut library = Library::new(shared.clone(), setup.director, &setup.folder);
        library.look_again();
        for file in &setup.sequences {
            library.watch(file)?.iter().for_each(|warning| tracing::warn!("{warning}"));
        }
        let (parts, protected) = (take::parts(&setup.rig), setup.protected);
        let (take, pose, cues, walkers, playing, roll_call) = Default::default();
        Ok(Self {
            shared,
            library,
            protected,
            parts,
            take,
            pose,
            cues,
            walkers,
            playing,
            roll_call,
        })
    }

    pub fn run(mut self, jobs: &Receiver<Job>, samples: &Receiver<Frame>) {
        let (mut reported, mut looked, mut was_watched) = (Instant::now(), Instant::now(), false);
        while self.shared.is_running() {
            let job = jobs.recv_timeout(POLL);
            samples.try_iter().for_each(|frame| self.sample(&frame));
            self.pause_orphans();
            if let Ok(Job { id, request, answers, presence }) = job {
                let answer = self.carry_out(request, &presence);
                self.post();
                answers.send(protocol::reply(id, answer)).ok();
            }
            if looked.elapsed() > FILES_PERIOD {
                self.library.look_again();
                looked = Instant::now();
            }
            let is_watched = self.shared.is_watched();
            if is_watched && !was_watched {
                self.library.list();
            }
            was_watched = is_watched;
            if (is_watched || self.take.recording.is_some()) && reported.elapsed() > REPORT_PERIOD {
                self.report_players();
                self.post();
                reported = Instant::now();
            }
        }
        self.rescue();
    }

    fn sample(&mut self, frame: &Frame) {
        for (name, _) in frame.cues.iter() {
            self.cues.truncate(CUES_SHOWN - 1);
            self.cues.push_front(json!({ "time": seconds(frame.stamp), "name": name }));
        }
        let Some(recording) = &mut self.take.recording else { return };
        if frame.status.is_emergency_stopped() || !recording.add(frame) {
            self.finish().ok();
        }
    }

    /// An order that finds no room is given again next time.
    fn pause_orphans(&mut self) {
        self.walkers.retain(|sequence, presence| {
            let players = || Selection { sequence: sequence.clone(), ..Selection::default() };
            presence.strong_count() > 0 || self.library.order(Order::Pause(players())).is_err()
        });
    }

    fn post(&self) {
        self.shared.post("take", self.take.panel());
        self.shared.post("pose", json!(self.pose));
        self.shared.post("cues", json!(self.cues));
        self.shared.post("problems", json!(self.shared.host.problems()));
    }

    fn report_players(&mut self) {
        let is_fresh = self.roll_call.is_none();
        let sent = self.roll_call.take().or_else(|| self.library.order(Order::List).ok());
        let Some(sent) = sent else { return };
        if is_fresh {
            await_tick(&sent);
        }
        let Some(list) = sent.receipt.player_list.as_ref().and_then(|cell| cell.get()) else {
            return self.roll_call = Some(sent);
        };
        let named = |name: &str| list.players.iter().find(|player| player.name == *name);
        self.playing = list.players.iter().map(|player| player.sequence.to_string()).collect();
        if is_fresh && !self.playing.iter().any(|name| self.walkers.contains_key(name)) {
            self.walkers.clear();
        }
        if is_fresh && named(POSE).is_none() {
            self.pose.clear();
        }
        if let Some(recording) = self.take.recording.as_mut().filter(|_| is_fresh) {
            let others = named(TAKE).map(|player| (player.state, player.time));
            let time =
                others.map_or(Some(0), |(state, time)| (state != "approaching").then_some(time));
            recording.zero = recording.zero.or(time.map(|time| list.age - time));
        }
        // Someone else has loaded it, as a service of the node's does.
        let is_known = |name: &str| name.starts_with(OWN) || self.library.has(name);
        if !list.players.iter().all(|player| is_known(&player.sequence)) {
            self.library.list();
        }
        let players = list.players.iter().filter(|player| player.name != *POSE);
        let players = players.map(|PlayerReport { name, sequence, state, time, .. }| {
            json!({ "name": &**name, "sequence": &**sequence, "state": state, "time": seconds(*time) })
        });
        self.shared.post("players", players.collect());
    }

    fn carry_out(&mut self, request: ShowRequest, presence: &Weak<()>) -> Answer<Value> {
        match request {
            ShowRequest::Load(path) => return Ok(self.library.watch(&path)?.into()),
            ShowRequest::Play(play) => {
                self.order(Order::Play(play.clone()))?;
                let walkers = self.library.walkers(&play.sequence);
                self.walkers.extend(walkers.map(|name| (name, presence.clone())));
            }
            ShowRequest::Stop(players) => self.order(Order::Stop(players))?,
            ShowRequest::Pause(players) => self.order(Order::Pause(players))?,
            ShowRequest::Resume(players) => {
                self.report_players();
                self.order(Order::Resume(players))?;
                // Whichever it meant, none walks on without it.
                let playing = self.playing.iter().flat_map(|name| self.library.walkers(name));
                self.walkers.extend(playing.map(|name| (name, presence.clone())));
            }
            ShowRequest::Say(file) => self.say(&file)?,
            ShowRequest::Pose(changes) => self.pose(changes)?,
            ShowRequest::Record(parts) => self.record(self.parts_named(&parts)?)?,
            ShowRequest::Finish => self.finish()?,
            ShowRequest::Erase(parts) => self.take.erase(&self.parts_named(&parts)?),
            ShowRequest::Preview(_) if self.take.recording.is_some() => {
                return Err("a layer is being recorded; finish it first".into());
            }
            ShowRequest::Preview(trim) => {
                self.play_text(TAKE, &self.take.yaml(&self.shared.rig, TAKE, trim, &[])?, false)?;
            }
            ShowRequest::Save { name, trim, replace } => return self.save(&name, trim, replace),
        }
        Ok(Value::Null)
    }

    fn order(&self, order: Order) -> Answer {
        if matches!(order, Order::Play(_) | Order::Resume(_)) {
            self.shared.host.pipeline().may_move()?;
        }
        let sent = self.library.order(order).map_err(|error| error.message)?;
        await_tick(&sent);
        let refusal = sent.receipt.outcome.get().and_then(|outcome| outcome.err());
        refusal.map_or(Ok(()), |refusal| Err(refusal.to_string()))
    }

    /// `text` is a sequence file that has `name`, as if it were in the folder.
    fn play_text(&self, name: &str, text: &str, hold: bool) -> Answer {
        self.shared.host.pipeline().may_move()?;
        self.library.load_text(text, &self.library.folder.join(name))?;
        let (sequence, player) = (name.into(), name.into());
        self.order(Order::Play(Play { sequence, player, hold, ..Play::default() }))
    }

    fn stop(&self, player: &str) -> Answer {
        self.order(Order::Stop(Selection { player: player.into(), ..Selection::default() }))
    }

    fn say(&mut self, file: &str) -> Answer {
        self.library.check_sound(file)?;
        let element = Element::say(&self.library.folder.join(file), None)?;
        Order::perform("", Located(0, element)).into_iter().try_for_each(|order| self.order(order))
    }

    /// A pose is a clip that is held, so it is faded, limited and recorded like any other.
    fn pose(&mut self, changes: BTreeMap<String, Option<f64>>) -> Answer {
        let (rig, mut pose) = (&self.shared.rig, self.pose.clone());
        for (name, position) in changes {
            let names = rig.joints.iter().map(|joint| &*joint.name);
            let joint = find_name("moving joint", &name, names).map_err(|error| error.message)?;
            match position {
                Some(position) => pose.insert(name, rig.joints[joint].limits.clamp(position)),
                None => pose.remove(&name),
            };
        }
        if pose.is_empty() {
            self.stop(POSE)?;
        } else {
            let keys = [0.0, 0.1].map(|time| json!({ "time": time, "joints": pose }));
            let clip =
                json!({ "keys": keys, "fade_in": 0, "fade_out": 0, "approach_speed": POSE_SPEED });
            self.play_text(POSE, &json!({ "clips": { POSE: clip } }).to_string(), true)?;
        }
        self.pose = pose;
        Ok(())
    }

    fn parts_named(&self, names: &[String]) -> Answer<Vec<Part>> {
        for name in names {
            find_name("part", name, self.parts.iter().map(|it| it.name))
                .map_err(|it| it.message)?;
        }
        Ok(self.parts.iter().filter(|it| names.contains(&it.name.into())).cloned().collect())
    }

    fn record(&mut self, parts: Vec<Part>) -> Answer {
        self.shared.host.pipeline().may_move()?;
        if parts.is_empty() {
            return Err("choose a part of the body to record".into());
        } else if self.shared.frames_shown.load(SeqCst) == 0 {
            return Err("the robot has not started yet, so there is nothing to record".into());
        } else if self.take.recording.is_some() {
            return Err("a layer is being recorded already; finish it first".into());
        }
        let zero = match self.take.yaml(&self.shared.rig, TAKE, WHOLE, &parts) {
            Ok(others) => self.play_text(TAKE, &others, true).map(|()| None)?,
            Err(_) => self.stop(TAKE).map(|()| Some(self.shared.latest.lock().age))?,
        };
        self.take.recording = Some(Recording::new(parts, zero));
        Ok(())
    }

    fn finish(&mut self) -> Answer {
        self.take.finish();
        self.stop(TAKE)
    }

    /// Gives `file`; or, where it would replace something and may not, a question to `confirm`.
    fn save(&mut self, name: &str, trim: [f64; 2], replace: bool) -> Answer<Value> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_ ".contains(letter);
        if !name.starts_with(char::is_alphanumeric)
            || name.len() > LONGEST_NAME
            || !name.chars().all(is_plain)
        {
            return Err(format!(
                "a name is 1 to {LONGEST_NAME} letters, digits, spaces, - and _, and starts with a letter or a digit"
            ));
        }
        let text = self.take.yaml(&self.shared.rig, name, trim, &[])?;
        let path = self.library.folder.join(format!("{name}.yaml"));
        let (file, exists) = (path.display(), path.symlink_metadata().is_ok());
        if exists && !Kind::Clip.is_untouched(&path) {
            return Err(format!(
                "{file} is not a clip as limber wrote it, so it is kept; choose another name"
            ));
        } else if let Some(rival) = self.library.rival(name, &path) {
            return Err(format!("{} has a `{name}` already; choose another name", rival.display()));
        } else if exists && !replace {
            return Ok(json!({ "confirm": format!("{file} exists. Replace it?") }));
        } else if self.library.has(name) && !replace {
            return Ok(json!({ "confirm": format!("`{name}` is loaded already. Take its name?") }));
        }
        let folder = &self.library.folder;
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?;
        let leave = Leave { inputs: &self.protected, force: false };
        Output::claim(&path, Kind::Clip, leave)?.with_text(&text)?.finish()?;
        self.take.is_unsaved = false;
        if self.shared.is_running() {
            self.library
                .watch(&path)
                .map_err(|why| format!("it is saved, but not loaded: {why}"))?;
        }
        Ok(json!({ "file": file.to_string() }))
    }

    /// Saves a take that would be lost, under a name that is free.
    fn rescue(&mut self) {
        self.take.finish();
        let is_free = |name: &String| {
            !self.library.has(name) && !self.library.folder.join(format!("{name}.yaml")).exists()
        };
        let name = (1..).map(|number| format!("unsaved_{number}")).find(is_free);
        match name.filter(|_| self.take.is_unsaved).map(|name| self.save(&name, WHOLE, false)) {
            Some(Ok(saved)) => {
                tracing::info!("the take was not saved, so it is in {}", saved["file"])
            }
            Some(Err(why)) => tracing::warn!("the take is lost: {why}"),
            None => {}
        }
    }
}

fn await_tick(sent: &Instruction) {
    let began = Instant::now();
    while sent.receipt.outcome.get().is_none() && began.elapsed() < PATIENCE {
        std::thread::sleep(GLANCE);
    }
}
