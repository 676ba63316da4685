//! The next footstep, which is known a step ahead so that the body can lean towards it in time.

use super::caution::{can_balance, faces_a_steep_ramp, faces_rubble};
use super::flight::Flight;
use super::steps::SWING;
use crate::math::Vec2;
use crate::motion::gait::StopReason;
use crate::motion::gait::chooser::StepChooser;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::search::{self, Found, Offset, Request, Search};
use crate::motion::gait::steer::{Intent, Stride};

/// Seconds: the length of a long search, and the pause between two where one has failed.
const SEARCH_TIME: f64 = 0.05;
const RETRY: f64 = 0.25;
/// The least gradient that ground under both feet must have for unseen ground to be taken to go on so.
const SLOPE: f64 = 0.06;

#[derive(Debug, Clone, Copy)]
pub struct Planned {
    pub request: Request,
    pub stride: Stride,
    pub found: Found,
    pub flight: Flight,
}

impl Planned {
    /// Where the other foot is likely to go afterwards, and in how many seconds. `None` if it stays.
    pub fn sequel(&self, geometry: &LegGeometry) -> Option<(Vec2, f64)> {
        let (side, to) = (self.request.side, &self.found.foothold);
        let center = (to.center(geometry, side) + self.stride.shift).push(0.0);
        let abreast = Foothold::beside(geometry, 1 - side, center, to.yaw);
        let place = search::uncrossed(geometry, 1 - side, abreast, to).point.xy();
        (!self.stride.is_still()).then_some((place, self.flight.duration))
    }
}

#[derive(Debug, Clone)]
pub struct Preview {
    /// What the last search found.
    pub next: Option<Planned>,
    search: Option<(Search, Stride)>,
    /// Seconds until it looks again.
    pub pause: f64,
    /// The body already leans for `next`, which so holds if the search finds nothing.
    pub is_late: bool,
    offsets: &'static [Offset],
}

impl Preview {
    pub fn new() -> Self {
        Self { next: None, search: None, pause: 0.0, is_late: false, offsets: search::offsets() }
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Starts to look for the step after `feet`. One that `stands` may begin with either foot.
    pub fn look(
        &mut self,
        chooser: &mut StepChooser,
        ground: &Ground,
        intent: &Intent,
        feet: &[Foothold; 2],
        stands: bool,
    ) {
        let stride = chooser.stride(ground, intent, feet, stands);
        let side = if stands { chooser.first_foot(feet, &stride) } else { 1 - chooser.last_side };
        self.start(chooser.request(ground.geometry, feet, side, &stride).zip(Some(stride)));
    }

    pub fn forget(&mut self) {
        self.start(None);
    }

    fn start(&mut self, asked: Option<(Request, Stride)>) {
        self.is_late = false;
        self.search = asked.map(|(request, stride)| (Search::new(request), stride));
        self.next = self.next.filter(|_| asked.is_some());
    }

    /// Does a tick's share of the search.
    pub fn advance(
        &mut self,
        chooser: &mut StepChooser,
        ground: &Ground,
        stands: bool,
        period: f64,
    ) {
        self.pause -= period;
        let Some((search, stride)) = &mut self.search else { return };
        let (request, stride) = (search.request, *stride);
        let ground = &Ground { travel: request.advancing.then_some(request.travel), ..*ground };
        if !search.advance(ground, self.offsets, period / SEARCH_TIME, |to| {
            can_balance(ground, &request, to)
        }) {
            return;
        }
        let goal = chooser.steering.goal.filter(|goal| !goal.leads);
        let end = goal.map(|goal| goal.corner().unwrap_or(goal.ground_pose.point.xy()));
        let is_safe = |found: &Found| !faces_rubble(ground, &request, &found.foothold, end);
        let safe = |found| Some(found).filter(is_safe).ok_or(StopReason::Uneven);
        match search.result(ground).and_then(safe) {
            Ok(found) => {
                let found = if found.seen { found } else { sloping_on(&request, found) };
                let least = SWING * ground.geometry.scale.sqrt();
                let flight = Flight::plan(ground, &request.from, found.foothold, least);
                (self.next, self.search) = (Some(Planned { request, stride, found, flight }), None);
            }
            Err(_) if self.is_late && self.next.is_some() => self.search = None,
            Err(why) => {
                if stands {
                    (self.pause, chooser.last_side) = (RETRY, request.side);
                }
                let is_steep = faces_a_steep_ramp(ground, &request, &request.nominal);
                let why = if is_steep { StopReason::Steep } else { why };
                let mut feet = [request.stance; 2];
                feet[request.side] = request.from;
                let stride = chooser.give_way(ground.geometry, &request, stride, why);
                let ask =
                    |stride: Stride| chooser.request(ground.geometry, &feet, request.side, &stride);
                self.start(stride.and_then(ask).zip(stride));
            }
        }
    }
}

/// Unseen ground is taken to be level with the other foot, unless both feet feel the same slope.
fn sloping_on(&Request { from, stance, .. }: &Request, found: Found) -> Found {
    let slope = if from.slope.norm() < stance.slope.norm() { from.slope } else { stance.slope };
    if from.slope.dot(&stance.slope) < SLOPE * SLOPE {
        return found;
    }
    let at = found.foothold.point.xy();
    let point = at.push(Foothold { slope, ..stance }.height_at(at));
    Found { foothold: Foothold { point, slope, ..found.foothold }, ..found }
}
