"""Writes limber's inputs to a bag with `rosbags`. Times are seconds from the bag's start."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from scipy.spatial.transform import Rotation

from .files import ROOT
from .geometry import Array, placement

# Nanoseconds. A wall-clock date, as in a real recording, shows up any time kept as a float.
EPOCH = 1_750_000_000 * 10**9
FLOAT32 = 7


@cache
def typestore(distribution: Stores = Stores.ROS2_JAZZY) -> Typestore:
    store = get_typestore(distribution)
    transforms = "geometry_msgs/TransformStamped[] transforms"
    store.register(get_types_from_msg(transforms, "tf2_msgs/msg/TFMessage"))
    store.register(get_types_from_msg((ROOT / "msg/Impact.msg").read_text(), "limber/msg/Impact"))
    for file in (ROOT / "scripts/ros/interfaces/audio_common_msgs").iterdir():
        store.register(get_types_from_msg(file.read_text(), f"audio_common_msgs/msg/{file.stem}"))
    ids = "std_msgs/Header header\nstring[] ids"
    store.register(get_types_from_msg(ids, "hri_msgs/msg/IdsList"))
    return store


def message(kind: str, *fields: Any, **named: Any) -> Any:
    """A ROS message, such as `message("geometry_msgs/Point", 1.0, 2.0, 3.0)`."""
    return typestore().types[kind.replace("/", "/msg/")](*fields, **named)


def serialize(content: Any) -> bytes:
    return bytes(typestore().serialize_cdr(content, content.__msgtype__))


def serialize_ros1(content: Any) -> bytes:
    return bytes(typestore().cdr_to_ros1(serialize(content), content.__msgtype__))


def header(time: float, frame: str) -> Any:
    stamp = message("builtin_interfaces/Time", *divmod(_nanoseconds(time), 10**9))
    return message("std_msgs/Header", stamp, frame)


def _nanoseconds(time: float) -> int:
    return EPOCH + round(time * 1e9)


def _numbers(kind: str, values: ArrayLike) -> Any:
    return message(f"geometry_msgs/{kind}", *np.asarray(values, float).tolist())


def _quaternion(frame: Array) -> Any:
    return _numbers("Quaternion", Rotation.from_matrix(frame[:3, :3]).as_quat())


class Inputs:
    """A replay's time zero is its first input, so give one at time 0."""

    def __init__(self) -> None:
        self.records: list[tuple[int, str, Any]] = []

    def add(self, time: float, topic: str, content: Any) -> None:
        self.records.append((_nanoseconds(time), topic, content))

    def look(self, time: float, point: ArrayLike, frame: str = "") -> None:
        self._pose(time, "/look_target", placement(point), frame)

    def aim(self, time: float, point: ArrayLike, frame: str = "") -> None:
        self._pose(time, "/aim_target", placement(point), frame)

    def goal(self, time: float, x: float, y: float, z: float, yaw: float) -> None:
        self._pose(time, "/goal_pose", placement((x, y, z), (0, 0, yaw)), "odom")

    def cmd_vel(self, time: float, vx: float, vy: float = 0.0, wz: float = 0.0) -> None:
        linear, angular = _numbers("Vector3", (vx, vy, 0)), _numbers("Vector3", (0, 0, wz))
        self.add(time, "/cmd_vel", message("geometry_msgs/Twist", linear, angular))

    def drive(self, start: float, stop: float, vx: float, vy: float = 0.0, wz: float = 0.0) -> None:
        """Repeats one velocity often enough that it does not time out."""
        for time in np.arange(start, stop - 1e-9, 0.25).tolist():
            self.cmd_vel(time, vx, vy, wz)

    def impact(self, time: float, source: ArrayLike, strength: float, frame: str = "") -> None:
        point = _numbers("Point", source)
        blow = message("limber/Impact", header(time, frame), point, float(strength), "")
        self.add(time, "/impact", blow)

    def cloud(self, time: float, points: Array, frame: str = "odom", delay: float = 0.0) -> None:
        """Stamped `time`, and arriving `delay` later."""
        cloud = message(
            "sensor_msgs/PointCloud2",
            header=header(time, frame),
            height=1,
            width=len(points),
            fields=[
                message("sensor_msgs/PointField", name, 4 * index, FLOAT32, 1)
                for index, name in enumerate("xyz")
            ],
            is_bigendian=False,
            point_step=12,
            row_step=12 * len(points),
            data=np.ascontiguousarray(points, "<f4").reshape(-1).view(np.uint8),
            is_dense=False,
        )
        self.add(time + delay, "/terrain", cloud)

    def tf(
        self, time: float, parent: str, child: str, child_to_parent: Array, static: bool = False
    ) -> None:
        shift = _numbers("Vector3", child_to_parent[:3, 3])
        transform = message("geometry_msgs/Transform", shift, _quaternion(child_to_parent))
        stamped = message("geometry_msgs/TransformStamped", header(time, parent), child, transform)
        self.add(time, "/tf_static" if static else "/tf", message("tf2_msgs/TFMessage", [stamped]))

    def in_order(self) -> list[tuple[int, str, Any]]:
        return sorted(self.records, key=lambda record: record[0])

    def write(self, folder: Path) -> Path:
        """Writes a rosbag2 folder, which must not exist yet."""
        store = typestore()
        kinds = {topic: content.__msgtype__ for _, topic, content in self.records}
        with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
            links = {t: bag.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
            for time, topic, content in self.in_order():
                bag.write(links[topic], time, serialize(content))
        return folder

    def _pose(self, time: float, topic: str, pose: Array, frame: str) -> None:
        content = message("geometry_msgs/Pose", _numbers("Point", pose[:3, 3]), _quaternion(pose))
        self.add(time, topic, message("geometry_msgs/PoseStamped", header(time, frame), content))
