//! The robot's volume as capsules, and which of them must keep apart.

mod bodies;
mod bones;
mod calibrate;
mod fit;
mod hull;
mod obstacle;
mod pairs;
mod parts;
mod reach;
mod shell;
mod solids;
mod surface;

use super::description::Surfaces;
use super::{LinkId, Rig};
use crate::error::{Error, find_name};
use crate::math::Capsule;
use bodies::Bodies;
use parts::Fitted;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What is kept between true surfaces, in metres on a human-sized rig.
const MARGIN: f64 = 0.003;
/// By how much the rest pose keeps every clearance between the robot's own parts, in metres.
pub const SPARE: f64 = 0.002;
const MAX_OBSTACLES: usize = 16;

/// Found once, when the rig is made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Volume {
    /// The robot's own, and then the obstacles.
    pub parts: Vec<Part>,
    pub pairs: Vec<Pair>,
    /// The addresses of the meshes that could not be had.
    pub missing: BTreeSet<String>,
    /// Those of meshes that are so large that their unit must be wrong.
    pub oversized: BTreeSet<String>,
}

/// What moves as one: a link with those that are fixed to it, or an obstacle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    /// A link's name, or an obstacle's.
    pub name: String,
    /// The frame of its capsules. An obstacle has none, and is in `odom`.
    pub link: Option<LinkId>,
    /// Together they contain it. One with no radius is a feeler: a point that serves one close pair.
    pub capsules: Vec<Capsule>,
    pub source: Source,
}

/// What a part's capsules were fitted to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Collision,
    Visual,
    Both,
    /// A guess, for some or all of it.
    Skeleton,
    Obstacle,
}

/// Two parts that could meet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pair {
    /// Indices into [`Volume::parts`].
    pub parts: [usize; 2],
    pub clearances: Vec<Clearance>,
}

/// How near two capsules may come.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(usize, usize, f64)", into = "(usize, usize, f64)")]
pub struct Clearance {
    /// An index into each part's capsules.
    pub capsules: [usize; 2],
    /// The least distance between the two axes, in metres: the radii and a margin, or less where the
    /// capsules overlap although the true shapes do not. Between close parts it may also be more.
    pub distance: f64,
}

impl From<(usize, usize, f64)> for Clearance {
    fn from((first, second, distance): (usize, usize, f64)) -> Self {
        Self { capsules: [first, second], distance }
    }
}

impl From<Clearance> for (usize, usize, f64) {
    fn from(Clearance { capsules: [first, second], distance }: Clearance) -> Self {
        (first, second, distance)
    }
}

fn margin(rig: &Rig) -> f64 {
    MARGIN * rig.anatomy.scale.clamp(0.5, 1.5)
}

impl Volume {
    /// `exempt` has links that need not be kept apart, by names that the rig may lack.
    pub(super) fn of(rig: &Rig, surfaces: Surfaces, exempt: &[[String; 2]]) -> Result<Self, Error> {
        let bodies = Bodies::of(rig);
        let ignored = ignored(rig, &bodies)?;
        if !rig.settings.collisions.avoid {
            return Ok(Self::default());
        }
        let mut gatherer = solids::Gatherer::new(rig, &bodies, surfaces);
        let mut fitted = parts::of_robot(rig, &bodies, &mut gatherer);
        let exempt: BTreeSet<[&str; 2]> =
            exempt.iter().flat_map(|[a, b]| [[&**a, &**b], [&**b, &**a]]).collect();
        let is_ignored = |one: &Fitted, other: &Fitted| {
            let links = |fitted: &Fitted| Vec::from_iter(gatherer.shaped_links(fitted.body));
            let mut links = itertools::iproduct!(links(one), links(other)).peekable();
            ignored.contains(&[one.body, other.body])
                || links.peek().is_some()
                    && links.all(|((_, a), (_, b))| exempt.contains(&[&*a.name, &*b.name]))
        };
        let mut pairs = pairs::within(rig, &bodies, &mut fitted, is_ignored);
        let mut obstacles = Vec::new();
        for (index, (name, obstacle)) in rig.settings.obstacles.iter().enumerate() {
            let part = obstacle::part(name, obstacle, rig.anatomy.scale);
            let is_ignored = |one: &Fitted| ignored.contains(&[one.body, bodies.all.len() + index]);
            let placed = (fitted.len() + index, &part);
            pairs.extend(pairs::with_obstacle(rig, &bodies, &fitted, placed, is_ignored));
            obstacles.push(part);
        }
        let parts = fitted.into_iter().map(|fitted| fitted.part).chain(obstacles).collect();
        Ok(Self { parts, pairs, missing: gatherer.missing, oversized: gatherer.oversized })
    }

    /// The capsules of them all, in `odom`.
    pub(crate) fn obstacles(&self) -> impl Iterator<Item = &Capsule> {
        self.parts.iter().filter(|part| part.link.is_none()).flat_map(|part| &part.capsules)
    }

    /// If the robot may have more parts than are guarded.
    pub(super) fn warning(&self) -> Option<String> {
        let count = self.parts.iter().filter(|part| part.link.is_some()).count();
        (count == parts::MAX_PARTS).then(|| {
            format!(
                "collisions are avoided for {count} moving parts at most, the limbs and the trunk \
                 first; make fixed the joints that need not move"
            )
        })
    }

    /// Whether one that was stored can be this rig's: every index is in range, every number in bounds.
    pub(super) fn fits(&self, rig: &Rig) -> bool {
        let is_length = |length: f64| (0.0..1e7).contains(&length);
        let is_sound = |part: &Part| {
            let lengths = |it: &Capsule| [it.from.norm(), it.to.norm(), it.radius];
            part.link.is_none_or(|link| link < rig.links.len())
                && part.capsules.iter().flat_map(lengths).all(is_length)
        };
        let has = |part: usize, capsule: usize| {
            self.parts.get(part).is_some_and(|part| capsule < part.capsules.len())
        };
        let is_whole = |Pair { parts, clearances }: &Pair| {
            let is_whole = |&Clearance { capsules, distance }: &Clearance| {
                has(parts[0], capsules[0]) && has(parts[1], capsules[1]) && is_length(distance)
            };
            !clearances.is_empty() && clearances.iter().all(is_whole)
        };
        self.parts.iter().all(is_sound) && self.pairs.iter().all(is_whole)
    }
}

/// Checks the obstacles, and gives the settings' pairs both ways round: as bodies, with the obstacles
/// counted on from the last.
fn ignored(rig: &Rig, bodies: &Bodies) -> Result<BTreeSet<[usize; 2]>, Error> {
    let obstacles = &rig.settings.obstacles;
    if obstacles.len() > MAX_OBSTACLES {
        let count = obstacles.len();
        let problem = format!(
            "there are {count} obstacles, and limber takes {MAX_OBSTACLES}; keep those within reach"
        );
        return Err(Error::about("obstacles", problem));
    }
    for (name, obstacle) in obstacles {
        obstacle.check(name)?;
        if name.is_empty() || rig.link_named(name).is_some() {
            let problem = format!("obstacles: `{name}` needs a name that no link has; rename it");
            return Err(Error::about(name, problem));
        }
    }
    let find = |name: &String| {
        let names = rig.links.iter().map(|link| &link.name).chain(obstacles.keys());
        let place = find_name("link or obstacle", name, names.map(String::as_str))?;
        let Some(&body) = bodies.of_link.get(place) else {
            return Ok(bodies.all.len() + place - rig.links.len());
        };
        Ok::<_, Error>(if bodies.all[body].is_merged { bodies.all[body].host } else { body })
    };
    let mut ignored = BTreeSet::new();
    for [one, other] in &rig.settings.collisions.ignore {
        let (one, other) = (find(one)?, find(other)?);
        ignored.extend([[one, other], [other, one]]);
    }
    Ok(ignored)
}
