"""Clips, layered with the live behaviours, judged from the published commands."""

import numpy as np
import pytest

from oracle.rates import jump_faults
from oracle.shows import at, cues, joint, perform, rate
from oracle.subjects import EVERY, subject, towards

SWING = {
    "joints": ["left_shoulder_pitch", "left_elbow"],
    "keys": [
        {"time": 0, "values": [-1.5, -0.5]},
        {"time": 0.4, "values": [-1.0, -1.2]},
        {"time": 0.7, "values": [-0.9, -0.2]},
        {"time": 1.2, "values": [-0.3, -0.6]},
    ],
}
ARM, NECK = "left_shoulder_pitch", "neck_yaw"


def show(*elements, clips=None, **sequence):
    """The event that defines `s` and plays it."""
    sequences = {"s": {"elements": elements, **sequence}}
    return {"at": 0, "clips": clips or {"swing": SWING}, "sequences": sequences, "play": "s"}


@pytest.mark.parametrize("speed", [1, 2])
def test_a_clip_is_approached_slowly_then_played_as_written_and_left_slowly(speed, tmp_path):
    event = show({"animate": "swing"}, {"cue": "go"}) | {"play": {"sequence": "s", "speed": speed}}
    run = perform([event], tmp_path)
    [(began, _)] = cues(tmp_path / "out.mcap")
    assert began == pytest.approx(abs(-1.5 - joint(run, ARM)[0]), abs=0.003)
    for key in SWING["keys"]:
        played = [at(run, name, began + key["time"] / speed) for name in SWING["joints"]]
        assert played == pytest.approx(key["values"], abs=2e-3 * speed**2)
    outside = (run.time[1:] < began) | (run.time[1:] > began + 1.2 / speed)
    # A minimum-jerk move peaks at 1.875 times its mean, which is 1 rad/s by default.
    assert rate(run, ARM)[outside].max() < 1.9 and joint(run, ARM).min() >= -1.5 - 1e-3
    assert np.abs(run.positions[-1] - run.positions[0]).max() < 1e-6
    assert jump_faults(run, 0.1) == []


def test_fades_weights_subsets_and_offsets_layer_in_order(tmp_path):
    def pose(value):
        return {"keys": [{"time": 0, "joints": {ARM: value, "left_elbow": value}}]}

    offset = {"mode": "add", "keys": [{"time": 0.5, "joints": {ARM: 0.1}}]}
    event = show(
        {"animate": "low", "start": 2, "stop": 9, "fade_in": 2, "fade_out": 1},
        {"animate": "high", "start": 4, "stop": 5, "weight": 0.5, "joints": [ARM]},
        {"animate": "offset", "start": 7},
        clips={"low": pose(-0.4), "high": pose(-1.0), "offset": offset},
    )
    run = perform([event], tmp_path)
    rest = joint(run, ARM)[0]
    times = [0, 1, 2, 4, 5, 6, 7.5, 8.5, 9.5, 10]
    half = (rest - 0.4) / 2
    expected = [rest, half, -0.4, -0.7, -0.7, -0.4, -0.3, -0.4, half, rest]
    assert at(run, ARM, times) == pytest.approx(expected, abs=1e-6)
    assert at(run, "left_elbow", [4, 5]) == pytest.approx([-0.4, -0.4], abs=1e-9)


@pytest.mark.parametrize("looped_by", ["element", "sequence", "player"])
def test_a_closed_clip_loops_with_no_seam(looped_by, tmp_path):
    keys = [{"time": t / 4, "joints": {NECK: v}} for t, v in enumerate([0, 0.4, 0, -0.4, 0])]
    loops = {
        by: {"loops": 3} if by == looped_by else {} for by in ("element", "sequence", "player")
    }
    event = show({"animate": "c", **loops["element"]}, clips={"c": {"keys": keys, "fade_in": 0}})
    event["sequences"]["s"] |= loops["sequence"]
    run = perform([event | {"play": {"sequence": "s", **loops["player"]}}], tmp_path)
    assert at(run, NECK, np.arange(0.25, 3, 0.5)) == pytest.approx([0.4, -0.4] * 3, abs=2e-3)
    assert rate(run, NECK)[[run.tick(1), run.tick(2)]] == pytest.approx([1.6, 1.6], abs=0.03)
    assert jump_faults(run, 0.1) == []


@pytest.mark.parametrize(("sequence", "length"), [("swing", 2.4), ("s", 3)])
def test_a_clip_that_does_not_end_where_it_began_goes_back_slowly(sequence, length, tmp_path):
    event = show({"animate": "swing"}, length=3) | {"play": {"sequence": sequence, "loops": 3}}
    run = perform([event], tmp_path)
    # The approach and the way back both go at 1 rad/s, and every loop reaches both ends.
    starts = 1.5 + joint(run, ARM)[0] + length * np.arange(3)
    assert at(run, ARM, starts) == pytest.approx([-1.5] * 3, abs=1e-3)
    assert at(run, ARM, starts + 1.2) == pytest.approx([-0.3] * 3, abs=1e-3)
    assert np.diff(joint(run, ARM)).min() / run.time[1] > -2.3 and jump_faults(run, 0.1) == []


OTHER_NOD = {"mode": "add", "keys": [{"time": 0.6, "joints": {"neck_pitch": -0.3}}]}
CHANGES = {
    "nothing": {"hit_gain": 1},
    "replaced": {"clips": {"nod": OTHER_NOD}},
    "edited": {"set_element": {"sequence": "nod", "element": {"name": "nod", "animate": "shake"}}},
    "deleted": {"remove": "nod"},
    "stopped": {"stop": "nod"},
    "paused": {"pause": {}},
    "restarted": {"play": {"sequence": "nod", "player": "p", "offset": 0.7}},
    "hurried": {"set_speed": {"speed": 1.5}},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_nod_plays_on_a_tracking_walker_and_no_change_makes_it_jump(change, tmp_path):
    robot, path = subject("builtin"), np.array([[4, -1.5, 1.4], [7, 2, 1.6]])
    live = [{"at": 0, "until": 6, "look_path": path, "velocity": [0.4, 0, 0]}]
    nod = {"at": 2, "play": {"sequence": "nod", "player": "p", "loops": 3}}
    plain = robot.play(live, tmp_path, 500, 6)
    # On the way down, at the nod's top speed.
    run = robot.play([*live, nod, {"at": 3.22, **CHANGES[change]}], tmp_path, 500, 6)

    added = run.positions - plain.positions
    moved = {
        name for name, size in zip(run.names, np.ptp(added, axis=0), strict=True) if size > 1e-9
    }
    assert all(name.startswith("neck") or "eye" in name for name in moved)
    assert np.array_equal(run.root, plain.root) and run.root[-1, 0, 3] > 2
    pitch = added[:, run.names.index("neck_pitch")]
    assert pitch[run.tick(2.25)] == pytest.approx(0.24, abs=1e-6)
    if change in ("deleted", "stopped", "edited"):
        assert np.abs(pitch[run.tick(4.2) :]).max() < 1e-9

    ticks = np.arange(run.tick(1.5), run.tick(5.9), 5)
    targets = path[0] + (path[1] - path[0]) * run.time[ticks, None] / 6
    miss = robot.misses("look", run, ticks, targets).max()
    after = np.abs(np.diff(pitch[run.tick(3.2) :], 2)).max() / 0.002**2
    print(f"{change}: the gaze misses by {miss:.3f}°; the neck accelerates at {after:.0f} rad/s²")
    # The limiter would hide a jump behind its 400 rad/s².
    assert miss < 0.2 and after < 80


def test_look_and_aim_make_do_without_a_spine_that_a_clip_holds(tmp_path):
    robot, target = subject("builtin"), np.array([3, -1, 1.2])
    held = {"spine_yaw": 0.3, "spine_pitch": 0.25, "spine_roll": 0}
    clips = {"twist": {"keys": [{"time": 0, "joints": held}]}}
    events = [
        {"at": 0, "look": target, "aim": target},
        {"at": 2, "clips": clips, "play": {"sequence": "twist", "hold": True}},
        {"at": 5, "stop": {}},
    ]
    run = robot.play(events, tmp_path, 500, 8)
    assert [at(run, name, 4.9) for name in held] == pytest.approx(list(held.values()), abs=1e-9)
    for kind in ("look", "aim"):
        assert robot.misses(kind, run, [run.tick(4.9), -1], target).max() < 0.1
    assert max(rate(run, name, 2).max() for name in held) < 100


@pytest.mark.parametrize("kind", ["look", "aim"])
def test_a_target_is_moved_in_the_frame_that_the_player_started_in(kind, tmp_path):
    robot, yaw = subject("builtin"), 1.0
    eyes = robot.lines(robot.rays["look"], robot.standing(tmp_path, 100, 0.1, yaw), [0])[0][0]
    event = show(
        {"target": kind, "start": 0.5, "stop": 1.5, "rotate": [0, 0, -0.25], "loops": 2},
        {"target": kind, "start": 3, "stop": 4, "translate": [0, 1, 0.5], "easing": "sine"},
        length=6,
    )
    live = eyes + 3 * towards(yaw + 0.2)
    for distance, bearing, events in [(2, 0, []), (3, 0.2, [{"at": 0, kind: live}])]:
        run = robot.play([event, *events], tmp_path, 100, 9, yaw)
        turned = eyes + distance * towards(yaw + bearing - 0.5)
        targets = np.array([turned, turned + towards(yaw + np.pi / 2) + [0, 0, 0.5]])
        assert robot.misses(kind, run, [run.tick(2.9), run.tick(5.9)], targets).max() < 0.1
        assert getattr(run.status[-1], kind).active == bool(events)
    assert robot.misses(kind, run, [-1], live) < 0.1


LACKING = {
    "unitree_g1_29dof": {"nod", "shake"},
    "unitree_h1": {"nod", "shake"},
    "reachy2": {"bow"},
    "inmoov": {"bow"},
    "inmoov_turin": {"shake", "bow"},
    "inmoov_head": {"nod", "bow", "wave"},
}


@pytest.mark.parametrize("name", EVERY)
def test_the_gestures_fit_every_robot_that_has_the_joints(name, tmp_path):
    robot = subject(name)
    if name == "sigmaban":
        # It stands with a forearm against a thigh, and would not come back to the very same spot.
        robot = robot.rigged("collisions: {avoid: false}", tmp_path)
    for gesture in ("nod", "shake", "bow", "wave"):
        if gesture in LACKING.get(name, ()):
            with pytest.raises(RuntimeError, match=f"there is no sequence or clip `{gesture}`"):
                robot.play([{"at": 0, "play": gesture}], tmp_path, 50, 1)
            continue
        run = robot.play([{"at": 0.1, "play": gesture}], tmp_path, 50, None)
        assert np.abs(run.positions[-1] - run.positions[0]).max() < 1e-6
        ahead = run.root[0, :3, :3] @ robot.found["forward"]
        if gesture == "wave":
            check_wave(robot, run, np.cross([0, 0, 1], ahead))
            continue
        link = robot.found["chest" if gesture == "bow" else "head"] or robot.found["root"]
        turned = robot.robot.link_to_odom(run, [link])[:, 0, :3, :3]
        facing = turned @ turned[0].T @ ahead
        down, left = -np.arcsin(facing[:, 2]), np.cross(ahead, facing)[:, 2]
        along, across = (left, down) if gesture == "shake" else (down, left)
        print(f"{name} {gesture}: {along.min():.2f} to {along.max():.2f} rad")
        assert along.max() > 0.15 and np.abs(across).max() < 0.05
        assert along.min() < -0.15 if gesture == "shake" else along.min() > -0.05


def check_wave(robot, run, left):
    """A hand rises, and while it is up it goes from side to side."""
    rays = [arm["ray"] for arm in robot.found["arms"].values() if arm]
    hand = max((robot.lines([ray], run)[0] for ray in rays), key=lambda path: np.ptp(path[:, 2]))
    rise = (hand[:, 2] - hand[0, 2]) / robot.scale
    across = hand[rise > 0.8 * rise.max()] @ left / robot.scale
    speeds = np.diff(across)
    turns = np.count_nonzero(np.diff(np.sign(speeds[np.abs(speeds) > 1e-4])))
    print(f"wave: rises {rise.max():.2f}, swings {np.ptp(across):.2f} of scale, {turns} turns")
    assert rise.max() > 0.25 and np.ptp(across) > 0.05 and turns >= 4
