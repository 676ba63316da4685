"""A two-joint head on emulated servos, limber beside it, and a judge of what went on the wire."""

import itertools
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from oracle.cli import binary

from .dynamixel import Dynamixel, DynamixelChain
from .feetech import Feetech, FeetechChain, Hls
from .line import Device, Line
from .maestro import Channel, Maestro
from .registers import Servo

# Seconds. Only a failing test waits this long.
PATIENCE = 60.0
RATE = 50
# Brisker than the default, to keep the tests short.
EASE_SPEED = 1.5
KINDS: dict[str, Callable[[int], Servo]] = {"dynamixel": Dynamixel, "feetech": Feetech, "hls": Hls}
HEAD = [
    {"name": "pan", "axis": "z", "range": [-1.4, 1.4], "velocity": 6},
    {"name": "tilt", "axis": "y", "offset": [0, 0, 0.06], "range": [-0.6, 0.6], "velocity": 6},
]


@dataclass
class Joint:
    """A servo, and its entry in the rig file."""

    servo: Any
    entry: dict[str, Any]
    bus: dict[str, Any]

    @property
    def scale(self) -> float:
        return float(self.servo.per_radian * self.entry["gear"] * self.entry["direction"])

    def angle(self, units: float) -> float:
        return float((units - self.entry["zero"]) / self.scale)

    @property
    def position(self) -> float:
        return self.angle(self.servo.position)

    @property
    def goals(self) -> list[float]:
        return [self.angle(goal.value) for goal in list(self.servo.goals)]

    @property
    def top_speed(self) -> float:
        return float(self.servo.shaft.top_speed / self.entry["gear"])

    def is_at(self, angle: float) -> bool:
        return abs(self.position - angle) < 0.01 and abs(self.servo.shaft.velocity) < 0.05

    def move_by_hand(self, angle: float) -> None:
        self.servo.move_by_hand(self.entry["zero"] + self.scale * angle)

    def judge(self) -> None:
        """Every goal is in range, and within one step of the last or of the shaft."""
        (lower, upper), speed = self.entry["range"], self.entry["speed"]
        assert all(lower <= goal <= upper for goal in self.goals), self.entry["name"]
        goals, rate = list(self.servo.goals), self.bus["rate"]
        # One more for rounding.
        step = speed * abs(self.scale) / rate + 1
        for before, goal in itertools.pairwise(goals):
            assert min(abs(goal.value - before.value), abs(goal.value - goal.shaft)) <= step
        assert self.top_speed <= 1.05 * speed


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rig: dict[str, Any] = {"version": 1, "head": HEAD, "servos": []}
        self.joints: dict[str, Joint] = {}
        self.lines: list[Line] = []
        self.process: subprocess.Popen[str] | None = None

    def connect(self, device: Device) -> Line:
        self.lines.append(Line(self.folder / f"port{len(self.lines)}", device))
        return self.lines[-1]

    def wire(self, protocol: str, names: str = "pan tilt", **keys: Any) -> Any:
        """Adds a bus with servos for these joints, each at its park pose. Returns the device."""
        servos: Sequence[Servo | Channel]
        device: Device
        if protocol == "maestro":
            device = Maestro(keys.get("channels", 6))
            servos, middle = device.channels[1:3], 1500
        else:
            chained = [KINDS[protocol](id) for id in (1, 2)]
            device = (DynamixelChain if protocol == "dynamixel" else FeetechChain)(chained)
            protocol = protocol.replace("hls", "feetech")
            servos, middle, keys = chained, 2048, {"baud": 1_000_000} | keys
        entries: list[dict[str, Any]] = [
            {"name": "pan", "id": 1, "zero": middle + 100, "direction": 1, "gear": 1}
            | {"range": [-1.0, 1.0], "speed": 2.5, "park": -0.2},
            {"name": "tilt", "id": 2, "zero": middle - 50, "direction": -1, "gear": 1.5}
            | {"range": [-0.4, 0.5], "speed": 2.0, "park": 0.3},
        ]
        port = str(self.connect(device).path)
        usual = {"protocol": protocol, "port": port, "rate": RATE, "ease_speed": EASE_SPEED}
        bus: dict[str, Any] = {**usual, **keys}
        bus["joints"] = [entry for entry in entries if entry["name"] in names.split()]
        for entry in bus["joints"]:
            joint = self.joints[entry["name"]] = Joint(servos[entry["id"] - 1], entry, bus)
            joint.move_by_hand(entry["park"])
        self.rig["servos"].append(bus)
        return device

    def wire_rig(self, rig: dict[str, Any], pose: dict[str, float]) -> None:
        """Takes this rig, with servos for its one bus that are calibrated, and at `pose`."""
        self.rig, (bus,) = rig, rig["servos"]
        servos = [KINDS[bus["protocol"]](entry["id"]) for entry in bus["joints"]]
        chain = DynamixelChain if bus["protocol"] == "dynamixel" else FeetechChain
        bus |= {"port": str(self.connect(chain(servos)).path), "rate": RATE}
        bus["ease_speed"] = EASE_SPEED
        parts = {part["name"]: part for part in rig["head"] + rig["actuators"]}
        for servo, entry in zip(servos, bus["joints"], strict=True):
            part = parts[entry["name"]]
            entry.setdefault("direction", 1)
            entry |= {"zero": 2040 + entry["id"], "gear": 1}
            entry |= {"range": list(part["range"]), "speed": part["velocity"]}
            self.joints[entry["name"]] = Joint(servo, entry, bus)
            self.joints[entry["name"]].move_by_hand(pose.get(entry["name"], 0))

    @property
    def pan(self) -> Joint:
        return self.joints["pan"]

    @property
    def tilt(self) -> Joint:
        return self.joints["tilt"]

    def write(self, name: str, content: object) -> Path:
        (self.folder / name).write_text(yaml.safe_dump(content, sort_keys=False))
        return self.folder / name

    def robot(self) -> Path:
        return self.write("rig.yaml", self.rig)

    def start(self, *arguments: object, **options: Any) -> None:
        """Starts `limber servo`, with a keyboard."""
        for line in self.lines:
            line.forget_owner()
        # The tests themselves may run under nohup.
        hearing = ["env", "--default-signal=HUP"]
        command = [str(word) for word in (*hearing, binary(), "servo", *arguments)]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, text=True, **options
            )

    def play(self, events: list[dict[str, Any]], duration: float | None = 600) -> None:
        length = {} if duration is None else {"duration": duration}
        show = self.write("show.yaml", {**length, "events": events})
        self.start("play", show, "--robot", self.robot())

    def type(self, line: str) -> None:
        assert self.process and self.process.stdin
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def end(self, how: signal.Signals | None = None) -> int:
        """Sends the signal, or else closes the keyboard; and returns the exit status."""
        assert self.process and self.process.stdin
        if how:
            self.process.send_signal(how)
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        self.catch_up()
        return status

    def refusal(self, *arguments: object, **options: Any) -> str:
        """What `limber servo` says when it refuses, by default to play; no servo may be powered."""
        if arguments:
            self.start(*arguments, **options)
        else:
            self.play([], duration=0.1)
        assert self.end() == 2, self.log
        assert not any(joint.servo.powered or joint.goals for joint in self.joints.values())
        return self.log

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def catch_up(self) -> None:
        for line in self.lines:
            line.catch_up()

    def wait(self, what: str, done: Callable[[], Any]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            if time.monotonic() > deadline:
                raise AssertionError(f"gave up waiting for {what}\n{self.log}")
            time.sleep(0.01)

    def hears(self, words: str, times: int = 1) -> None:
        self.wait(f"`{words}`", lambda: self.log.count(words) >= times)

    def judge(self) -> None:
        self.catch_up()
        for joint in self.joints.values():
            assert joint.goals
            joint.judge()

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.end()
        for line in self.lines:
            line.close()
