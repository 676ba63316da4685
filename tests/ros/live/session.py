"""Starts the node and watches it. Every wait is for a condition, and fails with the node's log."""

import contextlib
import itertools
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from limber.msg import Status
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from oracle.geometry import transforms
from oracle.recording import Recording

from .messages import xyz

# Seconds. Only a failing test waits this long.
PATIENCE = 60.0
RELIABLE = QoSProfile(depth=100)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
EVERYTHING = QoSProfile(depth=4000)


def _own_domains() -> Iterator[int]:
    """Those of 1 to 100 that no other worker of this run takes."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    own = range(1 + worker % workers, 101, workers)
    return (own[turn % len(own)] for turn in itertools.count(os.getpid()))


_domains = _own_domains()


def stamp(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


class Session:
    """The peer, in a domain of its own. It is there before the node, which `start` starts."""

    def __init__(self, folder: Path, inside: Sequence[str] = ()) -> None:
        """`inside` goes before the node's command."""
        self.inside = inside
        self.domain = next(_domains)
        self.context = rclpy.Context()
        no_signals = SignalHandlerOptions.NO
        rclpy.init(context=self.context, domain_id=self.domain, signal_handler_options=no_signals)
        self.node = rclpy.create_node("peer", context=self.context, start_parameter_services=False)
        self.log_file = folder / "node.log"
        self.processes: list[subprocess.Popen[bytes]] = []
        self.publishers: dict[str, Any] = {}
        self.inboxes: list[tuple[Any, list[Any]]] = []
        self.statuses = self.listen("status", Status)
        self.diagnostics = self.listen("/diagnostics", DiagnosticArray)

    def launch(self, *arguments: str, **parameters: object) -> subprocess.Popen[bytes]:
        command = [*self.inside, os.environ["LIMBER_BIN"], "node", "--ros-args", *arguments]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        environment = os.environ | {"ROS_DOMAIN_ID": str(self.domain)}
        with self.log_file.open("ab") as log:
            self.processes.append(
                subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            )
        return self.processes[-1]

    def start(self, *arguments: str, **parameters: object) -> None:
        """Returns once the node is heard. The rate is low by default, to spare Python."""
        self.launch(*arguments, **{"rate": 100, "start_from": "rest"} | parameters)
        self.wait("the first status", lambda: self.statuses)

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        process = self.processes.pop()
        try:
            process.send_signal(how)
            return process.wait(PATIENCE)
        finally:
            process.kill()

    def close(self) -> None:
        # Fast DDS may crash in this process if a peer has just died holding its shared memory.
        for process in self.processes:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(3)
            process.kill()
            process.wait()
        self.node.destroy_node()
        self.context.shutdown()

    @property
    def log(self) -> str:
        return self.log_file.read_text() if self.log_file.exists() else ""

    @property
    def status(self) -> Any:
        return self.statuses[-1]

    def listen(self, topic: str, kind: Any, qos: QoSProfile = EVERYTHING) -> list[Any]:
        """A list that fills up during waits."""
        inbox: list[Any] = []
        self.inboxes.append((self.node.create_subscription(kind, topic, inbox.append, qos), inbox))
        return inbox

    def advertise(self, topic: str, kind: Any, qos: QoSProfile = RELIABLE) -> Any:
        self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self.publishers[topic]

    def send(self, topic: str, message: Any) -> None:
        publisher = self.publishers.get(topic) or self.advertise(topic, type(message))
        self.wait(f"a subscriber on {topic}", publisher.get_subscription_count)
        publisher.publish(message)

    def wait(
        self,
        what: str,
        done: Callable[[], Any],
        doing: Callable[[], Any] | None = None,
        pause: float = 0.02,
        patience: float = PATIENCE,
    ) -> Any:
        """Calls `doing`, with a pause between, until `done` gives something, and returns that."""
        deadline = time.monotonic() + patience
        while True:
            self.collect()
            if result := done():
                return result
            has_ended = any(process.poll() is not None for process in self.processes)
            if has_ended or time.monotonic() > deadline:
                last = self.statuses[-1:]
                raise AssertionError(f"gave up waiting for {what}\n{self.log}\n{last}")
            if doing:
                doing()
            time.sleep(pause)

    def collect(self) -> None:
        """Takes directly, because rclpy's executor cannot keep up with a few hundred hertz."""
        for subscription, inbox in self.inboxes:
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, False):
                    inbox.append(taken[0])

    def run_for(self, statuses: int, doing: Callable[[], Any] | None = None) -> None:
        """Lets the node's own time pass: it sends 50 statuses a second."""
        self.collect()
        until = len(self.statuses) + statuses
        self.wait("more statuses", lambda: len(self.statuses) >= until, doing)

    def diagnostic(self, name: str) -> Any:
        arrays = self.wait("diagnostics", lambda: self.diagnostics)
        return next(status for status in arrays[-1].status if status.name.endswith(f": {name}"))

    def values(self, name: str) -> dict[str, str]:
        return {pair.key: pair.value for pair in self.diagnostic(name).values}

    def warning(self, name: str, words: str, doing: Callable[[], Any] | None = None) -> None:
        """Waits until both a diagnostic and the log warn in these words."""

        def warned() -> bool:
            status = self.diagnostic(name)
            return status.level == status.WARN and words in status.message and words in self.log

        self.wait(f"a warning of `{words}`", warned, doing)

    def call(self, service: str, kind: Any, request: Any) -> Any:
        client = self.node.create_client(kind, f"/limber/{service}")
        self.wait(service, client.service_is_ready)
        future, executor = client.call_async(request), SingleThreadedExecutor(context=self.context)
        rclpy.spin_until_future_complete(self.node, future, executor, PATIENCE)
        executor.shutdown()
        self.node.destroy_client(client)
        assert future.done(), f"{service} did not answer\n{self.log}"
        return future.result()

    def trigger(self, service: str) -> None:
        assert self.call(service, Trigger, Trigger.Request()).success

    def set(self, name: str, value: object) -> Any:
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call("set_parameters", SetParameters, request).results[0]

    def commands(self) -> list[JointState]:
        inbox = self.listen("joint_commands", JointState)
        self.wait("joint commands", lambda: inbox)
        return inbox


def recording(commands: Sequence[Any], tf: Sequence[Any], statuses: Sequence[Any]) -> Recording:
    """The ticks for which both the command and the root's transform were heard."""
    roots = {stamp(t): t.transform for m in tf for t in m.transforms if t.header.frame_id == "odom"}
    commands = [command for command in commands if stamp(command) in roots]
    stamps = np.array([stamp(command) for command in commands])
    poses = [roots[s] for s in stamps]
    return Recording(
        time=(stamps - stamps[0]) * 1e-9,
        names=list(commands[0].name),
        positions=np.array([command.position for command in commands]),
        velocities=np.array([command.velocity for command in commands]),
        root=transforms(
            np.array([xyz(pose.translation) for pose in poses]),
            np.array([[*xyz(pose.rotation), pose.rotation.w] for pose in poses]),
        ),
        status=statuses,
        status_time=(np.array([stamp(status) for status in statuses]) - stamps[0]) * 1e-9,
    )
