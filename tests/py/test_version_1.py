"""What users stored with the first release opens whole. See tests/v1/README.md."""

import filecmp
import json
import shutil

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from oracle.cli import inspect, limber, replay
from oracle.files import ROOT
from oracle.recording import read
from oracle.shows import cues, perform

V1 = ROOT / "tests/v1"


def test_a_recording_replays_every_tick_and_input(tmp_path):
    then, now = read(V1 / "recording.mcap"), replay(V1 / "recording.mcap", out=tmp_path / "o.mcap")
    assert now.names == then.names and (now.time == then.time).all()
    assert [name for _, name in cues(tmp_path / "o.mcap")] == ["hello"]
    last, recorded = now.status[-1], then.status[-1]
    assert (
        (last.hits, last.terrain_revision) == (recorded.hits, recorded.terrain_revision) != (0, 0)
    )
    # A later limber may place its feet differently, but does what it was told.
    assert np.abs(now.root[-1] - then.root[-1]).max() < 0.05 and now.root[-1, 0, 3] > 0.5
    assert last.look.active and last.look.error < 0.01


def test_a_recording_of_a_robot_that_balanced_replays_every_tick(tmp_path):
    """It is the stored one, with what the first release added on each tick for such a robot."""
    sway = {"sway": {"offset": [0.001, -0.002], "velocity": [0.0, 0.01], "tilt": 0.003}}
    swaying, rig, ticks = tmp_path / "swaying.mcap", tmp_path / "rig.yaml", 0
    with (V1 / "recording.mcap").open("rb") as stored, swaying.open("wb") as file:
        reader, writer = make_reader(stored), Writer(file)
        writer.start("ros2")
        summary, ids = reader.get_summary(), {}
        for id, channel in summary.channels.items():
            schema = summary.schemas[channel.schema_id]
            kind = writer.register_schema(schema.name, schema.encoding, schema.data)
            ids[id] = writer.register_channel(channel.topic, "cdr", kind, channel.metadata)
        for _, channel, message in reader.iter_messages(log_time_order=False):
            data = message.data
            if channel.topic == "/recording/events" and "tick" in (event := json.loads(data[8:-1])):
                event["tick"].setdefault("inputs", []).append(sway)
                text, ticks = json.dumps(event).encode() + b"\0", ticks + 1
                data = data[:4] + len(text).to_bytes(4, "little") + text
            writer.add_message(ids[channel.id], message.log_time, data, message.publish_time)
        writer.finish()

    rig.write_text("{urdf: builtin, gait: {balance: true}}")
    now = replay(swaying, out=tmp_path / "o.mcap", robot=rig)
    assert len(now.time) == ticks == len(read(V1 / "recording.mcap").time)
    assert now.status[-1].steps and "imu silent" not in {it.stop_reason for it in now.status}


def test_a_recording_is_never_replaced(tmp_path):
    kept = shutil.copy(V1 / "recording.mcap", tmp_path)
    done = limber("replay", V1 / "scenario.yaml", "--out", kept, "--force")
    assert done.returncode == 2 and "never replaced" in done.stderr
    assert filecmp.cmp(kept, V1 / "recording.mcap", shallow=False)


@pytest.mark.parametrize("golden", ["golden.mcap", "run.mcap"])
def test_a_golden_still_matches_where_the_motion_is_the_same(golden):
    done = limber("replay", V1 / "scenario.yaml", "--expect", V1 / golden, "--tolerance=1e-4")
    assert done.returncode == 0 and "Matches" in done.stdout, done


def test_where_the_motion_differs_it_says_that_the_controller_changed(tmp_path):
    done = limber("replay", V1 / "recording.mcap")
    assert done.returncode == 0 and "The controller changed: revision 1" in done.stdout, done
    compare = ["replay", V1 / "walk.yaml", "--expect", shutil.copy(V1 / "walk.mcap", tmp_path)]
    done = limber(*compare)
    assert done.returncode == 1 and "The controller changed: revision 1" in done.stdout, done

    assert limber(*compare, "--renew").returncode == limber(*compare).returncode == 0
    done = limber(*compare, "--start=1,0,0,0")
    assert done.returncode == 1 and "controller" not in done.stdout


def test_a_walkers_golden_is_compared_with_the_root_too(tmp_path):
    compare = ["replay", V1 / "walk.yaml", "--expect", V1 / "walk.mcap", "--tolerance=9"]
    assert limber(*compare, "--tolerance=root=0.1").returncode == 0
    moved = limber(*compare, "--tolerance=root=0.1", "--start=1,0,0,0")
    assert moved.returncode == 1 and "root" in moved.stdout


@pytest.mark.parametrize("bag", ["recording.mcap", "run.mcap"])
def test_a_written_bag_can_be_watched(bag, tmp_path):
    done = limber("view", V1 / bag, "--out", tmp_path / "page.html")
    assert done.returncode == 0 and (tmp_path / "page.html").exists(), done


@pytest.mark.parametrize(
    ("rig", "source"),
    [("head", V1 / "robot.urdf"), ("humanoid", "builtin"), ("lids", ROOT / "config/head.yaml")],
)
def test_a_written_rig_is_still_the_robot_that_it_was_written_from(rig, source):
    written, found = (
        json.loads(json.dumps(inspect(file)), parse_float=lambda text: round(float(text), 9))
        for file in (V1 / f"written_{rig}.yaml", source)
    )
    for part in ("joints", "legs", "arms", "spine", "neck", "eyes", "lids"):
        assert written[part] == found[part], part


def test_a_calibration_keeps_its_range_and_speed():
    (joint,) = inspect(V1 / "calibrated.yaml")["joints"]
    assert (joint["lower"], joint["upper"], joint["velocity"]) == (-0.48, 0.98, 2)


def test_a_file_of_clips_and_sequences_plays_to_its_last_cue(tmp_path):
    run = perform(
        [{"at": 0, "load": str(V1 / "sequences.yaml"), "play": "show"}], tmp_path, rate=50
    )
    assert cues(tmp_path / "out.mcap")[-1][1] == "lights_down" and run.root[-1, 0, 3] > 0.9
