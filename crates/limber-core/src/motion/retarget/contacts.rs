//! When the feet of a figure are on the ground. Lengths are in legs.

use super::figure::Figures;
use super::skeleton::{HIPS, LEGS, TOES};
use crate::math::signal::{blurred, eroded, quantile, runs};
use crate::math::{Vec2, Vec3};
use crate::rig::{LEFT, RIGHT};

/// A contact has a key under the first height and speed, and lasts while the foot is under the second.
const HEIGHTS: [f64; 2] = [0.035, 0.06];
const SPEEDS: [f64; 2] = [0.35, 0.7];
/// The speeds of the ankle and of the toe, under which a foot is still.
const STILL: [f64; 2] = [0.15, 0.5];
/// A foot this low bears the body, however it slides, if the other does not.
const BEARING: f64 = 0.025;
/// In keys: how far either way the floor is looked for, which is more than half of any leap.
const LEAP: usize = 40;
/// In keys: the shortest contact, and the shortest step.
const TOUCH: usize = 3;
pub const STEP: usize = 9;
/// In keys: the most that a short step takes from the contact on either side.
pub const BORROWED: usize = 2;
/// Hips that are lower than this have the body on the ground: in any pose, and when it lies on a side.
const SEATED: f64 = 0.3;
const LYING: f64 = 0.65;
/// The sine of the slope from hip to hip, when it does.
const ON_A_SIDE: f64 = 0.7;

pub struct Contacts {
    /// By side and key.
    pub planted: [Vec<bool>; 2],
    /// Likewise: the foot neither slides nor pivots.
    pub is_still: [Vec<bool>; 2],
    pub is_on_its_feet: Vec<bool>,
}

/// It also puts the figures' ankles at a height of zero when they stand, and makes a walk on the spot travel.
pub fn find(figures: &mut Figures) -> Contacts {
    let (count, period, all) = (figures.all.len(), figures.period, &mut figures.all);
    let points = [LEFT, RIGHT].map(|side| [LEGS[side] + 2, TOES[side]]);
    let lowest =
        points.map(|foot| foot.map(|part| quantile(all.iter().map(|it| it.at(part).z), 0.03)));
    let mut heights = [LEFT, RIGHT].map(|side| {
        // Two feet are seldom captured quite alike, but one may also never come down.
        let floors =
            [0, 1].map(|point| lowest[side][point].min(lowest[1 - side][point] + HEIGHTS[0]));
        let above = |key: usize, point: usize| all[key].at(points[side][point]).z - floors[point];
        Vec::from_iter((0..count).map(|key| above(key, 0).min(above(key, 1))))
    });
    let lower = Vec::from_iter((0..count).map(|key| heights[LEFT][key].min(heights[RIGHT][key])));
    let floor = blurred(&eroded(&lower, LEAP), LEAP / 2);
    heights
        .iter_mut()
        .for_each(|foot| foot.iter_mut().zip(&floor).for_each(|(it, floor)| *it -= floor));

    let velocities = points.map(|foot| {
        Vec::from_iter((0..count).map(|key| {
            let [before, after] = [key.saturating_sub(1), (key + 1).min(count - 1)];
            foot.map(|part| {
                (all[after].at(part) - all[before].at(part)) / ((after - before) as f64 * period)
            })
        }))
    });
    // Of two feet on the ground the slower bears the body, and the other is dragged.
    let borne = Vec::from_iter((0..count).filter_map(|key| {
        let low = [LEFT, RIGHT].into_iter().filter(|&side| heights[side][key] < BEARING);
        low.map(|side| velocities[side][key][1]).min_by(|a, b| a.norm().total_cmp(&b.norm()))
    }));
    let belt = Vec2::from_fn(|axis, _| quantile(borne.iter().map(|it| it[axis]), 0.5));
    let belt = if belt.norm() > SPEEDS[0] { belt.push(0.0) } else { Vec3::zeros() };

    let speed = |side: usize, key: usize| {
        velocities[side][key].iter().map(|it| (it - belt).norm()).fold(f64::MAX, f64::min)
    };
    // An animator's foot keeps only roughly to the pace of the ground.
    let is_under = |side: usize, key: usize, which: usize| {
        heights[side][key] < HEIGHTS[which] && speed(side, key) < SPEEDS[which] + 0.4 * belt.norm()
    };
    let mut planted = [LEFT, RIGHT].map(|side| {
        let mut planted = Vec::from_iter((0..count).map(|key| is_under(side, key, 1)));
        for run in runs(&planted, true) {
            let is_sure = run.clone().any(|key| is_under(side, key, 0));
            planted[run].fill(is_sure);
        }
        planted
    });
    for key in 0..count {
        let low = [LEFT, RIGHT].into_iter().filter(|&side| heights[side][key] < BEARING);
        let slower = low.min_by(|&a, &b| speed(a, key).total_cmp(&speed(b, key)));
        if let Some(side) = slower.filter(|_| !planted[LEFT][key] && !planted[RIGHT][key]) {
            planted[side][key] = true;
        }
    }
    let ankles = lowest[LEFT][0].min(lowest[RIGHT][0]);
    for (key, figure) in all.iter_mut().enumerate() {
        figure.shift(-belt * key as f64 * period - Vec3::z() * (floor[key] + ankles));
    }
    let is_on_its_feet = Vec::from_iter(all.iter().map(|figure| {
        let is_on_a_side = figure.way(LEGS[RIGHT], LEGS[LEFT]).z.abs() > ON_A_SIDE;
        figure.at(HIPS).z > if is_on_a_side { LYING } else { SEATED }
    }));
    for (planted, foot) in planted.iter_mut().zip(points) {
        planted.iter_mut().zip(&is_on_its_feet).for_each(|(planted, stands)| *planted |= !stands);
        tidy(planted, |from, to| (all[to].at(foot[1]) - all[from].at(foot[1])).norm());
    }
    let is_still =
        |foot: &[Vec3; 2]| foot.iter().zip(STILL).all(|(it, most)| (it - belt).norm() < most);
    let is_still = velocities.map(|foot| foot.iter().map(is_still).collect());
    Contacts { planted, is_still, is_on_its_feet }
}

/// By side and key, if the figures have legs.
pub fn planted(figures: &Figures) -> Option<[Vec<bool>; 2]> {
    figures.skeleton.limbs(LEGS).map(|_| find(&mut figures.clone()).planted)
}

/// Drops the contacts that are too short, and likewise the steps, unless they `travel`: those are lengthened.
fn tidy(planted: &mut [bool], travel: impl Fn(usize, usize) -> f64) {
    let count = planted.len();
    let is_short =
        |run: &std::ops::Range<usize>, least| run.len() < least && run.start > 0 && run.end < count;
    for run in runs(planted, false).into_iter().filter(|run| is_short(run, STEP)) {
        let (stays, more) = (travel(run.start - 1, run.end) < 0.08, (STEP - run.len()).div_ceil(2));
        let more = if stays { 0 } else { more.min(BORROWED) };
        planted[run.start.saturating_sub(more)..count.min(run.end + more)].fill(stays);
    }
    for run in runs(planted, true).into_iter().filter(|run| is_short(run, TOUCH)) {
        planted[run].fill(false);
    }
}
