//! The control thread as a whole.

mod behaviours;

use super::*;
use crate::test_allocator;
use limber_core::math::{Iso, Vec3};
use limber_io::Robot;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const PERIOD: i64 = 200_000;
const CONFIG: Config = Config { period: PERIOD, epoch: Epoch::Start, priority: None };

/// Runs a closure in place of a controller.
struct Scripted<F>(Frame, F);

impl<F: FnMut(&mut [Input]) + Send + 'static> Step for Scripted<F> {
    fn frame(&self) -> &Frame {
        &self.0
    }

    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        self.1(inputs);
        self.0.stamp = stamp;
        &self.0
    }
}

fn scripted(step: impl FnMut(&mut [Input]) + Send + 'static) -> impl Step {
    let frame = Frame {
        stamp: 0,
        age: 0,
        base_to_odom: Iso::identity(),
        root_to_odom: Iso::identity(),
        root_velocity: Vec3::zeros(),
        root_angular_velocity: Vec3::zeros(),
        positions: vec![0.0; 3],
        velocities: vec![0.0; 3],
        efforts: vec![0.0; 3],
        measured_base_to_odom: None,
        status: Default::default(),
        cues: Default::default(),
        sounds: Default::default(),
    };
    Scripted(frame, step)
}

/// Reports the control thread's use of the heap from its first step on, queues and clock included.
struct HeapWatch<C> {
    controller: C,
    at_first_step: Option<u64>,
    calls: Arc<AtomicU64>,
}

impl<C: Step> Step for HeapWatch<C> {
    fn frame(&self) -> &Frame {
        self.controller.frame()
    }

    fn step(&mut self, stamp: i64, inputs: &mut [Input]) -> &Frame {
        let before = *self.at_first_step.get_or_insert_with(test_allocator::total);
        let frame = self.controller.step(stamp, inputs);
        self.calls.store(test_allocator::total() - before, SeqCst);
        frame
    }
}

fn start_watched(controller: impl Step) -> (Runtime, Arc<AtomicU64>) {
    let calls = Arc::<AtomicU64>::default();
    let watch = HeapWatch { controller, at_first_step: None, calls: calls.clone() };
    (Runtime::start(watch, CONFIG, &Shutdown::default()).unwrap(), calls)
}

fn heap_calls_under_terrain_swaps(controller: impl Step) -> u64 {
    let (mut runtime, calls) = start_watched(controller);
    for _ in 0..200 {
        runtime.inputs.send(Input::Terrain(Arc::default()));
        runtime.inputs.send(Input::Look(Vec3::x()));
        runtime.frames.receive().unwrap();
    }
    calls.load(SeqCst)
}

#[test]
fn the_queues_and_the_clock_never_use_the_heap() {
    assert_eq!(heap_calls_under_terrain_swaps(scripted(|_| {})), 0);
}

#[test]
fn the_heap_watch_sees_an_allocation() {
    let mut kept = Vec::with_capacity(0);
    assert!(heap_calls_under_terrain_swaps(scripted(move |_| kept.push(0_u8))) > 0);
}

#[test]
fn the_heap_watch_sees_a_free() {
    let mut owned = Some(std::hint::black_box(Box::new(1)));
    assert_eq!(heap_calls_under_terrain_swaps(scripted(move |_| drop(owned.take()))), 1);
}

#[test]
fn stamps_rise_by_whole_periods_and_every_tick_is_accounted_for() {
    let Runtime { mut frames, monitor, thread, .. } =
        Runtime::start(scripted(|_| {}), CONFIG, &Shutdown::default()).unwrap();
    let mut stamps: Vec<_> = (0..100).map(|_| frames.receive().unwrap().stamp).collect();
    drop(thread);
    stamps.extend(std::iter::from_fn(|| frames.receive().map(|frame| frame.stamp)));
    assert!(stamps.is_sorted_by(|a, b| a < b) && stamps.iter().all(|stamp| stamp % PERIOD == 0));
    let statistics = monitor.statistics();
    assert_eq!(statistics.ticks, stamps.len() as u64 + statistics.dropped_frames);
}

#[test]
fn a_stalled_reader_loses_frames_and_never_holds_up_the_loop() {
    let mut runtime = Runtime::start(scripted(|_| {}), CONFIG, &Shutdown::default()).unwrap();
    while runtime.monitor.statistics().dropped_frames < 10 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert!((0..2000).all(|_| runtime.frames.receive().is_some()));
}

#[test]
fn a_slow_step_counts_as_overruns() {
    let slow = scripted(|_| std::thread::sleep(std::time::Duration::from_nanos(3 * PERIOD as u64)));
    let mut runtime = Runtime::start(slow, CONFIG, &Shutdown::default()).unwrap();
    for _ in 0..6 {
        runtime.frames.receive().unwrap();
    }
    let statistics = runtime.monitor.statistics();
    assert!(statistics.overruns >= 8, "{statistics:?}");
    assert!(statistics.work.median.as_nanos() >= 3 * PERIOD as u128, "{statistics:?}");
}

/// The panic hook belongs to the whole process, so the scene plays in a child.
#[test]
fn a_panic_on_another_thread_stops_the_ticks_and_fails_the_process() {
    const IN_CHILD: &str = "LIMBER_TEST_PANIC";
    if std::env::var_os(IN_CHILD).is_some() {
        let shutdown = Shutdown::for_process().unwrap();
        let mut runtime = Runtime::start(scripted(|_| {}), CONFIG, &shutdown).unwrap();
        std::thread::spawn(|| panic!("a worker broke"));
        while runtime.frames.receive().is_some() {}
        println!("the ticks stopped");
        return shutdown.propagate_panic();
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "a_panic_on_another_thread_stops_the_ticks"])
        .env(IN_CHILD, "1")
        .output()
        .unwrap();
    assert_eq!(child.status.code(), Some(101));
    assert!(String::from_utf8_lossy(&child.stdout).contains("the ticks stopped"));
    assert!(String::from_utf8_lossy(&child.stderr).contains("a worker broke"));
}
