"""The live node's sound against its commands, on a captured output; and live audio's delay."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from rows import Table
from scipy.ndimage import minimum_filter1d

from live.session import Session, stamp
from oracle.files import ROOT
from oracle.geometry import Array
from oracle.sound import RATE, alsa_settings, onsets, vowel, write_beeps

# isort: split
# `live` puts these on the path.
from limber.srv import PlaySequence, SelectPlayers, SetSpeed
from std_msgs.msg import Int16MultiArray

HEAD = ROOT / "config/talking_head.urdf"
# Seconds: of one loop, and between two orders. The neck swings up through zero with each beep.
LOOP, ORDERS = 20, 15
PIECE = 0.02


@contextmanager
def sound_server(folder: Path) -> Iterator[list[tuple[float, bytes]]]:
    """A private one, with a sink that keeps real time. Gives that sink's output as it arrives."""
    socket = folder / "socket"
    os.environ.update(alsa_settings(folder, "type pulse"), PULSE_SERVER=f"unix:{socket}")
    # Gazebo's environment has a libasound of its own, with no plugins.
    os.environ["ALSA_PLUGIN_DIR"] = str(next(Path("/usr/lib").glob("*/alsa-lib")))
    modules = [f"null-sink rate={RATE}", f"native-protocol-unix auth-anonymous=1 socket={socket}"]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load=module-{m}" for m in modules)]
    home = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
    server = subprocess.Popen(command, env=home, stderr=subprocess.DEVNULL)
    while not socket.exists() and server.poll() is None:
        time.sleep(0.05)
    options = f"--device=null.monitor --rate={RATE} --channels=1 --format=s16le --latency-msec=2"
    recorder = subprocess.Popen(["parec", *options.split()], stdout=subprocess.PIPE, bufsize=0)
    pieces: list[tuple[float, bytes]] = []

    def take() -> None:
        while recorder.stdout and (piece := recorder.stdout.read(1 << 16)):
            pieces.append((time.time(), piece))

    threading.Thread(target=take, daemon=True).start()
    while not pieces and recorder.poll() is None:
        time.sleep(0.05)
    try:
        yield pieces
    finally:
        for process in (recorder, server):
            process.terminate()
            process.wait()


def beep_times(pieces: list[tuple[float, bytes]]) -> Array:
    """The pieces that came soonest, within a second or so, tell when the samples were heard."""
    arrivals, ends = np.array([(at, len(piece)) for at, piece in pieces]).T
    ends = ends.cumsum() / 2
    zeros = minimum_filter1d(arrivals - ends / RATE, 500)
    places = onsets(np.frombuffer(b"".join(piece for _, piece in pieces), "<i2") / 32768)
    return np.asarray(np.interp(places, ends, zeros) + places / RATE)


def curve(commands: list[Any], joint: str) -> tuple[Array, Array]:
    column = commands[0].name.index(joint)
    times, values = np.array([(stamp(it) / 1e9, it.position[column]) for it in commands]).T
    return times, values


def show(table: Table, ros: Session, folder: Path) -> None:
    write_beeps(folder / "beeps.wav", [at + 0.5 for at in range(0, LOOP, 2)], LOOP)
    keys = [{"time": at, "joints": {"neck_yaw": 0.3 if at % 2 else -0.3}} for at in range(LOOP + 1)]
    elements = [{"animate": "swing"}, {"sound": "beeps.wav"}]
    script = {"clips": {"swing": {"keys": keys}}, "sequences": {"show": {"elements": elements}}}
    (folder / "show.yaml").write_text(json.dumps(script))
    speeds = [("set_speed", SetSpeed, SetSpeed.Request(speed=it)) for it in (1.3, 0.8, 1.0)]
    halts = [(name, SelectPlayers, SelectPlayers.Request()) for name in ("pause", "resume")]
    with sound_server(folder) as pieces:
        ros.start(robot=HEAD, rate=200, sequences=folder / "show.yaml")
        commands, ends = ros.commands(), time.monotonic() + table.options.seconds
        ros.call("play", PlaySequence, PlaySequence.Request(sequence="show", loops=-1))
        column = commands[0].name.index("neck_yaw")
        for order in cycle([*speeds, *halts]):
            if time.monotonic() > ends:
                break
            ros.run_for(50 * (2 if order[0] == "resume" else ORDERS))
            # Just after a beep. What the output holds already is heard whatever the order.
            while order[0] != "resume" and not (
                commands[-1].position[column] > 0.2 and commands[-1].velocity[column] > 0
            ):
                ros.run_for(1)
            ros.call(*order)
        heard = beep_times(list(pieces))
        ros.run_for(25)
        ros.stop()
    times, yaw = curve(commands, "neck_yaw")
    up = np.flatnonzero((yaw[:-1] < 0) & (yaw[1:] >= 0))
    moved = times[up] - yaw[up] / np.diff(yaw)[up] * np.diff(times)[up]
    late = 1e3 * (heard - moved[np.abs(heard[:, None] - moved).argmin(axis=1)])
    table.show("beeps heard, of swings", f"{len(heard)} of {len(moved)}")
    table.show("sound after motion, median", f"{np.median(late):.1f} ms")
    worst, p99 = np.abs(late).max(), np.quantile(np.abs(late), 0.99)
    table.show("apart: p99, most", f"{p99:.1f}, {worst:.1f} ms", "20 ms", worst <= 20)


def live_audio(table: Table, ros: Session) -> None:
    """Each piece is sent once it would have been recorded, and that time counts."""
    ros.start(robot=HEAD, rate=500)
    commands, random, spoken = ros.commands(), np.random.default_rng(0), []
    ros.send("speech", Int16MultiArray())
    start, sent = time.time(), 0
    for _ in range(30):
        hush = int(random.integers(6000, 9000))
        samples = np.concatenate([np.zeros(hush), vowel(0.2), np.zeros(16_000)])
        samples = 30_000 * samples[:16_000] + random.normal(0, 30, 16_000)
        spoken.append(start + sent * PIECE + hush / 16_000)
        for piece in samples.astype(int).reshape(round(1 / PIECE), -1):
            sent += 1
            ros.collect()
            time.sleep(max(0.0, start + sent * PIECE - time.time()))
            ros.publishers["speech"].publish(Int16MultiArray(data=piece.tolist()))
    ros.run_for(10)
    times, jaw = curve(commands, "jaw")
    delays = [1e3 * (times[(times > at) & (jaw > 0.03)][0] - at) for at in spoken]
    figure = f"{np.median(delays):.0f}, {max(delays):.0f} ms"
    table.show("from a vowel to a tenth open: median, most", figure, "60 ms", max(delays) <= 60)


def main() -> None:
    table = Table()
    with tempfile.TemporaryDirectory() as name:
        with closing(Session(Path(name))) as ros:
            live_audio(table, ros)
        with closing(Session(Path(name))) as ros:
            show(table, ros, Path(name))
    table.finish()


if __name__ == "__main__":
    main()
