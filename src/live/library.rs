//! What can be played: the sequence files that are watched, and the folder's sounds.

use super::{Answer, Shared};
use limber_core::Input;
use limber_core::sequence::{Director, Instruction, Order, Removal, seconds};
use limber_io::{script, yaml};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// It starts the names of what limber loads for itself, which are not listed.
pub const OWN: &str = "_";
const SOUNDS: [&str; 4] = ["wav", "flac", "ogg", "mp3"];
/// Of the sequence files, and again of the sounds.
const MAX_FILES: usize = 256;
/// Of each sequence, on the timeline.
const MAX_ELEMENTS_SHOWN: usize = 200;
const MAX_WARNINGS_SHOWN: usize = 5;

pub struct Library {
    pub folder: PathBuf,
    shared: Arc<Shared>,
    director: Arc<Mutex<Director>>,
    files: BTreeMap<PathBuf, File>,
    sounds: Vec<String>,
    /// As last listed: by name, what a timeline shows of it.
    listed: BTreeMap<String, Value>,
}

#[derive(Default)]
struct File {
    /// When it was last read: the time of its change, and its size.
    seen: Option<(SystemTime, u64)>,
    /// What its last good version holds, sequences first.
    names: Vec<String>,
    error: Option<String>,
    warnings: Vec<String>,
}

impl Library {
    pub fn new(shared: Arc<Shared>, director: Arc<Mutex<Director>>, folder: &Path) -> Self {
        let (files, sounds, listed) = Default::default();
        Self { folder: absolute(folder), shared, director, files, sounds, listed }
    }

    /// The director remembers only what the controller is sure to get.
    pub fn order(&self, order: Order) -> Result<Instruction, limber_core::Error> {
        let mut director = self.director.lock();
        let mut next = director.clone();
        let instruction = next.instruct(order)?;
        self.shared.send(Input::Sequence(instruction.clone()))?;
        *director = next;
        Ok(instruction)
    }

    /// Returns the names that it holds, sequences first, and its warnings.
    pub fn load_text(&self, text: &str, file: &Path) -> Answer<[Vec<String>; 2]> {
        let (source, folder) = (file.display().to_string(), file.parent().unwrap_or(file));
        let script = script::parse(text, &source, folder, &mut Default::default())?;
        let names = script.sequences.keys().chain(script.clips.keys()).cloned().collect();
        let sent =
            self.order(Order::Load(script)).map_err(|it| script::describe(&it, text, &source))?;
        let warnings = sent.receipt.warnings.iter().take(MAX_WARNINGS_SHOWN);
        Ok([names, warnings.map(|it| script::describe_warning(it, text, &source)).collect()])
    }

    /// Loads it now, and again whenever it changes. Returns its warnings.
    pub fn watch(&mut self, path: &Path) -> Answer<Vec<String>> {
        let path = absolute(path);
        let is_new = !self.files.contains_key(&path);
        if is_new && self.files.len() >= MAX_FILES {
            return Err(format!("{MAX_FILES} sequence files are loaded already; join some"));
        }
        let outcome = self.load(&path);
        if outcome.is_err() && is_new {
            self.files.remove(&path);
        }
        self.list();
        outcome
    }

    /// A file that is refused leaves what it held before.
    fn load(&mut self, path: &Path) -> Answer<Vec<String>> {
        let seen = version(path);
        let text = match seen {
            Some(_) => yaml::read_text(path).map_err(|error| error.to_string()),
            None => Err(format!("there is no file {}", path.display())),
        };
        let loaded = text.and_then(|text| self.load_text(&text, path));
        let file = self.files.entry(path.into()).or_default();
        (file.seen, file.error) = (seen, loaded.as_ref().err().cloned());
        let [names, warnings] = loaded?;
        file.warnings.clone_from(&warnings);
        for sequence in std::mem::replace(&mut file.names, names) {
            if !self.files.values().any(|file| file.names.contains(&sequence)) {
                // A clip stays while another file's sequence plays it.
                self.order(Order::Remove(Removal { sequence, ..Removal::default() })).ok();
            }
        }
        Ok(warnings)
    }

    /// Loads what is new or has changed. What a deleted file held stays: editors delete as they save.
    pub fn look_again(&mut self) {
        let sounds = self.scan_folder();
        let changed = self
            .files
            .iter()
            .filter(|(path, file)| version(path).is_some_and(|version| Some(version) != file.seen));
        let mut due = Vec::from_iter(changed.map(|(path, _)| path.clone()));
        let deleted = self.files.iter_mut().filter(|(path, _)| !path.exists());
        let errors_gone = deleted.filter_map(|(_, file)| file.error.take()).count();
        if due.is_empty() && errors_gone == 0 && sounds == self.sounds {
            return;
        }
        // A file may have been refused for want of a clip that another has brought since.
        while due.iter().filter(|path| self.load(path).is_ok()).count() > 0 {
            let refused = self.files.iter().filter(|(_, file)| file.error.is_some());
            due = refused.map(|(path, _)| path.clone()).collect();
        }
        self.files.retain(|path, file| !file.names.is_empty() || path.exists());
        let errors = due.iter().filter_map(|path| self.files.get(path)?.error.as_ref());
        errors.for_each(|error| tracing::warn!("{error}"));
        self.sounds = sounds;
        self.list();
    }

    /// Starts to watch its sequence files, and returns its sounds.
    fn scan_folder(&mut self) -> Vec<String> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut sounds = Vec::new();
        for name in names.filter(|name| !name.starts_with('.')) {
            let end = name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase();
            if ["yaml", "yml"].contains(&&*end) && self.files.len() < MAX_FILES {
                self.files.entry(self.folder.join(name)).or_default();
            } else if SOUNDS.contains(&&*end) {
                sounds.push(name);
            }
        }
        sounds.sort();
        sounds.truncate(MAX_FILES);
        sounds
    }

    pub fn check_sound(&mut self, name: &str) -> Answer {
        self.look_again();
        let missing = || format!("there is no sound `{name:.80}` in {}", self.folder.display());
        self.sounds.iter().any(|sound| sound == name).then_some(()).ok_or_else(missing)
    }

    pub fn walkers(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        self.director.lock().walkers(name).into_iter()
    }

    /// A file but that one which has this name.
    pub fn rival(&self, name: &str, own: &Path) -> Option<&PathBuf> {
        let mut files = self.files.iter().filter(|(path, _)| *path != own);
        files.find(|(_, file)| file.names.iter().any(|it| it == name)).map(|(path, _)| path)
    }

    pub fn has(&self, name: &str) -> bool {
        self.listed.contains_key(name)
    }

    /// Posts it all to the pages.
    pub fn list(&mut self) {
        let director = self.director.lock().clone();
        let tracks = director.tracks().filter(|track| !track.name.starts_with(OWN));
        self.listed = tracks
            .map(|track| {
                let elements = track.elements.iter().take(MAX_ELEMENTS_SHOWN).map(|it| {
                    let (start, stop) = (seconds(it.start), seconds(it.stop));
                    json!({ "name": it.name, "kind": it.kind, "start": start, "stop": stop })
                });
                let (name, elements) = (track.name.to_string(), Value::from_iter(elements));
                let length = (track.length < i64::MAX).then(|| seconds(track.length));
                (name.clone(), json!({ "name": name, "length": length, "elements": elements }))
            })
            .collect();
        let files = self.files.values();
        let library = json!({
            "folder": self.folder.to_string_lossy(),
            "sequences": Vec::from_iter(self.listed.values()),
            "sounds": self.sounds,
            "errors": Vec::from_iter(files.clone().filter_map(|file| file.error.as_ref())),
            "warnings": Vec::from_iter(files.flat_map(|file| &file.warnings)),
        });
        self.shared.post("library", library);
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// `None` unless it is a regular file: reading a pipe might never end.
fn version(path: &Path) -> Option<(SystemTime, u64)> {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    Some((file.modified().ok()?, file.len()))
}
