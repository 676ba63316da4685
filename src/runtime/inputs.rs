//! Inputs, from any thread to the control thread. Senders share a lock; the receiver never waits.

use super::Monitor;
use crate::pipeline::{Topic, keeps_latest};
use arrayvec::ArrayVec;
use limber_core::Input;
use parking_lot::Mutex;
use rtrb::{Consumer, Producer, RingBuffer};
use std::mem::discriminant;
use std::sync::Arc;
use std::time::Instant;
use triple_buffer::{TripleBuffer, triple_buffer};

/// Events that may wait for one tick.
pub const EVENT_CAPACITY: usize = 256;
/// Further places, so that a flood of events cannot cost a restart.
const RESERVE: usize = 32;
/// More than there are kinds of input of which only the latest counts.
const STREAMS: usize = 4 * Topic::ALL.len();
const MOST_PER_TICK: usize = EVENT_CAPACITY + RESERVE + STREAMS + 2;

/// An input, and its place in the order of sending, from 1.
type Numbered = (u64, Input);

/// One consistent view of what has been sent, so that a target and its release never change places.
#[derive(Clone, Default)]
struct Latest {
    sent: u64,
    /// None of these owns memory.
    streams: ArrayVec<Numbered, STREAMS>,
    /// The number of the last look or aim target, and when it arrived.
    target: Option<(u64, Instant)>,
}

#[derive(Clone)]
pub struct InputSender(Arc<Mutex<Sending>>);

struct Sending {
    latest: Latest,
    published: triple_buffer::Input<Latest>,
    terrain: triple_buffer::Input<Option<Input>>,
    measured: triple_buffer::Input<Option<Numbered>>,
    events: Producer<Numbered>,
    spent: Consumer<Input>,
    monitor: Monitor,
}

pub struct InputReceiver {
    /// The number of the last input that has been received.
    received: u64,
    /// When the newest target among this tick's inputs arrived.
    pub target_arrived: Option<Instant>,
    latest: triple_buffer::Output<Latest>,
    terrain: triple_buffer::Output<Option<Input>>,
    measured: triple_buffer::Output<Option<Numbered>>,
    events: Consumer<Numbered>,
    spent: Producer<Input>,
    numbered: Vec<Numbered>,
    batch: Vec<Input>,
}

pub fn channel(monitor: Monitor) -> (InputSender, InputReceiver) {
    let (published, latest) = triple_buffer(&Latest::default());
    let (terrain_in, terrain) = TripleBuffer::default().split();
    let (measured_in, measured) = TripleBuffer::default().split();
    let (events_in, events) = RingBuffer::new(EVENT_CAPACITY + RESERVE);
    // Every send empties this first, so it holds at most the tick under way and the one queued.
    let (spent, spent_out) = RingBuffer::new(2 * MOST_PER_TICK);
    let sending = Sending {
        latest: Latest::default(),
        published,
        terrain: terrain_in,
        measured: measured_in,
        events: events_in,
        spent: spent_out,
        monitor,
    };
    let receiver = InputReceiver {
        received: 0,
        target_arrived: None,
        latest,
        terrain,
        measured,
        events,
        spent,
        numbered: Vec::with_capacity(MOST_PER_TICK),
        batch: Vec::with_capacity(MOST_PER_TICK),
    };
    (InputSender(Arc::new(Mutex::new(sending))), receiver)
}

fn is_same_kind(one: &Input, other: &Input) -> bool {
    match (one, other) {
        (Input::Command(one), Input::Command(other)) => discriminant(one) == discriminant(other),
        (Input::Hand { side: one, .. }, Input::Hand { side: other, .. }) => one == other,
        _ => discriminant(one) == discriminant(other),
    }
}

impl InputSender {
    /// An input that [`keeps_latest`] replaces one that still waits, so no flood and no hold can cost a
    /// stop. Any other is an event, and queues. Returns `false`, and counts it, when an event finds the queue full.
    pub fn send(&self, input: Input) -> bool {
        self.send_since(Instant::now(), input)
    }

    /// The same for an input whose message `arrived` earlier.
    pub fn send_since(&self, arrived: Instant, input: Input) -> bool {
        let sending = &mut *self.0.lock();
        while sending.spent.pop().is_ok() {}
        let number = sending.latest.sent + 1;
        if matches!(input, Input::Look(_) | Input::Aim(_) | Input::Hand { .. }) {
            sending.latest.target = Some((number, arrived));
        }
        match input {
            Input::Terrain(_) => sending.terrain.write(Some(input)),
            Input::Measured(_) => sending.measured.write(Some((number, input))),
            _ if keeps_latest(&input) && !input.owns_memory() => {
                sending.latest.streams.retain(|(_, waiting)| !is_same_kind(waiting, &input));
                sending.latest.streams.push((number, input));
            }
            event => {
                let is_vital = matches!(event, Input::Restart(_) | Input::StartFrom(_));
                let has_room = is_vital || sending.events.slots() > RESERVE;
                if !has_room || sending.events.push((number, event)).is_err() {
                    sending.monitor.count_dropped_event();
                    return false;
                }
            }
        }
        sending.latest.sent = number;
        sending.published.write(sending.latest.clone());
        true
    }
}

impl InputReceiver {
    /// This tick's inputs, in the order of sending. Follow it with [`Self::hand_back`].
    pub fn receive(&mut self) -> &mut [Input] {
        let latest = self.latest.read();
        let fresh = latest.streams.iter().filter(|(number, _)| *number > self.received);
        self.numbered.extend(fresh.cloned());
        let target = latest.target.filter(|(number, _)| *number > self.received);
        (self.target_arrived, self.received) = (target.map(|(_, arrived)| arrived), latest.sent);
        while self.events.peek().is_ok_and(|(number, _)| *number <= self.received) {
            self.numbered.extend(self.events.pop());
        }
        self.measured.update();
        self.numbered.extend(self.measured.output_buffer_mut().take());
        self.numbered.sort_unstable_by_key(|(number, _)| *number);

        self.terrain.update();
        self.batch.extend(self.terrain.output_buffer_mut().take());
        self.batch.extend(self.numbered.drain(..).map(|(_, input)| input));
        &mut self.batch
    }

    /// Passes the inputs that own memory to the senders, who free them.
    pub fn hand_back(&mut self) {
        for input in self.batch.drain(..).filter(Input::owns_memory) {
            let handed_back = self.spent.push(input).is_ok();
            debug_assert!(handed_back);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use limber_core::math::Vec3;
    use limber_core::terrain::Terrain;
    use limber_core::{Command, Measurement};

    fn impact(strength: f64) -> Input {
        Input::Impact { source: Vec3::x(), strength }
    }

    fn tick(receiver: &mut InputReceiver) -> Vec<Input> {
        let inputs = receiver.receive().to_vec();
        receiver.hand_back();
        inputs
    }

    #[test]
    fn a_stream_delivers_only_its_latest_value_and_only_once() {
        let (sender, mut receiver) = channel(Monitor::default());
        for x in 0..1000 {
            assert!(sender.send(Input::Look(Vec3::x() * f64::from(x))));
        }
        assert!(matches!(tick(&mut receiver)[..], [Input::Look(point)] if point.x == 999.0));
        sender.send(Input::Aim(Vec3::x()));
        assert!(matches!(tick(&mut receiver)[..], [Input::Aim(_)]));
        assert!(tick(&mut receiver).is_empty());
    }

    #[test]
    fn targets_and_releases_keep_their_order() {
        let (sender, mut receiver) = channel(Monitor::default());
        sender.send(Input::Aim(Vec3::x()));
        sender.send(Input::Command(Command::ReleaseLook));
        sender.send(Input::Look(Vec3::x()));
        let inputs = tick(&mut receiver);
        assert!(matches!(inputs[..], [Input::Aim(_), Input::Command(_), Input::Look(_)]));
    }

    #[test]
    fn events_queue_and_those_that_do_not_fit_are_counted() {
        let monitor = Monitor::default();
        let (sender, mut receiver) = channel(monitor.clone());
        let accepted = (0..EVENT_CAPACITY + 7).filter(|n| sender.send(impact(*n as f64))).count();
        assert_eq!((accepted, monitor.statistics().dropped_events), (EVENT_CAPACITY, 7));
        let inputs = tick(&mut receiver);
        assert_eq!(inputs.len(), EVENT_CAPACITY);
        assert!(matches!(inputs[9], Input::Impact { strength: 9.0, .. }));
    }

    #[test]
    fn a_full_queue_still_takes_the_measured_pose() {
        let (sender, mut receiver) = channel(Monitor::default());
        while sender.send(impact(1.0)) {}
        assert!(sender.send(Input::StartFrom([0.0].into())));
        assert!(matches!(tick(&mut receiver).last(), Some(Input::StartFrom(_))));
    }

    #[test]
    fn a_full_queue_still_takes_a_stop_and_the_last_of_stop_and_release_wins() {
        let (sender, mut receiver) = channel(Monitor::default());
        let (stop, release) = (Command::EmergencyStop, Command::ReleaseStop);
        for orders in [[stop, release, stop], [release, stop, release]] {
            while sender.send(Input::StartFrom([0.0].into())) {}
            assert!(orders.iter().all(|&order| sender.send(Input::Command(order))));
            let inputs = tick(&mut receiver);
            assert!(
                matches!(inputs[..], [.., Input::Command(a), Input::Command(b)] if [a, b] == orders[1..])
            );
        }
    }

    #[test]
    fn only_the_newest_measurement_arrives_and_none_from_before_a_start_comes_after_it() {
        let (sender, mut receiver) = channel(Monitor::default());
        for link in 0..1000 {
            assert!(
                sender.send(Input::Measured(Measurement { link, ..Default::default() }.into()))
            );
        }
        sender.send(Input::StartFrom([0.0].into()));
        let inputs = tick(&mut receiver);
        assert!(
            matches!(&inputs[..], [Input::Measured(it), Input::StartFrom(_)] if it.link == 999)
        );
        assert!(tick(&mut receiver).is_empty());
    }

    #[test]
    fn spent_terrain_is_freed_by_a_sender() {
        let (sender, mut receiver) = channel(Monitor::default());
        let terrain = Arc::<Terrain>::default();
        let watched = Arc::downgrade(&terrain);
        sender.send(Input::Terrain(terrain));
        assert_eq!(tick(&mut receiver).len(), 1);
        assert_eq!(watched.strong_count(), 1);
        sender.send(impact(1.0));
        assert_eq!(watched.strong_count(), 0);
    }
}
