"""A bag that is cut or damaged gives what is whole and a warning, or a clear error."""

import re
import subprocess

import numpy as np
import pytest

from oracle import storage
from oracle.cli import TIMEOUT, binary
from oracle.files import ROOT
from oracle.inputs import Inputs
from oracle.seeds import few_or_all

MESSAGES = 600
# For each form, so over 200 of each kind in the whole.
TRIALS = few_or_all(8, 23)
# Address space, in KiB: ample for the run, and short of what a length with a high bit set asks for.
MEMORY_LIMIT = 200_000
# These have a checksum over every message, so no flip may pass unseen.
CHECKED = ("mcap_zstd", "mcap_lz4", "mcap_plain", "ros1_mcap")


@pytest.fixture(scope="module", params=storage.FORMS)
def whole(request, tmp_path_factory):
    bag, random = Inputs(), np.random.default_rng(0)
    for index in range(MESSAGES):
        bag.look(index * 1e-3, random.uniform(1, 2, 3))
    file = storage.FORMS[request.param](bag, tmp_path_factory.mktemp("whole") / "bag")
    return request.param, file.read_bytes()


def replay(data, tmp_path):
    """How many messages were read, or None if the bag was refused; then stdout and stderr."""
    file = tmp_path / "damaged.mcap"
    file.write_bytes(data)
    limited = ["sh", "-c", f'ulimit -v {MEMORY_LIMIT} && exec "$@"', "sh", binary()]
    options = ["--robot", ROOT / "config/head.yaml", "--rate=10"]
    done = subprocess.run(
        [*limited, "replay", file, *options],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
        check=False,
    )
    assert done.returncode in (0, 2), done.stderr
    if done.returncode == 2:
        assert re.search("^error: .*(damaged.mcap: .|different clocks)", done.stderr, re.M), (
            done.stderr
        )
        return None, "", done.stderr
    read = re.search(r"(\d+) look_target", done.stdout)
    return int(read[1]) if read else 0, done.stdout, done.stderr


def test_a_cut_gives_more_messages_the_later_it_is_and_always_says_so(whole, tmp_path):
    form, data = whole
    most = 0
    for length in np.sort(np.random.default_rng(1).integers(0, len(data), TRIALS)):
        count, _, errors = replay(data[:length], tmp_path)
        assert count is None or "cut short" in errors, (length, errors)
        assert (count or 0) >= most, length
        most = count or 0
    # zstd gives nothing of a block that is cut, and so small a file is one block.
    assert most > MESSAGES / 2 or form.endswith("packed_file")


def test_flipped_bytes_never_crash_it_or_pass_a_checksum(whole, tmp_path):
    form, data = whole
    random, intact = np.random.default_rng(2), replay(data, tmp_path)
    assert intact[0] == MESSAGES
    for trial in range(TRIALS):
        damaged = bytearray(data)
        # Lengths and offsets gather at the two ends.
        places = [np.arange(len(data)), np.r_[0:300, -600:0]][trial % 2]
        for place in random.choice(places, 1 + trial % 3):
            damaged[place] ^= int(random.integers(1, 256))
        count, printed, errors = replay(damaged, tmp_path)
        assert (count or 0) <= MESSAGES
        if form in CHECKED:
            assert printed == intact[1] or "damaged.mcap" in errors, trial


def test_every_length_at_the_start_of_an_mcap_file_may_claim_gigabytes(tmp_path):
    bag = Inputs()
    bag.look(0, (2, 0, 1))
    data = storage.FORMS["mcap_unchunked"](bag, tmp_path / "bag").read_bytes()
    # With no footer, nothing vouches for the records.
    data = data[: data.index(b"/look_target") + 250]
    for field in (b"geometry_msgs", b"ros2msg", b"/look_target", b"cdr", b"offered_qos"):
        at = data.index(field)
        count, _, errors = replay(data[: at - 1] + b"\x7f" + data[at:], tmp_path)
        assert count in (None, 1) and "damaged" in errors.replace("damaged.mcap", ""), field


def test_a_page_lost_from_the_middle_of_a_database_costs_only_its_own_rows(tmp_path):
    bag = Inputs()
    for index in range(MESSAGES):
        bag.look(index * 1e-3, (2, 0, index))
    data = bytearray(storage.FORMS["sqlite"](bag, tmp_path / "bag").read_bytes())
    page = data.index(np.float64([2, 0, 300]).tobytes()) // 4096 * 4096
    data[page : page + 4096] = bytes(4096)
    count, printed, errors = replay(data, tmp_path)
    assert MESSAGES - 45 < count < MESSAGES and "damaged at row" in errors
    assert f"(2.00, 0.00, {MESSAGES - 1}.00)" in printed
