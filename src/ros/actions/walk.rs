//! `~/walk_to`.

use super::{Feedback, Goal, Job, PRE_EMPTED};
use crate::pipeline::{Incoming, canceller};
use crate::ros::parameters::Parsed;
use crate::ros::sequences::Desk;
use crate::wire::{Header, PoseStamped, SECOND};
use limber_core::math::{Vec3, transform_point};
use limber_core::{Command, GaitMode, StopReason};
use ros_env::limber::action::{WalkTo, WalkTo_Feedback, WalkTo_Result};

/// For which it stands before something, in case that goes or is seen better.
const PATIENCE: i64 = 5 * SECOND;
/// For which it may have no route.
const SHORT_PATIENCE: i64 = SECOND / 2;
/// Metres, at scale 1.
const ARRIVED: f64 = 0.1;

pub struct Walk {
    goal: PoseStamped,
    /// In `odom`, unless its frame may still be corrected.
    point: Option<Vec3>,
    /// When it was sent, and when the legs last were not held up.
    sent_at: i64,
    free_at: i64,
    /// By then: goals that had come, and that had been cancelled.
    counts: [u64; 2],
}

impl Job for Walk {
    type Action = WalkTo;

    fn begin(Desk { shared, .. }: &Desk, goal: &Goal<Self>) -> Parsed<Self> {
        let goal = PoseStamped::from(goal.pose.clone());
        let (frame_to_odom, is_corrected) = shared.locate(&goal.header)?;
        let point =
            (!is_corrected).then(|| transform_point(&frame_to_odom, &goal.pose.position.into()));
        shared.sensor.look(shared);
        let cancelled = shared.latest.lock().1.cancelled_goals;
        shared.ask(&Incoming::GoalPose(goal.clone()))?;
        let (sent_at, counts) =
            (shared.timeline.now(), [shared.pipeline.given(Command::ReleaseGoal), cancelled]);
        Ok(Self { goal, point, sent_at, free_at: sent_at, counts })
    }

    fn watch(&mut self, Desk { shared, .. }: &Desk) -> Parsed<Option<Feedback<Self>>> {
        let (now, status) = *shared.latest.lock();
        let point = match self.point {
            Some(point) => point,
            None => {
                let (frame_to_odom, _) =
                    shared.locate(&Header::new(0, &self.goal.header.frame_id))?;
                transform_point(&frame_to_odom, &self.goal.pose.position.into())
            }
        };
        let (gait, distance) = (status.gait, (point - status.gait.ground).xy().norm());
        let stop_reason = gait.stopped_by.map_or("", |reason| reason.name()).to_owned();
        let stands = now > self.sent_at && gait.mode == GaitMode::Standing;
        if !stands || stop_reason.is_empty() {
            self.free_at = now.max(self.sent_at);
        }
        let is_lost = gait.stopped_by == Some(StopReason::NoRoute);
        let patience = if is_lost { SHORT_PATIENCE } else { PATIENCE };
        match () {
            () if shared.pipeline.given(Command::ReleaseGoal) > self.counts[0] => {
                Err(PRE_EMPTED.into())
            }
            () if status.cancelled_goals > self.counts[1] => {
                Err(format!("it was cancelled by {}", canceller(&status)))
            }
            () if !stands || gait.has_goal && now - self.free_at < patience => {
                Ok(Some(WalkTo_Feedback { distance, stop_reason }))
            }
            () if !gait.has_goal && distance < ARRIVED * shared.rig.anatomy.scale.max(0.5) => {
                Ok(None)
            }
            () if stop_reason.is_empty() => Err(format!("it was given up {distance:.2} m short")),
            () => Err(format!("it stopped {distance:.2} m short: {stop_reason}")),
        }
    }

    fn give_up(&self, Desk { shared, .. }: &Desk) {
        if shared.pipeline.given(Command::ReleaseGoal) == self.counts[0] {
            shared.tell(|pipeline| pipeline.command(Command::ReleaseGoal));
        }
    }

    fn result(message: String) -> WalkTo_Result {
        WalkTo_Result { message }
    }
}
