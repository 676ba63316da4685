"""A goal behind boxes that only its own camera tells it of."""

import numpy as np

from ..geometry import placement
from .ground import Ground, slab
from .result import Result, judged
from .run import Run, Setup

# Metres: the goal, a box's side, and the least that the pelvis's middle may be from one.
GOAL, SIDE, BERTH = 5.5, 0.6, 0.25
# Odometry drifts as the feet slip, so the goal is missed by up to this much.
MISS = 0.4
SECONDS = 60.0


def errand(setup: Setup) -> Result:
    scale, random = setup.machine.scale, setup.random("ground")
    places = scale * (
        np.array([[2, 0], [3.8, 0.9], [3.8, -0.9]]) + random.uniform(-0.2, 0.2, (3, 2))
    )
    boxes = [
        slab(placement((*at, setup.size * scale)), SIDE * scale, SIDE * scale) for at in places
    ]
    run, goal, berth = Run(setup, Ground(boxes), sees=True), np.array([GOAL * scale, 0]), np.inf
    run.settle()
    run.controller.goal([*goal, 0], 0)
    while run.advance(0.1) and run.frame.status.has_goal and run.time < SECONDS:
        outside = np.maximum(np.abs(places - run.plant.position[:2]) - SIDE * scale / 2, 0)
        berth = min(berth, np.linalg.norm(outside, axis=1).min() / scale)
    reason = run.frame.status.stop_reason or ""
    run.halt()
    miss = float(np.linalg.norm(run.plant.position[:2] - goal)) / scale
    fault = f"ended {miss:.1f} m from its goal ({reason or 'no reason'})" if miss > MISS else ""
    fault = f"came within {berth:.2f} m of a box" if berth < BERTH else fault
    return judged(run, fault, reason, berth=float(berth), miss=miss)
