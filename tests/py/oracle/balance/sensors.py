"""Encoders, and a MEMS IMU in the root link: all that the controller knows of the body."""

from collections.abc import Iterator
from itertools import count
from math import radians, tau
from typing import Any

import mujoco
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..geometry import Array

ENCODER_STEP = tau / 2**14
# The mean, the standard deviation and the most, of a tilt about a level axis of the IMU.
TILT_BIAS = radians(0.5), radians(0.25), radians(1.0)
# The most, in rad/s. The heading also starts anywhere.
YAW_DRIFT = 0.001
# Standard deviations on each axis: of each sample's noise, and of a run's bias.
ORIENTATION_NOISE = 0.002
GYRO_NOISE, GYRO_BIAS = 0.005, 0.003
ACCEL_NOISE, ACCEL_BIAS = 0.05, 0.05
GRAVITY = 9.81
# Ticks whose errors are drawn at once.
BATCH = 500
WXYZ_TO_XYZW = np.array([1, 2, 3, 0])

Reading = tuple[Array, Array, Array, Array, Array]


class Sensors:
    def __init__(
        self, data: Any, addresses: Array, period: float, errors: float, random: Generator
    ) -> None:
        """`addresses` are those of the joints in `qpos`."""
        self._qpos, self._addresses, self._period = data.qpos, addresses, period
        self._orientation, self._velocity, self._spin = (
            data.qpos[3:7],
            data.qvel[:3],
            data.qvel[3:6],
        )
        self._step = ENCODER_STEP * max(errors, 1e-6)
        self._errors = _errors(period, errors, random)
        self._last_positions, self._last_velocity = self._positions(), np.zeros(3)
        self._turned, self._quaternion, self._accel = np.empty(4), np.empty(4), np.empty(3)

    def read(self) -> Reading:
        """The arguments of `Controller.sense`. Call it once a tick."""
        heading, tilt, gyro_error, accel_error = next(self._errors)
        positions = self._positions()
        velocities = (positions - self._last_positions) / self._period

        # Its mean over the tick, as an IMU that filters before it samples gives it.
        force = (self._velocity - self._last_velocity) / self._period
        force[2] += GRAVITY
        self._last_positions, self._last_velocity = positions, self._velocity.copy()
        mujoco.mju_negQuat(self._turned, self._orientation)
        mujoco.mju_rotVecQuat(self._accel, force, self._turned)

        mujoco.mju_mulQuat(self._turned, heading, self._orientation)
        mujoco.mju_mulQuat(self._quaternion, self._turned, tilt)
        orientation = self._quaternion[WXYZ_TO_XYZW]
        return (
            positions,
            velocities,
            orientation,
            self._spin + gyro_error,
            self._accel + accel_error,
        )

    def _positions(self) -> Array:
        return np.rint(self._qpos[self._addresses] / self._step) * self._step


def _errors(period: float, size: float, random: Generator) -> Iterator[tuple[Array, ...]]:
    """For each tick: turns in the world and in the IMU, and what is added to gyro and accel."""
    axis, heading = random.uniform(0, tau), size * random.uniform(-tau / 2, tau / 2)
    mean, deviation, most = TILT_BIAS
    lean = np.clip(random.normal(mean, deviation), 0, most)
    bias = np.array([np.cos(axis), np.sin(axis), 0]) * lean
    biases = np.array([bias, *random.normal(0, [[GYRO_BIAS], [ACCEL_BIAS]], (2, 3))])
    noises = np.array([ORIENTATION_NOISE, GYRO_NOISE, ACCEL_NOISE])
    drift = size * random.uniform(-YAW_DRIFT, YAW_DRIFT)
    for first in count(0, BATCH):
        drawn = random.normal(biases[:, None], noises[:, None, None], (3, BATCH, 3))
        tilts, gyros, accels = size * drawn
        headings = np.outer(heading + drift * period * np.arange(first, first + BATCH), (0, 0, 1))
        turns = [Rotation.from_rotvec(it).as_quat(scalar_first=True) for it in (headings, tilts)]
        yield from zip(*map(np.ascontiguousarray, turns), gyros, accels, strict=True)
