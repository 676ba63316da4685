"""A robot that balances: what the node makes of its sensors, and where its efforts go."""

import numpy as np
import pytest
import yaml
from nav_msgs.msg import Odometry
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from emulators.trajectory_controller import TrajectoryController, points_of
from live.clock import World, as_time
from live.session import stamp
from oracle.cli import limber

TRAJECTORY = "joint_trajectory_controller/JointTrajectoryController"
CONTROLLERS = {
    "left": {
        "type": TRAJECTORY,
        "joints": ["left_knee", "left_hip_pitch"],
        "command_interfaces": ["position", "effort"],
        "update_rate": 100,
    },
    "neck": {"type": TRAJECTORY, "joints": ["neck_yaw"], "command_interfaces": ["position"]},
    "right": {
        "type": "position_controllers/JointGroupPositionController",
        "joints": ["right_knee"],
    },
}


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "rig.yaml").write_text("{urdf: builtin, gait: {balance: true}}")
    return tmp_path / "rig.yaml"


def test_efforts_go_to_every_output_that_takes_them_and_the_others_are_named(ros, rig, tmp_path):
    file = {name: {"ros__parameters": settings} for name, settings in CONTROLLERS.items()}
    (controllers := tmp_path / "controllers.yaml").write_text(yaml.safe_dump(file))
    topics = ["joint_trajectory", "left/joint_trajectory", "neck/joint_trajectory"]
    whole, left, neck = (ros.listen(topic, JointTrajectory) for topic in topics)
    ros.listen("right/commands", Float64MultiArray)
    world = World(ros, robot=rig, controllers=controllers, publish_trajectory="true")
    world.until("every output", lambda: whole and left and neck)
    world.run(0.2)
    ros.wait("the last tick", lambda: stamp(whole[-1]) == stamp(world.commands[-1]))

    efforts = dict(zip(world.commands[-1].name, world.commands[-1].effort, strict=True))
    assert list(whole[-1].points[0].effort) == list(efforts.values())
    legs = [efforts[name] for name in CONTROLLERS["left"]["joints"]]
    assert efforts["left_knee"] < -10
    ros.wait("the same efforts", lambda: list(left[-1].points[-1].effort) == legs)
    TrajectoryController("jazzy", CONTROLLERS["left"], "left_knee", 0).receive(points_of(left[-1]))
    assert not any(point.effort for point in neck[-1].points)
    assert ros.log.count("takes no efforts") == 1 and "`right` takes no efforts" in ros.log


def test_odom_leans_as_the_imu_says_and_the_recording_replays_exactly(ros, rig, tmp_path):
    odometry, record = ros.listen("odom", Odometry), tmp_path / "live.mcap"
    world = World(ros, robot=rig, record=record)
    world.until("odometry", lambda: odometry)
    stance, lean = world.commands[-1], 0.03

    def pitch():
        turn = odometry[-1].pose.pose.orientation
        return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_euler("ZYX")[1]

    def sense():
        imu, joints = Imu(), JointState(name=stance.name, position=stance.position)
        imu.header.stamp = joints.header.stamp = as_time(world.time)
        imu.orientation.y, imu.orientation.w = np.sin(lean / 2), np.cos(lean / 2)
        ros.send("joint_states", joints)
        ros.send("imu", imu)

    assert abs(pitch()) < 0.005
    world.until("the lean", lambda: abs(pitch() - lean) < 1e-3, sense)
    world.run(0.3, sense)
    assert np.abs(np.subtract(world.commands[-1].effort, stance.effort)).max() > 1

    assert ros.stop() == 0
    done = limber("replay", record, "--expect", record, "--tolerance=0")
    assert done.returncode == 0 and "bit for bit" in done.stdout, done
