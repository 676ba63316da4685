//! `~/point_head`.

use super::{Feedback, Goal, Job, PRE_EMPTED};
use crate::pipeline::Incoming;
use crate::ros::Shared;
use crate::ros::parameters::Parsed;
use crate::ros::sequences::Desk;
use crate::wire::{Header, PointStamped, in_seconds};
use limber_core::Command;
use limber_core::math::{Quat, Vec3, transform_point};
use ros_env::control_msgs::action::{PointHead, PointHead_Feedback, PointHead_Result};

/// Radians.
const ON_TARGET: f64 = 0.01;
/// Seconds for which it may come no nearer.
const PATIENCE: f64 = 2.0;

/// A goal that sets a pace is led to along an arc.
pub struct Look {
    /// In `odom`.
    eyes: Vec3,
    target: Vec3,
    /// The rotation vector from the target back to where the gaze began.
    back: Vec3,
    began: i64,
    seconds: f64,
    /// How many look targets had come with its last, and when the target itself was sent.
    count: u64,
    arrived: Option<i64>,
    /// The least error since then, and when that was.
    best: (f64, i64),
}

impl Look {
    fn lead(&mut self, shared: &Shared) -> Parsed<()> {
        let now = shared.timeline.now();
        let left = (1.0 - in_seconds(now - self.began) / self.seconds).max(0.0);
        let point =
            self.eyes + Quat::from_scaled_axis(self.back * left) * (self.target - self.eyes);
        shared.ask(&Incoming::LookPoint(PointStamped {
            header: Header::default(),
            point: point.into(),
        }))?;
        self.count = shared.pipeline.given(Command::ReleaseLook);
        self.arrived = (left == 0.0).then(|| shared.timeline.now());
        self.best = (f64::INFINITY, now);
        Ok(())
    }
}

impl Job for Look {
    type Action = PointHead;

    fn begin(Desk { shared, .. }: &Desk, goal: &Goal<Self>) -> Parsed<Self> {
        let PointStamped { header, point } = goal.target.clone().into();
        let target = transform_point(&shared.locate(&header)?.0, &point.into());
        let (eyes, gaze) = shared.pipeline.gaze().ok_or("this robot has no gaze")?;
        let turn = Quat::rotation_between(&(target - eyes), &gaze);
        let back = turn.map_or(Vec3::z() * std::f64::consts::PI, |turn| turn.scaled_axis());
        let least = f64::from(goal.min_duration.sec) + f64::from(goal.min_duration.nanosec) * 1e-9;
        let paced = if goal.max_velocity > 0.0 { back.norm() / goal.max_velocity } else { 0.0 };
        let (began, seconds) = (shared.timeline.now(), least.max(paced).max(0.0));
        let mut look =
            Self { eyes, target, back, began, seconds, count: 0, arrived: None, best: (0.0, 0) };
        look.lead(shared).map(|()| look)
    }

    fn watch(&mut self, Desk { shared, .. }: &Desk) -> Parsed<Option<Feedback<Self>>> {
        if shared.pipeline.given(Command::ReleaseLook) > self.count {
            return Err(PRE_EMPTED.into());
        }
        let (now, status) = *shared.latest.lock();
        let error = status
            .look
            .map_or(self.back.norm(), |it| it.direction.angle(&(self.target - it.origin)));
        match self.arrived {
            None => self.lead(shared)?,
            Some(sent) if now <= sent => {}
            Some(_) if error < ON_TARGET => return Ok(None),
            Some(_) if error < self.best.0 - ON_TARGET / 2.0 => self.best = (error, now),
            Some(_) if in_seconds(now - self.best.1) > PATIENCE => {
                return Err(format!("the gaze stays {:.1}° off its target", error.to_degrees()));
            }
            Some(_) => {}
        }
        Ok(Some(PointHead_Feedback { pointing_angle_error: error }))
    }

    fn give_up(&self, Desk { shared, .. }: &Desk) {
        if shared.pipeline.given(Command::ReleaseLook) == self.count {
            shared.tell(|pipeline| pipeline.command(Command::ReleaseLook));
        }
    }

    fn result(_: String) -> PointHead_Result {
        PointHead_Result::default()
    }
}
