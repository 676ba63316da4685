//! A pose on its way to the best that lies near it.
//!
//! The best pose meets as many tasks as it can, by rank, and then strays least from the posture. A task that
//! cannot be met *yields*: its miss gets a price, and is traded against the posture. So the body does all
//! that it can for a target in reach, and does not contort itself for one that is not.

use super::duty::{ROLES, Request, Role, Roles, Roster, each};
use crate::ik::{Berth, Dofs, Manner, Solver, Values};
use crate::math::wrap_angle;

/// What a radian of miss is worth while a task may still be met: more than any posture.
const PRICE: f64 = 2e4;
/// The damping for each radian of miss, which keeps long steps calm.
const CAUTION: f64 = 0.2;
/// About how a task's gain from a joint changes as that joint turns, per radian.
const CURVATURE: f64 = 0.5;
/// What is left of the spine's weight for each further task that uses it: the limbs settle their differences.
const SHARED: f64 = 0.4;
/// Radians by which the spine stays off its stops for tasks that yield.
const RESERVE: f64 = 0.06;
/// Each task that is missed leaves those below it this much less force.
const PRECEDENCE: f64 = 4.0;
/// Radians. With a larger miss the posture hardly pulls.
const NEARLY: f64 = 0.02;
/// The same for collisions, in a pose that is only tried.
const WARY: f64 = 0.25;
/// Metres at scale 1: what a plan leaves beyond each clearance, which is more than the guard does, so that
/// it has nothing to do; and how near a pair is heeded for each radian that a step may take.
const MARGIN: f64 = 0.0018;
const NOTICE: f64 = 0.08;

/// How a step is taken.
#[derive(Debug, Clone, Copy)]
pub struct Tempo {
    /// The share of the way to the posture that it tries to go.
    pub pull: f64,
    /// Radians.
    pub longest: f64,
    /// The robot follows each step, so they must be smooth. A pose that is only tried has no time for that.
    pub is_followed: bool,
    /// Steps without progress after which a task yields.
    pub patience: u32,
}

pub struct Problem<'a> {
    pub roster: &'a Roster,
    pub request: &'a Request,
    /// A position for each joint of the rig.
    pub given: &'a [f64],
    pub scale: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    pub positions: Values,
    pub yielding: Roles,
    /// Those that it is within the tolerance of.
    pub met: Roles,
    /// By role, in the measure of its manner.
    misses: [f64; ROLES],
    /// It has come near enough to its goals for collisions to matter. Finding them is most of a step's cost.
    is_wary: bool,
    /// No capsules are too near.
    is_clear: bool,
    /// The longest that a joint moved in the last step.
    pub moved: f64,
    pub held_back_by: Option<usize>,
    last_step: Values,
    /// How hard the tasks pulled in the last step.
    pub force: f64,
    /// Up to 1. It scales every force, and is cut whenever a step undoes the one before.
    pub stride: f64,
    /// The least sum so far of the misses of the tasks that do not yield, and the steps since it fell.
    best: f64,
    stalled: u32,
}

impl Attempt {
    pub fn new(positions: Values, yielding: Roles) -> Self {
        Self {
            positions,
            yielding,
            met: 0,
            misses: [0.0; ROLES],
            is_wary: false,
            is_clear: true,
            moved: f64::INFINITY,
            held_back_by: None,
            last_step: Values::zeros(),
            force: 0.0,
            stride: 1.0,
            best: f64::INFINITY,
            stalled: 0,
        }
    }

    /// Every task is either met or has yielded.
    pub fn is_decided(&self, request: &Request) -> bool {
        request.roles() & !self.met & !self.yielding == 0
    }
}

impl Problem<'_> {
    /// The dofs that may serve one of `roles`, and are not held.
    pub fn dofs(&self, roles: Roles) -> Dofs {
        let dofs = each(self.roster.dofs(roles & self.request.roles(), self.request));
        dofs.filter(|&dof| self.request.free[dof] > 0.0).fold(0, |dofs, dof| dofs | 1 << dof)
    }

    /// A limb moves as readily as the most demanding task has it, and the spine less than the most sparing.
    fn weights(&self, yielding: Roles) -> Values {
        let mut weights = Values::zeros();
        for (role, duty) in self.roster.of(self.request.roles()) {
            let own = &duty.weights[usize::from((yielding | self.request.easy) >> role & 1)];
            for dof in each(self.roster.dofs(1 << role, self.request)) {
                let (known, own) = (weights[dof], own[dof] * self.request.free[dof]);
                let spares = self.roster.spine >> dof & 1 == 1 && known > 0.0;
                weights[dof] = if spares { SHARED * known.min(own) } else { known.max(own) };
            }
        }
        weights
    }

    /// The way from `positions` to the posture: the shorter one, where a joint turns without end.
    pub fn strain(&self, positions: &Values, dof: usize) -> f64 {
        let strain = self.request.posture[dof] - positions[dof];
        if self.roster.tree.dofs[dof].wraps { wrap_angle(strain) } else { strain }
    }

    pub fn step(&self, solver: &mut Solver, attempt: &mut Attempt, tempo: &Tempo) {
        let (Self { roster, request, .. }, roles) = (self, self.request.roles());
        attempt.yielding &= roles;
        let (weights, moving) = (self.weights(attempt.yielding), self.dofs(roles));
        for dof in (0..roster.tree.dofs.len()).filter(|dof| moving >> dof & 1 == 0) {
            attempt.positions[dof] = request.posture[dof];
        }
        solver.place(&attempt.positions, self.given, &request.odom_to_base);

        let mut rows = [const { 0..0 }; ROLES];
        let mut least = 1.0 / (tempo.pull.max(0.01) * PRICE);
        let mut pull = tempo.pull * attempt.stride;
        for manner in [Manner::Exact, Manner::Yielding] {
            let yields = manner == Manner::Yielding;
            for (role, duty) in
                roster.of(roles & if yields { attempt.yielding } else { !attempt.yielding })
            {
                let Some(goal) = &request.goals[role] else { continue };
                let easy =
                    f64::from(request.easy >> role & 1) / (tempo.pull.max(0.01) * duty.price);
                let damping = |miss: f64| match manner {
                    Manner::Exact => least.max(CAUTION * miss).max(easy) / attempt.stride,
                    Manner::Yielding => 1.0 / (pull * duty.price),
                };
                let dofs = roster.dofs(1 << role, request);
                let (miss, own) = solver.add((&duty.task, goal, manner), dofs, damping);
                if !yields && miss > duty.tolerance {
                    least = PRECEDENCE * least.max(CAUTION * miss);
                    pull = pull.min(tempo.pull * attempt.stride * (NEARLY / miss).max(0.1));
                }
                (attempt.misses[role], rows[role]) = (miss, own);
            }
        }
        self.ask_joints(solver, attempt, tempo, (&weights, moving), pull);
        let (margin, notice) = (
            MARGIN * self.scale.min(1.0),
            (0.002 + NOTICE * tempo.longest.min(2.0 * attempt.moved)) * self.scale,
        );
        attempt.is_wary |= tempo.is_followed
            || each(roles & !attempt.yielding).all(|role| attempt.misses[role] < WARY);
        let counts = self.counts(if attempt.is_wary { moving } else { 0 });
        let overlap = solver.find_limits(&Berth { margin, notice, braking: None }, counts);
        let next = solver.solve(0.3 * tempo.longest * self.scale);

        let step = next - attempt.positions;
        (attempt.positions, attempt.moved) = (next, step.amax());
        (attempt.is_clear, attempt.held_back_by) =
            (attempt.is_wary && overlap <= 0.3 * margin, solver.held_back_by());
        (attempt.met, attempt.force) = (0, solver.force());
        let mut unmet = 0.0;
        for (role, duty) in roster.of(roles) {
            let manner =
                [Manner::Exact, Manner::Yielding][usize::from(attempt.yielding >> role & 1)];
            let left = solver.miss_left(&duty.task, manner, rows[role].clone());
            let miss = left + attempt.moved * attempt.moved;
            attempt.met |= Roles::from(miss <= duty.tolerance) << role;
            // One that may still be met is judged by where it was, as a long step's forecast flatters.
            match attempt.yielding >> role & 1 {
                0 if left.max(attempt.misses[role]) > duty.tolerance && miss > duty.tolerance => {
                    unmet += attempt.misses[role];
                }
                0 => {}
                _ => attempt.misses[role] = left,
            }
        }
        attempt.adapt(&step, unmet, tempo, self);
    }

    /// Gives each dof its `pull` towards the posture, and its range.
    fn ask_joints(
        &self,
        solver: &mut Solver,
        attempt: &Attempt,
        tempo: &Tempo,
        (weights, moving): (&Values, Dofs),
        pull: f64,
    ) {
        let Self { roster, request, .. } = self;
        let reserved = roster.spine & moving & !self.dofs(!attempt.yielding);
        for (dof, limits) in roster.tree.dofs[..roster.size].iter().map(|it| it.limits).enumerate()
        {
            let at = attempt.positions[dof];
            let mut range = [at - tempo.longest, at + tempo.longest].map(|end| limits.clamp(end));
            if reserved >> dof & 1 == 1 {
                let posture = request.posture[dof];
                let ends =
                    [(limits.lower + RESERVE).min(posture), (limits.upper - RESERVE).max(posture)];
                // From further out it comes back at the posture's pace.
                let back = at + (at.clamp(ends[0], ends[1]) - at) * (4.0 * pull).min(1.0);
                range = range.map(|end| end.clamp(ends[0].min(back), ends[1].max(back)));
            }
            let is_spare = solver.serving >> dof & 1 == 0 && !tempo.is_followed;
            let wanted = self.strain(&attempt.positions, dof) * if is_spare { 1.0 } else { pull };
            // A pull stiffens the joints, as it does a string: their arcs bend away from it.
            let slack = 1.0 / (1.0 + CURVATURE * attempt.force * weights[dof]);
            solver.want(
                dof,
                wanted * if is_spare { 1.0 } else { slack },
                weights[dof] * slack,
                range,
            );
        }
    }

    /// Whether the plan must keep a pair apart, by the dofs between its parts. An arm with nothing to do is
    /// moved aside by the guard; but its upper part cannot dodge the other arm.
    fn counts(&self, moving: Dofs) -> impl Fn(Dofs) -> bool {
        let roster = self.roster;
        let arms = roster.arms[0] | roster.arms[1];
        let idle =
            roster.arms.iter().filter(|&arm| arm & moving == 0).fold(0, |all, arm| all | arm);
        move |dofs: Dofs| match dofs & idle {
            0 => dofs & moving != 0,
            own => own & roster.elbows == 0 && dofs & moving & arms != 0,
        }
    }

    /// Whether `rival` is enough of a gain on `holder` for a robot that is now at `holder`.
    pub fn prefers(&self, rival: &Attempt, holder: &Attempt) -> bool {
        let rank = |attempt: &Attempt| (attempt.is_clear, (!attempt.yielding).reverse_bits());
        if !rival.is_decided(self.request) || rank(rival) != rank(holder) {
            return rival.is_decided(self.request) && rank(rival) > rank(holder);
        }
        let (weights, dofs) = (self.weights(holder.yielding), self.dofs(Roles::MAX));
        let effort = |motion: &dyn Fn(usize) -> f64| -> f64 {
            each(dofs).map(|dof| motion(dof).powi(2) / weights[dof]).sum()
        };
        let [own, held] = [rival, holder].map(|it| effort(&|dof| self.strain(&it.positions, dof)));
        let gains = (self.roster.of(holder.yielding))
            .map(|(role, duty)| (duty, holder.misses[role] - rival.misses[role]));
        let worth: f64 = gains.clone().map(|(duty, gain)| 2.0 * duty.price * gain).sum();
        if gains.clone().any(|(duty, gain)| gain > duty.worth) {
            return own - worth < held;
        }
        // The travel's share is such that a neck at 170° stays there for a target at −170°, and unwinds for
        // one at −150°.
        let travel = effort(&|dof| rival.positions[dof] - holder.positions[dof]);
        own - worth + 0.08 * travel < 0.9 * held - 0.2
    }
}

impl Attempt {
    /// Cuts the stride of steps that undo each other, and lets the last task that makes no progress yield.
    fn adapt(&mut self, step: &Values, unmet: f64, tempo: &Tempo, problem: &Problem) {
        let undoes = step.dot(&self.last_step) < -0.5 * self.last_step.norm_squared();
        let growth = if tempo.is_followed { 1.05 } else { 1.4 };
        self.stride = (self.stride * if undoes { 0.5 } else { growth }).clamp(0.01, 1.0);
        self.last_step = *step;
        self.yielding &= !self.met;
        (self.best, self.stalled) = match unmet {
            0.0 => (f64::INFINITY, 0),
            _ if unmet < (1.0 - 0.2 * tempo.longest) * self.best => (unmet, 0),
            _ => (self.best, self.stalled + 1),
        };
        let missed = problem.roster.of(problem.request.roles() & !self.yielding & !self.met);
        let last: Option<Role> =
            missed.filter(|(role, duty)| self.misses[*role] > duty.tolerance).map(|it| it.0).last();
        if let Some(role) = last.filter(|_| self.stalled >= tempo.patience) {
            self.yielding |= 1 << role;
            let stride = if tempo.is_followed { 0.01 } else { 0.7 };
            // It would take many steps to come upright.
            for (_, duty) in problem.roster.of(1 << role).filter(|_| !tempo.is_followed) {
                let tipped = each(duty.dofs)
                    .filter(|&dof| duty.weights[1][dof] < 0.1 * duty.weights[0][dof]);
                tipped.for_each(|dof| self.positions[dof] = problem.request.posture[dof]);
            }
            (self.best, self.stalled, self.stride) = (f64::INFINITY, 0, stride);
        }
    }
}
