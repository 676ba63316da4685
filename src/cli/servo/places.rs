//! Where a person is asked to put a joint during calibration, in words.

use limber_core::rig::{JointId, JointKind};
use limber_core::{Rig, Vec3};

const TURNS: [[&str; 2]; 3] = [
    ["with its top tipping to the robot's right", "with its top tipping to the robot's left"],
    ["with its front tipping down", "with its front tipping up"],
    ["with its front turning to the robot's left", "with its front turning to the robot's right"],
];
const SLIDES: [[&str; 2]; 3] =
    [["forward", "back"], ["to the robot's left", "to the robot's right"], ["up", "down"]];

/// The place that is its `reference` position, then its upper end and its lower one.
pub fn of(rig: &Rig, joint: JointId, reference: f64) -> [String; 3] {
    let mut first =
        format!("to {reference:.2} ({:.0}°) on the robot's model", reference.to_degrees());
    let entry = rig.settings.actuators.iter().find(|it| it.name == rig.joints[joint].name);
    let ratios = entry.and_then(|entry| entry.joints.as_ref()).into_iter().flatten();
    let strongest = ratios.max_by(|a, b| a.1.0.abs().total_cmp(&b.1.0.abs()));
    let [up, down] = if let Some(rod) = entry.and_then(|entry| entry.rod.as_ref()) {
        let mut pose = rig.rest.clone();
        pose[joint] = reference;
        let joint = &rig.joints[joint];
        let horn_to_base = rig.link_to_base(joint.link, &pose).rotation;
        let (pointing, moving) = (horn_to_base * rod.horn.0, joint.axis.cross(&rod.horn.0));
        if reference == 0.0 {
            first += &format!(", with its horn as in the rig file, {}", along(SLIDES, pointing)[0]);
        }
        along(SLIDES, horn_to_base * moving).map(|way| format!("with its horn's tip going {way}"))
    } else if let Some((name, ratio)) = strongest {
        if reference == 0.0 {
            first += ", where the joints that it moves are at zero";
        }
        let ways = ways(rig, rig.joint_named(name).unwrap_or(joint), ratio.0);
        ways.map(|way| format!("as `{name}` moves {way}"))
    } else {
        ways(rig, joint, 1.0).map(String::from)
    };
    [first, format!("as far as it may go {up}"), format!("as far as it may go {down}")]
}

/// The way that a joint goes with this sign, and then the other, as a person sees them.
fn ways(rig: &Rig, joint: JointId, sign: f64) -> [&'static str; 2] {
    let joint = &rig.joints[joint];
    let axis = rig.link_to_base(joint.link, &rig.rest).rotation * joint.axis;
    along(if joint.kind == JointKind::Revolute { TURNS } else { SLIDES }, axis * sign)
}

/// The words for a direction in the base frame, and then for its opposite.
fn along(words: [[&'static str; 2]; 3], direction: Vec3) -> [&'static str; 2] {
    let [up, down] = words[direction.iamax()];
    if direction[direction.iamax()] > 0.0 { [up, down] } else { [down, up] }
}
