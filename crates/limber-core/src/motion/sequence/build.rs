//! Checks what was written against the robot, and builds each element.

use super::action::{Act, Deed};
use super::animation::{Animation, Manner};
use super::layer::Layer;
use super::script::{ElementEntry, SequenceEntry};
use super::sound::{Passage, Sound};
use super::span::{Span, nanos, seconds};
use super::stock::{Stocks, fades};
use super::track::ElementReport;
use super::travel::Move;
use super::{Easing, Name, Order, checked_name};
use crate::error::{Error, Located, at_line, find_name, unknown, within};
use crate::math::Vec3;
use crate::motion::clip::{Channel, Clip, Mode};
use crate::rig::Rig;
use itertools::Itertools;
use std::sync::Arc;

pub const MAX_SECONDS: f64 = 1e6;
/// Nanoseconds: the shortest loop of a sequence or of an element.
pub const SHORTEST: i64 = 1_000_000;

/// An element that has been checked, and built as far as that can be done without the others.
#[derive(Debug)]
pub struct Part {
    pub written: ElementEntry,
    pub report: Arc<ElementReport>,
    pub animation: Option<Animation>,
    pub movement: Option<Move>,
    pub cue: Option<(Span, Name)>,
    pub passages: Vec<Passage>,
    pub act: Option<Arc<Act>>,
}

impl Part {
    pub fn name(&self) -> &str {
        &self.report.name
    }

    pub fn cue(&self) -> Option<Name> {
        self.cue.map(|(_, name)| name)
    }
}

pub struct Builder<'a> {
    pub rig: &'a Rig,
    /// A clip in the first hides one of its name in the second.
    pub stocks: [&'a Stocks; 2],
    /// Every clip is given its way back to its first pose.
    pub cycles: bool,
}

impl Builder<'_> {
    pub fn part(&self, Located(line, written): &Located<ElementEntry>) -> Result<Part, Error> {
        self.build(written).map_err(at_line(*line))
    }

    /// With no `stop`, what has no length of its own takes that of the longest clip or sound.
    fn build(&self, written: &ElementEntry) -> Result<Part, Error> {
        written.check_keys()?;
        let animation =
            written.animate.as_ref().map(|it| self.animation(written, it)).transpose()?;
        let volume = within("volume", written.volume.unwrap_or(1.0), 0.0..=10.0)?;
        let passage = |sound: &Sound| {
            let length = nanos(within("sound", sound.seconds, 0.0..=MAX_SECONDS)?).max(SHORTEST);
            let span = Span { easing: Easing::default(), ..span(written, length)? };
            Ok::<_, Error>(Passage { span, sound: sound.clone(), volume })
        };
        let passages: Vec<_> = written.sounds.iter().map(passage).try_collect()?;
        let own = animation.iter().map(|it| it.span).chain(passages.iter().map(|it| it.span));
        let span = match own.max_by_key(|span| span.length) {
            Some(longest) => Span { easing: written.easing.checked()?, ..longest },
            None => span(written, 0)?,
        };
        let cue = written.cue.as_deref().map(checked_name).transpose()?;
        let act = written.action.as_ref().map(|it| Act::new(self.rig, span, it)).transpose()?;
        let (name, kind) = (written.name.clone().unwrap_or_default(), written.kind());
        let (start, stop, loops) = (span.start, span.stop(), written.loops);
        Ok(Part {
            written: written.clone(),
            report: Arc::new(ElementReport { name, kind, start, stop, loops }),
            animation,
            movement: movement(written, span)?,
            cue: cue.map(|name| (span, name)),
            passages,
            act: act.map(Arc::new),
        })
    }

    fn animation(&self, written: &ElementEntry, name: &str) -> Result<Animation, Error> {
        let Some(stock) = self.stocks.iter().find_map(|stocks| stocks.get(name)) else {
            let names = self.stocks.iter().flat_map(|stocks| stocks.keys());
            return Err(unknown("clip", name, names.map(String::as_str)));
        };
        let ends_as_it_began = stock.once.duration == stock.cycle.duration;
        let is_cycle = self.cycles || written.loops.0 > 1 || ends_as_it_began;
        let mut clip = if is_cycle { &stock.cycle } else { &stock.once }.clone();
        if let Some(names) = &written.joints {
            clip = Arc::new(self.part_of(&clip, names)?);
        }
        let own = fades(written.fade_in, written.fade_out)?;
        let given = [0, 1].map(|end| own[end].or(stock.fades[end]));
        let fades = [0, 1].map(|end| given[end].unwrap_or(Manner::default().fades[end]));
        let adds = stock.mode == Mode::Add;
        let heaviest = if adds { 10.0 } else { 1.0 };
        let animation = Animation {
            span: span(written, nanos(clip.duration).max(SHORTEST))?,
            mode: stock.mode,
            yields: stock.yields,
            weight: within("weight", written.weight.unwrap_or(1.0), 0.0..=heaviest)?,
            manner: Manner { fades, speed: stock.speed },
            swell: given.map(|fade| fade.filter(|_| adds).unwrap_or(0.0)),
            crossfades: own[0].is_some() && !adds,
            seamless: is_cycle,
            lead: [0; 2],
            tail: 0,
            clip,
        };
        let nothing = Layer::new(self.rig);
        let lead = [animation.lead_over(self.rig, &nothing); 2];
        Ok(Animation { lead, tail: animation.tail_over(self.rig, &nothing), ..animation })
    }

    fn part_of(&self, clip: &Clip, names: &[String]) -> Result<Clip, Error> {
        let moved = clip.ends().filter_map(|(channel, _)| match channel {
            Channel::Joint(joint) => Some(self.rig.joints[joint].name.as_str()),
            _ => None,
        });
        let moved: Vec<&str> = moved.collect();
        for name in names {
            find_name("joint of this clip named", name, moved.iter().copied())?;
        }
        Ok(clip.only(|channel| {
            matches!(channel, Channel::Joint(joint) if names.contains(&self.rig.joints[joint].name))
        }))
    }
}

fn movement(written: &ElementEntry, span: Span) -> Result<Option<Move>, Error> {
    let vector = |key: &str, numbers: &Option<Vec<f64>>| match numbers.as_deref() {
        None => Ok::<_, Error>(Vec3::zeros()),
        Some(_) if span.length == 0 => {
            Err(format!("`{key}` takes time; give a `stop` after the `start`").into())
        }
        Some(&[x, y, z]) if [x, y, z].iter().all(|n| n.abs() <= 1e4) => Ok(Vec3::new(x, y, z)),
        Some(_) => {
            Err(format!("`{key}` takes three numbers, [x, y, z], each within ±10000").into())
        }
    };
    let (shift, turn) =
        (vector("translate", &written.translate)?, vector("rotate", &written.rotate)?);
    let target = written.target.unwrap_or_default();
    Ok(written.moves().then_some(Move { span, target, shift, turn }))
}

/// `natural` is the length of one loop where no `stop` is given.
fn span(written: &ElementEntry, natural: i64) -> Result<Span, Error> {
    let start = within("start", written.start, 0.0..=MAX_SECONDS)?;
    let in_length = written.loops.count().unwrap_or(1);
    let length = match written.stop {
        Some(stop) => nanos(within("stop", stop, start..=MAX_SECONDS)?) - nanos(start),
        None => natural * in_length,
    };
    if written.loops.0 > 1 && length / in_length < SHORTEST {
        return Err("these `loops` are under 1 ms each; give a later `stop`".into());
    }
    if seconds(length) > MAX_SECONDS {
        return Err(
            format!("these `loops` take over {MAX_SECONDS} s; write `loops: forever`").into()
        );
    }
    let (loops, easing) = (written.loops.0, written.easing.checked()?);
    Ok(Span { start: nanos(start), length, loops, easing })
}

/// Checks a sequence's `length`, if it has one, against the stop of an element.
pub fn check_length(given: Option<f64>, stop: i64) -> Result<(), Error> {
    let Some(given) = given else { return Ok(()) };
    if nanos(within("length", given, seconds(SHORTEST)..=MAX_SECONDS)?) < stop {
        let stop = seconds(stop);
        return Err(
            format!("`length` is {given}, but an element runs until {stop}; lengthen it").into()
        );
    }
    Ok(())
}

impl ElementEntry {
    pub(super) fn kind(&self) -> &'static str {
        self.kinds().next().unwrap_or_default()
    }

    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        let kinds = [
            ("animate", self.animate.is_some()),
            ("translate", self.translate.is_some()),
            ("rotate", self.rotate.is_some()),
            ("cue", self.cue.is_some()),
            ("say", self.sounds.iter().any(|sound| sound.speech.is_some())),
            ("sound", !self.sounds.is_empty()),
            ("action", self.action.is_some()),
        ];
        kinds.into_iter().filter_map(|(kind, is_given)| is_given.then_some(kind))
    }

    fn moves(&self) -> bool {
        self.translate.is_some() || self.rotate.is_some()
    }

    /// Whether it has a clip, a move or a sound.
    #[doc(hidden)]
    pub fn needs_player(&self) -> bool {
        self.animate.is_some() || self.moves() || !self.sounds.is_empty()
    }

    pub(super) fn deeds(&self) -> impl Iterator<Item = &Deed> {
        self.action.iter().flat_map(|action| &action.deeds)
    }

    /// What it tells other players.
    #[doc(hidden)]
    pub fn orders(&self) -> impl Iterator<Item = &Order> {
        self.action.iter().flat_map(|action| &action.orders)
    }

    /// The sequences and clips that it starts players of.
    pub(super) fn starts(&self) -> impl Iterator<Item = &String> {
        self.orders().filter_map(|order| match order {
            Order::Play(play) => Some(&play.sequence),
            _ => None,
        })
    }

    /// Whether it has anything to do, and no key that does nothing.
    #[doc(hidden)]
    pub fn check_keys(&self) -> Result<(), Error> {
        if self.kinds().next().is_none() {
            return Err("this does nothing: add `animate`, `look`, `say` or the like".into());
        }
        let (kind, animates) = (self.kind(), self.animate.is_some());
        let has_path = self.deeds().any(|deed| matches!(deed, Deed::Path(..)));
        let strays = [
            ("weight", self.weight.is_some() && !animates),
            ("joints", self.joints.is_some() && !animates),
            ("fade_in", self.fade_in.is_some() && !animates),
            ("fade_out", self.fade_out.is_some() && !animates),
            ("target", self.target.is_some() && !self.moves()),
            ("volume", self.volume.is_some() && self.sounds.is_empty()),
            ("easing", self.easing != Easing::default() && !(animates || self.moves() || has_path)),
        ];
        match strays.into_iter().find(|(_, is_stray)| *is_stray) {
            Some((key, _)) => Err(format!("`{key}` does not go with `{kind}`; take it out").into()),
            None => Ok(()),
        }
    }
}

impl SequenceEntry {
    pub(super) fn of_clip(name: &str) -> Self {
        let name = Some(name.to_owned());
        let element = ElementEntry { animate: name.clone(), name, ..ElementEntry::default() };
        Self { elements: vec![Located(0, element)], ..Self::default() }
    }
}
