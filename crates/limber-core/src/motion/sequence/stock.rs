//! A clip that has been loaded.

use super::animation::Manner;
use super::layer::safe_time;
use super::script::ClipEntry;
use crate::error::{Error, Located, at_line, within};
use crate::motion::clip::{Channel, Clip, Mode};
use crate::rig::Rig;
use crate::rig::settings::ClipSettings;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A clip, and how it is played unless an element says otherwise.
#[derive(Debug)]
pub struct Stock {
    pub once: Arc<Clip>,
    pub cycle: Arc<Clip>,
    pub mode: Mode,
    pub yields: bool,
    pub fades: [Option<f64>; 2],
    pub speed: f64,
}

pub type Stocks = BTreeMap<String, Arc<Stock>>;

impl Stock {
    /// Also returns what the robot cannot do as it is written.
    pub fn new(rig: &Rig, entry: &Located<ClipEntry>) -> Result<(Self, Vec<Error>), Error> {
        let Located(line, entry) = entry;
        let fault = |line, message| Error { file: entry.origin.clone(), ..at_line(line)(message) };
        let here = |message| fault(*line, message);
        let keys = entry.keys.iter().map(|Located(_, key)| key.clone()).collect();
        let settings = ClipSettings { joints: entry.joints.clone(), keys, ..Default::default() };
        let mut clip = Clip::read(rig, &settings, entry.mode)
            .map_err(|(key, error)| fault(key.map_or(*line, |key| entry.keys[key].0), error))?;
        if clip.ends().next().is_none() && clip.choreography.is_none() {
            return Err(here("this clip moves nothing; give it `keys` with values".into()));
        }
        let speed = entry.approach_speed.unwrap_or(Manner::default().speed);
        let speed = within("approach_speed", speed, 0.01..=100.0).map_err(here)?;
        let fades = fades(entry.fade_in, entry.fade_out).map_err(here)?;
        let lack = match rig.anatomy.legs {
            None => Some("has no legs"),
            Some(_) => rig.settings.gait.balance.then_some("must keep its balance"),
        };
        let left_out = lack.filter(|_| clip.choreography.take().is_some()).map(|lack| {
            format!(
                "`pelvis` and the feet are left out, as the robot {lack}; retarget the clip for \
                 this robot to keep what it can do"
            )
        });
        let gaps = clip.ends().map(|(channel, [first, last])| (channel, last - first));
        let cycle = Arc::new(clip.cycle(safe_time(rig, speed, gaps)));
        let warnings = excesses(rig, &clip, entry.mode).chain(left_out);
        let warnings = warnings.map(|warning| here(warning.into())).collect();
        let ClipEntry { mode, yields, .. } = *entry;
        Ok((Self { once: Arc::new(clip), cycle, mode, yields, fades, speed }, warnings))
    }
}

fn excesses(rig: &Rig, clip: &Clip, mode: Mode) -> impl Iterator<Item = String> {
    clip.extremes().filter_map(move |(channel, [lowest, highest, speed])| {
        let Channel::Joint(joint) = channel else { return None };
        let (name, limits) = (&rig.joints[joint].name, rig.joints[joint].limits);
        let top = limits.velocity;
        let is_outside = |value: &f64| (limits.clamp(*value) - value).abs() > 1e-3;
        match [lowest, highest].into_iter().find(is_outside).filter(|_| mode == Mode::Override) {
            Some(value) => {
                let limit = limits.clamp(value);
                Some(format!("`{name}` goes to {value:.3}, and will stop at its limit, {limit:.3}"))
            }
            None => (speed > top).then(|| {
                format!(
                    "`{name}` moves at {speed:.2} a second, and will lag at its limit, {top:.2}"
                )
            }),
        }
    })
}

pub fn fades(fade_in: Option<f64>, fade_out: Option<f64>) -> Result<[Option<f64>; 2], Error> {
    let fade =
        |key, time: Option<f64>| time.map(|time| within(key, time, 0.0..=3600.0)).transpose();
    Ok([fade("fade_in", fade_in)?, fade("fade_out", fade_out)?])
}
