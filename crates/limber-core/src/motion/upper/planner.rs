//! Keeps the pose that the upper body should end in, from tick to tick.
//!
//! The plan in use is carried on by small steps. That is smooth, but it can end in a corner of the limits,
//! behind an obstacle, or wound up the long way round. So a search runs beside it, a few steps a tick, from
//! seeds spread over the joint ranges. What the search finds takes over only when it is clearly better and,
//! for a moving target, has stayed so for a while: the robot does not flip between two solutions that are
//! about as good. A target that jumps is the search's first job, so no tick does more than its share.

use super::attempt::{Attempt, Problem, Tempo};
use super::duty::{HAND, ROLES, Request, Roles, Roster, each};
use crate::ik::{Solver, Values};
use crate::math::Iso;
use crate::rig::Rig;
use std::f64::consts::{PI, TAU};

/// Solver steps a second, so that the motion is the same at any tick rate.
const TRACKING_RATE: f64 = 500.0;
const SEARCH_RATE: f64 = 3000.0;
/// The most [work](Solver::work) a second for the search, whose steps cost more among collisions.
const SEARCH_WORK: f64 = 1.3e6;
/// Seconds. A longer tick gets no more.
const LONGEST_SHARE: f64 = 0.33;
/// The posture draws the plan with a time constant of 0.12 s.
const TRACKING: Tempo =
    Tempo { pull: 1.0 / (0.12 * TRACKING_RATE), longest: 0.012, is_followed: true, patience: 12 };
const SEARCHING: Tempo = Tempo { pull: 0.2, longest: 0.45, is_followed: false, patience: 3 };
/// Solver steps for one seed.
const SEED_STEPS: usize = 48;
/// The first seeds of a round also look for a better way to yield. The rest only try to meet a task.
const YIELDING_SEEDS: usize = 10;
const MOST_SEEDS: usize = 200;
/// Seconds. A body that has long been still does not set off again.
const LONGEST_ROUND: f64 = 2.1;
/// Seconds for which another solution must stay better: if it is nearer its targets, and if it is only more
/// comfortable, which the pull to the posture usually sees to. For as long, a new target is hurried.
const DWELL: f64 = 0.3;
const COMFORT_DWELL: f64 = 2.0;
/// Metres a second at scale 1: a slower goal is at rest.
const RESTLESS: f64 = 0.02;
/// Seconds of an unchanged request after which the plan is left alone, converged or not.
const PATIENCE: f64 = 1.2;

#[derive(Debug)]
pub struct Planner {
    pub plan: Attempt,
    /// What the plan is for. A goal that has jumped stays here as it was, until it has a solution.
    tracked: Request,
    /// The roles whose goals have jumped and wait for one; `None` if nothing does.
    pub pending: Option<Roles>,
    /// Seconds for which the request has not changed.
    unchanged: f64,
    is_converged: bool,
    /// By hand: seconds for which its goal still counts as moving, and its last one.
    restless: [(f64, Option<Iso>); 2],
    round: Round,
    /// The work that the search has done ahead of its share.
    debt: f64,
    /// For the plan, and for the search.
    solvers: [Solver; 2],
    period: f64,
    scale: f64,
}

/// One round of seeds.
#[derive(Debug)]
struct Round {
    /// The request when it began, and the roles that were yielding then.
    began_with: (Request, Roles),
    /// Seconds.
    age: f64,
    /// It began with a jump, so nothing is gained by waiting.
    is_hurried: bool,
    seed: usize,
    phase: Phase,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    NextSeed,
    Solving { attempt: Attempt, steps: usize },
    Contending { attempt: Attempt, better_for: f64 },
    Over,
}

impl Planner {
    pub fn new(rig: &Rig, roster: &Roster, idle: Request, period: f64) -> Self {
        let solver = |_| Solver::new(roster.tree.clone(), roster.size).limited_by(rig);
        Self {
            plan: Attempt::new(idle.posture, 0),
            tracked: idle,
            pending: None,
            unchanged: 0.0,
            is_converged: false,
            debt: 0.0,
            restless: [(0.0, None); 2],
            round: Round::new(&idle, 0, false, Phase::Over),
            solvers: [0, 1].map(solver),
            period,
            scale: rig.anatomy.scale,
        }
    }

    /// `jumped` names the roles whose goals have jumped, if anything has. Returns whether the plan is a
    /// new one, which does not continue the last.
    pub fn step(
        &mut self,
        roster: &Roster,
        request: &Request,
        given: &[f64],
        jumped: Option<Roles>,
    ) -> bool {
        let request = &Request { easy: self.restless(request), ..*request };
        if request.easy & !self.tracked.easy != 0 && self.plan.force > 30.0 * TRACKING.pull {
            // It lets go gently.
            self.plan.stride = 0.01;
        }
        let problem = Problem { roster, request, given, scale: self.scale };
        if request.roles() == 0 {
            (self.plan, self.tracked, self.pending) =
                (Attempt::new(request.posture, 0), *request, None);
            return false;
        }
        let changed = request.roles() ^ self.tracked.roles();
        let known = self.pending.unwrap_or(0);
        if let Some(roles) = jumped.or((changed & !known != 0).then_some(0)) {
            // What is being solved for an earlier jump goes on, so that a run of jumps still gets answers.
            if self.pending.is_none() {
                let attempt = Attempt::new(self.plan.positions, self.plan.yielding & !roles);
                self.round = Round::new(request, 0, true, Phase::Solving { attempt, steps: 0 });
            }
            self.pending = Some((known | roles | changed) & request.roles());
        }
        self.track(&problem);
        self.search(&problem)
    }

    /// A short tick has no time left for the search, unless a goal waits for it.
    pub fn spare_this_tick(&mut self) {
        if self.pending.is_none() {
            self.debt = self.debt.max(SEARCH_WORK * (self.period.min(LONGEST_SHARE) + 0.0021));
        }
    }

    /// The hands whose goals are on the move. They do not strain: at the edge of their reach, the body would
    /// whip to its stops.
    fn restless(&mut self, request: &Request) -> Roles {
        let mut roles = 0;
        for (role, left) in (HAND..).zip(&mut self.restless) {
            let shift =
                |(now, was): (Iso, Iso)| (now.translation.vector - was.translation.vector).norm();
            let last = std::mem::replace(&mut left.1, request.goals[role]);
            let moves = request.goals[role].zip(last).map_or(0.0, shift)
                > RESTLESS * self.scale * self.period;
            // A jump lasts one tick, and so does not count.
            left.0 = (left.0 + if moves { 4.0 } else { -1.0 } * self.period)
                .clamp(0.0, DWELL + 5.0 * self.period);
            roles |= Roles::from(left.0 > 4.5 * self.period) << role;
        }
        roles
    }

    fn track(&mut self, problem: &Problem) {
        let mut request = *problem.request;
        each(self.pending.unwrap_or(0))
            .for_each(|role| request.goals[role] = self.tracked.goals[role]);
        let problem = Problem { request: &request, ..*problem };
        self.unchanged += self.period;
        if distance(&problem, &self.tracked) > 1e-10 {
            (self.tracked, self.unchanged, self.is_converged) = (request, 0.0, false);
        }
        if self.is_converged {
            let moving = problem.dofs(Roles::MAX);
            for dof in (0..problem.roster.tree.dofs.len()).filter(|dof| moving >> dof & 1 == 0) {
                self.plan.positions[dof] = request.posture[dof];
            }
            return;
        }
        // The posture may have jumped too.
        let pull = if self.pending.is_some() { 1e-9 } else { TRACKING.pull };
        for _ in 0..steps_per_tick(TRACKING_RATE, self.period) {
            problem.step(&mut self.solvers[0], &mut self.plan, &Tempo { pull, ..TRACKING });
            self.is_converged = self.plan.is_decided(&request)
                && self.pending.is_none()
                && (self.plan.moved * TRACKING_RATE < 1e-5 * self.plan.stride
                    || self.unchanged > PATIENCE);
            if self.is_converged {
                break;
            }
        }
    }

    /// Spends a tick's steps, and returns whether another solution took over.
    fn search(&mut self, problem: &Problem) -> bool {
        let Self { round, debt, plan, pending, solvers: [_, solver], period, .. } = self;
        round.age += *period;
        let share = SEARCH_WORK * period.min(LONGEST_SHARE);
        *debt = (*debt - share).max(0.0);
        let moved = distance(problem, &round.began_with.0);
        round.is_hurried &= round.age < DWELL || moved < 0.01;
        if matches!(round.phase, Phase::Over) {
            let has_slipped = plan.yielding & !round.began_with.1 != 0;
            let is_due =
                round.age > DWELL && moved > if self.unchanged > 0.0 { 1e-6 } else { 0.05 };
            if !has_slipped && !is_due {
                return false;
            }
            *round = Round::new(problem.request, plan.yielding, false, Phase::NextSeed);
        }
        let (mut budget, mut is_new) = (steps_per_tick(SEARCH_RATE, *period), false);
        // A step is taken to cost what the last did. One that costs more than a share has a tick to itself.
        while budget > 0 && (*debt == 0.0 || *debt + solver.work() as f64 <= share) {
            let mut winner = None;
            match &mut round.phase {
                Phase::Over => break,
                Phase::NextSeed => round.sow(problem, plan),
                Phase::Solving { attempt, steps } => {
                    problem.step(solver, attempt, &SEARCHING);
                    (budget, *steps, *debt) =
                        (budget - 1, *steps + 1, *debt + solver.work() as f64);
                    let is_decided = attempt.is_decided(problem.request);
                    let is_done = *steps >= SEED_STEPS
                        || (is_decided && attempt.moved < 0.01 * attempt.stride);
                    let [hope, held] = [&*attempt, plan].map(|it| (!it.yielding).reverse_bits());
                    let may_yield = round.seed <= YIELDING_SEEDS;
                    if pending.is_some() {
                        winner = is_done.then_some(*attempt);
                    } else if hope < held || (hope == held && !may_yield) {
                        round.phase = Phase::NextSeed;
                    } else if is_done {
                        round.phase = Phase::Contending { attempt: *attempt, better_for: 0.0 };
                    }
                }
                Phase::Contending { attempt, better_for } => {
                    let is_near = (attempt.positions - plan.positions).amax() < 0.5;
                    let dwell = match plan.yielding {
                        _ if round.is_hurried => 0.0,
                        0 => COMFORT_DWELL,
                        _ if is_near => 0.0,
                        _ => DWELL,
                    };
                    if *better_for > 0.0 {
                        let steps = budget.min(steps_per_tick(TRACKING_RATE, *period)).min(8);
                        (0..steps).for_each(|_| problem.step(solver, attempt, &SEARCHING));
                        (budget, *debt) = (budget - steps, *debt + (steps * solver.work()) as f64);
                    }
                    if !problem.prefers(attempt, plan) {
                        round.phase = Phase::NextSeed;
                    } else if *better_for >= dwell {
                        winner = Some(*attempt);
                    } else {
                        *better_for += *period;
                        break;
                    }
                }
            }
            if let Some(winner) = winner {
                (*plan, *pending, round.phase, is_new) = (winner, None, Phase::NextSeed, true);
                round.began_with.1 |= winner.yielding;
            }
        }
        if is_new {
            (self.tracked, self.unchanged, self.is_converged) = (*problem.request, 0.0, false);
        }
        is_new
    }
}

impl Round {
    fn new(request: &Request, yielding: Roles, is_hurried: bool, phase: Phase) -> Self {
        Self { began_with: (*request, yielding), age: 0.0, is_hurried, seed: 0, phase }
    }

    /// Each task is first tried from the posture, which gives the most natural solution. The other seeds
    /// are only for those that are missed: the points of an additive low-discrepancy sequence over the
    /// ranges, of which the first stay near the posture.
    fn sow(&mut self, problem: &Problem, plan: &Attempt) {
        const PRIMES: [u8; 16] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];
        let (roles, seed) = (problem.request.roles(), self.seed);
        let spread = (seed + 1).saturating_sub(roles.count_ones() as usize);
        let free = problem.dofs(plan.yielding).count_ones() as usize;
        let sought = if spread == 0 {
            each(roles).nth(seed)
        } else {
            each(plan.yielding).cycle().nth(spread)
        };
        let goes_on = spread <= (8 * free * free).min(MOST_SEEDS)
            && (spread == 0 || self.age < LONGEST_ROUND);
        let Some(role) = sought.filter(|_| goes_on) else {
            self.began_with.1 |= plan.yielding;
            return self.phase = Phase::Over;
        };
        let mut positions: Values = plan.positions;
        for (dof, prime) in each(problem.dofs(1 << role)).zip(PRIMES.into_iter().cycle()) {
            let (at, dof_of) =
                (positions[dof] + problem.strain(&positions, dof), problem.roster.tree.dofs[dof]);
            let reach = if dof_of.wraps { PI } else { TAU };
            let [lower, upper] = [at - reach, at + reach].map(|end| dof_of.limits.clamp(end));
            let share = (spread as f64 * f64::from(prime).sqrt()).fract();
            positions[dof] =
                at + (spread as f64 / 5.0).min(1.0) * (lower + share * (upper - lower) - at);
        }
        let attempt = Attempt::new(positions, plan.yielding & !(1 << role));
        (self.seed, self.phase) = (seed + 1, Phase::Solving { attempt, steps: 0 });
    }
}

/// How far the problem's request is from another, roughly in radians.
fn distance(problem: &Problem, other: &Request) -> f64 {
    let own = problem.request;
    if (own.roles(), own.barred, own.easy) != (other.roles(), other.barred, other.easy) {
        return f64::INFINITY;
    }
    let goals = (0..ROLES).filter_map(|role| own.goals[role].zip(other.goals[role]));
    let goals = goals.chain([(own.odom_to_base, other.odom_to_base)]);
    let shifts = goals.map(|(own, other)| {
        let (point, turn) =
            (own.translation.vector, (own.rotation.coords - other.rotation.coords).norm());
        turn + (point - other.translation.vector).norm() / point.norm().max(0.1 * problem.scale)
    });
    let gap = |dof: usize| {
        (own.posture[dof] - other.posture[dof]).abs() + (own.free[dof] - other.free[dof]).abs()
    };
    shifts.chain(each(problem.roster.dofs(own.roles(), own)).map(gap)).fold(0.0, f64::max)
}

fn steps_per_tick(rate: f64, period: f64) -> usize {
    ((rate * period).round() as usize).clamp(1, 1000)
}
