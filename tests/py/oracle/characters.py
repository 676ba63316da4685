"""One motion on skeletons built in the habits of the usual rigs, written as BVH or glTF."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .animation import JOINTS, Y_UP, Source
from .geometry import Array

RATE = 30
# Each bone's parent and its offset in a T pose, in metres, with x forward and z up.
TRUNK: dict[str, Any] = {
    "hips": (None, (0, 0, 0.95)),
    "spine": ("hips", (0, 0, 0.1)),
    "chest": ("spine", (0, 0, 0.2)),
    "neck": ("chest", (0, 0, 0.22)),
    "head": ("neck", (0, 0, 0.1)),
    "crown": ("head", (0, 0, 0.18)),
}
SIDE: dict[str, Any] = {
    "collar": ("chest", (0, 0.05, 0.16)),
    "shoulder": ("collar", (0, 0.13, 0)),
    "elbow": ("shoulder", (0, 0.28, 0)),
    "wrist": ("elbow", (0, 0.26, 0)),
    "finger": ("wrist", (0, 0.1, 0)),
    "hip": ("hips", (0, 0.09, -0.05)),
    "knee": ("hip", (0, 0, -0.42)),
    "ankle": ("knee", (0, 0, -0.4)),
    "toe": ("ankle", (0.14, 0, -0.06)),
}
SEGMENTS = ("shoulder", "elbow", "hip", "knee")


@dataclass(frozen=True)
class Habit:
    names: str = ""
    """Of `TRUNK` and then `SIDE`, between commas. With none, the bones are numbered."""
    sides: Any = "LR"
    unit: float = 1.0
    z_up: bool = False
    rest: str = "T"
    """T, A, or `folded`: every bone along x."""
    splits: bool = False
    """Each segment of a limb is two bones."""
    prefix: str = ""
    parents: Any = ()
    """Pairs of a bone and another parent for it."""
    helpers: bool = False
    """It has targets for the feet, and a tail."""


HABITS = {
    "mixamo": Habit(
        "Hips,Spine,Spine2,Neck,Head,HeadTop_End,{}Shoulder,{}Arm,{}ForeArm,{}Hand,{}HandMiddle1,"
        "{}UpLeg,{}Leg,{}Foot,{}ToeBase",
        ("Left", "Right"),
        prefix="mixamorig:",
        unit=100,
    ),
    "unreal": Habit(
        "pelvis,spine_01,spine_03,neck_01,head,head_end,clavicle_{},upperarm_{},lowerarm_{},hand_{},"
        "middle_01_{},thigh_{},calf_{},foot_{},ball_{}",
        "lr",
        unit=100,
        z_up=True,
        rest="A",
        helpers=True,
    ),
    "rigify": Habit(
        "DEF-spine,DEF-spine.001,DEF-spine.003,DEF-spine.004,DEF-spine.006,top,DEF-shoulder.{},"
        "DEF-upper_arm.{},DEF-forearm.{},DEF-hand.{},DEF-palm.02.{},DEF-thigh.{},DEF-shin.{},"
        "DEF-foot.{},DEF-toe.{}",
        z_up=True,
        rest="A",
        splits=True,
    ),
    "biped": Habit(
        "Pelvis,Spine,Spine2,Neck,Head,HeadNub,{} Clavicle,{} UpperArm,{} Forearm,{} Hand,"
        "{} Finger2,{} Thigh,{} Calf,{} Foot,{} Toe0",
        prefix="Bip01 ",
        unit=39.37,
        z_up=True,
        parents=(("hip", "spine"), ("collar", "neck")),
    ),
    "smpl": Habit(
        "Pelvis,Spine1,Spine3,Neck,Head,top,{}_Collar,{}_Shoulder,{}_Elbow,{}_Wrist,{}_Hand,{}_Hip,"
        "{}_Knee,{}_Ankle,{}_Foot"
    ),
    "mislabelled": Habit(
        "hips,a,b,c,head,d,e{},arm.{},forearm.{},hand.{},f{},thigh.{},shin.{},foot.{},g{}", "RL"
    ),
    "nameless": Habit(unit=1000, rest="A", helpers=True),
    "nameless and split": Habit(z_up=True, splits=True),
    "nameless and folded": Habit(unit=100, rest="folded"),
}


def _turn(axis: str, angles: Array) -> Rotation:
    return Rotation.from_euler(axis, angles[:, None])


def _motion(time: Array) -> tuple[dict[str, Rotation], Array]:
    """A crouch and a bow, with one arm waving and the head turning. Gives each bone's turn from the
    T pose, and the hips' shift."""
    swell = np.sin(np.pi * time / 2) ** 2
    crouch, heading, level = 0.15 + 0.5 * swell, _turn("z", 0 * time + 2.0), _turn("z", 0 * time)
    turns = dict.fromkeys(("hips", "spine", "chest", "neck"), _turn("y", 0.3 * swell))
    turns["head"] = turns["crown"] = _turn("z", 0.6 * np.sin(np.pi * time))
    for side, out, drop in (("0", 1, 1.25 - 1.0 * swell), ("1", -1, 1.25 + 0 * time)):
        upper = turns["chest"] * _turn("y", -0.6 * swell) * _turn("x", -out * drop)
        fore = upper * _turn("z", -out * (0.5 + 0.3 * out * np.sin(np.pi * time) + 0.5 * swell))
        own = [turns["chest"], upper, fore, fore, fore, _turn("y", -crouch), _turn("y", crouch)]
        turns |= {part + side: turn for part, turn in zip(SIDE, [*own, level, level], strict=True)}
    legs = zip(("hips", "hip0", "knee0"), (-0.05, -0.42, -0.4), strict=True)
    drops = [turns[part].apply((0, 0, length)) for part, length in legs]
    shift = -np.sum(drops, axis=0) - (0, 0, 0.87)
    return {part: heading * turn for part, turn in turns.items()}, heading.apply(shift)


class Character:
    def __init__(self, habit: Habit, seconds: float = 2) -> None:
        self.time = np.arange(round(seconds * RATE) + 1) / RATE
        turns, shift = _motion(self.time)
        tree = dict(TRUNK)
        words = (habit.prefix + name for name in habit.names.split(","))
        self.names = {part: next(words, "") for part in (*TRUNK, *SIDE)}
        for side in (1, 0):
            for part, (parent, offset) in SIDE.items():
                own, offset = f"{part}{side}", np.multiply(offset, (1, 1 - 2 * side, 1))
                self.names[own] = self.names[part].format(habit.sides[side])
                if habit.splits and parent in SEGMENTS:
                    offset, half = offset / 2, f"{parent} half{side}"
                    tree[half], turns[half] = (f"{parent}{side}", offset), turns[f"{parent}{side}"]
                    self.names[half] = f"{self.names[tree[half][0]]}.001"
                    parent += " half"
                tree[own] = (parent if parent in TRUNK else f"{parent}{side}", offset)
        extras: dict[str, Any] = {"ik_foot_l": ("hips", (0, 0.09, -0.87))}
        extras |= {"ik_foot_r": ("hips", (0, -0.09, -0.87))}
        extras |= {"tail": ("hips", (-0.1, 0, 0)), "tail1": ("tail", (-0.45, 0, 0))}
        extras |= {"tail2": ("tail1", (-0.45, 0, 0))}
        for part, extra in extras.items() if habit.helpers else ():
            tree[part], turns[part], self.names[part] = extra, turns["hips"], part
        if not habit.names:
            self.names = {part: f"b{7 * index % 53}" for index, part in enumerate(tree)}

        places: dict[str, Any] = {}
        for part, (parent, offset) in tree.items():
            places[part] = (
                places[parent] + turns[parent].apply(offset) if parent else shift + offset
            )
        points = [[places[f"{joint}{side}"] for joint in JOINTS] for side in (0, 1)]
        self.source = Source(self.time, np.transpose(points, (2, 0, 1, 3)))
        self.head = turns["hips"][0].inv() * turns["head"]

        to_file = Rotation.from_matrix(np.eye(3) if habit.z_up else Y_UP.T)
        moved = dict(habit.parents)
        self.parents = {
            part: moved.get(part.rstrip("01"), parent) for part, (parent, _) in tree.items()
        }
        rests = {part: self._rest(habit.rest, part, tree) for part in tree}
        frames = {part: to_file * turns[part] * (to_file * rests[part]).inv() for part in tree}
        self.turns, self.shifts = {}, {}
        for part, parent in self.parents.items():
            outer = frames[parent].inv() if parent else Rotation.identity()
            way = places[part] - (places[parent] if parent else 0)
            self.turns[part] = outer * frames[part]
            self.shifts[part] = outer.apply(to_file.apply(way)) * habit.unit

    @staticmethod
    def _rest(pose: str, part: str, tree: dict[str, Any]) -> Rotation:
        """From the T pose."""
        if pose == "A" and part.startswith(("shoulder", "elbow", "wrist", "finger")):
            return Rotation.from_rotvec((0.8 if part.endswith("1") else -0.8, 0, 0))
        onward = next((offset for parent, offset in tree.values() if parent == part), None)
        if pose == "folded" and onward is not None:
            return Rotation.align_vectors([(1, 0, 0)], [onward])[0]
        return Rotation.identity()

    def bone(self, part: str) -> str:
        """By a name such as `left_elbow`."""
        side, _, joint = part.rpartition("_")
        return self.names[joint + {"": "", "left": "0", "right": "1"}[side]]

    def _children(self, part: str) -> list[str]:
        return [child for child, parent in self.parents.items() if parent == part]

    def bvh(self, path: Path) -> Path:
        lines, columns = ["HIERARCHY"], [self.shifts["hips"]]

        def write(part: str) -> None:
            is_root = part == "hips"
            moves = "6 Xposition Yposition Zposition" if is_root else "3"
            lines.extend([f"{'ROOT' if is_root else 'JOINT'} {self.names[part]}", "{"])
            lines.append("OFFSET {:.5f} {:.5f} {:.5f}".format(*self.shifts[part][0]))
            lines.append(f"CHANNELS {moves} Zrotation Xrotation Yrotation")
            columns.append(self.turns[part].as_euler("ZXY", degrees=True, suppress_warnings=True))
            for child in self._children(part):
                write(child)
            lines.append("}")

        write("hips")
        lines += ["MOTION", f"Frames: {len(self.time)}", f"Frame Time: {1 / RATE:.7f}"]
        lines += [" ".join(f"{value:.3f}" for value in row) for row in np.hstack(columns)]
        path.write_text("\n".join(lines) + "\n")
        return path

    def gltf(self, path: Path, clip: str = "crouch") -> Path:
        """With its buffer inside it."""
        parts = list(self.parents)
        arrays = [
            self.time[:, None],
            self.shifts["hips"],
            *(self.turns[p].as_quat() for p in parts),
        ]
        starts = np.cumsum([0, *(4 * array.size for array in arrays)]).tolist()
        data = b"".join(array.astype("<f4").tobytes() for array in arrays)
        targets = [(0, "translation"), *((node, "rotation") for node in range(len(parts)))]
        accessor = {"bufferView": 0, "componentType": 5126, "count": len(self.time)}
        kinds = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
        file = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [
                {
                    "name": self.names[part],
                    "translation": self.shifts[part][0].round(5).tolist(),
                    "children": [parts.index(child) for child in self._children(part)],
                }
                for part in parts
            ],
            "animations": [
                {
                    "name": clip,
                    "samplers": [{"input": 0, "output": at + 1} for at in range(len(targets))],
                    "channels": [
                        {"sampler": at, "target": {"node": node, "path": kind}}
                        for at, (node, kind) in enumerate(targets)
                    ],
                }
            ],
            "accessors": [
                accessor | {"byteOffset": start, "type": kinds[array.shape[1]]}
                for start, array in zip(starts, arrays, strict=False)
            ],
            "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
            "buffers": [
                {"byteLength": len(data), "uri": f"data:;base64,{base64.b64encode(data).decode()}"}
            ],
        }
        path.write_text(json.dumps(file))
        return path
