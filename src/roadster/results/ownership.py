"""The files of a run's folder, where scenario.toml may be the user's own."""

from pathlib import Path

from roadster.errors import InputError
from roadster.files import Outputs, checksum, explained, require_room
from roadster.scenario import Scenario, load

SCENARIO, TRAJECTORY, EVENTS, SUMMARY = "scenario.toml", "trajectory.csv", "events.csv", "summary.json"
MATLAB = "result.mat"
DATA = (SCENARIO, TRAJECTORY, EVENTS, SUMMARY, MATLAB)
_PICTURES = ("animation.gif", "animation.mp4", "replay.html", "figures/strobe.png", "figures/*.png", "figures/*.svg")
# `roadster view` draws the same pictures, and may draw them into a run's folder.
RUN = Outputs(
    "run", DATA + _PICTURES, {SUMMARY: b'"written_by": "roadster run"', "replay.html": b'<div id="caption" style'}
)


def _stamp(rest: bytes) -> bytes:
    return f"# Written by roadster (checksum {checksum([rest])}). Once you edit it, no run will replace it.".encode()


def _is_stamped(content: bytes) -> bool:
    first, _, rest = content.partition(b"\n")
    return first.rstrip(b"\r") == _stamp(rest)


def _describes(path: Path, scenario: Scenario) -> bool:
    try:
        return load(path) == scenario
    except InputError:
        return False


def claim(folder: Path, scenario: Scenario, python_forces: bool = False) -> bytes | None:
    """Refuse a folder where a run would replace someone's file.

    Returns what to write as scenario.toml, or None where the user's own file of that name is this very scenario.
    """
    path = folder / SCENARIO
    with explained(path):
        theirs = path.exists() and not (path.is_file() and _is_stamped(path.read_bytes()))
    if theirs and not (path.is_file() and _describes(path, scenario)):
        raise InputError(
            f"{path}: is not as a run wrote it, and would be lost. Move that file, or choose another folder with --out."
        )
    require_room(folder, RUN, spare=[SCENARIO])
    note = "# The run also had forces written in Python, which this file cannot hold.\n"
    text = (note * python_forces + scenario.to_toml()).encode()
    return None if theirs else _stamp(text) + b"\n" + text
