"""`limber servo`'s tools and refusals, and the Dynamixel emulator against ROBOTIS's own SDK."""

import ctypes
import os
import re

import dynamixel_sdk as sdk
import pytest
import yaml

from emulators import dynamixel, feetech
from emulators.dynamixel import Dynamixel, DynamixelChain
from emulators.feetech import Feetech, FeetechChain
from oracle.cli import limber
from oracle.files import ROOT, shared


def test_robotis_sdk_drives_the_emulator(bench):
    servos = [Dynamixel(1, 166), Dynamixel(2, 2079)]
    port = sdk.PortHandler(str(bench.connect(DynamixelChain(servos)).path))
    # It waits only 34 ms for an answer, which a busy machine may not give.
    port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(60_000)
    packets, done = sdk.PacketHandler(2.0), (sdk.COMM_SUCCESS, 0)
    assert port.openPort()
    assert packets.ping(port, 2) == (1060, *done)

    # These bytes need stuffing, both ways.
    assert packets.write4ByteTxRx(port, 1, dynamixel.HOMING_OFFSET, 0xFFFDFFFF) == done
    assert servos[0].get(dynamixel.HOMING_OFFSET, 4) == 0xFFFDFFFF
    assert packets.read4ByteTxRx(port, 1, dynamixel.HOMING_OFFSET) == (0xFFFDFFFF, *done)

    goals, positions = (
        sdk.GroupSyncWrite(port, packets, 116, 4),
        sdk.GroupSyncRead(port, packets, 132, 4),
    )
    for id, goal in ((1, 300), (2, 2000)):
        assert goals.addParam(id, list(goal.to_bytes(4, "little"))) and positions.addParam(id)

    def measured():
        assert positions.txRxPacket() == sdk.COMM_SUCCESS
        return [positions.getData(id, 132, 4) for id in (1, 2)]

    assert goals.txPacket() == sdk.COMM_SUCCESS
    assert measured() == [166, 2079]
    for id in (1, 2):
        assert packets.write1ByteTxRx(port, id, dynamixel.TORQUE, 1) == done
    bench.wait("the goals", lambda: measured() == [300, 2000])

    # The manual's own example of the watchdog.
    assert packets.write1ByteTxRx(port, 1, dynamixel.WATCHDOG, 1) == done
    bench.wait("the watchdog", lambda: servos[0].get(dynamixel.WATCHDOG) == dynamixel.TRIPPED)
    assert packets.write4ByteTxRx(port, 1, 116, 400) == (sdk.COMM_SUCCESS, sdk.ERRNUM_DATA_RANGE)
    assert packets.write1ByteTxRx(port, 1, dynamixel.WATCHDOG, 0) == done
    assert packets.write4ByteTxRx(port, 1, 116, 400) == done
    port.closePort()


def test_scan_lists_servos_and_points_out_a_shared_id(bench):
    servos = [Feetech(3, -5), Feetech(7, 1000), Feetech(7, 3000), Feetech(9, baud=115200)]
    servos[0].table[feetech.PHASE] |= feetech.MULTI_TURN_FEEDBACK
    line = bench.connect(FeetechChain(servos))
    bench.start("scan", line.path, "--protocol", "feetech", "--baud", 1000000)
    assert bench.end() == 0
    assert re.search(r"id 3 +1000000 baud +model 777 +-5 steps .* 35 °C +12.1 V", bench.log)
    assert re.search(r"id 7 .*two servos have id 7", bench.log) and "id 9" not in bench.log
    assert not any(servo.powered for servo in servos)


@pytest.mark.parametrize(("kind", "chain"), [(Dynamixel, DynamixelChain), (Feetech, FeetechChain)])
def test_set_id_is_kept_through_a_restart_and_never_makes_twins(bench, kind, chain):
    servo = kind(1, baud=57600)
    line = bench.connect(chain([servo, kind(2, baud=115200)]))
    port = [line.path, "--protocol", kind.__name__.lower(), "--baud", 57600, "--new-baud", 115200]
    assert "id 2 is taken" in bench.refusal("set-id", *port, 1, 2)
    bench.start("set-id", *port, 1, 5)
    assert bench.end() == 0, bench.log
    servo.reboot(0)
    assert servo.id == 5 and servo.listens_at(115200)


def test_status_shows_every_servo_even_behind_a_silent_one(bench):
    bench.wire("dynamixel")
    bench.pan.servo.cut_off = True
    # With FF FF FD in its answer, and counted into one turn.
    bench.tilt.servo.put(dynamixel.PROFILE_VELOCITY, 4, 0xFDFFFF)
    bench.start("status", "--robot", bench.robot(), "--once")
    assert bench.end() == 0
    assert re.search(r"pan +id 1 +no answer", bench.log)
    assert re.search(r"tilt +id 2 +0.300 +1705 steps +load +0% +35 °C +12.0 V", bench.log)
    assert not bench.tilt.goals


def test_jog_moves_one_joint_slowly_by_keys(bench):
    bench.wire("feetech", ease_speed=1)
    bench.start("jog", "--robot", bench.robot(), "tilt")
    bench.type("30")
    bench.hears("`tilt` goes from -0.400 to 0.499; for degrees")
    bench.type("-10deg")
    bench.type("+++++")
    assert bench.end() == 0
    assert bench.tilt.is_at(-0.087) and bench.tilt.top_speed < 1.05
    assert not bench.pan.goals and not bench.pan.servo.powered


@pytest.mark.parametrize("example", ["servo_head", "servo_inmoov"])
def test_a_dry_run_of_each_example_prints_goals_and_opens_no_port(tmp_path, example):
    rig, text = tmp_path / "rig.yaml", (ROOT / f"config/{example}.yaml").read_text()
    # To keep the test short.
    rig.write_text(text.replace("when_parked: limp", "ease_speed: 2"))
    if example == "servo_inmoov":
        (tmp_path / "inmoov.urdf").symlink_to(shared("robots/inmoov.urdf"))
    (tmp_path / "end.yaml").write_text("duration: 0.3")
    shows = [ROOT / "config/servo_show.yaml", tmp_path / "end.yaml"]
    done = limber("servo", "play", *shows, "--robot", rig, "--dry-run")
    assert done.returncode == 0, done.stderr
    pan = [
        float(goal)
        for goal in re.findall(r" (?:waist_pan_joint|pan) (\S+)", done.stdout)
        if goal != "limp"
    ]
    assert pan[0] == pan[-1] == 0 and max(pan) > 0


def test_an_exported_rig_keeps_its_servos(bench):
    bench.wire("maestro", channels=12, when_parked="limp")
    exported = bench.folder / "exported.yaml"
    assert limber("inspect", bench.robot(), "--write-rig", exported).returncode == 0
    assert yaml.safe_load(exported.read_text())["servos"] == [
        bench.rig["servos"][0] | {"when_stopped": "hold"}
    ]


MISTAKES = {
    "rate": (
        {"baud": 57600},
        {},
        r"57600 baud cannot carry 50 Hz: .* set `rate: 29`, or raise `baud`",
    ),
    "delay": (
        {"rate": 400},
        {},
        r"cannot carry 400 Hz: .* `rate: 312`, or .* Return Delay Time to 0",
    ),
    "same id": ({}, {"id": 1}, r"rig.yaml:\d+: `tilt` and `pan` both have id 1; .* set-id"),
    "wrong id": ({}, {"id": 9}, r"id 9 does not answer at 1000000 baud; .* `limber servo scan`"),
    "no joint": ({}, {"name": "tlit"}, r"no moving joint `tlit`; the nearest is `tilt`"),
    "past the end": ({}, {"zero": 100}, r"`tilt` would go from -388 to 491 steps"),
    "park": ({}, {"park": 0.55}, r"`park` at 0.55, outside its range"),
    "stray key": ({"oscillator": 25e6}, {}, r"`oscillator` means nothing on a dynamixel bus"),
    "no number": ({}, {"speed": float("nan")}, r"`speed` is NaN"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_rig_file_is_refused_with_its_remedy(bench, mistake):
    bus, entry, message = MISTAKES[mistake]
    bench.wire("dynamixel")
    bench.tilt.bus |= bus
    bench.tilt.entry |= entry
    assert re.search(message, bench.refusal())


@pytest.mark.parametrize(
    ("protocol", "register", "message"),
    [
        ("dynamixel", (0, 2, 350), "id 2 is model 350"),
        ("dynamixel", (dynamixel.OPERATING_MODE, 1, 1), "choose position control"),
        ("dynamixel", (dynamixel.DRIVE_MODE, 1, 4), "velocity-based profile"),
        ("dynamixel", (dynamixel.MAX_POSITION, 4, 2100), "is set to allow 0 to 2100"),
        ("dynamixel", (Dynamixel.ID, 1, 1), "two servos have id 1"),
        ("feetech", (feetech.MODE, 1, 1), "set them to 0 (position servo)"),
        ("feetech", (feetech.SERIES, 1, 6), "id 2 is model 6.3, whose registers"),
        ("feetech", (feetech.MAX_ANGLE, 2, 0), "does not tell which turn it is in"),
    ],
)
def test_a_servo_that_is_set_up_wrongly_is_refused_before_any_is_powered(
    bench, protocol, register, message
):
    bench.wire(protocol, "pan" if register[0] == Dynamixel.ID else "pan tilt")
    bench.lines[0].device.servos[1].put(*register)
    assert message in bench.refusal()


def test_guessed_limits_and_a_missing_park_pose_are_refused(bench):
    bench.wire("maestro", "pan")
    bench.rig["head"] = [{"name": "pan", "axis": "z", "range": [-1, 1]}]
    speed, _ = bench.pan.entry.pop("speed"), bench.pan.entry.pop("park")
    assert "give its servo a `range` and a `speed`" in bench.refusal()
    bench.pan.entry["speed"] = speed
    assert "`pan` needs a `park`" in bench.refusal()


def test_servos_without_feedback_may_not_go_limp_in_a_stop(bench):
    bench.wire("maestro", when_stopped="limp")
    assert "a resume would jump" in bench.refusal()


def heed_permissions():
    """Takes from the program that is about to start root's right to open any file."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


def test_a_port_that_is_forbidden_missing_or_in_use_is_refused_with_its_remedy(bench):
    bench.wire("feetech")
    port, status = bench.lines[0].path, ("status", "--robot", bench.robot())
    bench.start(*status)
    bench.hears("steps")
    assert "another program has it open" in limber("servo", *status).stderr
    bench.process.terminate()
    assert bench.end() == 0

    os.chmod(port, 0)
    assert "sudo usermod -aG" in bench.refusal(*status, preexec_fn=heed_permissions)
    bench.lines[0].unplug()
    assert "there is no such port" in bench.refusal()
    (bench.folder / "plain").touch()
    scan = ("scan", bench.folder / "plain", "--protocol", "pca9685")
    assert "i2cdetect -l" in bench.refusal(*scan)
