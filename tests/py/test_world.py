"""The files that `limber gazebo` writes. tests/gazebo runs them in Gazebo."""

from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
import yaml

from oracle.cli import inspect, limber
from oracle.files import ROOT, shared
from oracle.geometry import transforms
from oracle.robot import Robot

HUMANOID = (ROOT / "config/humanoid.urdf").read_text()
SERVOS = "servos: [{protocol: feetech, port: unplugged, joints: [{name: pan, id: 1}]}]\n"
TRIANGLE = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n"


def generate(folder, *flags):
    done = limber("gazebo", "--out", folder, *flags)
    assert done.returncode == 0, done.stderr
    return ElementTree.parse(folder / "robot.sdf").find("model"), done.stderr


def edited(folder, *edits):
    text = HUMANOID
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.urdf").write_text(text)
    return folder / "mine.urdf"


@pytest.mark.parametrize("name", ["unitree_g1_29dof", "nao_v50", "sigmaban", "inmoov_turin"])
def test_the_model_is_the_robot_that_the_node_drives(tmp_path, name):
    urdf = shared(f"robots/{name}.urdf")
    model, _ = generate(tmp_path, "--robot", urdf)
    original, copy = inspect(urdf), inspect(tmp_path / "rig.yaml")
    assert [original[key] for key in ("joints", "spine", "neck")] == [
        copy[key] for key in ("joints", "spine", "neck")
    ]

    plugins = model.findall("plugin[actuator_number]")
    driven = {int(p.findtext("actuator_number")): p.findtext("joint_name") for p in plugins}
    boom = [f"boom_{axis}" for axis in ("x", "y", "z", "yaw", "pitch", "roll") if original["legs"]]
    assert driven == dict(enumerate([joint["name"] for joint in original["joints"]] + boom))

    robot = Robot(tmp_path / "robot.urdf")
    written = robot.xml.findall("joint")
    children = [model.findtext(f"joint[@name='{joint.get('name')}']/child") for joint in written]
    poses = np.array([model.findtext(f"link[@name='{c}']/pose").split() for c in children], float)
    links = [joint.find("child").get("link") for joint in written]
    expected = robot.pose(dict.fromkeys(robot.joints, 0.0), links)
    assert np.abs(transforms(poses[:, :3], poses[:, 3:]) - expected).max() < 1e-6


def test_a_mesh_is_used_if_it_is_there_and_a_box_stands_in_if_not(tmp_path):
    (tmp_path / "here & now.obj").write_text(TRIANGLE)
    urdf = edited(
        tmp_path,
        ('<box size="0.15 0.24 0.1"/>', '<mesh filename="here &amp; now.obj"/>'),
        ('<cylinder radius="0.055" length="0.34"/>', '<mesh filename="package://gone/thigh.stl"/>'),
    )
    model, warnings = generate(tmp_path / "out", "--robot", urdf)
    assert [uri.text for uri in model.iter("uri")] == [f"file://{tmp_path}/here & now.obj"]
    assert "`left_thigh` and 1 more" in warnings
    # 4.2 kg, with moments of 0.044, 0.044 and 0.007 kg·m².
    size = model.findtext("link[@name='left_thigh']/collision/geometry/box/size").split()
    assert sorted(map(float, size)) == pytest.approx([0.1, 0.1, 0.3402], abs=1e-4)


def test_names_stay_text_in_the_model_and_in_every_yaml_file(tmp_path):
    name = "a</name> & \"b\": [c, 'd'] # {é}"
    edits = [(f'"{old}"', quoteattr(name + old)) for old in ("neck_yaw", "head", "pelvis")]
    urdf, out = edited(tmp_path, *edits), tmp_path / "it's #1: <here>"
    model, _ = generate(out, "--robot", urdf)
    assert name + "neck_yaw" in [joint.get("name") for joint in model.findall("joint")]
    assert name + "neck_yaw" in [joint.text for joint in model.iter("joint_name")]
    assert name + "head" in [link.get("name") for link in model.findall("link")]
    assert ElementTree.parse(out / "world.sdf").findtext("world/include/uri").endswith("robot.sdf")
    files = {file.name: yaml.safe_load(file.read_text()) for file in out.glob("*.yaml")}
    assert name + "neck_yaw" in files["rig.yaml"]["neck"]
    assert files["parameters.yaml"]["/**"]["ros__parameters"]["robot"] == str(out / "rig.yaml")
    assert inspect(out / "rig.yaml")["neck"] == inspect(urdf)["neck"]


def test_a_robot_that_is_only_drawn_can_still_be_hit(tmp_path):
    urdf = edited(tmp_path, ("<collision>", "<unused>"), ("</collision>", "</unused>"))
    model, _ = generate(tmp_path / "out", "--robot", urdf)
    assert model.find("link[@name='pelvis']/sensor/contact/collision") is not None
    sole = model.findtext("link[@name='left_foot']/collision/geometry/box/size").split()
    assert list(map(float, sole[:2])) == pytest.approx([0.22, 0.1])


def test_a_simulation_never_drives_the_real_servos(tmp_path):
    rig = (ROOT / "config/head.yaml").read_text() + SERVOS
    (tmp_path / "head.yaml").write_text(rig)
    generate(tmp_path / "out", "--robot", tmp_path / "head.yaml")
    assert not yaml.safe_load((tmp_path / "out/rig.yaml").read_text()).get("servos")


def test_the_world_follows_the_flags(tmp_path):
    flags = "--steps 2 --rise 0.1 --tread 0.5 --rate 250 --camera head --bare --effort-limits"
    model, _ = generate(tmp_path, *flags.split())
    world = ElementTree.parse(tmp_path / "world.sdf").find("world")
    assert [other.get("name") for other in world.findall("model")] == ["floor", "stairs"]
    sizes = world.findall("model[@name='stairs']/link/collision/geometry/box/size")
    first, second = (np.array(size.text.split(), float) for size in sizes)
    assert (first[0] - second[0], first[2]) == pytest.approx((0.5, 0.1))
    assert float(world.findtext("physics/max_step_size")) == 1 / 250
    assert model.findtext("link[@name='head']/sensor/camera/optical_frame_id") == "head"
    assert model.findtext("joint[@name='left_knee']/axis/limit/effort") == "250"
    carried = {e["ros_topic_name"] for e in yaml.safe_load((tmp_path / "bridge.yaml").read_text())}
    assert "terrain" in carried
    assert not carried & {"goal_pose", "look_target"}


def test_a_free_robot_has_its_rigs_motors_the_urdfs_limits_and_a_noisy_imu(tmp_path):
    gains = "motors: {left_knee: {stiffness: 321, damping: 7}}"
    (tmp_path / "mine.yaml").write_text(f"urdf: builtin\n{gains}")
    out, flags = tmp_path / "out", ["--free", "--real-time-factor", 0.2]
    model, _ = generate(out, "--robot", tmp_path / "mine.yaml", *flags)
    (plugin,) = model.findall("plugin[position_p_gain]")
    tags = ("joint_name", "position_p_gain", "velocity_p_gain")
    columns = ([element.text for element in plugin.findall(tag)] for tag in tags)
    written = {name: (float(p), float(d)) for name, p, d in zip(*columns, strict=True)}
    assert written["left_knee"] == (321, 7)
    for joint in inspect(out / "rig.yaml")["joints"]:
        name, motor = joint["name"], joint["motor"]
        assert written.pop(name) == pytest.approx((motor["stiffness"], motor["damping"]))
        assert float(model.findtext(f"joint[@name='{name}']/axis/limit/effort")) == motor["effort"]
    assert not written and model.find("joint[@name='boom_x']") is None
    noise = model.findall("link[@name='pelvis']/sensor/imu//noise/stddev")
    assert len(noise) == 6 and all(float(deviation.text) > 0 for deviation in noise)
    physics = ElementTree.parse(out / "world.sdf").find("world/physics")
    assert [float(physics.findtext(tag)) for tag in ("max_step_size", "real_time_factor")] == [
        0.001,
        0.2,
    ]


@pytest.mark.parametrize("flags", [[], ["--free"]])
def test_the_world_and_the_node_start_the_robot_in_the_same_place(tmp_path, flags):
    model, _ = generate(tmp_path, "--start", "-2,3,1.5", *flags)
    pose = np.array(model.findtext("pose").split(), float)
    (root,) = transforms(pose[None, :3], pose[None, 3:])
    assert root[:2, 3] == pytest.approx((-2, 3), abs=0.05)
    assert root[:2, 0] == pytest.approx((np.cos(1.5), np.sin(1.5)), abs=1e-3)
    parameters = yaml.safe_load((tmp_path / "parameters.yaml").read_text())
    assert parameters["/**"]["ros__parameters"]["start"] == [-2, 3, 0, 1.5]


def test_it_replaces_its_own_files_and_never_the_users(tmp_path):
    generate(tmp_path)
    first = (tmp_path / "robot.urdf").read_text()
    generate(tmp_path, "--robot", tmp_path / "rig.yaml")
    assert (tmp_path / "robot.urdf").read_text() == first

    (tmp_path / "robot.urdf").write_text(HUMANOID)
    (tmp_path / "world.sdf").unlink()
    done = limber("gazebo", "--robot", tmp_path / "robot.urdf", "--out", tmp_path)
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert (tmp_path / "robot.urdf").read_text() == HUMANOID
    assert not (tmp_path / "world.sdf").exists()


@pytest.mark.parametrize(
    ("edit", "flags", "words"),
    [
        (('left_wrist"', 'boom_x"'), [], "the boom needs the name `boom_x`"),
        (('left_wrist"', 'left::wrist"'), [], "does not allow a joint to be named `left::wrist`"),
        (("", ""), ["--camera", "haed"], "the nearest is `head`"),
        (("", ""), ["--rise", "nan"], "a number from 0.001 to 2"),
        (("", ""), ["--start", "1,2"], "it takes three numbers"),
        (("", ""), ["--start", "2,0,0"], "the stairs are in the way"),
        (("", ""), ["--start", "0,-99,0"], "the floor ends"),
    ],
)
def test_what_gazebo_could_not_run_is_refused(tmp_path, edit, flags, words):
    done = limber("gazebo", "--robot", edited(tmp_path, edit), "--out", tmp_path / "out", *flags)
    assert done.returncode == 2
    assert words in done.stderr
    assert not (tmp_path / "out").exists()
