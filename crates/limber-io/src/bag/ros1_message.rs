//! A ROS 1 message as CDR, by the definition that its bag carries, so that nothing else need know of ROS 1.
//!
//! CDR aligns each number and ends each string with a zero, and a ROS 2 header has no `seq`.

use super::block::{Fields, MAX_RECORD};
use std::collections::BTreeMap;
use std::sync::Arc;

const HEADER: &str = "std_msgs/Header";
/// Little-endian CDR. Alignment counts from after it.
const ENCAPSULATION: [u8; 4] = [0, 1, 0, 0];
/// Of types within types.
const MAX_DEPTH: usize = 16;

/// The fields of a type. It has at least one, and each takes at least a byte.
#[derive(Debug)]
pub struct Layout {
    fields: Vec<Field>,
    depth: usize,
}

#[derive(Debug)]
struct Field {
    kind: Kind,
    /// `None` where the message gives it.
    count: Option<u64>,
}

#[derive(Debug)]
enum Kind {
    /// So many numbers of so many bytes.
    Numbers(u64, u64),
    Text,
    Seq,
    Nested(Arc<Layout>),
}

/// By type: the lines of its definition, and what has been made of them.
type Types<'a> = BTreeMap<&'a str, (Vec<&'a str>, Option<Arc<Layout>>)>;

impl Layout {
    /// `definition` is that of the type, followed by those of all that it holds. `None` if one is missing or empty.
    pub fn parse(type_name: &str, definition: &[u8]) -> Option<Arc<Self>> {
        let text = String::from_utf8_lossy(definition);
        let (mut types, mut name) = (Types::new(), type_name);
        for line in text.lines().filter_map(|line| Some(line.split('#').next()?.trim())) {
            if let Some(next) = line.strip_prefix("MSG:") {
                name = next.trim();
                types.remove(name);
            } else if !line.is_empty() && !line.contains('=') {
                // Constants have that sign, and so has the rule between two types.
                types.entry(name).or_default().0.push(line);
            }
        }
        Self::of(type_name, &mut types, MAX_DEPTH)
    }

    fn of(name: &str, types: &mut Types, room: usize) -> Option<Arc<Self>> {
        let (lines, known) = types.get_mut(name)?;
        if known.is_some() {
            return known.clone().filter(|known| known.depth <= room);
        }
        // A type that holds itself then finds no lines.
        let (lines, room) = (std::mem::take(lines), room.checked_sub(1)?);
        let (package, mut own) = (name.split('/').next()?, Self { fields: Vec::new(), depth: 1 });
        for line in lines {
            let (kind, field) = line.split_once(char::is_whitespace)?;
            let (kind, count) = match kind.split_once('[') {
                None => (kind, Some(1)),
                Some((kind, "]")) => (kind, None),
                Some((kind, count)) => {
                    let count: std::num::NonZeroU32 = count.strip_suffix(']')?.parse().ok()?;
                    (kind, Some(count.get().into()))
                }
            };
            let kind = match (kind, field.trim()) {
                ("uint32", "seq") if name == HEADER && count == Some(1) => Kind::Seq,
                ("string", _) => Kind::Text,
                ("bool" | "byte" | "char" | "int8" | "uint8", _) => Kind::Numbers(1, 1),
                ("int16" | "uint16", _) => Kind::Numbers(1, 2),
                ("int32" | "uint32" | "float32", _) => Kind::Numbers(1, 4),
                ("int64" | "uint64" | "float64", _) => Kind::Numbers(1, 8),
                ("time" | "duration", _) => Kind::Numbers(2, 4),
                ("Header", _) => Kind::Nested(Self::of(HEADER, types, room)?),
                _ if kind.contains('/') => Kind::Nested(Self::of(kind, types, room)?),
                _ => Kind::Nested(Self::of(&format!("{package}/{kind}"), types, room)?),
            };
            if let Kind::Nested(inner) = &kind {
                own.depth = own.depth.max(inner.depth + 1);
            }
            own.fields.push(Field { kind, count });
        }
        let own = (!own.fields.is_empty()).then(|| Arc::new(own))?;
        Some(types.get_mut(name)?.1.insert(own).clone())
    }

    /// `None` if the message is not of this type.
    pub fn to_cdr(&self, message: &[u8]) -> Option<Vec<u8>> {
        let (mut rest, mut cdr) = (Fields(message), Vec::with_capacity(message.len() + 64));
        cdr.extend(ENCAPSULATION);
        self.copy(&mut rest, &mut cdr)?;
        rest.0.is_empty().then_some(cdr)
    }

    fn copy(&self, rest: &mut Fields, cdr: &mut Vec<u8>) -> Option<()> {
        for Field { kind, count } in &self.fields {
            let count = count.or_else(|| rest.number::<4>().inspect(|it| put_length(cdr, *it)))?;
            match kind {
                Kind::Numbers(..) if count == 0 => {}
                Kind::Numbers(each, size) => put(cdr, *size, rest.take(count * each * size)?),
                Kind::Seq => drop(rest.take(4)?),
                Kind::Nested(inner) => (0..count).try_for_each(|_| inner.copy(rest, cdr))?,
                Kind::Text => {
                    for _ in 0..count {
                        let text = rest.nested()?.0;
                        put_length(cdr, text.len() as u64 + 1);
                        cdr.extend(text);
                        cdr.push(0);
                    }
                }
            }
            (cdr.len() as u64 <= MAX_RECORD).then_some(())?;
        }
        Some(())
    }
}

fn put(cdr: &mut Vec<u8>, alignment: u64, bytes: &[u8]) {
    let start = (cdr.len() - ENCAPSULATION.len()).next_multiple_of(alignment as usize);
    cdr.resize(ENCAPSULATION.len() + start, 0);
    cdr.extend(bytes);
}

fn put_length(cdr: &mut Vec<u8>, length: u64) {
    put(cdr, 4, &(length as u32).to_le_bytes());
}
