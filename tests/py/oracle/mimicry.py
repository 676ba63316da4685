"""How well a robot that plays an animation matches it, from the published commands by Pinocchio."""

import json
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import binary_erosion
from scipy.optimize import lsq_linear

from .animation import HELD, Source
from .bodies import body
from .cli import inspect, limber
from .feet import Foot
from .geometry import Array
from .rays import angle_between
from .recording import Recording, read
from .shows import cues
from .subjects import Event, Subject, subject
from .surfaces import FAR, Block, Solids, Surface
from .walkers import walker

# The links at the left side's joints, in the order of `animation.JOINTS`.
LINKS = {
    "builtin": "left_upper_arm left_forearm left_hand left_thigh left_shin left_foot",
    "g1": "left_shoulder_roll_link left_elbow_link left_wrist_pitch_link"
    " left_hip_roll_link left_knee_link left_ankle_pitch_link",
    "nao": "LBicep LForeArm l_wrist LThigh LTibia l_ankle",
    "reachy2": "l_shoulder_ball_link l_elbow_ball_link l_wrist_ball_link",
}
RIGHT = {"left_": "right_", "l_": "r_", "L": "R"}
LEVEL = Solids([Block((-FAR, FAR), 0.0)])
SEGMENTS = {"upper arm": 0, "forearm": 1, "thigh": 3, "shin": 4}
# Degrees.
ALLOWED = 5


@cache
def performer(name: str) -> Subject:
    """With its true shapes, where there are any."""
    if name != "nao":
        return body(name)
    nao = copy(subject("nao_v50"))
    nao.rig = walker("nao").file or nao.rig
    return nao


def links(name: str) -> list[str]:
    left = LINKS[name].split()
    start = [next(start for start in RIGHT if link.startswith(start)) for link in left]
    return left + [link.replace(old, RIGHT[old], 1) for link, old in zip(left, start, strict=True)]


def chest(points: Array) -> Array:
    """[N, 3, 3]: z from the hips to the shoulders, or straight up with no hips; y to the left."""
    up = np.array([0, 0, 1.0]) + 0 * points[:, 0, 0]
    if points.shape[2] > 3:
        up = (points[:, :, 0] - points[:, :, 3]).mean(axis=1)
    forward = np.cross(points[:, 0, 0] - points[:, 1, 0], up)
    axes = np.stack([forward, np.cross(up, forward), up], axis=-1)
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def turned(points: Array, these: Array, those: Array) -> Array:
    """`points`, after the turn about z that best takes `these` vectors to `those`."""
    turn = (those @ [1, 1j, 0] * (these @ [1, -1j, 0])).sum()
    flat = points @ [1, 1j, 0] * turn / abs(turn)
    return np.stack([flat.real, flat.imag, points[..., 2]], axis=-1)


@dataclass
class Performance:
    name: str
    run: Recording
    ticks: slice
    """From the clip's first key to its last."""
    warnings: str
    points: Array
    """As a `Source`'s, on every tick."""

    def at_pace(self, source: Source) -> Array:
        """The source's points on each tick, stretched evenly over the clip."""
        times = np.linspace(0, source.time[-1], self.ticks.stop - self.ticks.start)
        columns = source.points.reshape(len(source.time), -1).T
        points = np.transpose([np.interp(times, source.time, column) for column in columns])
        return points.reshape(len(times), *source.points.shape[1:])

    def ways(self, source: Source) -> tuple[Array, Array]:
        """The robot's segments in odom on each tick, and the source's. A walker is matched in the
        world, after one turn about z for the whole clip, and a torso in the frame of its chest."""
        own = self.points[self.ticks]
        other = self.at_pace(source)[: len(own)]
        if own.shape[2] > 3:
            other = turned(other, *(it[:, 0, [0, 3]] - it[:, 1, [0, 3]] for it in (other, own)))
        else:
            other = np.einsum("nsji,nik,nlk->nsjl", other, chest(other), chest(own), optimize=True)
        return np.diff(own, axis=2), np.diff(other[:, :, : own.shape[2]], axis=2)

    def misses(self, source: Source) -> dict[str, float]:
        """Mean degrees, by segment."""
        angles = np.degrees(angle_between(*self.ways(source))).mean(axis=(0, 1))
        return {name: float(angles[at]) for name, at in SEGMENTS.items() if at < len(angles)}

    def misses_where_allowed(self, source: Source) -> dict[str, float]:
        """The same over a few ticks, without the limbs that cannot come within `ALLOWED` of the
        source's from where the trunk is, whatever their joints do inside their ranges."""
        own, other = self.ways(source)
        if self.points.shape[2] > 3 and not performer(self.name).found["spine"]:
            # A trunk with no joint cannot twist, so it is the limbs that say which way it faces.
            other = turned(other, *(np.delete(it, 2, axis=2) for it in (other, own)))
        angles = np.degrees(angle_between(own, other))
        misses: dict[str, float] = {}
        ticks = ((np.arange(12) + 0.5) / 12 * len(own)).astype(int)
        # Two legs may share a joint.
        for limb, groups in (("upper arm", "forearm"), [[0], [1]]), (("thigh", "shin"), [[0, 1]]):
            at = SEGMENTS[limb[0]]
            kept = [
                angles[tick, sides, at : at + 2].mean(axis=0)
                for tick, sides in product(ticks, groups if at < own.shape[2] else [])
                if angles[tick, sides, at : at + 2].max() < ALLOWED
                or self._can_reach(self.ticks.start + tick, sides, at, other[tick])
            ]
            misses |= dict(zip(limb, np.mean(kept or [[0, 0]], axis=0).tolist(), strict=True))
        return misses

    def _can_reach(self, tick: int, sides: list[int], at: int, ways: Array) -> bool:
        """By bounded Gauss-Newton steps, from the published pose and from random ones."""
        subject, run = performer(self.name), self.run
        ends = np.reshape(links(self.name), (2, -1))[sides, at : at + 3].ravel().tolist()
        moving = {joint for end in ends for joint in subject.robot.chain(end)}
        chain = sorted(moving & subject.drivers.keys() - set(subject.found["spine"]))
        columns = [run.names.index(joint) for joint in chain]
        ranges = [(subject.drivers[it]["lower"], subject.drivers[it]["upper"]) for it in chain]
        lower, upper = np.transpose([(-7, 7) if None in it else it for it in ranges])
        wanted = ways[sides, at : at + 2] @ run.root[tick, :3, :3]
        wanted /= np.linalg.norm(wanted, axis=2, keepdims=True)
        names = list(subject.drivers)

        def gaps(rows: Array) -> Array:
            poses = np.tile(run.positions[tick], (len(rows), 1))
            poses[:, columns] = rows
            poses = poses[:, [run.names.index(name) for name in names]]
            points = subject.robot.link_to_root(names, poses, ends)[..., :3, 3]
            own = np.diff(points.reshape(len(rows), -1, 3, 3), axis=2)
            own /= np.linalg.norm(own, axis=3, keepdims=True)
            return (own - wanted).reshape(len(rows), -1)

        random = np.random.default_rng(0).uniform(lower, upper, (3, len(chain)))
        for values in run.positions[tick, columns], *random:
            for _ in range(8):
                gap, *nudged = gaps(values + 1e-6 * np.eye(len(chain) + 1, len(chain), -1))
                if np.linalg.norm(gap.reshape(-1, 3), axis=1).max() < np.radians(ALLOWED):
                    return True
                damped = np.vstack([(nudged - gap).T / 1e-6, 0.15 * np.eye(len(chain))])
                room = lower - values - 1e-9, upper - values + 1e-9
                step = lsq_linear(damped, np.r_[-gap, 0 * values], room, "bvls").x
                values = values + step
                if np.abs(step).max() < 0.01:
                    break
        return False

    def aligned(self, source: Source) -> "Performance":
        """A clip that starts on the move takes a moment to get up to speed."""
        if np.ptp(source.points, axis=0).max() < 1e-9:
            return self
        ticks, lags = self.ticks, range(0, self.run.tick(0.25), self.run.tick(0.01))
        later = (replace(self, ticks=slice(ticks.start + lag, ticks.stop + lag)) for lag in lags)
        return min(later, key=lambda it: round(sum(it.misses(source).values()), 1))

    def feet(self, surface: Surface = LEVEL) -> list[Foot]:
        model = walker(self.name)
        frames = model.robot.link_to_odom(self.run, [sole.link for sole in model.soles])
        return [
            Foot(sole, frames[:, side] @ sole.sole_to_link, self.run.time, surface, rolls=False)
            for side, sole in enumerate(model.soles)
        ]

    def lift_while_still(self, source: Source, feet: Sequence[Foot]) -> float:
        """Metres: the highest that a sole is while the source's ankle is low and at rest."""
        points = self.at_pace(source)
        leg = np.linalg.norm(np.diff(points[0, 0, 3:], axis=0), axis=-1).sum()
        ankles, period = points[:, :, 5] / leg, source.time[-1] / (len(points) - 1)
        is_still = np.linalg.norm(np.gradient(ankles, period, axis=0), axis=-1) < 0.12
        is_low = ankles[..., 2] < ankles[..., 2].min() + 0.03
        lowest = np.transpose([foot.lowest[self.ticks] for foot in feet])
        planted = binary_erosion(is_still & is_low, np.ones((round(0.1 / period), 1)))
        return float(lowest[planted[: len(lowest)]].max(initial=0.0))


def perform(
    name: str,
    clip: dict[str, Any],
    folder: Path,
    events: Sequence[Event] = (),
    rate: float = 200,
    **scenario: Any,
) -> Performance:
    """Plays `clip` once, and checks that no limit was crossed."""
    robot, path, out = performer(name), folder / "scenario.yaml", folder / "out.mcap"
    show = {"elements": [{"cue": "start"}, {"animate": "clip"}]}
    first = {"at": 0, "clips": {"clip": clip}, "sequences": {"show": show}, "play": "show"}
    path.write_text(json.dumps({"events": [first, *events], **scenario}, default=str))
    done = limber("replay", path, f"--out={out}", f"--robot={robot.rig}", f"--rate={rate}")
    assert done.returncode == 0, done.stderr
    run = read(out)
    assert robot.robot.limit_faults(run) == []
    clips = inspect(clip["file"])["clips"]
    length = next(it["duration"] for it in clips if it["name"] == clip.get("clip", it["name"]))
    slowing = re.search(r"slowed to ([\d.]+) times", done.stderr)
    ((start, _),) = cues(out)
    end = start + (length or HELD) * (float(slowing[1]) if slowing else 1)
    frames = robot.robot.link_to_odom(run, links(name))
    points = frames[..., :3, 3].reshape(len(frames), 2, -1, 3)
    return Performance(name, run, slice(run.tick(start), run.tick(end) + 1), done.stderr, points)
