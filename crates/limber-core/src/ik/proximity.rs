//! Finds the capsules that are about to come too near each other.
//!
//! Few are, so few are measured. A pair of parts is first judged by a hull round each, and a capsule of the
//! larger part by the hull of the smaller. And an odometer counts how far the parts can have moved, so what
//! was measured once is not measured again until its gap could have been used up.
//! Each of those stages goes through all that the last has left, before the next begins.

use super::sieve::Sieve;
use super::{Dofs, Site, Tree};
use crate::math::{Capsule, Iso, Vec3, transform_point};
use crate::rig::{BASE, Rig};
use arrayvec::ArrayVec;
use itertools::Itertools;
use std::ops::Range;

/// The most that a command heeds: those with the least room. A plan makes do with half as many.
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
    groups: Vec<Group>,
    gaps: Vec<Gap>,
    /// What is left after each stage of a search: pairs, and places in `near` with groups and with gaps.
    due_pairs: Sieve<usize>,
    near: Sieve<Near>,
    due_groups: Sieve<(usize, usize)>,
    due_gaps: Sieve<(usize, usize, usize)>,
    pub contacts: ArrayVec<Contact, MAX_CONTACTS>,
    /// The distances that were measured to find them.
    pub work: usize,
}

#[derive(Debug)]
struct Part {
    site: Site,
    is_obstacle: bool,
    /// In the frame of the joint that carries it, which is the part's.
    capsules: Vec<Capsule>,
    hull: Capsule,
    /// The middle of that, and half the length of its axis.
    ball: (Vec3, f64),
    /// In the root's frame.
    odometer: Odometer,
    /// That, when it was last kept.
    kept: Odometer,
}

/// How far any point of a part can have moved.
#[derive(Debug, Clone, Copy, Default)]
struct Odometer {
    pose: Iso,
    /// Where that puts the middle of the part's hull.
    middle: Vec3,
    reading: f64,
}

#[derive(Debug)]
struct Pair {
    /// Into the volume's pairs.
    index: usize,
    /// The one with more capsules is first.
    parts: [usize; 2],
    dofs: Dofs,
    /// The sum of the parts' odometers at which its narrowest gap could be zero.
    closes_at: f64,
    /// Of the second part in the first's frame. Its groups and gaps count by this one.
    odometer: Odometer,
    /// The reading of that at which its narrowest gap could be zero.
    own_closes_at: f64,
    /// No gap is narrower than the distance between the hulls' axes, less this.
    reach: f64,
    groups: Range<usize>,
}

/// The gaps of one capsule of a pair's first part.
#[derive(Debug)]
struct Group {
    capsule: Capsule,
    per_square_length: f64,
    reach: f64,
    closes_at: f64,
    gaps: Range<usize>,
}

#[derive(Debug)]
struct Gap {
    /// Into the second part's capsules.
    other: usize,
    clearance: f64,
    closes_at: f64,
}

/// A pair that may be near, in the frame of its first part.
#[derive(Debug, Clone, Copy, smart_default::SmartDefault)]
struct Near {
    pair: usize,
    /// Of the second part: now, and when it was last kept.
    b_to_a: Iso,
    before: Iso,
    #[default(Capsule { from: Vec3::zeros(), to: Vec3::zeros(), radius: 0.0 })]
    hull: Capsule,
    middle: Vec3,
    half_length: f64,
    /// Of the pair's own odometer.
    reading: f64,
    far: f64,
}

impl Proximity {
    /// Of the pairs that a dof of `tree`, whose root is the base, can part. The tree takes in their joints.
    pub fn new(rig: &Rig, tree: &mut Tree) -> Self {
        let (volume, mut whole, mut own) = (&rig.volume, tree.clone(), Self::default());
        let site = |tree: &mut Tree, part: usize| {
            tree.site(rig, volume.parts[part].link.unwrap_or(BASE), Iso::identity())
        };
        let sites = Vec::from_iter((0..volume.parts.len()).map(|part| site(&mut whole, part)));
        let mut places = vec![None; volume.parts.len()];
        for (index, pair) in volume.pairs.iter().enumerate() {
            let dofs = whole.dofs_between(&sites[pair.parts[0]], &sites[pair.parts[1]]);
            if dofs == 0 {
                continue;
            }
            let count = |at: usize| volume.parts[pair.parts[at]].capsules.len();
            let order = if count(0) < count(1) { [1, 0] } else { [0, 1] };
            let parts = order.map(|at| pair.parts[at]).map(|part| {
                *places[part].get_or_insert_with(|| {
                    let (site, given) = (site(tree, part), &volume.parts[part]);
                    let placed =
                        given.capsules.iter().map(|it| it.transformed(tree.carrier(&site).1));
                    let (capsules, is_obstacle) = (Vec::from_iter(placed), given.link.is_none());
                    let hull = Capsule::round_axes(&capsules);
                    let ball = (hull.from.lerp(&hull.to, 0.5), 0.5 * (hull.to - hull.from).norm());
                    let [odometer, kept] = [Odometer { middle: ball.0, ..Odometer::default() }; 2];
                    own.parts.push(Part {
                        site,
                        is_obstacle,
                        capsules,
                        hull,
                        ball,
                        odometer,
                        kept,
                    });
                    own.parts.len() - 1
                })
            });
            let rows =
                pair.clearances.iter().map(|it| (order.map(|at| it.capsules[at]), it.distance));
            own.add_pair(index, parts, dofs, rows.sorted_by_key(|row| row.0).collect());
        }
        (own.due_pairs, own.near) = (Sieve::new(own.pairs.len()), Sieve::new(own.pairs.len()));
        (own.due_groups, own.due_gaps) = (Sieve::new(own.groups.len()), Sieve::new(own.gaps.len()));
        own
    }

    fn add_pair(
        &mut self,
        index: usize,
        parts: [usize; 2],
        dofs: Dofs,
        rows: Vec<([usize; 2], f64)>,
    ) {
        let ([a, b], closes_at) = (parts.map(|part| &self.parts[part]), f64::MIN);
        let (first, mut widest) = (self.groups.len(), 0.0_f64);
        for rows in rows.chunk_by(|one, other| one.0[0] == other.0[0]) {
            let reach = rows.iter().map(|row| row.1).fold(0.0, f64::max) + b.hull.radius;
            let gaps = self.gaps.len()..self.gaps.len() + rows.len();
            self.gaps.extend(rows.iter().map(|&([_, other], clearance)| Gap {
                other,
                clearance,
                closes_at,
            }));
            let capsule = a.capsules[rows[0].0[0]];
            let per_square_length = (capsule.to - capsule.from).norm_squared().max(1e-24).recip();
            self.groups.push(Group { capsule, per_square_length, reach, closes_at, gaps });
            widest = widest.max(reach);
        }
        let (groups, odometer) = (first..self.groups.len(), Odometer::default());
        self.pairs.push(Pair {
            index,
            parts,
            dofs,
            closes_at,
            odometer,
            own_closes_at: closes_at,
            reach: widest + a.hull.radius,
            groups,
        });
    }

    /// The index into the volume's pairs of a contact's key.
    pub fn pair_of(&self, key: usize) -> usize {
        self.owners(key).0.index
    }

    fn owners(&self, key: usize) -> (&Pair, &Group) {
        let group = self.groups.partition_point(|group| group.gaps.end <= key);
        (
            &self.pairs[self.pairs.partition_point(|pair| pair.groups.end <= group)],
            &self.groups[group],
        )
    }

    /// Measures the `contacts` again, as `tree` now is, and looks for no others. It knows nothing of braking.
    pub fn revisit(&mut self, tree: &Tree, berth: &Berth) {
        for place in 0..self.contacts.len() {
            let key = self.contacts[place].key;
            let ((pair, group), gap) = (self.owners(key), &self.gaps[key]);
            let [a, b] = pair.of(&self.parts);
            let [own, other] =
                [(a, &group.capsule), (b, &b.capsules[gap.other])].map(|(part, it)| {
                    it.transformed(if part.is_obstacle {
                        &part.odometer.pose
                    } else {
                        tree.carrier(&part.site).0
                    })
                });
            let [point, nearest] = own.nearest(&other);
            let (distance, contact) = ((point - nearest).norm(), &mut self.contacts[place]);
            (contact.point, contact.room) = (point, distance - gap.clearance - berth.margin);
            contact.normal = (point - nearest).try_normalize(1e-9).unwrap_or(contact.normal);
        }
    }

    pub fn follow(&mut self, tree: &Tree, odom_to_root: &Iso) {
        for part in &mut self.parts {
            let now = if part.is_obstacle { odom_to_root } else { tree.carrier(&part.site).0 };
            if *now != part.odometer.pose {
                part.odometer = part.odometer.moved_to(now, part);
            }
        }
    }

    /// The present pose is the one that [`Braking`] starts from.
    pub fn keep(&mut self) {
        self.parts.iter_mut().for_each(|part| part.kept = part.odometer);
    }

    /// Sets `contacts`, of the pairs that count by the dofs between their parts.
    pub fn find(&mut self, berth: &Berth, counts: impl Fn(Dofs) -> bool) {
        self.due_pairs.clear();
        self.due_pairs.offer(self.pairs.iter().enumerate().map(|(index, pair)| {
            let (reading, far) = pair.span(&self.parts, berth);
            (index, pair.closes_at - reading <= far)
        }));
        self.due_pairs.retain(|index| counts(self.pairs[index].dofs));
        self.work = 3 * self.due_pairs.len;
        self.measure_hulls(berth);
        self.measure_groups();
        self.measure_gaps(berth);
        for &(_, group) in self.due_groups.kept() {
            let group = &mut self.groups[group];
            group.closes_at = least(self.gaps[group.gaps.clone()].iter().map(|gap| gap.closes_at));
        }
        for near in self.near.kept() {
            let pair = &mut self.pairs[near.pair];
            pair.own_closes_at =
                least(self.groups[pair.groups.clone()].iter().map(|it| it.closes_at));
            pair.closes_at = pair.span(&self.parts, berth).0 + (pair.own_closes_at - near.reading);
        }
    }

    /// From `due_pairs` to those that are `near`.
    fn measure_hulls(&mut self, berth: &Berth) {
        let Self { parts, pairs, due_pairs, near, .. } = self;
        // Parts that move together come due often, and have hardly moved against each other.
        due_pairs.retain(|index| {
            let pair = &mut pairs[index];
            let ([a, b], (reading, far)) = (pair.of(parts), pair.span(parts, berth));
            pair.odometer = pair.odometer.moved_to(&a.odometer.pose.inv_mul(&b.odometer.pose), b);
            pair.closes_at = reading + (pair.own_closes_at - pair.odometer.reading);
            pair.own_closes_at - pair.odometer.reading <= far
        });
        near.clear();
        near.offer(due_pairs.kept().iter().map(|&index| {
            let pair = &mut pairs[index];
            let ([a, b], (whole, mut far)) = (pair.of(parts), pair.span(parts, berth));
            let (Odometer { pose: b_to_a, middle, reading }, mut before) =
                (pair.odometer, Iso::identity());
            if berth.braking.is_some() {
                before = a.kept.pose.inv_mul(&b.kept.pose);
                far = far.min(berth.far(Odometer::at(&before, b).way_to(&pair.odometer, b)));
            }
            let hull = b.hull.transformed(&b_to_a);
            let apart = (a.hull.distance(&hull) - pair.reach).max(pair.own_closes_at - reading);
            (pair.closes_at, pair.own_closes_at) = (whole + apart, reading + apart);
            (
                Near {
                    pair: index,
                    b_to_a,
                    before,
                    hull,
                    middle,
                    half_length: b.ball.1,
                    reading,
                    far,
                },
                apart <= far,
            )
        }));
    }

    /// From the pairs that are `near` to the `due_groups`.
    fn measure_groups(&mut self) {
        let Self { pairs, groups, near, due_groups, work, .. } = self;
        due_groups.clear();
        for (place, near) in near.kept().iter().enumerate() {
            let indices = pairs[near.pair].groups.clone();
            *work += indices.len() / 4;
            let all = indices.clone().zip(&groups[indices]);
            due_groups.offer(all.map(|(index, it)| ((place, index), near.is_due(it.closes_at))));
        }
        // First from the hull's middle, which takes no division.
        due_groups.retain(|(place, group)| {
            let (near, group) = (&near.items[place], &mut groups[group]);
            let (axis, off) =
                (group.capsule.to - group.capsule.from, near.middle - group.capsule.from);
            let along = (off.dot(&axis) * group.per_square_length).clamp(0.0, 1.0);
            group.closes_at =
                near.reading + (off - axis * along).norm() - near.half_length - group.reach;
            near.is_due(group.closes_at)
        });
        due_groups.retain(|(place, group)| {
            let (near, group) = (&near.items[place], &mut groups[group]);
            if group.gaps.len() > 2 {
                *work += 1;
                group.closes_at = near.reading + group.capsule.distance(&near.hull) - group.reach;
            }
            near.is_due(group.closes_at)
        });
    }

    /// From the `due_groups` to the `contacts`.
    fn measure_gaps(&mut self, berth: &Berth) {
        let Self { parts, pairs, groups, gaps, near, due_groups, due_gaps, contacts, .. } = self;
        due_gaps.clear();
        for &(place, group) in due_groups.kept() {
            let (keys, near) = (groups[group].gaps.clone(), &near.items[place]);
            let all = keys.clone().zip(&gaps[keys]);
            due_gaps.offer(all.map(|(key, it)| ((place, group, key), near.is_due(it.closes_at))));
        }
        self.work += 2 * due_gaps.len;
        contacts.clear();
        for &(place, group, key) in due_gaps.kept() {
            let (near, capsule, gap) = (&near.items[place], &groups[group].capsule, &mut gaps[key]);
            let [a, b] = pairs[near.pair].of(parts);
            let other = &b.capsules[gap.other];
            let [point, nearest] = capsule.nearest(&other.transformed(&near.b_to_a));
            let (distance, clearance) = ((point - nearest).norm(), gap.clearance + berth.margin);
            gap.closes_at = near.reading + distance - gap.clearance;
            let mut room = distance - clearance;
            if let Some(braking) = berth.braking.filter(|_| distance - gap.clearance <= near.far) {
                let [own, others] = capsule.nearest(&other.transformed(&near.before));
                room -= braking.least([own - others, point - nearest], clearance);
            }
            if room < berth.notice {
                let normal =
                    a.odometer.pose * (point - nearest).try_normalize(1e-9).unwrap_or(Vec3::x());
                let point = transform_point(&a.odometer.pose, &point);
                heed(
                    contacts,
                    berth,
                    Contact { key, sites: [a.site, b.site], point, normal, room },
                );
            }
        }
    }
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::MAX, |least, value| if value < least { value } else { least })
}

impl Pair {
    #[inline]
    fn of<'a>(&self, parts: &'a [Part]) -> [&'a Part; 2] {
        [&parts[self.parts[0]], &parts[self.parts[1]]]
    }

    /// The sum of its parts' odometers, and the widest gap that can be a contact.
    #[inline]
    fn span(&self, parts: &[Part], berth: &Berth) -> (f64, f64) {
        let [a, b] = self.of(parts);
        let reading = a.odometer.reading + b.odometer.reading;
        (reading, berth.far(reading - a.kept.reading - b.kept.reading))
    }
}

impl Near {
    fn is_due(&self, closes_at: f64) -> bool {
        closes_at - self.reading <= self.far
    }
}

impl Berth {
    /// The widest gap that can be a contact, after it has closed by `travel` since it was kept.
    fn far(&self, travel: f64) -> f64 {
        let braking = self.braking.map_or(0.0, |Braking { shed, horizon, .. }| {
            let travel = travel + self.notice;
            (travel * travel * (0.5 / shed)).min(horizon)
        });
        self.margin + self.notice + braking
    }
}

impl Odometer {
    #[inline]
    fn at(pose: &Iso, part: &Part) -> Self {
        Self { pose: *pose, middle: transform_point(pose, &part.ball.0), reading: 0.0 }
    }

    #[inline]
    fn moved_to(&self, pose: &Iso, part: &Part) -> Self {
        let next = Self::at(pose, part);
        Self { reading: self.reading + self.way_to(&next, part), ..next }
    }

    #[inline]
    fn way_to(&self, other: &Self, part: &Part) -> f64 {
        let (new, old) = (other.pose.rotation.coords, self.pose.rotation.coords);
        // Twice the chord between two unit quaternions is no less than that of the turn.
        let chord = 2.0 * (new - old * 1_f64.copysign(new.dot(&old))).norm();
        (other.middle - self.middle).norm() + chord * (part.ball.1 + part.hull.radius)
    }
}

fn heed(contacts: &mut ArrayVec<Contact, MAX_CONTACTS>, berth: &Berth, contact: Contact) {
    if contacts.len() < MAX_CONTACTS / if berth.braking.is_some() { 1 } else { 2 } {
        return contacts.push(contact);
    }
    let roomiest = contacts.iter_mut().max_by(|a, b| a.room.total_cmp(&b.room));
    if let Some(roomiest) = roomiest.filter(|it| it.room > contact.room) {
        *roomiest = contact;
    }
}

impl Braking {
    /// The least that a gap may be, by what lay between its two axes a tick ago and what does now.
    fn least(&self, [before, now]: [Vec3; 2], clearance: f64) -> f64 {
        let gap = before.norm() - clearance;
        match gap {
            ..0.0 => (gap + self.recovery).min(0.0),
            _ if gap > self.horizon => 0.0,
            _ => {
                // What passes by at a speed curves away from the gap without braking. Half of that counts.
                let passing = before.cross(&now).norm_squared() / before.norm_squared().max(1e-12);
                (gap - (gap * (2.0 * self.shed + passing / clearance.max(0.01))).sqrt()).max(0.0)
            }
        }
    }
}
