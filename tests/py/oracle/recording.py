"""What limber published, read from a bag that it wrote into arrays."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .geometry import Array, transforms
from .mcap_file import read_topics

CDR_LITTLE_ENDIAN = b"\x00\x01"


@dataclass
class Recording:
    time: Array
    """Seconds since the first tick, [N]."""
    names: list[str]
    positions: Array
    """[N, J]"""
    velocities: Array
    root: Array
    """The root link in odom, [N, 4, 4]; the identity for a robot without legs."""
    status: Sequence[Any] = ()
    status_time: Array = field(default_factory=lambda: np.empty(0))

    def tick(self, time: float) -> int:
        """The first tick at or after `time`, or else the last."""
        return min(int(np.searchsorted(self.time, time - 1e-9)), len(self.time) - 1)

    def status_at(self, time: float) -> Any:
        """The last status at or before `time`."""
        return self.status[int(np.searchsorted(self.status_time, time + 1e-9)) - 1]


def read(path: Path) -> Recording:
    topics = read_topics(path)
    commands, status = topics["/joint_commands"], topics["/status"]
    stamps, names, positions, velocities = _joint_states(commands.serialized)
    roots = _root_poses(topics["/tf"].serialized) if "/tf" in topics else {}
    poses = np.array([roots[s] if roots else (0, 0, 0, 0, 0, 0, 1) for s in stamps.tolist()])
    return Recording(
        time=(stamps - stamps[0]) * 1e-9,
        names=names,
        positions=positions,
        velocities=velocities,
        root=transforms(poses[:, :3], poses[:, 3:]),
        status=status,
        status_time=(np.array(status.log_times) - commands.log_times[0]) * 1e-9,
    )


class _Cursor:
    """Walks one little-endian CDR message."""

    def __init__(self, data: bytes) -> None:
        assert data.startswith(CDR_LITTLE_ENDIAN)
        self.data, self.at = data, 4

    def skip(self, size: int, count: int = 1) -> int:
        """Passes `count` values of `size` bytes, and returns where they start."""
        start = self.at + (4 - self.at) % size
        self.at = start + size * count
        return start

    def integer(self) -> int:
        return struct.unpack_from("<I", self.data, self.skip(4))[0]

    def string(self) -> str:
        return self.data[self.skip(1, self.integer()) : self.at - 1].decode()

    def header(self) -> tuple[int, str]:
        return self.integer() * 10**9 + self.integer(), self.string()


def _joint_states(messages: list[bytes]) -> tuple[Any, list[str], Array, Array]:
    """Messages with the same names have the same layout, so each field is one column of bytes."""
    cursor = _Cursor(messages[0])
    cursor.header()
    names = [cursor.string() for _ in range(cursor.integer())]
    rows = np.frombuffer(b"".join(messages), np.uint8).reshape(len(messages), len(messages[0]))
    assert (rows[:, 12 : cursor.at] == rows[0, 12 : cursor.at]).all(), "the joint names changed"

    def column() -> Array:
        assert cursor.integer() == len(names), "every joint needs a position and a velocity"
        return rows[:, cursor.skip(8, len(names)) : cursor.at].copy().view(np.float64)

    stamps = rows[:, 4:12].copy().view("<i4").astype(np.int64) @ [10**9, 1]
    return stamps, names, column(), column()


def _root_poses(messages: list[bytes]) -> dict[int, tuple[float, ...]]:
    """Translation and quaternion of the child of odom, by stamp."""
    poses = {}
    frames = b""
    for data in messages:
        # A message whose first transform is between the same frames needs no walking through.
        if frames and data.startswith(frames, 16):
            seconds, nanoseconds = struct.unpack_from("<II", data, 8)
            poses[seconds * 10**9 + nanoseconds] = struct.unpack_from("<7d", data, 16 + len(frames))
            continue
        cursor = _Cursor(data)
        for index in range(cursor.integer()):
            stamp, parent = cursor.header()
            cursor.string()
            start = cursor.skip(8, 7)
            if parent == "odom":
                poses[stamp] = struct.unpack_from("<7d", data, start)
                frames = data[16:start] if index == 0 else b""
                break
    return poses
