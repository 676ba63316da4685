//! Finds the blocks of a rosbag2 database: runs of rows, in the order of their ids.
//!
//! It does not use the index on time, which old bags lack and a cut takes first.

use super::block::{
    BLOCK_BYTES, Block, Channel, Contents, Entry, Fault, MAX_RECORD, is_latched, log_time,
};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const BLOCK_ROWS: u64 = 4096;
/// Where SQLite keeps what a recorder that was killed had not yet settled.
const JOURNAL_ENDINGS: [&str; 2] = ["-wal", "-journal"];
/// How often the search for rows past damage begins again.
const MAX_DAMAGES: u32 = 1000;
/// The types of the columns are not enforced, so a damaged row may hold anything.
const IS_WELL_FORMED: &str = "typeof(topic_id) = 'integer' AND typeof(timestamp) = 'integer' \
    AND typeof(data) = 'blob'";

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damage(error.to_string())
    }
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn journals(path: &Path) -> impl Iterator<Item = &'static str> {
    let holds_data =
        |ending: &&str| with_ending(path, ending).metadata().is_ok_and(|m| m.len() > 0);
    JOURNAL_ENDINGS.into_iter().filter(holds_data)
}

/// The file's size without a last page that is cut. SQLite would fill that up with zeros, and give
/// them as messages.
fn whole_pages(file: &File) -> std::io::Result<u64> {
    let (size, mut stored) = (file.metadata()?.len(), [0; 2]);
    file.read_at(&mut stored, 16)?;
    // One stands for 65536.
    let page = match u16::from_be_bytes(stored) {
        0 | 1 => 1 << 16,
        bytes => u64::from(bytes),
    };
    Ok(if size > page { size - size % page } else { size })
}

/// Whether it cannot be read as it is.
pub fn needs_mending(path: &Path) -> bool {
    let is_cut = |file: File| Ok(whole_pages(&file)? < file.metadata()?.len());
    journals(path).next().is_some() || File::open(path).and_then(is_cut).unwrap_or(false)
}

/// Makes `copy`, which may be `path` itself, a database of whole pages with the journals settled
/// into it. SQLite cannot read those without writing.
pub fn mend(path: &Path, copy: &Path) -> std::io::Result<()> {
    for ending in journals(path).chain([""]).filter(|_| copy != path) {
        // Not `fs::copy`, which would carry over a read-only mode.
        let mut original = File::open(with_ending(path, ending))?;
        std::io::copy(&mut original, &mut File::create(with_ending(copy, ending))?)?;
    }
    let file = File::options().read(true).write(true).open(copy)?;
    file.set_len(whole_pages(&file)?)?;
    // Whatever makes this fail is met again, and reported, when the copy is read.
    Connection::open(copy).and_then(|copy| copy.execute_batch("PRAGMA journal_mode = DELETE")).ok();
    Ok(())
}

/// As immutable, SQLite takes no lock and makes no file beside it, whatever its journal mode.
fn connect(path: &Path) -> Result<Connection, Fault> {
    let path = std::path::absolute(path)?;
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
    // The first makes it read a file that is shorter than its header says.
    connection.execute_batch(
        "PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON; PRAGMA cache_size = 64",
    )?;
    Ok(connection)
}

pub fn index(path: &Path) -> Result<Contents, Fault> {
    let opened = connect(path).and_then(|connection| Ok((channels(&connection)?, connection)));
    let (mut contents, connection) = opened.map_err(|fault| {
        Fault::Damage(format!("is not a rosbag2 database, or is damaged at its start: {fault}"))
    })?;
    let mut row = 0;
    for _ in 0..MAX_DAMAGES {
        let Err(fault) = scan(&connection, &mut row, &mut contents) else { break };
        contents.damage.get_or_insert(format!("is cut short or damaged at row {row} ({fault})"));
        let Some(next) = far_side(&connection, row) else { break };
        row = next;
    }
    let pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let size = path.metadata()?.len();
    if connection.query_row(pages, [], |row| row.get::<_, i64>(0)) != Ok(size as i64) {
        contents.damage.get_or_insert(format!("is cut short or damaged at byte {size}"));
    }
    Ok(contents)
}

/// The first id after `damaged` from which rows can be read: by ever longer strides, then by halving.
fn far_side(connection: &Connection, damaged: u64) -> Option<u64> {
    let mut first =
        connection.prepare("SELECT id FROM messages WHERE id >= ?1 ORDER BY id").ok()?;
    let mut is_readable = |id: u64| {
        let found = first.query_row([id as i64], |row| row.get::<_, i64>(0)).optional();
        found.is_ok_and(|found| found.is_none_or(|found| found >= id as i64))
    };
    let stride = (0..48).map(|power| 1 << power).find(|stride| is_readable(damaged + stride))?;
    let (mut bad, mut good) = (damaged + stride / 2, damaged + stride);
    while good - bad > 1 {
        let middle = bad.midpoint(good);
        *if is_readable(middle) { &mut good } else { &mut bad } = middle;
    }
    Some(good)
}

fn channels(connection: &Connection) -> Result<Contents, Fault> {
    // A view by one of these names could compute rows for ever.
    let tables = "SELECT count(*) FROM sqlite_master \
        WHERE type = 'table' AND rootpage > 0 AND name IN ('topics', 'messages')";
    if connection.query_row(tables, [], |row| row.get::<_, i64>(0))? != 2 {
        return Err(Fault::Damage("it lacks the tables `topics` and `messages`".into()));
    }
    let mut contents = Contents::default();
    let mut statement = connection.prepare("SELECT * FROM topics")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        // The oldest bags lack the last two.
        let channel = Channel {
            layout: None,
            topic: row.get("name")?,
            type_name: row.get("type")?,
            encoding: row.get("serialization_format").unwrap_or_else(|_| "cdr".into()),
            is_latched: row.get("offered_qos_profiles").is_ok_and(|qos: String| is_latched(&qos)),
            controller: None,
        };
        contents.channels.insert(row.get::<_, i64>("id")? as u64, channel);
    }
    Ok(contents)
}

/// Goes on from `next`, the least id that has not been seen. `length` does not read a message's bytes, so
/// this touches little of a bag of large ones.
fn scan(connection: &Connection, next: &mut u64, contents: &mut Contents) -> Result<(), Fault> {
    let (mut block_bytes, mut block_rows) = (BLOCK_BYTES, 0);
    let mut statement = connection.prepare(&format!(
        "SELECT id, topic_id, timestamp, length(data), {IS_WELL_FORMED} FROM messages \
         WHERE id >= ?1 ORDER BY id"
    ))?;
    let mut rows = statement.query([*next as i64])?;
    while let Some(row) = rows.next()? {
        let (id, channel, time) = key(row, *next)?;
        let length = row.get::<_, i64>(3)? as u64;
        if length > MAX_RECORD {
            return Err(Fault::too_large("a message"));
        }
        if !row.get(4)? || !contents.channels.contains_key(&channel) {
            return Err(Fault::Damage("a row is not a message".into()));
        }
        if block_bytes >= BLOCK_BYTES || block_rows == BLOCK_ROWS {
            contents.blocks.push(Block::new(id..id));
            (block_bytes, block_rows) = (0, 0);
        }
        let block = contents.blocks.last_mut().expect("a scan begins with a full block");
        block.include(channel, time);
        *contents.counts.entry(channel).or_default() += 1;
        block.span.end = id + 1;
        (*next, block_bytes, block_rows) = (id + 1, block_bytes + length, block_rows + 1);
    }
    Ok(())
}

/// A row's id, channel and log time. Damage can make the rows go round in a circle.
fn key(row: &Row, least_id: u64) -> Result<(u64, u64, i64), Fault> {
    let [id, channel, time] = [row.get::<_, i64>(0)?, row.get(1)?, row.get(2)?];
    if id < least_id as i64 || id > i64::MAX / 2 {
        return Err(Fault::Damage("its rows are out of order".into()));
    }
    Ok((id as u64, channel as u64, log_time(time.max(0) as u64)))
}

pub fn read(
    path: &Path,
    block: &Block,
    channels: u64,
    mut visit: impl FnMut(Entry),
) -> Result<(), Fault> {
    let connection = connect(path)?;
    // The bytes of other topics, such as a camera's images, are never loaded.
    let mut statement = connection.prepare(
        "SELECT id, topic_id, timestamp, iif(?2 >> (topic_id & 63) & 1, data, x'') FROM messages \
         WHERE id >= ?1 ORDER BY id",
    )?;
    let mut rows = statement.query([block.span.start as i64, channels as i64])?;
    let mut next = block.span.start;
    while next < block.span.end {
        let row = rows.next()?.ok_or(Fault::Damage("rows are missing".into()))?;
        let (id, channel, log_time) = key(row, next)?;
        let data = row.get_ref(3)?.as_blob().map_err(|error| Fault::Damage(error.to_string()))?;
        visit(Entry { channel, log_time, data });
        next = id + 1;
    }
    Ok(())
}
