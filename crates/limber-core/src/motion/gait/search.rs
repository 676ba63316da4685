//! Looking for the best foothold near where a foot would land on level ground.
//!
//! The search is spread over ticks, so that no tick does more than a share of it.

use super::foothold::{Foothold, Stance, left_of};
use super::geometry::{LegGeometry, outward};
use super::ground::Ground;
use super::{StopReason, flatness};
use crate::math::Vec2;
use crate::terrain::Support;
use std::sync::LazyLock;

/// The margin round the sole, at scale 1, that a foothold must have and that it would like.
const SNUG: f64 = 0.003;
const ROOMY: f64 = 0.035;
/// How far it is worth moving a foothold to have nothing standing in that wider margin.
const CRAMPED: f64 = 0.15;
/// The most that the ground may bend under a sole, at scale 1. Real scans always bend a little.
const MOST_WARP: f64 = 0.015;
/// The share of the sole and its snug margin that must have ground under it.
const LEAST_SUPPORT: f64 = 0.94;
/// The most that the toes may turn in.
const TOE_IN: f64 = 0.52;

/// The search gives up when the legs have refused this many footholds.
const MOST_REFUSALS: usize = 8;
/// The robot waits meanwhile, so with each refusal it puts up with this much more strain.
const RESIGNATION: f64 = 0.2;
/// A foothold this near to a refused one, at scale 1, would fare no better.
const ALIKE: f64 = 0.055;

/// The queries of a long search. They are what a tick pays for.
const QUERIES: f64 = 170.0;

/// A move from the nominal foothold. Lengths are for scale 1.
#[derive(Debug, Clone, Copy)]
pub struct Offset {
    along: f64,
    across: f64,
    turn: f64,
    cost: f64,
}

/// Every offset that is tried, cheapest first. The first call allocates.
pub fn offsets() -> &'static [Offset] {
    static OFFSETS: LazyLock<Vec<Offset>> = LazyLock::new(sorted_offsets);
    &OFFSETS
}

fn sorted_offsets() -> Vec<Offset> {
    let mut offsets = Vec::new();
    let mut add = |spacing: f64, across: f64, turn: f64| {
        let count = (0.6 / spacing) as i32;
        for along in (-count..=count).map(|step| f64::from(step) * spacing) {
            // A longer step is a little better than a shorter one, which may need another.
            let cost = (along * if along > 0.0 { 0.8 } else { 1.0 }).hypot(2.0 * across)
                + 0.3 * f64::abs(turn);
            offsets.push(Offset { along, across, turn, cost });
        }
    };
    add(0.01, 0.0, 0.0);
    for sign in [1.0, -1.0] {
        for across in [0.03, 0.06, 0.1, 0.15] {
            add(0.03, sign * across, 0.0);
        }
        for turn in [0.25, 0.5] {
            add(0.02, 0.0, sign * turn);
        }
    }
    offsets.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    offsets
}

#[derive(Debug, Clone, Copy)]
pub struct Request {
    pub side: usize,
    /// Where the foot leaves from.
    pub from: Foothold,
    /// The other foot.
    pub stance: Foothold,
    pub nominal: Foothold,
    /// How far the step may stretch the legs; see [`Stance::stretch`].
    pub most_stretch: f64,
    /// A unit vector: the way the robot is going, or else facing.
    pub travel: Vec2,
    /// How far short of `nominal` the foot may land, along `travel`.
    pub most_short: f64,
    /// And how far beyond it.
    pub most_long: f64,
    /// The body is going along `travel`, so it must have room ahead.
    pub advancing: bool,
    /// The walk ends with this step, or the next.
    pub is_last: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Found {
    pub foothold: Foothold,
    /// It is on ground that was seen, not assumed.
    pub seen: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub request: Request,
    next: usize,
    best: Option<(f64, Found)>,
    /// The nearest offset along `travel` at which the body was obstructed, and by what.
    horizon: Option<(f64, StopReason)>,
    steep: bool,
    /// How rough the ground is where the feet are.
    grain: Option<f64>,
    /// How often it has laid a sole on the terrain.
    queries: usize,
    refused: [Option<Foothold>; MOST_REFUSALS],
    /// Of those, the one that strains the legs least, if they can bear it at all.
    fallback: Option<(f64, Found)>,
}

impl Search {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            next: 0,
            best: None,
            horizon: None,
            steep: false,
            grain: None,
            queries: 0,
            refused: [None; MOST_REFUSALS],
            fallback: None,
        }
    }

    /// Starts again, to find something unlike `found`. `strain` is given if it would do at a pinch.
    pub fn refuse(&mut self, found: Found, strain: Option<f64>) {
        if let Some(free) = self.refused.iter_mut().find(|refused| refused.is_none()) {
            *free = Some(found.foothold);
        }
        if let Some(strain) = strain.filter(|new| self.fallback.is_none_or(|(old, _)| *new < old)) {
            self.fallback = Some((strain, found));
        }
        let others = self.refused.iter().flatten().count() - 1;
        let will_do = |(strain, _): (f64, Found)| strain <= 1.0 + RESIGNATION * others as f64;
        let is_over = others + 1 == MOST_REFUSALS || self.fallback.is_some_and(will_do);
        (self.next, self.best) = (if is_over { usize::MAX } else { 0 }, None);
    }

    /// Whether the result is a foothold that the legs have yet to try.
    pub fn is_untried(&self) -> bool {
        self.best.is_some()
    }

    /// Does that `share` of a long search, and says whether the search is over. It finds only what the
    /// caller `accepts`.
    pub fn advance(
        &mut self,
        ground: &Ground,
        offsets: &[Offset],
        share: f64,
        accepts: impl Fn(&Foothold) -> bool,
    ) -> bool {
        let last_query = self.queries + (share * QUERIES).ceil() as usize;
        // Most offsets are ruled out by geometry, at next to no cost.
        for _ in 0..(4.0 * share * offsets.len() as f64).ceil() as usize {
            let to_beat = self.best.map_or(f64::INFINITY, |(cost, _)| cost);
            let Some(offset) = offsets.get(self.next).filter(|offset| offset.cost < to_beat) else {
                return true;
            };
            if self.queries >= last_query {
                break;
            }
            self.next += 1;
            let candidate = self.try_offset(ground, offset, to_beat);
            self.best = candidate.filter(|(_, found)| accepts(&found.foothold)).or(self.best);
        }
        false
    }

    pub fn result(&self, ground: &Ground) -> Result<Found, StopReason> {
        self.best.or(self.fallback).map(|(_, found)| found).ok_or_else(|| {
            let Request { stance, nominal, travel, .. } = self.request;
            let abreast =
                nominal.point.xy() - travel * (nominal.point - stance.point).xy().dot(&travel);
            let barrier = || {
                ground
                    .barrier(&stance, abreast, travel)
                    .or_else(|| ground.barrier(&stance, stance.point.xy(), travel))
            };
            let steep = self.steep.then_some(StopReason::Steep);
            steep
                .or(self.horizon.map(|(_, why)| why))
                .or_else(barrier)
                .unwrap_or(StopReason::Uneven)
        })
    }

    fn try_offset(
        &mut self,
        ground: &Ground,
        offset: &Offset,
        to_beat: f64,
    ) -> Option<(f64, Found)> {
        let (geometry, Request { side, stance, nominal, travel, most_short, advancing, .. }) =
            (ground.geometry, self.request);
        let along = offset.along * geometry.scale;
        if !(-most_short..=self.request.most_long).contains(&along)
            || self.horizon.is_some_and(|(limit, _)| along >= limit)
        {
            return None;
        }
        let shift = travel * along + left_of(travel) * offset.across * geometry.scale;
        let mut place = Foothold {
            point: nominal.point + shift.push(0.0),
            yaw: nominal.yaw + offset.turn,
            ..nominal
        };
        if offset.across == 0.0 {
            place = clear_of(geometry, side, place, &stance);
        }
        let most = self.request.most_stretch;
        let feet = Stance::of(side, &place, &stance);
        let splay_fits = offset.turn == 0.0
            || (-TOE_IN.min(geometry.reach.turn)..=geometry.reach.turn).contains(&feet.splay);
        if feet.crowding(geometry) > 1e-6 || feet.stretch(geometry, 0.0) > most || !splay_fits {
            return None;
        }
        let is_near = |refused: &Foothold| {
            let apart = (refused.point - place.point).xy().norm() / geometry.scale;
            apart.hypot(0.25 * (refused.yaw - place.yaw)) < ALIKE
        };
        if self.refused.iter().flatten().any(is_near) {
            return None;
        }
        self.queries += 1;
        let (found, snug) = rest(ground, &stance, place, LEAST_SUPPORT)?;
        let foothold = found.foothold;
        let rise = foothold.point.z - stance.point.z;
        if foothold.slope.norm() > geometry.max_slope {
            self.steep = true;
            return None;
        }
        // What the slope under the other foot explains is no step, though the legs must still span it.
        let ledge = foothold.point.z - stance.height_at(foothold.point.xy());
        let too_high = rise.abs().min(ledge.abs()).max(rise.abs() / 1.2) > geometry.max_rise;
        let is_beyond = |refused: &Foothold| {
            let to_refused = (refused.point - stance.point).xy();
            (refused.height_at(foothold.point.xy()) - foothold.point.z).abs()
                < 0.02 * geometry.scale
                && (foothold.point - refused.point).xy().angle(&to_refused) < 0.9
                && (refused.yaw - foothold.yaw).abs() < 0.1
        };
        if too_high
            || feet.stretch(geometry, rise) > most
            || self.refused.iter().flatten().any(is_beyond)
        {
            return None;
        }
        self.queries += 1;
        let roomy = ground.support(&stance, &place.patch(geometry, ROOMY * geometry.scale));
        let cost = offset.cost
            + 5.0 * (0.99 - snug.supported).max(0.0)
            + roomy.map_or(CRAMPED, |roomy| (0.3 * (1.0 - roomy.supported)).min(0.05));
        if cost >= to_beat {
            return None;
        }
        self.queries += 1;
        let feet = [&self.request.from, &stance];
        let grain = *self.grain.get_or_insert_with(|| flatness::grain(ground, feet));
        let cost = cost + flatness::cost(ground, &foothold, &snug, grain, self.request.is_last);
        if cost >= to_beat || (advancing && ground.is_brink(&foothold, travel)) {
            return None;
        }
        let (from, to) = (stance.center(geometry, 1 - side), foothold.center(geometry, side));
        let floor = foothold.point.z.max(stance.point.z);
        let walled = || ground.is_walled(&self.request.from, &foothold).then_some(StopReason::Wall);
        if let Some(why) =
            advancing.then(|| ground.obstruction(from, to, travel, floor)).flatten().or_else(walled)
        {
            if offset.across == 0.0 && advancing {
                self.horizon = Some((along, why));
            }
            return None;
        }
        Some((cost, found))
    }
}

/// `place` laid on the ground, if at least the share `least` of it is supported.
pub fn rest(
    ground: &Ground,
    stance: &Foothold,
    place: Foothold,
    least: f64,
) -> Option<(Found, Support)> {
    let support =
        ground.support(stance, &place.patch(ground.geometry, SNUG * ground.geometry.scale)).ok()?;
    let found = Found { foothold: place.laid_on(&support), seen: support.seen > 0.8 };
    let firm = support.supported >= least && support.warp <= MOST_WARP * ground.geometry.scale;
    firm.then_some((found, support))
}

/// Keeps a foot clear of the other one and its toes from turning in. In a side step or a turn on the
/// spot this holds the trailing foot back, to close up on the leading one.
pub fn uncrossed(
    geometry: &LegGeometry,
    side: usize,
    wanted: Foothold,
    stance: &Foothold,
) -> Foothold {
    let feet = Stance::of(side, &wanted, stance);
    let long = (feet.ahead.abs() / (0.3 * geometry.scale)).min(1.0);
    let splay =
        feet.splay.clamp(-0.4 * long * TOE_IN.min(geometry.reach.turn), geometry.reach.turn);
    if splay == feet.splay && feet.crowding(geometry) <= 0.0 {
        return wanted;
    }
    let yaw = stance.yaw + splay * outward(side);
    let center = wanted.center(geometry, side).push(wanted.point.z);
    clear_of(geometry, side, Foothold::beside(geometry, side, center, yaw), stance)
}

/// `place`, moved outwards if it crowds the other foot.
fn clear_of(
    geometry: &LegGeometry,
    side: usize,
    mut place: Foothold,
    stance: &Foothold,
) -> Foothold {
    let feet = Stance::of(side, &place, stance);
    place.point += (feet.outwards * feet.crowding(geometry).max(0.0)).push(0.0);
    place
}
