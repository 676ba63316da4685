//! What becomes of a figure's legs on a robot: steps that its legs are seen to manage, or a pelvis that moves over
//! feet that stay.

use super::contacts::{self, Contacts};
use super::figure::Figures;
use super::footwork::{self, Footwork};
use super::mannequin::{Mannequin, Underbody};
use crate::math::signal::{blurred, eroded, runs};
use crate::math::{Quat, Vec2, ease, yaw_rotation};
use crate::motion::choreography::*;
use crate::rig::{LEFT, RIGHT, Rig};

/// The shares of the legs' limits that a clip may use. Between keys they move a little faster.
const VELOCITY_SHARE: f64 = 0.8;
const ACCELERATION_SHARE: f64 = 0.5;
/// How often what the legs cannot do is made smaller, and by what factor each time.
const ROUNDS: usize = 10;
const SHRINKING: f64 = 0.8;
/// In legs and radians: how far the legs may leave the pelvis from its path.
const STRAY: [f64; 2] = [0.2, 0.35];
/// Over feet that stay, in metres at scale 1 and in radians: the most shift, crouch, roll, pitch and yaw of the
/// pelvis. A robot that balances has its own.
const LEEWAY: [f64; 5] = [0.1, 0.14, 0.3, 0.5, 0.4];
const BALANCED_LEEWAY: [f64; 5] = [0.0, 0.1, 0.04, 0.2, 0.0];
/// In keys: how long that pelvis takes to change its course.
const DELIBERATE: usize = 30;

/// The body below the spine, at each key.
pub struct Stance {
    /// None where the legs are left alone.
    pub placements: Vec<Placement>,
    pub steps: bool,
    /// By key, each joint of the rig; the upper body is at rest.
    pub positions: Vec<Vec<f64>>,
    /// From the figures' frame to the base.
    pub to_base: Vec<Quat>,
    /// How many times as long it must take for the legs to keep up.
    pub slowing: f64,
    pub notes: Vec<String>,
}

impl Stance {
    /// The robot stays as it is, and the figure turns on the spot no further than its chest turns on its hips.
    pub fn still(mannequin: &Mannequin, figures: &Figures) -> Self {
        Self {
            placements: Vec::new(),
            steps: false,
            positions: vec![mannequin.standing.clone(); figures.all.len()],
            to_base: figures.all.iter().map(|figure| yaw_rotation(-figure.heading)).collect(),
            slowing: 1.0,
            notes: Vec::new(),
        }
    }

    /// What is too fast for the legs is made smaller, as far as `most_slowing` does not make up for it.
    pub fn stepping(
        rig: &Rig,
        robot: (&Mannequin, &Underbody),
        figures: &mut Figures,
        most_slowing: f64,
    ) -> Self {
        let contacts = contacts::find(figures);
        let (mut gains, mut notes) = gains(&contacts, figures);
        let (full, mut turning) = (gains.clone(), gains.clone());
        let mut rounds = 0..ROUNDS;
        loop {
            let (mut own, mut fits) = Self::posed(
                robot,
                figures,
                footwork::plan(robot, figures, &contacts, [&turning, &gains]),
            );
            let demands = demands(rig, robot.1, &own, figures.period);
            let keeps_up = Vec::from_iter(demands.iter().map(|demand| *demand <= most_slowing));
            fits.iter_mut().zip(&keeps_up).for_each(|(fits, keeps_up)| *fits &= keeps_up);
            if rounds.next().is_none() || fits[figures.own.clone()].iter().all(|fits| *fits) {
                let is_less = |&key: &usize| gains[key] < 0.9 * full[key];
                let less = figures.own.clone().filter(is_less).count() as f64 * figures.period;
                if less > 0.0 {
                    notes.push(format!(
                        "for {less:.1} s the legs move less, as their joints allow no more"
                    ));
                }
                own.slowing = demands[figures.own.clone()].iter().copied().fold(1.0, f64::max);
                return Self { steps: true, notes, ..own };
            }
            shrink(&mut gains, &fits, figures);
            // A body that turned less would face another way for the rest of the clip.
            shrink(&mut turning, &keeps_up, figures);
        }
    }

    /// The feet stay where they stand. The pelvis starts from standing, and is `relative` to the first pose or
    /// else eases into the figure's.
    pub fn planted(
        rig: &Rig,
        robot: (&Mannequin, &Underbody),
        figures: &mut Figures,
        relative: bool,
    ) -> Self {
        let (contacts, balances) = (contacts::find(figures), rig.settings.gait.balance);
        let (gains, mut notes) = gains(&contacts, figures);
        let free = footwork::plan(robot, figures, &contacts, [&gains; 2]);
        let over_feet = |(placement, heading): (&Placement, &f64)| {
            let mut pelvis = placement[PELVIS];
            let shift = yaw_rotation(-heading) * (pelvis - middle(placement)).xyz();
            (pelvis.x, pelvis.y, pelvis[YAW]) = (shift.x, shift.y, pelvis[YAW] - heading);
            pelvis
        };
        let wanted = Vec::from_iter(free.placements.iter().zip(&free.headings).map(over_feet));
        let (own, scale) = (figures.own.clone(), rig.anatomy.scale);
        let zero = if relative { wanted[own.start] } else { Spot::zeros() };
        let [shift, crouch, roll, pitch, yaw] = if balances { BALANCED_LEEWAY } else { LEEWAY };
        let most = Spot::new(shift * scale, shift * scale, crouch * scale, roll, pitch, yaw);
        let bound = |pelvis: &Spot| {
            let mut pelvis = (pelvis - zero).sup(&-most).inf(&most);
            pelvis.z = pelvis.z.min(0.0);
            pelvis
        };
        let pelvis = blurred(
            &Vec::from_iter(wanted.iter().map(bound)),
            if balances { DELIBERATE } else { 0 },
        );
        let [left, right, _] = robot.1.understudy.standing();
        let placement = |key: usize| {
            let mut keys = key.saturating_sub(own.start);
            if figures.is_cycle() {
                keys = keys.min((own.end - 1).saturating_sub(key));
            }
            let ramp = if relative && !balances { 1 } else { 2 * DELIBERATE };
            [left, right, pelvis[key] * ease(keys as f64 / ramp as f64)]
        };
        if balances {
            notes.extend(left_out(&contacts, figures, &free, &wanted, &most));
        }
        let placements = Vec::from_iter((0..pelvis.len()).map(placement));
        let footwork = Footwork { headings: vec![0.0; placements.len()], placements };
        Self { notes, ..Self::posed(robot, figures, footwork).0 }
    }

    /// Also whether the legs manage each key.
    fn posed(
        (mannequin, under): (&Mannequin, &Underbody),
        figures: &Figures,
        Footwork { placements, headings }: Footwork,
    ) -> (Self, Vec<bool>) {
        let (mut understudy, mut own) = (under.understudy.clone(), Self::still(mannequin, figures));
        let mut standing = understudy.standing();
        let to_first = Planar::between(&middle(&standing), &middle(&placements[0]));
        standing = standing.map(|spot| to_first.apply(&spot));
        understudy.carry(to_first);
        for step in 1..=8 {
            let between =
                |part: usize| standing[part].lerp(&placements[0][part], f64::from(step) / 8.0);
            understudy.pose(&std::array::from_fn(between), &mut own.positions[0]);
        }
        let mut fits = Vec::new();
        for (key, placement) in placements.iter().enumerate() {
            let (base, asked, is_met) = understudy.pose(placement, &mut own.positions[key]);
            own.to_base[key] =
                base.rotation.inverse() * yaw_rotation(headings[key]) * own.to_base[key];
            let shift = (base.translation.vector - asked.translation.vector).norm() / under.length;
            let tilt = (base.rotation / asked.rotation).scaled_axis().xy().norm();
            fits.push(is_met && shift < STRAY[0] && tilt < STRAY[1]);
        }
        (Self { placements, ..own }, fits)
    }
}

/// A robot stays standing while the figure sits or lies on the ground.
fn gains(contacts: &Contacts, figures: &Figures) -> (Vec<f64>, Vec<String>) {
    let gains = Vec::from_iter(contacts.is_on_its_feet.iter().map(|&stands| f64::from(stands)));
    let down = figures.own.clone().filter(|&key| gains[key] == 0.0).count() as f64 * figures.period;
    let note =
        (down > 0.0).then(|| format!("left out: {down:.1} s of sitting or lying on the ground"));
    (blurred(&eroded(&gains, 15), 15), note.into_iter().collect())
}

/// Lessens the `gains` round each key that does not fit, and alike in each lap of a cycle.
fn shrink(gains: &mut [f64], fits: &[bool], figures: &Figures) {
    let (start, steps) = (figures.own.start, figures.own.len() - 1);
    let factor = |key: usize| {
        if fits[if figures.is_cycle() { start + key % steps } else { key }] {
            1.0
        } else {
            SHRINKING
        }
    };
    let factors = blurred(&eroded(&Vec::from_iter((0..gains.len()).map(factor)), 12), 12);
    gains.iter_mut().zip(factors).for_each(|(gain, by)| *gain *= by);
}

/// By key, how many times too fast it is for the legs.
fn demands(rig: &Rig, under: &Underbody, stance: &Stance, period: f64) -> Vec<f64> {
    let Stance { positions, placements, .. } = stance;
    let mut demands = vec![0.0_f64; positions.len()];
    for &joint in &under.joints {
        let steps = positions.windows(2).map(|pair| pair[1][joint] - pair[0][joint]);
        let (steps, limits) = (blurred(&Vec::from_iter(steps), 2), rig.joints[joint].limits);
        for (key, step) in steps.iter().enumerate() {
            let bend = (step - steps[key.saturating_sub(1)]).abs()
                / (ACCELERATION_SHARE * limits.acceleration);
            let demand = (step.abs() / (VELOCITY_SHARE * limits.velocity)).max(bend.sqrt());
            demands[key] = demands[key].max(demand / period);
        }
    }
    for (demand, keys) in demands[1..].iter_mut().zip(placements.array_windows()) {
        let [a, b, c] = keys.map(|placement| placement[PELVIS]);
        let haste = Haste::of([(b - a, period), (c - b, period)]);
        *demand = demand.max(1.02 * haste.strain(rig.anatomy.scale));
    }
    demands
}

/// What a robot that balances does not do of the `free` footwork.
fn left_out(
    contacts: &Contacts,
    figures: &Figures,
    free: &Footwork,
    wanted: &[Spot],
    most: &Spot,
) -> Option<String> {
    let own = figures.own.clone();
    let lifts = |side: usize| runs(&contacts.planted[side][own.clone()], false).len();
    let places = own.clone().map(|key| free.placements[key][PELVIS].xy());
    let start: Vec2 = free.placements[own.start][PELVIS].xy();
    let travel = places.map(|place| (place - start).norm()).fold(0.0, f64::max);
    let beyond = |axis: usize| own.clone().any(|key| wanted[key][axis].abs() > 1.5 * most[axis]);
    let (steps, sway) = (lifts(LEFT) + lifts(RIGHT), travel > 0.3 * most[LIFT]);
    let parts = [
        (steps > 0, format!("{steps} steps or hops")),
        (sway, format!("{travel:.2} m of the pelvis's travel")),
        (beyond(LIFT), "the depth of its crouches".into()),
        (beyond(PITCH), "the depth of its bows".into()),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|part| part.0).map(|part| part.1));
    (!parts.is_empty())
        .then(|| format!("left out, so that the robot keeps its balance: {}", parts.join(", ")))
}
