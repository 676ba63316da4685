//! The static aim poses: which one is active, and the fade between them.

use super::generate::Generator;
use crate::error::{Error, under, within};
use crate::math::{Vec3, ease, lerp, wrap_angle};
use crate::motion::joints::{independent_joints, resolve};
use crate::rig::JointId;
use crate::rig::settings::AimPoseSettings;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

pub struct Poses {
    poses: Vec<AimPose>,
    /// Every joint that some pose names.
    joints: Vec<JointId>,
    hysteresis: f64,
    /// How far a weight moves in a tick.
    fade: f64,
    pub active: Option<usize>,
}

#[derive(Default)]
struct AimPose {
    yaw: f64,
    pitch: f64,
    yaw_range: f64,
    pitch_range: f64,
    /// By joint id, for a far and for a near target. A joint that the pose does not name keeps what the
    /// gait gave it.
    positions: Vec<Option<[f64; 2]>>,
    /// Metres from the pivot to the hand.
    extent: f64,
    /// From 0 to 1 as the target comes in to the hand.
    nearness: f64,
    weight: f64,
}

impl Poses {
    pub fn new(
        generator: &Generator,
        listed: &[AimPoseSettings],
        pivot: &Vec3,
        period: f64,
    ) -> Result<Self, Error> {
        let (rig, settings) = (generator.rig, &generator.rig.settings.aim);
        if listed.is_empty() {
            return Err("`poses` is empty; list at least one, or leave the key out".into());
        }
        let pose = |(index, pose)| {
            AimPose::new(pose, generator, pivot).map_err(under(format!("poses[{index}]")))
        };
        let poses: Vec<_> = listed.iter().enumerate().map(pose).collect::<Result<_, _>>()?;
        let is_named = |&joint: &JointId| poses.iter().any(|pose| pose.positions[joint].is_some());
        Ok(Self {
            joints: independent_joints(rig, (0..rig.joints.len()).filter(is_named)),
            poses,
            hysteresis: within("hysteresis", settings.hysteresis, 0.0..=FRAC_PI_2)?,
            fade: period / within("fade_time", settings.fade_time, 0.0..=60.0)?.max(period),
            active: None,
        })
    }

    pub fn joints(&self) -> impl Iterator<Item = JointId> {
        self.joints.iter().copied()
    }

    /// `direction` runs from the pivot to the target, in the body frame.
    /// After a jump there is no fade, as the whole move is eased. A prop is `held` with the arm drawn in.
    pub fn step(&mut self, direction: &Vec3, anew: bool, held: bool) {
        let yaw = direction.y.atan2(direction.x);
        let pitch = direction.z.atan2(direction.xy().norm());
        let holds = |(index, pose): (usize, &AimPose)| {
            let slack = 1e-9 + if self.active == Some(index) { self.hysteresis } else { 0.0 };
            wrap_angle(yaw - pose.yaw).abs() <= pose.yaw_range + slack
                && (pitch - pose.pitch).abs() <= pose.pitch_range + slack
        };
        let active = self.poses.iter().enumerate().position(holds).unwrap_or(self.poses.len() - 1);
        let fade = if anew || self.active.is_none() { 1.0 } else { self.fade };
        for (index, pose) in self.poses.iter_mut().enumerate() {
            let nearness = ease(2.5 - direction.norm() / (0.6 * pose.extent).max(1e-9));
            pose.nearness = if held { 1.0 } else { nearness };
            pose.weight =
                (pose.weight + if index == active { fade } else { -fade }).clamp(0.0, 1.0);
        }
        self.active = Some(active);
    }

    /// Blends the poses over `positions`.
    pub fn blend(&self, positions: &mut [f64]) {
        let total: f64 = self.poses.iter().map(|pose| pose.weight).sum();
        for &joint in &self.joints {
            let part =
                |pose: &AimPose| pose.weight * pose.position(joint).unwrap_or(positions[joint]);
            positions[joint] = self.poses.iter().map(part).sum::<f64>() / total;
        }
    }
}

impl AimPose {
    fn new(settings: &AimPoseSettings, generator: &Generator, pivot: &Vec3) -> Result<Self, Error> {
        let rig = generator.rig;
        let mut pose = Self {
            yaw: wrap_angle(within("yaw", settings.yaw, -TAU..=TAU)?),
            pitch: within("pitch", settings.pitch, -1.6..=1.6)?,
            yaw_range: within("yaw_range", settings.yaw_range, 0.0..=TAU)?,
            pitch_range: within("pitch_range", settings.pitch_range, 0.0..=PI + 0.01)?,
            positions: vec![None; rig.joints.len()],
            ..Self::default()
        };
        for (id, position) in resolve(rig, &settings.joints)? {
            let joint = &rig.joints[id];
            let range = joint.limits.lower - 1e-3..=joint.limits.upper + 1e-3;
            pose.positions[id] =
                Some([joint.limits.clamp(within(&joint.name, position, range)?); 2]);
        }
        if settings.joints.is_empty() {
            let (joints, extent) = generator.pose(pose.yaw, pose.pitch, pivot);
            joints.into_iter().for_each(|(id, positions)| pose.positions[id] = Some(positions));
            pose.extent = extent;
        }
        Ok(pose)
    }

    fn position(&self, joint: JointId) -> Option<f64> {
        self.positions[joint].map(|[far, near]| lerp(far, near, self.nearness))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rig::Rig;

    fn poses() -> Poses {
        let rig = Rig::builtin();
        Poses::new(
            &Generator::new(&rig, &rig.anatomy.aim.unwrap(), None),
            &rig.settings.aim.poses,
            &Vec3::zeros(),
            0.002,
        )
        .unwrap()
    }

    fn turn_to(poses: &mut Poses, degrees: f64) -> usize {
        let (sin, cos) = degrees.to_radians().sin_cos();
        poses.step(&Vec3::new(cos, sin, 0.0), false, false);
        poses.active.unwrap()
    }

    #[test]
    fn forward_yields_at_80_degrees_and_returns_at_75() {
        let mut poses = poses();
        let visited = [0.0, 79.9, 80.1, 75.1, 75.0].map(|degrees| turn_to(&mut poses, degrees));
        assert_eq!(visited, [0, 0, 1, 1, 0]);
    }

    #[test]
    fn a_fade_is_linear_and_can_be_reversed_midway() {
        let mut poses = poses();
        let mut hold = |degrees, ticks| {
            (0..ticks).for_each(|_| _ = turn_to(&mut poses, degrees));
            [0, 1].map(|pose| (poses.poses[pose].weight * 100.0).round())
        };
        assert_eq!(hold(0.0, 1), [100.0, 0.0]);
        assert_eq!(hold(90.0, 60), [40.0, 60.0]);
        assert_eq!(hold(0.0, 20), [60.0, 40.0]);
        assert_eq!(hold(90.0, 60), [0.0, 100.0]);
    }
}
