//! The cycle of four key poses that carries the pelvis, spine and arms.

use super::geometry::outward;
use super::splay;
use crate::error::{Error, under, within};
use crate::math::{Vec3, transform_point};
use crate::motion::body::PelvisOffset;
use crate::motion::idle::Fade;
use crate::motion::joints::{origin, resolve, rest_axis};
use crate::rig::settings::KeyPose;
use crate::rig::{Arm, JointId, Rig};
use std::f64::consts::TAU;

/// Seconds in which the arms come to rest, and in which they swing again.
const TUCK: [f64; 2] = [0.5, 1.5];

/// Stepping on the spot, walking, walking backwards and running.
pub const STYLES: usize = 4;
/// The weight of each style.
pub type Blend = [f64; STYLES];

/// One value at left contact, left passing, right contact and right passing.
type Keys = [f64; 4];

/// The same on both halves of the cycle.
fn even(contact: f64, passing: f64) -> Keys {
    [contact, passing, contact, passing]
}

/// Mirrored on the second half.
fn odd(contact: f64, passing: f64) -> Keys {
    [contact, passing, -contact, -passing]
}

/// The sizes of a generated style: metres at scale 1, and radians.
struct Style {
    sway: f64,
    /// At contact and at passing.
    height: (f64, f64),
    hip_drop: f64,
    lean: f64,
    twist: f64,
    arm_swing: f64,
    elbow_bend: f64,
}

const GENERATED: [Style; STYLES] = [
    Style {
        sway: 0.028,
        height: (-0.006, -0.002),
        hip_drop: 0.015,
        lean: 0.01,
        twist: 0.0,
        arm_swing: 0.0,
        elbow_bend: 0.05,
    },
    Style {
        sway: 0.014,
        height: (-0.052, 0.003),
        hip_drop: 0.03,
        lean: 0.05,
        twist: 0.08,
        arm_swing: 0.42,
        elbow_bend: 0.25,
    },
    Style {
        sway: 0.018,
        height: (-0.07, -0.015),
        hip_drop: 0.02,
        lean: 0.03,
        twist: -0.05,
        arm_swing: -0.3,
        elbow_bend: 0.2,
    },
    Style {
        sway: 0.006,
        height: (-0.065, -0.09),
        hip_drop: 0.02,
        lean: 0.17,
        twist: 0.1,
        arm_swing: 0.6,
        elbow_bend: 1.25,
    },
];

#[derive(Debug, Clone, Default)]
pub struct Cycle {
    /// Shift, then turn.
    pelvis: [[Keys; STYLES]; 6],
    joints: Vec<(JointId, [Keys; STYLES])>,
    /// Those of `joints` from this index on are the arms'.
    first_of_arms: usize,
    /// Swinging arms are held out to pass the hips, so where the way is tight this brings them to rest.
    pub tuck: Fade,
}

impl Cycle {
    pub fn new(rig: &Rig) -> Result<Self, Error> {
        let mut cycle = Self { tuck: Fade::new(TUCK), ..Self::default() };
        let settings = &rig.settings.gait;
        let given = [
            None,
            settings.walk.as_ref().map(|poses| ("walk", poses)),
            None,
            settings.run.as_ref().map(|poses| ("run", poses)),
        ];
        for (style, given) in given.into_iter().enumerate() {
            match given {
                Some((name, poses)) => {
                    cycle.read(rig, style, poses).map_err(under(format!("gait.{name}")))?
                }
                None => cycle.generate(rig, style),
            }
        }
        let is_arm =
            |id: &JointId| rig.anatomy.arms.iter().flatten().any(|it| it.joints.contains(id));
        cycle.joints.sort_by_key(|(joint, _)| is_arm(joint));
        cycle.first_of_arms = cycle.joints.partition_point(|(joint, _)| !is_arm(joint));
        Ok(cycle)
    }

    /// Adds the joints' offsets to `positions`, if it has any, and returns the pelvis's.
    pub fn apply(&self, phase: f64, blend: &Blend, positions: Option<&mut [f64]>) -> PelvisOffset {
        // The one smooth, periodic curve of lowest frequency through four keys. An ease from each key
        // to the next would halt the arms at the passing pose, where they should be fastest.
        let (sin, cos) = (TAU * phase).sin_cos();
        let shares: Keys =
            [cos * (cos + 1.0), sin * (sin + 1.0), cos * (cos - 1.0), sin * (sin - 1.0)]
                .map(|share| 0.5 * share);
        let value = |styles: &[Keys; STYLES]| -> f64 {
            let of_style =
                |keys: &Keys| keys.iter().zip(shares).map(|(key, share)| key * share).sum::<f64>();
            styles.iter().zip(blend).map(|(keys, weight)| weight * of_style(keys)).sum()
        };
        if let Some(positions) = positions {
            let swing = 1.0 - self.tuck.level();
            for (index, (joint, styles)) in self.joints.iter().enumerate() {
                let share = if index < self.first_of_arms { 1.0 } else { swing };
                positions[*joint] += share * value(styles);
            }
        }
        let [x, y, z, roll, pitch, yaw] = self.pelvis.each_ref().map(value);
        PelvisOffset { shift: Vec3::new(x, y, z), turn: Vec3::new(roll, pitch, yaw) }
    }

    fn keys(&mut self, joint: JointId, style: usize) -> &mut Keys {
        let index =
            self.joints.iter().position(|(known, _)| *known == joint).unwrap_or_else(|| {
                self.joints.push((joint, Default::default()));
                self.joints.len() - 1
            });
        &mut self.joints[index].1[style]
    }

    fn read(&mut self, rig: &Rig, style: usize, poses: &[KeyPose; 4]) -> Result<(), Error> {
        for (key, pose) in poses.iter().enumerate() {
            let pelvis = pose.pelvis_xyz.iter().chain(&pose.pelvis_rpy);
            for (channel, value) in self.pelvis.iter_mut().zip(pelvis) {
                channel[style][key] = within("a pelvis offset", *value, -1.0..=1.0)?;
            }
            for (joint, offset) in resolve(rig, &pose.joints)? {
                self.set(rig, joint, style, key, offset);
            }
        }
        Ok(())
    }

    fn set(&mut self, rig: &Rig, joint: JointId, style: usize, key: usize, offset: f64) {
        let (source, multiplier) = rig.independent(joint);
        let rest = rig.rest[source];
        if multiplier != 0.0 {
            self.keys(source, style)[key] =
                rig.joints[source].limits.clamp(rest + offset / multiplier) - rest;
        }
    }

    fn generate(&mut self, rig: &Rig, style: usize) {
        let Style { sway, height, hip_drop, lean, twist, arm_swing, elbow_bend } = GENERATED[style];
        let scale = rig.anatomy.scale;
        let pelvis = [
            even(0.0, 0.0),
            odd(-0.3 * sway * scale, sway * scale),
            even(height.0 * scale, height.1 * scale),
            odd(0.0, hip_drop),
            even(lean, lean),
            odd(-twist, 0.0),
        ];
        for (channel, keys) in self.pelvis.iter_mut().zip(pelvis) {
            channel[style] = keys;
        }
        let mut drive = |found: Option<(JointId, f64)>, keys: Keys| {
            let Some((joint, sign)) = found else { return };
            for (key, offset) in keys.into_iter().enumerate() {
                self.set(rig, joint, style, key, sign * offset);
            }
        };
        // The chest turns against the hips, with the arms, and stays level.
        drive(turning_about(rig, &rig.anatomy.spine, Vec3::z()), odd(1.6 * twist, 0.0));
        drive(turning_about(rig, &rig.anatomy.spine, Vec3::x()), odd(0.0, -hip_drop));
        drive(turning_about(rig, &rig.anatomy.neck, Vec3::z()), odd(-0.6 * twist, 0.0));
        drive(turning_about(rig, &rig.anatomy.neck, Vec3::y()), even(-lean, -lean));
        let mut raisers = Vec::new();
        for (side, arm) in rig.anatomy.arms.iter().enumerate() {
            let Some(arm) = arm else { continue };
            let forwards = odd(-arm_swing * outward(side), 0.0);
            let shoulder: Vec<_> =
                arm.joints.iter().copied().take_while(|joint| Some(*joint) != arm.elbow).collect();
            // A bent arm swings about a point further back.
            drive(
                turning_about(rig, &shoulder, -Vec3::y()),
                forwards.map(|swing| swing - 0.25 * elbow_bend),
            );
            drive(elbow(rig, arm), forwards.map(|swing| elbow_bend + 0.35 * swing));
            raisers.extend(
                turning_about(rig, &shoulder, outward(side) * Vec3::x()).map(|it| (side, it)),
            );
        }
        for (side, (joint, sign)) in raisers {
            let needed = |phase: f64| {
                let mut positions = rig.rest.clone();
                self.apply(
                    phase,
                    &std::array::from_fn(|at| f64::from(at == style)),
                    Some(&mut positions),
                );
                rig.follow_mimics(&mut positions);
                splay::needed(rig, side, (joint, sign), &positions)
            };
            let most = [0.0, 0.25, 0.5, 0.75].map(needed).into_iter().fold(0.0, f64::max);
            (0..4).for_each(|key| self.set(rig, joint, style, key, sign * most));
        }
    }
}

/// The first of `joints` whose axis is near `axis` at rest, and the sign that turns about `axis`.
fn turning_about(rig: &Rig, joints: &[JointId], axis: Vec3) -> Option<(JointId, f64)> {
    let mut cosines = joints.iter().map(|joint| (*joint, rest_axis(rig, *joint).dot(&axis)));
    cosines.find(|(_, cos)| cos.abs() > 0.75).map(|(joint, cos)| (joint, cos.signum()))
}

/// The elbow and the sign that brings the hand forwards, unless it bends sideways.
fn elbow(rig: &Rig, arm: &Arm) -> Option<(JointId, f64)> {
    let joint = arm.elbow?;
    let hand = transform_point(&rig.link_to_base(arm.pointer.link, &rig.rest), &arm.pointer.origin);
    let pivot = origin(rig, joint, &rig.rest);
    let motion = rest_axis(rig, joint).cross(&(hand - pivot)).try_normalize(1e-9)?;
    (motion.y.abs() < 0.7).then_some((joint, (motion.x + motion.z).signum()))
}
