//! The servos of one mechanism. Each by itself would take its own time to a goal, through poses that
//! the joints cannot take; so they are led along a line in the joints' space, at one pace.

use super::follower::Follower;
use super::servo::Servo;
use limber_core::Rig;
use limber_core::rig::JointId;
use limber_core::rig::mechanism::{Bound, Coordinates, Mechanism};

/// Seconds over which the actuators' velocities are carried through to the joints.
const MOMENT: f64 = 1e-5;

/// Every pose here has one position for each of the rig's joints, and only the mechanism's count.
#[derive(Debug, Clone)]
pub struct Gang {
    pub mechanism: Mechanism,
    /// For each actuator, its place among the bus's servos.
    pub places: Vec<usize>,
    /// Where the goals put it.
    pose: Vec<f64>,
    measured: Vec<f64>,
    /// Once it is on its way there.
    parked: Option<Vec<f64>>,
    /// Closes the distance to the command, which is in seconds at the easing speed.
    pace: Follower,
    /// The last way to the command, and a sign that turns over whenever the command passes by.
    heading: (Coordinates, f64),
}

impl Gang {
    /// `None` unless these servos include all of the mechanism's.
    pub fn new(rig: &Rig, mechanism: &Mechanism, servos: &[Servo]) -> Option<Self> {
        let place = |joint| servos.iter().position(|servo| servo.joint == joint);
        Some(Self {
            places: mechanism.actuators.iter().map(|it| place(it.joint)).collect::<Option<_>>()?,
            mechanism: mechanism.clone(),
            pose: rig.rest.clone(),
            measured: rig.rest.clone(),
            parked: None,
            pace: Follower::new(0.0),
            heading: (Coordinates::zeros(), 1.0),
        })
    }

    pub fn names(&self, servos: &[Servo]) -> String {
        let names = self.places.iter().map(|&at| format!("`{}`", servos[at].name));
        names.collect::<Vec<_>>().join(", ")
    }

    /// The pose with the servo in each place at these units. `None` if one is not known, or if the
    /// loops cannot close there.
    pub fn pose_at(
        &self,
        servos: &[Servo],
        units: impl Fn(usize) -> Option<f64>,
    ) -> Option<Vec<f64>> {
        let mut pose = self.measured.clone();
        for &at in &self.places {
            pose[servos[at].joint] = servos[at].to_joint(units(at)?);
        }
        self.mechanism.measure(&mut pose).then_some(pose)
    }

    /// The position and velocity of each joint that has no servo of its own, from the servos' units
    /// and units a second.
    pub fn hear(
        &mut self,
        servos: &[Servo],
        heard: &[Option<(f64, f64)>],
    ) -> Option<impl Iterator<Item = (JointId, f64, f64)>> {
        self.measured = self.pose_at(servos, |at| Some(heard[at]?.0))?;
        let next = self.pose_at(servos, |at| heard[at].map(|(now, rate)| now + rate * MOMENT))?;
        let Self { mechanism, measured, .. } = &*self;
        let is_led = |id: &&JointId| mechanism.actuators.iter().all(|it| it.joint != **id);
        let state = move |&id: &JointId| (id, measured[id], (next[id] - measured[id]) / MOMENT);
        Some(mechanism.joints.iter().filter(is_led).map(state))
    }

    /// Begins a soft start where the followers are, if that is a pose.
    pub fn start(&mut self, servos: &[Servo], followers: &[Follower]) -> Option<()> {
        self.pose = self.pose_at(servos, |at| Some(followers[at].position))?;
        (self.pace, self.parked) = (Follower::new(0.0), None);
        Some(())
    }

    /// As [`Follower::follow`], to the pose nearest to the command's joints that it reaches.
    pub fn follow(
        &mut self,
        servos: &[Servo],
        all: &mut [Follower],
        command: &[f64],
        seconds: f64,
    ) {
        let mut to = command.to_vec();
        let is_sound = to.len() == self.pose.len() && to.iter().all(|it| it.is_finite());
        if !(is_sound && self.mechanism.confine(&mut to)) {
            return self.places.iter().for_each(|&at| all[at].stand());
        }
        self.mechanism.drive(&mut to);
        let end = |at: usize| servos[at].clamp(servos[at].to_units(to[servos[at].joint]));
        self.lead(servos, all, (&to, &end), Follower::follow, seconds);
    }

    /// As [`Follower::ease`], to each servo's `park`.
    pub fn park(&mut self, servos: &[Servo], all: &mut [Follower], seconds: f64) {
        let to = self.parked.take().unwrap_or_else(|| {
            // Its speed was along another line.
            self.pace.stand();
            self.pose_at(servos, |at| Some(servos[at].park)).unwrap_or(self.pose.clone())
        });
        self.lead(servos, all, (&to, &|at| servos[at].park), Follower::ease, seconds);
        self.parked = Some(to);
    }

    /// One cycle on the way to a pose, in which the servo in each place is at its `end`.
    fn lead(
        &mut self,
        servos: &[Servo],
        followers: &mut [Follower],
        (to, end): (&[f64], &dyn Fn(usize) -> f64),
        close: fn(&mut Follower, &Servo, f64, f64),
        seconds: f64,
    ) {
        let Self { mechanism, places, pose, pace, heading: (last_way, sign), .. } = self;
        let rows = |pose: &[f64]| {
            mechanism.rows(pose).into_iter().filter(|row| matches!(row.bound, Bound::Actuator(_)))
        };
        let way = mechanism.coordinates(to) - mechanism.coordinates(pose);
        // Rounding and play leave each servo a little off its pose, now and at the end.
        let (mut offsets, mut distance, mut least_time) = (Vec::new(), 0.0_f64, 0.0_f64);
        for ((&at, here), there) in places.iter().zip(rows(pose)).zip(rows(to)) {
            let (servo, position) = (&servos[at], followers[at].position);
            let now = position - servo.to_units(here.value);
            let last = end(at) - servo.to_units(there.value);
            let travel = (servo.scale * here.gradient.dot(&way) + last - now).abs();
            distance = distance.max(travel / servo.ease_speed);
            least_time = least_time.max(travel / servo.speed);
            offsets.push([now, last]);
        }

        *sign *= if std::mem::replace(last_way, way).dot(&way) < 0.0 { -1.0 } else { 1.0 };
        let speed = places.iter().map(|&at| servos[at].speed / servos[at].ease_speed);
        let (range, speed) = ([f64::MIN, f64::MAX], speed.fold(1.0, f64::max));
        pace.position = *sign * distance;
        close(pace, &Servo { range, speed, ease_speed: 1.0, ..servos[0].clone() }, 0.0, seconds);
        // The share of the way that is left after this cycle. With no distance, `max` drops the NaN.
        let left =
            (*sign * pace.position / distance).max(1.0 - seconds / least_time).clamp(0.0, 1.0);

        let was_inside = mechanism.reaches(pose);
        mechanism.store(&(mechanism.coordinates(to) - way * left), pose);
        // The poses that it reaches need not hold the line between two of them.
        if was_inside && left > 0.0 {
            mechanism.confine(pose);
        }
        for ((&at, row), [now, last]) in places.iter().zip(rows(pose)).zip(offsets) {
            let on_the_way = servos[at].to_units(row.value) + last + (now - last) * left;
            let goal = if left > 0.0 { on_the_way } else { end(at) };
            followers[at].keep_pace(&servos[at], goal, pace, seconds);
        }
    }
}
