//! Makes a clip for one robot of an animation that was made for another body. None of it runs on a tick.
//!
//! | Step | |
//! |---|---|
//! | `skeleton`, `figure` | finds the source's limbs, and reads its motion as a stick figure |
//! | `contacts`, `footwork`, `stance` | places the feet and the pelvis, and tries the legs on them |
//! | `follower`, `upper` | solves the spine, the neck and the arms, and holds them to their speeds |
//! | `made`, `styles` | gives the result as a clip, or as the poses of aim, gait and hits |

mod bone_names;
mod channels;
mod contacts;
mod figure;
mod follower;
mod footwork;
mod made;
mod mannequin;
mod proportions;
mod skeleton;
mod source;
mod stance;
mod styles;
mod upper;

pub use figure::Reading;
pub use made::{Miss, Report, Retargeted, STICKS};
pub use skeleton::{PARTS, Skeleton};
pub use source::*;
pub use styles::{Loader, files, restyle};
pub(super) use styles::{refuse_unread, with_reactions};

use super::choreography::is_in_reach;
use super::joints::independent_joints;
use crate::error::{Error, ErrorKind, within};
use crate::ik::MAX_DOFS;
use crate::rig::Rig;
use crate::rig::settings::{RetargetSettings, TooFast};
use follower::Follower;
use itertools::Itertools;
use mannequin::Mannequin;
use skeleton::{ARMS, HEAD, LEGS};
use stance::Stance;
use std::sync::{Arc, OnceLock};
use upper::Upper;

/// Keys a second, before any slowing.
pub const RATE: f64 = 60.0;

/// Seconds: the longest clip.
pub const MAX_DURATION: f64 = 3600.0;
/// What is too fast even for a clip that takes this many times as long is made smaller.
const MOST_SLOWING: f64 = 8.0;

/// An animation, and what its clip says about it in place of the rig file.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    pub motion: Arc<Motion>,
    pub settings: RetargetSettings,
}

/// What a walker's legs do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Legs {
    /// As the source's, unless the robot balances.
    Step,
    /// The pelvis moves as the source's does from its first pose, and the feet stay.
    Offset,
    Still,
}

#[derive(Debug)]
pub struct Retargeter {
    rig: Arc<Rig>,
    mannequin: OnceLock<Result<Mannequin, Error>>,
}

impl Retargeter {
    pub fn new(rig: Arc<Rig>) -> Self {
        Self { rig, mannequin: OnceLock::new() }
    }

    /// Tries out the legs, which the first [`run`](Self::run) would otherwise do.
    pub fn prepare(&self) -> Result<(), Error> {
        self.mannequin().map(drop)
    }

    fn mannequin(&self) -> Result<&Mannequin, Error> {
        self.mannequin.get_or_init(|| Mannequin::new(&self.rig)).as_ref().map_err(Clone::clone)
    }

    pub fn run(&self, import: &Import, legs: Legs) -> Result<Retargeted, Error> {
        retarget(&self.rig, self.mannequin()?, import, legs)
    }
}

fn retarget(
    rig: &Rig,
    mannequin: &Mannequin,
    Import { motion, settings }: &Import,
    legs: Legs,
) -> Result<Retargeted, Error> {
    let mut notes = motion.notes.clone();
    let duration = within("its duration", motion.duration, 0.0..=MAX_DURATION)?;
    channels::check(motion, &settings.channels)?;
    let settings = settings.over(&rig.settings.retarget, motion);
    let skeleton = Skeleton::find(motion, &settings.bones)?;
    let channels = channels::assign(rig, motion, &settings.channels, &mut notes)?;
    let driven = channels.iter().map(|channel| channel.joint).collect_vec();
    let joints = joints(rig, &skeleton, &driven, &mut notes)?;
    let figures = Reading::new(motion, skeleton).figures(motion);
    let mut figures =
        figures.ok_or("a bone goes over 10,000 limbs' lengths away; export it again")?;

    let most_slowing = match settings.too_fast.unwrap_or_default() {
        TooFast::Slow => MOST_SLOWING.min(0.99 * MAX_DURATION / duration).max(1.0),
        TooFast::Reduce => 1.0,
    };
    let under = mannequin.under.as_ref().filter(|_| skeleton.limbs(LEGS).is_some());
    let mut stance = match (under.map(|under| (mannequin, under)), legs) {
        (None, _) | (_, Legs::Still) => Stance::still(mannequin, &figures),
        (Some(robot), Legs::Step) if !rig.settings.gait.balance => {
            Stance::stepping(rig, robot, &mut figures, most_slowing)
        }
        (Some(robot), _) => Stance::planted(rig, robot, &mut figures, legs == Legs::Offset),
    };
    if !stance.placements.iter().all(|all| all.iter().all(|spot| is_in_reach(spot, all))) {
        return Err("its hips go far from its feet; check the `bones` that were found".into());
    }
    notes.append(&mut stance.notes);
    for (key, positions) in stance.positions.iter_mut().enumerate() {
        let time = key as f64 * figures.period;
        channels.iter().for_each(|channel| positions[channel.joint] = channel.at(time));
    }

    let mut follower = Follower::new(rig, mannequin, &skeleton, [&joints, &driven]);
    let upper =
        Upper { rig, joints: &joints, channels: &channels, figures: &figures, stance: &stance };
    let mut poses = upper.follow(&mut follower);
    let (needed, slowest) = upper.slowing(&poses);
    let slowing = (needed.max(stance.slowing) * 100.0).ceil().min(most_slowing * 100.0) / 100.0;
    let culprit = match needed > stance.slowing {
        true => format!("`{}`", rig.joints[slowest].name),
        false => "the legs".into(),
    };
    if slowing > 1.0 {
        notes.push(format!(
                "slowed to {slowing:.2} times its length, for {culprit}; `too_fast: reduce` keeps its timing"
            ));
    }
    if needed > 1.01 * slowing {
        let (joint, excess) = (&rig.joints[slowest].name, needed / slowing);
        notes.push(format!(
            "reduced where it is too fast, which is by up to {excess:.2} times, for `{joint}`"
        ));
    }
    let period = figures.period * slowing;
    let overlapping = upper.settle(&mut follower, &mut poses, period);
    if overlapping > 0.0 {
        notes.push(format!(
            "for {overlapping:.2} s a limb has no room to keep up, and will give way"
        ));
    }
    let report = Report { misses: made::misses(&poses[figures.own.clone()]), slowing, notes };
    Ok(Retargeted::new(&joints, &poses, stance, figures, period, report).sized(rig, mannequin))
}

/// Those that the clip moves.
fn joints(
    rig: &Rig,
    skeleton: &Skeleton,
    driven: &[usize],
    notes: &mut Vec<String>,
) -> Result<Vec<usize>, Error> {
    let anatomy = &rig.anatomy;
    let [has_arms, has_head] = [skeleton.limbs(ARMS).is_some(), skeleton.0[HEAD].is_some()];
    let arms = anatomy.arms.iter().flatten().flat_map(|arm| &arm.joints).filter(|_| has_arms);
    let neck = anatomy.neck.iter().filter(|_| has_head);
    let spine = anatomy.spine.iter().filter(|_| has_arms || has_head);
    let joints = independent_joints(rig, arms.chain(neck).chain(spine).chain(driven).copied());
    let unsupported = |why: String| Err(ErrorKind::Unsupported.because(why));
    if !has_arms && !has_head && driven.is_empty() {
        return unsupported(format!(
            "no arms and no head were found in it; name their bones, as in `bones: {{{}: BONE}}`, of which \
                 `limber inspect` lists all",
            PARTS[HEAD]
        ));
    }
    if joints.is_empty() && anatomy.legs.is_none() {
        return unsupported("the robot has none of the parts that it moves".into());
    }
    if joints.len() > MAX_DOFS {
        let count = joints.len();
        return unsupported(format!(
            "it would move {count} joints, of at most {MAX_DOFS}; list fewer `channels`"
        ));
    }
    if has_head && has_arms && anatomy.neck.is_empty() {
        notes.push("left out: the turns of the head, as the robot has no neck".into());
    }
    Ok(joints)
}
