//! Biovision hierarchy files: a tree of joints, and a row of their channels for each frame.

use super::{MAX_BONES, MAX_NUMBERS};
use crate::yaml::{MAX_TEXT_BYTES, decode};
use limber_core::math::{Quat, Vec3, rotation_about};
use limber_core::retarget::{Bone, Interpolation, MAX_DURATION, Motion, Track, Transform};
use std::sync::Arc;

const CHANNELS: [&str; 9] = [
    "Xposition",
    "Yposition",
    "Zposition",
    "Xrotation",
    "Yrotation",
    "Zrotation",
    "Xscale",
    "Yscale",
    "Zscale",
];
const AGAIN: &str = "copy or export it again";

/// The text that is left, and the line that it starts on.
struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn fault(&self, what: impl std::fmt::Display) -> String {
        format!("line {}: {what}", self.line)
    }

    /// After any blanks, all up to an `end`.
    fn take(&mut self, end: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let blanks = &self.rest[..self.rest.len() - text.len()];
        self.line += blanks.matches('\n').count().max(blanks.matches('\r').count());
        let taken;
        (taken, self.rest) = text.split_at(text.find(end).unwrap_or(text.len()));
        taken
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, String> {
        let word = match self.take(|it| it.is_whitespace() || "{}:".contains(it)) {
            "" => self.rest.get(..1).inspect(|_| self.rest = &self.rest[1..]),
            word => Some(word),
        };
        word.ok_or_else(|| self.fault(format!("it is cut short where {wanted} should be; {AGAIN}")))
    }

    fn misplaced(&self, word: &str, wanted: &str) -> String {
        self.fault(format!("`{word:.40}` is where {wanted} should be; {AGAIN}"))
    }

    fn expect(&mut self, words: &[&str]) -> Result<(), String> {
        words.iter().try_for_each(|known| {
            let (wanted, word) = (format!("`{known}`"), self.word(&format!("`{known}`"))?);
            word.eq_ignore_ascii_case(known)
                .then_some(())
                .ok_or_else(|| self.misplaced(word, &wanted))
        })
    }

    fn parse(&self, word: &str) -> Result<f64, String> {
        let number = word.parse().ok().filter(|number: &f64| number.abs() <= 1e9);
        number.ok_or_else(|| self.misplaced(word, "a number, with a point for its decimals,"))
    }

    fn number(&mut self) -> Result<f64, String> {
        self.word("a number").and_then(|word| self.parse(word))
    }

    /// The bones, and each one's channels as indices into [`CHANNELS`].
    fn hierarchy(&mut self) -> Result<(Vec<Bone>, Vec<Vec<usize>>), String> {
        const WANTED: &str = "JOINT, OFFSET, CHANNELS, End Site, a brace or MOTION";
        let (mut bones, mut channels, mut open) =
            (Vec::<Bone>::new(), Vec::new(), Vec::<usize>::new());
        self.expect(&["HIERARCHY"])?;
        loop {
            let word = self.word(WANTED)?;
            match (word.to_ascii_lowercase().as_str(), open.last().copied()) {
                ("motion", None) => return Ok((bones, channels)),
                (kind @ ("root" | "joint" | "end"), parent) => {
                    if bones.len() == MAX_BONES {
                        return Err(self.fault(format!(
                            "past the limit of {MAX_BONES} joints; export one skeleton"
                        )));
                    }
                    let mut name =
                        format!("{:.200}", self.take(|it| "{\r\n".contains(it)).trim_end());
                    if let Some(parent) = parent.filter(|_| kind == "end") {
                        name = format!("{:.200}_end", bones[parent].name);
                    }
                    self.expect(&["{"])?;
                    open.push(bones.len());
                    bones.push(Bone { name, parent, rest: Transform::default() });
                    channels.push(Vec::new());
                }
                ("offset", Some(bone)) => {
                    bones[bone].rest.translation =
                        Vec3::new(self.number()?, self.number()?, self.number()?);
                }
                ("channels", Some(bone)) => {
                    let count = self.word("a count")?;
                    let known = count.parse().ok().filter(|&count: &usize| count <= CHANNELS.len());
                    let count = known.ok_or_else(|| self.misplaced(count, "a count of up to 9"))?;
                    channels[bone] =
                        (0..count).map(|_| self.channel()).collect::<Result<_, _>>()?;
                }
                ("}", Some(_)) => drop(open.pop()),
                _ => return Err(self.misplaced(word, WANTED)),
            }
        }
    }

    fn channel(&mut self) -> Result<usize, String> {
        const WANTED: &str = "a channel such as Xrotation";
        let word = self.word(WANTED)?;
        CHANNELS
            .iter()
            .position(|it| it.eq_ignore_ascii_case(word))
            .ok_or_else(|| self.misplaced(word, WANTED))
    }

    /// `frames` rows of `width`.
    fn rows(&mut self, frames: usize, width: usize) -> Result<Vec<f64>, String> {
        let mut numbers = Vec::new();
        for frame in 0..=frames {
            let row = self.take(|it| it == '\r' || it == '\n');
            match (row.is_empty(), frame == frames) {
                (true, true) => break,
                (true, false) => {
                    return Err(self.fault(format!(
                        "it is cut short after {frame} of its {frames} frames; {AGAIN}"
                    )));
                }
                (false, true) => {
                    return Err(self.fault(format!(
                        "it has more rows than its {frames} frames; correct `Frames`"
                    )));
                }
                (false, false) => {}
            }
            for word in row.split_whitespace().take(width) {
                numbers.push(self.parse(word)?);
            }
            let count = row.split_whitespace().count();
            if count != width {
                return Err(self.fault(format!(
                    "this frame has {count} values for {width} channels; {AGAIN}"
                )));
            }
        }
        Ok(numbers)
    }
}

pub fn read(bytes: &[u8]) -> Result<Motion, String> {
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(format!("it is over the limit of {} MiB; cut it", MAX_TEXT_BYTES >> 20));
    }
    let text = decode(bytes).0;
    let mut reader = Reader { rest: &text, line: 1 };
    let (bones, channels) = reader.hierarchy()?;
    reader.expect(&["Frames", ":"])?;
    let frames = reader.number()?;
    reader.expect(&["Frame", "Time", ":"])?;
    let (period, width) = (reader.number()?, channels.iter().map(Vec::len).sum::<usize>());
    if frames < 1.0 || frames.fract() != 0.0 || width == 0 || period < 1e-5 {
        return Err(
            reader.fault("it needs channels, a whole number of frames and a frame time above zero")
        );
    }
    let kinds = |channels: &Vec<usize>| {
        (0..3).filter(|kind| channels.iter().any(|it| it / 3 == *kind)).count()
    };
    if frames * 4.0 * channels.iter().map(kinds).sum::<usize>() as f64 > MAX_NUMBERS as f64
        || (frames - 1.0) * period > MAX_DURATION
    {
        return Err(reader.fault(format!(
            "{frames} frames of {period} s are past the limit of {MAX_DURATION} s or {MAX_NUMBERS} numbers; cut it"
        )));
    }
    let numbers = reader.rows(frames as usize, width)?;
    let (mut rows, mut notes) = (Vec::from_iter(numbers.chunks(width)), Vec::new());
    if starts_with_a_pose(&rows, &channels.concat()) {
        rows.remove(0);
        notes.push("left out: its first frame, which is a pose apart from the motion".into());
    }

    let times: Arc<[f64]> = (0..rows.len()).map(|frame| frame as f64 * period).collect();
    let mut first = 0;
    let tracks = bones.iter().zip(&channels).map(|(bone, channels)| {
        first += channels.len();
        let own = |kind: usize| {
            let columns = channels.iter().zip(first - channels.len()..);
            columns
                .filter(move |(channel, _)| *channel / 3 == kind)
                .map(|(channel, column)| (channel % 3, column))
        };
        let shift = |row: &&[f64]| {
            let mut shift = bone.rest.translation.push(0.0);
            own(0).for_each(|(axis, column)| shift[axis] = row[column]);
            shift
        };
        let turn = |row: &&[f64]| {
            let turns = own(1).map(|(axis, column)| {
                rotation_about(&Vec3::ith(axis, 1.0), row[column].to_radians())
            });
            turns.fold(Quat::identity(), |all, turn| all * turn).coords
        };
        // Positions stand in place of the offset, but some exporters fill them with zeros.
        let shifts = own(0).any(|(_, column)| rows.iter().any(|row| row[column] != 0.0));
        let values = [
            shifts.then(|| rows.iter().map(shift).collect()),
            own(1).next().map(|_| rows.iter().map(turn).collect()),
            None,
        ];
        values.map(|values| {
            Some(Track {
                times: times.clone(),
                values: values?,
                interpolation: Interpolation::Linear,
            })
        })
    });
    let (tracks, duration) = (tracks.collect(), times[times.len() - 1]);
    Ok(Motion { duration, bones: bones.into(), tracks, notes, ..Motion::default() })
}

/// Converters put a T pose before the first captured frame.
fn starts_with_a_pose(rows: &[&[f64]], channels: &[usize]) -> bool {
    let jump = |pair: &[&[f64]]| -> f64 {
        let turns = (0..channels.len()).filter(|&column| channels[column] / 3 == 1);
        turns
            .map(|column| {
                180.0 - ((pair[1][column] - pair[0][column]).rem_euclid(360.0) - 180.0).abs()
            })
            .sum()
    };
    let jumps = Vec::from_iter(rows.windows(2).take(6).map(jump));
    jumps.len() == 6 && jumps[0] > 120.0 && jumps[1..].iter().all(|later| jumps[0] > 4.0 * later)
}
