"""Every way of storing a bag gives the same run, and the input is never touched."""

import os
import shutil
import sqlite3
import subprocess
import zlib

import numpy as np
import pytest
import yaml

from oracle import storage
from oracle.cli import binary, inspect, limber, peak_memory
from oracle.files import shared
from oracle.inputs import Inputs, typestore

REAL_BAGS = {
    "v1_sqlite_cdr_test": {"/test_topic": 3, "/array_topic": 4},
    "v4_sqlite_talker": {"/topic": 10, "/rosout": 10},
    "v4_sqlite_empty": {},
    "v5_sqlite_split": {"/topic": 52},
    "v4_sqlite_file_zstd": {"/topic": 383, "/rosout": 392},
    "v4_sqlite_message_zstd": {"/topic": 369, "/rosout": 758},
    "v6_mcap_seek": {"/topic1": 5},
    "v7_mcap_cdr_test": {"/test_topic": 3, "/array_topic": 4},
    "v9_mcap_file_zstd": {"/rosout": 6},
}
for kind in ("sqlite", "mcap"):
    REAL_BAGS[f"v8_{kind}_services"] = {
        "/test_topic1": 1,
        "/test_topic2": 1,
        "/test_service1/_service_event": 4,
        "/test_service2/_service_event": 4,
    }


def counts(bag):
    found = inspect(bag)
    assert not found["warnings"]
    return {topic["name"]: topic["count"] for topic in found["topics"] if topic["count"]}


@pytest.mark.parametrize("name", REAL_BAGS)
def test_a_real_bag_gives_its_message_counts(name):
    assert counts(shared(f"bags/{name}")) == REAL_BAGS[name]


def test_a_real_split_bag_with_no_leading_slashes_gives_its_message_count():
    found = counts(shared("bags/mcap_split_wbag"))
    assert (list(found), sum(found.values())) == ([f"/{3 * c}" for c in "ABCDEFGH"], 6074)


def test_a_real_lidar_message_gives_the_same_points_as_rosbags():
    file = shared("bags/messages/lidar_pointcloud2.cdr")
    cloud = typestore().deserialize_cdr(file.read_bytes(), "sensor_msgs/msg/PointCloud2")
    rows = cloud.data.reshape(-1, cloud.point_step)
    offsets = {field.name: field.offset for field in cloud.fields}
    points = np.hstack([rows[:, offsets[a] : offsets[a] + 4].copy().view("<f4") for a in "xyz"])
    valid = points[points.any(axis=1)].astype("<f8")
    found = inspect(file)
    assert (found["points"], found["valid"]) == (64_000, 64_000 - 4578)
    assert found["crc32"] == zlib.crc32(valid.tobytes())


def inputs(seconds=1.0, first=0.0):
    bag = Inputs()
    for time in np.arange(first, first + seconds, 0.01):
        bag.look(time, (2, np.sin(3 * time), 1.4))
    bag.impact(first + 0.3, (0, 1, 1), 20)
    return bag


@pytest.fixture(scope="module")
def golden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    out = folder / "golden.mcap"
    assert limber("replay", inputs().write(folder / "in"), "--to=1", "--out", out).returncode == 0
    return out


def assert_same_run(bag, golden):
    done = limber("replay", bag, "--to=1", "--expect", golden, "--tolerance=0")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "100 look_target, 1 impact" in done.stdout


@pytest.mark.parametrize("form", storage.FORMS)
def test_each_storage_gives_the_same_run_as_a_folder_and_as_one_file(form, golden, tmp_path):
    file = storage.FORMS[form](inputs(), tmp_path / "in")
    folder = file.parent.rename(tmp_path / "odd ?#% name")
    assert_same_run(folder, golden)
    assert_same_run((folder / file.name).rename(tmp_path / "no_ending"), golden)


def test_split_files_of_mixed_kinds_are_merged_with_stale_paths_or_no_metadata(golden, tmp_path):
    records, folder, names = inputs().in_order(), tmp_path / "bag", []
    folder.mkdir()
    for index, form in enumerate(["sqlite", "mcap_packed_file", "sqlite_packed_file"]):
        part = Inputs()
        part.records = records[index::3]
        file = storage.FORMS[form](part, tmp_path / f"part_{index}")
        names.append(file.rename(folder / file.name).name)
    assert_same_run(folder, golden)
    listed = {"version": 3, "relative_file_paths": [f"old_name/{name}" for name in names]}
    (folder / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": listed}))
    assert_same_run(folder, golden)
    (folder / names[1]).unlink()
    assert "is in metadata.yaml, but missing" in limber("replay", folder, "--to=0").stderr


def left_by_a_recorder(folder, is_killed):
    """A database in WAL mode. If its recorder was killed, most messages are only in the log."""
    file = storage.FORMS["sqlite"](inputs(), folder / "live")
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("CREATE TEMP TABLE later AS SELECT * FROM messages WHERE id > 10")
    database.execute("DELETE FROM messages WHERE id > 10")
    database.execute("PRAGMA main.journal_mode = WAL")
    database.execute("INSERT INTO messages SELECT * FROM later")
    if not is_killed:
        database.close()
    bag = shutil.copytree(file.parent, folder / "bag")
    database.close()
    assert any(bag.glob("*-wal")) == is_killed
    return bag


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_database_in_wal_mode_is_read_whole_and_left_as_it_was(is_killed, golden, tmp_path):
    bag = left_by_a_recorder(tmp_path, is_killed)

    def state():
        return bag.stat().st_mtime_ns, {
            f: (f.stat().st_mtime_ns, f.read_bytes()) for f in bag.iterdir()
        }

    before = state()
    for path in [*bag.iterdir(), bag]:
        path.chmod(0o555)
    assert_same_run(bag, golden)
    assert state() == before
    bag.chmod(0o755)


def test_a_packed_file_leaves_nothing_behind_and_says_when_it_has_no_room(tmp_path):
    file, scratch = storage.FORMS["sqlite_packed_file"](inputs(), tmp_path / "in"), tmp_path / "tmp"

    def run():
        command, environment = [binary(), "inspect", file], os.environ | {"TMPDIR": str(scratch)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert "Set TMPDIR" in run().stderr
    scratch.mkdir()
    assert run().returncode == 0
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("form", ["mcap_plain", "sqlite"])
def test_a_bag_ten_times_longer_takes_no_more_memory(form, tmp_path):
    """The same 120 kB cloud at 2 Hz: 5 MB of bag, and 48 MB."""
    floor = np.mgrid[-1:1:0.02, -1:1:0.02, 0:1].reshape(3, -1).T

    def peak(seconds):
        bag = Inputs()
        for time in np.arange(0, seconds, 0.5):
            bag.cloud(time, floor)
            bag.look(time, (2, np.sin(time), 1))
        file = storage.FORMS[form](bag, tmp_path / str(seconds))
        memory, printed = peak_memory("replay", file, "--rate=50", "--out", tmp_path / "out.mcap")
        assert f"{2 * seconds} terrain" in printed
        return memory

    assert peak(200) - peak(20) < 3e6
