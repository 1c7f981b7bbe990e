"""A run's folder: writing it, and opening it again."""

import csv
import io
import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from roadster.errors import InputError
from roadster.files import checksum, replacing, write_text
from roadster.orientation import Floats
from roadster.results.ownership import EVENTS, MATLAB, RUN, SCENARIO, SUMMARY, TRAJECTORY, claim
from roadster.results.records import Event, Summary
from roadster.results.result import Result
from roadster.scenario import load
from roadster.scenario.tables.text import read_text

FORMAT = 1
_CELLS_AT_ONCE = 500_000
_LARGEST_RECORD = 2**31  # bytes of events or summary
_EDITED = f"{SCENARIO} was changed after this run was written"


def write_run(
    result: Result, folder: Path, mat: bool, draw: Callable[[Path], list[Path]] = lambda draft: []
) -> list[Path]:
    """Write the data, and the pictures that `draw` puts in the folder it is given, all or nothing."""
    scenario = claim(folder, result.scenario, result._python_forces)
    with replacing(folder, RUN, spare=[SCENARIO]) as draft:
        if scenario:
            (draft / SCENARIO).write_bytes(scenario)
        table = {name: result[name] for name in result.columns}
        _write_trajectory(draft / TRAJECTORY, table)
        with (draft / EVENTS).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([Event._fields, *result.events])
        if mat:
            from roadster.results.matlab import write_matlab

            write_matlab(draft / MATLAB, result)
        summary = _summary(result, checksum([scenario or (folder / SCENARIO).read_bytes()]))
        summary["checksums"] = _checksums(table, result.events)
        write_text(draft / SUMMARY, json.dumps(summary, indent=2, ensure_ascii=False) + "\n")
        pictures = [folder / path.relative_to(draft) for path in draw(draft)]
    names = (*[SCENARIO] * bool(scenario), TRAJECTORY, EVENTS, *[MATLAB] * mat, SUMMARY)
    return [folder / name for name in names] + pictures


def _checksums(table: Mapping[str, Floats], events: Sequence[Event]) -> dict[str, str]:
    """Of the values and not of their text, so that a program may save the files again in its own way."""
    numbers = np.array([[cell for cell in event if not isinstance(cell, str)] for event in events])
    words = "\n".join(cell for event in events for cell in event if isinstance(cell, str))
    return {
        TRAJECTORY: checksum(map(exact_bytes, table.values())),
        EVENTS: checksum([exact_bytes(numbers), words.encode()]),
    }


def exact_bytes(values: Floats) -> bytes:
    """The same for equal numbers on any machine, whatever the sign of a zero or a NaN."""
    return np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes()


def _write_trajectory(path: Path, table: Mapping[str, Floats]) -> None:
    with path.open("wb") as file:
        file.write(",".join(table).encode() + b"\n")
        rows = max(1, _CELLS_AT_ONCE // len(table))
        for first in range(0, len(table["t"]), rows):
            block = np.stack([column[first : first + rows] for column in table.values()], axis=1) + 0.0
            # This JSON writer gives the same shortest exact digits as repr, in a fifth of the time.
            file.write(to_json(block.tolist(), inf_nan_mode="constants")[2:-2].replace(b"],[", b"\n") + b"\n")


def _summary(result: Result, scenario_checksum: str) -> dict[str, object]:
    return {
        "format": FORMAT,
        "written_by": "roadster run",
        "name": result.scenario.name,
        "passed": result.passed,
        "failure": result.failure,
        "crash": result.crash and result.crash._asdict(),
        "requirements": [check._asdict() for check in result.requirements],
        "metrics": result.metrics,
        "metric_times": result.metric_times,
        "steps": result.steps,
        "warnings": result.warnings,
        "rows": len(result["t"]),
        "units": {name: result.unit(name) for name in result.columns},
        "scenario_checksum": scenario_checksum,
        "python_forces": result._python_forces,
    }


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


def _read_trajectory(path: Path, names: list[str], rows: int) -> dict[str, Floats]:
    with path.open(encoding="utf-8-sig") as file, warnings.catch_warnings(action="ignore"):  # of having no rows
        if file.readline().strip().split(",") != names:
            raise ValueError("its columns are not those of the summary")
        values = np.loadtxt(file, delimiter=",", ndmin=2).reshape(-1, len(names))
    if len(values) != rows:
        raise ValueError(f"it has {len(values):,} rows, not {rows:,}")
    if not np.all(np.diff(values[:, 0]) >= 0):
        raise ValueError("its rows are not in order of time")
    values.flags.writeable = False
    return dict(zip(names, values.T, strict=True))


def _read_events(path: Path, stored: Mapping[str, Any]) -> tuple[Event, ...]:
    """Even a summary that has no checksums tells of some events, which must be there."""
    rows = csv.DictReader(io.StringIO(read_text(path, _LARGEST_RECORD), newline=""))
    if not set(rows.fieldnames or ()) >= set(Event._fields):
        raise ValueError("its heading is missing or lacks a column")
    events = tuple(Event(*(kind(row[field]) for field, kind in Event.__annotations__.items())) for row in rows)
    if next((event._asdict() for event in events if event.kind == "crash"), None) != stored["crash"]:
        raise ValueError("its first crash is not that of the summary")
    latest = {event.body: event.t for event in events}
    for body, metrics in stored["metrics"].items():
        if latest.get(body, -1.0) < (metrics["touchdown_time"] or -1.0):
            raise ValueError(f"it ends before the touchdown of {body}")
    return events


def open_run(folder: str | os.PathLike[str]) -> Result:
    """The result stored in a run's folder, as it was written. Nothing is simulated."""
    folder = Path(folder)
    path = folder / SUMMARY
    try:
        stored = json.loads(read_text(path, _LARGEST_RECORD))
        if stored["format"] != FORMAT:
            raise InputError(
                f"{path}: format {stored['format']!r} is not one that this version reads. Upgrade roadster."
            )
        summary = Summary(*(stored[key] for key in Summary._fields))._replace(warnings=tuple(stored["warnings"]))
        units, count, python_forces = dict(stored["units"]), int(stored["rows"]), stored["python_forces"]
        edited = stored["scenario_checksum"] != checksum([(path := folder / SCENARIO).read_bytes()])
        events = _read_events(path := folder / EVENTS, stored)
        columns = _read_trajectory(path := folder / TRAJECTORY, list(units), count)
        for name, found in _checksums(columns, events).items():
            if stored.get("checksums", {}).get(name, found) != found:
                path = folder / name
                raise ValueError("rows or values have changed")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise InputError(
            f"{path}: is missing, or is not as `roadster run` wrote it ({error}). "
            "Run the scenario again, into a new folder."
        ) from None
    if edited:
        summary = summary._replace(warnings=(*summary.warnings, f"{_EDITED}, so the two may not agree."))
    result = Result(load(folder), Stored(columns, events, summary), units, python_forces)
    if edited and not _judged_as_stored(result, stored):
        raise InputError(f"{folder}: {_EDITED}, and has other bodies or requirements now. Run it again.")
    return result


def _judged_as_stored(result: Result, stored: Mapping[str, Any]) -> bool:
    same_bodies = list(result.scenario.bodies) == list(result.metrics)
    return same_bodies and [check._asdict() for check in result.requirements] == stored.get("requirements")
