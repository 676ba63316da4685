"""Frames on a live graph: a neck that lags, servos, and two robots on one TF."""

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from live import messages
from live.clock import SECOND, STEP, World, as_time
from live.session import LATCHED
from oracle.devices import PAN_TILT

BEARING = 0.8


def seen_from(pan, frame, distance=2.0):
    bearing = BEARING - pan
    return messages.point((distance * np.cos(bearing), distance * np.sin(bearing), 0), frame)


def test_a_head_camera_on_a_lagging_neck_tracks_a_face_without_overshoot(ros, tmp_path):
    (tmp_path / "head.urdf").write_text(PAN_TILT)
    world, pans = World(ros, robot=tmp_path / "head.urdf"), [0.0]
    world.set(world.time)

    def sense():
        """The neck closes on its command with a time constant of 0.3 s. The camera speaks first."""
        pans.append(pans[-1] + (world.commands[-1].position[0] - pans[-1]) * STEP / SECOND / 0.3)
        face = seen_from(pans[-1], "head")
        joints = JointState(name=["pan", "tilt"], position=[pans[-1], 0.0])
        face.header.stamp = joints.header.stamp = as_time(world.time)
        ros.send("look_point", face)
        ros.send("joint_states", joints)

    world.until("the face", lambda: pans[-1] > BEARING - 0.01, sense)
    world.run(1, sense)
    assert max(command.position[0] for command in world.commands) < BEARING + 0.01


def test_a_target_is_placed_by_where_the_servos_are(ros, bench):
    bench.wire("dynamixel", when_stopped="limp")
    ros.start(robot=bench.robot())
    ros.wait("torque", lambda: bench.pan.servo.powered)
    ros.trigger("emergency_stop")
    ros.wait("no torque", lambda: not bench.pan.servo.powered)
    bench.pan.move_by_hand(0.5)
    face = seen_from(0.5, "pan_link", 100)

    def is_placed():
        x, y, _ = messages.xyz(ros.status.look.target)
        return abs(np.arctan2(y, x) - BEARING) < 0.02

    ros.wait("the face", is_placed, lambda: ros.send("look_point", face))


def test_a_prefixed_robot_keeps_to_its_own_frames_and_follows_its_localisation(ros):
    tf, odometry = ros.listen("/tf", TFMessage), ros.listen("odom", Odometry)
    fixed = ros.listen("/tf_static", TFMessage, LATCHED)
    world = World(ros, frame_prefix="r1/", publish_links="true")
    world.set(world.time)

    def localise(y):
        for odom, position in [("r1/odom", (0, y, 0)), ("r2/odom", (5, 5, 0))]:
            message = messages.tf(odom, position)
            message.transforms[0].header.frame_id = "map"
            message.transforms[0].header.stamp = as_time(world.time)
            ros.send("/tf", message)

    def send_goal():
        localise(0)
        ros.send("goal_pose", messages.pose((1.2, 0, 0), "map"))

    world.until("a goal", lambda: ros.status.has_goal, send_goal)
    world.run(0.5, lambda: localise(0))
    arrived = lambda: not ros.status.has_goal and ros.status.gait == "standing"  # noqa: E731
    world.until("arrival", arrived, lambda: localise(0.5))
    assert messages.xyz(ros.status.ground) == pytest.approx([1.2, -0.5, 0], abs=0.03)

    edges = [e for m in tf + fixed for e in m.transforms if e.header.frame_id != "map"]
    frames = {name for e in edges for name in (e.header.frame_id, e.child_frame_id)}
    assert frames > {"r1/odom", "r1/base_footprint", "r1/left_sole", "r1/head"}
    assert all(name.startswith("r1/") for name in frames)
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("r1/odom", "r1/pelvis")
    assert ros.status.header.frame_id == "r1/odom"
