"""Judges whether a robot keeps out of itself, on its true shapes, and what that costs in reach.

scripts/contort trial                    # ten seeded minutes for each robot
scripts/contort trial g1 --seeds 3 --without walk clip
scripts/contort reach reachy2 --count 50
scripts/contort bag g1 run.mcap --at 1 2.5

Each link's collision shapes, or else its visual ones, are posed from the published commands, and
Coal says whether two overlap. Every two links are judged that are apart at rest and have more than
one moving joint between them.

trial  plays random looks, aims, hand targets, hits, gestures, whole-range clips and walks. It fails
       if any two links overlap, and prints the pair, the time and the depth.
reach  draws hand positions that mink reaches within 1 mm, with the spine and one arm and no
       collision. limber has 3 s for each: from rest, and straight from the last. It fails if under
       95% are reached within 5 mm.
bag    judges a bag that limber wrote, as `trial` does.

--picture and --at draw the poses with overlapping links in red; that needs EGL.
"""

import argparse
import os
import sys
from itertools import islice
from pathlib import Path

import numpy as np

from .antics import KINDS, antics
from .bodies import MESHED, Body, Contact, body
from .files import ROOT
from .hunt import seeds
from .recording import Recording, read

LISTED, DRAWN = 8, 12


def report(label: str, contacts: list[Contact], run: Recording) -> bool:
    """Prints the deepest contact of each pair, and tells whether there was none."""
    inside = np.zeros(len(run.time), bool)
    for contact in contacts:
        inside[run.tick(contact.start) : run.tick(contact.stop) + 1] = True
    deepest = sorted({c.links: c for c in reversed(contacts)}.values(), key=lambda c: -c.depth)
    head = f"{label}: {len(contacts)} contacts, on {inside.mean():.1%} of ticks"
    print(head, *deepest[:LISTED], sep="\n    ", flush=True)
    return not contacts


def picture(
    robot: Body, run: Recording, times: list[float], contacts: list[Contact], path: Path
) -> None:
    # MuJoCo's renderer needs EGL, which judging does not.
    from .sheet import draw

    draw(robot, run, times, contacts, path)
    print(f"    {path}")


def trial(robot: Body, folder: Path, arguments: argparse.Namespace) -> bool:
    passes = []
    for seed in (seed for span in arguments.seeds for seed in span):
        here = folder / str(seed)
        here.mkdir(exist_ok=True)
        events = antics(robot, seed, arguments.seconds, {*KINDS} - {*arguments.without})
        run = robot.play(events, here, arguments.rate, arguments.seconds)
        contacts = robot.contacts(run, arguments.samples)
        passes.append(report(f"{folder.name} {seed}", contacts, run))
        if arguments.picture:
            times = [c.deepest for c in contacts[:DRAWN]] or [*np.linspace(1, run.time[-1], DRAWN)]
            picture(robot, run, times, contacts, here / "poses.png")
        if not contacts:
            (here / "out.mcap").unlink()
    return all(passes)


def reach(robot: Body, folder: Path, arguments: argparse.Namespace) -> bool:
    from .reach import REACHED, misses, targets

    goals, passes = [*islice(targets(robot, arguments.seed, folder), arguments.count)], []
    for way, release in (("from_rest", True), ("straight_on", False)):
        here = folder / way
        here.mkdir(exist_ok=True)
        distances, times, run = misses(robot, goals, release, here, arguments.rate)
        missed = sorted(np.flatnonzero(distances > REACHED), key=lambda index: times[index])
        passes.append(len(missed) <= 0.05 * len(goals))
        print(f"{folder.name} {way}: {1 - len(missed) / len(goals):.1%} of {len(goals)} reached")
        for index in missed:
            goal, holder = goals[index], " and ".join(run.status_at(times[index]).held_back_by)
            print(
                f"    {times[index]:7.2f} s  {goal.side:5} {goal.point.round(3).tolist()}"
                f"  {distances[index] * 1e3:.0f} mm  {holder}"
            )
        if arguments.picture:
            picture(
                robot, run, [*(times[missed] if missed else times)[:DRAWN]], [], here / "poses.png"
            )
    return all(passes)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/contort", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    of = {name: commands.add_parser(name).add_argument for name in ("trial", "reach", "bag")}
    for name, add in of.items():
        add("--visual", action="store_true", help="visual shapes come before collision shapes")
        if name != "reach":
            add("--samples", type=float, default=50, help="poses judged in a second")
        if name != "bag":
            add("robots", nargs="*", default=MESHED, help=f"{' '.join(MESHED)} atlas hubo")
            add("--rate", type=float, default=500 if name == "trial" else 100, help="Hz")
            add("--picture", action="store_true", help="draw poses.png beside each bag")
            add("--out", type=Path, default=ROOT / "target/contort", help="where runs are kept")
    of["trial"]("--seeds", nargs="+", type=seeds, default=[range(10)], help="N, or FIRST-LAST")
    of["trial"]("--seconds", type=float, default=60, help="of each seed")
    of["trial"]("--without", nargs="+", choices=KINDS, default=[])
    of["reach"]("--seed", type=int, default=0)
    of["reach"]("--count", type=int, default=200, help="of targets that mink reaches")
    of["bag"]("robot", help="a name, or a URDF")
    of["bag"]("bag", type=Path)
    of["bag"]("--at", nargs="+", type=float, help="draw these seconds, beside the bag")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    os.environ.setdefault("MUJOCO_GL", "egl")
    if arguments.command == "bag":
        name, run = arguments.robot, read(arguments.bag)
        robot = Body(Path(name), arguments.visual) if "." in name else body(name, arguments.visual)
        contacts = robot.contacts(run, arguments.samples)
        passes = [report(str(arguments.bag), contacts, run)]
        if arguments.at:
            picture(robot, run, arguments.at, contacts, arguments.bag.with_suffix(".png"))
    else:
        judge, passes = trial if arguments.command == "trial" else reach, []
        for name in arguments.robots:
            (arguments.out / name).mkdir(parents=True, exist_ok=True)
            passes.append(judge(body(name, arguments.visual), arguments.out / name, arguments))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
