"""The plant that judges balance is what docs/testing.md says that it is."""

from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle.balance import courses, sensors
from oracle.balance.conditions import Conditions
from oracle.balance.depth import DepthCamera
from oracle.balance.ground import Ground
from oracle.balance.machine import RATE, machine
from oracle.balance.plant import Plant
from oracle.geometry import moved, transforms

USUAL, LEVEL = Conditions(), Ground()


def standing(name="builtin", conditions=USUAL, ground=LEVEL):
    """A plant, and a command that holds its first pose."""
    start = machine(name).controller(USUAL).frame
    plant = Plant(machine(name), ground, start, conditions, np.random.default_rng(0))
    still = 0 * start.positions
    return plant, SimpleNamespace(positions=start.positions, velocities=still, efforts=still)


def hold(plant, command, seconds):
    for _ in range(round(seconds * RATE)):
        plant.drive(command)


@pytest.mark.parametrize("name", ["builtin", "g1", "sigmaban", "op3", "nao"])
def test_a_held_pose_stands_only_on_stiff_servos(name):
    for servos in (False, True):
        plant, command = standing(name, Conditions(servos=servos))
        hold(plant, command, 3)
        assert plant.has_fallen() != servos


@pytest.mark.parametrize("delay", [4, 7, 10])
def test_a_motor_applies_a_late_command_within_its_limit(delay):
    plant, command = standing(conditions=Conditions(delay=delay))
    command.efforts = command.efforts + 1e4
    limits = machine("builtin").controller(USUAL).motors.effort
    for tick in range(6):
        plant.drive(command)
        assert np.array_equal(plant.data.actuator_force, limits) == (2 * tick + 1 >= delay)


def test_a_motor_follows_the_law_that_limber_is_told_of():
    plant, command = standing()
    command.velocities, command.efforts = command.velocities + 0.1, command.efforts - 0.3
    hold(plant, command, 0.1)
    mujoco.mj_forward(plant.model, plant.data)
    motors, data = machine("builtin").controller(USUAL).motors, plant.data
    torques = motors.stiffness * (command.positions - data.qpos[plant.addresses]) - 0.3
    torques += motors.damping * (0.1 - data.qvel[plant.dofs])
    assert data.qfrc_actuator[plant.dofs] == pytest.approx(torques)


def test_a_push_gives_the_whole_mass_its_velocity():
    plant, command = standing()
    plant.data.qpos[2] += 1
    plant.push("chest", np.array([0, plant.mass * 0.5 / 0.1, 0]))
    hold(plant, command, 0.1)
    mujoco.mj_subtreeVel(plant.model, plant.data)
    assert plant.data.subtree_linvel[1, :2] == pytest.approx((0, 0.5), abs=0.01)


def test_a_perfect_imu_integrates_to_the_true_motion_of_a_fall():
    plant, command = standing()
    imu = sensors.Sensors(plant.data, plant.addresses, 1 / RATE, 0, np.random.default_rng(0))
    velocity, turned = np.zeros(3), Rotation.from_quat(imu.read()[2])
    plant.push("chest", np.array([20, 90, 0]))
    for _ in range(RATE):
        plant.drive(command)
        *_, orientation, gyro, accel = imu.read()
        velocity += (Rotation.from_quat(orientation).apply(accel) - (0, 0, 9.81)) / RATE
        turned *= Rotation.from_rotvec(gyro / RATE)
    assert turned.magnitude() > 0.3
    assert (turned.inv() * Rotation.from_quat(orientation)).magnitude() < 0.01
    assert velocity == pytest.approx(plant.data.qvel[:3], abs=1e-3)


def test_the_imu_has_its_noise_and_its_tilt():
    plant, _ = standing()
    tilts = []
    for seed in range(30):
        imu = sensors.Sensors(plant.data, plant.addresses, 1 / RATE, 1, np.random.default_rng(seed))
        *_, turns, gyros, accels = map(
            np.array, zip(*(imu.read() for _ in range(300)), strict=True)
        )
        tilts.append(np.linalg.norm(Rotation.from_quat(turns).as_matrix()[:, 2, :2].mean(axis=0)))
        assert gyros.std(axis=0) == pytest.approx([0.005] * 3, rel=0.2)
        assert accels.std(axis=0) == pytest.approx([0.05] * 3, rel=0.2)
    assert np.degrees(np.mean(tilts)) == pytest.approx(0.5, abs=0.15)
    assert np.degrees(max(tilts)) < 1.05


@pytest.mark.parametrize(
    ("course", "size"),
    [(courses.stairs, 0.12), (courses.valley, 20), (courses.gap, 0.3), (courses.rubble, 0.1)],
)
def test_the_camera_sees_the_ground_that_mujoco_has(course, size):
    random = np.random.default_rng(1)
    ground = course(random, 1, size)
    plant, _ = standing(ground=ground)
    camera = DepthCamera(machine("builtin"), plant, ground, 0, random)
    to_world = plant.site_to_world("chest") @ transforms(camera.pose[:3], camera.pose[3:])
    points = moved(to_world, camera.capture()[::37].astype(float))
    points, origin = points[np.isfinite(points[:, 0])], to_world[:3, 3].copy()
    plant.model.geom_group[plant.model.geom_bodyid > 0] = 1
    only_ground, hit = np.array([1, 0, 0, 0, 0, 0], np.uint8), np.zeros(1, np.int32)
    shares = [
        mujoco.mj_ray(plant.model, plant.data, origin, point - origin, only_ground, 1, -1, hit)
        for point in points
    ]
    assert np.ptp(points[:, 2]) > 0.05
    assert shares == pytest.approx(np.ones(len(points)), abs=1e-3)
