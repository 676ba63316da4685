"""`limber live` without a browser: who is let in, its limits, files, takes, and Python's calls."""

import http.client
import json
import signal
import socket
import subprocess
import sys
from math import atan2, inf, nan, radians, tan
from time import sleep

import limber
import matplotlib.cbook
import numpy as np
import pytest
import yaml
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from oracle import cli
from oracle.files import ROOT
from oracle.live import PATIENCE, Client, Server, wait

HEAD = ROOT / "config/head.yaml"
WHOLE = [0, 1000]
FAR = {"point": [90, 0, 0], "yaw": 0}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server) as client:
        yield client


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode(), response.headers


def clip(name, position, joint="neck_yaw"):
    keys = [{"time": time, "joints": {joint: position}} for time in (0, 600)]
    return json.dumps({"clips": {name: {"keys": keys, "approach_speed": 5}}})


def names(library):
    return [sequence["name"] for sequence in library["sequences"]]


def perform(client, part, joint, position):
    """Records a layer in which one joint goes there."""
    client.ask({"show": {"record": [part]}})
    client.panel("take", lambda take: take["recording"] and take["recording"]["length"])
    client.ask({"show": {"pose": {joint: position}}})
    client.joint_at(joint, position)
    client.run_for(0.2)
    client.ask({"show": "finish"})


def save(client, name, trim=WHOLE, replace=False):
    return client.ask({"show": {"save": {"name": name, "trim": trim, "replace": replace}}})


def test_it_listens_on_loopback_and_answers_only_its_own_page(server):
    assert server.log.startswith(f"http://127.0.0.1:{server.port}/\n")
    status, page, headers = get(server)
    assert (status, "<canvas" in page, "three.js authors" in page) == (200, True, True)
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert get(server, Host=f"localhost:{server.port}")[0] == 200
    assert get(server, Host=f"elsewhere.test:{server.port}")[0] == 403
    assert get(server, "/../live.log")[0] == 404
    for origin in ("http://elsewhere.test", "null", "http://127.0.0.1:1"):
        with (
            pytest.raises(InvalidStatus, match="403"),
            connect(server.socket_url, proxy=None, origin=origin),
        ):
            pass


def test_any_other_address_needs_its_token(tmp_path):
    with Server(tmp_path, "--listen", "0.0.0.0") as server:
        token = server.url.split("?token=")[1]
        assert len(token) == 32 and get(server, f"/?token={token}", Host="robot")[0] == 200
        assert [get(server, path)[0] for path in ("/", f"/?token={token[:-1]}")] == [403, 403]
        with pytest.raises(ConnectionError, match="token is missing"):
            limber.Live(server.url.split("?")[0])
        with limber.Live(server.url) as robot:
            assert robot.joint_names
    with Server(tmp_path, LIMBER_TOKEN="sixteen_letters_") as server:
        assert [get(server, path)[0] for path in ("/", "/?token=sixteen_letters_")] == [403, 200]


def test_what_cannot_start_says_why(server, tmp_path):
    (tmp_path / "wrong.yaml").write_text("clips: {a: {keyz: []}}")
    (tmp_path / "bare.yaml").write_text("duration: 1")
    for words, *arguments in [
        ("choose another port", "--port", server.port),
        ("wrong.yaml:1", "--port=0", "--sequences", tmp_path / "wrong.yaml"),
        ("is not a folder", "--port=0", "--folder", tmp_path / "wrong.yaml"),
        ("is not written over", "--port=0", "--record", tmp_path / "wrong.yaml"),
        ("has no `terrain`", "--port=0", "--terrain", tmp_path / "bare.yaml"),
    ]:
        done = cli.limber("live", *arguments)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_bad_request_is_refused_and_the_next_is_heard(client):
    for text in ("", "[" * 5000, '{"ask": "dance"}', '{"ask": {"walk": [1e999, 0, 0]}}', b"\xff"):
        client.socket.send(text)
        assert "request" in client.reply()["error"]
    for words, request in [
        ("within", {"target": {"kind": "look", "point": [1e300, 0, 0]}}),
        ("moves a leg", {"show": {"pose": {"left_knee": 1}}}),
        ("neck_yaw", {"show": {"pose": {"neck_yow": 1}}}),
        ("no sound", {"show": {"say": "../live.log"}}),
        ("no file", {"show": {"load": "/dev/zero"}}),
        ("choose a part", {"show": {"record": []}}),
        ("nothing has been recorded", {"show": {"preview": WHOLE}}),
    ]:
        with pytest.raises(ValueError, match=words):
            client.ask(request)
    assert client.frame()["status"]["look"]["active"] is False


def test_size_rate_and_connections_are_bounded_but_a_stop_always_gets_through(server, client):
    with Client(server) as other, pytest.raises(ConnectionClosed):
        other.ask("x" * 70_000)
    # In one write, so that they come faster than the limit on any machine. Their mask is zero.
    texts = [b'{"ask":"alive"}'] * 20_000 + [b'{"id":7,"ask":"stop"}']
    client.socket.socket.sendall(
        b"".join(bytes([0x81, 0x80 | len(t), 0, 0, 0, 0]) + t for t in texts)
    )
    assert "1000 requests a second" in client.reply()["error"]
    while (reply := client.reply())["id"] != 7:
        pass
    assert "error" not in reply
    with Client(server) as other:
        other.status(stop_reason="emergency stop")
    crowd = [socket.create_connection(("127.0.0.1", server.port), PATIENCE) for _ in range(33)]
    assert b"32 connections already" in crowd[-1].makefile("rb").read()
    for connection in crowd:
        connection.close()


@pytest.mark.parametrize(
    "order", [{"walk": [0.4, 0, 0]}, {"goal": FAR}, {"show": {"play": {"sequence": "tour"}}}]
)
@pytest.mark.parametrize("loss", ["closed", "silent"])
def test_a_lost_connection_stops_walking(server, client, order, loss):
    elements = {"tour": {"play": "march"}, "march": {"velocity": [0.4, 0, 0], "until": 600}}
    sequences = {name: {"elements": [element]} for name, element in elements.items()}
    (file := server.clips.with_name("tour.yaml")).write_text(json.dumps({"sequences": sequences}))
    with Client(server) as walker:
        walker.ask({"show": {"load": str(file)}})
        walker.ask(order)
        walker.until(lambda frame: frame["status"]["steps"] >= 2)
        if loss == "closed":
            walker.socket.close()
        steps = client.status(gait="standing", has_goal=False)["steps"]
        if loss == "silent":
            client.run_for(2)
            assert walker.run_for(0.7)["status"]["steps"] == steps


def test_a_goal_ends_with_a_zero_velocity_and_a_walk_with_a_forgotten_client(server, client):
    robot = limber.Live(server.url)
    robot.goal(**FAR)
    client.status(gait="walking")
    robot.walk(0, 0, 0)
    client.status(gait="standing", has_goal=False)
    robot.walk(0.4, 0, 0)
    client.status(gait="walking")
    del robot
    client.status(gait="standing")


def test_a_walk_belongs_to_the_client_that_resumes_it(server, client):
    march = {"elements": [{"velocity": [0.4, 0, 0], "until": 600}]}
    (file := server.clips.with_name("tour.yaml")).write_text(
        json.dumps({"sequences": {"m": march}})
    )
    client.ask({"show": {"load": str(file)}})
    client.ask({"show": {"play": {"sequence": "m", "paused": True}}})
    with Client(server) as other:
        other.ask({"show": {"resume": {}}})
        other.status(gait="walking")
    client.status(gait="standing")


def test_enter_stops_it_and_no_walk_outlasts_that(server, client):
    client.ask({"walk": [0.4, 0, 0]})
    client.status(gait="walking")
    server.type("")
    assert client.until(lambda frame: frame["stopped"])["stopped"] == "Enter was pressed"
    for request in ({"walk": [0.4, 0, 0]}, {"show": {"play": {"sequence": "nod"}}}):
        with pytest.raises(ValueError, match="release it first"):
            client.ask(request)
    client.status(stop_reason="emergency stop")
    server.type("resume")
    steps = client.status(gait="standing", stop_reason="")["steps"]
    assert client.run_for(1)["status"]["steps"] == steps


def test_a_stop_that_a_sequence_plays_stops_the_servos_until_it_is_released(bench):
    bench.wire("dynamixel")
    show = bench.write(
        "show.yaml", {"sequences": {"halt": {"elements": [{"emergency_stop": True}]}}}
    )
    arguments = ("--robot", bench.robot(), "--sequences", show)
    with Server(bench.folder, *arguments) as server, Client(server) as client:
        client.ask({"show": {"play": {"sequence": "halt"}}})
        wait(lambda: "servos stopped: a sequence played" in server.log)
        client.ask("release")
        client.status(stop_reason="")
        assert server.end() == 0


def test_a_servos_fault_stops_the_controller_until_it_has_cooled(bench):
    bench.wire("dynamixel")
    with Server(bench.folder, "--robot", bench.robot()) as server, Client(server) as client:
        wait(lambda: bench.tilt.is_at(0))
        bench.pan.servo.temperature = 80
        client.status(stop_reason="emergency stop")
        with pytest.raises(ValueError, match="let it cool"):
            client.ask("release")
        assert server.end() == 3


def test_an_edited_file_is_loaded_again_and_a_broken_edit_keeps_the_old(server, client):
    server.clips.mkdir()
    # It comes first by name, and needs the other.
    (server.clips / "a.yaml").write_text("sequences: {show: {elements: [{animate: turn}]}}")
    file = server.clips / "b.yaml"
    file.write_text(clip("turn", 0.5))
    client.panel("library", lambda library: "show" in names(library))
    client.ask({"show": {"play": {"sequence": "show"}}})
    client.joint_at("neck_yaw", 0.5)
    file.write_text(clip("turn", -0.25))
    client.joint_at("neck_yaw", -0.25)
    file.write_text(clip("turn", 0.5, "neck_yow"))
    client.panel("library", lambda library: "b.yaml:1" in str(library["errors"]))
    assert client.run_for(0.5)["positions"][client.joints.index("neck_yaw")] == pytest.approx(-0.25)
    (server.clips / "a.yaml").write_text(clip("other", 0))
    assert "show" not in names(client.panel("library", lambda it: "other" in names(it)))


def test_layers_keep_time_with_each_other_though_ticks_are_missed(client, server):
    perform(client, "head", "neck_yaw", 0.6)
    client.ask({"show": {"pose": {"neck_yaw": None, "left_elbow": -1.5}}})
    client.joint_at("left_elbow", -1.5)
    client.ask({"show": {"record": ["left arm"]}})
    names, seen = ("neck_yaw", "left_elbow"), []
    columns = [client.joints.index(name) for name in names]
    client.panel("take", lambda take: take["recording"] and take["recording"]["length"])
    server.process.send_signal(signal.SIGSTOP)
    sleep(0.5)
    server.process.send_signal(signal.SIGCONT)
    client.ask({"show": {"pose": {"left_elbow": -0.2}}})

    def have_arrived(frame):
        seen.append(np.take(frame["positions"], columns))
        return np.abs(seen[-1] - (0.6, -0.2)).max() < 0.005

    client.until(have_arrived)
    client.ask({"show": "finish"})
    save(client, "both")
    saved = yaml.safe_load((server.clips / "both.yaml").read_text())["clips"]["both"]
    assert "right_elbow" not in saved["joints"]
    keys = np.array([key["values"] for key in saved["keys"]])
    keys = keys[:, [saved["joints"].index(name) for name in names]]
    assert np.ptp(keys[:, 1]) > 1.2
    # Wherever the neck was on its way, the clip has the elbow where it was at that moment.
    assert max(np.abs(keys - pair).max(axis=1).min() for pair in seen) < 0.06


def test_a_take_replaces_nothing_unasked_and_is_never_lost(server, client):
    perform(client, "head", "neck_yaw", 0.3)
    file = server.clips / "look.yaml"
    assert save(client, "look") == {"file": str(file)}
    whole = file.read_text()
    assert "Replace it?" in save(client, "look", [0.1, 0.2])["confirm"]
    assert "loaded already" in save(client, "nod")["confirm"]
    assert file.read_text() == whole
    save(client, "look", [0.1, 0.2], replace=True)
    values = [
        [key["values"] for key in yaml.safe_load(text)["clips"]["look"]["keys"]]
        for text in (whole, file.read_text())
    ]
    assert values[1] == values[0][5:11]
    file.write_text(edited := f"# Mine.\n{whole}")
    (other := server.clips.with_name("other.yaml")).write_text(clip("taken", 0))
    client.ask({"show": {"load": str(other)}})
    for words, name, trim in [
        ("other.yaml has a `taken`", "taken", WHOLE),
        ("so it is kept", "look", WHOLE),
        ("letters", "../look", WHOLE),
        ("leaves nothing", "other", [0.2, 0.1]),
    ]:
        with pytest.raises(ValueError, match=words):
            save(client, name, trim, replace=True)
    perform(client, "head", "neck_yaw", -0.3)
    assert server.end() == 0
    assert sorted(path.name for path in server.clips.iterdir()) == ["look.yaml", "unsaved_1.yaml"]
    assert file.read_text() == edited
    assert cli.limber("inspect", server.clips / "unsaved_1.yaml", "--robot=builtin").returncode == 0


def test_python_makes_the_calls_of_a_controller(server, tmp_path):
    (tmp_path / "turn.yaml").write_text(clip("turn", 0.5))
    local = limber.Controller("builtin")
    with limber.Live(server.url) as robot:

        def until(holds):
            return wait(lambda: holds(robot.step().status) and robot.frame.status)

        assert robot.joint_names == local.joint_names
        for name in set(dir(limber.Status)) - set(dir(object)):
            assert name.startswith("_") or hasattr(robot.frame.status, name)
        robot.look(np.array([3, 1, 1]))
        robot.aim((3, -1, 1))
        robot.hand("left", [5, 0, 1], [0, 0, 0, 1])
        robot.hit([0, 1, 1], 25)
        status = until(lambda it: it.last_hit and it.look.error < 0.01 and it.hands[0].out_of_reach)
        assert (status.last_hit.side, status.hands[1], status.aim is None) == ("left", None, False)
        robot.look(None), robot.aim(None), robot.hand("left", None)
        robot.walk(0.4, 0, 0)
        assert until(lambda it: it.steps >= 4).velocity == pytest.approx((0.4, 0, 0), abs=0.05)
        robot.goal(goal := robot.frame.status.ground + np.array([0.5, 0, 0]), 0)
        assert until(lambda it: it.gait == "standing").ground == pytest.approx(goal, abs=0.02)
        robot.load(tmp_path / "turn.yaml")
        robot.play("turn")
        wait(lambda: abs(robot.step().positions[robot.joint_names.index("neck_yaw")] - 0.5) < 0.01)
        robot.stop_playing()
        until(lambda it: not it.performing)
        robot.emergency_stop()
        until(lambda it: it.stop_reason == "emergency stop")
        robot.release_stop()
        until(lambda it: it.stop_reason is None)
        for words, call in [
            ("`point` must be 3 numbers", lambda it: it.look([1, 2])),
            ("`point` must be finite", lambda it: it.face([1, nan, 2])),
            ("`side` must be", lambda it: it.hand("look", [1, 0, 1])),
            ("length 1", lambda it: it.hand("left", [1, 0, 1], (0, 0, 0, 2))),
            ("`vy` must be finite", lambda it: it.walk(1, inf, 0)),
            ("0 or more", lambda it: it.hit([1, 0, 0], -1)),
            ("nod", lambda it: it.play("nods")),
        ]:
            for either in (local, robot):
                with pytest.raises(ValueError, match=words):
                    call(either)
        # More than limber takes in a second.
        for _ in range(1500):
            robot.look([2, 0, 1])
        server.end()
        with pytest.raises(ConnectionError, match="lost"):
            robot.step()
    with pytest.raises(ConnectionError, match="start `limber live`"):
        limber.Live(server.url)


def test_the_face_follower_turns_the_head_to_a_photograph(tmp_path):
    photograph = Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg"))
    image = Image.new("RGB", (640, 480), "grey")
    image.paste(photograph.resize((256, 300)), (0, 130))
    image.save(tmp_path / "0.jpg")
    for number in range(1, 3000):
        (tmp_path / f"{number}.jpg").symlink_to("0.jpg")
    # Her face is in the middle of the photograph's width.
    bearing = atan2(320 - 132, 320 / tan(radians(65 / 2)))
    with Server(tmp_path, "--robot", HEAD) as server, Client(server) as client:
        example = [sys.executable, ROOT / "examples/face_follower.py", server.url]
        with subprocess.Popen([*example, "--camera", tmp_path / "%d.jpg"]) as follower:
            try:
                target = client.until(lambda it: it["status"]["look"]["active"])["status"]["look"][
                    "target"
                ]
                assert atan2(target["y"], target["x"]) == pytest.approx(bearing, abs=0.06)
                client.until(lambda it: it["positions"][client.joints.index("pan")] > 0.4 * bearing)
            finally:
                follower.kill()
