"""Whom the robot looks at, and its eyelids."""

from itertools import groupby

import limber
import numpy as np
import pytest

from oracle.cli import replay
from oracle.devices import PAN_TILT
from oracle.files import ROOT
from oracle.geometry import placement
from oracle.inputs import Inputs, header, message
from oracle.rays import angle_between
from oracle.shows import at, joint
from oracle.subjects import Subject

HEAD = ROOT / "config/talking_head.urdf"
PEOPLE = np.array([[1.5, 1.0, 0.3], [2.0, 0.0, 0.1], [1.2, -0.8, 0.2]])
RATE = 100


def longest(flags):
    return max((len(list(run)) for flag, run in groupby(flags) if flag), default=0) / RATE


def watch(folder, seed, people, seconds):
    """Degrees from each person, on every tick. The neck lags by 0.1 s.

    Its camera sees 35° either way at 20 Hz, in any order, with jitter and dropouts.
    """
    (folder / "head.urdf").write_text(PAN_TILT)
    robot, random = limber.Controller(folder / "head.urdf", RATE), np.random.default_rng(seed)
    neck, misses, lost = np.zeros(2), [], np.zeros(len(people(0)))
    for tick in range(seconds * RATE):
        neck += (robot.step().positions - neck) / (0.1 * RATE)
        (pan, tilt), faces = neck, people(tick / RATE)
        gaze = np.array([np.cos(pan) * np.cos(tilt), np.sin(pan) * np.cos(tilt), -np.sin(tilt)])
        misses.append(np.degrees(angle_between(gaze, faces)))
        for who in random.permutation(len(faces)) if tick % 5 == 0 else []:
            lost[who] = tick + RATE // 2 if random.random() < 0.01 else lost[who]
            if misses[-1][who] < 35 and tick >= lost[who]:
                robot.face(faces[who] + random.normal(0, 0.015, 3))
    return np.array(misses)


@pytest.mark.parametrize("seed", range(3))
def test_three_people_share_the_gaze_of_a_lagging_neck(seed, tmp_path):
    on_face = watch(tmp_path, seed, lambda time: PEOPLE, 90) < 2
    share, wait = on_face.any(axis=1).mean(), max(longest(~who) for who in on_face.T)
    arrivals = np.sum(np.diff(on_face.astype(int), axis=0) == 1)
    print(f"on a face {share:.1%}, longest wait {wait} s, {arrivals} arrivals")
    # A gaze that swung to and fro would arrive several times in each turn.
    assert share >= 0.8 and wait <= 10 and arrivals < 30


def test_someone_who_walks_by_is_followed_with_a_glance_aside_now_and_then(tmp_path):
    misses = watch(tmp_path, 0, lambda time: np.array([[2, 1.5 * np.sin(time / 4), 0]]), 40)[RATE:]
    assert np.mean(misses < 2) > 0.8 and misses.max() > 4


def targets(run, *times):
    looks = [run.status[int(time / run.time[-1] * (len(run.status) - 1))].look for time in times]
    return [round(look.target.y, 1) if look.active else None for look in looks]


def test_a_newcomer_and_a_speaker_come_first_and_a_target_wins(tmp_path):
    events = [
        {"at": 0, "until": 8, "faces": PEOPLE[:1]},
        {"at": 1.5, "until": 8, "faces": PEOPLE[2:]},
        {"at": 3, "publish": {"voice_source": {"point": {"x": 1.5, "y": 1}}}},
        {"at": 4, "look": [1, 0.3, 0]},
        {"at": 6, "release": "look"},
    ]
    run = Subject(HEAD).play(events, tmp_path, RATE, 13)
    assert targets(run, 1, 2.5, 3.5, 5.9, 6.5, 13) == [1.0, -0.8, 1.0, 0.3, -0.8, None]


@pytest.mark.parametrize("speaker", ["voices/v", "faces/ann", None])
def test_people_come_as_ros4hri_publishes_them(speaker, tmp_path):
    bag = Inputs()
    for time in np.arange(0, 5, 0.1).tolist():
        # The tracker gives the second person a new id for each image.
        ids = ["ann", f"id{time:.1f}"][: 1 + (time >= 1.5)]
        bag.add(time, "/humans/faces/tracked", message("hri_msgs/IdsList", header(time, ""), ids))
        for name, face in zip(ids, PEOPLE[::2], strict=False):
            bag.tf(time, "stand", f"face_{name}", placement(face))
        bag.tf(time, "stand", "voice_v", placement(PEOPLE[0]))
    bag.add(0, "/humans/voices/v/is_speaking", message("std_msgs/Bool", False))
    if speaker:
        bag.add(3, f"/humans/{speaker}/is_speaking", message("std_msgs/Bool", True))
    run = replay(bag.write(tmp_path / "bag"), out=tmp_path / "o.mcap", robot=HEAD, duration=5)
    assert targets(run, 1, 2.5, 3.5) == [1.0, -0.8, 1.0 if speaker else -0.8]


def test_a_frame_named_like_a_face_is_nobody_without_a_tracker(tmp_path):
    seen = {"header": {"frame_id": "stand"}, "child_frame_id": "face_1"}
    seen["transform"] = {"position": {"x": 1, "y": 1}}
    events = [{"at": n / 10, "publish": {"tf": {"transforms": [seen]}}} for n in range(9)]
    assert not Subject(HEAD).play(events, tmp_path, RATE, 1).positions.any()


def test_a_newcomer_need_not_wait_after_a_glance_aside(tmp_path):
    events = [{"at": at, "until": 7, "faces": [PEOPLE[who]]} for at, who in ((0, 0), (4.7, 2))]
    assert targets(Subject(HEAD).play(events, tmp_path, RATE, 7), 5.7) == [-0.8]


def test_a_face_in_one_image_is_taken_for_a_mistake(tmp_path):
    events = [{"at": 0, "publish": {"faces": {"poses": [{"position": {"x": 1, "y": 1}}] * 3}}}]
    assert not Subject(HEAD).play(events, tmp_path, RATE, 1).positions.any()


@pytest.mark.parametrize("speed", [25, 4])
def test_a_blink_shuts_the_lids_fully(speed, tmp_path):
    head = Subject(HEAD).rigged(f"limits: {{left_eyelid: {{velocity: {speed}}}}}", tmp_path)
    lid = joint(head.play([{"at": 0, "blink": True}], tmp_path, RATE, 2.5), "left_eyelid")
    assert lid.max() == pytest.approx(2) and lid[-1] == 0


def test_lively_lids_follow_the_eyes_down_and_blink_with_a_wide_shift(tmp_path):
    events = [
        {"at": 0, "idle": True, "look": [0.5, 0, -0.6]},
        {"at": 1.4, "look": [0.5, 0.9, -0.6]},
    ]
    run = Subject(HEAD).play(events, tmp_path, RATE, 1.9)
    eyes, lid = at(run, "eyes_pitch", 1.3), at(run, "left_eyelid", 1.3)
    assert eyes > 0.1 and 0.5 * eyes < lid < eyes and joint(run, "left_eyelid").max() > 1.99
