//! The bytes that programs and devices write.

use super::{HUMANOID, PERIOD, assert_within_limits};
use crate::bag::Bag;
use crate::pipeline::{CloudMapper, Decoded, Options, Pipeline, Topic};
use crate::recording::{EVENTS, Playback};
use crate::wire::{self, Message, Text};
use limber_core::{Controller, Frame};
use limber_io::{cloud_file, mesh};
use limber_servo::Dialect;
use mcap::records::MessageHeader;
use std::io::{Cursor, Write};
use tempfile::NamedTempFile;

fn stored(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("the temporary folder is writable");
    file.write_all(bytes).expect("the temporary folder has room");
    file
}

pub fn bag(bytes: &[u8]) -> bool {
    let file = stored(bytes);
    let Ok(bag) = Bag::open(file.path()) else { return false };
    let mut messages = bag.read(|_| true);
    let count = std::iter::from_fn(|| messages.next().ok().flatten()).count();
    count > 0 && bag.warnings.is_empty() && messages.warnings.is_empty()
}

pub fn cloud_file(bytes: &[u8]) -> bool {
    cloud_file::parse(bytes).is_ok()
}

pub fn mesh(bytes: &[u8]) -> bool {
    let meshes = ["stl", "obj", "dae", "glb"].map(|kind| mesh::parse(bytes, kind, &|_| None));
    assert!(meshes.iter().flatten().all(|mesh| mesh::usable(mesh.vertices.clone()).is_some()));
    meshes.iter().any(Option::is_some)
}

/// Each message is a byte for its topic, two for its length, and its CDR.
pub fn messages(mut bytes: &[u8]) -> bool {
    let pipeline = Pipeline::new(HUMANOID.clone(), &Frame::new(&HUMANOID), Options::default());
    let (mut mapper, mut now, mut is_sound) = (CloudMapper::new(pipeline.clone()), 0, true);
    while let [topic, low, high, rest @ ..] = bytes {
        let cdr;
        (cdr, bytes) = rest.split_at(rest.len().min(u16::from_le_bytes([*low, *high]).into()));
        let (topic, types) = (usize::from(*topic), Topic::ALL.len());
        let (topic, variant) = (Topic::ALL[topic % types], topic / types);
        let mut inputs = Vec::new();
        match topic.decode(topic.types()[variant % topic.types().len()], cdr) {
            Ok(Decoded::Cloud(cloud)) => drop(mapper.map(now, &cloud)),
            Ok(Decoded::Message(message)) => inputs = pipeline.accept(now, &message),
            Ok(Decoded::Heard(heard)) => pipeline.hear(now, "/humans/voices/a/is_speaking", heard),
            Err(_) => is_sound = false,
        }
        inputs.extend(pipeline.due(now));
        assert!(inputs.iter().all(|input| input.is_valid()), "{inputs:?}");
        now += PERIOD;
    }
    is_sound && pipeline.drop_counters().dropped().next().is_none()
}

/// Each line is one event.
pub fn recording(bytes: &[u8]) -> bool {
    let file = stored(&bag_of_events(bytes).expect("an MCAP file can be written to memory"));
    let play = || -> Result<(), Box<dyn std::error::Error>> {
        let mut playback = Playback::open(file.path(), &Bag::open(file.path())?, None)?;
        let rig = playback.robot.rig.clone();
        let mut controller = Controller::new(rig.clone(), playback.period, playback.start)?;
        while playback.step(&mut controller)?.is_some() {
            assert_within_limits(&rig, &controller.frame().positions);
        }
        Ok(())
    };
    play().is_ok()
}

fn bag_of_events(lines: &[u8]) -> mcap::McapResult<Vec<u8>> {
    let (mut file, mut cdr) = (Cursor::new(Vec::new()), Vec::new());
    let mut writer = mcap::WriteOptions::new().compression(None).create(&mut file)?;
    let schema = writer.add_schema(Text::TYPE, "ros2msg", b"")?;
    let channel_id = writer.add_channel(schema, EVENTS, "cdr", &Default::default())?;
    for line in String::from_utf8_lossy(lines).lines() {
        wire::encode(&Text { data: line.into() }, &mut cdr);
        let header = MessageHeader { channel_id, sequence: 0, log_time: 0, publish_time: 0 };
        writer.write_to_known_channel(&header, &cdr)?;
    }
    writer.finish()?;
    drop(writer);
    Ok(file.into_inner())
}

/// As a serial port gives them, a few at a time.
pub fn servo_answers(bytes: &[u8]) -> bool {
    let is_heard = |dialect: Dialect| {
        let (mut waiting, mut answers, mut stray) = (Vec::new(), 0, 0);
        for piece in bytes.chunks(7) {
            waiting.extend(piece);
            let taken = dialect.take_answers(&mut waiting);
            (answers, stray) = (answers + taken.0.len(), stray + taken.1);
            assert!(waiting.len() < 100, "{} bytes wait for the rest of an answer", waiting.len());
        }
        answers > 0 && stray == 0
    };
    is_heard(Dialect::Dynamixel) | is_heard(Dialect::Feetech)
}
