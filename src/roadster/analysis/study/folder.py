"""A study's folder. Rows are only ever appended to runs.csv, in order, so that file is its own checkpoint."""

import hashlib
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from roadster.analysis.arguments import whole_number
from roadster.analysis.study.plan import MOST_RUNS, Block, Plan, make_plan
from roadster.analysis.study.table import Table
from roadster.errors import InputError
from roadster.files import write_text
from roadster.scenario import Scenario, load
from roadster.scenario.tables.text import read_text

FORMAT = 1
RECORD, SCENARIO, ROWS, SUMMARY = "study.json", "scenario.toml", "runs.csv", "summary.json"
FIGURES = ("histograms", "causes", "influence", "landing", "pass-map")
_DERIVED = (SUMMARY, *(f"{name}.{suffix}" for name in FIGURES for suffix in ("png", "svg")))

_BYTES_AT_ONCE = 4 * 2**20
_LARGEST_RECORD = 64 * 2**20
_ELSEWHERE = "Choose another folder, or replace that study with --overwrite (overwrite=True in Python)."
_DIFFERENCES = {
    "scenario": "another scenario, or other settings",
    "seed": "another seed",
    "grid": "another grid",
    "scatters": "its scatter switched the other way",
    "version": "another version of roadster",
}


class Stored(NamedTuple):
    plan: Plan
    rows: int  # asked for, not necessarily written
    python_forces: bool

    def scenario_of(self, run: int) -> Scenario:
        if self.python_forces:
            raise InputError(
                f"{self.plan.scenario.name}: its Python forces were not stored, so no run can be replayed."
            )
        return self.plan.scenario_of(whole_number("run", run, 0, self.rows - 1))


def _record(plan: Plan, rows: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": version("roadster"),
        "scenario": _digest(plan.scenario.to_toml()),
        "seed": plan.seed,
        "grid": [[name, list(axis)] for name, axis in plan.grid.items()],
        "scatters": plan.scatters,
        "python_forces": any(body.forces for body in plan.scenario.bodies.values()),
        "rows": rows,
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()


def _read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    if not path.is_file():
        raise InputError(f"{folder}: holds no study. Give a folder that `roadster study` wrote.")
    try:
        record: dict[str, Any] = json.loads(read_text(path, _LARGEST_RECORD))
        if record["format"] != FORMAT:
            raise InputError(f"{path}: format {record['format']!r} is not one that this version reads. Upgrade it.")
        record["grid"] = [[name, list(axis)] for name, axis in record["grid"]]
        whole = all(type(record[key]) is int for key in ("seed", "rows")) and record.keys() >= _DIFFERENCES.keys()
        if not (whole and 0 <= record["seed"] < 2**63 and 0 < record["rows"] <= MOST_RUNS):
            raise ValueError("a field is missing or out of range")
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is not as `roadster study` wrote it ({error}). Use another folder.") from None
    return record


def _require_unedited(folder: Path, record: dict[str, Any]) -> None:
    if _digest(read_text(folder / SCENARIO, _LARGEST_RECORD)) != record["scenario"]:
        raise InputError(
            f"{folder / SCENARIO}: has changed since the study began, so the rows are not its runs. "
            "Restore it, or study that file in another folder."
        )


def read_stored(folder: Path) -> Stored:
    record = _read_record(folder)
    _require_unedited(folder, record)
    plan = make_plan(load(folder / SCENARIO), record["seed"], dict(record["grid"]), record["scatters"])
    return Stored(plan, record["rows"], bool(record.get("python_forces")))


def _header(plan: Plan) -> bytes:
    return ",".join(plan.columns).encode() + b"\n"


def as_lines(block: Block) -> bytes:
    """Rows of runs.csv. A null is an empty cell."""
    # This JSON writer gives the same shortest exact digits as repr, in a fifth of the time.
    cells = to_json(block.numbers.T.tolist(), inf_nan_mode="null")[2:-2].replace(b"null", b"").split(b"],[")
    endings = [f"{cause},{int(not cause)}".encode() for cause in block.causes]
    runs = range(block.first, block.first + len(cells))
    return b"".join(
        [b"%d,%b,%b\n" % row for row in zip(runs, cells, map(endings.__getitem__, block.codes.tolist()), strict=True)]
    )


def _from_lines(lines: list[bytes], first: int, width: int) -> Block:
    texts, causes, verdicts = zip(*(line.rsplit(b",", 2) for line in lines), strict=True)
    filled = (b",\n".join(texts) + b",").replace(b",,", b",nan,").replace(b",,", b",nan,")
    numbers = np.loadtxt(io.BytesIO(filled.replace(b",\n", b"\n")[:-1]), delimiter=",", ndmin=2, comments=None).T
    if len(numbers) != width + 1 or not np.array_equal(numbers[0], np.arange(first, first + len(lines))):
        raise ValueError("rows or columns are missing or out of order")
    places = {cause: place for place, cause in enumerate(dict.fromkeys(causes))}
    if any(verdict != (b"0\n" if cause else b"1\n") for cause, verdict in set(zip(causes, verdicts, strict=True))):
        raise ValueError("a verdict does not fit its cause")
    return Block(first, numbers[1:], [cause.decode() for cause in places], np.array([places[own] for own in causes]))


def read_rows(file: IO[bytes], path: Path, plan: Plan, table: Table, most: int) -> int:
    """Fill the table with the file's whole lines, and return where they end. A kill may have cut the last one."""
    file.seek(0)
    header = file.readline(_BYTES_AT_ONCE)
    if header != _header(plan) and _header(plan).startswith(header):
        return 0
    end = len(header)
    try:
        if header != _header(plan):
            raise ValueError("its heading differs")
        while lines := [line for line in file.readlines(_BYTES_AT_ONCE) if line.endswith(b"\n")]:
            if table.count + len(lines) > most:
                raise InputError(f"{path}: already holds more than the {most:,} runs asked for. {_ELSEWHERE}")
            table.append(_from_lines(lines, table.count, len(plan.inputs) + len(plan.outputs)))
            end += sum(map(len, lines))
    except InputError:
        raise
    except ValueError as error:
        reason = re.sub(r" at row \d+.*", "", str(error))[:100]
        raise InputError(
            f"{path}: is not as `roadster study` wrote it, after line {table.count + 1:,} ({reason}). {_ELSEWHERE}"
        ) from None
    return end


@contextmanager
def appending(folder: Path, plan: Plan, table: Table, rows: int, overwrite: bool) -> Iterator[IO[bytes]]:
    """Claim a folder, read the rows that it has into the table, and yield runs.csv. A refusal changes nothing."""
    record = _record(plan, rows)
    try:
        fresh = not (folder / RECORD).exists()
        if fresh:
            _require_vacant(folder)
            write_text(folder / RECORD, json.dumps(record) + "\n")
        with (folder / ROWS).open("a+b") as file:
            _lock(file, folder)
            stored = _read_record(folder)
            end = 0
            if not overwrite:
                _require_same(folder, stored, record, fresh)
                if (folder / SCENARIO).exists():
                    _require_unedited(folder, stored)
                end = read_rows(file, folder / ROWS, plan, table, rows)
            if table.count < rows:
                for name in _DERIVED:  # they describe other rows
                    (folder / name).unlink(missing_ok=True)
            file.truncate(end)
            write_text(folder / RECORD, json.dumps(record) + "\n")
            write_text(folder / SCENARIO, plan.scenario.to_toml())
            file.seek(end)
            file.write(b"" if end else _header(plan))
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{folder}: the study cannot be written ({error.strerror or error}). Check the path, its permissions and "
            "the free space there and for temporary files, then run it again to resume."
        ) from error


def _require_vacant(folder: Path) -> None:
    for name in (SCENARIO, ROWS, *_DERIVED):
        if (folder / name).exists():
            raise InputError(f"{folder}: has a {name} that is not a study's, and would lose it. Choose another folder.")


def _require_same(folder: Path, stored: dict[str, Any], record: dict[str, Any], fresh: bool) -> None:
    for key, difference in _DIFFERENCES.items():
        if stored[key] != record[key]:
            raise InputError(f"{folder}: holds a study with {difference}. {_ELSEWHERE}")
    if record["python_forces"] and not fresh:
        raise InputError(f"{folder}: cannot be resumed, because a Python force may have changed since. {_ELSEWHERE}")


def _lock(file: IO[bytes], folder: Path) -> None:
    """Keep a second study out. The system lifts the lock when the file is closed or the process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(file.fileno(), 2**40, os.SEEK_SET)  # A Windows lock also bars readers, so it lies past the end.
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(file.fileno(), 0, os.SEEK_END)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError(f"{folder}: another study is writing here. Let it end, or choose another folder.") from None
    except OSError:
        pass  # Some network file systems have no locks. Reading checks the rows' order all the same.
