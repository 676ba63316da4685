"""Whether a robot is inside itself, by Coal, on its true shapes.

Two links are judged if they are apart at rest and more than one moving joint lies between them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any

import coal
import numpy as np

from .collisions import box_gap
from .files import robot_urdf, shared
from .geometry import Array, Mask, placement, spans
from .recording import Recording
from .shapes import Shape, read_shapes
from .subjects import Subject

MESHED = ("builtin", "g1", "reachy2")
DIRECTIONS = [d / np.linalg.norm(d) for d in np.array([*product((-1, 0, 1), repeat=3)]) if d.any()]


@dataclass(frozen=True)
class Contact:
    """One spell of overlap."""

    links: tuple[str, str]
    start: float
    stop: float
    deepest: float
    """Seconds, as are `start` and `stop`."""
    depth: float
    """Metres: the shortest shift found that parts the two."""

    def __str__(self) -> str:
        return (
            f"{' in '.join(self.links)}: {self.depth * 1e3:.1f} mm at {self.deepest:.2f} s"
            f" ({self.start:.2f} to {self.stop:.2f} s)"
        )


class Body(Subject):
    def __init__(self, urdf: Path, visual: bool = False) -> None:
        super().__init__(urdf)
        self.shapes = read_shapes(urdf, visual)
        self.links = list(dict.fromkeys(shape.link for shape in self.shapes))
        names = list(self.drivers)
        rest = self._placed(names, np.array([[self.drivers[name]["rest"] for name in names]]))
        chains = {link: set(self.robot.chain(link)) for link in self.links}
        far = [
            (a, b)
            for a, b in combinations(self.shapes, 2)
            if len(chains[a.link] ^ chains[b.link]) > 1
        ]
        met = {(a.link, b.link) for a, b in far if _overlaps(a, rest[a], b, rest[b])[0]}
        self.pairs = [(a, b) for a, b in far if (a.link, b.link) not in met]

    def overlapping(self, names: Sequence[str], positions: Array) -> Mask:
        """Whether any pair overlaps, in each of the poses [N, J]."""
        placed = self._placed(names, positions)
        return np.any([_overlaps(a, placed[a], b, placed[b]) for a, b in self.pairs], axis=0)

    def contacts(
        self, run: Recording, rate: float = 50, only: Callable[[str, str], bool] | None = None
    ) -> list[Contact]:
        """The deepest first, from `rate` samples a second. `only` chooses pairs of links."""
        every = max(1, round(1 / (rate * run.time[1])))
        time, placed = run.time[::every], self._placed(run.names, run.positions[::every])
        by_links: dict[tuple[str, str], list[tuple[Shape, Shape, Mask]]] = {}
        for a, b in self.pairs:
            if only is None or only(a.link, b.link):
                overlaps = _overlaps(a, placed[a], b, placed[b])
                by_links.setdefault((a.link, b.link), []).append((a, b, overlaps))
        found = []
        for links, shapes in by_links.items():
            for span in spans(np.any([overlaps for _, _, overlaps in shapes], axis=0)):
                depth, sample = max(
                    (_depth(a, placed[a][sample], b, placed[b][sample]), sample)
                    for a, b, overlaps in shapes
                    for sample in _few(span.start + np.flatnonzero(overlaps[span]))
                )
                start, stop = time[span.start], time[span.stop - 1]
                found.append(Contact(links, start, stop, time[sample], depth))
        return sorted(found, key=lambda contact: -contact.depth)

    def are_below_waist(self, *links: str) -> bool:
        legs = {joint for leg in self.found["legs"].values() for joint in leg["joints"]}
        return all(set(self.robot.chain(link)) <= legs for link in links)

    def _placed(self, names: Sequence[str], positions: Array) -> dict[Shape, Array]:
        """Each shape in the root link's frame, [N, 4, 4]."""
        links = self.robot.link_to_root(names, positions, self.links)
        return {s: links[:, self.links.index(s.link)] @ s.to_link for s in self.shapes}


@cache
def body(name: str, visual: bool = False) -> Body:
    """One of `MESHED`, `atlas` or `hubo`. Skips the calling test if it is absent."""
    meshed = name in MESHED and name != "builtin"
    return Body(shared(f"meshed/{name}/{name}.urdf") if meshed else robot_urdf(name), visual)


def _few(samples: Any) -> Iterator[int]:
    """The middles of up to five equal parts."""
    return (int(part[len(part) // 2]) for part in np.array_split(samples, 5) if len(part))


def _overlaps(a: Shape, a_to_root: Array, b: Shape, b_to_root: Array) -> Mask:
    """Spheres rule out most samples, then boxes, then convex hulls; the shapes decide the rest."""
    result = np.zeros(len(a_to_root), bool)
    offsets = a_to_root[:, :3] @ [*a.centre, 1] - b_to_root[:, :3] @ [*b.centre, 1]
    reach = np.linalg.norm(a.half) + np.linalg.norm(b.half)
    near = np.flatnonzero(np.linalg.norm(offsets, axis=1) < reach)
    if not near.size:
        return result
    a_near, b_near = a_to_root[near], b_to_root[near]
    gaps = box_gap(a_near @ placement(a.centre), a.half, b_near @ placement(b.centre), b.half)
    near, b_to_a = near[gaps < 0], np.linalg.solve(a_near[gaps < 0], b_near[gaps < 0])
    moves = np.abs(np.diff(b_to_a, axis=0, prepend=np.inf)).max(axis=(1, 2)) > 1e-9
    touch = False
    for sample, pose, moved in zip(near, b_to_a, moves, strict=True):
        if moved:
            touch = _collide(a.hull, b.hull, pose) and _collide(a.geometry, b.geometry, pose)
        result[sample] = touch
    return result


_HERE, _REQUEST = coal.Transform3s(), coal.CollisionRequest()
_REQUEST.enable_contact = False


def _collide(a: Any, b: Any, b_to_a: Array, shift: Any = 0.0) -> bool:
    there = coal.Transform3s(b_to_a[:3, :3], b_to_a[:3, 3] + shift)
    return bool(coal.collide(a, _HERE, b, there, _REQUEST, coal.CollisionResult()))


def _depth(a: Shape, a_to_root: Array, b: Shape, b_to_root: Array) -> float:
    """From the hulls' depth, bisects along each direction that parts the shapes sooner."""
    b_to_a, hulls = np.linalg.solve(a_to_root, b_to_root).astype(float), coal.DistanceResult()
    there = coal.Transform3s(b_to_a[:3, :3], b_to_a[:3, 3])
    depth = max(-coal.distance(a.hull, _HERE, b.hull, there, coal.DistanceRequest(), hulls), 0.0)
    for direction in [np.array(hulls.normal), *DIRECTIONS]:
        stuck, shift = 0.0, 0.9 * depth
        if not _collide(a.geometry, b.geometry, b_to_a, shift * direction):
            while (depth := shift) - stuck > 1e-4 + 0.03 * depth:
                middle = (stuck + shift) / 2
                hit = _collide(a.geometry, b.geometry, b_to_a, middle * direction)
                stuck, shift = (middle, shift) if hit else (stuck, middle)
    return depth
