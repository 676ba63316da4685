//! Which parts must keep apart, and by how much.

use super::bodies::{Bodies, Limb};
use super::calibrate::{Calibration, MAX_WORK, Truth};
use super::parts::Fitted;
use super::reach::Path;
use super::shell::Shell;
use super::solids::Solid;
use super::{Clearance, Pair, Part, SPARE, Source, margin};
use crate::math::{Capsule, Iso, Vec3};
use crate::rig::Rig;
use itertools::{Itertools, iproduct};
use std::collections::BTreeMap;

/// Parts with no more joints than this between them are close: their capsules alone say too little.
const CLOSE: usize = 3;
/// With no more than this, a search can tell that two parts never meet.
const SEARCHED: usize = 6;
/// Poses are not sampled along a path of more links.
const MAX_PATH: usize = 100;
/// Surfaces that a shift of this many metres would cross are touching: their facets would catch at
/// every move. Those that stand for a curved primitive are coarser.
const TOUCH: [f64; 2] = [0.0003, 0.0015];
/// For how many clearances in all it is tried.
const MAX_SEARCH: usize = 20_000;

/// Those among the robot's own parts.
pub fn within(
    rig: &Rig,
    bodies: &Bodies,
    fitted: &mut [Fitted],
    is_ignored: impl Fn(&Fitted, &Fitted) -> bool,
) -> Vec<Pair> {
    let (mut pairs, mut shells, mut searched) = (Vec::new(), Shells::default(), 0);
    for parts in (0..fitted.len()).array_combinations::<2>() {
        let Ok([one, other]) = fitted.get_disjoint_mut(parts) else { continue };
        if !is_candidate(bodies, one, other) || is_ignored(one, other) {
            continue;
        }
        let path = Path::between(rig, [one.frame, other.frame]);
        let full = in_reach(&path, [&one.part, &other.part], margin(rig));
        let apart = |[i, j]: [usize; 2], to_first: &Iso| {
            Capsule::distance(&one.part.capsules[i], &other.part.capsules[j].transformed(to_first))
        };
        let room = |to_first: &Iso| {
            full.iter()
                .map(|it| apart(it.capsules, to_first) - it.distance)
                .fold(f64::MAX, f64::min)
        };
        let (at_rest, joints) = (path.second_to_first(&path.rest()), path.joints.len());
        let can_sample = path.length() <= MAX_PATH && !is_guessed(one, other);
        let is_searched = can_sample && joints <= SEARCHED && searched < MAX_SEARCH;
        searched += if is_searched { full.len() } else { 0 };
        let (is_cramped, allowance) = (room(&at_rest) < SPARE, 0.01 * rig.anatomy.scale);
        if full.is_empty() || is_searched && !path.finds(|pose| room(pose) - allowance) {
            continue;
        }
        // Where nothing better is known, one that the rest pose breaks leaves it some play.
        let eased = |&Clearance { capsules, distance }: &Clearance| {
            let most = apart(capsules, &at_rest) - SPARE;
            Clearance { capsules, distance: if distance > most { 0.8 * most } else { distance } }
        };
        let mut clearances = full.iter().map(eased).collect_vec();
        if can_sample && (joints <= CLOSE || is_cramped) && shells.work < MAX_WORK {
            match shells.truth([one, other], &at_rest) {
                Some(truth) => {
                    let capsules = [&mut one.part.capsules, &mut other.part.capsules];
                    let calibration = Calibration::new(&path, truth, capsules, rig);
                    let calibrated = calibration.run(&full, joints > CLOSE);
                    // A search that was cut short took contacts for free poses.
                    if shells.work < MAX_WORK {
                        clearances = calibrated;
                    }
                }
                None if joints <= CLOSE => continue,
                None => {}
            }
        }
        for clearance in &mut clearances {
            clearance.distance = (clearance.distance * 1e5 + 1e-6).floor() / 1e5;
        }
        clearances.retain(|clearance| clearance.distance > 0.0);
        if !clearances.is_empty() {
            pairs.push(Pair { parts, clearances });
        }
    }
    pairs
}

/// The parts' true surfaces, each made when it is first needed.
#[derive(Default)]
struct Shells {
    /// By body, and by the one layer of its solids that it has, if not all.
    made: BTreeMap<(usize, Option<usize>), Shell>,
    work: usize,
}

impl Shells {
    /// All their shapes if those are apart at rest, else the collision shapes, else the visual ones.
    fn truth(&mut self, parts: [&Fitted; 2], at_rest: &Iso) -> Option<Truth<'_>> {
        let is_faceted = parts.iter().flat_map(|part| &part.solids).any(|solid| solid.is_faceted);
        let shifts = iproduct!([0.0, 1.0, -1.0], 0..3).skip(2);
        let shifts =
            shifts.map(|(sign, axis)| Vec3::ith(axis, sign * TOUCH[usize::from(is_faceted)]));
        let keys = |layer: Option<usize>| {
            parts.map(|part| {
                let is_all = |&layer: &usize| part.solids.iter().all(|solid| solid.layers[layer]);
                (part.body, layer.filter(|layer| !is_all(layer)))
            })
        };
        for keys in [None, Some(0), Some(1)].map(keys).into_iter().unique() {
            for (part, key) in parts.iter().zip(keys) {
                let is_in = |solid: &&Solid| key.1.is_none_or(|layer| solid.layers[layer]);
                let solids = part.solids.iter().filter(is_in);
                solids.clone().next()?;
                let triangles = || solids.flat_map(|solid| &solid.triangles).copied().collect();
                self.made.entry(key).or_insert_with(|| Shell::of(triangles()));
            }
            let mut truth = self.between(keys)?;
            if shifts.clone().all(|shift| truth.contact(&(Iso::from(shift) * at_rest)).is_none()) {
                return self.between(keys);
            }
        }
        None
    }

    fn between(&mut self, keys: [(usize, Option<usize>); 2]) -> Option<Truth<'_>> {
        let (mut first, mut second) = (None, None);
        for (key, shell) in self.made.iter_mut().filter(|(key, _)| keys.contains(key)) {
            *(if *key == keys[0] { &mut first } else { &mut second }) = Some(shell);
        }
        Some(Truth { shells: [first?, second?], work: &mut self.work })
    }
}

fn is_guessed(one: &Fitted, other: &Fitted) -> bool {
    [one, other].iter().any(|fitted| fitted.part.source == Source::Skeleton)
}

fn is_candidate(bodies: &Bodies, one: &Fitted, other: &Fitted) -> bool {
    let (a, b) = (&bodies.all[one.body], &bodies.all[other.body]);
    // Fingers are meant to meet each other and the palm, and a jaw its head.
    let are_digits = a.host == b.host && a.limb != Limb::Trunk;
    // A guessed shape says less than the limits that the maker gave the joints of one limb.
    let are_across = match (a.limb, b.limb) {
        (Limb::Arm(_), _) | (_, Limb::Arm(_)) | (Limb::Leg(_), Limb::Leg(_)) => a.limb != b.limb,
        _ => false,
    };
    a.parent != other.body
        && b.parent != one.body
        && !are_digits
        && (are_across || !is_guessed(one, other))
}

/// The full clearance of each two capsules that the joints' limits do not plainly keep apart.
fn in_reach(path: &Path, parts: [&Part; 2], margin: f64) -> Vec<Clearance> {
    let [first, second] = [0, 1].map(|side| {
        parts[side].capsules.iter().map(|capsule| path.sweep(side, capsule)).collect_vec()
    });
    let may_meet = |clearance: &Clearance| {
        let (one, other) = (&first[clearance.capsules[0]], &second[clearance.capsules[1]]);
        Capsule::distance(one, other) < one.radius + other.radius + margin
    };
    full(parts, margin).filter(may_meet).collect()
}

fn full([one, other]: [&Part; 2], margin: f64) -> impl Iterator<Item = Clearance> {
    let places = iproduct!(0..one.capsules.len(), 0..other.capsules.len());
    places.filter_map(move |(i, j)| {
        let radii = [one.capsules[i].radius, other.capsules[j].radius];
        // A feeler serves only the pair that it was made for.
        (!radii.contains(&0.0))
            .then(|| Clearance { capsules: [i, j], distance: radii[0] + radii[1] + margin })
    })
}

/// An obstacle's, with each part above the legs that a joint moves.
pub fn with_obstacle(
    rig: &Rig,
    bodies: &Bodies,
    fitted: &[Fitted],
    (place, obstacle): (usize, &Part),
    is_ignored: impl Fn(&Fitted) -> bool,
) -> Vec<Pair> {
    let can_move =
        |one: &Fitted| one.body != 0 && !matches!(bodies.all[one.body].limb, Limb::Leg(_));
    let pair = |(first, one): (usize, &Fitted)| Pair {
        parts: [first, place],
        clearances: full([&one.part, obstacle], margin(rig)).collect(),
    };
    fitted
        .iter()
        .enumerate()
        .filter(|(_, one)| can_move(one) && !is_ignored(one))
        .map(pair)
        .collect()
}
