"""The jaw against the phones of real recordings, and what else moves with speech."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from oracle.cli import inspect, limber
from oracle.files import ROOT, shared
from oracle.shows import joint, perform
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
