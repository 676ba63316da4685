//! Everything that was made of a robot, by name and in the URDF's own frames.

use super::detection::ASKEW;
use super::volume::{Clearance, Source, Volume};
use super::{BASE, JointId, JointKind, LinkId, Ray, Rig, remedy, search};
use crate::math::{Capsule, Quat, Vec3};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct Report<'a> {
    pub name: &'a str,
    pub root: &'a str,
    /// In the root link, in the neutral pose.
    pub forward: [f64; 3],
    pub up: [f64; 3],
    pub scale: f64,
    pub legs: Option<Sides<LegReport<'a>>>,
    pub spine: Vec<&'a str>,
    pub chest: &'a str,
    pub neck: Vec<&'a str>,
    pub head: &'a str,
    pub eyes: Vec<EyeReport<'a>>,
    pub lids: Vec<LidReport<'a>>,
    pub jaw: Option<JawReport<'a>>,
    pub lips: Vec<LipReport<'a>>,
    pub arms: Sides<Option<ArmReport<'a>>>,
    pub linkage: Vec<&'a str>,
    pub mechanisms: Vec<super::mechanism::MechanismReport<'a>>,
    pub gaze: GazeReport<'a>,
    pub aim: Option<RayReport<'a>>,
    pub joints: Vec<JointReport<'a>>,
    pub collisions: CollisionReport<'a>,
    pub guesses: &'a [super::Guess],
    pub warnings: &'a [String],
}

#[derive(Serialize)]
pub struct Sides<T> {
    pub left: T,
    pub right: T,
}

impl<T> Sides<T> {
    fn of<U>([left, right]: &[U; 2], report: impl Fn(&U) -> T) -> Self {
        Self { left: report(left), right: report(right) }
    }

    pub fn named(&self) -> [(&'static str, &T); 2] {
        [("left", &self.left), ("right", &self.right)]
    }
}

#[derive(Serialize)]
pub struct LegReport<'a> {
    pub joints: Vec<&'a str>,
    pub knee: Vec<&'a str>,
    pub sole: SoleReport<'a>,
}

/// The sole's frame in `link`: at its centre, with x to the toe and z up.
#[derive(Serialize)]
pub struct SoleReport<'a> {
    pub link: &'a str,
    pub origin: [f64; 3],
    /// x, y, z, w.
    pub rotation: [f64; 4],
    pub size: [f64; 2],
    /// `origin` along the sole's own axes, as a rig file has it.
    pub center: [f64; 3],
    /// How far the toe points down in the neutral pose.
    pub pitch: f64,
}

#[derive(Serialize)]
pub struct RayReport<'a> {
    pub link: &'a str,
    pub origin: [f64; 3],
    pub direction: [f64; 3],
}

/// As a rig file has it.
impl std::fmt::Display for RayReport<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (link, origin) = (remedy::word(self.link), remedy::numbers(&self.origin));
        let direction = remedy::direction(&self.direction);
        write!(formatter, "{{link: {link}, origin: {origin}, direction: {direction}}}")
    }
}

#[derive(Serialize)]
pub struct EyeReport<'a> {
    pub joints: Vec<&'a str>,
    pub ray: RayReport<'a>,
}

#[derive(Serialize)]
pub struct JawReport<'a> {
    pub joint: &'a str,
    pub open: f64,
}

#[derive(Serialize)]
pub struct LipReport<'a> {
    pub joint: &'a str,
    /// For *ah*, *ee* and *oo*.
    pub shapes: [Option<f64>; 3],
}

#[derive(Serialize)]
pub struct LidReport<'a> {
    pub joint: &'a str,
    pub closed: f64,
}

#[derive(Serialize)]
pub struct ArmReport<'a> {
    pub joints: Vec<&'a str>,
    pub elbow: Option<&'a str>,
    pub ray: RayReport<'a>,
    pub hand: RayReport<'a>,
}

/// The gaze runs from the mean of the rays' origins along the mean of their directions.
#[derive(Serialize)]
pub struct GazeReport<'a> {
    pub rays: Vec<RayReport<'a>>,
    pub source: &'a str,
    pub reach: Reach,
}

/// How far from straight ahead the spine, neck and eyes can turn the gaze, in radians.
#[derive(Serialize)]
pub struct Reach {
    pub left: f64,
    pub right: f64,
    pub up: f64,
    pub down: f64,
}

#[derive(Serialize)]
pub struct JointReport<'a> {
    pub name: &'a str,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub velocity: f64,
    pub acceleration: f64,
    pub rest: f64,
    pub guessed: bool,
    pub mimic: Option<MimicReport<'a>>,
    /// Only of a robot that balances.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motor: Option<MotorReport>,
}

#[derive(Serialize)]
pub struct MotorReport {
    pub stiffness: f64,
    pub damping: f64,
    pub effort: Option<f64>,
    pub proposed: bool,
}

#[derive(Serialize)]
pub struct MimicReport<'a> {
    pub joint: &'a str,
    pub multiplier: f64,
    pub offset: f64,
}

#[derive(Serialize)]
pub struct CollisionReport<'a> {
    pub parts: Vec<PartReport<'a>>,
    pub pairs: Vec<PairReport<'a>>,
    pub missing_meshes: &'a BTreeSet<String>,
    pub oversized_meshes: &'a BTreeSet<String>,
}

/// A link's capsules are in its frame, and an obstacle's in `odom`.
#[derive(Serialize)]
pub struct PartReport<'a> {
    pub name: &'a str,
    pub source: Source,
    pub capsules: &'a [Capsule],
}

#[derive(Serialize)]
pub struct PairReport<'a> {
    pub parts: [&'a str; 2],
    pub clearances: &'a [Clearance],
}

#[doc(hidden)]
impl Rig {
    pub fn report(&self) -> Report<'_> {
        let anatomy = &self.anatomy;
        let base_to_root = self.link_to_base(self.root, &self.neutral).inverse();
        let name = |id: JointId| self.joints[id].name.as_str();
        let names = |chain: &[JointId]| chain.iter().copied().map(name).collect();
        let ray = |ray: &Ray| self.ray_report(ray);
        let leg = |leg: &super::Leg| LegReport {
            joints: names(&leg.joints),
            knee: names(leg.knee.as_ref().map_or(&[], |knee| &knee.joints)),
            sole: self.sole(leg),
        };
        let arm = |arm: &super::Arm| ArmReport {
            joints: names(&arm.joints),
            elbow: arm.elbow.map(name),
            ray: ray(&arm.pointer),
            hand: ray(&arm.hand),
        };
        let eye = |eye: &super::Eye| EyeReport { joints: names(&eye.joints), ray: ray(&eye.sight) };
        let lid = |lid: &super::Lid| LidReport { joint: name(lid.joint), closed: lid.closed };
        Report {
            name: &self.name,
            root: self.urdf_name(self.root),
            forward: (base_to_root * Vec3::x()).into(),
            up: (base_to_root * Vec3::z()).into(),
            scale: anatomy.scale,
            legs: anatomy.legs.as_ref().map(|legs| Sides::of(legs, leg)),
            spine: names(&anatomy.spine),
            chest: self.urdf_name(anatomy.chest),
            neck: names(&anatomy.neck),
            head: self.urdf_name(anatomy.head),
            eyes: anatomy.eyes.iter().map(eye).collect(),
            lids: anatomy.lids.iter().map(lid).collect(),
            jaw: anatomy.jaw.map(|jaw| JawReport { joint: name(jaw.joint), open: jaw.open }),
            lips: anatomy
                .lips
                .iter()
                .map(|lip| LipReport { joint: name(lip.joint), shapes: lip.shapes })
                .collect(),
            arms: Sides::of(&anatomy.arms, |side| side.as_ref().map(arm)),
            linkage: names(&anatomy.linkage),
            mechanisms: self.mechanisms.iter().map(|mechanism| mechanism.report(self)).collect(),
            gaze: GazeReport {
                rays: self.gaze_rays().iter().map(ray).collect(),
                source: &anatomy.gaze_source,
                reach: Reach {
                    left: self.sweep(Vec3::y(), 180.0),
                    right: self.sweep(-Vec3::y(), 180.0),
                    up: self.sweep(Vec3::z(), 90.0),
                    down: self.sweep(-Vec3::z(), 90.0),
                },
            },
            aim: anatomy.aim.as_ref().map(ray),
            joints: (0..self.joints.len()).map(|id| self.joint_report(id)).collect(),
            collisions: self.collision_report(),
            guesses: &self.guesses,
            warnings: &self.warnings,
        }
    }

    fn collision_report(&self) -> CollisionReport<'_> {
        let Volume { parts, pairs, missing, oversized } = &self.volume;
        let pairs = pairs.iter().map(|pair| PairReport {
            parts: pair.parts.map(|part| &*parts[part].name),
            clearances: &pair.clearances,
        });
        let parts = parts.iter().map(|it| PartReport {
            name: &it.name,
            source: it.source,
            capsules: &it.capsules,
        });
        CollisionReport {
            parts: parts.collect(),
            pairs: pairs.collect(),
            missing_meshes: missing,
            oversized_meshes: oversized,
        }
    }

    pub(super) fn ray_report(&self, ray: &Ray) -> RayReport<'_> {
        let (origin, direction) = (ray.origin.into(), ray.direction.into());
        RayReport { link: self.urdf_name(ray.link), origin, direction }
    }

    /// The base goes by the name of the link that it is fixed to, which comes next.
    fn urdf_name(&self, link: LinkId) -> &str {
        &self.links[link.max(BASE + 1)].name
    }

    fn sole(&self, leg: &super::Leg) -> SoleReport<'_> {
        let (origin, rotation) = (leg.sole_to_foot.translation.vector, leg.sole_to_foot.rotation);
        let toe = self.link_to_base(leg.foot, &self.neutral) * (rotation * Vec3::x());
        SoleReport {
            pitch: (-toe.z).atan2(toe.x),
            link: self.urdf_name(leg.foot),
            origin: origin.into(),
            rotation: rotation.coords.into(),
            size: (2.0 * leg.sole_half_size).into(),
            center: (rotation.inverse() * origin).into(),
        }
    }

    fn joint_report(&self, id: JointId) -> JointReport<'_> {
        let super::Joint { name, kind, limits, mimic, .. } = &self.joints[id];
        JointReport {
            name,
            kind: if *kind == JointKind::Revolute { "revolute" } else { "prismatic" },
            lower: Some(limits.lower).filter(|limit| limit.is_finite()),
            upper: Some(limits.upper).filter(|limit| limit.is_finite()),
            velocity: limits.velocity,
            acceleration: limits.acceleration,
            rest: self.rest[id],
            guessed: self.guessed_limits.contains(&id),
            mimic: mimic.map(|mimic| MimicReport {
                joint: &self.joints[mimic.source].name,
                multiplier: mimic.multiplier,
                offset: mimic.offset,
            }),
            motor: self.motors.get(id).map(|motor| MotorReport {
                stiffness: motor.stiffness,
                damping: motor.damping,
                effort: Some(motor.effort).filter(|effort| effort.is_finite()),
                proposed: motor.is_proposed,
            }),
        }
    }

    fn gaze_rays(&self) -> Vec<Ray> {
        let of_eyes = || self.anatomy.eyes.iter().map(|eye| eye.sight).collect();
        self.anatomy.gaze.map_or_else(of_eyes, |ray| vec![ray])
    }

    /// Leads the gaze from straight ahead toward `side`, to the last whole degree that it follows.
    fn sweep(&self, side: Vec3, most_degrees: f64) -> f64 {
        let (joints, rays): (Vec<_>, _) = (self.anatomy.gaze_joints().collect(), self.gaze_rays());
        let (mut reached, mut pose) = (0.0, self.rest.clone());
        let gaze = |pose: &[f64]| -> Vec3 {
            rays.iter().map(|ray| self.link_to_base(ray.link, pose) * ray.direction).sum()
        };
        // A head that cannot nod pans its camera at the tilt that it is mounted at.
        let tilt = Some(gaze(&pose).normalize().z.asin()).filter(|tilt| tilt.abs() > ASKEW);
        let ahead = tilt.map_or(Vec3::x(), |tilt| Vec3::new(tilt.cos(), 0.0, tilt.sin()));
        for step in [10.0, 1.0] {
            while reached + step <= most_degrees {
                let turn = Vec3::x().cross(&side) * f64::to_radians(reached + step);
                let miss = |pose: &[f64]| gaze(pose).angle(&(Quat::from_scaled_axis(turn) * ahead));
                let mut trial = pose.clone();
                let cost = |pose: &[f64]| miss(pose).powi(2) + self.overreach(pose);
                search::minimize(self, &joints, 0.0, &mut trial, cost);
                if cost(&trial).sqrt() > 0.2f64.to_radians() {
                    break;
                }
                (reached, pose) = (reached + step, trial);
            }
        }
        reached.to_radians()
    }
}
