//! Which poses a mechanism can take, for loading, reports and tools. A tick goes by its rows.

use super::{Bound, Mechanism, Row};
use crate::rig::{JointId, Rig};
use serde::Serialize;

/// A row that is outside its range by less than this is on its edge.
const EDGE: f64 = 1e-9;

#[derive(Serialize)]
pub struct MechanismReport<'a> {
    pub actuators: Vec<&'a str>,
    pub joints: Vec<SpanReport<'a>>,
}

/// How far one joint goes from the rest pose, and what stops it at each end.
#[derive(Serialize)]
pub struct SpanReport<'a> {
    pub name: &'a str,
    pub range: [f64; 2],
    pub stops: [String; 2],
}

impl Mechanism {
    /// The row that is furthest outside its range, if any is.
    pub fn obstacle(&self, positions: &[f64]) -> Option<Row> {
        let outside = self.rows(positions).into_iter().filter(|row| row.excess().abs() > EDGE);
        outside.max_by(|a, b| a.excess().abs().total_cmp(&b.excess().abs()))
    }

    /// Whether its joints are within their own limits and its rows.
    pub fn reaches(&self, positions: &[f64]) -> bool {
        let joints = self.coordinates(positions);
        (self.clamp(&joints) - joints).amax() <= EDGE && self.obstacle(positions).is_none()
    }

    /// Moves its joints to a pose nearby that it reaches, and returns whether it found one.
    pub fn confine(&self, positions: &mut [f64]) -> bool {
        let mut joints = self.coordinates(positions);
        (0..300).any(|_| {
            joints = self.clamp(&joints);
            self.store(&joints, positions);
            let Some(row) = self.obstacle(positions) else { return true };
            let scaled = row.gradient.component_mul(&self.units);
            let step = scaled * (row.excess() / scaled.norm_squared().max(1e-12));
            joints -= step.component_mul(&self.units);
            false
        })
    }

    /// `pose` with one joint at `position` and the others still, or one actuator and the others still.
    pub fn moved(&self, pose: &[f64], joint: JointId, position: f64) -> Option<Vec<f64>> {
        let mut pose = pose.to_vec();
        pose[joint] = position;
        (self.joints.contains(&joint) || self.measure(&mut pose)).then_some(())?;
        self.drive(&mut pose);
        Some(pose)
    }

    /// The ends of that motion from the rest pose, and what stops it at each, in words.
    pub fn span(&self, rig: &Rig, joint: JointId) -> [(f64, String); 2] {
        const STEPS: u32 = 100;
        let (limits, rest) = (rig.joints[joint].limits, rig.rest[joint]);
        let name = |id: JointId| &rig.joints[id].name;
        let stop = |position: f64| {
            let pose = self.moved(&rig.rest, joint, position);
            Some(match pose.as_ref().map(|pose| self.obstacle(pose).map(|row| row.bound)) {
                Some(Some(Bound::Actuator(id))) => format!("the range of {}", name(id)),
                Some(Some(Bound::DeadCenter(id))) => format!("the dead centre of {}", name(id)),
                Some(Some(Bound::Singularity)) | None => "a singularity".into(),
                // A horn that is past dead centre closes the loop as if it were short of it.
                Some(None)
                    if pose.is_some_and(|pose| {
                        self.reaches(&pose) && (pose[joint] - position).abs() < super::PLAY
                    }) =>
                {
                    return None;
                }
                Some(None) => "another joint's range".into(),
            })
        };
        [limits.lower, limits.upper].map(|end| {
            let end = end.clamp(rest - std::f64::consts::TAU, rest + std::f64::consts::TAU);
            let at = |step: u32| rest + (end - rest) * f64::from(step) / f64::from(STEPS);
            let Some(first) = (1..=STEPS).find(|&step| stop(at(step)).is_some()) else {
                return (end, "its own range".into());
            };
            let (mut inside, mut outside) = (at(first - 1), at(first));
            for _ in 0..16 {
                let middle = f64::midpoint(inside, outside);
                *(if stop(middle).is_some() { &mut outside } else { &mut inside }) = middle;
            }
            (inside, stop(outside).unwrap_or_default())
        })
    }

    pub(in crate::rig) fn report<'a>(&self, rig: &'a Rig) -> MechanismReport<'a> {
        let name = |id: JointId| rig.joints[id].name.as_str();
        let span = |&id: &JointId| {
            let [(lower, below), (upper, above)] = self.span(rig, id);
            SpanReport { name: name(id), range: [lower, upper], stops: [below, above] }
        };
        MechanismReport {
            actuators: self.actuators.iter().map(|actuator| name(actuator.joint)).collect(),
            joints: self.joints.iter().map(span).collect(),
        }
    }
}

impl Rig {
    /// A smooth cost that is zero where every mechanism reaches.
    pub(in crate::rig) fn overreach(&self, positions: &[f64]) -> f64 {
        let rows = self.mechanisms.iter().flat_map(|mechanism| mechanism.rows(positions));
        rows.map(|row| row.excess().powi(2)).sum()
    }
}
