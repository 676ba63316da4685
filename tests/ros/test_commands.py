"""Services and live parameters, judged by what the joints then do."""

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2

from live import messages

LEFT = (0, 3, 1.4)


def target(ros, kind, position=LEFT):
    def tracking():
        return getattr(ros.status, kind)

    ros.wait(
        kind, lambda: tracking().active, lambda: ros.send(f"{kind}_point", messages.point(position))
    )
    ros.wait(f"the {kind} to settle", lambda: tracking().error < 0.01)


def distance(command, other):
    return np.abs(np.subtract(command.position, other.position)).max()


def heading(odometry):
    rotation = odometry[-1].pose.pose.orientation
    return 2 * np.arctan2(rotation.z, rotation.w)


@pytest.mark.parametrize("kind", ["look", "aim"])
def test_a_weight_of_zero_and_a_release_each_return_to_rest(ros, kind):
    ros.start(look_weight=int(kind == "look"))
    commands = ros.commands()
    rest = commands[-1]
    target(ros, kind)
    assert distance(commands[-1], rest) > 0.3

    assert ros.set(f"{kind}_weight", 0).successful
    ros.wait("rest", lambda: distance(commands[-1], rest) < 0.01)
    assert ros.set(f"{kind}_weight", 1.0).successful
    ros.wait("the target again", lambda: distance(commands[-1], rest) > 0.3)
    ros.trigger(f"release_{kind}")
    ros.wait("rest again", lambda: distance(commands[-1], rest) < 0.01)
    assert not getattr(ros.status, kind).active


@pytest.mark.parametrize("automatic", [False, True])
def test_re_centering_turns_the_body_to_the_target(ros, automatic):
    odometry = ros.listen("odom", Odometry)
    ros.start()
    target(ros, "look", (1, 3, 1.4))
    assert abs(heading(odometry)) < 0.5
    if automatic:
        assert ros.set("auto_recenter", True).successful
    else:
        ros.trigger("recenter")
    ros.wait("a turn", lambda: ros.status.recentering)
    ros.wait("its end", lambda: not ros.status.recentering and ros.status.gait == "standing")
    assert heading(odometry) == pytest.approx(np.arctan2(3, 1), abs=0.05)


def test_idle_motion_starts_when_switched_on(ros):
    ros.start()
    commands = ros.commands()
    ros.run_for(10)
    assert distance(commands[-1], commands[0]) < 1e-9
    assert ros.set("idle", True).successful
    ros.wait("motion", lambda: distance(commands[-1], commands[0]) > 0.005)


def test_hit_gain_scales_the_reaction(ros):
    ros.start(hit_gain=0)
    commands = ros.commands()
    blow = messages.impact((2, 0, 1), 20)
    ros.wait("a hit", lambda: ros.status.hits, lambda: ros.send("impact", blow))
    ros.run_for(15)
    assert max(distance(command, commands[0]) for command in commands) < 1e-9
    assert ros.set("hit_gain", 1).successful
    ros.send("impact", blow)
    ros.wait("a flinch", lambda: any(distance(it, commands[0]) > 0.03 for it in commands))


def test_a_hit_clip_can_be_replaced_and_a_bad_one_is_refused(ros):
    clip = "front: {keys: [{time: 0}, {time: 0.3, joints: {JOINT: 0.4}}, {time: 0.6}]}"
    ros.start()
    commands = ros.commands()
    assert ros.set("hits", clip.replace("JOINT", "left_wrist")).successful
    refused = ros.set("hits", clip.replace("JOINT", "left_rist"))
    assert not refused.successful
    assert "left_wrist" in refused.reason

    blow, wrist = messages.impact((2, 0, 1), 100), commands[0].name.index("left_wrist")
    ros.wait("a hit", lambda: ros.status.hits, lambda: ros.send("impact", blow))
    ros.wait("the clip", lambda: max(command.position[wrist] for command in commands) > 0.2)
    moved = np.ptp([command.position for command in commands], axis=0) > 1e-6
    assert np.flatnonzero(moved).tolist() == [wrist]


def test_unseen_ground_stops_the_walk_until_it_is_allowed(ros):
    ros.advertise("terrain", PointCloud2)
    ros.start()
    floor = messages.cloud(messages.level_patch(0, 0, 0, 0.5))
    ros.wait("a map", lambda: ros.status.terrain_revision, lambda: ros.send("terrain", floor))

    def walk():
        ros.send("cmd_vel", messages.twist(0.5))

    ros.wait("a stop", lambda: ros.status.stop_reason == "unseen ground", walk)
    assert ros.set("walk_on_unseen", True).successful
    ros.wait("steps past the map", lambda: ros.status.ground.x > 0.7, walk)


def test_a_bad_value_is_refused_with_the_reason(ros):
    ros.start()
    for name, value in [("look_weight", 1.5), ("hit_gain", float("nan")), ("idle", "yes")]:
        result = ros.set(name, value)
        assert not result.successful
        assert "must be" in result.reason
    assert not ros.set("rate", 200.0).successful
