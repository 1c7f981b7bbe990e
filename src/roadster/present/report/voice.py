"""The speakers' recordings: one file for each slide, known by the number in its name."""

import re
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadster.errors import InputError
from roadster.present.report.ffmpeg import run_ffmpeg

SAMPLE_RATE = 48_000
_SUFFIXES = (
    ".wav",
    ".m4a",
    ".mp3",
    ".aac",
    ".ogg",
    ".oga",
    ".opus",
    ".flac",
    ".wma",
    ".webm",
    ".aif",
    ".aiff",
    ".caf",
    ".mp4",
    ".mov",
    ".3gp",
    ".amr",
)
_LONGEST = 1200  # seconds
_SILENT = 100  # of 32,767: about -50 dB


class Recording(NamedTuple):
    source: Path
    decoded: Path  # 16-bit mono WAV
    seconds: float
    audible: bool


def recording_files(folder: Path) -> dict[int, Path]:
    """By slide number. Files of other kinds, and hidden ones, are passed over."""
    if not folder.is_dir():
        raise InputError(f"--voice {folder}: is not a folder. Put the recordings in one, named like 1.m4a, 2.m4a.")
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file():
            if not (number := re.search(r"[0-9]+", path.stem)):
                raise InputError(f"{path}: does not say which slide it is for. Start its name with that number.")
            if (twin := files.setdefault(int(number[0]), path)) != path:
                raise InputError(f"{path}: is for slide {int(number[0])}, and so is {twin.name}. Keep one of them.")
    if not files:
        raise InputError(
            f"--voice {folder}: holds no recording. Add one for each slide, named like 1.m4a or 02 Ana.wav."
        )
    return files


def decoded(files: dict[int, Path], slides: int, scratch: Path) -> dict[int, Recording]:
    found = {}
    for number, path in files.items():
        if not 1 <= number <= slides:
            raise InputError(
                f"{path}: is for slide {number}, and the talk has slides 1 to {slides}. Rename or remove it."
            )
        target = scratch / f"voice-{number}.wav"
        options = f"-t {_LONGEST + 1} -vn -ac 1 -ar {SAMPLE_RATE} -c:a pcm_s16le".split()
        # A recording may not lead to other files or addresses, as a playlist under its name would.
        source: list[str | Path] = ["-protocol_whitelist", "file", "-i", path.absolute()]
        run_ffmpeg(
            [*source, *options, target], f"{path}: is not a recording that can be read", "Save it again as WAV or M4A."
        )
        with wave.open(str(target)) as sound:
            samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        if not 0.1 <= (seconds := len(samples) / SAMPLE_RATE) <= _LONGEST:
            raise InputError(
                f"{path}: is {'empty' if seconds < 1 else 'over 20 minutes long'}. Record that slide again."
            )
        found[number] = Recording(path, target, seconds, bool(np.ptp(samples.astype(np.int32)) > 2 * _SILENT))
    return found
