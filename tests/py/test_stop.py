"""An emergency stop ends all motion within the limits, and nothing sets off again by itself."""

import numpy as np
import pytest

from oracle.cli import replay
from oracle.courses import floor
from oracle.files import ROOT
from oracle.inputs import Inputs, message
from oracle.mcap_file import read_topics
from oracle.robot import Robot
from oracle.shows import cues, perform
from oracle.surfaces import Solids
from oracle.walkers import WALKERS, walker
from oracle.walking import check_ends_standing, judge

STOP, RELEASE = {"emergency_stop": True}, {"release_stop": True}
BUSY = [
    {"at": 0, "idle": True, "auto_recenter": True},
    {"at": 0, "until": 12, "look_path": [[9, 6, 1], [9, -6, 2]] * 6},
    {"at": 0, "until": 12, "aim_path": [[9, -4, 0], [9, 4, 3]] * 4},
]


def motion(run, start, stop=np.inf):
    ticks = slice(run.tick(start), run.tick(stop))
    return max(np.ptp(run.positions[ticks], axis=0).max(), np.ptp(run.root[ticks], axis=0).max())


def assert_sound(robot, run, running=False):
    verdict = judge(robot, run, Solids([floor()]), running)
    check_ends_standing(verdict)
    assert verdict.faults == []


@pytest.mark.parametrize("name", WALKERS)
@pytest.mark.parametrize("moment", [2.0, 2.17, 2.31])
def test_a_busy_walker_ends_on_both_feet_and_heeds_nothing(name, moment, tmp_path):
    robot = walker(name)
    events = [
        *BUSY,
        {"at": 0, "until": 12, "velocity": [0.5 * robot.scale, 0, 0.1]},
        {"at": moment - 0.06, "impact": [0, 5, 1]},
        {"at": moment, **STOP},
        {"at": 7, "impact": [0, -5, 1], "recenter": True, "goal": [9, 0, 0, 0], "play": "bow"},
    ]
    run = perform(events, tmp_path, robot=robot.file, rate=100, duration=9)
    assert_sound(robot, run)
    assert motion(run, moment + 4) < 1e-9
    assert run.status_at(moment).stop_reason == run.status[-1].stop_reason == "emergency stop"
    assert run.status[-1].steps <= run.status_at(moment).steps + 2

    legs = {joint for leg in robot.legs for joint in robot.robot.chain(leg.sole.link)}
    above = [column for column, joint in enumerate(run.names) if joint not in legs]
    assert np.abs(run.velocities[run.tick(moment) - 1, above]).max() > 0.1
    assert not run.velocities[run.tick(moment + 0.04) :, above].any()


def test_a_runner_slows_to_a_stand(tmp_path):
    robot, events = walker("builtin"), [{"at": 0, "until": 9, "velocity": [3, 0, 0]}]
    run = perform([*events, {"at": 4, **STOP}], tmp_path, rate=200, duration=9)
    assert run.status_at(4).gait == "running"
    assert_sound(robot, run, running=True)
    assert motion(run, 7.5) < 1e-9


def test_a_step_that_is_only_planned_is_not_taken(tmp_path):
    events = [{"at": 1, "goal": [2, 0, 0, 0]}, {"at": 1.002, **STOP}]
    run = perform(events, tmp_path, duration=3)
    assert run.status[-1].steps == 0 and motion(run, 0) < 1e-9


def test_the_topic_stops_a_replay_and_false_does_not_release_it(tmp_path):
    robot, bag = walker("builtin"), Inputs()
    bag.drive(0, 8, 0.5)
    for time, pressed in [(0.5, False), (2, True), (3, False)]:
        bag.add(time, "/emergency_stop", message("std_msgs/Bool", pressed))
    run = replay(bag.write(tmp_path / "in"), out=tmp_path / "out.mcap", rate=100, duration=8)
    assert_sound(robot, run)
    assert run.root[run.tick(2), 0, 3] > 0.5 and motion(run, 4.5) < 1e-9


SHOW = {"elements": [{"stop": 8, "translate": [3, 0, 0]}, {"start": 3, "cue": "late"}]}
ORDERS = {
    "goal": {"goal": [4, 0, 0, 0]},
    "sequence": {"sequences": {"s": SHOW}, "play": "s"},
    "turn": {"look": [-3, 0.5, 1.4], "auto_recenter": True},
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("given", "released"), [(0, 1.5), (0, 1.51), (0, 5), (3, 5), (5, 5)])
def test_no_order_from_before_the_release_sets_off_again(order, given, released, tmp_path):
    events = [{"at": given, **ORDERS[order]}, {"at": 1.5, **STOP}, {"at": released, **RELEASE}]
    if (order, given) == ("sequence", 5):
        # Orders for sequences follow a tick's other events.
        events[0]["at"] = 4.99
    run = perform(events, tmp_path, rate=100, duration=10)
    assert_sound(walker("builtin"), run)
    assert run.status[-1].steps == run.status_at(3.5).steps
    assert run.status[-1].stop_reason == "" and not run.status[-1].has_goal
    assert "/cue" not in read_topics(tmp_path / "out.mcap")


def test_a_show_that_was_stopped_goes_on_when_it_is_told_to(tmp_path):
    events = [{"at": 0, **ORDERS["sequence"]}, {"at": 1.5, **STOP}, {"at": 4, **RELEASE}]
    run = perform([*events, {"at": 6, "resume": "s"}], tmp_path, rate=100)
    assert_sound(walker("builtin"), run)
    assert cues(tmp_path / "out.mcap") == [(pytest.approx(7.5, abs=0.02), "late")]
    assert run.root[-1, 0, 3] > 2


def test_a_release_eases_slowly_to_where_the_targets_have_gone(tmp_path):
    far = {"look": [0.5, -2, 2], "aim": [0.5, -2, 2]}
    events = [{"at": 0, "look": [0.5, 2, 0], "aim": [0.5, 2, 0]}, {"at": 0.2, **STOP}]
    events += [{"at": 1, **far}, {"at": 3, **RELEASE}, {"at": 3.8, **STOP}, {"at": 4, **RELEASE}]
    run = perform(events, tmp_path, duration=10)
    robot = Robot(ROOT / "config/humanoid.urdf")
    assert robot.limit_faults(run) + robot.acceleration_faults(run) == []
    assert motion(run, 0.3, 3) < 1e-9 and motion(run, 3.9, 4) < 1e-9
    assert 0.5 < np.abs(run.velocities[run.tick(3) :]).max() < 1.01

    (tmp_path / "free").mkdir()
    free = perform([events[0], events[2]], tmp_path / "free", duration=10)
    assert np.abs(run.positions[-1] - free.positions[-1]).max() < 1e-3


def test_a_joystick_at_rest_neither_steps_nor_cancels_a_goal(tmp_path):
    drift = {"at": 0, "until": 9, "velocity": [0.002, -0.002, 0.003]}
    run = perform([drift, {"at": 2, "goal": [1, 0, 0, 0]}], tmp_path, rate=100, duration=9)
    assert motion(run, 0, 2) < 1e-9 and motion(run, 7) < 1e-9
    assert run.root[-1, 0, 3] - run.root[0, 0, 3] == pytest.approx(1, abs=0.01)

    creep = perform([{"at": 0, "until": 9, "velocity": [0.02, 0, 0]}], tmp_path, rate=100)
    assert creep.root[-1, 0, 3] - creep.root[0, 0, 3] == pytest.approx(0.18, abs=0.03)


def test_a_target_that_comes_with_the_release_is_eased_to_as_slowly(tmp_path):
    events = [{"at": 0, "look": [0.5, 2, 0], "aim": [0.5, 2, 0]}, {"at": 2, **STOP}]
    far = {"look": [0.5, -2, 2], "aim": [0.5, -2, 2]}
    run = perform([*events, {"at": 3, **far, **RELEASE}], tmp_path, rate=200, duration=9)
    assert np.abs(run.velocities[run.tick(3) :]).max() < 1.01
    assert max(run.status[-1].look.error, run.status[-1].aim.error) < 0.002


@pytest.mark.parametrize("share", [0.2, 0.75])
def test_a_balanced_robot_that_is_only_shifting_its_weight_lifts_no_foot(share, tmp_path):
    (tmp_path / "rig.yaml").write_text("{urdf: builtin, gait: {balance: true}}")
    goal, options = {"at": 1, "goal": [3, 0, 0, 0]}, {"robot": tmp_path / "rig.yaml", "rate": 100}
    walk = perform([goal], tmp_path, duration=3, **options)
    lift_off = walk.status_time[[all(status.contacts) for status in walk.status].index(False)]
    stop = {"at": float(1 + share * (lift_off - 1)), **STOP}
    run = perform([goal, stop], tmp_path, duration=6, **options)
    soles = walker("builtin").robot.link_to_odom(run, ["left_sole", "right_sole"])
    assert np.ptp(soles, axis=0).max() < 0.001 and run.status[-1].steps == 0
    assert np.abs(run.root[-1] - run.root[0]).max() < 0.005
