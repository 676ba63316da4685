"""Clocks, offsets, and scenarios laid over bags."""

import numpy as np
import pytest

from oracle import storage
from oracle.cli import inspect, limber
from oracle.geometry import placement
from oracle.inputs import EPOCH, Inputs, message
from oracle.mcap_file import read_topics
from oracle.recording import read

SECOND = 10**9
# Seconds: what to add to a time of `Inputs` for a simulator that has run for 100 s.
SIMULATED = 100 - EPOCH // SECOND
FLOOR = np.mgrid[-0.5:1.5:0.02, -0.6:0.6:0.02, 0:1].reshape(3, -1).T


def run(*arguments, folder):
    done = limber("replay", *arguments, "--rate=100", "--out", folder / "out.mcap")
    assert done.returncode == 0, done.stderr
    assert "dropped" not in done.stdout, done.stdout
    return done.stdout, read(folder / "out.mcap")


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def watch_a_passing_marker():
    """A marker moves at 1 m/s. Each target is its origin, stamped 50 ms before it arrives."""
    bag = Inputs()
    for time in np.arange(0, 2.01, 0.02):
        bag.tf(time, "odom", "marker", placement((2, time - 1, 1)))
    for time in np.arange(0.11, 1.9, 0.1):
        bag.look(time, (0, 0, 0), "marker")
        logged, *rest = bag.records.pop()
        bag.records.append((logged + SECOND // 20, *rest))
    return bag


def restamp(bag, seconds, topics):
    for _, topic, content in bag.records:
        if topic in topics:
            for stamped in getattr(content, "transforms", [content]):
                stamped.header.stamp.sec += seconds


def slow_down(bag, factor):
    bag.records = [(EPOCH + (time - EPOCH) * factor, *rest) for time, *rest in bag.records]


def tick(bag, time, simulated):
    stamp = message("builtin_interfaces/Time", *divmod(round(simulated * SECOND), SECOND))
    bag.add(time, "/clock", message("rosgraph_msgs/Clock", stamp))


def test_a_slow_simulation_replays_by_its_own_clock_as_if_it_had_kept_up(tmp_path):
    _, plain = run(watch_a_passing_marker().write(tmp_path / "plain"), folder=tmp_path)
    bag = Inputs()
    for time in np.arange(0, 2.01, 0.01):
        tick(bag, time, 100 + time)
    bag.records += watch_a_passing_marker().records
    restamp(bag, SIMULATED, ["/tf", "/look_target"])
    slow_down(bag, 3)
    folder = bag.write(tmp_path / "slow")

    printed, slow = run(folder, folder=tmp_path)
    assert "follows /clock" in printed and "follows /clock" in inspect(folder)["clocks"][0]
    assert read_topics(tmp_path / "out.mcap")["/joint_commands"].log_times[0] == 100 * SECOND
    assert np.array_equal(slow.positions, plain.positions)
    assert run(folder, "--ignore-clock", folder=tmp_path)[1].time[-1] > 7.9


def test_a_reset_of_the_simulator_starts_the_robot_again(tmp_path):
    bag = Inputs()
    for index in range(300):
        tick(bag, index / 100, 100 + index % 200 / 100)
    bag.drive(0, 1.9, 0.4)
    bag.look(2.5 + SIMULATED - 2, (1, 0, 0), "head")
    bag.records[-1] = (EPOCH + 5 * SECOND // 2, *bag.records[-1][1:])
    printed, recording = run(bag.write(tmp_path / "in"), folder=tmp_path)
    assert "resets: 1" in printed and recording.status[-1].look.active
    assert recording.status_at(1.9).ground.x > 0.3 and recording.status_at(2.05).ground.x == 0


def test_a_clock_that_agrees_with_the_log_changes_nothing(tmp_path):
    bag = watch_a_passing_marker()
    tick(bag, 0, EPOCH / SECOND)
    assert "  clock " not in run(bag.write(tmp_path / "in"), folder=tmp_path)[0]


@pytest.mark.parametrize("slowness", [1, 3])
def test_with_no_clock_topic_simulated_stamps_still_meet_their_transforms(slowness, tmp_path):
    bag = watch_a_passing_marker()
    restamp(bag, SIMULATED, ["/tf", "/look_target"])
    slow_down(bag, slowness)
    printed, recording = run(bag.write(tmp_path / "in"), folder=tmp_path)
    assert "/look_target is stamped by another clock" in printed
    assert xyz(recording.status[-1].look.target) == pytest.approx([2, 0.81, 1], abs=1e-6)


def test_a_sensor_with_its_own_clock_is_placed_at_its_arrival(tmp_path):
    bag = watch_a_passing_marker()
    restamp(bag, -55 * 86400, ["/look_target"])
    printed, recording = run(bag.write(tmp_path / "in"), folder=tmp_path)
    assert f"/look_target is stamped by another clock, {55 * 86400} s behind" in printed
    assert xyz(recording.status[-1].look.target) == pytest.approx([2, 0.86, 1], abs=1e-6)


def test_one_stale_stamp_on_a_timely_topic_is_dropped_and_not_taken_for_a_clock(tmp_path):
    bag = watch_a_passing_marker()
    bag.records[-1][2].header.stamp.sec -= 30
    printed = limber("replay", bag.write(tmp_path / "in"), "--rate=100").stdout
    assert "1 on look_target (no transform at its stamp)" in printed and "  clock " not in printed


@pytest.mark.parametrize("policy", ["1", "transient_local"])
def test_a_late_start_keeps_static_transforms_and_the_last_latched_messages(policy, tmp_path):
    bag = Inputs()
    bag.tf(0, "odom", "stand", placement((2, 0, 0)), static=True)
    bag.tf(1, "stand", "lamp", placement((0, 1, 1)), static=True)
    bag.cloud(2, FLOOR)
    bag.aim(3, (2, 0, 2))
    bag.aim(4, (2, -1, 1))
    for time in np.arange(5.25, 70, 0.5):
        bag.impact(time, (0, 1, 1), 1)
    bag.look(60.5, (0, 0, 0), "lamp")
    bag.look(62.5, (1, 1, 1))
    file = storage.mcap(
        bag, tmp_path / "in", ["/terrain", "/aim_target", "/impact"], policy, chunk_size=200
    )

    _, recording = run(file, "--from=60", "--to=62", folder=tmp_path)
    first, last = recording.status[0], recording.status[-1]
    assert (first.header.stamp.sec, recording.time[-1]) == (EPOCH // SECOND + 60, pytest.approx(2))
    assert (first.terrain_revision, first.hits, last.hits) == (1, 0, 4)
    assert xyz(first.aim.target) == [2, -1, 1]
    assert xyz(last.look.target) == [2, 1, 1]


def test_a_scenario_walks_the_robot_over_what_a_bags_sensor_saw(tmp_path):
    bag = Inputs()
    bag.tf(0, "odom", "lidar", placement((0, 0, 2)), static=True)
    raised = FLOOR + np.outer(FLOOR[:, 0] > 0.6, (0, 0, 0.1))
    bag.cloud(30, raised - (0, 0, 2), "lidar")
    bag.records[-1] = (bag.records[-1][0], "/points", bag.records[-1][2])
    folder, scenario = bag.write(tmp_path / "in"), tmp_path / "walk.yaml"
    scenario.write_text("events: [{at: 0.5, goal: [1.05, 0, 0.1, 0]}]")

    arguments = [folder, scenario, "--remap=/points:=/terrain", "--from=30"]
    _, recording = run(*arguments, folder=tmp_path)
    assert recording.status_at(0.45).gait == "standing" and recording.status_at(0.6).has_goal
    assert xyz(recording.status[-1].ground) == pytest.approx([1.05, 0, 0.1], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from=9"], "past the bags' last input"),
        (["--from=1", "--to=0.5"], "--to is before --from"),
        (["--from=-1"], "from 0"),
    ],
)
def test_offsets_that_leave_nothing_are_refused(arguments, words, tmp_path):
    done = limber("replay", watch_a_passing_marker().write(tmp_path / "in"), *arguments)
    assert done.returncode == 2 and words in done.stderr
