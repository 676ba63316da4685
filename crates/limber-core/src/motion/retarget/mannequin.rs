//! A robot's limbs as segments between joints, to be compared with a figure's.

use crate::error::Error;
use crate::math::{Iso, Vec3, transform_point};
use crate::motion::body::Pose;
use crate::motion::gait::{Understudy, Walker};
use crate::motion::joints::{independent_joints, origin, ray_origin, rest_axis};
use crate::rig::{Arm, JointId, Leg, LinkId, Rig};

/// A link, and a point or a vector in it.
pub type Mark = (LinkId, Vec3);

#[derive(Debug)]
pub struct Mannequin {
    /// Each joint's position.
    pub standing: Vec<f64>,
    pub arms: [Option<ArmMarks>; 2],
    /// For roll, pitch and yaw, how far the spine turns the chest either way.
    pub spine_ranges: [[f64; 2]; 3],
    /// Only with knees that it can stand on.
    pub under: Option<Underbody>,
}

#[derive(Debug)]
pub struct ArmMarks {
    pub joints: Vec<JointId>,
    pub shoulder: Mark,
    /// Its place, and the axis about which it folds.
    pub elbow: Option<[Mark; 2]>,
    pub wrist: Mark,
    /// Along the fingers, and towards the thumb.
    pub hand: [Mark; 2],
    pub length: f64,
}

#[derive(Debug)]
pub struct Underbody {
    pub understudy: Understudy,
    pub legs: [LegMarks; 2],
    pub joints: Vec<JointId>,
    /// Of a thigh and a shin.
    pub length: f64,
}

#[derive(Debug)]
pub struct LegMarks {
    /// The hip, the knee and the ankle are at their origins.
    pub links: [LinkId; 3],
    /// As it stands, in the base frame: the hip, and the thigh and the shin.
    pub hip: Vec3,
    pub segments: [Vec3; 2],
    /// In the sole's frame.
    pub ankle: Vec3,
    /// How far the foot rolls either way, and pitches.
    pub ankle_ranges: [[f64; 2]; 2],
}

impl Mannequin {
    pub fn new(rig: &Rig) -> Result<Self, Error> {
        let mut pose = Pose { base_to_odom: Iso::identity(), positions: rig.rest.clone() };
        let walker = Walker::new(rig, Default::default(), 0.002, &mut pose)?;
        let (anatomy, standing) = (&rig.anatomy, pose.positions);
        let under = walker.zip(anatomy.legs.as_ref()).and_then(|(walker, legs)| {
            let understudy = Some(walker.understudy()).filter(|it| it.geometry.walks)?;
            let joints =
                legs.iter().flat_map(|leg| &leg.joints).map(|&id| rig.independent(id).0).collect();
            let legs = [leg_marks(rig, &legs[0], &standing)?, leg_marks(rig, &legs[1], &standing)?];
            let length = legs[0].segments.iter().map(Vec3::norm).sum();
            Some(Underbody { understudy, legs, joints, length })
        });
        let spine_ranges = [0, 1, 2].map(|axis| range(rig, &anatomy.spine, axis));
        let arms =
            anatomy.arms.each_ref().map(|arm| arm.as_ref().and_then(|arm| arm_marks(rig, arm)));
        Ok(Self { standing, arms, spine_ranges, under })
    }
}

/// How far `joints` turn about an axis of the base, either way from rest.
fn range(rig: &Rig, joints: &[JointId], axis: usize) -> [f64; 2] {
    joints.iter().fold([0.0; 2], |[least, most], &joint| {
        let (limits, share) = (rig.joints[joint].limits, rest_axis(rig, joint)[axis]);
        let [a, b] =
            [limits.lower, limits.upper].map(|it| (it - rig.rest[joint]).clamp(-3.0, 3.0) * share);
        [least + a.min(b).min(0.0), most + a.max(b).max(0.0)]
    })
}

/// The last of `joints` that swings `end` rather than twists it.
fn swinging(rig: &Rig, joints: &[JointId], end: Vec3) -> Option<JointId> {
    let leverage =
        |id: JointId| (end - origin(rig, id, &rig.rest)).cross(&rest_axis(rig, id)).norm();
    let most = joints.iter().map(|&id| leverage(id)).fold(1e-6, f64::max);
    joints.iter().copied().rfind(|&id| leverage(id) > 0.5 * most)
}

fn before(joints: &[JointId], joint: Option<JointId>) -> &[JointId] {
    joints.split(|&id| Some(id) == joint).next().unwrap_or_default()
}

fn arm_marks(rig: &Rig, arm: &Arm) -> Option<ArmMarks> {
    let (rest, last) = (&rig.rest[..], *arm.joints.last()?);
    let point = |link: LinkId, at: Vec3| {
        (link, transform_point(&rig.link_to_base(link, rest).inverse(), &at))
    };
    let vector =
        |link: LinkId, way: Vec3| (link, rig.link_to_base(link, rest).rotation.inverse() * way);
    let palm = ray_origin(rig, &arm.hand, rest);
    let elbow_at = arm.elbow.map_or(palm, |id| origin(rig, id, rest));
    let shoulder = swinging(rig, before(&arm.joints, arm.elbow), elbow_at).unwrap_or(arm.joints[0]);
    let (shoulder_at, last_at) = (origin(rig, shoulder, rest), origin(rig, last, rest));
    let has_wrist =
        arm.elbow.is_some() && (last_at - elbow_at).norm() > 0.4 * (palm - elbow_at).norm();
    let wrist_at = if has_wrist { last_at } else { palm };
    let (upper, fore) = (elbow_at - shoulder_at, wrist_at - elbow_at);
    let elbow = arm.elbow.filter(|_| upper.norm().min(fore.norm()) > 1e-3).map(|id| {
        let (axis, link) = (rest_axis(rig, id), rig.joints[id].link);
        let folding = upper.cross(&(fore.normalize() + Vec3::x() * 0.3));
        [point(link, elbow_at), vector(link, axis * axis.dot(&folding).signum())]
    });
    let along = rig.link_to_base(arm.hand.link, rest).rotation * arm.hand.direction;
    let thumb = (Vec3::x() - along * along.x).try_normalize(0.1).unwrap_or(Vec3::z());
    let length = upper.norm() + fore.norm();
    ((wrist_at - shoulder_at).norm() > 1e-3).then(|| ArmMarks {
        joints: independent_joints(rig, arm.joints.iter().copied()),
        shoulder: point(rig.joints[shoulder].link, shoulder_at),
        elbow,
        wrist: point(elbow.map_or(arm.hand.link, |[(link, _), _]| link), wrist_at),
        hand: [along, thumb].map(|way| vector(arm.hand.link, way)),
        length,
    })
}

fn leg_marks(rig: &Rig, leg: &Leg, standing: &[f64]) -> Option<LegMarks> {
    let found = leg.knee.as_ref()?;
    let knee = *found.joints.first()?;
    let hip = swinging(rig, before(&leg.joints, Some(knee)), origin(rig, knee, &rig.rest))?;
    let links = [hip, knee, found.ankle?].map(|joint| rig.joints[joint].link);
    let [hip, knee, ankle] = links.map(|link| rig.link_to_base(link, standing).translation.vector);
    let sole_to_base = rig.link_to_base(leg.foot, standing) * leg.sole_to_foot;
    let lower = &leg.joints[before(&leg.joints, found.ankle).len()..];
    let ankle_ranges = [0, 1].map(|axis| range(rig, lower, axis));
    let segments = [knee - hip, ankle - knee];
    let ankle = transform_point(&sole_to_base.inverse(), &ankle);
    segments.iter().all(|it| it.norm() > 1e-3).then_some(LegMarks {
        links,
        hip,
        segments,
        ankle,
        ankle_ranges,
    })
}
