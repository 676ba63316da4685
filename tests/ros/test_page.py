"""The node serves the page of `limber live`."""

import json
import re
import urllib.request

import pytest
from limber.srv import ListSequences
from rcl_interfaces.msg import Log
from rclpy.qos import QoSProfile
from websockets.sync.client import connect

from live.replayed import replay_and_compare
from live.session import LATCHED, PATIENCE
from oracle.files import ROOT


def address(ros):
    return ros.wait("the address", lambda: re.search(r"http://\S+", ros.log))[0]


def ask(socket, request):
    socket.send(json.dumps({"id": 1, "ask": request}))
    while (answer := json.loads(socket.recv(PATIENCE)).get("reply")) is None:
        pass
    assert "error" not in answer, answer


def test_the_page_drives_the_node_and_shares_its_stop_and_its_sequences(ros, tmp_path):
    sequences, record = ROOT / "config/sequences.yaml", tmp_path / "live.mcap"
    ros.start(page=0, page_folder=tmp_path / "clips", sequences=sequences, record=record)
    commands, url = ros.commands(), address(ros)
    assert url.startswith("http://127.0.0.1:")
    with urllib.request.urlopen(url) as page:
        assert b"<html" in page.read()
    with connect(url.replace("http", "ws") + "socket", max_size=None) as socket:
        ask(socket, {"target": {"kind": "look", "point": [2, 1, 1.5]}})
        ros.wait("that target", lambda: ros.status.look.target.y == pytest.approx(1))
        ask(socket, {"show": {"play": {"sequence": "show"}}})
        listed = ros.call("list_sequences", ListSequences, ListSequences.Request())
        assert [player.sequence for player in listed.players] == ["show"]
        ask(socket, "stop")
        ros.wait("the stop", lambda: ros.status.stop_reason == "emergency stop")
        ros.trigger("release_stop")
        ros.wait("the release", lambda: not ros.status.stop_reason)
    assert ros.stop() == 0
    replay_and_compare(record, commands)


def test_its_token_is_not_in_the_log_that_others_can_read(ros, monkeypatch):
    monkeypatch.setenv("LIMBER_TOKEN", "a" * 32)
    log = ros.listen("/rosout", Log, QoSProfile(depth=100, durability=LATCHED.durability))
    ros.start(page="127.0.0.1:0")
    assert address(ros).endswith("?token=" + "a" * 32)
    ros.wait("the log", lambda: any("running" in line.msg for line in log))
    assert not any("token" in line.msg for line in log)
