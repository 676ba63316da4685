"""Chromium, for the tests and the benchmarks of the page."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
# A script to run first. All but the picture works as before, and far faster than in software.
NO_WEBGL = """
    const real = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind) {
        return kind === "2d" ? real.call(this, kind) : null;
    };"""
# Milliseconds. It only ends a hang: software rendering is slow on a busy machine.
PATIENCE = 300_000
expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium(draws: bool = True) -> Iterator[Browser]:
    """Without WebGL in software, the rest of a page is drawn much sooner."""
    names = [os.environ.get("LIMBER_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH or in LIMBER_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=QUIET + (SOFTWARE_WEBGL if draws else ["--disable-gpu"])
        )


@contextmanager
def visit(
    browser: Browser, url: str, size: tuple[int, int], first: str = "", **options: Any
) -> Iterator[Page]:
    """Whatever else a test checks, the page must ask for nothing more and report no error."""
    page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
    page.set_default_timeout(PATIENCE)
    faults: list[str] = []

    def note(text: str, is_fault: bool) -> None:
        faults.extend([text] * is_fault)

    page.on("request", lambda r: note(r.url, not r.url.startswith(url.split("#")[0])))
    page.on("pageerror", lambda error: note(error.message, True))
    # A request that the page's own policy blocks shows up here, and a WebGL misuse as a warning.
    page.on("console", lambda m: note(m.text, m.type == "error" or "INVALID" in m.text))
    page.add_init_script(first)
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
    # A live page tries to connect while limber is away.
    assert [fault for fault in faults if not fault.startswith("WebSocket connection to")] == []
