"""How soon a drag on the page reaches the servos, and what clients do to the tick."""

import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rows import Table

from emulators.bench import Bench
from oracle.browser import NO_WEBGL, chromium, visit
from oracle.live import Client, Server, wait

DRAGS, ROUNDS = 40, 5
# Notes when the pointer last moved, and when frames then brought other positions, in Unix ms.
STOPWATCH = """
    addEventListener("pointermove", ({ timeStamp }) => {
        window.times = [performance.timeOrigin + timeStamp];
    }, { capture: true });
    window.WebSocket = class extends WebSocket {
        constructor(url) {
            super(url);
            this.addEventListener("message", ({ data }) => {
                const [pan] = JSON.parse(data).reply?.value?.positions ?? [];
                if (Math.abs(pan - this.pan) > 1e-6) {
                    window.times?.push(performance.timeOrigin + performance.now());
                }
                this.pan = pan ?? this.pan;
            });
        }
    };"""


def head_on_servos(folder: str) -> Bench:
    bench = Bench(Path(folder))
    bench.wire("dynamixel", rate=100)
    return bench


def drag_latencies() -> list[tuple[float, float]]:
    """In ms: to other commands back on the page, and to another goal at a servo."""
    latencies = []
    with (
        tempfile.TemporaryDirectory() as folder,
        head_on_servos(folder) as bench,
        Server(bench.folder, "--robot", bench.robot()) as server,
        chromium(draws=False) as browser,
        visit(browser, server.url, (1100, 700), NO_WEBGL + STOPWATCH) as page,
    ):
        wait(lambda: bench.tilt.is_at(0))
        page.hover("#handle-look")
        page.mouse.down()
        goals = bench.pan.servo.goals
        for drag in range(DRAGS + 1):
            count, still = len(goals), goals[-1].value
            page.mouse.move(500 + 60 * (drag % 2), 250)
            # Until it is at rest again.
            time.sleep(2)
            arrived = next(goal.time for goal in goals[count:] if goal.value != still)
            moved, seen, *_ = page.evaluate("times")
            unix = 1e3 * (arrived + time.time() - time.monotonic())
            latencies.append((seen - moved, unix - moved))
    return latencies[1:]


def watch(server: Server, until: float, drives: bool) -> None:
    """As a page does, at 60 frames a second."""
    with Client(server) as client:
        while (now := time.monotonic()) < until:
            if drives:
                client.ask({"target": {"kind": "look", "point": [1, np.sin(now), 0]}})
            client.frame()
            time.sleep(max(0, now + 1 / 60 - time.monotonic()))


def lateness(clients: int, seconds: float) -> int:
    """The tick's p99, in µs."""
    with (
        tempfile.TemporaryDirectory() as folder,
        head_on_servos(folder) as bench,
        Server(bench.folder, "--robot", bench.robot()) as server,
        ThreadPoolExecutor(10) as pool,
    ):
        until = time.monotonic() + seconds
        list(pool.map(lambda number: watch(server, until, number == 0), range(clients)))
        time.sleep(max(0, until - time.monotonic()))
        server.end()
        return int(re.findall(r"p99 (\d+) µs", server.log)[0])


table = Table()
ends = ["the joints' commands, seen on the page", "a servo's goal, one count on"]
for end, latencies in zip(ends, zip(*drag_latencies(), strict=True), strict=True):
    figures = f"median {statistics.median(latencies):.0f} ms, worst {max(latencies):.0f} ms"
    table.show(f"a drag to {end}", figures, "50 ms", max(latencies) <= 50)
seconds = table.options.seconds / (2 * ROUNDS)
alone, watched = np.transpose(
    [(lateness(0, seconds), lateness(10, seconds)) for _ in range(ROUNDS)]
)
table.show("p99 lateness with no client", f"{alone} µs")
shift, noise = np.median(watched) - np.median(alone), np.ptp(alone)
table.show("with ten", f"{watched} µs", "the median rises by less than that range", shift <= noise)
table.finish()
