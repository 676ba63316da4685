use super::*;
use crate::output::{Kind, Leave, Output};
use crate::test_data;
use crate::wire::{self, Text};
use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};
use rand::{RngExt, SeedableRng};
use std::io::Cursor;
use std::path::Path;

/// One message for each time, on `chatter`, whose bytes are its time over and over.
fn mcap_bytes(options: WriteOptions, times: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let options = options.chunk_size(Some(400)).compression_threads(0);
    let mut writer = options.create(Cursor::new(Vec::new())).unwrap();
    let schema = writer.add_schema("std_msgs/String", "ros2msg", b"string data").unwrap();
    let channel_id = writer.add_channel(schema, "chatter", "cdr", &Default::default()).unwrap();
    for log_time in times {
        let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time: 0 };
        writer.write_to_known_channel(&header, &[log_time as u8; 20]).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

fn every_layout() -> [WriteOptions; 6] {
    let plain = || WriteOptions::new().compression(None);
    [
        WriteOptions::new(),
        WriteOptions::new().compression(Some(Compression::Lz4)),
        WriteOptions::new().emit_summary_records(false),
        plain(),
        plain().calculate_chunk_crcs(false),
        plain().use_chunks(false),
    ]
}

/// The messages, and every warning.
fn read(path: &Path) -> Result<(Vec<BagMessage>, Vec<String>), BagError> {
    let bag = Bag::open(path)?;
    let mut stream = bag.read(|_| true);
    let messages = std::iter::from_fn(|| stream.next().transpose()).collect::<Result<_, _>>()?;
    Ok((messages, [bag.warnings, stream.warnings].concat()))
}

fn read_bytes(bytes: &[u8]) -> Result<(Vec<BagMessage>, Vec<String>), BagError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path())
}

fn times(messages: &[BagMessage]) -> Vec<i64> {
    messages.iter().map(|message| message.log_time).collect()
}

#[test]
fn messages_written_out_of_order_are_read_by_log_time_in_every_layout() {
    for options in every_layout() {
        let (messages, warnings) =
            read_bytes(&mcap_bytes(options, (0..100).map(|n| n * 37 % 100))).unwrap();
        assert_eq!((times(&messages), warnings), (Vec::from_iter(0..100), vec![]));
        let BagTopic { name, type_name, count, .. } = &*messages[0].topic;
        assert_eq!((&**name, &**type_name, *count), ("/chatter", "std_msgs/msg/String", 100));
    }
}

#[test]
fn a_file_cut_anywhere_gives_its_first_messages_and_a_warning() {
    for options in every_layout() {
        let bytes = mcap_bytes(options, 0..60);
        let mut most = 0;
        for length in (0..bytes.len() - 40).step_by(17) {
            let Ok((messages, warnings)) = read_bytes(&bytes[..length]) else {
                assert_eq!(most, 0, "refused at {length} bytes, where fewer gave messages");
                continue;
            };
            assert_eq!(times(&messages), Vec::from_iter(0..messages.len() as i64));
            assert!(messages.len() >= most && warnings[0].contains("cut short"), "{length}");
            most = messages.len();
        }
        assert_eq!(most, 60);
    }
}

#[test]
fn the_whole_messages_of_a_chunk_that_is_cut_are_kept() {
    let bytes = mcap_bytes(WriteOptions::new().compression(None), 1..4);
    let third = bytes.windows(20).position(|window| window == [3; 20]).unwrap();
    assert_eq!(times(&read_bytes(&bytes[..third + 5]).unwrap().0), [1, 2]);
}

#[test]
fn a_damaged_chunk_is_reported_and_the_rest_are_read() {
    let mut bytes = mcap_bytes(WriteOptions::new().compression(None), 0..60);
    let victim = bytes.windows(20).position(|window| window == [30; 20]).unwrap();
    bytes[victim + 3] ^= 1;
    let (messages, warnings) = read_bytes(&bytes).unwrap();
    let times = times(&messages);
    assert!(!times.contains(&30) && times.contains(&59) && times.len() > 45, "{times:?}");
    assert!(warnings[0].contains("damaged"));
}

#[test]
fn flipped_bytes_never_panic_or_invent_messages() {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    for options in every_layout() {
        let whole = mcap_bytes(options, 0..40);
        for _ in 0..200 {
            let mut bytes = whole.clone();
            bytes[random.random_range(0..whole.len())] ^= 1 << random.random_range(0..8);
            assert!(read_bytes(&bytes).map_or(0, |(messages, _)| messages.len()) <= 40);
        }
    }
}

#[test]
fn a_folder_with_no_metadata_merges_its_files() {
    let folder = tempfile::tempdir().unwrap();
    for (name, times) in [("a_10.mcap", [1, 4]), ("a_9.mcap", [2, 3])] {
        std::fs::write(folder.path().join(name), mcap_bytes(WriteOptions::new(), times)).unwrap();
    }
    assert_eq!(times(&read(folder.path()).unwrap().0), [1, 2, 3, 4]);
}

#[test]
fn real_bags_give_their_recorded_counts() {
    let bags = [
        ("mcap_split_wbag", 6074),
        ("v6_mcap_seek", 5),
        ("v7_mcap_cdr_test/metadata.yaml", 7),
        ("v8_mcap_services", 10),
        ("v9_mcap_file_zstd", 6),
        ("v1_sqlite_cdr_test", 7),
        ("v4_sqlite_empty", 0),
        ("v4_sqlite_talker/talker.db3", 20),
        ("v4_sqlite_file_zstd", 383 + 392),
        ("v4_sqlite_message_zstd", 369 + 758),
        ("v5_sqlite_split", 52),
        ("v8_sqlite_services", 10),
    ];
    for (name, count) in bags {
        let Some(path) = test_data::path(&format!("bags/{name}")) else { return };
        let (messages, warnings) = read(&path).unwrap();
        assert_eq!((messages.len(), warnings), (count, vec![]), "{name}");
        assert!(times(&messages).is_sorted(), "{name}");
        for message in messages.iter().filter(|message| message.topic.name == "/topic") {
            assert!(
                wire::decode::<Text>(&message.data).unwrap().data.starts_with("Hello"),
                "{name}"
            );
        }
    }
}

#[test]
fn an_output_replaces_the_old_file_only_when_it_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mcap");
    std::fs::write(&path, "old").unwrap();
    let begun = || {
        let output = Output::claim(&path, Kind::Run, Leave { inputs: &[], force: true });
        let mut writer = BagWriter::create(output.unwrap()).unwrap();
        writer.write("words", Durability::Volatile, 7, &Text { data: "new".into() }).unwrap();
        writer
    };
    drop(begun());
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    begun().finish().unwrap();
    let (messages, _) = read(&path).unwrap();
    assert_eq!((times(&messages), &*messages[0].topic.name), (vec![7], "/words"));
    assert_eq!(wire::decode::<Text>(&messages[0].data).unwrap().data, "new");
}

#[test]
fn a_file_that_appears_during_a_run_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mcap");
    let writer = BagWriter::create(Output::claim(&path, Kind::Run, Leave::default()).unwrap());
    std::fs::write(&path, "theirs").unwrap();
    assert!(writer.unwrap().finish().unwrap_err().to_string().contains("--force"));
    assert_eq!(std::fs::read(&path).unwrap(), b"theirs");
}
