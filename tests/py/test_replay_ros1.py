"""ROS 1 bags give what `rosbags` reads in them. Their storages are among `storage.FORMS`."""

import struct

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from rosbags.rosbag1 import Reader

from oracle import storage
from oracle.cli import inspect, limber
from oracle.files import shared
from oracle.geometry import placement
from oracle.inputs import Inputs, typestore
from oracle.mcap_file import read_topics


def stored(path):
    """Each message's log time, topic, type and bytes."""
    if path.suffix == ".bag":
        with Reader(path) as bag:
            return [(time, it.topic, it.msgtype, raw) for it, time, raw in bag.messages()]
    with path.open("rb") as file:
        return [
            (it.log_time, channel.topic, schema.name.replace("/", "/msg/"), it.data)
            for schema, channel, it in make_reader(file).iter_messages()
        ]


def assert_same_output(bags, tmp_path, *options):
    outputs = []
    for index, bag in enumerate(bags):
        done = limber("replay", bag, "--rate=50", "--out", tmp_path / f"{index}.mcap", *options)
        assert done.returncode == 0, done.stderr
        topics = read_topics(tmp_path / f"{index}.mcap")
        outputs.append([topics[name].serialized for name in ("/terrain_map", "/joint_commands")])
    assert len(outputs[0][0][-1]) > 5000
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    "name,cloud",
    [
        ("rgbd_cloud.bag", "/camera/depth_registered/points"),
        ("ouster_os1_ros1_profile.mcap", "/os1_cloud_node/points"),
    ],
)
def test_a_real_bag_gives_the_same_map_as_when_rosbags_has_converted_it(name, cloud, tmp_path):
    bag, converted, store = shared(f"bags/ros1/{name}"), Inputs(), typestore()
    messages, found = stored(bag), inspect(bag)
    assert not found["warnings"]
    counts = {topic["name"]: topic["count"] for topic in found["topics"] if topic["count"]}
    assert counts == dict(
        zip(*np.unique([it[1] for it in messages], return_counts=True), strict=True)
    )
    for time, topic, kind, raw in messages:
        if topic in (cloud, "/tf_static"):
            content = store.deserialize_cdr(store.ros1_to_cdr(raw, kind), kind)
            converted.records.append((time, topic, content))
    other = storage.mcap(converted, tmp_path / "converted")
    options = [f"--remap={cloud}:=/terrain", "--cloud-frame=odom", "--duration=1"]
    assert_same_output([bag, other], tmp_path, *options)


def test_transforms_clouds_and_velocities_give_the_same_run_as_in_ros_2(tmp_path):
    inputs = Inputs()
    inputs.tf(0, "/odom", "/camera", placement((0.1, 0, 1.5), (0, 0, 0.3)), static=True)
    floor = np.mgrid[-2:2:0.02, -2:2:0.02, -1.5:-1].reshape(3, -1).T
    inputs.cloud(1.1, floor, "/camera")
    inputs.look(1.2, (2, 1, 0), "camera")
    inputs.drive(1.2, 3, 0.3)
    bags = storage.ros1(inputs, tmp_path / "one", "LZ4"), storage.mcap(inputs, tmp_path / "two")
    assert_same_output(bags, tmp_path, "--from=1")


def looks(tmp_path):
    inputs = Inputs()
    for index in range(200):
        inputs.look(index * 1e-3, (2, 0, 1))
    return storage.ros1(inputs, tmp_path / "bag")


def test_a_folder_is_read_with_its_unfinished_file_and_without_its_backups(tmp_path):
    data, folder = looks(tmp_path).read_bytes(), tmp_path / "split"
    folder.mkdir()
    for name in ("run_0.bag", "run_0.orig.bag", "run_1.orig.bag", "run_2.bag.active"):
        (folder / name).write_bytes(data)
    assert inspect(folder)["topics"][0]["count"] == 600


def test_a_bag_whose_recorder_was_killed_is_read_into_its_unfinished_chunk(tmp_path):
    bag = looks(tmp_path)
    data = bytearray(bag.read_bytes())
    at = data.index(b"index_pos=") + 10
    data[at : at + 8] = bytes(8)
    # The size is the last field of a chunk's header, and the length of its data comes next.
    at = data.rindex(b"size=") + 5
    (length,) = struct.unpack_from("<I", data, at)
    data[at : at + 8] = bytes(8)
    bag.write_bytes(data[: at + 8 + length - 1])
    found = inspect(bag)
    assert found["topics"][0]["count"] == 199 and "cut short" in found["warnings"][0]


@pytest.mark.parametrize(
    "old,new,cause",
    [
        (b"V2.0", b"V1.2", "rosbag fix"),
        (b"conn_count=", b"encryptor=a", "rosbag decrypt"),
        (b"compression=none", b"compression=gzip", 'compression is "gzip"'),
        (b"float64 w", b"float32 w", "/look_target that does not fit its definition"),
    ],
)
def test_what_cannot_be_read_is_named(old, new, cause, tmp_path):
    bag = looks(tmp_path)
    bag.write_bytes(bag.read_bytes().replace(old, new))
    assert cause in limber("replay", bag).stderr


@pytest.mark.parametrize(
    "definition",
    [
        "PoseStamped itself",
        "Nothing[4000000000] many\n===\nMSG: geometry_msgs/Nothing\n",
        "T0 a" + "".join(f"\nMSG: geometry_msgs/T{n}\nT{n + 1} a\nT{n + 1} b" for n in range(9999)),
        "float64[4000000000] many",
        "string[] many",
    ],
    ids=["circular", "empty", "deep", "long", "claims"],
)
def test_a_definition_with_no_end_costs_nothing(definition, tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        schema = writer.register_schema("geometry_msgs/PoseStamped", "ros1msg", definition.encode())
        channel = writer.register_channel("/look_target", "ros1", schema)
        writer.add_message(channel, 1, b"\xff\xff\xff\xff" + bytes(80), 1)
        writer.finish()
    done = limber("replay", tmp_path / "a.mcap")
    assert done.returncode in (0, 2) and "1 look_target" not in done.stdout
    assert "definition" in done.stderr or "none of its topics" in done.stderr
