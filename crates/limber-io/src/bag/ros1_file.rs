//! Finds the chunks of a ROS 1 `.bag` of version 2.0: from its index where that is whole, or else by reading it all.
//!
//! A record is a header of `name=value` fields and then its data, each after its length.

use super::block::*;
use super::ros1_message::Layout;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
/// Each record's `op`.
const MESSAGE: u64 = 2;
const BAG_HEADER: u64 = 3;
const CHUNK: u64 = 5;
const CHUNK_INFO: u64 = 6;
const CONNECTION: u64 = 7;

#[derive(Clone, Copy)]
struct Header<'a>(&'a [u8]);

impl<'a> Header<'a> {
    fn field(self, name: &str) -> Option<&'a [u8]> {
        let mut rest = Fields(self.0);
        let mut fields = std::iter::from_fn(|| rest.nested());
        fields.find_map(|field| field.0.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
    }

    fn number<const N: usize>(self, name: &str) -> Option<u64> {
        Fields(self.field(name)?).number::<N>()
    }

    /// Seconds and then nanoseconds.
    fn time(self, name: &str) -> Option<i64> {
        let both = self.number::<8>(name)?;
        Some(log_time((both & 0xffff_ffff) * 1_000_000_000 + (both >> 32)))
    }
}

fn record<'a>(rest: &mut Fields<'a>) -> Option<(u64, Header<'a>, &'a [u8])> {
    let header = Header(rest.nested()?.0);
    Some((header.number::<1>("op")?, header, rest.nested()?.0))
}

pub fn index(path: &Path) -> Result<Contents, Fault> {
    let file = File::open(path)?;
    let (size, start) = (file.metadata()?.len(), MAGIC.len() as u64);
    if !MAGIC.starts_with(&bytes(&file, &(0..start.min(size)))?) {
        let problem = "is a ROS 1 bag of another version than 2.0; convert it with `rosbag fix`";
        return Err(Fault::Damage(problem.into()));
    }
    let first = outline(&file, start, size)?.map_or(Vec::new(), |(header, _)| header);
    if Header(&first).field("encryptor").is_some_and(|it| !it.is_empty()) {
        return Err(Fault::Damage("is encrypted; open it with `rosbag decrypt` first".into()));
    }
    match read_index(&file, Header(&first), size) {
        Some(contents) => Ok(contents),
        None => read_everything(&file, size),
    }
}

pub fn read(path: &Path, block: &Block, mut visit: impl FnMut(Entry)) -> Result<(), Fault> {
    visit_chunk(&File::open(path)?, block, |op, header, data| {
        if op == MESSAGE {
            visit(entry(header, data)?);
        }
        Some(())
    })
}

fn entry<'a>(header: Header, data: &'a [u8]) -> Option<Entry<'a>> {
    Some(Entry { channel: header.number::<4>("conn")?, log_time: header.time("time")?, data })
}

/// A record's header, and where its data says that it is.
type Outline = (Vec<u8>, Range<u64>);

/// Of the record at `offset`. `None` if the file ends before that.
fn outline(file: &File, offset: u64, size: u64) -> Result<Option<Outline>, Fault> {
    let length_at = |at: u64| match at + 4 <= size {
        true => bytes(file, &(at..at + 4)).map(|it| Fields(&it).number::<4>()),
        false => Ok(None),
    };
    let Some(length) = length_at(offset)?.filter(|it| *it <= BLOCK_BYTES) else { return Ok(None) };
    let end = offset + 4 + length;
    let Some(length) = length_at(end)? else { return Ok(None) };
    Ok(Some((bytes(file, &(offset + 4..end))?, end + 4..end + 4 + length)))
}

fn read_index(file: &File, header: Header, size: u64) -> Option<Contents> {
    let start = header.number::<8>("index_pos").filter(|start| (1..=size).contains(start))?;
    let (index, mut contents) = (bytes(file, &(start..size)).ok()?, Contents::default());
    let mut rest = Fields(&index);
    while !rest.0.is_empty() {
        match record(&mut rest)? {
            (CONNECTION, header, data) => connect(&mut contents, header, Header(data))?,
            (CHUNK_INFO, header, counts) => {
                let times = [header.time("start_time")?, header.time("end_time")?];
                let mut block =
                    Block { times, ..Block::new(header.number::<8>("chunk_pos")?..start) };
                let mut counts = Fields(counts);
                while let Some((id, count)) = counts.number::<4>().zip(counts.number::<4>()) {
                    block.channels |= channel_bit(id);
                    *contents.counts.entry(id).or_default() += count;
                }
                if let Some(last) = contents.blocks.last_mut() {
                    last.span.end = block.span.start;
                }
                contents.blocks.push(block);
            }
            _ => return None,
        }
    }
    let Contents { channels, counts, blocks, .. } = &mut contents;
    let is_whole = header.number::<1>("op")? == BAG_HEADER
        && header.number::<4>("chunk_count")? == blocks.len() as u64
        && counts.keys().all(|id| channels.contains_key(id))
        && blocks.iter().all(|block| !block.span.is_empty());
    blocks.retain(|block| block.channels != 0);
    (is_whole && blocks.iter().all(|block| block.times.is_sorted())).then_some(contents)
}

fn connect(contents: &mut Contents, header: Header, about: Header) -> Option<()> {
    let (id, type_name) = (header.number::<4>("conn")?, name(about.field("type")?));
    let definition = about.field("message_definition").unwrap_or_default();
    let channel = Channel {
        topic: name(header.field("topic")?),
        encoding: "ros1".into(),
        is_latched: about.field("latching") == Some(b"1"),
        layout: Layout::parse(&type_name, definition),
        type_name,
        controller: None,
    };
    contents.channels.insert(id, channel);
    Some(())
}

/// Unpacks every chunk, to learn what the index would say.
fn read_everything(file: &File, size: u64) -> Result<Contents, Fault> {
    let (mut contents, mut offset) = (Contents::default(), MAGIC.len() as u64);
    while let Some((header, data)) = outline(file, offset, size)? {
        let Some(op) = Header(&header).number::<1>("op") else { break };
        // A chunk that is still being written has no sizes yet.
        let is_cut = data.end > size || op == CHUNK && data.is_empty();
        if op == CHUNK {
            let end = if is_cut { size.min(offset + MAX_RECORD) } else { data.end };
            let mut block = Block { is_cut, ..Block::new(offset..end) };
            let read = visit_chunk(file, &block.clone(), |op, header, data| match op {
                CONNECTION => connect(&mut contents, header, Header(data)),
                MESSAGE => entry(header, data).map(|Entry { channel, log_time, .. }| {
                    block.include(channel, log_time);
                    *contents.counts.entry(channel).or_default() += 1;
                }),
                _ => Some(()),
            });
            match read {
                Err(Fault::Damage(cause)) if !is_cut => {
                    block.is_cut = true;
                    contents
                        .damage
                        .get_or_insert(format!("is damaged after byte {offset} ({cause})"));
                }
                Err(fault @ Fault::Io(_)) => return Err(fault),
                _ => {}
            }
            contents.blocks.extend(Some(block).filter(|block| block.channels != 0));
        }
        if is_cut {
            break;
        }
        offset = data.end;
    }
    let Contents { channels, counts, damage, .. } = &mut contents;
    counts.retain(|id, _| channels.contains_key(id));
    damage.get_or_insert_with(|| format!("{}, and has no whole index", cut_at(offset.min(size))));
    Ok(contents)
}

/// As far as the first record that is damaged, or of which `visit` makes nothing.
fn visit_chunk(
    file: &File,
    block: &Block,
    mut visit: impl FnMut(u64, Header, &[u8]) -> Option<()>,
) -> Result<(), Fault> {
    let bytes = bytes(file, &block.span)?;
    let mut rest = Fields(&bytes);
    let mut chunk = || {
        let (header, length) = (Header(rest.nested()?.0), rest.number::<4>()?);
        let packed = rest.take(length).filter(|it| !it.is_empty() || !block.is_cut);
        let size = packed.and(header.number::<4>("size"));
        Some((header.field("compression")?, packed.or(block.is_cut.then_some(rest.0))?, size))
    };
    let (compression, packed, size) = chunk().ok_or_else(short)?;
    let records = unpacked(packed, size, |packed| -> Result<Option<Box<dyn Read>>, Fault> {
        match compression {
            b"none" => Ok(None),
            b"bz2" => Ok(Some(Box::new(bzip2::bufread::BzDecoder::new(packed)))),
            b"lz4" => Ok(Some(Box::new(lz4::Decoder::new(packed)?))),
            other => Err(unknown_compression(&name(other))),
        }
    })?;
    let mut rest = Fields(&records);
    while !rest.0.is_empty() {
        record(&mut rest)
            .and_then(|(op, header, data)| visit(op, header, data))
            .ok_or_else(short)?;
    }
    Ok(())
}
