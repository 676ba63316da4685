"""Seeded scenarios that ask a robot for everything at once, with no regard for its shape."""

from collections.abc import Callable, Collection

import numpy as np

from .bodies import Body
from .geometry import Array
from .subjects import Event, towards

SIDES = ("left", "right")
KINDS = ("look", "aim", "aim_arm", "hand", "hit", "gesture", "clip", "walk")
# The mean seconds between two events of a kind. A walk lasts until the next.
PERIODS = dict(zip(KINDS, (2.5, 3.0, 8.0, 1.5, 5.0, 10.0, 8.0, 4.0), strict=True))


def antics(body: Body, seed: int, duration: float, kinds: Collection[str] = KINDS) -> list[Event]:
    """Each kind has a random stream of its own, so leaving one out does not change the others."""
    events = []
    for index, kind in enumerate(KINDS):
        if kind not in kinds or (kind == "walk" and not body.found["legs"]):
            continue
        director = _Director(body, np.random.default_rng([seed, index]))
        make: Callable[[float, float], Event] = getattr(director, kind)
        at = director.random.uniform(0, PERIODS[kind])
        while at < duration:
            until = at + PERIODS[kind] * director.random.uniform(0.1, 1.9)
            events.append({"at": round(at, 3)} | make(at, until))
            at = until
    return sorted((event for event in events if len(event) > 1), key=lambda event: event["at"])


class _Director:
    """Points are given in the root link's frame, so that they are near the robot wherever it is."""

    def __init__(self, body: Body, random: np.random.Generator) -> None:
        self.body, self.random, self.found = body, random, body.found
        self.frame = {"frame": body.found["root"]}
        rest = {name: joint["rest"] for name, joint in body.drivers.items()}
        arms = [body.found["arms"][side] for side in SIDES]
        tops = [body.robot.joints[arm["joints"][1]].child for arm in arms]
        self.shoulders = body.robot.pose(rest, tops)[:, :3, 3]
        self.chest = self.shoulders.mean(axis=0)
        links = body.robot.pose(rest, [shape.link for shape in body.shapes])
        self.insides = [
            (link @ shape.to_link)[:3] @ [*shape.centre, 1]
            for link, shape in zip(links, body.shapes, strict=True)
        ]

    def look(self, at: float, until: float) -> Event:
        return self._target("look", until)

    def aim(self, at: float, until: float) -> Event:
        return self._target("aim", until)

    def aim_arm(self, at: float, until: float) -> Event:
        return {"aim_arm": self._one_of(*SIDES, "both")}

    def hand(self, at: float, until: float) -> Event:
        side = int(self.random.integers(2))
        key, scale = f"{SIDES[side]}_hand", self.body.scale
        near = self.random.uniform(-0.15, 0.15, 3) * scale
        match self._one_of("release", "release", "near", "far", "inside", "behind", "crossed"):
            case "release":
                return {"release": key}
            case "near":
                point = self._around(self.shoulders[side], 0.15, 0.55)
            case "far":
                point = self._around(self.shoulders[side], 0.7, 2.0)
            case "inside":
                point = self.insides[self.random.integers(len(self.insides))] + near / 5
            case "behind":
                point = self.chest + scale * np.array([-0.25, 0, -0.2]) + near
            case _:
                point = self.shoulders[1 - side] + scale * np.array([0.2, 0, -0.15]) + near
        if self.random.random() < 0.25:
            return {key: [*point, *self.random.uniform(-3, 3, 3)]} | self.frame
        return {key: point} | self.frame

    def hit(self, at: float, until: float) -> Event:
        source = self._around(self.chest, 1, 2)
        return {"impact": source, "strength": self.random.uniform(5, 60)} | self.frame

    def gesture(self, at: float, until: float) -> Event:
        names = ["wave"] + ["nod", "shake"] * bool(self.found["neck"])
        return {"play": self._one_of(*names, *["bow"] * bool(self.found["legs"]))}

    def clip(self, at: float, until: float) -> Event:
        """Three keys, anywhere in the ranges of some upper chains; some move the pelvis too."""
        chains = [self.found["spine"], self.found["neck"]]
        chains += [self.found["arms"][side]["joints"] for side in SIDES]
        chosen = [chain for chain in chains if self.random.random() < 0.6]
        joints = [name for chain in chosen for name in chain] or chains[-1]
        ranges = [(self.body.drivers[n]["lower"], self.body.drivers[n]["upper"]) for n in joints]
        lower, upper = np.array([(-np.pi, np.pi) if None in r else r for r in ranges]).T
        times = np.cumsum(self.random.uniform(0.4, 1.5, 3))
        keys = [{"time": time, "values": self.random.uniform(lower, upper)} for time in times]
        if self.found["legs"] and self.random.random() < 0.4:
            for key in keys:
                key["pelvis_shift"] = self.random.uniform(-0.08, 0.08, 3) * self.body.scale
                key["pelvis_turn"] = self.random.uniform(-0.4, 0.4, 3)
        clip = {"joints": joints, "keys": keys, "approach_speed": self.random.uniform(1.5, 5)}
        return {"clips": {f"clip_{at:.3f}": clip}, "play": f"clip_{at:.3f}"}

    def walk(self, at: float, until: float) -> Event:
        scale = self.body.scale
        velocity = self.random.uniform((-0.6, -0.5, -1.2), (1.5, 0.5, 1.2)) * (scale, scale, 1)
        match self._one_of("stand", "goal", "straight", "sideways", "turn", "mixed"):
            case "stand":
                return {}
            case "goal":
                place = self.random.uniform(-2, 2, 2) * scale
                return {"goal": [*place, 0, self.random.uniform(-3, 3)]}
            case "straight" | "sideways" | "turn" as way:
                velocity *= np.equal(("straight", "sideways", "turn"), way)
        return {"velocity": velocity, "until": round(until - 0.01, 3)}

    def _target(self, key: str, until: float) -> Event:
        choice = self.random.random()
        if choice < 0.25:
            return {"release": key}
        if choice < 0.4:
            path = [self._around(self.chest, 0.8, 3) for _ in range(3)]
            return {f"{key}_path": path, "until": round(until - 0.01, 3)} | self.frame
        return {key: self._around(self.chest, 0.3, 3)} | self.frame

    def _around(self, centre: Array, nearest: float, furthest: float) -> Array:
        yaw, rise = self.random.uniform(-np.pi, np.pi), self.random.uniform(-1, 1)
        distance = self.random.uniform(nearest, furthest) * self.body.scale
        return centre + distance * towards(yaw, np.arcsin(rise))

    def _one_of(self, *choices: str) -> str:
        return choices[self.random.integers(len(choices))]
