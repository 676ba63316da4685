"""Two recordings with their phones, and how well a jaw's motion fits those."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from .files import shared
from .geometry import Array

Phone = tuple[float, float, str]

PAUSES, LIPS = {"sil", "sp", ""}, {"p", "b", "m"}
OPEN, CLOSED = {"aa", "ae", "ao", "aw", "ay", "ah"}, {"iy", "ih", "uw", "uh"}
# Seconds by which a closure may miss its phone.
SLACK = 0.05


@dataclass(frozen=True)
class Fit:
    shut_in_pauses: float
    closures: float
    """The share of p, b and m that have a dip of a tenth of the range, or a shut jaw."""
    contrast: float
    """How much wider it is on open vowels than on closed ones."""


def recording(name: str) -> tuple[int, Array, list[Phone]]:
    """Its rate, its samples up to 1, and its phones. `name` is `arctic` or `cold`."""
    if name == "arctic":
        rate, samples = wavfile.read(shared("speech/arctic_a0009.wav"))
        text = shared("speech/arctic_a0009_phone.lab").read_text()
        rows = re.findall(r"^(\d+) (\d+) [^-]*-(\w+)\+", text, re.MULTILINE)
        phones = [(int(start) / 1e7, int(end) / 1e7, phone) for start, end, phone in rows]
    else:
        rate, samples = wavfile.read(shared("speech/cold_corpus_24bit.wav"))
        tier = shared("speech/cold_corpus.TextGrid").read_text().split('"phones"')[1]
        rows = re.findall(r'([\d.]+)\s+([\d.]+)\s+"([A-Za-z]*)\d?"', tier)
        phones = [(float(start), float(end), phone.lower()) for start, end, phone in rows]
    return rate, samples / np.abs(samples).max(), phones


def follow_loudness(rate: int, samples: Array, times: Array) -> Array:
    """The plain way to move a jaw."""
    loudness = np.sqrt(gaussian_filter1d(samples**2, 0.015 * rate, truncate=2))
    sampled = np.interp(times, np.arange(len(samples)) / rate, loudness)
    return np.minimum(sampled / np.quantile(sampled, 0.97), 1)


def judge(times: Array, openness: Array, phones: list[Phone]) -> Fit:
    def during(names: set[str], slack: float = 0.0) -> list[NDArray[np.bool_]]:
        spans = [(start - slack, end + slack) for start, end, name in phones if name in names]
        return [(times >= start) & (times < end) for start, end in spans]

    def over(names: set[str]) -> Array:
        return openness[np.any(during(names), axis=0)]

    is_closure = openness < 0.02
    is_closure[find_peaks(-openness, prominence=0.1)[0]] = True
    return Fit(
        float(np.mean(over(PAUSES) < 0.15)),
        float(np.mean([is_closure[span].any() for span in during(LIPS, SLACK)])),
        float(over(OPEN).mean() - over(CLOSED).mean()),
    )
