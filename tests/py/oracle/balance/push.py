"""A push that changes the whole mass's velocity by `size`.

Seed 0 pushes forwards, and each next seed 45° further to the left. Eight seeds push the pelvis, and
the next eight the chest.
"""

from math import cos, sin, tau

import numpy as np

from .result import Result, judged
from .run import Run, Setup

DURATION, SPEED, RECOVERY = 0.1, 0.3, 3.0
# The side that is struck, by a push towards each quarter.
STRUCK = ("back", "right", "front", "left")


def push(setup: Setup, walking: bool) -> Result:
    run, beat, eighth = Run(setup), setup.machine.beat, setup.seed % 8
    run.settle()
    if walking:
        run.walk(SPEED * beat, 0, 0)
        run.advance(2.0)
    run.advance(setup.random("phase").uniform(0, 1.5))
    before, bearing = run.frame.status, run.plant.heading + eighth * tau / 8
    if run.fell:
        return judged(run)

    site, duration = ("root", "chest")[setup.seed // 8 % 2], round(DURATION * beat, 2)
    force = run.plant.mass * setup.size * beat / duration
    run.plant.push(site, force * np.array([cos(bearing), sin(bearing), 0]))
    run.advance(duration)
    run.plant.push(site, np.zeros(3))
    run.advance(0.4)
    hit, earlier = run.frame.status.last_hit, before.last_hit.number if before.last_hit else 0
    sides = STRUCK[eighth // 2], STRUCK[(eighth + 1) // 2 % 4]
    figures = {"reacted": float(bool(hit and hit.number > earlier and hit.side in sides))}
    run.advance(RECOVERY if walking else 1.0)
    run.halt()
    if not walking:
        figures["steps"] = run.frame.status.steps - before.steps
    return judged(run, "", "", **figures)
