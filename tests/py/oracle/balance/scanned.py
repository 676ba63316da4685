"""A real staircase as ground: four risers of 0.17 m, with the treads that its scan has."""

from functools import cache
from itertools import pairwise

import numpy as np

from .. import scans
from ..geometry import Array, placement, spans
from .crossing import follow
from .ground import Ground, profile
from .result import Result
from .run import Run, Setup

SCAN = scans.SCANS["anymal_up"]
# Metres. A riser is where the ground rises by more than `RISER` within four samples.
SAMPLE, RISER = 0.01, 0.08
# The robot starts up to this far ahead of the scan's own start.
HEAD_START = 0.3


def climb(setup: Setup, mapped: bool) -> Result:
    """It knows the stairs from its camera, or else is given the scan itself as a map."""
    scale, ahead = setup.machine.scale, setup.random("ground").uniform(0, HEAD_START)
    corners = _corners()
    start = np.array([ahead, np.interp(ahead, *corners.T)])
    corners = scale * (corners - start)
    ground = Ground(profile(corners.tolist()), floor=-scale, finish=corners[-2, 0])
    run = Run(setup, ground, sees=not mapped)
    if mapped:
        points = SCAN.points() - SCAN.start[:3] - (start[0], 0, start[1])
        run.controller.terrain(scale * points)
    return follow(run, ground, setup, may_refuse=False)


@cache
def _corners() -> Array:
    """Distance and height along the path, at both ends of a line fitted to each tread."""
    along, surface = np.arange(-0.2, SCAN.length, SAMPLE), scans.ground(SCAN)
    path = SCAN.start[:3] + np.outer(along, placement(rpy=(0, 0, SCAN.start[3]))[:3, 0])
    heights = surface.heights[surface.cells(path)] - SCAN.start[2]
    risers = [(it.start + it.stop) // 2 + 2 for it in spans(heights[4:] - heights[:-4] > RISER)]
    corners = []
    for first, last in pairwise([0, *risers, len(along) - 1]):
        tread = slice(first + 4, last - 4)
        line = np.polyfit(along[tread], heights[tread], 1)
        corners += [(x, np.polyval(line, x)) for x in along[[first, last]]]
    return np.array(corners)
