//! The mouth cues that Rhubarb Lip Sync writes, as TSV, XML or JSON.

use crate::{xml, yaml};
use limber_core::Error;
use limber_core::speech::Utterance;
use serde::Deserialize;
use std::path::Path;

/// Each of its shapes: how far the jaw is open, and how far the lips are spread or else rounded.
const SHAPES: [(&str, [f64; 2]); 9] = [
    ("A", [0.0, 0.0]),
    ("B", [0.25, 0.7]),
    ("C", [0.6, 0.3]),
    ("D", [1.0, 0.0]),
    ("E", [0.5, -0.5]),
    ("F", [0.25, -1.0]),
    ("G", [0.1, 0.2]),
    ("H", [0.7, 0.0]),
    ("X", [0.0, 0.0]),
];
const MAX_SECONDS: f64 = 3600.0;
/// Seconds for which a last shape is held, where no row ends it.
const LAST: f64 = 0.1;

/// Its line, if known; its start, its end if it has one, and its shape, as they are written.
type Row = (usize, String, Option<String>, String);

/// By its name.
pub fn is_one(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["tsv", "txt", "csv", "xml", "json", "dat"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

pub fn parse(text: &str, source: &str) -> Result<Utterance, Error> {
    let at = |line, problem: String| yaml::located(text, source, Some(line), &problem);
    let rows = match text.trim_start().chars().next() {
        Some('{') => json(text),
        Some('<') => markup(text),
        _ if text.starts_with("MohoSwitch") => {
            Err("Moho's format counts frames; run Rhubarb with `-f tsv`".into())
        }
        _ => Ok(table(text)),
    };
    let (mut shapes, mut end) = (Vec::<(f64, [f64; 2])>::new(), None);
    for (line, start, until, name) in rows.map_err(|why| at(0, why))? {
        let seconds = |written: &str, least: f64| {
            let time = written.replace(',', ".").parse().ok();
            time.filter(|time| (least..=MAX_SECONDS).contains(time)).ok_or_else(|| {
                at(line, format!("`{written:.40}` must be seconds, from {least} to {MAX_SECONDS}"))
            })
        };
        let start = seconds(&start, shapes.last().map_or(0.0, |last| last.0))?;
        let shape = SHAPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name));
        let unknown =
            || at(line, format!("`{name:.40}` is no mouth shape; they are A to H, and X"));
        shapes.extend(end.filter(|&end| end < start).map(|end| (end, [0.0; 2])));
        shapes.push((start, shape.ok_or_else(unknown)?.1));
        end = until.map(|until| seconds(&until, start)).transpose()?;
    }
    let Some(&(start, shape)) = shapes.last() else {
        return Err(at(
            0,
            "it has no mouth cues: rows of seconds and a shape, such as `0.05 D`".into(),
        ));
    };
    shapes.push((end.unwrap_or(start + LAST * f64::from(shape != [0.0; 2])), [0.0; 2]));
    Ok(Utterance::from_shapes(&shapes))
}

/// What comes before the first row that begins with a number is a title.
fn table(text: &str) -> Vec<Row> {
    let is_padding = |letter: char| letter.is_whitespace() || ",;|\"'".contains(letter);
    let lines =
        text.lines().flat_map(|line| line.split('\r')).map(|it| it.trim_matches(is_padding));
    let lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let rows = lines.skip_while(|(_, line)| {
        !line.starts_with(|it: char| it.is_ascii_digit() || "-.".contains(it))
    });
    rows.map(|(number, line)| {
        let (start, shape) = line.rsplit_once(is_padding).unwrap_or((line, ""));
        (number, start.trim_matches(is_padding).into(), None, shape.into())
    })
    .collect()
}

fn json(text: &str) -> Result<Vec<Row>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        mouth_cues: Vec<Cue>,
    }
    #[derive(Deserialize)]
    struct Cue {
        start: f64,
        end: Option<f64>,
        value: String,
    }
    let file: File =
        serde_json::from_str(text).map_err(|why| format!("it is not Rhubarb's JSON: {why}"))?;
    let row = |cue: Cue| (0, cue.start.to_string(), cue.end.map(|end| end.to_string()), cue.value);
    Ok(file.mouth_cues.into_iter().map(row).collect())
}

fn markup(text: &str) -> Result<Vec<Row>, String> {
    let document = xml::parse(text)?;
    let row = |cue: xml::Node| {
        let [start, end] =
            ["start", "end"].map(|key| cue.attribute(key).map(|it| it.trim().into()));
        (0, start.unwrap_or_default(), end, cue.text().unwrap_or_default().trim().into())
    };
    Ok(document.root().descendants().filter(|it| it.name() == "mouthCue").map(row).collect())
}
