"""The true shapes of a URDF's links, read from its text and its mesh files, as Coal's geometry."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import coal
import numpy as np
from scipy.spatial import ConvexHull

from .geometry import Array, placement


@dataclass(eq=False)
class Shape:
    link: str
    kind: str
    """`box`, `cylinder`, `sphere` or `mesh`."""
    geometry: Any
    to_link: Array
    centre: Array
    half: Array
    """With `centre`, the box round it, along its own axes."""

    @cached_property
    def hull(self) -> Any:
        if self.kind != "mesh":
            return self.geometry
        points, corners = self.geometry.vertices(), coal.StdVec_Vec3s()
        corners.extend(list(points[ConvexHull(points).vertices]))
        return coal.Convex.convexHull(corners, False, "Qt")

    @cached_property
    def triangles(self) -> Array:
        """A mesh's indices into its vertices, [T, 3]."""
        found = map(self.geometry.tri_indices, range(self.geometry.num_tris))
        return np.array([(triangle[0], triangle[1], triangle[2]) for triangle in found])


def read_shapes(urdf: Path, visual: bool) -> list[Shape]:
    """Each link's collision shapes, or else its visual ones; with `visual`, the other way round.

    A mesh is found by its file's name, anywhere under the URDF's folder. One that is not there is
    left out.
    """
    files = {path.name: path for path in sorted(urdf.parent.rglob("*"))}
    shapes: list[Shape] = []
    for link in ElementTree.parse(urdf).getroot().findall("link"):
        for tag in ("visual", "collision") if visual else ("collision", "visual"):
            found = [_shape(link.attrib["name"], element, files) for element in link.findall(tag)]
            if any(found):
                shapes += filter(None, found)
                break
    return shapes


@cache
def _mesh(file: Path, *scale: float) -> Any:
    return coal.MeshLoader().load(str(file), np.array(scale))


def _shape(link: str, element: ElementTree.Element, files: dict[str, Path]) -> Shape | None:
    def numbers(of: ElementTree.Element | None, key: str, default: str = "0 0 0") -> Array:
        return np.array((default if of is None else of.get(key, default)).split(), float)

    origin, form = element.find("origin"), element.findall("geometry/*")[0]
    if form.tag == "mesh":
        file = files.get(form.attrib["filename"].rpartition("/")[2])
        if file is None:
            return None
        geometry = _mesh(file, *numbers(form, "scale", "1 1 1"))
    elif form.tag == "box":
        geometry = coal.Box(*numbers(form, "size"))
    elif form.tag == "cylinder":
        geometry = coal.Cylinder(float(form.attrib["radius"]), float(form.attrib["length"]))
    else:
        geometry = coal.Sphere(float(form.attrib["radius"]))
    geometry.computeLocalAABB()
    low, high = np.array(geometry.aabb_local.min_), np.array(geometry.aabb_local.max_)
    to_link = placement(numbers(origin, "xyz"), numbers(origin, "rpy"))
    return Shape(link, form.tag, geometry, to_link, (low + high) / 2, (high - low) / 2)
