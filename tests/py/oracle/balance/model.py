"""The MuJoCo model of a robot and its ground, made from the URDF and not from limber's rig."""

from copy import deepcopy
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np
from numpy.random import Generator

from ..geometry import Array
from ..walkers import Walker
from .conditions import Conditions
from .ground import Ground
from .machine import Machine

TIMESTEP = 0.001
# On every joint of Unitree's own G1 model, in kg m² and N m. A smaller robot has less, by its mass
# and the length of its leg against these.
ARMATURE, FRICTION_LOSS = 0.01, 0.1
G1_MASS, G1_LEG = 33.0, 0.65
# Shares by which each link's mass is off, and all of them together.
LINK_ERROR, COMMON_ERROR = 0.1, 0.05
FRICTION = (0.6, 1.0)
SIDES = ("left", "right")
# Bits of MuJoCo's contact filter: each leg meets the ground and the other leg.
GROUND = 4
MEETS = ({"contype": 1, "conaffinity": GROUND | 2}, {"contype": 2, "conaffinity": GROUND})


def build(machine: Machine, ground: Ground, conditions: Conditions, random: Generator) -> Any:
    """Its actuators are in the order of the machine's joints.

    It has the sites `root`, `chest`, `left_sole`, `right_sole` and `gaze 0` onwards.
    """
    spec = _skeleton(machine.walker)
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    _misweigh(spec, conditions.errors, random)
    _add_motors(spec, machine, conditions)
    _add_legs(spec, machine.walker)
    _add_ground(spec, ground)
    spec.body(machine.found["chest"]).add_site(name="chest")
    for index, ray in enumerate(machine.found["gaze"]["rays"]):
        spec.body(ray["link"]).add_site(name=f"gaze {index}", pos=ray["origin"])
    model = spec.compile()
    model.geom_friction[:, 0] = random.uniform(*FRICTION)
    return model


def _skeleton(walker: Walker) -> Any:
    urdf = deepcopy(walker.robot.xml)
    for parent in [urdf, *urdf.findall("link"), *urdf.findall("joint")]:
        for child in list(parent):
            if child.tag in ("mujoco", "visual", "collision", "dynamics", "mimic", "material"):
                parent.remove(child)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(urdf, "unicode"))
    spec.compiler.fusestatic = spec.compiler.balanceinertia = True
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-10
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    root = spec.worldbody.first_body()
    root.add_freejoint()
    root.add_site(name="root")
    return spec


def _misweigh(spec: Any, errors: float, random: Generator) -> None:
    common = 1 + errors * random.uniform(-COMMON_ERROR, COMMON_ERROR)
    for body in spec.bodies[1:]:
        factor = common * (1 + errors * random.uniform(-LINK_ERROR, LINK_ERROR))
        body.mass *= factor
        body.inertia *= factor
        body.fullinertia *= factor


def _add_motors(spec: Any, machine: Machine, conditions: Conditions) -> None:
    """The control is stiffness × position + damping × velocity + effort, all as commanded."""
    mass = min(1, sum(body.mass for body in spec.bodies) / G1_MASS) if machine.scale < 1 else 1
    leg = min(1, machine.walker.leg_length / G1_LEG)
    for name, stiffness, damping in zip(machine.joints, *machine.gains(conditions), strict=True):
        joint = spec.joint(name)
        joint.armature, joint.frictionloss = ARMATURE * mass * leg**2, FRICTION_LOSS * mass * leg
        limit = machine.walker.robot.xml.find(f"joint[@name='{name}']/limit")
        effort = 0.0 if limit is None else float(limit.get("effort", 0))
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        motor.biasprm[:3] = 0, -stiffness, -damping
        motor.forcelimited, motor.forcerange = effort > 0, (-effort, effort)


def _add_legs(spec: Any, walker: Walker) -> None:
    for side, leg, meets in zip(SIDES, walker.legs, MEETS, strict=True):
        sole, foot = leg.sole, spec.body(leg.sole.link)
        foot.add_site(name=f"{side}_sole", **_placed(sole.sole_to_link))
        half = np.array([sole.length, sole.width, walker.foot_thickness]) / 2
        plate = _placed(sole.sole_to_link, half[2])
        foot.add_geom(
            name=f"{side}_foot", type=mujoco.mjtGeom.mjGEOM_BOX, size=half, **plate, **meets
        )

        knee, ankle = walker.robot.pose({}, [leg.knee, leg.ankle])
        to_ankle = (np.linalg.inv(knee) @ ankle)[:3, 3]
        # It ends short of the ankle, so that only the foot is ever on level ground.
        end = to_ankle * (1 - 2 * walker.shin_radius / np.linalg.norm(to_ankle))
        spec.body(leg.knee).add_geom(
            name=f"{side}_shin",
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            size=(walker.shin_radius, 0, 0),
            fromto=(0, 0, 0, *end),
            **meets,
        )


def _add_ground(spec: Any, ground: Ground) -> None:
    solid = {"contype": GROUND, "conaffinity": 0}
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, size=(0, 0, 1), pos=(0, 0, ground.floor), **solid)
    for box in ground.boxes:
        place = _placed(ground.course_to_world @ box.box_to_course)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=box.half, **place, **solid)


def _placed(frame: Array, up: float = 0.0) -> dict[str, Array]:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, frame[:3, :3].flatten())
    return {"pos": frame[:3, 3] + up * frame[:3, 2], "quat": quaternion}
