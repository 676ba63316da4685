"""Past a stated limit an input is refused with that limit, in bounded memory and processor time."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest
import zstandard
from mcap.writer import CompressionType, Writer

from oracle.cli import TIMEOUT, binary
from oracle.files import ROOT
from oracle.inputs import Inputs, header, message, serialize

MIB = 1 << 20
# Address space in MiB, and processor seconds. Without the limits, each input needs far more of one.
MEMORY, PROCESSOR = 1400, 40
HEAD = ["--robot", ROOT / "config/head.yaml", "--rate=10"]
POSE = "geometry_msgs/msg/PoseStamped"


def capped(*arguments, **options):
    caps = f'ulimit -v {MEMORY << 10} && ulimit -t {PROCESSOR} && exec "$@"'
    command = ["sh", "-c", caps, "sh", binary(), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode in (0, 2), done.stderr[-2000:]
    assert len(done.stdout + done.stderr) < 20_000
    return done.returncode, done.stdout + done.stderr


def robot(inside):
    return f'<robot name="r"><link name="a"/>{inside}</robot>'


def laughs():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["l0: &l0 ha", *levels])


ENTITY = f'<!DOCTYPE robot [<!ENTITY e "{"x" * MIB}">]>'
ROBOTS = {
    "size": (lambda: robot(" " * 65 * MIB), "64 MiB"),
    "nesting": (lambda: robot("<a>" * MIB), "100 nested"),
    "hidden nesting": (lambda: robot('<a b="/>">' * MIB), "100 nested"),
    "entities": (lambda: ENTITY + robot("<a>&e;</a>" * 9999), "entities"),
    "tags": (lambda: robot("<a/>" * 15 * MIB), "1000000 tags"),
    "attributes": (
        lambda: robot(f"<a {' '.join(f'a{n}={chr(34) * 2}' for n in range(MIB))}/>"),
        "256",
    ),
    "links": (lambda: robot("".join(f'<link name="{n}"/>' for n in range(2000))), "1 to 2000"),
    "joints": (lambda: robot('<joint name="j"/>' * 2001), "0 to 2000"),
    "name": (lambda: robot(f'<link name="{"n" * MIB}"/>'), "256 bytes"),
}
DOCUMENTS = {
    "aliases": (laughs, "limit"),
    "aliased text": (lambda: f"a: &a {'x' * MIB}\nb: [{'*a, ' * 9999}]", "64 MiB"),
    "many aliases": (lambda: f"a: &a 1\nb: [{'*a, ' * 100_001}]", "100000 anchors or aliases"),
    "values": (lambda: f"events: [{'1,' * 3_000_000}]", "2000000 values"),
    "flow nesting": (lambda: "events: " + "[" * MIB, "64 levels"),
    "block nesting": (lambda: "events:\n" + "- " * MIB, "64 levels"),
    "shapes": (
        lambda: f"terrain: [{'{floor: {length: 0.1, width: 0.1}},' * 1001}]",
        "1000 entries",
    ),
    "generated points": (lambda: "terrain: [{floor: {length: 999, width: 999}}]", "limit is"),
    "endless points": (
        lambda: "terrain: [{floor: {length: 1, width: 1e9}, spacing: 1e-300}]",
        "limit is",
    ),
}


@pytest.mark.parametrize("case", ROBOTS)
def test_a_urdf(case, tmp_path):
    make, words = ROBOTS[case]
    (tmp_path / "robot.urdf").write_text(make())
    status, printed = capped("inspect", tmp_path / "robot.urdf")
    assert status == 2 and words in printed and "robot.urdf" in printed, printed


@pytest.mark.parametrize("case", DOCUMENTS)
def test_a_yaml_file(case, tmp_path):
    make, words = DOCUMENTS[case]
    (tmp_path / "show.yaml").write_text(make())
    status, printed = capped("replay", tmp_path / "show.yaml")
    assert status == 2 and words in printed and "show.yaml" in printed, printed


def test_a_urdf_with_many_broken_shapes_and_one_mesh_over_and_over(tmp_path):
    corners = np.random.default_rng(0).random((20_000, 3)) * 0.1
    (tmp_path / "m.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners))
    shapes = '<visual><geometry><box size="?"/></geometry></visual>' * 100_000
    shapes += '<collision><geometry><mesh filename="m.obj"/></geometry></collision>' * 10_000
    foot, urdf = '<link name="left_foot">', (ROOT / "config/humanoid.urdf").read_text()
    assert foot in urdf
    (tmp_path / "robot.urdf").write_text(urdf.replace(foot, foot + shapes))
    assert capped("inspect", tmp_path / "robot.urdf")[0] == 0


def test_a_scenario_that_loads_one_file_over_and_over(tmp_path):
    frames = [{str(servo): 300 for servo in range(100)}, *[{}] * 10_000]
    (tmp_path / "take.json").write_text(json.dumps({"fps": 30, "positions": frames}))
    servos = ", ".join(f"{servo}: {{joint: j{servo}}}" for servo in range(100))
    clip = f"clips: {{c: {{blender: take.json, servos: {{{servos}}}}}}}"
    (tmp_path / "clip.yaml").write_text(clip)
    (tmp_path / "show.yaml").write_text(f"events: [{'{at: 0, load: clip.yaml},' * 1000}]")
    status, printed = capped("replay", tmp_path / "show.yaml")
    assert status == 2 and "past the limit of 25000000 values" in printed, printed


def test_a_xacro_file_that_expands_without_end(tmp_path):
    (tmp_path / "xacro").write_text("#!/bin/sh\nexec yes\n")
    (tmp_path / "xacro").chmod(0o755)
    (tmp_path / "r.xacro").write_text(robot('<link name="${b}"/>'))
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    status, printed = capped("inspect", tmp_path / "r.xacro", env=environment)
    assert status == 2 and "once expanded: it is over the limit of 64 MiB" in printed


def test_what_people_really_write_is_well_inside_the_limits(tmp_path):
    """A robot with 2,000 links, and a clip of 10 minutes at 50 Hz with one anchor throughout."""
    finger = """<link name="{0}"/><joint name="{0}" type="revolute"><parent link="head"/>
        <child link="{0}"/><limit lower="-1" upper="1" velocity="1"/></joint>"""
    urdf = (ROOT / "config/humanoid.urdf").read_text()
    extra = "".join(finger.format(f"f{n}") for n in range(2000 - urdf.count("<link ")))
    (tmp_path / "big.urdf").write_text(urdf.replace("</robot>", extra + "</robot>"))
    (tmp_path / "look.yaml").write_text("events: [{at: 0, look: [1, 1, 1]}]")
    assert capped("replay", tmp_path / "look.yaml", "--robot", tmp_path / "big.urdf")[0] == 0
    keys = "".join(f"{{time: {n / 50}, values: *v}}," for n in range(1, 30_000))
    clip = f"{{joints: [pan, tilt], keys: [{{time: 0, values: &v [0.1, 0.2]}}, {keys}]}}"
    (tmp_path / "clip.yaml").write_text(f"events: [{{at: 0, clips: {{c: {clip}}}, play: c}}]")
    assert capped("replay", tmp_path / "clip.yaml", *HEAD, "--duration=1")[0] == 0


def zeros(size):
    """A zstd frame that unpacks to that many MiB, and does not say so beforehand."""
    packer = zstandard.ZstdCompressor(level=1).compressobj()
    return b"".join([*(packer.compress(bytes(MIB)) for _ in range(size)), packer.flush()])


def bag_of(file, payloads, **options):
    """A look target, and then these at the same time."""
    look = Inputs()
    look.look(0, (1, 0, 0))
    with file.open("wb") as stream:
        writer = Writer(stream, **options)
        writer.start("ros2")
        channel = writer.register_channel(
            "/look_target", "cdr", writer.register_schema(POSE, "", b"")
        )
        for payload in [serialize(look.records[0][2]), *payloads]:
            writer.add_message(channel, 1, payload, 1)
        writer.finish()
    return file


def test_a_bag_that_is_packed_as_a_whole(tmp_path):
    (tmp_path / "bag.mcap.zstd").write_bytes(zeros(300) * 3)
    status, printed = capped("inspect", tmp_path / "bag.mcap.zstd")
    assert status == 2 and "1000 times its size" in printed and "zstd -d" in printed


def test_messages_that_are_packed_one_by_one(tmp_path):
    bag = bag_of(tmp_path / "bag.mcap", [zeros(300)] * 8)
    status, printed = capped("replay", bag, *HEAD)
    assert status == 0 and "past the limit of 256 MiB" in printed and "1 look_target" in printed


def test_a_chunk_that_unpacks_past_the_limit(tmp_path):
    bag = bag_of(tmp_path / "bag.mcap", [bytes(257 * MIB)], chunk_size=1, enable_crcs=False)
    status, printed = capped("replay", bag, *HEAD)
    assert status == 0 and "past the limit of 256 MiB" in printed and "1 look_target" in printed


def test_chunks_that_all_overlap(tmp_path):
    options = {"compression": CompressionType.LZ4, "enable_crcs": False}
    status, printed = capped(
        "replay", bag_of(tmp_path / "b.mcap", [bytes(50 * MIB)] * 32, **options)
    )
    assert status == 2 and "overlap in time past the limit of 512 MiB" in printed


def test_a_cloud_file(tmp_path):
    lzf = struct.pack("<II", 4, 2**32 - 4) + b"\0\0\xe0\xff"
    for count, words in [(10**9, "50 million"), (10**7, "damaged")]:
        start = b"FIELDS x y z\nPOINTS %d\nDATA binary_compressed\n" % count
        (tmp_path / "c.pcd").write_bytes(start + lzf)
        status, printed = capped("inspect", tmp_path / "c.pcd")
        assert status == 2 and words in printed


def test_a_cloud_message(tmp_path):
    bag, count = Inputs(), 50_000_001
    bag.cloud(0, np.zeros((0, 3)))
    cloud = bag.records[0][2]
    cloud.width, cloud.point_step, cloud.data = count, 4, np.zeros(4 * count, np.uint8)
    for field in cloud.fields:
        field.offset = 0
    (tmp_path / "cloud.cdr").write_bytes(serialize(cloud))
    status, printed = capped("inspect", tmp_path / "cloud.cdr")
    assert status == 2 and "past the limit of 50000000" in printed


@pytest.mark.parametrize(
    ("names", "at_once", "words"),
    [
        ([f"f{n}" for n in range(5000)], 1000, "past the limit of 4096 frames"),
        ([f"f{n}" for n in range(5000)], 5000, "past the limit of 4096 transforms"),
        (["f" * MIB], 1, "past the limit of 512 bytes"),
    ],
    ids=["frames", "transforms", "name"],
)
def test_tf(names, at_once, words, tmp_path):
    bag = Inputs()
    bag.tf(0, "odom", "camera", np.eye(4))
    pose = bag.records[0][2].transforms[0].transform
    edges = [message("geometry_msgs/TransformStamped", header(0, "odom"), n, pose) for n in names]
    for first in range(0, len(edges), at_once):
        bag.add(0, "/tf", message("tf2_msgs/TFMessage", edges[first : first + at_once]))
    bag.look(0.1, (1, 0, 0), "camera")
    status, printed = capped("replay", bag.write(tmp_path / "bag"), *HEAD)
    assert status == 0 and words in printed and "on look_target" not in printed, printed


def test_players(tmp_path):
    plays = "{at: 0, play: {sequence: nod, loops: forever}}," * 129
    (tmp_path / "show.yaml").write_text(f"events: [{plays}]")
    assert "128 players" in capped("replay", tmp_path / "show.yaml", "--duration=0.1")[1]


def test_a_urdf_whose_many_parts_are_all_in_reach_of_each_other(tmp_path):
    turns = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    shape = '<origin xyz="0.1 0 0"/><geometry><box size="0.2 0.2 0.001"/></geometry>'
    limit = '<axis xyz="1 0 0"/><limit lower="-1" upper="1" velocity="1"/>'
    fins = [
        f'<link name="l{at}"><collision>{shape}</collision></link>'
        f'<joint name="j{at}" type="revolute"><parent link="hub"/><child link="l{at}"/>'
        f'<origin xyz="0 0 {at * 0.002}" rpy="0 0 {turn}"/>{limit}</joint>'
        for at, turn in enumerate(turns)
    ]
    (tmp_path / "r.urdf").write_text(f'<robot name="r"><link name="hub"/>{"".join(fins)}</robot>')
    status, printed = capped("inspect", tmp_path / "r.urdf")
    assert status == 0 and "avoided for 96 moving parts at most" in printed, printed[-999:]
