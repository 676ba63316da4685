"""Runs the `limber` commands of the README and of docs/, as they are written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from std_msgs.msg import String

from live.session import LATCHED, PATIENCE
from oracle.characters import HABITS, Character
from oracle.files import ROOT
from oracle.inputs import Inputs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
URDF = (ROOT / "config/humanoid.urdf").read_text()
# What the manual asks of other programs is tested with them, or is said there not to be.
OTHERS = ("cargo install", "chromium", "colcon", "export", "gz", "ros2", "source")
OURS = (".ci/run", "LIMBER_BIN=", "scripts/", "target/colcon/")


def commands(page):
    blocks = re.findall(r"^ *```sh\n(.*?)```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    lines = (line.split(" # ")[0].strip() for line in lines)
    return [line.replace("cargo run --release --", "limber") for line in lines if line]


def furnish(folder):
    """The files that the manual takes its reader to have."""
    shutil.copytree(ROOT / "config", folder / "config")
    for name in ("head.yaml", "controllers.yaml"):
        shutil.copy(ROOT / "config" / name, folder)
    for name in ("robot.urdf", "my_robot.urdf", "g1.urdf"):
        (folder / name).write_text(URDF)
    (folder / "tuned.yaml").write_text("urdf: robot.urdf\nlook: {speed: 2}\n")
    (folder / "show.yaml").write_text("events: [{at: 0, look: [2, 1, 1]}]\n")
    Character(HABITS["mixamo"]).gltf(folder / "mage.glb", "Cheer")
    bag = Inputs()
    for time in (0, 61, 76):
        bag.look(time, (2, time / 76, 1))
    bag.add(0, "/camera/points", cloud_of_one_point())
    bag.write(folder / "walk_bag")


def cloud_of_one_point():
    bag = Inputs()
    bag.cloud(0, [[1.0, 0, 0]])
    return bag.records[0][2]


def run(line, folder, ros):
    environment = os.environ | {"ROS_DOMAIN_ID": str(ros.domain), "PORT": str(folder / "no-port")}
    environment["PATH"] = f"{Path(os.environ['LIMBER_BIN']).parent}:{os.environ['PATH']}"
    options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL}
    has_servos = "head.yaml" in line and "no-port" in (folder / "head.yaml").read_text()
    if line.startswith("limber node") and not has_servos:
        with ros.log_file.open("w") as log:
            ros.processes.append(
                subprocess.Popen(["sh", "-c", f"exec {line}"], stderr=log, **options)
            )
        ros.wait(f"`{line}` to run", lambda: "running" in ros.log)
        if "record:=" in line:
            ros.run_for(10)
        assert ros.stop() == 0, ros.log
        return
    # These need hardware or a running Gazebo, and have suites of their own. Here they get as far as
    # what is missing.
    missing = None
    if line.startswith("limber servo") or has_servos:
        rig = (ROOT / "config/servo_head.yaml").read_text()
        if not line.startswith("limber servo calibrate"):
            # As `calibrate` would have left it.
            rig = rig.replace(" park:", " zero: 1500, park:")
        (folder / "head.yaml").write_text(rig.replace("/dev/", f"{environment['PORT']}/"))
        missing = None if "--dry-run" in line else "no-port"
    elif line.startswith("limber gazebo bridge"):
        # `scripts/test ros` by itself builds no bridge.
        line = line.replace("bridge limber-gazebo/", "bridge absent/")
        missing = "absent/|built without its bridge"
    elif line.startswith("limber live"):
        line = f"timeout --preserve-status 5 {line} --port 0"
    done = subprocess.run(
        line, shell=True, capture_output=True, text=True, timeout=5 * PATIENCE, **options
    )
    assert done.returncode == (2 if missing else 0), f"{line}\n{done.stderr}"
    assert not missing or re.search(missing, done.stderr), f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_its_commands_run(page, ros, tmp_path):
    furnish(tmp_path)
    ros.advertise("robot_description", String, LATCHED).publish(String(data=URDF))
    earlier = {
        "replay.md": [
            "limber replay show.yaml --out golden.mcap",
            "limber node --ros-args -p record:=live.mcap",
        ],
        "robots.md": ["limber replay show.yaml --out out.mcap"],
        "view.md": ["limber replay show.yaml --out out.mcap --expect golden.mcap --renew"],
    }
    for line in earlier.get(page.name, []) + commands(page):
        if line.startswith("limber "):
            run(line, tmp_path, ros)
        else:
            assert line.startswith(OTHERS + OURS), f"nothing tests `{line}`"
            script = line.removeprefix("source ").split()[0]
            assert not script.startswith(("scripts/", ".ci/")) or (ROOT / script).is_file(), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{file}#{anchor}"
