//! Reads sequence files, and other tools' files as clips.

mod allowance;
mod blender;
pub mod controls;
pub mod element;
mod play_motion2;
mod players;

pub use allowance::Allowance;
pub use blender::describe_export;
pub use element::Element;
pub use players::OrName;

use crate::yaml::{self, Both};
use limber_core::error::at_line;
use limber_core::rig::settings::{ChannelSettings, RetargetSettings, TooFast};
use limber_core::sequence::{ClipEntry, ElementEntry, Named, Script, SequenceEntry};
use limber_core::{Error, Located, retarget};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A [`Script`] whose clips may name other tools' files.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptFile {
    pub version: yaml::Version,
    pub clips: Named<Both<Import, ClipEntry>>,
    pub sequences: Named<Both<Elements, SequenceEntry>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Elements {
    elements: Vec<Located<Element>>,
}

/// Reads the files that it names, which are relative to `folder`.
pub fn import_element(
    Located(line, element): Located<Element>,
    folder: &Path,
    allowance: &mut Allowance,
) -> Result<Located<ElementEntry>, Error> {
    Ok(Located(line, element.import(folder, allowance).map_err(at_line(line))?))
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Import {
    play_motion2: Option<PathBuf>,
    motion: Option<String>,
    blender: Option<PathBuf>,
    servos: Named<blender::Servo>,
    file: Option<PathBuf>,
    clip: Option<String>,
    too_fast: Option<TooFast>,
    bones: BTreeMap<String, String>,
    channels: BTreeMap<String, ChannelSettings>,
}

/// Reads a sequence file or a play_motion2 file, and the files that it names. Give the script to a
/// [`Director`](limber_core::sequence::Director) as [`Order::Load`](limber_core::sequence::Order::Load).
pub fn load_script(path: impl AsRef<Path>) -> Result<Script, Error> {
    let (path, mut allowance) = (path.as_ref(), Allowance::default());
    let folder = path.parent().unwrap_or(Path::new(""));
    parse(&yaml::read_text(path)?, &path.display().to_string(), folder, &mut allowance)
}

/// Reads the text of a sequence file or a play_motion2 file. `source` names the text in errors, and the
/// files that it names are relative to `folder`.
pub fn parse(
    text: &str,
    source: &str,
    folder: &Path,
    allowance: &mut Allowance,
) -> Result<Script, Error> {
    if let Ok(advice) = describe_export(text, source) {
        return Err(format!("{source} is a Blender Servo Animation export. {advice}").into());
    }
    let file = if play_motion2::is_one(text) {
        let whole =
            |(name, Located(line, clip))| (name, Located(line, Both(Import::default(), clip)));
        let clips = play_motion2::read(text, source, None)?.into_iter().map(whole).collect();
        ScriptFile { clips, ..ScriptFile::default() }
    } else {
        yaml::parse(text, source)?
    };
    if file.clips.is_empty() && file.sequences.is_empty() {
        return Err(format!("{source}: it is empty; give it `clips` or `sequences`").into());
    }
    file.import(folder, allowance).map_err(|error| describe(&error, text, source).into())
}

impl ScriptFile {
    /// Fills in each clip and element that names a file.
    pub fn import(self, folder: &Path, allowance: &mut Allowance) -> Result<Script, Error> {
        let mut script = Script::default();
        for (name, Located(line, Both(keys, clip))) in self.clips {
            let mut clip = Located(line, clip);
            import(&name, keys, &mut clip, folder, allowance)?;
            allowance.hold_clip(&clip.1).map_err(at_line(line))?;
            script.clips.insert(name, clip);
        }
        for (name, Located(line, Both(Elements { elements }, mut sequence))) in self.sequences {
            let elements = elements.into_iter().map(|it| import_element(it, folder, allowance));
            sequence.elements = elements.collect::<Result<_, _>>()?;
            allowance.hold_sequence(&sequence).map_err(at_line(line))?;
            script.sequences.insert(name, Located(line, sequence));
        }
        Ok(script)
    }
}

/// As `FILE:LINE: message`, for an order that came from `text`, which is called `source`. An entry may
/// take several lines; this is that of the word that the message quotes first.
pub fn describe(error: &Error, text: &str, source: &str) -> String {
    let word = error.message.split('`').nth(1).filter(|_| error.file.is_none() && error.line > 0);
    let line = word.and_then(|word| yaml::line_in_entry(text, error.line, word));
    describe_warning(&at_line(line.unwrap_or(error.line))(error.clone()), text, source)
}

/// The same at the entry's first line: there may be thousands, so the text is not parsed again for each.
pub fn describe_warning(error: &Error, text: &str, source: &str) -> String {
    let Error { file, line, message, .. } = error;
    match file {
        Some(file) => format!("{file}:{line}: {message}"),
        None if *line == 0 => message.clone(),
        None => yaml::located(text, source, Some(*line), message).message,
    }
}

fn import(
    name: &str,
    Import { play_motion2, motion, blender, servos, file, clip: chosen, too_fast, bones, channels }: Import,
    clip: &mut Located<ClipEntry>,
    folder: &Path,
    allowance: &mut Allowance,
) -> Result<(), Error> {
    let Located(line, entry) = clip;
    let here = at_line(*line);
    let has_keys = !entry.keys.is_empty() || !entry.joints.is_empty();
    let settings = RetargetSettings { too_fast, bones, channels };
    let one_of =
        || Err(here("a clip has one of `keys`, `file`, `play_motion2` and `blender`".into()));
    match file {
        Some(_) if has_keys || play_motion2.is_some() || blender.is_some() => return one_of(),
        Some(file) => {
            let motion =
                allowance.animation(&folder.join(file), chosen.as_deref()).map_err(here)?;
            entry.import = Some(retarget::Import { motion, settings });
        }
        None if chosen.is_none() && settings == RetargetSettings::default() => {}
        None => {
            return Err(here("`clip`, `too_fast`, `bones` and `channels` go with `file`".into()));
        }
    }
    let mut read = |file: &Path| {
        let path = folder.join(file);
        Ok::<_, Error>((allowance.read(&path).map_err(&here)?, path.display().to_string()))
    };
    match (play_motion2, blender) {
        (None, _) if motion.is_some() => Err(here("`motion` goes with `play_motion2`".into())),
        (_, None) if !servos.is_empty() => Err(here("`servos` goes with `blender`".into())),
        (None, None) => Ok(()),
        (Some(file), None) if !has_keys => {
            let ((text, source), motion) = (read(&file)?, motion.as_deref().unwrap_or(name));
            let motions = play_motion2::read(&text, &source, Some(motion)).map_err(&here)?;
            for Located(its_line, found) in motions.into_values() {
                *line = its_line;
                *entry = ClipEntry {
                    mode: entry.mode,
                    yields: entry.yields,
                    fade_in: entry.fade_in.or(found.fade_in),
                    fade_out: entry.fade_out,
                    approach_speed: entry.approach_speed.or(found.approach_speed),
                    origin: Some(source.clone()),
                    ..found
                };
            }
            Ok(())
        }
        (None, Some(file)) if !has_keys => {
            let (text, source) = read(&file)?;
            blender::read(&text, &source, &servos, clip)
        }
        _ => one_of(),
    }
}
