//! Eyelids. They blink on request; and on a lively robot also now and then and with a wide shift of the gaze,
//! and they ride on the eyes as those look up and down.

use super::idle::Fade;
use super::joints::rest_axis;
use crate::math::{Vec3, ease};
use crate::rig::{JointId, Rig};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

/// Seconds, where the motors allow it.
const CLOSING: f64 = 0.08;
const SHUT: f64 = 0.02;
const OPENING: f64 = 0.17;
/// Seconds between two blinks that nothing causes.
const PAUSE: std::ops::Range<f64> = 1.5..6.0;
/// Radians: a shift of the gaze that brings a blink.
const WIDE: f64 = 0.5;
/// The share of the eyes' pitch that a lid follows.
const RIDING: f64 = 0.7;
/// The peak velocity and acceleration of an ease that goes one unit in one second, with some to spare.
const PEAKS: [f64; 2] = [1.95, 6.0];

pub struct Lids {
    period: f64,
    random: Pcg32,
    /// Each joint, where it is closed, and how far it goes for each radian that the eyes look down.
    lids: Vec<(JointId, f64, f64)>,
    /// Each joint of one eye, and how far down it turns that.
    pitch: Vec<(JointId, f64)>,
    may_be_lively: bool,
    /// Of the riding.
    fade: Fade,
    closing: f64,
    /// Seconds into the blink under way, and until the next.
    blink: Option<f64>,
    pause: f64,
    /// The direction of the last tick's target.
    gaze: Option<Vec3>,
}

impl Lids {
    pub fn new(rig: &Rig, period: f64) -> Self {
        let lids = || rig.anatomy.lids.iter().filter(|lid| rig.joints[lid.joint].mimic.is_none());
        let times = lids().map(|lid| {
            let limits = rig.joints[lid.joint].limits;
            let travel = (lid.closed - rig.rest[lid.joint]).abs();
            (PEAKS[0] * travel / limits.velocity)
                .max((PEAKS[1] * travel / limits.acceleration).sqrt())
        });
        let down = |joint| rest_axis(rig, joint).y;
        let eye = rig.anatomy.eyes.first().into_iter().flat_map(|eye| &eye.joints);
        Self {
            period,
            random: Pcg32::seed_from_u64(rig.settings.idle.seed ^ 1),
            lids: lids().map(|lid| (lid.joint, lid.closed, RIDING * down(lid.joint))).collect(),
            pitch: eye.map(|&joint| (joint, down(joint))).collect(),
            may_be_lively: rig.settings.idle.blinks,
            fade: Fade::default(),
            closing: times.fold(CLOSING, f64::max),
            blink: None,
            pause: 2.0,
            gaze: None,
        }
    }

    pub fn blink(&mut self) {
        self.blink.get_or_insert(0.0);
    }

    /// After the eyes have turned. `gaze` is the way from them to their target.
    pub fn step(&mut self, rig: &Rig, is_lively: bool, gaze: Option<Vec3>, positions: &mut [f64]) {
        let is_lively = is_lively && self.may_be_lively;
        self.fade.step(is_lively, self.period);
        let before = std::mem::replace(&mut self.gaze, gaze);
        self.pause -= self.period * f64::from(is_lively);
        if self.pause < 0.0
            || is_lively && before.zip(gaze).is_some_and(|(a, b)| a.angle(&b) > WIDE)
        {
            self.blink();
            self.pause = self.random.random_range(PAUSE);
        }
        let (opens, opening) = (self.closing + SHUT.max(self.period), OPENING.max(self.closing));
        self.blink = self.blink.map(|time| time + self.period).filter(|&it| it < opens + opening);
        let shut =
            self.blink.map_or(0.0, |it| ease(it / self.closing) - ease((it - opens) / opening));
        let turned = |&(joint, down): &(JointId, f64)| (positions[joint] - rig.rest[joint]) * down;
        let pitch = self.pitch.iter().map(turned).sum::<f64>() * self.fade.level();
        for &(joint, closed, riding) in &self.lids {
            let open = positions[joint] + riding * pitch;
            positions[joint] = open + (closed - open) * shut;
        }
    }
}
