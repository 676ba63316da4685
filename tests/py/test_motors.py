"""A robot that balances: its motors' gains in rig files, and its efforts in bags."""

import re

import numpy as np
import pinocchio
import pytest
import yaml

from oracle.cli import inspect, limber, replay
from oracle.files import ROOT
from oracle.mcap_file import read_topics

URDF = ROOT / "config/humanoid.urdf"
KNEE = {"left_knee": {"stiffness": 321, "damping": 7}}


def balancing(path, urdf=URDF, **more):
    path.write_text(yaml.safe_dump({"urdf": str(urdf), "gait": {"balance": True}, **more}))
    return path


def motors_of(robot):
    return {joint["name"]: joint.get("motor") for joint in inspect(robot)["joints"]}


@pytest.fixture
def aiming(tmp_path):
    (tmp_path / "aim.yaml").write_text("{duration: 4, events: [{at: 0, aim: [2, -1, 1.5]}]}")
    return tmp_path / "aim.yaml"


def test_inspect_tells_given_gains_from_proposed_ones(tmp_path):
    rig = balancing(tmp_path / "rig.yaml", motors=KNEE)
    motors, text = motors_of(rig), limber("inspect", rig).stdout
    assert motors["left_knee"] == KNEE["left_knee"] | {"effort": 250, "proposed": False}
    assert motors["right_knee"]["proposed"] and motors["right_knee"]["stiffness"] != 321
    assert re.search(r"^left_knee +321\.00 +7\.000 +250\.0$", text, re.MULTILINE)
    assert re.search(r"^right_knee .* proposed$", text, re.MULTILINE)
    assert not any(motors_of(URDF).values()) and "stiffness" not in limber("inspect", URDF).stdout


def test_a_written_rig_keeps_given_gains_and_offers_the_proposed_ones(tmp_path):
    rig, written = balancing(tmp_path / "rig.yaml", motors=KNEE), tmp_path / "written.yaml"
    assert limber("inspect", rig, "--write-rig", written).returncode == 0
    text, motors = written.read_text(), motors_of(rig)
    assert yaml.safe_load(text)["motors"] == KNEE and motors_of(written) == motors

    written.write_text(re.sub(r"(?<=^  )# (?=.*stiffness:)", "", text, flags=re.MULTILINE))
    for name, motor in motors_of(written).items():
        assert motor == pytest.approx(motors[name] | {"proposed": False}, rel=1e-3)


def test_a_bag_has_the_efforts_that_hold_the_upper_body_up(aiming, tmp_path):
    rig, out = balancing(tmp_path / "rig.yaml"), tmp_path / "out.mcap"
    run, last = replay(aiming, out=out, robot=rig), read_topics(out)["/joint_commands"][-1]
    model = pinocchio.buildModelFromUrdf(str(URDF), pinocchio.JointModelFreeFlyer())
    names = list(model.names[2:])
    columns = [run.names.index(name) for name in names]
    pose = np.hstack([pinocchio.SE3ToXYZQUAT(pinocchio.SE3(run.root[-1])), last.position[columns]])
    weight = pinocchio.computeGeneralizedGravity(model, model.createData(), pose)[6:]
    legs = [joint for leg in inspect(rig)["legs"].values() for joint in leg["joints"]]
    above = ~np.isin(names, legs)
    assert np.abs(weight[above]).max() > 3
    assert last.effort[columns][above] == pytest.approx(weight[above], abs=0.05)
    assert last.effort[run.names.index("left_knee")] < -10

    replay(aiming, out=out)
    assert not len(read_topics(out)["/joint_commands"][-1].effort)


def test_a_differentials_motors_share_the_efforts_of_its_joints(aiming, tmp_path):
    pitch, elbow = "right_shoulder_pitch", "right_elbow"
    limits, out = {"range": [-9, 9], "velocity": 9}, tmp_path / "out.mcap"
    actuators = [
        {"name": name, "joints": {pitch: 2, elbow: sign}, **limits}
        for name, sign in (("sum", 1), ("difference", -1))
    ]
    replay(aiming, out=out, robot=balancing(tmp_path / "rig.yaml", actuators=actuators))
    last = read_topics(out)["/joint_commands"][-1]
    effort = dict(zip(last.name, last.effort, strict=True))
    assert min(abs(effort[pitch]), abs(effort[elbow])) > 0.1
    assert 2 * (effort["sum"] + effort["difference"]) == pytest.approx(effort[pitch])
    assert effort["sum"] - effort["difference"] == pytest.approx(effort[elbow])


def test_a_golden_tells_a_heavier_robot_by_its_efforts_alone(tmp_path):
    (still := tmp_path / "still.yaml").write_text("{duration: 1, events: [{at: 0, idle: false}]}")
    heavier = re.sub(r'(?<=<mass value=")[^"]*', lambda m: str(1.2 * float(m[0])), URDF.read_text())
    (tmp_path / "heavy.urdf").write_text(heavier)
    compare = ["replay", still, "--expect", tmp_path / "golden.mcap", "--tolerance=1e-3", "--robot"]
    rig = balancing(tmp_path / "rig.yaml")
    assert limber(*compare, rig, "--renew").returncode == limber(*compare, rig).returncode == 0
    done = limber(*compare, balancing(rig, tmp_path / "heavy.urdf"))
    assert done.returncode == 1 and "the effort of" in done.stdout, done
