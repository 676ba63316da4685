//! A parsed document, with the line of every value, for our own types to be read from.
//!
//! Reading them straight from serde-saphyr compiles its whole deserializer once for each type, which
//! more than doubles the time that the crate takes to build.

use super::{budget, spaces};
use itertools::Itertools;
use limber_core::error::nearest;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_saphyr::Spanned;

/// One map, with the keys of two structs. The last refuses those that none has. Any tuple struct of this name
/// is read so, and they nest.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Both<A, B>(pub A, pub B);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
}

impl de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self { line: None, message: message.to_string() }
    }

    fn invalid_type(found: Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f64" => "a number",
            "a boolean" => "true or false",
            other if other.starts_with("struct ") => "keys and values",
            other => other,
        };
        let found = if found == Unexpected::Unit { Unexpected::Other("nothing") } else { found };
        Self::custom(format!("expected {expected}, found {found}"))
    }

    fn unknown_field(key: &str, valid: &'static [&'static str]) -> Self {
        Self::unknown_key(key, valid)
    }
}

impl Fault {
    fn unknown_key(key: &str, valid: &[&str]) -> Self {
        // The others are not for people to write.
        let valid =
            Vec::from_iter(valid.iter().copied().filter(|key| !key.starts_with('_')).unique());
        let listed = valid.join(", ");
        de::Error::custom(match nearest(key, valid.iter().copied()) {
            Some(near) => {
                format!("unknown key `{key}`; the nearest is `{near}` (valid here: {listed})")
            }
            None => format!("unknown key `{key}`; this section takes no keys"),
        })
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    line: usize,
    value: Value,
}

#[derive(Debug, Clone)]
enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        use serde_saphyr::{MessageFormatter, NonFiniteFloatPolicy, UserMessageFormatter};
        let mut options = serde_saphyr::Options::default();
        options.angle_conversions = true;
        options.strict_booleans = true;
        // The parser would otherwise refuse a run of more than 32 comment lines.
        options.emit_comments = false;
        options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
        budget::impose(&mut options);
        let parsed = serde_saphyr::from_str_with_options(text, options);
        let limit = parsed.as_ref().err().and_then(budget::explain);
        if limit.is_none()
            && let Some((line, message)) = spaces::find(text)
        {
            return Err(Fault { line: Some(line), message });
        }
        parsed.map(Self::new).map_err(|error| Fault {
            line: error.location().map(|location| location.line() as usize),
            message: limit.unwrap_or_else(|| {
                UserMessageFormatter.format_message(error.without_snippet()).into_owned()
            }),
        })
    }

    /// Calls `found` with the line of each key or value that is `word`, and the keys above it.
    pub fn find<'a>(
        &'a self,
        word: &str,
        above: &mut Vec<&'a str>,
        found: &mut dyn FnMut(usize, &[&str]),
    ) {
        match &self.value {
            Value::List(items) => items.iter().for_each(|item| item.find(word, above, found)),
            Value::Map(entries) => {
                for (key, value) in entries {
                    key.find(word, above, found);
                    above.push(if let Value::Text(key) = &key.value { key } else { "" });
                    value.find(word, above, found);
                    above.pop();
                }
            }
            Value::Text(text) if text == word => found(self.line, above),
            Value::Integer(number) if word.parse() == Ok(*number) => found(self.line, above),
            _ => {}
        }
    }

    /// The outermost map, or list of plain values, that begins on `line`.
    pub fn entry_at(&self, line: usize) -> Option<&Node> {
        let here = (self.line == line).then_some(self);
        match &self.value {
            Value::List(items) => items.iter().find_map(|item| item.entry_at(line)).or(here),
            Value::Map(entries) => {
                here.or_else(|| entries.iter().find_map(|(_, value)| value.entry_at(line)))
            }
            _ => None,
        }
    }

    /// The value under `key`, where this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        let is_key = |node: &Node| matches!(&node.value, Value::Text(text) if text == key);
        entries.iter().find(|(node, _)| is_key(node)).map(|(_, value)| value)
    }

    pub fn gather<T: de::DeserializeOwned>(
        self,
        key: &str,
        expected: Option<&str>,
    ) -> Result<Vec<T>, Fault> {
        let mut found = Vec::new();
        match (self.value, expected) {
            (Value::Map(entries), _) => {
                for (name, value) in entries {
                    if String::deserialize(name)? == key {
                        found.push(at_line(value.line, T::deserialize(value))?);
                    } else {
                        found.extend(value.gather(key, expected)?);
                    }
                }
            }
            (Value::Null, _) | (_, None) => {}
            (value, Some(expected)) => Self { value, ..self }.deserialize_any(Refusal(expected))?,
        }
        Ok(found)
    }

    fn new(spanned: Spanned<Value>) -> Self {
        Self { line: spanned.referenced.line() as usize, value: spanned.value }
    }

    fn map(self, convert: fn(Value) -> Value) -> Self {
        Self { value: convert(self.value), ..self }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

/// Takes no value, and says what was expected in its place.
struct Refusal<'a>(&'a str);

impl Visitor<'_> for Refusal<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or(Value::Float(value as f64), Value::Integer))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|item| item.map(Node::new)).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            entries.push((Node::new(key), Node::new(value)));
        }
        Ok(Value::Map(entries))
    }
}

impl IntoDeserializer<'_, Fault> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The innermost value at fault gives the line.
fn at_line<T>(line: usize, result: Result<T, Fault>) -> Result<T, Fault> {
    result.map_err(|fault| Fault { line: fault.line.or(Some(line)), ..fault })
}

fn as_text(value: Value) -> Value {
    match value {
        Value::Bool(value) => Value::Text(value.to_string()),
        Value::Integer(value) => Value::Text(value.to_string()),
        Value::Float(value) => Value::Text(value.to_string()),
        other => other,
    }
}

fn as_number(value: Value) -> Value {
    let Value::Text(text) = &value else { return value };
    text.trim().parse().map_or(value, Value::Float)
}

fn as_integer(value: Value) -> Value {
    match as_number(value) {
        Value::Float(number) if number == number as i64 as f64 => Value::Integer(number as i64),
        other => other,
    }
}

fn as_bool(value: Value) -> Value {
    let Value::Text(text) = &value else { return value };
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Value::Bool(true),
        "false" | "no" | "off" => Value::Bool(false),
        _ => value,
    }
}

fn as_map(value: Value) -> Value {
    if matches!(value, Value::Null) { Value::Map(Vec::new()) } else { value }
}

fn as_list(value: Value) -> Value {
    if matches!(value, Value::Null) { Value::List(Vec::new()) } else { value }
}

macro_rules! converted {
    ($($method:ident: $convert:ident),*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.map($convert).deserialize_any(visitor)
        })*
    };
}

impl<'de> Deserializer<'de> for Node {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let result = match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Integer(value) => visitor.visit_i64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::Text(value) => visitor.visit_string(value),
            Value::List(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(visitor),
            Value::Map(entries) => visitor.visit_map(Entries::new(entries)),
        };
        at_line(self.line, result)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(self.value, Value::Null) {
            visitor.visit_none()
        } else {
            at_line(self.line, visitor.visit_some(self))
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        at_line(self.line, visitor.visit_newtype_struct(self))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        parts: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let line = self.line;
        match name {
            "Both" => {
                at_line(line, visitor.visit_seq(&mut Shared(self.map(as_map), Vec::new(), parts)))
            }
            "Located" => {
                let pair = vec![Self { line, value: Value::Integer(line as i64) }, self];
                Self { line, value: Value::List(pair) }.deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let node = self.map(as_map);
        match node.value {
            Value::Map(entries) => at_line(node.line, visitor.visit_map(Entries::new(entries))),
            _ => at_line(node.line, Err(de::Error::custom("expected keys and values"))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let result = match as_text(self.value) {
            Value::Text(name) => visitor.visit_enum(name.into_deserializer()),
            Value::Map(entries) => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::new(entries)))
            }
            _ => Err(de::Error::custom("expected a name")),
        };
        at_line(self.line, result)
    }

    converted! {
        deserialize_bool: as_bool, deserialize_f64: as_number, deserialize_str: as_text,
        deserialize_string: as_text, deserialize_identifier: as_text, deserialize_map: as_map,
        deserialize_seq: as_list, deserialize_i8: as_integer, deserialize_i32: as_integer,
        deserialize_i64: as_integer, deserialize_u8: as_integer, deserialize_u16: as_integer,
        deserialize_u32: as_integer, deserialize_u64: as_integer
    }

    serde::forward_to_deserialize_any! {
        i16 f32 char bytes byte_buf unit unit_struct tuple ignored_any
    }
}

/// What is left of the map of a [`Both`], the keys that have been asked for, and how many structs are to come.
struct Shared(Node, Vec<&'static str>, usize);

impl<'de> SeqAccess<'de> for Shared {
    type Error = Fault;

    fn next_element_seed<T: de::DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        seed.deserialize(self).map(Some)
    }
}

impl<'de> Deserializer<'de> for &mut Shared {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        Err(de::Error::custom("expected keys and values"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Shared(Node { value: Value::Map(entries), .. }, known, parts) = self else {
            return self.deserialize_any(visitor);
        };
        let name = |key: &Node| String::deserialize(key.clone()).unwrap_or_default();
        let own = entries.extract_if(.., |(key, _)| fields.contains(&&*name(key))).collect();
        *parts -= 1;
        known.extend(fields);
        match entries.first().filter(|_| *parts == 0) {
            Some((key, _)) => at_line(key.line, Err(Fault::unknown_key(&name(key), known))),
            None => visitor.visit_map(Entries::new(own)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        parts: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.2 += parts - 1;
        visitor.visit_seq(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple map enum identifier ignored_any
    }
}

/// A map's entries. A value that is refused only after it was read is still given its own line.
struct Entries {
    entries: std::vec::IntoIter<(Node, Node)>,
    value: Option<Node>,
}

impl Entries {
    fn new(entries: Vec<(Node, Node)>) -> Self {
        Self { entries: entries.into_iter(), value: None }
    }
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Fault;

    fn next_key_seed<K: de::DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        seed.deserialize(key).map(Some)
    }

    fn next_value_seed<V: de::DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let value =
            self.value.take().ok_or_else(|| <Fault as de::Error>::custom("a key is missing"))?;
        at_line(value.line, seed.deserialize(value))
    }
}
