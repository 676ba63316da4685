//! The files that people write.

use super::{HUMANOID, PERIOD, exercise};
use crate::scenario::Scenario;
use limber_core::retarget::{Import, Legs, Motion, Retargeter};
use limber_core::sequence::{Director, Mode, Order, Play, Script};
use limber_core::{Controller, Input, Located, Rig};
use limber_io::animation::Animation;
use limber_io::{Recipe, RigSource, Robot, controllers, script, yaml};
use std::path::Path;
use std::sync::{Arc, LazyLock};

/// In a folder that does not exist.
const FILE: &str = "/nonexistent/limber/file.yaml";
const PAN_TILT: &str = r#"<robot name="head"><link name="a"/><link name="b"/><link name="c"/>
    <joint name="pan" type="continuous"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/></joint>
    <joint name="tilt" type="revolute"><parent link="b"/><child link="c"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="3"/></joint></robot>"#;

/// With no way to write a slash, it cannot name a file outside its own folder.
fn confined(bytes: &[u8]) -> String {
    yaml::take_text(bytes).unwrap_or_default().replace(['/', '\\'], "_")
}

pub fn urdf(bytes: &[u8]) -> bool {
    let Ok(text) = yaml::take_text(bytes) else { return false };
    Robot::from_recipe(&text, &Recipe::default()).is_ok_and(exercise_some)
}

pub fn rig_file(bytes: &[u8]) -> bool {
    let source = RigSource::from_rig_file(confined(bytes), Path::new(FILE));
    source.and_then(|source| source.build()).is_ok_and(exercise_some)
}

/// Trying out a pair of legs takes a hundred times as long as the rest, so only some get that far.
fn exercise_some(rig: Robot) -> bool {
    let length = rig.urdf.len() + format!("{:?}", rig.recipe).len();
    let spared = rig.anatomy.legs.is_some() && !length.is_multiple_of(8);
    spared || exercise(rig)
}

pub fn joint_limits(bytes: &[u8]) -> bool {
    let recipe = serde_json::json!({
        "rig_file": "joint_limits: limits.yaml", "joint_limits": confined(bytes), "meshes": {},
    });
    let recipe: Recipe = serde_json::from_value(recipe).expect("that is a recipe's shape");
    Robot::from_recipe(PAN_TILT, &recipe).is_ok_and(exercise)
}

pub fn controllers(bytes: &[u8]) -> bool {
    let joints: Vec<_> = HUMANOID.joints.iter().map(|joint| joint.name.clone()).collect();
    let text = yaml::take_text(bytes).unwrap_or_default();
    controllers::parse(&text, FILE, &[], &joints, "/").is_ok_and(|controllers| {
        assert!(controllers.iter().flat_map(|one| &one.joints).all(|&at| at < joints.len()));
        true
    })
}

pub fn scenario(bytes: &[u8]) -> bool {
    Scenario::parse(&confined(bytes), Path::new(FILE)).is_ok_and(|scenario| {
        assert!(scenario.terrain.as_flattened().iter().all(|value| value.is_finite()));
        scenario.check(&HUMANOID, false).is_ok()
    })
}

pub fn mouth_cues(bytes: &[u8]) -> bool {
    limber_io::audio::rhubarb::parse(&yaml::take_text(bytes).unwrap_or_default(), FILE).is_ok()
}

/// Reads an animation, and retargets its first clip.
pub fn animation(bytes: &[u8]) -> bool {
    static RETARGETER: LazyLock<Retargeter> = LazyLock::new(|| Retargeter::new(HUMANOID.clone()));
    let Ok(animation) = Animation::parse(bytes, "clip", &|_| None) else { return false };
    // A few bytes can ask for an hour.
    let first = &animation.clips[0];
    let motion = Arc::new(Motion { duration: first.duration.min(1.0), ..Motion::clone(first) });
    let legs = if bytes.len().is_multiple_of(4) { Legs::Offset } else { Legs::Step };
    RETARGETER.run(&Import { motion, settings: Default::default() }, legs).is_ok_and(|made| {
        let clips = [("clip".into(), Located(0, made.entry(&HUMANOID, Mode::Override)))].into();
        static DIRECTOR: LazyLock<Director> = LazyLock::new(|| Director::new(HUMANOID.clone()));
        let warnings =
            DIRECTOR.clone().accept(&mut Order::Load(Script { clips, ..Default::default() }));
        assert_eq!(warnings, Ok(Vec::new()), "a retargeted clip keeps to its robot's limits");
        true
    })
}

/// Loads a sequence file, and plays all that is in it.
pub fn sequences(bytes: &[u8]) -> bool {
    // Legs would take longer to calibrate than all the rest takes.
    static TORSO: LazyLock<(Arc<Rig>, Director)> = LazyLock::new(|| {
        let text = "{urdf: builtin, left_leg: [], right_leg: []}".into();
        let rig = RigSource::from_rig_file(text, FILE.as_ref()).unwrap().build().unwrap().rig;
        (rig.clone(), Director::new(rig))
    });
    let ((rig, mut director), text) = (TORSO.clone(), confined(bytes));
    let Ok(script) = script::parse(&text, FILE, Path::new(FILE), &mut Default::default()) else {
        return false;
    };
    let names = script.sequences.keys().chain(script.clips.keys());
    let play = |name: &String| Order::Play(Play { sequence: name.clone(), ..Play::default() });
    let plays: Vec<Order> = names.map(play).collect();
    let mut inputs = Vec::new();
    for order in [Order::Load(script)].into_iter().chain(plays) {
        match director.instruct(order) {
            Ok(instruction) => inputs.push(Input::Sequence(instruction)),
            Err(fault) => return script::describe(&fault, &text, FILE).is_empty(),
        }
    }
    let mut controller = Controller::new(rig, 10 * PERIOD, Default::default()).unwrap();
    for _ in 0..20 {
        let positions = &controller.step(0, &mut std::mem::take(&mut inputs)).positions;
        assert!(positions.iter().all(|position| position.is_finite()), "{positions:?}");
    }
    true
}
