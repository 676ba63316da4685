//! The few MCAP records that reading needs, out of bytes that may be damaged.
//!
//! The `mcap` crate reserves whatever length a string or a record claims, so one flipped bit can cost
//! gigabytes. It parses only the records that have no string; the others are read here, as slices.

use super::block::*;
use super::ros1_message::Layout;
use mcap::records::{Record as Raw, Statistics, op};
use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

pub enum Record<'a> {
    Schema { id: u64, name: String, layout: Option<Arc<Layout>> },
    Channel { id: u64, schema: u64, channel: Channel },
    Message(Entry<'a>),
    ChunkIndex(Block),
    Statistics(Statistics),
}

/// Visits the records in `bytes`, and in any chunk among them, as far as the first damage. With
/// `is_cut`, the last chunk is known to be incomplete, and what is left of it is read.
pub fn visit_all(bytes: &[u8], is_cut: bool, visit: &mut impl FnMut(Record)) -> Result<(), Fault> {
    visit_level(bytes, is_cut, false, visit)
}

fn visit_level(
    bytes: &[u8],
    is_cut: bool,
    in_chunk: bool,
    visit: &mut impl FnMut(Record),
) -> Result<(), Fault> {
    let mut rest = Fields(bytes);
    while let Some(&opcode) = rest.0.split_off_first() {
        let length = rest.number::<8>().ok_or_else(short)?;
        if opcode == op::CHUNK && !in_chunk {
            let length = if is_cut { length.min(rest.0.len() as u64) } else { length };
            let records = unpack(Fields(rest.take(length).ok_or_else(short)?), is_cut)?;
            visit_level(&records, is_cut, true, visit)?;
        } else {
            visit_one(opcode, rest.take(length).ok_or_else(short)?, visit)?;
        }
    }
    Ok(())
}

fn visit_one(opcode: u8, body: &[u8], visit: &mut impl FnMut(Record)) -> Result<(), Fault> {
    let record = match opcode {
        op::SCHEMA => schema(Fields(body)),
        op::CHANNEL => channel(Fields(body)),
        op::CHUNK_INDEX => chunk_index(Fields(body)),
        op::MESSAGE | op::STATISTICS => match mcap::parse_record(opcode, body) {
            Ok(Raw::Message { header, data }) => {
                let (channel, log_time) = (header.channel_id.into(), log_time(header.log_time));
                visit(Record::Message(Entry { channel, log_time, data: &data }));
                return Ok(());
            }
            Ok(Raw::Statistics(statistics)) => Some(Record::Statistics(statistics)),
            _ => None,
        },
        _ => return Ok(()),
    };
    record.map(visit).ok_or_else(short)
}

fn schema(mut fields: Fields) -> Option<Record> {
    let (id, name) = (fields.number::<2>()?, fields.text()?);
    let definition = fields.nested().filter(|it| it.0 == b"ros1msg").and_then(|_| fields.nested());
    Some(Record::Schema { id, layout: definition.and_then(|it| Layout::parse(&name, it.0)), name })
}

fn channel(mut fields: Fields) -> Option<Record> {
    let (id, schema) = (fields.number::<2>()?, fields.number::<2>()?);
    let (topic, encoding, mut metadata) = (fields.text()?, fields.text()?, fields.nested()?);
    let mut channel = Channel { topic, encoding, ..Channel::default() };
    while let Some((key, value)) = metadata.nested().zip(metadata.nested()) {
        match (&*String::from_utf8_lossy(key.0), String::from_utf8_lossy(value.0)) {
            ("offered_qos_profiles", qos) => channel.is_latched = is_latched(&qos),
            ("latching", flag) => channel.is_latched = flag == "1" || flag == "true",
            (super::CONTROLLER_KEY, revision) => channel.controller = revision.parse().ok(),
            _ => {}
        }
    }
    Some(Record::Channel { id, schema, channel })
}

fn chunk_index(mut fields: Fields) -> Option<Record> {
    let times = [fields.number::<8>()?, fields.number::<8>()?].map(log_time);
    let (offset, length) = (fields.number::<8>()?, fields.number::<8>()?);
    let mut indexes = fields.nested()?;
    let indexes = std::iter::from_fn(|| indexes.number::<2>().zip(indexes.number::<8>()));
    // A writer may leave out the message indexes, and with them the list of channels.
    let channels = indexes.map(|(id, _)| channel_bit(id)).reduce(|a, b| a | b).unwrap_or(u64::MAX);
    Some(Record::ChunkIndex(Block {
        times,
        channels,
        ..Block::new(offset..offset.checked_add(length)?)
    }))
}

fn unpack(mut fields: Fields, is_cut: bool) -> Result<Cow<[u8]>, Fault> {
    let mut header = || {
        let (_times, size, crc) = (fields.take(16)?, fields.number::<8>()?, fields.number::<4>()?);
        Some((size, crc, fields.text()?, fields.number::<8>()?))
    };
    let (size, crc, compression, packed_size) = header().ok_or_else(short)?;
    // A writer fills in a chunk's sizes only once it is complete.
    let packed = if is_cut { fields.0 } else { fields.take(packed_size).ok_or_else(short)? };
    let size = Some(size).filter(|_| !is_cut);
    let records = unpacked(packed, size, |packed| -> Result<Option<Box<dyn Read>>, Fault> {
        match compression.as_str() {
            "" => Ok(None),
            "zstd" => Ok(Some(Box::new(zstd::Decoder::with_buffer(packed)?))),
            "lz4" => Ok(Some(Box::new(lz4::Decoder::new(packed)?))),
            other => Err(unknown_compression(other)),
        }
    })?;
    if !is_cut && crc != 0 && crc != u64::from(crc32fast::hash(&records)) {
        return Err(Fault::Damage("a chunk fails its checksum".into()));
    }
    Ok(records)
}
