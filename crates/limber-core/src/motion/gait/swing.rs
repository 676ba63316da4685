//! The path of a foot from one foothold to the next.
//!
//! The foot rises, travels and descends on three overlapping curves. Travel waits until the foot is
//! above whatever lies next, and ends before it comes down, so it neither scuffs nor slips.

use super::cadence::Timing;
use super::foothold::{Foothold, Stance, direction, left_of};
use super::geometry::LegGeometry;
use super::ground::Ground;
use crate::math::{Vec2, lerp};
use crate::terrain::{Band, Patch};

/// In this share of the travel's time, at either end, the foot moves by a tenth of a millimetre.
const CREEP: f64 = 0.02;
/// See `eased`. A skim rises and descends in less time, next to a straight knee, so it is smoothed more.
const WINDOW: f64 = 0.08;
const SKIM_WINDOW: f64 = 0.3;
/// The stretches of equal time that the travel is cut into.
const STRETCHES: usize = 24;
/// The strips across the path whose tops are traced.
const STRIPS: usize = PIECES * STRIPS_IN_PIECE;
/// The whole path of a run may be longer than one query covers.
const PIECES: usize = 4;
const STRIPS_IN_PIECE: usize = 10;

#[derive(Debug, Clone, Copy)]
pub struct Swing {
    pub from: Foothold,
    pub to: Foothold,
    pub lift: f64,
    pub land: f64,
    /// When travel starts and ends.
    travel: (f64, f64),
    /// How long the rise and the descent take.
    rise: f64,
    descent: f64,
    /// What they are `smoothed` over.
    window: f64,
    apex: f64,
    /// How far the middle of the path is moved sideways, to pass the other foot.
    detour: Vec2,
}

pub struct SwingRequest {
    pub side: usize,
    pub from: Foothold,
    pub to: Foothold,
    pub stance: Foothold,
    pub lift: f64,
    pub timing: Timing,
    /// The foot is already in the air at `from`.
    pub airborne: bool,
    /// Given for a swing that skims level ground.
    pub skim: Option<Arch>,
}

/// The height of a swing on the level, and the shares of its time that it takes to rise and to descend.
#[derive(Debug, Clone, Copy)]
pub struct Arch {
    pub height: f64,
    pub rise: f64,
    pub descent: f64,
}

/// A cubic ease from 0 to 1, averaged over a short window so that its acceleration has no steps. It is
/// not quintic: a foot must get off the ground promptly, and the peak speed is lower.
fn eased(t: f64) -> f64 {
    smoothed(t, WINDOW)
}

fn smoothed(t: f64, window: f64) -> f64 {
    let integral = |t: f64| if t < 1.0 { t.max(0.0).powi(3) * (1.0 - 0.5 * t) } else { t - 0.5 };
    let end = t.clamp(0.0, 1.0) * (1.0 + window);
    (integral(end) - integral(end - window)) / window
}

/// About the inverse of `smoothed`.
fn time_to_raise(share: f64, window: f64) -> f64 {
    if share <= 0.0 {
        return 0.0;
    }
    let cubic = 0.5 - ((1.0 - 2.0 * share.min(1.0)).asin() / 3.0).sin();
    (cubic + 0.5 * window) / (1.0 + window)
}

fn share_at(stretch: usize) -> f64 {
    stretch as f64 / STRETCHES as f64
}

impl Swing {
    pub fn plan(ground: &Ground, request: &SwingRequest) -> Self {
        let SwingRequest { side, from, to, stance, lift, timing, airborne, skim } = *request;
        let geometry = ground.geometry;
        let detour = detour(geometry, side, &from, &to, &stance);
        let clearance = clearance(ground, skim.map_or(timing.run, |_| 1.0));
        let mut needs = floors(ground, &from, &to, detour).map(|floor| floor + clearance);
        needs[0] = needs[0].max(from.point.z + if airborne { 0.0 } else { clearance });
        needs[STRETCHES - 1] = needs[STRETCHES - 1].max(to.point.z + clearance);

        let height = geometry.foot_lift * (1.0 + timing.run);
        let arch = skim.unwrap_or(Arch { height, rise: 0.36, descent: 0.31 });
        let window = skim.map_or(WINDOW, |_| SKIM_WINDOW);
        let level_lift = arch.height.max(1.7 * clearance);
        let apex = needs.iter().copied().fold(f64::MIN, f64::max) + level_lift - clearance;
        let nominal = timing.swing();
        let time_for = |height: f64, share: f64| {
            (share * nominal * (height / level_lift).sqrt())
                .min(0.6 * nominal + height / geometry.scale)
        };
        let (up, down) = (apex - from.point.z, apex - to.point.z);
        let (rise, descent) = (time_for(up, arch.rise), time_for(down, arch.descent));

        let shortest = 0.62 * nominal;
        let (mut wait, mut tail) = (0.0f64, 0.0f64);
        for (stretch, need) in needs.into_iter().enumerate() {
            wait = wait.max(
                rise * time_to_raise((need - from.point.z) / up, window)
                    - shortest * share_at(stretch).max(CREEP),
            );
            tail = tail.max(
                descent * time_to_raise((need - to.point.z) / down, window)
                    - shortest * (1.0 - share_at(stretch + 1)).max(CREEP),
            );
        }
        let land = lift + nominal.max(wait + shortest + tail).max(rise + descent);
        Self {
            from,
            to,
            lift,
            land,
            travel: (lift + wait, land - tail),
            rise,
            descent,
            window,
            apex,
            detour,
        }
    }

    pub fn at(&self, time: f64) -> Foothold {
        if time >= self.land {
            return self.to;
        }
        let share = eased((time - self.travel.0) / (self.travel.1 - self.travel.0));
        let mut place = self.place(share);
        place.point.z = self.height(time);
        place
    }

    /// The same swing, to a foothold that is only a little higher, lower or more tilted.
    pub fn landing_on(self, to: Foothold) -> Self {
        Self { to, ..self }
    }

    /// The time at which that share of the swing is over.
    pub fn time_at(&self, share: f64) -> f64 {
        lerp(self.lift, self.land, share)
    }

    /// The time at which that share of the travel's time is over.
    pub fn travelling_at(&self, share: f64) -> f64 {
        lerp(self.travel.0, self.travel.1, share)
    }

    /// The angle at which the toe should hang as the foot rises behind the body to clear something.
    pub fn tuck(&self, scale: f64) -> f64 {
        let forwards = (self.to.point - self.from.point).xy().dot(&direction(self.from.yaw));
        let high = (self.apex - self.from.point.z) / scale - 0.1;
        0.7 * (high / 0.12).clamp(0.0, 1.0) * (forwards / (0.2 * scale)).clamp(0.0, 1.0)
    }

    /// How high it goes above the lower of its ends.
    pub fn lift_height(&self) -> f64 {
        self.apex - self.from.point.z.min(self.to.point.z)
    }

    /// When the heel is at its highest.
    pub fn leaves_at(&self) -> f64 {
        self.time_at(0.25).max(self.travelling_at(0.15))
    }

    /// Whether what is left of the path after `now` is still above the terrain.
    pub fn clears(&self, ground: &Ground, now: f64) -> bool {
        let time_at = |stretch: usize| self.travelling_at(share_at(stretch));
        floors(ground, &self.from, &self.to, self.detour).into_iter().enumerate().all(
            |(stretch, floor)| {
                let (enters, leaves) = (time_at(stretch), time_at(stretch + 1));
                enters < now
                    || self.height(enters).min(self.height(leaves))
                        > floor - 0.005 * ground.geometry.scale
            },
        )
    }

    /// Whether the foot, as it turns and bows, would meet something that is too tall to swing over.
    pub fn strikes(&self, ground: &Ground) -> bool {
        let (geometry, tilt) = (ground.geometry, self.from.slope.norm().max(self.to.slope.norm()));
        let low = self.apex + tilt * geometry.sole_half_size.norm();
        let band = Band { low, high: low + geometry.ankle_height };
        (1..STRETCHES / 2).map(|stretch| share_at(2 * stretch)).any(|share| {
            ground.terrain.highest(&self.place(share).patch(geometry, 0.0), band).is_some()
        })
    }

    /// That share of the way along the path, at no particular height.
    fn place(&self, share: f64) -> Foothold {
        let mut place = self.from.lerp(&self.to, share);
        place.point += (self.detour * bulge(share)).push(0.0);
        place
    }

    fn height(&self, time: f64) -> f64 {
        let risen = lerp(
            self.from.point.z,
            self.apex,
            smoothed((time - self.lift) / self.rise, self.window),
        );
        risen
            - (self.apex - self.to.point.z)
                * (1.0 - smoothed((self.land - time) / self.descent, self.window))
    }
}

/// The least height above the ground while travelling. Seen ground is known less well than assumed
/// ground; a run or an upright walk, which `skims` only level ground, has no time for more than the least.
fn clearance(ground: &Ground, skims: f64) -> f64 {
    let scale = ground.geometry.scale;
    let least = (0.01 * scale).max(0.007f64.min(0.03 * scale));
    if ground.terrain.revision() == 0 {
        least
    } else {
        lerp((0.032 * scale).max(1.3 * least), 1.3 * least, skims)
    }
}

/// For each stretch of a straight swing: the shares of the way at which it begins and ends, and its floor.
pub fn profile(ground: &Ground, from: &Foothold, to: &Foothold) -> [([f64; 2], f64); STRETCHES] {
    let floors = floors(ground, from, to, Vec2::zeros());
    std::array::from_fn(|at| ([at, at + 1].map(|end| eased(share_at(end))), floors[at]))
}

fn bulge(share: f64) -> f64 {
    4.0 * share * (1.0 - share)
}

fn detour(
    geometry: &LegGeometry,
    side: usize,
    from: &Foothold,
    to: &Foothold,
    stance: &Foothold,
) -> Vec2 {
    // A foot that passes well above the other is beside its shin, which leans.
    // On a side slope the upper foot's ankle hangs out over the lower foot's path.
    let outwards = Stance::of(side, &from.lerp(to, 0.5), stance).outwards;
    let lean = 0.2 * (from.point.z.max(to.point.z) - stance.point.z).max(0.0)
        + geometry.ankle_height * (-stance.slope.dot(&outwards)).max(0.0);
    let crowding = |share: f64| Stance::of(side, &from.lerp(to, share), stance).crowding(geometry);
    let needed =
        (2..=STRETCHES - 2).map(share_at).map(|share| crowding(share) / bulge(share) + lean);
    outwards * needed.fold(0.0, f64::max).min(0.2 * geometry.scale)
}

/// For each stretch of the travel, the height of the sole's centre at which some part of the sole, toe
/// and heel included, could touch the terrain.
fn floors(ground: &Ground, from: &Foothold, to: &Foothold, detour: Vec2) -> [f64; STRETCHES] {
    let mut floors = [f64::MIN; STRETCHES];
    if ground.terrain.revision() == 0 {
        return floors;
    }
    let geometry = ground.geometry;
    let path = (to.point - from.point).xy();
    let along = path.try_normalize(1e-6).unwrap_or_else(|| direction(from.yaw));
    let across = left_of(along);
    let extent = |axis: Vec2| {
        let of_yaw = |share: f64| {
            let forward = direction(lerp(from.yaw, to.yaw, share));
            Vec2::new(forward.dot(&axis), left_of(forward).dot(&axis))
                .abs()
                .dot(&geometry.sole_half_size)
        };
        of_yaw(0.0).max(of_yaw(0.5)).max(of_yaw(1.0)) + 0.012 * geometry.scale
    };
    let (sole_half_length, lead) = (extent(along), detour.dot(&along));
    let half_length = sole_half_length + lead.abs();
    let half_width = extent(across) + 0.5 * detour.dot(&across).abs();
    let (length, yaw) = (path.norm(), along.y.atan2(along.x));
    let strip = (length + 2.0 * half_length) / STRIPS as f64;
    let shares: [f64; STRETCHES + 1] = std::array::from_fn(|stretch| eased(share_at(stretch)));
    let (lower, higher) = (from.point.z.min(to.point.z), from.point.z.max(to.point.z));
    let band =
        Band { low: lower - geometry.sole_half_size.x, high: higher + 1.2 * geometry.max_rise };

    let middle = 0.5 * detour.dot(&across);
    let tops: [[[f64; 2]; STRIPS_IN_PIECE]; PIECES] = std::array::from_fn(|piece| {
        let half_size = Vec2::new(0.5 * strip * STRIPS_IN_PIECE as f64, half_width);
        let distance = (2 * piece + 1) as f64 * half_size.x - half_length;
        let center = from.point.xy() + along * distance + across * middle;
        ground.terrain.highest_by_strip(&Patch { center, yaw, half_size }, band)
    });

    // Any padding past the landing toe could meet the next stair, and lift the whole swing over it.
    let distance_at = |share: f64| share * length + bulge(share) * lead;
    for (ends, floor) in shares.windows(2).zip(&mut floors) {
        let (enters, leaves) = (distance_at(ends[0]), distance_at(ends[1]));
        let (distance, spread) = (0.5 * (enters + leaves), 0.5 * (strip + (leaves - enters).abs()));
        let slope = from.slope.lerp(&to.slope, 0.5 * (ends[0] + ends[1]));
        let (pitch, roll) = (slope.dot(&along), slope.dot(&across));
        let dip = pitch.abs() * spread + roll.abs() * 0.5 * half_width;
        for (index, lanes) in tops.as_flattened().iter().enumerate() {
            let offset = (index as f64 + 0.5) * strip - half_length - distance;
            if offset.abs() >= sole_half_length + spread {
                continue;
            }
            // What is taller stands beside the path; the search keeps the body from walking into it.
            for (top, lane) in lanes.iter().zip([-0.5, 0.5]).filter(|(top, _)| **top <= band.high) {
                let sole = pitch * offset + roll * (lane * half_width + middle) - dip;
                *floor = floor.max(top - sole);
            }
        }
    }
    floors
}
