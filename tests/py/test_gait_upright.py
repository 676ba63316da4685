"""The walk on the level against a person's, and what it falls back to."""

import numpy as np
import pytest

from oracle import person
from oracle.cases import SETTLE, play
from oracle.courses import floor
from oracle.feet import LIFTED
from oracle.geometry import yaw
from oracle.inputs import Inputs
from oracle.rates import jump_faults
from oracle.subjects import subject
from oracle.surfaces import Solids
from oracle.walkers import HUMAN_SIZED, walker
from oracle.walking import judge

END = 5
MID_STANCE = slice(15, 45)


def walk(robot, speed, folder, rate):
    """The recording, the left foot, and the times of its last steady cycle."""
    bag = Inputs()
    bag.drive(0, END, speed)
    recording = play(robot, bag, folder, END + SETTLE, rate)
    verdict = judge(robot, recording, Solids([floor()]), every=rate // 200)
    assert not verdict.faults, "\n".join(verdict.faults)
    return recording, verdict.feet[0], person.last_cycle(verdict.feet[0], END)


@pytest.mark.parametrize("name", HUMAN_SIZED)
def test_at_a_persons_speed_the_legs_move_as_a_persons_do(name, tmp_path):
    robot = walker(name)
    recording, _, times = walk(robot, person.speed_of_a_person(robot), tmp_path, 1000)
    cycle = person.robot_cycle(robot, recording, 0, times)

    for measured in person.measured_cycles():
        assert person.correlations(cycle, measured).min() >= 0.85
    assert cycle.knee[MID_STANCE].min() < 12 and cycle.knee[0] < 16
    # No snap: the knee never locks, and is never stopped hard.
    knees = recording.positions[:, ["knee" in name for name in recording.names]]
    assert cycle.knee.min() > 6 and np.abs(np.diff(knees, 2, axis=0)).max() < 250 / 1000**2
    assert jump_faults(recording, 0.02) == []


@pytest.mark.parametrize("share", [0.4, 0.7, 1.1])
@pytest.mark.parametrize("name", ["builtin", "g1"])
def test_at_any_walking_speed_the_whole_body_takes_part(name, share, tmp_path):
    robot = walker(name)
    recording, foot, times = walk(robot, share * person.speed_of_a_person(robot), tmp_path, 200)
    ticks = [recording.tick(time) for time in times]
    assert person.robot_cycle(robot, recording, 0, times).knee[MID_STANCE].min() < 12

    toe_up = np.degrees(np.arcsin(foot.sole_to_odom[ticks, 2, 0]))
    leaves = 40 + np.argmax(foot.lowest[ticks[40:]] > LIFTED)
    assert toe_up[0] > 8 * share and abs(toe_up[25]) < 0.1 and toe_up[leaves] < -30
    # The pelvis is highest over the standing foot, and turns with the leg that reaches.
    root = recording.root[ticks]
    assert root[25, 2, 3] - root[0, 2, 3] > 0.015 * share**2
    assert root[25, 1, 3] - root[75, 1, 3] > 0.015
    assert np.degrees(yaw(root[50]) - yaw(root[0])) > 5 * share
    links = [joint.child for name, joint in robot.robot.joints.items() if "elbow" in name]
    left, right = robot.robot.link_to_odom(recording, links, ticks)[..., 0, 3].T
    assert np.corrcoef(right - left, foot.centre[ticks, 0] - root[:, 0, 3])[0, 1] > 0.9


@pytest.mark.parametrize("velocity", [(-0.4, 0, 0), (0.1, 0.2, 0), (0.1, 0, 0.7)], ids=str)
def test_knees_stay_bent_backwards_sideways_and_in_a_tight_turn(velocity, tmp_path):
    run = subject("builtin").play([{"at": 0, "until": 3, "velocity": velocity}], tmp_path, 100, 3)
    assert np.degrees(run.positions[:, run.names.index("left_knee")].min()) > 16


def test_knees_bend_before_stairs_and_straighten_after_them(tmp_path):
    flight = {"steps": 3, "rise": 0.16, "run": 0.3, "width": 2, "landing": 4}
    terrain = [{"floor": {"length": 6, "width": 2}}, {"stairs": flight, "position": [2.5, 0, 0]}]
    events = [{"at": 0, "until": 12, "velocity": [0.5, 0, 0]}]
    run = subject("builtin").play(events, tmp_path, 100, 12, terrain=terrain)
    knees = np.degrees(run.positions[:, ["knee" in name for name in run.names]]).min(axis=1)
    x = run.root[:, 0, 3]
    before, on, after = (knees[(a < x) & (x < b)].min() for a, b in [(0, 1), (2.1, 3.1), (4, 5)])
    assert before < 12 and on > 14 and after < 12
