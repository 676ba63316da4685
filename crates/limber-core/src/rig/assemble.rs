//! Puts a URDF, a rig file and what the detection found together as a [`Rig`].

use super::check::Check;
use super::description::{Assets, Description, Meshes};
use super::detection::{self, Chain, Detector, Parts, Skeleton, Sole};
use super::floor::Extents;
use super::limits::Resolved;
use super::options::{RayEntry, RigOptions};
use super::volume::Volume;
use super::*;
use crate::error::{Error, find_name, within};
use crate::math::{Iso, Quat, Vec3, iso, transform_point};

/// The built-in humanoid's measures, in metres, against which [`Anatomy::scale`] is taken.
const HIP_HEIGHT: f64 = 0.78;
const ARM_LENGTH: f64 = 0.55;
const EYE_SEPARATION: f64 = 0.068;

impl Rig {
    /// Finds the legs, arms, spine, neck and eyes, and a pose to rest in. See [`Rig::guesses`] for what
    /// it could not settle.
    pub fn new(description: Description, options: &RigOptions) -> Result<Self, Error> {
        Self::with_meshes(description, options, &|_| None)
    }

    /// The same, with the vertices of a mesh for its address. Only the feet's are asked for.
    pub fn with_meshes(
        description: Description,
        options: &RigOptions,
        meshes: Meshes,
    ) -> Result<Self, Error> {
        Self::with_assets(description, options, Assets { vertices: meshes, ..Assets::default() })
    }

    /// The same, with whole meshes, so that collisions are avoided by the robot's true shape.
    pub fn with_assets(
        Description { name, links, joints, .. }: Description,
        options: &RigOptions,
        assets: Assets,
    ) -> Result<Self, Error> {
        let mut description = Description::of_parts(&name, links, joints)?;
        mechanism::attach(&mut description, &options.actuators)?;
        limits::apply(&mut description, &options.limits)?;
        let options = servos::apply(&mut description, options)?;
        let mut rig = assemble(&description, &options, assets.vertices)?;
        rig.volume = match assets.stored {
            Some(volume) if volume.fits(&rig) => volume.clone(),
            Some(_) => {
                return Err("the stored collision shapes are not this robot's".to_owned().into());
            }
            None => Volume::of(&rig, assets.surfaces, assets.exempt)?,
        };
        rig.warnings.extend(rig.volume.warning());
        Ok(rig)
    }
}

fn assemble(description: &Description, options: &RigOptions, meshes: Meshes) -> Result<Rig, Error> {
    let mut limits = limits::resolve(description)?;
    let written = limits.joints.clone();
    let whole = Skeleton::new(description, &written, &vec![0.0; written.len()], &[]);
    let as_written = Detector::new(&whole, options);
    as_written.check_units()?;
    let linkage = as_written.linkage()?;
    let (neutral, doubt) = as_written.neutral(&linkage)?;
    let skeleton = Skeleton::new(description, &written, &neutral, &linkage);
    let mut detector = Detector { skeleton: &skeleton, options, guesses: Vec::from_iter(doubt) };
    let parts = detector.parts()?;
    guess_leg_limits(&skeleton, &parts, &mut limits);
    detector.guesses.splice(..0, limits.guess());
    let (anchor, base_to_root) = base(&skeleton, &parts);
    let mut joints = limits.joints.clone();
    let anchor_to_base = base_to_root.inverse() * skeleton.links_to_root[anchor];
    let (links, ids) = tree::hang(description, anchor, anchor_to_base, &mut joints);
    let mut builder = Builder { detector, parts: &parts, ids: &ids, anchor, face_doubt: None };
    let mut rig = Rig {
        calibration: Default::default(),
        name: description.name.clone(),
        description: description.clone(),
        links,
        joints,
        motors: Vec::new(),
        root: ids[description.root()],
        anatomy: builder.anatomy(meshes)?,
        volume: Default::default(),
        mechanisms: Vec::new(),
        neutral,
        rest: Vec::new(),
        settings: options.settings(),
        guessed_limits: limits.guessed(),
        guesses: Vec::new(),
        warnings: Vec::new(),
    };
    let extents = builder.extents(rig.links.len());
    rig.rest = rest::find(&rig, &extents);
    rig.anatomy.scale = options.scale.map_or_else(|| scale(&rig), |scale| scale.0);
    let mut rest = rig.rest.clone();
    for (name, position) in &options.rest {
        let joint = builder.detector.joint(name)?;
        rest[joint] = builder.detector.position(joint, position.0)?;
    }
    rig.follow_mimics(&mut rest);
    rig.rest = rest;
    mechanism::connect(&mut rig)?;
    // The gait refuses masses that cannot be believed, and says why.
    let balances = rig.settings.gait.balance && rig.anatomy.legs.is_some();
    let masses = balances.then(|| Masses::of(&rig).ok()).flatten();
    masses.iter().for_each(|masses| masses.limit_accelerations(&mut rig));
    rig.motors = super::motors::choose(&rig, &options.motors, masses.as_ref())?;
    let mut check =
        Check { rig: &rig, options, guesses: builder.detector.guesses, faults: Vec::new() };
    if let Some((gaze, doubt)) = rig.anatomy.gaze.zip(builder.face_doubt) {
        check.doubt_gaze(&gaze, doubt);
    }
    check.run(&extents);
    let Check { guesses, faults, .. } = check;
    rig.warnings = guesses.iter().map(Guess::to_string).chain(faults).collect();
    rig.guesses = guesses;
    Ok(rig)
}

fn guess_leg_limits(skeleton: &Skeleton, parts: &Parts, limits: &mut Resolved) {
    let left = &parts.axes.left;
    for leg in parts.legs.iter().flatten() {
        leg.iter().for_each(|&joint| limits.guess_stops(joint, skeleton.written[joint]));
        let knee = detection::knee(skeleton, leg, left).map_or(Vec::new(), |knee| knee.joints);
        for &joint in &knee {
            limits.guess_knee(joint, skeleton.axis(joint).dot(left) > 0.0, knee.len());
        }
    }
}

/// The URDF link that the base frame is fixed to, and that frame in the URDF's root.
fn base(skeleton: &Skeleton, parts: &Parts) -> (usize, Iso) {
    let rotation = parts.axes.body_to_root();
    let Some(legs) = &parts.legs else {
        return (skeleton.description.root(), iso(Vec3::zeros(), rotation));
    };
    let hip = |leg: &Chain| {
        skeleton.origin(
            detection::knee(skeleton, leg, &parts.axes.left).map_or(leg[0], |knee| knee.hip),
        )
    };
    (skeleton.mount(legs[LEFT][0]), iso((hip(&legs[LEFT]) + hip(&legs[RIGHT])) / 2.0, rotation))
}

struct Builder<'a> {
    detector: Detector<'a>,
    parts: &'a Parts,
    /// The [`LinkId`] of each URDF link.
    ids: &'a [LinkId],
    anchor: usize,
    face_doubt: Option<&'static str>,
}

impl Builder<'_> {
    fn anatomy(&mut self, meshes: Meshes) -> Result<Anatomy, Error> {
        let (skeleton, options, parts) =
            (self.detector.skeleton, self.detector.options, self.parts);
        let chest = self.end_of(&parts.spine);
        let head = self.end_of(&parts.neck).or(chest);
        let sight = |link| self.placed(detection::sight(skeleton, &parts.axes, link));
        let eyes: Vec<Eye> = (parts.eyes.iter())
            .map(|eye| Eye { joints: eye.clone(), sight: sight(skeleton.link(eye[eye.len() - 1])) })
            .collect();
        let (gaze, gaze_source) = if let Some(given) = self.given_ray(&options.gaze_ray)? {
            (Some(given), "the rig file's `gaze_ray`".into())
        } else if let Some(frame) = detection::gaze(skeleton, &parts.axes) {
            (Some(self.placed(frame)), "the frame named gaze".into())
        } else if eyes.is_empty() {
            let face = detection::face(skeleton, parts, head.unwrap_or(self.anchor));
            self.face_doubt = face.doubt;
            (Some(self.placed(face.gaze)), face.source)
        } else {
            (None, "the eyes".into())
        };
        let arms = [self.arm(LEFT)?, self.arm(RIGHT)?];
        let pointer = arms.iter().rev().flatten().next().map(|arm| arm.pointer);
        Ok(Anatomy {
            aim: self.given_ray(&options.aim_ray)?.or(pointer),
            legs: self.legs(meshes),
            spine: parts.spine.clone(),
            chest: chest.map_or(BASE, |link| self.ids[link]),
            neck: parts.neck.clone(),
            head: head.map_or(BASE, |link| self.ids[link]),
            eyes,
            lids: parts.lids.clone(),
            jaw: parts.jaw,
            lips: parts.lips.clone(),
            arms,
            linkage: parts.linkage.clone(),
            gaze,
            gaze_source,
            scale: 1.0,
        })
    }

    /// The URDF link that a chain's last joint moves, as seen from the base.
    fn end_of(&self, chain: &Chain) -> Option<usize> {
        let (skeleton, &last) = (self.detector.skeleton, chain.last()?);
        let backwards = skeleton.lineage(skeleton.link_bodies[self.anchor]).contains(&last);
        Some(if backwards { skeleton.mount(last) } else { skeleton.link(last) })
    }

    fn extents(&self, links: usize) -> Extents {
        let (skeleton, mut extents) = (self.detector.skeleton, vec![Vec::new(); links]);
        for (link, &id) in skeleton.description.links.iter().zip(self.ids) {
            extents[id] = detection::extent(link);
        }
        for &wrist in self.parts.arms.iter().filter_map(|arm| arm.last()) {
            let root_to_hand = skeleton.links_to_root[skeleton.link(wrist)].inverse();
            extents[self.ids[skeleton.link(wrist)]]
                .push(transform_point(&root_to_hand, &skeleton.tip(wrist)));
        }
        extents
    }

    fn placed(&self, ray: Ray) -> Ray {
        Ray { link: self.ids[ray.link], ..ray }
    }

    fn given_ray(&self, entry: &Option<RayEntry>) -> Result<Option<Ray>, Error> {
        let Some(entry) = entry else { return Ok(None) };
        let names = self.detector.skeleton.description.links.iter().map(|link| &*link.name);
        let link = self.ids[find_name("link", &entry.link, names)?];
        Ok(Some(Ray { link, origin: entry.origin.0, direction: entry.direction.0 }))
    }

    fn arm(&self, side: usize) -> Result<Option<Arm>, Error> {
        let (Parts { axes, arms, elbows, .. }, skeleton) = (self.parts, self.detector.skeleton);
        let (joints, elbow, hands) = (&arms[side], elbows[side], &self.detector.options.hands);
        let Some(&wrist) = joints.last() else { return Ok(None) };
        let pointer = detection::aim_pointer(skeleton, axes, joints, elbow);
        let to_root = skeleton.links_to_root[pointer.link];
        let (palm, along) =
            (transform_point(&to_root, &pointer.origin), to_root * pointer.direction);
        let mut hand = detection::on_link(skeleton, skeleton.link(wrist), palm, along);
        if let Some(given) = [&hands.left, &hands.right][side] {
            let names = skeleton.description.links.iter().map(|link| &*link.name);
            let link = find_name("link", &given.link, names)?;
            if !skeleton.lineage(skeleton.link_bodies[link]).contains(&joints[0]) {
                let why = format!("`{}` is not on that arm; name one of its links", given.link);
                return Err(Error::about(&given.link, why));
            }
            let [x, y, z] = given.origin.map(|value| within("origin", value, -10.0..=10.0));
            hand = Ray {
                origin: Vec3::new(x?, y?, z?),
                ..detection::on_link(skeleton, link, palm, along)
            };
        }
        let [pointer, hand] = [pointer, hand].map(|ray| self.placed(ray));
        Ok(Some(Arm { joints: joints.clone(), elbow, pointer, hand }))
    }

    fn legs(&mut self, meshes: Meshes) -> Option<[Leg; 2]> {
        let (skeleton, options, axes) =
            (self.detector.skeleton, self.detector.options, self.parts.axes);
        let legs = self.parts.legs.as_ref()?;
        let given = [options.left_sole, options.right_sole].map(|entry| entry.map(Sole::from));
        let soles = [LEFT, RIGHT].map(|side| {
            let mirrored = given[1 - side].map(|sole| Sole {
                center: sole.center.component_mul(&Vec3::new(1.0, -1.0, 1.0)),
                ..sole
            });
            let measured = || detection::measure_sole(skeleton, &axes, &legs[side], meshes);
            given[side].or(mirrored).unwrap_or_else(measured)
        });
        if let Some(doubt) = soles[LEFT].doubt.or(soles[RIGHT].doubt) {
            let Sole { center, size, pitch, .. } = soles[LEFT];
            self.detector.guesses.push(Guess {
 key: "left_sole",
                what: format!("the soles' {doubt} is a guess, since the feet's meshes or shapes were not found"),
                line: format!("left_sole: {}", remedy::sole(&center.into(), &size.into(), pitch)),
            });
        }
        Some([LEFT, RIGHT].map(|side| {
            let foot = skeleton.link(legs[side][legs[side].len() - 1]);
            let rotation = skeleton.links_to_root[foot].rotation.inverse()
                * axes.body_to_root()
                * Quat::from_scaled_axis(Vec3::y() * soles[side].pitch);
            Leg {
                joints: legs[side].clone(),
                knee: detection::knee(skeleton, &legs[side], &axes.left),
                foot: self.ids[foot],
                sole_to_foot: iso(rotation * soles[side].center, rotation),
                sole_half_size: soles[side].size / 2.0,
            }
        }))
    }
}

/// By the legs, else by an arm, else by the eyes.
fn scale(rig: &Rig) -> f64 {
    let Anatomy { legs, arms, eyes, .. } = &rig.anatomy;
    let at = |link, point: &Vec3| transform_point(&rig.link_to_base(link, &rig.rest), point);
    let pivot = |joint: JointId| at(rig.joints[joint].link, &Vec3::zeros());
    let by_legs = legs
        .as_ref()
        .map(|[leg, _]| -at(leg.foot, &leg.sole_to_foot.translation.vector).z / HIP_HEIGHT);
    let by_arm = arms.iter().flatten().next().map(|arm| {
        let (shoulder, hand) = (pivot(arm.joints[0]), at(arm.pointer.link, &arm.pointer.origin));
        let elbow = arm.elbow.map_or(shoulder, pivot);
        ((elbow - shoulder).norm() + (hand - elbow).norm()) / ARM_LENGTH
    });
    let by_eyes = <&[Eye; 2]>::try_from(&eyes[..]).ok().map(|pair| {
        let [a, b] = pair.each_ref().map(|eye| at(eye.sight.link, &eye.sight.origin));
        (a - b).norm() / EYE_SEPARATION
    });
    let scale = [by_legs, by_arm, by_eyes].into_iter().flatten().find(|&scale| scale > 0.01);
    (scale.unwrap_or(1.0) * 1e6).round() / 1e6
}
