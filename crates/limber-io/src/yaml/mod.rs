//! The one reader of the YAML that users write: rig files, limits and scenarios.

mod budget;
mod spaces;
mod text;
mod tree;

pub use budget::MAX_VALUES;
pub use text::{MAX_TEXT_BYTES, decode, line_at, read_text, take_text};
pub use tree::Both;

use limber_core::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use std::cmp::Reverse;
use tree::{Fault, Node};

/// The newest version of every file format.
pub const VERSION: u32 = 1;

/// The type of a file's `version` key, for use with `#[serde(default)]`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Version;

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let version = f64::deserialize(deserializer)?;
        if version == f64::from(VERSION) {
            return Ok(Self);
        }
        Err(serde::de::Error::custom(format!(
            "this is version {version} of the format, and this limber reads version {VERSION}; \
             upgrade limber or correct `version`"
        )))
    }
}

/// Parses one of limber's own formats. `source` names the text in errors.
pub fn parse<T: DeserializeOwned>(text: &str, source: &str) -> Result<T, Error> {
    read(text, source, |document| {
        // A later version explains any unknown key, so it is reported first.
        if let Some(version) = document.get("version") {
            Option::<Version>::deserialize(version.clone())?;
        }
        T::deserialize(document)
    })
}

/// Parses another tool's format, whose `version` key is not ours to judge.
pub fn parse_foreign<T: DeserializeOwned>(text: &str, source: &str) -> Result<T, Error> {
    read(text, source, T::deserialize)
}

/// Reads what another tool's file has under each `key`, in maps at any depth. Any other value on the way
/// is passed over, unless something else is `expected` there.
pub(crate) fn gather<T: DeserializeOwned>(
    text: &str,
    source: &str,
    key: &str,
    expected: Option<&str>,
) -> Result<Vec<T>, Error> {
    read(text, source, |document| document.gather(key, expected))
}

fn read<T>(text: &str, source: &str, from: impl Fn(Node) -> Result<T, Fault>) -> Result<T, Error> {
    let result = Node::parse(text).and_then(from);
    result.map_err(|fault| located(text, source, fault.line, &fault.message))
}

/// An error about something that parsed but makes no sense, at its line or else where the parser found
/// its subject. Of several, it takes one under keys that the message names, then the shallowest.
pub fn place(text: &str, source: &str, mut error: Error) -> Error {
    let message = &error.message;
    let named: Vec<_> = message.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let rank = |above: &[&str]| {
        let is_named = |key: &&&str| !key.is_empty() && named.contains(key);
        (Reverse(above.iter().filter(is_named).count()), above.len())
    };
    let of_subject = || line_of(&Node::parse(text).ok()?, error.subject.as_ref()?, rank);
    let line = Some(error.line).filter(|&line| line > 0).or_else(of_subject);
    (error.message, error.line) = (located(text, source, line, message).message, line.unwrap_or(0));
    error
}

/// The first line with the key or the value `word`, in the entry that begins on `line`.
pub fn line_in_entry(text: &str, line: usize, word: &str) -> Option<usize> {
    line_of(Node::parse(text).ok()?.entry_at(line)?, word, |_| ())
}

/// Whether the text parses, and has `word` as a key or a value at any depth.
pub fn has_word(text: &str, word: &str) -> bool {
    text.contains(word) && Node::parse(text).is_ok_and(|all| line_of(&all, word, |_| ()).is_some())
}

/// The first of those whose keys above have the least `rank`.
fn line_of<R: Ord>(node: &Node, word: &str, rank: impl Fn(&[&str]) -> R) -> Option<usize> {
    let mut places = Vec::new();
    node.find(word, &mut Vec::new(), &mut |line, above| places.push((rank(above), line)));
    places.into_iter().min().map(|(_, line)| line)
}

/// Reads as `FILE:LINE: what is wrong`, followed by the line itself. Lines count from 1.
pub fn located(text: &str, source: &str, line: Option<usize>, message: &str) -> Error {
    let Some(line) = line.filter(|&line| line > 0) else {
        return Error::from(format!("{source}: {message}"));
    };
    let quoted: String = text.lines().nth(line - 1).unwrap_or("").chars().take(160).collect();
    Error::from(format!("{source}:{line}: {message}\n  {line} | {}", quoted.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        version: Version,
        speed: f64,
        height: f64,
    }

    fn refusal(text: &str) -> String {
        parse::<Sample>(text, "a.yaml").unwrap_err().to_string()
    }

    #[test]
    fn an_unknown_key_is_refused_with_its_line_and_the_nearest_key() {
        let message = refusal("speed: 1\nhieght: 2\n");
        assert!(message.starts_with("a.yaml:2: unknown key `hieght`; the nearest is `height`"));
    }

    #[test]
    fn a_wrong_value_is_quoted_with_its_key() {
        let message = refusal("speed: 1\nheight: tall\n");
        assert!(message.starts_with("a.yaml:2:") && message.ends_with("height: tall"), "{message}");
    }

    #[test]
    fn a_long_run_of_comments_is_read() {
        let text = format!("speed:\n{}  2\n", "  # a note\n".repeat(200));
        assert_eq!(parse::<Sample>(&text, "a.yaml").unwrap().speed, 2.0);
    }

    #[test]
    fn a_no_break_space_is_refused_where_it_stands_for_a_space_and_kept_where_it_is_text() {
        let read = |text: &str| {
            let document = parse_foreign::<serde_json::Value>(&text.replace('~', "\u{a0}"), "a");
            document.map(|it| it.to_string().replace('\u{a0}', "~")).map_err(|it| it.to_string())
        };
        for rest in
            ["b:\n~~c: 1", "b:\n~~7: 1", "\nb: {c:~1}", "\nb:~1\nc: 2", "b:\n  -~c", "\n~# b"]
        {
            let message = read(&format!("a: 1\n{rest}\n")).unwrap_err();
            assert!(message.starts_with("a:3: this line has a no-break"), "{rest:?}: {message}");
        }
        assert_eq!(read("a: ['~b', c~d] #~ e~").unwrap(), r#"{"a":["~b","c~d"]}"#);
    }

    #[test]
    fn a_word_is_placed_under_the_key_that_the_message_names() {
        let text = "note: 'a # b'\nlimits:\n  pan: {neck: 1}\nrest:\n  pan: 9\nneck: []\n";
        for (word, message, line) in [("pan", "its rest is too far", 5), ("neck", "it is empty", 6)]
        {
            let placed = place(text, "a", Error::about(word, message)).to_string();
            assert!(placed.starts_with(&format!("a:{line}: ")), "{placed}");
        }
    }

    #[test]
    fn a_later_version_is_reported_before_the_keys_that_it_added() {
        assert!(refusal("colour: red\nversion: 2\n").contains("upgrade limber"));
    }

    #[test]
    fn windows_text_and_degrees_read_the_same() {
        let text = "\u{feff}version: 1\r\nspeed: !degrees 180\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let sample: Sample = parse(&take_text(bytes).unwrap(), "a.yaml").unwrap();
            assert_eq!(sample.speed, std::f64::consts::PI);
        }
    }
}
