"""`replay --json` says what the bag that it writes holds."""

import json

import numpy as np
import pytest

from oracle.cli import limber
from oracle.geometry import yaw
from oracle.inputs import Inputs
from oracle.recording import read


def test_the_report_is_one_json_object_and_a_difference_still_fails(tmp_path):
    inputs, out = Inputs(), tmp_path / "out.mcap"
    inputs.goal(0, 1, 0.3, 0, 0.5)
    inputs.look(0.2, (2, 0, 1), "nowhere")
    inputs.impact(0.5, (0, 1, 1), 20)
    bag = inputs.write(tmp_path / "bag")
    report = json.loads(limber("replay", bag, "--rate=100", "--out", out, "--json").stdout)
    run = read(out)
    assert (report["ticks"], report["seconds"]) == (len(run.time), pytest.approx(run.time[-1]))
    assert report["inputs"] == {"goal_pose": 1, "look_target": 1, "impact": 1}
    assert [(it["input"], it["count"]) for it in report["dropped"]] == [("look_target", 1)]
    assert report["hits"] == [{"what": "left", "seconds": pytest.approx(0.5, abs=0.02)}]
    walk = report["walk"]
    assert np.linalg.norm(walk["end"][:2] - run.root[-1, :2, 3]) < 0.03
    assert walk["heading"] == pytest.approx(yaw(run.root[-1]), abs=1e-6)
    assert report["comparison"] is None
    for start, status in ("0,0,0,0", 0), ("0.1,0,0,0", 1):
        done = limber("replay", bag, "--rate=100", "--start", start, "--expect", out, "--json")
        comparison = json.loads(done.stdout)["comparison"]
        assert (done.returncode, comparison["matches"]) == (status, status == 0)
