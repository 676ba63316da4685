//! Animation files, told apart by their content: BVH, glTF, GLB and VRMA, Bottango's exports and Reachy's moves.

mod bottango;
mod bvh;
mod gltf;
mod reachy;

use crate::gltf::{Beside, File, is_binary, json};
use itertools::Itertools;
use limber_core::Error;
use limber_core::error::unknown;
use limber_core::retarget::{MAX_DURATION, Motion};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Of a GLB, or of a glTF file with its buffers.
const MAX_BYTES: usize = 256 << 20;
const MAX_BONES: usize = 4096;
/// Of all the clips of a file.
const MAX_NUMBERS: usize = 32_000_000;
/// How much of a file tells what it is.
const OPENING: u64 = 1 << 16;

#[derive(Debug)]
pub struct Animation {
    /// For people.
    pub format: &'static str,
    /// At least one.
    pub clips: Vec<Arc<Motion>>,
}

fn is_bvh(opening: &str) -> bool {
    opening.trim_start().get(..9).is_some_and(|word| word.eq_ignore_ascii_case("hierarchy"))
}

/// Whether the file is meant to be one, even if it is damaged.
pub fn is_animation(path: &Path) -> bool {
    let mut bytes = Vec::new();
    if path.is_file() {
        std::fs::File::open(path).and_then(|file| file.take(OPENING).read_to_end(&mut bytes)).ok();
    }
    let (text, ending) = (crate::yaml::decode(&bytes).0, path.extension().unwrap_or_default());
    let keys = ["\"Controller Name\"", "\"set_target_data\"", "\"l_arm\"", "\"accessors\""];
    // A long move's times fill the opening.
    let squeezed = String::from_iter(text.chars().filter(|it| !it.is_whitespace()).take(2000));
    let is_json = text.trim_start().starts_with(['{', '[']);
    ["bvh", "glb", "gltf", "vrma", "fbx"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        || is_binary(&bytes)
        || is_bvh(&text)
        || is_json && (keys.iter().any(|key| text.contains(key)) || squeezed.contains("\"time\":["))
}

impl Animation {
    /// `name` is for a clip that has none.
    pub fn parse(bytes: &[u8], name: &str, beside: Beside) -> Result<Self, String> {
        let opening = crate::yaml::decode(&bytes[..bytes.len().min(OPENING as usize)]).0;
        let (format, mut clips) = if is_binary(bytes) {
            gltf::read(&File::open(bytes, beside)?)?
        } else if is_bvh(&opening) {
            ("BVH file", vec![bvh::read(bytes)?])
        } else if opening.trim_start().starts_with(['{', '[']) {
            match json(bytes)? {
                json if json.get("asset").is_some() => gltf::read(&File::of(json, None, beside))?,
                json if json.get("time").is_some() => reachy::read(&json)?,
                json if json[0].get("Animations").is_some() => {
                    ("Bottango export", bottango::read(&json)?)
                }
                _ => {
                    return Err(
                        "it is JSON, but not glTF, a Bottango export or a Reachy move".into()
                    );
                }
            }
        } else {
            return Err("it is not BVH, glTF, GLB or VRMA, a Bottango export or a Reachy move; export it as \
                        one of those"
                .into());
        };
        let (count, mut taken) = (clips.len(), std::collections::BTreeSet::new());
        for (index, clip) in clips.iter_mut().enumerate() {
            if clip.name.is_empty() {
                clip.name = if count == 1 { name.into() } else { index.to_string() };
            }
            if !taken.insert(clip.name.clone()) {
                clip.name += &format!("#{index}");
            }
            if !(0.0..=MAX_DURATION).contains(&clip.duration) {
                let (name, duration) = (&clip.name, clip.duration);
                return Err(format!(
                    "`{name}` lasts {duration:.0} s, past the limit of {MAX_DURATION}; cut it"
                ));
            }
        }
        if clips.is_empty() {
            return Err("it has no animations; export it with them".into());
        }
        Ok(Self { format, clips: clips.into_iter().map(Arc::new).collect() })
    }

    /// The one of that name, or else the only one.
    pub fn clip(&self, name: Option<&str>) -> Result<Arc<Motion>, Error> {
        let names = || self.clips.iter().map(|clip| clip.name.as_str());
        match (name, &self.clips[..]) {
            (None, [only]) => Ok(only.clone()),
            (None, all) => {
                let (count, some) = (all.len(), names().take(5).join("`, `"));
                Err(format!("it has {count} clips, such as `{some}`; name one as the `clip`. `limber inspect` lists them").into())
            }
            (Some(name), all) => {
                let found = all.iter().find(|clip| clip.name == name);
                found.cloned().ok_or_else(|| unknown("clip", name, names()))
            }
        }
    }
}

/// Reads each file once, however many of its clips are taken.
#[derive(Debug, Default)]
pub struct Library {
    animations: BTreeMap<PathBuf, Arc<Animation>>,
    /// All that were read, with glTF's buffers.
    pub files: Vec<PathBuf>,
    bytes: usize,
}

impl Library {
    pub fn open(&mut self, path: &Path) -> Result<Arc<Animation>, Error> {
        if let Some(known) = self.animations.get(path) {
            return Ok(known.clone());
        }
        let (used, files) = (Cell::new(self.bytes), RefCell::new(Vec::new()));
        let read = |path: &Path| {
            let about = path.metadata().map_err(|error| error.to_string())?;
            if !about.is_file() {
                return Err("it is not a regular file".into());
            }
            if about.len() > (MAX_BYTES - used.get()) as u64 {
                return Err(format!(
                    "it takes the animations past the limit of {} MiB; export less",
                    MAX_BYTES >> 20
                ));
            }
            used.update(|used| used + about.len() as usize);
            files.borrow_mut().push(path.to_owned());
            std::fs::read(path).map_err(|error| error.to_string())
        };
        let bytes =
            read(path).map_err(|why: String| format!("cannot read {}: {why}", path.display()))?;
        let (name, beside) = (path.file_stem().unwrap_or_default(), |name: &str| {
            read(&path.parent()?.join(name)).ok()
        });
        let animation = Animation::parse(&bytes, &name.to_string_lossy(), &beside);
        let animation = Arc::new(animation.map_err(|why| format!("{}: {why}", path.display()))?);
        self.bytes = used.get();
        self.files.extend(files.into_inner());
        self.animations.insert(path.to_owned(), animation.clone());
        Ok(animation)
    }

    pub fn clip(&mut self, path: &Path, name: Option<&str>) -> Result<Arc<Motion>, Error> {
        self.open(path)?.clip(name).map_err(limber_core::error::under(path.display()))
    }
}

/// Times that do not fall, from no earlier than zero.
fn are_in_order(times: &[f64]) -> bool {
    times.first().is_some_and(|&first| first >= 0.0) && times.is_sorted() && are_sound(times)
}

fn are_sound(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() <= 1e9)
}
