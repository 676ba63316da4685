"""The body turns under a gaze that stays on its target."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle.geometry import wrapped, yaw
from oracle.subjects import WALKING, subject

# The joint that turns each fixed body. The other two fixed robots have none.
WAISTS = {"inmoov": "waist_pan_joint", "inmoov_head": "base_to_base"}
# Degrees; these cannot look all the way round before they turn.
GAZE_REACH = dict.fromkeys(WALKING[1:], 120) | {"sigmaban": 85}
RATE, ASKED_AT, END = 50, 12, 30


def body_link(robot, name):
    return robot.robot.joints[WAISTS[name]].child if name in WAISTS else robot.found["root"]


def centre(robot, name, run, tick):
    """The waist's axis, or the point between the soles."""
    legs = robot.found["legs"]
    if not legs:
        return robot.robot.link_to_odom(run, [body_link(robot, name)], [tick])[0, 0, :3, 3]
    soles = [{**leg["sole"], "direction": [1, 0, 0]} for leg in legs.values()]
    return robot.lines(soles, run, [tick])[0][0]


def target_at(robot, name, bearing, standing):
    """At that bearing from the centre, and level with where the resting gaze points."""
    origin, direction = (part[0] for part in robot.lines(robot.rays["look"], standing, [0]))
    distance = 5 * robot.scale
    level = Rotation.from_euler("z", bearing).apply([distance, 0, 0])
    place = centre(robot, name, standing, 0) + level
    return np.array([*place[:2], origin[2] + distance * direction[2]])


def possible_turn(robot, name, bearing):
    """The bearing; else, where a waist stops short of it, the nearest that it can face."""
    if name not in WAISTS:
        return bearing
    joint = robot.drivers[WAISTS[name]]
    limits = [joint[end] - joint["rest"] for end in ("lower", "upper")]
    turns = [np.clip(bearing, *limits), np.clip(bearing - np.copysign(2 * np.pi, bearing), *limits)]
    return min(turns, key=lambda turn: round(abs(float(wrapped(turn - bearing))), 1))


@pytest.mark.parametrize("degrees", [10, -10, 90, -90, 179, -179])
@pytest.mark.parametrize("name", [*WALKING, *WAISTS])
def test_the_body_turns_the_short_way_to_face_the_target_exactly(name, degrees, tmp_path):
    robot, bearing = subject(name), np.radians(degrees)
    standing = robot.standing(tmp_path, RATE, 0.1)
    target = target_at(robot, name, bearing, standing)
    events = [{"at": 0, "look": target}, {"at": ASKED_AT, "recenter": True}]
    run = robot.play(events, tmp_path, RATE, END)
    ticks = slice(run.tick(ASKED_AT) - 1, None)
    body = [body_link(robot, name)]
    at_rest = robot.robot.link_to_odom(standing, body, [0])[0, 0, :3, :3]
    turned = np.unwrap(yaw(robot.robot.link_to_odom(run, body, ticks)[:, 0, :3, :3] @ at_rest.T))
    wanted = possible_turn(robot, name, bearing)

    assert not run.status[-1].recentering
    assert run.status[-1].leg_clips == 0
    assert turned[-1] == pytest.approx(wanted, abs=1e-6)
    way = np.sign(wanted - turned[0])
    overshoot = np.max(way * (turned - wanted))
    assert overshoot < 1e-6, f"it overshoots by {overshoot} rad"
    assert np.min(way * (turned - turned[0])) > -0.01, "it sets off the wrong way"
    if wanted == bearing:
        to_target = target - centre(robot, name, run, -1)
        assert abs(wrapped(np.arctan2(to_target[1], to_target[0]) - turned[-1])) < 1e-6

    misses = robot.misses("look", run, ticks, target)
    print(f"{name} {degrees}°: the gaze starts {misses[0]:.3f}° off and strays {misses.max():.3f}°")
    assert misses[0] < 0.1 or abs(degrees) > GAZE_REACH.get(name, 180)
    assert misses[0] > 0.1 or misses.max() < 0.2


# The InMoov's waist has only its last 0.06 rad to give, which a gaze leaves in reserve.
@pytest.mark.parametrize(("name", "turn"), [("reachy2", 0), ("inmoov_turin", 0.06)])
def test_a_body_that_cannot_turn_leaves_the_gaze_alone(name, turn, tmp_path):
    events = [{"at": 0, "look": [2, 1, 1]}, {"at": 6, "recenter": True}]
    run = subject(name).play(events, tmp_path, 10, 8)
    assert np.ptp(run.positions[run.tick(5.9) :], axis=0).max() == pytest.approx(turn, abs=1e-12)
    assert not run.status[-1].recentering
