//! Compares a run with a golden bag, tick by tick.

use super::Outcome;
use super::events::Events;
use super::golden::{self, Thinning};
use crate::bag::{Bag, Messages};
use crate::output::origin;
use crate::pipeline::{Outputs, published_root, topics};
use crate::wire::{self, JointState, Odometry, Quaternion, SECOND, in_seconds};
use limber_core::error::find_name;
use limber_core::math::Vec3;
use limber_core::{Frame, REVISION, Rig};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Stands for the root's position and orientation, where a joint could be named.
const ROOT: &str = "root";

/// The most that each value may differ, in radians or metres. Zero asks for the same bits, in the
/// joint's velocity too. An effort counts as the error for which the joint's motor would give it.
#[derive(Debug, Clone)]
pub struct Tolerances {
    pub general: f64,
    pub named: Vec<(String, f64)>,
}

pub struct Expectation {
    path: PathBuf,
    rig: Arc<Rig>,
    /// The tolerance of each joint, and then of the root.
    tolerances: Vec<f64>,
    commands: Messages,
    odometry: Messages,
    /// `None` if the golden bag does not hold them.
    events: Option<Events>,
    /// The log time that the golden bag has, or would have, for the next tick.
    log_time: i64,
    period: i64,
    /// The golden bag holds one tick in this many, and the last.
    stride: u64,
    /// It is cut short, so it may end on a tick that it does not describe in full.
    is_cut: bool,
    /// The revision of the controller that made it, if that is known and not this one.
    other_controller: Option<u32>,
    ticks: u64,
    /// The first stamps of this run and of the golden one.
    zeros: Option<(i64, i64)>,
    /// Why the two cannot be compared any further.
    mismatch: Option<String>,
    /// Of the differences, in words.
    first: Option<String>,
    worst: Option<String>,
    worst_size: f64,
}

impl Tolerances {
    fn by_joint(&self, rig: &Rig) -> Result<Vec<f64>, String> {
        let amounts = self.named.iter().map(|(_, amount)| amount).chain([&self.general]);
        if let Some(amount) = amounts.into_iter().find(|amount| !(0.0..).contains(*amount)) {
            return Err(format!("--tolerance is {amount}; it must not be negative"));
        }
        let names = rig.joints.iter().map(|joint| joint.name.as_str()).chain([ROOT]);
        let mut tolerances = vec![self.general; rig.joints.len() + 1];
        for (name, amount) in &self.named {
            let index = find_name("joint", name, names.clone());
            tolerances[index.map_err(|fault| format!("--tolerance: {}", fault.message))?] = *amount;
        }
        Ok(tolerances)
    }
}

impl Expectation {
    pub fn new(
        path: &Path,
        bag: &Bag,
        (rig, period): (Arc<Rig>, i64),
        tolerances: &Tolerances,
    ) -> Outcome<Self> {
        let mut commands = golden::read::<JointState>(bag, topics::JOINT_COMMANDS);
        let Some(log_time) = commands.next_time()? else {
            let problem = "has no /joint_commands to compare with; make one with --renew or --out";
            return Err(format!("{}: {problem}", path.display()).into());
        };
        let thinning = Thinning::of(path, bag)?;
        let has_status = bag.topics.iter().any(|topic| topic.name[1..] == *topics::STATUS);
        let has_events = thinning.map_or(has_status, |thinning| thinning.has_events);
        let other_rate = thinning.filter(|thinning| thinning.period != period).map(|thinning| {
            format!("it was made at {} Hz; check --rate", SECOND as f64 / thinning.period as f64)
        });
        // The first revision did not say so.
        let is_ours =
            || origin::is_golden(bag) || origin::is_recording(bag) || origin::is_as_written(path);
        let controller =
            bag.topics.iter().find_map(|topic| topic.controller).or_else(|| is_ours().then_some(1));
        Ok(Self {
            other_controller: controller.filter(|&revision| revision != REVISION),
            path: path.to_owned(),
            tolerances: tolerances.by_joint(&rig)?,
            events: has_events.then(|| Events::new(bag, Outputs::new(rig.clone()), log_time)),
            log_time,
            period,
            rig,
            commands,
            odometry: golden::read::<Odometry>(bag, topics::ODOMETRY),
            stride: thinning.map_or(1, |thinning| thinning.stride.get()),
            is_cut: !bag.warnings.is_empty(),
            ticks: 0,
            zeros: None,
            mismatch: other_rate,
            first: None,
            worst: None,
            worst_size: 0.0,
        })
    }

    pub fn observe(&mut self, frame: &Frame) -> Outcome<()> {
        self.ticks += 1;
        if self.stride == 1 {
            // A recording may have gaps.
            self.log_time = self.commands.next_time()?.unwrap_or(self.log_time);
        }
        if let Some(events) = self.events.as_mut().filter(|_| self.mismatch.is_none()) {
            events.observe(frame, self.log_time)?;
        }
        self.log_time += self.period;
        if self.was_due() { self.compare(frame) } else { Ok(()) }
    }

    fn was_due(&self) -> bool {
        self.ticks.saturating_sub(1).is_multiple_of(self.stride)
    }

    fn compare(&mut self, frame: &Frame) -> Outcome<()> {
        if self.mismatch.is_some() {
            return Ok(());
        }
        let golden = self.commands.next()?;
        let golden = golden.map(|message| self.decode::<JointState>(&message.data)).transpose()?;
        let golden_stamp = golden.as_ref().map_or(0, |golden| golden.header.stamp.nanos());
        let (zero, golden_zero) = *self.zeros.get_or_insert((frame.stamp, golden_stamp));
        let (ours, theirs) = (frame.stamp - zero, golden_stamp - golden_zero);
        let seconds = in_seconds(ours);
        self.mismatch = match golden {
            Some(golden) if ours == theirs => self.compare_joints(seconds, frame, &golden),
            Some(_) if self.stride == 1 => Some(format!(
                "it has a tick at {} s where this run has one at {seconds} s; check --rate",
                in_seconds(theirs)
            )),
            Some(_) if theirs > ours => Some("it goes on after this run has ended".to_owned()),
            _ => Some(format!("it ends before {seconds:.3} s, and this run goes on")),
        };
        if let Some(message) = self.odometry.next()?.filter(|_| self.mismatch.is_none()) {
            let Odometry { pose, .. } = self.decode(&message.data)?;
            let root_to_odom = published_root(frame);
            let shift = root_to_odom.translation.vector - Vec3::from(pose.position);
            let turn = angle_between(root_to_odom.rotation.into(), pose.orientation);
            let tolerance = self.tolerances[self.rig.joints.len()];
            self.check(seconds, "the root's position", shift.norm(), tolerance);
            self.check(seconds, "the root's orientation", turn, tolerance);
        }
        Ok(())
    }

    /// Returns why they cannot be compared, if they cannot.
    fn compare_joints(
        &mut self,
        seconds: f64,
        frame: &Frame,
        golden: &JointState,
    ) -> Option<String> {
        let rig = self.rig.clone();
        for (id, joint) in rig.joints.iter().enumerate() {
            // It is nearly always in its place.
            let mut places = [id].into_iter().chain(0..golden.name.len());
            let index = places.find(|&place| golden.name.get(place) == Some(&joint.name));
            let Some(index) = index.filter(|&index| index < golden.position.len()) else {
                return Some(format!("it has no joint `{}`", joint.name));
            };
            let (size, tolerance) =
                (frame.positions[id] - golden.position[index], self.tolerances[id]);
            self.check(seconds, &joint.name, size.abs(), tolerance);
            let exact = golden.velocity.get(index).filter(|_| tolerance == 0.0 && size == 0.0);
            if let Some(velocity) = exact.filter(|&&velocity| velocity != frame.velocities[id]) {
                let what = format!("the velocity of {}", joint.name);
                self.check(seconds, &what, (velocity - frame.velocities[id]).abs(), 0.0);
            }
            let effort = golden.effort.get(index).filter(|&&effort| effort != frame.efforts[id]);
            if let Some((effort, motor)) = effort.zip(rig.motors.get(id)) {
                let what = format!("the effort of {} over its stiffness", joint.name);
                let size = (effort - frame.efforts[id]).abs() / motor.stiffness;
                self.check(seconds, &what, size, tolerance);
            }
        }
        let mut names = golden.name.iter().filter(|_| golden.name.len() > rig.joints.len());
        let extra = names.find(|name| rig.joint_named(name).is_none())?;
        Some(format!("it has a joint `{extra}`, and this robot does not"))
    }

    fn check(&mut self, seconds: f64, what: &str, size: f64, tolerance: f64) {
        let size = if size.is_nan() { f64::INFINITY } else { size };
        if size > tolerance.max(self.worst_size) {
            let difference = format!("{what} at {seconds:.3} s, by {size:.3e}");
            self.first.get_or_insert_with(|| difference.clone());
            (self.worst, self.worst_size) = (Some(difference), size);
        }
    }

    fn decode<M: serde::de::DeserializeOwned>(&self, cdr: &[u8]) -> Result<M, String> {
        let path = self.path.display();
        wire::decode(cdr).map_err(|error| format!("{path}: a message cannot be decoded: {error}"))
    }

    /// Whether the runs agree, and the words for it. With `is_whole`, this run must be as long.
    pub fn verdict(mut self, last: &Frame, is_whole: bool) -> Outcome<(bool, String)> {
        if !self.was_due() {
            self.compare(last)?;
        }
        if self.is_cut {
            self.commands.next()?;
        }
        if is_whole && self.mismatch.is_none() && self.commands.next_time()?.is_some() {
            self.mismatch = Some("it goes on after this run has ended".to_owned());
        }
        let differences = [("first", self.first), ("worst", self.worst)].into_iter();
        let lines = differences.filter_map(|(label, it)| Some(format!("  {label:<10} {}\n", it?)));
        let unchecked = match self.events {
            Some(_) => "",
            None => "; it holds no cues or stops, which a golden bag from --renew would",
        };
        let events = self.events.map(Events::differences).transpose()?.into_iter().flatten();
        let reasons = events.chain(self.mismatch).chain(self.commands.warnings);
        let lines: String = lines.chain(reasons.map(|reason| format!("  {reason}\n"))).collect();
        let (path, widest) = (self.path.display(), self.tolerances.into_iter().fold(0.0, f64::max));
        let cause = self.other_controller.map_or(String::new(), |revision| {
            format!(
                "  The controller changed: revision {revision} made that bag, and this is {REVISION}. The \
                 changelog says what moves differently. If this run looks right (--out, then `limber \
                 view`), keep it with --expect GOLDEN --renew.\n"
            )
        });
        Ok(match lines.is_empty() {
            true if widest == 0.0 => (true, format!("Matches {path} bit for bit{unchecked}\n")),
            true => (true, format!("Matches {path} within {widest:e}{unchecked}\n")),
            false => (false, format!("Differs from {path}:\n{lines}{cause}")),
        })
    }
}

/// From the chord between the two, so that equal rotations give exactly zero.
fn angle_between(a: Quaternion, b: Quaternion) -> f64 {
    let [a, b] = [a, b].map(|q| nalgebra::Vector4::new(q.x, q.y, q.z, q.w));
    4.0 * ((a - b).norm().min((a + b).norm()) / 2.0).asin()
}
