//! The legs in a whole-body clip: they step into its pose, follow it over the real ground, and step back
//! to standing. Meanwhile the stepper waits.

mod understudy;
mod way;

pub use understudy::Understudy;

use super::chooser::StepChooser;
use super::foot::{Foot, PITCH_COMPLIANCE};
use super::foothold::Foothold;
use super::geometry::LegGeometry;
use super::ground::Ground;
use super::legs::Legs;
use super::stepper::Stepper;
use super::{Drive, GaitMode, GaitStatus, StopReason, Velocity, Walker, pelvis_height};
use crate::ik::leg_chain::{MAX_LEG_JOINTS, Wall};
use crate::ik::legs::{EDGE_ROLL, HEEL_RISE, LegsGoal, LegsIk, Pivot, TOE_RISE};
use crate::math::{Quat, Vec2, Vec3, ease, iso, lerp, yaw_rotation};
use crate::motion::body::PelvisOffset;
use crate::motion::choreography::*;
use crate::rig::{LEFT, RIGHT};
use crate::terrain::{Placed, Unsupported};
use way::Way;

/// Metres or radians. A foot that is nearer to its place stays where it is.
const IN_PLACE: f64 = 1e-4;
/// At scale 1: the most that the ground may rise or fall in a step, beyond its slope. A clip's foot is not
/// steered round a riser.
const LEDGE: f64 = 0.03;
/// At scale 1: how far a foot slides between two looks at the ground.
const SLIDE: f64 = 0.02;
/// The share of a sole that must be on the ground.
const SUPPORTED: f64 = 0.9;
/// How much of their margins the joints' barriers keep, so that a knee can come nearly straight.
const MARGIN_KEPT: f64 = 0.4;
/// In metres at scale 1, and radians. A foot that is lifted or pitched this far gives way fully to its ankle.
const ALOFT: f64 = 0.08;
const TIPPED: f64 = 0.4;
/// A clip is slowed when a joint passes this share of its speed, or a sole misses by this many leg lengths: by
/// this factor a second, to no less than that pace, from which it recovers by so much a second.
const TOP_SPEED: f64 = 0.95;
const LAGGING: f64 = 1e-3;
const SLOWING: f64 = 20.0;
const SLOWEST: f64 = 0.1;
const RECOVERY: f64 = 8.0;
/// How readily a sole tips onto its side: on the ground, where its corners would scrape, and aloft.
const ROLL_COMPLIANCE: [f64; 2] = [0.35, 1.5];

#[derive(Debug, Clone, Copy)]
pub struct Dancer {
    mode: Mode,
    /// This tick's and the last one's, in `odom`.
    placement: Placement,
    before: Placement,
    /// Where it would stand again.
    home: Spot,
    grounds: [Underfoot; 2],
    /// From 0, as the gait holds the legs, to 1.
    looseness: f64,
    /// The share of its speed at which the legs keep up with a clip, and their joints a tick ago.
    pace: f64,
    joints: [f64; MAX_LEG_JOINTS],
    /// Those of the gait.
    walls: [[Wall; 2]; MAX_LEG_JOINTS],
}

#[derive(Debug, Clone, Copy)]
enum Mode {
    Entering { serial: u64, clip_to_odom: Planar, way: Way },
    Following { serial: u64, clip_to_odom: Planar },
    Leaving(Way),
}

/// The ground that a foot has left, and that which it is going to.
#[derive(Debug, Clone, Copy)]
struct Underfoot {
    planes: [Foothold; 2],
    share: f64,
    /// Of the clip's flight that these are for, when it was first seen.
    flight: Option<Flight>,
    /// Metres that the foot has slid since the ground ahead of it was tried.
    slid: f64,
}

impl Underfoot {
    fn at(plane: Foothold) -> Self {
        Self { planes: [plane; 2], share: 0.0, flight: None, slid: 0.0 }
    }

    fn under(&self, foot: &Spot) -> Foothold {
        let [from, to] = self.planes.map(|plane| Foothold {
            point: foot.xy().push(plane.height_at(foot.xy())),
            yaw: foot[YAW],
            ..plane
        });
        from.lerp(&to, self.share)
    }

    /// The plane that bears a foot which goes from `foot` to `landing`.
    fn probe(&self, ground: &Ground, foot: &Spot, landing: &Spot) -> Result<Foothold, StopReason> {
        let (from, level) = (self.under(foot), self.under(landing));
        let way = landing.xy() - foot.xy();
        if way.norm() <= IN_PLACE {
            return Ok(level);
        }
        let (geometry, travel) = (ground.geometry, way.normalize());
        let ground = Ground { travel: Some(travel), ..*ground };
        let support =
            ground.support(&from, &level.patch(geometry, 0.0)).map_err(|why| match why {
                Unsupported::Unseen => StopReason::Unseen,
                Unsupported::Drop => StopReason::Drop,
                Unsupported::Wall => StopReason::Wall,
                Unsupported::Uneven => StopReason::Uneven,
            })?;
        let to = level.laid_on(&support);
        if support.supported < SUPPORTED || from.ledge_to(&to).abs() > LEDGE * geometry.scale {
            return Err(StopReason::Uneven);
        }
        if to.slope.norm() > geometry.max_slope {
            return Err(StopReason::Steep);
        }
        ground.obstruction(foot.xy(), landing.xy(), travel, to.point.z).map_or(Ok(to), Err)
    }
}

fn spot_of(Foothold { point, yaw, .. }: &Foothold) -> Spot {
    Spot::new(point.x, point.y, 0.0, 0.0, 0.0, *yaw)
}

fn standing_on(feet: [&Foothold; 2]) -> Placement {
    let [left, right] = feet.map(spot_of);
    [left, right, left.lerp(&right, 0.5)]
}

impl Dancer {
    fn new(stepper: &Stepper, legs: &Legs) -> Self {
        let ik = &legs.ik;
        let placement = standing_on(stepper.footholds());
        Self {
            mode: Mode::Following { serial: 0, clip_to_odom: Planar::default() },
            placement,
            before: placement,
            home: placement[PELVIS],
            grounds: stepper.footholds().map(|foothold| Underfoot::at(*foothold)),
            looseness: 0.0,
            pace: 1.0,
            joints: legs.pose.joints,
            walls: std::array::from_fn(|at| ik.joints[at.min(ik.joints.len() - 1)].walls),
        }
    }

    pub fn heading(&self) -> f64 {
        self.placement[PELVIS][YAW]
    }

    /// Unlike the gait's governor, it slows only for what is all but impossible, as a clip should keep its time.
    fn keep_pace(&mut self, legs: &Legs, period: f64) {
        let before = std::mem::replace(&mut self.joints, legs.pose.joints);
        let moves = legs.ik.joints.iter().zip(before).zip(legs.pose.joints);
        let shares =
            moves.map(|((joint, from), to)| (to - from).abs() / (joint.limits.velocity * period));
        let lags = if legs.solved.miss > LAGGING { 1.0 + SLOWING * period } else { 1e-9 };
        let strain = shares.map(|share| share / TOP_SPEED).fold(lags, f64::max);
        self.pace = (self.pace / strain).min(self.pace + RECOVERY * period).clamp(SLOWEST, 1.0);
    }

    fn serial(&self) -> Option<u64> {
        match self.mode {
            Mode::Entering { serial, .. } | Mode::Following { serial, .. } => Some(serial),
            Mode::Leaving(_) => None,
        }
    }

    fn planes(&self) -> [Foothold; 2] {
        [LEFT, RIGHT].map(|side| self.grounds[side].under(&self.placement[side]))
    }

    fn probe(&self, ground: &Ground, to: &Placement) -> Result<[Foothold; 2], StopReason> {
        let probe =
            |side: usize| self.grounds[side].probe(ground, &self.placement[side], &to[side]);
        Ok([probe(LEFT)?, probe(RIGHT)?])
    }

    fn head_for(&mut self, planes: [Foothold; 2]) {
        let now = self.planes();
        self.grounds = [LEFT, RIGHT].map(|side| Underfoot {
            planes: [now[side], planes[side]],
            ..Underfoot::at(now[side])
        });
    }

    fn enter(&mut self, ground: &Ground, take: &Take, elapsed: f64) -> Result<(), StopReason> {
        let clip_to_odom = Planar::between(&take.home, &self.home);
        let to = take.placement.map(|spot| clip_to_odom.apply(&spot));
        self.head_for(self.probe(ground, &to)?);
        let way = Way::new(self, to, 1.0, elapsed, ground.geometry.scale);
        self.mode = Mode::Entering { serial: take.serial, clip_to_odom, way };
        Ok(())
    }

    /// To stand where the clip has led; failing that beside a foot, or wherever the feet last were.
    fn leave(&mut self, ground: &Ground, stepper: &mut Stepper, elapsed: f64) {
        let (geometry, last) = (ground.geometry, self.grounds.map(|it| it.planes[0]));
        let beside = |side: usize| (last[side].center(geometry, side), last[side].yaw);
        let places = [(self.home.xy(), self.home[YAW]), beside(LEFT), beside(RIGHT)];
        let found = places.into_iter().find_map(|(center, yaw): (Vec2, f64)| {
            let feet =
                [LEFT, RIGHT].map(|it| Foothold::beside(geometry, it, center.push(0.0), yaw));
            self.probe(ground, &standing_on(feet.each_ref())).ok()
        });
        let feet = found.unwrap_or(last);
        stepper.stand_on(feet);
        self.head_for(feet);
        let way = Way::new(self, standing_on(feet.each_ref()), 0.0, elapsed, geometry.scale);
        self.mode = Mode::Leaving(way);
    }

    /// It stays as it is if a foot would have nowhere to land.
    fn follow(&mut self, ground: &Ground, take: &Take, to_odom: Planar) -> Result<(), StopReason> {
        let (placement, mut grounds) = (take.placement.map(|it| to_odom.apply(&it)), self.grounds);
        for (side, under) in grounds.iter_mut().enumerate() {
            let foot = &self.placement[side];
            match (take.flights[side], under.flight) {
                (Some(now), Some(first)) if (now.lands_at - first.lands_at).abs() < 1e-6 => {
                    let left = (1.0 - first.progress).max(1e-9);
                    under.share = ease((now.progress - first.progress) / left);
                }
                (Some(flight), _) => {
                    let to = under.probe(ground, foot, &to_odom.apply(&flight.landing))?;
                    let planes = [under.under(foot), to];
                    *under = Underfoot { planes, share: 0.0, flight: Some(flight), slid: 0.0 };
                }
                (None, _) => {
                    let (way, far) = ((placement[side] - foot).xy(), SLIDE * ground.geometry.scale);
                    let slid = under.slid + way.norm();
                    if slid > far {
                        let on = Planar { shift: way.normalize() * far, yaw: 0.0 };
                        under.probe(ground, foot, &on.apply(&placement[side]))?;
                    }
                    let plane = under.under(&placement[side]);
                    *under = Underfoot { slid: slid % far, ..Underfoot::at(plane) };
                }
            }
        }
        (self.placement, self.grounds, self.home) = (placement, grounds, to_odom.apply(&take.home));
        Ok(())
    }

    /// It also sets the barriers of `ik`.
    fn goal(&self, geometry: &LegGeometry, ik: &mut LegsIk, asked: &PelvisOffset) -> LegsGoal {
        for (joint, walls) in ik.joints.iter_mut().zip(self.walls) {
            let kept = lerp(1.0, MARGIN_KEPT, self.looseness);
            joint.walls = walls.map(|wall| Wall { margin: wall.margin * kept, ..wall });
        }
        let (planes, pelvis) = (self.planes(), self.placement[PELVIS]);
        let feet = [LEFT, RIGHT].map(|side| {
            let (foot, mut flat) = (self.placement[side], planes[side]);
            flat.point.z += foot[LIFT];
            let mut goal = Foot::new(flat).goal(geometry, 0.0);
            // On the ground only an end that is up may give: with both free, the sole would leave it.
            let aloft = ease(foot[LIFT] / (ALOFT * geometry.scale));
            for (which, angle) in [(HEEL_RISE, foot[PITCH]), (TOE_RISE, -foot[PITCH])] {
                let compliance =
                    self.looseness * PITCH_COMPLIANCE * lerp(ease(angle / TIPPED), 1.0, aloft);
                goal.pivots[which] = Pivot { angle: angle.max(0.0), compliance };
            }
            let roll = &mut goal.pivots[EDGE_ROLL];
            roll.angle += foot[ROLL];
            let tips = lerp(ROLL_COMPLIANCE[0], ROLL_COMPLIANCE[1], aloft);
            roll.compliance = roll.compliance.max(self.looseness * tips);
            goal.swings = foot[LIFT] > 0.0;
            goal
        });
        let floor = pelvis_height::ground(&planes[LEFT], &planes[RIGHT]);
        let shift = Vec3::new(geometry.ahead, 0.0, geometry.height + pelvis.z) + asked.shift;
        let tilt = Quat::from_euler_angles(pelvis[ROLL], pelvis[PITCH], 0.0);
        let base_to_body = iso(shift, Quat::from_scaled_axis(asked.turn) * tilt);
        let body_to_odom = iso(pelvis.xy().push(floor), yaw_rotation(pelvis[YAW]));
        LegsGoal { base_to_odom: body_to_odom * base_to_body, feet }
    }

    /// `status`, with what the clip has to say in it.
    pub fn report(&self, status: GaitStatus, period: f64) -> GaitStatus {
        let contacts = [LEFT, RIGHT].map(|side| self.placement[side][LIFT] == 0.0);
        let is_following = matches!(self.mode, Mode::Following { .. });
        let stands = is_following && (contacts == [true; 2] || self.placement == self.before);
        let (pelvis, [left, right]) = (self.placement[PELVIS], self.planes());
        let rate = (middle(&self.placement) - middle(&self.before)) / period;
        let linear = (yaw_rotation(-self.heading()) * rate.xyz()).xy();
        GaitStatus {
            mode: if stands { GaitMode::Standing } else { GaitMode::Walking },
            contacts,
            ground: pelvis.xy().push(pelvis_height::ground(&left, &right)),
            velocity: Velocity { linear, yaw_rate: rate[YAW] },
            speed_capped: false,
            ..status
        }
    }
}

impl Walker {
    /// To the last take that the legs have answered. Until then its clip waits.
    pub fn answer(&self) -> Option<Answer> {
        match self.dancer.as_ref() {
            Some(&Dancer { mode: Mode::Following { serial, .. }, pace, .. }) => {
                Some(Answer { serial, pace: Some(pace) })
            }
            _ => self.declined.map(|serial| Answer { serial, pace: None }),
        }
    }

    /// What the legs are to do now, if a clip has them.
    pub(super) fn danced_goal(
        &mut self,
        terrain: Placed,
        drive: &Drive,
        asked: &PelvisOffset,
    ) -> Option<LegsGoal> {
        let is_wanted = drive.halts || drive.velocity != Velocity::default() || self.has_own_goal();
        let danced = self.dancer.as_ref().and_then(Dancer::serial);
        if let Some(take) = &drive.take
            && (is_wanted || take.is_outranked || take.is_frozen && danced != Some(take.serial))
        {
            self.declined = Some(take.serial);
        }
        let take = drive.take.as_ref().filter(|take| Some(take.serial) != self.declined);
        if self.dancer.is_none() && !(take.is_some() && self.stepper.is_at_rest(&self.geometry)) {
            return None;
        }
        let mut dancer = self.dancer.unwrap_or_else(|| Dancer::new(&self.stepper, &self.legs));
        dancer.keep_pace(&self.legs, self.period);
        let is_blind = self.heed_terrain(&terrain, dancer.planes().each_ref());
        let blind_zone = (!is_blind).then_some(&self.blind_zone);
        let ground = Ground { terrain, geometry: &self.geometry, blind_zone, travel: None };
        let (elapsed, last) = (self.period * self.rate * self.legs.governor.pace, dancer.placement);
        let outcome = match (take, dancer.mode) {
            (Some(take), _) if dancer.serial() != Some(take.serial) => {
                self.stepper.chooser.stopped_by = None;
                dancer.enter(&ground, take, elapsed)
            }
            (Some(take), Mode::Following { clip_to_odom, .. }) => {
                dancer.follow(&ground, take, clip_to_odom)
            }
            _ => Ok(()),
        };
        if let Err(why) = outcome {
            (self.declined, self.stepper.chooser.stopped_by) =
                (take.map(|it| it.serial), Some(why));
            self.dancer?;
        }
        if (take.is_none() || outcome.is_err()) && dancer.serial().is_some() {
            dancer.leave(&ground, &mut self.stepper, elapsed);
        }
        let (mut mode, mut is_over) = (dancer.mode, false);
        match &mut mode {
            Mode::Entering { serial, clip_to_odom, way } => {
                if way.advance(&mut dancer, elapsed, self.geometry.foot_lift) {
                    mode = Mode::Following { serial: *serial, clip_to_odom: *clip_to_odom };
                }
            }
            Mode::Leaving(way) => {
                is_over = way.advance(&mut dancer, elapsed, self.geometry.foot_lift);
                dancer.home = way.to[PELVIS];
            }
            Mode::Following { .. } => self.legs.governor.pace = 1.0,
        }
        (dancer.mode, dancer.before) = (mode, last);
        // A path that waits for the legs starts from wherever the clip leaves them.
        let StepChooser { guide, steering, .. } = &mut self.stepper.chooser;
        for goal in steering.goal.iter_mut().chain(&mut steering.shelved).filter(|it| it.leads) {
            goal.ground_pose.point += (dancer.home.xy() - guide.point).push(0.0);
            goal.ground_pose.yaw += dancer.home[YAW] - guide.yaw;
        }
        (guide.point, guide.yaw) = (dancer.home.xy(), dancer.home[YAW]);
        self.dancer = (!is_over).then_some(dancer);
        Some(dancer.goal(&self.geometry, &mut self.legs.ik, asked))
    }
}
