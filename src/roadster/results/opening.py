"""Opening a run's folder again."""

import csv
import io
import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from roadster.engine.codes import GENTLE
from roadster.errors import InputError
from roadster.files import checksum, finite
from roadster.orientation import Floats
from roadster.results.folder import FORMAT, checksums
from roadster.results.ownership import EVENTS, SCENARIO, SUMMARY, TRAJECTORY
from roadster.results.result import Result, Stored
from roadster.results.summary import Event, Summary
from roadster.scenario import load
from roadster.scenario.metrics import FORCE_PEAKS
from roadster.scenario.tables.text import read_text

_LARGEST_RECORD = 2**31  # bytes of events or summary
_EDITED = f"{SCENARIO} was changed after this run was written"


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
        for body, metric in stored.get("unbounded", ()):
            summary.metrics[body][metric] = math.inf
        units, count, python_forces = dict(stored["units"]), int(stored["rows"]), stored["python_forces"]
        edited = stored["scenario_checksum"] != checksum([(path := folder / SCENARIO).read_bytes()])
        events = _read_events(path := folder / EVENTS, stored)
        columns = _read_trajectory(path := folder / TRAJECTORY, list(units), count)
        for name, found in checksums(columns, events).items():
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
    if "unbounded" not in stored:
        summary = summary._replace(warnings=(*summary.warnings, *_impacts_left_out(stored, events)))
    if edited:
        summary = summary._replace(warnings=(*summary.warnings, f"{_EDITED}, so the two may not agree."))
    result = Result(load(folder), Stored(columns, events, summary), units, python_forces)
    if edited and not _judged_as_stored(result, stored):
        raise InputError(f"{folder}: {_EDITED}, and has other bodies or requirements now. Run it again.")
    return result


def _impacts_left_out(stored: Mapping[str, Any], events: Sequence[Event]) -> list[str]:
    """An earlier version judged peaks as if there were no rigid impacts."""
    struck = {event.body for event in events if event.kind == "impact" and event.speed > GENTLE}
    return [
        f"{check['body']}.{check['metric']} was stored without the rigid impacts, which leave it unbounded."
        for check in stored.get("requirements", ())
        if check["metric"] in FORCE_PEAKS and check["body"] in struck
    ]


def _judged_as_stored(result: Result, stored: Mapping[str, Any]) -> bool:
    same_bodies = list(result.scenario.bodies) == list(result.metrics)
    return same_bodies and finite([check._asdict() for check in result.requirements]) == stored.get("requirements")
