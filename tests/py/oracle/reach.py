"""Hand positions that mink reaches without collision, and how near limber comes to each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import mink
import numpy as np

from .antics import SIDES
from .bodies import Body
from .geometry import Array, moved
from .recording import Recording
from .scene import configuration, specification
from .subjects import Event

# Metres: how near mink and limber must come.
SOLVED, REACHED = 0.001, 0.005
# Seconds that limber is given for a target, and for coming back to rest.
HOLD, RELEASE = 3.0, 2.0
STEPS, LONGEST_STEP = 150, 0.1


@dataclass(frozen=True)
class Target:
    side: str
    point: Array
    """In odom."""


class Peer:
    """mink moves the spine and one arm from the standing pose, inside their limits."""

    def __init__(self, body: Body, side: str, standing: Recording) -> None:
        self.body, self.names, self.root = body, standing.names, standing.root[0]
        arm, spec = body.found["arms"][side], specification(body)
        spec.body(arm["hand"]["link"]).add_site(name="hand", pos=arm["hand"]["origin"])
        self.model = model = spec.compile()
        self.rest = configuration(model, self.names, standing.positions[0])
        self.state = mink.Configuration(model, self.rest)
        free = {*body.found["spine"], *arm["joints"]}
        self.free = [model.joint(name).id for name in sorted(free)]
        self.frozen = mink.DofFreezingTask(model, sorted({*range(model.nv)} - {*self.free}))
        self.task = mink.FrameTask("hand", "site", 1.0, 0.0, lm_damping=1.0)
        geom = {shape: [str(index)] for index, shape in enumerate(body.shapes)}
        chain = {link: set(body.robot.chain(link)) for link in body.links}
        pairs = [
            (geom[a], geom[b]) for a, b in body.pairs if (chain[a.link] ^ chain[b.link]) & free
        ]
        self.limits = [
            mink.ConfigurationLimit(model),
            mink.VelocityLimit(model, dict.fromkeys(free, LONGEST_STEP)),
            mink.CollisionAvoidanceLimit(model, pairs, collision_detection_distance=0.05),
        ]

    def candidate(self, random: np.random.Generator) -> Array:
        """In odom: near where the hand is in a pose drawn from the joints' whole ranges."""
        pose, limited = self.rest.copy(), self.model.jnt_limited[self.free, None]
        ranges = np.where(limited, self.model.jnt_range[self.free], (-np.pi, np.pi))
        pose[self.free] = random.uniform(*ranges.T)
        self.state.update(pose)
        point = self.state.data.site("hand").xpos + random.normal(0, 0.05 * self.body.scale, 3)
        return moved(self.root, point[None])[0]

    def solve(self, point: Array) -> Array | None:
        """The joints that put the hand at `point`, if it gets there."""
        goal = np.linalg.solve(self.root, [*point, 1])[:3]
        self.task.set_target(mink.SE3.from_translation(goal))
        self.state.update(self.rest)
        for _ in range(STEPS):
            if np.linalg.norm(self.state.data.site("hand").xpos - goal) < SOLVED:
                return self.state.q[[self.model.joint(name).qposadr[0] for name in self.names]]
            try:
                step = mink.solve_ik(
                    self.state, [self.task], 1.0, "daqp", 1e-4, False, self.limits, [self.frozen]
                )
            except mink.NoSolutionFound:
                break
            if np.abs(step).max() < 1e-4:
                break
            self.state.integrate_inplace(step, 1.0)
        return None


def targets(body: Body, seed: int, folder: Path) -> Iterator[Target]:
    """Without end, for each hand in turn. Coal has the last word on whether mink's pose is free."""
    standing, random = body.play([], folder, 100, 0.1), np.random.default_rng(seed)
    peers = {side: Peer(body, side, standing) for side in SIDES}
    for attempt in count():
        side = SIDES[attempt % 2]
        point = peers[side].candidate(random)
        pose = peers[side].solve(point)
        if pose is not None and not body.overlapping(standing.names, pose[None])[0]:
            yield Target(side, point)


def misses(
    body: Body, goals: list[Target], release: bool, folder: Path, rate: float
) -> tuple[Array, Array, Recording]:
    """Metres from each goal at the end of its time, those times, and the run.

    With no `release`, the left hand goes straight from each of its goals to the next, and then the
    right.
    """
    order = sorted(range(len(goals)), key=lambda index: goals[index].side)
    events: list[Event] = []
    times, now = np.empty(len(goals)), 0.0
    for index, following in zip(order, [*order[1:], None], strict=True):
        key = f"{goals[index].side}_hand"
        events.append({"at": now, key: goals[index].point})
        now += HOLD
        times[index] = now - 1 / rate
        if release or following is None or goals[following].side != goals[index].side:
            events.append({"at": now, "release": key})
            now += RELEASE
    run = body.play(events, folder, rate, now)
    distances = []
    for goal, time in zip(goals, times, strict=True):
        hand = body.found["arms"][goal.side]["hand"]
        link = body.robot.link_to_odom(run, [hand["link"]], [run.tick(time)])[0, 0]
        distances.append(np.linalg.norm(link[:3] @ [*hand["origin"], 1] - goal.point))
    return np.array(distances), times, run
