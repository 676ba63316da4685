"""What a step costs from Python beyond its cost from Rust, and whether it gives the same bits."""

import json
import os
import statistics
import subprocess
import time

import limber
import numpy as np
from rows import Table

ROUNDS, STEPS = 400, 250

table = Table()
robot = limber.Controller(table.robot)
robot.look([20, 5, 1])
robot.walk(0.3, 0, 0)
# The two take turns on one core over the same ticks, so that both meet the same machine.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
command = [os.environ["LIMBER_STEPS"], str(table.robot)]
times, same = [], 0
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
    assert rust.stdin and rust.stdout
    for _ in range(ROUNDS):
        print(STEPS, file=rust.stdin, flush=True)
        in_rust, bits = json.loads(rust.stdout.readline())
        began = time.perf_counter_ns()
        for _ in range(STEPS):
            positions = robot.step().positions
        times.append((in_rust / STEPS / 1e3, (time.perf_counter_ns() - began) / STEPS / 1e3))
        same += positions.view(np.uint64).tolist() == bits

extra = statistics.median(python - rust for rust, python in times)
table.show("a step from Rust, walking", f"{statistics.median(it[0] for it in times):.2f} µs")
table.show("more from Python, with its positions", f"{extra:.2f} µs", "under 2 µs", extra < 2)
table.show("rounds that end on the same bits", f"{same} of {ROUNDS}", "all", same == ROUNDS)
table.finish()
