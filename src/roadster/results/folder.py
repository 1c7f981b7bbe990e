"""Writing a run's folder."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic_core import to_json

from roadster.files import checksum, json_text, replacing, write_text
from roadster.orientation import Floats
from roadster.results.ownership import EVENTS, MATLAB, RUN, SCENARIO, SUMMARY, TRAJECTORY, claim
from roadster.results.summary import Event
from roadster.scenario.metrics import FORCE_PEAKS

if TYPE_CHECKING:
    from roadster.results.result import Result

FORMAT = 1
_CELLS_AT_ONCE = 500_000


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
        summary["checksums"] = checksums(table, result.events)
        write_text(draft / SUMMARY, json_text(summary))
        pictures = [folder / path.relative_to(draft) for path in draw(draft)]
    names = (*[SCENARIO] * bool(scenario), TRAJECTORY, EVENTS, *[MATLAB] * mat, SUMMARY)
    return [folder / name for name in names] + pictures


def checksums(table: Mapping[str, Floats], events: Sequence[Event]) -> dict[str, str]:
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
        "unbounded": [
            [name, peak] for name, own in result.metrics.items() for peak in FORCE_PEAKS if own[peak] == math.inf
        ],
        "steps": result.steps,
        "warnings": result.warnings,
        "rows": len(result["t"]),
        "units": {name: result.unit(name) for name in result.columns},
        "scenario_checksum": scenario_checksum,
        "python_forces": result._python_forces,
    }
