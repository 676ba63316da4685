"""The emergency stop, and the other things that a node must know before it moves."""

import numpy as np
import pytest
from limber.srv import PlaySequence
from sensor_msgs.msg import Image, Imu, JointState, PointCloud2
from std_msgs.msg import Bool, Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from live import messages
from live.clock import World
from live.session import BEST_EFFORT, LATCHED, RELIABLE, stamp
from oracle.cli import limber
from oracle.devices import PAN_TILT
from oracle.files import ROOT

STOPPED = "emergency stop"


def await_error(ros, words):
    def is_reported():
        status = ros.diagnostic("motion")
        return status.level == status.ERROR and words in status.message and words in ros.log

    ros.wait(f"an error of `{words}`", is_reported)


def test_a_stop_halts_every_output_refuses_motion_and_replays(ros, tmp_path):
    outputs = ros.listen("joint_trajectory", JointTrajectory)
    ros.advertise("emergency_stop", Bool)
    world = World(ros, publish_trajectory="true", record=tmp_path / "live.mcap")
    world.set(world.time)
    ros.send("goal_pose", messages.pose((9, 0, 0)))
    world.until("mid-stride", lambda: ros.status.steps > 1 and not all(ros.status.contacts))

    # The clock stands, so no tick empties the queue that the blows fill.
    full = lambda: ros.values("control loop")["dropped events"] != "0"  # noqa: E731
    blows = lambda: [ros.send("impact", messages.impact((1, 0, 1), 0)) for _ in range(50)]  # noqa: E731
    ros.wait("a full queue", full, blows)
    ros.send("emergency_stop", Bool(data=True))
    ros.send("emergency_stop", Bool(data=False))
    await_error(ros, "the emergency_stop topic")
    for refusal in (
        ros.call("recenter", Trigger, Trigger.Request()),
        ros.call("play", PlaySequence, PlaySequence.Request(sequence="any")),
    ):
        assert not refusal.success and "release_stop" in refusal.message

    def insist():
        ros.send("cmd_vel", messages.twist(0.5))
        ros.send("look_point", messages.point((0, 5, 1)))

    world.run(3, insist)
    assert ros.status.stop_reason == STOPPED and all(ros.status.contacts)
    assert np.ptp([c.position for c in world.commands[-30:]], axis=0).max() < 1e-6
    assert np.ptp([o.points[0].positions for o in outputs[-30:]], axis=0).max() < 1e-6
    assert "the goal was cancelled by the emergency stop" in ros.log

    steps = ros.status.steps
    world.run(0.1)
    ros.trigger("release_stop")
    world.run(1)
    assert (ros.status.stop_reason, ros.status.steps, ros.status.has_goal) == ("", steps, False)
    world.until("a new walk", lambda: ros.status.steps > steps, insist)

    ros.trigger("emergency_stop")
    world.set(0)
    world.run(0.5, insist)
    assert (ros.status.stop_reason, ros.status.steps) == (STOPPED, 0), "it outlasts a restart"

    assert ros.stop() == 0
    done = limber("replay", tmp_path / "live.mcap", "--expect", tmp_path / "live.mcap")
    assert done.returncode == 0 and STOPPED in done.stdout, done.stdout + done.stderr


def test_a_stop_latched_before_the_start_keeps_the_opening_sequence_still(ros):
    ros.advertise("emergency_stop", Bool, LATCHED).publish(Bool(data=True))
    commands = ros.listen("joint_commands", JointState)
    # So the two have met before the node's second of waiting begins, however busy the machine.
    urdf = String(data=(ROOT / "config/humanoid.urdf").read_text())
    ros.advertise("robot_description", String, LATCHED).publish(urdf)
    ros.start(robot="robot_description", sequences=ROOT / "config/sequences.yaml", play="show")
    ros.run_for(25)
    assert {status.stop_reason for status in ros.statuses} == {STOPPED}
    assert np.ptp([command.position for command in commands], axis=0).max() < 1e-6

    ros.trigger("release_stop")
    ros.run_for(25)
    assert not ros.status.stop_reason, "the latched message is not heard again"


def test_a_release_starts_from_where_limp_joints_have_fallen(ros, tmp_path):
    (tmp_path / "head.urdf").write_text(PAN_TILT)
    (tmp_path / "controllers.yaml").write_text(
        "neck: {ros__parameters: {joints: [pan, tilt],"
        " type: position_controllers/JointGroupPositionController}}"
    )
    commands = ros.listen("neck/commands", Float64MultiArray)
    ros.advertise("emergency_stop", Bool, BEST_EFFORT)
    ros.start(robot=tmp_path / "head.urdf", controllers=tmp_path / "controllers.yaml")
    press = lambda: ros.send("emergency_stop", Bool(data=True))  # noqa: E731
    ros.wait("the stop", lambda: ros.status.stop_reason == STOPPED, press)

    fallen = JointState(name=["pan", "tilt"], position=[0.005, 0.7])
    encoders = ros.node.create_publisher(JointState, "joint_states", RELIABLE)
    ros.wait(
        "the fall",
        lambda: "tracking error" in ros.values("connections"),
        lambda: encoders.publish(fallen),
    )
    # A measurement is stale after a second, which may pass before the service is found.
    encoders.publish(fallen)
    timer = ros.node.create_timer(0.05, lambda: encoders.publish(fallen))
    ros.trigger("release_stop")
    ros.node.destroy_timer(timer)
    tilts = lambda: np.array([command.data[1] for command in commands])  # noqa: E731
    ros.wait("the way back", lambda: tilts().max() > 0.1 and abs(tilts()[-1]) < 1e-6)
    back = tilts()[tilts().argmax() :]
    assert back[0] == pytest.approx(0.7, abs=1e-3) and np.abs(np.diff(back)).max() < 0.05
    assert max(abs(command.data[0]) for command in commands) < 1e-6, "a joint that held is left"


def test_a_fault_that_stops_the_servos_stops_the_commands_too(ros, bench):
    bench.wire("dynamixel", when_stopped="limp")
    ros.start(robot=bench.robot())
    ros.wait("torque", lambda: bench.pan.servo.powered)
    bench.pan.servo.temperature = 80
    await_error(ros, "`pan`")
    ros.wait("the stop", lambda: ros.status.stop_reason == STOPPED)
    bench.pan.servo.temperature = 40
    ros.wait("a release", lambda: ros.call("release_stop", Trigger, Trigger.Request()).success)
    ros.wait("both", lambda: bench.pan.servo.powered and not ros.status.stop_reason)


@pytest.mark.parametrize(("kind", "cause"), [(PointCloud2, "no cloud has come"), (Image, "Image")])
def test_a_silent_terrain_publisher_keeps_the_robot_from_setting_off(ros, kind, cause):
    world = World(ros)
    world.set(world.time)
    walk = lambda: ros.send("cmd_vel", messages.twist(0.5))  # noqa: E731
    ros.advertise("terrain", kind)
    for start in (world.time, 0):
        world.set(start)
        world.run(2, walk)
        assert ros.status.stop_reason == "unseen ground" and ros.status.ground.x < 0.2
    ros.wait("the cause", lambda: cause in ros.diagnostic("terrain").message)


def test_a_robot_that_balances_steps_only_while_its_imu_is_heard(ros, tmp_path):
    rig = tmp_path / "rig.yaml"
    rig.write_text(f"urdf: {ROOT}/config/humanoid.urdf\ngait: {{balance: true}}")
    world = World(ros, robot=rig)
    walk = lambda: ros.send("cmd_vel", messages.twist(0.2))  # noqa: E731

    def sense():
        ros.send("imu/data", Imu())
        walk()

    world.run(0.5)
    world.run(1, walk)
    assert not ros.status.steps
    await_error(ros, "the IMU is silent")
    world.until("steps", lambda: ros.status.steps > 1, sense)
    silent_from = world.time
    world.until("a stand", lambda: ros.status.gait == "standing", walk)
    assert ros.status.stop_reason == "imu silent" and stamp(ros.status) < silent_from + 3e9
