"""Hand targets and the choice of arm, judged from the commands by Pinocchio."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle.bodies import MESHED, body
from oracle.cli import limber
from oracle.files import ROOT
from oracle.geometry import moved
from oracle.rays import angle_between

RATE = 100


def hand(robot, side, run, ticks=slice(None)):
    return robot.lines([robot.found["arms"][side]["hand"]], run, ticks)[0]


def joint_at(robot, name, run, ticks):
    return robot.robot.link_to_odom(run, [robot.robot.joints[name].child], ticks)[:, 0, :3, 3]


def before_shoulder(robot, side, offset, folder):
    """From that shoulder: ahead, outwards and up, in metres at scale 1."""
    standing = robot.standing(folder, RATE, 0.1)
    shoulder = joint_at(robot, robot.found["arms"][side]["joints"][1], standing, [0])[0]
    return shoulder + robot.scale * np.array(offset) * [1, 1 if side == "left" else -1, 1]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", MESHED)
def test_a_hand_goes_to_its_point_with_a_low_elbow_and_comes_back(name, side, tmp_path):
    robot, key = body(name), f"{side}_hand"
    arm = robot.found["arms"][side]
    offsets = [(0.35, 0, -0.2), (0.3, -0.15, -0.1), (0.25, 0.25, -0.1), (0.3, 0.05, 0.15)]
    points = [before_shoulder(robot, side, offset, tmp_path) for offset in offsets]
    events = [{"at": 2 * index, key: point} for index, point in enumerate(points)]
    run = robot.play([*events, {"at": 8, "release": key}], tmp_path, RATE, 11)
    ticks = [run.tick(2 * index + 1.9) for index in range(4)]
    assert np.linalg.norm(hand(robot, side, run, ticks) - points, axis=1).max() < 1e-4
    status = getattr(run.status_at(7.9), key)
    assert status.active and not status.out_of_reach and status.error < 1e-4

    shoulders, elbows = (joint_at(robot, j, run, ticks) for j in (arm["joints"][1], arm["elbow"]))
    line = (points - shoulders) / np.linalg.norm(points - shoulders, axis=1, keepdims=True)
    off_line = elbows - shoulders - line * np.sum((elbows - shoulders) * line, axis=1)[:, None]
    assert np.degrees(angle_between(off_line, np.array([0, 0, -1.0]))).max() < 65
    wrist = [run.names.index(j) for j in arm["joints"][arm["joints"].index(arm["elbow"]) + 1 :]]
    assert np.abs(run.positions[ticks][:, wrist] - run.positions[0, wrist]).max() < 0.05
    assert not getattr(run.status[-1], key).active
    assert np.abs(run.positions[-1] - robot.standing(tmp_path, RATE, 1).positions[-1]).max() < 1e-9


@pytest.mark.parametrize("name", ["g1", "reachy2"])
def test_a_pose_turns_the_hands_link_too(name, tmp_path):
    robot = body(name)
    link = robot.found["arms"]["right"]["hand"]["link"]
    point = before_shoulder(robot, "right", (0.35, 0, -0.2), tmp_path)
    free = robot.play([{"at": 0, "right_hand": point}], tmp_path, RATE, 2)
    natural = Rotation.from_matrix(robot.robot.link_to_odom(free, [link], [-1])[0, 0, :3, :3])
    turns = Rotation.from_rotvec([[1.0, 0, 0], [0, 0.5, 0.4], [-0.8, -0.4, 0]]) * natural
    events = [
        {"at": 2 * index, "right_hand": [*point, *rpy]}
        for index, rpy in enumerate(turns.as_euler("xyz"))
    ]
    run = robot.play(events, tmp_path, RATE, 6)
    ticks = [run.tick(2 * index + 1.9) for index in range(3)]
    got = Rotation.from_matrix(robot.robot.link_to_odom(run, [link], ticks)[:, 0, :3, :3])
    assert np.degrees((got * turns.inv()).magnitude()).max() < 0.1
    assert np.linalg.norm(hand(robot, "right", run, ticks) - point, axis=1).max() < 1e-4


def test_an_arm_with_too_few_joints_for_an_orientation_still_keeps_the_place(tmp_path):
    robot = body("builtin")
    point = before_shoulder(robot, "right", (0.4, 0, -0.2), tmp_path)
    run = robot.play([{"at": 0, "right_hand": [*point, 0, 1.5, 0]}], tmp_path, RATE, 3)
    assert np.linalg.norm(hand(robot, "right", run, [-1]) - point) < 1e-3
    assert run.status[-1].right_hand.out_of_reach


@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_the_spine_helps_one_hand_while_the_other_and_the_gaze_hold_theirs(name, tmp_path):
    robot = body(name)
    held = before_shoulder(robot, "left", (0.3, 0, -0.25), tmp_path)
    standing = robot.standing(tmp_path, RATE, 0.1)
    length = np.linalg.norm(
        hand(robot, "right", standing, [0]) - before_shoulder(robot, "right", (0, 0, 0), tmp_path)
    )
    far = before_shoulder(robot, "right", (length / robot.scale + 0.08, 0, -0.1), tmp_path)
    events = [{"at": 0, "left_hand": held}, {"at": 2, "right_hand": far}]
    run = robot.play(events, tmp_path, 500, 4)
    assert np.linalg.norm(hand(robot, "right", run, [-1]) - far) < 1e-4
    spine = run.positions[:, [run.names.index(joint) for joint in robot.found["spine"]]]
    assert np.abs(spine[-1] - spine[run.tick(1.9)]).max() > 0.1
    strays = np.linalg.norm(hand(robot, "left", run, slice(run.tick(1.9), None)) - held, axis=1)
    assert strays.max() < 1e-3


@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_a_hand_holds_a_place_on_the_body_and_one_in_the_world_while_it_walks(name, tmp_path):
    robot = body(name)
    standing = robot.standing(tmp_path, RATE, 0.1)
    start = before_shoulder(robot, "left", (0.3, 0, -0.2), tmp_path)
    carried = np.linalg.solve(standing.root[0], [*start, 1])[:3]
    rail = before_shoulder(robot, "right", (0.3, 0.15, -0.25), tmp_path)
    events = [
        {"at": 0, "until": 6, "left_hand_path": [carried], "frame": robot.found["root"]},
        {"at": 0, "right_hand": rail},
        {"at": 2, "until": 5, "velocity": [0.12, 0, 0]},
    ]
    run = robot.play(events, tmp_path, 500, 6)
    ticks = slice(run.tick(1.9), None)
    assert run.status[-1].steps > 3
    assert np.linalg.norm(hand(robot, "right", run, ticks) - rail, axis=1).max() < 1e-3
    wanted = np.array([moved(root, carried[None])[0] for root in run.root[ticks]])
    assert np.linalg.norm(hand(robot, "left", run, ticks) - wanted, axis=1).max() < 0.01


def test_a_blow_moves_a_held_hand_which_then_returns(tmp_path):
    robot = body("builtin")
    point = before_shoulder(robot, "right", (0.35, 0, -0.2), tmp_path)
    events = [{"at": 0, "right_hand": point}, {"at": 2, "impact": [2, 0, 1]}]
    run = robot.play(events, tmp_path, RATE, 4)
    gaps = np.linalg.norm(hand(robot, "right", run, slice(run.tick(2), None)) - point, axis=1)
    assert gaps.max() > 0.05 and gaps[-1] < 1e-4


@pytest.mark.parametrize("name", MESHED)
def test_either_arm_aims_and_both_hold_a_prop(name, tmp_path):
    robot = body(name)
    targets = np.array([[3, 0.5, 1.2], [3, -1, 1.6], [2, 1, 0.8]])
    events = [{"at": 0, "aim": targets[0], "aim_arm": "Left"}, {"at": 2, "aim_arm": "both"}]
    events += [{"at": 4, "aim": targets[1]}, {"at": 6, "aim": targets[2]}]
    run = robot.play(events, tmp_path, RATE, 8)
    ticks = [run.tick(time) for time in (1.9, 3.9, 5.9, 7.9)]
    arms = robot.found["arms"]
    for side, at, wanted in [("left", ticks[:1], targets[:1]), ("right", ticks[1:], targets)]:
        origins, directions = robot.lines([arms[side]["ray"]], run, at)
        assert np.degrees(angle_between(directions, wanted - origins)).max() < 0.1
    lift = hand(robot, "right", run, ticks[:2])[:, 2] - hand(robot, "right", run, [0])[0, 2]
    assert abs(lift[0]) < 0.05 and lift[1] > 0.1

    holding = slice(ticks[1], None)
    prop = robot.robot.link_to_odom(run, [arms["right"]["ray"]["link"]], holding)[:, 0]
    left = np.pad(hand(robot, "left", run, holding), [(0, 0), (0, 1)], constant_values=1)
    grips = np.linalg.solve(prop, left[..., None])[:, :3, 0]
    assert np.ptp(grips, axis=0).max() < 0.005
    assert np.linalg.norm(grips[0] - arms["right"]["ray"]["origin"]) < 0.3 * robot.scale
    assert robot.contacts(run) == []


def test_a_rig_file_says_what_goes_to_the_target(tmp_path):
    tool = "hands: {left: {link: left_hand, origin: [0.05, 0, -0.3]}}"
    robot = body("builtin").rigged(tool, tmp_path)
    run = robot.play([{"at": 0, "left_hand": [0.55, 0.2, 1.0]}], tmp_path, RATE, 2)
    tip = robot.robot.link_to_odom(run, ["left_hand"], [-1])[0, 0] @ [0.05, 0, -0.3, 1]
    assert tip[:3] == pytest.approx([0.55, 0.2, 1.0], abs=1e-4)

    wrong = robot.rigged("hands: {left: {link: right_hand}}", tmp_path)
    assert "`right_hand` is not on that arm" in limber("inspect", wrong.rig).stderr


@pytest.mark.parametrize(
    ("event", "robot", "said"),
    [
        ({"left_hand": [1, 2]}, "builtin", "[x, y, z, roll, pitch, yaw]"),
        ({"aim_arm": "foot"}, "builtin", "one of default, left, right, both"),
        ({"left_hand": [1, 0, 1]}, ROOT / "config/head.yaml", "no arm on that side"),
    ],
)
def test_what_cannot_be_done_is_named(event, robot, said, tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps({"events": [{"at": 0, **event}]}))
    done = limber("replay", tmp_path / "s.yaml", "--robot", robot)
    assert said in done.stdout + done.stderr
