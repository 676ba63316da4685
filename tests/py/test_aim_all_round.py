"""Aiming at a target that is carried round the robot."""

from itertools import groupby

import numpy as np
import pytest

from oracle.subjects import WALKING, subject, towards

FORWARD, LEFT, BACK, RIGHT, UP, DOWN = range(6)


def carried(times, targets):
    return [{"at": time, "aim": target} for time, target in zip(times, targets, strict=True)]


@pytest.mark.parametrize("way", [1, -1])
def test_a_target_carried_round_over_and_under_visits_each_pose_once(way, tmp_path):
    robot, times = subject("builtin"), np.arange(0, 48, 0.05)
    angle = way * np.radians(15) * times
    is_level = times < 24
    # A tremor of a degree crosses every border several times.
    angle += np.radians(1) * np.sin(times * 40)
    directions = towards(np.where(is_level, angle, 0), np.where(is_level, 0, angle))
    run = robot.play(carried(times, [0, 0, 0.9] + 3 * directions), tmp_path, 20, times[-1])
    visited = [pose for pose, _ in groupby(status.aim_pose for status in run.status)]
    round_it, over_it = [LEFT, BACK, RIGHT][::way], [UP, BACK, DOWN][::way]
    assert visited == [FORWARD, *round_it, FORWARD, *over_it, FORWARD]


@pytest.mark.parametrize(("speed", "way"), [(0.0, 1), (0.0, -1), (0.3, 1), (0.3, -1)])
@pytest.mark.parametrize("name", WALKING)
def test_with_recentering_a_circling_target_is_held_within_a_degree(name, speed, way, tmp_path):
    robot = subject(name)
    if name == "sigmaban":
        # Its arm meets its chest before its legs have begun to turn, unless they begin early.
        robot = robot.rigged("recenter: {angle: 0.8}", tmp_path)
    speed *= min(robot.scale, 1)

    def target(time):
        centre = np.outer(time, [speed, 0, 0]) + np.array([0, 0, 1.2 * robot.scale])
        return centre + 4 * robot.scale * towards(way * np.radians(20) * np.maximum(time - 2, 0))

    # A tracker's rate, well under the tick's.
    times = np.arange(0, 20.1, 0.04)
    events = [{"at": 0, "auto_recenter": True}, *carried(times, target(times))]
    if speed:
        events.append({"at": 0, "until": 20, "velocity": [speed, 0, 0]})
    run = robot.play(events, tmp_path, 100, 20)
    ticks = slice(run.tick(2), None)
    misses = robot.misses("aim", run, ticks, target(run.time[ticks]))
    print(f"{name}: worst miss {misses.max():.3f}° at {run.time[ticks][misses.argmax()]:.2f} s")
    assert misses.max() < 1.0
    assert run.status[-1].steps > 10
    assert run.status[-1].leg_clips == 0
