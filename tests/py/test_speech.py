"""The jaw against the phones of real recordings, and what else moves with speech."""

import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from oracle.cli import inspect, limber, replay
from oracle.files import ROOT, shared
from oracle.inputs import Inputs, message
from oracle.shows import at, joint, perform
from oracle.sound import vowel
from oracle.speech import follow_loudness, judge, recording
from oracle.subjects import Subject

HEAD = ROOT / "config/talking_head.urdf"


def say(folder, rate, samples, name="said.wav", robot=HEAD, also=()):
    soundfile.write(folder / name, samples, rate)
    return perform([{"at": 0, "say": name}, *also], folder, robot=robot, rate=200)


def openness(run, robot=HEAD):
    jaw = inspect(robot)["jaw"]
    return joint(run, jaw["joint"]) / jaw["open"]


@pytest.mark.parametrize(("gain", "snr"), [(0, np.inf), (-20, np.inf), (0, 15)])
@pytest.mark.parametrize("name", ["arctic", "cold"])
def test_the_jaw_fits_the_phones_better_than_loudness_does(name, gain, snr, tmp_path):
    rate, samples, phones = recording(name)
    noise = np.random.default_rng(0).normal(0, samples.std() * 10 ** (-snr / 20), len(samples))
    samples = 0.8 * (samples + noise) * 10 ** (gain / 20)
    run = say(tmp_path, rate, samples)
    ours = judge(run.time, openness(run), phones)
    plain = judge(run.time, follow_loudness(rate, samples, run.time), phones)
    print(name, gain, snr, ours, plain)
    assert ours.shut_in_pauses >= 0.95 and ours.closures >= 0.8
    assert ours.contrast > max(plain.contrast, 0) + 0.1
    assert ours.shut_in_pauses >= plain.shut_in_pauses and ours.closures >= plain.closures


def test_a_slow_jaw_opens_less_and_still_shuts_on_time(tmp_path):
    rate, samples, phones = recording("cold")
    rig = Subject(HEAD).rigged("limits: {jaw: {velocity: 1}}", tmp_path).rig
    run = say(tmp_path, rate, samples, robot=rig)
    fit = judge(run.time, openness(run), phones)
    assert fit.shut_in_pauses >= 0.95 and fit.closures >= 0.8 and openness(run).max() > 0.5


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.flac", 48000, 2), ("a.ogg", 44100, 1), ("a.mp3", 22050, 2), ("A.WAV", 8000, 1)],
)
def test_every_format_and_rate_moves_it_alike(name, rate, channels, tmp_path):
    own_rate, samples, _ = recording("arctic")
    usual = openness(say(tmp_path, own_rate, 0.8 * samples))
    samples = np.tile(0.8 * resample_poly(samples, rate, own_rate)[:, None], channels)
    other = openness(say(tmp_path, rate, samples, name))
    assert np.abs(other[:600] - usual[:600]).mean() < 0.03


@pytest.mark.parametrize("loudness", [0, 0.1])
def test_silence_and_steady_noise_leave_it_shut(loudness, tmp_path):
    run = say(tmp_path, 16000, np.random.default_rng(0).normal(0, loudness, 48000))
    assert np.mean(openness(run) < 0.15) > 0.95


def test_a_robot_with_no_jaw_nods_and_beats_with_its_eyes_on_their_target(tmp_path):
    robot, (rate, samples, _) = Subject("builtin"), recording("arctic")
    target = np.array([2, 0, 1.4])
    run = say(tmp_path, rate, samples, robot=robot.urdf, also=[{"at": 0, "look": target}])
    ticks = slice(run.tick(1), None)
    assert all(np.ptp(joint(run, name)[ticks]) > 0.04 for name in ("neck_pitch", "left_elbow"))
    assert robot.misses("look", run, ticks, target).max() < 0.5
    assert robot.robot.limit_faults(run) == []


def test_the_jaw_leads_by_its_servos_lag(tmp_path):
    rate, samples, _ = recording("arctic")
    usual = openness(say(tmp_path, rate, samples))
    servos = "servos: [{protocol: maestro, port: none, joints: [{name: jaw, id: 0}]}]"
    for keys, ticks in ((servos, 10), ("speech: {lag: 0.1}", 20)):
        early = openness(
            say(tmp_path, rate, samples, robot=Subject(HEAD).rigged(keys, tmp_path).rig)
        )
        assert np.abs(early[:500] - usual[ticks:][:500]).max() < 0.01


def with_lips(folder):
    ranges = {"upper_lip": (0, 0.3), "mouth_corner_left": (-0.3, 0.3)}
    joints = "".join(
        f'<link name="{name}_link"/><joint name="{name}" type="revolute"><parent link="head"/>'
        f'<child link="{name}_link"/><origin xyz="0.08 0 0.05"/><axis xyz="0 1 0"/>'
        f'<limit lower="{lower}" upper="{upper}" velocity="8" effort="1"/></joint>'
        for name, (lower, upper) in ranges.items()
    )
    (folder / "lips.urdf").write_text(HEAD.read_text().replace("</robot>", joints + "</robot>"))
    return Subject(folder / "lips.urdf")


def test_lips_are_found_by_name_and_are_wider_on_ee_than_on_oo(tmp_path):
    (rate, samples, phones), head = recording("cold"), with_lips(tmp_path)
    run = say(tmp_path, rate, samples, robot=head.urdf)
    assert np.corrcoef(joint(run, "upper_lip"), joint(run, "jaw"))[0, 1] > 0.99

    def corner(*names):
        middles = [(start + end) / 2 for start, end, name in phones if name in names]
        return at(run, "mouth_corner_left", middles).mean()

    print("lips", corner("iy", "ey", "ih"), corner("uw", "ow", "ao", "w"))
    assert corner("iy", "ey", "ih") > 0.03 and corner("uw", "ow", "ao", "w") < -0.03


CUES = [(0, "X"), (0.3, "D"), (0.6, "A"), (0.7, "F"), (1, "X")]
SPANS = [(*cue, after[0]) for cue, after in pairwise(CUES)]
CUE_FILES = {
    "a.tsv": "".join(f"{time:.2f}\t{shape}\n" for time, shape in CUES),
    "A.CSV": "\ufeffTake 3\r\ntime;shape\r\n"
    + "".join(f"{time};{shape.lower()}\r\n;\r\n".replace(".", ",") for time, shape in CUES),
    "a.json": json.dumps({"mouthCues": [{"start": a, "end": b, "value": v} for a, v, b in SPANS]}),
    "a.xml": "<rhubarbResult><mouthCues>"
    + "".join(f'<mouthCue start="{a}" end="{b}">{v}</mouthCue>' for a, v, b in SPANS)
    + "</mouthCues></rhubarbResult>",
}


@pytest.mark.parametrize("name", CUE_FILES)
def test_rhubarbs_cues_shape_the_mouth_alone_or_over_a_recording(name, tmp_path):
    (tmp_path / name).write_text(CUE_FILES[name])
    rig = with_lips(tmp_path).rigged("lips: {upper_lip: {oo: 0.2}}", tmp_path).rig
    for words in ({"say": name}, {"say": str(ROOT / "config/hello.ogg"), "mouth_cues": name}):
        run = perform([{"at": 0, **words}], tmp_path, robot=rig, rate=200, duration=1.5)
        times = [0.15, 0.45, 0.66, 0.85, 1.3]
        assert at(run, "jaw", times) == pytest.approx([0, 0.3, 0, 0.075, 0], abs=0.002)
        assert at(run, "upper_lip", times) == pytest.approx([0, 0, 0, 0.2, 0], abs=0.002)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\tX\n0.5\tQ\n", "a.tsv:2: `Q` is no mouth shape"),
        ("1\tX\n0.5\tD\n", "a.tsv:2: `0.5` must be seconds, from 1"),
        ("0\tX\n1e9\tD\n", "to 3600"),
        ("MohoSwitch1\n1 X\n", "-f tsv"),
        ("{}", "not Rhubarb's JSON"),
        ("Hello", "no mouth cues"),
    ],
)
def test_bad_cues_are_refused(text, cause, tmp_path):
    (tmp_path / "a.tsv").write_text(text)
    (tmp_path / "show.yaml").write_text("events:\n- {at: 0, say: a.tsv}\n")
    done = limber("replay", tmp_path / "show.yaml")
    assert done.returncode == 2 and cause in done.stderr


def stream(folder, rate, samples, pace=1.0, coding="wave"):
    """In pieces of 20 ms, each sent `pace` times its own start after the first."""
    bag, size = Inputs(), rate // 50
    bag.add(0, "/speech_info", message("audio_common_msgs/AudioInfo", 1, rate, "F32LE", 0, coding))
    for first in range(0, len(samples), size):
        data = samples[first : first + size].astype("<f4").view(np.uint8)
        bag.add(pace * first / rate, "/speech", message("audio_common_msgs/AudioData", data))
    return bag.write(folder / "bag")


@pytest.mark.parametrize("pace", [1, 0.05], ids=["microphone", "synthesiser"])
@pytest.mark.parametrize(("gain", "snr"), [(0, np.inf), (-20, 15)])
def test_live_audio_moves_the_jaw_with_the_phones(pace, gain, snr, tmp_path):
    rate, samples, phones = recording("cold")
    noise = np.random.default_rng(0).normal(0, samples.std() * 10 ** (-snr / 20), len(samples))
    bag = stream(tmp_path, rate, (samples + noise) * 10 ** (gain / 20), pace)
    run = replay(bag, out=tmp_path / "out.mcap", robot=HEAD, rate=200)
    fit = judge(run.time, openness(run), phones)
    print("live", pace, gain, snr, fit)
    assert fit.shut_in_pauses >= 0.9 and fit.closures >= 0.75 and fit.contrast > 0.1
    assert Subject(HEAD).robot.limit_faults(run) == []


@pytest.mark.parametrize("hush", [0, 1])
def test_live_audio_opens_the_jaw_within_30_ms_of_its_arrival(hush, tmp_path):
    samples = np.concatenate([np.zeros(16_000 * hush), vowel(0.3), np.zeros(8000)])
    run = replay(stream(tmp_path, 16_000, samples), out=tmp_path / "out.mcap", robot=HEAD)
    assert (
        0 <= run.time[np.argmax(openness(run) > 0.15)] - hush < 0.03 and openness(run).max() > 0.8
    )


def test_live_audio_that_is_compressed_is_dropped_with_the_remedy(tmp_path):
    done = limber("replay", stream(tmp_path, 16_000, vowel(0.1), coding="mp3"), "--robot", HEAD)
    assert "publish it as `wave`" in done.stdout


def test_a_jaw_is_found_by_its_name_or_given(tmp_path):
    assert inspect(shared("robots/inmoov_head.urdf"))["jaw"]["joint"] == "jaw_joint"
    (tmp_path / "head.urdf").write_text(HEAD.read_text().replace('name="jaw"', 'name="j9"'))
    head = Subject(tmp_path / "head.urdf")
    assert head.found["jaw"] is None
    assert inspect(head.rigged("jaw: j9", tmp_path).rig)["jaw"] == {"joint": "j9", "open": 0.3}
    assert (
        "cannot be the jaw" in limber("inspect", head.rigged("jaw: neck_yaw", tmp_path).rig).stderr
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not WAV, FLAC"),
        (lambda data: b"Hello!\n" * 99, "not WAV, FLAC"),
        (lambda data: data[:44], "no sound"),
        (lambda data: data[:22] + b"\xff\xff" + data[24:], "not WAV, FLAC"),
        (lambda data: data[:24] + (100).to_bytes(4, "little") + data[28:], "100 samples a second"),
    ],
)
def test_a_file_that_is_no_speech_is_refused_with_its_line(spoil, cause, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 8000)
    (tmp_path / "a.wav").write_bytes(spoil((tmp_path / "a.wav").read_bytes()))
    (tmp_path / "show.yaml").write_text("events:\n- {at: 0, say: a.wav}\n")
    done = limber("replay", tmp_path / "show.yaml")
    assert done.returncode == 2 and "show.yaml:2" in done.stderr and cause in done.stderr
