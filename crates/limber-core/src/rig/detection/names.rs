//! What a name suggests. Geometry decides wherever it can; these break ties.

use crate::rig::description::LinkDescription;

pub type Words = &'static [&'static str];

pub const LEG: Words = &["leg", "hip", "knee", "ankle", "foot", "thigh", "shin", "calf", "tibia"];
pub const ARM: Words = &["arm", "shoulder", "elbow", "wrist", "hand", "bicep", "gripper"];
pub const FINGER: Words = &["finger", "thumb", "grip", "claw", "index", "knuckle", "jaw"];
pub const SPINE: Words = &["spine", "waist", "torso", "trunk", "chest", "back", "abdomen", "body"];
pub const NECK: Words = &["neck", "head"];
pub const HEAD: Words = &["head", "skull", "face"];
pub const EYE: Words = &["eye", "eyeball"];
pub const LID: Words = &["lid", "eyelid", "blink"];
/// The likeliest first.
pub const JAW: [Words; 2] =
    [&["jaw", "mandib", "mascella", "kiefer", "machoire"], &["mouth", "bocca", "beak"]];
pub const LIP: Words = &["lip", "smile", "pucker", "pout", "labbr", "lippe", "levre"];
/// Of the lips or the mouth: what draws them wide, and what rounds them.
pub const CORNER: Words = &["corner", "smile", "stretch"];
pub const PUCKER: Words = &["pucker", "pout", "purse"];
/// Parts of a head that neither carry the gaze nor cover it.
pub const FEATURE: Words = &[
    "jaw", "mouth", "lip", "tongue", "brow", "ear", "antenna", "cheek", "nose", "lidar", "laser",
    "wheel", "caster", "tail",
];
/// Small parts that move, and are neither limbs nor rods.
pub const NO_LIMB: [Words; 4] = [EYE, LID, FEATURE, FINGER];
/// Frames that sit on the front of a robot.
pub const FACE: Words = &["eye", "gaze", "camera", "cam", "face", "nose", "mouth", "jaw"];
const CAMERA: Words = &[
    "camera",
    "cam",
    "webcam",
    "optical",
    "rgb",
    "rgbd",
    "stereo",
    "imager",
    "realsense",
    "kinect",
    "xtion",
    "zed",
    "oak",
    "astra",
    "orbbec",
];
/// Intel's cameras, which go by their numbers.
const CAMERA_MODELS: Words = &["d405", "d415", "d435", "d455", "d457", "l515"];
pub const OPTICAL: Words = &["optical"];
pub const COLOUR: Words = &["rgb", "color", "colour"];
/// What is named after a camera, but is not where it sees from.
const FITTING: Words = &[
    "mount",
    "bracket",
    "holder",
    "screw",
    "base",
    "stand",
    "servo",
    "motor",
    "pan",
    "tilt",
    "yaw",
    "pitch",
    "roll",
    "imu",
    "gyro",
    "accel",
    "projector",
];
pub const LINKAGE: Words =
    &["rod", "pushrod", "tierod", "linkage", "bearing", "crank", "strut", "rocker", "passive"];
pub const SOLE: Words = &["sole"];
pub const LEFT: Words = &["l", "left"];
pub const RIGHT: Words = &["r", "right"];

/// Whether one of `words` is in `name`: a long word anywhere, a short one only as a whole part.
pub fn suggests(name: &str, words: Words) -> bool {
    parts(name).iter().any(|part| {
        words.iter().any(|&word| match word.len() {
            1 => part == word,
            2 | 3 => [Some(part.as_str()), part.strip_suffix('s'), part.strip_prefix(['l', 'r'])]
                .contains(&Some(word)),
            _ => part.contains(word),
        })
    })
}

pub fn is_camera(LinkDescription { name, has_camera, .. }: &LinkDescription) -> bool {
    let lower = name.to_ascii_lowercase();
    let is_a_cam = parts(name).iter().any(|part| part.ends_with("cam") || part.ends_with("kamera"));
    let is_model = CAMERA_MODELS.iter().any(|model| lower.contains(model));
    *has_camera || is_a_cam || is_model || suggests(name, CAMERA)
}

pub fn is_lens(link: &LinkDescription) -> bool {
    is_camera(link) && !suggests(&link.name, FITTING)
}

/// `LHipYaw_2` has the parts `l`, `hip` and `yaw`.
pub fn parts(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let beside = [at.wrapping_sub(1), at + 1].map(|at| letters.get(at));
        if letter.is_uppercase() && beside.iter().flatten().any(|other| other.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
