//! Plays what the frames say is sounding, on a thread of its own.

mod alsa;
mod clocks;
mod log;
mod mixer;
#[cfg(test)]
mod tests;

pub use log::{SoundLog, soundtrack};

use crate::runtime::just_below;
use crate::wire::in_seconds;
use alsa::{Device, RATE};
use clocks::{OutputClock, TickClock};
use limber_core::Frame;
use limber_core::sequence::{Sounding, Sounds};
use mixer::Mixer;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// For [`Director::notice`](limber_core::sequence::Director::notice): seconds in which a device opens and fills.
pub const NOTICE: f64 = 0.25;
/// Frames that are mixed at a time.
const BLOCK: usize = 240;
/// Seconds: after which frames have stopped coming, after which a silent device is closed, and between tries to
/// open one.
const STALE: f64 = 0.25;
const IDLE: f64 = 60.0;
const RETRY: Duration = Duration::from_secs(2);

/// The device is opened only once there is something to play. Dropping this ends the sound.
pub struct Speaker {
    shared: Arc<Mutex<Shared>>,
    zero: Instant,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    clock: TickClock,
    /// Those of the last frame, and the time of its tick.
    sounds: (Sounds, f64),
    expected: Sounds,
    problem: Option<String>,
}

impl Speaker {
    /// `priority` is the control thread's.
    pub fn start(priority: Option<u8>) -> std::io::Result<Self> {
        let (shared, zero) = (Arc::<Mutex<Shared>>::default(), Instant::now());
        let its = Arc::downgrade(&shared);
        let thread = std::thread::Builder::new().name("sound".into()).spawn(move || {
            just_below(priority)();
            while let Some((sounds, _)) = latest(&its) {
                if sounds.is_empty() {
                    std::thread::park_timeout(RETRY);
                } else if let Err(why) = play(&its, zero) {
                    let problem = format!("no sound is played, and the motion goes on: {why}");
                    let known =
                        its.upgrade().and_then(|it| it.lock().problem.replace(problem.clone()));
                    known.is_none().then(|| tracing::warn!("{problem}"));
                    std::thread::sleep(RETRY);
                }
            }
        })?;
        Ok(Self { shared, zero, thread: thread.thread().clone() })
    }

    /// Give it every frame as it comes, with the stamp that the control thread gave it.
    pub fn follow(&self, frame: &Frame) {
        let mut shared = self.shared.lock();
        let time = shared.clock.time_of(in_seconds(frame.stamp), self.zero.elapsed().as_secs_f64());
        let mut sounds = frame.sounds;
        for expected in shared.expected.iter().filter(|_| !frame.status.is_emergency_stopped()) {
            let is_it = |it: &Sounding| {
                it.id == expected.id && (it.position - expected.position).abs() < 0.05
            };
            (!frame.sounds.iter().any(is_it)).then(|| sounds.push(*expected));
        }
        let (before, _) = std::mem::replace(&mut shared.sounds, (sounds, time));
        if before.is_empty() && !sounds.is_empty() {
            self.thread.unpark();
        }
    }

    /// Sounds that will begin on time with no warning in the frames, as a scenario's events do. Renew it for each frame.
    pub fn expect(&self, sounds: Sounds) {
        self.shared.lock().expected = sounds;
    }

    /// Why the last sound was not heard.
    pub fn problem(&self) -> Option<String> {
        self.shared.lock().problem.clone()
    }
}

fn latest(shared: &Weak<Mutex<Shared>>) -> Option<(Sounds, f64)> {
    shared.upgrade().map(|shared| shared.lock().sounds)
}

/// Until it has long been silent.
fn play(shared: &Weak<Mutex<Shared>>, zero: Instant) -> Result<(), String> {
    let (mut device, now) = (Device::open()?, || zero.elapsed().as_secs_f64());
    shared.upgrade().inspect(|shared| shared.lock().problem = None);
    let (mut mixer, mut block, length) =
        (Mixer::default(), [[0; 2]; BLOCK], BLOCK as f64 / f64::from(RATE));
    let (mut clock, mut heard_at) = (OutputClock(now()), now());
    while let Some((sounds, time)) = latest(shared).filter(|_| now() - heard_at < IDLE) {
        heard_at = if sounds.is_empty() { heard_at } else { now() };
        mixer.mix(if now() - time < STALE { &sounds } else { &[] }, clock.0 - time, &mut block);
        let delay = device.write(&block)?;
        // A device that is only a file takes all that it is given at once.
        if delay == 0.0 {
            std::thread::sleep(Duration::from_secs_f64(
                (clock.0 + length - now()).clamp(0.0, length),
            ));
        }
        clock.advance(length, now() + delay);
    }
    Ok(())
}
