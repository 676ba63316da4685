"""The controller and the plant, in one loop."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from .conditions import Conditions
from .depth import DepthCamera
from .ground import Ground
from .log import Log
from .machine import RATE, Machine
from .plant import Plant
from .sensors import Sensors

# Between looks at whether it has fallen.
JUDGE_TICKS = 20
# Seconds for which it stands before anything is asked of it.
SETTLE = 1.5


@dataclass(frozen=True)
class Setup:
    machine: Machine
    seed: int
    size: float
    """Of the trial's obstacle, push or speed, for a human-sized robot."""
    seconds: float = 30.0
    """For a trial that has no end of its own."""
    conditions: Conditions = field(default_factory=Conditions)
    log: Log | None = None

    def random(self, purpose: str) -> Generator:
        """A stream for each, so that a seed has the same hardware in every trial."""
        return np.random.default_rng([self.seed, *purpose.encode()])


class Run:
    """After a fall, time stands still."""

    def __init__(self, setup: Setup, ground: Ground | None = None, sees: bool = False) -> None:
        machine, conditions, ground = setup.machine, setup.conditions, ground or Ground()
        self.controller = machine.controller(conditions)
        self.frame = self.controller.frame
        self.plant = plant = Plant(machine, ground, self.frame, conditions, setup.random("plant"))
        errors = conditions.errors
        self._sensors = Sensors(plant.data, plant.addresses, 1 / RATE, errors, setup.random("imu"))
        self._camera, self._camera_ticks = None, max(1, RATE // conditions.images)
        if sees:
            self._camera = DepthCamera(machine, plant, ground, errors, setup.random("camera"))
            self.controller.expect_terrain()
        self._log, self._walk, self._ticks = setup.log, np.zeros(3), 0
        self.fell = False

    @property
    def time(self) -> float:
        return self._ticks / RATE

    def walk(self, vx: float, vy: float, yaw_rate: float) -> None:
        self._walk = np.array([vx, vy, yaw_rate])
        self.controller.walk(vx, vy, yaw_rate)

    def advance(self, seconds: float) -> bool:
        """Returns whether it still stands."""
        controller, plant, camera = self.controller, self.plant, self._camera
        for _ in range(round(seconds * RATE)):
            if self.fell:
                break
            reading = self._sensors.read()
            controller.sense(*reading)
            self.frame = controller.step()
            if self._log:
                self._log.add(plant, reading, self.frame, self._walk)
            if camera and self._ticks % self._camera_ticks == 0:
                controller.terrain(camera.capture(), camera.link, camera.pose)
            plant.drive(self.frame)
            self._ticks += 1
            self.fell = self._ticks % JUDGE_TICKS == 0 and plant.has_fallen()
        return not self.fell

    def settle(self) -> bool:
        return self.advance(SETTLE)

    def halt(self) -> bool:
        """Lets go of the joystick, and waits for long enough that a late fall shows."""
        self.walk(0, 0, 0)
        return self.advance(3.0)
