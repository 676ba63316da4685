//! What a recipe keeps of the meshes.

use super::*;
use serde_json::{json, to_value};

#[test]
fn a_recipe_gives_the_same_capsules_without_the_meshes_and_is_small() {
    let Some(path) = crate::test_data::path("meshed/g1/g1.urdf") else { return };
    let robot = Robot::load(path).unwrap();
    let text = serde_json::to_string(&robot.recipe).unwrap();
    assert!(text.len() < 150_000, "{} bytes", text.len());
    let again = Robot::from_recipe(&robot.urdf, &serde_json::from_str(&text).unwrap()).unwrap();
    assert_eq!(format!("{:?}", again.volume), format!("{:?}", robot.volume));
    assert!(again.volume.missing.is_empty());
}

#[test]
fn a_recipe_whose_capsules_are_damaged_is_refused() {
    let sound = json!({"rig_file": "", "meshes": {}, "volume": to_value(&Robot::builtin().volume).unwrap()});
    let build = |recipe| Robot::from_recipe(HUMANOID, &serde_json::from_value(recipe).unwrap());
    assert!(build(sound.clone()).is_ok());
    for place in
        ["parts/0/link", "parts/0/capsules/0/radius", "pairs/0/parts/1", "pairs/0/clearances/0/0"]
    {
        let mut recipe = sound.clone();
        *recipe.pointer_mut(&format!("/volume/{place}")).unwrap() = json!(100_000_000);
        assert_mentions(&refusal(build(recipe)), &["stored collision shapes"]);
    }
}
