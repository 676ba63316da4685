//! The `limber` command, as a user runs it.

use mcap::records::MessageHeader;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

/// A log time in 2025.
const EPOCH: u64 = 1_750_000_000_000_000_000;
const MILLISECOND: u64 = 1_000_000;
const POINT: &str = "geometry_msgs/msg/PointStamped";
const SHOW: &str = "
terrain: [{floor: {length: 3, width: 1}, noise: 0.002}]
events:
  - {at: 0, look: [1, 1, 1.4]}
  - {at: 0.2, until: 1, velocity: [0.3, 0, 0]}
  - {at: 0.5, impact: [0, 1, 1]}
";

/// A scratch folder to run in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("show.yaml", SHOW);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Each message is a log time, a topic, a type and CDR.
    fn write_bag(&self, name: &str, messages: &[(u64, &str, &str, Vec<u8>)]) {
        let file = std::fs::File::create(self.path(name)).unwrap();
        let mut writer = mcap::Writer::new(file).unwrap();
        for (log_time, topic, type_name, cdr) in messages {
            let schema = writer.add_schema(type_name, "ros2msg", b"").unwrap();
            let channel_id = writer.add_channel(schema, topic, "cdr", &BTreeMap::new()).unwrap();
            let header =
                MessageHeader { channel_id, sequence: 0, log_time: *log_time, publish_time: 0 };
            writer.write_to_known_channel(&header, cdr).unwrap();
        }
        writer.finish().unwrap();
    }

    /// The log times and the bytes on each topic.
    fn read_bag(&self, name: &str) -> BTreeMap<String, Vec<(u64, Vec<u8>)>> {
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for message in mcap::MessageStream::new(&self.read(name)).unwrap().map(Result::unwrap) {
            let entry = (message.log_time, message.data.into_owned());
            topics.entry(message.channel.topic.clone()).or_default().push(entry);
        }
        topics
    }

    /// Checks the exit status, and returns all that was printed.
    #[track_caller]
    fn limber(&self, arguments: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_limber"));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "limber {arguments}\n{printed}");
        printed
    }
}

/// A header with stamp zero, in a frame whose name has three letters.
fn header(frame: &[u8; 3]) -> Vec<u8> {
    [&[0; 8][..], &4u32.to_le_bytes(), frame, &[0]].concat()
}

fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A `PointStamped` with an empty frame.
fn point(xyz: [f64; 3]) -> Vec<u8> {
    [&[0, 1, 0, 0][..], &[0; 8], &[1, 0, 0, 0], &[0; 4], &doubles(&xyz)].concat()
}

#[test]
fn two_replays_write_the_same_bytes_with_every_topic_on_time() {
    let desk = Desk::new();
    for out in ["a.mcap", "b.mcap"] {
        desk.limber(&format!("replay show.yaml --duration 1 --rate 250 --out {out}"), 0);
    }
    assert!(desk.read("a.mcap") == desk.read("b.mcap"));
    let topics = desk.read_bag("a.mcap");
    let names = "/diagnostics /footsteps /joint_commands /odom /robot_description /status /terrain_map /tf /tf_static";
    assert_eq!(Vec::from_iter(topics.keys()), Vec::from_iter(names.split(' ')));
    for every_tick in ["/joint_commands", "/odom", "/tf"] {
        let times = topics[every_tick].iter().map(|(time, _)| *time);
        assert!(times.eq((0..=250).map(|tick| tick * 4 * MILLISECOND)), "{every_tick}");
    }
}

#[test]
fn time_zero_is_the_first_input_and_each_acts_on_the_first_tick_at_or_after_it() {
    let desk = Desk::new();
    let first_change = |delay: u64| {
        let ahead = (EPOCH, "look_point", "geometry_msgs/PointStamped", point([9.0, 0.0, 1.4]));
        let unrelated = (EPOCH - 900 * MILLISECOND, "/chatter", "std_msgs/msg/String", vec![]);
        let aside = (EPOCH + delay, "/aim_point", POINT, point([2.0, -1.0, 1.0]));
        desk.write_bag("a.mcap", &[unrelated, ahead]);
        desk.write_bag("b.mcap", &[aside]);
        desk.limber("replay a.mcap --duration 0.2 --out one.mcap", 0);
        desk.limber("replay b.mcap a.mcap --duration 0.2 --out both.mcap", 0);
        let [one, both] =
            ["one.mcap", "both.mcap"].map(|name| desk.read_bag(name).remove("/status").unwrap());
        assert_eq!(both[0].0, EPOCH);
        both.iter().find(|status| !one.contains(status)).unwrap().0 - EPOCH
    };
    assert_eq!(first_change(34 * MILLISECOND), 34 * MILLISECOND);
    assert_eq!(first_change(34 * MILLISECOND + 1), 36 * MILLISECOND);
}

#[test]
fn a_target_finds_the_transform_that_was_logged_just_after_it_on_the_same_tick() {
    let desk = Desk::new();
    let target = [&[0, 1, 0, 0][..], &header(b"cam"), &doubles(&[1.0, 0.0, 0.0])].concat();
    let pose = doubles(&[2.0, 0.5, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let tf =
        [&b"\0\x01\0\0\x01\0\0\0"[..], &[0; 8], b"\x05\0\0\0odom\0\0\0\0\x04\0\0\0cam\0", &pose]
            .concat();
    desk.write_bag(
        "a.mcap",
        &[
            (EPOCH, "/look_point", POINT, target),
            (EPOCH, "/tf_static", "tf2_msgs/msg/TFMessage", tf),
        ],
    );
    let printed = desk.limber("replay a.mcap --duration 0.1", 0);
    assert!(printed.contains("from (3.00, 0.50, 1.00)"), "{printed}");
}

#[test]
fn with_no_duration_a_goal_is_walked_to_its_end() {
    let desk = Desk::new();
    desk.write("goal.yaml", "start: [5, 5, 0, 0]\nevents: [{at: 0, goal: [1, 0, 0, 0]}]");
    let printed = desk.limber("replay goal.yaml --start -1,0,0,0", 0);
    assert!(printed.contains("ends at (1.00, 0.00, 0.00) facing 0°\n"), "{printed}");
}

#[test]
fn the_summary_says_why_the_robot_stopped() {
    let desk = Desk::new();
    let wall = "{box: {length: 0.3, width: 2, height: 1.5}, position: [1.2, 0, 0]}";
    let terrain = format!("terrain: [{{floor: {{length: 4, width: 2}}}}, {wall}]");
    desk.write(
        "wall.yaml",
        format!("{terrain}\nevents: [{{at: 0, until: 6, velocity: [0.4, 0, 0]}}]"),
    );
    let printed = desk.limber("replay wall.yaml", 0);
    assert!(printed.contains("stopped    wall at "), "{printed}");
}

#[test]
fn a_scenario_can_move_the_borders_between_hit_reactions() {
    let desk = Desk::new();
    let narrowed = "{at: 0.1, hits: {front_border: !degrees 10}}";
    let hit = |at| format!("{{at: {at}, impact: [20, 10, 1]}}");
    desk.write("hits.yaml", format!("events: [{}, {narrowed}, {}]", hit(0.0), hit(0.2)));
    let printed = desk.limber("replay hits.yaml --duration 0.3", 0);
    assert!(printed.contains("front at 0.0 s; left at 0.2 s"), "{printed}");
}

#[test]
fn malformed_messages_are_counted_and_the_run_goes_on() {
    let desk = Desk::new();
    let messages = [
        (EPOCH, "/look_point", POINT, point([2.0, 0.0, 1.0])),
        (EPOCH + 1, "/look_point", POINT, point([f64::NAN, 0.0, 1.0])),
        (EPOCH + 2, "/look_point", POINT, vec![0, 1, 0, 0, 7]),
        (EPOCH + 3, "/look_point", POINT, vec![]),
        (EPOCH + 4, "/cmd_vel", "std_msgs/msg/String", vec![]),
    ];
    desk.write_bag("a.mcap", &messages);
    let printed = desk.limber("replay a.mcap --duration 0.1", 0);
    for words in [
        "2 on look_point (undecodable)",
        "1 on look_point (bad value)",
        "1 on cmd_vel (wrong type)",
        "from (2.00, 0.00, 1.00)",
    ] {
        assert!(printed.contains(words), "{words}\n{printed}");
    }
}

#[test]
fn a_bag_with_no_matching_topic_is_refused_with_a_remap_that_works() {
    let desk = Desk::new();
    desk.write_bag("a.mcap", &[(EPOCH, "/face", POINT, point([2.0, 0.0, 1.0]))]);
    assert!(desk.limber("replay a.mcap", 2).contains("--remap /face:=/look_point"));
    for remap in ["/face:=/look_point", "look_point:=face"] {
        let printed = desk.limber(&format!("replay a.mcap --duration 0 --remap {remap}"), 0);
        assert!(printed.contains("1 look_point"), "{printed}");
    }
}

#[test]
fn expect_passes_the_same_run_and_says_where_another_differs() {
    let desk = Desk::new();
    desk.limber("replay show.yaml --duration 1 --out golden.mcap", 0);
    desk.write("other.yaml", "events: [{at: 0.7, aim: [1, -1, 2]}]");
    let expect = |arguments, status| {
        desk.limber(&format!("replay --expect golden.mcap show.yaml {arguments}"), status)
    };
    assert!(expect("--duration 1 --tolerance 0", 0).contains("Matches"));
    let printed = expect("other.yaml --duration 1", 1);
    assert!(printed.contains(" at 0.70") && printed.contains("worst"), "{printed}");
    expect("other.yaml --duration 1 --tolerance 10", 0);
    assert!(
        expect("--duration 1 --start 0,0,0.001,0", 1).contains("the root's position at 0.000 s")
    );
    assert!(expect("--duration 0.9", 1).contains("goes on after"));
    assert!(expect("--duration 1.1", 1).contains("ends before"));
    assert!(expect("--duration 1 --rate 100", 1).contains("check --rate"));
}

#[test]
fn bad_input_gets_one_message_and_status_2_and_nothing_is_lost() {
    let desk = Desk::new();
    desk.write("kept.mcap", "an earlier run");
    desk.write("typo.yaml", "events:\n  - {at: 0, lok: [1, 0, 1]}");
    desk.write("hits.yaml", "events:\n  - {at: 9, hits: {front_border: 3, back_border: 1}}");
    desk.write("frame.yaml", "events: [{at: 9, look: [1, 0, 0], frame: Head}]");
    desk.write("broken.urdf", "<robot name='r'><link");
    desk.write("old.bag", "#ROSRECORD V1.2\n");
    desk.write("stub.mcap", mcap::MAGIC);
    desk.write_bag("a.mcap", &[(EPOCH, "/look_point", POINT, point([2.0, 0.0, 1.0]))]);
    desk.write_bag("sim.mcap", &[(0, "/look_point", POINT, point([2.0, 0.0, 1.0]))]);
    std::fs::create_dir(desk.path("folder")).unwrap();
    let cases = [
        ("missing.mcap", "missing.mcap"),
        ("missing.yaml", "missing.yaml"),
        ("kept.mcap", "not an MCAP file"),
        ("stub.mcap", "cut short"),
        ("old.bag", "rosbag fix"),
        ("folder", "no .mcap, .db3 or .bag file"),
        ("typo.yaml", "typo.yaml:2"),
        ("hits.yaml", "hits.yaml:2"),
        ("frame.yaml", "the nearest is `head`"),
        ("broken.urdf", "--robot"),
        ("show.yaml --robot broken.urdf", "broken.urdf"),
        ("show.yaml --rate 0", "from 1 to 10000"),
        ("show.yaml --duration -1", "from 0"),
        ("show.yaml --start 1,2", "four numbers"),
        ("show.yaml --start nan,0,0,0", "not a number"),
        ("show.yaml --expect a.mcap", "no /joint_commands"),
        ("a.mcap --remap /a:=/b", "an input of limber"),
        ("a.mcap --remap /points:=/terrain", "no bag has the topic /points"),
        ("a.mcap sim.mcap", "different clocks"),
    ];
    let files = desk.0.path().read_dir().unwrap().count();
    for (arguments, words) in cases {
        let printed = desk.limber(&format!("replay {arguments} --out kept.mcap --force"), 2);
        assert!(printed.contains(words) && printed.matches("error: ").count() == 1, "{printed}");
    }
    for (out, words) in [
        ("./show.yaml", "would overwrite"),
        ("folder", "not a regular file"),
        ("no/a.mcap", "no folder"),
        ("broken.urdf", "--force"),
    ] {
        assert!(desk.limber(&format!("replay show.yaml --out {out}"), 2).contains(words), "{out}");
    }
    assert_eq!(
        (desk.read("kept.mcap"), desk.read("show.yaml")),
        ("an earlier run".into(), SHOW.into())
    );
    assert_eq!(desk.0.path().read_dir().unwrap().count(), files);
}

#[test]
fn a_live_run_that_fails_to_start_leaves_no_recording() {
    let desk = Desk::new();
    let printed = desk.limber("live --port 0 --sequences missing.yaml --record run.mcap", 2);
    assert!(printed.contains("missing.yaml") && !desk.path("run.mcap").exists(), "{printed}");
}

#[test]
fn the_demos_scenario_shows_every_behaviour_and_ends_on_the_landing() {
    let desk = Desk::new();
    desk.write("demo.yaml", include_str!("../config/demo.yaml"));
    let printed = desk.limber("replay demo.yaml", 0);
    for words in ["aim        ends 0.0", "re-center  1 time", "hits       2", "0.56 m up"] {
        assert!(printed.contains(words), "{words}\n{printed}");
    }
    for trouble in ["stopped", "limiter", "dropped", "short of its goal"] {
        assert!(!printed.contains(trouble), "{printed}");
    }
}

#[test]
fn an_interrupted_demo_still_writes_its_bag_and_its_page() {
    use std::io::{BufRead, BufReader};
    let desk = Desk::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_limber"));
    command.arg("demo").current_dir(&desk.0).stdout(std::process::Stdio::piped());
    let mut demo = command.spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("Ctrl-C")));
    // SAFETY: `kill` touches no memory, and the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(demo.id() as i32, libc::SIGINT) }, 0);
    let page = lines.last().unwrap();
    assert!(demo.wait().unwrap().success());
    assert!(std::fs::read_to_string(page).unwrap().contains("<html"));
    assert!(desk.read_bag("limber-demo.mcap").contains_key("/joint_commands"));
}

#[cfg(not(feature = "ros"))]
#[test]
fn the_node_says_how_to_build_it() {
    assert!(Desk::new().limber("node --ros-args -p rate:=500", 2).contains("colcon build"));
}

#[test]
fn the_library_replays_as_the_command_does() {
    let desk = Desk::new();
    desk.limber("replay show.yaml --duration 1 --out golden.mcap", 0);
    let replay = limber::Replay::new(desk.path("show.yaml")).duration(1.0);
    let replay = replay.expect(desk.path("golden.mcap")).tolerance(0.0);
    let mut ticks = Vec::new();
    let report = replay.run_with(|tick| ticks.push((tick.seconds, tick.root_position[0]))).unwrap();
    assert!(report.matches() && report.warnings().is_empty(), "{report}");
    assert!(ticks.len() == 501 && ticks[500].0 == 1.0 && ticks[500].1 > ticks[0].1 + 0.05);
    assert!(!replay.clone().start([0.0; 3], 0.1).run().unwrap().matches());
    assert!(replay.rate(0.0).run().unwrap_err().to_string().contains("from 1 to 10000"));
}
