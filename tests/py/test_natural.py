"""What the body does with a target that it cannot reach, or that it is in the way of."""

import numpy as np
import pytest

from oracle.bodies import MESHED, body
from oracle.rays import angle_between
from oracle.subjects import towards

RATE = 100
UP = np.array([0, 0, 1.0])


def chest_of(robot, run, ticks):
    """The middle of the shoulders, and the line from the right one to the left."""
    arms = robot.found["arms"]
    links = [robot.robot.joints[arms[side]["joints"][0]].child for side in ("left", "right")]
    left, right = robot.robot.link_to_odom(run, links, ticks)[..., :3, 3].swapaxes(0, 1)
    return (left + right) / 2, left - right


def held(robot, kind, targets, folder, hold=3, rate=RATE):
    events = [{"at": hold * index, kind: target} for index, target in enumerate(targets)]
    run = robot.play(events, folder, rate, hold * len(targets))
    return run, [run.tick(hold * (index + 1)) - 1 for index in range(len(targets))]


@pytest.mark.parametrize(
    ("name", "kind"), [("g1", "look"), ("builtin", "right_hand"), ("g1", "left_hand")]
)
def test_out_of_reach_the_trunk_neither_tips_sideways_nor_meets_its_stops(name, kind, tmp_path):
    robot = body(name)
    yaw, pitch = np.radians(np.meshgrid([-175, -120, 0, 90, 178], [-85, -60, -15, 20, 75]))
    run, ticks = held(robot, kind, UP + 3 * towards(yaw.ravel(), pitch.ravel()), tmp_path)
    ticks = [tick for tick in ticks if getattr(run.status_at(run.time[tick]), kind).out_of_reach]
    assert len(ticks) >= 15
    across = chest_of(robot, run, ticks)[1]
    assert np.abs(np.degrees(angle_between(across, UP)) - 90).max() < 8
    for joint in robot.found["spine"]:
        angles, limits = run.positions[ticks, run.names.index(joint)], robot.drivers[joint]
        assert np.minimum(angles - limits["lower"], limits["upper"] - angles).min() > 0.05
    assert robot.contacts(run) == []


@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_a_free_arm_hangs_while_the_chest_leans(name, tmp_path):
    robot = body(name)
    run, ticks = held(robot, "look", UP + 3 * towards([0, 0], np.radians([-85, 85])), tmp_path)
    chest = robot.robot.link_to_odom(run, [robot.found["chest"]], [0, *ticks])[:, 0, :3, 2]
    assert np.degrees(angle_between(chest[1:], chest[0])).max() > 20
    for arm in robot.found["arms"].values():
        links = [robot.robot.joints[joint].child for joint in (arm["joints"][1], arm["elbow"])]
        shoulder, elbow = robot.robot.link_to_odom(run, links, [0, *ticks])[..., :3, 3].swapaxes(
            0, 1
        )
        upper_arm = elbow - shoulder
        assert np.degrees(angle_between(upper_arm[1:], upper_arm[0])).max() < 5


@pytest.mark.parametrize("name", MESHED)
def test_a_hand_sent_into_the_chest_stops_there_still_and_says_why(name, tmp_path):
    robot = body(name)
    inside = chest_of(robot, robot.standing(tmp_path, RATE, 0.1), [0])[0] - 0.1 * robot.scale * UP
    run, _ = held(robot, "right_hand", inside, tmp_path, hold=4, rate=500)
    status = run.status[-1]
    assert status.right_hand.out_of_reach and status.right_hand.error < 0.25 * robot.scale
    assert len(status.held_back_by) == 2 and {*status.held_back_by} <= {*robot.links}
    assert np.ptp(run.positions[run.tick(3) :], axis=0).max() < 1e-4
    assert robot.contacts(run) == []


@pytest.mark.parametrize("name", MESHED)
def test_whatever_targets_are_held_the_body_is_still_in_their_last_second(name, tmp_path):
    robot, random, events = body(name), np.random.default_rng(3), []
    middle = chest_of(robot, robot.standing(tmp_path, RATE, 0.1), [0])[0][0]
    for index in range(12):
        events.append({"at": 4 * index, "release": "both"})
        for kind, reach in [("look", 4), ("aim", 4), ("left_hand", 0.8), ("right_hand", 0.8)]:
            way = towards(random.uniform(-np.pi, np.pi), np.arcsin(random.uniform(-1, 1)))
            point = middle + way * random.uniform(0, reach) * robot.scale
            events[-1] |= {kind: point} if random.random() < 0.4 else {f"release_{kind}": True}
    run = robot.play(events, tmp_path, 500, 48)
    last_seconds = run.positions[: 48 * 500].reshape(12, 2000, -1)[:, -500:]
    assert np.ptp(last_seconds, axis=1).max() < 1e-4


@pytest.mark.parametrize("name", MESHED)
def test_a_hand_gets_from_behind_the_back_to_the_other_shoulder_and_home(name, tmp_path):
    robot = body(name)
    middle = chest_of(robot, robot.standing(tmp_path, RATE, 0.1), [0])[0][0]
    behind, before = (
        middle + robot.scale * np.array(way) for way in [(-0.24, -0.05, -0.35), (0.22, 0.08, -0.08)]
    )
    points = [behind, before, behind]
    events = [{"at": 3 * index, "right_hand": point} for index, point in enumerate(points)]
    run = robot.play([*events, {"at": 9, "release": "right_hand"}], tmp_path, 500, 12)
    hands = robot.lines([robot.found["arms"]["right"]["hand"]], run, [1499, 2999, 4499])[0]
    assert np.linalg.norm(hands - points, axis=1).max() < 0.005
    assert np.abs(run.positions[-1] - run.positions[0]).max() < 1e-6
    assert robot.contacts(run, 250) == []


def test_a_table_holds_a_hand_and_a_clip_back(tmp_path):
    table = "obstacles: {table: {box: [0.4, 1, 0.04], position: [0.5, 0, 0.9]}}"
    robot = body("builtin").rigged(table, tmp_path)
    keys = [
        {"time": 1, "joints": {"left_shoulder_pitch": -1.5}},
        {"time": 9, "joints": {"left_shoulder_pitch": -1.5}},
    ]
    events = [
        {"at": 0, "right_hand": [0.42, -0.2, 0.9]},
        {"at": 0, "clips": {"lift": {"keys": keys}}, "play": "lift"},
    ]
    run = robot.play(events, tmp_path, 500, 4)
    assert "table" in run.status[-1].held_back_by
    for arm in robot.found["arms"].values():
        palms = robot.lines([arm["hand"]], run)[0]
        outside = np.abs(palms - [0.5, 0, 0.9]) - [0.2, 0.5, 0.02]
        assert np.linalg.norm(outside.clip(0), axis=1).min() > 0.012


def top_speed(robot, run, start):
    """Of the joints above the legs, in radians a second."""
    legs = {joint for leg in robot.found["legs"].values() for joint in leg["joints"]}
    upper = [name not in legs and "eye" not in name for name in run.names]
    return np.abs(np.diff(run.positions[run.tick(start) :, upper], axis=0)).max() / run.time[1]


@pytest.mark.parametrize("go", [{"until": 8, "velocity": [0.4, 0, 0]}, {"goal": [3, 0, 0, 0]}])
def test_a_walk_stops_before_an_obstacle_and_can_leave_it(go, tmp_path):
    table = "obstacles: {table: {box: [0.6, 1.2, 0.04], position: [1.6, 0, 1]}}"
    robot = body("builtin").rigged(table, tmp_path)
    events = [{"at": 0, **go}, {"at": 8, "until": 11, "velocity": [-0.3, 0, 0]}]
    run = robot.play(events, tmp_path, RATE, 11)
    assert 0.6 < run.root[:, 0, 3].max() < 1.15 and run.status_at(7.9).stop_reason == "wall"
    assert run.root[-1, 0, 3] < run.root[:, 0, 3].max() - 0.5 and not run.status[-1].stop_reason
    assert top_speed(robot, run, 0) < 3


@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_a_hand_target_that_drifts_out_of_reach_and_back_whips_nothing(name, tmp_path):
    robot = body(name)
    near, far = [0.3, 0.2, 1.1], [1.1, 0.2, 1.1]
    events = [
        {"at": 0, "left_hand": near},
        {"at": 2, "until": 10, "left_hand_path": [near, far, near]},
    ]
    run = robot.play(events, tmp_path, 500, 11)
    assert run.status_at(6).left_hand.out_of_reach and run.status[-1].left_hand.error < 1e-4
    assert top_speed(robot, run, 2) < 3
    assert (
        np.abs(np.degrees(angle_between(chest_of(robot, run, slice(None))[1], UP)) - 90).max() < 15
    )


def test_an_arm_that_is_caught_after_a_stop_frees_itself_at_the_easing_speed(tmp_path):
    robot = body("builtin")
    events = [{"at": 0, "left_hand": [0.2, -0.2, 1]}, {"at": 2, "emergency_stop": True}]
    events += [{"at": 2.2, "left_hand": [-0.25, 0, 1]}, {"at": 3, "release_stop": True}]
    run = robot.play(events, tmp_path, 500, 16)
    assert any(status.held_back_by for status in run.status) and top_speed(robot, run, 2.1) < 1.001
    assert run.status[-1].left_hand.error < 0.003
