"""The Python package."""

import json
import re
import subprocess
import sys
from math import inf, nan

import limber
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle import camera
from oracle.cli import inspect, replay
from oracle.files import ROOT, robot_urdf
from oracle.geometry import transforms
from oracle.live import Client, Server
from oracle.surfaces import FAR, Block, Solids
from oracle.walkers import walker

LEVEL, STILL, UP = (0, 0, 0, 1), (0, 0, 0), (0, 0, 9.81)


@pytest.fixture
def robot():
    return limber.Controller("builtin")


def after(robot, seconds):
    return [robot.step() for _ in range(round(seconds / robot.period))][-1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("rate", [500, 200])
def test_it_gives_the_same_bits_as_a_replay(rate, tmp_path):
    robot = limber.Controller("builtin", rate)
    show = [
        ({"look": [2, 1, 1.5]}, lambda: robot.look([2, 1, 1.5])),
        ({"aim": [2, -1, 1]}, lambda: robot.aim((2, -1, 1))),
        ({"left_hand": [0.3, 0.2, 1]}, lambda: robot.hand("left", np.array([0.3, 0.2, 1]))),
        ({"impact": [0, 1, 1], "strength": 30}, lambda: robot.hit([0, 1, 1], 30)),
        ({"release": "aim"}, lambda: robot.aim(None)),
        ({"release": "left_hand"}, lambda: robot.hand("left", None)),
        ({"play": "nod"}, lambda: robot.play("nod")),
        ({"velocity": [0.3, 0.1, 0.2], "until": 5}, lambda: robot.walk(0.3, 0.1, 0.2)),
        ({"release": "look"}, lambda: robot.look(None)),
        ({"hit_gain": 1}, lambda: None),
        ({"goal": [1, 0, 0, 1]}, lambda: robot.goal([1, 0, 0], 1)),
        ({"emergency_stop": True}, robot.emergency_stop),
        ({"release_stop": True}, robot.release_stop),
    ]
    frames, events = [], []
    for index, (event, call) in enumerate(show):
        events.append({"at": index / 2, **event})
        call()
        frames += [robot.step() for _ in range(rate // 2)]
    (tmp_path / "show.yaml").write_text(json.dumps({"events": events}))
    run = replay(
        tmp_path / "show.yaml", out=tmp_path / "o.mcap", rate=rate, duration=frames[-1].time
    )

    assert run.names == robot.joint_names
    np.testing.assert_array_equal([frame.positions for frame in frames], run.positions)
    np.testing.assert_array_equal([frame.velocities for frame in frames], run.velocities)
    poses = np.array([frame.root_pose for frame in frames])
    np.testing.assert_allclose(transforms(poses[:, :3], poses[:, 3:]), run.root, atol=1e-12)


def test_it_inspects_as_the_program_does():
    urdf = robot_urdf("builtin")
    assert limber.Controller(urdf).inspect() == inspect(urdf)


def test_one_walk_holds_as_if_it_were_sent_on_every_tick(robot):
    other = limber.Controller("builtin")
    robot.walk(0.4, 0, 0)
    for _ in range(1500):
        other.walk(0.4, 0, 0)
        np.testing.assert_array_equal(robot.step().positions, other.step().positions)
    assert robot.frame.status.velocity == pytest.approx((0.4, 0, 0))
    robot.walk(0, 0, 0)
    assert after(robot, 3).status.gait == "standing"


def test_a_walk_does_not_outlast_an_emergency_stop(robot):
    robot.emergency_stop()
    robot.walk(0.4, 0, 0)
    assert after(robot, 0.5).status.stop_reason == "emergency stop"
    robot.release_stop()
    status = after(robot, 3).status
    assert (status.steps, status.stop_reason) == (0, None)


def test_the_status_tells_what_it_is_doing(robot):
    robot.look([3, 1, 1])
    robot.hand("right", [5, 0, 1])
    robot.hit([0, 1, 1], 25)
    robot.goal([0.5, 0, 0], 0)
    assert after(robot, 0.1).status.has_goal
    status = after(robot, 5).status
    assert (status.last_hit.number, status.last_hit.side) == (1, "left")
    assert status.look.error < 0.01 and status.aim is None
    assert status.hands[0] is None and status.hands[1].out_of_reach
    assert status.contacts == (True, True) and status.steps >= 2
    assert status.ground == pytest.approx((0.5, 0, 0), abs=0.01)
    assert (status.footstep.sole_pose[1] > 0) == (status.footstep.side == "left")


def test_a_loaded_clip_plays_until_it_is_stopped(robot, tmp_path):
    joint = robot.inspect()["neck"][0]
    keys = [{"time": 0, "values": [0.5]}, {"time": 9, "values": [0.5]}]
    clips = {"clips": {"turn": {"joints": [joint], "keys": keys}}}
    (tmp_path / "clips.yaml").write_text(json.dumps(clips))
    robot.load(tmp_path / "clips.yaml")
    robot.play("turn")
    column = robot.joint_names.index(joint)
    assert after(robot, 2).positions[column] == pytest.approx(0.5, abs=0.05)
    robot.stop_playing()
    assert after(robot, 2).positions[column] == pytest.approx(0, abs=0.05)


def test_only_a_first_measurement_is_where_the_commands_start(robot):
    rest, elbow = robot.frame.positions, robot.inspect()["arms"]["left"]["elbow"]
    bent = rest - np.equal(robot.joint_names, elbow)
    robot.sense(bent.astype(np.float32), 0 * rest, LEVEL, STILL, UP)
    assert robot.step().positions == pytest.approx(bent, abs=1e-3)
    for _ in range(2500):
        robot.sense(bent.tolist(), None, LEVEL, None, None)
        frame = robot.step()
    assert frame.positions == pytest.approx(rest, abs=0.2)


def test_the_motors_are_those_of_the_rig_file(robot, tmp_path):
    name = robot.joint_names[3]
    gains = {name: {"stiffness": 321, "damping": 7}}
    rig = tmp_path / "rig.yaml"
    rig.write_text(json.dumps({"urdf": "builtin", "gait": {"balance": True}, "motors": gains}))
    motors = limber.Controller(rig).motors
    assert (motors.stiffness[3], motors.damping[3], motors.effort[3]) == (321, 7, 250)
    assert robot.motors is None


def test_with_terrain_expected_it_waits_for_a_map(robot):
    robot.expect_terrain()
    robot.walk(0.4, 0, 0)
    assert after(robot, 4).status.stop_reason == "unseen ground"
    x, y = np.mgrid[-1:4:0.01, -1:1:0.01]
    robot.terrain(np.stack([x, y, 0.1 * (x > 1.5)], axis=-1))
    assert after(robot, 6).status.ground[2] == pytest.approx(0.1, abs=0.005)


def test_a_cloud_is_placed_by_its_link_and_the_sensor_on_it(robot):
    ground = Solids([Block((-FAR, FAR), 0), Block((1.2, FAR), 0.1)])
    mount = camera.mount((0.2, 0, 0), 0.9)
    pose = [*mount[:3, 3], *Rotation.from_matrix(mount[:3, :3]).as_quat()]
    robot.walk(0.4, 0, 0)
    for _ in range(25):
        frame = after(robot, 0.2)
        chest = walker("builtin").robot.pose(
            dict(zip(robot.joint_names, frame.positions, strict=True)), ["chest"]
        )
        to_odom = transforms(frame.root_pose[:3], frame.root_pose[3:]) @ chest[0] @ mount
        robot.terrain(camera.render(ground, to_odom, 4), "chest", pose)
    assert frame.status.ground[2] == pytest.approx(0.1, abs=0.005)


def sense(robot, **changes):
    rest = robot.frame.positions
    sound = {"positions": rest, "velocities": 0 * rest, "orientation_xyzw": LEVEL}
    robot.sense(**sound | {"gyro": STILL, "accel": UP} | changes)


BAD_CALLS = [
    ("`point` must be 3 numbers", lambda robot: robot.look([1, 2])),
    ("`point` must be 3 numbers", lambda robot: robot.aim([[1, 2, 3]])),
    ("`point` must be finite", lambda robot: robot.look([1, nan, 2])),
    ("could not convert", lambda robot: robot.look(["a", "b", "c"])),
    ("`side` must be", lambda robot: robot.hand("middle", STILL)),
    ("length 1", lambda robot: robot.hand("left", STILL, (0, 0, 0, 2))),
    ("`vy` must be finite", lambda robot: robot.walk(1, inf, 0)),
    ("`yaw` must be finite", lambda robot: robot.goal((1, 0, 0), nan)),
    ("0 or more", lambda robot: robot.hit(UP, -1)),
    ("nod", lambda robot: robot.play("nods")),
    ("`positions` must be", lambda robot: sense(robot, positions=[0.0])),
    ("`velocities` must be", lambda robot: sense(robot, velocities=[])),
    ("length 1", lambda robot: sense(robot, orientation_xyzw=(0, 0, 0, 0))),
    ("`gyro` must be finite", lambda robot: sense(robot, gyro=(nan, 0, 0))),
    ("too large", lambda robot: sense(robot, accel=(0, 0, 1e300))),
    ("rows of 3", lambda robot: robot.terrain(np.ones((3, 40)))),
    ("chest", lambda robot: robot.terrain([UP], "chst")),
    ("needs the `link`", lambda robot: robot.terrain([UP], sensor_pose=(*STILL, *LEVEL))),
    ("millimetres", lambda robot: robot.terrain(np.full((99, 3), 900), "chest")),
]


@pytest.mark.parametrize(("message", "call"), BAD_CALLS)
def test_a_bad_call_is_explained_and_changes_nothing(robot, message, call):
    with pytest.raises(ValueError, match=message):
        call(robot)
    untouched = after(limber.Controller("builtin"), 0.5)
    np.testing.assert_array_equal(after(robot, 0.5).positions, untouched.positions)


@pytest.mark.parametrize("rate", [0, -1, nan, inf, 1e6])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(ValueError, match="`rate` must be"):
        limber.Controller("builtin", rate)


def test_a_file_that_is_missing_or_wrong_is_named(robot, tmp_path):
    for read in (limber.Controller, robot.load):
        with pytest.raises(FileNotFoundError, match="absent"):
            read(tmp_path / "absent.yaml")
        (tmp_path / "wrong.yaml").write_text("urdf: builtin\nlok: {}\n")
        with pytest.raises(ValueError, match=r"wrong\.yaml"):
            read(str(tmp_path / "wrong.yaml"))


def test_doubts_become_warnings(robot, tmp_path):
    urdf = tmp_path / "robot.urdf"
    urdf.write_text(robot_urdf("builtin").read_text().replace('velocity="16"', 'velocity="0"'))
    with pytest.warns(UserWarning, match="velocity"):
        limber.Controller(urdf)
    for cloud in (np.full((50, 3), nan), np.empty((0, 3))):
        with pytest.warns(UserWarning, match="a cloud was dropped"):
            robot.terrain(cloud, "chest")


def test_the_stubs_match_the_module(tmp_path):
    python("-m", "mypy.stubtest", "limber", cwd=tmp_path)


def test_the_manuals_programs_walk_and_look(tmp_path):
    program, live = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    )
    assert int(python("-c", program).split()[-1]) >= 2
    with Server(tmp_path) as server, Client(server) as client:
        python("-c", live.replace("http://127.0.0.1:7341/", server.url))
        assert client.frame()["status"]["look"]["target"] == {"x": 2, "y": 1, "z": 1.5}


@pytest.mark.parametrize("name", ["builtin", "unitree_g1_29dof"])
def test_the_example_walks_in_mujoco(name):
    printed = python(ROOT / "examples/g1_mujoco.py", robot_urdf(name))
    assert float(re.search(r"walked (\S+) m", printed)[1]) > 2
