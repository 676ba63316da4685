"""A robot that stands free in MuJoCo: late commands go in, and its true state can be read."""

from collections import deque
from math import atan2
from typing import Any

import limber
import mujoco
import numpy as np
from numpy.random import Generator

from ..geometry import Array
from .conditions import Conditions
from .ground import Ground
from .machine import RATE, Machine
from .model import SIDES, TIMESTEP, build

# Physics steps by which a command is late, both ends included.
DELAYS = (4, 10)
STEPS_A_TICK = round(1 / RATE / TIMESTEP)
# It has fallen when its root leans by 0.9 rad, or has sunk by this share of the leg's length.
LEAST_UPRIGHT, MOST_SUNK = np.cos(0.9), 0.45


class Plant:
    def __init__(
        self,
        machine: Machine,
        ground: Ground,
        start: limber.Frame,
        conditions: Conditions,
        random: Generator,
    ) -> None:
        self.model: Any = build(machine, ground, conditions, random)
        self.data: Any = mujoco.MjData(self.model)
        self.mass = float(self.model.body_mass.sum())
        joints = self.model.actuator_trnid[:, 0]
        self.addresses = self.model.jnt_qposadr[joints].astype(np.intp)
        self.dofs = self.model.jnt_dofadr[joints]
        self.soles = [self.model.site(f"{side}_sole").id for side in SIDES]
        positions = start.positions * (not conditions.straight)
        self._stand(start.root_pose, positions)

        seeded = int(random.integers(*DELAYS, endpoint=True))
        self.delay = seeded if conditions.delay is None else conditions.delay
        self._stiffness, self._damping = machine.gains(conditions)
        self._takes_effort = not conditions.servos
        self._on_the_way = deque([self._stiffness * positions] * self.delay)
        self._control = self.data.ctrl
        self._lowest = self._height() - MOST_SUNK * machine.walker.leg_length

    def _stand(self, root_pose: Array, positions: Array) -> None:
        """In that pose, with the soles on the ground whatever limber takes them to be."""
        self.data.qpos[:7] = root_pose[[0, 1, 2, 6, 3, 4, 5]]
        self.data.qpos[self.addresses] = positions
        mujoco.mj_kinematics(self.model, self.data)
        self.data.qpos[2] -= self.data.site_xpos[self.soles, 2].min()
        mujoco.mj_forward(self.model, self.data)
        self._root_axes = self.data.site("root").xmat.reshape(3, 3)
        self.body_to_root = self._root_axes.T.copy()

    def drive(self, frame: limber.Frame) -> None:
        """Sends the command, and lets a tick go by."""
        control = self._stiffness * frame.positions + self._damping * frame.velocities
        if self._takes_effort:
            control += frame.efforts
        for _ in range(STEPS_A_TICK):
            self._on_the_way.append(control)
            self._control[:] = self._on_the_way.popleft()
            mujoco.mj_step(self.model, self.data)

    def push(self, site: str, force: Array) -> None:
        """On the middle of the link that has the site, until the next push."""
        self.data.xfrc_applied[self.model.site(site).bodyid[0], :3] = force

    def site_to_world(self, name: str) -> Array:
        site, frame = self.data.site(name), np.eye(4)
        frame[:3, :3], frame[:3, 3] = site.xmat.reshape(3, 3), site.xpos
        return frame

    @property
    def position(self) -> Array:
        """Of the root link."""
        return self.data.qpos[:3].copy()

    @property
    def heading(self) -> float:
        x, y, _ = self._root_axes @ self.body_to_root[:, 0]
        return atan2(y, x)

    def has_fallen(self) -> bool:
        upright = self._root_axes[2] @ self.body_to_root[:, 2]
        # After a state that is not finite, MuJoCo starts again from the zero pose.
        is_sound = self.data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number == 0
        return not (is_sound and upright > LEAST_UPRIGHT and self._height() > self._lowest)

    def _height(self) -> float:
        """Of the root over the lower sole."""
        heights = self.data.site_xpos[:, 2]
        return self.data.qpos[2] - min(heights[self.soles[0]], heights[self.soles[1]])
