"""The node on necks whose actuators are not their joints."""

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from live import messages
from oracle.files import ROOT
from oracle.neck import Neck, example

GROUP = "position_controllers/JointGroupPositionController"


def test_servos_report_the_joints_that_they_move(ros, bench):
    bench.wire_rig(example("rods"), {"neck_left": 0.9, "neck_right": 0.2})
    neck, states = Neck(bench.rig), ros.listen("joint_states", JointState)
    ros.start(robot=bench.robot())
    ros.wait("a measurement", lambda: any("roll" in state.name for state in states))
    first = next(state for state in states if "roll" in state.name)
    measured = dict(zip(first.name, first.position, strict=True))
    neck.drive(measured)
    for joint in ("tilt", "roll", "jaw"):
        assert measured[joint] == pytest.approx(neck.joint(joint), abs=1e-5)
    assert len(first.velocity) == len(first.name)

    def is_on_target():
        neck.drive({name: joint.position for name, joint in bench.joints.items()})
        return neck.miss(np.array([1, 0.4, 0.5])) < 0.1

    target = messages.point((1, 0.4, 0.5))
    ros.wait("the target", is_on_target, lambda: ros.send("look_point", target))
    assert ros.stop() == 0
    bench.judge()


def test_a_controller_of_the_actuators_starts_where_they_are_measured(ros, tmp_path):
    measured = {"neck_left": 0.85, "neck_right": 0.1}
    file = {
        "controller_manager": {"ros__parameters": {"neck": {"type": GROUP}}},
        "neck": {"ros__parameters": {"joints": list(measured)}},
    }
    (tmp_path / "controllers.yaml").write_text(yaml.safe_dump(file))
    arrays = ros.listen("neck/commands", Float64MultiArray)
    robot = ROOT / "config/neck_differential.yaml"
    ros.launch(robot=robot, servos="false", controllers=tmp_path / "controllers.yaml", rate=100)
    state = JointState(name=list(measured), position=list(measured.values()))
    ros.wait(
        "rest",
        lambda: arrays and np.abs(arrays[-1].data).max() < 1e-6,
        lambda: ros.send("joint_states", state),
    )
    sent = np.array([array.data for array in arrays])
    assert sent[0] == pytest.approx(list(measured.values()), abs=1e-3)
    assert np.abs(np.diff(sent, axis=0)).max() * 100 <= 3
