//! Which files a bag consists of, and what kind each is.

use super::BagError;
use crate::yaml;
use serde::Deserialize;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const METADATA: &str = "metadata.yaml";
/// The last is that of the file which a ROS 1 recorder was writing when it was killed.
const EXTENSIONS: [&str; 5] = ["mcap", "db3", "zstd", "bag", "active"];
pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Mcap,
    Sqlite,
    Ros1,
    /// One of those, compressed as a whole.
    Zstd,
    Unknown,
}

impl Storage {
    pub fn of(path: &Path) -> std::io::Result<Self> {
        let mut start = Vec::new();
        File::open(path)?.take(16).read_to_end(&mut start)?;
        let magics: [(&[u8], _); 5] = [
            (mcap::MAGIC, Self::Mcap),
            (b"SQLite format 3", Self::Sqlite),
            (ZSTD_MAGIC, Self::Zstd),
            (b"#ROSBAG", Self::Ros1),
            (b"#ROSRECORD", Self::Ros1),
        ];
        let found = magics.into_iter().find(|(magic, _)| start.starts_with(magic));
        Ok(found.map_or(Self::Unknown, |(_, storage)| storage))
    }
}

#[derive(Deserialize)]
struct MetadataFile {
    rosbag2_bagfile_information: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    relative_file_paths: Vec<PathBuf>,
}

/// Whether `path` is meant as a bag, readable or not.
pub fn is_bag(path: &Path) -> bool {
    path.is_dir()
        || path.ends_with(METADATA)
        || has_bag_extension(path)
        || path.is_file() && Storage::of(path).is_ok_and(|storage| storage != Storage::Unknown)
}

/// The files of a rosbag2 folder or of its `metadata.yaml`; any other file is a bag by itself.
pub fn files(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>, BagError> {
    match path.parent() {
        _ if path.is_dir() => folder_files(path, warnings),
        Some(folder) if path.ends_with(METADATA) && path.is_file() => {
            folder_files(&folder.join("."), warnings)
        }
        _ => Ok(vec![path.to_owned()]),
    }
}

fn folder_files(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<PathBuf>, BagError> {
    let mut files = Vec::new();
    let listed = listed_files(folder, warnings);
    // Some versions of rosbag2 put the folder's name first, which goes stale when it is renamed.
    for name in listed.iter().flatten().filter_map(|path| path.file_name()) {
        let listed = folder.join(name);
        // It may have been packed or unpacked since.
        let other = unpacked(&listed).unwrap_or_else(|| listed.with_added_extension("zstd"));
        match [listed.clone(), other].into_iter().find(|file| file.is_file()) {
            Some(file) if files.contains(&file) => {}
            Some(file) => files.push(file),
            None => warnings.push(format!("{} is in {METADATA}, but missing", listed.display())),
        }
    }
    if files.is_empty() {
        let entries = folder.read_dir().map_err(|error| BagError::new(folder, error))?;
        files.extend(entries.flatten().map(|entry| entry.path()));
        // A recorder that is killed while it packs a file leaves both, and only the plain one is whole.
        // `rosbag compress` and `reindex` keep what they replace.
        let renewed =
            |file: &Path| Some(format!("{}.bag", file.to_str()?.strip_suffix(".orig.bag")?));
        let is_copy = |file: &Path| {
            unpacked(file).or(renewed(file).map(PathBuf::from)).is_some_and(|it| it.is_file())
        };
        files.retain(|file| file.is_file() && has_bag_extension(file) && !is_copy(file));
        // `bag_9` comes before `bag_10`.
        files.sort_by_key(|file| {
            let plain = unpacked(file).unwrap_or_else(|| file.clone());
            (plain.as_os_str().len(), plain)
        });
    }
    if files.is_empty() {
        return Err(BagError::new(
            folder,
            "is not a bag: the folder holds no .mcap, .db3 or .bag file",
        ));
    }
    Ok(files)
}

/// The name that a packed file has when it is unpacked.
fn unpacked(path: &Path) -> Option<PathBuf> {
    path.extension().is_some_and(|ending| ending == "zstd").then(|| path.with_extension(""))
}

fn listed_files(folder: &Path, warnings: &mut Vec<String>) -> Option<Vec<PathBuf>> {
    let path = folder.join(METADATA);
    let text = yaml::take_text(File::open(&path).ok()?).ok();
    let parsed = text.and_then(|text| yaml::parse_foreign::<MetadataFile>(&text, METADATA).ok());
    if parsed.is_none() {
        warnings.push(format!("{} cannot be read, so every file beside it is", path.display()));
    }
    parsed.map(|file| file.rosbag2_bagfile_information.relative_file_paths)
}

fn has_bag_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|e| found.eq_ignore_ascii_case(e)))
}
