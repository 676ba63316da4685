"""Starts Gazebo, the bridge and the node as a user would, and makes sure that they end."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from live.session import PATIENCE, Session, stamp
from oracle.cli import binary, limber

# Half the default, which halves the cost and doubles the lag of one step.
RATE = 250
# Seconds. The launch file has Gazebo give way, so beside other tests it can take minutes
# to start, and as long to draw its first picture.
GAZEBO_PATIENCE = 10 * PATIENCE


def seconds(message: Any) -> float:
    return stamp(message) * 1e-9


class Simulation:
    """`flags` go to `limber gazebo`, which writes `folder`."""

    def __init__(self, folder: Path, robot: object = None, *flags: object) -> None:
        done = limber(
            "gazebo", "--robot", robot or "builtin", "--out", folder, "--rate", RATE, *flags
        )
        assert done.returncode == 0, done.stderr
        self._join(folder)
        self.joints = self.steps = self.ros.listen("joint_states", JointState)

    def _join(self, folder: Path) -> None:
        self.folder, self.ros = folder, Session(folder)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
            process.wait()
        self.ros.close()

    def start(self, lockstep: bool = True) -> None:
        """In lockstep a busy machine makes the run longer, but does not change it."""
        self.start_world(lockstep)
        self.ros.launch("--params-file", str(self.folder / "parameters.yaml"), priority=0)
        self.wait("the node", lambda: self.ros.statuses)

    def start_world(self, lockstep: bool = True) -> None:
        self.start_gazebo(*([] if lockstep else ["-r"]))
        self.start_bridge(*(["--lockstep"] if lockstep else []))
        self.await_first_step()

    def start_gazebo(self, *flags: str) -> None:
        world = self.folder / "world.sdf"
        self.spawn("gazebo", "gz", "sim", "-s", "--headless-rendering", "-v2", *flags, world)

    def start_bridge(self, *flags: str) -> None:
        self.spawn("bridge", binary(), "gazebo", "bridge", self.folder / "bridge.yaml", *flags)

    def await_first_step(self) -> None:
        self.wait("Gazebo's first step", lambda: self.steps, GAZEBO_PATIENCE)

    @property
    def discovery_port(self) -> int:
        """Its own, or every world would have to read what the others announce."""
        return 5000 + 2 * self.ros.domain

    @property
    def environment(self) -> dict[str, str]:
        domain = str(self.ros.domain)
        return os.environ | {
            "ROS_DOMAIN_ID": domain,
            "GZ_PARTITION": f"limber-{os.getpid()}-{domain}",
            "GZ_DISCOVERY_MSG_PORT": str(self.discovery_port),
            "GZ_DISCOVERY_SRV_PORT": str(self.discovery_port + 1),
        }

    def spawn(self, name: str, *command: object) -> None:
        environment = self.environment
        # So that it ends even if the test is killed.
        words = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
        with (self.folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(words, env=environment, stdout=log, stderr=log)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    @property
    def time(self) -> float:
        return seconds(self.joints[-1])

    def wait(self, what: str, done: Callable[[], Any], patience: float = PATIENCE) -> None:
        def done_and_alive() -> Any:
            for name, process in self.processes.items():
                assert process.poll() is None, f"{name} has ended"
            return done()

        try:
            self.ros.wait(what, done_and_alive, patience=patience)
        except AssertionError as failure:
            logs = (f"{name}:\n{self.log(name)}" for name in self.processes)
            failure.add_note("\n".join([f"after {len(self.steps)} steps", *logs]))
            raise

    def until(self, what: str, done: Callable[[], Any], limit: float) -> None:
        """`limit` is in simulated seconds; the wall clock only ends a world that stands still."""
        deadline = self.time + limit
        while not done():
            assert self.time < deadline, f"gave up on {what}: {self.ros.statuses[-1:]}"
            self.next_step()

    def next_step(self) -> None:
        heard = len(self.steps)
        self.wait("a step", lambda: len(self.steps) > heard, GAZEBO_PATIENCE)

    def run_for(self, duration: float) -> None:
        end = self.time + duration
        self.until("time to pass", lambda: self.time >= end, 2 * duration)

    def reset(self) -> None:
        """Returns once Gazebo and the node have both begun again."""
        before = self.time
        client = self.ros.node.create_client(Trigger, "/limber_bridge/reset")
        self.wait("the bridge's service", client.service_is_ready)
        client.call_async(Trigger.Request())
        self.wait("Gazebo's reset", lambda: self.time < before / 2)
        self.wait("the node's reset", lambda: seconds(self.ros.status) < before / 2)

    def watch_the_show(self) -> None:
        """Returns once the robot has walked to its goal, been hit, and recovered."""
        self.until("the ball", lambda: self.ros.status.hits, 18)
        self.run_for(2)
