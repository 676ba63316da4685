//! Works out which joints are legs, spine, neck, eyes and arms, and which way the robot faces.

mod camera;
mod face;
mod facing;
mod head;
mod leg;
mod limbs;
mod linkage;
mod lone_arm;
mod mouth;
mod names;
mod neutral;
mod rays;
mod shapes;
mod skeleton;
mod sole;
mod trunk;
mod units;

pub use camera::AHEAD;
pub use face::face;
pub use facing::{ASKEW, Axes};
pub use leg::knee;
pub use limbs::Chain;
pub use names::parts as words_of;
pub use rays::{aim_pointer, gaze, on_link, sight};
pub use shapes::extent;
pub use skeleton::Skeleton;
pub use sole::{Sole, measure as measure_sole};
pub use units::FURTHEST_TURN;

use super::limits::soft_range;
use super::options::RigOptions;
use super::{Guess, Jaw, JointId, LEFT, Lid, Lip, RIGHT, remedy};
use crate::error::{Error, find_name};
use crate::math::Vec3;
use itertools::Itertools;
use limbs::Pair;
use skeleton::{RigidBody, best};

/// The joints of each part, from the base outwards. Pairs are left, then right.
pub struct Parts {
    pub axes: Axes,
    pub legs: Option<[Chain; 2]>,
    pub arms: [Chain; 2],
    pub elbows: [Option<JointId>; 2],
    pub spine: Chain,
    pub neck: Chain,
    pub eyes: Vec<Chain>,
    pub lids: Vec<Lid>,
    pub jaw: Option<Jaw>,
    pub lips: Vec<Lip>,
    /// The joints of closed linkages, in order of id.
    pub linkage: Chain,
}

impl Parts {
    fn limbs(&self) -> impl Iterator<Item = JointId> {
        self.legs.iter().flatten().chain(&self.arms).flatten().copied()
    }

    /// The spine, the neck and the eyes.
    fn trunk(&self) -> impl Iterator<Item = JointId> {
        self.spine.iter().chain(&self.neck).chain(self.eyes.iter().flatten()).copied()
    }
}

pub struct Detector<'a> {
    pub skeleton: &'a Skeleton<'a>,
    pub options: &'a RigOptions,
    pub guesses: Vec<Guess>,
}

impl<'a> Detector<'a> {
    pub fn new(skeleton: &'a Skeleton<'a>, options: &'a RigOptions) -> Self {
        Self { skeleton, options, guesses: Vec::new() }
    }

    pub fn parts(&mut self) -> Result<Parts, Error> {
        let (skeleton, options) = (self.skeleton, self.options);
        let given_legs =
            [self.given(&options.left_leg, None)?, self.given(&options.right_leg, None)?];
        let given_arms =
            [self.given(&options.left_arm, None)?, self.given(&options.right_arm, None)?];
        let (legs, arms) = self.limb_pairs(&given_legs, &given_arms);
        let axes = self.axes(legs.as_ref(), arms.as_ref())?;
        let legs = self.legs(legs, given_legs, &axes)?;
        let base = legs.as_ref().and_then(|legs| skeleton.parent(legs[LEFT][0]));
        let mut arms = match arms {
            Some(pair) => pair.sided(skeleton, &axes.left),
            None => self.lone_arm(base, legs.as_ref(), &axes),
        }
        .map(|chain| limbs::hand_of(skeleton, &chain));
        for (arm, given) in arms.iter_mut().zip(given_arms) {
            *arm = given.unwrap_or(std::mem::take(arm));
        }
        let elbows = [
            self.elbow(&arms[LEFT], &options.left_elbow)?,
            self.elbow(&arms[RIGHT], &options.right_elbow)?,
        ];
        let (spine, neck, eyes, lids, jaw, lips) = Default::default();
        let linkage = skeleton.linkage.clone();
        let mut parts =
            Parts { axes, legs, arms, elbows, spine, neck, eyes, lids, jaw, lips, linkage };
        self.trunk(&mut parts, base)?;
        self.check_exclusive(&parts)?;
        self.doubt_linkage(&parts.linkage);
        Ok(parts)
    }

    pub fn joint(&self, name: &str) -> Result<JointId, Error> {
        find_name("moving joint", name, self.skeleton.joints.iter().map(|joint| &*joint.name))
    }

    /// Joints named in the file, which must lie along one path from `base`, in order.
    fn chain(&self, names: &[String], base: RigidBody) -> Result<Chain, Error> {
        let chain: Chain = names.iter().map(|name| self.joint(name)).collect::<Result<_, _>>()?;
        let way_to = |id: JointId| {
            let mut way = self.skeleton.path(base, self.skeleton.parent(id));
            way.retain(|&other| other != id);
            way
        };
        if let Some(at) = (1..chain.len()).find(|&at| !way_to(chain[at]).contains(&chain[at - 1])) {
            let (name, before) = (&names[at], &names[at - 1]);
            let remedy = "list one chain, from the body outwards";
            return Err(Error::about(
                name,
                format!("`{name}` is not carried by `{before}`; {remedy}"),
            ));
        }
        Ok(chain)
    }

    fn given(&self, names: &Option<Vec<String>>, base: RigidBody) -> Result<Option<Chain>, Error> {
        names.as_ref().map(|names| self.chain(names, base)).transpose()
    }

    /// The legs and the arms.
    fn limb_pairs(
        &mut self,
        given_legs: &[Option<Chain>; 2],
        given_arms: &[Option<Chain>; 2],
    ) -> (Option<Pair>, Option<Pair>) {
        let skeleton = self.skeleton;
        let whole = |given: &[Option<Chain>; 2]| {
            let [a, b] = given.clone().map(|chain| chain.filter(|chain| !chain.is_empty()));
            Some(Pair([a?, b?]))
        };
        let (mut legs, arms) = (whole(given_legs), whole(given_arms));
        let mut found = limbs::limb_pairs(skeleton);
        let claimed: Chain = legs.iter().chain(&arms).flat_map(|pair| pair.0.concat()).collect();
        found.retain(|pair| !pair.0[0].iter().any(|joint| claimed.contains(joint)));
        if found.len() > 2 && given_arms.iter().all(Option::is_none) {
            let count = found.len();
            let what =
                format!("{count} pairs of chains look like limbs, as the struts of a linkage do");
            let line = "left_arm: [JOINT, ...] and right_arm: [JOINT, ...], or [] for none".into();
            self.guesses.push(Guess { key: "left_leg", what, line });
        }
        found.truncate(2);
        let up = self.options.up.map_or(Vec3::z(), |up| up.0);
        let scores = (0..found.len()).map(|at| {
            let other = arms.as_ref().or(found.get(1 - at));
            (at, limbs::legginess(skeleton, &found[at], other, &up))
        });
        if let Some((at, score)) = best(scores, |scored| scored.1).filter(|_| legs.is_none()) {
            if score.abs() < 1.0 && given_legs.iter().all(Option::is_none) {
                self.doubt_limbs(&found[at], score > 0.0);
            }
            let refused = given_legs.iter().flatten().any(Vec::is_empty);
            if score > 0.0 && (!refused || found.len() > 1 || score >= 1.0) {
                legs = Some(found.remove(at));
            }
        }
        (legs, arms.or(found.into_iter().next()))
    }

    fn doubt_limbs(&mut self, pair: &Pair, as_legs: bool) {
        let [a, b] = [0, 1].map(|side| &self.skeleton.joints[pair.0[side][0]].name);
        let (taken, other) = if as_legs { ("legs", "arms") } else { ("arms", "legs") };
        self.guesses.push(Guess {
            key: "left_leg",
            what: format!("the limbs from {a} and {b} are taken for {taken}, but may be {other}"),
            line: "left_leg: [JOINT, ...] and right_leg: [JOINT, ...], or [] for none".into(),
        });
    }

    fn doubt_linkage(&mut self, joints: &[JointId]) {
        let names: Vec<&str> = joints.iter().map(|&id| &*self.skeleton.joints[id].name).collect();
        let actuated = self.actuated();
        if joints.iter().any(|id| !actuated.contains(id)) && self.options.linkage.is_none() {
            self.guesses.push(Guess {
                key: "linkage",
                what: "some joints are taken for the rods and cranks of a closed linkage, and stay at rest"
                    .into(),
                line: format!("linkage: {}", remedy::chain(&names)),
            });
        }
    }

    fn axes(&mut self, legs: Option<&Pair>, arms: Option<&Pair>) -> Result<Axes, Error> {
        let up = self.options.up.map_or_else(|| facing::up(self.skeleton, legs, arms), |up| up.0);
        if let Some(forward) = self.options.forward {
            let parallel = || Error::about("forward", "`forward` is along `up`; correct one");
            return Axes::new(forward.0, up).ok_or_else(parallel);
        }
        let (axes, clear) = facing::axes(self.skeleton, legs, arms, up);
        if !clear {
            let forward = remedy::direction(&axes.forward.into());
            self.guesses.push(Guess {
                key: "forward",
                what: format!("the robot is taken to face {forward}, but may face the other way"),
                line: format!("forward: {forward}"),
            });
        }
        Ok(axes)
    }

    fn legs(
        &self,
        found: Option<Pair>,
        given: [Option<Chain>; 2],
        axes: &Axes,
    ) -> Result<Option<[Chain; 2]>, Error> {
        if given.iter().flatten().any(Vec::is_empty) {
            return Ok(None);
        }
        let skeleton = self.skeleton;
        let found = found.map(|pair| pair.sided(skeleton, &axes.left));
        let leg = |side: usize| {
            let trimmed =
                |legs: &[Chain; 2]| limbs::foot_of(skeleton, &legs[side], &axes.left, &axes.up);
            given[side].clone().or(found.as_ref().map(trimmed))
        };
        let key = if given[LEFT].is_some() { "left_leg" } else { "right_leg" };
        match (leg(LEFT), leg(RIGHT)) {
            (None, None) => Ok(None),
            (Some(left), Some(right)) => {
                if skeleton.parent(left[0]) != skeleton.parent(right[0]) {
                    return Err(Error::about(key, "both legs must start on the same body"));
                }
                let legs = Pair([left, right]);
                if legs.across(skeleton).dot(&axes.left) < 0.0 {
                    let word = if given.iter().any(Option::is_some) { key } else { "forward" };
                    let message = "the left leg is not on the left; check the legs and `forward`";
                    return Err(Error::about(word, message));
                }
                Ok(Some(legs.0))
            }
            _ => Err(Error::about(key, "give both `left_leg` and `right_leg`")),
        }
    }

    fn elbow(&self, arm: &Chain, given: &Option<String>) -> Result<Option<JointId>, Error> {
        let Some(name) = given else { return Ok(limbs::elbow(self.skeleton, arm)) };
        let elbow = Some(self.joint(name)?).filter(|elbow| arm.contains(elbow));
        elbow.map(Some).ok_or_else(|| Error::about(name, format!("`{name}` is not in that arm")))
    }

    /// A position from the file, which may be a rounding error outside the joint's limits, or between
    /// a soft limit and the hard one.
    pub fn position(&self, joint: JointId, position: f64) -> Result<f64, Error> {
        let super::Joint { name, limits, mimic, .. } = &self.skeleton.joints[joint];
        if let Some(mimic) = mimic {
            let source = &self.skeleton.joints[mimic.source].name;
            return Err(Error::about(name, format!("`{name}` is a mimic; set `{source}` instead")));
        }
        let inside = limits.clamp(position);
        let (lower, upper) = (limits.lower, limits.upper);
        let outside = format!("{position} is outside the range of `{name}`, {lower} to {upper}");
        let written = self.skeleton.written[joint];
        let is_hard = |(lower, upper)| (lower - 1e-4..=upper + 1e-4).contains(&position);
        let is_softened =
            soft_range(written).and(written.lower.zip(written.upper)).is_some_and(is_hard);
        ((inside - position).abs() < 1e-4 || is_softened)
            .then_some(inside)
            .ok_or(Error::about(name, outside))
    }

    fn check_exclusive(&self, parts: &Parts) -> Result<(), Error> {
        // Two eyes may share joints.
        let eyes = parts.eyes.iter().flatten().unique();
        let trunk = parts.spine.iter().chain(&parts.neck).chain(eyes).copied();
        let Some(twice) = parts.limbs().chain(trunk).duplicates().min() else { return Ok(()) };
        let name = &self.skeleton.joints[twice].name;
        Err(Error::about(name, format!("`{name}` is in two parts; list the other part without it")))
    }
}
