"""A running `limber live`, and a bare client for it."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from websockets.sync.client import ClientConnection, connect

from .cli import binary

# Seconds. Only a failing test waits this long.
PATIENCE = 60.0


def wait(done: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (result := done()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


class Server:
    """It runs in `folder`, on a free port."""

    def __init__(self, folder: Path, *arguments: object, port: int = 0, **variables: str) -> None:
        self.clips, self._log = folder / "clips", folder / "live.log"
        command = [str(word) for word in (binary(), "live", "--port", port, *arguments)]
        with self._log.open("w") as log:
            options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(
                command, cwd=folder, env=os.environ | variables, **options
            )
        wait(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        printed = urlsplit(next(word for word in self.log.split() if word.startswith("http://")))
        self.port = printed.port or 0
        self.url = printed._replace(netloc=f"127.0.0.1:{self.port}").geturl()
        self.socket_url = self.url.replace("http", "ws", 1).replace(
            f"{self.port}/", f"{self.port}/socket"
        )

    @property
    def log(self) -> str:
        return self._log.read_text()

    def type(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def end(self) -> int:
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()


class Client:
    """It sends only what it is told to: no heartbeat."""

    socket: ClientConnection

    def __init__(self, server: Server) -> None:
        self._connection = connect(server.socket_url, proxy=None, max_size=None)
        self.panels: dict[str, Any] = {}

    def __enter__(self) -> "Client":
        self.socket = self._connection.__enter__()
        self.joints: list[str] = json.loads(self.socket.recv(PATIENCE))["hello"]["joints"]
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def reply(self) -> dict[str, Any]:
        while "reply" not in (message := json.loads(self.socket.recv(PATIENCE))):
            self.panels |= message
        return dict(message["reply"])

    def ask(self, request: object) -> Any:
        """A refusal raises `ValueError`."""
        self.socket.send(json.dumps({"id": 1, "ask": request}))
        if "error" in (reply := self.reply()):
            raise ValueError(reply["error"])
        return reply["value"]

    def frame(self) -> Any:
        return self.ask({"frame": {"panels": True}})

    def until(self, holds: Callable[[Any], Any]) -> Any:
        """The first frame of which it holds."""
        return wait(lambda: holds(frame := self.frame()) and frame)

    def status(self, **wanted: object) -> Any:
        return self.until(lambda frame: wanted.items() <= frame["status"].items())["status"]

    def panel(self, name: str, holds: Callable[[Any], Any]) -> Any:
        self.until(lambda _: name in self.panels and holds(self.panels[name]))
        return self.panels[name]

    def joint_at(self, name: str, position: float) -> None:
        index = self.joints.index(name)
        self.until(lambda frame: abs(frame["positions"][index] - position) < 0.005)

    def run_for(self, seconds: float) -> Any:
        """On the robot's clock."""
        end = self.frame()["time"] + seconds
        return self.until(lambda frame: frame["time"] >= end)
