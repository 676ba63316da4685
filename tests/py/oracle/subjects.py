"""The robots that the upper-body tests use, with no rig file, and their rays by Pinocchio."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from .cli import inspect, replay
from .files import robot_urdf
from .geometry import Array, wrapped
from .rays import angle_between
from .recording import Recording
from .robot import Robot

Rays = Sequence[Mapping[str, Any]]
Event = dict[str, Any]

WALKING = ("builtin", "unitree_g1_29dof", "unitree_h1", "robotis_op3", "nao_v50", "sigmaban")
FIXED = ("reachy2", "inmoov", "inmoov_head", "inmoov_turin")
EVERY = WALKING + FIXED
ARMED = tuple(name for name in EVERY if name != "inmoov_head")


class Subject:
    """Which links carry the rays is limber's finding; where they go is Pinocchio's."""

    def __init__(self, name: str | Path) -> None:
        self.urdf = name if isinstance(name, Path) else robot_urdf(name)
        self.robot = Robot(self.urdf)
        self.rig = self.urdf
        self.found = inspect(self.urdf)
        self.scale: float = self.found["scale"]
        self.rays: dict[str, Rays] = {
            "look": self.found["gaze"]["rays"],
            "aim": [self.found["aim"]],
        }
        self.drivers = {j["name"]: j for j in self.found["joints"] if not j["mimic"]}
        self._standing: dict[tuple[str, float, float, float], Recording] = {}

    def rigged(self, keys: str, folder: Path) -> Self:
        """The same robot, played with a rig file that has these keys."""
        other = copy(self)
        other.rig = folder / "rig.yaml"
        other.rig.write_text(f"urdf: {json.dumps(str(self.urdf))}\n{keys}\n")
        return other

    def play(
        self,
        events: Sequence[Event],
        folder: Path,
        rate: float,
        duration: float,
        yaw: float = 0.0,
        terrain: Sequence[Event] = (),
    ) -> Recording:
        """Replays the events as a scenario, and checks that no limit was crossed."""
        scenario = folder / "scenario.yaml"
        content = {"events": events} | ({"terrain": terrain} if terrain else {})
        scenario.write_text(json.dumps(content, default=lambda array: array.tolist()))
        out, start = folder / "out.mcap", (0, 0, 0, yaw)
        run = replay(scenario, out=out, robot=self.rig, rate=rate, duration=duration, start=start)
        assert self.robot.limit_faults(run) == []
        return run

    def standing(self, folder: Path, rate: float, duration: float, yaw: float = 0.0) -> Recording:
        """A run with no events, which is played once and then shared."""
        key = self.rig.read_text(), rate, duration, yaw
        if key not in self._standing:
            self._standing[key] = self.play([], folder, rate, duration, yaw)
        return self._standing[key]

    def lines(self, rays: Rays, run: Recording, ticks: Any = slice(None)) -> tuple[Array, Array]:
        """The origin and the direction of the mean of `rays`, in odom, each [N, 3]."""
        return _mean(self.robot.link_to_odom(run, [ray["link"] for ray in rays], ticks), rays)

    def misses(self, kind: str, run: Recording, ticks: Any, targets: Array) -> Array:
        """Degrees."""
        origins, directions = self.lines(self.rays[kind], run, ticks)
        return np.degrees(angle_between(directions, targets - origins))


class Workspace:
    """Where one of a standing subject's rays can go."""

    def __init__(self, subject: Subject, kind: str, standing: Recording) -> None:
        self.robot, self.rays, self.root = subject.robot, subject.rays[kind], standing.root[0]
        chain = [joint for ray in self.rays for joint in self.robot.chain(ray["link"])]
        self.names = [name for name in subject.drivers if name in chain]
        ranges = [(subject.drivers[n]["lower"], subject.drivers[n]["upper"]) for n in self.names]
        self.lower, self.upper = np.array([(-np.pi, np.pi) if None in r else r for r in ranges]).T

    def sample(self, random: np.random.Generator, count: int) -> Array:
        return random.uniform(self.lower, self.upper, (count, len(self.names)))

    def lines(self, positions: Array) -> tuple[Array, Array]:
        links = [ray["link"] for ray in self.rays]
        return _mean(self.root @ self.robot.link_to_root(self.names, positions, links), self.rays)

    def least_misses(self, random: np.random.Generator, targets: Array) -> Array:
        """`by_axes`, by brute force: samples all over, then ever closer round the best few."""
        span = self.upper - self.lower

        def near(centres: Array, spread: float, count: int) -> Array:
            shape = (count, len(centres), len(span))
            samples = (centres + spread * span * random.uniform(-1, 1, shape)).reshape(
                -1, len(span)
            )
            return np.vstack([centres, samples.clip(self.lower, self.upper)])

        def misses(lines: tuple[Array, Array], target: Array) -> Array:
            return by_axes(lines[1], target - lines[0])

        # Wider than the ranges, so that many samples lie on a limit, where the best often is.
        all_over = near(((self.lower + self.upper) / 2)[None], 0.8, 3000)
        coarse, least = self.lines(all_over), []
        for target in targets:
            positions, errors = all_over, misses(coarse, target)
            for spread in 0.3 * 0.55 ** np.arange(7):
                positions = near(positions[errors.argsort()[:3]], spread, 16)
                errors = misses(self.lines(positions), target)
            least.append(errors.min())
        return np.array(least)


def by_axes(directions: Array, wanted: Array) -> Array:
    """Degrees: the miss in elevation plus that in bearing, which counts less towards the zenith."""
    bearings = [np.arctan2(way[..., 1], way[..., 0]) for way in (directions, wanted)]
    own, other = (np.pi / 2 - angle_between(way, np.eye(3)[2]) for way in (directions, wanted))
    return np.degrees(np.abs(own - other) + np.cos(other) * np.abs(wrapped(np.subtract(*bearings))))


def _mean(frames: Array, rays: Rays) -> tuple[Array, Array]:
    origins = np.einsum("nrij,rj->ni", frames[..., :3, :], [[*ray["origin"], 1] for ray in rays])
    directions = np.einsum("nrij,rj->ni", frames[..., :3, :3], [ray["direction"] for ray in rays])
    return origins / len(rays), directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def towards(yaw: Any, pitch: Any = 0.0) -> Array:
    """Unit vectors, [..., 3]."""
    yaw, pitch = np.broadcast_arrays(yaw, pitch)
    return np.stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)], -1)


@cache
def subject(name: str) -> Subject:
    """Skips the calling test if the robot's URDF is absent."""
    return Subject(name)
