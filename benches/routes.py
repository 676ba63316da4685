"""How long a route across a cluttered room takes to plan, beside SciPy's Dijkstra on a grid."""

import time

import limber
import numpy as np
from rows import Table

from oracle import rooms
from oracle.geometry import Array, moved

SPACING = 0.02


def cloud(boxes: list[rooms.Box]) -> Array:
    """The floor, and the faces of each box."""
    x, y = np.meshgrid(*(np.arange(*span, SPACING) for span in rooms.FLOOR))
    parts = [np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()])]
    for box in boxes:
        halves = np.array([box.length, box.width, box.height]) / 2
        axes = [np.linspace(-half, half, int(2 * half / SPACING) + 1) for half in halves]
        points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
        parts.append(moved(box.to_odom(), points[(np.abs(points) == halves).any(axis=1)]))
    return np.vstack(parts)


def plan(boxes: list[rooms.Box], goal: Array) -> tuple[float, str]:
    """The milliseconds of the step that plans, and why the robot then stands."""
    robot = limber.Controller("builtin")
    robot.terrain(cloud(boxes))
    robot.goal([*goal[:2], 0], goal[2])
    robot.step()
    began = time.process_time()
    status = robot.step().status
    return 1e3 * (time.process_time() - began), status.stop_reason or ""


table, radius, times = Table(), rooms.half_width("builtin") + rooms.ROOM, []
for seed in range(20):
    boxes, goal, length = rooms.room(seed, radius)
    began = time.process_time()
    rooms.shortest(boxes, goal, radius)
    peer = 1e3 * (time.process_time() - began)
    (found, _), (shut, why) = plan(boxes, goal), plan([*boxes, rooms.Box(7.8, 0, 0.1, 6)], goal)
    times.append((length, found, peer, shut if why == "no route" else np.inf))
lengths, ours, peers, refusals = np.array(times).T
table.show("the shortest way, median", f"{np.median(lengths):.1f} m")
figure = f"{np.median(ours):.1f}, {ours.max():.1f} ms"
table.show("a plan: median, most", figure, "50 ms", ours.max() < 50)
table.show("of SciPy's time, with its graph", f"{np.median(ours / peers):.2f}")
table.show("with no route, most", f"{refusals.max():.1f} ms", "1 s", refusals.max() < 1000)
table.finish()
