"""The page of `limber live`, in a real browser. A bare client sees what each control does."""

import io
import re
from contextlib import contextmanager

import numpy as np
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from oracle.browser import NO_WEBGL, chromium, visit
from oracle.cli import limber
from oracle.files import ROOT
from oracle.live import Client, Server, wait

DESKTOP, PHONE = (1100, 700), (375, 667)
HOSTILE = '<img src=x onerror="window.injected=1">'
SEEN = "(point) => limber.camera.project(limber.camera.eye.fromArray(point))"
CHEST = "() => limber.camera.project(limber.run.placeAt(limber.run.robot.chest, limber.run.end))"
GAMEPAD = """
    window.pad = {mapping: "standard", axes: [0, -1, 0, 0], buttons: [{}, {pressed: false}]};
    window.reads = 0;
    navigator.getGamepads = () => (window.reads++, [null, window.pad]);"""


@pytest.fixture
def browser():
    with chromium(draws=False) as browser:
        yield browser


@pytest.fixture
def drawing_browser():
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, server, size=DESKTOP, first=NO_WEBGL, **options):
    with visit(browser, server.url, size, first, **options) as page:
        expect(page.locator("body")).to_have_attribute("data-state", "running")
        yield page


@contextmanager
def running(browser, folder, *arguments, **options):
    """Whatever else a test does from the page, the run must replay exactly."""
    with Server(folder, "--record=run.mcap", *arguments) as server, Client(server) as client:
        with opened(browser, server, **options) as page:
            yield server, client, page
        assert server.end() == 0, server.log
    replayed = limber("replay", folder / "run.mcap")
    assert "bit for bit" in replayed.stdout, replayed.stdout + replayed.stderr


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def middle(control):
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def settled_middle(control, client):
    """A handle with no target follows the robot, which may still be on its way."""

    def is_still():
        before = middle(control)
        client.run_for(0.3)
        control.evaluate("() => new Promise(requestAnimationFrame)")
        return middle(control) == pytest.approx(before, abs=0.3)

    wait(is_still)
    return middle(control)


def drag(page, selector, right, down, lets_go=True):
    x, y = middle(page.locator(selector))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=4)
    if lets_go:
        page.mouse.up()


def target(client, kind):
    ray = client.until(lambda frame: frame["status"][kind]["active"])["status"][kind]
    return np.array([ray["target"][axis] for axis in "xyz"])


def speeds(frame):
    velocity = frame["status"]["velocity"]
    return np.array([velocity["linear"]["x"], velocity["linear"]["y"], velocity["angular"]["z"]])


def test_a_head_move_is_recorded_saved_and_played_on_servos(browser, bench):
    bench.wire("dynamixel")
    with running(browser, bench.folder, "--robot", bench.robot()) as (server, client, page):
        wait(lambda: bench.pan.is_at(0) and bench.tilt.is_at(0))
        expect(page.locator("#hitting")).to_have_attribute("aria-pressed", "false")
        expect(page.locator("#stick")).to_be_hidden()
        button(page, "Record").click()
        expect(page.locator("#headline")).to_contain_text("Recording")
        drag(page, "#handle-look", 150, 0)
        wait(lambda: bench.pan.position > 0.2)
        client.run_for(1)
        button(page, "Finish").click()
        page.get_by_label("Name of the clip").fill("glance")
        button(page, "Save").click()
        expect(page.locator("#saved")).to_contain_text("glance.yaml")
        keys = yaml.safe_load((server.clips / "glance.yaml").read_text())["clips"]["glance"]["keys"]
        page.locator("#handle-look").dblclick()
        wait(lambda: bench.pan.is_at(0))
        tab(page, "Play")
        button(page, "loop").click()
        button(page, "Play glance").click()
        wait(lambda: abs(bench.pan.position - keys[-1]["values"][0]) < 0.02)
        assert keys[-1]["values"][0] > 0.2
        button(page, "STOP").click()
        expect(page.locator("#headline")).to_have_text("Stopped: stop was pressed on the page")
        assert "servos stopped" in server.log
        button(page, "Release").click()
        button(page, "End glance").click()
        wait(lambda: bench.pan.is_at(0))
    assert bench.pan.is_at(-0.2)
    bench.judge()


def test_each_target_follows_its_handle_and_is_let_go(browser, tmp_path):
    with running(browser, tmp_path) as (_, client, page):
        for kind, field in [
            ("left", "left_hand"),
            ("right", "right_hand"),
            ("aim", "aim"),
            ("look", "look"),
        ]:
            x, y = settled_middle(page.locator(f"#handle-{kind}"), client)
            drag(page, f"#handle-{kind}", 30, -40)
            where = [x + 30, y - 40]
            wait(
                lambda field=field, where=where: (
                    page.evaluate(SEEN, list(target(client, field))) == pytest.approx(where, abs=3)
                )
            )
        before = target(client, "look")
        page.keyboard.press("ArrowUp")
        wait(lambda: target(client, "look")[2] > before[2] + 0.01)
        before = target(client, "look")
        page.mouse.wheel(0, -100)
        wait(lambda: target(client, "look")[0] < before[0] - 0.02)
        button(page, "look").click()
        expect(button(page, "look")).to_have_attribute("aria-pressed", "false")
        for name in ("aim", "left hand", "right hand"):
            expect(button(page, name)).to_have_attribute("aria-pressed", "true")
            button(page, name).click()
            client.until(lambda it, name=name: not it["status"][name.replace(" ", "_")]["active"])
        assert not client.frame()["status"]["look"]["active"]

        # A click beside the robot is no hit, and nor is a drag that orbits.
        page.mouse.click(5, 400)
        page.mouse.move(*page.evaluate(CHEST))
        page.mouse.down()
        page.mouse.move(page.evaluate(CHEST)[0] - 20, page.evaluate(CHEST)[1], steps=3)
        page.mouse.up()
        page.wait_for_url(re.compile("azimuth="))
        page.locator("#strength").fill("35")
        page.mouse.click(*page.evaluate(CHEST))
        status = client.until(lambda it: it["status"]["hits"])["status"]
        assert (status["hits"], status["last_hit_side"], status["last_hit_strength"]) == (
            1,
            "front",
            35,
        )
        expect(page.locator("#events [title*='front hit']")).to_be_attached()


def test_keys_the_stick_and_a_gamepad_walk_and_a_stop_ends_it(browser, tmp_path):
    with running(browser, tmp_path, first=NO_WEBGL + GAMEPAD) as (_, client, page):
        # A stick that was never seen at rest does nothing.
        page.wait_for_function("() => reads > 20")
        assert client.frame()["status"]["steps"] == 0
        page.locator("#pace").fill("0.3")
        for key, wanted in [("w", (0.3, 0, 0)), ("q", (0, 0.1, 0)), ("d", (0, 0, -0.3))]:
            page.keyboard.down(key)
            client.until(
                lambda it, wanted=wanted: speeds(it) @ wanted > 0.9 * np.dot(wanted, wanted)
            )
            page.keyboard.up(key)
        drag(page, "#stick", 0, 50, lets_go=False)
        client.until(lambda frame: speeds(frame)[0] < -0.1)
        expect(page.locator("#headline")).to_contain_text("Walking")
        page.keyboard.press("Space")
        client.status(stop_reason="emergency stop", gait="standing")
        page.mouse.up()
        button(page, "Release").focus()
        page.keyboard.press("Space")
        assert client.run_for(0.3)["stopped"]
        button(page, "Release").click()
        expect(page.locator("#headline")).to_have_text("Ready")
        reads = page.evaluate("pad.axes = [0, 0, 0, 0], reads")
        page.wait_for_function("(before) => reads > before", arg=reads)
        page.evaluate("pad.axes = [0, -1, 0, 0]")
        client.until(lambda frame: speeds(frame)[0] > 0.25)
        page.evaluate("pad.buttons[1].pressed = true")
        client.status(stop_reason="emergency stop")
        page.evaluate("pad.buttons[1].pressed = false")
        button(page, "Release").click()
        client.status(stop_reason="", gait="standing")
        page.keyboard.down("w")
        client.status(gait="walking")
        page.evaluate("dispatchEvent(new Event('blur'))")
        client.status(gait="standing")


def test_joints_are_posed_and_layered_into_a_trimmed_clip(browser, tmp_path):
    with running(browser, tmp_path) as (server, client, page):
        for joint, position in [("neck_yaw", 0.5), ("left_elbow", -1.25)]:
            page.keyboard.press("r")
            expect(page.locator("#clock")).to_have_text(re.compile(r"0\.[2-9] s|[1-9]"))
            tab(page, "Pose")
            page.get_by_role("slider", name=joint).fill(str(position))
            client.joint_at(joint, position)
            client.run_for(0.1)
            button(page, "Finish").click()
            expect(page.locator("#take")).to_be_visible()
            expect(button(page, "Record a layer")).to_be_visible()
        expect(page.locator(".layer")).to_contain_text(
            ["head", "eyes", "torso", "left arm", "right arm"]
        )
        tab(page, "Pose")
        button(page, "Let go of neck_yaw").click()
        client.panel("pose", lambda pose: list(pose) == ["left_elbow"])
        button(page, "Let go of all").click()
        client.joint_at("neck_yaw", 0)
        tab(page, "Take")
        button(page, "Erase right arm").click()
        expect(page.locator(".layer")).to_have_count(4)
        button(page, "Preview").click()
        client.joint_at("neck_yaw", 0.5)
        name, file = page.get_by_label("Name of the clip"), server.clips / "wave to.yaml"
        # Its letters are no orders to walk or to record, and its space is no stop.
        name.press_sequentially("wave to")
        name.press("Enter")
        expect(page.locator("#saved")).to_contain_text("Saved")
        whole = file.read_text()
        page.locator("#trim-from").fill("0.1")
        page.locator("#trim-to").fill("0.3")
        button(page, "Save").click()
        button(page, "Keep the old one").click()
        assert file.read_text() == whole
        button(page, "Save").click()
        button(page, "Replace").click()
        expect(page.locator("#saved")).to_contain_text("Saved")
        clip = yaml.safe_load(file.read_text())["clips"]["wave to"]
        assert clip["keys"][-1]["time"] == 0.2
        assert {"neck_yaw", "left_elbow", "right_elbow"} - set(clip["joints"]) == {"right_elbow"}
        assert (client.frame()["status"]["steps"], client.frame()["stopped"]) == (0, None)


def test_sequences_play_on_a_timeline_and_names_stay_text(browser, tmp_path):
    elements = [{"cue": HOSTILE}, {"start": 0, "animate": "nod", "loops": 500}]
    (tmp_path / "show.yaml").write_text(
        yaml.safe_dump({"sequences": {HOSTILE: {"elements": elements}}})
    )
    with running(browser, tmp_path, "--sequences=show.yaml") as (server, client, page):
        tab(page, "Play")
        button(page, f"Play {HOSTILE}").click()
        expect(page.locator(".player .span")).to_have_text("nod")
        expect(page.locator(".player .cue")).to_have_text(HOSTILE)
        expect(page.locator("#status")).to_contain_text(HOSTILE)
        expect(page.locator("#events button")).to_have_attribute("title", re.compile("cue <img"))
        button(page, "pause").click()
        client.panel("players", lambda players: players and players[0]["state"] == "paused")
        button(page, "resume").click()
        client.panel("players", lambda players: players[0]["state"] == "playing")
        (tmp_path / "show.yaml").write_text(yaml.safe_dump({HOSTILE: 1}))
        expect(page.locator("#problems")).to_contain_text(
            re.compile("Not loaded.*show.yaml:1.*<img")
        )
        button(page, "loop").click()
        button(page, "Play shake").click()
        client.until(
            lambda _: any(
                it["name"] == "shake" and it["time"] > 2.5 for it in client.panels["players"]
            )
        )
        button(page, "End all").click()
        expect(page.locator(".player")).to_have_count(0)
        page.keyboard.press("Escape")
        button(page, "Play nod").click()
        expect(page.locator("#refusal")).to_contain_text("release it first")
        button(page, "Release").click()
        assert page.evaluate("[document.images.length, window.injected]") == [0, None]
        assert f"cue {HOSTILE}" in server.log


def test_speech_in_the_folder_moves_the_jaw(browser, tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/hello.ogg").symlink_to(ROOT / "config/hello.ogg")
    with running(browser, tmp_path, "--robot", ROOT / "config/talking_head.urdf") as (
        _,
        client,
        page,
    ):
        jaw = client.joints.index("jaw")
        shut = client.frame()["positions"][jaw]
        tab(page, "Play")
        button(page, "Say hello.ogg").click()
        expect(page.locator("#headline")).to_contain_text("speech")
        client.until(lambda frame: abs(frame["positions"][jaw] - shut) > 0.05)


def test_two_pages_see_each_other_and_both_come_back_after_a_restart(browser, tmp_path):
    with Server(tmp_path) as first, opened(browser, first) as one, opened(browser, first) as other:
        drag(one, "#handle-look", 40, 0)
        expect(button(other, "look")).to_have_attribute("aria-pressed", "true")
        one.keyboard.down("w")
        expect(other.locator("#headline")).to_contain_text("Walking")
        button(other, "STOP").click()
        expect(one.locator("#headline")).to_contain_text("Stopped")
        button(other, "Release").click()
        expect(one.locator("#headline")).to_have_text(re.compile("^Looking"))
        one.keyboard.up("w")
        one.keyboard.down("w")
        expect(other.locator("#headline")).to_contain_text("Walking")
        first.end()
        expect(one.locator("#headline")).to_contain_text("Not connected")
        button(one, "Controls").click()
        button(one, "STOP").click()
        one.keyboard.press("Escape")
        with Server(tmp_path, port=first.port) as second, Client(second) as client:
            expect(other.locator("#headline")).to_contain_text("Stopped")
            button(one, "Release").click()
            expect(one.locator("#headline")).to_have_text("Ready")
            assert client.run_for(0.7)["status"]["steps"] == 0
            button(one, "look").click()
            expect(other.locator("#headline")).to_have_text("Looking")
        with Server(tmp_path, "--robot", ROOT / "config/head.yaml", port=first.port):
            expect(
                other.get_by_role("slider", name="eyelids", include_hidden=True)
            ).to_be_attached()


def test_a_phone_shows_the_robot_on_its_terrain_and_a_finger_drives_it(drawing_browser, tmp_path):
    floor = "terrain: [{floor: {length: 3, width: 2}, spacing: 0.02}]"
    (tmp_path / "floor.yaml").write_text(floor)
    options = {"size": PHONE, "first": "", "has_touch": True, "is_mobile": True}
    with running(drawing_browser, tmp_path, "--terrain=floor.yaml", **options) as (_, client, page):
        page.wait_for_function("() => limber.run.terrain")
        for control in page.locator("#stop, #record, #stick, #tabs button, #handles button").all():
            box = control.bounding_box()
            assert min(box["width"], box["height"]) >= 36
            assert (
                0 <= box["x"] <= PHONE[0] - box["width"]
                and 0 <= box["y"] <= PHONE[1] - box["height"]
            )
        touch, (x, y) = page.context.new_cdp_session(page), middle(page.locator("#stick"))
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchStart", "touchPoints": [{"x": x, "y": y - 40}]},
        )
        client.until(lambda frame: frame["status"]["steps"])
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        client.status(gait="standing")
        page.wait_for_function("() => limber.run.footsteps.length > 0")
        shot = page.screenshot(
            clip=page.locator("#scene").bounding_box(),
            style="#card, #layers, #handles { display: none }",
        )
        assert 0.005 < np.mean(np.asarray(Image.open(io.BytesIO(shot)).convert("L")) > 175) < 0.2
