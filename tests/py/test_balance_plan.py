"""The balanced mode with no simulator: could the feet bring about the motion that is commanded?"""

import re
from itertools import pairwise

import numpy as np
import pinocchio
import pytest
from limber import Controller
from scipy.ndimage import uniform_filter1d
from scipy.spatial import ConvexHull

from oracle.cli import limber, replay
from oracle.courses import floor
from oracle.inputs import Inputs
from oracle.surfaces import Solids
from oracle.walkers import walker
from oracle.walking import check_ends_standing, judge

RATE = 250


def free(urdf, folder):
    rig = folder / "rig.yaml"
    rig.write_text(f"urdf: {urdf}\ngait: {{balance: true}}\n")
    return rig


def centres_of_pressure(robot, run):
    """Where on the floor the ground must press, by Pinocchio's inverse dynamics, [N - 2, 2]."""
    model = pinocchio.buildModelFromUrdf(str(robot.urdf), pinocchio.JointModelFreeFlyer())
    data, columns = model.createData(), [run.names.index(name) for name in model.names[2:]]
    roots = [pinocchio.SE3ToXYZQUAT(pinocchio.SE3(root)) for root in run.root]
    poses = np.hstack([roots, run.positions[:, columns]])
    momenta, centres = [], []
    for before, after in pairwise(poses):
        middle = pinocchio.interpolate(model, before, after, 0.5)
        velocity = pinocchio.difference(model, before, after) * RATE
        momenta.append(pinocchio.computeCentroidalMomentum(model, data, middle, velocity).vector)
        centres.append(data.com[0].copy())
    # Over 40 ms: a robot does not have time to tip in less.
    wrench = uniform_filter1d(np.diff(momenta, axis=0) * RATE, 10, axis=0)
    force = wrench[:, :3] + [0, 0, 9.81 * pinocchio.computeTotalMass(model)]
    torque = wrench[:, 3:] + np.cross(centres[1:], force)
    return np.stack([-torque[:, 1], torque[:, 0]], axis=1) / force[:, 2:]


@pytest.mark.parametrize("name", ["builtin", "g1", "hubo"])
def test_the_ground_never_has_to_press_outside_the_soles_that_touch_it(name, tmp_path):
    robot, bag = walker(name), Inputs()
    moves = [(3, 0, 0), (0.2, 0, 0.3), (0, 0.3, 0), None, (-1, 0, 0), (0, 0, -1), (0.3, 0, 0)]
    for index, move in enumerate(moves):
        if move:
            bag.drive(3 * index, 3 * index + 3, *move)
    inputs, rig = bag.write(tmp_path / "in"), free(robot.urdf, tmp_path)
    run = replay(inputs, out=tmp_path / "out.mcap", robot=rig, rate=RATE, duration=25)
    verdict = judge(robot, run, Solids([floor()]))
    check_ends_standing(verdict)
    assert not verdict.faults, "\n".join(verdict.faults)
    assert run.status_at(2.9).speed_capped
    assert 0.5 < run.status_at(2.9).velocity.linear.x < 0.7

    pressed, outside = centres_of_pressure(robot, run), []
    for tick in range(1, len(pressed), 3):
        points = np.vstack([foot.points[tick] for foot in verdict.feet])
        sides = ConvexHull(points[points[:, 2] < 0.001, :2]).equations
        outside.append((sides @ [*pressed[tick - 1], 1]).max())
    print(f"{name}: the pressure stays {-max(outside) * 1e3:.1f} mm inside")
    assert max(outside) < 0


@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_the_efforts_bring_about_the_commanded_motion(name, tmp_path):
    """On one foot Newton's laws leave no choice of effort, so Pinocchio must find the same."""
    robot = walker(name)
    controller = Controller(free(robot.urdf, tmp_path), rate=RATE)
    controller.walk(0.3, 0, 0.2)
    frames = [controller.step() for _ in range(4 * RATE)]
    model = pinocchio.buildModelFromUrdf(str(robot.urdf), pinocchio.JointModelFreeFlyer())
    data = model.createData()
    columns = [controller.joint_names.index(joint) for joint in model.names[2:]]
    poses = [np.r_[frame.root_pose, frame.positions[columns]] for frame in frames]
    rates = np.array([pinocchio.difference(model, *pair) * RATE for pair in pairwise(poses)])
    errors, efforts = [], []
    for tick in range(2 * RATE, len(rates)):
        contacts = list(frames[tick].status.contacts)
        if not all(contacts):
            motion = poses[tick], rates[tick], (rates[tick] - rates[tick - 1]) * RATE
            needed = pinocchio.rnea(model, data, *motion).copy()
            foot = model.getFrameId(robot.legs[contacts.index(True)].sole.link)
            levers = pinocchio.computeFrameJacobian(model, data, poses[tick], foot).T
            efforts.append(needed[6:] - levers[6:] @ np.linalg.solve(levers[:6], needed[:6]))
            errors.append(frames[tick].efforts[columns] - efforts[-1])
    share = np.linalg.norm(errors) / np.linalg.norm(efforts)
    print(f"{name}: the efforts are {share:.1%} off")
    assert share < 0.1


def masses(text, change):
    return re.sub(r'<mass value="(.*?)"', lambda m: f'<mass value="{change(float(m[1]))}"', text)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: re.sub("<inertial>.*?</inertial>", "", text, flags=re.S), "no link has a"),
        (lambda text: masses(text, lambda kg: 1000 * kg), "kg in all"),
        (lambda text: masses(text, lambda kg: -kg), "has a mass of -"),
        (
            lambda text: re.sub('<mass value=".*?"', '<mass value="800"', text, count=1),
            "whole mass",
        ),
        (lambda text: re.sub(r'ixx=".*?"', 'ixx="1000"', text), "an inertia that no body"),
    ],
)
def test_masses_that_cannot_be_believed_are_refused_only_for_balance(spoil, words, tmp_path):
    urdf = tmp_path / "robot.urdf"
    urdf.write_text(spoil(walker("builtin").urdf.read_text()))
    scenario = tmp_path / "look.yaml"
    scenario.write_text("events: [{at: 0, look: [2, 0, 1]}]")
    assert limber("replay", scenario, "--robot", urdf).returncode == 0
    done = limber("replay", scenario, "--robot", free(urdf, tmp_path))
    assert done.returncode == 2 and words in done.stderr and "<inertial>" in done.stderr
