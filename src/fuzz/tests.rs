//! The fuzzers' seeds, damaged in seeded ways.

use super::{TARGETS, Target};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::Cell;
use std::path::Path;

const NUMBERS: [&str; 10] =
    ["0", "-1", "1e-300", "1e300", "nan", ".inf", "4294967296", "0.5", "1e5", "1e-7"];
const WORDS: [&[u8]; 8] = [
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\0\0",
    b"\0\0\xf8\x7f",
    b"&a ",
    b"*a ",
    b"<a>",
    "é\u{feff}".as_bytes(),
];

#[derive(Debug, Clone)]
enum Damage {
    Flip(u8),
    Cut,
    Overwrite(&'static [u8]),
    /// The next number in the text becomes this one.
    Number(&'static str),
    DropLine,
    RepeatLine,
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        3 => (0..8_u8).prop_map(Damage::Flip),
        1 => Just(Damage::Cut),
        2 => select(&WORDS[..]).prop_map(Damage::Overwrite),
        6 => select(&NUMBERS[..]).prop_map(Damage::Number),
        2 => Just(Damage::DropLine),
        1 => Just(Damage::RepeatLine),
    ]
}

fn apply(bytes: &mut Vec<u8>, place: &Index, damage: &Damage) {
    if bytes.is_empty() {
        return;
    }
    let at = place.index(bytes.len());
    let next = |from: usize, is: fn(&u8) -> bool| {
        bytes[from..].iter().position(is).map_or(bytes.len(), |offset| from + offset)
    };
    let start = bytes[..at].iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
    let line = start..next(at, |&byte| byte == b'\n');
    let (range, with) = match *damage {
        Damage::Flip(bit) => (at..at + 1, vec![bytes[at] ^ 1 << bit]),
        Damage::Cut => (at..bytes.len(), Vec::new()),
        Damage::Overwrite(word) => (at..bytes.len().min(at + word.len()), word.into()),
        Damage::Number(number) => {
            let first = next(at, u8::is_ascii_digit);
            (first..next(first, |byte| !byte.is_ascii_digit() && *byte != b'.'), number.into())
        }
        Damage::DropLine => (line, Vec::new()),
        Damage::RepeatLine => (start..start, bytes[line].into()),
    };
    bytes.splice(range, with);
}

fn check(name: &str, target: Target) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name);
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let seeds: Vec<_> = files.iter().map(|file| std::fs::read(file).unwrap()).collect();
    for (file, seed) in files.iter().zip(&seeds) {
        let is_bare_export =
            name == "sequences" && file.extension().is_some_and(|ending| ending == "json");
        assert_eq!(target(seed), !is_bare_export, "{}", file.display());
    }
    let config = ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let cases = (0..seeds.len(), prop::collection::vec((any::<Index>(), damage()), 1..4));
    let accepted = Cell::new(0);
    let outcome = TestRunner::new(config).run(&cases, |(seed, damages)| {
        let mut bytes = seeds[seed].clone();
        damages.iter().for_each(|(place, damage)| apply(&mut bytes, place, damage));
        accepted.update(|count| count + usize::from(target(&bytes)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{name}: {failure}"));
    assert!((1..200).contains(&accepted.get()), "{name} accepted {accepted:?} of 200");
}

#[test]
fn every_parser_takes_its_seeds_and_survives_their_damage() {
    std::thread::scope(|scope| {
        for (name, target) in TARGETS {
            scope.spawn(move || check(name, target));
        }
    });
}
