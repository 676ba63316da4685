"""Each action, run by rclpy to success, cancellation and pre-emption."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import PointHead
from limber.action import Play, Speak, WalkTo
from limber.srv import ListSequences, SelectPlayers
from nav_msgs.msg import Path
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Bool

from live import messages
from live.replayed import replay_and_compare
from oracle.sound import write_beeps

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED


@dataclass
class Sent:
    feedback: list = field(default_factory=list)
    handle: object = None


class Client:
    def __init__(self, ros, name, kind):
        self.ros, self.client = ros, ActionClient(ros.node, kind, f"/limber/{name}")
        self.executor = SingleThreadedExecutor(context=ros.context)
        self.executor.add_node(ros.node)
        ros.wait(name, self.client.server_is_ready)

    def wait(self, what, done):
        self.ros.wait(what, done, lambda: self.executor.spin_once(0.01), pause=0)

    def outcome(self, future):
        self.wait("an answer", future.done)
        return future.result()

    def send(self, goal):
        sent = Sent()
        asked = self.client.send_goal_async(goal, lambda it: sent.feedback.append(it.feedback))
        sent.handle = self.outcome(asked)
        return sent

    def under_way(self, goal):
        sent = self.send(goal)
        self.wait("feedback", lambda: len(sent.feedback) > 3)
        return sent

    def end(self, sent):
        ended = self.outcome(sent.handle.get_result_async())
        return ended.status, getattr(ended.result, "message", "")

    def cancel(self, sent):
        assert self.outcome(sent.handle.cancel_goal_async()).goals_canceling
        assert self.end(sent)[0] == GoalStatus.STATUS_CANCELED


def players(client):
    client.executor.remove_node(client.ros.node)
    listed = client.ros.call("list_sequences", ListSequences, ListSequences.Request())
    client.executor.add_node(client.ros.node)
    return [player.sequence for player in listed.players]


def walk_to(x, frame=""):
    return WalkTo.Goal(pose=messages.pose((x, 0, 0), frame))


def test_walking(ros, tmp_path):
    ros.start(record=tmp_path / "live.mcap")
    commands, walker = ros.commands(), Client(ros, "walk_to", WalkTo)
    far, near = walker.under_way(walk_to(9)), walker.send(walk_to(0.4))
    assert walker.end(far) == (ABORTED, "a later goal has taken its place")
    assert walker.end(near) == (SUCCEEDED, "") and near.feedback[-1].distance < 0.05
    assert ros.status.ground.x == pytest.approx(0.4, abs=0.02)

    walker.cancel(walker.under_way(walk_to(9)))
    walker.wait("a stand", lambda: not ros.status.has_goal and ros.status.gait == "standing")
    overruled = walker.under_way(walk_to(9))
    ros.send("cmd_vel", messages.twist(-0.1))
    assert walker.end(overruled) == (ABORTED, "it was cancelled by cmd_vel")
    assert "`mars` is not a link" in walker.end(walker.send(walk_to(1, "mars")))[1]
    assert ros.stop() == 0
    replay_and_compare(tmp_path / "live.mcap", commands)


def test_a_walk_that_cannot_go_on_says_why(ros):
    ros.start(terrain_reliable="true")
    ros.send("terrain", messages.cloud(messages.level_patch(0, 0, 0, 0.5)))
    ros.wait("the map", lambda: ros.status.terrain_revision)
    walker = Client(ros, "walk_to", WalkTo)
    status, why = walker.end(walker.send(walk_to(3)))
    assert status == ABORTED and "short: unseen ground" in why


def test_a_walk_goes_round_a_wall_or_says_that_there_is_no_route(ros, tmp_path):
    ros.start(terrain_reliable="true", record=tmp_path / "live.mcap")
    floor = np.mgrid[-1:3:0.02, -1.5:1.5:0.02, 0:1].reshape(3, -1).T
    wall = np.mgrid[0.9:1, -1.5:0.2:0.02, 0:1:0.02].reshape(3, -1).T
    commands, walker = ros.commands(), Client(ros, "walk_to", WalkTo)
    routes = ros.listen("route", Path)
    ros.send("terrain", messages.cloud(np.vstack([floor, wall])))
    walker.wait("the map", lambda: ros.status.terrain_revision)
    status, why = walker.end(walker.send(walk_to(0.9)))
    assert status == ABORTED and why.endswith("short: no route")
    assert walker.end(walker.send(walk_to(1.8))) == (SUCCEEDED, "")
    assert max(status.ground.y for status in ros.statuses) > 0.5
    ros.wait("the route to be taken back", lambda: routes and not routes[-1].poses)
    planned = np.array([messages.xyz(it.pose.position) for it in routes[0].poses])
    assert routes[0].header.frame_id == "odom" and planned[-1] == pytest.approx(
        (1.8, 0, 0), abs=0.01
    )
    assert planned[np.argmax(planned[:, 0] > 0.9), 1] > 0.45
    assert ros.stop() == 0
    replay_and_compare(tmp_path / "live.mcap", commands)


def test_playing(ros):
    ros.start()
    stage, endless = Client(ros, "play", Play), Play.Goal(sequence="nod", loops=Play.Goal.FOREVER)
    first, beside = stage.under_way(endless), Play.Goal(sequence="wave", player="arm", loops=999)
    beside, last = stage.under_way(beside), stage.send(Play.Goal(sequence="shake"))
    assert stage.end(first) == (ABORTED, "a later goal has taken its place")
    assert stage.end(last) == (SUCCEEDED, "")
    assert 0 < last.feedback[-1].time <= last.feedback[-1].length and players(stage) == ["wave"]
    stage.cancel(beside)
    assert players(stage) == []

    stopped = stage.under_way(endless)
    stage.executor.remove_node(ros.node)
    ros.call("stop", SelectPlayers, SelectPlayers.Request())
    stage.executor.add_node(ros.node)
    assert stage.end(stopped) == (ABORTED, "its player was stopped")
    assert "the nearest is `nod`" in stage.end(stage.send(Play.Goal(sequence="nodd")))[1]


def test_saying(ros, tmp_path):
    ros.start()
    short, long = (str(write_beeps(tmp_path / f"{n}.wav", [0.1], n)) for n in (1, 100))
    mouth = Client(ros, "say", Speak)
    first, last = mouth.under_way(Speak.Goal(file=long)), mouth.send(Speak.Goal(file=short))
    assert mouth.end(first) == (ABORTED, "a later goal has taken its place")
    assert mouth.end(last) == (SUCCEEDED, "") and last.feedback[-1].length == 1
    mouth.cancel(mouth.under_way(Speak.Goal(file=long)))
    assert players(mouth) == []


def test_looking(ros):
    ros.start()
    head = Client(ros, "point_head", PointHead)
    left, right = (messages.point((2, y, 1.5)) for y in (1, -1))
    slow = PointHead.Goal(target=left, max_velocity=0.005)
    first = head.under_way(slow)
    assert first.feedback[-1].pointing_angle_error > 0.3
    last = head.send(PointHead.Goal(target=right, min_duration=Duration(sec=1)))
    assert head.end(first)[0] == ABORTED and head.end(last)[0] == SUCCEEDED
    head.wait("that gaze", lambda: ros.status.look.direction.y < -0.4)
    head.cancel(head.under_way(slow))
    head.wait("no target", lambda: not ros.status.look.active)


def test_an_emergency_stop_ends_a_goal(ros):
    ros.start()
    stage = Client(ros, "play", Play)
    sent = stage.under_way(Play.Goal(sequence="nod", loops=Play.Goal.FOREVER))
    ros.send("emergency_stop", Bool(data=True))
    status, why = stage.end(sent)
    assert status == ABORTED and "emergency stop" in why and players(stage) == []


def test_the_node_ends_cleanly_with_a_goal_under_way(ros):
    ros.start()
    Client(ros, "walk_to", WalkTo).under_way(walk_to(9))
    assert ros.stop() == 0
