//! One foot through stance and swing: heel, flat and toe phases, and changes of plan with no jump.

use super::foothold::{Foothold, direction, left_of};
use super::geometry::LegGeometry;
use super::spline::QuinticSpline;
use super::swing::Swing;
use crate::ik::legs::{EDGE_ROLL, FootGoal, HEEL_RISE, Pivot, TOE_RISE};

/// How readily a foot pivots on its toe or heel rather than have the pelvis give way.
pub const PITCH_COMPLIANCE: f64 = 2.5;
/// A foot with no roll joint takes whatever roll its leg gives it.
pub const FREE_ROLL: f64 = 100.0;
/// How far a leg leans to lay its sole on a side slope, beyond what the ankle can roll.
const LEG_LEAN: f64 = 0.1;
/// Shares of a swing that ends in a heel strike: the heel is down by the first, and the toe rises from the
/// second to the third.
const LEVEL: f64 = 0.71;
const TOE_RISES: f64 = 0.55;
const TOE_FALLS: f64 = 0.875;

#[derive(Debug, Clone, Copy)]
enum Phase {
    Planted,
    /// The first part of a swing, while the heel is still rising.
    Leaving(Swing),
    /// The rest of it, while the foot levels and reaches with its heel.
    Reaching(Swing),
}

/// The heel starts to rise at `start`, and would reach `angle` at `peak`, early in the swing.
#[derive(Debug, Clone, Copy)]
pub struct HeelOff {
    pub start: f64,
    pub peak: f64,
    pub angle: f64,
    /// On the way: a time, and the angle and its rate then.
    pub through: Option<[f64; 3]>,
}

/// Which edge of the sole may touch first, and how long the rest then takes to come down.
#[derive(Debug, Clone, Copy)]
pub enum Landing {
    /// With the toe raised by `angle`.
    Heel { angle: f64, time: f64 },
    /// The same, but the toe is at `angle` a moment earlier, and already coming down as the heel lands.
    Strike { angle: f64, time: f64 },
    /// With the heel raised by `angle`, or as high as the leg needs.
    Toe { angle: f64, time: f64 },
}

#[derive(Debug, Clone, Copy, Default)]
struct Hinge {
    angle: QuinticSpline,
    /// From 0, held at `angle`, to 1.
    compliance: QuinticSpline,
    /// The moves of `angle` that are yet to start, in order.
    queued: [Option<Move>; 2],
}

/// From `start` on, to come to rest at `angle` by `end`.
#[derive(Debug, Clone, Copy)]
struct Move {
    start: f64,
    end: f64,
    angle: f64,
}

impl Hinge {
    /// In place of any moves that were queued.
    fn turn(&mut self, now: f64, end: f64, angle: f64) {
        self.queued = [None; 2];
        self.angle.stop_at(now, end, angle);
    }

    fn advance(&mut self, now: f64) {
        for queued in &mut self.queued {
            if let Some(Move { start, end, angle }) = queued.take_if(|next| now >= next.start) {
                self.angle.stop_at(start, end, angle);
            }
        }
    }

    fn close(&mut self, now: f64, flat: f64, held: f64) {
        self.turn(now, flat, 0.0);
        self.compliance.stop_at(now, held, 0.0);
    }

    fn at(&self, time: f64) -> Pivot {
        Pivot {
            angle: self.angle.at(time),
            compliance: PITCH_COMPLIANCE * self.compliance.at(time),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Foot {
    /// Where it stands, or is going.
    pub foothold: Foothold,

    /// The ground there has been seen.
    pub on_seen_ground: bool,
    phase: Phase,
    /// What is left of the difference that the last change of plan made.
    carry_over: [QuinticSpline; 6],
    heel_off: Option<HeelOff>,
    heel_rise: Hinge,
    toe_rise: Hinge,
    landing: Landing,
}

impl Foot {
    pub fn new(foothold: Foothold) -> Self {
        Self {
            foothold,

            on_seen_ground: false,
            phase: Phase::Planted,
            carry_over: Default::default(),
            heel_off: None,
            heel_rise: Hinge::default(),
            toe_rise: Hinge::default(),
            landing: Landing::Toe { angle: 0.0, time: 0.0 },
        }
    }

    pub fn swing(&self) -> Option<&Swing> {
        match &self.phase {
            Phase::Planted => None,
            Phase::Leaving(swing) | Phase::Reaching(swing) => Some(swing),
        }
    }

    pub fn in_contact(&self, now: f64) -> bool {
        self.swing().is_none_or(|swing| now < swing.lift)
    }

    pub fn plan_heel_off(&mut self, heel_off: HeelOff) {
        self.heel_off = Some(heel_off);
    }

    /// The heel rises to at least the angle `tuck`.
    pub fn lift(&mut self, now: f64, swing: Swing, tuck: f64, landing: Landing) {
        self.heel_off = None;
        self.heel_rise.advance(now);
        if tuck > self.heel_rise.angle.at(swing.leaves_at()) {
            self.heel_rise.turn(now, swing.leaves_at(), tuck);
        }
        self.heel_rise.compliance.stop_at(now, swing.time_at(0.25), 1.0);
        self.landing = landing;
        (self.foothold, self.phase) = (swing.to, Phase::Leaving(swing));
    }

    /// Puts the heel down again: the step that it rose for is not coming.
    pub fn stay(&mut self, now: f64, end: f64) {
        self.heel_off = None;
        if self.swing().is_none() {
            self.heel_rise.close(now, end, end);
        }
    }

    /// Follows `swing` from now on, or with `None` stands on `foothold`. The difference from the old
    /// plan, in place and in velocity, has faded by `end`.
    pub fn change_plan(&mut self, now: f64, end: f64, foothold: Foothold, swing: Option<Swing>) {
        const SOON: f64 = 1e-6;
        let before = [now, now + SOON].map(|time| self.flat(time).to_array());
        self.carry_over = Default::default();
        self.foothold = foothold;
        self.phase = match (swing, self.phase) {
            (None, _) => Phase::Planted,
            (Some(swing), Phase::Reaching(_)) => Phase::Reaching(swing),
            (Some(swing), _) => Phase::Leaving(swing),
        };
        let after = [now, now + SOON].map(|time| self.flat(time).to_array());
        for (axis, spline) in self.carry_over.iter_mut().enumerate() {
            let [here, soon] = [0, 1].map(|when| before[when][axis] - after[when][axis]);
            *spline = QuinticSpline::moving(now, here, (soon - here) / SOON);
            spline.go(now, end, 0.0, 0.0);
        }
    }

    pub fn advance(&mut self, now: f64) {
        if let Phase::Leaving(swing) = self.phase
            && let start = swing.leaves_at()
            && now >= start
        {
            let (level, angle) = match self.landing {
                Landing::Toe { angle, .. } => (swing.land, angle),
                Landing::Strike { .. } => (swing.time_at(LEVEL), 0.0),
                _ => (swing.time_at(0.7).max(swing.travelling_at(0.7)), 0.0),
            };
            self.heel_rise.turn(start, level, angle);
            if !matches!(self.landing, Landing::Toe { .. }) {
                self.heel_rise.compliance.stop_at(start, swing.time_at(0.97), 0.0);
            }
            if let Landing::Heel { angle, .. } = self.landing {
                self.toe_rise.angle.stop_at(start, swing.land, angle);
                self.toe_rise.compliance.stop_at(start, swing.time_at(0.8), 1.0);
            }
            if let Landing::Strike { angle, time } = self.landing {
                let [rises, falls] = [TOE_RISES, TOE_FALLS].map(|share| swing.time_at(share));
                self.toe_rise.queued = [
                    Some(Move { start: rises.max(start), end: falls, angle }),
                    Some(Move { start: falls, end: swing.land + time, angle: 0.0 }),
                ];
                self.toe_rise.compliance.stop_at(start, swing.time_at(0.8), 1.0);
            }
            self.phase = Phase::Reaching(swing);
        }
        self.toe_rise.advance(now);
        if let Phase::Reaching(swing) = self.phase
            && now >= swing.land
        {
            let land = swing.land;
            match self.landing {
                Landing::Heel { time, .. } => {
                    self.toe_rise.close(land, land + time, land + 1.3 * time)
                }
                Landing::Strike { time, .. } => {
                    self.toe_rise.compliance.stop_at(land, land + 1.3 * time, 0.0)
                }
                Landing::Toe { time, .. } => {
                    self.heel_rise.close(land, land + time, land + 1.3 * time)
                }
            }
            self.phase = Phase::Planted;
        }
        if self.swing().is_none()
            && let Some(HeelOff { start, peak, angle, through }) =
                self.heel_off.take_if(|heel_off| now >= heel_off.start)
        {
            match through.filter(|[time, ..]| now < *time) {
                Some([time, on_the_way, rate]) => {
                    self.heel_rise.angle.go(now, time, on_the_way, rate);
                    self.heel_rise.queued = [Some(Move { start: time, end: peak, angle }), None];
                }
                None => self.heel_rise.turn(now, peak, angle),
            }
            self.heel_rise.compliance.stop_at(now, start + 0.55 * (peak - start), 1.0);
        }
        self.heel_rise.advance(now);
    }

    /// The sole's plane, before it pivots.
    pub fn flat(&self, time: f64) -> Foothold {
        let planned = self.swing().map_or(self.foothold, |swing| swing.at(time)).to_array();
        Foothold::from_array(std::array::from_fn(|axis| {
            planned[axis] + self.carry_over[axis].at(time)
        }))
    }

    pub fn goal(&self, geometry: &LegGeometry, now: f64) -> FootGoal {
        let flat = self.flat(now);
        let mut pivots = [Pivot::default(); 3];
        pivots[HEEL_RISE] = self.heel_rise.at(now);
        pivots[TOE_RISE] = self.toe_rise.at(now);
        pivots[EDGE_ROLL] = match geometry.ankle_roll {
            None => Pivot { angle: 0.0, compliance: FREE_ROLL },
            Some(range) => {
                let side_slope = flat.slope.dot(&left_of(direction(flat.yaw))).atan();
                let excess = (side_slope.abs() - range - LEG_LEAN).max(0.0);
                Pivot {
                    angle: -(excess * excess / (excess + 0.02)).copysign(side_slope),
                    compliance: 0.0,
                }
            }
        };
        FootGoal { flat_to_odom: flat.sole_to_odom(), pivots, swings: !self.in_contact(now) }
    }
}
