"""Whether the capsules and clearances that `inspect` reports tell the truth about the shapes."""

from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Any

import coal
import numpy as np

from .geometry import Array, Mask
from .robot import Robot
from .shapes import Shape, read_shapes

Links = tuple[str, str]


@dataclass
class Verdict:
    """Of one pair of rigid parts."""

    allowed: int
    """How many poses its clearances allow, most of them at the edge of that."""
    missed: int
    """In how many of those the true shapes overlap."""
    clear: int
    """How many poses have them 15 mm apart, or as far as at rest."""
    refused: int
    """How many of those its clearances refuse."""


def axis_distances(a: Array, b: Array) -> Array:
    """Between segments [..., 2, 3]."""
    u, v, w = a[..., 1, :] - a[..., 0, :], b[..., 1, :] - b[..., 0, :], a[..., 0, :] - b[..., 0, :]
    uu, uv, vv, uw, vw = (
        np.einsum("...i,...i", p, q) for p, q in ((u, u), (u, v), (v, v), (u, w), (v, w))
    )

    def share(part: Array, whole: Array) -> Array:
        return np.clip(part / np.maximum(whole, 1e-20), 0, 1)

    t = share(uv * share(uv * vw - vv * uw, uu * vv - uv * uv) + vw, vv)
    s = share(uv * t - uw, uu)
    return np.linalg.norm(w + s[..., None] * u - t[..., None] * v, axis=-1)


def moved(frames: Array, points: Array) -> Array:
    """Points [..., 3] by each of the frames [N, 4, 4], as [N, ..., 3]."""
    flat = points.reshape(-1, 3) @ frames[:, :3, :3].swapaxes(1, 2) + frames[:, None, :3, 3]
    return flat.reshape(len(frames), *points.shape)


def surface(shape: Shape, count: int, random: np.random.Generator) -> Array:
    """Points on it, corners and faces alike, in its link's frame."""
    if shape.kind == "mesh":
        vertices = shape.geometry.vertices()
        faces = random.integers(shape.geometry.num_tris, size=count).tolist()
        corners = vertices[[[t[0], t[1], t[2]] for t in map(shape.geometry.tri_indices, faces)]]
        between = np.einsum("nc,nci->ni", random.dirichlet([1, 1, 1], count), corners)
        points = np.concatenate([vertices, between])
    else:
        out = random.normal(size=(count, 3))
        out /= np.linalg.norm(out, axis=1, keepdims=True)
        points = shape.half * (out if shape.kind == "sphere" else np.clip(1.8 * out, -1, 1))
        if shape.kind == "cylinder":
            radii = np.linalg.norm(points[:, :2], axis=1, keepdims=True)
            points[:, :2] /= np.maximum(radii / shape.half[0], 1)
    return moved(shape.to_link[None], points)[0]


class Capsules:
    def __init__(self, urdf: Path, report: dict[str, Any], visual: bool | None = False) -> None:
        """With `visual` as None, no shapes are read."""
        self.robot, self.random = Robot(urdf), np.random.default_rng(1)
        joints = [joint for joint in report["joints"] if not joint["mimic"]]
        self.names = [joint["name"] for joint in joints]
        self.rest = np.array([joint["rest"] for joint in joints])
        self.lower, self.upper = (
            np.array([sign * np.pi if joint[key] is None else joint[key] for joint in joints])
            for key, sign in (("lower", -1), ("upper", 1))
        )
        parts = report["collisions"]["parts"]
        self.axes = {
            p["name"]: np.array([[c["from"], c["to"]] for c in p["capsules"]]) for p in parts
        }
        self.radii = {p["name"]: np.array([c["radius"] for c in p["capsules"]]) for p in parts}
        self.clearances: dict[Links, Array] = {
            (pair["parts"][0], pair["parts"][1]): np.array(pair["clearances"])
            for pair in report["collisions"]["pairs"]
        }
        self.chains = {name: self.robot.chain(name) for name in self.axes}
        self.shapes: dict[str, list[Shape]] = {name: [] for name in self.axes}
        for shape in [] if visual is None else read_shapes(urdf, visual):
            # A finger that is no part of its own belongs to the hand.
            chain = self.robot.chain(shape.link)
            hosts = [name for name, own in self.chains.items() if chain[: len(own)] == own]
            self.shapes[max(hosts, key=lambda name: len(self.chains[name]))].append(shape)

    def outside(self, part: str) -> float:
        """How far the true surface stands out of the part's capsules; negative if it is inside."""
        points = self._surface(part, 500)[:, None, None].repeat(2, axis=2)
        return float((axis_distances(points, self.axes[part]) - self.radii[part]).min(axis=1).max())

    def slack(self, part: str) -> Array:
        """How far the capsules reach beyond the true surface, in each of many directions."""
        out = self.random.normal(size=(3, 200))
        out /= np.linalg.norm(out, axis=0)
        reach = (self.axes[part] @ out).max(axis=1) + self.radii[part][:, None]
        reach = reach[self.radii[part] > 0]
        return reach.max(axis=0) - (self._surface(part, 2000) @ out).max(axis=0)

    def room(self, pair: Links, poses: Array) -> Array:
        """By how much each pose keeps all of a pair's clearances."""
        if pair not in self.clearances:
            return np.full(len(poses), np.inf)
        frames, rows = self.robot.link_to_root(self.names, poses, pair), self.clearances[pair]
        a, b = (moved(frames[:, k], self.axes[pair[k]])[:, rows[:, k].astype(int)] for k in (0, 1))
        return (axis_distances(a, b) - rows[:, 2]).min(axis=1)

    def joints_between(self, pair: Links) -> int:
        return len(set(self.chains[pair[0]]) ^ set(self.chains[pair[1]]))

    def judged_pairs(self) -> list[Links]:
        """All that are apart at rest and no neighbours, whether limber guards them or not."""
        pairs = [pair for pair in combinations(self.axes, 2) if self.joints_between(pair) > 1]
        return [pair for pair in pairs if not self.within(pair, self.rest[None], 0)[0]]

    def judge(self, pair: Links, count: int, timidity: bool = True) -> Verdict:
        poses = self.random.uniform(self.lower, self.upper, (count, len(self.names)))
        is_allowed = self.room(pair, poses) >= 0
        # From each refused pose toward an allowed one, to the edge.
        outer = poses[~is_allowed]
        inner = self.random.choice(np.vstack([self.rest, poses[is_allowed]]), len(outer))
        for _ in range(10 if len(outer) else 0):
            middle = (inner + outer) / 2
            is_in = (self.room(pair, middle) >= 0)[:, None]
            inner, outer = np.where(is_in, middle, inner), np.where(is_in, outer, middle)
        allowed = np.vstack([poses[is_allowed], inner])
        missed = int(self.within(pair, allowed, 0).sum())
        refused = poses[~is_allowed]
        if not (timidity and len(refused)):
            return Verdict(len(allowed), missed, int(is_allowed.sum()), 0)
        gaps = (0.015, 0.01, 0.007, 0.005, 0.003, 0.002, 0.001, 0)
        gap = next(gap for gap in gaps if not self.within(pair, self.rest[None], gap)[0])
        needless = int((~self.within(pair, refused, gap)).sum())
        return Verdict(len(allowed), missed, int(is_allowed.sum()) + needless, needless)

    def within(self, pair: Links, poses: Array, gap: float) -> Mask:
        """Whether the true shapes are no more than `gap` apart, in each pose."""
        request, found = coal.CollisionRequest(), np.zeros(len(poses), bool)
        request.security_margin, request.enable_contact = gap, False
        shapes = self.shapes[pair[0]] + self.shapes[pair[1]]
        frames = self.robot.link_to_root(self.names, poses, [shape.link for shape in shapes])
        placed = {shape: frames[:, k] @ shape.to_link for k, shape in enumerate(shapes)}
        for a, b in product(self.shapes[pair[0]], self.shapes[pair[1]]):
            apart = np.linalg.norm(moved(placed[a], a.centre) - moved(placed[b], b.centre), axis=1)
            near = apart < np.linalg.norm(a.half) + np.linalg.norm(b.half) + gap
            for at in np.flatnonzero(near & ~found):
                p, q = (
                    coal.Transform3s(placed[s][at, :3, :3], placed[s][at, :3, 3]) for s in (a, b)
                )
                found[at] = coal.collide(
                    a.geometry, p, b.geometry, q, request, coal.CollisionResult()
                )
        return found

    def _surface(self, part: str, count: int) -> Array:
        """In the part's frame."""
        links = [part, *(shape.link for shape in self.shapes[part])]
        own, *frames = self.robot.link_to_root(self.names, self.rest[None], links)[0]
        return np.vstack(
            [
                moved((np.linalg.inv(own) @ frame)[None], surface(shape, count, self.random))[0]
                for shape, frame in zip(self.shapes[part], frames, strict=True)
            ]
        )
