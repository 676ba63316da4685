//! The upper body. Behaviours give it a posture and the goals of their tasks, and one solver does the rest:
//!
//! 1. The [planner](planner) finds the pose to end in, inside the joints' ranges and free of collisions.
//! 2. That pose is inertialized, so a jump becomes a minimum-jerk move.
//! 3. Clips, the eyes and recoil are laid over it, where the planner does not see them to cancel them.
//! 4. The [guard](guard) keeps the result inside every limit, and the tasks where that result has them.
//!
//! The solver has these two roles because a move between two poses looks right as a minimum-jerk curve of
//! the joints, and a solver that only follows its tasks downhill ends in the first corner that it meets.

mod attempt;
mod detour;
mod duty;
mod guard;
mod planner;
mod spring;

pub use duty::{AIM, GRIP, HAND, LOOK, Request, Role, Roles, Roster, TURN, each};
pub use planner::Planner;

use super::body::Context;
use super::frame::{Frame, Tracking};
use super::inertialization::{Inertializer, Pace};
use super::joints::independent_joints;
use super::limiter::Limiter;
use crate::error::{Error, under, within};
use crate::ik::{Line, Task, Tree, Values};
use crate::math::{Iso, Vec3, lerp, transform_point};
use crate::rig::{JointId, Limits, Rig};
use duty::ROLES;
use guard::{Guard, Order};

/// A quarter turn of the head takes 0.6 s, as a person's unhurried one does.
const HEAD_PACE: Pace =
    Pace { least_time: 0.28, time_per_unit: 0.2, velocity: 4.0, acceleration: 80.0 };
const ARM_PACE: Pace = Pace { least_time: 0.35, ..HEAD_PACE };
/// A joint is slow under this many radians (or metres) a second, if another is `MUCH` times as fast.
const SLOW: f64 = 1.5;
const MUCH: f64 = 3.0;
/// Radians. A task whose joints are this near the plan has arrived. A new plan that moves one of them by
/// more than `AFAR` is another way of meeting it, which cannot be reached without letting go.
const ARRIVED: f64 = 1e-4;
const AFAR: f64 = 1.2;
/// After a tick on which the guard did more work than this, the search waits.
const HEAVY: usize = 2500;
const GAZE: Roles = 1 << LOOK;

/// What the behaviours ask on one tick.
pub struct Wishes {
    /// By joint id: the pose so far, with the poses of the arms that have something to do.
    pub posture: Vec<f64>,
    /// By role, in the base frame.
    pub goals: [Option<Iso>; ROLES],
    /// By role, from 0 to 1: how far its joints go from the pose so far to the plan.
    pub weights: [f64; ROLES],
    /// The roles whose goals have jumped.
    pub jumped: Roles,
    /// The gaze has no target of its own, and takes only the joints that are left over.
    pub gaze_defers: bool,
}

pub struct UpperBody {
    pub wishes: Wishes,
    pub roster: Roster,
    planner: Planner,
    pub request: Request,
    /// By joint id, the planner's pose.
    pub plan: Vec<f64>,
    /// The independent joints of the spine and neck that carry the gaze.
    carriers: Vec<JointId>,
    /// Of the joints that the arms' tasks own; then, on top of that, of the carriers.
    inertializers: [Inertializer; 2],
    last_weights: [f64; ROLES],
    /// The plan with the roles' weights, and that after easing.
    weighted: Values,
    eased: Values,
    /// The roles that are on their way to a new plan, and those with a joint that is too slow to be eased.
    in_transit: Roles,
    slow: Roles,
    replanned: Roles,
    guard: Guard,
    scratch: Tree,
}

impl UpperBody {
    pub fn new(rig: &Rig, roster: Roster, cx: &Context, period: f64) -> Result<Self, Error> {
        let (tree, positions) = (&roster.tree, &cx.pose.positions);
        let in_an_eye = |joint| rig.anatomy.eyes.iter().any(|eye| eye.joints.contains(&joint));
        let gaze = roster.of(GAZE).flat_map(|(_, duty)| duty.task.sites());
        let gaze = gaze.flat_map(|site| tree.joints_to(site)).map(|(joint, _)| joint);
        let carriers = independent_joints(rig, gaze.filter(|&joint| !in_an_eye(joint)));

        // Eased with the others, a slow joint would set the pace of every move. The guard holds it back,
        // and has the others make up for it.
        let (mut limits, mut slow): (Vec<Limits>, _) =
            (rig.joints.iter().map(|it| it.limits).collect(), 0);
        for (role, duty) in roster.of(Roles::MAX) {
            let dofs = each(duty.dofs)
                .map(|dof| tree.dofs[dof])
                .filter(|dof| role != LOOK || carriers.contains(&dof.joint));
            let fastest = dofs.clone().map(|dof| dof.limits.velocity).fold(0.0, f64::max);
            for dof in dofs.filter(|dof| dof.limits.velocity < SLOW.min(fastest / MUCH)) {
                limits[dof.joint] =
                    Limits { velocity: f64::MAX, acceleration: f64::MAX, ..dof.limits };
                slow |= 1 << role;
            }
        }
        let inertializer = |key, speed, pace: Pace, joints: &[JointId]| {
            let pace = pace.faster(within("speed", speed, 0.05..=20.0).map_err(under(key))?);
            let channels = joints.iter().map(|&joint| (joint, limits[joint], positions[joint]));
            Ok::<_, Error>(Inertializer::new(pace, period, channels))
        };
        let (all, settings) = (independent_joints(rig, 0..rig.joints.len()), &rig.settings);
        let (posture, odom_to_base) = (tree.gather(positions), cx.pose.base_to_odom.inverse());
        let (goals, weights) = ([None; ROLES], [1.0; ROLES]);
        let request = Request {
            posture,
            free: Values::zeros(),
            goals,
            easy: 0,
            barred: 0,
            odom_to_base: Iso::identity(),
        };
        Ok(Self {
            wishes: Wishes {
                posture: positions.clone(),
                goals,
                weights,
                jumped: 0,
                gaze_defers: false,
            },
            planner: Planner::new(rig, &roster, request, period),
            request,
            plan: positions.clone(),
            inertializers: [
                inertializer("aim", settings.aim.speed, ARM_PACE, &all)?,
                inertializer("look", settings.look.speed, HEAD_PACE, &carriers)?,
            ],
            carriers,
            last_weights: weights,
            weighted: posture,
            eased: posture,
            in_transit: 0,
            slow,
            replanned: 0,
            guard: Guard::new(rig, &roster, positions, &odom_to_base, period),
            scratch: tree.clone(),
            roster,
        })
    }

    /// Forgets the last tick's wishes.
    pub fn begin(&mut self, cx: &Context) {
        self.wishes.posture.copy_from_slice(&cx.pose.positions);
        (self.wishes.goals, self.wishes.jumped) = ([None; ROLES], 0);
    }

    /// Moves the pose, but for the eyes, as the wishes ask.
    pub fn pose(&mut self, rig: &Rig, cx: &mut Context) {
        let (before, was_yielding) = (self.request, self.planner.plan.yielding);
        self.ask(rig, cx);
        let (roster, wishes, request) = (&self.roster, &self.wishes, &self.request);
        let roles = request.roles();
        let reweighted =
            each(roles).filter(|&role| wishes.weights[role] != self.last_weights[role]);
        let mut moving = reweighted.fold(roles ^ before.roles(), |all, role| all | 1 << role);
        moving |= if cx.jumps.waist { roles } else { wishes.jumped & roles };
        let jumped = (moving != 0 || request.barred != before.barred).then_some(moving);

        let last = self.planner.plan.positions;
        moving |= self.planner.pending.unwrap_or(0);
        if cx.body.has_planned || self.guard.work > HEAVY {
            self.planner.spare_this_tick();
        }
        let is_new = self.planner.step(roster, request, &cx.pose.positions, jumped);
        let plan = &self.planner.plan;
        for (role, duty) in roster.of(if is_new { roles } else { 0 }) {
            let is_afar = each(duty.dofs).any(|dof| (plan.positions[dof] - last[dof]).abs() > AFAR);
            moving |= Roles::from(is_afar) << role;
        }
        self.replanned = if is_new { plan.yielding | was_yielding } else { 0 };
        moving |= self.replanned;
        self.plan.copy_from_slice(&wishes.posture);
        roster.tree.scatter(&plan.positions, &mut self.plan);
        self.last_weights = wishes.weights;

        let is_jump = is_new || jumped.is_some();
        self.ease(cx, [is_jump && (roles | before.roles()) & !GAZE != 0, is_jump]);
        let has_arrived = |role: Role| !self.differs(1 << role, &self.weighted);
        let arrived = each(self.in_transit)
            .filter(|&role| has_arrived(role))
            .fold(0, |all, role| all | 1 << role);
        self.in_transit = (self.in_transit & !arrived | moving) & roles;
    }

    fn ask(&mut self, rig: &Rig, cx: &mut Context) {
        let Self { roster, wishes, request, plan, .. } = self;
        request.goals = wishes.goals;
        if rig.volume.parts.iter().any(|part| part.link.is_none()) {
            request.odom_to_base = (cx.plan_to_odom * cx.body.base_to_odom).inverse();
        }
        let (arms, mut weight) = (request.roles() & !GAZE, 1.0_f64);
        for (role, duty) in roster.of(arms) {
            each(duty.dofs)
                .for_each(|dof| cx.mask.own(roster.tree.dofs[dof].joint, wishes.weights[role]));
        }
        let shared = if wishes.gaze_defers || wishes.weights[LOOK] < 1.0 {
            0
        } else {
            roster.dofs(arms, request)
        };
        request.barred = 0;
        for (index, dof) in roster.tree.dofs.iter().enumerate() {
            request.posture[index] = dof.limits.clamp(wishes.posture[dof.joint]);
            request.free[index] = cx.mask.free(dof.joint);
            let Some(share) = cx.mask.owned(dof.joint) else { continue };
            request.barred |= u64::from(shared >> index & 1 == 0 || share < 1.0) << index;
            weight = weight.min(share);
        }
        if roster.dofs(GAZE, request) == 0 {
            request.goals[LOOK] = None;
        }
        // The gaze is planned on a chest that will go only part of the way.
        if let Some(goal) = request.goals[LOOK].as_mut().filter(|_| weight < 1.0) {
            let planned = rig.link_to_base(rig.anatomy.chest, plan);
            roster.tree.scatter(&self.weighted, plan);
            *goal = (planned * rig.link_to_base(rig.anatomy.chest, plan).inv_mul(goal))
                .translation
                .into();
        }
    }

    fn ease(&mut self, cx: &mut Context, jumped: [bool; 2]) {
        let Self { plan, inertializers: [arms, head], roster, .. } = self;
        let mask = &cx.mask;
        let positions = &mut cx.pose.positions;
        let gaze = self.request.goals[LOOK].map(|_| self.wishes.weights[LOOK]);
        let looks =
            |joint| gaze.filter(|_| mask.owned(joint).is_none() && self.carriers.contains(&joint));
        let towards =
            |from: f64, to: f64, share: f64| if share < 1.0 { lerp(from, to, share) } else { to };
        for (index, dof) in roster.tree.dofs.iter().enumerate() {
            let share = mask.owned(dof.joint).or(looks(dof.joint)).unwrap_or(0.0);
            self.weighted[index] = towards(positions[dof.joint], plan[dof.joint], share);
        }
        for (joint, position) in positions.iter_mut().enumerate() {
            *position = towards(*position, plan[joint], mask.owned(joint).unwrap_or(0.0));
        }
        arms.step(positions, jumped[0], |joint| mask.owned(joint).is_some());
        for &joint in &self.carriers {
            positions[joint] = towards(positions[joint], plan[joint], looks(joint).unwrap_or(0.0));
        }
        head.step(positions, jumped[1], |joint| looks(joint).is_some());
        self.eased = roster.tree.gather(positions);
    }

    /// Whether easing has the joints of one of `roles` elsewhere than `positions`.
    fn differs(&self, roles: Roles, positions: &Values) -> bool {
        let mut dofs = each(self.roster.of(roles).fold(0, |all, (_, duty)| all | duty.dofs));
        dofs.any(|dof| (self.eased[dof] - positions[dof]).abs() > ARRIVED)
    }

    /// The end of a tick: commands `frame`, through the limiter. With `keeps`, the pose is this tick's own,
    /// and not one that is held. Returns whether a leg was clipped.
    pub fn command(
        &mut self,
        rig: &Rig,
        cx: &mut Context,
        [keeps, is_stopped]: [bool; 2],
        limiter: &mut Limiter,
        frame: &mut Frame,
    ) -> bool {
        let is_whole = |&role: &Role| keeps && self.wishes.weights[role] == 1.0;
        let roles =
            each(self.request.roles()).filter(is_whole).fold(0, |all, role| all | 1 << role);
        // Eyes make up for the head by themselves.
        let eyes = self.roster.of(GAZE).any(|(_, duty)| {
            each(duty.dofs).any(|dof| !self.carriers.contains(&self.roster.tree.dofs[dof].joint))
        });
        let held = roles & !self.in_transit & if eyes { !GAZE } else { Roles::MAX };
        let kept = roles & (!self.in_transit | self.slow);
        let (is_amiss, odom_to_base) = (
            self.differs(held, &self.weighted),
            (cx.plan_to_odom * cx.pose.base_to_odom).inverse(),
        );
        let Self { roster, scratch, request, plan, .. } = self;
        let goals = |wanted: &Values| {
            let mut met = |positions: &Values, roles: Roles| {
                let mut goals = request.goals.map(Option::unwrap_or_default);
                scratch.place(positions, plan);
                roster
                    .of(roles)
                    .for_each(|(role, duty)| goals[role] = duty.task.met(scratch, &goals[role]));
                goals
            };
            let mut goals = met(wanted, kept);
            if is_amiss {
                let [from, to] =
                    [&self.eased, &self.weighted].map(|positions| met(positions, held));
                each(held).for_each(|role| {
                    goals[role] = guard::moved(&goals[role], &from[role], &to[role])
                });
            }
            goals
        };
        let order = Order {
            wanted: &mut cx.pose.positions,
            odom_to_base,
            kept,
            is_amiss,
            is_stopped,
            is_gentle: !keeps,
        };
        self.guard.step((rig, roster), order, goals, limiter, frame)
    }

    /// Goes on from this command, as if it had been wanted.
    pub fn start_from(&mut self, frame: &Frame, cx: &Context) {
        self.guard.start_from(&frame.positions, &(cx.plan_to_odom * frame.base_to_odom).inverse());
    }

    /// The pair of the rig's volume that keeps the robot from what is wanted, or a task from its goal.
    pub fn held_back_by(&self) -> Option<usize> {
        let plan = &self.planner.plan;
        plan.held_back_by.filter(|_| plan.yielding != 0).or(self.guard.held_back_by())
    }

    /// A role's line in the base frame, at `positions`: one for each joint of the rig.
    pub fn line(&mut self, role: Role, positions: &[f64]) -> Option<Line> {
        self.scratch.place(&self.scratch.gather(positions), positions);
        Some(self.roster.duties[role].as_ref()?.task.line(&self.scratch))
    }

    /// The same in the plan.
    pub fn planned_line(&mut self, role: Role) -> Option<Line> {
        self.scratch.place(&self.planner.plan.positions, &self.plan);
        Some(self.roster.duties[role].as_ref()?.task.line(&self.scratch))
    }

    /// Whether the plan is for a role's present goal, and not for the one before it jumped.
    pub fn is_planned(&self, role: Role) -> bool {
        self.planner.pending.unwrap_or(0) >> role & 1 == 0
    }

    /// Whether this tick's plan does not continue the last in where it has a role's task.
    pub fn has_replanned(&self, role: Role) -> bool {
        self.replanned >> role & 1 == 1
    }

    /// Whether the plan misses a role's goal.
    pub fn is_out_of_reach(&self, role: Role) -> bool {
        self.planner.plan.yielding >> role & 1 == 1
    }

    /// How a role stands in the last command, against a `target` in `odom`.
    pub fn report(&self, role: Role, target: Vec3, base_to_odom: &Iso) -> Option<Tracking> {
        let (duty, tree) = (self.roster.duties[role].as_ref()?, &self.guard.solver.tree);
        let line @ Line { origin, direction } = duty.task.line(tree).transformed(base_to_odom);
        let is_point = matches!(duty.task, Task::Point { .. });
        let error = if is_point { (target - origin).norm() } else { line.error(&target) };
        let is_jointless = self.wishes.goals[role].is_some() && self.request.goals[role].is_none();
        let out_of_reach = self.is_out_of_reach(role)
            || (is_point && self.is_out_of_reach(role - HAND + TURN))
            || (is_jointless && error > duty.tolerance);
        Some(Tracking { target, origin, direction, error, out_of_reach })
    }
}

/// A point in `odom` as a goal.
pub fn goal_at(point: &Vec3, cx: &Context) -> Iso {
    transform_point(&cx.body.base_to_odom.inverse(), point).into()
}
