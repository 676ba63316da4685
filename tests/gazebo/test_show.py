"""The whole show in Gazebo, after a reset in mid-stride, judged from Gazebo's own state."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from ros_gz_interfaces.msg import Contacts
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from live.messages import xyz
from oracle.cli import inspect
from oracle.geometry import moved
from oracle.surfaces import Solids
from oracle.walkers import walker
from simulated.simulation import Simulation, seconds
from simulated.truth import Poses, ground, since_reset, tracking_errors

# Seconds in which the robot takes its stance and finds the target, or recovers from the ball.
SETTLING, RECOVERY = 2.5, 1.5
# What the bridge rightly says while Gazebo starts on a busy machine.
SLOW_START = re.compile(r".*(no clock from Gazebo yet|Gazebo did not answer).*\n")


@pytest.fixture(scope="module", params=["builtin", "g1"])
def show(request, tmp_path_factory):
    robot = walker(request.param)
    with Simulation(tmp_path_factory.mktemp(request.param), robot.file) as world:
        ros = world.ros
        poses = ros.listen("true_poses", TFMessage)
        commands = ros.listen("joint_commands", JointState)
        targets = ros.listen("look_target", PoseStamped)
        contacts = ros.listen("contacts", Contacts)
        world.start()
        world.until("a stride", lambda: ros.status.steps > 2 and not all(ros.status.contacts), 10)
        interrupted, hits_while_walking = Poses(poses), ros.status.hits
        at_first = world.log("bridge")
        world.reset()
        world.watch_the_show()
        logs = {"node": ros.log, "bridge": world.log("bridge"), "gazebo": world.log("gazebo")}
        logs["bridge"] = SLOW_START.sub("", at_first) + logs["bridge"][len(at_first) :]

    touches = [
        (seconds(message), {party.name.split("::")[0]: party.name.split("::")[1] for party in pair})
        for message in contacts
        for pair in ((contact.collision1, contact.collision2) for contact in message.contacts)
    ]
    return SimpleNamespace(
        robot=robot,
        anatomy=inspect(robot.file or "builtin"),
        ground=ground(world.folder / "world.sdf"),
        interrupted=interrupted,
        poses=Poses(poses),
        tracking=tracking_errors(commands, world.joints),
        targets=since_reset(targets),
        statuses=since_reset(ros.statuses),
        on_the_floor={links["robot"] for _, links in touches if "floor" in links},
        hits_while_walking=hits_while_walking,
        struck=min(time for time, links in touches if "ball" in links),
        logs=logs,
    )


def soles(show, poses):
    """Points on both soles, in the world: [N, 2, P, 3]."""
    frames = [(poses.link_to_world(s.link) @ s.sole_to_link, s) for s in show.robot.soles]
    return np.stack([moved(frame, sole.grid()) for frame, sole in frames], axis=1)


def test_the_feet_end_on_the_top_landing(show):
    landing, points = show.ground[-1], soles(show, show.poses)
    assert len(show.ground) == 5
    assert landing.covers(points[-1, ..., 0], points[-1, ..., 1]).all()
    height = np.abs(points[-1, ..., 2] - landing.top).max()
    depth = -Solids(show.ground).clearance(points).min()
    print(f"soles {height * 1e3:.2f} mm off the landing, at most {depth * 1e3:.2f} mm into a solid")
    assert height < Solids.tolerance
    assert depth < Solids.tolerance


def test_every_joint_tracks_its_command(show):
    worst, errors = max(show.tracking, key=show.tracking.get), list(show.tracking.values())
    overall = np.sqrt(np.mean(np.square(errors)))
    print(f"{overall:.4f} rad RMS over all joints; {show.tracking[worst]:.4f} for {worst}")
    assert show.tracking.keys() == show.robot.robot.joints.keys()
    assert show.tracking[worst] < 0.02, worst


def test_the_gaze_stays_on_the_moving_target(show):
    time, error = show.poses.time, show.poses.gaze_error(show.anatomy["gaze"]["rays"], show.targets)
    flinching = (time >= show.struck) & (time < show.struck + RECOVERY)
    error = np.degrees(error[(time > SETTLING) & ~flinching])
    print(f"gaze within {error.max():.2f}°, median {np.median(error):.2f}°")
    assert np.ptp([xyz(target.pose.position) for target in show.targets], axis=0).max() > 0.5
    assert error.max() < 2


def test_the_ball_from_the_left_plays_the_left_reaction_once(show):
    assert (show.statuses[-1].hits, show.statuses[-1].last_hit_side) == (1, "left")
    assert not any(status.hits for status in show.statuses if seconds(status) < show.struck)

    # The ball cannot push joints that hold their commands, so this is limber's recoil.
    after = show.poses.time >= show.struck
    shoulders = [show.robot.robot.joints[arm["joints"][0]] for arm in show.anatomy["arms"].values()]
    left = np.mean([show.poses.link_to_world(s.child)[after, 1, 3] for s in shoulders], axis=0)
    recoil = left[0] - left
    print(f"shoulders recoil {recoil.max() * 1e3:.0f} mm to the right")
    assert recoil.max() > 0.02
    assert abs(recoil[-1]) < recoil.max() / 3


def test_a_foot_on_the_ground_is_no_hit(show):
    assert show.on_the_floor == {sole.link for sole in show.robot.soles}
    assert show.hits_while_walking == 0


def test_a_reset_in_mid_stride_starts_again_from_the_beginning(show):
    first, again = soles(show, show.interrupted), soles(show, show.poses)
    assert first[-1, ..., 0].mean() > 0.2
    assert np.abs(again[0] - first[0]).max() < 0.02
    assert show.statuses[0].steps == 0


def test_nothing_complains(show):
    assert "[Err]" not in show.logs["gazebo"]
    assert "WARN" not in show.logs["bridge"]
    assert "ERROR" not in show.logs["node"]
