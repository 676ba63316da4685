"""Blows from all round, on a robot that is aiming."""

import numpy as np
import pytest

from oracle.subjects import ARMED, FIXED, WALKING, subject, towards

RATE, FIRST, INTERVAL = 25, 8, 1.4
BEARINGS = np.arange(-175, 181, 5)
AWAY = {"front": 180, "left": -90, "back": 0, "right": 90}
CASES = [(name, heading) for name in WALKING for heading in (0.0, 2.0, -1.1)]
CASES += [(name, 0.0) for name in FIXED]
# These chests can lean to the side only, or not at all; the head recoils instead.
STIFF_CHESTS = {
    "inmoov": ("front", "back"),
    "inmoov_turin": ("front", "back"),
    "inmoov_head": tuple(AWAY),
    "reachy2": tuple(AWAY),
}


def side_of(degrees):
    if abs(degrees) < 45 or abs(degrees) > 135:
        return "front" if abs(degrees) < 45 else "back"
    return "left" if degrees > 0 else "right"


def mark(robot, standing, part, offset):
    """A point on the chest or the head, at an offset in odom from its last joint, as a ray."""
    link = robot.found[part]
    rotation = robot.robot.link_to_odom(standing, [link], [0])[0, 0, :3, :3]
    return [{"link": link, "origin": offset @ rotation * robot.scale, "direction": [1, 0, 0]}]


@pytest.mark.parametrize(("name", "heading"), CASES)
def test_a_blow_picks_its_side_pushes_the_body_away_and_passes(name, heading, tmp_path):
    robot, kind = subject(name), "aim" if name in ARMED else "look"
    standing = robot.standing(tmp_path, RATE, 0.1, heading)
    forward = standing.root[0, :3, :3] @ robot.found["forward"]
    facing = np.arctan2(forward[1], forward[0])
    eyes = robot.lines(robot.rays["look"], standing, [0])[0][0]
    target = eyes + 5 * robot.scale * towards(facing)
    events = [{"at": 0, "look": target}]
    if name == "inmoov_turin":
        # Its arm cannot rise to the level.
        origin, direction = robot.lines(robot.rays["aim"], standing, [0])
        target = origin[0] + 3 * robot.scale * direction[0]
    # From far off, so that a border is exact wherever in the pelvis its origin lies.
    sources = 1e9 * towards(facing + np.radians(BEARINGS))
    times = FIRST + INTERVAL * np.arange(len(BEARINGS))
    blows = [{"at": t, "impact": s, "strength": 20} for t, s in zip(times, sources, strict=True)]
    run = robot.play(
        [*events, {"at": 0, kind: target}, *blows], tmp_path, RATE, times[-1] + INTERVAL, heading
    )

    before, peak, after = ([run.tick(t + delay) for t in times] for delay in (-0.04, 0.2, 1.3))
    sides = [side_of(bearing) for bearing in BEARINGS]
    assert [run.status_at(time + 0.1).last_hit_side for time in times] == sides
    assert robot.misses(kind, run, after, target).max() < 0.1
    assert np.abs(run.positions[after] - run.positions[before]).max() < 1e-4

    def recoil(rays, bearings):
        moved = robot.lines(rays, run, peak)[0] - robot.lines(rays, run, before)[0]
        return np.sum(moved * towards(facing + np.radians(bearings)), axis=1) / robot.scale

    breast = mark(robot, standing, "chest", np.array([0, 0, 0.25]))
    brow = mark(robot, standing, "head", 0.08 * forward + [0, 0, 0.15])
    chest, head = recoil(breast, BEARINGS + 180), recoil(brow, BEARINGS + 180)
    is_stiff = np.isin(sides, STIFF_CHESTS.get(name, ()))
    print(f"{name}: chest {chest.min():.4f} to {chest.max():.4f}, head {head.min():.4f} of scale")
    # A short waist may reach its stop first.
    stopped = np.zeros(len(peak), bool)
    for joint in robot.found["spine"]:
        angle, limits = run.positions[peak, run.names.index(joint)], robot.drivers[joint]
        stopped |= np.minimum(angle - limits["lower"], limits["upper"] - angle) < 1e-3
    least = np.where(stopped, 0.0, 0.015)[~is_stiff]
    assert np.all(chest[~is_stiff] > least) and np.all(chest > -1e-3)
    assert np.all(recoil(breast, [AWAY[side] for side in sides])[~is_stiff] > least)
    if name == "inmoov_head":
        # It can only pan, which takes its face nowhere from a blow at the front or the back.
        is_stiff = np.isin(sides, ("left", "right"))
    assert np.all(head[is_stiff] > 0.002)

    if legs := robot.found["legs"]:
        feet = [leg["sole"]["link"] for leg in legs.values()]
        frames = robot.robot.link_to_odom(run, feet, slice(run.tick(FIRST) - 1, None, 3))
        print(f"{name}: the feet move {np.abs(frames - frames[0])[..., 3].max():.2e} m")
        assert np.abs(frames - frames[0])[..., 3].max() < 1e-4
        assert run.status[-1].leg_clips == 0
