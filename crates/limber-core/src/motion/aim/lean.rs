//! On a walker with no spine, the pelvis takes up what the arm cannot.

use crate::ik::{Tree, turning_axis};
use crate::math::{Quat, Vec3, yaw_rotation};
use crate::motion::body::Context;
use crate::motion::upper::{Planner, Request, Role, UpperBody};
use crate::rig::Rig;

/// The most that the pelvis is asked to roll, pitch and turn, in radians.
const MOST: [f64; 3] = [0.08, 0.15, 0.3];
/// Seconds, for each of the three filters that smooth it.
const TIME: f64 = 0.08;

pub struct Lean {
    /// Plans as if the pelvis stood square, so that leaning never costs a target that was in reach.
    scout: Planner,
    tree: Tree,
    period: f64,
    /// The target, delayed by about the lean's own delay. The scout looks as far ahead of it.
    trail: Vec3,
    /// The last is the lean: a rotation vector in the body frame.
    pub filters: [Vec3; 3],
}

impl Lean {
    pub fn new(rig: &Rig, upper: &UpperBody, period: f64) -> Option<Self> {
        (rig.anatomy.legs.is_some() && rig.anatomy.spine.is_empty()).then(|| Self {
            scout: Planner::new(rig, &upper.roster, upper.request, period),
            tree: upper.roster.tree.clone(),
            period,
            trail: Vec3::zeros(),
            filters: Default::default(),
        })
    }

    /// For the goal that `role` has on this tick, if it has one.
    pub fn step(&mut self, role: Role, upper: &UpperBody, cx: &Context) {
        let (body, anew) = (&cx.body, upper.wishes.jumped >> role & 1 == 1);
        let base_to_body = yaw_rotation(-body.heading) * body.base_to_odom.rotation;
        let square_to_body = Quat::from_scaled_axis(-body.lean.turn) * base_to_body;
        let target = upper.request.goals[role].map(|goal| {
            let target = square_to_body.inverse() * (base_to_body * goal.translation.vector);
            let gap = target - self.trail;
            let share = if anew || gap.amax() < 1e-6 { 1.0 } else { self.period / (3.0 * TIME) };
            self.trail += gap * share.min(1.0);
            target + (target - self.trail) * 1.5
        });
        let mut request = Request { goals: Default::default(), ..upper.request };
        request.goals[role] = target.map(Into::into);
        self.scout.step(&upper.roster, &request, &cx.pose.positions, anew.then_some(1 << role));

        let mut input = Vec3::zeros();
        if let Some((target, (_, duty))) =
            target.zip(upper.roster.of(self.scout.plan.yielding).next())
        {
            self.tree.place(&self.scout.plan.positions, &cx.pose.positions);
            let line = duty.task.line(&self.tree);
            let axis = turning_axis(&line.direction, &(target - line.origin).normalize());
            // A little more than the miss, so that the arm comes off its limits.
            let turn = square_to_body * axis * (1.3 * line.error(&target));
            input = turn / turn.component_div(&Vec3::from(MOST)).norm().max(1.0)
                * upper.wishes.weights[role];
        }
        for filter in &mut self.filters {
            let gap = input - *filter;
            *filter = if gap.amax() < 1e-9 {
                input
            } else {
                *filter + gap * (self.period / TIME).min(1.0)
            };
            input = *filter;
        }
    }
}
