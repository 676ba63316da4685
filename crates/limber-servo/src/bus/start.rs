//! The soft start, which is the only way into motion.

use super::{Bus, Phase};
use crate::driver::{Driver, Outcome, Trouble};
use crate::follower::Follower;
use crate::hub::Orders;
use crate::watch::{Watch, overheating};
use std::time::Instant;

/// A shaft that is further outside its range, in radians, could come in by the wrong way round.
const FURTHEST_OUTSIDE: f64 = std::f64::consts::FRAC_PI_2;

impl Bus {
    /// Over several cycles: checks the servos, measures where they are, and powers them there.
    pub(super) fn start(&mut self, driver: &mut dyn Driver, orders: &Orders) -> Outcome {
        let is_unused = self.report.soft_starts == 0 && orders.ending.is_some();
        if Instant::now() < self.retry_at || is_unused || !orders.may_start {
            return Ok(());
        }
        let patience = self.timing.patience();
        if let Some(at) = self.watches.iter().position(|watch| !watch.is_heard(patience)) {
            if self.retry_at.elapsed() > 2 * patience {
                self.wait_for(self.loss(at).unwrap_or_default());
            }
        } else if matches!(self.phase, Phase::Waiting) {
            self.holds.fill(None);
            let setup = driver.check()?;
            self.plan.check_limits(&setup).map_err(Trouble::Unfit)?;
            self.timing = self.plan.timing(setup.delay).map_err(Trouble::Unfit)?;
            self.watches.fill_with(Watch::default);
            (self.phase, self.retry_at) = (Phase::Measuring, Instant::now());
        } else if self.watches.iter().all(|watch| self.is_fit(watch)) {
            self.engage(driver)?;
        }
        Ok(())
    }

    fn is_fit(&self, watch: &Watch) -> bool {
        let is_well = |reading| overheating(&self.plan, reading).is_none();
        watch.is_steady() && watch.reading().is_some_and(|r| r.alarm.is_none() && is_well(r))
    }

    fn engage(&mut self, driver: &mut dyn Driver) -> Outcome {
        let (mut followers, mut goals) = (Vec::new(), Vec::new());
        for (at, servo) in self.plan.servos.iter().enumerate() {
            // Without feedback or a pulse, it is where it was left, or else where it was parked.
            let position =
                self.watches[at].position().or(self.report.goals[at]).unwrap_or(servo.park);
            let (outside, units) = ((position - servo.clamp(position)).abs(), self.plan.units());
            if outside > FURTHEST_OUTSIDE * units.per_radian {
                let ([low, high], units) = (servo.range, units.name);
                return Err(Trouble::Unfit(format!(
                    "`{}` is at {position:.0} {units}, far outside its range of {low:.0} to \
                     {high:.0}; bring it into the range, or calibrate it again",
                    servo.name
                )));
            }
            followers.push(Follower::new(position));
            goals.push(followers[at].goal(servo, self.plan.limits_speed()));
        }
        for gang in &mut self.plan.gangs {
            gang.start(&self.plan.servos, &followers).ok_or_else(|| {
                Trouble::Unfit(format!(
                    "{} are at positions that no pose of their joints gives; put those upright by \
                     hand, or check each `zero` and `direction`, and the rig file's `actuators`",
                    gang.names(&self.plan.servos)
                ))
            })?;
        }
        driver.prepare(&goals)?;
        // On a noisy line that may have taken long.
        if self.hub.orders.lock().stop.is_some() {
            return Ok(());
        }
        self.report.goals = goals.iter().map(|goal| Some(goal.position)).collect();
        driver.engage(&goals, self.timing.watchdog())?;
        for (at, reading) in self.watches.iter_mut().filter_map(|watch| watch.latest.as_mut()) {
            (*at, reading.engaged) = (Instant::now(), true);
        }
        tracing::info!("{}: easing in", self.plan.name());
        self.report.soft_starts += 1;
        (self.phase, self.report.problem) = (Phase::Moving(followers), None);
        Ok(())
    }
}
