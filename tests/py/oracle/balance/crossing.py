"""Trials on a course, along which it is steered as by a person with a joystick."""

from collections.abc import Callable
from math import atan2

import numpy as np
from numpy.random import Generator

from ..geometry import wrapped
from .ground import Ground
from .result import Result, judged
from .run import Run, Setup

SPEEDS = (0.25, 0.35)
# Metres: how far ahead the person steers for, and how far past the finish the robot must get.
LOOK_AHEAD, BEYOND = 1.0, 0.5
# Turning, for each radian off that heading and at most.
STEERING, TURN_RATE = 1.5, 0.4
# The person gives up once it has not got this much further in so many seconds.
PROGRESS, PATIENCE = 0.1, 8.0

Course = Callable[[Generator, float, float], Ground]


def cross(course: Course, setup: Setup, sees: bool = True, may_refuse: bool = False) -> Result:
    ground = course(setup.random("ground"), setup.machine.scale, setup.size)
    return follow(Run(setup, ground, sees), ground, setup, may_refuse)


def follow(run: Run, ground: Ground, setup: Setup, may_refuse: bool) -> Result:
    scale, beat = setup.machine.scale, setup.machine.beat
    speed = beat * setup.random("speed").uniform(*SPEEDS)
    to_course = ground.course_to_world[:3, :3].T
    run.settle()
    began, best, best_at, reason, crossed = run.time, 0.0, run.time, "", False
    while not crossed and run.time < best_at + PATIENCE and run.advance(0.1):
        along, aside, _ = to_course @ run.plant.position
        off = wrapped(ground.yaw - atan2(aside, LOOK_AHEAD * scale) - run.plant.heading)
        run.walk(speed, 0, float(np.clip(STEERING * off, -TURN_RATE, TURN_RATE)) / beat)
        if along > best + PROGRESS * scale:
            best, best_at, reason = along, run.time, ""
        reason = run.frame.status.stop_reason or reason
        crossed = along > ground.finish + BEYOND * scale
    figures = {"speed": best / (best_at - began)} if crossed else {}
    run.halt()
    # These two say that the body or its sensors failed, and nothing of the ground.
    refused = may_refuse and reason not in ("", "fallen", "imu silent")
    fault = f"stopped at {best:.1f} of {ground.finish:.1f} m ({reason or 'no reason'})"
    outcome = "crossed" if crossed else reason
    return judged(run, "" if crossed or refused else fault, outcome, **figures)
