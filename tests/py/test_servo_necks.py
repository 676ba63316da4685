"""Differentials, push rods and a platform, on emulated servos and against MuJoCo."""

import math
import re
import signal

import numpy as np
import pytest
import yaml

from oracle.cli import inspect, limber, replay
from oracle.devices import Devices, Replayed, xyz
from oracle.files import ROOT
from oracle.neck import Neck, example

NECKS = ["differential", "rods", "platform"]
# Degrees. One step of an encoder is 0.088.
AGREEMENT = 0.1
TARGETS = np.array([[1, 0.5, 0.45], [0.8, -0.7, -0.15], [1, 0.1, -0.2]])
ROLL = {"differential": "roll", "rods": "roll", "platform": "head_roll"}
HORNS = [f"stewart_{number}" for number in range(1, 7)]
# Far from rest, as each might lie with the power off.
SLUMPED = {
    "differential": {"neck_left": 0.85, "neck_right": 0.1},
    "rods": {"neck_left": 1.1, "neck_right": 0.2, "jaw_servo": 0.8},
    "platform": dict(zip(HORNS, [-0.8, 1.2, -0.25, 0.2, -1.2, 0.8], strict=True)),
}


def wired(bench, name):
    bench.wire_rig(example(name), SLUMPED[name])
    return Neck(bench.rig)


def shafts(bench):
    return {name: joint.position for name, joint in bench.joints.items()}


def is_still(bench):
    """Each shaft is on its goal, which has not changed of late."""
    return all(
        joint.goals and abs(joint.position - joint.goals[-1]) < 1e-4
        for joint in bench.joints.values()
    )


@pytest.mark.parametrize("name", NECKS)
def test_the_shafts_point_the_head_at_its_target_and_then_park_it(bench, name):
    neck = wired(bench, name)
    for target in TARGETS:
        bench.play([{"at": 0, "look": target.tolist()}])

        def is_on_target(target=target):
            neck.drive(shafts(bench))
            return neck.miss(target) < AGREEMENT and is_still(bench)

        bench.wait("the target", is_on_target)
        assert bench.end(signal.SIGINT) == 0 and "parked" in bench.log
    neck.drive(shafts(bench))
    assert neck.miss(np.array([1e6, 0, 0])) < AGREEMENT
    bench.judge()


@pytest.mark.parametrize("name", NECKS)
def test_jog_moves_one_joint_through_all_its_servos_and_status_measures_it(bench, name):
    neck = wired(bench, name)
    bench.start("jog", "--robot", bench.robot(), ROLL[name], "15deg")
    assert bench.end() == 0, bench.log
    bench.wait(
        "rest", lambda: all(abs(j.servo.shaft.velocity) < 1e-3 for j in bench.joints.values())
    )
    neck.drive(shafts(bench))
    assert math.degrees(neck.joint(ROLL[name])) == pytest.approx(15, abs=AGREEMENT)
    assert neck.miss(np.array([1e6, 0, 0])) < AGREEMENT
    assert not next(iter(bench.joints.values())).goals, "the pan is no part of the mechanism"

    bench.start("status", "--robot", bench.robot(), "--once")
    assert bench.end() == 0
    linked = re.findall(r"(\w+) +linked +(\S+)", bench.log)
    assert ROLL[name] in dict(linked)
    for joint, position in linked:
        assert float(position) == pytest.approx(neck.joint(joint), abs=math.radians(AGREEMENT))


def test_a_soft_start_takes_a_platform_along_a_line_in_its_joints(bench):
    neck = wired(bench, "platform")
    bench.start("jog", "--robot", bench.robot(), "head_yaw", 0.6)
    assert bench.end() == 0, bench.log
    path = []
    for goals in list(zip(*(bench.joints[horn].goals for horn in HORNS), strict=True))[::4]:
        neck.drive(dict(zip(HORNS, goals, strict=True)) | {"body_rotation": 0})
        path.append([neck.joint(f"head_{axis}") for axis in ("yaw", "pitch", "z")])
    shares = (np.array(path) - path[0]) / np.subtract(path[-1], path[0])
    assert len(path) > 10 and np.ptp(shares, axis=1).max() < 0.02
    for horn in HORNS:
        assert bench.joints[horn].top_speed < 1.05 * bench.rig["servos"][0]["ease_speed"]


def test_a_pose_that_the_servos_cannot_give_is_refused_before_any_is_powered(bench):
    wired(bench, "differential")
    said = bench.refusal("jog", "--robot", bench.robot(), "tilt", 0.65)
    assert "`tilt` goes from -0.600 to 0.600" in said
    # In range for each, but together they would roll it too far.
    bench.joints["neck_left"].entry["park"], bench.joints["neck_right"].entry["park"] = 0.7, -0.7
    assert "`park` at a pose that their joints may not take" in bench.refusal()


def test_horns_that_no_pose_gives_are_never_powered(bench):
    angles = [1.35, 1.2, -0.8, -1.35, 1.35, 0.8]
    bench.wire_rig(example("platform"), dict(zip(HORNS, angles, strict=True)))
    bench.play([])
    bench.hears("no pose of their joints")
    assert bench.end(signal.SIGINT) == 3
    assert not any(joint.goals for joint in bench.joints.values())


@pytest.mark.parametrize(
    ("name", "up", "down"),
    [
        ("differential", "`tilt` moves with its front tipping down", "front tipping up"),
        ("rods", "tip going up", "tip going down"),
    ],
)
def test_calibrating_an_actuator_frees_its_partner_and_says_which_way(bench, name, up, down):
    wired(bench, name)
    bench.start("jog", "--robot", bench.robot(), "neck_right", 0.2)
    assert bench.end() == 0 and bench.joints["neck_left"].servo.powered
    assert "is moved by" in limber("servo", "calibrate", "--robot", bench.robot(), "tilt").stderr
    bench.start("calibrate", "--robot", bench.robot(), "neck_right")
    bench.hears("`neck_left`, `neck_right` will go limp")
    bench.type("")
    for prompt, steps in (("to 0.00", 2100), (up, 2426), (down, 1774)):
        bench.hears(prompt)
        bench.wait("no torque", lambda: not any(j.servo.powered for j in bench.joints.values()))
        bench.joints["neck_right"].servo.move_by_hand(steps)
        bench.type("")
    assert bench.end() == 0, bench.log
    tilt = inspect(bench.folder / "rig.yaml")["mechanisms"][0]["joints"][0]
    neck = Neck(bench.rig)
    neck.drive(dict.fromkeys(bench.joints, 0) | {"neck_left": 0.48, "neck_right": 0.48})
    assert tilt["range"][1] == pytest.approx(neck.joint("tilt"), abs=1e-4)
    assert tilt["stops"][1] == "the range of neck_right"


@pytest.mark.parametrize("name", NECKS)
def test_commands_keep_the_actuators_limits_and_come_to_rest_as_near_as_they_can(name, tmp_path):
    robot, neck = ROOT / f"config/neck_{name}.yaml", Neck(example(name))
    found = inspect(robot)
    above, below = np.array([100, 0, 400]), np.array([100, 0, -400])
    targets = [*TARGETS, above, below]
    events = [{"at": 3 * at, "look": target.tolist()} for at, target in enumerate(targets)]
    (tmp_path / "show.yaml").write_text(yaml.safe_dump({"duration": 15, "events": events}))
    run = replay(tmp_path / "show.yaml", out=tmp_path / "out", robot=robot)

    period = run.time[1]
    for joint, positions, velocities in zip(
        found["joints"], run.positions.T, run.velocities.T, strict=True
    ):
        assert joint["lower"] <= positions.min() and positions.max() <= joint["upper"]
        assert np.diff(positions) / period == pytest.approx(velocities[1:], abs=1e-6)
        assert np.abs(velocities).max() <= joint["velocity"]
        assert np.abs(np.diff(velocities)).max() / period <= joint["acceleration"] * (1 + 1e-6)

    led = [joint["name"] for it in found["mechanisms"] for joint in it["joints"]]
    ends = [run.tick(3 * at + 2.98) for at in range(len(targets))]
    for tick in sorted({*range(0, len(run.time), 25), *ends}):
        commands = dict(zip(run.names, run.positions[tick], strict=True))
        neck.drive(commands)
        assert [neck.joint(joint) for joint in led] == pytest.approx(
            [commands[joint] for joint in led], abs=1e-5
        )
        if tick in ends:
            target, look = targets[ends.index(tick)], run.status_at(run.time[tick]).look
            assert np.ptp(run.positions[tick - round(1 / period) : tick], axis=0).max() < 1e-4
            assert math.degrees(look.error) == pytest.approx(neck.miss(target), abs=AGREEMENT)
            way = {id(above): "up", id(below): "down"}.get(id(target))
            assert look.out_of_reach == bool(way)
            short = math.atan(4) - found["gaze"]["reach"][way] if way else 0
            assert neck.miss(target) < math.degrees(short) + AGREEMENT


@pytest.mark.parametrize("name", NECKS)
def test_joint_states_that_name_only_actuators_place_a_camera_on_the_head(name, tmp_path):
    rig, bag = example(name), Devices()
    neck, link = Neck(rig), rig["gaze_ray"]["link"]
    neck.drive(dict.fromkeys(neck.driven, 0) | SLUMPED[name])
    for time in np.arange(0, 0.3, 0.02):
        # Each from a publisher of its own.
        for actuator in neck.driven:
            bag.joints(time, {actuator: neck.joint(actuator)})
    bag.look(0.1, (1, 0.2, 0.3), link)
    run = Replayed(bag, tmp_path, f"--robot={ROOT}/config/neck_{name}.yaml").run
    head = neck.data.body(link)
    expected = head.xpos + head.xmat.reshape(3, 3) @ [1, 0.2, 0.3]
    assert xyz(run.status[-1].look.target) == pytest.approx(expected, abs=1e-4)
