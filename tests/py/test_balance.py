"""Balance on real motors, in MuJoCo: a few of the seeds that `scripts/balance-trials` runs."""

from itertools import count

import pytest

from oracle.balance.conditions import Conditions
from oracle.balance.machine import machine
from oracle.balance.run import Run, Setup
from oracle.balance.sensors import Sensors
from oracle.balance.trials import TRIALS

REFUSALS = [name for name in TRIALS if name.startswith("refuse")]


def play(robot, name, seed, **unusual):
    trial, conditions = TRIALS[name], Conditions(images=3, **unusual)
    result = trial.play(Setup(machine(robot), seed, trial.seeded_size(seed), 25, conditions))
    assert result.fault == "", (
        f"scripts/balance-trials --robots {robot} --trials {name} --seed {seed} --seconds 25"
        f" --images 3 {unusual or ''}"
    )
    return result


@pytest.mark.parametrize("robot", ["g1", "builtin", "h1", "op3", "nao", "sigmaban"])
def test_it_follows_random_velocities_and_feels_no_blow(robot):
    assert play(robot, "wander", 0).figures["false_hits"] == 0


def test_it_finds_its_way_round_boxes():
    play("builtin", "route", 0)


def test_it_stands_on_stiff_joints_that_ignore_its_efforts():
    stiff = Conditions(servos=True, untold=True, gains=8)
    run = Run(Setup(machine("builtin"), 1, 0, conditions=stiff))
    assert run.advance(10) and run.frame.status.steps == 0


@pytest.mark.parametrize(("robot", "untold"), [("builtin", True), ("g1", False)])
def test_it_walks_on_them_whether_it_is_told_or_finds_out(robot, untold):
    play(robot, "wander", 1, servos=True, untold=untold, gains=8)


def test_an_imu_may_fall_silent_at_any_moment_of_a_step():
    for moment in range(0, 45, 3):
        run = Run(Setup(machine("builtin"), 0, 0))
        run.walk(0.3, 0, 0)
        run.advance(0.7 + moment / 100)
        frames = [run.controller.step() for _ in range(300)]
        assert max(abs(frame.root_pose[:3]).max() for frame in frames) < 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda tick, velocities, accel: (velocities, accel / 9.81),
        lambda tick, velocities, accel: (velocities, accel * (tick < 700)),
        lambda tick, velocities, accel: (velocities + 900 * (tick == 700), accel),
    ],
    ids=["accelerometer in g", "dead accelerometer", "glitch"],
)
def test_it_walks_on_past_a_reading_that_cannot_be_true(spoil, monkeypatch):
    read, ticks = Sensors.read, count()

    def spoilt(sensors):
        positions, velocities, orientation, gyro, accel = read(sensors)
        velocities, accel = spoil(next(ticks), velocities, accel)
        return positions, velocities, orientation, gyro, accel

    monkeypatch.setattr(Sensors, "read", spoilt)
    run = Run(Setup(machine("g1"), 0, 0))
    run.walk(0.3, 0, 0)
    assert run.advance(5) and run.plant.position[0] > 0.8


@pytest.mark.parametrize("seconds", [0, 1])
def test_it_catches_a_push_during_an_emergency_stop(seconds):
    run = Run(Setup(machine("g1"), 0, 0))
    run.advance(seconds)
    run.controller.emergency_stop()
    run.settle()
    run.plant.push("root", [5 * run.plant.mass, 0, 0])
    run.advance(0.1)
    run.plant.push("root", [0, 0, 0])
    assert run.advance(4) and run.frame.status.steps > 0 and all(run.frame.status.contacts)


def test_it_starts_from_straight_legs():
    play("g1", "bump-up", 1, straight=True)


@pytest.mark.parametrize("name", ["ramp-seen", "stairs", "bump-up", "bump-down"])
@pytest.mark.parametrize(("robot", "seed"), [("g1", 0), ("builtin", 1)])
def test_it_crosses(robot, seed, name):
    play(robot, name, seed)


@pytest.mark.parametrize("name", ["push-standing", "push-walking"])
@pytest.mark.parametrize(("robot", "seed"), [("g1", 0), ("g1", 10), ("g1", 5), ("builtin", 12)])
def test_it_takes_a_push_and_reacts_on_that_side(robot, seed, name):
    assert play(robot, name, seed).figures["reacted"]


@pytest.mark.parametrize("name", REFUSALS)
def test_it_stops_before_ground_that_is_beyond_it(name):
    # This seed is near the hard end of each range.
    assert play("g1", name, 3).stop_reason != "crossed"


@pytest.mark.parametrize(("size", "seed"), [(0.01, 3), (0.02, 12), (0.03, 0)])
def test_it_keeps_out_of_rubble_that_has_room_for_a_sole_here_and_there(size, seed):
    result = TRIALS["refuse-rubble"].play(Setup(machine("g1"), seed, size))
    assert not result.fault and result.stop_reason != "crossed"


@pytest.mark.parametrize(("width", "outcome"), [(0.06, "crossed"), (0.12, "gap")])
def test_ankles_that_do_not_roll_take_only_a_narrow_gap(width, outcome):
    result = TRIALS["refuse-gap"].play(Setup(machine("h1"), 0, width))
    assert not result.fault and result.stop_reason == outcome


@pytest.mark.parametrize(("degrees", "outcome"), [(3, "crossed"), (10, "steep ground")])
def test_slow_knees_take_only_a_gentle_ramp(degrees, outcome):
    result = TRIALS["refuse-ramp-up"].play(Setup(machine("nao"), 1, degrees))
    assert not result.fault and result.stop_reason == outcome


@pytest.mark.parametrize("robot", ["g1", "builtin"])
def test_it_stays_a_character(robot):
    play(robot, "character", 0)
