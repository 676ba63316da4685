//! The paths of the pelvis and the feet in a whole-body clip.

use super::clip::{Key, secant, set_slopes, smooth, value_at};
use crate::error::{Error, within};
use crate::math::{Vec2, Vec3, yaw_rotation};
use crate::rig::settings::Keyframe;
use crate::rig::{LEFT, RIGHT};

/// x, y, z, roll, pitch and yaw. A foot's z is its lift, and the pelvis's counts from its standing height.
/// The yaw is not wrapped.
pub type Spot = nalgebra::Vector6<f64>;
pub const LIFT: usize = 2;
pub const ROLL: usize = 3;
pub const PITCH: usize = 4;
pub const YAW: usize = 5;

/// The left foot, the right foot and the pelvis.
pub type Placement = [Spot; 3];
pub const PELVIS: usize = 2;
const KEYS: [&str; 3] = ["left_foot", "right_foot", "pelvis"];

/// Metres or radians. A clip that ends this near its first pose, wherever that has got to, runs on.
const SEAM: f64 = 2e-4;
/// Metres and radians: how far the feet may start from where the robot stands, which one step each must cover.
const START: [f64; 2] = [0.25, 0.8];
/// Seconds. Keys that are closer are samples of a motion, which need not start or end at rest.
const SAMPLED: f64 = 0.1;
/// In metres: beyond any leg.
const REACH: f64 = 2.0;

/// What the legs let the pelvis do, with some to spare: in m/s and rad/s at scale 1, and in m/s².
const MOST_HASTE: Haste = Haste { speed: 3.6, turn_rate: 5.5, acceleration: 28.0 };
/// In m/s²: how the pelvis and a foot get under way, in a clip that starts or ends on the move.
const GATHERING: [f64; 3] = [30.0, 30.0, 12.0];

/// How fast a pelvis moves.
#[derive(Debug, Clone, Copy, Default)]
pub struct Haste {
    speed: f64,
    turn_rate: f64,
    acceleration: f64,
}

impl Haste {
    /// Over two moves in a row, each with the seconds that it takes.
    pub fn of(moves: [(Spot, f64); 2]) -> Self {
        let [before, after] = moves.map(|(way, time)| way / time);
        let most = before.abs().sup(&after.abs());
        Self {
            speed: most.xyz().norm(),
            turn_rate: most.fixed_rows::<3>(ROLL).max(),
            acceleration: (after - before).xyz().norm() * 2.0 / (moves[0].1 + moves[1].1),
        }
    }

    /// How many times too fast that is.
    pub fn strain(&self, scale: f64) -> f64 {
        (self.speed / (MOST_HASTE.speed * scale.sqrt()))
            .max(self.turn_rate * scale.sqrt() / MOST_HASTE.turn_rate)
            .max((self.acceleration / MOST_HASTE.acceleration).sqrt())
    }
}

/// A shift over the ground, after a turn about z.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Planar {
    pub shift: Vec2,
    pub yaw: f64,
}

impl Planar {
    /// That which takes one spot to the other.
    pub fn between(from: &Spot, to: &Spot) -> Self {
        let turn = Self { shift: Vec2::zeros(), yaw: to[YAW] - from[YAW] };
        Self { shift: to.xy() - turn.apply(from).xy(), ..turn }
    }

    pub fn apply(&self, spot: &Spot) -> Spot {
        let point = yaw_rotation(self.yaw) * spot.xyz() + self.shift.push(0.0);
        Spot::new(point.x, point.y, spot.z, spot[ROLL], spot[PITCH], spot[YAW] + self.yaw)
    }

    fn repeated(&self, count: f64) -> Self {
        let half = 0.5 * self.yaw;
        let chord = if half.sin().abs() > 1e-9 { (count * half).sin() / half.sin() } else { count };
        let shift = yaw_rotation((count - 1.0) * half) * Vec3::new(self.shift.x, self.shift.y, 0.0);
        Self { shift: shift.xy() * chord, yaw: count * self.yaw }
    }
}

/// Midway between the feet.
pub fn middle(placement: &Placement) -> Spot {
    placement[LEFT].lerp(&placement[RIGHT], 0.5)
}

pub fn is_in_reach(spot: &Spot, placement: &Placement) -> bool {
    (spot - middle(placement)).xyz().norm() <= REACH
}

/// A foot's way through the air.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Flight {
    /// On the clip's clock.
    pub lands_at: f64,
    pub landing: Spot,
    /// From 0 to 1.
    pub progress: f64,
}

/// What the legs say to a [`Take`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer {
    pub serial: u64,
    /// The share of its speed that they keep up with; `None` if they do not follow it.
    pub pace: Option<f64>,
}

/// What a clip asks of the legs on one tick, in its own frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Take {
    /// Changes whenever the placement does not follow on from the last tick's.
    pub serial: u64,
    pub placement: Placement,
    /// Where the clip has taken the spot on which the robot stood before it.
    pub home: Spot,
    pub flights: [Option<Flight>; 2],
    /// Its player is paused. The legs keep such a pose, and do not step into one.
    pub is_frozen: bool,
    /// A player is moving the body over the ground, and that takes the legs.
    pub is_outranked: bool,
}

#[derive(Debug)]
pub struct Choreography {
    curves: [[Vec<Key>; 6]; 3],
    /// For each foot, when it lifts and when it lands.
    flights: [Vec<[f64; 2]>; 2],
    pub duration: f64,
    /// How far one loop goes, if it ends in the pose in which it began.
    pub lap: Option<Planar>,
    /// The most at any key.
    pub haste: Haste,
}

impl Choreography {
    /// `None` if no key places the feet. An error comes after the index of its key.
    pub fn read(keys: &[Keyframe]) -> Result<Option<Self>, (usize, Error)> {
        let mut curves: [[Vec<Key>; 6]; 3] = Default::default();
        for (index, key) in keys.iter().enumerate() {
            let Some(placement) = placement_of(key).map_err(|error| (index, error))? else {
                continue;
            };
            let start = middle(&placement);
            if curves[0][0].is_empty()
                && (start.xy().norm() > START[0] || start[YAW].abs() > START[1])
            {
                let [metres, radians] = START;
                let why = format!(
                    "a clip starts where the robot stands; put the middle of the feet within {metres} m and {radians} rad of zero"
                );
                return Err((index, why.into()));
            }
            for (curve, &value) in curves.iter_mut().flatten().zip(placement.iter().flatten()) {
                curve.push(Key { time: key.time, value, slope: 0.0 });
            }
        }
        let Some(duration) = keys.last().map(|key| key.time).filter(|_| !curves[0][0].is_empty())
        else {
            return Ok(None);
        };
        let flights = [LEFT, RIGHT].map(|side| flights(&curves[side][LIFT], duration));
        let mut haste = Haste::default();
        let (pelvis, times) = (&curves[PELVIS], &curves[PELVIS][0]);
        let move_to = |key: usize| {
            let way =
                Spot::from_fn(|axis, _| pelvis[axis][key].value - pelvis[axis][key - 1].value);
            (way, times[key].time - times[key - 1].time)
        };
        for key in 1..times.len() {
            let own = Haste::of([(key - 1).max(1), key].map(move_to));
            haste.speed = haste.speed.max(own.speed);
            haste.turn_rate = haste.turn_rate.max(own.turn_rate);
            haste.acceleration = haste.acceleration.max(own.acceleration);
        }
        let mut own = Self { curves, flights, duration, lap: None, haste };
        let [first, last] = [0.0, duration].map(|time| own.at(time));
        let lap = Planar::between(&first[LEFT], &last[LEFT]);
        let meets = |(from, to): (&Spot, &Spot)| (lap.apply(from) - to).amax() < SEAM;
        own.lap = (duration > 0.0 && first.iter().zip(&last).all(meets)).then_some(lap);
        for keys in own.curves.iter_mut().flatten().filter(|keys| keys.len() > 1) {
            set_slopes(keys);
            let last = keys.len() - 1;
            let ends = [(&keys[0], &keys[1]), (&keys[last - 1], &keys[last])]
                .map(|(a, b)| if b.time - a.time < SAMPLED { secant(a, b) } else { 0.0 });
            let is_straight = own.lap.is_some_and(|lap| lap.yaw.abs() < SAMPLED);
            [keys[0].slope, keys[last].slope] =
                if is_straight { [smooth(ends[0], ends[1]); 2] } else { ends };
        }
        for (flights, foot) in own.flights.iter_mut().zip(first) {
            if let (Some(_), [opening, .., closing]) = (own.lap, &mut flights[..])
                && foot[LIFT] > 0.0
            {
                (opening[0], closing[1]) = (closing[0] - duration, opening[1] + duration);
            }
        }
        Ok(Some(own))
    }

    /// The whole laps before `time`, and the time into the next.
    fn split(&self, time: f64) -> (f64, f64) {
        let laps = self.lap.map_or(0.0, |_| (time / self.duration).floor());
        (laps, time - laps * self.duration)
    }

    /// Past its end it holds its last pose, or goes on for more laps.
    pub fn at(&self, time: f64) -> Placement {
        let (laps, time) = self.split(time);
        let gone = self.lap.unwrap_or_default().repeated(laps);
        let spot = |curves: &[Vec<Key>; 6]| Spot::from_fn(|axis, _| value_at(&curves[axis], time));
        self.curves.each_ref().map(|curves| gone.apply(&spot(curves)))
    }

    /// The seconds that it takes to get up to its speed at `time`, or to stop from it.
    pub fn run_up(&self, time: f64) -> f64 {
        const SOON: f64 = 0.02;
        let [before, after] = [(time - SOON).max(0.0), time + SOON].map(|time| self.at(time));
        let run_up = |part: usize| (after[part] - before[part]).xyz().norm() / GATHERING[part];
        (0..3).map(run_up).fold(0.0, f64::max) / (SOON + time.min(SOON))
    }

    pub fn take(&self, serial: u64, time: f64) -> Take {
        let (placement, (laps, into)) = (self.at(time), self.split(time));
        let flights = [LEFT, RIGHT].map(|side| {
            let all = &self.flights[side];
            let [lift, land] = *all.get(all.partition_point(|flight| flight[1] < into))?;
            let lands_at = land + laps * self.duration;
            (placement[side][LIFT] > 0.0).then(|| Flight {
                lands_at,
                landing: self.at(lands_at)[side],
                progress: ((into - lift) / (land - lift).max(1e-9)).clamp(0.0, 1.0),
            })
        });
        let gone = Planar::between(&middle(&self.at(0.0)), &middle(&placement));
        let home = gone.apply(&Spot::zeros());
        Take { serial, placement, home, flights, is_frozen: false, is_outranked: false }
    }
}

fn placement_of(key: &Keyframe) -> Result<Option<Placement>, Error> {
    let placement = match [key.left_foot, key.right_foot, key.pelvis] {
        [None, None, None] => return Ok(None),
        [Some(left), Some(right), Some(pelvis)] => [left, right, pelvis].map(Spot::from),
        _ => return Err("a key has all of `pelvis`, `left_foot` and `right_foot`, or none".into()),
    };
    for (part, (spot, name)) in placement.iter().zip(KEYS).enumerate() {
        let lowest = if part == PELVIS { -10.0 } else { 0.0 };
        let ranges = [-1e5..=1e5, -1e5..=1e5, lowest..=10.0, -1.0..=1.0, -1.0..=1.0, -1e5..=1e5];
        for (value, range) in spot.iter().zip(ranges) {
            within(name, *value, range)?;
        }
        if !is_in_reach(spot, &placement) {
            let why = format!("`{name}` is over {REACH} m from the middle of the feet; use metres");
            return Err(why.into());
        }
    }
    Ok(Some(placement))
}

fn flights(lifts: &[Key], duration: f64) -> Vec<[f64; 2]> {
    let (mut flights, mut lifted) = (Vec::new(), None);
    for (index, key) in lifts.iter().enumerate() {
        if key.value > 0.0 {
            lifted.get_or_insert(index.checked_sub(1).map_or(0.0, |before| lifts[before].time));
        } else {
            flights.extend(lifted.take().map(|lift| [lift, key.time]));
        }
    }
    flights.extend(lifted.map(|lift| [lift, duration]));
    flights
}
