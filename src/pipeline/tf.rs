//! Where any frame is in `odom`: through TF, the robot's own links, or both.

use super::edge::{Delay, Edge};
use super::history::{History, Posture};
use super::joints::MeasuredJoints;
use super::links::{FOOTPRINT, footprint_to_odom};
use super::{DropReason, FrameNames, Rejection, checked_point};
use crate::wire::TransformStamped;
use limber_core::Rig;
use limber_core::math::{Iso, iso, transform_point};
use limber_core::rig::LinkId;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const MAX_FRAMES: usize = 4096;
const MAX_NAME_BYTES: usize = 512;
/// Of all transforms together. Past it, the longest pasts are thinned.
const MAX_ALL_SAMPLES: usize = 250_000;
const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone)]
pub struct Placement {
    pub frame_to_odom: Iso,
    /// How far the stamp lies past the newest sample of a transform or a joint on the way.
    pub lag: i64,
    /// The frame is `odom` or one above it, such as `map`.
    pub is_world: bool,
    /// The frame above `odom` that it was reached through, if any, and its pose in that.
    pub anchor: Option<(String, Iso)>,
}

/// A frame's place in one of its ancestors.
#[derive(Default)]
struct Hop<'a> {
    ancestor: &'a str,
    frame_to_ancestor: Iso,
    delay: Delay,
}

pub struct TfBuffer {
    pub rig: Arc<Rig>,
    pub names: FrameNames,
    /// By the names of their frames, like the next two.
    links: BTreeMap<String, LinkId>,
    root: String,
    footprint: String,
    /// By child frame.
    edges: BTreeMap<String, Edge>,
    /// In all the edges.
    samples: usize,
    /// As the controller has it; with outside odometry, in its plan.
    pub history: History,
    pub joints: MeasuredJoints,
    /// With outside odometry, the last correction that the controller was given.
    pub plan_to_odom: Option<Iso>,
}

impl TfBuffer {
    pub fn new(rig: Arc<Rig>, names: FrameNames, history: History) -> Self {
        let frame = |link: &str| names.plain(&names.link(link)).to_owned();
        let named = rig.links.iter().zip(0..).filter(|(link, _)| !link.name.is_empty());
        Self {
            links: named.map(|(link, id)| (frame(&link.name), id)).collect(),
            root: frame(&rig.links[rig.root].name),
            footprint: frame(FOOTPRINT),
            edges: BTreeMap::new(),
            samples: 0,
            joints: MeasuredJoints::new(&rig),
            plan_to_odom: None,
            history,
            names,
            rig,
        }
    }

    pub fn forget_moving(&mut self) {
        self.edges.retain(|_, edge| edge.is_static);
        self.samples = self.edges.len();
        self.joints = MeasuredJoints::new(&self.rig);
    }

    pub fn restart(&mut self, history: History) {
        self.history = history;
        self.plan_to_odom = self.plan_to_odom.map(|_| Iso::identity());
        self.forget_moving();
    }

    /// A transform that limber owns is ignored, which is no error.
    pub fn insert(
        &mut self,
        now: i64,
        message: &TransformStamped,
        is_static: bool,
    ) -> Result<(), Rejection> {
        let (parent, child) =
            (self.named(&message.header.frame_id)?, self.named(&message.child_frame_id)?);
        let hangs_odom = self.is_odom(child) && !self.is_odom(parent);
        let is_estimate = self.plan_to_odom.is_some() && child == self.root;
        let is_footprint = child == self.footprint && parent == self.root;
        if is_footprint || self.links.contains_key(child) && !hangs_odom && !is_estimate {
            return Ok(());
        }
        let bad = |what| DropReason::BadValue.because(format!("`{parent}` to `{child}` {what}"));
        if message.child_frame_id.is_empty() || parent == child {
            return Err(bad("needs a child frame that differs from its parent"));
        }
        let position = checked_point(message.transform.position);
        let position = position.map_err(|_| bad("has a translation that is not finite"))?;
        let rotation = message.transform.orientation.rotation();
        let rotation =
            rotation.ok_or_else(|| bad("has a quaternion that is zero or not finite"))?;
        let sample = (message.header.stamp.nanos(), iso(position, rotation));
        let full = self.edges.len() >= MAX_FRAMES;
        if full && !self.edges.contains_key(child) {
            return Err(bad(&format!("is past the limit of {MAX_FRAMES} frames")));
        }
        let (parent, child) = (parent.to_owned(), child.to_owned());
        match self.edges.get_mut(&child) {
            Some(edge) if !is_static && !edge.is_static && edge.parent == parent => {
                let before = edge.len();
                edge.add(now, sample);
                self.samples = self.samples - before + edge.len();
            }
            _ => {
                let replaced = self.edges.insert(child, Edge::new(&parent, is_static, now, sample));
                self.samples = self.samples + 1 - replaced.map_or(0, |edge| edge.len());
            }
        }
        if self.samples > MAX_ALL_SAMPLES {
            let half_a_share = MAX_ALL_SAMPLES / self.edges.len() / 2;
            self.edges.values_mut().filter(|edge| edge.len() > half_a_share).for_each(Edge::thin);
            self.samples = self.edges.values().map(Edge::len).sum();
        }
        Ok(())
    }

    /// Whether what places this frame at this stamp may still be on its way.
    pub fn awaits(&self, frame: &str, stamp: i64) -> bool {
        self.place(frame, stamp)
            .map_or_else(|why| why.reason != DropReason::BadValue, |p| p.lag > 0)
    }

    /// A stamp of zero means the latest. Past its newest sample a transform holds, until it is stale.
    pub fn place(&self, frame: &str, stamp: i64) -> Result<Placement, Rejection> {
        let frame = self.named(frame)?;
        let is_own = |name: &str| self.is_odom(name) || self.links.contains_key(name);
        let up = self.ancestors(frame, stamp, false, is_own)?;
        let top = &up[up.len() - 1];
        let placed = |frame_to_odom, Delay { lag, stale }, is_world, anchor| match stale {
            Some(why) => Err(why),
            None => Ok(Placement { frame_to_odom, lag, is_world, anchor }),
        };
        if self.is_odom(top.ancestor) {
            return placed(top.frame_to_ancestor, top.delay.clone(), up.len() == 1, None);
        }
        if let Some((top_to_odom, delay)) = self.on_robot(top.ancestor, stamp)? {
            let delay = delay.and(top.delay.clone());
            return placed(top_to_odom * top.frame_to_ancestor, delay, false, None);
        }
        let odom = self.names.odom();
        for start in [odom, &self.root].into_iter().filter(|name| self.is_odom(name)) {
            let shared = |name: &str| up.iter().position(|hop| hop.ancestor == name);
            let down = |stamp| self.ancestors(start, stamp, true, |name| shared(name).is_some());
            // A map or a goal may be far older than all that is kept, and is as good as ever.
            let down = down(stamp).or_else(|_| down(0))?;
            let from_odom = &down[down.len() - 1];
            if let Some(index) = shared(from_odom.ancestor) {
                let Hop { ancestor, frame_to_ancestor, delay } = &up[index];
                return placed(
                    from_odom.frame_to_ancestor.inv_mul(frame_to_ancestor),
                    delay.clone().and(from_odom.delay.clone()),
                    index == 0,
                    Some((ancestor.to_string(), *frame_to_ancestor)),
                );
            }
        }
        let top = top.ancestor;
        let remedy = match top.rsplit_once('/') {
            Some((prefix, name)) if name == super::ODOM || self.rig.link_named(name).is_some() => {
                format!("; if that is this robot's, set the frame prefix to `{prefix}/`")
            }
            _ if self.rig.link_named(top).is_some() => {
                format!("; that link's frame is `{}`", self.names.link(top))
            }
            _ => String::new(),
        };
        Err(DropReason::UnknownFrame.because(match up.len() {
            1 => format!(
                "`{frame}` is not a link of the robot, and TF does not join it to {odom}{remedy}"
            ),
            _ => format!(
                "TF leads from `{frame}` to `{top}`, but not on to {odom} or a link{remedy}"
            ),
        }))
    }

    /// The pose in `odom` of a link or of the footprint; `None` for any other frame.
    fn on_robot(&self, frame: &str, stamp: i64) -> Result<Option<(Iso, Delay)>, Rejection> {
        let link = self.links.get(frame);
        if link.is_none() && frame != self.footprint {
            return Ok(None);
        }
        let (posture, delay) = self.posture(stamp)?;
        let Some(&link) = link else {
            let footprint = footprint_to_odom(&self.rig, &posture.base_to_odom, &posture.positions);
            return Ok(footprint.map(|footprint| (footprint, delay)));
        };
        let joints = self.joints.delay(&self.rig, link, stamp, self.now(), &posture.positions);
        Ok(Some((posture.link_to_odom(&self.rig, link), delay.and(joints))))
    }

    /// The robot in `odom`, and the delay of its root link. That link is where the controller has
    /// it, or else outside odometry.
    pub fn posture(&self, stamp: i64) -> Result<(Posture, Delay), Rejection> {
        let (rig, mut posture) = (&self.rig, self.posture_in_plan(stamp)?);
        let mut delay = Delay::of(self.history.lag(stamp));
        if let Some(((root_to_odom, late), plan_to_odom)) =
            self.estimate(stamp)?.zip(self.plan_to_odom)
        {
            let root_to_base = rig.link_to_base(rig.root, &posture.positions);
            posture.base_to_odom = root_to_odom * root_to_base.inverse();
            posture.ground = transform_point(&plan_to_odom, &posture.ground);
            delay = delay.and(late);
        }
        Ok((posture, delay))
    }

    /// Each joint is as measured, or else as commanded. They hang from the measured base, or else from
    /// the commanded root link.
    pub fn posture_in_plan(&self, stamp: i64) -> Result<Posture, Rejection> {
        let (rig, mut posture) = (&self.rig, self.history.at(stamp)?);
        let commanded = rig.link_to_base(rig.root, &posture.positions);
        self.joints.apply(rig, stamp, self.now(), &mut posture.positions);
        let root_to_base = rig.link_to_base(rig.root, &posture.positions);
        if root_to_base != commanded && !posture.is_base_measured {
            posture.base_to_odom *= commanded * root_to_base.inverse();
        }
        Ok(posture)
    }

    /// The link whose frame this is.
    pub fn link(&self, frame: &str) -> Option<LinkId> {
        self.links.get(self.names.plain(frame)).copied()
    }

    /// The link that a frame hangs from, if any, and the frame's pose in it. No name means the root.
    pub fn mount(&self, frame: &str) -> Result<Option<(LinkId, Iso)>, Rejection> {
        if frame.is_empty() {
            return Ok(Some((self.rig.root, Iso::identity())));
        }
        let is_link = |name: &str| self.links.contains_key(name);
        let top = self.ancestors(self.named(frame)?, 0, false, is_link)?.pop();
        Ok(top.and_then(|top| Some((*self.links.get(top.ancestor)?, top.frame_to_ancestor))))
    }

    pub fn latest_posture(&self) -> Posture {
        self.posture(0).map_or_else(|_| self.history.latest().clone(), |(posture, _)| posture)
    }

    /// The root link in `odom` by outside odometry, and the delay of that.
    pub fn estimate(&self, stamp: i64) -> Result<Option<(Iso, Delay)>, Rejection> {
        Ok(self.up_from_root(stamp)?.pop().map(|top| (top.frame_to_ancestor, top.delay)))
    }

    /// The last moment for which that is known whole; zero when it is unstamped or static.
    pub fn estimate_stamp(&self) -> Option<i64> {
        let hops = self.up_from_root(0).ok()?;
        let edges = hops.split_last()?.1.iter().filter_map(|hop| self.edges.get(hop.ancestor));
        Some(edges.filter(|edge| !edge.is_static).map(|edge| edge.newest().0).min().unwrap_or(0))
    }

    /// Empty unless outside odometry joins the root link to `odom`.
    fn up_from_root(&self, stamp: i64) -> Result<Vec<Hop<'_>>, Rejection> {
        if self.plan_to_odom.is_none() {
            return Ok(Vec::new());
        }
        let odom = self.names.odom();
        let hops = self.ancestors(&self.root, stamp, false, |name| name == odom)?;
        Ok(if hops[hops.len() - 1].ancestor == odom { hops } else { Vec::new() })
    }

    /// The stamp of the last tick.
    fn now(&self) -> i64 {
        self.history.latest().stamp
    }

    fn named<'a>(&'a self, frame: &'a str) -> Result<&'a str, Rejection> {
        (frame.len() <= MAX_NAME_BYTES).then(|| self.names.plain(frame)).ok_or_else(|| {
            DropReason::BadValue
                .because(format!("a frame's name is past the limit of {MAX_NAME_BYTES} bytes"))
        })
    }

    /// The root of a rig without legs is another name for `odom`.
    fn is_odom(&self, frame: &str) -> bool {
        frame == self.names.odom() || self.rig.anatomy.legs.is_none() && frame == self.root
    }

    /// `frame` itself, then each frame above it, as far as the first that is `last`.
    fn ancestors<'a>(
        &'a self,
        frame: &'a str,
        stamp: i64,
        is_above_odom: bool,
        last: impl Fn(&str) -> bool,
    ) -> Result<Vec<Hop<'a>>, Rejection> {
        let mut hops = vec![Hop { ancestor: frame, ..Hop::default() }];
        while hops.len() <= MAX_DEPTH {
            let hop = &hops[hops.len() - 1];
            let child = hop.ancestor;
            let Some(edge) = self.edges.get(child).filter(|_| !last(child)) else {
                return Ok(hops);
            };
            let child_to_parent = edge.at(stamp).ok_or_else(|| {
                let parent = &edge.parent;
                DropReason::NoTransformAtStamp.because(format!(
                    "it is older than all that is kept of `{parent}` to `{child}`"
                ))
            })?;
            hops.push(Hop {
                ancestor: &edge.parent,
                frame_to_ancestor: child_to_parent * hop.frame_to_ancestor,
                delay: hop.delay.clone().and(edge.delay(child, stamp, self.now(), is_above_odom)),
            });
        }
        Err(DropReason::UnknownFrame
            .because(format!("TF has a cycle above `{frame}`, or is over {MAX_DEPTH} deep there")))
    }
}
