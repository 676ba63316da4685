//! Finds the capsules that are about to come too near each other.
//!
//! Few are, so few are measured. Each part has an odometer of how far any point of it can have moved, and
//! a gap that was measured once is not measured again until the two odometers could have used it up.

use super::{Dofs, Site, Tree};
use crate::math::{Capsule, Iso, Vec3, transform_point};
use crate::rig::{BASE, Rig};
use arrayvec::ArrayVec;
use std::ops::Range;

/// The most that one solve heeds: those with the least room.
pub const MAX_CONTACTS: usize = 24;

/// How far apart a pose must keep the capsules. Lengths are metres, beyond each clearance.
#[derive(Debug, Clone, Copy)]
pub struct Berth {
    pub margin: f64,
    /// A pair with less room than this is a contact.
    pub notice: f64,
    pub braking: Option<Braking>,
}

/// A gap may close no faster, from the last pose that was [kept](Proximity::keep), than lets it stop in time.
#[derive(Debug, Clone, Copy)]
pub struct Braking {
    /// The length of a tick, and the deceleration times its square.
    pub period: f64,
    pub shed: f64,
    /// A wider gap may close at any speed.
    pub horizon: f64,
    /// By how much an overlap must lessen in a tick.
    pub recovery: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Contact {
    /// Tells this pair of capsules from every other.
    pub key: usize,
    pub sites: [Site; 2],
    /// On the first part. Moving it along `normal` widens the gap.
    pub point: Vec3,
    pub normal: Vec3,
    /// By how much the gap may yet close; negative if it must widen.
    pub room: f64,
}

#[derive(Debug, Default)]
pub struct Proximity {
    parts: Vec<Part>,
    pairs: Vec<Pair>,
    gaps: Vec<Gap>,
    /// In the frames of the joints that carry them, and in the root's.
    capsules: Vec<Capsule>,
    placed: Vec<Capsule>,
    pub contacts: ArrayVec<Contact, MAX_CONTACTS>,
}

#[derive(Debug, Clone)]
struct Part {
    site: Site,
    is_obstacle: bool,
    capsules: Range<usize>,
    /// A ball that holds their axes: its centre in the part's frame and in the root's, and its radius.
    centre: Vec3,
    placed_centre: Vec3,
    radius: f64,
    part_to_root: Iso,
    is_placed: bool,
    odometer: f64,
    /// Its pose and its odometer when they were last kept.
    kept: (Iso, f64),
}

#[derive(Debug, Clone)]
struct Pair {
    /// Into the volume's pairs.
    index: usize,
    parts: [usize; 2],
    dofs: Dofs,
    gaps: Range<usize>,
    widest_clearance: f64,
    /// The sum of the two odometers at which its narrowest gap could be zero.
    closes_at: f64,
}

#[derive(Debug, Clone)]
struct Gap {
    capsules: [usize; 2],
    clearance: f64,
    closes_at: f64,
}

impl Proximity {
    /// Of the pairs that a dof of `tree`, whose root is the base, can part. The tree takes in their joints.
    pub fn new(rig: &Rig, tree: &mut Tree) -> Self {
        let volume = &rig.volume;
        let (mut parts, mut pairs, mut gaps, mut capsules) = (vec![], vec![], vec![], vec![]);
        let mut whole = tree.clone();
        let link = |part: usize| volume.parts[part].link.unwrap_or(BASE);
        let sites: Vec<Site> = (0..volume.parts.len())
            .map(|part| whole.site(rig, link(part), Iso::identity()))
            .collect();
        let mut places = vec![None; volume.parts.len()];
        for (index, pair) in volume.pairs.iter().enumerate() {
            let dofs = whole.dofs_between(&sites[pair.parts[0]], &sites[pair.parts[1]]);
            if dofs == 0 {
                continue;
            }
            let own = pair.parts.map(|part| {
                *places[part].get_or_insert_with(|| {
                    let (site, given) =
                        (tree.site(rig, link(part), Iso::identity()), &volume.parts[part]);
                    let (first, link_to_part) = (capsules.len(), tree.carrier(&site).1);
                    capsules.extend(given.capsules.iter().map(|it| it.transformed(link_to_part)));
                    parts.push(Part::new(site, given.link.is_none(), &capsules, first));
                    parts.len() - 1
                })
            });
            let first = gaps.len();
            gaps.extend(pair.clearances.iter().map(|clearance| Gap {
                capsules: [0, 1].map(|at| parts[own[at]].capsules.start + clearance.capsules[at]),
                clearance: clearance.distance,
                closes_at: f64::MIN,
            }));
            pairs.push(Pair {
                index,
                parts: own,
                dofs,
                gaps: first..gaps.len(),
                widest_clearance: pair.clearances.iter().map(|it| it.distance).fold(0.0, f64::max),
                closes_at: f64::MIN,
            });
        }
        let contacts = ArrayVec::new();
        Self { parts, pairs, gaps, placed: capsules.clone(), capsules, contacts }
    }

    /// The index into the volume's pairs of a contact's key.
    pub fn pair_of(&self, key: usize) -> usize {
        self.pairs[self.pairs.partition_point(|pair| pair.gaps.end <= key)].index
    }

    pub fn follow(&mut self, tree: &Tree, odom_to_root: &Iso) {
        for part in &mut self.parts {
            let now = if part.is_obstacle { odom_to_root } else { tree.carrier(&part.site).0 };
            if *now != part.part_to_root {
                let (centre, [new, old]) = (
                    transform_point(now, &part.centre),
                    [now, &part.part_to_root].map(|it| it.rotation.coords),
                );
                // Twice the chord between two unit quaternions is no less than that of the turn.
                let chord = 2.0 * (new - old * new.dot(&old).signum()).norm();
                part.odometer += (centre - part.placed_centre).norm() + chord * part.radius;
                (part.part_to_root, part.placed_centre, part.is_placed) = (*now, centre, false);
            }
        }
    }

    /// The present pose is the one that [`Braking`] starts from.
    pub fn keep(&mut self) {
        self.parts.iter_mut().for_each(|part| part.kept = (part.part_to_root, part.odometer));
    }

    /// Sets `contacts`, of the pairs that count by the dofs between their parts.
    pub fn find(&mut self, berth: &Berth, counts: impl Fn(Dofs) -> bool) {
        self.contacts.clear();
        for index in 0..self.pairs.len() {
            let pair = &mut self.pairs[index];
            let [a, b] = pair.parts.map(|part| &self.parts[part]);
            let odometer = a.odometer + b.odometer;
            let braking = berth.braking.map_or(0.0, |Braking { shed, horizon, .. }| {
                let travel = odometer - a.kept.1 - b.kept.1 + berth.notice;
                (travel * (0.5 * travel / shed + 1.0)).min(horizon)
            });
            let far = berth.margin + berth.notice + braking;

            if pair.closes_at - odometer > far || !counts(pair.dofs) {
                continue;
            }
            let apart = (a.placed_centre - b.placed_centre).norm() - a.radius - b.radius;
            pair.closes_at = odometer + apart - pair.widest_clearance;
            if apart - pair.widest_clearance <= far {
                self.measure(index, odometer, far, berth);
            }
        }
    }

    fn measure(&mut self, index: usize, odometer: f64, far: f64, berth: &Berth) {
        let Self { parts, pairs, gaps, capsules, placed, contacts } = self;
        let pair = &mut pairs[index];
        for part in pair.parts {
            let Part { capsules: own, part_to_root, is_placed, .. } = &mut parts[part];
            if !std::mem::replace(is_placed, true) {
                own.clone().for_each(|at| placed[at] = capsules[at].transformed(part_to_root));
            }
        }
        let parts = pair.parts.map(|part| &parts[part]);
        pair.closes_at = f64::MAX;
        for (key, gap) in pair.gaps.clone().zip(&mut gaps[pair.gaps.clone()]) {
            if gap.closes_at - odometer <= far {
                let [point, other] = placed[gap.capsules[0]].nearest(&placed[gap.capsules[1]]);
                let distance = (point - other).norm();
                gap.closes_at = odometer + distance - gap.clearance;
                let mut room = distance - gap.clearance - berth.margin;
                if let Some(braking) = berth.braking.filter(|_| room + berth.margin <= far) {
                    let [a, b] =
                        [0, 1].map(|at| capsules[gap.capsules[at]].transformed(&parts[at].kept.0));
                    let [point, other] = a.nearest(&b);
                    room -= braking.least((point - other).norm() - gap.clearance - berth.margin);
                }
                if room < berth.notice {
                    let normal =
                        if distance > 1e-9 { (point - other) / distance } else { Vec3::x() };
                    heed(
                        contacts,
                        Contact { key, sites: parts.map(|it| it.site), point, normal, room },
                    );
                }
            }
            pair.closes_at = pair.closes_at.min(gap.closes_at);
        }
    }
}

fn heed(contacts: &mut ArrayVec<Contact, MAX_CONTACTS>, contact: Contact) {
    if contacts.len() < MAX_CONTACTS {
        return contacts.push(contact);
    }
    let roomiest = contacts.iter_mut().max_by(|a, b| a.room.total_cmp(&b.room));
    if let Some(roomiest) = roomiest.filter(|it| it.room > contact.room) {
        *roomiest = contact;
    }
}

impl Braking {
    /// The least that a gap may be, a tick after it was `before`.
    fn least(&self, before: f64) -> f64 {
        match before {
            ..0.0 => (before + self.recovery).min(0.0),
            _ if before > self.horizon => 0.0,
            _ => (before - (2.0 * self.shed * before).sqrt()).max(0.0),
        }
    }
}

impl Part {
    /// Of the capsules from `first` on.
    fn new(site: Site, is_obstacle: bool, capsules: &[Capsule], first: usize) -> Self {
        let ends = || capsules[first..].iter().flat_map(|capsule| [capsule.from, capsule.to]);
        let bound =
            |pick: fn(&Vec3, &Vec3) -> Vec3| ends().reduce(|a, b| pick(&a, &b)).unwrap_or_default();
        let centre = (bound(Vec3::inf) + bound(Vec3::sup)) / 2.0;
        Self {
            site,
            is_obstacle,
            capsules: first..capsules.len(),
            centre,
            placed_centre: centre,
            radius: ends().map(|end| (end - centre).norm()).fold(0.0, f64::max),
            part_to_root: Iso::identity(),
            is_placed: true,
            odometer: 0.0,
            kept: (Iso::identity(), 0.0),
        }
    }
}
