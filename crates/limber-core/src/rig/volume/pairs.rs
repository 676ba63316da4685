//! Which parts must keep apart, and by how much.

use super::bodies::{Bodies, Limb};
use super::parts::Fitted;
use super::reach::{Path, distance};
use super::{Clearance, Pair, Part, SPARE, Source, margin};
use crate::rig::Rig;
use itertools::{Itertools, iproduct};

/// Parts with no more joints than this between them are close: their capsules say too little.
const CLOSE: usize = 3;

/// Those among the robot's own parts.
pub fn within(
    rig: &Rig,
    bodies: &Bodies,
    fitted: &mut [Fitted],
    is_ignored: impl Fn(&Fitted, &Fitted) -> bool,
) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (first, second) in (0..fitted.len()).tuple_combinations() {
        let (one, other) = (&fitted[first], &fitted[second]);
        if !is_candidate(bodies, one, other) || is_ignored(one, other) {
            continue;
        }
        let path = Path::between(rig, [one.frame, other.frame]);
        let mut clearances = in_reach(&path, [&one.part, &other.part], margin(rig));
        let to_first = path.second_to_first(&path.rest());
        clearances.retain_mut(|clearance| {
            let [i, j] = clearance.capsules;
            let at_rest =
                distance(&one.part.capsules[i], &other.part.capsules[j].transformed(&to_first));
            if clearance.distance > at_rest - SPARE {
                clearance.distance = 0.8 * at_rest - SPARE;
            }
            clearance.distance > 0.0 && (path.joints.len() > CLOSE || at_rest > 0.08)
        });
        if !clearances.is_empty() {
            pairs.push(Pair { parts: [first, second], clearances });
        }
    }
    pairs
}

fn is_candidate(bodies: &Bodies, one: &Fitted, other: &Fitted) -> bool {
    let (a, b) = (&bodies.all[one.body], &bodies.all[other.body]);
    // Fingers are meant to meet each other and the palm, and a jaw its head.
    let are_digits = a.host == b.host && a.limb != Limb::Trunk;
    // A guessed shape says less than the limits that the maker gave the joints of one limb.
    let is_guessed = [one, other].iter().any(|fitted| fitted.part.source == Source::Skeleton);
    let are_across = match (a.limb, b.limb) {
        (Limb::Arm(_), _) | (_, Limb::Arm(_)) | (Limb::Leg(_), Limb::Leg(_)) => a.limb != b.limb,
        _ => false,
    };
    a.parent != other.body && b.parent != one.body && !are_digits && (are_across || !is_guessed)
}

/// The full clearance of each two capsules that the joints' limits do not plainly keep apart.
fn in_reach(path: &Path, parts: [&Part; 2], margin: f64) -> Vec<Clearance> {
    let [first, second] = [0, 1].map(|side| {
        parts[side].capsules.iter().map(|capsule| path.sweep(side, capsule)).collect_vec()
    });
    let may_meet = |clearance: &Clearance| {
        let (one, other) = (&first[clearance.capsules[0]], &second[clearance.capsules[1]]);
        distance(one, other) < one.radius + other.radius + margin
    };
    full(parts, margin).filter(may_meet).collect()
}

fn full([one, other]: [&Part; 2], margin: f64) -> impl Iterator<Item = Clearance> {
    iproduct!(0..one.capsules.len(), 0..other.capsules.len()).map(move |(i, j)| Clearance {
        capsules: [i, j],
        distance: one.capsules[i].radius + other.capsules[j].radius + margin,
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
