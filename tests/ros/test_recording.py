"""The node's own recording replays to the very commands that a subscriber heard."""

import resource
import signal

import numpy as np
from tf2_msgs.msg import TFMessage

from live import messages
from live.replayed import replay_and_compare
from live.session import recording, stamp
from oracle.cli import inspect, limber

SECOND = 10**9


def test_twenty_live_seconds_of_uneven_inputs_replay_bit_for_bit(ros, tmp_path):
    file, rig, random = tmp_path / "live.mcap", tmp_path / "rig.yaml", np.random.default_rng(0)
    rig.write_text("{urdf: builtin, gait: {foot_lift: 0.07}}")
    tf = ros.listen("/tf", TFMessage)
    ros.start(rate=200, robot=rig, record=file, start="0.1,0,0,0.1", terrain_reliable="true")
    commands = ros.commands()
    rig.unlink()

    def near(offset, spread):
        return np.add(messages.xyz(ros.status.ground), offset) + random.normal(0, spread, 3)

    def see():
        """A noisy ramp, from a sensor that TF has just moved."""
        sensor = near((0.5, 0, 1.5), 0.05)
        points = messages.level_patch(sensor[0], sensor[1], 0, 1.0)[::2]
        points[:, 2] = 0.05 * points[:, 0] + random.normal(0, 0.002, len(points))
        ros.send("/tf", messages.tf("sensor", sensor))
        ros.send("terrain", messages.cloud(points - sensor, "sensor"))

    chances = [
        (0.5, lambda: ros.send("cmd_vel", messages.twist(random.uniform(0.2, 0.4)))),
        (0.3, lambda: ros.send("look_target", messages.pose(near((3, 0, 1.4), 0.3)))),
        (0.05, lambda: ros.send("aim_point", messages.point(near((0, 0, 0), 0.1), "sensor"))),
        (0.08, see),
        (0.02, lambda: ros.send("impact", messages.impact(near((0, 0, 1), 2)))),
    ]
    calls = [
        lambda: ros.trigger("release_aim"),
        lambda: ros.set("hits", "{front_border: 0.3}"),
        lambda: ros.set("hit_gain", 1 / 3),
        lambda: ros.trigger("recenter"),
        lambda: ros.set("idle", True),
    ]

    def elapsed():
        return (stamp(commands[-1]) - stamp(commands[0])) / SECOND

    def act():
        for chance, action in chances:
            if random.random() < chance:
                action()
        if calls and elapsed() > 18 - 3 * len(calls):
            calls.pop()()

    def is_done():
        status = ros.status
        seen_enough = status.hits >= 3 and status.terrain_revision >= 10 and status.steps >= 8
        return elapsed() > 20 and seen_enough and not calls

    ros.send("/tf", messages.tf("sensor", (0, 0, 1.5)))
    ros.wait("twenty eventful seconds", is_done, act)
    assert ros.status.ground.z > 0.02 and ros.stop() == 0

    printed, run, rows = replay_and_compare(file, commands)
    assert len(rows) == len(commands) and "gap" not in printed and "cut short" not in printed
    assert recording(commands, tf, ros.statuses).root[-1].tobytes() in run.root.tobytes()
    assert inspect(file)["recording"]
    assert "leave out --rate" in limber("replay", file, "--rate=100").stderr
    other = limber("replay", file, "--robot=builtin", "--expect", file)
    assert other.returncode == 1 and "first" in other.stdout


def wave(ros):
    phase = stamp(ros.status) / SECOND
    ros.send("look_target", messages.pose((2, np.sin(5 * phase), 1.4)))


def wait_until_written(ros, file):
    """A second of motion."""
    commands = ros.commands()
    ros.run_for(50, lambda: wave(ros))
    size = file.stat().st_size
    ros.wait("a flush", lambda: file.stat().st_size > size, lambda: wave(ros))
    return commands


def test_a_killed_node_leaves_a_recording_that_replays_and_is_not_written_over(ros, tmp_path):
    (tmp_path / "runs").mkdir()
    ros.start(record=tmp_path / "runs")
    (file,) = (tmp_path / "runs").iterdir()
    commands = wait_until_written(ros, file)
    ros.stop(signal.SIGKILL)
    printed, _, rows = replay_and_compare(file, commands)
    assert "cut short" in printed and len(rows) > 20

    kept = file.read_bytes()
    assert ros.launch(record=file).wait() == 2
    assert "is not written over" in ros.log and file.read_bytes() == kept


def test_a_full_disk_ends_the_recording_and_not_the_motion(ros, tmp_path):
    file = tmp_path / "live.mcap"
    ros.start(record=file)
    commands = wait_until_written(ros, file)
    room = file.stat().st_size + 3000
    resource.prlimit(ros.processes[-1].pid, resource.RLIMIT_FSIZE, (room, room))
    ros.warning("control loop", "the recording has stopped", lambda: wave(ros))
    ros.run_for(10, lambda: wave(ros))
    assert ros.stop() == 0
    printed, _, rows = replay_and_compare(file, commands)
    assert "cut short" in printed and 20 < len(rows) < len(commands)
