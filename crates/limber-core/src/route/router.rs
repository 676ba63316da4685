//! When to plan, what to believe of the map, and whether a new route is worth the change.

use super::lattice::{Build, Lattice, Point, along};
use super::{Errand, Route, search};
use crate::math::{Capsule, Iso, Vec2, Vec3, transform_point};
use crate::rig::Rig;
use crate::terrain::Terrain;
use crate::{Command, GaitMode, Input, Status};

/// Nanoseconds between two plans for one goal.
const PERIOD: u64 = 400_000_000;
/// And before another way is sought. On rough stairs the gait may look for a foothold for over a second.
const PATIENCE: u64 = 2_000_000_000;
/// A new route must be cheaper by this share, and by these metres at scale 1.
const SAVING: [f32; 2] = [0.02, 0.1];
/// At scale 1: how much more of it may be unseen.
const MORE_UNSEEN: f32 = 0.5;
/// At scale 1: how far behind the feet, where the body is, and how far ahead the arms must have room.
const TIGHT: [f32; 2] = [0.4, 1.5];
/// At scale 1: how far ahead of a robot that is held up the cause is taken to lie.
const AHEAD: f64 = 0.45;
/// For one goal.
const MOST_BARS: usize = 5;

/// Plans the way to a [`Controller`](crate::Controller)'s goal. Without one, a goal is walked to in a straight line.
#[derive(Debug, Clone)]
pub struct Router {
    /// `None` without legs.
    build: Option<Build>,
    /// The rig file's, in `odom`.
    obstacles: Vec<Capsule>,
    announced_at: Option<i64>,
    /// What was last planned for: the errand, the terrain's revision and the time.
    planned: Option<(Errand, u64, i64)>,
    free_at: i64,
    /// Where the gait has found no foothold, though the map promised some; and how often that was.
    bars: Vec<Vec2>,
    setbacks: usize,
    path: Vec<Vec3>,
}

impl Router {
    /// For a robot of this shape.
    pub fn for_rig(rig: &Rig) -> Self {
        let mut links = vec![Iso::identity(); rig.links.len()];
        rig.forward(&Iso::identity(), &rig.rest, &mut links);
        let (mut half_width, mut top) = (0.0_f64, 0.0_f64);
        for (part, link) in rig.volume.parts.iter().filter_map(|it| Some((it, links[it.link?]))) {
            for (end, radius) in
                part.capsules.iter().flat_map(|it| [it.from, it.to].map(|end| (end, it.radius)))
            {
                let at = transform_point(&link, &end);
                (half_width, top) = (half_width.max(at.y.abs() + radius), top.max(at.z + radius));
            }
        }
        let build = rig.anatomy.legs.as_ref().map(|[leg, _]| Build {
            scale: rig.anatomy.scale as f32,
            half_width: half_width.max(0.2 * rig.anatomy.scale) as f32,
            height: (top - (links[leg.foot] * leg.sole_to_foot).translation.z) as f32,
            step_height: 0.0,
            steepest: 0.0,
        });
        Self {
            build,
            obstacles: rig.volume.obstacles().copied().collect(),
            announced_at: None,
            planned: None,
            free_at: 0,
            bars: Vec::new(),
            setbacks: 0,
            path: Vec::new(),
        }
    }

    /// The way that was last planned, on the ground in `odom`. Empty with no goal, and with no route.
    pub fn path(&self) -> &[Vec3] {
        &self.path
    }

    /// What to tell the controller, given its last frame's stamp and status and the newest map. Call it ten times a
    /// second or more, and not on the control thread: when a plan is due it takes some milliseconds.
    pub fn advise(&mut self, stamp: i64, status: &Status, terrain: &Terrain) -> Option<Input> {
        let build = self.build?;
        if !status.awaits_routes {
            let is_new = self.announced_at.replace(stamp) != Some(stamp);
            return is_new.then_some(Input::Command(Command::AwaitRoutes));
        }
        let Some(errand) = status.errand else {
            (self.planned, self.path) = Default::default();
            return None;
        };
        let (Errand { from, route, waits, .. }, scale) = (errand, f64::from(build.scale));
        self.planned.take_if(|(old, ..)| !old.route.serves(route.goal, scale));
        if self.planned.is_none() {
            (self.bars, self.setbacks, self.free_at) = (Vec::new(), 0, stamp);
        }
        let stands = status.gait.mode == GaitMode::Standing && !route.is_blocked;
        if !stands || status.gait.stopped_by.is_none() {
            self.free_at = stamp;
        }
        let is_stuck = stamp.abs_diff(self.free_at) >= PATIENCE
            && self.setbacks < MOST_BARS
            && (route.goal - from.xy()).norm() > 2.0 * AHEAD * scale;
        if is_stuck {
            let way = route.corners().next().unwrap_or(route.goal) - from.xy();
            self.bars.extend(way.try_normalize(1e-6).map(|way| from.xy() + way * AHEAD * scale));
            (self.setbacks, self.free_at) = (self.setbacks + 1, stamp);
        }
        let is_due = self.planned.is_none_or(|(old, revision, then)| {
            let has_changed = old != errand || revision != terrain.revision();
            // To find no route takes longest.
            let period = if route.is_blocked { 3 * PERIOD } else { PERIOD };
            (has_changed || waits) && stamp.abs_diff(then) >= period
        });
        if !is_due && !is_stuck {
            return None;
        }
        self.planned = Some((errand, terrain.revision(), stamp));
        let build = Build {
            step_height: errand.step_height as f32,
            steepest: errand.steepest as f32,
            ..build
        };
        let odom_to_map = Iso::translation(0.0, 0.0, -errand.lift);
        let obstacles =
            Vec::from_iter(self.obstacles.iter().map(|it| it.transformed(&odom_to_map)));
        let plan = |bars: &[Vec2]| plan(terrain, &obstacles, build, &errand, bars);
        let round = (!self.bars.is_empty()).then(|| plan(&self.bars));
        let found = round.flatten().or_else(|| {
            self.bars.clear();
            plan(&[])
        });
        let blocked = Route { is_blocked: true, ..Route::straight(route.goal) };
        let (found, path) = found.unwrap_or((blocked, Vec::new()));
        self.path = path.into_iter().map(|at| at + Vec3::z() * errand.lift).collect();
        (waits || found != route).then_some(Input::Route(found))
    }
}

/// The route, and all of its path. A way round `bars` keeps to seen ground, or the robot would follow the edge of its map.
fn plan(
    terrain: &Terrain,
    obstacles: &[Capsule],
    build: Build,
    errand: &Errand,
    bars: &[Vec2],
) -> Option<(Route, Vec<Vec3>)> {
    let (kept, from) = (Route { is_blocked: false, ..errand.route }, errand.from);
    let unjudged = || {
        let points = [from.xy()].into_iter().chain(kept.corners()).chain([kept.goal]);
        Some((kept, points.map(|at| at.push(from.z)).collect()))
    };
    let Some(mut lattice) = Lattice::new(terrain, obstacles, build, from.xy(), kept.goal) else {
        return unjudged();
    };
    let ([start, goal], height) = (lattice.ends, from.z as f32);
    lattice.bars = bars.iter().map(|&bar| lattice.local(bar)).collect();
    let may_see_more = terrain.is_sensed || lattice.is_unseen(start) || lattice.is_unseen(goal);
    lattice.is_hopeful = errand.walks_on_unseen || may_see_more && bars.is_empty();
    // The map has something where the robot is, so it cannot tell.
    if lattice.block_at(start).and_then(|block| lattice.place(block, height)).is_none() {
        return unjudged();
    }
    let present = line(&lattice, &kept);
    let cost = search::cost(&mut lattice, height, &present);
    let to_beat = cost * (1.0 - SAVING[0]) - SAVING[1] * build.scale;
    let open = match cost.is_finite() {
        true => Some(kept),
        false if lattice.is_hopeful && lattice.fails_past_unseen(height) => {
            Some(Route::straight(kept.goal))
        }
        false => None,
    };
    // A way that is open is not given up for one that is only hoped to be easier.
    let most_unseen = open.filter(|_| lattice.is_hopeful).map_or(f32::INFINITY, |open| {
        lattice.unseen_length(&line(&lattice, &open)) + MORE_UNSEEN * build.scale
    });
    let found = search::find(&mut lattice, height, cost).filter(|points| {
        (!cost.is_finite() || search::cost(&mut lattice, height, points) < to_beat)
            && lattice.unseen_length(points) < most_unseen
    });
    let found = found.map(|points| {
        let mut corners = points[..points.len() - 1].iter().map(|it| lattice.origin + it.cast());
        (Route { corners: std::array::from_fn(|_| corners.next()), ..kept }, points)
    });
    let (route, line) = found.or_else(|| Some((open?, line(&lattice, &open?))))?;
    let spacing = 0.1 * build.scale;
    let body = start + (start - line[0]).cap_magnitude(TIGHT[0] * build.scale);
    let ahead = along(start, &line, spacing).take((TIGHT[1] * build.scale / spacing) as usize);
    let is_tight = lattice.is_tight(height, [start, body].into_iter().chain(ahead));
    Some((Route { is_tight, ..route }, lattice.lay(height, &line)))
}

/// Its corners, as far as they are on the lattice, and its end.
fn line(lattice: &Lattice, route: &Route) -> Vec<Point> {
    let corners = route.corners().map(|corner| lattice.local(corner));
    corners.take_while(|&it| lattice.block_at(it).is_some()).chain([lattice.ends[1]]).collect()
}
