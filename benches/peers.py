"""Times PlaCo or Embree, and prints JSON, in seconds. It runs in an environment of its own."""

import ctypes
import ctypes.util
import json
import statistics
import sys
import time
from ctypes import c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import coal
import numpy as np
import pinocchio
import placo

WIDTH, HEIGHT = 640, 480
STEPS = 1000


def placo_robot(urdf: str, found: Any) -> Any:
    """With limber's capsules and pairs of parts.

    PlaCo has no broad phase, so of each pair of parts it gets only the two thickest capsules that
    limber keeps wholly apart. That is less than limber guards.
    """
    tree = ElementTree.parse(urdf).getroot()
    for link in tree.findall("link"):
        for shape in link.findall("visual") + link.findall("collision"):
            link.remove(shape)
    text = ElementTree.tostring(tree, encoding="unicode")
    robot = placo.RobotWrapper(urdf, placo.Flags.ignore_collisions, text)
    shapes, placed = robot.collision_model, {}
    for part in found["collisions"]["parts"]:
        frame = robot.model.frames[robot.model.getBodyId(part["name"])]
        for index, capsule in enumerate(part["capsules"]):
            start, end = np.array(capsule["from"]), np.array(capsule["to"])
            turn = pinocchio.Quaternion.FromTwoVectors(np.array([0, 0, 1.0]), end - start + 1e-9)
            to_joint = frame.placement * pinocchio.SE3(turn.matrix(), (start + end) / 2)
            form = coal.Capsule(capsule["radius"], np.linalg.norm(end - start))
            name = f"{part['name']} {index}"
            shape = pinocchio.GeometryObject(name, frame.parentJoint, to_joint, form)
            placed[part["name"], index] = shapes.addGeometryObject(shape), capsule["radius"]
    for pair in found["collisions"]["pairs"]:
        for *indices, distance in sorted(pair["clearances"], key=lambda row: -row[2]):
            one, other = (placed[key] for key in zip(pair["parts"], indices, strict=True))
            if one[1] + other[1] <= distance:
                shapes.addCollisionPair(pinocchio.CollisionPair(one[0], other[0]))
                break
    return robot


def placo_step(urdf: str, inspection: str) -> dict[str, float]:
    """One step: feet, pelvis, look and aim axes, a hand, a posture; limits and collisions.

    `inspection` is a file of what `limber inspect --json` prints.
    """
    found = json.loads(Path(inspection).read_text())
    robot = placo_robot(urdf, found)
    rest = {joint["name"]: joint["rest"] for joint in found["joints"]}
    for name, position in rest.items():
        robot.set_joint(name, position)
    # Straight knees could not lower the pelvis.
    for side in ("left", "right"):
        robot.set_joint(found["legs"][side]["knee"][0], 0.3)
    robot.update_kinematics()
    solver = placo.KinematicsSolver(robot)
    solver.dt = 0.002
    solver.enable_joint_limits(True)
    solver.enable_velocity_limits(True)
    avoidance = solver.add_avoid_self_collisions_constraint()
    avoidance.self_collisions_margin, avoidance.self_collisions_trigger = 0.001, 0.02
    avoidance.configure("avoidance", "soft", 1e3)
    for side in ("left", "right"):
        foot = found["legs"][side]["sole"]["link"]
        solver.add_frame_task(foot, robot.get_T_world_frame(foot)).configure(foot, "soft", 1e3, 1e3)
    standing = robot.get_T_world_frame(found["root"])
    pelvis = solver.add_frame_task(found["root"], standing)
    pelvis.configure("pelvis", "soft", 1e2, 1e2)
    look, aim = (
        solver.add_axisalign_task(ray["link"], np.array(ray["direction"]), np.array([1.0, 0.1, 0]))
        for ray in (found["gaze"]["rays"][0], found["aim"])
    )
    hand = solver.add_position_task(found["arms"]["left"]["hand"]["link"], np.zeros(3))
    posture = solver.add_joints_task()
    posture.set_joints(rest)
    posture.configure("posture", "soft", 1e-3)

    times = []
    for tick in range(STEPS):
        # One turn of the targets of limber's climb.
        goal, angle = standing.copy(), 2 * np.pi * tick / STEPS
        sin, cos = np.sin(angle), np.cos(angle)
        goal[:3, 3] += (0, 0.03 * sin, -0.04)
        pelvis.T_world_frame = goal
        for task, sign in ((look, -1), (aim, 1)):
            direction = np.array([3, sign * sin, sign * 0.4 * cos])
            task.targetAxis_world = direction / np.linalg.norm(direction)
        hand.target_world = goal[:3, 3] + (0.18 + 0.14 * cos, 0.1 + 0.14 * sin, 0.1)
        start = time.perf_counter()
        solver.solve(True)
        robot.update_kinematics()
        times.append(time.perf_counter() - start)
    assert np.abs(robot.get_T_world_frame(found["root"]) - goal).max() < 0.02, (
        "PlaCo did not follow"
    )
    return {"placo": statistics.median(times), "pairs": len(robot.collision_model.collisionPairs)}


def embree_build(points_file: str) -> float:
    """A scene of the image's triangles, on one thread. Making the triangles is not timed."""
    name = ctypes.util.find_library("embree4") or ctypes.util.find_library("embree3")
    embree = ctypes.CDLL(name)
    for function in (embree.rtcNewDevice, embree.rtcNewScene, embree.rtcNewGeometry):
        function.restype = c_void_p
    # Embree reads 16 bytes at the last vertex.
    vertices = np.append(np.fromfile(points_file, "<f4"), np.float32(0))
    corners = np.arange(WIDTH * HEIGHT, dtype="<u4").reshape(HEIGHT, WIDTH)[:-1, :-1]
    triangles = corners.reshape(-1, 1) + np.array([0, 1, WIDTH, 1, WIDTH + 1, WIDTH], "<u4")
    index, vertex, uint3, float3 = 0, 1, 0x5003, 0x9003
    device = c_void_p(embree.rtcNewDevice(b"threads=1"))

    times = []
    for _ in range(5):
        start = time.perf_counter()
        scene = c_void_p(embree.rtcNewScene(device))
        mesh = c_void_p(embree.rtcNewGeometry(device, 0))
        for kind, layout, data in [(vertex, float3, vertices), (index, uint3, triangles)]:
            sizes = map(c_size_t, (0, 12, data.size // 3))
            embree.rtcSetSharedGeometryBuffer(
                mesh, c_int(kind), 0, c_int(layout), c_void_p(data.ctypes.data), *sizes
            )
        embree.rtcCommitGeometry(mesh)
        embree.rtcAttachGeometry(scene, mesh)
        embree.rtcCommitScene(scene)
        times.append(time.perf_counter() - start)
        assert embree.rtcGetDeviceError(device) == 0, "Embree refused the mesh"
        embree.rtcReleaseGeometry(mesh)
        embree.rtcReleaseScene(scene)
    return statistics.median(times)


if __name__ == "__main__":
    job, *words = sys.argv[1:]
    print(json.dumps(placo_step(*words) if job == "placo" else embree_build(*words)))
