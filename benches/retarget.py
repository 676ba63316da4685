"""Retargeting beside mink, in turns, so that each pair meets the same machine."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import mink
import mujoco
import numpy as np
from rows import Table
from scipy.spatial.transform import Rotation

from oracle.bodies import Body
from oracle.cli import limber
from oracle.files import DATA
from oracle.recording import Recording
from oracle.scene import configuration, specification
from oracle.shows import perform

ROUNDS = 3
CLIPS = ("cmu_jumping_jacks.bvh", "fair_wave.bvh", "pymo_walk.bvh")
# As in limber: keys a second, the most steps for a key, their length, and one short enough to end.
RATE, STEPS, STRIDE, SETTLED = 60, 5, 0.15, 0.02


class Peer:
    """mink follows the pelvis, the feet, the chest and the arms of a run of limber's. It is spared
    reading the skeleton, finding the contacts and keeping to speeds."""

    def __init__(self, body: Body) -> None:
        found, spec = body.found, specification(body)
        spec.body(found["root"]).add_freejoint()
        self.body, self.model = body, spec.compile()
        # By link, the costs of its place and of its orientation.
        self.costs = {found["root"]: (1.0, 1.0)}
        self.costs |= {leg["sole"]["link"]: (10.0, 10.0) for leg in found["legs"].values()}
        chains = [found["spine"], found["neck"], *(arm["joints"] for arm in found["arms"].values())]
        self.costs |= {body.robot.joints[chain[-1]].child: (0.0, 1.0) for chain in chains if chain}
        for arm in found["arms"].values():
            self.costs[body.robot.joints[arm["elbow"]].child] = (3.0, 0.1)
            self.costs[body.robot.joints[arm["joints"][-1]].child] = (3.0, 0.2)
        geom = {shape: [str(index)] for index, shape in enumerate(body.shapes)}
        pairs = [(geom[a], geom[b]) for a, b in body.pairs]
        self.limits = [
            mink.ConfigurationLimit(self.model),
            mink.VelocityLimit(self.model, dict.fromkeys(body.drivers, STRIDE)),
            mink.CollisionAvoidanceLimit(self.model, pairs, minimum_distance_from_collisions=0.002),
        ]

    def rate(self, run: Recording, limits: list[Any]) -> float:
        """Frames a second of its own processor time, so that a busy machine cannot hold it back."""
        model, poses = self.model, self.body.robot.link_to_odom(run, list(self.costs))
        goals = [[mink.SE3.from_matrix(pose) for pose in row] for row in poses]
        start = configuration(model, run.names, run.positions[0])
        turn = Rotation.from_matrix(run.root[0, :3, :3]).as_quat(scalar_first=True)
        start[:7] = [*run.root[0, :3, 3], *turn]
        state, posture = mink.Configuration(model, start), mink.PostureTask(model, 0.03)
        posture.set_target(start)
        tasks = [mink.FrameTask(link, "body", *costs) for link, costs in self.costs.items()]
        begun, misses = time.thread_time(), []
        for row in goals:
            for task, goal in zip(tasks, row, strict=True):
                task.set_target(goal)
            for _ in range(STEPS):
                step = mink.solve_ik(state, [*tasks, posture], 1.0, "daqp", 0.015, False, limits)
                state.integrate_inplace(step, 1.0)
                if np.abs(step).max() < SETTLED:
                    break
            misses.append(np.linalg.norm(state.q[:3] - row[0].translation()))
        assert np.mean(misses) < 0.02, "mink did not follow"
        return len(goals) / (time.thread_time() - begun)


def own_rate(file: Path, robot: Path) -> float:
    """Frames a second, each in a new process. It is timed by the wall, so the best of three stands
    for one that nothing interrupted."""
    runs = (limber("retarget", file, "--robot", robot, "--json") for _ in range(3))
    return max(it["keys"] / it["seconds"] for it in (json.loads(run.stdout) for run in runs))


def main() -> None:
    table = Table("meshed/g1/g1.urdf")
    peer = Peer(Body(table.robot))
    print(f"mink on MuJoCo {mujoco.__version__}")
    for file in (DATA / "motion" / name for name in CLIPS):
        with tempfile.TemporaryDirectory() as folder:
            events = [{"at": 0, "clips": {"a": {"file": str(file)}}, "play": "a"}]
            run = perform(events, Path(folder), robot=table.robot, rate=RATE)
        rounds = []
        for _ in range(ROUNDS):
            rates = [peer.rate(run, limits) for limits in (peer.limits, peer.limits[:2])]
            rounds.append([own_rate(file, table.robot), *rates])
        own, *others = np.median(rounds, axis=0)
        table.show(file.name, f"{own:.0f} frames a second", "at least 5,000", own >= 5000)
        ratio, free = (median(each[0] / each[column] for each in rounds) for column in (1, 2))
        figure = f"{others[0]:.0f}: limber is {ratio:.1f} times as fast"
        table.show("  mink", figure, "at least 20", ratio >= 20)
        table.show("  mink, blind to collisions", f"{others[1]:.0f}: {free:.1f} times")
    table.finish()


if __name__ == "__main__":
    main()
