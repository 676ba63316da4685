"""The capsules and clearances that limber finds, against the true shapes as Coal has them."""

from dataclasses import astuple
from functools import cache

import numpy as np
import pytest

from oracle.capsules import Capsules, Verdict
from oracle.cli import inspect
from oracle.files import ROOT, robot_urdf, shared
from oracle.subjects import EVERY

SHAPED = ("builtin", "g1", "reachy2", "atlas", "hubo")


@cache
def capsules(name: str, visual: bool = False) -> Capsules:
    meshed = name in ("g1", "reachy2")
    urdf = shared(f"meshed/{name}/{name}.urdf") if meshed else robot_urdf(name)
    return Capsules(urdf, inspect(urdf), visual)


@pytest.mark.parametrize(
    ("name", "visual"), [(name, False) for name in SHAPED] + [("builtin", True), ("g1", True)]
)
def test_capsules_contain_the_collision_shapes_and_the_visual_ones(name: str, visual: bool) -> None:
    found = capsules(name, visual)
    outside = {part: found.outside(part) for part, shapes in found.shapes.items() if shapes}
    assert len(outside) >= 8
    assert {part: by for part, by in outside.items() if by > 0} == {}


def test_the_g1_has_few_capsules_and_they_stand_out_by_about_a_centimetre() -> None:
    found = capsules("g1", True)
    assert sum((radii > 0).sum() for radii in found.radii.values()) <= 140
    slack = np.array([found.slack(part) for part in found.axes])
    assert slack.mean() < 0.012
    assert slack.max() < 0.03


@pytest.mark.parametrize("name", SHAPED)
def test_allowed_poses_are_free_and_free_poses_are_allowed(name: str) -> None:
    found = capsules(name)
    found.random = np.random.default_rng(1)
    verdicts = {
        pair: found.judge(pair, 100 if found.joints_between(pair) <= 3 else 12)
        for pair in found.judged_pairs()
    }
    total = Verdict(*np.sum([astuple(verdict) for verdict in verdicts.values()], axis=0))
    # Those of close pairs are found by sampling, so a graze at the very edge may be missed.
    missed = {pair: verdict.missed for pair, verdict in verdicts.items() if verdict.missed}
    assert all(found.joints_between(pair) <= 3 for pair in missed), missed
    assert total.missed <= total.allowed / 1000, missed
    assert total.refused <= total.clear / 50


@pytest.mark.parametrize(
    ("joint", "pair", "least", "most"),
    [
        ("left_hip_pitch_joint", ("pelvis", "left_hip_roll_link"), -1.6, 2.3),
        ("left_shoulder_pitch_joint", ("torso_link", "left_shoulder_roll_link"), -2.3, 2.3),
        ("waist_pitch_joint", ("waist_yaw_link", "torso_link"), -0.45, 0.45),
        ("left_wrist_yaw_joint", ("left_wrist_roll_link", "left_wrist_yaw_link"), -1.4, 1.4),
    ],
)
def test_a_close_pair_is_guarded_and_leaves_its_joints_their_travel(
    joint: str, pair: tuple[str, str], least: float, most: float
) -> None:
    found = capsules("g1")
    poses = np.tile(found.rest, (50, 1))
    poses[:, found.names.index(joint)] = np.linspace(least, most, 50)
    assert 0 < found.room(pair, poses).min() < np.inf


@pytest.mark.parametrize("name", dict.fromkeys(SHAPED + EVERY))
def test_the_rest_pose_keeps_every_clearance_with_two_millimetres_to_spare(name: str) -> None:
    urdf = shared("meshed/g1/g1.urdf") if name == "g1" else robot_urdf(name)
    found = Capsules(urdf, inspect(urdf), None)
    assert bool(found.clearances) == (name != "inmoov_head")
    assert all(found.room(pair, found.rest[None])[0] > 0.001999 for pair in found.clearances)


def test_a_robot_without_meshes_guards_its_arms_and_legs_by_its_skeleton() -> None:
    report = inspect(robot_urdf("unitree_g1_29dof"))["collisions"]
    pairs = [set(pair["parts"]) for pair in report["pairs"]]
    assert {"torso_link", "left_wrist_yaw_link"} in pairs
    assert {"left_knee_link", "right_knee_link"} in pairs
    assert {"left_hip_yaw_link", "right_wrist_yaw_link"} in pairs
    assert {"left_hip_yaw_link", "left_ankle_roll_link"} not in pairs


def test_a_bare_head_has_no_pairs() -> None:
    assert inspect(ROOT / "config/head.yaml")["collisions"]["pairs"] == []
