"""Where a rig file's actuators put its head, by MuJoCo's equality constraints.

The joints are left loose. Each actuator is held at its angle, and each gear or rod is a constraint.
"""

import math
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
import yaml

from .files import ROOT
from .geometry import Array

AXES = {"x": [1, 0, 0], "y": [0, 1, 0], "z": [0, 0, 1]}
SLIDE, HINGE = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE
FLOATING = [(SLIDE, a, a) for a in "xyz"] + [
    (HINGE, "yaw", "z"),
    (HINGE, "pitch", "y"),
    (HINGE, "roll", "x"),
]
# Radians or metres, of a constraint that is met.
CLOSED = 1e-8
# The actuators go to their angles in steps of this many radians, so that no loop flips.
STRIDE = 0.02


class Loader(yaml.SafeLoader):
    """Of rig files."""


Loader.add_constructor("!degrees", lambda _, node: math.radians(float(node.value)))


def example(name: str) -> dict[str, Any]:
    rig: dict[str, Any] = yaml.load((ROOT / f"config/neck_{name}.yaml").read_text(), Loader)
    return rig


class Neck:
    def __init__(self, rig: Mapping[str, Any]) -> None:
        self.spec = spec = mujoco.MjSpec()
        spec.option.gravity = [0, 0, 0]
        spec.option.timestep = 0.001
        self.links = {"base_link": spec.worldbody}
        link = spec.worldbody
        for entry in rig["head"]:
            name = entry["name"]
            link = self._body(link, name, entry.get("offset", [0, 0, 0]))
            if entry.get("type") == "floating":
                for kind, suffix, axis in FLOATING:
                    link.add_joint(name=f"{name}_{suffix}", type=kind, axis=AXES[axis])
            else:
                link.add_joint(name=name, axis=AXES[entry["axis"]])
        for entry in rig["actuators"]:
            self._actuator(entry)
        self.driven = [servo["name"] for bus in rig["servos"] for servo in bus["joints"]]
        for name in self.driven:
            self._constrain(mujoco.mjtEq.mjEQ_JOINT, name)
        ray = rig["gaze_ray"]
        self.links[ray["link"]].add_site(name="gaze", pos=ray["origin"])
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.model.dof_damping[:] = 200 * self.model.dof_M0
        for entry in rig["actuators"]:
            if length := entry.get("rod", {}).get("length"):
                at_zero = self.model.tendon(f"{entry['name']}_tie").id
                stretch = length - self.model.tendon_length0[at_zero]
                self.model.equality(f"{entry['name']}_tie").data[0] = stretch
        self._settle()

    def _body(self, parent: Any, name: str, offset: list[float]) -> Any:
        body = parent.add_body(name=f"{name}_link", pos=offset, mass=0.1, inertia=[1e-4] * 3)
        body.explicitinertial, body.ipos = True, [0, 0, 0]
        self.links[body.name] = body
        return body

    def _actuator(self, entry: Mapping[str, Any]) -> None:
        name = entry["name"]
        shaft = entry.get("shaft", {"link": "base_link", "origin": [0, 0, 0], "axis": "z"})
        horn = self._body(self.links[shaft["link"]], name, shaft["origin"])
        horn.add_joint(name=name, axis=AXES.get(str(shaft["axis"]), shaft["axis"]))
        tie = self.spec.add_tendon(name=f"{name}_tie")
        if rod := entry.get("rod"):
            for link, place in ((horn, "horn"), (self.links[rod["link"]], "end")):
                tie.wrap_site(link.add_site(name=f"{name}_{place}", pos=rod[place]).name)
        else:
            for joint, ratio in {**entry["joints"], name: -1}.items():
                tie.wrap_joint(joint, ratio)
        self._constrain(mujoco.mjtEq.mjEQ_TENDON, tie.name)

    def _constrain(self, kind: Any, name: str) -> None:
        stiff = {"solref": [0.004, 1], "solimp": [0.9999, 0.9999, 0.001, 0.5, 2]}
        self.spec.add_equality(type=kind, name=name, name1=name, **stiff).data[:] = 0

    def _settle(self) -> None:
        for _ in range(200):
            mujoco.mj_step(self.model, self.data, 25)
            mujoco.mj_forward(self.model, self.data)
            if np.abs(self.data.efc_pos).max() < CLOSED:
                return
        raise AssertionError(f"the loops do not close: {self.data.efc_pos}")

    def drive(self, angles: Mapping[str, float]) -> None:
        """Takes the actuators to these angles. Any other name is passed over."""
        held = [self.model.equality(name).id for name in self.driven]
        start, end = self.model.eq_data[held, 0], np.array([angles[n] for n in self.driven])
        for on_the_way in np.linspace(start, end, 2 + int(np.abs(end - start).max() / STRIDE)):
            self.model.eq_data[held, 0] = on_the_way
            mujoco.mj_step(self.model, self.data, 10)
        self._settle()

    def joint(self, name: str) -> float:
        return float(self.data.joint(name).qpos[0])

    def miss(self, target: Array) -> float:
        """The angle between the gaze and a point, in degrees."""
        gaze = self.data.site("gaze")
        towards, ahead = target - gaze.xpos, gaze.xmat.reshape(3, 3)[:, 0]
        return math.degrees(math.atan2(np.linalg.norm(np.cross(ahead, towards)), ahead @ towards))
