//! The events that load and play sequences.

use super::Scenario;
use crate::wire::in_seconds;
use limber_core::error::{at_line, find_name};
use limber_core::sequence::{Director, Instruction, Order, Receipt, Sounding, Sounds};
use limber_core::{Error, Rig};
use limber_io::script::{self, Allowance, ScriptFile};
use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

/// Of one run. The rest are only counted.
const MAX_WARNINGS: usize = 100;
/// Nanoseconds from now, between which an order's sounds are announced. It takes some ticks to show in the frames.
const WARNING: [i64; 2] = [-20_000_000, 500_000_000];

/// A file's name and its text.
#[derive(Debug)]
pub struct Source(pub String, pub String);

impl Source {
    /// At `line`, unless the error has its own.
    pub fn describe(&self, line: usize, error: Error) -> String {
        let line = if error.line == 0 { line } else { error.line };
        script::describe_warning(&at_line(line)(error), &self.1, &self.0)
    }
}

/// An order, and where it was written.
#[derive(Debug, Clone)]
pub struct Booking {
    /// Nanoseconds from the scenario's start.
    at: i64,
    order: Order,
    source: Arc<Source>,
    line: usize,
}

impl Booking {
    fn describe(&self, error: &Error, how: fn(&Error, &str, &str) -> String) -> String {
        let line = if error.line == 0 { self.line } else { error.line };
        how(&at_line(line)(error.clone()), &self.source.1, &self.source.0)
    }
}

/// Reads the files that one scenario's orders name.
pub struct Bookings<'a> {
    pub source: Arc<Source>,
    pub folder: &'a Path,
    pub list: Vec<Booking>,
    pub allowance: Allowance,
}

impl Bookings<'_> {
    pub fn add(&mut self, at: i64, line: usize, order: Order) {
        self.list.push(Booking { at, order, source: self.source.clone(), line });
    }

    /// For a sequence of one event. No other scenario of the run makes the same.
    pub fn new_name(&self) -> String {
        format!("_event {:08x} {}", crc32fast::hash(self.source.0.as_bytes()), self.list.len())
    }

    pub fn import(&mut self, at: i64, line: usize, file: ScriptFile) -> Result<(), String> {
        let Source(name, text) = &*self.source;
        let script = file.import(self.folder, &mut self.allowance);
        let script = script.map_err(|error| script::describe(&error, text, name))?;
        self.add(at, line, Order::Load(script));
        Ok(())
    }

    pub fn load(&mut self, at: i64, line: usize, file: &Path) -> Result<(), String> {
        let (path, Source(name, text)) = (self.folder.join(file), &*self.source);
        let unreadable = |error| script::describe(&at_line(line)(error), text, name);
        let text = self.allowance.read(&path).map_err(unreadable)?;
        let (name, folder) = (path.display().to_string(), path.parent().unwrap_or(self.folder));
        let order = Order::Load(script::parse(&text, &name, folder, &mut self.allowance)?);
        self.list.push(Booking { at, order, source: Arc::new(Source(name, text)), line: 0 });
        Ok(())
    }
}

/// The orders of all a run's scenarios. Each is checked before the first tick, and built on its own
/// tick, so that no more than one version of a sequence is held.
#[derive(Clone, Default)]
pub struct SequenceEvents {
    /// `None` if there are no orders.
    director: Option<Director>,
    waiting: VecDeque<(i64, Order)>,
    /// What is heard as soon as one of those is carried out, after that one's time.
    sounds: Vec<(i64, Sounding)>,
    /// Those of the last tick, and its time.
    sent: Vec<(i64, Arc<Receipt>)>,
}

impl SequenceEvents {
    pub fn new(rig: &Arc<Rig>, scenarios: &[Scenario]) -> Result<Self, String> {
        let mut bookings: Vec<_> = scenarios.iter().flat_map(|s| &s.bookings).collect();
        bookings.sort_by_key(|booking| booking.at);
        if bookings.is_empty() {
            Ok(Self::default())
        } else {
            rehearse(Director::new(rig.clone()), &bookings)
        }
    }

    /// The sounds of players that are about to be started, which no frame can tell of yet.
    pub fn coming_sounds(&self, time: i64) -> Sounds {
        let [from, to] = WARNING.map(|by| self.sounds.partition_point(|it| it.0 < time + by));
        let mut sounds = Sounds::default();
        for &(at, sound) in &self.sounds[from..to] {
            let position = sound.position - in_seconds(at - time) * sound.speed;
            sounds.push(Sounding { position, from: sound.position.max(0.0), ..sound });
        }
        sounds
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty()
    }

    /// What is due on the tick at `time`. Warns of whatever the controller has refused since.
    pub fn advance(&mut self, time: i64) -> impl Iterator<Item = Instruction> {
        self.sent.retain(|(at, receipt)| {
            if let Some(Err(refusal)) = receipt.outcome.get() {
                tracing::warn!("an event at {} s was refused: {refusal}", *at as f64 / 1e9);
            }
            receipt.outcome.get().is_none()
        });
        std::iter::from_fn(move || {
            const REHEARSED: &str = "the same orders were accepted before the first tick";
            let director = self.director.as_mut()?;
            let (at, mut order) = self.waiting.pop_front_if(|(at, _)| *at <= time)?;
            // Edits that follow each other on one tick reach the players as one.
            while is_edit(&order)
                && let Some((_, next)) =
                    self.waiting.pop_front_if(|it| it.0 <= time && is_edit(&it.1))
            {
                director.accept(&mut std::mem::replace(&mut order, next)).expect(REHEARSED);
            }
            let instruction = director.instruct(order).expect(REHEARSED);
            self.sent.push((at, instruction.receipt.clone()));
            Some(instruction)
        })
    }
}

/// It changes what is loaded, and stops no player.
fn is_edit(order: &Order) -> bool {
    match order {
        Order::Remove(removal) => !removal.element.is_empty(),
        _ => matches!(order, Order::Load(_) | Order::Edit(_)),
    }
}

/// Checks every order in turn, and logs what is doubtful.
fn rehearse(mut director: Director, bookings: &[&Booking]) -> Result<SequenceEvents, String> {
    let mut events = SequenceEvents { director: Some(director.clone()), ..Default::default() };
    let orders = bookings.iter().flat_map(|Booking { order, .. }| {
        let elements: Vec<_> = match order {
            Order::Load(script) => {
                script.sequences.values().flat_map(|it| &it.1.elements).collect()
            }
            Order::Edit(edit) => vec![&edit.element],
            _ => Vec::new(),
        };
        elements.into_iter().flat_map(|element| element.1.orders()).chain([order])
    });
    let plays = orders.filter_map(|order| match order {
        Order::Play(play) => Some((play.player.as_str(), play.group.as_str())),
        _ => None,
    });
    let (players, groups) = plays.unzip();
    let (started, mut warned) = ([players, groups], 0);
    for booking in bookings {
        let mut order = booking.order.clone();
        let warnings = check_names(&order, &started)
            .and_then(|()| director.accept(&mut order))
            .map_err(|fault| booking.describe(&fault, script::describe))?;
        for warning in warnings.iter().take(MAX_WARNINGS.saturating_sub(warned)) {
            tracing::warn!("{}", booking.describe(warning, script::describe_warning));
        }
        warned += warnings.len();
        if let Order::Play(play) = &order {
            events
                .sounds
                .extend(director.opening_sounds(play).into_iter().map(|it| (booking.at, it)));
        }
        // With its animations retargeted, so that the run need not wait for that again.
        let order = if matches!(order, Order::Load(_)) { order } else { booking.order.clone() };
        events.waiting.push_back((booking.at, order));
    }
    if warned > MAX_WARNINGS {
        tracing::warn!("there are {} more warnings about sequences", warned - MAX_WARNINGS);
    }
    Ok(events)
}

/// A player or a group that no event starts is a slip of the pen.
fn check_names(order: &Order, started: &[BTreeSet<&str>; 2]) -> Result<(), Error> {
    let (Order::Stop(players)
    | Order::Pause(players)
    | Order::Resume(players)
    | Order::SetSpeed(players, _)) = order
    else {
        return Ok(());
    };
    let wanted = [("player", &players.player), ("group", &players.group)];
    for ((what, name), names) in wanted.into_iter().zip(started) {
        if !name.is_empty() && !names.contains(name.as_str()) {
            let names = names.iter().copied().filter(|name| !name.is_empty());
            find_name(what, name, names)?;
        }
    }
    Ok(())
}
