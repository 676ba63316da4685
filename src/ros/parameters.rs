//! The parameters that are read once, at the start.

use super::Result;
use crate::pipeline::FrameNames;
use crate::runtime::DEFAULT_PRIORITY;
use limber_core::GroundPose;
use limber_core::math::Vec3;
use rclrs::{Node, ParameterValue, ReadOnlyParameter};
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;

const RATES: RangeInclusive<f64> = 1.0..=10_000.0;

pub struct Parameters {
    /// `None` for the built-in humanoid.
    pub robot: Option<String>,
    /// Nanoseconds.
    pub period: i64,
    pub start: GroundPose,
    pub priority: Option<u8>,
    pub terrain_reliable: bool,
    pub terrain_frame: Option<String>,
    pub names: FrameNames,
    pub record: Option<String>,
    pub page: Option<SocketAddr>,
    pub page_folder: Option<String>,
    pub publish_links: bool,
    pub publish_tf: bool,
    pub publish_trajectory: bool,
    pub publish_actuators: bool,
    pub boom_origin: GroundPose,
    /// A ros2_control controllers file.
    pub controllers: Option<String>,
    /// Empty for all.
    pub controller_names: Vec<String>,
    pub start_from: StartFrom,
    /// On the node's clock, in nanoseconds.
    pub start_time: i64,
    pub use_sim_time: bool,
    pub servos: bool,
    pub servos_dry_run: bool,
    pub sequences: Vec<String>,
    pub play: Vec<String>,
    /// A parameter stays declared only while its handle lives.
    _handles: Vec<ReadOnlyParameter<ParameterValue>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartFrom {
    /// The measured pose, if there is one to be had.
    Auto,
    Measured,
    Rest,
}

/// Every parameter is declared with a dynamic type, so that `500` serves as well as `500.0`.
struct Declarer<'a> {
    node: &'a Node,
    handles: Vec<ReadOnlyParameter<ParameterValue>>,
}

impl Parameters {
    pub fn declare(node: &Node) -> Result<Self> {
        let mut d = Declarer { node, handles: Vec::new() };
        let rate = d.read("rate", 500.0, "Ticks a second", |value| number(value, RATES))?;
        let word = |word: &str| ParameterValue::String(word.into());
        let about = "The control thread's SCHED_FIFO priority; 0 for ordinary scheduling";
        let usual = i64::from(DEFAULT_PRIORITY);
        let priority = d.read("priority", usual, about, |value| number(value, 0.0..=99.0))?;
        let about = "No commands until the clock reads this many seconds";
        let start_time = d.read("start_time", 0.0, about, |value| number(value, 0.0..=9e9))?;
        let use_sim_time = matches!(node.get_clock().clock_type(), rclrs::ClockType::RosTime);
        let odom = d.text("odom_frame", "The world frame; by default odom, after the prefix")?;
        let prefix =
            d.text("frame_prefix", "Comes before the name of each of the robot's frames")?;
        Ok(Self {
            names: FrameNames::new(odom.as_deref(), prefix.as_deref()),
            robot: d
                .text("robot", "A URDF, xacro or rig file, or robot_description for that topic")?,
            period: (1e9 / rate).round() as i64,
            start: d.pose("start", "The ground between the feet: x, y, z, yaw")?,
            priority: Some(priority as u8).filter(|&priority| priority > 0),
            terrain_reliable: d.flag("terrain_reliable", "Ask for reliable delivery of clouds")?,
            terrain_frame: d.text("terrain_frame", "Replaces the frame in every cloud's header")?,
            record: d.text("record", "A new MCAP file, or a folder, to record every tick in")?,
            page: d.read(
                "page",
                word(""),
                "A port, or an address and a port, to serve the page on",
                address,
            )?,
            page_folder: d.text("page_folder", "Where the page saves takes; by default clips")?,
            publish_links: d.flag("publish_links", "Do robot_state_publisher's work too")?,
            publish_tf: d.read("publish_tf", true, "False where something else owns odom", flag)?,
            publish_trajectory: d.flag("publish_trajectory", "Publish all joints and the boom")?,
            publish_actuators: d.flag("publish_actuators", "The same, as Actuators")?,
            boom_origin: d.pose("boom_origin", "The root link at the boom's zero")?,
            controllers: d.text("controllers", "A ros2_control controllers file to drive")?,
            controller_names: d.read("controller_names", word(""), "Only these of them", names)?,
            start_from: d.read("start_from", word("auto"), "auto, measured or rest", start_from)?,
            start_time: (start_time * 1e9) as i64,
            use_sim_time,
            servos: d.read("servos", !use_sim_time, "Drive the rig file's servos", flag)?,
            servos_dry_run: d.flag("servos_dry_run", "Print their goals, and open no port")?,
            sequences: d.texts("sequences", "Sequence files or play_motion2 files to load")?,
            play: d.texts("play", "Sequences to play from the start")?,
            _handles: d.handles,
        })
    }
}

impl Declarer<'_> {
    fn read<T>(
        &mut self,
        name: &str,
        default: impl Into<ParameterValue>,
        about: &str,
        parse: impl Fn(&ParameterValue) -> Parsed<T>,
    ) -> Result<T> {
        let builder = self.node.declare_parameter(name).default(default.into());
        let handle = builder.description(about).read_only()?;
        let value = parse(&handle.get()).map_err(|why| format!("parameter `{name}` {why}"))?;
        self.handles.push(handle);
        Ok(value)
    }

    fn flag(&mut self, name: &str, about: &str) -> Result<bool> {
        self.read(name, false, about, flag)
    }

    fn pose(&mut self, name: &str, about: &str) -> Result<GroundPose> {
        self.read(name, ParameterValue::DoubleArray([0.0; 4].into()), about, ground_pose)
    }

    fn texts(&mut self, name: &str, about: &str) -> Result<Vec<String>> {
        self.read(name, ParameterValue::String("".into()), about, texts)
    }

    fn text(&mut self, name: &str, about: &str) -> Result<Option<String>> {
        let text = self.read(name, ParameterValue::String("".into()), about, text)?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}

/// The error completes the sentence "parameter `name` …".
pub type Parsed<T> = std::result::Result<T, String>;

pub fn flag(value: &ParameterValue) -> Parsed<bool> {
    match value {
        ParameterValue::Bool(flag) => Ok(*flag),
        _ => Err(format!("must be true or false, not {value:?}")),
    }
}

pub fn text(value: &ParameterValue) -> Parsed<String> {
    match value {
        ParameterValue::String(text) => Ok(text.to_string()),
        _ => Err(format!("must be text, not {value:?}")),
    }
}

pub fn number(value: &ParameterValue, range: RangeInclusive<f64>) -> Parsed<f64> {
    let number = match *value {
        ParameterValue::Integer(integer) => integer as f64,
        ParameterValue::Double(double) => double,
        _ => f64::NAN,
    };
    if range.contains(&number) {
        return Ok(number);
    }
    Err(format!("must be a number from {} to {}, not {value:?}", range.start(), range.end()))
}

/// One text, or a list of them.
fn texts(value: &ParameterValue) -> Parsed<Vec<String>> {
    let texts = match value {
        ParameterValue::String(text) => std::slice::from_ref(text),
        ParameterValue::StringArray(texts) => texts,
        _ => return Err(format!("must be text or a list of texts, not {value:?}")),
    };
    Ok(texts.iter().filter(|text| !text.is_empty()).map(ToString::to_string).collect())
}

/// A list, or text with commas or spaces, which is all that a launch argument can be.
fn names(value: &ParameterValue) -> Parsed<Vec<String>> {
    let joined = match value {
        ParameterValue::StringArray(names) => names.join(","),
        _ => text(value).map_err(|_| format!("must be a list of names, not {value:?}"))?,
    };
    Ok(joined.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

/// A port alone is on loopback.
fn address(value: &ParameterValue) -> Parsed<Option<SocketAddr>> {
    let written = match value {
        ParameterValue::Integer(port) => port.to_string(),
        _ => text(value).unwrap_or_else(|_| format!("{value:?}")),
    };
    match (written.parse::<u16>(), written.parse()) {
        _ if written.is_empty() => Ok(None),
        (Ok(port), _) => Ok(Some((Ipv4Addr::LOCALHOST, port).into())),
        (_, Ok(address)) => Ok(Some(address)),
        _ => Err(format!("must be a port, or an address such as 0.0.0.0:7341, not {written}")),
    }
}

fn start_from(value: &ParameterValue) -> Parsed<StartFrom> {
    match text(value).as_deref() {
        Ok("auto") => Ok(StartFrom::Auto),
        Ok("measured") => Ok(StartFrom::Measured),
        Ok("rest") => Ok(StartFrom::Rest),
        _ => Err(format!("must be auto, measured or rest, not {value:?}")),
    }
}

/// ROS refuses a list that mixes `0` with `0.5`, so the command line's `x,y,z,yaw` is taken too.
fn ground_pose(value: &ParameterValue) -> Parsed<GroundPose> {
    let numbers: Vec<f64> = match value {
        ParameterValue::DoubleArray(doubles) => doubles.to_vec(),
        ParameterValue::IntegerArray(integers) => integers.iter().map(|&n| n as f64).collect(),
        ParameterValue::String(text) => {
            text.split(',').map(|part| part.trim().parse().unwrap_or(f64::NAN)).collect()
        }
        _ => Vec::new(),
    };
    match numbers[..] {
        [x, y, z, yaw] if numbers.iter().all(|number| number.is_finite()) => {
            Ok(GroundPose { point: Vec3::new(x, y, z), yaw })
        }
        _ => Err(format!("must be four finite numbers, x, y, z and yaw, not {value:?}")),
    }
}
