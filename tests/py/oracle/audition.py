"""Plays every clip of the sample animations on four robots, and lists each that misses a mark."""

import argparse
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from . import animation
from .bodies import body
from .cli import inspect
from .files import DATA
from .mimicry import LINKS, perform

DEGREES, METRES = 10, 0.005


def judge(robot: str, file: Path, clip: dict[str, Any]) -> tuple[str, str]:
    """The verdict, and the figures behind it."""
    entry = {"file": str(file)} | ({"clip": clip["name"]} if file.suffix == ".glb" else {})
    with tempfile.TemporaryDirectory() as folder:
        played = perform(robot, entry, Path(folder))
    misses: dict[str, float] = {}
    lengths: dict[str, float] = {}
    source = (
        animation.sample(file.name, entry.get("clip")) if file.name in animation.SAMPLES else None
    )
    if source:
        played = played.aligned(source)
        misses = played.misses(source)
    if robot != "reachy2":
        feet = played.feet()
        lengths["slides"] = max(foot.slip(stance) for foot in feet for stance in foot.stances)
        lengths["sinks"] = -min(foot.lowest.min() for foot in feet)
        if source:
            lengths["lifts"] = played.lift_while_still(source, feet)
    contacts = [] if robot == "nao" else body(robot).contacts(played.run, 20)
    figures = [f"{name} {miss:.1f}°" for name, miss in misses.items()]
    figures += [f"{name} {length * 1e3:.1f} mm" for name, length in lengths.items()]
    figures += [str(contact) for contact in contacts[:1]]

    verdict = "met"
    if contacts or max(lengths.values(), default=0) >= METRES:
        verdict = "MISSED"
    elif source and max(misses.values()) >= DEGREES:
        if "sitting or lying" in played.warnings:
            verdict = "on the ground"
        else:
            allowed = played.misses_where_allowed(source)
            left = {name: allowed[name] for name, miss in misses.items() if miss >= DEGREES}
            verdict = "MISSED" if max(left.values()) >= DEGREES else "joint limits"
            figures += [f"{name} {miss:.1f}° where allowed" for name, miss in left.items()]
    return verdict, ", ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/retarget-trials", description=__doc__)
    parser.add_argument("--robots", nargs="+", choices=LINKS, default=list(LINKS))
    parser.add_argument("--clips", nargs="+", default=["*"], help="names, with * as a wildcard")
    parser.add_argument("--all", action="store_true", help="also list those that meet the marks")
    options = parser.parse_args()
    files = sorted((DATA / "motion").glob("*.*"))
    clips = [
        (file, clip)
        for file in files
        for clip in inspect(file)["clips"]
        if any(fnmatch(clip["name"], pattern) for pattern in options.clips)
    ]
    if not clips:
        sys.exit(f"no such clip is in {DATA / 'motion'}")
    missed = 0
    for robot in options.robots:
        verdicts: Counter[str] = Counter()
        for file, clip in clips:
            try:
                verdict, figures = judge(robot, file, clip)
            except AssertionError as failure:
                verdict, figures = "MISSED", str(failure)
            verdicts[verdict] += 1
            if options.all or verdict != "met":
                print(f"{robot:8}{clip['name']:33}{verdict:14}{figures}", flush=True)
        print(f"{robot}:", ", ".join(f"{count} {name}" for name, count in verdicts.most_common()))
        missed += verdicts["MISSED"]
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
