//! The capsules of one leg against the other's and the pelvis's, and how near they are in a pose.
//!
//! Two parts of one leg are left to its joints' limits, and the two feet to the soles' outlines, which
//! fit them better than capsules do.

use super::leg_chain::{LegChain, MAX_LEG_JOINTS, PosedLeg};
use crate::math::{Capsule, Iso, Vec3, transform_point};
use crate::rig::volume::Part;
use crate::rig::{BASE, LinkId, Rig};

/// At scale 1: how far outside its clearance a capsule is first felt, at most.
const FELT: f64 = 0.008;
/// In metres. Any less would be too hard a stop.
const LEAST_FELT: f64 = 0.001;

/// What carries a part: that many segments of that side's chain. With none, it is the base.
#[derive(Debug, Clone, Copy)]
struct Mount {
    side: usize,
    segments: usize,
    is_foot: bool,
}

/// A part that no joint above the pelvis moves.
#[derive(Debug, Clone)]
struct Member {
    mount: Mount,
    /// In the mount's frame.
    capsules: Vec<Capsule>,
    /// It holds all their axes.
    hull: Capsule,
    /// The middle of the hull's axis and a little over half its length; and the same of each capsule.
    ball: (Vec3, f64),
    balls: Vec<(Vec3, f64)>,
}

#[derive(Debug, Clone)]
struct Pair {
    members: [Member; 2],
    /// No capsule is felt while the hulls' axes are this far apart.
    reach: f64,
    clearances: Vec<Clearance>,
}

#[derive(Debug, Clone, Copy)]
struct Clearance {
    capsules: [usize; 2],
    distance: f64,
    felt: f64,
}

/// Two capsules that are near enough to be felt.
pub struct Approach {
    /// In metres: how far outside their clearance they are, and where they were first felt.
    pub gap: f64,
    pub felt: f64,
    /// Of the gap, by each of the legs' joints. `None` for a foot, which goes where it is put.
    pub gradient: Option<[f64; MAX_LEG_JOINTS]>,
    /// The indices of the pair and of its clearance.
    place: (usize, usize),
}

#[derive(Debug, Clone, Default)]
pub struct LegVolume {
    pairs: Vec<Pair>,
}

impl LegVolume {
    pub fn new(rig: &Rig, chains: &[LegChain; 2]) -> Self {
        let (volume, felt) = (&rig.volume, FELT * rig.anatomy.scale);
        let members = Vec::from_iter(volume.parts.iter().map(|part| Member::of(rig, chains, part)));
        let pairs = volume.pairs.iter().filter_map(|pair| {
            let [one, other] = pair.parts.map(|part| members[part].clone());
            let members = [one?, other?];
            let [a, b] = members.each_ref().map(|member| member.mount);
            let is_one_leg = a.side == b.side && a.segments.min(b.segments) > 0;
            let clearances = Vec::from_iter(pair.clearances.iter().map(|it| Clearance {
                capsules: it.capsules,
                distance: it.distance,
                felt,
            }));
            let furthest = clearances.iter().map(|it| it.distance + felt).fold(0.0, f64::max);
            let reach = furthest + members[0].hull.radius + members[1].hull.radius;
            let is_left_out = is_one_leg || (a.is_foot && b.is_foot);
            (!is_left_out).then_some(Pair { members, reach, clearances })
        });
        Self { pairs: pairs.collect() }
    }

    pub fn approaches(
        &self,
        chains: &[LegChain; 2],
        posed: &[PosedLeg; 2],
        mut each: impl FnMut(Approach),
    ) {
        for (pair, Pair { members: [one, other], reach, clearances }) in
            self.pairs.iter().enumerate()
        {
            let [to_odom, other_to_odom] =
                [one.mount, other.mount].map(|it| &posed[it.side].frames_to_odom[it.segments]);
            let middles = transform_point(to_odom, &one.ball.0)
                - transform_point(other_to_odom, &other.ball.0);
            if middles.norm_squared() > (one.ball.1 + other.ball.1 + reach).powi(2) {
                continue;
            }
            let to_one = to_odom.inv_mul(other_to_odom);
            let hull = other.hull.transformed(&to_one);
            if one.hull.distance(&hull) > *reach {
                continue;
            }
            // The last capsule of the one, and how far it is from the other's hull.
            let (mut known, axis) = ((usize::MAX, 0.0), hull.to - hull.from);
            let per_square_length = axis.norm_squared().max(1e-24).recip();
            for (index, &Clearance { capsules: [i, j], distance, felt }) in
                clearances.iter().enumerate()
            {
                if known.0 != i {
                    // First from its middle, which takes no division.
                    let (middle, half_length) = one.balls[i];
                    let off = middle - hull.from;
                    let off = off - axis * (off.dot(&axis) * per_square_length).clamp(0.0, 1.0);
                    let is_far =
                        off.norm_squared() > (half_length + reach - one.hull.radius).powi(2);
                    known = (
                        i,
                        if is_far {
                            f64::MAX
                        } else {
                            one.capsules[i].distance(&hull) - hull.radius
                        },
                    );
                }
                if known.1 >= distance + felt {
                    continue;
                }
                let points = one.capsules[i].nearest(&other.capsules[j].transformed(&to_one));
                if (points[1] - points[0]).norm_squared() >= (distance + felt).powi(2) {
                    continue;
                }
                let [from, to] = points.map(|point| transform_point(to_odom, &point));
                let apart = (to - from).norm();
                let gradient = (!one.mount.is_foot && !other.mount.is_foot).then(|| {
                    let (normal, mut gradient) =
                        ((to - from) / apart.max(1e-9), [0.0; MAX_LEG_JOINTS]);
                    one.mount.add_motion(chains, posed, from, -normal, &mut gradient);
                    other.mount.add_motion(chains, posed, to, normal, &mut gradient);
                    gradient
                });
                each(Approach { gap: apart - distance, felt, gradient, place: (pair, index) });
            }
        }
    }

    /// From now on, nothing is felt in this pose.
    pub fn make_room(&mut self, chains: &[LegChain; 2], posed: &[PosedLeg; 2]) {
        let mut found = Vec::new();
        self.approaches(chains, posed, |approach| found.push((approach.place, approach.gap)));
        for ((pair, index), gap) in found {
            self.pairs[pair].clearances[index].felt = gap;
        }
    }

    /// Whether the two legs kept their clearances in every pose that room was made for.
    pub fn kept_legs_apart(&self) -> bool {
        let is_across = |pair: &&Pair| pair.members.iter().all(|member| member.mount.segments > 0);
        self.pairs.iter().filter(is_across).all(Pair::was_kept)
    }

    /// Without the pairs that did not keep their clearances in all of those poses.
    pub fn kept(mut self) -> Self {
        self.pairs.retain(Pair::was_kept);
        self
    }
}

impl Pair {
    fn was_kept(&self) -> bool {
        self.clearances.iter().all(|clearance| clearance.felt >= LEAST_FELT)
    }
}

impl Mount {
    /// Adds how fast each joint moves `point`, which it carries, along `direction`.
    fn add_motion(
        self,
        chains: &[LegChain; 2],
        posed: &[PosedLeg; 2],
        point: Vec3,
        direction: Vec3,
        gradient: &mut [f64],
    ) {
        let segments = &chains[self.side].segments[..self.segments];
        for (segment, (axis, through)) in segments.iter().zip(posed[self.side].axes) {
            let motion = if segment.slides { axis } else { axis.cross(&(point - through)) };
            gradient[segment.variable] += segment.multiplier * direction.dot(&motion);
        }
    }
}

impl Member {
    /// `None` unless the nearest joint that moves the part, if any does, is a leg's.
    fn of(rig: &Rig, chains: &[LegChain; 2], part: &Part) -> Option<Self> {
        let mut link = part.link?;
        while link != BASE && rig.links[link].joint.is_none() {
            link = rig.links[link].parent;
        }
        let on_side = |side: usize| {
            let all = &chains[side].segments;
            let segments = 1 + all.iter().position(|segment| segment.link == link)?;
            Some(Mount { side, segments, is_foot: segments == all.len() })
        };
        let on_base = (link == BASE).then_some(Mount { side: 0, segments: 0, is_foot: false });
        let mount = on_base.or_else(|| (0..2).find_map(on_side))?;

        let to_base = |link: LinkId| rig.link_to_base(link, &rig.rest);
        let to_mount: Iso = to_base(link).inv_mul(&to_base(part.link?));
        let capsules = Vec::from_iter(part.capsules.iter().map(|it| it.transformed(&to_mount)));
        let hull = Capsule::round_axes(&capsules);
        let ball =
            |it: &Capsule| (it.from.lerp(&it.to, 0.5), 0.5 * (it.to - it.from).norm() + 1e-9);
        Some(Self {
            mount,
            hull,
            ball: ball(&hull),
            balls: capsules.iter().map(ball).collect(),
            capsules,
        })
    }
}
