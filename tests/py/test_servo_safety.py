"""The real drivers on pseudo-terminals, judged by what reaches the emulated servos."""

import itertools
import math
import signal
from functools import partial

import pytest

from emulators import dynamixel, feetech, maestro
from emulators.bench import EASE_SPEED, RATE
from oracle.inputs import Inputs

PROTOCOLS = ["dynamixel", "feetech", "maestro"]
CHAINS = PROTOCOLS[:2]
# Further to the left and lower than the servos may go, though the head's own limits allow it.
FAR_LEFT = [{"at": 0, "look": [0.3, 2, -1.4]}]
SWEEPS = [{"at": 0.6 * n, "look": [0.3, 2 * (-1) ** n, (-1) ** (n // 2)]} for n in range(400)]


def in_full_swing(bench):
    """Faster than any easing."""
    bench.wait("a brisk move", lambda: abs(bench.pan.servo.shaft.velocity) > 1.2 * EASE_SPEED)


def is_still(joint, cycles=10):
    goals = joint.goals[-cycles:]
    return len(goals) == cycles and len(set(goals)) == 1 and joint.is_at(goals[0])


def lets_cycles_pass(bench, joint, count):
    bench.catch_up()
    first = joint.servo.reads
    bench.wait("cycles", lambda: joint.servo.reads >= first + count)


def assert_eases(joint, first, start):
    """From the goal numbered `first`, which must be at `start`."""
    goals, unit = joint.goals[first : first + 6], 1 / abs(joint.scale)
    assert goals[0] == pytest.approx(start, abs=0.02)
    for number, (before, goal) in enumerate(itertools.pairwise(goals), 1):
        # It takes a quarter of a second to reach the easing speed.
        assert abs(goal - before) <= EASE_SPEED * (number / RATE / 0.25) / RATE + unit


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_it_starts_where_it_stands_stays_in_range_and_parks_on_a_signal(bench, protocol):
    device = bench.wire(protocol, when_parked="limp")
    # A Maestro cannot tell, and starts from the park pose, which is not the rest pose.
    start = -0.2 if protocol == "maestro" else 0.8
    bench.pan.move_by_hand(start)
    bench.play(FAR_LEFT)
    bench.wait("the ends of the ranges", lambda: bench.pan.is_at(1.0) and bench.tilt.is_at(0.5))
    assert_eases(bench.pan, 0, start)
    signals = {"dynamixel": signal.SIGINT, "feetech": signal.SIGTERM, "maestro": signal.SIGHUP}
    assert bench.end(signals[protocol]) == 0
    assert bench.pan.is_at(-0.2) and bench.tilt.is_at(0.3)
    assert not bench.pan.servo.powered and not bench.tilt.servo.powered
    bench.judge()
    if protocol == "maestro":
        assert device.error_count == 0 and maestro.SET_MULTIPLE not in device.commands


def test_two_buses_at_their_own_rates_track_a_target_from_a_bag(bench):
    bench.wire("feetech", "pan", rate=80)
    board = bench.wire("maestro", "tilt", rate=40, channels=12, address=12)
    bench.lines[0].echoes, bench.lines[0].delay = True, 0.016
    inputs = Inputs()
    inputs.look(0, [100 * math.cos(0.5), 100 * math.sin(0.5), 100 * math.tan(0.2)])
    bench.start("play", inputs.write(bench.folder / "bag"), "--robot", bench.robot())
    bench.wait("the target", lambda: bench.pan.is_at(0.5) and bench.tilt.is_at(-0.2))
    assert bench.end() == 0
    assert bench.pan.is_at(-0.2) and bench.pan.servo.powered and board.error_count == 0
    for joint in bench.joints.values():
        goals = joint.servo.goals
        assert len(goals) <= 1.2 * joint.bus["rate"] * (goals[-1].time - goals[0].time)
    bench.judge()


@pytest.mark.parametrize("protocol", CHAINS)
def test_a_head_that_has_sagged_out_of_range_creeps_back_in(bench, protocol):
    bench.wire(protocol, "pan", ease_speed=0.8)
    if protocol == "feetech":
        # Its encoder then says 0x8005; and this firmware counts speed in fifties.
        bench.pan.entry["zero"] = 800
        bench.pan.servo.put(feetech.PHASE, 1, 8 | feetech.MULTI_TURN_FEEDBACK)
        bench.pan.servo.move_by_hand(-5)
    else:
        # Limp, it has counted a whole turn too.
        bench.pan.move_by_hand(-1.3 + math.tau)
    bench.start("jog", "--robot", bench.robot(), "pan", "-0.9")
    assert bench.end() == 0
    assert bench.pan.is_at(-0.9) and bench.pan.top_speed < 0.85
    bench.judge()


def test_a_servo_far_from_its_range_is_never_powered(bench):
    bench.wire("dynamixel")
    bench.pan.move_by_hand(2.8)
    bench.play([])
    assert bench.end() == 3
    assert "`pan` is at 3973 steps, far outside its range" in bench.log
    assert not bench.pan.goals and not bench.pan.servo.powered and not bench.tilt.servo.powered


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_noise_silence_a_restart_and_an_unplugged_port_end_in_a_soft_start(bench, protocol):
    device = bench.wire(protocol)
    line, pan = bench.lines[0], bench.pan
    culprit = device if protocol == "maestro" else pan.servo
    bench.play(SWEEPS)
    in_full_swing(bench)

    # A Maestro's answers have no checksum, so only their length can be wrong in a way that shows.
    line.cut, line.damaged = 0.1, 0.1 * (protocol != "maestro")
    bench.wait("noise", lambda: line.spoiled >= 12)
    line.cut = line.damaged = 0

    def recovers(fault, complaint, remedy):
        in_full_swing(bench)
        complaints = bench.log.count(complaint)
        with line.lock:
            fault()
        bench.hears(complaint, complaints + 1)
        bench.wait("stillness", lambda: abs(pan.servo.shaft.velocity) < 0.01)
        with line.lock:
            line.catch_up()
            remedy()
            first, start = len(pan.goals), pan.position
        bench.wait("goals", lambda: len(pan.goals) > first + 6)
        assert_eases(pan, first, start)

    def reconnect():
        culprit.cut_off = False

    def go_dark():
        culprit.cut_off = True
        culprit.reboot()

    def come_back_moved():
        if protocol != "maestro":
            pan.move_by_hand(pan.position - math.copysign(0.8, pan.position))
        reconnect()

    recovers(lambda: setattr(culprit, "cut_off", True), "`pan` (id 1) does not answer", reconnect)
    recovers(line.unplug, "the port failed", line.plug)
    if protocol != "maestro":
        recovers(go_dark, "`pan` (id 1) does not answer", come_back_moved)
    assert "servos stopped" not in bench.log
    bench.judge()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_restart_too_quick_to_be_missed_is_still_noticed(bench, protocol):
    device = bench.wire(protocol, "pan")
    bench.play([{"at": 0, "look": [1, 0.3, 0]}])
    bench.wait("the target", lambda: bench.pan.is_at(math.atan(0.3)))
    starts = bench.log.count("easing in")
    with bench.lines[0].lock:
        device.reboot() if protocol == "maestro" else bench.pan.servo.reboot(0)
    bench.hears("easing in", starts + 1)
    bench.wait("power", lambda: bench.pan.servo.powered)
    bench.judge()


def test_after_a_kill_the_watchdog_stops_the_motion_and_the_next_run_clears_it(bench):
    bench.wire("dynamixel", "pan", ease_speed=0.3)
    servo = bench.pan.servo
    # Outside its range, it has a goal that is a long way off, and only the watchdog can stop it.
    bench.pan.move_by_hand(2.4)
    bench.play([])
    bench.wait("motion", lambda: bench.pan.position < 2.35)
    bench.end(signal.SIGKILL)
    bench.wait("the watchdog", lambda: servo.get(dynamixel.WATCHDOG) == dynamixel.TRIPPED)
    bench.wait("stillness", lambda: abs(servo.shaft.velocity) < 1e-3)
    assert servo.powered and bench.pan.position > 1.5 and bench.pan.goals[-1] <= 1.0

    bench.pan.bus["ease_speed"] = 2
    bench.start("jog", "--robot", bench.robot(), "pan", "0.9")
    assert bench.end() == 0
    assert bench.pan.is_at(0.9) and servo.get(dynamixel.WATCHDOG) == 0
    bench.judge()


def test_a_maestro_that_is_still_sending_pulses_starts_from_them(bench):
    bench.wire("maestro", "pan", channels=12)
    bench.pan.move_by_hand(0.7)
    bench.pan.servo.set_target(bench.pan.servo.position)
    bench.start("jog", "--robot", bench.robot(), "pan", "0.5")
    assert bench.end() == 0
    assert_eases(bench.pan, 1, 0.7)


@pytest.mark.parametrize(
    ("protocol", "torque"), [("dynamixel", "hold"), ("feetech", "limp"), ("maestro", "hold")]
)
def test_a_stop_reaches_the_wire_within_two_cycles_and_lasts_until_resumed(bench, protocol, torque):
    bench.wire(protocol, "pan", when_stopped=torque)
    pan = bench.pan
    bench.play(SWEEPS)
    in_full_swing(bench)
    bench.type("")
    bench.hears("servos stopped: Enter was pressed")
    bench.catch_up()
    # The cycle that was under way may still send its goal.
    latest = len(pan.goals)
    if torque == "limp":
        bench.wait("no torque", lambda: not pan.servo.powered and pan.is_at(pan.position))
        assert len(pan.goals) <= latest + 1
        pan.move_by_hand(0.8)
    else:
        # By its readings, since a servo that was slow to answer gets no more goals.
        lets_cycles_pass(bench, pan, 25)
        bench.wait("stillness", lambda: pan.is_at(pan.goals[-1]))
        last = len(pan.goals) - 1
        lets_cycles_pass(bench, pan, 10)
        assert len(set(pan.goals[last:])) == 1
        # From then on, goals only go back to where the shaft was.
        goals = pan.goals[min(latest, last) :]
        assert goals in (sorted(goals), sorted(goals, reverse=True))
        assert abs(goals[-1] - goals[0]) < 0.25

    with bench.lines[0].lock:
        start, starts, resumed = pan.position, bench.log.count("easing in"), len(pan.goals)
        bench.type("resume")
    bench.hears("easing in", starts + 1)
    in_full_swing(bench)
    moved = next(n for n in range(resumed, 9999) if pan.goals[n] != pan.goals[n - 1])
    assert pan.goals[moved] == pytest.approx(start, abs=0.02)

    # Stopped, it does not even park.
    bench.type("")
    bench.hears("servos stopped", 2)
    assert bench.end(signal.SIGINT) == 3
    assert "not parked" in bench.log
    bench.judge()


@pytest.mark.parametrize("protocol", CHAINS)
def test_a_stop_also_halts_a_servo_that_is_creeping_into_its_range(bench, protocol):
    bench.wire(protocol, "pan", ease_speed=0.2)
    bench.pan.move_by_hand(2.4)
    bench.play([])
    bench.wait("motion", lambda: bench.pan.position < 2.38)
    bench.type("")
    assert bench.end() == 3
    assert bench.pan.is_at(bench.pan.goals[-1]) and bench.pan.position > 1.5


@pytest.mark.parametrize("key", ["Ctrl-C", "Enter"])
def test_a_key_stops_the_parking(bench, key):
    bench.wire("feetech", "pan", ease_speed=0.2)
    bench.pan.move_by_hand(0.9)
    bench.play([])
    bench.hears("easing in")
    bench.process.send_signal(signal.SIGINT)
    lets_cycles_pass(bench, bench.pan, 0.7 * RATE)
    if key == "Enter":
        bench.type("")
    else:
        # One that comes too soon after the first counts as the same.
        again = partial(bench.process.send_signal, signal.SIGINT)
        bench.wait("the stop", lambda: "servos stopped" in bench.log or again())
    assert bench.end() == 3 and key in bench.log.partition("servos stopped")[2]
    assert bench.pan.position > 0 and bench.pan.servo.powered


def test_a_hot_servo_stops_every_bus_and_is_not_resumed_until_it_has_cooled(bench):
    bench.wire("dynamixel", "pan")
    bench.wire("feetech", "tilt")
    bench.play(SWEEPS)
    in_full_swing(bench)
    bench.tilt.servo.temperature = 66
    bench.hears("servos stopped: `tilt` is at 66 °C, over the 65 °C allowed")
    bench.wait("the other bus", lambda: is_still(bench.pan))
    bench.type("resume")
    bench.hears("let it cool first")
    bench.tilt.servo.temperature = 50
    lets_cycles_pass(bench, bench.tilt, 4)
    assert is_still(bench.pan)
    bench.type("resume")
    in_full_swing(bench)
    bench.judge()


def test_while_one_servo_is_lost_the_others_are_halted_and_still_watched(bench):
    bench.wire("feetech", ease_speed=0.2)
    bench.pan.move_by_hand(2.4)
    bench.play([])
    bench.wait("creeping", lambda: bench.pan.position < 2.38)
    bench.tilt.servo.cut_off = True
    bench.wait("a halt", lambda: bench.pan.goals[-1] > 1.5 and bench.pan.is_at(bench.pan.goals[-1]))
    bench.pan.servo.shaft.burden = 0.9
    bench.hears("servos stopped: `pan` is overloaded")


def test_a_blocked_joint_stops_and_stops_pushing(bench):
    bench.wire("feetech", "pan", max_load=1)
    bench.pan.servo.shaft.blocked = True
    bench.play(FAR_LEFT)
    bench.hears("from its goal, over `max_error`: something is in its way")
    bench.wait("the push to end", lambda: bench.pan.servo.shaft.load < 0.01)
    assert bench.end() == 3
    bench.judge()


@pytest.mark.parametrize("protocol", CHAINS)
def test_a_lasting_load_stops_it(bench, protocol):
    bench.wire(protocol, "pan")
    bench.pan.servo.shaft.burden = 0.9
    bench.play([])
    assert bench.end() == 3
    assert "`pan` is overloaded, at 9" in bench.log


@pytest.mark.parametrize("protocol", CHAINS)
def test_a_servo_that_shut_itself_down_stays_limp_until_resumed(bench, protocol):
    bench.wire(protocol)
    bench.play([])
    bench.wait("rest", lambda: bench.pan.is_at(0) and bench.tilt.is_at(0))
    with bench.lines[0].lock:
        bench.pan.servo.suffer(dynamixel.OVERLOAD)
    bench.hears("servos stopped: `pan` reports overload")
    lets_cycles_pass(bench, bench.tilt, 5)
    bench.pan.move_by_hand(0.3)
    lets_cycles_pass(bench, bench.tilt, 5)
    bench.type("resume")
    bench.wait("rest", lambda: bench.pan.is_at(0))
    bench.judge()
