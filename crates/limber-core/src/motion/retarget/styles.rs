//! The poses of aim, gait and hits, from the animations that a rig file names.

use super::made::Retargeted;
use super::mannequin::Mannequin;
use super::{Import, Legs, Motion, Retargeter, retarget};
use crate::error::{Error, under, within};
use crate::math::{Vec3, yaw_rotation};
use crate::motion::choreography::*;
use crate::motion::clip::Mode;
use crate::rig::options::RigOptions;
use crate::rig::settings::*;
use crate::rig::{LEFT, RIGHT, Rig};
use std::rc::Rc;
use std::sync::Arc;

/// Reads a file, and gives the clip of that name or else its only one.
pub type Loader<'a> = &'a mut dyn FnMut(&str, Option<&str>) -> Result<Arc<Motion>, Error>;

/// Of a gait's key pose, in metres at scale 1 and in radians: the most shift, sinking and turn of the pelvis.
const MOST_SWAY: f64 = 0.04;
const MOST_SINKING: f64 = 0.1;
const MOST_TURN: f64 = 0.25;

/// The rig's settings, with the poses of each animation that they name in its place.
pub fn restyle(rig: &Arc<Rig>, load: Loader) -> Result<Settings, Error> {
    let (mut settings, retargeter) = (rig.settings.clone(), Retargeter::new(rig.clone()));
    let mut last: Option<(Import, Legs, Rc<Retargeted>)> = None;
    let mut made = |file: &str, clip: Option<String>, legs| {
        let import = Import { motion: load(file, clip.as_deref())?, settings: Default::default() };
        if let Some((.., made)) =
            last.as_ref().filter(|it| Arc::ptr_eq(&it.0.motion, &import.motion) && it.1 == legs)
        {
            return Ok(made.clone());
        }
        let made = retargeter
            .run(&import, legs)
            .map_err(|error| Error { subject: Some(file.into()), ..under(file)(error) })?;
        Ok::<_, Error>(last.insert((import, legs, made.into())).2.clone())
    };
    for pose in &mut settings.aim.poses {
        let Some(file) = pose.file.take() else { continue };
        let made = made(&file, pose.clip.take(), Legs::Still).map_err(under("aim"))?;
        let key = made.key_at(pose.time.take())?.unwrap_or(made.rows.len() / 2);
        let own = made.row(key).filter(|(joint, _)| !rig.anatomy.neck.contains(joint));
        fill(&mut pose.joints, rig, own);
    }
    let GaitSettings { walk, run, .. } = &mut settings.gait;
    for (index, pose) in
        [walk, run].into_iter().flatten().flat_map(|poses| poses.iter_mut().enumerate())
    {
        let Some(file) = pose.file.take() else { continue };
        let made = made(&file, pose.clip.take(), Legs::Step).map_err(under("gait"))?;
        let no_cycle = || {
            let why = format!(
                "gait: no whole stride was found in {file}; name a walk or a run, or give each pose a `time`"
            );
            Error::about(&file, why)
        };
        let stride = made.stride();
        let key = made
            .key_at(pose.time.take())?
            .or(stride.map(|keys| keys[index]))
            .ok_or_else(no_cycle)?;
        fill(
            &mut pose.joints,
            rig,
            made.row(key).map(|(joint, position)| (joint, position - rig.rest[joint])),
        );
        if let Some(stride) = stride {
            (pose.pelvis_xyz, pose.pelvis_rpy) = made.sway(rig, key, &stride);
        }
    }
    settings.hits.load(load)?;
    settings.hits = with_reactions(rig, &settings.hits).map_err(under("hits"))?;
    Ok(settings)
}

/// The animations that `options` name.
pub fn files(RigOptions { aim, gait, hits, .. }: &RigOptions) -> impl Iterator<Item = &String> {
    let keyed = [&gait.walk, &gait.run].into_iter().flatten().flatten().map(|it| &it.file);
    let sides =
        [&hits.front, &hits.left, &hits.back, &hits.right].into_iter().flatten().map(|it| &it.file);
    aim.poses.iter().map(|it| &it.file).chain(keyed).chain(sides).flatten()
}

/// A joint that the user has listed stays as it is.
fn fill(joints: &mut JointValues, rig: &Rig, values: impl Iterator<Item = (usize, f64)>) {
    for (joint, value) in values {
        joints.entry(rig.joints[joint].name.clone()).or_insert(value);
    }
}

impl HitSettings {
    fn sides(&mut self) -> impl Iterator<Item = &mut ClipSettings> {
        [&mut self.front, &mut self.left, &mut self.back, &mut self.right].into_iter().flatten()
    }

    /// Reads the animations that it names.
    #[doc(hidden)]
    pub fn load(&mut self, load: Loader) -> Result<(), Error> {
        for side in self.sides() {
            side.motion =
                side.file.as_ref().map(|file| load(file, side.clip.as_deref())).transpose()?;
        }
        Ok(())
    }
}

/// `settings`, with the keys of each animation that has been read in its place.
pub fn with_reactions(rig: &Rig, settings: &HitSettings) -> Result<HitSettings, Error> {
    let mut settings = settings.clone();
    for side in settings.sides() {
        let has_keys = !side.keys.is_empty() || !side.joints.is_empty();
        let (file, motion) = match (side.file.take(), side.motion.take()) {
            (None, _) if side.clip.is_none() => continue,
            (Some(file), Some(motion)) if !has_keys => (file, motion),
            (Some(file), None) => return Err(unread(&file)),
            _ => {
                return Err(
                    "a reaction has either `keys`, or a `file` and perhaps its `clip`".into()
                );
            }
        };
        // A blow does not wait for slow joints.
        let too_fast = rig.settings.retarget.too_fast.or(Some(TooFast::Reduce));
        let import =
            Import { motion, settings: RetargetSettings { too_fast, ..Default::default() } };
        let made = retarget(rig, &Mannequin::new(rig)?, &import, Legs::Offset);
        let entry = made.map_err(under(file))?.entry(rig, Mode::Add);
        let keys = entry.keys.into_iter().map(|key| key.1).collect();
        *side = ClipSettings { joints: entry.joints, keys, ..Default::default() };
    }
    Ok(settings)
}

fn unread(file: &str) -> Error {
    Error::about(file, format!("{file} has not been read; `file` works in what limber-io loads"))
}

/// Poses whose animations nobody has read would silently be others.
pub fn refuse_unread(Settings { aim, gait, .. }: &Settings) -> Result<(), Error> {
    let aim = aim.poses.iter().map(|it| (&it.file, it.clip.is_some() || it.time.is_some()));
    let keyed = [&gait.walk, &gait.run].into_iter().flatten().flatten();
    aim.chain(keyed.map(|it| (&it.file, it.clip.is_some() || it.time.is_some()))).try_for_each(
        |named| match named {
            (Some(file), _) => Err(unread(file)),
            (None, true) => Err("a pose's `clip` and `time` go with a `file`".into()),
            (None, false) => Ok(()),
        },
    )
}

impl Retargeted {
    fn row(&self, key: usize) -> impl Iterator<Item = (usize, f64)> {
        self.joints.iter().copied().zip(self.rows[key].iter().copied())
    }

    /// `time` is on the source's clock.
    fn key_at(&self, time: Option<f64>) -> Result<Option<usize>, Error> {
        let (period, last) = (self.figures.period, self.rows.len() - 1);
        let key = |time| {
            Ok(((within("time", time, 0.0..=(last as f64 + 0.5) * period)? / period).round()
                as usize)
                .min(last))
        };
        time.map(key).transpose()
    }

    /// The keys of left contact, left passing, right contact and right passing, in the middle of the clip.
    fn stride(&self) -> Option<[usize; 4]> {
        let (planted, own) = (super::contacts::planted(&self.figures)?, &self.figures.own);
        let landings = |side: usize| {
            crate::math::signal::runs(&planted[side], true)
                .into_iter()
                .map(|run| run.start)
                .filter(|&key| key > 0)
        };
        let (lefts, middle) = (Vec::from_iter(landings(LEFT)), planted[LEFT].len() / 2);
        let strides = lefts.windows(2).filter_map(|pair| {
            let mut rights = landings(RIGHT).filter(|key| (pair[0] + 2..pair[1] - 2).contains(key));
            let right = rights.next().filter(|_| rights.next().is_none())?;
            Some([pair[0], (pair[0] + right) / 2, right, (right + pair[1]) / 2])
        });
        let keys = strides.min_by_key(|keys| keys[2].abs_diff(middle))?;
        Some(keys.map(|key| if self.figures.is_cycle() { key % (own.len() - 1) } else { key }))
    }

    /// The pelvis's shift and turn at a key, from its course through the `stride`.
    fn sway(&self, rig: &Rig, key: usize, stride: &[usize; 4]) -> ([f64; 3], [f64; 3]) {
        let Some([.., pelvis]) = self.placements.get(key) else { return Default::default() };
        let yaw = stride.iter().map(|&key| self.placements[key][PELVIS][YAW]).sum::<f64>() / 4.0;
        let over_feet = |key: usize| {
            yaw_rotation(-yaw)
                * (self.placements[key][PELVIS] - middle(&self.placements[key])).xyz()
        };
        let aside =
            over_feet(key).y - stride.iter().map(|&key| over_feet(key).y).sum::<f64>() / 4.0;
        let scale = rig.anatomy.scale;
        let shift = [
            0.0,
            aside.clamp(-MOST_SWAY * scale, MOST_SWAY * scale),
            pelvis.z.clamp(-MOST_SINKING * scale, 0.0),
        ];
        (
            shift,
            Vec3::new(pelvis[ROLL], pelvis[PITCH], pelvis[YAW] - yaw)
                .cap_magnitude(MOST_TURN)
                .into(),
        )
    }
}
