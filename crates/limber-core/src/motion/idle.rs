//! Seeded idle motion: breathing, glances and the drift of a held gaze.

use super::body::Context;
use super::joints::{moves_a_leg, rest_axis};
use super::jumps::{Fixation, Jumps, Source};
use crate::error::{Error, within};
use crate::math::{Iso, Vec3, ease, transform_point};
use crate::rig::{JointId, Rig};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use std::f64::consts::TAU;

/// Seconds.
const BREATH_TIME: f64 = 4.0;
const FADE_TIME: f64 = 1.0;
/// Of a held gaze about each axis: in radians, and in rad/s that never come round together.
const DRIFT: f64 = 0.003;
const DRIFT_RATES: [f64; 3] = [1.7, 2.3, 1.3];

/// Brings a motion in and out.
#[derive(Debug, Clone, smart_default::SmartDefault)]
pub struct Fade {
    progress: f64,
    /// Seconds: in, and out.
    #[default([FADE_TIME; 2])]
    times: [f64; 2],
}

impl Fade {
    pub fn new(times: [f64; 2]) -> Self {
        Self { progress: 0.0, times }
    }

    pub fn step(&mut self, is_on: bool, period: f64) {
        let change = period / if is_on { self.times[0] } else { -self.times[1] };
        self.progress = (self.progress + change).clamp(0.0, 1.0);
    }

    /// From 0 to 1.
    pub fn level(&self) -> f64 {
        ease(self.progress)
    }
}

pub struct Idle {
    period: f64,
    pub enabled: bool,
    fade: Fade,
    /// Seconds of idling.
    time: f64,
    random: Pcg32,
    /// Each joint, and its offset on a full breath.
    breath: Vec<(JointId, f64)>,
    /// Metres from the eyes to what a glance rests on.
    glance_distance: f64,
    glance_size: f64,
    next_glance_at: f64,
    /// From the eyes, in the base frame.
    glance: Option<Vec3>,
}

impl Idle {
    pub fn new(rig: &Rig, period: f64) -> Result<Self, Error> {
        let settings = &rig.settings.idle;
        Ok(Self {
            period,
            enabled: settings.enabled,
            fade: Fade::default(),
            time: 0.0,
            random: Pcg32::seed_from_u64(settings.seed),
            breath: breath(rig, within("breathing", settings.breathing, 0.0..=10.0)?),
            glance_distance: 3.0 * rig.anatomy.scale,
            glance_size: within("glances", settings.glances, 0.0..=3.0)?,
            next_glance_at: 1.0,
            glance: None,
        })
    }

    /// Adds the breathing to the pose.
    pub fn step(&mut self, cx: &mut Context) {
        self.fade.step(self.enabled, self.period);
        if self.fade.progress == 0.0 {
            return;
        }
        self.time += self.period;
        let (level, positions) = (self.fade.level(), &mut cx.pose.positions);
        let breath = level * (1.0 - (TAU * self.time / BREATH_TIME).cos()) / 2.0;
        self.breath.iter().for_each(|&(joint, depth)| positions[joint] += depth * breath);
        self.choose_glance(&mut cx.jumps);
    }

    fn choose_glance(&mut self, jumps: &mut Jumps) {
        if self.time < self.next_glance_at || self.glance_size == 0.0 {
            return;
        }
        self.next_glance_at = self.time + self.random.random_range(0.8..3.5);
        // Cubed, so that most glances are small and a few are wide.
        let mut angle = |widest: f64| self.random.random_range(-1.0..1.0_f64).powi(3) * widest;
        let (yaw, pitch) = (angle(0.6 * self.glance_size), angle(0.15 * self.glance_size));
        let point = Vec3::new(yaw.cos(), yaw.sin(), pitch.tan()) * self.glance_distance;
        self.glance = Some(point);
        jumps.note_target(Source::Glance, true);
    }

    /// What eyes at `viewpoint` in the base frame look at: the `target` or else a glance, and never dead still.
    pub fn gaze(
        &self,
        target: Option<Fixation>,
        base_to_odom: &Iso,
        viewpoint: &Vec3,
    ) -> Option<Fixation> {
        let glance = self.glance.filter(|_| self.enabled).map(|glance| {
            let point = transform_point(base_to_odom, &(viewpoint + glance));
            Fixation { point, source: Source::Glance }
        });
        let mut fixation = target.or(glance)?;
        let size = DRIFT * self.fade.level() * self.glance_size.min(1.0);
        let turn = Vec3::from(DRIFT_RATES.map(|rate| size * (rate * self.time).sin()));
        fixation.point += turn.cross(&(fixation.point - transform_point(base_to_odom, viewpoint)));
        Some(fixation)
    }
}

/// A breath in lifts the chest and the chin, and floats the arms out.
fn breath(rig: &Rig, depth: f64) -> Vec<(JointId, f64)> {
    let anatomy = &rig.anatomy;
    let mut parts =
        vec![(&anatomy.spine[..], -0.015 * Vec3::y()), (&anatomy.neck, -0.008 * Vec3::y())];
    for (arm, outward) in anatomy.arms.iter().zip([1.0, -1.0]) {
        let shoulder = arm.as_ref().map_or(&[][..], |arm| &arm.joints[..arm.joints.len().min(2)]);
        parts.push((shoulder, 0.02 * outward * Vec3::x()));
    }
    let joints =
        parts.into_iter().flat_map(|(joints, turn)| joints.iter().map(move |&id| (id, turn)));
    joints
        .filter(|&(joint, _)| rig.joints[joint].mimic.is_none() && !moves_a_leg(rig, joint))
        .map(|(joint, turn)| (joint, depth * rest_axis(rig, joint).dot(&turn)))
        .collect()
}
