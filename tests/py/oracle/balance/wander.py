"""Random velocities on level ground. `size` is the greatest forward speed."""

import numpy as np
from numpy.random import Generator

from ..geometry import Array, placement, wrapped
from .result import Result, judged
from .run import Run, Setup

# The most, in m/s and rad/s.
BACK, SIDEWAYS, TURN = 0.25, 0.2, 0.6
# Which of forward, sideways and turning a command has.
MIXES = [(0, 0, 0), (1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 1)]
# Seconds: a command lasts for so long, and is not judged for the first of them.
HOLDS, LAG = (0.5, 6.0), 1.5
# It must make this share of the commanded way, so that standing still is no pass.
LEAST_SHARE = 0.5


def wander(setup: Setup) -> Result:
    run, random, beat = Run(setup), setup.random("wander"), setup.machine.beat
    run.settle()
    end, commands, achieved = run.time + setup.seconds, [], []
    while run.time < end - 0.01 and not run.fell:
        command = _command(random, setup.size) * (beat, beat, 1 / beat)
        hold = min(beat * random.uniform(*HOLDS), end - run.time)
        run.walk(*command)
        run.advance(min(hold, LAG * beat))
        if hold > (LAG + 1) * beat:
            velocity = _mean_velocity(run, hold - LAG * beat)
            if not run.fell:
                commands.append(command)
                achieved.append(velocity)
        elif hold > LAG * beat:
            run.advance(hold - LAG * beat)
    run.halt()
    hit = run.frame.status.last_hit
    figures, fault = {"false_hits": float(hit.number if hit else 0)}, ""
    if commands:
        wanted, got = np.array(commands), np.array(achieved)
        figures["error_m/s"] = np.sqrt(np.mean(np.sum((got - wanted)[:, :2] ** 2, axis=1)))
        figures["error_rad/s"] = np.sqrt(np.mean((got - wanted)[:, 2] ** 2))
        weights = wanted * (1, 1, setup.machine.scale**2 / 4)
        if (weights * got).sum() < LEAST_SHARE * (weights * wanted).sum():
            fault = "did not keep up"
    return judged(run, fault, "", **figures)


def _command(random: Generator, top_speed: float) -> Array:
    """A joystick is often at its end."""
    command = random.uniform((-BACK, -SIDEWAYS, -TURN), (1.3 * top_speed, SIDEWAYS, TURN))
    command[0] = min(command[0], top_speed)
    return command * MIXES[random.integers(len(MIXES))]


def _mean_velocity(run: Run, seconds: float) -> Array:
    """Forward, left and turning."""
    plant, way, began = run.plant, np.zeros(3), run.time
    for _ in range(round(seconds / 0.1)):
        position, heading = plant.position, plant.heading
        if not run.advance(0.1):
            return way
        turn = float(wrapped(plant.heading - heading))
        moved = (plant.position - position) @ placement(rpy=(0, 0, heading + turn / 2))[:3, :3]
        way += (*moved[:2], turn)
    return way / (run.time - began)
