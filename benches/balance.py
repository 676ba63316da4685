"""Finds the largest push and the highest stairs that a robot standing free in Gazebo copes with.

scripts/bench-balance push builtin --bearing 180 0.4 0.5 0.6
scripts/bench-balance stairs g1 0.1 0.15
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from simulated.free import FreeRobot

STEPS = 3


def pushes(name: str, folder: Path, speeds: list[float], bearing: float) -> None:
    """Each in turn, until it falls."""
    with FreeRobot(folder, name) as world:
        world.stand_up()
        for speed in speeds:
            steps = world.ros.status.steps
            try:
                world.push(speed, world.heading + np.radians(bearing))
                world.stand_for(0.5)
                world.halt()
            except AssertionError:
                print(f"{name}, {speed} m/s towards {bearing}°: falls")
                return
            taken = world.ros.status.steps - steps
            print(f"{name}, {speed} m/s towards {bearing}°: stands, after {taken} steps")


def stairs(name: str, folder: Path, rise: float) -> None:
    """It knows them only from its own camera."""
    with FreeRobot(folder, name, f"--steps {STEPS} --rise {rise}") as world:

        def is_up() -> bool:
            return bool(world.soles()[:, 0, 2, 3].min() > (STEPS - 0.1) * rise)

        world.stand_up()
        try:
            world.drive(0.3, lambda: 0, lambda: is_up() or world.ros.status.stop_reason, 25)
            world.halt()
            outcome = "climbs" if is_up() else f"stops ({world.ros.status.stop_reason})"
        except AssertionError:
            outcome = "falls"
        print(f"{name}, {STEPS} steps of {rise} m: {outcome}; leans {world.lean(0):.3f} rad")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=["push", "stairs"])
    parser.add_argument("robot", choices=["builtin", "g1"])
    parser.add_argument("sizes", nargs="+", type=float, help="m/s, or metres")
    parser.add_argument("--bearing", type=float, default=0, help="degrees; 0 pushes it forwards")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.trial == "push":
            pushes(arguments.robot, Path(folder), arguments.sizes, arguments.bearing)
        else:
            for rise in arguments.sizes:
                stairs(arguments.robot, Path(folder) / str(rise), rise)


if __name__ == "__main__":
    main()
