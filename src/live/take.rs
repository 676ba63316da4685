//! A performance: layers of commanded positions, each for some parts of the body, on one clock.

use super::Answer;
use crate::wire::SECOND;
use itertools::Itertools;
use limber_core::math::lerp;
use limber_core::rig::{JointId, remedy};
use limber_core::{Frame, Rig};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Keys a second.
const RATE: usize = 50;
const LONGEST: i64 = 300 * SECOND;

/// Joints that are recorded together.
#[derive(Debug, Clone, Serialize)]
pub struct Part {
    pub name: &'static str,
    pub joints: Vec<JointId>,
}

/// Every joint that a clip may name, each in one part.
pub fn parts(rig: &Rig) -> Vec<Part> {
    let anatomy = &rig.anatomy;
    let source = |&joint: &JointId| rig.independent(joint).0;
    let legs = anatomy.legs.iter().flatten().flat_map(|leg| &leg.joints);
    let mut taken = BTreeSet::from_iter(legs.chain(&anatomy.linkage).map(source));
    let eyes = anatomy.eyes.iter().flat_map(|eye| eye.joints.clone());
    let lips = anatomy.lips.iter().map(|lip| lip.joint);
    let [left, right] = anatomy.arms.each_ref().map(|arm| {
        let joints = arm.as_ref().map_or(&[][..], |arm| &arm.joints);
        let first = joints.first().map(|&joint| rig.joints[joint].link);
        // With its fingers.
        let is_on_it = |&joint: &JointId| {
            let parent = |&link: &usize| Some(rig.links[link].parent).filter(|&it| it != link);
            std::iter::successors(Some(rig.joints[joint].link), parent).any(|it| Some(it) == first)
        };
        (0..rig.joints.len()).filter(is_on_it).collect()
    });
    let all = [
        ("head", anatomy.neck.clone()),
        ("eyes", eyes.chain(anatomy.lids.iter().map(|lid| lid.joint)).collect()),
        ("mouth", anatomy.jaw.iter().map(|jaw| jaw.joint).chain(lips).collect()),
        ("torso", anatomy.spine.clone()),
        ("left arm", left),
        ("right arm", right),
        ("other", (0..rig.joints.len()).collect()),
    ];
    let parts = all.into_iter().map(|(name, joints): (_, Vec<JointId>)| {
        let is_free =
            |&joint: &JointId| rig.mechanism_setting(joint).is_none() && taken.insert(joint);
        Part { name, joints: joints.iter().map(source).filter(is_free).collect() }
    });
    parts.filter(|part| !part.joints.is_empty()).collect()
}

#[derive(Default)]
pub struct Take {
    layers: Vec<Layer>,
    pub recording: Option<Recording>,
    pub is_unsaved: bool,
}

struct Layer {
    part: Part,
    /// The part's positions at each key.
    rows: Vec<Vec<f64>>,
}

pub struct Recording {
    parts: Vec<Part>,
    /// The [age](Frame::age) at which the take's clock reads zero; `None` while the other layers
    /// approach their first pose. By stamps, each missed tick would set this layer behind those.
    pub zero: Option<i64>,
    samples: Vec<(i64, Vec<f64>)>,
}

impl Recording {
    pub fn new(parts: Vec<Part>, zero: Option<i64>) -> Self {
        Self { parts, zero, samples: Vec::new() }
    }

    /// Returns whether it can go on: not past its limit, nor once the controller has begun again.
    pub fn add(&mut self, frame: &Frame) -> bool {
        let began = self.zero.or(self.samples.first().map(|first| first.0));
        let goes_on = began.is_none_or(|began| frame.age - began <= LONGEST)
            && self.samples.last().is_none_or(|last| frame.age > last.0);
        self.samples.extend(goes_on.then(|| (frame.age, frame.positions.clone())));
        goes_on
    }

    fn key_count(&self) -> usize {
        let length = self.samples.last().zip(self.zero).map_or(0, |(last, zero)| last.0 - zero);
        (length.max(0) * RATE as i64 / SECOND) as usize + 1
    }

    fn position(&self, joint: JointId, age: i64) -> f64 {
        let next = self.samples.partition_point(|sample| sample.0 < age);
        let (from, to) = (&self.samples[next.saturating_sub(1)], &self.samples[next]);
        lerp(from.1[joint], to.1[joint], (age - from.0) as f64 / (to.0 - from.0).max(1) as f64)
    }
}

impl Take {
    /// Keeps what is being recorded, in place of earlier layers of the same parts. One that has barely
    /// begun replaces nothing.
    pub fn finish(&mut self) {
        let Some(recording) = self.recording.take().filter(|it| it.key_count() > 1) else { return };
        let age = |key| recording.zero.unwrap_or(0) + key as i64 * SECOND / RATE as i64;
        for part in &recording.parts {
            let row =
                |key| part.joints.iter().map(|&it| recording.position(it, age(key))).collect();
            let rows = (0..recording.key_count()).map(row).collect();
            self.layers.retain(|layer| layer.part.name != part.name);
            self.layers.push(Layer { part: part.clone(), rows });
        }
        self.is_unsaved = true;
    }

    pub fn erase(&mut self, parts: &[Part]) {
        self.layers.retain(|layer| parts.iter().all(|part| part.name != layer.part.name));
        self.is_unsaved &= !self.layers.is_empty();
    }

    /// A sequence file with one clip, of all but the parts in `without`. A layer that ends early
    /// holds its last pose.
    pub fn yaml(&self, rig: &Rig, name: &str, trim: [f64; 2], without: &[Part]) -> Answer<String> {
        let is_kept = |layer: &&Layer| without.iter().all(|part| part.name != layer.part.name);
        let layers = Vec::from_iter(self.layers.iter().filter(is_kept));
        let count = layers.iter().map(|layer| layer.rows.len()).max();
        let count = count.ok_or("nothing has been recorded yet")?;
        let [first, last] = trim.map(|time| ((time * RATE as f64).round() as usize).min(count - 1));
        if first >= last {
            return Err("the trim leaves nothing; move its start before its end".into());
        }
        let joints = layers.iter().flat_map(|layer| &layer.part.joints);
        let names = remedy::list(joints.map(|&joint| remedy::word(&rig.joints[joint].name)));
        let (version, name) = (limber_io::yaml::VERSION, remedy::word(name));
        let mut text =
            format!("version: {version}\nclips:\n  {name}:\n    joints: {names}\n    keys:\n");
        for key in first..=last {
            let mut values = layers.iter().flat_map(|Layer { part, rows }| {
                let row = part.joints.iter().zip(&rows[key.min(rows.len() - 1)]);
                row.map(|(&joint, at)| {
                    rig.joints[joint].limits.clamp((at * 1e5).round() / 1e5) + 0.0
                })
            });
            let time = (key - first) as f64 / RATE as f64;
            text += &format!("      - {{time: {time}, values: [{}]}}\n", values.join(", "));
        }
        Ok(text)
    }

    pub fn panel(&self) -> Value {
        let length = |keys: usize| (keys - 1) as f64 / RATE as f64;
        let layers = self
            .layers
            .iter()
            .map(|Layer { part, rows }| json!({ "part": part.name, "length": length(rows.len()) }));
        let recording = self.recording.as_ref().map(|it| {
            let parts = Vec::from_iter(it.parts.iter().map(|part| part.name));
            json!({ "parts": parts, "length": it.zero.map(|_| length(it.key_count())) })
        });
        json!({ "layers": Value::from_iter(layers), "recording": recording, "is_unsaved": self.is_unsaved })
    }
}
