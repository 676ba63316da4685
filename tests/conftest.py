"""With CI=true a skipped test is a failure, so that absent data cannot hide one."""

import gc
import os

import pytest

# The arrays are small, and idle BLAS threads would only take the cores from limber.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test is heard on this machine's loudspeaker.
os.environ["ALSA_CONFIG_PATH"] = os.devnull


def pytest_collection_finish():
    # Or the collector would go through every imported module, again and again.
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def refuse_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI=true allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture
def bench(tmp_path):
    """Emulated servos, for `limber servo` and for the node."""
    # Not at the top, where NumPy would load before its threads are limited.
    from emulators.bench import Bench

    with Bench(tmp_path) as bench:
        yield bench
