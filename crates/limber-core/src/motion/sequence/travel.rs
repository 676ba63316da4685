//! Translations and rotations, added up.

use super::index::{Index, tree};
use super::script::Target;
use super::span::Span;
use crate::math::{Quat, Vec3};

/// A translate or a rotate element. Each vector applies once in every loop.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    pub span: Span,
    pub target: Target,
    pub shift: Vec3,
    /// A rotation vector.
    pub turn: Vec3,
}

/// How far something has been moved, in the frame that its player started in.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Travel {
    pub shift: Vec3,
    /// The body's change of heading; not wrapped, so that a whole turn is one. Zero for a target.
    pub yaw: f64,
    /// The body's lean, in its own frame; or all of a target's rotation.
    pub turn: Quat,
}

impl Move {
    /// What it has done by `time`.
    fn at(&self, time: i64) -> Travel {
        let (lap, share) = self.span.lap(time);
        let progress = lap as f64 + share;
        let mut turn = self.turn * progress;
        let yaw = if self.target == Target::Body { std::mem::take(&mut turn.z) } else { 0.0 };
        Travel { shift: self.shift * progress, yaw, turn: Quat::from_scaled_axis(turn) }
    }
}

/// All the moves of one target, sorted by start.
#[derive(Debug, Clone, Default)]
pub struct Moves {
    list: Vec<Move>,
    index: Index,
    /// What each node of the index has done, once all of it has ended.
    totals: Vec<Travel>,
    /// When the first begins that would take steps.
    pub first_step: Option<i64>,
}

impl Moves {
    pub fn new(list: Vec<Move>) -> Self {
        let steps = |it: &&Move| [it.shift.x, it.shift.y, it.turn.z] != [0.0; 3];
        let total = |it: &Move| it.at(it.span.start + it.span.length);
        Self {
            index: Index::new(list.iter().map(|it| [it.span.start, it.span.stop()])),
            totals: tree(list.iter().map(total), Travel::default(), Travel::then),
            first_step: list.iter().find(steps).map(|it| it.span.start),
            list,
        }
    }

    pub fn have_begun(&self, time: i64) -> bool {
        self.list.first().is_some_and(|first| first.span.start <= time)
    }

    /// What they have done by `time`.
    pub fn at(&self, time: i64) -> Travel {
        self.beneath(1, time)
    }

    fn beneath(&self, node: usize, time: i64) -> Travel {
        match (self.index.bounds(node), node.checked_sub(self.totals.len() / 2)) {
            ([begin, _], _) if time <= begin => Travel::default(),
            ([_, end], _) if time >= end => self.totals[node],
            (_, Some(leaf)) => self.list[leaf].at(time),
            (_, None) => self.beneath(2 * node, time).then(self.beneath(2 * node + 1, time)),
        }
    }
}

impl Travel {
    /// Each rotation is about the axes as those before it left them.
    fn then(self, next: Self) -> Self {
        Self {
            shift: self.shift + next.shift,
            yaw: self.yaw + next.yaw,
            turn: self.turn * next.turn,
        }
    }

    /// This, after `count` times `lap`.
    pub fn after(self, lap: &Self, count: i64) -> Self {
        if count == 0 {
            return self;
        }
        let count = count as f64;
        Self {
            shift: lap.shift * count + self.shift,
            yaw: lap.yaw * count + self.yaw,
            turn: lap.turn.powf(count) * self.turn,
        }
    }
}
