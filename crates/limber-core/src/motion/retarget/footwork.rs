//! The paths of a robot's pelvis and feet that give its legs a figure's directions, with each contact held still.

use super::contacts::{BORROWED, Contacts, STEP};
use super::figure::{FEET, Figure, Figures};
use super::mannequin::{LegMarks, Mannequin, Underbody};
use super::skeleton::{HIPS, LEGS};
use crate::math::signal::{blurred, bridged, eroded, runs};
use crate::math::{Quat, Vec2, Vec3, ease, rotation_about, sin_cos, wrap_angle, yaw_rotation};
use crate::motion::choreography::*;
use crate::rig::{LEFT, RIGHT};
use std::ops::Range;

/// Radians: the most that the pelvis tilts, that a foot rolls and pitches, and that it turns from the hips.
const MOST_TILT: f64 = 0.85;
const MOST_ROLL: f64 = 0.3;
const MOST_PITCH: f64 = 0.98;
const MOST_TURN: f64 = 0.7;
/// Radians: the most that the pelvis rolls to level the feet, and that a heel rises for it.
const LEVELLING: f64 = 0.09;
const TIPTOE: f64 = 0.45;
/// In legs: what is left to the knees.
const UNEVEN: f64 = 0.02;
/// Radians: half the bend of a knee that is as straight as a clip has it.
const STRAIGHT: f64 = 0.12;
/// In legs: from a person's ankle to the toe and to the heel, at the most.
const LEVERS: [f64; 2] = [0.24, 0.12];
/// Of its range, what an ankle is asked for.
const ANKLE_SHARE: f64 = 0.8;
/// Radians. A foot that pitches by less is flat.
const FLAT: f64 = 0.14;
/// In legs and radians. A foot that slides or pivots by more takes a step instead.
const SLIDE: f64 = 0.25;
const PIVOT: f64 = 0.7;
/// Radians a key: a foot that pivots faster is in a spin.
const SPIN: f64 = 0.05;
/// Metres at scale 1: how far a foot in the air is from the ground. And at any scale, how far it is before it travels.
const CLEARANCE: f64 = 0.018;
const CLEAR: f64 = 0.006;
/// For each of the keys next to a contact: the share of its lift that a foot has, and of its way from the anchor.
const RISING: [[f64; 2]; 4] = [[0.35, 0.0], [0.75, 0.25], [0.95, 0.65], [1.0, 0.92]];
/// In keys: how long it takes to make up for starting from rest.
const STARTING: usize = 9;

pub struct Footwork {
    /// From the middle of the feet at the clip's start, with x the way that it faces.
    pub placements: Vec<Placement>,
    /// The heading that stands for the figure's.
    pub headings: Vec<f64>,
}

/// By key, how much is taken of a figure's `turning`, and the `gains` of all else: from 0, standing still, to 1.
pub fn plan(
    (mannequin, under): (&Mannequin, &Underbody),
    figures: &Figures,
    contacts: &Contacts,
    [turning, gains]: [&[f64]; 2],
) -> Footwork {
    let (all, geometry) = (&figures.all, &under.understudy.geometry);
    let (mut heading, mut place) = (0.0, Vec2::zeros());
    let (mut headings, mut bases) = (Vec::new(), Vec::new());
    for (key, (figure, &gain)) in all.iter().zip(gains).enumerate() {
        let last = &all[key.saturating_sub(1)];
        heading += turning[key] * (figure.heading - last.heading);
        let travel = yaw_rotation(heading - figure.heading) * (figure.at(HIPS) - last.at(HIPS));
        place += travel.xy() * gain * under.length;
        let height = (figure.at(HIPS).z - 1.0) * gain * under.length + geometry.height;
        let turn = pelvis_turn(mannequin, figure) * gain;
        bases.push(Spot::new(place.x, place.y, height, turn.x, turn.y, heading + turn.z));
        headings.push(heading);
    }
    let mut bases = blurred(&bases, 1);
    let reaches = [LEFT, RIGHT].map(|side| {
        let reach = |key: usize| reach(under, &all[key], side, headings[key], gains[key]);
        let reaches = Vec::from_iter((0..all.len()).map(reach));
        let mut smooth = blurred(&reaches, 4);
        smooth.iter_mut().zip(blurred(&reaches, 1)).for_each(|(it, sharp)| put(it, sharp.xyz()));
        smooth
    });
    let mut feet = reaches.clone();
    let [left, right] = &mut feet;
    for ((left, right), base) in left.iter_mut().zip(right).zip(&mut bases) {
        let (splay, most) = (left[YAW] - right[YAW], geometry.reach.turn);
        let excess = 0.5 * (splay - splay.clamp(-0.4 * most, 1.2 * most));
        (left[YAW], right[YAW]) = (left[YAW] - excess, right[YAW] + excess);
        if under.understudy.is_coupled() {
            let yaw = 0.5 * (left[YAW] + right[YAW]);
            let tilt = yaw_rotation(base[YAW] - yaw) * Vec3::new(base[ROLL], base[PITCH], 0.0);
            (base[ROLL], base[PITCH], base[YAW]) = (tilt.x, tilt.y, yaw);
        }
        let turn = Quat::from_euler_angles(base[ROLL], base[PITCH], base[YAW]);
        for (foot, leg) in [left, right].into_iter().zip(&under.legs) {
            put(foot, base.xyz() + turn * leg.hip + foot.xyz() - ankle_over(under, leg, foot));
        }
    }

    let planted = [LEFT, RIGHT].map(|side| stepping(contacts, side, &feet[side], under.length));
    level(under, &planted, &mut feet, &mut bases);
    let anchors = anchors(under, &planted, &feet);
    // The body makes up for what the contacts do not allow.
    let shifts = Vec::from_iter((0..all.len()).map(|key| {
        let gaps = [LEFT, RIGHT].map(|side| Some((anchors[side][key]? - feet[side][key]).xyz()));
        let [Some(left), Some(right)] = gaps else { return gaps[LEFT].or(gaps[RIGHT]) };
        let reaches = [LEFT, RIGHT].map(|side| reaches[side][key].xyz());
        Some(compromise(reaches, [left, right], under.length))
    }));
    for (key, shift) in blurred(&bridged(&shifts), 3).into_iter().enumerate() {
        let [left, right] = &mut feet;
        for spot in [&mut left[key], &mut right[key], &mut bases[key]] {
            put(spot, spot.xyz() + shift);
        }
    }
    let feet = swings(under, &planted, &anchors, feet);

    let start = figures.own.start;
    let origin = feet[LEFT][start].lerp(&feet[RIGHT][start], 0.5);
    let yaw = origin[YAW] + all[start].heading - figures.facing() - headings[start];
    let to_clip = Planar::between(&origin, &Spot::ith(YAW, yaw.clamp(-MOST_TURN, MOST_TURN)));
    headings.iter_mut().for_each(|heading| *heading += to_clip.yaw);
    let placement = |(key, base): (usize, &Spot)| {
        let behind = yaw_rotation(base[YAW]) * Vec3::x() * geometry.ahead;
        let pelvis = base - Spot::new(behind.x, behind.y, geometry.height, 0.0, 0.0, 0.0);
        let pelvis =
            Spot::from_fn(
                |axis, _| if axis == LIFT { pelvis.z.clamp(-9.0, 9.0) } else { pelvis[axis] },
            );
        [feet[LEFT][key], feet[RIGHT][key], pelvis].map(|spot| to_clip.apply(&spot))
    };
    Footwork { placements: bases.iter().enumerate().map(placement).collect(), headings }
}

/// Roll, pitch and yaw from the figure's heading. The pelvis takes what the spine cannot of the chest's turn.
fn pelvis_turn(mannequin: &Mannequin, figure: &Figure) -> Vec3 {
    let chest = yaw_rotation(-figure.heading) * figure.chest;
    let (up, left) = (chest * Vec3::z(), chest * Vec3::y());
    let chest = Vec3::new((-up.y).asin(), up.x.atan2(up.z.max(0.05)), (-left.x).asin());
    let hips = Vec3::new(figure.way(LEGS[RIGHT], LEGS[LEFT]).z.asin(), 0.5 * chest.y, 0.0);
    let turn = Vec3::from_fn(|axis, _| {
        let [least, most] = mannequin.spine_ranges[axis].map(|end| 0.8 * end);
        chest[axis] - (chest[axis] - hips[axis]).clamp(least, most)
    });
    let turn = turn.map(|angle| if angle.is_finite() { angle } else { 0.0 });
    turn.xy().cap_magnitude(MOST_TILT).push(turn.z.clamp(-MOST_TURN, MOST_TURN))
}

fn put(spot: &mut Spot, place: Vec3) {
    spot.fixed_rows_mut::<3>(0).copy_from(&place);
}

/// From the robot's hip to where the figure's thigh and shin put its ankle, with the turn of the foot.
fn reach(under: &Underbody, figure: &Figure, side: usize, heading: f64, gain: f64) -> Spot {
    let (leg, hip, to_own) = (&under.legs[side], LEGS[side], yaw_rotation(-figure.heading));
    let ways = [0, 1].map(|segment| to_own * figure.way(hip + segment, hip + segment + 1));
    let reach = leg.segments.iter().zip(ways).map(|(standing, way)| {
        let way = standing.lerp(&(way * standing.norm()), gain);
        way.try_normalize(1e-9).unwrap_or_default() * standing.norm()
    });
    let reach = yaw_rotation(heading) * reach.sum::<Vec3>();
    // A robot's knee points where its foot does, so a bent one has more say than the foot.
    let (toes, left) = (to_own * figure.at(FEET[side]), to_own * figure.at(FEET[side] + 1));
    let hinge = left * 0.35 + ways[0].cross(&ways[1]);
    let turn = wrap_angle((-hinge.x).atan2(hinge.y.max(0.05))).clamp(-MOST_TURN, MOST_TURN);
    let pitch = (-toes.z).atan2(toes.cross(&left).z.max(0.0));
    // A foot that is long for its leg pitches less, or it would lift the ankle further than the figure's.
    let lever = (under.understudy.geometry.sole_half_size.x.copysign(pitch) - leg.ankle.x).abs();
    let share = (LEVERS[usize::from(pitch < 0.0)] * under.length / lever.max(1e-9)).min(1.0);
    let pitch = gain * share * pitch * ease(pitch.abs() / FLAT - 0.7);
    // And any foot tips as far as its ankle needs.
    let shin = yaw_rotation(-turn) * ways[1];
    let tipped = |angle: f64, range: [f64; 2], shin: f64, most: f64| {
        let [low, high] = range.map(|end| gain * shin + ANKLE_SHARE * end);
        angle.max(low).min(high).clamp(-most, most)
    };
    let roll = tipped(0.0, leg.ankle_ranges[0], shin.y.clamp(-1.0, 1.0).asin(), MOST_ROLL);
    let pitch = tipped(pitch, leg.ankle_ranges[1], (-shin.x).atan2(-shin.z), MOST_PITCH);
    Spot::new(reach.x, reach.y, reach.z, roll, pitch, heading + gain * turn)
}

/// From a sole's place, before it pivots on its toe, its heel or its side, to its ankle.
fn ankle_over(under: &Underbody, leg: &LegMarks, foot: &Spot) -> Vec3 {
    let half = under.understudy.geometry.sole_half_size;
    let edge = Vec3::x() * half.x.copysign(foot[PITCH]);
    let rolled = rotation_about(&Vec3::x(), foot[ROLL]) * leg.ankle
        + Vec3::z() * half.y * sin_cos(foot[ROLL]).0.abs();
    yaw_rotation(foot[YAW]) * (rotation_about(&Vec3::y(), foot[PITCH]) * (rolled - edge) + edge)
}

/// While it stands on two feet that are not level, the pelvis rolls, and then the higher foot goes on tiptoe: a
/// knee that is nearly straight would have to bend a long way to make up for it.
fn level(
    under: &Underbody,
    planted: &[Vec<bool>; 2],
    feet: &mut [Vec<Spot>; 2],
    bases: &mut [Spot],
) {
    let width = (under.legs[LEFT].hip.y - under.legs[RIGHT].hip.y).max(1e-3);
    let both = (planted[LEFT].iter().zip(&planted[RIGHT])).map(|(a, b)| f64::from(*a && *b));
    let both = Vec::from_iter(both);
    let while_it_stands = |radius: usize, value: &dyn Fn(usize) -> f64| {
        let stands = eroded(&both, radius).into_iter().enumerate();
        blurred(&Vec::from_iter(stands.map(|(key, stands)| stands * value(key))), radius)
    };
    let roll = |key: usize| (feet[RIGHT][key].z - feet[LEFT][key].z) / width;
    let rolls = while_it_stands(10, &|key| roll(key).clamp(-LEVELLING, LEVELLING));
    for (key, roll) in rolls.into_iter().enumerate() {
        bases[key][ROLL] += roll;
        feet[LEFT][key].z += 0.5 * width * roll;
        feet[RIGHT][key].z -= 0.5 * width * roll;
    }
    for (side, leg) in under.legs.iter().enumerate() {
        let lever = (under.understudy.geometry.sole_half_size.x - leg.ankle.x).max(1e-3);
        let rise = |key: usize| {
            let (own, other) = (feet[side][key], feet[1 - side][key]);
            let most = (TIPTOE - own[PITCH]).max(0.0) * ease(1.0 + own[PITCH] / FLAT);
            ((own.z - other.z - UNEVEN * under.length) / lever).clamp(0.0, most)
        };
        let rises = while_it_stands(4, &rise);
        for (foot, rise) in feet[side].iter_mut().zip(rises).filter(|(_, rise)| *rise > 0.0) {
            let ankle = foot.xyz() + ankle_over(under, leg, foot);
            foot[PITCH] += rise;
            put(foot, ankle - ankle_over(under, leg, foot));
        }
    }
}

/// The shift of a body whose two ankles must move by `gaps` from where its legs' `reaches` would have them. Its
/// height is that which changes the knees least.
fn compromise(reaches: [Vec3; 2], gaps: [Vec3; 2], leg: f64) -> Vec3 {
    // Half of a knee's bend, and its slope. Near straight it goes on in a line.
    let bend = |span: f64| {
        let (cos, most) = (span / leg, sin_cos(STRAIGHT).1);
        let slope = -(1.0 - cos.min(most).powi(2)).sqrt().recip();
        (cos.min(most).acos() + slope * (cos - most).max(0.0), slope / leg)
    };
    let wanted = reaches.map(|reach| bend(reach.norm()).0);
    let mut shift = gaps[LEFT].lerp(&gaps[RIGHT], 0.5);
    shift.z = gaps[LEFT].z.min(gaps[RIGHT].z);
    for _ in 0..4 {
        let (mut pull, mut stiffness) = (0.0, leg.powi(-2));
        for side in [LEFT, RIGHT] {
            let reach = reaches[side] + gaps[side] - shift;
            let (own, slope) = bend(reach.norm());
            let slope = -slope * reach.z / reach.norm().max(1e-9);
            (pull, stiffness) = (pull + slope * (wanted[side] - own), stiffness + slope * slope);
        }
        shift.z += pull / stiffness;
    }
    shift
}

/// When a foot is planted, with a step wherever its `path` has slid or pivoted too far. That path also moves
/// because the robot's hips are not as wide as the figure's, so it waits until the figure's own foot moves.
fn stepping(contacts: &Contacts, side: usize, path: &[Spot], leg: f64) -> Vec<bool> {
    let (planted, is_still) = (&contacts.planted[side], &contacts.is_still[side]);
    let mut own = planted.to_vec();
    for run in runs(planted, true) {
        let (mut from, mut key) = (run.start, run.start + STEP);
        while key + STEP < run.end {
            let gone = path[key] - path[from];
            let moves =
                !is_still[key + BORROWED - STEP / 2..=key + STEP / 2 - BORROWED].contains(&true);
            if moves && (gone.xy().norm() > SLIDE * leg || gone[YAW].abs() > PIVOT) {
                from = key + STEP / 2 + 1;
                own[key - STEP / 2..from].fill(false);
                key = from + STEP;
            }
            key += 1;
        }
    }
    // In a spin there is no time for that, and each contact is cut short.
    for run in runs(&own, true) {
        let middle = path[run.start + run.len() / 2][YAW];
        let rate = (path[run.end - 1][YAW] - path[run.start][YAW]).abs() / run.len() as f64;
        let most = PIVOT * if rate > SPIN { 0.3 } else { 0.75 };
        let has_turned = |key: &usize| !is_still[*key] && (path[*key][YAW] - middle).abs() > most;
        let ends = run.clone().take_while(has_turned).chain(run.rev().take_while(has_turned));
        ends.for_each(|key| own[key] = false);
    }
    own
}

/// By side and key, the one place of each contact: the mean of the foot's, and clear of the other foot.
fn anchors(
    under: &Underbody,
    planted: &[Vec<bool>; 2],
    feet: &[Vec<Spot>; 2],
) -> [Vec<Option<Spot>>; 2] {
    let contacts = planted.each_ref().map(|planted| runs(planted, true));
    let mut anchors = [LEFT, RIGHT].map(|side| {
        let mut anchors = vec![None; feet[side].len()];
        for run in &contacts[side] {
            let mean = feet[side][run.clone()].iter().sum::<Spot>() / run.len() as f64;
            anchors[run.clone()].fill(Some(Spot::new(mean.x, mean.y, 0.0, 0.0, 0.0, mean[YAW])));
        }
        anchors
    });
    let pushes =
        Vec::from_iter((anchors[LEFT].iter().zip(&anchors[RIGHT])).map(|(left, right)| {
            left.zip(*right)
                .map_or(Vec2::zeros(), |(left, right)| under.understudy.crowding(&left, &right))
        }));
    for (side, share) in [(LEFT, 0.5), (RIGHT, -0.5)] {
        for run in &contacts[side] {
            let most = pushes[run.clone()].iter().max_by(|a, b| a.norm().total_cmp(&b.norm()));
            let push = Planar { shift: most.copied().unwrap_or_default() * share, yaw: 0.0 };
            anchors[side][run.clone()].iter_mut().flatten().for_each(|it| *it = push.apply(it));
        }
    }
    anchors
}

/// The feet's paths, bent to their `anchors`. In the air a foot passes the other, and rises before it travels.
fn swings(
    under: &Underbody,
    planted: &[Vec<bool>; 2],
    anchors: &[Vec<Option<Spot>>; 2],
    mut feet: [Vec<Spot>; 2],
) -> [Vec<Spot>; 2] {
    let held = |anchor: &Spot, foot: &Spot| {
        Spot::from_fn(|axis, _| if axis == ROLL || axis == PITCH { foot } else { anchor }[axis])
    };
    for (path, anchors) in feet.iter_mut().zip(anchors) {
        let gaps = anchors
            .iter()
            .zip(&*path)
            .map(|(anchor, foot)| Some(held(anchor.as_ref()?, foot) - foot));
        let gaps = bridged(&Vec::from_iter(gaps));
        path.iter_mut().zip(gaps).for_each(|(foot, gap)| *foot += gap);
    }
    // Each end of a swing that has an anchor, and the key in the air that is next to it.
    let ends = |side: usize, run: &Range<usize>| {
        let ends = [(run.start.wrapping_sub(1), run.start), (run.end, run.end - 1)];
        ends.map(|(key, next)| Some((anchors[side].get(key).copied().flatten()?, next)))
    };
    for (side, path) in feet.iter_mut().enumerate() {
        for run in runs(&planted[side], false) {
            let span = (run.len() + 1).min(STARTING) as f64;
            let step =
                |(anchor, next): (Spot, usize)| (path[next] - held(&anchor, &path[next]), next);
            for (step, next) in ends(side, &run).map(|end| end.map(step)).into_iter().flatten() {
                for key in run.clone() {
                    let keys = (key.abs_diff(next) + 1) as f64;
                    let lag = step * keys * (1.0 - keys / span).max(0.0).powi(2);
                    path[key] -= Spot::new(lag.x, lag.y, 0.0, 0.0, 0.0, lag[YAW]);
                }
            }
        }
    }
    let crowding = feet[LEFT].iter().zip(&feet[RIGHT]);
    let room = Vec::from_iter(
        crowding.map(|(left, right)| -under.understudy.crowding(left, right).norm()),
    );
    let room = blurred(&eroded(&room, 5), 5);
    let yaws =
        Vec::from_iter(feet[LEFT].iter().zip(&feet[RIGHT]).map(|(a, b)| 0.5 * (a[YAW] + b[YAW])));
    let clearance = (CLEARANCE * under.understudy.geometry.scale).max(1.3 * CLEAR);
    for (side, path) in feet.iter_mut().enumerate() {
        let landed = Vec::from_iter(planted[1 - side].iter().map(|&it| if it { 1.0 } else { 0.5 }));
        let shares = blurred(&landed, 4);
        for run in runs(&planted[side], false) {
            for key in run.clone() {
                let push = if side == LEFT { -room[key] } else { room[key] } * shares[key];
                let shift = (yaw_rotation(yaws[key]) * Vec3::y()).xy() * push;
                let mut foot = Planar { shift, yaw: 0.0 }.apply(&path[key]);
                let mut lift = foot[LIFT].clamp(0.0, 9.0).hypot(clearance);
                for (anchor, next) in ends(side, &run).into_iter().flatten() {
                    let [risen, gone] = RISING.get(key.abs_diff(next)).unwrap_or(&[1.0; 2]);
                    (foot, lift) = (held(&anchor, &foot).lerp(&foot, *gone), lift * risen);
                }
                foot[LIFT] = lift.max(CLEAR);
                path[key] = foot;
            }
        }
        for (foot, anchor) in path.iter_mut().zip(&anchors[side]) {
            *foot = anchor.map_or(*foot, |anchor| held(&anchor, foot));
        }
    }
    feet
}
