"""Seeded trials of balance in MuJoCo, on real motors and sensors.

scripts/balance-trials --robots g1 builtin --trials push stairs --seeds 20
scripts/balance-trials --trials stairs --size 0.1 0.14 0.17
scripts/balance-trials --trials wander --seed 3 --log run.npz --sheet run.png --span 4 6

The controller gets only the sensors' readings; falls, distances and the gaze are judged from
MuJoCo's own state. It prints a row for each robot, trial and size, with the seeds that failed, and
exits with 1 if any did.

The plant, and what a seed draws:
  physics     1 ms steps and ticks at 500 Hz. Soles are plates; feet and shins meet the ground and
              the other leg, and nothing else collides
  motors      PD plus the commanded effort, within the URDF's limit, closed in every step. The G1
              has the gains of unitree_rl_gym, with the waist's damping at 15; the others have those
              that limber proposes
  joints      armature 0.01 kg m² and friction 0.1 N m, scaled down for small robots
  delay       each command is 4 to 10 ms late
  masses      each link is off by up to 10%, and all together by up to 5% more
  ground      a friction coefficient of 0.6 to 1.0; a course is turned by up to 0.1 rad
  encoders    14 bits; velocities are their differences over a tick
  IMU         a tilt of 0.5° ± 0.25°, at most 1°; any heading, drifting by up to 0.001 rad/s; noise
              of 0.002 rad. The gyroscope and the accelerometer have biases of 0.003 rad/s and
              0.05 m/s², and noise of 0.005 rad/s and 0.05 m/s²: standard deviations on each axis
  camera      depth, on the chest, 160×120 at 5 Hz, with noise of 2 mm × (depth in metres)². It does
              not see the robot's own limbs
A small robot's lengths are scaled by its leg, and its speeds by the square root of that.

The trials, with their usual --size. A fall fails any, and a course fails if it is not crossed:
  wander      random velocities of up to 0.5 m/s. It must make half of the commanded way
  ramp-*      10° up, a landing, and down; seen or blind
  stairs*     four risers of 0.12 m up, a landing, and four down; treads of 0.30 m, or deep: 0.36 m
  scan-*      up treads fitted to a real scan, 0.17 m whatever the size; known from the camera
              (seen) or from the scan (mapped)
  bump-*      0.02 m up or down, unseen, and up to 0.8 m long
  push-*      0.5 m/s over 0.1 s, from eight sides by seed, on the pelvis or the chest
  refuse-*    stairs and ramps up and down, narrow treads, a drop, a gap and rubble; by seed, from
              hard to impossible. It must cross, or stop with a reason
  route       to a goal behind three boxes 0.8 m high. The pelvis must keep 0.25 m from them, and
              end within 0.4 m
  character   looks, aims, hand targets, hits and gestures, standing and then at 0.3 m/s. The true
              gaze must be within 5°, as a median
"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from ..walkers import WALKERS
from .conditions import Conditions
from .log import Log
from .machine import machine
from .result import Result
from .run import Setup
from .sheet import draw
from .trials import TRIALS

# Failing seeds whose faults are spelt out, in each row.
SHOWN = 3

Row = tuple[str, str, float | None]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/balance-trials",
        description=__doc__,
        epilog=f"trials: {' '.join(TRIALS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--robots", nargs="+", choices=WALKERS, default=["g1"])
    add("--trials", nargs="+", default=[""], help="names, or their beginnings; by default all")
    add("--seeds", type=int, default=8, help="how many, from 0")
    add("--seed", type=int, nargs="+", help="only these")
    add("--size", type=float, nargs="+", default=[None], help="for a human-sized robot")
    add("--seconds", type=float, default=30, help="of wander and character")
    add("--jobs", type=int, default=2)
    add("--verbose", action="store_true", help="a line for each seed")
    add("--gains", type=float, default=1, help="multiplies the motors' stiffness")
    add("--servos", action="store_true", help="stiff position servos that ignore efforts")
    add("--untold", action="store_true", help="keep those two out of the rig file")
    add("--errors", type=float, default=1, help="multiplies the errors of sensors and masses")
    add("--delay", type=int, help="milliseconds, in place of the seed's")
    add("--straight", action="store_true", help="start with every joint at zero")
    add("--images", type=int, default=5, help="a second; mapping them is most of the work")
    add("--log", type=Path, help="write one run's every tick to this .npz")
    add("--sheet", type=Path, help="draw one run to this .png")
    add("--span", type=float, nargs=2, metavar=("FROM", "TO"), help="the seconds to draw")
    options = parser.parse_args()

    names = [
        [
            name
            for name in TRIALS
            if name == start or (start not in TRIALS and name.startswith(start))
        ]
        for start in options.trials
    ]
    if not all(names):
        parser.error(f"the trials are {', '.join(TRIALS)}")
    trials = dict.fromkeys(name for group in names for name in group)
    options.rows = list(product(options.robots, trials, options.size))
    options.seed = options.seed or range(options.seeds)
    if not options.seed or min(options.seed) < 0 or min(options.jobs, options.images) < 1:
        parser.error("--seeds, --jobs and --images must be 1 or more, and --seed 0 or more")
    if (options.log or options.sheet) and len(options.rows) * len(options.seed) > 1:
        parser.error("--log and --sheet need one robot, one trial, one size and one --seed")
    return options


def play(options: argparse.Namespace, job: tuple[Row, int]) -> Result | str:
    """Or else why the robot cannot be tried."""
    (robot, name, size), seed = job
    try:
        subject = machine(robot)
    except (ValueError, pytest.skip.Exception) as error:
        return str(error)
    trial, log = TRIALS[name], Log() if options.log or options.sheet else None
    conditions = Conditions(**{it.name: getattr(options, it.name) for it in fields(Conditions)})
    size = trial.seeded_size(seed) if size is None else size
    result = trial.play(Setup(subject, seed, size, options.seconds, conditions, log))
    if log and options.log:
        log.save(options.log)
    if log and options.sheet:
        draw(log, options.sheet, options.span)
    return result


def report(row: Row, results: dict[int, Result], verbose: bool) -> None:
    robot, name, size = row
    trial = TRIALS[name]
    is_seeded = size is None and trial.spread != 0
    sizes = f"{trial.size if size is None else size:g}"
    sizes += f"-{trial.size + trial.spread:g}" if is_seeded else ""
    failed = [seed for seed, result in results.items() if result.fault]
    standing = [result for result in results.values() if not result.fell]
    reasons = Counter(result.stop_reason for result in standing if result.stop_reason)
    print(
        f"{robot:8} {name:18} {sizes + ' ' + trial.unit:12}",
        f"{len(results) - len(failed):3}/{len(results):<3} {len(results) - len(standing):3} fell ",
        *_means(standing),
        *(f"{reason}×{count}" for reason, count in reasons.items()),
        *([" failed:", *failed] if failed else []),
    )
    for seed in results if verbose else failed[:SHOWN]:
        result, at = results[seed], f" ({trial.seeded_size(seed):.3g})" if is_seeded else ""
        print(f"{'':9}seed {seed}{at}: {result.fault or result.stop_reason}", *_means([result]))
    sys.stdout.flush()


def _means(results: list[Result]) -> list[str]:
    names = dict.fromkeys(name for result in results for name in result.figures)
    return [
        f"{name}={np.mean([it.figures[name] for it in results if name in it.figures]):.3g}"
        for name in names
    ]


def main() -> int:
    options, began, simulated, passed = parse(), time.monotonic(), 0.0, True
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(partial(play, options), product(options.rows, options.seed))
        for row in options.rows:
            batch = dict(zip(options.seed, islice(outcomes, len(options.seed)), strict=True))
            results = {seed: it for seed, it in batch.items() if isinstance(it, Result)}
            if results:
                report(row, results, options.verbose)
            else:
                print(f"{row[0]:8} {row[1]:18} not tried: {batch[options.seed[0]]}")
            simulated += sum(result.seconds for result in results.values())
            passed &= bool(results) and not any(result.fault for result in results.values())
    print(f"{simulated:.0f} s simulated in {time.monotonic() - began:.0f} s")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
