"""A study's folder. Rows are only ever appended to runs.csv, in order, so that file is its own checkpoint."""

import hashlib
import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from roadster.analysis.arguments import whole_number
from roadster.analysis.study.plan import MOST_RUNS, Block, Plan, make_plan
from roadster.analysis.study.table import Table
from roadster.errors import InputError
from roadster.files import Outputs, explained, lock, replacing, write_text
from roadster.scenario import Scenario, load
from roadster.scenario.metrics import METRICS
from roadster.scenario.tables.text import read_text

FORMAT = 1
RECORD, SCENARIO, ROWS, SUMMARY = "study.json", "scenario.toml", "runs.csv", "summary.json"
FIGURES = ("histograms", "causes", "influence", "landing", "pass-map")
_DERIVED = (SUMMARY, *(f"{name}.{suffix}" for name in FIGURES for suffix in ("png", "svg")))
_STUDY = Outputs("study", (RECORD, SCENARIO, ROWS, *_DERIVED), {RECORD: b'"scatters"'})
# Those of a study whose record names none.
_FIRST_METRICS = (
    "touchdown_time touchdown_speed touchdown_tilt touchdown_rate touchdown_x touchdown_y touchdown_heading "
    "landing_error final_x final_y final_z final_speed final_tilt clearance roll_turns pitch_turns yaw_turns "
    "thrust_impulse peak_g peak_normal_load max_penetration energy_residual"
)

_BYTES_AT_ONCE = 4 * 2**20
_DRAW_TOLERANCE = 1e-11  # of the largest value in a column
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
                f"{self.plan.scenario.name}: its Python forces or controller were not stored, so no run replays."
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
        "python_forces": plan.scenario._runs_python,
        "metrics": list(plan.metrics),
        "rows": rows,
        "finished": None,  # how many rows there were when it last finished, and their checksum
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
        if not set(record.setdefault("metrics", _FIRST_METRICS.split())) <= METRICS.keys():
            raise InputError(f"{path}: has metrics that this version does not know. Upgrade roadster.")
        if record.setdefault("finished", None) is not None and list(map(type, record["finished"])) != [int, str]:
            raise ValueError("its checksum is damaged")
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


def stored_metrics(folder: Path) -> Iterable[str]:
    """Those to record in this folder, where a study may have begun before there were as many as now."""
    return list(_read_record(folder)["metrics"]) if (folder / RECORD).is_file() else METRICS


def read_stored(folder: Path) -> Stored:
    record = _read_record(folder)
    _require_unedited(folder, record)
    plan = make_plan(
        load(folder / SCENARIO), record["seed"], dict(record["grid"]), record["scatters"], record["metrics"]
    )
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


def _require_drawn(block: Block, plan: Plan) -> Block:
    """A row's inputs follow from the seed. Another kind of processor may differ in the last digits."""
    stated, drawn, _ = plan.values(block.first, len(block.codes))
    for (name, wanted), found in zip((stated | drawn).items(), block.numbers, strict=False):
        wanted = np.where(np.isinf(wanted), np.nan, wanted)
        same = np.isclose(found, wanted, 0, _DRAW_TOLERANCE * np.abs(np.nan_to_num(wanted)).max(), equal_nan=True)
        if not same.all():
            raise ValueError(f"run {block.first + same.argmin()} has another {name} than the study gave it")
    return block


def read_rows(file: IO[bytes], path: Path, plan: Plan, table: Table, most: int) -> int:
    """Fill the table with the file's whole lines, and return where they end. A kill may have cut the last one."""
    file.seek(0)
    header = file.readline(_BYTES_AT_ONCE).removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    if header != _header(plan) and _header(plan).startswith(header):
        return 0
    end = file.tell()
    try:
        if header != _header(plan):
            raise ValueError("its heading differs")
        while lines := [line for line in file.readlines(_BYTES_AT_ONCE) if line.endswith(b"\n")]:
            if table.count + len(lines) > most:
                raise InputError(f"{path}: already holds more than the {most:,} runs asked for. {_ELSEWHERE}")
            unix = [line.replace(b"\r\n", b"\n") for line in lines]
            table.append(_require_drawn(_from_lines(unix, table.count, len(plan.inputs) + len(plan.outputs)), plan))
            end += sum(map(len, lines))
    except InputError:
        raise
    except ValueError as error:
        reason = re.sub(r" at row \d+.*", "", str(error))[:100]
        raise InputError(
            f"{path}: is not as `roadster study` wrote it, after line {table.count + 1:,} ({reason}). {_ELSEWHERE}"
        ) from None
    return end


def require_as_written(folder: Path, table: Table) -> None:
    """Refuse rows that have changed since the study last finished. Those of a file that was cut are run again."""
    rows, written = _read_record(folder)["finished"] or (0, "")
    if 0 < rows <= table.count and table.checksum(rows) != written:
        raise InputError(f"{folder / ROWS}: has values that are not those that `roadster study` wrote. {_ELSEWHERE}")


@contextmanager
def appending(folder: Path, plan: Plan, table: Table, rows: int, overwrite: bool) -> Iterator[IO[bytes]]:
    """Claim a folder, read the rows that it has into the table, and yield runs.csv. A refusal changes nothing."""
    record, path = _record(plan, rows), folder / ROWS
    with explained(folder):
        if fresh := not (folder / RECORD).exists():
            with replacing(folder, _STUDY, discard=_DERIVED) as draft:
                _write_record(draft, plan, record)
        with path.open("a+b") as file:
            if not lock(file):
                raise InputError(f"{folder}: another study is writing here. Let it end, or choose another folder.")
            stored, end = _read_record(folder), 0
            if not overwrite:
                _require_same(folder, stored, record, fresh)
                if (folder / SCENARIO).exists():
                    _require_unedited(folder, stored)
                end = read_rows(file, path, plan, table, rows)
                require_as_written(folder, table)
                record["finished"] = stored["finished"]
            with adding_to(folder, discard=_DERIVED if table.count < rows else ()) as draft:
                _write_record(draft, plan, record)
                file.truncate(end)
            file.seek(end)
            file.write(b"" if end else _header(plan))
            yield file


def adding_to(folder: Path, discard: Collection[str] = ()) -> AbstractContextManager[Path]:
    """A draft for the files that go beside runs.csv."""
    return replacing(folder, _STUDY, (ROWS,), discard)


def _write_record(draft: Path, plan: Plan, record: dict[str, Any]) -> None:
    write_text(draft / RECORD, json.dumps(record) + "\n")
    write_text(draft / SCENARIO, plan.scenario.to_toml())


def finish(folder: Path, plan: Plan, table: Table, summary: dict[str, Any]) -> None:
    with adding_to(folder) as draft:
        _write_record(
            draft, plan, _record(plan, table.count) | {"finished": [table.count, table.checksum(table.count)]}
        )
        write_text(draft / SUMMARY, json.dumps(summary, indent=2, ensure_ascii=False) + "\n")


def _require_same(folder: Path, stored: dict[str, Any], record: dict[str, Any], fresh: bool) -> None:
    for key, difference in _DIFFERENCES.items():
        if stored[key] != record[key]:
            raise InputError(f"{folder}: holds a study with {difference}. {_ELSEWHERE}")
    if record["python_forces"] and not fresh:
        raise InputError(f"{folder}: cannot be resumed, because a Python force may have changed since. {_ELSEWHERE}")
