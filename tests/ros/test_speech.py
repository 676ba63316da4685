"""Speech, sound and people, live."""

import numpy as np
import pytest
from audio_common_msgs.msg import AudioData, AudioInfo
from geometry_msgs.msg import PoseArray
from limber.srv import LoadSequences, PlaySequence, Say
from std_msgs.msg import Bool, Int16MultiArray

from live import messages
from live.replayed import replay_and_compare
from live.session import LATCHED
from oracle.files import ROOT
from oracle.mcap_file import read_topics
from oracle.sound import capture_settings, captured, onsets, vowel, write_beeps

HEAD, VOICE = ROOT / "config/talking_head.urdf", ROOT / "config/hello.ogg"
AH = np.concatenate([np.zeros(1600), vowel(0.2), np.zeros(1600)])


def jaw(commands):
    return commands[-1].position[commands[-1].name.index("jaw")]


def test_a_live_run_with_speech_and_faces_replays_bit_for_bit(ros, tmp_path):
    ros.start(robot=HEAD, rate=200, record=tmp_path / "live.mcap")
    commands = ros.commands()
    piece = Int16MultiArray(data=(30_000 * AH).astype(int).tolist())
    ros.wait("live speech", lambda: jaw(commands) > 0.1, lambda: ros.send("speech", piece), 0.1)
    answer = ros.call("say", Say, Say.Request(file=str(VOICE)))
    assert answer.success and answer.seconds == pytest.approx(6.3, abs=0.1)
    faces = PoseArray(poses=[messages.pose((2, y, 0.3)).pose for y in (1, -1)])
    for side in (1, -1):
        ros.wait(
            "that face's turn",
            lambda side=side: side * ros.status.look.direction.y > 0.4,
            lambda: ros.send("faces", faces),
        )
    ros.warning("connections", "no sound is played, and the motion goes on")
    assert ros.stop() == 0
    assert len(replay_and_compare(tmp_path / "live.mcap", commands)[2]) == len(commands)
    (stored,) = read_topics(tmp_path / "replayed.mcap")["/sound_files"]
    assert bytes(stored.data) == VOICE.read_bytes()


def test_audio_common_is_heard_in_the_format_that_it_names(ros):
    info = AudioInfo(channels=2, sample_rate=16_000, sample_format="F32LE", coding_format="wave")
    ros.advertise("speech_info", AudioInfo, LATCHED).publish(info)
    ros.start(robot=HEAD)
    commands, piece = ros.commands(), AudioData(data=AH.repeat(2).astype("<f4").tobytes())
    ros.wait("its format", lambda: "speech_info received" in ros.values("inputs"))
    ros.send("speech", piece)
    ros.wait("an open jaw", lambda: max(jaw([command]) for command in commands) > 0.2)
    ros.wait("a shut one", lambda: jaw(commands) == 0)


def test_a_sequence_is_heard_from_its_first_sample_in_every_loop(ros, tmp_path, monkeypatch):
    monkeypatch.setenv(*capture_settings(tmp_path).popitem())
    file = write_beeps(tmp_path / "beep.wav", [0], 0.5)
    ros.start(robot=HEAD)
    text = f"sequences: {{beeps: {{loops: 3, elements: [{{sound: {file}, volume: 0.5}}]}}}}"
    assert ros.call("load_sequences", LoadSequences, LoadSequences.Request(text=text)).success
    assert ros.call("play", PlaySequence, PlaySequence.Request(sequence="beeps")).success
    ros.wait("three beeps", lambda: len(onsets(captured(tmp_path))) == 3)
    assert np.abs(captured(tmp_path)).max() == pytest.approx(0.25, abs=0.06)
    assert "no sound" not in ros.log


def test_a_file_that_cannot_be_said_is_refused_with_the_reason(ros):
    ros.start(robot=HEAD)
    answer = ros.call("say", Say, Say.Request(file=str(HEAD)))
    assert not answer.success and "not WAV, FLAC" in answer.message


def test_ros4hris_speaker_gets_the_gaze(ros):
    ros.advertise("/humans/faces/tracked", Bool)
    ros.start(robot=HEAD)

    def show():
        for name, side in (("ann", 1), ("bob", -1)):
            ros.send("/tf", messages.tf(f"face_{name}", (2, side, 0.3)))

    ros.wait("a face", lambda: ros.status.look.active, show)
    ros.advertise("/humans/faces/bob/is_speaking", Bool, LATCHED).publish(Bool(data=True))
    ros.wait("the word", lambda: "humans/*/*/is_speaking received" in ros.values("inputs"), show)
    ros.wait("the speaker", lambda: ros.status.look.target.y < -0.9, show)


def test_a_sequences_emergency_stop_is_released_as_any_other(ros):
    ros.start(robot=HEAD)
    text = "sequences: {halt: {elements: [{emergency_stop: true}]}}"
    assert ros.call("load_sequences", LoadSequences, LoadSequences.Request(text=text)).success
    ros.call("play", PlaySequence, PlaySequence.Request(sequence="halt"))
    ros.wait("the stop", lambda: "emergency stop: a sequence said so" in ros.log)
    assert not ros.call("say", Say, Say.Request(file=str(VOICE))).success
    ros.trigger("release_stop")
    ros.wait("the release", lambda: ros.status.stop_reason == "")
