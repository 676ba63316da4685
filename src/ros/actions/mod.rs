//! Actions. Each kind has a thread, which looks at its goals in turn; a goal only sends what a topic or a service
//! would, and then watches the frames.

#[cfg(feature = "ros-control")]
mod look;
mod play;
mod walk;

use super::parameters::Parsed;
use super::sequences::Desk;
use super::{Result, Shared, named};
use crate::pipeline::TF_PATIENCE;
use crate::wire::Header;
use limber_core::math::Iso;
use rclrs::{ActionIDL, ExecutingGoal, Node};
use std::pin::pin;
use std::task::{Context, Waker};
use std::thread::Scope;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(40);
const PRE_EMPTED: &str = "a later goal has taken its place";

type Goal<J> = <<J as Job>::Action as ActionIDL>::Goal;
type Feedback<J> = <<J as Job>::Action as ActionIDL>::Feedback;

/// One goal under way.
trait Job: Sized {
    type Action: ActionIDL;

    fn begin(desk: &Desk, goal: &Goal<Self>) -> Parsed<Self>;

    /// `None` once it has succeeded.
    fn watch(&mut self, desk: &Desk) -> Parsed<Option<Feedback<Self>>>;

    /// Ends the motion, unless that has become another's.
    fn give_up(&self, desk: &Desk);

    fn result(message: String) -> <Self::Action as ActionIDL>::Result;

    fn replaces(&self, _older: &Self) -> bool {
        true
    }
}

pub fn serve<'a>(scope: &'a Scope<'a, '_>, node: &Node, desk: &'a Desk) -> Result<()> {
    offer::<walk::Walk>(scope, node, "~/walk_to", desk)?;
    offer::<play::Show>(scope, node, "~/play", desk)?;
    #[cfg(feature = "ros-control")]
    offer::<look::Look>(scope, node, "~/point_head", desk)?;
    offer::<play::Speech>(scope, node, "~/say", desk)
}

/// A goal that cannot begin is accepted and aborted, since a rejection has no room for the reason.
fn offer<'a, J: Job>(
    scope: &'a Scope<'a, '_>,
    node: &Node,
    name: &str,
    desk: &'a Desk,
) -> Result<()> {
    let mut requests = node.create_goal_receiver::<J::Action>(name)?;
    let abort = |goal: ExecutingGoal<J::Action>, why: String| {
        if why != PRE_EMPTED {
            tracing::warn!("an action was aborted: {why}");
        }
        goal.aborted_with(J::result(why));
    };
    named(name).spawn_scoped(scope, move || {
        let mut running: Vec<(ExecutingGoal<J::Action>, J)> = Vec::new();
        while !desk.shared.shutdown.is_requested() {
            if let Some(goal) = requests.try_recv().ok().and_then(|it| it.try_accept().ok()) {
                let goal = goal.execute();
                match desk.shared.pipeline.may_move().and_then(|()| J::begin(desk, goal.goal())) {
                    Ok(job) => {
                        let older = running.extract_if(.., |(_, older)| job.replaces(older));
                        older.for_each(|(older, _)| abort(older, PRE_EMPTED.into()));
                        running.push((goal, job));
                    }
                    Err(why) => abort(goal, why),
                }
            }
            for (goal, mut job) in std::mem::take(&mut running) {
                if is_cancelled(&goal) {
                    job.give_up(desk);
                    goal.begin_cancelling().cancelled_with(J::result("it was cancelled".into()));
                    continue;
                }
                match desk.shared.pipeline.may_move().and_then(|()| job.watch(desk)) {
                    Ok(Some(feedback)) => {
                        goal.publish_feedback(feedback);
                        running.push((goal, job));
                    }
                    Ok(None) => _ = goal.succeeded_with(J::result(String::new())),
                    Err(why) => {
                        (why != PRE_EMPTED).then(|| job.give_up(desk));
                        abort(goal, why);
                    }
                }
            }
            desk.shared.wait_while(PERIOD, PERIOD / 4, || requests.is_empty());
        }
        running.into_iter().for_each(|(goal, _)| abort(goal, "the node is shutting down".into()));
    })?;
    Ok(())
}

fn is_cancelled<A: ActionIDL>(goal: &ExecutingGoal<A>) -> bool {
    let cancelled = pin!(goal.unless_cancel_requested(std::future::pending::<()>()));
    cancelled.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

impl Shared {
    /// A goal's frame in `odom`, once TF has it, and whether it is one that localisation corrects.
    fn locate(&self, header: &Header) -> Parsed<(Iso, bool)> {
        let patience = Duration::from_nanos(TF_PATIENCE as u64);
        self.wait_while(patience, PERIOD / 4, || self.pipeline.awaits_transform(header));
        self.pipeline.locate(header).map_err(|why| why.detail)
    }
}
