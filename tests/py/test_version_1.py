"""What users stored with the first release opens whole. See tests/v1/README.md."""

import filecmp
import json
import shutil

import numpy as np
import pytest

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
