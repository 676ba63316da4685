//! Every parser behind one signature, for the fuzzers in `fuzz/` and for the property test here.
//!
//! Each takes any bytes and says whether they were accepted. It panics if limber does, or if what was
//! accepted then commands a joint outside its limits.

mod streams;
#[cfg(test)]
mod tests;
mod texts;

use limber_core::math::Vec3;
use limber_core::{Controller, GroundPose, Input, Rig};
use limber_io::Robot;
use std::sync::{Arc, LazyLock};

type Target = fn(&[u8]) -> bool;

const TARGETS: [(&str, Target); 14] = [
    ("animation", texts::animation),
    ("bag", streams::bag),
    ("cloud_file", streams::cloud_file),
    ("controllers", texts::controllers),
    ("joint_limits", texts::joint_limits),
    ("mesh", streams::mesh),
    ("messages", streams::messages),
    ("mouth_cues", texts::mouth_cues),
    ("recording", streams::recording),
    ("rig_file", texts::rig_file),
    ("scenario", texts::scenario),
    ("sequences", texts::sequences),
    ("servo_answers", streams::servo_answers),
    ("urdf", texts::urdf),
];
const PERIOD: i64 = 20_000_000;

static HUMANOID: LazyLock<Arc<Rig>> = LazyLock::new(|| Robot::builtin().rig);

/// Gives `bytes` to the parser of that name.
#[cfg(feature = "_fuzz")]
pub fn fuzz(name: &str, bytes: &[u8]) -> bool {
    TARGETS.iter().find(|(known, _)| *known == name).expect("a target has that name").1(bytes)
}

/// Looks, aims and is hit.
fn exercise(Robot { rig, .. }: Robot) -> bool {
    let Ok(mut controller) = Controller::new(rig.clone(), PERIOD, GroundPose::default()) else {
        return false;
    };
    let at = Vec3::new(1.0, 0.5, 0.3);
    let blow = Input::Impact { source: at, strength: 20.0 };
    controller.step(0, &mut [Input::Look(at), Input::Aim(-at), blow]);
    for _ in 0..10 {
        assert_within_limits(&rig, &controller.step(0, &mut []).positions);
    }
    true
}

fn assert_within_limits(rig: &Rig, positions: &[f64]) {
    for (joint, position) in rig.joints.iter().zip(positions) {
        let fits = (joint.limits.lower..=joint.limits.upper).contains(position);
        assert!(fits && position.is_finite(), "{} is at {position}", joint.name);
    }
}
