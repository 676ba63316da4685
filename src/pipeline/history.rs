//! The robot's recent poses, so that its links are frames at any recent stamp.

use super::{DropReason, Rejection};
use crate::wire::SECOND;
use limber_core::math::{Iso, Vec3, iso, lerp};
use limber_core::rig::LinkId;
use limber_core::{Frame, Rig};
use std::collections::VecDeque;

/// How far back poses and transforms are kept; the same as tf2's default.
pub const KEPT: i64 = 10 * SECOND;
/// The furthest that a stamp on the ticks' own clock lies ahead of the last tick.
pub const AHEAD: i64 = SECOND / 20;

#[derive(Debug, Clone, Default)]
pub struct Posture {
    pub stamp: i64,
    /// As measured where that is known, or else as commanded.
    pub base_to_odom: Iso,
    pub is_base_measured: bool,
    pub positions: Vec<f64>,
    /// The ground between the feet.
    pub ground: Vec3,
}

impl Posture {
    pub fn link_to_odom(&self, rig: &Rig, link: LinkId) -> Iso {
        self.base_to_odom * rig.link_to_base(link, &self.positions)
    }
}

/// Never empty.
pub struct History {
    postures: VecDeque<Posture>,
    /// The stamp of the first tick; `None` while there is only the starting pose.
    began: Option<i64>,
}

impl History {
    pub fn new(start: &Frame) -> Self {
        let mut history = Self { postures: VecDeque::new(), began: None };
        history.record(start);
        Self { began: None, ..history }
    }

    /// Returns whether the clock has jumped back.
    pub fn record(&mut self, frame: &Frame) -> bool {
        let jumped = self.began.is_some() && frame.stamp < self.latest().stamp;
        if jumped || self.began.is_none() {
            self.postures.clear();
            self.began = Some(frame.stamp);
        }
        let reused = self.postures.pop_back_if(|last| last.stamp == frame.stamp);
        let reused =
            reused.or_else(|| self.postures.pop_front_if(|old| old.stamp < frame.stamp - KEPT));
        let mut posture = reused.unwrap_or_default();
        posture.stamp = frame.stamp;
        posture.base_to_odom = frame.actual_base_to_odom();
        posture.is_base_measured = frame.measured_base_to_odom.is_some();
        posture.positions.clone_from(&frame.positions);
        posture.ground = frame.status.gait.ground;
        self.postures.push_back(posture);
        jumped
    }

    pub fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    pub fn latest(&self) -> &Posture {
        &self.postures[self.postures.len() - 1]
    }

    /// How far `stamp` lies past the latest pose, where the pose for it is about to come.
    pub fn lag(&self, stamp: i64) -> i64 {
        Some(stamp - self.latest().stamp).filter(|lag| (0..AHEAD).contains(lag)).unwrap_or(0)
    }

    /// A stamp of zero, or from long before the first tick and so from another clock, means the latest.
    pub fn at(&self, stamp: i64) -> Result<Posture, Rejection> {
        let latest = self.latest();
        let Some(began) = self.began else { return Ok(latest.clone()) };
        if stamp == 0 || stamp >= latest.stamp || stamp < began - KEPT {
            return Ok(latest.clone());
        }
        let next = self.postures.partition_point(|posture| posture.stamp <= stamp);
        let after = &self.postures[next];
        if next == 0 && after.stamp == began {
            return Ok(after.clone());
        }
        let Some(before) = next.checked_sub(1).map(|index| &self.postures[index]) else {
            return Err(DropReason::NoTransformAtStamp.because(format!(
                "it is stamped {:.1} s ago, and the robot's poses are kept for {} s",
                (latest.stamp - stamp) as f64 / SECOND as f64,
                KEPT / SECOND
            )));
        };
        let t = (stamp - before.stamp) as f64 / (after.stamp - before.stamp) as f64;
        let positions = before.positions.iter().zip(&after.positions);
        Ok(Posture {
            stamp,
            base_to_odom: blend(&before.base_to_odom, &after.base_to_odom, t),
            is_base_measured: after.is_base_measured,
            positions: positions.map(|(&from, &to)| lerp(from, to, t)).collect(),
            ground: before.ground.lerp(&after.ground, t),
        })
    }
}

/// A measurement with no stamp, or with one from another clock, is taken to be fresh.
pub fn on_our_clock(stamp: i64, now: i64) -> i64 {
    if stamp == 0 || stamp.abs_diff(now) > KEPT as u64 { now } else { stamp }
}

/// Straight and by the shorter turn.
pub fn blend(from: &Iso, to: &Iso, t: f64) -> Iso {
    let rotation = from.rotation.try_slerp(&to.rotation, t, 1e-12).unwrap_or(from.rotation);
    iso(from.translation.vector.lerp(&to.translation.vector, t), rotation)
}
