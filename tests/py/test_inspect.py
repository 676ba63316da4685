"""`limber inspect`, as a user runs it."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from oracle.cli import inspect, limber
from oracle.files import ROOT, shared
from oracle.robot import Robot

XACRO = """<robot name="x" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="upper" default="1"/>
  <link name="a"/><link name="b"/>
  <joint name="pan" type="revolute">
    <parent link="a"/><child link="b"/><axis xyz="0 0 1"/>
    <limit lower="${-pi / 4}" upper="$(arg upper)" velocity="1"/>
  </joint>
</robot>"""


@pytest.fixture
def xacro_rig(tmp_path):
    (tmp_path / "head.xacro").write_text(XACRO)
    (tmp_path / "rig.yaml").write_text("urdf: head.xacro\nxacro_args: {upper: '0.5'}\n")
    return tmp_path / "rig.yaml"


def test_a_xacro_file_is_expanded_with_its_arguments(xacro_rig, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (pan,) = inspect(xacro_rig)["joints"]
    assert (pan["lower"], pan["upper"]) == pytest.approx((-np.pi / 4, 0.5))


def test_without_xacro_the_refusal_says_how_to_get_it(xacro_rig, monkeypatch):
    monkeypatch.setenv("PATH", str(xacro_rig.parent))
    result = limber("inspect", xacro_rig)
    assert result.returncode == 2
    assert "pip install xacro" in result.stderr


def test_a_rig_file_is_written_once_and_never_over_another(tmp_path):
    path = tmp_path / "rig.yaml"
    assert limber("inspect", "builtin", "--write-rig", path).returncode == 0
    assert inspect(path)["neck"] == ["neck_yaw", "neck_pitch", "neck_roll"]
    path.write_text("edited")
    assert limber("inspect", "builtin", "--write-rig", path).returncode == 2
    assert path.read_text() == "edited"


def test_a_heads_rig_file_has_only_its_parts_and_servos_to_fill_in(tmp_path):
    path, head = tmp_path / "rig.yaml", ROOT / "config/talking_head.urdf"
    assert limber("inspect", head, "--write-rig", path).returncode == 0
    keys = set(re.findall(r"^(?:# )?(\w+):", path.read_text(), re.MULTILINE))
    assert keys >= {"neck", "eyes", "lids", "jaw", "look", "idle", "speech", "servos"}
    assert not keys & {"left_leg", "left_arm", "spine", "gait", "terrain", "hands", "recenter"}
    assert inspect(path)["joints"] == inspect(head)["joints"]

    before, _, servos = path.read_text().partition("# servos:")
    servos = servos[: servos.rindex("}") + 1]
    path.write_text(
        f"{before}servos:{servos.replace('# ', '').replace('dynamixel or', 'dynamixel # or')}"
    )
    done = limber("servo", "status", "--robot", path)
    assert "YOUR-ADAPTER" in done.stderr and servos.count("id:") == len(inspect(head)["joints"])


@pytest.mark.parametrize("name", ["sigmaban", "reachy2", "inmoov_turin", "nao_v50"])
def test_pinocchio_agrees_that_the_reported_gaze_rests_pointing_forward(name):
    urdf = shared(f"robots/{name}.urdf")
    found = inspect(urdf)
    (ray,) = found["gaze"]["rays"]
    rest = {joint["name"]: joint["rest"] for joint in found["joints"]}
    link_to_root = Robot(urdf).pose(rest, [ray["link"]])[0]
    assert link_to_root[:3, :3] @ ray["direction"] @ found["forward"] > np.cos(np.radians(2))


def test_a_cloud_and_a_bag_are_summarised():
    cloud = json.loads(limber("inspect", shared("clouds/anymal_stairs.pcd"), "--json").stdout)
    assert cloud["valid"] == 107_772
    bag = json.loads(limber("inspect", shared("bags/v7_mcap_cdr_test"), "--json").stdout)
    counts = {topic["name"]: topic["count"] for topic in bag["topics"]}
    assert counts == {"/array_topic": 4, "/test_topic": 3}
