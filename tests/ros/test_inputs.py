"""Each input topic, with the publishers and the mistakes that are met in the field."""

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped, TwistStamped, WrenchStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import Log
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from live import messages
from live.session import BEST_EFFORT, LATCHED, stamp
from oracle.geometry import transforms
from oracle.walkers import walker


def test_malformed_messages_are_dropped_and_counted_while_the_loop_keeps_its_rate(ros):
    short, flat = (messages.cloud(np.ones((10, 3))) for _ in range(2))
    short.width = 1000
    flat.fields = flat.fields[:2]
    malformed = [
        ("look_target", messages.pose((np.nan, 0, 1)), "bad value"),
        ("aim_point", messages.point((1, 0, 1), "nowhere"), "unknown frame"),
        ("cmd_vel", messages.twist(np.inf), "bad value"),
        ("impact", messages.impact((1, 0, 1), -1), "bad value"),
        ("/tf", messages.tf("camera", (np.nan, 0, 0)), "bad value"),
        ("terrain", short, "bad layout"),
    ]
    ros.start(terrain_reliable="true")
    commands = ros.commands()

    def counts():
        values = ros.values("inputs")
        return [int(values.get(f"{t.strip('/')} dropped: {why}", 0)) for t, _, why in malformed]

    def send_all():
        for topic, message, _ in malformed:
            ros.send(topic, message)

    ros.wait("every kind to be counted", lambda: all(counts()), send_all)
    ros.warning("inputs", "nowhere")
    assert ros.log.count("on look_target") < counts()[0], "the log is throttled"
    ros.send("terrain", flat)
    ros.wait("the last reason", lambda: "no `z` field" in ros.diagnostic("inputs").message)

    # Bytes that are no message at all must not end the worker that reads them.
    for topic, message, _ in malformed:
        ros.publishers[topic].publish(messages.serialized(message)[:9])
    before = counts()
    ros.wait("more to be counted", lambda: min(np.subtract(counts(), before)) > 0, send_all)

    status = ros.status
    assert not (status.look.active or status.aim.active or status.hits or status.steps)
    assert status.terrain_revision == 0
    assert np.median(np.diff([stamp(command) for command in commands])) == 10_000_000
    assert np.isfinite([command.position for command in commands]).all()


def test_static_transforms_count_from_before_the_start_and_from_after(ros):
    ros.advertise("/tf_static", TFMessage, LATCHED).publish(messages.tf("early", (2, 1, 0)))
    ros.start()
    look = messages.point((0, 0, 1.5), "early")
    ros.wait("a look", lambda: ros.status.look.active, lambda: ros.send("look_point", look))
    assert messages.xyz(ros.status.look.target) == pytest.approx([2, 1, 1.5])

    aim = messages.pose((1, 0, 1), "late")
    ros.warning("inputs", "late", lambda: ros.send("aim_target", aim))
    ros.advertise("/tf_static", TFMessage, LATCHED).publish(messages.tf("late", (2, -1, 0)))
    ros.wait("an aim", lambda: ros.status.aim.active, lambda: ros.send("aim_target", aim))
    assert messages.xyz(ros.status.aim.target) == pytest.approx([3, -1, 1])


def test_best_effort_publishers_are_heard_and_a_lasting_force_is_one_hit(ros):
    ros.advertise("look_point", PointStamped, BEST_EFFORT)
    ros.advertise("impact_wrench", WrenchStamped, BEST_EFFORT)
    ros.start()
    push = WrenchStamped()

    def send():
        ros.send("look_point", messages.point((2, 0, 1)))
        ros.send("impact_wrench", push)

    ros.wait("the tare", lambda: "impact_wrench received" in ros.values("inputs"), send)
    push.wrench.force.y = -100.0
    ros.wait("a look and a hit", lambda: ros.status.look.active and ros.status.hits, send)
    ros.run_for(10, send)
    assert (ros.status.hits, ros.status.last_hit_side) == (1, "left")
    assert ros.status.last_hit_strength == pytest.approx(10)


def test_cmd_vel_takes_whichever_type_is_published(ros):
    ros.start()
    for message, way in ((TwistStamped(twist=messages.twist(0.3)), 1), (messages.twist(-0.2), -1)):
        ros.wait(
            "that way",
            lambda way=way: way * ros.status.velocity.linear.x > 0.1,
            lambda message=message: ros.send("cmd_vel", message),
        )
        ros.node.destroy_publisher(ros.publishers.pop("cmd_vel"))


def test_a_topic_of_the_wrong_type_is_named_in_diagnostics_and_on_rosout(ros):
    log = ros.listen("/rosout", Log, QoSProfile(depth=100, durability=LATCHED.durability))
    ros.advertise("goal_pose", TwistStamped)
    ros.start()
    ros.warning("connections", "but limber reads geometry_msgs/msg/PoseStamped")
    ros.wait("the warning", lambda: any("goal_pose has a publisher" in it.msg for it in log))
    lines = {(it.name, it.level, it.msg.split()[0]) for it in log}
    assert lines >= {("limber", Log.INFO, "running"), ("limber", Log.WARN, "/goal_pose")}


def test_a_stamped_cmd_vel_walks_until_it_stops_coming(ros):
    odometry, footsteps = ros.listen("odom", Odometry), ros.listen("footsteps", MarkerArray)
    ros.start()
    forward = TwistStamped(twist=messages.twist(0.4))
    ros.wait("two steps", lambda: ros.status.steps >= 2, lambda: ros.send("cmd_vel", forward))
    ros.wait("a stop", lambda: ros.status.gait == "standing")
    assert odometry[-1].pose.pose.position.x > 0.1
    assert max(message.twist.twist.linear.x for message in odometry) > 0.1
    assert {marker.ns for marker in footsteps[-1].markers} == {"foothold", "swing", "trace"}


def test_a_goal_is_walked_to(ros):
    ros.start()
    goal = messages.pose((0.4, 0.1, 0))
    ros.wait("a goal", lambda: ros.status.has_goal, lambda: ros.send("goal_pose", goal))
    ros.wait("arrival", lambda: not ros.status.has_goal and ros.status.gait == "standing")
    assert messages.xyz(ros.status.ground) == pytest.approx([0.4, 0.1, 0], abs=0.05)


def test_joint_states_are_matched_by_name(ros):
    ros.start()
    command = ros.commands()[-1]
    state = JointState(name=["gripper", command.name[5], command.name[2]])
    state.position = [9.0, command.position[5] + 0.25, command.position[2]]
    heard = lambda: "tracking error" in ros.values("connections")  # noqa: E731
    ros.wait("a tracking error", heard, lambda: ros.send("joint_states", state))
    values = ros.values("connections")
    assert values["tracking error joint"] == command.name[5]
    assert float(values["tracking error"]) == pytest.approx(0.25, abs=0.01)


def test_published_links_agree_with_pinocchio(ros):
    tf, fixed = ros.listen("/tf", TFMessage), ros.listen("/tf_static", TFMessage, LATCHED)
    description = ros.listen("robot_description", String, LATCHED)
    ros.start(publish_links="true")
    commands = ros.commands()
    aim = messages.point((1, 2, 2))
    ros.wait("an aim", lambda: ros.status.aim.active, lambda: ros.send("aim_point", aim))
    ros.run_for(15)
    ros.wait("the latched topics", lambda: fixed and description)

    by_stamp = {stamp(command): command for command in commands}
    full = [m for m in tf if len(m.transforms) > 2 and stamp(m.transforms[0]) in by_stamp]
    root, _footprint, *moving = full[-1].transforms
    command, robot = by_stamp[stamp(root)], walker("builtin").robot
    positions = dict(zip(command.name, command.position, strict=True))
    links = [*moving, *fixed[0].transforms]
    assert len(links) == len(robot.xml.findall("link")) - 1
    for link in links:
        parent, child = robot.pose(positions, [link.header.frame_id, link.child_frame_id])
        t, q = link.transform.translation, link.transform.rotation
        published = transforms(messages.xyz(t), [q.x, q.y, q.z, q.w])
        assert parent @ published == pytest.approx(child, abs=1e-9)
    assert description[0].data == walker("builtin").urdf.read_text()
    assert "dropped" not in " ".join(ros.values("inputs")), "its own transforms are ignored"


def test_each_hand_has_its_own_target_and_release_and_the_arm_that_aims_is_a_parameter(ros):
    ros.start()
    left, right = messages.pose((0.35, 0.2, 1.0)), messages.pose((0.0, 0.0, 1.05))
    left.pose.orientation.w = right.pose.orientation.w = 0.0

    def send():
        ros.send("left_hand_target", left)
        ros.send("right_hand_target", right)

    ros.wait("the chest", lambda: "chest" in ros.status.held_back_by, send)
    ros.wait("the left", lambda: ros.status.left_hand.active and ros.status.left_hand.error < 1e-3)
    ros.wait("the right to give up", lambda: ros.status.right_hand.out_of_reach)
    ros.trigger("release_right_hand")
    ros.wait("the release", lambda: not ros.status.right_hand.active)
    assert ros.status.left_hand.active

    assert "one of default, left" in ros.set("aim_arm", "foot").reason
    assert ros.set("aim_arm", "left").successful
    aim = messages.point((3, 0, 1))
    ros.wait("an aim", lambda: ros.status.aim.active, lambda: ros.send("aim_point", aim))
    assert messages.xyz(ros.status.aim.origin) == pytest.approx([0.35, 0.2, 1.0], abs=0.1)
