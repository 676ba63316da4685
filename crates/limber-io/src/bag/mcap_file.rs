//! Finds the blocks of an MCAP file: from its index where that is whole, or else by reading it all.

use super::block::{BLOCK_BYTES, Block, Contents, Entry, Fault, MAX_RECORD, bytes, cut_at};
use super::mcap_records::{Record, visit_all};
use super::ros1_message::Layout;
use mcap::MAGIC;
use mcap::records::{Footer, Record as Raw, op};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

/// An opcode and a length.
pub const PREFIX: u64 = 9;
/// The footer record and the magic after it.
pub const TAIL: u64 = PREFIX + 20 + MAGIC.len() as u64;
/// The summary's checksum, which covers all from the summary's start up to itself, and the magic.
pub const UNCHECKED_TAIL: u64 = 4 + MAGIC.len() as u64;

struct Indexer {
    file: File,
    size: u64,
    contents: Contents,
    /// Type names, and the layouts of those of ROS 1.
    schemas: BTreeMap<u64, (String, Option<Arc<Layout>>)>,
    /// By channel.
    schema_ids: BTreeMap<u64, u64>,
    /// As the statistics count them.
    chunks: u64,
}

pub fn index(path: &Path) -> Result<Contents, Fault> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let fresh = |file| {
        let (contents, schemas, schema_ids) = Default::default();
        Indexer { file, size, contents, schemas, schema_ids, chunks: 0 }
    };
    let mut indexer = fresh(file);
    match indexer.read_summary() {
        Ok(()) if indexer.is_indexed() => {}
        Ok(()) => indexer.read_everything()?,
        Err(Fault::Damage(damage)) => {
            indexer = fresh(indexer.file);
            indexer.read_everything()?;
            indexer.contents.damage.get_or_insert(damage);
        }
        Err(fault) => return Err(fault),
    }
    let Indexer { mut contents, schemas, schema_ids, .. } = indexer;
    for (id, channel) in &mut contents.channels {
        let (type_name, layout) = schemas.get(&schema_ids[id]).cloned().unwrap_or_default();
        (channel.type_name, channel.layout) =
            (type_name, layout.filter(|_| channel.encoding == "ros1"));
    }
    Ok(contents)
}

pub fn read(path: &Path, block: &Block, mut visit: impl FnMut(Entry)) -> Result<(), Fault> {
    visit_all(&bytes(&File::open(path)?, &block.span)?, block.is_cut, &mut |record| {
        if let Record::Message(entry) = record {
            visit(entry);
        }
    })
}

impl Indexer {
    fn read_summary(&mut self) -> Result<(), Fault> {
        let footer = self.size.saturating_sub(TAIL);
        let tail = bytes(&self.file, &(footer..self.size))?;
        let prefix = [op::FOOTER, 20, 0, 0, 0, 0, 0, 0, 0];
        let body = tail.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(MAGIC));
        let Ok(Raw::Footer(Footer { summary_start: start, summary_crc: crc, .. })) =
            mcap::parse_record(op::FOOTER, body.unwrap_or_default())
        else {
            return Err(Fault::Damage(cut_at(self.size)));
        };
        if start == 0 {
            return Ok(());
        }
        let damaged = || Fault::Damage("has a damaged index".into());
        if start > footer {
            return Err(damaged());
        }
        let summary = bytes(&self.file, &(start..self.size - UNCHECKED_TAIL));
        let summary = summary.ok().filter(|summary| crc == 0 || crc == crc32fast::hash(summary));
        let records = &summary.ok_or_else(damaged)?[..(footer - start) as usize];
        visit_all(records, false, &mut |record| self.note(record)).map_err(|_| damaged())
    }

    fn is_indexed(&self) -> bool {
        let Contents { channels, counts, blocks, .. } = &self.contents;
        !counts.is_empty()
            && counts.keys().all(|id| channels.contains_key(id))
            && self.schema_ids.values().all(|id| *id == 0 || self.schemas.contains_key(id))
            && self.chunks > 0
            && self.chunks == blocks.len() as u64
            && blocks.is_sorted_by(|a, b| a.span.end <= b.span.start)
            && blocks.iter().all(|block| block.span.end <= self.size)
    }

    fn note(&mut self, record: Record) {
        match record {
            Record::Schema { id, name, layout } => drop(self.schemas.insert(id, (name, layout))),
            Record::Channel { id, schema, channel } => {
                self.contents.channels.insert(id, channel);
                self.schema_ids.insert(id, schema);
            }
            Record::Message(entry) => {
                let count = self.contents.counts.entry(entry.channel).or_default();
                *count = count.saturating_add(1);
            }
            Record::ChunkIndex(block) => self.contents.blocks.push(block),
            Record::Statistics(all) => {
                let counts = all.channel_message_counts.into_iter().map(|(id, n)| (id.into(), n));
                (self.chunks, self.contents.counts) = (all.chunk_count.into(), counts.collect());
            }
        }
    }

    /// Unpacks every block, to learn what an index would say.
    fn read_everything(&mut self) -> Result<(), Fault> {
        let promised = std::mem::take(&mut self.contents.counts);
        let (mut blocks, cut) = self.walk()?;
        let mut damage = cut.map(cut_at);
        for block in &mut blocks {
            let read = bytes(&self.file, &block.span).and_then(|bytes| {
                visit_all(&bytes, block.is_cut, &mut |record| {
                    if let Record::Message(entry) = &record {
                        block.include(entry.channel, entry.log_time);
                    }
                    if !matches!(record, Record::ChunkIndex(_)) {
                        self.note(record);
                    }
                })
            });
            match read {
                Ok(()) => {}
                Err(Fault::Damage(cause)) => {
                    block.is_cut = true;
                    let start = block.span.start;
                    damage.get_or_insert(format!("is damaged after byte {start} ({cause})"));
                }
                Err(fault) => return Err(fault),
            }
        }
        blocks.retain(|block| block.channels != 0);
        let Contents { channels, counts, .. } = &mut self.contents;
        let is_short = promised.iter().any(|(id, count)| counts.get(id).unwrap_or(&0) < count);
        let orphans = counts.extract_if(.., |id, _| !channels.contains_key(id)).count();
        let lost = (is_short || orphans > 0).then(|| "is damaged, and has lost messages".into());
        (self.contents.blocks, self.contents.damage) = (blocks, damage.or(lost));
        Ok(())
    }

    /// Finds the blocks, and where the file stops, if that is before the end of its data.
    fn walk(&self) -> std::io::Result<(Vec<Block>, Option<u64>)> {
        let mut file = BufReader::new(&self.file);
        let mut offset = file.seek(SeekFrom::Start(MAGIC.len() as u64))?;
        let (mut blocks, mut in_run) = (Vec::<Block>::new(), false);
        while offset + PREFIX <= self.size {
            let mut prefix = [0; PREFIX as usize];
            file.read_exact(&mut prefix)?;
            let [opcode, length @ ..] = prefix;
            let (length, room) = (u64::from_le_bytes(length), self.size - offset - PREFIX);
            // A chunk that is still being written has no length yet.
            let is_cut = length > room || length == 0 && opcode == op::CHUNK;
            let end = if is_cut { self.size } else { offset + PREFIX + length };
            let is_loose = matches!(opcode, op::SCHEMA | op::CHANNEL | op::MESSAGE);
            match (opcode, blocks.last_mut()) {
                // Zero is no opcode; a crash often leaves a tail of it.
                (0, _) => break,
                (op::DATA_END | op::FOOTER, _) => return Ok((blocks, None)),
                (_, Some(run)) if is_loose && in_run && end - run.span.start < BLOCK_BYTES => {
                    (run.span.end, run.is_cut) = (end, is_cut);
                }
                _ if is_loose || opcode == op::CHUNK => {
                    let end = if is_cut { end.min(offset + MAX_RECORD) } else { end };
                    blocks.push(Block { is_cut, ..Block::new(offset..end) });
                }
                _ => {}
            }
            if is_cut {
                break;
            }
            file.seek_relative(length as i64)?;
            (offset, in_run) = (end, is_loose);
        }
        Ok((blocks, Some(offset)))
    }
}
