"""What came of one trial."""

from dataclasses import dataclass

import numpy as np

from .run import Run


@dataclass(frozen=True)
class Result:
    fault: str
    """Empty if it passed."""
    fell: bool
    seconds: float
    distance: float
    """From the start, in a straight line."""
    stop_reason: str
    figures: dict[str, float]


def judged(run: Run, fault: str = "", stop_reason: str = "", **figures: float) -> Result:
    """A fall comes before any other fault."""
    distance = float(np.linalg.norm(run.plant.position[:2]))
    if run.fell:
        fault = f"fell at {run.time:.1f} s, {distance:.1f} m"
    return Result(fault, run.fell, run.time, distance, stop_reason, figures)
