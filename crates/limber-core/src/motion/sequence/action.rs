//! What an element, or a scenario's event, tells the robot: the same as any live input can.

use super::Order;
use super::span::Span;
use crate::error::{Error, unknown};
use crate::math::{Iso, Quat, Vec3, transform_point, yaw_of, yaw_rotation};
use crate::motion::gait::{GroundPose, Velocity};
use crate::motion::{Command, Input, Reactions, Side};
use crate::rig::settings::HitSettings;
use crate::rig::{LinkId, Rig};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Its parts act in this order.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Action {
    /// Replaces the hit reactions.
    pub hits: Option<HitSettings>,
    /// That of the deeds' points: a link, or empty for `odom`.
    pub frame: String,
    pub deeds: Vec<Deed>,
    /// For players: none loads or edits.
    pub orders: Vec<Order>,
}

/// One input, or a stream of them.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Command(Command),
    /// With a rotation, for a hand.
    Place(Pointer, Vec3, Option<Quat>),
    Goal(GroundPose),
    /// Its source and its strength.
    Impact(Vec3, f64),
    /// This and the rest are [held](Self::is_held).
    Velocity(Velocity),
    Face(Vec3),
    Speaker(Vec3),
    /// Through the points at even times.
    Path(Pointer, Vec<Vec3>),
}

/// What follows a target.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pointer {
    Look,
    Aim,
    Hand(Side),
}

impl Deed {
    /// Whether it is sent on every tick of its span, and not only on the first.
    pub fn is_held(&self) -> bool {
        matches!(self, Self::Velocity(_) | Self::Face(_) | Self::Speaker(_) | Self::Path(..))
    }

    /// `progress` goes from 0 to 1 over the span, and is `None` at its end. Its points are in that frame.
    pub fn input(&self, progress: Option<f64>, frame_to_odom: &Iso) -> Input {
        let placed = |point: &Vec3| transform_point(frame_to_odom, point);
        let target = |pointer: &Pointer, point: &Vec3, rotation: Option<Quat>| match *pointer {
            Pointer::Look => Input::Look(placed(point)),
            Pointer::Aim => Input::Aim(placed(point)),
            Pointer::Hand(side) => {
                let rotation = rotation.map(|rotation| frame_to_odom.rotation * rotation);
                Input::Hand { side, point: placed(point), rotation }
            }
        };
        match self {
            Self::Command(command) => Input::Command(*command),
            Self::Place(pointer, point, rotation) => target(pointer, point, *rotation),
            Self::Goal(goal) => Input::Goal(GroundPose {
                point: placed(&goal.point),
                yaw: match *frame_to_odom == Iso::identity() {
                    true => goal.yaw,
                    false => yaw_of(&(frame_to_odom.rotation * yaw_rotation(goal.yaw))),
                },
            }),
            Self::Impact(source, strength) => {
                Input::Impact { source: placed(source), strength: *strength }
            }
            Self::Velocity(velocity) => {
                Input::Velocity(progress.map(|_| *velocity).unwrap_or_default())
            }
            Self::Face(point) => Input::Face(placed(point)),
            Self::Speaker(point) => Input::Speaker(placed(point)),
            Self::Path(pointer, points) => {
                target(pointer, &along(points, progress.unwrap_or(1.0)), None)
            }
        }
    }

    /// The one of [`Status::played_targets`](crate::Status::played_targets) that it sets or releases.
    pub(crate) fn target(&self) -> Option<usize> {
        let release = match *self {
            Self::Command(command) => command,
            Self::Goal(_) => Command::ReleaseGoal,
            Self::Place(pointer, ..) | Self::Path(pointer, _) => match pointer {
                Pointer::Look => Command::ReleaseLook,
                Pointer::Aim => Command::ReleaseAim,
                Pointer::Hand(side) => Command::ReleaseHand(side),
            },
            _ => return None,
        };
        Command::RELEASES.iter().position(|&it| it == release)
    }

    pub(super) fn walks(&self) -> bool {
        matches!(self, Self::Velocity(_) | Self::Goal(_))
    }
}

/// A Catmull-Rom curve that passes through the points at even times; through two, a straight line.
fn along(points: &[Vec3], progress: f64) -> Vec3 {
    let last = points.len().saturating_sub(1);
    let index = (progress * last as f64) as usize;
    if index >= last {
        return points.last().copied().unwrap_or(Vec3::repeat(f64::NAN));
    }
    let slope = |at: usize| {
        let (before, after) = (at.saturating_sub(1), (at + 1).min(last));
        (points[after] - points[before]) / (after - before) as f64
    };
    let t = progress * last as f64 - index as f64;
    let chord = points[index + 1] - points[index];
    let bulge = (slope(index) - chord) * (1.0 - t) - (slope(index + 1) - chord) * t;
    points[index] + chord * t + bulge * t * (1.0 - t)
}

/// An [`Action`] that has been checked against the robot.
#[derive(Debug)]
pub struct Act {
    pub span: Span,
    pub reactions: Option<Arc<Reactions>>,
    pub link: Option<LinkId>,
    pub deeds: Vec<Deed>,
    pub orders: Vec<Order>,
}

impl Act {
    pub fn new(rig: &Rig, span: Span, action: &Action) -> Result<Self, Error> {
        if action.deeds.contains(&Deed::Command(Command::ReleaseStop)) {
            return Err("a sequence cannot `release_stop`, since a stop pauses it; \
                        do that in a scenario's event"
                .into());
        }
        let link = match action.frame.trim_start_matches('/') {
            "" | "odom" => None,
            name => Some(rig.link_named(name).ok_or_else(|| {
                let links = rig.links.iter().map(|link| link.name.as_str());
                unknown("link", name, links.chain(["odom"]))
            })?),
        };
        let mut orders = action.orders.clone();
        for order in &mut orders {
            // So that each loop replaces the player of the last.
            if let Order::Play(play) = order
                && play.player.is_empty()
            {
                play.player.clone_from(&play.sequence);
            }
        }
        let reactions = action.hits.as_ref().map(|hits| Reactions::new(rig, hits).map(Arc::new));
        Ok(Self {
            span,
            reactions: reactions.transpose()?,
            link,
            deeds: action.deeds.clone(),
            orders,
        })
    }
}

/// An act that falls on this tick.
#[derive(Debug, Clone, Copy)]
pub struct Due {
    /// The number of its player.
    pub player: u64,
    /// Its place in the repertoire, and in that track.
    pub track: usize,
    pub act: usize,
    /// One of its loops has begun.
    pub begins: bool,
    /// See [`Deed::input`].
    pub progress: Option<f64>,
}
