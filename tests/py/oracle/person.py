"""A leg's angles through one gait cycle, seen from the side: a person's, and a robot's."""

from typing import NamedTuple

import numpy as np

from .feet import LIFTED, Foot
from .files import shared
from .geometry import Array
from .pelvis import GRAVITY
from .recording import Recording
from .walkers import Walker

# Shares of a cycle, from one heel strike to the same heel's next.
PHASES = np.arange(100) / 100
# A person's usual speed over √(g × leg): 1.25 m/s, with the hips 0.92 m high.
FROUDE = 0.416
# Degrees: the bend of a person's knee as the heel lands.
KNEE_AT_STRIKE = 4


class Cycle(NamedTuple):
    """Degrees of flexion at each of PHASES; for the ankle, of the toe towards the shin."""

    hip: Array
    knee: Array
    ankle: Array


def speed_of_a_person(walker: Walker) -> float:
    return FROUDE * float(np.sqrt(GRAVITY * walker.leg_length))


def measured_cycles() -> list[Cycle]:
    """OpenSim's normal cycle, and each leg of its measured walk. Each file spans about a cycle."""
    normal, walk = map(_read_motion, ("opensim_normal_gait.mot", "opensim_walk_ik.mot"))
    strikes = {}
    for side in "rl":
        knee = -walk[f"knee_angle_{side}"]
        bends = (knee[:-1] < KNEE_AT_STRIKE) & (knee[1:] >= KNEE_AT_STRIKE)
        # A knee also straightens late in its stance, but with the hip extended.
        strikes[side] = walk["time"][(bends & (walk[f"hip_flexion_{side}"][1:] > 0)).argmax()]
    period = 2 * abs(strikes["l"] - strikes["r"])
    return [_cycle(normal, "r", 0, 1), *(_cycle(walk, s, strikes[s], period) for s in "rl")]


def last_cycle(foot: Foot, before: float) -> Array:
    """The times of PHASES in the last whole cycle that ends before that time."""
    touches = [s.ticks.start + (foot.lowest[s.ticks] <= LIFTED).argmax() for s in foot.stances]
    start, end = [time for time in foot.time[touches] if time < before][-2:]
    return start + PHASES * (end - start)


def robot_cycle(walker: Walker, recording: Recording, side: int, times: Array) -> Cycle:
    """From where the joints are, whatever their zeros and signs. The robot walks along x."""
    leg, robot = walker.legs[side], walker.robot
    links = [robot.joints[joint].child for joint in robot.chain(leg.sole.link)]
    pitches = next(link for link in links if "pitch" in link or "thigh" in link)
    frames = robot.link_to_odom(recording, [pitches, leg.knee, leg.ankle, leg.sole.link])
    hip, knee, ankle = frames[:, :3, :3, 3].swapaxes(0, 1)
    downs = [
        -recording.root[:, :3, 2],
        knee - hip,
        ankle - knee,
        -(frames[:, 3] @ leg.sole.sole_to_link)[:, :3, 2],
    ]
    pelvis, thigh, shin, foot = (
        np.interp(times, recording.time, np.degrees(np.arctan2(down[:, 0], -down[:, 2])))
        for down in downs
    )
    return Cycle(thigh - pelvis, thigh - shin, foot - shin)


def correlations(one: Cycle, other: Cycle) -> Array:
    return np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(one, other, strict=True)])


def _read_motion(name: str) -> dict[str, Array]:
    names, *rows = shared(f"gait/{name}").read_text().split("endheader")[1].strip().splitlines()
    return dict(zip(names.split(), np.loadtxt(rows).T, strict=True))


def _cycle(motion: dict[str, Array], side: str, strike: float, period: float) -> Cycle:
    phases = (motion["time"] - strike) / period
    hip, knee, ankle = (
        np.interp(PHASES, phases, motion[f"{name}_{side}"], period=1)
        for name in ("hip_flexion", "knee_angle", "ankle_angle")
    )
    return Cycle(hip, -knee, ankle)
