//! The eyes: each is turned to the point from wherever the head is, so they converge on a near one and
//! hold it while the head moves.

use crate::ik::{Line, MAX_DOFS, Manner, Solver, Task, Tree, Values, links_between, turning_axis};
use crate::math::{Iso, Quat, Vec3, lerp, transform_point};
use crate::motion::body::Context;
use crate::motion::inertialization::{Inertializer, Pace};
use crate::motion::joints::independent_joints;
use crate::rig::{BASE, JointId, LinkId, Rig};

/// A human saccade lasts about 25 ms plus 2 ms a degree.
const PACE: Pace =
    Pace { least_time: 0.025, time_per_unit: 0.12, velocity: 12.0, acceleration: 600.0 };
/// Radians. Sent further from where they will end, the eyes would roll into a corner of their range.
const WIDEST_LEAD: f64 = 1.0;
const STEPS: usize = 6;
/// The most eyes that are turned each by itself.
const MOST_EYES: usize = 16;

pub struct Eyes {
    /// The link that carries them all.
    head: LinkId,
    solver: Solver,
    /// With their damping: all of them as one gaze, and then each that has a joint of its own.
    tasks: Vec<(Task, f64)>,
    inertializer: Inertializer,
    /// The plan and the point in the head's frame that the solver's positions are for.
    solved_for: Option<(Values, Vec3)>,
}

impl Eyes {
    pub fn new(rig: &Rig, period: f64, may_move: impl Fn(JointId) -> bool) -> Self {
        let eyes = &rig.anatomy.eyes;
        let mut joints =
            independent_joints(rig, eyes.iter().flat_map(|eye| eye.joints.iter().copied()));
        joints.retain(|&joint| may_move(joint));
        joints.truncate(MAX_DOFS);
        let on_head = |link| links_between(rig, BASE, link).contains(&rig.anatomy.head);
        let head =
            if eyes.iter().all(|eye| on_head(eye.sight.link)) { rig.anatomy.head } else { BASE };
        let mut tree = Tree::new(rig, head, &joints);
        let sites: Vec<_> = eyes.iter().map(|eye| tree.site_along(rig, &eye.sight)).collect();
        let is_own = |site| (0..joints.len()).any(|dof| tree.joints_to(site).all(|it| it.1 != dof));
        let own = sites.iter().filter(|site| is_own(site)).take(MOST_EYES);
        let own: Vec<_> = own.map(|site| (Task::Ray(vec![*site]), 0.5)).collect();
        let gaze = (!joints.is_empty()).then_some((Task::Ray(sites), 0.05));
        Self {
            head,
            solver: Solver::new(tree, joints.len()),
            tasks: gaze.into_iter().chain(own).collect(),
            inertializer: Inertializer::of_joints(rig, PACE, period, &joints),
            solved_for: None,
        }
    }

    /// Lets the eyes return to where the pose has them.
    pub fn rest(&mut self, jumped: bool, cx: &mut Context) {
        self.inertializer.step(&mut cx.pose.positions, jumped, |_| false);
    }

    /// `point` is in the base frame, and `plan` is the pose that the body is heading for.
    pub fn step(
        &mut self,
        rig: &Rig,
        point: &Vec3,
        plan: &[f64],
        (weight, jumped): (f64, bool),
        cx: &mut Context,
    ) {
        let positions = &mut cx.pose.positions;
        if self.tasks.is_empty() {
            return;
        }
        rig.follow_mimics(positions);
        let point = transform_point(&rig.link_to_base(self.head, positions).inverse(), point);
        let request = (self.solver.tree.gather(plan), point);
        if self.solved_for.replace(request) != Some(request) {
            self.solve(request, positions);
        }
        for (dof, solved) in self.solver.tree.dofs.iter().zip(&self.solver.positions) {
            positions[dof.joint] = lerp(positions[dof.joint], *solved, weight);
        }
        self.inertializer.step(positions, jumped, |_| true);
    }

    fn solve(&mut self, (planned, point): (Values, Vec3), given: &[f64]) {
        let (solver, mut goal) = (&mut self.solver, None);
        solver.positions = planned;
        for _ in 0..STEPS {
            let last = solver.positions;
            solver.place(&last, given, &Iso::identity());
            let goal = goal.get_or_insert_with(|| {
                within_lead(&self.tasks[0].0.line(&solver.tree), &point).into()
            });
            for dof in 0..solver.tree.dofs.len() {
                let limits = solver.tree.dofs[dof].limits;
                solver.want(dof, 0.0, 1.0, [-0.5, 0.5].map(|way| limits.clamp(last[dof] + way)));
            }
            for (task, damping) in &self.tasks {
                solver.add((task, goal, Manner::Exact), !0, |_| *damping);
            }
            solver.positions = solver.solve(0.0);
            if (solver.positions - last).amax() < 1e-5 {
                break;
            }
        }
    }
}

fn within_lead(planned: &Line, point: &Vec3) -> Vec3 {
    if planned.error(point) <= WIDEST_LEAD {
        return *point;
    }
    let to_point = point - planned.origin;
    let axis = turning_axis(&planned.direction, &to_point.normalize());
    planned.origin
        + Quat::from_scaled_axis(axis * WIDEST_LEAD) * planned.direction * to_point.norm()
}
