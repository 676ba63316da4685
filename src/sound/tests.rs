//! The mixer behind a real controller, on simulated clocks that drift and are read late.

use super::*;
use limber_core::sequence::{Director, ElementEntry, Loops, Order, Play, Selection, Sound};
use limber_core::{Controller, Input, Located};
use limber_io::Robot;
use limber_io::audio::Audio;
use rand::{RngExt, SeedableRng};

const TICK: f64 = 0.01;
/// Of the output: its crystal is fast by this share, and a sample takes this long to be heard.
const DRIFT: f64 = 2e-4;
const LATENCY: f64 = 0.15;

/// Sixteen-bit mono.
fn wav(rate: u32, samples: &[i16]) -> Arc<Audio> {
    let length = 2 * samples.len() as u32;
    let words =
        [36 + length, 16, 1 << 16 | 1, rate, 2 * rate, 16 << 16 | 2, length].map(u32::to_le_bytes);
    let mut file =
        [b"RIFF", &words[0][..], b"WAVEfmt ", words[1..6].as_flattened(), b"data", &words[6]]
            .concat();
    file.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    Audio::parse(file.into()).unwrap()
}

#[test]
fn clicks_stay_with_their_cues_for_ten_minutes_of_loops_pauses_speeds_and_missed_ticks() {
    let clicks = Vec::from_iter((0..8000 * 30).map(|at| if at % 8000 < 8 { 20_000 } else { 0 }));
    let audio = wav(8000, &clicks);
    let rig = Robot::from_urdf(include_str!("../../config/talking_head.urdf")).unwrap().rig;
    let mut controller =
        Controller::new(rig.clone(), (TICK * 1e9) as i64, Default::default()).unwrap();
    let mut director = Director::new(rig);
    director.notice = NOTICE;
    let sounds = vec![Sound { id: audio.id, seconds: 30.0, ..Sound::default() }];
    let [Order::Load(mut script), _] =
        Order::perform("show", Located(0, ElementEntry { sounds, ..Default::default() }))
    else {
        unreachable!()
    };
    let beats = ElementEntry {
        cue: Some("beat".into()),
        stop: Some(30.0),
        loops: Loops::new(30).unwrap(),
        ..Default::default()
    };
    script.sequences.values_mut().for_each(|it| it.1.elements.push(Located(0, beats.clone())));
    director.instruct(Order::Load(script)).unwrap();
    let all = Selection::default;
    let play = Play { sequence: "show".into(), loops: Some(Loops::FOREVER), ..Play::default() };
    let mut orders = vec![
        Order::SetSpeed(all(), 1.0),
        Order::SetSpeed(all(), 0.7),
        Order::SetSpeed(all(), 1.5),
        Order::Resume(all()),
        Order::Pause(all()),
        Order::Play(play),
    ];

    let mut random = rand_pcg::Pcg32::seed_from_u64(1);
    let (mut mixer, mut ticks, mut output) =
        (Mixer::default(), TickClock::default(), OutputClock(LATENCY));
    let (mut cues, mut heard, mut block) = (vec![-1.0], vec![-1.0], [[0; 2]; BLOCK]);
    let (mut tick, mut latest, mut next_order) = (0.0, (Sounds::default(), 0.0), 0.0);
    let sample = (1.0 - DRIFT) / f64::from(RATE);
    for first in (0..600 * RATE as usize).step_by(BLOCK) {
        let now = first as f64 * sample;
        while tick < now {
            // Between two clicks, since what the output holds already cannot be changed.
            let is_due = tick >= next_order
                && (tick - cues[cues.len() - 1] > 1.5
                    || (0.2..0.3).contains(&(tick - cues[cues.len() - 1]))
                    || tick == 0.0);
            let order = orders.pop_if(|_| is_due).inspect(|_| next_order += 90.0);
            let mut inputs =
                Vec::from_iter(order.map(|it| Input::Sequence(director.instruct(it).unwrap())));
            let frame = controller.step(0, &mut inputs);
            cues.extend(frame.cues.iter().map(|_| tick));
            latest =
                (frame.sounds, ticks.time_of(tick, tick + 0.02 * random.random::<f64>().powi(8)));
            let stalls =
                (0.2..0.21).contains(&(tick - cues[cues.len() - 1])) && random.random_bool(0.1);
            tick += if stalls { 4.0 * TICK } else { TICK };
        }
        mixer.mix(&latest.0, output.0 - latest.1, &mut block);
        for (at, _) in block.iter().enumerate().filter(|(_, sides)| sides[0] > 5000) {
            let time = (first + at) as f64 * sample + LATENCY;
            heard.extend((time - heard[heard.len() - 1] > 0.1).then_some(time));
        }
        let reading =
            (first + BLOCK) as f64 * sample + LATENCY + random.random_range(-0.004..0.004);
        output.advance(BLOCK as f64 / f64::from(RATE), reading);
    }
    assert!(
        orders.is_empty() && cues.len() > 500 && heard.len() - cues.len() <= 1,
        "{} {}",
        cues.len(),
        heard.len()
    );
    // A cue is up to a tick late.
    let worst = cues
        .iter()
        .zip(&heard)
        .skip(1)
        .map(|(cue, click)| (click - cue + TICK / 2.0).abs())
        .fold(0.0, f64::max);
    assert!(worst < 0.012, "{worst}");
}

#[test]
fn a_tone_is_resampled_cleanly_and_neither_starts_nor_stops_with_a_click() {
    let tone = |time: f64| 10_000.0 * (std::f64::consts::TAU * 2000.0 * time).sin();
    let audio =
        wav(11_025, &Vec::from_iter((0..11_025).map(|at| tone(f64::from(at) / 11_025.0) as i16)));
    let sounding =
        Sounding { id: audio.id, position: 0.1, from: 0.0, to: 1.0, speed: 1.0, volume: 0.5 };
    let (mut mixer, mut out) = (Mixer::default(), [[0; 2]; 4800]);
    mixer.mix(&[sounding], 0.0, &mut out);
    let error = |at: usize| (f64::from(out[at][1]) - 0.5 * tone(0.1 + at as f64 / 48_000.0)).abs();
    assert!((300..4800).all(|at| error(at) < 15.0) && out[..24].iter().all(|it| it[0].abs() < 520));
    mixer.mix(&[], 0.0, &mut out);
    assert!(out[..24].iter().any(|it| it[0] > 4000) && out[1200..].iter().all(|it| *it == [0; 2]));
}
