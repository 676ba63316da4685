"""The world and the bridge with no node: the peer commands the joints itself."""

import signal
import socket
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml
from actuator_msgs.msg import Actuators
from ros_gz_interfaces.msg import Contacts
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

from live.session import PATIENCE
from oracle.cli import inspect, limber
from oracle.files import ROOT, shared
from oracle.geometry import moved, placement
from oracle.robot import Robot
from oracle.surfaces import Solids
from simulated.simulation import GAZEBO_PATIENCE, RATE, Simulation, seconds
from simulated.truth import Poses, ground

BOOM = ["boom_x", "boom_y", "boom_z", "boom_yaw", "boom_pitch", "boom_roll"]
# Each has something that Gazebo refuses as it stands: a link named `world`, no masses, impossible
# inertias, a joint that has a link's name, meshes that are missing.
AWKWARD = ["inmoov", "inmoov_turin", "nao_v50", "reachy2", "robotis_op3", "sigmaban", "unitree_h1"]
CLOCK = "ros_type_name: rosgraph_msgs/msg/Clock, gz_type_name: gz.msgs.Clock"


def test_gazebo_follows_commands_and_reports_what_a_robot_would_sense(tmp_path):
    names = [joint["name"] for joint in inspect("builtin")["joints"]]
    bent = {"left_hip_pitch": -0.3, "left_knee": 0.5, "neck_yaw": 0.4, "right_elbow": -0.6}
    carried = [0.05, -0.03, 0.08, 0.2, 0.1, -0.05]
    wanted = np.array([bent.get(name, 0.0) for name in names] + carried)
    with Simulation(tmp_path, None, "--bare") as world:
        ros = world.ros
        heard = {
            "poses": ros.listen("true_poses", TFMessage),
            "clouds": ros.listen("terrain", PointCloud2),
            "contacts": ros.listen("contacts", Contacts),
        }
        world.start_world(lockstep=False)
        world.until("the feet to touch", lambda: heard["contacts"], 10)
        world.wait("a cloud", lambda: heard["clouds"], GAZEBO_PATIENCE)
        start = moved_at = world.time

        def ease_in():
            nonlocal moved_at
            ros.send("actuators", Actuators(position=min(world.time - start, 1.0) * wanted))
            state = dict(zip(world.joints[-1].name, world.joints[-1].position, strict=True))
            if [state[name] for name in names + BOOM] != pytest.approx(wanted, abs=1e-4):
                moved_at = world.time
            return seconds(heard["clouds"][-1]) > moved_at + 0.4

        world.until("the pose", ease_in, 30)
        world.processes["bridge"].send_signal(signal.SIGINT)
        assert world.processes["bridge"].wait(PATIENCE) == 0

    parameters = yaml.safe_load((tmp_path / "parameters.yaml").read_text())
    origin = parameters["/**"]["ros__parameters"]["boom_origin"]
    root = placement(np.add(origin[:3], carried[:3]), carried[:2:-1])
    links, poses = ["pelvis", "left_foot", "head", "limber_camera"], Poses(heard["poses"])
    expected = root @ Robot(tmp_path / "robot.urdf").pose(bent, links)
    measured = [poses.link_to_world(link)[-1] for link in links]
    assert np.abs(measured - expected).max() < 1e-3

    cloud = heard["clouds"][-1]
    assert cloud.header.frame_id == "limber_camera"
    assert [(f.name, f.offset, f.datatype) for f in cloud.fields[:3]] == [
        (name, 4 * index, cloud.fields[0].FLOAT32) for index, name in enumerate("xyz")
    ]
    points = np.frombuffer(cloud.data, "<f4").reshape(-1, cloud.point_step // 4)[:, :3]
    points = moved(measured[-1], points[np.isfinite(points).all(axis=1)])
    stairs = ground(tmp_path / "world.sdf")
    assert np.mean(np.abs(Solids(stairs).clearance(points)) < 0.01) > 0.7
    assert points[:, 2].max() > stairs[-1].top - 0.01

    contact = heard["contacts"][0].contacts[0]
    assert contact.collision1.name.endswith("_foot::collision_0")
    assert contact.collision2.name.startswith("floor::")
    assert len(contact.positions) == len(contact.normals) == len(contact.wrenches) > 0
    assert abs(contact.normals[0].z) == pytest.approx(1)


def test_in_lockstep_a_command_acts_on_the_very_next_step(tmp_path):
    with Simulation(tmp_path, ROOT / "config/head.yaml", "--bare") as world:
        joints = [joint["name"] for joint in inspect(ROOT / "config/head.yaml")["joints"]]
        world.start_world()
        sent = {}

        def answer():
            now = world.joints[-1].header
            sent[round(world.time * RATE)] = position = 1e-3 * len(sent)
            command = Actuators(header=now, position=[position] + [0.0] * (len(joints) - 1))
            world.ros.send("actuators", command)
            return len(sent) == 50

        world.until("fifty answers", answer, 1)

    states = {round(seconds(s) * RATE): s.position[s.name.index(joints[0])] for s in world.joints}
    followed = [abs(states[step + 1] - sent[step]) < 1e-6 for step in sent if step + 1 in states]
    # The bridge steps on without an answer that is a quarter of a second late.
    assert np.mean(followed) > 0.8


@pytest.mark.parametrize(("other", "busy"), [("bridge", "gazebo"), ("gazebo", "bridge")])
def test_topics_flow_though_one_end_was_too_busy_to_hear_the_other_subscribe(tmp_path, other, busy):
    """A subscription is one datagram, which a full socket drops."""
    with Simulation(tmp_path, ROOT / "config/head.yaml", "--bare") as world:
        joints = [joint["name"] for joint in inspect(ROOT / "config/head.yaml")["joints"]]

        def has_advertised(name):
            listed = subprocess.check_output(["gz", "topic", "-l"], env=world.environment)
            return {"gazebo": b"/world/odom/clock", "bridge": b"/robot/actuators"}[name] in listed

        def unread():
            rows = [row.split() for row in Path("/proc/net/udp").read_text().splitlines()[1:]]
            ours = [row for row in rows if int(row[1].split(":")[1], 16) == world.discovery_port]
            return [int(row[4].split(":")[1], 16) for row in ours]

        for name in (other, busy):
            world.start_gazebo("-r") if name == "gazebo" else world.start_bridge()
            world.wait(f"the topics of {name}", partial(has_advertised, name), GAZEBO_PATIENCE)
            world.processes[name].send_signal(signal.SIGSTOP)
        with socket.socket(type=socket.SOCK_DGRAM) as noise:
            noise.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, bytes([127, 0, 0, 1]))
            for _ in range(noise.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 100):
                noise.sendto(bytes(2), ("239.255.0.7", world.discovery_port))
        world.processes[other].send_signal(signal.SIGCONT)
        world.wait("it to read what the busy one advertised", lambda: 0 in unread())
        world.processes[busy].send_signal(signal.SIGCONT)

        def has_turned():
            world.ros.send("actuators", Actuators(position=[0.1] + [0.0] * (len(joints) - 1)))
            return any(it.position[it.name.index(joints[0])] > 0.09 for it in world.joints[-1:])

        world.wait("a command to act", has_turned)


@pytest.mark.parametrize("name", AWKWARD)
def test_gazebo_accepts_the_world_of_a_real_robot(tmp_path, name):
    assert (
        limber("gazebo", "--robot", shared(f"robots/{name}.urdf"), "--out", tmp_path).returncode
        == 0
    )
    command = ["gz", "sdf", "--check", tmp_path / "world.sdf"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert (done.stdout + done.stderr).strip() == "Valid."


@pytest.mark.parametrize(
    ("entry", "flags", "words"),
    [
        (f"topic_name: a, {CLOCK}", [], "set `direction: GZ_TO_ROS`"),
        (f"topic_name: a, gz_topic_name: b, {CLOCK}", [], "give either `topic_name`"),
        (f"topic_name: a, {CLOCK}, direktion: GZ_TO_ROS", [], "bridge.yaml:1"),
        (f"topic_name: a, {CLOCK}, direction: GZ_TO_ROS", ["--lockstep"], "/world/NAME/clock"),
        (f"topic_name: 'a b', {CLOCK}, direction: GZ_TO_ROS", [], "cannot publish `a b`"),
        ("topic_name: a, ros_type_name: a/msg/B, gz_type_name: gz.msgs.B", [], "use ros_gz_bridge"),
    ],
)
def test_a_file_that_the_bridge_cannot_honour_is_refused(tmp_path, entry, flags, words):
    (tmp_path / "bridge.yaml").write_text(f"- {{{entry}}}\n")
    done = limber("gazebo", "bridge", tmp_path / "bridge.yaml", *flags)
    assert done.returncode == 2
    assert words in done.stderr
