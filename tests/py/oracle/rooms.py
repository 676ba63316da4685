"""Sends a robot across seeded cluttered rooms, and prints the walks that fail.

scripts/route-trials                 # seeds 0 to 99
scripts/route-trials 17 40-49 --robot g1
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from math import gcd, hypot
from pathlib import Path
from typing import Any

import coal
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from .cli import replay
from .geometry import Array, moved, placement
from .hunt import seeds
from .recording import Recording
from .shapes import Shape, read_shapes
from .walkers import HUMAN_SIZED, walker

RATE = 100
# Metres. The shortest way is that of a disc with this much room round the body, on this grid.
ROOM, PITCH = 0.1, 0.04
LONGEST = 1.15
FLOOR = ((-1.0, 10.0), (-3.0, 3.0))


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    length: float
    width: float
    height: float = 1.3
    yaw: float = 0.0
    bottom: float = 0.0

    def entry(self) -> dict[str, Any]:
        size = {"length": self.length, "width": self.width, "height": self.height}
        return {"box": size, "position": [self.x, self.y, self.bottom], "rpy": [0, 0, self.yaw]}

    def to_odom(self) -> Array:
        return placement((self.x, self.y, self.bottom + self.height / 2), (0, 0, self.yaw))

    def distance(self, points: Array) -> Array:
        """Seen from above."""
        flat = np.column_stack([points[:, :2], np.zeros(len(points))])
        inside = np.abs(moved(np.linalg.inv(self.to_odom()).astype(float), flat)[:, :2])
        outside = (inside - (self.length / 2, self.width / 2)).clip(0)
        return np.asarray(np.linalg.norm(outside, axis=1))


def partition(x: float, door: float, width: float) -> list[Box]:
    """Across the room, but for a door at that y."""
    ends = ((FLOOR[1][0], door - width / 2), (door + width / 2, FLOOR[1][1]))
    return [Box(x, (low + high) / 2, 0.1, high - low) for low, high in ends]


def room(seed: int, radius: float) -> tuple[list[Box], Array, float]:
    """One that has a way from the origin to its goal; that goal; and the way's length."""
    rng, ((west, east), (south, north)) = np.random.default_rng(seed), FLOOR
    walls = [Box(x, 0, 0.1, north - south) for x in (west, east)]
    walls += [Box((west + east) / 2, y, east - west, 0.1) for y in (south, north)]
    while True:
        goal = rng.uniform((8.5, -2, -np.pi), (9.2, 2, np.pi))
        boxes = walls + partition(*rng.uniform((3, -2, 0.8), (6, 2, 1.2)))
        low, high = (0, south, 0.3, 0.3, 0.4, 0), (9, north, 1.2, 1.2, 1.8, np.pi)
        clutter = (Box(*rng.uniform(low, high)) for _ in range(14))
        boxes += [box for box in clutter if box.distance(np.array([(0, 0, 0), goal])).min() > 0.6]
        if np.isfinite(length := shortest(boxes, goal, radius)):
            return boxes, goal, length


def shortest(boxes: list[Box], goal: Array, radius: float) -> float:
    """In 32 directions, so it is at most 1.3% too long."""
    grid = np.stack(np.meshgrid(*(np.arange(*it, PITCH) for it in FLOOR), indexing="ij"), -1)
    points, ids = grid.reshape(-1, 2), np.arange(grid.size // 2).reshape(grid.shape[:2])
    is_free = np.min([box.distance(points) for box in boxes], axis=0) > radius
    edges = []
    for x, y in ((x, y) for x in range(4) for y in range(-3, 4) if gcd(x, y) == 1):
        ends = np.array([ids.ravel(), np.roll(ids, (-x, -y), (0, 1)).ravel()])
        spans = np.linalg.norm(points[ends[0]] - points[ends[1]], axis=1)
        is_open = is_free[ends].all(axis=0) & (spans < 1.01 * PITCH * hypot(x, y))
        edges.append(np.vstack([spans, ends])[:, is_open])
    lengths, *pairs = np.hstack(edges)
    graph = coo_array((lengths, np.array(pairs, int)), shape=(len(points),) * 2)
    start, end = (np.linalg.norm(points - it, axis=1).argmin() for it in ((0, 0), goal[:2]))
    return float(dijkstra(graph.tocsr(), directed=False, indices=start)[end])


def cross(name: str, terrain: list[Any], goal: Any, folder: Path, **more: Any) -> Recording:
    """`terrain` has boxes and a scenario's entries, and `goal` is x, y and yaw."""
    entries = [it.entry() if isinstance(it, Box) else it for it in terrain]
    scenario = {
        "terrain": [{"spacing": 0.025, "noise": 0.002} | entry for entry in entries],
        "events": [{"at": 0, "goal": [goal[0], goal[1], 0, goal[2]]}],
    }
    (file := folder / "room.yaml").write_text(json.dumps(scenario))
    return replay(file, out=folder / "out.mcap", robot=walker(name).file, rate=RATE, **more)


def floor(x: tuple[float, float] = FLOOR[0], y: tuple[float, float] = FLOOR[1]) -> dict[str, Any]:
    size = {"length": x[1] - x[0], "width": y[1] - y[0]}
    return {"floor": size, "position": [sum(x) / 2, sum(y) / 2, 0]}


@cache
def shapes_of(name: str) -> list[Shape]:
    return read_shapes(walker(name).urdf, visual=False)


def placed(name: str, recording: Recording, ticks: slice) -> Array:
    """Each shape in odom, [N, S, 4, 4]."""
    shapes = shapes_of(name)
    links = walker(name).robot.link_to_odom(recording, [it.link for it in shapes], ticks)
    return np.asarray(links @ np.array([it.to_link for it in shapes]))


@cache
def half_width(name: str) -> float:
    """Of the true shapes as the robot stands; and 4 cm round each link, which may have none."""
    with tempfile.TemporaryDirectory() as folder:
        standing = cross(name, [], (0, 0, 0), Path(folder), duration=0.1)
    robot, wall = walker(name).robot, coal.Box(9, 1, 9)
    links = robot.link_to_odom(standing, [it.child for it in robot.joints.values()], slice(1))
    widths = [float(links[0, :, 1, 3].max()) + 0.04]
    for shape, pose in zip(shapes_of(name), placed(name, standing, slice(1))[0], strict=True):
        widths.append(2 - _gap(shape, pose, wall, placement((0, 2.5, 0))))
    return max(widths)


def least_gap(name: str, recording: Recording, boxes: list[Box]) -> float:
    """Between any true shape and any box, 25 times a second; at most 0.2 m."""
    poses, least = placed(name, recording, slice(None, None, RATE // 25)), 0.2
    for shape, path in zip(shapes_of(name), poses.swapaxes(0, 1), strict=True):
        centres = path[:, :3, :3] @ shape.centre + path[:, :3, 3]
        for box in boxes:
            solid, pose = coal.Box(box.length, box.width, box.height), box.to_odom()
            is_near = box.distance(centres) < np.linalg.norm(shape.half) + least
            least = min([least, *(_gap(shape, at, solid, pose) for at in path[is_near])])
    return least


def _gap(shape: Shape, pose: Array, other: Any, other_pose: Array) -> float:
    one, two = (coal.Transform3s(it[:3, :3].copy(), it[:3, 3].copy()) for it in (pose, other_pose))
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    return float(coal.distance(shape.hull, one, other, two, request, result))


def length(recording: Recording) -> float:
    """Of the root link's track, in chords of 0.2 m, so that a turn on the spot adds nothing."""
    last, total = recording.root[0, :2, 3], 0.0
    for point in recording.root[:, :2, 3]:
        if (chord := hypot(*(point - last))) > 0.2:
            last, total = point, total + chord
    return total + hypot(*(point - last))


def faults(name: str, recording: Recording, boxes: list[Box], goal: Any) -> list[str]:
    found = walker(name).robot.limit_faults(recording)
    short = np.linalg.norm(recording.root[-1, :2, 3] - goal[:2])
    if short > 0.1:
        found.append(f"it ends {short:.2f} m short: {recording.status[-1].stop_reason}")
    if (gap := least_gap(name, recording, boxes)) <= 0:
        found.append(f"it is {-gap:.3f} m deep in a box")
    return found


def trial(name: str, seed: int) -> tuple[list[str], float, float]:
    """The faults; the walk's length over the shortest; and the least gap."""
    boxes, goal, least = room(seed, half_width(name) + ROOM)
    with tempfile.TemporaryDirectory() as folder:
        recording = cross(name, [floor(), *boxes], goal, Path(folder))
    found, ratio = faults(name, recording, boxes, goal), length(recording) / least
    found += [f"its way is {ratio:.2f} of the shortest"] * (ratio > LONGEST)
    return found, ratio, least_gap(name, recording, boxes)


def main() -> int:
    parser = argparse.ArgumentParser(
        "scripts/route-trials", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("seeds", nargs="*", type=seeds, default=[range(100)], help="N, or FIRST-LAST")
    add("--robot", choices=HUMAN_SIZED, default="builtin")
    add("--jobs", type=int, help="trials at a time; by default, one for each core")
    arguments = parser.parse_args()
    chosen, figures = [seed for span in arguments.seeds for seed in span], []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(partial(trial, arguments.robot), chosen)
        for seed, (found, ratio, gap) in zip(chosen, outcomes, strict=True):
            figures.append((not found, ratio, gap))
            if found:
                print(f"{seed}: {'; '.join(found)}", flush=True)
    passed, ratios, gaps = np.array(figures).T
    print(f"of the shortest: median {np.median(ratios):.3f}, most {ratios.max():.3f}")
    print(f"least gap {gaps.min():.3f} m; {passed.sum():.0f} of {len(chosen)} pass")
    return 0 if passed.all() else 1


if __name__ == "__main__":
    sys.exit(main())
