"""A goal is walked to round what is in the way. `scripts/route-trials` crosses 100 rooms."""

import json

import numpy as np
import pytest

from oracle import camera, rooms
from oracle.cli import replay
from oracle.geometry import placement
from oracle.inputs import Inputs
from oracle.rooms import Box, cross, faults, floor, partition
from oracle.surfaces import FAR, Block, Solids

SMALL = floor((-1, 5))
GOAL = (4, 0, 0)


def track(recording):
    return recording.root[:, :3, 3]


def crossing(recording, x):
    """The y at which the robot first passes that x."""
    return track(recording)[np.argmax(track(recording)[:, 0] > x), 1]


@pytest.mark.parametrize(("name", "seed"), [("builtin", 0), ("builtin", 1), ("g1", 2), ("h1", 3)])
def test_a_cluttered_room_is_crossed_by_a_short_way_with_no_contact(name, seed):
    assert not rooms.trial(name, seed)[0]


def test_a_clear_way_stays_straight(tmp_path):
    recording = cross("builtin", [SMALL, Box(2, 1.2, 1, 1)], GOAL, tmp_path)
    assert np.abs(track(recording)[:, 1]).max() < 0.05 and track(recording)[-1, 0] > 3.9


@pytest.mark.parametrize(
    "thing",
    [Box(2, 0, 0.6, 0.6, 0.15), Box(2, 0, 0.8, 1.4, 0.04, bottom=0.75), Box(2, 0, 0.04, 0.04)],
    ids=["low box", "table top", "pole"],
)
def test_it_goes_round(thing, tmp_path):
    assert not faults("builtin", cross("builtin", [SMALL, thing], GOAL, tmp_path), [thing], GOAL)


def test_it_passes_a_door_too_narrow_for_its_arms_and_takes_a_wide_one(tmp_path):
    left, right = partition(2, 0, 0.42)[1], Box(2, -0.855, 0.1, 1.29)
    recording = cross("builtin", [SMALL, left, right], GOAL, tmp_path)
    assert not faults("builtin", recording, [left, right], GOAL) and crossing(recording, 2) < -1.5


def test_it_goes_to_the_foot_of_stairs_that_it_sees_from_the_side(tmp_path):
    stairs = {"steps": 4, "rise": 0.15, "run": 0.3, "width": 1.2, "landing": 1.2}
    entry = {"stairs": stairs, "position": [2, -1.5, 0], "rpy": [0, 0, np.pi / 2], "spacing": 0.015}
    recording = cross("builtin", [SMALL, entry], goal := (2, 0, 0), tmp_path)
    assert not faults("builtin", recording, [], goal)
    assert track(recording)[:, 1].min() < -1.4
    assert track(recording)[-1, 2] - track(recording)[0, 2] == pytest.approx(0.6, abs=0.02)


def test_it_finds_the_stepping_stones_over_a_pit(tmp_path):
    places = [(1.75 + 0.24 * i, 1.5 + 0.13 * (-1) ** i) for i in range(6)]
    stones = [Box(x, y, 0.36, 0.24, 0.7, bottom=-0.7).entry() for x, y in places]
    pit = floor((1.5, 3.2)) | {"position": [2.35, 0, -0.7]}
    terrain = [it | {"spacing": 0.015} for it in (floor((-1, 1.5)), pit, floor((3.2, 5)), *stones)]
    recording = cross("builtin", terrain, GOAL, tmp_path)
    assert not faults("builtin", recording, [], GOAL)
    assert crossing(recording, 2.35) == pytest.approx(1.5, abs=0.15)


@pytest.mark.parametrize(
    "terrain",
    [
        [SMALL, Box(2, 0, 0.1, 6)],
        [SMALL, *partition(2, 1, 0.42)],
        [SMALL, *partition(0.3, 0, 0.45)],
        [SMALL, Box(4, 0, 1, 1)],
        [floor((-1, 1.5)), floor((2.7, 5))],
    ],
    ids=["wall", "narrow door", "just before one", "goal in a box", "moat"],
)
def test_with_no_route_it_says_so_at_once_and_stays(terrain, tmp_path):
    recording = cross("builtin", terrain, GOAL, tmp_path, duration=2)
    assert recording.status_at(0.1).stop_reason == recording.status[-1].stop_reason == "no route"
    assert recording.status[-1].has_goal and np.ptp(track(recording), axis=0).max() < 0.01


def test_it_plans_again_as_a_camera_shows_its_way_shut(tmp_path):
    def scene(time):
        wall = Block((2.5, 2.7), 1.0, (-0.6, 3))
        return Solids([Block((-FAR, FAR), 0.0), *[wall] * int(time > 1)])

    bag, pose = Inputs(), placement((-1, 0, 0)) @ camera.mount((0, 0, 2.2), 0.6)
    for time in np.arange(0, 6, 0.5):
        bag.tf(time, "odom", "optical", pose)
        bag.cloud(time, camera.render(scene(time), pose, 6.0), "optical")
    bag.goal(0, 3.6, 0, 0, 0)
    recording = replay(bag.write(tmp_path / "in"), out=tmp_path / "out.mcap", rate=rooms.RATE)
    assert np.abs(track(recording)[: recording.tick(1), 1]).max() < 0.05
    assert crossing(recording, 2.6) < -0.85
    assert rooms.least_gap("builtin", recording, [Box(2.6, 1.2, 0.2, 3.6, 1.0)]) > 0


def test_it_leaves_a_wall_that_it_starts_at_for_a_goal_at_another(tmp_path):
    walls = [Box(0, -0.32, 2, 0.1), Box(4, 1.32, 2, 0.1)]
    assert not faults("builtin", cross("builtin", [SMALL, *walls], (4, 1, 0), tmp_path), [], (4, 1))


def test_it_sets_off_to_a_floor_whose_stairs_a_camera_cannot_see_yet(tmp_path):
    treads = [Block((2.7 + 0.3 * i, 3 + 0.3 * i), -0.15 * (i + 1)) for i in range(2)]
    scene = Solids([Block((-FAR, 2.7), 0.0), *treads, Block((3.3, FAR), -0.45)])
    bag, pose = Inputs(), camera.mount((0, 0, 1.2), 0.6)
    bag.tf(0, "odom", "optical", pose)
    bag.cloud(0, camera.render(scene, pose, 7.0), "optical")
    bag.goal(0, 4.3, 0, 0, 0)
    recording = replay(bag.write(tmp_path / "in"), out=tmp_path / "out.mcap", rate=rooms.RATE)
    assert track(recording)[-1, 0] > 2 and np.abs(track(recording)[:, 1]).max() < 0.3


def walk_with(gait, terrain, goal, folder, duration=40):
    (rig := folder / "rig.yaml").write_text(f"{{urdf: builtin, gait: {gait}}}")
    events = [{"at": 0, "goal": [*goal, 0]}]
    (file := folder / "in.yaml").write_text(json.dumps({"terrain": terrain, "events": events}))
    return replay(file, out=folder / "out.mcap", robot=rig, rate=rooms.RATE, duration=duration)


def ramp_to(x, y, length):
    """It ends at that x, 0.5 m up."""
    ramp = {"length": length, "rise": 0.5, "width": 1.2, "landing": 0.01}
    return {"ramp": ramp, "position": [x - length, y, 0]}


@pytest.mark.parametrize("has_choice", [True, False])
def test_it_does_not_try_a_ramp_that_is_too_steep(has_choice, tmp_path):
    platform = Box(4.5, 0, 1.4, 3.6, 0.5).entry()
    terrain = [
        floor((-1, 3.8)),
        platform,
        ramp_to(3.8, 0, 1.6),
        *[ramp_to(3.8, 1.2, 3)] * has_choice,
    ]
    recording = walk_with("{max_slope: !degrees 12}", terrain, goal := (4.5, 0, 0), tmp_path)
    reasons = {status.stop_reason for status in recording.status} - {""}
    if has_choice:
        assert not faults("builtin", recording, [], goal) and not reasons
        assert crossing(recording, 3) > 0.7
    else:
        assert reasons == {"no route"} and np.ptp(track(recording), axis=0).max() < 0.01


def test_where_the_feet_fail_it_tries_another_way(tmp_path):
    """The route takes such low ridges for level ground, but no sole fits between them."""
    ridges = [Box(x, 0, 0.04, 0.9, 0.028).entry() for x in np.arange(1.4, 2.9, 0.14)]
    recording = walk_with("{}", [SMALL, *ridges], GOAL, tmp_path)
    assert not faults("builtin", recording, [], GOAL) and abs(crossing(recording, 2.2)) > 0.3
    assert "uneven ground" in {status.stop_reason for status in recording.status}
