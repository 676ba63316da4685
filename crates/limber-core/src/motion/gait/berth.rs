//! Fits the gait and the legs' capsules to each other, by trying plain steps on level ground.
//!
//! The legs are given the room that their capsules need, as far as a stance no wider than at rest has it.
//! Capsules that plain steps still bring too near say too little of the true shapes, and would stop the
//! robot walking; those pairs are left out.

use super::calibrate::trial;
use super::legs::Legs;
use super::stepper::Stepper;
use super::{Walker, goal_of};
use crate::ik::leg_volume::LegVolume;
use crate::motion::body::PelvisOffset;

/// At scale 1: the berths that are tried, and the velocities that they are tried at.
const BERTHS: [f64; 9] = [0.0, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08, 0.1, 0.13];
const PASSING: [[f64; 3]; 3] = [[0.8, 0.0, 0.0], [0.0, 0.2, 0.0], [0.0, 0.0, 0.5]];

/// Gives the legs the least berth with which they pass each other, if any will do.
pub fn choose(walker: &mut Walker, volume: &LegVolume) {
    let (geometry, start) = (walker.geometry, walker.destination());
    for berth in BERTHS {
        let mut wider = walker.clone();
        if berth > 0.0 {
            wider.geometry = geometry.with_berth(berth * geometry.scale);
            if wider.geometry.half_width > geometry.half_width.max(geometry.rest_half_width) {
                return;
            }
            wider.stepper = Stepper::new(&wider.geometry, start);
            let goal = goal_of(&wider.geometry, &wider.stepper, &PelvisOffset::default());
            wider.legs = Legs::new(wider.legs.ik, wider.legs.pose.joints, goal);
        }
        if with_room(&wider, volume.clone(), &PASSING).kept_legs_apart() {
            *walker = wider;
            return;
        }
    }
}

/// Has the leg solver keep the clearances that the fastest plain steps keep, which then never feel them.
pub fn guard(walker: &mut Walker, volume: LegVolume) {
    let (envelope, scale) = (walker.stepper.chooser.steering.envelope, walker.geometry.scale);
    let (forward, sideways) = (envelope.forward / scale, envelope.sideways / scale);
    let (walk, back) = (forward.min(PASSING[0][0]), -envelope.backward / scale);
    let mut fastest = vec![[forward, 0.0, 0.0], [walk, 0.0, 0.0], [back, 0.0, 0.0]];
    for way in [1.0, -1.0] {
        let (aside, turn) = (way * sideways, way * envelope.turn);
        fastest.extend([[0.0, aside, 0.0], [0.0, 0.0, turn]]);
        // On a curve the toes turn in, which brings the knees together.
        fastest.extend([walk, back].map(|speed| [0.7 * speed, 0.0, 0.7 * turn]));
    }
    walker.legs.ik.volume = with_room(walker, volume, &fastest).kept();
}

fn with_room(walker: &Walker, mut volume: LegVolume, velocities: &[[f64; 3]]) -> LegVolume {
    let mut note = |legs: &Legs| volume.make_room(&legs.ik.chains, &legs.ik.forward(&legs.pose));
    note(&walker.legs);
    for velocity in velocities {
        trial(walker, *velocity, &mut note);
    }
    volume
}
