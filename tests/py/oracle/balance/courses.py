"""Seeded ground. `size` is a height, a width or degrees; all lengths are the built-in humanoid's,
and are multiplied by `scale`."""

from collections.abc import Sequence
from math import radians, tan

import numpy as np
from numpy.random import Generator

from ..geometry import placement
from .ground import Ground, profile, slab

RISERS, TREAD, LANDING, RAMP = 4, 0.3, 1.2, 1.5
# Level ground before the start and after the finish.
MARGIN = 4.0
# Radians: the most that a course is turned from the way the robot faces at first.
SKEW = 0.1

Move = tuple[float, float]


def _course(random: Generator, scale: float, moves: Sequence[Move], lead: float = 1.0) -> Ground:
    """Each move goes so far on and so far up. The first comes after about `lead`."""
    approach = [(-MARGIN, 0.0), (MARGIN + lead + random.uniform(0, 0.5), 0.0)]
    corners = scale * np.cumsum([*approach, *moves, (MARGIN, 0.0)], axis=0)
    floor = corners[:, 1].min()
    boxes = [
        box
        for index in range(len(corners) - 1)
        if corners[index : index + 2, 1].max() > floor + 1e-9
        for box in profile(corners[index : index + 2].tolist())
    ]
    return Ground(boxes, floor, random.uniform(-SKEW, SKEW), finish=corners[-2, 0])


def _flight(riser: float, tread: float) -> list[Move]:
    return [(0.0, riser), *[(tread, 0.0), (0.0, riser)] * (RISERS - 1)]


def stairs(random: Generator, scale: float, size: float, tread: float = TREAD) -> Ground:
    """Up, along a landing, and down."""
    return _course(random, scale, [*_flight(size, tread), (LANDING, 0), *_flight(-size, tread)])


def narrow_stairs(random: Generator, scale: float, size: float) -> Ground:
    """`size` is the tread."""
    return stairs(random, scale, 0.12, size)


def descent(random: Generator, scale: float, size: float) -> Ground:
    return _course(random, scale, _flight(-size, TREAD))


def ramp(random: Generator, scale: float, size: float) -> Ground:
    """Up, along a landing, and down; a valley if `size` is negative."""
    rise = RAMP * tan(radians(size))
    return _course(random, scale, [(RAMP, rise), (LANDING, 0), (RAMP, -rise)])


def valley(random: Generator, scale: float, size: float) -> Ground:
    return ramp(random, scale, -size)


def bump(random: Generator, scale: float, size: float) -> Ground:
    """From shorter than a foot to several steps long."""
    return _course(random, scale, [(0, size), (random.uniform(0.1, 0.8), 0), (0, -size)], 0.6)


def dip(random: Generator, scale: float, size: float) -> Ground:
    return _course(random, scale, [(0, -size), (random.uniform(0.25, 0.8), 0), (0, size)], 0.6)


def drop(random: Generator, scale: float, size: float) -> Ground:
    return _course(random, scale, [(0, -size)])


def gap(random: Generator, scale: float, size: float) -> Ground:
    return _course(random, scale, [(0, -1), (size, 0), (0, 1)])


def rubble(random: Generator, scale: float, size: float) -> Ground:
    """Blocks up to `size` high, whose tops lean by up to 15° each way."""
    side, rows, columns = 0.3 * scale, 4, 5
    start, left = scale * random.uniform(1, 1.5), side * random.uniform(-0.5, 0.5)
    boxes = []
    for row, column in np.ndindex(rows, columns):
        x, y = start + (row + 0.5) * side, left + (column - (columns - 1) / 2) * side
        lean = np.radians(random.uniform(-15, 15, 2))
        top = placement((x, y, scale * random.uniform(0, size)), (*lean, 0))
        boxes.append(slab(top, side, side))
    return Ground(boxes, 0.0, random.uniform(-SKEW, SKEW), finish=start + rows * side)
