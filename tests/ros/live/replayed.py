"""Holds the replay of the node's own recording to the commands that a subscriber heard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oracle.cli import limber
from oracle.mcap_file import read_topics
from oracle.recording import Recording, read

from .session import stamp


def replay_and_compare(file: Path, heard: Sequence[Any]) -> tuple[str, Recording, list[int]]:
    """Returns what the replay printed, its run, and how many of the `heard` commands it has."""
    out = file.with_name("replayed.mcap")
    done = limber("replay", file, "--out", out)
    assert done.returncode == 0 and "bit for bit" in done.stdout, done
    run = read(out)
    ticks = {time: tick for tick, time in enumerate(read_topics(out)["/joint_commands"].log_times)}
    common = [command for command in heard if stamp(command) in ticks]
    rows = [ticks[stamp(command)] for command in common]
    assert np.array([c.position for c in common]).tobytes() == run.positions[rows].tobytes()
    assert np.array([c.velocity for c in common]).tobytes() == run.velocities[rows].tobytes()
    return done.stdout + done.stderr, run, rows
