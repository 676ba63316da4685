"""A scenario's events and a sequence's elements have the same words, and do the same."""

import json

import numpy as np
import pytest

from oracle.cli import limber
from oracle.files import ROOT
from oracle.mcap_file import read_topics
from oracle.shows import at, cues, joint, perform
from oracle.sound import write_beeps

VOICE = str(ROOT / "config/hello.ogg")
SHOVE = {
    "keys": [{"time": 0.2, "joints": {"neck_roll": 0.2}}, {"time": 0.5, "joints": {"neck_roll": 0}}]
}
WORDS = [
    {"look": [1, 1, 1.5], "aim": [2, -1, 1], "look_weight": 0.5, "aim_arm": "left"},
    {"look": [1, 0.5, 0], "frame": "pelvis"},
    {"left_hand": [0.3, 0.2, 1.1, 0, 0.3, 0], "right_hand": [0.3, -0.2, 1.1]},
    {"until": 2, "look_path": [[1, 1, 1], [1, 0, 2], [1, -1, 1]], "easing": "sine"},
    {"until": 2, "right_hand_path": [[0.3, -0.2, 1], [0.3, -0.3, 1.3]]},
    {"until": 3, "faces": [[2, 1, 1.5], [2, -1, 1.5]], "voice_source": [2, 1, 1.5]},
    {"until": 2, "velocity": [0.3, 0, 0.2]},
    {"goal": [0.4, 0.1, 0, 0.3]},
    {"impact": [1, 0, 1], "strength": 15, "hits": {"front": SHOVE}, "hit_gain": 0.8},
    {"idle": True, "blink": True},
    {"say": VOICE, "cue": "hello"},
    {"animate": "nod", "loops": 2, "weight": 0.5},
    {"until": 2, "translate": [0.3, 0, 0], "rotate": [0, 0, 0.4]},
    {"until": 2, "rotate": [0, 0, 0.4], "target": "look"},
]


def in_a_sequence(elements, **keys):
    return {"at": 0, "sequences": {"show": {"elements": elements, **keys}}, "play": "show"}


@pytest.mark.parametrize("words", WORDS, ids=lambda words: "+".join(words))
def test_an_element_does_what_the_same_event_does(words, tmp_path):
    # A sequence tells the legs of their path a step ahead, which an event cannot.
    timed = {"at": 0 if "translate" in words else 0.5, **words}
    as_event = perform([timed], tmp_path, rate=100, duration=3.5)
    as_element = perform([in_a_sequence([timed])], tmp_path, rate=100, duration=3.5)
    assert np.ptp(as_event.positions, axis=0).max() > 0.01
    # A player's first tick is smoothed.
    slack = 0.02 if {"say", "animate", "rotate"} & words.keys() else 1e-6
    assert np.abs(as_element.positions - as_event.positions).max() < slack
    assert np.abs(as_element.root - as_event.root).max() < slack


def test_a_whole_show_is_one_sequence_that_loops(tmp_path):
    elements = [
        {"at": 0, "look": [1, 0.8, 1.5], "cue": "left"},
        {"at": 1, "look": [1, -0.8, 1.5], "play": "nod"},
        {"at": 1.2, "stop": "nod"},
    ]
    run = perform([in_a_sequence(elements, length=2, loops=3)], tmp_path, rate=100)
    assert cues(tmp_path / "out.mcap") == [(0, "left"), (2, "left"), (4, "left")]
    assert np.sign(at(run, "neck_yaw", np.arange(6) + 0.95)).tolist() == [1, -1] * 3


def test_an_events_cue_is_on_time_even_during_a_stop(tmp_path):
    events = [{"at": 0, "emergency_stop": True}, {"at": 0.5, "cue": "a"}, {"at": 0.5, "cue": "b"}]
    perform(events, tmp_path, rate=100, duration=1)
    assert cues(tmp_path / "out.mcap") == [(0.5, "a"), (0.5, "b")]


@pytest.mark.parametrize("order", [{"pause": "show"}, {"stop": "show"}])
def test_a_players_velocity_ends_with_its_clock(order, tmp_path):
    walk = {"at": 0, "velocity": [0.4, 0, 0]}
    cut = perform([in_a_sequence([walk | {"until": 9}]), {"at": 2} | order], tmp_path, duration=5)
    assert np.array_equal(cut.root, perform([walk | {"until": 2}], tmp_path, duration=5).root)


@pytest.mark.parametrize(
    ("halt", "go_on"),
    [
        ({"stop": "show"}, None),
        ({"pause": {}}, {"resume": {}}),
        ({"emergency_stop": True}, {"release_stop": True, "resume": {}}),
    ],
)
def test_the_walk_to_a_players_goal_halts_and_goes_on_with_it(halt, go_on, tmp_path):
    events = [in_a_sequence([{"goal": [3, 0, 0, 0]}], length=9), {"at": 1} | halt]
    run = perform([*events, *([{"at": 5} | go_on] if go_on else [])], tmp_path, rate=100)
    assert run.root[min(490, len(run.root) - 1), 0, 3] < 1.2
    assert (run.status[-1].ground.x == pytest.approx(3, abs=0.01)) == bool(go_on)


def test_an_elements_goal_replaces_one_that_followed_localisation(tmp_path):
    def locate(time, x):
        edge = {"header": {"frame_id": "map"}, "child_frame_id": "odom"}
        edge["transform"] = {"position": {"x": x}}
        return {"at": time, "publish": {"tf": {"transforms": [edge]}}}

    goal = {"header": {"frame_id": "map"}, "pose": {"position": {"x": 3}}}
    events = [locate(0, 0), {"at": 0, "publish": {"goal_pose": goal}}, locate(1.5, 0.05)]
    events.append(in_a_sequence([{"at": 1, "goal": [0, -1, 0, 0]}]))
    ground = perform(events, tmp_path, rate=100).status[-1].ground
    assert (ground.x, ground.y) == pytest.approx((0, -1), abs=0.01)


def test_a_later_say_leaves_the_rest_of_the_last_ones_event(tmp_path):
    events = [
        {"start": 0, "until": 4, "say": VOICE, "translate": [1, 0, 0]},
        {"at": 1, "say": VOICE},
    ]
    assert perform(events, tmp_path, rate=100).status[-1].ground.x == pytest.approx(1, abs=0.01)


def test_an_event_stops_a_sequence_whose_name_is_a_number(tmp_path):
    beats = {"1": {"length": 1, "loops": 9, "elements": [{"cue": "a", "stop": "0.5"}]}}
    perform([{"at": 0, "sequences": beats, "play": "1"}, {"at": 1.5, "stop": "1"}], tmp_path)
    assert cues(tmp_path / "out.mcap") == [(0, "a"), (1, "a")]


def test_a_sequence_can_stop_the_robot_and_only_something_else_releases_it(tmp_path):
    show = in_a_sequence([{"at": 0.2, "emergency_stop": True}, {"at": 0.4, "look": [1, 1, 1.5]}])
    run = perform([show, {"at": 2, "release_stop": True, "resume": {}}], tmp_path, rate=100)
    assert at(run, "neck_yaw", 2.1) == 0 and joint(run, "neck_yaw")[-1] > 0.3


def sounding(folder):
    """Each change of what is heard: its time, and each sound's position and speed."""
    topic = read_topics(folder / "out.mcap")["/sounds"]
    lists = [[(it["position"], it["speed"]) for it in json.loads(text.data)] for text in topic]
    return [(time / 1e9, sounds) for time, sounds in zip(topic.log_times, lists, strict=True)]


def test_a_bag_has_its_sounds_on_the_players_clock(tmp_path):
    file = write_beeps(tmp_path / "beeps.wav", [0], 1)
    events = [
        in_a_sequence([{"at": 0.5, "sound": "beeps.wav", "loops": 2}]),
        {"at": 1, "pause": {}},
        {"at": 2, "resume": {}},
        {"at": 3, "set_speed": {"speed": 2}},
    ]
    perform(events, tmp_path, rate=100)
    times, lists = zip(*sounding(tmp_path), strict=True)
    assert times == pytest.approx([0.5, 1, 2, 2.5, 3, 3.25], abs=0.011)
    expected = [[(0, 1)], [], [(0.5, 1)], [(0, 1)], [(0.5, 2)], []]
    for sounds, wanted in zip(lists, expected, strict=True):
        assert np.ravel(sounds) == pytest.approx(np.ravel(wanted), abs=0.021)
    (stored,) = read_topics(tmp_path / "out.mcap")["/sound_files"]
    assert bytes(stored.data) == file.read_bytes()


def test_a_later_say_cuts_the_last_short_and_a_sound_plays_beside_it(tmp_path):
    events = [{"at": 0, "sound": VOICE}, {"at": 1, "say": VOICE}, {"at": 2, "say": VOICE}]
    perform(events, tmp_path, rate=100, duration=2.5)
    assert sounding(tmp_path)[-1] == (2, [(2, 1), (0, 1)])


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ("{at: 1, lok: [1, 0, 1]}", "the nearest is `look`"),
        ("{at: 1}", "does nothing"),
        ("{at: 1, start: 2, cue: a}", "give one of each"),
        ("{velocity: [1, 0, 0]}", "need `until`"),
        ("{look: [1, 0, 1], frame: hed}", "the nearest is `head`"),
        ("{release_stop: true}", "a stop pauses it"),
        ("{play: nodd}", "the nearest is `nod`"),
        ("{look: [1, 0, 1], stop: 2}", "goes with what takes time"),
        ("{sound: absent.wav}", "absent.wav"),
        ("{cue: a, volume: 2}", "`volume` does not go"),
        ("{cue: a, mouth_cues: a.tsv}", "goes with `say`"),
        ("{hits: {front_border: 9}}", "front_border"),
    ],
)
def test_a_mistake_in_an_element_is_refused_with_its_line(element, cause, tmp_path):
    (tmp_path / "a.yaml").write_text(f"sequences:\n  show:\n    elements:\n    - {element}\n")
    done = limber("inspect", tmp_path / "a.yaml")
    assert done.returncode == 2 and "a.yaml:4" in done.stderr and cause in done.stderr
    assert "_action" not in done.stderr


def test_a_sequence_that_comes_to_play_itself_is_refused(tmp_path):
    text = "sequences:\n  a: {elements: [{play: b}]}\n  b: {elements: [{at: 1, play: a}]}\n"
    (tmp_path / "a.yaml").write_text(text)
    assert "would come to play itself" in limber("inspect", tmp_path / "a.yaml").stderr
