"""The tick and the map beside their peers, in turns, so that each pair meets the same machine."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from rows import Table

from oracle.cli import inspect

ROUNDS = 5


def output(*command: object) -> Any:
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def ours(*arguments: object) -> Any:
    bench = ["cargo", "bench", "--quiet", "--features=_bench", "--bench=core", "--"]
    return output(*bench, *arguments)


def peer(*arguments: object) -> Any:
    python = Path(os.environ["LIMBER_PEERS"], "bin/python")
    return output(python, "-I", Path(__file__).with_name("peers.py"), *arguments)


def ticks(table: Table, folder: Path) -> None:
    found, inspection = inspect(table.robot), folder / "inspection.json"
    inspection.write_text(json.dumps(found))
    rounds = [
        ours("ticks", table.robot) | peer("placo", table.robot, inspection) for _ in range(ROUNDS)
    ]
    placo = 1e6 * median(each["placo"] for each in rounds)
    for gait in ("carried", "balanced"):
        us = {key: 1e6 * median(each[gait][key] for each in rounds) for key in rounds[0][gait]}
        ratio = median(each[gait]["median"] / each["placo"] for each in rounds)
        figure = f"{us['median']:.1f} µs, PlaCo {placo:.1f} µs: {ratio:.3f} of it"
        table.show(f"tick, {gait}, median", figure, "at most 0.25", ratio <= 0.25)
        figure = f"{us['worst']:.0f} µs (p99 {us['p99']:.0f} µs)"
        table.show(f"tick, {gait}, worst", figure, "under 250 µs", us["worst"] < 250)
    clearances = sum(len(pair["clearances"]) for pair in found["collisions"]["pairs"])
    figure = f"{len(found['collisions']['pairs'])} and {clearances}; PlaCo {rounds[0]['pairs']}"
    table.show("pairs of parts, and of capsules", figure)


def clouds(table: Table, folder: Path) -> None:
    scenes, rounds = ("lattice", "camera"), []
    for _ in range(ROUNDS):
        rounds.append(ours("clouds", table.robot, folder))
        for scene in scenes:
            rounds[-1][scene]["embree"] = peer("embree", folder / f"{scene}.f32")
    for scene in scenes:
        runs = [each[scene] for each in rounds]
        ms = {key: 1e3 * median(run[key] for run in runs) for key in runs[0]}
        figure = f"{ms['first']:.1f} ms into an empty map, then {ms['next']:.1f} ms"
        table.show(f"640×480 {scene}, bytes to snapshot", figure)
        for name, key, least in [("parry3d Voxels", "parry", 3), ("Embree", "embree", 10)]:
            ratio = median(run[key] / max(run["first"], run["next"]) for run in runs)
            figure = f"{ms[key]:.1f} ms: {ratio:.2f} times as long"
            table.show(f"  {scene} in {name}", figure, f"at least {least}", ratio >= least)
        share = runs[0]["recorded"]
        table.show(
            f"  {scene} in a recording", f"{share:.3f} of its points", "at most 0.1", share <= 0.1
        )
    traces(table, [each["traces"] for each in rounds])


def traces(table: Table, rounds: list[Any]) -> None:
    own, parry = (median(each[who]["time"] for each in rounds) for who in ("limber", "parry"))
    figure = f"{own * 1e9:.0f} ns, parry3d Voxels {parry * 1e9:.0f} ns: {own / parry:.2f} of it"
    table.show("down-trace", figure, "at most 1", own <= parry)
    for key, most in [("median", 1.5), ("p99", 4)]:
        own, parry = (1e3 * rounds[0][who][key] for who in ("limber", "parry"))
        figure = f"{own:.2f} mm, parry3d Voxels {parry:.0f} mm"
        table.show(f"height error, {key}", figure, f"under {most} mm", own < most)
    own, parry = (rounds[0][who]["wrong"] for who in ("limber", "parry"))
    table.show("rays on the wrong tread", f"{own:.2%}, parry3d Voxels {parry:.2%}")


def growth(table: Table) -> None:
    for what, ((few, cost), (many, more)) in ours("growth", table.robot).items():
        of, unit, scale = ("a cloud", "ms", 1e3) if what == "points" else ("a tick", "µs", 1e6)
        figure = f"{cost * scale:.1f} to {more * scale:.1f} {unit}: {more / cost:.2f} times"
        # The elements that are added are never active, so they may cost no more than the noise.
        mark = "at most 1.1" if what == "elements" else ""
        table.show(
            f"{of}, from {few} to {many} {what}", figure, mark, not mark or more <= 1.1 * cost
        )


def main() -> None:
    table = Table("meshed/g1/g1.urdf")
    with tempfile.TemporaryDirectory() as folder:
        ticks(table, Path(folder))
        clouds(table, Path(folder))
    growth(table)
    table.finish()


if __name__ == "__main__":
    main()
