//! The spine, the neck and the arms follow a figure: weighted least squares on their directions, by the same
//! solver and under the same limits as on a tick.
//!
//! A torso's arms are matched in the frame of its chest, so a hand stays by the head though the chest cannot bend.
//! A walker's make up for what its chest falls short by.

use super::figure::{Figure, HANDS, HINGES};
use super::mannequin::{ArmMarks, LegMarks, Mannequin, Mark};
use super::skeleton::{ARMS, HEAD, LEGS, Skeleton};
use crate::ik::{Berth, Dofs, Fit, MAX_DOFS, Site, Solver, Tree, Values, turning_axis};
use crate::math::{Iso, Quat, Vec3, ease, lerp};
use crate::motion::upper::each;
use crate::rig::{BASE, JointId, LEFT, RIGHT, Rig};
use arrayvec::ArrayVec;
use rand::{RngExt, SeedableRng};

/// The cost of a radian, squared, in each task.
const CHEST: f64 = 2.0;
const LIMB: f64 = 1.0;
const HINGE: f64 = 0.02;
const HAND: [f64; 2] = [0.05, 0.02];
/// The same for a wrist's place, in arms' lengths: with the hands apart, and together.
const WRIST: [f64; 2] = [0.1, 2.0];
/// The same for a joint's way from rest, and for one step of it.
const POSTURE: f64 = 0.001;
const DAMPING: f64 = 0.015;
/// Radians: the longest step, and one that ends the search.
const STRIDE: f64 = 0.15;
const SETTLED: f64 = 0.02;
/// Radians: how far a joint goes before collisions are searched for again.
const NEARBY: f64 = 0.25;
/// Metres at scale 1: what is kept beyond each clearance, and from how far off it is heeded.
const MARGIN: f64 = 0.0018;
const NOTICE: f64 = 0.003;
/// Radians: the most that the arms make up for.
const MADE_UP: f64 = 0.7;
/// Poses of each arm to start a search from.
const STARTS: usize = 300;

/// By each of [`MISSES`], in radians. The hands' are in metres.
pub type Misses = [Option<f64>; MISSES.len()];
pub const MISSES: [&str; 12] = [
    "chest",
    "head",
    "left upper arm",
    "left forearm",
    "right upper arm",
    "right forearm",
    "left hand",
    "right hand",
    "left thigh",
    "left shin",
    "right thigh",
    "right shin",
];

pub struct Follower {
    solver: Solver,
    fit: Fit,
    berth: Berth,
    rest: Values,
    /// By dof.
    pub ranges: Vec<[f64; 2]>,
    /// Each has the base's axes at rest.
    chest: (Site, Dofs),
    head: Option<(Site, Dofs)>,
    /// The head and the arms are matched in the frame of the chest.
    rides: bool,
    arms: [Option<ArmSites>; 2],
    /// Between the shoulders.
    breast: Site,
    /// Those that curves drive.
    driven: Dofs,
    /// Each hip, knee and ankle, if the figure has legs too.
    legs: Option<[[Site; 3]; 2]>,
    /// The pose in which collisions were last searched for.
    searched: Values,
}

/// A pose for one key.
#[derive(Clone, Copy)]
pub struct Fitted {
    pub pose: Values,
    /// Of each arm, in about radians squared.
    pub costs: [f64; 2],
    pub misses: Misses,
    /// Metres. Above zero, a collision is too near.
    pub overlap: f64,
}

struct ArmSites {
    dofs: Dofs,
    /// The shoulder, any elbow and the wrist.
    points: Vec<Site>,
    /// Along their x axes: any elbow's hinge, the fingers and the thumb.
    axes: [Option<Site>; 3],
    length: f64,
    /// Those that move the wrist against the chest.
    moving: Dofs,
    /// Poses, with the directions of their segments in the frame of the chest. None until one is needed.
    starts: Vec<(Values, [Vec3; 2])>,
}

/// What is asked at one key.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub figure: &'a Figure,
    pub to_base: Quat,
    /// The legs' positions, and those that curves ask for, by joint.
    pub positions: &'a [f64],
}

impl Follower {
    /// It moves `joints`, of which the `driven` are asked only for their positions.
    pub fn new(
        rig: &Rig,
        mannequin: &Mannequin,
        skeleton: &Skeleton,
        [joints, driven]: [&[JointId]; 2],
    ) -> Self {
        let (anatomy, mut tree) = (&rig.anatomy, Tree::new(rig, BASE, joints));
        let bits = |ids: &[JointId]| {
            let dofs = ids
                .iter()
                .filter_map(|&id| joints.iter().position(|&it| it == rig.independent(id).0));
            dofs.fold(0, |all: Dofs, dof| all | 1 << dof)
        };
        let (driven, has_arms) = (bits(driven), skeleton.limbs(ARMS).is_some());
        let mut level = |link, at: Vec3| {
            tree.site(rig, link, rig.link_to_base(link, &rig.rest).inverse() * Iso::from(at))
        };
        let shoulders =
            mannequin.arms.iter().flatten().map(|ArmMarks { shoulder: (link, at), .. }| {
                (rig.link_to_base(*link, &rig.rest) * Iso::from(*at)).translation.vector
            });
        let mut between = shoulders.reduce(|a, b| a.lerp(&b, 0.5)).unwrap_or_default();
        if mannequin.arms.iter().any(Option::is_none) {
            between.y = rig.link_to_base(anatomy.head, &rig.rest).translation.y;
        }
        let [chest, head] = [anatomy.chest, anatomy.head].map(|link| level(link, Vec3::zeros()));
        let breast = level(anatomy.chest, between);
        let (mut spine, mut neck) = (bits(&anatomy.spine) & !driven, bits(&anatomy.neck) & !driven);
        // A robot with no neck nods with its waist, if that is all that there is to do.
        if anatomy.neck.is_empty() && !has_arms {
            (spine, neck) = (0, spine);
        }
        let arms = mannequin.arms.each_ref().map(|arm| {
            let arm = arm.as_ref().filter(|_| has_arms)?;
            Some(ArmSites::new(rig, &mut tree, arm, bits(&arm.joints) & !driven, &chest))
        });
        let under = mannequin.under.as_ref().filter(|_| skeleton.limbs(LEGS).is_some());
        let mut sites =
            |leg: &LegMarks| leg.links.map(|link| tree.site(rig, link, Iso::identity()));
        let (legs, scale) =
            (under.map(|under| under.legs.each_ref().map(&mut sites)), anatomy.scale);
        Self {
            rest: tree.gather(&rig.rest),
            ranges: tree.dofs.iter().map(|dof| [dof.limits.lower, dof.limits.upper]).collect(),
            solver: Solver::new(tree, joints.len()).limited_by(rig),
            fit: Fit::new(joints.len()),
            berth: Berth { margin: MARGIN * scale.min(1.0), notice: NOTICE * scale, braking: None },
            chest: (chest, spine),
            head: skeleton.0[HEAD].map(|_| (head, neck)),
            rides: has_arms && anatomy.legs.is_none(),
            arms,
            breast,
            driven,
            legs,
            searched: Values::repeat(f64::MAX),
        }
    }

    pub fn rest(&self) -> Values {
        self.rest
    }

    /// Begins a step from `pose`, and returns by how much any collision is too near.
    fn search(&mut self, pose: &Values, goal: &Goal) -> f64 {
        // A clip may be played anywhere, so obstacles are put far off.
        self.solver.place(pose, goal.positions, &Iso::translation(1e5, 0.0, 0.0));
        self.searched = *pose;
        self.solver.find_limits(&self.berth, |_| true) - 0.5 * self.berth.margin
    }

    /// Goes from `pose` towards the goal, in at most so many steps. Collisions are searched for where it ends, and
    /// on the way only those are heeded that the last search found.
    pub fn follow(&mut self, mut pose: Values, goal: &Goal, mut steps: usize) -> Fitted {
        loop {
            if (pose - self.searched).amax() > NEARBY {
                self.search(&pose, goal);
            } else {
                self.solver.place_nearby(&pose, goal.positions, &self.berth);
            }
            self.judge(goal, true);
            for (dof, [lower, upper]) in self.ranges.iter().copied().enumerate() {
                let (at, joint) = (pose[dof], self.solver.tree.dofs[dof].joint);
                let (wanted, weight, stride) = match self.driven >> dof & 1 {
                    1 => (goal.positions[joint] - at, 1.0, f64::INFINITY),
                    _ => ((self.rest[dof] - at) * POSTURE / DAMPING, 1.0 / DAMPING, STRIDE),
                };
                let range = [at - stride, at + stride].map(|end| end.clamp(lower, upper));
                self.solver.want(dof, wanted, weight, range);
            }
            (pose, steps) = (self.solver.solve_with(&mut self.fit), steps - 1);
            if steps == 0 || (pose - self.solver.positions).amax() < SETTLED {
                let overlap = self.search(&pose, goal);
                if steps == 0 || overlap <= 0.0 {
                    return self.fitted(goal, overlap);
                }
            }
        }
    }

    /// Of the pose that is placed.
    fn fitted(&mut self, goal: &Goal, overlap: f64) -> Fitted {
        let (costs, mut misses) = self.judge(goal, false);
        for (side, sites) in self.legs.iter().flatten().enumerate() {
            let points = sites.each_ref().map(|site| self.solver.tree.origin(site));
            for segment in 0..2 {
                let way = goal.figure.way(LEGS[side] + segment, LEGS[side] + segment + 1);
                let own = points[segment + 1] - points[segment];
                misses[8 + 2 * side + segment] = Some(own.angle(&(goal.to_base * way)));
            }
        }
        let costs = costs.map(|cost| cost + 10.0 * overlap.max(0.0));
        Fitted { pose: self.solver.positions, costs, misses, overlap }
    }

    /// `positions`, with one arm in the known pose that is most like the figure's.
    pub fn start(&mut self, side: usize, positions: &Values, goal: &Goal) -> Option<Values> {
        let (arm, figure, mut start) = (self.arms[side].as_mut()?, goal.figure, *positions);
        if arm.starts.is_empty() {
            arm.starts = arm.scatter(&mut self.solver.tree, self.rest, goal.positions);
        }
        let wanted = arm.ways(figure, side).map(|way| figure.chest.inverse() * way);
        let likeness = |ways: &[Vec3; 2]| ways[0].dot(&wanted[0]) + ways[1].dot(&wanted[1]);
        let (best, _) =
            arm.starts.iter().max_by(|a, b| likeness(&a.1).total_cmp(&likeness(&b.1)))?;
        each(arm.dofs).for_each(|dof| start[dof] = best[dof]);
        (arm.dofs != 0).then_some(start)
    }

    /// Moves `pose` the least way out of any collision, within `reach` of the `last`.
    pub fn clear(
        &mut self,
        mut pose: Values,
        goal: &Goal,
        last: &Values,
        reach: &Values,
    ) -> Fitted {
        let mut overlap = self.search(&pose, goal);
        for _ in 0..7 {
            if overlap <= 0.0 {
                break;
            }
            for (dof, [lower, upper]) in self.ranges.iter().copied().enumerate() {
                let range = [-1.0, 1.0].map(|way| {
                    let end = pose[dof] + way * STRIDE;
                    end.clamp(last[dof] - reach[dof], last[dof] + reach[dof]).clamp(lower, upper)
                });
                let weight = if self.chest.1 >> dof & 1 == 1 { 0.05 } else { 1.0 };
                self.solver.want(dof, 0.0, weight, range);
            }
            pose = self.solver.solve(f64::INFINITY);
            overlap = self.search(&pose, goal);
        }
        self.fitted(goal, overlap)
    }

    /// Whether it keeps the clearances themselves, if not their margin.
    pub fn is_free(&self, fitted: &Fitted) -> bool {
        fitted.overlap <= 0.5 * self.berth.margin
    }

    /// Each arm's cost and the upper body's misses, in the pose that is placed. With `asks`, it adds the tasks.
    fn judge(&mut self, Goal { figure, to_base, .. }: &Goal, asks: bool) -> ([f64; 2], Misses) {
        let (tree, mut misses) = (&self.solver.tree, Misses::default());
        let mut tasks = Tasks { tree, fit: asks.then_some(&mut self.fit), dofs: 0 };
        let mut turn = |(site, dofs): &(Site, Dofs), goal: Quat, weight: f64| {
            tasks.dofs = *dofs;
            (tasks.turn(site, goal, weight), tree.site_to_root(site).rotation)
        };
        let (miss, chest) = turn(&self.chest, to_base * figure.chest, CHEST);
        let on_chest = chest * figure.chest.inverse();
        let seen = if self.rides { on_chest } else { *to_base };
        let on_chest = match miss > MADE_UP {
            true => on_chest.try_slerp(&seen, MADE_UP / miss, 1e-9).unwrap_or(seen),
            false => seen,
        };
        misses[0] =
            Some(miss).filter(|_| self.arms.iter().any(Option::is_some) || self.chest.1 != 0);
        let head = self.head.as_ref().filter(|(_, dofs)| !asks || *dofs != 0);
        misses[1] = head.map(|site| turn(site, seen * figure.head(), LIMB).0);

        let [left, right] = ARMS.map(|shoulder| figure.at(shoulder + 2));
        let breast = figure.at(ARMS[LEFT]).lerp(&figure.at(ARMS[RIGHT]), 0.5);
        let costs = [LEFT, RIGHT].map(|side| {
            let Some(arm) = &self.arms[side] else { return 0.0 };
            let (shoulder, mut cost) = (ARMS[side], 0.0);
            tasks.dofs = arm.dofs;
            for (segment, (ends, way)) in
                arm.points.windows(2).zip(arm.ways(figure, side)).enumerate()
            {
                let own = tasks.span([&ends[0], &ends[1]], on_chest * way, LIMB);
                misses[2 + 2 * side + segment] = (!asks).then(|| own.angle(&(seen * way)));
                cost += (own - on_chest * way).norm_squared();
            }
            let columns =
                [(HINGES + side, HINGE), (HANDS[side], HAND[0]), (HANDS[side] + 1, HAND[1])];
            for (site, (column, weight)) in arm.axes.iter().zip(columns).filter(|_| asks) {
                let way = figure.at(column).try_normalize(1e-6);
                site.zip(way).inspect(|(site, way)| tasks.axis(site, on_chest * way, weight));
            }
            let segment = |from: usize| (figure.at(from + 1) - figure.at(from)).norm();
            let length = (segment(shoulder) + segment(shoulder + 1)).max(1e-9);
            let weight =
                lerp(WRIST[0], WRIST[1], ease((0.6 - (left - right).norm() / length) / 0.4));
            let place = tree.origin(&self.breast)
                + on_chest * (figure.at(shoulder + 2) - breast) * (arm.length / length);
            let wrist = &arm.points[arm.points.len() - 1];
            misses[6 + side] = Some(tasks.point(wrist, place, weight / arm.length.powi(2)));
            cost
        });
        (costs, misses)
    }
}

impl ArmSites {
    fn new(rig: &Rig, tree: &mut Tree, arm: &ArmMarks, dofs: Dofs, chest: &Site) -> Self {
        let points = [Some(arm.shoulder), arm.elbow.map(|elbow| elbow[0]), Some(arm.wrist)];
        let points = points.into_iter().flatten().map(|(link, at)| tree.site(rig, link, at.into()));
        let points = Vec::from_iter(points);
        let along = |(link, direction): Mark| {
            tree.site_along(rig, &crate::rig::Ray { link, origin: Vec3::zeros(), direction })
        };
        let has_wrist = arm.hand[0].0 != arm.wrist.0 && arm.elbow.is_some();
        let [fingers, thumb] = arm.hand.map(|mark| has_wrist.then_some(mark));
        let hinge = arm.elbow.map(|elbow| elbow[1]).filter(|(_, axis)| axis.norm() > 0.5);
        let mut along = along;
        let axes = [hinge, fingers, thumb].map(|mark| mark.map(&mut along));
        let moving = dofs & tree.dofs_between(chest, &points[points.len() - 1]);
        Self { dofs, points, axes, length: arm.length, moving, starts: Vec::new() }
    }

    fn scatter(&self, tree: &mut Tree, rest: Values, given: &[f64]) -> Vec<(Values, [Vec3; 2])> {
        let (mut random, points) = (rand_pcg::Pcg32::seed_from_u64(0), &self.points);
        let start = |_| {
            let mut pose = rest;
            for dof in each(self.moving) {
                let (limits, rest) = (tree.dofs[dof].limits, rest[dof]);
                let share = random.random_range(0.05..0.95);
                pose[dof] = lerp(limits.lower.max(rest - 3.2), limits.upper.min(rest + 3.2), share);
            }
            tree.place(&pose, given);
            let at = |point: usize| tree.origin(&points[point]);
            let way = |to: usize| (at(to) - at(to - 1)).try_normalize(1e-9).unwrap_or_default();
            (pose, [way(1), way(points.len() - 1)])
        };
        (0..STARTS).map(start).collect()
    }

    /// Of a figure's upper arm and forearm. An arm with no elbow goes straight to the wrist.
    fn ways(&self, figure: &Figure, side: usize) -> [Vec3; 2] {
        let shoulder = ARMS[side];
        match self.points.len() {
            2 => [figure.way(shoulder, shoulder + 2); 2],
            _ => [figure.way(shoulder, shoulder + 1), figure.way(shoulder + 1, shoulder + 2)],
        }
    }
}

/// Each adds itself to any `fit`, for these `dofs` to serve.
struct Tasks<'a> {
    tree: &'a Tree,
    fit: Option<&'a mut Fit>,
    dofs: Dofs,
}

impl Tasks<'_> {
    /// Each of `ends` is a site, a point on it and a sign. `column` is what their shift and turn do for the task.
    fn add(
        &mut self,
        (wanted, weight): (Vec3, f64),
        ends: &[(&Site, Vec3, f64)],
        column: impl Fn([Vec3; 2]) -> Vec3,
    ) {
        let Some(fit) = &mut self.fit else { return };
        let mut columns = ArrayVec::<(usize, Vec3), MAX_DOFS>::new();
        for (site, point, sign) in ends {
            self.tree.motions(site, point, self.dofs, |dof, motion| {
                let column = column(motion) * *sign;
                match columns.iter_mut().find(|known| known.0 == dof) {
                    Some(known) => known.1 += column,
                    None => columns.push((dof, column)),
                }
            });
        }
        fit.add(wanted, weight, &columns);
    }

    fn turn(&mut self, site: &Site, goal: Quat, weight: f64) -> f64 {
        let gap = (goal / self.tree.site_to_root(site).rotation).scaled_axis();
        self.add((gap, weight), &[(site, Vec3::zeros(), 1.0)], |[_, turn]| turn);
        gap.norm()
    }

    /// The site's x axis is to be `goal`. It pulls less and less past a right angle, so that it does not flip.
    fn axis(&mut self, site: &Site, goal: Vec3, weight: f64) {
        let (node_to_root, site_to_node) = self.tree.carrier(site);
        let own = node_to_root.rotation * site_to_node.rotation * Vec3::x();
        let wanted = goal - own * own.dot(&goal);
        self.add((wanted, weight), &[(site, Vec3::zeros(), 1.0)], |[_, turn]| turn.cross(&own));
    }

    /// The way from one site to the other is to be `goal`. It returns that way.
    fn span(&mut self, ends: [&Site; 2], goal: Vec3, weight: f64) -> Vec3 {
        let [from, to] = ends.map(|site| self.tree.origin(site));
        let per_length = (to - from).norm().max(1e-6).recip();
        let own = (to - from) * per_length;
        let wanted = match own.dot(&goal) {
            // So small an angle is its sine.
            cos @ 0.99.. => goal - own * cos,
            cos => turning_axis(&own, &goal).cross(&own) * cos.max(-1.0).acos(),
        };
        let ends = [(ends[0], from, -per_length), (ends[1], to, per_length)];
        self.add((wanted, weight), &ends, |[shift, _]| shift - own * own.dot(&shift));
        own
    }

    fn point(&mut self, site: &Site, goal: Vec3, weight: f64) -> f64 {
        let own = self.tree.origin(site);
        self.add((goal - own, weight), &[(site, own, 1.0)], |[shift, _]| shift);
        (goal - own).norm()
    }
}
