"""A robot for the trials: its rig file, its gains and its size."""

import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import limber
import numpy as np
import yaml

from ..gains import G1_GAINS
from ..geometry import Array
from ..walkers import walker
from .conditions import Conditions

RATE = 500


class Machine:
    def __init__(self, name: str) -> None:
        self.walker = walker(name)
        self.scale = 1.0 if self.walker.human_sized else self.walker.scale
        """Multiplies a trial's lengths."""
        self.beat = self.scale**0.5
        """Multiplies its times and speeds, which keeps the Froude number."""
        file = self.walker.file
        is_rig = file is not None and file.suffix == ".yaml"
        self._rig: dict[str, Any] = yaml.safe_load(file.read_text()) if file and is_rig else {}
        urdf = str(self.walker.urdf) if file else "builtin"
        self._rig |= {"urdf": urdf, "gait": {"balance": True}}
        if name == "g1":
            self._rig["motors"] = {
                joint: _motor(*next(gains for word, gains in G1_GAINS.items() if word in joint))
                for joint in self.walker.robot.joints
            }
        first = _controller(self._rig)
        assert first.motors
        self._motors = first.motors
        self.joints = first.joint_names
        self.found = first.inspect()
        """Only names links for the camera, the pushes and the gaze."""

    def gains(self, conditions: Conditions) -> tuple[Array, Array]:
        """Stiffness and damping."""
        factor = conditions.stiffening
        return self._motors.stiffness * factor, self._motors.damping * np.sqrt(factor)

    def controller(self, conditions: Conditions) -> limber.Controller:
        if conditions.stiffening == 1 or conditions.untold:
            return _controller(self._rig)
        motors = dict(zip(self.joints, map(_motor, *self.gains(conditions)), strict=True))
        return _controller(self._rig | {"motors": motors})


def _motor(stiffness: float, damping: float) -> dict[str, float]:
    return {"stiffness": float(stiffness), "damping": float(damping)}


def _controller(rig: dict[str, Any]) -> limber.Controller:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "rig.yaml")
        path.write_text(yaml.safe_dump(rig))
        return limber.Controller(path, RATE)


@cache
def machine(name: str) -> Machine:
    """Skips the calling test if the robot's URDF is absent."""
    return Machine(name)
