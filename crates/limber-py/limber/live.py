"""A robot that `limber live` runs, with the calls that a `Controller` has."""

import json
import threading
import time
import warnings
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import ArrayLike, NDArray
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

_PROTOCOL = 1
# Seconds between the messages that keep a walk going; and between requests, of which limber takes
# 1,000 a second.
_HEARTBEAT = 0.1
_SPACING = 0.00125


@dataclass(frozen=True)
class Tracking:
    """The error is in radians for a ray, and in metres for a hand."""

    error: float
    out_of_reach: bool


@dataclass(frozen=True)
class Hit:
    number: int
    side: str
    strength: float


@dataclass(frozen=True)
class Footstep:
    side: str
    sole_pose: NDArray[np.float64]


@dataclass(frozen=True)
class Status:
    """As `limber.Status`."""

    gait: str
    stop_reason: str | None
    contacts: tuple[bool, bool]
    ground: NDArray[np.float64]
    velocity: tuple[float, float, float]
    speed_capped: bool
    has_goal: bool
    steps: int
    footstep: Footstep | None
    last_hit: Hit | None
    look: Tracking | None
    aim: Tracking | None
    hands: tuple[Tracking | None, Tracking | None]
    performing: bool


@dataclass(frozen=True)
class Frame:
    """As `limber.Frame`. The root's pose is the measured one where the robot balances."""

    time: float
    positions: NDArray[np.float64]
    velocities: NDArray[np.float64]
    efforts: NDArray[np.float64]
    root_pose: NDArray[np.float64]
    status: Status


class Live:
    """A connection to `limber live`, or to a node's page, at the address that it printed.

    It keeps its own time, so each call acts at once. What it refuses raises `ValueError`, and a
    connection that fails raises `ConnectionError`. A walk ends with the connection.
    """

    joint_names: list[str]
    frame: Frame
    """What the last `step` gave."""

    def __init__(self, address: str = "http://127.0.0.1:7341/", timeout: float = 60.0) -> None:
        parts = urlsplit(address if "//" in address else f"http://{address}")
        scheme = parts.scheme.replace("http", "ws")
        url = parts._replace(scheme=scheme, path="/socket", fragment="").geturl()
        self._timeout, self._ids, self._asked = timeout, count(1), 0.0
        self._turn, self._closed, self._open = threading.Lock(), threading.Event(), ExitStack()
        try:
            self._socket = self._open.enter_context(connect(url, proxy=None, compression=None))
            hello = json.loads(self._socket.recv(timeout))["hello"]
        except InvalidStatus as refusal:
            why = bytes(refusal.response.body or b"").decode(errors="replace")
            raise ConnectionError(f"{parts.netloc} refused the connection: {why:.200}") from None
        except (OSError, WebSocketException) as error:
            advice = "start `limber live`, and give the address that it prints"
            raise ConnectionError(f"no answer from {parts.netloc} ({error}); {advice}") from None
        if hello["version"] != _PROTOCOL:
            self.close()
            raise ConnectionError("that limber is of another release; install its Python package")
        self.joint_names = hello["joints"]
        beat = partial(_beat, self._socket, self._closed)
        threading.Thread(target=beat, name="limber heartbeat", daemon=True).start()
        weakref.finalize(self, self._closed.set)
        self.step()

    def close(self) -> None:
        self._closed.set()
        self._open.close()

    def __enter__(self) -> "Live":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def step(self) -> Frame:
        """Waits for a frame from after the calls so far. The ticks in between are not kept."""
        self.frame = _frame(self._ask({"frame": {"panels": False}}))
        return self.frame

    def look(self, point: ArrayLike | None) -> None:
        """Looks at a point until another comes. `None` releases it."""
        self._target("look", point)

    def face(self, point: ArrayLike) -> None:
        """Someone's face is there now. With no target, the gaze goes round those that are seen."""
        self._ask({"face": _numbers("point", point, 3)})

    def aim(self, point: ArrayLike | None) -> None:
        """Aims as `look` looks."""
        self._target("aim", point)

    def hand(
        self,
        side: Literal["left", "right"],
        point: ArrayLike | None,
        orientation_xyzw: ArrayLike | None = None,
    ) -> None:
        """Puts that palm on a point. `None` releases it."""
        if side not in ("left", "right"):
            raise ValueError(f'`side` must be "left" or "right", not {side!r}')
        turn = (
            None if orientation_xyzw is None else _numbers("orientation_xyzw", orientation_xyzw, 4)
        )
        self._target(side, point, turn)

    def walk(self, vx: float, vy: float, yaw_rate: float) -> None:
        """Walks until the next `walk` or `goal` of any client, a stop, or this connection's end."""
        self._ask({"walk": [_number("vx", vx), _number("vy", vy), _number("yaw_rate", yaw_rate)]})

    def goal(self, point: ArrayLike, yaw: float) -> None:
        """Walks to a point on the ground, and faces that way."""
        self._ask({"goal": {"point": _numbers("point", point, 3), "yaw": _number("yaw", yaw)}})

    def hit(self, source: ArrayLike, strength: float) -> None:
        """Reacts to a blow of `strength` N·s that comes from the point `source`."""
        blow = {"source": _numbers("source", source, 3), "strength": _number("strength", strength)}
        self._ask({"hit": blow})

    def load(self, path: str | PathLike[str]) -> None:
        """Adds a sequence file on limber's machine, which is loaded again whenever it changes."""
        for warning in self._ask({"show": {"load": str(Path(path).absolute())}}):
            warnings.warn(warning, stacklevel=2)

    def play(self, name: str) -> None:
        """Plays a sequence, a clip or a gesture, from its start."""
        self._ask({"show": {"play": {"sequence": name, "player": name}}})

    def say(self, name: str) -> None:
        """Says the sound file of this name in limber's `--folder`."""
        self._ask({"show": {"say": name}})

    def stop_playing(self) -> None:
        """Eases out of all that is playing."""
        self._ask({"show": {"stop": {}}})

    def emergency_stop(self) -> None:
        """Stops the robot and its servos until it is released. Any thread may call it."""
        # First without waiting for another thread's turn to end.
        with suppress(ConnectionClosed):
            self._socket.send('{"ask": "stop"}')
        self._ask("stop")

    def release_stop(self) -> None:
        """Eases back to the targets. Nothing walks or plays until it is told to."""
        self._ask("release")

    def _target(self, kind: str, point: ArrayLike | None, turn: list[float] | None = None) -> None:
        place = None if point is None else _numbers("point", point, 3)
        self._ask({"target": {"kind": kind, "point": place, "rotation": turn}})

    def _ask(self, request: object) -> Any:
        with self._turn:
            time.sleep(max(0.0, self._asked + _SPACING - time.monotonic()))
            self._asked, number = time.monotonic(), next(self._ids)
            try:
                self._socket.send(json.dumps({"id": number, "ask": request}))
                # The answer to a call that was interrupted may come first.
                while (reply := json.loads(self._socket.recv(self._timeout))["reply"])[
                    "id"
                ] != number:
                    pass
            except (ConnectionClosed, TimeoutError) as error:
                self.close()
                raise ConnectionError(f"the connection to limber is lost: {error}") from None
        if "error" in reply:
            raise ValueError(reply["error"])
        return reply["value"]


def _beat(socket: ClientConnection, closed: threading.Event) -> None:
    """It does not hold the `Live`, so one that is forgotten ends its walk."""
    with suppress(ConnectionClosed), socket:
        while not closed.wait(_HEARTBEAT):
            socket.send('{"ask": "alive"}')


def _number(name: str, value: float) -> float:
    if not np.isfinite(value):
        raise ValueError(f"`{name}` must be finite, not {value}")
    return float(value)


def _numbers(name: str, values: ArrayLike, size: int) -> list[float]:
    array = np.asarray(values, float)
    if array.shape != (size,):
        raise ValueError(f"`{name}` must be {size} numbers; its shape is {list(array.shape)}")
    return [_number(name, value) for value in array]


def _frame(message: dict[str, Any]) -> Frame:
    status, step = message["status"], message["footstep"]
    look, aim, left, right = (
        Tracking(ray["error"], ray["out_of_reach"]) if ray["active"] else None
        for ray in (status["look"], status["aim"], status["left_hand"], status["right_hand"])
    )
    linear, angular = status["velocity"]["linear"], status["velocity"]["angular"]
    hit = Hit(status["hits"], status["last_hit_side"], status["last_hit_strength"])
    return Frame(
        time=message["time"],
        positions=np.array(message["positions"], float),
        velocities=np.array(message["velocities"], float),
        efforts=np.array(message["efforts"], float),
        root_pose=np.array(message["root"], float),
        status=Status(
            gait=status["gait"],
            stop_reason=status["stop_reason"] or None,
            contacts=tuple(status["contacts"]),
            ground=np.array([status["ground"][axis] for axis in "xyz"], float),
            velocity=(linear["x"], linear["y"], angular["z"]),
            speed_capped=status["speed_capped"],
            has_goal=status["has_goal"],
            steps=status["steps"],
            footstep=step and Footstep(("left", "right")[step["side"]], np.array(step["pose"])),
            last_hit=hit if hit.number else None,
            look=look,
            aim=aim,
            hands=(left, right),
            performing=message["performing"],
        ),
    )
