//! Look: the eyes jump to the target and hold it while the neck and spine catch up.
//!
//! Spine, neck and eyes are planned together for where they should end. The spine and neck are eased
//! there; the eyes are then solved again from where the head really is.

mod eyes;
mod level;

use super::body::Context;
use super::joints::{rest_axis, weight_by_axis};
use super::jumps::{Fixation, Source};
use super::upper::{LOOK, Roster, UpperBody, Wishes, goal_at};
use crate::error::{Error, under};
use crate::ik::Task;
use crate::math::Vec3;
use crate::rig::{JointId, Ray, Rig};
use eyes::Eyes;
use level::Level;

pub struct Look {
    eyes: Eyes,
    /// Only on a walker whose gaze cannot tilt.
    level: Option<Level>,
    /// The gaze is the eyes' own, and not a ray fixed to the head.
    gaze_moves_with_eyes: bool,
    /// In the base frame: the gaze's origin at rest.
    pub viewpoint: Vec3,
    pub weight: f64,
    /// What it followed on the last tick, and with what weight.
    attention: Option<(Source, f64)>,
    /// The eyes hold their point through whatever the body does, and start anew only with this.
    has_jumped: bool,
    period: f64,
}

impl Look {
    /// `None` for a rig with no gaze.
    pub fn new(rig: &Rig, roster: &mut Roster, period: f64) -> Result<Option<Self>, Error> {
        let (anatomy, settings) = (&rig.anatomy, &rig.settings.look);
        let sights = || anatomy.eyes.iter().map(|eye| eye.sight).collect();
        let rays: Vec<Ray> = anatomy.gaze.map_or_else(sights, |gaze| vec![gaze]);
        if rays.is_empty() {
            return Ok(None);
        }
        let sites: Vec<_> = rays.iter().map(|ray| roster.tree.site_along(rig, ray)).collect();
        let weights = (roster.weights(rig, &sites, &settings.joint_weights, |id| weight(rig, id)))
            .map_err(under("joint_weights"))?;
        let joints: Vec<_> = sites.iter().flat_map(|site| roster.tree.joints_to(site)).collect();
        let in_an_eye = |joint| anatomy.eyes.iter().any(|eye| eye.joints.contains(&joint));
        // Not one that also carries the head, or that the user has locked.
        let may_move = |source| {
            let mut own = joints.iter().filter(|&&(joint, _)| rig.independent(joint).0 == source);
            own.all(|&(joint, dof)| in_an_eye(joint) && weights[dof] > 0.0)
        };
        let look = Self {
            eyes: Eyes::new(rig, period, may_move),
            level: joints.iter().all(|it| rest_axis(rig, it.0).z.abs() > 0.95).then(Level::default),
            gaze_moves_with_eyes: joints.iter().any(|it| in_an_eye(it.0)),
            viewpoint: rays
                .iter()
                .map(|ray| super::joints::ray_origin(rig, ray, &rig.rest))
                .sum::<Vec3>()
                / rays.len() as f64,
            weight: 1.0,
            attention: None,
            has_jumped: false,
            period,
        };
        roster.enter(rig, LOOK, Task::Ray(sites), &weights);
        Ok(Some(look))
    }

    pub fn step(&mut self, fixation: Option<Fixation>, cx: &Context, wishes: &mut Wishes) {
        let fixation = fixation.filter(|_| self.weight > 0.0);
        let attention = fixation.map(|it| (it.source, self.weight));
        self.has_jumped = std::mem::replace(&mut self.attention, attention) != attention
            || fixation.is_some_and(|it| cx.jumps.of_target(it.source));
        wishes.goals[LOOK] = fixation.map(|it| goal_at(&it.point, cx));
        wishes.weights[LOOK] = self.weight;
        wishes.jumped |= u8::from(self.has_jumped) << LOOK;
        wishes.gaze_defers = fixation.is_none_or(|it| it.source != Source::Look);
    }

    /// The eyes make up for whatever has moved the head since it was planned.
    pub fn turn_eyes(&mut self, rig: &Rig, upper: &mut UpperBody, cx: &mut Context) {
        let Some(goal) = upper.wishes.goals[LOOK] else {
            return self.eyes.rest(self.has_jumped, cx);
        };
        let mut point = goal.translation.vector;
        // Out of reach, the eyes belong where the plan has them, which is the best there is.
        if self.gaze_moves_with_eyes && upper.is_out_of_reach(LOOK) && upper.is_planned(LOOK) {
            let line = upper.planned_line(LOOK);
            point = line.map_or(point, |it| it.origin + it.direction * (point - it.origin).norm());
        }
        let jumped = self.has_jumped || upper.has_replanned(LOOK);
        self.eyes.step(rig, &point, &upper.plan, (self.weight, jumped), cx);
    }

    /// What it asks of a walker's pelvis, as a rotation vector in the body frame. `held` is the target
    /// of a body that is re-centering.
    pub fn lean(&mut self, held: Option<Vec3>, upper: &mut UpperBody, cx: &Context) -> Vec3 {
        let Some(level) = &mut self.level else { return Vec3::zeros() };
        let line = held.and_then(|_| upper.line(LOOK, &cx.steady_positions));
        let line = line.map(|line| line.transformed(&cx.body.base_to_odom));
        level.step(line.zip(held), cx.body.heading, self.period)
    }
}

/// The neck does most. The spine joins in, and the eyes end near the middle of their range.
fn weight(rig: &Rig, joint: JointId) -> f64 {
    if rig.anatomy.spine.contains(&joint) {
        weight_by_axis(rig, joint, [0.03, 0.12, 0.3])
    } else if rig.anatomy.eyes.iter().any(|eye| eye.joints.contains(&joint)) {
        0.15
    } else {
        weight_by_axis(rig, joint, [0.2, 1.0, 1.0])
    }
}
