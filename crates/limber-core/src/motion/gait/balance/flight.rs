//! A foot in the air: over what lies in its way, to a place and a time that may change, until it is due
//! or is felt to touch down. One that is due and finds no ground is pressed down by the load that it is given.

use super::estimator::gain;
use super::sole::Sole;
use crate::math::{Vec2, Vec3, ease, lerp};
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::swing::profile;

/// In m/s²: the peak accelerations of an unhurried swing, up or down and along. A hurried one may take these.
const LIFTING: f64 = 11.0;
const TRAVELLING: f64 = 14.0;
const HURRIED_LIFTING: f64 = 34.0;
const HURRIED_TRAVELLING: f64 = 49.0;
/// On the level, where a step must keep its time for the walk to keep its speed.
const STRIDING: f64 = 28.0;
/// The peak acceleration of a quintic that goes one metre in one second.
const PEAK: f64 = 5.77;
/// Metres at scale 1: what is left above anything that stands higher than a foot's own ground by `NOISE`.
const CLEARANCE: f64 = 0.029;
const NOISE: f64 = 0.015;
/// The share of its time that a swing over a riser may be cut to.
const STEEP_HASTE: f64 = 0.78;
/// Metres at scale 1 of the ends of its way that are not searched for what it must clear.
const TRIM: f64 = 0.04;
/// The shares of a swing that a foot only rises for, and only descends for.
const LEAST_WAIT: f64 = 0.03;
const LEAST_TAIL: f64 = 0.08;
/// In m/s at scale 1: the speed at which a foot meets the ground. Any faster, stiff legs would bounce.
const LANDING_SPEED: f64 = 0.067;
/// Seconds at scale 1: the least time for any change of course.
const LEAST_TIME: f64 = 0.05;
/// And for a whole swing.
const SHORTEST: f64 = 0.19;
/// The share of its velocity that a foot keeps on average, as it comes to rest.
const CARRIED: f64 = 0.4;
/// Metres at scale 1 by which a foot that has touched down falls short of half its commanded descent.
const STALL: f64 = 0.0021;
/// It must fall shorter by this share of its height above the ground that it expects.
const DOUBT: f64 = 0.24;
/// Seconds at scale 1 by which a foot may follow its command.
const LAG: f64 = 0.02;
/// It is only believed while that descent is faster than this, in m/s at scale 1.
const DESCENDING: f64 = 0.12;

#[derive(Debug, Clone, Copy)]
pub struct Flight {
    pub landing: Foothold,
    /// Seconds since it lifted, and until it is to land.
    pub elapsed: f64,
    pub time_left: f64,
    /// What it would take in all, if nothing hurried it.
    pub duration: f64,
    /// From 0 to 1.
    progress: f64,
    /// The progress at which the rise ends, the descent starts, and the travel starts and ends.
    risen: f64,
    descends: f64,
    travel: [f64; 2],
    apex: f64,
    /// It has something to clear, and may hardly be hurried.
    pub is_steep: bool,
    scale: f64,
    /// The rate of rise that should by now be measured, and how far the foot has fallen short of it.
    expected: f64,
    stall: f64,
}

/// The share of its time in which a quintic goes that share of its way.
fn time_to_go(share: f64) -> f64 {
    (1..=12).fold(0.0, |time, halving| {
        let later = time + 0.5f64.powi(halving);
        if ease(later) < share { later } else { time }
    })
}

impl Flight {
    /// It takes at least `least` seconds.
    pub fn plan(ground: &Ground, from: &Foothold, to: Foothold, least: f64) -> Self {
        let (scale, start, end) = (ground.geometry.scale, from.point.z, to.point.z);
        // A riser just beyond the toe as it lands, or behind the heel as it lifts, is not in the way.
        let way = (to.point - from.point).xy();
        let trim = (way * 0.4).cap_magnitude(TRIM * scale).push(0.0);
        let trimmed = |it: &Foothold, by: f64| Foothold { point: it.point + trim * by, ..*it };
        let [climbs, descends] = [end - start, start - end].map(|rise| rise > 0.05 * scale);
        let mut profile = profile(
            ground,
            &trimmed(from, f64::from(!climbs)),
            &trimmed(&to, -f64::from(!descends)),
        );
        // Nor is there room for anything between two footprints that nearly touch.
        if !climbs && !descends && way.norm() < 2.0 * ground.geometry.sole_half_size.x {
            profile
                .iter_mut()
                .for_each(|(_, floor)| *floor = floor.min(start.max(end) + 0.04 * scale));
        }
        let top =
            profile.iter().map(|(_, floor)| floor - NOISE * scale).fold(start.max(end), f64::max);
        let apex = top + ground.geometry.foot_lift;
        let time_for = |way: f64, acceleration: f64| (PEAK * way / acceleration).sqrt();
        let [rise, descent] = [start, end].map(|low| time_for(apex - low, LIFTING));
        let pace = if climbs || descends { TRAVELLING } else { STRIDING };
        let travel = time_for(way.norm(), pace).max(0.8 * least);
        // How long it takes to get from `low` to above a floor.
        let time_to_clear = |floor: f64, low: f64, time: f64| {
            let excess = floor - low - NOISE * scale;
            time * time_to_go(
                (excess + (NOISE + CLEARANCE) * scale).min(3.0 * excess) / (apex - low),
            )
        };
        let (mut wait, mut tail) = (LEAST_WAIT * least, LEAST_TAIL * least);
        for ([enters, leaves], floor) in
            profile.into_iter().filter(|(_, floor)| *floor > start.min(end) + NOISE * scale)
        {
            wait = wait.max(time_to_clear(floor, start, rise) - travel * time_to_go(enters));
            tail = tail.max(time_to_clear(floor, end, descent) - travel * time_to_go(1.0 - leaves));
        }
        let is_steep = ground.terrain.revision() != 0 && top - start.min(end) > 0.05 * scale;
        let duration = least.max(wait + travel + tail).max(if is_steep {
            rise + descent
        } else {
            0.85 * (rise + descent)
        });
        let vertical = duration.max(rise + descent);
        Self {
            landing: to,
            elapsed: 0.0,
            time_left: duration,
            duration,
            progress: 0.0,
            risen: rise / vertical,
            descends: 1.0 - descent / vertical,
            travel: [wait / duration, 1.0 - tail / duration],
            apex,
            is_steep,
            scale,
            expected: 0.0,
            stall: 0.0,
        }
    }

    /// About how it will go from `from`, for people to see.
    pub fn path<const POINTS: usize>(&self, from: &Foothold) -> [Vec3; POINTS] {
        std::array::from_fn(|index| {
            let (progress, [sets_off, arrives]) = (index as f64 / (POINTS - 1) as f64, self.travel);
            let place = from
                .point
                .lerp(&self.landing.point, ease((progress - sets_off) / (arrives - sets_off)));
            let descent = (self.apex - self.landing.point.z)
                * ease((progress - self.descends) / (1.0 - self.descends));
            place.xy().push(lerp(from.point.z, self.apex, ease(progress / self.risen)) - descent)
        })
    }

    /// Whether it is too late to change anything.
    pub fn is_committed(&self) -> bool {
        self.time_left < 1.3 * LEAST_TIME * self.scale.sqrt()
    }

    /// The least time in which it could still land.
    pub fn soonest(&self, sole: &Sole, now: f64) -> f64 {
        if self.is_steep {
            return (STEEP_HASTE * self.duration - self.elapsed)
                .max(STEEP_HASTE * (1.0 - self.progress) * self.duration)
                .min(self.time_left);
        }
        let [height, rate, _] = sole.height.state(now);
        let above = height - self.landing.point.z + rate * rate.abs() / HURRIED_LIFTING;
        let falling =
            (PEAK * above.max(0.0) / HURRIED_LIFTING).sqrt() + rate.max(0.0) / HURRIED_LIFTING;
        falling
            .max(SHORTEST * self.scale.sqrt() - self.elapsed)
            .max(LEAST_TIME * self.scale.sqrt())
            .min(self.time_left)
    }

    /// The middle and the radius of where it could land in `time`.
    pub fn range(&self, sole: &Sole, now: f64, time: f64) -> (Vec2, f64) {
        let [[x, vx, _], [y, vy, _]] = sole.place.map(|axis| axis.state(now));
        let travel =
            time * ((self.travel[1] - self.progress) / (1.0 - self.progress)).clamp(0.0, 1.0);
        let middle = Vec2::new(x, y) + Vec2::new(vx, vy) * CARRIED * travel;
        let planned = (self.landing.point.xy() - middle).norm() * f64::from(time >= self.time_left);
        (middle, (HURRIED_TRAVELLING * travel * travel / PEAK).max(planned))
    }

    /// Sends the sole on its way for another tick. A foot that `feels` the ground meets it moving.
    pub fn steer(&mut self, sole: &mut Sole, now: f64, feels: bool, period: f64) {
        let (beat, least) = (self.scale.sqrt(), LEAST_TIME * self.scale.sqrt());
        let until = |progress: f64| {
            self.time_left * (progress - self.progress) / (1.0 - self.progress).max(1e-9)
        };
        if self.progress >= self.travel[0] && until(self.travel[1]) > 0.5 * least {
            sole.send(now, until(self.travel[1]), &self.landing);
        }
        let (ground, height) = (self.landing.point.z, &mut sole.height);
        if self.progress >= self.descends {
            if self.time_left > 0.5 * least {
                height.go(
                    now,
                    now + self.time_left,
                    ground,
                    -LANDING_SPEED * beat * f64::from(feels),
                );
            }
        } else if until(self.risen) > 0.5 * least {
            // A hurried foot does not rise so far.
            let hurry = ((self.elapsed + self.time_left) / self.duration).min(1.0);
            let apex =
                if self.is_steep { self.apex } else { ground + (self.apex - ground) * hurry };
            height.go(now, now + until(self.risen), apex, 0.0);
        }
        self.progress += (1.0 - self.progress) * (period / self.time_left.max(period));
        (self.elapsed, self.time_left) = (self.elapsed + period, self.time_left - period);
    }

    /// Whether it is down, given the rate at which it is commanded to rise, and its height and rate if
    /// those are measured.
    pub fn touches(&mut self, commanded: f64, measured: Option<[f64; 2]>, period: f64) -> bool {
        let beat = self.scale.sqrt();
        let Some([height, rate]) = measured else { return self.time_left <= 0.0 };
        self.expected += (commanded - self.expected) * gain(period, LAG * beat);
        let expected = self.expected.max(commanded);
        let is_descending = self.progress > self.descends && expected < -DESCENDING * beat;
        self.stall =
            (self.stall + (rate - 0.5 * expected) * period).max(0.0) * f64::from(is_descending);
        let doubt = DOUBT * (height - self.landing.point.z).max(0.0);
        self.stall > STALL * self.scale + doubt || self.time_left <= 0.0
    }
}
