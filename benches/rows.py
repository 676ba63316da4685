"""What the benchmarks share: their options, and printing each figure against its mark."""

import argparse
import sys
from pathlib import Path

from oracle.files import DATA


class Table:
    def __init__(self, robot: str = "robots/unitree_g1_29dof.urdf") -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("--check", action="store_true")
        parser.add_argument("--robot", type=Path, default=DATA / robot)
        parser.add_argument("--seconds", type=float, default=600)
        self.options = parser.parse_args()
        self.missed: list[str] = []

    @property
    def robot(self) -> Path:
        if not self.options.robot.is_file():
            sys.exit(f"{self.options.robot} is not there; name a humanoid with --robot=URDF")
        return Path(self.options.robot)

    def show(self, what: str, figure: str, mark: str = "", met: bool = True) -> None:
        verdict = f"  [{mark}: {'met' if met else 'MISSED'}]" if mark else ""
        print(f"{what:44} {figure}{verdict}", flush=True)
        if not met:
            self.missed.append(what)

    def finish(self) -> None:
        if self.options.check and self.missed:
            sys.exit(f"missed: {'; '.join(self.missed)}")
