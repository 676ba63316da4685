//! Targets, hits and walking. The legs belong to the client that last asked for them, while it is heard.

use super::protocol::Target;
use super::{Answer, Shared};
use limber_core::rig::description::MAX_MAGNITUDE;
use limber_core::{Command, Frame, GroundPose, Input, Quat, Side, StopReason, Vec3, Velocity};
use nalgebra::Quaternion;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A velocity is sent again this often. The controller lets it lapse after half a second.
const RENEWAL: Duration = Duration::from_millis(50);
/// A quaternion whose length is this near to 1 was only rounded.
const ROUNDING: f64 = 0.02;

/// Numbers the walks. Only the newest counts, and a stop ends that one too.
#[derive(Default)]
pub struct Steering {
    walks: AtomicU64,
    is_halted: AtomicBool,
    /// From a client's goal until one takes it back: the pipeline's count of goals, as of that one.
    goal: Mutex<Option<u64>>,
}

impl Steering {
    pub fn follow(&self, frame: &Frame) {
        use StopReason::{Emergency, Fallen, ImuSilent};
        let is_halted =
            matches!(frame.status.gait.stopped_by, Some(Emergency | Fallen | ImuSilent));
        // Once, so that a frame from just before a release does not end a walk from just after it.
        if is_halted != self.is_halted.swap(is_halted, SeqCst) && is_halted {
            self.next();
        }
    }

    fn next(&self) -> u64 {
        self.walks.fetch_add(1, SeqCst) + 1
    }
}

/// One client's hold on the robot. Dropping it ends that client's walk.
pub struct Driver<'a> {
    shared: &'a Shared,
    walk: Option<Walk>,
}

struct Walk {
    number: u64,
    /// `None` on the way to a goal.
    velocity: Option<Velocity>,
    renewed: Instant,
}

impl<'a> Driver<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self { shared, walk: None }
    }

    pub fn stop(&self) {
        self.shared.host.stop("stop was pressed on the page");
        self.shared.steering.next();
    }

    pub fn target(&self, kind: Target, point: Option<Vec3>, rotation: Option<[f64; 4]>) -> Answer {
        let (anatomy, rotation) = (&self.shared.rig.anatomy, rotation.map(unit).transpose()?);
        let point = point.map(|point| checked("point", point)).transpose()?;
        let hand = |side: Side| {
            let input = point.map(|point| Input::Hand { side, point, rotation });
            (input, Command::ReleaseHand(side), anatomy.arms[side as usize].is_some(), "such arm")
        };
        let sees = anatomy.sight().is_some();
        let (input, release, has_part, part) = match kind {
            Target::Look => (point.map(Input::Look), Command::ReleaseLook, sees, "gaze"),
            Target::Aim => {
                (point.map(Input::Aim), Command::ReleaseAim, anatomy.aim.is_some(), "aiming axis")
            }
            Target::Left => hand(Side::Left),
            Target::Right => hand(Side::Right),
        };
        match input {
            Some(_) if !has_part => Err(format!("this robot has no {part}; see `limber inspect`")),
            input => self.shared.send(input.unwrap_or(Input::Command(release))),
        }
    }

    pub fn face(&self, point: Vec3) -> Answer {
        self.shared.send(Input::Face(checked("point", point)?))
    }

    pub fn hit(&self, source: Vec3, strength: f64) -> Answer {
        if !(0.0..=MAX_MAGNITUDE).contains(&strength) {
            return Err(format!("`strength` must be 0 or more, up to {MAX_MAGNITUDE:e}"));
        }
        self.shared.send(Input::Impact { source: checked("source", source)?, strength })
    }

    pub fn walk(&mut self, velocity: [f64; 3]) -> Answer {
        let velocity = Velocity::from(<[f64; 3]>::from(checked("velocity", velocity.into())?));
        let mut goal = self.shared.steering.goal.lock();
        // A later goal, from a topic or a sequence, is not the page's to end.
        if goal.is_some_and(|count| self.goals() <= count) {
            self.shared.send(Input::Command(Command::ReleaseGoal))?;
        }
        *goal = None;
        if velocity != Velocity::default() {
            return self.set_off(Input::Velocity(velocity), Some(velocity));
        }
        self.shared.steering.next();
        self.shared.send(Input::Velocity(velocity))
    }

    pub fn goal(&mut self, point: Vec3, yaw: f64) -> Answer {
        let goal = GroundPose { point: checked("point", point)?, yaw };
        // A velocity would otherwise hold until it lapses.
        self.shared.send(Input::Velocity(Velocity::default()))?;
        let mut count = self.shared.steering.goal.lock();
        let (before, sent) = (self.goals(), self.set_off(Input::Goal(goal), None));
        // One that found no room is counted all the same, while the goal before it goes on.
        if sent.is_ok() || *count == Some(before) {
            *count = Some(self.goals());
        }
        sent
    }

    fn goals(&self) -> u64 {
        self.shared.host.pipeline().given(Command::ReleaseGoal)
    }

    fn set_off(&mut self, input: Input, velocity: Option<Velocity>) -> Answer {
        let Shared { rig, steering, .. } = self.shared;
        rig.anatomy.legs.as_ref().ok_or("this robot has no legs, so it cannot walk")?;
        self.shared.host.pipeline().may_move()?;
        let stop = self.shared.latest.lock().status.gait.stopped_by;
        if let Some(why @ (StopReason::Fallen | StopReason::ImuSilent)) = stop {
            return Err(format!("the robot cannot walk now: {}", why.name()));
        }
        self.walk = Some(Walk { number: steering.next(), velocity, renewed: Instant::now() });
        self.shared.send(input)
    }

    /// Call it whenever the client is heard.
    pub fn renew(&mut self) {
        let newest = self.shared.steering.walks.load(SeqCst);
        let is_due = |walk: &&mut Walk| walk.number == newest && walk.renewed.elapsed() > RENEWAL;
        if let Some(walk) = self.walk.as_mut().filter(is_due) {
            walk.renewed = Instant::now();
            walk.velocity.inspect(|&velocity| _ = self.shared.send(Input::Velocity(velocity)));
        }
    }

    pub fn halt(&mut self) {
        let newest = self.shared.steering.walks.load(SeqCst);
        if self.walk.take().is_some_and(|walk| walk.number == newest) {
            while self.walk([0.0; 3]).is_err() && self.shared.is_running() {
                std::thread::sleep(RENEWAL);
            }
        }
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.halt();
    }
}

fn checked(name: &str, vector: Vec3) -> Answer<Vec3> {
    let fits = vector.amax() <= MAX_MAGNITUDE;
    fits.then_some(vector).ok_or_else(|| format!("`{name}` must be within ±{MAX_MAGNITUDE:e}"))
}

fn unit([x, y, z, w]: [f64; 4]) -> Answer<Quat> {
    let quaternion = Quaternion::new(w, x, y, z);
    match quaternion.norm() {
        length if (length - 1.0).abs() < ROUNDING => Ok(Quat::new_normalize(quaternion)),
        length => Err(format!("a rotation needs a quaternion of length 1, not {length:?}")),
    }
}
