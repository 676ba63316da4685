"""The true and the commanded state at every tick of a run."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import limber
import mujoco
import numpy as np

from ..geometry import Array
from .model import SIDES
from .plant import Plant
from .sensors import Reading

NO_POSE = np.full(7, np.nan)


class Log:
    """A pose is x, y, z and a quaternion's x, y, z, w. Pairs are left and right."""

    def __init__(self) -> None:
        self.columns: dict[str, list[Any]] = defaultdict(list)
        self.plant: Plant | None = None

    def add(self, plant: Plant, reading: Reading, frame: limber.Frame, walk: Array) -> None:
        """The state that the reading was taken in, and the command that came of it."""
        self.plant, model, status = plant, plant.model, frame.status
        data = plant.data
        mujoco.mj_subtreeVel(model, data)
        forces, pressures = _loads(plant)
        measured = frame.measured_root_pose
        row = {
            "time": frame.time,
            "qpos": data.qpos.copy(),
            "true_root_pose": data.qpos[[0, 1, 2, 4, 5, 6, 3]],
            "true_root_velocity": data.qvel[:3].copy(),
            "true_positions": data.qpos[plant.addresses],
            "true_velocities": data.qvel[plant.dofs],
            "true_efforts": data.actuator_force.copy(),
            "true_com": data.subtree_com[1].copy(),
            "true_com_velocity": data.subtree_linvel[1].copy(),
            "true_soles": data.site_xpos[plant.soles],
            "true_sole_axes": data.site_xmat[plant.soles].reshape(2, 3, 3),
            "true_foot_forces": forces,
            "true_centres_of_pressure": pressures,
            "push": data.xfrc_applied[:, :3].sum(axis=0),
            **dict(zip(SENSED, reading, strict=True)),
            "walk": walk,
            "positions": frame.positions,
            "velocities": frame.velocities,
            "efforts": frame.efforts,
            "root_pose": frame.root_pose,
            "measured_root_pose": NO_POSE if measured is None else measured,
            "contacts": status.contacts,
            "steps": status.steps,
            "footstep": status.footstep.sole_pose if status.footstep else NO_POSE,
            "stop_reason": status.stop_reason or "",
        }
        for name, value in row.items():
            self.columns[name].append(value)

    def save(self, path: Path) -> None:
        assert self.plant
        model = self.plant.model
        once = {
            "joint_names": [model.actuator(index).name for index in range(model.nu)],
            "delay_ms": self.plant.delay,
            "mass": self.plant.mass,
            "friction": model.geom_friction[0, 0],
        }
        arrays: dict[str, Any] = self.columns | once
        np.savez(path, **arrays)


SENSED = [f"sensed_{name}" for name in ("positions", "velocities", "orientation", "gyro", "accel")]


def _loads(plant: Plant) -> tuple[Array, Array]:
    """The ground's force on each foot, and where it bears; NaN for a foot in the air."""
    model, data, wrench = plant.model, plant.data, np.empty(6)
    feet = [model.geom(f"{side}_foot").id for side in SIDES]
    forces, moments, loads = np.zeros((2, 3)), np.zeros((2, 3)), np.zeros((2, 1))
    for index, contact in enumerate(data.contact):
        for sign, (own, other) in ((-1, contact.geom), (1, contact.geom[::-1])):
            if own in feet and model.geom_bodyid[other] == 0:
                mujoco.mj_contactForce(model, data, index, wrench)
                side = feet.index(own)
                forces[side] += sign * wrench[:3] @ contact.frame.reshape(3, 3)
                moments[side] += wrench[0] * contact.pos
                loads[side] += wrench[0]
    return forces, moments / np.where(loads > 0, loads, np.nan)
