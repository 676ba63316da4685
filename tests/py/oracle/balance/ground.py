"""The true ground: boxes on an endless floor. MuJoCo and the camera have the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import atan2, hypot

from ..geometry import Array, placement

# Metres: half a course's width, and how far a box reaches below its top.
HALF_WIDTH, DEPTH = 2.0, 2.0


@dataclass(frozen=True)
class Box:
    box_to_course: Array
    half: tuple[float, float, float]


@dataclass(frozen=True)
class Ground:
    """A course runs along its own x axis, from the world's origin."""

    boxes: Sequence[Box] = ()
    floor: float = 0.0
    yaw: float = 0.0
    finish: float = 0.0
    """Where the last obstacle ends."""

    @property
    def course_to_world(self) -> Array:
        return placement(rpy=(0, 0, self.yaw))


def slab(top_to_course: Array, length: float, width: float = 2 * HALF_WIDTH) -> Box:
    """A box, by the middle of its top."""
    return Box(top_to_course @ placement((0, 0, -DEPTH / 2)), (length / 2, width / 2, DEPTH / 2))


def profile(corners: Sequence[tuple[float, float]]) -> list[Box]:
    """A slab under each stretch of a line through x and z that is not upright."""
    return [
        slab(
            placement(((x0 + x1) / 2, 0, (z0 + z1) / 2), (0, -atan2(z1 - z0, x1 - x0), 0)),
            hypot(x1 - x0, z1 - z0),
        )
        for (x0, z0), (x1, z1) in pairwise(corners)
        if x1 > x0
    ]
