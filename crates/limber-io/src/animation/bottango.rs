//! The JSON that Bottango exports: for each controller and animation, the commands that its driver would get.
//!
//! A curve is `sC,effector,start,duration,from,dx,dy,to,dx,dy`: a cubic Bézier in milliseconds and in 8192ths of
//! the effector's travel, with each handle counted from its own end.

use super::MAX_NUMBERS;
use crate::gltf::list;
use limber_core::retarget::{Curve, CurveKind, Motion};
use serde_json::Value;
use std::collections::BTreeMap;

const TRAVEL: f64 = 8192.0;
/// A curve becomes one straight piece for so many milliseconds, and at most so many pieces.
const PIECE: f64 = 8.0;
const MOST_PIECES: f64 = 128.0;

/// The eight numbers of a command.
type Bezier = [f64; 8];

#[derive(Default)]
struct Show {
    /// In the order of the file.
    number: usize,
    effectors: BTreeMap<String, Vec<Bezier>>,
    has_events: bool,
}

pub fn read(json: &Value) -> Result<Vec<Motion>, String> {
    let (mut shows, mut pieces) = (BTreeMap::<&str, Show>::new(), 0.0);
    for controller in list(json) {
        let owner = controller["Controller Name"].as_str().filter(|_| list(json).len() > 1);
        for animation in list(&controller["Animations"]) {
            let (name, number) = (animation["Animation Name"].as_str().unwrap_or(""), shows.len());
            let fault = |what: &str| {
                format!("the animation `{name}` {what}; export it from Bottango again")
            };
            let text =
                animation["Animation Commands"].as_str().ok_or_else(|| fault("has no commands"))?;
            let show = shows.entry(name).or_insert(Show { number, ..Show::default() });
            for (kind, words) in text.lines().flat_map(commands) {
                show.has_events |= ["sCO", "sCT", "sCC"].contains(&kind);
                if kind != "sC" {
                    continue;
                }
                let malformed = || {
                    fault(&format!(
                        "has the curve `{words:.80}`, which is not a name and eight numbers"
                    ))
                };
                let (effector, bezier) = bezier(words).ok_or_else(malformed)?;
                pieces += count(&bezier) + 1.0;
                if 2.0 * pieces > MAX_NUMBERS as f64 {
                    return Err(format!(
                        "its curves are past the limit of {MAX_NUMBERS} numbers; export fewer"
                    ));
                }
                let name =
                    owner.map_or(effector.into(), |owner| format!("{owner:.100}/{effector}"));
                show.effectors.entry(name).or_default().push(bezier);
            }
        }
    }
    let mut shows = Vec::from_iter(shows);
    shows.sort_by_key(|(_, show)| show.number);
    let motion = |(name, Show { effectors, has_events, .. }): (&str, Show)| {
        let mut curves = Vec::from_iter(effectors.into_iter().map(curve));
        // The busiest first, for whoever must guess their joints.
        let travel = |curve: &Curve| {
            curve.values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>()
        };
        curves.sort_by_cached_key(|curve| std::cmp::Reverse(travel(curve).to_bits()));
        let duration =
            curves.iter().map(|curve| curve.times[curve.times.len() - 1]).fold(0.0, f64::max);
        let notes = Vec::from_iter(
            has_events.then(|| "left out: its triggers, switches and colours".into()),
        );
        Motion { name: name.into(), duration, curves, notes, ..Motion::default() }
    };
    Ok(shows.into_iter().map(motion).collect())
}

/// Each one's kind and the rest of it. `sSY` joins several with `;`, which keep their kind until one has a `*`.
fn commands(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let line = line.trim();
    line.strip_prefix("sSY,").unwrap_or(line).split(';').filter(|it| !it.is_empty()).scan(
        "",
        |kind, command| {
            let (first, rest) = command.split_once(',').unwrap_or((command, ""));
            if !kind.is_empty() && first != *kind && !first.starts_with('*') {
                return Some((*kind, command));
            }
            *kind = first.trim_start_matches('*');
            Some((*kind, rest))
        },
    )
}

fn bezier(words: &str) -> Option<(&str, Bezier)> {
    let (mut words, mut numbers) = (words.split(','), [0.0; 8]);
    let effector = words.next()?;
    for number in &mut numbers {
        *number = words.next()?.trim().parse::<i32>().ok()?.into();
    }
    (numbers[1] >= 0.0).then_some((effector, numbers))
}

fn count(bezier: &Bezier) -> f64 {
    (bezier[1] / PIECE).ceil().clamp(1.0, MOST_PIECES)
}

/// Between two curves an effector stays where it is.
fn curve((name, mut beziers): (String, Vec<Bezier>)) -> Curve {
    beziers.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut times, mut values) = (Vec::<f64>::new(), Vec::<f64>::new());
    for bezier @ [start, duration, from, out_x, out_y, to, in_x, in_y] in beziers {
        if let Some(&last) = values.last() {
            times.push(times[times.len() - 1].max(start / 1e3));
            values.push(last);
        }
        for piece in 0..=count(&bezier) as usize {
            let t = piece as f64 / count(&bezier);
            let at = |[a, b, c, d]: [f64; 4]| {
                (1.0 - t).powi(2) * (a * (1.0 - t) + 3.0 * b * t)
                    + t * t * (3.0 * c * (1.0 - t) + d * t)
            };
            let time =
                (start + at([0.0, out_x, duration + in_x, duration]).clamp(0.0, duration)) / 1e3;
            times.push(time.max(times.last().copied().unwrap_or(0.0)));
            values.push((at([from, from + out_y, to + in_y, to]) / TRAVEL).clamp(0.0, 1.0));
        }
    }
    Curve { name, kind: CurveKind::Servo, times: times.into(), values }
}
