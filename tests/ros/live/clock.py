"""A simulator's clock, stepped in lockstep with the node."""

from collections.abc import Callable
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from .session import Session, stamp

SECOND = 10**9
PERIOD = SECOND // 100
# A 40 Hz clock.
STEP = SECOND // 40


def as_time(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // SECOND, nanosec=nanoseconds % SECOND)


class World:
    """Starts a node on simulated time, at 100 Hz. The clock stands until it is stepped."""

    def __init__(self, ros: Session, time: int = 10 * SECOND, **parameters: object) -> None:
        self.ros, self.time = ros, time
        self.heard = {"/clock"}
        self.commands = ros.listen("joint_commands", JointState)
        ros.advertise("/clock", Clock)
        defaults = {"rate": SECOND // PERIOD, "use_sim_time": "true", "start_from": "rest"}
        ros.launch(**defaults | parameters)

    def meet(self, *topics: str) -> None:
        """Returns once the node's publishers all know this peer, so that no message is lost."""
        self.ros.wait("the topics", lambda: all(map(self.ros.node.count_publishers, topics)))
        self.ros.wait(
            "a subscriber",
            lambda: self.ros.values("connections")["joint_commands subscribers"] == "1",
        )

    def publish(self) -> None:
        self.ros.send("/clock", Clock(clock=as_time(self.time)))

    def set(self, time: int, doing: Callable[[], Any] | None = None) -> None:
        """Returns once the last tick up to that time has been heard."""
        self.time = time
        # Simulated seconds can pass while the node is still discovering a new publisher.
        for topic in self.ros.publishers.keys() - self.heard:
            is_heard = partial(self.ros.publishers[topic].wait_for_all_acked, Duration())
            self.ros.wait(f"the node to hear {topic}", is_heard)
            self.heard.add(topic)

        def prod() -> None:
            self.publish()
            if doing:
                doing()

        tick = time - time % PERIOD
        self.ros.wait(
            f"the tick at {tick}",
            lambda: self.commands and stamp(self.commands[-1]) == tick,
            prod,
            pause=0.002,
        )

    def until(
        self, what: str, done: Callable[[], Any], doing: Callable[[], Any] | None = None
    ) -> None:
        def step() -> None:
            if doing:
                doing()
            self.set(self.time + STEP)

        self.ros.wait(what, lambda: self.ros.statuses and done(), step, pause=0)

    def run(self, seconds: float, doing: Callable[[], Any] | None = None) -> None:
        end = self.time + seconds * SECOND
        self.until("time to pass", lambda: self.time >= end, doing)
