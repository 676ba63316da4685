"""Looks, aims, hand targets, hits and gestures: standing for half the time, and then walking."""

from contextlib import suppress
from typing import Literal

import numpy as np
from numpy.random import Generator

from ..geometry import Array, placement, transforms, yaw
from ..rays import angle_between
from .result import Result, judged
from .run import Run, Setup

# Seconds: each act lasts for so long, and the gaze is judged after the first of them.
ACT, LAG = 2.5, 1.5
ACTS = ("look", "aim", "hands", "hit", "gesture")
GESTURES = ("nod", "shake", "bow", "wave")
HANDS: dict[Literal["left", "right"], int] = {"left": 1, "right": -1}
# The most that the true gaze may be off its target, as a median.
GAZE_DEGREES = 5.0


def character(setup: Setup) -> Result:
    """`size` is the speed of the walk."""
    run, random, machine = Run(setup), setup.random("character"), setup.machine
    run.settle()
    count, misses = max(2, round(setup.seconds / ACT)), []
    acts = np.resize(random.permutation(ACTS), count)
    for index, act in enumerate(acts):
        if index >= count // 2:
            run.walk(setup.size * machine.beat, 0, random.uniform(-0.1, 0.1))
        misses += _perform(run, setup, act, random)
    run.halt()
    if not misses:
        return judged(run, "the gaze was never judged; give it more seconds")
    median, worst = np.degrees([np.median(misses), np.max(misses)])
    fault = f"the gaze is {median:.1f}° off" if median > GAZE_DEGREES else ""
    return judged(run, fault, **{"gaze°": median, "worst_gaze°": worst})


def _perform(run: Run, setup: Setup, act: str, random: Generator) -> list[float]:
    """Returns how far the true gaze was off, in the acts that leave it on its target."""
    controller, leg = run.controller, setup.machine.walker.leg_length
    ahead = np.array([6, random.uniform(-3, 3), random.uniform(0, 1.2), 1 / leg])
    target = _body_to_world(run) @ (leg * ahead)
    reaches = leg * random.uniform((0.25, 0.15, 0.1), (0.45, 0.4, 0.5), (2, 3))
    if act == "hit":
        source = placement(rpy=(0, 0, random.uniform(-np.pi, np.pi)))[:, 0] + (0, 0, 0, 1)
        controller.hit((_body_to_odom(run) @ source)[:3], random.uniform(10, 40))
    if act == "gesture":
        # A robot has only those for which it has the joints.
        for gesture in random.permutation(GESTURES):
            with suppress(ValueError):
                controller.play(gesture)
                break
    misses = []
    for moment in np.arange(0, ACT, 0.1):
        # As if it were seen: odometry's drift is no fault of the gaze.
        body_to_odom = _body_to_odom(run)
        seen = (body_to_odom @ np.linalg.inv(_body_to_world(run)) @ target)[:3]
        controller.look(seen)
        controller.aim(seen if act == "aim" else None)
        for (side, sign), reach in zip(HANDS.items(), reaches, strict=True):
            point = (body_to_odom @ (*reach * (1, sign, 1), 1))[:3]
            controller.hand(side, point if act == "hands" else None)
        if run.advance(0.1) and moment >= LAG and act in ("look", "aim", "hands"):
            misses.append(_gaze_miss(run, setup, target[:3]))
    return misses


def _body_to_world(run: Run) -> Array:
    """At the root link, and level."""
    return placement(run.plant.position, (0, 0, run.plant.heading))


def _body_to_odom(run: Run) -> Array:
    measured = run.frame.measured_root_pose
    pose = run.frame.root_pose if measured is None else measured
    heading = yaw(transforms(pose[:3], pose[3:])[:3, :3] @ run.plant.body_to_root)
    return placement(pose[:3], (0, 0, float(heading)))


def _gaze_miss(run: Run, setup: Setup, target: Array) -> float:
    rays = setup.machine.found["gaze"]["rays"]
    frames = [run.plant.site_to_world(f"gaze {index}") for index in range(len(rays))]
    origin = np.mean([frame[:3, 3] for frame in frames], axis=0)
    ways = [frame[:3, :3] @ ray["direction"] for frame, ray in zip(frames, rays, strict=True)]
    return float(angle_between(np.mean(ways, axis=0), target - origin))
