//! The built-in humanoid, and its capsules, which are stored so that it loads at once.

use limber_core::rig::options::RigOptions;
use limber_core::rig::volume::Volume;

// A link to `config/`, since a packaged crate has no file from outside its folder.
pub const HUMANOID: &str = include_str!("humanoid.urdf");
const VOLUME: &str = include_str!("humanoid_volume.json");

/// If this is the built-in humanoid, and the options only tune its behaviours.
pub fn volume(urdf: &str, options: &RigOptions) -> Option<Volume> {
    let RigOptions { aim, look, recenter, hits, idle, gait, terrain, .. } = options.clone();
    let tuned = RigOptions { aim, look, recenter, hits, idle, gait, terrain, ..Default::default() };
    let is_plain = urdf == HUMANOID && format!("{tuned:?}") == format!("{options:?}");
    is_plain.then(|| serde_json::from_str(VOLUME).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_capsules_are_those_that_fitting_gives() {
        let rig = limber_core::Rig::new(crate::urdf::parse(HUMANOID).unwrap(), &Default::default());
        let fitted = serde_json::to_string(&rig.unwrap().volume).unwrap() + "\n";
        if fitted != VOLUME {
            let path = std::env::temp_dir().join("humanoid_volume.json");
            std::fs::write(&path, fitted).unwrap();
            panic!("copy {} to crates/limber-io/src/robot", path.display());
        }
    }

    #[test]
    fn they_are_not_used_for_other_limits() {
        let options = |text| crate::yaml::parse(text, "a.yaml").unwrap();
        assert!(volume(HUMANOID, &options("gait: {balance: true}")).is_some());
        assert!(volume(HUMANOID, &options("limits: {spine_yaw: {upper: 0.1}}")).is_none());
    }
}
