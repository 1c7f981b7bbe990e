"""Telling the files that a run wrote from a user's own of the same names, so that saving never loses anyone's work."""

import zlib
from pathlib import Path

from roadster.errors import InputError
from roadster.results.records import Event
from roadster.scenario import Scenario, load

SCENARIO, TRAJECTORY, EVENTS, SUMMARY = "scenario.toml", "trajectory.csv", "events.csv", "summary.json"
MATLAB = "result.mat"
MATLAB_MARK = b"MATLAB 5.0 MAT-file, written by roadster"

_PICTURES = ("animation.gif", "animation.mp4", "replay.html", "figures/*.png", "figures/*.svg")
_HEAD_BYTES = 2**24  # holds the heading of the widest table


def checksum(content: bytes) -> str:
    """The same for Windows and Unix line ends, which Git may exchange."""
    return format(zlib.crc32(content.replace(b"\r\n", b"\n")), "08x")


def _stamp(rest: bytes) -> bytes:
    return f"# Written by roadster (checksum {checksum(rest)}). Once you edit it, no run will replace it.".encode()


def _stamped(scenario: Scenario, python_forces: bool) -> bytes:
    note = "# The run also had forces written in Python, which this file cannot hold.\n"
    text = (note * python_forces + scenario.to_toml()).encode()
    return _stamp(text) + b"\n" + text


def _written_by_a_run(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            first = file.readline(_HEAD_BYTES).rstrip(b"\r\n")
            if path.name == SCENARIO:
                return first == _stamp(file.read())
            if path.name == SUMMARY:
                return first == b"{" and b'"written_by": "roadster run"' in file.read(100)
    except OSError:
        return False
    if path.name == TRAJECTORY:
        return first.startswith(b"t,") and b",energy_error" in first
    return first.startswith(MATLAB_MARK if path.name == MATLAB else ",".join(Event._fields).encode())


def _describes(path: Path, scenario: Scenario) -> bool:
    try:
        return path.is_file() and load(path) == scenario
    except InputError:
        return False


def extras_in(folder: Path) -> list[Path]:
    """The files here with the names of those that only some runs write."""
    return [path for pattern in (MATLAB, *_PICTURES) for path in sorted(folder.glob(pattern))]


def claim(folder: Path, scenario: Scenario, python_forces: bool = False) -> bytes | None:
    """Refuse a folder where a run would replace what no run wrote.

    Returns what to write as scenario.toml, or None where the user's own file of that name is this very scenario.
    """
    present = [folder / name for name in (SCENARIO, TRAJECTORY, EVENTS, SUMMARY, MATLAB) if (folder / name).exists()]
    foreign = [path for path in present if not _written_by_a_run(path)]
    if folder / SUMMARY not in present:
        foreign += extras_in(folder)
    theirs = folder / SCENARIO in foreign and _describes(folder / SCENARIO, scenario)
    for path in foreign[theirs:]:
        raise InputError(
            f"{path}: is not as a run wrote it, and saving this run there could replace it. "
            "Choose another folder with --out, or move that file."
        )
    return None if theirs else _stamped(scenario, python_forces)
