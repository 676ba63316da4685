//! An animation as its file has it, in the file's own units and axes.

use crate::math::{Quat, Vec3};
use nalgebra::Vector4;
use std::collections::BTreeMap;
use std::sync::Arc;

/// One clip of an animation file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Motion {
    pub name: String,
    pub duration: f64,
    /// Parents come before children.
    pub bones: Arc<[Bone]>,
    /// By bone: those of its translation, its rotation and its scale.
    pub tracks: Vec<[Option<Track>; 3]>,
    pub curves: Vec<Curve>,
    /// The bones of the [parts](super::PARTS) that the format itself names.
    pub parts: BTreeMap<String, usize>,
    /// Up and forward, where the format lays them down.
    pub axes: Option<[Vec3; 2]>,
    /// What the reader has left out, for people.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    /// To its parent.
    pub rest: Transform,
}

/// Scales, then turns, then shifts.
#[derive(Debug, Clone, Copy, PartialEq, smart_default::SmartDefault)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    #[default(Vec3::repeat(1.0))]
    pub scale: Vec3,
}

/// Its times do not fall, and it has at least one.
#[derive(Debug, Clone, PartialEq)]
pub struct Track {
    pub times: Arc<[f64]>,
    /// One for each time: a vector and a zero, or a quaternion with w last.
    pub values: Vec<Vector4<f64>>,
    pub interpolation: Interpolation,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each value comes between its slope in and its slope out.
    Cubic,
}

/// A single number over time.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    pub name: String,
    pub kind: CurveKind,
    /// As in a [`Track`].
    pub times: Arc<[f64]>,
    pub values: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CurveKind {
    /// From 0 to 1 over a servo's travel.
    Servo,
    /// Radians.
    Angle,
    /// Radians, of a joint that also moves the skeleton.
    Joint,
}

/// The keys either side of `time`, and how far it lies from the first to the second.
fn around(times: &[f64], time: f64) -> (usize, usize, f64) {
    match times.partition_point(|&key| key <= time) {
        0 => (0, 0, 0.0),
        next if next == times.len() => (next - 1, next - 1, 0.0),
        next => (next - 1, next, (time - times[next - 1]) / (times[next] - times[next - 1])),
    }
}

impl Curve {
    pub fn at(&self, time: f64) -> f64 {
        let (from, to, share) = around(&self.times, time);
        crate::math::lerp(self.values[from], self.values[to], share)
    }
}

impl Track {
    /// `s` of the way between two keys.
    fn at(&self, (from, to, s): (usize, usize, f64), is_rotation: bool) -> Vector4<f64> {
        let values = &self.values;
        match self.interpolation {
            Interpolation::Step => values[from],
            Interpolation::Linear if is_rotation => {
                let cos = values[from].dot(&values[to]);
                let mut shares = [1.0 - s, s];
                if cos.abs() < 0.999 {
                    let angle = cos.abs().acos();
                    shares = shares.map(|share| crate::math::sin_cos(share * angle).0);
                }
                values[from] * shares[0] + values[to] * shares[1].copysign(cos)
            }
            Interpolation::Linear => values[from].lerp(&values[to], s),
            Interpolation::Cubic => {
                let slopes = values[3 * from + 2] * (1.0 - s) - values[3 * to] * s;
                values[3 * from + 1].lerp(&values[3 * to + 1], s * s * (3.0 - 2.0 * s))
                    + slopes * (self.times[to] - self.times[from]) * s * (1.0 - s)
            }
        }
    }
}

impl Motion {
    /// Sets each of `bones`, which include their parents, in the file's world. With no `time`, at rest.
    pub(super) fn pose(&self, time: Option<f64>, bones: &[usize], pose: &mut [Transform]) {
        // Most tracks share their times.
        let mut known: (&[f64], _) = (&[], (0, 0, 0.0));
        for &index in bones {
            let Bone { parent, rest: mut own, .. } = self.bones[index];
            if let Some(time) = time {
                let mut at = |which: usize| {
                    let track = self.tracks[index][which].as_ref()?;
                    if !std::ptr::eq(known.0, &*track.times) {
                        known = (&track.times, around(&track.times, time));
                    }
                    Some(track.at(known.1, which == 1))
                };
                own.translation = at(0).map_or(own.translation, |it| it.xyz());
                own.rotation =
                    at(1).and_then(|it| Quat::try_new(it.into(), 1e-9)).unwrap_or(own.rotation);
                own.scale = at(2).map_or(own.scale, |it| it.xyz());
            }
            pose[index] = parent.map(|parent| pose[parent]).map_or(own, |outer| Transform {
                translation: outer.translation
                    + outer.rotation * outer.scale.component_mul(&own.translation),
                rotation: outer.rotation * own.rotation,
                scale: outer.scale.component_mul(&own.scale),
            });
        }
    }

    /// `bones` at `count` even times.
    pub(super) fn samples(&self, count: usize, bones: &[usize]) -> Vec<Vec<Transform>> {
        let time = |index: usize| self.duration * (index as f64 + 0.5) / count as f64;
        (0..count).map(|index| self.posed(Some(time(index)), bones)).collect()
    }

    pub(super) fn posed(&self, time: Option<f64>, bones: &[usize]) -> Vec<Transform> {
        let mut pose = vec![Transform::default(); self.bones.len()];
        self.pose(time, bones, &mut pose);
        pose
    }

    /// `bone`, and then each of its ancestors.
    pub(super) fn lineage(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.bones[bone].parent)
    }

    pub(super) fn turns(&self, bone: usize) -> bool {
        let is_moving =
            |track: &Track| track.values.iter().any(|it| (it - track.values[0]).amax() > 1e-5);
        self.tracks[bone][1].as_ref().is_some_and(is_moving)
    }
}
