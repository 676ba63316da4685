"""A body's true shapes as a MuJoCo model, whose world is the root link's frame."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from .bodies import Body
from .geometry import Array
from .shapes import Shape

KINEMATIC = ("link", "joint", "parent", "child", "origin", "axis", "limit")


def specification(body: Body) -> Any:
    """Each geom is named by its shape's index. MuJoCo draws a mesh, and collides its hull."""
    urdf = deepcopy(body.robot.xml)
    for parent in [urdf, *urdf]:
        parent[:] = [child for child in parent if child.tag in KINEMATIC]
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(urdf, "unicode"))
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    spec.compiler.boundmass = spec.compiler.boundinertia = 1e-3
    for index, shape in enumerate(body.shapes):
        spec.body(shape.link).add_geom(
            name=str(index),
            pos=shape.to_link[:3, 3],
            quat=Rotation.from_matrix(shape.to_link[:3, :3]).as_quat(scalar_first=True),
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
            **_form(spec, shape, str(index)),
        )
    return spec


def configuration(model: Any, names: Sequence[str], positions: Array) -> Array:
    result = np.zeros(model.nq)
    result[[model.joint(name).qposadr[0] for name in names]] = positions
    return result


def _form(spec: Any, shape: Shape, name: str) -> dict[str, Any]:
    if shape.kind != "mesh":
        return {"size": shape.half[[0, 2, 2]] if shape.kind == "cylinder" else shape.half}
    mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    mesh.uservert, mesh.userface = shape.geometry.vertices().ravel(), shape.triangles.ravel()
    return {"meshname": name}
