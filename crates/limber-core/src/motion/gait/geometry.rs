//! What the gait needs to know of a rig's legs, measured from their geometry.

use super::cadence::{CAREFUL, Timing};
use super::upright::StraightLeg;
use crate::ik::leg_chain::{LegChain, LegJoint, MAX_LEG_JOINTS, Wall};
use crate::ik::legs::LegsIk;
use crate::math::{Iso, Vec2, Vec3};
use crate::rig::options::Positive;
use crate::rig::{Fold, LEFT, Leg, Rig};

/// A knee is bent this far from straight when standing.
const STANDING_BEND: f64 = 0.5;
/// A knee is never straighter than this, where the leg would be singular.
const LEAST_BEND: f64 = 0.08;
/// Soft, so that a straightening knee slows gradually instead of popping.
const KNEE_WEIGHT: f64 = 0.0006;
/// How far from rest a hip or an ankle may roll or twist. Towards a right angle two of a leg's axes line
/// up, and it may flip over.
const MOST_SPRAWL: f64 = 1.0;

/// Lengths in metres.
#[derive(Debug, Clone, Copy)]
pub struct LegGeometry {
    pub scale: f64,
    /// The base above the ground, when standing.
    pub height: f64,
    /// How much lower it is carried when stepping. Bent knees turn more slowly for the same step.
    pub crouch: f64,
    /// How much of the key poses' tilt and twist the pelvis takes, from 0 to 1.
    pub suppleness: f64,
    /// The base ahead of the soles' centres.
    pub ahead: f64,
    /// The highest link or eye above the ground.
    pub head_height: f64,
    /// From the centre line to the centre of a sole.
    pub half_width: f64,
    /// The same in the rest pose.
    pub rest_half_width: f64,
    pub sole_half_size: Vec2,
    /// How much more room the legs' capsules need side by side than their soles do.
    pub berth: f64,
    /// How far an ankle rolls either way; `None` where it has no such joint.
    pub ankle_roll: Option<f64>,
    /// The lowest joint above the sole.
    pub ankle_height: f64,
    pub foot_lift: f64,
    pub max_rise: f64,
    /// As a gradient.
    pub max_slope: f64,
    pub reach: Reach,
    /// A foot that steps back lands well up on its toe, for want of range in the ankle.
    pub tiptoes: bool,
    /// False where the knees fold opposite ways. They are then held at rest.
    pub walks: bool,
    /// The speed on stairs, slopes and rough ground.
    pub careful_speed: f64,
    /// On a robot that balances: the share, up to 1, that the knees have of the speed that a full step needs.
    pub agility: f64,
    /// The timing of every step, where it does not follow the speed.
    pub cadence: Option<Timing>,
    /// `None` for legs that never walk upright.
    pub straight: Option<StraightLeg>,
}

impl LegGeometry {
    /// Widens the stance, if the legs would not have that berth in it.
    pub fn with_berth(self, berth: f64) -> Self {
        let narrowest = self.sole_half_size.y + 0.015 * self.scale + 0.5 * berth;
        Self { berth, half_width: self.half_width.max(narrowest), ..self }
    }
}

/// How far one foot can be put from where it would stand beside the other.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    pub forward: f64,
    pub backward: f64,
    pub outward: f64,
    pub turn: f64,
}

/// +1 for the left, −1 for the right.
pub fn outward(side: usize) -> f64 {
    if side == LEFT { 1.0 } else { -1.0 }
}

/// The geometry, the solver, and joint positions near standing for it to start from.
pub fn measure(rig: &Rig, legs: &[Leg; 2]) -> (LegGeometry, LegsIk, [f64; MAX_LEG_JOINTS]) {
    let mut joints = Vec::new();
    let chains = legs.each_ref().map(|leg| LegChain::new(rig, leg, &mut joints));
    let mut seed: [f64; MAX_LEG_JOINTS] =
        std::array::from_fn(|i| joints.get(i).map_or(0.0, |joint| rig.rest[joint.id]));
    let soles = chains
        .each_ref()
        .map(|chain| chain.forward(&Iso::identity(), &seed).sole_to_odom.translation.vector);
    chains.iter().for_each(|chain| limit_sprawl(chain, &mut joints, &seed));
    let rest_height = -soles[0].z.max(soles[1].z);
    let walks = rig.opposed_knees().is_none();
    let knees = legs.each_ref().map(|leg| KneeRange::of(rig, leg));
    let rolls = [0, 1].map(|side| ankle_roll(&chains[side], &joints, &seed));
    for (joint, seed) in joints.iter_mut().zip(&mut seed) {
        let mut folds = knees.iter().flatten().flat_map(|knee| &knee.folds);
        match folds.find(|fold| fold.joint == joint.id) {
            Some(fold) if walks => bend(fold, joint, seed),
            Some(_) => {
                joint.walls =
                    [Wall { position: *seed, margin: 0.0, weight: 0.0, softens: false }; 2]
            }
            None => {}
        }
    }
    for (chain, knee) in chains.iter().zip(&knees) {
        if chain.segments.len() > 6 || knee.as_ref().is_some_and(|knee| knee.folds.len() > 1) {
            for segment in &chain.segments {
                joints[segment.variable].preferred = Some(seed[segment.variable]);
            }
        }
    }
    let of_both_knees = |value: fn(&KneeRange) -> f64| match &knees {
        [Some(left), Some(right)] if walks => value(left).min(value(right)),
        _ => 0.0,
    };

    let (scale, settings) = (rig.anatomy.scale, &rig.settings.gait);
    let or_default = |given: Option<Positive>, default: f64| given.map_or(default, |given| given.0);
    let sole_half_size = legs[0].sole_half_size.sup(&legs[1].sole_half_size);
    let half_width = 0.5 * or_default(settings.stance_width, soles[0].y - soles[1].y);
    let geometry = LegGeometry {
        scale,
        height: rest_height + of_both_knees(|knee| knee.standing_change),
        crouch: 0.0,
        suppleness: 1.0,
        ahead: -0.25 * (soles[0].x + soles[1].x),
        head_height: rest_height + head_above_base(rig),
        half_width,
        rest_half_width: 0.5 * (soles[0].y - soles[1].y),
        sole_half_size,
        berth: 0.0,
        ankle_roll: rolls[0].zip(rolls[1]).map(|(left, right)| left.min(right)),
        ankle_height: ankle_height(&chains[LEFT], &seed),
        foot_lift: or_default(settings.foot_lift, 0.055 * scale),
        max_rise: or_default(
            settings.max_step_height,
            (0.3 * scale).min(0.75 * of_both_knees(|knee| knee.fold)),
        ),
        max_slope: or_default(settings.max_slope, 40f64.to_radians()).min(1.2).tan(),
        reach: Reach {
            forward: 0.85 * scale,
            backward: 0.7 * scale,
            outward: 0.4 * scale,
            turn: 0.9,
        },
        tiptoes: false,
        walks,
        careful_speed: CAREFUL * scale,
        agility: 1.0,
        cadence: None,
        straight: None,
    }
    .with_berth(0.0);
    (
        geometry,
        LegsIk {
            chains,
            joints,
            leg_length: rest_height.max(1e-3),
            volume: Default::default(),
            pins_base: false,
        },
        seed,
    )
}

fn head_above_base(rig: &Rig) -> f64 {
    let anatomy = &rig.anatomy;
    let rays = anatomy.gaze.iter().chain(anatomy.eyes.iter().map(|eye| &eye.sight));
    let points = rays
        .map(|ray| (ray.link, ray.origin))
        .chain((0..rig.links.len()).map(|link| (link, Vec3::zeros())));
    points
        .map(|(link, point)| (rig.link_to_base(link, &rig.rest) * nalgebra::Point3::from(point)).z)
        .fold(0.0, f64::max)
}

fn limit_sprawl(chain: &LegChain, joints: &mut [LegJoint], rest: &[f64; MAX_LEG_JOINTS]) {
    let posed = chain.forward(&Iso::identity(), rest);
    for (segment, (axis, _)) in chain.segments.iter().zip(posed.axes) {
        if !segment.slides && axis.y.abs() < 0.3 {
            let (at, most) = (rest[segment.variable], MOST_SPRAWL / segment.multiplier.abs());
            let [low, high] = &mut joints[segment.variable].walls;
            low.position = low.position.max(at - most);
            high.position = high.position.min(at + most);
        }
    }
}

fn ankle_height(chain: &LegChain, positions: &[f64; MAX_LEG_JOINTS]) -> f64 {
    let posed = chain.forward(&Iso::identity(), positions);
    let heights = posed.axes[..chain.segments.len()].iter().map(|(_, point)| point.z);
    (heights.fold(0.0, f64::min) - posed.sole_to_odom.translation.z).max(0.0)
}

/// The range of a joint in the lowest third of the leg whose axis runs along the foot.
fn ankle_roll(chain: &LegChain, joints: &[LegJoint], rest: &[f64; MAX_LEG_JOINTS]) -> Option<f64> {
    let posed = chain.forward(&Iso::identity(), rest);
    let low = 0.67 * posed.sole_to_odom.translation.z;
    let (segment, _) =
        chain.segments.iter().zip(posed.axes).rfind(|(segment, (axis, point))| {
            !segment.slides && axis.x.abs() > 0.7 && point.z < low
        })?;
    let (limits, position) = (joints[segment.variable].limits, rest[segment.variable]);
    Some((limits.upper - position).min(position - limits.lower) * segment.multiplier.abs())
}

struct KneeRange {
    folds: Vec<Fold>,
    /// How much longer the leg is when standing than at rest.
    standing_change: f64,
    /// How much shorter the leg can be than when standing.
    fold: f64,
}

impl KneeRange {
    fn of(rig: &Rig, leg: &Leg) -> Option<Self> {
        let (knee, mut folds) = (leg.knee.as_ref()?, rig.folds(leg));
        folds.retain(|fold| fold.most > standing_bend(fold) + 0.2);
        let span = |bend: fn(&Fold) -> f64| {
            let mut pose = rig.rest.clone();
            folds.iter().for_each(|fold| pose[fold.joint] = fold.position(bend(fold)));
            rig.follow_mimics(&mut pose);
            rig.leg_span(leg, knee, &pose)
        };
        let standing_change = span(standing_bend) - rig.leg_span(leg, knee, &rig.rest);
        let fold = span(standing_bend) - span(|fold| fold.most - 0.1);
        (!folds.is_empty()).then_some(Self { folds, standing_change, fold })
    }
}

/// A knee that cannot straighten still needs room to.
fn standing_bend(fold: &Fold) -> f64 {
    STANDING_BEND.max(fold.least + 0.3)
}

/// Moves a knee joint's barrier to just short of straight, and its seed to standing.
fn bend(fold: &Fold, joint: &mut LegJoint, seed: &mut f64) {
    let at = |bend: f64| joint.limits.clamp(fold.position(bend));
    let position = at(LEAST_BEND);
    *seed = at(standing_bend(fold));
    joint.walls[usize::from(!fold.rises())] = Wall {
        position,
        margin: 0.97 * (*seed - position).abs(),
        weight: KNEE_WEIGHT,
        softens: true,
    };
}
