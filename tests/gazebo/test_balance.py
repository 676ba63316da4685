"""Walking free on PD motors, in a Gazebo that waits for nobody, judged from Gazebo's own state."""

import math

import numpy as np

from simulated.free import FreeRobot
from simulated.truth import ground

# isort: split
from live.messages import xyz
from oracle.cli import limber
from oracle.geometry import wrapped
from oracle.mcap_file import read_topics

WAY, STEPS, RISE = 5.0, 3, 0.12
NORTH = np.pi / 2


def assert_at_rest_on_both_soles(world, height=0.0):
    assert world.ros.status.gait == "standing" and not world.ros.status.stop_reason
    soles = world.soles(world.time - 0.3)
    assert np.abs(soles[..., 2, 3] - height).max() < 0.003 and soles[..., 2, 2].min() > np.cos(0.02)
    assert np.ptp(world.pelvis(world.time - 0.3)[:, :3, 3], axis=0).max() < 0.01


def test_the_g1_walks_turns_and_climbs_and_its_recording_replays_exactly(tmp_path):
    """It is steered as a person would steer it, and knows the stairs only from its camera."""
    options = f"--start 0,{-WAY - 0.2},{NORTH} --steps {STEPS} --rise {RISE}"
    with FreeRobot(tmp_path, "g1", options) as world:
        world.start_simulator()
        world.start_node()
        start, home = world.time, world.place

        def towards(heading):
            return lambda: np.clip(wrapped(heading - world.heading), -0.5, 0.5)

        world.drive(0.45, towards(NORTH), lambda: world.place[1] > home[1] + WAY, 20)
        speed, believed = WAY / (world.time - start), xyz(world.ros.status.ground)[:2]
        # Not its bearing, which drifts with the gyroscope's bias.
        odom = math.dist(believed, home) / math.dist(world.soles()[:, 0, :2, 3].mean(0), home) - 1
        world.drive(0, lambda: -0.5, lambda: world.heading < 0.35, 10)
        # Nor its height so far: an IMU that is askew takes a level way for a slope.
        landing, floor = ground(tmp_path / "world.sdf")[-1], world.ros.status.ground.z
        world.drive(0.3, towards(0), lambda: world.place[0] > landing.x[0] + 0.25, 25)
        world.halt()

        print(f"{speed:.2f} m/s; leans {world.lean(start):.3f} rad; odom's way is {odom:.1%} off")
        print(f"ends at {world.time:.1f} s; commands are late by {world.lateness().max(0)} ms")
        assert_at_rest_on_both_soles(world, STEPS * RISE)
        assert speed > 0.3 and abs(world.heading) < 0.2
        assert abs(odom) < 0.05 and abs(world.ros.status.ground.z - floor - STEPS * RISE) < 0.03
        assert world.ros.stop() == 0

    done = limber("replay", world.recording, "--expect", world.recording, "--tolerance=0")
    assert done.returncode == 0 and "bit for bit" in done.stdout, done
    topics = read_topics(world.recording)
    measured = sum(b'"measured"' in event for event in topics["/recording/events"].serialized)
    assert measured > len(topics["/joint_commands"]) / 2 > 250 * (world.time - start)


def test_a_robot_waits_for_a_late_node_then_stands_alone_and_reports_a_fall(tmp_path):
    with FreeRobot(tmp_path, "builtin") as world:
        world.start_simulator()
        world.await_first_step()
        world.run_for(2)
        assert world.lean(0) < 0.01
        world.start_node()
        assert_at_rest_on_both_soles(world)

        world.push(3, 0)
        world.until("the fall", lambda: world.ros.status.stop_reason == "fallen", 3)
        world.run_for(0.1)
        assert world.lean(world.time - 0.3) > 0.45
