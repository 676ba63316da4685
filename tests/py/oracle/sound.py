"""Sounds to play, and an audio output that is a file."""

from pathlib import Path

import numpy as np
from scipy.io import wavfile

from .geometry import Array

# Of limber's output, which is stereo.
RATE = 48_000


def alsa_settings(folder: Path, device: str) -> dict[str, str]:
    """The environment in which ALSA's default device is that."""
    (folder / "asound.conf").write_text(f"pcm.default {{ {device} }}\n")
    return {"ALSA_CONFIG_PATH": str(folder / "asound.conf")}


def capture_settings(folder: Path) -> dict[str, str]:
    file = folder / "captured.raw"
    return alsa_settings(folder, f'type file file "{file}" format raw slave.pcm {{ type null }}')


def captured(folder: Path) -> Array:
    """The left side so far, up to 1."""
    file = folder / "captured.raw"
    raw = file.read_bytes() if file.exists() else b""
    return np.frombuffer(raw[: len(raw) // 4 * 4], "<i2")[::2] / 32768


def write_beeps(file: Path, times: list[float], seconds: float, pitch: float = 1000) -> Path:
    """Each lasts 50 ms."""
    rate = 22_050
    time = np.arange(int(seconds * rate)) / rate
    is_on = np.any([(time >= start) & (time < start + 0.05) for start in times], axis=0)
    wavfile.write(file, rate, (16_000 * is_on * np.cos(2 * np.pi * pitch * time)).astype("<i2"))
    return file


def onsets(samples: Array) -> Array:
    """The places of the first loud samples after each silence of 0.1 s."""
    loud = np.flatnonzero(np.abs(samples) > 0.1)
    return np.asarray(loud[np.diff(loud, prepend=-RATE) > RATE // 10], float)


def vowel(seconds: float, rate: int = 16_000) -> Array:
    """An *ah*: the harmonics of 120 Hz, under formants at 750 and 1200 Hz."""
    pitches, time = 120 * np.arange(1, 28)[:, None], np.arange(int(seconds * rate)) / rate
    levels = 0.1 + sum(1 / (1 + ((pitches - formant) / 120) ** 2) for formant in (750, 1200))
    return np.asarray(0.05 * (levels * np.sin(2 * np.pi * pitches * time + pitches**2)).sum(axis=0))
