"""A robot that stands free in Gazebo: what to do to it, and what Gazebo says became of it."""

import re
import subprocess
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml
from tf2_msgs.msg import TFMessage

from live import messages
from live.launch import BINARY, SHARE, Launch
from oracle.cli import inspect
from oracle.files import ROOT
from oracle.gains import G1_GAINS
from oracle.geometry import Array, yaw
from oracle.walkers import walker

from .simulation import Simulation, seconds
from .truth import Poses

# Radians. A robot that leans further than this is on its way down.
UPRIGHT = 0.35
# Seconds between the true poses, and of a step of physics.
POSE_PERIOD, STEP = 0.02, 0.001
# Slow enough that a busy machine with two cores is seldom late with a command.
REAL_TIME_FACTOR = 0.25


def g1_rig_file(path: Path) -> Path:
    """It gives the maker's gains, and nothing else."""
    urdf, motors = walker("g1").urdf, {}
    for name in (joint["name"] for joint in inspect(urdf)["joints"]):
        stiffness, damping = next(gains for part, gains in G1_GAINS.items() if part in name)
        motors[name] = {"stiffness": stiffness, "damping": damping}
    path.write_text(yaml.safe_dump({"urdf": str(urdf), "motors": motors}))
    return path


class FreeRobot(Simulation):
    """All that the launch file starts, running free. `options` go to `limber gazebo --free`."""

    def __init__(self, folder: Path, name: str, options: str = "--steps 0") -> None:
        self.robot = walker(name)
        folder.mkdir(exist_ok=True)
        file = g1_rig_file(folder / "g1.yaml") if name == "g1" else self.robot.file or name
        self.recording = folder / "run.mcap"
        parameters = yaml.safe_load((ROOT / "config/parameters.yaml").read_text())
        parameters["/**"]["ros__parameters"]["record"] = str(self.recording)
        (folder / "mine.yaml").write_text(yaml.safe_dump(parameters))
        self.launch = Launch(
            (SHARE / "launch/gazebo.launch.xml").read_text(),
            robot=file,
            folder=folder,
            options=f"--free --bare --real-time-factor {REAL_TIME_FACTOR} {options}",
            parameters=folder / "mine.yaml",
            bridge="limber",
            gui="false",
        )
        self._join(folder)
        self.anatomy = inspect(folder / "rig.yaml")
        self.poses = self.steps = self.ros.listen("true_poses", TFMessage)
        model = ElementTree.parse(folder / "robot.sdf")
        self.mass = sum(float(mass.text or 0) for mass in model.iter("mass"))

    def start_simulator(self) -> None:
        gazebo, bridge, _ = self.launch.processes
        self.spawn("gazebo", *gazebo.prefix, *gazebo.command)
        self.spawn("bridge", "env", "LIMBER_LOG=debug", BINARY, *bridge.command[1:])

    def start_node(self) -> None:
        """Returns once the robot has stood by itself for a second."""
        self.ros.launch(*self.launch.processes[-1].ros_arguments(self.folder))
        self.await_first_step()
        self.until("the node", lambda: self.ros.statuses, 30)
        self.stand_for(1)

    @property
    def time(self) -> float:
        return seconds(self.poses[-1].transforms[0])

    def lateness(self) -> Array:
        """Of the commands as they reach Gazebo, in ms: the median, 99% and most of each 5 s."""
        pattern = r"late by (\S+) ms .median., (\S+) ms .99%., (\S+) ms"
        return np.array(re.findall(pattern, self.log("bridge")), float)

    def pelvis(self, since: float | None = None) -> Array:
        """The root link in the world, [N, 4, 4]; with no `since`, only the latest."""
        return self._poses(since).link_to_world(self.anatomy["root"])

    def soles(self, since: float | None = None) -> Array:
        """[2, N, 4, 4]"""
        poses = self._poses(since)
        soles = [poses.link_to_world(sole.link) @ sole.sole_to_link for sole in self.robot.soles]
        return np.array(soles)

    def _poses(self, since: float | None) -> Poses:
        first = -1
        if since is not None:
            first = bisect_left(self.poses, since, key=lambda poses: seconds(poses.transforms[0]))
        return Poses(self.poses[first:])

    @property
    def place(self) -> Array:
        return self.pelvis()[0, :2, 3]

    @property
    def heading(self) -> float:
        return float(yaw(self.pelvis()[0]))

    def lean(self, since: float | None = None) -> float:
        """The most, in radians."""
        return float(np.arccos(self.pelvis(since)[:, 2, 2].clip(-1, 1)).max())

    def stays_up(self, done: Callable[[], Any], limit: float, doing: Callable[[], Any]) -> None:
        def done_on_its_feet() -> Any:
            assert self.lean() < UPRIGHT, f"it fell at {self.time:.2f} s: {self.ros.status}"
            doing()
            return done()

        self.until("the end of a move", done_on_its_feet, limit)

    def stand_for(self, duration: float) -> None:
        end = self.time + duration
        self.stays_up(lambda: self.time >= end, 2 * duration, lambda: None)

    def drive(
        self, forward: float, turn: Callable[[], float], done: Callable[[], Any], limit: float
    ) -> None:
        def command() -> None:
            twist = messages.twist(forward)
            twist.angular.z = float(turn())
            self.ros.send("cmd_vel", twist)

        self.stays_up(done, limit, command)

    def halt(self) -> None:
        """Returns once it has stood for a second."""
        stepped = self.time

        def has_stood() -> bool:
            nonlocal stepped
            stepped = stepped if self.ros.status.gait == "standing" else self.time
            return self.time > stepped + 1

        self.drive(0, lambda: 0, has_stood, 12)

    def push(self, speed: float, bearing: float) -> None:
        """An impulse of `speed` times its mass on the pelvis, towards `bearing`, in one step."""
        x, y = self.mass * speed / STEP * np.array([np.cos(bearing), np.sin(bearing)])
        link = f"entity {{name: 'robot::{self.anatomy['root']}' type: LINK}}"
        wrench = f"{link} wrench {{force {{x: {x} y: {y}}}}}"
        command = ["gz", "topic", "-t", "/world/odom/wrench", "-m", "gz.msgs.EntityWrench"]
        # `gz topic` sends once, and to nobody if it has not found Gazebo by then.
        for _ in range(20):
            self.ros.collect()
            start = self.time
            subprocess.run([*command, "-p", wrench], env=self.environment, check=True, timeout=120)
            self.ros.collect()
            self.run_for(0.15)
            path = self.pelvis(start - 0.05)[:, :2, 3] @ (np.cos(bearing), np.sin(bearing))
            if np.diff(path, 2).max() > 0.1 * speed * POSE_PERIOD:
                return
        raise AssertionError("Gazebo did not take the push")
