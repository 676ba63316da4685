"""A depth camera on the chest, placed as `limber gazebo` places one. It sees only the ground."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from ..camera import HEIGHT, WIDTH, mount
from ..geometry import Array
from .ground import Ground
from .machine import Machine
from .plant import Plant

# Radians across the image, and below the horizon.
FIELD_OF_VIEW, PITCH = 1.5, 0.85
# Shares of the leg's length: from between the hips, and the greatest depth.
AHEAD, ABOVE, REACH = 0.22, 0.42, 5.0
# Metres along a ray at a depth of 1 m. It grows with the square of the depth.
NOISE = 0.002

Floats = NDArray[np.float32]


class DepthCamera:
    def __init__(
        self, machine: Machine, plant: Plant, ground: Ground, errors: float, random: Generator
    ) -> None:
        """The plant must be in its starting pose."""
        walker = machine.walker
        self._plant, self._floor, self._random = plant, ground.floor, random
        self._reach, self._noise = REACH * walker.leg_length, errors * NOISE
        hips = np.mean([plant.data.body(leg.hip).xpos for leg in walker.legs], axis=0)
        place = hips + walker.leg_length * np.array([AHEAD, 0, ABOVE])
        self._to_link = np.linalg.inv(plant.site_to_world("chest")) @ mount(place, PITCH)
        self.link: str = machine.found["chest"]
        self.pose = np.r_[
            self._to_link[:3, 3], Rotation.from_matrix(self._to_link[:3, :3]).as_quat()
        ]

        rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1) + 0.5
        focal = WIDTH / 2 / np.tan(FIELD_OF_VIEW / 2)
        across, down = (columns - WIDTH / 2) / focal, (rows - HEIGHT / 2) / focal
        self._rays = np.array([across, down, np.ones_like(rows)], np.float32)
        self._boxes = [
            (np.linalg.inv(ground.course_to_world @ box.box_to_course), np.array(box.half))
            for box in ground.boxes
        ]

    def capture(self) -> Floats:
        """A point for each pixel, in the optical frame; NaN where nothing is in reach."""
        to_world = self._plant.site_to_world("chest") @ self._to_link
        with np.errstate(divide="ignore", invalid="ignore"):
            sinking = -to_world[2, :3].astype(np.float32) @ self._rays
            depth = np.float32(to_world[2, 3] - self._floor) / np.maximum(sinking, 0)
            for world_to_box, half in self._boxes:
                self._meet(world_to_box @ to_world, half, depth)
        depth[depth > self._reach] = np.nan
        depth += self._random.standard_normal(len(depth), np.float32) * self._noise * depth**2
        return (self._rays * depth).T

    def _meet(self, to_box: Array, half: Array, depth: Floats) -> None:
        """Shortens the rays that enter the box."""
        origin = to_box[:3, 3]
        is_behind = np.abs(to_box[:3, 2]) @ half < origin @ to_box[:3, 2]
        if is_behind:
            return
        slowness = np.reciprocal(to_box[:3, :3].astype(np.float32) @ self._rays)
        middle = slowness * -origin.astype(np.float32)[:, None]
        within = np.abs(slowness, out=slowness)
        within *= half.astype(np.float32)[:, None]
        enter, leave = (middle - within).max(axis=0), (middle + within).min(axis=0)
        np.minimum(depth, enter, out=depth, where=(enter > 0) & (enter <= leave))
