//! The container of glTF 2, as JSON or as GLB: its document, and the numbers in its buffers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::borrow::Cow;

type Read = fn(&[u8]) -> f64;
/// Reads a file that the document names.
pub type Beside<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

const MAX_BUFFERS: usize = 64;

pub struct File<'a> {
    pub json: Value,
    buffers: Vec<Option<Cow<'a, [u8]>>>,
}

/// A GLB's chunk, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.get(4..)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn index(value: &Value) -> Option<usize> {
    Some(u32::try_from(value.as_u64()?).ok()? as usize)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF")
}

/// Any JSON file's.
pub fn json(bytes: &[u8]) -> Result<Value, String> {
    let text = crate::yaml::take_text(bytes)?;
    serde_json::from_str(&text).map_err(|error| match error.is_eof() {
        true => format!("it is cut short at line {}; copy or export it again", error.line()),
        false => format!("it is not JSON: {error}; export it again"),
    })
}

impl<'a> File<'a> {
    pub fn open(bytes: &'a [u8], beside: Beside) -> Result<Self, String> {
        if !is_binary(bytes) {
            return Ok(Self::of(json(bytes)?, None, beside));
        }
        let first = bytes.get(12..).and_then(chunk);
        let (text, rest) =
            first.ok_or("it is cut short, or not glTF 2; copy or export it again")?;
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Ok(Self::of(json(&text[..end])?, chunk(rest).map(|(binary, _)| binary), beside))
    }

    pub fn of(json: Value, binary: Option<&'a [u8]>, beside: Beside) -> Self {
        let buffer = |buffer: &Value| match buffer["uri"].as_str() {
            None => binary.map(Cow::from),
            Some(uri) => match uri.strip_prefix("data:") {
                Some(data) => BASE64_STANDARD.decode(data.split_once(',')?.1).ok().map(Cow::from),
                None => beside(&uri.replace("%20", " ")).map(Cow::from),
            },
        };
        let buffers = list(&json["buffers"]).iter().take(MAX_BUFFERS).map(buffer).collect();
        Self { json, buffers }
    }

    /// The first buffer that could not be had.
    pub fn missing(&self) -> Option<&Value> {
        Some(&self.json["buffers"][self.buffers.iter().position(Option::is_none)?])
    }

    /// All of an accessor's, which has `width` to an element and at `most` so many elements. Compressed and sparse
    /// data are not read.
    pub fn numbers(&self, accessor: &Value, width: usize, most: usize) -> Option<Vec<f64>> {
        let accessor = Some(&self.json["accessors"][index(accessor)?]);
        let accessor = accessor.filter(|accessor| accessor.get("sparse").is_none())?;
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])?];
        // Its size, the value that stands for 1 if it is normalised, and how to read it.
        let (size, unit, read): (usize, f64, Read) = match index(&accessor["componentType"])? {
            5120 => (1, 127.0, |at| (at[0] as i8).into()),
            5121 => (1, 255.0, |at| at[0].into()),
            5122 => (2, 32767.0, |at| i16::from_le_bytes([at[0], at[1]]).into()),
            5123 => (2, 65535.0, |at| u16::from_le_bytes([at[0], at[1]]).into()),
            5125 => (4, 1.0, |at| u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into()),
            5126 => (4, 1.0, |at| f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into()),
            _ => return None,
        };
        let unit = if accessor["normalized"] == true { unit } else { 1.0 };
        let start: usize = [view, accessor].iter().filter_map(|at| index(&at["byteOffset"])).sum();
        let bytes = self.buffers.get(index(&view["buffer"])?)?.as_ref()?.get(start..)?;
        let stride = index(&view["byteStride"]).unwrap_or(0).max(width * size);
        let count = index(&accessor["count"]).filter(|&count| count <= most)?;
        let mut numbers = Vec::new();
        for element in 0..count {
            let element = bytes.get(element * stride..)?.get(..width * size)?;
            numbers.extend(element.chunks(size).map(|number| read(number) / unit));
        }
        Some(numbers)
    }
}
