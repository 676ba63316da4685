"""Reads the joints' positions from BVH and GLB files, sharing nothing with limber's readers."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from .files import shared
from .geometry import Array

RATE = 60
# Seconds for which a single pose is held.
HELD = 0.5
JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
Y_UP = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


@dataclass(frozen=True)
class Source:
    time: Array
    points: Array
    """[N, side, joint, 3], with z up, in the order of `JOINTS`."""


def bvh(path: Path) -> tuple[Array, dict[str, Array]]:
    head, body = path.read_text().split("MOTION")
    numbers = body.split()
    rows = np.array(numbers[5:], float).reshape(int(numbers[1]), -1)
    words, columns = iter(head.split()), iter(rows.T)
    stack, world, name = [np.eye(4)], {}, ""
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words)
        elif word == "OFFSET":
            own = np.tile(np.eye(4), (len(rows), 1, 1))
            own[:, :3, 3] = [float(next(words)) for _ in range(3)]
            stack.append(stack[-1] @ own)
        elif word == "CHANNELS":
            for channel in [next(words) for _ in range(int(next(words)))]:
                if channel.endswith("position"):
                    own[:, "XYZ".index(channel[0]), 3] = next(columns)
                else:
                    turn = Rotation.from_euler(channel[0], next(columns)[:, None], degrees=True)
                    own[:, :3, :3] = own[:, :3, :3] @ turn.as_matrix()
            stack[-1] = stack[-2] @ own
            world[name] = stack[-1][:, :3, 3]
        elif word == "}":
            stack.pop()
    return np.arange(len(rows), dtype=np.float64) * float(numbers[4]), world


def glb(path: Path, clip: str | None) -> tuple[Array, dict[str, Array]]:
    """For linear channels of packed floats."""
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    file, binary = json.loads(data[20 : 20 + size]), data[28 + size :]

    def read(index: int) -> Array:
        accessor = file["accessors"][index]
        view, width = file["bufferViews"][accessor["bufferView"]], accessor["type"][3:]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        shape = (accessor["count"], int(width) if width.isdigit() else 1)
        return np.frombuffer(binary, "<f4", shape[0] * shape[1], start).reshape(shape).astype(float)

    animation = next(each for each in file["animations"] if each.get("name") == clip)
    keys = {}
    for channel in animation["channels"]:
        sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
        keys[target["node"], target["path"]] = read(sampler["input"])[:, 0], read(sampler["output"])
    end = max(times[-1] for times, _ in keys.values()) or HELD
    time, world = np.linspace(0, end, round(end * RATE) + 1), {}

    def sample(node: int, path: str, usual: Sequence[float]) -> Array:
        times, values = keys.get((node, path), ([0], [file["nodes"][node].get(path, usual)]))
        if path == "rotation" and len(times) > 1:
            return Slerp(times, Rotation.from_quat(values))(
                time.clip(times[0], times[-1])
            ).as_quat()
        return np.transpose([np.interp(time, times, column) for column in np.transpose(values)])

    def visit(node: int, outer: Array) -> None:
        own = np.tile(np.eye(4), (len(time), 1, 1))
        own[:, :3, :3] = Rotation.from_quat(sample(node, "rotation", (0, 0, 0, 1))).as_matrix()
        own[:, :3, :3] *= sample(node, "scale", (1, 1, 1))[:, None]
        own[:, :3, 3] = sample(node, "translation", (0, 0, 0))
        world[file["nodes"][node]["name"]] = (outer @ own)[:, :3, 3]
        for child in file["nodes"][node].get("children", []):
            visit(child, outer @ own)

    for root in file["scenes"][0]["nodes"]:
        visit(root, np.eye(4))
    return time, world


MIXAMO = ("Left", "Right"), "{}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot"
# By file: the sides' words, the names of `JOINTS`, and the rotation that puts z up.
SAMPLES: dict[str, Any] = {
    "cmu_jumping_jacks.bvh": (MIXAMO[0], "{}Shoulder {}Elbow {}Wrist {}Hip {}Knee {}Ankle", Y_UP),
    "fair_wave.bvh": (*MIXAMO, np.eye(3)),
    "pymo_walk.bvh": (*MIXAMO, Y_UP),
    "kaykit_mage.glb": (
        "lr",
        "upperarm.{} lowerarm.{} wrist.{} upperleg.{} lowerleg.{} foot.{}",
        Y_UP,
    ),
    "three_vrm_test.vrma": (
        ("left", "right"),
        "{}UpperArm {}LowerArm {}Hand {}UpperLeg {}LowerLeg {}Foot",
        Y_UP,
    ),
}


def sample(name: str, clip: str | None = None) -> Source:
    """One of `SAMPLES`. Skips the calling test if it is absent."""
    path, (sides, names, upright) = shared(f"motion/{name}"), SAMPLES[name]
    time, world = bvh(path) if path.suffix == ".bvh" else glb(path, clip)
    points = [[world[each.format(side)] for each in names.split()] for side in sides]
    return Source(time, np.transpose(points, (2, 0, 1, 3)) @ upright.T)
