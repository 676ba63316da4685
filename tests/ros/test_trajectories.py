"""What the node publishes, played through a model of the trajectory controller into a joint."""

import itertools

import numpy as np
import pytest
import yaml
from trajectory_msgs.msg import JointTrajectory

from emulators.trajectory_controller import NANO, TrajectoryController, points_of
from live import messages
from live.clock import World
from live.session import Session

RATE = 100
INTERFACES = ["position", "position_velocity", "velocity", "effort"]
# Slower than the node, as fast, and faster.
CASES = list(itertools.product(INTERFACES, ["splines", "none"], [40, 100, 400]))
GAINS = {
    "velocity": {"p": 5.0, "ff_velocity_scale": 1.0},
    "effort": {"p": 60.0, "i": 200.0, "d": 6.0},
}
# Of a joint that takes a position, in seconds; of one that takes an effort, in kg m² and N m.
LAG, INERTIA, LOAD = 0.03, 0.2, 1.0


def name_of(case):
    return "_".join(map(str, case))


def settings_of(case):
    interfaces, method, update_rate = case
    return {
        "type": "joint_trajectory_controller/JointTrajectoryController",
        "joints": [name_of(case)],
        "command_interfaces": interfaces.split("_"),
        "interpolation_method": method,
        "update_rate": update_rate,
        "gains": {name_of(case): GAINS.get(interfaces, {"p": 0.0})},
    }


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    """Each case's messages, from one turn of a head. Each has a joint that copies the turn."""
    folder, names = tmp_path_factory.mktemp("streams"), list(map(name_of, CASES))
    pan = {"name": "pan", "axis": "z", "range": [-1.4, 1.4], "velocity": 2}
    copies = [pan | {"name": name, "parent": "pan", "mimic": {"joint": "pan"}} for name in names]
    gaze = {"link": "pan_link", "direction": "+x"}
    rig = {"head": [pan, *copies], "neck": ["pan"], "eyes": [], "lids": {}, "gaze_ray": gaze}
    file = {name_of(case): {"ros__parameters": settings_of(case)} for case in CASES}
    (folder / "rig.yaml").write_text(yaml.safe_dump(rig))
    (folder / "controllers.yaml").write_text(yaml.safe_dump(file))
    ros = Session(folder)
    try:
        heard = {name: ros.listen(f"{name}/joint_trajectory", JointTrajectory) for name in names}
        # In lockstep, since a peer that fell behind so many streams would lose messages.
        world = World(
            ros, robot=folder / "rig.yaml", controllers=folder / "controllers.yaml", rate=RATE
        )
        commands = world.commands
        world.until("every stream", lambda: all(heard.values()))
        ros.send("look_point", messages.point((100, 100, 0)))
        world.until("the turn", lambda: abs(commands[-1].position[0] - np.pi / 4) < 0.005)
        assert ros.stop() == 0
        ros.collect()
    finally:
        ros.close()
    streams = {name: list(map(points_of, stream)) for name, stream in heard.items()}
    turn = {command.position[0] for command in commands} | {0}
    assert all(points[-1].position in turn for stream in streams.values() for points in stream)
    return streams


def run(controller, stream):
    """Rows of time, the controller's reference, and the joint's position. The stream then ends."""
    arrivals = [((tick + 0.3) * NANO / RATE, points) for tick, points in enumerate(stream)]
    position = velocity = 0.0
    if controller.interfaces == ["effort"]:
        controller.integral = LOAD / GAINS["effort"]["i"]
    rows, step = [], controller.period / NANO / 5
    for time in range(0, int(arrivals[-1][0]) + 2 * NANO, controller.period):
        while arrivals and arrivals[0][0] <= time:
            controller.receive(arrivals.pop(0)[1])
        command = controller.update(time, position, velocity)
        reference = command.get("position", controller.desired.position)
        rows.append((time / NANO, reference, position, command.get("velocity", np.nan)))
        for _ in range(5):
            if "position" in command:
                velocity = (command["position"] - position) / LAG
            elif "velocity" in command:
                velocity = command["velocity"]
            else:
                velocity += (command["effort"] - LOAD) / INERTIA * step
            position += velocity * step
    return np.array(rows).T


@pytest.mark.parametrize("distribution", ["jazzy", "humble"])
@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_the_joint_follows_smoothly_and_all_the_way(streams, case, distribution):
    (interfaces, method, update_rate), stream = case, streams[name_of(case)]
    commands = np.array([points[-1].position for points in stream])
    speed, slow = np.abs(np.diff(commands)).max() * RATE, 1 / min(RATE, update_rate)
    # The message is the same whatever these say, so one stream serves for all three.
    starts = [None, "interpolate_from_desired_state", "open_loop_control"]
    for start in starts[: 2 if interfaces == "velocity" else 3]:
        settings = settings_of(case) | {start: True}
        controller = TrajectoryController(distribution, settings, name_of(case), 0.0)
        time, reference, position, velocity = run(controller, stream)
        behind = np.interp(time, np.arange(len(commands)) / RATE, commands) - reference
        assert behind.min() > -1e-9 and behind.max() <= speed * (2 * slow + 2.5 / RATE)

        # A cycle takes whole ticks, or its share of one. Uninterpolated, Jazzy's look ahead makes
        # a double step, and an effort joint gets each tick as it is.
        share = np.ceil(RATE / update_rate) if update_rate <= RATE else RATE / update_rate
        if method == "none" and update_rate > RATE:
            share = 1 if interfaces == "effort" else 2 * share
        steps = np.diff(reference)
        assert steps.min() > -1e-9 and steps.max() <= 1.05 * speed * share / RATE

        assert np.abs(position - reference).max() < 0.12 * speed
        assert position[-1] == pytest.approx(commands[-1], abs=1e-3)
        if interfaces == "position_velocity":
            assert velocity.sum() / update_rate == pytest.approx(commands[-1], rel=0.05)
            assert velocity[-1] == 0
