//! Messages that name a place: each waits briefly for its transform, and one in a frame that
//! localisation corrects goes on following that frame.

use super::drop_counters::{DropReason, Rejection};
use super::tf::TfBuffer;
use super::{Arrival, MAX_MAGNITUDE, ODOM, State, TF_PATIENCE, Taken, checked_point};
use crate::wire::{self, Header, Impact, PoseArray, PoseStamped, SECOND, Vector3};
use limber_core::math::{Iso, Quat, Vec3, iso, yaw_of};
use limber_core::rig::settings::Settings;
use limber_core::{Command, GroundPose, Input, Side};
use limber_io::script::element::MAX_FACES;
use std::collections::VecDeque;
use std::mem::discriminant;

/// Of each kind.
const MAX_WAITING: usize = 256;
/// Metres and radians. A smaller correction is left to add up; more so for a goal, since the walk is
/// planned anew for each.
const SLIGHT: f64 = 0.002;
const SLIGHT_FOR_A_GOAL: f64 = 0.02;
/// Targets that come more often than this bring each correction with them.
const STREAM: i64 = 3 * SECOND / 10;

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// One that is followed until its `release`, or for the seconds of its `timeout`.
    Point {
        input: fn(Vec3, Option<Quat>) -> Input,
        release: Command,
        timeout: fn(&Settings) -> Option<f64>,
    },
    Goal,
    Impact,
    Face,
    Speaker,
}

impl Kind {
    fn ended_by(self) -> Option<Command> {
        match self {
            Self::Point { release, .. } => Some(release),
            Self::Goal => Some(Command::ReleaseGoal),
            Self::Impact | Self::Face | Self::Speaker => None,
        }
    }

    fn is(self, other: Self) -> bool {
        discriminant(&self) == discriminant(&other) && self.ended_by() == other.ended_by()
    }
}

struct Target {
    at: Arrival,
    header: Header,
    /// In the header's frame.
    pose: Iso,
    /// The pose's rotation means something.
    is_oriented: bool,
    /// An impact's strength and link.
    blow: (f64, String),
}

impl Target {
    fn new(at: Arrival, header: &Header, pose: Iso) -> Self {
        Self { at, header: header.clone(), pose, is_oriented: false, blow: Default::default() }
    }

    fn awaits(&self, tf: &TfBuffer, now: i64) -> bool {
        now.abs_diff(self.at.now) < TF_PATIENCE as u64
            && tf.awaits(&self.header.frame_id, self.header.stamp.nanos())
    }
}

/// The last target of a kind, in a frame above `odom`.
struct Anchored {
    frame: String,
    pose: Iso,
    is_oriented: bool,
    arrived: i64,
    /// As the controller was last told.
    in_odom: Iso,
    has_moved: bool,
}

struct Queue {
    kind: Kind,
    /// Oldest first.
    waiting: VecDeque<Target>,
    anchored: Option<Anchored>,
}

#[derive(Default)]
pub struct Targets(Vec<Queue>);

impl Targets {
    pub fn are_waiting(&self) -> bool {
        self.0.iter().any(|queue| !queue.waiting.is_empty())
    }

    /// Nothing may bring back what the controller lets go of on this command.
    pub fn forget(&mut self, command: Command) {
        // A goal that still waits when a stop ends was sent during that stop.
        let command = if command == Command::ReleaseStop { Command::ReleaseGoal } else { command };
        self.0.retain(|queue| queue.kind.ended_by() != Some(command));
    }
}

fn ground_pose(pose: &Iso) -> GroundPose {
    GroundPose { point: pose.translation.vector, yaw: yaw_of(&pose.rotation) }
}

/// A quaternion left at zero is a common way to mean no rotation, or any.
fn posed(at: Arrival, PoseStamped { header, pose }: &PoseStamped) -> Result<Target, Rejection> {
    let is_oriented = pose.orientation != wire::Quaternion { x: 0.0, y: 0.0, z: 0.0, w: 0.0 };
    let rotation = (pose.orientation.rotation().or((!is_oriented).then(Quat::identity)))
        .ok_or_else(|| DropReason::BadValue.because("its orientation is not a rotation"))?;
    Ok(Target {
        is_oriented,
        ..Target::new(at, header, iso(checked_point(pose.position)?, rotation))
    })
}

impl State {
    pub(super) fn take_point(
        &mut self,
        at: Arrival,
        kind: Kind,
        header: &Header,
        point: Vector3,
    ) -> Taken {
        let pose = checked_point(point)?.into();
        if kind.ended_by() == Some(Command::ReleaseAim) && self.tf.rig.anatomy.aim.is_none() {
            let why = "this robot has nothing to aim with, so only its gaze follows; \
                if it has an arm, name it in a rig file";
            self.reject(at.now, at.topic, DropReason::NoArm.because(why));
        }
        self.take(kind, Target::new(at, header, pose))
    }

    pub(super) fn take_hand(
        &mut self,
        at: Arrival,
        side: Side,
        kind: Kind,
        hand: &PoseStamped,
    ) -> Taken {
        if self.tf.rig.anatomy.arms[side as usize].is_none() {
            let why = "this robot has no arm on that side; if it has, name it in a rig file";
            return Err(DropReason::NoArm.because(why));
        }
        self.take(kind, posed(at, hand)?)
    }

    /// A face that the tracker could not place costs the others nothing.
    pub(super) fn take_faces(&mut self, at: Arrival, faces: &PoseArray) -> Taken {
        if faces.poses.len() > MAX_FACES {
            let why = format!("it has over {MAX_FACES} faces; send the nearest");
            return Err(DropReason::BadValue.because(why));
        }
        let mut taken = Ok(None);
        for face in &faces.poses {
            taken = taken.and(self.take_point(at, Kind::Face, &faces.header, face.position));
        }
        taken
    }

    pub(super) fn take_goal(&mut self, at: Arrival, goal: &PoseStamped) -> Taken {
        self.take(Kind::Goal, posed(at, goal)?)
    }

    pub(super) fn take_impact(&mut self, at: Arrival, impact: &Impact) -> Taken {
        let Impact { header, source, strength, link } = impact.clone();
        if !(0.0..=MAX_MAGNITUDE).contains(&strength) {
            let detail = format!("strength is {strength}; it must be finite and not negative");
            return Err(DropReason::BadValue.because(detail));
        }
        let pose = checked_point(source)?.into();
        self.take(Kind::Impact, Target { blow: (strength, link), ..Target::new(at, &header, pose) })
    }

    /// Targets of a kind keep their order, so one that can be placed ends the wait of those before it.
    fn take(&mut self, kind: Kind, mut target: Target) -> Taken {
        let (now, frame) = (target.at.now, &mut target.header.frame_id);
        match frame.trim_start_matches('/') {
            _ if !target.at.has_plain_frames => {}
            ODOM => frame.clear(),
            link if self.tf.rig.link_named(link).is_some() => *frame = self.tf.names.link(link),
            _ => {}
        }
        let is_ready = !target.awaits(&self.tf, now);
        self.count(kind, 1);
        let queues = &mut self.targets.0;
        let known = queues.iter().position(|queue| queue.kind.is(kind));
        let index = known.unwrap_or(queues.len());
        queues.extend(known.is_none().then(|| Queue { kind, waiting: [].into(), anchored: None }));
        let waiting = &mut queues[index].waiting;
        waiting.push_back(target);
        let overdue = waiting.len().saturating_sub(if is_ready { 0 } else { MAX_WAITING });
        self.settle(now, index, overdue);
        Ok(None)
    }

    /// A target counts from its arrival, unless it then cannot be placed.
    fn count(&mut self, kind: Kind, change: i64) {
        if let Some(count) = kind.ended_by().and_then(|release| self.given(release)) {
            *count = count.saturating_add_signed(change);
        }
    }

    pub(super) fn attend_targets(&mut self, now: i64) {
        for index in 0..self.targets.0.len() {
            self.settle(now, index, 0);
            self.follow(now, index);
        }
    }

    /// Places the first `overdue` that wait, and after them those that need wait no longer.
    fn settle(&mut self, now: i64, index: usize, overdue: usize) {
        for count in 0.. {
            let is_due = |first: &mut Target| count < overdue || !first.awaits(&self.tf, now);
            let Some(target) = self.targets.0[index].waiting.pop_front_if(is_due) else { return };
            match self.place(index, &target) {
                Ok(input) => self.inputs.push(input),
                Err(why) => {
                    self.count(self.targets.0[index].kind, -1);
                    self.reject(now, target.at.topic, why);
                }
            }
        }
    }

    fn place(&mut self, index: usize, target: &Target) -> Result<Input, Rejection> {
        let &Target { ref header, pose, at, is_oriented, blow: (strength, ref link) } = target;
        let placement = self.tf.place(&header.frame_id, header.stamp.nanos())?;
        let at_stamp = placement.frame_to_odom * pose;
        let anchored = placement.anchor.map(|(frame, frame_to_anchor)| {
            let pose = frame_to_anchor * pose;
            let latest = self.tf.place(&frame, 0);
            let in_odom = latest.map_or(at_stamp, |latest| latest.frame_to_odom * pose);
            Anchored { frame, pose, is_oriented, arrived: at.now, in_odom, has_moved: false }
        });
        let in_odom = anchored.as_ref().map_or(at_stamp, |anchored| anchored.in_odom);
        let (queue, point) = (&mut self.targets.0[index], in_odom.translation.vector);
        queue.anchored = anchored.filter(|_| queue.kind.ended_by().is_some());
        Ok(match queue.kind {
            Kind::Point { input, .. } => input(point, is_oriented.then_some(in_odom.rotation)),
            Kind::Face => Input::Face(point),
            Kind::Speaker => Input::Speaker(point),
            Kind::Goal => Input::Goal(ground_pose(&in_odom)),
            Kind::Impact => Input::Impact { source: point - self.struck(link), strength },
        })
    }

    fn follow(&mut self, now: i64, index: usize) {
        let Queue { kind, anchored: slot, .. } = &mut self.targets.0[index];
        let Some(anchored) = slot else { return };
        let (age, mut slight) = (now - anchored.arrived, SLIGHT_FOR_A_GOAL);
        if let Kind::Point { release, timeout, .. } = *kind {
            if timeout(&self.tf.rig.settings).is_some_and(|most| age as f64 / SECOND as f64 > most)
            {
                // The controller counts the timeout from the last move.
                self.inputs.extend(anchored.has_moved.then_some(Input::Command(release)));
                return *slot = None;
            }
            if age < STREAM {
                return;
            }
            slight = SLIGHT;
        }
        // While localisation is silent, its last word holds.
        let Ok(placement) = self.tf.place(&anchored.frame, 0) else { return };
        let in_odom = placement.frame_to_odom * anchored.pose;
        let shift = (in_odom.translation.vector - anchored.in_odom.translation.vector).norm();
        if shift.max(in_odom.rotation.angle_to(&anchored.in_odom.rotation)) < slight {
            return;
        }
        (anchored.in_odom, anchored.has_moved) = (in_odom, true);
        self.inputs.push(match kind {
            Kind::Point { input, .. } => {
                input(in_odom.translation.vector, anchored.is_oriented.then_some(in_odom.rotation))
            }
            _ => Input::GoalMoved(ground_pose(&in_odom)),
        });
    }

    /// From the base to the link that was hit, level. A reaction is chosen by the source's bearing from
    /// the base, so taking this off the source makes that its bearing from the link.
    fn struck(&mut self, link: &str) -> Vec3 {
        let rig = &self.tf.rig;
        let Some(id) = rig.link_named(link).or_else(|| self.tf.link(link)) else {
            if !link.is_empty() && !std::mem::replace(&mut self.warned_of_link, true) {
                tracing::warn!("an impact names `{link}`, which is no link; it counts as the body");
            }
            return Vec3::zeros();
        };
        let posture = self.tf.latest_posture();
        let offset = posture.link_to_odom(rig, id).translation.vector
            - posture.base_to_odom.translation.vector;
        offset.xy().push(0.0)
    }
}
