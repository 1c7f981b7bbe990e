"""A run's folder: writing it, and opening it again."""

import csv
import io
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from roadster.errors import InputError
from roadster.files import atomically, write_text
from roadster.results.records import Event, Summary
from roadster.results.result import Result
from roadster.scenario import load
from roadster.scenario.tables.text import read_text

Floats = NDArray[np.float64]

FORMAT = 1
_CELLS_AT_ONCE = 500_000
_LARGEST_RECORD = 2**31  # bytes of events or summary
_MATLAB_NAME = 63


def write_run(result: Result, folder: Path, mat: bool) -> list[Path]:
    """The summary goes last, so a folder that has a new one is whole."""
    paths = [folder / name for name in ("scenario.toml", "trajectory.csv", "events.csv", "result.mat", "summary.json")]
    scenario, trajectory, events, matlab, summary = paths
    table = {name: result[name] for name in result.columns}
    write_text(scenario, result.scenario.to_toml())
    _write_trajectory(trajectory, table)
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows([Event._fields, *result.events])
    write_text(events, lines.getvalue())
    if mat:
        _write_matlab(matlab, table, result)
    write_text(summary, json.dumps(_summary(result), indent=2, ensure_ascii=False) + "\n")
    return [path for path in paths if mat or path != matlab]


def _write_trajectory(path: Path, table: Mapping[str, Floats]) -> None:
    with atomically(path) as draft, draft.open("wb") as file:
        file.write(",".join(table).encode() + b"\n")
        rows = max(1, _CELLS_AT_ONCE // len(table))
        for first in range(0, len(table["t"]), rows):
            block = np.stack([column[first : first + rows] for column in table.values()], axis=1) + 0.0
            # This JSON writer gives the same shortest exact digits as repr, in a fifth of the time.
            file.write(to_json(block.tolist(), inf_nan_mode="constants")[2:-2].replace(b"],[", b"\n") + b"\n")


def _summary(result: Result) -> dict[str, object]:
    return {
        "format": FORMAT,
        "name": result.scenario.name,
        "passed": result.passed,
        "failure": result.failure,
        "crash": result.crash and result.crash._asdict(),
        "requirements": [check._asdict() for check in result.requirements],
        "metrics": result.metrics,
        "metric_times": result.metric_times,
        "steps": result.steps,
        "warnings": result.warnings,
    }


def _matlab_names(names: Mapping[str, object]) -> list[str]:
    legal = [re.sub(r"\A(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))[:_MATLAB_NAME] for name in names]
    if len(set(legal)) < len(legal):
        raise InputError("Two names would be the same in MATLAB, which keeps 63 ASCII letters. Rename a body or part.")
    return legal


def _write_matlab(path: Path, table: Mapping[str, Floats], result: Result) -> None:
    from scipy.io import savemat

    metrics = [
        {name: np.nan if value is None else value for name, value in own.items()} for own in result.metrics.values()
    ]
    events = {
        field: np.array([event[index] for event in result.events], dtype=object if kind is str else float)
        for index, (field, kind) in enumerate(Event.__annotations__.items())
    }
    variables = dict(zip(_matlab_names(table), table.values(), strict=True))
    records = {"metrics": dict(zip(_matlab_names(result.metrics), metrics, strict=True)), "events": events}
    with atomically(path) as draft:
        savemat(draft, variables | records | {"passed": result.passed}, long_field_names=True, oned_as="column")


@dataclass(frozen=True)
class Stored:
    """The data of a run that is not in the engine any more."""

    columns: Mapping[str, Floats]
    all_events: tuple[Event, ...]
    whole_summary: Summary

    def table(self, column: str | None = None) -> Mapping[str, Floats]:
        return self.columns

    def events(self) -> tuple[Event, ...]:
        return self.all_events

    def summary(self) -> Summary:
        return self.whole_summary


def open_run(folder: str | os.PathLike[str]) -> Result:
    """The result stored in a run's folder, as it was written. Nothing is simulated."""
    folder = Path(folder)
    path = folder / "summary.json"
    try:
        stored = json.loads(read_text(path, _LARGEST_RECORD))
        if stored["format"] != FORMAT:
            raise InputError(
                f"{path}: format {stored['format']!r} is not one that this version reads. Upgrade roadster."
            )
        summary = Summary(*(stored[key] for key in Summary._fields))._replace(warnings=tuple(stored["warnings"]))
        path = folder / "events.csv"
        rows = csv.DictReader(io.StringIO(read_text(path, _LARGEST_RECORD), newline=""))
        events = tuple(Event(*(kind(row[field]) for field, kind in Event.__annotations__.items())) for row in rows)
        path = folder / "trajectory.csv"
        with path.open(encoding="utf-8-sig") as file:
            names = file.readline().strip().split(",")
            columns = dict(zip(names, np.loadtxt(file, delimiter=",", ndmin=2, unpack=True), strict=True))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: is missing, or is not as `roadster run` wrote it ({error}). Run that folder's scenario again."
        ) from None
    return Result(load(folder), Stored(columns, events, summary))
