//! The files that commands write, and which ones they may replace.
//!
//! Unasked, a file replaces only one of its own kind that limber wrote and that nobody has changed
//! since. A text file shows that by the checksum on its last line, and a bag by MCAP's own.

pub mod origin;

use limber_io::bag::{self, Bag};
use origin::{is_golden, is_recording};
use std::fs::{File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const SEAL: &str = "limber replaces this file only while it is unedited:";
/// More than a seal's line has.
const TAIL_BYTES: u64 = 256;
/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
pub enum Kind {
    #[display("bag of a run")]
    Run,
    #[display("golden bag")]
    Golden,
    #[display("page")]
    Page,
    #[display("rig file")]
    Rig,
    #[display("clip")]
    Clip,
    #[display("file of a Gazebo world")]
    World,
}

/// What one command may write over.
#[derive(Debug, Clone, Copy, Default)]
pub struct Leave<'a> {
    /// Never replaced, under any name. Nor is a recording of the node's.
    pub inputs: &'a [PathBuf],
    /// Any other file may be.
    pub force: bool,
}

/// A file that is being written under a temporary name. Dropping it leaves the old one as it was.
pub struct Output {
    /// As the user gave it.
    pub name: PathBuf,
    /// With its symbolic links followed.
    target: PathBuf,
    temporary: NamedTempFile,
    kind: Kind,
    force: bool,
}

impl Output {
    /// Refuses at once, so that no work is done for nothing.
    pub fn claim(name: &Path, kind: Kind, leave: Leave) -> Result<Self, String> {
        let target = resolve(name).map_err(|error| unwritable(name, error))?;
        let identity = |file: &Path| file.metadata().ok().map(|it| (it.dev(), it.ino()));
        let is_it = |input: &&PathBuf| identity(input).is_some_and(|it| Some(it) == identity(name));
        if let Some(input) = leave.inputs.iter().find(is_it) {
            let (name, input) = (name.display(), input.display());
            return Err(format!("{name} would overwrite the input {input}; choose another name"));
        }
        kind.may_replace(name, leave.force)?;
        let temporary = tempfile::Builder::new()
            .prefix(".limber-")
            .suffix(".partial")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(target.parent().unwrap_or(&target))
            .map_err(|error| unwritable(name, error.kind()))?;
        Ok(Self { name: name.to_owned(), target, temporary, kind, force: leave.force })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.target == other.target
    }

    pub fn file(&self) -> io::Result<File> {
        self.temporary.as_file().try_clone()
    }

    /// Writes YAML, XML or HTML, with its seal in place of any that it had.
    pub fn with_text(mut self, text: &str) -> Result<Self, String> {
        let is_seal = |line: &&str| {
            [true, false].iter().any(|&is_markup| line.starts_with(&seal_opening(is_markup)))
        };
        let mut text: String = text.split_inclusive('\n').filter(|line| !is_seal(line)).collect();
        text.truncate(text.trim_end().len());
        text.push('\n');
        let is_markup = text.trim_start().starts_with('<');
        text += &self.kind.seal(is_markup, crc32fast::hash(text.as_bytes()));
        self.temporary.write_all(text.as_bytes()).map_err(|error| unwritable(&self.name, error))?;
        Ok(self)
    }

    /// Gives it its name, all at once.
    pub fn finish(self) -> Result<(), String> {
        // A run may take hours, in which another file has come to have that name.
        self.kind.may_replace(&self.name, self.force)?;
        let replace = || {
            if let Ok(old) = self.target.metadata() {
                self.temporary.as_file().set_permissions(old.permissions())?;
                self.temporary.as_file().sync_all()?;
            }
            self.temporary.persist(&self.target).map(drop).map_err(io::Error::from)
        };
        replace().map_err(|error| unwritable(&self.name, error))
    }
}

impl Kind {
    fn may_replace(self, path: &Path, force: bool) -> Result<(), String> {
        let Ok(old) = path.metadata() else { return Ok(()) };
        let name = path.display();
        if !old.is_file() {
            return Err(format!("{name} is not a regular file; name one"));
        }
        if bag::is_bag(path) && Bag::open(path).is_ok_and(|bag| is_recording(&bag)) {
            return Err(format!(
                "{name} is a recording of the node's, which is never replaced; choose another name"
            ));
        }
        let why = match old.permissions().readonly() {
            _ if force => return Ok(()),
            true => "is read-only".to_owned(),
            false if old.len() == 0 || self.is_untouched(path) => return Ok(()),
            false => format!("is not a {self} as limber wrote it"),
        };
        Err(format!(
            "{name} {why}, so it is kept; choose another name, or add --force to replace it"
        ))
    }

    /// Whether limber wrote the file as one of this kind, and nothing has changed it since.
    pub fn is_untouched(self, path: &Path) -> bool {
        match self {
            Self::Run | Self::Golden => {
                origin::is_as_written(path)
                    && Bag::open(path).is_ok_and(|bag| is_golden(&bag) == (self == Self::Golden))
            }
            _ => self.is_sealed(path).unwrap_or(false),
        }
    }

    fn seal(self, is_markup: bool, checksum: u32) -> String {
        let close = if is_markup { " -->" } else { "" };
        format!("{} {self} {checksum:08x}{close}\n", seal_opening(is_markup))
    }

    fn is_sealed(self, path: &Path) -> io::Result<bool> {
        let file = File::open(path)?;
        let size = file.metadata().as_ref().map_or(0, Metadata::len);
        let mut tail = vec![0; size.min(TAIL_BYTES) as usize];
        file.read_exact_at(&mut tail, size - size.min(TAIL_BYTES))?;
        let line = tail.split_inclusive(|&byte| byte == b'\n').next_back().unwrap_or_default();
        let is_markup = line.starts_with(b"<");
        Ok(line.starts_with(seal_opening(is_markup).as_bytes()) && {
            let checksum = origin::checksum(&file, 0..size - line.len() as u64)?;
            line == self.seal(is_markup, checksum).as_bytes()
        })
    }
}

fn seal_opening(is_markup: bool) -> String {
    format!("{} {SEAL}", if is_markup { "<!--" } else { "#" })
}

/// One spelling for a file that need not exist yet, even behind a symbolic link.
fn resolve(name: &Path) -> Result<PathBuf, String> {
    let mut path = std::path::absolute(name).map_err(|error| error.to_string())?;
    for _ in 0..MAX_LINKS {
        let (folder, file) = path.parent().zip(path.file_name()).ok_or("it names no file")?;
        let missing = |_| format!("there is no folder {}", folder.display());
        let folder = folder.canonicalize().map_err(missing)?;
        match path.read_link() {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(folder.join(file)),
        }
    }
    Err("its symbolic links go round in a circle".into())
}

fn unwritable(name: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot write {}: {cause}", name.display())
}
