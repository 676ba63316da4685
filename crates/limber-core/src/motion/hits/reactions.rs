//! Which side a blow falls on, and what plays for it.

use crate::error::{Error, under, within};
use crate::math::Vec3;
use crate::motion::clip::Clip;
use crate::rig::Rig;
use crate::rig::settings::HitSettings;
use std::f64::consts::PI;

/// Radians. A bearing this near a border is on it.
const ON_BORDER: f64 = 1e-9;

/// The side of the body that a blow came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HitSide {
    Front,
    Left,
    Back,
    Right,
}

impl HitSide {
    /// In lower case.
    pub fn name(self) -> &'static str {
        ["front", "left", "back", "right"][self as usize]
    }

    /// The way to recoil, in the body frame.
    pub(super) fn away(self) -> Vec3 {
        match self {
            Self::Front => -Vec3::x(),
            Self::Left => -Vec3::y(),
            Self::Back => Vec3::x(),
            Self::Right => Vec3::y(),
        }
    }
}

/// The `hits` section of a rig file, checked against a rig. Building one allocates.
#[derive(Debug, Clone)]
pub struct Reactions {
    /// What it was built from, for a recording.
    pub settings: HitSettings,
    front_border: f64,
    back_border: f64,
    full_strength: f64,
    /// In the order of [`HitSide`].
    clips: [Option<Clip>; 4],
}

impl Reactions {
    /// An error names the key at fault.
    pub fn new(rig: &Rig, settings: &HitSettings) -> Result<Self, Error> {
        let settings = &crate::motion::retarget::with_reactions(rig, settings)?;
        let clip = |key: &str, clip: &Option<_>| {
            clip.as_ref().map(|clip| Clip::new(rig, clip)).transpose().map_err(under(key))
        };
        let front_border = within("front_border", settings.front_border, 0.0..=PI)?;
        let full_strength = settings.full_strength(rig.anatomy.scale);
        Ok(Self {
            settings: settings.clone(),
            front_border,
            back_border: within("back_border", settings.back_border, front_border..=PI + 0.01)?,
            full_strength: within("full_strength", full_strength, 1e-4..=1e6)?,
            clips: [
                clip("front", &settings.front)?,
                clip("left", &settings.left)?,
                clip("back", &settings.back)?,
                clip("right", &settings.right)?,
            ],
        })
    }

    /// `to_source` is in the body frame. Both borders belong to the left and the right.
    pub(super) fn side(&self, to_source: &Vec3) -> HitSide {
        let bearing = to_source.y.atan2(to_source.x);
        let is_overhead = to_source.xy().norm() <= ON_BORDER * to_source.z.abs().max(1.0);
        if is_overhead || bearing.abs() < self.front_border - ON_BORDER {
            HitSide::Front
        } else if bearing.abs() > self.back_border + ON_BORDER {
            HitSide::Back
        } else if bearing > 0.0 {
            HitSide::Left
        } else {
            HitSide::Right
        }
    }

    /// How large to play a reaction: in proportion to `strength` up to 1.5, then levelling off at 2.5.
    pub(super) fn size(&self, strength: f64) -> f64 {
        let size = (strength / self.full_strength).min(1e6);
        if size <= 1.5 { size } else { 2.5 - 1.0 / (size - 0.5) }
    }

    pub(super) fn clip(&self, side: HitSide) -> Option<&Clip> {
        self.clips[side as usize].as_ref()
    }
}
