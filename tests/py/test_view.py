"""The page that `limber view` writes, in a real browser."""

import io
import json
import re
import shutil

import coal
import numpy as np
import pinocchio
import pytest
import soundfile
from PIL import Image
from playwright.sync_api import expect

from oracle.browser import NO_WEBGL, chromium, visit
from oracle.characters import HABITS, Character
from oracle.cli import limber, replay
from oracle.files import ROOT, robot_urdf, shared
from oracle.inputs import Inputs, header, message
from oracle.robot import Robot

URDF = ROOT / "config/humanoid.urdf"
HOSTILE = '</script><img src=x onerror="window.injected=1">{{script}}<!--\'`${1}'
NO_MARKERS = "targets=0&footsteps=0"

SCENARIO = """
duration: 6
terrain:
  - floor: {length: 6, width: 3}
  - {stairs: {steps: 3, rise: 0.12, run: 0.3, width: 1.2, landing: 1}, position: [1, 0, 0]}
events:
  - {at: 0, look: [3, 0.5, 1.5], aim: [2, -0.5, 1.3]}
  - {at: 0.5, until: 6, velocity: [0.35, 0, 0]}
  - {at: 1, impact: [0, 2, 1], strength: 20}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def view(bag):
    done = limber("view", bag)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == str(bag.with_suffix(".html"))
    return bag.with_suffix(".html")


def play(folder, scenario, robot=None):
    """The page of a scenario, and its commands."""
    (folder / "scenario.yaml").write_text(scenario)
    recording = replay(folder / "scenario.yaml", out=folder / "run.mcap", robot=robot)
    return view(folder / "run.mcap"), recording


@pytest.fixture(scope="module")
def climb(tmp_path_factory):
    return play(tmp_path_factory.mktemp("climb"), SCENARIO)


def opened(browser, file, fragment, size=(800, 600), first=""):
    return visit(browser, f"{file.as_uri()}#{fragment}", size, first, offline=True)


def picture(page):
    """The 3D view alone, as brightness from 0 to 255."""
    shot = page.locator("#scene").screenshot(style="#card, #layers, #labels { display: none }")
    return np.asarray(Image.open(io.BytesIO(shot)).convert("L"), float)


def robot_share(pixels):
    """The share of the picture that is far brighter than any ground."""
    return np.mean(pixels > 175)


def commands_bag(folder, names, urdf=None, namespace=""):
    bag = Inputs()
    if urdf is not None:
        bag.add(0, f"{namespace}/robot_description", message("std_msgs/String", urdf))
    for time in (0.0, 1.0):
        values = np.full(len(names), time / 10), np.zeros(0), np.zeros(0)
        state = message("sensor_msgs/JointState", header(time, ""), names, *values)
        bag.add(time, f"{namespace}/joint_commands", state)
    return bag.write(folder / "commands")


def test_draws_the_robot_and_moves_it_with_the_slider(browser, climb):
    with opened(browser, climb[0], f"t=0&terrain=0&{NO_MARKERS}") as page:
        before = picture(page)
        assert 0.004 < robot_share(before) < 0.2
        assert np.array_equal(picture(page), before)
        page.locator("#time").fill("3")
        expect(page.locator("#clock")).to_contain_text("3.00")
        expect(page.locator("#status")).to_contain_text("walking")
        assert np.mean((picture(page) > 175) != (before > 175)) > 0.003


def test_shows_the_obstacles_and_on_request_the_collision_shapes(browser, tmp_path):
    rig = tmp_path / "rig.yaml"
    rig.write_text(
        "urdf: builtin\nobstacles: {ball: {sphere: {radius: 0.2}, position: [0.6, 0, 1]}}"
    )
    file, _ = play(tmp_path, "duration: 0.1", rig)
    with opened(browser, file, f"t=0&{NO_MARKERS}", size=(400, 400)) as page:
        bare = picture(page)
    assert limber("view", tmp_path / "run.mcap", "--robot", rig).returncode == 0
    with opened(browser, file, f"t=0&{NO_MARKERS}", size=(400, 400)) as page:
        with_ball = picture(page)
        assert np.mean(np.abs(with_ball - bare) > 10) > 0.003
        page.keyboard.press("c")
        expect(page.locator("button[name=shapes]")).to_have_attribute("aria-pressed", "true")
        assert np.mean(np.abs(picture(page) - with_ball) > 10) > 0.003


def test_poses_every_link_where_pinocchio_does(browser, climb):
    file, recording = climb
    robot, tick = Robot(URDF), 2000
    children = {name: joint.child for name, joint in robot.joints.items()}
    with opened(browser, file, "t=0", size=(320, 240)) as page:
        drawn = page.evaluate(
            """(time) => {
                const { links, joints } = limber.run.robot;
                const poses = limber.run.linksAt(time).map(({ elements }) => elements);
                const named = links.map(({ joint }, i) => [joints[joint]?.name, poses[i]]);
                return named.filter(([name]) => name);
            }""",
            recording.time[tick] - recording.time[0],
        )
    assert len(drawn) == len(recording.names)
    links = [children[name] for name, _ in drawn]
    expected = robot.link_to_odom(recording, links, ticks=slice(tick, tick + 1))[0]
    poses = np.array([pose for _, pose in drawn]).reshape(-1, 4, 4).transpose(0, 2, 1)
    assert np.abs(poses - expected).max() < 1e-3


def test_terrain_targets_footsteps_and_strobe_each_add_to_the_picture(browser, climb):
    with opened(browser, climb[0], f"t=4&plots=0&terrain=0&{NO_MARKERS}", (800, 400)) as page:
        last = picture(page)
        for layer in ("terrain", "targets", "footsteps", "strobe"):
            page.get_by_role("button", name=layer).click()
            expect(page.get_by_role("button", name=layer)).to_have_attribute("aria-pressed", "true")
            last, before = picture(page), last
            assert np.sum(np.abs(last - before) > 20) > 50, layer


def test_a_ceiling_does_not_hide_the_robot(browser, tmp_path):
    floor = "{floor: {length: 3, width: 3}, position: [0, 0, %s]}"
    file, _ = play(tmp_path, f"duration: 0.5\nterrain: [{floor % 0}, {floor % 1.7}]")
    with opened(browser, file, "t=0.4&elevation=55&terrain=0") as page:
        in_the_open = robot_share(picture(page))
        page.get_by_role("button", name="terrain").click()
        assert robot_share(picture(page)) > 0.7 * in_the_open > 0.001


def test_keys_events_and_plots_move_the_time(browser, climb):
    with opened(browser, climb[0], "t=2&terrain=0") as page:
        clock = page.locator("#clock")
        page.keyboard.press("Shift+ArrowRight")
        expect(clock).to_contain_text("3.00")
        page.locator("#events button[title*='left hit']").click()
        expect(page.locator("#labels")).to_contain_text("left hit, 20 N·s")
        page.locator(".lane canvas").first.click()
        page.wait_for_url(lambda url: "t=3" in url or "t=2.9" in url)
        page.keyboard.press("End")
        expect(clock).to_contain_text("6.00")
        page.get_by_role("button", name="Play").click()
        expect(clock).not_to_contain_text("6.00")


def test_a_robot_whose_meshes_are_missing_is_still_drawn(browser, tmp_path):
    without_meshes = shutil.copy(robot_urdf("atlas"), tmp_path)
    file, _ = play(tmp_path, "duration: 0.1", without_meshes)
    with opened(browser, file, "t=0") as page:
        rows = np.flatnonzero((picture(page) > 175).any(axis=1))
        assert len(rows) > 0.4 * page.locator("#scene").bounding_box()["height"]


def test_with_its_files_a_robot_is_drawn_with_its_meshes_where_pinocchio_has_them(
    browser, tmp_path
):
    urdf = shared("meshed/g1/g1.urdf")
    file, recording = play(tmp_path, "duration: 0.1", urdf)
    assert limber("view", tmp_path / "run.mcap", "--robot", urdf).returncode == 0
    with opened(browser, file, "t=0", first=NO_WEBGL) as page:
        drawn = page.evaluate(
            """() => {
              const { run } = limber, links = run.linksAt(0), bounds = {};
              limber.scene.tree.traverse(({ parts }) => parts?.forEach(([link, geometry]) => {
                geometry.applyMatrix4(links[link]).computeBoundingBox();
                const { min, max } = geometry.boundingBox;
                bounds[run.robot.joints[run.robot.links[link].joint]?.name] = [[...min], [...max]];
              }));
              return bounds;
            }"""
        )
    model, _, visuals = pinocchio.buildModelsFromUrdf(str(urdf), str(urdf.parent))
    robot = Robot(urdf)
    for name in ("left_knee_joint", "right_elbow_joint"):
        link = robot.joints[name].child
        (visual,) = (
            it for it in visuals.geometryObjects if model.frames[it.parentFrame].name == link
        )
        to_odom = (
            robot.link_to_odom(recording, [link], ticks=slice(0, 1))[0, 0]
            @ visual.placement.homogeneous
        )
        corners = (
            coal.MeshLoader().load(visual.meshPath).vertices() @ to_odom[:3, :3].T + to_odom[:3, 3]
        )
        assert np.abs(np.array(drawn[name]) - [corners.min(0), corners.max(0)]).max() < 0.002


def test_its_sound_starts_where_the_playhead_is_and_can_be_muted(browser, tmp_path):
    listen = """
        window.heard = [];
        window.cuts = 0;
        const { start, stop } = AudioBufferSourceNode.prototype;
        Object.assign(AudioBufferSourceNode.prototype, {
            start(when, offset, length) {
                const { playbackRate, buffer } = this;
                heard.push([limber.settings.t - offset, playbackRate.value, buffer.duration]);
                start.call(this, when, offset, length);
            },
            stop() { cuts++; stop.call(this); },
        });"""
    speech = tmp_path / "hello.wav"
    soundfile.write(speech, *soundfile.read(ROOT / "config/hello.ogg"))
    file, _ = play(tmp_path, json.dumps({"events": [{"at": 1, "say": str(speech), "cue": "hi"}]}))
    with opened(browser, file, "t=1.1&speed=0.1", first=NO_WEBGL + listen) as page:
        expect(page.locator("#events button")).to_have_attribute("title", "1.00 s: cue hi")
        page.get_by_role("button", name="Play").click()
        page.wait_for_function("() => heard.length")
        assert page.evaluate("heard[0]") == pytest.approx(
            [1, 0.1, soundfile.info(speech).duration], abs=0.02
        )
        page.get_by_role("button", name="mute").click()
        page.wait_for_function("() => cuts == heard.length")
        count = page.evaluate("heard.length")
        page.locator("#time").fill("1.05")
        expect(page.locator("#clock")).to_contain_text(re.compile(r"^1\.[1-9]"))
        assert page.evaluate("heard.length") == count


def test_a_hostile_name_stays_text(browser, tmp_path):
    joint = next(iter(Robot(URDF).joints))
    escaped = HOSTILE.replace("<", "&lt;").replace('"', "&quot;")
    urdf = URDF.read_text().replace(f'"{joint}"', f'"{escaped}"')
    with opened(browser, view(commands_bag(tmp_path, [HOSTILE], urdf)), "t=1&joints=") as page:
        page.locator("#add-joint").select_option(label=HOSTILE)
        expect(page.locator(".lane .name")).to_have_text(HOSTILE)
        expect(page.locator(".lane output")).to_have_text("5.7°")
        page.wait_for_url(lambda url: "script" in url)
        page.reload()
        expect(page.locator(".lane .name")).to_have_text(HOSTILE)
        assert page.evaluate("[document.images.length, window.injected]") == [0, None]


def test_without_webgl_it_says_so_and_the_rest_fits_a_phone(browser, climb):
    nonsense = "t=3&distance=-1&speed=x&pan=1&joints=%&__proto__=1"
    with opened(browser, climb[0], nonsense, (360, 640), NO_WEBGL) as page:
        expect(page.get_by_role("alert")).to_contain_text("needs WebGL 2")
        expect(page.locator("#status")).to_contain_text("walking")
        for control in page.locator("#layers button, #play, #time, select, .lane").all():
            expect(control).to_be_in_viewport(ratio=0.99)


def test_reads_a_robot_in_a_namespace(tmp_path):
    joint = next(iter(Robot(URDF).joints))
    html = view(commands_bag(tmp_path, [joint], URDF.read_text(), "/lab/one")).read_text()
    data = html.split('type="application/json">')[1].split("</script>")[0]
    assert json.loads(data)["duration"] == 1


def inputs_only(folder):
    bag = Inputs()
    bag.look(0, (1, 0, 1))
    return bag.write(folder / "inputs")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (inputs_only, "limber replay"),
        (lambda folder: commands_bag(folder, ["a"]), "no /robot_description"),
        (lambda folder: commands_bag(folder, ["a"], "<robot"), "its /robot_description"),
        (lambda folder: commands_bag(folder, ["a"], URDF.read_text()), "no joint command names"),
        (lambda folder: folder / "absent.mcap", "absent.mcap"),
    ],
)
def test_a_bag_that_cannot_be_shown_is_refused(tmp_path, make, words):
    done = limber("view", make(tmp_path), "--out", tmp_path / "page.html")
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "page.html").exists()


def test_a_golden_bag_is_shown_alone_or_beside_a_run_that_differs(browser, climb, tmp_path):
    run, golden = climb[0].with_suffix(".mcap"), tmp_path / "golden.mcap"
    (tmp_path / "other.yaml").write_text(SCENARIO.replace("[3, 0.5, 1.5]", "[3, -2, 1.5]"))
    assert limber("replay", tmp_path / "other.yaml", "--expect", golden, "--renew").returncode == 0
    theirs = replay(tmp_path / "other.yaml", out=tmp_path / "other.mcap")
    with opened(browser, view(golden), "t=5") as page:
        assert robot_share(picture(page)) > 0.005
        assert 1 < page.evaluate("limber.run.groundAt(5).x") < 2
    assert limber("view", run, golden, "--out", tmp_path / "both.html").returncode == 0
    with opened(browser, tmp_path / "both.html", f"t=5&{NO_MARKERS}") as page:
        gaps = np.degrees(np.abs(climb[1].positions[2500] - theirs.positions[2500]))
        shown = re.search(
            r"golden.mcap.*?([\d.]+)° at most, in (\w+)", page.text_content("#status")
        )
        assert float(shown[1]) == pytest.approx(gaps.max(), abs=0.1)
        assert shown[2] == theirs.names[gaps.argmax()]
        beside = picture(page)
        page.get_by_role("button", name="overlay").click()
        expect(page).to_have_url(re.compile("overlay=1"))
        assert np.mean(np.abs(picture(page) - beside) > 40) > 0.01
    # One of version 1 describes no robot.
    old = ROOT / "tests/v1/walk.mcap"
    assert "give --robot" in limber("view", old, "--out", tmp_path / "old.html").stderr
    assert limber("view", run, old, "--out", tmp_path / "old.html").returncode == 0


def test_never_writes_over_the_bag(climb):
    bag = climb[0].with_suffix(".mcap")
    before = bag.read_bytes()
    assert limber("view", bag, "--out", bag).returncode == 2
    assert bag.read_bytes() == before


def test_plays_an_animation_beside_the_robot(browser, tmp_path):
    file = Character(HABITS["smpl"]).bvh(tmp_path / "a.bvh")
    done = limber("retarget", file, "--page", tmp_path / "a.html")
    assert done.returncode == 0, done.stderr
    with opened(browser, tmp_path / "a.html", "t=0&plots=0") as page:
        hips = page.evaluate(
            """() => {
              const { run } = limber;
              const base = (t) => run.linksAt(t)[0].elements.slice(12, 15);
              return run.tracks.source.times.map((t) => [[...run.sourceAt(t)[0]], base(t)]);
            }"""
        )
        shot = np.asarray(Image.open(io.BytesIO(page.locator("#scene").screenshot())), float)
    source, robot = np.transpose(hips, (1, 0, 2))
    assert np.ptp(robot[:, 2]) > 0.1
    assert np.abs(source - robot - (0, 1, 0)).max() < 0.03
    assert np.mean(shot[..., 0] > shot[..., 2] + 100) > 0.002
