//! The steps that can be balanced, of those that the legs can reach. Where there is none, the robot stops.

use super::flight::Flight;
use super::steps::SWING;
use crate::math::{Vec2, lerp};
use crate::motion::gait::foothold::{Foothold, Stance, left_of};
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::{Request, rest};
use crate::terrain::{Band, Patch};
use itertools::Itertools;

/// Metres at scale 1: the least change of level that is a ledge, and that is a stair.
const LEDGE: f64 = 0.02;
const STAIR: f64 = 0.05;
/// The gradient above which a foothold is tilted.
const TILTED: f64 = 0.09;
/// Metres at scale 1: how much longer than a sole a tread must be, and a slope, and how far from a riser a foot that
/// cannot roll lands.
const SLACK: f64 = 0.03;
const SLOPE_SLACK: f64 = 0.25;
const BERTH: f64 = 0.018;
/// The share of `max_slope` at which a ramp is not entered. A robot that finds one too steep only when it is on
/// it has nowhere to stand. It is judged between these distances ahead, in metres at scale 1.
const ENTERED: f64 = 0.88;
const AHEAD: [f64; 2] = [0.15, 0.65];
/// Metres at scale 1: the side of the squares in which the ground ahead is tried for rubble; how far ahead
/// they are; and how far to each side, under the feet and beside them.
const FACET: f64 = 0.1;
const FACETS_AHEAD: [f64; 4] = [0.1, 0.2, 0.3, 0.4];
const LANES: [f64; 2] = [0.07, 0.21];
/// Metres at scale 1: how far a step that goes nowhere may put a foot from its place.
const ASTRAY: f64 = 0.12;
/// The share of a sole that must then be supported.
const FIRM: f64 = 0.98;
/// Metres at scale 1 from toe to heel, of a step that the ground makes longer. A foot that cannot roll
/// cannot hold the body as it leans for a long one on the level.
const WIDEST_GAP: f64 = 0.15;
const WIDEST_ON_EDGE: f64 = 0.035;
/// Of the usual distance between the feet.
const NARROWEST: f64 = 0.8;
/// Seconds at scale 1. The stance foot could not hold the body for longer.
const LONGEST_SWING: f64 = 0.8;

pub fn can_balance(ground: &Ground, request: &Request, to: &Foothold) -> bool {
    let (geometry, Request { side, from, stance, nominal, .. }) = (ground.geometry, request);
    let [before, after] = [from, to].map(|foot| stance.ledge_to(foot) / geometry.scale);
    // A change of level is from flat to flat, and both feet stand on each stair.
    let is_rubble = stance.slope.norm().max(to.slope.norm()) > TILTED
        && (after.abs() > LEDGE || (to.slope - stance.slope).norm() > geometry.max_slope);
    let passes_a_stair = after.abs() >= STAIR && before * after.signum() <= -STAIR;
    let length = |foot: &Foothold| Stance::of(*side, foot, stance).ahead.abs();
    let lengthened = (length(to) - length(nominal)) / geometry.scale;
    let is_plain =
        to.slope.norm() < 0.5 * TILTED && after.abs() < 0.5 * LEDGE && lengthened < STAIR;
    let is_on_edge = geometry.ankle_roll.is_none();
    let widest = if is_on_edge && after.abs() < STAIR { WIDEST_ON_EDGE } else { WIDEST_GAP };
    let longest = 2.0 * geometry.sole_half_size.x + widest * geometry.scale;
    let width = |foot: &Foothold| Stance::of(*side, foot, stance).apart;
    // Such a robot balances by stepping aside, which a ledge at its toe or a turned foot would bar.
    let needs_berth = request.advancing && is_on_edge;
    let beat = geometry.scale.sqrt();
    // The weight does not follow such a step, so the robot does better to stand as it is.
    let strays =
        !request.advancing && (to.point - nominal.point).xy().norm() > ASTRAY * geometry.scale;
    !(is_rubble || passes_a_stair || strays)
        && width(to) > width(nominal).min(NARROWEST * 2.0 * geometry.half_width) - 1e-3
        && (lengthened < LEDGE || length(to) < longest)
        && (!needs_berth || (to.yaw == nominal.yaw && is_clear_of_risers(ground, to)))
        && !faces_a_steep_ramp(ground, request, to)
        && (is_plain || has_room_beside(ground, request, to))
        && Flight::plan(ground, from, *to, SWING * beat).duration < LONGEST_SWING * beat
}

pub fn faces_a_steep_ramp(ground: &Ground, request: &Request, foot: &Foothold) -> bool {
    if !request.advancing {
        return false;
    }
    let scale = ground.geometry.scale;
    let height = |share: f64| {
        let at = foot.point.xy() + request.travel * lerp(AHEAD[0], AHEAD[1], share) * scale;
        ground.terrain.trace_down(at, ground.band(foot, at))
    };
    let (Ok(near), Ok(far)) = (height(0.0), height(1.0)) else { return false };
    // A sill is further from the line than that.
    let tolerance = (LEDGE * scale).min(0.2 * (far - near).abs());
    let is_in_line = |share: f64| {
        height(share).is_ok_and(|found| (found - lerp(near, far, share)).abs() < tolerance)
    };
    (far - near).abs() > ENTERED * ground.geometry.max_slope * (AHEAD[1] - AHEAD[0]) * scale
        && [0.25, 0.5, 0.75].into_iter().all(is_in_line)
}

/// Whether the ground past that foot, as far as any `end` of the way, tilts in two directions, as that of a ramp or
/// of stairs does not. Rubble has room for a sole here and there, but a robot that has gone in cannot keep its feet.
pub fn faces_rubble(
    ground: &Ground,
    request: &Request,
    foot: &Foothold,
    end: Option<Vec2>,
) -> bool {
    let (geometry, scale, travel) = (ground.geometry, ground.geometry.scale, request.travel);
    let center = foot.center(geometry, request.side);
    let reach = end.map_or(f64::INFINITY, |end| (end - center).norm() + geometry.sole_half_size.x);
    let slope_at = |(ahead, across): (f64, f64)| {
        let center = center + (travel * ahead + left_of(travel) * across) * scale;
        let patch = Patch { center, yaw: foot.yaw, half_size: Vec2::repeat(0.5 * FACET * scale) };
        let facet = ground.terrain.support(&patch, ground.band(foot, center), None).ok()?;
        let slope = facet.normal.xy() / facet.normal.z;
        (facet.supported >= FIRM && slope.norm() > TILTED).then_some(slope)
    };
    let [mut in_the_way, beside] = LANES.map(|across| {
        let ahead =
            FACETS_AHEAD.into_iter().filter(|ahead| request.advancing && ahead * scale < reach);
        ahead.cartesian_product([across, -across]).filter_map(slope_at)
    });
    in_the_way.next().is_some_and(|first| {
        let crosses =
            |other: Vec2| first.perp(&other).abs() > TILTED * first.norm().max(other.norm());
        in_the_way.chain(beside).any(crosses)
    })
}

fn is_clear_of_risers(ground: &Ground, to: &Foothold) -> bool {
    let geometry = ground.geometry;
    let low = to.point.z + LEDGE * geometry.scale + to.slope.norm() * geometry.sole_half_size.x;
    let band = Band { low, high: low + geometry.max_rise };
    ground.terrain.highest(&to.patch(geometry, BERTH * geometry.scale), band).is_none()
}

/// The other foot could stand on the same plane, with some slack; and a slope is long enough for a step.
fn has_room_beside(ground: &Ground, request: &Request, to: &Foothold) -> bool {
    let (geometry, side) = (ground.geometry, request.side);
    // A narrow sole says little of the slope across it.
    let is_steep =
        |rise: f64| to.pitch().tan().hypot(0.5 * rise / geometry.half_width) > geometry.max_slope;
    let fits = |along: f64| {
        let center = to.center(geometry, side) + request.travel * along * geometry.scale;
        let beside = Foothold::beside(geometry, 1 - side, center.push(to.point.z), to.yaw);
        rest(ground, to, beside, FIRM).is_some_and(|(found, _)| {
            let Foothold { point, slope, .. } = found.foothold;
            (point.z - to.height_at(point.xy())).abs() < LEDGE * geometry.scale
                && (slope - to.slope).norm() < TILTED
                && (along != 0.0 || !is_steep(point.z - to.point.z))
        })
    };
    let slack = if to.slope.norm() > TILTED { SLOPE_SLACK } else { SLACK };
    fits(0.0) && (fits(slack) || fits(-slack))
}
