"""The gaze and the aim settle on any target in reach, and near to any other."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle.bodies import MESHED, body
from oracle.files import INSTALLED
from oracle.subjects import ARMED, EVERY, Workspace, by_axes, subject

RAYS = [(name, "look") for name in EVERY] + [(name, "aim") for name in ARMED]
RAYS += [(name, kind) for name in INSTALLED for kind in ("look", "aim")]
# The solver's budgets are per second, so a low rate only saves writing and reading ticks.
RATE = 4
# The poses that the targets come from take no heed of collisions.
GHOST = "collisions: {avoid: false}"


def settled(robot, kind, space, targets, folder):
    """The run, and the last tick of each target."""
    speeds = np.array([robot.drivers[name]["velocity"] for name in space.names])
    # A minimum-jerk move takes 1.9 times as long as one at full speed.
    hold = np.ceil(max(2.5, 1.0 + 1.9 * np.max((space.upper - space.lower) / speeds)))
    events = [{"at": hold * index, kind: target} for index, target in enumerate(targets)]
    run = robot.play(events, folder, RATE, hold * len(targets))
    return run, [run.tick(hold * (index + 1)) - 1 for index in range(len(targets))]


def worst_miss(robot, kind, space, poses, random, folder):
    origins, directions = space.lines(poses)
    targets = origins + directions * robot.scale * random.uniform(1.5, 5.0, (len(poses), 1))
    worst = robot.misses(kind, *settled(robot, kind, space, targets, folder), targets).max()
    print(f"{robot.urdf.stem} {kind}: worst miss {worst:.4f}°")
    return worst


@pytest.mark.parametrize(("name", "kind"), RAYS)
def test_500_reachable_targets_are_hit_within_a_tenth_of_a_degree(name, kind, tmp_path):
    robot, random = subject(name).rigged(GHOST, tmp_path), np.random.default_rng(1)
    space = Workspace(robot, kind, robot.standing(tmp_path, RATE, 1))
    assert worst_miss(robot, kind, space, space.sample(random, 500), random, tmp_path) < 0.1


@pytest.mark.parametrize("kind", ["look", "aim"])
@pytest.mark.parametrize("name", MESHED)
def test_avoidance_costs_no_target_that_a_free_pose_meets(name, kind, tmp_path):
    robot, random = body(name), np.random.default_rng(1)
    standing = robot.standing(tmp_path, RATE, 1)
    space = Workspace(robot, kind, standing)
    poses, whole = space.sample(random, 300), np.tile(standing.positions[0], (300, 1))
    whole[:, [standing.names.index(name) for name in space.names]] = poses
    free = poses[~robot.overlapping(standing.names, whole)]
    assert len(free) > 100 and worst_miss(robot, kind, space, free, random, tmp_path) < 0.1


@pytest.mark.parametrize(("name", "kind"), RAYS)
def test_any_target_is_missed_by_little_more_than_an_upright_body_must(name, kind, tmp_path):
    robot, random = subject(name).rigged(GHOST, tmp_path), np.random.default_rng(2)
    standing = robot.standing(tmp_path, RATE, 1)
    space = Workspace(robot, kind, standing)
    origins, directions = space.lines(space.sample(random, 300))
    # Of directions all round, those furthest from where the ray usually points.
    around = random.normal(size=(60, 3))
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    rare = around[(around @ directions.T).max(axis=1).argsort()[:40:2]]
    targets = origins.mean(axis=0) + rare * robot.scale * random.uniform(1.5, 4.0, (20, 1))
    origins, directions = robot.lines(
        robot.rays[kind], *settled(robot, kind, space, targets, tmp_path)
    )

    # Brute force may not roll the trunk or the head, and keeps the spine 0.06 rad off its stops.
    for index, name in enumerate(space.names):
        rest, link = robot.drivers[name]["rest"], [robot.robot.joints[name].child]
        still, turned = robot.robot.link_to_root([name], np.array([[rest], [rest + 1]]), link)[:, 0]
        axis = Rotation.from_matrix(turned[:3, :3] @ still[:3, :3].T).as_rotvec()
        if (
            name in robot.found["spine"] + robot.found["neck"]
            and abs(axis @ robot.found["forward"]) > 0.9
        ):
            space.lower[index] = space.upper[index] = rest
        elif name in robot.found["spine"]:
            space.lower[index] = min(space.lower[index] + 0.06, rest)
            space.upper[index] = max(space.upper[index] - 0.06, rest)
    least = space.least_misses(random, targets)
    excess = by_axes(directions, targets - origins) - least
    print(f"{robot.urdf.stem} {kind}: {np.sum(least > 1)} out of reach, {excess.max():.1f}° more")
    # It gives up some degrees for a natural pose.
    assert np.median(excess) < 1.0 and excess.max() < 10.0
