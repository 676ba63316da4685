"""A short run of what `scripts/contort` does at length, and a check of its judge."""

from itertools import islice
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest

from oracle import reach
from oracle.antics import antics
from oracle.bodies import MESHED, Body, body
from oracle.files import robot_urdf
from oracle.scene import configuration, specification


@pytest.mark.parametrize(
    ("name", "joint", "angle"),
    [("builtin", "left_hip_roll", -0.3), ("g1", "left_hip_roll_joint", -0.43)],
)
def test_the_judge_finds_crossed_legs_when_and_as_deep_as_mujoco_does(name, joint, angle, tmp_path):
    robot = body(name)
    run = robot.play([], tmp_path, rate=50, duration=1)
    assert robot.contacts(run) == []
    run.positions[20:30, run.names.index(joint)] = angle
    contact = robot.contacts(run)[0]
    assert (contact.start, contact.stop) == pytest.approx((0.4, 0.58))

    model = specification(robot).compile()
    data = mujoco.MjData(model)
    data.qpos = configuration(model, run.names, run.positions[20])
    mujoco.mj_kinematics(model, data)
    geoms = [model.geom(model.body(link).geomadr[0]).id for link in contact.links]
    hulls = -mujoco.mj_geomDistance(model, data, *geoms, 1.0, None)
    # MuJoCo collides hulls, which for the G1's hollow shins are deeper in each other than they are.
    assert (0.97 if name == "builtin" else 0.5) * hulls < contact.depth < 1.01 * hulls


@pytest.mark.parametrize("name", MESHED)
def test_no_link_enters_another_whatever_is_asked(name, tmp_path):
    robot = body(name)
    run = robot.play(antics(robot, seed=0, duration=30), tmp_path, rate=500, duration=30)
    assert [*map(str, robot.contacts(run))] == []


def test_thick_shins_are_given_the_room_to_pass_each_other(tmp_path):
    urdf = ElementTree.parse(robot_urdf("builtin"))
    for side, y in (("left", 0.13), ("right", -0.13)):
        urdf.find(f"joint[@name='{side}_hip_yaw']/origin").set("xyz", f"0 {y} 0")
        urdf.find(f"link[@name='{side}_shin']/collision//cylinder").set("radius", "0.085")
    urdf.write(tmp_path / "stout.urdf")
    robot, velocities = Body(tmp_path / "stout.urdf"), ([0.8, 0, 0], [0, 0.3, 0], [0, 0, 0.8])
    events = [{"at": 3 * i, "until": 3 * i + 2.9, "velocity": v} for i, v in enumerate(velocities)]
    run = robot.play(events, tmp_path, rate=100, duration=10)
    assert [*map(str, robot.contacts(run, only=robot.are_below_waist))] == []
    assert (run.root[-1, :2, 3] > (2, 0.7)).all()


def test_the_pelvis_gives_way_where_a_lean_would_press_it_into_a_thigh(tmp_path):
    robot, events = body("g1"), []
    for index, turn in enumerate(([0.6, 0, 0], [0.4, 0.4, 0.2], [-0.3, 0, 0.5], [0, 0, -0.6])):
        key = {"time": 1, "pelvis_shift": [0, 0, -0.15], "pelvis_turn": turn}
        clips = {f"lean{index}": {"keys": [key, key | {"time": 4}]}}
        events.append({"at": 6 * index, "clips": clips, "play": f"lean{index}"})
        events.append({"at": 6 * index + 2, "until": 6 * index + 4, "velocity": [0.3, 0, 0]})
    run = robot.play(events, tmp_path, rate=100, duration=24)
    assert [*map(str, robot.contacts(run, only=robot.are_below_waist))] == []
    assert run.status[-1].leg_clips == 0


@pytest.mark.parametrize("name", MESHED)
def test_a_hand_reaches_what_mink_reaches_without_collision(name, tmp_path):
    robot = body(name)
    goals = [*islice(reach.targets(robot, 0, tmp_path), 40)]
    distances, _, _ = reach.misses(robot, goals, True, tmp_path, rate=100)
    assert np.mean(distances <= reach.REACHED) >= 0.95, distances.round(3)
