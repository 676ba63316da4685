"""The format of the node's recordings, written out by hand: version 1 must stay readable."""

import json

import numpy as np
import pytest

from oracle import storage
from oracle.cli import limber
from oracle.files import ROOT
from oracle.inputs import Inputs, header, message
from oracle.recording import read

SETUP = {
    "version": 1,
    "limber": "0.0.1",
    "period": 10_000_000,
    "start": [1, 2, 0, 0],
    "urdf": (ROOT / "config/humanoid.urdf").read_text(),
    "rig": {"rig_file": "", "joint_limits": None, "meshes": {}},
}
VIEW = {"position": [0, 0, 0], "orientation": [0, 0, 0, 1], "sensor": None, "robot": [1, 2, 0]}
INPUTS = [
    "restart",
    {"start_from": [None]},
    {"correction": [0, 0, 0, 0]},
    {"terrain": 1},
    {"look": [3, 2, 1]},
    {"aim": [3, 1, 1]},
    {"velocity": [0.1, 0, 0]},
    {"goal": [1.2, 2, 0, 0]},
    {"hits": {"front_border": 0.01}},
    {"command": {"hit_gain": 2}},
    {"impact": {"source": [3, 2.5, 1], "strength": 5}},
    {"command": "release_aim"},
    {"sequence": {"play": {"sequence": "nod"}}},
    "invalid",
]


def tick(number, **more):
    return {"tick": {"number": number, "stamp": number * SETUP["period"]} | more}


def replay(folder, *events):
    bag, nothing = Inputs(), np.empty(0)
    bag.add(
        0, "/joint_commands", message("sensor_msgs/JointState", header(0, ""), [], *[nothing] * 3)
    )
    for event in events:
        if "cloud" in event:
            bag.cloud(0, np.mgrid[0:2:0.02, 1:3:0.02, 0:1].reshape(3, -1).T)
            bag.records[-1] = (bag.records[-1][0], "/recording/points", bag.records[-1][2])
        bag.add(0, "/recording/events", message("std_msgs/String", json.dumps(event)))
    return limber("replay", storage.mcap(bag, folder / "in"), "--out", folder / "out.mcap")


def test_every_event_and_input_of_version_1_is_understood(tmp_path):
    cloud = {
        "number": 1,
        "is_first": True,
        "viewpoint": VIEW | {"body": [[[0, 0, 1], [0, 0, 2], 0.1]]},
    }
    gap = {"ticks": 8, "inputs": 0, "clouds": 0}
    events = [{"setup": SETUP}, {"cloud": cloud}, tick(0, inputs=INPUTS), {"gap": gap}, tick(9)]
    done = replay(tmp_path, *events)
    assert done.returncode == 0, done.stderr
    assert "limber 0.0.1 recorded it" in done.stdout and "output of 8 ticks" in done.stdout
    status = read(tmp_path / "out.mcap").status[-1]
    assert (status.terrain_revision, status.last_hit_side, status.has_goal) == (1, "left", True)
    assert (status.look.target.x, status.aim.active) == (3, False)


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([{"setup": {"version": 4, "limber": "9.0.0"}}], "with limber 9.0.0 or later"),
        ([{"setup": SETUP | {"period": 0}}], "no valid period"),
        ([{"setup": SETUP | {"start": [1e300, 0, 0, 0]}}], "no valid start"),
        ([tick(0)], "lost its start"),
        ([{"setup": SETUP}], "no whole tick"),
        ([{"setup": SETUP}, tick(1), tick(0)], "out of order"),
        ([{"setup": SETUP}, tick(10**9)], "out of order"),
        ([{"setup": SETUP}, tick(0, inputs=["dance"])], "dance"),
    ],
)
def test_a_recording_that_makes_no_sense_is_refused(events, words, tmp_path):
    done = replay(tmp_path, *events)
    assert done.returncode == 2 and words in done.stderr, done
    assert not (tmp_path / "out.mcap").exists()
