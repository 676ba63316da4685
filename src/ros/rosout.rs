//! A copy of the log, on `/rosout`. No thread that logs waits for it.

use super::{Result, send};
use crate::runtime::unix_time;
use crate::wire::Time;
use crossbeam_channel::{Receiver, Sender};
use rclrs::{IntoPrimitiveOptions, Node, Publisher};
use ros_env::rcl_interfaces::msg::Log;
use std::fmt::Write;
use std::sync::LazyLock;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

/// Lines that may wait, and that are kept for those who join later.
const DEPTH: u32 = 1000;

static LINES: LazyLock<(Sender<Line>, Receiver<Line>)> =
    LazyLock::new(|| crossbeam_channel::bounded(DEPTH as usize));

type Line = (i64, Level, String);

pub struct Collector;

impl<S: Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::new();
        event.record(&mut |_: &_, value: &dyn std::fmt::Debug| _ = write!(text, "{value:?}"));
        LINES.0.try_send((unix_time(), *event.metadata().level(), text)).ok();
    }
}

/// It also sends what waits when it is dropped.
pub struct Rosout {
    publisher: Publisher<Log>,
    name: String,
}

impl Rosout {
    pub fn new(node: &Node) -> Result<Self> {
        let publisher = node.create_publisher("/rosout".keep_last(DEPTH).transient_local())?;
        Ok(Self { publisher, name: node.logger().name().to_owned() })
    }

    pub fn flush(&self) {
        for (time, level, msg) in LINES.1.try_iter() {
            let level = match level {
                Level::ERROR => Log::ERROR,
                Level::WARN => Log::WARN,
                Level::INFO => Log::INFO,
                _ => Log::DEBUG,
            };
            let (stamp, name) = (Time::from_nanos(time).into(), self.name.clone());
            send(&self.publisher, Log { stamp, level, name, msg, ..Log::default() });
        }
    }
}

impl Drop for Rosout {
    fn drop(&mut self) {
        self.flush();
    }
}
