//! One bus's thread. A cycle takes in the answers, decides, writes the goals and asks again.

mod start;
mod stop;

use super::driver::{Driver, Goal, Outcome, Trouble};
use super::follower::Follower;
use super::hub::{Ending, Hub, Measurement, Orders, Report, State};
use super::plan::{Plan, Timing};
use super::watch::Watch;
use itertools::izip;
use limber_core::rig::settings::Torque;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Between attempts on a port or a servo that failed.
const RETRY: Duration = Duration::from_millis(250);
/// For the servos to reach their last goals, before the bus is left.
const SETTLING: Duration = Duration::from_millis(300);
/// How long parking waits for a lost servo.
const PARKING_PATIENCE: Duration = Duration::from_secs(2);

pub type Connect = Arc<dyn Fn(&Plan) -> Result<Box<dyn Driver>, String> + Send + Sync>;

/// The only way into `Moving` is the soft start, from `Measuring`.
enum Phase {
    /// Until every servo is heard, the others are held.
    Waiting,
    /// Every servo's settings are good. No goals go out until their positions are sure.
    Measuring,
    Moving(Vec<Follower>),
    Stopped,
}

pub struct Bus {
    plan: Plan,
    timing: Timing,
    hub: Arc<Hub>,
    /// Which of the hub's reports is this bus's.
    slot: usize,
    connect: Connect,
    driver: Option<Box<dyn Driver>>,
    phase: Phase,
    watches: Vec<Watch>,
    /// While stopped or waiting, one for each servo that is still powered.
    holds: Vec<Option<stop::Hold>>,
    report: Report,
    /// Each is logged once, since a weak supply comes and goes with every move.
    warnings: BTreeSet<String>,
    /// When the last cycle's goals and question went out.
    sent_at: Instant,
    retry_at: Instant,
    /// Set once nothing is left to do but wait.
    leave_at: Option<Instant>,
    has_put_off_leaving: bool,
}

impl Bus {
    /// Opens the port and checks the servos, without powering any.
    pub fn open(plan: Plan, connect: Connect, hub: Arc<Hub>, slot: usize) -> Result<Self, String> {
        let mut driver = connect(&plan)?;
        let setup = driver.check().map_err(|trouble| trouble.to_string())?;
        plan.check_limits(&setup)?;
        let (timing, count) = (plan.timing(setup.delay)?, plan.servos.len());
        let rate = 1.0 / timing.period.as_secs_f64();
        let (name, protocol) = (plan.name(), plan.bus.protocol.name());
        tracing::info!("{name}: {count} {protocol} servos at {rate:.0} Hz");
        Ok(Self {
            watches: plan.servos.iter().map(|_| Watch::default()).collect(),
            report: Report { rate, goals: vec![None; count], ..Report::default() },
            holds: vec![None; count],
            warnings: BTreeSet::new(),
            driver: Some(driver),
            phase: Phase::Measuring,
            sent_at: Instant::now(),
            retry_at: Instant::now(),
            leave_at: None,
            has_put_off_leaving: false,
            plan,
            timing,
            hub,
            slot,
            connect,
        })
    }

    /// Until the hub orders an ending, and that is carried out.
    pub fn run(mut self) {
        let mut deadline = Instant::now();
        self.retry_at = deadline;
        while self.leave_at.is_none_or(|at| self.sent_at < at) {
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
            self.cycle();
            // After a late cycle the next must still not talk over its answers.
            deadline = (deadline + self.timing.period).max(self.sent_at + self.timing.busy);
        }
        std::thread::sleep(self.timing.period);
        self.leave();
    }

    fn cycle(&mut self) {
        if let Some(mut driver) = self.driver.take().or_else(|| self.reconnect()) {
            match self.exchange(&mut *driver) {
                Ok(()) => self.driver = Some(driver),
                Err(trouble) => {
                    self.wait_for(trouble.to_string());
                    self.holds.fill(None);
                    self.retry_at = Instant::now() + RETRY;
                    self.driver = (!matches!(trouble, Trouble::Port(_))).then_some(driver);
                }
            }
        }
        self.sent_at = Instant::now();
        let orders = self.hub.orders.lock().clone();
        self.publish(&orders);
        self.plan_ending(&orders);
    }

    fn reconnect(&mut self) -> Option<Box<dyn Driver>> {
        if Instant::now() < self.retry_at {
            return None;
        }
        let driver = (self.connect)(&self.plan).map_err(|why| self.wait_for(why)).ok();
        self.retry_at = Instant::now() + if driver.is_some() { Duration::ZERO } else { RETRY };
        driver
    }

    fn exchange(&mut self, driver: &mut dyn Driver) -> Outcome {
        self.listen(driver)?;
        self.supervise();
        // Read last, so that as little as possible lies between a stop and the wire.
        let orders = self.hub.orders.lock().clone();
        // A late cycle does not make up for lost time, and an early one takes a shorter step.
        let seconds = self.sent_at.elapsed().min(self.timing.period).as_secs_f64().max(1e-6);
        match (&self.phase, orders.stop.is_some()) {
            (_, true) => self.hold(driver, seconds)?,
            (Phase::Stopped, false) => self.resume(driver)?,
            (Phase::Moving(_), false) => self.advance(driver, &orders, seconds)?,
            (Phase::Waiting | Phase::Measuring, false) => {
                self.keep_holds(driver, seconds)?;
                match self.start(driver, &orders) {
                    Err(Trouble::Unfit(why)) => {
                        self.hub.stop(&format!("{}: {why}", self.plan.name()));
                    }
                    other => other?,
                }
            }
        }
        Ok(driver.request()?)
    }

    fn listen(&mut self, driver: &mut dyn Driver) -> Outcome {
        let mut readings = vec![None; self.watches.len()];
        driver.collect(&mut readings)?;
        let (mut joints, mut positions, mut velocities) = (Vec::new(), Vec::new(), Vec::new());
        let mut heard = vec![None; readings.len()];
        let servos = &self.plan.servos;
        for (servo, watch, reading, heard) in izip!(servos, &mut self.watches, readings, &mut heard)
        {
            if !reading.is_some_and(|reading| watch.hear(reading, self.sent_at, &self.plan)) {
                self.report.missed_answers += u64::from(matches!(self.phase, Phase::Moving(_)));
            } else if let Some(position) = watch.position() {
                let feedback = watch.reading().and_then(|reading| reading.feedback);
                joints.push(servo.joint);
                positions.push(servo.to_joint(position));
                velocities.extend(feedback.map(|feedback| feedback.velocity / servo.scale));
                *heard = Some((position, feedback.map_or(0.0, |feedback| feedback.velocity)));
            }
        }
        let led = self.plan.gangs.iter_mut().filter_map(|gang| gang.hear(servos, &heard));
        for (joint, position, velocity) in led.flatten() {
            joints.push(joint);
            positions.push(position);
            velocities.extend(self.plan.bus.protocol.has_feedback().then_some(velocity));
        }
        if !joints.is_empty() {
            let heard = Measurement { asked_at: self.sent_at, joints, positions, velocities };
            self.hub.measurements.0.try_send(heard).ok();
        }
        Ok(())
    }

    fn supervise(&mut self) {
        let period = self.timing.period.as_secs_f64();
        for (at, (servo, watch)) in self.plan.servos.iter().zip(&mut self.watches).enumerate() {
            let goal = match &self.phase {
                // The reading was taken before the servo could act on the last goal.
                Phase::Moving(followers) => Some(followers[at].earlier(period)),
                // An alarm that a resume has just cleared may still be on its way here.
                Phase::Waiting | Phase::Measuring if watch.is_steady() => None,
                _ => continue,
            };
            if let Some(why) = watch.fault(&self.plan, servo, goal) {
                self.hub.stop(&why);
            }
        }
    }

    /// Why this servo cannot be given a goal, if it cannot.
    fn loss(&self, at: usize) -> Option<String> {
        if !self.watches[at].is_heard(self.timing.patience()) {
            return Some(self.describe(at, "does not answer; check its cable and its power"));
        }
        let what = "has restarted or let go; check that the supply can carry every servo";
        (!self.watches[at].reading()?.engaged).then(|| self.describe(at, what))
    }

    fn describe(&self, at: usize, what: &str) -> String {
        format!("`{}` (id {}) {what}", self.plan.servos[at].name, self.plan.servos[at].id)
    }

    fn wait_for(&mut self, problem: String) {
        // A servo that is lost while it settles is waited for, once, as long as on its way there.
        if self.is_parked() && self.leave_at.is_some() && !self.has_put_off_leaving {
            (self.leave_at, self.has_put_off_leaving) = (None, true);
        }
        if self.report.problem.as_ref() != Some(&problem) {
            tracing::warn!("{}: {problem}. This bus holds meanwhile", self.plan.name());
            self.report.problem = Some(problem);
        }
        if !matches!(self.phase, Phase::Stopped) {
            self.phase = Phase::Waiting;
        }
    }

    fn advance(&mut self, driver: &mut dyn Driver, orders: &Orders, seconds: f64) -> Outcome {
        if let Some(loss) = (0..self.watches.len()).find_map(|at| self.loss(at)) {
            self.halt_all();
            self.wait_for(loss);
            return self.keep_holds(driver, seconds);
        }
        let Phase::Moving(followers) = &mut self.phase else { return Ok(()) };
        let Plan { servos, gangs, .. } = &mut self.plan;
        for gang in gangs {
            match orders.ending {
                Some(Ending::Park) => gang.park(servos, followers, seconds),
                Some(Ending::Stay) => gang.follow(servos, followers, &[], seconds),
                None => gang.follow(servos, followers, &orders.positions, seconds),
            }
        }
        let mut goals = Vec::new();
        for (at, (servo, follower)) in self.plan.servos.iter().zip(followers).enumerate() {
            let command = orders.positions.get(servo.joint).filter(|command| command.is_finite());
            match (orders.ending, command) {
                _ if self.plan.gangs.iter().any(|gang| gang.places.contains(&at)) => {}
                (Some(Ending::Park), _) => follower.ease(servo, servo.park, seconds),
                (None, Some(&command)) => follower.follow(servo, servo.to_units(command), seconds),
                _ => follower.ease(servo, follower.position, seconds),
            }
            goals.push(Some(follower.goal(servo, self.plan.limits_speed())));
        }
        self.write(driver, &goals)
    }

    fn write(&mut self, driver: &mut dyn Driver, goals: &[Option<Goal>]) -> Outcome {
        driver.write(goals)?;
        for (last, goal) in self.report.goals.iter_mut().zip(goals) {
            *last = goal.map(|goal| goal.position).or(*last);
        }
        Ok(())
    }

    fn publish(&mut self, orders: &Orders) {
        self.report.state = match &self.phase {
            Phase::Stopped => State::Stopped,
            Phase::Waiting | Phase::Measuring if orders.stop.is_some() => State::Stopped,
            Phase::Waiting | Phase::Measuring => State::Waiting,
            Phase::Moving(_) if orders.ending == Some(Ending::Park) => State::Parking,
            Phase::Moving(followers) if followers.iter().any(Follower::is_easing) => State::Easing,
            Phase::Moving(_) => State::Following,
        };
        let patience = self.timing.patience();
        let heard = |watch: &Watch| watch.reading().filter(|_| watch.is_heard(patience)).cloned();
        self.report.readings = self.watches.iter().map(heard).collect();
        self.report.warning = None;
        for (at, reading) in self.report.readings.iter().enumerate() {
            let Some(warning) = reading.as_ref().and_then(|r| r.warning.as_ref()) else { continue };
            let warning = self.describe(at, &format!("reports {warning}, and carries on"));
            if self.warnings.insert(warning.clone()) {
                tracing::warn!("{}: {warning}", self.plan.name());
            }
            self.report.warning.get_or_insert(warning);
        }
        self.hub.reports[self.slot].lock().clone_from(&self.report);
    }

    fn is_parked(&self) -> bool {
        let Phase::Moving(followers) = &self.phase else { return false };
        self.plan.servos.iter().zip(followers).all(|(servo, at)| at.position == servo.park)
    }

    fn plan_ending(&mut self, orders: &Orders) {
        let Some(ending) = orders.ending else { return };
        let parks = ending == Ending::Park && orders.stop.is_none() && self.report.soft_starts > 0;
        let wait = match self.phase {
            Phase::Moving(_) if parks && !self.is_parked() => None,
            Phase::Waiting | Phase::Measuring if parks => Some(PARKING_PATIENCE),
            _ => Some(SETTLING),
        };
        self.leave_at = wait.map(|wait| self.leave_at.unwrap_or(self.sent_at + wait));
    }

    fn leave(mut self) {
        let name = self.plan.name();
        let has_parked = self.report.state == State::Parking && self.is_parked();
        if has_parked {
            tracing::info!("{name}: parked");
        } else if self.hub.orders.lock().ending == Some(Ending::Park) {
            tracing::warn!("{name}: not parked; its servos are left where they are");
        }
        let lets_go = has_parked && self.plan.bus.when_parked == Torque::Limp;
        if let Some(driver) = &mut self.driver {
            let released = if lets_go { driver.release() } else { Ok(()) };
            if let Err(error) = released.and_then(|()| driver.leave()) {
                tracing::warn!("{name}: {}", Trouble::Port(error));
            }
        }
    }
}
