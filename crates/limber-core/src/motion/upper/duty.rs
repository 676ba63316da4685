//! The tasks that behaviours may give the upper body, and what they ask for on one tick.

use crate::error::{Error, ErrorKind, within};
use crate::ik::{Dofs, MAX_DOFS, Site, Task, Tree, Values, links_between};
use crate::math::Iso;
use crate::motion::joints::{independent_joints, moves_a_leg, resolve, weight_by_axis};
use crate::rig::settings::JointValues;
use crate::rig::{BASE, JointId, JointKind, Rig};
use itertools::Itertools;

/// Radians (0.07°). A ray this near is on its target.
const ON_TARGET: f64 = 0.0012;
/// Metres at scale 1: a hand's miss that counts as a radian, and one that counts as none.
const ARM_LENGTH: f64 = 0.45;
const IN_PLACE: f64 = 0.003;

/// A task's rank: where two conflict, the lower number is met. Add [`LEFT`](crate::rig::LEFT) or
/// [`RIGHT`](crate::rig::RIGHT) to those that each arm has.
pub type Role = usize;
pub const HAND: Role = 0;
/// The other hand, on the prop that is aimed.
pub const GRIP: Role = 2;
pub const AIM: Role = 3;
pub const LOOK: Role = 5;
/// A hand's orientation.
pub const TURN: Role = 6;
pub const ROLES: usize = 8;
/// One bit for each role.
pub type Roles = u8;

/// The numbers of the bits that are set, from the lowest.
pub fn each(bits: impl Into<u64>) -> impl Iterator<Item = usize> + Clone {
    let rest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
    let left = std::iter::successors(Some(bits.into()), rest).take_while(|&bits| bits != 0);
    left.map(|bits| bits.trailing_zeros() as usize)
}

#[derive(Debug, Clone)]
pub struct Duty {
    pub task: Task,
    /// How readily each dof serves it: while it can be met, and while it yields.
    pub weights: [Values; 2],
    /// Those whose weight is not zero.
    pub dofs: Dofs,
    /// What a radian of miss is worth while it yields. A joint then strays from the posture by this, times
    /// its weight, times the radians that each of its own gains.
    pub price: f64,
    /// A smaller miss is none.
    pub tolerance: f64,
    /// Out of reach, another solution must be this much nearer to take over.
    pub worth: f64,
}

/// The joints above the pelvis, and the duties as the behaviours enter them.
#[derive(Debug, Clone)]
pub struct Roster {
    pub tree: Tree,
    /// The first this many dofs may serve a task. The rest, such as fingers, only keep out of collisions.
    pub size: usize,
    pub duties: [Option<Duty>; ROLES],
    pub spine: Dofs,
    pub elbows: Dofs,
    /// By side.
    pub arms: [Dofs; 2],
}

/// What one tick asks for. Goals are in the base frame.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// Where the dofs would rather be. One that no task may move is exactly there.
    pub posture: Values,
    /// The share of each dof's weight that is left to the tasks.
    pub free: Values,
    pub goals: [Option<Iso>; ROLES],
    /// The roles that pull no harder than if they yielded.
    pub easy: Roles,
    /// Those that the gaze may not use.
    pub barred: Dofs,
    /// The identity where there is no obstacle.
    pub odom_to_base: Iso,
}

impl Request {
    pub fn roles(&self) -> Roles {
        self.goals.iter().rev().fold(0, |roles, goal| roles << 1 | Roles::from(goal.is_some()))
    }
}

impl Roster {
    pub fn new(rig: &Rig) -> Result<Self, Error> {
        let anatomy = &rig.anatomy;
        let arms = anatomy.arms.iter().flatten().flat_map(|arm| [arm.pointer, arm.hand]);
        let rays = anatomy.eyes.iter().map(|eye| eye.sight).chain(anatomy.gaze).chain(anatomy.aim);
        let links = rays.chain(arms).flat_map(|ray| links_between(rig, BASE, ray.link));
        let mut joints = independent_joints(rig, links.filter_map(|link| rig.links[link].joint));
        let size = joints.len();
        if size > MAX_DOFS {
            return Err(ErrorKind::OutOfRange.because(format!(
                "{size} moving joints lead to the eyes and the hands, and limber can solve for \
                 {MAX_DOFS}; make some of them fixed"
            )));
        }
        let paired = rig.volume.pairs.iter().flat_map(|pair| pair.parts);
        let links = paired.unique().filter_map(|part| rig.volume.parts[part].link);
        let links = links.flat_map(|link| links_between(rig, BASE, link));
        let coupled = rig.mechanisms.iter().flat_map(|mechanism| mechanism.joints.iter().copied());
        let mut others =
            independent_joints(rig, links.filter_map(|link| rig.links[link].joint).chain(coupled));
        others.retain(|joint| !joints.contains(joint) && !anatomy.linkage.contains(joint));
        joints.extend(others.into_iter().take(MAX_DOFS - size));

        let tree = Tree::new(rig, BASE, &joints);
        let dofs = |joints: &[JointId]| {
            let found = joints.iter().filter_map(|&joint| tree.index_of(rig.independent(joint).0));
            found.fold(0, |dofs, dof| dofs | 1 << dof)
        };
        let arms = anatomy.arms.each_ref().map(|arm| arm.as_ref().map_or(0, |it| dofs(&it.joints)));
        let elbows =
            dofs(&Vec::from_iter(anatomy.arms.iter().flatten().filter_map(|arm| arm.elbow)));
        Ok(Self {
            spine: dofs(&anatomy.spine),
            elbows,
            arms,
            tree,
            size,
            duties: Default::default(),
        })
    }

    /// How readily each dof that moves one of `sites` does so: by the user's `weights`, else by the
    /// `default` of its joints.
    pub fn weights(
        &self,
        rig: &Rig,
        sites: &[Site],
        weights: &JointValues,
        default: impl Fn(JointId) -> f64,
    ) -> Result<Values, Error> {
        let mut found = Values::zeros();
        let joints = || sites.iter().flat_map(|site| self.tree.joints_to(site));
        for (joint, dof) in joints().filter(|&(id, _)| !moves_a_leg(rig, id) && !is_lift(rig, id)) {
            found[dof] = found[dof].max(default(joint));
        }
        for (joint, weight) in resolve(rig, weights)? {
            let name = &rig.joints[joint].name;
            let Some((_, dof)) = joints().find(|&(_, dof)| self.tree.dofs[dof].joint == joint)
            else {
                return Err(format!("`{name}` does not move this ray or hand; take it out").into());
            };
            found[dof] = within(name, weight, 0.0..=1.0)?;
        }
        Ok(found)
    }

    /// A hand's place as a task.
    pub fn point(rig: &Rig, site: Site, anchor: Option<Site>) -> Task {
        Task::Point { site, anchor, unit: ARM_LENGTH * rig.anatomy.scale }
    }

    /// Of `weights`, those count whose dofs move the task.
    pub fn enter(&mut self, rig: &Rig, role: Role, task: Task, weights: &Values) {
        let (mut own, mut dofs) = ([Values::zeros(); 2], 0);
        let joints = task.sites().flat_map(|site| self.tree.joints_to(site));
        for (joint, dof) in joints.filter(|&(_, dof)| weights[dof] > 0.0) {
            // Tipping the trunk or the head sideways wins little, and looks wrong.
            let may_tip = (self.arms[0] | self.arms[1]) >> dof & 1 == 0;
            let share = if may_tip { weight_by_axis(rig, joint, [0.01, 1.0, 1.0]) } else { 1.0 };
            (own[0][dof], own[1][dof]) = (weights[dof], weights[dof] * share);
            dofs |= 1 << dof;
        }
        let (price, tolerance, worth) = match task {
            Task::Ray(_) => (45.0, ON_TARGET, 0.006),
            Task::Point { .. } => (18.0, IN_PLACE / ARM_LENGTH, 0.06),
            Task::Turn(_) => (0.7, 0.01, 0.2),
        };
        self.duties[role] = Some(Duty { task, weights: own, dofs, price, tolerance, worth });
    }

    /// Those of `roles` that the robot has.
    pub fn of(&self, roles: Roles) -> impl Iterator<Item = (Role, &Duty)> + Clone {
        each(roles).filter_map(|role| Some((role, self.duties[role].as_ref()?)))
    }

    /// The dofs that may serve one of `roles`.
    pub fn dofs(&self, roles: Roles, request: &Request) -> Dofs {
        let usable = |(role, duty): (Role, &Duty)| match role {
            LOOK => duty.dofs & !request.barred,
            _ => duty.dofs,
        };
        self.of(roles).map(usable).fold(0, |all, dofs| all | dofs)
    }
}

/// Whether `joint` slides and belongs to no part, as a torso lift or a gantry does.
pub fn is_lift(rig: &Rig, joint: JointId) -> bool {
    let anatomy = &rig.anatomy;
    let arms = anatomy.arms.iter().flatten().map(|arm| &arm.joints);
    let eyes = anatomy.eyes.iter().map(|eye| &eye.joints);
    let mut parts = [&anatomy.spine, &anatomy.neck].into_iter().chain(arms).chain(eyes);
    rig.joints[joint].kind == JointKind::Prismatic && !parts.any(|part| part.contains(&joint))
}
