"""`limber servo play` as a show: its cues, its end, and the stops that are written into it."""

import math
import signal
import subprocess

import numpy as np
import pytest

from emulators.bench import EASE_SPEED, RATE
from oracle.cli import binary
from oracle.sound import capture_settings, captured, onsets, write_beeps

BEATS = {"beats": {"length": 0.25, "loops": "forever", "elements": [{"cue": "beat"}]}}
FOREVER = [{"at": 0, "sequences": BEATS, "play": "beats"}]
# Caught on its way to the left; then wanted on the right.
STOPPED = [
    {"at": 0.5, "look": [0.3, 2, 0]},
    {"at": 0.75, "emergency_stop": True},
    {"at": 0.8, "look": [1, -0.5, 0]},
]


def lets_cycles_pass(bench, count):
    first = bench.pan.servo.reads
    bench.wait("cycles", lambda: bench.pan.servo.reads >= first + count)


def test_an_endless_sequence_plays_until_it_is_stopped_and_each_cue_is_a_line_at_once(bench):
    bench.wire("feetech", "pan")
    show = bench.write("show.yaml", {"events": FOREVER})
    command = [binary(), "servo", "play", show, "--robot", bench.robot()]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as player:
        try:
            cues = (line for line in player.stdout if line.startswith(b"cue"))
            # Longer than it would take to settle.
            assert [next(cues, None) for _ in range(14)] == [b"cue beat\n"] * 14
            assert player.poll() is None
        finally:
            player.send_signal(signal.SIGINT)
        assert player.wait() == 0
    assert bench.pan.is_at(-0.2)


def test_a_show_plays_with_its_sound_from_a_given_time_and_in_a_loop(bench, monkeypatch):
    monkeypatch.setenv(*capture_settings(bench.folder).popitem())
    bench.wire("feetech", "pan")
    write_beeps(bench.folder / "beeps.wav", [0, 1.3], 1.5)
    events = [
        {"at": 0, "sound": "beeps.wav", "look": [1, 0.5, 0], "cue": "top"},
        {"at": 1.2, "cue": "end"},
    ]
    show = bench.write("show.yaml", {"events": events})
    bench.start("play", show, "--robot", bench.robot(), "--from", 0.8, "--loop")
    bench.hears("cue end")
    assert "cue top" not in bench.log and bench.pan.goals[-1] == pytest.approx(0.46, abs=0.01)
    bench.hears("cue top", times=2)
    assert bench.end(signal.SIGINT) == 0
    assert len(onsets(captured(bench.folder))) >= 3
    bench.judge()


def test_a_start_past_the_end_is_refused_and_no_device_only_costs_the_sound(bench):
    bench.wire("feetech", "pan")
    write_beeps(bench.folder / "beeps.wav", [0], 0.5)
    show = bench.write(
        "show.yaml", {"events": [{"at": 0, "sound": "beeps.wav", "look": [1, 1, 0]}]}
    )
    assert "past the show's end" in bench.refusal(
        "play", show, "--robot", bench.robot(), "--from", 9
    )
    bench.start("play", show, "--robot", bench.robot())
    assert bench.end() == 0 and bench.log.count("no sound is played") == 1
    assert max(bench.pan.goals) > 0.7


def test_a_sequence_waits_through_a_stop_by_enter_and_loses_no_cue(bench):
    bench.wire("feetech", "pan")
    bench.play([{"at": 0, "sequences": BEATS, "play": {"sequence": "beats", "loops": 10}}], 2.6)
    bench.hears("cue beat")
    bench.type("")
    bench.hears("servos stopped")
    lets_cycles_pass(bench, RATE)
    bench.type("resume")
    bench.hears("servos resumed")
    assert bench.end() == 0
    assert bench.log.count("cue beat") == 10
    assert "cue beat" in bench.log.partition("servos resumed")[2]


@pytest.mark.parametrize("torque", ["hold", "limp"])
def test_a_scenarios_stop_reaches_the_servos_and_its_release_eases_in(bench, torque):
    bench.wire("dynamixel", "pan", when_stopped=torque)
    pan = bench.pan
    bench.play([*STOPPED, {"at": 2, "release_stop": True}], None)
    # With nobody at the keyboard.
    assert bench.end() == 0
    assert "servos stopped: an emergency stop was played" in bench.log
    stopped, _, after = bench.log.partition("servos stopped")[2].partition("servos resumed")
    assert "easing in" not in stopped and "easing in" in after
    # A starved emulator is a lost servo, which also ends in a soft start.
    assert 2 <= bench.log.count("easing in") <= 2 + bench.log.count("does not answer")
    goals, times = np.array(pan.goals), np.array([goal.time for goal in pan.servo.goals])
    assert goals.min() == pytest.approx(-math.atan(0.5), abs=0.01)
    # Of the goals that differ from the last, the one that ends the longest pause on the left.
    changes = np.flatnonzero((np.diff(goals) != 0) & (goals[1:] > 0.02)) + 1
    pauses = np.diff(times[changes])
    resumed = changes[pauses.argmax() + 1]
    assert pauses.max() > 0.5 and goals[resumed] < 0.9
    assert abs(goals[resumed] - pan.angle(pan.servo.goals[resumed].shaft)) < 0.01
    assert np.abs(np.diff(goals[resumed:][:8])).max() <= EASE_SPEED / RATE + 0.002
    assert (np.diff(times).max() > 0.5) or torque == "hold"
    bench.judge()


def test_a_scenario_that_ends_stopped_does_not_park(bench):
    bench.wire("feetech", "pan")
    bench.play(STOPPED, 1.2)
    assert bench.end() == 3
    assert "not parked" in bench.log and 0.02 < bench.pan.position < 0.9


def test_a_scenario_does_not_release_a_stop_that_a_person_has_added_to_its_own(bench):
    bench.wire("feetech", "pan")
    bench.play([*STOPPED, {"at": 2.75, "release_stop": True}])
    bench.hears("servos stopped")
    bench.type("")
    lets_cycles_pass(bench, 2.5 * RATE)
    assert "resumed" not in bench.log and bench.pan.position > 0
    bench.type("resume")
    bench.wait("the new target", lambda: bench.pan.is_at(-math.atan(0.5)))
